//! Operands, with their components worked out once.

use crate::token;

#[derive(Clone, Copy)]
pub(super) struct DecodedOperand {
    pub(super) token: token::Operand,
    /// The components that it writes, as a destination.
    pub(super) mask: u8,
    /// The component that it gives at each position, as a source.
    pub(super) swizzle: [u8; 4],
    pub(super) is_indexed: bool,
}

impl DecodedOperand {
    pub(super) const NULL: Self =
        Self { token: token::Operand::NULL, mask: 0, swizzle: [0; 4], is_indexed: false };

    /// Brings the components into line with the token.
    pub(super) fn settle(&mut self) {
        (self.mask, self.swizzle) = (self.token.components.mask(), self.token.components.swizzle());
        self.is_indexed = self.token.relative.iter().any(Option::is_some);
    }

    /// The registers that are added to its indices.
    pub(super) fn indices(&self) -> impl Iterator<Item = &token::Relative> {
        self.token.relative[..if self.is_indexed { 3 } else { 0 }].iter().flatten()
    }

    /// The components that it gives at the positions in `mask`.
    pub(super) fn reads(&self, mask: u8) -> u8 {
        (0..4).fold(0, |read, position| read | (mask >> position & 1) << (self.swizzle[position] & 3))
    }
}

impl From<token::Relative> for DecodedOperand {
    fn from(relative: token::Relative) -> Self {
        let mut operand = Self { token: relative.operand(), ..Self::NULL };
        operand.settle();
        operand
    }
}

impl std::ops::Deref for DecodedOperand {
    type Target = token::Operand;

    fn deref(&self) -> &token::Operand {
        &self.token
    }
}
