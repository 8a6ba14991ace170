//! Tokens that are kept from one permutation of a source to the next, so that each file is lexed once.

use rustc_hash::FxHashMap;
use umbrage_base::{Names, SourceFile, Span};

use super::{TextCursor, Token};

/// What [`analyse_shared`](crate::analyse_shared) keeps between calls.
#[derive(Default)]
pub struct TokenCache {
    /// All that the tokens name. Each preprocessor starts from these.
    pub(crate) names: Option<Names>,
    /// By a file's name, each text that it has had, and the position of that in `runs`.
    texts: FxHashMap<String, Vec<(String, usize)>>,
    /// For each text, the tokens that follow a cursor and the cursor after them. Their base is 0.
    runs: Vec<FxHashMap<TextCursor, (Vec<Token>, TextCursor)>>,
}

impl TokenCache {
    /// The number by which [`read_run`](Self::read_run) knows a file.
    pub(crate) fn identify(&mut self, file: &SourceFile<'_>) -> usize {
        let texts = self.texts.entry(file.name.clone()).or_default();
        texts.iter().find(|known| known.0 == file.text).map(|known| known.1).unwrap_or_else(|| {
            texts.push((file.text.to_string(), self.runs.len()));
            self.runs.push(FxHashMap::default());
            self.runs.len() - 1
        })
    }

    /// Adds the tokens that `lex` gives from a cursor on, and calls that only the first time.
    pub(crate) fn read_run(
        &mut self,
        file: usize,
        cursor: &mut TextCursor,
        tokens: &mut Vec<Token>,
        lex: impl FnOnce(&mut TextCursor, &mut Vec<Token>),
    ) {
        let (base, start) = (cursor.base, TextCursor { base: 0, ..*cursor });
        let (run, end) = self.runs[file].entry(start).or_insert_with(|| {
            let mut end = start;
            lex(&mut end, tokens);
            (Vec::from_iter(tokens.drain(..)), end)
        });
        tokens.extend(
            run.iter().map(|&it| Token {
                span: Span { start: base + it.span.start, end: base + it.span.end },
                ..it
            }),
        );
        *cursor = TextCursor { base, ..*end };
    }
}
