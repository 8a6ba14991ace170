//! The shaders and the functions of a library, and the resources that they share.

use rustc_hash::FxHashSet;
use umbrage_base::{Profile, Stage};
use umbrage_interface::{Export, RecordKind, Resource};

use super::{ShaderMetadata, defined, describe_entry, resources};
use crate::bitcode::{LlvmModule, MetadataNode, ValueForm};
use crate::error::Result;

/// Each export has its own list of the resources, and its own table of the module's values.
const MOST_COPIES: usize = 1 << 24;

pub(crate) struct LibraryMetadata {
    pub resources: Vec<Resource>,
    /// The global that stands for each.
    pub globals: Vec<u32>,
    /// With no resources yet.
    pub exports: Vec<ShaderMetadata>,
}

/// The module must have been read with its names.
pub(crate) fn describe_library(module: &LlvmModule, profile: Profile) -> Result<LibraryMetadata> {
    let (entries, mut resources) = (module.named("dx.entryPoints"), Vec::new());
    let lists = module.named("dx.resources").at(0);
    let first_resources = resources::read(module, lists, &mut resources)?;
    let globals = (0..4).flat_map(|class| lists.at(class).iter()).map(|node| {
        let value = node.at(1).value().map_or(u32::MAX, |(_, value)| value);
        if let Some(ValueForm::Cast(from)) = module.values.get(value as usize).map(|it| it.form) {
            from
        } else {
            value
        }
    });
    let annotated = module
        .named("dx.typeAnnotations")
        .iter()
        .find(|list| list.at(0).bits() == Some(1))
        .unwrap_or(module.node(0));
    if (entries.iter().len() + annotated.iter().len() / 2) * (64 * resources.len() + module.values.len())
        > 16 * MOST_COPIES
    {
        return Err(module.error("past the limit on the exports of a library of this size"));
    }
    let (mut exports, mut seen) = (Vec::new(), FxHashSet::default());
    for entry in entries.iter().filter(|entry| entry.at(0).value().is_some()) {
        let stage = entry.at(4).tagged(8).bits().and_then(|kind| Stage::from_number(kind as u32));
        let stage = stage.ok_or_else(|| module.error("an export is of an unknown kind"))?;
        let shader = describe_entry(module, entry, entry.at(0), Profile { stage, ..profile })?;
        if !seen.insert(shader.functions[0]) {
            return Err(module.error("a function is exported twice"));
        }
        seen.extend(shader.functions[1].map(Some));
        exports.push(shader);
    }
    for (function, annotations) in annotated.iter().zip(annotated.iter().skip(1)).skip(1).step_by(2) {
        if let Some(value) = defined(module, function)
            && seen.insert(Some(value))
        {
            let shader = describe_entry(module, module.node(0), function, profile)?;
            exports.push(ShaderMetadata { parameters: parameters(module, value, annotations), ..shader });
        }
    }
    for shader in &mut exports {
        let symbol =
            shader.functions[0].and_then(|function| module.names.get(&function)).cloned().unwrap_or_default();
        (shader.interface.export, shader.first_resources) =
            (Some(Export::of_symbol(symbol)), first_resources);
    }
    Ok(LibraryMetadata { resources, globals: globals.collect(), exports })
}

/// A function that returns a struct takes its address first.
fn parameters(module: &LlvmModule, function: u32, annotations: MetadataNode) -> Vec<RecordKind> {
    let kinds = [RecordKind::InParameter, RecordKind::OutParameter, RecordKind::InOutParameter];
    let mut parameters = Vec::from_iter(annotations.iter().skip(1).map(|it| kinds[it.word(0) as usize % 3]));
    if module.names.get(&function).is_some_and(|symbol| symbol.contains("@@YA?AU"))
        && let Some(first) = parameters.first_mut()
    {
        *first = RecordKind::Result;
    }
    parameters
}
