//! The instructions that compute from registers alone.

use umbrage_vsir::{Lane, Modifier, Op, Operand, lanes_of};

use super::D3dbcReader;
use super::registers::{Computed, ONE};
use super::survey::matrix;
use crate::token::{
    Comparison, D3dbcInstruction, D3dbcOpcode, D3dbcRegister, DestinationParameter, Detail, RegisterType,
    SourceParameter,
};

/// The lane that an instruction on one number reads. Its swizzle should repeat one component; if not, devices take this.
const SCALAR: u8 = 0b1000;
/// The most that `lit` raises to.
const MOST_POWER: f32 = 127.9961;

impl D3dbcReader<'_> {
    pub(super) fn arithmetic(
        &mut self,
        instruction: &D3dbcInstruction,
        destination: DestinationParameter,
    ) -> Option<Computed> {
        use D3dbcOpcode::*;
        let (opcode, sources, mask) = (instruction.opcode, &instruction.sources[..], destination.mask);
        let value = match (opcode, instruction.detail) {
            (Mov | Mova, _) if destination.register.file == RegisterType::Address => {
                self.address(opcode, sources[0], mask)
            }
            (Mov, _) if destination.register.file == RegisterType::Depth => self.source(sources[0], 1),
            // A move of lanes that are apart should not join them.
            (Mov, _) if sources[0].modifier == crate::token::SourceModifier::None => {
                let lanes = self.fetch(sources[0].register);
                return Some((sources[0].swizzle.map(|component| lanes[usize::from(component)]), mask));
            }
            (Mov, _) => self.source(sources[0], mask),
            (Add, _) => self.apply(Op::FAdd, sources, mask),
            (Mul, _) => self.apply(Op::FMul, sources, mask),
            (Mad, _) => self.apply(Op::FMad, sources, mask),
            (Min, _) => self.apply(Op::FMin, sources, mask),
            (Max, _) => self.apply(Op::FMax, sources, mask),
            (Frc, _) => self.apply(Op::Fract, sources, mask),
            (Dsx, _) => self.apply(Op::DerivX, sources, mask),
            (Dsy, _) => self.apply(Op::DerivY, sources, mask),
            (Dp3, _) => self.apply(Op::Dot, sources, 0b111),
            (Dp4, _) => self.apply(Op::Dot, sources, 0xf),
            (Rcp, _) => self.apply(Op::Rcp, sources, SCALAR),
            (Rsq, _) => self.apply(Op::Rsq, sources, SCALAR),
            (Log | LogP, _) => self.apply(Op::Log2, sources, SCALAR),
            (ExpP, _) if self.version.major == 1 => return Some(self.exponent_in_parts(sources[0], mask)),
            (Exp | ExpP, _) => self.apply(Op::Exp2, sources, SCALAR),
            (Pow, _) => {
                let [base, power] = [0, 1].map(|at| self.source(sources[at], SCALAR));
                self.power(base, power)
            }
            (Dp2Add, _) => {
                let terms = [self.apply(Op::Dot, &sources[..2], 0b11), self.source(sources[2], SCALAR)];
                self.op(Op::FAdd, &terms)
            }
            (SetP, Detail::Comparison(comparison)) => {
                self.compare(comparison, [sources[0], sources[1]], mask)
            }
            (Slt | Sge, _) => {
                let holds = self.apply(if opcode == Slt { Op::FLt } else { Op::FGe }, sources, mask);
                let [one, zero] = [1.0, 0.0].map(|number| self.builder.floats(holds.width(), number));
                self.op(Op::Select, &[holds, one, zero])
            }
            (Abs | Sgn | Sub | Lrp | Cmp | Cnd, _) => self.by_lane(opcode, sources, mask),
            (Nrm, _) => self.normalised(sources[0], mask),
            (Crs, _) => return self.cross(sources, mask & 0b111),
            (Bem, _) => {
                let [base, slope] = [0, 1].map(|at| self.source(sources[at], 0b11));
                let value = self.bumped(base, slope, destination.register.index);
                return Some(self.placed(value, 0b11));
            }
            _ => return Some(self.unlike_lanes(opcode, sources, mask)),
        };
        Some(self.placed(value, mask))
    }

    fn apply(&mut self, op: Op, sources: &[SourceParameter], mask: u8) -> Operand {
        let mut operands = [Operand::NONE; 3];
        operands.iter_mut().zip(sources).for_each(|(operand, &source)| *operand = self.source(source, mask));
        self.op(op, &operands[..sources.len()])
    }

    pub(super) fn compare(
        &mut self,
        comparison: Comparison,
        [a, b]: [SourceParameter; 2],
        mask: u8,
    ) -> Operand {
        let (op, sources) = match comparison {
            Comparison::Greater => (Op::FLt, [b, a]),
            Comparison::Equal => (Op::FEq, [a, b]),
            Comparison::GreaterEqual => (Op::FGe, [a, b]),
            Comparison::Less => (Op::FLt, [a, b]),
            Comparison::NotEqual => (Op::FNe, [a, b]),
            Comparison::LessEqual => (Op::FGe, [b, a]),
        };
        self.apply(op, &sources, mask)
    }

    /// `mova` rounds to the nearest, and model 1's `mov` down.
    fn address(&mut self, opcode: D3dbcOpcode, source: SourceParameter, mask: u8) -> Operand {
        let is_down = opcode == D3dbcOpcode::Mov && self.version.major == 1;
        let whole = self.apply(if is_down { Op::Floor } else { Op::RoundEven }, &[source], mask);
        self.op(Op::FToI, &[whole])
    }

    pub(super) fn difference(&mut self, a: Operand, b: Operand) -> Operand {
        let negated = self.builder.modify(b, Modifier::Negate);
        self.op(Op::FAdd, &[a, negated])
    }

    fn by_lane(&mut self, opcode: D3dbcOpcode, sources: &[SourceParameter], mask: u8) -> Operand {
        let count = if opcode == D3dbcOpcode::Sgn { 1 } else { sources.len() };
        let [a, b, c] =
            [0, 1, 2].map(|at| if at < count { self.source(sources[at], mask) } else { Operand::NONE });
        let number = |this: &mut Self, value| this.builder.floats(a.width(), value);
        match opcode {
            D3dbcOpcode::Abs => self.builder.modify(a, Modifier::Absolute),
            D3dbcOpcode::Sub => self.difference(a, b),
            D3dbcOpcode::Lrp => {
                let span = self.difference(b, c);
                self.op(Op::FMad, &[a, span, c])
            }
            D3dbcOpcode::Cmp => {
                let zero = number(self, 0.0);
                let holds = self.op(Op::FGe, &[a, zero]);
                self.op(Op::Select, &[holds, b, c])
            }
            D3dbcOpcode::Cnd => {
                let half = number(self, 0.5);
                let holds = self.op(Op::FLt, &[half, a]);
                self.op(Op::Select, &[holds, b, c])
            }
            _ => {
                let [minus_one, zero, one] = [-1.0, 0.0, 1.0].map(|value| number(self, value));
                let [is_below, is_above] = [[a, zero], [zero, a]].map(|operands| self.op(Op::FLt, &operands));
                let rest = self.op(Op::Select, &[is_above, one, zero]);
                self.op(Op::Select, &[is_below, minus_one, rest])
            }
        }
    }

    fn power(&mut self, base: Operand, power: Operand) -> Operand {
        let logarithm = self.op(Op::Log2, &[base]);
        let exponent = self.op(Op::FMul, &[logarithm, power]);
        self.op(Op::Exp2, &[exponent])
    }

    fn normalised(&mut self, source: SourceParameter, mask: u8) -> Operand {
        let square = self.apply(Op::Dot, &[source, source], 0b111);
        let (inverse, value) = (self.op(Op::Rsq, &[square]), self.source(source, mask));
        // As the inverse of 0 is then finite, the product needs no care.
        let most = self.builder.float(f32::MAX);
        let inverse = self.op(Op::FMin, &[inverse, most]);
        let inverse = self.builder.spread(inverse, value.width());
        self.builder.op(Op::FMul, &[value, inverse])
    }

    fn cross(&mut self, sources: &[SourceParameter], mask: u8) -> Option<Computed> {
        lanes_of(mask).next()?;
        let turned = |source: SourceParameter, by: usize| SourceParameter {
            swizzle: [0, 1, 2, 3].map(|lane| source.swizzle[(lane + by) % 3]),
            ..source
        };
        let [first, second] = [(1, 2), (2, 1)]
            .map(|(a, b)| self.apply(Op::FMul, &[turned(sources[0], a), turned(sources[1], b)], mask));
        let value = self.difference(first, second);
        Some(self.placed(value, mask))
    }

    /// Makes each lane in the mask that `make` has a value for.
    fn each_lane(&mut self, mask: u8, mut make: impl FnMut(&mut Self, usize) -> Option<Operand>) -> Computed {
        let mut lanes = [ONE; 4];
        for lane in lanes_of(mask) {
            make(self, lane).inspect(|&value| lanes[lane] = self.builder.lane(value, 0));
        }
        (lanes, mask)
    }

    fn exponent_in_parts(&mut self, source: SourceParameter, mask: u8) -> Computed {
        let value = self.source(source, SCALAR);
        self.each_lane(mask, |this, lane| match lane {
            0 => {
                let whole = this.op(Op::Floor, &[value]);
                Some(this.op(Op::Exp2, &[whole]))
            }
            1 => Some(this.op(Op::Fract, &[value])),
            2 => Some(this.op(Op::Exp2, &[value])),
            _ => None,
        })
    }

    /// The instructions with a formula for each lane. A lane with none is 1.
    fn unlike_lanes(&mut self, opcode: D3dbcOpcode, sources: &[SourceParameter], mask: u8) -> Computed {
        if let Some((rows, width)) = matrix(opcode) {
            return self.each_lane(mask & ((1 << rows) - 1), |this, row| {
                let register =
                    D3dbcRegister { index: sources[1].register.index + row as u16, ..sources[1].register };
                Some(this.apply(
                    Op::Dot,
                    &[sources[0], SourceParameter { register, ..sources[1] }],
                    (1 << width) - 1,
                ))
            });
        }
        match opcode {
            D3dbcOpcode::Dst => self.each_lane(mask, |this, lane| match lane {
                0 => None,
                1 => Some(this.apply(Op::FMul, sources, 0b10)),
                _ => Some(this.source(sources[lane - 2], 1 << lane)),
            }),
            D3dbcOpcode::Lit => {
                self.each_lane(mask, |this, lane| matches!(lane, 1 | 2).then(|| this.light(sources[0], lane)))
            }
            _ => self.each_lane(mask & 0b11, |this, lane| {
                Some(this.apply([Op::Cos, Op::Sin][lane], &sources[..1], SCALAR))
            }),
        }
    }

    /// The diffuse factor for lane 1, and the specular one for lane 2.
    fn light(&mut self, source: SourceParameter, lane: usize) -> Operand {
        let (facing, zero) =
            (self.source(source, 1), self.builder.scalar(umbrage_vsir::Scalar::Float, Lane::ZERO));
        if lane == 1 {
            return self.op(Op::FMax, &[facing, zero]);
        }
        let [shine, power] = [0b10, 0b1000].map(|mask| self.source(source, mask));
        let power = self.builder.with_float(Op::FMax, power, -MOST_POWER);
        let power = self.builder.with_float(Op::FMin, power, MOST_POWER);
        let are_lit = [facing, shine].map(|value| self.op(Op::FLt, &[zero, value]));
        let operands = [self.op(Op::And, &are_lit), self.power(shine, power), zero];
        self.op(Op::Select, &operands)
    }
}
