//! The `Process...TessFactors` intrinsics, as FXC computes them.

use umbrage_base::Stage;
use umbrage_interface::Partitioning;
use umbrage_vsir::{Op, Operand};

use super::math::Math;
use super::{Result, Specialiser};
use crate::{ExprId, Numeric, Scalar};

struct Factors<'a> {
    m: Math<'a>,
    partitioning: Partitioning,
}

impl Factors<'_> {
    fn at_least(&mut self, x: Operand, bound: f64) -> Operand {
        let bound = self.m.number(x, bound);
        self.m.max(x, bound)
    }

    fn at_most(&mut self, x: Operand, bound: f64) -> Operand {
        let bound = self.m.number(x, bound);
        self.m.min(x, bound)
    }

    fn clamp(&mut self, x: Operand) -> Operand {
        let raised =
            self.at_least(x, if self.partitioning == Partitioning::FractionalEven { 2.0 } else { 1.0 });
        self.at_most(raised, if self.partitioning == Partitioning::FractionalOdd { 63.0 } else { 64.0 })
    }

    fn round(&mut self, x: Operand) -> Operand {
        match self.partitioning {
            Partitioning::Integer => self.m.op(Op::Ceil, &[x]),
            Partitioning::Pow2 => {
                // Any bit of the mantissa carries into the exponent.
                let bits = self.m.op(Op::Bitcast, &[x]);
                let raised = self.m.with_bits(Op::IAdd, bits, 0x007f_ffff);
                let power = self.m.with_bits(Op::And, raised, 0x7f80_0000);
                self.m.op(Op::Bitcast, &[power])
            }
            _ => x,
        }
    }

    /// Combines the edges of each axis, or all of them.
    fn reduce(&mut self, edges: Operand, how: &str, by_axis: bool) -> Operand {
        let combine = |m: &mut Math, a, b| match how {
            "Max" => m.max(a, b),
            "Min" => m.min(a, b),
            _ => m.add(a, b),
        };
        let combined = if by_axis {
            let halves = [self.m.builder.swizzle(edges, 0..2), self.m.builder.swizzle(edges, 2..4)];
            combine(&mut self.m, halves[0], halves[1])
        } else {
            self.m.reduce(edges, combine)
        };
        let count = edges.width() / combined.width();
        if how == "Avg" { self.m.scale(combined, 1.0 / count as f64) } else { combined }
    }

    /// `fallback`, up to 3, in place of an odd factor below 3.
    fn keep_small(&mut self, inside: Operand, fallback: Operand) -> Operand {
        let (three, fallback) = (self.m.number(inside, 3.0), self.at_most(fallback, 3.0));
        let is_small = self.m.less(inside, three);
        self.m.select(is_small, fallback, inside)
    }

    fn inside(&mut self, raw: Operand, scale: Operand, how: &str) -> Operand {
        let (edges, by_axis) = (self.at_least(raw, 1.0), scale.width() == 2);
        let (reduced, scale) = (self.reduce(edges, how, by_axis), self.m.op(Op::Saturate, &[scale]));
        let scaled = self.m.mul(reduced, scale);
        let inside = self.clamp(scaled);
        if self.partitioning != Partitioning::FractionalOdd {
            return inside;
        }
        let fallback = if raw.width() == 4 && !by_axis { self.reduce(edges, "Avg", false) } else { reduced };
        let inside = self.keep_small(inside, fallback);
        if !by_axis {
            return inside;
        }
        let larger = self.reduce(inside, "Max", false);
        let larger = self.m.spread(larger, 0, inside);
        self.keep_small(inside, larger)
    }
}

impl Specialiser<'_> {
    pub(super) fn process_factors(&mut self, name: &str, arguments: &[ExprId]) -> Result {
        if self.options.profile.stage != Stage::Hull {
            let code = if arguments.len() == 4 { 3535 } else { 4532 };
            return Err(self.error(code, format!("only a hull shader can call `{name}`")));
        }
        let partitioning = self.entry()?.interface.state.partitioning.unwrap_or(Partitioning::Integer);
        let (first, second) = (self.vector(arguments[0])?, self.vector(arguments[1])?);
        let mut factors = Factors { m: self.math(Scalar::Float), partitioning };
        let mut edge = |raw| {
            let clamped = factors.clamp(raw);
            factors.round(clamped)
        };
        let results = if arguments.len() == 4 {
            [edge(first), edge(second), Operand::NONE]
        } else {
            // FXC has a triangle's minimum and its average the wrong way round.
            let how = match name {
                "ProcessTriTessFactorsMin" => "Avg",
                "ProcessTriTessFactorsAvg" => "Min",
                _ => &name[name.len() - 3..],
            };
            let (edges, inside) = (edge(first), factors.inside(first, second, how));
            [edges, factors.round(inside), inside]
        };
        for (&output, result) in arguments[2..].iter().zip(results) {
            let start = self.stack.len();
            self.push(result);
            self.output(output, Numeric::vector(Scalar::Float, result.lanes).id(), start)?;
        }
        Ok(())
    }
}
