//! Libraries: one module with several shaders and functions, whose resources are global variables.

use umbrage_base::binary::ChunkWriter;
use umbrage_base::{Diagnostic, Model, Profile, Span, Stage, codes};
use umbrage_interface::{BlockType, Interface, Record, RecordKind, ResourceFlags};
use umbrage_vsir::Library;

use super::annotations::{Annotations, component_type};
use super::features::{Feature, Features};
use super::metadata::{self, Bodies, PRODUCER, name_list};
use super::resources::ResourceTable;
use super::shader::{ModuleWriter, Prepared, WrittenShader};
use super::{
    ValidatorVersion, WriteOptions, WrittenChunks, add_modules, code, nodes, record_types, runtime_data,
};
use crate::bitcode::{LlvmScalar, MetadataId, ModuleBuilder};
use crate::describe::buffers::{COMPONENT, MATRIX};

/// Writes a library as DXIL. Afterwards only the interfaces of its programs are of use.
pub fn write_library(library: &mut Library, options: &WriteOptions) -> Result<WrittenChunks, Diagnostic> {
    let prepared = library.programs.iter_mut().map(|program| Prepared::of(program, options));
    let prepared = prepared.collect::<Result<Vec<_>, _>>()?;
    let mut whole = Interface::new(library.profile);
    if let Some(first) = library.programs.first().map(|program| &program.interface) {
        (whole.resources, whole.buffers, whole.flags) =
            (first.resources.clone(), first.buffers.clone(), first.flags);
    }
    let mut writer = ModuleWriter::new(&whole);
    declare_resources(&mut writer, library.profile.model, options.validator);
    let exports =
        Vec::from_iter(library.programs.iter().map(|it| it.interface.export.clone().unwrap_or_default()));
    if let Some(repeated) = exports.iter().find(|export| !writer.reserve_symbol(&export.symbol)) {
        let message = format!("`{}` is exported twice", repeated.name);
        return Err(Diagnostic::error(codes::REDEFINITION, Span::NONE, message));
    }
    let (mut shaders, mut bodies, mut features) =
        (Vec::new(), Vec::new(), Features::of_module(&whole, options));
    for ((program, prepared), export) in library.programs.iter().zip(&prepared).zip(&exports) {
        let (shader, own) = writer.shader(program, prepared, &export.symbol)?;
        features.add(shader.features());
        shaders.push(shader);
        bodies.push(own);
    }
    features.flags &= !(1 << Feature::EarlyDepthStencil as u32);
    let ModuleWriter { mut module, resources, .. } = writer;
    let written = WrittenLibrary {
        profile: library.profile,
        shaders,
        resources,
        features,
        validator: options.validator,
    };
    written.describe(&mut module, Some(bodies));

    let mut chunks = vec![(*b"SFI0", features.optional().to_le_bytes().to_vec())];
    chunks.extend((options.validator >= ValidatorVersion(8)).then(|| (*b"VERS", version_chunk())));
    chunks.push((*b"RDAT", runtime_data::chunk(&written, &library.subobjects)));
    add_modules(
        &mut chunks,
        module,
        |module| written.describe(module, None),
        (whole.profile, whole.flags),
        options,
    );
    Ok(chunks)
}

fn declare_resources(writer: &mut ModuleWriter, model: Model, validator: ValidatorVersion) {
    let (module, mut annotations) = (&mut writer.module, Annotations::new(false, validator));
    for (index, record) in writer.resources.records.iter_mut().enumerate() {
        if !record.has(ResourceFlags::HEAP) {
            let element = match model >= Model::V6_6 {
                true => code::handle_type(module, "dx.types.Handle"),
                false => annotations.type_of_resource(module, *record),
            };
            let ty = record.whole_type(module, element);
            record.global =
                Some((module.external_global(format!("{}.{index}", record.resource.name), ty), element));
        }
    }
}

/// `VERS`: which compiler made the library. Two strings follow its numbers: a commit, and free text.
fn version_chunk() -> Vec<u8> {
    let (mut bytes, texts) = (Vec::new(), ["\0", PRODUCER, "\0"].concat());
    let mut out = ChunkWriter::new(&mut bytes);
    out.words(&[ValidatorVersion::LATEST.0 << 16 | 1, 0, 0, texts.len() as u32]);
    out.bytes(texts.as_bytes());
    bytes.resize(bytes.len().next_multiple_of(4), 0);
    bytes
}

pub(super) struct WrittenLibrary<'a> {
    profile: Profile,
    pub shaders: Vec<WrittenShader<'a>>,
    pub resources: ResourceTable<'a>,
    features: Features,
    pub validator: ValidatorVersion,
}

impl WrittenLibrary<'_> {
    /// Completes a module. With no bodies, it is the one for reflection.
    fn describe(&self, module: &mut ModuleBuilder, bodies: Option<Vec<Bodies>>) {
        metadata::describe_versions(module, self.profile, self.validator);
        let (annotations, mut functions) = (Annotations::new(bodies.is_none(), self.validator), Vec::new());
        let mut bodies = bodies.into_iter().flatten();
        // Reflection knows a buffer's structs by their names, so those come before the structs of parameters.
        let resources = metadata::describe_resources(module, &self.resources, annotations, |module| {
            let mut annotated = Vec::new();
            for shader in &self.shaders {
                let own = *functions.push_mut(shader.define(module, bodies.next().unwrap_or_default()));
                let annotation = function_annotation(module, shader.interface);
                annotated
                    .extend(own[..shader.symbols.len()].iter().flat_map(|&function| [function, annotation]));
            }
            annotated
        });
        self.describe_payloads(module);
        let (nameless, flags) = (module.text_node(""), metadata::flags_property(module, self.features.flags));
        let whole = [
            MetadataId::NULL,
            nameless,
            MetadataId::NULL,
            resources,
            metadata::properties_node(module, &flags),
        ];
        let mut entries = vec![module.list_node(&whole)];
        let shaders =
            self.shaders.iter().zip(functions).filter(|it| it.0.interface.profile.stage != Stage::Library);
        entries.extend(shaders.map(|(shader, functions)| entry_node(module, shader, functions)));
        module.name_nodes("dx.entryPoints", &entries);
    }

    /// Says of each member of a payload with qualifiers which stages may read and write it.
    fn describe_payloads(&self, module: &mut ModuleBuilder) {
        let mut nodes = vec![module.int_node(0)];
        let records = self.shaders.iter().flat_map(|shader| &shader.interface.records);
        for record in records.filter(|record| !record.access.is_empty()) {
            let ty = record_types::record_type(module, record);
            let value = module.undefined(ty);
            let value = module.value_node(value);
            if !nodes.contains(&value) {
                let members =
                    Vec::from_iter(record.access.iter().map(|it| module.ints_node(&[0, it.bits().into()])));
                nodes.extend([value, module.list_node(&members)]);
            }
        }
        if nodes.len() > 1 {
            name_list(module, "dx.dxrPayloadAnnotations", &nodes);
        }
    }
}

fn entry_node(
    module: &mut ModuleBuilder,
    shader: &WrittenShader,
    [main, patch]: [MetadataId; 2],
) -> MetadataId {
    let (interface, early_tests) = (shader.interface, 1 << Feature::EarlyDepthStencil as u32);
    let mut tags = metadata::flags_property(module, shader.features().flags & early_tests);
    tags.push((8, module.int_node(interface.profile.stage.number())));
    if let Some(node) = &interface.node {
        nodes::add_properties(module, node, &mut tags);
    }
    shader.add_state(module, patch, &mut tags);
    let sizes = [(6, shader.payload_size()), (7, shader.attribute_size())];
    let given =
        if interface.profile.stage.traces_rays() { record_types::parameters(interface).count() } else { 0 };
    tags.extend(sizes[..given].iter().map(|&(tag, size)| (tag, module.int_node(size))));
    if let Some(signature) = interface.export.as_ref().and_then(|export| export.root_signature.as_ref()) {
        let (bytes, _) = module.array(LlvmScalar::I8, signature.bytes.iter().map(|&byte| byte.into()));
        let bytes = module.value_node(bytes);
        tags.push((12, module.list_node(&[bytes])));
    }
    let (name, signatures) = (module.text_node(&shader.symbols[0]), shader.signatures.node(module, false));
    let properties = module.tagged_node(&tags);
    module.list_node(&[main, name, signatures, MetadataId::NULL, properties])
}

/// The direction and the type of the result, and then of each parameter.
fn function_annotation(module: &mut ModuleBuilder, interface: &Interface) -> MetadataId {
    let result = record_types::returned(interface).map(|(index, _)| &interface.records[index]);
    let parameters = record_types::parameters(interface).map(|index| Some(&interface.records[index]));
    let annotate = |record: Option<&Record>| {
        let direction = match record.map_or(RecordKind::Result, |it| it.kind) {
            kind if !kind.is_given_back() => 0,
            kind => 1 + u32::from(kind.is_given()),
        };
        let mut tags = Vec::new();
        match record.and_then(record_types::wrapped).map(BlockType::innermost) {
            Some(&BlockType::Vector { scalar, .. }) => {
                tags.push((COMPONENT, module.int_node(component_type(scalar))))
            }
            Some(&BlockType::Matrix { scalar, rows, columns, is_row_major, .. }) => {
                tags.push((
                    MATRIX,
                    module.ints_node(&[rows.into(), columns.into(), 2 - u32::from(is_row_major)]),
                ));
                tags.push((COMPONENT, module.int_node(component_type(scalar))));
            }
            _ => {}
        }
        let parts = [module.int_node(direction), module.tagged_node(&tags), module.list_node(&[])];
        module.list_node(&parts)
    };
    let annotations = Vec::from_iter([result].into_iter().chain(parameters).map(annotate));
    module.list_node(&annotations)
}
