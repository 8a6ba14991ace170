//! What amplification and mesh shaders hand to the pipeline.

use umbrage_base::{Stage, codes};
use umbrage_interface::RecordKind;
use umbrage_vsir::{self as vsir, Flags, Inst, Op, Operand};

use super::Specialiser;
use super::place::{LValue, Root};
use crate::ExprId;
use crate::layout::Layout;
use crate::values::{Evaluate, Result};

const MOST_PAYLOAD_BYTES: u32 = 16384;

impl Specialiser<'_> {
    pub(super) fn is_mesh_output(&self, root: Root) -> bool {
        matches!(root, Root::Port { port, .. } if self.options.profile.stage == Stage::Mesh && self.entry.ports[port as usize].per_vertex)
    }

    pub(super) fn dispatch_mesh(&mut self, arguments: &[ExprId], id: ExprId) -> Result {
        let (start, payload) = (self.operands(&arguments[..3], id)?, arguments[3]);
        let (counts, ty) = (self.values.operand(vsir::Scalar::Int, start, 3), self.module.exprs[payload].ty);
        self.values.stack.truncate(start);
        if Layout::Packed.size(&self.module.types, ty) > MOST_PAYLOAD_BYTES {
            return Err(self.values.error(
                codes::BUFFER_TOO_LARGE,
                format!("a mesh's payload has at most {MOST_PAYLOAD_BYTES} bytes"),
            ));
        }
        let shared = self
            .objects
            .resources
            .records
            .mesh_payload
            .filter(|&it| self.module.loaded_variable(payload) == Some(it));
        let record = match shared {
            Some(variable) => self.variable_place(variable)?,
            None => self.fill_record(RecordKind::MeshPayload, payload)?,
        };
        self.values.at(self.module.exprs[id].span);
        self.values.builder.emit(Inst::new(Op::DispatchMesh, vsir::Type::VOID), &[counts, record.handle()]);
        Ok(())
    }

    /// Stores the components from `value` on the stack. An index within a vertex that is not constant becomes a branch
    /// for each place that it may name.
    pub(super) fn store_mesh_output(
        &mut self,
        place: &LValue,
        port: u32,
        vertex: Operand,
        value: usize,
    ) -> Result {
        let (entry, width) = (self.entry, self.values.stack.len() - value);
        let (port, components) = (&entry.ports[port as usize], place.components(&mut self.values)?);
        let cells = entry.cells(port);
        if vertex.is_none() {
            return (0..width.checked_div(cells.len()).unwrap_or(0)).try_for_each(|nth| {
                let vertex = self.values.builder.int(nth as u32);
                self.ports.write_cells(
                    &mut self.values,
                    (port.span, cells),
                    vertex,
                    value + nth * cells.len(),
                )
            });
        }
        let choice = place.picks.map_or(Operand::NONE, |picks| picks.choice);
        let is_like = |at: usize, shift: usize| {
            cells.get(at + shift).is_some_and(|it| (it.lane, it.scalar) == (cells[at].lane, cells[at].scalar))
        };
        let shifts = 0..if place.dynamic.is_none() { 1 } else { cells.len() };
        for shift in shifts.filter(|&shift| components.iter().all(|&at| is_like(at, shift))) {
            for (nth, components) in components.chunks(width.max(1)).enumerate() {
                let tests =
                    [(place.dynamic, shift), (choice, nth)].into_iter().filter(|test| !test.0.is_none());
                for (index, wanted) in tests.clone() {
                    let is_meant = self.values.builder.with_int(Op::IEq, index, wanted as u32);
                    self.values.builder.open(Op::If, Flags::empty(), &[is_meant]);
                }
                let own = Vec::from_iter(components.iter().map(|&at| cells[at + shift]));
                self.ports.write_cells(&mut self.values, (port.span, &own), vertex, value)?;
                tests.for_each(|_| _ = self.values.builder.close());
            }
        }
        Ok(())
    }
}
