//! Selects the instructions that do the work of two: multiply-add, bit fields, saturating results, and the
//! constant part of an index.

use super::rewriter::{self, Rewrite, Rewriter};
use crate::{Flags, Function, Goal, Inst, Modifier, Op, Operand, Scalar, Traits};

bitflags::bitflags! {
    /// How a value is used.
    #[derive(Clone, Copy, Default, PartialEq)]
    struct Uses: u8 {
        const ADDED = 1;
        const SATURATED = 1 << 1;
        const OTHER = 1 << 2;
        const REPEATED = 1 << 3;
    }
}

pub fn fuse(function: &mut Function, goal: &Goal) -> bool {
    let uses = find_uses(function);
    *function = rewriter::run(&mut Fuse { rewriter: Rewriter::new(function), uses, goal: *goal });
    true
}

fn find_uses(function: &Function) -> Vec<Uses> {
    let mut uses = vec![Uses::empty(); function.insts.len()];
    for (position, inst) in function.insts.iter().enumerate().rev() {
        for operand in function.operands(inst) {
            let Some(used) = operand.value.inst() else { continue };
            let is_saturated = inst.op == Op::Saturate
                || (inst.op == Op::Compose && saturates_parts(function, inst, uses[position]));
            let kind = match (inst.op, operand.modifier) {
                (Op::FAdd | Op::IAdd | Op::ISub, Modifier::None | Modifier::Negate) => Uses::ADDED,
                (_, Modifier::None) if is_saturated => Uses::SATURATED,
                _ => Uses::OTHER,
            };
            uses[used] = if uses[used].is_empty() { kind } else { uses[used] | kind | Uses::REPEATED };
        }
    }
    uses
}

fn can_saturate(inst: &Inst) -> bool {
    let is_arithmetic = inst.op == Op::Dot || (inst.op.is(Traits::LANEWISE) && !inst.op.is(Traits::CONVERTS));
    is_arithmetic && inst.ty.scalar == Scalar::Float && !matches!(inst.op, Op::Sin | Op::Cos | Op::Saturate)
}

fn saturates_parts(function: &Function, compose: &Inst, uses: Uses) -> bool {
    uses - Uses::REPEATED == Uses::SATURATED
        && function.operands(compose).iter().all(|&part| {
            part.modifier == Modifier::None && function.definition(part).is_some_and(can_saturate)
        })
}

struct Fuse {
    rewriter: Rewriter,
    uses: Vec<Uses>,
    goal: Goal,
}

impl Fuse {
    /// If an old operand comes from `op`, and is used only in the given ways, the new operands of that.
    fn parts<const N: usize>(&mut self, operand: Operand, op: Op, allowed: Uses) -> Option<[Operand; N]> {
        let position = operand.value.inst()?;
        let inst = self.rewriter.old.insts[position];
        if inst.op != op || !inst.flags.is_empty() || !allowed.contains(self.uses[position]) {
            return None;
        }
        let parts: [Operand; N] = self.rewriter.old.operands(&inst).try_into().ok()?;
        Some(parts.map(|part| self.rewriter.through(part, operand)))
    }

    /// Two factors and a term whose sum is that of `terms`.
    fn product_and_term(&mut self, inst: &Inst, terms: [Operand; 2]) -> Option<[Operand; 3]> {
        for allowed in [Uses::ADDED, Uses::ADDED | Uses::REPEATED] {
            for (index, product) in terms.into_iter().enumerate().rev() {
                if let Some([a, b]) = self.factors(inst.op, index, product, allowed) {
                    return Some([a, b, self.rewriter.operand(terms[1 - index])]);
                }
            }
        }
        None
    }

    fn factors(&mut self, add: Op, index: usize, product: Operand, allowed: Uses) -> Option<[Operand; 2]> {
        if add == Op::FAdd {
            let [a, b] = self.parts(product, Op::FMul, allowed)?;
            return Some([self.rewriter.builder.modify(a, product.modifier), b]);
        }
        let [a, b] = self.parts(product, Op::IMul, allowed).or_else(|| {
            let [a, count] =
                self.parts(product, Op::Shl, allowed).filter(|[_, count]| count.is_constant())?;
            let one = self.rewriter.builder.splat(a.ty(), 1);
            Some([a, self.rewriter.builder.op(Op::Shl, &[one, count])])
        })?;
        match (add, index) {
            (Op::IAdd, _) => Some([a, b]),
            (_, 1) if b.is_constant() => Some([a, self.rewriter.builder.op(Op::INeg, &[b])]),
            _ => None,
        }
    }

    /// The widths of constant masks whose set bits are the low ones.
    fn field_widths(&mut self, mask: Operand) -> Option<Operand> {
        let bits = self.rewriter.builder.function.constant(mask)?.bits;
        let is_field = |&bits: &u64| (bits + 1).is_power_of_two() && bits != 0 && bits != u32::MAX.into();
        bits[..mask.width()].iter().all(is_field).then(|| self.rewriter.builder.op(Op::CountBits, &[mask]))
    }

    fn bit_field(&mut self, inst: &Inst, [a, b]: [Operand; 2]) -> Option<Operand> {
        let once = Uses::ADDED | Uses::OTHER;
        let (op, operands) = match inst.op {
            Op::And if inst.ty.scalar == Scalar::Int => {
                let ([source, offset], widths) = (self.parts(a, Op::UShr, once)?, self.field_widths(b)?);
                return Some(
                    self.rewriter
                        .builder
                        .emit(Inst { op: Op::UBitExtract, ..*inst }, &[widths, offset, source]),
                );
            }
            Op::Shl => {
                let [source, mask] = self.parts(a, Op::And, once)?;
                let zero = self.rewriter.builder.splat(a.ty(), 0);
                (Op::BitInsert, [self.field_widths(mask)?, self.rewriter.operand(b), source, zero])
            }
            Op::Or | Op::IAdd if inst.ty.scalar == Scalar::Int => {
                (Op::BitInsert, self.insertion(a, b).or_else(|| self.insertion(b, a))?)
            }
            _ => return None,
        };
        Some(self.rewriter.builder.emit(Inst { op, ..*inst }, &operands))
    }

    /// The operands of a `bit_insert` that joins a masked field to a base with none of the field's bits.
    fn insertion(&mut self, field: Operand, base: Operand) -> Option<[Operand; 4]> {
        let once = Uses::ADDED | Uses::OTHER;
        let shifted = field
            .value
            .inst()
            .filter(|&at| self.rewriter.old.insts[at].op == Op::Shl && once.contains(self.uses[at]));
        let (masked, offset) = match shifted {
            Some(at) => {
                let parts: [Operand; 2] =
                    self.rewriter.old.operands(&self.rewriter.old.insts[at]).try_into().ok()?;
                let lanes = (0..field.width()).map(|lane| field.swizzle.get(lane));
                let swizzle = crate::Swizzle::new(lanes.clone().map(|lane| parts[0].swizzle.get(lane)));
                (Operand { swizzle, lanes: field.lanes, ..parts[0] }, self.rewriter.lanes(parts[1], lanes))
            }
            None => (field, self.rewriter.builder.splat(field.ty(), 0)),
        };
        let [source, mask] = self.parts(masked, Op::And, once)?;
        let (widths, base) = (self.field_widths(mask)?, self.rewriter.operand(base));
        let builder = &mut self.rewriter.builder;
        let bits = offset.is_constant().then(|| builder.op(Op::Shl, &[mask, offset]))?;
        let bits = builder.function.constant(bits)?.bits.into_iter().fold(0, |all, lane| all | lane as u32);
        (crate::analysis::possible_bits(&builder.function, base) & bits == 0)
            .then_some([widths, offset, source, base])
    }

    /// Moves a constant term of an index into the instruction.
    fn indexed(&mut self, position: usize, mut inst: Inst, which: usize) -> Option<Operand> {
        let index = self.rewriter.old.operands(&inst)[which];
        let mut operands = self.rewriter.operands(position);
        let term = if operands[which].is_constant() {
            std::mem::replace(&mut operands[which], Operand::NONE)
        } else {
            let [rest, term] = self.parts(index, Op::IAdd, Uses::all())?;
            operands[which] = rest;
            term
        };
        // A negative term would wrap, which drivers do not all do.
        let term = self.rewriter.builder.as_splat(term).filter(|&term| term < 1 << 12)? as u32;
        inst.offset += term;
        let is_outside = inst.op != Op::LoadUniform
            && inst.offset >= self.rewriter.builder.function.variables[inst.target as usize].rows;
        (!is_outside).then(|| self.rewriter.builder.emit(inst, &operands))
    }

    fn is_saturated(&self, operand: Operand) -> bool {
        let function = &self.rewriter.builder.function;
        function.definition(operand).filter(|_| operand.modifier == Modifier::None).is_some_and(|inst| {
            match inst.op {
                Op::Compose => function.operands(inst).iter().all(|&part| self.is_saturated(part)),
                _ => inst.flags.contains(Flags::SATURATE),
            }
        })
    }

    fn select(&mut self, position: usize, inst: Inst) -> Option<Operand> {
        let pair: Option<[Operand; 2]> = self.rewriter.old.operands(&inst).try_into().ok();
        if let Some(pair) = pair.filter(|_| self.goal.bit_fields && inst.ty.scalar == Scalar::Int)
            && let Some(field) = self.bit_field(&inst, pair)
        {
            return Some(field);
        }
        let may_fuse = inst.ty.scalar == Scalar::Float
            && !self.rewriter.old.strict
            && !inst.flags.contains(Flags::PRECISE);
        match inst.op {
            Op::FAdd if may_fuse => self
                .product_and_term(&inst, pair?)
                .map(|parts| self.rewriter.builder.function.push(Inst { op: Op::FMad, ..inst }, &parts)),
            Op::IAdd | Op::ISub => self
                .product_and_term(&inst, pair?)
                .map(|parts| self.rewriter.builder.emit(Inst { op: Op::IMad, ..inst }, &parts)),
            Op::Saturate => {
                Some(self.rewriter.operands(position)[0]).filter(|&value| self.is_saturated(value))
            }
            Op::LoadUniform if !pair?[1].is_none() => self.indexed(position, inst, 1),
            Op::LoadVariable | Op::StoreVariable => self.indexed(position, inst, 0),
            _ => None,
        }
    }
}

impl Rewrite for Fuse {
    fn rewriter(&mut self) -> &mut Rewriter {
        &mut self.rewriter
    }

    fn inst(&mut self, position: usize) {
        let mut inst = self.rewriter.old.insts[position];
        if self.uses[position] - Uses::REPEATED == Uses::SATURATED && can_saturate(&inst) {
            inst.flags |= Flags::SATURATE;
        }
        match self.select(position, inst) {
            Some(selected) => self.rewriter.replace(position, selected),
            None if inst.flags.contains(Flags::SATURATE) => self.rewriter.rebuild(position, inst),
            None => self.rewriter.copy(position),
        }
    }
}
