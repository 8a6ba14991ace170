//! Coalescing. A group is up to four columns that will share a register. A column is the lanes that will share
//! a component, so their lives may overlap only where they hold the same value.

use smallvec::SmallVec;

use super::registers::{Lives, TakenComponents};
use super::structure::{ControlStructure, NONE};
use super::{AllocatedCode, AssignedRegister, RegisterAssignment};
use crate::{Inst, Modifier, Op, Operand, lanes_of};

#[derive(Clone, Copy)]
struct LiveSpan {
    from: u32,
    to: u32,
    /// The lane that first computed what it holds.
    owner: u32,
}

/// Sorted, and with no overlaps.
#[derive(Default)]
struct Column(SmallVec<[LiveSpan; 2]>);

impl Column {
    fn overlapping(&self, span: LiveSpan) -> std::ops::Range<usize> {
        let spans = self.0.as_slice();
        let first = spans.partition_point(|other| other.to <= span.from);
        first..first + spans[first..].iter().take_while(|other| other.from < span.to).count()
    }

    fn admits(&self, other: &Self) -> bool {
        other.0.iter().all(|&span| self.0[self.overlapping(span)].iter().all(|held| held.owner == span.owner))
    }

    fn add(&mut self, span: LiveSpan) {
        // Most spans come in order.
        match self.0.last_mut() {
            Some(last) if last.from <= span.from && span.from < last.to => {
                (last.to, last.owner) = (last.to.max(span.to), span.owner)
            }
            Some(last) if span.from < last.to => self.insert(span),
            _ => self.0.push(span),
        }
    }

    fn insert(&mut self, span: LiveSpan) {
        let range = self.overlapping(span);
        if range.is_empty() {
            return self.0.insert(range.start, span);
        }
        let (from, to) = (self.0[range.start].from.min(span.from), self.0[range.end - 1].to.max(span.to));
        self.0[range.start] = LiveSpan { from, to, ..span };
        if range.len() > 1 {
            self.0.drain(range.start + 1..range.end);
        }
    }
}

#[derive(Default)]
struct ColumnGroup {
    /// The empty ones are free.
    columns: [Column; 4],
    width: usize,
    /// The group that it was merged into, and where each column went.
    merged: Option<(u32, [u8; 4])>,
    assignment: Option<TakenComponents>,
    /// The column of each lane of the value that it was made for.
    lanes: [u8; 4],
}

pub(super) struct Groups {
    groups: Vec<ColumnGroup>,
    /// For each value that is copied from or to, the group made for it.
    indices: Vec<u32>,
}

impl Groups {
    pub(super) fn new(
        code: AllocatedCode,
        structure: &ControlStructure,
        assignments: &[RegisterAssignment],
    ) -> Self {
        let mut groups = Self {
            groups: Vec::with_capacity(3 * structure.copies.len()),
            indices: vec![NONE; assignments.len()],
        };
        let insts = &code.function.insts;
        for position in structure.copies.iter().map(|&position| position as usize) {
            let mut add = |to: usize, from| {
                if assignments[to].place == AssignedRegister::Nowhere {
                    groups.add(code, structure, to);
                    code.copied(from, &insts[to]).inspect(|&value| groups.add(code, structure, value));
                }
            };
            if insts[position].op == Op::Compose {
                let parts = code.function.operands(&insts[position]);
                lanes_of(code.live[position]).for_each(|lane| add(position, parts[lane]));
            } else {
                code.arguments(position).for_each(|(param, argument)| add(param, argument));
            }
        }
        groups
    }

    fn add(&mut self, code: AllocatedCode, structure: &ControlStructure, value: usize) {
        if self.has(value) {
            return;
        }
        let inst = &code.function.insts[value];
        let parts = if inst.op == Op::Compose { code.function.operands(inst) } else { &[] };
        let index = self.groups.len();
        self.indices[value] = index as u32;
        // `push` would build it on the stack first.
        self.groups.resize_with(index + 1, ColumnGroup::default);
        let group = &mut self.groups[index];
        group.width = inst.ty.scalar.max_lanes();
        for lane in lanes_of(code.live[value]) {
            let part = parts.get(lane);
            let first = part.and_then(|part| lanes_of(code.live[value]).find(|&other| parts[other] == *part));
            let first = first.unwrap_or(lane);
            let source = part.and_then(|&part| owner_of(code, part, inst));
            let (from, owner) = (structure.nodes[value].start, source.unwrap_or(4 * value + first) as u32);
            group.lanes[lane] = first as u8;
            group.columns[first].add(LiveSpan {
                from,
                to: if inst.op == Op::Param { from } else { value as u32 } + 1,
                owner,
            });
        }
    }

    pub(super) fn has(&self, value: usize) -> bool {
        self.indices[value] != NONE
    }

    /// Records that lanes of a value are live from one position up to another.
    pub(super) fn extend(&mut self, value: usize, lanes: u8, from: u32, to: u32) {
        let Some(group) = self.groups.get_mut(self.indices[value] as usize).filter(|_| from < to) else {
            return;
        };
        for lane in lanes_of(lanes) {
            let column = &mut group.columns[usize::from(group.lanes[lane])];
            if let Some(&LiveSpan { owner, .. }) = column.0.first() {
                column.add(LiveSpan { from, to, owner });
            }
        }
    }

    /// The group that a value is in now, and the column of each lane.
    fn find(&self, value: usize) -> (usize, [u8; 4]) {
        let mut index = self.indices[value] as usize;
        let mut columns = self.groups[index].lanes;
        while let Some((next, moved)) = self.groups[index].merged {
            (index, columns) = (next as usize, columns.map(|column| moved[usize::from(column)]));
        }
        (index, columns)
    }

    pub(super) fn coalesce(&mut self, code: AllocatedCode, structure: &ControlStructure) {
        let insts = &code.function.insts;
        let copies = structure.copies.iter().map(|&position| position as usize);
        // A move at a `continue` runs on every trip, and one before a loop only once.
        let has_jumps = code.function.may_have(crate::ops![End]);
        for &op in
            if has_jumps { &[Op::Continue, Op::Break, Op::Compose, Op::Loop][..] } else { &[Op::Compose] }
        {
            for position in copies.clone().filter(|&position| insts[position].op == op) {
                if op == Op::Compose {
                    self.coalesce_compose(code, position);
                    continue;
                }
                for (param, argument) in code.arguments(position) {
                    if let Some(value) = code.copied(argument, &insts[param]).filter(|_| self.has(param)) {
                        let pairs =
                            lanes_of(code.live[param]).map(|lane| (lane, value, argument.swizzle.get(lane)));
                        self.join(param, value, &pairs.collect::<SmallVec<[_; 4]>>());
                    }
                }
            }
        }
    }

    fn coalesce_compose(&mut self, code: AllocatedCode, position: usize) {
        if !self.has(position) {
            return;
        }
        let inst = &code.function.insts[position];
        let parts = code.function.operands(inst);
        let sources = lanes_of(code.live[position])
            .filter_map(|lane| Some((lane, code.copied(parts[lane], inst)?, parts[lane].swizzle.get(0))));
        let sources: SmallVec<[_; 4]> = sources.collect();
        for &(_, value, _) in &sources {
            self.join(position, value, &sources);
        }
    }

    /// Merges the groups of two values if they fit one register with each of the `pairs` (a lane of `to`, and a
    /// value and its lane) in one column. Pairs whose value is in another group than `from` are left out.
    fn join(&mut self, to: usize, from: usize, pairs: &[(usize, usize, usize)]) {
        let ((target, target_columns), (source, _)) = (self.find(to), self.find(from));
        if target == source {
            return;
        }
        let size =
            |index: usize| self.groups[index].columns.iter().map(|column| column.0.len()).sum::<usize>();
        let (large, small) = if size(target) >= size(source) { (target, source) } else { (source, target) };
        let mut wanted = [None; 4];
        for &(lane, value, source_lane) in pairs {
            let (group, columns) = self.find(value);
            let pair = (target_columns[lane], columns[source_lane]);
            let (kept, moved) = if large == target { pair } else { (pair.1, pair.0) };
            if group == source && !wanted.contains(&Some(kept)) {
                wanted[usize::from(moved)].get_or_insert(kept);
            }
        }
        let Some(moved) = fit(&self.groups[large], &self.groups[small], wanted) else { return };
        self.groups[small].merged = Some((large as u32, moved));
        if let Ok([large, small]) = self.groups.get_disjoint_mut([large, small]) {
            for (column, to) in small.columns.iter().zip(moved) {
                column.0.iter().for_each(|&span| large.columns[usize::from(to)].add(span));
            }
        }
    }

    /// A value's register. The first of a group to ask has `take` find the group's register.
    pub(super) fn assignment(
        &mut self,
        value: usize,
        take: impl FnOnce(Lives) -> Option<TakenComponents>,
    ) -> Option<TakenComponents> {
        let (index, columns) = self.find(value);
        let group = &mut self.groups[index];
        if group.assignment.is_none() {
            let mut lives = Lives { columns: 0, from: [0; 4], to: [0; 4] };
            for (at, Column(spans)) in group.columns.iter().enumerate() {
                if let Some((first, last)) = spans.first().zip(spans.last()) {
                    (lives.columns, lives.from[at], lives.to[at]) =
                        (lives.columns | 1 << at, first.from, last.to);
                }
            }
            group.assignment = take(lives);
        }
        group
            .assignment
            .map(|(register, components)| (register, columns.map(|column| components[usize::from(column)])))
    }
}

/// The owner of what a `compose` takes from one part, unless taking it changes it. Constants count from the top.
fn owner_of(code: AllocatedCode, part: Operand, compose: &Inst) -> Option<usize> {
    let Some(value) = part.value.inst() else {
        return part.value.constant().map(|index| u32::MAX as usize - index);
    };
    let is_kept =
        code.copied(part, compose).is_some() || code.folded[value] && part.modifier == Modifier::None;
    // No move is made from an undefined value, so its lanes are all different.
    (is_kept && code.function.insts[value].op != Op::Undefined).then_some(4 * value + part.swizzle.get(0))
}

/// The column of `large` for each of `small`: the one wanted, else a free one, else one that has room.
fn fit(large: &ColumnGroup, small: &ColumnGroup, mut wanted: [Option<u8>; 4]) -> Option<[u8; 4]> {
    for (index, column) in small.columns.iter().enumerate().filter(|(_, column)| !column.0.is_empty()) {
        if let Some(to) = wanted[index] {
            large.columns[usize::from(to)].admits(column).then_some(())?;
            continue;
        }
        let mut open = (0..large.width).filter(|&to| !wanted.contains(&Some(to as u8)));
        let free = open.clone().find(|&to| large.columns[to].0.is_empty());
        wanted[index] = Some(free.or_else(|| open.find(|&to| large.columns[to].admits(column)))? as u8);
    }
    Some(wanted.map(|to| to.unwrap_or(0)))
}
