//! Finds the patch constants that are computed alike from other control points, and makes one phase for all of them.

use umbrage_interface::Interface;
use umbrage_vsir::{Flags, Function, Inst, Op, Operand, Traits, Type, Variable};

/// The operands to compare before two values are taken to differ.
const MOST_COMPARISONS: u32 = 1000;

/// A function, and what its later instances write.
pub(super) struct Instanced {
    /// With several instances, a `mask` of 1 on the load of a control point or of a table adds the instance to its index.
    pub(super) function: Function,
    /// For each instance but the first, its patch constant.
    pub(super) others: Vec<u32>,
}

impl From<Function> for Instanced {
    fn from(function: Function) -> Self {
        Self { function, others: Vec::new() }
    }
}

/// Each instruction behind one value, with the one that stands in its place behind another.
type Pairs = Vec<(usize, usize)>;

/// A phase for the first of the stores and as many after it as follow its pattern, if any do.
pub(super) fn instanced(function: &Function, stores: &[usize], interface: &Interface) -> Option<Instanced> {
    let first = &function.insts()[stores[0]];
    let (mut others, mut pairings) = (Vec::new(), Vec::new());
    for (step, store) in (0..).zip(stores.iter().map(|&store| &function.insts()[store])).skip(1) {
        let [from, to] = [first, store].map(|store| &interface.patch_constants[store.target as usize]);
        let is_next = from.register.map(|register| register + step) == to.register
            && (from.mask, from.precision, first.mask) == (to.mask, to.precision, store.mask)
            && from.system_value == to.system_value;
        let pending = vec![(function.operands(first)[0], function.operands(store)[0])];
        let Some(pairs) =
            is_next.then(|| pair(function, pending, Pairs::new(), &mut { MOST_COMPARISONS })).flatten()
        else {
            break;
        };
        others.push(store.target);
        pairings.push(pairs);
    }
    pairings.iter_mut().for_each(|pairs| pairs.sort_unstable());
    (!others.is_empty()).then(|| Instanced { function: phase(function, first, &pairings), others })
}

fn control_point(function: &Function, position: usize) -> Option<u64> {
    let load =
        Some(&function.insts()[position]).filter(|inst| matches!(inst.op, Op::LoadInput | Op::LoadOutput))?;
    Some(function.constant(function.operands(load)[0])?.bits[0])
}

/// Pairs up what is behind each pending pair of operands, trying both orders where that makes no difference.
fn pair(
    function: &Function,
    mut pending: Vec<(Operand, Operand)>,
    mut pairs: Pairs,
    budget: &mut u32,
) -> Option<Pairs> {
    let form = |inst: &Inst| {
        (
            inst.op,
            inst.ty,
            inst.flags,
            inst.precision,
            inst.target,
            inst.offset,
            function.operands(inst).len(),
        )
    };
    while let Some((x, y)) = pending.pop() {
        *budget = budget.checked_sub(1)?;
        let (Some(own), Some(other)) = (x.value.inst(), y.value.inst()) else {
            (x == y).then_some(())?;
            continue;
        };
        let (a, b) = (&function.insts()[own], &function.insts()[other]);
        let depends_on_paths = a.op == Op::Param
            || a.op == Op::LoadVariable && function.variables[a.target as usize].table.is_none();
        if x != (Operand { value: x.value, ..y }) || form(a) != form(b) || depends_on_paths {
            return None;
        }
        if let Some(known) = pairs.iter().find(|known| known.0 == own) {
            (known.1 == other).then_some(())?;
            continue;
        }
        pairs.push((own, other));
        if control_point(function, own).and(control_point(function, other)).is_some() {
            continue;
        }
        let start = pending.len();
        pending.extend(function.operands(a).iter().copied().zip(function.operands(b).iter().copied()));
        if a.op.is(Traits::COMMUTES) {
            if let Some(found) = pair(function, pending.clone(), pairs.clone(), budget) {
                return Some(found);
            }
            (pending[start].1, pending[start + 1].1) = (pending[start + 1].1, pending[start].1);
        }
    }
    Some(pairs)
}

/// The store and what is behind it. Control points that do not simply count up come from tables.
fn phase(old: &Function, store: &Inst, pairings: &[Pairs]) -> Function {
    let mut new = old.clone();
    new.take_code();
    let (mut map, mut tables) = (vec![Operand::NONE; old.insts().len()], Vec::<(Vec<u64>, Operand)>::new());
    let mapped = |inst: &Inst, map: &[Operand]| -> Vec<Operand> {
        let rename =
            |&it: &Operand| it.value.inst().map_or(it, |value| Operand { value: map[value].value, ..it });
        old.operands(inst).iter().map(rename).collect()
    };
    for (at, &(position, _)) in pairings[0].iter().enumerate() {
        let mut inst = old.insts()[position];
        let mut operands = mapped(&inst, &map);
        let loads = [position].into_iter().chain(pairings.iter().map(|pairs| pairs[at].1));
        let points: Option<Vec<u64>> = loads.map(|load| control_point(old, load)).collect();
        match points.filter(|points| points.iter().any(|&point| point != points[0])) {
            None => {}
            Some(points) if points.windows(2).all(|two| two[1] == two[0] + 1) => {
                inst.flags |= Flags::PER_INSTANCE
            }
            Some(points) if let Some(known) = tables.iter().find(|known| known.0 == points) => {
                operands[0] = known.1
            }
            Some(points) => {
                let table = new.add_variable(Variable {
                    table: Some(points.clone()),
                    ..Variable::new(Type::INT, points.len() as u32)
                });
                let row = new.push(
                    Inst::new(Op::LoadVariable, Type::INT).on(table).with(Flags::PER_INSTANCE),
                    &[Operand::NONE],
                );
                operands[0] = row;
                tables.push((points, row));
            }
        }
        map[position] = new.push(inst, &operands);
    }
    new.push(*store, &mapped(store, &map));
    new.push(Inst::new(Op::Return, Type::VOID), &[]);
    new
}
