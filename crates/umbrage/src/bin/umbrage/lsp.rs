//! `umbrage lsp`: gives the language server the manifest and the rest of the compiler.

use std::path::{Path, PathBuf};

use umbrage::files::{self, FileIncludes};
use umbrage::flags::Arguments;
use umbrage::interface::Interface;
use umbrage::{Diagnostic, Include, IncludeResolver, Source, Sources, Target};
use umbrage_lsp::{Compiler, Documents, FrontEndTask, Job};

use crate::{CommandResult, build, fxc};

pub(crate) fn run() -> CommandResult {
    let input = std::io::BufReader::new(std::io::stdin());
    Ok(umbrage_lsp::serve(&Umbrage, input, &mut std::io::stdout().lock())
        .map_err(|error| error.to_string())?)
}

struct Umbrage;

/// Runs a task with a job's flags, its source and its includes.
fn with_job<T>(
    job: &Job,
    documents: &Documents,
    task: impl FnOnce(Arguments<'_>, Source<'static>, &mut dyn IncludeResolver<'static>) -> T,
) -> Result<T, String> {
    let mut arguments = fxc::parse_compiling_flags(&job.flags)?;
    let folders = Vec::from_iter(arguments.include_folders.iter().map(|folder| job.folder.join(folder)));
    arguments.include_folders = folders.iter().map(PathBuf::as_path).collect();
    let mut on_disk = FileIncludes::from(arguments.search_path(&job.file));
    let mut includes = |include: Include<'_>| {
        let Source { name, bytes } = on_disk.resolve(include)?;
        documents.source(Path::new(&name), || Ok(bytes.into_owned()))
    };
    Ok(task(arguments.clone(), documents.source(&job.file, || files::read(&job.file))?, &mut includes))
}

impl Compiler for Umbrage {
    fn plan(&self, manifest: &Path) -> Result<Vec<Job>, String> {
        let folder = build::enter_folder_of(manifest)?.canonicalize().map_err(|error| error.to_string())?;
        let jobs = build::plan(manifest, &files::read(manifest)?)?.jobs.into_iter();
        Ok(jobs
            .map(|job| Job { file: folder.join(job.file), flags: job.flags, folder: folder.clone() })
            .collect())
    }

    fn compile(
        &self,
        job: &Job,
        documents: &Documents,
    ) -> Result<(Sources<'static>, Vec<Diagnostic>), String> {
        let compilation =
            with_job(job, documents, |arguments, source, includes| arguments.compile(source, includes))?;
        Ok((compilation.sources, compilation.diagnostics))
    }

    fn interfaces(&self, job: &Job, documents: &Documents) -> [Option<Interface>; 2] {
        [Target::Dxbc, Target::Spirv].map(|target| {
            let output = with_job(job, documents, |mut arguments, source, includes| {
                arguments.options.target = target;
                arguments.compile(source, includes).output
            });
            let output = output.ok()??;
            let reflected = || Some(umbrage::reflect(&output.bytes, &Default::default()).ok()?.interface);
            output.interface.map(|interface| *interface).or_else(reflected)
        })
    }

    fn with_front_end(&self, job: &Job, documents: &Documents, task: FrontEndTask<'_>) -> Result<(), String> {
        with_job(job, documents, |arguments, source, includes| {
            arguments.with_front_end(|options| task(source, options, includes))
        })
    }
}
