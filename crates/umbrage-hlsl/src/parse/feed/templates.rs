//! Tells the brackets of templates from operators, and the names of types from those of values.

use smallvec::SmallVec;
use umbrage_base::{Rule, Span, limits};

use super::Feed;
use crate::keywords::{ContextualKeyword, WordClass};
use crate::lexer::{Token, TokenKind};
use crate::parse::words::{NameRole, ParserContext};
use crate::terminal::Terminal;
use crate::vocabulary::VOCABULARY;

/// A `<` that is waiting for its `>`.
pub(super) struct OpenTemplate {
    /// How many brackets were open before it.
    brackets: usize,
    /// The terminal of its `>`, unless `::` follows that.
    end: Terminal,
    wants_type: bool,
}

impl Feed<'_, '_, '_> {
    /// Reads a `<`.
    pub(super) fn open_template(&mut self, end: Terminal, span: Span) {
        self.read();
        let wants_type = std::mem::take(&mut self.wants_type);
        self.templates.push(OpenTemplate { brackets: self.brackets.len(), end, wants_type });
        if self.templates.len() > limits::NESTING {
            self.too_deep(span, "templates inside each other", limits::NESTING);
        }
    }

    /// Takes one `>` from the front of a token, if a template is waiting for it.
    pub(super) fn close_template(&mut self, token: Token, words: &ParserContext) -> Option<Terminal> {
        let open = self.brackets.len();
        if token.kind == TokenKind::Semicolon {
            self.templates.pop_if(|template| open <= template.brackets);
        }
        let is_closer = matches!(token.kind, TokenKind::Greater | TokenKind::ShiftRight);
        let template = self.templates.pop_if(|template| is_closer && open == template.brackets)?;
        if token.kind == TokenKind::ShiftRight {
            self.preprocessor.unread(Token { kind: TokenKind::Greater, ..token });
        }
        if template.end != Terminal::TemplateHeadEnd
            && words.language.has(Rule::Templates)
            && self.peek().kind == TokenKind::Scope
        {
            self.read();
            self.wants_type = template.wants_type;
            return Some(Terminal::TemplateScope);
        }
        Some(if template.wants_type { Terminal::TemplateEnd } else { template.end })
    }

    /// Whether a parameter of a template may start here.
    pub(super) fn is_in_template_head(&self) -> bool {
        matches!(self.previous.0, Terminal::TemplateHead | Terminal::Comma | Terminal::TemplateHeadEnd)
            && self.templates.last().is_some_and(|template| {
                template.end == Terminal::TemplateHeadEnd && template.brackets == self.brackets.len()
            })
    }

    /// The terminal of a name with this role, or with none that is known.
    pub(super) fn declared_name(
        &mut self,
        name: Token,
        role: Option<NameRole>,
        words: &mut ParserContext,
    ) -> Terminal {
        let is_type = role.is_some_and(NameRole::is_type);
        let is_template = match role {
            Some(role) => role.is_template() && self.peek().kind == TokenKind::Less,
            None => words.language.has(Rule::CppSyntax) && self.has_type_argument(words),
        };
        if is_template {
            self.open_template(
                if is_type { Terminal::TemplateEnd } else { Terminal::ValueTemplateEnd },
                name.span,
            );
            return Terminal::Template;
        }
        if std::mem::take(&mut self.wants_type) || is_type { Terminal::Type } else { Terminal::Name }
    }

    /// The terminal of a name after a dot. Only the checker knows the object, so this goes by how the call looks.
    pub(super) fn member_name(&mut self, name: Token, words: &mut ParserContext) -> Terminal {
        let is_known = words.guess_role(name.name).is_some_and(NameRole::is_template)
            || VOCABULARY.built_in(name.name).method.is_some();
        if words.language.has(Rule::CppSyntax)
            && (is_known && self.has_arguments_and_call() || self.has_type_argument(words))
        {
            self.open_template(Terminal::ValueTemplateEnd, name.span);
            return Terminal::Template;
        }
        Terminal::Name
    }

    /// Gives `look` the tokens that come next, until it has an answer. They stay to be read.
    pub(super) fn look_ahead(&mut self, mut look: impl FnMut(&Self, usize, Token) -> Option<bool>) -> bool {
        const FARTHEST: usize = 256;
        let mut seen = SmallVec::<[Token; 4]>::new();
        let answer = (0..FARTHEST).find_map(|position| {
            seen.push(self.read());
            look(self, position, seen[position])
        });
        seen.into_iter().rev().for_each(|token| self.preprocessor.unread(token));
        answer.unwrap_or(false)
    }

    /// Whether `<`, a type and then `>`, `,` or `<` come next, which no comparison can have.
    fn has_type_argument(&mut self, words: &mut ParserContext) -> bool {
        use TokenKind::*;
        self.look_ahead(|this, position, token| match (position, token.kind) {
            (0, Less) => None,
            (1, Word) => match words.class(token.name, &this.preprocessor.names) {
                WordClass::Keyword(Terminal::Unsigned)
                | WordClass::Contextual(ContextualKeyword::Typename) => Some(true),
                WordClass::Known(_) => None,
                class => {
                    let is_built_in = matches!(class, WordClass::Template { .. } | WordClass::Alias);
                    let role = (class != WordClass::Plain).then(|| words.types.lookup(token.name)).flatten();
                    (!role.map_or(is_built_in, NameRole::is_type)).then_some(false)
                }
            },
            (2, Greater | ShiftRight | Comma) => Some(true),
            (2, Less) => None,
            // `i < S<T>::count` is a comparison.
            (3.., Scope | Semicolon | End) => Some(false),
            (3.., OpenParen) => Some(true),
            (3.., Word | Integer | Comma | Less | Greater | ShiftRight) => None,
            _ => Some(false),
        })
    }

    /// Whether `<...>(` comes next.
    fn has_arguments_and_call(&mut self) -> bool {
        let (mut angles, mut parentheses) = (0, 0);
        self.look_ahead(|_, position, token| {
            match token.kind {
                kind if position > 0 && angles <= 0 => {
                    return Some(kind == TokenKind::OpenParen && angles == 0);
                }
                TokenKind::Less if parentheses == 0 => angles += 1,
                _ if position == 0 => return Some(false),
                TokenKind::Greater if parentheses == 0 => angles -= 1,
                TokenKind::ShiftRight if parentheses == 0 => angles -= 2,
                TokenKind::OpenParen => parentheses += 1,
                TokenKind::CloseParen if parentheses > 0 => parentheses -= 1,
                TokenKind::CloseParen | TokenKind::Semicolon | TokenKind::End => return Some(false),
                _ => {}
            }
            None
        })
    }
}
