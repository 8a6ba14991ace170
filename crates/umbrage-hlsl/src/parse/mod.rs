//! Parses the preprocessor's tokens into an [`Ast`]. The language is in `grammar.lalrpop`.

mod builder;
mod classes;
mod errors;
mod feed;
mod terminal;
mod words;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unreachable_pub, unused_imports, dead_code)]
    grammar,
    "/parse/grammar.rs"
);

use std::cell::RefCell;

pub(crate) use classes::keywords;

use crate::ast::Ast;
use crate::preprocess::Preprocessor;
use crate::scopes::Paths;

/// Errors are added to the preprocessor's diagnostics, and leave the tree incomplete.
pub(crate) fn parse(preprocessor: &mut Preprocessor<'_, '_>) -> (Ast, Paths) {
    let words = RefCell::new(words::Words::new(preprocessor.row_major));
    let mut builder = builder::Builder::new(&words, Ast::with_room());
    let outcome = grammar::ProgramParser::new().parse(&mut builder, feed::Feed::new(preprocessor, &words));
    let (ast, mut words) = (builder.ast, words.into_inner());
    if let Err(error) = outcome {
        words.report_parse_error(error);
    }
    if !preprocessor.is_aborted {
        for error in words.errors {
            let diagnostic = error.explain(&preprocessor.sources, &preprocessor.names);
            preprocessor.diagnostics.push(diagnostic);
        }
    }
    (ast, words.types.paths)
}
