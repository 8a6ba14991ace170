//! The binary operators of tokens, and how tightly each binds.

use umbrage_hlsl_ir::BinaryOp;

use crate::lexer::Kind;

pub(crate) const fn binary_op(kind: Kind) -> Option<BinaryOp> {
    Some(match kind {
        Kind::Less => BinaryOp::Less,
        Kind::Greater => BinaryOp::Greater,
        Kind::LessEqual => BinaryOp::LessEqual,
        Kind::GreaterEqual => BinaryOp::GreaterEqual,
        Kind::Equal => BinaryOp::Equal,
        Kind::NotEqual => BinaryOp::NotEqual,
        Kind::And => BinaryOp::And,
        Kind::Or => BinaryOp::Or,
        Kind::Plus => BinaryOp::Add,
        Kind::Minus => BinaryOp::Subtract,
        Kind::Star => BinaryOp::Multiply,
        Kind::Slash => BinaryOp::Divide,
        Kind::Percent => BinaryOp::Remainder,
        Kind::ShiftLeft => BinaryOp::ShiftLeft,
        Kind::ShiftRight => BinaryOp::ShiftRight,
        Kind::Ampersand => BinaryOp::BitAnd,
        Kind::Bar => BinaryOp::BitOr,
        Kind::Caret => BinaryOp::BitXor,
        _ => return None,
    })
}

/// The operation of `+=` and its like.
pub(crate) const fn update_op(kind: Kind) -> Option<BinaryOp> {
    Some(match kind {
        Kind::PlusAssign => BinaryOp::Add,
        Kind::MinusAssign => BinaryOp::Subtract,
        Kind::StarAssign => BinaryOp::Multiply,
        Kind::SlashAssign => BinaryOp::Divide,
        Kind::PercentAssign => BinaryOp::Remainder,
        Kind::ShiftLeftAssign => BinaryOp::ShiftLeft,
        Kind::ShiftRightAssign => BinaryOp::ShiftRight,
        Kind::AmpersandAssign => BinaryOp::BitAnd,
        Kind::BarAssign => BinaryOp::BitOr,
        Kind::CaretAssign => BinaryOp::BitXor,
        _ => return None,
    })
}

/// From 1, for the weakest.
pub(crate) fn precedence(op: BinaryOp) -> u8 {
    use BinaryOp::*;
    match op {
        Or => 1,
        And => 2,
        BitOr => 3,
        BitXor => 4,
        BitAnd => 5,
        Equal | NotEqual => 6,
        Less | LessEqual | Greater | GreaterEqual => 7,
        ShiftLeft | ShiftRight => 8,
        Add | Subtract => 9,
        Multiply | Divide | Remainder => 10,
    }
}
