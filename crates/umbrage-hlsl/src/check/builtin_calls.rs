//! Fits the arguments of a call to the signature of an intrinsic or of a built-in object's method.

use umbrage_base::{Diagnostic, Model, Rule, Span, Stage};
use umbrage_hlsl_ir::{
    ExprId, ExprKind, Intrinsic, Literal, Method, Numeric, ObjectKind, Scalar, Shape, TypeId,
};
use umbrage_interface::{Dimension, Precision};

use super::Checker;
use super::calls::NO_MATCH;
use super::convert::{common_scalar, concrete};
use super::expressions::Operands;
use super::intrinsics::{Scalars, Shapes, Signature, Slot, signatures, sized};
use super::methods::Forms;
use super::report::suggest;
use super::stores::READ_ONLY;

use crate::ast::Word;

impl Scalars {
    fn admit(self, scalar: Scalar) -> Option<Scalar> {
        if let Self::Just(just) = self {
            return (scalar == just || (scalar, just) == (Scalar::LiteralInt, Scalar::Uint)).then_some(just);
        }
        let scalar = concrete(scalar);
        let is_full = scalar.precision() == Precision::Full;
        Some(match self {
            Self::Only(only) | Self::Just(only) => only,
            Self::Any => scalar,
            Self::Numbers if scalar == Scalar::Bool => Scalar::Float,
            Self::Numbers => scalar,
            Self::FloatsAndDouble if scalar.is_float() => scalar,
            Self::Floats if scalar.is_float() && scalar != Scalar::Double => scalar,
            Self::FullFloats if scalar == Scalar::Half => scalar,
            Self::Floats | Self::FloatsAndDouble | Self::FullFloats => Scalar::Float,
            Self::Bits if scalar == Scalar::Bool || scalar == Scalar::Double || !is_full => return None,
            Self::Bits if scalar.is_float() => scalar,
            Self::Bits | Self::Integers => {
                if scalar.is_unsigned() {
                    Scalar::Uint
                } else {
                    Scalar::Int
                }
            }
        })
    }
}

impl Shapes {
    fn admit(self, numeric: Numeric) -> Option<Numeric> {
        let Numeric { scalar, rows, columns, .. } = numeric;
        match self {
            Self::Any => Some(numeric),
            Self::Sized(_) | Self::Vector if numeric.is_matrix() => None,
            Self::Single => (numeric.components() == 1).then_some(Numeric::scalar(scalar)),
            Self::Sized(size) => sized(scalar, size).numeric().filter(|&wanted| passes_as(numeric, wanted)),
            Self::Vector => Some(numeric),
            _ if numeric.shape == Shape::Vector => None,
            Self::Matrix => Some(Numeric::matrix(scalar, rows, columns)),
            Self::Square => Some(Numeric::matrix(scalar, rows.min(columns), rows.min(columns))),
        }
    }
}

/// Built-in functions are stricter than assignment: only a true scalar is broadcast, and only to its own kind is
/// a vector or a matrix cut.
fn passes_as(argument: Numeric, parameter: Numeric) -> bool {
    argument.shape == Shape::Scalar
        || parameter.shape != Shape::Scalar
            && argument.is_matrix() == parameter.is_matrix()
            && argument.rows >= parameter.rows
            && argument.columns >= parameter.columns
}

/// The largest type that two arguments pass as.
fn meet(first: Numeric, second: Numeric) -> Option<Numeric> {
    let shape = match (first.shape, second.shape) {
        (Shape::Scalar, _) => second,
        (_, Shape::Scalar) => first,
        _ if first.is_matrix() != second.is_matrix() => return None,
        _ => {
            Numeric { rows: first.rows.min(second.rows), columns: first.columns.min(second.columns), ..first }
        }
    };
    Some(shape.with_scalar(common_scalar(first.scalar, second.scalar)))
}

impl Slot {
    /// The type, for a choice of `T`. An object's is not a single one.
    fn ty(self, t: Numeric) -> TypeId {
        match self {
            Self::T | Self::OutT | Self::Place => t.id(),
            Self::Component => Numeric::scalar(t.scalar).id(),
            Self::Shaped(scalar) => t.with_scalar(scalar).id(),
            Self::Vectored => Numeric::vector(t.scalar, t.columns).id(),
            Self::Four => Numeric::vector(t.scalar, 4).id(),
            Self::Transposed => Numeric::matrix(t.scalar, t.columns, t.rows).id(),
            Self::Is(ty) | Self::Out(ty) | Self::Leading(ty) | Self::Element(ty) => ty,
            Self::OutInteger => TypeId::UINT,
            Self::Object(_) => TypeId::ERROR,
        }
    }
}

impl Checker<'_> {
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, operands: &mut Operands, span: Span) -> ExprId {
        let candidates = signatures(intrinsic);
        let result = match (intrinsic, candidates.iter().find(|it| it.parameters.len() == operands.len())) {
            (Intrinsic::Mul, _) => self.bind_product(operands),
            (Intrinsic::Printf | Intrinsic::Errorf, _) => self.bind_message(operands),
            (_, Some(signature)) => self.bind(signature, operands),
            (_, None) => None,
        };
        let Some(result) = result else {
            let target = operands
                .first()
                .filter(|_| intrinsic.name().starts_with("Interlocked"))
                .map(|&it| self.ty(it));
            if let Some(ty) = target.filter(|&ty| {
                ty.numeric().is_some_and(|it| it.components() == 1) && ty != TypeId::INT && ty != TypeId::UINT
            }) {
                return self.fail_on(3681, span, [ty], |[ty]| {
                    format!("an atomic works on an int or a uint, but this is `{ty}`")
                });
            }
            return self.refuse_builtin(intrinsic.name(), candidates, operands, span);
        };
        if intrinsic.samples() && self.options.refuses_direct3d_9() {
            let message = format!("`{intrinsic}` is Direct3D 9's, and this profile allows it only with -Gec");
            self.report_if_reached(Diagnostic::error(3523, span, message));
        }
        let is_barrier = (Intrinsic::AllMemoryBarrier..=Intrinsic::GroupMemoryBarrierWithGroupSync)
            .contains(&intrinsic)
            && intrinsic != Intrinsic::DeviceMemoryBarrier;
        if let Some(profile) = self
            .options
            .profile
            .filter(|it| is_barrier && it.stage != Stage::Compute && it.model < Model::V5_0)
        {
            self.report_if_reached(Diagnostic::error(
                3664,
                span,
                format!("{profile} does not have `{intrinsic}`"),
            ));
        }
        let operands = self.module.expr_lists.add_slice(operands);
        self.add(ExprKind::Intrinsic(intrinsic, operands), result, span)
    }

    pub(super) fn builtin_method(&mut self, object: ExprId, word: Word, operands: &mut Operands) -> ExprId {
        let ty = self.ty(object);
        let mut method = self.vocabulary.built_in(word.name).method;
        if method.is_none() && self.options.has(Rule::Vulkan) && self.text(word.name) == "SubpassLoad" {
            // An input attachment is a texture that is read at the pixel's own place.
            operands.insert(0, self.literal(Literal::Int(0), Scalar::Int, word.span));
            method = Some(Method::Load);
        }
        let mut forms = Forms::default();
        let found = self.module.types.object(ty).zip(method);
        let Some((_, method)) = found.filter(|&(object, method)| forms.find(object, method).is_some()) else {
            return self.no_method(ty, word);
        };
        let scalars = if method == Method::InterlockedExchange { Scalars::Bits } else { Scalars::Integers };
        let form = forms.iter().find(|form| form.counts().contains(&operands.len()));
        let signature = form.map(|form| form.signature(operands.len(), scalars));
        let Some(result) = signature.and_then(|signature| self.bind(&signature, operands)) else {
            let all = forms.iter().flat_map(|form| form.counts().map(|count| form.signature(count, scalars)));
            return self.refuse_builtin(method.name(), &all.collect::<Vec<_>>(), operands, word.span);
        };
        let operands = self.module.expr_lists.add(std::iter::once(object).chain(operands.iter().copied()));
        self.add(ExprKind::Method(method, operands), result, word.span)
    }

    /// Converts the operands and returns the result's type, or else changes nothing.
    fn bind(&mut self, signature: &Signature<'_>, operands: &mut [ExprId]) -> Option<TypeId> {
        if let Some(t) = self.common_floats(signature, operands) {
            return Some(signature.result.ty(t));
        }
        let t = self.choose_t(signature, operands)?;
        let fits = |(&slot, &operand): (&Slot, &ExprId)| self.fits(self.ty(operand), slot, t);
        if !signature.parameters.iter().zip(operands.iter()).all(fits) {
            return None;
        }
        for (&slot, operand) in signature.parameters.iter().zip(operands) {
            match slot {
                Slot::Object(_) => {}
                Slot::Place => *operand = self.output_argument(*operand, 3549),
                Slot::OutT | Slot::Out(_) | Slot::OutInteger => {
                    *operand = self.output_argument(*operand, READ_ONLY)
                }
                _ => *operand = self.convert(*operand, slot.ty(t)),
            }
        }
        Some(signature.result.ty(t))
    }

    /// The usual case: all operands are of one `float` type, which `T` can be.
    #[inline]
    fn common_floats(&self, signature: &Signature<'_>, operands: &[ExprId]) -> Option<Numeric> {
        let ty = self.ty(*operands.first()?);
        let t = ty.numeric().filter(|it| it.scalar == Scalar::Float && !it.is_matrix())?;
        let is_t = |(slot, &operand): (&Slot, &ExprId)| matches!(slot, Slot::T) & (self.ty(operand) == ty);
        (matches!(signature.scalars, Scalars::Numbers | Scalars::Floats | Scalars::FloatsAndDouble)
            && matches!(signature.shapes, Shapes::Any | Shapes::Vector)
            && signature.parameters.iter().zip(operands).all(is_t))
        .then_some(t)
    }

    #[inline]
    fn fits(&self, ty: TypeId, slot: Slot, t: Numeric) -> bool {
        match (slot, ty.numeric().zip(slot.ty(t).numeric())) {
            (Slot::Object(kind), _) => self.is_object(ty, kind),
            (Slot::Element(element), _) => self.converts(ty, element),
            (_, None) => false,
            (Slot::Place, Some((has, _))) => {
                has.components() == 1 && [Scalar::Int, Scalar::Uint, t.scalar].contains(&has.scalar)
            }
            (Slot::OutInteger, Some((has, _))) => has.components() == 1 && !has.scalar.is_float(),

            (Slot::OutT | Slot::Out(_), Some((has, gives))) => has.components() == gives.components(),
            (Slot::Leading(_) | Slot::Component, Some((has, _))) => !has.is_matrix(),
            (_, Some((has, wants))) => {
                passes_as(has, wants) || has.components() == 1 && wants.components() == 1
            }
        }
    }

    fn choose_t(&self, signature: &Signature<'_>, operands: &[ExprId]) -> Option<Numeric> {
        let mut t = None;
        for (&slot, &operand) in signature.parameters.iter().zip(operands) {
            if matches!(slot, Slot::T | Slot::Place) {
                let numeric = signature.shapes.admit(self.ty(operand).numeric()?)?;
                if signature.scalars == Scalars::Just(Scalar::Uint) {
                    signature.scalars.admit(numeric.scalar)?;
                }
                t = Some(t.map_or(Some(numeric), |t| meet(t, numeric))?);
            }
            match (slot, t) {
                (Slot::Place, Some(place)) => {
                    // As in FXC, an unsigned value makes the operation unsigned, and a float is exchanged as it is.
                    let value = self.ty(operands[1]).numeric()?.scalar;
                    let is_own = value == Scalar::Uint && !place.scalar.is_float()
                        || signature.scalars == Scalars::Bits && value == Scalar::Float;
                    t = Some(if is_own { place.with_scalar(value) } else { place });
                    break;
                }
                // An output has a say in the shape, but not in the scalar type.
                (Slot::OutT, Some(so_far)) => {
                    t = Some(meet(so_far, self.ty(operand).numeric()?)?.with_scalar(so_far.scalar))
                }
                _ => {}
            }
        }
        t.map_or(Some(Numeric::scalar(Scalar::Float)), |t| {
            Some(t.with_scalar(signature.scalars.admit(t.scalar)?))
        })
    }

    fn is_object(&self, ty: TypeId, wanted: ObjectKind) -> bool {
        match (self.module.types.object(ty).map(|object| object.kind), wanted) {
            (Some(ObjectKind::Sampler(has)), ObjectKind::Sampler(wants)) => {
                has == wants || has == Dimension::None
            }
            (kind, _) => kind == Some(wanted),
        }
    }

    fn bind_product(&mut self, operands: &mut [ExprId]) -> Option<TypeId> {
        let [left, right] = operands else { return None };
        let (first, second) = (self.ty(*left).numeric()?, self.ty(*right).numeric()?);
        let scalar = Scalars::Numbers.admit(common_scalar(first.scalar, second.scalar))?;
        let (mut first, mut second) = (first.with_scalar(scalar), second.with_scalar(scalar));
        let result = if first.shape == Shape::Scalar {
            second
        } else if second.shape == Shape::Scalar {
            first
        } else {
            let inner = if second.is_matrix() { &mut second.rows } else { &mut second.columns };
            *inner = first.columns.min(*inner);
            first.columns = *inner;
            match (first.is_matrix(), second.is_matrix()) {
                (true, true) => Numeric::matrix(scalar, first.rows, second.columns),
                (true, false) => Numeric::vector(scalar, first.rows),
                (false, true) => Numeric::vector(scalar, second.columns),
                (false, false) => Numeric::scalar(scalar),
            }
        };
        (*left, *right) = (self.convert(*left, first.id()), self.convert(*right, second.id()));
        Some(result.id())
    }

    fn bind_message(&mut self, operands: &mut [ExprId]) -> Option<TypeId> {
        let (_, values) = operands
            .split_first_mut()
            .filter(|(format, _)| self.is_object(self.ty(**format), ObjectKind::String))?;
        for value in values {
            let numeric = self.ty(*value).numeric().filter(|numeric| numeric.components() == 1)?;
            *value = self.convert(*value, numeric.with_scalar(concrete(numeric.scalar)).id());
        }
        Some(TypeId::VOID)
    }

    #[cold]
    pub(super) fn no_method(&mut self, ty: TypeId, word: Word) -> ExprId {
        if ty != TypeId::ERROR {
            let (name, object, id) = (self.text(word.name), self.module.types.object(ty), self.struct_id(ty));
            let code = if object.is_some() || id.is_some() { 3088 } else { 3087 };
            let error =
                Diagnostic::error(code, word.span, format!("`{}` has no method `{name}`", self.spell(ty)));
            let built_in = Method::ALL
                .iter()
                .filter(|&&method| object.is_some_and(|it| Forms::default().find(it, method).is_some()));
            let own = id.into_iter().flat_map(|id| &self.module.types.structs[id].methods);
            let names = own.map(|&method| self.text(self.module.functions[method].name));
            self.report(suggest(error, name, names.chain(built_in.map(|method| method.name() as _))));
        }
        self.poison(word.span)
    }

    #[cold]
    fn refuse_builtin(
        &mut self,
        name: &str,
        candidates: &[Signature<'_>],
        operands: &[ExprId],
        span: Span,
    ) -> ExprId {
        let mut error = Diagnostic::error(
            NO_MATCH,
            span,
            format!("no form of `{name}` takes ({})", self.argument_text(operands)),
        );
        for signature in candidates {
            let slots: Vec<_> = signature.parameters.iter().map(|&slot| self.slot_text(slot)).collect();
            let is_generic = signature.parameters.iter().any(|slot| matches!(slot, Slot::T | Slot::Place));
            let bound = if is_generic { describe_t(signature) } else { String::new() };
            error.notes.push(format!("candidate: {name}({}){bound}", slots.join(", ")));
        }
        self.report(error);
        self.poison(span)
    }

    fn slot_text(&mut self, slot: Slot) -> String {
        match slot {
            Slot::Is(ty) | Slot::Leading(ty) | Slot::Element(ty) => self.spell(ty),
            Slot::Out(ty) => format!("out {}", self.spell(ty)),
            Slot::Object(kind) => {
                let ty = self.plain_object(kind);
                self.spell(ty)
            }
            Slot::OutT => "out T".to_owned(),
            Slot::OutInteger => "out uint".to_owned(),
            Slot::Place => "inout T".to_owned(),
            Slot::Component => "scalar".to_owned(),
            _ => "T".to_owned(),
        }
    }
}

fn describe_t(signature: &Signature<'_>) -> String {
    let shape = match signature.shapes {
        Shapes::Any => "a scalar, vector or matrix".to_owned(),
        Shapes::Vector => "a vector".to_owned(),
        Shapes::Single | Shapes::Sized(1) => "a scalar".to_owned(),
        Shapes::Sized(size) => format!("a {size}-component vector"),
        Shapes::Matrix => "a matrix".to_owned(),
        Shapes::Square => "a square matrix".to_owned(),
    };
    let scalars = match signature.scalars {
        Scalars::Any | Scalars::Numbers => "any numeric type",
        Scalars::Floats | Scalars::FloatsAndDouble | Scalars::FullFloats => "a floating-point type",
        Scalars::Integers => "int or uint",
        Scalars::Only(scalar) | Scalars::Just(scalar) => scalar.name(),
        Scalars::Bits => "float, int or uint",
    };
    format!(", where T is {shape} of {scalars}")
}
