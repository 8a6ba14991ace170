//! Inlines calls.

use smallvec::SmallVec;
use umbrage_base::Handle;
use umbrage_vsir::{Flags, Op};

use super::deref::Visit;
use super::flow::Targets;
use super::locals::Binding;
use super::place::{Place, Root};
use super::scan::{children, last_statement};
use super::{Result, Specialiser, Stop};
use crate::{ExprId, ExprKind, FunctionId, Modifiers, Module, StmtId, StmtKind, Storage, VariableId};

#[derive(Clone, Copy, Debug)]
pub(super) struct Summary {
    /// Whether it has a `return` that is not its last statement.
    returns_early: bool,
}

impl Summary {
    fn of(module: &Module, body: StmtId) -> Self {
        Self { returns_early: returns_before(module, body, last_statement(module, body)) }
    }
}

fn returns_before(module: &Module, id: StmtId, last: StmtId) -> bool {
    let mut returns = id != last && matches!(module.stmts[id].kind, StmtKind::Return(_));
    children(module, id, |child| {
        returns |= !matches!(module.stmts[child].kind, StmtKind::Expr(_) | StmtKind::Declare(_))
            && returns_before(module, child, last)
    });
    returns
}

/// The position of each `out` parameter, and its argument.
pub(super) type Outputs = SmallVec<[(usize, ExprId); 4]>;

#[derive(Clone, Copy)]
pub(super) enum Argument {
    /// Its components start here on the stack.
    Value(usize),
    Unset,
    /// An index into the references.
    Reference(u32),
}

impl Specialiser<'_> {
    pub(super) fn call(&mut self, function: FunctionId, arguments: &[ExprId]) -> Result {
        let (module, span) = (self.module, self.span);
        if self.shader.is_none() {
            return Err(Stop::GaveUp);
        }
        if module.functions[function].body.is_none()
            && let Some(interface) = module.interface_of(function)
        {
            std::hint::cold_path();
            return self.dispatch(interface, function, arguments);
        }
        let (start, references) = (self.stack.len(), self.references.len());
        let (mut bound, mut outputs) = (SmallVec::<[Argument; 8]>::new(), Outputs::new());
        for (position, (&parameter, &argument)) in
            module.parameters(function).iter().zip(arguments).enumerate()
        {
            let is_reference =
                module.variables[parameter].is(Modifiers::THIS) || self.can_alias(parameter, argument);
            bound.push(if is_reference {
                self.alias(argument)?
            } else {
                self.copy_in(position, parameter, argument, &mut outputs)?
            });
        }
        self.at(span);
        let outcome = self.invoke(function, start, &bound, &outputs);
        self.references.truncate(references);
        outcome
    }

    /// Replaces the values of the arguments, from `start` on the stack, with the result.
    pub(super) fn invoke(
        &mut self,
        function: FunctionId,
        start: usize,
        bound: &[Argument],
        outputs: &Outputs,
    ) -> Result {
        let (module, span) = (self.module, self.span);
        let (callee, parameters) = (&module.functions[function], module.parameters(function));
        let Some(body) = callee.body else { return Err(self.missing_body(function)) };
        // Only now, since an argument may call the same function.
        for (&parameter, &argument) in parameters.iter().zip(bound).rev() {
            match argument {
                Argument::Value(first) => _ = self.declare(parameter, Some(first))?,
                Argument::Unset => _ = self.declare(parameter, None)?,
                Argument::Reference(index) => self.bindings[parameter.index()] = Binding::Reference(index),
            }
        }
        self.inline(function, body)?;
        self.at(span);
        if !self.builder.is_reachable() {
            return Err(Stop::Unreachable);
        }
        if self.stack.len() == start && module.types.components(callee.result) > 0 {
            self.push_zeros(callee.result)?;
        }
        // All are read first, since an output's index may call the same function.
        let first_output = self.stack.len();
        for &(position, _) in outputs {
            let (first, source) = (self.stack.len(), self.variable_place(parameters[position])?);
            self.load(&source)?;
            self.check_output(function, parameters[position], first)?;
        }
        for &parameter in parameters {
            self.retire(parameter);
            if let Binding::Reference(_) = self.binding(parameter) {
                self.bindings[parameter.index()] = Binding::None;
            }
        }
        let mut first = first_output;
        for &(position, argument) in outputs {
            let (ty, copy) = (module.variables[parameters[position]].ty, self.stack.len());
            let end = first + module.types.components(ty);
            self.stack.extend_from_within(std::mem::replace(&mut first, end)..end);
            self.output(argument, ty, copy)?;
        }
        self.stack.truncate(first_output);
        Ok(())
    }

    /// Refuses an `out` parameter, whose value is at `first`, that no path has set. An entry point may have one.
    fn check_output(&mut self, function: FunctionId, parameter: VariableId, first: usize) -> Result {
        let declared = &self.module.variables[parameter];
        let is_exempt =
            self.options.lenient || declared.is(Modifiers::IN) || self.module.types.holds(declared.ty).arrays;
        if is_exempt
            || self.stack[first..].iter().all(|&lane| self.is_set(lane))
            || self.entry()?.phases.iter().any(|phase| phase.function == function)
        {
            return Ok(());
        }
        self.at(declared.span);
        Err(self.error(
            3508,
            format!("the output `{}` is not completely initialised", &self.module.names[declared.name]),
        ))
    }

    #[cold]
    pub(super) fn missing_body(&self, function: FunctionId) -> Stop {
        let name = &self.module.names[self.module.functions[function].name];
        self.error(3510, format!("`{name}` is called but never defined"))
    }

    fn reference(&mut self, place: Place) -> u32 {
        self.references.push(place);
        self.references.len() as u32 - 1
    }

    fn alias(&mut self, argument: ExprId) -> Result<Argument> {
        let (start, mut place) = (self.stack.len(), self.place(argument)?);
        if let Root::Stack = place.root {
            place = self.spill(&place)?;
            self.stack.truncate(start);
        }
        Ok(Argument::Reference(self.reference(place)))
    }

    #[inline]
    pub(super) fn copy_in(
        &mut self,
        position: usize,
        parameter: VariableId,
        argument: ExprId,
        outputs: &mut Outputs,
    ) -> Result<Argument> {
        let (declared, start) = (&self.module.variables[parameter], self.stack.len());
        if !declared.is(Modifiers::OUT)
            || !self.module.types.holds(declared.ty).numbers && declared.is(Modifiers::IN)
        {
            self.expr(argument)?;
            return Ok(Argument::Value(start));
        }
        outputs.push((position, argument));
        if !declared.is(Modifiers::IN) {
            return Ok(Argument::Unset);
        }
        let place = self.target(argument, &mut Visit::store())?;
        self.load(&place)?;
        self.cast(place.ty, declared.ty, start)?;
        Ok(Argument::Value(start))
    }

    /// Whether a parameter may stand for its argument in place of a copy, which matters for arrays: the copy would
    /// have to live in memory to be indexed. Neither may ever change.
    fn can_alias(&self, parameter: VariableId, mut argument: ExprId) -> bool {
        let (module, declared) = (self.module, &self.module.variables[parameter]);
        if declared.is(Modifiers::WRITTEN | Modifiers::OUT)
            || declared.ty.numeric().is_some()
            || module.types.is_object(declared.ty)
        {
            return false;
        }
        loop {
            match module.exprs[argument].kind {
                ExprKind::Index { base, .. } if module.types.is_object(module.exprs[base].ty) => {
                    return false;
                }
                ExprKind::Field { base, .. } | ExprKind::Index { base, .. } => argument = base,
                ExprKind::Cast(base) if module.types.differ_in_bound(module.exprs[base].ty, declared.ty) => {
                    argument = base
                }
                ExprKind::Variable(variable) => {
                    let source = &module.variables[variable];
                    let may_change = Modifiers::WRITTEN | Modifiers::OUT | Modifiers::THIS;
                    return source.storage != Storage::GroupShared && !source.is(may_change);
                }
                _ => return false,
            }
        }
    }

    /// Runs a function's body, and pushes its result if it gives one.
    fn inline(&mut self, function: FunctionId, body: StmtId) -> Result {
        let module = self.module;
        let summary = *self.summaries[function.index()].get_or_insert_with(|| Summary::of(module, body));
        let outer = (std::mem::take(&mut self.targets), self.needs_return);
        self.needs_return = module.functions[function].may_omit_return;
        if summary.returns_early {
            std::hint::cold_path();
            let ty = module.functions[function].result;
            let result = (module.types.components(ty) > 0).then(|| self.temporary(ty, None)).transpose()?;
            let label = self.open(Op::Block, Flags::empty(), &[])?;
            self.targets = Targets { returns: Some((label, result)), ..Targets::default() };
            self.body(function, body)?;
            self.close()?;
            if let Some(result) = result {
                if self.builder.is_reachable() {
                    self.load(&Place::new(Root::Local(result), ty))?;
                }
                self.locals.retire(result);
            }
        } else {
            self.body(function, body)?;
        }
        (self.targets, self.needs_return) = outer;
        self.calls += 1;
        Ok(())
    }

    fn body(&mut self, function: FunctionId, body: StmtId) -> Result {
        self.statement(body)?;
        let callee = &self.module.functions[function];
        if callee.may_omit_return && self.is_running() {
            self.at(callee.span);
            let name = &self.module.names[callee.name];
            return Err(self.error(3507, format!("`{name}` can reach its end without returning a value")));
        }
        Ok(())
    }
}
