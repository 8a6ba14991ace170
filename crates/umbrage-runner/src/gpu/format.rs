//! Texel and vertex formats. All have 32-bit channels.

use ash::vk;

/// Of a texel or a vertex attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TexelFormat {
    pub(super) vk: vk::Format,
    /// 1 to 4.
    pub channels: u32,
}

const FORMATS: [(&str, vk::Format, u32); 14] = [
    ("r32-float", vk::Format::R32_SFLOAT, 1),
    ("r32-sint", vk::Format::R32_SINT, 1),
    ("r32-uint", vk::Format::R32_UINT, 1),
    ("r32-typeless", vk::Format::R32_UINT, 1),
    ("r32-float-shadow", vk::Format::D32_SFLOAT, 1),
    ("r32g32-float", vk::Format::R32G32_SFLOAT, 2),
    ("r32g32-sint", vk::Format::R32G32_SINT, 2),
    ("r32g32-uint", vk::Format::R32G32_UINT, 2),
    ("r32g32b32-float", vk::Format::R32G32B32_SFLOAT, 3),
    ("r32g32b32-sint", vk::Format::R32G32B32_SINT, 3),
    ("r32g32b32-uint", vk::Format::R32G32B32_UINT, 3),
    ("r32g32b32a32-float", vk::Format::R32G32B32A32_SFLOAT, 4),
    ("r32g32b32a32-sint", vk::Format::R32G32B32A32_SINT, 4),
    ("r32g32b32a32-uint", vk::Format::R32G32B32A32_UINT, 4),
];

impl TexelFormat {
    /// One float of depth.
    pub const DEPTH: Self = Self { vk: vk::Format::D32_SFLOAT, channels: 1 };
    /// Two floats.
    pub const RG: Self = Self { vk: vk::Format::R32G32_SFLOAT, channels: 2 };
    /// Four floats.
    pub const RGBA: Self = Self { vk: vk::Format::R32G32B32A32_SFLOAT, channels: 4 };

    /// A format as scripts spell it, such as `r32g32-uint`.
    pub fn from_name(name: &str) -> Option<Self> {
        FORMATS.iter().find(|row| row.0 == name).map(|&(_, vk, channels)| Self { vk, channels })
    }

    /// Whether its channels are signed integers.
    pub fn is_signed(self) -> bool {
        FORMATS.iter().any(|&(name, vk, _)| vk == self.vk && name.ends_with("sint"))
    }

    /// Whether its channels are integers, signed or not.
    pub fn is_integer(self) -> bool {
        FORMATS.iter().any(|&(name, vk, _)| vk == self.vk && name.ends_with("int"))
    }

    pub(super) fn aspect(self) -> vk::ImageAspectFlags {
        if self == Self::DEPTH { vk::ImageAspectFlags::DEPTH } else { vk::ImageAspectFlags::COLOR }
    }
}
