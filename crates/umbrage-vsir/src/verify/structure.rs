//! Constructs, jumps, and where each value is visible.

use super::{Checked, ensure};
use crate::{Function, Inst, Op, Operand, Traits};

pub(super) struct StructureCheck<'a> {
    function: &'a Function,
    open: Vec<CheckedConstruct>,
    /// Whether each value can be read here, and whether each construct is open.
    visible: Vec<bool>,
    /// The positions that are visible, in order.
    scope: Vec<usize>,
    broken_to: Vec<bool>,
    reachable: bool,
    params_allowed: bool,
}

struct CheckedConstruct {
    opener: usize,
    last_marker: usize,
    /// The length of `scope` outside its arms.
    scope: usize,
    /// Its `else`s, or its default cases.
    fallbacks: u32,
    labels: Vec<Operand>,
}

impl<'a> StructureCheck<'a> {
    pub(super) fn new(function: &'a Function) -> Self {
        let flags = || vec![false; function.insts.len()];
        let (open, scope) = Default::default();
        Self {
            function,
            open,
            visible: flags(),
            scope,
            broken_to: flags(),
            reachable: true,
            params_allowed: false,
        }
    }

    pub(super) fn step(&mut self, position: usize) -> Checked {
        let inst = &self.function.insts[position];
        let operands = self.function.operands(inst);
        for read in operands.iter().filter_map(|operand| operand.value.inst()) {
            ensure(self.visible.get(read) == Some(&true), "an operand is not visible here")?;
        }
        if inst.op.is(Traits::SEPARATES) {
            ensure(!self.reachable, "an arm falls through")?;
            self.separate(position, inst)?;
        } else {
            ensure(self.reachable || inst.op == Op::Nop, "it cannot be reached")?;
            ensure(inst.op != Op::Param || self.params_allowed, "it follows no `loop` or `end`")?;
            self.visible[position] = true;
            self.scope.push(position);
        }
        if inst.op.is(Traits::OPENS) {
            let scope = self.scope.len();
            self.open.push(CheckedConstruct {
                opener: position,
                last_marker: position,
                scope,
                fallbacks: 0,
                labels: Vec::new(),
            });
            self.reachable = !inst.op.has_cases();
        }
        match inst.op {
            Op::Loop => self.check_arguments(position, operands)?,
            Op::Break | Op::Continue => self.jump(inst)?,
            _ => {}
        }
        self.reachable &= !inst.op.is(Traits::JUMPS);
        self.params_allowed = matches!(inst.op, Op::Loop | Op::End | Op::Param);
        Ok(())
    }

    pub(super) fn finish(self) -> Checked {
        ensure(self.open.is_empty(), "a construct has no `end`")?;
        ensure(!self.reachable, "the function does not end with a jump")
    }

    fn separate(&mut self, position: usize, inst: &Inst) -> Checked {
        let insts = &self.function.insts;
        let open = self.open.last_mut().ok_or("it is in no construct")?;
        let (opener, operands) = (&insts[open.opener], self.function.operands(inst));
        let is_linked =
            inst.target as usize == open.opener && insts[open.last_marker].offset as usize == position;
        ensure(is_linked, "its construct's markers are not linked")?;
        open.last_marker = position;
        self.scope.drain(open.scope..).for_each(|hidden| self.visible[hidden] = false);
        if inst.op != Op::End {
            let fits = if inst.op == Op::Else { opener.op == Op::If } else { opener.op.has_cases() };
            ensure(fits, "it is in the wrong kind of construct")?;
            ensure(operands.iter().all(|label| label.is_constant()), "a label is not constant")?;
            open.fallbacks += u32::from(operands.is_empty());
            open.labels.extend(operands);
            self.reachable = true;
            return Ok(());
        }
        ensure(opener.target as usize == position, "its opener does not name it")?;
        let fallbacks = u32::from(opener.op == Op::If || opener.op.has_cases());
        ensure(open.fallbacks == fallbacks, "its construct needs just one `else` or default case")?;
        open.labels.sort_unstable();
        ensure(open.labels.windows(2).all(|pair| pair[0] != pair[1]), "a case label is repeated")?;
        self.visible[open.opener] = false;
        self.reachable = self.broken_to[open.opener];
        self.open.pop();
        Ok(())
    }

    fn jump(&mut self, inst: &Inst) -> Checked {
        let target = inst.target as usize;
        let opener =
            self.function.insts.get(target).filter(|it| it.op.is(Traits::OPENS) && self.visible[target]);
        let opener = opener.ok_or("it names no enclosing construct")?;
        if inst.op == Op::Continue {
            ensure(opener.op == Op::Loop, "it names no loop")?;
        } else {
            let is_innermost = self.open.last().is_some_and(|open| open.opener == target);
            ensure(opener.op != Op::If || is_innermost, "it names an `if` that is not its own")?;
            ensure((opener.target as usize) < self.function.insts.len(), "its construct has no `end`")?;
            self.broken_to[target] = true;
        }
        self.check_arguments(self.function.destination(inst), self.function.operands(inst))
    }

    fn check_arguments(&self, marker: usize, arguments: &[Operand]) -> Checked {
        let params = self.function.insts[self.function.params(marker)].iter().map(|param| param.ty);
        ensure(
            params.eq(arguments.iter().map(|argument| argument.ty())),
            "its arguments do not match the `param`s",
        )
    }
}
