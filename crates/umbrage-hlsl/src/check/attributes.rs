//! The attributes of entry points and statements.

use rustc_hash::FxHashSet;
use umbrage_base::{Diagnostic, List, Model, Rule, Span, Stage, codes};
use umbrage_hlsl_ir::{
    EntryAttributes, ExprId, ExprKind, FunctionId, Hint, Literal, Numeric, Scalar, Shape, Storage, Varying,
    VulkanAttributes,
};
use umbrage_interface::{Domain, MeshTopology, Partitioning, StageState, TessellatorOutput};

use super::TypeChecker;
use crate::ast::{self, Attribute, StmtKind};

impl TypeChecker<'_> {
    pub(super) fn attribute_name(&self, attribute: Attribute) -> String {
        self.text(attribute.word.name).to_ascii_lowercase()
    }

    pub(super) fn ignore(&mut self, attribute: Attribute) {
        let name = self.text(attribute.word.name);
        let message =
            format!("the attribute `{name}` is ignored: it is unknown here, or its arguments are wrong");
        self.warn(codes::IGNORED_ATTRIBUTE, attribute.word.span, message);
    }

    pub(super) fn constant_string(&mut self, written: ast::ExprId) -> Option<String> {
        let expr = self.expr(written);
        let named = self.module.loaded_variable(expr).and_then(|it| self.module.variables[it].initialiser);
        let ExprKind::String(text) = self.module.exprs[self.module.without_cast(named.unwrap_or(expr))].kind
        else {
            return None;
        };
        Some(self.text(text).to_owned())
    }

    /// An argument that must be a whole number. One of another type only makes the attribute unknown.
    pub(super) fn count(&mut self, written: ast::ExprId) -> Option<u32> {
        let expr = self.expr(written);
        self.count_of(expr)
    }

    fn count_of(&mut self, expr: ExprId) -> Option<u32> {
        if matches!(self.module.exprs[expr].kind, ExprKind::Assign { .. } | ExprKind::Update { .. }) {
            let message = "an attribute's argument cannot have side effects";
            self.report_if_reached(Diagnostic::error(codes::ATTRIBUTE_SIDE_EFFECT, self.span(expr), message));
        }
        self.ty(expr).numeric().filter(|numeric| numeric.shape == Shape::Scalar)?;
        // FXC takes a static's initial value, even if it is not `const`.
        let source = match self.module.loaded_variable(expr) {
            Some(id) if self.module.variables[id].storage == Storage::Static => {
                self.module.variables[id].initialiser?
            }
            _ => expr,
        };
        let Literal::Int(value) = self.constant_scalar(source)? else { return None };
        if value < 0 {
            self.report_if_reached(Diagnostic::error(
                codes::NEGATIVE_ATTRIBUTE_ARGUMENT,
                self.span(expr),
                "this argument cannot be negative",
            ));
        }
        Some(value as u32)
    }

    /// One of the spellings of an enum, in any letter case.
    pub(super) fn choice<T: Copy + ToString>(&mut self, written: ast::ExprId, all: &[T]) -> Option<T> {
        let text = self.constant_string(written)?;
        let found = all.iter().find(|choice| choice.to_string().eq_ignore_ascii_case(&text));
        if found.is_none() {
            let choices = all.iter().map(|choice| format!("\"{}\"", choice.to_string())).collect::<Vec<_>>();
            self.error(
                codes::BAD_ATTRIBUTE_VALUE,
                self.ast[written].span,
                format!("expected one of {}", choices.join(", ")),
            );
        }
        found.copied()
    }

    /// Checks what holds for the attributes of any function, and returns what they say of its result.
    pub(super) fn function_attributes(&mut self, attributes: List<Attribute>) -> Varying {
        let mut found = VulkanAttributes::default();
        for &attribute in &self.ast[attributes] {
            if self.is_vulkan_attribute(attribute) {
                self.vulkan_attribute(attribute, &mut found);
                continue;
            }
            if self.options.has(Rule::StrictDeclarations) && self.attribute_name(attribute) == "numthreads" {
                self.check_thread_counts(attribute);
                continue;
            }
            for &argument in &self.ast[attribute.arguments] {
                // A string has nothing to check, and a root signature's is long.
                if !matches!(self.ast[argument].kind, ast::ExprKind::String(_)) {
                    self.expr(argument);
                }
            }
        }
        found.varying
    }

    fn check_thread_counts(&mut self, attribute: Attribute) {
        if attribute.arguments.len() != 3 {
            return self.error(
                codes::BAD_ATTRIBUTE_VALUE,
                attribute.word.span,
                "`numthreads` takes three arguments",
            );
        }
        for &count in &self.ast[attribute.arguments] {
            let count = self.expr(count);
            if self.specialisation_constant(count).is_none() {
                self.integer_constant(count, "a count of threads");
            }
        }
    }

    /// An error for each attribute that is given a second time.
    pub(super) fn repeated_attributes(&self, attributes: impl Iterator<Item = Attribute>) -> Vec<Diagnostic> {
        let (mut seen, may_repeat) = (FxHashSet::default(), self.options.has(Rule::LooseDeclarations));
        let repeats =
            attributes.map(|attribute| attribute.word).filter(|word| !may_repeat && !seen.insert(word.name));
        repeats
            .map(|word| {
                Diagnostic::error(
                    codes::CONFLICTING_ATTRIBUTES,
                    word.span,
                    format!("`{}` is given twice", self.text(word.name)),
                )
            })
            .collect()
    }

    pub(super) fn entry_attributes(
        &mut self,
        attributes: List<Attribute>,
        stage: Option<Stage>,
    ) -> EntryAttributes {
        let mut entry = EntryAttributes::default();
        for &attribute in &self.ast[attributes] {
            if self.is_vulkan_attribute(attribute) {
                entry.state.fragment_tests.extend(self.fragment_test_mode(attribute));
            } else if stage == Some(Stage::Node) && self.attribute_name(attribute).starts_with("node") {
                continue;
            } else if self.entry_attribute(attribute, stage == Some(Stage::Mesh), &mut entry).is_none() {
                self.ignore(attribute);
            }
        }
        entry
    }

    /// Whether any hull shader of the source makes points, to which Vulkan wants the domain shader to give a size.
    pub(super) fn tessellates_points(&mut self) -> bool {
        let lists = self.module.functions.iter().map(|(function, _)| self.functions[function].attributes);
        let topologies: Vec<_> = lists
            .flat_map(|list| &self.ast[list])
            .filter(|&&attribute| self.attribute_name(attribute) == "outputtopology")
            .flat_map(|attribute| self.ast[attribute.arguments].iter().copied())
            .filter(|&argument| matches!(self.ast[argument].kind, ast::ExprKind::String(_)))
            .collect();
        topologies
            .into_iter()
            .any(|name| self.constant_string(name).is_some_and(|it| it.eq_ignore_ascii_case("point")))
    }

    fn entry_attribute(
        &mut self,
        attribute: Attribute,
        is_mesh: bool,
        entry: &mut EntryAttributes,
    ) -> Option<()> {
        let state = &mut entry.state;
        match (self.attribute_name(attribute).as_str(), &self.ast[attribute.arguments]) {
            ("numthreads", &[x, y, z])
                if self.text(attribute.word.name) == "numthreads"
                    || self.options.has(Rule::LooseDeclarations) =>
            {
                let mut sizes = [0; 3];
                for (axis, size) in [x, y, z].into_iter().enumerate() {
                    let size = self.expr(size);
                    let constant = self.specialisation_constant(size);
                    state.thread_group_constants[axis] = constant.map(|(id, _)| id);
                    sizes[axis] = self.count_of(constant.map_or(size, |(_, default)| default))?;
                }
                state.thread_group = sizes;
            }
            ("maxvertexcount", &[count]) => state.output_vertices = self.count(count)?,
            ("outputcontrolpoints", &[count]) => {
                state.output_vertices = self.count(count)?;
                entry.has_output_control_points = true;
            }
            ("instance", &[count]) => state.instances = Some(self.count(count)?),
            ("domain", &[name]) => state.domain = Some(self.choice(name, Domain::ALL)?),
            ("partitioning", &[name]) => state.partitioning = Some(self.choice(name, Partitioning::ALL)?),
            ("shader", [_]) if self.options.has(Rule::Model6BuiltIns) => {}
            ("outputtopology", &[name]) => {
                let text = self.constant_string(name)?.to_ascii_lowercase();
                state.mesh_topology = MeshTopology::from_name(&text).filter(|_| is_mesh);
                if state.mesh_topology.is_some() {
                    return Some(());
                }
                state.tessellator_output = Some(self.choice(name, TessellatorOutput::ALL)?)
            }
            ("maxtessfactor", &[factor]) => {
                let factor = self.expr(factor);
                state.max_tessellation_factor = Some(match self.constant_scalar(factor)? {
                    Literal::Float(value) => value as f32,
                    _ => return None,
                });
            }
            ("wavesize", sizes @ [_, ..]) if sizes.len() <= 3 && self.options.has(Rule::Model6BuiltIns) => {
                self.wave_size(attribute, state)?
            }
            ("waveopsincludehelperlanes", []) if self.options.has(Rule::Model6BuiltIns) => {
                self.require_model_6(Model::V6_7, "`WaveOpsIncludeHelperLanes`", attribute.word.span);
                entry.waves_include_helpers = true
            }
            ("earlydepthstencil", []) => entry.early_depth_stencil = true,
            ("patchconstantfunc", &[name]) => {
                entry.patch_constant_function = self.patch_constant_function(name)
            }
            ("rootsignature", &[text]) => {
                entry.root_signature = Some((self.constant_string(text)?, self.ast[text].span))
            }
            ("clipplanes", planes @ [_, ..]) => {
                let ty = Numeric::vector(Scalar::Float, 4).id();
                let planes: Vec<_> = planes.iter().map(|&plane| self.expr_as(plane, ty)).collect();
                entry.clip_planes = self.module.expr_lists.add(planes);
            }
            _ => return None,
        }
        Some(())
    }

    /// `WaveSize` gives one size, or the least and the most, or those and the one preferred.
    fn wave_size(&mut self, attribute: Attribute, state: &mut StageState) -> Option<()> {
        let sizes: Vec<_> =
            self.ast[attribute.arguments].iter().map(|&it| self.count(it)).collect::<Option<_>>()?;
        let (span, least, most) = (attribute.word.span, sizes[0], *sizes.get(1).unwrap_or(&sizes[0]));
        match sizes.len() {
            1 => self.require_model_6(Model::V6_6, "`WaveSize`", span),
            _ => self.require_model_6(Model::V6_8, "a range of wave sizes", span),
        }
        let fits = |size: &u32| size.is_power_of_two() && (least.max(4)..=most.min(128)).contains(size);
        if !sizes.iter().all(fits) {
            let message = "a wave size is a power of two from 4 to 128, within the range that is given";
            self.error(codes::BAD_ATTRIBUTE_VALUE, span, message);
        }
        state.wave_size = Some(*sizes.get(2).unwrap_or(&least));
        state.wave_size_range = (least != most).then(|| [least, most, *sizes.get(2).unwrap_or(&0)]);
        Some(())
    }

    pub(super) fn require_model_6(&mut self, model: Model, what: &str, span: Span) {
        let error = self.options.profile.and_then(|profile| profile.lacks(model, what, span));
        error.into_iter().for_each(|error| self.report(error));
    }

    fn patch_constant_function(&mut self, written: ast::ExprId) -> Option<FunctionId> {
        let name = self.constant_string(written)?;
        self.defined_function(
            &name,
            codes::MISSING_PATCH_FUNCTION,
            self.ast[written].span,
            "the patch constant function",
        )
    }

    /// Adds an attribute to the hint that those before it gave a statement.
    pub(super) fn hint(&mut self, earlier: Hint, attribute: Attribute, stmt: StmtKind) -> Hint {
        let is_loop = matches!(stmt, StmtKind::While(..) | StmtKind::Do(..) | StmtKind::For { .. });
        let is_switch = matches!(stmt, StmtKind::Switch(..));
        let is_choice = is_switch || matches!(stmt, StmtKind::If(..));
        let hint = match (self.attribute_name(attribute).as_str(), &self.ast[attribute.arguments]) {
            ("unroll", []) if is_loop => Some(Hint::Unroll(0)),
            ("unroll", &[count]) if is_loop => self.count(count).map(Hint::Unroll),
            // It only lifts a limit that FXC has.
            ("allow_uav_condition", []) if is_loop => Some(earlier),
            ("loop" | "fastopt", []) if is_loop => Some(Hint::Loop),
            ("branch", []) if is_choice => Some(Hint::Branch),
            ("forcecase" | "call", []) if is_switch => Some(Hint::Branch),
            ("flatten", []) if is_choice => Some(Hint::Flatten),
            _ => None,
        };
        let Some(hint) = hint else {
            self.ignore(attribute);
            return earlier;
        };
        if earlier != Hint::None && std::mem::discriminant(&earlier) != std::mem::discriminant(&hint) {
            let message = format!("`{}` contradicts an attribute before it", self.text(attribute.word.name));
            self.report_if_reached(Diagnostic::error(
                codes::CONFLICTING_ATTRIBUTES,
                attribute.word.span,
                message,
            ));
        }
        hint
    }
}
