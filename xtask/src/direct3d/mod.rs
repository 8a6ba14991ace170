//! `cargo xtask direct3d`: runs FXC's byte code for a list of jobs and ours on Direct3D drivers, and compares them.

mod compare;
mod eleven;
mod helpers;
mod host;
mod nine;
mod resources;
mod script;

use std::collections::BTreeMap;
use std::path::PathBuf;

use self::compare::Outcome;
use self::host::{Driver, Host, Installation};
use crate::jobs::{Job, Pairs};
use crate::{Result, in_parallel, peers, read_text};

/// A line has a driver, a job, and after `#` why the difference is not ours.
const KNOWN: &str = include_str!("known-differences.txt");

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    pairs: Pairs,
    #[arg(long = "driver", value_delimiter = ',', default_value = "dxvk,wine")]
    drivers: Vec<Driver>,
    /// The runs for each job.
    #[arg(long, default_value_t = 8)]
    runs: u64,
    /// The folder of DXVK's libraries. By default, the one beside the reference compilers.
    #[arg(long, value_name = "FOLDER")]
    dxvk: Option<PathBuf>,
    /// Also names the jobs that are equal, if the interpreter never gave what the driver did.
    #[arg(long)]
    unconfirmed: bool,
}

pub(crate) fn run(arguments: &Arguments) -> Result<bool> {
    let list = read_text(&arguments.pairs.jobs)?;
    let (mut jobs, compilers) = arguments.pairs.open(&list)?;
    jobs.retain(|job| !job.is_effect());
    let dxvk =
        || arguments.dxvk.clone().or_else(|| Some(peers::home()?.join("dxvk"))).ok_or("give --dxvk FOLDER");
    let dxvk = arguments.drivers.contains(&Driver::Dxvk).then(dxvk).transpose()?;
    let installation =
        Installation::new(std::env::current_exe()?.with_file_name("direct3d"), dxvk.as_deref())?;
    let mut succeeded = true;
    for &driver in &arguments.drivers {
        let outcomes = in_parallel(&jobs, |host: &mut Host, job| {
            let mut execute = |script: &_| host.run(&installation, driver, script);
            let outcome = compilers
                .fxc_code(job)
                .and_then(|fxc| {
                    compare::compare([&fxc, &compilers.our_code(job)?], arguments.runs, &mut execute)
                })
                .unwrap_or_else(|error| Outcome::NotRun(error.to_string()));
            match (&outcome, is_known(driver, job)) {
                (Outcome::Different(text), false) => println!("{driver} {}: {text}", job.name),
                (Outcome::Equal { .. }, true) => {
                    println!("{driver} {}: equal, though it is listed as different", job.name)
                }
                (Outcome::Equal { is_confirmed: false }, _) if arguments.unconfirmed => {
                    println!("{driver} {}: unconfirmed", job.name)
                }
                _ => {}
            }
            outcome
        });
        succeeded &= summarise(driver, &jobs, &outcomes);
    }
    Ok(succeeded)
}

fn is_known(driver: Driver, job: &Job) -> bool {
    KNOWN.lines().any(|line| line.split_whitespace().take(2).eq([driver.name(), job.name]))
}

/// Says whether something was compared, and every difference is a known one.
fn summarise(driver: Driver, jobs: &[Job], outcomes: &[Outcome]) -> bool {
    let (mut equal, mut confirmed, mut known, mut unknown, mut inconclusive, mut not_run) =
        (0, 0, 0, 0, 0, 0);
    let mut reasons = BTreeMap::<String, Vec<&str>>::new();
    for (job, outcome) in jobs.iter().zip(outcomes) {
        let (count, reason) = match outcome {
            Outcome::Equal { is_confirmed } => {
                confirmed += u32::from(*is_confirmed);
                (&mut equal, None)
            }
            Outcome::Different(_) if is_known(driver, job) => (&mut known, None),
            Outcome::Different(_) => (&mut unknown, None),
            Outcome::Inconclusive(reason) => (&mut inconclusive, Some(format!("inconclusive: {reason}"))),
            Outcome::NotRun(reason) => (&mut not_run, Some(format!("not run: {reason}"))),
        };
        *count += 1;
        reason.into_iter().for_each(|reason| reasons.entry(reason).or_default().push(job.name));
    }
    for (reason, names) in reasons {
        println!("{driver}, {} {reason}: {}", names.len(), names.join(" "));
    }
    println!(
        "{driver}: {equal} equal, {unknown} different, {known} known to differ, {inconclusive} inconclusive, {not_run} not run"
    );
    println!("{driver}: for {confirmed} of those that are equal, the interpreter gives the same values\n");
    unknown == 0 && equal + known > 0
}
