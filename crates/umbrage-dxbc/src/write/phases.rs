//! Splits a hull shader's patch constant function into phases, which a device may run side by side.
//!
//! What is computed from stored constants moves to a join phase. The rest parts into fork phases that share no work,
//! and those that differ only in their register and control point become instances of one. Nothing is computed twice.

use umbrage_interface::Interface;
use umbrage_vsir::{Function, Inst, Op, Operand, Role, Traits, Type, Value, passes};

use super::prepare::is_foldable;

/// A smaller fork phase would spend too much of its time on starting and ending.
const LEAST_FORK: usize = 8;

/// A function, and what its later instances write.
pub(super) struct Instanced {
    /// With several instances, a `mask` of 1 on the load of a control point adds the instance to its index.
    pub(super) function: Function,
    /// For each instance but the first, its patch constant.
    pub(super) others: Vec<u32>,
}

impl From<Function> for Instanced {
    fn from(function: Function) -> Self {
        Self { function, others: Vec::new() }
    }
}

pub(super) fn split(function: Function, interface: &Interface, mut emit: impl FnMut(Instanced)) {
    let Some(stores) = separable_stores(&function) else { return emit(function.into()) };
    let (fork, join) = match with_join(&function, &stores, interface) {
        Some((fork, join)) => (fork, Some(join)),
        None => (function, None),
    };
    let groups = groups(&fork);
    let parts: Vec<Function> = groups.iter().map(|group| keeping(fork.clone(), group)).collect();
    let (mut small, mut at) = (Vec::new(), 0);
    while let Some(part) = parts.get(at) {
        let phase = instanced(&parts[at..], interface);
        // Instances cost a move of their number and a return.
        if phase.others.len() * size(part) >= 2 {
            at += phase.others.len();
            emit(phase);
        } else if size(part) >= LEAST_FORK && parts.len() > 1 {
            emit(part.clone().into());
        } else {
            small.extend(&groups[at]);
        }
        at += 1;
    }
    if !small.is_empty() {
        emit(keeping(fork, &small).into());
    }
    join.into_iter().for_each(|join| emit(join.into()));
}

/// The positions of a fork phase's stores, if it has no other effect and writes each component once, on every path.
fn separable_stores(function: &Function) -> Option<Vec<usize>> {
    if function.role != Role::Fork {
        return None;
    }
    let (mut stores, mut depth) = (Vec::<usize>::new(), 0);
    for (position, inst) in function.insts.iter().enumerate() {
        let overlaps = |&other: &usize| function.insts[other].target == inst.target;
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
    function.insts.iter().filter(|inst| !is_free(inst.op)).count()
}

/// The function with just some of its stores, and what they need.
fn keeping(mut function: Function, stores: &[usize]) -> Function {
    for (position, inst) in function.insts.iter_mut().enumerate() {
        if inst.op == Op::StorePatchConstant && !stores.contains(&position) {
            *inst = Inst::new(Op::Nop, Type::VOID);
        }
    }
    passes::remove_dead(&mut function);
    function
}

/// A fork and a join phase, if some stores follow from others and share no further work with them.
fn with_join(function: &Function, stores: &[usize], interface: &Interface) -> Option<(Function, Function)> {
    // For each value that is a whole patch constant, which one.
    let mut stored = vec![None; function.insts.len()];
    for store in stores.iter().map(|&position| &function.insts[position]) {
        let (data, element) =
            (function.operands(store)[0], &interface.patch_constants[store.target as usize]);
        let Some(value) = data.value.inst() else { continue };
        let inst = &function.insts[value];
        let is_whole =
            data == Operand::whole(Value::of_inst(value), inst.ty) && data.width() == element.width();
        if is_whole && inst.op != Op::Param && !is_foldable(inst.op) && inst.precision == element.precision {
            stored[value] = Some(store.target);
        }
    }
    let (mut is_late, mut join) = (vec![false; stored.len()], function.clone());
    join.role = Role::Join;
    for (position, inst) in function.insts.iter().enumerate() {
        let follows =
            |value: usize| is_late[value] || stored[value].is_some() && inst.op != Op::StorePatchConstant;
        is_late[position] =
            function.operands(inst).iter().filter_map(|operand| operand.value.inst()).any(follows);
        if let Some(element) = stored[position].filter(|_| !is_late[position]) {
            join.insts[position] =
                Inst::new(Op::LoadPatchConstant, inst.ty).on(element).at_precision(inst.precision);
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

/// The stores, in groups that share no instruction, by their first patch constant.
fn groups(function: &Function) -> Vec<Vec<usize>> {
    let count = function.insts.len();
    let mut sets = Sets((0..count + function.variables.len()).collect());
    let (mut costs, mut opener, mut depth) = (vec![false; count], 0, 0);
    for (position, inst) in function.insts.iter().enumerate() {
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
    let mut stores: Vec<usize> =
        (0..count).filter(|&at| function.insts[at].op == Op::StorePatchConstant).collect();
    let element = |store: usize| function.insts[store].target;
    stores.sort_by_key(|&store| element(store));
    let mut groups = Vec::<Vec<usize>>::new();
    for store in stores {
        match groups.iter_mut().find(|group| sets.find(group[0]) == sets.find(store)) {
            Some(group) => group.push(store),
            None => groups.push(vec![store]),
        }
    }
    groups
}

/// The first of the parts, with as many of those after it as are its instances.
fn instanced(parts: &[Function], interface: &Interface) -> Instanced {
    let mut phase = Instanced::from(parts[0].clone());
    let mut pattern = None;
    for (step, part) in (0..).zip(parts).skip(1) {
        let Some((element, stepping)) = as_instance(&parts[0], part, step, interface) else { break };
        if *pattern.get_or_insert_with(|| stepping.clone()) != stepping {
            break;
        }
        phase.others.push(element);
    }
    pattern.into_iter().flatten().for_each(|load: usize| phase.function.insts[load].mask = 1);
    phase
}

/// If `other` is `first` moved on by `step` registers: its patch constant, and the loads whose control point moves too.
fn as_instance(
    first: &Function,
    other: &Function,
    step: u32,
    interface: &Interface,
) -> Option<(u32, Vec<usize>)> {
    let (mut element, mut stepping) = (None, Vec::new());
    let form = |inst: &Inst| (inst.op, inst.ty, inst.flags, inst.precision, inst.mask, inst.offset);
    if first.insts.len() != other.insts.len() {
        return None;
    }
    for (position, (a, b)) in first.insts.iter().zip(&other.insts).enumerate() {
        let operands = [first.operands(a), other.operands(b)];
        // Both have the constants of the function that they were cut from, and may have folded others since.
        let is_same = |(&x, &y): (&Operand, &Operand)| {
            if x.is_constant() { first.constant(x) == other.constant(y) } else { x == y }
        };
        if form(a) != form(b) || operands[0].len() != operands[1].len() {
            return None;
        }
        if !operands[0].iter().zip(operands[1]).all(is_same) {
            let vertices = [first.constant(operands[0][0])?.bits[0], other.constant(operands[1][0])?.bits[0]];
            let steps = matches!(a.op, Op::LoadInput | Op::LoadOutput)
                && vertices[0] + u64::from(step) == vertices[1];
            stepping.push(steps.then_some(position)?);
        }
        if a.op == Op::StorePatchConstant {
            let [from, to] = [a, b].map(|store| &interface.patch_constants[store.target as usize]);
            let follows =
                (&from.semantic, from.mask, from.register? + step) == (&to.semantic, to.mask, to.register?);
            element.replace(b.target).is_none().then_some(()).filter(|()| follows)?;
        } else if a.target != b.target {
            return None;
        }
    }
    Some((element?, stepping))
}
