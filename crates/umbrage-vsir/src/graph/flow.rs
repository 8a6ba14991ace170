//! Jumps that are on their way: they have left their block, and the code is not yet at their destination.
//!
//! A thread has one destination at a time, so the arguments of all destinations share slots, by type.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use smallvec::SmallVec;

use super::{Fault, WorkBudget};
use crate::{Builder, Op, Operand, Results, Scalar, Type};

/// The nth argument of one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ParamSlot(Scalar, u8, u32);

impl ParamSlot {
    /// Holds the key of the destination.
    const SELECTOR: Self = Self(Scalar::Int, 1, u32::MAX);

    pub(super) fn ty(self) -> Type {
        self.0.vector(self.1.into())
    }
}

/// The slots for arguments of these types.
pub(super) fn slots(types: impl Iterator<Item = Type>) -> impl Iterator<Item = ParamSlot> {
    let mut counts = [[0; 4]; Scalar::ALL.len()];
    types.map(move |ty| {
        let count = &mut counts[ty.scalar as usize][usize::from(ty.lanes) % 4];
        ParamSlot(ty.scalar, ty.lanes, std::mem::replace(count, *count + 1))
    })
}

/// Where the threads at one place are going, and with what.
pub(super) struct Flow {
    /// The highest key of a destination, and the others, which may repeat.
    last: u32,
    others: BinaryHeap<Reverse<u32>>,
    /// Sorted. The selector is left out if there is one destination.
    values: SmallVec<[(ParamSlot, Operand); 4]>,
}

impl Flow {
    pub(super) fn new(key: u32, arguments: &[Operand]) -> Self {
        let mut values: SmallVec<[_; 4]> =
            slots(arguments.iter().map(|it| it.ty())).zip(arguments.iter().copied()).collect();
        values.sort_unstable_by_key(|value| value.0);
        Self { last: key, others: BinaryHeap::new(), values }
    }

    pub(super) fn first(&self) -> u32 {
        self.others.peek().map_or(self.last, |first| first.0)
    }

    /// The one destination, if there are no others.
    pub(super) fn only(&self) -> Option<u32> {
        (self.first() == self.last).then_some(self.last)
    }

    fn value(&self, slot: ParamSlot) -> Operand {
        self.values.binary_search_by_key(&slot, |value| value.0).map_or(Operand::NONE, |at| self.values[at].1)
    }

    pub(super) fn selector(&self) -> Operand {
        self.value(ParamSlot::SELECTOR)
    }

    pub(super) fn arguments(&self, types: impl Iterator<Item = Type>) -> Results {
        slots(types).map(|slot| self.value(slot)).collect()
    }

    /// Forgets the first of several destinations.
    pub(super) fn drop_first(&mut self) {
        let first = self.first();
        while self.others.peek() == Some(&Reverse(first)) {
            self.others.pop();
        }
    }

    /// Closes the innermost construct, whose `break`s are at these positions and have no arguments yet, and gives the
    /// flow after it.
    pub(super) fn merge(
        builder: &mut Builder,
        opener: u32,
        arrivals: &mut [(u32, Self)],
        budget: &mut WorkBudget,
    ) -> Result<Option<Self>, Fault> {
        let Some(last) = arrivals.iter().map(|(_, flow)| flow.last).max() else {
            builder.close();
            return Ok(None);
        };
        let has_several = arrivals.iter().any(|(_, flow)| flow.first() != last);
        let (mut given, mut others) =
            (SmallVec::<[(ParamSlot, usize, Operand); 16]>::new(), BinaryHeap::new());
        for (index, (_, flow)) in arrivals.iter_mut().enumerate() {
            given.extend(flow.values.iter().map(|&(slot, value)| (slot, index, value)));
            if has_several {
                given.extend(flow.only().map(|key| (ParamSlot::SELECTOR, index, builder.int(key))));
                if flow.others.len() > others.len() {
                    std::mem::swap(&mut flow.others, &mut others);
                }
                others.extend(flow.others.drain().chain([Reverse(flow.last)]).filter(|key| key.0 != last));
            }
        }
        given.sort_unstable_by_key(|&(slot, index, _)| (slot, index));
        // A slot needs no `param` if all that fill it agree on a value from before the construct.
        let is_outer = |value: Operand| value.value.inst().is_none_or(|position| position < opener as usize);
        let is_fixed =
            |run: &[(ParamSlot, usize, Operand)]| is_outer(run[0].2) && run.iter().all(|it| it.2 == run[0].2);
        let runs = given.chunk_by(|a, b| a.0 == b.0);
        let params = runs.clone().filter(|run| !is_fixed(run)).count();
        budget.spend(given.len() + params * arrivals.len())?;
        let mut arguments = SmallVec::<[Operand; 16]>::from_elem(Operand::NONE, params * arrivals.len());
        for (param, run) in runs.clone().filter(|run| !is_fixed(run)).enumerate() {
            if run.len() < arrivals.len() {
                let zero = builder.splat(run[0].0.ty(), 0);
                arguments[param..].iter_mut().step_by(params).for_each(|argument| *argument = zero);
            }
            run.iter().for_each(|&(_, index, value)| arguments[index * params + param] = value);
        }
        for ((position, _), own) in arrivals.iter().zip(arguments.chunks(params.max(1))) {
            builder.function.replace(*position as usize, Op::Break, own);
        }
        let mut results = builder.close().into_iter();
        let value = |run: &[_]| if is_fixed(run) { None } else { results.next() }.unwrap_or(run[0].2);
        let values = runs.clone().map(|run| run[0].0).zip(runs.map(value)).collect();
        Ok(Some(Self { last, others, values }))
    }
}
