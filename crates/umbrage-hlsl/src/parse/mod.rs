//! Parses the preprocessor's tokens into an [`Ast`]. The language is in `grammar.lalrpop`.

mod builder;
mod classes;
mod drive;
mod errors;
mod feed;
mod terminal;
mod words;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unreachable_pub, unused_imports, dead_code)]
    automaton,
    "/parse/automaton.rs"
);

pub(crate) use classes::keywords;

use crate::ast::Ast;
use crate::preprocess::Preprocessor;
use crate::scopes::Paths;

/// Errors are added to the preprocessor's diagnostics, and leave the tree incomplete.
pub(crate) fn parse(preprocessor: &mut Preprocessor<'_, '_>) -> (Ast, Paths) {
    let words = words::Words::new(preprocessor.row_major);
    let mut parser = drive::Parser::new(builder::Builder::new(words, Ast::with_room()));
    parser.parse(&mut feed::Feed::new(preprocessor));
    let builder = parser.builder;
    if !preprocessor.is_aborted {
        for error in builder.words.errors {
            let diagnostic = error.explain(&preprocessor.sources, &preprocessor.names);
            preprocessor.diagnostics.push(diagnostic);
        }
    }
    (builder.ast, builder.words.types.paths)
}
