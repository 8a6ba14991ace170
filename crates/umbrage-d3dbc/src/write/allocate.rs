//! Gives temporaries their registers in one scan, and turns lines into instructions.
//!
//! A vector keeps its components, since swizzles may be few and some instructions fix them. A scalar takes any. So this
//! cannot be VSIR's allocator, which puts any lane anywhere.

use umbrage_vsir::{self as vsir, lanes_of};

use super::code::{Code, Line, Place, Read};
use super::orders::Orders;
use crate::limits::{Dependence, Limits, samples, sources_apart};
use crate::token::{Destination, Detail, File, Instruction, Modifier, Opcode, Register, Relative, Source};

#[derive(Clone, Copy)]
struct Life {
    /// For each component, the line that first writes it and the last that needs it.
    spans: [(u32, u32); 4],
    mask: u8,
    is_pinned: bool,
    is_sampled: bool,
    /// Its register, and for a scalar that may move, its component.
    home: Option<(u16, Option<u8>)>,
}

/// Appends the instructions, and gives the number of registers that they take. With `spreads`, it spends
/// registers to keep the orders of dependent reads low.
pub(super) fn allocate(code: &Code, limits: &Limits, spreads: bool, out: &mut Vec<Instruction>) -> usize {
    let (mut lives, apart) = lives(code, limits);
    // For each component of each register, the line from which it is free.
    let (mut free, mut dependence) = (Vec::<[u32; 4]>::with_capacity(16), Dependence::default());
    let mut orders = (spreads && limits.counts_dependent_reads).then(|| Orders::of(code, limits));
    for (position, line) in (0..).zip(&code.lines) {
        let (mut unplaced, mut count) = ([0; 6], 0);
        let mut note =
            |temp: usize| (unplaced[count], count) = (temp, count + usize::from(lives[temp].home.is_none()));
        line.temps(|temp, _| note(temp));
        if let Place::Temp(temp) = line.to {
            note(temp.into());
        }
        for &temp in &unplaced[..count] {
            let life = lives[temp];
            let is_barred = |register: usize| {
                let mut partners =
                    apart.iter().filter(|pair| pair.contains(&temp)).map(|pair| pair[0] + pair[1] - temp);
                partners.any(|other| lives[other].home.is_some_and(|home| usize::from(home.0) == register))
            };
            let own = life.mask.trailing_zeros() as usize & 3;
            let moves = life.mask.is_power_of_two() && !life.is_pinned;
            let starts = life.spans.map(|span| if moves { life.spans[own].0 } else { span.0 });
            let fit = |register: usize| {
                let free = free.get(register).unwrap_or(&[0; 4]);
                let room = (0..4).fold(0u8, |room, at| room | u8::from(free[at] <= starts[at]) << at);
                let fits = if moves { room != 0 } else { life.mask & !room == 0 };
                (fits && !is_barred(register)).then(|| (register, moves.then(|| room.ilog2() as usize)))
            };
            let mut fits = (0..free.len() + 1).filter_map(fit);
            let best = match &orders {
                Some(orders) => orders.best(
                    fits,
                    temp,
                    line,
                    &dependence,
                    |temp| lives[temp].home.map(|home| home.0),
                    |register| free.get(register).map_or([false; 4], |ends| ends.map(|end| end > position)),
                ),
                // A read depends on what it overwrites.
                None if life.is_sampled && limits.counts_dependent_reads => fits.min_by_key(|home| {
                    (home.0 >= limits.temporaries.into(), dependence.of(home.0 as u16).max(1))
                }),
                None => fits.next(),
            };
            let (register, component) = best.unwrap_or((free.len(), None));
            free.resize(free.len().max(register + 1), [0; 4]);
            lanes_of(life.mask).for_each(|own| free[register][component.unwrap_or(own)] = life.spans[own].1);
            if let Some(orders) = &mut orders {
                lanes_of(life.mask).for_each(|own| orders.settle(temp, register, component.unwrap_or(own)));
            }
            lives[temp].home = Some((register as u16, component.map(|component| component as u8)));
        }
        let instruction = instruction(line, &lives, limits);
        if limits.counts_dependent_reads {
            dependence.step(&instruction);
        }
        let is_idle = |to: Destination| {
            let is_same = |from: &Source| {
                from.register == to.register
                    && from.modifier == Modifier::None
                    && lanes_of(to.mask).all(|lane| usize::from(from.swizzle[lane]) == lane)
            };
            line.opcode == Opcode::Mov && !to.saturate && is_same(&instruction.sources[0])
        };
        if !instruction.destination.is_some_and(is_idle) {
            out.push(instruction);
        }
    }
    free.len()
}

/// Also gives the pairs of temporaries that may not share a register.
fn lives(code: &Code, limits: &Limits) -> (Vec<Life>, Vec<[usize; 2]>) {
    let unused = Life { spans: [(u32::MAX, 0); 4], mask: 0, is_pinned: false, is_sampled: false, home: None };
    let (mut lives, mut apart, mut loops) = (vec![unused; code.temps.len()], Vec::new(), Vec::new());
    for (position, line) in (0..).zip(&code.lines) {
        let mut touch = |temp: usize, components: u8, end: u32| {
            lives[temp].mask |= components;
            for (component, span) in lives[temp].spans.iter_mut().enumerate() {
                let is_touched = u32::from(components >> component & 1).wrapping_neg();
                *span = (span.0.min(position | !is_touched), span.1.max(end & is_touched));
            }
        };
        line.temps(|temp, components| touch(temp, components, position));
        if let Place::Temp(temp) = line.to {
            touch(temp.into(), line.spoils(), position + 1);
            let life = &mut lives[usize::from(temp)];
            (life.is_pinned, life.is_sampled) =
                (life.is_pinned || line.has_fixed_layout(limits), life.is_sampled || samples(line.opcode));
            for at in lanes_of(sources_apart(line.opcode)) {
                if let Place::Temp(source) = line.reads[at].place {
                    apart.push([temp.into(), source.into()]);
                }
            }
        } else if line.opcode == Opcode::Rep {
            loops.push(position);
        } else if line.opcode == Opcode::EndRep {
            // What a loop needs from before it must last until its last trip.
            let start = loops.pop().unwrap_or(0);
            let spans = lives.iter_mut().flat_map(|life| &mut life.spans);
            spans.filter(|span| span.0 < start && span.1 > start).for_each(|span| span.1 = position);
        }
    }
    (lives, apart)
}

fn instruction(line: &Line, lives: &[Life], limits: &Limits) -> Instruction {
    let locate = |place| match place {
        Place::Temp(temp) => lives[usize::from(temp)]
            .home
            .map(|(register, component)| (Register::new(File::Temporary, register), component)),
        Place::Fixed(file, index) => Some((Register::new(file, index), None)),
        Place::Addressed { first, component } => Some((
            Register { relative: Some(Relative::Address(component)), ..Register::new(File::Constant, first) },
            None,
        )),
        _ => None,
    };
    let mut instruction = Instruction::new(line.opcode, None, &[]);
    let mut is_moved = false;
    if let Some((register, component)) = locate(line.to) {
        let mask =
            component.map_or(if samples(line.opcode) { 0xf } else { line.mask }, |component| 1 << component);
        (instruction.destination, is_moved) = (
            Some(Destination {
                saturate: line.saturate,
                partial_precision: line.is_partial,
                ..Destination::new(register, mask)
            }),
            component.is_some(),
        );
    }
    for (at, read) in line.reads().iter().enumerate() {
        let Some((register, component)) = locate(read.place) else { continue };
        let lanes = if line.opcode == Opcode::SinCosWithSeries && at > 0 { 0xf } else { line.lanes_of(at) };
        let swizzle = match component {
            Some(component) => [component; 4],
            None if register.file == File::Face => Source::IDENTITY,
            None if lanes.is_power_of_two() && (is_moved || line.lanes != 0 || !read.is_in_order(lanes)) => {
                read.lane(lanes.trailing_zeros() as usize).swizzle
            }
            None => full_swizzle(*read, lanes, limits),
        };
        let modifier = match read.modifier {
            vsir::Modifier::None => Modifier::None,
            vsir::Modifier::Negate => Modifier::Negate,
            vsir::Modifier::Absolute => Modifier::Absolute,
            vsir::Modifier::NegateAbsolute => Modifier::NegatedAbsolute,
        };
        instruction.sources.push(Source { register, swizzle, modifier });
    }
    if line.opcode == Opcode::TexKill {
        instruction.destination =
            instruction.sources.pop().map(|source| Destination::new(source.register, 0xf));
    }
    instruction.detail = line.comparison.map_or(Detail::None, Detail::Comparison);
    instruction
}

/// Fills the lanes that do not matter.
fn full_swizzle(read: Read, lanes: u8, limits: &Limits) -> [u8; 4] {
    let first = read.swizzle[lanes.trailing_zeros() as usize & 3];
    let any = || std::array::from_fn(|lane| if lanes >> lane & 1 != 0 { read.swizzle[lane] } else { first });
    if read.is_in_order(lanes) {
        Source::IDENTITY
    } else if limits.has_any_swizzle {
        any()
    } else {
        read.plain_swizzle(lanes).unwrap_or_else(any)
    }
}
