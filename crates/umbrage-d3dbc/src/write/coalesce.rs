//! Removes dead code, and the moves whose source can be computed where they would put it.

use smallvec::SmallVec;
use umbrage_vsir::{Modifier, lanes_of};

use super::code::{Code, Line, Place, Read};
use crate::limits::{Limits, samples, sources_apart};
use crate::token::Opcode;

/// How many lines a value's life may take for it to be moved.
const REACH: usize = 160;

/// Makes a `nop` of what is not needed, and notes each temporary's life.
pub(super) fn remove_dead(code: &mut Code, limits: &Limits) {
    let mut needed = vec![0u8; code.temps.len()];
    let wanted = |line: &Line, needed: &[u8]| match line.to {
        Place::Temp(temp) => Some(line.mask & needed[usize::from(temp)]).filter(|&mask| mask != 0),
        _ => Some(line.mask),
    };
    let trimmed = |line: &Line, mask| {
        if line.opcode == Opcode::Frc && line.has_fixed_layout(limits) {
            *line
        } else {
            Line { mask, ..*line }
        }
    };
    // Only a loop's own temporaries are read before the line that writes them.
    let mut is_settled = false;
    while !std::mem::replace(&mut is_settled, true) {
        let mut has_loop = false;
        for line in code.lines.iter().rev() {
            has_loop |= line.opcode == Opcode::EndRep;
            let Some(mask) = wanted(line, &needed) else { continue };
            trimmed(line, mask).temps(|temp, components| {
                is_settled &= !(has_loop && code.temps[temp].is_carried && components & !needed[temp] != 0);
                needed[temp] |= components;
            });
        }
    }
    code.temps.iter_mut().for_each(|temp| (temp.mask, temp.first) = (0, u32::MAX));
    for (position, line) in (0..).zip(&mut code.lines) {
        let Some(mask) = wanted(line, &needed) else {
            *line = Line::new(Opcode::Nop, Place::Nowhere, 0, &[]);
            continue;
        };
        line.mask = trimmed(line, mask).mask;
        line.temps(|temp, _| code.temps[temp].last = position);
        if let Place::Temp(temp) = line.to {
            let temp = &mut code.temps[usize::from(temp)];
            (temp.mask, temp.first, temp.last) =
                (temp.mask | line.spoils(), temp.first.min(position), position);
        }
    }
}

pub(super) fn coalesce(code: &mut Code, limits: &Limits) {
    for position in (0..code.lines.len()).rev() {
        let line = &code.lines[position];
        if let (Opcode::Mov, Place::Temp(source), Modifier::None) =
            (line.opcode, line.reads[0].place, line.reads[0].modifier)
        {
            retarget(code, limits, position, source);
        }
    }
    let mut last = 0;
    for position in 1..code.lines.len() {
        if code.lines[position].opcode == Opcode::Nop {
            continue;
        }
        if let Some(both) = joined(code, limits, [last, position]) {
            (code.lines[last], code.lines[position]) = (Line::new(Opcode::Nop, Place::Nowhere, 0, &[]), both);
        }
        last = position;
    }
}

/// One line for two neighbours that do the same to other components of the same registers.
fn joined(code: &mut Code, limits: &Limits, positions: [usize; 2]) -> Option<Line> {
    let [first, second] = positions.map(|position| &code.lines[position]);
    let are_alike = (first.opcode == second.opcode) & (first.saturate == second.saturate);
    let are_apart = (first.lanes | second.lanes == 0) & (first.mask != 0) & (first.mask & second.mask == 0);
    (are_alike & are_apart && first.to == second.to).then_some(())?;
    let (first, second) = (*first, *second);
    let mut both =
        Line { mask: first.mask | second.mask, is_partial: first.is_partial && second.is_partial, ..first };
    for (read, &other) in both.reads_mut().iter_mut().zip(second.reads()) {
        let pick = |lane: usize| if second.mask >> lane & 1 != 0 { other } else { *read };
        *read = match (read.place, other.place) {
            (Place::Literal(_), Place::Literal(_)) => {
                code.literal([0, 1, 2, 3].map(|lane| code.value(pick(lane), lane)))
            }
            _ if (read.place, read.modifier) != (other.place, other.modifier) => return None,
            _ if other.place == first.to && other.components(second.mask) & first.mask != 0 => return None,
            (Place::Indexed { temp, .. }, _) if Place::Temp(temp) == first.to => return None,
            _ => Read { swizzle: [0, 1, 2, 3].map(|lane| pick(lane).swizzle[lane]), ..*read },
        };
    }
    (both.cost(limits) == 1).then_some(both)
}

/// Gives every line that names the source of a move its destination instead, if that changes no value.
fn retarget(code: &mut Code, limits: &Limits, position: usize, index: u16) -> Option<()> {
    let (mov, source) = (code.lines[position], code.temps[usize::from(index)]);
    let target = if let Place::Temp(temp) = mov.to { Some(code.temps[usize::from(temp)]) } else { None };
    // The source's other components keep their places, which the destination must have free while they live.
    let others = source.mask & !mov.reads[0].components(mov.mask);
    let has_room = others == 0
        || others & mov.mask == 0 && !mov.saturate && target.is_some_and(|target| !target.is_carried);
    let start = if others == 0 { source.first } else { source.first.min(target?.first) } as usize;
    (has_room
        && (!source.is_carried || target.is_none())
        && mov.to != Place::Temp(index)
        && (source.last as usize).checked_sub(start)? <= REACH)
        .then_some(())?;
    let (mut from, mut to) = ([0, 1, 2, 3], [0, 1, 2, 3]);
    for component in (0..4).rev().filter(|component| mov.mask >> component & 1 != 0) {
        from[component] = mov.reads[0].swizzle[component];
        to[usize::from(from[component])] = component as u8;
    }
    let moved = |mask: u8| {
        lanes_of(mov.mask | others).fold(0, |all, component| all | (mask >> from[component] & 1) << component)
    };

    let mut changed = SmallVec::<[(usize, Line); 4]>::new();
    let (mut written, mut is_crowded, mut costs) = (0, false, [mov.cost(limits), 0]);
    for at in (start..=source.last as usize).filter(|&at| at != position) {
        let old = &code.lines[at];
        let (mut own, mut theirs) = (0, 0);
        old.temps(|temp, components| {
            own |= if temp == usize::from(index) { components } else { 0 };
            theirs |= if Place::Temp(temp as u16) == mov.to { components } else { 0 };
        });
        let (defines, overwritten) =
            (old.to == Place::Temp(index), if old.to == mov.to { old.spoils() } else { 0 });
        let is_between = (source.first as usize..position).contains(&at);
        // An output may be written in each arm of a branch.
        let is_barrier = if source.is_carried {
            matches!(old.opcode, Opcode::Rep | Opcode::EndRep)
        } else {
            old.is_control()
        };
        if is_between && (is_barrier || overwritten & mov.mask != 0 || theirs & written != 0)
            || is_crowded && (own | if defines { old.spoils() } else { 0 }) & others != 0
            || own != 0
                && (mov.saturate
                    || target.is_none_or(|target| at > position && (target.is_carried || target.is_reused)))
            || defines && at > position
        {
            return None;
        }
        is_crowded |= (theirs | overwritten) & others != 0;
        if own == 0 && !defines {
            continue;
        }
        let mut new = *old;
        for read in new.reads_mut() {
            match (&mut read.place, mov.to) {
                (Place::Temp(temp), _) if *temp == index => {
                    (read.place, read.swizzle) =
                        (mov.to, read.swizzle.map(|component| to[usize::from(component)]))
                }
                (Place::Indexed { temp, component, .. }, Place::Temp(new)) if *temp == index => {
                    (*temp, *component) = (new, to[usize::from(*component)])
                }
                _ => {}
            }
        }
        if defines {
            (new.to, new.mask, new.saturate) = (mov.to, moved(old.mask), old.saturate || mov.saturate);
            written |= moved(old.spoils());
            if new.lanes == 0 {
                new.reads_mut().iter_mut().for_each(|read| *read = read.pick(from));
            }
            let stays =
                || lanes_of(moved(old.spoils())).all(|component| usize::from(from[component]) == component);
            (!old.has_fixed_layout(limits) || stays()).then_some(())?;
        }
        fits(&new, limits).then_some(())?;
        costs = [costs[0] + old.cost(limits), costs[1] + new.cost(limits)];
        changed.push((at, new));
    }
    (costs[1] < costs[0]).then_some(())?;
    changed.iter().for_each(|&(at, line)| code.lines[at] = line);
    code.lines[position] = Line::new(Opcode::Nop, Place::Nowhere, 0, &[]);
    if let Place::Temp(temp) = mov.to {
        let temp = &mut code.temps[usize::from(temp)];
        temp.is_reused |= source.is_reused || temp.mask & others != 0;
        (temp.mask, temp.first, temp.last) =
            (temp.mask | others, temp.first.min(source.first), temp.last.max(source.last));
    }
    Some(())
}

fn fits(line: &Line, limits: &Limits) -> bool {
    let overlaps = (0..line.reads().len())
        .any(|at| sources_apart(line.opcode) >> at & 1 != 0 && line.reads[at].place == line.to);
    let is_output = matches!(line.to, Place::Fixed(..));
    let is_copy = || {
        !line.saturate
            && line.reads[0].modifier == Modifier::None
            && !matches!(line.reads[0].place, Place::Literal(_))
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
