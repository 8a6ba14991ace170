//! Times a list of jobs through the Rust API, both C libraries, the command and `umbrage build`.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use umbrage::Target;

use super::clients::{Clients, Library, Measurement, Timing, request};
use super::{chart, geometric_mean};
use crate::jobs::Job;
use crate::{Result, read_text};

pub(super) fn run(clients: &Clients, list: &Path, chart: Option<&Path>) -> Result<()> {
    let (text, folder) = (read_text(list)?, std::path::absolute(list)?.with_file_name(""));
    let mut jobs = Job::parse_list(&text)?;
    jobs.retain(|job| job.name.contains(&clients.arguments.only));
    let requests = jobs.iter().map(|job| request(job, &folder)).collect::<Result<String>>()?;
    let umbrage = clients.build_the_rest()?;

    let rust = clients.measure(Library::Rust, &requests)?;
    jobs.retain(|job| rust.jobs.contains_key(job.name));
    if jobs.is_empty() {
        return Err("no job compiles".into());
    }
    print_stages(&rust);
    println!(
        "\n{:16} {:>5} {:>10} {:>10} {:>9} {:>8}",
        "interface", "jobs", "median us", "worst us", "all ms", "peak MB"
    );
    print_row("Rust", &rust);
    let has_library = matches!(clients.arguments.target, Target::Dxbc | Target::Spirv);
    let vkd3d_shader = has_library.then(|| clients.measure(Library::Vkd3dShader, &requests)).transpose()?;
    vkd3d_shader.iter().for_each(|measurement| print_row("libvkd3d-shader", measurement));
    if clients.arguments.target == Target::Dxbc {
        print_row("d3dcompiler", &clients.measure(Library::D3dcompiler, &requests)?);
    }
    time_command(clients, &umbrage, &jobs, &folder)?;
    time_build(clients, &umbrage, &jobs, &folder)?;
    chart.zip(vkd3d_shader).map_or(Ok(()), |(path, ours)| chart::draw(clients, list, &ours, path))
}

/// Each stage's share of a job's time, as a mean over the jobs.
fn print_stages(measurement: &Measurement) {
    let mut shares: Vec<(&str, f64)> = Vec::new();
    for Timing { seconds, stages } in measurement.jobs.values() {
        for (stage, time) in stages {
            let share = 100.0 * time / seconds / measurement.jobs.len() as f64;
            match shares.iter_mut().find(|row| row.0 == stage) {
                Some(row) => row.1 += share,
                None => shares.push((stage, share)),
            }
        }
    }
    shares.iter().for_each(|(stage, share)| println!("{stage:16} {share:5.1}%"));
    let over_parsing = measurement.jobs.values().filter_map(|it| Some(it.seconds / it.stages.first()?.1));
    println!("a compilation takes {:.2} times its parse", geometric_mean(over_parsing));
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}

fn print_row(interface: &str, Measurement { jobs, megabytes }: &Measurement) {
    let times = || jobs.values().map(|it| it.seconds);
    let (middle, worst, all) =
        (median(times().collect()) * 1e6, times().fold(0.0, f64::max) * 1e6, times().sum::<f64>() * 1e3);
    println!("{interface:16} {:5} {middle:10.0} {worst:10.0} {all:9.1} {megabytes:8.1}", jobs.len());
}

/// The best time of some runs, each after `prepare`.
fn best_time(clients: &Clients, command: &mut Command, prepare: impl Fn()) -> Result<f64> {
    (0..clients.arguments.rounds).try_fold(f64::INFINITY, |best, _| {
        prepare();
        let start = Instant::now();
        let status = command.stdout(Stdio::null()).stderr(Stdio::null()).status()?;
        let seconds = start.elapsed().as_secs_f64();
        if status.success() { Ok(best.min(seconds)) } else { Err(format!("{command:?} failed").into()) }
    })
}

fn time_command(clients: &Clients, umbrage: &Path, jobs: &[Job], folder: &Path) -> Result<()> {
    let (mut measurement, mut peaks) = (Measurement::default(), Vec::new());
    for job in jobs {
        let (mut command, target) = (Command::new(umbrage), clients.arguments.target);
        command
            .current_dir(folder)
            .args(job.command_line())
            .args((target != Target::Dxbc).then(|| format!("-{target}")));
        command.args([job.file, "-Fo"]).arg(clients.folder.join("output"));
        let seconds = best_time(clients, &mut command, || {})?;
        measurement.jobs.insert(job.name.to_owned(), Timing { seconds, stages: Vec::new() });
        peaks.push(clients.peak_memory(&command)?.1);
    }
    measurement.megabytes = peaks.iter().copied().fold(0.0, f64::max);
    print_row("the command", &measurement);
    println!("the command's median peak is {:.1} MB\n", median(peaks));
    Ok(())
}

fn time_build(clients: &Clients, umbrage: &Path, jobs: &[Job], folder: &Path) -> Result<()> {
    let shaders = jobs.iter().map(|job| {
        let (name, profile, entry, file) = (job.name, job.profile, job.entry, folder.join(job.file).display().to_string());
        let flags = job.options_from(folder);
        let targets = vec![clients.arguments.target.name()];
        toml::toml! { name = name  file = file  profile = profile  entry = entry  flags = flags  targets = targets }
    });
    let (shaders, manifest) = (Vec::from_iter(shaders), clients.folder.join("shaders.toml"));
    fs::write(&manifest, toml::toml! { shader = shaders }.to_string())?;

    let cores = std::thread::available_parallelism()?.get();
    for (what, threads, is_fresh) in [("all", 1, true), ("all", cores, true), ("nothing", cores, false)] {
        let mut command = Command::new(umbrage);
        command.arg("build").arg(&manifest).args(["--jobs", &threads.to_string()]);
        let prepare = || _ = is_fresh.then(|| fs::remove_dir_all(clients.folder.join("out")));
        let seconds = best_time(clients, &mut command, prepare)?;
        prepare();
        let (_, megabytes) = clients.peak_memory(&command)?;
        println!(
            "umbrage build of {what} on {threads} thread(s): {:.1} ms, {megabytes:.1} MB",
            seconds * 1e3
        );
    }
    Ok(())
}
