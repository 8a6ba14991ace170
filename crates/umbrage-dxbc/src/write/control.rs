//! Branches and loops. An `if` is emitted whole, and shrunk once it is known what its arms came to.

use umbrage_vsir::{Flags, Inst, Op, Traits};

use super::emitter::DxbcEmitter;
use crate::token::{Field, Opcode, Operand};

/// Whether a rewritten condition swaps `_z` and `_nz`.
#[derive(Clone, Copy, PartialEq)]
enum ZeroTest {
    Kept,
    Inverted,
}

#[derive(Clone, Copy)]
enum IfForm {
    /// Only one arm has begun, at this token.
    OneArm(usize),
    /// Where the first arm starts, where its last instruction does, and where the `else` is.
    TwoArms(usize, usize, usize),
    /// Nothing is left to close: what remains runs only if the first arm did not jump away.
    Closed,
}

#[derive(Clone, Copy)]
struct EmittedConstruct {
    /// Where its first token is, and where the instruction before that starts.
    start: usize,
    previous: usize,
    form: IfForm,
    /// The jump that running off the end of an arm amounts to.
    falls_to: Option<Opcode>,
    call: Option<super::linkage::InterfaceCall>,
    /// Its position in the function.
    opener: usize,
}

#[derive(Default)]
pub(super) struct Control {
    open: Vec<EmittedConstruct>,
    /// Where the last instruction starts.
    pub(super) last: usize,
}

/// Each jump, and its conditional form.
const JUMPS: [(Opcode, Opcode); 3] =
    [(Opcode::Break, Opcode::Breakc), (Opcode::Continue, Opcode::Continuec), (Opcode::Ret, Opcode::Retc)];
const OPCODE_BITS: u32 = 0x7ff;

impl DxbcEmitter<'_> {
    pub(super) fn control(&mut self, position: usize, inst: &Inst) {
        let (function, operands) = (self.function, self.function.operands(inst));
        match inst.op {
            Op::If => {
                let is_last = function
                    .insts()
                    .get(inst.target as usize + 1)
                    .is_none_or(|next| next.op.is(Traits::SEPARATES));
                let falls_to = self.falls_to().filter(|_| is_last);
                self.open(position, falls_to, |emitter| emitter.conditional(Opcode::If, inst));
            }
            Op::Loop => {
                self.pass(position, operands);
                self.open(position, Some(Opcode::Continue), |emitter| emitter.put(Opcode::Loop, 0, &[]));
            }
            Op::CallInterface if let Some(call) = self.start_call(operands[0]) => {
                let (form, falls_to) = (IfForm::Closed, Some(Opcode::Ret));
                self.control.open.push(EmittedConstruct {
                    start: 0,
                    previous: 0,
                    form,
                    falls_to,
                    call: Some(call),
                    opener: position,
                });
            }
            Op::Case if let Some(&EmittedConstruct { call: Some(call), .. }) = self.control.open.last() => {
                self.end_body(call);
                self.start_body(call, inst);
            }
            Op::Break | Op::Continue | Op::Return if let Some(call) = self.call_left_by(inst) => {
                if inst.op != Op::Break || inst.target as usize != call {
                    return self.refuse("jumps from a method to a place in its caller");
                }
                self.pass(function.destination(inst), operands);
                self.jump(Opcode::Ret);
            }
            Op::Switch => {
                let selector = self.scalar(operands[0]);
                self.open(position, None, |emitter| emitter.put(Opcode::Switch, 0, &[selector]));
            }
            Op::Case => {
                if position > inst.target as usize + 1 {
                    self.end_case();
                }
                for label in operands.iter().filter_map(|&label| function.constant(label)) {
                    self.put(Opcode::Case, 0, &[Operand::scalar(label.bits[0] as u32)]);
                }
                if operands.is_empty() {
                    self.put(Opcode::Default, 0, &[]);
                }
            }
            Op::Else => self.start_else(),
            Op::End => self.end(function.insts()[inst.target as usize].op),
            Op::Break | Op::Continue => {
                self.pass(function.destination(inst), operands);
                if function.insts()[inst.target as usize].op != Op::If {
                    self.jump(if inst.op == Op::Break { Opcode::Break } else { Opcode::Continue });
                }
            }
            Op::Return => self.jump(Opcode::Ret),
            op => self.refuse(format_args!("`{op}`")),
        }
    }

    pub(super) fn conditional(&mut self, opcode: Opcode, inst: &Inst) {
        let condition = self.scalar(self.function.operands(inst)[0]);
        self.put(opcode, Field::NONZERO.put((!inst.flags.contains(Flags::INVERTED)).into()), &[condition]);
    }

    pub(super) fn end_function(&mut self) {
        if self.last_opcode() != Some(Opcode::Ret) {
            self.put(Opcode::Ret, 0, &[]);
        }
    }

    /// The position of the innermost call, if a jump leaves it.
    fn call_left_by(&self, jump: &Inst) -> Option<usize> {
        let call = self.control.open.iter().rfind(|open| open.call.is_some())?.opener;
        (jump.op == Op::Return || jump.target as usize <= call).then_some(call)
    }

    fn falls_to(&self) -> Option<Opcode> {
        self.control.open.last().map_or(Some(Opcode::Ret), |open| open.falls_to)
    }

    fn jump(&mut self, opcode: Opcode) {
        if self.falls_to() != Some(opcode) {
            self.put(opcode, 0, &[]);
        }
    }

    fn open(&mut self, opener: usize, falls_to: Option<Opcode>, emit: impl FnOnce(&mut Self)) {
        let (start, previous) = (self.phase.tokens.len(), self.control.last);
        emit(self);
        self.control.open.push(EmittedConstruct {
            start,
            previous,
            form: IfForm::OneArm(self.phase.tokens.len()),
            falls_to,
            call: None,
            opener,
        });
    }

    fn last_opcode(&self) -> Option<Opcode> {
        Opcode::from_code(self.phase.tokens.get(self.control.last)? & OPCODE_BITS)
    }

    /// The conditional form of the last instruction, if that is a jump.
    fn last_jump(&self) -> Option<Opcode> {
        JUMPS.iter().find(|jump| Some(jump.0) == self.last_opcode()).map(|jump| jump.1)
    }

    /// The same, if it is also all that follows `from`.
    fn lone_jump(&self, from: usize) -> Option<Opcode> {
        self.last_jump().filter(|_| self.control.last == from)
    }

    /// Drops the tokens from `from` on, which leaves the instruction at `last` as the last.
    fn cut(&mut self, from: usize, last: usize) {
        self.phase.tokens.truncate(from);
        self.control.last = last;
    }

    fn rewrite(&mut self, at: usize, opcode: Opcode, test: ZeroTest) {
        let token = &mut self.phase.tokens[at];
        *token =
            (*token & !OPCODE_BITS | opcode as u32) ^ Field::NONZERO.put((test == ZeroTest::Inverted).into());
    }

    fn start_else(&mut self) {
        let Some(mut open @ EmittedConstruct { start, form: IfForm::OneArm(arm), .. }) =
            self.control.open.pop()
        else {
            return;
        };
        if self.phase.tokens.len() == arm {
            self.rewrite(start, Opcode::If, ZeroTest::Inverted);
        } else if let Some(conditional) = self.lone_jump(arm) {
            self.rewrite(start, conditional, ZeroTest::Kept);
            self.cut(arm, start);
            open.form = IfForm::Closed;
        } else if self.last_jump().is_some() {
            self.put(Opcode::Endif, 0, &[]);
            open.form = IfForm::Closed;
        } else {
            open.form = IfForm::TwoArms(arm, self.control.last, self.phase.tokens.len());
            self.put(Opcode::Else, 0, &[]);
        }
        self.control.open.push(open);
    }

    fn end_case(&mut self) {
        if !matches!(self.last_opcode(), Some(Opcode::Break | Opcode::Ret)) {
            self.put(Opcode::Break, 0, &[]);
        }
    }

    fn end(&mut self, construct: Op) {
        let Some(EmittedConstruct { start, previous, form, call, .. }) = self.control.open.pop() else {
            return;
        };
        match (construct, form) {
            _ if let Some(call) = call => self.end_body(call),
            (Op::Loop, _) => self.put(Opcode::Endloop, 0, &[]),
            (Op::Switch, _) => {
                self.end_case();
                self.put(Opcode::Endswitch, 0, &[]);
            }
            (_, IfForm::Closed) => {}
            (_, IfForm::OneArm(arm)) => self.end_one_arm(start, previous, arm),
            (_, IfForm::TwoArms(arm, last, marker)) if self.control.last == marker => {
                self.cut(marker, last);
                self.end_one_arm(start, previous, arm);
            }
            (_, IfForm::TwoArms(_, last, marker)) => match self.lone_jump(marker + 1) {
                Some(conditional) => {
                    self.rewrite(start, conditional, ZeroTest::Inverted);
                    self.cut(marker, last);
                }
                None => self.put(Opcode::Endif, 0, &[]),
            },
        }
    }

    fn end_one_arm(&mut self, start: usize, previous: usize, arm: usize) {
        let mut always_discard = Vec::new();
        if self.last_opcode() == Some(Opcode::Discard) {
            let (controls, always) = (Field::NONZERO.put(1), [Operand::scalar(u32::MAX)]);
            crate::token::encode(
                &mut always_discard,
                Opcode::Discard,
                controls,
                Default::default(),
                &always,
                &[],
            );
        }
        if self.phase.tokens.len() == arm {
            self.cut(start, previous);
        } else if let Some(conditional) =
            self.lone_jump(arm).or((self.phase.tokens[arm..] == always_discard).then_some(Opcode::Discard))
        {
            self.rewrite(start, conditional, ZeroTest::Kept);
            self.cut(arm, start);
        } else {
            self.put(Opcode::Endif, 0, &[]);
        }
    }
}
