//! `RDAT`, from which Direct3D learns of a library without reading its bitcode.
//!
//! The validator makes the chunk again and compares the bytes, so the order in which things are added matters.

mod nodes;
mod stages;
mod tables;

use umbrage_base::Stage;
use umbrage_interface::{Export, ResourceFlags, Subobject, SubobjectContents};

use self::tables::{ABSENT, RuntimePart, RuntimeTables};
use super::ValidatorVersion;
use super::features::Feature;
use super::library::WrittenLibrary;
use super::resources::ResourceRecord;
use super::shader::WrittenShader;
use super::usage::{Usage, stage_bits};

pub(super) fn chunk(library: &WrittenLibrary, subobjects: &[Subobject]) -> Vec<u8> {
    let mut writer =
        RuntimeWriter { tables: RuntimeTables::new(), resources: Vec::new(), validator: library.validator };
    for (index, record) in library.resources.in_chunk_order() {
        writer.resource(record);
        writer.resources.push(index);
    }
    for shader in &library.shaders {
        let mut usage = shader.usages[0].clone();
        if let Some(patch) = shader.usages.get(1) {
            writer.function(&shader.symbols[1], patch, None);
            usage.add(patch);
        }
        let entry = Some(shader).filter(|it| it.interface.profile.stage != Stage::Library);
        writer.function(&shader.symbols[0], &usage, entry);
    }
    subobjects.iter().for_each(|subobject| writer.subobject(subobject));
    writer.tables.finish()
}

/// A word with a bit for each flag that is set, from the lowest.
fn bits(flags: &[bool]) -> u32 {
    flags.iter().rfold(0, |word, &is_set| word << 1 | u32::from(is_set))
}

struct RuntimeWriter {
    tables: RuntimeTables,
    /// For each row of their table, the resource's index in the interface.
    resources: Vec<usize>,
    validator: ValidatorVersion,
}

impl RuntimeWriter {
    fn resource(&mut self, record: ResourceRecord) {
        let (name, [space, first, last]) = (self.tables.text(&record.resource.name), record.range());
        let flags = bits(&[
            record.has(ResourceFlags::GLOBALLY_COHERENT),
            record.resource.kind.has_counter(),
            record.has(ResourceFlags::RASTERISER_ORDERED),
            false,
            record.has_64_bit_atomics,
        ]);
        let row = [record.class as u32, record.kind(), record.id, space, first, last, name, flags];
        self.tables.row(RuntimePart::Resources, &row);
    }

    /// With no `entry`, it is a function that others call.
    fn function(&mut self, symbol: &str, usage: &Usage, entry: Option<&WrittenShader>) {
        let names = [symbol, &Export::of_symbol(symbol.into()).name].map(|name| self.tables.text(name));
        let used = Vec::from_iter(
            (0..).zip(&self.resources).filter(|it| usage.resources.contains(it.1)).map(|it| it.0),
        );
        let resources = if used.is_empty() { ABSENT } else { self.tables.indices(&used) };
        let stage = entry.map_or(Stage::Library, |it| it.interface.profile.stage);
        let [payload, attributes] = entry
            .filter(|_| stage.traces_rays())
            .map_or([0; 2], |it| [it.payload_size(), it.attribute_size()]);
        let (features, is_recent) = (usage.features.optional(), self.validator >= ValidatorVersion(8));
        let uses = if is_recent { bits(&[usage.has_derivatives, usage.needs_group]) << 8 } else { 0 };
        let (stages, target) =
            (self.stages(usage, stage), stage.number() << 16 | 6 << 4 | usage.least_minor(stage));
        let mut row = vec![names[0], names[1], resources, ABSENT, stage.number(), payload, attributes];
        row.extend([features as u32, (features >> 32) as u32 | uses, stages, target]);
        if is_recent {
            row.extend(entry.map_or([0, ABSENT], |shader| self.shader(shader)));
        }
        self.tables.row(RuntimePart::Functions, &row);
    }

    /// A bit for each stage that can run a function.
    fn stages(&self, usage: &Usage, stage: Stage) -> u32 {
        use Stage::*;
        let known = match self.validator.0 {
            ..5 => 0x1fff,
            5..8 => 0x7fff,
            _ if usage.needs_group => stage_bits(&[Compute, Library, Mesh, Amplification, Node]),
            _ => 0xffff,
        };
        if stage == Library { usage.stages & known } else { stage_bits(&[stage]) }
    }

    /// The wave sizes and the flags of a shader, and its row in the table of its stage.
    fn shader(&mut self, shader: &WrittenShader) -> [u32; 2] {
        let (interface, stage) = (shader.interface, shader.interface.profile.stage);
        let [least, most] = interface.state.wave_size_bounds().unwrap_or_default();
        let (flags, row) = match &interface.node {
            Some(node) => (node.is_program_entry.into(), nodes::add(&mut self.tables, node, shader)),
            None if self.validator < ValidatorVersion(9) => (0, ABSENT),
            None => {
                let flags = bits(&[
                    false,
                    shader.writes_position() && stage != Stage::Hull,
                    shader.writes_depth(),
                    stage == Stage::Pixel && shader.is_per_sample(),
                    shader.features().has(Feature::ViewId),
                ]);
                (flags, stages::add(&mut self.tables, shader))
            }
        };
        [least | most << 8 | flags << 16, row]
    }

    fn subobject(&mut self, Subobject { name, contents }: &Subobject) {
        use SubobjectContents::*;
        let (name, tables) = (self.tables.text(name), &mut self.tables);
        let (kind, [a, b, c, d]) = match contents {
            &StateObjectConfig(flags) => (0, [flags, 0, 0, 0]),
            GlobalRootSignature(it) => (1, [tables.bytes(&it.bytes), it.bytes.len() as u32, 0, 0]),
            LocalRootSignature(it) => (2, [tables.bytes(&it.bytes), it.bytes.len() as u32, 0, 0]),
            SubobjectToExportsAssociation { subobject, exports } => {
                let subobject = tables.text(subobject);
                let exports = Vec::from_iter(exports.iter().map(|export| tables.text(export)));
                (8, [subobject, tables.indices(&exports), 0, 0])
            }
            &RaytracingShaderConfig { max_payload_size, max_attribute_size } => {
                (9, [max_payload_size, max_attribute_size, 0, 0])
            }
            &RaytracingPipelineConfig { max_recursion_depth, flags } => {
                (if flags.is_some() { 12 } else { 10 }, [max_recursion_depth, flags.unwrap_or(0), 0, 0])
            }
            HitGroup { any_hit, closest_hit, intersection } => {
                let shaders = [any_hit, closest_hit, intersection.as_deref().unwrap_or_default()];
                let [any_hit, closest_hit, own] = shaders.map(|shader| tables.text(shader));
                (11, [intersection.is_some().into(), any_hit, closest_hit, own])
            }
        };
        tables.row(RuntimePart::Subobjects, &[kind, name, a, b, c, d]);
    }
}
