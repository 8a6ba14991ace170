//! Times `umbrage build` against compiling each output alone, on the files of a list that have several entry points.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use super::clients::{Clients, Library, request};
use crate::jobs::Job;
use crate::{Result, read_text};

const MOST_SHARE: f64 = 0.5;
const TARGETS: [&str; 2] = ["dxbc", "spirv"];
/// They are of a macro that no source reads, so each costs what the others do.
const PERMUTATIONS: u32 = 4;

pub(super) fn run(clients: &Clients, list: &Path) -> Result<bool> {
    let (text, folder) = (read_text(list)?, std::path::absolute(list)?.with_file_name(""));
    let mut jobs = Job::parse_list(&text)?;
    jobs.retain(|job| job.name.contains(&clients.arguments.only));
    let requests = jobs.iter().map(|job| request(job, &folder)).collect::<Result<String>>()?;
    let times = TARGETS
        .iter()
        .map(|target| clients.measure_for(target, Library::Rust, &requests))
        .collect::<Result<Vec<_>>>()?;
    let mut files = BTreeMap::<_, BTreeMap<_, _>>::new();
    for job in &jobs {
        if let Some(seconds) =
            times.iter().map(|it| Some(it.jobs.get(job.name)?.seconds)).sum::<Option<f64>>()
        {
            files.entry((job.file, job.options)).or_default().insert(job.entry, (job, seconds));
        }
    }
    files.retain(|_, entries| entries.len() > 1);
    let shaders = Vec::from_iter(files.values().enumerate().filter_map(|(number, entries)| {
        let job = entries.values().next()?.0;
        let (file, name, flags) = (folder.join(job.file).display().to_string(), number.to_string(), job.options_from(&folder));
        let entries = BTreeMap::from_iter(entries.iter().map(|(&entry, it)| (entry, it.0.profile)));
        let (targets, copies) = (TARGETS.to_vec(), Vec::from_iter(0..PERMUTATIONS));
        Some(toml::toml! { file = file name = name entries = entries flags = flags targets = targets permutations = { COPY = copies } })
    }));
    let manifest = clients.folder.join("shaders.toml");
    fs::write(&manifest, toml::toml! { shader = shaders }.to_string())?;
    let (umbrage, mut together) = (clients.build_command()?, f64::INFINITY);
    for _ in 0..clients.arguments.rounds {
        _ = fs::remove_dir_all(clients.folder.join("out"));
        together = together.min(clients.processor_time(Command::new(&umbrage).arg("build").arg(&manifest))?);
    }
    let entries = Vec::from_iter(files.values().flat_map(BTreeMap::values));
    let alone = entries.iter().map(|it| it.1).sum::<f64>() * f64::from(PERMUTATIONS);
    println!(
        "{} files, {} entry points, {} targets and {PERMUTATIONS} permutations",
        files.len(),
        entries.len(),
        TARGETS.len()
    );
    println!("alone: {alone:.2} s; together: {together:.2} s, which is {:.2} of that", together / alone);
    Ok(together <= MOST_SHARE * alone)
}
