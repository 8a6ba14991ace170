//! Gives each line operands that an instruction can have: literals in registers, one register of each kind, the address
//! register for an index, and the profile's swizzles.

use umbrage_vsir::{Modifier, lane_count, lanes_of};

use super::code::{Line, LineSource, VirtualCode};
use super::constants::Constants;
use super::place::LinePlace;
use crate::limits::{Limits, PORTS, samples};
use crate::token::{D3dbcOpcode, OpcodeTraits, RegisterType};

struct Legaliser<'a> {
    code: &'a mut VirtualCode,
    limits: &'a Limits,
    /// How many lines back a copy of a register may be for it to serve again.
    reach: usize,
    /// The lines of those copies.
    copies: Vec<usize>,
    /// The temporary and component that each component of the address register holds.
    address: [Option<(usize, u8)>; 4],
    next_address: usize,
    /// For each temporary, the components that are indices. Empty if none is.
    indices: Vec<u8>,
}

pub(super) fn legalise(code: &mut VirtualCode, constants: &mut Constants, limits: &Limits, reach: usize) {
    let room = Vec::with_capacity(code.lines.len() + 16);
    let mut lines = std::mem::replace(&mut code.lines, room);
    let indices = if code.has_indices { indices(&lines, code.temps.len()) } else { Vec::new() };
    let mut pass =
        Legaliser { code, limits, reach, copies: Vec::new(), address: [None; 4], next_address: 0, indices };
    let mut rest = &mut lines[..];
    while let Some(line) = rest.split_off_first_mut() {
        let next = rest.first().filter(|next| {
            (line.opcode == D3dbcOpcode::Mov) & (next.opcode == D3dbcOpcode::Mov) & (line.to == next.to)
        });
        if let Some(both) = next.and_then(|next| pass.joined(line, next).or_else(|| pass.joined(next, line)))
        {
            (*line, rest) = (both, &mut rest[1..]);
        }
        if pass.code.has_booleans && line.opcode != D3dbcOpcode::If {
            pass.copy_booleans(line, constants);
        }
        constants.place_literals(line, pass.code, limits);
        pass.line(line);
    }
}

fn indices(lines: &[Line], temps: usize) -> Vec<u8> {
    let mut indices = vec![0; temps];
    let indexed = lines.iter().flat_map(Line::reads).filter_map(|read| read.place.as_indexed());
    indexed.for_each(|(temp, component)| indices[temp] |= 1 << component);
    indices
}

impl Legaliser<'_> {
    /// One instruction for two moves to a register, of a value and of a literal: `value * 1 + 0` and `value * 0 + literal`.
    fn joined(&mut self, first: &Line, second: &Line) -> Option<Line> {
        (matches!(first.reads[0].place.file(), Some(RegisterType::Input | RegisterType::Temporary))
            && second.reads[0].place.is_literal()
            && !first.saturate
            && !second.saturate
            && first.mask & second.mask == 0
            && self.limits.has_any_swizzle
            && !self.code.is_strict
            && first.reads[0].place != first.to)
            .then_some(())?;
        let (is_input, own) = (|lane: usize| first.mask >> lane & 1 != 0, first.mask.trailing_zeros() as u8);
        let terms = [0, 1, 2, 3].map(|lane| {
            if second.mask >> lane & 1 != 0 { self.code.value(second.reads[0], lane) } else { 0 }
        });
        (terms.iter().filter(|&&bits| bits != 0 && bits != 1f32.to_bits()).count() <= 2).then_some(())?;
        let input =
            first.reads[0].pick(std::array::from_fn(|lane| if is_input(lane) { lane as u8 } else { own }));
        let sources = [
            input,
            self.code.literal(std::array::from_fn(|lane| f32::from(is_input(lane)).to_bits())),
            self.code.literal(terms),
        ];
        Some(Line::new(D3dbcOpcode::Mad, first.to, first.mask | second.mask, &sources))
    }

    /// Only `if` can read a `b` register, so it chooses the number that other instructions read.
    fn copy_booleans(&mut self, line: &mut Line, constants: &mut Constants) {
        for at in 0..line.reads().len() {
            let Some(row) = line.reads[at].place.number_in(RegisterType::Boolean) else { continue };
            let components = line.reads[at].components(line.lanes_of(at));
            let place = self.code.temp(components);
            for component in lanes_of(components) {
                let [zero, one] = [0f32, 1.0].map(|value| {
                    Line::new(
                        D3dbcOpcode::Mov,
                        place,
                        1 << component,
                        &[self.code.literal([value.to_bits(); 4])],
                    )
                });
                let boolean =
                    LineSource::of(LinePlace::Fixed(RegisterType::Boolean, 4 * row + component as u16));
                let test = Line::new(D3dbcOpcode::If, LinePlace::Nowhere, 0, &[boolean]).reading(0xf);
                for mut own in [zero, test, one, Line::new(D3dbcOpcode::EndIf, LinePlace::Nowhere, 0, &[])] {
                    constants.place_literals(&mut own, self.code, self.limits);
                    self.push(&own);
                }
            }
            line.reads[at].place = place;
        }
    }

    fn line(&mut self, line: &mut Line) {
        for file in PORTS {
            let named = line.sources(|place| place.is_in_port(file));
            if (lane_count(named) > 1) & (line.opcode != D3dbcOpcode::SinCosWithSeries) {
                self.share_port(line, file, named);
            }
        }

        if self.limits.has_any_swizzle
            & !self.limits.is_pixel_model_2()
            & !line.opcode.is(OpcodeTraits::PICKY)
        {
            return self.push(line);
        }
        for at in 0..line.reads().len() {
            let (read, lanes) = (line.reads[at], line.lanes_of(at));
            let is_unmodified =
                samples(line.opcode) || matches!(line.opcode, D3dbcOpcode::Dsx | D3dbcOpcode::Dsy);
            let is_readable =
                read.place.file().is_none_or(|file| self.limits.can_read(line.opcode, at, file));
            let is_legal = match line.wants_whole(at, self.limits) {
                true => read.is_in_order(lanes) && read.modifier == Modifier::None,
                false => line.lanes == 0 || self.limits.has_any_swizzle || read.is_plain(lanes),
            };
            if !is_readable || !is_legal || is_unmodified && read.modifier != Modifier::None {
                let moved = self.moved(read, lanes);
                let same = (at..line.reads().len())
                    .filter(|&other| (line.reads[other], line.lanes_of(other)) == (read, lanes));
                lanes_of(same.fold(0, |all, other| all | 1 << other))
                    .for_each(|other| line.reads[other] = moved);
            }
        }
        if line.lanes != 0 || self.limits.has_any_swizzle || line.piece(line.mask) == line.mask {
            return self.push(line);
        }
        // A move may mend a source for less than it costs to take the line apart. One that reads what it writes needs it.
        for at in 0..line.reads().len() {
            let (read, mut mended) = (line.reads[at], *line);
            mended.reads[at] = LineSource::NOTHING;
            let cost = || {
                Line::new(D3dbcOpcode::Mov, LinePlace::Nowhere, line.mask, &[read]).cost(self.limits)
                    + mended.cost(self.limits)
            };
            if read.place == line.to && !read.is_in_order(line.mask) || cost() < line.cost(self.limits) {
                line.reads[at] = self.moved(read, line.mask);
            }
        }
        self.push_pieces(line);
    }

    fn push_pieces(&mut self, line: &Line) {
        let mut left = line.mask;
        while left != 0 {
            let mask = if self.limits.has_any_swizzle { left } else { line.piece(left) };
            self.push(&Line { mask, ..*line });
            left &= !mask;
        }
    }

    /// Puts lanes in order in a new temporary.
    fn moved(&mut self, read: LineSource, lanes: u8) -> LineSource {
        let place = self.code.temp(lanes);
        self.push_pieces(&Line::new(D3dbcOpcode::Mov, place, lanes, &[read]));
        if lanes == 1 { LineSource::of(place).lane(0) } else { LineSource::of(place) }
    }

    fn known_copy(&self, place: LinePlace) -> Option<usize> {
        let lines = &self.code.lines;
        self.copies
            .iter()
            .rev()
            .copied()
            .take_while(|&at| at + self.reach >= lines.len())
            .find(|&at| lines[at].reads[0].place == place)
    }

    /// Copies registers of a kind to temporaries until the sources in `named` name just one.
    fn share_port(&mut self, line: &mut Line, file: RegisterType, named: u8) {
        // All that read a constant must take its absolute value, or none.
        let form = |read: LineSource| {
            (read.place, file == RegisterType::Constant && read.modifier >= Modifier::Absolute)
        };
        let first = form(line.reads[named.trailing_zeros() as usize & 3]);
        if usize::from(lane_count(named)) <= self.limits.reads(file)
            && lanes_of(named).all(|at| form(line.reads[at]) == first)
        {
            return;
        }
        // The one that stays is one with no copy yet, else the one that is read most, or would fill the most components.
        let kept = lanes_of(named).max_by_key(|&at| {
            let read = line.reads[at];
            let count = lanes_of(named).filter(|&other| line.reads[other].place == read.place).count();
            (self.known_copy(read.place).is_none(), count, read.components(line.lanes_of(at)).count_ones())
        });
        let (kept, mut count) = (kept.map(|at| form(line.reads[at])), 0);
        for at in lanes_of(named) {
            let read = line.reads[at];
            count += usize::from(Some(form(read)) == kept);
            if Some(form(read)) == kept && count <= self.limits.reads(file) {
                continue;
            }
            let mask = read.components(line.lanes_of(at));
            let copy = self.known_copy(read.place).unwrap_or_else(|| {
                let place = self.code.temp(mask);
                self.push(&Line::new(D3dbcOpcode::Mov, place, mask, &[LineSource::of(read.place)]));
                self.copies.push(self.code.lines.len() - 1);
                self.code.lines.len() - 1
            });
            self.code.lines[copy].mask |= mask;
            line.reads[at].place = self.code.lines[copy].to;
        }
    }

    fn push(&mut self, line: &Line) {
        if line.is_control() {
            self.copies.clear();
        }
        if self.code.has_indices { self.push_with_addresses(*line) } else { self.code.lines.push(*line) }
    }

    fn push_with_addresses(&mut self, mut line: Line) {
        for read in line.reads_mut() {
            if let Some((temp, component)) = read.place.as_indexed() {
                read.place = LinePlace::addressed(read.place.number(), self.address_of(temp, component));
            }
        }
        self.code.lines.push(line);
        if line.is_control() {
            self.address = [None; 4];
        }
        for held in &mut self.address {
            held.take_if(|&mut (temp, component)| {
                line.to == LinePlace::temp(temp) && line.clobbers() >> component & 1 != 0
            });
        }
    }

    fn address_of(&mut self, temp: usize, component: u8) -> u8 {
        if let Some(slot) = self.address.iter().position(|&held| held == Some((temp, component))) {
            return slot as u8;
        }
        let (mut read, known) = (LineSource::of(LinePlace::temp(temp)), self.code.temps[temp]);
        let (is_model_1, all) = (self.limits.version.major == 1, self.indices[temp]);
        // The other indices in a vector come along, if they are there yet.
        let is_whole = || {
            self.code
                .lines
                .iter()
                .rev()
                .find(|line| line.to == read.place)
                .is_some_and(|line| all & !line.mask == 0)
        };
        let (slot, mask) = if !is_model_1 && all.count_ones() > 1 && !known.is_reused && is_whole() {
            (component, all)
        } else {
            let slot = if is_model_1 { 0 } else { self.next_address % 4 };
            (read, self.next_address) = (read.lane(component.into()), self.next_address + 1);
            (slot as u8, 1 << slot)
        };
        lanes_of(mask).for_each(|slot| self.address[slot] = Some((temp, read.swizzle[slot])));
        self.code.lines.push(Line::new(
            if is_model_1 { D3dbcOpcode::Mov } else { D3dbcOpcode::Mova },
            LinePlace::Fixed(RegisterType::Address, 0),
            mask,
            &[read],
        ));
        slot
    }
}
