//! Plain descriptions of what to create, bind and draw.

use std::collections::BTreeMap;

use ash::vk;
use umbrage_interface::{Interface, RegisterClass};

use super::{Format, Resource, Result};

/// A module with the default bindings, whose entry point is `main`.
#[derive(Clone, Debug, PartialEq)]
pub struct Shader {
    pub spirv: Vec<u32>,
    pub interface: Interface,
}

impl Shader {
    /// Whether it has unordered access views, and so effects beyond its outputs.
    pub(crate) fn has_views(&self) -> bool {
        self.interface
            .resources
            .iter()
            .any(|resource| resource.kind.class() == RegisterClass::UnorderedAccess)
    }
}

umbrage_base::named_enum! {
    pub enum Class {
        Constants = "cbv",
        ShaderResource = "srv",
        UnorderedAccess = "uav",
        Target = "rtv",
        Depth = "dsv",
        Vertices = "vb",
    }
}

/// Samplers are bound apart, so their class means nothing.
impl From<RegisterClass> for Class {
    fn from(class: RegisterClass) -> Self {
        match class {
            RegisterClass::ConstantBuffer => Self::Constants,
            RegisterClass::UnorderedAccess => Self::UnorderedAccess,
            RegisterClass::ShaderResource | RegisterClass::Sampler => Self::ShaderResource,
        }
    }
}

impl Class {
    /// A slot in space 0.
    pub const fn at(self, register: u32) -> Slot {
        Slot { class: self, space: 0, register }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot {
    pub class: Class,
    pub space: u32,
    pub register: u32,
}

/// A shader reads zeros from an empty slot, and samples by default through one.
#[derive(Default)]
pub struct Bound {
    pub resources: BTreeMap<Slot, Resource>,
    /// By space and register.
    pub samplers: BTreeMap<(u32, u32), SamplerSpec>,
}

impl Bound {
    pub fn get(&self, slot: Slot) -> Result<&Resource> {
        self.resources
            .get(&slot)
            .ok_or_else(|| format!("nothing is bound as {} {}", slot.class, slot.register))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Buffer,
    RawBuffer,
    /// Its data is its counter.
    CounterBuffer,
    D1,
    D2,
    D3,
    Cube,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ResourceSpec {
    pub shape: Shape,
    pub format: Format,
    /// The bytes of a structured buffer's element.
    pub stride: Option<u32>,
    /// In texels or elements. A buffer grows to hold its data.
    pub size: [u32; 3],
    pub layers: u32,
    pub levels: u32,
    pub samples: u32,
    /// Each layer in turn, with all its levels. What is left out is zero.
    pub data: Vec<u32>,
    /// Of a buffer whose data is not its counter.
    pub counter: u32,
}

impl ResourceSpec {
    pub fn buffer(data: Vec<u32>) -> Self {
        Self { shape: Shape::Buffer, ..Self::image(1, 1, data) }
    }

    /// A two-dimensional image of four float channels.
    pub fn image(width: u32, height: u32, data: Vec<u32>) -> Self {
        let size = [width, height, 1];
        Self {
            shape: Shape::D2,
            format: Format::RGBA,
            stride: None,
            size,
            layers: 1,
            levels: 1,
            samples: 1,
            data,
            counter: 0,
        }
    }

    /// The words of a texel or an element.
    pub fn element_words(&self) -> usize {
        match self.shape {
            Shape::RawBuffer | Shape::CounterBuffer => 1,
            _ => self.stride.map_or(self.format.channels, |stride| stride.div_ceil(4).max(1)) as usize,
        }
    }
}

/// A rectangle in the first level of one layer or slice, or a run of a buffer's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    pub x: u32,
    pub y: u32,
    pub layer: u32,
    pub width: u32,
    pub height: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SamplerSpec {
    /// For minifying, magnifying, and between levels.
    pub linear: [bool; 3],
    pub address: [vk::SamplerAddressMode; 3],
    pub comparison: Option<vk::CompareOp>,
}

impl SamplerSpec {
    /// Clamps unless it wraps. A comparison passes where the reference is less.
    pub fn new(linear: bool, wraps: bool, compares: bool) -> Self {
        let address =
            if wraps { vk::SamplerAddressMode::REPEAT } else { vk::SamplerAddressMode::CLAMP_TO_EDGE };
        Self {
            linear: [linear; 3],
            address: [address; 3],
            comparison: compares.then_some(vk::CompareOp::LESS),
        }
    }
}

impl Default for SamplerSpec {
    fn default() -> Self {
        Self::new(false, false, false)
    }
}

/// The attributes of one vertex buffer are packed in order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attribute {
    pub buffer: u32,
    pub format: Format,
    pub semantic: String,
    pub index: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Primitives {
    pub topology: vk::PrimitiveTopology,
    /// Of a patch; otherwise 0.
    pub control_points: u32,
    pub vertices: u32,
    pub instances: u32,
}

impl Primitives {
    pub const TRIANGLE: Self =
        Self { topology: vk::PrimitiveTopology::TRIANGLE_LIST, control_points: 0, vertices: 3, instances: 1 };
}

#[derive(Clone, Debug, PartialEq)]
pub struct DrawState {
    pub layout: Vec<Attribute>,
    pub depth: vk::CompareOp,
    pub depth_bounds: Option<[f32; 2]>,
    pub sample_mask: u32,
    /// Each is x, y, width and height. One that is left out covers the targets.
    pub viewports: BTreeMap<u32, [f32; 4]>,
    /// The width and height of the top left corner to which drawing is limited.
    pub scissor: Option<[u32; 2]>,
    /// How far the viewports move right and down, in pixels.
    pub shift: f32,
    /// The id and the bits of each specialisation constant.
    pub constants: Vec<[u32; 2]>,
}

impl Default for DrawState {
    fn default() -> Self {
        Self {
            layout: Vec::new(),
            depth: vk::CompareOp::LESS,
            depth_bounds: None,
            sample_mask: u32::MAX,
            viewports: BTreeMap::new(),
            scissor: None,
            shift: 0.0,
            constants: Vec::new(),
        }
    }
}
