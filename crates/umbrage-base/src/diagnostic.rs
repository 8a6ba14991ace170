//! Errors and warnings as data.

use crate::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Note,
    Warning,
    Error,
}

/// A second place that explains a [`Diagnostic`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub span: Span,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    /// The number of FXC's X-code for the same fault.
    pub code: u16,
    pub span: Span,
    pub message: String,
    pub labels: Vec<Label>,
    pub notes: Vec<String>,
}

impl Diagnostic {
    /// The code of valid input that Umbrage cannot compile. It is no verdict on the shader.
    pub const UNSUPPORTED: u16 = 9900;
    /// The code of input past one of the [`limits`](crate::limits).
    pub const LIMIT: u16 = 9901;

    #[cold]
    pub fn new(severity: Severity, code: u16, span: Span, message: impl Into<String>) -> Self {
        Self { severity, code, span, message: message.into(), labels: Vec::new(), notes: Vec::new() }
    }

    pub fn error(code: u16, span: Span, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, span, message)
    }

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

    #[must_use]
    pub fn with_label(mut self, span: Span, message: impl Into<String>) -> Self {
        self.labels.push(Label { span, message: message.into() });
        self
    }

    #[must_use]
    pub fn with_note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}
