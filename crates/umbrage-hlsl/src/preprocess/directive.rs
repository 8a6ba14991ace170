//! Obeys the lines that start with `#`.

use std::ops::Range;

use umbrage_base::{Diagnostic, Span, codes, named_enum};

use super::macros::MacroForm;
use super::{FileReader, Preprocessor};
use crate::lexer::{Token, TokenKind};
use crate::{Include, Source, literal};

const DEEPEST_INCLUDE: usize = 200;
const MOST_INCLUDES: usize = 1 << 16;

named_enum! {
    enum Directive {
        Define = "define",
        Undef = "undef",
        If = "if",
        Ifdef = "ifdef",
        Ifndef = "ifndef",
        Elif = "elif",
        Else = "else",
        Endif = "endif",
        Include = "include",
        Line = "line",
        Error = "error",
        Warning = "warning",
        Pragma = "pragma",
    }
}

/// An `#if` whose `#endif` is still to come.
pub(super) struct Conditional {
    pub(super) span: Span,
    was_taken: bool,
    has_else: bool,
}

impl<'a> Preprocessor<'a, '_> {
    /// Reads the line after its `#`, and the inactive text that follows it.
    pub(super) fn directive(&mut self, hash: Span) {
        let (directive, span) = self.directive_name();
        let span = Span { start: hash.start, end: span.end };
        match directive.filter(|&it| it != Directive::Warning || self.is_standard) {
            Some(Directive::Define) => self.define(),
            Some(Directive::Undef) => {
                if let Some(token) = self.sole_name() {
                    self.macros.undefine(token.name);
                }
            }
            Some(Directive::Include) => return self.include(span),
            Some(Directive::Line) => self.renumber(),
            Some(Directive::Error) => {
                let message = format!("#error {}", self.rest_of_line().trim());
                self.abort(Diagnostic::error(codes::ERROR_DIRECTIVE, span, message));
            }
            Some(Directive::Warning) => {
                let message = format!("#warning {}", self.rest_of_line().trim());
                self.report(Diagnostic::warning(codes::WARNING_DIRECTIVE, span, message));
            }
            Some(Directive::Pragma) => self.pragma(span),
            Some(conditional) => {
                // FXC lets text follow these only where they end an inactive region.
                if matches!(conditional, Directive::Else | Directive::Endif) {
                    self.end_line();
                }
                if !self.branch(conditional, span) {
                    self.skip_inactive();
                }
            }
            None if span.end == hash.end => {
                self.extension(codes::DIRECTIVE_SYNTAX, span, "a `#` with no directive")
            }
            // `# 12 "file"`, as other preprocessors write `#line`.
            None if self.is_standard
                && let Some(number) = self.number_before(span) =>
            {
                self.reader.cursor.position -= number;
                self.renumber()
            }
            None => self.error(
                codes::UNKNOWN_DIRECTIVE,
                span,
                format!("unknown directive `{}`", self.sources.text(span)),
            ),
        }
        self.skip_line();
    }

    /// The length of the number that a span ends in, if it does.
    fn number_before(&self, span: Span) -> Option<usize> {
        let name = self.sources.text(span).trim_start_matches(['#', ' ', '\t']);
        name.parse::<u32>().is_ok().then_some(name.len())
    }

    /// Reads a directive's name without interning it, since most are met in inactive text.
    fn directive_name(&mut self) -> (Option<Directive>, Span) {
        let (cursor, text) = (&mut self.reader.cursor, &self.sources[self.reader.file].text);
        let before = cursor.offset();
        let word = cursor.next_word(text);
        let end = if word.is_empty() { before } else { cursor.offset() };
        (Directive::from_name(word), Span { start: end - word.len() as u32, end })
    }

    pub(super) fn next_in_line(&mut self) -> Token {
        let token = self.reader.cursor.next_in_line(&self.sources[self.reader.file].text, &mut self.names);
        if token.kind == TokenKind::OpenComment {
            self.open_comment(token);
            return Token { kind: TokenKind::LineEnd, ..token };
        }
        token
    }

    fn skip_line(&mut self) {
        self.reader.cursor.skip_line(self.sources[self.reader.file].text.as_bytes());
    }

    fn rest_of_line(&mut self) -> &str {
        let start = self.reader.cursor.position;
        self.skip_line();
        &self.sources[self.reader.file].text[start..self.reader.cursor.position]
    }

    /// Puts the rest of the line on the scratch stack. Returns where it is, and the token that ends it.
    pub(super) fn line_tokens(&mut self) -> (Range<usize>, Token) {
        let start = self.scratch.len();
        loop {
            match self.next_in_line() {
                end @ Token { kind: TokenKind::LineEnd, .. } => return (start..self.scratch.len(), end),
                token => self.scratch.push(token),
            }
        }
    }

    fn end_line(&mut self) {
        let token = self.next_in_line();
        if token.kind != TokenKind::LineEnd {
            self.extension(codes::DIRECTIVE_SYNTAX, token.span, "more text after this directive");
            if self.is_standard {
                let message = "the text after this directive is ignored";
                self.report(Diagnostic::warning(codes::EXTRA_TOKENS, token.span, message));
            }
        }
    }

    fn macro_name(&mut self) -> Option<Token> {
        let token = self.next_in_line();
        if token.kind != TokenKind::Word || self.is_standard && &self.names[token.name] == "defined" {
            self.expected("a macro's name", token);
            return None;
        }
        Some(token)
    }

    fn sole_name(&mut self) -> Option<Token> {
        self.macro_name().inspect(|&name| {
            self.note_macro(name);
            self.end_line()
        })
    }

    fn define(&mut self) {
        let Some(Token { name, span, .. }) = self.macro_name() else { return };
        let earlier = self.macros.get(name);
        let id = self.macros.define(name, span, MacroForm::Unread(self.reader.file));
        if let Some(earlier) = earlier.filter(|&earlier| !self.macros_match(earlier, id)) {
            let message = format!("the macro `{}` is redefined", &self.names[name]);
            let earlier = self.macros.all[earlier].span;
            self.report(
                Diagnostic::warning(codes::MACRO_REDEFINED, span, message)
                    .with_label(earlier, "the earlier definition"),
            );
        }
    }

    /// Obeys a conditional directive, and says whether the text after it is active.
    fn branch(&mut self, directive: Directive, span: Span) -> bool {
        if matches!(directive, Directive::If | Directive::Ifdef | Directive::Ifndef) {
            let was_taken = match directive {
                Directive::If => self.condition(),
                _ => {
                    let is_defined = self.sole_name().is_some_and(|token| self.is_visible(token.name));
                    is_defined == (directive == Directive::Ifdef)
                }
            };
            self.conditionals.push(Conditional { span, was_taken, has_else: false });
            return was_taken;
        }
        let Some(mut open) = self.conditionals.pop() else {
            let code = match directive {
                Directive::Elif => codes::ELIF_WITHOUT_IF,
                Directive::Else => codes::ELSE_WITHOUT_IF,
                _ => codes::ENDIF_WITHOUT_IF,
            };
            self.error(code, span, format!("this `#{directive}` has no `#if`"));
            return true;
        };

        let is_active = if directive == Directive::Endif {
            return true;
        } else if open.has_else {
            let code =
                if directive == Directive::Elif { codes::ELIF_AFTER_ELSE } else { codes::ELSE_AFTER_ELSE };
            self.error(code, span, format!("this `#{directive}` follows an `#else`"));
            !open.was_taken
        } else {
            open.has_else = directive == Directive::Else;
            let is_active = !open.was_taken && (open.has_else || self.condition());
            // After `#else`, `was_taken` keeps saying that an earlier branch was.
            open.was_taken |= is_active && !open.has_else;
            is_active
        };
        self.conditionals.push(open);
        is_active
    }

    fn skip_inactive(&mut self) {
        let (mut depth, start) = (0_usize, self.reader.cursor.offset());
        while self.reader.cursor.skip_to_directive(self.sources[self.reader.file].text.as_bytes()) {
            match self.directive_name() {
                (Some(Directive::If | Directive::Ifdef | Directive::Ifndef), _) => depth += 1,
                (Some(Directive::Endif), _) if depth > 0 => depth -= 1,
                (Some(directive @ (Directive::Elif | Directive::Else | Directive::Endif)), span)
                    if depth == 0 && self.branch(directive, span) =>
                {
                    return self.sources.inactive.push(Span { start, end: span.start });
                }
                _ => {}
            }
        }
    }

    fn renumber(&mut self) {
        let (line, end) = self.line_tokens();
        let expanded = self.expand_list(line.clone(), end.span);
        let text = |token: Token| &self.names[token.name];
        let (number, name) = match self.scratch[expanded] {
            [number] => (number, None),
            [number, name @ Token { kind: TokenKind::String, .. }] => {
                (number, Some(literal::string(text(name))))
            }
            // Flags may follow in `# 12 "file" 2`.
            [number, name @ Token { kind: TokenKind::String, .. }, ..] if self.is_standard => {
                (number, Some(literal::string(text(name))))
            }
            [.., last] => (Token { kind: TokenKind::Stray, ..last }, None),
            [] => (end, None),
        };
        if number.kind == TokenKind::Integer {
            self.sources.renumber(end.span.start, literal::integer(text(number)).0 as u32 as usize, name);
        } else {
            self.error(
                codes::DIRECTIVE_SYNTAX,
                number.span,
                "`#line` takes a number, then optionally a file name in quotes",
            );
        }
        self.scratch.truncate(line.start);
    }

    /// The path of an `#include`, which has no escapes, and whether it is in angle brackets.
    fn include_path(&mut self) -> Option<(String, bool)> {
        let mut first = self.next_in_line();
        if first.kind == TokenKind::Word {
            self.extension(codes::DIRECTIVE_SYNTAX, first.span, "a macro in place of the path");
            let start = self.scratch.len();
            self.scratch.push(first);
            let (line, end) = self.line_tokens();
            let expanded = self.expand_list(start..line.end, end.span);
            first = self.scratch[expanded.clone()].first().copied().unwrap_or(end);
            let text = self.spell(expanded);
            self.scratch.truncate(start);
            if let Some((path, is_system)) = literal::include_path(&text) {
                return Some((path.to_owned(), is_system));
            }
        }
        if first.kind == TokenKind::String {
            return Some((self.names[first.name].trim_matches('"').to_owned(), false));
        }
        let rest = &self.sources[self.reader.file].text[self.reader.cursor.position..];
        let length =
            rest.find(['>', '\n']).filter(|&end| first.kind == TokenKind::Less && &rest[end..=end] == ">");
        let Some(length) = length else {
            self.expected("a path in quotes or angle brackets", first);
            return None;
        };
        self.reader.cursor.position += length + 1;
        Some((rest[..length].to_owned(), true))
    }

    fn include(&mut self, directive: Span) {
        let path = self.include_path();
        let span = Span { start: directive.start, end: self.reader.cursor.offset() };
        self.skip_line();
        let Some((path, is_system)) = path else { return };
        if self.includers.len() == DEEPEST_INCLUDE {
            let error = Diagnostic::limit(span, "includes inside each other", DEEPEST_INCLUDE);
            return self.abort(error.with_note("does a file include itself with no guard?"));
        }
        if self.resolved_files == MOST_INCLUDES {
            return self.abort(Diagnostic::limit(span, "includes", MOST_INCLUDES));
        }
        let resolver_index = Some(self.resolved_files);
        let source = match self.resolve(&path, is_system) {
            Ok(source) => source,
            Err(why) => {
                return self.abort(Diagnostic::error(
                    codes::MISSING_INCLUDE,
                    span,
                    format!("cannot include `{path}`: {why}"),
                ));
            }
        };
        self.note_include(span, &source.name);
        let text = self.text_of(source.bytes);
        if !self.was_read_once(&source.name, &text)
            && let Some(reader) = self.add_file(source.name, text, span)
        {
            self.includers.push(std::mem::replace(&mut self.reader, FileReader { resolver_index, ..reader }));
        } else {
            self.resolver.close();
        }
    }

    /// Asks for a file, as seen from the one that is being read. The resolver must be told when that is closed.
    pub(super) fn resolve(&mut self, path: &str, is_system: bool) -> Result<Source<'a>, String> {
        let (includer, includer_index) = (&self.sources[self.reader.file].name, self.reader.resolver_index);
        let source = self.resolver.resolve(Include { path, is_system, includer, includer_index })?;
        self.resolved_files += 1;
        Ok(source)
    }

    /// One file has many paths, so `#pragma once` knows it by its text and the last part of its name.
    fn was_read_once(&self, name: &str, text: &str) -> bool {
        let leaf = |name: &str| name.rsplit(['/', '\\']).next().map(str::to_lowercase);
        let mut files =
            self.read_once.get(&text.len()).into_iter().flatten().map(|&file| &self.sources[file]);
        files.any(|file| file.text == text && leaf(&file.name) == leaf(name))
    }
}
