//! A module: its globals, functions and constants. Bodies are read only when asked for.

use rustc_hash::FxHashMap;

use super::stream::{Bitstream, Heading, StreamEntry};
use super::types::TypeTable;
use super::{LlvmTypeId, Metadata, PoolRange, TypeShape};
use crate::Chunk;
use crate::error::{Error, Result, corrupt};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ValueForm {
    /// An index into [`LlvmModule::globals`].
    Global(u32),
    /// The index of its body, if it has one.
    Function(Option<u32>),
    Undefined,
    /// An integer, with zeros above its width, or a float. All zeros also stand for a null aggregate.
    Bits(u64),
    /// The values of the members, or for `Data` their bits, in [`LlvmModule::words`].
    Aggregate(PoolRange),
    Data(PoolRange),
    Cast(u32),
    /// An address in a type: the base and the indices are in `words`.
    Element(LlvmTypeId, PoolRange),
    /// What an instruction computes.
    Result,
    /// A constant expression that valid DXIL does not have.
    Other,
}

#[derive(Clone, Copy)]
pub(crate) struct LlvmValue {
    pub ty: LlvmTypeId,
    pub form: ValueForm,
}

#[derive(Clone, Copy)]
pub(crate) struct Global {
    /// Of its contents.
    pub ty: LlvmTypeId,
    pub space: u32,
    pub is_constant: bool,
    pub initialiser: Option<u32>,
}

pub(crate) struct LlvmModule<'a> {
    pub(super) stream: Bitstream<'a>,
    pub types: TypeTable,
    /// Those of the module, and then those of the body read last.
    pub values: Vec<LlvmValue>,
    pub words: Vec<u64>,
    pub globals: Vec<Global>,
    pub metadata: Metadata,
    /// Empty unless names were asked for.
    pub names: FxHashMap<u32, String>,
    /// The named attributes of all functions, each with its value, which may be empty.
    pub attributes: Vec<[String; 2]>,
    pub(super) bodies: Vec<Heading>,
    /// How many values are the module's own.
    pub own_values: usize,
}

const ATTRIBUTE_GROUPS: u32 = 10;
pub(super) const CONSTANTS: u32 = 11;

#[derive(Clone, Copy, PartialEq)]
enum SymbolTable {
    Read,
    Skipped,
}

impl<'a> LlvmModule<'a> {
    /// Skips the symbol table, which code does not need.
    pub(crate) fn read(bitcode: Chunk<'a>) -> Result<Self> {
        Self::read_with(bitcode, SymbolTable::Skipped)
    }

    pub(crate) fn read_with_names(bitcode: Chunk<'a>) -> Result<Self> {
        Self::read_with(bitcode, SymbolTable::Read)
    }

    fn read_with(bitcode: Chunk<'a>, symbols: SymbolTable) -> Result<Self> {
        const MODULE: u32 = 8;
        let (mut stream, mut outside) = Bitstream::new(bitcode)?;
        let mut block = match stream.next(&mut outside)? {
            StreamEntry::Block(heading) if heading.id == MODULE => stream.enter(heading),
            _ => return Err(stream.error("the bitcode does not start with a module")),
        };
        let mut module = Self {
            stream,
            types: TypeTable::default(),
            values: Vec::with_capacity(32 + bitcode.data.len() / 6),
            words: Vec::new(),
            globals: Vec::new(),
            metadata: Metadata::default(),
            names: FxHashMap::default(),
            attributes: Vec::new(),
            bodies: Vec::new(),
            own_values: 0,
        };
        let mut defined = 0;
        loop {
            match module.stream.next(&mut block)? {
                StreamEntry::End => break,
                StreamEntry::Record(code) => module.declare(code, &mut defined)?,
                StreamEntry::Block(heading) => match heading.id {
                    ATTRIBUTE_GROUPS => module.read_attributes(heading)?,
                    CONSTANTS => module.read_constants(heading)?,
                    12 => module.bodies.push(heading),
                    14 if symbols == SymbolTable::Read => module.read_names(heading)?,
                    15 => module.metadata.read(&mut module.stream, heading)?,
                    17 if module.types.len() == 0 => {
                        module.types =
                            TypeTable::read(&mut module.stream, heading, symbols == SymbolTable::Read)?
                    }
                    _ => module.stream.learn(heading)?,
                },
            }
        }
        if defined as usize != module.bodies.len() || module.types.len() == 0 {
            return Err(module.stream.error("the module lacks its types, or the bodies of its functions"));
        }
        module.own_values = module.values.len();
        Ok(module)
    }

    pub(super) fn ty(&self, id: u64) -> Result<LlvmTypeId> {
        if id < self.types.len().into() {
            Ok(id as LlvmTypeId)
        } else {
            Err(self.stream.error("unknown type"))
        }
    }

    fn declare(&mut self, code: u32, defined: &mut u32) -> Result<()> {
        let value = match (code, &self.stream.record[..]) {
            (1, &[version]) if version != 1 => return Err(self.stream.error("it is not LLVM 3.7's bitcode")),
            (7, &[ty, flags, initialiser, ..]) => {
                let ty = self.ty(ty)?;
                let (ty, space) = match self.types[ty].shape {
                    TypeShape::Pointer(to, space) if flags & 2 == 0 => (to, space),
                    _ => (ty, flags as u32 >> 2),
                };
                let initialiser = (initialiser as u32).checked_sub(1);
                self.globals.push(Global { ty, space, is_constant: flags & 1 != 0, initialiser });
                LlvmValue { ty: self.types.pointer, form: ValueForm::Global(self.globals.len() as u32 - 1) }
            }
            (8, &[ty, _, is_declaration, ..]) => {
                let body = (is_declaration == 0).then(|| std::mem::replace(defined, *defined + 1));
                LlvmValue { ty: self.types.innermost(self.ty(ty)?), form: ValueForm::Function(body) }
            }
            (7..=9, _) => return Err(self.stream.error("a global is cut short, or is an alias")),
            _ => return Ok(()),
        };
        self.values.push(value);
        Ok(())
    }

    pub(super) fn read_constants(&mut self, heading: Heading) -> Result<()> {
        let (mut block, mut ty) = (self.stream.enter(heading), self.ty(self.types.void.into())?);
        while let Some(code) = self.stream.next_record(&mut block)? {
            let width = match self.types[ty].shape {
                TypeShape::Integer(bits) => bits,
                TypeShape::Half => 16,
                TypeShape::Float => 32,
                _ => 64,
            };
            let record = &self.stream.record[..];
            let form = match (code, record) {
                (1, &[id]) => {
                    ty = self.ty(id)?;
                    continue;
                }
                (2, _) => ValueForm::Bits(0),
                (3, _) => ValueForm::Undefined,
                (4, &[rotated]) => ValueForm::Bits(signed(rotated) & u64::MAX >> (64 - width)),
                (6, &[bits]) => ValueForm::Bits(bits & u64::MAX >> (64 - width)),
                (7, _) => ValueForm::Aggregate(PoolRange::add(&mut self.words, record.iter().copied())),
                (8 | 22, _) => ValueForm::Data(PoolRange::add(&mut self.words, record.iter().copied())),
                (11, &[_, _, value]) => ValueForm::Cast(value as u32),
                (12 | 20, [base, pairs @ ..]) if pairs.len() % 2 == 0 && !pairs.is_empty() => {
                    ValueForm::Element(
                        self.ty(*base)?,
                        PoolRange::add(&mut self.words, pairs.iter().skip(1).step_by(2).copied()),
                    )
                }
                _ => ValueForm::Other,
            };
            self.values.push(LlvmValue { ty, form });
        }
        Ok(())
    }

    /// A group has its number, what it applies to, and then attributes, each after its kind.
    fn read_attributes(&mut self, heading: Heading) -> Result<()> {
        const GROUP: u32 = 3;
        fn text(words: &mut impl Iterator<Item = u64>) -> String {
            words.take_while(|&byte| byte != 0).map(|byte| char::from(byte as u8)).collect()
        }
        let mut block = self.stream.enter(heading);
        while let Some(code) = self.stream.next_record(&mut block)? {
            let mut words = self.stream.record.iter().copied().skip(2).filter(|_| code == GROUP);
            while let Some(kind) = words.next() {
                match kind {
                    // One of LLVM's own, without a value and with one.
                    0 => _ = words.next(),
                    1 => _ = words.nth(1),
                    3 => self.attributes.push([text(&mut words), String::new()]),
                    4 => self.attributes.push([text(&mut words), text(&mut words)]),
                    _ => return Err(self.stream.error("an attribute is of an unknown kind")),
                }
            }
        }
        Ok(())
    }

    fn read_names(&mut self, heading: Heading) -> Result<()> {
        let mut block = self.stream.enter(heading);
        while let Some(code) = self.stream.next_record(&mut block)? {
            if let (1, [value, name @ ..]) = (code, &self.stream.record[..]) {
                let name = Vec::from_iter(name.iter().map(|&byte| byte as u8));
                self.names.insert(*value as u32, String::from_utf8_lossy(&name).into_owned());
            }
        }
        Ok(())
    }

    /// An error in what the metadata says.
    pub(crate) fn error(&self, cause: impl std::fmt::Display) -> Error {
        corrupt(self.metadata.offset, cause)
    }
}

/// The lowest bit is the sign.
pub(super) fn signed(rotated: u64) -> u64 {
    match rotated {
        1 => 1 << 63,
        _ if rotated & 1 == 0 => rotated >> 1,
        _ => (rotated >> 1).wrapping_neg(),
    }
}
