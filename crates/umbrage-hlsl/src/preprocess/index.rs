//! Notes for an editor where macros and files are named.

use umbrage_base::Span;

use super::Preprocessor;
use super::macros::{Macro, MacroForm, MacroId};
use crate::index::{Mentions, Symbol, SymbolClass};
use crate::lexer::{TextCursor, Token, TokenKind};

#[derive(Default)]
pub(crate) struct PreprocessorNotes {
    macros: Vec<(Span, MacroId)>,
    /// Each directive, and the name of its file.
    includes: Vec<(Span, String)>,
}

impl Preprocessor<'_, '_> {
    pub(super) fn note_macro(&mut self, word: Token) {
        if let Some(notes) = self.notes.as_mut().filter(|_| word.kind == TokenKind::Word) {
            notes.macros.extend(self.macros.get(word.name).map(|id| (word.span, id)));
        }
    }

    pub(super) fn note_include(&mut self, directive: Span, name: &str) {
        if let Some(notes) = &mut self.notes {
            notes.includes.push((directive, name.to_owned()));
        }
    }

    /// Adds the macros and the files, once all is read.
    pub(crate) fn mentions(&mut self) -> Mentions {
        let (mut mentions, notes) = (Mentions::default(), self.notes.take().unwrap_or_default());
        let positions = Vec::from_iter(
            self.macros.all.as_slice().iter().map(|it| Some(mentions.add(self.describe(it)?))),
        );
        for (span, id) in notes.macros {
            mentions.uses.extend(positions[id.0 as usize].map(|position| (span, position)));
            if let MacroForm::Object(body) | MacroForm::Function { body, .. } = self.macros.all[id].form {
                let words = self.macros.tokens[body].iter().filter(|it| it.kind == TokenKind::Word);
                for end in [span.start, span.end] {
                    mentions.expanded.entry(end).or_default().extend(words.clone().map(|word| word.span));
                }
            }
        }
        for words in mentions.expanded.values_mut() {
            words.sort_by_key(|word| word.start);
            words.dedup();
        }
        for (directive, name) in notes.includes {
            if let Some(file) = self.sources.files().iter().find(|file| file.name == name) {
                let position =
                    mentions.add(Symbol::new(&name, SymbolClass::File, Span::at(file.base), name.clone()));
                mentions.uses.push((directive, position));
            }
        }
        mentions
    }

    fn describe(&self, Macro { span, .. }: &Macro) -> Option<Symbol> {
        let file = &self.sources[self.sources.file_at(span.start).filter(|_| *span != Span::NONE)?];
        let start = (span.start - file.base) as usize;
        let mut cursor = TextCursor { position: start, ..TextCursor::new(file.base, false) };
        cursor.skip_line(file.text.as_bytes());
        let (name, line) = (self.sources.text(*span), file.text[start..cursor.position].trim_end());
        let list = line[name.len()..].strip_prefix('(').and_then(|rest| rest.split_once(')'));
        let parameters =
            list.iter().flat_map(|list| list.0.split(',')).map(|it| it.trim().to_owned()).collect();
        Some(Symbol { parameters, ..Symbol::new(name, SymbolClass::Macro, *span, format!("#define {line}")) })
    }

    /// The text that a span becomes, with all macros expanded.
    pub(crate) fn expansion(&mut self, span: Span) -> String {
        loop {
            match self.next() {
                Token { kind: TokenKind::End, .. } => return self.spell(0..self.scratch.len()),
                token if (span.start..span.end).contains(&token.span.start) => self.scratch.push(token),
                _ => {}
            }
        }
    }
}
