//! Takes a scalar factor out of a vector: `(v * a) * b` becomes `v * (a * b)`, and `dot(v * a, w)` becomes
//! `dot(v, w) * a`.

use crate::analysis::Uses;
use crate::rewrite::{self, Rewrite, Rewriter};
use crate::{Function, Inst, Op, Operand, Scalar};

pub(crate) fn factor(function: &mut Function, uses: &[Uses]) -> bool {
    let mut plans = Vec::new();
    for (position, _) in function.having(crate::ops![FMul, Dot]) {
        plans.extend(Scaled::within(function, uses, position).map(|scaled| (position, scaled)));
    }
    if plans.is_empty() || function.strict {
        return false;
    }
    plans.reverse();
    *function = rewrite::run(&mut Factor { rewriter: Rewriter::new(function), plans });
    true
}

/// Which operand of an instruction is a vector times a scalar.
#[derive(Clone, Copy)]
struct Scaled(usize);

fn is_scalar(function: &Function, operand: Operand) -> bool {
    operand.lanes_read().is_power_of_two() || function.splat_bits(operand).is_some()
}

fn is_plain(inst: &Inst) -> bool {
    inst.ty.scalar == Scalar::Float && inst.flags.is_empty()
}

/// The vector and the scalar of such a product.
fn parts(function: &Function, product: Operand) -> Option<[Operand; 2]> {
    let inst = function.definition(product).filter(|inst| inst.op == Op::FMul && is_plain(inst))?;
    let &[a, b] = function.operands(inst) else { return None };
    let is_wide = !product.lanes_read().is_power_of_two() && product.modifier <= crate::Modifier::Negate;
    [[a, b], [b, a]].into_iter().find(|&[_, scalar]| is_wide && is_scalar(function, scalar))
}

impl Scaled {
    fn within(function: &Function, uses: &[Uses], position: usize) -> Option<Self> {
        let inst = &function.insts[position];
        let is_own_product = |operand: Operand| {
            let product = operand.slot(uses.len() - 1);
            (function.insts[product].op == Op::FMul) & (uses[product].count() == 1)
        };
        if !function.operands(inst).iter().copied().any(is_own_product)
            || !is_plain(inst)
            || uses[position].is_invariant()
        {
            return None;
        }
        let operands = function.operands(inst);
        let is_scaled = |&at: &usize| {
            operands[at].value.inst().is_some_and(|product| {
                uses[product].count() == 1 && function.insts[product].precision == inst.precision
            }) && (inst.op == Op::Dot || is_scalar(function, operands[1 - at]))
                && parts(function, operands[at]).is_some()
        };
        (0..2).find(is_scaled).map(Self)
    }
}

struct Factor {
    rewriter: Rewriter,
    /// The last comes first.
    plans: Vec<(usize, Scaled)>,
}

impl Rewrite for Factor {
    fn rewriter(&mut self) -> &mut Rewriter {
        &mut self.rewriter
    }

    fn inst(&mut self, position: usize) {
        while self.plans.pop_if(|plan| plan.0 < position).is_some() {}
        let Some((_, Scaled(at))) = self.plans.pop_if(|plan| plan.0 == position) else {
            return self.rewriter.copy(position);
        };
        let (inst, operands) = (self.rewriter.old.insts[position], self.rewriter.operands(position));
        let (product, other, builder) = (operands[at], operands[1 - at], &mut self.rewriter.builder);
        let Some([vector, scalar]) = parts(&builder.function, product) else {
            return self.rewriter.copy(position);
        };
        let vector = builder.swizzle(vector, (0..product.width()).map(|lane| product.swizzle.get(lane)));
        let (vector, scalar) = (builder.modify(vector, product.modifier), builder.swizzle(scalar, [0]));
        let multiply = Inst { op: Op::FMul, ..inst };
        self.rewriter.map[position] = if inst.op == Op::Dot {
            let dot = builder.emit(inst, &[vector, other]);
            builder.emit(multiply, &[dot, scalar])
        } else {
            let other = builder.swizzle(other, [0]);
            let both = builder.emit(Inst { ty: scalar.ty(), ..multiply }, &[scalar, other]);
            let both = builder.swizzle(both, std::iter::repeat_n(0, vector.width()));
            builder.emit(multiply, &[vector, both])
        };
    }
}
