//! What only a Vulkan host sees.

umbrage_base::named_enum! {
    /// Whose rules give a module for Vulkan its bindings, locations, layouts and corner cases.
    #[derive(Default)]
    pub enum Conventions {
        /// The module has the interface and the values that its byte code would have.
        #[default]
        Direct3d = "direct3d",
        /// The module has the interface that DXC's would have, and needs no other feature of a device.
        Dxc = "dxc",
    }

    /// A rule that gives the members of buffers their offsets.
    pub enum BufferLayout {
        /// FXC's packing.
        Direct3d = "direct3d",
        /// DXC's default: `std140` for constant buffers and `std430` for the others, with a vector aligned as its component.
        Relaxed = "relaxed",
        /// Strict `std140` and `std430`.
        OpenGl = "gl",
        /// Every type is aligned as its scalars.
        Scalar = "scalar",
    }
}
