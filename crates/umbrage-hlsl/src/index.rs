//! What an editor needs to know of a source: what it declares, where each name stands, and what may be typed.

use rustc_hash::FxHashMap;
use umbrage_base::{Sources, Span};

/// Where a source has this in place of a name, [`SourceIndex::completions`] lists what may stand there. The statement
/// around it need not be whole.
pub const CURSOR: &str = "umbrage_cursor_.x";

/// The name in [`CURSOR`]. The dot after it makes the parser finish the expression, whatever follows.
pub(crate) const CURSOR_NAME: &str = CURSOR.split_at(CURSOR.len() - 2).0;

/// What sort of thing a [`Symbol`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolClass {
    /// A variable outside any function.
    Global,
    /// A local variable or a parameter.
    Local,
    /// A `static const`, an enumerator or a flag.
    Constant,
    /// A member of a struct, or a swizzle.
    Field,
    /// One overload of a function or a method.
    Function,
    /// A type, a typedef or a template.
    Type,
    /// A `cbuffer` or a `tbuffer`.
    Buffer,
    /// A macro.
    Macro,
    /// A file that is included. Its span is its start.
    File,
    /// A keyword.
    Keyword,
}

/// Something that has a name.
#[derive(Clone, Debug)]
pub struct Symbol {
    /// Without qualifiers.
    pub name: String,
    /// What sort of thing it is.
    pub class: SymbolClass,
    /// Where it is declared, or [`Span::NONE`] if it is built in.
    pub span: Span,
    /// The struct or the buffer that it is a member of.
    pub owner: Option<String>,
    /// As HLSL, with a constant's value.
    pub declaration: String,
    /// Each parameter of a function, as `declaration` has it.
    pub parameters: Vec<String>,
    /// Sentences on its layout.
    pub facts: Vec<String>,
}

impl Symbol {
    pub(crate) fn new(name: &str, class: SymbolClass, span: Span, declaration: String) -> Self {
        let name = name.rsplit("::").next().unwrap_or(name).to_owned();
        Self { name, class, span, owner: None, declaration, parameters: Vec::new(), facts: Vec::new() }
    }

    pub(crate) fn function(result: &str, name: &str, span: Span, parameters: Vec<String>) -> Self {
        let declaration = format!("{result} {name}({})", parameters.join(", "));
        Self {
            parameters,
            ..Self::new(name, SymbolClass::Function, span, declaration.trim_start().to_owned())
        }
    }
}

/// What [`index`](crate::index) gives.
#[derive(Clone, Debug, Default)]
pub struct SourceIndex<'a> {
    /// The text that spans point into.
    pub sources: Sources<'a>,
    /// All that the source declares.
    pub symbols: Vec<Symbol>,
    /// Each place where a symbol's name is written, in order, with its position in `symbols`.
    pub occurrences: Vec<(Span, usize)>,
    /// What may stand at the [`CURSOR`].
    pub completions: Vec<Symbol>,
}

/// What the preprocessor and the checker have noted.
#[derive(Default)]
pub(crate) struct Mentions {
    pub(crate) symbols: Vec<Symbol>,
    /// Each span starts or ends with the symbol's name, unless a macro has made that. A later use of one name corrects an
    /// earlier one.
    pub(crate) uses: Vec<(Span, usize)>,
    pub(crate) completions: Vec<Symbol>,
    /// For each end of a macro's use, the words in the bodies that it has expanded to.
    pub(crate) expanded: FxHashMap<u32, Vec<Span>>,
    known: FxHashMap<(u32, String), usize>,
}

impl Mentions {
    /// The instances of a template are one symbol, since one place declares them.
    pub(crate) fn add(&mut self, symbol: Symbol) -> usize {
        *self.known.entry((symbol.span.start, symbol.name.clone())).or_insert_with(|| {
            self.uses.push((symbol.span, self.symbols.len()));
            self.symbols.push(symbol);
            self.symbols.len() - 1
        })
    }

    pub(crate) fn into_index(mut self, sources: Sources<'_>) -> SourceIndex<'_> {
        let mut found = std::collections::BTreeMap::new();
        for &(span, position) in &self.uses {
            let Symbol { name, class, .. } = &self.symbols[position];
            let exact = if *class == SymbolClass::File { Some(span) } else { name_in(&sources, span, name) };
            let in_macros = [span.start, span.end].into_iter().filter(|_| exact.is_none());
            let in_macros = in_macros.filter_map(|end| self.expanded.get(&end)).flatten().copied();
            for span in in_macros.filter(|&word| sources.text(word) == name).chain(exact) {
                found.insert((span.start, span.end), position);
            }
        }
        for symbol in &mut self.symbols {
            symbol.span = name_in(&sources, symbol.span, &symbol.name).unwrap_or(symbol.span);
        }
        let occurrences = found.into_iter().map(|((start, end), symbol)| (Span { start, end }, symbol));
        let occurrences = occurrences.filter(|it| it.0.start < it.0.end).collect();
        SourceIndex { sources, symbols: self.symbols, occurrences, completions: self.completions }
    }
}

/// A name that ends a span, as a member's does, or that is a part of the qualified name that starts it.
fn name_in(sources: &Sources<'_>, span: Span, name: &str) -> Option<Span> {
    let (text, length) = (sources.text(span), name.len() as u32);
    let is_of_word = |letter: char| letter == '_' || letter.is_ascii_alphanumeric();
    let offset = match text.strip_suffix(name).filter(|before| !before.ends_with(is_of_word)) {
        Some(before) => before.len(),
        None => {
            let path = text.split(|letter| letter != ':' && !is_of_word(letter)).next()?;
            let parts = Vec::from_iter(path.split(':'));
            parts[..parts.iter().rposition(|&part| part == name)?].iter().map(|part| part.len() + 1).sum()
        }
    };
    let start = span.start + offset as u32;
    (length > 0).then_some(Span { start, end: start + length })
}
