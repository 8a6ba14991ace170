//! `cargo xtask bench`. It builds the release profile, and times programs of that, so that it need not be one itself.

mod chart;
mod clients;
mod editor;
mod growth;
mod interfaces;
mod sharing;

use std::path::PathBuf;

use umbrage::Target;

use crate::Result;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    subject: Subject,
    /// Only the jobs, or the ways of growing, whose name has this text
    #[arg(long, global = true, default_value = "")]
    only: String,
    /// What to compile to
    #[arg(long, global = true, default_value = "dxbc", value_parser = |name: &str| Target::from_name(name).ok_or("no such target"))]
    target: Target,
    /// Each round is a new process that compiles each job once. A job's best time counts
    #[arg(long, global = true, default_value_t = 5)]
    rounds: u32,
    /// Use the debug profile, to check the benchmark itself
    #[arg(long, global = true)]
    debug: bool,
}

#[derive(clap::Subcommand)]
enum Subject {
    /// Times a list of jobs by stage, and through each interface
    Jobs {
        list: PathBuf,
        /// Also time the reference compilers, and draw each job against them in this SVG file
        #[arg(long, value_name = "FILE")]
        chart: Option<PathBuf>,
    },
    /// Times generated shaders that grow tenfold in one way, and fails if a cost grows more than 13-fold
    Growth,
    /// Times `umbrage build` on the files of a list that have several entry points, and fails past half the time of single compiles
    Sharing { list: PathBuf },
    /// Times the language server from an edit to its diagnostics, on each file of a list, and fails past 50 ms
    Editor {
        list: PathBuf,
        /// Also type so many of the files line by line, and fail on a panic
        #[arg(long = "type", value_name = "FILES", default_value_t = 0)]
        typed: usize,
    },
}

pub(crate) fn run(arguments: &Arguments) -> Result<bool> {
    let clients = || clients::Clients::build(arguments);
    match &arguments.subject {
        Subject::Jobs { list, chart } => interfaces::run(&clients()?, list, chart.as_deref()).map(|()| true),
        Subject::Growth => growth::run(&clients()?),
        Subject::Sharing { list } => sharing::run(&clients()?, list),
        Subject::Editor { list, typed } => {
            let build = crate::dist::Build::new(arguments.debug)?;
            build.cargo(&["build", "--package", "umbrage"])?;
            std::fs::create_dir_all(build.folder.join("bench"))?;
            editor::run(&build.folder.join("umbrage"), &build.folder.join("bench"), list, *typed, arguments)
        }
    }
}

fn geometric_mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value.ln(), count + 1.0));
    f64::exp(sum / count)
}
