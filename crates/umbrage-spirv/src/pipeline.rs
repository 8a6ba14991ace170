//! What a host that lays out its own pipeline may ask of a module, as a Direct3D layer does.

use umbrage_base::Stage;
use umbrage_interface::{Dimension, RegisterClass, Resource, ResourceKind};

/// Where each resource is bound. It takes the place of every other rule, and a resource with no place is an error.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PipelineLayout {
    /// The registers that have descriptors.
    pub descriptors: Vec<PlacedDescriptors>,
    /// The constant buffers that have none.
    pub push_constants: Vec<PushConstants>,
    /// If there are any, a texture has no descriptor but these, and a sampler none at all.
    pub combined_samplers: Vec<CombinedSampler>,
    /// The byte offset in the push constants of the words that [`PlacedDescriptors::table`] picks from, and their number.
    pub tables: (u32, u32),
}

/// A register space, and a register in it.
pub type SpaceAndRegister = (u32, u32);

/// Neighbouring registers that are one binding's descriptors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlacedDescriptors {
    /// Whether the registers are `b`, `t`, `s` or `u`.
    pub class: RegisterClass,
    /// The first of them.
    pub slot: SpaceAndRegister,
    /// The one stage that sees them, if not all do; and likewise below.
    pub stage: Option<Stage>,
    /// The number of registers.
    pub count: u32,
    /// The kinds of resource that this binding serves.
    pub holds: DescriptorKinds,
    /// The descriptor set.
    pub set: u32,
    /// The binding number in that set.
    pub binding: u32,
    /// The first register's index in the binding's array. For a counter in OpenGL, its byte offset.
    pub first: u32,
    /// Which word of the push constants is added to that.
    pub table: Option<u32>,
}

/// Vulkan has other types of descriptor for buffers than for images, so one register may have a binding for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DescriptorKinds {
    /// Buffers, images and samplers, but not counters.
    Anything,
    /// Constant, raw, structured and typed buffers.
    Buffers,
    /// Textures.
    Images,
    /// The counters of UAVs.
    Counters,
}

/// A constant buffer that is a part of the push constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PushConstants {
    /// Its `b` register.
    pub slot: SpaceAndRegister,
    /// The one stage that sees it, if not all do.
    pub stage: Option<Stage>,
    /// In bytes.
    pub offset: u32,
    /// In bytes.
    pub size: u32,
}

/// A word of a uniform buffer that the host binds beside the shader's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BufferWord {
    /// The descriptor set.
    pub set: u32,
    /// The binding number in that set.
    pub binding: u32,
    /// In bytes, a multiple of 4.
    pub offset: u32,
}

/// One descriptor for a texture together with a sampler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CombinedSampler {
    /// Its `t` register.
    pub texture: SpaceAndRegister,
    /// `None` serves loads and queries.
    pub sampler: Option<SpaceAndRegister>,
    /// The one stage that sees it, if not all do.
    pub stage: Option<Stage>,
    /// The descriptor set.
    pub set: u32,
    /// The binding number in that set.
    pub binding: u32,
}

/// The descriptors of raw and structured buffers, and of counters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BufferDescriptors {
    /// Storage buffers.
    #[default]
    Storage,
    /// Texel buffers of `R32_UINT`.
    Texels,
    /// Texel buffers where they are only read. All unordered access views of buffers are storage buffers, typed
    /// ones too, whose elements are then single words.
    StorageViews,
}

/// Components of an output that transform feedback writes to a buffer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Capture {
    /// A geometry shader's stream, or else 0.
    pub stream: u8,
    /// The output's semantic, without its index.
    pub semantic: String,
    /// The semantic index.
    pub index: u32,
    /// Counted from the element's first.
    pub components: std::ops::Range<usize>,
    /// The number of the transform feedback buffer.
    pub buffer: u32,
    /// In bytes.
    pub offset: u32,
    /// The bytes from one vertex to the next in that buffer.
    pub stride: u32,
}

pub(crate) fn slot(resource: &Resource) -> SpaceAndRegister {
    (resource.space, resource.register)
}

pub(crate) fn is_buffer(resource: &Resource) -> bool {
    let is_typed = matches!(resource.kind, ResourceKind::Texture | ResourceKind::RwTexture);
    resource.kind != ResourceKind::Sampler && (!is_typed || resource.dimension == Dimension::Buffer)
}

impl PipelineLayout {
    /// What one stage sees.
    pub(crate) fn of_stage(&self, stage: Stage) -> Self {
        let sees = |only: Option<Stage>| only.is_none_or(|only| only == stage);
        Self {
            descriptors: self.descriptors.iter().copied().filter(|it| sees(it.stage)).collect(),
            push_constants: self.push_constants.iter().copied().filter(|it| sees(it.stage)).collect(),
            combined_samplers: self.combined_samplers.iter().copied().filter(|it| sees(it.stage)).collect(),
            tables: self.tables,
        }
    }
    /// The range that holds a resource or its counter, cut to start at it.
    pub(crate) fn find(&self, resource: &Resource, is_counter: bool) -> Option<PlacedDescriptors> {
        let suits = |holds| match holds {
            DescriptorKinds::Counters => is_counter,
            _ if is_counter => false,
            DescriptorKinds::Buffers => is_buffer(resource),
            DescriptorKinds::Images => !is_buffer(resource),
            DescriptorKinds::Anything => true,
        };
        self.descriptors.iter().find_map(|range| {
            let skipped =
                resource.register.checked_sub(range.slot.1).filter(|&skipped| skipped < range.count)?;
            let is_it =
                range.class == resource.kind.class() && range.slot.0 == resource.space && suits(range.holds);
            let (first, count) = (range.first.saturating_add(skipped), range.count - skipped);
            (is_it && resource.count <= count).then_some(PlacedDescriptors {
                first,
                count,
                slot: slot(resource),
                ..*range
            })
        })
    }

    pub(crate) fn pushed(&self, resource: &Resource) -> Option<&PushConstants> {
        let is_buffer = resource.kind == ResourceKind::ConstantBuffer && resource.count == 1;
        self.push_constants.iter().find(|pushed| is_buffer && pushed.slot == slot(resource))
    }
}
