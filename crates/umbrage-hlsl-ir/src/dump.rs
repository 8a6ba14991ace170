//! The result of each pass as text.

use std::fmt::Write;

use umbrage_vsir::{Program, lanes_of};

use crate::analysis::{Effects, Indexable, Liveness, Reach};
use crate::resources::ReachedResources;
use crate::varyings::{EntryWrapper, VaryingSource};
use crate::{Module, StmtId, StmtKind, Storage, VariableId};

/// The variables that the varyings pass made, the code that it wrapped the entry point in, and each function reached.
pub(crate) fn entry(module: &Module, entry: &EntryWrapper, reach: &Reach) -> String {
    let mut text = String::new();
    for (id, variable) in module.variables.iter() {
        if let Storage::Input(port) | Storage::Output(port) = variable.storage
            && id >= entry.first_variable
        {
            let mut sources: Vec<VaryingSource> =
                entry.cells(&entry.ports[port as usize]).iter().map(|cell| cell.source).collect();
            sources.sort_unstable();
            sources.dedup();
            let sources: Vec<String> = sources.into_iter().map(|source| semantic(entry, source)).collect();
            _ = writeln!(text, "{} : {}", module.print_declaration(id), sources.join(", "));
        }
    }
    let plain = |body| module.print_body(body, &|_| String::new());
    for (index, stream) in entry.streams.iter().enumerate() {
        let body = stream.copy_out.as_ref().map(|&body| plain(body)).unwrap_or_default();
        _ = write!(text, "append {index}({})\n{body}", module.print_declaration(stream.vertex));
    }
    for phase in &entry.phases {
        _ = write!(text, "{}\n{}", phase.role, plain(phase.body));
    }
    text.extend(reach.functions.iter().map(|&function| module.print_function(function)));
    text
}

fn semantic(entry: &EntryWrapper, source: VaryingSource) -> String {
    let element = match source {
        VaryingSource::Builtin(builtin) => return builtin.to_string(),
        VaryingSource::ViewId => return "view_id".into(),
        VaryingSource::IsHelper => return "is_helper".into(),
        VaryingSource::Absent => return "absent".into(),
        VaryingSource::Zero => return "zero".into(),
        VaryingSource::Indices => return "indices".into(),
        VaryingSource::Input(index) => &entry.interface.inputs[index as usize],
        VaryingSource::Output(index) => &entry.interface.outputs[index as usize],
        VaryingSource::PatchConstant(index) => &entry.interface.patch_constants[index as usize],
    };
    let letters: String = lanes_of(element.mask).map(|lane| char::from(b"xyzw"[lane])).collect();
    let register = element.register.map(|register| format!(" @{register}.{letters}"));
    format!("{}{}{}", element.semantic, element.index, register.unwrap_or_default())
}

pub(crate) fn indexable(module: &Module, indexable: &Indexable) -> String {
    indexable.variables().map(|variable| module.print_declaration(variable) + "\n").collect()
}

/// Each function, with what each loop changes and what is dead after each statement.
pub(crate) fn liveness(module: &Module, reach: &Reach, liveness: &Liveness) -> String {
    let list = |title: &str, mut variables: Vec<VariableId>| {
        variables.sort_unstable();
        variables.dedup();
        let names: Vec<String> = variables.into_iter().map(|variable| module.print_name(variable)).collect();
        if names.is_empty() { String::new() } else { format!("  // {title} {}", names.join(", ")) }
    };
    let note = |statement: StmtId| {
        let is_loop = matches!(module.stmts[statement].kind, StmtKind::Loop { .. });
        let written = if is_loop { Effects::of_loop(module, statement).written } else { Default::default() };
        list("changes", written.into_iter().map(|(variable, _)| variable).collect())
            + &list("ends", liveness.dead_after(statement).collect())
    };
    let functions = reach.functions.iter().map(|&function| &module.functions[function]);
    let bodies = functions.filter_map(|function| Some((&module.names[function.name], function.body?)));
    bodies.map(|(name, body)| format!("{name}\n{}", module.print_body(body, &note))).collect()
}

/// Specialised code in VSIR's notation. Its resources have no registers yet.
pub(crate) fn specialised(
    entry: &EntryWrapper,
    resources: &ReachedResources,
    function: &umbrage_vsir::Function,
) -> String {
    let mut interface = entry.interface.clone();
    interface.resources.extend(resources.symbolic().cloned());
    Program::new(interface, vec![function.clone()], resources.shared_memory()).to_string()
}
