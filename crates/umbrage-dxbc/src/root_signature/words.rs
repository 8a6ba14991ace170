//! The enums and flags of a root signature, with their numbers and spellings.

use std::fmt;

use crate::codes::{Coded, coded_enum};

coded_enum! {
    /// Version 1.1 adds the [`DescriptorFlags`].
    Version "root signature version" { V1_0 = 1 "rootsig_1_0", V1_1 = 2 "rootsig_1_1", }
}

/// Declares enums that keep any number. Programs leave 0 in the fields that their sampler does not use, and newer
/// runtimes know more values.
macro_rules! open_enums {
    ($($(#[$doc:meta])* $ty:ident $what:literal { $($variant:ident = $code:literal $text:literal,)+ })+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum $ty {
            $(#[doc = concat!("Spelled `", $text, "`.")] $variant,)+
            /// A number that the text has no name for.
            Other(u32),
        }

        impl From<u32> for $ty {
            fn from(code: u32) -> Self {
                match code { $($code => Self::$variant,)+ _ => Self::Other(code) }
            }
        }

        impl Coded for $ty {
            const WHAT: &str = $what;
            const ROWS: &[(Self, u32, &str)] = &[$((Self::$variant, $code, $text)),+];

            fn code(self) -> u32 {
                match self { $(Self::$variant => $code,)+ Self::Other(code) => code }
            }

            fn from_code(code: u32) -> Option<Self> {
                Some(code.into())
            }

            fn spelling(self) -> &'static str {
                match self { $(Self::$variant => $text,)+ Self::Other(_) => "" }
            }
        }

        impl fmt::Display for $ty {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self { Self::Other(code) => code.fmt(f), _ => f.write_str(self.spelling()) }
            }
        }
    )+};
}

open_enums! {
    /// The stages that see a parameter or a static sampler.
    Visibility "visibility" {
        All = 0 "SHADER_VISIBILITY_ALL", Vertex = 1 "SHADER_VISIBILITY_VERTEX", Hull = 2 "SHADER_VISIBILITY_HULL",
        Domain = 3 "SHADER_VISIBILITY_DOMAIN", Geometry = 4 "SHADER_VISIBILITY_GEOMETRY",
        Pixel = 5 "SHADER_VISIBILITY_PIXEL", Amplification = 6 "SHADER_VISIBILITY_AMPLIFICATION",
        Mesh = 7 "SHADER_VISIBILITY_MESH",
    }

    /// What a sampler does with a coordinate outside 0 to 1.
    AddressMode "texture address mode" {
        Wrap = 1 "TEXTURE_ADDRESS_WRAP", Mirror = 2 "TEXTURE_ADDRESS_MIRROR", Clamp = 3 "TEXTURE_ADDRESS_CLAMP",
        Border = 4 "TEXTURE_ADDRESS_BORDER", MirrorOnce = 5 "TEXTURE_ADDRESS_MIRROR_ONCE",
    }

    /// The test that a comparison sampler makes.
    Comparison "comparison function" {
        Never = 1 "COMPARISON_NEVER", Less = 2 "COMPARISON_LESS", Equal = 3 "COMPARISON_EQUAL",
        LessEqual = 4 "COMPARISON_LESS_EQUAL", Greater = 5 "COMPARISON_GREATER", NotEqual = 6 "COMPARISON_NOT_EQUAL",
        GreaterEqual = 7 "COMPARISON_GREATER_EQUAL", Always = 8 "COMPARISON_ALWAYS",
    }

    /// A static sampler's colour outside the texture.
    BorderColor "border colour" {
        TransparentBlack = 0 "STATIC_BORDER_COLOR_TRANSPARENT_BLACK",
        OpaqueBlack = 1 "STATIC_BORDER_COLOR_OPAQUE_BLACK", OpaqueWhite = 2 "STATIC_BORDER_COLOR_OPAQUE_WHITE",
    }
}

impl Version {
    /// The version that a profile such as `rootsig_1_1` asks for.
    pub fn from_profile(profile: &str) -> Option<Self> {
        Coded::from_spelling(profile)
    }
}

bitflags::bitflags! {
    /// Named as the text spells them.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct RootFlags: u32 {
        /// The pipeline may have an input layout.
        const ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT = 1;
        /// The vertex shader sees no parameter.
        const DENY_VERTEX_SHADER_ROOT_ACCESS = 1 << 1;
        /// The hull shader sees no parameter.
        const DENY_HULL_SHADER_ROOT_ACCESS = 1 << 2;
        /// The domain shader sees no parameter.
        const DENY_DOMAIN_SHADER_ROOT_ACCESS = 1 << 3;
        /// The geometry shader sees no parameter.
        const DENY_GEOMETRY_SHADER_ROOT_ACCESS = 1 << 4;
        /// The pixel shader sees no parameter.
        const DENY_PIXEL_SHADER_ROOT_ACCESS = 1 << 5;
        /// The pipeline may use stream output.
        const ALLOW_STREAM_OUTPUT = 1 << 6;
        /// It describes a record of a shader table.
        const LOCAL_ROOT_SIGNATURE = 1 << 7;
        /// The amplification shader sees no parameter.
        const DENY_AMPLIFICATION_SHADER_ROOT_ACCESS = 1 << 8;
        /// The mesh shader sees no parameter.
        const DENY_MESH_SHADER_ROOT_ACCESS = 1 << 9;
        /// Shaders may index `ResourceDescriptorHeap`.
        const CBV_SRV_UAV_HEAP_DIRECTLY_INDEXED = 1 << 10;
        /// Shaders may index `SamplerDescriptorHeap`.
        const SAMPLER_HEAP_DIRECTLY_INDEXED = 1 << 11;
    }

    /// Named as the text spells them. A root descriptor may have only those about data.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct DescriptorFlags: u32 {
        /// The descriptors may change until the command list runs.
        const DESCRIPTORS_VOLATILE = 1;
        /// What they point to may change until then.
        const DATA_VOLATILE = 1 << 1;
        /// It stays the same while the parameter is set in a running command list.
        const DATA_STATIC_WHILE_SET_AT_EXECUTE = 1 << 2;
        /// It stays the same from when the parameter is recorded until the command list has run.
        const DATA_STATIC = 1 << 3;
        /// The descriptors do not change, and the driver must still check the bounds of buffers.
        const DESCRIPTORS_STATIC_KEEPING_BUFFER_BOUNDS_CHECKS = 1 << 16;
    }
}

impl DescriptorFlags {
    pub(super) const DATA: Self =
        Self::DATA_VOLATILE.union(Self::DATA_STATIC_WHILE_SET_AT_EXECUTE).union(Self::DATA_STATIC);
}

pub(super) const ANISOTROPIC: u32 = 0x55;
const REDUCTIONS: [&str; 4] = ["FILTER_", "FILTER_COMPARISON_", "FILTER_MINIMUM_", "FILTER_MAXIMUM_"];
const FILTERS: [(u32, &str); 9] = [
    (0x00, "MIN_MAG_MIP_POINT"),
    (0x01, "MIN_MAG_POINT_MIP_LINEAR"),
    (0x04, "MIN_POINT_MAG_LINEAR_MIP_POINT"),
    (0x05, "MIN_POINT_MAG_MIP_LINEAR"),
    (0x10, "MIN_LINEAR_MAG_MIP_POINT"),
    (0x11, "MIN_LINEAR_MAG_POINT_MIP_LINEAR"),
    (0x14, "MIN_MAG_LINEAR_MIP_POINT"),
    (0x15, "MIN_MAG_MIP_LINEAR"),
    (ANISOTROPIC, "ANISOTROPIC"),
];

/// Every filter, with the two halves of its name.
pub(super) fn filters() -> impl Iterator<Item = (u32, &'static str, &'static str)> {
    (0..)
        .zip(REDUCTIONS)
        .flat_map(|(reduction, prefix)| FILTERS.map(|(code, rest)| (reduction << 7 | code, prefix, rest)))
}
