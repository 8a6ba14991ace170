//! `cargo xtask diff`: compares FXC's byte code for a list of jobs with ours, with Vulkan, or with mutants of itself.
//! For a job of model 6, DXC's takes its place.

mod effects;
mod mutate;
mod preshaders;
mod vulkan;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use umbrage_diff::{Report, Settings, Verdict};
use umbrage_runner::gpu::Gpu;
use umbrage_vsir::Program;

use crate::jobs::{Job, Pairs};
use crate::{Result, in_parallel, read_text};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Subject {
    /// Our byte code for the same job.
    Umbrage,
    /// FXC's byte code translated to SPIR-V and run on Vulkan. Pixel and compute shaders only.
    Vulkan,
    /// FXC's byte code with one live instruction changed, which should differ.
    Mutants,
    /// DXC's DXIL for the same job.
    Dxil,
    /// The same, written as DXBC.
    DxilAsDxbc,
}

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    pairs: Pairs,
    /// What is compared with FXC's byte code.
    #[arg(long, default_value = "umbrage")]
    with: Subject,
    /// The runs for each job.
    #[arg(long, default_value_t = Settings::default().seeds.end)]
    runs: u64,
    /// With `vulkan`, names the first instruction of a pixel shader whose value differs.
    #[arg(long)]
    trace: bool,
    /// Runs just the job of this name, and prints its line. A driver may crash, so each Vulkan job gets a process.
    #[arg(long, hide = true)]
    job: Option<String>,
}

umbrage_base::named_enum! {
    enum Kind {
        Equal = "equal",
        Different = "different",
        Inconclusive = "inconclusive",
        NotRun = "not run",
    }
}

/// How one job went.
struct Line {
    /// Starts with the name of its kind.
    text: String,
    steps: [u64; 2],
}

impl From<Result<Report>> for Line {
    fn from(report: Result<Report>) -> Self {
        match report {
            Ok(report) => Self { text: report.verdict.to_string(), steps: report.steps },
            Err(error) => Self { text: format!("{}: {error}", Kind::NotRun), steps: [0; 2] },
        }
    }
}

impl Line {
    fn kind(&self) -> Kind {
        Kind::ALL.iter().copied().find(|kind| self.text.starts_with(kind.name())).unwrap_or(Kind::NotRun)
    }

    fn from_child(job: &Job) -> Result<Self> {
        let output = Command::new(std::env::current_exe()?)
            .args(std::env::args_os().skip(1))
            .args(["--job", job.name])
            .output()?;
        let text = String::from_utf8_lossy(&output.stdout)
            .lines()
            .last()
            .filter(|_| output.status.success())
            .map(str::to_owned);
        let crash = || {
            format!("it crashed, with {}: {}", output.status, String::from_utf8_lossy(&output.stderr).trim())
        };
        Ok(Self { text: text.ok_or_else(crash)?, steps: [0; 2] })
    }
}

impl Job<'_> {
    pub(crate) fn compile(&self, umbrage: &Path, folder: &Path, flags: &[String]) -> Result<Vec<u8>> {
        let mut command = Command::new(umbrage);
        command
            .current_dir(folder)
            .args(self.command_line())
            .args(flags.iter().map(|flag| format!("-{flag}")));
        let output = command.args(["-Fo", "-", self.file]).output()?;
        let messages = String::from_utf8_lossy(&output.stderr);
        let first_error = messages.lines().find(|line| line.contains("error")).unwrap_or(&messages);
        if output.status.success() { Ok(output.stdout) } else { Err(first_error.into()) }
    }
}

pub(crate) fn load(byte_code: &[u8]) -> Result<Program> {
    let program = umbrage::load(byte_code).map_err(|error| error.message)?;
    umbrage_vsir::verify(&program)?;
    Ok(program)
}

/// Compares one shader of byte code, or each of a library, with ours.
fn diff_shaders(reference: &[u8], ours: &[Program], settings: &Settings) -> Result<Report> {
    let theirs = umbrage::load_shaders(reference).map_err(|error| error.message)?;
    theirs.iter().try_for_each(umbrage_vsir::verify)?;
    let pairs: Option<Vec<_>> =
        theirs.iter().map(|it| Some([it, umbrage_diff::counterpart(it, ours)?])).collect();
    Ok(umbrage_diff::diff_pairs(&pairs.ok_or("we lack a shader")?, settings).ok_or("there is no shader")?.1)
}

fn load_level_9(byte_code: &[u8]) -> Result<Option<Program>> {
    let program = umbrage::load_level_9(byte_code).map_err(|error| error.message)?;
    program.as_ref().map(umbrage_vsir::verify).transpose()?;
    Ok(program)
}

pub(crate) fn build_umbrage() -> Result<PathBuf> {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo
        .args(["build", "--quiet", "--package", "umbrage"])
        .args((!cfg!(debug_assertions)).then_some("--release"));
    if !cargo.stdin(Stdio::null()).status()?.success() {
        return Err("the command `umbrage` did not build".into());
    }
    Ok(std::env::current_exe()?.with_file_name("umbrage").with_extension(std::env::consts::EXE_EXTENSION))
}

pub(crate) fn run(arguments: &Arguments) -> Result<bool> {
    let list = read_text(&arguments.pairs.jobs)?;
    let (mut jobs, compilers) = arguments.pairs.open(&list)?;
    let stages: &[&str] = if arguments.with == Subject::Vulkan { &["ps", "cs"] } else { &[""] };
    jobs.retain(|job| {
        let has_dxil = |profile: umbrage_base::Profile| profile.model >= umbrage_base::Model::V4_0;
        let is_shader = job
            .profile
            .parse()
            .is_ok_and(|it| has_dxil(it) || !matches!(arguments.with, Subject::Dxil | Subject::DxilAsDxbc));
        (is_shader || job.is_effect() && arguments.with == Subject::Umbrage)
            && stages.iter().any(|stage| job.profile.starts_with(stage))
    });
    let settings = Settings { seeds: 0..arguments.runs, ..Settings::default() };
    let reference =
        |job: &Job| load(&if job.is_for_dxc() { compilers.dxc_code(job) } else { compilers.fxc_code(job) }?);
    let compare = |job: &Job| -> Result<Report> {
        if arguments.with == Subject::Umbrage && job.is_for_dxc() {
            return diff_shaders(&compilers.dxc_code(job)?, &compilers.our_programs(job)?, &settings);
        }
        let reference = reference(job)?;
        Ok(match arguments.with {
            Subject::Umbrage => {
                let ours = compilers.our_code(job)?;
                let report = umbrage_diff::diff(&reference, &load(&ours)?, &settings);
                match load_level_9(&compilers.fxc_code(job)?)?.filter(|_| report.verdict == Verdict::Equal) {
                    Some(older) => umbrage_diff::diff(
                        &older,
                        &load_level_9(&ours)?.ok_or("we gave no level 9 code")?,
                        &settings,
                    ),
                    None => report,
                }
            }
            Subject::Vulkan => vulkan::diff(&Gpu::open()?, &reference, &settings)?,
            Subject::Dxil | Subject::DxilAsDxbc => {
                let mut code = compilers.dxc_code(job)?;
                if arguments.with == Subject::DxilAsDxbc {
                    let written = umbrage::translate(
                        &code,
                        &umbrage::Options::new(reference.interface.profile, umbrage::Target::Dxbc),
                    );
                    code = written.output.ok_or_else(|| written.diagnostics[0].message.clone())?.bytes;
                }
                umbrage_diff::diff(&reference, &load(&code)?, &settings)
            }
            Subject::Mutants => {
                let (mutant, change) = mutate::mutant(&reference, job.name)?;
                let report = umbrage_diff::diff(&reference, &mutant, &settings);
                if !matches!(report.verdict, Verdict::Different(_)) {
                    println!("{}: {change} is {}", job.name, report.verdict);
                }
                report
            }
        })
    };
    if let Some(job) = jobs.iter().find(|job| Some(job.name) == arguments.job.as_deref()) {
        let (report, mut origin) = (compare(job), None);
        if let Ok(Report { verdict: Verdict::Different(difference), .. }) = &report
            && arguments.trace
        {
            origin = vulkan::trace(&Gpu::open()?, &reference(job)?, difference.seed)?;
        }
        println!("{}{}", Line::from(report).text, origin.unwrap_or_default());
        return Ok(true);
    }
    let passes = |job: &Job| effects::diff(&compilers.fxc_code(job)?, &compilers.our_code(job)?, &settings);
    let lines = in_parallel(&jobs, |(), job| {
        let line = match arguments.with {
            _ if job.is_effect() => match passes(job) {
                Ok(lines) => {
                    return lines
                        .into_iter()
                        .map(|(pass, line)| (format!("{} {pass}", job.name), line))
                        .collect();
                }
                Err(error) => Err(error).into(),
            },
            Subject::Vulkan => Line::from_child(job).unwrap_or_else(|error| Err(error).into()),
            _ => compare(job).into(),
        };
        vec![(job.name.to_owned(), line)]
    });
    let (names, lines): (Vec<_>, Vec<_>) = lines.into_iter().flatten().unzip();
    Ok(summarise(&names, &lines, arguments.with))
}

/// Lists the jobs whose verdict is not the wanted one, and says whether the run succeeded.
fn summarise(names: &[String], lines: &[Line], subject: Subject) -> bool {
    let mut counts = [0; 4];
    for (name, line) in names.iter().zip(lines) {
        counts[line.kind() as usize] += 1;
        if line.kind() != Kind::Equal && subject != Subject::Mutants {
            println!("{name}: {}", line.text);
        }
    }
    let [equal, different, inconclusive, not_run] = counts;
    let share = |count: u32| f64::from(count) * 100.0 / f64::from(equal + different + inconclusive).max(1.0);
    println!("\n{equal} equal, {different} different, {inconclusive} inconclusive, {not_run} not run");
    println!("of those run: {:.1}% conclusive, {:.1}% different", share(equal + different), share(different));
    if subject == Subject::Umbrage && equal > 0 {
        let steps = lines.iter().filter(|line| line.kind() == Kind::Equal).map(|line| line.steps);
        let mean =
            (steps.map(|[fxc, ours]| (ours as f64 / fxc as f64).ln()).sum::<f64>() / f64::from(equal)).exp();
        println!("executed instructions, ours over the reference's: {mean:.3} (geometric mean)");
    }
    equal + different > 0 && (different == 0 || subject == Subject::Mutants)
}
