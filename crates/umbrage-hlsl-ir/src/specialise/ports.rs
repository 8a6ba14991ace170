//! Reads and writes the variables that the varyings pass made.

use smallvec::SmallVec;
use umbrage_interface::SystemValue;
use umbrage_vsir::{self as vsir, Builtin, Inst, Lane, Op, Operand};

use super::buffers::word;
use super::{Result, Specialiser};
use crate::Scalar;
use crate::varyings::{Cell, Source};

impl Specialiser<'_> {
    pub(super) fn read_port(&mut self, port: u32, vertex: Operand, components: &[usize]) -> Result {
        let port = &self.entry()?.ports[port as usize];
        let mut loaded = (None, Operand::NONE);
        for &component in components {
            let (own_vertex, cell) = (component / port.cells.len(), port.cells[component % port.cells.len()]);
            if loaded.0 != Some((own_vertex, cell.source)) {
                let vertex = if port.per_vertex && vertex.is_none() {
                    self.builder.int(own_vertex as u32)
                } else {
                    vertex
                };
                loaded = (Some((own_vertex, cell.source)), self.load_source(cell, vertex)?);
            }
            let (value, lane) = (loaded.1, usize::from(cell.lane));
            let lane = if lane < value.width() { self.builder.lane(value, lane) } else { Lane::ZERO };
            self.stack.push(lane);
        }
        Ok(())
    }

    /// All of the element or built-in that a cell is in, as the cell's type.
    fn load_source(&mut self, cell: Cell, vertex: Operand) -> Result<Operand> {
        let interface = &self.entry()?.interface;
        let (op, elements, index) = match cell.source {
            Source::Builtin(builtin) => {
                let sizes = interface.state.thread_group;
                let bound = match builtin {
                    Builtin::GroupThreadId => sizes.into_iter().fold(0, u32::max),
                    Builtin::GroupIndex => sizes.into_iter().fold(1, u32::saturating_mul),
                    Builtin::OutputControlPointId => interface.state.output_vertices,
                    Builtin::GeometryInstanceId => interface.state.instances.unwrap_or(0),
                    _ => 0,
                };
                let load = Inst::new(Op::Builtin, builtin.ty()).on(builtin as u32).at(bound);
                let value = self.builder.emit(load, &[]);
                // Along an axis of one thread, a thread's place in its group is 0.
                let mut lanes = self.builder.lanes(value);
                let is_zero = |lane: usize| match builtin {
                    Builtin::GroupThreadId => sizes[lane] == 1,
                    _ => builtin == Builtin::GroupIndex && sizes == [1; 3],
                };
                (0..value.width()).filter(|&lane| is_zero(lane)).for_each(|lane| lanes[lane] = Lane::ZERO);
                let value = self.builder.gather(value.scalar, &lanes[..value.width()]);
                return Ok(self.math(cell.scalar).convert(value, Scalar::Uint));
            }
            Source::Input(index) => (Op::LoadInput, &interface.inputs, index),
            Source::Output(index) => (Op::LoadOutput, &interface.outputs, index),
            Source::PatchConstant(index) => (Op::LoadPatchConstant, &interface.patch_constants, index),
        };
        let element = &elements[index as usize];
        let is_face = element.system_value == SystemValue::IsFrontFace;
        let ty = if is_face { vsir::Scalar::Int } else { word(cell.scalar) }.vector(element.width());
        let operands = if op == Op::LoadPatchConstant { &[][..] } else { &[vertex] };
        let value = self.builder.emit(Inst::new(op, ty).on(index).at_precision(element.precision), operands);
        if self.options.is_legacy()
            && self.options.lenient
            && element.system_value == SystemValue::Position
            && value.scalar == vsir::Scalar::Float
        {
            // Direct3D 9's pixel centres are whole numbers.
            let half = self
                .builder
                .constant(vsir::Scalar::Float, &[-0.5f32, -0.5, 0.0, 0.0].map(|lane| lane.to_bits().into()));
            return Ok(self.builder.op(Op::FAdd, &[value, half]));
        }
        if is_face && cell.scalar.is_float() {
            // Direct3D 9's face is a sign.
            let math = &mut self.math(cell.scalar);
            let (is_front, front, back) =
                (math.with_bits(Op::INe, value, 0), math.number(value, 1.0), math.number(value, -1.0));
            return Ok(math.select(is_front, front, back));
        }
        Ok(if cell.scalar == Scalar::Bool {
            self.math(Scalar::Bool).convert(value, Scalar::Uint)
        } else {
            value
        })
    }

    /// Stores the components from `value` on the stack, but for those that were never set.
    pub(super) fn write_port(&mut self, port: u32, components: &[usize], value: usize) -> Result {
        let entry = self.entry()?;
        let port = &entry.ports[port as usize];
        let mut parts = SmallVec::<[(Cell, Lane); 4]>::new();
        for (&at, &lane) in components.iter().zip(&self.stack[value..]) {
            if self.faults.is_empty() || self.is_set(lane) {
                parts.push((port.cells[at], lane));
            }
        }
        if parts.len() < components.len() {
            self.at(port.span);
            self.warn(3578, "this output is not completely initialised");
        }
        if port.cells.first().map(|cell| cell.source) != port.cells.last().map(|cell| cell.source)
            || !components.is_sorted()
        {
            parts.sort_by_key(|(cell, _)| (cell.source, cell.lane));
        }
        for element in parts.chunk_by(|a, b| a.0.source == b.0.source) {
            let Cell { source, scalar, .. } = element[0].0;
            let (op, index) = match source {
                Source::PatchConstant(index) => (Op::StorePatchConstant, index),
                Source::Output(index) => (Op::StoreOutput, index),
                _ => continue,
            };
            let four = [0, 1, 2, 3].map(|at| &element[at.min(element.len() - 1)]);
            let lanes = [four[0].1, four[1].1, four[2].1, four[3].1];
            let data = self.builder.gather(scalar.lowered(), &lanes[..element.len()]);
            let mut data = if self.options.is_legacy() && scalar == Scalar::Bool {
                self.math(Scalar::Int).convert(data, scalar)
            } else {
                self.encode(data, word(scalar))
            };
            if let (Op::StorePatchConstant, Some(most)) = (op, entry.interface.state.max_tessellation_factor)
                && entry.interface.patch_constants[index as usize].system_value != SystemValue::None
            {
                let most = self.builder.float(most);
                data = self.builder.op(Op::FMin, &[data, most]);
            }
            let mask = four.iter().fold(0, |mask, (cell, _)| mask | 1 << cell.lane);
            self.builder.emit(Inst::new(op, vsir::Type::VOID).on(index).masked(mask), &[data]);
        }
        Ok(())
    }

    pub(super) fn is_set(&self, lane: Lane) -> bool {
        let Lane::Of { value, .. } = lane else { return true };
        value.inst().is_none_or(|at| !self.is_uninitialised(&self.builder.function.insts[at]))
    }

    fn is_uninitialised(&self, inst: &Inst) -> bool {
        let fault = (inst.offset as usize).checked_sub(1).and_then(|index| self.faults.get(index));
        inst.op == Op::Undefined && matches!(fault, Some(super::Fault::Uninitialised(..)))
    }
}
