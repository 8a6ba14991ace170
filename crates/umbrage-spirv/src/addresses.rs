//! Loads and stores by a buffer's device address.

use spirv::{MemoryAccess, Op as Spv};
use umbrage_vsir::{Inst, Op, Operand};

use crate::emitter::SpirvEmitter;
use crate::module::Id;
use crate::module::SpirvScalar::{self, Long, Short, Uint};
use crate::values::SwizzledId;

impl<'a> SpirvEmitter<'a> {
    /// The `address` that gives a handle, if one does.
    pub(crate) fn address_of(&self, handle: Operand) -> Option<&'a Inst> {
        self.function.definition(handle).filter(|inst| inst.op == Op::Address)
    }

    /// A pointer to a `ty` that is so many bytes after an `address`.
    pub(crate) fn address_pointer(&mut self, base: &Inst, offset: Operand, ty: Id) -> Id {
        let mut address = self.operand(self.function.operands(base)[0]);
        if self.as_splat(offset) != Some(0) {
            let offset = self.operand(offset);
            let offset = self.module.compute(Spv::UConvert, Long, 1, &[offset]);
            address = self.module.compute(Spv::IAdd, Long, 1, &[address, offset]);
        }
        let pointer = self.module.address_type(ty);
        self.module.op(Spv::ConvertUToPtr, pointer, &[address])
    }

    pub(crate) fn access_address(&mut self, base: &Inst, inst: &Inst, operands: &[Operand]) -> SwizzledId {
        let (stored, is_short) =
            (operands.get(3).copied(), matches!(inst.op, Op::LoadShort | Op::StoreShort));
        let moved = stored.map_or(inst.ty, Operand::ty);
        let (number, lanes) =
            (if is_short { Short } else { SpirvScalar::from(moved.scalar) }, moved.lanes.into());

        let known = self.as_splat(operands[2]);
        // Vulkan wants every access aligned to its scalar at least.
        let alignment = number.bytes().max(1 << (base.target | known.unwrap_or(1)).trailing_zeros());
        let (ty, aligned) = (self.module.ty(number, lanes), MemoryAccess::ALIGNED.bits());
        let pointer = self.address_pointer(base, operands[2], ty);
        let Some(stored) = stored else {
            let value = self.module.op(Spv::Load, ty, &[pointer, aligned, alignment]);
            let value = if is_short { self.module.compute(Spv::UConvert, Uint, 1, &[value]) } else { value };
            return SwizzledId::whole(value, lanes);
        };
        let value = self.operand(stored);
        let value = if is_short { self.module.pure(Spv::UConvert, ty, &[value]) } else { value };
        self.module.void(Spv::Store, &[pointer, value, aligned, alignment]);
        SwizzledId::NONE
    }
}
