//! Operands: a register or constants, with the components picked and the modifiers.

use umbrage_interface::Precision;

use crate::codes::{Coded, coded_enum};

coded_enum! {
    /// A register file.
    File "kind of operand" {
        Temp = 0 "r", Input = 1 "v", Output = 2 "o", IndexableTemp = 3 "x", Immediate = 4 "l",
        Immediate64 = 5 "d", Sampler = 6 "s", Resource = 7 "t", ConstantBuffer = 8 "cb",
        ImmediateBuffer = 9 "icb", Label = 10 "label", PrimitiveId = 11 "vPrim", Depth = 12 "oDepth",
        Null = 13 "null", Rasterizer = 14 "rasterizer", OutputCoverage = 15 "oMask", Stream = 16 "m",
        FunctionBody = 17 "fb", FunctionTable = 18 "ft", Interface = 19 "fp",
        ControlPointId = 22 "vOutputControlPointID", ForkInstance = 23 "vForkInstanceID",
        JoinInstance = 24 "vJoinInstanceID", InputControlPoint = 25 "vicp", OutputControlPoint = 26 "vocp",
        PatchConstant = 27 "vpc", DomainPoint = 28 "vDomain", This = 29 "this", Uav = 30 "u", Shared = 31 "g",
        ThreadId = 32 "vThreadID", GroupId = 33 "vThreadGroupID", ThreadInGroup = 34 "vThreadIDInGroup",
        InputCoverage = 35 "vCoverage", ThreadIndex = 36 "vThreadIDInGroupFlattened",
        GsInstance = 37 "vGSInstanceID", DepthGreaterEqual = 38 "oDepthGE", DepthLessEqual = 39 "oDepthLE",
        CycleCounter = 40 "vCycleCounter", StencilRef = 41 "oStencilRef", InnerCoverage = 42 "vInnerCoverage",
    }
}

/// The components that an operand picks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Components {
    /// The register has none.
    None,
    /// The register has only one.
    Scalar,
    /// x is bit 0.
    Mask(u8),
    /// The component that a source gives at each position.
    Swizzle([u8; 4]),
    /// One component of a source.
    Select(u8),
}

impl Components {
    /// The swizzle that changes nothing.
    pub const XYZW: Self = Self::Swizzle([0, 1, 2, 3]);

    /// The low 12 bits of an operand token: the count of components, the way to pick them, and those picked.
    pub(super) fn bits(&self) -> u32 {
        let (form, picked) = match *self {
            Self::None => (0b0000, 0),
            Self::Scalar => (0b0001, 0),
            Self::Mask(mask) => (0b0010, mask),
            Self::Swizzle([x, y, z, w]) => (0b0110, x | y << 2 | z << 4 | w << 6),
            Self::Select(component) => (0b1010, component),
        };
        form | u32::from(picked) << 4
    }

    pub(super) fn from_bits(token: u32) -> Option<Self> {
        let picked = (token >> 4) as u8;
        Some(match (token & 3, token >> 2 & 3) {
            (0, _) => Self::None,
            (1, _) => Self::Scalar,
            (2, 0) => Self::Mask(picked & 15),
            (2, 1) => Self::Swizzle([picked & 3, picked >> 2 & 3, picked >> 4 & 3, picked >> 6]),
            (2, 2) => Self::Select(picked & 3),
            _ => return None,
        })
    }

    /// The components that a destination writes.
    pub fn mask(self) -> u8 {
        match self {
            Self::None => 0,
            Self::Scalar => 1,
            Self::Mask(mask) => mask,
            Self::Swizzle(_) => 0xf,
            Self::Select(component) => 1 << (component & 3),
        }
    }

    /// The component that a source gives at each position.
    pub fn swizzle(self) -> [u8; 4] {
        match self {
            Self::None | Self::Scalar => [0; 4],
            Self::Mask(_) => [0, 1, 2, 3],
            Self::Swizzle(swizzle) => swizzle,
            Self::Select(component) => [component; 4],
        }
    }
}

/// Where an operand stands. One that is an index has only constant indices itself.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum OperandPlace {
    Declaration,
    Instruction,
    Index,
}

/// The component of a register that is added to an index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relative {
    /// The kind of register, usually [`File::Temp`].
    pub file: File,
    /// `None` for a register that has only one.
    pub component: Option<u8>,
    /// Its minimum precision.
    pub precision: Precision,
    /// The number of `indices` in use.
    pub dimensions: u8,
    /// They name the register, and are constant.
    pub indices: [u16; 2],
}

impl Relative {
    /// A component of a temporary register.
    pub fn temp(register: u16, component: u8) -> Self {
        let (file, precision) = (File::Temp, Precision::Full);
        Self { file, component: Some(component), precision, dimensions: 1, indices: [register, 0] }
    }

    /// The same as an operand of its own.
    pub fn operand(self) -> Operand {
        let indices = self.indices.map(u32::from);
        let operand = Operand::new(self.file, &indices[..usize::from(self.dimensions)]);
        let components = self.component.map_or(Components::Scalar, Components::Select);
        Operand { components, precision: self.precision, ..operand }
    }

    /// `None` if the operand is more than a plain component.
    pub(crate) fn from_operand(operand: &Operand) -> Option<Self> {
        let plain = operand.dimensions <= 2 && operand.relative == [None; 3] && !operand.is_immediate();
        let component = match operand.components {
            Components::Select(component) => Some(component),
            Components::Scalar | Components::None => None,
            _ => return None,
        };
        let indices = [operand.words[0].try_into().ok()?, operand.words[1].try_into().ok()?];
        let Operand { file, precision, dimensions, .. } = *operand;
        (plain && !operand.negate && !operand.absolute).then_some(Self {
            file,
            component,
            precision,
            dimensions,
            indices,
        })
    }
}

/// A source or a destination: a register, or an immediate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    /// The kind of register.
    pub file: File,
    /// Its write mask or swizzle.
    pub components: Components,
    /// The `-` modifier, which applies after `absolute`.
    pub negate: bool,
    /// The `|x|` modifier.
    pub absolute: bool,
    /// Its minimum precision.
    pub precision: Precision,
    /// The index of a resource may differ between invocations.
    pub non_uniform: bool,
    /// The number of indices.
    pub dimensions: u8,
    /// The constant part of each index, or the values of an immediate.
    pub words: [u32; 4],
    /// The register that is added to each index, if any.
    pub relative: [Option<Relative>; 3],
}

pub(super) const EXTENDED: u32 = 1 << 31;

impl Operand {
    /// The destination `null`, which discards a result.
    pub const NULL: Self = Self {
        file: File::Null,
        components: Components::None,
        negate: false,
        absolute: false,
        precision: Precision::Full,
        non_uniform: false,
        dimensions: 0,
        words: [0; 4],
        relative: [None; 3],
    };

    /// A register with up to three constant indices, and no components.
    pub fn new(file: File, indices: &[u32]) -> Self {
        let mut operand = Self { file, dimensions: indices.len() as u8, ..Self::NULL };
        operand.words.iter_mut().zip(indices).for_each(|(word, &index)| *word = index);
        operand
    }

    /// An immediate of one word.
    pub fn scalar(value: u32) -> Self {
        Self { file: File::Immediate, components: Components::Scalar, words: [value, 0, 0, 0], ..Self::NULL }
    }

    /// An immediate of four words.
    pub fn vector(words: [u32; 4]) -> Self {
        Self { file: File::Immediate, components: Components::Mask(0), words, ..Self::NULL }
    }

    /// The same register, with other components.
    #[must_use]
    pub fn with(self, components: Components) -> Self {
        Self { components, ..self }
    }

    /// As a destination. A register of one component has no mask.
    #[must_use]
    pub fn masked(self, mask: u8) -> Self {
        if self.components == Components::Scalar { self } else { self.with(Components::Mask(mask)) }
    }

    pub(crate) fn is_immediate(&self) -> bool {
        matches!(self.file, File::Immediate | File::Immediate64)
    }

    /// The words of an immediate: one, two for a lone double, or four.
    pub fn values(&self) -> &[u32] {
        let scalar = if self.file == File::Immediate64 { 2 } else { 1 };
        &self.words[..if self.components == Components::Scalar { scalar } else { 4 }]
    }

    /// Appends its tokens.
    pub fn encode(&self, out: &mut Vec<u32>) {
        let at = out.len();
        let token = self.components.bits() | (self.file as u32) << 12 | u32::from(self.dimensions) << 20;
        let extension = u32::from(self.negate) << 6
            | u32::from(self.absolute) << 7
            | self.precision.code() << 14
            | u32::from(self.non_uniform) << 17;
        if extension == 0 {
            out.push(token);
        } else {
            out.extend([token | EXTENDED, extension | 1]);
        }
        if self.is_immediate() {
            return out.extend_from_slice(self.values());
        }
        for dimension in 0..usize::from(self.dimensions) {
            match self.relative[dimension] {
                None => out.push(self.words[dimension]),
                Some(relative) => encode_relative(relative, self.words[dimension], at, dimension, out),
            }
        }
    }
}

fn encode_relative(relative: Relative, offset: u32, token_at: usize, dimension: usize, out: &mut Vec<u32>) {
    out[token_at] |= (2 + u32::from(offset != 0)) << (22 + 3 * dimension);
    out.extend((offset != 0).then_some(offset));
    relative.operand().encode(out);
}
