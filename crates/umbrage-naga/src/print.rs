//! Has naga validate a module and print it.

use std::error::Error;

use naga::back::{glsl, msl, wgsl};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{Module, ResourceBinding};
use umbrage_base::{Diagnostic, Span};
use umbrage_interface::{Slot, SlotKind};

use crate::lowering::{Globals, Result};
use crate::slots::SIZES_SLOT;
use crate::{Language, Options};

/// What WebGPU has, with its optional features.
const WEB_GPU: Capabilities = Capabilities::MULTISAMPLED_SHADING
    .union(Capabilities::CUBE_ARRAY_TEXTURES)
    .union(Capabilities::LINEAR_INTERPOLATION)
    .union(Capabilities::SHADER_FLOAT16)
    .union(Capabilities::CLIP_DISTANCES)
    .union(Capabilities::PRIMITIVE_INDEX)
    .union(Capabilities::DUAL_SOURCE_BLENDING);

/// The last of its causes names what is missing.
fn refusal(error: &dyn Error, span: Span, language: Language) -> Diagnostic {
    let cause = std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error);
    Diagnostic::unsupported(span, format_args!("this shader, in {language}: {cause}"))
}

pub(crate) fn print(
    module: &Module,
    globals: &Globals,
    slots: &mut [Slot],
    options: &Options,
) -> Result<String> {
    let language = options.language;
    let capabilities = match language {
        Language::Wgsl => WEB_GPU,
        Language::Msl => msl::supported_capabilities(),
        Language::Glsl => glsl::supported_capabilities(),
    };
    let info = Validator::new(ValidationFlags::all(), capabilities).validate(module).map_err(|error| {
        let span = error
            .spans()
            .filter_map(|(span, _)| span.to_range())
            .last()
            .map_or(Span::NONE, |range| Span::at(range.start as u32));
        refusal(error.as_inner(), span, language)
    })?;
    let keys = Vec::from_iter(globals.iter().filter_map(|global| module.global_variables[global.1].binding));
    let printed = match language {
        Language::Wgsl => as_wgsl(module, &info),
        Language::Msl => as_msl(module, &info, keys.into_iter().zip(&*slots), options),
        Language::Glsl => as_glsl(module, &info, &keys, slots, options),
    };
    printed.map_err(|error| refusal(&*error, Span::NONE, language))
}

type Printed = std::result::Result<String, Box<dyn Error>>;

fn as_wgsl(module: &Module, info: &ModuleInfo) -> Printed {
    // naga does not print the module's filter.
    let is_pixel = module.entry_points.iter().any(|entry| entry.stage == naga::ShaderStage::Fragment);
    let filter = if is_pixel { "diagnostic(off, derivative_uniformity);\n\n" } else { "" };
    Ok(filter.to_owned() + &wgsl::write_string(module, info, wgsl::WriterFlags::empty())?)
}

fn number(slot: &Slot) -> std::result::Result<u8, String> {
    slot.number.try_into().map_err(|_| format!("`{}` would have the slot {}", slot.name, slot.number))
}

fn as_msl<'s>(
    module: &Module,
    info: &ModuleInfo,
    slots: impl Iterator<Item = (ResourceBinding, &'s Slot)>,
    options: &Options,
) -> Printed {
    let mut resources =
        msl::EntryPointResources { sizes_buffer: Some(SIZES_SLOT as u8), ..Default::default() };
    for (key, slot) in slots {
        let (number, plain) = (number(slot)?, msl::BindTarget { mutable: true, ..Default::default() });
        let target = match slot.kind {
            SlotKind::UniformBuffer | SlotKind::StorageBuffer if slot.number >= SIZES_SLOT => {
                return Err(format!(
                    "the buffer `{}` would have the slot {number}, and the last is {}",
                    slot.name,
                    SIZES_SLOT - 1
                )
                .into());
            }
            SlotKind::UniformBuffer | SlotKind::StorageBuffer => {
                msl::BindTarget { buffer: Some(number), ..plain }
            }
            SlotKind::Sampler => {
                msl::BindTarget { sampler: Some(msl::BindSamplerTarget::Resource(number)), ..plain }
            }
            _ => msl::BindTarget { texture: Some(number), ..plain },
        };
        resources.resources.insert(key, target);
    }
    let options = msl::Options {
        lang_version: options.versions.msl,
        per_entry_point_map: [(options.entry_point.into(), resources)].into(),
        fake_missing_bindings: false,
        bounds_check_policies: BoundsCheckPolicies {
            index: BoundsCheckPolicy::Restrict,
            image_load: BoundsCheckPolicy::ReadZeroSkipWrite,
            ..Default::default()
        },
        zero_initialize_workgroup_memory: false,
        force_loop_bounding: false,
        ..Default::default()
    };
    let (text, outcome) = msl::write_string(module, info, &options, &Default::default())?;
    outcome.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?;
    Ok(text)
}

fn as_glsl(
    module: &Module,
    info: &ModuleInfo,
    keys: &[ResourceBinding],
    slots: &mut [Slot],
    options: &Options,
) -> Printed {
    let (versions, shader_stage, mut text) = (options.versions, module.entry_points[0].stage, String::new());
    let settings = glsl::Options {
        version: if versions.is_embedded {
            glsl::Version::new_gles(versions.glsl)
        } else {
            glsl::Version::Desktop(versions.glsl)
        },
        writer_flags: glsl::WriterFlags::ADJUST_COORDINATE_SPACE | glsl::WriterFlags::TEXTURE_SHADOW_LOD,
        binding_map: keys
            .iter()
            .zip(&*slots)
            .map(|(&key, slot)| Ok((key, number(slot)?)))
            .collect::<std::result::Result<_, String>>()?,
        zero_initialize_workgroup_memory: false,
    };
    let pipeline =
        glsl::PipelineOptions { shader_stage, entry_point: options.entry_point.into(), multiview: None };
    glsl::Writer::new(&mut text, module, info, &settings, &pipeline, Default::default())?.write()?;
    // naga names a resource after its binding and its stage. It gets its own name back, and keeps the stage.
    let stage = [(naga::ShaderStage::Vertex, "vs"), (naga::ShaderStage::Fragment, "fs")]
        .into_iter()
        .find(|row| row.0 == shader_stage)
        .map_or("cs", |row| row.1);
    let mut names = std::collections::BTreeSet::new();
    for (key, slot) in keys.iter().zip(slots) {
        let mut words = Vec::from_iter(
            slot.name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty()),
        );
        if words
            .first()
            .is_none_or(|&first| first == "gl" || first.starts_with(|letter: char| letter.is_ascii_digit()))
        {
            words.insert(0, "the");
        }
        let mut candidates =
            (0..).map(|copy| format!("{}_{stage}{}", words.join("_"), "_again".repeat(copy)));
        slot.name = candidates
            .find(|name| !text.contains(name.as_str()) && names.insert(name.clone()))
            .unwrap_or_default();
        text = text.replace(&format!("_group_0_binding_{}_{stage}", key.binding), &slot.name);
    }
    Ok(text)
}
