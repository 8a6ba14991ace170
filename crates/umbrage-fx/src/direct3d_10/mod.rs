//! `fx_4_0` and `fx_4_1`, which are in a container, and `fx_5_0`, which is not.
//!
//! A header of counts comes first, then a heap of names, types, values and code, then the records that point into it:
//! buffers with their variables, objects, what a pool holds of both, interfaces, and groups.

mod read;
mod write;

use umbrage_dxbc::Container;

pub(crate) use self::read::read;
pub(crate) use self::write::write;
use crate::{Base, Class, Profile};

const CHUNK: &[u8; 4] = b"FX10";
const TAGS: [(Profile, u32); 3] =
    [(Profile::V4_0, 0xfeff_1001), (Profile::V4_1, 0xfeff_1011), (Profile::V5_0, 0xfeff_2001)];
const NONE: u32 = u32::MAX;
const IS_TEXTURE: u32 = 1;
const IS_SINGLE: u32 = 2;
const IS_CHOSEN: u32 = 4;
const COLUMN_MAJOR: u32 = 1 << 14;
const STREAMS: usize = 4;

mod kind {
    pub(super) const NUMERIC: u32 = 1;
    pub(super) const OBJECT: u32 = 2;
    pub(super) const STRUCT: u32 = 3;
    pub(super) const INTERFACE: u32 = 4;
}

/// By their codes, from 1.
const SHAPES: [Class; 3] = [Class::Scalar, Class::Vector, Class::RowMajorMatrix];

/// How a state's value is given.
mod source {
    pub(super) const CONSTANT: u32 = 1;
    pub(super) const PARAMETER: u32 = 2;
    pub(super) const CONSTANT_INDEX: u32 = 3;
    pub(super) const PARAMETER_INDEX: u32 = 4;
    pub(super) const EXPRESSION_INDEX: u32 = 5;
    pub(super) const EXPRESSION: u32 = 6;
    pub(super) const SHADER: u32 = 7;
    pub(super) const FULL_SHADER: u32 = 8;
}

/// How much a shader's record says. Each has its length in words.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum ShaderRecord {
    Code = 1,
    WithStream = 2,
    Full = 9,
}

/// The types that have another code when their elements have longer records.
const VARIANTS: [(Base, ShaderRecord, u32); 4] = [
    (Base::GeometryShader, ShaderRecord::WithStream, 8),
    (Base::PixelShader, ShaderRecord::Full, 25),
    (Base::VertexShader, ShaderRecord::Full, 26),
    (Base::GeometryShader, ShaderRecord::Full, 27),
];

impl ShaderRecord {
    fn shortest(base: Base) -> Self {
        if (Base::ComputeShader..=Base::DomainShader).contains(&base) { Self::Full } else { Self::Code }
    }
}

pub(crate) fn recognises(bytes: &[u8]) -> bool {
    // The chunk is alone, so it follows the header and one offset.
    Container::recognises(bytes) && bytes.get(36..40) == Some(CHUNK)
        || TAGS.iter().any(|tag| bytes.starts_with(&tag.1.to_le_bytes()))
}
