//! What a target can do. Code before a back end asks for one capability at a time, and never for the target's name.

use umbrage_base::{Branching, Model, Profile, Stage};

/// What the code for one profile may contain, on one target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capabilities {
    /// The flow control that it has.
    pub branching: Branching,
    /// Loops may make any number of trips, and have `continue`. Without this a loop counts to at most 255, any `break`
    /// parts the pixels of a quad, and instruction slots are so few that less is unrolled.
    pub free_loops: bool,
    /// Integers, and operations on their bits. Without this they are held in floats.
    pub integers: bool,
    /// An array of temporary registers can be indexed at run time.
    pub indexed_temporaries: bool,
    /// So can the rows of a matrix among the uniforms.
    pub indexed_uniforms: bool,
    /// A store can go to a component that is chosen at run time.
    pub indexed_components: bool,
    /// An array of resources can be indexed at run time.
    pub indexed_resources: bool,
    /// There are as many registers, and as much memory, as a shader asks for. Without this Direct3D's limits hold.
    pub unlimited_resources: bool,
    /// Calls through the interface slots that the host fills.
    pub class_linkage: bool,
    /// `printf`, `errorf` and `abort` reach a debug layer.
    pub debug_messages: bool,
    /// A sample takes its divisor, bias or level from the last lane of its coordinates.
    pub packed_coordinates: bool,
    /// A pixel's position is a whole number, not its centre.
    pub whole_pixel_positions: bool,
    /// `half` may be computed with less precision.
    pub partial_precision: bool,
    /// Choosing between two values is cheaper than multiplying by 0 or 1.
    pub cheap_selects: bool,
    /// A power takes a few instructions, not 20.
    pub cheap_powers: bool,
    /// A reciprocal is an instruction of its own.
    pub reciprocals: bool,
    /// So are the tangent, and the inverse and hyperbolic functions.
    pub trigonometry: bool,
    /// So is signed division.
    pub signed_division: bool,
    /// An integer of 16 bits' precision has just those bits, if the shader asks for true 16-bit types.
    pub short_integers: bool,
    /// Derivatives are either coarse or fine.
    pub coarse_derivatives: bool,
    /// A sample's texel offset need not be constant.
    pub varying_offsets: bool,
    /// The runtime computes `noise`, as that of a texture shader does.
    pub noise: bool,
}

impl Capabilities {
    /// All that every target has at its best, as for folding constants.
    pub const ALL: Self = Self {
        branching: Branching::Dynamic,
        free_loops: true,
        integers: true,
        indexed_temporaries: true,
        indexed_uniforms: true,
        indexed_components: true,
        indexed_resources: true,
        unlimited_resources: true,
        class_linkage: true,
        debug_messages: true,
        packed_coordinates: false,
        whole_pixel_positions: false,
        partial_precision: false,
        cheap_selects: false,
        cheap_powers: true,
        reciprocals: true,
        trigonometry: true,
        signed_division: false,
        short_integers: false,
        coarse_derivatives: true,
        varying_offsets: false,
        noise: false,
    };

    /// What a profile allows on every target, so that all compute the same values.
    fn of_model(model: Model) -> Self {
        Self {
            integers: model >= Model::Level9_0,
            indexed_resources: model >= Model::Level9_0,
            cheap_powers: model >= Model::V2_0,
            reciprocals: model >= Model::V5_0,
            trigonometry: model >= Model::V6_0,
            coarse_derivatives: model >= Model::V5_0,
            ..Self::ALL
        }
    }

    /// Direct3D's byte code. For a level 9 profile, this is what its Direct3D 9 code can do.
    pub fn byte_code(profile: Profile) -> Self {
        let Profile { stage, model } = profile;
        let (is_d3dbc, is_before_level_9) = (model < Model::V4_0, model < Model::Level9_0);
        Self {
            branching: profile.branching(),
            free_loops: !is_d3dbc,
            integers: !is_d3dbc,
            indexed_temporaries: !is_d3dbc,
            indexed_uniforms: !is_d3dbc || stage == Stage::Vertex,
            indexed_components: false,
            indexed_resources: model >= Model::V5_1,
            unlimited_resources: false,
            packed_coordinates: is_before_level_9,
            whole_pixel_positions: is_before_level_9,
            partial_precision: is_before_level_9 && stage == Stage::Pixel,
            cheap_selects: is_d3dbc && stage == Stage::Pixel,
            ..Self::of_model(model)
        }
    }

    /// DXIL, the byte code of model 6.
    pub fn dxil(profile: Profile) -> Self {
        Self {
            unlimited_resources: false,
            signed_division: true,
            short_integers: true,
            varying_offsets: profile.model >= Model::V6_7,
            ..Self::spirv(profile)
        }
    }

    /// SPIR-V for Vulkan.
    pub fn spirv(profile: Profile) -> Self {
        Self { class_linkage: false, debug_messages: false, ..Self::of_model(profile.model) }
    }
}
