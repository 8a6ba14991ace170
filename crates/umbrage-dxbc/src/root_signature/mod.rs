//! Root signatures 1.0 and 1.1: their text, their `RTS0` chunk, and the rules that they must keep.
//!
//! ```
//! use umbrage_base::Span;
//! use umbrage_dxbc::root_signature::{RootSignature, Version};
//!
//! let signature = RootSignature::parse("CBV(b0), StaticSampler(s0)", Version::V1_1, Span::NONE).unwrap();
//! assert_eq!(RootSignature::from_container(&signature.to_container()).unwrap(), signature);
//! ```

mod binary;
mod parse;
mod print;
mod validate;
mod words;

use umbrage_interface::RegisterClass;
pub use validate::mixes_heaps;
pub use words::{AddressMode, BorderColor, Comparison, DescriptorFlags, RootFlags, Version, Visibility};

/// Its `Display` is text that [`parse`](Self::parse) reads back, if every number in it has a name.
#[derive(Clone, Debug, PartialEq)]
pub struct RootSignature {
    pub version: Version,
    pub flags: RootFlags,
    pub parameters: Vec<SignatureParameter>,
    pub samplers: Vec<StaticSampler>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SignatureParameter {
    pub kind: ParameterKind,
    pub visibility: Visibility,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ParameterKind {
    Table(Vec<DescriptorRange>),
    Constants { register: u32, space: u32, count: u32 },
    Descriptor { class: RegisterClass, register: u32, space: u32, flags: DescriptorFlags },
}

/// Neighbouring registers in a descriptor table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DescriptorRange {
    pub class: RegisterClass,
    /// Or [`UNBOUNDED`](Self::UNBOUNDED).
    pub count: u32,
    pub register: u32,
    pub space: u32,
    pub flags: DescriptorFlags,
    /// In descriptors from the start of the table, or [`APPEND`](Self::APPEND).
    pub offset: u32,
}

impl DescriptorRange {
    pub const UNBOUNDED: u32 = u32::MAX;
    pub const APPEND: u32 = u32::MAX;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StaticSampler {
    /// A `D3D12_FILTER`.
    pub filter: u32,
    pub address: [AddressMode; 3],
    pub mip_lod_bias: f32,
    pub max_anisotropy: u32,
    pub comparison: Comparison,
    pub border: BorderColor,
    pub min_lod: f32,
    pub max_lod: f32,
    pub register: u32,
    pub space: u32,
    pub visibility: Visibility,
}

impl Default for StaticSampler {
    fn default() -> Self {
        Self {
            filter: words::ANISOTROPIC,
            address: [AddressMode::Wrap; 3],
            mip_lod_bias: 0.0,
            max_anisotropy: 16,
            comparison: Comparison::LessEqual,
            border: BorderColor::OpaqueWhite,
            min_lod: 0.0,
            max_lod: f32::MAX,
            register: 0,
            space: 0,
            visibility: Visibility::All,
        }
    }
}

impl RootSignature {
    /// Changes the version. Version 1.0 has no flags and treats everything as volatile, which 1.1 must spell out.
    pub fn convert(&mut self, version: Version) {
        if std::mem::replace(&mut self.version, version) == version {
            return;
        }
        let when_newer = |flags| if version == Version::V1_1 { flags } else { DescriptorFlags::empty() };
        for parameter in &mut self.parameters {
            match &mut parameter.kind {
                ParameterKind::Constants { .. } => {}
                ParameterKind::Descriptor { flags, .. } => {
                    *flags = when_newer(DescriptorFlags::DATA_VOLATILE)
                }
                ParameterKind::Table(ranges) => {
                    for range in ranges {
                        let mut flags = DescriptorFlags::DESCRIPTORS_VOLATILE;
                        flags.set(DescriptorFlags::DATA_VOLATILE, range.class != RegisterClass::Sampler);
                        range.flags = when_newer(flags);
                    }
                }
            }
        }
    }
}
