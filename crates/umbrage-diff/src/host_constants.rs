//! The `c` registers of models 1 to 3 that `#pragma def` leaves to the host. FXC's code reads them, but does not hold
//! their values or name them.

use umbrage_interface::{ConstantRegisters, Interface, Resource};
use umbrage_vsir::interpreter::{Binding, Bindings, Slot};
use umbrage_vsir::{Op, Program};

use crate::values::layout;

/// A register's number, and what the host puts there.
pub type HostRegister = (u16, [f32; 4]);

fn float_registers(interface: &Interface) -> Option<(usize, &Resource)> {
    let mut resources = interface.resources.iter().enumerate();
    resources.find(|(_, it)| it.constant_registers == Some(ConstantRegisters::Float))
}

pub(crate) fn bind(bindings: &mut Bindings, interface: &Interface, constants: &[HostRegister]) {
    let slot = float_registers(interface).map(|(_, resource)| Slot::of(resource, 0));
    let Some(Binding::Buffer { words, .. }) = slot.and_then(|slot| bindings.get_mut(&slot)) else { return };
    for &(register, values) in constants {
        if let Some(row) = words.as_chunks_mut().0.get_mut(usize::from(register)) {
            *row = values.map(f32::to_bits);
        }
    }
}

/// A register that the code reads, but that neither a variable nor one of `constants` fills.
pub(crate) fn unknown_register(program: &Program, constants: &[HostRegister]) -> Option<u32> {
    let (index, resource) = float_registers(&program.interface)?;
    let (variables, function) = (layout(&program.interface, resource).0, program.functions.first()?);
    let loads = function.insts().iter().filter(|inst| inst.op == Op::LoadUniform).filter(|load| {
        let operands = function.operands(load);
        operands[1].is_none()
            && function.definition(operands[0]).is_some_and(|it| it.target as usize == index)
    });
    loads.map(|load| load.offset).find(|&register| {
        !constants.iter().any(|constant| u32::from(constant.0) == register)
            && !variables.iter().any(|it| (it.offset..it.offset + it.size).contains(&(16 * register)))
    })
}
