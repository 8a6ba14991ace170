//! Vectors, which only libraries have, and only to move them. Each is held as its numbers.

use smallvec::SmallVec;
use umbrage_vsir::{Op, Operand};

use super::DxilReader;
use super::values::{Held, NumericType, UNSIGNED, widened};
use crate::bitcode::{LlvmInstruction, LlvmOpcode, LlvmTypeId, TypeShape, ValueForm};
use crate::error::Result;

pub(super) type Numbers = SmallVec<[Operand; 4]>;

impl DxilReader<'_> {
    /// The type and the count of the numbers in a number or a vector. A matrix is one vector.
    pub(super) fn shape_of(&self, ty: LlvmTypeId) -> Result<(NumericType, u32)> {
        match self.module.types[ty].shape {
            TypeShape::Vector(length @ 1..=16, of) => Ok((self.numeric(of)?, length)),
            TypeShape::Vector(..) => Err(self.unsupported("the long vectors of model 6.9")),
            _ => Ok((self.numeric(ty)?, 1)),
        }
    }

    pub(super) fn llvm_type(&self, value: u32) -> LlvmTypeId {
        self.module.values.get(value as usize).map_or(self.module.types.void, |value| value.ty)
    }

    /// Those of a number or a vector.
    pub(super) fn numbers(&mut self, value: u32) -> Result<Numbers> {
        let (module, ty) = (self.module, self.llvm_type(value));
        let (numeric, length) = self.shape_of(ty)?;
        let constant =
            |this: &mut Self, bits| this.builder.splat(numeric.scalar.vector(1), widened(numeric, bits));
        let numbers: Numbers = match (self.held[value as usize], module.values[value as usize].form) {
            _ if !matches!(module.types[ty].shape, TypeShape::Vector(..)) => {
                Numbers::from_elem(self.number(value)?, 1)
            }
            (Held::Members(start, count), _) => self.members[start as usize..][..count.into()].into(),
            (_, ValueForm::Data(run)) => {
                run.of(&module.words).iter().take(17).map(|&bits| constant(self, bits)).collect()
            }
            (_, ValueForm::Aggregate(run)) => run
                .of(&module.words)
                .iter()
                .take(17)
                .map(|&it| self.bits(it as u32).map(|bits| constant(self, bits)))
                .collect::<Result<_>>()?,
            _ => Numbers::from_elem(self.bits(value).map(|bits| constant(self, bits))?, length as usize),
        };
        let fits = numbers.len() == length as usize && numbers.iter().all(|it| it.scalar == numeric.scalar);
        if fits { Ok(numbers) } else { Err(self.error("a vector is not of its type")) }
    }

    /// The same for a value that must be of some type.
    pub(super) fn numbers_as(&mut self, value: u32, ty: LlvmTypeId) -> Result<Numbers> {
        if self.shape_of(self.llvm_type(value))? == self.shape_of(ty)? {
            self.numbers(value)
        } else {
            Err(self.error("an operand has the wrong type"))
        }
    }

    pub(super) fn held_as(&mut self, ty: LlvmTypeId, numbers: &[Operand]) -> Held {
        match numbers {
            &[number] if !matches!(self.module.types[ty].shape, TypeShape::Vector(..)) => {
                Held::Number(number)
            }
            _ => {
                self.members.extend(numbers);
                Held::Members((self.members.len() - numbers.len()) as u32, numbers.len() as u8)
            }
        }
    }

    pub(super) fn move_lanes(&mut self, instruction: &LlvmInstruction, operands: &[u32]) -> Result<Held> {
        let (mut lanes, last) = (self.numbers(operands[0])?, operands[operands.len() - 1]);
        if instruction.kind == LlvmOpcode::Shuffle {
            lanes.extend(self.numbers(operands[1])?);
            let picks = self
                .numbers(last)?
                .into_iter()
                .map(|pick| lanes.get(self.builder.as_splat(pick)? as usize).copied());
            let picked =
                picks.collect::<Option<Numbers>>().ok_or_else(|| self.error("a shuffle picks no lane"))?;
            return Ok(self.held_as(instruction.ty, &picked));
        }
        let (index, numeric) = (self.number(last)?, self.type_of(last)?);
        if numeric.scalar.is_real() {
            return Err(self.error("an index is no integer"));
        }
        let index = self.resized(index, numeric, NumericType::INT, UNSIGNED);
        let choose = |this: &mut Self, at: u64, chosen: Operand, other: Operand| {
            let is_meant = this.with(Op::IEq, index, at);
            match this.builder.as_splat(is_meant) {
                Some(0) => other,
                Some(_) => chosen,
                None => this.op(Op::Select, &[is_meant, chosen, other]),
            }
        };
        if instruction.kind == LlvmOpcode::ExtractLane {
            return Ok(Held::Number(
                (1..).zip(&lanes[1..]).fold(lanes[0], |other, (at, &lane)| choose(self, at, lane, other)),
            ));
        }
        let number = self.typed(operands[1], lanes[0].scalar)?;
        (0..).zip(&mut lanes).for_each(|(at, lane)| *lane = choose(self, at, number, *lane));
        Ok(self.held_as(instruction.ty, &lanes))
    }
}
