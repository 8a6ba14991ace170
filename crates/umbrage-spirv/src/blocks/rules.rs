//! Vulkan's rules for offsets and strides, from "Offset and Stride Assignment" in its specification.

use umbrage_interface::{BlockStruct, BlockType};

const ROW_BYTES: u32 = 16;

/// What a device allows in one kind of buffer.
#[derive(Clone, Copy)]
pub(super) struct LayoutRules {
    /// `scalarBlockLayout`: everything need only be aligned as its scalars.
    pub is_scalar: bool,
    /// A vector need only be aligned as its scalars, if it does not straddle a row. This is part of Vulkan 1.1.
    pub is_relaxed: bool,
    /// As in a uniform buffer: arrays, structs and matrices are aligned to a row.
    pub is_extended: bool,
    /// Whether a structured buffer's later elements are checked for vectors that straddle, and not just its first.
    pub checks_all_elements: bool,
}

impl LayoutRules {
    pub(super) fn allow(self, block: &BlockStruct) -> bool {
        !block.members.is_empty() && self.allow_struct(block, 0)
    }

    /// `start` is its offset in the buffer, of which only the place in a row matters.
    fn allow_struct(self, contents: &BlockStruct, start: u32) -> bool {
        let mut free = 0;
        contents.members.iter().all(|member| {
            let (alignment, end) =
                (self.alignment(&member.ty), member.offset.saturating_add(reach(&member.ty)));
            let is_padded = !self.is_scalar && !matches!(member.ty, BlockType::Vector { .. });
            let next = if is_padded { end.checked_next_multiple_of(alignment).unwrap_or(end) } else { end };
            member.offset >= std::mem::replace(&mut free, next)
                && self.allow_at(&member.ty, start.wrapping_add(member.offset), alignment)
        })
    }

    fn allow_at(self, ty: &BlockType, start: u32, alignment: u32) -> bool {
        let is_aligned = start.is_multiple_of(alignment);
        match *ty {
            BlockType::Vector { scalar, .. } if self.is_relaxed && !self.is_scalar => {
                start.is_multiple_of(scalar.bytes())
                    && (start.is_multiple_of(ROW_BYTES) || start % ROW_BYTES + ty.size() <= ROW_BYTES)
            }
            BlockType::Vector { .. } => is_aligned,
            BlockType::Matrix { stride, .. } => is_aligned && stride.is_multiple_of(alignment),
            BlockType::Struct(ref contents) => is_aligned && self.allow_struct(contents, start),
            BlockType::Array { ref element, length, stride } => {
                // The places in a row repeat after so many elements.
                let period = ROW_BYTES >> stride.trailing_zeros().min(4);
                let count = match length {
                    0 if self.checks_all_elements => period,
                    _ => length.clamp(1, period),
                };
                let allow_element = |at: u32| {
                    self.allow_at(
                        element,
                        start.wrapping_add(at.wrapping_mul(stride)),
                        self.alignment(element),
                    )
                };
                is_aligned
                    && stride.is_multiple_of(alignment)
                    && stride >= reach(element).max(1)
                    && (0..count).all(allow_element)
            }
        }
    }

    fn alignment(self, ty: &BlockType) -> u32 {
        let of_vector = |bytes: u32, lanes: u8| {
            if self.is_scalar { bytes } else { bytes * u32::from(lanes.next_power_of_two()) }
        };
        let base = match *ty {
            BlockType::Vector { scalar, lanes } => return of_vector(scalar.bytes(), lanes),
            BlockType::Matrix { scalar, rows, columns, is_row_major, .. } => {
                of_vector(scalar.bytes(), if is_row_major { columns } else { rows })
            }
            BlockType::Array { ref element, .. } => self.alignment(element),
            BlockType::Struct(ref contents) => {
                contents.members.iter().map(|it| self.alignment(&it.ty)).max().unwrap_or(1)
            }
        };
        if self.is_extended && !self.is_scalar { base.max(ROW_BYTES) } else { base }
    }
}

/// The bytes that no other member may use. The validator counts the padding after the last row of a row-major matrix.
fn reach(ty: &BlockType) -> u32 {
    match *ty {
        BlockType::Matrix { rows, is_row_major: true, stride, .. } => u32::from(rows) * stride,
        BlockType::Array { ref element, length, stride } => {
            stride.saturating_mul(length.max(1) - 1).saturating_add(reach(element))
        }
        BlockType::Struct(ref contents) => {
            contents.members.last().map_or(0, |last| last.offset.saturating_add(reach(&last.ty)))
        }
        _ => ty.size(),
    }
}
