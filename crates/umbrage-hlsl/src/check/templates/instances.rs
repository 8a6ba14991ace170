//! Instances of struct, alias and variable templates, and the choice among their specialisations.

use smallvec::SmallVec;
use umbrage_base::{Diagnostic, Span, codes};
use umbrage_hlsl_ir::{StructId, TypeId};

use super::patterns::{Pattern, deduced_arguments};
use super::{Argument, Arguments, DefinitionId, Subject, TemplateId, TemplateKind, declared, written_struct};
use crate::ast::{Identifier, Item, TemplateParameterKind, TypeKind};
use crate::check::structs::Members;
use crate::check::variables::DeclarationSite;
use crate::check::{ScopeSymbol, TypeChecker};

impl TypeChecker<'_> {
    /// The template and the arguments that a struct is an instance of.
    pub(super) fn origin(&self, ty: TypeId) -> Option<&(TemplateId, Arguments)> {
        self.structs[self.struct_id(ty)?].origin.as_ref()
    }

    /// The template that a name stands for before `<`. Inside an instance, its own name is a type.
    pub(in crate::check) fn template_of(&self, symbol: ScopeSymbol) -> Option<TemplateId> {
        match symbol {
            ScopeSymbol::Template(template) => Some(template),
            ScopeSymbol::Type(ty) => self.origin(ty).map(|origin| origin.0),
            _ => None,
        }
    }

    /// What `word<given>` means.
    pub(in crate::check) fn instance(
        &mut self,
        template: TemplateId,
        given: &[Argument],
        word: Identifier,
    ) -> ScopeSymbol {
        if let Some(&symbol) = self.templates[template].instances.get(given) {
            return symbol;
        }
        let Some(symbol) = self.new_instance(template, given, word) else { return ScopeSymbol::Faulty };
        self.templates.all[template].instances.insert(given.into(), symbol);
        symbol
    }

    fn new_instance(
        &mut self,
        template: TemplateId,
        given: &[Argument],
        word: Identifier,
    ) -> Option<ScopeSymbol> {
        let (kind, primary) = (self.templates[template].kind, self.templates[template].primary);
        if kind == TemplateKind::Alias {
            let subject = Subject::Substitution(template, given.into());
            let symbol = self.declared_by(primary, subject, given, word)?;
            return self.type_of_symbol(symbol).filter(|it| it.ty != TypeId::ERROR).map(|_| symbol);
        }
        let arguments = self.with_defaults(template, given, word)?;
        if *arguments != *given {
            return Some(self.instance(template, &arguments, word))
                .filter(|it| !matches!(it, ScopeSymbol::Faulty));
        }
        if kind == TemplateKind::Variable {
            let (definition, bound) = self.choose_definition(template, &arguments, word)?;
            return self.declared_by(definition, Subject::Variable(template, arguments), &bound, word);
        }
        let definition = &self.templates.definitions[primary];
        let (home, kind) =
            (definition.viewpoint.scope, self.ast[written_struct(self.ast, definition.item)?].kind);
        let name = self.intern_name(&self.spell_instance(template, &arguments));
        let outer = self.scopes.enter(home);
        let id = self.add_struct(Some(name), kind, Members::OfInstance);
        self.scopes.enter(outer);
        self.structs[id].origin = Some((template, arguments));
        Some(ScopeSymbol::Type(self.structs[id].ty))
    }

    fn with_defaults(
        &mut self,
        template: TemplateId,
        given: &[Argument],
        word: Identifier,
    ) -> Option<Arguments> {
        let head = self.templates[template].head;
        let definition = &self.templates.definitions[head];
        let parameters = &self.ast[definition.parameters];
        if parameters.len() == given.len()
            && parameters.iter().all(|it| matches!(it.kind, TemplateParameterKind::Type))
            && given.iter().all(|it| it.ty().is_some())
        {
            return Some(given.into());
        }
        let subject = Subject::Substitution(template, given.into());
        self.instantiating(subject, word.span, definition.viewpoint, |this| {
            this.bind_parameters(head, given, word)
        })
    }

    /// The alias or the variable that a definition declares when it has these arguments.
    fn declared_by(
        &mut self,
        definition: DefinitionId,
        subject: Subject,
        given: &[Argument],
        word: Identifier,
    ) -> Option<ScopeSymbol> {
        let (item, viewpoint) =
            (self.templates.definitions[definition].item, self.templates.definitions[definition].viewpoint);
        self.instantiating(subject, word.span, viewpoint, |this| {
            this.bind_parameters(definition, given, word)?;
            this.declare_alone(item)
        })
    }

    /// Checks an alias or a variable in a scope of its own, where its name must still mean the template.
    fn declare_alone(&mut self, item: Item) -> Option<ScopeSymbol> {
        let Item::Declaration(id) = item else { return None };
        self.declaration(id, DeclarationSite::Instance);
        let name = self.scopes.paths.last(declared(self.ast, item)?.word.name);
        self.scopes.own_member(self.scopes.current(), name)
    }

    /// Gives an instance its members, if its template has been defined.
    pub(in crate::check) fn instantiate_struct(&mut self, id: StructId, span: Span) -> Option<()> {
        let (template, arguments) = self.structs[id].origin.clone()?;
        let word = Identifier { span, ..self.templates[template].word };
        let viewpoint = self.scopes.viewpoint();
        let subject = Subject::Struct(self.structs[id].ty);
        self.instantiating(subject, span, viewpoint, |this| {
            let (definition, bound) = this.choose_definition(template, &arguments, word)?;
            let chosen = &this.templates.definitions[definition];
            let written =
                written_struct(this.ast, chosen.item).filter(|&it| this.ast[it].members.is_some())?;
            // Choosing may have needed the members too.
            if matches!(this.structs[id].members, Members::OfInstance) {
                this.scopes.resume(chosen.viewpoint);
                this.scopes.open_block();
                this.bind_parameters(definition, &bound, word)?;
                this.define_members(id, written);
            }
            Some(())
        })
    }

    /// The most specialised definition that fits, and the arguments for its own parameters.
    fn choose_definition(
        &mut self,
        template: TemplateId,
        arguments: &Arguments,
        word: Identifier,
    ) -> Option<(DefinitionId, Arguments)> {
        let candidates = SmallVec::<[_; 8]>::from_slice(&self.templates[template].partial_specialisations);
        match self.most_specialised(template, &candidates, arguments, word) {
            Ok(chosen) => {
                Some(chosen.unwrap_or_else(|| (self.templates[template].primary, arguments.clone())))
            }
            Err(tied) => {
                let name = self.spell_instance(template, arguments);
                let error = Diagnostic::error(
                    codes::BAD_TEMPLATE,
                    word.span,
                    format!("`{name}` matches several specialisations equally well"),
                );
                let spans =
                    tied.iter().filter_map(|&it| declared(self.ast, self.templates.definitions[it].item));
                self.report(
                    spans.fold(error, |error, it| error.with_label(it.word.span, "this one matches")),
                );
                None
            }
        }
    }

    /// The best of the definitions whose patterns fit, if any do. If none is the best, the error has them all.
    pub(super) fn most_specialised(
        &mut self,
        template: TemplateId,
        candidates: &[DefinitionId],
        arguments: &Arguments,
        word: Identifier,
    ) -> Result<Option<(DefinitionId, Arguments)>, Vec<DefinitionId>> {
        let mut fitting: Vec<_> = candidates
            .iter()
            .filter_map(|&it| Some((it, self.fitting_arguments(template, it, arguments, word)?)))
            .collect();
        if fitting.len() <= 1 {
            return Ok(fitting.pop());
        }
        let all: Vec<_> = fitting.iter().map(|it| it.0).collect();
        let mut beats = |first, second| {
            first == second || self.is_as_specialised(first, second) && !self.is_as_specialised(second, first)
        };
        fitting.into_iter().find(|best| all.iter().all(|&other| beats(best.0, other))).map(Some).ok_or(all)
    }

    /// The arguments with which a definition's name has these.
    fn fitting_arguments(
        &mut self,
        template: TemplateId,
        definition: DefinitionId,
        arguments: &Arguments,
        word: Identifier,
    ) -> Option<Arguments> {
        let (patterns, mut deductions) = (self.patterns(definition), self.no_deductions(definition));
        let mut pairs = patterns.iter().zip(&**arguments);
        pairs
            .all(|(pattern, &argument)| self.unify(pattern, &Pattern::Known(argument), &mut deductions))
            .then_some(())?;
        let deduced: Arguments = deduced_arguments(&deductions)[..].into();
        let is_inexact = |part: &Pattern| {
            matches!(part, Pattern::Opaque | Pattern::Applied(super::patterns::Constructor::Struct(_), _))
        };
        if patterns.len() == arguments.len()
            && !patterns.iter().any(|it| it.has(&is_inexact))
            && !deduced.contains(&Argument::Missing)
        {
            return Some(deduced);
        }
        let (ast, chosen) = (self.ast, &self.templates.definitions[definition]);
        let path = declared(ast, chosen.item)?.path?;
        let written = match path.owner.map(|owner| ast[owner].kind) {
            Some(TypeKind::Path(owner)) => ast[owner].arguments?,
            _ => path.arguments?,
        };
        let (subject, viewpoint) = (Subject::Substitution(template, arguments.clone()), chosen.viewpoint);
        let substitute = |this: &mut Self| {
            this.bind_parameters(definition, &deduced, word)?;
            let given = this.template_arguments(written)?;
            Some(*given == **arguments || this.with_defaults(template, &given, word)? == *arguments)
        };
        let outcome = self.trapping(|this| this.instantiating(subject, word.span, viewpoint, substitute));
        matches!(outcome, Ok(Some(true))).then_some(deduced)
    }

    /// `template<> struct S<int> {...};`, or the same for a variable.
    pub(super) fn specialise(
        &mut self,
        template: TemplateId,
        given: &[Argument],
        item: Item,
        word: Identifier,
    ) -> Option<()> {
        let is_new = match written_struct(self.ast, item)
            .filter(|_| self.templates[template].kind == TemplateKind::Struct)
        {
            Some(written) => {
                let ScopeSymbol::Type(ty) = self.instance(template, given, word) else { return None };
                let id = self.struct_id(ty)?;
                let is_new = matches!(self.structs[id].members, Members::OfInstance | Members::Undefined);
                if is_new {
                    self.structs[id].members = Members::Undefined;
                    let outer = self
                        .scopes
                        .enter(self.templates.definitions[self.templates[template].primary].viewpoint.scope);
                    self.define_members(id, written);
                    self.scopes.enter(outer);
                }
                is_new || self.ast[written].members.is_none()
            }
            None => {
                let arguments = self.with_defaults(template, given, word)?;
                self.scopes.open_block();
                let symbol = self.declare_alone(item);
                self.scopes.close_block();
                self.templates.all[template].instances.insert(arguments, symbol?).is_none()
            }
        };
        if !is_new {
            let name = self.spell_instance(template, given);
            self.error(
                codes::REDEFINITION,
                word.span,
                format!("`{name}` has already been instantiated or specialised"),
            );
        }
        Some(())
    }
}
