//! Declarations of variables and buffers.

use umbrage_base::{Diagnostic, Model, Rule, codes};
use umbrage_hlsl_ir::{
    self as ir, Buffer, BufferId, ExprId, ObjectKind, Scalar, StmtKind, Storage, StructId, TypeId, Variable,
    VariableId, VulkanAttributes,
};

use super::symbols::SymbolKind;
use super::types::QualifiedType;
use super::{ScopeSymbol, TypeChecker, modifiers};

use crate::ast::{self, Declarator, Identifier, Modifiers};

/// Where a declaration stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum DeclarationSite {
    Global(Option<BufferId>),
    Member(StructId),
    Local,
    /// At the start of a `for`. As in FXC, the variable outlives the loop.
    Loop,
    Annotation,
}

impl TypeChecker<'_> {
    pub(super) fn declaration(&mut self, id: ast::DeclarationId, site: DeclarationSite) {
        let declaration = &self.ast[id];
        let base = self.resolve_type(declaration.ty);
        let vulkan =
            (!declaration.attributes.is_empty()).then(|| self.vulkan_attributes(declaration.attributes));
        if declaration.declarators.is_empty()
            && self.struct_id(base.ty).is_some_and(|id| self.module.types.structs[id].name.is_none())
        {
            self.error(
                codes::SYNTAX,
                self.ast[declaration.ty].span,
                "a struct with no name must declare a variable",
            );
        }
        for declarator in &self.ast[declaration.declarators] {
            match site {
                _ if declaration.is_typedef => self.typedef(base, declarator),
                DeclarationSite::Local | DeclarationSite::Loop => self.local(base, declarator, site),
                DeclarationSite::Member(owner) if !base.modifiers.contains(Modifiers::STATIC) => {
                    self.field(owner, base, declarator, vulkan.as_ref().and_then(|it| it.1));
                }
                DeclarationSite::Member(_) => self.global(base, declarator, site, None),
                DeclarationSite::Global(_) => {
                    self.global(base, declarator, site, vulkan.as_ref().map(|it| &it.0))
                }
                DeclarationSite::Annotation => self.annotation(base, declarator),
            }
        }
    }

    /// A declarator's type and initialiser, which completes a length that was left out.
    pub(super) fn initialised(
        &mut self,
        base: QualifiedType,
        declarator: &Declarator,
    ) -> (TypeId, Option<ExprId>) {
        let ty = self.array(base.ty, declarator.dimensions);
        match declarator.initialiser {
            Some(value) => self.initialiser(ty, value),
            None => (ty, None),
        }
    }

    pub(super) fn misdeclared(&mut self, code: u16, word: Identifier, fault: &str) {
        self.error(code, word.span, format!("`{}` {fault}", self.text(word.name)));
    }

    /// The rules of every variable that holds a value of its own.
    fn check_storage(&mut self, ty: TypeId, base: QualifiedType, declarator: &Declarator) {
        if base.modifiers.contains(Modifiers::STATIC)
            && (self.body.function.is_some() || declarator.initialiser.is_none())
            && !self.options.has(Rule::StructsOfObjects)
            && self.rules().is_struct_with_objects(ty)
            && self.rules().leaves(ty).iter().any(|leaf| leaf.numeric().is_some())
        {
            self.misdeclared(
                codes::MISPLACED_STATIC,
                declarator.word,
                "holds both resources and numbers, so it cannot be `static`",
            );
        }
        if declarator.initialiser.is_some() {
            return;
        }
        if self.rules().unsized_element(ty).is_some() {
            self.misdeclared(
                codes::MISSING_LENGTH_OR_INITIALISER,
                declarator.word,
                "needs a length or an initialiser",
            );
        } else if base.modifiers & (Modifiers::CONST | Modifiers::STATIC) == Modifiers::CONST {
            self.misdeclared(
                codes::MISSING_INITIALISER,
                declarator.word,
                "is `const`, so it needs an initialiser",
            );
        }
    }

    fn local(&mut self, mut base: QualifiedType, declarator: &Declarator, site: DeclarationSite) {
        let word = declarator.word;
        // No resource stands behind a local patch or `ConstantBuffer<T>`, which is just a constant.
        if let Some(contents) = self.rules().buffer_contents(base.ty) {
            base = QualifiedType {
                ty: contents,
                modifiers: base.modifiers | Modifiers::CONST,
                alias: None,
                ..base
            };
        } else if self.module.types.object(base.ty).is_some() && self.module.types.array(base.ty).is_some() {
            base.modifiers |= Modifiers::CONST;
        }
        self.check_modifiers(base.modifiers, &modifiers::LOCAL, word);
        if !declarator.locations.is_empty() {
            self.misdeclared(
                codes::LOCAL_WITH_SEMANTIC,
                word,
                "is a local variable, so it cannot have a semantic or a register",
            );
        } else if !declarator.annotations.is_empty() {
            self.misdeclared(
                codes::MISPLACED_ANNOTATIONS,
                word,
                "is a local variable, so it cannot have annotations",
            );
        } else if base.ty == TypeId::VOID {
            self.misdeclared(codes::VOID_VARIABLE, word, "cannot be `void`");
        }
        let storage =
            if base.modifiers.contains(Modifiers::STATIC) { Storage::Static } else { Storage::Local };
        let mut variable =
            Variable::new(word.name, self.array(base.ty, declarator.dimensions), word.span, storage);
        variable.varying.modifiers = modifiers::lower(base.modifiers);
        let id = self.module.variables.push(variable);
        if let Some(earlier) = self.scopes.declare(word.name, ScopeSymbol::Variable(id)) {
            self.redeclared_local(word, earlier, site);
        }
        self.initialise(id, declarator);
        self.check_storage(self.module.variables[id].ty, base, declarator);
        match storage {
            Storage::Static => self.module.statics.push(id),
            _ => self.emit(StmtKind::Declare(id), word.span),
        }
    }

    /// Checks the initialiser of a variable that is in scope already, as it is in C.
    fn initialise(&mut self, id: VariableId, declarator: &Declarator) {
        let Some(value) = declarator.initialiser else { return };
        let outer = self.initialising.replace(id);
        let initialised = self.initialiser(self.module.variables[id].ty, value);
        let variable = &mut self.module.variables[id];
        (variable.ty, variable.initialiser) = initialised;
        self.initialising = outer;
    }

    fn redeclared_local(&mut self, word: Identifier, earlier: ScopeSymbol, site: DeclarationSite) {
        let ScopeSymbol::Variable(id) = earlier else {
            return self.redefined(codes::REDEFINITION, word, earlier);
        };
        let Variable { storage, span, .. } = self.module.variables[id];
        if site == DeclarationSite::Loop && storage == Storage::Parameter {
            return;
        }
        if site == DeclarationSite::Loop {
            let message =
                format!("this `{}` replaces the earlier one, even after the loop", self.text(word.name));
            self.report(
                Diagnostic::warning(codes::LOOP_VARIABLE_REDEFINED, word.span, message)
                    .with_label(span, "the earlier one"),
            );
        } else {
            self.redefined(
                if storage == Storage::Parameter { codes::PARAMETER_REDEFINED } else { codes::REDEFINITION },
                word,
                earlier,
            );
        }
    }

    fn global(
        &mut self,
        base: QualifiedType,
        declarator: &Declarator,
        site: DeclarationSite,
        vulkan: Option<&VulkanAttributes>,
    ) {
        let word = declarator.word;
        self.check_modifiers(base.modifiers, &modifiers::GLOBAL, word);
        let annotations = self.annotations(declarator.annotations);
        let objects = if self.effect.is_some() { self.object_elements(base, declarator) } else { None };
        // A static is in scope in its own initialiser. A uniform's must be constant, so it could not read itself.
        let early = (base.modifiers.contains(Modifiers::STATIC)
            && declarator.initialiser.is_some()
            && objects.is_none()
            && self.scopes.split(word.name).is_none())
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
        if let Some(vulkan) = vulkan.filter(|_| self.options.has(Rule::Vulkan)) {
            ty = self.bound_type(ty, &vulkan.hints, word);
        }
        if let Some((scope, name)) = self.scopes.split(word.name) {
            let member = scope.and_then(|scope| self.scopes.own_member(scope, name));
            return self.define_static_member(word, member, ty, initialiser);
        }
        let constant_id = vulkan.and_then(|it| it.constant_id).filter(|_| self.options.has(Rule::Vulkan));
        if let Some(id) = constant_id {
            self.check_host_constant(id, ty, initialiser, word);
        }
        let storage = match site {
            _ if base.modifiers.contains(Modifiers::GROUPSHARED) => {
                let is_private =
                    self.options.profile.is_some_and(|it| it.stage != umbrage_base::Stage::Compute);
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
        variable.varying = self.varying(base.modifiers - Modifiers::UNIFORM, declarator.locations, None);
        variable.registers = self.registers(declarator.locations);
        self.check_registers(ty, variable.registers);
        let buffer = if let DeclarationSite::Global(buffer) = site { buffer } else { None };
        variable.pack_offset = self.pack_offset(declarator.locations, buffer);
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
        self.module
            .vulkan
            .extend(vulkan.map(|attributes| (id, VulkanAttributes { constant_id, ..attributes.clone() })));
    }

    /// A struct of push constants is a buffer of its own. Other numbers have no binding to choose.
    fn bound_type(&mut self, ty: TypeId, hints: &umbrage_interface::VulkanHints, word: Identifier) -> TypeId {
        if hints.push_constant && self.struct_id(ty).is_some() && !self.has_objects(ty) {
            let object = ir::Object { kind: ObjectKind::ConstantBuffer, element: ty, count: 0 };
            return self.module.types.intern(ir::Type::Object(object));
        } else if hints.push_constant && self.rules().buffer_contents(ty).is_none() {
            self.misdeclared(
                codes::TYPE_MISMATCH,
                word,
                "holds push constants, so it must be a struct or a `ConstantBuffer`",
            );
        } else if hints.binding.is_some() && ty != TypeId::ERROR && !self.has_objects(ty) {
            self.misdeclared(
                codes::TYPE_MISMATCH,
                word,
                "is no resource, so it has no binding; put it in a `cbuffer`",
            );
        }
        ty
    }

    fn check_host_constant(&mut self, id: u32, ty: TypeId, default: Option<ExprId>, word: Identifier) {
        if ![TypeId::BOOL, TypeId::INT, TypeId::UINT, TypeId::FLOAT].contains(&ty) {
            self.misdeclared(
                codes::TYPE_MISMATCH,
                word,
                "has a `constant_id`, so it must be a bool, an int, a uint or a float",
            );
        } else if !default.is_some_and(|value| self.is_constant(value)) {
            self.misdeclared(
                codes::INITIALISER_NOT_CONSTANT,
                word,
                "has a `constant_id`, so it needs a constant as its default",
            );
        } else if self.module.vulkan.iter().any(|(_, other)| other.constant_id == Some(id)) {
            self.misdeclared(codes::REDEFINITION, word, "has the `constant_id` of another variable");
        }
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
        if self.has_objects(variable.ty) {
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
    fn define_static_member(
        &mut self,
        word: Identifier,
        member: Option<ScopeSymbol>,
        ty: TypeId,
        value: Option<ExprId>,
    ) {
        let Some(symbol @ ScopeSymbol::Variable(id)) = member else {
            self.misnamed(word, SymbolKind::Variable);
            return;
        };
        let variable = &self.module.variables[id];
        let has_other_type = variable.ty != ty && ![variable.ty, ty].contains(&TypeId::ERROR);
        if variable.storage != Storage::Static || variable.initialiser.is_some() || has_other_type {
            return self.redefined(codes::REDEFINITION, word, symbol);
        }
        if let Some(value) = value {
            self.initialise_static_member(id, value);
        }
    }

    fn annotation(&mut self, base: QualifiedType, declarator: &Declarator) {
        self.check_modifiers(base.modifiers, &modifiers::ANNOTATION, declarator.word);
        let (ty, initialiser) = self.initialised(base, declarator);
        self.check_storage(ty, QualifiedType { modifiers: Modifiers::CONST, ..base }, declarator);
        let id = self.module.variables.push(Variable {
            initialiser,
            ..Variable::new(declarator.word.name, ty, declarator.word.span, Storage::Local)
        });
        self.declare(declarator.word, ScopeSymbol::Variable(id));
    }

    pub(super) fn parameter(&mut self, id: ast::DeclarationId) -> VariableId {
        let declaration = &self.ast[id];
        let declarator = &self.ast[declaration.declarators][0];
        let (word, mut base) = (declarator.word, self.resolve_type(declaration.ty));
        self.check_modifiers(base.modifiers, &modifiers::PARAMETER, word);
        let (ty, initialiser) = self.initialised(base, declarator);
        if base.ty == TypeId::VOID {
            self.misdeclared(codes::VOID_VARIABLE, word, "cannot be `void`");
        } else if self.rules().unsized_element(ty).is_some_and(|element| {
            self.module.types.object(element).is_none() || self.options.model_is(|model| model < Model::V5_1)
        }) {
            self.misdeclared(codes::MISSING_LENGTH, word, "needs a length");
        } else if initialiser.is_some() && base.modifiers.contains(Modifiers::OUT) {
            self.misdeclared(
                codes::OUTPUT_WITH_DEFAULT,
                word,
                "is an output, so it cannot have a default value",
            );
        } else if initialiser.is_some_and(|value| !self.is_constant(value)) {
            self.misdeclared(
                codes::INITIALISER_NOT_CONSTANT,
                word,
                "must have a constant as its default value",
            );
        } else if base.modifiers & (Modifiers::CONST | Modifiers::IN | Modifiers::OUT)
            == Modifiers::CONST | Modifiers::OUT
        {
            self.misdeclared(codes::CONST_OUTPUT, word, "is an output, so it cannot be `const`");
        }
        self.pack_offset(declarator.locations, None);
        if !base.modifiers.contains(Modifiers::OUT) {
            base.modifiers |= Modifiers::IN;
        }
        let location =
            (!declaration.attributes.is_empty()).then(|| self.vulkan_attributes(declaration.attributes).1);
        let variable = Variable {
            initialiser,
            varying: self.varying(base.modifiers, declarator.locations, location.flatten()),
            registers: self.registers(declarator.locations),
            primitive: modifiers::primitive(base.modifiers),
            ..Variable::new(word.name, ty, word.span, Storage::Parameter)
        };
        self.check_registers(ty, variable.registers);
        self.module.variables.push(variable)
    }

    pub(super) fn this_parameter(&mut self, owner: StructId, word: Identifier) -> VariableId {
        let mut variable =
            Variable::new(self.intern_name("this"), self.structs[owner].ty, word.span, Storage::Parameter);
        variable.varying.modifiers = ir::Modifiers::THIS | ir::Modifiers::IN;
        self.module.variables.push(variable)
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
            vulkan: self.vulkan_attributes(attributes).0.hints,
            position: self.module.globals.len() as u32,
        };
        self.check_buffer_registers(is_texture, buffer.registers);
        let buffer = self.module.buffers.push(buffer);
        self.items(items, Some(buffer));
    }
}
