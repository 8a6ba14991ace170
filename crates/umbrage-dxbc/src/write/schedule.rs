//! Reorders straight-line code to shorten live ranges. Stores to outputs move up to their data, and arithmetic moves
//! down to its first use where that frees more lanes than it keeps live.

use umbrage_vsir::{Function, Inst, Op, Operand, Traits, lane_count, ops};

/// Whether an operand can name the value where it already is. For a variable, only until that changes.
pub(super) fn is_foldable(op: Op) -> bool {
    ops![Undefined, LoadVariable, Resource, View, Shared; IN_PLACE].has(op)
}

#[derive(Clone, Copy)]
struct ScheduleNode {
    /// The position of the instruction that it goes with.
    place: u32,
    /// The earliest place, and the latest position, of an instruction that reads it.
    first_use: u32,
    last_use: u32,
    /// Whether it is made from nothing that takes a register but values like itself, which only it reads.
    is_self_contained: bool,
    is_foldable: bool,
}

impl ScheduleNode {
    /// Whether it takes no register but as a part of the instruction at `user`.
    fn is_part_of(&self, user: u32) -> bool {
        self.is_self_contained & (self.is_foldable | (self.last_use == user))
    }
}

fn is_movable(inst: &Inst) -> bool {
    ops![Dot, Compose; LANEWISE].has(inst.op) & !inst.op.is(Traits::READS_QUAD)
}

fn is_boundary(inst: &Inst) -> bool {
    ops![Param; CONTROL].has(inst.op)
}

/// The positions of the instructions, but for `nop`s, in the order to emit them.
pub(super) fn schedule(function: &Function) -> Vec<u32> {
    // The spare node stands for constants, and is the place of `nop`s.
    let spare = function.insts().len();
    let constant = ScheduleNode {
        place: 0,
        first_use: u32::MAX,
        last_use: 0,
        is_self_contained: true,
        is_foldable: true,
    };
    let nodes = &mut vec![constant; spare + 1][..];
    for (position, inst) in function.insts().iter().enumerate() {
        nodes[position].place = (if inst.op == Op::Nop { spare } else { position }) as u32;
        nodes[position].is_foldable = is_foldable(inst.op);
        function
            .operands(inst)
            .iter()
            .for_each(|operand| nodes[operand.slot(spare)].last_use = position as u32);
    }
    for (position, inst) in function.insts().iter().enumerate() {
        let is_part = |operand: &Operand| nodes[operand.slot(spare)].is_part_of(position as u32);
        nodes[position].is_self_contained =
            (is_movable(inst) | nodes[position].is_foldable) && function.operands(inst).iter().all(is_part);
    }
    raise_stores(function, nodes);
    sink_arithmetic(function, nodes);

    // A counting sort by place, which keeps the order of those that share one.
    let (mut starts, mut order) = (vec![0u32; spare + 1], vec![0; spare]);
    nodes[..spare].iter().for_each(|node| starts[node.place as usize] += 1);
    let nops = starts[spare] as usize;
    starts.iter_mut().fold(0, |sum, start| sum + std::mem::replace(start, sum));
    for (position, node) in (0..).zip(&nodes[..spare]) {
        order[starts[node.place as usize] as usize] = position;
        starts[node.place as usize] += 1;
    }
    order.truncate(spare - nops);
    order
}

fn raise_stores(function: &Function, nodes: &mut [ScheduleNode]) {
    // No store rises past this, nor past an earlier one to its output.
    let (mut floor, mut stored, spare) =
        (0, smallvec::SmallVec::<[u32; 16]>::from_buf([0; 16]), nodes.len() - 1);
    for (position, inst) in function.having(ops![Param, Emit, StoreOutput, StorePatchConstant; CONTROL]) {
        if is_boundary(inst) || inst.op == Op::Emit {
            floor = position as u32;
            continue;
        }
        let output = inst.target as usize;
        if output >= stored.len() {
            stored.resize(output + 1, 0);
        }
        let lowest = std::mem::replace(&mut stored[output], position as u32).max(floor);
        let data = function.operands(inst)[0].slot(spare);
        if nodes[data].is_foldable {
            continue;
        }
        if function.insts()[data].op == Op::Compose && data as u32 > lowest {
            let parts = function.operands(&function.insts()[data]);
            nodes[data].place = parts.iter().map(|part| nodes[part.slot(spare)].place).fold(lowest, u32::max);
        }
        nodes[position].place = nodes[data].place.max(lowest);
    }
}

fn sink_arithmetic(function: &Function, nodes: &mut [ScheduleNode]) {
    let (mut boundary, spare) = (u32::MAX - 1, nodes.len() - 1);
    for (position, inst) in function.insts().iter().enumerate().rev() {
        let (ScheduleNode { first_use: target, place, .. }, mut held) = (nodes[position], 0u8);
        boundary = if is_boundary(inst) { position as u32 } else { boundary };
        let may_sink = is_movable(inst) & (target <= boundary);
        for operand in if may_sink { function.operands(inst) } else { &[] } {
            let node = &nodes[operand.slot(spare)];
            let is_held = (node.last_use < target) & !node.is_part_of(position as u32);
            held += lane_count(operand.lanes_read()) * u8::from(is_held);
        }
        let place = if may_sink & (held < inst.ty.lanes) { target } else { place };
        nodes[position].place = place;
        for operand in function.operands(inst) {
            let first_use = &mut nodes[operand.slot(spare)].first_use;
            *first_use = place.min(*first_use);
        }
    }
}
