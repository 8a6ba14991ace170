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
    instructions,
    temp_registers,
    /// The registers of the immediate constant buffer.
    definitions,
    /// Of inputs and outputs.
    declarations,
    float_instructions,
    int_instructions,
    uint_instructions,
    static_flow_control,
    dynamic_flow_control,
    macro_instructions,
    /// The registers of all indexable temporaries.
    temp_array_registers,
    array_instructions,
    cuts,
    emits,
    samples,
    loads,
    comparison_samples,
    biased_samples,
    gradient_samples,
    moves,
    conditional_moves,
    conversions,
    bitwise_instructions,
    input_primitive,
    output_topology,
    max_output_vertices,
    gathers,
    lod_queries,
    /// 1 if a pixel shader runs for each sample.
    sample_frequency,
    geometry_instances,
    control_points,
    tessellator_output,
    partitioning,
    domain,
    barriers,
    atomics,
    stores,
}

impl Statistics {
    /// The words that a model's chunk has.
    pub(crate) fn length(model: Model) -> usize {
        if model >= Model::V5_0 { 37 } else { 29 }
    }

    /// Counts a function's instructions, of which `array_moves` move to or from an indexable temporary.
    pub(crate) fn count_code(&mut self, mut tokens: &[u32], array_moves: u32) {
        while let Some(&token) = tokens.first() {
            Opcode::from_code(token & 0x7ff).inspect(|&opcode| self.count(opcode));
            let is_message = token & 0x7ff == Opcode::CustomData as u32;
            tokens = &tokens[if is_message { tokens[1] } else { LENGTH.get(token) } as usize..];
        }
        self.moves -= array_moves;
        self.array_instructions += array_moves;
    }

    fn count(&mut self, opcode: Opcode) {
        let counter = match opcode.tally() {
            Tally::Declaration | Tally::Varying | Tally::Other => &mut 0,
            Tally::Round => {
                self.conversions += 1;
                &mut self.float_instructions
            }
            Tally::Move => &mut self.moves,
            Tally::Float => &mut self.float_instructions,
            Tally::Int => &mut self.int_instructions,
            Tally::Uint => &mut self.uint_instructions,
            Tally::Static => &mut self.static_flow_control,
            Tally::Dynamic => &mut self.dynamic_flow_control,
            Tally::Cut => &mut self.cuts,
            Tally::Emit => &mut self.emits,
            Tally::Sample => &mut self.samples,
            Tally::Load => &mut self.loads,
            Tally::Compare => &mut self.comparison_samples,
            Tally::Bias => &mut self.biased_samples,
            Tally::Gradient => &mut self.gradient_samples,
            Tally::Select => &mut self.conditional_moves,
            Tally::Convert => &mut self.conversions,
            Tally::Gather => &mut self.gathers,
            Tally::Lod => &mut self.lod_queries,
            Tally::Barrier => &mut self.barriers,
            Tally::Atomic => &mut self.atomics,
            Tally::Store => &mut self.stores,
        };
        *counter += 1;
        self.instructions += 1;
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
