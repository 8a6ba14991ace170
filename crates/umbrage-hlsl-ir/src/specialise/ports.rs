//! Reads and writes the variables that the varyings pass made.

use umbrage_base::Stage;
use umbrage_interface::SystemValue;
use umbrage_vsir::{self as vsir, Builtin, Inst, Lane, Op, Operand};

use super::buffers::word;
use super::{Result, Specialiser};
use crate::Scalar;
use crate::varyings::{Cell, Source};

/// What is stored to one element of a signature.
struct Row {
    source: Source,
    scalar: Scalar,
    mask: u8,
    /// One for each bit of the mask.
    lanes: [Lane; 4],
}

impl Specialiser<'_> {
    #[inline(never)]
    pub(super) fn read_port(&mut self, port: u32, vertex: Operand, components: &[usize]) -> Result {
        let entry = self.entry()?;
        let port = &entry.ports[port as usize];
        let (cells, mut loaded, mut lanes, mut width) = (entry.cells(port), None, [Lane::ZERO; 4], 0);
        for &component in components {
            let (own_vertex, cell) = (component / cells.len(), cells[component % cells.len()]);
            if loaded != Some((own_vertex, cell.source)) {
                loaded = Some((own_vertex, cell.source));
                let vertex = if port.per_vertex && vertex.is_none() {
                    self.builder.int(own_vertex as u32)
                } else {
                    vertex
                };
                let value = self.load_source(cell, vertex)?;
                (lanes, width) = (self.builder.padded_lanes(value), value.lanes);
            }
            self.stack.push(if cell.lane < width { lanes[usize::from(cell.lane)] } else { Lane::ZERO });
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
            Source::Absent => {
                let message = "a hull shader has no `SV_Position` of its own; read that of a control point";
                return Ok(self.refused(cell.scalar.lowered().vector(1), 4502, message));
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
            std::hint::cold_path();
            // Direct3D 9's pixel centres are whole numbers.
            let half = self
                .builder
                .constant(vsir::Scalar::Float, &[-0.5f32, -0.5, 0.0, 0.0].map(|lane| lane.to_bits().into()));
            return Ok(self.builder.op(Op::FAdd, &[value, half]));
        }
        if is_face && cell.scalar.is_float() {
            std::hint::cold_path();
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

    /// Stores all of a port, from `value` on the stack, but for the components that were never set.
    #[inline(never)]
    pub(super) fn write_port(&mut self, port: u32, value: usize) -> Result {
        let entry = self.entry()?;
        let (port, mut rows) = (&entry.ports[port as usize], Vec::<Row>::with_capacity(4));
        let mut unset = None;
        for (&Cell { source, lane: component, scalar }, &lane) in
            entry.cells(port).iter().zip(&self.stack[value..])
        {
            if !self.faults.is_empty() && !self.is_set(lane) {
                unset = Some(source);
                continue;
            }
            // A matrix may come back to each of its rows.
            let row = match rows.iter_mut().rev().take(4).find(|row| row.source == source) {
                Some(row) => row,
                None => rows.push_mut(Row { source, scalar, mask: 0, lanes: [Lane::ZERO; 4] }),
            };
            row.lanes[usize::from(vsir::lane_count(row.mask) & 3)] = lane;
            row.mask |= 1 << component;
        }
        if let Some(source) = unset {
            self.at(port.span);
            self.report_unset(source)?;
        }
        if rows.len() > 1 {
            std::hint::cold_path();
            rows.sort_by_key(|row| row.source);
        }
        for &Row { source, scalar, mask, ref lanes } in &rows {
            let (op, index) = match source {
                Source::PatchConstant(index) => (Op::StorePatchConstant, index),
                Source::Output(index) => (Op::StoreOutput, index),
                _ => continue,
            };
            let data = self.builder.gather(scalar.lowered(), &lanes[..vsir::lane_count(mask).into()]);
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

            self.builder.emit(Inst::new(op, vsir::Type::VOID).on(index).masked(mask), &[data]);
        }
        Ok(())
    }

    /// As in FXC, an output may be left unset only if the pipeline itself does not need it.
    fn report_unset(&mut self, source: Source) -> Result {
        let interface = &self.entry()?.interface;
        let element = match source {
            Source::PatchConstant(index) => &interface.patch_constants[index as usize],
            Source::Output(index) => &interface.outputs[index as usize],
            Source::Builtin(_) | Source::Input(_) | Source::Absent => return Ok(()),
        };
        let message = format!("the output `{}` is not completely initialised", element.semantic);
        let is_control_point = self.builder.function.role == vsir::Role::ControlPoint;
        let refusal = match element.system_value {
            _ if self.options.lenient || self.options.is_legacy() => None,
            _ if interface.profile.stage == Stage::Geometry => Some(4000),
            SystemValue::Position if is_control_point => Some(4577),
            SystemValue::None | SystemValue::Target => None,
            _ => (!is_control_point).then_some(4580),
        };
        match refusal {
            Some(code) => return Err(self.error(code, message)),
            None => self.warn(3578, &message),
        }
        Ok(())
    }

    pub(super) fn is_set(&self, lane: Lane) -> bool {
        let Some(value) = lane.value() else { return true };
        value.inst().is_none_or(|at| !self.is_uninitialised(&self.builder.function.insts[at]))
    }

    fn is_uninitialised(&self, inst: &Inst) -> bool {
        let fault = (inst.offset as usize).checked_sub(1).and_then(|index| self.faults.get(index));
        inst.op == Op::Undefined && matches!(fault, Some(super::Fault::Uninitialised(..)))
    }
}
