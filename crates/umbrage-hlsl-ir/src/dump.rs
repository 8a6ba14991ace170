//! The result of each pass as text.

use std::fmt::Write;

use umbrage_vsir::analysis::Carried;
use umbrage_vsir::{Op, Program, lanes_of};

use crate::resources::Resources;
use crate::specialise::Specialised;
use crate::varyings::{Entry, Source};
use crate::{ExprId, ExprKind, Literal, Module, StmtId, StmtKind, Storage, VariableId};

/// The variables that the varyings pass made, and the code that it wrapped the entry point in.
pub(crate) fn entry(module: &Module, entry: &Entry) -> String {
    let mut text = String::new();
    for (id, variable) in module.variables.iter() {
        if let Storage::Input(port) | Storage::Output(port) = variable.storage {
            let mut sources: Vec<Source> =
                entry.cells(&entry.ports[port as usize]).iter().map(|cell| cell.source).collect();
            sources.sort_unstable();
            sources.dedup();
            let sources: Vec<String> = sources.into_iter().map(|source| semantic(entry, source)).collect();
            _ = writeln!(text, "{} : {}", declaration(module, id), sources.join(", "));
        }
    }
    for (index, stream) in entry.streams.iter().enumerate() {
        _ = writeln!(text, "append {index}({})", declaration(module, stream.vertex));
        stream.copy_out.iter().for_each(|&body| wrapper(module, body, &mut text));
    }
    for phase in &entry.phases {
        _ = writeln!(text, "{}", phase.role);
        wrapper(module, phase.body, &mut text);
    }
    text
}

fn semantic(entry: &Entry, source: Source) -> String {
    let element = match source {
        Source::Builtin(builtin) => return builtin.to_string(),
        Source::Absent => return "absent".into(),
        Source::Input(index) => &entry.interface.inputs[index as usize],
        Source::Output(index) => &entry.interface.outputs[index as usize],
        Source::PatchConstant(index) => &entry.interface.patch_constants[index as usize],
    };
    let register = element.register.map(|register| format!(" @{register}.{}", letters(element.mask)));
    format!("{}{}{}", element.semantic, element.index, register.unwrap_or_default())
}

fn letters(mask: u8) -> String {
    lanes_of(mask).map(|lane| char::from(b"xyzw"[lane])).collect()
}

fn name(module: &Module, id: VariableId) -> String {
    let variable = &module.variables[id];
    let name = &module.names[variable.name];
    match variable.storage {
        Storage::Input(port) => format!("in{port}_{name}"),
        Storage::Output(port) => format!("out{port}_{name}"),
        _ => name.into(),
    }
}

fn declaration(module: &Module, id: VariableId) -> String {
    format!("{} {}", module.types.spelling(module.variables[id].ty, &module.names), name(module, id))
}

/// A wrapper holds only declarations, copies and a call.
fn wrapper(module: &Module, body: StmtId, text: &mut String) {
    let StmtKind::Block(statements) = module.stmts[body].kind else { return };
    for &statement in &module.stmt_lists[statements] {
        _ = match module.stmts[statement].kind {
            StmtKind::Declare(variable) => {
                let value =
                    module.variables[variable].initialiser.map(|value| format!(" = {}", expr(module, value)));
                writeln!(text, "    {}{}", declaration(module, variable), value.unwrap_or_default())
            }
            StmtKind::Expr(value) => writeln!(text, "    {}", expr(module, value)),
            _ => Ok(()),
        };
    }
}

fn expr(module: &Module, id: ExprId) -> String {
    let list =
        |list| module.expr_lists[list].iter().map(|&item| expr(module, item)).collect::<Vec<_>>().join(", ");
    match module.exprs[id].kind {
        ExprKind::Literal(Literal::Int(value)) => value.to_string(),
        ExprKind::Variable(variable) => name(module, variable),
        ExprKind::Field { base, index } => {
            let field = &module.types.fields(module.exprs[base].ty)[index as usize];
            format!("{}.{}", expr(module, base), &module.names[field.name])
        }
        ExprKind::Index { base, index } => format!("{}[{}]", expr(module, base), expr(module, index)),
        ExprKind::Construct(parts) => format!("{{{}}}", list(parts)),
        ExprKind::Assign { target, value } => format!("{} = {}", expr(module, target), expr(module, value)),
        ExprKind::Call { function, arguments } => {
            format!("{}({})", &module.names[module.functions[function].name], list(arguments))
        }
        other => format!("{other:?}"),
    }
}

/// Specialised code in VSIR's notation. Its resources have no registers yet.
pub(crate) fn specialised(entry: &Entry, resources: &Resources, code: &Specialised) -> String {
    let mut interface = entry.interface.clone();
    interface.resources.extend(resources.symbolic().cloned());
    Program { interface, functions: vec![code.function.clone()], shared: resources.shared_memory() }
        .to_string()
}

fn variable_name(module: &Module, code: &Specialised, variable: u32) -> String {
    let source = code.sources.get(variable as usize).copied().flatten();
    format!("{}#{variable}", source.map(|id| name(module, id)).unwrap_or_default())
}

pub(crate) fn indexable(module: &Module, code: &Specialised, indexable: &[bool]) -> String {
    let mut text = String::new();
    for (index, (variable, &is_indexable)) in code.function.variables.iter().zip(indexable).enumerate() {
        let home = if variable.table.is_some() {
            "constant table"
        } else if is_indexable {
            "indexable"
        } else {
            "values"
        };
        let (name, row) = (variable_name(module, code, index as u32), variable.row);
        _ = writeln!(text, "{name}: {}{}[{}], {home}", row.scalar, row.lanes, variable.rows);
    }
    text
}

/// Each construct, in order, with what it carries.
pub(crate) fn liveness(module: &Module, code: &Specialised, carried: &Carried) -> String {
    let (mut text, mut depth) = (String::new(), 0);
    for (position, inst) in code.function.insts.iter().enumerate() {
        let opens = matches!(inst.op, Op::If | Op::Loop | Op::Switch);
        if opens || inst.op == Op::End {
            depth -= usize::from(!opens);
            _ = write!(text, "{}{}", "    ".repeat(depth), inst.op);
            for row in carried.at(position) {
                _ = write!(
                    text,
                    " {}[{}].{}",
                    variable_name(module, code, row.variable),
                    row.row,
                    letters(row.mask)
                );
            }
            text.push('\n');
            depth += usize::from(opens);
        }
    }
    text
}
