//! What each register holds. That is kept as lanes, and passes through a variable only where control flow does.

use crate::passes::Arithmetic;
use umbrage_base::Stage;
use umbrage_interface::{ComponentType, SystemValue};
use umbrage_vsir::{self as vsir, Inst, Lane, Op, Operand, Scalar, Type, Variable, lanes_of};

use super::D3dbcReader;
use super::bindings::SignaturePort;
use super::survey::{count, is_output};
use crate::token::{
    D3dbcInstruction, D3dbcRegister, DestinationParameter, RegisterType, RelativeAddress, SourceModifier,
    SourceParameter,
};

pub(super) type RegisterLanes = [Lane; 4];

/// The lanes that an instruction gives, and a mask of those that mean anything.
pub(super) type Computed = (RegisterLanes, u8);

pub(super) const ONE: Lane = Lane::Constant(1f32.to_bits() as u64);

/// Where each file's cells start, and last of all their number.
const FIRST_CELLS: [usize; RegisterType::ALL.len() + 1] = {
    let (mut firsts, mut at) = ([0; RegisterType::ALL.len() + 1], 0);
    while at < RegisterType::ALL.len() {
        let file = RegisterType::ALL[at];
        let (vertex, pixel) = (count(file, Stage::Vertex), count(file, Stage::Pixel));
        let cells = if pixel > vertex { pixel } else { vertex };
        let is_held = !matches!(
            file,
            RegisterType::Constant
                | RegisterType::Integer
                | RegisterType::Boolean
                | RegisterType::Label
                | RegisterType::Sampler
        );
        firsts[at + 1] = firsts[at] + if is_held { cells as usize } else { 0 };
        at += 1;
    }
    firsts
};

struct RegisterCell {
    lanes: RegisterLanes,
    scalar: Scalar,
    /// False where `lanes` may be out of date.
    is_known: bool,
    /// The lanes that the variable lacks, and those that have ever been written.
    changed: u8,
    written: u8,
    variable: Option<u32>,
}

pub(super) struct RegisterValues {
    /// For each register, one more than the position of its cell, or 0.
    positions: [u8; FIRST_CELLS[RegisterType::ALL.len()]],
    cells: Vec<RegisterCell>,
    pub has_branched: bool,
    /// The result of an instruction that the next is issued with, which that must not see.
    delayed: Option<(D3dbcRegister, Computed)>,
    /// The variables that hold all inputs and all outputs, if those are indexed.
    inputs: Option<u32>,
    outputs: Option<u32>,
}

impl RegisterValues {
    pub(super) fn new() -> Self {
        let (positions, cells) = ([0; _], Vec::with_capacity(16));
        Self { positions, cells, has_branched: false, delayed: None, inputs: None, outputs: None }
    }
}

fn scalar_of(file: RegisterType) -> Scalar {
    match file {
        RegisterType::Address => Scalar::Int,
        RegisterType::Predicate => Scalar::Bool,
        _ => Scalar::Float,
    }
}

impl D3dbcReader<'_> {
    pub(super) fn start_registers(&mut self) {
        for file in [
            (RegisterType::Input, self.survey.indexes_inputs),
            (RegisterType::Output, self.survey.indexes_outputs),
        ] {
            let (file, true) = file else { continue };
            let rows = count(file, Stage::Vertex);
            let variable =
                self.builder.function.add_variable(Variable::new(Scalar::Float.vector(4), rows.into()));
            for register in (0..rows).map(|index| D3dbcRegister::new(file, index)) {
                let lanes = self.input(register);
                self.store(variable, register, (lanes, 0xf));
            }
            *(if file == RegisterType::Input {
                &mut self.registers.inputs
            } else {
                &mut self.registers.outputs
            }) = Some(variable);
        }
    }

    /// Puts what has changed in variables, before a jump or the start or end of an arm.
    pub(super) fn flush(&mut self) {
        self.registers.has_branched = true;
        for at in 0..self.registers.cells.len() {
            let RegisterCell { lanes, changed, .. } = self.registers.cells[at];
            if changed != 0 {
                let variable = self.variable(at);
                self.store(variable, D3dbcRegister::new(RegisterType::Temporary, 0), (lanes, changed));
                self.registers.cells[at].changed = 0;
            }
        }
    }

    /// Where paths meet, after a `flush`.
    pub(super) fn forget(&mut self) {
        self.last_handle = None;
        self.registers.cells.iter_mut().for_each(|cell| cell.is_known = false);
    }

    fn variable(&mut self, cell: usize) -> u32 {
        let RegisterCell { variable, scalar, .. } = &mut self.registers.cells[cell];
        *variable
            .get_or_insert_with(|| self.builder.function.add_variable(Variable::new(scalar.vector(4), 1)))
    }

    /// The register's number and index give the row, here and in `store`.
    fn load(&mut self, variable: u32, register: D3dbcRegister) -> RegisterLanes {
        let (ty, index) = (self.builder.function.variables[variable as usize].row, self.index(register));
        let row = self
            .builder
            .emit(Inst::new(Op::LoadVariable, ty).on(variable).at(register.index.into()), &[index]);
        self.builder.lanes(row)
    }

    fn store(&mut self, variable: u32, register: D3dbcRegister, (lanes, mask): Computed) {
        let scalar = self.builder.function.variables[variable as usize].row.scalar;
        let operands = [self.index(register), self.pick(scalar, &lanes, lanes_of(mask))];
        let store = Inst::new(Op::StoreVariable, Type::VOID).on(variable).at(register.index.into());
        self.builder.emit(store.masked(mask), &operands);
    }

    /// The position of a register's cell, which is up to date.
    fn cell(&mut self, register: D3dbcRegister) -> usize {
        let position =
            self.registers.positions[FIRST_CELLS[register.file as usize] + usize::from(register.index)];
        let known = usize::from(position).checked_sub(1).filter(|&at| self.registers.cells[at].is_known);
        known.unwrap_or_else(|| self.refresh(register))
    }

    fn refresh(&mut self, register: D3dbcRegister) -> usize {
        let RegisterValues { positions, cells, has_branched, .. } = &mut self.registers;
        let position = &mut positions[FIRST_CELLS[register.file as usize] + usize::from(register.index)];
        if *position == 0 {
            let (lanes, scalar) = ([Lane::ZERO; 4], scalar_of(register.file));
            cells.push(RegisterCell {
                lanes,
                scalar,
                is_known: true,
                changed: 0,
                written: 0,
                variable: None,
            });
            *position = cells.len() as u8;
        }
        let at = usize::from(*position) - 1;
        let lanes = match register.file {
            RegisterType::Input | RegisterType::PixelPosition | RegisterType::Face => self.input(register),
            RegisterType::Texture if self.version.level() >= 14 => self.input(register),
            _ if !*has_branched => return at,
            _ => {
                let variable = self.variable(at);
                self.load(variable, D3dbcRegister::new(RegisterType::Temporary, 0))
            }
        };
        (self.registers.cells[at].lanes, self.registers.cells[at].is_known) = (lanes, true);
        at
    }

    /// What the stage before gives in a register. Up to `ps_1_3`, that is not what a `t` register holds.
    pub(super) fn input(&mut self, register: D3dbcRegister) -> RegisterLanes {
        let mut lanes = [Lane::ZERO, Lane::ZERO, Lane::ZERO, ONE];
        let ports =
            self.bindings.ports.iter().filter(|port| port.register == register && !is_output(register.file));
        for &SignaturePort { element, components, .. } in ports {
            let value = self.load_input(element);
            if register.file == RegisterType::Face {
                return [self.builder.lane(value, 0); 4];
            }
            for (lane, component) in components.into_iter().enumerate().take(value.width()) {
                component.inspect(|&it| lanes[usize::from(it)] = self.builder.lane(value, lane));
            }
        }
        lanes
    }

    fn load_input(&mut self, index: u32) -> Operand {
        let (element, builder) = (&self.interface.inputs[index as usize], &mut self.builder);
        let scalar = if element.ty == ComponentType::Float { Scalar::Float } else { Scalar::Int };
        let load = Inst::new(Op::LoadInput, scalar.vector(element.width())).on(index);
        let value = builder.emit(load, &[Operand::NONE]);
        match (element.system_value, scalar) {
            (SystemValue::IsFrontFace, Scalar::Int) => {
                let operands = [builder.with_int(Op::INe, value, 0), builder.float(1.0), builder.float(-1.0)];
                builder.op(Op::Select, &operands)
            }
            // The centre of a pixel is at whole numbers.
            (SystemValue::Position, _) if self.version.major == 3 => {
                builder.with_float(Op::FAdd, value, -0.5)
            }
            (_, Scalar::Int) if element.ty == ComponentType::Int => builder.op(Op::IToF, &[value]),
            (_, Scalar::Int) => builder.op(Op::UToF, &[value]),
            _ => Arithmetic::clamped(builder, &self.interface, Op::LoadInput, index, value),
        }
    }

    pub(super) fn store_outputs(&mut self) {
        if self.version.is_pixel() && self.version.major == 1 {
            let colour = self.fetch(D3dbcRegister::new(RegisterType::Temporary, 0));
            self.assign(D3dbcRegister::new(RegisterType::Target, 0), (colour, 0xf));
        }
        for &SignaturePort { register, element, components } in
            self.bindings.ports.iter().filter(|it| is_output(it.register.file))
        {
            let (lanes, at) = (self.fetch(register), self.cell(register));
            let written =
                if self.registers.outputs.is_some() { 0xf } else { self.registers.cells[at].written };
            let component =
                |lane: usize| components[lane].map(usize::from).filter(|it| written >> it & 1 != 0);
            let mask =
                (0..4).filter(|&lane| component(lane).is_some()).fold(0, |mask, lane| mask | 1 << lane);
            if mask == 0 {
                continue;
            }
            let mut value = self.pick(Scalar::Float, &lanes, (0..4).filter_map(component));
            value = Arithmetic::clamped(&mut self.builder, &self.interface, Op::StoreOutput, element, value);
            if self.interface.outputs[element as usize].ty != ComponentType::Float {
                value = self.builder.op(Op::FToI, &[value]);
            }
            self.builder.emit(Inst::new(Op::StoreOutput, Type::VOID).on(element).masked(mask), &[value]);
        }
    }

    /// What is added to a register's number, if anything is.
    pub(super) fn index(&mut self, register: D3dbcRegister) -> Operand {
        match register.relative {
            None => Operand::NONE,
            Some(RelativeAddress::Loop) => self.loop_counter(),
            Some(RelativeAddress::Address(component)) => {
                let lanes = self.fetch(D3dbcRegister::new(RegisterType::Address, 0));
                self.builder.scalar(Scalar::Int, lanes[usize::from(component)])
            }
        }
    }

    pub(super) fn fetch(&mut self, register: D3dbcRegister) -> RegisterLanes {
        if register.file != RegisterType::Temporary {
            return self.fetch_other(register);
        }
        let at = self.cell(register);
        self.registers.cells[at].lanes
    }

    fn fetch_other(&mut self, register: D3dbcRegister) -> RegisterLanes {
        match (register.file, self.registers.inputs, self.registers.outputs) {
            (RegisterType::Constant, ..) => {
                let row = self.float_constant(register);
                self.builder.lanes(row)
            }
            (RegisterType::Loop, ..) => {
                let counter = self.loop_counter();
                let value = self.builder.op(Op::IToF, &[counter]);
                [self.builder.lane(value, 0); 4]
            }
            (RegisterType::Input, Some(variable), _) if register.relative.is_some() => {
                self.load(variable, register)
            }
            (RegisterType::Output, _, Some(variable)) => self.load(variable, register),
            _ => {
                let at = self.cell(register);
                self.registers.cells[at].lanes
            }
        }
    }

    pub(super) fn pick(
        &mut self,
        scalar: Scalar,
        lanes: &RegisterLanes,
        picks: impl Iterator<Item = usize>,
    ) -> Operand {
        let (mut picked, mut count) = ([Lane::ZERO; 4], 0);
        for lane in picks {
            picked[count] = lanes[lane];
            count += 1;
        }
        self.builder.gather(scalar, &picked[..count])
    }

    /// The lanes of a source that are in `mask`.
    pub(super) fn source(&mut self, source: SourceParameter, mask: u8) -> Operand {
        let SourceParameter { register, swizzle, .. } = source;
        let picks = lanes_of(mask).map(|lane| usize::from(swizzle[lane] & 3));
        let value = if register.file == RegisterType::Constant {
            let row = self.float_constant(register);
            self.builder.swizzle(row, picks)
        } else {
            let lanes = self.fetch(register);
            self.pick(scalar_of(register.file), &lanes, picks)
        };
        match source.modifier {
            SourceModifier::None => value,
            SourceModifier::Negate => self.builder.modify(value, vsir::Modifier::Negate),
            _ => self.modified_source(source, value),
        }
    }

    fn modified_source(&mut self, source: SourceParameter, value: Operand) -> Operand {
        let (builder, negate) = (&mut self.builder, vsir::Modifier::Negate);
        let value = match source.modifier {
            SourceModifier::None | SourceModifier::Negate => value,
            SourceModifier::Absolute | SourceModifier::NegatedAbsolute => {
                builder.modify(value, vsir::Modifier::Absolute)
            }
            SourceModifier::Bias | SourceModifier::NegatedBias => builder.with_float(Op::FAdd, value, -0.5),
            SourceModifier::Double | SourceModifier::NegatedDouble => builder.op(Op::FAdd, &[value, value]),
            SourceModifier::Sign | SourceModifier::NegatedSign => {
                let operands =
                    [value, builder.floats(value.width(), 2.0), builder.floats(value.width(), -1.0)];
                builder.op(Op::FMad, &operands)
            }
            SourceModifier::Complement => {
                let negated = builder.modify(value, negate);
                builder.with_float(Op::FAdd, negated, 1.0)
            }
            SourceModifier::Not => builder.op(Op::Not, &[value]),
            SourceModifier::DivideByZ | SourceModifier::DivideByW => {
                let lanes = self.fetch(source.register);
                let divisor = self.builder.scalar(
                    Scalar::Float,
                    lanes[if source.modifier == SourceModifier::DivideByZ { 2 } else { 3 }],
                );
                self.ratio_or_one(value, divisor)
            }
        };
        use SourceModifier::*;
        let is_negated =
            matches!(source.modifier, Negate | NegatedAbsolute | NegatedBias | NegatedDouble | NegatedSign);
        if is_negated { self.builder.modify(value, negate) } else { value }
    }

    /// Pixel model 1's division by one lane, which gives 1 for a divisor of 0.
    pub(super) fn ratio_or_one(&mut self, value: Operand, divisor: Operand) -> Operand {
        let builder = &mut self.builder;
        let (is_zero, divisor) =
            (builder.with_float(Op::FEq, divisor, 0.0), builder.spread(divisor, value.width()));
        let (ones, ratio) = (builder.floats(value.width(), 1.0), builder.op(Op::FDiv, &[value, divisor]));
        builder.choose(is_zero, ones, ratio)
    }

    /// Puts an operand's lanes in the places of a mask's. If it has just one, that goes to all.
    pub(super) fn placed(&self, value: Operand, mask: u8) -> Computed {
        let mut lanes = [Lane::ZERO; 4];
        lanes_of(mask)
            .enumerate()
            .for_each(|(from, to)| lanes[to] = self.builder.lane(value, from.min(value.width() - 1)));
        (lanes, mask)
    }

    /// Ends an instruction.
    pub(super) fn write(
        &mut self,
        instruction: &D3dbcInstruction,
        result: Option<Computed>,
        is_delayed: bool,
    ) {
        let result = instruction.destination.zip(result).filter(|(it, result)| it.mask & result.1 != 0);
        let mut own =
            result.map(|(it, result)| (it.register, self.modified(it, instruction.predicate, result)));
        if let Some((register, result)) = self.registers.delayed.take() {
            self.assign(register, result);
        }
        self.registers.delayed = own.take_if(|_| is_delayed && self.version.major == 1);
        own.into_iter().for_each(|(register, result)| self.assign(register, result));
    }

    fn modified(
        &mut self,
        destination: DestinationParameter,
        predicate: Option<SourceParameter>,
        (lanes, mask): Computed,
    ) -> Computed {
        let (DestinationParameter { register, saturate, shift, .. }, mask) =
            (destination, mask & destination.mask);
        let scalar = scalar_of(register.file);
        if !saturate && shift == 0 && predicate.is_none() {
            return (lanes, mask);
        }
        let mut value = self.pick(scalar, &lanes, lanes_of(mask));
        if shift != 0 && scalar == Scalar::Float {
            value = self.builder.with_float(Op::FMul, value, 2f32.powi(shift.into()));
        }
        if saturate && scalar == Scalar::Float {
            value = self.op(Op::Saturate, &[value]);
        }
        if let Some(predicate) = predicate {
            let operands = [self.predicate(predicate, mask), value, self.source(register.into(), mask)];
            value = self.builder.op(Op::Select, &operands);
        }
        self.placed(value, mask)
    }

    pub(super) fn predicate(&mut self, source: SourceParameter, mask: u8) -> Operand {
        let modifier =
            if source.modifier == SourceModifier::Not { SourceModifier::Not } else { SourceModifier::None };
        self.source(SourceParameter { modifier, ..source }, mask)
    }

    pub(super) fn assign(&mut self, register: D3dbcRegister, (lanes, mask): Computed) {
        if let Some(variable) = self.registers.outputs.filter(|_| register.file == RegisterType::Output) {
            return self.store(variable, register, (lanes, mask));
        }
        let at = self.cell(register);
        let cell = &mut self.registers.cells[at];
        lanes_of(mask).for_each(|lane| cell.lanes[lane] = lanes[lane]);
        (cell.changed, cell.written) = (cell.changed | mask, cell.written | mask);
    }
}
