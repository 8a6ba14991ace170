//! Takes operands apart into lanes and puts lanes together, looking through `compose` and constants.

use super::Builder;
use crate::{Constant, Inst, Modifier, Op, Operand, Scalar, Swizzle, Value};

/// One scalar. Front ends move these about at no cost, and [`gather`](Builder::gather) them when an
/// instruction needs a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    /// Its bits.
    Constant(u64),
    /// Never a lane of a `compose`.
    Of(LaneOf),
}

/// A lane of a value, and a modifier. It is one word, so that a [`Lane`] is copied and compared as two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaneOf(u64);

impl LaneOf {
    const LANE: u32 = 32;
    const MODIFIER: u32 = 34;

    /// The value.
    pub const fn value(self) -> Value {
        Value(self.0 as u32)
    }

    /// Which of its lanes.
    pub const fn lane(self) -> u8 {
        (self.0 >> Self::LANE) as u8 & 3
    }

    /// What is done to its sign.
    pub const fn modifier(self) -> Modifier {
        Modifier::from_bits((self.0 >> Self::MODIFIER) as u8)
    }

    /// Whether at most their lanes differ.
    const fn is_beside(self, other: Self) -> bool {
        (self.0 ^ other.0) & !(3 << Self::LANE) == 0
    }
}

impl Lane {
    /// 0, 0.0 or false.
    pub const ZERO: Self = Self::Constant(0);

    /// A lane of a value that is no `compose`.
    pub const fn of(value: Value, lane: u8, modifier: Modifier) -> Self {
        Self::Of(LaneOf(
            value.0 as u64 | (lane as u64) << LaneOf::LANE | (modifier as u64) << LaneOf::MODIFIER,
        ))
    }

    /// Its value, unless it is a constant.
    pub const fn value(self) -> Option<Value> {
        if let Self::Of(of) = self { Some(of.value()) } else { None }
    }

    /// Its bits, if it is a constant.
    pub const fn constant(self) -> Option<u64> {
        if let Self::Constant(bits) = self { Some(bits) } else { None }
    }

    /// With a modifier applied after its own.
    #[must_use]
    pub const fn modified(self, scalar: Scalar, outer: Modifier) -> Self {
        match self {
            Self::Constant(bits) => Self::Constant(outer.apply(scalar, bits)),
            Self::Of(of) => Self::of(of.value(), of.lane(), of.modifier().then(outer)),
        }
    }
}

impl Builder {
    /// One lane of an operand, seen through any `compose`.
    pub fn lane(&self, operand: Operand, lane: usize) -> Lane {
        let Some(position) = operand.value.inst() else {
            return Lane::Constant(self.function.constant(operand).map_or(0, |constant| constant.bits[lane]));
        };
        let (inst, lane) = (&self.function.insts[position], operand.swizzle.get(lane));
        if inst.op != Op::Compose {
            return Lane::of(operand.value, lane as u8, operand.modifier);
        }
        let part = self.function.operands(inst)[lane];
        let inner = match self.function.constant(part) {
            Some(constant) => Lane::Constant(constant.bits[0]),
            None => Lane::of(part.value, part.swizzle.0, part.modifier),
        };
        inner.modified(operand.scalar, operand.modifier)
    }

    /// Every lane of an operand, and zeros after them.
    pub fn lanes(&self, operand: Operand) -> [Lane; 4] {
        let mut lanes = self.padded_lanes(operand);
        lanes[operand.width()..].fill(Lane::ZERO);
        lanes
    }

    /// Every lane of an operand, and any after them.
    pub fn padded_lanes(&self, operand: Operand) -> [Lane; 4] {
        if self.function.definition(operand).is_some_and(|inst| inst.op != Op::Compose) {
            let Operand { value, swizzle, modifier, .. } = operand;
            let lane = |at| Lane::of(value, swizzle.get(at) as u8, modifier);
            return [lane(0), lane(1), lane(2), lane(3)];
        }
        self.mixed_lanes(operand)
    }

    fn mixed_lanes(&self, operand: Operand) -> [Lane; 4] {
        [self.lane(operand, 0), self.lane(operand, 1), self.lane(operand, 2), self.lane(operand, 3)]
    }

    /// An operand with these lanes: a constant, a swizzle of one value, or else a `compose`.
    pub fn gather(&mut self, scalar: Scalar, lanes: &[Lane]) -> Operand {
        self.try_gather(scalar, lanes).unwrap_or_else(|| self.compose(scalar, lanes))
    }

    fn compose(&mut self, scalar: Scalar, lanes: &[Lane]) -> Operand {
        let mut parts = [Operand::NONE; 4];
        let mut inst = Inst::new(Op::Compose, scalar.vector(lanes.len()));
        let mut precision = None;
        for (part, &lane) in parts.iter_mut().zip(lanes) {
            *part = self.scalar(scalar, lane);
            if let Some(source) = self.function.definition(*part) {
                let agrees = *precision.get_or_insert(source.precision) == source.precision;
                precision = precision.filter(|_| agrees).or(Some(Default::default()));
            }
        }
        (inst.origin, inst.precision) = (self.origin, precision.unwrap_or_default());
        self.numbering.find_or_push(&mut self.function, &inst, &parts[..lanes.len()])
    }

    /// An operand with these lanes, if that takes no instruction.
    pub(crate) fn try_gather(&mut self, scalar: Scalar, lanes: &[Lane]) -> Option<Operand> {
        let Lane::Of(first) = lanes[0] else {
            let mut bits = [0; 4];
            for (bits, lane) in bits.iter_mut().zip(lanes) {
                *bits = lane.constant()?;
            }
            return Some(self.function.intern(Constant { ty: scalar.vector(lanes.len()), bits }));
        };
        let mut swizzle = first.lane();
        for (at, &lane) in (1..4).zip(&lanes[1..]) {
            match lane {
                Lane::Of(other) if other.is_beside(first) => swizzle |= other.lane() << (2 * at),
                _ => return None,
            }
        }
        let (value, modifier) = (first.value(), first.modifier());
        Some(Operand { value, scalar, lanes: lanes.len() as u8, swizzle: Swizzle(swizzle), modifier })
    }

    /// An operand of one lane.
    pub fn scalar(&mut self, scalar: Scalar, lane: Lane) -> Operand {
        match lane {
            Lane::Constant(bits) => self.splat(scalar.vector(1), bits),
            Lane::Of(of) => Operand {
                value: of.value(),
                scalar,
                lanes: 1,
                swizzle: Swizzle(of.lane()),
                modifier: of.modifier(),
            },
        }
    }

    /// The given lanes of an operand, in their order.
    pub fn swizzle(&mut self, operand: Operand, lanes: impl IntoIterator<Item = usize>) -> Operand {
        let (mut picks, mut count) = (0, 0);
        for lane in lanes {
            picks |= (lane as u8) << (2 * count);
            count += 1;
        }
        self.pick(operand, Swizzle(picks), count)
    }

    fn pick(&mut self, operand: Operand, picks: Swizzle, count: u8) -> Operand {
        if self.function.definition(operand).is_none_or(|inst| inst.op != Op::Compose) && !operand.is_none() {
            return self.function.swizzled(operand, Operand { swizzle: picks, lanes: count, ..operand });
        }
        let lanes = [0, 1, 2, 3].map(|at| self.lane(operand, picks.get(at)));
        self.gather(operand.scalar, &lanes[..count.into()])
    }

    /// An operand with a modifier applied after its own. A constant is folded.
    pub fn modify(&mut self, operand: Operand, modifier: Modifier) -> Operand {
        self.function.modified(operand, modifier)
    }
}
