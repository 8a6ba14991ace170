//! `printf`, which Vulkan's validation layer prints.

use spirv::Op as Spv;
use umbrage_vsir::{Inst, Operand};

use crate::Environment;
use crate::emitter::SpirvEmitter;
use crate::module::OperandWords;
use crate::values::SwizzledId;

/// The one instruction of NonSemantic.DebugPrintf.
const DEBUG_PRINTF: u32 = 1;

impl SpirvEmitter<'_> {
    pub(crate) fn debug_printf(&mut self, inst: &Inst, operands: &[Operand]) -> SwizzledId {
        let table = self.function.variables[inst.target as usize].table.iter().flatten();
        let bytes: Vec<u8> = table.map(|&byte| byte as u8).take_while(|&byte| byte != 0).collect();
        self.module.declare_extension("SPV_KHR_non_semantic_info", Some(Environment::Vulkan1_3));
        let (set, format) = (
            self.module.import("NonSemantic.DebugPrintf"),
            self.module.string(&String::from_utf8_lossy(&bytes)),
        );
        let mut words = OperandWords::from_slice(&[set, DEBUG_PRINTF, format]);
        words.extend(operands.iter().map(|&operand| self.operand(operand)));
        let void = self.module.global(Spv::TypeVoid, 0, &[]);
        self.module.op(Spv::ExtInst, void, &words);
        SwizzledId::NONE
    }
}
