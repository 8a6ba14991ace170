//! What names stand for: declaring them, and the messages about those that are declared twice or not at all.

use umbrage_base::{Diagnostic, Handle, Name, Rule, Span, codes};
use umbrage_hlsl_ir::{ExprId, Intrinsic, TypeId, VariableId};

use super::TypeChecker;
use super::overloads::{Overload, OverloadSet};
use super::templates::TemplateId;
use crate::ast::{self, Identifier};
use crate::vocabulary::BuiltIn;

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

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum ScopeSymbol {
    Variable(VariableId),
    /// Its place in `constants`.
    Constant(u32),
    Functions(OverloadSet),
    /// Of a struct, an alias or a variable.
    Template(TemplateId),
    Type(TypeId),
    /// Its place in `typedefs`.
    Typedef(u32),
    Field(u32),
    /// Its place in `bit_fields`.
    BitField(u32),
    /// Declared by text that has a syntax error. Any use of it is accepted.
    Faulty,
}

/// What a name was expected to stand for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SymbolKind {
    Variable,
    Function,
    Type,
    Template,
    /// What a qualified name defines, of any kind.
    Member,
}

impl SymbolKind {
    fn of(symbol: ScopeSymbol) -> Option<Self> {
        match symbol {
            ScopeSymbol::Variable(_)
            | ScopeSymbol::Constant(_)
            | ScopeSymbol::Field(_)
            | ScopeSymbol::BitField(_) => Some(Self::Variable),
            ScopeSymbol::Template(_) => Some(Self::Template),
            ScopeSymbol::Functions(_) => Some(Self::Function),
            ScopeSymbol::Type(_) | ScopeSymbol::Typedef(_) => Some(Self::Type),
            ScopeSymbol::Faulty => None,
        }
    }

    fn noun(self) -> &'static str {
        ["variable", "function", "type", "template", "member"][self as usize]
    }
}

impl TypeChecker<'_> {
    /// Reports a name that means nothing, or the wrong kind of thing.
    pub(super) fn misnamed(&mut self, word: Identifier, wanted: SymbolKind) -> ExprId {
        if let Some(symbol) = self.scopes.lookup(word.name) {
            return self.wrong_kind(word, symbol, wanted);
        }
        let (text, noun) = (self.text(word.name), wanted.noun());
        let is_explained = matches!(self.scopes.lookup_qualifier(word.name), Some(ScopeSymbol::Faulty));
        if !is_explained && !self.reporter.is_full() {
            let code = if wanted == SymbolKind::Type { codes::SYNTAX } else { codes::UNDECLARED };
            let error = Diagnostic::error(code, word.span, format!("there is no {noun} named `{text}`"));
            let error = match FROM_GLSL.iter().find(|row| row.0 == text && wanted != SymbolKind::Variable) {
                Some((_, own)) => {
                    error.with_note(format!("GLSL's `{text}` is `{own}` in HLSL")).with_fix(text, own)
                }
                None if let Some(model) =
                    self.vocabulary.built_in(word.name).intrinsic.and_then(Intrinsic::since) =>
                {
                    error.with_note(format!("`{text}` needs shader model {}", model.name().replace('_', ".")))
                }
                None if !self.reporter.is_listening() => error,
                None => error.suggesting(text, self.names_of(wanted).map(|name| self.text(name))),
            };
            self.report(error);
        }
        self.poison(word.span)
    }

    pub(super) fn wrong_kind(&mut self, word: Identifier, symbol: ScopeSymbol, wanted: SymbolKind) -> ExprId {
        let text = self.text(word.name);
        let message = match SymbolKind::of(symbol) {
            None => return self.poison(word.span),
            _ if wanted == SymbolKind::Member => {
                format!("`{text}` is inherited, so only its own struct can define it")
            }
            Some(SymbolKind::Template) => {
                format!("`{text}` is a template, so it needs arguments in angle brackets")
            }
            Some(found) => format!("`{text}` is a {}, not a {}", found.noun(), wanted.noun()),
        };
        let code = if wanted == SymbolKind::Type { codes::SYNTAX } else { codes::WRONG_KIND_OF_NAME };
        let error = Diagnostic::error(code, word.span, message);
        self.report(error.with_label(self.declared_at(symbol), "declared here"));
        self.poison(word.span)
    }

    /// The declared and built-in names that could stand where one is wanted. A call may be a constructor's.
    fn names_of(&self, wanted: SymbolKind) -> impl Iterator<Item = Name> {
        let is_built_in = move |&name: &Name| {
            let BuiltIn { intrinsic, numeric, .. } = self.vocabulary.built_in(name);
            match wanted {
                SymbolKind::Variable | SymbolKind::Template | SymbolKind::Member => false,
                SymbolKind::Function => intrinsic.is_some() || numeric.is_some(),
                SymbolKind::Type => numeric.is_some() || self.vocabulary.object(name).is_some(),
            }
        };
        let is_wanted =
            move |kind| kind == wanted || wanted == SymbolKind::Member || kind == SymbolKind::Template;
        let declared =
            self.scopes.visible().filter(move |&(_, symbol)| SymbolKind::of(symbol).is_some_and(is_wanted));
        let built_in = (0..self.vocabulary.names.len()).map(Name::from_index).filter(is_built_in);
        declared.map(|(name, _)| name).chain(built_in)
    }

    fn declared_at(&self, symbol: ScopeSymbol) -> Span {
        match symbol {
            ScopeSymbol::Variable(variable) => self.module.variables[variable].span,
            ScopeSymbol::Template(template) => self.templates[template].word.span,
            _ => match self.functions.members(Some(symbol)).next() {
                Some(Overload::Function(function)) => self.module.functions[function].span,
                Some(Overload::Template(template)) => self.templates[template].word.span,
                None => Span::NONE,
            },
        }
    }

    pub(super) fn redefined(&mut self, code: u16, word: Identifier, earlier: ScopeSymbol) {
        if let ScopeSymbol::Faulty = earlier {
            return;
        }
        let error =
            Diagnostic::error(code, word.span, format!("`{}` is already defined", self.text(word.name)));
        self.report(match self.declared_at(earlier) {
            Span::NONE => error,
            span => error.with_label(span, "the earlier definition"),
        });
    }

    pub(super) fn declare(&mut self, word: Identifier, symbol: ScopeSymbol) {
        // Look-ups from earlier bodies pass each later definition of a name, so those must stay few.
        if self.reporter.is_full() {
            return;
        }
        self.note_declaration(word, symbol);
        if let Some(earlier) = self.scopes.declare(word.name, symbol) {
            let [old, new] = [earlier, symbol].map(|it| Some(self.type_of_symbol(it)?.ty));
            // As in C++, a typedef may be repeated, and a value may hide a struct or an enum.
            let is_hidden = matches!(earlier, ScopeSymbol::Type(_))
                && matches!(
                    symbol,
                    ScopeSymbol::Variable(_) | ScopeSymbol::Functions(_) | ScopeSymbol::Field(_)
                );
            if !(self.options.has(Rule::CppSyntax) && (old.is_some() && old == new || is_hidden)) {
                self.redefined(codes::REDEFINITION, word, earlier);
            }
        } else if self.scopes.is_global()
            && (self.vocabulary.built_in(word.name).numeric.is_some()
                || self.options.has(Rule::CppSyntax)
                    && matches!(self.text(word.name), "vector" | "matrix" | "string"))
        {
            self.redefined(codes::REDEFINITION, word, ScopeSymbol::Type(TypeId::ERROR));
        }
    }

    /// Declares the names of a statement or a declaration that has a syntax error.
    pub(super) fn declare_faulty(&mut self, id: ast::FaultyId) {
        let ast::Faulty { declared, mentioned, span } = self.ast[id];
        self.complete_within(span);
        for word in &self.ast[declared] {
            // `float S::f(...` only defines what was declared elsewhere.
            if self.scopes.split(word.name).is_none() {
                self.scopes.declare(word.name, ScopeSymbol::Faulty);
            }
        }
        for word in &self.ast[mentioned] {
            if self.scopes.lookup(word.name).is_none()
                && self.vocabulary.built_in(word.name).intrinsic.is_none()
            {
                self.scopes.declare(word.name, ScopeSymbol::Faulty);
            }
        }
    }
}
