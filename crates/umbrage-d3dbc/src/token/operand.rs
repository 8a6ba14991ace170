//! Registers, and how instructions read and write them.

use super::VersionToken;

macro_rules! files {
    ($($(#[$doc:meta])* $file:ident $name:literal $code:literal $($index:literal)?;)+) => {
        /// A kind of register.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum RegisterType { $($(#[$doc])* #[doc = concat!("Spelled `", $name, "`.")] $file,)+ }

        impl RegisterType {
            /// Every kind, such that `ALL[file as usize] == file`.
            pub const ALL: &'static [Self] = &[$(Self::$file),+];

            /// What a listing has before a register's number.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$file => $name),+ }
            }

            /// Its part of a token, with the number of a single register.
            fn bits(self) -> u32 {
                const BITS: &[u32] = &[$(code_bits($code) $(| $index)?),+];
                BITS[self as usize]
            }

            const fn code(self) -> u32 {
                match self { $(Self::$file => $code),+ }
            }

            /// For a single register, which has no number in text, the number in its token.
            pub(crate) const fn fixed_index(self) -> Option<u16> {
                const INDICES: &[Option<u16>] = &[$(files!(@fixed $($index)?)),+];
                INDICES[self as usize]
            }
        }
    };
    (@fixed) => { None };
    (@fixed $index:literal) => { Some($index) };
}

files! {
    Temporary "r" 0;
    Input "v" 1;
    Constant "c" 2;
    /// In a vertex shader.
    Address "a" 3;
    /// In a pixel shader.
    Texture "t" 3;
    Position "oPos" 4 0;
    Fog "oFog" 4 1;
    PointSize "oPts" 4 2;
    Colour "oD" 5;
    /// Before model 3.
    TexCoord "oT" 6;
    /// In model 3.
    Output "o" 6;
    Integer "i" 7;
    Target "oC" 8;
    Depth "oDepth" 9 0;
    Sampler "s" 10;
    Boolean "b" 14;
    Loop "aL" 15 0;
    PixelPosition "vPos" 17 0;
    Face "vFace" 17 1;
    Label "l" 18;
    Predicate "p" 19;
}

/// A token has 11 bits for a number. Higher constants are in three more files.
const BANK: u16 = 2048;
const SECOND_BANK: u32 = 11;

const fn code_bits(code: u32) -> u32 {
    1 << 31 | (code & 7) << 28 | (code >> 3) << 11
}

/// One register, perhaps with relative addressing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct D3dbcRegister {
    /// Its kind.
    pub file: RegisterType,
    /// 0 in a file of one register.
    pub index: u16,
    /// What is added to `index` as the shader runs.
    pub relative: Option<RelativeAddress>,
}

/// What is added to a register's number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RelativeAddress {
    /// A component of `a0`.
    Address(u8),
    /// `aL`.
    Loop,
}

impl D3dbcRegister {
    /// A register with no relative addressing.
    pub const fn new(file: RegisterType, index: u16) -> Self {
        Self { file, index, relative: None }
    }

    /// Whether a token has room for its number.
    pub(crate) fn is_encodable(self) -> bool {
        self.index < if self.file == RegisterType::Constant { 4 * BANK } else { BANK }
    }

    /// Its part of a token, without the bit that says that it is relative.
    pub(super) fn bits(self) -> u32 {
        if self.index < BANK {
            return self.file.bits() | u32::from(self.index);
        }
        code_bits(SECOND_BANK + u32::from(self.index / BANK) - 1) | u32::from(self.index % BANK)
    }

    pub(super) fn from_bits(token: u32, version: VersionToken) -> Option<Self> {
        let (code, index) = (token >> 28 & 7 | (token >> 11 & 3) << 3, token as u16 % BANK);
        if code < 3 {
            Some(Self::new(RegisterType::ALL[code as usize], index))
        } else {
            Self::from_code(code, index, version)
        }
    }

    fn from_code(code: u32, index: u16, version: VersionToken) -> Option<Self> {
        Some(match code {
            3 if version.is_pixel() => Self::new(RegisterType::Texture, index),
            6 if version.major >= 3 => Self::new(RegisterType::Output, index),
            11..=13 => Self::new(RegisterType::Constant, index + (code + 1 - SECOND_BANK) as u16 * BANK),
            _ => {
                let is_it = |file: &&RegisterType| {
                    file.code() == code && file.fixed_index().is_none_or(|it| it == index)
                };
                let &file = RegisterType::ALL.iter().find(is_it)?;
                Self::new(file, if file.fixed_index().is_some() { 0 } else { index })
            }
        })
    }
}

/// What is done to a source as it is read, in the order of their codes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum SourceModifier {
    /// `x`.
    #[default]
    None,
    /// `-x`.
    Negate,
    /// `x - 0.5`.
    Bias,
    /// `-(x - 0.5)`.
    NegatedBias,
    /// `2 * (x - 0.5)`.
    Sign,
    /// `-2 * (x - 0.5)`.
    NegatedSign,
    /// `1 - x`.
    Complement,
    /// `2 * x`.
    Double,
    /// `-2 * x`.
    NegatedDouble,
    /// The x and y of texture coordinates, divided by their z.
    DivideByZ,
    /// The same, divided by their w.
    DivideByW,
    /// `abs(x)`.
    Absolute,
    /// `-abs(x)`.
    NegatedAbsolute,
    /// Of a boolean or a predicate.
    Not,
}

impl SourceModifier {
    /// Each, with its text before and after the register.
    pub(crate) const ROWS: [(Self, &str, &str); 14] = [
        (Self::None, "", ""),
        (Self::Negate, "-", ""),
        (Self::Bias, "", "_bias"),
        (Self::NegatedBias, "-", "_bias"),
        (Self::Sign, "", "_bx2"),
        (Self::NegatedSign, "-", "_bx2"),
        (Self::Complement, "1-", ""),
        (Self::Double, "", "_x2"),
        (Self::NegatedDouble, "-", "_x2"),
        (Self::DivideByZ, "", "_dz"),
        (Self::DivideByW, "", "_dw"),
        (Self::Absolute, "", "_abs"),
        (Self::NegatedAbsolute, "-", "_abs"),
        (Self::Not, "!", ""),
    ];
}

/// An operand that is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SourceParameter {
    /// What it reads.
    pub register: D3dbcRegister,
    /// For each lane, the component that it reads.
    pub swizzle: [u8; 4],
    /// What is done to the value.
    pub modifier: SourceModifier,
}

impl SourceParameter {
    /// The swizzle `.xyzw`.
    pub const IDENTITY: [u8; 4] = [0, 1, 2, 3];

    /// A swizzle as a token has it.
    pub(crate) fn packed(swizzle: [u8; 4]) -> u8 {
        // The product gathers two bits from each byte.
        (u32::from_le_bytes(swizzle).wrapping_mul(0x0104_1040) >> 24) as u8
    }
}

impl From<D3dbcRegister> for SourceParameter {
    fn from(register: D3dbcRegister) -> Self {
        Self { register, swizzle: Self::IDENTITY, modifier: SourceModifier::None }
    }
}

/// The operand that is written, or declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DestinationParameter {
    /// What it writes.
    pub register: D3dbcRegister,
    /// x is bit 0.
    pub mask: u8,
    /// `_sat`: the result is clamped to 0..1.
    pub saturate: bool,
    /// `_pp`: 16-bit floats are enough.
    pub partial_precision: bool,
    /// `_centroid`: a declared input is interpolated inside the covered part of the pixel.
    pub centroid: bool,
    /// The result is multiplied by 2 to this power, in pixel model 1.
    pub shift: i8,
}

impl DestinationParameter {
    /// A destination with no modifiers.
    pub const fn new(register: D3dbcRegister, mask: u8) -> Self {
        Self { register, mask, saturate: false, partial_precision: false, centroid: false, shift: 0 }
    }
}
