//! What a program's code turns out to use, and the features that a device then needs.

use smallvec::SmallVec;
use umbrage_base::{Diagnostic, Model, Span, Stage, codes};
use umbrage_interface::*;

use super::WriteResult;
use crate::Features;

#[derive(Clone, Default)]
pub(super) struct DxbcResourceUse {
    /// Its place among the resources of its class, by which model 5.1 names it.
    pub(super) id: u32,
    /// The rows of a constant buffer, up to the last that a constant index reads.
    pub(super) rows: u32,
    pub(super) is_indexed: bool,
    /// The elements of an array that are named, in order. Earlier models declare each alone.
    pub(super) elements: SmallVec<[u32; 4]>,
}

pub(super) struct DeclarationNeeds {
    pub(super) resources: Vec<DxbcResourceUse>,
    /// The immediate constant buffer.
    pub(super) immediates: Vec<u32>,
    pub(super) features: Features,
    /// For each interface variable.
    pub(super) calls: Vec<super::linkage::Calls>,
    pub(super) bodies: u32,
    pub(super) needs_debug_layer: bool,
}

impl DeclarationNeeds {
    pub(super) fn new(interface: &Interface) -> Self {
        let mut counts = [0; 4];
        let resources = interface.resources.iter().map(|resource| {
            let count = &mut counts[resource.kind.class() as usize];
            DxbcResourceUse { id: std::mem::replace(count, *count + 1), ..DxbcResourceUse::default() }
        });
        let mut resources: Vec<_> = resources.collect();
        let ClassLinkage { classes, instances, slots, .. } = &interface.linkage;
        for instance in instances {
            let rows = classes.get(usize::from(instance.class)).map_or(0, |class| u32::from(class.registers));
            let is_home = |resource: &Resource| {
                resource.kind == ResourceKind::ConstantBuffer && resource.register == instance.buffer.into()
            };
            if let Some(usage) = interface.resources.iter().position(is_home).map(|at| &mut resources[at]) {
                usage.rows = usage.rows.max(u32::from(instance.offset) + rows * u32::from(instance.count));
            }
        }
        let calls = vec![Default::default(); slots.len()];
        Self {
            resources,
            immediates: Vec::new(),
            features: Features::empty(),
            calls,
            bodies: 0,
            needs_debug_layer: false,
        }
    }

    /// Adds what the interface needs to what the code does, and refuses what the profile lacks.
    pub(super) fn features(&self, interface: &Interface) -> WriteResult<Features> {
        let (profile, mut features) = (interface.profile, self.features);
        let refuse = |code, what: &str| {
            Err(Diagnostic::error(code, Span::NONE, format!("{profile} does not have {what}")))
        };
        let is_model_4 = profile.model < Model::V5_0;

        for resource in &interface.resources {
            let is_untyped = resource.kind.is_structured()
                || matches!(resource.kind, ResourceKind::Raw | ResourceKind::RwRaw);
            features |= when(
                is_untyped && is_model_4 && profile.stage != Stage::Compute,
                Features::RAW_AND_STRUCTURED_IN_MODEL_4,
            );
            if resource.dimension == Dimension::CubeArray && profile.model < Model::V4_1 {
                return refuse(
                    codes::UNSUPPORTED_TEXTURE,
                    &format!("arrays of cubes, such as `{}`", resource.name),
                );
            }
            if resource.dimension.is_multisampled() && resource.samples == 0 && profile.model < Model::V4_1 {
                return refuse(
                    codes::UNSUPPORTED_TEXTURE,
                    &format!("multisampled textures with no count, such as `{}`", resource.name),
                );
            }
            if resource.kind.class() != RegisterClass::UnorderedAccess {
                continue;
            }
            if is_model_4 && (profile.stage != Stage::Compute || !is_untyped) {
                return refuse(
                    codes::NO_UNORDERED_ACCESS,
                    &format!("unordered access views such as `{}`", resource.name),
                );
            }
            if resource.flags.contains(ResourceFlags::RASTERISER_ORDERED) && profile.stage != Stage::Pixel {
                return refuse(
                    codes::NO_RASTERISER_ORDERED_VIEWS,
                    &format!("rasteriser-ordered views such as `{}`", resource.name),
                );
            }
            let is_past_8 =
                profile.model == Model::V5_0 && resource.register.saturating_add(resource.count) > 8;
            features |= when(is_past_8, Features::UAVS_64)
                | when(
                    !matches!(profile.stage, Stage::Pixel | Stage::Compute),
                    Features::UAVS_AT_EVERY_STAGE,
                )
                | when(
                    resource.flags.contains(ResourceFlags::RASTERISER_ORDERED),
                    Features::RASTERISER_ORDERED_VIEWS,
                );
        }
        // A geometry shader is the one stage that is meant to write these, and so not to read them.
        let is_geometry = profile.stage == Stage::Geometry;
        let signatures = [
            (&interface.inputs, is_geometry),
            (&interface.outputs, !is_geometry),
            (&interface.patch_constants, false),
        ];
        for (elements, is_unusual) in signatures {
            for &Element { system_value, precision, .. } in elements {
                let is_index = matches!(
                    system_value,
                    SystemValue::RenderTargetArrayIndex | SystemValue::ViewportArrayIndex
                );
                features |= when(is_index & is_unusual, Features::ARRAY_INDEX_FROM_ANY_STAGE)
                    | when(system_value == SystemValue::StencilRef, Features::STENCIL_REF)
                    | when(precision != Precision::Full, Features::MINIMUM_PRECISION);
            }
        }
        Ok(features)
    }
}

pub(super) fn when(condition: bool, feature: Features) -> Features {
    if condition { feature } else { Features::empty() }
}
