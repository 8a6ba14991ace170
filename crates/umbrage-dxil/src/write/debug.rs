//! What a debugger such as PIX needs: the sources, and the line of each instruction.

use rustc_hash::FxHashMap;
use umbrage_base::Sources;

use crate::bitcode::{DebugLocation, MetadataId, ModuleBuilder};

/// The codes of LLVM's records.
const FILE: u32 = 16;
const SUBROUTINE_TYPE: u32 = 19;
const COMPILE_UNIT: u32 = 20;
const SUBPROGRAM: u32 = 21;
const BLOCK_IN_FILE: u32 = 23;
const C_PLUS_PLUS: u32 = 4;

/// What a shader was compiled from.
#[derive(Clone, Copy, Debug)]
pub struct DebugSource<'a> {
    /// Every file that was read.
    pub sources: &'a Sources<'a>,
    /// Each macro that the options define, and its text.
    pub defines: &'a [(&'a str, &'a str)],
    /// The flags with which DXC would compile it again.
    pub arguments: &'a [String],
}

fn file_node(module: &mut ModuleBuilder, name: &str) -> MetadataId {
    let [name, folder] = [name, ""].map(|text| module.text_node(text));
    module.record_node(FILE, &[0, name.0, folder.0])
}

fn name_texts(module: &mut ModuleBuilder, name: &str, texts: impl Iterator<Item = impl AsRef<str>>) {
    let texts: Vec<_> = texts.map(|text| module.text_node(text.as_ref())).collect();
    let list = module.list_node(&texts);
    module.name_nodes(name, &[list]);
}

/// Adds to a module that is otherwise complete.
pub(super) fn add(module: &mut ModuleBuilder, DebugSource { sources, defines, arguments }: DebugSource) {
    let files = sources.main_and_includes().iter();
    let main_name = files.clone().next().map_or("", |file| &file.name);
    let (main, result) = (file_node(module, main_name), module.list_node(&[MetadataId::NULL]));
    let ty = module.record_node(SUBROUTINE_TYPE, &[0, 0, result.0]);
    let mut subprograms = Vec::new();
    for (body, (name, function)) in module.definitions().into_iter().enumerate() {
        let origins: Vec<_> = module.bodies[body].origins().collect();
        let in_main =
            origins.iter().filter_map(|&origin| sources.location(origin)).find(|it| it.file == main_name);
        let (line, name, function) =
            (in_main.map_or(1, |it| it.line as u32), module.text_node(&name), module.value_node(function));
        let fields =
            [0, main.0, name.0, 0, main.0, line, ty.0, 0, 1, line, 0, 0, 0, 0, 0, function.0, 0, 0, 0];
        let subprogram = *subprograms.push_mut(module.record_node(SUBPROGRAM, &fields));
        let mut scopes = FxHashMap::from_iter([(main_name, subprogram)]);
        // What comes from no place in the source, such as the copy of an output, stays on the line before.
        let mut location = DebugLocation { line, column: 1, scope: subprogram };
        let mut locations = Vec::with_capacity(origins.len());
        for run in origins.chunk_by(|a, b| a == b) {
            if let Some(place) = sources.location(run[0]) {
                let scope = *scopes.entry(place.file).or_insert_with(|| {
                    let file = file_node(module, place.file);
                    module.record_node(BLOCK_IN_FILE, &[0, subprogram.0, file.0, 0])
                });
                location = DebugLocation { line: place.line as u32, column: place.column as u32, scope };
            }
            locations.extend(run.iter().map(|_| location));
        }
        module.bodies[body].locations = locations;
    }
    let (producer, subprograms) =
        (module.text_node(super::metadata::PRODUCER), module.list_node(&subprograms));
    let unit = module.record_node(
        COMPILE_UNIT,
        &[1, C_PLUS_PLUS, main.0, producer.0, 0, 0, 0, 0, 1, 0, 0, subprograms.0, 0, 0, 0],
    );
    module.name_nodes("llvm.dbg.cu", &[unit]);
    let flags = [("Dwarf Version", 4), ("Debug Info Version", 3)].map(|(name, version)| {
        let flag = [module.int_node(2), module.text_node(name), module.int_node(version)];
        module.list_node(&flag)
    });
    module.name_nodes("llvm.module.flags", &flags);

    let mut contents = Vec::new();
    for file in files {
        let pair = [&file.name[..], &file.text].map(|text| module.text_node(text));
        contents.extend(Some(module.list_node(&pair)).filter(|node| !contents.contains(node)));
    }
    module.name_nodes("dx.source.contents", &contents);
    name_texts(module, "dx.source.defines", defines.iter().map(|(name, text)| format!("{name}={text}")));
    name_texts(module, "dx.source.mainFileName", [main_name].into_iter());
    name_texts(module, "dx.source.args", arguments.iter());
}

/// `ILDN`: the name under which tools look for the debugging information, which is made from the shader's hash.
pub(super) fn name_chunk(hash: &[u8]) -> Vec<u8> {
    let name: String = hash.iter().map(|byte| format!("{byte:02x}")).chain([".pdb".into()]).collect();
    let mut bytes = [&[0, 0, name.len() as u8, 0], name.as_bytes()].concat();
    bytes.resize((bytes.len() + 1).next_multiple_of(4), 0);
    bytes
}
