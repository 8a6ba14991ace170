//! The preprocessor: a stream of tokens from a tree of files, with directives obeyed and macros expanded.
//! Inactive regions are never lexed, and a macro's body only when it is first used.

mod condition;
mod directive;
mod expand;
mod index;
mod macros;
mod pragma;
mod predefined;
mod print;
mod recursion;
mod warnings;

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use umbrage_base::{Diagnostic, FileId, Names, Rule, Severity, Sources, Span, codes};

use crate::ast::Orientation;
use crate::include::decode_text;
use crate::lexer::{TextCursor, Token, TokenCache, TokenKind};
use crate::vocabulary::VOCABULARY;
use crate::{IncludeResolver, Options, Source};
use macros::Macros;
pub use warnings::WarningPragmas;

/// How many tokens are lexed at a time.
const RUN_LENGTH: usize = 256;

/// Errors after which a run stops.
pub(crate) const MOST_ERRORS: usize = 50;

pub(crate) struct Preprocessor<'a, 'r> {
    pub(crate) names: Names,
    pub(crate) sources: Sources<'a>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) macros: Macros,
    pub(crate) warning_pragmas: WarningPragmas,
    /// What `#pragma pack_matrix` last chose.
    pub(crate) orientation: Option<Orientation>,
    /// See [`Module::host_constants`](umbrage_hlsl_ir::Module).
    pub(crate) host_constants: Vec<umbrage_hlsl_ir::HostConstant>,
    /// Reading was given up, so the tokens are not those of the whole program.
    pub(crate) is_aborted: bool,
    /// Whether it is all of C's preprocessor, and not only FXC's part.
    is_whole: bool,
    /// Whether macros expand as in C, and not as in FXC.
    is_standard: bool,
    /// Whether an operand of `##` is expanded first.
    expands_pasted: bool,
    /// The next value of `__COUNTER__`.
    counter: u32,
    refuses_def: bool,
    resolver: &'r mut dyn IncludeResolver<'a>,
    resolved_files: usize,
    reader: FileReader,
    includers: Vec<FileReader>,
    /// The files with `#pragma once`, by length.
    read_once: FxHashMap<usize, Vec<FileId>>,
    conditionals: Vec<directive::Conditional>,
    /// Tokens that come before the rest of the file, last first.
    pending: Vec<Token>,
    /// A stack of the lists that unfinished expansions are working on.
    scratch: Vec<Token>,
    argument_depth: usize,
    expanded_tokens: usize,
    /// `defined` is an operator.
    in_condition: bool,
    pub(crate) vulkan_templates: VulkanTemplates,
    /// `__SHADER_TARGET_STAGE` has been expanded.
    pub(crate) uses_stage: bool,
    /// With the number that it has for each file.
    cache: Option<(&'r mut TokenCache, Vec<usize>)>,
    /// Only for an editor.
    pub(crate) notes: Option<Box<index::PreprocessorNotes>>,
}

#[derive(Clone, Copy)]
struct FileReader {
    file: FileId,
    cursor: TextCursor,
    /// See [`Include::includer_index`](crate::Include::includer_index).
    resolver_index: Option<usize>,
}

/// Whether `vulkan.hlsl` follows the source.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum VulkanTemplates {
    Unwanted,
    /// One of them is named here.
    Wanted(Span),
    Read,
}

impl<'a, 'r> Preprocessor<'a, 'r> {
    pub(crate) fn new(
        source: Source<'a>,
        options: &Options<'_>,
        resolver: &'r mut dyn IncludeResolver<'a>,
    ) -> Self {
        Self::with_cache(source, options, resolver, None)
    }

    pub(crate) fn with_cache(
        source: Source<'a>,
        options: &Options<'_>,
        resolver: &'r mut dyn IncludeResolver<'a>,
        mut cache: Option<&'r mut TokenCache>,
    ) -> Self {
        let is_standard = options.has(Rule::StandardMacros);
        let mut this = Self {
            names: cache
                .as_mut()
                .and_then(|cache| cache.names.take())
                .unwrap_or_else(|| VOCABULARY.names.clone()),
            sources: Sources::default(),
            diagnostics: Vec::new(),
            macros: Macros::default(),
            warning_pragmas: WarningPragmas::new(options),
            orientation: options.row_major.then_some(Orientation::RowMajor),
            host_constants: Vec::new(),
            is_aborted: false,
            is_whole: options.has(Rule::WholePreprocessor),
            is_standard,
            expands_pasted: !is_standard || options.has(Rule::LegacyMacroExpansion),
            counter: 0,
            refuses_def: options.refuses_direct3d_9(),
            resolver,
            resolved_files: 0,
            reader: FileReader {
                file: FileId(0),
                cursor: TextCursor::new(0, !is_standard),
                resolver_index: None,
            },
            includers: Vec::new(),
            read_once: FxHashMap::default(),
            conditionals: Vec::new(),
            pending: Vec::with_capacity(RUN_LENGTH),
            scratch: Vec::new(),
            argument_depth: 0,
            expanded_tokens: 0,
            in_condition: false,
            vulkan_templates: VulkanTemplates::Unwanted,
            uses_stage: false,
            cache: cache.map(|cache| (cache, Vec::new())),
            notes: None,
        };

        // The file of definitions comes first in the sources and in reading.
        let definitions = this.add_file("<command line>".to_owned(), definitions(options), Span::NONE);
        let main = this.add_file(source.name, this.text_of(source.bytes), Span::NONE);
        if let Some((definitions, main)) = definitions.zip(main) {
            this.reader = definitions;
            this.includers.push(main);
        }
        this.predefine(options);
        this
    }

    /// Leaves the names that its tokens have in the cache, once all is read.
    pub(crate) fn save_names(&mut self) {
        if let Some((cache, _)) = &mut self.cache {
            cache.names = Some(self.names.clone());
        }
    }

    /// The next token of the program, then [`TokenKind::End`] for ever.
    pub(crate) fn next(&mut self) -> Token {
        loop {
            let mut token = self.next_unexpanded();
            if !self.macros.is_defined(token.name) || !self.expand(&mut token) {
                return token;
            }
        }
    }

    /// The kind of the next token, if that shows without expanding a macro or obeying a directive. A word of FXC's that
    /// starts with `::` does not show.
    pub(crate) fn sure_next(&self) -> Option<TokenKind> {
        let next = self.pending.last()?;
        let is_hidden = matches!(next.kind, TokenKind::EndOfMacro | TokenKind::Pragma)
            || self.names.bytes(next.name).starts_with(b"::")
            || self.macros.is_defined(next.name);
        (!is_hidden).then_some(next.kind)
    }

    /// Makes a token that [`next`](Self::next) gave the next one again.
    pub(crate) fn unread(&mut self, token: Token) {
        self.pending.push(Token { is_inert: true, ..token });
    }

    fn next_unexpanded(&mut self) -> Token {
        loop {
            if let Some(token) = self.pending.pop() {
                if token.kind != TokenKind::EndOfMacro {
                    return token;
                }
                self.macros.end_expansion(token);
            } else if let Some(end) = self.read_on() {
                return end;
            }
        }
    }

    /// Lexes some more text into `pending`, or obeys a directive, or gives the end of the program.
    fn read_on(&mut self) -> Option<Token> {
        if self.is_aborted {
            return Some(Token::marker(TokenKind::End, Span::NONE));
        }
        let text = &self.sources[self.reader.file].text;
        let mut lex = |cursor: &mut TextCursor, tokens: &mut _| {
            cursor.read_run(text, &mut self.names, tokens, RUN_LENGTH)
        };
        match &mut self.cache {
            Some((cache, files)) => cache.read_run(
                files[self.reader.file.0 as usize],
                &mut self.reader.cursor,
                &mut self.pending,
                lex,
            ),
            None => lex(&mut self.reader.cursor, &mut self.pending),
        }
        self.pending.reverse();
        if self.pending.is_empty() {
            let token = self.reader.cursor.next(text, &mut self.names);
            match token.kind {
                TokenKind::OpenComment => self.open_comment(token),
                TokenKind::Terminator => self.cut_file(token),
                TokenKind::End => return (!self.leave_file()).then_some(token),
                _ => self.directive(token.span),
            }
        }
        None
    }

    fn open_comment(&mut self, token: Token) {
        self.error(codes::UNCLOSED_COMMENT, token.span, "this comment is never closed");
    }

    /// As in FXC, nothing after a zero byte is compiled. An `#endif` may be lost with the rest.
    fn cut_file(&mut self, terminator: Token) {
        let (text, cursor) = (&self.sources[self.reader.file].text, &mut self.reader.cursor);
        let rest = &text[std::mem::replace(&mut cursor.position, text.len())..];
        let own = cursor.base..cursor.offset();
        self.conditionals.retain(|open| !own.contains(&open.span.start));
        if rest.contains(|letter: char| letter.is_ascii_graphic()) {
            let message = "the file ends at this zero byte, and the text after it is ignored";
            self.report(Diagnostic::new(Severity::Note, codes::DIRECTIVE_SYNTAX, terminator.span, message));
        }
    }

    fn leave_file(&mut self) -> bool {
        // In C, a conditional ends in the file where it began.
        let own = self.reader.cursor.base..self.reader.cursor.offset();
        if let Some(open) =
            self.conditionals.pop_if(|open| self.is_standard && own.contains(&open.span.start))
        {
            self.error(codes::UNCLOSED_CONDITIONAL, open.span, "this conditional has no `#endif`");
        }
        if let Some(includer) = self.includers.pop() {
            if std::mem::replace(&mut self.reader, includer).resolver_index.is_some() {
                self.resolver.close();
            }
            return true;
        }
        if let Some(open) = std::mem::take(&mut self.conditionals).pop() {
            self.error(codes::UNCLOSED_CONDITIONAL, open.span, "this conditional has no `#endif`");
        }
        let VulkanTemplates::Wanted(span) = self.vulkan_templates else { return false };
        self.vulkan_templates = VulkanTemplates::Read;
        let reader = self.add_file("<built in>".to_owned(), include_str!("vulkan.hlsl").into(), span);
        reader.map(|reader| self.reader = reader).is_some()
    }

    fn add_file(&mut self, name: String, text: Cow<'a, str>, included_at: Span) -> Option<FileReader> {
        let Some(file) = self.sources.add(name, text, included_at) else {
            self.abort(Diagnostic::limit(included_at, "bytes of source text", Sources::CAPACITY));
            return None;
        };
        self.check_line_ends(file);
        if let Some((cache, files)) = &mut self.cache {
            files.push(cache.identify(&self.sources[file]));
        }
        Some(FileReader {
            file,
            cursor: TextCursor::new(self.sources[file].base, !self.is_standard),
            resolver_index: None,
        })
    }

    /// To C's preprocessor, a carriage return alone ends a line too.
    fn text_of(&self, bytes: Cow<'a, [u8]>) -> Cow<'a, str> {
        let text = decode_text(bytes);
        let pairs = text.bytes().zip(text.as_bytes().iter().skip(1));
        // With no early exit, this is vectorised.
        let has_lone_return = || pairs.fold(false, |found, (a, &b)| found | (a == b'\r') & (b != b'\n'));
        if self.is_standard && has_lone_return() {
            text.replace("\r\n", "\n").replace('\r', "\n").into()
        } else {
            text
        }
    }

    /// As in FXC, a carriage return alone is only space, so a directive or a `//` comment swallows the rest of such a file.
    fn check_line_ends(&mut self, file: FileId) {
        let (text, base) = (self.sources[file].text.trim_end(), self.sources[file].base);
        if text.contains('\n') {
            return;
        }
        if let Some((lines, _)) = text.rsplit_once('\r') {
            let severity =
                if lines.contains('#') || lines.contains("//") { Severity::Warning } else { Severity::Note };
            let message =
                "this file's lines end in CR alone, so it is read as one line; save it with LF or CR LF";
            self.report(Diagnostic::new(severity, codes::DIRECTIVE_SYNTAX, Span::at(base), message));
        }
    }

    pub(crate) fn report(&mut self, diagnostic: Diagnostic) {
        if self.diagnostics.len() < MOST_ERRORS {
            self.diagnostics.push(diagnostic);
        } else if diagnostic.is_error() {
            self.abort(diagnostic);
        }
    }

    fn error(&mut self, code: u16, span: Span, message: impl Into<String>) {
        self.report(Diagnostic::error(code, span, message));
    }

    fn expected(&mut self, what: &str, found: Token) {
        self.error(
            codes::DIRECTIVE_SYNTAX,
            found.span,
            format!("expected {what}, found {}", found.describe(&self.names)),
        );
    }

    /// Refuses a part of C's preprocessor that FXC's lacks, unless the language has it.
    fn extension(&mut self, code: u16, span: Span, construct: &str) {
        if !self.is_whole {
            let error =
                Diagnostic::error(code, span, format!("FXC's preprocessor does not allow {construct}"));
            self.report(error.with_note("it is accepted when the target is SPIR-V"));
        }
    }

    pub(crate) fn abort(&mut self, error: Diagnostic) {
        if !std::mem::replace(&mut self.is_aborted, true) {
            self.diagnostics.push(error);
        }
    }
}

/// The caller's macros as directives.
fn definitions(options: &Options<'_>) -> Cow<'static, str> {
    let mut text = String::new();
    for (name, value) in options.target_macros.iter().chain(options.defines) {
        text.extend(["#define ", name, " "]);
        text.extend(value.lines().flat_map(|line| [line, " "]));
        text.push('\n');
    }
    text.into()
}
