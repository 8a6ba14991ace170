//! Where a host binds the resources of a shader in WGSL, MSL or GLSL.

umbrage_base::named_enum! {
    /// What is bound in a [`Slot`].
    pub enum SlotKind {
        UniformBuffer = "uniform_buffer",
        StorageBuffer = "storage_buffer",
        Texture = "texture",
        DepthTexture = "depth_texture",
        StorageTexture = "storage_texture",
        Sampler = "sampler",
    }
}

/// One thing that the host binds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slot {
    /// In GLSL, its name in the text. Otherwise that of the source.
    pub name: String,
    /// Its position among the interface's resources.
    pub resource: u32,
    /// In GLSL, the sampler that goes with this texture.
    pub sampler: Option<u32>,
    /// It holds the resource's counter.
    pub is_counter: bool,
    /// What the host binds.
    pub kind: SlotKind,
    /// WGSL's group, or else 0.
    pub group: u32,
    /// WGSL's or GLSL's binding, or Metal's index.
    pub number: u32,
}
