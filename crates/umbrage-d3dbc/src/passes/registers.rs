//! Gives a program from source the registers of its byte code, so that a host binds either in one way.

use umbrage_base::Stage;
use umbrage_interface::Resource;

use umbrage_vsir::{Op, Operand, Program};

/// Only the attributes in use take a register, and each sampler of an array is a resource of its own.
pub fn bind_as_byte_code(Program { interface, functions, .. }: &mut Program) {
    if interface.profile.stage == Stage::Vertex {
        let mut registers = 0..;
        interface
            .inputs
            .iter_mut()
            .for_each(|it| it.register = (it.used != 0).then(|| registers.next()).flatten());
    }
    let ([function], resources) = (&mut functions[..], &mut interface.resources) else { return };
    if resources.iter().all(|resource| resource.count == 1) {
        return;
    }
    let handles = function.insts().iter().enumerate().filter(|(_, inst)| inst.op == Op::Resource);
    let element = |index: Operand| if index.is_none() { Some(0) } else { function.splat_bits(index) };
    let handles = handles
        .map(|(position, inst)| Some((position, inst.target, element(function.operands(inst)[0])? as u32)));
    // No byte code has an index that is not constant, so such an array stays one.
    let Some(handles) = handles.collect::<Option<Vec<_>>>() else { return };
    let mut used: Vec<_> = handles.iter().map(|&(_, resource, element)| (resource, element)).collect();
    used.sort_unstable();
    used.dedup();
    for (position, resource, element) in handles {
        function.set_target(position, used.partition_point(|&other| other < (resource, element)) as u32);
        function.operands_mut(position)[0] = Operand::NONE;
    }
    let single = |(resource, element): (u32, u32)| {
        let whole = &resources[resource as usize];
        let name = if whole.elements > 1 { format!("{}[{element}]", whole.name) } else { whole.name.clone() };
        Resource { name, register: whole.register + element, count: 1, elements: 1, ..whole.clone() }
    };
    *resources = used.into_iter().map(single).collect();
}
