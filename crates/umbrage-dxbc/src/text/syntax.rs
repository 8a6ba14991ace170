//! How each opcode's controls and plain words are spelled. The printer and the assembler both follow this.

use umbrage_interface::{Domain, Interpolation, OutputTopology, Partitioning, TessellatorOutput};

use crate::codes::Coded;
use crate::token::{Field, Opcode, SamplerMode, Shape, SystemName};

/// The numbers of an enum and their spellings, both ways.
#[derive(Clone, Copy)]
pub(super) struct EnumSpellings {
    pub(super) spell: fn(u32) -> Option<&'static str>,
    pub(super) find: fn(&str) -> Option<u32>,
}

pub(super) const fn names<T: Coded>() -> EnumSpellings {
    EnumSpellings {
        spell: |code| T::from_code(code).map(T::spelling),
        find: |text| T::from_spelling(text).map(T::code),
    }
}

/// One thing after an opcode's name.
#[derive(Clone, Copy)]
pub(super) enum SyntaxItem {
    /// Literal text. Spaces in it do not matter to the assembler.
    Text(&'static str),
    /// All the operands, with commas between them.
    Operands,
    /// A register with no components shown.
    Register,
    /// The next plain word, in decimal; and as a float, a system value, and four return types.
    Number,
    Float,
    Named(EnumSpellings),
    Returns,
    /// The two halves of the next word, high one first, each in brackets.
    Halves,
    /// The remaining words in braces, each after a prefix. With `is_counted`, a word before them counts them.
    List {
        prefix: &'static str,
        is_counted: bool,
    },
    /// The mode field, by name and as a number.
    Mode(EnumSpellings),
    Count,
    Primitive,
    GlobalFlags,
    /// These have something to show only in model 5.1.
    Rows,
    Space,
}

pub(super) fn items(opcode: Opcode) -> &'static [SyntaxItem] {
    use Opcode::*;
    use SyntaxItem::*;
    const COMMA: SyntaxItem = Text(", ");
    const SYSTEM: SyntaxItem = Named(names::<SystemName>());
    const INTERPOLATION: SyntaxItem = Mode(names::<Interpolation>());
    const ACCESS: EnumSpellings = EnumSpellings {
        spell: |code| ACCESS_NAMES.get(code as usize).copied(),
        find: |text| (0..2).find(|&code| ACCESS_NAMES[code as usize] == text),
    };
    match opcode {
        DclResource | DclUavTyped => &[Returns, Text(" "), Register, Space],
        DclResourceRaw | DclUavRaw => &[Register, Space],
        DclResourceStructured | DclUavStructured => &[Register, COMMA, Number, Space],
        DclConstantBuffer => &[Register, Rows, COMMA, Mode(ACCESS), Space],
        DclSampler => const { &[Register, COMMA, Mode(names::<SamplerMode>()), Space] },
        DclIndexRange => &[Operands, Text(" "), Number],
        DclOutputTopology => const { &[Mode(names::<OutputTopology>())] },
        DclInputPrimitive => &[Primitive],
        DclMaxout | DclTemps | DclGsInstances | DclHsForkPhaseInstanceCount | DclHsJoinPhaseInstanceCount => {
            &[Number]
        }
        DclInputSgv | DclInputSiv | DclOutputSgv | DclOutputSiv => &[Operands, COMMA, SYSTEM],
        DclInputPs => &[INTERPOLATION, Text(" "), Operands],
        DclInputPsSgv | DclInputPsSiv => &[INTERPOLATION, Text(" "), Operands, COMMA, SYSTEM],
        DclIndexableTemp => &[Text("x"), Number, Text("["), Number, Text("], "), Number],
        DclGlobalFlags => &[GlobalFlags],
        DclFunctionBody => &[Text("fb"), Number],
        DclFunctionTable => &[Text("ft"), Number, Text(" = "), List { prefix: "fb", is_counted: true }],
        DclInterface => &[Text("fp"), Number, Halves, Text(" = "), List { prefix: "ft", is_counted: false }],
        Fcall => &[Operands, Text("["), Number, Text("]")],
        DclInputControlPointCount | DclOutputControlPointCount => &[Count],
        DclTessellatorDomain => const { &[Mode(names::<Domain>())] },
        DclTessellatorPartitioning => const { &[Mode(names::<Partitioning>())] },
        DclTessellatorOutputPrimitive => const { &[Mode(names::<TessellatorOutput>())] },
        DclHsMaxTessfactor => &[Text("l("), Float, Text(")")],
        DclThreadGroup => &[Number, COMMA, Number, COMMA, Number],
        DclTgsmRaw => &[Operands, COMMA, Number],
        DclTgsmStructured => &[Operands, COMMA, Number, COMMA, Number],
        _ => &[Operands],
    }
}

const ACCESS_NAMES: [&str; 2] = ["immediateIndexed", "dynamicIndexed"];

/// In the order of their bits.
pub(super) const GLOBAL_FLAGS: [&str; 9] = [
    "refactoringAllowed",
    "enableDoublePrecisionFloatOps",
    "forceEarlyDepthStencil",
    "enableRawAndStructuredBuffers",
    "skipOptimization",
    "enableMinimumPrecision",
    "enable11_1DoubleExtensions",
    "enable11_1ShaderExtensions",
    "allResourcesBound",
];

/// A part of a name: the bits of the opcode token that it is about, what they then are, and its text.
pub(super) type Suffix = (u32, u32, &'static str);

const fn flag(field: Field, bit: u32, text: &'static str) -> Suffix {
    (field.put(bit), field.put(bit), text)
}

const fn value(field: Field, value: u32, text: &'static str) -> Suffix {
    (field.put(u32::MAX), field.put(value), text)
}

/// The suffixes that an opcode may have, in order.
pub(super) fn suffixes(opcode: Opcode) -> &'static [Suffix] {
    use Opcode::*;
    const SATURATE: Suffix = flag(Field::SATURATE, 1, "_sat");
    match opcode {
        _ if opcode.is_conditional() => {
            const { &[value(Field::NONZERO, 0, "_z"), value(Field::NONZERO, 1, "_nz")] }
        }
        Sync => {
            const {
                &[
                    flag(Field::FLAGS, 8, "_uglobal"),
                    flag(Field::FLAGS, 4, "_ugroup"),
                    flag(Field::FLAGS, 2, "_g"),
                    flag(Field::FLAGS, 1, "_t"),
                ]
            }
        }
        Resinfo => {
            const { &[value(Field::RESULT_TYPE, 1, "_rcpFloat"), value(Field::RESULT_TYPE, 2, "_uint"), SATURATE] }
        }
        Sampleinfo => const { &[value(Field::RESULT_TYPE, 1, "_uint"), SATURATE] },
        DclUavTyped | DclUavRaw | DclUavStructured => {
            const {
                &[
                    flag(Field::GLOBALLY_COHERENT, 1, "_glc"),
                    flag(Field::RASTERISER_ORDERED, 1, "_rov"),
                    flag(Field::HAS_COUNTER, 1, "_opc"),
                ]
            }
        }
        DclInterface => const { &[flag(Field::MODE, 1, "_dynamicindexed")] },
        _ if opcode.is_declaration() => &[],
        _ => &[SATURATE],
    }
}

/// Whether the name of a declaration goes on with its resource's shape.
pub(super) fn names_shape(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::DclResource | Opcode::DclUavTyped)
}

pub(super) fn has_samples(opcode: Opcode, shape: Shape) -> bool {
    opcode == Opcode::DclResource && shape.dimension().is_multisampled()
}
