//! The layout of uniforms that no one entry point decides: that of an effect, and that which an editor shows.

use umbrage_base::{Diagnostic, Model, Profile, Stage};

use super::ReachedResources;
use crate::{Module, Options, VariableId};

/// Each uniform that holds numbers, with its offset in its constant buffer and whether the source chose that.
pub fn uniform_offsets(module: &Module, model: Model) -> Result<Vec<(VariableId, u32, bool)>, Diagnostic> {
    let options = Options::new(Profile { stage: Stage::Vertex, model });
    let buffers = ReachedResources::new(module, &[], &options).map_err(|error| *error)?.buffers;
    for buffer in 0..buffers.members.len() {
        buffers.check_overlap(module, buffer).map_err(|error| *error)?;
    }
    Ok(buffers.members.iter().flatten().map(|it| (it.variable, it.offset, it.is_user_packed)).collect())
}
