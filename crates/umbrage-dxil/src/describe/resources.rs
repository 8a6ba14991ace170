//! Resources, from their records in the metadata or from the properties that annotate a handle.

use umbrage_interface::*;

use crate::bitcode::{LlvmModule, MetadataNode, TypeShape};
use crate::error::{Error, Result, corrupt};

const MOST_UNIFORM_BYTES: u32 = 1 << 16;
const MOST_STRIDE: u32 = 1 << 16;
const MOST_RESOURCES: usize = 1 << 14;

/// DXIL's kinds of texture, which it counts from 1.
pub(crate) const DIMENSIONS: [Dimension; 10] = {
    use Dimension::*;
    [D1, D2, D2Multisampled, D3, Cube, D1Array, D2Array, D2MultisampledArray, CubeArray, Buffer]
};

/// DXIL's kinds of resource that are not textures.
pub(crate) const RAW: u32 = 11;
pub(crate) const STRUCTURED: u32 = 12;
pub(crate) const CONSTANT_BUFFER: u32 = 13;
pub(crate) const SAMPLER: u32 = 14;
pub(crate) const TEXTURE_BUFFER: u32 = 15;
pub(crate) const ACCELERATION_STRUCTURE: u32 = 16;
pub(crate) const FEEDBACK: u32 = 17;
pub(crate) const FEEDBACK_ARRAY: u32 = 18;

#[derive(Default)]
struct ResourceBits {
    is_uav: bool,
    /// A sampler compares, or a UAV has a counter.
    is_special: bool,
}

/// `detail` is a texel's type, or the bytes of an element or of a constant buffer.
fn resource(kind: u32, bits: ResourceBits, detail: u32, offset: usize) -> Result<Resource> {
    let ResourceBits { is_uav, is_special } = bits;
    use Dimension::*;
    let mut resource = Resource::new("", ResourceKind::Sampler);
    resource.kind = match kind {
        3 | 8 if is_uav => return Err(Error::unsupported(offset, "a multisampled view, of model 6.7")),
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
            if is_uav { ResourceKind::RwTexture } else { ResourceKind::Texture }
        }
        RAW => {
            resource.dimension = Buffer;
            if is_uav { ResourceKind::RwRaw } else { ResourceKind::Raw }
        }
        STRUCTURED if detail <= MOST_STRIDE && detail.is_multiple_of(2) => {
            (resource.dimension, resource.stride) = (Buffer, detail);
            match (is_uav, is_special) {
                (false, _) => ResourceKind::Structured,
                (true, false) => ResourceKind::RwStructured,
                (true, true) => ResourceKind::RwStructuredWithCounter,
            }
        }
        CONSTANT_BUFFER if !is_uav => {
            resource.stride = if detail == 0 {
                MOST_UNIFORM_BYTES
            } else {
                detail.min(MOST_UNIFORM_BYTES).next_multiple_of(16)
            };
            ResourceKind::ConstantBuffer
        }
        SAMPLER if !is_uav => {
            resource.flags.set(ResourceFlags::COMPARISON, is_special);
            ResourceKind::Sampler
        }
        TEXTURE_BUFFER if !is_uav => ResourceKind::TextureBuffer,
        ACCELERATION_STRUCTURE if !is_uav => ResourceKind::AccelerationStructure,
        FEEDBACK | FEEDBACK_ARRAY if is_uav => {
            resource.dimension = if kind == FEEDBACK { D2 } else { D2Array };
            resource.flags.set(ResourceFlags::MIP_REGIONS, detail != 0);
            ResourceKind::Feedback
        }
        _ => return Err(corrupt(offset, "a resource has an impossible kind or size")),
    };
    Ok(resource)
}

/// A descriptor heap, as the type that a handle is annotated with.
pub(crate) fn from_properties([basic, more]: [u32; 2], offset: usize) -> Result<Resource> {
    let (kind, has) = (basic & 0xff, |bit: u32| basic >> bit & 1 != 0);
    let bits = ResourceBits { is_uav: has(12), is_special: has(15) };
    let mut heap = resource(kind, bits, if kind <= 10 { more & 0xff } else { more }, offset)?;
    if kind <= 10 {
        (heap.channels, heap.samples) = (((more >> 8) as u8).clamp(1, 4), more >> 16 & 0xff);
    }
    heap.flags |= ResourceFlags::HEAP;
    heap.flags.set(ResourceFlags::RASTERISER_ORDERED, has(13));
    heap.flags.set(ResourceFlags::GLOBALLY_COHERENT, has(14));
    Ok(Resource { count: 0, ..heap })
}

/// Reads the lists of shader resources, UAVs, constant buffers and samplers. Gives where each begins.
pub(super) fn read(
    module: &LlvmModule,
    lists: MetadataNode,
    resources: &mut Vec<Resource>,
) -> Result<[u32; 5]> {
    let (mut firsts, offset) = ([0; 5], module.metadata.offset);
    let count = (0..4).map(|class| lists.at(class).iter().len()).sum();
    if count > MOST_RESOURCES {
        return Err(module.error(format_args!("past the limit of {MOST_RESOURCES} resources")));
    }
    resources.reserve(count);
    for class in 0..4 {
        for node in lists.at(class).iter() {
            let ([kind, seventh], tags) = ([6, 7].map(|at| node.word(at)), node.at(8 + 2 * class));
            let detail = || {
                tags.tagged(if kind >= FEEDBACK { 2 } else { (kind == STRUCTURED).into() })
                    .bits()
                    .unwrap_or(0) as u32
            };
            let mut resource = match class {
                0 | 1 if matches!(kind, CONSTANT_BUFFER | SAMPLER) => {
                    return Err(module.error("a resource is in the wrong list"));
                }
                0 => resource(kind, ResourceBits::default(), detail(), offset)?,
                1 => resource(
                    kind,
                    ResourceBits { is_uav: true, is_special: node.word(8) != 0 },
                    detail(),
                    offset,
                )?,
                2 => resource(CONSTANT_BUFFER, ResourceBits::default(), kind, offset)?,
                _ => resource(SAMPLER, ResourceBits { is_uav: false, is_special: kind == 1 }, 0, offset)?,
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
    if resources.iter().any(|it| it.register == u32::MAX) {
        place_unbound(resources);
    }
    Ok(firsts)
}

/// A library leaves some registers to the linker. Each such resource takes the first that are free, as in a lone shader.
fn place_unbound(resources: &mut [Resource]) {
    let mut gaps = rustc_hash::FxHashMap::default();
    // An unbounded array takes all that is left, so it comes last.
    for (is_unbound, takes_arrays) in [(false, true), (true, false), (true, true)] {
        let is_due =
            |it: &&mut Resource| (it.register == u32::MAX) == is_unbound && (takes_arrays || it.count != 0);
        for it in resources.iter_mut().filter(is_due) {
            if it.space == u32::MAX {
                (it.space, it.flags) = (0, it.flags | ResourceFlags::UNBOUND_SPACE);
            }
            let gaps = gaps.entry((it.kind.class(), it.space)).or_insert_with(|| vec![[0, u32::MAX]]);
            let end = |first: u32| if it.count == 0 { u32::MAX } else { first.saturating_add(it.count) };
            let fits =
                |&[first, last]: &[u32; 2]| if is_unbound { end(first) <= last } else { it.register < last };
            let Some(at) = gaps.iter().position(fits) else { continue };
            let [first, last] = gaps[at];
            let register = if is_unbound { first } else { it.register };
            gaps.splice(
                at..=at,
                [[first, register], [end(register), last]].into_iter().filter(|gap| gap[0] < gap[1]),
            );
            it.register = register;
            it.flags.set(ResourceFlags::UNBOUND, is_unbound);
        }
    }
}

/// The words of the texel that a texture's class starts with.
fn channels(module: &LlvmModule, variable: MetadataNode) -> Option<u8> {
    let types = &module.types;
    let texel = &types[*types.members(types.innermost(variable.value()?.0)).first()?];
    let is_handle = matches!(texel.shape, TypeShape::Pointer(..));
    (!is_handle).then(|| (texel.scalars.clamp(1, 4) << u32::from(texel.has_wide)).min(4) as u8)
}
