//! The loads and stores that take a type in angle brackets: those of raw buffers, and of Vulkan's buffer addresses.

use umbrage_base::{Span, codes};
use umbrage_hlsl_ir::{Access, ExprId, ExprKind, Intrinsic, Literal, Method, ObjectKind, Scalar, TypeId};

use super::TypeChecker;
use super::expressions::CallOperands;
use super::intrinsics::{BuiltInSignature, Scalars, Shapes, TypePattern, VOID, sized, uints};
use super::type_rules::concrete;
use crate::ast::Identifier;

/// What `vk::RawBufferLoad` and `vk::RawBufferStore` take an address to be a multiple of, unless the call says.
const USUAL_ALIGNMENT: i64 = 4;

fn signature(parameters: &[TypePattern], result: TypePattern) -> BuiltInSignature<'_> {
    BuiltInSignature { scalars: Scalars::Any, shapes: Shapes::Any, parameters, result }
}

impl TypeChecker<'_> {
    /// The type that a store with no angle brackets moves.
    pub(super) fn stored_type(&self, value: ExprId) -> TypeId {
        let ty = self.ty(value);
        ty.numeric()
            .filter(|it| it.scalar.is_literal())
            .map_or(ty, |numeric| numeric.with_scalar(concrete(numeric.scalar)).id())
    }

    /// `object.word<ty>(operands)`, which must be a `Load` or a `Store` of a raw buffer.
    pub(super) fn raw_access(
        &mut self,
        object: ExprId,
        word: Identifier,
        ty: TypeId,
        operands: &mut CallOperands,
    ) -> ExprId {
        let kind = self.module.types.object(self.ty(object)).map(|object| object.kind);
        let (load, store) =
            ([uints(1), TypePattern::Out(TypeId::UINT)], [uints(1), TypePattern::Element(ty)]);
        let (method, wanted) = match (kind, self.vocabulary.built_in(word.name).method) {
            (Some(ObjectKind::Raw(_)), Some(Method::Load)) => {
                (Method::Load, signature(&load[..operands.len().clamp(1, 2)], TypePattern::Is(ty)))
            }
            (Some(ObjectKind::Raw(access)), Some(Method::Store)) if access != Access::Read => {
                (Method::Store, signature(&store, VOID))
            }
            _ => {
                let name = self.text(word.name).to_owned();
                return self.fail_on(codes::NO_SUCH_METHOD, word.span, [self.ty(object)], |[object]| {
                    format!("`{object}` has no method `{name}` that takes a type in angle brackets")
                });
            }
        };
        let Some(result) = self.bind_moved(method.name(), &wanted, ty, operands, word.span) else {
            return self.poison(word.span);
        };
        let operands = self.module.expr_lists.add(std::iter::once(object).chain(operands.iter().copied()));
        self.add(ExprKind::Method(method, operands), result, word.span)
    }

    /// `vk::RawBufferLoad<ty>` or `vk::RawBufferStore<ty>`.
    pub(super) fn address_access(
        &mut self,
        intrinsic: Intrinsic,
        ty: Option<TypeId>,
        operands: &mut CallOperands,
        span: Span,
    ) -> ExprId {
        let is_load = intrinsic == Intrinsic::RawBufferLoad;
        let stored = operands.get(1).filter(|_| !is_load).map(|&value| self.stored_type(value));
        let (address, ty) =
            (TypePattern::Is(sized(Scalar::Uint64, 1)), ty.or(stored).unwrap_or(TypeId::UINT));
        let (load, store) = ([address, uints(1)], [address, TypePattern::Element(ty), uints(1)]);
        let wanted = if is_load { signature(&load, TypePattern::Is(ty)) } else { signature(&store, VOID) };
        let last = wanted.parameters.len() - 1;
        if operands.len() == last {
            operands.push(self.literal(Literal::Int(USUAL_ALIGNMENT), Scalar::Uint, span));
        }
        let Some(result) = self.bind_moved(intrinsic.name(), &wanted, ty, operands, span) else {
            return self.poison(span);
        };
        let Some(alignment) = self.constant_integer(operands[last]).filter(|it| it.count_ones() == 1) else {
            let message = "an alignment must be a constant power of two";
            return self.fail(codes::TYPE_MISMATCH, self.span(operands[last]), message);
        };
        operands[last] = self.literal(Literal::Int(alignment), Scalar::Uint, span);
        let operands = self.module.expr_lists.add_slice(operands);
        self.add(ExprKind::Intrinsic(intrinsic, operands), result, span)
    }

    /// Converts the operands of a call that moves a `ty`, or reports why it cannot.
    fn bind_moved(
        &mut self,
        name: &str,
        wanted: &BuiltInSignature<'_>,
        ty: TypeId,
        operands: &mut [ExprId],
        span: Span,
    ) -> Option<TypeId> {
        if ty == TypeId::ERROR || ty == TypeId::VOID || self.has_objects(ty) {
            self.bad_type(codes::UNSUITABLE_TYPE, span, ty, "what a buffer holds must be made of numbers");
            return None;
        }
        let result =
            (operands.len() == wanted.parameters.len()).then(|| self.bind(wanted, operands)).flatten();
        if result.is_none() {
            self.refuse_builtin(name, &[*wanted], operands, span);
        }
        result
    }
}
