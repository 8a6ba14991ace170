//! The constant registers that the code defines itself, in the gaps between those of the host.

use umbrage_vsir::{Modifier, lane_count, lanes_of};

use super::code::{Line, LineSource, VirtualCode};
use super::place::LinePlace;
use crate::limits::{Limits, PLAIN_SWIZZLES};
use crate::token::{D3dbcOpcode, RegisterType};

const SIGN: u32 = 1 << 31;

/// What a register holds.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct ConstantContents {
    /// Those of the free components are 0.
    pub bits: [u32; 4],
    pub filled: u8,
}

impl ConstantContents {
    /// The components that have these bits.
    fn holding(&self, bits: u32) -> u8 {
        self.bits.iter().rfold(0, |mask, &held| mask << 1 | u8::from(held == bits)) & self.filled
    }

    /// Gives false if the component has other bits.
    fn put(&mut self, component: u8, bits: u32) -> bool {
        let old = std::mem::replace(&mut self.bits[usize::from(component & 3)], bits);
        let was_free = self.filled >> component & 1 == 0;
        self.filled |= 1 << component;
        was_free | (old == bits)
    }
}

pub(super) struct Constants {
    /// The first register of each run that is in use, and the one after its last, in order.
    taken: Vec<(u32, u32)>,
    pub defined: Vec<(u16, ConstantContents)>,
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

    pub(super) fn are_finite(&self) -> bool {
        let is_finite = |all, &bits| all & f32::from_bits(bits).is_finite();
        self.defined.iter().all(|(_, values)| values.bits.iter().fold(true, is_finite))
    }

    /// Puts a line's literals in one register if they fit, since it can read only one.
    pub(super) fn place_literals(&mut self, line: &mut Line, code: &VirtualCode, limits: &Limits) {
        let all = line.sources(|place| place.is_literal());
        let is_joint = !self.are_scarce && line.opcode != D3dbcOpcode::SinCosWithSeries;
        if all == 0 || is_joint && self.place(line, all, code, limits) {
            return;
        }
        lanes_of(all).for_each(|at| _ = self.place(line, 1 << at, code, limits));
    }

    fn place(&mut self, line: &mut Line, sources: u8, code: &VirtualCode, limits: &Limits) -> bool {
        let fit = |mut values: ConstantContents| {
            let mut reads = line.reads;
            for at in lanes_of(sources) {
                let wanted = code.values(reads[at]).map(|bits| if bits == SIGN { 0 } else { bits });
                let is_whole = line.opcode == D3dbcOpcode::SinCosWithSeries && at > 0
                    || line.opcode == D3dbcOpcode::Mov && line.wants_whole(at, limits);
                let (lanes, swizzles) = match is_whole {
                    true => (0xf, Some(&PLAIN_SWIZZLES[..1])),
                    false => {
                        (line.lanes_of(at), Some(&PLAIN_SWIZZLES[..]).filter(|_| !limits.has_any_swizzle))
                    }
                };
                let (mut same, negated) = (values, wanted.map(|bits| bits ^ SIGN));
                let may_negate = !is_whole
                    & (line.to.file() != Some(RegisterType::Depth))
                    & (values.holding(negated[lanes.trailing_zeros() as usize & 3]) != 0);
                let found = may_negate.then(|| insert(&mut same, negated, lanes, swizzles)).flatten();
                let (swizzle, modifier) = match found.filter(|_| same == values) {
                    Some(swizzle) => (swizzle, Modifier::Negate),
                    None => (insert(&mut values, wanted, lanes, swizzles)?, Modifier::None),
                };
                reads[at] = LineSource { swizzle, modifier, ..reads[at] };
            }
            Some((values, reads))
        };

        // Only the latest are searched, so that the time does not grow with the square of a long shader.
        let recent = self
            .defined
            .iter()
            .enumerate()
            .skip(self.defined.len().saturating_sub(if self.are_scarce { 256 } else { 32 }));
        let (mut best, mut least) = (None, u8::MAX);
        for (at, (_, values)) in recent {
            let Some(fitted) = fit(*values) else { continue };
            let added = lane_count(fitted.0.filled & !values.filled);
            if added < least {
                (best, least) = (Some((at, fitted)), added);
            }
            if added == 0 {
                break;
            }
        }
        let Some((at, (values, reads))) =
            best.or_else(|| Some((self.defined.len(), fit(ConstantContents::default())?)))
        else {
            return false;
        };
        if at == self.defined.len() {
            let register = self.take(1);
            self.defined.push((register, values));
        }
        self.defined[at].1 = values;
        lanes_of(sources).for_each(|source| {
            line.reads[source] = LineSource {
                place: LinePlace::Fixed(RegisterType::Constant, self.defined[at].0),
                ..reads[source]
            }
        });
        true
    }
}

/// Finds or adds the values of some lanes, and gives a swizzle for them: one of `swizzles`, if there are only those.
fn insert(
    values: &mut ConstantContents,
    wanted: [u32; 4],
    lanes: u8,
    swizzles: Option<&[[u8; 4]]>,
) -> Option<[u8; 4]> {
    let first = wanted[lanes.trailing_zeros() as usize & 3];
    let is_uniform = ConstantContents { bits: wanted, filled: lanes }.holding(first) == lanes;
    if let Some(swizzles) = swizzles.filter(|all| (all.len() == 1) | !is_uniform) {
        let fit = |swizzle: &[u8; 4]| {
            let mut new = *values;
            lanes_of(lanes).all(|lane| new.put(swizzle[lane], wanted[lane])).then_some((new, *swizzle))
        };
        let (new, swizzle) = swizzles.iter().filter_map(fit).min_by_key(|(new, _)| lane_count(new.filled))?;
        *values = new;
        return Some(swizzle);
    }
    let mut swizzle = [0; 4];
    for lane in lanes_of(lanes) {
        // One that has them is better than a free one.
        let choices = values.holding(wanted[lane]) | !values.filled << 4;
        swizzle[lane] = (choices != 0).then_some(choices.trailing_zeros() as u8 & 3)?;
        values.put(swizzle[lane], wanted[lane]);
    }
    Some(if lanes == 1 { [swizzle[0]; 4] } else { swizzle })
}
