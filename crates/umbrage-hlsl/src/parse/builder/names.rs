//! The actions that give names their roles: those of namespaces, structs, enums, templates and `using`.

use umbrage_base::{List, Name, Span};
use umbrage_hlsl_ir::StructKind;

use super::{AstBuilder, ScopeKind};
use crate::ast::*;
use crate::parse::words::NameRole;
use crate::scopes::ScopeId;

impl AstBuilder<'_> {
    /// The scope that a declaration here belongs to, if that is not the current one, and the kind of that scope.
    fn declaring_scope(&self) -> (Option<ScopeId>, ScopeKind) {
        let is_head = |kind| matches!(kind, ScopeKind::Template | ScopeKind::Specialisation);
        let heads =
            self.open_scopes.iter().rev().take_while(|it| is_head(it.kind) && !it.is_in_header).count();
        let (around, heads) = self.open_scopes.split_at(self.open_scopes.len() - heads);
        (heads.first().map(|head| head.outer), around.last().map_or(ScopeKind::Plain, |it| it.kind))
    }

    pub(super) fn declare(&mut self, word: Identifier, role: NameRole) {
        let words = &mut *self.words.borrow_mut();
        let (role, kind) = match self.open_scopes.last().map(|scope| scope.kind) {
            None | Some(ScopeKind::Plain) => return words.declare(word, role),
            _ => match self.declaring_scope() {
                (Some(outer), kind) => {
                    let inner = words.types.enter(outer);
                    words.declare(word, role.templated());
                    words.types.enter(inner);
                    (role.templated(), kind)
                }
                (None, kind) => {
                    words.declare(word, role);
                    (role, kind)
                }
            },
        };
        if kind == ScopeKind::Struct && role != NameRole::Value {
            words.member_roles.insert(word.name, role);
        }
    }

    /// The members of a struct. For an instance, they are those of the primary template.
    pub(super) fn scope_of(&self, ty: TypeId) -> Option<ScopeId> {
        let name = match self.ast[ty].kind {
            TypeKind::Named(name) => name,
            TypeKind::Path(path) if self.ast[path].owner.is_none() => self.ast[path].word.name,
            _ => return None,
        };
        self.words.borrow().types.qualifier(name)
    }

    pub(crate) fn enter_namespace(&mut self, word: Identifier) -> Identifier {
        self.open_scope(|types| types.namespace(word.name));
        word
    }

    /// A struct that has no members yet.
    pub(crate) fn declare_struct(&mut self, kind: StructKind, word: Option<Identifier>) -> StructId {
        word.inspect(|&word| self.declare(word, NameRole::Type));
        self.ast.structs.push(Struct {
            attributes: List::EMPTY,
            kind,
            word,
            path: None,
            bases: List::EMPTY,
            members: None,
        })
    }

    pub(crate) fn specialise_struct(&mut self, kind: StructKind, path: PathId) -> StructId {
        // What follows a qualified name sees that namespace. The template's head ends this.
        let types = &mut self.words.borrow_mut().types;
        if let Some((Some(home), _)) = types.split(self.ast[path].word.name) {
            types.import(home);
        }
        let word = Some(self.ast[path].word);
        self.ast.structs.push(Struct {
            attributes: List::EMPTY,
            kind,
            word,
            path: Some(path),
            bases: List::EMPTY,
            members: None,
        })
    }

    pub(crate) fn enter_struct(&mut self, id: StructId, bases: List<TypeId>) -> StructId {
        self.ast.structs[id].bases = bases;
        let name = self.ast[id].word.filter(|_| self.ast[id].path.is_none()).map(|word| word.name);
        let (base, outer) =
            (self.ast[bases].iter().find_map(|&base| self.scope_of(base)), self.declaring_scope().0);
        let opened = self.open_scope(|types| {
            let scope = types.add_scope(name, base);
            if let Some((outer, name)) = outer.zip(name) {
                types.enter(outer);
                types.add_qualifier(name, scope);
            }
            scope
        });
        opened.kind = ScopeKind::Struct;
        id
    }

    /// `struct S;`.
    pub(crate) fn forward_struct(&mut self, start: u32, id: StructId, end: u32) -> DeclarationId {
        self.require_cpp(start, "a struct with no body", end);
        let ty = self.ty(start, TypeKind::Struct(id), end);
        self.declaration(List::EMPTY, ty, List::EMPTY)
    }

    pub(crate) fn declare_enum(
        &mut self,
        is_scoped: bool,
        word: Option<Identifier>,
        underlying: Option<TypeId>,
    ) -> EnumId {
        if let Some(word) = word {
            self.declare(word, NameRole::Type);
            self.words.borrow_mut().types.add_scope(Some(word.name), None);
        }
        self.ast.enums.push(Enum { is_scoped, word, underlying, enumerators: List::EMPTY })
    }

    pub(crate) fn close_enum(&mut self, id: EnumId, enumerators: List<Enumerator>) -> TypeKind {
        self.ast.enums[id].enumerators = enumerators;
        if !self.ast[id].is_scoped {
            (0..enumerators.len())
                .for_each(|at| self.declare(self.ast[enumerators][at].word, NameRole::Value));
        }
        TypeKind::Enum(id)
    }

    pub(crate) fn open_template(&mut self) {
        let opened = self.open_scope(|types| types.add_scope(None, None));
        (opened.kind, opened.is_in_header) = (ScopeKind::Template, true);
    }

    pub(crate) fn template_parameter(
        &mut self,
        kind: TemplateParameterKind,
        word: Identifier,
        default: Option<ExprId>,
    ) -> TemplateParameter {
        let role = match kind {
            TemplateParameterKind::Type => NameRole::Type,
            TemplateParameterKind::Value(_) => NameRole::Value,
            TemplateParameterKind::Template => NameRole::TypeTemplate,
        };
        if word.name != Name(0) {
            self.words.borrow_mut().declare(word, role);
        }
        TemplateParameter { kind, word, default }
    }

    pub(crate) fn close_template_head(
        &mut self,
        start: u32,
        parameters: List<TemplateParameter>,
        end: u32,
    ) -> TemplateId {
        if let Some(head) = self.open_scopes.last_mut() {
            head.is_in_header = false;
            head.kind = if parameters.is_empty() { ScopeKind::Specialisation } else { ScopeKind::Template };
        }
        self.ast.templates.push(Template { parameters, item: Item::Empty, span: Span { start, end } })
    }

    pub(crate) fn close_template(&mut self, id: TemplateId, item: Item) -> Item {
        self.close_scope();
        self.ast.templates[id].item = item;
        Item::Template(id)
    }

    pub(crate) fn path(
        &mut self,
        start: u32,
        owner: Option<TypeId>,
        name: Name,
        arguments: Option<List<ExprId>>,
        end: u32,
    ) -> PathId {
        self.ast.paths.push(Path { owner, word: Identifier { name, span: Span { start, end } }, arguments })
    }

    /// Extends the span of a path over its `>`.
    pub(crate) fn close_path(&mut self, path: PathId, end: u32) -> PathId {
        self.ast.paths[path].word.span.end = end;
        path
    }

    pub(crate) fn path_type(&mut self, path: PathId) -> TypeId {
        let Span { start, end } = self.ast[path].word.span;
        self.ty(start, TypeKind::Path(path), end)
    }

    pub(crate) fn path_value(&mut self, path: PathId) -> ExprId {
        let Span { start, end } = self.ast[path].word.span;
        self.expr(start, ExprKind::Path(path), end)
    }

    pub(crate) fn using_namespace(&mut self, word: Identifier) -> AuxiliaryId {
        let types = &mut self.words.borrow_mut().types;
        types.qualifier(word.name).inspect(|&namespace| types.import(namespace));
        self.ast.auxiliaries.push(Auxiliary::UsingNamespace(word))
    }

    pub(crate) fn using(&mut self, word: Identifier) -> AuxiliaryId {
        let words = &mut *self.words.borrow_mut();
        let name = words.types.paths.last(word.name);
        words.types.qualifier(word.name).inspect(|&scope| words.types.add_qualifier(name, scope));
        words.role(word.name).inspect(|&role| words.declare(Identifier { name, ..word }, role));
        self.ast.auxiliaries.push(Auxiliary::Using(word))
    }
}
