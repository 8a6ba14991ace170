//! The straight-line code with which a runtime computes a state's value, a shader's constants or a texel.
//!
//! In `fx_2_0` every number is a float. In later profiles, each operation reads its operands' bits as it needs them.

mod compile;
mod encoding;
mod evaluate;
mod inputs;
mod lower;
mod preshader;
mod texture_shader;

use std::fmt;

pub(crate) use self::compile::compile;
pub use self::lower::{flatten, lower_state};
pub use self::preshader::{add_preshader, preshader_of};
pub use self::texture_shader::TextureShader;
pub use umbrage_d3dbc::constants::ConstantEntry as Input;

/// A program with no branches, which a runtime runs on the CPU. Its `Display` is a listing.
#[derive(Clone, Debug, PartialEq)]
pub struct Expression {
    /// The parameters that fill [`Table::Input`], as they would a shader's float registers.
    pub inputs: Vec<Input>,
    /// What fills [`Table::Literal`].
    pub literals: Literals,
    /// In the order that they run.
    pub instructions: Vec<Instruction>,
}

/// The constants of an [`Expression`].
#[derive(Clone, Debug, PartialEq)]
pub enum Literals {
    /// Those of `fx_2_0`.
    Doubles(Vec<f64>),
    /// The bits of those of later profiles.
    Words(Vec<u32>),
}

/// One step of an [`Expression`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// What it computes.
    pub operation: Operation,
    /// How many numbers it works on, from each operand's offset.
    pub lanes: u16,
    /// Whether the first source is one number for all lanes.
    pub spreads: bool,
    /// Where its results go.
    pub target: Operand,
    /// What it reads.
    pub sources: Vec<Operand>,
}

/// Neighbouring numbers in a [`Table`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    /// Where they are.
    pub table: Table,
    /// In numbers, of which a register has four.
    pub offset: u32,
    /// Where a count of registers is, which is added to the offset.
    pub index: Option<(Table, u32)>,
}

/// A kind of register in an [`Expression`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Table {
    /// Its constants.
    Literal = 1,
    /// The values of parameters.
    Input = 2,
    /// A texture shader's two registers: the texel's position and its size.
    Texel = 3,
    /// The value. An array's elements and a matrix's columns each start a register.
    Output = 4,
    /// A shader's `b` registers, which a preshader of FXC's may fill.
    BooleanOutput = 5,
    /// The same for its `i` registers.
    IntegerOutput = 6,
    /// Values on their way to an output.
    Temporary = 7,
}

macro_rules! operations {
    ($($variant:ident $name:literal $code:literal,)+) => {
        umbrage_base::named_enum! {
            /// `lt` and `ge` give 1.0 or 0.0. `cmp` chooses its second source if the first is not negative, and `movc`
            /// if it has a bit set.
            pub enum Operation { $($variant = $name,)+ }
        }

        const CODES: [u32; Operation::ALL.len()] = [$($code),+];
    };
}

operations! {
    Move "mov" 0x100, Negate "neg" 0x101, Rcp "rcp" 0x103, Fract "frc" 0x104, Exp2 "exp" 0x105, Log2 "log" 0x106,
    Rsq "rsq" 0x107, Sin "sin" 0x108, Cos "cos" 0x109, Asin "asin" 0x10a, Acos "acos" 0x10b, Atan "atan" 0x10c,
    Sqrt "sqrt" 0x112, INeg "ineg" 0x120, Not "not" 0x121, IToF "itof" 0x130, UToF "utof" 0x131, FToI "ftoi" 0x132,
    FToU "ftou" 0x133, FToB "ftob" 0x137, Round "round" 0x138, Floor "floor" 0x139, Ceil "ceil" 0x13a,
    Min "min" 0x200, Max "max" 0x201, Less "lt" 0x202, GreaterEqual "ge" 0x203, Add "add" 0x204,
    Multiply "mul" 0x205, Atan2 "atan2" 0x206, Divide "div" 0x208, ILt "ilt" 0x210, IGe "ige" 0x211, IEq "ieq" 0x212,
    INe "ine" 0x213, UGe "uge" 0x214, ULt "ult" 0x215, IAdd "iadd" 0x216, IMul "imul" 0x219, UDiv "udiv" 0x21a,
    URem "urem" 0x21b, IMin "imin" 0x21d, IMax "imax" 0x21e, UMin "umin" 0x21f, UMax "umax" 0x220, And "and" 0x230,
    Or "or" 0x231, Xor "xor" 0x233, Shl "ishl" 0x234, IShr "ishr" 0x235, UShr "ushr" 0x236, Compare "cmp" 0x300,
    Choose "movc" 0x301, Dot "dot" 0x500, Noise "noise" 0x502, DotOfScalars "dot_scalars" 0x70e,
    NoiseOfScalars "noise_scalars" 0x711,
}

impl Operand {
    fn new(table: Table, offset: u32) -> Self {
        Self { table, offset, index: None }
    }
}

impl Expression {
    fn write_operand(&self, f: &mut fmt::Formatter<'_>, operand: Operand, lanes: u16) -> fmt::Result {
        let at = operand.offset as usize;
        match (operand.table, &self.literals) {
            (Table::Literal, Literals::Doubles(all)) if operand.index.is_none() => {
                return write!(f, "{:?}", all.get(at..at + usize::from(lanes)).unwrap_or_default());
            }
            (Table::Literal, Literals::Words(all)) if operand.index.is_none() => {
                return write!(
                    f,
                    "[{}]",
                    all.iter()
                        .skip(at)
                        .take(lanes.into())
                        .map(|it| format!("{it:#x}"))
                        .collect::<Vec<_>>()
                        .join(", ")
                );
            }
            (Table::Literal, _) => write!(f, "l{}", at / 4)?,
            (Table::Input, _) => write!(f, "c{}", at / 4)?,
            (Table::Texel, _) => f.write_str(if at < 4 { "vPos" } else { "vPSize" })?,
            (Table::Output, _) => write!(f, "o{}", at / 4)?,
            (Table::BooleanOutput, _) => write!(f, "ob{}", at / 4)?,
            (Table::IntegerOutput, _) => write!(f, "oi{}", at / 4)?,
            (Table::Temporary, _) => write!(f, "r{}", at / 4)?,
        }
        if let Some((table, offset)) = operand.index {
            f.write_str("[")?;
            self.write_operand(f, Operand::new(table, offset), 1)?;
            f.write_str("]")?;
        }
        write!(f, ".{}", &"xyzwxyz"[at % 4..][..lanes.into()])
    }
}

/// A line for each input and each instruction.
impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for input in &self.inputs {
            writeln!(f, "// c{} = {}", input.register, input.name.escape_debug())?;
        }
        for instruction in &self.instructions {
            let gives_one =
                matches!(instruction.operation, Operation::Dot | Operation::DotOfScalars | Operation::Noise);
            write!(f, "{} ", instruction.operation)?;
            self.write_operand(f, instruction.target, if gives_one { 1 } else { instruction.lanes })?;
            for (position, &source) in instruction.sources.iter().enumerate() {
                f.write_str(", ")?;
                self.write_operand(
                    f,
                    source,
                    if instruction.spreads && position == 0 { 1 } else { instruction.lanes },
                )?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
