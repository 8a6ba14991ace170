//! Sets our DXIL for one case beside DXC's.

use umbrage::{Options, Target};

use super::case::Case;
use super::{Outcome, compare_values, compile};
use crate::Result;
use crate::peers::Cache;

const RUNS: u64 = 6;

pub(super) fn compare(case: &Case, dxc: &Cache) -> Result<(Outcome, String)> {
    let job = case.job();
    let options =
        Options { native_16_bit_types: !job.flags.is_empty(), ..Options::new(case.profile, Target::Dxil) };
    Ok(match (dxc.get(&job), compile(&job.source, &options)) {
        (Ok(theirs), Ok(ours)) => match crate::diff::load(&theirs) {
            Ok(theirs) => compare_values(&theirs, &crate::diff::load(&ours)?, RUNS),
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
