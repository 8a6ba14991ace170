//! Writes a module's words, section by section, and shares equal types, constants and pure instructions.

use std::hash::Hasher;

use hashbrown::HashTable;
use rspirv::binary::{Disassemble, ParseState};
use rspirv::dr;
use rustc_hash::FxHasher;
use smallvec::SmallVec;
use spirv::{Capability, Decoration, ExecutionMode, GlslStd450Op, Op, StorageClass};
use umbrage_base::{Diagnostic, Span};
use umbrage_vsir::Scalar;

use crate::Environment;

/// 0 stands for none.
pub(crate) type Id = u32;
pub(crate) type Words = SmallVec<[u32; 12]>;

const MOST_WORDS: usize = 0xffff;
const MOST_IDS: u32 = 0x3f_ffff;

/// A module as text.
pub fn disassemble(words: &[u32]) -> Result<String, ParseState> {
    dr::load_words(words).map(|module| module.disassemble())
}

/// The scalar types of SPIR-V. VSIR's integers are unsigned, and become signed only where an interface says so.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Number {
    Bool,
    Uint,
    Sint,
    Float,
    Double,
}

impl From<Scalar> for Number {
    #[inline]
    fn from(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Bool => Self::Bool,
            Scalar::Float => Self::Float,
            Scalar::Double => Self::Double,
            Scalar::Int | Scalar::Void | Scalar::Handle => Self::Uint,
        }
    }
}

/// In the order of the module.
#[derive(Clone, Copy)]
pub(crate) enum Section {
    Capabilities,
    Extensions,
    Imports,
    Entry,
    Modes,
    Strings,
    Names,
    Decorations,
    Globals,
    Code,
}

/// An instruction that may serve again.
struct Known {
    hash: u32,
    /// Its position in its section.
    start: u32,
    /// It serves while this is open.
    scope: u32,
}

pub(crate) struct Module {
    pub environment: Environment,
    /// The label of the block being written.
    pub block: Id,
    /// The variables that the entry point lists.
    pub interface: Vec<Id>,
    /// The entry point, once it is written.
    pub entry: Id,
    sections: [Vec<u32>; 10],
    next_id: Id,
    longest: usize,
    known_globals: HashTable<Known>,
    known_code: HashTable<Known>,
    /// Whether each scope is open. The first is that of the globals.
    scopes: Vec<bool>,
    /// The scope of the region being written, whose instructions dominate the rest of it, and that of its block.
    scope: u32,
    block_scope: u32,
    numbers: [[Id; 4]; 5],
    glsl: Id,
    extensions: Vec<&'static str>,
}

/// A literal string, which cannot hold a null.
pub(crate) fn string_words(text: &str) -> Words {
    let mut words = Words::new();
    let (mut word, mut shift) = (0, 0);
    for byte in text.bytes().filter(|&byte| byte != 0) {
        (word, shift) = (word | u32::from(byte) << shift, (shift + 8) % 32);
        if shift == 0 {
            words.push(std::mem::take(&mut word));
        }
    }
    words.push(word);
    words
}

impl Module {
    /// `insts` is a guess at the length of the code.
    pub(crate) fn new(environment: Environment, insts: usize) -> Self {
        let capacities = [8, 0, 0, 32, 8, 0, 0, 128, 256 + insts, 32 + insts * 12];

        let mut module = Self {
            environment,
            block: 0,
            interface: Vec::with_capacity(16),
            entry: 0,
            sections: capacities.map(Vec::with_capacity),
            next_id: 1,
            longest: 0,
            known_globals: HashTable::with_capacity(48 + insts / 4),
            known_code: HashTable::with_capacity(insts * 3 / 2),
            scopes: Vec::with_capacity(32),
            scope: 0,
            block_scope: 1,
            numbers: Default::default(),
            glsl: 0,
            extensions: Vec::new(),
        };
        module.scopes.extend([true, true]);
        module.capability(Capability::Shader);
        module
    }

    pub(crate) fn finish(self) -> Result<Vec<u32>, Diagnostic> {
        if self.longest > MOST_WORDS {
            return Err(Diagnostic::limit(Span::NONE, "words in one SPIR-V instruction", MOST_WORDS));
        }
        if self.next_id > MOST_IDS {
            return Err(Diagnostic::limit(Span::NONE, "SPIR-V ids", MOST_IDS as usize));
        }
        let minor = match self.environment {
            Environment::Vulkan1_1 => 3,
            Environment::Vulkan1_2 => 5,
            Environment::Vulkan1_3 => 6,
        };
        let mut words = Vec::with_capacity(5 + self.sections.iter().map(Vec::len).sum::<usize>());
        words.extend([spirv::MAGIC_NUMBER, 1 << 16 | minor << 8, 0, self.next_id, 0]);
        self.sections.iter().for_each(|section| words.extend_from_slice(section));
        Ok(words)
    }

    #[inline]
    pub(crate) fn id(&mut self) -> Id {
        self.next_id += 1;
        self.next_id - 1
    }

    /// Ids, literals and enumerants are each one word. rspirv's assembler, which would take them as typed operands,
    /// costs several times as much as this.
    #[inline(never)]
    pub(crate) fn write(&mut self, section: Section, op: Op, ty: Id, id: Id, operands: &[u32]) {
        let length = 1 + usize::from(ty != 0) + usize::from(id != 0) + operands.len();
        self.longest = self.longest.max(length);
        let words = &mut self.sections[section as usize];
        words.push((length as u32) << 16 | op as u32);
        if ty != 0 {
            words.push(ty);
        }
        if id != 0 {
            words.push(id);
        }
        operands.iter().for_each(|&word| words.push(word));
    }

    /// Writes an instruction with a new id.
    #[inline]
    pub(crate) fn define(&mut self, section: Section, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.id();
        self.write(section, op, ty, id, operands);
        id
    }

    #[inline]
    pub(crate) fn op(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        self.define(Section::Code, op, ty, operands)
    }

    #[inline]
    pub(crate) fn void(&mut self, op: Op, operands: &[u32]) {
        self.write(Section::Code, op, 0, 0, operands);
    }

    pub(crate) fn glsl(&mut self, op: GlslStd450Op, ty: Id, operands: &[Id]) -> Id {
        if self.glsl == 0 {
            self.glsl = self.define(Section::Imports, Op::ExtInstImport, 0, &string_words("GLSL.std.450"));
        }
        let mut words = [self.glsl, op as u32, 0, 0, 0];
        words[2..2 + operands.len()].copy_from_slice(operands);
        self.pure(Op::ExtInst, ty, &words[..2 + operands.len()])
    }

    /// Writes an instruction, unless an equal one dominates this place.
    #[inline]
    pub(crate) fn pure(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        self.shared(Section::Code, self.scope, op, ty, operands)
    }

    /// The same for a result that must be used in its own block.
    pub(crate) fn pure_in_block(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        self.shared(Section::Code, self.block_scope, op, ty, operands)
    }

    /// A type or a constant.
    #[inline]
    pub(crate) fn global(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        self.shared(Section::Globals, 0, op, ty, operands)
    }

    fn shared(&mut self, section: Section, scope: u32, op: Op, ty: Id, operands: &[u32]) -> Id {
        let mut hasher = FxHasher::with_seed((op as usize) << 22 ^ ty as usize);
        operands.iter().for_each(|&word| hasher.write_u32(word));
        let hash = hasher.finish() as u32;
        // The table takes its bucket from the low bits, and its tag from the high ones.
        let spread = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let id_at = 1 + usize::from(ty != 0);
        let header = ((id_at + 1 + operands.len()) as u32) << 16 | op as u32;
        let (words, scopes) = (&self.sections[section as usize], &self.scopes);
        let table = if scope == 0 { &mut self.known_globals } else { &mut self.known_code };
        let is_equal = |known: &Known| {
            let words = &words[known.start as usize..];
            known.hash == hash
                && words[0] == header
                && (ty == 0 || words[1] == ty)
                && words[id_at + 1..].iter().zip(operands).all(|(a, b)| a == b)
        };
        let new = Known { hash, start: words.len() as u32, scope };
        match table.find_mut(spread(hash), is_equal) {
            Some(known) if scopes[known.scope as usize] => return words[known.start as usize + id_at],
            Some(stale) => *stale = new,
            None => drop(table.insert_unique(spread(hash), new, |known| spread(known.hash))),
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
        self.sections[Section::Capabilities as usize].chunks(2).any(|words| words[1] == capability as u32)
    }

    pub(crate) fn capability(&mut self, capability: Capability) {
        if !self.has_capability(capability) {
            self.write(Section::Capabilities, Op::Capability, 0, 0, &[capability as u32]);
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
            self.write(Section::Extensions, Op::Extension, 0, 0, &string_words(name));
        }
    }

    pub(crate) fn mode(&mut self, mode: ExecutionMode, operands: &[u32]) {
        let mut words = [self.entry, mode as u32, 0, 0, 0];
        words[2..2 + operands.len()].copy_from_slice(operands);
        self.write(Section::Modes, Op::ExecutionMode, 0, 0, &words[..2 + operands.len()]);
    }

    pub(crate) fn decorate(&mut self, id: Id, decoration: Decoration, operand: Option<u32>) {
        let words = [id, decoration as u32, operand.unwrap_or(0)];
        self.write(Section::Decorations, Op::Decorate, 0, 0, &words[..2 + usize::from(operand.is_some())]);
    }

    /// The bits of each kind of float that is used.
    pub(crate) fn float_widths(&self) -> impl Iterator<Item = u32> + use<> {
        let widths = [(Number::Float, 32), (Number::Double, 64)];
        widths
            .map(|(number, bits)| (self.numbers[number as usize][0] != 0).then_some(bits))
            .into_iter()
            .flatten()
    }

    /// The type of a scalar or a vector.
    #[inline]
    pub(crate) fn ty(&mut self, number: Number, lanes: usize) -> Id {
        match self.numbers[number as usize][lanes - 1] {
            0 => self.declare_number(number, lanes),
            id => id,
        }
    }

    fn declare_number(&mut self, number: Number, lanes: usize) -> Id {
        let (op, operands): (Op, &[u32]) = match number {
            _ if lanes > 1 => (Op::TypeVector, &[self.ty(number, 1), lanes as u32]),
            Number::Bool => (Op::TypeBool, &[]),
            Number::Uint => (Op::TypeInt, &[32, 0]),
            Number::Sint => (Op::TypeInt, &[32, 1]),
            Number::Float => (Op::TypeFloat, &[32]),
            Number::Double => {
                self.capability(Capability::Float64);
                (Op::TypeFloat, &[64])
            }
        };
        let id = self.define(Section::Globals, op, 0, operands);
        self.numbers[number as usize][lanes - 1] = id;
        id
    }

    /// With no layout.
    pub(crate) fn array(&mut self, element: Id, length: u32) -> Id {
        let length = self.uint(length.max(1));
        self.global(Op::TypeArray, 0, &[element, length])
    }

    pub(crate) fn pointer(&mut self, class: StorageClass, pointee: Id) -> Id {
        self.global(Op::TypePointer, 0, &[class as u32, pointee])
    }

    /// A global variable, which the entry point lists if the environment wants that.
    pub(crate) fn variable(&mut self, class: StorageClass, pointee: Id) -> Id {
        let pointer = self.pointer(class, pointee);
        let id = self.define(Section::Globals, Op::Variable, pointer, &[class as u32]);
        if matches!(class, StorageClass::Input | StorageClass::Output)
            || self.environment > Environment::Vulkan1_1
        {
            self.interface.push(id);
        }
        id
    }

    /// A pointer to a part of `path[0]`, which is the variable itself if the path has no more.
    pub(crate) fn chain(&mut self, class: StorageClass, pointee: Id, path: &[Id]) -> Id {
        if let &[variable] = path {
            return variable;
        }
        let pointer = self.pointer(class, pointee);
        self.pure(Op::AccessChain, pointer, path)
    }

    pub(crate) fn constant(&mut self, number: Number, lanes: &[u64]) -> Id {
        let ty = self.ty(number, lanes.len());
        match (number, lanes) {
            (Number::Bool, &[bits]) => {
                self.global(if bits == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, ty, &[])
            }
            (Number::Double, &[bits]) => self.global(Op::Constant, ty, &[bits as u32, (bits >> 32) as u32]),
            (_, &[bits]) => self.global(Op::Constant, ty, &[bits as u32]),
            _ => {
                let mut ids = [0; 4];
                for (id, &bits) in ids.iter_mut().zip(lanes) {
                    *id = self.constant(number, &[bits]);
                }
                self.global(Op::ConstantComposite, ty, &ids[..lanes.len()])
            }
        }
    }

    #[inline]
    pub(crate) fn uint(&mut self, value: u32) -> Id {
        let ty = self.ty(Number::Uint, 1);
        self.global(Op::Constant, ty, &[value])
    }

    pub(crate) fn uints(&mut self, lanes: usize, value: u32) -> Id {
        self.constant(Number::Uint, &[value.into(); 4][..lanes])
    }

    /// Of floats or doubles.
    pub(crate) fn reals(&mut self, number: Number, lanes: usize, value: f64) -> Id {
        let bits = if number == Number::Double { value.to_bits() } else { (value as f32).to_bits().into() };
        self.constant(number, &[bits; 4][..lanes])
    }

    /// A pure instruction whose result is a scalar or a vector.
    #[inline]
    pub(crate) fn compute(&mut self, op: Op, number: Number, lanes: usize, operands: &[u32]) -> Id {
        let ty = self.ty(number, lanes);
        self.pure(op, ty, operands)
    }

    /// An unsigned operation whose second operand is a constant.
    pub(crate) fn with_uint(&mut self, op: Op, lanes: usize, left: Id, right: u32) -> Id {
        let right = self.uints(lanes, right);
        self.compute(op, Number::Uint, lanes, &[left, right])
    }

    /// All ones where the condition holds, and 0 elsewhere.
    pub(crate) fn mask(&mut self, lanes: usize, condition: Id) -> Id {
        let operands = [condition, self.uints(lanes, u32::MAX), self.uints(lanes, 0)];
        self.compute(Op::Select, Number::Uint, lanes, &operands)
    }

    pub(crate) fn cast(&mut self, id: Id, from: Number, to: Number, lanes: usize) -> Id {
        if from == to { id } else { self.compute(Op::Bitcast, to, lanes, &[id]) }
    }
}
