//! Writes output files so that a reader sees the old file or the whole new one, and a failure leaves no part.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::Outcome;

/// The path that stands for standard input or output.
pub(crate) const STANDARD_STREAM: &str = "-";

/// A finished file beside its destination. It is removed unless it is moved there.
struct Draft {
    path: PathBuf,
    destination: PathBuf,
}

impl Drop for Draft {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
    }
}

/// No file is replaced until all are written.
pub(crate) fn write_all(files: &[(&Path, &[u8])]) -> Outcome {
    let failed = |path: &Path, error: io::Error| format!("cannot write `{}`: {error}", path.display());
    let mut drafts = Vec::new();
    for (index, &(path, bytes)) in files.iter().enumerate() {
        drafts.extend(draft(path, bytes, index).map_err(|error| failed(path, error))?);
    }
    for draft in drafts {
        fs::rename(&draft.path, &draft.destination).map_err(|error| failed(&draft.destination, error))?;
    }
    Ok(())
}

/// Streams and devices cannot be replaced, so they are written at once and have no draft.
fn draft(path: &Path, bytes: &[u8], index: usize) -> io::Result<Option<Draft>> {
    if path == STANDARD_STREAM {
        let mut stdout = io::stdout();
        return stdout.write_all(bytes).and_then(|()| stdout.flush()).map(|()| None);
    }
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return fs::write(path, bytes).map(|()| None);
    }
    // A link keeps pointing to the file that it named.
    let destination = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let path = destination.with_file_name(format!(".umbrage-{}-{index}.tmp", std::process::id()));
    let mut file = File::create_new(&path)?;
    let draft = Draft { path, destination };
    file.write_all(bytes)?;
    Ok(Some(draft))
}
