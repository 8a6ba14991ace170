//! Evaluates the expression of an `#if`. As in FXC, all arithmetic is unsigned and 32 bits wide.

use umbrage_base::{Diagnostic, Names, codes, limits};

use super::Preprocessor;
use crate::lexer::{Token, TokenKind};
use crate::literal;
use crate::operators::{binary_op, precedence};
use umbrage_hlsl_ir::BinaryOp;

impl Preprocessor<'_, '_> {
    /// Reads the rest of the line as a condition. One with an error is false.
    pub(super) fn condition(&mut self) -> bool {
        let (line, end) = self.line_tokens();
        self.in_condition = true;
        let expanded = self.expand_list(line.clone(), end.span);
        self.in_condition = false;
        let tokens = &self.scratch[expanded];
        let foreign = [TokenKind::ShiftLeft, TokenKind::ShiftRight, TokenKind::Percent, TokenKind::Tilde];
        let foreign = tokens.iter().find(|token| foreign.contains(&token.kind)).copied();
        let mut parser = ConditionParser { tokens, end, names: &self.names, depth: 0 };
        let value = parser.line();
        self.scratch.truncate(line.start);
        if let Some(token) = foreign {
            self.extension(
                codes::DIRECTIVE_SYNTAX,
                token.span,
                &format!("{} in a condition", token.describe(&self.names)),
            );
        }
        value.map_err(|error| self.report(*error)).is_ok_and(|value| value != 0)
    }
}

struct ConditionParser<'a> {
    tokens: &'a [Token],
    end: Token,
    names: &'a Names,
    depth: usize,
}

type ConditionResult<T> = Result<T, Box<Diagnostic>>;

impl ConditionParser<'_> {
    fn peek(&self) -> Token {
        self.tokens.first().copied().unwrap_or(self.end)
    }

    fn take(&mut self) -> Token {
        self.tokens.split_off_first().copied().unwrap_or(self.end)
    }

    fn unexpected(&self, expected: &str, found: Token) -> Box<Diagnostic> {
        let message = format!("expected {expected}, found {}", found.describe(self.names));
        Box::new(Diagnostic::error(codes::DIRECTIVE_SYNTAX, found.span, message))
    }

    fn expect(&mut self, kind: TokenKind) -> ConditionResult<()> {
        match self.take() {
            found if found.kind == kind => Ok(()),
            found => Err(self.unexpected(&Token::marker(kind, found.span).describe(self.names), found)),
        }
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> ConditionResult<u32>) -> ConditionResult<u32> {
        // Each level may hold a call for every rank of operator.
        const DEEPEST: usize = limits::NESTING / 4;
        if self.depth == DEEPEST {
            return Err(Box::new(Diagnostic::limit(self.peek().span, "levels in a condition", DEEPEST)));
        }
        self.depth += 1;
        parse(self).inspect(|_| self.depth -= 1)
    }

    fn line(&mut self) -> ConditionResult<u32> {
        let is_evaluated = true;
        let value = self.conditional(is_evaluated)?;
        self.expect(TokenKind::LineEnd).map(|()| value)
    }

    /// `is_evaluated` is false in an operand that `&&`, `||` or `?:` ignores.
    fn conditional(&mut self, is_evaluated: bool) -> ConditionResult<u32> {
        let condition = self.binary(0, is_evaluated)?;
        if self.peek().kind != TokenKind::Question {
            return Ok(condition);
        }
        self.take();
        let accepted = self.nested(|this| this.conditional(is_evaluated && condition != 0))?;
        self.expect(TokenKind::Colon)?;
        let rejected = self.nested(|this| this.conditional(is_evaluated && condition == 0))?;
        Ok(if condition != 0 { accepted } else { rejected })
    }

    fn binary(&mut self, weaker: u8, is_evaluated: bool) -> ConditionResult<u32> {
        let mut left = self.operand(is_evaluated)?;
        while let Some(op) = binary_op(self.peek().kind).filter(|&op| precedence(op) > weaker) {
            let span = self.take().span;
            let is_decided = op == BinaryOp::And && left == 0 || op == BinaryOp::Or && left != 0;
            let right = self.binary(precedence(op), is_evaluated && !is_decided)?;
            left = apply(op, left, right).or((!is_evaluated).then_some(0)).ok_or_else(|| {
                Diagnostic::error(codes::CONDITION_DIVIDES_BY_ZERO, span, "division by zero in a condition")
            })?;
        }
        Ok(left)
    }

    fn operand(&mut self, is_evaluated: bool) -> ConditionResult<u32> {
        let token = self.take();
        let mut operand = || self.nested(|this| this.operand(is_evaluated));
        Ok(match token.kind {
            TokenKind::Plus => operand()?,
            TokenKind::Minus => operand()?.wrapping_neg(),
            TokenKind::Tilde => !operand()?,
            TokenKind::Bang => u32::from(operand()? == 0),
            TokenKind::Word => 0,
            TokenKind::Integer => literal::integer(&self.names[token.name]).0 as u32,
            TokenKind::Character => literal::character(&self.names[token.name]),
            TokenKind::OpenParen => {
                let value = self.nested(|this| this.conditional(is_evaluated))?;
                self.expect(TokenKind::CloseParen)?;
                value
            }
            _ => return Err(self.unexpected("an integer or a name", token)),
        })
    }
}

fn apply(op: BinaryOp, left: u32, right: u32) -> Option<u32> {
    Some(match op {
        BinaryOp::Add => left.wrapping_add(right),
        BinaryOp::Subtract => left.wrapping_sub(right),
        BinaryOp::Multiply => left.wrapping_mul(right),
        BinaryOp::Divide => left.checked_div(right)?,
        BinaryOp::Remainder => left.checked_rem(right)?,
        BinaryOp::ShiftLeft => left.wrapping_shl(right),
        BinaryOp::ShiftRight => left.wrapping_shr(right),
        BinaryOp::BitAnd => left & right,
        BinaryOp::BitOr => left | right,
        BinaryOp::BitXor => left ^ right,
        BinaryOp::Less => (left < right).into(),
        BinaryOp::Greater => (left > right).into(),
        BinaryOp::LessEqual => (left <= right).into(),
        BinaryOp::GreaterEqual => (left >= right).into(),
        BinaryOp::Equal => (left == right).into(),
        BinaryOp::NotEqual => (left != right).into(),
        BinaryOp::And => (left != 0 && right != 0).into(),
        BinaryOp::Or => (left != 0 || right != 0).into(),
    })
}
