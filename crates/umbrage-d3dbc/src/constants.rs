//! The constant table, which names the registers that a host fills.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use umbrage_base::binary::{Budget, Bytes, ChunkWriter, Result, collect};
use umbrage_interface::ConstantRegisters;

use crate::token::{Program, RegisterType};

const DEEPEST_TYPE: usize = 64;

/// The reflection of models 1 to 3, which is a comment in the byte code.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ConstantTable {
    /// The compiler's name and version.
    pub creator: String,
    /// The profile that was asked for.
    pub target: String,
    /// The flags of `D3DCompile`.
    pub flags: u32,
    /// FXC sorts them by name. A variable has an entry for each set of registers that it is in.
    pub constants: Vec<ConstantEntry>,
}

/// A uniform or a sampler, in one set of registers.
#[derive(Clone, Debug, PartialEq)]
pub struct ConstantEntry {
    /// As the source spells it.
    pub name: String,
    /// Which registers it is in.
    pub set: RegisterSet,
    /// The first of them.
    pub register: u16,
    /// The registers that the shader reads, which may be fewer than the type has.
    pub count: u16,
    /// Whether the source chose the register.
    pub is_bound: bool,
    /// Its type, as declared.
    pub ty: ConstantType,
    /// For each register of the whole type, four words, or one for a boolean register.
    pub default: Option<Vec<u32>>,
}

/// A constant's type, as in `D3DXSHADER_TYPEINFO`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ConstantType {
    /// Its shape, or that of an array's elements.
    pub class: ConstantClass,
    /// What it is made of.
    pub base: ConstantBase,
    /// Of a matrix; 1 for anything else.
    pub rows: u16,
    /// For a struct, the number of scalars in it.
    pub columns: u16,
    /// 1 for no array.
    pub elements: u16,
    /// The names and types of a struct's fields.
    pub members: Vec<(String, ConstantType)>,
}

umbrage_base::named_enum! {
    /// The registers that a constant is in, in the order of their codes.
    pub enum RegisterSet {
        Boolean = "b",
        Integer = "i",
        Float = "c",
        Sampler = "s",
    }

    /// The shape of a type, in the order of `D3DXPARAMETER_CLASS`.
    pub enum ConstantClass {
        Scalar = "scalar",
        Vector = "vector",
        RowMajorMatrix = "row_major",
        ColumnMajorMatrix = "column_major",
        Object = "object",
        Struct = "struct",
    }

    /// What a type is made of. That of a struct is `Void`.
    pub enum ConstantBase {
        Void = "void",
        Bool = "bool",
        Int = "int",
        Float = "float",
        String = "string",
        Texture = "texture",
        Texture1D = "Texture1D",
        Texture2D = "Texture2D",
        Texture3D = "Texture3D",
        TextureCube = "TextureCube",
        Sampler = "sampler",
        Sampler1D = "sampler1D",
        Sampler2D = "sampler2D",
        Sampler3D = "sampler3D",
        SamplerCube = "samplerCUBE",
        PixelShader = "pixelshader",
        VertexShader = "vertexshader",
        /// FXC writes these for the fields of a struct that no code reads.
        Min10Float = "min10float",
        Min16Float = "min16float",
        Min12Int = "min12int",
        Min16Int = "min16int",
        Min16Uint = "min16uint",
    }
}

impl ConstantBase {
    /// That of `D3DXPARAMETER_TYPE`, or for a minimum precision that of `D3D_SHADER_VARIABLE_TYPE`.
    fn code(self) -> u16 {
        const MIN_10_FLOAT: u16 = 53;
        (self as u16).checked_sub(Self::Min10Float as u16).map_or(self as u16, |later| MIN_10_FLOAT + later)
    }
}

impl RegisterSet {
    /// The same registers, as instructions name them.
    pub const fn file(self) -> RegisterType {
        [RegisterType::Boolean, RegisterType::Integer, RegisterType::Constant, RegisterType::Sampler]
            [self as usize]
    }
}

impl ConstantType {
    /// The registers that the whole type takes in a set.
    pub fn registers(&self, set: RegisterSet) -> usize {
        let (rows, columns) = (usize::from(self.rows), usize::from(self.columns));
        let element = match self.class {
            ConstantClass::Struct => {
                self.members.iter().fold(0, |sum, (_, ty)| ty.registers(set).saturating_add(sum))
            }
            ConstantClass::Object => 1,
            _ if set == RegisterSet::Boolean => rows * columns,
            ConstantClass::ColumnMajorMatrix => columns,
            _ => rows,
        };
        element.saturating_mul(self.elements.max(1).into())
    }
}

const HEADER: u32 = 28;
const IS_BOUND: u32 = 2;

impl ConstantTable {
    /// The tag of its comment.
    pub const TAG: &[u8; 4] = b"CTAB";

    /// A program's table, unless that was stripped.
    pub fn of(program: &Program<'_>) -> Result<Option<Self>> {
        program.comment(Self::TAG).map(|table| Self::read(table, &mut Budget::of(table))).transpose()
    }

    /// From the bytes after its tag.
    pub fn read(table: Bytes<'_>, budget: &mut Budget) -> Result<Self> {
        let [_, creator, _, count, constants, flags, target] =
            table.record(0, "the constant table's header")?;
        let mut reader = ConstantTableReader { table, budget };
        let constants = table.table(constants, count, 20, "the list of constants")?;
        let constants = collect(constants.map(|record| reader.constant(record)))?;
        let mut text = |at| if at == 0 { Ok(String::new()) } else { reader.budget.string(table, at) };
        Ok(Self { creator: text(creator)?, target: text(target)?, flags, constants })
    }

    /// The bytes of its comment, with the tag, for code that starts with the token `version`.
    pub fn to_comment(&self, version: u32) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(128 + 64 * self.constants.len());
        bytes.extend(Self::TAG);
        let shared = FxHashMap::with_capacity_and_hasher(self.constants.len(), Default::default());
        let mut writer = ConstantTableWriter { out: ChunkWriter::new(&mut bytes), shared };
        writer.out.expect_strings(self.constants.len() + 2);
        writer.out.reserve(HEADER as usize + 20 * self.constants.len());
        for (at, constant) in (HEADER..).step_by(20).zip(&self.constants) {
            let (name, ty) = (writer.out.string(&constant.name), writer.ty(&constant.ty));
            let default = constant.default.as_ref().map_or(0, |words| writer.share(words));
            let bound = if constant.is_bound { IS_BOUND | u32::from(constant.register) << 2 } else { 0 };
            let place = pair(constant.set as u16, constant.register);
            writer.out.patch(at, &[name, place, u32::from(constant.count) | bound << 16, ty, default]);
        }
        let (target, creator) = (writer.out.string(&self.target), writer.out.string(&self.creator));
        let count = self.constants.len() as u32;
        let constants = if count == 0 { 0 } else { HEADER };
        writer.out.patch(0, &[HEADER, creator, version, count, constants, self.flags, target]);
        writer.out.align();
        bytes
    }
}

fn pair(low: u16, high: u16) -> u32 {
    u32::from(low) | u32::from(high) << 16
}

fn halves(word: u32) -> (u16, u16) {
    (word as u16, (word >> 16) as u16)
}

fn choose<T: Copy>(all: &[T], code: u16, what: &str, record: Bytes<'_>) -> Result<T> {
    all.get(usize::from(code)).copied().ok_or_else(|| record.error(0, format!("unknown {what} {code}")))
}

struct ConstantTableReader<'a> {
    table: Bytes<'a>,
    budget: &'a mut Budget,
}

impl ConstantTableReader<'_> {
    fn constant(&mut self, record: Bytes<'_>) -> Result<ConstantEntry> {
        let [name, place, extent, ty, default] = record.words();
        let ((set, register), (count, flags)) = (halves(place), halves(extent));
        let (set, ty) = (choose(RegisterSet::ALL, set, "set of registers", record)?, self.ty(ty, 0)?);
        let size = ty.registers(set).saturating_mul(if set == RegisterSet::Boolean { 4 } else { 16 });
        let default = if default == 0 {
            None
        } else {
            // Older compilers kept only the registers in use, so the rest may be missing.
            let size = size.min(self.table.data.len().saturating_sub(default as usize));
            self.budget.spend(size, record)?;
            let words = self.table.slice(default, size, "a default value")?.data.as_chunks().0;
            Some(words.iter().copied().map(u32::from_le_bytes).collect())
        };
        let (name, is_bound) = (self.budget.string(self.table, name)?, u32::from(flags) & IS_BOUND != 0);
        Ok(ConstantEntry { name, set, register, count, is_bound, ty, default })
    }

    fn ty(&mut self, at: u32, depth: usize) -> Result<ConstantType> {
        let record = self.table.slice(at, 16, "a type")?;
        if depth == DEEPEST_TYPE {
            return Err(record.error(0, format!("types are nested more than {DEEPEST_TYPE} deep")));
        }
        self.budget.spend(size_of::<(String, ConstantType)>(), record)?;
        let [kind, shape, counts, members] = record.words();
        let ((class, base), (rows, columns), (elements, count)) =
            (halves(kind), halves(shape), halves(counts));
        let members = self.table.table(members, count.into(), 8, "the list of members")?.map(|member| {
            let [name, ty] = member.words();
            Ok((self.budget.string(self.table, name)?, self.ty(ty, depth + 1)?))
        });
        Ok(ConstantType {
            class: choose(ConstantClass::ALL, class, "class of type", record)?,
            base: ConstantBase::ALL
                .iter()
                .copied()
                .find(|it| it.code() == base)
                .ok_or_else(|| record.error(0, format!("unknown type {base}")))?,
            rows,
            columns,
            elements,
            members: collect(members)?,
        })
    }
}

struct ConstantTableWriter<'o, 's> {
    out: ChunkWriter<'o, 's>,
    shared: FxHashMap<SmallVec<[u32; 4]>, u32>,
}

impl<'s> ConstantTableWriter<'_, 's> {
    fn ty(&mut self, ty: &'s ConstantType) -> u32 {
        let mut members = Vec::with_capacity(2 * ty.members.len());
        ty.members.iter().for_each(|(name, ty)| members.extend([self.out.string(name), self.ty(ty)]));
        let members = if members.is_empty() { 0 } else { self.share(&members) };
        let counts = pair(ty.elements, ty.members.len() as u16);
        let record = [pair(ty.class as u16, ty.base.code()), pair(ty.rows, ty.columns), counts, members];
        if ty.class == ConstantClass::Object { self.out.words(&record) } else { self.share(&record) }
    }

    /// Writes equal records once, as FXC does.
    fn share(&mut self, words: &[u32]) -> u32 {
        *self.shared.entry(words.into()).or_insert_with(|| self.out.words(words))
    }
}

impl From<ConstantRegisters> for RegisterSet {
    fn from(registers: ConstantRegisters) -> Self {
        match registers {
            ConstantRegisters::Float => Self::Float,
            ConstantRegisters::Integer => Self::Integer,
            ConstantRegisters::Boolean => Self::Boolean,
        }
    }
}

impl RegisterSet {
    /// What one register takes in the constant buffer that stands for the set.
    pub const fn bytes(self) -> u32 {
        if matches!(self, Self::Boolean) { 4 } else { 16 }
    }
}
