//! Profile-guided optimisation: builds a command that counts its branches, and has it compile shaders of our own.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use toml::{Table, toml};
use umbrage_runner::{D3DBC_MODELS, DXBC_MODELS, DXIL_MODELS, Script};

use crate::dist::{Build, execute, rustc_prints};
use crate::{Result, read_text};

const GENERATED_PROGRAMS: u64 = 20;

/// Gives the file of the profile.
pub(crate) fn train(build: &Build) -> Result<PathBuf> {
    let folder = build.folder.join("training");
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder)?;
    let counts = folder.join("counts");
    build.with_flag("profile-generate", &counts).cargo(&["build", "--package", "umbrage"])?;
    let umbrage = build.folder.join(format!("umbrage{EXE_SUFFIX}"));
    let compile = |name: &str, shader: Vec<Table>| -> Result<()> {
        let output = name.replace('.', "-");
        fs::write(folder.join(name), toml! { output = output shader = shader }.to_string())?;
        // Some of the tests are there to be refused, so the status says nothing.
        Command::new(&umbrage)
            .args(["build", "--jobs", "1"])
            .arg(folder.join(name))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status()?;
        Ok(())
    };
    compile("hlsl.toml", sources(build.root, &folder)?)?;
    compile("code.toml", vec![toml! { file = "hlsl-toml/*.dxbc" profile = "ps_5_0" targets = ["spirv"] }])?;
    let profile = folder.join("umbrage.profdata");
    execute(Command::new(profdata()?).arg("merge").arg(counts).arg("-o").arg(&profile))?;
    Ok(profile)
}

/// The shaders of a manifest: the scene, which is most like real work and so has most weight, the tests, and some generated programs.
fn sources(root: &Path, folder: &Path) -> Result<Vec<Table>> {
    let (scene, mut shaders) = (root.join("xtask/src/training/scene.hlsl").display().to_string(), Vec::new());
    for (model, target) in [("5_0", "dxbc"), ("6_0", "dxbc"), ("6_0", "spirv")] {
        for (entry, stage) in [("Transform", "vs"), ("Lit", "ps"), ("Gather", "cs")] {
            let (file, profile, name) =
                (scene.clone(), format!("{stage}_{model}"), format!("{model}-{target}"));
            // With its own macro, each is compiled alone, as through a library.
            let (flags, targets) = (vec![format!("-D{}", stage.to_uppercase())], vec![target]);
            let copies = Vec::from_iter(0..10);
            shaders.push(toml! {
                file = file name = name profile = profile entry = entry targets = targets flags = flags
                permutations = { QUALITY = [1, 2], SKINNED = [0, 1], COPY = copies }
            });
        }
    }
    let mut jobs = Vec::new();
    for path in
        fs::read_dir(root.join("tests"))?.flatten().map(|entry| entry.path()).filter(|path| path.is_file())
    {
        let script = Script::parse(&read_text(&path)?)?;
        let all =
            [&D3DBC_MODELS, &DXBC_MODELS, &DXIL_MODELS].into_iter().flat_map(|range| script.jobs(range));
        jobs.extend(all.filter(|job| !job.is_bytecode).map(|job| (job.profile(), job.source)));
    }
    let generated = (0..GENERATED_PROGRAMS)
        .flat_map(|seed| [umbrage_generate::generate(seed), umbrage_generate::generate_for_dxc(seed)]);
    jobs.extend(generated.map(|shader| (shader.profile.to_owned(), shader.source.into_bytes())));
    jobs.sort();
    for (number, (profile, source)) in jobs.into_iter().enumerate() {
        let file = format!("{number}.hlsl");
        fs::write(folder.join(&file), source)?;
        shaders.push(toml! { file = file profile = profile targets = ["dxbc", "spirv", "wgsl"] });
    }
    Ok(shaders)
}

/// The tool must be of the compiler's own LLVM.
fn profdata() -> Result<PathBuf> {
    let tool = Path::new(&rustc_prints("target-libdir")?)
        .with_file_name("bin")
        .join(format!("llvm-profdata{EXE_SUFFIX}"));
    if !tool.exists() {
        execute(Command::new("rustup").args(["component", "add", "llvm-tools"]))?;
    }
    Ok(tool)
}
