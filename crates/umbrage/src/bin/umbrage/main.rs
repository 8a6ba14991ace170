//! The command `umbrage`. Each of its two command lines fills in a [`Request`](request::Request), and runs it.

mod arguments;
mod fxc;
mod header;
mod includes;
mod outputs;
mod reflect;
mod request;
mod run;

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

/// Why the command fails.
enum Failure {
    /// The compiler's diagnostics have said why.
    Reported,
    Message(String),
}

impl<T: Into<String>> From<T> for Failure {
    fn from(message: T) -> Self {
        Self::Message(message.into())
    }
}

type Outcome<T = ()> = Result<T, Failure>;

fn main() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().collect();
    let is_fxc =
        |program: &OsString| Path::new(program).file_stem().is_some_and(|it| it.eq_ignore_ascii_case("fxc"));
    let outcome = match &arguments[..] {
        [program, rest @ ..] if is_fxc(program) => fxc::run(rest),
        [_, command, rest @ ..] if command == "fxc" => fxc::run(rest),
        _ => arguments::run(arguments),
    };
    if let Err(Failure::Message(message)) = &outcome {
        _ = writeln!(std::io::stderr(), "umbrage: error: {message}");
    }
    if outcome.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
