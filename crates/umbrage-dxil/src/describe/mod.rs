//! What the metadata says of a shader: its entry points, stage state, signatures and resources.

pub(crate) mod buffers;
mod library;
mod nodes;
pub(crate) mod resources;
pub(crate) mod signatures;

use umbrage_base::{Profile, Stage};
use umbrage_interface::*;

pub(crate) use self::library::{LibraryMetadata, describe_library};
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
    /// The entry point, and a hull shader's patch constant function.
    pub functions: [Option<u32>; 2],
    /// Whether 16-bit types have just 16 bits, and not at least that many.
    pub has_native_16_bits: bool,
    /// What each of its parameters is.
    pub parameters: Vec<RecordKind>,
}

pub(crate) fn program<'a>(chunks: &[Chunk<'a>]) -> Result<(Profile, Chunk<'a>)> {
    chunks::find(chunks, b"DXIL").ok_or_else(|| corrupt(0, "the container holds no DXIL"))?.bitcode()
}

/// Adds what only the other chunks say.
pub(crate) fn add_reflection(chunks: &[Chunk], interface: &mut Interface) -> Result<()> {
    chunks::check_validation(chunks, interface)?;
    chunks::read_signatures(chunks, interface)?;
    let (_, bitcode) = chunks::find(chunks, b"STAT").map_or_else(|| program(chunks), Chunk::bitcode)?;
    buffers::add_with_names(&LlvmModule::read_with_names(bitcode)?, interface)
}

/// That of a shader or a whole library, as far as it is known with no code read.
pub(crate) fn interface(module: &LlvmModule, profile: Profile) -> Result<Interface> {
    if profile.stage != Stage::Library {
        return Ok(describe(module, profile)?.interface);
    }
    let LibraryMetadata { resources, exports, .. } = describe_library(module, profile)?;
    Ok(Interface {
        resources,
        exports: exports.into_iter().map(|it| it.interface).collect(),
        ..Interface::new(profile)
    })
}

pub(crate) fn describe(module: &LlvmModule, profile: Profile) -> Result<ShaderMetadata> {
    let entry = module.named("dx.entryPoints").at(0);
    let mut shader = describe_entry(module, entry, entry.at(0), profile)?;
    shader.first_resources = resources::read(module, entry.at(3), &mut shader.interface.resources)?;
    Ok(shader)
}

/// What a module declares, though it may have no code, and the optional features that it needs.
pub(crate) fn declarations(module: &LlvmModule, profile: Profile) -> Result<(Interface, u64)> {
    let entry = module.named("dx.entryPoints").at(0);
    let mut interface = declare_entry(module, entry, entry.at(0), profile)?.interface;
    resources::read(module, module.named("dx.resources").at(0), &mut interface.resources)?;
    Ok((interface, crate::write::optional_features(entry.at(4).tagged(0).bits().unwrap_or(0))))
}

/// All but the resources. A function that a library exports has no `entry`.
fn describe_entry(
    module: &LlvmModule,
    entry: MetadataNode,
    function: MetadataNode,
    profile: Profile,
) -> Result<ShaderMetadata> {
    let shader = declare_entry(module, entry, function, profile)?;
    shader.functions[usize::from(profile.stage == Stage::Hull)]
        .ok_or_else(|| module.error("the entry point has no code"))?;
    Ok(shader)
}

fn declare_entry(
    module: &LlvmModule,
    entry: MetadataNode,
    function: MetadataNode,
    profile: Profile,
) -> Result<ShaderMetadata> {
    const FLAGS: [(u32, ShaderFlags); 4] = [
        (0, ShaderFlags::SKIP_OPTIMISATION),
        (1, ShaderFlags::IEEE_STRICT),
        (3, ShaderFlags::EARLY_DEPTH_STENCIL),
        (8, ShaderFlags::ALL_RESOURCES_BOUND),
    ];
    let (properties, mut interface) = (entry.at(4), Interface::new(profile));
    let mut functions = [defined(module, function), None];
    // In a library, the first entry has the flags of all.
    let [first, own] =
        [module.named("dx.entryPoints").at(0), entry].map(|it| it.at(4).tagged(0).bits().unwrap_or(0));
    let flags = first & !(1 << FLAGS[2].0) | own;
    FLAGS.into_iter().for_each(|(bit, flag)| interface.flags.set(flag, flags >> bit & 1 != 0));
    interface.state =
        state(properties, profile.stage).ok_or_else(|| module.error("the stage's state is impossible"))?;
    if profile.stage == Stage::Hull {
        functions[1] = defined(module, properties.tagged(3).at(0));
    }
    if profile.stage == Stage::Node {
        interface.node = Some(Box::new(
            nodes::read(properties).ok_or_else(|| module.error("a node's launch is unknown"))?,
        ));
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
    let parameters = match profile.stage {
        Stage::AnyHit | Stage::ClosestHit => {
            vec![RecordKind::IncomingPayload, RecordKind::IncomingAttributes]
        }
        Stage::Miss => vec![RecordKind::IncomingPayload],
        Stage::Callable => vec![RecordKind::IncomingCallableData],
        _ => Vec::new(),
    };
    Ok(ShaderMetadata { interface, rows, first_resources: [0; 5], functions, has_native_16_bits, parameters })
}

/// The function that a node names, if it has a body.
fn defined(module: &LlvmModule, function: MetadataNode) -> Option<u32> {
    let (_, value) = function.value()?;
    matches!(module.values[value as usize].form, ValueForm::Function(Some(_))).then_some(value)
}

/// The variant that a number counts to, from 1.
fn counted<T: Copy>(all: &[T], number: u32) -> Option<T> {
    all.get((number as usize).wrapping_sub(1)).copied()
}

fn triple(list: MetadataNode) -> [u32; 3] {
    [0, 1, 2].map(|axis| list.word(axis))
}

fn state(properties: MetadataNode, stage: Stage) -> Option<StageState> {
    let mut state = StageState::default();
    match stage {
        Stage::Amplification => state.thread_group = triple(properties.tagged(10).at(0)),
        Stage::Mesh => {
            let mesh = properties.tagged(9);
            (state.thread_group, state.output_vertices, state.output_primitives) =
                (triple(mesh.at(0)), mesh.word(1), mesh.word(2));
            state.mesh_topology = Some(counted(&MeshTopology::ALL[1..], mesh.word(3))?);
        }
        Stage::Compute | Stage::Node => {
            state.thread_group = triple(properties.tagged(4));
            let range @ [least, most, preferred] = triple(properties.tagged(23));
            state.wave_size =
                [properties.tagged(11).word(0), preferred, least].into_iter().find(|&size| size != 0);
            state.wave_size_range = (most != 0).then_some(range);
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
        _ => {}
    }
    Some(state)
}
