//! Branches, loops and calls.

use umbrage_base::Stage;
use umbrage_base::binary::Result;
use umbrage_vsir::{self as ir, Flags, Inst, Op, Results, Scalar, Type};

use super::DxbcReader;
use super::operand::DecodedOperand;
use super::script::DecodedInstruction;
use crate::token::{Field, File, Opcode};

/// Direct3D's limit on calls inside each other.
const CALLS: usize = 32;

pub(super) struct JumpTarget {
    op: Op,
    label: u32,
}

impl DxbcReader<'_> {
    fn condition(&mut self, step: &DecodedInstruction, operand: &DecodedOperand) -> Result<ir::Operand> {
        let nonzero = self.source(operand, 1, Scalar::Bool)?;
        Ok(if step.get(Field::NONZERO) == 0 { self.builder.op(Op::Not, &[nonzero]) } else { nonzero })
    }

    pub(super) fn open_construct(
        &mut self,
        step: &DecodedInstruction,
        operands: &[DecodedOperand],
    ) -> Result<()> {
        let (op, selector) = match step.opcode {
            Opcode::If => (Op::If, Some(self.condition(step, &operands[0])?)),
            Opcode::Switch => (Op::Switch, Some(self.source(&operands[0], 1, Scalar::Int)?)),
            _ => (Op::Loop, None),
        };
        self.flush_temps();
        let label = self.builder.open(op, Flags::empty(), selector.as_slice());
        self.open.push(JumpTarget { op, label });
        if op == Op::Loop {
            self.temps.enter_loop()
        } else {
            self.temps.enter_arm()
        }
        Ok(())
    }

    pub(super) fn next_arm(&mut self, op: Op, labels: &[ir::Operand]) {
        self.leave_arm();
        self.builder.arm(op, labels);
        self.temps.enter_arm();
    }

    pub(super) fn close_construct(&mut self) {
        self.leave_arm();
        if let Some(JumpTarget { op: Op::Loop, label }) = self.open.pop()
            && self.builder.is_reachable()
        {
            self.builder.jump(Op::Continue, label, &[]);
        }
        self.builder.close();
    }

    /// Reads a run of labels, and gives the index of the last.
    pub(super) fn case(&mut self, index: usize) -> Result<usize> {
        if self.builder.is_reachable() {
            return Err(self.error("a case with instructions falls through to the next"));
        }
        let steps = self.script.steps[index..]
            .iter()
            .take_while(|step| matches!(step.opcode, Opcode::Case | Opcode::Default));
        let labels = steps
            .clone()
            .map(|step| self.script.operands(step).first().map(|label| self.builder.int(label.words[0])));
        // Labels beside `default` add nothing to it.
        let labels = labels.collect::<Option<Results>>().unwrap_or_default();
        self.next_arm(Op::Case, &labels);
        Ok(index + steps.count() - 1)
    }

    pub(super) fn jump(&mut self, step: &DecodedInstruction, operands: &[DecodedOperand]) -> Result<()> {
        use Opcode::*;
        let condition =
            step.opcode.is_conditional().then(|| self.condition(step, &operands[0])).transpose()?;
        if step.opcode == Discard && self.interface.profile.stage == Stage::Pixel {
            self.builder.emit(Inst::new(Op::Discard, Type::VOID), condition.as_slice());
            return Ok(());
        }
        self.flush_temps();
        if let Some(condition) = condition {
            self.builder.open(Op::If, Flags::empty(), &[condition]);
        }
        let (floor, is_break) =
            (self.calls.last().map_or(0, |call| call.1), matches!(step.opcode, Break | Breakc));
        let target =
            self.open[floor..].iter().rfind(|open| open.op == Op::Loop || open.op == Op::Switch && is_break);
        match (step.opcode, target, self.calls.last()) {
            (Break | Breakc | Continue | Continuec, Some(target), _) => {
                self.builder.jump(if is_break { Op::Break } else { Op::Continue }, target.label, &[])
            }
            (Ret | Retc, _, Some(&(block, _))) => self.builder.jump(Op::Break, block, &[]),
            (Ret | Retc, _, None) => self.builder.ret(),
            (Call | Callc, ..) => self.inline(File::Label, operands[operands.len() - 1].words[0])?,
            (opcode, ..) => return Err(self.error(format!("`{}` is out of place", opcode.name()))),
        }
        if condition.is_some() {
            self.builder.close();
        }
        Ok(())
    }

    /// The temporary registers must have been flushed.
    pub(super) fn inline(&mut self, file: File, body: u32) -> Result<()> {
        let steps = self
            .script
            .bodies
            .get(&(file as u8, body))
            .ok_or_else(|| self.error(format!("subroutine {body} is not defined")))?;
        if self.calls.len() == CALLS {
            return Err(self.error(format!("past the limit of {CALLS} calls inside each other")));
        }
        let block = self.builder.open(Op::Block, Flags::empty(), &[]);
        self.calls.push((block, self.open.len()));
        self.temps.enter_arm();
        self.run(steps.clone())?;
        self.leave_arm();
        self.calls.pop();
        self.builder.close();
        Ok(())
    }
}
