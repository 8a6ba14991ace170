//! Loads and stores by a buffer's device address.

use spirv::{Capability, MemoryAccess, Op as Spv, StorageClass};
use umbrage_vsir::{Inst, Op, Operand};

use crate::Environment;
use crate::emitter::SpirvEmitter;
use crate::module::SpirvScalar::{self, Long, Short, Uint};
use crate::values::SwizzledId;

impl<'a> SpirvEmitter<'a> {
    /// The `address` that gives a handle, if one does.
    pub(crate) fn address_of(&self, handle: Operand) -> Option<&'a Inst> {
        self.function.definition(handle).filter(|inst| inst.op == Op::Address)
    }

    pub(crate) fn access_address(&mut self, base: &Inst, inst: &Inst, operands: &[Operand]) -> SwizzledId {
        let capability = Capability::PhysicalStorageBufferAddresses;
        self.module.extension("SPV_KHR_physical_storage_buffer", Some(Environment::Vulkan1_2), capability);
        let (stored, is_short) =
            (operands.get(3).copied(), matches!(inst.op, Op::LoadShort | Op::StoreShort));
        let moved = stored.map_or(inst.ty, Operand::ty);
        let (number, lanes) =
            (if is_short { Short } else { SpirvScalar::from(moved.scalar) }, moved.lanes.into());

        let (mut address, known) =
            (self.operand(self.function.operands(base)[0]), self.as_splat(operands[2]));
        if known != Some(0) {
            let offset = self.operand(operands[2]);
            let offset = self.module.compute(Spv::UConvert, Long, 1, &[offset]);
            address = self.module.compute(Spv::IAdd, Long, 1, &[address, offset]);
        }
        // Vulkan wants every access aligned to its scalar at least.
        let alignment = number.bytes().max(1 << (base.target | known.unwrap_or(1)).trailing_zeros());
        let (ty, aligned) = (self.module.ty(number, lanes), MemoryAccess::ALIGNED.bits());
        let pointer = self.module.pointer(StorageClass::PhysicalStorageBuffer, ty);
        let pointer = self.module.op(Spv::ConvertUToPtr, pointer, &[address]);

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
