//! `STAT`: counts of instructions by kind, and a copy of the stage's state.

use umbrage_base::Model;
use umbrage_interface::Interpolation;

use crate::codes::Coded;
use crate::token::{Field, IMMEDIATE_BUFFER, LENGTH, Opcode, SystemName, Tally};

/// Declares the struct from its fields, in the chunk's order.
macro_rules! statistics {
    ($($(#[$doc:meta])* $field:ident,)+) => {
        /// What `D3D11_SHADER_DESC` counts. Primitives and the like are Direct3D's own numbers.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct Statistics {
            $($(#[$doc])* pub $field: u32,)+
        }

        impl Statistics {
            /// The names of the fields, in the order of [`words`](Self::words).
            pub const NAMES: [&str; 37] = [$(stringify!($field)),+];

            /// The fields, in the chunk's order.
            pub fn words(&self) -> [u32; 37] {
                [$(self.$field),+]
            }

            pub(crate) fn from_words([$($field),+]: [u32; 37]) -> Self {
                Self { $($field),+ }
            }
        }
    };
}

statistics! {
    /// All that are not declarations.
    instructions,
    /// The most that any phase declares.
    temp_registers,
    /// The registers of the immediate constant buffer.
    definitions,
    /// Of inputs and outputs.
    declarations,
    /// Float arithmetic, rounding included.
    float_instructions,
    /// Arithmetic on signed integers.
    int_instructions,
    /// Arithmetic on unsigned integers, and on bits.
    uint_instructions,
    /// Jumps with no condition.
    static_flow_control,
    /// Branches and jumps that test a value.
    dynamic_flow_control,
    /// Umbrage leaves it 0.
    macro_instructions,
    /// The registers of all indexable temporaries.
    temp_array_registers,
    /// Moves to or from an indexable temporary.
    array_instructions,
    /// Instructions that end a geometry shader's strip.
    cuts,
    /// Instructions that emit a vertex.
    emits,
    /// Samples with no comparison, bias, level or gradients.
    samples,
    /// Loads from resources, and samples at a given level.
    loads,
    /// Samples that compare.
    comparison_samples,
    /// Samples with a bias.
    biased_samples,
    /// Samples with gradients.
    gradient_samples,
    /// Other moves than the `array_instructions`.
    moves,
    /// `movc`.
    conditional_moves,
    /// Conversions between types, rounding included.
    conversions,
    /// Umbrage leaves it 0.
    bitwise_instructions,
    /// A `D3D_PRIMITIVE`.
    input_primitive,
    /// A `D3D_PRIMITIVE_TOPOLOGY`.
    output_topology,
    /// A geometry shader's `maxvertexcount`.
    max_output_vertices,
    /// `gather4` and its other forms.
    gathers,
    /// `lod`.
    lod_queries,
    /// 1 if a pixel shader runs for each sample.
    sample_frequency,
    /// A geometry shader's `instance` count.
    geometry_instances,
    /// Those that a hull shader writes, or a domain shader reads.
    control_points,
    /// A `D3D_TESSELLATOR_OUTPUT_PRIMITIVE`.
    tessellator_output,
    /// A `D3D_TESSELLATOR_PARTITIONING`.
    partitioning,
    /// A `D3D_TESSELLATOR_DOMAIN`.
    domain,
    /// `sync`.
    barriers,
    /// Atomic operations.
    atomics,
    /// Stores to UAVs and shared memory.
    stores,
}

impl Statistics {
    /// The words that a model's chunk has.
    pub(crate) fn length(model: Model) -> usize {
        if model >= Model::V5_0 { 37 } else { 29 }
    }

    /// Counts a function's instructions, of which `array_moves` move to or from an indexable temporary.
    pub(crate) fn count_code(&mut self, mut tokens: &[u32], array_moves: u32) {
        let mut tallies = [0; Tally::Store as usize + 1];
        while let Some(&token) = tokens.first() {
            Opcode::from_code(token & 0x7ff).inspect(|&opcode| tallies[opcode.tally() as usize] += 1);
            let is_message = token & 0x7ff == Opcode::CustomData as u32;
            tokens = &tokens[if is_message { tokens[1] } else { LENGTH.get(token) } as usize..];
        }
        let of = |tally: Tally| tallies[tally as usize];
        self.instructions += tallies.iter().sum::<u32>();
        self.array_instructions += array_moves;
        self.moves += of(Tally::Move) - array_moves;
        self.float_instructions += of(Tally::Float) + of(Tally::Round);
        self.conversions += of(Tally::Convert) + of(Tally::Round);
        self.int_instructions += of(Tally::Int);
        self.uint_instructions += of(Tally::Uint);
        self.static_flow_control += of(Tally::Static);
        self.dynamic_flow_control += of(Tally::Dynamic);
        self.cuts += of(Tally::Cut);
        self.emits += of(Tally::Emit);
        self.samples += of(Tally::Sample);
        self.loads += of(Tally::Load);
        self.comparison_samples += of(Tally::Compare);
        self.biased_samples += of(Tally::Bias);
        self.gradient_samples += of(Tally::Gradient);
        self.conditional_moves += of(Tally::Select);
        self.gathers += of(Tally::Gather);
        self.lod_queries += of(Tally::Lod);
        self.barriers += of(Tally::Barrier);
        self.atomics += of(Tally::Atomic);
        self.stores += of(Tally::Store);
    }

    pub(crate) fn count_declaration(&mut self, opcode: Opcode, controls: u32, data: &[u32]) {
        let (mode, word) = (Field::MODE.get(controls), |index: usize| data.get(index).copied().unwrap_or(0));
        self.declarations += u32::from(opcode.tally() == Tally::Varying);
        match opcode {
            Opcode::CustomData if Field::FLAGS.get(controls) == IMMEDIATE_BUFFER => {
                self.definitions = data.len() as u32 / 4;
            }
            Opcode::DclTemps => self.temp_registers = self.temp_registers.max(word(0)),
            Opcode::DclIndexableTemp => {
                self.temp_array_registers = self.temp_array_registers.saturating_add(word(1))
            }
            Opcode::DclInputPrimitive => self.input_primitive = mode,
            Opcode::DclOutputTopology => self.output_topology = mode,
            Opcode::DclMaxout => self.max_output_vertices = word(0),
            Opcode::DclGsInstances => self.geometry_instances = word(0),
            Opcode::DclInputControlPointCount => self.control_points = mode,
            Opcode::DclOutputControlPointCount => {
                self.input_primitive = 7 + std::mem::replace(&mut self.control_points, mode);
            }
            Opcode::DclTessellatorOutputPrimitive => self.tessellator_output = mode,
            Opcode::DclTessellatorPartitioning => self.partitioning = mode,
            Opcode::DclTessellatorDomain => self.domain = mode,
            Opcode::DclInputPs | Opcode::DclInputPsSgv | Opcode::DclInputPsSiv => {
                let by_sample =
                    mode >= Interpolation::Sample.code() || word(0) == SystemName::SampleIndex.code();
                self.sample_frequency |= u32::from(by_sample);
            }
            _ => {}
        }
    }
}
