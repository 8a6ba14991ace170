//! The input and the outputs of a work graph's node.

use umbrage_base::{Diagnostic, Span, Stage, codes};
use umbrage_interface::{BaseType, DispatchGridField, Node, NodeFlags, NodeLaunch};

use super::{Result, Separate};
use crate::layout::Layout;
use crate::{ExprId, ExprKind, FunctionId, Intrinsic, Literal, Module, ObjectKind, Scalar, TypeId, Variable};

impl Separate<'_> {
    /// What a node is given for one of those parameters.
    pub(super) fn node_port(
        &mut self,
        &Variable { ty, span, .. }: &Variable,
        flags: NodeFlags,
    ) -> Result<ExprId> {
        let is_input = flags.contains(NodeFlags::INPUT);
        if self.options.profile.stage != Stage::Node || !is_input && flags.has_records() {
            return error(span, "only a node's input and outputs can be parameters of its entry point");
        }
        let index = self.expr(ExprKind::Literal(Literal::Int(self.node_outputs.into())), TypeId::UINT, span);
        self.node_outputs += u32::from(!is_input);
        let operands = self.module.expr_lists.add((!is_input).then_some(index));
        let intrinsic = if is_input { Intrinsic::NodeInput } else { Intrinsic::NodeOutput };
        Ok(self.expr(ExprKind::Intrinsic(intrinsic, operands), ty, span))
    }
}

fn error<T>(span: Span, message: &str) -> Result<T> {
    Err(Diagnostic::error(codes::BAD_INPUT, span, message).into())
}

/// Gives each port of a node the layout of its records.
pub(crate) fn lay_out_node(module: &Module, function: FunctionId, node: &Node) -> Result<Node> {
    let (types, mut node, span) = (&module.types, node.clone(), module.functions[function].span);
    let mut outputs = node.outputs.iter_mut();
    for object in module.parameters(function).iter().filter_map(|&id| types.object(module.variables[id].ty)) {
        let ObjectKind::Node(flags) = object.kind else { continue };
        let port = if flags.contains(NodeFlags::INPUT) { node.input.as_mut() } else { outputs.next() };
        if let Some(port) = port.filter(|_| !flags.contains(NodeFlags::EMPTY)) {
            port.record_size = Layout::Packed.size(types, object.element);
            port.record_alignment = types.holds(object.element).widest.into();
            port.dispatch_grid = dispatch_grid(module, object.element, 0)?;
        }
    }
    let threads = module.functions[function].attributes.as_ref().map_or([0; 3], |it| it.state.thread_group);
    match node.launch {
        NodeLaunch::Thread if threads != [0; 3] && threads != [1; 3] => {
            error(span, "a node that is launched for each thread has `numthreads(1, 1, 1)`")
        }
        NodeLaunch::Broadcasting | NodeLaunch::Coalescing if threads == [0; 3] => {
            Err(super::state::missing(span, "numthreads"))
        }
        _ if node.max_dispatch_grid.is_some()
            && node.input.as_ref().is_none_or(|it| it.dispatch_grid.is_none()) =>
        {
            error(
                span,
                "with `NodeMaxDispatchGrid`, the input record needs a member that is `SV_DispatchGrid`",
            )
        }
        _ => Ok(node),
    }
}

/// The member that is `SV_DispatchGrid`, at any depth of a struct that starts at this offset.
fn dispatch_grid(module: &Module, ty: TypeId, start: u32) -> Result<Option<DispatchGridField>> {
    let types = &module.types;
    for (field, (offset, _)) in types.fields(ty).iter().zip(Layout::Packed.fields(types, ty)) {
        let semantic = field.varying.semantic.map_or("", |semantic| &module.names[semantic.name]);
        if semantic.eq_ignore_ascii_case("SV_DispatchGrid") {
            let lanes = types.components(field.ty) as u32;
            let scalar = match types.innermost(field.ty).numeric().filter(|_| lanes <= 3).map(|it| it.scalar)
            {
                Some(Scalar::Uint) => BaseType::Uint,
                Some(Scalar::Uint16) => BaseType::Uint16,
                _ => {
                    return error(
                        field.span,
                        "`SV_DispatchGrid` is one to three unsigned integers of 16 or 32 bits",
                    );
                }
            };
            return Ok(Some(DispatchGridField { offset: start + offset, scalar, lanes }));
        } else if let Some(inner) = dispatch_grid(module, field.ty, start + offset)? {
            return Ok(Some(inner));
        }
    }
    Ok(None)
}
