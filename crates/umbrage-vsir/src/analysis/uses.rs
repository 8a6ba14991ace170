//! How each value is used, from one backward walk.

use crate::{Function, Inst, Modifier, Op, Traits};

/// The outputs, by their index, whose bits must not depend on what else a shader computes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct InvariantOutputs(pub u128);

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Uses {
    /// The operands that read it, up to 255.
    pub count: u8,
    /// The lanes that are read, those that are read more than once, and those that are read but not as a term
    /// of a sum.
    pub lanes: u8,
    pub shared: u8,
    pub not_added: u8,
    /// Whether something needs it as it is, and not only clamped to 0..1.
    pub is_unclamped: bool,
    /// Whether an invariant output may depend on it. How it rounds must then not depend on its uses.
    pub is_invariant: bool,
}

/// Whether an instruction may go once nothing reads it.
#[inline]
pub(crate) fn is_removable(inst: &Inst) -> bool {
    inst.ty.lanes != 0 && inst.op != Op::Param && !inst.op.is(Traits::EFFECT)
}

pub(crate) fn can_saturate(inst: &Inst) -> bool {
    let is_arithmetic = inst.op == Op::Dot || (inst.op.is(Traits::LANEWISE) && !inst.op.is(Traits::CONVERTS));
    is_arithmetic
        && inst.ty.scalar == crate::Scalar::Float
        && !matches!(inst.op, Op::Sin | Op::Cos | Op::Saturate)
}

/// An instruction that nothing reads uses nothing.
pub(crate) fn uses(function: &Function, invariant: InvariantOutputs) -> Vec<Uses> {
    let mut uses = vec![Uses::default(); function.insts.len()];
    for (position, inst) in function.insts.iter().enumerate().rev() {
        let (own, operands) = (uses[position], function.operands(inst));
        if own.count == 0 && is_removable(inst) {
            continue;
        }
        let (mut is_invariant, mut adds, mut clamps) = (own.is_invariant, false, false);
        match inst.op {
            Op::FAdd | Op::IAdd | Op::ISub | Op::Or => adds = true,
            Op::Saturate => clamps = true,
            Op::Compose => {
                let clamps_itself = |part: &crate::Operand| {
                    part.modifier == Modifier::None && function.definition(*part).is_some_and(can_saturate)
                };
                clamps = !own.is_unclamped && operands.iter().all(clamps_itself);
            }
            Op::StoreOutput => is_invariant = invariant.0.checked_shr(inst.target).unwrap_or(0) & 1 != 0,
            // Where these lead is not followed.
            op if op.is(Traits::CONTROL) || op == Op::StoreVariable => is_invariant = invariant.0 != 0,
            _ => {}
        }
        for operand in operands {
            let Some(used) = uses.get_mut(operand.value.0 as usize) else { continue };
            let lanes = operand.reads(0xf);
            used.count = used.count.saturating_add(1);
            used.shared |= used.lanes & lanes;
            used.lanes |= lanes;
            used.not_added |= if adds { 0 } else { lanes };
            used.is_unclamped |= !clamps || operand.modifier != Modifier::None;
            used.is_invariant |= is_invariant;
        }
    }
    uses
}
