//! Writes a module, section by section, and shares equal types, constants and pure instructions.

mod encoder;
mod listing;
mod types;

use hashbrown::HashTable;
use rspirv::binary::Assemble;
use rspirv::dr;

use smallvec::SmallVec;
use spirv::{Capability, Decoration, ExecutionMode, ExecutionModel, GlslStd450Op, Op};
use umbrage_base::{Diagnostic, Span};

use self::encoder::Encoder;
pub(crate) use self::encoder::instruction_class;
pub use self::listing::disassemble;
pub(crate) use self::types::SpirvScalar;
use crate::Environment;

/// 0 stands for none.
pub(crate) type Id = u32;
pub(crate) type OperandWords = SmallVec<[u32; 12]>;

const MOST_WORDS: usize = 0xffff;
const MOST_IDS: u32 = 0x3f_ffff;

/// In the order of the module. What comes before them is kept as data until the end.
#[derive(Clone, Copy)]
pub(crate) enum ModuleSection {
    EntryPoints,
    Modes,
    Strings,
    Names,
    Decorations,
    Globals,
    Code,
}

/// An instruction with more operands is written each time.
const MOST_SHARED_OPERANDS: usize = 6;

/// An instruction that may serve again. It is compared where it was written, which keeps the table small.
struct SharedInstruction {
    hash: u32,
    /// Its first word, in the section of the globals if its scope is theirs, and else in the code.
    start: u32,
    scope: u32,
}

pub(crate) struct SpirvModule {
    pub environment: Environment,
    /// The function and the label of the block being written.
    pub function: Id,
    pub block: Id,
    /// The variables that the entry point being written lists.
    interface: SmallVec<[Id; 32]>,
    /// The entry point, once it is written.
    pub entry: Id,
    capabilities: SmallVec<[Capability; 8]>,
    extensions: Vec<String>,
    sections: [Vec<u32>; 7],
    encoder: Encoder,
    next_id: Id,
    shared: HashTable<SharedInstruction>,
    /// Whether each scope is open. The first is that of the globals.
    scopes: SmallVec<[bool; 64]>,
    /// The scope of the region being written, whose instructions dominate the rest of it, and that of its block.
    scope: u32,
    block_scope: u32,
    numbers: [[Id; 4]; 8],
    small_uints: [Id; 32],
    /// The sets of extended instructions.
    imports: SmallVec<[(String, Id); 2]>,
}

impl SpirvModule {
    /// `insts` is a guess at the length of the code.
    pub(crate) fn new(environment: Environment, insts: usize) -> Self {
        let mut module = Self {
            environment,
            function: 0,
            block: 0,
            interface: SmallVec::new(),
            entry: 0,
            capabilities: SmallVec::new(),
            extensions: Vec::new(),
            encoder: Encoder::new(),
            sections: [32, 32, 0, 0, 192, 250 + insts * 2, 64 + insts * 14].map(Vec::with_capacity),
            next_id: 1,
            shared: HashTable::with_capacity(48 + insts * 2),
            scopes: SmallVec::from_slice(&[true, true]),
            scope: 0,
            block_scope: 1,
            numbers: Default::default(),
            small_uints: [0; 32],
            imports: SmallVec::new(),
        };
        module.capabilities.push(Capability::Shader);
        module
    }

    /// Declares the entry point that has been written, with the variables that it has used.
    pub(crate) fn declare_entry_point(&mut self, model: ExecutionModel, name: &str) {
        let (words, operands) =
            (&mut self.sections[ModuleSection::EntryPoints as usize], [model as u32, self.entry]);
        self.encoder.encode_text(
            words,
            Op::EntryPoint,
            &operands,
            name,
            &std::mem::take(&mut self.interface),
        );
    }

    /// Lists a resource that an earlier entry point has declared.
    pub(crate) fn use_again(&mut self, variable: Id) {
        if variable != 0 && self.environment > Environment::Vulkan1_1 && !self.interface.contains(&variable) {
            self.interface.push(variable);
        }
    }

    pub(crate) fn finish(&mut self) -> Result<Vec<u32>, Diagnostic> {
        let mut words = Vec::with_capacity(128 + self.sections.iter().map(Vec::len).sum::<usize>());
        let mut header = dr::ModuleHeader { generator: 0, ..dr::ModuleHeader::new(self.next_id) };
        header.set_version(1, self.environment.spirv_minor_version());
        header.assemble_into(&mut words);
        let encoder = &mut self.encoder;
        for &capability in &self.capabilities {
            encoder.encode(&mut words, Op::Capability, 0, 0, &[capability as u32]);
        }
        for name in &self.extensions {
            encoder.encode_text(&mut words, Op::Extension, &[], name, &[]);
        }
        for &(ref name, id) in &self.imports {
            encoder.encode_text(&mut words, Op::ExtInstImport, &[id], name, &[]);
        }
        let addressing = match self.capabilities.contains(&Capability::PhysicalStorageBufferAddresses) {
            true => spirv::AddressingModel::PhysicalStorageBuffer64,
            false => spirv::AddressingModel::Logical,
        };
        let memory = spirv::MemoryModel::GLSL450;
        encoder.encode(&mut words, Op::MemoryModel, 0, 0, &[addressing as u32, memory as u32]);

        if encoder.longest > MOST_WORDS {
            return Err(Diagnostic::limit(Span::NONE, "words in one SPIR-V instruction", MOST_WORDS));
        }
        if self.next_id > MOST_IDS {
            return Err(Diagnostic::limit(Span::NONE, "SPIR-V ids", MOST_IDS as usize));
        }
        self.sections.iter().for_each(|section| words.extend_from_slice(section));
        Ok(words)
    }

    pub(crate) fn id(&mut self) -> Id {
        self.next_id += 1;
        self.next_id - 1
    }

    /// Writes an instruction of an id and a string.
    pub(crate) fn text(&mut self, section: ModuleSection, op: Op, id: Id, text: &str) {
        self.text_after(section, op, &[id], text);
    }

    pub(crate) fn string(&mut self, text: &str) -> Id {
        let id = self.id();
        self.text(ModuleSection::Strings, Op::String, id, text);
        id
    }

    /// Writes an instruction whose last operand is a string.
    pub(crate) fn text_after(&mut self, section: ModuleSection, op: Op, operands: &[u32], text: &str) {
        self.encoder.encode_text(&mut self.sections[section as usize], op, operands, text, &[]);
    }

    pub(crate) fn name_member(&mut self, ty: Id, member: u32, name: &str) {
        let names = &mut self.sections[ModuleSection::Names as usize];
        self.encoder.encode_text(names, Op::MemberName, &[ty, member], name, &[]);
    }

    pub(crate) fn write(&mut self, section: ModuleSection, op: Op, ty: Id, id: Id, operands: &[u32]) {
        self.encoder.encode(&mut self.sections[section as usize], op, ty, id, operands);
    }

    /// Writes an instruction with a new id.
    pub(crate) fn define(&mut self, section: ModuleSection, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.id();
        self.write(section, op, ty, id, operands);
        id
    }

    pub(crate) fn op(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        self.define(ModuleSection::Code, op, ty, operands)
    }

    pub(crate) fn void(&mut self, op: Op, operands: &[u32]) {
        self.write(ModuleSection::Code, op, 0, 0, operands);
    }

    /// The id of a set of extended instructions.
    pub(crate) fn import(&mut self, name: &str) -> Id {
        self.imports.iter().find(|known| known.0 == name).map(|known| known.1).unwrap_or_else(|| {
            let id = self.id();
            self.imports.push((name.into(), id));
            id
        })
    }

    pub(crate) fn glsl(&mut self, op: GlslStd450Op, ty: Id, operands: &[Id]) -> Id {
        let mut words = [self.import("GLSL.std.450"), op as u32, 0, 0, 0];
        words[2..][..operands.len()].copy_from_slice(operands);
        self.pure(Op::ExtInst, ty, &words[..2 + operands.len()])
    }

    /// Writes an instruction, unless an equal one dominates this place.
    pub(crate) fn pure(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        self.shared(self.scope, op, ty, operands)
    }

    /// The same for a result that must be used in its own block.
    pub(crate) fn pure_in_block(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        self.shared(self.block_scope, op, ty, operands)
    }

    /// A type or a constant.
    pub(crate) fn global(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        self.shared(0, op, ty, operands)
    }

    fn shared(&mut self, scope: u32, op: Op, ty: Id, operands: &[u32]) -> Id {
        let section = if scope == 0 { ModuleSection::Globals } else { ModuleSection::Code };
        if operands.len() > MOST_SHARED_OPERANDS {
            return self.define(section, op, ty, operands);
        }
        let mix = |hash: u32, &word: &u32| (hash.rotate_left(5) ^ word).wrapping_mul(0x9e37_79b9);
        let hash = operands.iter().fold(mix(op as u32, &ty), mix);
        let spread = |hash: u32| u64::from(hash) << 32 | u64::from(hash >> 7);
        let (words, id_at) = (&mut self.sections[section as usize], 1 + usize::from(ty != 0));
        let header = ((id_at + 1 + operands.len()) as u32) << 16 | op as u32;
        let is_same = |known: &SharedInstruction| {
            known.hash == hash && (known.scope == 0) == (scope == 0) && {
                let own = &words[known.start as usize..];
                own[0] == header
                    && (ty == 0 || own[1] == ty)
                    && own[id_at + 1..].iter().zip(operands).all(|(a, b)| a == b)
            }
        };
        let new = SharedInstruction { hash, start: words.len() as u32, scope };
        match self.shared.find_mut(spread(hash), is_same) {
            Some(known) if self.scopes[known.scope as usize] => return words[known.start as usize + id_at],
            Some(known) => *known = new,
            None => _ = self.shared.insert_unique(spread(hash), new, |it| spread(it.hash)),
        }
        self.define(section, op, ty, operands)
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

    pub(crate) fn label(&mut self, label: Id) {
        self.write(ModuleSection::Code, Op::Label, 0, label, &[]);
        self.block = label;
        self.scopes[self.block_scope as usize] = false;
        self.block_scope = self.new_scope();
    }

    /// The code so far, for filling in a forward reference.
    pub(crate) fn code(&mut self) -> &mut [u32] {
        &mut self.sections[ModuleSection::Code as usize]
    }

    pub(crate) fn has_capability(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }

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
        self.declare_extension(name, core_in);
    }

    /// The same for an extension that has no capability.
    pub(crate) fn declare_extension(&mut self, name: &'static str, core_in: Option<Environment>) {
        if core_in.is_none_or(|core| self.environment < core) {
            self.named_extension(name);
        }
    }

    pub(crate) fn named_extension(&mut self, name: &str) {
        if !self.extensions.iter().any(|known| known == name) {
            self.extensions.push(name.into());
        }
    }

    pub(crate) fn extensions(&self) -> &[String] {
        &self.extensions
    }

    pub(crate) fn mode(&mut self, mode: ExecutionMode, operands: &[u32]) {
        let words: OperandWords = [self.entry, mode as u32].iter().chain(operands).copied().collect();
        self.write(ModuleSection::Modes, Op::ExecutionMode, 0, 0, &words);
    }

    pub(crate) fn decorate(&mut self, id: Id, decoration: Decoration, operand: Option<u32>) {
        let words = [id, decoration as u32, operand.unwrap_or(0)];
        self.write(
            ModuleSection::Decorations,
            Op::Decorate,
            0,
            0,
            &words[..2 + usize::from(operand.is_some())],
        );
    }
}
