//! Builds the instructions of a function, block by block.

use super::build::RESULT;
use super::{LlvmBody, LlvmInstruction, LlvmOpcode, LlvmTypeId, LlvmValueId, MetadataId, PoolRange};

/// LLVM's binary operations. For floats, `Add` to `SignedRemainder` stand for their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BinaryCode {
    Add,
    Subtract,
    Multiply,
    UnsignedDivide,
    SignedDivide,
    UnsignedRemainder,
    SignedRemainder,
    ShiftLeft,
    LogicalShiftRight,
    ArithmeticShiftRight,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum CastCode {
    Truncate,
    ZeroExtend,
    SignExtend,
    FloatToUnsigned,
    FloatToSigned,
    UnsignedToFloat,
    SignedToFloat,
    FloatTruncate,
    FloatExtend,
    Bitcast = 11,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Predicate {
    OrderedEqual = 1,
    OrderedGreaterOrEqual = 3,
    OrderedLess = 4,
    UnorderedNotEqual = 14,
    Equal = 32,
    NotEqual = 33,
    UnsignedGreaterOrEqual = 35,
    UnsignedLess = 36,
    SignedGreaterOrEqual = 39,
    SignedLess = 40,
}

/// A block that may not have started yet. Branches and phis name blocks by these until the body is finished.
pub(crate) type BlockLabel = u32;

/// The kinds of metadata that an instruction can carry. LLVM's own 16 come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Attachment {
    Precise = 16,
    BranchHint,
    LoopHint,
    NonUniform,
}

impl Attachment {
    pub(super) const NAMES: [(Self, &str); 4] = [
        (Self::Precise, "dx.precise"),
        (Self::BranchHint, "dx.controlflow.hints"),
        (Self::LoopHint, "llvm.loop"),
        (Self::NonUniform, "dx.nonuniform"),
    ];
}

#[derive(Default)]
pub(crate) struct BuiltBody {
    pub(super) body: LlvmBody,
    pub(super) parameters: u32,
    /// The position of the block that each label names.
    pub(super) blocks: Vec<u32>,
    /// By the positions of their instructions, in order.
    pub(super) attachments: Vec<(u32, Attachment, MetadataId)>,
    /// For each instruction, or for none.
    pub locations: Vec<DebugLocation>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct DebugLocation {
    pub line: u32,
    pub column: u32,
    pub scope: MetadataId,
}

impl BuiltBody {
    /// The place in the source of each instruction.
    pub(crate) fn origins(&self) -> impl Iterator<Item = u32> {
        self.body.instructions.iter().map(|instruction| instruction.offset)
    }
}

#[derive(Default)]
pub(crate) struct BodyBuilder {
    built: BuiltBody,
    results: u32,
    /// The place in the source of what is being built.
    pub origin: u32,
    /// Whether the arithmetic that is being built may not be reordered.
    pub is_precise: bool,
}

impl BodyBuilder {
    pub(crate) fn with_capacity(instructions: usize) -> Self {
        let (instructions, operands) =
            (Vec::with_capacity(instructions), Vec::with_capacity(4 * instructions));
        let body = LlvmBody { instructions, operands, starts: Vec::new() };
        Self { built: BuiltBody { body, ..BuiltBody::default() }, ..Self::default() }
    }

    /// The function's next parameter. All come before the first instruction.
    pub(crate) fn parameter(&mut self) -> LlvmValueId {
        self.built.parameters += 1;
        self.results += 1;
        RESULT | (self.results - 1)
    }

    pub(crate) fn label(&mut self) -> BlockLabel {
        self.built.blocks.push(0);
        self.built.blocks.len() as BlockLabel - 1
    }

    /// The block before must have ended with a branch or a return.
    pub(crate) fn start_block(&mut self, label: BlockLabel) {
        let body = &mut self.built.body;
        self.built.blocks[label as usize] = body.starts.len() as u32;
        body.starts.push(body.instructions.len() as u32);
    }

    /// The position of the next instruction.
    pub(crate) fn position(&self) -> usize {
        self.built.body.instructions.len()
    }

    /// Adds an instruction that has a result. The operands are as [`LlvmOpcode`] lists them.
    pub(crate) fn value(
        &mut self,
        kind: LlvmOpcode,
        code: u8,
        ty: LlvmTypeId,
        operands: &[u32],
    ) -> LlvmValueId {
        let value = RESULT | self.results;
        self.results += 1;
        self.push(kind, code, ty, value, operands);
        value
    }

    /// Adds one that has none.
    pub(crate) fn effect(&mut self, kind: LlvmOpcode, code: u8, operands: &[u32]) {
        self.push(kind, code, 0, 0, operands);
    }

    fn push(&mut self, kind: LlvmOpcode, code: u8, ty: LlvmTypeId, value: LlvmValueId, operands: &[u32]) {
        let body = &mut self.built.body;
        let operands = PoolRange::add(&mut body.operands, operands.iter().copied());
        let (is_precise, offset) = (self.is_precise, self.origin);
        body.instructions.push(LlvmInstruction { kind, code, is_precise, ty, value, operands, offset });
    }

    /// Gives a phi its blocks and values, once all are known.
    pub(crate) fn complete_phi(&mut self, position: usize, pairs: impl Iterator<Item = [u32; 2]>) {
        let body = &mut self.built.body;
        body.instructions[position].operands = PoolRange::add(&mut body.operands, pairs.flatten());
    }

    /// Attaches metadata to the last instruction.
    pub(crate) fn attach(&mut self, kind: Attachment, node: MetadataId) {
        self.built.attachments.push((self.position() as u32 - 1, kind, node));
    }

    pub(crate) fn finish(mut self) -> BuiltBody {
        let end = self.position() as u32;
        self.built.body.starts.push(end);
        self.built
    }
}
