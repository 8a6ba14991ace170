//! Which jobs compile each file that is open.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use lsp_types::TextDocumentClientCapabilities;
use lsp_types::Url;
use umbrage_hlsl::{IncludeResolver, Options, Source, SourceIndex};

use crate::documents::{canonical, path_of};
use crate::{Compiler, Documents, Job, guess};

pub(crate) const MANIFEST: &str = "shaders.toml";
/// Of one file, so that a manifest with thousands of permutations costs little.
const MOST_JOBS: usize = 8;

pub(crate) struct Project<'a> {
    pub(crate) compiler: &'a dyn Compiler,
    pub(crate) documents: Documents,
    /// For each open document. The first decides what names mean.
    pub(crate) jobs: BTreeMap<PathBuf, Vec<Job>>,
    /// What the editor can show, once it has sent `initialize`.
    pub(crate) abilities: Option<TextDocumentClientCapabilities>,
    /// The editor's folder.
    pub(crate) root: Option<PathBuf>,
    /// The jobs of each manifest that has been read, by the canonical paths of their files.
    pub(crate) manifests: BTreeMap<PathBuf, BTreeMap<PathBuf, Vec<Job>>>,
}

/// The first permutation of each entry point and target.
fn representatives(jobs: &[Job]) -> Vec<Job> {
    let mut seen = BTreeSet::new();
    let is_new = |job: &&Job| {
        seen.insert(Vec::from_iter(job.flags.iter().filter(|flag| !flag.starts_with("-D")).cloned()))
    };
    jobs.iter().filter(is_new).take(MOST_JOBS).cloned().collect()
}

impl Project<'_> {
    /// Chooses a document's jobs: its own in the manifest, or those of a file that includes it, or else a guess. If the
    /// manifest cannot be read, it guesses and gives the reason.
    pub(crate) fn assign(&mut self, path: &Path) -> Result<(), String> {
        let (manifest, mut outcome) = (
            path.ancestors()
                .chain(self.root.as_deref())
                .map(|folder| folder.join(MANIFEST))
                .find(|it| it.is_file()),
            Ok(()),
        );
        if let Some(manifest) = manifest.as_ref().filter(|&it| !self.manifests.contains_key(it)) {
            let files = self.manifests.entry(manifest.clone()).or_default();
            let add = |job: Job| files.entry(canonical(&job.file)).or_default().push(job);
            outcome = self.compiler.plan(manifest).map(|jobs| jobs.into_iter().for_each(add));
        }
        self.jobs.remove(path);
        let planned = manifest.map(|manifest| &self.manifests[&manifest]);
        let mut others = self.jobs.values().chain(planned.into_iter().flat_map(BTreeMap::values));
        let known = planned
            .and_then(|files| files.get(path))
            .or_else(|| others.find(|jobs| self.reads(&jobs[0], path)));
        let jobs = known.map_or_else(|| guess::jobs(self, path), |jobs| representatives(jobs));
        self.jobs.insert(path.to_owned(), jobs);
        outcome
    }

    fn reads(&self, job: &Job, path: &Path) -> bool {
        let preprocessed = self.front_end(job, &self.documents, umbrage_hlsl::preprocess);
        preprocessed.is_ok_and(|it| it.sources.files().iter().any(|file| Path::new(&file.name) == path))
    }

    /// Those of all files, with some of the permutations of each. Between them, they meet every use of a name.
    pub(crate) fn all_jobs(&self) -> BTreeSet<&Job> {
        let mut seen = BTreeSet::new();
        let spread =
            self.manifests.values().flat_map(BTreeMap::values).flat_map(|jobs| {
                jobs.iter().step_by(jobs.len().div_ceil(2 * MOST_JOBS) | 1).chain(jobs.last())
            });
        let macros = |job: &Job| {
            Vec::from_iter(
                job.flags.iter().filter(|flag| flag.starts_with("-D") || *flag == "-spirv").cloned(),
            )
        };
        self.jobs
            .values()
            .flatten()
            .chain(spread)
            .filter(|job| seen.insert((&job.file, macros(job))))
            .collect()
    }

    pub(crate) fn job_of(&self, uri: &Url) -> Result<&Job, String> {
        self.jobs.get(&path_of(uri)).map(|jobs| &jobs[0]).ok_or_else(|| format!("{uri} is not open"))
    }

    pub(crate) fn text_of(&self, uri: &Url) -> Result<&str, String> {
        self.documents
            .0
            .get(&path_of(uri))
            .map(|open| &*open.text)
            .ok_or_else(|| format!("{uri} is not open"))
    }

    pub(crate) fn index(&self, job: &Job) -> Result<SourceIndex<'static>, String> {
        self.front_end(job, &self.documents, umbrage_hlsl::index)
    }

    pub(crate) fn front_end<T>(
        &self,
        job: &Job,
        documents: &Documents,
        task: impl Fn(Source<'static>, &Options<'_>, &mut dyn IncludeResolver<'static>) -> T,
    ) -> Result<T, String> {
        let mut result = None;
        self.compiler.with_front_end(job, documents, &mut |source, options, includes| {
            result = Some(task(source, options, includes))
        })?;
        result.ok_or_else(|| "the front end did not run".to_owned())
    }
}
