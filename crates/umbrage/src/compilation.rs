//! What a job gives back.

use umbrage_base::{Diagnostic, MessageStyle, Sources};

use crate::Output;

#[derive(Clone, Debug)]
pub struct Compilation<'a> {
    /// `None` just if some diagnostic is an error.
    pub output: Option<Output>,
    pub diagnostics: Vec<Diagnostic>,
    /// The files that were read, which the diagnostics point into.
    pub sources: Sources<'a>,
    /// The text of the pass that [`Options::dump_after`](crate::Options) names.
    pub dump: String,
}

impl Compilation<'_> {
    #[cfg(feature = "hlsl")]
    pub(crate) fn refused(error: Diagnostic) -> Self {
        Self { output: None, diagnostics: vec![error], sources: Sources::default(), dump: String::new() }
    }

    pub fn messages(&self, style: MessageStyle) -> String {
        self.sources.render(&self.diagnostics, style)
    }
}
