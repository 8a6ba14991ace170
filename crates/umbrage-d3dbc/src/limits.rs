//! What each profile's code may hold. The validator checks it, and the writer keeps to it.

use umbrage_base::{Model, Profile, Stage};

use crate::token::{
    D3dbcInstruction, D3dbcOpcode, D3dbcRegister, DestinationParameter, OpcodeFamily, OpcodeTraits,
    RegisterType, VersionToken,
};

/// The swizzles of a pixel shader that may not have others.
pub(crate) const PLAIN_SWIZZLES: [[u8; 4]; 8] =
    [[0, 1, 2, 3], [0; 4], [1; 4], [2; 4], [3; 4], [1, 2, 0, 3], [2, 0, 1, 3], [3, 2, 1, 0]];

/// The registers that one instruction may name just one of.
pub(crate) const PORTS: [RegisterType; 2] = [RegisterType::Constant, RegisterType::Input];

/// `t` registers are read through the port of `v` registers.
pub(crate) fn port(file: RegisterType) -> RegisterType {
    if file == RegisterType::Texture { RegisterType::Input } else { file }
}

/// How many reads may each depend on the one before, after the first.
pub(crate) const DEPENDENT_READS: u8 = 3;

/// For vertex and for pixel shaders of each major version, the registers in the files that the profile has no say in.
static REGISTERS: [[[u16; RegisterType::ALL.len()]; 3]; 2] = {
    use RegisterType::*;
    let rows = [
        // file, vs_1 to vs_3, ps_1 to ps_3
        (Input, [16, 16, 16], [10, 2, 10]),
        (Address, [1, 1, 1], [0, 0, 0]),
        (Texture, [0, 0, 0], [0, 8, 0]),
        (Position, [1, 1, 0], [0, 0, 0]),
        (Fog, [1, 1, 0], [0, 0, 0]),
        (PointSize, [1, 1, 0], [0, 0, 0]),
        (Colour, [2, 2, 0], [0, 0, 0]),
        (TexCoord, [8, 8, 0], [0, 0, 0]),
        (Output, [0, 0, 12], [0, 0, 0]),
        (Integer, [0, 16, 16], [0, 16, 16]),
        (Target, [0, 0, 0], [4, 4, 4]),
        (Depth, [0, 0, 0], [1, 1, 1]),
        (Sampler, [0, 0, 4], [16, 16, 16]),
        (Boolean, [0, 16, 16], [0, 16, 16]),
        (Loop, [0, 1, 1], [0, 1, 1]),
        (PixelPosition, [0, 0, 0], [0, 0, 1]),
        (Face, [0, 0, 0], [0, 0, 1]),
        (Label, [0, 2048, 2048], [0, 2048, 2048]),
        (Predicate, [0, 1, 1], [0, 1, 1]),
    ];
    let (mut table, mut at) = ([[[0; RegisterType::ALL.len()]; 3]; 2], 0);
    while at < 3 * rows.len() {
        let ((file, vertex, pixel), major) = (rows[at / 3], at % 3);
        (table[0][major][file as usize], table[1][major][file as usize]) = (vertex[major], pixel[major]);
        at += 1;
    }
    table
};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub profile: Profile,
    pub version: VersionToken,
    pub slots: u32,
    /// Where texture instructions have slots of their own, those.
    pub texture_slots: Option<u32>,
    pub temporaries: u16,
    /// The registers in each file. The device decides on the constants of a vertex shader of models 1 to 3, so FXC
    /// allows all that a token can name.
    pub registers: [u16; RegisterType::ALL.len()],
    pub has_any_swizzle: bool,
    pub has_gradients: bool,
    pub counts_dependent_reads: bool,
    /// Whether the writer may use `lit` for a power, which is shorter in model 1 but less exact.
    pub powers_by_lit: bool,
    /// How deep loops may be, and branches.
    pub nesting: [u8; 2],
}

impl Limits {
    pub(crate) fn of(profile: Profile) -> Option<Self> {
        use {Model::*, Stage::*};
        let (slots, texture_slots, temporaries, constants, nesting) = match (profile.stage, profile.model) {
            (Vertex, V1_0 | V1_1) => (128, None, 12, 8192, [0, 0]),
            (Vertex, V2_0) => (256, None, 12, 8192, [1, 16]),
            (Vertex, Level9_0 | Level9_1) => (256, None, 12, 256, [1, 16]),
            (Vertex, V2A) => (256, None, 13, 8192, [4, 24]),
            (Vertex, Level9_3) => (256, None, 32, 256, [4, 24]),
            (Vertex, V3_0) => (32768, None, 32, 8192, [4, 24]),
            (Pixel, V2_0 | Level9_0 | Level9_1) => (64, Some(32), 12, 32, [0, 0]),
            (Pixel, V2A) => (512, None, 22, 32, [0, 0]),
            (Pixel, V2B | Level9_3) => (512, None, 32, 32, [0, 0]),
            (Pixel, V3_0) => (32768, None, 32, 224, [4, 24]),
            (Pixel, V2Software) => (u32::MAX, None, 32, 8192, [0, 0]),
            (Vertex, V2Software) | (Vertex | Pixel, V3Software) => (u32::MAX, None, 32, 8192, [4, 24]),
            _ => return None,
        };
        let (is_plain, version) = (!profile.has_any_swizzle(), VersionToken::of(profile)?);
        let mut registers = REGISTERS[usize::from(version.is_pixel())][usize::from(version.major - 1)];
        (registers[RegisterType::Temporary as usize], registers[RegisterType::Constant as usize]) =
            (temporaries, constants);
        if (profile.stage, profile.model) == (Vertex, V3Software) {
            registers[RegisterType::Output as usize] = 16;
        }
        Some(Self {
            profile,
            version,
            slots,
            texture_slots,
            temporaries,
            registers,
            has_any_swizzle: !is_plain,
            has_gradients: profile.stage == Pixel && !is_plain,
            counts_dependent_reads: is_plain,
            powers_by_lit: false,
            nesting,
        })
    }

    /// Without the limits that FXC leaves to its validator.
    pub(crate) fn unvalidated(self) -> Self {
        Self { slots: u32::MAX, texture_slots: None, counts_dependent_reads: false, ..self }
    }

    /// How often one instruction may read a register of those.
    pub(crate) fn reads(&self, file: RegisterType) -> usize {
        if file == RegisterType::Constant && self.version.major == 2 { 2 } else { 3 }
    }

    pub(crate) fn has(&self, opcode: D3dbcOpcode) -> bool {
        opcode.exists_in(self.version)
            && match opcode {
                D3dbcOpcode::Dsx | D3dbcOpcode::Dsy => self.has_gradients,
                // FXC allows it in `ps_2_b`, whose version does not tell it from `ps_2_a`.
                D3dbcOpcode::TexLoadGradient => self.has_gradients || self.profile.model == Model::V2B,
                _ => true,
            }
    }

    pub(crate) fn is_pixel_model_2(&self) -> bool {
        self.version.is_pixel() & (self.version.major == 2)
    }

    pub(crate) fn has_partial_precision(&self) -> bool {
        self.version.is_pixel() && self.profile.model < Model::Level9_0
    }

    /// Whether an input's `dcl` may ask for that, or for the centroid.
    pub(crate) fn has_input_modifiers(&self, file: RegisterType) -> bool {
        self.version.is_pixel()
            && file == if self.version.major == 2 { RegisterType::Texture } else { RegisterType::Input }
    }

    pub(crate) fn can_saturate(&self, opcode: D3dbcOpcode) -> bool {
        (self.version.is_pixel() || self.version.major == 3)
            && !samples(opcode)
            && !matches!(opcode, D3dbcOpcode::Frc | D3dbcOpcode::SinCos | D3dbcOpcode::SinCosWithSeries)
    }

    /// Whether an instruction's result may go to other than a temporary register.
    pub(crate) fn can_write_output(&self, opcode: D3dbcOpcode, file: RegisterType) -> bool {
        match opcode {
            _ if self.is_pixel_model_2() => opcode == D3dbcOpcode::Mov,
            D3dbcOpcode::Frc => self.version.major > 1,
            _ if file == RegisterType::Depth && (opcode == D3dbcOpcode::Rsq || samples(opcode)) => false,
            _ => !matches!(opcode, D3dbcOpcode::SinCos | D3dbcOpcode::SinCosWithSeries | D3dbcOpcode::Nrm),
        }
    }

    /// Whether an instruction can have a register of this kind as a source. `texkill` has its destination as one.
    pub(crate) fn can_read(&self, opcode: D3dbcOpcode, source: usize, file: RegisterType) -> bool {
        let is_free = matches!(file, RegisterType::Temporary | RegisterType::Texture | RegisterType::Sampler);
        let is_usual =
            matches!(file, RegisterType::Input | RegisterType::Constant) & !opcode.is(OpcodeTraits::PICKY);
        is_free | is_usual || self.can_read_other(opcode, source, file)
    }

    fn can_read_other(&self, opcode: D3dbcOpcode, source: usize, file: RegisterType) -> bool {
        let is_gradient = matches!(opcode, D3dbcOpcode::Dsx | D3dbcOpcode::Dsy);
        let is_texture = opcode == D3dbcOpcode::TexKill || samples(opcode);
        match file {
            RegisterType::Boolean | RegisterType::Integer => opcode.form() == OpcodeFamily::Control,
            RegisterType::Constant if opcode == D3dbcOpcode::SinCosWithSeries => source > 0,
            RegisterType::Constant if is_gradient || opcode == D3dbcOpcode::TexKill => false,
            RegisterType::PixelPosition | RegisterType::Face => !is_texture && !is_gradient,
            _ => !(is_texture && self.is_pixel_model_2()),
        }
    }

    /// The slots that the limit counts, which for two instructions is more than a listing does.
    pub(crate) fn slots_of(&self, instruction: &D3dbcInstruction) -> u32 {
        match instruction.opcode {
            D3dbcOpcode::Lrp => 2,
            D3dbcOpcode::Lit if self.version.major > 1 => 3,
            _ => instruction.slots(self.version),
        }
    }
}

pub(crate) fn samples(opcode: D3dbcOpcode) -> bool {
    opcode.is(OpcodeTraits::SAMPLES)
}

/// A bit for each source that may not be in the destination's register, since the instruction is a macro.
pub(crate) fn sources_apart(opcode: D3dbcOpcode) -> u8 {
    opcode.traits().bits() & 0b111
}

/// For each temporary register: 0 if it was never written, and else 1 more than the highest order of any texture read
/// that it has ever depended on. Direct3D tells no components apart, and a read also depends on what it overwrites.
#[derive(Default)]
pub(crate) struct Dependence([u8; 32]);

impl Dependence {
    pub(crate) fn of(&self, register: u16) -> u8 {
        self.0[usize::from(register) % 32]
    }

    /// Takes the next instruction, and gives its order if it reads a texture or is a `texkill`.
    pub(crate) fn step(&mut self, instruction: &D3dbcInstruction) -> u8 {
        let of = |register: D3dbcRegister| {
            self.of(register.index) * u8::from(register.file == RegisterType::Temporary)
        };
        let Some(DestinationParameter { register, .. }) =
            instruction.destination.filter(|it| it.register.file == RegisterType::Temporary)
        else {
            return 0;
        };
        let level =
            instruction.sources.iter().fold(of(register), |level, source| level.max(of(source.register)));
        let is_read = instruction.opcode.form() == OpcodeFamily::Texture;
        self.0[usize::from(register.index) % 32] =
            if is_read { level.saturating_add(1) } else { level.max(1) };
        level * u8::from(is_read)
    }
}

/// Whether an instruction needs its neighbours' values of a temporary, which a branch or a `break` may leave unset.
pub(crate) fn needs_whole_quad(instruction: &D3dbcInstruction) -> bool {
    use D3dbcOpcode::*;
    matches!(instruction.opcode, TexLoad | TexLoadProjected | TexLoadBiased | Dsx | Dsy)
        && instruction.sources[0].register.file == RegisterType::Temporary
}
