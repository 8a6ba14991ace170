//! The commands of a `[test]` section.

use ash::vk;
use umbrage::Setting;

use super::resource::comparison;
use super::slot;
use super::words::{LineResult, ScriptWords};
use crate::gpu::{BindingSlot, Class, Primitives, Region};
use crate::state::Delivery;

#[derive(Clone, Debug)]
pub(crate) enum TestCommand {
    /// Words, at an offset in words.
    Uniform(u32, Vec<u32>),
    Draw(Geometry),
    Dispatch([u32; 3]),
    Trace([u32; 3]),
    /// A buffer's address becomes the uniform at an offset in words.
    Address(u32, BindingSlot),
    Clear(BindingSlot, [f32; 4]),
    Copy(BindingSlot, BindingSlot),
    Probe(Probe),
    Depth(vk::CompareOp),
    DepthBounds([f32; 2]),
    SampleMask(u32),
    Viewport(u32, [f32; 4]),
    /// Direct3D 9's fixed-function state.
    State(Vec<Setting>),
    Supply(Delivery),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Geometry {
    Quad,
    Primitives(Primitives),
}

#[derive(Clone, Debug)]
pub(crate) struct Probe {
    pub slot: BindingSlot,
    pub region: Region,
    pub scalar: ProbeScalar,
    pub expected: Vec<u64>,
    pub ulps: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ProbeScalar {
    F32,
    U32,
    I32,
    F64,
    U64,
    I64,
}

const PROBE_TYPES: [(&str, ProbeScalar); 7] = [
    ("rgba", ProbeScalar::F32),
    ("f32", ProbeScalar::F32),
    ("u32", ProbeScalar::U32),
    ("i32", ProbeScalar::I32),
    ("f64", ProbeScalar::F64),
    ("u64", ProbeScalar::U64),
    ("i64", ProbeScalar::I64),
];
const UNIFORM_TYPES: [(&str, ProbeScalar); 6] = [
    ("float", ProbeScalar::F32),
    ("uint", ProbeScalar::U32),
    ("int", ProbeScalar::I32),
    ("double", ProbeScalar::F64),
    ("uint64_t", ProbeScalar::U64),
    ("int64_t", ProbeScalar::I64),
];
const TOPOLOGIES: [(&str, vk::PrimitiveTopology); 5] = [
    ("point list", vk::PrimitiveTopology::POINT_LIST),
    ("line list", vk::PrimitiveTopology::LINE_LIST),
    ("line strip", vk::PrimitiveTopology::LINE_STRIP),
    ("triangle list", vk::PrimitiveTopology::TRIANGLE_LIST),
    ("triangle strip", vk::PrimitiveTopology::TRIANGLE_STRIP),
];

impl ProbeScalar {
    pub(crate) fn words(self) -> usize {
        if matches!(self, Self::F64 | Self::U64 | Self::I64) { 2 } else { 1 }
    }

    fn parse(self, words: &mut ScriptWords) -> LineResult<u64> {
        match self {
            Self::F32 => words.float().map(|value: f32| value.to_bits().into()),
            Self::F64 => words.float().map(f64::to_bits),
            Self::U32 | Self::I32 => words.integer().map(|value| value & u64::from(u32::MAX)),
            Self::U64 | Self::I64 => words.integer(),
        }
    }
}

impl TestCommand {
    pub(super) fn parse(words: &mut ScriptWords) -> LineResult<Self> {
        if let Some(settings) = super::state::parse(words)? {
            return Ok(Self::State(settings));
        }
        Ok(match words.word()? {
            "uniform" => uniform(words)?,
            "draw" => Self::Draw(geometry(words)?),
            "dispatch" => Self::Dispatch(grid(words)?),
            "trace" => Self::Trace(grid(words)?),
            "clear" => match needed_slot(words)? {
                slot if slot.class == Class::Depth => Self::Clear(slot, [words.float()?; 4]),
                slot => Self::Clear(slot, words.floats()?),
            },
            "copy" => Self::Copy(needed_slot(words)?, needed_slot(words)?),
            "probe" => Self::Probe(probe(words)?),
            "depth" => Self::Depth(comparison(words)?),
            "depth-bounds" => Self::DepthBounds(words.floats()?),
            "sample" if words.eat("mask") => Self::SampleMask(words.number()?),
            "viewport" => Self::Viewport(words.number()?, words.group()?.floats()?),
            "supply" => {
                Self::Supply(Delivery::from_name(words.word()?).ok_or("unknown way to supply state")?)
            }
            other => return Err(format!("unknown command `{other}`")),
        })
    }
}

fn grid(words: &mut ScriptWords) -> LineResult<[u32; 3]> {
    Ok([words.number()?, words.number()?, words.number()?])
}

fn needed_slot(words: &mut ScriptWords) -> LineResult<BindingSlot> {
    slot(words)?.ok_or_else(|| words.expected("a resource, such as `rtv 0`"))
}

fn uniform(words: &mut ScriptWords) -> LineResult<TestCommand> {
    let offset = words.number()?;
    if words.eat("address") {
        return Ok(TestCommand::Address(offset, needed_slot(words)?));
    }
    let name = words.word()?.trim_end_matches(['1', '2', '3', '4']);
    let scalar = ScriptWords::new(name).choose("a type", &UNIFORM_TYPES)?;
    let values = words.all(|words| scalar.parse(words))?;
    let halves = |value: u64| [value as u32, (value >> 32) as u32].into_iter().take(scalar.words());
    Ok(TestCommand::Uniform(offset, values.into_iter().flat_map(halves).collect()))
}

fn geometry(words: &mut ScriptWords) -> LineResult<Geometry> {
    if words.eat("quad") {
        return Ok(Geometry::Quad);
    } else if words.eat("mesh") {
        return Ok(Geometry::Primitives(Primitives { groups: Some(grid(words)?), ..Primitives::TRIANGLE }));
    }
    let (topology, control_points) = match words.one_of(&TOPOLOGIES) {
        Some(topology) => (topology, 0),
        None => {
            let points = words.number()?;
            let patches = [("control point patch list", vk::PrimitiveTopology::PATCH_LIST)];
            (words.choose("a topology", &patches)?, points)
        }
    };
    let vertices = words.number()?;
    let instances = if words.is_empty() { 1 } else { words.number()? };
    Ok(Geometry::Primitives(Primitives { topology, control_points, vertices, instances, groups: None }))
}

fn probe(words: &mut ScriptWords) -> LineResult<Probe> {
    let slot = slot(words)?.unwrap_or(Class::Target.at(0));
    let texel = |x, y, layer| Region { x, y, layer, width: 1, height: 1 };
    let region = match words.group()?.all(ScriptWords::number)?[..] {
        [x] => texel(x, 0, 0),
        [x, y] => texel(x, y, 0),
        [x, y, layer] => texel(x, y, layer),
        [x, y, right, bottom] if right > x && bottom > y => {
            Region { x, y, layer: 0, width: right - x, height: bottom - y }
        }
        _ => return Err("expected a position, or a rectangle that is not empty".into()),
    };
    let scalar = words.choose("a type", &PROBE_TYPES)?;
    let expected = words.group()?.all(|words| scalar.parse(words))?;
    if expected.is_empty() {
        return Err("a probe needs a value".into());
    }
    let ulps = if words.is_empty() { 0 } else { words.number()? };
    Ok(Probe { slot, region, scalar, expected, ulps })
}
