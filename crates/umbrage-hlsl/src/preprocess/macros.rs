//! The table of macros.

use smallvec::SmallVec;
use umbrage_base::{Arena, Diagnostic, FileId, Handle, List, Name, Names, Pool, Sources, Span, codes};

use super::Preprocessor;
use super::predefined::Predefined;
use crate::lexer::{TextCursor, Token, TokenKind};
use crate::vocabulary::USUAL_NAMES;

umbrage_base::handle! {
    pub(super) struct MacroId;
}

#[derive(Default)]
pub(crate) struct Macros {
    /// How many definitions have been made or removed.
    pub(super) changes: u32,
    /// For each name, one more than its macro's index, or zero.
    by_name: Vec<u32>,
    pub(super) all: Arena<MacroId, Macro>,
    pub(super) tokens: Pool<Token>,
}

#[derive(Clone, Copy)]
pub(super) struct Macro {
    /// The name in the `#define` line.
    pub(super) span: Span,
    pub(super) form: MacroForm,
    pub(super) is_expanding: bool,
    pub(super) recursion: RecursionMemo,
}

#[derive(Clone, Copy)]
pub(super) enum MacroForm {
    /// The text after the name has not been lexed.
    Unread(FileId),
    Object(List<Token>),
    Function {
        parameters: u32,
        is_variadic: bool,
        body: List<Token>,
    },
    Predefined(Predefined),
}

/// Whether a macro was recursive when that was last worked out.
#[derive(Clone, Copy, Default)]
pub(super) struct RecursionMemo {
    /// How many definitions had been made or removed by then.
    pub(super) changes: u32,
    /// It is also set while the search is inside the macro, since meeting that again closes a cycle.
    pub(super) is_recursive: bool,
}

impl Macros {
    pub(crate) fn is_defined(&self, name: Name) -> bool {
        self.get(name).is_some()
    }

    pub(super) fn get(&self, name: Name) -> Option<MacroId> {
        self.by_name.get(name.index())?.checked_sub(1).map(MacroId)
    }

    pub(super) fn define(&mut self, name: Name, span: Span, form: MacroForm) -> MacroId {
        let id =
            self.all.push(Macro { span, form, is_expanding: false, recursion: RecursionMemo::default() });
        self.changes += 1;
        if self.by_name.len() <= name.index() {
            self.by_name.resize(name.index() + USUAL_NAMES, 0);
        }
        self.by_name[name.index()] = id.0 + 1;
        id
    }

    pub(super) fn undefine(&mut self, name: Name) {
        if let Some(slot) = self.by_name.get_mut(name.index()) {
            *slot = 0;
            self.changes += 1;
        }
    }

    pub(super) fn end_expansion(&mut self, marker: Token) {
        self.all[MacroId(marker.span.start)].is_expanding = false;
    }

    /// Where a diagnostic starts at the use of a macro, shows its definition and those that it leads to.
    pub(crate) fn explain(&self, diagnostic: &mut Diagnostic, sources: &Sources<'_>, names: &Names) {
        const MOST_LINKS: usize = 4;
        let word =
            sources.text(diagnostic.span).split(|c: char| c != '_' && !c.is_ascii_alphanumeric()).next();
        let mut chain: Vec<Name> = word.and_then(|word| names.get(word)).into_iter().collect();
        for link in 0..MOST_LINKS {
            let Some((name, id)) = chain.get(link).and_then(|&name| Some((name, self.get(name)?))) else {
                break;
            };
            let Macro { span, form, .. } = self.all[id];
            let (MacroForm::Object(body) | MacroForm::Function { body, .. }) = form else { continue };
            if span != Span::NONE && span.start != diagnostic.span.start {
                let message = format!("expanded from the macro `{}`", &names[name]);
                diagnostic.labels.push(umbrage_base::Label { span, message });
            }
            for token in self.tokens[body].iter().filter(|token| token.kind == TokenKind::Word) {
                if chain.len() < MOST_LINKS && self.is_defined(token.name) && !chain.contains(&token.name) {
                    chain.push(token.name);
                }
            }
        }
    }
}

impl Preprocessor<'_, '_> {
    /// The answer of `#ifdef`, which in FXC does not see `__LINE__` and `__FILE__`.
    pub(super) fn is_visible(&mut self, name: Name) -> bool {
        self.macros.get(name).is_some_and(|id| {
            let is_hidden = match self.macros.all[id].form {
                MacroForm::Predefined(Predefined::Line | Predefined::File) => !self.is_standard,
                form => matches!(form, MacroForm::Predefined(Predefined::Defined)),
            };
            !is_hidden && !self.is_recursive(id)
        })
    }

    /// A macro's form, once its parameters and body are lexed.
    pub(super) fn macro_form(&mut self, id: MacroId) -> MacroForm {
        if let Macro { form: MacroForm::Unread(file), span, .. } = self.macros.all[id] {
            self.macros.all[id].form = self.read_macro(file, span);
        }
        self.macros.all[id].form
    }

    fn read_macro(&mut self, file: FileId, name: Span) -> MacroForm {
        let base = self.sources[file].base;
        let cursor = TextCursor {
            position: (name.end - base) as usize,
            base,
            at_line_start: false,
            ..self.reader.cursor
        };
        let reader =
            std::mem::replace(&mut self.reader, super::FileReader { file, cursor, resolver_index: None });
        let mut token = self.next_in_line();
        let mut parameters = SmallVec::<[Name; 8]>::new();
        let is_function = token.kind == TokenKind::OpenParen && !token.follows_space;
        let is_variadic = is_function && self.read_parameters(&mut parameters);
        if is_function {
            token = self.next_in_line();
        }
        let (start, mut is_misquoted) = (self.scratch.len(), false);
        while token.kind != TokenKind::LineEnd {
            // In a body, FXC takes a word that touches a number for a part of it, as in `4x4`.
            let follows_number = self.scratch[start..].last().is_some_and(|last| last.is_number());
            token.is_inert |= follows_number && token.kind == TokenKind::Word && !token.follows_space;
            let position = parameters
                .iter()
                .position(|&name| token.kind == TokenKind::Word && name == token.name && !token.is_inert);
            if let Some(position) = position {
                (token.kind, token.name) = (TokenKind::Parameter, Name(position as u32));
            }
            match self.scratch[start..].last_mut() {
                // FXC's `#` quotes any token, not only a parameter.
                Some(operator @ Token { kind: TokenKind::Hash | TokenKind::Charize, .. })
                    if is_function && position.is_none() =>
                {
                    is_misquoted = true;
                    let (kind, text) = super::expand::quoted(operator.kind, token.text(&self.names));
                    (operator.kind, operator.name) = (kind, self.names.intern(&text));
                }
                _ => self.scratch.push(token),
            }
            token = self.next_in_line();
        }
        self.reader = reader;
        if self.is_standard {
            let ends = [self.scratch.get(start), self.scratch[start..].last()];
            if ends.iter().flatten().any(|token| token.kind == TokenKind::Paste) {
                self.error(codes::DIRECTIVE_SYNTAX, name, "`##` cannot start or end a macro");
            } else if is_misquoted {
                self.error(
                    codes::DIRECTIVE_SYNTAX,
                    name,
                    "in this macro, a `#` is not followed by a parameter",
                );
            }
        }
        self.mark_literal_operands(start);
        let body = self.macros.tokens.add(self.scratch.drain(start..));
        match is_function {
            true => MacroForm::Function { parameters: parameters.len() as u32, is_variadic, body },
            false => MacroForm::Object(body),
        }
    }

    /// Makes each parameter of a body inert that stands for its argument as written, and not as expanded.
    fn mark_literal_operands(&mut self, start: usize) {
        let body = &mut self.scratch[start..];
        for position in 0..body.len() {
            let [before, after] =
                [position.wrapping_sub(1), position + 1].map(|at| body.get(at).map(|token| token.kind));
            let is_literal = self.is_standard && before == Some(TokenKind::Hash)
                || !self.expands_pasted && [before, after].contains(&Some(TokenKind::Paste));
            body[position].is_inert |= is_literal && body[position].kind == TokenKind::Parameter;
        }
    }

    /// Reads through the closing parenthesis, and says whether the list ends with `...`.
    fn read_parameters(&mut self, parameters: &mut SmallVec<[Name; 8]>) -> bool {
        const MOST_PARAMETERS: usize = 256;
        loop {
            let parameter = self.next_in_line();
            match parameter.kind {
                _ if parameters.len() == MOST_PARAMETERS => {
                    self.abort(Diagnostic::limit(parameter.span, "parameters of a macro", MOST_PARAMETERS));
                    return false;
                }
                TokenKind::Word if self.is_standard && parameters.contains(&parameter.name) => {
                    let message =
                        format!("the macro already has a parameter `{}`", &self.names[parameter.name]);
                    self.error(codes::DIRECTIVE_SYNTAX, parameter.span, message);
                }
                TokenKind::Word => parameters.push(parameter.name),
                TokenKind::Ellipsis => {
                    self.extension(codes::DIRECTIVE_SYNTAX, parameter.span, "variadic macros");
                    parameters.push(self.names.intern("__VA_ARGS__"));
                }
                TokenKind::CloseParen if parameters.is_empty() => {
                    self.extension(codes::DIRECTIVE_SYNTAX, parameter.span, "an empty list of parameters");
                    return false;
                }
                _ => {
                    self.expected("a parameter's name", parameter);
                    return false;
                }
            }
            let (mut separator, mut is_variadic) =
                (self.next_in_line(), parameter.kind == TokenKind::Ellipsis);
            // `rest...` gives the variable arguments a name.
            if separator.kind == TokenKind::Ellipsis && self.is_standard && !is_variadic {
                (separator, is_variadic) = (self.next_in_line(), true);
            }
            if separator.kind != TokenKind::Comma || is_variadic {
                if separator.kind != TokenKind::CloseParen {
                    self.expected("`,` or `)`", separator);
                }
                return is_variadic;
            }
        }
    }

    pub(super) fn macros_match(&mut self, first: MacroId, second: MacroId) -> bool {
        let forms = [first, second].map(|id| match self.macro_form(id) {
            MacroForm::Object(body) => Some((None, body)),
            MacroForm::Function { parameters, body, .. } => Some((Some(parameters), body)),
            _ => None,
        });
        let [Some(first), Some(second)] = forms else { return false };
        let spellings = |body| self.macros.tokens[body].iter().map(|token| (token.kind, token.name));
        first.0 == second.0 && spellings(first.1).eq(spellings(second.1))
    }
}
