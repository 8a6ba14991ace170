//! What `D3DReflect` says of DXBC.

use std::sync::Arc;

use umbrage::interface::{Element, ShaderFlags};
use umbrage::{Model, Stage};
use umbrage_dxbc::records::Definitions;
use umbrage_dxbc::{Features, Shader};

use super::resources::ResourceLists;
use super::shader::{Parameter, ShaderFacts};
use super::{Convention, buffers, name};

pub(super) fn describe(code: &[u8], convention: Convention) -> Option<ShaderFacts> {
    let bytes = Arc::<[u8]>::from(code);
    // SAFETY: the lists keep the bytes, and drop them last.
    let shader = Shader::parse(unsafe { &*Arc::as_ptr(&bytes) }).ok()?;
    let definitions = shader.container.chunk(b"RDEF").map(Definitions::new).transpose().ok()?;
    let (interface, mut resources) = (
        &shader.interface,
        ResourceLists { bindings: Vec::new(), buffers: Vec::new(), convention, _bytes: bytes },
    );
    if let Some(definitions) = definitions {
        resources.buffers = buffers::read(definitions, false, convention)?;
        resources.bindings.extend(definitions.bindings().ok()?.map(|it| {
            let id = if interface.profile.model >= Model::V5_1 { it.id } else { it.register };
            let numbers =
                [it.kind, it.register, it.count, it.flags, it.texel, it.dimension, it.samples, it.space, id];
            (name(&definitions, it.name).unwrap_or_default().to_owned(), numbers)
        }));
    }
    let signature = |elements: &[Element], is_read: bool| {
        let usage = |it: &Element| if is_read { it.used } else { !it.used & 0xf };
        elements.iter().map(|it| Parameter::new(it, &it.semantic, usage(it))).collect()
    };
    let features = shader.features.bits();
    Some(ShaderFacts {
        version: shader.container.find(&[b"SHDR", b"SHEX"])?.1.words::<1>()[0],
        creator: definitions.and_then(|it| name(&it, it.header.creator)).map(Into::into),
        flags: definitions.map_or(0, |it| it.header.flags),
        statistics: shader.statistics.unwrap_or_default(),
        signatures: [
            signature(&interface.inputs, true),
            signature(&interface.outputs, false),
            signature(&interface.patch_constants, interface.profile.stage == Stage::Domain),
        ],
        geometry_primitive: shader.statistics.map_or(0, |it| it.input_primitive),
        interface_slots: interface.linkage.slot_count(),
        feature_level: feature_level(&shader),
        thread_group: interface.state.thread_group,
        required_features: required_features(features.into(), interface.flags),
        resources,
    })
}

/// Here the second bit means early depth and stencil.
pub(super) fn required_features(declared: u64, flags: ShaderFlags) -> u64 {
    declared & !2 | u64::from(flags.contains(ShaderFlags::EARLY_DEPTH_STENCIL)) << 1
}

fn feature_level(shader: &Shader) -> u32 {
    let level_9 = shader.container.chunk(b"Aon9").map(|chunk| {
        let [.., code] = chunk.words::<4>();
        let is_extended = chunk.data.get(code as usize) == Some(&1);
        if is_extended { 0x9300 } else { 0x9100 }
    });
    level_9.unwrap_or(match shader.interface.profile.model {
        _ if shader.features.contains(Features::UAVS_64) => 0xb100,
        Model::V4_0 => 0xa000,
        Model::V4_1 => 0xa100,
        _ => 0xb000,
    })
}
