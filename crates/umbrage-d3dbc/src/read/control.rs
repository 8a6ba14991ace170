//! Branches, loops and subroutines.

use umbrage_base::binary::Result;
use umbrage_vsir::{Flags, Inst, Op, Operand, Scalar, Type, Variable};

use super::D3dbcReader;
use crate::token::{
    D3dbcInstruction, D3dbcOpcode, Detail, OpcodeFamily, RegisterType, RelativeAddress, SourceModifier,
    SourceParameter,
};

/// Direct3D allows 4 calls, 24 branches and 4 loops inside each other, and software 16 of each.
const DEEPEST_CALL: usize = 16;
const DEEPEST_CONSTRUCT: usize = 256;
/// Instructions, with each call counted as its subroutine.
const MOST_STEPS: usize = 1 << 18;
const MOST_TRIPS: u32 = 255;

#[derive(Clone, Copy)]
pub(super) enum FlowConstruct {
    If,
    Else,
    Loop {
        label: u32,
        /// The variable of the trips that are left.
        trips: u32,
        /// That of `aL`, with its step, unless the loop is a `rep`.
        counter: Option<(u32, Operand)>,
    },
}

impl D3dbcReader<'_> {
    /// Reads the main routine or a subroutine, up to its `ret`.
    pub(super) fn routine(&mut self, start: usize, calls: usize) -> Result<()> {
        let outer = self.constructs.len();
        for (position, instruction) in (start..).zip(&self.code.instructions[start..]) {
            (self.position, self.steps) = (position, self.steps + 1);
            if self.steps > MOST_STEPS {
                return Err(
                    self.error(format!("with its calls, the code has more than {MOST_STEPS} instructions"))
                );
            }
            if self.constructs.len() > DEEPEST_CONSTRUCT {
                return Err(self.error(format!("flow control is nested more than {DEEPEST_CONSTRUCT} deep")));
            }
            if self.survey.indexes_by_counter && uses_counter(instruction) && self.counter().is_none() {
                return Err(self.error("aL is read outside a `loop`"));
            }
            match (instruction.opcode, instruction.opcode.form()) {
                (D3dbcOpcode::Ret | D3dbcOpcode::Label, _) => break,
                (_, OpcodeFamily::Declaration) => {}
                (D3dbcOpcode::Nop | D3dbcOpcode::Phase, _)
                | (_, OpcodeFamily::Arithmetic | OpcodeFamily::Texture) => self.compute(instruction)?,
                _ => self.control(instruction, outer, calls)?,
            }
        }
        if self.constructs.len() > outer { Err(self.error("a branch or a loop has no end")) } else { Ok(()) }
    }

    /// `outer` is the number of constructs that the routine's callers have open.
    fn control(&mut self, instruction: &D3dbcInstruction, outer: usize, calls: usize) -> Result<()> {
        use D3dbcOpcode as O;
        let (own, sources) = (&self.constructs[outer..], &instruction.sources[..]);
        let innermost_loop = own.iter().rev().find_map(|construct| match *construct {
            FlowConstruct::Loop { label, .. } => Some(label),
            _ => None,
        });
        match (instruction.opcode, own.last().copied()) {
            (O::If | O::IfCompare, _) => self.open_if(instruction, sources),
            (O::Else, Some(FlowConstruct::If)) => {
                self.flush();
                self.builder.arm(Op::Else, &[]);
                self.forget();
                self.constructs.pop();
                self.constructs.push(FlowConstruct::Else);
            }
            (O::EndIf, Some(FlowConstruct::If | FlowConstruct::Else)) => self.close(),
            (O::Rep, _) => self.open_loop(O::Rep, sources[0]),
            (O::Loop, _) => self.open_loop(O::Loop, sources[1]),
            (opcode @ (O::EndRep | O::EndLoop), Some(FlowConstruct::Loop { label, trips, counter }))
                if counter.is_some() == (opcode == O::EndLoop) =>
            {
                let minus_one = self.builder.int(u32::MAX);
                [(trips, minus_one)]
                    .into_iter()
                    .chain(counter)
                    .for_each(|(variable, step)| self.advance(variable, step));
                self.flush();
                self.builder.jump(Op::Continue, label, &[]);
                self.close();
            }
            (O::Break | O::BreakCompare | O::BreakP, _) if let Some(label) = innermost_loop => {
                let condition = self.condition(instruction, sources);
                self.break_if(condition, label);
            }
            (O::Call, _) => self.call(sources[0], calls)?,
            (O::CallNz, _) => {
                self.open_if(instruction, &sources[1..]);
                self.call(sources[0], calls)?;
                self.close();
            }
            (opcode, _) => {
                return Err(self.error(format!("this `{}` is in no construct that it suits", opcode.name())));
            }
        }
        Ok(())
    }

    fn condition(&mut self, instruction: &D3dbcInstruction, sources: &[SourceParameter]) -> Operand {
        match (instruction.detail, sources) {
            (Detail::Comparison(comparison), &[a, b]) => self.compare(comparison, [a, b], 1),
            (_, &[source]) if source.register.file == RegisterType::Boolean => {
                let word = self.words(source.register)[0];
                let word = self.builder.scalar(Scalar::Int, word);
                self.builder.with_int(
                    if source.modifier == SourceModifier::Not { Op::IEq } else { Op::INe },
                    word,
                    0,
                )
            }
            (_, &[source]) => self.predicate(source, 1),
            _ => self.builder.splat(Type::BOOL, 1),
        }
    }

    fn open_if(&mut self, instruction: &D3dbcInstruction, sources: &[SourceParameter]) {
        let condition = self.condition(instruction, sources);
        self.flush();
        self.builder.open(Op::If, Flags::empty(), &[condition]);
        self.constructs.push(FlowConstruct::If);
    }

    fn close(&mut self) {
        self.flush();
        self.builder.close();
        self.forget();
        self.constructs.pop();
    }

    fn break_if(&mut self, condition: Operand, label: u32) {
        self.flush();
        self.builder.open(Op::If, Flags::empty(), &[condition]);
        self.builder.jump(Op::Break, label, &[]);
        self.builder.close();
    }

    fn open_loop(&mut self, opcode: D3dbcOpcode, source: SourceParameter) {
        let has_counter = opcode == D3dbcOpcode::Loop;
        let [count, first, step, _] =
            self.words(source.register).map(|lane| self.builder.scalar(Scalar::Int, lane));
        let count = self.builder.with_int(Op::IMin, count, MOST_TRIPS);
        let (trips, counter) = (self.new_int(count), has_counter.then(|| (self.new_int(first), step)));
        self.flush();
        let label = self.builder.open(Op::Loop, Flags::empty(), &[]);
        self.forget();
        self.constructs.push(FlowConstruct::Loop { label, trips, counter });
        let left = self.load_int(trips);
        let is_done = self.builder.with_int(Op::ILt, left, 1);
        self.break_if(is_done, label);
    }

    fn call(&mut self, label: SourceParameter, calls: usize) -> Result<()> {
        let (labels, label) = (&self.survey.labels, label.register.index);
        let found = labels.binary_search_by_key(&label, |it| it.0);
        let found = found.map_err(|_| self.error(format!("there is no label l{label}")))?;
        if calls == DEEPEST_CALL {
            return Err(self.error(format!("calls are nested more than {DEEPEST_CALL} deep, or recurse")));
        }
        self.routine(labels[found].1, calls + 1)
    }

    fn counter(&self) -> Option<u32> {
        self.constructs.iter().rev().find_map(|construct| match *construct {
            FlowConstruct::Loop { counter, .. } => Some(counter?.0),
            _ => None,
        })
    }

    /// `aL`.
    pub(super) fn loop_counter(&mut self) -> Operand {
        match self.counter() {
            Some(variable) => self.load_int(variable),
            None => self.builder.int(0),
        }
    }

    fn new_int(&mut self, value: Operand) -> u32 {
        let variable = self.builder.function.add_variable(Variable::new(Type::INT, 1));
        self.store_int(variable, value);
        variable
    }

    fn advance(&mut self, variable: u32, step: Operand) {
        let value = self.load_int(variable);
        let value = self.builder.op(Op::IAdd, &[value, step]);
        self.store_int(variable, value);
    }

    fn load_int(&mut self, variable: u32) -> Operand {
        self.builder.emit(Inst::new(Op::LoadVariable, Type::INT).on(variable), &[Operand::NONE])
    }

    fn store_int(&mut self, variable: u32, value: Operand) {
        self.builder
            .emit(Inst::new(Op::StoreVariable, Type::VOID).on(variable).masked(1), &[Operand::NONE, value]);
    }
}

fn uses_counter(instruction: &D3dbcInstruction) -> bool {
    let sources = instruction.sources.iter().map(|source| source.register);
    let mut registers = sources.chain(instruction.destination.map(|destination| destination.register));
    instruction.opcode != D3dbcOpcode::Loop
        && registers.any(|it| it.file == RegisterType::Loop || it.relative == Some(RelativeAddress::Loop))
}
