//! Evaluates the expression of an `#if`. In C its arithmetic is 64 bits wide, and in FXC unsigned and 32 bits wide.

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
        line.clone().for_each(|at| self.note_macro(self.scratch[at]));
        self.in_condition = true;
        let expanded = self.expand_list(line.clone(), end.span);
        self.in_condition = false;
        let tokens = &self.scratch[expanded];
        let foreign = [TokenKind::ShiftLeft, TokenKind::ShiftRight, TokenKind::Percent, TokenKind::Tilde];
        let foreign = tokens.iter().find(|token| foreign.contains(&token.kind)).copied();
        let mut parser =
            ConditionParser { tokens, end, names: &self.names, depth: 0, is_standard: self.is_standard };
        let value = parser.line();
        self.scratch.truncate(line.start);
        if let Some(token) = foreign {
            self.extension(
                codes::DIRECTIVE_SYNTAX,
                token.span,
                &format!("{} in a condition", token.describe(&self.names)),
            );
        }
        value.map_err(|error| self.report(*error)).is_ok_and(Number::is_true)
    }
}

struct ConditionParser<'a> {
    tokens: &'a [Token],
    end: Token,
    names: &'a Names,
    depth: usize,
    is_standard: bool,
}

#[derive(Clone, Copy)]
struct Number {
    bits: u64,
    is_unsigned: bool,
}

impl Number {
    fn is_true(self) -> bool {
        self.bits != 0
    }

    fn value(self) -> i128 {
        if self.is_unsigned { self.bits.into() } else { (self.bits as i64).into() }
    }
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

    fn nested(
        &mut self,
        parse: impl FnOnce(&mut Self) -> ConditionResult<Number>,
    ) -> ConditionResult<Number> {
        // Each level may hold a call for every rank of operator.
        const DEEPEST: usize = limits::NESTING / 4;
        if self.depth == DEEPEST {
            return Err(Box::new(Diagnostic::limit(self.peek().span, "levels in a condition", DEEPEST)));
        }
        self.depth += 1;
        parse(self).inspect(|_| self.depth -= 1)
    }

    fn line(&mut self) -> ConditionResult<Number> {
        let is_evaluated = true;
        let value = self.conditional(is_evaluated)?;
        self.expect(TokenKind::LineEnd).map(|()| value)
    }

    /// `is_evaluated` is false in an operand that `&&`, `||` or `?:` ignores.
    fn conditional(&mut self, is_evaluated: bool) -> ConditionResult<Number> {
        let condition = self.binary(0, is_evaluated)?;
        if self.peek().kind != TokenKind::Question {
            return Ok(condition);
        }
        self.take();
        let accepted = self.nested(|this| this.conditional(is_evaluated && condition.is_true()))?;
        self.expect(TokenKind::Colon)?;
        let rejected = self.nested(|this| this.conditional(is_evaluated && !condition.is_true()))?;
        let chosen = if condition.is_true() { accepted } else { rejected };
        Ok(self.number(chosen.bits, accepted.is_unsigned || rejected.is_unsigned))
    }

    fn binary(&mut self, weaker: u8, is_evaluated: bool) -> ConditionResult<Number> {
        let mut left = self.operand(is_evaluated)?;
        while let Some(op) = binary_op(self.peek().kind).filter(|&op| precedence(op) > weaker) {
            let span = self.take().span;
            let is_decided = op == if left.is_true() { BinaryOp::Or } else { BinaryOp::And };
            let right = self.binary(precedence(op), is_evaluated && !is_decided)?;
            left = self.apply(op, left, right).or((!is_evaluated).then_some(left)).ok_or_else(|| {
                Diagnostic::error(codes::CONDITION_DIVIDES_BY_ZERO, span, "division by zero in a condition")
            })?;
        }
        Ok(left)
    }

    fn operand(&mut self, is_evaluated: bool) -> ConditionResult<Number> {
        let token = self.take();
        let text = token.text(self.names);
        let mut operand = || self.nested(|this| this.operand(is_evaluated));
        let (bits, is_unsigned) = match token.kind {
            TokenKind::Plus => return operand(),
            TokenKind::Minus => operand().map(|it| (it.bits.wrapping_neg(), it.is_unsigned))?,
            TokenKind::Tilde => operand().map(|it| (!it.bits, it.is_unsigned))?,
            TokenKind::Bang => ((!operand()?.is_true()).into(), false),
            TokenKind::Word => ((self.is_standard && text == "true").into(), false),
            TokenKind::Integer => {
                let (bits, suffix) = literal::integer(text);
                (bits, suffix.contains(['u', 'U']) || i64::try_from(bits).is_err())
            }
            TokenKind::Character => (literal::character(text).into(), false),
            TokenKind::OpenParen => {
                let value = self.nested(|this| this.conditional(is_evaluated))?;
                return self.expect(TokenKind::CloseParen).map(|()| value);
            }
            _ => return Err(self.unexpected("an integer or a name", token)),
        };
        Ok(self.number(bits, is_unsigned))
    }

    fn number(&self, bits: u64, is_unsigned: bool) -> Number {
        if self.is_standard {
            Number { bits, is_unsigned }
        } else {
            Number { bits: (bits as u32).into(), is_unsigned: true }
        }
    }

    fn apply(&self, op: BinaryOp, left: Number, right: Number) -> Option<Number> {
        let is_shift = matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight);
        let is_unsigned = left.is_unsigned || right.is_unsigned && !is_shift;
        let count = right.bits % if self.is_standard { 64 } else { 32 };
        let [left, right] = [left, right].map(|it| Number { is_unsigned, ..it }.value());
        let value = match op {
            BinaryOp::Add => left + right,
            BinaryOp::Subtract => left - right,
            BinaryOp::Multiply => left.wrapping_mul(right),
            BinaryOp::Divide => left.checked_div(right)?,
            BinaryOp::Remainder => left.checked_rem(right)?,
            BinaryOp::ShiftLeft => left << count,
            BinaryOp::ShiftRight => left >> count,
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
        };
        Some(self.number(value as u64, is_unsigned && !op.gives_bool()))
    }
}
