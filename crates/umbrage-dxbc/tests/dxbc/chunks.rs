//! Reflection survives being written and read.

use umbrage_base::Model;
use umbrage_dxbc::{Container, Features, Origin, Parts, Shader, Statistics};
use umbrage_interface::*;

pub(crate) fn interface(profile: &str) -> Interface {
    let mut interface = Interface::new(profile.parse().unwrap());
    let model = interface.profile.model;
    // Model 4 has no names of types.
    let ty = |name: &'static str, class, base, columns, elements, members| {
        let name = if model < Model::V5_0 { "" } else { name };
        Type { name: name.into(), class, base, rows: 1, columns, elements, members }
    };
    let colour = ty("float3", TypeClass::Vector, BaseType::Float, 3, 0, vec![]);
    let members = vec![Member { name: "colour".into(), offset: 0, ty: colour.clone(), is_base: false }];
    let variable = |name: &str, offset, size, ty, default| {
        let (textures, samplers) = (None, None);
        Variable {
            name: name.into(),
            offset,
            size,
            ty,
            used: offset == 0,
            user_packed: false,
            default,
            textures,
            samplers,
        }
    };
    let variables = vec![
        variable("lights", 0, 28, ty("Light", TypeClass::Struct, BaseType::Void, 3, 2, members), None),
        variable("tint", 32, 12, colour, Some((1..=12).collect())),
    ];
    interface.buffers.push(Buffer { name: "Scene".into(), kind: BufferKind::Constant, size: 48, variables });
    let space = if model == Model::V5_1 { 3 } else { 0 };
    let (dimension, texel) = (Dimension::D2Multisampled, TexelType::Unorm);
    interface.resources = vec![
        Resource { flags: ResourceFlags::COMPARISON, ..Resource::new("shadow", ResourceKind::Sampler) },
        Resource {
            dimension,
            texel,
            channels: 2,
            samples: 4,
            register: 5,
            count: 2,
            space,
            ..Resource::new("depth", ResourceKind::Texture)
        },
        Resource {
            dimension: Dimension::Buffer,
            stride: 20,
            ..Resource::new("items", ResourceKind::Structured)
        },
        Resource { stride: 48, ..Resource::new("Scene", ResourceKind::ConstantBuffer) },
    ];
    interface
}

pub(crate) fn container(interface: &Interface, features: Features) -> Vec<u8> {
    let (statistics, origin) = (&Statistics { moves: 7, ..Default::default() }, Some(&Origin::default()));
    Parts {
        interface,
        tokens: &[],
        statistics,
        features,
        origin,
        root_signature: None,
        level_9: None,
        needs_debug_layer: false,
    }
    .to_bytes()
}

#[test]
fn reflection_reads_back_in_every_layout() {
    for profile in ["vs_4_0", "ps_4_1", "gs_5_0", "cs_5_1"] {
        let interface = interface(profile);
        let bytes = container(&interface, Features::empty());
        let shader = Shader::parse(&bytes).unwrap();
        assert_eq!(shader.interface, interface);
        assert_eq!(shader.statistics.unwrap().moves, 7);
        assert_eq!(shader.container.to_bytes(), bytes);
    }
}

#[test]
fn chunks_have_the_tags_and_order_that_runtimes_know() {
    for (profile, features, tags) in [
        ("ps_4_0", Features::empty(), "RDEF ISGN OSGN SHDR STAT"),
        ("gs_5_0", Features::empty(), "RDEF ISGN OSG5 SHEX STAT"),
        ("hs_5_0", Features::DOUBLES, "RDEF ISGN OSGN PCSG SHEX SFI0 STAT"),
        ("ds_5_0", Features::MINIMUM_PRECISION, "RDEF ISG1 PSG1 OSG1 SHEX SFI0 STAT"),
    ] {
        let bytes = container(&interface(profile), features);
        let found: Vec<_> = Container::parse(&bytes)
            .unwrap()
            .chunks
            .iter()
            .map(|chunk| chunk.0.escape_ascii().to_string())
            .collect();
        assert_eq!(found.join(" "), tags);
    }
}
