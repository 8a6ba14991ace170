//! What a name means that may have qualifiers or template arguments. Looking inside an instance is what makes its members.

use umbrage_base::{Diagnostic, Name, codes};
use umbrage_hlsl_ir::TypeId;

use super::symbols::SymbolKind;
use super::{ScopeSymbol, TypeChecker};
use crate::ast::{self, Auxiliary, Identifier};
use crate::scopes::ScopeId;

impl TypeChecker<'_> {
    pub(super) fn lookup(&mut self, word: Identifier) -> Option<ScopeSymbol> {
        let symbol = self.scopes.lookup(word.name).or_else(|| {
            let (scope, name) = self.qualifying_scope(None, word)?;
            self.scopes.member(scope, name)
        });
        self.note_name(word, symbol);
        symbol
    }

    /// The scope that a qualified name leads to, from `start` or from here, and the name's last part.
    pub(super) fn qualifying_scope(
        &mut self,
        start: Option<ScopeId>,
        word: Identifier,
    ) -> Option<(ScopeId, Name)> {
        loop {
            let (scope, name) = match start {
                Some(start) => self.scopes.split_in(start, word.name),
                None => self.scopes.split(word.name)?,
            };
            match self.pending_structs.get(&scope?) {
                Some(&id) => self.complete_struct(id, word.span).then_some(())?,
                None => return Some((scope?, name)),
            }
        }
    }

    /// The members of a struct or an enum.
    pub(super) fn scope_of(&self, ty: TypeId) -> Option<ScopeId> {
        self.struct_id(ty)
            .map(|id| self.structs[id].scope)
            .or(ty.enumeration().map(|it| self.enum_scopes[it]))
    }

    /// `owner::word`, or `word` alone. Only the latter can mean nothing: for the former, that is reported.
    pub(super) fn lookup_in(&mut self, owner: Option<ast::TypeId>, word: Identifier) -> Option<ScopeSymbol> {
        let Some(owner) = owner else { return self.lookup(word) };
        let ty = self.resolve_type(owner).ty;
        let found = self.scope_of(ty).and_then(|start| self.qualifying_scope(Some(start), word));
        let symbol = found.and_then(|(scope, name)| self.scopes.member(scope, name));
        self.note_name(word, symbol);
        if symbol.is_none() && !self.is_faulty(ty) {
            let name = self.text(word.name);
            let error = Diagnostic::error(
                codes::NO_SUCH_MEMBER,
                word.span,
                format!("`{}` has no member `{name}`", self.spell(ty)),
            );
            let members = found
                .filter(|_| self.reporter.is_listening())
                .into_iter()
                .flat_map(|(scope, _)| self.scopes.names_in(scope));
            self.report(error.suggesting(name, members.map(|member| self.text(member))));
        }
        symbol.or(Some(ScopeSymbol::Faulty))
    }

    /// For a definition with a qualified name: the scope that has declared it, its own name, and what that means there.
    pub(super) fn declared_member(
        &mut self,
        owner: Option<ast::TypeId>,
        word: Identifier,
    ) -> Option<(ScopeId, Identifier, ScopeSymbol)> {
        let owner = owner.map(|owner| self.resolve_type(owner).ty);
        let found = match owner {
            Some(TypeId::ERROR) => return None,
            Some(ty) => self.scope_of(ty).and_then(|start| self.qualifying_scope(Some(start), word)),
            None => self.qualifying_scope(None, word),
        };
        let member = found.and_then(|(scope, name)| {
            Some((scope, Identifier { name, ..word }, self.scopes.own_member(scope, name)?))
        });
        self.note_name(word, member.map(|it| it.2));
        match (member, owner) {
            (Some((.., ScopeSymbol::Faulty)), _) => return None,
            (Some(_), _) => {}
            (None, Some(ty)) => self.misdeclared(
                codes::NO_SUCH_MEMBER,
                word,
                &format!("is no member of `{}`", self.spell(ty)),
            ),
            (None, None) => _ = self.misnamed(word, SymbolKind::Member),
        }
        member
    }

    /// `None` for a name that nothing has declared. Functions stay a set, since only a call can choose among them.
    pub(super) fn path_symbol(&mut self, path: ast::PathId) -> Option<ScopeSymbol> {
        let ast::Path { owner, word, arguments } = self.ast[path];
        let symbol = self.lookup_in(owner, word)?;
        let Some(arguments) =
            arguments.filter(|_| !matches!(symbol, ScopeSymbol::Functions(_) | ScopeSymbol::Faulty))
        else {
            return Some(symbol);
        };
        let Some(template) = self.template_of(symbol) else {
            self.misdeclared(
                codes::BAD_TEMPLATE,
                word,
                "is no template, so it takes no arguments in angle brackets",
            );
            return Some(ScopeSymbol::Faulty);
        };
        let mut instance = ScopeSymbol::Faulty;
        self.nested(word.span, |this| {
            if let Some(given) = this.template_arguments(arguments) {
                instance = this.instance(template, &given, word);
            }
        });
        Some(instance)
    }

    pub(super) fn auxiliary(&mut self, id: ast::AuxiliaryId) {
        match self.ast[id] {
            Auxiliary::UsingNamespace(word) => {
                match self.scopes.qualifier(word.name).filter(|&it| self.scopes.is_namespace(it)) {
                    Some(namespace) => self.scopes.import(namespace),
                    None => self.misdeclared(codes::UNDECLARED, word, "is no namespace"),
                }
            }
            Auxiliary::Using(word) => self.using(word),
            Auxiliary::Assertion(condition, message) => self.assertion(condition, message),
        }
    }

    /// `using A::b;`.
    fn using(&mut self, word: Identifier) {
        let own = Identifier { name: self.scopes.paths.last(word.name), ..word };
        match self.lookup(word) {
            _ if own.name == word.name => {
                self.misdeclared(codes::SYNTAX, word, "follows `using`, so it needs a qualifier")
            }
            symbol @ Some(ScopeSymbol::Functions(_)) => {
                for overload in self.functions.members(symbol).collect::<Vec<_>>() {
                    self.declare_overload(own, overload);
                }
            }
            Some(symbol) => {
                if let Some(scope) = self.type_of_symbol(symbol).and_then(|it| self.scope_of(it.ty)) {
                    self.scopes.add_qualifier(own.name, scope);
                }
                self.declare(own, symbol)
            }
            None if self.intrinsic_named(word.name).is_some() => {}
            None => _ = self.misnamed(word, SymbolKind::Member),
        }
    }
}
