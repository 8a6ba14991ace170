//! Plain descriptions of what to create, bind and draw.

use std::collections::BTreeMap;

use ash::vk;
use umbrage_interface::{Interface, RegisterClass, SystemValue};

use super::TexelFormat;

/// A module with the default bindings. Its entry point is `main`, unless it is a library.
#[derive(Clone, Debug, PartialEq)]
pub struct Shader {
    /// The module's words.
    pub spirv: Vec<u32>,
    /// In place of those, its text in another language, for a [`ScriptCompiler`](crate::ScriptCompiler) that runs it itself.
    pub text: String,
    /// Says what to bind for it.
    pub interface: Interface,
}

impl Shader {
    /// Whether it has unordered access views, and so effects beyond its outputs.
    pub(crate) fn has_uavs(&self) -> bool {
        self.interface
            .resources
            .iter()
            .any(|resource| resource.kind.class() == RegisterClass::UnorderedAccess)
    }
}

umbrage_base::named_enum! {
    /// What a resource is bound as, spelled as in scripts.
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
    pub const fn at(self, register: u32) -> BindingSlot {
        BindingSlot { class: self, space: 0, register }
    }
}

/// Where a resource is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct BindingSlot {
    /// What it is bound as.
    pub class: Class,
    /// Its register space.
    pub space: u32,
    /// Its register, or the index of a target or of a vertex buffer.
    pub register: u32,
}

/// What sort of buffer or image a resource is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResourceShape {
    /// A buffer of texels, structs, constants or vertices.
    Buffer,
    /// A buffer that is addressed by bytes.
    RawBuffer,
    /// Its data is its counter.
    CounterBuffer,
    /// An image with one axis.
    D1,
    /// An image with two axes.
    D2,
    /// A volume.
    D3,
    /// An image with six faces.
    Cube,
}

/// What to create a [`Resource`](super::Resource) from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ResourceSpec {
    /// What sort of buffer or image it is.
    pub shape: ResourceShape,
    /// Of its texels.
    pub format: TexelFormat,
    /// The bytes of a structured buffer's element.
    pub stride: Option<u32>,
    /// In texels or elements. A buffer grows to hold its data.
    pub size: [u32; 3],
    /// Of an array of images, or 1.
    pub layers: u32,
    /// Mip levels.
    pub levels: u32,
    /// For each texel.
    pub samples: u32,
    /// Each layer in turn, with all its levels. What is left out is zero.
    pub data: Vec<u32>,
    /// Of a buffer whose data is not its counter.
    pub counter: u32,
}

impl ResourceSpec {
    /// A buffer of these words, with texels of four floats.
    pub fn buffer(data: Vec<u32>) -> Self {
        Self { shape: ResourceShape::Buffer, ..Self::image(1, 1, data) }
    }

    /// A two-dimensional image of four float channels.
    pub fn image(width: u32, height: u32, data: Vec<u32>) -> Self {
        let size = [width, height, 1];
        Self {
            shape: ResourceShape::D2,
            format: TexelFormat::RGBA,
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
            ResourceShape::RawBuffer | ResourceShape::CounterBuffer => 1,
            _ => self.stride.map_or(self.format.channels, |stride| stride.div_ceil(4).max(1)) as usize,
        }
    }
}

/// A rectangle in the first level of one layer or slice, or a run of a buffer's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    /// The left edge, or a buffer's first element.
    pub x: u32,
    /// The top edge.
    pub y: u32,
    /// The layer of an array, or the slice of a volume.
    pub layer: u32,
    /// In texels or elements.
    pub width: u32,
    /// In texels; 1 for a buffer.
    pub height: u32,
}

/// A sampler's state. The default takes the nearest texel, and clamps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SamplerSpec {
    /// For minifying, magnifying, and between levels.
    pub linear: [bool; 3],
    /// For u, v and w.
    pub address: [vk::SamplerAddressMode; 3],
    /// That of a comparison sampler.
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
        Self { linear: [false; 3], address: [vk::SamplerAddressMode::CLAMP_TO_EDGE; 3], comparison: None }
    }
}

/// The attributes of one vertex buffer are packed in order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VertexAttribute {
    /// The index of its vertex buffer.
    pub buffer: u32,
    /// What one vertex has of it.
    pub format: TexelFormat,
    /// Of the input that it feeds.
    pub semantic: String,
    /// That input's semantic index.
    pub index: u32,
}

/// What a draw asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Primitives {
    /// How vertices make primitives.
    pub topology: vk::PrimitiveTopology,
    /// Of a patch; otherwise 0.
    pub control_points: u32,
    /// In each instance.
    pub vertices: u32,
    /// How many times they are drawn.
    pub instances: u32,
    /// The groups of an amplification or a mesh shader, which then makes the primitives.
    pub groups: Option<[u32; 3]>,
}

impl Primitives {
    /// One triangle.
    pub const TRIANGLE: Self = Self {
        topology: vk::PrimitiveTopology::TRIANGLE_LIST,
        control_points: 0,
        vertices: 3,
        instances: 1,
        groups: None,
    };
}

/// The fixed-function state of a draw.
#[derive(Clone, Debug, PartialEq)]
pub struct DrawState {
    /// The vertex attributes.
    pub layout: Vec<VertexAttribute>,
    /// The depth test, if a depth target is bound.
    pub depth: vk::CompareOp,
    /// The least and the greatest stored depth that pass.
    pub depth_bounds: Option<[f32; 2]>,
    /// A bit for each sample that may be written.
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

/// Where one input of a vertex shader comes from.
#[derive(Clone, Copy, Debug)]
pub struct VertexFeed {
    /// Of the input.
    pub location: u32,
    /// The index of the vertex buffer.
    pub buffer: u32,
    /// Of the attribute.
    pub format: TexelFormat,
    /// In bytes, as the stride is.
    pub offset: u32,
    /// Of the buffer.
    pub stride: u32,
}

impl DrawState {
    /// One for each input that the shader reads.
    pub fn vertex_feeds(&self, shader: &Shader) -> super::Result<Vec<VertexFeed>> {
        let bytes = |attributes: &[VertexAttribute], buffer| -> u32 {
            attributes.iter().filter(|it| it.buffer == buffer).map(|it| it.format.channels * 4).sum()
        };
        let inputs = shader.interface.inputs.iter();
        let read = inputs.filter(|it| {
            it.used != 0 && !matches!(it.system_value, SystemValue::VertexId | SystemValue::InstanceId)
        });
        read.map(|input| {
            let position = self
                .layout
                .iter()
                .position(|it| it.index == input.index && it.semantic.eq_ignore_ascii_case(&input.semantic));
            let position = position
                .ok_or_else(|| format!("the input layout has no {}{}", input.semantic, input.index))?;
            let (VertexAttribute { buffer, format, .. }, location) =
                (&self.layout[position], input.location.or(input.register).unwrap_or(0));
            let [offset, stride] =
                [&self.layout[..position], &self.layout].map(|attributes| bytes(attributes, *buffer));
            Ok(VertexFeed { location, buffer: *buffer, format: *format, offset, stride })
        })
        .collect()
    }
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
