//! Schedules instructions for low register pressure, for a shader that needs too many registers as it is written.

use umbrage_vsir::{Function, Op, Traits};

struct PressureScheduler<'a> {
    function: &'a Function,
    live: &'a [u8],
    /// For each value, the live instructions that read it, and how many of those have yet to be placed.
    users: Vec<Vec<usize>>,
    waiting: Vec<usize>,
    is_placed: Vec<bool>,
    /// For each value, the longest run of instructions that leads to it, or 0 if that is not to count.
    depths: Vec<u32>,
    order: Vec<usize>,
}

/// Which of an instruction's operands is computed first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum OperandOrder {
    AsWritten,
    /// Suits a long sum of values that were all computed before it.
    DeepestFirst,
}

/// For each position, the instruction to emit there. In each stretch of straight code, a value is computed when
/// something needs it, and whatever then frees more lanes than it takes follows at once.
pub(super) fn for_low_pressure(function: &Function, live: &[u8], operands: OperandOrder) -> Vec<usize> {
    let mut pass = PressureScheduler {
        function,
        live,
        users: vec![Vec::new(); live.len()],
        waiting: Vec::new(),
        is_placed: vec![false; live.len()],
        depths: vec![0; live.len()],
        order: Vec::new(),
    };
    for position in (0..live.len()).filter(|&position| live[position] != 0) {
        pass.operands(position).for_each(|value| pass.users[value].push(position));
        let deepest = pass.operands(position).map(|value| pass.depths[value]).max();
        pass.depths[position] = deepest.unwrap_or(0) + u32::from(operands == OperandOrder::DeepestFirst);
    }
    pass.waiting = pass.users.iter().map(Vec::len).collect();
    let is_fixed = |position: &usize| {
        function.insts()[*position].op.is(Traits::CONTROL) || function.insts()[*position].op == Op::Param
    };
    for end in (0..live.len()).filter(is_fixed) {
        let stretch = pass.order.len()..end;
        let effects = stretch.clone().filter(|&position| function.insts()[position].op.is(Traits::EFFECT));
        effects.chain(stretch).chain([end]).for_each(|root| pass.demand(root, end));
    }
    pass.order.extend(pass.order.len()..live.len());
    pass.order
}

impl<'a> PressureScheduler<'a> {
    fn operands(&self, position: usize) -> impl Iterator<Item = usize> + use<'a> {
        self.function
            .operands(&self.function.insts()[position])
            .iter()
            .filter_map(|operand| operand.value.inst())
    }

    /// The lanes of a temporary that a value takes.
    fn lanes(&self, value: usize) -> u32 {
        if self.function.insts()[value].op.is_in_place() { 0 } else { self.live[value].count_ones() }
    }

    fn demand(&mut self, root: usize, end: usize) {
        let mut work = vec![root];
        while let Some(&next) = work.last() {
            match self
                .operands(next)
                .filter(|&value| !self.is_placed[value])
                .min_by_key(|&value| (self.lanes(value) == 0, !self.depths[value], value))
            {
                Some(value) => work.push(value),
                None => self.place(work.pop().unwrap_or(root), end),
            }
        }
    }

    fn place(&mut self, first: usize, end: usize) {
        let mut work = vec![first];
        while let Some(position) = work.pop() {
            if std::mem::replace(&mut self.is_placed[position], true) {
                continue;
            }
            self.order.push(position);
            self.operands(position)
                .filter(|_| self.live[position] != 0)
                .for_each(|value| self.waiting[value] -= 1);
            let nearly_done =
                self.operands(position).filter(|&value| self.waiting[value] == 1 && self.lanes(value) != 0);
            let users = nearly_done
                .chain([position].into_iter().filter(|&own| self.lanes(own) != 0))
                .flat_map(|value| &self.users[value]);
            for &user in users.filter(|&&user| user < end && !self.is_placed[user]) {
                let is_free = |value: usize| {
                    self.lanes(value) == 0
                        && self.operands(value).all(|inner| {
                            self.is_placed[inner] || self.function.insts()[inner].op == Op::Resource
                        })
                };
                let frees: u32 = self
                    .operands(user)
                    .filter(|&value| self.waiting[value] == 1)
                    .map(|value| self.lanes(value))
                    .sum();
                let makes =
                    if self.function.insts()[user].op.is(Traits::EFFECT) { 0 } else { self.lanes(user) };
                if frees >= makes && self.operands(user).all(|value| self.is_placed[value] || is_free(value))
                {
                    work.push(user);
                    self.operands(user).for_each(|value| {
                        work.extend(
                            [value].into_iter().chain(self.operands(value)).filter(|&it| !self.is_placed[it]),
                        )
                    });
                }
            }
        }
    }
}
