//! The linear scan: the first register in which every column finds a free component.

use umbrage_interface::Precision;

use super::is_wide;
use crate::{Inst, lane_count, lanes_of};

/// A register, and the component of each column.
pub(super) type TakenComponents = (u32, [u8; 4]);

/// For each column in use, the half-open run of positions over which it is live.
#[derive(Clone, Copy)]
pub(super) struct Lives {
    pub(super) columns: u8,
    pub(super) from: [u32; 4],
    pub(super) to: [u32; 4],
}

impl Lives {
    /// The least and the greatest of some positions, among the columns in use.
    fn bounds(&self, positions: [u32; 4]) -> (u32, u32) {
        (0..4).fold((u32::MAX, 0), |(least, most), at| {
            let used = u32::from(self.columns >> at & 1).wrapping_neg();
            (least.min(positions[at] | !used), most.max(positions[at] & used))
        })
    }
}

#[derive(Clone, Copy, Default)]
struct TempRegister {
    /// Drivers keep values of each precision apart, so one register has one precision.
    precision: Precision,
    busy_until: [u32; 4],
    /// A free run before that, left by a column that starts after the rest of its group.
    gap_starts: [u32; 4],
    gap_ends: [u32; 4],
}

impl TempRegister {
    fn free_components(&self, from: u32, to: u32) -> u8 {
        (0..4).fold(0, |free, at| {
            let fits_gap = (self.gap_starts[at] <= from) & (to <= self.gap_ends[at]);
            free | u8::from((self.busy_until[at] <= from) | fits_gap) << at
        })
    }

    /// A quick bound on the components that are free for some life that starts by `from` and ends from `to` on.
    fn room(&self, from: u32, to: u32) -> u8 {
        (0..4).fold(0, |room, at| {
            room | u8::from((self.busy_until[at] <= from) | (to <= self.gap_ends[at])) << at
        })
    }

    /// A component for each column, if all fit.
    fn fit(&self, lives: &Lives, is_wide: bool) -> Option<[u8; 4]> {
        let (mut choices, mut components) = ([None; 4], [0; 4]);
        for column in lanes_of(lives.columns) {
            let free = self.free_components(lives.from[column], lives.to[column]);
            choices[column] = Some(if is_wide { free & free >> 1 & 0b0101 } else { free });
        }
        choose(&choices, 0, &mut components).then_some(components)
    }

    fn occupy(&mut self, at: usize, from: u32, to: u32, now: u32) {
        if self.busy_until[at] > from {
            self.gap_starts[at] = to;
            return;
        }
        if from > now.max(self.busy_until[at]) {
            (self.gap_starts[at], self.gap_ends[at]) = (self.busy_until[at], from);
        }
        self.busy_until[at] = to;
    }
}

/// What [`choose`] picks if every column has the same choices, and there are enough.
fn in_order(columns: u8, mut free: u8) -> [u8; 4] {
    let mut components = [0; 4];
    for (column, component) in components.iter_mut().enumerate() {
        let is_used = columns >> column & 1;
        *component = (free | 0x10).trailing_zeros() as u8 * is_used;
        free &= free.wrapping_sub(is_used);
    }
    components
}

/// The registers of a block are passed over together.
const BLOCK: usize = 32;

pub(super) struct RegisterFile {
    registers: Vec<TempRegister>,
    /// For each block after the first, the earliest that one of its registers may have 1, 2, 3 and 4 components free.
    soonest: Vec<[u32; 4]>,
    limit: usize,
}

impl RegisterFile {
    pub(super) fn new(limit: usize) -> Self {
        Self { registers: Vec::with_capacity(16), soonest: Vec::new(), limit }
    }

    pub(super) fn count(&self) -> u32 {
        self.registers.len() as u32
    }

    /// Components for columns of the type and precision of `inst`.
    pub(super) fn take(&mut self, inst: &Inst, lives: Lives) -> Option<TakenComponents> {
        let (wide, count) = (is_wide(inst), lane_count(lives.columns));
        let ((now, from), (to, last)) = (lives.bounds(lives.from), lives.bounds(lives.to));
        let fits = |register: &TempRegister| {
            let room = register.room(from, to);
            ((lane_count(room) >= count) & (register.precision == inst.precision)).then_some(())?;
            let is_same_for_all = (register.free_components(now, last) == room) & !wide;
            if is_same_for_all { Some(in_order(lives.columns, room)) } else { register.fit(&lives, wide) }
        };
        self.take_first(inst, lives, fits)
    }

    /// The same, with each column in a given component.
    pub(super) fn take_components(
        &mut self,
        inst: &Inst,
        lives: Lives,
        components: [u8; 4],
    ) -> Option<TakenComponents> {
        self.take_first(inst, lives, |register| {
            let is_free = |column: usize| {
                register.free_components(lives.from[column], lives.to[column]) >> components[column] & 1 != 0
            };
            (register.precision == inst.precision && lanes_of(lives.columns).all(is_free))
                .then_some(components)
        })
    }

    /// Occupies the first register in which `fits` finds a component for each column, or else a new one.
    fn take_first(
        &mut self,
        inst: &Inst,
        lives: Lives,
        fits: impl Fn(&TempRegister) -> Option<[u8; 4]>,
    ) -> Option<TakenComponents> {
        let (wide, (now, from)) = (is_wide(inst), lives.bounds(lives.from));
        let (index, components) = match self.search(lane_count(lives.columns).into(), from, &fits) {
            Some(found) => found,
            None if self.registers.len() == self.limit => return None,
            None => {
                let register = TempRegister { precision: inst.precision, ..TempRegister::default() };
                self.registers.push(register);
                (self.registers.len() - 1, fits(&register)?)
            }
        };
        for column in lanes_of(lives.columns) {
            let (register, component) = (&mut self.registers[index], usize::from(components[column]));
            register.occupy(component, lives.from[column], lives.to[column], now);
            if wide {
                register.occupy(component + 1, lives.from[column], lives.to[column], now);
            }
        }
        Some((index as u32, components))
    }

    /// The first register that fits, in the blocks that may have `count` components free at `from`.
    fn search<T>(
        &mut self,
        count: usize,
        from: u32,
        fits: impl Fn(&TempRegister) -> Option<T>,
    ) -> Option<(usize, T)> {
        for (number, block) in self.registers.chunks(BLOCK).enumerate() {
            let soonest = self.soonest.get(number.wrapping_sub(1));
            if soonest.is_some_and(|soonest| soonest[count.max(1) - 1] > from) {
                continue;
            }
            if let Some(found) =
                (number * BLOCK..).zip(block).find_map(|(index, it)| Some((index, fits(it)?)))
            {
                return Some(found);
            }
            if number > 0 && block.len() == BLOCK {
                self.soonest.resize(self.soonest.len().max(number), [0; 4]);
                self.soonest[number - 1] = block.iter().fold([u32::MAX; 4], |soonest, register| {
                    let mut times = register.busy_until;
                    times.sort_unstable();
                    std::array::from_fn(|at| soonest[at].min(times[at]))
                });
            }
        }
        None
    }
}

/// Picks a different one of its choices for each column, none of them `taken`.
fn choose(choices: &[Option<u8>], taken: u8, components: &mut [u8]) -> bool {
    let (Some((first, rest)), Some((component, others))) =
        (choices.split_first(), components.split_first_mut())
    else {
        return true;
    };
    let Some(free) = first else { return choose(rest, taken, others) };
    lanes_of(free & !taken).any(|at| {
        *component = at as u8;
        choose(rest, taken | 1 << at, others)
    })
}
