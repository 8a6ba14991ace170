//! What each spelling means at the point that the parser has reached.

use umbrage_base::{Handle, Name, Names, Span};
use umbrage_hlsl_ir::TypeId;

use super::classes::{Class, VOCABULARY_CLASSES, classify, usual_terminal};
use super::errors::SyntaxError;
use super::terminal::Terminal;
use crate::ast::Word;
use crate::lexer::Kinds;
use crate::preprocess::Preprocessor;
use crate::scopes::{Paths, Scopes};
use crate::vocabulary::USUAL_NAMES;

/// Syntax errors after which parsing stops. Each recovery costs time in proportion to the nesting.
const MOST_SYNTAX_ERRORS: usize = 10;

/// What the feed and the grammar's actions tell each other.
pub(super) struct Words {
    /// By name.
    pub(super) classes: Vec<Class>,
    /// By name, the terminal that it always is.
    pub(super) settled: Vec<Option<Terminal>>,
    /// Whether a name is a type. Other names are declared only once some scope has such a type.
    pub(super) types: Scopes<bool>,
    pub(super) row_major: Option<bool>,
    pub(super) errors: Vec<SyntaxError>,
}

impl Words {
    pub(super) fn new(row_major: Option<bool>) -> Self {
        let (mut classes, mut settled, errors) =
            (Vec::with_capacity(USUAL_NAMES), Vec::with_capacity(USUAL_NAMES), Vec::new());
        classes.extend_from_slice(&VOCABULARY_CLASSES.0);
        settled.extend_from_slice(&VOCABULARY_CLASSES.1);
        Self { classes, settled, types: Scopes::new(Paths::default(), 0, 28, 0), row_major, errors }
    }

    #[inline]
    pub(super) fn declare(&mut self, word: Word, is_type: bool) {
        if is_type || self.settled[word.name.index()] != Some(Terminal::Name) {
            self.declare_among_types(word.name, word.span, is_type);
        }
    }

    /// A whole `Word` would be passed through memory, and its callers would then read it back from there.
    #[inline(never)]
    fn declare_among_types(&mut self, name: Name, span: Span, is_type: bool) {
        let word = Word { name, span };
        match self.classes[word.name.index()] {
            Class::ReservedType | Class::Template { is_reserved: true } | Class::Known(TypeId::VOID) => {
                return self.report(SyntaxError::Reserved(word));
            }
            Class::Unseen | Class::Plain if !is_type => return,
            Class::Unseen | Class::Plain => self.classify(word.name, Class::Scoped),
            Class::Known(_) => self.classify(word.name, Class::Alias),
            _ => {}
        }
        self.types.declare(word.name, is_type);
    }

    /// Gives a name a class that depends on its scope.
    fn classify(&mut self, name: Name, class: Class) {
        (self.classes[name.index()], self.settled[name.index()]) = (class, None);
    }

    /// Settles the names that are new, but for the unusual ones.
    #[inline(never)]
    pub(super) fn learn(&mut self, names: &Names, kinds: &Kinds) {
        let (new, may_settle) = (self.settled.len()..names.len(), !self.has_given_up());
        let terminal = |name| usual_terminal(kinds.get(name), names.bytes(name)).filter(|_| may_settle);
        self.settled.extend(new.map(Name::from_index).map(terminal));
        self.classes.resize(names.len(), Class::Unseen);
    }

    /// The class of a name that is in the program.
    #[inline]
    pub(super) fn class(&mut self, name: Name, preprocessor: &mut Preprocessor<'_, '_>) -> Class {
        let may_settle = !self.has_given_up();
        let (class, names) = (&mut self.classes[name.index()], &mut preprocessor.names);
        if matches!(class, Class::Unseen) {
            *class = classify(&names[name]);
            self.settled[name.index()] =
                class.terminal().filter(|_| may_settle && !preprocessor.macros.is_defined(name));
        }
        if matches!(class, Class::Qualified) {
            *class = Class::Scoped;
            self.types.paths.add(name, names);
        }
        *class
    }

    #[cold]
    pub(super) fn report(&mut self, error: SyntaxError) {
        self.errors.push(error);
        if self.errors.len() == MOST_SYNTAX_ERRORS {
            // The feed then looks at each token, and stops at the next `;`.
            self.settled.fill(None);
        }
    }

    pub(super) fn has_given_up(&self) -> bool {
        self.errors.len() >= MOST_SYNTAX_ERRORS
    }
}
