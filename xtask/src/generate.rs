//! `cargo xtask generate`: compares what generated programs compute at each level of optimisation, and with FXC
//! or DXC.

use umbrage_base::{HlslVersion, Profile};
use umbrage_generate::{GeneratedShader, compare, generate, generate_for_dxc, load, shrink};
use umbrage_runner::{ModelVersion, ScriptJob};
use umbrage_vsir::Program;

use crate::peers::{Cache, Peer};
use crate::{Result, in_parallel};

/// The programs that are compiled and judged together.
const BATCH: usize = 500;
const REFUSED: &str = "the reference compiler refuses it";

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The first seed.
    #[arg(long, default_value_t = 0)]
    from: u64,
    /// The number of programs.
    #[arg(long, default_value_t = 20_000)]
    count: u64,
    /// Writes DXC's HLSL, and compares with DXC.
    #[arg(long)]
    dxc: bool,
    /// Leaves the reference compilers out.
    #[arg(long)]
    alone: bool,
    /// Prints each program that fails, cut down if no other compiler is needed to show the failure.
    #[arg(long)]
    show: bool,
    /// Also lists the programs that show a fault of the reference compiler's.
    #[arg(long)]
    all: bool,
    /// Only prints the programs.
    #[arg(long)]
    print: bool,
    #[command(flatten)]
    peer: Peer,
}

umbrage_base::named_enum! {
    enum Kind {
        Agreed = "agree",
        Refused = "are refused by the reference compiler",
        ReferenceFault = "differ from it, and agree with its -Od",
        Outvoted = "differ from it, and agree with vkd3d",
        Different = "agree with no other compiler",
        Fault = "show a fault of ours",
    }
}

struct Trial {
    seed: u64,
    shader: GeneratedShader,
    /// Our code, if all levels agree.
    ours: Option<Program>,
    kind: Kind,
    why: String,
}

/// Each compiler and flag that is asked in turn, and what it means if that is the first to agree with us. FXC's
/// optimiser has faults, and so has its unoptimised code.
const WITNESSES: [(&str, &str, Kind); 3] =
    [("fxc", "-O3", Kind::Agreed), ("fxc", "-Od", Kind::ReferenceFault), ("vkd3d", "-O3", Kind::Outvoted)];

const DXC_WITNESSES: [(&str, &str, Kind); 2] =
    [("dxc", "-O3", Kind::Agreed), ("dxc", "-Od", Kind::ReferenceFault)];

impl Trial {
    fn new(seed: u64, shader: GeneratedShader, kind: Kind) -> Self {
        match shader.check(seed) {
            Ok(ours) => Self { seed, shader, ours: Some(ours), kind, why: String::new() },
            Err(why) => Self { seed, shader, ours: None, kind: Kind::Fault, why },
        }
    }

    fn job(&self, flag: &'static str) -> Result<ScriptJob> {
        let profile: Profile = self.shader.profile.parse()?;
        let version = self.shader.version().map(|version| match version {
            HlslVersion::V202x => "-HV 202x",
            HlslVersion::V2021 => "-HV 2021",
            _ => "-HV 2018",
        });
        let native = self.shader.has_16_bit_types().then_some("-enable-16bit-types");
        Ok(ScriptJob {
            stage: Some(profile.stage),
            model: ModelVersion::of(profile),
            source: self.shader.source.clone().into(),
            is_bytecode: false,
            flags: [flag].into_iter().chain(version).chain(native).collect(),
        })
    }

    fn hear(&mut self, witness: &Cache, flag: &'static str, if_agreed: Kind) -> Result<()> {
        let Some(ours) = &self.ours else { return Ok(()) };
        let outcome = match witness.get(&self.job(flag)?) {
            Ok(code) => load(&code).and_then(|theirs| compare(ours, &theirs)),
            Err(_) => Err(REFUSED.into()),
        };
        match outcome {
            Ok(()) => self.kind = if_agreed,
            Err(why) if self.why.is_empty() || self.why == REFUSED => self.why = why,
            Err(_) => {}
        }
        Ok(())
    }

    fn show(&self) {
        let cause = |why: &str| why.split(" differs").next().map(str::to_owned);
        let fails_alike =
            |it: &GeneratedShader| it.check(self.seed).is_err_and(|why| cause(&why) == cause(&self.why));
        let shader = self.shader.clone();
        println!("{}", if self.kind == Kind::Fault { shrink(shader, fails_alike) } else { shader }.source);
    }
}

pub(crate) fn run(arguments: &Arguments) -> Result<bool> {
    let generate = if arguments.dxc { generate_for_dxc } else { generate };
    let witnesses = if arguments.dxc { &DXC_WITNESSES[..] } else { &WITNESSES };
    if arguments.print {
        for seed in arguments.from..arguments.from + arguments.count {
            let GeneratedShader { profile, source } = generate(seed);
            print!("// seed {seed}, {profile}\n{source}");
        }
        return Ok(true);
    }
    let mut counts = [0; Kind::ALL.len()];
    let seeds: Vec<u64> = (arguments.from..arguments.from + arguments.count).collect();
    for seeds in seeds.chunks(BATCH) {
        let unheard = if arguments.alone { Kind::Agreed } else { Kind::Different };
        let mut trials = in_parallel(seeds, |(), &seed| Trial::new(seed, generate(seed), unheard));
        for &(tool, flag, if_agreed) in witnesses.iter().filter(|_| !arguments.alone) {
            let witness = Cache::open(tool, "generated-programs").filter(|_| arguments.peer.script.exists());
            let witness = witness.ok_or("the reference compilers are missing; see --peer and --alone")?;
            let open: Vec<_> = trials.iter_mut().filter(|trial| trial.kind == Kind::Different).collect();
            let jobs: Vec<_> = open.iter().map(|trial| trial.job(flag)).collect::<Result<_>>()?;
            witness.fill(&arguments.peer, jobs.into_iter())?;
            open.into_iter().try_for_each(|trial| trial.hear(&witness, flag, if_agreed))?;
        }
        for mut trial in trials {
            if trial.why == REFUSED {
                trial.kind = Kind::Refused;
            }
            counts[trial.kind as usize] += 1;
            if arguments.all && trial.kind != Kind::Agreed
                || matches!(trial.kind, Kind::Different | Kind::Fault)
            {
                println!(
                    "seed {}, {}: {} (of those that {})",
                    trial.seed, trial.shader.profile, trial.why, trial.kind
                );
                if arguments.show {
                    trial.show();
                }
            }
        }
    }
    Kind::ALL.iter().zip(counts).for_each(|(kind, count)| println!("{count:6} {kind}"));
    Ok(counts[Kind::Different as usize] + counts[Kind::Fault as usize] == 0)
}
