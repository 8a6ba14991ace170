//! Structs, classes and interfaces, and what a type is made of.

use umbrage_base::Rule;
use umbrage_hlsl_ir::{Field, Numeric, Struct, StructId, StructKind, Type, TypeId};

use super::types::Qualified;
use super::variables::Place;
use super::{Checker, Symbol, modifiers};
use crate::ast::{self, Item, Word};
use crate::scopes::Space;

pub(super) struct StructFacts {
    pub(super) ty: TypeId,
    pub(super) space: Space,
    /// Of the types and bases inside it.
    pub(super) depth: usize,
    is_complete: bool,
}

impl Checker<'_> {
    pub(super) fn define_struct(&mut self, written: ast::StructId) -> TypeId {
        let ast::Struct { kind, word, bases, members } = self.ast[written];
        let name = word.map(|word| self.scopes.qualify(word.name, &mut self.module.names));
        let mut definition =
            Struct { name, kind, base: None, interfaces: vec![], fields: vec![], methods: vec![] };
        for &base in &self.ast[bases] {
            self.inherit(&mut definition, base);
        }
        definition.fields.reserve(members.len());
        let base = definition.base.map(|base| &self.structs[base]);
        let space = self.scopes.add_space(word.map(|word| word.name), base.map(|base| base.space));
        let depth = base.map_or(1, |base| base.depth + 1);

        let id = self.module.types.structs.push(definition);
        let ty = self.module.types.intern(Type::Struct(id));
        self.structs.push(StructFacts { ty, space, depth, is_complete: false });
        if let Some(word) = word {
            self.declare(word, Symbol::Type(ty));
        }

        let outer = self.scopes.enter(space);
        let mut methods = Vec::new();
        for &member in &self.ast[members] {
            match member {
                Item::Declaration(declaration) => self.declaration(declaration, Place::Member(id)),
                Item::Function(method)
                    if kind == StructKind::Interface && self.ast[method].body.is_some() =>
                {
                    self.error(3106, self.ast[method].word.span, "an interface's method cannot have a body");
                }
                Item::Function(method) => methods.push((self.declare_function(method, Some(id)), method)),
                _ => {}
            }
        }
        self.module.types.recount(ty);
        self.structs[id].is_complete = true;
        let span = word.map(|word| word.span).unwrap_or_default();
        let bounded = self.within_limits(ty, span);
        // A method sees the members that follow it.
        for (function, method) in methods {
            self.function_body(function, method);
        }
        self.scopes.leave(outer);
        match word {
            Some(word) if bounded == TypeId::ERROR => {
                _ = self.scopes.declare(word.name, Symbol::Type(bounded))
            }
            Some(word) => self.check_implements(id, word),
            None => {}
        }
        bounded
    }

    fn inherit(&mut self, definition: &mut Struct, word: Word) {
        let ty = self.named_type(word).ty;
        let Some(id) = self.struct_id(ty).filter(|&id| self.structs[id].is_complete) else {
            self.fail_on(3094, word.span, [ty], |[ty]| {
                format!("`{ty}` is no struct, class or interface to inherit from")
            });
            return;
        };
        let base = &self.module.types.structs[id];
        if definition.kind == StructKind::Interface {
            self.error(3107, word.span, "an interface cannot inherit");
        } else if base.kind == StructKind::Interface {
            definition.interfaces.push(id);
        } else if definition.base.replace(id).is_some() {
            self.error(3095, word.span, "only one base can be a struct or a class");
        } else {
            definition.fields.clone_from(&base.fields);
        }
    }

    fn check_implements(&mut self, id: StructId, word: Word) {
        let structs = &self.module.types.structs;
        let mut required = structs[id].interfaces.iter().flat_map(|&interface| &structs[interface].methods);
        let missing = required.find(|&&method| {
            let own = self.scopes.member(self.structs[id].space, self.module.functions[method].name);
            let types =
                |function| self.explicit_parameters(function).iter().map(|&it| self.module.variables[it].ty);
            !self.overloads(own).any(|own| types(own).eq(types(method)))
        });
        if let Some(&method) = missing {
            let message =
                format!("`{}` does not implement `{}`", self.text(word.name), self.signature_text(method));
            self.error(3108, word.span, message);
        }
    }

    pub(super) fn field(
        &mut self,
        owner: StructId,
        base: Qualified,
        declarator: &ast::Declarator,
        location: Option<u16>,
    ) {
        let word = declarator.word;
        self.check_modifiers(base.modifiers, &modifiers::FIELD, word);
        let mut ty = self.sized_array(base.ty, declarator.dimensions, 3072);
        let fault = if self.module.types.structs[owner].kind == StructKind::Interface {
            Some((3104, "is in an interface, which has only methods"))
        } else if base.ty == TypeId::VOID {
            Some((3038, "cannot be `void`"))
        } else if self
            .struct_id(self.module.types.innermost(ty))
            .is_some_and(|id| !self.structs[id].is_complete)
        {
            Some((3111, "cannot have the type that contains it"))
        } else if self.module.types.is_interface(self.module.types.innermost(ty)) {
            Some((3110, "cannot be an interface"))
        } else if self.is_view_in_class(owner, ty) {
            Some((3090, "is an unordered access view, which a class with an interface cannot hold"))
        } else if declarator.initialiser.is_some() {
            Some((3009, "cannot have a default value"))
        } else if !declarator.annotations.is_empty() {
            Some((3040, "cannot have annotations"))
        } else {
            None
        };
        if let Some((code, fault)) = fault {
            self.error(code, word.span, format!("the field `{}` {fault}", self.text(word.name)));
            ty = TypeId::ERROR;
        }
        self.pack_offset(declarator.locations, false);
        let varying = self.varying(base.modifiers, declarator.locations, location);
        self.structs[owner].depth = self.structs[owner].depth.max(self.type_depth(ty) + 1);
        let types = &mut self.module.types;
        let end = |last: &Field| last.first_component.saturating_add(types.components(last.ty) as u32);
        let first_component = types.structs[owner].fields.last().map_or(0, end);
        let fields = &mut types.structs[owner].fields;
        fields.push(Field {
            name: word.name,
            ty,
            first_component,
            alias: base.alias,
            span: word.span,
            varying,
        });
        let index = fields.len() as u32 - 1;
        self.declare(word, Symbol::Field(index));
    }

    fn is_view_in_class(&self, owner: StructId, ty: TypeId) -> bool {
        let types = &self.module.types;
        let is_view = |&leaf: &TypeId| types.object(leaf).is_some_and(|object| object.kind.is_view());
        !types.structs[owner].interfaces.is_empty()
            && !self.options.has(Rule::StructsOfObjects)
            && self.leaves(ty).iter().any(is_view)
    }

    #[inline]
    pub(super) fn struct_id(&self, ty: TypeId) -> Option<StructId> {
        self.module.types.struct_id(ty)
    }

    /// Whether `ancestor` is a base or an interface of `ty`, at any distance.
    pub(super) fn inherits(&self, ty: TypeId, ancestor: TypeId) -> bool {
        let Some(ancestor) = self.struct_id(ancestor) else { return false };
        let structs = &self.module.types.structs;
        std::iter::successors(self.struct_id(ty), |&id| structs[id].base)
            .any(|id| structs[id].base == Some(ancestor) || structs[id].interfaces.contains(&ancestor))
    }

    #[inline]
    pub(super) fn has_objects(&self, ty: TypeId) -> bool {
        self.module.types.has_objects(ty)
    }

    /// Whether a struct holds resources, at any depth and inside any arrays.
    pub(super) fn is_struct_with_objects(&self, ty: TypeId) -> bool {
        let element = self.module.types.innermost(ty);
        !self.module.types.fields(element).is_empty() && self.has_objects(element)
    }

    /// The type of each component: a scalar, an object or an interface.
    pub(super) fn leaves(&self, ty: TypeId) -> Vec<TypeId> {
        let mut leaves = Vec::new();
        self.push_leaves(ty, &mut leaves);
        leaves
    }

    pub(super) fn push_leaves(&self, ty: TypeId, leaves: &mut Vec<TypeId>) {
        let types = &self.module.types;
        if let Some(numeric) = ty.numeric() {
            leaves.extend(std::iter::repeat_n(Numeric::scalar(numeric.scalar).id(), numeric.components()));
        } else if types.components(ty) == 0 {
            // Empty structs may be nested in great numbers.
        } else if let Some((element, length)) = types.array(ty) {
            (0..length).for_each(|_| self.push_leaves(element, leaves));
        } else if types.fields(ty).is_empty() {
            leaves.push(ty);
        } else {
            types.fields(ty).iter().for_each(|field| self.push_leaves(field.ty, leaves));
        }
    }
}
