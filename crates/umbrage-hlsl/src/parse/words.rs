//! What each spelling means at the point that the parser has reached.

use umbrage_base::{Handle, Name, Names};
use umbrage_hlsl_ir::TypeId;

use super::classes::{Class, classify};
use super::errors::SyntaxError;
use super::terminal::Terminal;
use crate::ast::Word;
use crate::preprocess::Macros;
use crate::scopes::{Paths, Scopes};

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

#[inline(never)]
fn classify_alone(name: Name, names: &Names) -> Class {
    classify(name, names, true)
}

impl Words {
    pub(super) fn new(row_major: Option<bool>) -> Self {
        // The first name is that of markers.
        let (mut classes, mut settled, errors) =
            (Vec::with_capacity(1024), Vec::with_capacity(1024), Vec::new());
        classes.push(Class::Unseen);
        settled.push(None);
        Self { classes, settled, types: Scopes::new(Paths::default(), 0), row_major, errors }
    }

    #[inline]
    pub(super) fn declare(&mut self, word: Word, is_type: bool) {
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

    /// Gives a name a class that depends on its scope.
    fn classify(&mut self, name: Name, class: Class) {
        (self.classes[name.index()], self.settled[name.index()]) = (class, None);
    }

    /// Classifies the names that are new, in one loop.
    #[inline(never)]
    pub(super) fn learn(&mut self, names: &Names, macros: &Macros) {
        // The mark `:` is one byte, and a qualified name has two.
        let may_have_colon =
            memchr::memchr_iter(b':', names.bytes_from(Name::from_index(self.settled.len())))
                .nth(1)
                .is_some();
        for name in (self.settled.len()..names.len()).map(Name::from_index) {
            // Most macros are never used.
            let class =
                if macros.is_defined(name) { Class::Unseen } else { classify(name, names, may_have_colon) };
            self.classes.push(class);
            self.settled.push(class.terminal().filter(|_| !self.has_given_up()));
        }
    }

    /// The class of a name that is in the program.
    #[inline]
    pub(super) fn class(&mut self, name: Name, names: &mut Names) -> Class {
        let class = &mut self.classes[name.index()];
        if *class == Class::Unseen {
            *class = classify_alone(name, names);
        }
        if *class == Class::Qualified {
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
