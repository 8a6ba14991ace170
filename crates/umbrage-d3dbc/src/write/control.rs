//! Branches and loops. Every loop is a `rep`: of its own count if it has one, and else of the most trips.

use smallvec::SmallVec;
use umbrage_vsir::{Inst, Modifier, Op, Operand, Traits};

use super::code::{Line, LineSource, inverse};
use super::conditions::opposite;
use super::place::LinePlace;
use super::select::LineSelector;
use crate::token::{D3dbcOpcode, RegisterType};

const MOST_TRIPS: u32 = 255;

#[derive(Clone, Copy)]
pub(super) enum SelectedConstruct {
    Branch,
    /// A static branch on a negated register: `if` and `else` for the first arm, and this again for the second.
    Swapped(Line),
    /// An `if` that has no lines of its own left.
    Closed,
    Loop(Option<LoopExitTest>),
}

/// A test at the top of a loop, with one arm that leaves the loop.
#[derive(Clone, Copy)]
pub(super) struct LoopExitTest {
    test: usize,
    jump: usize,
    /// Whether `rep` makes this test.
    is_counted: bool,
}

impl LineSelector<'_> {
    /// Gives the position to go on from.
    pub(super) fn control(&mut self, position: usize, inst: &Inst) -> usize {
        if inst.op.is(Traits::OPENS) && self.live[position] == 0 {
            return inst.target as usize + 1;
        }
        let operands = self.function.operands(inst);
        self.origin = if inst.origin == 0 { self.origin } else { inst.origin };
        match (inst.op, self.open.last().copied()) {
            (Op::If, Some(SelectedConstruct::Loop(Some(exit)))) if exit.test == position => {
                let leaves_if = exit.jump < inst.offset as usize;
                if !exit.is_counted {
                    // The results are set first, so that they have values if the trips run out.
                    self.set_results(&exit);
                    let (line, is_swapped) = self.branch(operands[0]);
                    self.put(line);
                    (is_swapped == leaves_if).then(|| self.put_control(D3dbcOpcode::Else));
                    [D3dbcOpcode::Break, D3dbcOpcode::EndIf]
                        .into_iter()
                        .for_each(|opcode| self.put_control(opcode));
                }
                self.define_parameters(inst.target as usize);
                self.open.push(SelectedConstruct::Closed);
                return if leaves_if { inst.offset as usize + 1 } else { position + 1 };
            }
            (Op::If, _) => {
                let (line, is_swapped) = self.branch(operands[0]);
                self.define_parameters(inst.target as usize);
                self.put(line);
                is_swapped.then(|| self.put_control(D3dbcOpcode::Else));
                self.open.push(if is_swapped {
                    SelectedConstruct::Swapped(line)
                } else {
                    SelectedConstruct::Branch
                });
            }
            (Op::Else, Some(SelectedConstruct::Closed)) => {
                return self.function.insts()[inst.target as usize].target as usize;
            }
            (Op::Else, Some(SelectedConstruct::Swapped(line))) => {
                self.put_control(D3dbcOpcode::EndIf);
                self.put(line);
            }
            (Op::Else, _) if self.code.lines.last().is_some_and(|last| last.opcode == D3dbcOpcode::Break) => {
                self.put_control(D3dbcOpcode::EndIf);
                self.open.pop();
                self.open.push(SelectedConstruct::Closed);
            }
            (Op::Else, _) => self.put_control(D3dbcOpcode::Else),
            (Op::End, open) => {
                self.open.pop();
                match open {
                    Some(SelectedConstruct::Loop(_)) => self.put_control(D3dbcOpcode::EndRep),
                    Some(SelectedConstruct::Closed) => {}
                    _ => self.put_control(D3dbcOpcode::EndIf),
                }
            }
            (Op::Loop, _) => self.start_loop(position, inst),
            (Op::Break, _) => {
                self.pass(self.function.destination(inst), operands);
                (self.function.insts()[inst.target as usize].op == Op::Loop)
                    .then(|| self.put_control(D3dbcOpcode::Break));
            }
            (Op::Continue, _) if self.ends_its_construct(position, inst.target as usize) => {
                self.pass(inst.target as usize, operands);
                let exit = self.open.iter().rev().find_map(|open| {
                    if let SelectedConstruct::Loop(exit) = open { Some(*exit) } else { None }
                });
                exit.flatten()
                    .filter(|exit| exit.is_counted)
                    .inspect(|exit| self.prepare_exit(inst.target as usize, exit));
            }
            (op, _) => {
                self.refuse(format_args!("a `{op}` in this place"));
                return self.function.insts().len();
            }
        }
        position + 1
    }

    fn put(&mut self, line: Line) {
        self.code.lines.push(line);
        self.stretch = self.code.lines.len();
        self.magnitudes.clear();
    }

    fn put_control(&mut self, opcode: D3dbcOpcode) {
        self.put(Line::new(opcode, LinePlace::Nowhere, 0, &[]));
    }

    /// Whether running on from a position leads straight to the end of a construct.
    fn ends_its_construct(&self, mut position: usize, opener: usize) -> bool {
        loop {
            let next = &self.function.insts()[position + 1];
            if !next.op.is(Traits::SEPARATES) || next.target as usize == opener {
                return next.op == Op::End;
            }
            position = self.function.insts()[next.target as usize].target as usize;
        }
    }

    /// Gives the `param`s at a marker their temporaries, but for those that have one.
    fn define_parameters(&mut self, marker: usize) {
        for param in self.function.params(marker).filter(|&param| self.live[param] != 0) {
            if self.values[param].read.place == LinePlace::Nowhere {
                self.values[param].read = LineSource::of(self.code.temp(self.live[param]));
                self.code.temps.last_mut().into_iter().for_each(|temp| temp.is_block_parameter = true);
            }
        }
    }

    /// Moves arguments into the `param`s at a marker, all at once.
    fn pass(&mut self, marker: usize, arguments: &[Operand]) {
        let mut moves = SmallVec::<[Line; 4]>::new();
        for (param, &argument) in (marker + 1..).zip(arguments).filter(|(param, _)| self.live[*param] != 0) {
            let (target, lanes) = (self.values[param].read, self.live[param]);
            let mut read = self.read_uninverted(argument, lanes);
            let is_overwritten = |temp| moves.iter().any(|earlier| earlier.to == LinePlace::temp(temp));
            if read.place.needed_temp().is_some_and(is_overwritten) {
                read = self.lanewise(D3dbcOpcode::Mov, lanes, &[read]);
            }
            let (back, mask) = inverse(target.swizzle, lanes);
            let read = read.pick(back);
            if read.place != target.place || read.modifier != Modifier::None || !read.is_in_order(mask) {
                moves.push(Line::new(D3dbcOpcode::Mov, target.place, mask, &[read]));
            }
        }
        self.code.lines.extend(moves);
        self.magnitudes.clear();
    }

    fn start_loop(&mut self, position: usize, inst: &Inst) {
        let (insts, end) = (self.function.insts(), inst.target as usize);
        if self.limits.nesting[0] == 0 {
            self.refuse("loops");
        }
        self.code.has_loops = true;
        self.define_parameters(position);
        self.pass(position, self.function.operands(inst));
        let mut exit = self.first_exit(position);
        // A result that is a `param` of the loop stays where that is, so it is right however the loop ends.
        let arguments = exit.map_or(&[][..], |exit| self.function.operands(&insts[exit.jump]));
        let mut taken = SmallVec::<[(usize, u8); 4]>::new();
        for (result, &argument) in (end + 1..).zip(arguments).filter(|(result, _)| self.live[*result] != 0) {
            let Some(param) =
                argument.value.inst().filter(|value| self.function.params(position).contains(value))
            else {
                continue;
            };
            let lanes = argument.reads(self.live[result]);
            if argument.modifier == Modifier::None
                && !argument.repeats_lanes()
                && taken.iter().all(|other| other.0 != param || other.1 & lanes == 0)
            {
                self.values[result].read = self.read(argument, 0xf);
                taken.push((param, lanes));
            }
        }
        self.define_parameters(end);
        let count = exit.as_mut().and_then(|exit| {
            let count = self.count(position, exit)?;
            exit.is_counted = true;
            self.prepare_exit(position, exit);
            Some(count)
        });
        let count = count.unwrap_or_else(|| self.bindings.count(MOST_TRIPS));
        self.put(
            Line::new(
                D3dbcOpcode::Rep,
                LinePlace::Nowhere,
                0,
                &[LineSource::of(LinePlace::Fixed(RegisterType::Integer, count))],
            )
            .reading(0xf),
        );
        self.open.push(SelectedConstruct::Loop(exit));
    }

    fn first_exit(&self, opener: usize) -> Option<LoopExitTest> {
        let insts = self.function.insts();
        let next = |from: usize| {
            (from + 1..insts.len()).find(|&at| insts[at].op.is(Traits::CONTROL | Traits::EFFECT))
        };
        let test = next(opener).filter(|&test| insts[test].op == Op::If)?;
        let mut jumps = [test, insts[test].offset as usize].into_iter().filter_map(next);
        let jump =
            jumps.find(|&jump| insts[jump].op == Op::Break && insts[jump].target as usize == opener)?;
        Some(LoopExitTest { test, jump, is_counted: false })
    }

    /// Gives a counted loop's results the values that they have if no more trips follow.
    fn prepare_exit(&mut self, opener: usize, exit: &LoopExitTest) {
        (opener + 1..exit.test).for_each(|position| self.inst(position));
        self.set_results(exit);
    }

    fn set_results(&mut self, exit: &LoopExitTest) {
        let (insts, second) = (self.function.insts(), self.function.insts()[exit.test].offset as usize);
        (if exit.jump < second { exit.test } else { second } + 1..exit.jump)
            .for_each(|position| self.inst(position));
        self.pass(self.function.destination(&insts[exit.jump]), self.function.operands(&insts[exit.jump]));
    }

    /// The `i` register for a loop that leaves once a `param`, which starts whole and steps by 1, reaches a limit.
    fn count(&mut self, opener: usize, exit: &LoopExitTest) -> Option<u16> {
        let (function, test) = (self.function, &self.function.insts()[exit.test]);
        let (mut condition, mut leaves_if) = (function.operands(test)[0], exit.jump < test.offset as usize);
        if let Some(&[inner]) = self.parts(condition, Op::Not) {
            (condition, leaves_if) = (inner, !leaves_if);
        }
        let &[counter, limit] = self.parts(condition, if leaves_if { Op::FGe } else { Op::FLt })? else {
            return None;
        };
        let param = counter
            .value
            .inst()
            .filter(|param| function.params(opener).contains(param) && counter.modifier == Modifier::None)?;
        let lane = counter.swizzle.get(0);
        let constant = |operand: Operand, lane: usize| {
            function.constant(operand).map(|constant| f32::from_bits(constant.bits[lane] as u32))
        };
        let first = constant(function.operands(&function.insts()[opener])[param - opener - 1], lane)
            .filter(|_| counter.lanes == 1)?;
        let body = &function.insts()[opener..function.insts()[opener].target as usize];
        let steps = |jump: &Inst| {
            let next = function.operands(jump)[param - opener - 1];
            let at = next.swizzle.get(lane);
            self.parts(next, Op::FAdd).is_some_and(|terms| {
                (terms[0].value, terms[0].modifier, terms[0].swizzle.get(at))
                    == (counter.value, Modifier::None, lane)
                    && constant(terms[1], at) == Some(1.0)
            })
        };
        if !body.iter().filter(|inst| inst.op == Op::Continue && inst.target as usize == opener).all(steps) {
            return None;
        }
        if let Some(limit) = constant(limit, 0) {
            let trips = (limit - first).ceil().max(0.0);
            return (trips <= MOST_TRIPS as f32 && first.fract() == 0.0)
                .then(|| self.bindings.count(trips as u32));
        }
        let load = function.definition(self.parts(limit, Op::IToF).map_or(limit, |inner| inner[0]))?;
        (first == 0.0
            && load.op == Op::LoadUniform
            && function.operands(load)[1].is_none()
            && limit.modifier == Modifier::None)
            .then_some(())?;
        self.bindings.uniform_count(function, self.interface, load, limit.swizzle.get(0))
    }
}

/// Drops dead lines, shrinks each branch that has little left in it, and makes one round a `break` part of that.
pub(super) fn tidy(lines: &mut Vec<Line>) {
    let mut kept = 0;
    for at in 0..lines.len() {
        let line = lines[at];
        if !matches!(line.opcode, D3dbcOpcode::Else | D3dbcOpcode::EndIf) {
            (lines[kept], kept) = (line, kept + usize::from(line.opcode != D3dbcOpcode::Nop));
            continue;
        }
        let before =
            |lines: &[Line], kept: usize, back: usize| kept.checked_sub(back).map(|at| lines[at].opcode);
        if line.opcode == D3dbcOpcode::EndIf && before(lines, kept, 1) == Some(D3dbcOpcode::Else) {
            kept -= 1;
        }
        match (before(lines, kept, 2), before(lines, kept, 1), line.opcode) {
            (_, Some(D3dbcOpcode::IfCompare), D3dbcOpcode::Else) => {
                lines[kept - 1].comparison = lines[kept - 1].comparison.map(opposite)
            }
            (_, Some(D3dbcOpcode::If | D3dbcOpcode::IfCompare), D3dbcOpcode::EndIf) => kept -= 1,
            (Some(D3dbcOpcode::IfCompare), Some(D3dbcOpcode::Break), D3dbcOpcode::EndIf) => {
                kept -= 1;
                lines[kept - 1].opcode = D3dbcOpcode::BreakCompare;
            }
            _ => (lines[kept], kept) = (line, kept + 1),
        }
    }
    lines.truncate(kept);
}
