//! Writes a function, folding constants, simplifying and numbering values as each instruction arrives.

mod control;
mod integers;
mod lanes;
mod numbering;
mod rules;
mod shorthand;
mod waves;

pub use control::Results;
pub use lanes::{Lane, LaneOf};

use self::control::OpenConstruct;
use self::numbering::Numbering;
use crate::{Constant, Flags, Function, Inst, Op, Operand, Role, Scalar, Traits, Type, eval};

/// Instructions are appended only while [`is_reachable`](Self::is_reachable).
#[derive(Debug)]
pub struct Builder {
    /// What has been built so far.
    pub function: Function,
    /// Given to each instruction that has no origin of its own.
    pub origin: u32,
    /// Whether constants fold without flushing denormals.
    pub keeps_denormals: bool,
    numbering: Numbering,
    open: Vec<OpenConstruct>,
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
        Self::resume(
            Function { role, insts: Vec::with_capacity(insts), operands, ..Function::default() },
            insts,
        )
    }

    /// For a function with no instructions, of which about `values` will be numbered.
    pub fn resume(function: Function, values: usize) -> Self {
        Self {
            function,
            origin: 0,
            keeps_denormals: false,
            numbering: Numbering::with_capacity(values),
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
        if self.is_unrepeatable(&inst, operands) {
            return self.function.push(inst, operands);
        }
        // Loads and samples have no rules.
        if !crate::ops![Compose, Dot; LANEWISE].has(inst.op) {
            return self.numbering.find_or_push(&mut self.function, &inst, operands);
        }
        let mut ordered;
        let mut operands = operands;
        if let (true, &[a, b, ..]) = (inst.op.is(Traits::COMMUTES), operands) {
            // One order for both spellings, with any constant second.
            let swaps = (a.order() > b.order()) & !self.adds_products(&inst, [a, b]);
            ordered = [a, b, operands[operands.len() - 1]];
            ordered.swap(0, usize::from(swaps));
            operands = &ordered[..operands.len()];
        }
        if !inst.flags.contains(Flags::SATURATE)
            && let Some(simpler) =
                self.fold(&inst, operands).or_else(|| rules::simplify(self, &inst, operands))
        {
            return simpler;
        }
        self.numbering.find_or_push(&mut self.function, &inst, operands)
    }

    /// Such a sum keeps its order, since that decides which product is fused, and so how it rounds.
    fn adds_products(&self, inst: &Inst, [a, b]: [Operand; 2]) -> bool {
        let is_product = |term| self.function.definition(term).is_some_and(|inst| inst.op == Op::FMul);
        inst.op == Op::FAdd && is_product(a) && is_product(b)
    }

    /// The earlier value that an instruction repeats. If there is none, the instruction must be appended next.
    pub(crate) fn repeated(
        &mut self,
        inst: &Inst,
        operands: umbrage_base::List<Operand>,
    ) -> Option<crate::Value> {
        let operands = &self.function.operands[operands];
        if self.is_unrepeatable(inst, operands) {
            return None;
        }
        self.numbering.find_or_note(&self.function, inst, operands)
    }

    fn is_unrepeatable(&self, inst: &Inst, operands: &[Operand]) -> bool {
        inst.op.is(Traits::EFFECT | Traits::READS_MEMORY)
            && (inst.op.is(Traits::EFFECT) || self.reads_changing_memory(inst, operands))
    }

    fn reads_changing_memory(&self, inst: &Inst, operands: &[Operand]) -> bool {
        match inst.op {
            Op::LoadVariable => self.function.variables[inst.target as usize].table.is_none(),
            _ => {
                let handle = self.function.definition(operands[0]);
                handle
                    .is_none_or(|handle| handle.op != Op::Resource || handle.flags.contains(Flags::MAY_ALIAS))
            }
        }
    }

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
            bits[0] = eval::dot(&inputs[0][..operands[0].width()], &inputs[1], self.keeps_denormals);
        } else {
            let evaluate = inst.op.evaluator(self.keeps_denormals)?;
            for (lane, result) in bits.iter_mut().enumerate().take(inst.ty.lanes.into()) {
                *result = evaluate(operands[0].scalar, inputs.map(|input| input[lane]));
            }
        }
        Some(self.function.intern(Constant { ty: inst.ty, bits }))
    }

    /// A constant with these bits in its lanes.
    pub fn constant(&mut self, scalar: Scalar, lanes: &[u64]) -> Operand {
        let mut bits = [0; 4];
        bits.iter_mut().zip(lanes).for_each(|(bits, &lane)| *bits = lane);
        self.function.intern(Constant { ty: scalar.vector(lanes.len()), bits })
    }

    /// A constant with the same bits in each lane.
    pub fn splat(&mut self, ty: Type, bits: u64) -> Operand {
        let lane = |lane: u8| bits * u64::from(ty.mask() >> lane & 1);
        self.function.intern(Constant { ty, bits: [lane(0), lane(1), lane(2), lane(3)] })
    }

    /// A constant of one int.
    pub fn int(&mut self, value: u32) -> Operand {
        self.splat(Type::INT, value.into())
    }

    /// A constant of one float.
    pub fn float(&mut self, value: f32) -> Operand {
        self.splat(Type::FLOAT, value.to_bits().into())
    }

    /// The bits of a constant whose lanes are all the same.
    pub fn as_splat(&self, operand: Operand) -> Option<u64> {
        self.function.splat_bits(operand)
    }

    /// The present state, to roll back to.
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
