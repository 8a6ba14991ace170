//! Effect syntax: techniques, state blocks, annotations and compiled shaders. It is checked, but leaves no trace
//! in a plain shader.

use umbrage_base::{List, Name, Span};
use umbrage_hlsl_ir::{ExprId, ExprKind, Modifiers, ObjectKind};
use umbrage_interface::Dimension;

use super::calls::NO_MATCH;
use super::expressions::Operands;
use super::locations::is_profile;
use super::report::Wanted;
use super::variables::Place;
use super::{Checker, Symbol};
use crate::ast::{self, ExprKind as Written, State, Word};

/// The type of `NULL`, of shaders and of state blocks, which converts to any object.
pub(super) const UNNAMED: &str = "effect object";

impl Checker<'_> {
    pub(super) fn technique(&mut self, id: ast::TechniqueId) {
        let ast::Technique { keyword, word, .. } = self.ast[id];
        if let Some(word) = word {
            let name = self.scopes.qualify(word.name, &mut self.module.names);
            if !self.techniques.insert(name) {
                let message =
                    format!("the {} `{}` is already defined", self.text(keyword.name), self.text(name));
                self.error(3003, word.span, message);
            }
        }
        self.technique_contents(id);
    }

    fn technique_contents(&mut self, id: ast::TechniqueId) {
        let ast::Technique { annotations, parts, states, .. } = self.ast[id];
        self.annotations(annotations);
        for &part in &self.ast[parts] {
            let keyword = self.ast[part].keyword;
            if self.text(keyword.name).eq_ignore_ascii_case("technique") {
                self.misdeclared(3000, keyword, "cannot be in a group; `technique10` and `technique11` can");
            }
            self.technique_contents(part);
        }
        self.states(states);
    }

    #[inline]
    pub(super) fn annotations(&mut self, annotations: List<ast::DeclarationId>) {
        if !annotations.is_empty() {
            self.scopes.open_block();
            self.ast[annotations].iter().for_each(|&id| self.declaration(id, Place::Annotation));
            self.scopes.close_block();
        }
    }

    fn states(&mut self, states: List<ast::State>) {
        let outer = std::mem::replace(&mut self.body.in_state, true);
        for &state in &self.ast[states] {
            match state {
                State::Assign { value, .. } => self.state_value(value),
                State::Call(_, arguments) => _ = self.operands(arguments),
            }
        }
        self.body.in_state = outer;
    }

    fn state_value(&mut self, id: ast::ExprId) {
        let ast::Expr { kind, span } = self.ast[id];
        match kind {
            Written::Braces(_) => self.flatten(id, &mut Operands::new()),
            Written::Cast(ty, _) if !matches!(self.ast[ty].kind, ast::TypeKind::Known(_)) => {
                self.error(3000, span, "a state's value can be cast only to a numeric type")
            }
            _ => _ = self.expr(id),
        }
    }

    /// States after a declarator, or after a keyword such as `sampler_state`.
    #[inline(never)]
    pub(super) fn state_block(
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
            _ => ObjectKind::Effect(UNNAMED),
        };
        self.opaque(kind, span)
    }

    /// A call of one of the functions that make shaders, if this is one.
    #[inline(never)]
    pub(super) fn effect_call(&mut self, word: Word, arguments: List<ast::ExprId>) -> Option<ExprId> {
        Some(match (self.text(word.name), &self.ast[arguments]) {
            ("CompileShader", &[profile, call]) if let Written::Name(name) = self.ast[profile].kind => {
                self.compile(Word { name, span: word.span }, call)
            }
            ("CompileShader", _) => self.fail(3000, word.span, "`CompileShader` takes a profile and a call"),
            ("ConstructGSWithSO" | "BindInterfaces", _) => {
                self.operands(arguments);
                self.effect_object(word.span)
            }
            _ => return None,
        })
    }

    /// The call's arguments are those of the uniform parameters.
    #[inline(never)]
    pub(super) fn compile(&mut self, profile: Word, call: ast::ExprId) -> ExprId {
        let ast::Expr { kind, span } = self.ast[call];
        let Written::Call(name, arguments) = kind else {
            return self.fail(3000, span, "expected a call of the shader");
        };
        if !is_profile(self.text(profile.name)) {
            self.misdeclared(3041, profile, "is not a profile");
        }
        let symbol @ Some(Symbol::Functions(_)) = self.scopes.lookup(name) else {
            return self.misnamed(Word { name, span }, Wanted::Function);
        };
        let takes_them = |function| {
            let parameters = self.module.parameters(function).iter().map(|&it| &self.module.variables[it]);
            parameters.filter(|it| it.is(Modifiers::UNIFORM) || self.has_objects(it.ty)).count()
                >= arguments.len()
        };
        if !self.overloads(symbol).any(takes_them) {
            self.misdeclared(
                NO_MATCH,
                Word { name, span },
                "has fewer uniform parameters than there are arguments",
            );
        }
        self.operands(arguments);
        self.effect_object(profile.span)
    }

    #[inline(never)]
    pub(super) fn effect_object(&mut self, span: Span) -> ExprId {
        if self.body.function.is_some() && !self.body.in_state {
            return self.fail(3064, span, "state blocks, shaders and `NULL` cannot stand inside a function");
        }
        self.opaque(ObjectKind::Effect(UNNAMED), span)
    }

    fn opaque(&mut self, kind: ObjectKind, span: Span) -> ExprId {
        let ty = self.plain_object(kind);
        self.add(ExprKind::Opaque, ty, span)
    }
}
