//! Structs, classes and interfaces, and what a type is made of.

use umbrage_base::{Name, Rule, Span, codes};
use umbrage_hlsl_ir::{Field, Numeric, Struct, StructId, StructKind, Type, TypeId, VulkanAttributes};

use super::bit_fields::unit_type;
use super::templates::{Arguments, TemplateId};
use super::types::QualifiedType;
use super::variables::DeclarationSite;
use super::{ScopeSymbol, TypeChecker, modifiers};
use crate::ast::{self, Identifier, Item, Location};
use crate::scopes::ScopeId;

pub(super) struct StructFacts {
    pub(super) ty: TypeId,
    pub(super) scope: ScopeId,
    /// Of the types and bases inside it.
    pub(super) depth: usize,
    pub(super) members: Members,
    /// The template and the arguments that it is an instance of.
    pub(super) origin: Option<(TemplateId, Arguments)>,
    /// At any depth.
    pub(super) has_bit_fields: bool,
    /// It has the attribute `NodeTrackRWInputSharing`.
    pub(super) tracks_sharing: bool,
    /// What an alias of it asks of a SPIR-V module.
    pub(super) inline: Option<Box<super::inline_spirv::InlineDeclaration>>,
    /// An error has left some of its fields unknown.
    pub(super) is_faulty: bool,
    /// An error has left a base or the name of a member unknown, so any name may be a member.
    has_unknown_members: bool,
}

/// How far a struct has been defined.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Members {
    /// It has only been declared.
    Undefined,
    /// Its template has them, and they have not been needed yet.
    OfInstance,
    /// They are being declared.
    Open,
    Complete,
}

impl TypeChecker<'_> {
    /// A struct with no members yet, in the current scope. No name stands for it.
    pub(super) fn add_struct(&mut self, name: Option<Name>, kind: StructKind, members: Members) -> StructId {
        let scope = self.scopes.add_pending(name, self.scopes.current());
        let name = name.map(|name| self.scopes.qualify(name, &mut self.module.names));
        let definition =
            Struct { name, kind, base: None, interfaces: vec![], fields: vec![], methods: vec![] };
        let id = self.module.types.structs.push(definition);
        let ty = self.module.types.intern(Type::Struct(id));
        self.pending_structs.insert(scope, id);
        self.structs.push(StructFacts {
            ty,
            scope,
            depth: 1,
            members,
            origin: None,
            has_bit_fields: false,
            tracks_sharing: false,
            inline: None,
            is_faulty: false,
            has_unknown_members: false,
        })
    }

    pub(super) fn define_struct(&mut self, written: ast::StructId) -> TypeId {
        let ast::Struct { kind, word, path, members, .. } = self.ast[written];
        let (scope, earlier) = match (word, path.map(|path| self.ast[path])) {
            (Some(word), Some(ast::Path { arguments: Some(_), .. })) => {
                self.misdeclared(codes::BAD_TEMPLATE, word, "has arguments, so it must follow `template<>`");
                return TypeId::ERROR;
            }
            (Some(word), path) if path.is_some() || self.scopes.paths.is_qualified(word.name) => {
                let Some((scope, _, symbol)) = self.declared_member(path.and_then(|path| path.owner), word)
                else {
                    return TypeId::ERROR;
                };
                (scope, Some(symbol))
            }
            _ => (
                self.scopes.current(),
                word.and_then(|word| self.scopes.own_member(self.scopes.current(), word.name)),
            ),
        };
        let earlier = if let Some(ScopeSymbol::Type(ty)) = earlier { self.struct_id(ty) } else { None };
        let outer = self.scopes.enter(scope);
        let id =
            match earlier.filter(|&id| members.is_none() || self.structs[id].members == Members::Undefined) {
                Some(id) => id,
                None => {
                    let id = self.add_struct(word.map(|word| word.name), kind, Members::Undefined);
                    if let Some(word) = word {
                        self.scopes.add_qualifier(word.name, self.structs[id].scope);
                        self.declare(word, ScopeSymbol::Type(self.structs[id].ty));
                    }
                    id
                }
            };
        let ty = self.define_members(id, written);
        if let Some(word) = word.filter(|_| ty == TypeId::ERROR) {
            self.scopes.declare(word.name, ScopeSymbol::Type(ty));
        }
        self.scopes.enter(outer);
        ty
    }

    /// Gives a struct the bases and members that are written, if any are. They see the current scope.
    pub(super) fn define_members(&mut self, id: StructId, written: ast::StructId) -> TypeId {
        let (ast::Struct { kind, word, bases, members, .. }, ty) = (self.ast[written], self.structs[id].ty);
        let Some(members) = members else { return ty };
        let (scope, outer, first_new_type) =
            (self.structs[id].scope, self.scopes.current(), self.module.types.next_id());
        self.structs[id].members = Members::Open;
        self.struct_attributes(id, self.ast[written].attributes);
        let mut has_unknown_base = false;
        for &base in &self.ast[bases] {
            let base_type = self.resolve_type(base).ty;
            has_unknown_base |= base_type == TypeId::ERROR;
            self.inherit(id, base_type, self.ast[base].span);
        }
        self.module.types.structs[id].fields.reserve(members.len());
        let base = self.module.types.structs[id].base;
        if let Some(&StructFacts { depth, has_bit_fields, is_faulty, has_unknown_members, .. }) =
            base.map(|base| &self.structs[base])
        {
            let facts = &mut self.structs[id];
            (facts.depth, facts.has_bit_fields, facts.is_faulty) = (depth + 1, has_bit_fields, is_faulty);
            has_unknown_base |= has_unknown_members;
        }
        self.structs[id].is_faulty |= has_unknown_base;
        self.structs[id].has_unknown_members = has_unknown_base;
        // Inside an instance, the template's name stands for it.
        if let Some(word) = word.filter(|_| self.structs[id].origin.is_some()) {
            let name = self.scopes.paths.last(word.name);
            self.scopes.open_block();
            self.scopes.declare(name, ScopeSymbol::Type(ty));
            self.scopes.add_qualifier(name, scope);
        }
        let is_ordered = !self.options.has(Rule::CppSyntax) && self.body.function.is_none();
        self.scopes.start_members(scope, base.map(|base| self.structs[base].scope), is_ordered);
        self.pending_structs.remove(&scope);
        self.scopes.enter(scope);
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
                Item::Template(template) => self.template_declaration(template, DeclarationSite::Member(id)),
                Item::Auxiliary(auxiliary) => self.auxiliary(auxiliary),
                Item::Faulty(faulty) => {
                    self.declare_faulty(faulty);
                    self.structs[id].is_faulty = true;
                    self.structs[id].has_unknown_members = true;
                }
                _ => {}
            }
        }
        self.module.types.recount(ty, first_new_type);
        self.structs[id].members = Members::Complete;
        let span = word.map(|word| word.span).unwrap_or_default();
        let bounded = self.within_limits(ty, span);
        self.structs[id].is_faulty |= bounded == TypeId::ERROR;
        // A method sees the members that follow it.
        if !has_unknown_base {
            methods.into_iter().for_each(|(function, method)| self.add_body(function, method));
        }
        self.scopes.enter(outer);
        if let Some(word) = word.filter(|_| !self.structs[id].is_faulty) {
            self.check_implements(id, word);
        }
        bounded
    }

    /// Makes the members of an instance, if that is what a type is made of.
    pub(super) fn try_to_complete(&mut self, ty: TypeId, span: Span) {
        if let Some(id) = self.struct_id(ty).filter(|&id| self.structs[id].members == Members::OfInstance) {
            self.instantiate_struct(id, span);
        }
    }

    /// Whether a struct has members now, or else an error.
    pub(super) fn complete_struct(&mut self, id: StructId, span: Span) -> bool {
        self.try_to_complete(self.structs[id].ty, span);
        let has_members = !self.scopes.is_pending(self.structs[id].scope);
        if !has_members {
            self.fail_on(codes::INCOMPLETE_TYPE, span, [self.structs[id].ty], |[ty]| {
                format!("`{ty}` is declared, but its members are not defined yet")
            });
        }
        has_members
    }

    /// The type of a value, which must have been defined.
    pub(super) fn completed(&mut self, ty: TypeId, span: Span) -> TypeId {
        let pending = self.struct_id(ty).filter(|&id| self.structs[id].members != Members::Complete);
        if pending.is_none_or(|id| self.complete_struct(id, span)) { ty } else { TypeId::ERROR }
    }

    /// A struct that needs no declaration. It is made when it is first named.
    pub(super) fn built_in_struct(&mut self, word: Identifier, members: &[(&str, Numeric)]) -> TypeId {
        let is_own = |it: &Struct| {
            it.name == Some(word.name) && it.fields.first().is_some_and(|it| it.span == Span::NONE)
        };
        if let Some((id, _)) = self.module.types.structs.iter().find(|(_, it)| is_own(it)) {
            return self.structs[id].ty;
        }
        let (id, mut fields, mut end) =
            (self.add_struct(None, StructKind::Struct, Members::Complete), Vec::new(), 0);
        let StructFacts { ty, scope, .. } = self.structs[id];
        self.scopes.start_members(scope, None, false);
        self.pending_structs.remove(&scope);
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
        let types = &mut self.module.types;
        (types.structs[id].name, types.structs[id].fields) = (Some(word.name), fields);
        types.recount(ty, types.next_id());
        ty
    }

    fn inherit(&mut self, heir: StructId, ty: TypeId, span: Span) {
        let Some(id) = self.struct_id(ty).filter(|&id| self.structs[id].members == Members::Complete) else {
            self.fail_on(codes::BAD_BASE, span, [ty], |[ty]| {
                format!("`{ty}` is no struct, class or interface to inherit from")
            });
            return;
        };
        let structs = &mut self.module.types.structs;
        if structs[heir].kind == StructKind::Interface {
            self.error(codes::INTERFACE_WITH_BASE, span, "an interface cannot inherit");
        } else if structs[id].kind == StructKind::Interface {
            structs[heir].interfaces.push(id);
        } else if structs[heir].base.replace(id).is_some() {
            self.error(codes::SEVERAL_BASES, span, "only one base can be a struct or a class");
        } else {
            structs[heir].fields = structs[id].fields.clone();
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
        self.refuse_inner_string(base.ty, word.span);
        let mut ty = self.sized_array(base.ty, declarator.dimensions, codes::MISSING_LENGTH);
        let fault = if self.module.types.structs[owner].kind == StructKind::Interface {
            Some((codes::INTERFACE_WITH_FIELD, "is in an interface, which has only methods"))
        } else if base.ty == TypeId::VOID {
            Some((codes::VOID_VARIABLE, "cannot be `void`"))
        } else if self
            .struct_id(self.module.types.innermost(ty))
            .is_some_and(|id| self.structs[id].members != Members::Complete)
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
        let width = match self.ast[declarator.locations] {
            [Location::Width(width)] if ty != TypeId::ERROR => Some(width),
            _ => None,
        };
        let inner = self.struct_id(self.module.types.innermost(ty));
        self.structs[owner].has_bit_fields |=
            width.is_some() || inner.is_some_and(|id| self.structs[id].has_bit_fields);
        if let Some(width) = width {
            if !self.declare_bit_field(owner, word, ty, width) {
                return;
            }
            ty = unit_type(ty);
        }
        self.pack_offset(declarator.locations, None);
        self.payload_access(owner, declarator.locations);
        let mut varying = self.varying(
            base.modifiers,
            declarator.locations,
            vulkan.map(|it| it.varying).unwrap_or_default(),
        );
        varying.modifiers.set(umbrage_hlsl_ir::Modifiers::BIT_FIELDS, width.is_some());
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
        if width.is_none() {
            self.declare(word, ScopeSymbol::Field(index));
        }
    }

    /// What a name means as a member of a struct.
    pub(super) fn struct_member(&self, id: StructId, name: Name) -> Option<ScopeSymbol> {
        let facts = &self.structs[id];
        // `object.Base::member`.
        let (scope, name) = match self.scopes.split(name) {
            Some((Some(base), last)) if self.scopes.inherits(facts.scope, base) => (base, last),
            _ => (facts.scope, name),
        };
        self.scopes.member(scope, name).or(facts.has_unknown_members.then_some(ScopeSymbol::Faulty))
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
