//! What a job gives back.

use umbrage_base::{Diagnostic, MessageStyle, Sources};

use crate::Output;

/// The output of a job, and all that it had to say.
#[derive(Clone, Debug)]
pub struct Compilation<'a> {
    /// `None` just if some diagnostic is an error.
    pub output: Option<Output>,
    /// Errors, warnings and notes.
    pub diagnostics: Vec<Diagnostic>,
    /// The files that were read, which the diagnostics point into.
    pub sources: Sources<'a>,
    /// The text of the pass that [`Options::dump_after`](crate::Options) names.
    pub dump: String,
}

impl<'a> Compilation<'a> {
    /// Of a job that has no warnings, and stops at its first error.
    pub(crate) fn of(output: Result<Output, Diagnostic>, sources: Sources<'a>, dump: String) -> Self {
        let mut diagnostics = Vec::new();
        Self { output: output.map_err(|error| diagnostics.push(error)).ok(), diagnostics, sources, dump }
    }

    #[cfg(feature = "hlsl")]
    pub(crate) fn refused(error: Diagnostic) -> Self {
        Self::of(Err(error), Sources::default(), String::new())
    }

    /// The diagnostics as text, which is empty if there are none.
    pub fn messages(&self, style: MessageStyle) -> String {
        self.sources.render(&self.diagnostics, style)
    }
}
