//! Runs tests in child processes. A child says which line it begins, so when it crashes or hangs, a new one runs the
//! file again with that line counted as failed.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::process::{self, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use umbrage_runner::gpu::Gpu;
use umbrage_runner::{Check, CheckKind, CheckObserver, CheckOutcome, Umbrage};

use super::{Route, Task, Way, load};
use crate::Result;
use crate::peers::Cache;

/// The longest that one compilation or draw may take.
const PATIENCE: Duration = Duration::from_secs(30);
const LAYER: &str = "VK_LAYER_KHRONOS_validation";

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Arguments {
    /// Also passes each module through `spirv-val`.
    #[arg(long)]
    validate: bool,
    /// Runs under Vulkan's validation layers. Their errors fail the check that they come before.
    #[arg(long)]
    layers: bool,
    /// One of FXC's flags for the optimiser, less its dash, for the shaders that are run.
    #[arg(long, value_parser = ["Od", "O0", "O1", "O2", "O3", "Gis", "Gfa", "Gfp"])]
    flag: Option<String>,
}

pub(super) struct Child {
    process: process::Child,
    lines: Receiver<String>,
}

impl Child {
    fn start(arguments: &Arguments) -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("conform-worker").args(arguments.validate.then_some("--validate"));
        if arguments.layers {
            umbrage_runner::gpu::require_layer(LAYER)?;
            command.env("VK_INSTANCE_LAYERS", LAYER).env("VK_LAYER_DUPLICATE_MESSAGE_LIMIT", "0");
        }
        command.args(arguments.flag.iter().flat_map(|flag| ["--flag", flag]));
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (output, (sender, lines)) =
            (process.stdout.take().ok_or("the worker has no output")?, mpsc::channel());
        std::thread::spawn(move || {
            BufReader::new(output).lines().map_while(|line| line.ok()).try_for_each(|line| sender.send(line))
        });
        Ok(Self { process, lines })
    }

    /// Gives the checks, or else the last line that was begun.
    fn run(&mut self, task: &Task, fatal: &BTreeSet<u32>) -> Result<std::result::Result<Vec<Check>, u32>> {
        let fatal: Vec<_> = fatal.iter().map(u32::to_string).collect();
        let input = self.process.stdin.as_mut().ok_or("the worker has no input")?;
        writeln!(input, "{}\t{}\t{}", task.way.name(), fatal.join(","), task.path.display())?;
        let (mut checks, mut begun, mut layer_error) = (Vec::new(), 0, None::<String>);
        while let Ok(line) = self.lines.recv_timeout(PATIENCE) {
            match line.splitn(4, '\t').collect::<Vec<_>>()[..] {
                ["done"] if let Some(error) = layer_error => return Err(error.into()),
                ["done"] => return Ok(Ok(checks)),
                ["begin", line] => begun = line.parse()?,
                [outcome, line, kind, cause] => {
                    let outcome = match (outcome, layer_error.take()) {
                        (_, Some(error)) => CheckOutcome::Failed(error),
                        ("passed", _) => CheckOutcome::Passed,
                        ("failed", _) => CheckOutcome::Failed(cause.into()),
                        _ => CheckOutcome::NotApplicable,
                    };
                    checks.push(Check {
                        line: line.parse()?,
                        kind: CheckKind::from_name(kind).ok_or("unknown check")?,
                        outcome,
                    });
                }
                // A driver or a layer has something to say.
                _ => {
                    eprintln!("{} {}:{begun}: {line}", task.way.name(), task.file());
                    layer_error = layer_error.or(line.contains("Validation Error").then_some(line));
                }
            }
        }
        Ok(Err(begun))
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        // It may have ended already.
        _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

pub(super) fn ask(child: &mut Option<Child>, task: &Task, arguments: &Arguments) -> Result<Vec<Check>> {
    let mut fatal = BTreeSet::new();
    loop {
        let mut running = child.take().map_or_else(|| Child::start(arguments), Ok)?;
        match running.run(task, &fatal)? {
            Ok(checks) => {
                *child = Some(running);
                return Ok(checks);
            }
            Err(line) if fatal.insert(line) => {}
            Err(line) => return Err(format!("{}:{line}: the worker keeps failing", task.file()).into()),
        }
    }
}

struct Reporter {
    fatal: Vec<u32>,
}

impl CheckObserver for Reporter {
    fn begin(&mut self, line: u32) -> std::result::Result<(), String> {
        println!("begin\t{line}");
        if self.fatal.contains(&line) { Err(format!("line {line} crashed or hung")) } else { Ok(()) }
    }

    fn report(&mut self, Check { line, kind, outcome }: Check) {
        let (outcome, cause) = match outcome {
            CheckOutcome::Passed => ("passed", String::new()),
            CheckOutcome::Failed(cause) => ("failed", cause.split_whitespace().collect::<Vec<_>>().join(" ")),
            CheckOutcome::NotApplicable => ("inapplicable", String::new()),
        };
        println!("{outcome}\t{line}\t{kind}\t{cause}");
    }
}

/// Does each task that standard input names.
pub(crate) fn serve(arguments: &Arguments) -> Result<()> {
    let (gpu, fxc) = (std::cell::LazyCell::new(Gpu::open), Cache::open("fxc", "shader-tests"));
    let flag = arguments.flag.as_ref().map(|flag| &*format!("-{flag}").leak());
    for request in std::io::stdin().lines() {
        let request = request?;
        let [route, fatal, path] = request.splitn(3, '\t').collect::<Vec<_>>()[..] else {
            return Err("bad request".into());
        };
        let script = load(path.as_ref())?;
        let reporter = &mut Reporter {
            fatal: fatal.split_terminator(',').map(str::parse).collect::<std::result::Result<_, _>>()?,
        };
        let dxc = Cache::open("dxc", "shader-tests");
        let from_dxc = dxc
            .as_ref()
            .map(|dxc| |job: &umbrage_runner::ScriptJob| dxc.get(&crate::peers::for_dxc(job.clone())));
        let run = |range, byte_code, reporter: &mut Reporter| -> Result<()> {
            let compiler = Umbrage { byte_code, validate: arguments.validate, flag };
            umbrage_runner::run(&script, range, &compiler, gpu.as_ref().map_err(String::clone)?, reporter);
            Ok(())
        };
        let from_fxc = fxc.as_ref().map(|fxc| |job: &_| fxc.get(job));
        let way = Way::all().find(|way| way.name() == route).ok_or("unknown route")?;
        let range = way.range();
        match way.route {
            Route::Dxil => run(range, Some(from_dxc.as_ref().ok_or("DXC is not installed")?), reporter)?,
            Route::Verdicts => umbrage_runner::judge(&script, range, reporter),
            Route::Spirv => run(range, None, reporter)?,
            Route::Dxbc => run(range, Some(&umbrage_runner::dxbc), reporter)?,
            Route::Fxc => run(range, Some(from_fxc.as_ref().ok_or("FXC is not installed")?), reporter)?,
        }
        println!("done");
    }
    Ok(())
}
