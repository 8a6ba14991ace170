//! Templates. A template is its syntax tree and its place among the scopes. Nothing in it is checked until it is given
//! arguments: then its parameters are declared in a new scope, and it is checked there as any other declaration is.
//!
//! Each instance is made once. A struct's members wait until they are needed, and a function's body until it is called.

mod arguments;
mod context;
mod functions;
mod instances;
mod members;
mod patterns;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use umbrage_base::{Arena, Diagnostic, List, codes};
use umbrage_hlsl_ir::{FunctionId, StructId};

pub(super) use self::arguments::{Argument, Arguments};
pub(super) use self::context::{Instantiations, Subject};
pub(super) use self::members::{LazyBody, LazyMembers};
use self::patterns::Pattern;
use super::overloads::Overload;
use super::variables::DeclarationSite;
use super::{ScopeSymbol, TypeChecker};
use crate::ast::{self, Identifier, Item, TemplateParameter, TypeKind};
use crate::scopes::Viewpoint;

umbrage_base::handle! {
    pub(super) struct TemplateId;
    struct DefinitionId;
}

#[derive(Default)]
pub(super) struct TemplateTable {
    all: Arena<TemplateId, Template>,
    definitions: Arena<DefinitionId, Definition>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TemplateKind {
    Struct,
    Alias,
    Variable,
    Function,
}

pub(super) struct Template {
    pub(super) word: Identifier,
    pub(super) kind: TemplateKind,
    /// The struct whose member it is.
    pub(super) owner: Option<StructId>,
    /// The declaration that has the default arguments.
    head: DefinitionId,
    primary: DefinitionId,
    partial_specialisations: Vec<DefinitionId>,
    /// Definitions of members outside the struct, such as `template<class T> T S<T>::f() {...}`.
    outside: Vec<DefinitionId>,
    /// By their arguments, both as they were written and with the defaults added.
    instances: FxHashMap<Arguments, ScopeSymbol>,
    /// The same for a function, with the reason where substitution has failed.
    functions: FxHashMap<Arguments, Result<FunctionId, Arc<Diagnostic>>>,
}

/// One `template<...>` and what it stands before.
#[derive(Clone)]
struct Definition {
    parameters: List<TemplateParameter>,
    item: Item,
    viewpoint: Viewpoint,
    /// What its parameters are deduced from, once that has been needed.
    patterns: Option<Arc<[Pattern]>>,
}

impl std::ops::Index<TemplateId> for TemplateTable {
    type Output = Template;

    fn index(&self, id: TemplateId) -> &Template {
        &self.all[id]
    }
}

/// What a `template<...>` declares.
#[derive(Clone, Copy)]
struct Declared {
    kind: TemplateKind,
    word: Identifier,
    path: Option<ast::Path>,
    is_definition: bool,
}

fn declared(ast: &ast::Ast, item: Item) -> Option<Declared> {
    let (kind, word, path, is_definition) = match item {
        Item::Template(inner) => return declared(ast, ast[inner].item),
        Item::Function(id) => (TemplateKind::Function, ast[id].word, ast[id].path, ast[id].body.is_some()),
        Item::Declaration(id) => match (&ast[ast[id].declarators], ast[ast[id].ty].kind) {
            ([alias], _) if ast[id].is_typedef => (TemplateKind::Alias, alias.word, None, true),
            ([variable], _) => (TemplateKind::Variable, variable.word, variable.path, true),
            ([], TypeKind::Struct(id)) => {
                (TemplateKind::Struct, ast[id].word?, ast[id].path, ast[id].members.is_some())
            }
            _ => return None,
        },
        _ => return None,
    };
    Some(Declared { kind, word, path: path.map(|path| ast[path]), is_definition })
}

fn written_struct(ast: &ast::Ast, item: Item) -> Option<ast::StructId> {
    let Item::Declaration(id) = item else { return None };
    if let TypeKind::Struct(id) = ast[ast[id].ty].kind { Some(id) } else { None }
}

impl TypeChecker<'_> {
    pub(super) fn template_declaration(&mut self, id: ast::TemplateId, site: DeclarationSite) {
        let ast::Template { parameters, item, span } = self.ast[id];
        let Some(declared) = declared(self.ast, item) else {
            return match item {
                Item::Faulty(faulty) => self.declare_faulty(faulty),
                _ => self.error(
                    codes::BAD_TEMPLATE,
                    span,
                    "a template must declare one struct, function, alias or variable",
                ),
            };
        };
        if parameters.is_empty() {
            return self.nested(span, |this| this.explicit_specialisation(item, declared, site));
        }
        let viewpoint = self.scopes.viewpoint();
        let definition =
            self.templates.definitions.push(Definition { parameters, item, viewpoint, patterns: None });
        match declared.path {
            Some(ast::Path { owner: Some(owner), .. }) => {
                self.outside_definition(definition, owner, declared)
            }
            _ if matches!(item, Item::Template(_)) => self.error(
                codes::BAD_TEMPLATE,
                span,
                "this declaration has more `template` heads than it needs",
            ),
            Some(_) if declared.kind == TemplateKind::Function => self.misdeclared(
                codes::BAD_TEMPLATE,
                declared.word,
                "is a function, so it can be specialised only in full",
            ),
            Some(_) => {
                if let Some(template) = self.specialised_template(declared) {
                    if declared.path.is_some_and(|path| path.owner.is_none()) {
                        let home =
                            self.templates.definitions[self.templates[template].primary].viewpoint.scope;
                        self.templates.definitions[definition].viewpoint = viewpoint.within(home);
                    }
                    self.templates.all[template].partial_specialisations.push(definition);
                }
            }
            None if self.scopes.paths.is_qualified(declared.word.name) => {
                self.qualified_template(definition, None, declared)
            }
            None => {
                self.primary_template(definition, declared, site);
                // It may name itself.
                self.templates.definitions[definition].viewpoint = self.scopes.viewpoint();
            }
        }
    }

    fn add_template(
        &mut self,
        definition: DefinitionId,
        declared: Declared,
        owner: Option<StructId>,
    ) -> TemplateId {
        self.templates.all.push(Template {
            word: declared.word,
            kind: declared.kind,
            owner,
            head: definition,
            primary: definition,
            partial_specialisations: Vec::new(),
            outside: Vec::new(),
            instances: FxHashMap::default(),
            functions: FxHashMap::default(),
        })
    }

    fn primary_template(&mut self, definition: DefinitionId, declared: Declared, site: DeclarationSite) {
        if let Some(ScopeSymbol::Template(earlier)) =
            self.scopes.own_member(self.scopes.current(), declared.word.name)
            && [declared.kind, self.templates[earlier].kind] == [TemplateKind::Struct; 2]
        {
            return self.redeclare_template(earlier, definition, declared);
        }
        let owner = if let DeclarationSite::Member(owner) = site { Some(owner) } else { None };
        let template = self.add_template(definition, declared, owner);
        match declared.kind {
            TemplateKind::Function => {
                self.check_operator_name(declared.word, owner);
                self.declare_overload(declared.word, Overload::Template(template))
            }
            _ => self.declare(declared.word, ScopeSymbol::Template(template)),
        }
    }

    fn redeclare_template(&mut self, id: TemplateId, definition: DefinitionId, again: Declared) {
        let (ast, TemplateTable { all, definitions }) = (self.ast, &mut self.templates);
        let parameters = |definition: DefinitionId| &ast[definitions[definition].parameters];
        let defaults = |definition| parameters(definition).iter().filter(|it| it.default.is_some()).count();
        let template = &mut all[id];
        let was_defined =
            declared(ast, definitions[template.primary].item).is_some_and(|it| it.is_definition);
        if parameters(definition).len() != parameters(template.head).len()
            || was_defined && again.is_definition
        {
            return self.redefined(codes::REDEFINITION, again.word, ScopeSymbol::Template(id));
        }
        if defaults(definition) > defaults(template.head) {
            template.head = definition;
        }
        if again.is_definition {
            template.primary = definition;
        }
    }

    /// `template<class T> T A::f(T) {...}`, which gives a body to a template that `A` has declared.
    fn qualified_template(
        &mut self,
        definition: DefinitionId,
        owner: Option<ast::TypeId>,
        declared: Declared,
    ) {
        let Some((scope, word, symbol)) = self.declared_member(owner, declared.word) else { return };
        let viewpoint = &mut self.templates.definitions[definition].viewpoint;
        *viewpoint = viewpoint.within(scope);
        match (symbol, declared.kind) {
            (ScopeSymbol::Functions(_), TemplateKind::Function) => {
                self.add_template(definition, Declared { word, ..declared }, None);
            }
            (ScopeSymbol::Template(earlier), TemplateKind::Struct) => {
                self.redeclare_template(earlier, definition, declared)
            }
            _ => self.redefined(codes::REDEFINITION, word, symbol),
        }
    }

    /// The struct or variable template that a specialisation names.
    fn specialised_template(&mut self, declared: Declared) -> Option<TemplateId> {
        match self.lookup_in(declared.path.and_then(|path| path.owner), declared.word) {
            Some(ScopeSymbol::Template(template)) if self.templates[template].kind == declared.kind => {
                Some(template)
            }
            Some(ScopeSymbol::Faulty) => None,
            _ => {
                self.misdeclared(
                    codes::BAD_TEMPLATE,
                    declared.word,
                    "is no template of this kind, so it cannot be specialised",
                );
                None
            }
        }
    }

    /// What follows `template<>`.
    fn explicit_specialisation(&mut self, item: Item, declared: Declared, site: DeclarationSite) {
        match (item, declared.path.and_then(|path| path.arguments)) {
            (Item::Template(inner), _) => self.template_declaration(inner, site),
            (Item::Function(written), _) => self.specialise_function(written),
            (Item::Declaration(id), None) if declared.path.is_some() => self.declaration(id, site),
            (_, Some(arguments)) => {
                if let Some((template, given)) =
                    self.specialised_template(declared).zip(self.template_arguments(arguments))
                {
                    self.specialise(template, &given, item, declared.word);
                }
            }
            _ => self.misdeclared(
                codes::BAD_TEMPLATE,
                declared.word,
                "follows `template<>`, so it needs arguments",
            ),
        }
    }
}
