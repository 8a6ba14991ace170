//! `fx_2_0`, as D3DX 9 and MojoShader load it.
//!
//! A heap of names, types and values comes first, then the records that point into it. Strings, textures and shaders
//! are numbered objects. Two lists end the file: the bytes of parameters' objects, and those of states that are not
//! constant.

mod read;
mod write;

pub(crate) use self::read::read;
pub(crate) use self::write::write;

const TAG: u32 = 0xfeff_0901;
/// XNA 4 puts a header of its own in front, with the offset of the effect.
const XNA_TAG: u32 = 0xbcf0_0bcf;
const IS_SHARED: u32 = 1;
/// The index that the states of a sampler have.
const OWN_SAMPLER: u32 = 256;
/// Stands for the technique of a sampler's state, and the element of a pass's.
const NONE: u32 = u32::MAX;

/// What the bytes of a state are.
mod usage {
    pub(super) const CODE: u32 = 0;
    pub(super) const NAME: u32 = 1;
    pub(super) const SELECTOR: u32 = 2;
}

pub(crate) fn recognises(bytes: &[u8]) -> bool {
    [TAG, XNA_TAG].iter().any(|tag| bytes.starts_with(&tag.to_le_bytes()))
}
