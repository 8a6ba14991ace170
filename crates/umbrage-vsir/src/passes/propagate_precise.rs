//! Makes all arithmetic precise that a precise `copy` depends on, and then drops those copies.

use crate::{Flags, Function, Op, Traits, analysis};

/// Makes precise every instruction whose value reaches a precise one.
pub fn propagate_precise(function: &mut Function) {
    let needed =
        analysis::lanes_reaching(function, |inst| inst.op == Op::Copy && inst.flags.contains(Flags::PRECISE));
    for (inst, lanes) in function.insts.iter_mut().zip(needed) {
        let computes = inst.op == Op::Dot || (inst.op.is(Traits::LANEWISE) && inst.op != Op::Copy);
        inst.flags.set(Flags::PRECISE, lanes != 0 && computes && inst.ty.scalar.is_real());
    }
}
