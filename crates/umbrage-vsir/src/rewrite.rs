//! What passes share: copying a function through a [`Builder`], which folds what a pass's changes expose.

use std::mem::take;

use smallvec::SmallVec;

use crate::{Builder, Function, Inst, Op, Operand, Results, Traits, Value};

/// The operands of one instruction.
pub type Operands = SmallVec<[Operand; 8]>;

/// A pass overrides the steps that it changes, and the rest copy.
pub trait Rewrite {
    /// The state of the copy.
    fn rewriter(&mut self) -> &mut Rewriter;

    /// Copies an instruction that is no marker, `param` or jump.
    fn inst(&mut self, position: usize) {
        self.rewriter().copy(position);
    }

    /// The arguments for the `param`s at `marker`, from those of the `loop` or jump at `source`.
    fn arguments(&mut self, source: usize, _marker: usize) -> Operands {
        self.rewriter().operands(source)
    }

    /// Takes the new values of the `param`s at `marker`.
    fn bind(&mut self, marker: usize, values: &[Operand]) {
        let rewriter = self.rewriter();
        for (param, &value) in (marker + 1..).zip(values) {
            let is_param =
                rewriter.builder.function.definition(value).is_some_and(|inst| inst.op == Op::Param);
            if is_param { rewriter.replace(param, value) } else { rewriter.map[param] = value }
        }
    }

    /// Makes the `param`s of the loop at `opener`.
    fn loop_params(&mut self, opener: usize, first: &[Operand]) -> Results {
        let Rewriter { old, builder, .. } = self.rewriter();
        first
            .iter()
            .zip(&old.insts[opener + 1..])
            .map(|(value, old)| builder.param(value.ty(), old.precision))
            .collect()
    }

    /// Called just before a construct or a jump is copied.
    fn before_control(&mut self, _position: usize) {}

    /// Called as each arm of a construct that is kept starts and ends.
    fn enter_arm(&mut self) {}
    /// See [`enter_arm`](Self::enter_arm).
    fn leave_arm(&mut self) {}

    /// Whether to leave out the construct at `opener`, which has no effect and no result.
    fn is_dead(&mut self, _opener: usize) -> bool {
        false
    }

    /// Whether to run both arms of the `if` at `opener` and select its results.
    fn flattens(&mut self, _opener: usize) -> bool {
        false
    }

    /// Called as each arm of a flattened `if` starts, with the condition under which it counts, and as it ends.
    fn enter_flat_arm(&mut self, _condition: Operand, _taken_when: bool) {}
    /// See [`enter_flat_arm`](Self::enter_flat_arm).
    fn leave_flat_arm(&mut self) {}
}

/// The shift of a value that was not copied as it was.
const CHANGED: u32 = 1 << 31;

/// The old function, the new one, and what in the new stands for each old value.
pub struct Rewriter {
    /// Its constants and variables have moved to the builder's function.
    pub old: Function,
    /// It builds the new function.
    pub builder: Builder,
    /// What stands for each old value. At an opener, it is the new label.
    pub map: Vec<Operand>,
    /// For each old value that was copied to an instruction of the same kind, what that added to its position. One
    /// whose operands all were has nothing new to fold. The spare entry leaves constants as they are.
    shifts: Vec<u32>,
    /// Whether to look for repeats among those too, as a pass must that brings code together.
    numbers_all: bool,
}

impl Rewrite for Rewriter {
    fn rewriter(&mut self) -> &mut Rewriter {
        self
    }
}

impl Rewriter {
    /// Takes the code out of a function, to copy it.
    pub fn new(function: &mut Function) -> Self {
        Self::start(function, false)
    }

    /// The same, for a pass that brings code together, so that copies may repeat each other.
    pub fn numbering_all(function: &mut Function) -> Self {
        Self::start(function, true)
    }

    fn start(function: &mut Function, numbers_all: bool) -> Self {
        let (count, old) = (function.insts.len(), function.take_code());
        let builder = Builder::resume(take(function), if numbers_all { count } else { count / 4 });
        let mut shifts = vec![CHANGED; count + 1];
        shifts[count] = 0;
        Self { map: vec![Operand::NONE; count], shifts, numbers_all, old, builder }
    }

    fn set(&mut self, position: usize, new: Operand, is_kept: bool) {
        self.map[position] = new;
        self.shifts[position] = if is_kept { new.value.0.wrapping_sub(position as u32) } else { CHANGED };
    }

    /// What stands for the given lanes of an old operand.
    pub fn lanes(&mut self, old: Operand, lanes: impl IntoIterator<Item = usize>) -> Operand {
        let Some(position) = old.value.inst() else { return self.builder.swizzle(old, lanes) };
        let picked =
            self.builder.swizzle(self.map[position], lanes.into_iter().map(|lane| old.swizzle.get(lane)));
        self.builder.modify(picked, old.modifier)
    }

    /// What stands for an old operand.
    pub fn operand(&mut self, old: Operand) -> Operand {
        let Some(position) = old.value.inst() else { return old };
        let new = self.map[position];
        if self.shifts[position] != CHANGED {
            return Operand { value: new.value, ..old };
        }
        match self.builder.function.definition(new) {
            Some(inst) if inst.op != Op::Compose => Operand {
                swizzle: new.swizzle.then(old.swizzle, old.width()),
                modifier: new.modifier.then(old.modifier),
                lanes: old.lanes,
                ..new
            },
            _ => self.lanes(old, 0..old.width()),
        }
    }

    /// What stands for each operand of an old instruction.
    pub fn operands(&mut self, position: usize) -> Operands {
        let list = self.old.insts[position].operands;
        let mut operands = Operands::new();
        for at in 0..list.len() {
            operands.push(self.operand(self.old.operands[list][at]));
        }
        operands
    }

    /// Copies an instruction that is no marker, `param` or jump. Rules apply only if an operand has changed.
    pub fn copy(&mut self, position: usize) {
        let Self { old, builder, shifts, .. } = self;
        let shifts = &shifts[..];
        let (inst, spare, size) = (&old.insts[position], shifts.len() - 1, builder.function.operands.size());
        if inst.op == Op::Nop {
            return;
        }
        let mut has_changed = inst.is_plain_copy();
        let operands = builder.function.operands_from(old, inst, |operand| {
            let shift = shifts[operand.slot(spare)];
            has_changed |= shift == CHANGED;
            Operand { value: Value(operand.value.0.wrapping_add(shift)), ..operand }
        });
        if has_changed {
            builder.function.operands.truncate(size);
            return self.rebuild(position, self.old.insts[position]);
        }
        if self.numbers_all
            && let Some(earlier) = builder.repeated(inst, operands)
        {
            let earlier = Operand::whole(earlier, inst.ty);
            return self.set(position, earlier, false);
        }
        let value = builder.function.append(inst, operands);
        self.set(position, value, true);
    }

    /// Copies an instruction as `inst`, with every rule applied.
    pub fn rebuild(&mut self, position: usize, inst: Inst) {
        let operands = self.operands(position);
        // A constant that is new here may combine with one in a user.
        let has_constant = operands.iter().any(|operand| operand.is_constant());
        let next = self.builder.function.insts.len();
        let new = self.builder.emit(inst, &operands);
        let is_new = new == Operand::whole(Value::of_inst(next), inst.ty)
            && self.builder.function.insts[next].op == inst.op;
        self.set(position, new, is_new && !(self.numbers_all && has_constant));
    }

    /// Makes an old value stand for a new one that no rule treats differently.
    pub fn replace(&mut self, position: usize, new: Operand) {
        let is_whole = self
            .builder
            .function
            .definition(new)
            .is_some_and(|inst| inst.op != Op::Compose && new == Operand::whole(new.value, inst.ty));
        self.set(position, new, is_whole);
    }

    /// Makes an old value stand for a new one whose users may fold.
    pub fn replace_with_other(&mut self, position: usize, new: Operand) {
        self.set(position, new, false);
    }

    /// The new label of an old construct.
    pub fn label(&self, opener: u32) -> u32 {
        self.map[opener as usize].value.0
    }

    /// Opens the construct that stands for an old one, and gives its label.
    pub fn open(&mut self, opener: usize, op: Op, operands: &[Operand]) -> u32 {
        let label = self.builder.open(op, self.old.insts[opener].flags, operands);
        self.map[opener].value.0 = label;
        label
    }
}

/// How the walk treats an open construct.
enum CopiedConstruct {
    Kept,
    /// An `if` on a constant, whose one arm stands in its place.
    Decided,
    Flattened {
        condition: Operand,
        first_arm: Option<Operands>,
    },
}

/// Copies the whole function through the pass.
pub fn run(pass: &mut impl Rewrite) -> Function {
    let mut frames = Vec::with_capacity(8 * usize::from(pass.rewriter().old.may_have(crate::ops![End])));
    let mut position = 0;
    while let Some(&Inst { op, origin, .. }) = pass.rewriter().old.insts.get(position) {
        pass.rewriter().builder.origin = origin;
        position = if op.is(Traits::CONTROL) {
            step_control(pass, &mut frames, position)
        } else {
            if op != Op::Param {
                pass.inst(position);
            }
            position + 1
        };
    }
    take(&mut pass.rewriter().builder.function)
}

/// Copies a marker or a jump, and gives the position to go on from. All passes share its machine code, which a
/// compile finds cold.
fn step_control(pass: &mut dyn Rewrite, frames: &mut Vec<CopiedConstruct>, position: usize) -> usize {
    let inst = pass.rewriter().old.insts[position];
    match inst.op {
        op if op.is(Traits::OPENS) && pass.is_dead(position) => {
            return inst.target as usize + 1;
        }
        op if op.is(Traits::OPENS) => return open(pass, frames, position, inst),
        Op::Break | Op::Continue => return jump(pass, frames, position, inst),
        Op::Return => {
            pass.before_control(position);
            pass.rewriter().builder.ret();
        }
        _ if matches!(frames.last(), Some(CopiedConstruct::Decided)) => {
            // The arm did not break to its `if`, so nothing after it can be reached.
            frames.pop();
            let end = pass.rewriter().old.insts[inst.target as usize].target;
            return skip_region(&pass.rewriter().old, end as usize + 1);
        }
        Op::End => {
            frames.pop();
            pass.leave_arm();
            let results = pass.rewriter().builder.close();
            if !pass.rewriter().builder.is_reachable() {
                return skip_region(&pass.rewriter().old, position + 1);
            }
            pass.bind(position, &results);
        }
        _ => {
            pass.leave_arm();
            let labels = pass.rewriter().operands(position);
            pass.rewriter().builder.arm(inst.op, &labels);
            pass.enter_arm();
        }
    }
    position + 1
}

fn open(pass: &mut dyn Rewrite, frames: &mut Vec<CopiedConstruct>, position: usize, inst: Inst) -> usize {
    pass.before_control(position);
    let operands = if inst.op == Op::Loop {
        pass.arguments(position, position)
    } else {
        pass.rewriter().operands(position)
    };
    if inst.op == Op::If {
        if let Some(taken) = pass.rewriter().builder.as_splat(operands[0]) {
            frames.push(CopiedConstruct::Decided);
            return if taken != 0 { position } else { inst.offset as usize } + 1;
        }
        if pass.flattens(position) {
            frames.push(CopiedConstruct::Flattened { condition: operands[0], first_arm: None });
            pass.enter_flat_arm(operands[0], true);
            return position + 1;
        }
    }
    frames.push(CopiedConstruct::Kept);
    pass.rewriter().open(position, inst.op, &operands);
    pass.enter_arm();
    if inst.op == Op::Loop {
        let params = pass.loop_params(position, &operands);
        pass.bind(position, &params);
    }
    position + 1
}

fn jump(pass: &mut dyn Rewrite, frames: &mut Vec<CopiedConstruct>, position: usize, inst: Inst) -> usize {
    pass.before_control(position);
    let marker = pass.rewriter().old.destination(&inst);
    let mut arguments = pass.arguments(position, marker);
    let leaves_if = pass.rewriter().old.insts[inst.target as usize].op == Op::If;
    match frames.last_mut().filter(|_| leaves_if) {
        Some(CopiedConstruct::Decided) => {}
        Some(CopiedConstruct::Flattened { condition, first_arm }) => {
            pass.leave_flat_arm();
            let Some(first_arm) = first_arm else {
                *first_arm = Some(arguments);
                pass.enter_flat_arm(*condition, false);
                return position + 2;
            };
            let Rewriter { builder, old, .. } = pass.rewriter();
            for ((value, &first), param) in
                arguments.iter_mut().zip(&*first_arm).zip(&old.insts[marker + 1..])
            {
                // As in FXC, what only one arm sets has that value.
                let is_unset = |it| builder.function.definition(it).is_some_and(|it| it.op == Op::Undefined);
                if old.may_have(crate::ops![Undefined]) && (is_unset(first) || is_unset(*value)) {
                    *value = if is_unset(first) { *value } else { first };
                    continue;
                }
                let condition = builder.swizzle(*condition, std::iter::repeat_n(0, first.width()));
                let select = Inst::new(Op::Select, first.ty()).at_precision(param.precision);
                *value = builder.emit(select, &[condition, first, *value]);
            }
        }
        _ => {
            let rewriter = pass.rewriter();
            rewriter.builder.jump(inst.op, rewriter.label(inst.target), &arguments);
            return position + 1;
        }
    }
    frames.pop();
    pass.bind(marker, &arguments);
    marker + 1
}

/// The position of the marker that ends the region in which `position` lies, or the function's length.
fn skip_region(function: &Function, mut position: usize) -> usize {
    while let Some(inst) = function.insts.get(position).filter(|inst| !inst.op.is(Traits::SEPARATES)) {
        position = if inst.op.is(Traits::OPENS) { inst.target as usize } else { position } + 1;
    }
    position
}
