//! Collects the checker's diagnostics, up to a limit.

use umbrage_base::Diagnostic;

use crate::preprocess::MOST_ERRORS;

const MOST_DIAGNOSTICS: usize = 2000;

pub(super) struct Reporter<'a> {
    diagnostics: &'a mut Vec<Diagnostic>,
    errors: usize,
    trap: Trap,
}

/// While a candidate is tried, its first error is kept here and nothing is reported.
#[derive(Default)]
pub(super) enum Trap {
    #[default]
    None,
    Set,
    Sprung(Box<Diagnostic>),
}

impl<'a> Reporter<'a> {
    /// The list may hold syntax errors already.
    pub(super) fn new(diagnostics: &'a mut Vec<Diagnostic>) -> Self {
        let errors = diagnostics.iter().filter(|it| it.is_error()).count();
        Self { diagnostics, errors, trap: Trap::None }
    }

    pub(super) fn report(&mut self, diagnostic: Diagnostic) {
        match self.trap {
            // A macro repeats its faults, all at the place of its use.
            Trap::None if self.diagnostics.last() != Some(&diagnostic) => self.add(diagnostic),
            Trap::Set if diagnostic.is_error() => self.trap = Trap::Sprung(Box::new(diagnostic)),
            _ => {}
        }
    }

    /// Gives the trap that this replaces.
    pub(super) fn set_trap(&mut self, trap: Trap) -> Trap {
        std::mem::replace(&mut self.trap, trap)
    }

    pub(super) fn has_trapped(&self) -> bool {
        matches!(self.trap, Trap::Sprung(_))
    }

    /// Whether a diagnostic would be shown, and so is worth its labels and notes.
    pub(super) fn is_listening(&self) -> bool {
        matches!(self.trap, Trap::None) && !self.is_full()
    }

    /// Adds an error, past any trap, after which nothing more is reported.
    pub(super) fn close(&mut self, error: Diagnostic) {
        self.add(error);
        self.errors = MOST_ERRORS;
    }

    /// Adds a diagnostic even if it repeats the last.
    pub(super) fn add(&mut self, diagnostic: Diagnostic) {
        if !self.is_full() && (diagnostic.is_error() || self.diagnostics.len() < MOST_DIAGNOSTICS) {
            self.errors += usize::from(diagnostic.is_error());
            self.diagnostics.push(diagnostic);
        }
    }

    /// Takes back all that has been reported, so that it can be added again with other diagnostics in between.
    pub(super) fn take(&mut self) -> Vec<Diagnostic> {
        self.errors = 0;
        std::mem::take(self.diagnostics)
    }

    pub(super) fn diagnostics(&self) -> &[Diagnostic] {
        self.diagnostics
    }

    pub(super) fn has_errors(&self) -> bool {
        self.errors > 0 || self.has_trapped()
    }

    /// Whether nothing more will be reported.
    pub(super) fn is_full(&self) -> bool {
        self.errors >= MOST_ERRORS
    }
}
