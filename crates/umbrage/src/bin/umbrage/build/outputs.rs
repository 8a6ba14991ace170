//! Changes the output folder, once every job is compiled and so every input is known.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::Path;

use umbrage::files;

use super::paths::{FileKey, OutputFolder};
use crate::CommandResult;

/// The files that the build reads, which it must never replace or remove.
pub(super) struct BuildInputs<'a>(HashMap<FileKey, &'a Path>);

impl<'a> BuildInputs<'a> {
    pub(super) fn new(paths: impl Iterator<Item = &'a Path>) -> Self {
        let paths: HashSet<_> = paths.map(Path::as_os_str).collect();
        // An input may be found in another letter case, and that entry may be a link.
        let key = |path: &Path| FileKey::of(files::locate(path).as_deref().unwrap_or(path));
        Self(paths.into_iter().map(Path::new).filter_map(|path| Some((key(path)?, path))).collect())
    }

    pub(super) fn protect(&self, output: &Path, key: &FileKey) -> CommandResult {
        self.0.get(key).map_or(Ok(()), |input| {
            Err(format!("the output `{}` would replace the input `{}`", output.display(), input.display())
                .into())
        })
    }
}

/// An equal file is left alone, so that what depends on it is not rebuilt.
pub(super) fn write(path: &Path, bytes: &[u8]) -> CommandResult {
    if path.exists() && !path.is_file() {
        return Err(format!("cannot write `{}`: it is a folder, a device or a pipe", path.display()).into());
    }
    if files::read(path).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    if let Some(folder) = path.parent().filter(|folder| !folder.is_dir()) {
        std::fs::create_dir_all(folder)
            .map_err(|error| format!("cannot make the folder `{}`: {error}", folder.display()))?;
    }
    Ok(files::write_all(&[(path, bytes)])?)
}

/// Removes former outputs, except any that has since become an input or one of the `kept` outputs. Gives a line for each.
pub(super) fn remove(
    former: &[OsString],
    folder: &OutputFolder<'_>,
    inputs: &BuildInputs<'_>,
    kept: &HashSet<&FileKey>,
) -> CommandResult<String> {
    let mut lines = String::new();
    for path in former.iter().map(Path::new) {
        if folder.key_of(path).is_ok_and(|key| !inputs.0.contains_key(&key) && !kept.contains(&key)) {
            std::fs::remove_file(path)
                .map_err(|error| format!("cannot remove `{}`: {error}", path.display()))?;
            lines += &format!("removed: {}\n", path.display());
        }
    }
    Ok(lines)
}
