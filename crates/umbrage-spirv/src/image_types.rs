//! The types and formats of images.

use spirv::{Capability, Dim, ImageFormat, Op as Spv};
use umbrage_base::Stage;
use umbrage_interface::{Dimension, RegisterClass, Resource, ResourceKind, TexelType};

use crate::emitter::SpirvEmitter;
use crate::module::{Id, ModuleSection, SpirvScalar};
use crate::usage::MemoryUse;

/// In Vulkan, an image of one sample is not multisampled.
pub(crate) fn is_multisampled(resource: &Resource) -> bool {
    resource.dimension.is_multisampled() && resource.samples != 1
}

/// GLSL's names of the image formats, in the order of their numbers from 1.
const IMAGE_FORMATS: &str = "rgba32f rgba16f r32f rgba8 rgba8snorm rg32f rg16f r11fg11fb10f r16f rgba16 rgb10a2 rg16 rg8 \
    r16 r8 rgba16snorm rg16snorm rg8snorm r16snorm r8snorm rgba32i rgba16i rgba8i r32i rg32i rg16i rg8i r16i r8i rgba32ui \
    rgba16ui rgba8ui r32ui rgb10a2ui rg32ui rg16ui rg8ui r16ui r8ui";

fn image_format(name: &str) -> Option<ImageFormat> {
    let name = name.replace('_', "").replace("r11g11b10f", "r11fg11fb10f");
    let names = std::iter::once("unknown").chain(IMAGE_FORMATS.split_whitespace());
    ImageFormat::from_u32(names.into_iter().position(|known| known == name)? as u32)
}

/// The format that DXC takes from the type of a texel. Three channels have none.
fn declared_format(resource: &Resource) -> ImageFormat {
    use ImageFormat::*;
    let formats = match (resource.texel, resource.vulkan.has_narrow_texels) {
        (TexelType::Int, false) => [R32i, Rg32i, Unknown, Rgba32i],
        (TexelType::Int, true) => [R16i, Rg16i, Unknown, Rgba16i],
        (TexelType::Uint | TexelType::Double, false) => [R32ui, Rg32ui, Unknown, Rgba32ui],
        (TexelType::Uint, true) => [R16ui, Rg16ui, Unknown, Rgba16ui],
        (_, false) => [R32f, Rg32f, Unknown, Rgba32f],
        (_, true) => [R16f, Rg16f, Unknown, Rgba16f],
    };
    formats.get(usize::from(resource.channels).wrapping_sub(1)).copied().unwrap_or(Unknown)
}

impl SpirvEmitter<'_> {
    /// The texel buffer that stands for a raw or structured buffer, or for its counter.
    pub(crate) fn words_image_type(&mut self, resource: &Resource) -> Id {
        let is_uav = resource.kind.class() == RegisterClass::UnorderedAccess;
        let kind = if is_uav { ResourceKind::RwTexture } else { ResourceKind::Texture };
        let typed =
            Resource { dimension: Dimension::Buffer, texel: TexelType::Uint, ..Resource::new("", kind) };
        self.image_type(&typed, SpirvScalar::Uint, MemoryUse { atomics: true, ..MemoryUse::default() })
    }

    /// A storage image has no format, unless atomics, the source or DXC's conventions need one.
    pub(crate) fn storage_format(&mut self, resource: &Resource, usage: MemoryUse) -> ImageFormat {
        match resource.vulkan.image_format.as_ref().filter(|name| !usage.atomics || *name != "unknown") {
            _ if resource.kind != ResourceKind::RwTexture => ImageFormat::Unknown,
            Some(name) => image_format(name).unwrap_or_else(|| {
                self.refuse(format_args!("the image format `{name}`"));
                ImageFormat::Unknown
            }),
            None if usage.longs => ImageFormat::R64ui,
            None if usage.atomics || usage.texel_loads && self.options.formats_read_views => {
                match resource.texel {
                    TexelType::Int => ImageFormat::R32i,
                    TexelType::Uint | TexelType::Double => ImageFormat::R32ui,
                    _ => ImageFormat::R32f,
                }
            }
            None if self.follows_direct3d() || self.options.unknown_image_formats => ImageFormat::Unknown,
            None => declared_format(resource),
        }
    }

    pub(crate) fn image_type(&mut self, resource: &Resource, number: SpirvScalar, usage: MemoryUse) -> Id {
        use Dimension::*;
        let is_attachment = resource.vulkan.input_attachment.is_some();
        let is_storage = resource.kind == ResourceKind::RwTexture || is_attachment;
        let (dim, capabilities) = match resource.dimension {
            _ if is_attachment => (Dim::DimSubpassData, Some([Capability::InputAttachment; 2])),
            None | Buffer => (Dim::DimBuffer, Some([Capability::SampledBuffer, Capability::ImageBuffer])),
            D1 | D1Array => (Dim::Dim1D, Some([Capability::Sampled1D, Capability::Image1D])),
            D2 | D2Array | D2Multisampled | D2MultisampledArray => (Dim::Dim2D, Option::None),
            D3 => (Dim::Dim3D, Option::None),
            Cube => (Dim::DimCube, Option::None),
            CubeArray => (Dim::DimCube, Some([Capability::SampledCubeArray, Capability::ImageCubeArray])),
        };
        capabilities.into_iter().for_each(|pair| self.module.capability(pair[usize::from(is_storage)]));
        let format = self.storage_format(resource, usage);
        let is_of_type = match format as u32 {
            1..=20 => number == SpirvScalar::Float,
            21..=29 => number == SpirvScalar::Sint,
            30..=39 => number == SpirvScalar::Uint,
            _ => true,
        };
        if !is_of_type {
            self.refuse(format_args!("an image format that does not fit the type of `{}`", resource.name));
        }
        if usage.atomics
            && !matches!(
                format,
                ImageFormat::Unknown
                    | ImageFormat::R32f
                    | ImageFormat::R32i
                    | ImageFormat::R32ui
                    | ImageFormat::R64ui
            )
        {
            self.refuse(format_args!(
                "atomics on `{}`, whose format is not one channel of 32 bits",
                resource.name
            ));
        } else if is_attachment && self.stage != Stage::Pixel {
            self.refuse("an input attachment outside a pixel shader");
        }
        if matches!(format as u32, 6..=20 | 25..=29 | 34..=39) {
            self.module.capability(Capability::StorageImageExtendedFormats);
        }
        let [arrayed, multisampled] =
            [resource.dimension.is_array(), is_multisampled(resource)].map(u32::from);
        if resource.kind == ResourceKind::RwTexture && multisampled != 0 {
            self.module.capability(Capability::StorageImageMultisample);
            if arrayed != 0 {
                self.module.capability(Capability::ImageMSArray);
            }
        }
        let texel = self.module.ty(number, 1);
        let operands =
            [texel, dim as u32, 0, arrayed, multisampled, 1 + u32::from(is_storage), format as u32];
        if let Some(&(_, id)) = self.resources.images.iter().find(|image| image.0 == operands) {
            return id;
        }
        let id = self.module.define(ModuleSection::Globals, Spv::TypeImage, 0, &operands);
        self.resources.images.push((operands, id));
        id
    }
}
