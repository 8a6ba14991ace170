//! FXC's rules for converting between types, and for finding the type in which two operands meet.

use umbrage_base::Rule;
use umbrage_base::Span;
use umbrage_hlsl_ir::{Expr, ExprId, ExprKind, Literal, Numeric, ObjectKind, Scalar, Shape, TypeId};
use umbrage_interface::{Dimension, Precision};

use super::Checker;
use super::effects::UNNAMED;

/// The type that arithmetic on two scalars has.
#[inline]
pub(super) fn common_scalar(first: Scalar, second: Scalar) -> Scalar {
    match (first.min(second), first.max(second)) {
        (Scalar::Bool, Scalar::LiteralInt | Scalar::Min12Int | Scalar::Min16Int) => Scalar::Int,
        (Scalar::Bool, Scalar::Min16Uint) | (Scalar::Min16Uint, Scalar::Int) => Scalar::Uint,
        (lower, Scalar::LiteralFloat) if !lower.is_literal() => Scalar::Float,
        (lower, Scalar::Half) if !lower.is_literal() && lower != Scalar::Half && lower != Scalar::Bool => {
            Scalar::Float
        }
        (_, higher) => higher,
    }
}

/// The type that a literal has once it is a value at run time.
#[inline]
pub(super) fn concrete(scalar: Scalar) -> Scalar {
    match scalar {
        Scalar::LiteralInt => Scalar::Int,
        Scalar::LiteralFloat => Scalar::Float,
        _ => scalar,
    }
}

fn is_line(numeric: Numeric) -> bool {
    numeric.rows == 1 || numeric.columns == 1
}

/// The type to which both operands of an operator are converted. The larger is cut to fit the smaller.
#[inline]
pub(super) fn common_type(first: Numeric, second: Numeric) -> Option<Numeric> {
    let shape = if first.components() == 1 {
        if second.shape == Shape::Scalar { first } else { second }
    } else if second.components() == 1 || reshapes(second, first) && first.is_matrix() == second.is_matrix() {
        first
    } else if first.is_matrix() != second.is_matrix() && first.components() <= second.components() {
        Some(first).filter(|_| reshapes(second, first))?
    } else {
        Some(second).filter(|_| reshapes(first, second))?
    };
    Some(shape.with_scalar(common_scalar(first.scalar, second.scalar)))
}

#[inline]
pub(super) fn reshapes(from: Numeric, to: Numeric) -> bool {
    if from.components() == 1 || to.components() == 1 {
        true
    } else if from.is_matrix() == to.is_matrix() {
        from.rows >= to.rows && from.columns >= to.columns
    } else {
        from.components() == to.components()
            || is_line(from) && is_line(to) && from.components() > to.components()
    }
}

#[inline]
pub(super) fn without_majority(ty: TypeId) -> TypeId {
    match ty.numeric() {
        Some(numeric @ Numeric { shape: Shape::RowMajor, .. }) => {
            Numeric { shape: Shape::ColumnMajor, ..numeric }.id()
        }
        _ => ty,
    }
}

fn loses_precision(from: Scalar, to: Scalar) -> bool {
    let bits = |scalar: Scalar| match scalar {
        Scalar::Bool | Scalar::LiteralInt | Scalar::LiteralFloat => 0,
        Scalar::Min10Float => 10,
        Scalar::Min12Int => 12,
        Scalar::Double => 64,
        _ if scalar.precision() != Precision::Full => 16,
        _ => 32,
    };
    to != Scalar::Bool && !to.is_literal() && bits(from) > bits(to)
}

impl Checker<'_> {
    #[inline]
    pub(super) fn same_type(&self, first: TypeId, second: TypeId) -> bool {
        without_majority(first) == without_majority(second)
    }

    /// Whether a value converts without a cast.
    #[inline]
    pub(super) fn converts(&self, from: TypeId, to: TypeId) -> bool {
        match (from.numeric(), to.numeric()) {
            // Only an operator cuts a vector to a column.
            (Some(from), Some(to)) => {
                reshapes(from, to)
                    && (from.is_matrix() || to.rows == 1 || from.components() <= to.components())
            }
            _ => from == to || self.aggregate_converts(from, to),
        }
    }

    fn aggregate_converts(&self, from: TypeId, to: TypeId) -> bool {
        let types = &self.module.types;
        if from == TypeId::VOID || to == TypeId::VOID {
            return false;
        }
        if let Some(contents) = self.buffer_contents(from) {
            return self.converts(contents, to);
        }
        if self.inherits(from, to) && (self.options.has(Rule::ImplicitBases) || types.fields(to).is_empty()) {
            return true;
        }
        if types.differ_in_bound(from, to) {
            return true;
        }
        if from.numeric().is_some() || to.numeric().is_some() {
            return false;
        }
        types.components(from) == types.components(to) && self.leaves_agree(from, to, true)
    }

    /// Whether the leading components of `from` can become those of `to`.
    fn leaves_agree(&self, from: TypeId, to: TypeId, exactly: bool) -> bool {
        let agree = |(from, to): (TypeId, TypeId)| {
            from == to || !(exactly && to.numeric().is_some()) && self.leaf_converts(from, to)
        };
        self.leaves(from).into_iter().zip(self.leaves(to)).all(agree)
    }

    pub(super) fn leaf_converts(&self, from: TypeId, to: TypeId) -> bool {
        let kind = |ty| self.module.types.object(ty).map(|object| object.kind);
        match (kind(from), kind(to)) {
            // Effects give these their meaning, and a plain shader never looks at them.
            (Some(ObjectKind::Effect(UNNAMED)), _) | (_, Some(ObjectKind::Effect(_))) => true,
            (Some(ObjectKind::Sampler(first)), Some(ObjectKind::Sampler(second))) => {
                first == second || first == Dimension::None || second == Dimension::None
            }
            (Some(ObjectKind::Texture(..)), Some(ObjectKind::Texture(Dimension::None, ..))) => true,
            (Some(ObjectKind::Texture(a, access, _)), Some(ObjectKind::Texture(b, other_access, _))) => {
                let element = |ty| self.module.types.object(ty).map(|object| object.element);
                (a, access, element(from)) == (b, other_access, element(to))
            }
            _ => from == to || from.numeric().and(to.numeric()).is_some() || self.inherits(from, to),
        }
    }

    /// The `T` of a `ConstantBuffer<T>`.
    pub(super) fn buffer_contents(&self, ty: TypeId) -> Option<TypeId> {
        let object = self.module.types.object(ty)?;
        matches!(object.kind, ObjectKind::ConstantBuffer | ObjectKind::TextureBuffer)
            .then_some(object.element)
    }

    /// Looks through a `ConstantBuffer<T>`.
    #[inline]
    pub(super) fn contents(&mut self, expr: ExprId) -> ExprId {
        self.buffer_contents(self.ty(expr)).map_or(expr, |ty| self.module.add_cast(expr, ty, self.span(expr)))
    }

    /// Converts a value without a cast, or reports why it cannot be.
    #[inline]
    pub(super) fn convert(&mut self, expr: ExprId, to: TypeId) -> ExprId {
        if self.ty(expr) == to { expr } else { self.convert_other(expr, to) }
    }

    /// Like the literals in it, `c ? 0.1 : 0.2` takes on the floating-point type that it meets.
    #[inline]
    pub(super) fn adapt_choice(&mut self, expr: ExprId, other: TypeId) {
        let exprs = &mut self.module.exprs;
        if let ExprKind::Select { if_true, if_false, .. } = exprs[expr].kind
            && let Some(Numeric { scalar, .. }) =
                other.numeric().filter(|it| it.scalar > Scalar::LiteralFloat)
            && [if_true, if_false].iter().all(|&arm| {
                matches!(exprs[arm].kind, ExprKind::Literal(Literal::Float(_)))
                    && exprs[arm].ty == TypeId::FLOAT
            })
        {
            [expr, if_true, if_false]
                .into_iter()
                .for_each(|part| exprs[part].ty = Numeric::scalar(scalar).id());
        }
    }

    #[inline(never)]
    fn convert_other(&mut self, expr: ExprId, to: TypeId) -> ExprId {
        self.adapt_choice(expr, to);
        let Expr { ty: from, span, .. } = self.module.exprs[expr];
        if !self.converts(from, to) {
            let hint = if self.casts(from, to) { " without a cast" } else { "" };
            return self.fail_on(3017, span, [from, to], |[from, to]| {
                format!("`{from}` does not convert to `{to}`{hint}")
            });
        }
        self.coerce(expr, to)
    }

    /// Makes an implicit conversion that is known to be legal.
    #[inline]
    pub(super) fn coerce(&mut self, expr: ExprId, to: TypeId) -> ExprId {
        let Expr { ty: from, span, .. } = self.module.exprs[expr];
        if from == to {
            return expr;
        }
        self.warn_of_loss(from, to, span);
        self.cast(expr, to, span)
    }

    #[inline]
    pub(super) fn warn_of_loss(&mut self, from: TypeId, to: TypeId, span: Span) {
        let (Some(first), Some(second)) = (from.numeric(), to.numeric()) else { return };
        if first.components() > second.components() {
            self.warn(3206, span, format!("`{}` is truncated to `{}`", self.spell(from), self.spell(to)));
        }
        if loses_precision(first.scalar, second.scalar) {
            self.warn(
                3205,
                span,
                format!("`{}` may lose precision as `{}`", self.spell(from), self.spell(to)),
            );
        }
    }

    fn casts(&self, from: TypeId, to: TypeId) -> bool {
        let components = |ty| self.module.types.components(ty);
        match (from.numeric(), to.numeric()) {
            _ if to == TypeId::VOID => self.options.has(Rule::CastToVoid),
            _ if self.converts(from, to) || self.inherits(from, to) => true,
            (Some(_), Some(_)) => false,
            (Some(from), None) if from.components() == 1 => !self.has_objects(to),
            _ if from == TypeId::VOID || components(from) < components(to) => false,
            _ => !self.has_objects(from) && !self.has_objects(to) || self.leaves_agree(from, to, false),
        }
    }

    pub(super) fn explicit_cast(&mut self, expr: ExprId, to: TypeId, span: Span) -> ExprId {
        let expr = self.contents(expr);
        let from = self.ty(expr);
        if from == TypeId::ERROR || to == TypeId::ERROR || !self.casts(from, to) {
            return self
                .fail_on(3017, span, [from, to], |[from, to]| format!("`{from}` cannot be cast to `{to}`"));
        }
        self.cast(expr, to, span)
    }

    /// Spells out a conversion that is known to be legal. A literal just takes on the new scalar type.
    #[inline]
    pub(super) fn cast(&mut self, expr: ExprId, to: TypeId, span: Span) -> ExprId {
        let Expr { kind, ty: from, .. } = &mut self.module.exprs[expr];
        if let (ExprKind::Literal(literal), Some(old), Some(new)) = (kind, from.numeric(), to.numeric())
            && old.scalar.is_literal()
            && let Some(value) = retype(*literal, new.scalar)
        {
            (*literal, *from) = (value, Numeric::scalar(new.scalar).id());
        }
        if self.same_type(self.ty(expr), to) {
            return expr;
        }
        let expr = if to.numeric().is_some() { expr } else { self.contents(expr) };
        if self.module.types.is_interface(to) {
            self.mark_written(expr);
        }
        self.module.add_cast(expr, to, span)
    }
}

/// A literal as another type, where no rounding or wrapping is involved.
#[inline]
fn retype(literal: Literal, to: Scalar) -> Option<Literal> {
    match literal {
        Literal::Float(_) if to.is_float() && to != Scalar::Double => Some(literal),
        Literal::Int(value @ ..=0x7fff_ffff) if to.is_float() => Some(Literal::Float(value as f64)),
        Literal::Int(value) if to == Scalar::Bool => Some(Literal::Bool(value != 0)),
        Literal::Int(0..=0x7fff_ffff) => Some(literal),
        _ => None,
    }
}
