//! Reads inputs through an index, where an array was only filled with neighbouring input registers.

use smallvec::SmallVec;
use umbrage_interface::{Element, Interface, SystemValue};
use umbrage_vsir::{Function, Inst, Modifier, Op, Operand, Traits, Type, lanes_of};

/// Registers that are read through an index, which must be declared.
#[derive(Clone)]
pub(super) struct IndexRange {
    /// An instruction that reads the first.
    pub(super) first: Inst,
    pub(super) elements: SmallVec<[u32; 8]>,
    /// The components that are read.
    pub(super) mask: u8,
}

/// The signature that an instruction reads from.
pub(super) fn signature(interface: &Interface, op: Op) -> &[Element] {
    match op {
        Op::LoadInput | Op::EvalCentroid | Op::EvalSample | Op::EvalSnapped => &interface.inputs,
        Op::LoadOutput => &interface.outputs,
        Op::LoadPatchConstant => &interface.patch_constants,
        _ => &[],
    }
}

#[derive(Clone, Default)]
struct Array {
    /// What each row is filled from.
    rows: Vec<Option<Inst>>,
    lanes: u8,
    /// The positions of its first store, and of the last marker or jump before its last access.
    first: usize,
    last_control: usize,
    is_loaded: bool,
    is_other: bool,
}

/// Each load of such an array becomes a load of its first input, with the row in `offset` and the index as a second
/// operand. Its stores become `nop`s.
pub(super) fn index_inputs(function: &mut Function, interface: &Interface) -> Vec<IndexRange> {
    if !function
        .insts
        .iter()
        .take_while(|_| !function.variables.is_empty())
        .any(|inst| inst.op == Op::StoreVariable)
    {
        return Vec::new();
    }
    let ranges: Vec<_> =
        survey(function, interface).iter().map(|array| range(function, interface, array)).collect();
    for position in 0..function.insts.len() {
        let inst = function.insts[position];
        let is_access = matches!(inst.op, Op::LoadVariable | Op::StoreVariable);
        let Some(Some(IndexRange { first, .. })) = is_access.then(|| &ranges[inst.target as usize]) else {
            continue;
        };
        if inst.op == Op::StoreVariable {
            function.insts[position] = Inst::new(Op::Nop, Type::VOID);
        } else {
            let own = function.operands(first).first().copied().unwrap_or(Operand::NONE);
            function.replace(position, first.op, &[own, function.operands(&inst)[0]]);
            function.insts[position].target = first.target;
        }
    }
    ranges.into_iter().flatten().collect()
}

fn survey(function: &Function, interface: &Interface) -> Vec<Array> {
    let (mut arrays, mut last_control) = (vec![Array::default(); function.variables.len()], 0);
    for (position, inst) in function.insts.iter().enumerate() {
        if inst.op.is(Traits::CONTROL) {
            last_control = position;
        }
        if !matches!(inst.op, Op::LoadVariable | Op::StoreVariable) {
            continue;
        }
        let (array, variable) =
            (&mut arrays[inst.target as usize], &function.variables[inst.target as usize]);
        array.last_control = last_control;
        array.is_other |= inst.offset >= variable.rows || variable.rows > 32;
        let &[index, data] = function.operands(inst) else {
            array.is_loaded = true;
            continue;
        };
        let keeps_lanes = lanes_of(inst.mask).enumerate().all(|(at, lane)| data.swizzle.get(at) == lane);
        let is_input = |source: &&Inst| {
            !signature(interface, source.op).is_empty()
                && source.precision == variable.precision
                && source.ty.lanes >= variable.row.lanes
        };
        let source = function.definition(data).filter(is_input).filter(|_| {
            index.is_none()
                && keeps_lanes
                && data.modifier == Modifier::None
                && !array.is_loaded
                && !array.is_other
        });
        let Some(source) = source else {
            array.is_other = true;
            continue;
        };
        if array.rows.is_empty() {
            (array.rows, array.first) = (vec![None; variable.rows as usize], position);
        }
        array.lanes |= inst.mask;
        let earlier = array.rows[inst.offset as usize].get_or_insert(*source);
        array.is_other |= earlier.target != source.target || !is_alike(function, earlier, source);
    }
    arrays
}

fn is_alike(function: &Function, a: &Inst, b: &Inst) -> bool {
    a.op == b.op && function.operands(a) == function.operands(b)
}

fn range(function: &Function, interface: &Interface, array: &Array) -> Option<IndexRange> {
    let first = array.rows.first().copied().flatten().filter(|_| !array.is_other && array.is_loaded)?;
    // A vertex or a place that is computed must still be the same where the array is read.
    let is_fixed = function.operands(&first).iter().all(|operand| operand.value.inst().is_none());
    let signature = signature(interface, first.op);
    let head = &signature[first.target as usize];
    let element = |(row, source): (u32, &Option<Inst>)| {
        let source = source.filter(|source| is_alike(function, source, &first))?;
        let element = &signature[source.target as usize];
        let follows = element.register == Some(head.register? + row)
            && (element.mask, element.interpolation) == (head.mask, head.interpolation);
        (follows && element.system_value == SystemValue::None).then_some(source.target)
    };
    let elements = (0..).zip(&array.rows).map(element).collect::<Option<_>>()?;
    let mask = array.lanes << head.first_component();
    (is_fixed || array.last_control < array.first).then_some(IndexRange { first, elements, mask })
}
