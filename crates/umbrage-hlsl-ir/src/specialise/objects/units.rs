//! Loads and stores in units of 16 or 64 bits.
//!
//! A buffer may be accessed in any mix of units. Vulkan gives a group-shared variable one type, so all of it has one unit.

use smallvec::SmallVec;
use umbrage_vsir::{self as vsir, Inst, Lane, Op, Operand};

use super::Objects;
use crate::layout::Layout;
use crate::values::ValueBuilder;
use crate::{Scalar, TypeId};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum AccessUnit {
    Words,
    /// For what has any number of 16 bits.
    Shorts,
    /// For what has only integers of 64 bits, which atomics may work on.
    Longs,
}

impl Objects<'_> {
    /// Settles the unit of the shared memory `index`, which holds a `ty`.
    pub(super) fn choose_unit(&mut self, values: &ValueBuilder, index: u32, ty: TypeId) {
        if !values.language.has(umbrage_base::Rule::Integers64Bit)
            || self.units.iter().any(|known| known.0 == index)
        {
            return;
        }
        let (mut has_shorts, mut are_longs) = (false, true);
        Layout::Packed.components(values.types, values.types.innermost(ty), 0, &mut |_, scalar| {
            has_shorts |= scalar.is_some_and(|scalar| scalar.bytes() == 2);
            are_longs &= matches!(scalar, Some(Scalar::Int64 | Scalar::Uint64));
        });
        let unit =
            [(has_shorts, AccessUnit::Shorts), (are_longs, AccessUnit::Longs)].into_iter().find(|it| it.0);
        self.units.push((index, unit.map_or(AccessUnit::Words, |it| it.1)));
    }

    /// Whether an atomic can reach a scalar through a handle, which it does in one unit.
    pub(super) fn allows_atomic(&self, values: &ValueBuilder, handle: Operand, scalar: Scalar) -> bool {
        let is_shared = values.builder.function.definition(handle).is_some_and(|inst| inst.op == Op::Shared);
        let needed = if scalar.bytes() == 8 { AccessUnit::Longs } else { AccessUnit::Words };
        !is_shared || self.unit(values, handle, None) == needed
    }

    /// The unit in which a scalar is moved through a handle.
    pub(super) fn unit(&self, values: &ValueBuilder, handle: Operand, scalar: Option<Scalar>) -> AccessUnit {
        if scalar.is_some_and(|scalar| scalar.bytes() == 2) {
            return AccessUnit::Shorts;
        }
        let shared = values.builder.function.definition(handle).filter(|inst| inst.op == Op::Shared);
        let known = shared.and_then(|shared| self.units.iter().find(|known| known.0 == shared.target));
        known.map_or(AccessUnit::Words, |known| known.1)
    }
}

impl AccessUnit {
    /// Loads one scalar, in shorts or as a long, from a handle, an element and an offset. Gives the last load too.
    pub(super) fn load(
        self,
        values: &mut ValueBuilder,
        address: [Operand; 3],
        scalar: Scalar,
    ) -> (Lane, Operand) {
        if self == Self::Longs {
            let long = values.builder.emit(Inst::new(Op::LoadBuffer, vsir::Scalar::Long.vector(1)), &address);
            return (values.builder.lane(long, 0), long);
        }
        let builder = &mut values.builder;
        let load = |bytes| {
            let offset = builder.with_int(Op::IAdd, address[2], bytes);
            builder.emit(Inst::new(Op::LoadShort, vsir::Type::INT), &[address[0], address[1], offset])
        };
        let shorts: SmallVec<[Operand; 4]> = (0..scalar.bytes()).step_by(2).map(load).collect();
        if let [short] = shorts[..] {
            return (values.decode_short(short, false, scalar), short);
        }
        let join = |pair: &[Operand]| {
            let high = builder.with_int(Op::Shl, pair[1], 16);
            let word = builder.op(Op::Or, &[pair[0], high]);
            builder.lane(word, 0)
        };
        let words: SmallVec<[Lane; 2]> = shorts.chunks(2).map(join).collect();
        let words = builder.gather(vsir::Scalar::Int, &words);
        (values.decode(words, 0, scalar), shorts[0])
    }

    /// Stores one likewise.
    pub(super) fn store(self, values: &mut ValueBuilder, address: [Operand; 3], scalar: Scalar, lane: Lane) {
        let ([handle, element, offset], value) = (address, values.builder.scalar(scalar.lowered(), lane));
        if self == Self::Longs {
            values
                .builder
                .emit(Inst::new(Op::StoreBuffer, vsir::Type::VOID), &[handle, element, offset, value]);
            return;
        }
        let (words, builder) = (values.encode(value, vsir::Scalar::Int), &mut values.builder);
        for bytes in (0..scalar.bytes()).step_by(2) {
            let word = builder.swizzle(words, [bytes as usize / 4]);
            let (short, offset) =
                (builder.with_int(Op::UShr, word, bytes % 4 * 8), builder.with_int(Op::IAdd, offset, bytes));
            builder.emit(Inst::new(Op::StoreShort, vsir::Type::VOID), &[handle, element, offset, short]);
        }
    }
}
