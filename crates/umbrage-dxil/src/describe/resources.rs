//! Resources, from their records in the metadata or from the properties that annotate a handle.

use umbrage_interface::*;

use crate::bitcode::{Module, Node, Shape};
use crate::error::{Error, Result, corrupt};

const MOST_UNIFORM_BYTES: u32 = 1 << 16;
const MOST_STRIDE: u32 = 1 << 16;
const MOST_RESOURCES: usize = 1 << 14;

/// DXIL's kinds of resource that are not textures.
const RAW: u32 = 11;
const STRUCTURED: u32 = 12;
const CONSTANT_BUFFER: u32 = 13;
const SAMPLER: u32 = 14;
const TEXTURE_BUFFER: u32 = 15;

/// `detail` is a texel's type, or the bytes of an element or of a constant buffer. `is_special` says that a sampler
/// compares, or that a view has a counter.
fn resource(kind: u32, is_view: bool, is_special: bool, detail: u32, offset: usize) -> Result<Resource> {
    use Dimension::*;
    const DIMENSIONS: [Dimension; 10] =
        [D1, D2, D2Multisampled, D3, Cube, D1Array, D2Array, D2MultisampledArray, CubeArray, Buffer];
    let mut resource = Resource::new("", ResourceKind::Sampler);
    resource.kind = match kind {
        3 | 8 if is_view => return Err(Error::unsupported(offset, "a multisampled view, of model 6.7")),
        1..=10 => {
            (resource.dimension, resource.channels) = (DIMENSIONS[kind as usize - 1], 4);
            resource.texel = match detail {
                2 | 4 | 6 => TexelType::Int,
                8 | 9 => TexelType::Float,
                10 => TexelType::Double,
                11 | 13 => TexelType::Snorm,
                12 | 14 => TexelType::Unorm,
                _ => TexelType::Uint,
            };
            if is_view { ResourceKind::RwTexture } else { ResourceKind::Texture }
        }
        RAW => {
            resource.dimension = Buffer;
            if is_view { ResourceKind::RwRaw } else { ResourceKind::Raw }
        }
        STRUCTURED if detail <= MOST_STRIDE && detail.is_multiple_of(2) => {
            (resource.dimension, resource.stride) = (Buffer, detail);
            match (is_view, is_special) {
                (false, _) => ResourceKind::Structured,
                (true, false) => ResourceKind::RwStructured,
                (true, true) => ResourceKind::RwStructuredWithCounter,
            }
        }
        CONSTANT_BUFFER if !is_view => {
            resource.stride = if detail == 0 {
                MOST_UNIFORM_BYTES
            } else {
                detail.min(MOST_UNIFORM_BYTES).next_multiple_of(16)
            };
            ResourceKind::ConstantBuffer
        }
        SAMPLER if !is_view => {
            resource.flags.set(ResourceFlags::COMPARISON, is_special);
            ResourceKind::Sampler
        }
        TEXTURE_BUFFER if !is_view => ResourceKind::TextureBuffer,
        16 => return Err(Error::unsupported(offset, "an acceleration structure, which is for ray tracing")),
        17 | 18 => return Err(Error::unsupported(offset, "sampler feedback")),
        _ => return Err(corrupt(offset, "a resource has an impossible kind or size")),
    };
    Ok(resource)
}

/// A descriptor heap, as the type that a handle is annotated with.
pub(crate) fn from_properties([basic, more]: [u32; 2], offset: usize) -> Result<Resource> {
    let (kind, has) = (basic & 0xff, |bit: u32| basic >> bit & 1 != 0);
    let mut heap = resource(kind, has(12), has(15), if kind <= 10 { more & 0xff } else { more }, offset)?;
    if kind <= 10 {
        (heap.channels, heap.samples) = (((more >> 8) as u8).clamp(1, 4), more >> 16 & 0xff);
    }
    heap.flags |= ResourceFlags::HEAP;
    heap.flags.set(ResourceFlags::RASTERISER_ORDERED, has(13));
    heap.flags.set(ResourceFlags::GLOBALLY_COHERENT, has(14));
    Ok(Resource { count: 0, ..heap })
}

/// Reads the lists of shader resources, views, constant buffers and samplers. Gives where each begins.
pub(super) fn read(module: &Module, lists: Node, resources: &mut Vec<Resource>) -> Result<[u32; 5]> {
    let (mut firsts, offset) = ([0; 5], module.metadata.offset);
    let count = (0..4).map(|class| lists.at(class).iter().len()).sum();
    if count > MOST_RESOURCES {
        return Err(module.error(format_args!("past the limit of {MOST_RESOURCES} resources")));
    }
    resources.reserve(count);
    for class in 0..4 {
        for node in lists.at(class).iter() {
            let ([kind, seventh], tags) = ([6, 7].map(|at| node.word(at)), node.at(8 + 2 * class));
            let detail = || tags.tagged((kind == STRUCTURED).into()).bits().unwrap_or(0) as u32;
            let mut resource = match class {
                0 | 1 if matches!(kind, CONSTANT_BUFFER | SAMPLER) => {
                    return Err(module.error("a resource is in the wrong list"));
                }
                0 | 1 => resource(kind, class == 1, class == 1 && node.word(8) != 0, detail(), offset)?,
                2 => resource(CONSTANT_BUFFER, false, false, kind, offset)?,
                _ => resource(SAMPLER, false, kind == 1, 0, offset)?,
            };
            if class == 1 {
                resource.flags.set(ResourceFlags::GLOBALLY_COHERENT, seventh != 0);
                resource.flags.set(ResourceFlags::RASTERISER_ORDERED, node.word(9) != 0);
            }
            if resource.dimension.is_multisampled() {
                resource.samples = seventh;
            }
            if resource.channels != 0 {
                resource.channels = channels(module, node.at(1)).unwrap_or(4);
            }
            (resource.space, resource.register) = (node.word(3), node.word(4));
            resource.count = if node.word(5) == u32::MAX { 0 } else { node.word(5) };
            resources.push(resource);
        }
        firsts[class + 1] = resources.len() as u32;
    }
    Ok(firsts)
}

/// The words of the texel that a texture's class starts with.
fn channels(module: &Module, variable: Node) -> Option<u8> {
    let types = &module.types;
    let texel = &types[*types.members(types.innermost(variable.value()?.0)).first()?];
    let is_handle = matches!(texel.shape, Shape::Pointer(..));
    (!is_handle).then(|| (texel.scalars.clamp(1, 4) << u32::from(texel.has_wide)).min(4) as u8)
}
