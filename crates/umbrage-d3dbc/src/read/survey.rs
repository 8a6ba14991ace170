//! One pass that checks each operand, and notes the declarations and the registers in use.

use smallvec::SmallVec;
use umbrage_base::Stage;
use umbrage_base::binary::{Error, Result};

use crate::token::*;

pub(super) const SAMPLERS: usize = 16;

/// A `dcl` of a varying.
#[derive(Clone, Copy)]
pub(super) struct DeclaredVarying {
    pub destination: DestinationParameter,
    pub usage: DeclarationUsage,
    pub index: u8,
}

#[derive(Default)]
pub(super) struct Survey {
    pub declared: SmallVec<[DeclaredVarying; 12]>,
    pub samplers: [Option<TextureKind>; SAMPLERS],
    /// A bit for each sampler in use, and for those of them that follow a `texm3x3pad`.
    pub sampled: u16,
    pub sampled_by_direction: u16,
    /// Each `def`, `defi` and `defb`, sorted. Of two for one register, the later is kept.
    pub defined: SmallVec<[(RegisterType, u16, [u32; 4]); 8]>,
    /// Each input and output in use, with the components that are written or may be read.
    pub varyings: SmallVec<[(D3dbcRegister, u8); 12]>,
    /// For `c`, `i` and `b`, one more than the last register that is read from the host.
    pub extents: [u16; 3],
    /// The `c` registers that something is added to.
    pub bases: SmallVec<[u16; 8]>,
    pub indexes_floats: bool,
    pub indexes_by_counter: bool,
    pub indexes_inputs: bool,
    pub indexes_outputs: bool,
    /// Each label, and the position after it. Sorted.
    pub labels: Vec<(u16, usize)>,
}

pub(super) fn error(code: &Program<'_>, position: usize, cause: impl Into<String>) -> Error {
    Error::new(code.offsets.get(position).map_or(0, |&offset| offset as usize), cause)
}

/// The most registers of a file that any version of a stage has.
pub(super) const fn count(file: RegisterType, stage: Stage) -> u16 {
    use RegisterType::*;
    match (file, matches!(stage, Stage::Pixel)) {
        (Temporary, _) => 32,
        // Direct3D 8 has 17.
        (Input, _) => 17,
        (Constant, _) => 8192,
        (Integer | Boolean | Label, _) => 2048,
        (Sampler, _) | (Output, false) => 16,
        (Texture, true) | (TexCoord, false) => 8,
        (Target, true) => 4,
        (Colour, false) => 2,
        (Predicate | Loop, _) | (Address | Position | Fog | PointSize, false) => 1,
        (Depth | PixelPosition | Face, true) => 1,
        _ => 0,
    }
}

/// Most operands are, and need no other check.
fn is_temporary(D3dbcRegister { file, index, relative }: D3dbcRegister) -> bool {
    file == RegisterType::Temporary && index < count(file, Stage::Vertex) && relative.is_none()
}

pub(super) fn is_output(file: RegisterType) -> bool {
    use RegisterType::*;
    matches!(file, Position | Fog | PointSize | Colour | TexCoord | Output | Target | Depth)
}

/// The rows of the matrix in an instruction's second source, and their width.
pub(super) fn matrix(opcode: D3dbcOpcode) -> Option<(u16, usize)> {
    use D3dbcOpcode::*;
    Some(match opcode {
        M4x4 => (4, 4),
        M4x3 => (3, 4),
        M3x4 => (4, 3),
        M3x3 => (3, 3),
        M3x2 => (2, 3),
        _ => return None,
    })
}

/// The files that a source may be in.
fn source_files(opcode: D3dbcOpcode, position: usize) -> &'static [RegisterType] {
    use D3dbcOpcode as O;
    use RegisterType::*;
    match (opcode, position) {
        (O::Call | O::CallNz | O::Label, 0) => &[Label],
        (O::CallNz | O::If, _) => &[Boolean, Predicate],
        (O::BreakP, _) => &[Predicate],
        (O::Loop, 0) => &[Loop],
        (O::Loop | O::Rep, _) => &[Integer],
        (O::TexLoad | O::TexLoadProjected | O::TexLoadBiased | O::TexLoadLevel | O::TexLoadGradient, 1) => {
            &[Sampler]
        }
        _ => &[Temporary, Constant, Input, Texture, PixelPosition, Face, Loop],
    }
}

fn may_write(opcode: D3dbcOpcode, file: RegisterType, version: VersionToken) -> bool {
    use D3dbcOpcode as O;
    use RegisterType::*;
    let has_texture_temporaries = version.level() < 14;
    match opcode {
        O::Def => file == Constant,
        O::DefI => file == Integer,
        O::DefB => file == Boolean,
        O::Dcl => matches!(file, Input | Texture | Output | Sampler | PixelPosition | Face),
        O::SetP => file == Predicate,
        O::Mova => file == Address,
        O::TexKill => matches!(file, Temporary | Texture | Input),
        _ if opcode.form() == OpcodeFamily::Texture && version.major == 1 => {
            file == if has_texture_temporaries { Texture } else { Temporary }
        }
        _ => match file {
            Address => opcode == O::Mov,
            Texture => has_texture_temporaries,
            Output | Temporary => true,
            Target | Depth => version.major >= 2,
            _ => is_output(file) && version.major < 3,
        },
    }
}

/// Whether an instruction of pixel model 1 reads the coordinates of its destination's stage, and samples that stage.
fn uses_stage(opcode: D3dbcOpcode) -> [bool; 2] {
    use D3dbcOpcode::*;
    match opcode {
        TexCoord | TexM3x2Pad | TexM3x3Pad | TexM3x2Depth | TexDp3 | TexM3x3 => [true, false],
        Tex | TexBem | TexBemL | TexM3x2Tex | TexM3x3Tex | TexM3x3Spec | TexM3x3VSpec | TexDp3Tex => {
            [true, true]
        }
        TexReg2Ar | TexReg2Gb | TexReg2Rgb | TexLoadStage => [false, true],
        _ => [false, false],
    }
}

type OperandCheck = std::result::Result<(), String>;

impl Survey {
    pub(super) fn of(code: &Program<'_>) -> Result<Self> {
        let mut survey = Self::default();
        for instruction in code.instructions.iter().rev() {
            if let (Detail::Values(values), Some(it)) = (instruction.detail, instruction.destination) {
                survey.defined.push((it.register.file, it.register.index, values));
            }
        }
        survey.defined.sort_by_key(|it| (it.0, it.1));
        survey.defined.dedup_by_key(|it| (it.0, it.1));
        for (position, instruction) in code.instructions.iter().enumerate() {
            survey
                .instruction(instruction, position, code.version)
                .map_err(|cause| error(code, position, cause))?;
        }
        if code.version.is_pixel() && code.version.major == 1 {
            survey.note(D3dbcRegister::new(RegisterType::Target, 0), 0xf);
        }
        survey.bases.sort_unstable();
        survey.bases.dedup();
        survey.labels.sort_unstable();
        match survey.labels.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            Some(&[_, (label, after)]) => {
                Err(error(code, after - 1, format!("there are two labels l{label}")))
            }
            _ => Ok(survey),
        }
    }

    pub(super) fn definition(&self, file: RegisterType, index: u16) -> Option<[u32; 4]> {
        let found = self.defined.binary_search_by_key(&(file, index), |it| (it.0, it.1));
        found.ok().map(|at| self.defined[at].2)
    }

    fn instruction(
        &mut self,
        instruction: &D3dbcInstruction,
        position: usize,
        version: VersionToken,
    ) -> OperandCheck {
        let opcode = instruction.opcode;
        let misplaced = |register: D3dbcRegister| {
            Err(format!("`{}` cannot have {} there", opcode.name(), name(register)))
        };
        if !opcode.exists_in(version) {
            return Err(format!("{version} has no `{}`", opcode.name()));
        }
        if let Some(SourceParameter { register, .. }) = instruction.predicate {
            let has_result = matches!(opcode.form(), OpcodeFamily::Arithmetic | OpcodeFamily::Texture);
            if register != D3dbcRegister::new(RegisterType::Predicate, 0) || !has_result {
                return misplaced(register);
            }
        }
        let is_arithmetic = opcode.form() == OpcodeFamily::Arithmetic;
        // The last two sources of these are only room to work in.
        let read = if matches!(opcode, D3dbcOpcode::Sgn | D3dbcOpcode::SinCosWithSeries) { 1 } else { 4 };
        for (at, &SourceParameter { register, modifier, .. }) in
            instruction.sources.iter().enumerate().take(read)
        {
            if is_arithmetic
                && is_temporary(register)
                && modifier != SourceModifier::Not
                && matrix(opcode).is_none()
            {
                continue;
            }
            if !source_files(opcode, at).contains(&register.file) {
                return misplaced(register);
            }
            let is_condition = matches!(register.file, RegisterType::Boolean | RegisterType::Predicate);
            if modifier != SourceModifier::None && is_condition != (modifier == SourceModifier::Not) {
                return Err(format!("{} cannot have this modifier", name(register)));
            }
            let rows = matrix(opcode).filter(|_| at == 1).map_or(1, |shape| shape.0);
            (0..rows).try_for_each(|row| {
                self.read(D3dbcRegister { index: register.index + row, ..register }, version)
            })?;
        }
        if opcode == D3dbcOpcode::Label {
            self.labels.push((instruction.sources[0].register.index, position + 1));
        }
        match instruction.destination {
            Some(it) if !may_write(opcode, it.register.file, version) => misplaced(it.register),
            Some(it) if it.mask == 0 || it.shift.abs() > 3 => {
                Err("a destination has no mask, or an unknown scale".into())
            }
            Some(it) if is_temporary(it.register) && is_arithmetic && opcode != D3dbcOpcode::Bem => Ok(()),
            Some(destination) => self.write(instruction, destination, version),
            None => Ok(()),
        }
    }

    fn check(&mut self, register: D3dbcRegister, version: VersionToken) -> OperandCheck {
        if register.index >= count(register.file, version.stage) {
            return Err(format!("{version} has no {}", name(register)));
        }
        self.indexes_by_counter |=
            register.relative == Some(RelativeAddress::Loop) || register.file == RegisterType::Loop;
        match (register.relative, register.file) {
            (None, _) => {}
            (Some(RelativeAddress::Address(_)), _) if version.is_pixel() => {
                return Err(format!("{version} has no a0"));
            }
            (_, RegisterType::Constant) => self.indexes_floats = true,
            (_, RegisterType::Input) if version.major == 3 => self.indexes_inputs = true,
            (_, RegisterType::Output) => self.indexes_outputs = true,
            _ => return Err(format!("in {version}, {} takes no index", name(register))),
        }
        Ok(())
    }

    fn read(&mut self, register: D3dbcRegister, version: VersionToken) -> OperandCheck {
        self.check(register, version)?;
        let D3dbcRegister { file, index, relative } = register;
        let set = match file {
            RegisterType::Constant if relative.is_some() => {
                self.bases.push(index);
                return Ok(());
            }
            RegisterType::Constant => 0,
            RegisterType::Integer => 1,
            RegisterType::Boolean => 2,
            RegisterType::Sampler if self.samplers[usize::from(index)].is_none() => {
                return Err(format!("s{index} is not declared"));
            }
            RegisterType::Sampler => {
                self.sampled |= 1 << index;
                return Ok(());
            }
            RegisterType::Texture if version.level() < 14 => return Ok(()),
            RegisterType::Input
            | RegisterType::Texture
            | RegisterType::PixelPosition
            | RegisterType::Face => {
                return self.varying(register, 0xf, version);
            }
            _ => return Ok(()),
        };
        if index >= self.extents[set] && self.definition(file, index).is_none() {
            self.extents[set] = index + 1;
        }
        Ok(())
    }

    fn write(
        &mut self,
        instruction: &D3dbcInstruction,
        destination: DestinationParameter,
        version: VersionToken,
    ) -> OperandCheck {
        let (DestinationParameter { register, mask, .. }, opcode) = (destination, instruction.opcode);
        self.check(register, version)?;
        let [reads_coordinates, samples] = uses_stage(opcode);
        if (samples || opcode == D3dbcOpcode::Bem) && register.index >= 6 {
            return Err(format!("{version} has no texture stage {}", register.index));
        } else if samples {
            self.sampled |= 1 << register.index;
            let is_direction = matches!(
                opcode,
                D3dbcOpcode::TexM3x3Tex | D3dbcOpcode::TexM3x3Spec | D3dbcOpcode::TexM3x3VSpec
            );
            self.sampled_by_direction |= u16::from(is_direction) << register.index;
        }
        if reads_coordinates || opcode == D3dbcOpcode::TexKill && register.file != RegisterType::Temporary {
            self.varying(register, 0xf, version)?;
        }
        if matches!(opcode, D3dbcOpcode::TexDepth | D3dbcOpcode::TexM3x2Depth) {
            self.note(D3dbcRegister::new(RegisterType::Depth, 0), 1);
        }
        match instruction.detail {
            Detail::Texture(kind) => self.samplers[usize::from(register.index)] = Some(kind),
            Detail::Usage(usage, index) => self.declare(DeclaredVarying { destination, usage, index })?,
            _ if is_output(register.file) => self.varying(register, mask, version)?,
            _ => {}
        }
        Ok(())
    }

    fn declare(&mut self, new: DeclaredVarying) -> OperandCheck {
        let DestinationParameter { register, mask, .. } = new.destination;
        let overlaps =
            |old: &DeclaredVarying| old.destination.register == register && old.destination.mask & mask != 0;
        if register.relative.is_some() || self.declared.iter().any(overlaps) {
            return Err(format!("{} is declared twice, or with an index", name(register)));
        }
        self.declared.push(new);
        Ok(())
    }

    fn varying(&mut self, register: D3dbcRegister, mask: u8, version: VersionToken) -> OperandCheck {
        let is_new = register.relative.is_none() && self.note(register, mask);
        let needs_declaration =
            version.major >= 2 && (register.file == RegisterType::Output || !is_output(register.file));
        if is_new && needs_declaration && !self.declared.iter().any(|it| it.destination.register == register)
        {
            return Err(format!("{} is not declared", name(register)));
        }
        Ok(())
    }

    /// Gives whether the register is new.
    fn note(&mut self, register: D3dbcRegister, mask: u8) -> bool {
        let known = self.varyings.iter_mut().find(|it| it.0 == register).map(|it| it.1 |= mask);
        self.varyings.extend(known.is_none().then_some((register, mask)));
        known.is_none()
    }
}

pub(super) fn name(D3dbcRegister { file, index, .. }: D3dbcRegister) -> String {
    if file.fixed_index().is_some() { file.name().into() } else { format!("{}{index}", file.name()) }
}
