//! Booleans. A pixel shader selects by a sign, so a comparison there is a difference. A vertex shader computes 0 or 1.

use umbrage_vsir::{Inst, Modifier, Op, Operand, analysis, lanes_of};

use super::code::{Line, LineSource};
use super::place::LinePlace;
use super::select::LineSelector;
use crate::token::{Comparison, D3dbcOpcode, RegisterType};

/// A boolean, and [whether it is inverted](super::select::SelectedValue::is_inverted).
type Truth = (LineSource, bool);

impl LineSelector<'_> {
    fn truth(&mut self, operand: Operand) -> Truth {
        (self.read(operand, 0xf), operand.value.inst().is_some_and(|value| self.values[value].is_inverted))
    }

    pub(super) fn read_uninverted(&mut self, operand: Operand, lanes: u8) -> LineSource {
        self.read_as(operand, lanes, false)
    }

    fn read_inverted(&mut self, operand: Operand, lanes: u8) -> LineSource {
        self.read_as(operand, lanes, true)
    }

    /// Any operand, with a boolean as inverted or not as is asked.
    fn read_as(&mut self, operand: Operand, lanes: u8, is_inverted: bool) -> LineSource {
        if operand.scalar != umbrage_vsir::Scalar::Bool {
            return self.read(operand, lanes);
        }
        let (read, own) = self.truth(operand);
        if own == is_inverted {
            return read;
        }
        let sources = [read, self.number(-1.0), self.number(0.0)];
        self.lanewise(D3dbcOpcode::Cmp, lanes, &sources)
    }

    pub(super) fn boolean(&mut self, position: usize, inst: &Inst, operands: &[Operand]) {
        let (lanes, is_pixel) = (self.live[position], self.limits.version.is_pixel());
        let (read, is_inverted) = match inst.op {
            Op::Copy => self.truth(operands[0]),
            Op::Compose => {
                let is_inverted = self.truth(operands[lanes.trailing_zeros() as usize]).1;
                let parts = [0, 1, 2, 3].map(|lane| {
                    if lanes >> lane & 1 != 0 {
                        self.read_as(operands[lane], 1, is_inverted)
                    } else {
                        LineSource::NOTHING
                    }
                });
                (self.compose(parts, lanes), is_inverted)
            }
            Op::Select => (self.choose(operands, lanes), false),
            Op::LoadVariable => (self.load(inst, operands), false),
            Op::FLt | Op::FGe | Op::FEq | Op::FNe | Op::And | Op::Or | Op::Xor | Op::Not if is_pixel => {
                self.signed(inst.op, operands, lanes)
            }
            Op::FLt | Op::FGe | Op::FEq | Op::FNe | Op::And | Op::Or | Op::Xor | Op::Not => {
                (self.counted(inst.op, operands, lanes), false)
            }
            op => (self.refuse(format_args!("`{op}`")), false),
        };
        (self.values[position].read, self.values[position].is_inverted) = (read, is_inverted);
    }

    fn difference(&mut self, a: Operand, b: Operand, lanes: u8) -> LineSource {
        if self.is(b, 0.0) {
            return self.read(a, lanes);
        }
        let b = self.read(b, lanes).negated();
        if self.is(a, 0.0) {
            return b;
        }
        let product = self
            .own_parts(a, Op::FMul)
            .map(|factors| [0, 1].map(|at| self.read_through(factors[at], a, lanes)));
        match product {
            Some([x, y]) => self.lanewise(D3dbcOpcode::Mad, lanes, &[x, y, b]),
            None => {
                let a = self.read(a, lanes);
                self.lanewise(D3dbcOpcode::Add, lanes, &[a, b])
            }
        }
    }

    fn signed(&mut self, op: Op, operands: &[Operand], lanes: u8) -> Truth {
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        match op {
            Op::FLt | Op::FGe => (self.difference(a, b, lanes), op == Op::FLt),
            Op::FEq | Op::FNe => {
                let difference = self.difference(a, b, lanes);
                let is_magnitude = self.is(b, 0.0)
                    && (self.is_host_boolean(a) || !analysis::may_be_negative(self.function, a));
                (
                    self.modified(
                        difference,
                        if is_magnitude { Modifier::Negate } else { Modifier::NegateAbsolute },
                        lanes,
                    ),
                    op == Op::FNe,
                )
            }
            Op::Not => {
                let (read, is_inverted) = self.truth(a);
                (read, !is_inverted)
            }
            _ => {
                let (first, (second, is_inverted)) = (self.truth(a), self.truth(b));
                let decided = match op {
                    Op::Xor => self.read_as(b, lanes, !is_inverted),
                    _ => self.number(if (op == Op::Or) == is_inverted { -1.0 } else { 0.0 }),
                };
                let choices = if op == Op::And { [second, decided] } else { [decided, second] };
                (self.by_sign(first, choices, lanes), is_inverted)
            }
        }
    }

    fn by_sign(&mut self, (test, is_inverted): Truth, choices: [LineSource; 2], lanes: u8) -> LineSource {
        self.lanewise(
            D3dbcOpcode::Cmp,
            lanes,
            &[test, choices[usize::from(is_inverted)], choices[usize::from(!is_inverted)]],
        )
    }

    fn counted(&mut self, op: Op, operands: &[Operand], lanes: u8) -> LineSource {
        let is_host =
            matches!(op, Op::FEq | Op::FNe) && self.is(operands[1], 0.0) && self.is_host_boolean(operands[0]);
        let (opcode, sources) = match if is_host && op == Op::FEq { Op::Not } else { op } {
            Op::FNe if is_host => return self.read(operands[0], lanes),
            Op::Not => (D3dbcOpcode::Add, [self.read(operands[0], lanes).negated(), self.number(1.0)]),
            Op::FEq | Op::FNe | Op::Xor => {
                let difference = self.difference(operands[0], operands[1], lanes);
                let magnitude = self.modified(difference, Modifier::Absolute, lanes);
                (
                    if op == Op::FEq { D3dbcOpcode::Sge } else { D3dbcOpcode::Slt },
                    [magnitude.negated(), magnitude],
                )
            }
            _ => {
                let opcodes =
                    [(Op::FLt, D3dbcOpcode::Slt), (Op::FGe, D3dbcOpcode::Sge), (Op::And, D3dbcOpcode::Mul)];
                let opcode =
                    opcodes.into_iter().find(|pair| pair.0 == op).map_or(D3dbcOpcode::Max, |pair| pair.1);
                (opcode, [self.read(operands[0], lanes), self.read(operands[1], lanes)])
            }
        };
        self.lanewise(opcode, lanes, &sources)
    }

    pub(super) fn choose(&mut self, operands: &[Operand], lanes: u8) -> LineSource {
        let (condition, a, b) = (operands[0], operands[1], operands[2]);
        let choices = [self.read_uninverted(a, lanes), self.read_uninverted(b, lanes)];
        let (test, is_inverted) = self.truth(condition);
        if self.limits.version.is_pixel() {
            return self.by_sign((test, is_inverted), choices, lanes);
        }
        if let Some(sum) = self.add_if(test, [a, b], lanes) {
            return sum;
        }
        // Each choice is multiplied by 0 or 1, which is exact where `lrp` is not.
        match (self.is(a, 0.0), self.is(b, 0.0)) {
            (_, true) if self.is(a, 1.0) => test,
            (_, true) if self.is(a, -1.0) => test.negated(),
            (_, true) => self.lanewise(D3dbcOpcode::Mul, lanes, &[test, choices[0]]),
            (is_zero, _) => {
                let rest = if self.may_be_infinite(b, 6) {
                    // Zero times infinity is 0, but infinity less itself is not.
                    let terms = [test.negated(), self.number(1.0)];
                    let unless = self.lanewise(D3dbcOpcode::Add, lanes, &terms);
                    self.lanewise(D3dbcOpcode::Mul, lanes, &[unless, choices[1]])
                } else {
                    self.lanewise(D3dbcOpcode::Mad, lanes, &[test.negated(), choices[1], choices[1]])
                };
                if is_zero { rest } else { self.lanewise(D3dbcOpcode::Mad, lanes, &[test, choices[0], rest]) }
            }
        }
    }

    /// Whether a reciprocal, a power or a loop lies within some steps behind a value, as in `x == 0 ? 0 : 1 / x`.
    fn may_be_infinite(&self, operand: Operand, depth: u32) -> bool {
        self.function.definition(operand).is_some_and(|inst| match inst.op {
            Op::Rcp | Op::Rsq | Op::Log2 | Op::Exp2 | Op::Param => true,
            Op::FAdd | Op::FMul | Op::FMad | Op::Compose | Op::Copy | Op::Dot => {
                depth > 0
                    && self.function.operands(inst).iter().any(|&part| self.may_be_infinite(part, depth - 1))
            }
            _ => false,
        })
    }

    /// `test ? x + b : b` is `test * x + b`.
    fn add_if(&mut self, test: LineSource, [a, b]: [Operand; 2], lanes: u8) -> Option<LineSource> {
        let is_b = |term: &Operand| {
            let is_same = |lane| term.swizzle.get(a.swizzle.get(lane)) == b.swizzle.get(lane);
            (term.value, term.modifier) == (b.value, b.modifier) && lanes_of(lanes).all(is_same)
        };
        let term = match (self.own_parts(a, Op::FAdd), self.own_parts(a, Op::FMad)) {
            (Some(terms), _) => self.read_through(terms[1 - terms.iter().position(is_b)?], a, lanes),
            (_, Some(parts)) if is_b(&parts[2]) => {
                let factors = [0, 1].map(|at| self.read_through(parts[at], a, lanes));
                self.lanewise(D3dbcOpcode::Mul, lanes, &factors)
            }
            _ => return None,
        };
        let sources = [test, term, self.read(b, lanes)];
        Some(self.lanewise(D3dbcOpcode::Mad, lanes, &sources))
    }

    /// `texkill` drops the pixel if any of four components is negative.
    pub(super) fn discard(&mut self, condition: Operand) {
        let (mut work, mut parts, mut count) =
            (smallvec::SmallVec::<[Operand; 4]>::from_slice(&[condition]), [LineSource::NOTHING; 4], 0);
        while let Some(next) = work.pop() {
            match self
                .parts(next, Op::Or)
                .filter(|either| count + work.len() + 2 <= 4 && either.iter().all(|part| !part.is_constant()))
            {
                Some(either) => work.extend(either.iter().rev().map(|part| {
                    let lane = part.swizzle.get(next.swizzle.get(0));
                    Operand { lanes: 1, swizzle: umbrage_vsir::Swizzle::new([lane]), ..*part }
                })),
                None => (parts[count], count) = (self.read_inverted(next, 1).lane(0), count + 1),
            }
        }
        parts[..count].sort_by_key(|part| part.swizzle[0]);
        let last = parts[count - 1];
        lanes_of(0xf << count).for_each(|lane| parts[lane] = last);
        let mut all = self.compose(parts, 0xf);
        let is_register = matches!(all.place.file(), Some(RegisterType::Temporary | RegisterType::Texture));
        if !is_register || !all.is_in_order(0xf) || all.modifier != Modifier::None {
            all = self.in_order(all, 0xf);
        }
        self.code.lines.push(Line::new(D3dbcOpcode::TexKill, LinePlace::Nowhere, 0, &[all]).reading(0xf));
    }

    /// The `if` for a condition, and whether its arms have to change places.
    pub(super) fn branch(&mut self, mut condition: Operand) -> (Line, bool) {
        let mut is_negated = false;
        while let Some(&[inner]) = self.parts(condition, Op::Not) {
            let swizzle = umbrage_vsir::Swizzle::new([inner.swizzle.get(condition.swizzle.get(0))]);
            (condition, is_negated) = (Operand { lanes: 1, swizzle, ..inner }, !is_negated);
        }
        let (comparison, sources) =
            match self.function.definition(condition).map(|inst| (inst.op, self.function.operands(inst))) {
                Some((op @ (Op::FLt | Op::FGe | Op::FEq | Op::FNe), &[a, b])) => {
                    let comparisons = [
                        (Op::FLt, Comparison::Less),
                        (Op::FGe, Comparison::GreaterEqual),
                        (Op::FEq, Comparison::Equal),
                    ];
                    let comparison = comparisons
                        .into_iter()
                        .find(|pair| pair.0 == op)
                        .map_or(Comparison::NotEqual, |pair| pair.1);
                    (comparison, [a, b].map(|part| self.read_through(part, condition, 1).lane(0)))
                }
                _ => match (self.truth(condition), self.limits.version.is_pixel()) {
                    ((read, is_inverted), true) => (
                        if is_inverted { Comparison::Less } else { Comparison::GreaterEqual },
                        [read.lane(0), self.number(0.0)],
                    ),
                    ((read, _), false) => (Comparison::NotEqual, [read.lane(0), read.lane(0).negated()]),
                },
            };
        let comparison = if is_negated { opposite(comparison) } else { comparison };
        if let Some(row) = sources[0].place.number_in(RegisterType::Boolean) {
            let register = LineSource::of(LinePlace::Fixed(
                RegisterType::Boolean,
                4 * row + u16::from(sources[0].swizzle[0]),
            ));
            return (
                Line::new(D3dbcOpcode::If, LinePlace::Nowhere, 0, &[register]).reading(0xf),
                comparison == Comparison::Equal,
            );
        }
        if !self.limits.has(D3dbcOpcode::IfCompare) || self.limits.nesting[1] == 0 {
            self.refuse("branches, and this one cannot be flattened");
        }
        (
            Line {
                comparison: Some(comparison),
                ..Line::new(D3dbcOpcode::IfCompare, LinePlace::Nowhere, 0, &sources).reading(1)
            },
            false,
        )
    }
}

pub(super) fn opposite(comparison: Comparison) -> Comparison {
    Comparison::ALL[Comparison::ALL.len() - 1 - comparison as usize]
}
