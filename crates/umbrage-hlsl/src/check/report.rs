//! Collects the checker's diagnostics, and words the common ones.

use umbrage_base::{Diagnostic, Handle, Name, Span, limits};
use umbrage_hlsl_ir::{ExprId, ExprKind, TypeId};

use super::{Checker, Symbol};
use crate::ast::Word;
use crate::preprocess::MOST_ERRORS;
use crate::vocabulary::BuiltIn;

const MOST_DIAGNOSTICS: usize = 2000;

/// Names that ported shaders have, and whose nearest spelling would mislead.
const FROM_GLSL: &[(&str, &str)] = &[
    ("mix", "lerp"),
    ("inversesqrt", "rsqrt"),
    ("dFdx", "ddx"),
    ("dFdy", "ddy"),
    ("vec2", "float2"),
    ("vec3", "float3"),
    ("vec4", "float4"),
    ("mat2", "float2x2"),
    ("mat3", "float3x3"),
    ("mat4", "float4x4"),
];

/// What a name was expected to stand for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    Variable,
    Function,
    Type,
}

impl Wanted {
    fn of(symbol: Symbol) -> Self {
        match symbol {
            Symbol::Variable(_) | Symbol::Field(_) => Self::Variable,
            Symbol::Functions(_) => Self::Function,
            Symbol::Type(_) | Symbol::Typedef(_) => Self::Type,
        }
    }

    fn noun(self) -> &'static str {
        ["variable", "function", "type"][self as usize]
    }
}

impl Checker<'_> {
    #[cold]
    pub(super) fn report(&mut self, diagnostic: Diagnostic) {
        // A macro repeats its faults, all at the place of its use.
        if self.diagnostics.last() == Some(&diagnostic) {
            return;
        }
        self.errors += usize::from(diagnostic.is_error());
        if self.errors <= MOST_ERRORS && (diagnostic.is_error() || self.diagnostics.len() < MOST_DIAGNOSTICS)
        {
            self.diagnostics.push(diagnostic);
        }
    }

    #[cold]
    pub(super) fn error(&mut self, code: u16, span: Span, message: impl Into<String>) {
        self.report(Diagnostic::error(code, span, message));
    }

    #[cold]
    pub(super) fn warn(&mut self, code: u16, span: Span, message: impl Into<String>) {
        self.report(Diagnostic::warning(code, span, message));
    }

    /// Reports a fault only if the entry point turns out to reach the current function.
    #[cold]
    pub(super) fn report_if_reached(&mut self, diagnostic: Diagnostic) {
        match self.body.function {
            Some(function) => self.if_reached.push((function, diagnostic)),
            None => self.report(diagnostic),
        }
    }

    /// The expression that stands for one with an error.
    #[cold]
    pub(super) fn poison(&mut self, span: Span) -> ExprId {
        self.add(ExprKind::Opaque, TypeId::ERROR, span)
    }

    #[cold]
    pub(super) fn fail(&mut self, code: u16, span: Span, message: impl Into<String>) -> ExprId {
        self.error(code, span, message);
        self.poison(span)
    }

    /// Fails with a message about the types of some operands, unless one has an error already.
    #[cold]
    pub(super) fn fail_on<const N: usize>(
        &mut self,
        code: u16,
        span: Span,
        types: [TypeId; N],
        message: impl FnOnce([String; N]) -> String,
    ) -> ExprId {
        if !types.contains(&TypeId::ERROR) {
            self.error(code, span, message(types.map(|ty| self.spell(ty))));
        }
        self.poison(span)
    }

    #[cold]
    pub(super) fn too_deep(&mut self, span: Span) {
        if self.diagnostics.last().is_none_or(|last| last.code != Diagnostic::LIMIT) {
            self.report(Diagnostic::limit(
                span,
                "expressions or statements inside each other",
                limits::NESTING,
            ));
        }
    }

    pub(super) fn text(&self, name: Name) -> &str {
        &self.module.names[name]
    }

    pub(super) fn spell(&self, ty: TypeId) -> String {
        self.module.types.spelling(ty, &self.module.names)
    }

    /// Reports a name that means nothing, or the wrong kind of thing.
    #[cold]
    pub(super) fn misnamed(&mut self, word: Word, wanted: Wanted) -> ExprId {
        let (text, noun) = (self.text(word.name), wanted.noun());
        if let Some(symbol) = self.scopes.lookup(word.name) {
            let code = if wanted == Wanted::Type { 3000 } else { 3005 };
            let error = Diagnostic::error(
                code,
                word.span,
                format!("`{text}` is a {}, not a {noun}", Wanted::of(symbol).noun()),
            );
            self.report(error.with_label(self.declared_at(symbol), "declared here"));
        } else if self.errors < MOST_ERRORS {
            let code = if wanted == Wanted::Type { 3000 } else { 3004 };
            let error = Diagnostic::error(code, word.span, format!("there is no {noun} named `{text}`"));
            let error = match FROM_GLSL.iter().find(|row| row.0 == text && wanted != Wanted::Variable) {
                Some((_, own)) => error.with_note(format!("GLSL's `{text}` is `{own}` in HLSL")),
                None => suggest(error, text, self.names_of(wanted).map(|name| self.text(name))),
            };
            self.report(error);
        }
        self.poison(word.span)
    }

    /// The declared and built-in names that could stand where one is wanted. A call may be a constructor's.
    fn names_of(&self, wanted: Wanted) -> impl Iterator<Item = Name> {
        let is_built_in = move |&name: &Name| {
            let BuiltIn { intrinsic, numeric, .. } = self.vocabulary.built_in(name);
            match wanted {
                Wanted::Variable => false,
                Wanted::Function => intrinsic.is_some() || numeric.is_some(),
                Wanted::Type => numeric.is_some() || self.vocabulary.object(name).is_some(),
            }
        };
        let declared = self.scopes.visible().filter(move |&(_, symbol)| Wanted::of(symbol) == wanted);
        let built_in = (0..self.vocabulary.names.len()).map(Name::from_index).filter(is_built_in);
        declared.map(|(name, _)| name).chain(built_in)
    }

    fn declared_at(&self, symbol: Symbol) -> Span {
        match symbol {
            Symbol::Variable(variable) => self.module.variables[variable].span,
            Symbol::Functions(function) => self.module.functions[function].span,
            Symbol::Type(_) | Symbol::Typedef(_) | Symbol::Field(_) => Span::NONE,
        }
    }

    #[cold]
    pub(super) fn redefined(&mut self, code: u16, word: Word, earlier: Symbol) {
        let error =
            Diagnostic::error(code, word.span, format!("`{}` is already defined", self.text(word.name)));
        self.report(match self.declared_at(earlier) {
            Span::NONE => error,
            span => error.with_label(span, "the earlier definition"),
        });
    }

    pub(super) fn declare(&mut self, word: Word, symbol: Symbol) {
        if let Some(earlier) = self.scopes.declare(word.name, symbol) {
            self.redefined(3003, word, earlier);
        } else if self.vocabulary.built_in(word.name).numeric.is_some() && self.scopes.is_global() {
            self.redefined(3003, word, Symbol::Type(TypeId::ERROR));
        }
    }
}

/// Adds a note with the candidate nearest to a misspelled name, if one is near.
pub(super) fn suggest<'a>(
    error: Diagnostic,
    name: &str,
    candidates: impl Iterator<Item = &'a str>,
) -> Diagnostic {
    const LONGEST_NAME: usize = 64;
    let (lower, most_edits) = (name.to_ascii_lowercase(), name.len().div_ceil(4).min(name.len() - 1));
    let nearest = candidates
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= most_edits && name.len() <= LONGEST_NAME)
        .map(|candidate| (strsim::osa_distance(&lower, &candidate.to_ascii_lowercase()), candidate))
        .filter(|&(edits, _)| edits <= most_edits)
        .min_by_key(|&(edits, candidate)| (edits, strsim::osa_distance(name, candidate), candidate));
    match nearest {
        Some((_, candidate)) => error.with_note(format!("did you mean `{candidate}`?")),
        None => error,
    }
}
