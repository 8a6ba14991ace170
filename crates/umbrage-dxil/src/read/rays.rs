//! The operations of ray tracing and mesh shading.

use umbrage_base::Stage;
use umbrage_interface::{RecordKind, ResourceKind};
use umbrage_vsir::{Inst, Op, Operand, Scalar, Type};

use super::DxilReader;
use super::values::{Held, lane};
use super::vectors::Numbers;
use crate::bitcode::LlvmInstruction;
use crate::error::Result;
use crate::opcodes::DxilOpcode;
use crate::ray_values::{RayRead, ray_reads};

impl DxilReader<'_> {
    /// The handle of a query, an input or an allocation. Anything else gives `NONE`.
    pub(super) fn numbered(&mut self, held: Held) -> Operand {
        let Held::Numbered { op, target, offset } = held else { return Operand::NONE };
        self.builder.emit(Inst::new(op, Type::HANDLE).on(target).at(offset), &[])
    }

    pub(super) fn numbered_as(&mut self, value: u32, wanted: Op) -> Result<Operand> {
        match self.held.get(value as usize) {
            Some(&held @ Held::Numbered { op, .. }) if op == wanted => Ok(self.numbered(held)),
            _ => Err(self.unsupported("a ray query or a node's records that are chosen at run time")),
        }
    }

    fn scene(&mut self, value: u32) -> Result<Operand> {
        Ok(self.bound(value, |it| it.kind == ResourceKind::AccelerationStructure)?.handle)
    }

    /// Some ints, and then the eight floats of a ray.
    fn with_ray(&mut self, arguments: &[u32]) -> Result<Numbers> {
        let (ints, ray) = arguments.split_at(arguments.len() - 8);
        let mut operands = ints.iter().map(|&it| self.int(it)).collect::<Result<Numbers>>()?;
        for part in [&ray[..3], &ray[3..4], &ray[4..7], &ray[7..]] {
            operands.push(self.vector(part, Scalar::Float)?);
        }
        Ok(operands)
    }

    pub(super) fn pipeline_operation(
        &mut self,
        call: &LlvmInstruction,
        opcode: DxilOpcode,
        arguments: &[u32],
    ) -> Result<Held> {
        let (op, operands): (_, Numbers) = match opcode {
            DxilOpcode::AllocateRayQuery => {
                return Ok(Held::Numbered {
                    op: Op::RayQuery,
                    target: call.value,
                    offset: self.literal(arguments[0])?,
                });
            }
            DxilOpcode::GetMeshPayload => {
                self.require_stage(opcode, &[Stage::Mesh])?;
                return self.unnamed_record(
                    RecordKind::MeshPayload,
                    self.pointee(Some(&call.ty))?,
                    (Held::Nothing, Operand::NONE),
                );
            }
            DxilOpcode::TraceRay => (
                Op::TraceRay,
                [self.scene(arguments[0])?].into_iter().chain(self.with_ray(&arguments[1..14])?).collect(),
            ),
            DxilOpcode::CallShader => (Op::CallShader, [self.int(arguments[0])?][..].into()),
            DxilOpcode::ReportHit => (
                Op::ReportHit,
                [self.typed(arguments[0], Scalar::Float)?, self.int(arguments[1])?][..].into(),
            ),
            DxilOpcode::DispatchMesh => {
                (Op::DispatchMesh, [self.vector(&arguments[..3], Scalar::Int)?][..].into())
            }
            DxilOpcode::IgnoreHit => (Op::IgnoreHit, Numbers::new()),
            DxilOpcode::AcceptHitAndEndSearch => (Op::AcceptHit, Numbers::new()),
            DxilOpcode::SetMeshOutputCounts => {
                (Op::SetMeshCounts, [self.int(arguments[0])?, self.int(arguments[1])?][..].into())
            }
            DxilOpcode::EmitIndices => {
                let corners =
                    self.shader.description.interface.state.mesh_topology.map_or(1, |it| it.corners());
                (
                    Op::StoreIndices,
                    [self.int(arguments[0])?, self.vector(&arguments[1..=corners], Scalar::Int)?][..].into(),
                )
            }
            DxilOpcode::TraceRayInline => {
                let handles = [self.numbered_as(arguments[0], Op::RayQuery)?, self.scene(arguments[1])?];
                (Op::TraceInline, handles.into_iter().chain(self.with_ray(&arguments[2..])?).collect())
            }
            DxilOpcode::Proceed => (Op::Proceed, [self.numbered_as(arguments[0], Op::RayQuery)?][..].into()),
            DxilOpcode::AbortQuery => {
                (Op::AbortQuery, [self.numbered_as(arguments[0], Op::RayQuery)?][..].into())
            }
            DxilOpcode::CommitTriangleHit | DxilOpcode::CommitProceduralHit => {
                let distance =
                    arguments.get(1).map_or(Ok(Operand::NONE), |&it| self.typed(it, Scalar::Float))?;
                (Op::CommitHit, [self.numbered_as(arguments[0], Op::RayQuery)?, distance][..].into())
            }
            _ => {
                return match ray_reads().find(|known| known.0 == opcode) {
                    Some((_, read)) => self.ray_value(opcode, read, arguments).map(Held::Number),
                    None => Err(self.unsupported(format_args!("{opcode:?}"))),
                };
            }
        };
        if !op.suits(self.stage()) {
            self.require_stage(opcode, &[])?;
        }
        let inst =
            Inst::new(op, if matches!(op, Op::ReportHit | Op::Proceed) { Type::BOOL } else { Type::VOID });
        let result = if operands.len() < op.signature().operands.len() {
            self.hand_over(call, opcode, inst, &operands)?
        } else {
            self.builder.emit(inst, &operands)
        };
        Ok(if inst.ty == Type::VOID { Held::Nothing } else { Held::Number(result) })
    }

    fn ray_value(
        &mut self,
        opcode: DxilOpcode,
        RayRead { op, property, has_query }: RayRead,
        arguments: &[u32],
    ) -> Result<Operand> {
        let query = if has_query { self.numbered_as(arguments[0], Op::RayQuery)? } else { Operand::NONE };
        if !has_query && !property.is_known_to(self.stage()) {
            self.require_stage(opcode, &[])?;
        }
        let [row, column] =
            [0, 1].map(|at| arguments.get(usize::from(has_query) + at).map_or(Ok(0), |&it| self.literal(it)));
        let (row, column) = (row?, column?);
        if row >= property.ty().lanes.into() || column >= property.columns() {
            return Err(self.error("a built-in has no such component"));
        }
        Ok(lane(
            self.builder.emit(Inst::new(op, property.ty()).on(property as u32).at(column), &[query]),
            row as usize,
        ))
    }
}
