//! One draw or dispatch, as either API needs it.

use umbrage::interface::{Dimension, RegisterClass, Slot, SlotKind};
use umbrage_runner::gpu::{
    BindingSlot, Bound, Class, DrawState, Primitives, Resource, SamplerSpec, Shader, VertexFeed,
};

/// Starts the message for what the API, or this harness, cannot set up.
pub const NOT_APPLICABLE: &str = "not applicable";

pub fn skip<T>(what: &str) -> Result<T, String> {
    Err(format!("{NOT_APPLICABLE}: {what}"))
}

pub enum Work<'a> {
    Dispatch([u32; 3]),
    Draw(&'a DrawState, Primitives),
}

pub struct Binding<'a> {
    pub slot: &'a Slot,
    /// `None` for a sampler.
    pub resource: Option<&'a Resource>,
    pub sampler: SamplerSpec,
    pub dimension: Dimension,
    pub is_written: bool,
}

pub struct Launch<'a> {
    pub shaders: &'a [&'a Shader],
    pub work: Work<'a>,
    pub bindings: Vec<Binding<'a>>,
    pub targets: Vec<Option<&'a Resource>>,
    pub vertices: Vec<(VertexFeed, &'a Resource)>,
}

impl<'a> Launch<'a> {
    pub fn new(shaders: &'a [&'a Shader], bound: &'a Bound, work: Work<'a>) -> Result<Self, String> {
        let bindings = shaders
            .iter()
            .flat_map(|shader| shader.interface.slots.iter().map(|slot| binding(shader, slot, bound)));
        let mut launch = Self {
            shaders,
            work,
            bindings: bindings.collect::<Result<_, _>>()?,
            targets: Vec::new(),
            vertices: Vec::new(),
        };
        if let Work::Draw(state, primitives) = launch.work {
            launch.targets.extend((0..8).map(|register| bound.get(Class::Target.at(register)).ok()));
            while launch.targets.pop_if(|last| last.is_none()).is_some() {}
            let is_plain =
                launch.targets.iter().flatten().all(|it| it.spec().samples == 1 && it.spec().layers == 1);
            if !is_plain
                || bound.get(Class::Depth.at(0)).is_ok()
                || !state.viewports.is_empty()
                || primitives.control_points > 0
            {
                return skip("depth, samples, layers, viewports or patches");
            }
            for feed in state.vertex_feeds(shaders[0])? {
                launch.vertices.push((feed, bound.get(Class::Vertices.at(feed.buffer))?));
            }
        }
        Ok(launch)
    }
}

fn binding<'a>(shader: &'a Shader, slot: &'a Slot, bound: &'a Bound) -> Result<Binding<'a>, String> {
    let [own, sampler] = [slot.resource, slot.sampler.unwrap_or(slot.resource)]
        .map(|at| &shader.interface.resources[at as usize]);
    let place = BindingSlot { class: own.kind.class().into(), space: own.space, register: own.register };
    let resource =
        (slot.kind != SlotKind::Sampler).then(|| bound.get(place).or_else(|why| skip(&why))).transpose()?;
    let is_typed = own.channels != 0 && own.kind.class() != RegisterClass::Sampler;
    let must_match = is_typed && matches!(slot.kind, SlotKind::StorageBuffer | SlotKind::StorageTexture);
    if own.dimension.is_multisampled()
        || resource.is_some_and(|it| {
            it.spec().samples > 1 || must_match && it.spec().element_words() != own.channels.into()
        })
    {
        return skip("samples, or a format that is not the declared one");
    }
    let sampler = bound.samplers.get(&(sampler.space, sampler.register)).copied().unwrap_or_default();
    Ok(Binding {
        slot,
        resource,
        sampler,
        dimension: own.dimension,
        is_written: place.class == Class::UnorderedAccess,
    })
}

/// The size of each level of each layer, in the order of an image's words, with its layer and its level.
pub fn levels(resource: &Resource) -> impl Iterator<Item = (u32, u32, [u32; 3])> {
    let spec = resource.spec();
    (0..spec.layers).flat_map(move |layer| {
        (0..spec.levels).map(move |level| (layer, level, spec.size.map(|it| (it >> level).max(1))))
    })
}

/// An image's words, with zeros for those that a script has left out.
pub fn texels(resource: &Resource) -> Result<Vec<u32>, String> {
    let mut words = resource.contents(false)?;
    words.resize(
        levels(resource)
            .map(|it| it.2.iter().product::<u32>() as usize * resource.spec().element_words())
            .sum(),
        0,
    );
    Ok(words)
}

/// 0 for floats, 1 for unsigned and 2 for signed integers.
pub fn number_class(format: umbrage_runner::gpu::TexelFormat) -> usize {
    usize::from(format.is_integer()) + usize::from(format.is_signed())
}
