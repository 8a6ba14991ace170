//! The registers that the host sees: uniforms, samplers and varyings.

use umbrage_base::{Diagnostic, Model, Span, codes};
use umbrage_interface::{
    ConstantRegisters, Dimension, Element, Interface, Interpolation, Precision, ResourceKind, SystemValue,
};
use umbrage_vsir::{Function, Inst, Operand, Scalar, lanes_of};

use super::code::{LineSource, VirtualCode};
use super::constants::{ConstantContents, Constants};
use super::mapping::{buffer_of, map_uniforms, resource_of};
use super::place::LinePlace;
use super::varyings::{OutputRegister, VaryingRegister, check_outputs, level_9_varying, varying};
use crate::level9::{Generated, Mappings, SamplerMapping, ScalarMapping};
use crate::limits::Limits;
use crate::token::{
    D3dbcInstruction, D3dbcOpcode, D3dbcRegister, DeclarationUsage, DestinationParameter, Detail,
    RegisterType, TextureKind,
};

#[derive(Default)]
pub(super) struct HostRegisters {
    /// For each element of the signatures.
    pub inputs: Vec<LineSource>,
    pub outputs: Vec<OutputRegister>,
    pub constants: Constants,
    /// Just for a level 9 profile, as is the next.
    pub mappings: Option<Mappings>,
    pub position_offset: Option<LineSource>,
    /// The `dcl` of each varying and sampler that has one, in the order to write them.
    declarations: Vec<(DestinationParameter, Detail)>,
    /// The register and the value of each `defi`, and a bit for each `i` register in use.
    counts: Vec<(u16, u32)>,
    integers: u32,
    /// The first register of each constant table, by its variable.
    tables: Vec<(u32, u16)>,
}

impl HostRegisters {
    pub(super) fn new(
        function: &Function,
        live: &[u8],
        interface: &Interface,
        limits: &Limits,
    ) -> Result<Self, Diagnostic> {
        let mut bindings = Self {
            inputs: Vec::with_capacity(interface.inputs.len()),
            outputs: Vec::with_capacity(interface.outputs.len()),
            declarations: Vec::with_capacity(16),
            ..Self::default()
        };
        if limits.profile.model >= Model::Level9_0 {
            let mut mappings = Mappings::default();
            if !limits.version.is_pixel() {
                let register = bindings.constants.take(1);
                mappings.generated.push((Generated::PositionOffset, register));
                bindings.position_offset =
                    Some(LineSource::of(LinePlace::Fixed(RegisterType::Constant, register)));
            }
            mappings.floats = map_uniforms(function, live, interface, &mut bindings.constants);
            bindings.mappings = Some(mappings);
        } else {
            for buffer in &interface.buffers {
                let set = interface
                    .resources
                    .iter()
                    .find(|it| it.kind == ResourceKind::ConstantBuffer && it.name == buffer.name);
                for variable in &buffer.variables {
                    match set.and_then(|set| set.constant_registers) {
                        Some(ConstantRegisters::Float) => {
                            bindings.constants.reserve(variable.offset / 16, variable.size / 16)
                        }
                        Some(ConstantRegisters::Integer) => {
                            bindings.integers |= 1u32.checked_shl(variable.offset / 16).unwrap_or(0)
                        }
                        _ => {}
                    }
                }
            }
        }
        for (elements, is_output) in [(&interface.inputs, false), (&interface.outputs, true)] {
            let position = elements.iter().find(|element| element.system_value == SystemValue::Position);
            let mut number = 0;
            for element in elements {
                let mut read = LineSource::NOTHING;
                if element.used != 0 {
                    let found = match bindings.mappings {
                        Some(_) => level_9_varying(element, is_output, position, limits),
                        None => varying(element, is_output, &mut number, limits),
                    };
                    read = bindings.declare(element, is_output, found, limits)?;
                }
                let is_scalar = matches!(
                    read.place.file(),
                    Some(RegisterType::Fog | RegisterType::PointSize | RegisterType::Depth)
                ) || is_output && element.semantic == "PSIZE" && bindings.mappings.is_none();
                if is_output {
                    bindings.outputs.push(OutputRegister { read, is_scalar })
                } else {
                    bindings.inputs.push(read)
                }
            }
        }
        check_outputs(interface, &bindings.outputs, limits)?;
        Ok(bindings)
    }

    fn declare(
        &mut self,
        element: &Element,
        is_output: bool,
        found: Option<VaryingRegister>,
        limits: &Limits,
    ) -> Result<LineSource, Diagnostic> {
        let Some((file, index, usage)) = found.filter(|(.., usage)| usage.is_none_or(|usage| usage.1 < 16))
        else {
            let side = if is_output { "output" } else { "input" };
            let message = format!(
                "`{}{}` is no {side} semantic of {}",
                element.semantic, element.index, limits.profile
            );
            return Err(Diagnostic::error(codes::INVALID_SEMANTIC, Span::NONE, message));
        };
        let register = D3dbcRegister::new(file, index.min(u16::MAX.into()) as u16);
        if let Some((usage, index)) = usage {
            let mask = if is_output && usage != DeclarationUsage::PointSize { element.used } else { 0xf };
            let centroid =
                element.interpolation == Interpolation::Centroid && limits.has_input_modifiers(file);
            let partial_precision = element.precision != Precision::Full
                && limits.has_partial_precision()
                && limits.has_input_modifiers(file);
            self.declare_once(
                DestinationParameter {
                    centroid,
                    partial_precision,
                    ..DestinationParameter::new(register, mask)
                },
                Detail::Usage(usage, index as u8),
            );
        }
        // FXC reverses what ends a register but does not start it, so that every profile has a swizzle for it.
        let first = element.first_component() as u8;
        let is_reversed = first > 0 && element.mask >= 8;
        let swizzle = [0, 1, 2, 3].map(|lane| if is_reversed { 3 - lane } else { (first + lane).min(3) });
        Ok(LineSource { swizzle, ..LineSource::of(LinePlace::Fixed(file, register.index)) })
    }

    /// Gives the detail that the register was first declared with.
    fn declare_once(&mut self, new: DestinationParameter, detail: Detail) -> Detail {
        let rank = |D3dbcRegister { file, index, .. }| {
            u32::from(file == RegisterType::Output) << 25
                | u32::from(file == RegisterType::Sampler) << 24
                | (file as u32) << 16
                | u32::from(index)
        };
        match self.declarations.binary_search_by_key(&rank(new.register), |known| rank(known.0.register)) {
            Ok(at) => self.declarations[at].1,
            Err(at) => self.declarations.insert_mut(at, (new, detail)).1,
        }
    }

    /// The register of a load, with any index taken as 0. A `b` register's is its row of four.
    pub(super) fn uniform(&self, function: &Function, interface: &Interface, load: &Inst) -> LinePlace {
        let (buffer, row) = (
            resource_of(function, interface, function.operands(load)[0]).1,
            load.offset.min(u16::MAX.into()) as u16,
        );
        let Some(mappings) = &self.mappings else {
            return LinePlace::Fixed(
                [RegisterType::Constant, RegisterType::Integer, RegisterType::Boolean][buffer as usize % 3],
                row,
            );
        };
        let run = mappings
            .floats
            .iter()
            .find(|run| u32::from(run.buffer) == buffer && (run.row..run.row + run.count).contains(&row));
        LinePlace::Fixed(
            RegisterType::Constant,
            run.map_or(u16::MAX, |run| run.target.saturating_add(row - run.row)),
        )
    }

    /// The same for a variable, if that is a constant table.
    pub(super) fn table(&mut self, function: &Function, load: &Inst) -> Option<LinePlace> {
        let variable = &function.variables[load.target as usize];
        let lanes = variable.table.as_ref()?;
        let known = self.tables.iter().find(|table| table.0 == load.target).map(|table| table.1);
        let first = known.unwrap_or_else(|| {
            let first = self.constants.take(variable.rows);
            let word = |bits: &u64| {
                if variable.row.scalar == Scalar::Bool { (*bits as f32).to_bits() } else { *bits as u32 }
            };
            let rows = lanes.chunks(variable.row.lanes.into()).map(|row| ConstantContents {
                bits: std::array::from_fn(|lane| row.get(lane).map_or(0, word)),
                filled: (1 << row.len()) - 1,
            });
            self.constants.defined.extend((first..u16::MAX).zip(rows));
            self.tables.push((load.target, first));
            first
        });
        Some(LinePlace::Fixed(RegisterType::Constant, first.saturating_add(load.offset as u16)))
    }

    fn integer(&mut self) -> u16 {
        let register = self.integers.trailing_ones();
        self.integers |= 1u32.checked_shl(register).unwrap_or(0);
        register as u16
    }

    /// An `i` register with a number of trips.
    pub(super) fn count(&mut self, trips: u32) -> u16 {
        self.counts.iter().find(|count| count.1 == trips).map(|count| count.0).unwrap_or_else(|| {
            let register = self.integer();
            self.counts.push((register, trips));
            register
        })
    }

    /// The `i` register for one lane of a uniform, if the host can put that in one.
    pub(super) fn uniform_count(
        &mut self,
        function: &Function,
        interface: &Interface,
        load: &Inst,
        lane: usize,
    ) -> Option<u16> {
        let (buffer, row) = (buffer_of(function, interface, load).register as u16, load.offset as u16);
        let Some(mappings) = &self.mappings else { return (buffer == 1).then_some(row) };
        let run = mappings
            .floats
            .iter()
            .find(|run| run.buffer == buffer && (run.row..run.row + run.count).contains(&row))?;
        matches!(run.conversions[lane], crate::level9::Conversion::Int | crate::level9::Conversion::Uint)
            .then_some(())?;
        let target = self.integer();
        self.mappings.as_mut()?.integers.push(ScalarMapping { buffer, row, component: lane as u16, target });
        Some(target)
    }

    /// Gives `None` if the register is already declared with another dimension.
    pub(super) fn sampler(
        &mut self,
        function: &Function,
        interface: &Interface,
        handles: [Operand; 2],
    ) -> Option<(LineSource, Dimension)> {
        let [(texture, resource), (_, mut index)] =
            handles.map(|handle| resource_of(function, interface, handle));
        if let Some(Mappings { samplers, .. }) = &mut self.mappings {
            let new = SamplerMapping {
                resource: resource as u8,
                sampler: index as u8,
                target: samplers.len() as u8,
            };
            let known = samplers
                .iter()
                .find(|known| (known.resource, known.sampler) == (new.resource, new.sampler))
                .copied();
            samplers.extend(known.is_none().then_some(new));
            index = known.unwrap_or(new).target.into();
        }
        let register = D3dbcRegister::new(RegisterType::Sampler, index as u16);
        let kind = Detail::Texture(match texture.dimension {
            Dimension::D3 => TextureKind::Volume,
            Dimension::Cube => TextureKind::Cube,
            _ => TextureKind::D2,
        });
        let agrees = self.declare_once(DestinationParameter::new(register, 0xf), kind) == kind;
        agrees.then_some((
            LineSource::of(LinePlace::Fixed(RegisterType::Sampler, register.index)),
            texture.dimension,
        ))
    }

    /// What comes before the code. A pixel shader's inputs are declared as far as that reads them.
    pub(super) fn declarations(&mut self, code: &VirtualCode, limits: &Limits) -> Vec<D3dbcInstruction> {
        let Self { declarations, constants, counts, .. } = self;
        if limits.version.is_pixel() {
            let is_input = |file| {
                matches!(file, RegisterType::Input | RegisterType::Texture | RegisterType::PixelPosition)
            };
            declarations.iter_mut().filter(|it| is_input(it.0.register.file)).for_each(|it| it.0.mask = 1);
            for line in &code.lines {
                for at in lanes_of(line.sources(|place| place.file().is_some_and(is_input))) {
                    let (read, lanes) = (line.reads[at], line.lanes_of(at));
                    let is_read = |it: &DestinationParameter| {
                        read.place == LinePlace::Fixed(it.register.file, it.register.index)
                    };
                    if let Some((input, _)) = declarations.iter_mut().find(|it| is_read(&it.0)) {
                        input.mask |= u8::MAX >> (read.components(lanes) | 1).leading_zeros();
                    }
                }
            }
        }
        let mut all = Vec::with_capacity(
            code.lines.len() + constants.defined.len() + declarations.len() + counts.len(),
        );
        let whole = |file, index| DestinationParameter::new(D3dbcRegister::new(file, index), 0xf);
        for &(index, values) in &constants.defined {
            append(
                &mut all,
                D3dbcOpcode::Def,
                whole(RegisterType::Constant, index),
                Detail::Values(values.bits),
            );
        }
        for &(index, trips) in &*counts {
            append(
                &mut all,
                D3dbcOpcode::DefI,
                whole(RegisterType::Integer, index),
                Detail::Values([trips, 0, 0, 0]),
            );
        }
        declarations
            .iter()
            .for_each(|&(destination, detail)| append(&mut all, D3dbcOpcode::Dcl, destination, detail));
        all
    }
}

fn append(
    all: &mut Vec<D3dbcInstruction>,
    opcode: D3dbcOpcode,
    destination: DestinationParameter,
    detail: Detail,
) {
    all.push(D3dbcInstruction { detail, ..D3dbcInstruction::new(opcode, Some(destination), &[]) });
}
