//! Parses the preprocessor's tokens into an [`Ast`]. The language is in `grammar.lalrpop`.

mod builder;
mod errors;
mod feed;
mod terminal;
mod words;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unreachable_pub, unused_imports)]
    grammar,
    "/parse/tuned_grammar.rs"
);

use std::cell::RefCell;

use umbrage_base::{Handle, Name};
use umbrage_hlsl_ir::TypeId;

use crate::ast::{Ast, Word};
use crate::preprocess::Preprocessor;
use crate::scopes::{Paths, Scopes};
use errors::SyntaxError;
use terminal::Terminal;
use words::Class;

/// Syntax errors after which parsing stops. Each recovery costs time in proportion to the nesting.
const MOST_SYNTAX_ERRORS: usize = 10;

/// What the feed and the grammar's actions tell each other.
struct Shared {
    /// By name.
    classes: Vec<Class>,
    /// By name, the terminal that it always is.
    settled: Vec<Option<Terminal>>,
    /// Whether a name is a type. Other names are declared only once some scope has such a type.
    types: Scopes<bool>,
    row_major: bool,
    errors: Vec<SyntaxError>,
}

impl Shared {
    #[inline]
    fn declare(&mut self, word: Word, is_type: bool) {
        if is_type || self.classes[word.name.index()] != Class::Plain {
            self.declare_among_types(word, is_type);
        }
    }

    #[inline(never)]
    fn declare_among_types(&mut self, word: Word, is_type: bool) {
        match self.classes[word.name.index()] {
            Class::ReservedType | Class::Template { is_reserved: true } | Class::Known(TypeId::VOID) => {
                return self.report(SyntaxError::Reserved(word));
            }
            Class::Plain => self.classify(word.name, Class::Scoped),
            Class::Known(_) => self.classify(word.name, Class::Alias),
            _ => {}
        }
        self.types.declare(word.name, is_type);
    }

    fn classify(&mut self, name: Name, class: Class) {
        if self.classes.len() <= name.index() {
            self.classes.resize(name.index() + 512, Class::Unseen);
            self.settled.resize(self.classes.len(), None);
        }
        self.classes[name.index()] = class;
        self.settled[name.index()] = class.terminal().filter(|_| !self.has_given_up());
    }

    #[cold]
    fn report(&mut self, error: SyntaxError) {
        self.errors.push(error);
        if self.errors.len() == MOST_SYNTAX_ERRORS {
            // The feed then looks at each token, and stops at the next `;`.
            self.settled.fill(None);
        }
    }

    fn has_given_up(&self) -> bool {
        self.errors.len() >= MOST_SYNTAX_ERRORS
    }
}

/// Errors are added to the preprocessor's diagnostics, and leave the tree incomplete.
pub(crate) fn parse(preprocessor: &mut Preprocessor<'_, '_>) -> (Ast, Paths) {
    let shared = RefCell::new(Shared {
        classes: Vec::new(),
        settled: Vec::new(),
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
