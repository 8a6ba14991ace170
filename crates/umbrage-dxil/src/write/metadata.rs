//! The named metadata that describes a module: its versions, its entry point and that one's state.

use smallvec::SmallVec;
use umbrage_base::{Model, Stage};
use umbrage_interface::{InputPrimitive, ShaderFlags, StageState};

use super::annotations::Annotations;
use super::code::ModuleWriter;
use super::{ValidatorVersion, WriteOptions};
use crate::bitcode::{BuiltBody, FunctionAttributes, LlvmScalar, MetadataId, ModuleBuilder, TypeShape};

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

impl ModuleWriter<'_> {
    /// Completes a module. `code` has the bodies of the entry point and of a patch constant
    /// function. With none, the module is for reflection.
    pub(super) fn describe(
        &self,
        module: &mut ModuleBuilder,
        code: Option<[Option<BuiltBody>; 2]>,
        view_id_state: &[u32],
        options: &WriteOptions,
    ) {
        let profile = self.interface.profile;
        let has_reflection = code.is_none() || options.keeps_reflection_in_code();
        let [main, patch] = code.unwrap_or_default();
        let patch = (profile.stage == Stage::Hull).then(|| {
            self.define(
                module,
                self.interface.state.patch_constant_symbol.as_deref().unwrap_or("patch.constants"),
                patch,
            )
        });
        let main = self.define(module, options.entry_point, main);

        let name_list = |module: &mut ModuleBuilder, name, members: &[MetadataId]| {
            let list = module.list_node(members);
            module.name_nodes(name, &[list]);
        };
        let ident = module.text_node(PRODUCER);
        name_list(module, "llvm.ident", &[ident]);
        let [one, six, minor, validator] =
            [1, 6, minor_version(profile.model), options.validator.0].map(|it| module.int_node(it));
        name_list(module, "dx.version", &[one, minor]);
        name_list(module, "dx.valver", &[one, validator]);
        let kind = module.text_node(shader_kind(profile.stage).1);
        name_list(module, "dx.shaderModel", &[kind, six, minor]);

        let mut annotations = Annotations::new(has_reflection, options.validator);
        let resources = self.resources.node(module, &mut annotations);
        if resources != MetadataId::NULL {
            module.name_nodes("dx.resources", &[resources]);
        }
        if !annotations.nodes.is_empty() {
            annotations.nodes.insert(0, module.int_node(0));
            name_list(module, "dx.typeAnnotations", &annotations.nodes);
        }
        if view_id_state.iter().any(|&word| word != 0) && options.validator > ValidatorVersion(0) {
            let (array, _) = module.array(LlvmScalar::I32, view_id_state.iter().map(|&word| word.into()));
            let array = module.value_node(array);
            name_list(module, "dx.viewIdState", &[array]);
        }
        let (name, signatures) =
            (module.text_node(options.entry_point), self.signatures.node(module, options.validator));
        let properties = self.properties(module, patch.unwrap_or_default());
        name_list(module, "dx.entryPoints", &[main, name, signatures, resources, properties]);
    }

    pub(super) fn bitcode(&self, module: &ModuleBuilder) -> Vec<u8> {
        module.encode(match self.interface.flags.contains(ShaderFlags::NATIVE_16_BITS) {
            true => "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64",
            false => "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64",
        })
    }

    fn define(&self, module: &mut ModuleBuilder, name: &str, body: Option<BuiltBody>) -> MetadataId {
        const ATTRIBUTES: [(ShaderFlags, [&str; 2]); 3] = [
            (ShaderFlags::PRESERVE_DENORMALS, ["fp32-denorm-mode", "preserve"]),
            (ShaderFlags::FLUSH_DENORMALS, ["fp32-denorm-mode", "ftz"]),
            (ShaderFlags::WAVES_INCLUDE_HELPERS, ["waveops-include-helper-lanes", ""]),
        ];
        let named =
            ATTRIBUTES.into_iter().filter(|it| self.interface.flags.contains(it.0)).map(|it| it.1).collect();
        let void = module.ty(TypeShape::Void);
        let ty = module.function_type(&[void]);
        let function = module.function(name.into(), ty, FunctionAttributes { known: &[], named }, body);
        module.value_node(function)
    }

    fn properties(&self, module: &mut ModuleBuilder, patch_function: MetadataId) -> MetadataId {
        let (profile, state, mut tags) =
            (self.interface.profile, &self.interface.state, SmallVec::<[_; 4]>::new());
        if self.features.flags != 0 {
            tags.push((0, module.number_node(LlvmScalar::I64, self.features.flags)));
        }
        let domain = state.domain.map_or(0, |it| it as u32 + 1);
        match profile.stage {
            Stage::Geometry => tags.push((1, module.ints_node(&geometry_state(state)))),
            Stage::Domain => tags.push((2, module.ints_node(&[domain, state.input_vertices]))),
            Stage::Hull => {
                let (partitioning, output) = (
                    state.partitioning.map_or(0, |it| it as u32 + 1),
                    state.tessellator_output.map_or(0, |it| it as u32 + 1),
                );
                let [a, b, c, d, e] =
                    [state.input_vertices, state.output_vertices, domain, partitioning, output]
                        .map(|it| module.int_node(it));
                let factor = module.number_node(
                    LlvmScalar::F32,
                    state.max_tessellation_factor.unwrap_or(64.0).to_bits().into(),
                );
                tags.push((3, module.list_node(&[patch_function, a, b, c, d, e, factor])));
            }
            Stage::Compute => tags.push((4, module.ints_node(&state.thread_group))),
            _ => {}
        }
        match state.wave_size {
            Some(size) if profile.model >= Model::V6_8 => tags.push((23, module.ints_node(&[size, 0, 0]))),
            Some(size) => tags.push((11, module.ints_node(&[size]))),
            None => {}
        }
        if tags.is_empty() { MetadataId::NULL } else { module.tagged_node(&tags) }
    }
}
