//! Expands macros. Unlike C, FXC expands every argument before `#` and `##` see it, pastes only in macros
//! with parameters, and keeps commas inside `[]` and `{}` within their argument.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};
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
        self.note_macro(*token);
        match self.macro_form(id) {
            MacroForm::Object(body)
                if self.is_standard
                    && self.macros.tokens[body].iter().any(|it| it.kind == TokenKind::Paste) =>
            {
                let start = self.scratch.len();
                self.substitute(id, *token, body, &[]);
                self.scratch.truncate(start);
                true
            }
            MacroForm::Object(body) => {
                let has_macros = self.has_macros(&self.macros.tokens[body]);
                self.begin_expansion(id, token.span, body.len(), has_macros);
                let (span, body_is_empty, body) =
                    (token.span, body.is_empty(), self.macros.tokens[body].iter());
                self.pending.extend(body.rev().map(|&token| Token { span, ..token }));
                if let Some(first) = self.pending.last_mut().filter(|_| self.is_standard && !body_is_empty) {
                    first.follows_space = token.follows_space;
                }
                true
            }
            MacroForm::Function { parameters, is_variadic, body } => {
                let start = self.scratch.len();
                let mut arguments = MacroArguments::new();
                let call = self.read_call(*token, parameters as usize, is_variadic, &mut arguments);
                let is_call = call.map(|()| self.substitute(id, *token, body, &arguments));
                self.scratch.truncate(start);
                is_call.is_some()
            }
            MacroForm::Predefined(meaning) => self.expand_predefined(meaning, token),
            MacroForm::Unread(_) => false,
        }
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

    /// Takes the next token if it is of this kind.
    pub(super) fn take_if(&mut self, kind: TokenKind) -> Result<Token, Token> {
        let token = self.next_unexpanded();
        if token.kind == kind {
            return Ok(token);
        }
        self.pending.push(token);
        Err(token)
    }

    /// Reads what stands in parentheses after an operator such as `__has_include`. Macros are expanded, but not in `<>`.
    pub(super) fn operand_text(&mut self, operator: Token) -> Option<String> {
        let (start, mut arguments, is_variadic) = (self.scratch.len(), MacroArguments::new(), true);
        let text = self.read_call(operator, 1, is_variadic, &mut arguments).map(|()| {
            let operand = arguments[0].clone();
            let is_bracketed = self.scratch.get(operand.start).is_some_and(|it| it.kind == TokenKind::Less);
            let operand = if is_bracketed { operand } else { self.expand_list(operand, operator.span) };
            self.spell(operand)
        });
        self.scratch.truncate(start);
        if text.is_none() {
            let message = format!("`{}` needs an operand in parentheses", &self.names[operator.name]);
            self.error(codes::DIRECTIVE_SYNTAX, operator.span, message);
        }
        text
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
                TokenKind::OpenParen => depth += 1,
                TokenKind::CloseParen => depth -= 1,
                TokenKind::OpenBracket | TokenKind::OpenBrace if !self.is_standard => depth += 1,
                TokenKind::CloseBracket | TokenKind::CloseBrace if !self.is_standard => {
                    depth = depth.saturating_sub(1)
                }
                TokenKind::Word => {
                    // For C, a word that touches a number is a part of it, as in `4x4`.
                    let ends_number = self.is_standard
                        && !token.follows_space
                        && self.scratch[start..].last().is_some_and(|last| last.is_number());
                    token.is_inert |= ends_number
                        || self.macros.get(token.name).is_some_and(|id| self.macros.all[id].is_expanding)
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

    /// C expands only the arguments that are used in that form, in the order of their use.
    fn expand_arguments(
        &mut self,
        body: List<Token>,
        written: &[Range<usize>],
        span: Span,
    ) -> MacroArguments {
        let mut expanded = MacroArguments::from(written);
        if !self.is_standard {
            expanded.iter_mut().for_each(|argument| *argument = self.expand_list(argument.clone(), span));
            return expanded;
        }
        let mut is_done: SmallVec<[bool; 64]> = smallvec![false; written.len()];
        for position in 0..body.len() {
            let Token { kind, name, is_inert, .. } = self.macros.tokens[body][position];
            if kind == TokenKind::Parameter
                && !is_inert
                && !std::mem::replace(&mut is_done[name.0 as usize], true)
            {
                expanded[name.0 as usize] = self.expand_list(written[name.0 as usize].clone(), span);
            }
        }
        expanded
    }

    fn substitute(&mut self, id: MacroId, name: Token, body: List<Token>, written: &[Range<usize>]) {
        let span = name.span;
        let expanded = self.expand_arguments(body, written, span);
        let argument_at = |this: &Self, position: usize| {
            let parameter =
                this.macros.tokens[body].get(position).filter(|token| token.kind == TokenKind::Parameter)?;
            let forms = if parameter.is_inert { written } else { &expanded[..] };
            Some(forms[parameter.name.0 as usize].clone())
        };
        let (start, mut has_left_operand) = (self.scratch.len(), false);
        for position in 0..body.len() {
            let tokens = &self.macros.tokens[body];
            let token = tokens[position];
            let previous = position.checked_sub(1).map(|previous| tokens[previous].kind);
            if token.kind == TokenKind::Paste {
                let is_right_empty = argument_at(self, position + 1).is_some_and(|it| it.is_empty());
                // In `, ## __VA_ARGS__`, nothing is pasted, and the comma goes if there are no such arguments.
                let guards_comma = self.is_standard && previous == Some(TokenKind::Comma);
                if guards_comma && is_right_empty {
                    self.scratch.pop();
                }
                if guards_comma || is_right_empty || !has_left_operand {
                    continue;
                }
            }
            let Some(argument) = argument_at(self, position) else {
                has_left_operand = true;
                self.scratch.push(Token { span, ..token });
                continue;
            };
            has_left_operand = !argument.is_empty() || has_left_operand && previous == Some(TokenKind::Paste);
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
        if let Some(first) = self.scratch.get_mut(start).filter(|_| self.is_standard) {
            first.follows_space = name.follows_space;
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
            let is_suffix = left.is_number() && right.is_inert && !right.follows_space;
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
            self.push_pasted(&text, Token { span, ..run[0] });
        }
    }

    /// Lexes what pasting has made, in the place of its first operand.
    fn push_pasted(&mut self, text: &str, Token { span, mut follows_space, .. }: Token) {
        let mut cursor = TextCursor { at_line_start: false, ..TextCursor::new(0, !self.is_standard) };
        let start = self.scratch.len();
        while cursor.position < text.len() {
            let token = cursor.next(text, &mut self.names);
            if !matches!(token.kind, TokenKind::End | TokenKind::OpenComment) {
                let is_inert = self.is_standard && self.scratch.len() > start;
                self.scratch.push(Token {
                    span,
                    is_inert,
                    follows_space: std::mem::take(&mut follows_space),
                    ..token
                });
            }
        }
        let is_one_token = match &self.scratch[start..] {
            [first, rest @ ..] if first.is_number() => {
                rest.iter().all(|it| it.is_number() || it.kind == TokenKind::Word)
            }
            tokens => tokens.len() == 1,
        };
        if self.is_standard && !is_one_token {
            self.error(codes::DIRECTIVE_SYNTAX, span, format!("`##` makes `{text}`, which is not one token"));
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
