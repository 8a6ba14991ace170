//! Opens and closes constructs, links their markers, and makes their `param`s.

use smallvec::SmallVec;
use umbrage_interface::Precision;

use super::Builder;
use crate::{Flags, Inst, Op, Operand, Type};

/// The values that arrive at the start of a loop or the end of a construct.
pub type Results = SmallVec<[Operand; 8]>;

#[derive(Clone, Copy, Debug)]
pub(super) struct OpenConstruct {
    opener: u32,
    last_marker: u32,
    numbered: usize,
    breaks: usize,
}

impl Builder {
    /// False after a jump, until the next arm, and after a construct that nothing breaks to.
    pub fn is_reachable(&self) -> bool {
        self.reachable
    }

    /// The number of open constructs.
    pub fn depth(&self) -> usize {
        self.open.len()
    }

    /// Opens a block, `if`, loop or switch, and gives the label that jumps name it by. A loop's
    /// [`param`](Self::param)s come next, and a switch's first [`arm`](Self::arm).
    pub fn open(&mut self, op: Op, flags: Flags, operands: &[Operand]) -> u32 {
        if self.open.capacity() == 0 {
            (self.open, self.breaks) = (Vec::with_capacity(16), Vec::with_capacity(16));
        }
        let opener = self.push_control(Inst::new(op, Type::VOID).with(flags), operands);
        self.open.push(OpenConstruct {
            opener,
            last_marker: opener,
            numbered: self.numbering.len(),
            breaks: self.breaks.len(),
        });
        self.reachable = !op.has_cases();
        opener
    }

    /// Makes the `param` for one more of a loop's operands.
    pub fn param(&mut self, ty: Type, precision: Precision) -> Operand {
        self.function.push(Inst { origin: self.origin, precision, ..Inst::new(Op::Param, ty) }, &[])
    }

    /// Starts an `else` or a `case`. If the end of the arm before it can be reached, that breaks with no arguments.
    pub fn arm(&mut self, op: Op, labels: &[Operand]) {
        self.end_arm();
        let marker = self.link(op, labels);
        if let Some(open) = self.open.last_mut() {
            open.last_marker = marker;
        }
        self.reachable = true;
    }

    /// Starts a block of a [`graph`](crate::graph), and gives the position that `goto`s name it by.
    pub fn label(&mut self) -> u32 {
        self.numbering.truncate(0);
        self.reachable = true;
        self.push_control(Inst::new(Op::Label, Type::VOID), &[])
    }

    /// Emits a `goto`, which is taken just if `test` is empty or holds as a `when`'s operands. Gives its position.
    pub fn goto(&mut self, test: &[Operand], label: u32, arguments: &[Operand]) -> usize {
        if !test.is_empty() {
            self.push_control(Inst::new(Op::When, Type::VOID), test);
        }
        self.reachable = !test.is_empty();
        self.push_control(Inst::new(Op::Goto, Type::VOID).on(label), arguments) as usize
    }

    /// Emits a `break` or a `continue`.
    pub fn jump(&mut self, op: Op, label: u32, arguments: &[Operand]) {
        let position = self.push_control(Inst::new(op, Type::VOID).on(label), arguments);
        if op == Op::Break {
            self.breaks.push(position);
        }
        self.reachable = false;
    }

    /// Emits a `return`.
    pub fn ret(&mut self) {
        self.push_control(Inst::new(Op::Return, Type::VOID), &[]);
        self.reachable = false;
    }

    /// Ends the innermost construct, adding an `else` or a default case if it lacks one, and gives what its breaks
    /// pass out. If the end of its last arm can be reached, that breaks with no arguments.
    pub fn close(&mut self) -> Results {
        let Some(&OpenConstruct { opener, last_marker, breaks, .. }) = self.open.last() else {
            return Results::new();
        };
        match self.function.insts[opener as usize].op {
            Op::If if last_marker == opener => self.arm(Op::Else, &[]),
            Op::Switch | Op::CallInterface if !self.has_default(opener, last_marker) => {
                self.arm(Op::Case, &[])
            }
            _ => {}
        }
        self.end_arm();
        let end = self.link(Op::End, &[]);
        self.function.insts[opener as usize].target = end;
        self.open.pop();

        let mut own = SmallVec::<[u32; 4]>::new();
        let mut kept = breaks;
        for at in breaks..self.breaks.len() {
            let position = self.breaks[at];
            if self.function.insts[position as usize].target == opener {
                own.push(position);
            } else {
                self.breaks[kept] = position;
                kept += 1;
            }
        }
        self.breaks.truncate(kept);
        self.reachable = !own.is_empty();
        let count = own.first().map_or(0, |&first| self.function.insts[first as usize].operands.len());
        let mut results = Results::new();
        (0..count).for_each(|index| results.push(self.result(opener, &own, index)));
        results
    }

    /// Ends a block that nothing has broken to as if it had never been opened, so that its values stay visible.
    /// Returns false, and does nothing, if something has.
    pub fn dissolve(&mut self) -> bool {
        let Some(&OpenConstruct { opener, breaks, .. }) = self.open.last() else { return false };
        if self.breaks[breaks..]
            .iter()
            .any(|&position| self.function.insts[position as usize].target == opener)
        {
            return false;
        }
        self.function.insts[opener as usize].op = Op::Nop;
        self.open.pop();
        true
    }

    /// Makes the `param` for one argument of a construct's breaks. If all pass one value from before the construct,
    /// that value is the result, and the `param` is dead.
    fn result(&mut self, opener: u32, breaks: &[u32], index: usize) -> Operand {
        let function = &self.function;
        let mut arguments = breaks.iter().map(|&at| function.operands(&function.insts[at as usize])[index]);
        let mut precisions = arguments.clone().filter_map(|argument| function.definition(argument));
        let precision = precisions.next().map(|inst| inst.precision);
        let precision = precision.filter(|&first| precisions.all(|inst| inst.precision == first));
        let first = arguments.next().unwrap_or(Operand::NONE);
        let is_outer = first.value.inst().is_none_or(|position| position < opener as usize);
        let is_trivial = is_outer && arguments.all(|argument| argument == first);
        let param = self.param(first.ty(), precision.unwrap_or_default());
        if is_trivial { first } else { param }
    }

    fn has_default(&self, opener: u32, last_marker: u32) -> bool {
        let insts = &self.function.insts;
        let next = |&marker: &u32| (marker != last_marker).then(|| insts[marker as usize].offset);
        std::iter::successors(Some(opener), next).skip(1).any(|case| insts[case as usize].operands.is_empty())
    }

    fn end_arm(&mut self) {
        let Some(&OpenConstruct { opener, numbered, .. }) = self.open.last() else { return };
        if self.reachable {
            self.jump(Op::Break, opener, &[]);
        }
        self.numbering.truncate(numbered);
    }

    fn link(&mut self, op: Op, operands: &[Operand]) -> u32 {
        let Some(&OpenConstruct { opener, last_marker, .. }) = self.open.last() else { return 0 };
        let marker = self.push_control(Inst::new(op, Type::VOID).on(opener), operands);
        self.function.insts[last_marker as usize].offset = marker;
        marker
    }

    fn push_control(&mut self, inst: Inst, operands: &[Operand]) -> u32 {
        self.function.push(Inst { origin: self.origin, ..inst }, operands).value.0
    }
}
