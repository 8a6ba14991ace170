//! Skips the rest of a statement or a declaration after a syntax error, and notes which names it may have declared.

use super::Feed;
use crate::ast::Identifier;
use crate::keywords::WordClass;
use crate::lexer::{Token, TokenKind};
use crate::parse::classes::terminal_of;
use crate::parse::words::{LostNames, ParserContext};
use crate::terminal::Terminal;

/// A name that the parser has read, and that a syntax error after it may show to be declared there.
pub(super) struct CandidateName {
    word: Identifier,
    /// Where the innermost bracket around it is.
    bracket: Option<u32>,
    is_doubtful: bool,
}

/// The brackets that the faulty text has opened and not closed.
#[derive(Default)]
struct OwnBrackets {
    braces: usize,
    others: usize,
    /// Between the parentheses of a `for`, where `;` ends nothing.
    in_for: bool,
}

impl OwnBrackets {
    fn count(&mut self, terminal: Terminal) {
        match terminal {
            Terminal::OpenBrace => self.braces += 1,
            Terminal::CloseBrace => self.braces -= 1,
            Terminal::OpenParen | Terminal::OpenBracket => self.others += 1,
            Terminal::CloseParen | Terminal::CloseBracket => {
                self.others = self.others.saturating_sub(1);
                self.in_for &= self.others > 0;
            }
            Terminal::For => self.in_for = true,
            _ => {}
        }
    }
}

impl Feed<'_, '_, '_> {
    pub(super) fn note_name(&mut self, terminal: Terminal, word: Identifier) {
        let is_doubtful = match (self.previous.0, terminal) {
            // A type may be missing before it.
            (Terminal::Semicolon | Terminal::OpenBrace | Terminal::CloseBrace, Terminal::Name) => true,
            // A variable may hide a type, as in `Texture2D Texture`.
            (Terminal::Type | Terminal::Known | Terminal::TemplateEnd, Terminal::Type) => true,
            (previous, Terminal::Name) if previous.may_precede_declarator() => false,
            _ => return,
        };
        let bracket = self.brackets.last().map(|open| open.1);
        self.candidates.push(CandidateName { word, bracket, is_doubtful });
    }

    /// Skips to the end of the faulty statement or declaration that began at `start`: past a `;` or a block of its own
    /// and any `else` after that, or up to the `}` of the block around it.
    pub(super) fn skip_faulty(&mut self, start: u32, words: &mut ParserContext) {
        self.templates.clear();
        self.wants_type = false;
        self.note_names_since(start, &mut words.lost);
        let mut own = self.take_brackets_since(start);
        let (mut terminal, Identifier { mut span, .. }) = self.previous;
        loop {
            if terminal == Terminal::CloseBrace
                && let Some(open) = self.closed_brace.filter(|&open| open < start)
            {
                self.brackets.push((Terminal::OpenBrace, open));
                return self.preprocessor.unread(Token::marker(TokenKind::CloseBrace, span));
            }
            let may_end = terminal == Terminal::CloseBrace || terminal == Terminal::Semicolon && !own.in_for;
            let token = self.read();
            let next = self.rough_terminal(token, words);
            if may_end && own.braces == 0 && next != Terminal::Else || next == Terminal::End {
                return self.preprocessor.unread(token);
            }
            match next {
                Terminal::Name => {
                    let is_declared = terminal.may_precede_declarator() && own.braces + own.others == 0;
                    let list = if is_declared { &mut words.lost.declared } else { &mut words.lost.mentioned };
                    list.push(Identifier { name: token.name, span: token.span });
                }
                Terminal::CloseBrace if own.braces == 0 => self.count_brackets(next, token.span),
                _ => {
                    own.count(next);
                    self.closed_brace = None;
                }
            }
            (terminal, span) = (next, token.span);
        }
    }

    /// Notes the names in the part of the faulty text that the parser has read.
    fn note_names_since(&mut self, start: u32, lost: &mut LostNames) {
        let (terminal, last) = self.previous;
        let is_own = |position: u32| (start..=last.span.start).contains(&position);
        while let Some(name) = self.candidates.pop_if(|name| is_own(name.word.span.start)) {
            let is_doubtful = name.is_doubtful || name.bracket.is_some_and(is_own);
            let list = if is_doubtful { &mut lost.mentioned } else { &mut lost.declared };
            list.push(name.word);
        }
        if terminal == Terminal::Name {
            lost.mentioned.push(last);
        }
    }

    fn take_brackets_since(&mut self, start: u32) -> OwnBrackets {
        let first = self.brackets.iter().rposition(|open| open.1 < start).map_or(0, |outer| outer + 1);
        let mut own = OwnBrackets::default();
        for (bracket, _) in self.brackets.drain(first..) {
            own.count(bracket);
            own.others += usize::from(bracket == Terminal::For);
        }
        own
    }

    /// A token's terminal, as far as that needs no look at scopes or at other tokens.
    fn rough_terminal(&self, token: Token, words: &mut ParserContext) -> Terminal {
        if token.kind != TokenKind::Word {
            return terminal_of(token.kind);
        }
        match words.class(token.name, &self.preprocessor.names) {
            WordClass::Keyword(terminal) => terminal,
            WordClass::Plain | WordClass::Scoped | WordClass::SoftModifier(_) => Terminal::Name,
            _ => Terminal::Type,
        }
    }
}
