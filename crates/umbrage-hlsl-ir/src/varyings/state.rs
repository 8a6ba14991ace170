//! The stage state that an entry point's attributes and parameters declare.

use umbrage_base::Profile;
use umbrage_base::{Diagnostic, Model, Rule, Span, Stage, codes};
use umbrage_interface::Element;
use umbrage_interface::{
    Conventions, Domain, InputPrimitive, Interface, OutputTopology, ShaderFlags, StageState,
    TessellatorOutput,
};
use umbrage_vsir::{Inst, Op, Program, Role};

use super::Result;
use super::Stream;
use super::semantics::SignatureKind;
use crate::{EntryAttributes, FunctionId, Modifiers, Module, ObjectKind, Options, TypeId, Variable};

/// The scalars that one run of a geometry shader may emit.
const MOST_EMITTED: u32 = 1024;

fn error<T>(code: u16, span: Span, message: impl Into<String>) -> Result<T> {
    Err(Diagnostic::error(code, span, message).into())
}

pub(super) fn missing(span: Span, attribute: &str) -> Box<Diagnostic> {
    Diagnostic::error(
        codes::MISSING_ATTRIBUTE,
        span,
        format!("the entry point needs the attribute `{attribute}`"),
    )
    .into()
}

/// Notes the patch or primitive that a parameter takes, and gives the type and the signature of a vertex.
pub(super) fn input_vertices(
    module: &Module,
    parameter: &Variable,
    role: Role,
    output_point: Option<TypeId>,
    options: &Options,
    interface: &mut Interface,
) -> Result<(TypeId, SignatureKind)> {
    let (span, stage, state) = (parameter.span, interface.profile.stage, &mut interface.state);
    let kind = module.types.object(parameter.ty).map(|object| object.kind);
    let Some((vertex, count)) = module.types.array(parameter.ty) else {
        return error(codes::BAD_PRIMITIVE, span, "a primitive must be an array");
    };
    if count > 32 && stage != Stage::Vertex {
        return error(codes::BAD_PATCH, span, "a patch has at most 32 control points");
    }
    match (stage, kind) {
        (Stage::Hull, Some(ObjectKind::OutputPatch)) if role == Role::Fork => {
            if output_point != Some(vertex) {
                return error(
                    codes::PATCH_MISMATCH,
                    span,
                    "the output patch must hold what the hull shader's entry point returns",
                );
            }
            state.output_vertices = count;
            return Ok((vertex, SignatureKind::Output));
        }
        (Stage::Hull, Some(ObjectKind::InputPatch)) | (Stage::Domain, Some(ObjectKind::OutputPatch)) => {}
        (Stage::Domain, Some(ObjectKind::InputPatch)) if options.language.has(Rule::LooseObjects) => {}
        (Stage::Geometry, Some(ObjectKind::InputPatch)) if interface.profile.model >= Model::V5_0 => {
            state.input_primitive = Some(InputPrimitive::Patch);
        }
        (Stage::Geometry, None) => {
            let wanted =
                parameter.primitive.and_then(|primitive| [1, 2, 3, 4, 6].get(primitive as usize).copied());
            if wanted != Some(count) {
                return error(
                    codes::BAD_PRIMITIVE,
                    span,
                    format!("this primitive has {} vertices, not {count}", wanted.unwrap_or(0)),
                );
            }
            state.input_primitive = parameter.primitive;
        }
        _ => return error(codes::BAD_PATCH, span, format!("{} takes no such patch here", interface.profile)),
    }
    if state.input_vertices != 0
        && (state.input_vertices != count || (stage != Stage::Geometry && role != Role::Fork))
    {
        return error(codes::BAD_PRIMITIVE, span, "the entry point takes another patch or primitive already");
    }
    state.input_vertices = count;
    Ok((vertex, SignatureKind::Vertex))
}

/// Refuses a parameter that this function of this stage cannot have.
pub(super) fn check_parameter(
    module: &Module,
    parameter: &Variable,
    role: Role,
    options: &Options,
) -> Result {
    let (types, span) = (&module.types, parameter.span);
    let holds_objects = types.has_objects(parameter.ty);
    if role == Role::Fork && (parameter.is(Modifiers::UNIFORM) || holds_objects) {
        return error(
            codes::BAD_HULL_PARAMETER,
            span,
            "a patch constant function takes no uniform parameters",
        );
    }
    if role == Role::ControlPoint
        && parameter.is(Modifiers::OUT)
        && !options.language.has(Rule::LooseEntryPoints)
    {
        return error(
            codes::BAD_HULL_PARAMETER,
            span,
            "a hull shader's entry point must return its control point, and have no `out` parameters",
        );
    }
    let is_compound = holds_objects
        && !types.is_object(types.innermost(parameter.ty))
        && types.components(parameter.ty) > 1;
    if is_compound && options.profile.model >= Model::V5_1 && !options.language.has(Rule::StructsOfObjects) {
        return error(
            codes::OBJECT_IN_PARAMETER,
            span,
            "from model 5.1 on, a parameter of the entry point cannot be a struct with objects in it",
        );
    }
    Ok(())
}

pub(super) fn check_stream(parameter: &Variable, profile: Profile) -> Result {
    if profile.stage != Stage::Geometry
        || !parameter.varying.modifiers.contains(Modifiers::IN | Modifiers::OUT)
    {
        return error(
            codes::MISPLACED_STREAM,
            parameter.span,
            "a stream must be an `inout` parameter of a geometry shader",
        );
    }
    Ok(())
}

/// Declares the streams that the code uses, and drops the outputs of the others, as FXC does.
pub(crate) fn keep_used_streams(streams: &[Stream], program: &mut Program) -> Result {
    let (interface, Some(function)) = (&mut program.interface, program.functions.first_mut()) else {
        return Ok(());
    };
    for (index, stream) in (0..).zip(streams) {
        if !function.insts().iter().any(|inst| matches!(inst.op, Op::Emit | Op::Cut) && inst.target == index)
        {
            continue;
        }
        let (profile, state) = (interface.profile, &mut interface.state);
        if index >= if profile.model >= Model::V5_0 { 4 } else { 1 } {
            return error(codes::TOO_MANY_STREAMS, stream.span, format!("too many streams for {profile}"));
        }
        state.topologies[index as usize] = Some(stream.topology);
        let mut topologies = state.topologies.iter().flatten();
        if topologies.clone().count() > 1 && topologies.any(|&topology| topology != OutputTopology::Points) {
            return error(
                codes::STREAM_NOT_POINTS,
                stream.span,
                "where several streams are used, each must be a PointStream",
            );
        }
        let scalars: usize = interface
            .outputs
            .iter()
            .filter(|output| u32::from(output.stream) == index)
            .map(Element::width)
            .sum();
        if scalars as u32 * state.output_vertices > MOST_EMITTED
            && interface.conventions == Conventions::Direct3d
        {
            return error(
                codes::INVALID_BYTE_CODE,
                stream.span,
                format!(
                    "{} vertices of {scalars} scalars are more than {MOST_EMITTED}",
                    state.output_vertices
                ),
            );
        }
    }
    let topologies = interface.state.topologies;
    let is_kept = |output: &Element| topologies.get(usize::from(output.stream)).is_some_and(Option::is_some);
    let mut stores = function.search(umbrage_vsir::ops![StoreOutput]);
    while let Some(position) = stores.next_in(function) {
        let before = &interface.outputs[..function.insts()[position].target as usize];
        function.set_target(position, before.iter().filter(|output| is_kept(output)).count() as u32);
    }
    interface.outputs.retain(is_kept);
    Ok(())
}

/// A hull shader whose entry point gives nothing has its input control points as its outputs, but not for DXC.
pub(crate) fn pass_control_points_through(program: &mut Program, span: Span) -> Result {
    let interface = &mut program.interface;
    let needs_copies = interface.conventions == Conventions::Direct3d && interface.outputs.is_empty();
    if !needs_copies || interface.state.output_vertices == 0 {
        return Ok(());
    }
    if interface.inputs.is_empty() || interface.state.input_vertices != interface.state.output_vertices {
        return error(
            codes::MISSING_INPUT_PATCH,
            span,
            "a hull shader that returns nothing needs an InputPatch of `outputcontrolpoints` points",
        );
    }
    let is_code = |inst: &Inst| !matches!(inst.op, Op::Return | Op::DebugScope | Op::DebugValue);
    if program.take_control_point_phase().is_some_and(|phase| phase.insts().iter().any(is_code)) {
        return Err(Diagnostic::unsupported(
            span,
            "effects in a hull shader's entry point that returns nothing",
        )
        .into());
    }
    let interface = &mut program.interface;
    interface.inputs.iter_mut().for_each(|input| input.used = input.mask);
    interface.outputs = interface.inputs.clone();
    Ok(())
}

pub(super) fn apply_attributes(
    module: &Module,
    function: FunctionId,
    options: &Options,
    interface: &mut Interface,
) -> Result {
    let (span, none) = (module.functions[function].span, EntryAttributes::default());
    let attributes = module.functions[function].attributes.as_deref().unwrap_or(&none);
    let (declared, state) = (&attributes.state, &mut interface.state);
    let need =
        |is_there: bool, attribute: &str| if is_there { Ok(()) } else { Err(missing(span, attribute)) };
    match options.profile.stage {
        stage if stage.has_groups() => {
            // Whether a node needs the attribute depends on its launch.
            let is_single = stage == Stage::Node && declared.thread_group == [0; 3];
            state.thread_group = if is_single { [1; 3] } else { declared.thread_group };
            need(state.thread_group != [0; 3], "numthreads")?;
            check_thread_group(state.thread_group, options.profile, span)?;
            (state.wave_size, state.wave_size_range) = (declared.wave_size, declared.wave_size_range);
            state.thread_group_constants = declared.thread_group_constants;
            if stage == Stage::Mesh {
                need(declared.mesh_topology.is_some(), "outputtopology")?;
                state.mesh_topology = declared.mesh_topology;
            }
        }
        Stage::Geometry => {
            need(declared.output_vertices != 0, "maxvertexcount")?;
            if declared.output_vertices > MOST_EMITTED {
                return error(
                    codes::BAD_PRIMITIVE,
                    span,
                    format!("`maxvertexcount` is at most {MOST_EMITTED}"),
                );
            }
            if declared.instances.is_some_and(|instances| !(1..=32).contains(&instances)) {
                return error(codes::BAD_PRIMITIVE, span, "a geometry shader has 1 to 32 instances");
            }
            if state.input_primitive.is_none() {
                return error(codes::BAD_PRIMITIVE, span, "a geometry shader needs a primitive to read");
            }
            (state.output_vertices, state.instances) = (declared.output_vertices, declared.instances);
        }
        Stage::Domain => {
            need(declared.domain.is_some(), "domain")?;
            state.domain = declared.domain;
            interface
                .flags
                .set(ShaderFlags::MAY_MAKE_POINTS, attributes.may_get_points && options.vulkan.is_some());
        }
        Stage::Hull => {
            need(declared.domain.is_some(), "domain")?;
            need(declared.partitioning.is_some(), "partitioning")?;
            need(declared.tessellator_output.is_some(), "outputtopology")?;
            need(attributes.has_output_control_points, "outputcontrolpoints")?;
            check_hull(declared, state, span)?;
            if declared.output_vertices == 0 && options.profile.model >= umbrage_base::Model::V6_0 {
                let message = "from model 6 on, a hull shader must output at least one control point";
                return Err(Diagnostic::error(codes::BAD_ATTRIBUTE_VALUE, span, message).into());
            }
            *state = StageState {
                input_vertices: state.input_vertices.max(1),
                thread_group: [0; 3],
                instances: None,
                ..declared.clone()
            };
        }

        Stage::Pixel => {
            state.fragment_tests.clone_from(&declared.fragment_tests);
            interface.flags.set(ShaderFlags::EARLY_DEPTH_STENCIL, attributes.early_depth_stencil);
            interface.flags.set(ShaderFlags::WAVES_INCLUDE_HELPERS, attributes.waves_include_helpers);
        }
        _ => {}
    }
    interface.flags.set(ShaderFlags::IEEE_STRICT, options.ieee_strict);
    interface.flags.set(ShaderFlags::SKIP_OPTIMISATION, options.skip_optimisation);
    interface.flags.set(ShaderFlags::ALL_RESOURCES_BOUND, options.all_resources_bound);
    Ok(())
}

fn check_thread_group([x, y, z]: [u32; 3], profile: Profile, span: Span) -> Result {
    let (most, deepest) = match profile.stage {
        Stage::Amplification | Stage::Mesh => (128, 128),
        _ if profile.model >= Model::V5_0 => (1024, 64),
        _ => (768, 1),
    };
    if z > deepest || !(1..=most).contains(&x.saturating_mul(y).saturating_mul(z)) {
        return error(
            codes::BAD_THREAD_GROUP,
            span,
            format!("a thread group may have 1 to {most} threads, and be {deepest} deep"),
        );
    }
    Ok(())
}

fn check_hull(declared: &StageState, seen: &StageState, span: Span) -> Result {
    if declared.output_vertices > 32 {
        return error(codes::BAD_TESSELLATION_ATTRIBUTE, span, "a patch has at most 32 control points");
    }
    if declared.max_tessellation_factor.is_some_and(|factor| !(1.0..=64.0).contains(&factor)) {
        return error(codes::BAD_TESSELLATION_ATTRIBUTE, span, "`maxtessfactor` must be from 1 to 64");
    }
    let fits_domain = match declared.tessellator_output {
        Some(TessellatorOutput::Line) => declared.domain == Some(Domain::Isoline),
        Some(TessellatorOutput::Point) => true,
        _ => declared.domain != Some(Domain::Isoline),
    };
    if !fits_domain {
        return error(
            codes::BAD_TESSELLATION_ATTRIBUTE,
            span,
            "the output topology does not suit the domain",
        );
    }
    if seen.output_vertices != 0 && seen.output_vertices != declared.output_vertices {
        return error(
            codes::PATCH_SIZE_MISMATCH,
            span,
            "the output patch's size differs from `outputcontrolpoints`",
        );
    }
    Ok(())
}
