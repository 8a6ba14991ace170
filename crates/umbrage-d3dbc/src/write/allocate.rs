//! Gives temporaries their registers in one scan, and turns lines into instructions.
//!
//! A vector keeps its components, since swizzles may be few and some instructions fix them. A scalar takes any. So this
//! cannot be VSIR's allocator, which puts any lane anywhere.

use umbrage_vsir::{self as vsir, lanes_of};

use super::code::{Line, LineSource, VirtualCode};
use super::dependent_reads::ReadOrders;
use super::place::LinePlace;
use crate::limits::{Dependence, Limits, samples, sources_apart};
use crate::token::{
    D3dbcInstruction, D3dbcOpcode, D3dbcRegister, DestinationParameter, Detail, RegisterType, SourceModifier,
    SourceParameter,
};

/// A register, and for a scalar that may move, its component.
type TempAssignment = (u16, Option<u8>);

#[derive(Clone, Copy, Default)]
struct TempLiveRange {
    /// For each component in `mask`, the line that first writes it and the last that needs it. The others have 0.
    starts: [u32; 4],
    ends: [u32; 4],
    mask: u8,
    is_pinned: bool,
    is_sampled: bool,
    assigned: Option<TempAssignment>,
}

impl TempLiveRange {
    fn touch(&mut self, components: u8, position: u32, end: u32) {
        self.starts = blend(self.starts, [position; 4], components & !self.mask);
        self.ends = blend(self.ends, [end; 4], components);
        self.mask |= components;
    }
}

/// `new` in the components of `mask`, and `old` in the others.
fn blend(old: [u32; 4], new: [u32; 4], mask: u8) -> [u32; 4] {
    std::array::from_fn(|at| if mask >> at & 1 != 0 { new[at] } else { old[at] })
}

struct Allocator<'a> {
    limits: &'a Limits,
    ranges: Vec<TempLiveRange>,
    /// The pairs of temporaries that may not share a register, each both ways round, sorted.
    apart: Vec<[usize; 2]>,
    /// For each component of each register, the line from which it is free.
    free: Vec<[u32; 4]>,
    dependence: Dependence,
    orders: Option<Box<ReadOrders>>,
    position: u32,
}

/// What the choice of registers aims at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum AllocationGoal {
    FewRegisters,
    /// Spends registers to keep the orders of dependent reads low.
    ShallowReads,
}

/// Appends the instructions, and gives the number of registers that they take.
pub(super) fn allocate(
    code: &VirtualCode,
    limits: &Limits,
    goal: AllocationGoal,
    out: &mut Vec<D3dbcInstruction>,
) -> usize {
    let (start, is_pixel) = (out.len(), limits.version.is_pixel());
    // FXC keeps more sources out of the result's register than the rules ask, and drivers are tested on its code.
    let as_in_fxc = |opcode| match opcode {
        D3dbcOpcode::Lrp => 0b111,
        D3dbcOpcode::Pow => 0b11,
        D3dbcOpcode::Min | D3dbcOpcode::Max if is_pixel => 0b11,
        _ => sources_apart(opcode),
    };
    let registers = scan(code, limits, goal, &as_in_fxc, out);
    if registers <= limits.temporaries.into() {
        return registers;
    }
    out.truncate(start);
    scan(code, limits, goal, &sources_apart, out)
}

/// For an opcode, a bit for each source that may not be in the register of the result.
type SourcesApart<'a> = &'a dyn Fn(D3dbcOpcode) -> u8;

fn scan(
    code: &VirtualCode,
    limits: &Limits,
    goal: AllocationGoal,
    apart: SourcesApart,
    out: &mut Vec<D3dbcInstruction>,
) -> usize {
    let (ranges, apart) = live_ranges(code, limits, apart);
    let orders = (goal == AllocationGoal::ShallowReads && limits.counts_dependent_reads)
        .then(|| ReadOrders::of(code, limits));
    let (free, dependence) = (Vec::with_capacity(16), Dependence::default());
    let mut allocator = Allocator { limits, ranges, apart, free, dependence, orders, position: 0 };
    for line in &code.lines {
        let instruction = out.push_mut(D3dbcInstruction::new(line.opcode, None, &[]));
        allocator.fill(instruction, line);
        if limits.counts_dependent_reads {
            allocator.dependence.step(instruction);
        }
        if (line.opcode == D3dbcOpcode::Mov) & !line.saturate && is_idle(instruction) {
            out.pop();
        }
        allocator.position += 1;
    }
    allocator.free.len()
}

fn is_idle(mov: &D3dbcInstruction) -> bool {
    let SourceParameter { register, swizzle, modifier } = mov.sources[0];
    mov.destination.is_some_and(|to| {
        register == to.register
            && modifier == SourceModifier::None
            && LineSource { swizzle, ..LineSource::NOTHING }.is_in_order(to.mask)
    })
}

fn live_ranges(
    code: &VirtualCode,
    limits: &Limits,
    sources_apart: SourcesApart,
) -> (Vec<TempLiveRange>, Vec<[usize; 2]>) {
    let (mut ranges, mut apart, mut loops) =
        (vec![TempLiveRange::default(); code.temps.len()], Vec::new(), Vec::new());
    for (position, line) in (0..).zip(&code.lines) {
        line.temps(|temp, components| ranges[temp].touch(components, position, position));
        if let Some(temp) = line.to.as_temp() {
            let range = &mut ranges[temp];
            range.touch(line.clobbers(), position, position + 1);
            range.is_pinned |= line.has_fixed_layout(limits);
            range.is_sampled |= samples(line.opcode);
            for at in lanes_of(sources_apart(line.opcode)) {
                line.reads[at]
                    .place
                    .as_temp()
                    .inspect(|&source| apart.extend([[temp, source], [source, temp]]));
            }
        } else if line.opcode == D3dbcOpcode::Rep {
            loops.push(position);
        } else if line.opcode == D3dbcOpcode::EndRep {
            // What a loop needs from before it must last until its last trip.
            let start = loops.pop().unwrap_or(0);
            let mut prolong = |temp: usize| {
                let TempLiveRange { starts, ends, .. } = &mut ranges[temp];
                let spans = starts.iter().zip(ends).filter(|span| *span.0 < start && *span.1 > start);
                spans.for_each(|span| *span.1 = position);
            };
            for line in &code.lines[start as usize..position as usize] {
                line.temps(|temp, _| prolong(temp));
                line.to.as_temp().into_iter().for_each(&mut prolong);
            }
        }
    }
    apart.sort_unstable();
    (ranges, apart)
}

impl Allocator<'_> {
    /// Assigns a register to a temporary that `line` is the first to name.
    fn assign(&mut self, temp: usize, line: &Line) -> TempAssignment {
        let Self { limits, ranges, apart, free, dependence, position, .. } = self;
        let TempLiveRange { mut starts, mut ends, mask, is_pinned, is_sampled, .. } = ranges[temp];
        let (own, moves) = (mask.trailing_zeros() as usize & 3, mask.is_power_of_two() & !is_pinned);
        (starts, ends) = if moves { ([starts[own]; 4], [ends[own]; 4]) } else { (starts, ends) };
        let is_barred = |register: usize| {
            let pairs = &apart[apart.partition_point(|pair| pair[0] < temp)..];
            let mut partners = pairs.iter().take_while(|pair| pair[0] == temp).map(|pair| pair[1]);
            partners.any(|other| {
                ranges[other].assigned.is_some_and(|assigned| usize::from(assigned.0) == register)
            })
        };
        let fit = |register: usize| {
            let free = free.get(register).unwrap_or(&[0; 4]);
            let room = (0..4).fold(0u8, |room, at| room | u8::from(free[at] <= starts[at]) << at);
            let fits = if moves { room != 0 } else { mask & !room == 0 };
            (fits && !is_barred(register)).then_some((register, room))
        };
        let (mut fits, mut best, mut least) = ((0..free.len() + 1).filter_map(fit), (0, 0), u16::MAX);
        if let Some(orders) = &self.orders {
            let register_of = |temp: usize| ranges[temp].assigned.map(|assigned| assigned.0);
            let taken = |register: usize| {
                free.get(register).map_or([false; 4], |ends| ends.map(|end| end > *position))
            };
            best = orders.best(&mut fits, temp, line, dependence, register_of, taken).unwrap_or(best);
        } else {
            // A read depends on what it overwrites.
            let minds_order = is_sampled & limits.counts_dependent_reads;
            for candidate in fits {
                let is_extra = candidate.0 >= limits.temporaries.into();
                let cost = u16::from(is_extra) << 8 | u16::from(dependence.of(candidate.0 as u16).max(1));
                (best, least) = if cost < least { (candidate, cost) } else { (best, least) };
                if !minds_order {
                    break;
                }
            }
        }
        let (register, component) = (best.0, (best.1 | 1).ilog2() as u8);
        let taken = if moves { 1 << component } else { mask };
        if register == free.len() {
            free.push([0; 4]);
        }
        free[register] = blend(free[register], ends, taken);
        if let Some(orders) = &mut self.orders {
            lanes_of(taken).for_each(|component| orders.assign(temp, register, component));
        }
        *ranges[temp].assigned.insert((register as u16, moves.then_some(component)))
    }

    /// The register of a place, and the component if it is a scalar that was free to move.
    fn locate(&mut self, place: LinePlace, line: &Line) -> Option<(D3dbcRegister, Option<u8>)> {
        let Some(temp) = place.as_temp() else { return Some((place.register()?, None)) };
        let (register, component) = self.ranges[temp].assigned.unwrap_or_else(|| self.assign(temp, line));
        Some((D3dbcRegister::new(RegisterType::Temporary, register), component))
    }

    /// Gives a line's instruction its operands.
    fn fill(&mut self, instruction: &mut D3dbcInstruction, line: &Line) {
        let mut is_moved = false;
        if let Some((register, component)) = self.locate(line.to, line) {
            let mask = component
                .map_or(line.mask | (0xf * u8::from(samples(line.opcode))), |component| 1 << component);
            let (saturate, partial_precision) = (line.saturate, line.is_partial);
            instruction.destination = Some(DestinationParameter {
                saturate,
                partial_precision,
                ..DestinationParameter::new(register, mask)
            });
            is_moved = component.is_some();
        }

        for (at, read) in line.reads().iter().enumerate() {
            let Some((register, component)) = self.locate(read.place, line) else { continue };
            let mut lanes = line.lanes_of(at);
            if line.opcode == D3dbcOpcode::SinCosWithSeries && at > 0 {
                lanes = 0xf;
            }
            let (first, is_in_order) =
                (read.swizzle[lanes.trailing_zeros() as usize & 3], read.is_in_order(lanes));
            let is_scalar =
                component.is_some() | lanes.is_power_of_two() & (is_moved | (line.lanes != 0) | !is_in_order);
            let swizzle = if is_scalar & (register.file != RegisterType::Face) {
                [component.unwrap_or(first); 4]
            } else if is_in_order | (register.file == RegisterType::Face) {
                SourceParameter::IDENTITY
            } else {
                full_swizzle(read, lanes, self.limits)
            };
            let modifier = match read.modifier {
                vsir::Modifier::None => SourceModifier::None,
                vsir::Modifier::Negate => SourceModifier::Negate,
                vsir::Modifier::Absolute => SourceModifier::Absolute,
                vsir::Modifier::NegateAbsolute => SourceModifier::NegatedAbsolute,
            };
            instruction.sources.push(SourceParameter { register, swizzle, modifier });
        }
        if line.opcode == D3dbcOpcode::TexKill {
            instruction.destination =
                instruction.sources.pop().map(|source| DestinationParameter::new(source.register, 0xf));
        }

        instruction.detail = line.comparison.map_or(Detail::None, Detail::Comparison);
    }
}

/// Fills the lanes that do not matter.
fn full_swizzle(read: &LineSource, lanes: u8, limits: &Limits) -> [u8; 4] {
    let first = read.swizzle[lanes.trailing_zeros() as usize & 3];
    let any = || std::array::from_fn(|lane| if lanes >> lane & 1 != 0 { read.swizzle[lane] } else { first });
    if limits.has_any_swizzle { any() } else { read.plain_swizzle(lanes).unwrap_or_else(any) }
}
