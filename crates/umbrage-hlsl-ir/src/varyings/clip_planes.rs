//! `[clipplanes]`: a vertex shader's distances from some uniform planes, as outputs that follow its own.

use umbrage_base::{Diagnostic, codes};
use umbrage_interface::SystemValue;

use super::semantics::{Meaning, SignatureKind};
use super::{Result, Separate};
use crate::{
    ExprId, ExprKind, FunctionId, Intrinsic, Numeric, Scalar, Semantic, StmtKind, Storage, TypeId, Variable,
    Varying,
};

const MOST_PLANES: usize = 6;

impl Separate<'_> {
    pub(super) fn clip_planes(&mut self, function: FunctionId, statements: &mut super::Statements) -> Result {
        let crate::Function { span, ref attributes, .. } = self.module.functions[function];
        let planes: Vec<ExprId> =
            attributes.iter().flat_map(|it| &self.module.expr_lists[it.clip_planes]).copied().collect();
        if planes.is_empty() {
            return Ok(());
        }
        let output = |value| self.leaves.iter().find(|leaf| leaf.meaning == Meaning::Element(value))?.path;
        let (Some(position), None, ..=MOST_PLANES) =
            (output(SystemValue::Position), output(SystemValue::ClipDistance), planes.len())
        else {
            let message = format!(
                "`clipplanes` takes up to {MOST_PLANES} planes, and needs an SV_Position and no SV_ClipDistance"
            );
            return Err(Diagnostic::error(codes::BAD_CLIP_PLANES, span, message).into());
        };
        for (index, planes) in planes.chunks(4).enumerate() {
            let distances: Vec<ExprId> = planes
                .iter()
                .map(|&plane| {
                    let operands = self.module.expr_lists.add([position, plane]);
                    self.module.add_expr(ExprKind::Intrinsic(Intrinsic::Dot, operands), TypeId::FLOAT, span)
                })
                .collect();
            let (ty, parts) = (
                Numeric::vector(Scalar::Float, planes.len() as u8).id(),
                self.module.expr_lists.add(distances),
            );
            let initialiser = Some(self.module.add_expr(ExprKind::Construct(parts), ty, span));
            let name = self.module.names.intern(&format!("SV_ClipDistance{index}"));
            let local =
                self.add_variable(Variable { initialiser, ..Variable::new(name, ty, span, Storage::Local) });
            statements.push(self.statement(StmtKind::Declare(local)));
            let varying = Varying { semantic: Some(Semantic { name, span }), ..Varying::default() };
            self.copy_out(local, varying, SignatureKind::Output, statements)?;
        }
        Ok(())
    }
}
