//! Inline SPIR-V: instructions and types that the source spells by their numbers, and that no pass understands.

use crate::{BaseType, BlockType};

/// One use of inline SPIR-V, with the types that its call has.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct InlineSpirv {
    /// What is written.
    pub action: InlineAction,
    /// The type of its result, unless that is `void`.
    pub result: Option<InlineType>,
    /// In order.
    pub operands: Vec<InlineOperand>,
    /// From `vk::ext_capability`.
    pub capabilities: Vec<u32>,
    /// From `vk::ext_extension`.
    pub extensions: Vec<String>,
    /// From `vk::ext_decorate`: each decoration of the result, followed by its literals.
    pub decorations: Vec<Vec<u32>>,
}

/// What an [`InlineSpirv`] adds to a module, beside its capabilities and extensions.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum InlineAction {
    /// Nothing.
    #[default]
    Require,
    /// An instruction with this opcode.
    Instruction(u32),
    /// An instruction of the extended set that has this name.
    Extended(String, u32),
    /// A load of the input that is this `BuiltIn`.
    LoadBuiltin(u32),
    /// A store of the one operand to such an output.
    StoreBuiltin(u32),
    /// An execution mode of the entry point. The operands are the mode and its own.
    ExecutionMode,
}

/// How an argument of an [`InlineSpirv`] is passed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum InlineOperand {
    /// Its id.
    Value(InlineType),
    /// Its words, which must be constant.
    Literal,
    /// A pointer to it.
    Reference(InlineType),
}

/// The type of an argument or a result of an [`InlineSpirv`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum InlineType {
    /// Numbers, with no layout.
    Numbers(BlockType),
    /// A texture, a sampler or an acceleration structure.
    Resource,
    /// A `vk::SpirvOpaqueType` or a `vk::SpirvType`: its opcode and its operands.
    Opaque(u32, Vec<InlineTypeOperand>),
    /// A pointer into a buffer by its device address. Code holds it as a 64-bit integer.
    Address(Box<InlineType>),
}

/// An operand of an [`InlineType::Opaque`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum InlineTypeOperand {
    /// A word.
    Literal(u32),
    /// The id of a constant with these bits.
    Constant(BaseType, u64),
    /// The id of a type, which with `None` is `void`.
    Type(Option<InlineType>),
}

impl InlineSpirv {
    /// Whether its result depends on nothing but its operands, so that it can be shared, or dropped if it is unused.
    pub fn is_pure(&self) -> bool {
        let has_numbers = |it: &InlineOperand| {
            matches!(it, InlineOperand::Literal | InlineOperand::Value(InlineType::Numbers(_)))
        };
        let computes = match &self.action {
            // Composites, conversions, arithmetic, comparisons and bits.
            InlineAction::Instruction(opcode) => matches!(opcode, 77..=84 | 109..=205),
            InlineAction::Extended(set, _) => set == "GLSL.std.450",
            InlineAction::LoadBuiltin(_) => true,
            _ => false,
        };
        computes && self.result.is_some() && self.operands.iter().all(has_numbers)
    }
}
