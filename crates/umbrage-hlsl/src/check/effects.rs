//! Effect syntax: techniques, state blocks, annotations and compiled shaders. It is checked, but leaves no trace
//! in a plain shader.

use umbrage_base::List;
use umbrage_hlsl_ir::{ExprId, ExprKind, ObjectKind, TypeId};

use super::report::Wanted;
use super::variables::Place;
use super::{Checker, Symbol};
use crate::ast::{self, ExprKind as Written, Word};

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
        self.ast[parts].iter().for_each(|&part| self.technique_contents(part));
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
        for state in &self.ast[states] {
            self.state_value(state.value.unwrap_or(state.target));
        }
    }

    /// Checks the shaders that a value compiles. Other names in it may be those of states, which need no declaration.
    fn state_value(&mut self, id: ast::ExprId) {
        let ast::Expr { kind, span } = self.ast[id];
        self.nested(span, |this| match kind {
            Written::Call(name, arguments) if this.text(name) == "CompileShader" => match this.ast[arguments]
            {
                [_, call] => this.compiled_call(call),
                _ => this.error(3000, span, "`CompileShader` takes a profile and a call"),
            },
            Written::Call(_, items) | Written::Braces(items) => {
                this.ast[items].iter().for_each(|&it| this.state_value(it))
            }
            Written::Compile(profile, call) => {
                if !this.text(profile).contains('_') {
                    this.error(3041, span, format!("`{}` is not a profile", this.text(profile)));
                }
                this.compiled_call(call);
            }
            Written::States(keyword, states) => {
                if let Some(keyword) = keyword {
                    this.refuse_if_strict(span, &format!("`{}`", this.text(keyword)));
                }
                this.states(states);
            }
            _ => {}
        });
    }

    /// The arguments are those of the uniform parameters.
    fn compiled_call(&mut self, call: ast::ExprId) {
        let ast::Expr { kind, span } = self.ast[call];
        let Written::Call(name, arguments) = kind else {
            return self.error(3000, span, "expected a call of the shader");
        };
        if !matches!(self.scopes.lookup(name), Some(Symbol::Functions(_))) {
            self.misnamed(Word { name, span }, Wanted::Function);
        }
        self.operands(arguments);
    }

    /// Whether an expression makes a state block or a shader, or is a list that starts with one.
    #[inline]
    pub(super) fn is_effect_initialiser(&self, mut id: ast::ExprId) -> bool {
        while let Written::Braces(items) = self.ast[id].kind {
            id = self.ast[items][0];
        }
        match self.ast[id].kind {
            Written::Null | Written::States(..) | Written::Compile(..) | Written::Assembly => true,
            Written::Call(name, _) => matches!(self.text(name), "CompileShader" | "ConstructGSWithSO"),
            _ => false,
        }
    }

    #[inline(never)]
    pub(super) fn effect_initialiser(&mut self, ty: TypeId, id: ast::ExprId) -> TypeId {
        let ast::Expr { kind, span } = self.ast[id];
        self.effect_value(id);
        if !self.has_objects(ty) && !matches!(kind, Written::States(None, _) | Written::Braces(_)) {
            self.fail_on(3017, span, [ty], |[ty]| {
                format!("this is an object, so it cannot initialise a `{ty}`")
            });
        }
        self.complete_length(ty, if let Written::Braces(items) = kind { items.len() } else { 1 }, span)
    }

    #[inline(never)]
    pub(super) fn effect_value(&mut self, id: ast::ExprId) -> ExprId {
        let span = self.ast[id].span;
        if self.body.function.is_some() {
            return self.fail(3064, span, "state blocks, shaders and `NULL` cannot stand inside a function");
        }
        self.state_value(id);
        let ty = self.plain_object(ObjectKind::Effect("effect object"));
        self.add(ExprKind::Opaque, ty, span)
    }
}
