//! What the last build read and wrote. The record only saves time: without it, everything is built again.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use umbrage::files;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Starts the file, so that a record of another layout is dropped and not misread.
const FORMAT: &[u8] = b"umbrage build 2\n";

pub(super) fn digest(bytes: &[u8]) -> u128 {
    xxhash_rust::xxh3::xxh3_128(bytes)
}

/// The file that a path was found to name.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Found {
    /// Of the path in the file's own letter case, which decides where its includes are looked for.
    spelling: u64,
    pub(super) contents: u128,
}

impl Found {
    pub(super) fn new(path: &Path, contents: u128) -> Self {
        let spelling = path.components().map(|part| part.as_os_str().as_encoded_bytes());
        Self { spelling: spelling.fold(0, |hash, part| xxh3_64_with_seed(part, hash)), contents }
    }
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(super) struct BuildRecord {
    /// The manifest's absolute path. Several manifests may take turns in one folder.
    pub(super) manifest: OsString,
    /// By output. Keys are text, since comparing paths part by part would be half of a build with nothing to do.
    pub(super) jobs: BTreeMap<OsString, Built>,
    files: BTreeMap<OsString, SeenFile>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Built {
    /// A digest of the compiler and its flags.
    pub(super) recipe: u128,
    pub(super) has_failed: bool,
    /// What the job wrote when it last succeeded.
    pub(super) output: Option<Found>,
    /// With each place where an include was looked for in vain, since a new file there would be taken.
    pub(super) inputs: Vec<(PathBuf, Option<Found>)>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct SeenFile {
    stamp: Option<Stamp>,
    found: Option<Found>,
}

/// While this stays the same, a file need not be read again.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Stamp {
    length: u64,
    changed: Duration,
    /// Tells apart the files that a path may name in turn, as when a link or a folder is swapped.
    identity: [u64; 2],
}

/// A file can change twice in one tick of its clock, so a stamp younger than this proves nothing.
const COARSEST_CLOCK: Duration = Duration::from_secs(2);

/// A file's stamp, and whether it is old enough to be trusted.
pub(super) fn stamp(path: &Path) -> Option<(Stamp, bool)> {
    let metadata = path.metadata().ok().filter(|metadata| metadata.is_file())?;
    let stamp = Stamp::new(&metadata)?;
    Some((stamp, (SystemTime::UNIX_EPOCH + stamp.changed).elapsed().is_ok_and(|age| age > COARSEST_CLOCK)))
}

impl Stamp {
    /// Copying and unpacking set the time of modification back, but not Unix's time of change.
    const HOLDS_BETWEEN_BUILDS: bool = cfg!(unix);

    #[cfg(unix)]
    fn new(metadata: &Metadata) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;
        let changed =
            Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?);
        Some(Self { length: metadata.len(), changed, identity: [metadata.dev(), metadata.ino()] })
    }

    #[cfg(not(unix))]
    fn new(metadata: &Metadata) -> Option<Self> {
        let age = |time: std::io::Result<SystemTime>| time.ok()?.duration_since(SystemTime::UNIX_EPOCH).ok();
        let created = age(metadata.created()).unwrap_or_default();
        let identity = [created.as_secs(), created.subsec_nanos().into()];
        Some(Self { length: metadata.len(), changed: age(metadata.modified())?, identity })
    }
}

impl BuildRecord {
    pub(super) fn load(path: &Path) -> Self {
        let parse = |bytes: Vec<u8>| postcard::from_bytes(bytes.strip_prefix(FORMAT)?).ok();
        let mut record: Self = files::read(path).ok().and_then(parse).unwrap_or_default();
        if !Stamp::HOLDS_BETWEEN_BUILDS {
            record.files.clear();
        }
        record
    }

    pub(super) fn to_bytes(&self) -> Result<Vec<u8>, String> {
        postcard::to_extend(self, FORMAT.to_vec())
            .map_err(|error| format!("cannot record the build: {error}"))
    }

    /// Looks at every file that a job read or wrote, and says whether anything new was learnt.
    pub(super) fn refresh(&mut self) -> bool {
        let inputs = self.jobs.values().flat_map(|built| &built.inputs).map(|input| input.0.as_os_str());
        let paths: BTreeSet<_> = inputs.chain(self.jobs.keys().map(OsString::as_os_str)).collect();
        let files = paths
            .par_iter()
            .map(|&path| (path.to_owned(), look(path.as_ref(), self.files.get(path))))
            .collect();
        std::mem::replace(&mut self.files, files) != self.files
    }

    /// Whether a job's files were, at the last [`refresh`](Self::refresh), as it left them.
    pub(super) fn is_current(&self, output: &OsStr, built: &Built) -> bool {
        (built.has_failed || self.holds(output, built.output))
            && built.inputs.iter().all(|(path, found)| self.holds(path.as_os_str(), *found))
    }

    /// Whether a path named this file at the last [`refresh`](Self::refresh).
    pub(super) fn holds(&self, path: &OsStr, found: Option<Found>) -> bool {
        self.files.get(path).is_some_and(|seen| seen.found == found)
    }
}

fn look(path: &Path, before: Option<&SeenFile>) -> SeenFile {
    let located = || files::locate(path).and_then(|path| Some((stamp(&path)?, path)));
    let Some(((stamp, is_settled), path)) = stamp(path).map(|it| (it, path.to_owned())).or_else(located)
    else {
        return SeenFile { stamp: None, found: None };
    };
    let known = before.filter(|seen| seen.stamp == Some(stamp)).and_then(|seen| seen.found);
    let contents = known.map(|found| found.contents).or_else(|| Some(digest(&files::read(&path).ok()?)));
    SeenFile {
        stamp: is_settled.then_some(stamp),
        found: contents.map(|contents| Found::new(&path, contents)),
    }
}
