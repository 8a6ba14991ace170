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
    /// Change it with [`convert`](Self::convert).
    pub version: Version,
    /// What `RootFlags(...)` gives.
    pub flags: RootFlags,
    /// In the order of their root parameter indices.
    pub parameters: Vec<SignatureParameter>,
    /// The static samplers, which take no parameter.
    pub samplers: Vec<StaticSampler>,
}

/// A root parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SignatureParameter {
    /// What it binds.
    pub kind: ParameterKind,
    /// The stages that see it.
    pub visibility: Visibility,
}

/// What a root parameter binds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ParameterKind {
    /// A descriptor table.
    Table(Vec<DescriptorRange>),
    /// Root constants, which a shader reads as a constant buffer.
    Constants {
        /// That buffer's `b` register.
        register: u32,
        /// The register space.
        space: u32,
        /// The number of 32-bit values.
        count: u32,
    },
    /// A root descriptor of a buffer.
    Descriptor {
        /// Whether the register is `b`, `t` or `u`.
        class: RegisterClass,
        /// Its number.
        register: u32,
        /// The register space.
        space: u32,
        /// Empty in version 1.0.
        flags: DescriptorFlags,
    },
}

/// Neighbouring registers in a descriptor table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DescriptorRange {
    /// Whether the registers are `b`, `t`, `s` or `u`.
    pub class: RegisterClass,
    /// Or [`UNBOUNDED`](Self::UNBOUNDED).
    pub count: u32,
    /// The first register.
    pub register: u32,
    /// The register space.
    pub space: u32,
    /// Empty in version 1.0.
    pub flags: DescriptorFlags,
    /// In descriptors from the start of the table, or [`APPEND`](Self::APPEND).
    pub offset: u32,
}

impl DescriptorRange {
    /// The `count` of a range with no end.
    pub const UNBOUNDED: u32 = u32::MAX;
    /// The `offset` of a range that follows the one before it.
    pub const APPEND: u32 = u32::MAX;
}

/// A `D3D12_STATIC_SAMPLER_DESC`. The default is that of the text form.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StaticSampler {
    /// A `D3D12_FILTER`.
    pub filter: u32,
    /// For u, v and w.
    pub address: [AddressMode; 3],
    /// Added to the mip level.
    pub mip_lod_bias: f32,
    /// For an anisotropic filter, at most 16.
    pub max_anisotropy: u32,
    /// For a comparison filter.
    pub comparison: Comparison,
    /// For [`AddressMode::Border`].
    pub border: BorderColor,
    /// The most detailed mip level that it reads.
    pub min_lod: f32,
    /// The least detailed.
    pub max_lod: f32,
    /// Its `s` register.
    pub register: u32,
    /// The register space.
    pub space: u32,
    /// The stages that see it.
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
