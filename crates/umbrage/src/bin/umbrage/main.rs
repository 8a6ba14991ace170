//! The command `umbrage`. Each command line that compiles fills in a [`Request`](request::CompileRequest), and runs it.

mod arguments;
mod build;
mod chunks;
mod direct3d_9;
mod extract;
mod fxc;
mod header;
mod lsp;
mod messages;
mod png_file;
mod reflect;
mod render;
mod request;
mod run;
mod source_flags;
mod vkd3d;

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

impl Failure {
    fn report(self) {
        self.report_as(messages::MessageFormat::Human);
    }

    fn report_as(self, format: messages::MessageFormat) {
        if let Self::Message(message) = self {
            _ = std::io::stderr().write_all(format.failure(&message).as_bytes());
        }
    }
}

type CommandResult<T = ()> = Result<T, Failure>;

/// Ends the program as clap would, but fails if its help or version cannot be written.
fn leave<T>(message: clap::Error) -> T {
    let printed = message.print().and_then(|()| std::io::stdout().flush());
    let status = printed.map_err(|error| Failure::from(format!("cannot write `-`: {error}")).report());
    std::process::exit(status.map_or(1, |()| message.exit_code()))
}

/// Runs a command line, which starts with the program's name.
type StandIn = fn(&[OsString]) -> CommandResult;

/// The programs whose command lines this one takes, when it has their name or that is its first argument.
const STAND_INS: [(&str, StandIn); 4] = [
    ("fxc", fxc::run_fxc),
    ("dxc", fxc::run_dxc),
    ("vkd3d-compiler", vkd3d::run),
    ("vkd3d-dxbc", chunks::run),
];

fn main() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().collect();
    let names = [
        arguments.first().and_then(|program| Path::new(program).file_stem()),
        arguments.get(1).map(|it| &**it),
    ];
    let stand_in = names.into_iter().enumerate().find_map(|(position, name)| {
        let (_, run) =
            STAND_INS.iter().find(|row| name.is_some_and(|name| name.eq_ignore_ascii_case(row.0)))?;
        Some(run(&arguments[position..]))
    });
    match stand_in.unwrap_or_else(|| arguments::run(&arguments)).map_err(Failure::report) {
        Ok(()) => ExitCode::SUCCESS,
        Err(()) => ExitCode::FAILURE,
    }
}
