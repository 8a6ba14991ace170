//! What the last build read and wrote. The record only saves time: without it, everything is built again.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use umbrage::files;

/// Of a file's contents. Paths where no file is have none.
pub(super) type Digest = Option<u128>;

pub(super) fn digest(bytes: &[u8]) -> Digest {
    Some(xxhash_rust::xxh3::xxh3_128(bytes))
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Record {
    /// By output. Keys are text, since comparing paths part by part would be half of a build with nothing to do.
    pub(super) jobs: BTreeMap<OsString, Built>,
    files: BTreeMap<OsString, Seen>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Built {
    /// Of the compiler and its flags.
    pub(super) recipe: Digest,
    pub(super) output: Digest,
    /// With each place where an include was looked for in vain, since a new file there would be taken.
    pub(super) inputs: Vec<(PathBuf, Digest)>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Seen(Option<Stamp>, Digest);

/// A file's length, and the nanoseconds at which it was last changed.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Stamp(u64, u128);

/// A file can change twice in one tick of its clock, so a stamp younger than this proves nothing.
const COARSEST_CLOCK: Duration = Duration::from_secs(2);

/// A file's stamp, and whether it is old enough to be trusted.
pub(super) fn stamp(path: &Path) -> Option<(Stamp, bool)> {
    let metadata = path.metadata().ok().filter(|metadata| metadata.is_file())?;
    let changed = changed(&metadata)?;
    let is_settled = (SystemTime::UNIX_EPOCH + changed).elapsed().is_ok_and(|age| age > COARSEST_CLOCK);
    Some((Stamp(metadata.len(), changed.as_nanos()), is_settled))
}

/// Copying and unpacking set the time of modification back, but not this one.
#[cfg(unix)]
fn changed(metadata: &std::fs::Metadata) -> Option<Duration> {
    use std::os::unix::fs::MetadataExt;
    Some(Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?))
}

#[cfg(not(unix))]
fn changed(metadata: &std::fs::Metadata) -> Option<Duration> {
    metadata.modified().ok()?.duration_since(SystemTime::UNIX_EPOCH).ok()
}

impl Record {
    pub(super) fn load(path: &Path) -> Self {
        std::fs::read(path).ok().and_then(|bytes| postcard::from_bytes(&bytes).ok()).unwrap_or_default()
    }

    pub(super) fn to_bytes(&self) -> Result<Vec<u8>, String> {
        postcard::to_allocvec(self).map_err(|error| format!("cannot record the build: {error}"))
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
        let is_as = |path: &OsStr, digest| self.files.get(path).is_some_and(|seen| seen.1 == digest);
        (built.output.is_none() || is_as(output, built.output))
            && built.inputs.iter().all(|(path, digest)| is_as(path.as_os_str(), *digest))
    }
}

fn look(path: &Path, before: Option<&Seen>) -> Seen {
    let located = || files::locate(path).and_then(|path| Some((stamp(&path)?, path)));
    let Some(((stamp, is_settled), path)) = stamp(path).map(|it| (it, path.to_owned())).or_else(located)
    else {
        return Seen(None, None);
    };
    match before {
        Some(&seen) if seen.0 == Some(stamp) => seen,
        _ => Seen(is_settled.then_some(stamp), files::read(&path).ok().and_then(|bytes| digest(&bytes))),
    }
}
