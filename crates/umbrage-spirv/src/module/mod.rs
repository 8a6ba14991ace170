//! Writes a module's words, section by section, and shares equal types, constants and pure instructions.

mod types;

use rspirv::binary::{Disassemble, ParseState};
use rspirv::dr;
use smallvec::SmallVec;
use spirv::{Capability, Decoration, ExecutionMode, ExecutionModel, GlslStd450Op, Op};
use umbrage_base::{Diagnostic, Span};

pub(crate) use self::types::Number;
use crate::Environment;
use crate::known::{Known, Short};

/// 0 stands for none.
pub(crate) type Id = u32;
pub(crate) type Words = SmallVec<[u32; 12]>;

const MOST_WORDS: usize = 0xffff;
const MOST_IDS: u32 = 0x3f_ffff;

/// A module as text.
pub fn disassemble(words: &[u32]) -> Result<String, ParseState> {
    dr::load_words(words).map(|module| module.disassemble())
}

/// In the order of the module. What comes before them is kept as data until the end.
#[derive(Clone, Copy)]
pub(crate) enum Section {
    Strings,
    Names,
    Decorations,
    Globals,
    Code,
}

/// Instructions are written as words, since rspirv's assembler costs several times as much.
pub(crate) struct Module {
    pub environment: Environment,
    /// The label of the block being written.
    pub block: Id,
    /// The variables that the entry point lists.
    interface: SmallVec<[Id; 32]>,
    /// The entry point, once it is written.
    pub entry: Id,
    capabilities: SmallVec<[Capability; 8]>,
    extensions: SmallVec<[&'static str; 4]>,
    modes: SmallVec<[u32; 32]>,
    sections: [Vec<u32>; 5],
    next_id: Id,
    longest: usize,
    known: Known,
    /// Whether each scope is open. The first is that of the globals.
    scopes: SmallVec<[bool; 64]>,
    /// The scope of the region being written, whose instructions dominate the rest of it, and that of its block.
    scope: u32,
    block_scope: u32,
    numbers: [[Id; 4]; 8],
    small_uints: [Id; 32],
    glsl: Id,
}

/// Appends a literal string, which ends at any null in it.
fn push_string(words: &mut Vec<u32>, text: &str) {
    let text = text.split('\0').next().unwrap_or_default();
    let (whole, rest) = text.as_bytes().as_chunks();
    words.extend(whole.iter().map(|&bytes| u32::from_le_bytes(bytes)));
    words.push(rest.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte)));
}

/// Appends an instruction that has a string among its operands, and gives its length.
#[inline(never)]
fn push_text(words: &mut Vec<u32>, op: Op, before: &[u32], text: &str, after: &[u32]) -> usize {
    let start = words.len();
    words.push(0);
    words.extend_from_slice(before);
    push_string(words, text);
    words.extend_from_slice(after);
    let length = words.len() - start;
    words[start] = (length as u32) << 16 | op as u32;
    length
}

impl Module {
    /// `insts` is a guess at the length of the code.
    pub(crate) fn new(environment: Environment, insts: usize) -> Self {
        let mut module = Self {
            environment,
            block: 0,
            interface: SmallVec::new(),
            entry: 0,
            capabilities: SmallVec::new(),
            extensions: SmallVec::new(),
            modes: SmallVec::new(),
            sections: [0, 0, 192, 250 + insts * 2, 64 + insts * 14].map(Vec::with_capacity),
            next_id: 1,
            longest: 0,
            known: Known::with_capacity(48 + insts * 2),
            scopes: SmallVec::from_slice(&[true, true]),
            scope: 0,
            block_scope: 1,
            numbers: Default::default(),
            small_uints: [0; 32],
            glsl: 0,
        };
        module.capabilities.push(Capability::Shader);
        module
    }

    pub(crate) fn finish(&self, model: ExecutionModel, name: &str) -> Result<Vec<u32>, Diagnostic> {
        let minor = match self.environment {
            Environment::OpenGl4_5 | Environment::Vulkan1_0 => 0,
            Environment::Vulkan1_1 => 3,
            Environment::Vulkan1_2 => 5,
            Environment::Vulkan1_3 => 6,
        };
        let text_words = |text: &str| text.len() / 4 + 1;
        let size = 11
            + 2 * self.capabilities.len()
            + self.extensions.iter().map(|name| 1 + text_words(name)).sum::<usize>()
            + if self.glsl == 0 { 0 } else { 6 }
            + text_words(name)
            + self.interface.len()
            + self.modes.len()
            + self.sections.iter().map(Vec::len).sum::<usize>();
        let mut words = Vec::with_capacity(size);
        words.extend([spirv::MAGIC_NUMBER, 1 << 16 | minor << 8, 0, self.next_id, 0]);
        for &capability in &self.capabilities {
            words.extend([2 << 16 | Op::Capability as u32, capability as u32]);
        }
        for name in &self.extensions {
            push_text(&mut words, Op::Extension, &[], name, &[]);
        }
        if self.glsl != 0 {
            push_text(&mut words, Op::ExtInstImport, &[self.glsl], "GLSL.std.450", &[]);
        }
        let (addressing, memory) = (spirv::AddressingModel::Logical, spirv::MemoryModel::GLSL450);
        words.extend([3 << 16 | Op::MemoryModel as u32, addressing as u32, memory as u32]);
        let entry = push_text(&mut words, Op::EntryPoint, &[model as u32, self.entry], name, &self.interface);
        if self.longest.max(entry) > MOST_WORDS {
            return Err(Diagnostic::limit(Span::NONE, "words in one SPIR-V instruction", MOST_WORDS));
        }
        if self.next_id > MOST_IDS {
            return Err(Diagnostic::limit(Span::NONE, "SPIR-V ids", MOST_IDS as usize));
        }
        words.extend_from_slice(&self.modes);
        self.sections.iter().for_each(|section| words.extend_from_slice(section));
        Ok(words)
    }

    #[inline]
    pub(crate) fn id(&mut self) -> Id {
        self.next_id += 1;
        self.next_id - 1
    }

    /// Writes an instruction of an id and a string.
    #[cold]
    pub(crate) fn text(&mut self, section: Section, op: Op, id: Id, text: &str) {
        let length = push_text(&mut self.sections[section as usize], op, &[id], text, &[]);
        self.longest = self.longest.max(length);
    }

    #[inline(always)]
    pub(crate) fn write(&mut self, section: Section, op: Op, ty: Id, id: Id, operands: &[u32]) {
        if operands.len() > Short::MOST_OPERANDS {
            return self.write_long(section, op, ty, id, operands);
        }
        self.write_short(section, id, &Short::new(op, ty, operands));
    }

    #[inline(never)]
    fn write_short(&mut self, section: Section, id: Id, short: &Short) {
        short.write(id, &mut self.sections[section as usize]);
    }

    #[inline(never)]
    fn write_long(&mut self, section: Section, op: Op, ty: Id, id: Id, operands: &[u32]) {
        let words = &mut self.sections[section as usize];
        let start = words.len();
        Short::new(op, ty, &[]).write(id, words);
        words.extend_from_slice(operands);
        words[start] = words[start].wrapping_add((operands.len() as u32) << 16);
        self.longest = self.longest.max(words.len() - start);
    }

    /// Writes an instruction with a new id.
    #[inline(always)]
    pub(crate) fn define(&mut self, section: Section, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.id();
        self.write(section, op, ty, id, operands);
        id
    }

    #[inline(always)]
    pub(crate) fn op(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        self.define(Section::Code, op, ty, operands)
    }

    #[inline(always)]
    pub(crate) fn void(&mut self, op: Op, operands: &[u32]) {
        self.write(Section::Code, op, 0, 0, operands);
    }

    #[inline(never)]
    pub(crate) fn glsl(&mut self, op: GlslStd450Op, ty: Id, operands: &[Id]) -> Id {
        if self.glsl == 0 {
            self.glsl = self.id();
        }
        let [a, b, c] = [0, 1, 2].map(|index| operands.get(index).copied().unwrap_or(0));
        let short = Short::new(Op::ExtInst, ty, &[self.glsl, op as u32, a, b, c]).first(2 + operands.len());
        self.pure_short(&short)
    }

    /// Writes an instruction, unless an equal one dominates this place.
    #[inline(always)]
    pub(crate) fn pure(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        self.shared(self.scope, op, ty, operands)
    }

    #[inline(always)]
    pub(crate) fn pure_short(&mut self, short: &Short) -> Id {
        self.shared_short(self.scope, short)
    }

    /// The same for a result that must be used in its own block.
    pub(crate) fn pure_in_block(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        self.shared(self.block_scope, op, ty, operands)
    }

    /// A type or a constant. One of more than [`Short::MOST_OPERANDS`] is written each time.
    #[inline(always)]
    pub(crate) fn global(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        self.shared(0, op, ty, operands)
    }

    #[inline(always)]
    fn shared(&mut self, scope: u32, op: Op, ty: Id, operands: &[u32]) -> Id {
        if operands.len() > Short::MOST_OPERANDS {
            return self.define(if scope == 0 { Section::Globals } else { Section::Code }, op, ty, operands);
        }
        self.shared_short(scope, &Short::new(op, ty, operands))
    }

    #[inline(never)]
    fn shared_short(&mut self, scope: u32, short: &Short) -> Id {
        let entry = self.known.entry(short);
        if entry.id == 0 || !self.scopes[entry.scope as usize] {
            (entry.id, entry.scope) = (self.next_id, scope);
            self.next_id += 1;
            let section = if scope == 0 { Section::Globals } else { Section::Code };
            short.write(entry.id, &mut self.sections[section as usize]);
        }
        entry.id
    }

    fn new_scope(&mut self) -> u32 {
        self.scopes.push(true);
        self.scopes.len() as u32 - 1
    }

    /// Starts a region, and gives the scope to go back to.
    pub(crate) fn enter(&mut self) -> u32 {
        let inner = self.new_scope();
        std::mem::replace(&mut self.scope, inner)
    }

    pub(crate) fn leave(&mut self, outer: u32) {
        self.scopes[std::mem::replace(&mut self.scope, outer) as usize] = false;
    }

    #[inline(never)]
    pub(crate) fn label(&mut self, label: Id) {
        self.write(Section::Code, Op::Label, 0, label, &[]);
        self.block = label;
        self.scopes[self.block_scope as usize] = false;
        self.block_scope = self.new_scope();
    }

    /// The code so far, for filling in a forward reference.
    pub(crate) fn code(&mut self) -> &mut [u32] {
        &mut self.sections[Section::Code as usize]
    }

    pub(crate) fn has_capability(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }

    #[inline(never)]
    pub(crate) fn capability(&mut self, capability: Capability) {
        if !self.has_capability(capability) {
            self.capabilities.push(capability);
        }
    }

    /// Declares a capability with its extension, unless that is part of the environment.
    pub(crate) fn extension(
        &mut self,
        name: &'static str,
        core_in: Option<Environment>,
        capability: Capability,
    ) {
        self.capability(capability);
        if core_in.is_none_or(|core| self.environment < core) && !self.extensions.contains(&name) {
            self.extensions.push(name);
        }
    }

    #[inline(never)]
    pub(crate) fn mode(&mut self, mode: ExecutionMode, operands: &[u32]) {
        let length = 3 + operands.len() as u32;
        for &word in [length << 16 | Op::ExecutionMode as u32, self.entry, mode as u32].iter().chain(operands)
        {
            self.modes.push(word);
        }
    }

    pub(crate) fn decorate(&mut self, id: Id, decoration: Decoration, operand: Option<u32>) {
        let words = [id, decoration as u32, operand.unwrap_or(0)];
        let short = Short::new(Op::Decorate, 0, &words).first(2 + usize::from(operand.is_some()));
        self.write_short(Section::Decorations, 0, &short);
    }
}
