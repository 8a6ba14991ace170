//! Reads and writes the variables that the varyings pass made.

use smallvec::SmallVec;
use umbrage_base::{Rule, Span, Stage, codes};
use umbrage_interface::{Interpolation, SystemValue};
use umbrage_vsir::{self as vsir, Builtin, Inst, Lane, Op, Operand};

use crate::Scalar;
use crate::values::{Result, ValueBuilder, word};
use crate::varyings::{EntryWrapper, VaryingCell, VaryingSource};

pub(super) struct Ports<'a> {
    pub entry: &'a EntryWrapper,
}

/// What is stored to one element of a signature.
struct ElementStore {
    source: VaryingSource,
    scalar: Scalar,
    mask: u8,
    /// For each bit of the mask, which has only the first word of a scalar of 64 bits.
    lanes: [Lane; 4],
}

impl Ports<'_> {
    pub(super) fn read(
        &self,
        values: &mut ValueBuilder,
        port: u32,
        vertex: Operand,
        components: &[usize],
    ) -> Result {
        let entry = self.entry;
        let port = &entry.ports[port as usize];
        if port.per_vertex && entry.interface.profile.stage == Stage::Mesh {
            return Err(values.error(codes::INVALID_SEMANTIC, "a mesh shader cannot read its outputs"));
        }
        let (cells, mut loaded, mut lanes, mut width) = (entry.cells(port), None, [Lane::ZERO; 4], 0);
        let mut value = Operand::NONE;
        for &component in components {
            let (own_vertex, cell) = (component / cells.len(), cells[component % cells.len()]);
            if loaded != Some((own_vertex, cell.source)) {
                loaded = Some((own_vertex, cell.source));
                let vertex = if port.per_vertex && vertex.is_none() {
                    values.builder.int(own_vertex as u32)
                } else {
                    vertex
                };
                value = self.load_source(values, cell, vertex)?;
                (lanes, width) = (values.builder.padded_lanes(value), value.lanes);
            }
            let lane = match usize::from(cell.lane) {
                _ if cell.lane >= width => Lane::ZERO,
                at if cell.scalar.bytes() == 8 => values.decode(value, at, cell.scalar),
                at => lanes[at],
            };
            values.stack.push(lane);
        }
        Ok(())
    }

    /// All of the element or built-in that a cell is in, as the cell's type, or as words if that has 64 bits.
    fn load_source(&self, values: &mut ValueBuilder, cell: VaryingCell, vertex: Operand) -> Result<Operand> {
        let interface = &self.entry.interface;
        let (op, elements, index) = match cell.source {
            VaryingSource::Builtin(builtin) => {
                let is_fixed = interface.state.thread_group_constants == [None; 3];
                let sizes = if is_fixed { interface.state.thread_group } else { [0; 3] };
                let bound = match builtin {
                    Builtin::GroupThreadId => sizes.into_iter().fold(0, u32::max),
                    Builtin::GroupIndex => sizes.into_iter().fold(1, u32::saturating_mul),
                    Builtin::OutputControlPointId => interface.state.output_vertices,
                    Builtin::GeometryInstanceId => interface.state.instances.unwrap_or(0),
                    _ => 0,
                };
                let load = Inst::of_builtin(builtin).at(bound);
                let value = values.builder.emit(load, &[]);
                // Along an axis of one thread, a thread's place in its group is 0.
                let mut lanes = values.builder.lanes(value);
                let is_zero = |lane: usize| match builtin {
                    Builtin::GroupThreadId => sizes[lane] == 1,
                    _ => builtin == Builtin::GroupIndex && sizes == [1; 3],
                };
                (0..value.width()).filter(|&lane| is_zero(lane)).for_each(|lane| lanes[lane] = Lane::ZERO);
                let value = values.builder.gather(value.scalar, &lanes[..value.width()]);
                return Ok(values.math(cell.scalar).convert(value, Scalar::Uint));
            }
            VaryingSource::ViewId => {
                let value = values.builder.emit(Inst::new(Op::ViewId, vsir::Scalar::Int.vector(1)), &[]);
                return Ok(values.math(cell.scalar).convert(value, Scalar::Uint));
            }
            VaryingSource::IsHelper => {
                let value = values.builder.emit(Inst::new(Op::IsHelper, vsir::Scalar::Bool.vector(1)), &[]);
                return Ok(values.math(cell.scalar).convert(value, Scalar::Bool));
            }
            VaryingSource::Zero | VaryingSource::Indices => {
                return Ok(values.builder.splat(cell.scalar.lowered().vector(1), 0));
            }
            VaryingSource::Absent => {
                let message = match interface.profile.stage {
                    Stage::Pixel => "a pixel shader cannot read the size of its point",
                    _ => "a hull shader has no `SV_Position` of its own; read that of a control point",
                };
                return Ok(values.refused(cell.scalar.lowered().vector(1), codes::INVALID_SEMANTIC, message));
            }
            VaryingSource::Input(index) => (Op::LoadInput, &interface.inputs, index),
            VaryingSource::Output(index) => (Op::LoadOutput, &interface.outputs, index),
            VaryingSource::PatchConstant(index) => (Op::LoadPatchConstant, &interface.patch_constants, index),
        };
        let element = &elements[index as usize];
        let is_face = element.system_value == SystemValue::IsFrontFace;
        let ty = if is_face { vsir::Scalar::Int } else { word(cell.scalar) }.vector(element.width());
        let operands = if op == Op::LoadPatchConstant { &[][..] } else { &[vertex] };
        let value =
            values.builder.emit(Inst::new(op, ty).on(index).at_precision(element.precision), operands);
        if values.language.has(Rule::VaryingsBySemantic)
            && !values.capabilities.whole_pixel_positions
            && element.system_value == SystemValue::Position
            && value.scalar == vsir::Scalar::Float
        {
            // Direct3D 9's pixel centres are whole numbers.
            let half = values
                .builder
                .constant(vsir::Scalar::Float, &[-0.5f32, -0.5, 0.0, 0.0].map(|lane| lane.to_bits().into()));
            return Ok(values.builder.op(Op::FAdd, &[value, half]));
        }
        if is_face && cell.scalar.is_float() {
            // Direct3D 9's face is a sign.
            let math = &mut values.math(cell.scalar);
            let (is_front, front, back) =
                (math.with_bits(Op::INe, value, 0), math.number(value, 1.0), math.number(value, -1.0));
            return Ok(math.select(is_front, front, back));
        }
        Ok(if cell.scalar == Scalar::Bool {
            values.math(Scalar::Bool).convert(value, Scalar::Uint)
        } else {
            values.math(cell.scalar).narrowed(value)
        })
    }

    /// Stores all of a port, from `value` on the stack, but for the components that were never set.
    pub(super) fn write(&self, values: &mut ValueBuilder, port: u32, value: usize) -> Result {
        let port = &self.entry.ports[port as usize];
        self.write_cells(values, (port.span, self.entry.cells(port)), Operand::NONE, value)
    }

    /// The same for some cells of a port, and for a mesh of one vertex or primitive.
    pub(super) fn write_cells(
        &self,
        values: &mut ValueBuilder,
        (span, cells): (Span, &[VaryingCell]),
        vertex: Operand,
        value: usize,
    ) -> Result {
        let (entry, mut rows) = (self.entry, Vec::<ElementStore>::with_capacity(4));
        let mut unset = None;
        for (&VaryingCell { source, lane: component, scalar }, &lane) in
            cells.iter().zip(&values.stack[value..])
        {
            if !values.faults.is_empty() && !values.is_set(lane) {
                unset = Some(source);
                continue;
            }
            // A matrix may come back to each of its rows.
            let row = match rows.iter_mut().rev().take(4).find(|row| row.source == source) {
                Some(row) => row,
                None => rows.push_mut(ElementStore { source, scalar, mask: 0, lanes: [Lane::ZERO; 4] }),
            };
            row.lanes[usize::from(component & 3)] = lane;
            row.mask |= 1 << component;
        }
        if let Some(source) = unset.filter(|_| vertex.is_none()) {
            values.at(span);
            self.report_unset(values, source)?;
        }
        if rows.len() > 1 {
            rows.sort_by_key(|row| row.source);
        }
        for &ElementStore { source, scalar, mask, ref lanes } in &rows {
            let (op, index) = match source {
                VaryingSource::Indices
                    if mask.count_ones() as usize
                        != entry.interface.state.mesh_topology.map_or(0, |it| it.corners()) =>
                {
                    return Err(values.error(
                        codes::INVALID_SEMANTIC,
                        "all the indices of a primitive must be stored at once",
                    ));
                }
                VaryingSource::Indices => (Op::StoreIndices, 0),
                VaryingSource::PatchConstant(index) if !vertex.is_none() => (Op::StorePrimitive, index),
                VaryingSource::Output(index) if !vertex.is_none() => (Op::StoreVertex, index),
                VaryingSource::PatchConstant(index) => (Op::StorePatchConstant, index),
                VaryingSource::Output(index) => (Op::StoreOutput, index),
                _ => continue,
            };
            let lanes: SmallVec<[Lane; 4]> = vsir::lanes_of(mask).map(|lane| lanes[lane]).collect();
            let data = values.builder.gather(scalar.lowered(), &lanes);
            let mut data = if values.language.has(Rule::FloatIntegers) && scalar == Scalar::Bool {
                values.math(Scalar::Int).convert(data, scalar)
            } else {
                values.encode(data, word(scalar))
            };
            if let (Op::StorePatchConstant, Some(most)) = (op, entry.interface.state.max_tessellation_factor)
                && entry.interface.patch_constants[index as usize].system_value != SystemValue::None
            {
                let most = values.builder.float(most);
                data = values.builder.op(Op::FMin, &[data, most]);
            }

            let mask = if scalar.bytes() == 8 { mask | mask << 1 } else { mask };
            let store =
                Inst::new(op, vsir::Type::VOID).on(index).masked(if op.has_mask() { mask } else { 0 });
            values.builder.emit(store, &[vertex, data][usize::from(vertex.is_none())..]);
        }
        Ok(())
    }

    /// As in FXC, an output may be left unset only if the pipeline itself does not need it.
    fn report_unset(&self, values: &mut ValueBuilder, source: VaryingSource) -> Result {
        let interface = &self.entry.interface;
        let element = match source {
            VaryingSource::PatchConstant(index) => &interface.patch_constants[index as usize],
            VaryingSource::Output(index) => &interface.outputs[index as usize],
            _ => return Ok(()),
        };
        let message = format!("the output `{}` is not completely initialised", element.semantic);
        let is_control_point = values.builder.function.role == vsir::Role::ControlPoint;
        let refusal = match element.system_value {
            _ if values.language.has(Rule::UnsetValues) || values.language.has(Rule::VaryingsBySemantic) => {
                None
            }
            _ if interface.profile.stage == Stage::Geometry => Some(codes::UNINITIALISED),
            SystemValue::Position if is_control_point => Some(codes::PARTIAL_POSITION),
            SystemValue::None | SystemValue::Target => None,
            _ => (!is_control_point).then_some(codes::PARTIAL_SYSTEM_VALUE),
        };
        match refusal {
            Some(code) => return Err(values.error(code, message)),
            None => values.warn(codes::PARTIAL_OUTPUT, &message),
        }
        Ok(())
    }

    /// A lane of an input, interpolated at another place.
    pub(super) fn evaluated(
        &self,
        values: &mut ValueBuilder,
        op: Op,
        lane: Lane,
        location: Option<Operand>,
    ) -> Result<Option<Lane>> {
        let function = &values.builder.function;
        let Some(input) = lane.value().and_then(|value| value.inst()).map(|at| function.insts()[at]) else {
            return Ok(None);
        };
        let lane = values.builder.scalar(input.ty.scalar, lane);
        if input.op == Op::FToH {
            // A half is an input of 32 bits, narrowed.
            let words = values.builder.function.operands(&input)[0];
            let word = values.builder.lane(words, lane.swizzle.get(0)).modified(words.scalar, lane.modifier);
            let Some(moved) = self.evaluated(values, op, word, location)? else { return Ok(None) };
            let moved = values.builder.scalar(words.scalar, moved);
            let half = values.builder.op(Op::FToH, &[moved]);
            return Ok(Some(values.builder.lane(half, 0)));
        }
        let is_flat =
            || self.entry.interface.inputs[input.target as usize].interpolation == Interpolation::Constant;
        if input.op != Op::LoadInput
            || if op == Op::LoadVertexInput { !is_flat() } else { input.ty.scalar != vsir::Scalar::Float }
        {
            return Ok(None);
        }
        if self.entry.interface.inputs[input.target as usize].system_value == SystemValue::Position {
            return Err(
                values.error(codes::POSITION_EVALUATED, "the position cannot be evaluated at another place")
            );
        }
        let moved = values.builder.emit(Inst::new(op, input.ty).on(input.target), location.as_slice());
        Ok(Some(values.builder.lane(Operand { value: moved.value, ..lane }, 0)))
    }
}
