//! Splits a hull shader's patch constant function into phases, which a device may run side by side.
//!
//! What is computed from stored constants moves to a join phase. Stores to neighbouring registers that differ only in
//! their control points become instances of one fork phase. The rest parts into fork phases that share no work.

use umbrage_interface::Interface;
use umbrage_vsir::{Function, Inst, Op, Operand, Role, Traits, Value, passes};

use super::instances::{Instanced, instanced};
use super::schedule::is_foldable;

/// A smaller fork phase would spend too much of its time on starting and ending.
const LEAST_FORK: usize = 8;

pub(super) fn split(function: Function, interface: &Interface, mut emit: impl FnMut(Instanced)) {
    let Some(stores) = separable_stores(&function) else { return emit(function.into()) };

    let (fork, join) = match with_join(&function, &stores, interface) {
        Some((fork, join)) => (fork, Some(join)),
        None => (function, None),
    };
    let fork = without_instances(fork, interface, &mut emit);
    let (groups, mut small) = (groups(&fork, interface), Vec::new());
    for group in &groups {
        match (groups.len() > 1).then(|| keeping(fork.clone(), group)).filter(|part| size(part) >= LEAST_FORK)
        {
            Some(part) => emit(part.into()),
            None => small.extend(group),
        }
    }
    if !small.is_empty() {
        emit(keeping(fork, &small).into());
    }
    join.into_iter().for_each(|join| emit(join.into()));
}

/// Emits the instanced phases that make the code shorter and repeat little work, and gives what is left.
fn without_instances(
    mut fork: Function,
    interface: &Interface,
    emit: &mut impl FnMut(Instanced),
) -> Function {
    let (mut stores, mut at) = (sorted_stores(&fork, interface), 0);
    while at < stores.len() {
        let Some(phase) = instanced(&fork, &stores[at..], interface) else {
            at += 1;
            continue;
        };
        let count = phase.others.len() + 1;
        let rest = keeping(fork.clone(), &[&stores[..at], &stores[at + count..]].concat());
        let (each, saved) = (size(&phase.function), size(&fork) - size(&rest));
        // An instance also moves its number and the indices of its control points, and returns.
        let overhead = 2 + phase.function.variables.len() - fork.variables.len();
        if each + overhead <= saved && count * each <= saved + saved / 2 {
            emit(phase);
            (stores, fork) = (sorted_stores(&rest, interface), rest);
        } else {
            at += count;
        }
    }
    fork
}

/// Column by column, so that the elements of an array are neighbours.
fn sorted_stores(function: &Function, interface: &Interface) -> Vec<usize> {
    let mut stores: Vec<usize> =
        (0..function.insts().len()).filter(|&at| function.insts()[at].op == Op::StorePatchConstant).collect();
    let element = |store: usize| &interface.patch_constants[function.insts()[store].target as usize];
    stores.sort_by_key(|&store| (element(store).mask, element(store).register));
    stores
}

/// The positions of a fork phase's stores, if it has no other effect and writes each component once, on every path.
fn separable_stores(function: &Function) -> Option<Vec<usize>> {
    if function.role != Role::Fork {
        return None;
    }
    let (mut stores, mut depth) = (Vec::<usize>::new(), 0);
    for (position, inst) in function.insts().iter().enumerate() {
        let overlaps = |&other: &usize| function.insts()[other].target == inst.target;
        match inst.op {
            Op::StorePatchConstant if depth == 0 && !stores.iter().any(overlaps) => stores.push(position),
            Op::StoreVariable => {}
            Op::End => depth -= 1,
            Op::Return if depth > 0 => return None,
            op if op.is(Traits::EFFECT) => return None,
            op => depth += u32::from(op.is(Traits::OPENS)),
        }
    }
    (!stores.is_empty()).then_some(stores)
}

fn size(function: &Function) -> usize {
    let is_free = |op: Op| is_foldable(op) || matches!(op, Op::Param | Op::Nop | Op::Return);
    function.insts().iter().filter(|inst| !is_free(inst.op)).count()
}

/// The function with just some of its stores, and what they need.
fn keeping(mut function: Function, stores: &[usize]) -> Function {
    let mut all = function.search(umbrage_vsir::ops![StorePatchConstant]);
    while let Some(position) = all.next_in(&function) {
        if !stores.contains(&position) {
            function.remove(position);
        }
    }
    passes::remove_dead(&mut function);
    function
}

/// A fork and a join phase, if some stores follow from others and share no further work with them.
fn with_join(function: &Function, stores: &[usize], interface: &Interface) -> Option<(Function, Function)> {
    // For each value that is a whole patch constant, which one.
    let mut stored = vec![None; function.insts().len()];
    for store in stores.iter().map(|&position| &function.insts()[position]) {
        let (data, element) =
            (function.operands(store)[0], &interface.patch_constants[store.target as usize]);
        let Some(value) = data.value.inst() else { continue };
        let inst = &function.insts()[value];
        let is_whole =
            data == Operand::whole(Value::of_inst(value), inst.ty) && data.width() == element.width();
        if is_whole && inst.op != Op::Param && !is_foldable(inst.op) && inst.precision == element.precision {
            stored[value] = Some(store.target);
        }
    }
    // A status comes only from the load itself.
    for status in function.insts().iter().filter(|inst| inst.op == Op::Status) {
        function.operands(status)[0].value.inst().into_iter().for_each(|load| stored[load] = None);
    }
    let (mut is_late, mut join) = (vec![false; stored.len()], function.clone());
    join.role = Role::Join;
    for (position, inst) in function.insts().iter().enumerate() {
        let follows =
            |value: usize| is_late[value] || stored[value].is_some() && inst.op != Op::StorePatchConstant;
        is_late[position] =
            function.operands(inst).iter().filter_map(|operand| operand.value.inst()).any(follows);
        if let Some(element) = stored[position].filter(|_| !is_late[position]) {
            let load = Inst::new(Op::LoadPatchConstant, inst.ty).on(element).at_precision(inst.precision);
            join.overwrite(position, load, &[]);
        }
    }
    let (late, early): (Vec<usize>, Vec<usize>) = stores.iter().partition(|&&store| is_late[store]);
    if late.is_empty() {
        return None;
    }
    let (fork, join) = (keeping(function.clone(), &early), keeping(join, &late));
    (size(&fork) + size(&join) <= size(function)).then_some((fork, join))
}

/// Disjoint sets, as the parent of each member.
struct Sets(Vec<usize>);

impl Sets {
    fn find(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    fn union(&mut self, a: usize, b: usize) {
        let root = self.find(a);
        self.0[root] = self.find(b);
    }
}

/// The stores, in groups that share no instruction.
fn groups(function: &Function, interface: &Interface) -> Vec<Vec<usize>> {
    let count = function.insts().len();
    let mut sets = Sets((0..count + function.variables.len()).collect());
    let (mut costs, mut opener, mut depth) = (vec![false; count], 0, 0);
    for (position, inst) in function.insts().iter().enumerate() {
        for value in function.operands(inst).iter().filter_map(|operand| operand.value.inst()) {
            if costs[value] {
                sets.union(position, value);
                costs[position] = true;
            }
        }
        let is_variable = matches!(inst.op, Op::LoadVariable | Op::StoreVariable)
            && function.variables[inst.target as usize].table.is_none();
        if is_variable {
            sets.union(position, count + inst.target as usize);
        }
        if depth > 0 || inst.op == Op::Param {
            sets.union(position, opener);
        } else if inst.op.is(Traits::OPENS) {
            opener = position;
        }
        depth = depth + u32::from(inst.op.is(Traits::OPENS)) - u32::from(inst.op == Op::End);
        costs[position] |= is_variable || !is_foldable(inst.op);
    }

    let mut groups = Vec::<Vec<usize>>::new();
    for store in sorted_stores(function, interface) {
        match groups.iter_mut().find(|group| sets.find(group[0]) == sets.find(store)) {
            Some(group) => group.push(store),
            None => groups.push(vec![store]),
        }
    }
    groups
}
