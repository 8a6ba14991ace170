//! Where the parts of a value lie in a buffer.

mod aligned;

use smallvec::SmallVec;
use umbrage_interface::{Resource, ResourceKind};

pub use self::aligned::AlignedLayout;
use crate::{Field, Numeric, Scalar, Shape, Type, TypeId, Types};

pub(crate) const ROW_BYTES: u32 = 16;

/// A rule that gives each component of a type its byte offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Layout {
    /// Of constant buffers: no vector straddles a row of 16 bytes, and elements and structs start a row.
    Rows,
    /// The same as DXC has it, where fields of any precision share a row.
    MixedRows,
    /// Of the registers of models 1 to 3: every field starts a row too.
    Registers,
    /// Of structured buffers and shared memory.
    Packed,
    /// Of Vulkan's buffers by default.
    Aligned(AlignedLayout),
}

/// What a buffer is, as far as that decides its layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BufferUse {
    Constant,
    Texture,
    PushConstants,
    Structured,
}

impl BufferUse {
    pub(crate) fn of(resource: &Resource) -> Self {
        match resource.kind {
            _ if resource.vulkan.is_inline() => Self::PushConstants,
            ResourceKind::ConstantBuffer => Self::Constant,
            kind if kind.is_structured() => Self::Structured,
            _ => Self::Texture,
        }
    }
}

pub(crate) fn scalar_bytes(scalar: Scalar) -> u32 {
    scalar.bytes()
}

/// The number of vectors that a numeric type is stored as, and the length of each.
pub(crate) fn vectors(numeric: Numeric) -> (u32, u32) {
    let (rows, columns) = (numeric.rows.into(), numeric.columns.into());
    if numeric.shape == Shape::ColumnMajor { (columns, rows) } else { (rows, columns) }
}

/// Which of those vectors holds a component, and where in it.
pub(crate) fn vector_of(numeric: Numeric, component: u32) -> (u32, u32) {
    let (row, column) = (component / u32::from(numeric.columns), component % u32::from(numeric.columns));
    if numeric.shape == Shape::ColumnMajor { (column, row) } else { (row, column) }
}

/// To a multiple of a power of two.
fn round_up(bytes: u32, multiple: u32) -> u32 {
    bytes.checked_add(multiple - 1).map_or(u32::MAX, |more| more & !(multiple - 1))
}

impl Layout {
    /// Whether each element of an array starts a row of 16 bytes.
    pub(crate) fn has_rows(self) -> bool {
        !matches!(self, Self::Packed | Self::Aligned(AlignedLayout { is_extended: false, .. }))
    }

    /// In bytes. Only an aligned layout has padding after the last component. Objects take none.
    pub fn size(self, types: &Types, ty: TypeId) -> u32 {
        if let Self::Aligned(aligned) = self {
            return aligned.footprint(types, ty).size;
        }
        let Some(numeric) = ty.numeric() else { return self.compound_size(types, ty) };
        let (count, length) = vectors(numeric);
        (count - 1) * self.vector_stride(numeric) + length * scalar_bytes(numeric.scalar)
    }

    fn compound_size(self, types: &Types, ty: TypeId) -> u32 {
        match types.get(ty) {
            _ if let Some((element, length)) = types.array(ty) => {
                let size = self.size(types, element);
                self.pad_element(types, element, size).saturating_mul(length.max(1) - 1).saturating_add(size)
            }
            Type::Struct(_) => {
                let end =
                    self.fields(types, ty).last().map_or(0, |(offset, size)| offset.saturating_add(size));
                if self == Self::Packed { round_up(end, alignment(types, ty)) } else { end }
            }
            _ => 0,
        }
    }

    /// The bytes from one element of an array to the next.
    pub fn stride(self, types: &Types, element: TypeId) -> u32 {
        match self {
            Self::Aligned(aligned) => aligned.stride(types, element),
            _ => self.pad_element(types, element, self.size(types, element)),
        }
    }

    fn pad_element(self, types: &Types, element: TypeId, size: u32) -> u32 {
        round_up(size, if self != Self::Packed { ROW_BYTES } else { alignment(types, element) })
    }

    pub(crate) fn vector_stride(self, numeric: Numeric) -> u32 {
        let bytes = vectors(numeric).1 * scalar_bytes(numeric.scalar);
        match self {
            Self::Aligned(aligned) => aligned.vector_stride(numeric),
            Self::Packed => bytes,
            Self::Rows | Self::MixedRows | Self::Registers => round_up(bytes, ROW_BYTES),
        }
    }

    pub(crate) fn component_offset(self, numeric: Numeric, component: u32) -> u32 {
        let (vector, lane) = vector_of(numeric, component);
        vector * self.vector_stride(numeric) + lane * scalar_bytes(numeric.scalar)
    }

    /// The offset of a value of `size` bytes that comes after `end` bytes of others, the last of them a `previous`.
    pub(crate) fn place(self, types: &Types, [previous, ty]: [TypeId; 2], size: u32, end: u32) -> u32 {
        if let Self::Aligned(aligned) = self {
            return aligned.place(ty, aligned.footprint(types, ty), end);
        }
        let offset = round_up(end, alignment(types, ty));
        let shares_rows = ty.numeric().is_some_and(|numeric| {
            vectors(numeric).0 == 1
                && (self == Self::MixedRows
                    || self == Self::Rows && least_bits(numeric.scalar) == last_bits(types, previous))
        });
        let fits = types.is_object(ty)
            || types.components(ty) == 0
            || (shares_rows && offset % ROW_BYTES + size <= ROW_BYTES);
        if self == Self::Packed || fits { offset } else { round_up(offset, ROW_BYTES) }
    }

    /// The offset and size of each field of a struct.
    pub fn fields(self, types: &Types, ty: TypeId) -> impl Iterator<Item = (u32, u32)> {
        let mut aligned_fields = SmallVec::<[(u32, u32); 8]>::new();
        let fields = match self {
            Self::Aligned(aligned) => {
                aligned.fields(types, ty, &mut |offset, size| aligned_fields.push((offset, size)));
                &[]
            }
            _ => types.fields(ty),
        };
        let place = move |(end, previous): &mut (u32, _), field: &Field| {
            let size = self.size(types, field.ty);
            let offset = field.offset.unwrap_or_else(|| self.place(types, [*previous, field.ty], size, *end));
            if size > 0 {
                *previous = field.ty;
            }
            *end = offset.saturating_add(size);
            Some((offset, size))
        };
        fields.iter().scan((0, TypeId::VOID), place).chain(aligned_fields)
    }

    /// Calls `visit` with the offset and type of each component in order, or with `None` for an object.
    pub fn components(
        self,
        types: &Types,
        ty: TypeId,
        offset: u32,
        visit: &mut impl FnMut(u32, Option<Scalar>),
    ) {
        match types.get(ty) {
            Type::Numeric(numeric) => (0..numeric.components() as u32).for_each(|component| {
                visit(offset.wrapping_add(self.component_offset(numeric, component)), Some(numeric.scalar));
            }),
            _ if let Some((element, length)) = types.array(ty) => {
                let stride = self.stride(types, element);
                (0..length)
                    .for_each(|at| self.components(types, element, offset.wrapping_add(at * stride), visit));
            }
            _ if types.is_object(ty) => visit(offset, None),
            _ => {
                for (field, (start, _)) in types.fields(ty).iter().zip(self.fields(types, ty)) {
                    self.components(types, field.ty, offset.wrapping_add(start), visit);
                }
            }
        }
    }
}

/// Only numbers of one precision share a row.
fn least_bits(scalar: Scalar) -> u32 {
    match scalar {
        Scalar::Min10Float => 10,
        Scalar::Min12Int => 12,
        Scalar::Min16Float | Scalar::Min16Int | Scalar::Min16Uint => 16,
        _ => 32,
    }
}

/// Whether a scalar, a vector or a matrix is of such a type.
pub(crate) fn is_minimum_precision(ty: TypeId) -> bool {
    ty.numeric().is_some_and(|numeric| least_bits(numeric.scalar) < 32)
}

fn last_bits(types: &Types, ty: TypeId) -> u32 {
    let inner = types.innermost(ty);
    let last_field = || types.fields(inner).iter().rfind(|field| types.holds(field.ty).numbers);
    inner.numeric().map_or_else(
        || last_field().map_or(32, |field| last_bits(types, field.ty)),
        |it| least_bits(it.scalar),
    )
}

fn alignment(types: &Types, ty: TypeId) -> u32 {
    match types.holds(ty).widest {
        0 => 4,
        widest => widest.into(),
    }
}

/// Puts the values of a matrix that has this many rows in the order of its columns.
pub(crate) fn transpose<T: Copy>(values: &mut [T], rows: u8) {
    let (given, rows) = (SmallVec::<[T; 16]>::from_slice(values), usize::from(rows));
    (0..given.len()).for_each(|at| values[at] = given[at % rows * (given.len() / rows) + at / rows]);
}
