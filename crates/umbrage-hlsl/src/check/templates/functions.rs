//! Instances of function templates. Only the signature is made here, since most candidates are never called.

use std::sync::Arc;

use umbrage_base::{Diagnostic, Span, codes};
use umbrage_hlsl_ir::{FunctionId, Numeric, TypeId};

use super::patterns::{Deductions, Pattern, deduced_arguments};
use super::{Argument, Subject, TemplateId};
use crate::ast::{self, Identifier, Item};
use crate::check::overloads::Overload;
use crate::check::type_rules::{concrete, same_type};
use crate::check::{ScopeSymbol, TypeChecker};

/// Why a template has no instance for a call.
pub(in crate::check) enum Unfit {
    ArgumentCount,
    /// Nothing that agrees with the others can be deduced from the argument at this position.
    Deduction(usize),
    Substitution(Arc<Diagnostic>),
}

impl Unfit {
    pub(in crate::check) fn reason(&self) -> String {
        match self {
            Self::ArgumentCount => "it takes another number of arguments".to_owned(),
            Self::Deduction(position) => {
                format!("its parameters cannot be deduced to fit argument {}", position + 1)
            }
            Self::Substitution(error) => error.message.clone(),
        }
    }
}

impl TypeChecker<'_> {
    fn written_function(&self, template: TemplateId) -> Option<ast::FunctionId> {
        let item = self.templates.definitions[self.templates[template].primary].item;
        if let Item::Function(id) = item { Some(id) } else { None }
    }

    /// Whether a call chooses the first of two functions that fit it equally well.
    pub(in crate::check) fn is_preferred(&mut self, first: FunctionId, second: FunctionId) -> bool {
        let (own, other) = match [first, second].map(|function| self.functions[function].origin.clone()) {
            [Some(own), Some(other)] => (own, other),
            [own, other] => return own.is_none() && other.is_some(),
        };
        // A template's prototype stands for its definition too.
        if self.is_of_prototype(first) != self.is_of_prototype(second)
            && own.1 == other.1
            && self.same_parameters(self.explicit_parameters(first), self.explicit_parameters(second))
        {
            return self.is_of_prototype(first);
        }
        let [own, other] = [own.0, other.0].map(|template| self.templates[template].primary);
        self.is_as_specialised(own, other) && !self.is_as_specialised(other, own)
    }

    /// Whether an instance is that of a template's prototype.
    fn is_of_prototype(&self, function: FunctionId) -> bool {
        let written =
            self.functions[function].origin.as_ref().and_then(|origin| self.written_function(origin.0));
        written.is_some_and(|written| self.ast[written].body.is_none())
    }

    /// The instance for arguments of these types. For a specialisation, the result's type is deduced from too.
    pub(in crate::check) fn deduce_function(
        &mut self,
        template: TemplateId,
        explicit: &[Argument],
        (types, result): (&[TypeId], Option<TypeId>),
        span: Span,
    ) -> Result<FunctionId, Unfit> {
        let (ast, definition) = (self.ast, self.templates[template].primary);
        let parameters = &ast[ast[self.written_function(template).ok_or(Unfit::ArgumentCount)?].parameters];
        let has_default = |&it: &ast::DeclarationId| ast[ast[it].declarators][0].initialiser.is_some();
        let mut deductions = self.no_deductions(definition);
        if explicit.len() > deductions.len()
            || types.len() != parameters.len() && !parameters.get(types.len()).is_some_and(has_default)
        {
            return Err(Unfit::ArgumentCount);
        }
        deductions
            .iter_mut()
            .zip(explicit)
            .for_each(|(deduction, &argument)| *deduction = Some(Pattern::Known(argument)));
        let patterns = self.patterns(definition);
        for (position, (pattern, &ty)) in patterns.iter().zip(types.iter().chain(&result)).enumerate() {
            if pattern.deduces_from(explicit.len()) && !self.deduce_from(pattern, ty, &mut deductions) {
                return Err(Unfit::Deduction(position));
            }
        }
        self.function_instance(template, &deduced_arguments(&deductions), span).map_err(Unfit::Substitution)
    }

    /// An argument may also be a struct that derives from what the pattern describes.
    fn deduce_from(&mut self, pattern: &Pattern, ty: TypeId, deductions: &mut Deductions) -> bool {
        let ty = match ty.numeric() {
            Some(numeric @ Numeric { scalar, .. }) if scalar.is_literal() => {
                numeric.with_scalar(concrete(scalar)).id()
            }
            _ => self.without_orientations(ty),
        };
        let pattern = if let Pattern::Const(inner) = pattern { inner } else { pattern };
        let wider = |&ty: &TypeId| self.module.types.base(ty).or(self.rules().buffer_contents(ty));
        std::iter::successors(Some(ty), wider)
            .take(if matches!(pattern, Pattern::Applied(..)) { usize::MAX } else { 1 })
            .any(|ty| {
                let mut attempt = deductions.clone();
                let fits = self.unify(pattern, &Pattern::Known(Argument::plain(ty)), &mut attempt);
                if fits {
                    *deductions = attempt;
                }
                fits
            })
    }

    pub(super) fn function_instance(
        &mut self,
        template: TemplateId,
        given: &[Argument],
        span: Span,
    ) -> Result<FunctionId, Arc<Diagnostic>> {
        if let Some(known) = self.templates[template].functions.get(given) {
            return known.clone();
        }
        let (definition, owner) = (self.templates[template].primary, self.templates[template].owner);
        let word = Identifier { span, ..self.templates[template].word };
        let substitute = |this: &mut Self| {
            let (arguments, written) =
                (this.bind_parameters(definition, given, word)?, this.written_function(template)?);
            if let Some(Ok(known)) = this.templates[template].functions.get(&arguments) {
                return Some(*known);
            }
            let header = this.function_header(written);
            if this.reporter.has_trapped() {
                return None;
            }
            let function = this.add_function(header, owner, written);
            this.add_body(function, written);
            this.functions[function].origin = Some((template, arguments.clone()));
            this.templates.all[template].functions.insert(arguments, Ok(function));
            Some(function)
        };
        let (subject, viewpoint) =
            (Subject::Substitution(template, given.into()), self.templates.definitions[definition].viewpoint);
        let outcome = match self.trapping(|this| this.instantiating(subject, span, viewpoint, substitute)) {
            Ok(Some(function)) => Ok(function),
            Ok(None) => Err(Arc::new(Diagnostic::error(codes::BAD_TEMPLATE, span, "it has an error"))),
            Err(error) => Err(Arc::from(error)),
        };
        self.templates.all[template].functions.insert(given.into(), outcome.clone());
        outcome
    }

    /// A function after `template<>`. It takes the place of an instance, or of an instance's method.
    pub(super) fn specialise_function(&mut self, written: ast::FunctionId) {
        let (word, path) = (self.ast[written].word, self.ast[written].path.map(|path| self.ast[path]));
        let owner = path.and_then(|path| path.owner);
        let found = if owner.is_some() || self.scopes.paths.is_qualified(word.name) {
            self.declared_member(owner, word)
        } else {
            Some((
                self.scopes.current(),
                word,
                self.scopes.lookup(word.name).unwrap_or(ScopeSymbol::Type(TypeId::ERROR)),
            ))
        };
        let Some((scope, word, symbol)) = found.filter(|it| !matches!(it.2, ScopeSymbol::Faulty)) else {
            return;
        };
        let explicit = path.and_then(|path| path.arguments);
        if owner.is_some() && explicit.is_none() && self.overloads(Some(symbol)).next().is_some() {
            return self.function(written);
        }
        let Some(explicit) = self.template_arguments(explicit.unwrap_or_default()) else { return };
        let outer = self.scopes.enter(scope);
        let header = self.function_header(written);
        let types: Vec<_> = header.parameters.iter().map(|&it| self.module.variables[it].ty).collect();
        let mut fitting = Vec::new();
        for overload in self.functions.members(Some(symbol)).collect::<Vec<_>>() {
            if let Overload::Template(template) = overload
                && let Ok(function) =
                    self.deduce_function(template, &explicit, (&types, Some(header.result.ty)), word.span)
                && self.same_parameters(self.explicit_parameters(function), &header.parameters)
                && same_type(self.module.functions[function].result, header.result.ty)
            {
                fitting.push(function);
            }
        }
        match fitting.iter().copied().min_by_key(|&function| !self.is_of_prototype(function)) {
            Some(function)
                if self.functions[function].lazy.is_none() && self.functions[function].is_defined =>
            {
                if self.ast[written].body.is_some() {
                    self.misdeclared(codes::REDEFINITION, word, "already has this specialisation");
                }
            }
            Some(function) => {
                self.functions[function].lazy = None;
                self.replace_function(function, header, written);
                self.add_body(function, written);
            }
            None if types.contains(&TypeId::ERROR) => {}
            None => self.misdeclared(
                codes::BAD_TEMPLATE,
                word,
                "matches no template that it could be a specialisation of",
            ),
        }
        self.scopes.enter(outer);
    }
}
