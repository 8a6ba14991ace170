//! Runs the `.shader_test` files of the top-level `tests` folder: their verdicts, and their probes on both routes
//! from HLSL. With no Vulkan device the probes are skipped, which under `CI=true` is a failure.

mod opcodes;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Failed, Trial};
use umbrage::{Environment, NoIncludes, Options, Source, Target};
use umbrage_runner::gpu::{Gpu, Shader};
use umbrage_runner::{
    Check, CheckOutcome, D3DBC_MODELS, DXBC_MODELS, DXIL_MODELS, ModelRange, ModelVersion, Script, Umbrage,
};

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
        // Their layouts and varyings are not those of DXIL.
        if route != "spirv" && is_named(&path, "model6-vulkan") {
            continue;
        }
        let name = format!("{}::{route}", path.file_stem().unwrap().display());
        let trial = Trial::test(name, move || check(&path, route, validate));
        trials.push(trial.with_ignored_flag(route != "verdicts" && absence.is_some()));
    }
    for (op, scalar) in opcodes::cases() {
        let trial = Trial::test(format!("opcodes::{op}::{scalar}"), move || {
            with_gpu(|gpu| opcodes::check(gpu, op, scalar))?
        });
        trials.push(trial.with_ignored_flag(absence.is_some()));
    }
    trials.push(Trial::test("environments", move || check_environments(&paths)).with_ignored_flag(!validate));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn is_named(path: &Path, prefix: &str) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(prefix))
}

fn models(path: &Path) -> &'static ModelRange {
    let named = [("direct3d9", &D3DBC_MODELS), ("model6", &DXIL_MODELS)];
    named.into_iter().find(|row| is_named(path, row.0)).map_or(&DXBC_MODELS, |row| row.1)
}

fn with_gpu<T>(work: impl FnOnce(&Gpu) -> T) -> Result<T, String> {
    GPU.with(|gpu| gpu.as_ref().map(work).map_err(String::clone))
}

/// The modules for later versions of Vulkan, with names and lines, are valid too.
fn check_environments(paths: &[PathBuf]) -> Result<(), Failed> {
    for (path, &environment) in paths.iter().zip(Environment::ALL[1..].iter().cycle()) {
        let jobs: HashSet<_> =
            Script::parse(&std::fs::read_to_string(path)?)?.jobs(models(path)).into_iter().collect();
        for job in jobs.iter().filter(|job| job.flags.is_empty() && !job.is_bytecode) {
            let environment =
                if job.model >= ModelVersion(6, 3) { Environment::Vulkan1_2 } else { environment };
            let mut options = Options { debug: true, ..Options::new(job.profile().parse()?, Target::Spirv) };
            (options.spirv.environment, options.spirv.invert_y) = (environment, true);
            // The scripts give each class its own registers, which DXC's conventions would put on one binding.
            options.vulkan.conventions = Some(umbrage::interface::Conventions::Direct3d);
            let compilation = umbrage::compile(Source::new("shader", &job.source), &options, &mut NoIncludes);
            let refusal = format!("{}, {environment}: {:?}", path.display(), compilation.diagnostics);
            let shader =
                compilation.output.and_then(|output| Shader::try_from(output).ok()).ok_or(refusal)?;
            umbrage_runner::validate(&shader.spirv, environment)
                .map_err(|error| format!("{}: {error}", path.display()))?;
        }
    }
    Ok(())
}

fn check(path: &Path, route: &str, validate: bool) -> Result<(), Failed> {
    let script = Script::parse(&std::fs::read_to_string(path)?)?;
    let mut checks: Vec<Check> = Vec::new();
    let range = models(path);
    if route == "verdicts" {
        umbrage_runner::judge(&script, range, &mut checks);
    } else {
        let compiler =
            Umbrage { byte_code: (route == "dxbc").then_some(&umbrage_runner::dxbc), validate, flag: None };
        with_gpu(|gpu| umbrage_runner::run(&script, range, &compiler, gpu, &mut checks))?;
    }
    let failures = checks.iter().filter_map(|check| match &check.outcome {
        CheckOutcome::Failed(cause) => {
            Some(format!("{}:{}: {cause}\n", path.file_name()?.display(), check.line))
        }
        _ => None,
    });
    let failures: String = failures.collect();
    if failures.is_empty() { Ok(()) } else { Err(failures.into()) }
}
