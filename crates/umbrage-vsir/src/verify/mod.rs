//! Checks the rules of the crate root and of the opcode table.

mod pipelines;
mod structure;
mod types;

use std::fmt;

use umbrage_interface::Interface;

use crate::text::FunctionPrinter;
use crate::{EntryPoint, Function, Op, Program, Role};

/// A rule that a program breaks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerifyError {
    /// The position of the function among the program's.
    pub function: usize,
    /// The faulty instruction, in the text form.
    pub inst: Option<String>,
    /// The rule.
    pub message: String,
}

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "invalid VSIR in function {}: {}", self.function, self.message)?;
        self.inst.iter().try_for_each(|inst| write!(f, ", at `{inst}`"))
    }
}

impl std::error::Error for VerifyError {}

type Checked<T = ()> = Result<T, String>;

fn ensure(holds: bool, message: &str) -> Checked {
    if holds { Ok(()) } else { Err(message.into()) }
}

/// Finds the first broken rule. It accepts functions both before and after `to_ssa`, and graphs.
pub fn verify(program: &Program) -> Result<(), VerifyError> {
    let fault = |function, message| VerifyError { function, inst: None, message };
    check_entry_point(program).map_err(|it| fault(0, it))?;
    let Interface { inputs, outputs, patch_constants, .. } = &*program.interface;
    let mut elements = inputs.iter().chain(outputs).chain(patch_constants);
    ensure(elements.all(|it| (1..16).contains(&it.mask)), "an element has no components")
        .map_err(|it| fault(0, it))?;
    for (index, function) in program.functions.iter().enumerate() {
        let calls_onward = function.having(crate::ops![Call]).all(|(_, call)| call.target as usize > index);
        ensure(calls_onward, "it calls a function that is not after it")
            .and_then(|()| function.variables.iter().try_for_each(types::check_variable))
            .map_err(|message| fault(index, message))?;
        check_function(program, function).map_err(|(position, message)| VerifyError {
            inst: position.map(|position| FunctionPrinter::new(function).line(position)),
            ..fault(index, message)
        })?;
    }
    Ok(())
}

fn check_entry_point(Program { interface, entry_point, functions, .. }: &Program) -> Checked {
    let roots = (0..functions.len()).filter(|&at| functions[at].role != Role::Callee);
    let fits = *entry_point == EntryPoint::of(interface.profile.stage, functions)
        && entry_point.functions().eq(roots)
        && entry_point
            .functions()
            .all(|at| (functions[at].role == Role::Main) == matches!(entry_point, EntryPoint::Main(_)));
    ensure(fits, "the roles of the functions do not make up the entry point")
}

fn check_function(program: &Program, function: &Function) -> Result<(), (Option<usize>, String)> {
    if let Some(position) =
        function.insts.iter().position(|inst| inst.op != Op::Nop && !function.ops.has(inst.op))
    {
        return Err((Some(position), "its opcode was not set by `set_op`".into()));
    }
    if function.insts.iter().any(|inst| matches!(inst.op, Op::Label | Op::Goto | Op::When)) {
        crate::graph::check(function).map_err(|fault| (None, fault.to_string()))?;
        let check =
            |(position, inst)| types::check(program, function, inst).map_err(|it| (Some(position), it));
        return function.insts.iter().enumerate().try_for_each(check);
    }
    let mut structure = structure::StructureCheck::new(function);
    for (position, inst) in function.insts.iter().enumerate() {
        let checked = structure.step(position).and_then(|()| types::check(program, function, inst));
        checked.map_err(|message| (Some(position), message))?;
    }
    structure.finish().map_err(|message| (None, message))
}

#[cfg(test)]
mod tests;
