//! The parameters that are memory, and so are not copied in and out: records, and the outputs of a mesh.

use umbrage_base::{Diagnostic, Span, Stage, codes};
use umbrage_interface::{MeshTopology, RecordKind};
use umbrage_vsir::Role;

use super::semantics::SignatureKind;
use super::{EntryPhase, Result, Separate, VaryingCell, VaryingPort, VaryingSource};
use crate::layout::Layout;
use crate::{
    Deref, ExprKind, FunctionId, MeshParameter, Modifiers, Scalar, Shape, StmtKind, Storage, TypeId,
    Variable, VariableId,
};

/// Direct3D's limit on the vertices of a mesh, and on its primitives.
const MOST_MESH_OUTPUTS: u32 = 256;
const MOST_ATTRIBUTE_BYTES: u32 = 32;

fn error<T>(span: Span, message: impl Into<String>) -> Result<T> {
    Err(Diagnostic::error(codes::BAD_INPUT, span, message).into())
}

/// What each parameter of a ray tracing shader is, and how its list of them is written.
fn ray_parameters(stage: Stage) -> (&'static [RecordKind], &'static str) {
    use RecordKind::*;
    match stage {
        Stage::AnyHit | Stage::ClosestHit => {
            (&[IncomingPayload, IncomingAttributes], "an `inout` payload and then attributes")
        }
        Stage::Miss => (&[IncomingPayload], "an `inout` payload"),
        Stage::Callable => (&[IncomingCallableData], "one `inout` struct"),
        _ => (&[], "no parameters"),
    }
}

fn parameter_kind(parameter: &Variable) -> RecordKind {
    match (parameter.is(Modifiers::IN), parameter.is(Modifiers::OUT)) {
        (_, false) => RecordKind::InParameter,
        (false, true) => RecordKind::OutParameter,
        (true, true) => RecordKind::InOutParameter,
    }
}

impl Separate<'_> {
    /// Wraps a ray tracing shader or an exported function.
    pub(super) fn record_phase(&mut self, function: FunctionId) -> Result {
        let (stage, crate::Function { name, span, result, .. }) =
            (self.options.profile.stage, &self.module.functions[function]);
        let (name, span, result, (kinds, wanted)) = (*name, *span, *result, ray_parameters(stage));
        let parameters = Vec::from_iter(
            self.module.parameters(function).iter().map(|&id| self.module.variables[id].clone()),
        );
        let fits = |(parameter, kind): (&Variable, &RecordKind)| {
            parameter_kind(parameter)
                == if kind.is_given_back() { RecordKind::InOutParameter } else { RecordKind::InParameter }
        };
        if stage.traces_rays()
            && (result != TypeId::VOID
                || parameters.len() != kinds.len()
                || !parameters.iter().zip(kinds).all(fits))
        {
            return error(span, format!("a {stage} shader returns nothing, and takes {wanted}"));
        }
        let mut arguments = Vec::new();
        for (at, parameter) in parameters.iter().enumerate() {
            let variable =
                self.record(kinds.get(at).copied().unwrap_or(parameter_kind(parameter)), parameter)?;
            let whole = Deref::whole(variable);
            let kind =
                if parameter.is(Modifiers::OUT) { ExprKind::Reference(whole) } else { ExprKind::Load(whole) };
            arguments.push(self.expr(kind, parameter.ty, parameter.span));
        }
        let arguments = self.module.expr_lists.add_slice(&arguments);
        let mut value = self.expr(ExprKind::Call { function, arguments }, result, span);
        if result != TypeId::VOID {
            let target = Deref::whole(
                self.record(RecordKind::Result, &Variable::new(name, result, span, Storage::Local))?,
            );
            value = self.expr(ExprKind::Assign { target, value }, result, span);
        }
        let mut statements = vec![self.statement(StmtKind::Expr(value))];
        self.finish_inline_spirv(value, &mut statements);
        let body = self.block(&statements);
        self.entry.phases.push(EntryPhase { role: Role::Main, body, function });
        Ok(())
    }

    fn record(
        &mut self,
        kind: RecordKind,
        &Variable { name, ty, span, .. }: &Variable,
    ) -> Result<VariableId> {
        let types = &self.module.types;
        if kind < RecordKind::InParameter && (types.struct_id(ty).is_none() || types.has_objects(ty)) {
            return error(span, format!("`{}` must be a struct of numbers", &self.module.names[name]));
        } else if types.has_objects(ty) {
            return Err(
                Diagnostic::unsupported(span, "an object as a parameter of an exported function").into()
            );
        } else if kind == RecordKind::IncomingAttributes
            && self.options.vulkan.is_none()
            && Layout::Packed.size(types, ty) > MOST_ATTRIBUTE_BYTES
        {
            return error(span, format!("the attributes of a hit have at most {MOST_ATTRIBUTE_BYTES} bytes"));
        }
        let variable = self.add_variable(Variable::new(
            name,
            ty,
            span,
            Storage::Record(self.entry.records.len() as u32),
        ));
        self.entry.records.push((kind, variable));
        Ok(variable)
    }

    pub(super) fn mesh_parameter(
        &mut self,
        parameter: &Variable,
        purpose: MeshParameter,
    ) -> Result<VariableId> {
        let &Variable { name, ty, span, .. } = parameter;
        let direction = if purpose == MeshParameter::Payload {
            RecordKind::InParameter
        } else {
            RecordKind::OutParameter
        };
        let siblings = self
            .module
            .parameters(self.function)
            .iter()
            .filter(|&&it| self.module.variables[it].mesh == Some(purpose));
        if self.options.profile.stage != Stage::Mesh
            || parameter_kind(parameter) != direction
            || siblings.count() > 1
        {
            return error(span, format!("only a mesh shader takes `{purpose}`, once and as `{direction}`"));
        } else if purpose == MeshParameter::Payload {
            return self.record(RecordKind::MeshPayload, parameter);
        }
        let Some((element, count @ 1..=MOST_MESH_OUTPUTS)) = self.module.types.array(ty) else {
            return error(span, format!("`{purpose}` must be an array of 1 to {MOST_MESH_OUTPUTS} elements"));
        };
        let state = &mut self.entry.interface.state;
        let (known, signature) = match purpose {
            MeshParameter::Vertices => (&mut state.output_vertices, SignatureKind::Output),
            _ => (&mut state.output_primitives, SignatureKind::PatchConstant),
        };
        if ![0, count].contains(&std::mem::replace(known, count)) {
            return error(span, "a mesh needs as many `indices` as `primitives`");
        }
        let port = if purpose == MeshParameter::Indices {
            self.index_port(element, span)?
        } else {
            let first = self.leaves.len();
            self.collect(parameter, element, None, signature, true)?;
            self.add_port(&Vec::from_iter(first..self.leaves.len()), true, span)
        };
        Ok(self.add_variable(Variable::new(name, ty, span, Storage::Output(port))))
    }

    fn index_port(&mut self, element: TypeId, span: Span) -> Result<u32> {
        let attributes = self.module.functions[self.function].attributes.as_deref();
        let topology = attributes.and_then(|attributes| attributes.state.mesh_topology);
        let corners = topology
            .map(MeshTopology::corners)
            .ok_or_else(|| super::state::missing(span, "outputtopology"))?;
        let Some(numeric) = element.numeric().filter(|it| {
            matches!(it.scalar, Scalar::Uint | Scalar::Int)
                && it.components() == corners
                && matches!(it.shape, Shape::Scalar | Shape::Vector)
        }) else {
            return error(
                span,
                format!("for this `outputtopology`, each of the `indices` is a uint{corners}"),
            );
        };
        let (cells, first) = (&mut self.entry.cells, self.entry.ports.len());
        cells.extend((0..corners as u8).map(|lane| VaryingCell {
            source: VaryingSource::Indices,
            lane,
            scalar: numeric.scalar,
        }));
        self.entry.ports.push(VaryingPort {
            cells: cells.len() - corners..cells.len(),
            per_vertex: true,
            span,
        });
        Ok(first as u32)
    }
}
