//! Instructions as values, and as the 32-bit tokens of byte code.

mod decode;
mod encode;
mod opcode;
mod operand;

use std::fmt;

pub use decode::{Comment, Program};
pub(crate) use opcode::OpcodeTraits;
pub use opcode::{D3dbcOpcode, OpcodeFamily};
pub use operand::{
    D3dbcRegister, DestinationParameter, RegisterType, RelativeAddress, SourceModifier, SourceParameter,
};
use smallvec::SmallVec;
use umbrage_base::{Model, Profile, Stage};

/// A program's first token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VersionToken {
    /// Vertex or pixel.
    pub stage: Stage,
    /// 1, 2 or 3.
    pub major: u8,
    /// From model 2 on, 1 is `x` and 255 is `sw`.
    pub minor: u8,
}

impl VersionToken {
    const SOFTWARE: u8 = 255;

    /// The version of the code that a profile is compiled to, if that is of models 1 to 3.
    pub fn of(Profile { stage, model }: Profile) -> Option<Self> {
        let (major, minor) = match model {
            Model::V1_0 | Model::V1_1 => (1, 1),
            Model::V1_2 => (1, 2),
            Model::V1_3 => (1, 3),
            Model::V1_4 => (1, 4),
            Model::V2_0 | Model::Level9_0 | Model::Level9_1 => (2, 0),
            Model::V2A | Model::V2B | Model::Level9_3 => (2, 1),
            Model::V2Software => (2, Self::SOFTWARE),
            Model::V3_0 => (3, 0),
            Model::V3Software => (3, Self::SOFTWARE),
            _ => return None,
        };
        Some(Self { stage, major, minor })
    }

    /// The most capable profile that is compiled to this version.
    pub fn profile(self) -> Profile {
        let model = match self.level() {
            21 if self.minor == Self::SOFTWARE => Model::V2Software,
            30 if self.minor == Self::SOFTWARE => Model::V3Software,
            10 => Model::V1_0,
            11 => Model::V1_1,
            12 => Model::V1_2,
            13 => Model::V1_3,
            14 => Model::V1_4,
            20 => Model::V2_0,
            21 => Model::V2A,
            _ => Model::V3_0,
        };
        Profile { stage: self.stage, model }
    }

    /// Ten times the major number, plus the minor one: 14 for `ps_1_4`, and 21 for `2_x` and `2_sw`.
    pub const fn level(self) -> u8 {
        10 * self.major + if self.minor == Self::SOFTWARE { (self.major == 2) as u8 } else { self.minor }
    }

    /// False for a vertex shader.
    pub const fn is_pixel(self) -> bool {
        matches!(self.stage, Stage::Pixel)
    }

    /// As the first word of byte code has it.
    pub fn token(self) -> u32 {
        (0xfffe + u32::from(self.is_pixel())) << 16 | u32::from(self.major) << 8 | u32::from(self.minor)
    }

    pub(crate) fn from_token(token: u32) -> Option<Self> {
        let [minor, major, kind @ (0xfe | 0xff), 0xff] = token.to_le_bytes() else { return None };
        let stage = if kind == 0xff { Stage::Pixel } else { Stage::Vertex };
        let exists = match (major, minor) {
            (1, 2..=4) => stage == Stage::Pixel,
            (1 | 2, 0 | 1) | (3, 0) | (2 | 3, Self::SOFTWARE) => true,
            _ => false,
        };
        exists.then_some(Self { stage, major, minor })
    }
}

impl fmt::Display for VersionToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{}_", self.stage, self.major)?;
        match (self.major, self.minor) {
            (_, Self::SOFTWARE) => f.write_str("sw"),
            (2, 1) => f.write_str("x"),
            (_, minor) => write!(f, "{minor}"),
        }
    }
}

umbrage_base::named_enum! {
    /// The test of `if`, `break` or `setp`, in the order of their codes, which start at 1.
    pub enum Comparison {
        Greater = "gt",
        Equal = "eq",
        GreaterEqual = "ge",
        Less = "lt",
        NotEqual = "ne",
        LessEqual = "le",
    }

    /// What a varying is for, in the order of their codes.
    pub enum DeclarationUsage {
        Position = "position",
        BlendWeight = "blendweight",
        BlendIndices = "blendindices",
        Normal = "normal",
        PointSize = "psize",
        TexCoord = "texcoord",
        Tangent = "tangent",
        Binormal = "binormal",
        TessFactor = "tessfactor",
        PositionT = "positiont",
        Colour = "color",
        Fog = "fog",
        Depth = "depth",
        Sample = "sample",
    }

    /// What a sampler is declared to sample, in the order of their codes.
    pub enum TextureKind {
        Unstated = "",
        Unknown = "unknown",
        D2 = "2d",
        Cube = "cube",
        Volume = "volume",
    }
}

/// What an instruction holds beside its registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Detail {
    /// Nothing.
    #[default]
    None,
    /// Of an opcode that [compares](D3dbcOpcode::compares).
    Comparison(Comparison),
    /// Of the `dcl` of a varying: its usage and index. Where the version has no usages, both are 0.
    Usage(DeclarationUsage, u8),
    /// Of the `dcl` of a sampler.
    Texture(TextureKind),
    /// Of `def` and `defi`; `defb` has only the first.
    Values([u32; 4]),
}

/// One instruction, with its operands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct D3dbcInstruction {
    /// What it does.
    pub opcode: D3dbcOpcode,
    /// What it holds beside its registers.
    pub detail: Detail,
    /// It runs together with the one before, in pixel model 1.
    pub is_co_issued: bool,
    /// The components of `p0` that say which results are written.
    pub predicate: Option<SourceParameter>,
    /// `texkill` has its operand here.
    pub destination: Option<DestinationParameter>,
    /// In the order of a listing.
    pub sources: SmallVec<[SourceParameter; 4]>,
}

impl D3dbcInstruction {
    /// An instruction with no detail or predicate.
    pub fn new(
        opcode: D3dbcOpcode,
        destination: Option<DestinationParameter>,
        sources: &[SourceParameter],
    ) -> Self {
        let sources = SmallVec::from_slice(sources);
        Self { opcode, detail: Detail::None, is_co_issued: false, predicate: None, destination, sources }
    }

    /// The instruction slots that Microsoft's listing counts for it.
    pub(crate) fn slots(&self, version: VersionToken) -> u32 {
        if self.is_co_issued { 0 } else { self.opcode.slots(version) + u32::from(self.predicate.is_some()) }
    }
}
