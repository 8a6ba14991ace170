//! What the metadata says of a shader: its entry points, stage state, signatures and resources.

pub(crate) mod buffers;
pub(crate) mod resources;
pub(crate) mod signatures;

use umbrage_base::{Profile, Stage};
use umbrage_interface::*;

pub(crate) use self::resources::from_properties;
pub(crate) use self::signatures::ElementRows;
use crate::bitcode::{LlvmModule, MetadataNode, ValueForm};
use crate::chunks::{self, Chunk};
use crate::error::{Result, corrupt};

pub(crate) struct ShaderMetadata {
    pub interface: Interface,
    /// The elements that each number in the code stands for: of the inputs, the outputs and the patch constants.
    pub rows: [Vec<ElementRows>; 3],
    /// Where the resources of each class begin, and where the last end. The classes are in DXIL's order.
    pub first_resources: [u32; 5],
    /// The bodies of the entry point, and of a hull shader's patch constant function.
    pub bodies: [Option<u32>; 2],
    /// Whether 16-bit types have just 16 bits, and not at least that many.
    pub has_native_16_bits: bool,
}

pub(crate) fn program<'a>(chunks: &[Chunk<'a>]) -> Result<(Profile, Chunk<'a>)> {
    chunks::find(chunks, b"DXIL").ok_or_else(|| corrupt(0, "the container holds no DXIL"))?.bitcode()
}

/// Adds what only the other chunks say.
pub(crate) fn add_reflection(chunks: &[Chunk], interface: &mut Interface) -> Result<()> {
    chunks::check_validation(chunks, interface)?;
    chunks::read_signatures(chunks, interface)?;
    let (_, bitcode) = chunks::find(chunks, b"STAT").map_or_else(|| program(chunks), Chunk::bitcode)?;
    buffers::add(&LlvmModule::read_with_names(bitcode)?, interface)
}

pub(crate) fn describe(module: &LlvmModule, profile: Profile) -> Result<ShaderMetadata> {
    const FLAGS: [(u32, ShaderFlags); 4] = [
        (0, ShaderFlags::SKIP_OPTIMISATION),
        (1, ShaderFlags::IEEE_STRICT),
        (3, ShaderFlags::EARLY_DEPTH_STENCIL),
        (8, ShaderFlags::ALL_RESOURCES_BOUND),
    ];
    let (entry, mut interface) = (module.named("dx.entryPoints").at(0), Interface::new(profile));
    let (properties, mut bodies) = (entry.at(4), [body(module, entry.at(0)), None]);
    let flags = properties.tagged(0).bits().unwrap_or(0);
    FLAGS.into_iter().for_each(|(bit, flag)| interface.flags.set(flag, flags >> bit & 1 != 0));
    interface.state =
        state(properties, profile.stage).ok_or_else(|| module.error("the stage's state is impossible"))?;
    if profile.stage == Stage::Hull {
        bodies[1] = body(module, properties.tagged(3).at(0));
    }
    if bodies[usize::from(profile.stage == Stage::Hull)].is_none() {
        return Err(module.error("the entry point has no code"));
    }
    let has_native_16_bits = flags >> 23 & 1 != 0;
    interface.flags.set(ShaderFlags::NATIVE_16_BITS, has_native_16_bits);
    let (mut rows, domain) = (<[Vec<ElementRows>; 3]>::default(), interface.state.domain);
    let signatures = [&mut interface.inputs, &mut interface.outputs, &mut interface.patch_constants];
    for (index, (elements, rows)) in signatures.into_iter().zip(&mut rows).enumerate() {
        (*elements, *rows) = signatures::read(module, entry.at(2).at(index), domain, has_native_16_bits)?;
    }
    if profile.stage == Stage::Pixel && interface.inputs.iter().any(Element::is_per_sample) {
        interface.flags |= ShaderFlags::PER_SAMPLE;
    }
    for [name, value] in &module.attributes {
        interface.flags |= match (&**name, &**value) {
            ("fp32-denorm-mode", "preserve") => ShaderFlags::PRESERVE_DENORMALS,
            ("fp32-denorm-mode", "ftz") => ShaderFlags::FLUSH_DENORMALS,
            ("waveops-include-helper-lanes", _) => ShaderFlags::WAVES_INCLUDE_HELPERS,
            _ => ShaderFlags::empty(),
        };
    }
    let first_resources = resources::read(module, entry.at(3), &mut interface.resources)?;
    Ok(ShaderMetadata { interface, rows, first_resources, bodies, has_native_16_bits })
}

fn body(module: &LlvmModule, function: MetadataNode) -> Option<u32> {
    if let ValueForm::Function(body) = module.values[function.value()?.1 as usize].form { body } else { None }
}

/// The variant that a number counts to, from 1.
fn counted<T: Copy>(all: &[T], number: u32) -> Option<T> {
    all.get((number as usize).wrapping_sub(1)).copied()
}

fn state(properties: MetadataNode, stage: Stage) -> Option<StageState> {
    let mut state = StageState::default();
    match stage {
        Stage::Vertex | Stage::Pixel => {}
        Stage::Compute => {
            state.thread_group = [0, 1, 2].map(|axis| properties.tagged(4).word(axis));
            state.wave_size =
                [11, 23].into_iter().map(|tag| properties.tagged(tag).word(0)).find(|&size| size != 0);
        }
        Stage::Geometry => {
            let [primitive, vertices, streams, topology, instances] =
                [0, 1, 2, 3, 4].map(|at| properties.tagged(1).word(at));
            let (primitive, inputs) = match primitive {
                1..=3 => (counted(InputPrimitive::ALL, primitive)?, primitive),
                6 | 7 => (counted(InputPrimitive::ALL, primitive - 2)?, 2 * primitive - 8),
                8..40 => (InputPrimitive::Patch, primitive - 7),
                _ => return None,
            };
            let topology = counted(OutputTopology::ALL, topology.div_ceil(2));
            state.topologies =
                [0, 1, 2, 3].map(|stream| topology.filter(|_| streams.max(1) >> stream & 1 != 0));
            (state.input_primitive, state.input_vertices, state.output_vertices) =
                (Some(primitive), inputs, vertices);
            state.instances = (instances > 1).then_some(instances);
        }
        Stage::Domain => {
            state.domain = Some(counted(Domain::ALL, properties.tagged(2).word(0))?);
            state.input_vertices = properties.tagged(2).word(1);
        }
        Stage::Hull => {
            let [inputs, outputs, domain, partitioning, output, factor] =
                [1, 2, 3, 4, 5, 6].map(|at| properties.tagged(3).word(at));
            (state.input_vertices, state.output_vertices) = (inputs, outputs);
            state.domain = Some(counted(Domain::ALL, domain)?);
            state.partitioning = Some(counted(Partitioning::ALL, partitioning)?);
            state.tessellator_output = Some(counted(TessellatorOutput::ALL, output)?);
            state.max_tessellation_factor = Some(f32::from_bits(factor)).filter(|&factor| factor != 64.0);
        }
    }
    Some(state)
}
