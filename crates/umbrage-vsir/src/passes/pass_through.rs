//! Drops a hull shader's control point phase if it only copies its own control point, which the pipeline does
//! for a shader that has none.

use crate::{Builtin, Function, Op, Operand, Program, Value};

pub(crate) fn pass_through(program: &mut Program) {
    let Some(phase) = program.control_point_phase() else { return };
    let interface = &program.interface;
    let shape = |element: &umbrage_interface::Element| {
        (element.register, element.mask, element.ty, element.system_value, element.precision)
    };
    let has_same_points = interface.state.input_vertices == interface.state.output_vertices
        && interface.inputs.iter().map(shape).eq(interface.outputs.iter().map(shape))
        && interface.outputs.iter().all(|output| output.used == output.mask);
    if !has_same_points || !only_copies(phase) {
        return;
    }
    program.take_control_point_phase();
    for function in &mut program.functions {
        let mut loads = function.search(crate::ops![LoadOutput]);
        while let Some(position) = loads.next_in(function) {
            function.set_op(position, Op::LoadInput);
        }
    }
}

fn only_copies(phase: &Function) -> bool {
    phase.insts.iter().all(|inst| match inst.op {
        Op::Return => true,
        Op::Builtin => inst.builtin() == Some(Builtin::OutputControlPointId),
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
