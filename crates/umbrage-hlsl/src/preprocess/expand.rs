//! Expands macros. Unlike C, FXC expands every argument before `#` and `##` see it, pastes only in macros
//! with parameters, and keeps commas inside `[]` and `{}` within their argument.

use std::ops::Range;

use smallvec::SmallVec;
use umbrage_base::{Diagnostic, List, Span, codes};

use super::Preprocessor;
use super::macros::{MacroForm, MacroId};
use crate::lexer::{TextCursor, Token, TokenKind};
use crate::literal::quote;

const MOST_EXPANDED_TOKENS: usize = 1 << 24;
const DEEPEST_ARGUMENT: usize = 256;

/// Where each argument is in the scratch stack.
type MacroArguments = SmallVec<[Range<usize>; 8]>;

impl Preprocessor<'_, '_> {
    /// Puts the expansion of a macro's name before the rest of the input, or returns false to let `token` stand.
    pub(super) fn expand(&mut self, token: &mut Token) -> bool {
        let Some(id) = self.macros.get(token.name) else { return false };
        token.is_inert |= self.macros.all[id].is_expanding;
        if token.is_inert || self.is_aborted || self.is_recursive(id) {
            return false;
        }
        let (kind, text) = match self.macro_form(id) {
            MacroForm::Object(body) => {
                let has_macros = self.has_macros(&self.macros.tokens[body]);
                self.begin_expansion(id, token.span, body.len(), has_macros);
                let (span, body) = (token.span, self.macros.tokens[body].iter());
                self.pending.extend(body.rev().map(|&token| Token { span, ..token }));
                return true;
            }
            MacroForm::Function { parameters, is_variadic, body } => {
                let start = self.scratch.len();
                let mut arguments = MacroArguments::new();
                let call = self.read_call(*token, parameters as usize, is_variadic, &mut arguments);
                let is_call = call.map(|()| self.substitute(id, token.span, body, &mut arguments));
                self.scratch.truncate(start);
                return is_call.is_some();
            }
            MacroForm::Defined if self.in_condition => {
                (TokenKind::Integer, u8::from(self.read_defined()).to_string())
            }
            MacroForm::Defined | MacroForm::Unread(_) => return false,
            MacroForm::Version(number) => (TokenKind::Integer, number.to_owned()),
            MacroForm::Line => {
                (TokenKind::Integer, self.sources.line(token.span.start).map_or(0, |at| at.1).to_string())
            }
            MacroForm::File => {
                (TokenKind::String, quote(self.sources.line(token.span.start).map_or("", |at| at.0)))
            }
        };
        (token.kind, token.name) = (kind, self.names.intern(&text));
        false
    }

    fn has_macros(&self, tokens: &[Token]) -> bool {
        tokens.iter().any(|token| self.macros.is_defined(token.name))
    }

    /// Only an expansion that has macros in it can meet its own name, so the others need no end.
    fn begin_expansion(&mut self, id: MacroId, span: Span, tokens: usize, has_macros: bool) {
        self.spend(tokens + 1, span);
        if has_macros {
            self.macros.all[id].is_expanding = true;
            self.pending.push(Token::marker(TokenKind::EndOfMacro, Span::at(id.0)));
        }
    }

    /// Counts work against the limit, and says whether it may go on.
    pub(super) fn spend(&mut self, tokens: usize, span: Span) -> bool {
        self.expanded_tokens += tokens;
        if self.expanded_tokens > MOST_EXPANDED_TOKENS {
            self.abort(Diagnostic::limit(span, "tokens made by macros", MOST_EXPANDED_TOKENS));
        }
        !self.is_aborted
    }

    fn take(&mut self) -> Token {
        self.next_unexpanded()
    }

    /// Takes the next token if it is of this kind.
    fn take_if(&mut self, kind: TokenKind) -> Result<Token, Token> {
        let token = self.take();
        if token.kind == kind {
            return Ok(token);
        }
        self.pending.push(token);
        Err(token)
    }

    fn read_defined(&mut self) -> bool {
        let has_parentheses = self.take_if(TokenKind::OpenParen).is_ok();
        let name = self.take_if(TokenKind::Word).map_err(|found| self.expected("a macro's name", found));
        if has_parentheses && let Err(found) = self.take_if(TokenKind::CloseParen) {
            self.expected("`)`", found);
        }
        name.is_ok_and(|token| self.is_visible(token.name))
    }

    /// Reads the arguments that follow a macro's name, if they do and are right.
    fn read_call(
        &mut self,
        name: Token,
        parameters: usize,
        is_variadic: bool,
        arguments: &mut MacroArguments,
    ) -> Option<()> {
        let open = self.take_if(TokenKind::OpenParen).ok()?;
        // FXC looks for the parenthesis only on the name's line.
        if open.starts_line && !self.is_whole {
            self.pending.push(open);
            return None;
        }
        let (mut start, mut depth) = (self.scratch.len(), 0_usize);
        loop {
            let mut token = self.next_unexpanded();
            match token.kind {
                TokenKind::End | TokenKind::EndOfList => {
                    self.pending.push(token);
                    let message =
                        format!("the arguments of `{}` have no closing `)`", &self.names[name.name]);
                    self.error(codes::MACRO_ARGUMENT_COUNT, name.span, message);
                    return None;
                }
                TokenKind::CloseParen if depth == 0 => break,
                TokenKind::Comma if depth == 0 && !(is_variadic && arguments.len() + 1 == parameters) => {
                    arguments.push(std::mem::replace(&mut start, self.scratch.len())..self.scratch.len());
                    continue;
                }
                TokenKind::OpenParen | TokenKind::OpenBracket | TokenKind::OpenBrace => depth += 1,
                TokenKind::CloseParen | TokenKind::CloseBracket | TokenKind::CloseBrace => {
                    depth = depth.saturating_sub(1)
                }
                TokenKind::Word => {
                    token.is_inert |=
                        self.macros.get(token.name).is_some_and(|id| self.macros.all[id].is_expanding)
                }
                _ => {}
            }
            self.scratch.push(token);
        }
        let end = self.scratch.len();
        if parameters > 0 || start < end {
            arguments.push(start..end);
        }
        if is_variadic && arguments.len() + 1 == parameters {
            arguments.push(end..end);
        }
        if arguments.len() != parameters {
            let (macro_name, count) = (&self.names[name.name], arguments.len());
            let message = format!("the macro `{macro_name}` takes {parameters} argument(s), not {count}");
            self.error(codes::MACRO_ARGUMENT_COUNT, name.span, message);
            return None;
        }
        if arguments.iter().any(Range::is_empty) {
            self.extension(codes::MACRO_ARGUMENT_COUNT, name.span, "an empty argument");
        }
        Some(())
    }

    /// Expands a part of the scratch stack by itself, and returns where the result is.
    pub(super) fn expand_list(&mut self, list: Range<usize>, end: Span) -> Range<usize> {
        if !self.has_macros(&self.scratch[list.clone()]) || !self.spend(list.len(), end) {
            return list;
        }
        if self.argument_depth == DEEPEST_ARGUMENT {
            self.abort(Diagnostic::limit(end, "macro calls inside each other", DEEPEST_ARGUMENT));
            return list;
        }
        self.argument_depth += 1;
        self.pending.push(Token::marker(TokenKind::EndOfList, end));
        self.pending.extend(self.scratch[list].iter().rev());
        let start = self.scratch.len();
        loop {
            let token = self.next();
            if token.kind == TokenKind::EndOfList {
                break;
            }
            self.scratch.push(token);
        }
        self.argument_depth -= 1;
        start..self.scratch.len()
    }

    fn substitute(&mut self, id: MacroId, span: Span, body: List<Token>, arguments: &mut [Range<usize>]) {
        for argument in &mut *arguments {
            *argument = self.expand_list(argument.clone(), span);
        }
        let start = self.scratch.len();
        let is_empty = |token: Option<&Token>| {
            token.is_some_and(|token| {
                token.kind == TokenKind::Parameter && arguments[token.name.0 as usize].is_empty()
            })
        };
        let mut has_left_operand = false;
        for position in 0..body.len() {
            let tokens = &self.macros.tokens[body];
            let token = tokens[position];
            let previous = position.checked_sub(1).map(|previous| tokens[previous].kind);
            if token.kind == TokenKind::Paste && (!has_left_operand || is_empty(tokens.get(position + 1))) {
                continue;
            }
            has_left_operand =
                !is_empty(Some(&token)) || has_left_operand && previous == Some(TokenKind::Paste);
            if token.kind != TokenKind::Parameter {
                self.scratch.push(Token { span, ..token });
                continue;
            }
            let argument = arguments[token.name.0 as usize].clone();
            if !self.spend(argument.len(), span) {
                return;
            }
            match previous {
                Some(operator @ (TokenKind::Hash | TokenKind::Charize)) => {
                    self.stringize(operator, argument, span)
                }
                _ => {
                    let first = self.scratch.len();
                    self.scratch.extend_from_within(argument);
                    if let Some(first) = self.scratch.get_mut(first) {
                        first.follows_space = token.follows_space;
                    }
                }
            }
        }
        if self.scratch[start..].iter().any(|token| token.kind == TokenKind::Paste) {
            self.paste(start, span);
        }
        self.begin_expansion(id, span, body.len(), self.has_macros(&self.scratch[start..]));
        self.pending.extend(self.scratch[start..].iter().rev());
    }

    /// Replaces the operator on top of the scratch stack with its result.
    fn stringize(&mut self, operator: TokenKind, argument: Range<usize>, span: Span) {
        let text = self.spell(argument);
        self.spend(text.len(), span);
        let (kind, text) = quoted(operator, &text);
        if let Some(top) = self.scratch.last_mut() {
            (top.kind, top.name) = (kind, self.names.intern(&text));
        }
    }

    /// A part of the scratch stack as text.
    pub(super) fn spell(&self, list: Range<usize>) -> String {
        let mut text = String::new();
        for token in &self.scratch[list] {
            if token.follows_space && !text.is_empty() {
                text.push(' ');
            }
            text.push_str(token.text(&self.names));
        }
        text
    }

    /// Joins the operands of each `##` in the scratch stack from `start` on.
    fn paste(&mut self, start: usize, span: Span) {
        let tokens: SmallVec<[Token; 16]> = self.scratch.drain(start..).collect();
        let mut text = String::new();
        let are_joined = |left: &Token, right: &Token| {
            let is_suffix = matches!(left.kind, TokenKind::Integer | TokenKind::Float)
                && right.is_inert
                && !right.follows_space;
            is_suffix || left.kind == TokenKind::Paste || right.kind == TokenKind::Paste
        };
        for run in tokens.chunk_by(are_joined) {
            if run.iter().all(|token| token.kind != TokenKind::Paste) {
                self.scratch.extend_from_slice(run);
                continue;
            }
            text.clear();
            text.extend(
                run.iter()
                    .filter(|token| token.kind != TokenKind::Paste)
                    .map(|token| token.text(&self.names)),
            );
            if !self.spend(text.len(), span) {
                return;
            }
            let (mut cursor, mut follows_space) =
                (TextCursor { at_line_start: false, ..TextCursor::new(0) }, run[0].follows_space);
            while cursor.position < text.len() {
                let token = cursor.next(&text, &mut self.names);
                if !matches!(token.kind, TokenKind::End | TokenKind::OpenComment) {
                    self.scratch.push(Token {
                        span,
                        follows_space: std::mem::take(&mut follows_space),
                        ..token
                    });
                }
            }
        }
    }
}

/// The token that `#` or `#@` makes of a text.
pub(super) fn quoted(operator: TokenKind, text: &str) -> (TokenKind, String) {
    match operator {
        TokenKind::Hash => (TokenKind::String, quote(text)),
        _ => (TokenKind::Character, format!("'{text}'")),
    }
}
