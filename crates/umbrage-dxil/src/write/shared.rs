//! Turns group-shared memory, which VSIR addresses in bytes, into arrays of single numbers.
//!
//! If every access to an array of structs or vectors names its member by a constant, each member becomes an array of its
//! own. Neighbouring threads then use neighbouring banks, and no index needs scaling.

use rustc_hash::FxHashMap;
use umbrage_vsir::rewrite::Rewriter;
use umbrage_vsir::{
    Builder, Function, Inst, Lane, Op, Operand, Program, Scalar, SharedMemory, Type, lanes_of, ops,
};

use crate::bitcode::LlvmScalar;

/// Sums inside each other that an offset is searched through.
const DEPTH: u32 = 8;

#[derive(Clone, Copy)]
pub(super) struct SharedArray {
    pub length: u32,
    /// It is a float only if every access is to floats.
    pub element: LlvmScalar,
}

#[derive(Clone, Copy)]
struct MemoryPlan {
    memory: SharedMemory,
    /// The bytes of each number.
    unit: u32,
    is_split: bool,
}

pub(super) struct SharedArrays {
    plans: Vec<MemoryPlan>,
    /// What the `shared` instructions of a prepared function name.
    pub arrays: Vec<SharedArray>,
    /// By the memory and the member's offset.
    numbers: FxHashMap<(u32, u32), u32>,
}

impl SharedArrays {
    pub(super) fn plan(program: &Program) -> Self {
        let plan = |&memory: &SharedMemory| MemoryPlan { memory, unit: 4, is_split: memory.stride != 0 };
        let mut plans: Vec<_> = program.shared.iter().map(plan).collect();
        for function in program.functions.iter().filter(|function| function.may_have(ops![Shared])) {
            for inst in function.insts() {
                let Some(memory) = Self::accessed_by(function, inst) else { continue };
                let plan = &mut plans[memory as usize];
                if matches!(inst.op, Op::LoadShort | Op::StoreShort) {
                    plan.unit = 2;
                } else if accessed_type(function, inst).scalar == Scalar::Long {
                    plan.unit = 8;
                }
                let end = function.splat_bits(function.operand(inst, 2)).map(|offset| {
                    offset + u64::from(plan.unit) * u64::from(accessed_type(function, inst).lanes)
                });
                plan.is_split &= end.is_some_and(|end| end <= plan.memory.stride.into());
            }
        }
        Self { plans, arrays: Vec::new(), numbers: FxHashMap::default() }
    }

    /// The shared memory that an instruction loads from, stores to or updates.
    pub(super) fn accessed_by(function: &Function, inst: &Inst) -> Option<u32> {
        let is_access = ops![LoadBuffer, StoreBuffer, LoadShort, StoreShort, Atomic].has(inst.op);
        let handle = is_access.then(|| function.definition(function.operand(inst, 0)))??;
        (handle.op == Op::Shared).then_some(handle.target)
    }

    /// Copies an access as one for each lane, whose element is an index into one of the new arrays.
    pub(super) fn lower(&mut self, rewriter: &mut Rewriter, position: usize, live: u8) -> Operand {
        let inst = rewriter.old.insts()[position];
        let (ty, memory) =
            (accessed_type(&rewriter.old, &inst), Self::accessed_by(&rewriter.old, &inst).unwrap_or(0));
        let (operands, builder) = (rewriter.operands(position), &mut rewriter.builder);
        let MemoryPlan { memory: SharedMemory { size, stride }, unit, is_split } =
            self.plans[memory as usize];
        let (element, zero) = (operands[1], builder.int(0));
        let (member, first) = if is_split {
            (builder.as_splat(operands[2]).unwrap_or(0) as u32, element.present().unwrap_or(zero))
        } else {
            let within = divided(builder, operands[2], unit, DEPTH);
            let start =
                element.present().map_or(zero, |element| builder.with_int(Op::IMul, element, stride / unit));
            (0, builder.op(Op::IAdd, &[start, within]))
        };
        let wanted = if inst.op == Op::LoadBuffer { live } else { ty.mask() };
        let mut lanes = [Lane::ZERO; 4];
        for lane in lanes_of(wanted) {
            let (member, index, length) = match is_split {
                true => (member + unit * lane as u32, first, size.div_ceil(stride)),
                false => (0, builder.with_int(Op::IAdd, first, lane as u32), size.div_ceil(unit)),
            };
            let array = self.array((memory, member), length, unit, ty.scalar);
            let mut single = operands.clone();
            single[..3].copy_from_slice(&[
                builder.emit(Inst::new(Op::Shared, Type::HANDLE).on(array), &[]),
                index,
                zero,
            ]);
            if inst.op == Op::StoreBuffer {
                single[3] = builder.swizzle(operands[3], [lane]);
            }
            let value =
                builder.emit(inst.of_type(inst.ty.scalar.vector(inst.ty.lanes.min(1).into())), &single);
            if inst.ty != Type::VOID {
                lanes[lane] = builder.lane(value, 0);
            }
        }
        if inst.ty == Type::VOID {
            Operand::NONE
        } else {
            builder.gather(ty.scalar, &lanes[..ty.lanes.into()])
        }
    }

    fn array(&mut self, key: (u32, u32), length: u32, unit: u32, accessed: Scalar) -> u32 {
        let element = match (unit, accessed) {
            (2, _) => LlvmScalar::I16,
            (8, _) => LlvmScalar::I64,
            (_, Scalar::Float) => LlvmScalar::F32,
            _ => LlvmScalar::I32,
        };
        let number = *self.numbers.entry(key).or_insert_with(|| {
            self.arrays.push(SharedArray { length, element });
            self.arrays.len() as u32 - 1
        });
        if element != LlvmScalar::F32 {
            self.arrays[number as usize].element = element;
        }
        number
    }
}

fn accessed_type(function: &Function, inst: &Inst) -> Type {
    if inst.ty == Type::VOID { function.operand(inst, 3).ty() } else { inst.ty }
}

/// An offset in units. The products and sums that made it are redone with smaller factors, where that is exact.
fn divided(builder: &mut Builder, bytes: Operand, unit: u32, depth: u32) -> Operand {
    exactly_divided(builder, bytes, unit, depth)
        .unwrap_or_else(|| builder.with_int(Op::UShr, bytes, unit.ilog2()))
}

fn exactly_divided(builder: &mut Builder, bytes: Operand, unit: u32, depth: u32) -> Option<Operand> {
    let known = |builder: &Builder, operand| builder.as_splat(operand).map(|bits| bits as u32);
    // A negative term keeps its sign.
    let quotient = |bytes: u32| bytes.is_multiple_of(unit).then_some((bytes as i32 >> unit.ilog2()) as u32);
    if let Some(bytes) = known(builder, bytes) {
        return Some(builder.int(quotient(bytes)?));
    }
    let inst = *builder.function.definition(bytes).filter(|inst| inst.ty == Type::INT && depth > 0)?;
    let [a, b, c] = [0, 1, 2].map(|at| builder.function.operand(&inst, at));
    let (term, rest) = match inst.op {
        Op::IAdd => (exactly_divided(builder, a, unit, depth - 1)?, b),
        Op::IMul | Op::IMad => (builder.with_int(Op::IMul, a, quotient(known(builder, b)?)?), c),
        Op::Shl => (builder.with_int(Op::IMul, a, quotient(1 << (known(builder, b)? & 31))?), c),
        _ => return None,
    };
    let Some(rest) = rest.present() else { return Some(term) };
    let rest = exactly_divided(builder, rest, unit, depth - 1)?;
    Some(builder.op(Op::IAdd, &[term, rest]))
}
