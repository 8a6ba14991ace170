//! What an instance gets only when it is used: the bodies of its functions, and the values of its static members. Either
//! may be defined apart from its declaration.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use umbrage_base::{Name, Span, codes};
use umbrage_hlsl_ir::{FunctionId, Shape, Storage, StructId, Variable, VariableId};

use super::context::InstantiationId;
use super::{Arguments, Declared, DefinitionId, Subject, TemplateId, TemplateKind, declared};
use crate::ast::{self, Identifier, Item, Modifiers, TypeKind};
use crate::check::constants::NamedConstant;
use crate::check::type_rules::same_type;
use crate::check::types::QualifiedType;
use crate::check::{ScopeSymbol, TypeChecker, modifiers};
use crate::scopes::Viewpoint;

/// A body that is checked only if the function is called.
#[derive(Clone, Copy)]
pub(in crate::check) struct LazyBody {
    pub(in crate::check) written: ast::FunctionId,
    pub(in crate::check) viewpoint: Viewpoint,
    pub(in crate::check) is_called: bool,
}

#[derive(Default)]
pub(in crate::check) struct LazyMembers {
    /// Each with its first call, and the instance which that is in.
    called: VecDeque<(FunctionId, Span, Option<InstantiationId>)>,
    /// The static members that have no value yet and have not been used, each with its struct and its name there.
    pub(in crate::check) statics: FxHashMap<VariableId, (StructId, Name)>,
}

impl TypeChecker<'_> {
    pub(super) fn outside_definition(
        &mut self,
        definition: DefinitionId,
        owner: ast::TypeId,
        member: Declared,
    ) {
        let is_nested = matches!(self.templates.definitions[definition].item, Item::Template(_));
        if !is_nested && !self.patterns(definition).iter().any(|pattern| pattern.deduces_from(0)) {
            return self.qualified_template(definition, Some(owner), member);
        }
        let TypeKind::Path(path) = self.ast[owner].kind else { return };
        let path = self.ast[path];
        let owner = Declared { kind: TemplateKind::Struct, word: path.word, path: Some(path), ..member };
        if member.kind == TemplateKind::Struct || self.scopes.paths.is_qualified(member.word.name) {
            let what = "a struct inside a template, or its member, that is defined outside the template";
            self.report(umbrage_base::Diagnostic::unsupported(member.word.span, what));
        } else if let Some(template) = self.specialised_template(owner) {
            self.templates.all[template].outside.push(definition);
        }
    }

    pub(in crate::check) fn note_call(&mut self, function: FunctionId, span: Span) {
        if let Some(lazy) = &mut self.functions[function].lazy
            && !std::mem::replace(&mut lazy.is_called, true)
        {
            self.lazy.called.push_back((function, span, self.instantiations.current));
        }
    }

    /// Checks the body of each instance that has been called, and of those that they call.
    pub(in crate::check) fn check_called_instances(&mut self) {
        let first_static = self.module.statics.len();
        while let Some((function, span, cause)) = self.lazy.called.pop_front() {
            let Some(LazyBody { written, viewpoint, .. }) = self.functions[function].lazy.take() else {
                continue;
            };
            self.instantiations.current = cause;
            self.instantiating(Subject::Body(function), span, viewpoint, |this| {
                let body = this.ast[written].body.or_else(|| this.find_definition(function, span))?;
                this.check_body(function, body);
                Some(())
            });
        }
        self.instantiations.current = None;
        // The initialiser of a global may call these instances, so their own statics come first if they can.
        let late = self.module.statics.split_off(first_static);
        let (early, late): (Vec<_>, Vec<_>) = late.into_iter().partition(|&id| {
            self.module.variables[id].initialiser.is_none_or(|value| self.is_constant(value))
        });
        self.module.statics.splice(..0, early);
        self.module.statics.extend(late);
    }

    /// Finds the definition of an instance whose declaration has no body, and enters the scope that its body has.
    fn find_definition(
        &mut self,
        function: FunctionId,
        span: Span,
    ) -> Option<umbrage_base::List<ast::StmtId>> {
        let word = Identifier { name: self.module.functions[function].name, span };
        let (origin, owner) = (self.functions[function].origin.clone(), self.functions[function].owner);
        if let Some((template, arguments)) = &origin {
            for definition in self.redeclarations(*template) {
                self.scopes.resume(self.templates.definitions[definition].viewpoint);
                if let Some(body) = self.try_definition(function, definition, Some(arguments), word) {
                    return Some(body);
                }
            }
        }
        for (definition, bound) in self.outside_definitions(owner?, word) {
            self.enter_outside_definition(definition, &bound, owner?, word)?;
            let found = match (self.templates.definitions[definition].item, &origin) {
                (Item::Template(inner), Some((_, arguments))) => {
                    let ast::Template { parameters, item, .. } = self.ast[inner];
                    let viewpoint = self.scopes.viewpoint();
                    let inner = self.templates.definitions.push(super::Definition {
                        parameters,
                        item,
                        viewpoint,
                        patterns: None,
                    });
                    self.try_definition(function, inner, Some(arguments), word)
                }
                (_, None) => self.try_definition(function, definition, None, word),
                _ => None,
            };
            if found.is_some() {
                return found;
            }
        }
        None
    }

    /// The other function templates that have this one's name and scope.
    fn redeclarations(&self, id: TemplateId) -> Vec<DefinitionId> {
        let key =
            |it: &super::Template| (it.word.name, self.templates.definitions[it.primary].viewpoint.scope);
        let others = self
            .templates
            .all
            .iter()
            .filter(|&(other, it)| other != id && key(it) == key(&self.templates[id]));
        others.map(|(_, it)| it.primary).collect()
    }

    /// The body of a definition, if its signature is the function's.
    fn try_definition(
        &mut self,
        function: FunctionId,
        definition: DefinitionId,
        arguments: Option<&Arguments>,
        word: Identifier,
    ) -> Option<umbrage_base::List<ast::StmtId>> {
        let Item::Function(written) = self.templates.definitions[definition].item else { return None };
        let body = self.ast[written].body?;
        self.scopes.open_block();
        let header = self.trapping(|this| {
            arguments
                .map_or(Some(()), |arguments| this.bind_parameters(definition, arguments, word).map(drop))?;
            Some(this.function_header(written))
        });
        let header = header.ok().flatten().filter(|header| {
            self.same_parameters(self.explicit_parameters(function), &header.parameters)
                && same_type(self.module.functions[function].result, header.result.ty)
        })?;
        self.replace_function(function, header, written);
        Some(body)
    }

    /// The definitions of a member that fit an instance, most specialised first, with the arguments of each.
    fn outside_definitions(&mut self, owner: StructId, word: Identifier) -> Vec<(DefinitionId, Arguments)> {
        let Some((template, arguments)) = self.structs[owner].origin.clone() else { return Vec::new() };
        let is_named = |&it: &DefinitionId| {
            declared(self.ast, self.templates.definitions[it].item)
                .is_some_and(|it| it.word.name == word.name)
        };
        let named: Vec<_> = self.templates[template].outside.iter().copied().filter(is_named).collect();
        let mut fitting: Vec<(DefinitionId, Arguments)> = Vec::new();
        for definition in named {
            if let Ok(Some(fit)) = self.most_specialised(template, &[definition], &arguments, word) {
                let at = fitting.iter().position(|other| self.is_as_specialised(definition, other.0));
                fitting.insert(at.unwrap_or(fitting.len()), fit);
            }
        }
        fitting
    }

    /// Opens a scope that has both the parameters of a definition and the members of its struct.
    fn enter_outside_definition(
        &mut self,
        definition: DefinitionId,
        bound: &Arguments,
        owner: StructId,
        word: Identifier,
    ) -> Option<()> {
        self.scopes.resume(self.templates.definitions[definition].viewpoint);
        self.scopes.open_block();
        self.bind_parameters(definition, bound, word)?;
        let members = self.scopes.add_scope(None, Some(self.structs[owner].scope));
        self.scopes.enter(members);
        Some(())
    }

    /// A static member of an instance, or with no owner the instance of a variable template.
    pub(in crate::check) fn static_of_instance(
        &mut self,
        base: QualifiedType,
        declarator: &ast::Declarator,
        owner: Option<StructId>,
    ) {
        let word = Identifier { name: self.scopes.paths.last(declarator.word.name), ..declarator.word };
        let (ty, initialiser) = self.initialised(base, declarator);
        let is_scalar = ty.numeric().is_some_and(|it| it.shape == Shape::Scalar);
        let constant = initialiser.filter(|_| is_scalar && base.modifiers.contains(Modifiers::CONST));
        let symbol = if initialiser.is_some_and(|value| self.holds_error(value)) {
            ScopeSymbol::Faulty
        } else if let Some(value) = constant.and_then(|value| self.constant_scalar(value)) {
            self.constants.push(NamedConstant { value, ty, is_variable: true });
            ScopeSymbol::Constant(self.constants.len() as u32 - 1)
        } else {
            let name = self.scopes.qualify(word.name, &mut self.module.names);
            let mut variable =
                Variable { initialiser, ..Variable::new(name, ty, word.span, Storage::Static) };
            variable.varying.modifiers = modifiers::lower(base.modifiers);
            let id = self.module.variables.push(variable);
            match owner.filter(|_| initialiser.is_none()) {
                Some(owner) => _ = self.lazy.statics.insert(id, (owner, word.name)),
                None => self.module.statics.push(id),
            }
            ScopeSymbol::Variable(id)
        };
        self.declare(word, symbol);
    }

    /// Gives an instance's static member its value, if this is its first use.
    pub(in crate::check) fn note_use(&mut self, variable: VariableId, span: Span) {
        if self.lazy.statics.is_empty() || self.body.is_unevaluated {
            return;
        }
        let Some((owner, name)) = self.lazy.statics.remove(&variable) else { return };
        let (word, subject) = (Identifier { name, span }, Subject::Struct(self.structs[owner].ty));
        self.instantiating(subject, span, self.scopes.viewpoint(), |this| {
            let (definition, bound) = this.outside_definitions(owner, word).into_iter().next()?;
            let Item::Declaration(id) = this.templates.definitions[definition].item else { return None };
            this.enter_outside_definition(definition, &bound, owner, word)?;
            let base = this.resolve_type(this.ast[id].ty);
            let (ty, value) = this.initialised(base, &this.ast[this.ast[id].declarators][0]);
            let declared = this.module.variables[variable].ty;
            if !this.rules().converts(ty, declared) {
                this.fail_on(codes::REDEFINITION, span, [declared, ty], |[declared, ty]| {
                    format!("this member is declared as `{declared}`, but defined as `{ty}`")
                });
            }
            this.module.variables[variable].initialiser = value;
            Some(())
        });
        self.module.statics.push(variable);
    }
}
