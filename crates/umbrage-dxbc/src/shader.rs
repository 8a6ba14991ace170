//! A shader's container, taken apart.

use umbrage_base::Stage;
use umbrage_base::binary::{Error, Result};
use umbrage_interface::*;

use crate::chunk::definitions::ReflectionDepth;
use crate::chunk::signature::{self, SignatureDirection};
use crate::chunk::{Features, Origin, Statistics, definitions, linkage};
use crate::codes::Coded;
use crate::container::{Container, Tag};
use crate::root_signature::RootSignature;
use crate::token::{Code, Field, GlobalFlags, Instruction, Opcode};

/// A compiled shader: its reflection, and its code still as tokens.
#[derive(Clone, Debug)]
pub struct Shader<'a> {
    /// All of its chunks.
    pub container: Container<'a>,
    /// The `SHDR` or `SHEX` chunk.
    pub code: Code<'a>,
    /// Where reflection was stripped, it has no resources and no buffers.
    pub interface: Interface,
    /// `None` where reflection was stripped.
    pub origin: Option<Origin>,
    /// `None` with no `STAT` chunk.
    pub statistics: Option<Statistics>,
    /// Empty with no `SFI0` chunk.
    pub features: Features,
}

impl Container<'_> {
    /// A container may hold this and no code.
    pub fn input_signature(&self) -> Result<Vec<Element>> {
        let found = self.find(&[b"ISGN", b"ISG1"]);
        found.map_or(Ok(Vec::new()), |(tag, chunk)| signature::read(&tag, chunk, SignatureDirection::Input))
    }
}

impl<'a> Shader<'a> {
    /// Verifies the container's checksum, and reads its reflection and the declarations that start its code.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        Self::from_container(Container::parse(bytes)?)
    }

    /// The same for a container that has been parsed.
    pub fn from_container(container: Container<'a>) -> Result<Self> {
        let mut shader = Self::parse_chunks(container, ReflectionDepth::Full)?;
        let (mut decoder, mut instruction) = (shader.code.decode(), Instruction::new(Opcode::Nop));
        let mut stream = 0;
        while decoder.read(&mut instruction)? && instruction.opcode.is_declaration() {
            apply_state(&mut shader.interface, &instruction, &mut stream, decoder.offset())?;
        }
        Ok(shader)
    }

    /// Reads what lies outside the code.
    pub(crate) fn parse_chunks(container: Container<'a>, depth: ReflectionDepth) -> Result<Self> {
        let code = Code::find(&container)?;
        let stage = code.profile.stage;
        let mut interface = Interface::new(code.profile);
        let read_signature = |tags: &[&Tag], direction| {
            container
                .find(tags)
                .map_or(Ok(Vec::new()), |(tag, chunk)| signature::read(&tag, chunk, direction))
        };
        interface.inputs = container.input_signature()?;
        let direction =
            if stage == Stage::Pixel { SignatureDirection::PixelOutput } else { SignatureDirection::Output };
        interface.outputs = read_signature(&[b"OSGN", b"OSG5", b"OSG1"], direction)?;
        let direction =
            if stage == Stage::Hull { SignatureDirection::Output } else { SignatureDirection::Input };
        interface.patch_constants = read_signature(&[b"PCSG", b"PSG1"], direction)?;
        let origin = container.chunk(b"RDEF").map(|chunk| definitions::read(chunk, &mut interface, depth));
        if let Some(chunk) = container.chunk(b"IFCE") {
            linkage::read(chunk, &mut interface.linkage)?;
        }
        let statistics = container.chunk(b"STAT").map(|chunk| Statistics::from_words(chunk.words()));
        let features =
            Features::from_bits_retain(container.chunk(b"SFI0").map_or(0, |chunk| chunk.words::<1>()[0]));
        Ok(Self { container, code, interface, origin: origin.transpose()?, statistics, features })
    }

    /// The root signature in its `RTS0` chunk, if it has one.
    pub fn root_signature(&self) -> Result<Option<RootSignature>> {
        self.container.chunk(b"RTS0").map(RootSignature::read).transpose()
    }
}

/// Records what a declaration says of the stage's state. `stream` is the output stream being declared.
pub(crate) fn apply_state(
    interface: &mut Interface,
    declaration: &Instruction,
    stream: &mut u8,
    at: usize,
) -> Result<()> {
    let (mode, state) = (declaration.get(Field::MODE), &mut interface.state);
    let word = |index: usize| {
        declaration.data.get(index).copied().ok_or_else(|| Error::new(at, "a declaration ends too early"))
    };
    match declaration.opcode {
        Opcode::DclGlobalFlags => {
            let flags = GlobalFlags::from_bits_retain(declaration.get(Field::FLAGS))
                ^ GlobalFlags::REFACTORING_ALLOWED;
            for (global, flag) in SHADER_FLAGS {
                interface.flags.set(flag, flags.contains(global));
            }
        }
        Opcode::DclThreadGroup => state.thread_group = [word(0)?, word(1)?, word(2)?],
        Opcode::DclInputPrimitive => {
            let (primitive, vertices) = match mode {
                8..40 => (InputPrimitive::Patch, mode - InputPrimitive::Patch.code()),
                _ => (InputPrimitive::decode(mode, at)?, if mode > 3 { 2 * mode - 8 } else { mode }),
            };
            (state.input_primitive, state.input_vertices) = (Some(primitive), vertices);
        }
        Opcode::DclStream => *stream = (declaration.operands[0].words[0] & 3) as u8,
        Opcode::DclOutputTopology => {
            state.topologies[usize::from(*stream)] = Some(OutputTopology::decode(mode, at)?)
        }
        Opcode::DclMaxout => state.output_vertices = word(0)?,
        Opcode::DclGsInstances => state.instances = Some(word(0)?),
        Opcode::DclInputControlPointCount => state.input_vertices = mode,
        Opcode::DclOutputControlPointCount => state.output_vertices = mode,
        Opcode::DclTessellatorDomain => state.domain = Some(Domain::decode(mode, at)?),
        Opcode::DclTessellatorPartitioning => state.partitioning = Some(Partitioning::decode(mode, at)?),
        Opcode::DclTessellatorOutputPrimitive => {
            state.tessellator_output = Some(TessellatorOutput::decode(mode, at)?)
        }
        Opcode::DclHsMaxTessfactor => state.max_tessellation_factor = Some(f32::from_bits(word(0)?)),
        Opcode::DclInputPs | Opcode::DclInputPsSgv | Opcode::DclInputPsSiv => {
            let (operand, interpolation) =
                (&declaration.operands[0], Interpolation::decode(mode.max(1), at)?);
            // A register has one mode, so elements that are never read take it too.
            let elements =
                interface.inputs.iter_mut().filter(|element| element.register == Some(operand.words[0]));
            for element in elements {
                element.interpolation = interpolation;
                if element.is_per_sample() && element.used != 0 {
                    interface.flags |= ShaderFlags::PER_SAMPLE;
                }
            }
        }
        _ => {}
    }
    Ok(())
}

/// The global flag of each of the interface's flags. The first is set when its partner is not.
pub(crate) const SHADER_FLAGS: [(GlobalFlags, ShaderFlags); 4] = [
    (GlobalFlags::REFACTORING_ALLOWED, ShaderFlags::IEEE_STRICT),
    (GlobalFlags::EARLY_DEPTH_STENCIL, ShaderFlags::EARLY_DEPTH_STENCIL),
    (GlobalFlags::SKIP_OPTIMISATION, ShaderFlags::SKIP_OPTIMISATION),
    (GlobalFlags::ALL_RESOURCES_BOUND, ShaderFlags::ALL_RESOURCES_BOUND),
];
