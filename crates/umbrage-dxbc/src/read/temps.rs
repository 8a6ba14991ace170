//! Temporary registers. They live in VSIR's variables, which `to_ssa` then removes.
//!
//! A variable has a type, so a component may have one for floats and one for integers, and a word is stored in
//! both. The reader also remembers the words that it has just written or loaded. So straight code needs
//! no variable, and the result of a comparison stays a bool.

use std::mem::take;

use smallvec::SmallVec;
use umbrage_base::binary::Result;
use umbrage_vsir::{self as ir, Builder, Inst, Op, Scalar, Type, Variable, lanes_of};

use super::DxbcReader;
use super::operand::DecodedOperand;
use super::types::RegisterReads;
use super::word::{RegisterWord, RegisterWords, compact, spread, word_type};

/// A variable of one row, and the components that it holds.
#[derive(Clone, Copy)]
struct TempVariable {
    index: u32,
    scalar: Scalar,
    mask: u8,
}

struct CachedTemp {
    words: RegisterWords,
    /// The components whose `words` are right here.
    cached: u8,
    /// Those of them that have not been stored.
    dirty: u8,
    variables: SmallVec<[TempVariable; 2]>,
}

pub(super) struct Temps {
    registers: Vec<CachedTemp>,
    /// The register and the components of each write and load, in order.
    log: Vec<(usize, u8)>,
    /// How much of `log` has been stored.
    flushed: usize,
    /// The length of `log` at the start of each open arm.
    arms: Vec<usize>,
}

impl Temps {
    /// Registers that start as zeros.
    pub(super) fn new(builder: &mut Builder, reads: &[RegisterReads]) -> Self {
        let register = |reads: &RegisterReads| {
            let variable = |(scalar, mask): (Scalar, u8)| {
                let index = builder.function.add_variable(Variable::new(scalar.vector(4), 1));
                TempVariable { index, scalar, mask }
            };
            let variables = reads.variables().map(variable).collect();
            CachedTemp { words: [RegisterWord::ZERO; 4], cached: 0xf, dirty: 0xf, variables }
        };
        let log = (0..reads.len()).map(|register| (register, 0xf)).collect();
        Self { registers: reads.iter().map(register).collect(), log, flushed: 0, arms: Vec::new() }
    }

    /// Starts an arm of a construct. All must have been flushed before the construct opened.
    pub(super) fn enter_arm(&mut self) {
        self.arms.push(self.log.len());
    }

    /// Starts a loop, whose back edge may bring other words in any register.
    pub(super) fn enter_loop(&mut self) {
        self.forget_from(0);
        self.arms.fill(0);
        self.enter_arm();
    }

    fn forget_from(&mut self, start: usize) {
        for (register, mask) in self.log.drain(start..) {
            self.registers[register].cached &= !mask;
            self.registers[register].dirty &= !mask;
        }
        self.flushed = start;
    }
}

impl DxbcReader<'_> {
    fn temp(&self, operand: &DecodedOperand) -> Result<usize> {
        let register = operand.words[0];
        if register < self.script.temps {
            Ok(register as usize)
        } else {
            Err(self.error(format!("r{register} is not declared")))
        }
    }

    /// A register, of which the components in `mask` are right. They are loaded as `hint` suggests, if possible.
    pub(super) fn read_temp(
        &mut self,
        operand: &DecodedOperand,
        mask: u8,
        hint: Scalar,
    ) -> Result<&RegisterWords> {
        let index = self.temp(operand)?;
        let register = &mut self.temps.registers[index];
        let mut missing = mask & !register.cached;
        if missing == 0 {
            return Ok(&self.temps.registers[index].words);
        }
        register.cached |= missing;
        self.temps.log.push((index, missing));
        let mut variables = register.variables.clone();
        variables.sort_by_key(|variable| variable.scalar != word_type(hint));
        for variable in variables {
            if missing & variable.mask != 0 {
                let load = Inst::new(Op::LoadVariable, variable.scalar.vector(4)).on(variable.index);
                let row = self.builder.emit(load, &[ir::Operand::NONE]);
                let words = self.words(row);
                lanes_of(missing & variable.mask)
                    .for_each(|at| self.temps.registers[index].words[at] = words[at]);
                missing &= !variable.mask;
            }
        }
        debug_assert_eq!(missing, 0, "`types::infer` missed a read");
        Ok(&self.temps.registers[index].words)
    }

    pub(super) fn write_temp(&mut self, destination: &DecodedOperand, words: &RegisterWords) -> Result<()> {
        let (index, mask) = (self.temp(destination)?, destination.mask);
        let register = &mut self.temps.registers[index];
        spread(&mut register.words, mask, words);
        register.cached |= mask;
        register.dirty |= mask;
        self.temps.log.push((index, mask));
        Ok(())
    }

    /// Stores what has been written, as is needed before a construct or a jump.
    pub(super) fn flush_temps(&mut self) {
        for entry in self.temps.flushed..self.temps.log.len() {
            let index = self.temps.log[entry].0;
            let dirty = take(&mut self.temps.registers[index].dirty);
            for variable in self.temps.registers[index].variables.clone() {
                let mask = dirty & variable.mask;
                if mask != 0 {
                    let words = compact(&self.temps.registers[index].words, mask);
                    let value = self.convert(&words[..mask.count_ones() as usize], variable.scalar);
                    let store = Inst::new(Op::StoreVariable, Type::VOID).on(variable.index).masked(mask);
                    self.builder.emit(store, &[ir::Operand::NONE, value]);
                }
            }
        }
        self.temps.flushed = self.temps.log.len();
    }

    /// Ends an arm. What it wrote or loaded must be loaded again after it.
    pub(super) fn leave_arm(&mut self) {
        if self.builder.is_reachable() {
            self.flush_temps();
        }
        let start = self.temps.arms.pop().unwrap_or(0);
        self.temps.forget_from(start);
    }
}
