//! What one component of a register holds.

use umbrage_vsir::{Lane, Modifier, Operand, Scalar, Swizzle, Value};

/// A [`Lane`] with its type, in one machine word.
#[derive(Clone, Copy, PartialEq)]
#[repr(align(8))]
pub(super) struct Cell {
    /// A constant's bits, or the position of a value.
    word: u32,
    lane: u8,
    modifier: Modifier,
    /// `Void` for a constant. A bool stands for all ones or all zeros, and a double for one of its halves.
    pub(super) scalar: Scalar,
    pub(super) is_high: bool,
}

pub(super) type Cells = [Cell; 4];

impl Cell {
    pub(super) const ZERO: Self = Self::constant(0);

    pub(super) const fn constant(bits: u32) -> Self {
        Self { word: bits, lane: 0, modifier: Modifier::None, scalar: Scalar::Void, is_high: false }
    }

    pub(super) fn new(lane: Lane, scalar: Scalar, is_high: bool) -> Self {
        match lane {
            Lane::Constant(bits) if scalar == Scalar::Bool => Self::constant((bits as u32).wrapping_neg()),
            Lane::Constant(bits) => Self::constant((bits >> (32 * u32::from(is_high))) as u32),
            Lane::Of(of) => {
                let word = of.value().inst().unwrap_or(0) as u32;
                Self { word, lane: of.lane(), modifier: of.modifier(), scalar, is_high }
            }
        }
    }

    /// The lanes of a 32-bit operand that reads neither a constant nor a `compose`.
    pub(super) fn split(operand: Operand) -> Cells {
        let first = Self::new(Lane::of(operand.value, 0, operand.modifier), operand.scalar, false);
        [0, 1, 2, 3].map(|at| {
            if at < operand.width() {
                Self { lane: operand.swizzle.get(at) as u8, ..first }
            } else {
                Self::ZERO
            }
        })
    }

    /// The reverse, if the cells are lanes of one value of this type.
    pub(super) fn join(cells: &[Self], scalar: Scalar) -> Option<Operand> {
        let Self { word, modifier, .. } = *cells.first()?;
        let (mut is_one, mut swizzle) = (true, 0);
        for at in 0..4 {
            let cell = cells[at.min(cells.len() - 1)];
            is_one &= (cell.word == word) & (cell.modifier == modifier) & (cell.scalar == scalar);
            swizzle |= cell.lane << (2 * at);
        }
        let (lanes, swizzle) = (cells.len() as u8, Swizzle(swizzle).then(Swizzle::identity(4), cells.len()));
        is_one.then_some(Operand { value: Value::of_inst(word as usize), scalar, lanes, swizzle, modifier })
    }

    pub(super) fn lane(self) -> Lane {
        match self.scalar {
            Scalar::Void => Lane::Constant(self.word.into()),
            _ => Lane::of(Value::of_inst(self.word as usize), self.lane, self.modifier),
        }
    }

    pub(super) fn is_bool(&self) -> bool {
        self.scalar == Scalar::Bool || self.scalar == Scalar::Void && matches!(self.word, 0 | u32::MAX)
    }

    /// Whether this and `high` are the two halves of one double.
    pub(super) fn pairs_with(self, high: Self) -> bool {
        self.scalar == Scalar::Double && !self.is_high && high == Self { is_high: true, ..self }
    }
}

/// What a swizzle of a row gives at the positions in `mask`, in order, and then any cells.
pub(super) fn picked(row: &Cells, swizzle: [u8; 4], mask: u8) -> Cells {
    /// For each mask, a byte for each of its positions, with eight times that position.
    const SHIFTS: [u32; 16] = {
        let (mut shifts, mut mask) = ([0; 16], 1);
        while mask < 16 {
            shifts[mask] = shifts[mask & (mask - 1)] << 8 | (8 * mask.trailing_zeros());
            mask += 1;
        }
        shifts
    };
    let (shifts, swizzle) = (SHIFTS[usize::from(mask & 0xf)], u32::from_le_bytes(swizzle));
    let cell = |at: u32| row[swizzle.wrapping_shr(shifts >> (8 * at)) as usize & 3];
    [cell(0), cell(1), cell(2), cell(3)]
}

/// The cells at the components in `mask`, likewise.
pub(super) fn compact(row: Cells, mask: u8) -> Cells {
    picked(&row, [0, 1, 2, 3], mask)
}

/// The reverse.
pub(super) fn spread(row: &mut Cells, mask: u8, cells: &Cells) {
    let mut count = 0;
    for (component, cell) in row.iter_mut().enumerate() {
        let is_written = mask >> component & 1 != 0;
        *cell = *std::hint::select_unpredictable(is_written, &cells[count & 3], &*cell);
        count += usize::from(is_written);
    }
}
