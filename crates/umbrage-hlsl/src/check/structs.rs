//! Structs, classes and interfaces, and what a type is made of.

use umbrage_base::{Name, Rule, Span, codes};
use umbrage_hlsl_ir::{Field, Numeric, Struct, StructId, StructKind, Type, TypeId, VulkanAttributes};

use super::types::QualifiedType;
use super::variables::DeclarationSite;
use super::{ScopeSymbol, TypeChecker, modifiers};
use crate::ast::{self, Identifier, Item};
use crate::scopes::ScopeId;

pub(super) struct StructFacts {
    pub(super) ty: TypeId,
    pub(super) scope: ScopeId,
    /// Of the types and bases inside it.
    pub(super) depth: usize,
    is_complete: bool,
    /// An error has left some of its fields unknown.
    pub(super) is_faulty: bool,
    /// An error has left a base or the name of a member unknown, so any name may be a member.
    has_unknown_members: bool,
}

impl TypeChecker<'_> {
    pub(super) fn define_struct(&mut self, written: ast::StructId) -> TypeId {
        let ast::Struct { kind, word, bases, members } = self.ast[written];
        let name = word.map(|word| self.scopes.qualify(word.name, &mut self.module.names));
        let mut definition =
            Struct { name, kind, base: None, interfaces: vec![], fields: vec![], methods: vec![] };
        let mut has_unknown_base = false;
        for &word in &self.ast[bases] {
            let base = self.named_type(word).ty;
            has_unknown_base |= base == TypeId::ERROR;
            self.inherit(&mut definition, base, word);
        }
        definition.fields.reserve(members.len());
        let base = definition.base.map(|base| &self.structs[base]);
        let scope = self.scopes.add_scope(word.map(|word| word.name), base.map(|base| base.scope));
        let depth = base.map_or(1, |base| base.depth + 1);
        has_unknown_base |= base.is_some_and(|base| base.has_unknown_members);
        let is_faulty = has_unknown_base || base.is_some_and(|base| base.is_faulty);

        let id = self.module.types.structs.push(definition);
        let ty = self.module.types.intern(Type::Struct(id));
        self.structs.push(StructFacts {
            ty,
            scope,
            depth,
            is_complete: false,
            is_faulty,
            has_unknown_members: has_unknown_base,
        });
        if let Some(word) = word {
            self.declare(word, ScopeSymbol::Type(ty));
        }

        let outer = self.scopes.enter(scope);
        let mut methods = Vec::new();
        for &member in &self.ast[members] {
            match member {
                Item::Declaration(declaration) => self.declaration(declaration, DeclarationSite::Member(id)),
                Item::Function(method)
                    if kind == StructKind::Interface && self.ast[method].body.is_some() =>
                {
                    self.error(
                        codes::INTERFACE_METHOD_WITH_BODY,
                        self.ast[method].word.span,
                        "an interface's method cannot have a body",
                    );
                }
                Item::Function(method) => methods.push((self.declare_function(method, Some(id)), method)),
                Item::Faulty(faulty) => {
                    self.declare_faulty(faulty);
                    self.structs[id].is_faulty = true;
                    self.structs[id].has_unknown_members = true;
                }
                _ => {}
            }
        }
        self.module.types.recount(ty);
        self.structs[id].is_complete = true;
        let span = word.map(|word| word.span).unwrap_or_default();
        let bounded = self.within_limits(ty, span);
        self.structs[id].is_faulty |= bounded == TypeId::ERROR;
        // A method sees the members that follow it.
        if !has_unknown_base {
            methods.into_iter().for_each(|(function, method)| self.add_body(function, method));
        }
        self.scopes.enter(outer);
        match word {
            Some(word) if bounded == TypeId::ERROR => {
                _ = self.scopes.declare(word.name, ScopeSymbol::Type(bounded))
            }
            Some(word) if !self.structs[id].is_faulty => self.check_implements(id, word),
            _ => {}
        }
        bounded
    }

    /// A struct that needs no declaration. It is made when it is first named.
    pub(super) fn built_in_struct(&mut self, word: Identifier, members: &[(&str, Numeric)]) -> TypeId {
        let is_own = |it: &Struct| {
            it.name == Some(word.name) && it.fields.first().is_some_and(|it| it.span == Span::NONE)
        };
        if let Some((id, _)) = self.module.types.structs.iter().find(|(_, it)| is_own(it)) {
            return self.structs[id].ty;
        }
        let (scope, mut fields, mut end) = (self.scopes.add_scope(None, None), Vec::new(), 0);
        let outer = self.scopes.enter(scope);
        for (index, &(name, numeric)) in (0..).zip(members) {
            let (name, ty, varying) = (self.intern_name(name), numeric.id(), Default::default());
            self.scopes.declare(name, ScopeSymbol::Field(index));
            fields.push(Field {
                name,
                ty,
                first_component: end,
                offset: None,
                alias: None,
                span: Span::NONE,
                varying,
            });
            end += numeric.components() as u32;
        }
        self.scopes.enter(outer);
        let (name, kind) = (Some(word.name), StructKind::Struct);
        let definition = Struct { name, kind, base: None, interfaces: vec![], fields, methods: vec![] };
        let id = self.module.types.structs.push(definition);
        let ty = self.module.types.intern(Type::Struct(id));
        self.structs.push(StructFacts {
            ty,
            scope,
            depth: 1,
            is_complete: true,
            is_faulty: false,
            has_unknown_members: false,
        });
        ty
    }

    fn inherit(&mut self, definition: &mut Struct, ty: TypeId, word: Identifier) {
        let Some(id) = self.struct_id(ty).filter(|&id| self.structs[id].is_complete) else {
            self.fail_on(codes::BAD_BASE, word.span, [ty], |[ty]| {
                format!("`{ty}` is no struct, class or interface to inherit from")
            });
            return;
        };
        let base = &self.module.types.structs[id];
        if definition.kind == StructKind::Interface {
            self.error(codes::INTERFACE_WITH_BASE, word.span, "an interface cannot inherit");
        } else if base.kind == StructKind::Interface {
            definition.interfaces.push(id);
        } else if definition.base.replace(id).is_some() {
            self.error(codes::SEVERAL_BASES, word.span, "only one base can be a struct or a class");
        } else {
            definition.fields.clone_from(&base.fields);
        }
    }

    fn check_implements(&mut self, id: StructId, word: Identifier) {
        let structs = &self.module.types.structs;
        let mut required = structs[id].interfaces.iter().flat_map(|&interface| &structs[interface].methods);
        let missing = required.find(|&&method| {
            let own = self.scopes.member(self.structs[id].scope, self.module.functions[method].name);
            let types =
                |function| self.explicit_parameters(function).iter().map(|&it| self.module.variables[it].ty);
            !self.overloads(own).any(|own| types(own).eq(types(method)))
        });
        if let Some(&method) = missing {
            let message =
                format!("`{}` does not implement `{}`", self.text(word.name), self.signature_text(method));
            self.error(codes::MISSING_METHOD, word.span, message);
        }
    }

    pub(super) fn field(
        &mut self,
        owner: StructId,
        base: QualifiedType,
        declarator: &ast::Declarator,
        vulkan: Option<&VulkanAttributes>,
    ) {
        let word = declarator.word;
        self.check_modifiers(base.modifiers, &modifiers::FIELD, word);
        let mut ty = self.sized_array(base.ty, declarator.dimensions, codes::MISSING_LENGTH);
        let fault = if self.module.types.structs[owner].kind == StructKind::Interface {
            Some((codes::INTERFACE_WITH_FIELD, "is in an interface, which has only methods"))
        } else if base.ty == TypeId::VOID {
            Some((codes::VOID_VARIABLE, "cannot be `void`"))
        } else if self
            .struct_id(self.module.types.innermost(ty))
            .is_some_and(|id| !self.structs[id].is_complete)
        {
            Some((codes::RECURSIVE_TYPE, "cannot have the type that contains it"))
        } else if self.module.types.is_interface(self.module.types.innermost(ty)) {
            Some((codes::INTERFACE_AS_FIELD, "cannot be an interface"))
        } else if self.is_uav_in_class(owner, ty) {
            Some((
                codes::OBJECT_IN_STRUCT,
                "is an unordered access view, which a class with an interface cannot hold",
            ))
        } else if declarator.initialiser.is_some() {
            Some((codes::MISPLACED_INITIALISER, "cannot have a default value"))
        } else if !declarator.annotations.is_empty() {
            Some((codes::MISPLACED_ANNOTATIONS, "cannot have annotations"))
        } else {
            None
        };
        if let Some((code, fault)) = fault {
            self.error(code, word.span, format!("the field `{}` {fault}", self.text(word.name)));
            ty = TypeId::ERROR;
        }
        self.pack_offset(declarator.locations, None);
        let varying = self.varying(
            base.modifiers,
            declarator.locations,
            vulkan.map(|it| it.varying).unwrap_or_default(),
        );
        self.structs[owner].depth = self.structs[owner].depth.max(self.type_depth(ty) + 1);
        self.structs[owner].is_faulty |= self.is_faulty(ty);
        let types = &mut self.module.types;
        let end = |last: &Field| last.first_component.saturating_add(types.components(last.ty) as u32);
        let first_component = types.structs[owner].fields.last().map_or(0, end);
        let fields = &mut types.structs[owner].fields;
        fields.push(Field {
            name: word.name,
            ty,
            first_component,
            offset: vulkan.and_then(|it| it.offset),
            alias: base.alias,
            span: word.span,
            varying,
        });
        let index = fields.len() as u32 - 1;
        self.declare(word, ScopeSymbol::Field(index));
    }

    /// What a name means as a member of a struct.
    pub(super) fn struct_member(&self, id: StructId, name: Name) -> Option<ScopeSymbol> {
        let facts = &self.structs[id];
        self.scopes.member(facts.scope, name).or(facts.has_unknown_members.then_some(ScopeSymbol::Faulty))
    }

    fn is_uav_in_class(&self, owner: StructId, ty: TypeId) -> bool {
        let types = &self.module.types;
        let is_uav = |&leaf: &TypeId| types.object(leaf).is_some_and(|object| object.kind.is_view());
        !types.structs[owner].interfaces.is_empty()
            && !self.options.has(Rule::StructsOfObjects)
            && self.rules().leaves(ty).iter().any(is_uav)
    }

    pub(super) fn struct_id(&self, ty: TypeId) -> Option<StructId> {
        self.module.types.struct_id(ty)
    }

    pub(super) fn has_objects(&self, ty: TypeId) -> bool {
        self.module.types.has_objects(ty)
    }
}
