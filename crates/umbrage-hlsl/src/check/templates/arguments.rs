//! The arguments of templates, and how parameters come to stand for them.

use std::sync::Arc;

use smallvec::SmallVec;
use umbrage_base::{Diagnostic, List, Name, Span, codes};
use umbrage_hlsl_ir::TypeId;

use super::{DefinitionId, TemplateId};
use crate::ast::{self, ExprKind, Identifier, Modifiers, TemplateParameter, TemplateParameterKind};
use crate::check::types::QualifiedType;
use crate::check::{ScopeSymbol, TypeChecker};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::check) enum Argument {
    Type {
        /// Its matrices have no orientation of their own.
        ty: TypeId,
        is_const: bool,
        is_reference: bool,
    },
    /// Its type is that of the parameter.
    Value(i64),
    Template(TemplateId),
    /// Neither given nor deduced, so the default applies.
    Missing,
}

pub(in crate::check) type Arguments = Arc<[Argument]>;

impl Argument {
    pub(in crate::check) fn plain(ty: TypeId) -> Self {
        Self::Type { ty, is_const: false, is_reference: false }
    }

    pub(in crate::check) fn ty(self) -> Option<TypeId> {
        if let Self::Type { ty, .. } = self { Some(ty) } else { None }
    }
}

impl TypeChecker<'_> {
    /// Gives `None` if any has an error.
    pub(in crate::check) fn template_arguments(
        &mut self,
        written: List<ast::ExprId>,
    ) -> Option<SmallVec<[Argument; 4]>> {
        self.ast[written].iter().map(|&argument| self.template_argument(argument)).collect()
    }

    /// The parser may have mistaken what kind of thing a dependent name is, so the name's meaning decides.
    pub(super) fn template_argument(&mut self, written: ast::ExprId) -> Option<Argument> {
        let value = match (self.symbol_written_as(written), self.ast[written].kind) {
            (Some((ScopeSymbol::Template(template), _)), _) => return Some(Argument::Template(template)),
            (Some((symbol, _)), _) if let Some(ty) = self.type_of_symbol(symbol) => {
                return self.as_argument(ty);
            }
            (Some((symbol, word)), _) => self.value_of_symbol(symbol, word),
            (None, ExprKind::Type(ty)) => {
                let ty = self.denoted_type(ty);
                return self.as_argument(ty);
            }
            (None, _) => self.expr(written),
        };
        self.integer_constant(value, "a template's argument").map(Argument::Value)
    }

    pub(super) fn as_argument(&mut self, qualified: QualifiedType) -> Option<Argument> {
        let QualifiedType { ty, modifiers, is_reference, .. } = qualified;
        let (ty, is_const) = (self.without_orientations(ty), modifiers.contains(Modifiers::CONST));
        (ty != TypeId::ERROR).then_some(Argument::Type { ty, is_const, is_reference })
    }

    /// Declares a definition's parameters in the current scope, and gives the arguments with defaults and conversions
    /// applied. `word` is the use that a fault is reported at.
    pub(super) fn bind_parameters(
        &mut self,
        definition: DefinitionId,
        given: &[Argument],
        word: Identifier,
    ) -> Option<Arguments> {
        let parameters = &self.ast[self.templates.definitions[definition].parameters];
        if given.len() > parameters.len() {
            let fault =
                format!("takes at most {} argument(s), but {} are given", parameters.len(), given.len());
            self.misdeclared(codes::BAD_TEMPLATE, word, &fault);
            return None;
        }
        let bind = |(position, parameter): (usize, &TemplateParameter)| {
            let argument = match given.get(position).copied().unwrap_or(Argument::Missing) {
                Argument::Missing if let Some(default) = parameter.default => {
                    self.template_argument(default)?
                }
                argument => argument,
            };
            self.bind_parameter(parameter, argument, word.span)
        };
        parameters.iter().enumerate().map(bind).collect()
    }

    fn bind_parameter(
        &mut self,
        parameter: &TemplateParameter,
        argument: Argument,
        span: Span,
    ) -> Option<Argument> {
        let name = parameter.word.name;
        let (argument, symbol) = match (parameter.kind, argument) {
            (TemplateParameterKind::Type, Argument::Type { .. }) if name == Name(0) => return Some(argument),
            (TemplateParameterKind::Type, Argument::Type { ty, is_const, is_reference }) => {
                let modifiers = if is_const { Modifiers::CONST } else { Modifiers::empty() };
                (argument, self.add_typedef(name, QualifiedType { modifiers, is_reference, ..ty.into() }))
            }
            (TemplateParameterKind::Value(written), Argument::Value(value)) => {
                let ty = self.denoted_type(written).ty;
                if !self.is_integer(ty) {
                    self.bad_type(
                        codes::BAD_TEMPLATE,
                        self.ast[written].span,
                        ty,
                        "a template's value must be an integer",
                    );
                    return None;
                }
                let value = self.wrapped(value, ty);
                (Argument::Value(value), self.add_constant(umbrage_hlsl_ir::Literal::Int(value), ty))
            }
            (TemplateParameterKind::Template, Argument::Template(template)) => {
                (argument, ScopeSymbol::Template(template))
            }
            // Inside a template, its own name stands for the instance.
            (TemplateParameterKind::Template, Argument::Type { ty, .. })
                if let Some((template, _)) = self.origin(ty) =>
            {
                (Argument::Template(*template), ScopeSymbol::Template(*template))
            }
            _ => {
                self.refuse_argument(parameter, argument, span);
                return None;
            }
        };
        if name != Name(0) {
            self.scopes.declare(name, symbol);
        }
        Some(argument)
    }

    fn refuse_argument(&mut self, parameter: &TemplateParameter, argument: Argument, span: Span) {
        let name = match self.text(parameter.word.name) {
            "" => "a parameter".to_owned(),
            name => format!("`{name}`"),
        };
        let wanted = match parameter.kind {
            TemplateParameterKind::Type => "a type",
            TemplateParameterKind::Value(_) => "a value",
            TemplateParameterKind::Template => "a template",
        };
        let message = match argument {
            Argument::Missing => format!("no argument is given or deduced for {name}"),
            _ => format!("{name} needs {wanted}, but is given `{}`", self.spell_argument(argument)),
        };
        let error = Diagnostic::error(codes::BAD_TEMPLATE, span, message);
        self.report(error.with_label(parameter.word.span, "the template's parameter"));
    }

    fn spell_argument(&self, argument: Argument) -> String {
        match argument {
            Argument::Type { ty, is_const, is_reference } => {
                [if is_const { "const " } else { "" }, &self.spell(ty), if is_reference { " &" } else { "" }]
                    .concat()
            }
            Argument::Value(value) => value.to_string(),
            Argument::Template(template) => self.text(self.templates[template].word.name).to_owned(),
            Argument::Missing => "?".to_owned(),
        }
    }

    /// Such as `S<float, 3>`.
    pub(super) fn spell_instance(&self, template: TemplateId, arguments: &[Argument]) -> String {
        /// Types that are made of each other can have names that double at each step.
        const LONGEST: usize = 512;
        let mut text = format!("{}<", self.text(self.templates[template].word.name));
        for (position, &argument) in arguments.iter().enumerate() {
            text += if position > 0 { ", " } else { "" };
            let spelling = self.spell_argument(argument);
            text += if text.len() + spelling.len() > LONGEST { "..." } else { &spelling };
        }
        text + ">"
    }
}
