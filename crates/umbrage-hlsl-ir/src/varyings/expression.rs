//! An entry point for one expression, as an effect's state has.

use umbrage_interface::{ComponentType, Element, Interface, Interpolation, Precision, SystemValue};
use umbrage_vsir::Role;

use super::{EntryPhase, EntryWrapper, VaryingCell, VaryingPort, VaryingSource};
use crate::layout::Layout;
use crate::{Deref, Expr, ExprId, ExprKind, Module, Options, Scalar, StmtKind, Storage, Variable};

/// Each component, which must be a number, goes to the output of its own index.
pub(crate) fn expression_entry(module: &mut Module, value: ExprId, options: &Options) -> EntryWrapper {
    let (Expr { ty, span, .. }, mut interface) =
        (module.exprs[value], Box::new(Interface::new(options.profile)));
    let mut cells = Vec::new();
    Layout::Packed.components(&module.types, ty, 0, &mut |_, scalar| {
        let (index, scalar) = (cells.len() as u32, scalar.unwrap_or(Scalar::Float));
        cells.push(VaryingCell { source: VaryingSource::Output(index), lane: 0, scalar });
        interface.outputs.push(Element {
            semantic: String::new(),
            index,
            system_value: SystemValue::None,
            ty: if scalar.is_float() { ComponentType::Float } else { ComponentType::Uint },
            precision: Precision::Full,
            register: Some(index),
            mask: 1,
            used: 0,
            stream: 0,
            interpolation: Interpolation::Constant,
            location: None,
            varying: None,
            row: 0,
        });
    });
    let name = module.names.intern("value");
    let output = module.variables.push(Variable::new(name, ty, span, Storage::Output(0)));
    let target = Deref::whole(output);
    let copy = module.add_expr(ExprKind::Assign { target, value }, ty, span);
    let body = module.add_stmt(StmtKind::Expr(copy), span);
    EntryWrapper {
        interface,
        phases: vec![EntryPhase { role: Role::Main, body, function: module.functions.next_handle() }],
        ports: vec![VaryingPort { cells: 0..cells.len(), per_vertex: false, span }],
        cells,
        streams: Vec::new(),
        uniforms: Vec::new(),
        has_precise: false,
        records: Vec::new(),
        first_variable: crate::VariableId(0),
    }
}
