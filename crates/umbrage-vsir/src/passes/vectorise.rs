//! Packs narrow instructions of one kind into wider ones.
//!
//! Two instructions join if each pair of their operands can be one register: both constant, lanes of one value, or
//! temporaries used nowhere else, which the register allocator then places side by side. A group is emitted where
//! all of its operands are ready and none of its results is needed yet.

use smallvec::SmallVec;

use super::rewriter::{self, Rewrite, Rewriter};
use crate::analysis::is_removable;
use crate::{Function, Inst, Lane, Op, Operand, Scalar, Traits, Type};

/// How far an instruction may move, since each step keeps a value alive for longer.
const REACH: u32 = 24;
/// How many open groups an instruction is compared with.
const CANDIDATES: usize = 12;
const NONE: u32 = u32::MAX;

pub(crate) fn vectorise(function: &mut Function, goal: &crate::Goal) {
    let uses = count_uses(function);
    let (groups, group_of) = (Vec::with_capacity(uses.len() / 2), vec![NONE; uses.len()]);
    let mut plan = Planner { function, uses, groups, group_of };
    if plan.run(goal) {
        let Planner { groups, group_of, .. } = plan;
        *function = rewriter::run(&mut Vectorise { rewriter: Rewriter::new(function), groups, group_of });
    }
}

/// Also makes a `nop` of what nothing reads.
fn count_uses(function: &mut Function) -> Vec<Use> {
    let mut uses = vec![Use { first: NONE, count: 0 }; function.insts.len()];
    for (position, inst) in function.insts.iter_mut().enumerate().rev() {
        if uses[position].count == 0 && is_removable(inst) {
            *inst = Inst::new(Op::Nop, Type::VOID);
        }
        for operand in &function.operands[inst.operands] {
            if let Some(used) = uses.get_mut(operand.value.0 as usize) {
                *used = Use {
                    first: position as u32,
                    count: used.count + u32::from(used.first != position as u32),
                };
            }
        }
    }
    uses
}

/// What instructions must share to join.
fn kind(inst: &Inst) -> u32 {
    u32::from_le_bytes([inst.op as u8, inst.ty.scalar as u8, inst.flags.bits(), inst.precision as u8])
}

struct Group {
    kind: u32,
    /// Each instruction, and whether its first two operands are swapped.
    members: SmallVec<[(u32, bool); 4]>,
    lanes: u8,
    /// The member in whose place it is emitted.
    position: u32,
    first_use: u32,
    /// For each operand, whether every member's is a temporary that can go anywhere.
    is_loose: [bool; 4],
    /// Whether its result has been promised a place in a wider register.
    is_closed: bool,
}

#[derive(Clone, Copy)]
struct Use {
    first: u32,
    count: u32,
}

struct Planner<'a> {
    function: &'a Function,
    uses: Vec<Use>,
    groups: Vec<Group>,
    group_of: Vec<u32>,
}

/// Where an operand's lanes are, as far as joining goes.
#[derive(Clone, Copy, PartialEq)]
enum Home {
    Constant,
    Group(u32),
    Value(usize),
}

fn is_candidate(inst: &Inst) -> bool {
    let moves_nothing = matches!(inst.op, Op::Bitcast | Op::Mask | Op::Undefined);
    inst.op.is(Traits::LANEWISE) && inst.ty.lanes < 4 && !moves_nothing && inst.ty.scalar != Scalar::Double
}

/// Direct3D 9 takes some operations one lane at a time, and may have no swizzle to take a packed vector apart.
fn pays_in(profile: umbrage_base::Profile, inst: &Inst) -> bool {
    !matches!(inst.op, Op::Rcp | Op::Rsq | Op::Exp2 | Op::Log2 | Op::Sin | Op::Cos)
        && (inst.ty.lanes == 1 || profile.has_any_swizzle())
}

impl Planner<'_> {
    /// The store to an output that is all that needs a value. Packed with others, the value would need a move.
    fn sink(&self, position: usize) -> u32 {
        let Use { first, count: 1 } = self.uses[position] else { return NONE };
        match self.function.insts[first as usize].op {
            Op::StoreOutput | Op::StorePatchConstant => first,
            Op::Compose => self.sink(first as usize),
            _ => NONE,
        }
    }

    fn run(&mut self, goal: &crate::Goal) -> bool {
        let (mut first_open, mut joined) = (0, false);
        // For each opcode, the lanes that its narrowest group had to spare when it started.
        let mut room = [0; Op::ALL.len()];
        for (position, inst) in self.function.insts.iter().enumerate() {
            if inst.op.is(Traits::CONTROL) {
                first_open = self.groups.len();
            } else if is_candidate(inst)
                && goal.direct3d_9.is_none_or(|profile| pays_in(profile, inst))
                && self.function.operands(inst)[0].scalar != Scalar::Double
            {
                let room = &mut room[inst.op as usize];
                if inst.ty.lanes <= *room && self.join_any(first_open, position) {
                    joined = true;
                } else {
                    *room = (4 - inst.ty.lanes).max(*room);
                    self.start_group(position);
                }
            }
        }
        joined
    }

    fn join_any(&mut self, first_open: usize, position: usize) -> bool {
        let (inst, first) =
            (&self.function.insts[position], first_open.max(self.groups.len().saturating_sub(CANDIDATES)));
        // One bit for each group from `first` on that it might join.
        let alike = self.groups[first..].iter().rev().fold(0u32, |alike, group| {
            alike << 1
                | u32::from(
                    (group.kind == kind(inst)) & !group.is_closed & (group.lanes + inst.ty.lanes <= 4),
                )
        });
        let newest_first =
            std::iter::successors(alike.checked_ilog2(), |&at| (alike & ((1 << at) - 1)).checked_ilog2());
        newest_first.clone().any(|at| self.join(first + at as usize, position, false))
            || newest_first.clone().any(|at| self.join(first + at as usize, position, true))
    }

    fn start_group(&mut self, position: usize) {
        let inst = &self.function.insts[position];
        let operands = self.function.operands(inst);
        let mut is_loose = [false; 4];
        is_loose.iter_mut().zip(operands).for_each(|(is_loose, &operand)| *is_loose = self.is_loose(operand));
        self.group_of[position] = self.groups.len() as u32;
        let (members, first_use) =
            (SmallVec::from_slice(&[(position as u32, false)]), self.uses[position].first);
        self.groups.push(Group {
            kind: kind(inst),
            members,
            lanes: inst.ty.lanes,
            position: position as u32,
            first_use,
            is_loose,
            is_closed: false,
        });
    }

    fn home(&self, operand: Operand) -> Home {
        match operand.value.inst() {
            None => Home::Constant,
            Some(position) if self.group_of[position] != NONE => Home::Group(self.group_of[position]),
            Some(position) => Home::Value(position),
        }
    }

    /// The position after which an operand is ready.
    fn ready(&self, operand: Operand) -> u32 {
        match self.home(operand) {
            Home::Constant => 0,
            Home::Group(group) => self.groups[group as usize].position,
            Home::Value(position) => position as u32,
        }
    }

    /// Whether an operand is all of a temporary that nothing else reads.
    fn is_loose(&self, operand: Operand) -> bool {
        let Some(position) = operand.value.inst().filter(|&it| self.uses[it].count == 1) else {
            return false;
        };
        let inst = &self.function.insts[position];
        let is_alone =
            self.groups.get(self.group_of[position] as usize).is_none_or(|group| group.members.len() == 1);
        let is_in_place = inst.op.is_in_place() || inst.op == Op::Param;
        let is_alias = matches!(inst.op, Op::Bitcast | Op::Mask | Op::Compose | Op::Undefined);
        let is_whole = !inst.op.is(Traits::LANEWISE) || operand.lanes == inst.ty.lanes;
        is_alone && is_whole && !is_in_place && !is_alias && !operand.repeats_lanes()
    }

    fn join(&mut self, index: usize, position: usize, loosely: bool) -> bool {
        let (function, group) = (self.function, &self.groups[index]);
        let (inst, leader) = (&function.insts[position], &function.insts[group.members[0].0 as usize]);
        if position as u32 - group.members[0].0 > REACH || (loosely && !group.is_loose.contains(&true)) {
            return false;
        }
        let (own, theirs) = (function.operands(inst), function.operands(leader));
        let operand = |at: usize, swaps: bool| own[if swaps && at < 2 { 1 - at } else { at }];
        let shares = |at: usize, swaps| {
            self.home(operand(at, swaps)) == self.home(theirs[at]) && !self.is_split(group, at)
        };
        let fits = |swaps: bool| {
            (0..own.len()).all(|at| {
                let (own, other) = (operand(at, swaps), theirs[at]);
                (own.scalar, own.modifier) == (other.scalar, other.modifier)
                    && (shares(at, swaps) || (loosely && group.is_loose[at] && self.is_loose(own)))
            })
        };
        let Some(swaps) =
            [false, true].into_iter().find(|&swaps| (!swaps || inst.op.is(Traits::COMMUTES)) && fits(swaps))
        else {
            return false;
        };
        if self.sink(position) != self.sink(group.members[0].0 as usize) {
            return false;
        }
        let is_ready_there = own.iter().all(|&operand| self.ready(operand) < group.position);
        if !is_ready_there && group.first_use <= position as u32 {
            return false;
        }
        let gathered: SmallVec<[usize; 4]> = (0..own.len()).filter(|&at| !shares(at, swaps)).collect();
        for &at in &gathered {
            for operand in [operand(at, swaps), theirs[at]] {
                if let Home::Group(source) = self.home(operand) {
                    self.groups[source as usize].is_closed = true;
                }
            }
        }
        // Its operands are now needed where the group is.
        let at = if is_ready_there { self.groups[index].position } else { position as u32 };
        for &operand in own {
            if let Home::Group(source) = self.home(operand) {
                self.groups[source as usize].first_use = self.groups[source as usize].first_use.min(at);
            }
        }
        let group = &mut self.groups[index];
        (0..4).for_each(|at| group.is_loose[at] &= gathered.contains(&at));
        group.members.push((position as u32, swaps));
        (group.lanes, group.position, group.first_use) =
            (group.lanes + inst.ty.lanes, at, group.first_use.min(self.uses[position].first));
        self.group_of[position] = index as u32;
        true
    }

    /// Whether one of a group's operands is gathered from several temporaries.
    fn is_split(&self, group: &Group, at: usize) -> bool {
        group.members.len() > 1 && group.is_loose[at]
    }
}

struct Vectorise {
    rewriter: Rewriter,
    groups: Vec<Group>,
    group_of: Vec<u32>,
}

impl Rewrite for Vectorise {
    fn rewriter(&mut self) -> &mut Rewriter {
        &mut self.rewriter
    }

    fn inst(&mut self, position: usize) {
        let Some(group) =
            self.groups.get(self.group_of[position] as usize).filter(|group| group.members.len() > 1)
        else {
            return self.rewriter.copy(position);
        };
        if group.position as usize != position {
            return;
        }
        let rewriter = &mut self.rewriter;
        let inst = rewriter.old.insts[position];
        let mut operands = SmallVec::<[Operand; 4]>::new();
        for at in 0..inst.operands.len() {
            let (mut lanes, mut last) = (SmallVec::<[Lane; 4]>::new(), Operand::NONE);
            for &(member, swaps) in &group.members {
                last = rewriter.old.operands(&rewriter.old.insts[member as usize])
                    [if swaps && at < 2 { 1 - at } else { at }];
                // The modifier is applied after gathering, so that the parts need no moves.
                let part = rewriter.operand(Operand { modifier: Default::default(), ..last });
                lanes.extend((0..part.width()).map(|lane| rewriter.builder.lane(part, lane)));
            }
            let gathered = rewriter.builder.gather(last.scalar, &lanes);
            operands.push(rewriter.builder.modify(gathered, last.modifier));
        }
        let wide =
            rewriter.builder.emit(Inst { ty: inst.ty.scalar.vector(group.lanes.into()), ..inst }, &operands);
        let mut first = 0;
        for &(member, _) in &group.members {
            let end = first + usize::from(rewriter.old.insts[member as usize].ty.lanes);
            rewriter.map[member as usize] = rewriter.builder.swizzle(wide, first..end);
            first = end;
        }
    }
}
