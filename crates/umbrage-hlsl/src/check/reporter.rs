//! Collects the checker's diagnostics, up to a limit.

use umbrage_base::Diagnostic;

use crate::preprocess::MOST_ERRORS;

const MOST_DIAGNOSTICS: usize = 2000;

pub(super) struct Reporter<'a> {
    diagnostics: &'a mut Vec<Diagnostic>,
    errors: usize,
}

impl<'a> Reporter<'a> {
    /// The list may hold syntax errors already.
    pub(super) fn new(diagnostics: &'a mut Vec<Diagnostic>) -> Self {
        let errors = diagnostics.iter().filter(|it| it.is_error()).count();
        Self { diagnostics, errors }
    }

    pub(super) fn report(&mut self, diagnostic: Diagnostic) {
        // A macro repeats its faults, all at the place of its use.
        if self.diagnostics.last() != Some(&diagnostic) {
            self.add(diagnostic);
        }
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
        self.errors > 0
    }

    /// Whether nothing more will be reported.
    pub(super) fn is_full(&self) -> bool {
        self.errors >= MOST_ERRORS
    }
}

/// Adds a note with the candidate nearest to a misspelled name, if one is near.
pub(super) fn suggest<'a>(
    error: Diagnostic,
    name: &str,
    candidates: impl Iterator<Item = &'a str>,
) -> Diagnostic {
    const LONGEST_NAME: usize = 64;
    let (lower, most_edits) = (name.to_ascii_lowercase(), name.len().div_ceil(4).min(name.len() - 1));
    let nearest = candidates
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= most_edits && name.len() <= LONGEST_NAME)
        .map(|candidate| (strsim::osa_distance(&lower, &candidate.to_ascii_lowercase()), candidate))
        .filter(|&(edits, _)| edits <= most_edits)
        .min_by_key(|&(edits, candidate)| (edits, strsim::osa_distance(name, candidate), candidate));
    match nearest {
        Some((_, candidate)) => error.with_note(format!("did you mean `{candidate}`?")),
        None => error,
    }
}
