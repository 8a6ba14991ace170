//! LLVM's own arithmetic: binary operations, comparisons, casts and choices.

use umbrage_vsir::{Op, Operand, Scalar, eval};

use super::DxilReader;
use super::memory::Pointer;
use super::values::{Held, NumericType, SIGNED};
use crate::bitcode::{LlvmInstruction, TypeShape};
use crate::error::Result;

impl DxilReader<'_> {
    /// Clears the bits above a narrow integer's width.
    pub(super) fn wrapped(&mut self, number: Operand, numeric: NumericType) -> Operand {
        match numeric.scalar {
            Scalar::Bool => {
                let bit = self.with(Op::And, number, 1);
                self.with(Op::INe, bit, 0)
            }
            _ if numeric.is_narrow() => self.with(Op::And, number, u64::MAX >> (64 - numeric.bits)),
            _ => number,
        }
    }

    /// An integer or a bool, extended to fill an int or a long.
    pub(super) fn extended(&mut self, number: Operand, numeric: NumericType, is_signed: bool) -> Operand {
        if numeric.scalar == Scalar::Bool {
            let operands =
                [number, self.builder.int(if is_signed { u32::MAX } else { 1 }), self.builder.int(0)];
            return self.op(Op::Select, &operands);
        }
        if !is_signed || !numeric.is_narrow() {
            return number;
        }
        if numeric.scalar == Scalar::Int {
            return self.field(number, 0, numeric.bits, SIGNED);
        }
        let raised = self.with(Op::Shl, number, (64 - numeric.bits).into());
        self.with(Op::IShr, raised, (64 - numeric.bits).into())
    }

    pub(super) fn field(&mut self, word: Operand, offset: u32, width: u32, is_signed: bool) -> Operand {
        let operands = [self.builder.int(width), self.builder.int(offset), word];
        self.op(if is_signed { Op::IBitExtract } else { Op::UBitExtract }, &operands)
    }

    pub(super) fn binary(&mut self, instruction: &LlvmInstruction, operands: &[u32]) -> Result<Operand> {
        let (a, b) = (self.number(operands[0])?, self.number(operands[1])?);
        if a.scalar != b.scalar {
            return Err(self.error("the operands differ in type"));
        }
        if !a.scalar.is_real() {
            return self.integer_binary(instruction, a, b);
        }
        Ok(match instruction.code {
            0 => self.op(Op::FAdd, &[a, b]),
            // This is how LLVM negates.
            1 if self.builder.as_splat(a) == Some(eval::real(a.scalar, -0.0)) => self.negated(b),
            1 => {
                let b = self.negated(b);
                self.op(Op::FAdd, &if a.is_constant() { [b, a] } else { [a, b] })
            }
            2 => self.op(Op::FMul, &[a, b]),
            4 => self.op(Op::FDiv, &[a, b]),
            6 if a.scalar != Scalar::Double => {
                let quotient = self.op(Op::FDiv, &[a, b]);
                let operands = [
                    self.in_floats(quotient, |this, quotient| this.op(Op::Trunc, &[quotient])),
                    self.negated(b),
                    a,
                ];
                self.op(Op::FMad, &operands)
            }
            _ => return Err(self.error("floats have no such operation")),
        })
    }

    fn integer_binary(&mut self, instruction: &LlvmInstruction, a: Operand, b: Operand) -> Result<Operand> {
        use Op::*;
        const OPS: [Op; 13] = [IAdd, ISub, IMul, UDiv, IDiv, URem, IRem, Shl, UShr, IShr, And, Or, Xor];
        let (&op, numeric) = (
            OPS.get(usize::from(instruction.code)).ok_or_else(|| self.error("unknown operation"))?,
            self.numeric(instruction.ty)?,
        );
        let is_signed = matches!(instruction.code, 4 | 6 | 9);
        if numeric.scalar != a.scalar {
            return Err(self.error("a result has the wrong type"));
        }
        match op {
            Xor if self.builder.as_splat(b) == eval::identity(And, b.scalar) => return Ok(self.op(Not, &[a])),
            And | Or | Xor => return Ok(self.op(op, &[a, b])),
            _ if numeric == NumericType::INT && !is_signed => return Ok(self.op(op, &[a, b])),
            _ => {}
        }
        let operands =
            [self.extended(a, numeric, is_signed), self.extended(b, numeric, is_signed && op != IShr)];
        let result = self.op(op, &operands);
        Ok(if op == UShr && numeric.is_narrow() { result } else { self.wrapped(result, numeric) })
    }

    pub(super) fn compare(&mut self, predicate: u8, operands: &[u32]) -> Result<Operand> {
        let a = self.number(operands[0])?;
        let (b, numeric) = (self.typed(operands[1], a.scalar)?, self.type_of(operands[0])?);
        if a.scalar.is_real() && predicate < 16 {
            return Ok(self.compare_reals(predicate, a, b));
        }
        let (op, swaps) = match predicate {
            _ if a.scalar.is_real() => return Err(self.error("floats have no such comparison")),
            32 => (Op::IEq, false),
            33 => (Op::INe, false),
            34 | 36 => (Op::ULt, predicate == 34),
            35 | 37 => (Op::UGe, predicate == 37),
            38 | 40 => (Op::ILt, predicate == 38),
            39 | 41 => (Op::IGe, predicate == 41),
            _ => return Err(self.error("integers have no such comparison")),
        };
        let [a, b] = [a, b].map(|number| self.extended(number, numeric, predicate >= 38));
        Ok(self.op(op, &if swaps { [b, a] } else { [a, b] }))
    }

    /// The predicate has a bit each for equal, greater, less and unordered.
    fn compare_reals(&mut self, predicate: u8, a: Operand, b: Operand) -> Operand {
        match predicate {
            0 => self.builder.constant(Scalar::Bool, &[0]),
            1 => self.op(Op::FEq, &[a, b]),
            2 => self.op(Op::FLt, &[b, a]),
            3 => self.op(Op::FGe, &[a, b]),
            4 => self.op(Op::FLt, &[a, b]),
            5 => self.op(Op::FGe, &[b, a]),
            6 | 7 => {
                let sides = [self.compare_reals(predicate - 4, a, b), self.compare_reals(4, a, b)];
                self.op(Op::Or, &sides)
            }
            14 => self.op(Op::FNe, &[a, b]),
            _ => {
                let opposite = self.compare_reals(15 - predicate, a, b);
                self.op(Op::Not, &[opposite])
            }
        }
    }

    pub(super) fn select(&mut self, instruction: &LlvmInstruction, operands: &[u32]) -> Result<Held> {
        let condition = self.typed(operands[0], Scalar::Bool)?;
        match self.module.types[instruction.ty].shape {
            TypeShape::Pointer(..) => {
                let (first, second) = (self.pointer(operands[1])?, self.pointer(operands[2])?);
                self.check_same_memory(first, second)?;
                let operands = [condition, self.index(first), self.index(second)];
                Ok(Held::Pointer(Pointer { offset: 0, index: self.op(Op::Select, &operands), ..first }))
            }
            TypeShape::Struct { .. } => Err(self.unsupported("a choice between handles or structs")),
            TypeShape::Vector(..) => {
                let (mut lanes, others) =
                    (self.numbers(operands[1])?, self.numbers_as(operands[2], instruction.ty)?);
                lanes
                    .iter_mut()
                    .zip(others)
                    .for_each(|(lane, other)| *lane = self.op(Op::Select, &[condition, *lane, other]));
                Ok(self.held_as(instruction.ty, &lanes))
            }
            _ => {
                let first = self.number(operands[1])?;
                let second = self.typed(operands[2], first.scalar)?;
                Ok(Held::Number(self.op(Op::Select, &[condition, first, second])))
            }
        }
    }

    pub(super) fn cast(&mut self, instruction: &LlvmInstruction, value: u32) -> Result<Held> {
        if let TypeShape::Pointer(..) = self.module.types[instruction.ty].shape {
            return self.place_of(value);
        }
        let (number, from, to) = (self.number(value)?, self.type_of(value)?, self.numeric(instruction.ty)?);
        let is_signed = matches!(instruction.code, 2 | 4 | 6);
        Ok(Held::Number(match (instruction.code, from.scalar.is_real(), to.scalar.is_real()) {
            (0..=2, false, false) => self.resized(number, from, to, is_signed),
            (3 | 4, true, false) => {
                let ops =
                    if to.scalar == Scalar::Long { [Op::FToUL, Op::FToL] } else { [Op::FToU, Op::FToI] };
                let integer = self.op(ops[usize::from(is_signed)], &[number]);
                self.wrapped(integer, to)
            }
            (5 | 6, false, true) => {
                use Op::*;
                let ops = if from.scalar == Scalar::Long {
                    [ULToF, LToF, ULToD, LToD]
                } else {
                    [UToF, IToF, UToD, IToD]
                };
                let integer = self.extended(number, from, is_signed);
                let real = self.op(
                    ops[usize::from(is_signed) + 2 * usize::from(to.scalar == Scalar::Double)],
                    &[integer],
                );
                self.converted(real, to.scalar)
            }
            (7 | 8, true, true) => self.converted(number, to.scalar),
            (11, ..) => self.reinterpreted(number, from, to)?,
            _ => return Err(self.error("DXIL has no such cast")),
        }))
    }

    pub(super) fn resized(
        &mut self,
        number: Operand,
        from: NumericType,
        to: NumericType,
        is_signed: bool,
    ) -> Operand {
        let mut number = self.extended(number, from, is_signed);
        match (number.scalar == Scalar::Long, to.scalar == Scalar::Long) {
            (true, false) => number = self.op(Op::LongLow, &[number]),
            (false, true) => number = self.builder.widen(number, is_signed),
            _ => {}
        }
        if is_signed || to.bits < from.bits || to.scalar == Scalar::Bool {
            self.wrapped(number, to)
        } else {
            number
        }
    }

    /// A half, a float or a double as another of those.
    pub(super) fn converted(&mut self, real: Operand, to: Scalar) -> Operand {
        let float = match real.scalar {
            from if from == to => return real,
            Scalar::Half => self.op(Op::HToF, &[real]),
            Scalar::Double => self.op(Op::DToF, &[real]),
            _ => real,
        };
        match to {
            Scalar::Half => self.op(Op::FToH, &[float]),
            Scalar::Double => self.op(Op::FToD, &[float]),
            _ => float,
        }
    }

    /// Applies what VSIR has only for floats.
    pub(super) fn in_floats(
        &mut self,
        real: Operand,
        apply: impl FnOnce(&mut Self, Operand) -> Operand,
    ) -> Operand {
        let float = self.converted(real, Scalar::Float);
        let result = apply(self, float);
        self.converted(result, real.scalar)
    }

    /// The same bits as another type.
    pub(super) fn reinterpreted(
        &mut self,
        number: Operand,
        from: NumericType,
        to: NumericType,
    ) -> Result<Operand> {
        let op = match (from.scalar, to.scalar, to.bits) {
            _ if from == to => return Ok(number),
            _ if from.bits != to.bits => return Err(self.error("a cast of bits changes their number")),
            (_, scalar, 64) => {
                let halves = self.builder.split_words(number);
                return Ok(self.builder.join_words(halves, scalar));
            }
            (Scalar::Half, ..) => Op::HalfBits,
            (_, Scalar::Half, _) => Op::PackHalf,
            (Scalar::Float, _, 16) => Op::FToHalf,
            (_, _, 16) => Op::HalfToF,
            _ => Op::Bitcast,
        };
        Ok(self.op(op, &[number]))
    }
}
