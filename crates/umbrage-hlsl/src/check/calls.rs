//! Calls of the program's own functions and methods.

use umbrage_base::{Diagnostic, List, Span, codes};
use umbrage_hlsl_ir::{ExprId, ExprKind, FunctionId, Modifiers, StructKind, TypeId};

use super::expressions::CallOperands;
use super::overloads::{OverloadChoice, OverloadResolver};
use super::symbols::SymbolKind;
use super::{ScopeSymbol, TypeChecker};
use crate::ast::{self, Identifier};

impl TypeChecker<'_> {
    pub(super) fn call(&mut self, word: Identifier, arguments: List<ast::ExprId>) -> ExprId {
        if (self.body.function.is_none() || self.body.in_state)
            && let Some(shader) = self.effect_call(word, arguments)
        {
            return shader;
        }
        self.with_operands(arguments, word.span, |this, operands| this.resolve_call(word, operands))
    }

    fn resolve_call(&mut self, word: Identifier, operands: &mut CallOperands) -> ExprId {
        let symbol = self.scopes.lookup(word.name);
        let choice = self.resolver().choose(self.overloads(symbol), operands);
        if let OverloadChoice::One(function) = choice {
            let object = self.functions[function].has_this.then(|| self.this(word));
            return self.bind_call(function, object, operands, word.span);
        }
        match (symbol, self.intrinsic_named(word.name), choice) {
            (None | Some(ScopeSymbol::Functions(_)), Some(intrinsic), OverloadChoice::None) => {
                self.intrinsic(intrinsic, operands, word.span)
            }
            (Some(ScopeSymbol::Functions(_)), _, choice) => self.refuse_call(word, symbol, choice, operands),
            (None, ..) if let Some(call) = self.unbuilt_function(word) => call,
            _ => self.misnamed(word, SymbolKind::Function),
        }
    }

    pub(super) fn method_call(
        &mut self,
        method: ast::ExprId,
        arguments: List<ast::ExprId>,
        span: Span,
    ) -> ExprId {
        let ast::ExprKind::Member(object, name) = self.ast[method].kind else { return self.poison(span) };
        let object = self.expr(object);
        self.with_operands(arguments, span, |this, operands| {
            this.resolve_method(object, Identifier { name, span }, operands)
        })
    }

    fn resolve_method(&mut self, object: ExprId, word: Identifier, operands: &mut CallOperands) -> ExprId {
        let object = self.contents(object);
        let ty = self.ty(object);
        let Some(id) = self.struct_id(ty) else { return self.builtin_method(object, word, operands) };
        let symbol = match self.struct_member(id, word.name) {
            symbol @ Some(ScopeSymbol::Functions(_)) => symbol,
            Some(ScopeSymbol::Faulty) => return self.poison(word.span),
            _ => return self.no_method(ty, word),
        };
        match self.resolver().choose(self.overloads(symbol), operands) {
            OverloadChoice::One(function) if self.functions[function].has_this => {
                self.bind_call(function, Some(object), operands, word.span)
            }
            OverloadChoice::One(_) => self.fail(
                codes::STATIC_METHOD_ON_OBJECT,
                word.span,
                "a static method is called through its type, as in `Type::method()`",
            ),
            choice => self.refuse_call(word, symbol, choice, operands),
        }
    }

    pub(super) fn resolver(&self) -> OverloadResolver<'_> {
        OverloadResolver { module: self.module, functions: &self.functions, rules: self.rules() }
    }

    fn bind_call(
        &mut self,
        function: FunctionId,
        object: Option<ExprId>,
        operands: &mut CallOperands,
        span: Span,
    ) -> ExprId {
        for position in 0..self.explicit_parameters(function).len() {
            let parameter = &self.module.variables[self.explicit_parameters(function)[position]];
            let ty = parameter.ty;
            match operands.get(position) {
                None => operands.extend(parameter.initialiser),
                Some(&operand) if parameter.is(Modifiers::OUT) => {
                    operands[position] = self.output(operand, ty)
                }
                Some(&operand) => operands[position] = self.convert(operand, ty),
            }
        }
        if let Some(object) = object {
            operands.insert(0, self.bind_object(function, object));
        }
        if !self.body.in_state {
            self.call_graph.add_call(self.body.function, function, span);
        }
        let arguments = self.module.expr_lists.add_slice(operands);
        self.add(ExprKind::Call { function, arguments }, self.module.functions[function].result, span)
    }

    fn output(&mut self, operand: ExprId, parameter: TypeId) -> ExprId {
        let (ty, span) = (self.ty(operand), self.span(operand));
        self.warn_of_loss(parameter, ty, span);
        // The copy back converts anyway, so one cast may.
        self.destination(self.module.without_cast(operand), codes::READ_ONLY);
        let place = self.module.destination(operand);
        self.add(ExprKind::Reference(place), ty, span)
    }

    fn bind_object(&mut self, method: FunctionId, object: ExprId) -> ExprId {
        let Some(owner) = self.functions[method].owner else { return object };
        if self.module.types.structs[owner].kind != StructKind::Interface {
            self.mark_written(object);
        }
        if self.ty(object) == TypeId::ERROR {
            object
        } else {
            self.cast(object, self.structs[owner].ty, self.span(object))
        }
    }

    pub(super) fn argument_text(&self, operands: &[ExprId]) -> String {
        operands.iter().map(|&operand| self.spell(self.ty(operand))).collect::<Vec<_>>().join(", ")
    }

    fn refuse_call(
        &mut self,
        word: Identifier,
        symbol: Option<ScopeSymbol>,
        choice: OverloadChoice,
        operands: &[ExprId],
    ) -> ExprId {
        const MOST_CANDIDATES: usize = 8;
        let call = format!("`{}({})`", self.text(word.name), self.argument_text(operands));
        let (code, message, candidates) = match choice {
            OverloadChoice::Tie(first, second) => (
                codes::AMBIGUOUS_CALL,
                format!("{call} matches two overloads equally well"),
                vec![first, second],
            ),
            _ => {
                let candidates: Vec<_> = self.overloads(symbol).take(MOST_CANDIDATES).collect();
                let is_sole = matches!(candidates[..], [sole] if self.explicit_parameters(sole).len() == operands.len());
                (
                    if is_sole { codes::CANNOT_CONVERT } else { codes::NO_MATCHING_OVERLOAD },
                    format!("no function matches {call}"),
                    candidates,
                )
            }
        };
        let error =
            candidates.iter().rev().fold(Diagnostic::error(code, word.span, message), |error, &function| {
                error.with_label(
                    self.module.functions[function].span,
                    format!("candidate: {}", self.signature_text(function)),
                )
            });
        self.report(error);
        self.poison(word.span)
    }
}
