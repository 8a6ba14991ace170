//! What all declarations of variables share, and those of locals, parameters and annotations.

use umbrage_base::{Diagnostic, Model, Rule, Span, codes};
use umbrage_hlsl_ir::{
    self as ir, BufferId, Deref, ExprId, ExprKind, Literal, Scalar, StmtKind, Storage, StructId, TypeId,
    Variable, VariableId,
};

use super::types::QualifiedType;
use super::{ScopeSymbol, TypeChecker, modifiers};

use crate::ast::{self, Declarator, Identifier, Modifiers};

/// Where a declaration stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum DeclarationSite {
    Global(Option<BufferId>),
    Member(StructId),
    Local,
    /// What an alias template or a variable template declares for some arguments.
    Instance,
    /// At the start of a `for`, where the variable outlives the loop.
    Loop,
    Annotation,
}

impl TypeChecker<'_> {
    pub(super) fn declaration(&mut self, id: ast::DeclarationId, site: DeclarationSite) {
        let declaration = &self.ast[id];
        let is_only_named = declaration.is_typedef || declaration.declarators.is_empty();
        let base =
            if is_only_named { self.denoted_type(declaration.ty) } else { self.resolve_type(declaration.ty) };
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
        } else if declaration.declarators.is_empty() {
            self.lint_empty_declaration(declaration.ty);
        }
        if declaration.is_typedef
            && let Some(id) = self.struct_id(base.ty)
            && let Some(inline) = self.inline_declaration(declaration.attributes)
        {
            self.structs[id].inline = Some(inline);
        }
        for declarator in &self.ast[declaration.declarators] {
            match site {
                _ if declaration.is_typedef => self.typedef(base, declarator),
                DeclarationSite::Local | DeclarationSite::Loop => self.local(base, declarator, site),
                DeclarationSite::Member(owner) if !base.modifiers.contains(Modifiers::STATIC) => {
                    self.field(owner, base, declarator, vulkan.as_ref());
                }
                DeclarationSite::Member(owner) if self.instantiations.is_active() => {
                    self.static_of_instance(base, declarator, Some(owner))
                }
                DeclarationSite::Instance => self.static_of_instance(base, declarator, None),
                DeclarationSite::Member(_) => self.global(base, declarator, site, None),
                DeclarationSite::Global(_)
                    if let Some(ir::ObjectKind::Subobject(kind)) =
                        self.module.types.object(base.ty).map(|it| it.kind) =>
                {
                    self.subobject(kind, declarator)
                }
                DeclarationSite::Global(_) => {
                    self.global(base, declarator, site, vulkan.as_ref());
                    if vulkan.is_some()
                        && let Some(ScopeSymbol::Variable(id)) = self.scopes.lookup(declarator.word.name)
                    {
                        self.inline_variable(id, declaration.attributes);
                    }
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
    pub(super) fn check_storage(&mut self, ty: TypeId, base: QualifiedType, declarator: &Declarator) {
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
        } else if base.modifiers & (Modifiers::CONST | Modifiers::STATIC) == Modifiers::CONST
            && !self.options.has(Rule::LooseDeclarations)
        {
            self.misdeclared(
                codes::MISSING_INITIALISER,
                declarator.word,
                "is `const`, so it needs an initialiser",
            );
        }
    }

    fn local(&mut self, mut base: QualifiedType, declarator: &Declarator, site: DeclarationSite) {
        let word = declarator.word;
        // To FXC, no resource stands behind a local patch or `ConstantBuffer<T>`, which is just a constant.
        if let Some(contents) =
            self.rules().buffer_contents(base.ty).filter(|_| !self.options.has(Rule::ChosenResources))
        {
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
        if declarator.path.is_some() || self.scopes.paths.is_qualified(word.name) {
            self.misdeclared(codes::SYNTAX, word, "is a local variable, so it needs a plain name");
        } else if !declarator.locations.is_empty() {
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
        self.note_declaration(word, ScopeSymbol::Variable(id));
        if let Some(earlier) = self.scopes.declare(word.name, ScopeSymbol::Variable(id)) {
            self.redeclared_local(word, earlier, site);
        }
        self.initialise(id, declarator);
        self.check_storage(self.module.variables[id].ty, base, declarator);
        match storage {
            Storage::Static => {
                self.module.statics.push(id);
                if self.options.has(Rule::LateStatics) {
                    self.initialise_when_reached(id);
                }
            }
            _ => self.emit(StmtKind::Declare(id), word.span),
        }
    }

    /// Takes a variable's initialiser away, and gives it as an assignment.
    fn initialiser_as_store(&mut self, id: VariableId) -> Option<ExprId> {
        let variable = &mut self.module.variables[id];
        let (value, ty, span) = (variable.initialiser.take()?, variable.ty, variable.span);
        variable.varying.modifiers =
            (variable.varying.modifiers - ir::Modifiers::CONST) | ir::Modifiers::WRITTEN;
        Some(self.add(ExprKind::Assign { target: Deref::whole(id), value }, ty, span))
    }

    /// Has a local static get its value the first time that control comes here, unless the value is always the same.
    fn initialise_when_reached(&mut self, id: VariableId) {
        let Variable { name, ty, span, initialiser, .. } = self.module.variables[id];
        if self.has_objects(ty) || initialiser.is_none_or(|value| self.is_constant(value)) {
            return;
        }
        let (store, done) =
            (self.initialiser_as_store(id), self.literal(Literal::Bool(true), Scalar::Bool, span));
        let flag = self.module.variables.push(Variable::new(name, TypeId::BOOL, span, Storage::Static));
        self.module.statics.push(flag);
        let condition = self.module.add_load(flag, span);
        let mark = self.store(condition, done, span);
        let if_false = self.after(store, mark);
        let once = self.add(ExprKind::Choice { condition, if_true: done, if_false }, TypeId::BOOL, span);
        self.emit(StmtKind::Expr(once), span);
    }

    /// `if (int x = f())`. It opens a scope, which the statement closes. A loop evaluates the value for each trip.
    pub(super) fn declared_condition(&mut self, declaration: ast::DeclarationId, span: Span) -> ExprId {
        self.scopes.open_block();
        self.declaration(declaration, DeclarationSite::Local);
        let name = self.ast[self.ast[declaration].declarators][0].word.name;
        let store = match self.scopes.lookup(name) {
            Some(ScopeSymbol::Variable(id)) => self.initialiser_as_store(id),
            _ => None,
        };
        store.unwrap_or_else(|| self.poison(span))
    }

    /// Checks the initialiser of a variable that is in scope already, as it is in C.
    pub(super) fn initialise(&mut self, id: VariableId, declarator: &Declarator) {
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
        let (word, mut base) = (declarator.word, self.denoted_type(declaration.ty));
        self.check_modifiers(base.modifiers, &modifiers::PARAMETER, word);
        let (ty, initialiser) = if self.instantiations.is_active() && declarator.initialiser.is_some() {
            // A default need only suit the instances whose calls use it.
            let initialised = self.trapping(|this| this.initialised(base, declarator));
            initialised.unwrap_or_else(|_| (self.array(base.ty, declarator.dimensions), None))
        } else {
            self.initialised(base, declarator)
        };
        if base.ty == TypeId::VOID {
            self.misdeclared(codes::VOID_VARIABLE, word, "cannot be `void`");
        } else if self.options.has(Rule::LooseDeclarations) {
            if let Some(ast::Expr { kind: ast::ExprKind::Braces(_), span }) =
                declarator.initialiser.map(|it| self.ast[it])
            {
                self.error(codes::SYNTAX, span, "a default value cannot be a list in braces");
            }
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
        let is_of_node =
            self.module.types.object(ty).is_some_and(|it| matches!(it.kind, ir::ObjectKind::Node(_)));
        let attributes = if is_of_node {
            Default::default()
        } else {
            self.vulkan_attributes(declaration.attributes).varying
        };
        let variable = Variable {
            initialiser,
            varying: self.function_varying(base.modifiers, declarator.locations, attributes),
            registers: self.registers(declarator.locations),
            mesh: modifiers::mesh(base.modifiers),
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
}
