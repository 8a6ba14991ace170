//! Reads inputs through an index, where an array was only filled from neighbouring input registers, or from one
//! input of each vertex.

use smallvec::SmallVec;
use umbrage_interface::{Element, Interface, SystemValue};
use umbrage_vsir::{Constant, Function, Inst, Modifier, Op, Operand, Swizzle, Traits, Type, lanes_of};

/// Direct3D's limit on input registers, and on control points.
const MOST_ROWS: u32 = 32;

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
    /// The lane of the input that each lane of a row holds.
    lanes: [Option<usize>; 4],
    /// The positions of its first store, and of the last marker or jump before its last access.
    first: usize,
    last_control: usize,
    is_loaded: bool,
    /// Whether it holds anything else.
    is_other: bool,
}

struct Alias {
    first: Inst,
    swizzle: Swizzle,
    /// `None` if the rows are vertices.
    registers: Option<IndexRange>,
}

/// Each load of such an array becomes a load of its first input, and its stores become `nop`s. The row stays in
/// `offset`. It adds to the register, with the index as a second operand, or else to the vertex.
pub(super) fn index_inputs(function: &mut Function, interface: &Interface) -> Vec<IndexRange> {
    if function.first_of(umbrage_vsir::ops![StoreVariable]).is_none() {
        return Vec::new();
    }
    let aliases: Vec<_> =
        survey(function, interface).iter().map(|it| alias(function, interface, it)).collect();
    if aliases.iter().all(Option::is_none) {
        return Vec::new();
    }
    let mut swizzles = vec![Swizzle::identity(4); function.insts().len()];
    for position in 0..swizzles.len() {
        for operand in function.operands_mut(position) {
            if let Some(value) = operand.value.inst() {
                operand.swizzle = swizzles[value].then(operand.swizzle, operand.width());
            }
        }
        let inst = function.insts()[position];
        match matches!(inst.op, Op::LoadVariable | Op::StoreVariable).then(|| &aliases[inst.target as usize])
        {
            Some(Some(alias)) if inst.op == Op::LoadVariable => {
                swizzles[position] = alias.swizzle;
                read_input(function, position, alias);
            }
            Some(Some(_)) => function.remove(position),
            _ => {}
        }
    }
    aliases.into_iter().filter_map(|alias| alias?.registers).collect()
}

fn read_input(function: &mut Function, position: usize, Alias { first, registers, .. }: &Alias) {
    let index = function.operands(&function.insts()[position])[0];
    let load = function.insts()[position].as_op(first.op).of_type(first.ty).on(first.target);
    if registers.is_some() {
        let own = function.operands(first).first().copied().unwrap_or(Operand::NONE);
        function.overwrite(position, load, &[own, index]);
    } else {
        let vertex =
            index.present().unwrap_or_else(|| function.intern(Constant { ty: Type::INT, bits: [0; 4] }));
        function.overwrite(position, load, &[vertex]);
    }
}

fn survey(function: &Function, interface: &Interface) -> Vec<Array> {
    let (mut arrays, mut last_control) = (vec![Array::default(); function.variables.len()], 0);
    for (position, inst) in function.insts().iter().enumerate() {
        if inst.op.is(Traits::CONTROL) {
            last_control = position;
        } else if matches!(inst.op, Op::LoadVariable | Op::StoreVariable) {
            let (array, rows) =
                (&mut arrays[inst.target as usize], function.variables[inst.target as usize].rows);
            array.last_control = last_control;
            array.is_loaded |= inst.op == Op::LoadVariable;
            array.is_other = array.is_other
                || inst.offset >= rows
                || rows > MOST_ROWS
                || inst.op == Op::StoreVariable && array.store(function, interface, position).is_none();
        }
    }
    arrays
}

impl Array {
    /// Takes in a store, if it copies an input as the others do.
    fn store(&mut self, function: &Function, interface: &Interface, position: usize) -> Option<()> {
        let inst = &function.insts()[position];
        let (variable, &[index, data]) = (&function.variables[inst.target as usize], function.operands(inst))
        else {
            return None;
        };
        let source = function.definition(data).filter(|source| {
            !signature(interface, source.op).is_empty()
                && source.precision == variable.precision
                && source.mask == 0
        })?;
        if self.rows.is_empty() {
            (self.rows, self.first) = (vec![None; variable.rows as usize], position);
        }
        let mut lanes = lanes_of(inst.mask).enumerate().map(|(at, lane)| (lane, data.swizzle.get(at)));
        let keeps_lanes = lanes.all(|(lane, from)| *self.lanes[lane].get_or_insert(from) == from);
        let earlier = self.rows[inst.offset as usize].get_or_insert(*source);
        let is_copy = index.is_none() && data.modifier == Modifier::None && !self.is_loaded;
        (is_copy && keeps_lanes && earlier.target == source.target && is_alike(function, earlier, source))
            .then_some(())
    }
}

fn is_alike(function: &Function, a: &Inst, b: &Inst) -> bool {
    a.op == b.op && function.operands(a) == function.operands(b)
}

fn alias(function: &Function, interface: &Interface, array: &Array) -> Option<Alias> {
    let first = array.rows.first().copied().flatten().filter(|_| !array.is_other && array.is_loaded)?;
    let any_lane = array.lanes.into_iter().flatten().next()?;
    let swizzle = Swizzle::new(array.lanes.map(|lane| lane.unwrap_or(any_lane)));
    let is_vertex = |(row, source): (u64, &Option<Inst>)| {
        source.is_some_and(|source| {
            (source.op, source.target) == (first.op, first.target)
                && function.operands(&source).first().and_then(|&vertex| function.splat_bits(vertex))
                    == Some(row)
        })
    };
    if first.op.is_in_place() && (0..).zip(&array.rows).all(is_vertex) {
        return Some(Alias { first, swizzle, registers: None });
    }
    Some(Alias { first, swizzle, registers: Some(registers(function, interface, array, first)?) })
}

fn registers(function: &Function, interface: &Interface, array: &Array, first: Inst) -> Option<IndexRange> {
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
    let mask = array.lanes.iter().flatten().fold(0, |mask, lane| mask | 1 << (lane + head.first_component()));
    (is_fixed || array.last_control < array.first).then_some(IndexRange { first, elements, mask })
}
