//! Runs the `.shader_test` files of the top-level `tests` folder: their verdicts, and their probes on both routes
//! from HLSL. With no Vulkan device the probes are skipped, which under `CI=true` is a failure.

use std::path::Path;
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Failed, Trial};
use umbrage_runner::gpu::Gpu;
use umbrage_runner::{Check, DXBC_MODELS, Outcome, Script, Umbrage};

thread_local! {
    static GPU: std::mem::ManuallyDrop<Result<Gpu, String>> = std::mem::ManuallyDrop::new(Gpu::open());
}

fn main() -> ExitCode {
    let is_ci = std::env::var("CI").is_ok_and(|value| value == "true");
    let absence = GPU.with(|gpu| gpu.as_ref().err().cloned()).filter(|_| !is_ci);
    absence.iter().for_each(|cause| eprintln!("skipping the tests that run shaders: {cause}"));
    let validate = is_ci || Command::new("spirv-val").arg("--version").output().is_ok();

    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests");
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "shader_test"));
    paths.sort();
    let mut trials = Vec::new();
    for (path, route) in
        paths.iter().flat_map(|path| ["verdicts", "spirv", "dxbc"].map(|route| (path.clone(), route)))
    {
        let name = format!("{}::{route}", path.file_stem().unwrap().display());
        let trial = Trial::test(name, move || check(&path, route, validate));
        trials.push(trial.with_ignored_flag(route != "verdicts" && absence.is_some()));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn check(path: &Path, route: &str, validate: bool) -> Result<(), Failed> {
    let script = Script::parse(&std::fs::read_to_string(path)?)?;
    let mut checks: Vec<Check> = Vec::new();
    if route == "verdicts" {
        umbrage_runner::judge(&script, &DXBC_MODELS, &mut checks);
    } else {
        let compiler = Umbrage { byte_code: (route == "dxbc").then_some(&umbrage_runner::dxbc), validate };
        GPU.with(|gpu| {
            gpu.as_ref()
                .map(|gpu| umbrage_runner::run(&script, &DXBC_MODELS, &compiler, gpu, &mut checks))
                .map_err(String::clone)
        })?;
    }
    let failures = checks.iter().filter_map(|check| match &check.outcome {
        Outcome::Failed(cause) => Some(format!("{}:{}: {cause}\n", path.file_name()?.display(), check.line)),
        _ => None,
    });
    let failures: String = failures.collect();
    if failures.is_empty() { Ok(()) } else { Err(failures.into()) }
}
