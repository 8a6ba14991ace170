//! Expands the operations that a target lacks into those that every target has.

use std::f64::consts::{FRAC_PI_2, LOG2_E, PI};

use crate::rewrite::{self, Rewrite, Rewriter};
use crate::{Builder, Capabilities, Flags, Function, Inst, Modifier, Op, OpSet, Operand, eval, ops};

const DIVISIONS: &OpSet = ops![IDiv, IRem];
pub(crate) const TRIGONOMETRY: &OpSet = ops![Tan, Asin, Acos, Atan, Atan2, Sinh, Cosh, Tanh];

/// How near the expansion of a function comes to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Accuracy {
    /// What FXC's code computes: angles err by up to 7e-5, and `tanh` overflows.
    Fxc,
    /// As near as floats allow.
    Full,
}

impl Accuracy {
    /// Abramowitz and Stegun's 4.4.45 and 4.4.46, highest power first.
    fn arc_cosine(self) -> &'static [f64] {
        match self {
            Self::Fxc => &[-0.0187293, 0.074261, -0.2121144, 1.5707288],
            Self::Full => &[
                -0.0012624911,
                0.0066700901,
                -0.0170881256,
                0.0308918810,
                -0.0501743046,
                0.0889789874,
                -0.2145988016,
                1.5707963050,
            ],
        }
    }

    /// Their 4.4.47 and 4.4.49.
    fn arc_tangent(self) -> &'static [f64] {
        match self {
            Self::Fxc => &[0.0208351, -0.085133, 0.180141, -0.3302995, 0.999866],
            Self::Full => &[
                0.0028662257,
                -0.0161657367,
                0.0429096138,
                -0.0752896400,
                0.1065626393,
                -0.1420889944,
                0.1999355085,
                -0.3333314528,
                1.0,
            ],
        }
    }
}

/// Each reader calls this last, on a function that is a tree. It may leave dead code.
pub fn legalise(function: &mut Function, capabilities: &Capabilities, accuracy: Accuracy) {
    let expands_trigonometry = !capabilities.trigonometry && function.may_have(TRIGONOMETRY);
    let expands_divisions = !capabilities.signed_division && function.may_have(DIVISIONS);
    if expands_trigonometry || expands_divisions {
        let rewriter = Rewriter::new(function);
        *function =
            rewrite::run(&mut Legalise { rewriter, accuracy, expands_trigonometry, expands_divisions });
    }
}

struct Legalise {
    rewriter: Rewriter,
    accuracy: Accuracy,
    expands_trigonometry: bool,
    expands_divisions: bool,
}

impl Rewrite for Legalise {
    fn rewriter(&mut self) -> &mut Rewriter {
        &mut self.rewriter
    }

    fn inst(&mut self, position: usize) {
        let whole = self.rewriter.old.insts[position];
        if !(self.expands_divisions && DIVISIONS.has(whole.op)
            || self.expands_trigonometry && TRIGONOMETRY.has(whole.op))
        {
            return self.rewriter.copy(position);
        }
        let operands = self.rewriter.operands(position);
        let builder = &mut self.rewriter.builder;
        let value = if operands.iter().all(|operand| operand.is_constant()) {
            builder.emit(whole, &operands)
        } else {
            Expansion { builder, whole, accuracy: self.accuracy }.of(&operands)
        };
        self.rewriter.replace_with_other(position, value);
    }
}

/// Emits the steps of one instruction, which hands down its precision and its being precise.
struct Expansion<'a> {
    builder: &'a mut Builder,
    whole: Inst,
    accuracy: Accuracy,
}

impl Expansion<'_> {
    fn of(&mut self, operands: &[Operand]) -> Operand {
        let x = operands[0];
        match self.whole.op {
            Op::IDiv => self.signed(Op::UDiv, x, operands[1]),
            Op::IRem => self.signed(Op::URem, x, operands[1]),
            Op::Tan => {
                let parts = [Op::Sin, Op::Cos].map(|op| self.op(op, &[x]));
                self.op(Op::FDiv, &parts)
            }
            Op::Acos => self.arc_cosine(x),
            Op::Asin => {
                let angle = self.arc_cosine(x);
                self.subtract_from(FRAC_PI_2, angle)
            }
            Op::Atan => {
                let sides = [self.magnitude(x), self.number(1.0)];
                let angle = self.quadrant_angle(sides);
                self.with_sign_of(x, angle)
            }
            Op::Atan2 => {
                let sides = [self.magnitude(operands[0]), self.magnitude(operands[1])];
                let (angle, is_left) = (self.quadrant_angle(sides), self.is_negative(operands[1]));
                let angle = self.mirror_if(is_left, angle, PI);
                self.with_sign_of(operands[0], angle)
            }
            Op::Tanh => self.hyperbolic_tangent(x),
            op => {
                let [rising, falling] = self.exponentials(x);
                let falling = if op == Op::Sinh { self.negated(falling) } else { falling };
                let twice = self.op(Op::FAdd, &[rising, falling]);
                self.with(Op::FMul, twice, 0.5)
            }
        }
    }

    fn signed(&mut self, unsigned: Op, a: Operand, b: Operand) -> Operand {
        let magnitudes = [self.magnitude(a), self.magnitude(b)];
        let result = self.op(unsigned, &magnitudes);
        let is_positive = |bits: &[u64; 4]| bits.iter().all(|&lane| lane < 1 << 31);
        let divisor_counts =
            unsigned == Op::UDiv && !self.builder.function.constant(b).is_some_and(|b| is_positive(&b.bits));
        let signs = if divisor_counts { self.op(Op::Xor, &[a, b]) } else { a };
        self.with_sign_of(signs, result)
    }

    fn arc_cosine(&mut self, x: Operand) -> Operand {
        let magnitude = self.magnitude(x);
        let series = self.polynomial(magnitude, self.accuracy.arc_cosine());
        let rest = self.subtract_from(1.0, magnitude);
        let root = self.op(Op::Sqrt, &[rest]);
        let (angle, is_negative) = (self.op(Op::FMul, &[series, root]), self.is_negative(x));
        self.mirror_if(is_negative, angle, PI)
    }

    /// The angle of a point in the first quadrant.
    fn quadrant_angle(&mut self, [y, x]: [Operand; 2]) -> Operand {
        let sides = [self.op(Op::FMin, &[y, x]), self.op(Op::FMax, &[y, x])];
        let ratio = self.op(Op::FDiv, &sides);
        let square = self.op(Op::FMul, &[ratio, ratio]);
        let series = self.polynomial(square, self.accuracy.arc_tangent());
        let (angle, is_steep) = (self.op(Op::FMul, &[series, ratio]), self.op(Op::FLt, &[x, y]));
        self.mirror_if(is_steep, angle, FRAC_PI_2)
    }

    fn hyperbolic_tangent(&mut self, x: Operand) -> Operand {
        if self.accuracy == Accuracy::Fxc {
            let [rising, falling] = self.exponentials(x);
            let parts = [self.negated(falling), falling].map(|term| self.op(Op::FAdd, &[rising, term]));
            return self.op(Op::FDiv, &parts);
        }
        let magnitude = self.magnitude(x);
        let power = self.with(Op::FMul, magnitude, -2.0 * LOG2_E);
        let small = self.op(Op::Exp2, &[power]);
        let parts = [self.subtract_from(1.0, small), self.with(Op::FAdd, small, 1.0)];
        let result = self.op(Op::FDiv, &parts);
        self.with_sign_of(x, result)
    }

    /// e to the x, and to the -x.
    fn exponentials(&mut self, x: Operand) -> [Operand; 2] {
        let power = self.with(Op::FMul, x, LOG2_E);
        [power, self.negated(power)].map(|power| self.op(Op::Exp2, &[power]))
    }

    fn polynomial(&mut self, x: Operand, coefficients: &[f64]) -> Operand {
        let first = self.number(coefficients[0]);
        coefficients[1..].iter().fold(first, |sum, &coefficient| {
            let product = self.op(Op::FMul, &[sum, x]);
            self.with(Op::FAdd, product, coefficient)
        })
    }

    /// `from - x` where `condition` holds, and else `x`.
    fn mirror_if(&mut self, condition: Operand, x: Operand, from: f64) -> Operand {
        let mirrored = self.subtract_from(from, x);
        self.op(Op::Select, &[condition, mirrored, x])
    }

    /// `magnitude`, negated where `source` is negative.
    fn with_sign_of(&mut self, source: Operand, magnitude: Operand) -> Operand {
        let choice = [self.is_negative(source), self.negated(magnitude), magnitude];
        self.op(Op::Select, &choice)
    }

    fn subtract_from(&mut self, from: f64, x: Operand) -> Operand {
        let negated = self.negated(x);
        self.with(Op::FAdd, negated, from)
    }

    fn is_negative(&mut self, x: Operand) -> Operand {
        let zero = self.builder.splat(x.ty(), 0);
        self.op(if x.scalar.is_real() { Op::FLt } else { Op::ILt }, &[x, zero])
    }

    fn negated(&mut self, x: Operand) -> Operand {
        if x.scalar.is_real() { self.builder.modify(x, Modifier::Negate) } else { self.op(Op::INeg, &[x]) }
    }

    fn magnitude(&mut self, x: Operand) -> Operand {
        if x.scalar.is_real() {
            return self.builder.modify(x, Modifier::Absolute);
        }
        let negated = self.negated(x);
        self.op(Op::IMax, &[x, negated])
    }

    fn with(&mut self, op: Op, x: Operand, value: f64) -> Operand {
        let value = self.number(value);
        self.op(op, &[x, value])
    }

    fn number(&mut self, value: f64) -> Operand {
        self.builder.splat(self.whole.ty, eval::real(self.whole.ty.scalar, value))
    }

    fn op(&mut self, op: Op, operands: &[Operand]) -> Operand {
        let step = Inst::new(op, Builder::result_type(op, operands)).with(self.whole.flags & Flags::PRECISE);
        let step = if step.ty == self.whole.ty { step.at_precision(self.whole.precision) } else { step };
        self.builder.emit(step, operands)
    }
}
