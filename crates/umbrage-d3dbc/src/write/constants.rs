//! The constant registers that the code defines itself, in the gaps between those of the host.

use umbrage_vsir::{Modifier, lanes_of};

use super::code::{Code, Line, Place, Read};
use crate::limits::{Limits, PLAIN_SWIZZLES};
use crate::token::{File, Opcode};

const SIGN: u32 = 1 << 31;

type Values = [Option<u32>; 4];

pub(super) struct Constants {
    /// The first register of each run that is in use, and the one after its last, in order.
    taken: Vec<(u32, u32)>,
    pub defined: Vec<(u16, Values)>,
    /// Whether to save registers rather than moves, by placing each of a line's literals where it fits best.
    pub are_scarce: bool,
}

impl Default for Constants {
    fn default() -> Self {
        Self { taken: Vec::with_capacity(32), defined: Vec::with_capacity(8), are_scarce: false }
    }
}

impl Constants {
    pub(super) fn reserve(&mut self, first: u32, count: u32) {
        self.taken.insert(self.taken.partition_point(|run| run.0 < first), (first, first + count));
    }

    /// Takes the first gap that is long enough.
    pub(super) fn take(&mut self, count: u32) -> u16 {
        let first = self
            .taken
            .iter()
            .fold(0, |first, &(start, end)| if start < first + count { first.max(end) } else { first });
        self.reserve(first, count);
        first.min(u16::MAX.into()) as u16
    }

    /// Puts a line's literals in one register if they fit, since it can read only one.
    pub(super) fn place_literals(&mut self, line: &mut Line, code: &Code, limits: &Limits) {
        let all = line.sources(|place| matches!(place, Place::Literal(_)));
        let is_joint = !self.are_scarce && line.opcode != Opcode::SinCosWithSeries;
        if all == 0 || is_joint && self.place(line, all, code, limits) {
            return;
        }
        lanes_of(all).for_each(|at| _ = self.place(line, 1 << at, code, limits));
    }

    fn place(&mut self, line: &mut Line, sources: u8, code: &Code, limits: &Limits) -> bool {
        let fit = |mut values: Values| {
            let mut reads = line.reads;
            for at in lanes_of(sources) {
                let wanted = [0, 1, 2, 3]
                    .map(|lane| Some(code.value(reads[at], lane)).filter(|&bits| bits != SIGN).unwrap_or(0));
                let is_whole = line.opcode == Opcode::SinCosWithSeries && at > 0
                    || line.opcode == Opcode::Mov && line.wants_whole(at, limits);
                let (lanes, swizzles) = match is_whole {
                    true => (0xf, Some(&PLAIN_SWIZZLES[..1])),
                    false => {
                        (line.lanes_of(at), Some(&PLAIN_SWIZZLES[..]).filter(|_| !limits.has_any_swizzle))
                    }
                };
                let (mut same, negated) = (values, wanted.map(|bits| bits ^ SIGN));
                let (swizzle, modifier) = match insert(&mut same, negated, lanes, swizzles)
                    .filter(|_| same == values && !is_whole && line.to.file() != Some(File::Depth))
                {
                    Some(swizzle) => (swizzle, Modifier::Negate),
                    None => (insert(&mut values, wanted, lanes, swizzles)?, Modifier::None),
                };
                reads[at] = Read { swizzle, modifier, ..reads[at] };
            }
            Some((values, reads))
        };
        let filled = |values: &Values| values.iter().flatten().count();
        // Only the latest are searched, so that the time does not grow with the square of a long shader.
        let recent = self
            .defined
            .iter()
            .enumerate()
            .skip(self.defined.len().saturating_sub(if self.are_scarce { 256 } else { 32 }));
        let (mut best, mut least) = (None, usize::MAX);
        for (at, (_, values)) in recent {
            let Some(fitted) = fit(*values) else { continue };
            let added = filled(&fitted.0) - filled(values);
            if added < least {
                (best, least) = (Some((at, fitted)), added);
            }
            if added == 0 {
                break;
            }
        }
        let Some((at, (values, reads))) = best.or_else(|| Some((self.defined.len(), fit([None; 4])?))) else {
            return false;
        };
        if at == self.defined.len() {
            let register = self.take(1);
            self.defined.push((register, values));
        }
        self.defined[at].1 = values;
        lanes_of(sources).for_each(|source| {
            line.reads[source] =
                Read { place: Place::Fixed(File::Constant, self.defined[at].0), ..reads[source] }
        });
        true
    }
}

/// Finds or adds the values of some lanes, and gives a swizzle for them: one of `swizzles`, if there are only those.
fn insert(values: &mut Values, wanted: [u32; 4], lanes: u8, swizzles: Option<&[[u8; 4]]>) -> Option<[u8; 4]> {
    let first = wanted[lanes.trailing_zeros() as usize & 3];
    if let Some(swizzles) =
        swizzles.filter(|all| all.len() == 1 || lanes_of(lanes).any(|lane| wanted[lane] != first))
    {
        let fit = |swizzle: &[u8; 4]| {
            let mut new = *values;
            lanes_of(lanes)
                .all(|lane| *new[usize::from(swizzle[lane])].get_or_insert(wanted[lane]) == wanted[lane])
                .then_some((new, *swizzle))
        };
        let (new, swizzle) =
            swizzles.iter().filter_map(fit).min_by_key(|(new, _)| new.iter().flatten().count())?;
        *values = new;
        return Some(swizzle);
    }
    let mut swizzle = [0; 4];
    for lane in lanes_of(lanes) {
        let find = |value| values.iter().position(|&held| held == value);
        let component = find(Some(wanted[lane])).or_else(|| find(None))?;
        (values[component], swizzle[lane]) = (Some(wanted[lane]), component as u8);
    }
    Some(if lanes == 1 { [swizzle[0]; 4] } else { swizzle })
}
