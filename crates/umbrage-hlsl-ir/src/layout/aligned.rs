//! OpenGL's `std140` and `std430`, and their variants for Vulkan. Each aligns a value by its type alone, and pads
//! structs, arrays and matrices to their alignment.

use super::{ROW_BYTES, round_up, vectors};
use crate::{Numeric, Type, TypeId, Types};

/// One of the rules that align values by their types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AlignedLayout {
    /// As in `std140`: structs, arrays and matrices are aligned to 16 bytes at least.
    pub is_extended: bool,
    /// A vector that is a member need only be aligned as its scalars, if it then lies within one row of 16 bytes.
    pub is_relaxed: bool,
}

/// The room that a value takes, in bytes.
#[derive(Clone, Copy)]
pub(super) struct Footprint {
    pub size: u32,
    pub alignment: u32,
}

/// A matrix of one row or one column is a vector.
fn is_vector(numeric: Numeric) -> bool {
    numeric.rows == 1 || numeric.columns == 1
}

impl AlignedLayout {
    fn of_aggregate(self, alignment: u32) -> u32 {
        if self.is_extended { alignment.max(ROW_BYTES) } else { alignment }
    }

    pub(super) fn vector_stride(self, numeric: Numeric) -> u32 {
        let (scalar, lanes) = (numeric.scalar.bytes(), vectors(numeric).1);
        if is_vector(numeric) {
            scalar * lanes
        } else {
            self.of_aggregate(scalar * lanes.next_power_of_two())
        }
    }

    pub(super) fn stride(self, types: &Types, element: TypeId) -> u32 {
        let Footprint { size, alignment } = self.footprint(types, element);
        round_up(size, self.of_aggregate(alignment))
    }

    pub(super) fn footprint(self, types: &Types, ty: TypeId) -> Footprint {
        match types.get(ty) {
            Type::Numeric(numeric) if is_vector(numeric) => {
                let (scalar, lanes) = (numeric.scalar.bytes(), numeric.components() as u32);
                Footprint { size: scalar * lanes, alignment: scalar * lanes.next_power_of_two() }
            }
            Type::Numeric(numeric) => {
                let stride = self.vector_stride(numeric);
                Footprint { size: stride * vectors(numeric).0, alignment: stride }
            }
            _ if let Some((element, length)) = types.array(ty)
                && !types.is_object(types.innermost(element)) =>
            {
                let Footprint { size, alignment } = self.footprint(types, element);
                let alignment = self.of_aggregate(alignment);
                Footprint { size: round_up(size, alignment).saturating_mul(length), alignment }
            }
            _ => self.fields(types, ty, &mut |_, _| {}),
        }
    }

    /// The offset of a member that comes after `end` bytes of others.
    pub(super) fn place(self, ty: TypeId, own: Footprint, end: u32) -> u32 {
        let Some(numeric) =
            ty.numeric().filter(|&it| self.is_relaxed && is_vector(it) && own.size <= ROW_BYTES)
        else {
            return round_up(end, own.alignment);
        };
        let offset = round_up(end, numeric.scalar.bytes());
        let fits = offset % ROW_BYTES + own.size <= ROW_BYTES;
        if fits { offset } else { round_up(offset, ROW_BYTES) }
    }

    /// Calls `visit` with the offset and size of each field, and gives the footprint of the struct.
    pub(super) fn fields(self, types: &Types, ty: TypeId, visit: &mut dyn FnMut(u32, u32)) -> Footprint {
        // A base class is a member of its own, with its own padding.
        let base = types.base(ty);
        let mut whole =
            base.map_or(Footprint { size: 0, alignment: 1 }, |base| self.fields(types, base, visit));
        let own = &types.fields(ty)[base.map_or(0, |base| types.fields(base).len())..];
        if base.is_none() && own.is_empty() {
            return whole;
        }
        for field in own {
            let footprint = self.footprint(types, field.ty);
            let offset = field.offset.unwrap_or_else(|| self.place(field.ty, footprint, whole.size));
            visit(offset, footprint.size);
            whole = Footprint {
                size: offset.saturating_add(footprint.size),
                alignment: whole.alignment.max(footprint.alignment),
            };
        }
        let alignment = self.of_aggregate(whole.alignment);
        Footprint { size: round_up(whole.size, alignment), alignment }
    }
}
