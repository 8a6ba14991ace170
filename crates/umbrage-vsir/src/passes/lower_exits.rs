//! Removes blocks, and jumps that cross a loop or a switch, which neither DXBC nor SPIR-V has. Needs a function
//! with no `param`s.
//!
//! Where one arm of an `if` leaves a block, the code after the `if` moves into the other arm. Any other such jump
//! sets a flag, which the code that it skips then tests, unless it can be a `return`.

use smallvec::SmallVec;

use crate::rewrite::Rewriter;
use crate::{Flags, Function, Inst, Op, Operand, Traits, Type, Variable};

/// A block with more breaks than this becomes a loop of one trip, since Direct3D nests only 64 constructs.
const MOST_NESTED_BREAKS: u32 = 24;
/// The same if it has derivatives, since a loop's arms could not be flattened to keep those right.
const MOST_NESTED_BREAKS_WITH_DERIVATIVES: u32 = 48;

/// `has_loops` says whether the target can take a loop wherever a branch stands.
pub fn lower_exits(function: &mut Function, has_loops: bool) {
    let Some(mut facts) = survey(function) else { return };
    for facts in facts.iter_mut().filter(|facts| facts.breaks > MOST_NESTED_BREAKS && has_loops) {
        facts.becomes_loop = !facts.reads_quad || facts.breaks > MOST_NESTED_BREAKS_WITH_DERIVATIVES;
    }
    let flags = vec![[None; 2]; facts.len()];
    let is_effect = |inst: &Inst| inst.op.is(Traits::EFFECT) && inst.op != Op::StoreVariable;
    let last_effect = function.insts.iter().rposition(is_effect).unwrap_or(0) as u32;
    let mut pass =
        LowerExits { rewriter: Rewriter::new(function), facts, flags, breakables: Vec::new(), last_effect };
    pass.region(0, None);
    *function = pass.rewriter.builder.finish();
}

/// What is known of a construct, at its opener.
#[derive(Clone, Copy, Default)]
struct ConstructFacts {
    breaks: u32,
    /// The position of the last of them.
    last_break: u32,
    /// The outermost block outside it that a jump in it goes to.
    leaves_block: Option<u32>,
    reads_quad: bool,
    /// Of a block.
    becomes_loop: bool,
}

/// `None` if there is nothing to do.
fn survey(function: &Function) -> Option<Vec<ConstructFacts>> {
    let insts = &function.insts;
    let mut breakables = SmallVec::<[(u32, Op); 8]>::new();
    let needed = function.may_have(crate::ops![Block, Loop, Switch, CallInterface])
        && function.having(crate::ops![Block, Loop, Switch, CallInterface, End, Break, Continue]).any(
            |(position, inst)| {
                match inst.op {
                    Op::Loop | Op::Switch | Op::CallInterface => breakables.push((position as u32, inst.op)),
                    Op::End => breakables.retain(|(opener, _)| *opener != inst.target),
                    Op::Break | Op::Continue => {
                        return breakables.last().is_some_and(|&(opener, _)| opener > inst.target);
                    }
                    _ => {}
                }
                inst.op == Op::Block
            },
        );
    if !needed {
        return None;
    }
    let mut facts = vec![ConstructFacts::default(); insts.len()];
    // For each open construct: its opener, and the outermost block that a jump in it goes to.
    let mut open = Vec::<(usize, u32)>::new();
    for (position, inst) in insts.iter().enumerate() {
        if inst.op.is(Traits::OPENS) {
            open.push((position, u32::MAX));
        } else if inst.op == Op::End {
            let (opener, outermost) = open.pop()?;
            facts[opener].leaves_block = ((outermost as usize) < opener).then_some(outermost);
            if let Some((parent, reach)) = open.last_mut() {
                *reach = outermost.min(*reach);
                facts[*parent].reads_quad |= facts[opener].reads_quad;
            }
        } else if let Some((parent, reach)) = open.last_mut() {
            facts[*parent].reads_quad |= inst.op.is(Traits::READS_QUAD);
            if inst.op == Op::Break {
                let target = &mut facts[inst.target as usize];
                (target.breaks, target.last_break) = (target.breaks + 1, position as u32);
                if insts[inst.target as usize].op == Op::Block {
                    *reach = inst.target.min(*reach);
                }
            }
        }
    }
    Some(facts)
}

/// A `break` or `continue`, by its construct's old opener.
#[derive(Clone, Copy, PartialEq, Eq)]
struct ExitJump {
    op: Op,
    target: u32,
}

/// Exits that were taken by setting their flag and going on.
type Pending = SmallVec<[ExitJump; 2]>;

struct Breakable {
    opener: u32,
    /// The exits that leave it on their way to a construct further out.
    crossing: Pending,
}

struct LowerExits {
    rewriter: Rewriter,
    facts: Vec<ConstructFacts>,
    /// For each construct, the flags of its `break` and its `continue`.
    flags: Vec<[Option<u32>; 2]>,
    breakables: Vec<Breakable>,
    /// The position of the last effect that is not a store to a variable.
    last_effect: u32,
}

fn merge(into: &mut Pending, from: impl IntoIterator<Item = ExitJump>) {
    for exit in from {
        if !into.contains(&exit) {
            into.push(exit);
        }
    }
}

impl LowerExits {
    /// Copies the region that starts at `position`. A `break` to `owner` at its end is left to the caller.
    fn region(&mut self, mut position: usize, owner: Option<u32>) -> Pending {
        let depth = self.rewriter.builder.depth();
        let mut pending = Pending::new();
        while let Some(&inst) = self.rewriter.old.insts.get(position) {
            if inst.op.is(Traits::SEPARATES) || !self.rewriter.builder.is_reachable() {
                break;
            }
            self.rewriter.builder.origin = inst.origin;
            match inst.op {
                Op::Break if Some(inst.target) == owner => {}
                Op::Break | Op::Continue => {
                    self.exit(ExitJump { op: inst.op, target: inst.target }, &mut pending)
                }
                Op::Return => self.rewriter.builder.ret(),
                op if op.is(Traits::OPENS) => {
                    let skipping = self.construct(position, inst, &mut pending);
                    position = inst.target as usize;
                    self.skip_rest_if(&skipping, position + 1, owner);
                    merge(&mut pending, skipping);
                }
                _ => self.rewriter.copy(position),
            }
            position += 1;
        }
        while self.rewriter.builder.depth() > depth {
            self.rewriter.builder.close();
        }
        pending
    }

    /// Opens an arm for the rest of the region, which runs only if none of the exits was taken.
    fn skip_rest_if(&mut self, exits: &[ExitJump], rest: usize, owner: Option<u32>) {
        let is_empty = |inst: &Inst| {
            inst.op.is(Traits::SEPARATES) || (inst.op == Op::Break && Some(inst.target) == owner)
        };
        if self.rewriter.old.insts.get(rest).is_none_or(is_empty) || !self.rewriter.builder.is_reachable() {
            return;
        }
        let flags: SmallVec<[Operand; 2]> = exits.iter().map(|&exit| self.load_flag(exit)).collect();
        let builder = &mut self.rewriter.builder;
        if let Some(taken) = flags.into_iter().reduce(|a, b| builder.op(Op::Or, &[a, b])) {
            builder.open(Op::If, Flags::empty(), &[taken]);
            builder.arm(Op::Else, &[]);
        }
    }

    /// Copies a construct, and gives the exits that the rest of the region must test for. It may leave an arm open
    /// for that rest; the exits that bypass the arm are added to `pending`.
    fn construct(&mut self, opener: usize, inst: Inst, pending: &mut Pending) -> Pending {
        let facts = self.facts[opener];
        if inst.op == Op::If {
            return self.branch(opener, inst, pending);
        }
        self.clear_flag(ExitJump { op: Op::Break, target: opener as u32 });
        if inst.op == Op::Block && !facts.becomes_loop {
            let mut skipping = self.region(opener + 1, Some(opener as u32));
            skipping.retain(|exit| exit.target != opener as u32);
            return skipping;
        }
        for exit in self.breakable(opener, inst) {
            let taken = self.load_flag(exit);
            self.rewriter.builder.open(Op::If, Flags::empty(), &[taken]);
            self.exit(exit, pending);
            if self.rewriter.builder.is_reachable() {
                self.rewriter.builder.arm(Op::Else, &[]);
            } else {
                self.rewriter.builder.close();
            }
        }
        Pending::new()
    }

    fn branch(&mut self, opener: usize, inst: Inst, pending: &mut Pending) -> Pending {
        let (facts, owner) = (self.facts[opener], Some(opener as u32));
        let mut condition = self.rewriter.operands(opener)[0];
        let mut arms = [opener + 1, inst.offset as usize + 1];
        let absorbs_rest = facts.breaks == 1
            && facts.leaves_block.is_some_and(|block| !self.facts[block as usize].becomes_loop);
        if absorbs_rest && facts.last_break < inst.offset {
            condition = self.rewriter.builder.op(Op::Not, &[condition]);
            arms.reverse();
        }
        self.rewriter.open(opener, Op::If, &[condition]);
        let first = self.region(arms[0], owner);
        self.rewriter.builder.arm(Op::Else, &[]);
        let mut skipping = self.region(arms[1], owner);
        if absorbs_rest {
            merge(pending, first);
        } else {
            self.rewriter.builder.close();
            merge(&mut skipping, first);
        }
        skipping
    }

    /// Copies a loop or a switch, or a block as a loop, and gives the exits that cross it.
    fn breakable(&mut self, opener: usize, inst: Inst) -> Pending {
        let operands = self.rewriter.operands(opener);
        self.rewriter.open(opener, if inst.op == Op::Block { Op::Loop } else { inst.op }, &operands);
        self.breakables.push(Breakable { opener: opener as u32, crossing: Pending::new() });
        if inst.op.has_cases() {
            let mut case = inst.offset as usize;
            while case != inst.target as usize {
                let labels = self.rewriter.operands(case);
                self.rewriter.builder.arm(Op::Case, &labels);
                self.region(case + 1, None);
                case = self.rewriter.old.insts[case].offset as usize;
            }
        } else {
            self.clear_flag(ExitJump { op: Op::Continue, target: opener as u32 });
            self.region(opener + 1, None);
        }
        self.rewriter.builder.close();
        self.breakables.pop().map(|breakable| breakable.crossing).unwrap_or_default()
    }

    fn exit(&mut self, exit: ExitJump, pending: &mut Pending) {
        let crosses = |breakable: &Breakable| {
            let op = self.rewriter.old.insts[breakable.opener as usize].op;
            breakable.opener > exit.target && (exit.op == Op::Break || !op.has_cases())
        };
        let is_breakable = self.breakables.iter().any(|breakable| breakable.opener == exit.target);
        if is_breakable && !self.breakables.iter().any(crosses) {
            return self.rewriter.builder.jump(exit.op, self.rewriter.label(exit.target), &[]);
        }
        if self.returns(exit) {
            return self.rewriter.builder.ret();
        }
        self.store_flag(exit, true);
        match self.breakables.last_mut().filter(|innermost| innermost.opener > exit.target) {
            Some(innermost) => {
                merge(&mut innermost.crossing, [exit]);
                self.rewriter.builder.jump(Op::Break, self.rewriter.label(innermost.opener), &[]);
            }
            None => merge(pending, [exit]),
        }
    }

    /// Whether an exit from a loop or a switch leads straight to a `return`, and so needs no flag.
    fn returns(&self, exit: ExitJump) -> bool {
        // A `return` would keep alive a loop that skips no effect, and so what it reads.
        let skips_effects =
            self.breakables.first().is_some_and(|outermost| outermost.opener < self.last_effect);
        let insts = &self.rewriter.old.insts;
        let after = &insts[insts[exit.target as usize].target as usize + 1..];
        let next = || after.iter().find(|inst| !matches!(inst.op, Op::Nop | Op::StoreVariable));
        exit.op == Op::Break && skips_effects && next().is_some_and(|inst| inst.op == Op::Return)
    }

    fn flag(&mut self, exit: ExitJump) -> u32 {
        let flag = &mut self.flags[exit.target as usize][usize::from(exit.op == Op::Continue)];
        *flag.get_or_insert_with(|| self.rewriter.builder.function.add_variable(Variable::new(Type::BOOL, 1)))
    }

    fn clear_flag(&mut self, exit: ExitJump) {
        self.store_flag(exit, false);
    }

    fn store_flag(&mut self, exit: ExitJump, value: bool) {
        let store = Inst::new(Op::StoreVariable, Type::VOID).on(self.flag(exit)).masked(1);
        let value = self.rewriter.builder.splat(Type::BOOL, value.into());
        self.rewriter.builder.emit(store, &[Operand::NONE, value]);
    }

    fn load_flag(&mut self, exit: ExitJump) -> Operand {
        let load = Inst::new(Op::LoadVariable, Type::BOOL).on(self.flag(exit));
        self.rewriter.builder.emit(load, &[Operand::NONE])
    }
}
