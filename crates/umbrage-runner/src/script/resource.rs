//! The sections that describe resources, samplers and vertex layouts.

use ash::vk;

use super::words::{LineResult, ScriptWords};
use super::{Lines, ScriptError};
use crate::gpu::{Class, ResourceShape, ResourceSpec, SamplerSpec, TexelFormat, VertexAttribute};

/// Longer phrases come before their prefixes.
const COMPARISONS: [(&str, vk::CompareOp); 8] = [
    ("never", vk::CompareOp::NEVER),
    ("less equal", vk::CompareOp::LESS_OR_EQUAL),
    ("less", vk::CompareOp::LESS),
    ("equal", vk::CompareOp::EQUAL),
    ("greater equal", vk::CompareOp::GREATER_OR_EQUAL),
    ("greater", vk::CompareOp::GREATER),
    ("not equal", vk::CompareOp::NOT_EQUAL),
    ("always", vk::CompareOp::ALWAYS),
];
const ADDRESS_MODES: [(&str, vk::SamplerAddressMode); 4] = [
    ("clamp", vk::SamplerAddressMode::CLAMP_TO_EDGE),
    ("wrap", vk::SamplerAddressMode::REPEAT),
    ("mirror", vk::SamplerAddressMode::MIRRORED_REPEAT),
    ("border", vk::SamplerAddressMode::CLAMP_TO_BORDER),
];

pub(super) fn comparison(words: &mut ScriptWords) -> LineResult<vk::CompareOp> {
    words.choose("a comparison", &COMPARISONS)
}

pub(super) fn format(words: &mut ScriptWords) -> LineResult<TexelFormat> {
    let name = words.word()?;
    TexelFormat::from_name(name).ok_or_else(|| format!("unknown format `{name}`"))
}

pub(super) fn resource(class: Class, lines: Lines) -> Result<ResourceSpec, ScriptError> {
    let mut spec = ResourceSpec::buffer(Vec::new());
    spec.format = if class == Class::Depth { TexelFormat::DEPTH } else { TexelFormat::RGBA };
    lines.each(|_, words| {
        if words.eat("format") {
            spec.format = format(words)?;
        } else if words.eat("stride") {
            spec.stride = Some(words.number()?);
            // A typed view of it has floats of that width.
            let mut floats = ["r32-float", "r32g32-float"].into_iter().filter_map(TexelFormat::from_name);
            spec.format = floats.find(|it| Some(it.channels * 4) == spec.stride).unwrap_or(spec.format);
        } else if words.eat("levels") {
            spec.levels = words.number()?;
        } else if words.eat("size") {
            size(&mut spec, &mut words.group()?)?;
        } else {
            spec.data.extend(words.all(ScriptWords::bits)?);
        }
        Ok(())
    })?;
    Ok(spec)
}

fn size(spec: &mut ResourceSpec, words: &mut ScriptWords) -> LineResult<()> {
    let kind = words.word()?;
    (spec.shape, spec.size, spec.layers, spec.samples) = match (kind, &words.all(ScriptWords::number)?[..]) {
        ("buffer", &[count]) => (ResourceShape::Buffer, [count, 1, 1], 1, 1),
        ("raw_buffer", &[count]) => (ResourceShape::RawBuffer, [count, 1, 1], 1, 1),
        ("counter_buffer", &[count]) => (ResourceShape::CounterBuffer, [count, 1, 1], 1, 1),
        ("1d", &[width]) => (ResourceShape::D1, [width, 1, 1], 1, 1),
        ("2d", &[width, height]) => (ResourceShape::D2, [width, height, 1], 1, 1),
        ("2darray", &[width, height, layers]) => (ResourceShape::D2, [width, height, 1], layers, 1),
        ("2dms", &[samples, width, height]) => (ResourceShape::D2, [width, height, 1], 1, samples),
        ("3d", &[width, height, depth]) => (ResourceShape::D3, [width, height, depth], 1, 1),
        ("cube", &[width]) => (ResourceShape::Cube, [width, width, 1], 6, 1),
        _ => return Err(format!("`{kind}` with these numbers is no size")),
    };
    Ok(())
}

pub(super) fn sampler(lines: Lines) -> Result<SamplerSpec, ScriptError> {
    let mut spec = SamplerSpec::default();
    lines.each(|_, words| {
        if words.eat("filter") {
            for linear in &mut spec.linear {
                *linear = words.choose("a filter", &[("point", false), ("linear", true)])?;
            }
        } else if words.eat("address") {
            for mode in &mut spec.address {
                *mode = words.choose("an address mode", &ADDRESS_MODES)?;
            }
        } else if words.eat("comparison") {
            spec.comparison = Some(comparison(words)?);
        }
        Ok(())
    })?;
    Ok(spec)
}

pub(super) fn input_layout(lines: Lines) -> Result<Vec<VertexAttribute>, ScriptError> {
    let mut layout = Vec::new();
    lines.each(|_, words| {
        let (buffer, format, semantic) = (words.number()?, format(words)?, words.word()?.to_owned());
        let index = if words.is_empty() { 0 } else { words.number()? };
        layout.push(VertexAttribute { buffer, format, semantic, index });
        Ok(())
    })?;
    Ok(layout)
}
