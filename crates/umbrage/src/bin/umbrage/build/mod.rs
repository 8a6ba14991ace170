//! `umbrage build`: the jobs of a manifest, on all cores, and only those that something has changed for.

mod job;
mod manifest;
mod outputs;
mod paths;
mod record;

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;
use indicatif::ProgressBar;
use rayon::prelude::*;
use umbrage::files;

use self::job::{CompiledJob, JobCompiler};
pub(crate) use self::manifest::plan;
use self::manifest::{BuildJob, BuildPlan};
use self::outputs::BuildInputs;
use self::paths::{FileKey, OutputFolder};
use self::record::{BuildRecord, Built, Found, digest};
use crate::messages::MessageFormat;
use crate::{CommandResult, Failure};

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
    message_format: MessageFormat,
}

/// A job whose output is not up to date.
struct StaleJob<'a> {
    job: &'a BuildJob,
    output: &'a FileKey,
    recipe: u128,
    compiled: CompiledJob,
}

impl Build {
    pub(crate) fn run(&self) -> CommandResult {
        let threads = rayon::ThreadPoolBuilder::new().num_threads(self.jobs.map_or(0, usize::from));
        threads.use_current_thread().build_global().map_err(|error| error.to_string())?;
        let mut bytes = files::read(&self.manifest)?;
        enter_folder_of(&self.manifest)?;
        let manifest = Path::new(self.manifest.file_name().unwrap_or_default());
        loop {
            let mut record = BuildRecord::default();
            let mut patterns = None;
            let outcome = plan(&self.manifest, &bytes).map_err(Failure::from).and_then(|mut plan| {
                patterns = Some(std::mem::take(&mut plan.patterns));
                self.build(manifest, &plan, &mut record)
            });
            if !self.watch {
                return outcome;
            }
            outcome.unwrap_or_else(Failure::report);
            let finds_other_files = || match &patterns {
                Some(all) => {
                    all.iter().any(|(glob, files)| manifest::matching_files(glob).as_ref() != Ok(files))
                }
                None => plan(manifest, &bytes).is_ok(),
            };
            bytes = wait_for_change(manifest, &bytes, record, finds_other_files);
        }
    }

    fn build(&self, manifest: &Path, plan: &BuildPlan, record: &mut BuildRecord) -> CommandResult {
        let (start, record_path) = (Instant::now(), plan.folder.join(RECORD));
        if plan.jobs.is_empty() {
            let message =
                format!("`{}` is empty: it has no `[[shader]]` with a target", self.manifest.display());
            _ = std::io::stderr().write_all(self.message_format.warning(&message).as_bytes());
        }
        let folder = OutputFolder::new(&plan.folder)?;
        let record_key = folder.key_of(&record_path)?;
        let keys = folder.keys(plan, &record_key)?;

        *record = BuildRecord::load(&record_path);
        let (has_learnt, job_count) = (record.refresh(), record.jobs.len());
        let former = forget_former_outputs(record, manifest, plan);
        let mut stale = self.compile_stale_jobs(plan, &keys, record);
        let mut report = String::new();
        if has_learnt || !stale.is_empty() || record.jobs.len() != job_count {
            for stale in &mut stale {
                let output = record.jobs.get(stale.job.output.as_os_str()).and_then(|old| old.output);
                let inputs = std::mem::take(&mut stale.compiled.inputs);
                let built = Built { recipe: stale.recipe, has_failed: true, output, inputs };
                record.jobs.insert(stale.job.output.clone().into(), built);
            }
            let read = record.jobs.values().flat_map(|built| &built.inputs).map(|input| &*input.0);
            let inputs = BuildInputs::new(read.chain([manifest]));
            inputs.protect(&record_path, &record_key)?;
            if !former.is_empty() {
                let mut kept: HashSet<_> = keys.iter().collect();
                stale
                    .iter()
                    .filter(|it| it.compiled.code.is_some())
                    .for_each(|it| _ = kept.remove(it.output));
                report += &outputs::remove(&former, &folder, &inputs, &kept)?;
            }
            let written: Vec<_> = stale.par_iter_mut().map(|stale| self.write(stale, &inputs)).collect();
            for (stale, output) in stale.iter().zip(written).filter(|it| it.1.is_some()) {
                let entry = record.jobs.entry(stale.job.output.clone().into());
                entry.and_modify(|built| (built.has_failed, built.output) = (false, output));
            }
            self.show_messages(&stale);
            outputs::write(&record_path, &record.to_bytes()?)?;
        }

        report.extend((!stale.is_empty()).then(|| equal_outputs(record)));
        let failed = stale.iter().filter(|it| it.compiled.code.is_none()).count();
        let (built, current, seconds) =
            (stale.len() - failed, plan.jobs.len() - stale.len(), start.elapsed().as_secs_f32());
        report += &format!("{built} built, {current} up to date, {failed} failed, in {seconds:.2} s\n");
        files::write_all(&[(Path::new(files::STANDARD_STREAM), report.as_bytes())])?;
        if failed == 0 { Ok(()) } else { Err(Failure::Reported) }
    }

    fn compile_stale_jobs<'a>(
        &self,
        plan: &'a BuildPlan,
        keys: &'a [FileKey],
        record: &BuildRecord,
    ) -> Vec<StaleJob<'a>> {
        let compiler = compiler_identity();
        let jobs = plan.jobs.iter().zip(keys).map(|(job, key)| (job, key, recipe(job, &compiler)));
        let is_done = |job: &BuildJob, recipe| {
            let output = job.output.as_os_str();
            let built = record.jobs.get(output).filter(|built| built.recipe == recipe && !built.has_failed);
            built.is_some_and(|built| record.is_current(output, built))
        };
        let stale: Vec<_> = jobs.filter(|&(job, _, recipe)| !is_done(job, recipe)).collect();
        let progress = ProgressBar::new(stale.len() as u64);
        let compiler = JobCompiler::new(self.message_format);
        let compile = |batch: Vec<(&'a BuildJob, &'a FileKey, u128)>| {
            let compiled = compiler.compile(&Vec::from_iter(batch.iter().map(|it| it.0)));
            progress.inc(batch.len() as u64);
            batch.into_iter().zip(compiled).map(|((job, output, recipe), compiled)| StaleJob {
                job,
                output,
                recipe,
                compiled,
            })
        };
        let stale =
            batches(&stale, |it| it.0).into_par_iter().with_max_len(1).flat_map_iter(compile).collect();
        progress.finish_and_clear();
        stale
    }

    /// Gives what the output now is, unless the job has failed.
    fn write(&self, stale: &mut StaleJob<'_>, inputs: &BuildInputs<'_>) -> Option<Found> {
        let (path, code) = (&stale.job.output, stale.compiled.code.as_ref()?);
        let written = inputs.protect(path, stale.output).and_then(|()| outputs::write(path, code));
        let written = written.map(|()| Found::new(path, digest(code)));
        written.map_err(|failure| stale.compiled.fail(failure, self.message_format)).ok()
    }

    /// Permutations of one file often say the same, which is shown once.
    fn show_messages(&self, stale: &[StaleJob<'_>]) {
        let (mut seen, mut text) = (HashSet::new(), String::new());
        for StaleJob { job, compiled, .. } in stale {
            if seen.insert(&compiled.messages) {
                text += &compiled.messages;
            }
            if compiled.code.is_none() {
                text += &self.message_format.failure(&format!("`{}` was not built", job.output.display()));
            }
        }
        _ = std::io::stderr().write_all(text.as_bytes());
    }
}

/// Jobs share most work within a permutation, and some with the others of their shader. Each thread gets several batches.
fn batches<T: Copy>(jobs: &[T], job: impl Fn(&T) -> &BuildJob) -> Vec<Vec<T>> {
    const MOST_PERMUTATIONS: usize = 16;
    let permutations = Vec::from_iter(
        jobs.chunk_by(|a, b| job(a).has_permutation_of(job(b)) && job(a).is_variant_of(job(b))),
    );
    let size = (permutations.len() / (4 * rayon::current_num_threads())).clamp(1, MOST_PERMUTATIONS);
    let shaders = permutations.chunk_by(|a, b| job(&a[0]).is_variant_of(job(&b[0])));
    shaders.flat_map(|shader| shader.chunks(size)).map(<[_]>::concat).collect()
}

/// With paths that are relative to the manifest, the outputs are the same wherever it lies.
pub(crate) fn enter_folder_of(manifest: &Path) -> Result<PathBuf, String> {
    let folder = Path::new(".").join(manifest.parent().unwrap_or(Path::new("")));
    std::env::set_current_dir(&folder)
        .map_err(|error| format!("cannot enter `{}`: {error}", folder.display()))?;
    Ok(folder)
}

/// Drops the jobs that the plan no longer has. Gives their outputs, if this manifest wrote them and nothing has changed
/// them since.
fn forget_former_outputs(record: &mut BuildRecord, manifest: &Path, plan: &BuildPlan) -> Vec<OsString> {
    let manifest = std::path::absolute(manifest).unwrap_or_default().into();
    let is_own = std::mem::replace(&mut record.manifest, manifest) == record.manifest;
    let planned: HashSet<_> = plan.jobs.iter().map(|job| job.output.as_os_str()).collect();
    let former: Vec<_> = record.jobs.extract_if(.., |output, _| !planned.contains(&**output)).collect();
    let is_untouched =
        |(output, built): &(OsString, Built)| built.output.is_some() && record.holds(output, built.output);
    former.into_iter().filter(|job| is_own && is_untouched(job)).map(|job| job.0).collect()
}

/// Another build of the compiler may give other code under the same version.
fn compiler_identity() -> Vec<u8> {
    let stamp = std::env::current_exe().ok().and_then(|path| record::stamp(&path)).map(|it| it.0);
    postcard::to_allocvec(&(env!("CARGO_PKG_VERSION"), stamp)).unwrap_or_default()
}

fn recipe(job: &BuildJob, compiler: &[u8]) -> u128 {
    let parts = (job.file.as_os_str().as_encoded_bytes(), &job.flags, compiler);
    digest(&postcard::to_allocvec(&parts).expect("bytes and strings always serialise"))
}

/// A line for each set of outputs with the same bytes, which a game need ship only once.
fn equal_outputs(record: &BuildRecord) -> String {
    let mut sets = BTreeMap::<_, Vec<_>>::new();
    for (output, built) in record.jobs.iter().filter(|(_, built)| !built.has_failed) {
        sets.entry(built.output.map(|it| it.contents)).or_default().push(output.to_string_lossy());
    }
    let mut lines: Vec<_> =
        sets.values().filter(|set| set.len() > 1).map(|set| format!("equal: {}\n", set.join(", "))).collect();
    lines.sort();
    lines.concat()
}

/// Gives the manifest's bytes, once it or a file of the last build has changed.
fn wait_for_change(
    manifest: &Path,
    before: &[u8],
    mut record: BuildRecord,
    is_stale: impl Fn() -> bool,
) -> Vec<u8> {
    loop {
        std::thread::sleep(WATCH_INTERVAL);
        // An editor may remove the file for a moment as it saves.
        let Ok(bytes) = files::read(manifest) else { continue };
        record.refresh();
        if bytes != before
            || is_stale()
            || !record.jobs.iter().all(|(output, built)| record.is_current(output, built))
        {
            return bytes;
        }
    }
}
