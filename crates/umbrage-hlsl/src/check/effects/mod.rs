//! Effects: techniques, annotations and parameters, which become an [`Effect`] when one is being compiled.

mod shaders;
mod states;
mod unused;
mod values;

use rustc_hash::{FxHashMap, FxHashSet};
use umbrage_base::{Handle, List, Name, Profile, codes};
use umbrage_hlsl_ir::effect::{
    self, Annotations, Block, Effect, EffectProfile, Owner, Parameter, Section, ShaderId, State, Value,
};
use umbrage_hlsl_ir::{ExprId, ExprKind, ObjectKind, Storage, TypeId, VariableId};

use super::TypeChecker;
use super::type_rules::EFFECT_OBJECT;
use super::types::QualifiedType;
use super::variables::DeclarationSite;
use crate::ast::{self, Declarator, ExprKind as Written, Identifier, Location, Modifiers};

/// The effect so far, and what is needed to go on with it.
pub(super) struct EffectFacts {
    pub(super) effect: Effect,
    /// The state whose value is being checked, which gives a meaning to names such as `LINEAR`.
    state: Option<&'static State>,
    shaders: FxHashMap<shaders::ShaderKey, ShaderId>,
    /// Those of static objects and of `stateblock`s, which a state takes in place of the variable.
    initialisers: FxHashMap<VariableId, ast::ExprId>,
    /// What has a `register` that names a profile.
    profiled: Vec<(Owner, List<Location>)>,
    /// The profile that registers are being chosen for.
    pub(super) target: Option<Profile>,
}

impl EffectFacts {
    pub(super) fn new(profile: EffectProfile) -> Box<Self> {
        let effect = Effect::new(profile);
        Box::new(Self {
            effect,
            state: None,
            shaders: FxHashMap::default(),
            initialisers: FxHashMap::default(),
            profiled: Vec::new(),
            target: None,
        })
    }
}

impl TypeChecker<'_> {
    /// Only for what runs while an effect is compiled.
    fn facts(&mut self) -> &mut EffectFacts {
        self.effect.as_mut().expect("an effect is being compiled")
    }

    fn effect_profile(&self) -> EffectProfile {
        self.options.effect.expect("an effect is being compiled")
    }

    /// A technique or a group of them.
    pub(super) fn technique(&mut self, id: ast::TechniqueId) {
        let ast::Technique { keyword, word, annotations, parts, .. } = self.ast[id];
        if let Some(word) = word {
            let name = self.scopes.qualify(word.name, &mut self.module.names);
            if !self.techniques.insert(name) {
                let message =
                    format!("the {} `{}` is already defined", self.text(keyword.name), self.text(name));
                self.error(codes::REDEFINITION, word.span, message);
            }
        }
        let is_group = self.text(keyword.name) == "fxgroup";
        if is_group {
            self.check_group(id);
        }
        if !self.is_for_runtime(keyword) {
            self.unused_technique(id);
        } else if is_group {
            let group = self.section(word, annotations, |this| {
                this.ast[parts].iter().map(|&technique| this.passes(technique)).collect()
            });
            self.facts().effect.groups.push(group);
        } else {
            let technique = self.passes(id);
            let groups = &mut self.facts().effect.groups;
            match groups.iter_mut().find(|group| group.name.is_none()) {
                Some(group) => group.parts.push(technique),
                None => groups.push(Section { name: None, annotations: List::EMPTY, parts: vec![technique] }),
            }
        }
    }

    fn is_for_runtime(&mut self, keyword: Identifier) -> bool {
        let Some(profile) = self.options.effect else { return false };
        match (self.text(keyword.name), profile) {
            ("technique11", EffectProfile::V2_0) => {
                self.misdeclared(codes::INVALID_EFFECT, keyword, "is not allowed in fx_2_0");
                false
            }
            ("technique11" | "fxgroup", _) => profile == EffectProfile::V5_0,
            ("technique10", _) => profile != EffectProfile::V2_0,
            _ => profile == EffectProfile::V2_0,
        }
    }

    fn check_group(&mut self, id: ast::TechniqueId) {
        let ast::Technique { keyword, parts, .. } = self.ast[id];
        if parts.is_empty() && self.effect.is_some() {
            self.error(codes::INVALID_EFFECT, keyword.span, "a group needs at least one technique");
        }
        for &part in &self.ast[parts] {
            let keyword = self.ast[part].keyword;
            if self.text(keyword.name).eq_ignore_ascii_case("technique") {
                self.misdeclared(
                    codes::SYNTAX,
                    keyword,
                    "cannot be in a group; `technique10` and `technique11` can",
                );
            }
        }
    }

    fn passes(&mut self, technique: ast::TechniqueId) -> effect::Technique {
        let ast::Technique { word, annotations, parts, .. } = self.ast[technique];
        let mut names = FxHashSet::default();
        for word in self.ast[parts].iter().filter_map(|&pass| self.ast[pass].word) {
            if !names.insert(word.name) && self.effect_profile() != EffectProfile::V2_0 {
                self.misdeclared(
                    codes::REDEFINITION,
                    word,
                    "is already the name of a pass of this technique",
                );
            }
        }
        self.section(word, annotations, |this| {
            let passes = this.ast[parts].iter().map(|&pass| this.ast[pass]);
            passes
                .map(|pass| {
                    this.section(pass.word, pass.annotations, |this| {
                        this.assignments(Block::Pass, pass.states)
                    })
                })
                .collect()
        })
    }

    fn section<T>(
        &mut self,
        word: Option<Identifier>,
        annotations: List<ast::DeclarationId>,
        parts: impl FnOnce(&mut Self) -> Vec<T>,
    ) -> Section<T> {
        Section {
            name: word.map(|word| word.name),
            annotations: self.annotations(annotations),
            parts: parts(self),
        }
    }

    /// Gives none unless an effect is being compiled.
    pub(super) fn annotations(&mut self, annotations: List<ast::DeclarationId>) -> Annotations {
        if annotations.is_empty() {
            return List::EMPTY;
        }
        let first = self.module.variables.len();
        self.scopes.open_block();
        self.ast[annotations].iter().for_each(|&id| self.declaration(id, DeclarationSite::Annotation));
        self.scopes.close_block();
        if self.effect.is_none() {
            return List::EMPTY;
        }
        for ty in self.ast[annotations].iter().map(|&id| self.ast[self.ast[id].ty]) {
            if matches!(ty.kind, ast::TypeKind::Struct(_)) {
                self.error(codes::INVALID_EFFECT, ty.span, "an annotation cannot declare a type");
            }
        }
        let new = (first..self.module.variables.len()).map(VariableId::from_index);
        let declared: Vec<_> =
            new.filter(|&id| self.module.variables[id].storage == Storage::Local).collect();
        for &id in &declared {
            let variable = &self.module.variables[id];
            let (word, element) = (
                Identifier { name: variable.name, span: variable.span },
                self.module.types.innermost(variable.ty),
            );
            if self.has_objects(element) && !self.is_kind(element, ObjectKind::String) {
                self.misdeclared(
                    codes::INVALID_EFFECT,
                    word,
                    "is an annotation, so it must be numbers or strings",
                );
            } else if variable.initialiser.is_some_and(|value| !self.is_constant(value)) {
                self.misdeclared(
                    codes::INITIALISER_NOT_CONSTANT,
                    word,
                    "is an annotation, so its value must be constant",
                );
            }
        }
        self.module.variable_lists.add(declared)
    }

    fn is_kind(&self, ty: TypeId, kind: ObjectKind) -> bool {
        self.module.types.object(ty).is_some_and(|object| object.kind == kind)
    }

    /// The complete type and the elements of a parameter that is an object, if this is one with an initialiser.
    pub(super) fn object_elements(
        &mut self,
        base: QualifiedType,
        declarator: &Declarator,
    ) -> Option<(TypeId, Vec<Value>)> {
        let written = declarator.initialiser.filter(|_| !base.modifiers.contains(Modifiers::STATIC))?;
        let element = self.module.types.innermost(base.ty);
        let is_old = self.effect_profile() == EffectProfile::V2_0;
        let read: fn(&mut Self, ast::ExprId, TypeId) -> Value =
            match self.module.types.object(element).map(|it| it.kind) {
                Some(ObjectKind::String) => Self::string_value,
                Some(ObjectKind::Sampler(_)) => Self::block_value,
                Some(ObjectKind::Effect("VertexShader" | "PixelShader")) => Self::shader_element,
                _ if is_old => return None,
                Some(ObjectKind::ComparisonSampler) => Self::block_value,
                Some(ObjectKind::Effect(name)) if Block::from_name(name).is_some() => Self::block_value,
                Some(ObjectKind::Effect(name)) if name.ends_with("Shader") => Self::shader_element,
                None if self.module.types.is_interface(element) => |this, written, ty| {
                    this.effect_instance(written, Some(ty)).map_or(Value::Null, Value::Parameter)
                },
                _ => return None,
            };
        let (mut work, mut elements, span) = (vec![written], Vec::new(), self.ast[written].span);
        while let Some(written) = work.pop() {
            match self.ast[written].kind {
                Written::Braces(items) => work.extend(self.ast[items].iter().rev()),
                _ => elements.push(read(self, written, element)),
            }
        }
        let ty = self.array(base.ty, declarator.dimensions);
        let ty = self.complete_length(ty, elements.len(), span);
        let (given, wanted) = (elements.len(), self.module.types.components(ty));
        if given != wanted {
            self.fail_on(codes::CANNOT_CONVERT, span, [ty], |[ty]| {
                format!("`{ty}` has {wanted} element(s), but {given} are given")
            });
        }
        Some((ty, elements))
    }

    fn string_value(&mut self, written: ast::ExprId, ty: TypeId) -> Value {
        let value = self.expr_as(written, ty);
        match self.module.exprs[value].kind {
            ExprKind::String(text) => Value::String(text),
            ExprKind::Opaque => Value::Null,
            _ => self.wrong_value(value, "the value of a `string` parameter must be a literal"),
        }
    }

    fn block_value(&mut self, written: ast::ExprId, ty: TypeId) -> Value {
        let block = Block::from_name(&self.spell(ty)).unwrap_or(Block::Sampler);
        let ast::Expr { kind: Written::States(keyword, states), span } = self.ast[written] else {
            let value = self.expr(written);
            return self.null_value(value, &format!("expected the states of a `{block}`, in braces"));
        };
        if keyword.is_some() {
            self.refuse_if_strict(span, "`sampler_state`");
        }
        Value::States(self.assignments(block, states))
    }

    /// Refuses anything but `NULL` or 0.
    fn null_value(&mut self, value: ExprId, message: &str) -> Value {
        let is_null = self.is_kind(self.ty(value), ObjectKind::Effect(EFFECT_OBJECT));
        if is_null || self.constant_integer(value) == Some(0) {
            Value::Null
        } else {
            self.wrong_value(value, message)
        }
    }

    fn wrong_value(&mut self, value: ExprId, message: &str) -> Value {
        if self.ty(value) != TypeId::ERROR {
            self.error(codes::CANNOT_CONVERT, self.span(value), message);
        }
        Value::Null
    }

    pub(super) fn add_parameter(&mut self, parameter: Parameter, declarator: &Declarator) {
        let variable = &self.module.variables[parameter.variable];
        let (ty, storage, word) =
            (variable.ty, variable.storage, Identifier { name: variable.name, span: variable.span });
        if self.is_kind(ty, ObjectKind::Effect("stateblock"))
            || storage == Storage::Static && self.module.types.is_object(ty)
        {
            self.facts()
                .initialisers
                .extend(declarator.initialiser.map(|written| (parameter.variable, written)));
        }
        let Storage::Uniform(_) = storage else { return };
        let (is_old, is_numeric) = (self.effect_profile() == EffectProfile::V2_0, !self.has_objects(ty));
        let element = self.module.types.innermost(ty);
        if self.rules().is_struct_with_objects(ty) && !self.module.types.is_interface(element) {
            self.misdeclared(
                codes::INVALID_EFFECT,
                word,
                "is a parameter of an effect, so it cannot have objects as members",
            );
        } else if parameter.is_shared && is_numeric && !is_old {
            self.misdeclared(
                codes::INVALID_EFFECT,
                word,
                "holds numbers, so it cannot be `shared`; its `cbuffer` can",
            );
        }
        // The shaders of later effects share one layout of each buffer.
        if is_old || !is_numeric {
            self.note_registers(Owner::Variable(parameter.variable), declarator.locations);
        }
        if ty != TypeId::VOID {
            self.facts().effect.parameters.push(parameter);
        }
    }

    pub(super) fn add_buffer(&mut self, written: &ast::Buffer, annotations: Annotations) {
        let (is_shared, is_single) =
            (written.modifiers.contains(Modifiers::SHARED), written.prefix.is_some());
        let id = self.facts().effect.buffers.push(effect::Buffer { is_shared, is_single, annotations });
        self.note_registers(Owner::Buffer(id), written.declarator.locations);
    }

    fn note_registers(&mut self, owner: Owner, locations: List<Location>) {
        if self.ast[locations].iter().any(|it| matches!(it, Location::Register(parts, _) if parts.len() > 1))
        {
            self.facts().profiled.push((owner, locations));
        }
    }

    /// Checks what the shaders reach, once every function has its body.
    pub(super) fn finish_effect(&mut self) {
        let effect = &self.facts().effect;
        let is_empty = effect.groups.is_empty() && effect.profile == EffectProfile::V2_0;
        let (mut entries, mut profiles) = (Vec::new(), Vec::new());
        for shader in effect.shaders.as_slice() {
            if let &effect::Shader::Compiled { profile, function, .. } = shader {
                entries.push(function);
                profiles.extend(Some(profile).filter(|profile| !profiles.contains(profile)));
            }
        }
        if self.reporter.has_errors() {
            return;
        } else if is_empty {
            return self.error(
                codes::INVALID_EFFECT,
                umbrage_base::Span::NONE,
                "an fx_2_0 effect needs a `technique`",
            );
        }
        entries.sort_unstable();
        entries.dedup();
        self.check_entries(&entries);
        for (owner, locations) in std::mem::take(&mut self.facts().profiled) {
            for &profile in &profiles {
                self.facts().target = Some(profile);
                let registers = match owner {
                    Owner::Buffer(_) => self.buffer_registers(locations),
                    _ => self.registers(locations),
                };
                self.facts().effect.registers.push((profile, owner, registers));
            }
        }
    }

    fn string_constant(&self, value: ExprId) -> Option<Name> {
        if let ExprKind::String(text) = self.module.exprs[value].kind { Some(text) } else { None }
    }
}
