//! Whether the test of a loop that must be unrolled fails, by the bounds on what it compares.
//!
//! This looks further than the ranges that fold constants do. It follows variables, takes a bound on one side alone, and
//! like FXC leaves NaNs out.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{float_range, integer_range};
use crate::{Builtin, Function, Inst, Modifier, Op, Operand, Scalar};

/// How many instructions back a look goes, from what is known.
const DEPTH: u32 = 24;

/// The least and the greatest that a value can be.
type Bounds = (f64, f64);
const ANY: Bounds = (f64::NEG_INFINITY, f64::INFINITY);

/// The bounds of the instructions that have been looked at, by position and sign, so that a trip costs only what it adds.
#[derive(Debug, Default)]
pub struct TripBounds(FxHashMap<(usize, bool), Bounds>);

impl TripBounds {
    /// True if bounds show that a condition is false. A variable has the bounds of the stores that reach its load, and
    /// `has_open_loop` says whether one that is yet to come may. The function may only have grown since the last call.
    pub fn never_holds(&mut self, function: &Function, condition: Operand, has_open_loop: bool) -> bool {
        Look { function, has_open_loop, known: self, depth: 0 }.is_false(condition)
    }
}

struct Look<'a> {
    function: &'a Function,
    has_open_loop: bool,
    known: &'a mut TripBounds,
    depth: u32,
}

fn union(a: Bounds, b: Bounds) -> Bounds {
    (a.0.min(b.0), a.1.max(b.1))
}

fn negated((low, high): Bounds) -> Bounds {
    (-high, -low)
}

fn corners(a: Bounds, b: Bounds, combine: fn(f64, f64) -> f64) -> Bounds {
    let values = [combine(a.0, b.0), combine(a.0, b.1), combine(a.1, b.0), combine(a.1, b.1)];
    values
        .map(|value| if value.is_nan() { ANY } else { (value, value) })
        .into_iter()
        .reduce(union)
        .unwrap_or(ANY)
}

/// The stores whose data a load may give, in the order of the code.
fn stores_that_reach(function: &Function, position: usize) -> Vec<&Inst> {
    let (insts, load) = (&function.insts, &function.insts[position]);
    let is_own = |inst: &&Inst| inst.op == Op::StoreVariable && inst.target == load.target;
    if insts[..position].iter().any(|inst| inst.op == Op::Loop && inst.target as usize > position) {
        return insts.iter().filter(is_own).collect();
    }
    let is_direct = |inst: &Inst| function.operands(inst)[0].is_none() && inst.offset == load.offset;
    // The constructs from whose end, and from whose start, a path leads to the load with no whole store on it.
    let (mut ends, mut starts) = (FxHashSet::default(), FxHashSet::default());
    let (mut reaches, mut stores) = (true, Vec::new());
    for (at, inst) in (0..position as u32).zip(insts).rev() {
        match inst.op {
            Op::End if reaches => _ = ends.insert(inst.target),
            Op::Else | Op::Case if reaches => _ = starts.insert(inst.target),
            Op::Break => reaches = ends.contains(&inst.target),
            Op::Continue => reaches = true,
            Op::If | Op::Switch | Op::CallInterface => reaches |= starts.contains(&at),
            _ if reaches && is_own(&inst) => {
                stores.push(inst);
                reaches = !(is_direct(load) && is_direct(inst) && inst.mask == load.ty.mask());
            }
            _ => {}
        }
    }
    stores.reverse();
    stores
}

impl Look<'_> {
    fn is_false(&mut self, condition: Operand) -> bool {
        let Some(test) = self.function.definition(condition).filter(|_| self.depth < DEPTH) else {
            return false;
        };
        let &[a, b] = self.function.operands(test) else { return false };
        if matches!(test.op, Op::And | Op::Or) {
            // Each side may cost as much again, so these count for more.
            self.depth += DEPTH / 4;
            let (first, second) = (self.is_false(a), self.is_false(b));
            self.depth -= DEPTH / 4;
            return if test.op == Op::And { first || second } else { first && second };
        }
        if test.op == Op::INe && self.function.splat_bits(b) == Some(0) && self.shifted_bits(a) >= 32 {
            return true;
        }
        let [a, b] = [a, b].map(|side| self.bounds(side, !matches!(test.op, Op::ULt | Op::UGe | Op::INe)));
        match test.op {
            Op::FLt | Op::ILt | Op::ULt => a.0 >= b.1,
            Op::FGe | Op::IGe | Op::UGe => a.1 < b.0,
            Op::INe => a == b && a.0 == a.1,
            _ => false,
        }
    }

    /// How far a run of shifts to the left has moved a value in all.
    fn shifted_bits(&self, mut value: Operand) -> u64 {
        let mut bits = 0;
        while let Some(shift) = self.function.definition(value).filter(|inst| inst.op == Op::Shl)
            && let Some(count @ 1..32) = self.function.splat_bits(self.function.operands(shift)[1])
        {
            (bits, value) = (bits + count, self.function.operands(shift)[0]);
        }
        bits
    }

    fn bounds(&mut self, operand: Operand, is_signed: bool) -> Bounds {
        let function = self.function;
        let position = operand.value.inst().filter(|_| self.depth < DEPTH);
        let (low, high) = position.map_or(ANY, |position| self.remembered(position, is_signed));
        if operand.scalar == Scalar::Int {
            let (known, least) =
                (integer_range(function, operand, is_signed), if is_signed { i32::MIN } else { 0 });
            let wraps =
                low < least.into() || high > if is_signed { i32::MAX.into() } else { u32::MAX.into() };
            return if wraps {
                (known.0 as f64, known.1 as f64)
            } else {
                (low.max(known.0 as f64), high.min(known.1 as f64))
            };
        }
        if operand.scalar != Scalar::Float {
            return ANY;
        }
        let rounded: Bounds = ((low as f32).into(), (high as f32).into());
        let magnitude = (rounded.0.max(-rounded.1).max(0.0), rounded.1.max(-rounded.0));
        let own = match operand.modifier {
            Modifier::None => rounded,
            Modifier::Negate => negated(rounded),
            Modifier::Absolute => magnitude,
            Modifier::NegateAbsolute => negated(magnitude),
        };
        float_range(function, operand)
            .map_or(own, |known| (own.0.max(known.0.into()), own.1.min(known.1.into())))
    }

    fn remembered(&mut self, position: usize, is_signed: bool) -> Bounds {
        if let Some(&known) = self.known.0.get(&(position, is_signed)) {
            return known;
        }
        // A variable that is computed from itself has no bounds.
        self.known.0.insert((position, is_signed), ANY);
        self.depth += 1;
        let bounds = self.result(position, is_signed);
        self.depth -= 1;
        self.known.0.insert((position, is_signed), bounds);
        bounds
    }

    /// As if numbers neither wrapped nor were rounded.
    fn result(&mut self, position: usize, is_signed: bool) -> Bounds {
        let (function, inst) = (self.function, &self.function.insts[position]);
        let operands = function.operands(inst);
        if inst.op == Op::LoadVariable && !self.has_open_loop {
            return stores_that_reach(function, position)
                .into_iter()
                .map(|store| self.bounds(function.operands(store)[1], is_signed))
                .reduce(union)
                .unwrap_or(ANY);
        }
        let is_unsigned = matches!(
            inst.op,
            Op::UMin | Op::UMax | Op::UToF | Op::UShr | Op::UDiv | Op::And | Op::Or | Op::Xor
        );
        let mut of = |at: usize| self.bounds(operands[at], !is_unsigned);
        let map = |(low, high): Bounds, round: fn(f64) -> f64| (round(low), round(high));
        match inst.op {
            Op::FAdd | Op::IAdd => corners(of(0), of(1), |a, b| a + b),
            Op::ISub => corners(of(0), of(1), |a, b| a - b),
            Op::FMul if operands[0] == operands[1] => (0.0, corners(of(0), of(1), |a, b| a * b).1),
            Op::FMad | Op::IMad => corners(corners(of(0), of(1), |a, b| a * b), of(2), |a, b| a + b),
            Op::Dot => {
                let (product, terms) = (corners(of(0), of(1), |a, b| a * b), operands[0].width() as f64);
                (product.0 * terms, product.1 * terms)
            }
            Op::Compose => (0..operands.len()).map(of).reduce(union).unwrap_or(ANY),
            Op::UDiv | Op::IDiv
                if let divisor = of(1)
                    && divisor.0 > 0.0 =>
            {
                map(corners(of(0), divisor, |a, b| a / b), f64::trunc)
            }
            Op::UShr | Op::IShr
                if let count = of(1)
                    && count.0 >= 0.0
                    && count.1 < 32.0 =>
            {
                map(corners(of(0), count, |a, b| a / b.exp2()), f64::floor)
            }
            Op::And => (0.0, of(0).1.min(of(1).1)),
            Op::Or | Op::Xor => (0.0, (of(0).1.max(of(1).1) + 1.0).log2().ceil().exp2() - 1.0),
            // Direct3D dispatches at most so many groups along an axis, each of at most 1,024 threads.
            Op::Builtin if inst.builtin() == Some(Builtin::GroupId) => (0.0, 65535.0),
            Op::Builtin if inst.builtin() == Some(Builtin::DispatchThreadId) => (0.0, 65535.0 * 1024.0),
            Op::Sqrt => map(of(0), |value| value.max(0.0).sqrt()),
            Op::Exp2 => map(of(0), f64::exp2),
            Op::Log2 => map(of(0), |value| value.max(0.0).log2()),
            Op::Rcp | Op::Rsq
                if let (low, high) = of(0)
                    && low > 0.0 =>
            {
                map(
                    (1.0 / high, 1.0 / low),
                    if inst.op == Op::Rsq { f64::sqrt } else { std::convert::identity },
                )
            }
            Op::FMul | Op::IMul => corners(of(0), of(1), |a, b| a * b),
            Op::FDiv
                if let divisor = of(1)
                    && divisor.0 > 0.0 =>
            {
                corners(of(0), divisor, |a, b| a / b)
            }
            Op::Shl if let Some(count @ ..31) = function.splat_bits(operands[1]) => {
                corners(of(0), (count as f64, count as f64), |a, b| a * b.exp2())
            }
            Op::FMin | Op::IMin | Op::UMin => corners(of(0), of(1), f64::min),
            Op::FMax | Op::IMax | Op::UMax => corners(of(0), of(1), f64::max),
            Op::INeg => negated(of(0)),
            Op::Select => union(of(1), of(2)),
            Op::IToF | Op::UToF => of(0),
            Op::Floor => map(of(0), f64::floor),
            Op::Ceil => map(of(0), f64::ceil),
            Op::RoundEven => map(of(0), f64::round_ties_even),
            Op::Trunc | Op::FToI => map(of(0), f64::trunc),
            Op::FToU => map(of(0), |value| value.trunc().max(0.0)),
            Op::Fract => (0.0, 1.0),
            Op::Sin | Op::Cos => (-1.0, 1.0),
            _ => ANY,
        }
    }
}
