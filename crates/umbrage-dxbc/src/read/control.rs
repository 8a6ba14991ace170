//! Branches, loops and calls. What a construct writes leaves it, and goes round a loop, as arguments of jumps.

use smallvec::SmallVec;
use umbrage_base::Stage;
use umbrage_base::binary::Result;
use umbrage_vsir::{self as ir, Flags, Inst, Op, Results, Scalar, Type};

use super::Reader;
use super::cell::{Cells, compact, spread};
use super::merges::{Carried, Passed};
use super::operand::Operand;
use super::script::Step;
use crate::token::{Field, File, Opcode};

/// Direct3D's limit on calls inside each other.
const CALLS: usize = 32;

pub(super) struct Open {
    op: Op,
    label: u32,
    construct: u32,
    /// What each register that it writes held when it began.
    saved: SmallVec<[Cells; 4]>,
    /// Whether its `else` or its default case has begun.
    is_complete: bool,
}

pub(super) fn ends_arm(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, Else | Endif | Endloop | Case | Default | Endswitch)
}

/// The register and the components that a jump passes, if it passes any.
fn passed(carried: &Carried, jump: Op) -> Option<(usize, Passed)> {
    let passed = if jump == Op::Break { carried.at_end } else { carried.at_start };
    (passed.mask != 0).then_some((carried.register as usize, passed))
}

impl Reader<'_> {
    fn condition(&mut self, step: &Step, operand: &Operand) -> Result<ir::Operand> {
        let nonzero = self.source(operand, 1, Scalar::Bool)?;
        Ok(if step.get(Field::NONZERO) == 0 { self.builder.op(Op::Not, &[nonzero]) } else { nonzero })
    }

    fn arguments(&mut self, construct: u32, jump: Op) -> Results {
        let carried = self.merges.carried(construct).iter();
        self.budget = self.budget.saturating_sub(carried.len());
        let mut arguments = Results::new();
        for (register, Passed { mask, scalar }) in carried.filter_map(|carried| passed(carried, jump)) {
            let cells = compact(self.temps[register], mask);
            arguments.push(self.convert(&cells[..mask.count_ones() as usize], scalar));
        }
        arguments
    }

    fn bind(&mut self, construct: u32, jump: Op, values: &[ir::Operand]) {
        let carried = self.merges.carried(construct).iter().filter_map(|carried| passed(carried, jump));
        for ((register, Passed { mask, .. }), &value) in carried.zip(values) {
            let cells = self.cells(value);
            spread(&mut self.temps[register], mask, &cells);
        }
    }

    fn leave(&mut self, depth: usize, jump: Op) {
        let Open { label, construct, .. } = self.open[depth];
        let arguments = self.arguments(construct, jump);
        self.builder.jump(jump, label, &arguments);
    }

    /// Ends the current arm, and starts one with the registers as they were before the construct.
    fn next_arm(&mut self, op: Op, labels: &[ir::Operand]) {
        let depth = self.open.len() - 1;
        if self.builder.is_reachable() {
            self.leave(depth, Op::Break);
        }
        self.builder.arm(op, labels);
        let open = &mut self.open[depth];
        open.is_complete |= labels.is_empty();
        for (carried, &cells) in self.merges.carried(open.construct).iter().zip(&open.saved) {
            self.temps[carried.register as usize] = cells;
        }
    }

    pub(super) fn construct(&mut self, step: &Step, operands: &[Operand]) -> Result<()> {
        let construct = step.number;
        let (op, first) = match step.opcode {
            Opcode::If => (Op::If, Results::from_slice(&[self.condition(step, &operands[0])?])),
            Opcode::Switch => {
                (Op::Switch, Results::from_slice(&[self.source(&operands[0], 1, Scalar::Int)?]))
            }
            Opcode::Loop => (Op::Loop, self.arguments(construct, Op::Continue)),
            Opcode::Else => {
                self.next_arm(Op::Else, &[]);
                return Ok(());
            }
            _ => {
                self.close(construct);
                return Ok(());
            }
        };
        let label = self.builder.open(op, Flags::empty(), &first);
        let mut saved = SmallVec::new();
        if op == Op::Loop {
            let params: Results =
                first.iter().map(|value| self.builder.param(value.ty(), Default::default())).collect();
            self.bind(construct, Op::Continue, &params);
        } else {
            saved.extend(
                self.merges.carried(construct).iter().map(|carried| self.temps[carried.register as usize]),
            );
        }
        self.open.push(Open { op, label, construct, saved, is_complete: op == Op::Loop });
        Ok(())
    }

    fn close(&mut self, construct: u32) {
        let depth = self.open.len() - 1;
        let Open { op, is_complete, .. } = self.open[depth];
        if !is_complete {
            self.next_arm(if op == Op::If { Op::Else } else { Op::Case }, &[]);
        }
        if self.builder.is_reachable() {
            self.leave(depth, if op == Op::Loop { Op::Continue } else { Op::Break });
        }
        self.open.pop();
        let results = self.builder.close();
        self.bind(construct, Op::Break, &results);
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

    pub(super) fn jump(&mut self, step: &Step, operands: &[Operand]) -> Result<()> {
        use Opcode::*;
        if step.opcode.is_conditional() {
            let condition = self.condition(step, &operands[0])?;
            if step.opcode == Discard && self.interface.profile.stage == Stage::Pixel {
                self.builder.emit(Inst::new(Op::Discard, Type::VOID), &[condition]);
                return Ok(());
            }
            self.builder.open(Op::If, Flags::empty(), &[condition]);
        }
        let (floor, is_break) =
            (self.calls.last().map_or(0, |call| call.1), matches!(step.opcode, Break | Breakc));
        let target = self.open[floor..]
            .iter()
            .rposition(|open| open.op == Op::Loop || open.op == Op::Switch && is_break);
        match (step.opcode, target, self.calls.last()) {
            (Break | Breakc | Continue | Continuec, Some(depth), _) => {
                self.leave(floor + depth, if is_break { Op::Break } else { Op::Continue })
            }
            (Ret | Retc, _, Some(&(block, _))) => self.builder.jump(Op::Break, block, &[]),
            (Ret | Retc, _, None) => self.builder.ret(),
            (Call | Callc, ..) => self.inline(File::Label, operands[operands.len() - 1].words[0])?,
            (opcode, ..) => return Err(self.error(format!("`{}` is out of place", opcode.name()))),
        }
        if step.opcode.is_conditional() {
            self.builder.close();
        }
        Ok(())
    }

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
        self.run(steps.clone())?;
        self.calls.pop();
        self.builder.close();
        Ok(())
    }
}
