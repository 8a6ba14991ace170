//! How each value is used, from one backward walk.

use crate::{Function, Inst, Modifier, Op, Traits, ops};

/// The outputs, by their index, whose bits must not depend on what else a shader computes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct InvariantOutputs(pub u128);

/// In one word, so that an operand adds to it in one step.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Uses(u64);

const SHARED: u32 = 4;
const NOT_ADDED: u32 = 8;
const UNCLAMPED: u32 = 12;
const INVARIANT: u32 = 13;
const COUNT: u32 = 32;

impl Uses {
    /// The operands that read it.
    pub(crate) fn count(self) -> usize {
        (self.0 >> COUNT) as usize
    }

    /// The lanes that are read.
    pub(crate) fn lanes(self) -> u8 {
        self.0 as u8 & 0xf
    }

    /// The lanes that are read more than once.
    pub(crate) fn shared(self) -> u8 {
        (self.0 >> SHARED) as u8 & 0xf
    }

    /// The lanes that are read, but not as a term of a sum.
    pub(crate) fn not_added(self) -> u8 {
        (self.0 >> NOT_ADDED) as u8 & 0xf
    }

    /// Whether something needs it as it is, and not only clamped to 0..1.
    pub(crate) fn is_unclamped(self) -> bool {
        self.0 >> UNCLAMPED & 1 != 0
    }

    /// Whether an invariant output may depend on it. How it rounds must then not depend on its uses.
    pub(crate) fn is_invariant(self) -> bool {
        self.0 >> INVARIANT & 1 != 0
    }
}

/// Whether an instruction may go once nothing reads it.
pub(crate) fn is_removable(inst: &Inst) -> bool {
    (inst.ty.lanes != 0) & !ops![Param; EFFECT].has(inst.op)
}

pub(crate) fn can_saturate(inst: &Inst) -> bool {
    let is_arithmetic = inst.op == Op::Dot || (inst.op.is(Traits::LANEWISE) && !inst.op.is(Traits::CONVERTS));
    is_arithmetic
        && inst.ty.scalar == crate::Scalar::Float
        && !matches!(inst.op, Op::Sin | Op::Cos | Op::Saturate)
}

/// An instruction that nothing reads uses nothing.
pub(crate) fn uses(function: &Function, invariant: InvariantOutputs) -> Vec<Uses> {
    let spare = function.insts.len();
    let mut uses = vec![Uses::default(); spare + 1];
    for (position, inst) in function.insts.iter().enumerate().rev() {
        let own = uses[position];
        if (own.count() == 0) & is_removable(inst) {
            continue;
        }
        let mut clamps = inst.op == Op::Saturate;
        if !own.is_unclamped() & (inst.op == Op::Compose) {
            clamps = function.operands(inst).iter().all(|&part| {
                part.modifier == Modifier::None && function.definition(part).is_some_and(can_saturate)
            });
        }
        // Where jumps and stores to variables lead is not followed.
        let mut is_invariant =
            own.is_invariant() | ops![StoreVariable; CONTROL].has(inst.op) & (invariant.0 != 0);
        if invariant.0 != 0 && inst.op == Op::StoreOutput {
            is_invariant = invariant.0.checked_shr(inst.target).unwrap_or(0) & 1 != 0;
        }
        let flags = u64::from(!clamps) << UNCLAMPED | u64::from(is_invariant) << INVARIANT;
        let fields = 1 | u64::from(!ops![FAdd, IAdd, ISub, Or].has(inst.op)) << NOT_ADDED;
        for operand in function.operands(inst) {
            let (Uses(used), lanes) = (&mut uses[operand.slot(spare)], u64::from(operand.lanes_read()));
            let modified = u64::from(operand.modifier != Modifier::None) << UNCLAMPED;
            *used = (*used | (*used & lanes) << SHARED | (lanes * fields) | flags | modified) + (1 << COUNT);
        }
    }
    uses.pop();
    uses
}
