//! What a run leaves behind, by names that do not depend on how the shader was compiled.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use umbrage_interface::{ComponentType, Element, Interface, RegisterClass};
use umbrage_vsir::Program;
use umbrage_vsir::interpreter::{
    Binding, Bindings, Coverage, Handover, Jitter, Limit, Machine, Results, Slot, Written,
};

use crate::Stimulus;

/// Names one word of a shader's results.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ObservedPlace {
    /// How many vertices an invocation gave. A discarded pixel has none.
    Vertices {
        /// Its position in the stimulus.
        invocation: usize,
    },
    /// A vertex's stream, times two, plus one if it starts a strip.
    Strip {
        /// Its position in the stimulus.
        invocation: usize,
        /// Its position among those that the invocation emitted.
        vertex: usize,
    },
    /// A patch constant has no vertex. The semantic is in capitals, with its index.
    Output {
        /// Its position in the stimulus.
        invocation: usize,
        /// Its position among those that the invocation gave.
        vertex: Option<usize>,
        /// Such as `TEXCOORD1`.
        semantic: Arc<str>,
        /// The component; x is 0.
        lane: usize,
    },
    /// A word that a shader hands to the pipeline or to another shader.
    Handover {
        /// Its position in the stimulus.
        invocation: usize,
        /// Its position among the invocation's handovers, and its name.
        which: (usize, &'static str),
        /// Its position in the handover.
        word: usize,
    },
    /// The hidden counter of a UAV.
    Counter(Slot),
    /// A word of a buffer, or a channel of an image.
    Memory(Slot, usize),
}

impl ObservedPlace {
    /// Memory belongs to none.
    pub fn invocation(&self) -> Option<usize> {
        match *self {
            Self::Vertices { invocation }
            | Self::Strip { invocation, .. }
            | Self::Output { invocation, .. }
            | Self::Handover { invocation, .. } => Some(invocation),
            Self::Counter(_) | Self::Memory(..) => None,
        }
    }

    /// Whether it is the next lane of the same output, or the next word of the same row of four.
    fn follows(&self, previous: &Self) -> bool {
        let mut next = previous.clone();
        let (Self::Output { lane: index, .. } | Self::Memory(_, index) | Self::Handover { word: index, .. }) =
            &mut next
        else {
            return false;
        };
        *index += 1;
        *index % 4 != 0 && next == *self
    }
}

impl fmt::Display for ObservedPlace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Vertices { invocation } => write!(f, "[{invocation}] vertices or pixels given"),
            Self::Strip { invocation, vertex } => write!(f, "[{invocation}.{vertex}] stream and strip"),
            Self::Output { invocation, vertex, semantic, lane } => {
                let vertex = vertex.map(|vertex| format!(".{vertex}")).unwrap_or_default();
                write!(f, "[{invocation}{vertex}] {semantic}.{}", ['x', 'y', 'z', 'w'][lane % 4])
            }
            Self::Handover { invocation, which: (nth, name), word } => {
                write!(f, "[{invocation}.{nth}] {name} word {word}")
            }
            Self::Counter(slot) => write!(f, "{slot} counter"),
            Self::Memory(slot, word) => write!(f, "{slot} word {word}"),
        }
    }
}

/// 32 bits, and how to compare them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObservedWord {
    /// A count, an index or a set of bits.
    Integer(u32),
    /// Its bits.
    Float(u32),
}

impl ObservedWord {
    /// Bits of either type.
    pub fn new(is_float: bool, bits: u32) -> Self {
        if is_float { Self::Float(bits) } else { Self::Integer(bits) }
    }

    /// Whatever its type.
    pub fn bits(self) -> u32 {
        let (Self::Integer(bits) | Self::Float(bits)) = self;
        bits
    }

    /// Memory has no types, but counts and indices are far smaller than the bits of any likely float.
    fn untyped(bits: u32) -> Self {
        Self::new((1 << 28..=0x7fc0_0000).contains(&(bits & !(1 << 31))), bits)
    }
}

impl fmt::Display for ObservedWord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Integer(bits) => (bits as i32).fmt(f),
            Self::Float(bits) => write!(f, "{:?}", f32::from_bits(bits)),
        }
    }
}

/// What one run of a shader gave.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Observation {
    /// The outputs that were written, and the memory that changed.
    pub words: BTreeMap<ObservedPlace, ObservedWord>,
    /// The instructions executed.
    pub steps: u64,
    /// Which instructions those were.
    pub coverage: Coverage,
    /// The first thing done whose result Direct3D leaves undefined.
    pub undefined: Option<&'static str>,
}

/// A line for each output, or for up to four words of memory, named by the first.
impl fmt::Display for Observation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_usual = |(place, word): &(&ObservedPlace, &ObservedWord)| {
            matches!(
                (place, word),
                (ObservedPlace::Vertices { .. }, ObservedWord::Integer(1))
                    | (ObservedPlace::Handover { which: (_, "end"), .. }, _)
            )
        };
        let words: Vec<_> = self.words.iter().filter(|entry| !is_usual(entry)).collect();
        words.chunk_by(|(previous, _), (place, _)| place.follows(previous)).try_for_each(|run| {
            let values: Vec<_> = run.iter().map(|(_, word)| word.to_string()).collect();
            let more = if let ObservedPlace::Output { lane, .. } = run[0].0 {
                &"xyzw"[lane + 1..lane + run.len()]
            } else {
                ""
            };
            writeln!(f, "{}{more} = {}", run[0].0, values.join(", "))
        })
    }
}

/// Runs a program that passes [`umbrage_vsir::verify`].
pub fn observe(
    program: &Program,
    stimulus: &Stimulus,
    step_limit: u64,
    jitter: Option<Jitter>,
) -> Result<Observation, Limit> {
    let mut machine = Machine::new(program, stimulus.bindings.clone());
    (machine.step_limit, machine.jitter) = (step_limit, jitter);
    let results = machine.run(&stimulus.invocations)?;
    let observation = Observation::new(&program.interface, &results, &stimulus.bindings, &machine.bindings);
    Ok(Observation {
        steps: machine.steps,
        undefined: machine.undefined,
        coverage: machine.coverage,
        ..observation
    })
}

/// Its words, and its counter.
pub(crate) fn memory(binding: &Binding) -> (&[u32], u32) {
    match binding {
        Binding::Buffer { words, counter } => (words, *counter),
        Binding::Image(image) => (image.texels.as_flattened(), 0),
        Binding::Sampler(_) | Binding::Scene(_) => (&[], 0),
    }
}

impl Observation {
    /// From each invocation's results, and the resources before and after the run.
    pub fn new(interface: &Interface, results: &[Results], before: &Bindings, after: &Bindings) -> Self {
        let mut words = Vec::new();
        let stage = interface.profile.stage;
        let name = |element: &Element| {
            Arc::from(format!("{}{}", element.semantic.to_ascii_uppercase().escape_debug(), element.index))
        };
        let [output_names, constant_names] = [&interface.outputs, &interface.patch_constants]
            .map(|elements| Vec::from_iter(elements.iter().map(name)));
        for (invocation, results) in results.iter().enumerate() {
            words.extend(handovers(invocation, &results.handovers));
            let has_outputs =
                stage < umbrage_base::Stage::Compute || stage == umbrage_base::Stage::Mesh && invocation == 0;
            if !has_outputs {
                continue;
            }
            for (primitive, given) in results.primitives.iter().enumerate() {
                let outputs = interface.patch_constants.iter().zip(&constant_names).zip(&given.outputs);
                words.extend(outputs.flat_map(|output| lanes(output, invocation, Some(primitive))));
            }
            words.push((
                ObservedPlace::Vertices { invocation },
                ObservedWord::Integer(results.vertices.len() as u32),
            ));
            for (vertex, given) in results.vertices.iter().enumerate() {
                if stage == umbrage_base::Stage::Geometry {
                    words.push((
                        ObservedPlace::Strip { invocation, vertex },
                        ObservedWord::Integer(given.stream * 2 + u32::from(given.starts_strip)),
                    ));
                }
                let outputs = interface
                    .outputs
                    .iter()
                    .zip(&output_names)
                    .zip(&given.outputs)
                    .filter(|((element, _), _)| u32::from(element.stream) == given.stream);
                words.extend(outputs.flat_map(|output| lanes(output, invocation, Some(vertex))));
            }
            let constants =
                interface.patch_constants.iter().zip(&constant_names).zip(&results.patch_constants);
            words.extend(constants.flat_map(|constant| lanes(constant, invocation, None)));
        }
        for (&slot, binding) in after.iter().filter(|(slot, _)| slot.class == RegisterClass::UnorderedAccess)
        {
            let ((old, old_counter), (new, counter)) =
                (before.get(&slot).map_or((&[][..], 0), memory), memory(binding));
            words.extend(
                (counter != old_counter)
                    .then_some((ObservedPlace::Counter(slot), ObservedWord::Integer(counter))),
            );
            let changed = new.iter().zip(old).enumerate().filter(|(_, (new, old))| new != old);
            words.extend(
                changed.map(|(index, (&new, _))| {
                    (ObservedPlace::Memory(slot, index), ObservedWord::untyped(new))
                }),
            );
        }
        Self { words: words.into_iter().collect(), ..Self::default() }
    }

    /// What a place holds after the run, given what was bound before it.
    pub fn word(&self, place: &ObservedPlace, before: &Bindings) -> Option<ObservedWord> {
        self.words.get(place).copied().or_else(|| match place {
            ObservedPlace::Counter(slot) => Some(ObservedWord::Integer(memory(before.get(slot)?).1)),
            ObservedPlace::Memory(slot, index) => {
                memory(before.get(slot)?).0.get(*index).copied().map(ObservedWord::untyped)
            }
            _ => None,
        })
    }
}

/// The words of each handover, and then how many there were, so that one too many is noticed.
fn handovers(invocation: usize, all: &[Handover]) -> impl Iterator<Item = (ObservedPlace, ObservedWord)> {
    let place = move |which, word| ObservedPlace::Handover { invocation, which, word };
    let words = all.iter().enumerate().flat_map(move |(nth, Handover { name, words })| {
        words
            .iter()
            .enumerate()
            .filter_map(move |(at, &bits)| Some((place((nth, name), at), ObservedWord::untyped(bits?))))
    });
    words.chain((!all.is_empty()).then(|| (place((all.len(), "end"), 0), ObservedWord::Integer(0))))
}

fn lanes(
    ((element, semantic), written): ((&Element, &Arc<str>), &Written),
    invocation: usize,
    vertex: Option<usize>,
) -> impl Iterator<Item = (ObservedPlace, ObservedWord)> {
    written.iter().enumerate().filter_map(move |(lane, &bits)| {
        let word = ObservedWord::new(element.ty == ComponentType::Float, bits?);
        Some((ObservedPlace::Output { invocation, vertex, semantic: semantic.clone(), lane }, word))
    })
}
