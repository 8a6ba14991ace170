//! Selects the instructions that do the work of two: multiply-add, bit fields, saturating results, and the
//! constant part of an index. It works in place, and so leaves `nop`s, and values that nothing reads.

mod bit_fields;

use crate::analysis::{Uses, can_saturate, is_removable, possible_bits};
use crate::{Flags, Function, Goal, Inst, Modifier, Op, Operand, Scalar, Type};

pub(crate) fn fuse(function: &mut Function, uses: &[Uses], goal: &Goal) {
    let mut pass = Fuse { function, uses, has_bit_fields: goal.bit_fields, has_dropped_clamps: false };
    if !goal.byte_code {
        let mut sums = pass.function.search(crate::ops![FAdd]);
        while let Some(position) = sums.next_in(pass.function) {
            pass.select(position);
        }
        return;
    }
    for (position, own) in uses.iter().enumerate() {
        if (own.count() == 0) & is_removable(&pass.function.insts[position]) {
            pass.function.insts[position] = Inst::new(Op::Nop, Type::VOID);
            continue;
        }
        if pass.has_dropped_clamps && pass.function.reads_op(&pass.function.insts[position], Op::Copy) {
            pass.skip_copies(position);
        }
        pass.select(position);
        let inst = &mut pass.function.insts[position];
        if !own.is_unclamped() & (own.count() != 0) && can_saturate(inst) {
            inst.flags |= Flags::SATURATE;
        }
    }
}

struct Fuse<'a> {
    function: &'a mut Function,
    uses: &'a [Uses],
    has_bit_fields: bool,
    /// Whether some `saturate` has become a `copy`, since its operand now clamps itself.
    has_dropped_clamps: bool,
}

impl Fuse<'_> {
    fn skip_copies(&mut self, position: usize) {
        for at in 0..self.function.insts[position].operands.len() {
            let operand = self.function.operands(&self.function.insts[position])[at];
            if let Some([source]) = self.parts(operand, Op::Copy) {
                let modifier = source.modifier.then(operand.modifier);
                self.function.operands_mut(position)[at] = Operand { modifier, ..source };
            }
        }
    }

    /// If `op` computes an operand, its operands for those lanes.
    fn parts<const N: usize>(&mut self, operand: Operand, op: Op) -> Option<[Operand; N]> {
        let inst = self.function.definition(operand).filter(|inst| inst.op == op && inst.flags.is_empty())?;
        let mut parts: [Operand; N] = self.function.operands(inst).try_into().ok()?;
        parts.iter_mut().for_each(|part| *part = self.function.swizzled(*part, operand));
        Some(parts)
    }

    fn uses_of(&self, operand: Operand) -> Uses {
        self.uses.get(operand.value.0 as usize).copied().unwrap_or_default()
    }

    /// Whether nothing else reads these lanes.
    fn is_own(&self, operand: Operand) -> bool {
        self.uses_of(operand).shared() & operand.lanes_read() == 0
    }

    fn is_only_added(&self, operand: Operand) -> bool {
        self.uses_of(operand).not_added() & operand.lanes_read() == 0
    }

    fn select(&mut self, position: usize) -> Option<()> {
        let inst = &self.function.insts[position];
        let fuses = crate::ops![
            FAdd,
            Saturate,
            IAdd,
            ISub,
            Or,
            And,
            Shl,
            UShr,
            IShr,
            LoadUniform,
            LoadVariable,
            StoreVariable
        ];
        fuses.has(inst.op).then_some(())?;
        let (op, scalar, operands) = (inst.op, inst.ty.scalar, self.function.operands(inst));
        let may_round = scalar == Scalar::Float && !self.function.strict && inst.flags.is_empty();
        let pair = || <[Operand; 2]>::try_from(operands).ok();
        match op {
            Op::FAdd if may_round => self.float_sum(position, pair()?),
            Op::Saturate if self.is_saturated(operands[0]) => {
                self.function.set_op(position, Op::Copy);
                (self.function.insts[position].flags, self.has_dropped_clamps) = (Flags::empty(), true);
                None
            }
            Op::IAdd | Op::ISub | Op::Or | Op::And | Op::Shl | Op::UShr | Op::IShr
                if scalar == Scalar::Int =>
            {
                let pair = pair()?;
                let field = self.has_bit_fields.then(|| self.bit_field(position, op, pair)).flatten();
                field.or_else(|| self.integer_sum(position, op, pair))
            }
            Op::LoadUniform if !operands[1].is_none() => self.indexed(position, 1),
            Op::LoadVariable | Op::StoreVariable if !operands[0].is_none() => self.indexed(position, 0),
            _ => None,
        }
    }

    fn float_sum(&mut self, position: usize, terms: [Operand; 2]) -> Option<()> {
        // Factors of full precision may not fit a sum of less.
        let precision = self.function.insts[position].precision;
        let fits = |inst: &Inst| (inst.precision == precision) | (precision == Default::default());
        // A product that nothing else reads is better than one that is only added. Of equals, the second is taken.
        let is_invariant = self.uses[position].is_invariant();
        let merit = |term: Operand| {
            let value = term.slot(self.uses.len() - 1);
            let (inst, uses, lanes) = (&self.function.insts[value], self.uses[value], term.lanes_read());
            let is_own = is_invariant | (uses.shared() & lanes == 0);
            let merit = (2 * u8::from(is_own)).max(u8::from(uses.not_added() & lanes == 0));
            merit * u8::from((inst.op == Op::FMul) & inst.flags.is_empty() & fits(inst))
        };
        let merits = [merit(terms[0]), merit(terms[1])];
        let at = Some(usize::from(merits[1] >= merits[0])).filter(|&at| merits[at] != 0)?;
        let ([a, mut b], modifier) = (self.parts(terms[at], Op::FMul)?, terms[at].modifier);
        if modifier >= Modifier::Absolute {
            b = self.function.modified(b, Modifier::Absolute);
        }
        let a = self.function.modified(a, modifier);
        self.function.replace(position, Op::FMad, &[a, b, terms[1 - at]]);
        Some(())
    }

    fn integer_factors(&mut self, product: Operand) -> Option<[Operand; 2]> {
        self.parts(product, Op::IMul).or_else(|| {
            let [a, count] = self.parts(product, Op::Shl)?;
            Some([a, self.function.map_constant(count, |count| 1u32.wrapping_shl(count))?])
        })
    }

    fn integer_sum(&mut self, position: usize, op: Op, terms: [Operand; 2]) -> Option<()> {
        for at in [1, 0].into_iter().filter(|_| matches!(op, Op::IAdd | Op::ISub | Op::Or)) {
            let factors = self.is_only_added(terms[at]).then(|| self.integer_factors(terms[at])).flatten();
            let Some([a, b]) = factors else { continue };
            let overlaps =
                || possible_bits(self.function, terms[0]) & possible_bits(self.function, terms[1]) != 0;
            let b = match op {
                Op::Or if overlaps() => return None,
                Op::ISub if at == 0 => return None,
                Op::ISub => self.function.map_constant(b, u32::wrapping_neg)?,
                _ => b,
            };
            self.function.replace(position, Op::IMad, &[a, b, terms[1 - at]]);
            return Some(());
        }
        None
    }

    /// Moves a constant term of an index into the instruction.
    fn indexed(&mut self, position: usize, which: usize) -> Option<()> {
        let inst = self.function.insts[position];
        let index = self.function.operands(&inst)[which];
        let [rest, term] =
            if index.is_constant() { [Operand::NONE, index] } else { self.parts(index, Op::IAdd)? };
        // A negative term would wrap, which drivers do not all do.
        let offset = inst.offset + self.function.splat_bits(term).filter(|&term| term < 1 << 12)? as u32;
        if inst.op == Op::LoadUniform || offset < self.function.variables[inst.target as usize].rows {
            self.function.insts[position].offset = offset;
            self.function.operands_mut(position)[which] = rest;
        }
        Some(())
    }

    fn is_saturated(&self, operand: Operand) -> bool {
        let source = self.function.definition(operand).filter(|_| operand.modifier == Modifier::None);
        source.is_some_and(|inst| match inst.op {
            Op::Compose => self.function.operands(inst).iter().all(|&part| self.is_saturated(part)),
            _ => inst.flags.contains(Flags::SATURATE),
        })
    }
}
