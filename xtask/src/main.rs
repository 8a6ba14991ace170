//! Development commands, run as `cargo xtask`. `docs/contributing/testing.md` describes them.

mod bench;
mod conform;
mod diff;
mod direct3d;
mod dist;
mod forms;
mod generate;
mod harness;
mod jobs;
mod mutants;
mod peers;
mod pictures;
mod sweep;
mod training;
mod validate;

use std::process::ExitCode;

use clap::Parser;

/// Any error ends the command with its message.
type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    /// Measures time and memory, through each interface and as inputs grow.
    Bench(bench::Arguments),
    /// Runs the `.shader_test` files of a folder on each route.
    Conform(conform::Arguments),
    /// Compares FXC's byte code for a list of jobs with ours, in the interpreter.
    Diff(diff::Arguments),
    /// Compares FXC's byte code for a list of jobs with ours, on Direct3D drivers under Wine.
    Direct3d(direct3d::Arguments),
    /// Lays out the command and the C libraries, with their headers and pkg-config files.
    Dist(dist::Arguments),
    /// Lists the forms of instruction that our byte code for a list of jobs has, and FXC's has not.
    Forms(forms::Arguments),
    /// Compares what generated programs compute at each level of optimisation, and with FXC.
    Generate(generate::Arguments),
    /// Changes real shaders a little, and has the validators check all that we accept.
    Mutants(mutants::Arguments),
    /// Draws scripts by each of our routes and DXC's, and compares the pictures.
    Pictures(pictures::Arguments),
    /// Compares every intrinsic and method with FXC's, over types, shapes and profiles.
    Sweep(sweep::Arguments),
    /// Has Microsoft's validator check our Direct3D 9 code for a list of jobs.
    Validate(validate::Arguments),
    /// Serves `conform`, in a process that a driver may crash.
    #[command(hide = true)]
    ConformWorker(conform::worker::Arguments),
}

fn main() -> ExitCode {
    let succeeded = match Command::parse() {
        Command::Bench(arguments) => bench::run(&arguments),
        Command::Conform(arguments) => conform::run(&arguments),
        Command::Diff(arguments) => diff::run(&arguments),
        Command::Direct3d(arguments) => direct3d::run(&arguments),
        Command::Dist(arguments) => dist::run(&arguments),
        Command::Forms(arguments) => forms::run(&arguments),
        Command::Generate(arguments) => generate::run(&arguments),
        Command::Mutants(arguments) => mutants::run(&arguments),
        Command::Pictures(arguments) => pictures::run(&arguments),
        Command::Sweep(arguments) => sweep::run(&arguments),
        Command::Validate(arguments) => validate::run(&arguments),
        Command::ConformWorker(arguments) => conform::worker::serve(&arguments).map(|()| true),
    };
    match succeeded.inspect_err(|error| eprintln!("error: {error}")) {
        Ok(true) => ExitCode::SUCCESS,
        _ => ExitCode::FAILURE,
    }
}

/// Does each task on one of a thread for each core, and gives the results in order. Each thread has its own state.
fn in_parallel<S: Default, T: Sync, R: Send>(tasks: &[T], work: impl Fn(&mut S, &T) -> R + Sync) -> Vec<R> {
    let (queue, results) = (std::sync::Mutex::new(tasks.iter().enumerate()), std::sync::mpsc::channel());
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                let mut state = S::default();
                let next = || queue.lock().ok()?.next();
                std::iter::from_fn(next)
                    .try_for_each(|(index, task)| results.0.send((index, work(&mut state, task))).ok());
            });
        }
    });
    let mut results: Vec<_> = results.1.try_iter().collect();
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Whether an option such as `--only` lets a name through: it does if the name holds one of its parts, or it has none.
fn selects(parts: &[String], name: &str) -> bool {
    parts.is_empty() || parts.iter().any(|part| name.contains(part))
}

/// Reads a text file, with its name in any error.
fn read_text(path: &std::path::Path) -> Result<String> {
    Ok(std::fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))?)
}
