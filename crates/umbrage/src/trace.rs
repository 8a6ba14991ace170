//! Watches the passes, to dump one's result and to verify each.

use umbrage_base::{Diagnostic, Span};
use umbrage_vsir::Program;

use crate::Options;

/// The passes that [`Options::dump_after`] can name, in the order that they run.
pub fn pass_names() -> impl Iterator<Item = &'static str> {
    let lowering = cfg_select! {
        feature = "hlsl" => umbrage_hlsl_ir::Pass::ALL.iter().map(|pass| pass.name()),
        _ => std::iter::empty(),
    };
    lowering.chain(umbrage_vsir::Pass::OPTIMISER.iter().map(|pass| pass.name()))
}

pub(crate) struct Trace<'a> {
    dump_after: Option<&'a str>,
    verify: bool,
    after_stage: Option<fn(&'static str)>,
    pub dump: String,
    /// The first pass that broke VSIR's rules.
    pub fault: Option<Diagnostic>,
}

impl<'a> Trace<'a> {
    pub(crate) fn new(options: &Options<'a>) -> Self {
        Self {
            dump_after: options.dump_after,
            verify: options.verify,
            after_stage: options.after_stage,
            dump: String::new(),
            fault: None,
        }
    }

    pub(crate) fn text(&mut self, pass: &'static str, text: &dyn Fn() -> String) {
        self.after_stage.inspect(|note| note(pass));
        if self.dump_after == Some(pass) {
            self.dump += &text();
        }
    }

    pub(crate) fn observe(&mut self, pass: &'static str, program: &Program) {
        self.text(pass, &|| program.to_string());
        self.verify(pass, program);
    }

    pub(crate) fn verify(&mut self, pass: &str, program: &Program) {
        if self.verify && self.fault.is_none() {
            self.fault = fault_after(pass, program);
        }
    }
}

fn fault_after(pass: &str, program: &Program) -> Option<Diagnostic> {
    let error = umbrage_vsir::verify(program).err()?;
    let message = format!("a fault in Umbrage: after the pass `{pass}`, {error}");
    Some(Diagnostic::error(Diagnostic::UNSUPPORTED, Span::NONE, message))
}
