//! Integer constants where the language holds integers in floats.

use std::ops::Range;

use umbrage_base::{Rule, codes};
use umbrage_vsir::{self as vsir, Inst, Lane, Op};

use super::ValueBuilder;
use crate::Scalar;

impl ValueBuilder<'_> {
    /// A constant `int`, which may be as large as a float can hold. One that no word can is not folded any further here.
    pub(super) fn wide_integer(&mut self, value: i64) -> Lane {
        if let Ok(word) = i32::try_from(value) {
            return Lane::Constant((word as u32).into());
        }
        let exact = self.builder.float(value as f32);
        let whole = self
            .builder
            .function
            .push(Inst::new(Op::FToI, vsir::Type::INT).with(vsir::Flags::KEEPS_FRACTION), &[exact]);
        self.builder.lane(whole, 0)
    }

    /// Constants keep their values when they gain or lose a sign, so a negative one cannot be a `uint`.
    pub(super) fn change_sign(&mut self, to: Scalar, range: Range<usize>) {
        for at in range {
            let Lane::Constant(bits @ 0x8000_0000..) = self.stack[at] else { continue };
            if !to.is_unsigned() {
                self.stack[at] = self.wide_integer(bits as i64);
            } else if !self.language.has(Rule::NegativeUnsigned) {
                let value = self.refused(
                    vsir::Type::INT,
                    codes::NO_UNSIGNED,
                    "before model 4, a `uint` cannot be given a negative value",
                );
                self.stack[at] = self.builder.lane(value, 0);
            }
        }
    }
}
