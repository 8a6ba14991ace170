//! `umbrage build`: the jobs of a manifest, on all cores, and only those that something has changed for.

mod manifest;
mod record;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;
use indicatif::ProgressBar;
use rayon::prelude::*;
use umbrage::files::{self, FileIncludes};
use umbrage::{Include, IncludeResolver, Source};

use self::manifest::{Job, Plan};
use self::record::{Built, Digest, Record, digest};
use crate::messages::Format;
use crate::{Failure, Outcome, fxc};

const RECORD: &str = ".umbrage-build";
const WATCH_INTERVAL: Duration = Duration::from_millis(150);

#[derive(Args)]
pub(crate) struct Build {
    /// The list of shaders
    #[arg(default_value = "shaders.toml")]
    manifest: PathBuf,
    /// Build again whenever a file is saved
    #[arg(long)]
    watch: bool,
    /// The number of threads, if not one for each core
    #[arg(short, long)]
    jobs: Option<std::num::NonZero<usize>>,
    /// How errors and warnings are written
    #[arg(long, value_enum, default_value_t)]
    message_format: Format,
}

impl Build {
    pub(crate) fn run(&self) -> Outcome {
        let threads = rayon::ThreadPoolBuilder::new().num_threads(self.jobs.map_or(0, usize::from));
        threads.use_current_thread().build_global().map_err(|error| error.to_string())?;
        let mut bytes = files::read(&self.manifest)?;
        // With paths that are relative to the manifest, the outputs are the same wherever it lies.
        let folder = Path::new(".").join(self.manifest.parent().unwrap_or(Path::new("")));
        std::env::set_current_dir(&folder)
            .map_err(|error| format!("cannot enter `{}`: {error}", folder.display()))?;
        let manifest = Path::new(self.manifest.file_name().unwrap_or_default());
        loop {
            let mut record = Record::default();
            let outcome =
                manifest::plan(&self.manifest, &bytes).and_then(|plan| self.build(&plan, &mut record));
            if !self.watch {
                return outcome;
            }
            outcome.unwrap_or_else(Failure::report);
            bytes = wait_for_change(manifest, &bytes, record);
        }
    }

    fn build(&self, plan: &Plan, record: &mut Record) -> Outcome {
        let (start, record_path) = (Instant::now(), plan.folder.join(RECORD));
        *record = Record::load(&record_path);
        let has_learnt = record.refresh();
        let compiler = compiler_identity();
        let recipes: Vec<_> = plan.jobs.iter().map(|job| recipe(job, &compiler)).collect();
        let is_done = |job: &Job, recipe| {
            let output = job.output.as_os_str();
            let built =
                record.jobs.get(output).filter(|built| built.recipe == recipe && built.output.is_some());
            built.is_some_and(|built| record.is_current(output, built))
        };
        let stale: Vec<_> =
            plan.jobs.iter().zip(recipes).filter(|&(job, recipe)| !is_done(job, recipe)).collect();

        let progress = ProgressBar::new(stale.len() as u64);
        let run = |&(job, recipe): &(&Job, Digest)| {
            let (built, messages) = self.run_job(job, recipe);
            progress.inc(1);
            (built, messages)
        };
        let results: Vec<_> = stale.par_iter().with_max_len(1).map(run).collect();
        progress.finish_and_clear();
        self.show_messages(&stale, &results);

        let (before, failed) = (record.jobs.len(), results.iter().filter(|it| it.0.output.is_none()).count());
        record.jobs.extend(
            stale.iter().zip(results).map(|((job, _), (built, _))| (job.output.clone().into(), built)),
        );
        if record.jobs.len() > plan.jobs.len() {
            record.jobs =
                plan.jobs.iter().filter_map(|job| record.jobs.remove_entry(job.output.as_os_str())).collect();
        }
        if has_learnt || !stale.is_empty() || record.jobs.len() != before {
            write(&record_path, &record.to_bytes()?)?;
        }
        let equal = if stale.is_empty() { String::new() } else { equal_outputs(record) };
        let (built, current, seconds) =
            (stale.len() - failed, plan.jobs.len() - stale.len(), start.elapsed().as_secs_f32());
        let summary =
            format!("{equal}{built} built, {current} up to date, {failed} failed, in {seconds:.2} s\n");
        files::write_all(&[(Path::new(files::STANDARD_STREAM), summary.as_bytes())])?;
        if failed == 0 { Ok(()) } else { Err(Failure::Reported) }
    }

    fn run_job(&self, job: &Job, recipe: Digest) -> (Built, String) {
        let (mut built, mut messages) = (Built { recipe, output: None, inputs: Vec::new() }, String::new());
        let mut attempt = || -> Outcome<Digest> {
            let bytes = files::read(&job.file);
            built.inputs.push((job.file.clone(), bytes.as_deref().ok().and_then(digest)));
            let (bytes, mut request) = (bytes?, fxc::parse_compiling_flags(&job.flags)?);
            request.format = self.message_format;
            request.protect(&job.file, [&*job.output])?;
            let includes = FileIncludes::new(&job.file, &request.include_folders);
            let mut includes = Recording { includes, inputs: &mut built.inputs };
            let code = request.edits.apply(request.compile_with(
                &job.file,
                &bytes,
                &mut includes,
                &mut messages,
            )?)?;
            // An equal file is left alone, so that what depends on it is not rebuilt.
            if !std::fs::read(&job.output).is_ok_and(|old| old == code) {
                write(&job.output, &code)?;
            }
            Ok(digest(&code))
        };
        match attempt() {
            Ok(output) => built.output = output,
            Err(Failure::Reported) => {}
            Err(Failure::Message(message)) => messages += &self.message_format.failure(&message),
        }
        (built, messages)
    }

    /// Permutations of one file often say the same, which is shown once.
    fn show_messages(&self, jobs: &[(&Job, Digest)], results: &[(Built, String)]) {
        let (mut seen, mut text) = (std::collections::HashSet::new(), String::new());
        for ((job, _), (built, messages)) in jobs.iter().zip(results) {
            if seen.insert(messages) {
                text += messages;
            }
            if built.output.is_none() {
                text += &self.message_format.failure(&format!("`{}` was not built", job.output.display()));
            }
        }
        _ = std::io::stderr().write_all(text.as_bytes());
    }
}

/// Notes each place where a file is looked for, and what is there.
struct Recording<'a, 'i> {
    includes: FileIncludes<'a>,
    inputs: &'i mut Vec<(PathBuf, Digest)>,
}

impl<'s> IncludeResolver<'s> for Recording<'_, '_> {
    fn resolve(&mut self, include: Include<'_>) -> Result<Source<'s>, String> {
        let known = self.includes.visits().len();
        let source = self.includes.resolve(include);
        for visit in &self.includes.visits()[known..] {
            let found = source.as_ref().ok().filter(|_| visit.found.is_some());
            self.inputs.push((visit.wanted.clone(), found.and_then(|source| digest(&source.bytes))));
        }
        source
    }
}

/// Another build of the compiler may give other code under the same version.
fn compiler_identity() -> Vec<u8> {
    let stamp = std::env::current_exe().ok().and_then(|path| record::stamp(&path)).map(|it| it.0);
    postcard::to_allocvec(&(env!("CARGO_PKG_VERSION"), stamp)).unwrap_or_default()
}

fn recipe(job: &Job, compiler: &[u8]) -> Digest {
    digest(&postcard::to_extend(&(&job.file, &job.flags), compiler.to_vec()).ok()?)
}

fn write(path: &Path, bytes: &[u8]) -> Outcome {
    if let Some(folder) = path.parent().filter(|folder| !folder.is_dir()) {
        std::fs::create_dir_all(folder)
            .map_err(|error| format!("cannot make the folder `{}`: {error}", folder.display()))?;
    }
    Ok(files::write_all(&[(path, bytes)])?)
}

/// A line for each set of outputs with the same bytes, which a game need ship only once.
fn equal_outputs(record: &Record) -> String {
    let mut sets = BTreeMap::<_, Vec<_>>::new();
    for (output, built) in record.jobs.iter().filter(|(_, built)| built.output.is_some()) {
        sets.entry(built.output).or_default().push(output.to_string_lossy());
    }
    let mut lines: Vec<_> =
        sets.values().filter(|set| set.len() > 1).map(|set| format!("equal: {}\n", set.join(", "))).collect();
    lines.sort();
    lines.concat()
}

/// Gives the manifest's bytes, once it or a file of the last build has changed.
fn wait_for_change(manifest: &Path, before: &[u8], mut record: Record) -> Vec<u8> {
    loop {
        std::thread::sleep(WATCH_INTERVAL);
        // An editor may remove the file for a moment as it saves.
        let Ok(bytes) = files::read(manifest) else { continue };
        record.refresh();
        if bytes != before || !record.jobs.iter().all(|(output, built)| record.is_current(output, built)) {
            return bytes;
        }
    }
}
