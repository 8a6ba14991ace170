//! Parses the preprocessor's tokens into an [`Ast`]. The language is in `grammar.lalrpop`.

mod builder;
mod classes;
mod errors;
mod feed;
mod layout;
#[cfg(test)]
mod tests;
mod words;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unreachable_pub, unused_imports, dead_code)]
    grammar,
    "/parse/grammar.rs"
);

use std::cell::RefCell;

pub(crate) use classes::is_reserved_type;
use umbrage_base::{Diagnostic, Language};

use crate::ast::Ast;
use crate::preprocess::{Preprocessor, VulkanTemplates};
use crate::scopes::QualifiedPaths;

pub(crate) struct ParsedSource {
    /// A declaration or a statement with a syntax error is a [`Faulty`](crate::ast::Faulty) node in it.
    pub(crate) ast: Ast,
    pub(crate) paths: QualifiedPaths,
    pub(crate) syntax_errors: Vec<Diagnostic>,
}

pub(crate) fn parse(preprocessor: &mut Preprocessor<'_, '_>, language: Language) -> ParsedSource {
    let words = RefCell::new(words::ParserContext::new(preprocessor.orientation, language));
    let mut builder = builder::AstBuilder::new(&words, Ast::with_room());
    let outcome = grammar::ProgramParser::new().parse(&mut builder, feed::Feed::new(preprocessor, &words));
    let mut ast = if outcome.is_ok() { builder.ast } else { builder.salvage() };
    if preprocessor.vulkan_templates == VulkanTemplates::Read && !ast.root.is_empty() {
        ast.items.finished[ast.root].rotate_right(1);
    }
    let mut words = words.into_inner();
    if let Err(error) = outcome {
        words.report_parse_error(error);
    }
    let (sources, mut last) = (&preprocessor.sources, None);
    if let Some((brace, count)) = words.unclosed {
        // Where a `}` is missing, the next function is a mistake in a statement, and so is each one after it.
        let noticed = words
            .errors
            .iter()
            .take(count)
            .enumerate()
            .find_map(|(at, error)| Some((at, error.parenthesis_after(brace)?)));
        words.errors.truncate(noticed.map_or(count, |it| it.0));
        last = Some(layout::unclosed_brace(sources, brace, noticed.map(|it| it.1)));
    }
    let errors = words.errors.into_iter().map(|error| error.explain(sources, &preprocessor.names));
    let syntax_errors = errors.chain(last).filter(|_| !preprocessor.is_aborted).collect();
    ParsedSource { ast, paths: words.types.paths, syntax_errors }
}
