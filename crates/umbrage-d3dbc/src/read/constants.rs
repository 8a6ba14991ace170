//! The `c`, `i` and `b` registers: what a `def` gives, or else the host, or else 0.

use umbrage_vsir::{Inst, Lane, Op, Operand, Scalar, Type, Variable};

use super::D3dbcReader;
use super::bindings::ConstantRun;
use super::registers::{ONE, RegisterLanes};
use crate::level9::Conversion;
use crate::token::{D3dbcInstruction, D3dbcOpcode, D3dbcRegister, RegisterType};

/// The `def`s, for an index that may reach them.
#[derive(Clone, Copy)]
pub(super) struct Tables {
    first: u32,
    /// The registers from the first `def` to the last. Each table has one row more, which is for all others.
    span: u32,
    values: u32,
    /// Whether each has a `def`, unless all do.
    flags: Option<u32>,
}

fn constant(words: [u32; 4]) -> RegisterLanes {
    words.map(|word| Lane::Constant(word.into()))
}

impl<'a> D3dbcReader<'a> {
    fn run_of(&self, file: RegisterType, index: u16) -> Option<&'a ConstantRun> {
        self.bindings.runs.iter().find(|run| run.file == file && run.registers.contains(&index.into()))
    }

    /// The row of a run's register, plus an index, with that register's first word in it.
    fn row(&mut self, run: &ConstantRun, register: u32, index: Operand, scalar: Scalar) -> (Operand, usize) {
        let word = run.first + run.stride * (register - run.registers.start);
        let handle = match self.last_handle {
            Some((resource, handle)) if resource == run.resource => handle,
            _ => self.last_handle.insert((run.resource, self.builder.handle(run.resource))).1,
        };
        let operands = [handle, index];
        (
            self.builder.emit(Inst::new(Op::LoadUniform, scalar.vector(4)).at(word / 4), &operands),
            word as usize % 4,
        )
    }

    pub(super) fn float_constant(&mut self, register: D3dbcRegister) -> Operand {
        let (run, index) = (self.run_of(RegisterType::Constant, register.index), self.index(register));
        let value = match (self.survey.definition(RegisterType::Constant, register.index), run) {
            (None, Some(run)) if index.is_none() || run.is_array => {
                let floats = self.row(run, register.index.into(), index, Scalar::Float).0;
                if run.conversions == [Conversion::Float; 4] {
                    floats
                } else {
                    self.converted(run, register.index.into(), index, floats)
                }
            }
            (Some(_), _) if !index.is_none() && self.bindings.bounds_tables => {
                self.in_table(register.index, index)
            }
            _ if !index.is_none() => self.any_float(register.index, index),
            (defined, _) => self.builder.constant(Scalar::Float, &defined.unwrap_or_default().map(u64::from)),
        };
        if self.version.major > 1 || !self.version.is_pixel() {
            return value;
        }
        let value = self.builder.with_float(Op::FMax, value, -1.0);
        self.builder.with_float(Op::FMin, value, 1.0)
    }

    fn converted(&mut self, run: &ConstantRun, register: u32, index: Operand, floats: Operand) -> Operand {
        let mut lanes = self.builder.lanes(floats);
        for (lane, &conversion) in run.conversions.iter().enumerate().filter(|it| *it.1 != Conversion::Float)
        {
            let words = self.row(run, register, index, Scalar::Int).0;
            let (word, builder) = (self.builder.swizzle(words, [lane]), &mut self.builder);
            let value = match conversion {
                Conversion::Int => builder.op(Op::IToF, &[word]),
                Conversion::Uint => builder.op(Op::UToF, &[word]),
                _ => {
                    let operands = [
                        builder.with_int(Op::INe, word, 0),
                        builder.scalar(Scalar::Float, ONE),
                        builder.float(0.0),
                    ];
                    builder.op(Op::Select, &operands)
                }
            };
            lanes[lane] = builder.lane(value, 0);
        }
        self.builder.gather(Scalar::Float, &lanes)
    }

    /// A compiler defines the rows of an array in order, one after the other.
    fn in_table(&mut self, base: u16, index: Operand) -> Operand {
        let number = |it: &D3dbcInstruction| {
            it.destination.filter(|_| it.opcode == D3dbcOpcode::Def).map(|it| it.register.index)
        };
        let follows =
            |a: &D3dbcInstruction, b: &D3dbcInstruction| number(a).is_some_and(|a| Some(a + 1) == number(b));
        let mut runs = self.code.instructions.chunk_by(follows);
        let run = runs.find(|run| run.iter().any(|it| number(it) == Some(base))).unwrap_or_default();
        let rows = run.iter().filter_map(|it| self.survey.definition(RegisterType::Constant, number(it)?));
        let (ty, first) = (Scalar::Float.vector(4), run.first().and_then(number).unwrap_or(base));
        let table = Variable {
            table: Some(rows.flatten().map(u64::from).collect()),
            ..Variable::new(ty, run.len() as u32)
        };
        let variables = &self.builder.function.variables;
        let known = variables.iter().position(|other| *other == table).map(|at| at as u32);
        let variable = known.unwrap_or_else(|| self.builder.function.add_variable(table));
        self.builder.emit(Inst::new(Op::LoadVariable, ty).on(variable).at((base - first).into()), &[index])
    }

    /// A register that may be any of the host's, or have a `def`, or be outside them all.
    fn any_float(&mut self, base: u16, index: Operand) -> Operand {
        let number = self.builder.with_int(Op::IAdd, index, base.into());
        let mut value = self.builder.floats(4, 0.0);
        if let Some(run) =
            self.bindings.runs.iter().find(|run| run.file == RegisterType::Constant && !run.is_array)
        {
            let is_inside = self.builder.with_int(Op::ULt, number, run.registers.end);
            let safe = self.builder.with_int(Op::UMin, number, run.registers.end - 1);
            let row = self.row(run, 0, safe, Scalar::Float).0;
            value = self.builder.choose(is_inside, row, value);
        }
        if let Some(Tables { first, span, values, flags }) = self.tables() {
            let builder = &mut self.builder;
            let offset = builder.with_int(Op::ISub, number, first);
            let row = builder.with_int(Op::UMin, offset, span);
            let is_defined = match flags {
                Some(flags) => builder.emit(Inst::new(Op::LoadVariable, Type::BOOL).on(flags), &[row]),
                None => builder.with_int(Op::ULt, offset, span),
            };
            let defined = builder.emit(Inst::new(Op::LoadVariable, value.ty()).on(values), &[row]);
            value = builder.choose(is_defined, defined, value);
        }
        value
    }

    fn tables(&mut self) -> Option<Tables> {
        if self.tables.is_none() {
            let defined = self.survey.defined.iter().filter(|it| it.0 == RegisterType::Constant);
            let (first, last) = (defined.clone().next()?.1, defined.clone().next_back()?.1);
            let span = u32::from(last - first) + 1;
            let rows = (first..=last + 1).map(|index| self.survey.definition(RegisterType::Constant, index));
            let mut table = |row, table| {
                self.builder
                    .function
                    .add_variable(Variable { table: Some(table), ..Variable::new(row, span + 1) })
            };
            let values = rows.clone().flat_map(|row| row.unwrap_or_default().map(u64::from)).collect();
            let values = table(Scalar::Float.vector(4), values);
            let has_gaps = defined.count() < span as usize;
            let flags = has_gaps.then(|| table(Type::BOOL, rows.map(|row| row.is_some().into()).collect()));
            self.tables = Some(Tables { first: first.into(), span, values, flags });
        }
        self.tables
    }

    /// The words of an `i` or `b` register. One that level 9 maps is a single word, which as a count has a step of 1.
    pub(super) fn words(&mut self, D3dbcRegister { file, index, .. }: D3dbcRegister) -> RegisterLanes {
        let (None, Some(run)) = (self.survey.definition(file, index), self.run_of(file, index)) else {
            return constant(self.survey.definition(file, index).unwrap_or_default());
        };
        let (row, first) = self.row(run, index.into(), Operand::NONE, Scalar::Int);
        if run.stride == 4 {
            return self.builder.lanes(row);
        }
        [self.builder.lane(row, first), Lane::ZERO, Lane::Constant(1), Lane::ZERO]
    }
}
