//! The table of instructions.

use std::ops::RangeInclusive;

use super::VersionToken;

/// The families of opcodes, which differ in their operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OpcodeFamily {
    /// Computes its destination from its sources.
    Arithmetic,
    /// Samples, reads texture coordinates, or is `texkill`.
    Texture,
    /// `dcl` and the `def`s, which have a destination and no sources.
    Declaration,
    /// The only form with no destination.
    Control,
}

bitflags::bitflags! {
    /// What the writer and the validator must know of the instructions that HLSL is compiled to.
    #[derive(Clone, Copy)]
    pub(crate) struct OpcodeTraits: u8 {
        /// It is a macro, so its first source may not be in the destination's register. The next two are the same
        /// for the others.
        const APART_0 = 1;
        const APART_1 = 1 << 1;
        const APART_2 = 1 << 2;
        const SAMPLES = 1 << 3;
        /// Each result has a component of its own.
        const FIXED = 1 << 4;
        /// Some profile keeps it from reading constants or inputs.
        const PICKY = 1 << 5;
        /// Each source is one component.
        const SCALARS = 1 << 6;
    }
}

struct D3dbcOpcodeRow {
    name: &'static str,
    code: u32,
    form: OpcodeFamily,
    sources: usize,
    /// The [`VersionToken::level`]s of vertex shaders that have it, and of pixel shaders.
    levels: [RangeInclusive<u8>; 2],
    slots: u32,
    traits: OpcodeTraits,
}

macro_rules! opcodes {
    ($($opcode:ident $name:literal $code:literal $form:ident $sources:literal
        $vs_first:literal..=$vs_last:literal $ps_first:literal..=$ps_last:literal $slots:literal $($trait:ident)*;)+) => {
        /// Where versions give one code different operands, each has an opcode of its own.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum D3dbcOpcode { $(#[doc = concat!("Spelled `", $name, "`.")] $opcode,)+ }

        impl D3dbcOpcode {
            /// Every opcode, in the order of the table.
            pub const ALL: &'static [Self] = &[$(Self::$opcode),+];
        }

        static ROWS: [D3dbcOpcodeRow; D3dbcOpcode::ALL.len()] = [$(D3dbcOpcodeRow {
            name: $name,
            code: $code,
            form: OpcodeFamily::$form,
            sources: $sources,
            levels: [$vs_first..=$vs_last, $ps_first..=$ps_last],
            slots: $slots,
            traits: OpcodeTraits::empty()$(.union(OpcodeTraits::$trait))*,
        }),+];
    };
}

opcodes! {
    // opcode        name           code     form  sources vertex  pixel   slots, traits
    Nop              "nop"          0        Control     0 10..=30 10..=30 0;
    Mov              "mov"          1        Arithmetic  1 10..=30 10..=30 1;
    Add              "add"          2        Arithmetic  2 10..=30 10..=30 1;
    Sub              "sub"          3        Arithmetic  2 10..=30 10..=30 1;
    Mad              "mad"          4        Arithmetic  3 10..=30 10..=30 1;
    Mul              "mul"          5        Arithmetic  2 10..=30 10..=30 1;
    Rcp              "rcp"          6        Arithmetic  1 10..=30 20..=30 1 SCALARS;
    Rsq              "rsq"          7        Arithmetic  1 10..=30 20..=30 1 SCALARS;
    Dp3              "dp3"          8        Arithmetic  2 10..=30 10..=30 1;
    Dp4              "dp4"          9        Arithmetic  2 10..=30 12..=30 1;
    Min              "min"          10       Arithmetic  2 10..=30 20..=30 1;
    Max              "max"          11       Arithmetic  2 10..=30 20..=30 1;
    Slt              "slt"          12       Arithmetic  2 10..=30 0..=0   1;
    Sge              "sge"          13       Arithmetic  2 10..=30 0..=0   1;
    Exp              "exp"          14       Arithmetic  1 10..=30 20..=30 1 SCALARS;
    Log              "log"          15       Arithmetic  1 10..=30 20..=30 1 SCALARS;
    Lit              "lit"          16       Arithmetic  1 10..=30 0..=0   1 FIXED;
    Dst              "dst"          17       Arithmetic  2 10..=30 0..=0   1;
    Lrp              "lrp"          18       Arithmetic  3 20..=30 10..=30 1 APART_0 APART_2;
    Frc              "frc"          19       Arithmetic  1 10..=30 20..=30 1;
    M4x4             "m4x4"         20       Arithmetic  2 10..=30 20..=30 4;
    M4x3             "m4x3"         21       Arithmetic  2 10..=30 20..=30 3;
    M3x4             "m3x4"         22       Arithmetic  2 10..=30 20..=30 4;
    M3x3             "m3x3"         23       Arithmetic  2 10..=30 20..=30 3;
    M3x2             "m3x2"         24       Arithmetic  2 10..=30 20..=30 2;
    Call             "call"         25       Control     1 20..=30 21..=30 2;
    CallNz           "callnz"       26       Control     2 20..=30 21..=30 3;
    Loop             "loop"         27       Control     2 20..=30 30..=30 3;
    Ret              "ret"          28       Control     0 20..=30 21..=30 1;
    EndLoop          "endloop"      29       Control     0 20..=30 30..=30 2;
    Label            "label"        30       Control     1 20..=30 21..=30 0;
    Dcl              "dcl"          31       Declaration 0 10..=30 20..=30 0;
    Pow              "pow"          32       Arithmetic  2 20..=30 20..=30 3 APART_1 SCALARS;
    Crs              "crs"          33       Arithmetic  2 20..=30 20..=30 2;
    Sgn              "sgn"          34       Arithmetic  3 20..=30 0..=0   3;
    Abs              "abs"          35       Arithmetic  1 20..=30 20..=30 1;
    Nrm              "nrm"          36       Arithmetic  1 20..=30 20..=30 3 APART_0 FIXED;
    SinCos           "sincos"       37       Arithmetic  1 30..=30 30..=30 8 APART_0 FIXED SCALARS;
    SinCosWithSeries "sincos"       37       Arithmetic  3 20..=21 20..=21 8 APART_0 FIXED PICKY;
    Rep              "rep"          38       Control     1 20..=30 21..=30 3;
    EndRep           "endrep"       39       Control     0 20..=30 21..=30 2;
    If               "if"           40       Control     1 20..=30 21..=30 3;
    IfCompare        "if"           41       Control     2 21..=30 21..=30 3 SCALARS;
    Else             "else"         42       Control     0 20..=30 21..=30 1;
    EndIf            "endif"        43       Control     0 20..=30 21..=30 1;
    Break            "break"        44       Control     0 21..=30 21..=30 1;
    BreakCompare     "break"        45       Control     2 21..=30 21..=30 3 SCALARS;
    Mova             "mova"         46       Arithmetic  1 20..=30 0..=0   1;
    DefB             "defb"         47       Declaration 0 20..=30 21..=30 0;
    DefI             "defi"         48       Declaration 0 20..=30 21..=30 0;
    TexCoord         "texcoord"     64       Texture     0 0..=0   10..=13 1;
    TexCrd           "texcrd"       64       Texture     1 0..=0   14..=14 1;
    TexKill          "texkill"      65       Texture     0 0..=0   10..=30 1 PICKY;
    TexLoad          "texld"        66       Texture     2 0..=0   20..=30 1 SAMPLES FIXED PICKY;
    TexLoadProjected "texldp"       0x1_0042 Texture     2 0..=0   20..=30 1 SAMPLES FIXED PICKY;
    TexLoadBiased    "texldb"       0x2_0042 Texture     2 0..=0   20..=30 1 SAMPLES FIXED PICKY;
    TexLoadStage     "texld"        66       Texture     1 0..=0   14..=14 1;
    Tex              "tex"          66       Texture     0 0..=0   10..=13 1;
    TexBem           "texbem"       67       Texture     1 0..=0   10..=13 1;
    TexBemL          "texbeml"      68       Texture     1 0..=0   10..=13 1;
    TexReg2Ar        "texreg2ar"    69       Texture     1 0..=0   10..=13 1;
    TexReg2Gb        "texreg2gb"    70       Texture     1 0..=0   10..=13 1;
    TexM3x2Pad       "texm3x2pad"   71       Texture     1 0..=0   10..=13 1;
    TexM3x2Tex       "texm3x2tex"   72       Texture     1 0..=0   10..=13 1;
    TexM3x3Pad       "texm3x3pad"   73       Texture     1 0..=0   10..=13 1;
    TexM3x3Tex       "texm3x3tex"   74       Texture     1 0..=0   10..=13 1;
    TexM3x3Diff      "texm3x3diff"  75       Texture     1 0..=0   0..=0   1;
    TexM3x3Spec      "texm3x3spec"  76       Texture     2 0..=0   10..=13 1;
    TexM3x3VSpec     "texm3x3vspec" 77       Texture     1 0..=0   10..=13 1;
    ExpP             "expp"         78       Arithmetic  1 10..=30 0..=0   1;
    LogP             "logp"         79       Arithmetic  1 10..=30 0..=0   1;
    Cnd              "cnd"          80       Arithmetic  3 0..=0   10..=14 1;
    Def              "def"          81       Declaration 0 10..=30 10..=30 0;
    TexReg2Rgb       "texreg2rgb"   82       Texture     1 0..=0   12..=13 1;
    TexDp3Tex        "texdp3tex"    83       Texture     1 0..=0   12..=13 1;
    TexM3x2Depth     "texm3x2depth" 84       Texture     1 0..=0   13..=13 1;
    TexDp3           "texdp3"       85       Texture     1 0..=0   12..=13 1;
    TexM3x3          "texm3x3"      86       Texture     1 0..=0   12..=13 1;
    TexDepth         "texdepth"     87       Texture     0 0..=0   14..=14 1;
    Cmp              "cmp"          88       Arithmetic  3 0..=0   12..=30 1;
    Bem              "bem"          89       Arithmetic  2 0..=0   14..=14 1;
    Dp2Add           "dp2add"       90       Arithmetic  3 0..=0   20..=30 2;
    Dsx              "dsx"          91       Arithmetic  1 0..=0   21..=30 2 PICKY;
    Dsy              "dsy"          92       Arithmetic  1 0..=0   21..=30 2 PICKY;
    TexLoadGradient  "texldd"       93       Texture     4 0..=0   21..=30 3 SAMPLES FIXED PICKY;
    SetP             "setp"         94       Arithmetic  2 21..=30 21..=30 1;
    TexLoadLevel     "texldl"       95       Texture     2 30..=30 30..=30 2 SAMPLES FIXED PICKY;
    BreakP           "break"        96       Control     1 21..=30 21..=30 3;
    Phase            "phase"        0xfffd   Control     0 0..=0   14..=14 0;
}

impl D3dbcOpcode {
    /// As a listing spells it, without modifiers.
    pub fn name(self) -> &'static str {
        ROWS[self as usize].name
    }

    /// The low 24 bits of its token, less any comparison.
    pub fn code(self) -> u32 {
        ROWS[self as usize].code
    }

    /// Its family.
    pub fn form(self) -> OpcodeFamily {
        ROWS[self as usize].form
    }

    pub(crate) fn sources(self) -> usize {
        ROWS[self as usize].sources
    }

    pub(crate) fn traits(self) -> OpcodeTraits {
        ROWS[self as usize].traits
    }

    pub(crate) fn is(self, traits: OpcodeTraits) -> bool {
        self.traits().intersects(traits)
    }

    /// Whether its token holds a comparison.
    pub fn compares(self) -> bool {
        matches!(self, Self::IfCompare | Self::BreakCompare | Self::SetP)
    }

    pub(crate) fn exists_in(self, version: VersionToken) -> bool {
        ROWS[self as usize].levels[usize::from(version.is_pixel())].contains(&version.level())
    }

    /// The instruction slots that Microsoft's listing counts for it.
    pub(crate) fn slots(self, version: VersionToken) -> u32 {
        match self {
            Self::Exp | Self::Log if version.major == 1 => 10,
            Self::Frc if version.major == 1 => 3,
            _ => ROWS[self as usize].slots,
        }
    }

    /// How many of its slots that listing counts as texture slots.
    pub(crate) fn texture_slots(self) -> u32 {
        match self {
            Self::TexKill | Self::TexDepth => 0,
            Self::TexLoadLevel => 2,
            _ => (self.form() == OpcodeFamily::Texture).into(),
        }
    }

    /// What a token's low 24 bits stand for. An opcode that the version lacks is still found.
    pub(super) fn decode(code: u32, version: VersionToken) -> Option<Self> {
        /// By the low byte of a code, where its rows start.
        static FIRST: [u8; 256] = {
            let (mut first, mut index) = ([u8::MAX; 256], ROWS.len());
            while index > 0 {
                index -= 1;
                first[ROWS[index].code as u8 as usize] = index as u8;
            }
            first
        };
        let rows = Self::ALL.get(usize::from(FIRST[usize::from(code as u8)])..)?;
        if rows[0].code() == code && rows[0].exists_in(version) {
            return Some(rows[0]);
        }
        let mut matching = rows
            .iter()
            .copied()
            .take_while(|opcode| opcode.code() as u8 == code as u8)
            .filter(|opcode| opcode.code() == if opcode.compares() { code & 0xffff } else { code });
        let first = matching.clone().next();
        matching.find(|opcode| opcode.exists_in(version)).or(first)
    }
}
