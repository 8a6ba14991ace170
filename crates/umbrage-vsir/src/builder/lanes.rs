//! Takes operands apart into lanes and puts lanes together, looking through `compose` and constants.

use super::Builder;
use crate::{Constant, Inst, Modifier, Op, Operand, Scalar, Swizzle, Value};

/// One scalar. Front ends move these about at no cost, and [`gather`](Builder::gather) them when an
/// instruction needs a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    Constant(u64),
    /// Never a lane of a `compose`.
    Of {
        value: Value,
        lane: u8,
        modifier: Modifier,
    },
}

impl Lane {
    pub const ZERO: Self = Self::Constant(0);

    #[inline]
    pub const fn constant(self) -> Option<u64> {
        if let Self::Constant(bits) = self { Some(bits) } else { None }
    }

    #[inline]
    #[must_use]
    pub const fn modified(self, scalar: Scalar, outer: Modifier) -> Self {
        match self {
            Self::Constant(bits) => Self::Constant(outer.apply(scalar, bits)),
            Self::Of { value, lane, modifier } => Self::Of { value, lane, modifier: modifier.then(outer) },
        }
    }
}

impl Builder {
    #[inline]
    pub fn lane(&self, operand: Operand, lane: usize) -> Lane {
        let Some(position) = operand.value.inst() else {
            return Lane::Constant(self.function.constant(operand).map_or(0, |constant| constant.bits[lane]));
        };
        let (inst, lane) = (&self.function.insts[position], operand.swizzle.get(lane));
        if inst.op != Op::Compose {
            return Lane::Of { value: operand.value, lane: lane as u8, modifier: operand.modifier };
        }
        std::hint::cold_path();
        let part = self.function.operands(inst)[lane];
        let inner = match self.function.constant(part) {
            Some(constant) => Lane::Constant(constant.bits[0]),
            None => Lane::Of { value: part.value, lane: part.swizzle.0, modifier: part.modifier },
        };
        inner.modified(operand.scalar, operand.modifier)
    }

    /// Every lane of an operand, and zeros after them.
    #[inline]
    pub fn lanes(&self, operand: Operand) -> [Lane; 4] {
        let lanes = self.padded_lanes(operand);
        std::array::from_fn(|at| {
            *std::hint::select_unpredictable(at < operand.width(), &lanes[at], &Lane::ZERO)
        })
    }

    /// Every lane of an operand, and any after them.
    #[inline(always)]
    pub fn padded_lanes(&self, operand: Operand) -> [Lane; 4] {
        if self.function.definition(operand).is_some_and(|inst| inst.op != Op::Compose) {
            let Operand { value, swizzle, modifier, .. } = operand;
            let lane = |at| Lane::Of { value, lane: swizzle.get(at) as u8, modifier };
            return [lane(0), lane(1), lane(2), lane(3)];
        }
        self.mixed_lanes(operand)
    }

    fn mixed_lanes(&self, operand: Operand) -> [Lane; 4] {
        [self.lane(operand, 0), self.lane(operand, 1), self.lane(operand, 2), self.lane(operand, 3)]
    }

    /// An operand with these lanes: a constant, a swizzle of one value, or else a `compose`.
    #[inline(never)]
    pub fn gather(&mut self, scalar: Scalar, lanes: &[Lane]) -> Operand {
        self.try_gather(scalar, lanes).unwrap_or_else(|| self.compose(scalar, lanes))
    }

    #[inline(never)]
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
    #[inline]
    pub(crate) fn try_gather(&mut self, scalar: Scalar, lanes: &[Lane]) -> Option<Operand> {
        let Lane::Of { value, modifier, .. } = lanes[0] else {
            let mut bits = [0; 4];
            for (bits, lane) in bits.iter_mut().zip(lanes) {
                *bits = lane.constant()?;
            }
            return Some(self.function.intern(Constant { ty: scalar.vector(lanes.len()), bits }));
        };
        // The last lane stands in for any that are missing, so that nothing branches on the width.
        let (last, mut is_one, mut swizzle) = (lanes.len() - 1, true, 0);
        for at in 0..4 {
            let Lane::Of { value: other, lane, modifier: same } = lanes[last.min(at)] else { return None };
            is_one &= (other == value) & (same == modifier);
            swizzle |= lane << (2 * at);
        }
        let swizzle = Swizzle(swizzle).first(lanes.len());
        is_one.then_some(Operand { value, scalar, lanes: lanes.len() as u8, swizzle, modifier })
    }

    /// An operand of one lane.
    #[inline]
    pub fn scalar(&mut self, scalar: Scalar, lane: Lane) -> Operand {
        match lane {
            Lane::Constant(bits) => self.splat(scalar.vector(1), bits),
            Lane::Of { value, lane, modifier } => {
                Operand { value, scalar, lanes: 1, swizzle: Swizzle(lane), modifier }
            }
        }
    }

    /// The given lanes of an operand, in their order.
    #[inline]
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

    #[inline]
    pub fn modify(&mut self, operand: Operand, modifier: Modifier) -> Operand {
        self.function.modified(operand, modifier)
    }
}
