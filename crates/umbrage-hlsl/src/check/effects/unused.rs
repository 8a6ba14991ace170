//! Effect syntax that nothing is made of: all of it in a plain shader, and in an effect what is for another runtime.
//! Its expressions are checked, but not the names or types of its states.

use umbrage_base::{List, Name, Span, codes};
use umbrage_hlsl_ir::{ExprId, ExprKind, Modifiers, ObjectKind};
use umbrage_interface::Dimension;

use crate::ast::{self, ExprKind as Written, Identifier, State};
use crate::check::expressions::CallOperands;
use crate::check::locations::is_profile;
use crate::check::symbols::SymbolKind;
use crate::check::type_rules::EFFECT_OBJECT;
use crate::check::{ScopeSymbol, TypeChecker};

impl TypeChecker<'_> {
    pub(super) fn unused_technique(&mut self, id: ast::TechniqueId) {
        let ast::Technique { annotations, parts, states, .. } = self.ast[id];
        self.annotations(annotations);
        self.ast[parts].iter().for_each(|&part| self.unused_technique(part));
        self.states(states);
    }

    fn states(&mut self, states: List<ast::State>) {
        let outer = std::mem::replace(&mut self.body.in_state, true);
        for &state in &self.ast[states] {
            match state {
                State::Assign { value, .. } => self.unused_value(value),
                State::Call(_, arguments) => _ = self.operands(arguments, &mut CallOperands::new()),
            }
        }
        self.body.in_state = outer;
    }

    pub(super) fn unused_value(&mut self, id: ast::ExprId) {
        let ast::Expr { kind, span } = self.ast[id];
        match kind {
            Written::Braces(_) => self.flatten(id, &mut CallOperands::new()),
            Written::Cast(ty, _) if !matches!(self.ast[ty].kind, ast::TypeKind::Known(_)) => {
                self.error(codes::SYNTAX, span, "a state's value can be cast only to a numeric type")
            }
            _ => _ = self.expr(id),
        }
    }

    /// States after a declarator, or after a keyword such as `sampler_state`.
    pub(in crate::check) fn state_block(
        &mut self,
        keyword: Option<Name>,
        states: List<ast::State>,
        span: Span,
    ) -> ExprId {
        self.states(states);
        if keyword.is_some() && self.body.function.is_some() {
            return self.effect_object(span);
        }
        let kind = match keyword.map(|keyword| self.text(keyword)) {
            Some("sampler_state") => {
                self.refuse_if_strict(span, "`sampler_state`");
                ObjectKind::Sampler(Dimension::None)
            }
            _ => ObjectKind::Effect(EFFECT_OBJECT),
        };
        self.opaque(kind, span)
    }

    /// A call of one of the functions that make shaders, if this is one.
    pub(in crate::check) fn effect_call(
        &mut self,
        word: Identifier,
        arguments: List<ast::ExprId>,
    ) -> Option<ExprId> {
        Some(match (self.text(word.name), &self.ast[arguments]) {
            ("CompileShader", &[profile, call]) if let Written::Name(name) = self.ast[profile].kind => {
                self.compile(Identifier { name, span: word.span }, call)
            }
            ("CompileShader", _) => {
                self.fail(codes::SYNTAX, word.span, "`CompileShader` takes a profile and a call")
            }
            ("ConstructGSWithSO" | "BindInterfaces", _) => {
                self.operands(arguments, &mut CallOperands::new());
                self.effect_object(word.span)
            }
            _ => return None,
        })
    }

    /// The call's arguments are those of the uniform parameters.
    pub(in crate::check) fn compile(&mut self, profile: Identifier, call: ast::ExprId) -> ExprId {
        let ast::Expr { kind, span } = self.ast[call];
        let Written::Call(name, arguments) = kind else {
            return self.fail(codes::SYNTAX, span, "expected a call of the shader");
        };
        if !is_profile(self.text(profile.name)) {
            self.misdeclared(codes::UNKNOWN_COMPILE_PROFILE, profile, "is not a profile");
        }
        let symbol @ Some(ScopeSymbol::Functions(_)) = self.scopes.lookup(name) else {
            return self.misnamed(Identifier { name, span }, SymbolKind::Function);
        };
        let takes_them = |function| {
            let parameters = self.module.parameters(function).iter().map(|&it| &self.module.variables[it]);
            parameters.filter(|it| it.is(Modifiers::UNIFORM) || self.has_objects(it.ty)).count()
                >= arguments.len()
        };
        if !self.overloads(symbol).any(takes_them) {
            self.misdeclared(
                codes::NO_MATCHING_OVERLOAD,
                Identifier { name, span },
                "has fewer uniform parameters than there are arguments",
            );
        }
        self.operands(arguments, &mut CallOperands::new());
        self.effect_object(profile.span)
    }

    pub(in crate::check) fn effect_object(&mut self, span: Span) -> ExprId {
        if self.body.function.is_some() && !self.body.in_state {
            return self.fail(
                codes::EFFECT_OBJECT_IN_FUNCTION,
                span,
                "state blocks, shaders and `NULL` cannot stand inside a function",
            );
        }
        self.opaque(ObjectKind::Effect(EFFECT_OBJECT), span)
    }

    fn opaque(&mut self, kind: ObjectKind, span: Span) -> ExprId {
        let ty = self.plain_object(kind);
        self.add(ExprKind::Opaque, ty, span)
    }
}
