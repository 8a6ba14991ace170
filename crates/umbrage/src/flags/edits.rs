//! What flags do to finished byte code.

use std::path::Path;

use crate::container::{self, Part};
use crate::{Diagnostic, files};

/// The changes to a container that a command line asks for.
#[derive(Clone, Debug, Default)]
pub struct Edits<'a> {
    /// The parts to leave out.
    pub strip: Vec<Part>,
    /// The file to add as private data.
    pub set_private: Option<&'a Path>,
    /// The file whose root signature is added.
    pub set_root_signature: Option<&'a Path>,
    /// The file whose root signature the shader must fit.
    pub verify_root_signature: Option<&'a Path>,
    /// The output is the root signature alone.
    pub extracts_root_signature: bool,
}

impl Edits<'_> {
    /// Gives the changed code. It reads the files that the edits name.
    pub fn apply(&self, mut code: Vec<u8>) -> Result<Vec<u8>, String> {
        type Edit = fn(&[u8], &[u8]) -> Result<Vec<u8>, Diagnostic>;
        let verify: Edit =
            |code, other| container::verify_root_signature(code, other).map(|()| code.to_vec());
        // Only a container has parts to strip.
        if !self.strip.is_empty() && umbrage_dxbc::Container::recognises(&code) {
            code = container::strip(&code, &self.strip).map_err(|error| error.message)?;
        }
        let edits = [
            (self.set_private, (|code, data| container::set_data(code, Part::Private, data)) as Edit),
            (self.set_root_signature, container::set_root_signature),
            (self.verify_root_signature, verify),
        ];
        for (path, edit) in edits.into_iter().filter_map(|(path, edit)| Some((path?, edit))) {
            code = edit(&code, &files::read(path)?)
                .map_err(|error| format!("`{}`: {}", path.display(), error.message))?;
        }
        if self.extracts_root_signature {
            code = container::extract(&code, Part::RootSignature).map_err(|error| error.message)?;
        }
        Ok(code)
    }

    /// Whether there is an edit that makes sense with no source.
    pub fn needs_byte_code(&self) -> bool {
        self.extracts_root_signature || self.inputs().next().is_some()
    }

    /// Whether there is any edit.
    pub fn changes_code(&self) -> bool {
        !self.strip.is_empty() || self.needs_byte_code()
    }

    /// The files that the edits read.
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        [self.set_private, self.set_root_signature, self.verify_root_signature].into_iter().flatten()
    }
}
