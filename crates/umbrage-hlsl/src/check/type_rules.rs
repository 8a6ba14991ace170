//! The rules for converting between types, and for finding the type in which two operands meet. They only answer
//! questions: nothing here builds an expression or reports a fault.

use umbrage_base::{Model, Rule};
use umbrage_hlsl_ir::{Numeric, ObjectKind, Scalar, Shape, Type, TypeId, Types};
use umbrage_interface::{Dimension, Precision};

use crate::Options;

/// The type of `NULL`, of shaders and of state blocks, which converts to any object.
pub(super) const EFFECT_OBJECT: &str = "effect object";

/// The type that arithmetic on two scalars has.
pub(super) fn common_scalar(first: Scalar, second: Scalar) -> Scalar {
    match (first.min(second), first.max(second)) {
        (lower, Scalar::PackedInt8 | Scalar::PackedUint8) if lower != first.max(second) => Scalar::Uint,
        (lower, Scalar::Int64) if lower.is_unsigned() => Scalar::Uint64,
        (Scalar::Uint16, Scalar::Int) => Scalar::Uint,
        (Scalar::Bool, Scalar::LiteralInt | Scalar::LiteralInt64 | Scalar::Min12Int | Scalar::Min16Int) => {
            Scalar::Int
        }
        (Scalar::Bool, Scalar::Min16Uint) | (Scalar::Min16Uint, Scalar::Int) => Scalar::Uint,
        (lower, Scalar::LiteralFloat) if !lower.is_literal() => Scalar::Float,
        (lower, Scalar::Half) if !lower.is_literal() && lower != Scalar::Half && lower != Scalar::Bool => {
            Scalar::Float
        }
        (_, higher) => higher,
    }
}

/// The type that a literal has once it is a value at run time.
pub(super) fn concrete(scalar: Scalar) -> Scalar {
    match scalar {
        Scalar::LiteralInt | Scalar::LiteralInt64 => Scalar::Int,
        Scalar::LiteralFloat => Scalar::Float,
        _ => scalar,
    }
}

fn is_line(numeric: Numeric) -> bool {
    numeric.rows == 1 || numeric.columns == 1
}

/// The type to which both operands of an operator are converted. The larger is cut to fit the smaller.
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

pub(super) fn without_orientation(ty: TypeId) -> TypeId {
    match ty.numeric() {
        Some(numeric @ Numeric { shape: Shape::RowMajor, .. }) => {
            Numeric { shape: Shape::ColumnMajor, ..numeric }.id()
        }
        _ => ty,
    }
}

pub(super) fn loses_precision(from: Scalar, to: Scalar) -> bool {
    let bits = |scalar: Scalar| match scalar {
        Scalar::Bool | Scalar::LiteralInt | Scalar::LiteralInt64 | Scalar::LiteralFloat => 0,
        Scalar::Min10Float => 10,
        Scalar::Min12Int => 12,
        _ if scalar.precision() != Precision::Full => 16,
        _ => 8 * scalar.bytes(),
    };
    to != Scalar::Bool && !to.is_literal() && bits(from) > bits(to)
}

pub(super) fn same_type(first: TypeId, second: TypeId) -> bool {
    without_orientation(first) == without_orientation(second)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ConversionKind {
    Implicit,
    Cast,
}

/// The rules that depend on a program's types or on its language.
#[derive(Clone, Copy)]
pub(super) struct TypeRules<'a> {
    pub(super) types: &'a Types,
    pub(super) options: &'a Options<'a>,
}

impl TypeRules<'_> {
    /// Whether a value converts without a cast.
    pub(super) fn converts(self, from: TypeId, to: TypeId) -> bool {
        match (from.numeric(), to.numeric()) {
            _ if to.enumeration().is_some() || self.is_scoped_enum(from) => from == to,
            // Only an operator cuts a vector to a column.
            (Some(from), Some(to)) => {
                reshapes(from, to)
                    && (from.is_matrix()
                        || to.rows == 1
                        || self.options.has(Rule::CppSyntax)
                        || from.components() <= to.components())
            }
            _ => from == to || self.aggregate_converts(from, to),
        }
    }

    fn aggregate_converts(self, from: TypeId, to: TypeId) -> bool {
        let types = self.types;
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
        let count = |ty| types.object(ty).map(|object| object.count);
        if self.options.has(Rule::DistinctObjects)
            && count(to).is_some_and(|own| count(from).unwrap_or(0) != own)
            && !self.is_object(from, ObjectKind::Descriptor)
        {
            return false;
        }
        let has_struct = [from, to].iter().any(|&ty| types.struct_id(types.innermost(ty)).is_some());
        if from.numeric().is_some()
            || to.numeric().is_some()
            || has_struct && self.options.has(Rule::DistinctStructs)
        {
            return false;
        }
        types.components(from) == types.components(to)
            && self.leaves_agree(from, to, ConversionKind::Implicit)
    }

    /// Whether the leading components of `from` can become those of `to`.
    fn leaves_agree(self, from: TypeId, to: TypeId, conversion: ConversionKind) -> bool {
        let agree = |(from, to): (TypeId, TypeId)| {
            from == to
                || !(conversion == ConversionKind::Implicit && to.numeric().is_some())
                    && self.leaf_converts(from, to)
        };
        self.leaves(from).into_iter().zip(self.leaves(to)).all(agree)
    }

    pub(super) fn leaf_converts(self, from: TypeId, to: TypeId) -> bool {
        let kind = |ty| self.types.object(ty).map(|object| object.kind);
        match (kind(from), kind(to)) {
            // Effects give these their meaning, and a plain shader never looks at them.
            (Some(ObjectKind::Effect(EFFECT_OBJECT)), _) | (_, Some(ObjectKind::Effect(_))) => true,
            (Some(ObjectKind::Descriptor), Some(_)) => true,
            (Some(ObjectKind::Sampler(first)), Some(ObjectKind::Sampler(second))) => {
                first == second || first == Dimension::None || second == Dimension::None
            }
            (Some(ObjectKind::Texture(..)), Some(ObjectKind::Texture(Dimension::None, ..))) => true,
            (Some(ObjectKind::Texture(a, access, _)), Some(ObjectKind::Texture(b, other_access, _))) => {
                let element = |ty| self.types.object(ty).map(|object| object.element);
                (a, access, element(from)) == (b, other_access, element(to))
            }
            _ => from == to || from.numeric().and(to.numeric()).is_some() || self.inherits(from, to),
        }
    }

    pub(super) fn casts(self, from: TypeId, to: TypeId) -> bool {
        let components = |ty| self.types.components(ty);
        match (from.numeric(), to.numeric()) {
            _ if to == TypeId::VOID => self.options.has(Rule::CastToVoid),
            _ if self.converts(from, to) || self.inherits(from, to) => true,
            (Some(from), Some(to)) => self.converts(from.id(), to.id()),
            (Some(from), None) if from.components() == 1 => !self.types.has_objects(to),
            _ if from == TypeId::VOID || components(from) < components(to) => false,
            _ => {
                !self.types.has_objects(from) && !self.types.has_objects(to)
                    || self.leaves_agree(from, to, ConversionKind::Cast)
            }
        }
    }

    /// The type that an intrinsic computes in, for arguments of this one.
    pub(super) fn intrinsic_type(self, ty: Numeric) -> Numeric {
        let widens = ty.scalar == Scalar::Half
            && ty.shape != Shape::Scalar
            && self.options.has(Rule::HalvesGiveFloats);
        if widens { ty.with_scalar(Scalar::Float) } else { ty }
    }

    pub(super) fn is_scoped_enum(self, ty: TypeId) -> bool {
        ty.enumeration().is_some_and(|id| self.types.enums[id].is_scoped)
    }

    pub(super) fn is_object(self, ty: TypeId, wanted: ObjectKind) -> bool {
        match (self.types.object(ty).map(|object| object.kind), wanted) {
            (Some(ObjectKind::Sampler(has)), ObjectKind::Sampler(wants)) => {
                has == wants || has == Dimension::None
            }
            (kind, _) => kind == Some(wanted),
        }
    }

    /// The `T` of a `ConstantBuffer<T>`.
    pub(super) fn buffer_contents(self, ty: TypeId) -> Option<TypeId> {
        let object = self.types.object(ty)?;
        matches!(object.kind, ObjectKind::ConstantBuffer | ObjectKind::TextureBuffer)
            .then_some(object.element)
    }

    pub(super) fn keeps_components(self, from: TypeId, to: TypeId) -> bool {
        let may_convert = self.options.has(Rule::ConvertingStores) || self.options.profile.is_none();
        let kind = |leaf: TypeId| {
            leaf.numeric().map(|it| if it.scalar == Scalar::Uint { Scalar::Int } else { it.scalar })
        };
        let form = |numeric: Numeric| (numeric.scalar, numeric.is_matrix());
        if self.options.has(Rule::StrictOperands)
            && let Some((from, to)) = from.numeric().zip(to.numeric())
        {
            return form(from) == form(to) && from.components() >= to.components();
        }
        let (from, to) = (self.leaves(from), self.leaves(to));
        (from.len() >= to.len() || from.len() == 1 && self.options.model_is(|model| model < Model::Level9_0))
            && (may_convert || from.into_iter().zip(to).all(|(from, to)| kind(from) == kind(to)))
    }

    /// Whether `?:` chooses between values of a type that is not numeric.
    pub(super) fn is_selectable(self, ty: TypeId) -> bool {
        ty != TypeId::VOID && self.options.has(Rule::CompoundChoices) || self.types.object(ty).is_some()
    }

    pub(super) fn unsized_element(self, ty: TypeId) -> Option<TypeId> {
        if let Type::Array { element, length: 0 } = *self.types.compound(ty)? { Some(element) } else { None }
    }

    /// Whether `ancestor` is a base or an interface of `ty`, at any distance.
    pub(super) fn inherits(self, ty: TypeId, ancestor: TypeId) -> bool {
        let Some(ancestor) = self.types.struct_id(ancestor) else { return false };
        let structs = &self.types.structs;
        std::iter::successors(self.types.struct_id(ty), |&id| structs[id].base)
            .any(|id| structs[id].base == Some(ancestor) || structs[id].interfaces.contains(&ancestor))
    }

    /// Whether a struct holds resources, at any depth and inside any arrays.
    pub(super) fn is_struct_with_objects(self, ty: TypeId) -> bool {
        let element = self.types.innermost(ty);
        !self.types.fields(element).is_empty() && self.types.has_objects(element)
    }

    /// The type of each component: a scalar, an object or an interface.
    pub(super) fn leaves(self, ty: TypeId) -> Vec<TypeId> {
        let mut leaves = Vec::new();
        self.push_leaves(ty, &mut leaves);
        leaves
    }

    pub(super) fn push_leaves(self, ty: TypeId, leaves: &mut Vec<TypeId>) {
        let types = self.types;
        if let Some(numeric) = ty.numeric() {
            leaves.extend(std::iter::repeat_n(Numeric::scalar(numeric.scalar).id(), numeric.components()));
        } else if types.components(ty) == 0 {
            // Empty structs may be nested in great numbers.
        } else if let Some((element, length)) = types.array(ty) {
            (0..length).for_each(|_| self.push_leaves(element, leaves));
        } else if types.fields(ty).is_empty() {
            leaves.push(ty);
        } else {
            types.fields(ty).iter().for_each(|field| self.push_leaves(field.ty, leaves));
        }
    }
}
