//! Debug information. The plain kind is names, `OpSource` and `OpLine`; `non_semantic` writes the kind for a debugger.

mod non_semantic;

use rustc_hash::FxHashMap;
use spirv::{Op as Spv, SourceLanguage};
use umbrage_base::{SourceFile, Sources};
use umbrage_vsir::{Inst, Op, Operand, Program, Traits};

use self::non_semantic::DebugInfoWriter;
use crate::Options;
use crate::emitter::SpirvEmitter;
use crate::module::{Id, ModuleSection, SpirvModule};
use crate::values::SwizzledId;

pub(crate) enum DebugWriter<'a> {
    Lines(LineWriter<'a>),
    NonSemantic(DebugInfoWriter<'a>),
}

impl<'a> DebugWriter<'a> {
    pub(crate) fn new(program: &'a Program, options: &Options, sources: &'a Sources<'a>) -> Box<Self> {
        Box::new(match program.debug_info.as_deref().filter(|_| options.debug_info) {
            Some(info) => Self::NonSemantic(DebugInfoWriter::new(info, sources)),
            None => Self::Lines(LineWriter {
                sources,
                version: source_version(program),
                files: FxHashMap::default(),
                marked: (0, 0, 0),
            }),
        })
    }
}

pub(crate) struct LineWriter<'a> {
    sources: &'a Sources<'a>,
    version: u32,
    /// The string of each file's name.
    files: FxHashMap<&'a str, Id>,
    /// The block, the file and the line of the last line marker.
    marked: (Id, Id, usize),
}

impl<'a> LineWriter<'a> {
    /// The first time, it also writes the file's text, if that is known by this name.
    fn file(&mut self, module: &mut SpirvModule, name: &'a str, file: Option<&SourceFile<'_>>) -> Id {
        *self.files.entry(name).or_insert_with(|| {
            let id = module.string(name);
            for (nth, part) in file.into_iter().flat_map(parts_of).enumerate() {
                let (op, operands): (_, &[u32]) = match nth {
                    0 => (Spv::Source, &[SourceLanguage::HLSL as u32, self.version, id]),
                    _ => (Spv::SourceContinued, &[]),
                };
                module.text_after(ModuleSection::Strings, op, operands, &part);
            }
            id
        })
    }

    fn mark(&mut self, module: &mut SpirvModule, origin: u32) {
        let sources = self.sources;
        let Some((place, (file, _))) = sources.location(origin).zip(sources.physical_line(origin)) else {
            return;
        };
        self.file(module, &file.name, Some(file));
        let mark = (module.block, self.file(module, place.file, None), place.line);
        if std::mem::replace(&mut self.marked, mark) != mark {
            module.void(Spv::Line, &[mark.1, place.line as u32, place.column as u32]);
        }
    }
}

/// A file's text, in parts that each fit an instruction.
fn parts_of<'t>(file: &'t SourceFile<'_>) -> impl Iterator<Item = String> + 't {
    const MOST_BYTES: usize = 250_000;
    let mut rest = &*file.text;
    std::iter::from_fn(move || {
        let part;
        (part, rest) = rest.split_at(rest.floor_char_boundary(MOST_BYTES));
        // A zero would end the string.
        (!part.is_empty()).then(|| part.replace('\0', " "))
    })
}

/// As DXC gives it: 620 for model 6.2.
fn source_version(program: &Program) -> u32 {
    let digits = program.interface.profile.model.name().bytes().filter(u8::is_ascii_digit);
    digits.take(2).fold(0, |version, digit| 10 * (version + u32::from(digit - b'0')))
}

impl SpirvEmitter<'_> {
    /// A module from HLSL always has names, so that a host can reflect it.
    pub(crate) fn name(&mut self, id: Id, name: std::fmt::Arguments) {
        if self.debug.is_some() || self.program.interface.layout.is_some() {
            self.module.text(ModuleSection::Names, Spv::Name, id, &name.to_string());
        }
    }

    /// Reflection tools name some things by the source language, which DXC's modules always state.
    pub(crate) fn describe_entry_point(&mut self, entry: Id, name: &str) {
        if self.follows_direct3d() {
            return self.name(entry, format_args!("{name}"));
        }
        if !matches!(self.debug.as_deref(), Some(DebugWriter::Lines(lines)) if !lines.files.is_empty()) {
            let operands = [SourceLanguage::HLSL as u32, source_version(self.program)];
            self.module.write(ModuleSection::Strings, Spv::Source, 0, 0, &operands);
        }
        self.module.text(ModuleSection::Names, Spv::Name, entry, name);
    }

    pub(crate) fn declare_debug_variables(&mut self) {
        if let Some(DebugWriter::NonSemantic(writer)) = self.debug.as_deref_mut() {
            writer.declare_copies(&mut self.module, self.function);
        }
    }

    /// Says where the instruction that is about to be written comes from.
    pub(crate) fn mark_origin(&mut self, inst: &Inst) {
        // An arm has ended its block by the time of its marker.
        if inst.op.is(Traits::SEPARATES) || inst.op == Op::Param || self.module.block == 0 {
            return;
        }
        match self.debug.as_deref_mut() {
            Some(DebugWriter::Lines(lines)) => lines.mark(&mut self.module, inst.origin),
            Some(DebugWriter::NonSemantic(writer)) => writer.mark(&mut self.module, inst),
            None => {}
        }
    }

    pub(crate) fn debug_value(&mut self, inst: &Inst, operand: Operand) -> SwizzledId {
        let value = self.operand(operand);
        if let Some(DebugWriter::NonSemantic(writer)) = self.debug.as_deref_mut() {
            writer.value(&mut self.module, inst, operand, value);
        }
        SwizzledId::NONE
    }
}
