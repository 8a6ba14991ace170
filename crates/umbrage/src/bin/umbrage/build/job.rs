//! Compiles one job, and notes what it reads.

use std::path::{Path, PathBuf};

use umbrage::files::{self, FileIncludes};
use umbrage::{Include, IncludeResolver, Source};

use super::manifest::BuildJob;
use super::record::{Found, digest};
use crate::messages::MessageFormat;
use crate::request::CompileRequest;
use crate::{CommandResult, Failure, fxc};

pub(super) struct CompiledJob {
    /// `None` once the job has failed.
    pub(super) code: Option<Vec<u8>>,
    pub(super) inputs: Vec<(PathBuf, Option<Found>)>,
    pub(super) messages: String,
}

impl CompiledJob {
    pub(super) fn new(job: &BuildJob, format: MessageFormat) -> Self {
        let mut compiled = Self { code: None, inputs: Vec::new(), messages: String::new() };
        match compiled.compile(job, format) {
            Ok(code) => compiled.code = Some(code),
            Err(failure) => compiled.fail(failure, format),
        }
        compiled
    }

    pub(super) fn fail(&mut self, failure: Failure, format: MessageFormat) {
        self.code = None;
        if let Failure::Message(message) = failure {
            self.messages += &format.failure(&message);
        }
    }

    fn compile(&mut self, job: &BuildJob, format: MessageFormat) -> CommandResult<Vec<u8>> {
        let bytes = files::read(&job.file);
        self.inputs.push((job.file.clone(), bytes.as_ref().ok().map(|it| Found::new(&job.file, digest(it)))));
        let (bytes, request) = (bytes?, CompileRequest::new(fxc::parse_compiling_flags(&job.flags)?, format));
        let includes = FileIncludes::from(request.arguments.search_path(&job.file));
        let mut includes = Recording { includes, inputs: &mut self.inputs };
        let code = request.compile_with(&job.file, &bytes, &mut includes, &mut self.messages)?;
        Ok(request.arguments.edits.apply(code.bytes)?)
    }
}

/// Notes each place where a file is looked for, and what is there.
struct Recording<'a, 'i> {
    includes: FileIncludes<'a>,
    inputs: &'i mut Vec<(PathBuf, Option<Found>)>,
}

impl<'s> IncludeResolver<'s> for Recording<'_, '_> {
    fn resolve(&mut self, include: Include<'_>) -> Result<Source<'s>, String> {
        let known = self.includes.visits().len();
        let source = self.includes.resolve(include);
        let found = |path: &Path| Some(Found::new(path, digest(&source.as_ref().ok()?.bytes)));
        let visits = self.includes.visits()[known..].iter();
        self.inputs
            .extend(visits.map(|visit| (visit.wanted.clone(), visit.found.as_deref().and_then(found))));
        source
    }
}
