//! Constructors and initialiser lists. Both are flattened: only the order of components counts.

use umbrage_base::{List, Model, Rule, Span, codes};
use umbrage_hlsl_ir::{ExprId, ExprKind, Literal, ObjectKind, Scalar, Type, TypeId};
use umbrage_interface::Dimension;

use super::TypeChecker;
use super::expressions::CallOperands;
use crate::ast::{self, ExprKind as Written};

impl TypeChecker<'_> {
    pub(super) fn construct(&mut self, ty: ast::TypeId, arguments: List<ast::ExprId>, span: Span) -> ExprId {
        let ty = self.resolve_type(ty).ty;
        self.with_operands(arguments, span, |this, operands| this.construct_from(ty, operands, span))
    }

    pub(super) fn construct_from(&mut self, ty: TypeId, operands: &[ExprId], span: Span) -> ExprId {
        // For a struct or an enum, `T(x)` is a cast that keeps all components.
        if let [value] = *operands
            && ty.numeric().is_none_or(|numeric| numeric.id() != ty)
            && self.options.has(Rule::CppSyntax)
            && self.component_count(operands) == self.module.types.components(ty)
        {
            return self.explicit_cast(value, ty, span);
        }
        let Some(numeric) = ty.numeric() else {
            return self.fail_on(codes::UNSUITABLE_TYPE, span, [ty], |[ty]| {
                format!("`{ty}` has no constructor; only numeric types do")
            });
        };
        let (given, wanted) = (self.component_count(operands), numeric.components());
        if operands.iter().any(|&operand| self.ty(operand) == TypeId::VOID) {
            return self.fail(codes::CANNOT_CONVERT, span, "a call with no result cannot be a component");
        }
        if given != wanted {
            return self.fail_on(codes::COMPONENT_COUNT, span, [ty], |[ty]| {
                format!("`{ty}` has {wanted} component(s), but {given} are given")
            });
        }
        match operands[..] {
            [value] if self.ty(value).numeric().is_some_and(|it| !it.is_matrix() && !numeric.is_matrix()) => {
                self.cast(value, ty, span)
            }
            _ => self.assemble(ty, operands, span),
        }
    }

    fn component_count(&self, operands: &[ExprId]) -> usize {
        operands.iter().map(|&operand| self.module.types.components(self.ty(operand))).sum()
    }

    /// Makes a value from operands that have just as many components.
    fn assemble(&mut self, ty: TypeId, operands: &[ExprId], span: Span) -> ExprId {
        if self.has_objects(ty) || operands.iter().any(|&operand| self.has_objects(self.ty(operand))) {
            let (mut given, wanted) = (Vec::new(), self.rules().leaves(ty));
            for &operand in operands {
                if let Some(&leaf) = wanted.get(given.len()).filter(|leaf| leaf.numeric().is_none()) {
                    self.retype_descriptor(operand, leaf);
                }
                self.rules().push_leaves(self.ty(operand), &mut given);
            }
            let mut pairs = given.into_iter().zip(wanted);
            if let Some((from, to)) = pairs.find(|&(from, to)| !self.rules().leaf_converts(from, to)) {
                return self.fail_on(codes::CANNOT_CONVERT, span, [from, to], |[from, to]| {
                    format!("a `{from}` is given where a `{to}` belongs")
                });
            }
        }
        let operands = self.module.expr_lists.add_slice(operands);
        self.add(ExprKind::Construct(operands), ty, span)
    }

    /// The complete type of a variable and its initial value, if that means anything outside an effect.
    pub(super) fn initialiser(&mut self, ty: TypeId, written: ast::ExprId) -> (TypeId, Option<ExprId>) {
        let (ty, value) = match self.ast[written].kind {
            _ if self.options.has(Rule::IgnoredEffects) && self.is_for_effect(ty, written) => {
                self.warn(
                    codes::EFFECT_SYNTAX,
                    self.ast[written].span,
                    "this is ignored, since shader model 6 has no effects",
                );
                (ty, None)
            }
            Written::States(None, _) => {
                self.expr(written);
                (self.complete_length(ty, 1, self.ast[written].span), None)
            }
            Written::Braces(_) => self.initialiser_list(ty, written),
            _ if self.rules().unsized_element(ty).is_some() => self.initialiser_list(ty, written),
            _ => (ty, Some(self.expr_as(written, ty))),
        };
        (ty, value.map(|value| if self.holds_error(value) { self.poison(self.span(value)) } else { value }))
    }

    /// Whether an initialiser is a state block, or that of a type which only effects have.
    fn is_for_effect(&self, ty: TypeId, written: ast::ExprId) -> bool {
        let first =
            if let Written::Braces(items) = self.ast[written].kind { self.ast[items].first() } else { None };
        let kind = self.module.types.object(self.module.types.innermost(ty)).map(|object| object.kind);
        matches!(self.ast[written].kind, Written::States(..))
            || first.is_some_and(|&it| matches!(self.ast[it].kind, Written::States(None, _)))
            || matches!(kind, Some(ObjectKind::Effect(_) | ObjectKind::Texture(Dimension::None, ..)))
    }

    fn initialiser_list(&mut self, ty: TypeId, written: ast::ExprId) -> (TypeId, Option<ExprId>) {
        let (mut operands, span) = (CallOperands::new(), self.ast[written].span);
        self.flatten(written, &mut operands);
        if operands.iter().any(|&operand| self.is_faulty(self.ty(operand))) {
            return (TypeId::ERROR, Some(self.poison(span)));
        }
        let element = self.module.types.innermost(ty);
        if self.module.types.is_interface(element) {
            for operand in &mut operands {
                if self.rules().inherits(self.ty(*operand), element) {
                    *operand = self.cast(*operand, element, span);
                }
            }
        }
        let has_bit_fields = self.struct_id(element).is_some_and(|id| self.structs[id].has_bit_fields);
        if has_bit_fields && !self.pack_bit_fields(ty, &mut operands, span) {
            return (TypeId::ERROR, Some(self.poison(span)));
        }
        let given = self.component_count(&operands);
        let ty = self.complete_length(ty, given, span);
        let wanted = self.module.types.components(ty);
        if !self.has_objects(ty) {
            // Among numbers, a shader or a state block counts as zero.
            for operand in &mut operands {
                if matches!(self.module.exprs[*operand].kind, ExprKind::Opaque) {
                    *operand = self.literal(Literal::Int(0), Scalar::Int, span);
                }
            }
        }
        // Model 5.1 has no effects, and FXC no longer counts the state blocks of a flat array.
        let is_states = |written: ast::ExprId| matches!(self.ast[written].kind, Written::States(None, _));
        if matches!(self.ast[written].kind, Written::Braces(items) if self.ast[items].first().is_some_and(|&it| is_states(it)))
            && self.options.model_is(|model| model >= Model::V5_1)
            && self
                .module
                .types
                .array(ty)
                .is_some_and(|(element, _)| self.module.types.object(element).is_some())
        {
            return (ty, None);
        }
        let value = if given == wanted {
            self.assemble(ty, &operands, span)
        } else {
            self.fail_on(codes::CANNOT_CONVERT, span, [ty], |[ty]| {
                format!("`{ty}` has {wanted} component(s), but {given} are given")
            })
        };
        (ty, Some(value))
    }

    pub(super) fn flatten(&mut self, written: ast::ExprId, operands: &mut CallOperands) {
        let ast::Expr { kind, span } = self.ast[written];
        if let Written::Braces(items) = kind {
            self.nested(span, |this| this.ast[items].iter().for_each(|&item| this.flatten(item, operands)));
        } else {
            let operand = self.expr(written);
            operands.push(self.contents(operand));
        }
    }

    /// Gives an array with no length the one that holds so many components.
    pub(super) fn complete_length(&mut self, ty: TypeId, components: usize, span: Span) -> TypeId {
        let Some(element) = self.rules().unsized_element(ty) else { return ty };
        let each = self.module.types.components(element);
        if components == 0 || each == 0 || !components.is_multiple_of(each) {
            self.fail_on(codes::INCOMPLETE_ELEMENT, span, [element], |[ty]| {
                format!("{components} component(s) do not make a whole number of `{ty}`")
            });
            return TypeId::ERROR;
        }
        self.bounded_type(
            Type::Array { element, length: (components / each).try_into().unwrap_or(u32::MAX) },
            span,
        )
    }
}
