//! Compiles jobs, and notes what each reads.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use umbrage::files::{self, FileCache, FileIncludes};
use umbrage::flags::Arguments;
use umbrage::{Compilation, Include, IncludeResolver, Source};

use super::manifest::BuildJob;
use super::record::{Found, digest};
use crate::messages::MessageFormat;
use crate::{Failure, fxc, request};

#[derive(Clone, Default)]
pub(super) struct CompiledJob {
    /// `None` once the job has failed.
    pub(super) code: Option<Vec<u8>>,
    pub(super) inputs: Vec<(PathBuf, Option<Found>)>,
    pub(super) messages: String,
}

impl CompiledJob {
    pub(super) fn fail(&mut self, failure: Failure, format: MessageFormat) {
        self.code = None;
        if let Failure::Message(message) = failure {
            self.messages += &format.failure(&message);
        }
    }

    fn finish(&mut self, compilation: Compilation<'_>, arguments: &Arguments<'_>, format: MessageFormat) {
        self.messages += &format.render(&compilation.sources, &compilation.diagnostics);
        match compilation
            .output
            .ok_or(Failure::Reported)
            .and_then(|it| Ok(arguments.edits.apply(it.bytes)?))
        {
            Ok(code) => self.code = Some(code),
            Err(failure) => self.fail(failure, format),
        }
    }
}

/// What all the jobs of one build share, so that each include is read once.
#[derive(Default)]
pub(super) struct JobCompiler {
    format: MessageFormat,
    files: FileCache,
    found: Mutex<HashMap<PathBuf, Found>>,
}

impl JobCompiler {
    pub(super) fn new(format: MessageFormat) -> Self {
        Self { format, ..Self::default() }
    }

    /// The jobs must be [variants](BuildJob::is_variant_of) of each other.
    pub(super) fn compile(&self, jobs: &[&BuildJob]) -> Vec<CompiledJob> {
        let (file, bytes) = (&jobs[0].file, files::read(&jobs[0].file));
        let inputs = vec![(file.clone(), bytes.as_ref().ok().map(|it| Found::new(file, digest(it))))];
        let mut compiled = vec![CompiledJob { inputs, ..CompiledJob::default() }; jobs.len()];
        let outcome = bytes.and_then(|bytes| self.compile_source(jobs, &bytes, &mut compiled));
        if let Err(message) = outcome {
            compiled.iter_mut().for_each(|job| job.fail(message.clone().into(), self.format));
        }
        compiled
    }

    fn compile_source(
        &self,
        jobs: &[&BuildJob],
        bytes: &[u8],
        compiled: &mut [CompiledJob],
    ) -> Result<(), String> {
        let (file, all) = (
            &jobs[0].file,
            jobs.iter().map(|job| fxc::parse_compiling_flags(&job.flags)).collect::<Result<Vec<_>, _>>()?,
        );
        request::refuse_spirv(file, bytes)?;
        let includes = |at: usize| {
            let includes = FileIncludes::from(all[at].search_path(file)).with_cache(&self.files);
            Recording { includes, inputs: Vec::new(), found: &self.found }
        };
        Arguments::compile_variants(
            &all,
            &Source::new(umbrage::files::portable_name(file), bytes),
            includes,
            |at, compilation, includes| {
                compiled[at].inputs.extend_from_slice(&includes.inputs);
                compiled[at].finish(compilation, &all[at], self.format);
            },
        );
        Ok(())
    }
}

/// Notes each place where a file is looked for, and what is there.
struct Recording<'a> {
    includes: FileIncludes<'a>,
    inputs: Vec<(PathBuf, Option<Found>)>,
    found: &'a Mutex<HashMap<PathBuf, Found>>,
}

impl<'s> IncludeResolver<'s> for Recording<'_> {
    fn resolve(&mut self, include: Include<'_>) -> Result<Source<'s>, String> {
        let known = self.includes.visits().len();
        let source = self.includes.resolve(include);
        let found = |path: &Path| {
            let (bytes, mut known) =
                (&source.as_ref().ok()?.bytes, self.found.lock().unwrap_or_else(PoisonError::into_inner));
            Some(*known.entry(path.to_owned()).or_insert_with(|| Found::new(path, digest(bytes))))
        };
        let visits = self.includes.visits()[known..].iter();
        self.inputs
            .extend(visits.map(|visit| (visit.wanted.clone(), visit.found.as_deref().and_then(found))));
        source
    }
}
