//! A module as text, by rspirv.

use rspirv::binary::{Consumer, Disassemble, ParseAction, ParseState, parse_words};
use rspirv::dr;
use rspirv::grammar::INSTRUCTION_TABLE;
use spirv::Op;

/// A module as text.
pub fn disassemble(words: &[u32]) -> Result<String, ParseState> {
    let mut loader = DebugInfoLoader { loader: dr::Loader::new(), is_in_code: false };
    parse_words(words, &mut loader)?;
    let mut module = loader.loader.module();
    let is_disguised = |it: &&mut dr::Instruction| it.class.opcode == Op::Undef && !it.operands.is_empty();
    module
        .types_global_values
        .iter_mut()
        .filter(is_disguised)
        .for_each(|it| it.class = INSTRUCTION_TABLE.get(Op::ExtInst));
    Ok(module.disassemble())
}

/// rspirv's loader refuses the extended instructions that debug information has among the globals, so each passes
/// through it as an `OpUndef`.
struct DebugInfoLoader {
    loader: dr::Loader,
    is_in_code: bool,
}

impl Consumer for DebugInfoLoader {
    fn initialize(&mut self) -> ParseAction {
        self.loader.initialize()
    }

    fn finalize(&mut self) -> ParseAction {
        self.loader.finalize()
    }

    fn consume_header(&mut self, header: dr::ModuleHeader) -> ParseAction {
        self.loader.consume_header(header)
    }

    fn consume_instruction(&mut self, mut instruction: dr::Instruction) -> ParseAction {
        self.is_in_code |= instruction.class.opcode == Op::Function;
        if instruction.class.opcode == Op::ExtInst && !self.is_in_code {
            instruction.class = INSTRUCTION_TABLE.get(Op::Undef);
        }
        self.loader.consume_instruction(instruction)
    }
}
