//! What a host binds: buffers, textures, UAVs and samplers.

umbrage_base::named_enum! {
    /// What a [`Resource`] is, as in `D3D_SHADER_INPUT_TYPE`.
    pub enum ResourceKind {
        ConstantBuffer = "cbuffer",
        TextureBuffer = "tbuffer",
        /// A texture or a typed buffer.
        Texture = "texture",
        Sampler = "sampler",
        RwTexture = "rw_texture",
        Structured = "structured",
        RwStructured = "rw_structured",
        Raw = "raw",
        RwRaw = "rw_raw",
        Append = "append",
        Consume = "consume",
        RwStructuredWithCounter = "rw_structured_with_counter",
        /// The scene that rays are traced through.
        AccelerationStructure = "acceleration_structure",
/// A map of the parts of a texture that samples have wanted.
Feedback = "feedback",
    }

    /// A set of registers that resources are bound to, spelled by its letter.
    pub enum RegisterClass {
        ConstantBuffer = "b",
        ShaderResource = "t",
        Sampler = "s",
        UnorderedAccess = "u",
    }

    /// The shape of a texture or a buffer.
    pub enum Dimension {
        /// Of a sampler, a constant buffer or a texture buffer.
        None = "none",
        Buffer = "buffer",
        D1 = "1d",
        D1Array = "1d_array",
        D2 = "2d",
        D2Array = "2d_array",
        D2Multisampled = "2d_ms",
        D2MultisampledArray = "2d_ms_array",
        D3 = "3d",
        Cube = "cube",
        CubeArray = "cube_array",
    }

    /// The sets of constant registers of models 1 to 3. Each is a constant buffer, in the register of its position here.
    pub enum ConstantRegisters {
        /// The `c` registers.
        Float = "float",
        /// The `i` registers, which steer loops.
        Integer = "integer",
        /// The `b` registers, which steer branches.
        Boolean = "boolean",
    }

    /// What a typed resource gives the shader.
    pub enum TexelType {
        /// Of a resource with no texels.
        None = "none",
        Unorm = "unorm",
        Snorm = "snorm",
        Int = "int",
        Uint = "uint",
        Float = "float",
        /// Two unsigned channels for each value.
        Double = "double",
    }
}

impl ResourceKind {
    /// The registers that it is bound to.
    pub const fn class(self) -> RegisterClass {
        match self {
            Self::ConstantBuffer => RegisterClass::ConstantBuffer,
            Self::Sampler => RegisterClass::Sampler,
            Self::TextureBuffer
            | Self::Texture
            | Self::Structured
            | Self::Raw
            | Self::AccelerationStructure => RegisterClass::ShaderResource,
            _ => RegisterClass::UnorderedAccess,
        }
    }

    /// Whether it is a UAV with a hidden counter.
    pub const fn has_counter(self) -> bool {
        matches!(self, Self::Append | Self::Consume | Self::RwStructuredWithCounter)
    }

    /// Whether its elements have a stride.
    pub const fn is_structured(self) -> bool {
        matches!(self, Self::Structured | Self::RwStructured) || self.has_counter()
    }
}

impl ConstantRegisters {
    /// The constant buffer that stands for the set.
    pub fn resource(self) -> Resource {
        let name = ["$Floats", "$Integers", "$Booleans"][self as usize];
        let buffer = Resource::new(name, ResourceKind::ConstantBuffer);
        Resource { register: self as u32, constant_registers: Some(self), ..buffer }
    }
}

impl Dimension {
    /// The axes of a position in one layer, or of a direction for a cube.
    pub const fn axes(self) -> usize {
        match self {
            Self::None | Self::Buffer | Self::D1 | Self::D1Array => 1,
            Self::D2 | Self::D2Array | Self::D2Multisampled | Self::D2MultisampledArray => 2,
            Self::D3 | Self::Cube | Self::CubeArray => 3,
        }
    }

    /// Whether it has layers.
    pub const fn is_array(self) -> bool {
        matches!(self, Self::D1Array | Self::D2Array | Self::D2MultisampledArray | Self::CubeArray)
    }

    /// Whether a texel has several samples, layers or not.
    pub const fn is_multisampled(self) -> bool {
        matches!(self, Self::D2Multisampled | Self::D2MultisampledArray)
    }

    /// Whether it is sampled by direction, layers or not.
    pub const fn is_cube(self) -> bool {
        matches!(self, Self::Cube | Self::CubeArray)
    }

    /// The axes, and the layer if there is one.
    pub const fn coordinates(self) -> usize {
        self.axes() + self.is_array() as usize
    }

    /// The numbers that give its size: width, height and depth as far as it has them, then layers.
    pub const fn extents(self) -> usize {
        self.coordinates() - self.is_cube() as usize
    }
}

bitflags::bitflags! {
    /// What a resource's kind and dimension leave unsaid.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct ResourceFlags: u16 {
        /// The source chose its register.
        const USER_PACKED = 1;
        /// A `SamplerComparisonState`.
        const COMPARISON = 1 << 1;
        /// A UAV whose writes a barrier makes visible to all thread groups.
        const GLOBALLY_COHERENT = 1 << 2;
        /// A UAV that overlapping pixels access in the order of their primitives.
        const RASTERISER_ORDERED = 1 << 3;
        /// No binding, but a way for code to reach class instances. See [`ClassLinkage`](crate::ClassLinkage).
        const LINKED = 1 << 4;
        /// No binding, but all of a descriptor heap, seen as an unbounded array of one type.
        const HEAP = 1 << 5;
        /// In no register: the host chose its Vulkan binding, which no rule or layout changes.
        const PLACED = 1 << 6;
        /// In models 1 to 3, half of a texture and a sampler that the source declared apart, and that share a register.
        const PAIRED = 1 << 7;
        /// The constant buffer in which the host says which class instance is in each interface slot.
        const INTERFACE_SLOTS = 1 << 8;
        /// In a library, the source chose no register. DXIL then leaves the choice to the linker.
        const UNBOUND = 1 << 9;
/// A feedback map that notes each mip level that is wanted, and not just the least.
        const MIP_REGIONS = 1 << 10;
        /// The same as `UNBOUND`, for its register space.
        const UNBOUND_SPACE = 1 << 11;
    }
}

/// What the source says of a resource to Vulkan alone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct VulkanHints {
    /// The descriptor set and the binding.
    pub binding: Option<(u32, u32)>,
    /// Whether the attribute gives no set, so that the default one stands for the 0 in `binding`.
    pub omits_set: bool,
    /// The binding of a UAV's counter.
    pub counter_binding: Option<u32>,
    /// Whether this constant buffer is the push constants.
    pub push_constant: bool,
    /// Whether this constant buffer is the shader's record in the shader binding table.
    pub shader_record: bool,
    /// Whether this texture or sampler shares one descriptor with the other that has its binding.
    pub is_combined: bool,
    /// The input attachment index of a subpass input.
    pub input_attachment: Option<u32>,
    /// A storage image's format, spelled as in GLSL.
    pub image_format: Option<String>,
    /// Its texels are declared as `half` or of minimum precision, to which DXC gives a format of 16 bits.
    pub has_narrow_texels: bool,
}

impl VulkanHints {
    /// Whether the host gives the buffer's contents themselves, and no descriptor.
    pub fn is_inline(&self) -> bool {
        self.push_constant || self.shader_record
    }
}

/// One binding, or an array of them in neighbouring registers.
#[derive(Clone, Debug, PartialEq)]
pub struct Resource {
    /// As the source spells it.
    pub name: String,
    /// What the host must bind.
    pub kind: ResourceKind,
    /// The shape of what the host must bind.
    pub dimension: Dimension,
    /// What reading a texel gives.
    pub texel: TexelType,
    /// The scalar that the source declared a texel with, if that is known, and else `Void`.
    pub texel_scalar: crate::BaseType,
    /// The 32-bit channels of a texel that the source declared, 1 to 4; 0 without texels.
    pub channels: u8,
    /// The declared samples of a multisampled texture, or 0.
    pub samples: u32,
    /// The bytes of a structured buffer's element, or of a whole constant buffer; otherwise 0.
    pub stride: u32,
    /// The register space; 0 before model 5.1.
    pub space: u32,
    /// Its first register, in the class of its kind.
    pub register: u32,
    /// The registers that it takes; 0 for an unbounded array.
    pub count: u32,
    /// In models 1 to 3, the length that an array was declared with. Only those up to the last in use are in `count`.
    pub elements: u32,
    /// In models 1 to 3, the registers that this constant buffer stands for.
    pub constant_registers: Option<ConstantRegisters>,
    /// What its kind and dimension leave unsaid.
    pub flags: ResourceFlags,
    /// What its `[[vk::...]]` attributes say.
    pub vulkan: VulkanHints,
    /// Its index in [`Interface::declarations`](crate::Interface), and which of that one's bindings it takes.
    pub declaration: Option<(u32, u32)>,
    /// For a typed target, the contents of a constant, texture or structured buffer.
    pub block: Option<std::sync::Arc<crate::BlockStruct>>,
}

impl Resource {
    /// A single resource in register 0.
    pub fn new(name: impl Into<String>, kind: ResourceKind) -> Self {
        Self {
            name: name.into(),
            kind,
            dimension: Dimension::None,
            texel: TexelType::None,
            texel_scalar: crate::BaseType::Void,
            channels: 0,
            samples: 0,
            stride: 0,
            space: 0,
            register: 0,
            count: 1,
            elements: 1,
            constant_registers: None,
            flags: ResourceFlags::empty(),
            vulkan: VulkanHints::default(),
            declaration: None,
            block: None,
        }
    }
}
