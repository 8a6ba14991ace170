//! `cargo xtask conform`: runs shader tests on each route, and reports on them.

mod known;
pub(crate) mod worker;

use std::path::{Path, PathBuf};

use umbrage_runner::gpu::Gpu;
use umbrage_runner::{
    Check, CheckKind, CheckOutcome, D3DBC_MODELS, DXBC_MODELS, DXIL_MODELS, ModelRange, Script,
};

use crate::peers::{Cache, Peer};
use crate::{Result, in_parallel, read_text};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Route {
    /// What HLSL is accepted and refused, and the preprocessor tests.
    Verdicts,
    /// HLSL straight to SPIR-V.
    Spirv,
    /// HLSL to our byte code, and that to SPIR-V.
    Dxbc,
    /// FXC's byte code to SPIR-V.
    Fxc,
    /// DXC's DXIL to SPIR-V, at model 6.
    Dxil,
}

impl Route {
    const ALL: [Self; 5] = [Self::Verdicts, Self::Spirv, Self::Dxbc, Self::Fxc, Self::Dxil];

    fn name(self) -> &'static str {
        ["verdicts", "spirv", "dxbc", "fxc", "dxil"][self as usize]
    }
}

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A folder of `.shader_test` files, or one such file.
    path: PathBuf,
    /// Only the files whose names hold one of these.
    #[arg(long, value_delimiter = ',', value_name = "TEXT")]
    only: Vec<String>,
    /// Only these routes. By default, all that can run.
    #[arg(long, value_delimiter = ',')]
    route: Vec<Route>,
    /// Only models 2 and 3, only 4 and 5, or only 6.
    #[arg(long)]
    models: Option<Models>,
    /// Succeeds just if the failures are those listed in this file.
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,
    /// Takes the checks that now pass off that list, or writes the list if there is none.
    #[arg(long, requires = "known")]
    shrink: bool,
    #[command(flatten)]
    peer: Peer,
    #[command(flatten)]
    worker: worker::Arguments,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Models {
    #[value(name = "4")]
    From4,
    #[value(name = "2")]
    From2,
    #[value(name = "6")]
    From6,
}

/// A route, at one range of models.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Way {
    route: Route,
    models: Models,
}

impl Way {
    fn all() -> impl Iterator<Item = Self> {
        let models = [Models::From4, Models::From2, Models::From6].into_iter();
        models.flat_map(|models| Route::ALL.map(|route| Self { route, models })).filter(|way| {
            match way.route {
                Route::Verdicts | Route::Spirv | Route::Dxbc => true,
                Route::Fxc => way.models != Models::From6,
                Route::Dxil => way.models == Models::From6,
            }
        })
    }

    fn range(self) -> &'static ModelRange {
        [&DXBC_MODELS, &D3DBC_MODELS, &DXIL_MODELS][self.models as usize]
    }

    fn name(self) -> String {
        let suffix = if self.route == Route::Dxil { "" } else { ["", "/2", "/6"][self.models as usize] };
        [self.route.name(), suffix].concat()
    }
}

/// One file on one route.
struct Task {
    way: Way,
    path: PathBuf,
}

impl Task {
    fn file(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }
}

pub(crate) fn run(arguments: &Arguments) -> Result<bool> {
    let files = files(arguments)?;
    let scripts: Vec<Script> = files.iter().map(|path| load(path)).collect::<Result<_>>()?;
    let fxc = Cache::open("fxc", "shader-tests").filter(|_| arguments.peer.script.exists());
    let can_run = |route: &Route| !matches!(route, Route::Fxc | Route::Dxil) || fxc.is_some();
    if !arguments.route.iter().all(can_run) {
        return Err(format!(
            "the fxc and dxil routes need `{}` and what it runs; see --peer",
            arguments.peer.script.display()
        )
        .into());
    }
    let is_chosen = |route: &Route| arguments.route.is_empty() || arguments.route.contains(route);
    let routes: Vec<Route> = Route::ALL.into_iter().filter(is_chosen).filter(can_run).collect();
    if routes != [Route::Verdicts] {
        println!("device: {}", Gpu::open()?.name());
    }
    let is_wanted =
        |way: &Way| routes.contains(&way.route) && arguments.models.is_none_or(|it| it == way.models);
    let ways: Vec<Way> = Way::all().filter(is_wanted).collect();
    for (way, fxc) in
        ways.iter().filter(|way| way.route == Route::Fxc).filter_map(|way| Some((way, fxc.as_ref()?)))
    {
        fxc.fill(&arguments.peer, scripts.iter().flat_map(|script| script.jobs(way.range())))?;
    }
    if let Some(dxc) =
        Cache::open("dxc", "shader-tests").filter(|_| ways.iter().any(|way| way.route == Route::Dxil))
    {
        dxc.fill(
            &arguments.peer,
            scripts.iter().flat_map(|script| script.jobs(&DXIL_MODELS)).map(crate::peers::for_dxc),
        )?;
    }
    let tasks = ways.iter().flat_map(|&way| files.iter().map(move |path| Task { way, path: path.clone() }));
    let tasks: Vec<Task> = tasks.collect();
    let checks = in_parallel(&tasks, |child, task| worker::ask(child, task, &arguments.worker));
    let results: Vec<(&Task, Vec<Check>)> =
        tasks.iter().zip(checks.into_iter().collect::<Result<Vec<_>>>()?).collect();

    let mut known = known::List::read(arguments.known.as_deref(), arguments.shrink)?;
    let is_as_known = known.compare(&results, arguments.shrink)?;
    summarise(&ways, &results);
    Ok(is_as_known)
}

fn files(arguments: &Arguments) -> Result<Vec<PathBuf>> {
    let path = &arguments.path;
    let mut files = match path.read_dir() {
        Ok(entries) => entries.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?,
        Err(_) if path.is_file() => vec![path.clone()],
        Err(error) => return Err(format!("{}: {error}", path.display()).into()),
    };
    files.retain(|file| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        name.ends_with(".shader_test") && crate::selects(&arguments.only, &name)
    });
    files.sort();
    if files.is_empty() { Err(format!("no test in {} is chosen", path.display()).into()) } else { Ok(files) }
}

fn load(path: &Path) -> Result<Script> {
    Ok(Script::parse(&read_text(path)?).map_err(|error| format!("{}: {error}", path.display()))?)
}

fn summarise(routes: &[Way], results: &[(&Task, Vec<Check>)]) {
    println!(
        "\n{:10} {:11} {:>7} {:>7} {:>15} {:>7}",
        "route", "check", "passed", "failed", "not applicable", "share"
    );
    for (&route, &kind) in
        routes.iter().flat_map(|route| CheckKind::ALL.iter().map(move |kind| (route, kind)))
    {
        let checks = results.iter().filter(|(task, _)| task.way == route).flat_map(|(_, checks)| checks);
        let checks = checks.filter(|check| check.kind == kind);
        let count = |outcome| checks.clone().filter(|check| check.outcome == outcome).count();
        let (passed, inapplicable) = (count(CheckOutcome::Passed), count(CheckOutcome::NotApplicable));
        let applicable = checks.count() - inapplicable;
        if applicable + inapplicable > 0 {
            let (name, failed, share) =
                (route.name(), applicable - passed, passed as f64 * 100.0 / applicable.max(1) as f64);
            println!("{name:10} {kind:11} {passed:7} {failed:7} {inapplicable:15} {share:6.1}%");
        }
    }
}
