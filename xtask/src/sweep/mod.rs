//! `cargo xtask sweep`: calls every intrinsic and method, over types, shapes and profiles, and compares with FXC
//! or with DXC.

mod case;
mod dxc;
mod intrinsics;
mod known;
mod methods;
mod oracle;

use umbrage::{Diagnostic, Dialect, NoIncludes, Options, Source, Target};
use umbrage_diff::{Settings, Verdict};
use umbrage_dxbc::Shader;
use umbrage_vsir::Program;

use self::case::Case;
use self::oracle::Oracle;
use crate::peers::{Cache, Peer};
use crate::{Result, in_parallel};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Only the calls that hold one of these.
    #[arg(long, value_delimiter = ',', value_name = "TEXT")]
    only: Vec<String>,
    /// Compares with DXC, at model 6.
    #[arg(long)]
    dxc: bool,
    /// Prints the shader of each case that disagrees.
    #[arg(long)]
    sources: bool,
    #[command(flatten)]
    peer: Peer,
}

umbrage_base::named_enum! {
    enum Outcome {
        Equal = "equal",
        Refused = "refused alike",
        Inconclusive = "inconclusive",
        /// It crashes, or its own validator refuses its code.
        OracleFails = "the oracle fails",
        /// It differs for a reason that `known` gives.
        Known = "known",
        /// Both refuse it. Such cases are listed, but do not fail the sweep.
        OtherCode = "other code",
        OtherVerdict = "other verdict",
        OtherInterface = "other interface",
        OtherValue = "other value",
    }
}

pub(crate) fn run(arguments: &Arguments) -> Result<bool> {
    let oracle = if arguments.dxc { &Oracle::DXC } else { &Oracle::FXC };
    let cache = Cache::open(oracle.tool, "sweep").ok_or("the reference compilers are not installed")?;
    let is_wanted = |case: &Case| crate::selects(&arguments.only, &case.code);
    let mut cases: Vec<Case> =
        intrinsics::cases(oracle).into_iter().chain(methods::cases(oracle)).filter(is_wanted).collect();
    cache.fill(&arguments.peer, cases.iter().map(Case::job))?;
    let accepted = cases.iter().filter(|case| case.object.is_some() && cache.get(&case.job()).is_ok());
    cases.extend(accepted.flat_map(|case| methods::variations(oracle, case)).collect::<Vec<_>>());
    cases.sort_by_cached_key(|case| (case.code.clone(), case.name()));
    cases.dedup_by_key(|case| case.name());
    cache.fill(&arguments.peer, cases.iter().map(Case::job))?;

    let outcomes = in_parallel(&cases, |(), case| {
        let compare = if arguments.dxc { dxc::compare } else { compare };
        compare(case, &cache).unwrap_or_else(|error| (Outcome::OtherValue, error.to_string()))
    });
    let (mut counts, mut known) = ([0; Outcome::ALL.len()], std::collections::BTreeMap::<_, u32>::new());
    for (case, (outcome, detail)) in cases.iter().zip(outcomes) {
        let reason = known::reason(oracle.known, outcome, &format!("{}: {detail}", case.name()));
        counts[reason.map_or(outcome, |_| Outcome::Known) as usize] += 1;
        if let Some(reason) = reason {
            *known.entry(reason).or_default() += 1;
        } else if outcome > Outcome::Known {
            println!("{outcome}: {}: {detail}", case.name());
            if arguments.sources {
                println!("{}", String::from_utf8_lossy(&case.job().source));
            }
        }
    }
    known.iter().for_each(|(reason, count)| println!("{count} known: {reason}"));
    let counted: Vec<_> =
        Outcome::ALL.iter().zip(counts).map(|(outcome, count)| format!("{count} {outcome}")).collect();
    println!("\n{} cases: {}", cases.len(), counted.join(", "));
    Ok(counts[Outcome::OtherVerdict as usize..].iter().all(|&count| count == 0))
}

fn compile(source: &[u8], options: &Options) -> std::result::Result<Vec<u8>, Diagnostic> {
    let mut compilation = umbrage::compile(Source::new("case.hlsl", source), options, &mut NoIncludes);
    compilation.diagnostics.retain(Diagnostic::is_error);
    compilation.output.map(|output| output.bytes).ok_or_else(|| compilation.diagnostics.swap_remove(0))
}

fn compare(case: &Case, fxc: &Cache) -> Result<(Outcome, String)> {
    let job = case.job();
    let dialect = if job.flags.is_empty() { Dialect::Standard } else { Dialect::Compatible };
    let options = Options { dialect, ..Options::new(case.profile, Target::Dxbc) };
    let (theirs, ours) = match (fxc.get(&job), compile(&job.source, &options)) {
        (Ok(theirs), Ok(ours)) => (theirs, ours),
        (Ok(_), Err(error)) => {
            return Ok((Outcome::OtherVerdict, format!("we refuse it: {}", error.message)));
        }
        (Err(refusal), ours) => {
            let theirs =
                refusal.message.split_once("error X").and_then(|(_, rest)| rest.lines().next()).unwrap_or("");
            return Ok(match ours {
                _ if theirs.is_empty() || theirs.starts_with("8000") => (Outcome::OracleFails, String::new()),
                Ok(_) => (Outcome::OtherVerdict, format!("FXC refuses it: X{theirs}")),
                Err(error) if refusal.message.contains(&format!("error X{}", error.code)) => {
                    (Outcome::Refused, String::new())
                }
                Err(error) => (Outcome::OtherCode, format!("X{} for X{theirs}", error.code)),
            });
        }
    };
    let (theirs, ours) = (Shader::parse(&theirs)?, Shader::parse(&ours)?);
    if theirs.features != ours.features {
        return Ok((Outcome::OtherInterface, format!("{:?} for {:?}", ours.features, theirs.features)));
    } else if theirs.interface.resources != ours.interface.resources {
        return Ok((
            Outcome::OtherInterface,
            format!("{:?} for {:?}", ours.interface.resources, theirs.interface.resources),
        ));
    }
    Ok(match theirs.into_program() {
        Ok(theirs) => compare_values(&theirs, &ours.into_program()?, 16),
        Err(error) => (Outcome::Inconclusive, error.to_string()),
    })
}

fn compare_values(theirs: &Program, ours: &Program, runs: u64) -> (Outcome, String) {
    match umbrage_diff::diff(theirs, ours, &Settings { seeds: 0..runs, ..Settings::default() }).verdict {
        Verdict::Equal => (Outcome::Equal, String::new()),
        Verdict::Inconclusive(reason) => (Outcome::Inconclusive, reason),
        different => (Outcome::OtherValue, different.to_string()),
    }
}
