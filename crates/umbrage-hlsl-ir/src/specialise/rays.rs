//! Ray queries, and the calls that hand a record to another shader.

use umbrage_base::{Model, codes};
use umbrage_interface::RecordKind;
use umbrage_vsir::{self as vsir, Inst, Op, Operand, RayProperty};

use super::Specialiser;
use super::deref::DerefVisit;
use super::place::{LValue, Root};
use super::profiles::require_model_6;
use super::variables::{VariableBinding, query_number};
use crate::values::{Evaluate, Result, Stop};
use crate::{ExprId, ExprKind, Intrinsic, Literal, Modifiers, ObjectKind, Storage, VariableId};

type CallOperands = smallvec::SmallVec<[Operand; 12]>;

impl Specialiser<'_> {
    pub(super) fn pipeline_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[ExprId],
        id: ExprId,
    ) -> Result {
        let (op, record) = match intrinsic {
            Intrinsic::TraceRay => (Op::TraceRay, Some(RecordKind::Payload)),
            Intrinsic::CallShader => (Op::CallShader, Some(RecordKind::CallableData)),
            Intrinsic::ReportHit => (Op::ReportHit, Some(RecordKind::Attributes)),
            Intrinsic::IgnoreHit => (Op::IgnoreHit, None),
            Intrinsic::AcceptHitAndEndSearch => (Op::AcceptHit, None),
            Intrinsic::DispatchMesh => (Op::DispatchMesh, None),
            Intrinsic::SetMeshOutputCounts => (Op::SetMeshCounts, None),
            Intrinsic::TraceRayInline => (Op::TraceInline, None),
            Intrinsic::Proceed => (Op::Proceed, None),
            Intrinsic::AbortQuery => (Op::AbortQuery, None),
            Intrinsic::CommitTriangle | Intrinsic::CommitProcedural => (Op::CommitHit, None),
            Intrinsic::CandidateValue => return self.ray_value(Op::CandidateValue, arguments, id),
            Intrinsic::CommittedValue => return self.ray_value(Op::CommittedValue, arguments, id),
            _ => return self.ray_value(Op::RayValue, arguments, id),
        };
        let stage = self.options.profile.stage;
        if !op.suits(stage) {
            return Err(self.values.error(
                codes::NOT_IN_PROFILE,
                format!("a {} shader cannot call `{intrinsic}`", stage.long_name()),
            ));
        } else if op == Op::DispatchMesh {
            return self.dispatch_mesh(arguments, id);
        }
        let (inputs, handed) = arguments.split_at(arguments.len() - usize::from(record.is_some()));
        let mut operands = self.ray_operands(inputs)?;
        let record = record.map(|kind| self.fill_record(kind, handed[0])).transpose()?;
        operands.extend(record.map(|record| record.handle()));
        operands.resize(op.signature().operands.len(), Operand::NONE);
        self.values.at(self.module.exprs[id].span);
        let ty =
            if self.module.exprs[id].ty.numeric().is_some() { vsir::Type::BOOL } else { vsir::Type::VOID };
        let result = self.values.builder.emit(Inst::new(op, ty), &operands);
        self.values.push(result);
        match record.filter(|_| op != Op::ReportHit) {
            Some(record) => self.load(&record).and_then(|()| self.store_outputs(handed, &[record.ty])),
            None => Ok(()),
        }
    }

    /// A query or a scene gives its handle, and a `RayDesc` its four fields.
    fn ray_operands(&mut self, inputs: &[ExprId]) -> Result<CallOperands> {
        let mut operands = CallOperands::new();
        for &input in inputs {
            let (ty, start) = (self.module.exprs[input].ty, self.values.stack.len());
            match self.module.types.object(ty) {
                Some(query) if query.kind == ObjectKind::RayQuery => {
                    require_model_6(&self.values, self.options, Model::V6_5, "`RayQuery`")?;
                    let message = "which query this is must be known when compiling";
                    let number = query_number(self.object(input)?)
                        .ok_or_else(|| self.values.needs_constant(codes::OBJECT_NOT_CONSTANT, message))?;
                    let handle = Inst::new(Op::RayQuery, vsir::Type::HANDLE).on(number).at(query.count);
                    operands.push(self.values.builder.emit(handle, &[]));
                }
                Some(_) => {
                    let scene = self.object(input)?;
                    operands.push(self.objects.handle_of(&mut self.values, scene)?);
                }
                None if ty.numeric().is_some() => operands.push(self.vector(input)?),
                None => {
                    self.expr(input)?;
                    let fields = [(0, 3), (3, 1), (4, 3), (7, 1)];
                    operands.extend(
                        fields.map(|(at, lanes)| self.values.operand(vsir::Scalar::Float, start + at, lanes)),
                    );
                    self.values.stack.truncate(start);
                }
            }
        }
        Ok(operands)
    }

    /// Copies an argument to the record that hands it on.
    pub(super) fn fill_record(&mut self, kind: RecordKind, argument: ExprId) -> Result<LValue> {
        let (crate::Expr { kind: form, ty, .. }, start) =
            (self.module.exprs[argument], self.values.stack.len());
        match form {
            ExprKind::Reference(deref) => {
                self.target(deref, &mut DerefVisit::store()).and_then(|it| self.load(&it))?
            }
            _ => self.expr(argument)?,
        }
        let name = form.deref().and_then(|deref| deref.variable()).map(|it| self.module.variables[it].name);
        let index = self.objects.resources.records.outgoing(kind, ty, name);
        let record = LValue::of_record(&mut self.values, index, ty);
        self.store(&record, start)?;
        self.values.stack.truncate(start);
        Ok(record)
    }

    fn ray_value(&mut self, op: Op, arguments: &[ExprId], id: ExprId) -> Result {
        let (&named, query) = arguments.split_last().ok_or(Stop::GaveUp)?;
        let ExprKind::Literal(Literal::Int(index)) = self.module.exprs[named].kind else {
            return Err(Stop::GaveUp);
        };
        let (property, stage) = (RayProperty::ALL[index as usize], self.options.profile.stage);
        if query.is_empty() && !property.is_known_to(stage) {
            return Err(self.values.error(
                codes::NOT_IN_PROFILE,
                format!("a {} shader does not have this value", stage.long_name()),
            ));
        } else if property == RayProperty::GeometryIndex {
            require_model_6(&self.values, self.options, Model::V6_5, "`GeometryIndex`")?;
        }
        let (query, ty) =
            (self.ray_operands(query)?.pop().unwrap_or(Operand::NONE), self.module.exprs[id].ty);
        self.values.at(self.module.exprs[id].span);
        let start = self.values.stack.len();
        for column in 0..property.columns() {
            let value = self
                .values
                .builder
                .emit(Inst::new(op, property.ty()).on(property as u32).at(column), &[query]);
            self.values.push(value);
        }
        // The columns are the rows of a 4x3 matrix.
        if ty.numeric().is_some_and(|numeric| numeric.rows == 3) {
            crate::layout::transpose(&mut self.values.stack[start..], 4);
        }
        Ok(())
    }

    /// Whether an output parameter must stand for its argument itself. A shader may end within the call, and a payload
    /// must then have what was stored to it. Each thread of a mesh shader stores only some of the outputs.
    pub(super) fn stays_in_place(&self, parameter: VariableId, argument: ExprId) -> bool {
        let (declared, crate::Expr { kind, ty, .. }) =
            (&self.module.variables[parameter], self.module.exprs[argument]);
        let ExprKind::Reference(deref) = kind else { return false };
        let Some(variable) = deref.variable().filter(|_| declared.is(Modifiers::OUT) && declared.ty == ty)
        else {
            return false;
        };
        // Inline SPIR-V may take the address of a parameter, which DXC then gives as that of the argument.
        let has_pointers = !self.module.inline_spirv.is_empty();
        if has_pointers
            && (self.module.variables[variable].storage == Storage::GroupShared
                || self.module.path(deref).any(|(outer, _)| self.module.types.is_object(outer)))
        {
            return true;
        }
        let root = match (self.variables.binding(variable), self.module.variables[variable].storage) {
            (VariableBinding::Reference(index), _) => self.variables.references[index as usize].root,
            (_, Storage::Output(port)) => Root::Port { port, vertex: Operand::NONE },
            (_, storage) => return matches!(storage, Storage::Record(_)),
        };
        match root {
            Root::Memory { .. } | Root::Texel { .. } if has_pointers => true,
            Root::Memory { handle, .. } => {
                self.values.builder.function.definition(handle).is_some_and(|it| it.op == Op::Record)
            }
            _ => self.is_mesh_output(root) && deref.path.is_empty(),
        }
    }
}
