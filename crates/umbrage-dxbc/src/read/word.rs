//! What one component of a register holds. Registers have no types, so each word keeps the type that it was made with.

use umbrage_vsir::{Lane, Scalar, lanes_of};

/// A lane of a value, as 32 bits.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct RegisterWord {
    pub(super) lane: Lane,
    /// `Void` for a constant. A bool stands for all ones or all zeros, and a double for one of its halves.
    pub(super) scalar: Scalar,
    pub(super) is_high: bool,
}

pub(super) type RegisterWords = [RegisterWord; 4];

impl RegisterWord {
    pub(super) const ZERO: Self = Self::constant(0);

    pub(super) const fn constant(bits: u32) -> Self {
        Self { lane: Lane::Constant(bits as u64), scalar: Scalar::Void, is_high: false }
    }

    pub(super) fn new(lane: Lane, scalar: Scalar, is_high: bool) -> Self {
        match lane {
            Lane::Constant(bits) if scalar == Scalar::Bool => Self::constant((bits as u32).wrapping_neg()),
            Lane::Constant(bits) => Self::constant((bits >> (32 * u32::from(is_high))) as u32),
            Lane::Of(_) => Self { lane, scalar, is_high },
        }
    }

    pub(super) fn is_bool(&self) -> bool {
        self.scalar == Scalar::Bool || *self == Self::ZERO || *self == Self::constant(u32::MAX)
    }

    /// Whether this and `high` are the two halves of one double.
    pub(super) fn pairs_with(self, high: Self) -> bool {
        self.scalar == Scalar::Double && !self.is_high && high == Self { is_high: true, ..self }
    }
}

/// A type that memory can hold: float unless an integer is wanted.
pub(super) fn word_type(hint: Scalar) -> Scalar {
    if matches!(hint, Scalar::Float | Scalar::Void) { Scalar::Float } else { Scalar::Int }
}

/// What a swizzle of a row gives at the positions in `mask`, in order, and then zeros.
pub(super) fn picked(row: &RegisterWords, swizzle: [u8; 4], mask: u8) -> RegisterWords {
    let mut words = [RegisterWord::ZERO; 4];
    for (word, position) in words.iter_mut().zip(lanes_of(mask)) {
        *word = row[usize::from(swizzle[position])];
    }
    words
}

/// The words at the components in `mask`, likewise.
pub(super) fn compact(row: &RegisterWords, mask: u8) -> RegisterWords {
    picked(row, [0, 1, 2, 3], mask)
}

/// The reverse.
pub(super) fn spread(row: &mut RegisterWords, mask: u8, words: &RegisterWords) {
    lanes_of(mask).zip(words).for_each(|(component, &word)| row[component] = word);
}
