//! The named metadata that describes a module: its versions, its resources, and its entry points with their state.

use smallvec::SmallVec;
use umbrage_base::{Model, Profile, Stage};
use umbrage_interface::{InputPrimitive, ShaderFlags, StageState};

use super::annotations::Annotations;
use super::resources::ResourceTable;
use super::shader::WrittenShader;
use super::{ValidatorVersion, WriteOptions, record_types};
use crate::bitcode::{BuiltBody, FunctionAttributes, LlvmScalar, MetadataId, ModuleBuilder};

/// The tags of an entry point's properties, each with its value.
pub(super) type Properties = SmallVec<[(u32, MetadataId); 8]>;

pub(super) const PRODUCER: &str = concat!("Umbrage ", env!("CARGO_PKG_VERSION"));

/// DXIL's number for a stage, and its name.
pub(super) fn shader_kind(stage: Stage) -> (u32, &'static str) {
    (stage.number(), stage.name())
}

/// The 6 of 6.6, which is also that of DXIL 1.6.
pub(super) fn minor_version(model: Model) -> u32 {
    model as u32 - Model::V6_0 as u32
}

/// The input primitive, the most vertices, a bit for each stream, the topology and the instances.
pub(super) fn geometry_state(state: &StageState) -> [u32; 5] {
    let primitive = match state.input_primitive {
        Some(InputPrimitive::Patch) => 7 + state.input_vertices,
        primitive => primitive.map_or(0, |it| [1, 2, 3, 6, 7][it as usize]),
    };
    let streams =
        state.topologies.iter().rfold(0, |mask, topology| mask << 1 | u32::from(topology.is_some()));
    let topology = state.topologies.iter().flatten().next().map_or(1, |&it| 2 * it as u32 + 1);
    [primitive, state.output_vertices, streams.max(1), topology, state.instances.unwrap_or(1)]
}

/// The tessellator's domain, partitioning and output, as DXIL numbers them.
pub(super) fn tessellation_state(state: &StageState) -> [u32; 3] {
    let numbers = [
        state.domain.map(|it| it as u32),
        state.partitioning.map(|it| it as u32),
        state.tessellator_output.map(|it| it as u32),
    ];
    numbers.map(|number| number.map_or(0, |it| it + 1))
}

pub(super) fn name_list(module: &mut ModuleBuilder, name: &str, members: &[MetadataId]) {
    let list = module.list_node(members);
    module.name_nodes(name, &[list]);
}

pub(super) fn describe_versions(module: &mut ModuleBuilder, profile: Profile, validator: ValidatorVersion) {
    let ident = module.text_node(PRODUCER);
    name_list(module, "llvm.ident", &[ident]);
    let [one, six, minor, validator] =
        [1, 6, minor_version(profile.model), validator.0].map(|it| module.int_node(it));
    name_list(module, "dx.version", &[one, minor]);
    name_list(module, "dx.valver", &[one, validator]);
    let kind = module.text_node(shader_kind(profile.stage).1);
    name_list(module, "dx.shaderModel", &[kind, six, minor]);
}

/// Gives the lists of resources. `functions` has each function of a library, followed by its annotation.
pub(super) fn describe_resources(
    module: &mut ModuleBuilder,
    table: &ResourceTable,
    mut annotations: Annotations,
    functions: impl FnOnce(&mut ModuleBuilder) -> Vec<MetadataId>,
) -> MetadataId {
    let resources = table.node(module, &mut annotations);
    if resources != MetadataId::NULL {
        module.name_nodes("dx.resources", &[resources]);
    }
    let mut lists = SmallVec::<[_; 2]>::new();
    for (kind, mut nodes) in (0..).zip([annotations.nodes, functions(module)]).filter(|it| !it.1.is_empty()) {
        nodes.insert(0, module.int_node(kind));
        lists.push(module.list_node(&nodes));
    }
    if !lists.is_empty() {
        module.name_nodes("dx.typeAnnotations", &lists);
    }
    resources
}

pub(super) fn flags_property(module: &mut ModuleBuilder, flags: u64) -> Properties {
    Properties::from_iter((flags != 0).then(|| (0, module.number_node(LlvmScalar::I64, flags))))
}

pub(super) fn properties_node(module: &mut ModuleBuilder, properties: &Properties) -> MetadataId {
    if properties.is_empty() { MetadataId::NULL } else { module.tagged_node(properties) }
}

pub(super) fn bitcode(module: &ModuleBuilder, flags: ShaderFlags) -> Vec<u8> {
    module.encode(match flags.contains(ShaderFlags::NATIVE_16_BITS) {
        true => "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64",
        false => "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64",
    })
}

/// The bodies of an entry point and of its patch constant function. A module for reflection has neither.
pub(super) type Bodies = [Option<BuiltBody>; 2];

impl WrittenShader<'_> {
    /// Completes the module of a lone shader.
    pub(super) fn describe(
        &self,
        module: &mut ModuleBuilder,
        bodies: Bodies,
        resources: &ResourceTable,
        view_id_state: &[u32],
        options: &WriteOptions,
    ) {
        let has_reflection = bodies[0].is_none() || options.keeps_reflection_in_code();
        let [main, patch] = self.define(module, bodies);
        describe_versions(module, self.interface.profile, options.validator);
        let annotations = Annotations::new(has_reflection, options.validator);
        let resources = describe_resources(module, resources, annotations, |_| Vec::new());
        if view_id_state.iter().any(|&word| word != 0) && options.validator > ValidatorVersion(0) {
            let (array, _) = module.array(LlvmScalar::I32, view_id_state.iter().map(|&word| word.into()));
            let array = module.value_node(array);
            name_list(module, "dx.viewIdState", &[array]);
        }
        let name = module.text_node(&self.symbols[0]);
        let signatures = self.signatures.node(module, options.validator >= ValidatorVersion(5));
        let mut properties = flags_property(module, self.features().flags);
        self.add_state(module, patch, &mut properties);
        let properties = properties_node(module, &properties);
        name_list(module, "dx.entryPoints", &[main, name, signatures, resources, properties]);
    }

    /// Adds the entry point and any patch constant function to a module.
    pub(super) fn define(&self, module: &mut ModuleBuilder, [main, patch]: Bodies) -> [MetadataId; 2] {
        const ATTRIBUTES: [(ShaderFlags, [&str; 2]); 3] = [
            (ShaderFlags::PRESERVE_DENORMALS, ["fp32-denorm-mode", "preserve"]),
            (ShaderFlags::FLUSH_DENORMALS, ["fp32-denorm-mode", "ftz"]),
            (ShaderFlags::WAVES_INCLUDE_HELPERS, ["waveops-include-helper-lanes", ""]),
        ];
        let named = Vec::from_iter(
            ATTRIBUTES.into_iter().filter(|it| self.interface.flags.contains(it.0)).map(|it| it.1),
        );
        let ty = record_types::function_type(module, self.interface);
        let mut define = |name: &String, body| {
            let function = module.function(
                name.clone(),
                ty,
                FunctionAttributes { known: &[], named: named.clone() },
                body,
            );
            module.value_node(function)
        };
        let patch = self.symbols.get(1).map(|name| define(name, patch));
        [define(&self.symbols[0], main), patch.unwrap_or_default()]
    }

    /// Adds what the stage tells the fixed parts of the pipeline.
    pub(super) fn add_state(
        &self,
        module: &mut ModuleBuilder,
        patch_function: MetadataId,
        tags: &mut Properties,
    ) {
        let (profile, state) = (self.interface.profile, &self.interface.state);
        let [domain, partitioning, output] = tessellation_state(state);
        let after_threads = |module: &mut ModuleBuilder, numbers: &[u32]| {
            let mut members = vec![module.ints_node(&state.thread_group)];
            members.extend(numbers.iter().map(|&number| module.int_node(number)));
            module.list_node(&members)
        };
        match profile.stage {
            Stage::Geometry => tags.push((1, module.ints_node(&geometry_state(state)))),
            Stage::Domain => tags.push((2, module.ints_node(&[domain, state.input_vertices]))),
            Stage::Hull => {
                let numbers = [state.input_vertices, state.output_vertices, domain, partitioning, output];
                let [a, b, c, d, e] = numbers.map(|it| module.int_node(it));
                let factor = state.max_tessellation_factor.unwrap_or(64.0).to_bits();
                let factor = module.number_node(LlvmScalar::F32, factor.into());
                tags.push((3, module.list_node(&[patch_function, a, b, c, d, e, factor])));
            }
            Stage::Compute | Stage::Node => tags.push((4, module.ints_node(&state.thread_group))),
            Stage::Mesh => {
                let topology = state.mesh_topology.map_or(0, |it| it as u32);
                let numbers = [state.output_vertices, state.output_primitives, topology, self.payload_size()];
                tags.push((9, after_threads(module, &numbers)));
            }
            Stage::Amplification => tags.push((10, after_threads(module, &[self.payload_size()]))),
            _ => {}
        }
        match (state.wave_size, state.wave_size_range) {
            (Some(size), range) if profile.model >= Model::V6_8 => {
                tags.push((23, module.ints_node(&range.unwrap_or([size, 0, 0]))));
            }
            (Some(size), _) => tags.push((11, module.ints_node(&[size]))),
            (None, _) => {}
        }
    }
}
