//! Inlines calls.

use smallvec::SmallVec;
use umbrage_base::Handle;
use umbrage_vsir::{Flags, Op};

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
        let last = last_statement(module, body);
        let mut work = SmallVec::<[StmtId; 32]>::from_slice(&[body]);
        while let Some(id) = work.pop() {
            if id != last && matches!(module.stmts[id].kind, StmtKind::Return(_)) {
                return Self { returns_early: true };
            }
            children(module, id, |child| work.push(child));
        }
        Self { returns_early: false }
    }
}

enum Argument {
    /// Its components start here on the stack.
    Value(usize),
    Unset,
    /// An index into the references.
    Reference(u32),
}

impl Specialiser<'_> {
    pub(super) fn call(&mut self, function: FunctionId, arguments: &[ExprId]) -> Result {
        let (module, span) = (self.module, self.span);
        let (callee, parameters) = (&module.functions[function], module.parameters(function));
        let Some(body) = callee.body else { return Err(self.missing_body(function)) };
        if self.shader.is_none() {
            return Err(Stop::GaveUp);
        }
        let (start, references) = (self.stack.len(), self.references.len());
        let mut outputs = SmallVec::<[(VariableId, u32); 4]>::new();
        let mut bound = SmallVec::<[Argument; 8]>::new();
        for (&parameter, &argument) in parameters.iter().zip(arguments) {
            bound.push(self.argument(parameter, argument, &mut outputs)?);
        }
        // Only now, since an argument may call the same function.
        for (&parameter, argument) in parameters.iter().zip(bound).rev() {
            match argument {
                Argument::Value(first) => _ = self.declare(parameter, Some(first))?,
                Argument::Unset => _ = self.declare(parameter, None)?,
                Argument::Reference(index) => self.bindings[parameter.index()] = Binding::Reference(index),
            }
        }
        self.inline(function, body)?;
        self.at(span);
        if !self.builder.is_reachable() {
            self.references.truncate(references);
            return Err(Stop::Unreachable);
        }
        if self.stack.len() == start && module.types.components(callee.result) > 0 {
            self.push_zeros(callee.result)?;
        }
        for &(parameter, reference) in &outputs {
            let (first, place) = (self.stack.len(), self.references[reference as usize]);
            let source = self.variable_place(parameter)?;
            self.load(&source)?;
            self.cast(source.ty, place.ty, first)?;
            self.store(&place, first)?;
            self.stack.truncate(first);
        }
        for &parameter in parameters {
            self.retire(parameter);
            if let Binding::Reference(_) = self.binding(parameter) {
                self.bindings[parameter.index()] = Binding::None;
            }
        }
        self.references.truncate(references);
        Ok(())
    }

    #[cold]
    fn missing_body(&self, function: FunctionId) -> Stop {
        let (module, callee) = (self.module, &self.module.functions[function]);
        let this = module.parameters(function).first().map(|&parameter| &module.variables[parameter]);
        if this.is_some_and(|this| this.is(Modifiers::THIS) && module.types.is_object(this.ty)) {
            return self.unsupported("calls through an interface");
        }
        self.error(3500, format!("`{}` is called but never defined", &module.names[callee.name]))
    }

    fn argument(
        &mut self,
        parameter: VariableId,
        argument: ExprId,
        outputs: &mut SmallVec<[(VariableId, u32); 4]>,
    ) -> Result<Argument> {
        let (declared, start) = (&self.module.variables[parameter], self.stack.len());
        let reference = |walk: &mut Self, place: Place| {
            walk.references.push(place);
            walk.references.len() as u32 - 1
        };
        if declared.is(Modifiers::THIS) || self.can_alias(parameter, argument) {
            let mut place = self.place(argument)?;
            if let Root::Stack = place.root {
                place = self.spill(&place)?;
                self.stack.truncate(start);
            }
            return Ok(Argument::Reference(reference(self, place)));
        }
        if !declared.is(Modifiers::OUT)
            || !self.module.types.holds(declared.ty).numbers && declared.is(Modifiers::IN)
        {
            self.expr(argument)?;
            return Ok(Argument::Value(start));
        }
        let place = self.target(argument)?;
        outputs.push((parameter, reference(self, place)));
        if !declared.is(Modifiers::IN) {
            return Ok(Argument::Unset);
        }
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
        let summary = *self.summaries.entry(function).or_insert_with(|| Summary::of(module, body));
        let outer = std::mem::take(&mut self.targets);
        if summary.returns_early {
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
        self.targets = outer;
        Ok(())
    }

    fn body(&mut self, function: FunctionId, body: StmtId) -> Result {
        self.statement(body)?;
        let callee = &self.module.functions[function];
        if callee.may_omit_return && self.builder.is_reachable() {
            self.at(callee.span);
            let name = &self.module.names[callee.name];
            return Err(self.error(3507, format!("`{name}` can reach its end without returning a value")));
        }
        Ok(())
    }
}
