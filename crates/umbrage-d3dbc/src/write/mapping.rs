//! For a level 9 profile: which rows of the constant buffers the runtime copies to registers, and how it converts them.

use umbrage_interface::{BaseType, Interface, Resource, Type, Variable};
use umbrage_vsir::{Function, Inst, Op, Operand};

use super::constants::Constants;
use crate::level9::{Conversion, FloatMapping};

pub(super) fn map_uniforms(
    function: &Function,
    live: &[u8],
    interface: &Interface,
    constants: &mut Constants,
) -> Vec<FloatMapping> {
    let mut rows = Vec::new();
    for (load, _) in
        function.insts().iter().zip(live).filter(|(inst, lanes)| inst.op == Op::LoadUniform && **lanes != 0)
    {
        let (resource, variables) =
            (buffer_of(function, interface, load), variables_of(function, interface, load));
        // An array starts its row, so it is the variable that has the row's first byte.
        let array =
            function.operands(load)[1].present().and_then(|_| variable_at(variables, 16 * load.offset));
        let range = array.map_or(load.offset..load.offset + 1, |array| {
            array.offset / 16..(array.offset + array.size).div_ceil(16)
        });
        rows.push((resource.register, range, variables));
    }
    rows.sort_unstable_by_key(|(buffer, range, _)| (*buffer, range.start));
    let (mut mappings, mut next) = (Vec::<FloatMapping>::new(), (0, 0));
    for (buffer, range, variables) in rows {
        let first = if next.0 == buffer { range.start.max(next.1) } else { range.start };
        let target = if first < range.end { constants.take(range.end - first) } else { continue };
        for (row, target) in (first..range.end).zip(target..u16::MAX) {
            let conversions = conversions_in(variables, row);
            let new = FloatMapping { buffer: buffer as u16, row: row as u16, count: 1, target, conversions };
            match mappings.last_mut() {
                Some(last)
                    if (last.buffer, last.row + last.count, last.conversions)
                        == (new.buffer, new.row, conversions) =>
                {
                    last.count += 1
                }
                _ => mappings.push(new),
            }
        }
        next = (buffer, range.end);
    }
    mappings
}

/// The resource that a handle names, and its register.
pub(super) fn resource_of<'a>(
    function: &Function,
    interface: &'a Interface,
    handle: Operand,
) -> (&'a Resource, u32) {
    let handle = function.definition(handle);
    let index = handle.and_then(|inst| function.splat_bits(function.operands(inst)[0]));
    let resource = &interface.resources[handle.map_or(0, |inst| inst.target as usize)];
    (resource, resource.register + index.unwrap_or(0) as u32)
}

pub(super) fn buffer_of<'a>(function: &Function, interface: &'a Interface, load: &Inst) -> &'a Resource {
    resource_of(function, interface, function.operands(load)[0]).0
}

/// The variables of the buffer that a load reads.
pub(super) fn variables_of<'a>(function: &Function, interface: &'a Interface, load: &Inst) -> &'a [Variable] {
    let name = &buffer_of(function, interface, load).name;
    interface.buffers.iter().find(|buffer| buffer.name == *name).map_or(&[], |buffer| &buffer.variables)
}

/// For each word of a row.
pub(super) fn conversions_in(variables: &[Variable], row: u32) -> [Conversion; 4] {
    let (mut conversions, start) = ([Conversion::Float; 4], 16 * row);
    // Where variables overlap, the first counts.
    for it in variables.iter().rev().filter(|it| (it.offset < start + 16) & (start < it.offset + it.size)) {
        for byte in (it.offset.max(start)..(it.offset + it.size).min(start + 16)).step_by(4) {
            conversions[byte as usize / 4 % 4] = conversion(&it.ty, it.size, byte - it.offset);
        }
    }
    conversions
}

fn variable_at(variables: &[Variable], byte: u32) -> Option<&Variable> {
    variables.iter().find(|variable| (variable.offset..variable.offset + variable.size).contains(&byte))
}

/// For the word at an offset in a value that takes `size` bytes, give or take the padding of its last row.
fn conversion(ty: &Type, size: u32, offset: u32) -> Conversion {
    let stride = (size.next_multiple_of(16) / ty.elements.max(1)).max(1);
    let offset = offset % stride;
    if let Some(at) = ty.members.iter().rposition(|member| member.offset <= offset) {
        let (member, end) = (&ty.members[at], ty.members.get(at + 1).map_or(stride, |next| next.offset));
        return conversion(&member.ty, end - member.offset, offset - member.offset);
    }
    match ty.base {
        BaseType::Bool => Conversion::Bool,
        BaseType::Int | BaseType::Min12Int | BaseType::Min16Int => Conversion::Int,
        BaseType::Uint | BaseType::Min16Uint => Conversion::Uint,
        _ => Conversion::Float,
    }
}
