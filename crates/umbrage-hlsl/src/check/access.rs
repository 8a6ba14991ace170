//! Fields, swizzles and indices.

use umbrage_base::{Diagnostic, Rule, Span, codes};
use umbrage_hlsl_ir::{
    Access, Expr, ExprId, ExprKind, Literal, Method, Numeric, Object, ObjectKind, Scalar, Selector, Shape,
    Swizzle, TypeId,
};
use umbrage_interface::Dimension;

use super::index::Entity;
use super::intrinsics::sized;
use super::type_rules::concrete;
use super::{ScopeSymbol, TypeChecker};

use crate::ast::{self, Identifier};

/// The letters must all be of `xyzw`, or all of `rgba`.
fn vector_swizzle(text: &[u8], columns: u8) -> Option<Swizzle> {
    let letters = if matches!(text, [b'w'..=b'z', ..]) { b"xyzw" } else { b"rgba" };
    let mut components = [0; 4];
    for (at, letter) in text.iter().enumerate() {
        *components.get_mut(at)? = letters[..columns.into()].iter().position(|it| it == letter)? as u8;
    }
    // The unused places repeat the last component.
    let last = components[text.len() - 1];
    components[text.len()..].fill(last);
    Some(Swizzle { components, len: text.len() as u8 })
}

fn matrix_swizzle(text: &[u8], numeric: Numeric) -> Option<Swizzle> {
    let mut swizzle = Swizzle { components: [0; 4], len: 0 };
    let (prefix, first): (&[u8], _) = if text.starts_with(b"_m") { (b"_m", b'0') } else { (b"_", b'1') };
    for part in text.chunks(prefix.len() + 2) {
        let &[row, column] = part.strip_prefix(prefix)? else { return None };
        let (row, column) = (row.wrapping_sub(first), column.wrapping_sub(first));
        (row < numeric.rows && column < numeric.columns).then_some(())?;
        *swizzle.components.get_mut(usize::from(swizzle.len))? = row * numeric.columns + column;
        swizzle.len += 1;
    }
    Some(swizzle)
}

impl TypeChecker<'_> {
    pub(super) fn member(&mut self, base: ast::ExprId, word: Identifier) -> ExprId {
        let base = self.expr(base);
        let Some(numeric) = self.ty(base).numeric() else { return self.named_member(base, word) };
        let text = self.module.names.bytes(word.name);
        let swizzle = if numeric.is_matrix() {
            matrix_swizzle(text, numeric)
        } else {
            vector_swizzle(text, numeric.columns)
        };
        let Some(swizzle) = swizzle else { return self.named_member(base, word) };
        let read = self.module.add_part(
            base,
            Selector::Swizzle(swizzle),
            sized(numeric.scalar, swizzle.len),
            word.span,
        );
        self.drop_unread_operands(read);
        read
    }

    fn named_member(&mut self, base: ExprId, word: Identifier) -> ExprId {
        let is_struct = self.struct_id(self.ty(base)).is_some();
        let base = if is_struct { base } else { self.contents(base) };
        let ty = self.ty(base);
        let member = self.struct_id(ty).and_then(|id| self.struct_member(id, word.name));
        self.complete_member(ty, word);
        member.inspect(|&member| self.note(word.span, Entity::Named(member)));
        match member {
            Some(ScopeSymbol::Field(index)) => self.field_of(base, index, word.span),
            Some(ScopeSymbol::BitField(index)) => self.bit_field_of(base, index, word.span),
            Some(symbol @ (ScopeSymbol::Variable(_) | ScopeSymbol::Constant(_))) => {
                self.value_of_symbol(symbol, word)
            }
            Some(ScopeSymbol::Faulty) => self.poison(word.span),
            _ if self.text(word.name) == "Length" && !self.options.has(Rule::NoLength) => {
                self.length(base, word.span).unwrap_or_else(|| self.no_member(ty, word))
            }
            _ => self.no_member(ty, word),
        }
    }

    /// The `Length` of an array or a vector, or the size of a resource.
    fn length(&mut self, base: ExprId, span: Span) -> Option<ExprId> {
        let ty = self.ty(base);
        let vector = ty.numeric().filter(|it| it.shape == Shape::Vector).map(|it| it.columns.into());
        if let Some(length) = self.module.types.array(ty).map(|it| it.1).or(vector) {
            return Some(self.literal(Literal::Int(length.into()), Scalar::Uint, span));
        }
        let (sizes, others) = match self.module.types.object(ty)?.kind {
            ObjectKind::Structured(_) => (1, 1),
            ObjectKind::Texture(dimension, ..) if !dimension.is_cube() && dimension != Dimension::None => {
                (dimension.extents(), usize::from(dimension.is_multisampled()))
            }
            _ => return None,
        };
        let outputs: Vec<_> = (0..sizes + others).map(|_| self.temporary(TypeId::UINT, span)).collect();
        let references: Vec<_> =
            outputs.iter().map(|&output| self.output_argument(output, codes::READ_ONLY)).collect();
        let arguments = self.module.expr_lists.add([base].into_iter().chain(references));
        let query = self.add(ExprKind::Method(Method::GetDimensions, arguments), TypeId::VOID, span);
        let parts = self.module.expr_lists.add(outputs.into_iter().take(sizes));
        let size = self.add(ExprKind::Construct(parts), sized(Scalar::Uint, sizes as u8), span);
        Some(self.after(Some(query), size))
    }

    pub(super) fn field_of(&mut self, base: ExprId, index: u32, span: Span) -> ExprId {
        self.note(span, Entity::Field(self.ty(base), index));
        let ty = self.module.types.fields(self.ty(base)).get(index as usize).map(|field| field.ty);
        match ty {
            Some(ty) => self.module.add_part(base, Selector::Field(index), ty, span),
            None => self.fail_on(codes::NO_SUCH_MEMBER, span, [self.ty(base)], |[ty]| {
                format!("`{ty}` does not have this field")
            }),
        }
    }

    fn no_member(&mut self, ty: TypeId, word: Identifier) -> ExprId {
        if ty != TypeId::ERROR {
            let (name, part) =
                (self.text(word.name), if ty.numeric().is_some() { "components" } else { "field" });
            let error = Diagnostic::error(
                codes::NO_SUCH_MEMBER,
                word.span,
                format!("`{}` has no {part} `{name}`", self.spell(ty)),
            );
            self.report(
                error
                    .suggesting(name, self.module.types.fields(ty).iter().map(|field| self.text(field.name))),
            );
        }
        self.poison(word.span)
    }

    pub(super) fn index(&mut self, base: ast::ExprId, index: ast::ExprId, span: Span) -> ExprId {
        if let ast::ExprKind::Index(selector, level) = self.ast[base].kind
            && let ast::ExprKind::Member(texture, name) = self.ast[selector].kind
            && matches!(self.text(name), "mips" | "sample")
        {
            return self.index_twice(texture, Identifier { name, span }, level, index);
        }
        if let Some(descriptor) = self.descriptor(base, index, span) {
            return descriptor;
        }
        let (base, index) = (self.expr(base), self.expr(index));
        self.element(base, index, span)
    }

    /// `texture.mips[level][coordinates]` and `texture.sample[sample][coordinates]`, or a field of such a name.
    fn index_twice(
        &mut self,
        base: ast::ExprId,
        word: Identifier,
        first: ast::ExprId,
        second: ast::ExprId,
    ) -> ExprId {
        let (base, first, second, span) = (self.expr(base), self.expr(first), self.expr(second), word.span);
        let Some(Object { kind: ObjectKind::Texture(dimension, access, _), element, .. }) =
            self.module.types.object(self.ty(base))
        else {
            let field = self.named_member(base, word);
            let row = self.element(field, first, span);
            return self.element(row, second, span);
        };
        let has_texels = !dimension.is_cube() && !matches!(dimension, Dimension::None | Dimension::Buffer);
        let is_view = access != Access::Read;
        if !has_texels
            || is_view && !dimension.is_multisampled()
            || dimension.is_multisampled() != (self.text(word.name) == "sample")
        {
            return self.no_member(self.ty(base), word);
        }
        let size = dimension.coordinates() as u8;
        let (level, position) =
            (self.convert(first, TypeId::INT), self.coordinates(second, Scalar::Int, size));
        let arguments = if dimension.is_multisampled() && !is_view {
            self.module.expr_lists.add([base, position, level])
        } else {
            let parts = self.module.expr_lists.add([position, level]);
            let position =
                self.add(ExprKind::Construct(parts), Numeric::vector(Scalar::Int, size + 1).id(), span);
            if is_view {
                return self.module.add_part(base, Selector::Index(position), element, span);
            }
            self.module.expr_lists.add([base, position])
        };
        self.add(ExprKind::Method(Method::Load, arguments), element, span)
    }

    fn element(&mut self, base: ExprId, index: ExprId, span: Span) -> ExprId {
        if let Some(call) = self.overloaded("[]", base, &[index], span) {
            return call;
        }
        if let Some(ObjectKind::Node(flags)) = self.module.types.object(self.ty(base)).map(|it| it.kind)
            && let Some(element) = self.node_element(base, flags, index, span)
        {
            return element;
        }
        let mut ty = self.ty(base);
        let mut base = base;
        if let Some(numeric) = ty.numeric().filter(|numeric| numeric.scalar.is_literal()) {
            ty = numeric.with_scalar(concrete(numeric.scalar)).id();
            base = self.cast(base, ty, span);
        }
        let (element, coordinates) =
            match (ty.numeric(), self.module.types.array(ty), self.module.types.object(ty)) {
                (Some(Numeric { scalar, shape: Shape::Vector, .. }), ..) => (Numeric::scalar(scalar).id(), 0),
                (Some(matrix), ..) if matrix.is_matrix() => {
                    (Numeric::vector(matrix.scalar, matrix.columns).id(), 0)
                }
                (_, Some((element, _)), _) => (element, 0),
                (.., Some(Object { kind: ObjectKind::Structured(_), element, .. })) => (element, 0),
                (.., Some(Object { kind: ObjectKind::Texture(dimension, ..), element, .. }))
                    if !dimension.is_cube() && dimension != Dimension::None =>
                {
                    (element, dimension.coordinates() as u8)
                }
                _ => {
                    return self.fail_on(codes::NOT_INDEXABLE, span, [ty], |[ty]| {
                        format!("`{ty}` cannot be indexed")
                    });
                }
            };
        if let (ExprKind::Literal(Literal::Int(at)), Some((_, length @ 1..))) =
            (self.module.exprs[index].kind, self.module.types.array(ty))
            && self.options.has(Rule::StrictOperands)
            && at >= length.into()
            && self.module.types.array(element).is_none()
            && !self.body.is_unevaluated
        {
            return self.fail(
                codes::OUT_OF_BOUNDS,
                span,
                format!("index {at} is out of bounds for {length} elements"),
            );
        }
        let is_signed =
            self.ty(index).numeric().is_some_and(|it| !it.scalar.is_unsigned() && !it.scalar.is_float());
        let scalar = if coordinates == 0 && is_signed { Scalar::Int } else { Scalar::Uint };
        let index = self.coordinates(index, scalar, coordinates.max(1));
        let read = self.module.add_part(base, Selector::Index(index), element, span);
        self.drop_unread_operands(read);
        read
    }

    fn coordinates(&mut self, index: ExprId, scalar: Scalar, size: u8) -> ExprId {
        let Expr { ty, span, .. } = self.module.exprs[index];

        if ty.numeric().is_some_and(|numeric| numeric.components() == size.into()) {
            return self.cast(index, sized(scalar, size), span);
        }
        self.fail_on(codes::BAD_INDEX, span, [ty], |[ty]| {
            format!("expected an index of {size} component(s), but this is `{ty}`")
        })
    }
}
