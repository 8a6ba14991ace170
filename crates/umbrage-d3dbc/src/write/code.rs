//! Instructions on their way to tokens: with any number of temporaries, and constants by their values.

use umbrage_base::{Diagnostic, Span};
use umbrage_vsir::{Modifier, Scalar, Swizzle, lanes_of};

use super::place::LinePlace;
use crate::limits::{Limits, PLAIN_SWIZZLES, samples};
use crate::token::{Comparison, D3dbcOpcode, OpcodeTraits, RegisterType, SourceParameter};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct LineSource {
    pub place: LinePlace,
    pub swizzle: [u8; 4],
    pub modifier: Modifier,
}

impl LineSource {
    pub(super) const NOTHING: Self = Self::of(LinePlace::Nowhere);

    pub(super) const fn of(place: LinePlace) -> Self {
        Self { place, swizzle: SourceParameter::IDENTITY, modifier: Modifier::None }
    }

    pub(super) fn pick(self, lanes: [u8; 4]) -> Self {
        Self { swizzle: lanes.map(|lane| self.swizzle[usize::from(lane & 3)]), ..self }
    }

    pub(super) fn lane(self, lane: usize) -> Self {
        Self { swizzle: [self.swizzle[lane]; 4], ..self }
    }

    pub(super) fn negated(self) -> Self {
        Self { modifier: self.modifier.then(Modifier::Negate), ..self }
    }

    pub(super) fn components(self, lanes: u8) -> u8 {
        Swizzle(SourceParameter::packed(self.swizzle)).reads(lanes)
    }

    /// The lanes in which it has a swizzle.
    pub(super) fn agreement(self, swizzle: [u8; 4]) -> u8 {
        // Components take two bits, and the product gathers one bit from each byte.
        let apart = u32::from_le_bytes(self.swizzle) ^ u32::from_le_bytes(swizzle);
        ((!(apart | apart >> 1) & 0x0101_0101).wrapping_mul(0x1020_4080) >> 28) as u8
    }

    pub(super) fn is_in_order(self, lanes: u8) -> bool {
        lanes & !self.agreement(SourceParameter::IDENTITY) == 0
    }

    /// A swizzle that every profile has, and that does for these lanes.
    pub(super) fn plain_swizzle(self, lanes: u8) -> Option<[u8; 4]> {
        PLAIN_SWIZZLES.iter().copied().find(|&swizzle| lanes & !self.agreement(swizzle) == 0)
    }

    /// Whether it needs no other swizzle. A literal is laid out to suit.
    pub(super) fn is_plain(self, lanes: u8) -> bool {
        lanes.is_power_of_two() | self.place.is_literal() | self.is_in_order(lanes)
            || self.plain_swizzle(lanes).is_some()
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Line {
    pub opcode: D3dbcOpcode,
    pub comparison: Option<Comparison>,
    pub to: LinePlace,
    pub mask: u8,
    pub saturate: bool,
    /// Partial precision is enough for its result.
    pub is_partial: bool,
    /// The lanes that it reads of its vectors, or 0 if those are the ones that it writes.
    pub lanes: u8,
    pub count: u8,
    /// Those after the first `count` are [`LineSource::NOTHING`].
    pub reads: [LineSource; 4],
}

impl Line {
    pub(super) fn new(opcode: D3dbcOpcode, to: LinePlace, mask: u8, sources: &[LineSource]) -> Self {
        let read = |at: usize| *sources.get(at).unwrap_or(&LineSource::NOTHING);
        let reads = [read(0), read(1), read(2), read(3)];
        Self {
            opcode,
            comparison: None,
            to,
            mask,
            saturate: false,
            is_partial: false,
            lanes: 0,
            count: sources.len() as u8,
            reads,
        }
    }

    pub(super) fn reading(self, lanes: u8) -> Self {
        Self { lanes, ..self }
    }

    pub(super) fn reads(&self) -> &[LineSource] {
        &self.reads[..self.count.into()]
    }

    pub(super) fn reads_mut(&mut self) -> &mut [LineSource] {
        &mut self.reads[..self.count.into()]
    }

    pub(super) fn lanes_of(&self, source: usize) -> u8 {
        if self.opcode == D3dbcOpcode::Dp2Add && source == 2 {
            return 1;
        }
        if self.lanes == 0 { self.mask } else { self.lanes }
    }

    /// A bit for each source whose place passes a test.
    pub(super) fn sources(&self, test: impl Fn(LinePlace) -> bool) -> u8 {
        self.reads.iter().rfold(0, |all, read| 2 * all + u32::from(test(read.place))) as u8
    }

    /// Calls `visit` with each temporary that it reads, and the components.
    pub(super) fn temps(&self, mut visit: impl FnMut(usize, u8)) {
        for at in lanes_of(self.sources(|place| place.needed_temp().is_some())) {
            self.reads[at].place.needed_temp().inspect(|&temp| visit(temp, self.needed_components(at)));
        }
    }

    /// The components that it reads of a temporary.
    pub(super) fn components_of(&self, temp: LinePlace) -> u8 {
        lanes_of(self.sources(|place| place.needs(temp))).fold(0, |all, at| all | self.needed_components(at))
    }

    fn needed_components(&self, source: usize) -> u8 {
        let read = &self.reads[source];
        if let Some((_, component)) = read.place.as_indexed() {
            return 1 << component;
        }
        read.components(self.lanes_of(source))
    }

    /// Makes a `nop` of it.
    pub(super) fn cancel(&mut self) {
        *self = Self::new(D3dbcOpcode::Nop, LinePlace::Nowhere, 0, &[]);
    }

    /// The components that it changes, wanted or not.
    pub(super) fn clobbers(&self) -> u8 {
        match self.opcode {
            D3dbcOpcode::SinCosWithSeries => 0b111,
            opcode if samples(opcode) => 0xf,
            _ => self.mask,
        }
    }

    pub(super) fn is_control(&self) -> bool {
        (self.to == LinePlace::Nowhere) & !matches!(self.opcode, D3dbcOpcode::TexKill | D3dbcOpcode::Nop)
    }

    /// Whether each result has a component of its own.
    pub(super) fn has_fixed_layout(&self, limits: &Limits) -> bool {
        self.opcode.is(OpcodeTraits::FIXED) | (self.opcode == D3dbcOpcode::Frc) & (limits.version.major == 1)
    }

    /// Whether a source must be a register as it is.
    pub(super) fn wants_whole(&self, source: usize, limits: &Limits) -> bool {
        self.opcode == D3dbcOpcode::TexKill
            || limits.is_pixel_model_2()
                && (samples(self.opcode) && source != 1 || self.to.file() == Some(RegisterType::Target))
    }

    /// The most of its components among `left` that one instruction with plain swizzles can write.
    pub(super) fn piece(&self, left: u8) -> u8 {
        let fits = |mask: &u8| mask & !left == 0 && self.reads().iter().all(|read| read.is_plain(*mask));
        [left, 7, 11, 13, 14, 3, 12, 5, 6, 9, 10].into_iter().find(fits).unwrap_or(left & left.wrapping_neg())
    }

    /// The instructions that it comes to once its swizzles are legal.
    pub(super) fn cost(&self, limits: &Limits) -> usize {
        let is_free =
            limits.has_any_swizzle & !limits.is_pixel_model_2() & (self.opcode != D3dbcOpcode::TexKill);
        if is_free { 1 } else { self.cost_with_few_swizzles(limits) }
    }

    fn cost_with_few_swizzles(&self, limits: &Limits) -> usize {
        if self.lanes != 0 {
            let moves = |(at, &read): (usize, &LineSource)| match self.lanes_of(at) {
                lanes if read.is_in_order(lanes) => 0,
                lanes
                    if !self.wants_whole(at, limits) && (limits.has_any_swizzle || read.is_plain(lanes)) =>
                {
                    0
                }
                lanes => Self::new(D3dbcOpcode::Mov, LinePlace::Nowhere, lanes, &[read]).cost(limits),
            };
            return 1 + self.reads().iter().enumerate().map(moves).sum::<usize>();
        }
        if self.wants_whole(0, limits) && !self.reads[0].is_in_order(0xf) {
            return 1 + Self { to: LinePlace::Nowhere, ..*self }.cost(limits);
        }
        let (mut left, mut pieces) = (self.mask, 0);
        while left != 0 && !limits.has_any_swizzle {
            (left, pieces) = (left & !self.piece(left), pieces + 1);
        }
        pieces.max(1)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Temp {
    /// It holds a block parameter, so several paths write it. Any other is written in one basic block.
    pub is_block_parameter: bool,
    /// Some component holds one value and then another.
    pub is_reused: bool,
    /// The components that are written.
    pub mask: u8,
    /// Those that a line reads which is not dead.
    pub needed: u8,
    /// The first and last lines that name it.
    pub first: u32,
    pub last: u32,
}

#[derive(Default)]
pub(super) struct VirtualCode {
    pub lines: Vec<Line>,
    pub temps: Vec<Temp>,
    pub literals: Vec<[u32; 4]>,
    /// No rewrite may change a float.
    pub is_strict: bool,
    /// Whether some line may read a `b` register.
    pub has_booleans: bool,
    pub has_indices: bool,
    pub has_loops: bool,
}

impl VirtualCode {
    pub(super) fn temp(&mut self, mask: u8) -> LinePlace {
        self.temps.push(Temp { mask, first: self.lines.len() as u32, ..Temp::default() });
        LinePlace::temp(self.temps.len() - 1)
    }

    /// Adds a line that writes a new temporary.
    pub(super) fn compute(&mut self, opcode: D3dbcOpcode, mask: u8, sources: &[LineSource]) -> &mut Line {
        let place = self.temp(mask);
        self.add(opcode, place, mask, sources)
    }

    pub(super) fn add(
        &mut self,
        opcode: D3dbcOpcode,
        to: LinePlace,
        mask: u8,
        sources: &[LineSource],
    ) -> &mut Line {
        let line =
            self.lines.push_mut(Line { count: sources.len() as u8, ..Line::new(opcode, to, mask, &[]) });
        line.reads[..sources.len()].copy_from_slice(sources);
        line
    }

    /// A number that is too large wraps, and the caller refuses the program once it has them all.
    pub(super) fn literal(&mut self, values: [u32; 4]) -> LineSource {
        self.literals.push(values);
        LineSource::of(LinePlace::Literal((self.literals.len() - 1) as u16))
    }

    /// The bits of each lane of a literal, or 0 of anything else.
    pub(super) fn values(&self, read: LineSource) -> [u32; 4] {
        let Some(literal) = read.place.as_literal().map(|index| &self.literals[index]) else { return [0; 4] };
        read.swizzle.map(|at| read.modifier.apply(Scalar::Float, literal[usize::from(at & 3)].into()) as u32)
    }

    pub(super) fn value(&self, read: LineSource, lane: usize) -> u32 {
        self.values(read)[lane]
    }

    pub(super) fn check_size(&self) -> Result<(), Diagnostic> {
        if self.temps.len().max(self.literals.len()) > u16::MAX.into() {
            return Err(Diagnostic::limit(Span::NONE, "values in Direct3D 9's byte code", u16::MAX.into()));
        }
        Ok(())
    }
}

/// For each component, the lane that a layout puts there, and the components that it fills.
pub(super) fn inverse(layout: [u8; 4], lanes: u8) -> ([u8; 4], u8) {
    let mut back = [lanes.trailing_zeros() as u8 & 3; 4];
    lanes_of(lanes).for_each(|lane| back[usize::from(layout[lane] & 3)] = lane as u8);
    (back, Swizzle(SourceParameter::packed(layout)).reads(lanes))
}
