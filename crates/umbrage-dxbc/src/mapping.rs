//! Which opcodes and registers stand for VSIR's operations and the interface's elements. Reading and writing share these.

use umbrage_base::Stage;
use umbrage_interface::{Element, RegisterClass, SystemValue};
use umbrage_vsir::{AtomicOp, Builtin, Op, Role};

use crate::token::{Components, File, Opcode, Operand};

/// Declares which opcode computes each operation, on 32-bit values and on doubles, for both directions.
macro_rules! operations {
    ($($op:ident = $narrow:ident $(/ $wide:ident)?,)+) => {
        /// The opcode that computes an operation, on doubles if `is_wide`.
        pub(crate) fn opcode(op: Op, is_wide: bool) -> Option<Opcode> {
            static OPCODES: [[Option<Opcode>; 2]; Op::ALL.len()] = {
                let mut opcodes = [[None; 2]; Op::ALL.len()];
                $(
                    opcodes[Op::$op as usize] = [Some(Opcode::$narrow); 2];
                    $(opcodes[Op::$op as usize][1] = Some(Opcode::$wide);)?
                )+
                opcodes
            };
            OPCODES[op as usize][usize::from(is_wide)]
        }

        /// The operation that an opcode with one destination computes.
        pub(crate) fn operation(opcode: Opcode) -> Option<Op> {
            static OPS: [Option<Op>; 256] = {
                let mut ops = [None; 256];
                $(
                    ops[Opcode::$narrow as usize] = Some(Op::$op);
                    $(ops[Opcode::$wide as usize] = Some(Op::$op);)?
                )+
                ops
            };
            OPS[opcode as usize]
        }
    };
}

operations! {
    Copy = Mov / Dmov, Select = Movc / Dmovc, FAdd = Add / Dadd, FMul = Mul / Dmul, FMad = Mad / Dfma,
    FDiv = Div / Ddiv, FMin = Min / Dmin, FMax = Max / Dmax, Rcp = Rcp / Drcp, Sqrt = Sqrt, Rsq = Rsq, Exp2 = Exp,
    Log2 = Log, Fract = Frc, Floor = RoundNi, Ceil = RoundPi, Trunc = RoundZ, RoundEven = RoundNe,
    FEq = Eq / Deq, FNe = Ne / Dne, FLt = Lt / Dlt, FGe = Ge / Dge, DerivX = DerivRtx, DerivY = DerivRty,
    DerivXCoarse = DerivRtxCoarse, DerivYCoarse = DerivRtyCoarse, DerivXFine = DerivRtxFine,
    DerivYFine = DerivRtyFine, IAdd = Iadd, INeg = Ineg, IMad = Imad, IMin = Imin, IMax = Imax, UMin = Umin,
    UMax = Umax, Shl = Ishl, IShr = Ishr, UShr = Ushr, And = And, Or = Or, Xor = Xor, Not = Not, IEq = Ieq,
    INe = Ine, ILt = Ilt, IGe = Ige, ULt = Ult, UGe = Uge, CountBits = Countbits, ReverseBits = Bfrev,
    FirstBitLow = FirstbitLo, FirstBitHigh = FirstbitHi, FirstBitSigned = FirstbitShi, BitInsert = Bfi,
    UBitExtract = Ubfe, IBitExtract = Ibfe, Msad = Msad, FToI = Ftoi / Dtoi, FToU = Ftou / Dtou, IToF = Itof,
    UToF = Utof, IToD = Itod, UToD = Utod, FToD = Ftod, DToF = Dtof, FToHalf = F32tof16, HalfToF = F16tof32,
}

/// Each atomic operation's opcode without a result, and with one.
pub(crate) const ATOMICS: [(AtomicOp, Option<Opcode>, Opcode); 10] = {
    use Opcode::*;
    [
        (AtomicOp::Add, Some(AtomicIadd), ImmAtomicIadd),
        (AtomicOp::And, Some(AtomicAnd), ImmAtomicAnd),
        (AtomicOp::Or, Some(AtomicOr), ImmAtomicOr),
        (AtomicOp::Xor, Some(AtomicXor), ImmAtomicXor),
        (AtomicOp::IMin, Some(AtomicImin), ImmAtomicImin),
        (AtomicOp::IMax, Some(AtomicImax), ImmAtomicImax),
        (AtomicOp::UMin, Some(AtomicUmin), ImmAtomicUmin),
        (AtomicOp::UMax, Some(AtomicUmax), ImmAtomicUmax),
        (AtomicOp::Exchange, None, ImmAtomicExch),
        (AtomicOp::CompareExchange, Some(AtomicCmpStore), ImmAtomicCmpExch),
    ]
};

/// Each opcode that reads a resource, and its form with a tiled-resource status.
pub(crate) const FEEDBACK: [(Opcode, Opcode); 15] = {
    use Opcode::*;
    [
        (Gather4, Gather4S),
        (Gather4C, Gather4CS),
        (Gather4Po, Gather4PoS),
        (Gather4PoC, Gather4PoCS),
        (Ld, LdS),
        (Ldms, LdmsS),
        (LdUavTyped, LdUavTypedS),
        (LdRaw, LdRawS),
        (LdStructured, LdStructuredS),
        (SampleL, SampleLS),
        (SampleCLz, SampleCLzS),
        (Sample, SampleClS),
        (SampleB, SampleBClS),
        (SampleD, SampleDClS),
        (SampleC, SampleCClS),
    ]
};

/// The registers that a class of resource is bound to.
pub(crate) fn file_of(class: RegisterClass) -> File {
    [File::ConstantBuffer, File::Resource, File::Sampler, File::Uav][class as usize]
}

/// The register of a signature element, where `file` holds the numbered ones.
pub(crate) fn element_register(element: &Element, file: File) -> Operand {
    let file = match (element.register, element.system_value) {
        (Some(register), _) => {
            return Operand { precision: element.precision, ..Operand::new(file, &[register]) };
        }
        (None, SystemValue::Depth) => File::Depth,
        (None, SystemValue::DepthGreaterEqual) => File::DepthGreaterEqual,
        (None, SystemValue::DepthLessEqual) => File::DepthLessEqual,
        (None, SystemValue::Coverage) => File::OutputCoverage,
        (None, SystemValue::StencilRef) => File::StencilRef,
        (None, _) => File::PrimitiveId,
    };
    Operand { precision: element.precision, ..Operand::new(file, &[]).with(Components::Scalar) }
}

/// The register of each [`Builtin`].
pub(crate) const BUILTIN_FILES: [File; Builtin::ALL.len()] = {
    use File::*;
    [
        ThreadId,
        GroupId,
        ThreadInGroup,
        ThreadIndex,
        InputCoverage,
        InnerCoverage,
        PrimitiveId,
        GsInstance,
        ControlPointId,
        DomainPoint,
    ]
};

/// The registers that hold a stage's inputs, and whether a vertex is their first index.
pub(crate) fn input_file(stage: Stage, role: Role) -> (File, bool) {
    match (stage, role) {
        (Stage::Domain, _) | (Stage::Hull, Role::Fork | Role::Join) => (File::InputControlPoint, true),
        _ => (File::Input, matches!(stage, Stage::Geometry | Stage::Hull)),
    }
}
