//! Says what kind of resource an object is, and names it.

use std::fmt::Write;

use umbrage_base::{Diagnostic, Model, Rule, Span, codes};
use umbrage_interface::{
    Dimension, Precision, Resource, ResourceFlags, ResourceKind, TexelType, VulkanHints,
};

use super::buffers::hold_constants;
use super::{ReachedResources, UniformObject};
use crate::layout::{BufferUse, Layout, ROW_BYTES};
use crate::{Access, Modifiers, Module, Normalisation, ObjectKind, Scalar, Type, TypeId, Types};

/// The kind of resource that an object is bound as, if any.
pub(super) fn resource_kind(kind: ObjectKind) -> Option<ResourceKind> {
    Some(match kind {
        ObjectKind::Sampler(_) | ObjectKind::ComparisonSampler => ResourceKind::Sampler,
        ObjectKind::Texture(_, Access::Read, _) => ResourceKind::Texture,
        ObjectKind::Texture(..) => ResourceKind::RwTexture,
        ObjectKind::Structured(Access::Read) => ResourceKind::Structured,
        ObjectKind::Structured(_) => ResourceKind::RwStructured,
        ObjectKind::Append => ResourceKind::Append,
        ObjectKind::Consume => ResourceKind::Consume,
        ObjectKind::Raw(Access::Read) => ResourceKind::Raw,
        ObjectKind::Raw(_) => ResourceKind::RwRaw,
        ObjectKind::ConstantBuffer => ResourceKind::ConstantBuffer,
        ObjectKind::TextureBuffer => ResourceKind::TextureBuffer,
        ObjectKind::AccelerationStructure => ResourceKind::AccelerationStructure,
        ObjectKind::Feedback(_) => ResourceKind::Feedback,
        _ => return None,
    })
}

/// The type of one component, with the steps to it added to `name`.
pub(super) fn descend(module: &Module, mut ty: TypeId, mut component: usize, name: &mut String) -> TypeId {
    let types = &module.types;
    loop {
        if let Type::Array { element, .. } = types.get(ty) {
            let size = types.components(element).max(1);
            _ = write!(name, "[{}]", component / size);
            (ty, component) = (element, component % size);
            continue;
        }
        let holds = |field: &&crate::Field| {
            component.checked_sub(types.components(field.ty)).map(|rest| component = rest).is_none()
        };
        let Some(field) = types.fields(ty).iter().find(holds) else { return ty };
        _ = write!(name, ".{}", &module.names[field.name]);
        ty = field.ty;
    }
}

fn is_narrow(scalar: Scalar) -> bool {
    scalar == Scalar::Half || scalar.bytes() == 2 || scalar.precision() != Precision::Full
}

fn first_scalar(types: &Types, ty: TypeId) -> Option<Scalar> {
    let inner = types.innermost(ty);
    inner
        .numeric()
        .map(|it| it.scalar)
        .or_else(|| types.fields(inner).iter().find_map(|it| first_scalar(types, it.ty)))
}

fn texel(types: &Types, element: TypeId, normalisation: Normalisation) -> (TexelType, u8) {
    let (first, mut words) = (first_scalar(types, element), 0);
    Layout::Packed.components(types, element, 0, &mut |_, scalar| {
        words += scalar.map_or(1, |scalar| scalar.bytes().div_ceil(4));
    });
    let texel = match (first.unwrap_or(Scalar::Float), normalisation) {
        (Scalar::Double, _) => TexelType::Double,
        (scalar, _) if !scalar.is_float() && (scalar.is_unsigned() || scalar == Scalar::Bool) => {
            TexelType::Uint
        }
        (scalar, _) if !scalar.is_float() => TexelType::Int,
        (_, Normalisation::Unorm) => TexelType::Unorm,
        (_, Normalisation::Snorm) => TexelType::Snorm,
        _ => TexelType::Float,
    };
    (texel, if words == 0 { 4 } else { words.min(4) as u8 })
}

/// The resource for one object of a type, and its template argument.
pub(super) fn resource_for(
    types: &Types,
    name: String,
    ty: TypeId,
    span: Span,
) -> Result<(Resource, TypeId), Diagnostic> {
    if let Some(ObjectKind::Unbuilt(class, _)) = types.object(ty).map(|object| object.kind) {
        return Err(Diagnostic::unsupported(span, format_args!("`{class}`")));
    }
    let described = types.object(ty).and_then(|object| Some((object, resource_kind(object.kind)?)));
    let Some((crate::Object { kind, element, count }, resource_kind)) = described else {
        return Err(Diagnostic::unsupported(span, format_args!("binding `{name}`, which is no resource")));
    };
    let mut resource = Resource::new(name, resource_kind);
    match kind {
        ObjectKind::Texture(dimension, _, normalisation) => {
            (resource.texel, resource.channels) = texel(types, element, normalisation);
            (resource.dimension, resource.samples) = (dimension, count);
            resource.texel_scalar =
                super::reflect::base_type(first_scalar(types, element).unwrap_or(Scalar::Float));
            resource.vulkan.has_narrow_texels = element.numeric().is_some_and(|it| is_narrow(it.scalar));
        }
        ObjectKind::ConstantBuffer | ObjectKind::TextureBuffer => {
            resource.stride = Layout::Rows.size(types, element).next_multiple_of(ROW_BYTES)
        }
        ObjectKind::Feedback(dimension) => {
            resource.dimension = dimension;
            resource.flags.set(ResourceFlags::MIP_REGIONS, count != 0);
        }
        ObjectKind::Sampler(_) | ObjectKind::ComparisonSampler | ObjectKind::AccelerationStructure => {}
        _ => {
            (resource.dimension, resource.stride) = (Dimension::Buffer, Layout::Packed.stride(types, element))
        }
    }
    let ordered = Access::RasteriserOrdered;
    let is_ordered = matches!(kind, ObjectKind::Texture(_, access, _) | ObjectKind::Structured(access) | ObjectKind::Raw(access) if access == ordered);
    resource.flags.set(ResourceFlags::RASTERISER_ORDERED, is_ordered);
    resource.flags.set(ResourceFlags::COMPARISON, kind == ObjectKind::ComparisonSampler);
    Ok((resource, element))
}

impl ReachedResources {
    /// The resource, and its template argument.
    pub(super) fn describe(
        &self,
        module: &Module,
        object: UniformObject,
        span: Span,
    ) -> Result<(Resource, TypeId), Diagnostic> {
        let (types, declared) = (&module.types, &module.variables[object.variable]);
        let is_parameter = self.uniforms[self.first_parameter..].contains(&object.variable);
        let own = &module.names[declared.name];
        let mut name = if is_parameter { format!("${own}") } else { own.to_owned() };
        let is_array = self.is_array(object.variable);
        let ty = if is_array {
            types.innermost(declared.ty)
        } else {
            descend(module, declared.ty, object.component as usize, &mut name)
        };
        let (mut resource, element) = resource_for(types, name, ty, span)?;
        let is_only_packed = declared.pack_offset.is_some() && declared.registers.is_empty();
        if is_only_packed
            && resource.kind == ResourceKind::Sampler
            && !self.options.language.has(Rule::PartialChoices)
            && !self.options.language.has(Rule::ConstantRegisters)
        {
            return Err(Diagnostic::error(
                codes::BAD_REGISTER,
                declared.span,
                "a sampler is placed with `register`, not `packoffset`",
            ));
        }
        resource.flags.set(ResourceFlags::GLOBALLY_COHERENT, declared.is(Modifiers::GLOBALLY_COHERENT));
        let is_unbounded = matches!(types.get(declared.ty), Type::Array { length: 0, .. });
        if is_unbounded
            && self.options.vulkan.is_none()
            && !(self.options.profile.model >= Model::V5_1
                && (self.options.unbounded_tables
                    || self.options.language.has(Rule::LaterFeatures)
                    || resource.kind == ResourceKind::ConstantBuffer))
        {
            let needs = if self.options.profile.model >= Model::V5_1 {
                "-enable_unbounded_descriptor_tables"
            } else {
                "model 5.1"
            };
            return Err(Diagnostic::error(
                codes::UNBOUNDED_ARRAY,
                declared.span,
                format!("an unbounded array needs {needs}"),
            ));
        }
        if is_array {
            resource.count = if is_unbounded { 0 } else { types.components(declared.ty) as u32 };
        }
        let hints = module.vulkan_hints(object.variable).cloned().unwrap_or_default();
        resource.vulkan = VulkanHints { has_narrow_texels: resource.vulkan.has_narrow_texels, ..hints };
        self.lay_out_contents(types, &mut resource, element);
        Ok((resource, element))
    }

    /// Sizes a buffer by the target's own rules, if it has any.
    pub(super) fn lay_out_contents(&self, types: &Types, resource: &mut Resource, element: TypeId) {
        if self.options.has_typed_buffers() || self.options.has_dxil_interface() {
            let layout = self.options.layout_of(BufferUse::of(resource));
            if resource.kind.is_structured() {
                resource.stride = layout.stride(types, element);
            } else if matches!(resource.kind, ResourceKind::ConstantBuffer | ResourceKind::TextureBuffer) {
                hold_constants(resource, layout.size(types, element), &self.options);
            }
        }
    }
}
