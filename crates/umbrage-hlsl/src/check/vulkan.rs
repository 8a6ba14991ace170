//! The attributes `[[vk::...]]`.

use umbrage_base::{Diagnostic, List, Rule, codes};
use umbrage_hlsl_ir::{self as ir, ExprId, ObjectKind, Storage, TypeId, VulkanAttributes};
use umbrage_interface::{FragmentTestMode, VulkanBuiltin, VulkanHints};

use super::TypeChecker;
use crate::ast::{self, Attribute, Identifier};

const PREFIX: &str = "vk::";

/// Each attribute of a declaration, and how it is written.
const USAGES: &[(&str, &str)] = &[
    ("binding", "(binding) or (binding, set)"),
    ("counter_binding", "(binding)"),
    ("push_constant", " with no arguments"),
    ("shader_record_ext", " with no arguments"),
    ("combinedImageSampler", " with no arguments"),
    ("input_attachment_index", "(index)"),
    ("image_format", "(\"format\")"),
    ("constant_id", "(id)"),
    ("offset", "(bytes)"),
    ("location", "(location), with a location below 65536"),
    ("index", "(0) or (1)"),
    ("builtin", "(\"name\")"),
];

/// The attributes of inline SPIR-V that are not built.
const UNSUPPORTED: [&str; 4] =
    ["ext_storage_class", "ext_type_def", "ext_decorate_id", "ext_decorate_string"];

impl TypeChecker<'_> {
    pub(super) fn is_vulkan_attribute(&self, attribute: Attribute) -> bool {
        self.text(attribute.word.name).starts_with(PREFIX)
    }

    /// What the attributes before a declaration say.
    pub(super) fn vulkan_attributes(&mut self, attributes: List<Attribute>) -> VulkanAttributes {
        let mut found = VulkanAttributes::default();
        for &attribute in &self.ast[attributes] {
            if self.is_vulkan_attribute(attribute) {
                self.vulkan_attribute(attribute, &mut found);
                self.variable_decoration(attribute, &mut found);
            } else if self.options.has(Rule::Vulkan) {
                self.ignore(attribute);
            } else {
                let name = self.attribute_name(attribute);
                let message = format!("the attribute `{name}` cannot stand before a variable");
                self.error(codes::SYNTAX, attribute.word.span, message);
            }
        }
        found
    }

    pub(super) fn vulkan_attribute(&mut self, attribute: Attribute, found: &mut VulkanAttributes) {
        let (name, span) = (self.attribute_name(attribute), attribute.word.span);
        let name = &name[PREFIX.len()..];
        let usage = USAGES.iter().find(|usage| usage.0.eq_ignore_ascii_case(name));
        match usage {
            // Direct3D has no use for any of them.
            _ if !self.options.has(Rule::Vulkan) || self.options.has(Rule::IgnoredVulkan) => {}
            Some(_) if self.apply_attribute(name, attribute.arguments, found).is_some() => {}
            Some((name, usage)) => {
                self.error(codes::BAD_ATTRIBUTE_VALUE, span, format!("expected `{PREFIX}{name}`{usage}"))
            }
            None if FragmentTestMode::from_name(name).is_some() => {}
            None if super::inline_spirv::USAGES.iter().any(|usage| usage.0 == name) => {}
            // All pointers are taken to alias.
            None if name == "aliased_pointer" => {}
            None if UNSUPPORTED.contains(&name) => {
                self.report(Diagnostic::unsupported(span, format_args!("the attribute `{PREFIX}{name}`")))
            }
            None => {
                let message = format!("the attribute `{PREFIX}{name}` is unknown, and is ignored");
                let modes = FragmentTestMode::ALL.iter().map(|mode| mode.name());
                let known = USAGES.iter().map(|usage| usage.0).chain(modes);
                self.report(
                    Diagnostic::warning(codes::IGNORED_ATTRIBUTE, span, message).suggesting(name, known),
                );
            }
        }
    }

    fn apply_attribute(
        &mut self,
        name: &str,
        arguments: List<ast::ExprId>,
        VulkanAttributes { hints, constant_id, offset, varying }: &mut VulkanAttributes,
    ) -> Option<()> {
        match (name, &self.ast[arguments]) {
            ("binding", &[binding]) => {
                (hints.binding, hints.omits_set) = (Some((0, self.constant_u32(binding)?)), true)
            }
            ("binding", &[binding, set]) => {
                hints.binding = Some((self.constant_u32(set)?, self.constant_u32(binding)?))
            }
            ("counter_binding", &[binding]) => hints.counter_binding = Some(self.constant_u32(binding)?),
            ("push_constant", []) => hints.push_constant = true,
            ("shader_record_ext", []) => hints.shader_record = true,
            ("combinedimagesampler", []) => hints.is_combined = true,
            ("input_attachment_index", &[index]) => hints.input_attachment = Some(self.constant_u32(index)?),
            ("image_format", &[format]) => hints.image_format = Some(self.constant_string(format)?),
            ("constant_id", &[id]) => *constant_id = Some(self.constant_u32(id)?),
            ("offset", &[bytes]) => *offset = Some(self.constant_u32(bytes)?),
            ("location", &[index]) => varying.location = Some(self.constant_u32(index)?.try_into().ok()?),
            ("index", &[index]) => {
                varying.blend_index = Some(self.constant_u32(index).filter(|&index| index <= 1)? as u8)
            }
            ("builtin", &[name]) => varying.builtin = Some(self.choice(name, VulkanBuiltin::ALL)?),
            _ => return None,
        }
        Some(())
    }

    pub(super) fn fragment_test_mode(&self, attribute: Attribute) -> Option<FragmentTestMode> {
        let name = self.text(attribute.word.name).strip_prefix(PREFIX)?;
        FragmentTestMode::from_name(name).filter(|_| self.options.has(Rule::Vulkan))
    }

    /// If an expression is a specialisation constant, or a static that only copies one: its id and its default.
    pub(super) fn specialisation_constant(&self, mut value: ExprId) -> Option<(u32, ExprId)> {
        // A static's initialiser can name the static itself.
        for _ in 0..=self.module.statics.len() {
            let variable = self.module.loaded_variable(self.module.without_cast(value))?;
            let declared = &self.module.variables[variable];
            value = declared.initialiser.filter(|_| declared.storage == Storage::Static)?;
            if let Some(id) = self.module.constant_id(variable) {
                return Some((id, value));
            }
        }
        None
    }

    /// A struct of push constants is a buffer of its own. Other numbers have no binding to choose.
    pub(super) fn bound_type(&mut self, ty: TypeId, hints: &VulkanHints, word: Identifier) -> TypeId {
        if hints.is_inline() && self.struct_id(ty).is_some() && !self.has_objects(ty) {
            let object = ir::Object { kind: ObjectKind::ConstantBuffer, element: ty, count: 0 };
            return self.module.types.intern(ir::Type::Object(object));
        } else if hints.is_inline() && self.rules().buffer_contents(ty).is_none() {
            self.misdeclared(
                codes::TYPE_MISMATCH,
                word,
                "holds push constants or a shader record, so it must be a struct or a `ConstantBuffer`",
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

    /// Whether a value is part of the push constants or of a shader record.
    pub(super) fn is_in_inline_buffer(&self, value: ir::ExprId) -> bool {
        let variable = self.module.source(value).variable();
        self.module
            .vulkan
            .iter()
            .any(|(id, attributes)| attributes.hints.is_inline() && Some(*id) == variable)
    }

    pub(super) fn check_host_constant(
        &mut self,
        id: u32,
        ty: TypeId,
        default: Option<ExprId>,
        word: Identifier,
    ) {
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
        } else if let Some(&(other, _)) = self.module.vulkan.iter().find(|it| it.1.constant_id == Some(id)) {
            let other = &self.module.variables[other];
            let (first, second) = (self.text(other.name), self.text(word.name));
            let message = format!("`{first}` and `{second}` both have the `constant_id` {id}");
            self.report(
                Diagnostic::error(codes::REDEFINITION, word.span, message)
                    .with_label(other.span, "the other"),
            );
        }
    }
}
