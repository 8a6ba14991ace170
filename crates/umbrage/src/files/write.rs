//! Writes output files so that a reader sees the old file or the whole new one, and a failure leaves no part.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use super::STANDARD_STREAM;

/// Linux follows as many.
const MOST_LINKS: usize = 40;

/// A finished file beside its destination. It is removed unless it is moved there.
struct Draft {
    path: PathBuf,
    destination: PathBuf,
    is_moved: bool,
}

impl Drop for Draft {
    fn drop(&mut self) {
        if !self.is_moved {
            _ = fs::remove_file(&self.path);
        }
    }
}

/// Writes each file. None is replaced until all are written.
pub fn write_all(files: &[(&Path, &[u8])]) -> Result<(), String> {
    let failed = |path: &Path, error: io::Error| format!("cannot write `{}`: {error}", path.display());
    let mut drafts = Vec::new();
    for &(path, bytes) in files {
        drafts.extend(draft(path, bytes).map_err(|error| failed(path, error))?);
    }
    for mut draft in drafts {
        fs::rename(&draft.path, &draft.destination).map_err(|error| failed(&draft.destination, error))?;
        draft.is_moved = true;
    }
    Ok(())
}

/// Streams and devices cannot be replaced, so they are written at once and have no draft.
fn draft(path: &Path, bytes: &[u8]) -> io::Result<Option<Draft>> {
    if path == STANDARD_STREAM {
        let mut stdout = io::stdout();
        return stdout.write_all(bytes).and_then(|()| stdout.flush()).map(|()| None);
    }
    let old = path.metadata().ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return fs::write(path, bytes).map(|()| None);
    }
    // A link keeps pointing to the file that it named, even if that is not there yet.
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    let destination =
        std::iter::successors(Some(path.to_owned()), follow).take(MOST_LINKS).last().unwrap_or_default();
    let (path, mut file) = create_beside(&destination)?;
    let draft = Draft { path, destination, is_moved: false };
    // Some file systems have no permissions to keep.
    _ = old.map(|old| file.set_permissions(old.permissions()));
    file.write_all(bytes)?;
    Ok(Some(draft))
}

/// A run that was killed may have left a draft of the same name, since containers reuse process ids.
fn create_beside(destination: &Path) -> io::Result<(PathBuf, File)> {
    static DRAFTS: AtomicUsize = AtomicUsize::new(0);
    loop {
        let index = DRAFTS.fetch_add(1, Ordering::Relaxed);
        let path = destination.with_file_name(format!(".umbrage-{}-{index}.tmp", std::process::id()));
        match File::create_new(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            file => return Ok((path, file?)),
        }
    }
}
