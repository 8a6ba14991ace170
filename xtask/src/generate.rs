//! `cargo xtask generate`: compares what generated programs compute at each level of optimisation, and with FXC.

use std::path::PathBuf;

use umbrage_base::{Model, Profile};
use umbrage_generate::{Shader, compare, generate, load, shrink};
use umbrage_runner::{Job, Version};

use crate::peers::FxcCache;
use crate::{Result, in_parallel};

/// The programs that are compiled and judged together.
const BATCH: usize = 500;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The first seed.
    #[arg(long, default_value_t = 0)]
    from: u64,
    /// The number of programs.
    #[arg(long, default_value_t = 20_000)]
    count: u64,
    /// Leaves FXC out.
    #[arg(long)]
    alone: bool,
    /// Prints each program that fails, cut down if FXC is not needed to show the failure.
    #[arg(long)]
    show: bool,
    /// The script that runs FXC.
    #[arg(long, value_name = "FILE", default_value = "../shared/peers/peer")]
    peer: PathBuf,
}

umbrage_base::named_enum! {
    enum Kind {
        Agreed = "agree",
        FxcFault = "differ from FXC, which differs from its own -Od",
        FxcRefused = "are refused by FXC",
        Different = "differ from FXC",
        Fault = "show a fault of ours",
    }
}

struct Trial {
    seed: u64,
    shader: Shader,
}

impl Trial {
    fn job(&self, flag: &'static str) -> Result<Job> {
        let profile: Profile = self.shader.profile.parse()?;
        Ok(Job {
            stage: Some(profile.stage),
            model: Version(if profile.model < Model::V5_0 { 4 } else { 5 }, 0),
            source: self.shader.source.clone().into(),
            is_bytecode: false,
            flags: vec![flag],
        })
    }

    fn judge(&self, fxc: Option<&FxcCache>, flag: &'static str) -> Result<(Kind, String)> {
        let ours = match self.shader.check(self.seed) {
            Ok(ours) => ours,
            Err(why) => return Ok((Kind::Fault, why)),
        };
        let Some(fxc) = fxc else { return Ok((Kind::Agreed, String::new())) };
        Ok(match fxc.get(&self.job(flag)?).map(|code| compare(&ours, &load(&code)?)) {
            Ok(Ok(())) => (Kind::Agreed, String::new()),
            Ok(Err(why)) => (Kind::Different, why),
            Err(refusal) => (Kind::FxcRefused, refusal.message),
        })
    }

    fn show(&self, kind: Kind, why: &str) {
        let cause = |why: &str| why.split(" differs").next().map(str::to_owned);
        let fails_alike = |it: &Shader| it.check(self.seed).is_err_and(|other| cause(&other) == cause(why));
        let shader = self.shader.clone();
        println!("{}", if kind == Kind::Fault { shrink(shader, fails_alike) } else { shader }.source);
    }
}

pub(crate) fn run(arguments: &Arguments) -> Result<bool> {
    let fxc = FxcCache::open("generated-programs").filter(|_| !arguments.alone && arguments.peer.exists());
    if fxc.is_none() && !arguments.alone {
        return Err(format!("FXC needs `{}`; see --peer and --alone", arguments.peer.display()).into());
    }
    let judge_all = |trials: &[&Trial], flag| -> Result<Vec<(Kind, String)>> {
        if let Some(fxc) = &fxc {
            let jobs = trials.iter().map(|trial| trial.job(flag)).collect::<Result<Vec<_>>>()?;
            fxc.fill(&arguments.peer, jobs.into_iter())?;
        }
        in_parallel(trials, |(), trial| trial.judge(fxc.as_ref(), flag)).into_iter().collect()
    };
    let mut counts = [0; Kind::ALL.len()];
    let seeds: Vec<u64> = (arguments.from..arguments.from + arguments.count).collect();
    for seeds in seeds.chunks(BATCH) {
        let trials: Vec<_> = seeds.iter().map(|&seed| Trial { seed, shader: generate(seed) }).collect();
        let verdicts = judge_all(&trials.iter().collect::<Vec<_>>(), "-O3")?;
        // FXC's optimiser has faults, which its own unoptimised code shows up.
        let needs_witness = |kind| matches!(kind, Kind::Different | Kind::FxcRefused);
        let doubtful = trials.iter().zip(&verdicts).filter(|(_, (kind, _))| needs_witness(*kind));
        let mut witnesses =
            judge_all(&doubtful.map(|(trial, _)| trial).collect::<Vec<_>>(), "-Od")?.into_iter();
        for (trial, (kind, why)) in trials.iter().zip(verdicts) {
            let kind = match needs_witness(kind).then(|| witnesses.next()).flatten() {
                Some((Kind::Agreed, _)) => Kind::FxcFault,
                Some((Kind::Different, _)) => Kind::Different,
                _ => kind,
            };
            counts[kind as usize] += 1;
            if matches!(kind, Kind::FxcRefused | Kind::Different | Kind::Fault) {
                let cause = why.lines().find(|line| line.contains("error")).unwrap_or(why.trim_end());
                println!("seed {}, {}: {cause}", trial.seed, trial.shader.profile);
                if arguments.show {
                    trial.show(kind, &why);
                }
            }
        }
    }
    Kind::ALL.iter().zip(counts).for_each(|(kind, count)| println!("{count:6} {kind}"));
    Ok(counts[Kind::Different as usize] + counts[Kind::Fault as usize] == 0)
}
