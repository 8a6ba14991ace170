//! Reports the undefined values that dead code removal has left: they are used. Those that start a loop become 0.

use umbrage_base::{Diagnostic, Rule, Span, codes};
use umbrage_vsir::{Constant, Op, Traits};

use crate::specialise::Specialised;
use crate::values::DeferredFault;
use crate::{Module, Options, VariableId};

pub(crate) fn report(
    module: &Module,
    code: &mut Specialised,
    live: &[u8],
    options: &Options,
    warnings: &mut Vec<Diagnostic>,
) -> Result<(), Box<Diagnostic>> {
    if code.function.first_of(umbrage_vsir::ops![Undefined]).is_none() {
        return Ok(());
    }
    let function = &code.function;
    // A value that only travels on may never be read on the path that leaves it undefined.
    let mut is_computed_with = vec![false; function.insts().len()];
    // FXC warns of such a value only at a branch that it keeps. These are the ones that it is sure to.
    let mut is_merged = is_computed_with.clone();
    for (position, inst) in function.insts().iter().enumerate().rev() {
        let is_shared = |inst| {
            function
                .definition(function.operands(inst)[0])
                .is_some_and(|handle| matches!(handle.op, Op::Shared | Op::Record))
        };
        let only_moves = inst.op == Op::StoreBuffer && is_shared(inst)
            || inst.op.is(Traits::JUMPS)
            || matches!(
                inst.op,
                Op::Loop
                    | Op::Select
                    | Op::StoreVariable
                    | Op::StoreOutput
                    | Op::StoreVertex
                    | Op::StorePrimitive
            );
        let stays = |opener: &umbrage_vsir::Inst| {
            opener.op == Op::Switch || opener.flags.contains(umbrage_vsir::Flags::BRANCH)
        };
        if inst.op == Op::Break && stays(&function.insts()[inst.target as usize])
            || inst.op == Op::Compose && is_merged[position]
        {
            function
                .operands(inst)
                .iter()
                .filter_map(|operand| operand.value.inst())
                .for_each(|used| is_merged[used] = true);
        }
        if !only_moves && (inst.op != Op::Compose || is_computed_with[position]) {
            function
                .operands(inst)
                .iter()
                .filter_map(|operand| operand.value.inst())
                .for_each(|used| is_computed_with[used] = true);
        }
    }
    let name = |variable: Option<VariableId>| {
        variable.map_or("a result".into(), |id| format!("`{}`", &module.names[module.variables[id].name]))
    };
    for (position, inst) in
        function.insts().iter().enumerate().filter(|(at, inst)| inst.op == Op::Undefined && live[*at] != 0)
    {
        let (variable, span) = match inst.offset.checked_sub(1).map(|index| &code.faults[index as usize]) {
            Some(DeferredFault::Error(error)) => return Err(error.clone()),
            Some(&DeferredFault::Uninitialised(variable, span))
                if is_computed_with[position] && !options.language.has(Rule::UnsetValues) =>
            {
                return Err(Diagnostic::error(
                    codes::UNINITIALISED,
                    span,
                    format!("{} is used before it is completely initialised", name(variable)),
                )
                .into());
            }
            _ if !is_merged[position] && !is_computed_with[position] => continue,
            Some(&DeferredFault::Uninitialised(variable, span)) => (variable, span),
            None => match code.sources.get(inst.target as usize) {
                Some(&Some(variable)) => (Some(variable), module.variables[variable].span),
                _ => (None, Span::NONE),
            },
        };
        if variable.is_some()
            && !warnings.iter().any(|warning| (warning.code, warning.span) == (codes::UNINITIALISED, span))
        {
            warnings.push(Diagnostic::warning(
                codes::UNINITIALISED,
                span,
                format!("{} may be used before it is initialised", name(variable)),
            ));
        }
    }
    start_loops_at_zero(code);
    let mut unset = code.function.search(umbrage_vsir::ops![Undefined]);
    while let Some(position) = unset.next_in(&code.function) {
        code.function.set_target(position, 0);
        code.function.set_offset(position, 0);
    }
    Ok(())
}

/// FXC gives 0, with no warning, to a variable that enters a loop unset. Sums in real shaders rely on that.
fn start_loops_at_zero(Specialised { function, sources, .. }: &mut Specialised) {
    let mut enters_loop = vec![false; function.insts().len()];
    for position in (0..function.insts().len()).rev() {
        let inst = function.insts()[position];
        if inst.op == Op::Loop || enters_loop[position] && matches!(inst.op, Op::Compose | Op::Copy) {
            let values = function.operands(&inst).iter().filter_map(|operand| operand.value.inst());
            values.for_each(|value| enters_loop[value] = true);
        } else if enters_loop[position]
            && inst.op == Op::Undefined
            && (inst.offset != 0 || matches!(sources.get(inst.target as usize), Some(Some(_))))
        {
            let zero = function.intern(Constant { ty: inst.ty, bits: [0; 4] });
            function.overwrite(position, inst.as_op(Op::Copy).on(0).at(0), &[zero]);
        }
    }
}
