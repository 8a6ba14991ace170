//! Calls of DXIL's operations. Each function is declared at its first use, from the table's signature.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::CodeWriter;
use crate::bitcode::LlvmScalar::{self, *};
use crate::bitcode::{
    Attachment, FunctionAttributes, LlvmOpcode, LlvmTypeId, LlvmValueId, ModuleBuilder, PoolRange, TypeShape,
};
use crate::opcodes::{CallBehaviour, DxilOpcode, OperationClass};
use crate::write::features::Feature;

/// What chooses among the functions of one class of operations.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Overload {
    Number(LlvmScalar),
    /// A struct, or the address of one.
    Struct(LlvmTypeId),
}

impl From<LlvmScalar> for Overload {
    fn from(scalar: LlvmScalar) -> Self {
        Self::Number(scalar)
    }
}

/// Stands for an undefined argument of whatever type is needed.
pub(super) const UNDEFINED: LlvmValueId = LlvmValueId::MAX;

#[derive(Clone, Copy)]
struct Declared {
    function: LlvmValueId,
    /// The result, the opcode, and the other parameters.
    signature: PoolRange,
    /// The result, if it is a number.
    number: Option<LlvmScalar>,
}

/// What the code of a module has declared so far.
#[derive(Default)]
pub(in crate::write) struct Declarations {
    /// Only those of the function at hand, whose usage has been noted.
    by_opcode: FxHashMap<(DxilOpcode, Overload), (Declared, LlvmValueId)>,
    by_class: FxHashMap<(&'static str, Option<Overload>), Declared>,
    pub(super) shared_globals: u32,
    pub(super) break_condition: Option<(LlvmValueId, LlvmTypeId)>,
}

impl Declarations {
    pub(super) fn start_function(&mut self) {
        self.by_opcode.clear();
    }
}

impl CodeWriter<'_, '_> {
    /// Arguments that are left off the end are undefined. An operation with no overloads ignores `overload`.
    pub(super) fn call(
        &mut self,
        opcode: DxilOpcode,
        overload: impl Into<Overload>,
        arguments: &[LlvmValueId],
    ) -> LlvmValueId {
        let (Declared { function, signature, number }, code) = self.declared(opcode, overload.into());
        let module = &mut *self.module;
        let mut operands = SmallVec::<[LlvmValueId; 20]>::from_slice(&[function, code]);
        operands.extend_from_slice(arguments);
        operands.resize(module.types.list(signature).len(), UNDEFINED);
        for (at, operand) in operands.iter_mut().enumerate().filter(|(_, operand)| **operand == UNDEFINED) {
            *operand = module.undefined(module.types.list(signature)[at]);
        }
        let result = module.types.list(signature)[0];
        if module.types[result].shape == TypeShape::Void {
            self.body.effect(LlvmOpcode::Call, 0, &operands);
            return UNDEFINED;
        }
        let value = self.body.value(LlvmOpcode::Call, 0, result, &operands);
        // The validator refuses the mark on minimum precision.
        let is_minimum =
            number == Some(LlvmScalar::F16) && !self.usage.features.has(Feature::NativeLowPrecision);
        if self.body.is_precise && number.is_some_and(LlvmScalar::is_float) && !is_minimum {
            self.body.attach(Attachment::Precise, module.ints_node(&[1]));
        }
        value
    }

    fn declared(&mut self, opcode: DxilOpcode, overload: Overload) -> (Declared, LlvmValueId) {
        let Self { module, declarations, usage, .. } = self;
        *declarations.by_opcode.entry((opcode, overload)).or_insert_with(|| {
            let class = opcode.class();
            let overloaded = class.has_overloads().then_some(overload);
            let is_native = usage.features.has(Feature::NativeLowPrecision);
            let declared = declarations.by_class.entry((class.name, overloaded));
            let declared = *declared.or_insert_with(|| declare(module, class, overloaded, is_native));
            class
                .signature
                .bytes()
                .filter_map(|letter| number(letter, overload))
                .for_each(|ty| usage.features.note_type(ty));
            usage.note_operation(opcode);
            (declared, module.int(opcode as u32))
        })
    }

    /// A constant of the struct that a letter of the table stands for.
    pub(super) fn record(&mut self, letter: u8, members: &[LlvmValueId]) -> LlvmValueId {
        let ty = type_of(&mut *self.module, letter, I32.into(), false);
        self.module.aggregate(ty, members)
    }
}

fn declare(
    module: &mut ModuleBuilder,
    class: OperationClass,
    overload: Option<Overload>,
    is_native: bool,
) -> Declared {
    const NO_DUPLICATE: u64 = 12;
    const NO_RETURN: u64 = 17;
    const NO_UNWIND: u64 = 18;
    const READ_NONE: u64 = 20;
    const READ_ONLY: u64 = 21;
    let known: &[u64] = match class.behaviour {
        CallBehaviour::Pure => &[NO_UNWIND, READ_NONE],
        CallBehaviour::Reads => &[NO_UNWIND, READ_ONLY],
        CallBehaviour::Effect => &[NO_UNWIND],
        CallBehaviour::Barrier => &[NO_DUPLICATE, NO_UNWIND],
        CallBehaviour::Exit => &[NO_RETURN, NO_UNWIND],
    };
    // The colon stands where the opcode goes.
    let letters = class.signature.bytes().map(|letter| if letter == b':' { b'i' } else { letter });
    let types: SmallVec<[_; 20]> =
        letters.map(|letter| type_of(module, letter, overload.unwrap_or(I32.into()), is_native)).collect();
    let (dot, suffix) = match overload {
        None => ("", "".into()),
        Some(Overload::Number(scalar)) => (".", scalar.name().into()),
        Some(Overload::Struct(ty)) => (".", module.types.name(module.types.innermost(ty))),
    };
    let (name, ty) = (["dx.op.", class.name, dot, &suffix].concat(), module.function_type(&types));
    let function = module.function(name, ty, FunctionAttributes { known, named: Vec::new() }, None);
    let number = number(class.signature.as_bytes()[0], overload.unwrap_or(I32.into()));
    Declared { function, signature: module.types.signature(ty), number }
}

fn number(letter: u8, overload: Overload) -> Option<LlvmScalar> {
    Some(match letter {
        b'T' if let Overload::Number(scalar) = overload => scalar,
        b'1' => I1,
        b'b' => I8,
        b's' => I16,
        b'i' => I32,
        b'l' => I64,
        b'H' => F16,
        b'f' => F32,
        b'd' => F64,
        _ => return None,
    })
}

/// The type that a letter of [`OperationClass::signature`] stands for.
fn type_of(module: &mut ModuleBuilder, letter: u8, overload: Overload, is_native: bool) -> LlvmTypeId {
    if let Some(scalar) = number(letter, overload) {
        return module.scalar_type(scalar);
    }
    let own = match overload {
        Overload::Number(scalar) => scalar,
        Overload::Struct(ty) if letter == b'T' => return ty,
        Overload::Struct(_) => I32,
    };
    let (name, members): ([&str; 3], &[LlvmScalar]) = match letter {
        b'v' => return module.ty(TypeShape::Void),
        b'h' => return handle_type(module, "dx.types.Handle"),
        b'n' => return handle_type(module, "dx.types.NodeHandle"),
        b'r' => return handle_type(module, "dx.types.NodeRecordHandle"),
        b'N' => (["NodeInfo", "", ""], &[I32; 2]),
        b'I' => (["NodeRecordInfo", "", ""], &[I32; 2]),
        b'R' => (["ResRet.", own.name(), ""], &[own, own, own, own, I32]),
        b'C' if is_native && own.bits() == 16 => (["CBufRet.", own.name(), ".8"], &[own; 8]),
        b'C' => (["CBufRet.", own.name(), ""], &[own; 4][..if own.bits() == 64 { 2 } else { 4 }]),
        b'V' => (["four", own.name(), ""], &[own; 4]),
        b'B' => (["ResBind", "", ""], &[I32, I32, I32, I8]),
        b'p' => (["ResourceProperties", "", ""], &[I32; 2]),
        b'D' => (["Dimensions", "", ""], &[I32; 4]),
        b'P' => (["SamplePos", "", ""], &[F32; 2]),
        b'S' => (["splitdouble", "", ""], &[I32; 2]),
        b'2' => (["twoi32", "", ""], &[I32; 2]),
        b'4' => (["fouri32", "", ""], &[I32; 4]),
        _ => (["i32c", "", ""], &[I32, I1]),
    };
    let members: SmallVec<[_; 8]> = members.iter().map(|&member| module.scalar_type(member)).collect();
    module.named_struct(&["dx.types.", name[0], name[1], name[2]].concat(), &members)
}

pub(in crate::write) fn handle_type(module: &mut ModuleBuilder, name: &str) -> LlvmTypeId {
    let byte = module.scalar_type(I8);
    let pointer = module.ty(TypeShape::Pointer(byte, 0));
    module.named_struct(name, &[pointer])
}
