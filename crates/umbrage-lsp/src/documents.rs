//! The text that the editor has, which takes the place of that on disk.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use lsp_types::Url;
use umbrage_hlsl::Source;

/// The files that are open, by their canonical paths.
#[derive(Clone, Default)]
pub struct Documents(pub(crate) BTreeMap<PathBuf, Document>);

#[derive(Clone)]
pub(crate) struct Document {
    /// As the editor spells it.
    pub(crate) uri: Url,
    pub(crate) version: Option<i32>,
    pub(crate) text: String,
}

pub(crate) fn canonical(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// A document that was never saved has no path, so its URI stands for one.
pub(crate) fn path_of(uri: &Url) -> PathBuf {
    uri.to_file_path().map_or_else(|()| uri.as_str().into(), |path| canonical(&path))
}

impl Documents {
    /// A file as the editor has it, or else as `read` gives it.
    pub fn source(
        &self,
        path: &Path,
        read: impl FnOnce() -> Result<Vec<u8>, String>,
    ) -> Result<Source<'static>, String> {
        let path = canonical(path);
        let bytes = self.0.get(&path).map_or_else(read, |open| Ok(open.text.clone().into_bytes()))?;
        Ok(Source { name: path.to_string_lossy().into(), bytes: bytes.into() })
    }

    /// `None` for what is no file, such as the macros of the command line.
    pub(crate) fn uri(&self, path: &Path) -> Option<Url> {
        self.0.get(path).map(|open| open.uri.clone()).or_else(|| Url::from_file_path(path).ok())
    }

    /// Gives a file other text, to see what the compiler makes of that.
    pub(crate) fn pretend(&mut self, uri: &Url, text: String) {
        self.0.insert(path_of(uri), Document { uri: uri.clone(), version: None, text });
    }
}
