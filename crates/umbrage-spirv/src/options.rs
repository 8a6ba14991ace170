//! What a caller may choose.

use umbrage_interface::{Partitioning, RegisterClass, TessellatorOutput};

umbrage_base::named_enum! {
    /// The oldest Vulkan that must accept the module, spelled as for `spirv-val --target-env`.
    #[derive(Default)]
    pub enum Environment {
        #[default]
        Vulkan1_1 = "vulkan1.1",
        Vulkan1_2 = "vulkan1.2",
        Vulkan1_3 = "vulkan1.3",
    }
}

/// One of DXC's `-fvk-{b,t,s,u}-shift` options.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shift {
    pub class: RegisterClass,
    /// `None` for all spaces.
    pub space: Option<u32>,
    pub amount: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    pub environment: Environment,
    /// The entry point's name in the module, if not `main`.
    pub entry_point: Option<String>,
    /// With any shift, a binding is its register plus the last shift that applies to it.
    pub shifts: Vec<Shift>,
    /// Negates the y of the position that a vertex, domain or geometry shader writes.
    pub invert_y: bool,
    /// Lets the driver assume that no float is NaN, infinite or a negative zero, and so needs no float controls.
    pub finite_floats: bool,
    /// For a domain shader, repeats what its hull shader declares. Vulkan takes it from either stage.
    pub partitioning: Option<Partitioning>,
    pub tessellator_output: Option<TessellatorOutput>,
}
