//! What DXC's reflection says of DXIL. Its buffers are described as DXBC's are, by way of an `RDEF` chunk.

use std::sync::Arc;

use umbrage::interface::*;
use umbrage::{DxilSummary, Model, Profile, Stage, Statistics};
use umbrage_dxbc::records::Definitions;
use umbrage_dxbc::{Coded, Container, Parts};

use super::resources::ResourceLists;
use super::shader::{Parameter, ShaderFacts};
use super::{Convention, buffers, c_string, dxbc};

const FEATURE_LEVEL_12: u32 = 0xc000;
const CLASS_ORDER: [RegisterClass; 4] = [
    RegisterClass::ConstantBuffer,
    RegisterClass::Sampler,
    RegisterClass::ShaderResource,
    RegisterClass::UnorderedAccess,
];

pub(super) fn version(profile: Profile) -> u32 {
    profile.stage.number() << 16 | 6 << 4 | (profile.model as u32 - Model::V6_0 as u32)
}

pub(super) fn describe(summary: &DxilSummary, convention: Convention) -> Option<ShaderFacts> {
    let interface = &summary.interface;
    let signature = |elements: &[Element], usage: fn(&Element) -> u8| {
        let semantic = |it: &Element| match it.system_value {
            SystemValue::None => it.semantic.clone(),
            _ => it.semantic.to_ascii_uppercase(),
        };
        elements.iter().map(|it| Parameter::new(it, &semantic(it), usage(it))).collect()
    };
    let never_written = |it: &Element| !it.used & 0xf;
    let statistics = statistics(summary);
    Some(ShaderFacts {
        version: version(interface.profile),
        creator: Some(c_string(&summary.creator)),
        flags: 0,
        statistics,
        geometry_primitive: if interface.profile.stage == Stage::Geometry {
            statistics.input_primitive
        } else {
            0
        },
        resources: resources(interface, None, convention)?,
        signatures: [
            signature(&interface.inputs, |it| it.used),
            signature(&interface.outputs, never_written),
            signature(&interface.patch_constants, never_written),
        ],
        interface_slots: 0,
        feature_level: FEATURE_LEVEL_12,
        thread_group: interface.state.thread_group,
        required_features: dxbc::required_features(summary.features, interface.flags),
    })
}

fn statistics(summary: &DxilSummary) -> Statistics {
    let (state, stage) = (&summary.interface.state, summary.interface.profile.stage);
    let count = |names: &[&str]| {
        summary.counters.iter().filter(|it| names.contains(&&*it.0)).fold(0, |sum, it| it.1.wrapping_add(sum))
    };
    let patch = InputPrimitive::Patch.code() + state.input_vertices;
    Statistics {
        instructions: count(&["insts"]),
        temp_array_registers: count(&["array_local_bytes", "array_static_bytes", "array_tgsm_bytes"]),
        samples: count(&["tex_norm"]),
        loads: count(&["tex_load"]),
        comparison_samples: count(&["tex_cmp"]),
        biased_samples: count(&["tex_bias"]),
        gradient_samples: count(&["tex_grad"]),
        float_instructions: count(&["floats"]),
        int_instructions: count(&["ints"]),
        uint_instructions: count(&["uints"]),
        dynamic_flow_control: count(&["branches"]),
        array_instructions: count(&["array_local_ldst", "array_static_ldst", "array_tgsm_ldst"]),
        cuts: count(&["gs_cut"]),
        emits: count(&["gs_emit"]),
        barriers: count(&["barrier"]),
        atomics: count(&["atomic"]),
        stores: count(&["tex_store"]),
        input_primitive: match state.input_primitive {
            Some(InputPrimitive::Patch) => patch,
            primitive => primitive.map_or(if stage == Stage::Hull { patch } else { 0 }, Coded::code),
        },
        output_topology: state.topologies.into_iter().flatten().next().map_or(0, Coded::code),
        max_output_vertices: if stage == Stage::Geometry { state.output_vertices } else { 0 },
        geometry_instances: if stage == Stage::Geometry { state.instances.unwrap_or(1) } else { 0 },
        control_points: match stage {
            Stage::Hull => state.output_vertices,
            Stage::Domain => state.input_vertices,
            _ => 0,
        },
        tessellator_output: state.tessellator_output.map_or(0, Coded::code),
        partitioning: state.partitioning.map_or(0, Coded::code),
        domain: state.domain.map_or(0, Coded::code),
        sample_frequency: summary.interface.flags.contains(ShaderFlags::PER_SAMPLE).into(),
        ..Statistics::default()
    }
}

/// `only` has the class and the id of each resource that one function uses.
pub(super) fn resources(
    interface: &Interface,
    only: Option<&[(RegisterClass, u32)]>,
    convention: Convention,
) -> Option<ResourceLists> {
    let (mut bindings, mut listed) =
        (Vec::new(), Interface::new(Profile { stage: Stage::Compute, model: Model::V5_1 }));
    let of_class = |class| {
        let all = (0..).zip(interface.resources.iter().filter(move |it| it.kind.class() == class));
        all.filter(move |&(id, _)| only.is_none_or(|only| only.contains(&(class, id))))
    };
    bindings.extend(
        CLASS_ORDER.into_iter().flat_map(of_class).map(|(id, it)| (c_string(&it.name), binding(it, id))),
    );
    let [constants, _, textures, views] = CLASS_ORDER;
    for (_, resource) in [constants, views, textures].into_iter().flat_map(of_class) {
        listed.buffers.extend(buffer(interface, resource));
    }
    let parts = Parts {
        interface: &listed,
        tokens: &[],
        statistics: &Statistics::default(),
        features: Default::default(),
        origin: Some(&Default::default()),
        root_signature: None,
        level_9: None,
        needs_debug_layer: false,
    };
    let bytes = Arc::<[u8]>::from(parts.to_bytes());
    // SAFETY: the lists keep the bytes, and drop them last.
    let chunk = Container::parse(unsafe { &*Arc::as_ptr(&bytes) }).ok()?.chunk(b"RDEF")?;
    Some(ResourceLists {
        bindings,
        buffers: buffers::read(Definitions::new(chunk).ok()?, true, convention)?,
        convention,
        _bytes: bytes,
    })
}

fn buffer(interface: &Interface, resource: &Resource) -> Option<Buffer> {
    let mut buffer = interface
        .buffers
        .iter()
        .find(|it| it.name == resource.name)
        .cloned()
        .or_else(|| stripped_buffer(resource))?;
    match (buffer.kind, &mut buffer.variables[..]) {
        _ if resource.count == 1 => {}
        (BufferKind::Element, _) => buffer.name += "[0]",
        (_, [only]) => only.ty.elements = 1,
        _ => {}
    }
    buffer.variables.iter_mut().for_each(|variable| rename_words(&mut variable.ty));
    Some(buffer)
}

/// With its reflection stripped, only its size is known.
fn stripped_buffer(resource: &Resource) -> Option<Buffer> {
    let (name, size) = (resource.name.clone(), resource.stride);
    let ty = Type {
        name: Default::default(),
        class: TypeClass::Scalar,
        rows: 0,
        ..Type::bit_field(BaseType::Void, 0)
    };
    let element = Variable {
        name: "$Element".into(),
        offset: 0,
        size,
        ty,
        used: true,
        user_packed: false,
        default: None,
        textures: None,
        samplers: None,
    };
    match resource.kind {
        ResourceKind::ConstantBuffer => {
            Some(Buffer { name, kind: BufferKind::Constant, size, variables: Vec::new() })
        }
        kind => kind.is_structured().then(|| Buffer {
            name,
            kind: BufferKind::Element,
            size,
            variables: vec![element],
        }),
    }
}

fn rename_words(ty: &mut Type) {
    if ty.name == "uint" {
        ty.name = "dword".into();
    }
    ty.members.iter_mut().for_each(|member| rename_words(&mut member.ty));
}

fn binding(resource: &Resource, id: u32) -> [u32; 9] {
    const MIXED: u32 = 6;
    const USER_PACKED: u32 = 1;
    const FEEDBACK_TEXTURE: u32 = 13;
    let &Resource { kind, count, flags, .. } = resource;
    let (flags_given, texel, dimension, samples) = match kind {
        ResourceKind::ConstantBuffer | ResourceKind::TextureBuffer => (USER_PACKED, 0, 0, 0),
        ResourceKind::Sampler => (u32::from(flags.contains(ResourceFlags::COMPARISON)) << 1, 0, 0, 0),
        ResourceKind::Texture | ResourceKind::RwTexture => {
            let samples = if resource.dimension.is_multisampled() { resource.samples } else { u32::MAX };
            (
                u32::from(resource.channels.saturating_sub(1)) << 2,
                resource.texel.code(),
                resource.dimension.code(),
                samples,
            )
        }
        ResourceKind::AccelerationStructure => (0, TexelType::Int.code(), 0, u32::MAX),
        ResourceKind::Feedback => (0, 0, resource.dimension.code(), u32::MAX),
        _ => (0, MIXED, Dimension::Buffer.code(), resource.stride),
    };
    let unless = |flag, number| if flags.contains(flag) { u32::MAX } else { number };
    let (register, space) = (
        unless(ResourceFlags::UNBOUND, resource.register),
        unless(ResourceFlags::UNBOUND_SPACE, resource.space),
    );
    let kind = if kind == ResourceKind::Feedback { FEEDBACK_TEXTURE } else { kind.code() };
    [kind, register, count, flags_given, texel, dimension, samples, space, id]
}
