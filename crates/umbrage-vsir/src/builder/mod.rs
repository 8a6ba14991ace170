//! Writes a function, folding constants, simplifying and numbering values as each instruction arrives.

mod control;
mod lanes;
mod numbering;
mod rules;

pub use control::Results;
pub use lanes::Lane;

use self::control::Open;
use self::numbering::Numbering;
use crate::{Constant, Flags, Function, Inst, Op, Operand, Role, Scalar, Traits, Type, eval};

/// Instructions are appended only while [`is_reachable`](Self::is_reachable).
#[derive(Debug)]
pub struct Builder {
    pub function: Function,
    /// Given to each instruction that has no origin of its own.
    pub origin: u32,
    numbering: Numbering,
    open: Vec<Open>,
    /// The position of each `break` to a construct that is still open.
    breaks: Vec<u32>,
    reachable: bool,
}

/// A state to [`roll_back`](Builder::roll_back) to.
#[derive(Clone, Copy, Debug)]
pub struct Checkpoint {
    insts: usize,
    operands: usize,
    numbered: usize,
    open: usize,
    breaks: usize,
}

impl Builder {
    /// `insts` is a guess at the function's length.
    pub fn new(role: Role, insts: usize) -> Self {
        let operands = umbrage_base::Pool::with_capacity(insts * 2);
        Self {
            function: Function { role, insts: Vec::with_capacity(insts), operands, ..Function::default() },
            origin: 0,
            numbering: Numbering::with_capacity(insts),
            open: Vec::new(),
            breaks: Vec::new(),
            reachable: true,
        }
    }

    /// Ends the function, with a `return` if its end can be reached.
    pub fn finish(mut self) -> Function {
        if self.reachable {
            self.ret();
        }
        self.function
    }

    /// Emits an operation whose result is as wide as its first operand, or a `dot`. A result of a class of several
    /// types has its last operand's.
    pub fn op(&mut self, op: Op, operands: &[Operand]) -> Operand {
        self.emit(Inst::new(op, Self::result_type(op, operands)), operands)
    }

    /// The type that [`op`](Self::op) gives its result.
    #[inline]
    pub fn result_type(op: Op, operands: &[Operand]) -> Type {
        let scalar = op.result_scalar(operands[operands.len() - 1].scalar);
        scalar.vector(if op == Op::Dot { 1 } else { operands[0].width() })
    }

    /// Emits any instruction but a marker, a `param` or a jump. The result may be an earlier value or a constant.
    pub fn emit(&mut self, mut inst: Inst, operands: &[Operand]) -> Operand {
        debug_assert!(self.reachable && !inst.op.is(Traits::CONTROL));
        if inst.origin == 0 {
            inst.origin = self.origin;
        }
        if inst.op.is(Traits::EFFECT) || self.reads_changing_memory(&inst, operands) {
            return self.function.push(inst, operands);
        }
        if inst.op.is(Traits::COMMUTES) && operands[0] > operands[1] && !self.adds_products(&inst, operands) {
            // One order for both spellings, with any constant second.
            let mut swapped = [Operand::NONE; 3];
            swapped[..operands.len()].copy_from_slice(operands);
            swapped.swap(0, 1);
            return self.emit_pure(inst, &swapped[..operands.len()]);
        }
        self.emit_pure(inst, operands)
    }

    /// Such a sum keeps its order, since that decides which product is fused, and so how it rounds.
    fn adds_products(&self, inst: &Inst, operands: &[Operand]) -> bool {
        let is_product = |&term| self.function.definition(term).is_some_and(|inst| inst.op == Op::FMul);
        inst.op == Op::FAdd && operands.iter().all(is_product)
    }

    /// The earlier value that an instruction repeats. If there is none, the instruction must be appended next.
    #[inline]
    pub(crate) fn repeated(&mut self, inst: &Inst) -> Option<crate::Value> {
        let operands = self.function.operands(inst);
        if inst.op.is(Traits::EFFECT) || self.reads_changing_memory(inst, operands) {
            return None;
        }
        self.numbering.find_or_note(&self.function, inst, operands)
    }

    #[inline]
    fn emit_pure(&mut self, inst: Inst, operands: &[Operand]) -> Operand {
        if !inst.flags.contains(Flags::SATURATE)
            && let Some(simpler) =
                self.fold(&inst, operands).or_else(|| rules::simplify(self, &inst, operands))
        {
            return simpler;
        }
        self.numbering.find_or_push(&mut self.function, inst, operands)
    }

    #[inline]
    fn reads_changing_memory(&self, inst: &Inst, operands: &[Operand]) -> bool {
        match inst.op {
            Op::LoadVariable => self.function.variables[inst.target as usize].table.is_none(),
            op if op.is(Traits::READS_MEMORY) => {
                let handle = self.function.definition(operands[0]);
                handle
                    .is_none_or(|handle| handle.op != Op::Resource || handle.flags.contains(Flags::MAY_ALIAS))
            }
            _ => false,
        }
    }

    #[inline]
    fn fold(&mut self, inst: &Inst, operands: &[Operand]) -> Option<Operand> {
        let is_constant = operands.first().is_some_and(|first| first.is_constant())
            && operands.iter().all(|operand| operand.is_constant());
        if is_constant && operands.len() <= 4 { self.evaluate(inst, operands) } else { None }
    }

    fn evaluate(&mut self, inst: &Inst, operands: &[Operand]) -> Option<Operand> {
        let mut inputs = [[0; 4]; 4];
        for (input, &operand) in inputs.iter_mut().zip(operands) {
            *input = self.function.constant(operand)?.bits;
        }
        let mut bits = [0; 4];
        if inst.op == Op::Dot {
            bits[0] = eval::dot(&inputs[0][..operands[0].width()], &inputs[1]);
        } else {
            let evaluate = inst.op.signature().evaluator?;
            for (lane, result) in bits.iter_mut().enumerate().take(inst.ty.lanes.into()) {
                *result = evaluate(operands[0].scalar, inputs.map(|input| input[lane]));
            }
        }
        Some(self.function.intern(Constant { ty: inst.ty, bits }))
    }

    pub fn constant(&mut self, scalar: Scalar, lanes: &[u64]) -> Operand {
        let mut bits = [0; 4];
        bits[..lanes.len()].copy_from_slice(lanes);
        self.function.intern(Constant { ty: scalar.vector(lanes.len()), bits })
    }

    /// A constant with the same bits in each lane.
    pub fn splat(&mut self, ty: Type, bits: u64) -> Operand {
        self.constant(ty.scalar, &[bits; 4][..ty.lanes.into()])
    }

    pub fn int(&mut self, value: u32) -> Operand {
        self.splat(Type::INT, value.into())
    }

    pub fn float(&mut self, value: f32) -> Operand {
        self.splat(Type::FLOAT, value.to_bits().into())
    }

    /// The bits of a constant whose lanes are all the same.
    #[inline]
    pub fn as_splat(&self, operand: Operand) -> Option<u64> {
        self.function.splat_bits(operand)
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            insts: self.function.insts.len(),
            operands: self.function.operands.size(),
            numbered: self.numbering.len(),
            open: self.open.len(),
            breaks: self.breaks.len(),
        }
    }

    /// Takes back the instructions since a checkpoint, whose region must still be open. Variables stay.
    pub fn roll_back(&mut self, to: Checkpoint) {
        self.function.insts.truncate(to.insts);
        self.function.operands.truncate(to.operands);
        self.numbering.truncate(to.numbered);
        self.open.truncate(to.open);
        self.breaks.truncate(to.breaks);
        self.reachable = true;
    }
}
