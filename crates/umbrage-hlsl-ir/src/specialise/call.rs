//! Inlines calls.

use std::cmp::Reverse;

use smallvec::SmallVec;
use umbrage_base::{Handle, Rule, codes};
use umbrage_vsir::{Flags, Op};

use super::Specialiser;
use super::deref::DerefVisit;
use super::flow::Targets;
use super::place::{LValue, Root};
use super::variables::VariableBinding;
use crate::values::{Evaluate, OutputTypes, Result, Stop};
use crate::{
    ExprId, ExprKind, FunctionId, Modifiers, Module, Selector, StmtId, StmtKind, Storage, Variable,
    VariableId,
};

/// Whether a statement has a `return` other than `last`.
fn returns_before(module: &Module, id: StmtId, last: StmtId) -> bool {
    let mut returns = id != last && matches!(module.stmts[id].kind, StmtKind::Return(_));
    module.for_substatements(id, |child| {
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
        let (module, span) = (self.module, self.values.span);
        if module.functions[function].body.is_none()
            && let Some(interface) = module.interface_of(function)
        {
            return self.dispatch(interface, function, arguments);
        }
        let (start, references) = (self.values.stack.len(), self.variables.references.len());
        let (mut bound, mut outputs) =
            (SmallVec::<[_; 8]>::from_elem(Argument::Unset, arguments.len()), Outputs::new());
        let mut order: SmallVec<[usize; 8]> = self.values.argument_order(arguments.len()).collect();
        if self.options.language.has(Rule::OutputsKeepValues) {
            // DXC passes a local by its address, so the callee sees what other arguments have stored to it.
            order.sort_by_key(|&position| self.is_local_output(arguments[position]));
        }
        for position in order {
            let (parameter, argument) = (module.parameters(function)[position], arguments[position]);
            let is_reference = module.variables[parameter].is(Modifiers::THIS)
                || self.can_alias(parameter, argument)
                || self.stays_in_place(parameter, argument);
            bound[position] = if is_reference {
                self.alias(argument)?
            } else {
                self.copy_in(position, parameter, argument, &mut outputs)?
            };
        }
        outputs.sort_unstable_by_key(|output| output.0);
        self.values.at(span);
        let outcome = self.invoke(function, start, &bound, &outputs);
        self.variables.references.truncate(references);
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
        let (module, span) = (self.module, self.values.span);
        let (callee, parameters) = (&module.functions[function], module.parameters(function));
        let Some(body) = callee.body else { return Err(self.missing_body(function)) };
        self.in_frame(function, |this| {
            // Only now, since an argument may call the same function.
            this.bind_parameters(parameters, bound)?;
            this.inline(function, body)
        })?;
        self.values.at(span);
        self.mark_scope();
        if !self.values.builder.is_reachable() {
            return Err(Stop::Unreachable);
        }
        if self.values.stack.len() == start && module.types.components(callee.result) > 0 {
            self.values.push_zeros(callee.result)?;
        }
        // All are read first, since an output's index may call the same function.
        for &(position, _) in outputs {
            let (first, source) = (self.values.stack.len(), self.variable_place(parameters[position])?);
            self.load(&source)?;
            self.check_output(function, parameters[position], first)?;
        }
        parameters.iter().for_each(|&parameter| self.variables.leave_scope(parameter));
        let (arguments, types): (SmallVec<[ExprId; 4]>, OutputTypes) = outputs
            .iter()
            .map(|&(position, argument)| (argument, module.variables[parameters[position]].ty))
            .unzip();
        self.store_outputs(&arguments, &types)?;
        Ok(())
    }

    fn bind_parameters(&mut self, parameters: &[VariableId], bound: &[Argument]) -> Result {
        // Each value is taken off the stack, so the last to have been evaluated comes first.
        let mut pairs: SmallVec<[_; 8]> = parameters.iter().zip(bound).rev().collect();
        if self.options.language.has(Rule::RightToLeft) {
            let place = |argument: &Argument| if let Argument::Value(first) = *argument { first } else { 0 };
            // An empty value starts where the next one does, and goes after it.
            pairs.sort_by_key(|&(&parameter, argument)| {
                Reverse((place(argument), self.module.types.components(self.module.variables[parameter].ty)))
            });
        }
        for (&parameter, &argument) in pairs {
            match argument {
                Argument::Value(first) => {
                    _ = self.variables.declare(&mut self.values, parameter, Some(first))?
                }
                Argument::Unset => _ = self.variables.declare(&mut self.values, parameter, None)?,
                Argument::Reference(index) => {
                    self.variables.bindings[parameter.index()] = VariableBinding::Reference(index)
                }
            }
        }
        Ok(())
    }

    /// Refuses an `out` parameter, whose value is at `first`, that no path has set. An entry point may have one.
    fn check_output(&mut self, function: FunctionId, parameter: VariableId, first: usize) -> Result {
        let declared = &self.module.variables[parameter];
        let is_exempt = self.options.language.has(Rule::UnsetValues)
            || declared.is(Modifiers::IN)
            || self.module.types.holds(declared.ty).arrays;
        if is_exempt
            || self.values.stack[first..].iter().all(|&lane| self.values.is_set(lane))
            || self.entry.phases.iter().any(|phase| phase.function == function)
        {
            return Ok(());
        }
        self.values.at(declared.span);
        Err(self.values.error(
            codes::OUTPUT_PARAMETER_NOT_SET,
            format!("the output `{}` is not completely initialised", &self.module.names[declared.name]),
        ))
    }

    pub(super) fn missing_body(&self, function: FunctionId) -> Stop {
        let name = &self.module.names[self.module.functions[function].name];
        self.values.error(codes::MISSING_BODY, format!("`{name}` is called but never defined"))
    }

    fn alias(&mut self, argument: ExprId) -> Result<Argument> {
        let deref = match self.module.exprs[argument].kind {
            ExprKind::Reference(deref) => deref,
            _ => self.module.source(argument),
        };
        let (start, mut place) = (self.values.stack.len(), self.place(deref)?);
        if let Root::Stack = place.root {
            place = self.spill(&place)?;
            self.values.stack.truncate(start);
        }
        self.variables.references.push(place);
        Ok(Argument::Reference(self.variables.references.len() as u32 - 1))
    }

    pub(super) fn copy_in(
        &mut self,
        position: usize,
        parameter: VariableId,
        argument: ExprId,
        outputs: &mut Outputs,
    ) -> Result<Argument> {
        let (declared, start) = (&self.module.variables[parameter], self.values.stack.len());
        if !declared.is(Modifiers::OUT)
            || !self.module.types.holds(declared.ty).numbers && declared.is(Modifiers::IN)
        {
            self.expr(argument)?;
            return Ok(Argument::Value(start));
        }
        outputs.push((position, argument));
        let keeps_value =
            self.options.language.has(Rule::OutputsKeepValues) && self.is_local_output(argument);
        if !declared.is(Modifiers::IN) && !keeps_value {
            return Ok(Argument::Unset);
        }
        let place = self.target(self.reference(argument)?, &mut DerefVisit::store())?;
        self.load(&place)?;
        self.values.cast(place.ty, declared.ty, start)?;
        Ok(Argument::Value(start))
    }

    fn is_local_output(&self, argument: ExprId) -> bool {
        let ExprKind::Reference(deref) = self.module.exprs[argument].kind else { return false };
        let storage = deref.variable().map(|variable| self.module.variables[variable].storage);
        matches!(storage, Some(Storage::Local | Storage::Parameter))
    }

    /// Whether a parameter may stand for its argument in place of a copy, which matters for arrays: the copy would
    /// have to live in memory to be indexed. Neither may ever change. A debugger sees only a copy.
    fn can_alias(&self, parameter: VariableId, argument: ExprId) -> bool {
        let (module, declared) = (self.module, &self.module.variables[parameter]);
        let holds = module.types.holds(declared.ty);
        // Only the argument knows the length.
        if holds.numbers && matches!(module.types.array(declared.ty), Some((_, 0))) {
            return true;
        } else if declared.is(Modifiers::WRITTEN | Modifiers::OUT)
            || declared.ty.numeric().is_some()
            || module.types.is_object(declared.ty)
            || self.debug.is_some() && !holds.arrays && !holds.objects
        {
            return false;
        }
        let deref = module.source(argument);
        let may_change = Modifiers::WRITTEN | Modifiers::OUT | Modifiers::THIS;
        let is_fixed = |source: &Variable| source.storage != Storage::GroupShared && !source.is(may_change);
        deref.variable().is_some_and(|variable| is_fixed(&module.variables[variable]))
            && module.path(deref).all(|(outer, step)| match step.selector {
                Selector::Cast => module.types.differ_in_bound(outer, declared.ty),
                _ => !module.types.is_object(outer),
            })
    }

    /// Runs a function's body, and pushes its result if it gives one.
    fn inline(&mut self, function: FunctionId, body: StmtId) -> Result {
        let module = self.module;
        let returns_early = *self.returns_early[function.index()]
            .get_or_insert_with(|| returns_before(module, body, module.last_statement(body)));
        let outer = (
            std::mem::take(&mut self.targets),
            self.needs_return,
            std::mem::take(&mut self.is_under_constant_if),
        );
        self.needs_return = module.functions[function].may_omit_return;
        if returns_early {
            let ty = module.functions[function].result;
            let result = (module.types.components(ty) > 0)
                .then(|| self.variables.temporary(&mut self.values, ty, None))
                .transpose()?;
            let label = self.open(Op::Block, Flags::empty(), &[])?;
            self.targets = Targets { returns: Some((label, result)), ..Targets::default() };
            self.body(function, body)?;
            self.close()?;
            if let Some(result) = result {
                if self.values.builder.is_reachable() {
                    self.load(&LValue::new(Root::Local(result), ty))?;
                }
                self.variables.retire(result);
            }
        } else {
            self.body(function, body)?;
        }
        (self.targets, self.needs_return, self.is_under_constant_if) = outer;
        self.calls += 1;
        Ok(())
    }

    fn body(&mut self, function: FunctionId, body: StmtId) -> Result {
        self.statement(body)?;
        let callee = &self.module.functions[function];
        if callee.may_omit_return && self.is_running() {
            self.values.at(callee.span);
            let name = &self.module.names[callee.name];
            return Err(self.values.error(
                codes::MISSING_RETURN,
                format!("`{name}` can reach its end without returning a value"),
            ));
        }
        Ok(())
    }
}
