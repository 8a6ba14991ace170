//! The programs that call each library and time the call.
//!
//! A client reads a file of requests. Each line has, between tabs, a name, a profile, an entry point, `D3DCompile`'s
//! flags, and then macros as `-DNAME=VALUE` and files in the order that they are included, the main one first. It loads
//! those before it starts the clock. For each job that compiles, it prints the name and the nanoseconds, and may add
//! `STAGE=NANOSECONDS` fields.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use umbrage::files::FileIncludes;
use umbrage::{Options, Source, Target};

use super::Arguments;
use crate::dist::{Build, execute};
use crate::jobs::Job;
use crate::{Result, read_text};

/// FXC's flags that a list may have, and their bits.
const FLAGS: [(&str, u32); 6] = [
    ("-Od", 2),
    ("-Zpr", 3),
    ("-Ges", 11),
    ("-Gec", 12),
    ("-Gis", 13),
    ("-enable_unbounded_descriptor_tables", 20),
];

pub(super) struct Clients<'a> {
    pub arguments: &'a Arguments,
    build: Build,
    /// For all that the benchmark writes.
    pub folder: PathBuf,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Library {
    Rust,
    Vkd3dShader,
    D3dcompiler,
}

#[derive(Clone, Default)]
pub(super) struct Timing {
    pub seconds: f64,
    pub stages: Vec<(String, f64)>,
}

#[derive(Default)]
pub(super) struct Measurement {
    pub jobs: BTreeMap<String, Timing>,
    pub megabytes: f64,
}

impl<'a> Clients<'a> {
    pub(super) fn build(arguments: &'a Arguments) -> Result<Self> {
        let build = Build::new(arguments.debug)?;
        build.cargo(&["build", "--package", "umbrage", "--example", "stopwatch"])?;
        let folder = build.folder.join("bench");
        fs::create_dir_all(&folder)?;
        Ok(Self { arguments, build, folder })
    }

    /// Builds the C libraries and their client, and gives the command.
    pub(super) fn build_the_rest(&self) -> Result<PathBuf> {
        self.build.install(&self.folder, false)?;
        let mut compiler = Command::new("cc");
        compiler.current_dir(&self.folder).arg(self.build.root.join("xtask/src/bench/stopwatch.c"));
        compiler.args([
            "-O2",
            "-Wall",
            "-Werror",
            "-Iinclude/vkd3d",
            "-Iinclude/d3dcompiler",
            "-o",
            "stopwatch",
        ]);
        execute(compiler.args(["-Llib", "-Wl,-rpath,$ORIGIN/lib", "-lvkd3d-shader", "-ld3dcompiler_47"]))?;
        Ok(self.folder.join("bin/umbrage"))
    }

    pub(super) fn build_command(&self) -> Result<PathBuf> {
        self.build.cargo(&["build", "--package", "umbrage"])?;
        Ok(self.build.folder.join("umbrage"))
    }

    pub(super) fn measure(&self, library: Library, requests: &str) -> Result<Measurement> {
        self.measure_for(self.arguments.target.name(), library, requests)
    }

    pub(super) fn measure_for(&self, target: &str, library: Library, requests: &str) -> Result<Measurement> {
        let list = self.folder.join("requests.tsv");
        fs::write(&list, requests)?;
        let (program, route) = match library {
            Library::Rust => (self.build.folder.join("examples/stopwatch"), target),
            Library::Vkd3dShader => (self.folder.join("stopwatch"), target),
            Library::D3dcompiler => (self.folder.join("stopwatch"), "d3dcompiler"),
        };
        let mut measurement = Measurement::default();
        for _ in 0..self.arguments.rounds {
            let output;
            (output, measurement.megabytes) =
                self.peak_memory(Command::new(&program).arg(&list).arg(route))?;
            for line in output.lines() {
                let (name, timing) = parse(line).ok_or_else(|| format!("a client printed `{line}`"))?;
                let best = measurement.jobs.entry(name.to_owned()).or_insert_with(|| timing.clone());
                if timing.seconds < best.seconds {
                    *best = timing;
                }
            }
        }
        Ok(measurement)
    }

    /// A command's output, and its most resident megabytes.
    pub(super) fn peak_memory(&self, command: &Command) -> Result<(String, f64)> {
        self.observe(command, "%M").map(|(output, kilobytes)| (output, kilobytes / 1024.0))
    }

    /// The seconds that a command takes on all cores together, in the kernel too.
    pub(super) fn processor_time(&self, command: &Command) -> Result<f64> {
        Ok(self.observe(command, "%U %S")?.1)
    }

    /// A command's output, and the sum of some of GNU time's figures. A child of this process would start with this one's
    /// peak of memory.
    fn observe(&self, command: &Command, figures: &str) -> Result<(String, f64)> {
        let report = self.folder.join("memory.txt");
        let mut time = Command::new("time");
        time.args(["--quiet", "--format", figures, "--output"]).arg(&report);
        time.arg(command.get_program()).args(command.get_args()).stderr(Stdio::null());
        time.current_dir(command.get_current_dir().unwrap_or(Path::new(".")));
        let output = time.output().map_err(|error| format!("cannot run GNU time: {error}"))?;
        let sum = read_text(&report)?
            .split_whitespace()
            .map(str::parse::<f64>)
            .sum::<std::result::Result<_, _>>()?;
        Ok((String::from_utf8_lossy(&output.stdout).into_owned(), sum))
    }
}

fn parse(line: &str) -> Option<(&str, Timing)> {
    let mut fields = line.split('\t');
    let in_seconds = |text: &str| Some(text.parse::<f64>().ok()? / 1e9);
    let (name, seconds) = (fields.next()?, in_seconds(fields.next()?)?);
    let stages = fields.map(|field| {
        field.split_once('=').and_then(|(stage, time)| Some((stage.to_owned(), in_seconds(time)?)))
    });
    Some((name, Timing { seconds, stages: stages.collect::<Option<_>>()? }))
}

/// The line that asks a client for a job of a list in `folder`.
pub(super) fn request(job: &Job, folder: &Path) -> Result<String> {
    let values = |flag| job.options.split_whitespace().filter_map(move |option| option.strip_prefix(flag));
    let defines: Vec<_> = values("-D").map(|it| it.split_once('=').unwrap_or((it, "1"))).collect();
    let folders: Vec<_> = values("-I").map(|it| folder.join(it)).collect();
    let (main, folders) = (folder.join(job.file), Vec::from_iter(folders.iter().map(PathBuf::as_path)));
    let (text, mut includes) = (umbrage::files::read(&main)?, FileIncludes::new(&main, &folders));
    umbrage::preprocess(
        Source::new(job.file, &text),
        &Options {
            defines: &defines,
            ..job.profile.parse().map_or_else(|_| Options::default(), |it| Options::new(it, Target::Dxbc))
        },
        &mut includes,
    );

    let flags = FLAGS.iter().filter(|(flag, _)| job.options.split_whitespace().any(|option| option == *flag));
    let flags: u32 = flags.map(|(_, bit)| 1 << bit).sum();
    let mut line = format!("{}\t{}\t{}\t{flags}", job.name, job.profile, job.entry);
    line.extend(defines.iter().map(|(name, value)| format!("\t-D{name}={value}")));
    line.extend(std::iter::once(&*main).chain(includes.files()).map(|file| format!("\t{}", file.display())));
    Ok(line + "\n")
}
