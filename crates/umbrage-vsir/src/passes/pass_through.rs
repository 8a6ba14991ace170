//! Drops a hull shader's control point phase if it only copies its own control point, which the pipeline does
//! for a shader that has none.

use crate::{Builtin, Function, Op, Operand, Program, Role, Value};

pub(crate) fn pass_through(program: &mut Program) {
    let (interface, Some(phase)) = (&program.interface, program.functions.first()) else { return };
    let shape = |element: &umbrage_interface::Element| {
        (element.register, element.mask, element.ty, element.system_value, element.precision)
    };
    let has_same_points = interface.state.input_vertices == interface.state.output_vertices
        && interface.inputs.iter().map(shape).eq(interface.outputs.iter().map(shape))
        && interface.outputs.iter().all(|output| output.used == output.mask);
    if phase.role != Role::ControlPoint || !has_same_points || !only_copies(phase) {
        return;
    }
    program.functions.remove(0);
    for inst in program
        .functions
        .iter_mut()
        .flat_map(|function| &mut function.insts)
        .filter(|inst| inst.op == Op::LoadOutput)
    {
        inst.op = Op::LoadInput;
    }
}

fn only_copies(phase: &Function) -> bool {
    phase.insts.iter().all(|inst| match inst.op {
        Op::Return => true,
        Op::Builtin => inst.target == Builtin::OutputControlPointId as u32,
        Op::LoadInput => {
            phase.definition(phase.operands(inst)[0]).is_some_and(|vertex| vertex.op == Op::Builtin)
        }
        Op::StoreOutput => {
            let data = phase.operands(inst)[0];
            let is_whole =
                |position: usize| data == Operand::whole(Value::of_inst(position), phase.insts[position].ty);
            data.value.inst().is_some_and(is_whole)
                && phase
                    .definition(data)
                    .is_some_and(|load| (load.op, load.target) == (Op::LoadInput, inst.target))
        }
        _ => false,
    })
}
