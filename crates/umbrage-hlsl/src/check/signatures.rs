//! Whether the types of a call's arguments fit the signature of a built-in function or method.

use umbrage_base::Rule;
use umbrage_hlsl_ir::{Numeric, Scalar, Shape, TypeId};
use umbrage_interface::Precision;

use super::intrinsics::{BuiltInSignature, Scalars, Shapes, TypePattern, sized};
use super::type_rules::{TypeRules, common_scalar, concrete};

impl BuiltInSignature<'_> {
    /// The type that `T` has for these arguments, if they fit.
    pub(super) fn accept(&self, arguments: &[TypeId], rules: TypeRules<'_>) -> Option<Numeric> {
        let t = rules.intrinsic_type(self.choose_t(arguments)?);
        self.parameters.iter().zip(arguments).all(|(&pattern, &ty)| fits(ty, pattern, t, rules)).then_some(t)
    }

    /// The end of a message that lists it, which is empty if it has no `T`.
    pub(super) fn describe_t(&self) -> String {
        if !self.parameters.iter().any(|it| matches!(it, TypePattern::T | TypePattern::AtomicTarget)) {
            return String::new();
        }
        let shape = match self.shapes {
            Shapes::Any => "a scalar, vector or matrix".to_owned(),
            Shapes::Vector => "a vector".to_owned(),
            Shapes::Single | Shapes::Sized(1) => "a scalar".to_owned(),
            Shapes::Sized(size) => format!("a {size}-component vector"),
            Shapes::Matrix => "a matrix".to_owned(),
            Shapes::Square => "a square matrix".to_owned(),
        };
        let scalars = match self.scalars {
            Scalars::Any | Scalars::Numbers => "any numeric type",
            Scalars::Floats | Scalars::FloatsAndDouble | Scalars::FullFloats => "a floating-point type",
            Scalars::Integers | Scalars::Words | Scalars::BitPatterns => "int or uint",
            Scalars::Longs => "int64_t or uint64_t",
            Scalars::OneOf(all) => &all.iter().map(|scalar| scalar.name()).collect::<Vec<_>>().join(" or "),
            Scalars::ShortBits => "a type of 16 bits",
            Scalars::Only(scalar) | Scalars::Just(scalar) => scalar.name(),
            Scalars::Bits => "float, int or uint",
        };
        format!(", where T is {shape} of {scalars}")
    }

    fn choose_t(&self, arguments: &[TypeId]) -> Option<Numeric> {
        let mut t = None;
        for (&pattern, &argument) in self.parameters.iter().zip(arguments) {
            if matches!(pattern, TypePattern::T | TypePattern::AtomicTarget) {
                let numeric = self.shapes.admit(argument.numeric()?)?;
                if self.scalars == Scalars::Just(Scalar::Uint) {
                    self.scalars.admit(numeric.scalar)?;
                }
                t = Some(t.map_or(Some(numeric), |t| meet(t, numeric))?);
            }
            match (pattern, t) {
                (TypePattern::AtomicTarget, Some(place)) => {
                    // As in FXC, an unsigned value makes the operation unsigned, and a float is exchanged as it is.
                    let value = arguments[1].numeric()?.scalar;
                    let is_own = value == Scalar::Uint && !place.scalar.is_float()
                        || self.scalars == Scalars::Bits && value == Scalar::Float;
                    let is_own = is_own && !matches!(self.scalars, Scalars::OneOf(_));
                    t = Some(if is_own { place.with_scalar(value) } else { place });
                    break;
                }
                // An output has a say in the shape, but not in the scalar type.
                (TypePattern::OutT, Some(so_far)) => {
                    t = Some(meet(so_far, argument.numeric()?)?.with_scalar(so_far.scalar))
                }
                _ => {}
            }
        }
        // So has the condition of a `select`.
        if let (Some(TypePattern::Shaped(_)), Some(values)) = (self.parameters.first(), t) {
            t = Some(meet(values, arguments[0].numeric()?)?.with_scalar(values.scalar));
        }
        t.map_or(Some(Numeric::scalar(Scalar::Float)), |t| Some(t.with_scalar(self.scalars.admit(t.scalar)?)))
    }
}

fn fits(ty: TypeId, pattern: TypePattern, t: Numeric, rules: TypeRules<'_>) -> bool {
    match (pattern, ty.numeric().zip(pattern.ty(t).numeric())) {
        (TypePattern::Object(kind), _) => rules.is_object(ty, kind),
        (TypePattern::Element(element), _) => rules.converts(ty, element),
        (_, None) => false,
        (TypePattern::AtomicTarget, Some((has, _))) => {
            has.components() == 1 && [Scalar::Int, Scalar::Uint, t.scalar].contains(&has.scalar)
        }
        (TypePattern::OutInteger, Some((has, _))) => has.components() == 1 && !has.scalar.is_float(),

        (TypePattern::OutT | TypePattern::Out(_), Some((has, gives))) => {
            has.components() == gives.components()
        }
        (TypePattern::Component, Some((has, _))) if rules.options.has(Rule::RevisedSignatures) => {
            has.components() == 1
        }
        (TypePattern::Leading(_) | TypePattern::Component, Some((has, _))) => !has.is_matrix(),
        (_, Some((has, wants))) => passes_as(has, wants) || has.components() == 1 && wants.components() == 1,
    }
}

impl Scalars {
    pub(super) fn admit(self, scalar: Scalar) -> Option<Scalar> {
        let is_literal_int = scalar.is_literal() && !scalar.is_float();
        if let Self::Just(just) = self {
            return (scalar == just || is_literal_int && just == Scalar::Uint).then_some(just);
        } else if let Self::OneOf(all) = self {
            return if is_literal_int { Some(all[0]) } else { all.contains(&scalar).then_some(scalar) };
        } else if self == Self::ShortBits && scalar.is_literal() {
            return Some(if is_literal_int { Scalar::Uint16 } else { Scalar::Float16 });
        }
        let scalar = concrete(scalar);
        let is_full = scalar.precision() == Precision::Full;
        Some(match self {
            Self::Only(only) | Self::Just(only) => only,
            Self::Any | Self::OneOf(_) => scalar,
            Self::Longs if scalar == Scalar::Uint64 => Scalar::Uint64,
            Self::Longs => Scalar::Int64,
            Self::Numbers if scalar == Scalar::Bool => Scalar::Float,
            Self::Numbers => scalar,
            Self::FloatsAndDouble if scalar.is_float() => scalar,
            Self::Floats if scalar.is_float() && scalar != Scalar::Double => scalar,
            Self::FullFloats if matches!(scalar, Scalar::Half | Scalar::Float16) => scalar,
            Self::Floats | Self::FloatsAndDouble | Self::FullFloats => Scalar::Float,
            Self::ShortBits => return (scalar.bytes() == 2).then_some(scalar),
            Self::Integers | Self::BitPatterns if scalar.bytes() != 4 && !scalar.is_float() => scalar,
            Self::BitPatterns => Scalar::Uint,
            Self::Bits if scalar == Scalar::Bool || scalar.bytes() != 4 || !is_full => return None,
            Self::Bits if scalar.is_float() => scalar,
            Self::Bits | Self::Integers | Self::Words => {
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

impl TypePattern {
    /// The type, for a choice of `T`. An object's is not a single one.
    pub(super) fn ty(self, t: Numeric) -> TypeId {
        match self {
            Self::T | Self::OutT | Self::AtomicTarget => t.id(),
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
