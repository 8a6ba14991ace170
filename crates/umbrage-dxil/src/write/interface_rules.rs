//! Refuses the interfaces that Direct3D 12 does not allow.

use umbrage_base::{Diagnostic, Model, Span, Stage, codes};
use umbrage_interface::{
    ComponentType, Element, Interface, Interpolation, NodeFlags, Precision, Resource, ResourceFlags,
    ResourceKind, SystemValue,
};

pub(super) fn check(interface: &Interface) -> Result<(), Diagnostic> {
    check_declarations(interface)?;
    check_system_values(interface)?;
    check_records(interface)?;
    interface.check_conservative_depth()
}

fn check_declarations(interface: &Interface) -> Result<(), Diagnostic> {
    use SystemValue::*;
    let error = |code, message: String| Err(Diagnostic::error(code, Span::NONE, message));
    let ordered = interface.resources.iter().find(|it| it.flags.contains(ResourceFlags::RASTERISER_ORDERED));
    if let Some(view) = ordered.filter(|_| {
        !matches!(interface.profile.stage, Stage::Pixel | Stage::Library) && interface.export.is_none()
    }) {
        let message = format!("`{}` is rasteriser-ordered, which needs a pixel shader", view.name);
        return error(codes::NO_RASTERISER_ORDERED_VIEWS, message);
    }
    let is_multisampled_view =
        |it: &&Resource| it.kind == ResourceKind::RwTexture && it.dimension.is_multisampled();
    if let Some(view) = interface
        .resources
        .iter()
        .find(is_multisampled_view)
        .filter(|_| interface.profile.model < Model::V6_7)
    {
        let message = format!("`{}` is a multisampled UAV, which needs shader model 6.7", view.name);
        return error(codes::NOT_IN_PROFILE, message);
    }
    let mut depths = interface
        .outputs
        .iter()
        .filter(|it| matches!(it.system_value, Depth | DepthGreaterEqual | DepthLessEqual));
    if let (Some(first), Some(second)) = (depths.next(), depths.next()) {
        let message = format!("`{}` and `{}` are both the depth", first.semantic, second.semantic);
        return error(codes::INVALID_SEMANTIC, message);
    }
    let is_unset = |it: &&Element| it.system_value != None && it.used & it.mask != it.mask;
    let unset = interface.outputs.iter().chain(&interface.patch_constants).find(is_unset);
    if let Some(element) = unset.filter(|_| interface.profile.stage == Stage::Mesh) {
        return error(codes::PARTIAL_SYSTEM_VALUE, format!("not all of `{}` is written", element.semantic));
    }
    let mut elements = interface.inputs.iter().chain(&interface.outputs);
    match elements.find(|it| it.system_value == Position && it.index != 0) {
        Some(it) => error(codes::INVALID_SEMANTIC, format!("`{}` takes no index but 0", it.semantic)),
        Option::None => Ok(()),
    }
}

/// Vulkan takes any type of integer for these.
fn check_system_values(interface: &Interface) -> Result<(), Diagnostic> {
    use SystemValue::*;
    let is_wrong = |it: &&Element| match it.system_value {
        VertexId
        | InstanceId
        | PrimitiveId
        | RenderTargetArrayIndex
        | ViewportArrayIndex
        | ShadingRate
        | StencilRef => it.ty != ComponentType::Uint,
        Coverage | CullPrimitive | IsFrontFace | SampleIndex => {
            it.ty != ComponentType::Uint || it.precision != Precision::Full
        }
        _ => false,
    };
    let is_flat_in_screen = |it: &Element| {
        matches!(
            it.interpolation,
            Interpolation::NoPerspective
                | Interpolation::NoPerspectiveCentroid
                | Interpolation::NoPerspectiveSample
        )
    };
    let mut weights =
        interface.inputs.iter().filter(|it| it.system_value == Barycentrics).map(is_flat_in_screen);
    if weights.next().is_some_and(|first| weights.next() == Some(first)) {
        let message = "of two `SV_Barycentrics`, just one must be `noperspective`";
        return Err(Diagnostic::error(codes::BAD_SYSTEM_VALUE, Span::NONE, message));
    }
    let wrong =
        interface.inputs.iter().chain(&interface.outputs).chain(&interface.patch_constants).find(is_wrong);
    wrong.map_or(Ok(()), |it| {
        let wanted = if matches!(it.system_value, CullPrimitive | IsFrontFace) { "bool" } else { "uint" };
        Err(Diagnostic::error(
            codes::BAD_SYSTEM_VALUE,
            Span::NONE,
            format!("`{}` needs the type {wanted}", it.semantic),
        ))
    })
}

fn check_records(interface: &Interface) -> Result<(), Diagnostic> {
    const MOST_MESH_BYTES: u64 = 32768;
    const MOST_MESH_AND_PAYLOAD_BYTES: u64 = 48128;
    let error = |message: String| Err(Diagnostic::error(codes::NOT_IN_PROFILE, Span::NONE, message));
    let mut ports = interface.node.iter().flat_map(|node| node.input.iter().chain(&node.outputs));
    if ports.any(|it| it.record_size == 0 && !it.flags.contains(NodeFlags::EMPTY)) {
        return error("a node's record cannot be empty; use `EmptyNodeInput` or `EmptyNodeOutput`".into());
    } else if interface.profile.stage != Stage::Mesh {
        return Ok(());
    }
    let bytes = |elements: &[Element], count: u32| {
        4 * elements.iter().map(|it| it.width() as u64).sum::<u64>() * u64::from(count).next_multiple_of(32)
    };
    let mesh = bytes(&interface.outputs, interface.state.output_vertices)
        + bytes(&interface.patch_constants, interface.state.output_primitives);
    let payload: u64 = interface.records.iter().map(|it| u64::from(it.size)).sum();
    let most = MOST_MESH_BYTES.min(MOST_MESH_AND_PAYLOAD_BYTES.saturating_sub(payload));
    if mesh > most {
        return error(format!(
            "the mesh's outputs take {mesh} bytes, but beside a payload of {payload} the most is {most}"
        ));
    }
    Ok(())
}
