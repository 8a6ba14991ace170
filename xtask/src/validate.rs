//! `cargo xtask validate`: has Microsoft's validator check our code for Direct3D 9. FXC runs that on each `asm` block of an
//! effect, as Direct3D 9 does on each shader that it is given.

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use crate::jobs::Job;
use crate::peers::Peer;
use crate::{Result, diff, in_parallel, read_text};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A list with one job a line: name, file, entry point, profile and options, between tabs.
    jobs: PathBuf,
    /// One of FXC's flags, less its dash, to add to each compilation.
    #[arg(long)]
    flag: Vec<String>,
    #[command(flatten)]
    peer: Peer,
}

/// An effect with the code of each shader of models 1 to 3 in a listing.
fn effect_of(listing: &str) -> Option<String> {
    let (mut lines, mut passes) = (listing.lines(), String::new());
    let is_version =
        |line: &&str| matches!(line.as_bytes(), [b' ', b' ', b' ', b' ', _, b's', b'_', b'1'..=b'3', ..]);
    while let Some(version) = lines.find(is_version) {
        let stage = if version.contains("vs") { "Vertex" } else { "Pixel" };
        let mut code = lines.by_ref().take_while(|line| line.starts_with(' ')).collect::<Vec<_>>().join("\n");
        // Microsoft's assembler does not take this as its disassembler writes it.
        for index in ["[a0.x]", "[a0.y]", "[a0.z]", "[a0.w]"] {
            code = code.replace(&format!("{index}_abs"), &format!("_abs{index}"));
        }
        _ = writeln!(passes, "pass {{ {stage}Shader = asm {{\n{version}\n{code}\n}}; }}");
    }
    (!passes.is_empty()).then(|| format!("technique {{\n{passes}}}\n"))
}

pub(crate) fn run(arguments: &Arguments) -> Result<bool> {
    let list = read_text(&arguments.jobs)?;
    let (mut jobs, umbrage) = (Job::parse_list(&list)?, diff::build_umbrage()?);
    jobs.retain(|job| ["s_1", "s_2", "s_3", "level_9", "fx_2"].iter().any(|part| job.profile.contains(part)));
    let sources = std::path::absolute(&arguments.jobs)?.with_file_name("");
    let effects = in_parallel(&jobs, |(), job| {
        let code = job.compile(&umbrage, &sources, &arguments.flag).ok()?;
        effect_of(&umbrage::list(&code, &Default::default()).ok()?)
    });
    let folder = umbrage.with_file_name("validate");
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder)?;
    let effects: Vec<_> =
        jobs.iter().zip(effects).filter_map(|(job, effect)| Some((job.name, effect?))).collect();
    let mut wrapped = String::new();
    for (number, (_, effect)) in effects.iter().enumerate() {
        fs::write(folder.join(format!("{number}.fx")), effect)?;
        _ = writeln!(wrapped, "{number}\t{number}.fx\t-\tfx_2_0\t");
    }
    fs::write(folder.join("jobs.tsv"), wrapped)?;
    let mut peer = Command::new(&arguments.peer.script);
    peer.arg("fxc").arg(folder.join("jobs.tsv")).arg("-o").arg(&folder).stdout(Stdio::null());
    peer.status().map_err(|error| format!("{}: {error}", arguments.peer.script.display()))?;
    let mut valid = 0;
    for (number, (name, _)) in effects.iter().enumerate() {
        if folder.join(format!("{number}.dxbc")).exists() {
            valid += 1;
        } else {
            let log = fs::read_to_string(folder.join(format!("{number}.dxbc.log"))).unwrap_or_default();
            println!(
                "{name}: {}",
                log.lines().find(|line| line.contains("error")).unwrap_or("FXC gave no verdict")
            );
        }
    }
    println!("{valid} of {} are valid; {} more gave no such code", effects.len(), jobs.len() - effects.len());
    Ok(valid == effects.len())
}
