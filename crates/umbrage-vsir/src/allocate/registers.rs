//! The linear scan: the first register in which every column finds a free component.

use umbrage_interface::Precision;

use super::{Home, Place, is_wide};
use crate::Inst;

/// For each column in use, the half-open run of positions over which it is live.
pub(super) type Lives = [Option<(u32, u32)>; 4];

#[derive(Clone, Copy, Default)]
struct Register {
    /// Drivers keep values of each precision apart, so one register has one precision.
    precision: Precision,
    busy_until: [u32; 4],
    /// A free run before that, left by a column that starts after the rest of its group.
    gaps: [(u32, u32); 4],
}

impl Register {
    #[inline]
    fn free_components(&self, (from, to): (u32, u32)) -> u8 {
        (0..4).fold(0, |free, at| {
            let (start, end) = self.gaps[at];
            free | u8::from((self.busy_until[at] <= from) | (start <= from) & (to <= end)) << at
        })
    }

    /// A quick bound on the components that are free for some life that starts by `from` and ends from `to` on.
    #[inline]
    fn room(&self, from: u32, to: u32) -> usize {
        (0..4).filter(|&at| (self.busy_until[at] <= from) | (to <= self.gaps[at].1)).count()
    }

    fn occupy(&mut self, at: usize, (from, to): (u32, u32), now: u32) {
        if self.busy_until[at] > from {
            self.gaps[at].0 = to;
            return;
        }
        if from > now.max(self.busy_until[at]) {
            self.gaps[at] = (self.busy_until[at], from);
        }
        self.busy_until[at] = to;
    }
}

/// The registers of a block are passed over together.
const BLOCK: usize = 32;

pub(super) struct Registers {
    registers: Vec<Register>,
    /// For each block after the first, the earliest that one of its registers may have 1, 2, 3 and 4 components free.
    soonest: Vec<[u32; 4]>,
    limit: usize,
}

impl Registers {
    pub(super) fn new(limit: usize) -> Self {
        Self { registers: Vec::with_capacity(16), soonest: Vec::new(), limit }
    }

    pub(super) fn count(&self) -> u32 {
        self.registers.len() as u32
    }

    /// A home for columns of the type and precision of `inst`.
    pub(super) fn take(&mut self, inst: &Inst, lives: Lives) -> Option<Home> {
        let wide = is_wide(inst);
        let fits = |register: &Register| {
            let (mut choices, mut last) = ([None; 4], (None, 0));
            for (choice, life) in choices.iter_mut().zip(lives) {
                let Some(life) = life else { continue };
                if last.0 != Some(life) {
                    last = (Some(life), register.free_components(life));
                }
                let free = last.1;
                *choice = Some(
                    Some(if wide { free & free >> 1 & 0b0101 } else { free }).filter(|&free| free != 0)?,
                );
            }
            let mut components = [0; 4];
            choose(&choices, 0, &mut components).then_some(components)
        };
        let bounds = |(count, from, to): (usize, u32, u32), life: &(u32, u32)| {
            (count + 1, from.max(life.0), to.min(life.1))
        };
        let (count, from, to) = lives.iter().flatten().fold((0, 0, u32::MAX), bounds);
        let may_fit =
            |register: &Register| register.room(from, to) >= count && register.precision == inst.precision;
        let found = self.search(count, from, |register| may_fit(register).then(|| fits(register))?);
        let (index, components) = match found {
            Some(found) => found,
            None if self.registers.len() == self.limit => return None,
            None => {
                let register = Register { precision: inst.precision, ..Register::default() };
                self.registers.push(register);
                (self.registers.len() - 1, fits(&register)?)
            }
        };
        let now = lives.iter().flatten().map(|life| life.0).min().unwrap_or(0);
        for (life, component) in lives.into_iter().zip(components.map(usize::from)) {
            let Some(life) = life else { continue };
            (component..=component + usize::from(wide))
                .for_each(|at| self.registers[index].occupy(at, life, now));
        }
        Some(Home { place: Place::Temp(index as u32), components })
    }

    /// The first register that fits, in the blocks that may have `count` components free at `from`.
    fn search<T>(
        &mut self,
        count: usize,
        from: u32,
        fits: impl Fn(&Register) -> Option<T>,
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
    crate::lanes_of(free & !taken).any(|at| {
        *component = at as u8;
        choose(rest, taken | 1 << at, others)
    })
}
