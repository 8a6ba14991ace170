//! The `Process...TessFactors` intrinsics, as FXC computes them.

use umbrage_interface::Partitioning;
use umbrage_vsir::{Op, Operand};

use super::math::Math;
use super::{OutputTypes, ValueBuilder};
use crate::{Intrinsic, Numeric, Scalar};

/// How the factors of the edges give that of the inside.
#[derive(Clone, Copy, PartialEq)]
enum Reduction {
    Average,
    Maximum,
    Minimum,
}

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
    fn reduce(&mut self, edges: Operand, how: Reduction, by_axis: bool) -> Operand {
        let combine = |m: &mut Math, a, b| match how {
            Reduction::Maximum => m.max(a, b),
            Reduction::Minimum => m.min(a, b),
            Reduction::Average => m.add(a, b),
        };
        let combined = if by_axis {
            let halves = [self.m.builder.swizzle(edges, 0..2), self.m.builder.swizzle(edges, 2..4)];
            combine(&mut self.m, halves[0], halves[1])
        } else {
            self.m.reduce(edges, combine)
        };
        let count = edges.width() / combined.width();
        if how == Reduction::Average { self.m.scale(combined, 1.0 / count as f64) } else { combined }
    }

    /// `fallback`, up to 3, in place of an odd factor below 3.
    fn keep_small(&mut self, inside: Operand, fallback: Operand) -> Operand {
        let (three, fallback) = (self.m.number(inside, 3.0), self.at_most(fallback, 3.0));
        let is_small = self.m.less(inside, three);
        self.m.select(is_small, fallback, inside)
    }

    fn inside(&mut self, raw: Operand, scale: Operand, how: Reduction) -> Operand {
        let (edges, by_axis) = (self.at_least(raw, 1.0), scale.width() == 2);
        let (reduced, scale) = (self.reduce(edges, how, by_axis), self.m.op(Op::Saturate, &[scale]));
        let scaled = self.m.mul(reduced, scale);
        let inside = self.clamp(scaled);
        if self.partitioning != Partitioning::FractionalOdd {
            return inside;
        }
        let fallback = if raw.width() == 4 && !by_axis {
            self.reduce(edges, Reduction::Average, false)
        } else {
            reduced
        };
        let inside = self.keep_small(inside, fallback);
        if !by_axis {
            return inside;
        }
        let larger = self.reduce(inside, Reduction::Maximum, false);
        let larger = self.m.spread(larger, 0, inside);
        self.keep_small(inside, larger)
    }
}

impl ValueBuilder<'_> {
    /// Pushes the values for the outputs of one of these intrinsics.
    pub(crate) fn process_factors(
        &mut self,
        intrinsic: Intrinsic,
        partitioning: Partitioning,
        [first, second]: [Operand; 2],
    ) -> OutputTypes {
        use Intrinsic::*;
        let mut factors = Factors { m: self.math(Scalar::Float), partitioning };
        let mut edge = |raw| {
            let clamped = factors.clamp(raw);
            factors.round(clamped)
        };
        let how = match intrinsic {
            ProcessIsolineTessFactors => None,
            // FXC has a triangle's minimum and its average the wrong way round.
            ProcessTriTessFactorsMin | ProcessQuadTessFactorsAvg | Process2DQuadTessFactorsAvg => {
                Some(Reduction::Average)
            }
            ProcessTriTessFactorsAvg | ProcessQuadTessFactorsMin | Process2DQuadTessFactorsMin => {
                Some(Reduction::Minimum)
            }
            _ => Some(Reduction::Maximum),
        };
        let edges = edge(first);
        let results = match how {
            None => vec![edges, edge(second)],
            Some(how) => {
                let inside = factors.inside(first, second, how);
                vec![edges, factors.round(inside), inside]
            }
        };
        results.iter().for_each(|&result| self.push(result));
        results.iter().map(|result| Numeric::vector(Scalar::Float, result.lanes).id()).collect()
    }
}
