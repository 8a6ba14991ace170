//! Direct3D 9's arithmetic: zero times anything is zero, roots and logarithms drop the sign, and colours are clamped.

use umbrage_base::{Model, Stage};
use umbrage_interface::Interface;

use crate::fixed_function::is_named;
use umbrage_vsir::rewrite::{self, Rewrite, Rewriter};
use umbrage_vsir::{
    Builder, Constant, Function, Inst, Modifier, Op, Operand, Program, Scalar, Traits, passes,
};

/// Emits operations by those rules, into one function.
#[derive(Debug)]
pub(crate) struct Arithmetic {
    finite_inputs: bool,
    /// For each value so far, whether it may be infinite or NaN.
    unbounded: Vec<bool>,
    has_any: bool,
    /// Whether any of the first so many constants is.
    has_specials: bool,
    constants: usize,
}

impl Arithmetic {
    /// With `finite_inputs`, only what the shader computes may be infinite, so few products need care.
    pub(crate) fn new(finite_inputs: bool) -> Self {
        Self { finite_inputs, unbounded: Vec::new(), has_any: false, has_specials: false, constants: 0 }
    }

    /// The code is taken to be optimised already, so no algebraic rule is tried on it.
    pub(crate) fn op(&mut self, builder: &mut Builder, op: Op, operands: &[Operand]) -> Operand {
        self.emit(builder, Inst::new(op, Builder::result_type(op, operands)), operands)
    }

    fn emit(&mut self, builder: &mut Builder, inst: Inst, operands: &[Operand]) -> Operand {
        match (inst.op, operands) {
            (Op::FMul | Op::FMad | Op::Dot, &[a, b, ..]) => {
                let factors =
                    [self.factor(builder, a, b), self.factor(builder, b, a), operands[operands.len() - 1]];
                push(builder, inst, &factors[..operands.len()])
            }
            (Op::FDiv, &[a, b]) if !is_ordinary(&builder.function, b) => {
                let inverse = builder.op(Op::Rcp, &[b]);
                self.emit(builder, inst.as_op(Op::FMul), &[a, inverse])
            }
            (Op::Rsq | Op::Sqrt | Op::Log2, &[a]) => {
                let size = builder.modify(a, Modifier::Absolute);
                let value = push(builder, inst, &[size]);
                if inst.op == Op::Log2 { builder.with_float(Op::FMax, value, f32::MIN) } else { value }
            }
            _ => push(builder, inst, operands),
        }
    }

    /// A factor, or zero where the other is. Drivers know this form, and have one instruction for the product.
    fn factor(&mut self, builder: &mut Builder, own: Operand, other: Operand) -> Operand {
        let function = &builder.function;
        let is_square = (own.value, own.swizzle) == (other.value, other.swizzle);
        if is_square || !self.is_unbounded(function, own) || is_ordinary(function, other) {
            return own;
        }
        let zero = builder.floats(own.width(), 0.0);
        let test = Inst::new(Op::FEq, Scalar::Bool.vector(own.width()));
        // Where most products need a test, sharing them pays.
        let is_zero = if self.finite_inputs {
            push(builder, test, &[other, zero])
        } else {
            builder.emit(test, &[other, zero])
        };
        let (select, operands) = (Inst::new(Op::Select, own.ty()), [is_zero, zero, own]);
        if is_zero.is_constant() {
            builder.emit(select, &operands)
        } else {
            builder.function.push(select, &operands)
        }
    }

    /// Sums and products of bounded values are taken not to overflow.
    fn is_unbounded(&mut self, function: &Function, operand: Operand) -> bool {
        let is_special =
            |constant: &Constant| constant.bits.iter().any(|&bits| !f32::from_bits(bits as u32).is_finite());
        self.has_specials |= function.constants()[self.constants..].iter().any(is_special);
        self.constants = function.constants().len();
        let has_specials = self.has_specials;
        let known = |unbounded: &[bool], operand: Operand| match operand.value.inst() {
            _ if operand.scalar != Scalar::Float => false,
            Some(position) => unbounded[position],
            None => has_specials && lanes(function, operand).any(|lane| !lane.is_finite()),
        };
        if operand.value.inst().is_none_or(|position| position < self.unbounded.len()) {
            return known(&self.unbounded, operand);
        }
        for inst in &function.insts()[self.unbounded.len()..] {
            let is_unbounded = match inst.op {
                Op::Rcp | Op::Rsq | Op::Exp2 | Op::FDiv | Op::Param | Op::LoadVariable => true,
                Op::Saturate => false,
                _ if self.finite_inputs && !self.has_any && !has_specials => false,
                op if op.is(Traits::LANEWISE) || matches!(op, Op::Compose | Op::Dot) => {
                    function.operands(inst).iter().any(|&operand| known(&self.unbounded, operand))
                }
                _ => !self.finite_inputs,
            };
            self.unbounded.push(is_unbounded);
            self.has_any |= is_unbounded;
        }
        known(&self.unbounded, operand)
    }

    /// Clamps what is read from the input at `index`, or is to be written to that output, if Direct3D 9 does.
    pub(crate) fn clamped(
        builder: &mut Builder,
        interface: &Interface,
        op: Op,
        index: u32,
        value: Operand,
    ) -> Operand {
        let (model, index) = (interface.profile.model, index as usize);
        let is_clamped = model < Model::V3_0
            && match (interface.profile.stage, op) {
                (Stage::Pixel, Op::LoadInput) => is_named(&interface.inputs[index], "COLOR"),
                (Stage::Pixel, _) => model < Model::V2_0,
                (_, Op::LoadInput) => false,
                _ => ["COLOR", "FOG"].iter().any(|name| is_named(&interface.outputs[index], name)),
            };
        if is_clamped { push(builder, Inst::new(Op::Saturate, value.ty()), &[value]) } else { value }
    }
}

fn push(builder: &mut Builder, inst: Inst, operands: &[Operand]) -> Operand {
    if operands[0].is_constant() && operands.iter().all(|operand| operand.is_constant()) {
        return builder.emit(inst, operands);
    }
    builder.function.push(inst, operands)
}

/// Those of a constant, or none.
fn lanes(function: &Function, operand: Operand) -> impl Iterator<Item = f32> {
    let bits = function.constant(operand).map_or(&[][..], |constant| &constant.bits[..operand.width()]);
    bits.iter().map(|&bits| f32::from_bits(bits as u32))
}

/// Whether it is a constant with no zero.
fn is_ordinary(function: &Function, operand: Operand) -> bool {
    operand.is_constant() && lanes(function, operand).all(f32::is_normal)
}

/// Gives a program in SSA form that arithmetic. It should come after the optimiser, which it would hinder.
pub fn apply_arithmetic(program: &mut Program, finite_inputs: bool) {
    for function in &mut program.functions {
        let (rewriter, arithmetic) = (Rewriter::new(function), Arithmetic::new(finite_inputs));
        *function = rewrite::run(&mut Apply { rewriter, arithmetic, interface: &program.interface });
        passes::remove_dead(function);
    }
}

struct Apply<'a> {
    rewriter: Rewriter,
    arithmetic: Arithmetic,
    interface: &'a Interface,
}

impl Rewrite for Apply<'_> {
    fn rewriter(&mut self) -> &mut Rewriter {
        &mut self.rewriter
    }

    fn inst(&mut self, position: usize) {
        use Op::*;
        let inst = self.rewriter.old.insts()[position];
        let is_varying = matches!(inst.op, LoadInput | StoreOutput);
        let is_ruled = matches!(inst.op, FMul | FMad | Dot | FDiv | Rsq | Sqrt | Log2);
        if !(is_varying || is_ruled && inst.ty.scalar == Scalar::Float) {
            return self.rewriter.copy(position);
        }
        let (operands, builder) = (self.rewriter.operands(position), &mut self.rewriter.builder);
        let clamped = |builder: &mut _, value| {
            Arithmetic::clamped(builder, self.interface, inst.op, inst.target, value)
        };
        let value = match inst.op {
            LoadInput => {
                let value = builder.emit(inst, &operands);
                clamped(builder, value)
            }
            StoreOutput => {
                let value = clamped(builder, operands[0]);
                builder.emit(inst, &[value])
            }
            _ => self.arithmetic.emit(builder, inst, &operands),
        };
        self.rewriter.replace(position, value);
    }
}
