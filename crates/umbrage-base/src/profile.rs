//! Stages, shader models, and the profiles that pair them.

use std::fmt;
use std::str::FromStr;

crate::named_enum! {
    /// A programmable stage of the pipeline, spelled as in a profile.
    pub enum Stage {
        Vertex = "vs",
        Hull = "hs",
        Domain = "ds",
        Geometry = "gs",
        Pixel = "ps",
        Compute = "cs",
Amplification = "as",
Mesh = "ms",
/// Several shaders in one module. As the stage of one program, a function that a library exports.
Library = "lib",
// Only a library has shaders of these stages.
RayGeneration = "raygeneration",
Intersection = "intersection",
AnyHit = "anyhit",
ClosestHit = "closesthit",
Miss = "miss",
Callable = "callable",
Node = "node",
    }

    /// A shader model, oldest first.
    pub enum Model {
        V1_0 = "1_0",
        V1_1 = "1_1",
        V1_2 = "1_2",
        V1_3 = "1_3",
        V1_4 = "1_4",
        V2_0 = "2_0",
        V2A = "2_a",
        V2B = "2_b",
        V2Software = "2_sw",
        V3_0 = "3_0",
        V3Software = "3_sw",
        Level9_0 = "4_0_level_9_0",
        Level9_1 = "4_0_level_9_1",
        Level9_3 = "4_0_level_9_3",
        V4_0 = "4_0",
        V4_1 = "4_1",
        V5_0 = "5_0",
        V5_1 = "5_1",
        V6_0 = "6_0",
        V6_1 = "6_1",
        V6_2 = "6_2",
        V6_3 = "6_3",
        V6_4 = "6_4",
        V6_5 = "6_5",
        V6_6 = "6_6",
        V6_7 = "6_7",
        V6_8 = "6_8",
        V6_9 = "6_9",
    }
}

impl Stage {
    /// The stages that FXC has.
    pub const CLASSIC: &[Self] = Self::ALL.split_at(Self::Amplification as usize).0;

    /// Whether it is one of the six stages of a ray tracing pipeline.
    pub fn traces_rays(self) -> bool {
        (Self::RayGeneration..=Self::Callable).contains(&self)
    }

    /// Whether its threads run in groups, which share memory.
    pub fn has_groups(self) -> bool {
        matches!(self, Self::Compute | Self::Amplification | Self::Mesh | Self::Node)
    }

    /// As the attribute `shader` spells it.
    pub fn long_name(self) -> &'static str {
        const NAMES: [&str; 9] =
            ["vertex", "hull", "domain", "geometry", "pixel", "compute", "amplification", "mesh", "library"];
        NAMES.get(self as usize).copied().unwrap_or(self.name())
    }

    /// The number that DXIL and DXC's macros give it.
    pub const fn number(self) -> u32 {
        const NUMBERS: [u32; Stage::ALL.len()] = [1, 3, 4, 2, 0, 5, 14, 13, 6, 7, 8, 9, 10, 11, 12, 15];
        NUMBERS[self as usize]
    }

    /// The stage with such a number.
    pub fn from_number(number: u32) -> Option<Self> {
        Self::ALL.iter().copied().find(|stage| stage.number() == number)
    }
}

impl Model {
    /// Whether it is model 3, for hardware or software.
    pub fn is_3(self) -> bool {
        matches!(self, Self::V3_0 | Self::V3Software)
    }
}

/// What a shader is compiled for, such as `ps_5_0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Profile {
    /// The `ps` of `ps_5_0`.
    pub stage: Stage,
    /// The `5_0` of `ps_5_0`.
    pub model: Model,
}

impl Profile {
    fn exists(self) -> bool {
        use Model::*;
        match self.stage {
            Stage::Vertex => !matches!(self.model, V1_2 | V1_3 | V1_4 | V2B),
            Stage::Pixel => true,
            Stage::Geometry | Stage::Compute => self.model >= V4_0,
            Stage::Hull | Stage::Domain => self.model >= V5_0,
            Stage::Amplification | Stage::Mesh => self.model >= V6_5,
            Stage::Node => self.model >= V6_8,
            _ => self.model >= V6_3,
        }
    }
}

impl FromStr for Profile {
    type Err = UnknownProfile;

    fn from_str(text: &str) -> Result<Self, UnknownProfile> {
        let parse = |text: &str| {
            let (stage, model) = text.split_once('_')?;
            // `lib_6_x` is for linking, and may use all that any model has.
            let model = if text == "lib_6_x" { Model::V6_9 } else { Model::from_name(model)? };
            Some(Self { stage: Stage::from_name(stage)?, model })
        };
        // Models 1 to 3 may also be spelled as in assembly: `vs.2.0`.
        let profile = match text.contains('_') {
            true => parse(text),
            false => parse(&text.replace('.', "_")).filter(|profile| profile.model < Model::Level9_0),
        };
        profile.filter(|profile| profile.exists()).ok_or_else(|| UnknownProfile(text.to_owned()))
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{}", self.stage, self.model)
    }
}

/// The error of parsing a [`Profile`], with the text that names none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownProfile(pub String);

impl fmt::Display for UnknownProfile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "unknown profile `{}`; a profile is a stage and a model, such as ps_5_0", self.0)
    }
}

impl std::error::Error for UnknownProfile {}

/// The flow control that a profile's code may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Branching {
    /// No branches or loops.
    None,
    /// Only what the host's integers and booleans steer.
    Static,
    /// Branches and loops on computed values.
    Dynamic,
}

impl Profile {
    /// The error for something that a later model 6 than this brings. Earlier models reach that only through SPIR-V,
    /// which takes it all.
    pub fn lacks(
        self,
        model: Model,
        what: impl std::fmt::Display,
        span: crate::Span,
    ) -> Option<crate::Diagnostic> {
        (Model::V6_0..model).contains(&self.model).then(|| {
            let needed = model.name().replace('_', ".");
            let message = format!("{what} needs shader model {needed}, but the profile is {self}");
            crate::Diagnostic::error(crate::codes::NEEDS_LATER_MODEL, span, message)
        })
    }

    /// False for the pixel shaders that have only a few swizzles.
    pub fn has_any_swizzle(self) -> bool {
        self.stage != Stage::Pixel
            || !matches!(self.model, Model::V2_0 | Model::V2B | Model::Level9_0 | Model::Level9_1)
    }

    /// For a level 9 profile, that of its Direct3D 9 code.
    pub fn branching(self) -> Branching {
        match (self.stage, self.model) {
            (_, model) if model.is_3() || model >= Model::V4_0 => Branching::Dynamic,
            (Stage::Vertex, Model::V2A | Model::V2Software | Model::Level9_3) => Branching::Dynamic,
            (Stage::Vertex, model) if model >= Model::V2_0 => Branching::Static,
            _ => Branching::None,
        }
    }
}
