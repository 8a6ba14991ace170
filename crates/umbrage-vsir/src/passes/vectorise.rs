//! Packs narrow instructions of one kind into wider ones.
//!
//! Two instructions join if each pair of their operands can be one register: both constant, lanes of one value, or
//! temporaries used nowhere else, which the register allocator then places side by side. A group is emitted where
//! all of its operands are ready and none of its results is needed yet.

use smallvec::SmallVec;

use crate::analysis::is_removable;
use crate::rewrite::{self, Rewrite, Rewriter};
use crate::{Function, Inst, Lane, Op, Operand, Scalar, Traits, Type, lanes_of, ops};

/// How far an instruction may move, since each step keeps a value alive for longer.
const REACH: u32 = 24;
/// How many open groups an instruction is compared with.
const CANDIDATES: usize = 12;
const NONE: u32 = u32::MAX;

pub(crate) fn vectorise(function: &mut Function, goal: &crate::Goal) {
    let nodes = survey(function);
    let mut plan = Planner { function, groups: Vec::with_capacity(nodes.len() / 2), nodes };
    if plan.run(goal) {
        let Planner { groups, nodes, .. } = plan;
        *function = rewrite::run(&mut Vectorise { rewriter: Rewriter::new(function), groups, nodes });
    }
}

/// What is known of a value.
#[derive(Clone, Copy)]
struct PackNode {
    /// The first instruction that reads it, and how many do.
    first_use: u32,
    users: u32,
    group: u32,
    /// A bit for each width at which an operand would be all of a temporary that nothing else reads.
    loose_widths: u8,
    /// Whether its group has other members.
    is_packed: bool,
}

/// Has a spare node. Also makes a `nop` of what nothing reads.
fn survey(function: &mut Function) -> Vec<PackNode> {
    let spare = function.insts.len();
    let unused = PackNode { first_use: NONE, users: 0, group: NONE, loose_widths: 0, is_packed: false };
    let mut nodes = vec![unused; spare + 1];
    for position in (0..spare).rev() {
        let (inst, node) = (&mut function.insts[position], &mut nodes[position]);
        if node.users == 0 && is_removable(inst) {
            *inst = Inst::new(Op::Nop, Type::VOID);
            continue;
        }
        let is_pinned = ops![Param, Bitcast, Mask, Compose, Undefined; IN_PLACE].has(inst.op);
        let widths = if inst.op.is(Traits::LANEWISE) { 1 << inst.ty.lanes } else { u8::MAX };
        node.loose_widths = widths * u8::from((node.users == 1) & !is_pinned);
        for operand in function.operands(&function.insts[position]) {
            let used = &mut nodes[operand.slot(spare)];
            used.users += u32::from(used.first_use != position as u32);
            used.first_use = position as u32;
        }
    }
    nodes
}

/// What instructions must share to join.
fn kind(inst: &Inst) -> u32 {
    let [low, high] = inst.flags.bits().to_le_bytes();
    u32::from_le_bytes([inst.op as u8, (inst.ty.scalar as u8) << 4 | inst.precision as u8, low, high])
}

/// An instruction's operands, as far as joining goes. Those that it lacks are alike.
#[derive(Clone, Copy)]
struct PackOperands {
    /// One number for all constants, one for each group, and one for each other value.
    homes: [u32; 4],
    /// The type and the modifier.
    forms: [u16; 4],
    /// A bit for each that is a temporary that can go anywhere.
    loose: u8,
}

impl PackOperands {
    fn swapped(mut self) -> Self {
        self.homes.swap(0, 1);
        self.forms.swap(0, 1);
        Self { loose: self.loose & !3 | self.loose >> 1 & 1 | (self.loose & 1) << 1, ..self }
    }

    /// A bit for each operand that has another home in `other`.
    fn apart(&self, other: &Self) -> u8 {
        (0..4).fold(0, |mask, at| mask | u8::from(self.homes[at] != other.homes[at]) << at)
    }
}

#[derive(Clone, Copy)]
struct PackGroup {
    kind: u32,
    /// Each instruction, and whether its first two operands are swapped.
    members: [(u32, bool); 4],
    count: u8,
    lanes: u8,
    /// The member in whose place it is emitted.
    position: u32,
    first_use: u32,
    /// Those of its first member, but an operand is loose only if every member's is.
    sources: PackOperands,
    /// Whether its result has been promised a place in a wider register.
    is_closed: bool,
}

impl PackGroup {
    fn members(&self) -> &[(u32, bool)] {
        &self.members[..self.count.into()]
    }
}

struct Planner<'a> {
    function: &'a Function,
    nodes: Vec<PackNode>,
    groups: Vec<PackGroup>,
}

fn is_candidate(inst: &Inst) -> bool {
    let computes = inst.op.is(Traits::LANEWISE) & !ops![Bitcast, Mask].has(inst.op);
    computes & (inst.ty.lanes < 4) & (inst.ty.scalar != Scalar::Double)
}

/// Direct3D 9 takes some operations one lane at a time, and may have no swizzle to take a packed vector apart.
fn pays_in(goal: &crate::Goal, inst: &Inst) -> bool {
    !(goal.scalar_functions && matches!(inst.op, Op::Rcp | Op::Rsq | Op::Exp2 | Op::Log2 | Op::Sin | Op::Cos))
        && (inst.ty.lanes == 1 || !goal.few_swizzles)
}

impl Planner<'_> {
    /// The store to an output that is all that needs a value. Packed with others, the value would need a move.
    fn sink(&self, position: usize) -> u32 {
        let PackNode { first_use, users: 1, .. } = self.nodes[position] else { return NONE };
        match self.function.insts[first_use as usize].op {
            Op::StoreOutput | Op::StorePatchConstant => first_use,
            Op::Compose => self.sink(first_use as usize),
            _ => NONE,
        }
    }

    fn run(&mut self, goal: &crate::Goal) -> bool {
        let (insts, mut first_open, mut joined) = (&self.function.insts, 0, false);
        // For each opcode, the lanes that its narrowest group had to spare when it started.
        let mut room = [0; Op::ALL.len()];
        for (position, inst) in insts.iter().enumerate() {
            if inst.op.is(Traits::CONTROL) {
                first_open = self.groups.len();
            } else if is_candidate(inst)
                && pays_in(goal, inst)
                && self.function.operands(inst)[0].scalar != Scalar::Double
            {
                let (room, sources) = (&mut room[inst.op as usize], self.sources(inst));
                if inst.ty.lanes <= *room && self.join_any(first_open, position, sources) {
                    joined = true;
                } else {
                    *room = (4 - inst.ty.lanes).max(*room);
                    self.start_group(position, sources);
                }
            }
        }
        joined
    }

    fn sources(&self, inst: &Inst) -> PackOperands {
        let spare = self.nodes.len() - 1;
        let mut sources = PackOperands { homes: [spare as u32; 4], forms: [0; 4], loose: 0 };
        for (at, operand) in (0..4).zip(self.function.operands(inst)) {
            let (slot, form) = (operand.slot(spare), operand.scalar as u16 | (operand.modifier as u16) << 8);
            let node = &self.nodes[slot];
            sources.homes[at] = if node.group == NONE { slot as u32 } else { !node.group };
            sources.forms[at] = form;
            let is_whole = node.loose_widths >> operand.lanes & 1 != 0;
            sources.loose |= u8::from(is_whole & !node.is_packed & !operand.repeats_lanes()) << at;
        }
        sources
    }

    fn join_any(&mut self, first_open: usize, position: usize, sources: PackOperands) -> bool {
        let inst = &self.function.insts[position];
        let first = first_open.max(self.groups.len().saturating_sub(CANDIDATES));
        // One bit for each group from `first` on that it might join.
        let mut alike = self.groups[first..].iter().rev().fold(0u32, |alike, group| {
            let has_room = !group.is_closed & (group.lanes + inst.ty.lanes <= 4);
            let is_near = position as u32 - group.members[0].0 <= REACH;
            alike << 1 | u32::from((group.kind == kind(inst)) & has_room & is_near)
        });
        let orders = [sources, if inst.op.is(Traits::COMMUTES) { sources.swapped() } else { sources }];
        // The newest is best, but one that needs no operand gathered is better than any that does.
        let mut loose_fits = SmallVec::<[_; CANDIDATES]>::new();
        while let Some(at) = alike.checked_ilog2() {
            alike ^= 1 << at;
            let (index, group) = (first + at as usize, self.groups[first + at as usize]);
            let split = group.sources.loose * u8::from(group.count > 1);
            let fit = |own: &PackOperands| {
                let gathered = own.apart(&group.sources) | split;
                let is_possible = gathered & !(own.loose & group.sources.loose) == 0;
                (is_possible & (own.forms == group.sources.forms), gathered)
            };
            let fits = [fit(&orders[0]), fit(&orders[1])];
            if !(fits[0].0 | fits[1].0) {
                continue;
            }
            let shares = fits.iter().position(|&fit| fit == (true, 0));
            if shares.is_some_and(|order| self.join(index, position, order == 1, 0)) {
                return true;
            }
            loose_fits.push((index, !fits[0].0, fits[usize::from(!fits[0].0)].1));
        }
        loose_fits.iter().any(|&(index, swaps, gathered)| self.join(index, position, swaps, gathered))
    }

    fn start_group(&mut self, position: usize, sources: PackOperands) {
        let (inst, node) = (&self.function.insts[position], &mut self.nodes[position]);
        node.group = self.groups.len() as u32;
        self.groups.push(PackGroup {
            kind: kind(inst),
            members: [(position as u32, false); 4],
            count: 1,
            lanes: inst.ty.lanes,
            position: position as u32,
            first_use: node.first_use,
            sources,
            is_closed: false,
        });
    }

    fn group_of(&mut self, operand: Operand) -> Option<&mut PackGroup> {
        self.groups.get_mut(self.nodes[operand.value.inst()?].group as usize)
    }

    /// The position after which an operand is ready.
    fn ready(&self, operand: Operand) -> u32 {
        let Some(value) = operand.value.inst() else { return 0 };
        self.groups.get(self.nodes[value].group as usize).map_or(value as u32, |group| group.position)
    }

    /// `gathered` has a bit for each operand that would be put together from several temporaries.
    fn join(&mut self, index: usize, position: usize, swaps: bool, gathered: u8) -> bool {
        let (function, group) = (self.function, self.groups[index]);
        let (inst, leader) = (&function.insts[position], group.members[0].0 as usize);
        let (own, theirs) = (function.operands(inst), function.operands(&function.insts[leader]));
        if self.sink(position) != self.sink(leader) {
            return false;
        }
        let is_ready_there = own.iter().all(|&operand| self.ready(operand) < group.position);
        if !is_ready_there && group.first_use <= position as u32 {
            return false;
        }
        for at in lanes_of(gathered) {
            for operand in [own[if swaps && at < 2 { 1 - at } else { at }], theirs[at]] {
                self.group_of(operand).into_iter().for_each(|source| source.is_closed = true);
            }
        }
        // Its operands are now needed where the group is.
        let at = if is_ready_there { group.position } else { position as u32 };
        for &operand in own {
            self.group_of(operand).into_iter().for_each(|source| source.first_use = source.first_use.min(at));
        }
        let (group, node) = (&mut self.groups[index], &mut self.nodes[position]);
        group.sources.loose &= gathered;
        group.members[usize::from(group.count)] = (position as u32, swaps);
        (group.count, group.lanes) = (group.count + 1, group.lanes + inst.ty.lanes);
        (group.position, group.first_use) = (at, group.first_use.min(node.first_use));
        (node.group, node.is_packed) = (index as u32, true);
        self.nodes[leader].is_packed = true;
        true
    }
}

struct Vectorise {
    rewriter: Rewriter,
    groups: Vec<PackGroup>,
    nodes: Vec<PackNode>,
}

impl Rewrite for Vectorise {
    fn rewriter(&mut self) -> &mut Rewriter {
        &mut self.rewriter
    }

    fn inst(&mut self, position: usize) {
        let node = self.nodes[position];
        if !node.is_packed {
            return self.rewriter.copy(position);
        }
        let group = &self.groups[node.group as usize];
        if group.position as usize != position {
            return;
        }
        let rewriter = &mut self.rewriter;
        let inst = rewriter.old.insts[position];
        let mut operands = SmallVec::<[Operand; 4]>::new();
        for at in 0..inst.operands.len() {
            let (mut lanes, mut last) = ([Lane::ZERO; 8], Operand::NONE);
            let mut count = 0;
            for &(member, swaps) in group.members() {
                last = rewriter.old.operands(&rewriter.old.insts[member as usize])
                    [if swaps && at < 2 { 1 - at } else { at }];
                // The modifier is applied after gathering, so that the parts need no moves.
                let part = rewriter.operand(Operand { modifier: Default::default(), ..last });
                lanes[count..count + 4].copy_from_slice(&rewriter.builder.padded_lanes(part));
                count += part.width();
            }
            let gathered = rewriter.builder.gather(last.scalar, &lanes[..count]);
            operands.push(rewriter.builder.modify(gathered, last.modifier));
        }
        let wide =
            rewriter.builder.emit(Inst { ty: inst.ty.scalar.vector(group.lanes.into()), ..inst }, &operands);
        let mut first = 0;
        for &(member, _) in group.members() {
            let end = first + usize::from(rewriter.old.insts[member as usize].ty.lanes);
            rewriter.map[member as usize] = rewriter.builder.swizzle(wide, first..end);
            first = end;
        }
    }
}
