//! `cargo xtask forms`: finds the forms of instruction that our byte code has and FXC's has not.
//!
//! Drivers are tested on FXC's code, so they may get another form wrong, however valid it is. A form is one fact about
//! an instruction, in words: its opcode with its masks, with a modifier, or with how its sources overlap its result.

mod d3dbc;
mod dxbc;

use std::collections::{BTreeMap, BTreeSet};

use umbrage_runner::{ModelVersion, ScriptJob};

use crate::jobs::Pairs;
use crate::peers::{Cache, Peer};
use crate::{Result, in_parallel, read_text};

/// A line has a form, and after `#` the reason that we may write it.
const REASONS: &str = include_str!("reasons.txt");

type Forms = BTreeSet<String>;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    pairs: Pairs,
    #[command(flatten)]
    peer: Peer,
    /// Lists every form, with the jobs of FXC's and of ours that have it.
    #[arg(long)]
    all: bool,
}

/// Of an effect, those of all its passes.
fn forms_of(code: &[u8]) -> Result<Forms> {
    let mut forms = Forms::new();
    if let Ok(passes) = umbrage::pass_shaders(code) {
        for pass in passes {
            forms.extend(forms_of(pass.code)?);
        }
    } else if umbrage_d3dbc::token::Program::recognises(code) {
        d3dbc::add(&mut forms, &umbrage_d3dbc::token::Program::parse(code)?);
    } else {
        let container = umbrage_dxbc::Container::parse(code)?;
        dxbc::add(&mut forms, &container)?;
        if let Some(chunk) = container.chunk(umbrage_d3dbc::Mappings::TAG) {
            let (_, code) = umbrage_d3dbc::Mappings::read(chunk)?;
            d3dbc::add(&mut forms, &umbrage_d3dbc::token::Program::parse(code)?);
        }
    }
    Ok(forms)
}

/// The forms of FXC's code for the shaders in `witnesses`, each of which is called `NAME.PROFILE.hlsl`. They show that
/// FXC writes a form, where real shaders seldom make it do so.
fn witnessed(peer: &Peer) -> Result<Forms> {
    let mut jobs = Vec::new();
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/forms/witnesses"))? {
        let path = file?.path();
        let name = path.with_extension("").extension().unwrap_or_default().to_string_lossy().into_owned();
        let (profile, digit) =
            (name.parse::<umbrage_base::Profile>()?, |at: usize| name.as_bytes()[at] - b'0');
        let (stage, model) = (Some(profile.stage), ModelVersion(digit(3), digit(5)));
        jobs.push(ScriptJob {
            stage,
            model,
            source: std::fs::read(path)?,
            is_bytecode: false,
            flags: Vec::new(),
        });
    }
    let (fxc, mut forms) =
        (Cache::open("fxc", "witnesses").ok_or("the reference compilers are not installed")?, Forms::new());
    fxc.fill(peer, jobs.iter().cloned())?;
    for job in &jobs {
        forms.extend(forms_of(&fxc.get(job).map_err(|refusal| refusal.message)?)?);
    }
    Ok(forms)
}

/// Whether a driver that computes one component at a time would read one that it has already overwritten. `swizzle`
/// is that of a source in the register of the result.
fn reads_overwritten(mask: u8, swizzle: [u8; 4]) -> bool {
    (0..4).zip(swizzle).any(|(at, read)| mask >> at & 1 != 0 && read < at && mask >> read & 1 != 0)
}

fn mask_kind(mask: u8) -> &'static str {
    match mask >> mask.trailing_zeros().min(4) {
        0 => "no component",
        1 => "one component",
        3 | 7 | 15 if mask & 1 != 0 => "components from x on",
        _ => "other components",
    }
}

pub(crate) fn run(arguments: &Arguments) -> Result<bool> {
    let list = read_text(&arguments.pairs.jobs)?;
    let (jobs, compilers) = arguments.pairs.open(&list)?;
    let pairs = in_parallel(&jobs, |(), job| -> Result<[Forms; 2]> {
        Ok([forms_of(&compilers.fxc_code(job)?)?, forms_of(&compilers.our_code(job)?)?])
    });
    let (mut census, mut counted) = (BTreeMap::<String, [Vec<&str>; 2]>::new(), 0);
    for (job, pair) in jobs.iter().zip(pairs) {
        let Ok(pair) = pair.inspect_err(|error| println!("{}: not counted: {error}", job.name)) else {
            continue;
        };
        for (side, forms) in pair.into_iter().enumerate() {
            forms.into_iter().for_each(|form| census.entry(form).or_default()[side].push(job.name));
        }
        counted += 1;
    }
    witnessed(&arguments.peer)?
        .into_iter()
        .for_each(|form| census.entry(form).or_default()[0].push("a witness"));
    let explained =
        BTreeSet::from_iter(REASONS.lines().filter_map(|line| Some(line.split_once('#')?.0.trim())));
    let (mut shared, mut only_ours, mut unexplained) = (0, 0, 0);
    for (form, [fxc, ours]) in &census {
        let is_unexplained = fxc.is_empty() && !explained.contains(form.as_str());
        if arguments.all {
            println!("{:5} {:5} {form}", fxc.len(), ours.len());
        } else if is_unexplained {
            println!("{form}: in {} of ours, such as {}", ours.len(), ours[0]);
        }
        shared += u32::from(!fxc.is_empty() && !ours.is_empty());
        only_ours += u32::from(fxc.is_empty());
        unexplained += u32::from(is_unexplained);
    }
    println!(
        "in {counted} jobs, both write {shared} forms; only we write {only_ours}, of which {unexplained} have no stated reason"
    );
    Ok(counted > 0 && unexplained == 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_and_overlaps_are_forms() {
        let forms = |line: &str| {
            let assembled = umbrage_dxbc::assemble(&format!("cs_5_0\n{line}\nret"), 1).unwrap();
            forms_of(&assembled.to_bytes()).unwrap()
        };
        let added = |usual, unusual| Vec::from_iter(forms(unusual).difference(&forms(usual)).cloned());
        assert_eq!(
            added("udiv r0.x, r1.x, r2.x, l(10)", "udiv r0.x, r1.y, r2.x, l(10)"),
            ["udiv with two results, in different components"]
        );
        assert_eq!(
            added("f16tof32 r0.xyzw, r0.yyzw", "f16tof32 r0.xyzw, r0.yxzw"),
            ["f16tof32 reading a component that it has overwritten"]
        );
    }
}
