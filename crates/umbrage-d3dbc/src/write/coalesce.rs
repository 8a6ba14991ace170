//! Removes dead code, and the moves whose source can be computed where they would put it.

use umbrage_vsir::{Modifier, lanes_of};

use super::code::{Line, LineSource, Temp, VirtualCode};
use super::place::LinePlace;
use crate::limits::{Limits, samples, sources_apart};
use crate::token::{D3dbcOpcode, RegisterType};

/// How many lines a value's life may take for it to be moved.
const REACH: usize = 160;

/// Makes a `nop` of what is not needed, and notes each temporary's life.
pub(super) fn remove_dead(code: &mut VirtualCode, limits: &Limits) {
    // Only a loop's own temporaries are read before the line that writes them.
    while code.has_loops && sweep(&mut code.lines.clone(), &mut code.temps, limits) {}
    sweep(&mut code.lines, &mut code.temps, limits);
}

/// Trims the lines to what later ones need. Says whether more of a block parameter is needed than before.
fn sweep(lines: &mut [Line], temps: &mut [Temp], limits: &Limits) -> bool {
    temps.iter_mut().for_each(|temp| (temp.mask, temp.first, temp.last) = (0, u32::MAX, 0));
    let mut needs_more = false;
    for (position, line) in (0..lines.len() as u32).zip(lines).rev() {
        if let Some(temp) = line.to.as_temp().map(|temp| &mut temps[temp]) {
            if line.mask & temp.needed == 0 {
                line.cancel();
                continue;
            }
            if line.opcode != D3dbcOpcode::Frc || !line.has_fixed_layout(limits) {
                line.mask &= temp.needed;
            }
            (temp.mask, temp.first, temp.last) =
                (temp.mask | line.clobbers(), position, temp.last.max(position));
        }
        line.temps(|temp, components| {
            let temp = &mut temps[temp];
            needs_more |= temp.is_block_parameter & (components & !temp.needed != 0);
            (temp.needed, temp.last) = (temp.needed | components, temp.last.max(position));
        });
    }
    needs_more
}

pub(super) fn coalesce(code: &mut VirtualCode, limits: &Limits) {
    let mut changed = Vec::with_capacity(16);
    for position in (0..code.lines.len()).rev() {
        let Line { opcode, reads: [read, ..], .. } = code.lines[position];
        let is_plain = opcode == D3dbcOpcode::Mov && read.modifier == Modifier::None;
        if is_plain && let Some(source) = read.place.as_temp() {
            retarget(code, limits, position, source, &mut changed);
        }
    }
    let mut last = 0;
    for position in 1..code.lines.len() {
        let (first, second) = (&code.lines[last], &code.lines[position]);
        let is_nop = second.opcode == D3dbcOpcode::Nop;
        if may_join(first, second)
            && let Some(both) = joined(code, limits, [*first, *second])
        {
            code.lines[last].cancel();
            code.lines[position] = both;
        }
        if !is_nop {
            last = position;
        }
    }
}

/// Whether two lines do the same to other components of one register.
fn may_join(first: &Line, second: &Line) -> bool {
    let are_alike = (first.opcode == second.opcode) & (first.saturate == second.saturate);
    let are_apart = (first.lanes | second.lanes == 0) & (first.mask != 0) & (first.mask & second.mask == 0);
    are_alike & are_apart & (first.to == second.to)
}

/// One line for two such neighbours, if they read the same registers.
fn joined(code: &mut VirtualCode, limits: &Limits, [first, second]: [Line; 2]) -> Option<Line> {
    let mut both =
        Line { mask: first.mask | second.mask, is_partial: first.is_partial && second.is_partial, ..first };
    for (read, &other) in both.reads_mut().iter_mut().zip(second.reads()) {
        let pick = |lane: usize| if second.mask >> lane & 1 != 0 { other } else { *read };
        *read = if read.place.is_literal() && other.place.is_literal() {
            code.literal([0, 1, 2, 3].map(|lane| code.value(pick(lane), lane)))
        } else if (read.place, read.modifier) != (other.place, other.modifier)
            || other.place == first.to && other.components(second.mask) & first.mask != 0
            || read.place.as_indexed().is_some_and(|(temp, _)| LinePlace::temp(temp) == first.to)
        {
            return None;
        } else {
            LineSource { swizzle: [0, 1, 2, 3].map(|lane| pick(lane).swizzle[lane]), ..*read }
        };
    }
    (both.cost(limits) == 1).then_some(both)
}

/// Gives every line that names the source of a move its destination instead, if that changes no value.
/// `changed` is room to work in.
fn retarget(
    code: &mut VirtualCode,
    limits: &Limits,
    position: usize,
    index: usize,
    changed: &mut Vec<(usize, Line)>,
) -> Option<()> {
    let (mov, source, place) = (&code.lines[position], &code.temps[index], LinePlace::temp(index));
    let target = mov.to.as_temp().map(|temp| &code.temps[temp]);
    // The source's other components keep their places, which the destination must have free while they live.
    let others = source.mask & !mov.reads[0].components(mov.mask);
    let has_room = others == 0
        || others & mov.mask == 0 && !mov.saturate && target.is_some_and(|target| !target.is_block_parameter);
    let start = if others == 0 { source.first } else { source.first.min(target?.first) } as usize;
    (has_room
        && (!source.is_block_parameter || target.is_none())
        && mov.to != place
        && (source.last as usize).checked_sub(start)? <= REACH)
        .then_some(())?;
    // For each component of the destination, where it is in the source, and the other way round.
    let (mut from, mut to) = ([0, 1, 2, 3], [0, 1, 2, 3]);
    for component in (0..4).rev().filter(|component| mov.mask >> component & 1 != 0) {
        let own = mov.reads[0].swizzle[usize::from(component)] & 3;
        (from[usize::from(component)], to[usize::from(own)]) = (own, component);
    }
    let to = LineSource { swizzle: to, ..LineSource::of(mov.to) };
    let moved = |mask: u8| (0..4).fold(0, |all, at| all | (mask >> from[at] & 1) << at) & (mov.mask | others);
    // The lines from which on the source may not be read.
    let closed_from = match target {
        Some(target) if !mov.saturate => {
            if target.is_block_parameter | target.is_reused {
                position
            } else {
                usize::MAX
            }
        }
        _ => 0,
    };

    let second = target.map_or(place, |_| mov.to);
    let is_named = |other: LinePlace| other.needs(place) | other.needs(second);
    let matters = |line: &Line| {
        let writes = (line.to == place) | (line.to == mov.to) | line.is_control();
        line.reads.iter().fold(writes, |any, read| any | is_named(read.place))
    };

    changed.clear();
    let (mut written, mut is_crowded, mut costs) = (0, false, [mov.cost(limits), 0]);
    for (at, old) in (start..).zip(&code.lines[start..source.last as usize + 1]) {
        if (at == position) | !matters(old) {
            continue;
        }
        let (own, theirs) = (old.components_of(place), target.map_or(0, |_| old.components_of(mov.to)));
        let (defines, clobbered) = (old.to == place, old.clobbers());
        let overwritten = clobbered * u8::from(old.to == mov.to);
        let is_between = (source.first as usize <= at) & (at < position);
        // An output may be written in each arm of a branch.
        let is_barrier = old.is_control()
            & (!source.is_block_parameter | matches!(old.opcode, D3dbcOpcode::Rep | D3dbcOpcode::EndRep));
        if is_between & (is_barrier | (overwritten & mov.mask | theirs & written != 0))
            | is_crowded & ((own | (clobbered * u8::from(defines))) & others != 0)
            | (own != 0) & (at >= closed_from)
            | defines & (at > position)
        {
            return None;
        }
        is_crowded |= (theirs | overwritten) & others != 0;
        if (own == 0) & !defines {
            continue;
        }
        let (_, new) = changed.push_mut((at, *old));
        for read in lanes_of(old.sources(|other| other.needs(place))) {
            let read = &mut new.reads[read];
            match (read.place.as_indexed(), mov.to.as_temp()) {
                (None, _) => *read = LineSource { modifier: read.modifier, ..to.pick(read.swizzle) },
                (Some((_, component)), Some(temp)) => {
                    read.place =
                        LinePlace::indexed(read.place.number(), temp, to.swizzle[usize::from(component)])
                }
                _ => {}
            }
        }
        if defines {
            (new.to, new.mask, new.saturate) = (mov.to, moved(old.mask), old.saturate | mov.saturate);
            written |= moved(clobbered);
            if new.lanes == 0 {
                new.reads_mut().iter_mut().for_each(|read| *read = read.pick(from));
            }
            let stays = LineSource { swizzle: from, ..to }.is_in_order(moved(clobbered));
            (stays || !old.has_fixed_layout(limits)).then_some(())?;
        }
        fits(new, limits).then_some(())?;
        costs = [costs[0] + old.cost(limits), costs[1] + new.cost(limits)];
    }
    (costs[1] < costs[0]).then_some(())?;
    let (source, target) = (*source, mov.to.as_temp());
    changed.iter().for_each(|(at, line)| code.lines[*at] = *line);
    code.lines[position].cancel();
    if let Some(temp) = target.map(|temp| &mut code.temps[temp]) {
        temp.is_reused |= source.is_reused || temp.mask & others != 0;
        (temp.mask, temp.first, temp.last) =
            (temp.mask | others, temp.first.min(source.first), temp.last.max(source.last));
    }
    Some(())
}

fn fits(line: &Line, limits: &Limits) -> bool {
    let overlaps = sources_apart(line.opcode) & line.sources(|place| place == line.to) != 0;
    let is_output = line.to.file().is_some_and(|file| file != RegisterType::Temporary);
    let is_copy = || {
        !line.saturate
            && line.reads[0].modifier == Modifier::None
            && !line.reads[0].place.is_literal()
            && line.mask == 0xf
    };
    // Drivers expand these with the destination as scratch.
    let needs_temp = sources_apart(line.opcode) != 0 || samples(line.opcode) && line.mask != 0xf;
    !overlaps
        && (!line.saturate || limits.can_saturate(line.opcode))
        && (!is_output
            || !needs_temp
                && line.to.file().is_some_and(|file| limits.can_write_output(line.opcode, file))
                && (!limits.is_pixel_model_2() || is_copy()))
}
