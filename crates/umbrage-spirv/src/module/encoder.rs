//! Encodes instructions with rspirv.
//!
//! Its `Builder` searches for types linearly, and merges structs that need different layouts, so this fills in one
//! `Instruction` again and again.

use std::sync::LazyLock;

use rspirv::binary::Assemble;
use rspirv::{dr, grammar};
use spirv::Op;

use super::Id;

/// By opcode, since rspirv looks one up by scanning them all.
static CLASSES: LazyLock<Vec<Option<&grammar::Instruction<'static>>>> = LazyLock::new(|| {
    let all = || grammar::INSTRUCTION_TABLE.iter();
    let mut classes = vec![None; all().map(|class| class.opcode as usize + 1).max().unwrap_or(0)];
    all().for_each(|class| classes[class.opcode as usize] = Some(class));
    classes
});

pub(crate) fn instruction_class(opcode: u32) -> Option<&'static grammar::Instruction<'static>> {
    *CLASSES.get(opcode as usize)?
}

pub(super) struct Encoder {
    instruction: dr::Instruction,
    /// The most words of any instruction so far. rspirv does not check that they fit in its header.
    pub longest: usize,
}

impl Encoder {
    pub(super) fn new() -> Self {
        Self { instruction: dr::Instruction::new(Op::Nop, None, None, Vec::with_capacity(16)), longest: 0 }
    }

    /// Appends an instruction whose operands are one word each. A `ty` or an `id` of 0 is left out.
    pub(super) fn encode(&mut self, words: &mut Vec<u32>, op: Op, ty: Id, id: Id, operands: &[u32]) {
        self.start(op, ty, id, operands);
        self.finish(words);
    }

    /// The same with a string among the operands, which ends at any null in it.
    pub(super) fn encode_text(
        &mut self,
        words: &mut Vec<u32>,
        op: Op,
        before: &[u32],
        text: &str,
        after: &[u32],
    ) {
        self.start(op, 0, 0, before);
        self.instruction.operands.push(text.split('\0').next().unwrap_or_default().into());
        self.add_operands(after);
        self.finish(words);
    }

    fn start(&mut self, op: Op, ty: Id, id: Id, operands: &[u32]) {
        let instruction = &mut self.instruction;
        instruction.class = CLASSES[op as usize].expect("rspirv knows every opcode");
        (instruction.result_type, instruction.result_id) = ((ty != 0).then_some(ty), (id != 0).then_some(id));
        instruction.operands.clear();
        self.add_operands(operands);
    }

    fn add_operands(&mut self, operands: &[u32]) {
        self.instruction.operands.extend(operands.iter().map(|&word| dr::Operand::LiteralBit32(word)));
    }

    fn finish(&mut self, words: &mut Vec<u32>) {
        let start = words.len();
        self.instruction.assemble_into(words);
        self.longest = self.longest.max(words.len() - start);
    }
}
