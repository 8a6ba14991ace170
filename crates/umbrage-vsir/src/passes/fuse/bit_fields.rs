//! Finds bit fields in shifts and masks.

use super::Fuse;
use crate::analysis::possible_bits;
use crate::{Constant, Op, Operand};

impl Fuse<'_> {
    pub(super) fn bit_field(&mut self, position: usize, op: Op, [a, b]: [Operand; 2]) -> Option<()> {
        let extraction = if op == Op::IShr { Op::IBitExtract } else { Op::UBitExtract };
        match op {
            Op::And => {
                let [source, offset] = self.own_parts(a, Op::UShr).or_else(|| self.unsigned_shift(a, b))?;
                let widths = self.widths(b)?;
                self.function.replace(position, extraction, &[widths, offset, source]);
            }
            Op::UShr | Op::IShr => {
                let operands = self.between_shifts(a, b).or_else(|| self.shifted_mask(op, a, b))?;
                self.function.replace(position, extraction, &operands);
            }
            // A shift that is added to something is found from the sum.
            Op::Shl if self.uses[position].not_added() != 0 => {
                let [source, mask] = self.own_parts(a, Op::And)?;
                let (widths, zero) = (self.widths(mask)?, self.zero(a));
                self.function.replace(position, Op::BitInsert, &[widths, b, source, zero]);
            }
            Op::Or | Op::IAdd => {
                let operands = self.insertion(a, b).or_else(|| self.insertion(b, a))?;
                self.function.replace(position, Op::BitInsert, &operands);
            }
            _ => return None,
        }
        Some(())
    }

    fn own_parts(&mut self, operand: Operand, op: Op) -> Option<[Operand; 2]> {
        self.is_own(operand).then(|| self.parts(operand, op))?
    }

    fn zero(&mut self, like: Operand) -> Operand {
        self.function.intern(Constant { ty: like.ty(), bits: [0; 4] })
    }

    /// Combines the lanes of two constants, if `combine` can for each.
    fn zip(&mut self, a: Operand, b: Operand, combine: fn(u32, u32) -> Option<u32>) -> Option<Operand> {
        let (mut bits, other) = (self.function.constant(a)?.bits, self.function.constant(b)?.bits);
        for (bits, other) in bits.iter_mut().zip(other).take(a.width()) {
            *bits = combine(*bits as u32, other as u32)?.into();
        }
        Some(self.function.intern(Constant { ty: a.ty(), bits }))
    }

    /// The widths of constant masks whose set bits are the low ones.
    fn widths(&mut self, mask: Operand) -> Option<Operand> {
        self.zip(mask, mask, |mask, _| width(mask))
    }

    /// The operands of a signed shift whose copies of the sign a mask then clears.
    fn unsigned_shift(&mut self, shift: Operand, mask: Operand) -> Option<[Operand; 2]> {
        let [source, count] = self.own_parts(shift, Op::IShr)?;
        Some([source, self.zip(count, mask, |count, mask| (mask.leading_zeros() >= count).then_some(count))?])
    }

    fn between_shifts(&mut self, shifted: Operand, right: Operand) -> Option<[Operand; 3]> {
        let [source, left] = self.own_parts(shifted, Op::Shl)?;
        let offset = self
            .zip(left, right, |left, right| right.checked_sub(left).filter(|_| (1..32).contains(&right)))?;
        Some([self.function.map_constant(right, |right| 32 - right)?, offset, source])
    }

    fn shifted_mask(&mut self, op: Op, masked: Operand, count: Operand) -> Option<[Operand; 3]> {
        let [source, mask] = self.own_parts(masked, Op::And).filter(|_| op == Op::UShr)?;
        Some([self.zip(mask, count, |mask, count| width(mask.checked_shr(count)?))?, count, source])
    }

    /// The operands of a `bit_insert` that joins a masked field to a base with none of the field's bits.
    fn insertion(&mut self, field: Operand, base: Operand) -> Option<[Operand; 4]> {
        let shifted = self.own_parts(field, Op::Shl);
        let [source, mask] = self.own_parts(shifted.map_or(field, |[masked, _]| masked), Op::And)?;
        let offset = shifted.map_or_else(|| self.zero(field), |[_, offset]| offset);
        let (widths, bits) = (self.widths(mask)?, self.zip(mask, offset, u32::checked_shl)?);
        let is_clear = possible_bits(self.function, base) & possible_bits(self.function, bits) == 0;
        is_clear.then_some([widths, offset, source, base])
    }
}

fn width(mask: u32) -> Option<u32> {
    (mask != 0 && mask.checked_add(1)?.is_power_of_two()).then_some(mask.count_ones())
}
