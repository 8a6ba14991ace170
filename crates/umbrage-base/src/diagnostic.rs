//! Errors and warnings as data.

use crate::{Span, codes};

/// How serious a [`Diagnostic`] is, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// Information alone.
    Note,
    /// The input compiles, but may not do what its author meant.
    Warning,
    /// The compilation fails.
    Error,
}

/// A second place that explains a [`Diagnostic`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    /// The text that it points at.
    pub span: Span,
    /// What that text has to do with the diagnostic.
    pub message: String,
}

/// One message about the input. [`Sources::render`](crate::Sources::render) turns it into text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Whether it fails the compilation.
    pub severity: Severity,
    /// The number of FXC's X-code for the same fault. [`codes`] names them.
    pub code: u16,
    /// The text at fault, or [`Span::NONE`].
    pub span: Span,
    /// The cause, with no file name or code.
    pub message: String,
    /// Other places that explain it.
    pub labels: Vec<Label>,
    /// Advice that has no place of its own.
    pub notes: Vec<String>,
    /// The change that most likely mends it.
    pub fix: Option<Box<Fix>>,
}

/// A change to the source that an editor can make.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    /// A word in the diagnostic's span. If it is empty, the new text goes at the span's end.
    pub written: String,
    /// What should stand there.
    pub meant: String,
}

impl Diagnostic {
    /// The code of valid input that Umbrage cannot compile. It is no verdict on the shader.
    pub const UNSUPPORTED: u16 = codes::UNSUPPORTED;
    /// The code of input past one of the [`limits`](crate::limits).
    pub const LIMIT: u16 = codes::LIMIT;

    /// A diagnostic with no labels or notes.
    pub fn new(severity: Severity, code: u16, span: Span, message: impl Into<String>) -> Self {
        Self {
            severity,
            code,
            span,
            message: message.into(),
            labels: Vec::new(),
            notes: Vec::new(),
            fix: None,
        }
    }

    /// A diagnostic that fails the compilation.
    pub fn error(code: u16, span: Span, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, span, message)
    }

    /// A diagnostic that does not.
    pub fn warning(code: u16, span: Span, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, span, message)
    }

    /// Refuses `construct` by name.
    pub fn unsupported(span: Span, construct: impl std::fmt::Display) -> Self {
        Self::error(Self::UNSUPPORTED, span, format!("not supported: {construct}"))
    }

    /// Refuses input for having more than `limit` of `what`.
    pub fn limit(span: Span, what: &str, limit: usize) -> Self {
        Self::error(Self::LIMIT, span, format!("past the limit of {limit} {what}"))
    }

    /// Points at a second place, such as an earlier declaration.
    #[must_use]
    pub fn with_label(mut self, span: Span, message: impl Into<String>) -> Self {
        self.labels.push(Label { span, message: message.into() });
        self
    }

    /// Adds a line of advice.
    #[must_use]
    pub fn with_note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// Says what to put in place of a word.
    #[must_use]
    pub fn with_fix(mut self, written: &str, meant: &str) -> Self {
        self.fix = Some(Box::new(Fix { written: written.into(), meant: meant.into() }));
        self
    }

    /// Adds a note and a fix with the candidate nearest to a misspelled name, if one is near.
    #[must_use]
    pub fn suggesting<'a>(self, name: &str, candidates: impl Iterator<Item = &'a str>) -> Self {
        const LONGEST_NAME: usize = 64;
        let (lower, most_edits) =
            (name.to_ascii_lowercase(), name.len().div_ceil(4).min(name.len().saturating_sub(1)));
        let nearest = candidates
            .filter(|candidate| {
                candidate.len().abs_diff(name.len()) <= most_edits && name.len() <= LONGEST_NAME
            })
            .map(|candidate| (strsim::osa_distance(&lower, &candidate.to_ascii_lowercase()), candidate))
            .filter(|&(edits, _)| edits <= most_edits)
            .min_by_key(|&(edits, candidate)| (edits, strsim::osa_distance(name, candidate), candidate));
        match nearest {
            Some((_, candidate)) => {
                self.with_note(format!("did you mean `{candidate}`?")).with_fix(name, candidate)
            }
            None => self,
        }
    }

    /// Whether it fails the compilation.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}
