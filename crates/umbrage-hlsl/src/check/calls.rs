//! Calls of the program's own functions, methods and operators: finding the candidates, and passing the arguments.

use smallvec::SmallVec;
use umbrage_base::{Diagnostic, List, Rule, Span, codes};
use umbrage_hlsl_ir::{ExprId, ExprKind, FunctionId, Intrinsic, Modifiers, StructKind, TypeId};

use super::expressions::CallOperands;
use super::index::Entity;
use super::overloads::{Overload, OverloadChoice, OverloadResolver};
use super::symbols::SymbolKind;
use super::templates::Argument;
use super::{ScopeSymbol, TypeChecker};
use crate::ast::{self, Identifier};

/// The name of what is called, and the arguments in its angle brackets if it has those.
#[derive(Clone, Copy)]
struct Callee<'a> {
    word: Identifier,
    explicit: Option<&'a [Argument]>,
}

type Candidates = SmallVec<[Overload; 8]>;

impl TypeChecker<'_> {
    pub(super) fn call(&mut self, word: Identifier, arguments: List<ast::ExprId>) -> ExprId {
        if (self.body.function.is_none() || self.body.in_state)
            && !self.options.has(Rule::IgnoredEffects)
            && let Some(shader) = self.effect_call(word, arguments)
        {
            return shader;
        }
        // An editor finds the function even if an argument has an error.
        if self.notes.is_some() {
            self.lookup(word);
        }
        self.with_operands(arguments, word.span, |this, operands| {
            let symbol = this.lookup(word);
            this.resolve_call(Callee { word, explicit: None }, symbol, true, operands)
        })
    }

    /// A call of a name with template arguments, or of a value.
    pub(super) fn apply(&mut self, callee: ast::ExprId, arguments: List<ast::ExprId>, span: Span) -> ExprId {
        self.with_operands(arguments, span, |this, operands| {
            let ast::ExprKind::Path(path) = this.ast[callee].kind else {
                let object = this.expr(callee);
                return this.call_value(object, operands, span);
            };
            let (symbol, path) = (this.path_symbol(path), this.ast[path]);
            let written = path.arguments.filter(|_| matches!(symbol, None | Some(ScopeSymbol::Functions(_))));
            match written.map(|written| this.template_arguments(written)) {
                Some(None) => this.poison(span),
                explicit => {
                    let explicit = explicit.flatten();
                    let callee =
                        Callee { word: Identifier { span, ..path.word }, explicit: explicit.as_deref() };
                    this.resolve_call(callee, symbol, path.owner.is_none(), operands)
                }
            }
        })
    }

    /// `is_free` says that no type stands before the name.
    fn resolve_call(
        &mut self,
        callee: Callee,
        symbol: Option<ScopeSymbol>,
        is_free: bool,
        operands: &mut CallOperands,
    ) -> ExprId {
        let word = callee.word;
        if let Some(symbol) = symbol.filter(|it| !matches!(it, ScopeSymbol::Functions(_))) {
            return self.call_other(symbol, word, operands);
        }
        let mut candidates: Candidates = self.functions.members(symbol).collect();
        let is_member = candidates.first().is_some_and(|&overload| self.owner_of(overload).is_some());
        let intrinsic = self.intrinsic_named(word.name).filter(|_| is_free);
        if self.options.has(Rule::DxcOverloads) && is_free && !is_member {
            self.add_distant_candidates(word, operands, &mut candidates);
            if let Some(intrinsic) = intrinsic.filter(|_| !candidates.is_empty())
                && let Ok(call) =
                    self.trapping(|this| this.intrinsic(intrinsic, &mut operands.clone(), word.span))
            {
                return call;
            }
        }
        match (self.choose(&candidates, callee, operands), intrinsic) {
            (OverloadChoice::One(function), _) => {
                let object = self.functions[function].has_this.then(|| self.this(word));
                self.bind_call(function, object, operands, word.span)
            }
            (_, Some(access @ (Intrinsic::RawBufferLoad | Intrinsic::RawBufferStore))) => {
                let ty = self.moved_type(callee);
                self.address_access(access, ty, operands, word.span)
            }
            (OverloadChoice::None, Some(intrinsic))
                if candidates.is_empty() || !self.options.has(Rule::DxcOverloads) =>
            {
                self.intrinsic(intrinsic, operands, word.span)
            }
            (OverloadChoice::None, _)
                if !candidates.is_empty()
                    && let Ok(Some(call)) =
                        self.trapping(|this| this.pipeline_call(None, word, &mut operands.clone())) =>
            {
                call
            }
            (choice, _) if !candidates.is_empty() => self.refuse_call(callee, &candidates, choice, operands),
            _ if let Some(call) = self.pipeline_call(None, word, operands) => call,
            _ if let Some(suffix @ ("" | "_id")) =
                self.text(word.name).strip_prefix("vk::ext_execution_mode") =>
            {
                self.execution_mode(!suffix.is_empty(), operands, word.span)
            }
            _ => self.misnamed(word, SymbolKind::Function),
        }
    }

    /// The type in the angle brackets of a built-in load or store.
    fn moved_type(&mut self, callee: Callee) -> Option<TypeId> {
        Some(match callee.explicit? {
            &[Argument::Type { ty, .. }] => {
                let ty = self.completed(ty, callee.word.span);
                self.with_default_orientation(ty)
            }
            _ => {
                self.misdeclared(codes::BAD_TEMPLATE, callee.word, "takes one type in its angle brackets");
                TypeId::ERROR
            }
        })
    }

    /// A call of a name that is no function's.
    fn call_other(&mut self, symbol: ScopeSymbol, word: Identifier, operands: &mut CallOperands) -> ExprId {
        match symbol {
            _ if !self.options.has(Rule::CppSyntax) => self.wrong_kind(word, symbol, SymbolKind::Function),
            _ if let Some(qualified) = self.type_of_symbol(symbol) => {
                let ty = self.completed(qualified.ty, word.span);
                self.construct_from(ty, operands, word.span)
            }
            _ => {
                let object = self.value_of_symbol(symbol, word);
                self.call_value(object, operands, word.span)
            }
        }
    }

    fn call_value(&mut self, object: ExprId, operands: &mut CallOperands, span: Span) -> ExprId {
        self.overloaded("()", object, operands, span).unwrap_or_else(|| {
            self.fail_on(codes::WRONG_KIND_OF_NAME, span, [self.ty(object)], |[ty]| {
                format!("a `{ty}` cannot be called")
            })
        })
    }

    /// Adds the functions that `using namespace` brings, and those that lie beside the types of the arguments.
    fn add_distant_candidates(&mut self, word: Identifier, operands: &[ExprId], candidates: &mut Candidates) {
        let mut symbols = SmallVec::<[ScopeSymbol; 4]>::new();
        if self.scopes.has_imports() {
            self.scopes.lookup_all(word.name, &mut symbols);
        }
        for &operand in operands {
            let Some(members) = self.scope_of(self.module.types.innermost(self.ty(operand))) else {
                continue;
            };
            // A template sees these even if they follow it.
            let here = self.scopes.viewpoint();
            let outer =
                self.scopes.resume(if self.instantiations.is_active() { here.at_end() } else { here });
            symbols.extend(self.scopes.own_member(self.scopes.namespace_around(members), word.name));
            self.scopes.resume(outer);
        }
        for overload in symbols.into_iter().flat_map(|symbol| self.functions.members(Some(symbol))) {
            if !candidates.contains(&overload) {
                candidates.push(overload);
            }
        }
    }

    pub(super) fn method_call(
        &mut self,
        method: ast::ExprId,
        arguments: List<ast::ExprId>,
        span: Span,
    ) -> ExprId {
        let (object, name, written) = match self.ast[method].kind {
            ast::ExprKind::Member(object, name) => (object, name, None),
            ast::ExprKind::MemberTemplate(object, path) => {
                (object, self.ast[path].word.name, self.ast[path].arguments)
            }
            _ => return self.poison(span),
        };
        self.note_method(span, self.ast[method].span);
        let object = self.expr(object);
        let explicit = match written.map(|written| self.template_arguments(written)) {
            Some(None) => return self.poison(span),
            explicit => explicit.flatten(),
        };
        let callee = Callee { word: Identifier { name, span }, explicit: explicit.as_deref() };
        self.with_operands(arguments, span, |this, operands| this.resolve_method(object, callee, operands))
    }

    fn resolve_method(&mut self, object: ExprId, callee: Callee, operands: &mut CallOperands) -> ExprId {
        let (object, word) = (self.contents(object), callee.word);
        let ty = self.ty(object);
        let Some(id) = self.struct_id(ty) else {
            return match self.moved_type(callee) {
                Some(moved) => self.raw_access(object, word, moved, operands),
                None => self.builtin_method(object, word, operands),
            };
        };
        let candidates: Candidates = match self.struct_member(id, word.name) {
            None if self.text(word.name) == "Get"
                && operands.is_empty()
                && let Some(pointee) = self.pointee(object, word.span) =>
            {
                return pointee;
            }
            symbol @ Some(ScopeSymbol::Functions(_)) => self.functions.members(symbol).collect(),
            Some(ScopeSymbol::Faulty) => return self.poison(word.span),
            Some(ScopeSymbol::Field(index)) if self.options.has(Rule::Templates) => {
                let field = self.field_of(object, index, word.span);
                return self.call_value(field, operands, word.span);
            }
            _ => return self.no_method(ty, word),
        };
        match self.choose(&candidates, callee, operands) {
            OverloadChoice::One(function) if self.functions[function].has_this => {
                self.bind_call(function, Some(object), operands, word.span)
            }
            OverloadChoice::One(function) if self.options.has(Rule::CppSyntax) => {
                self.bind_call(function, None, operands, word.span)
            }
            OverloadChoice::One(_) => self.fail(
                codes::STATIC_METHOD_ON_OBJECT,
                word.span,
                "a static method is called through its type, as in `Type::method()`",
            ),
            choice => self.refuse_call(callee, &candidates, choice, operands),
        }
    }

    /// A call of an operator that the object's struct overloads, if it does.
    pub(super) fn overloaded(
        &mut self,
        operator: &str,
        object: ExprId,
        operands: &[ExprId],
        span: Span,
    ) -> Option<ExprId> {
        let ty = self.ty(object);
        let id = self.struct_id(self.rules().buffer_contents(ty).unwrap_or(ty))?;
        let name = self.module.names.get(&["operator", operator].concat())?;
        self.struct_member(id, name)?;
        if operands.iter().any(|&operand| self.is_faulty(self.ty(operand))) {
            return Some(self.poison(span));
        }
        let callee = Callee { word: Identifier { name, span }, explicit: None };
        Some(self.resolve_method(object, callee, &mut operands.into()))
    }

    pub(super) fn resolver(&self) -> OverloadResolver<'_> {
        OverloadResolver { module: self.module, functions: &self.functions, rules: self.rules() }
    }

    fn choose(&mut self, candidates: &[Overload], callee: Callee, operands: &[ExprId]) -> OverloadChoice {
        let mut functions = SmallVec::<[FunctionId; 8]>::new();
        for &overload in candidates {
            match overload {
                Overload::Function(function) => {
                    functions.extend(callee.explicit.is_none().then_some(function))
                }
                Overload::Template(template) => {
                    let types: SmallVec<[_; 8]> = operands.iter().map(|&operand| self.ty(operand)).collect();
                    functions.extend(
                        self.deduce_function(
                            template,
                            callee.explicit.unwrap_or_default(),
                            (&types, None),
                            callee.word.span,
                        )
                        .ok(),
                    );
                }
            }
        }
        match self.resolver().choose(functions.iter().copied(), operands) {
            tie @ OverloadChoice::Tie(first, _) if self.options.has(Rule::CppSyntax) => {
                let cost =
                    |function| self.resolver().arguments_cost(self.explicit_parameters(function), operands);
                functions.retain(|&mut function| cost(function) == cost(first));
                let is_best = |&best: &FunctionId| {
                    functions.iter().all(|&other| other == best || self.is_preferred(best, other))
                };
                functions.iter().copied().find(is_best).map_or(tie, OverloadChoice::One)
            }
            choice => choice,
        }
    }

    fn bind_call(
        &mut self,
        function: FunctionId,
        object: Option<ExprId>,
        operands: &mut CallOperands,
        span: Span,
    ) -> ExprId {
        self.note(span, Entity::Function(function));
        let (mut before, mut stores) = (None, SmallVec::<[(ExprId, ExprId); 1]>::new());
        for position in 0..self.explicit_parameters(function).len() {
            let parameter = &self.module.variables[self.explicit_parameters(function)[position]];
            let ty = parameter.ty;
            match operands.get(position) {
                None => operands.extend(parameter.initialiser),
                // Concepts pass `declval<T>()` to outputs, and DXC lets them.
                Some(_) if parameter.is(Modifiers::OUT) && self.body.is_unevaluated => {}
                Some(&operand) if parameter.is(Modifiers::OUT) => {
                    let place = self.output_place(operand, operands, &mut before, &mut stores);
                    operands[position] = self.output(place, ty)
                }
                Some(&operand) => operands[position] = self.convert(operand, ty),
            }
        }
        if let Some(object) = object {
            operands.insert(0, self.bind_object(function, object));
        }
        if !self.body.is_unevaluated
            && let Some(instruction) = self.inline_call(function, operands, span)
        {
            return self.after(before, instruction);
        }
        let mut result = self.module.functions[function].result;
        if self.body.is_unevaluated {
            self.try_to_complete(result, span);
        } else if !self.body.in_state {
            result = self.completed(result, span);
            self.call_graph.add_call(self.body.function, function, span);
            self.note_call(function, span);
        }
        let arguments = self.module.expr_lists.add_slice(operands);
        let mut call = self.add(ExprKind::Call { function, arguments }, result, span);
        for (field, value) in stores {
            let kept = (result != TypeId::VOID).then(|| self.kept(call));
            let store = self.store(field, value, span);
            let rest = kept.map_or(store, |(_, result)| self.after(Some(store), result));
            call = self.after(Some(kept.map_or(call, |kept| kept.0)), rest);
        }
        self.after(before, call)
    }

    /// The place that a call stores an output to. It adds what must run `before` the call, and the `stores` after it.
    fn output_place(
        &mut self,
        operand: ExprId,
        operands: &[ExprId],
        before: &mut Option<ExprId>,
        stores: &mut impl Extend<(ExprId, ExprId)>,
    ) -> ExprId {
        let (first, place) = if self.bit_fields.is_read(operand) {
            let (first, field) = self.pinned_bit_field(operand);
            let (copy, temporary) = self.kept(field);
            stores.extend([(field, temporary)]);
            (Some(self.after(first, copy)), temporary)
        } else if self.is_in_inline_buffer(operand) {
            // DXC lets a push constant be an `inout` argument. Nothing can be stored to one.
            let (copy, temporary) = self.kept(operand);
            (Some(copy), temporary)
        } else if self.options.has(Rule::RightToLeft) {
            let whole =
                |&it: &ExprId| self.module.exprs[it].kind.deref().filter(|it| it.path.is_empty())?.variable();
            let outputs =
                operands.iter().filter(|&&it| matches!(self.module.exprs[it].kind, ExprKind::Reference(_)));
            let changed: SmallVec<[_; 4]> = outputs.filter_map(whole).collect();
            self.with_pinned_indices(operand, &changed)
        } else {
            (None, operand)
        };
        *before = first.map(|first| self.after(*before, first)).or(*before);
        place
    }

    fn output(&mut self, operand: ExprId, parameter: TypeId) -> ExprId {
        let (ty, span) = (self.ty(operand), self.span(operand));
        self.warn_of_loss_back(parameter, ty, span);
        // The copy back converts anyway, so in FXC one cast may.
        let stored =
            if self.options.has(Rule::StrictOperands) { operand } else { self.module.without_cast(operand) };
        self.destination(stored, codes::READ_ONLY);
        let place = self.module.destination(operand);
        self.add(ExprKind::Reference(place), ty, span)
    }

    fn bind_object(&mut self, method: FunctionId, object: ExprId) -> ExprId {
        let Some(owner) = self.functions[method].owner else { return object };
        if self.module.types.structs[owner].kind != StructKind::Interface {
            self.mark_written(object);
        }
        let (ty, owner) = (self.ty(object), self.structs[owner].ty);
        if ty == owner || self.rules().inherits(ty, owner) {
            return self.cast(object, owner, self.span(object));
        }
        self.fail_on(codes::MEMBER_NEEDS_OBJECT, self.span(object), [owner, ty], |[owner, ty]| {
            format!("this method needs an object of `{owner}`, but is in a `{ty}`")
        })
    }

    pub(super) fn argument_text(&self, operands: &[ExprId]) -> String {
        operands.iter().map(|&operand| self.spell(self.ty(operand))).collect::<Vec<_>>().join(", ")
    }

    fn refuse_call(
        &mut self,
        callee: Callee,
        candidates: &[Overload],
        choice: OverloadChoice,
        operands: &[ExprId],
    ) -> ExprId {
        const MOST_CANDIDATES: usize = 8;
        let word = callee.word;
        let call = format!("`{}({})`", self.text(word.name), self.argument_text(operands));
        let (code, message, candidates) = match choice {
            OverloadChoice::Tie(first, second) => (
                codes::AMBIGUOUS_CALL,
                format!("{call} matches two overloads equally well"),
                &[first, second].map(Overload::Function)[..],
            ),
            _ => {
                let is_sole = matches!(*candidates, [Overload::Function(sole)] if self.explicit_parameters(sole).len() == operands.len());
                let code = if is_sole { codes::CANNOT_CONVERT } else { codes::NO_MATCHING_OVERLOAD };
                (code, format!("no function matches {call}"), candidates)
            }
        };
        let mut error = Diagnostic::error(code, word.span, message);
        let shown = if self.reporter.is_listening() { MOST_CANDIDATES } else { 0 };
        for &overload in candidates.iter().take(shown).rev() {
            let (span, message) = self.describe_candidate(overload, callee, operands);
            error = error.with_label(span, message);
        }
        self.report(error);
        self.poison(word.span)
    }

    fn describe_candidate(
        &mut self,
        overload: Overload,
        callee: Callee,
        operands: &[ExprId],
    ) -> (Span, String) {
        let function = match overload {
            Overload::Function(function) => function,
            Overload::Template(template) => {
                let types: Vec<_> = operands.iter().map(|&operand| self.ty(operand)).collect();
                match self.deduce_function(
                    template,
                    callee.explicit.unwrap_or_default(),
                    (&types, None),
                    callee.word.span,
                ) {
                    Ok(function) => function,
                    Err(unfit) => {
                        return (
                            self.templates[template].word.span,
                            format!("this template does not fit: {}", unfit.reason()),
                        );
                    }
                }
            }
        };
        (self.module.functions[function].span, format!("candidate: {}", self.signature_text(function)))
    }
}
