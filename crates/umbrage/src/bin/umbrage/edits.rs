//! What FXC's flags do to finished byte code.

use std::path::Path;

use umbrage::container::{self, Part};
use umbrage::{Diagnostic, files};

use crate::CommandResult;

#[derive(Default)]
pub(crate) struct Edits<'a> {
    pub strip: Vec<Part>,
    pub set_private: Option<&'a Path>,
    pub set_root_signature: Option<&'a Path>,
    pub verify_root_signature: Option<&'a Path>,
    /// The output is the root signature alone.
    pub extracts_root_signature: bool,
}

impl Edits<'_> {
    pub(crate) fn apply(&self, mut code: Vec<u8>) -> CommandResult<Vec<u8>> {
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

    pub(crate) fn needs_byte_code(&self) -> bool {
        self.extracts_root_signature || self.inputs().next().is_some()
    }

    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Path> {
        [self.set_private, self.set_root_signature, self.verify_root_signature].into_iter().flatten()
    }
}
