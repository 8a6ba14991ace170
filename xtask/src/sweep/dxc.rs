//! Sets one case beside DXC's DXIL.

use umbrage::{Diagnostic, NoIncludes, Options, Source, Target};

use super::case::Case;
use super::{Outcome, compare_values};
use crate::Result;
use crate::peers::Cache;

const RUNS: u64 = 6;

/// Some of what a stage or a model lacks is refused only by the back end.
fn compile(case: &Case) -> std::result::Result<umbrage_vsir::Program, Diagnostic> {
    let job = case.job();
    let options =
        Options { native_16_bit_types: !job.flags.is_empty(), ..Options::new(case.profile, Target::Spirv) };
    let (program, compilation) =
        umbrage::load_hlsl(Source::new("case.hlsl", &job.source), &options, &mut NoIncludes);
    let program = program.ok_or_else(|| compilation.diagnostics.into_iter().find(Diagnostic::is_error));
    let program = program.map_err(|error| error.expect("no program comes with an error"))?;
    umbrage_spirv::write(&program, &Default::default(), None)?;
    Ok(program)
}

pub(super) fn compare(case: &Case, dxc: &Cache) -> Result<(Outcome, String)> {
    Ok(match (dxc.get(&case.job()), compile(case)) {
        (Ok(theirs), Ok(ours)) => match crate::diff::load(&theirs) {
            Ok(theirs) => compare_values(&theirs, &ours, RUNS),
            Err(error) => (Outcome::Inconclusive, error.to_string()),
        },
        (Ok(_), Err(error)) => (Outcome::OtherVerdict, format!("we refuse it: {}", error.message)),
        (Err(_), Err(_)) => (Outcome::Refused, String::new()),
        (Err(refusal), Ok(_)) => {
            let errors = refusal.message.lines().filter_map(|line| Some(line.split_once("error: ")?.1));
            match errors.into_iter().find(|&error| error != "validation errors") {
                Some(error) => (Outcome::OtherVerdict, format!("DXC refuses it: {error}")),
                None => (Outcome::OracleFails, String::new()),
            }
        }
    })
}
