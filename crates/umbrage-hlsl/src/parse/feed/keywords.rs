//! The keywords of DXC's HLSL whose meaning depends on what follows them.

use umbrage_base::{Diagnostic, Span, codes};

use super::Feed;
use crate::keywords::{ContextualKeyword, WordClass};
use crate::lexer::{Token, TokenKind};
use crate::parse::words::{NameRole, ParserContext};
use crate::terminal::Terminal;

impl Feed<'_, '_, '_> {
    pub(super) fn contextual_keyword(
        &mut self,
        keyword: ContextualKeyword,
        token: &mut Token,
        words: &mut ParserContext,
    ) -> Terminal {
        match (keyword, self.peek().kind) {
            (ContextualKeyword::SizeOf, TokenKind::OpenParen) => Terminal::SizeOf,
            (ContextualKeyword::SizeOf, _) => Terminal::BareSizeOf,
            (ContextualKeyword::Template, TokenKind::Less) => {
                self.open_template(Terminal::TemplateHeadEnd, token.span);
                Terminal::TemplateHead
            }
            (ContextualKeyword::Template, TokenKind::Word) if self.previous.0 == Terminal::Dot => {
                *token = self.read();
                self.declared_name(*token, Some(NameRole::ValueTemplate), words)
            }
            (ContextualKeyword::Template, _) => Terminal::Instantiate,
            (ContextualKeyword::Typename, _) if self.is_in_template_head() && !self.has_dependent_name() => {
                Terminal::Typename
            }
            (ContextualKeyword::Typename, TokenKind::Word | TokenKind::Scope) => {
                self.dependent_type(token, words)
            }
            (ContextualKeyword::Typename, _) => Terminal::Typename,
            (ContextualKeyword::Operator, TokenKind::Word) => self.conversion_operator(token, words),
            (ContextualKeyword::Operator, _) => {
                self.name_operator(token, words);
                Terminal::Name
            }
            (ContextualKeyword::Technique, _) => self.skip_technique(token.span),
            (ContextualKeyword::Compile, TokenKind::Word) if self.previous.0 == Terminal::Assign => {
                self.skip_compilation(token.span)
            }
            (ContextualKeyword::Compile, _) => Terminal::Name,
        }
    }

    /// Whether `A::` or `A<` comes next.
    fn has_dependent_name(&mut self) -> bool {
        self.look_ahead(|_, position, token| match (position, token.kind) {
            (0, TokenKind::Word) => None,
            (_, kind) => Some(matches!(kind, TokenKind::Scope | TokenKind::Less)),
        })
    }

    /// Reads the name after `typename`, which is then a type.
    fn dependent_type(&mut self, token: &mut Token, words: &mut ParserContext) -> Terminal {
        *token = self.read();
        if token.kind == TokenKind::Word
            && matches!(words.class(token.name, &self.preprocessor.names), WordClass::Contextual(_))
        {
            return Terminal::Stray;
        }
        self.wants_type = true;
        let terminal = self.terminal(token, words);
        self.wants_type = false;
        terminal
    }

    /// Makes a part of a qualified name of what starts with `operator` or `template`, and says whether it was the latter.
    pub(super) fn pass_member_keyword(&mut self, word: &mut Token, words: &mut ParserContext) -> bool {
        match words.class(word.name, &self.preprocessor.names) {
            WordClass::Contextual(ContextualKeyword::Operator) => self.name_operator(word, words),
            WordClass::Contextual(ContextualKeyword::Template) if self.peek().kind == TokenKind::Word => {
                *word = self.read();
                return true;
            }
            _ => {}
        }
        false
    }

    /// Makes `operator` and the mark after it one name, such as `operator+` or `operator[]`.
    fn name_operator(&mut self, keyword: &mut Token, words: &mut ParserContext) {
        let mut spelling = keyword.text(&self.preprocessor.names).to_owned();
        let is_pair = matches!(self.peek().kind, TokenKind::OpenParen | TokenKind::OpenBracket);
        for _ in 0..=u8::from(is_pair) {
            let mark = self.read();
            spelling += mark.text(&self.preprocessor.names);
            keyword.span.end = keyword.span.end.max(mark.span.end);
        }
        keyword.name = self.preprocessor.names.intern(&spelling);
        words.class(keyword.name, &self.preprocessor.names);
    }

    /// Gives `operator T` as the type `T` and the name `operator T`, so that it reads as any other method.
    fn conversion_operator(&mut self, keyword: &mut Token, words: &mut ParserContext) -> Terminal {
        let (mut tokens, mut spelling) = (Vec::new(), keyword.text(&self.preprocessor.names).to_owned());
        while !matches!(self.peek().kind, TokenKind::OpenParen | TokenKind::Semicolon | TokenKind::End) {
            let token = self.read();
            if token.kind == TokenKind::Word && token.name == keyword.name {
                return Terminal::Stray;
            }
            spelling.extend([" ", token.text(&self.preprocessor.names).trim_matches(':')]);
            tokens.push(token);
        }
        tokens.push(Token { name: self.preprocessor.names.intern(&spelling), ..*keyword });
        tokens.into_iter().rev().for_each(|token| self.preprocessor.unread(token));
        *keyword = self.read();
        self.terminal(keyword, words)
    }

    /// Reads up to the `}` that closes so many open braces, or else the next ones. Gives that, or the end of the file.
    pub(super) fn skip_braces(&mut self, mut depth: usize) -> Token {
        loop {
            let token = self.read();
            match token.kind {
                TokenKind::End => return token,
                TokenKind::OpenBrace => depth += 1,
                TokenKind::CloseBrace if depth <= 1 => return token,
                TokenKind::CloseBrace => depth -= 1,
                _ => {}
            }
        }
    }

    /// Reads the rest of `compile ps_2_0 f()`, which then stands for an empty state block.
    fn skip_compilation(&mut self, keyword: Span) -> Terminal {
        while !matches!(self.peek().kind, TokenKind::Semicolon | TokenKind::End) {
            self.read();
        }
        for brace in [TokenKind::CloseBrace, TokenKind::OpenBrace] {
            self.preprocessor.unread(Token::marker(brace, keyword));
        }
        Terminal::States
    }

    /// Reads through the braces of a technique, which then stands for an empty declaration.
    fn skip_technique(&mut self, keyword: Span) -> Terminal {
        if !matches!(self.previous.0, Terminal::Semicolon | Terminal::OpenBrace | Terminal::CloseBrace) {
            return Terminal::Technique;
        }
        if self.skip_braces(0).kind == TokenKind::End {
            return Terminal::Technique;
        }
        let message = "this technique is ignored, since shader model 6 has no effects";
        self.preprocessor.report(Diagnostic::warning(codes::EFFECT_SYNTAX, keyword, message));
        Terminal::Semicolon
    }
}
