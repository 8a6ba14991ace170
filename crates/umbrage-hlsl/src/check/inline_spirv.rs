//! Inline SPIR-V: the attributes `vk::ext_...`, the types `vk::SpirvType` and its kin, and `vk::BufferPointer`.

use umbrage_base::{Diagnostic, List, Rule, Span, codes};
use umbrage_hlsl_ir::{
    self as ir, ExprId, ExprKind, FunctionId, Intrinsic, Literal, Object, ObjectKind, Scalar, Selector, Type,
    TypeId, VariableId,
};
use umbrage_interface::{BlockType, InlineAction, InlineOperand, InlineSpirv, InlineType, InlineTypeOperand};

use super::TypeChecker;
use super::templates::Argument;
use crate::ast::{self, Attribute};

/// Each attribute, and how it is written.
pub(super) const USAGES: [(&str, &str); 9] = [
    ("ext_instruction", "(opcode) or (opcode, \"set\")"),
    ("ext_capability", "(capability)"),
    ("ext_extension", "(\"name\")"),
    ("ext_decorate", "(decoration, literals...)"),
    ("ext_builtin_input", "(built-in)"),
    ("ext_builtin_output", "(built-in)"),
    ("ext_literal", " with no arguments"),
    ("ext_reference", " with no arguments"),
    ("spvexecutionmode", "(mode)"),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Passing {
    Value,
    Literal,
    Reference,
}

/// What the attributes of a function or a variable say. The types come with each use.
#[derive(Clone, Default)]
pub(super) struct InlineDeclaration {
    spirv: InlineSpirv,
    parameters: Vec<Passing>,
    modes: Vec<ExprId>,
}

impl TypeChecker<'_> {
    fn inline_attribute_name(&self, attribute: Attribute) -> Option<&'static str> {
        let name = self.text(attribute.word.name).strip_prefix("vk::")?;
        USAGES.iter().map(|usage| usage.0).find(|&known| known == name)
    }

    /// `None` if no attribute is of inline SPIR-V.
    pub(super) fn inline_declaration(
        &mut self,
        attributes: List<Attribute>,
    ) -> Option<Box<InlineDeclaration>> {
        if attributes.is_empty() || !self.options.has(Rule::Vulkan) || self.options.has(Rule::IgnoredVulkan) {
            return None;
        }
        let mut declaration = None::<Box<InlineDeclaration>>;
        for &attribute in &self.ast[attributes] {
            if let Some(name) = self.inline_attribute_name(attribute)
                && self.inline_attribute(name, attribute, declaration.get_or_insert_default()).is_none()
            {
                let usage = USAGES.iter().find(|usage| usage.0 == name).map_or("", |usage| usage.1);
                self.error(
                    codes::BAD_ATTRIBUTE_VALUE,
                    attribute.word.span,
                    format!("expected `vk::{name}`{usage}"),
                );
            }
        }
        declaration
    }

    fn inline_attribute(
        &mut self,
        name: &str,
        attribute: Attribute,
        found: &mut InlineDeclaration,
    ) -> Option<()> {
        let spirv = &mut found.spirv;
        match (name, &self.ast[attribute.arguments]) {
            ("ext_instruction", &[opcode]) => {
                spirv.action = InlineAction::Instruction(self.constant_u32(opcode)?)
            }
            ("ext_instruction", &[opcode, set]) => {
                let (opcode, set) = (self.constant_u32(opcode)?, self.constant_string(set)?);
                spirv.action = if set.is_empty() {
                    InlineAction::Instruction(opcode)
                } else {
                    InlineAction::Extended(set, opcode)
                };
            }
            ("ext_capability", &[capability]) => spirv.capabilities.push(self.constant_u32(capability)?),
            ("ext_extension", &[name]) => spirv.extensions.push(self.constant_string(name)?),
            ("ext_decorate", words @ [_, ..]) => {
                spirv
                    .decorations
                    .push(words.iter().map(|&word| self.constant_u32(word)).collect::<Option<_>>()?);
            }
            ("ext_builtin_input", &[builtin]) => {
                spirv.action = InlineAction::LoadBuiltin(self.constant_u32(builtin)?)
            }
            ("ext_builtin_output", &[builtin]) => {
                spirv.action = InlineAction::StoreBuiltin(self.constant_u32(builtin)?)
            }
            ("spvexecutionmode", &[mode]) => found.modes.push(self.expr_as(mode, TypeId::UINT)),
            ("ext_literal" | "ext_reference", []) => {}
            _ => return None,
        }
        Some(())
    }

    pub(super) fn inline_function(&mut self, written: &ast::Function) -> Option<Box<InlineDeclaration>> {
        let mut declaration = self.inline_declaration(written.attributes)?;
        let passing = |&parameter: &ast::DeclarationId| {
            let mut attributes = self.ast[self.ast[parameter].attributes].iter();
            let marked = attributes.find_map(|&attribute| match self.inline_attribute_name(attribute)? {
                "ext_literal" => Some(Passing::Literal),
                "ext_reference" => Some(Passing::Reference),
                _ => None,
            });
            marked.unwrap_or(Passing::Value)
        };
        declaration.parameters = self.ast[written.parameters].iter().map(passing).collect();
        Some(declaration)
    }

    fn inline_expr(&mut self, spirv: InlineSpirv, operands: &[ExprId], ty: TypeId, span: Span) -> ExprId {
        let number = self.literal(Literal::Int(self.module.inline_spirv.len() as i64), Scalar::Uint, span);
        self.module.inline_spirv.push(spirv);
        let operands = self.module.expr_lists.add([number].into_iter().chain(operands.iter().copied()));
        self.add(ExprKind::Intrinsic(Intrinsic::InlineSpirv, operands), ty, span)
    }

    /// A call, with its arguments converted, if the function stands for an instruction.
    pub(super) fn inline_call(
        &mut self,
        function: FunctionId,
        operands: &mut [ExprId],
        span: Span,
    ) -> Option<ExprId> {
        let declaration =
            self.functions[function].inline.clone().filter(|it| it.spirv.action != InlineAction::Require)?;
        let InlineDeclaration { mut spirv, parameters, .. } = *declaration;
        let result = self.completed(self.module.functions[function].result, span);
        let first = operands.len() - parameters.len();
        for (operand, passing) in operands[first..].iter_mut().zip(parameters) {
            let is_output = matches!(self.module.exprs[*operand].kind, ExprKind::Reference(_));
            spirv.operands.push(match (passing, self.inline_type(self.ty(*operand), span)) {
                (_, None) => return Some(self.poison(span)),
                (Passing::Literal, _) => InlineOperand::Literal,
                (Passing::Value, Some(ty)) if !is_output => InlineOperand::Value(ty),
                (_, Some(ty)) => {
                    if !is_output && self.is_writable(*operand) {
                        *operand = self.output_argument(*operand, codes::READ_ONLY);
                    }
                    InlineOperand::Reference(ty)
                }
            });
        }
        for ty in operands.iter().map(|&operand| self.ty(operand)).chain([result]) {
            if let Some(alias) = self.struct_id(ty).and_then(|id| self.structs[id].inline.as_ref()) {
                spirv.capabilities.extend(&alias.spirv.capabilities);
                spirv.extensions.extend_from_slice(&alias.spirv.extensions);
            }
        }
        spirv.result = (result != TypeId::VOID).then(|| self.inline_type(result, span)).flatten();
        Some(self.inline_expr(spirv, &operands[first..], result, span))
    }

    /// What a function with a body asks of the module. It starts with that, so it counts only if it is reached.
    pub(super) fn inline_requirements(&mut self, function: FunctionId, span: Span) -> Vec<ExprId> {
        let Some(InlineDeclaration { spirv, modes, .. }) =
            self.functions[function].inline.as_deref().cloned()
        else {
            return Vec::new();
        };
        let mut all =
            Vec::from_iter(modes.into_iter().map(|mode| self.execution_mode(false, &mut [mode], span)));
        all.push(self.inline_expr(
            InlineSpirv { action: InlineAction::Require, ..spirv },
            &[],
            TypeId::VOID,
            span,
        ));
        all
    }

    /// `vk::ext_execution_mode`, or with `takes_ids` `vk::ext_execution_mode_id`.
    pub(super) fn execution_mode(&mut self, takes_ids: bool, operands: &mut [ExprId], span: Span) -> ExprId {
        let mut spirv = InlineSpirv { action: InlineAction::ExecutionMode, ..InlineSpirv::default() };
        if operands.is_empty() {
            return self.fail(
                codes::NO_MATCHING_OVERLOAD,
                span,
                "the first argument must be an execution mode",
            );
        }
        for (at, operand) in operands.iter_mut().enumerate() {
            *operand = self.convert(*operand, TypeId::UINT);
            let id = self.inline_type(TypeId::UINT, span).filter(|_| takes_ids && at > 0);
            spirv.operands.push(id.map_or(InlineOperand::Literal, InlineOperand::Value));
        }
        self.inline_expr(spirv, operands, TypeId::VOID, span)
    }

    /// A variable of the source is no single variable of the module, so few decorations can be honoured.
    pub(super) fn variable_decoration(&mut self, attribute: Attribute, found: &mut ir::VulkanAttributes) {
        const OFFSET: u32 = 35;
        /// `RelaxedPrecision`, `Restrict`, `Aliased`, `RestrictPointer` and `AliasedPointer`.
        const HINTS: [u32; 5] = [0, 19, 20, 5355, 5356];
        if self.inline_attribute_name(attribute) != Some("ext_decorate")
            || self.options.has(Rule::IgnoredVulkan)
        {
            return;
        }
        match Vec::from_iter(self.ast[attribute.arguments].iter().map(|&word| self.constant_u32(word)))[..] {
            [Some(OFFSET), offset @ Some(_)] => found.offset = offset,
            [Some(hint)] if HINTS.contains(&hint) => {}
            _ => self.report(Diagnostic::unsupported(
                attribute.word.span,
                "this `vk::ext_decorate` on a variable",
            )),
        }
    }

    /// Ties a global variable to a built-in input or output, if its attributes say so.
    pub(super) fn inline_variable(&mut self, id: VariableId, attributes: List<Attribute>) {
        let Some(InlineDeclaration { mut spirv, .. }) = self.inline_declaration(attributes).map(|it| *it)
        else {
            return;
        };
        let ir::Variable { ty, span, storage, initialiser, .. } = self.module.variables[id];
        match (&spirv.action, self.inline_type(ty, span)) {
            (InlineAction::Require, _) => {
                let request = self.inline_expr(spirv, &[], TypeId::VOID, span);
                self.module.inline_requirements.push(request);
            }
            _ if storage != ir::Storage::Static || initialiser.is_some() => {
                self.error(
                    codes::BAD_ATTRIBUTE_VALUE,
                    span,
                    "a built-in must be `static`, with no initialiser",
                );
            }
            (InlineAction::LoadBuiltin(_), result) => {
                self.module.variables[id].initialiser =
                    Some(self.inline_expr(InlineSpirv { result, ..spirv }, &[], ty, span));
            }
            (_, stored) => {
                spirv.operands.extend(stored.map(InlineOperand::Value));
                let value = self.module.add_load(id, span);
                let store = self.inline_expr(spirv, &[value], TypeId::VOID, span);
                self.module.builtin_outputs.push((id, store));
            }
        }
    }

    /// The name and the arguments of one of Vulkan's templates.
    fn vulkan_instance(&self, ty: TypeId) -> Option<(&str, &[Argument])> {
        let id = self.struct_id(ty)?;
        let name = self.text(self.module.types.structs[id].name?).strip_prefix("vk::")?.split('<').next()?;
        Some((name, &self.structs[id].origin.as_ref()?.1))
    }

    /// `None` after an error.
    fn inline_type(&mut self, ty: TypeId, span: Span) -> Option<InlineType> {
        if self.vulkan_instance(ty).is_none() && self.completed(ty, span) == TypeId::ERROR {
            return None;
        }
        let (opcode, arguments) = match self.vulkan_instance(ty) {
            Some(("SpirvOpaqueType", [Argument::Value(opcode), rest @ ..]))
            | Some(("SpirvType", [Argument::Value(opcode), _, _, rest @ ..])) => {
                (*opcode as u32, rest.to_vec())
            }
            _ if self.module.types.is_object(ty) => return Some(InlineType::Resource),
            _ if self.has_objects(ty) => {
                let what = format!("`{}`, which holds objects, in inline SPIR-V", self.spell(ty));
                self.report_if_reached(Diagnostic::unsupported(span, what));
                return Some(InlineType::Resource);
            }
            _ => return Some(InlineType::Numbers(self.module.numbers_of(ty))),
        };
        let mut types = Vec::from_iter(
            arguments
                .iter()
                .filter_map(|it| if let Argument::Type { ty, .. } = *it { Some(ty) } else { None }),
        );
        while types.pop_if(|last| *last == TypeId::VOID).is_some() {}
        let mut operands = types.iter().map(|&ty| self.type_operand(ty, span)).collect::<Option<Vec<_>>>()?;
        let is_address = self.completed(ty, span) != TypeId::ERROR && !self.has_objects(ty);
        match operands.pop_if(|_| is_address) {
            Some(InlineTypeOperand::Type(Some(pointee))) => {
                let pair = (ty, self.with_default_orientation(*types.last()?));
                self.module.pointees.extend(Some(pair).filter(|pair| !self.module.pointees.contains(pair)));
                Some(InlineType::Address(Box::new(pointee)))
            }
            _ => Some(InlineType::Opaque(opcode, operands)),
        }
    }

    fn type_operand(&mut self, ty: TypeId, span: Span) -> Option<InlineTypeOperand> {
        Some(match self.vulkan_instance(ty) {
            Some(("integral_constant", &[Argument::Type { ty, .. }, Argument::Value(value)]))
                if let BlockType::Vector { scalar, .. } = self.module.numbers_of(ty) =>
            {
                InlineTypeOperand::Constant(scalar, value as u64)
            }
            Some(("Literal", &[Argument::Type { ty, .. }])) => match self.type_operand(ty, span)? {
                InlineTypeOperand::Constant(_, value) => InlineTypeOperand::Literal(value as u32),
                _ => {
                    self.bad_type(
                        codes::UNSUITABLE_TYPE,
                        span,
                        ty,
                        "`vk::Literal` takes a `vk::integral_constant`",
                    );
                    return None;
                }
            },
            _ if ty == TypeId::VOID => InlineTypeOperand::Type(None),
            _ => InlineTypeOperand::Type(Some(self.inline_type(ty, span)?)),
        })
    }

    /// `pointer.Get()`, if that is a `vk::BufferPointer`.
    pub(super) fn pointee(&mut self, pointer: ExprId, span: Span) -> Option<ExprId> {
        let ("BufferPointer", &[Argument::Type { ty, .. }, Argument::Value(alignment)]) =
            self.vulkan_instance(self.ty(pointer))?
        else {
            return None;
        };
        let element = self.completed(ty, span);
        let element = self.with_default_orientation(element);
        let memory =
            self.module.types.intern(Type::Object(Object { kind: ObjectKind::Memory, element, count: 0 }));
        let [alignment, first] =
            [alignment, 0].map(|number| self.literal(Literal::Int(number), Scalar::Uint, span));
        let operands = [self.field_of(pointer, 0, span), alignment];
        let operands = self.module.expr_lists.add(operands);
        let memory = self.add(ExprKind::Intrinsic(Intrinsic::MemoryAt, operands), memory, span);
        Some(self.module.add_part(memory, Selector::Index(first), element, span))
    }
}
