//! Reorders straight-line code to shorten lives: stores to outputs rise to their data, and arithmetic sinks to its
//! first use where that frees more lanes than it holds on to.

use umbrage_vsir::{Function, Inst, Op, Operand, Traits};

use super::prepare::is_foldable;

#[derive(Clone, Copy)]
struct Node {
    /// The position of the instruction that it goes with.
    place: u32,
    /// The earliest place, and the latest position, of an instruction that reads it.
    first_use: u32,
    last_use: u32,
    /// Whether it is made from nothing that takes a register but values like itself, which only it reads.
    is_self_contained: bool,
}

fn is_movable(inst: &Inst) -> bool {
    inst.op.is(Traits::LANEWISE) && !inst.op.is(Traits::READS_QUAD)
        || matches!(inst.op, Op::Dot | Op::Compose)
}

fn is_boundary(inst: &Inst) -> bool {
    inst.op.is(Traits::CONTROL) || inst.op == Op::Param
}

/// The positions of the instructions, but for `nop`s, in the order to emit them.
pub(super) fn schedule(function: &Function) -> Vec<u32> {
    let count = function.insts.len() as u32;
    let mut nodes: Vec<_> = (0..count)
        .map(|place| Node { place, first_use: u32::MAX, last_use: 0, is_self_contained: false })
        .collect();
    for (position, inst) in (0..).zip(&function.insts) {
        values(function, inst).for_each(|(value, _)| nodes[value].last_use = position);
    }
    raise_stores(function, &mut nodes);
    sink_arithmetic(function, &mut nodes);
    // A counting sort by place, which keeps the order of those that share one.
    let places = || (0..).zip(&function.insts).zip(&nodes).filter(|((_, inst), _)| inst.op != Op::Nop);
    let mut starts = vec![0u32; nodes.len() + 1];
    places().for_each(|(_, node)| starts[node.place as usize + 1] += 1);
    (1..starts.len()).for_each(|place| starts[place] += starts[place - 1]);
    let mut order = vec![0; starts[nodes.len()] as usize];
    for ((position, _), node) in places() {
        order[starts[node.place as usize] as usize] = position;
        starts[node.place as usize] += 1;
    }
    order
}

fn values<'a>(function: &'a Function, inst: &Inst) -> impl Iterator<Item = (usize, Operand)> + use<'a> {
    function.operands(inst).iter().filter_map(|&operand| Some((operand.value.inst()?, operand)))
}

fn raise_stores(function: &Function, nodes: &mut [Node]) {
    // No store rises past this, nor past an earlier one to its output.
    let (mut floor, mut stored) = (0, Vec::<u32>::new());
    for (position, inst) in function.insts.iter().enumerate() {
        let is_own = |(value, _): (usize, _)| {
            nodes[value].is_self_contained
                && (is_foldable(function.insts[value].op) || nodes[value].last_use == position as u32)
        };
        nodes[position].is_self_contained =
            (is_movable(inst) || is_foldable(inst.op)) && values(function, inst).all(is_own);
        if is_boundary(inst) || inst.op == Op::Emit {
            floor = position as u32;
        } else if matches!(inst.op, Op::StoreOutput | Op::StorePatchConstant) {
            let output = inst.target as usize;
            stored.resize(stored.len().max(output + 1), 0);
            let lowest = std::mem::replace(&mut stored[output], position as u32).max(floor);
            let Some((data, _)) =
                values(function, inst).find(|&(data, _)| !is_foldable(function.insts[data].op))
            else {
                continue;
            };
            if function.insts[data].op == Op::Compose && data as u32 > lowest {
                let parts = values(function, &function.insts[data]).map(|(part, _)| nodes[part].place);
                nodes[data].place = parts.fold(lowest, u32::max);
            }
            nodes[position].place = nodes[data].place.max(lowest);
        }
    }
}

fn sink_arithmetic(function: &Function, nodes: &mut [Node]) {
    let mut boundary = u32::MAX;
    for (position, inst) in function.insts.iter().enumerate().rev() {
        let target = nodes[position].first_use;
        if is_boundary(inst) {
            boundary = position as u32;
        } else if is_movable(inst) && target <= boundary && target != u32::MAX {
            let is_held = |&(value, _): &(usize, Operand)| {
                let node = nodes[value];
                node.last_use < target
                    && !(node.is_self_contained
                        && (is_foldable(function.insts[value].op) || node.last_use == position as u32))
            };
            let held: u32 = values(function, inst)
                .filter(is_held)
                .map(|(_, operand)| operand.reads(0xf).count_ones())
                .sum();
            if held < inst.ty.lanes.into() {
                nodes[position].place = target;
            }
        }
        let place = nodes[position].place;
        values(function, inst)
            .for_each(|(value, _)| nodes[value].first_use = nodes[value].first_use.min(place));
    }
}
