//! Declarations of global variables, static members and buffers.

use umbrage_base::{Diagnostic, Model, Rule, codes};
use umbrage_hlsl_ir::{
    self as ir, Buffer, ObjectKind, Scalar, Storage, TypeId, Variable, Varying, VulkanAttributes,
};

use super::symbols::SymbolKind;
use super::types::QualifiedType;
use super::variables::DeclarationSite;
use super::{ScopeSymbol, TypeChecker, modifiers};

use crate::ast::{self, Declarator, Identifier, Modifiers};

impl TypeChecker<'_> {
    pub(super) fn global(
        &mut self,
        base: QualifiedType,
        declarator: &Declarator,
        site: DeclarationSite,
        vulkan: Option<&VulkanAttributes>,
    ) {
        let word = declarator.word;
        self.check_modifiers(base.modifiers, &modifiers::GLOBAL, word);
        if declarator.path.is_some() || self.scopes.paths.is_qualified(word.name) {
            return self.define_static_member(base, declarator);
        }
        let annotations = self.annotations(declarator.annotations);
        let objects = if self.effect.is_some() { self.object_elements(base, declarator) } else { None };
        // A static is in scope in its own initialiser. A uniform's must be constant, so it could not read itself.
        let early = (base.modifiers.contains(Modifiers::STATIC)
            && declarator.initialiser.is_some()
            && objects.is_none())
        .then(|| {
            let ty = self.array(base.ty, declarator.dimensions);
            let id = self.module.variables.push(Variable::new(word.name, ty, word.span, Storage::Static));
            self.declare(word, ScopeSymbol::Variable(id));
            self.initialise(id, declarator);
            id
        });
        let (mut ty, initialiser) = match (early, &objects) {
            (Some(id), _) => (self.module.variables[id].ty, self.module.variables[id].initialiser),
            (_, Some(objects)) => (objects.0, None),
            _ => self.initialised(base, declarator),
        };
        if let Some(vulkan) = vulkan {
            ty = self.bound_type(ty, &vulkan.hints, word);
        }
        let constant_id = vulkan.and_then(|it| it.constant_id);
        if let Some(id) = constant_id {
            self.check_host_constant(id, ty, initialiser, word);
        }
        let storage = match site {
            _ if base.modifiers.contains(Modifiers::GROUPSHARED) => {
                self.uses_stage = true;
                let is_private =
                    self.options.profile.is_some_and(|it| !it.stage.has_groups()) && !self.is_library();
                if is_private {
                    self.warn(
                        codes::GROUPSHARED_IGNORED,
                        word.span,
                        "only a compute shader has groups, so this is not shared",
                    );
                    Storage::Static
                } else {
                    Storage::GroupShared
                }
            }
            _ if constant_id.is_some() => Storage::Static,
            DeclarationSite::Global(buffer) if !base.modifiers.contains(Modifiers::STATIC) => {
                Storage::Uniform(buffer)
            }
            _ => Storage::Static,
        };
        let name = self.scopes.qualify(word.name, &mut self.module.names);
        let mut variable =
            Variable { initialiser, alias: base.alias, ..Variable::new(name, ty, word.span, storage) };
        variable.varying =
            self.varying(base.modifiers - Modifiers::UNIFORM, declarator.locations, Varying::default());
        variable.registers = self.registers(declarator.locations);
        self.check_registers(ty, variable.registers);
        let buffer = if let DeclarationSite::Global(buffer) = site { buffer } else { None };
        variable.pack_offset = self.pack_offset(declarator.locations, buffer);
        if let Some(offset) = vulkan.and_then(|it| it.offset).filter(|_| buffer.is_some()) {
            variable.pack_offset = Some(Some(offset));
        }
        match storage {
            Storage::Uniform(_) => self.check_uniform(&mut variable, word),
            _ => self.check_storage(ty, base, declarator),
        }
        let id = match early {
            Some(id) => {
                variable.varying.modifiers |= self.module.variables[id].varying.modifiers;
                self.module.variables[id] = variable;
                id
            }
            None => {
                let id = self.module.variables.push(variable);
                self.declare(word, ScopeSymbol::Variable(id));
                id
            }
        };
        match storage {
            _ if base.ty == TypeId::VOID => {}
            Storage::Static => self.module.statics.push(id),
            _ => self.module.globals.push(id),
        }
        if self.effect.is_some() {
            let (is_shared, elements) =
                (base.modifiers.contains(Modifiers::SHARED), objects.unwrap_or((ty, Vec::new())).1);
            self.add_parameter(
                ir::effect::Parameter { variable: id, is_shared, annotations, elements },
                declarator,
            );
        }
        self.module.vulkan.extend(vulkan.map(|attributes| (id, attributes.clone())));
    }

    fn check_uniform(&mut self, variable: &mut Variable, word: Identifier) {
        let element = self.module.types.innermost(variable.ty);
        let kind = self.module.types.object(element).map(|object| object.kind);
        let is_half = variable.ty.numeric().is_some_and(|numeric| numeric.scalar == Scalar::Half);
        if self.rules().unsized_element(variable.ty).is_some()
            && matches!(kind, None | Some(ObjectKind::String | ObjectKind::Effect(_)))
        {
            self.misdeclared(codes::MISSING_LENGTH_OR_INITIALISER, word, "needs a length or an initialiser");
        } else if variable.is(ir::Modifiers::GLOBALLY_COHERENT) && element.numeric().is_some() {
            self.misdeclared(
                codes::MISPLACED_GLOBALLYCOHERENT,
                word,
                "is no unordered access view, so it cannot be `globallycoherent`",
            );
        } else if self.module.types.is_interface(element) {
            if matches!(variable.storage, Storage::Uniform(Some(_))) {
                self.misdeclared(
                    codes::INTERFACE_IN_BUFFER,
                    word,
                    "is an interface, so it cannot be in a buffer",
                );
            }
            // The host fills the slot, whatever an effect would put in it.
            variable.initialiser = None;
        } else if is_half && self.options.refuses_direct3d_9() {
            self.misdeclared(
                codes::HALF_UNIFORM,
                word,
                "is a `half` uniform, which this profile allows only with -Gec",
            );
        } else if self.options.model_is(|model| model >= Model::V5_1)
            && self.text(word.name) == "ConstantBuffer"
        {
            self.misdeclared(codes::SYNTAX, word, "is a keyword in shader model 5.1");
        }
        match kind {
            Some(ObjectKind::Stream(_)) => {
                self.misdeclared(codes::BAD_PRIMITIVE, word, "is a stream, so it can only be a parameter")
            }
            Some(_) => {}
            None => self.check_bound_struct(variable.ty, word),
        }
        let Some(value) = variable.initialiser else { return };
        if self.options.has(Rule::IgnoredDefaults) {
            variable.initialiser = None;
            let message = format!(
                "`{}` is a uniform, so its initialiser is ignored; `static const` makes a constant",
                self.text(word.name)
            );
            return self.warn(codes::CONST_UNIFORM, word.span, message);
        } else if self.has_objects(variable.ty) {
            // The host binds objects, whatever an effect would put in them.
            variable.initialiser = None;
        }
        if variable.is(ir::Modifiers::CONST) && !self.options.has(Rule::QuietConstUniforms) {
            let message = format!(
                "`{}` is a uniform, so this is only a default; `static const` makes a constant",
                self.text(word.name)
            );
            self.warn(codes::CONST_UNIFORM, word.span, message);
        }
        if !self.is_constant(value) {
            let message =
                format!("the default value of the uniform `{}` must be constant", self.text(word.name));
            let error = Diagnostic::error(codes::INITIALISER_NOT_CONSTANT, self.span(value), message);
            self.report(error.with_note("a global is a uniform unless it is `static`"));
        }
    }

    /// Refuses a struct of resources that the host would bind, where the profile has no such thing.
    pub(super) fn check_bound_struct(&mut self, ty: TypeId, word: Identifier) {
        if self.rules().is_struct_with_objects(ty)
            && !self.options.has(Rule::StructsOfObjects)
            && self.options.model_is(|model| model < Model::V5_0)
        {
            self.misdeclared(
                codes::OBJECT_IN_STRUCT,
                word,
                "is a struct with objects in it, which needs shader model 5",
            );
        }
    }

    /// `static float S::member = value;`.
    fn define_static_member(&mut self, base: QualifiedType, declarator: &Declarator) {
        let (word, owner) = (declarator.word, declarator.path.and_then(|path| self.ast[path].owner));
        let Some((scope, _, symbol)) = self.declared_member(owner, word) else { return };
        let ScopeSymbol::Variable(id) = symbol else {
            self.wrong_kind(word, symbol, SymbolKind::Variable);
            return;
        };
        let outer =
            self.scopes.enter(if self.options.has(Rule::CppSyntax) { scope } else { self.scopes.current() });
        let (ty, value) = self.initialised(base, declarator);
        self.scopes.enter(outer);
        if self.lazy.statics.remove(&id).is_some() {
            self.module.statics.push(id);
        }
        let variable = &self.module.variables[id];
        let has_other_type = variable.ty != ty && ![variable.ty, ty].contains(&TypeId::ERROR);
        if variable.storage != Storage::Static || variable.initialiser.and(value).is_some() || has_other_type
        {
            return self.redefined(codes::REDEFINITION, word, symbol);
        }
        if let Some(value) = value {
            self.initialise_static_member(id, value);
        }
    }

    pub(super) fn buffer(&mut self, id: ast::BufferId) {
        let ast::Buffer { attributes, modifiers, prefix, is_texture, declarator, items } = self.ast[id];
        if !Modifiers::SHARED.contains(modifiers) {
            self.misdeclared(
                codes::SYNTAX,
                declarator.word,
                "is a buffer, so it can be only `shared` or `single`",
            );
        }
        if let Some(prefix) = prefix.filter(|prefix| self.text(prefix.name) != "single") {
            self.misdeclared(codes::SYNTAX, prefix, "cannot stand before a buffer");
        }
        if self.options.has(Rule::IgnoredEffects) && (prefix.is_some() || !declarator.annotations.is_empty())
        {
            self.misdeclared(
                codes::SYNTAX,
                declarator.word,
                "is a buffer of model 6, so it cannot be `single` or have annotations",
            );
        }
        if !declarator.dimensions.is_empty() {
            self.misdeclared(codes::SYNTAX, declarator.word, "cannot be an array; `ConstantBuffer<T>` can");
        }
        let annotations = self.annotations(declarator.annotations);
        if self.effect.is_some() {
            self.add_buffer(&self.ast[id], annotations);
        }
        let buffer = Buffer {
            name: self.scopes.qualify(declarator.word.name, &mut self.module.names),
            span: declarator.word.span,
            is_texture,
            registers: self.buffer_registers(declarator.locations),
            vulkan: self.vulkan_attributes(attributes).hints,
            position: self.module.globals.len() as u32,
        };
        self.check_buffer_registers(is_texture, buffer.registers);
        let buffer = self.module.buffers.push(buffer);
        self.items(items, Some(buffer));
    }
}
