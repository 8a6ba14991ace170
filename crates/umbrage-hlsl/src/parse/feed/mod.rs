//! Turns the preprocessor's tokens into the grammar's terminals, settling what one token of lookahead cannot.

mod keywords;
mod recovery;
mod templates;

use std::cell::RefCell;

use umbrage_base::{Diagnostic, Name, Rule, Span, limits};

use super::classes::terminal_of;
use super::words::{NameRole, ParserContext};
use crate::ast::{Identifier, Modifiers};
use crate::keywords::WordClass;
use crate::lexer::{Token, TokenKind};
use crate::preprocess::{Preprocessor, VulkanTemplates};
use crate::terminal::{Lexeme, Stopped, Terminal};

/// The checker's limit on nesting is met first, except by parentheses, which leave no trace in the tree.
const MOST_OPEN_BRACKETS: usize = 16 * limits::NESTING;

pub(super) struct Feed<'s, 'a, 'r> {
    preprocessor: &'s mut Preprocessor<'a, 'r>,
    words: &'s RefCell<ParserContext>,
    /// The last terminal given, with its spelling and its place.
    previous: (Terminal, Identifier),
    /// Each name that stood where a declaration may have one.
    candidates: Vec<recovery::CandidateName>,
    /// Each bracket that is open, and where. The parenthesis of a `for` is noted as that keyword.
    brackets: Vec<(Terminal, u32)>,
    /// Where the `{` is that the last `}` closed.
    closed_brace: Option<u32>,
    templates: Vec<templates::OpenTemplate>,
    /// `typename` stands before the name that is being read.
    wants_type: bool,
    /// A `{` would start a state block, since it would follow a variable's name, a global's length or `sampler_state`.
    awaits_states: bool,
}

impl Iterator for Feed<'_, '_, '_> {
    type Item = Result<(u32, Lexeme, u32), Stopped>;

    fn next(&mut self) -> Option<Self::Item> {
        let words = &mut *self.words.borrow_mut();
        let (terminal, name, span) = match (words.faulty_since.take(), self.previous) {
            (Some(_), (Terminal::End, _)) => return Some(Err(Stopped)),
            _ if words.has_given_up() => return Some(Err(Stopped)),
            (None, (Terminal::End, _)) => return None,
            (Some(start), (_, previous)) => {
                self.skip_faulty(start, words);
                (Terminal::Skipped, Name(0), previous.span)
            }
            (None, (_, previous)) => {
                let mut token = self.read();
                if token.kind == TokenKind::End {
                    self.close_brace(&mut token, words);
                }
                let terminal = self.terminal(&mut token, words);
                (
                    terminal,
                    token.name,
                    if terminal == Terminal::End { Span::at(previous.span.end) } else { token.span },
                )
            }
        };
        let word = Identifier { name, span };
        if matches!(terminal, Terminal::Name | Terminal::Type) {
            self.note_name(terminal, word);
        }
        self.awaits_states = terminal == Terminal::States
            || terminal == Terminal::CloseBracket && self.brackets.is_empty()
            || terminal == Terminal::Name
                && matches!(self.previous.0, Terminal::Type | Terminal::Known | Terminal::TemplateEnd);
        self.previous = (terminal, word);
        words.orientation = self.preprocessor.orientation;
        Some(Ok((span.start, Lexeme(terminal, name), span.end)))
    }
}

impl<'s, 'a, 'r> Feed<'s, 'a, 'r> {
    pub(super) fn new(preprocessor: &'s mut Preprocessor<'a, 'r>, words: &'s RefCell<ParserContext>) -> Self {
        let previous = (Terminal::Semicolon, Identifier { name: Name(0), span: Span::NONE });
        Self {
            preprocessor,
            words,
            previous,
            candidates: Vec::with_capacity(1 << 10),
            brackets: Vec::new(),
            closed_brace: None,
            templates: Vec::new(),
            wants_type: false,
            awaits_states: false,
        }
    }

    fn read(&mut self) -> Token {
        loop {
            let token = self.preprocessor.next();
            match token.kind {
                TokenKind::Pragma => {}
                TokenKind::Word if self.preprocessor.names.bytes(token.name).contains(&b':') => {
                    self.split_word(token)
                }
                _ => return token,
            }
        }
    }

    /// Puts back a word such as `A::b` as its names and its `::`, each with the span of the whole.
    fn split_word(&mut self, whole: Token) {
        let text = self.preprocessor.names[whole.name].to_owned();
        let mut parts = Vec::new();
        for (position, part) in text.split("::").enumerate() {
            if position > 0 {
                parts.push(Token::marker(TokenKind::Scope, whole.span));
            }
            if !part.is_empty() {
                parts.push(Token::new(TokenKind::Word, self.preprocessor.names.intern(part), whole.span));
            }
        }
        parts[0].follows_space = whole.follows_space;
        parts.into_iter().rev().for_each(|part| self.preprocessor.unread(part));
    }

    fn peek(&mut self) -> Token {
        let token = self.read();
        self.preprocessor.unread(token);
        token
    }

    /// A token that stands for several gets the name and the span of them all.
    fn terminal(&mut self, token: &mut Token, words: &mut ParserContext) -> Terminal {
        match token.kind {
            TokenKind::Word => self.word(token, words),
            TokenKind::Scope if self.peek().kind == TokenKind::Word => self.qualified_name(token, words),
            TokenKind::Float
                if words.language.has(Rule::CppSyntax) && self.peek().kind == TokenKind::Word =>
            {
                self.swizzled_number(token)
            }
            _ if !self.templates.is_empty()
                && let Some(end) = self.close_template(*token, words) =>
            {
                end
            }
            kind => {
                let terminal = terminal_of(kind);
                self.count_brackets(terminal, token.span);
                if terminal == Terminal::OpenBrace
                    && self.awaits_states
                    && words.language.has(Rule::IgnoredEffects)
                {
                    let end = self.skip_braces(1);
                    self.preprocessor.unread(end);
                }
                terminal
            }
        }
    }

    /// Closes a brace that is open at the end, so that the checker still sees a function that is half written.
    fn close_brace(&mut self, end: &mut Token, words: &mut ParserContext) {
        if let Some(&(_, outermost)) = self.brackets.iter().find(|open| open.0 == Terminal::OpenBrace) {
            words.unclosed.get_or_insert((outermost, words.errors.len()));
            *end = Token::marker(TokenKind::CloseBrace, Span::at(self.previous.1.span.end));
        }
    }

    /// In `1.xx`, the dot starts a swizzle of an integer.
    fn swizzled_number(&mut self, number: &mut Token) -> Terminal {
        let Some(digits) = self.preprocessor.names[number.name].strip_suffix('.').map(str::to_owned) else {
            return Terminal::Float;
        };
        self.preprocessor.unread(Token { kind: TokenKind::Dot, ..*number });
        number.name = self.preprocessor.names.intern(&digits);
        Terminal::Integer
    }

    fn count_brackets(&mut self, terminal: Terminal, span: Span) {
        match terminal {
            Terminal::OpenParen | Terminal::OpenBracket | Terminal::OpenBrace => {
                let is_of_for = (self.previous.0, terminal) == (Terminal::For, Terminal::OpenParen);
                self.brackets.push((if is_of_for { Terminal::For } else { terminal }, span.start));
                if self.brackets.len() > MOST_OPEN_BRACKETS {
                    self.too_deep(span, "brackets that are open at once", MOST_OPEN_BRACKETS);
                }
            }
            Terminal::CloseParen | Terminal::CloseBracket => {
                self.brackets.pop_if(|open| open.0 != Terminal::OpenBrace);
            }
            Terminal::CloseBrace => {
                let brace = self.brackets.iter().rposition(|open| open.0 == Terminal::OpenBrace);
                self.closed_brace = brace.map(|at| self.brackets[at].1);
                self.brackets.truncate(brace.unwrap_or(0));
            }
            _ => {}
        }
    }

    fn word(&mut self, token: &mut Token, words: &mut ParserContext) -> Terminal {
        let (class, next) =
            (words.class(token.name, &self.preprocessor.names), self.preprocessor.sure_next());
        if self.previous.0 == Terminal::TemplateScope {
            return self.qualified_name(token, words);
        }
        if matches!(next, None | Some(TokenKind::Scope)) {
            // In `return ::x` and `float ::f()`, the first word is no qualifier.
            let next = self.peek();
            let is_name = matches!(class, WordClass::Plain | WordClass::Scoped);
            let is_keyword = matches!(class, WordClass::Keyword(_) | WordClass::Contextual(_));
            if next.kind == TokenKind::Scope && (is_name || !next.follows_space && !is_keyword) {
                return self.qualified_name(token, words);
            }
        }
        let may_be_template =
            || matches!(next, None | Some(TokenKind::Less)) && words.language.has(Rule::CppSyntax);
        match class {
            WordClass::Contextual(keyword) => self.contextual_keyword(keyword, token, words),
            _ if self.previous.0 == Terminal::Dot && may_be_template() => self.member_name(*token, words),
            _ if self.previous.0 == Terminal::Dot => Terminal::Name,
            WordClass::Plain if may_be_template() => self.declared_name(*token, None, words),
            WordClass::Plain => Terminal::Name,
            WordClass::Known(_) => Terminal::Known,
            WordClass::Keyword(Terminal::Class) if self.is_in_template_head() => Terminal::Typename,
            WordClass::Keyword(terminal) => terminal,
            _ => self.ambiguous_word(token, class, words),
        }
    }

    /// Reads the rest of a name such as `A::b` or `::b`, since only the whole says whether it is a type.
    fn qualified_name(&mut self, first: &mut Token, words: &mut ParserContext) -> Terminal {
        let (mut spelling, mut last, mut is_template) = (String::new(), *first, false);
        loop {
            if last.kind == TokenKind::Word {
                is_template = self.pass_member_keyword(&mut last, words);
            }
            spelling += last.text(&self.preprocessor.names);
            first.span.end = last.span.end.max(first.span.end);
            match (last.kind, self.peek().kind) {
                (TokenKind::Word, TokenKind::Scope) | (TokenKind::Scope, TokenKind::Word) => {
                    last = self.read()
                }
                (TokenKind::Scope, _) => return Terminal::Stray,
                _ => break,
            }
        }
        first.name = match spelling.contains("::") {
            true => words.qualified_name(&spelling, &mut self.preprocessor.names),
            false => last.name,
        };
        let role = match self.previous.0 {
            Terminal::Dot => return self.member_name(*first, words),
            Terminal::TemplateScope => words.guess_role(first.name),
            _ => self.vulkan_template(&spelling, first.span, words).or_else(|| words.role(first.name)),
        };
        let role = if is_template { Some(role.unwrap_or(NameRole::Value).templated()) } else { role };
        self.declared_name(*first, role, words)
    }

    /// The role of one of the templates in `vulkan.hlsl`, which is then read after the source.
    fn vulkan_template(&mut self, name: &str, span: Span, words: &ParserContext) -> Option<NameRole> {
        let role = match name
            .trim_start_matches("::")
            .strip_prefix("vk::")
            .filter(|_| words.language.has(Rule::Templates))?
        {
            "SpirvType" | "SpirvOpaqueType" | "Literal" | "integral_constant" | "BufferPointer" => {
                NameRole::TypeTemplate
            }
            "static_pointer_cast" | "reinterpret_pointer_cast" => NameRole::ValueTemplate,
            _ => return None,
        };
        if self.preprocessor.vulkan_templates == VulkanTemplates::Unwanted {
            self.preprocessor.vulkan_templates = VulkanTemplates::Wanted(span);
        }
        Some(role)
    }

    fn ambiguous_word(&mut self, token: &mut Token, class: WordClass, words: &mut ParserContext) -> Terminal {
        // A state's value may be spelled like a modifier or a type, as in `MinFilter = linear;`.
        if self.previous.0 == Terminal::Assign
            && (matches!(class, WordClass::Modifier(_)) || !words.language.has(Rule::IgnoredEffects))
            && matches!(self.peek().kind, TokenKind::Semicolon | TokenKind::Bar)
        {
            return Terminal::Name;
        }
        if let WordClass::Modifier(modifier) = class {
            let is_late = matches!(self.previous.0, Terminal::Known | Terminal::Type | Terminal::TemplateEnd)
                && (Modifiers::CONST | Modifiers::STATIC | Modifiers::VOLATILE).contains(modifier)
                && words.language.has(Rule::CppSyntax);
            return if is_late { Terminal::LateModifier } else { Terminal::Modifier };
        }
        let role = words.types.lookup(token.name);
        match class {
            _ if role.is_some_and(|role| role != NameRole::Value) => self.declared_name(*token, role, words),
            WordClass::SoftModifier(_) if self.peek().kind == TokenKind::Word => Terminal::Modifier,
            WordClass::Assembly => self.assembly(token),
            _ if role == Some(NameRole::Value) => Terminal::Name,
            WordClass::SoftModifier(_) | WordClass::Scoped => self.declared_name(*token, None, words),
            WordClass::Template { .. } => self.declared_name(*token, Some(NameRole::TypeTemplate), words),
            _ => Terminal::Type,
        }
    }

    /// Reads `asm { ... }`, and skips a `decl { ... }` before it. The keyword's name becomes the text in the braces,
    /// spaced so that each token's offset from the keyword is as in the source, where macros allow.
    fn assembly(&mut self, keyword: &mut Token) -> Terminal {
        /// A wider gap means that the block goes on in another file.
        const WIDEST_GAP: usize = 1 << 12;
        let is_declaration = self.preprocessor.names[keyword.name].eq_ignore_ascii_case("decl");
        if self.peek().kind != TokenKind::OpenBrace {
            return Terminal::Reserved;
        }
        let mut text = String::new();
        for _ in 0..=u8::from(is_declaration) {
            keyword.span.end = loop {
                let token = self.read();
                match token.kind {
                    TokenKind::CloseBrace | TokenKind::End => break token.span.end,
                    TokenKind::OpenBrace => text.clear(),
                    _ => {
                        let offset = token.span.start.saturating_sub(keyword.span.start) as usize;
                        let gap = Some(offset.saturating_sub(text.len())).filter(|&gap| gap < WIDEST_GAP);
                        let is_apart = token.follows_space || token.starts_line;
                        let filler = if token.starts_line { "\n" } else { " " };
                        if is_apart || text.is_empty() {
                            text += &filler.repeat(gap.unwrap_or(0).max(1));
                        }
                        text += token.text(&self.preprocessor.names);
                    }
                }
            };
            if self.peek().kind != TokenKind::Word {
                break;
            }
        }
        keyword.name = self.preprocessor.names.intern(&text);
        Terminal::Assembly
    }

    fn too_deep(&mut self, span: Span, what: &str, limit: usize) {
        self.preprocessor.abort(Diagnostic::limit(span, what, limit));
    }
}
