//! Which file a path reaches, so that outputs stay in their folder, apart from each other and from the inputs.
//!
//! Hard links need no check: an output is replaced by a rename, which leaves the other names of the old file alone.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use unicode_normalization::UnicodeNormalization;

use super::manifest::BuildPlan;

/// Linux follows as many.
const MOST_LINKS: usize = 40;

/// Equal for two paths that are one file on any common file system, so that a manifest means the same everywhere.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct FileKey(String);

impl FileKey {
    /// Windows and macOS ignore letter case, macOS the form of accents, and Windows dots and spaces at a name's end.
    fn new(real_path: &Path) -> Self {
        let text = real_path.to_string_lossy().to_lowercase();
        let text = if text.is_ascii() { text } else { text.nfc().collect() };
        Self(
            text.split(std::path::is_separator)
                .flat_map(|name| [name.trim_end_matches(['.', ' ']), "/"])
                .collect(),
        )
    }

    pub(super) fn of(path: &Path) -> Option<Self> {
        real_path(path).map(|path| Self::new(&path))
    }
}

/// A path with no symbolic links, whether or not its file exists. A circle of links has none.
fn real_path(path: &Path) -> Option<PathBuf> {
    fn follow(path: &Path, links_left: &mut usize) -> Option<PathBuf> {
        if let Ok(real) = path.canonicalize() {
            return Some(real);
        }
        let folder = follow(path.parent()?, links_left)?;
        match (path.file_name(), path.read_link()) {
            (None, _) => folder.parent().map(Path::to_owned),
            (Some(name), Err(_)) => Some(folder.join(name)),
            (Some(_), Ok(target)) => {
                *links_left = links_left.checked_sub(1)?;
                follow(&folder.join(target), links_left)
            }
        }
    }
    follow(&Path::new(".").join(path), &mut { MOST_LINKS })
}

/// The folder of the outputs, which may itself be a link.
pub(super) struct OutputFolder<'a> {
    path: &'a Path,
    real_path: PathBuf,
}

impl<'a> OutputFolder<'a> {
    pub(super) fn new(path: &'a Path) -> Result<Self, String> {
        Ok(Self { path, real_path: real_path(path).ok_or_else(|| circular(path))? })
    }

    /// Fails unless the path reaches a file in this folder, or a place for one.
    pub(super) fn key_of(&self, output: &Path) -> Result<FileKey, String> {
        self.checked(output, real_path(output))
    }

    fn checked(&self, output: &Path, real_path: Option<PathBuf>) -> Result<FileKey, String> {
        let real_path = real_path.ok_or_else(|| circular(output))?;
        if !real_path.starts_with(&self.real_path) {
            let (output, real_path, folder) = (output.display(), real_path.display(), self.path.display());
            return Err(format!(
                "`{output}` leads to `{real_path}`, which is outside the output folder `{folder}`"
            ));
        }
        Ok(FileKey::new(&real_path))
    }

    /// The file of each job's output. Fails if two are the same, or one is the record or lies outside this folder.
    pub(super) fn keys(&self, plan: &BuildPlan, record: &FileKey) -> Result<Vec<FileKey>, String> {
        // Most outputs share a folder and are no links, so each folder is resolved only once.
        let folders: HashSet<_> = plan.jobs.iter().filter_map(|job| job.output.parent()).collect();
        let folders: HashMap<_, _> = folders.into_iter().map(|folder| (folder, real_path(folder))).collect();
        let key_of = |output: &Path| match output.parent().zip(output.file_name()) {
            Some((folder, name)) if !output.is_symlink() => {
                self.checked(output, folders[folder].as_ref().map(|folder| folder.join(name)))
            }
            _ => self.key_of(output),
        };
        let keys: Vec<_> = plan.jobs.par_iter().map(|job| key_of(&job.output)).collect();
        let keys: Vec<_> = keys.into_iter().collect::<Result<_, _>>()?;

        let mut writers = HashMap::with_capacity(keys.len());
        for (job, key) in plan.jobs.iter().zip(&keys) {
            let (file, output) = (job.file.display(), job.output.display());
            if key == record {
                return Err(format!("`{output}` leads to the record of the build"));
            }
            if let Some(other) = writers.insert(key, job) {
                let advice = match other.output == job.output {
                    true => "give one a `name`".to_owned(),
                    false => {
                        format!("`{}` is the same file, on this system or another", other.output.display())
                    }
                };
                return Err(format!(
                    "`{}` and `{file}` would both write `{output}`; {advice}",
                    other.file.display()
                ));
            }
        }
        Ok(keys)
    }
}

fn circular(path: &Path) -> String {
    format!("`{}` leads through too many symbolic links", path.display())
}
