//! Parses the preprocessor's tokens into an [`Ast`]. The language is in `grammar.lalrpop`.

mod builder;
mod errors;
mod feed;
mod words;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unreachable_pub)]
    grammar,
    "/parse/grammar.rs"
);

use std::cell::RefCell;

use umbrage_base::Handle;
use umbrage_hlsl_ir::TypeId;

use crate::ast::{Ast, Word};
use crate::preprocess::Preprocessor;
use crate::scopes::{Paths, Scopes};
use errors::SyntaxError;
use words::Class;

/// What the feed and the grammar's actions tell each other.
struct Shared {
    /// By name.
    classes: Vec<Class>,
    /// Whether a name is a type. Other names are declared only once some scope has such a type.
    types: Scopes<bool>,
    row_major: bool,
    errors: Vec<SyntaxError>,
}

impl Shared {
    #[inline]
    fn declare(&mut self, word: Word, is_type: bool) {
        let class = &mut self.classes[word.name.index()];
        match *class {
            Class::Plain if !is_type => return,
            Class::ReservedType | Class::Template { is_reserved: true } | Class::Known(TypeId::VOID) => {
                return self.errors.push(SyntaxError::Reserved(word));
            }
            Class::Plain => *class = Class::Scoped,
            Class::Known(_) => *class = Class::Alias,
            _ => {}
        }
        self.types.declare(word.name, is_type);
    }
}

/// Errors are added to the preprocessor's diagnostics, and leave the tree incomplete.
pub(crate) fn parse(preprocessor: &mut Preprocessor<'_, '_>) -> (Ast, Paths) {
    let shared = RefCell::new(Shared {
        classes: Vec::new(),
        types: Scopes::new(Paths::default(), 0),
        row_major: preprocessor.row_major,
        errors: Vec::new(),
    });
    let mut builder = builder::Builder::new(&shared, Ast::with_room());
    let root = grammar::ProgramParser::new().parse(&mut builder, feed::Feed::new(preprocessor, &shared));
    let mut ast = builder.ast;
    let Shared { types, mut errors, .. } = shared.into_inner();
    match root {
        Ok(root) => ast.root = root,
        // After other errors, a missing end is most likely the work of recovery.
        Err(lalrpop_util::ParseError::UnrecognizedEof { .. }) if !errors.is_empty() => {}
        Err(error) => errors.push(SyntaxError::Unexpected(error)),
    }
    if !preprocessor.is_aborted {
        for error in errors {
            let diagnostic = error.explain(&preprocessor.sources, &preprocessor.names);
            preprocessor.diagnostics.push(diagnostic);
        }
    }
    (ast, types.paths)
}
