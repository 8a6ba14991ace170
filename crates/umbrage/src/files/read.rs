//! Reads the input, and finds included files as Windows would: by either slash, in any letter case.

use std::collections::HashMap;
use std::ffi::OsString;
use std::hash::Hash;
use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::{fs, io};

use super::{STANDARD_STREAM, SearchPath};
use crate::{Include, IncludeResolver, Source, Sources};

/// Reads a file, or standard input. A folder, a device or more than [`Sources::CAPACITY`] bytes is an error.
pub fn read(path: &Path) -> Result<Vec<u8>, String> {
    let bytes = if path == STANDARD_STREAM { read_bounded(io::stdin()) } else { read_file(path) };
    bytes.map_err(|error| format!("cannot read `{}`: {error}", path.display()))
}

fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let metadata = path.metadata()?;
    match metadata.len() {
        _ if metadata.is_dir() => Err(io::Error::other("it is a folder")),
        _ if !metadata.is_file() => Err(io::Error::other("it is a device or a pipe, not a file")),
        length if length > Sources::CAPACITY as u64 => Err(too_large()),
        _ => fs::read(path),
    }
}

fn read_bounded(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let length = reader.take(Sources::CAPACITY as u64 + 1).read_to_end(&mut bytes)?;
    if length > Sources::CAPACITY { Err(too_large()) } else { Ok(bytes) }
}

fn too_large() -> io::Error {
    io::Error::other(format!("it is past the limit of {} bytes", Sources::CAPACITY))
}

/// A path with forward slashes, so that debug information and `__FILE__` are the same on every system.
pub fn portable_name(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// Finds includes on disk, and remembers where it looked.
pub struct FileIncludes<'a> {
    search: SearchPath<'a>,
    visits: Vec<Visit>,
    cache: Option<&'a FileCache>,
}

/// Lets many [`FileIncludes`], on any threads, look for each file and read it once. It does not notice a change on disk.
#[derive(Default)]
pub struct FileCache {
    /// By the folders and the path.
    searches: Table<(Vec<OsString>, String), Arc<[Visit]>>,
    contents: Table<PathBuf, Result<Arc<[u8]>, String>>,
}

type Table<K, V> = Mutex<HashMap<K, V>>;

/// A lock is held while the disk is read, so that two threads cannot see two versions of a file.
fn remembered<K: Eq + Hash, V: Clone>(table: &Table<K, V>, key: K, make: impl FnOnce() -> V) -> V {
    table.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_insert_with(make).clone()
}

/// A place where an include was looked for.
#[derive(Clone, Debug)]
pub struct Visit {
    /// The path that was tried.
    pub wanted: PathBuf,
    /// The file that was read, whose letter case may differ.
    pub found: Option<PathBuf>,
}

impl<'a> FileIncludes<'a> {
    /// `main` is the file being compiled, and `folders` are those of `-I`.
    pub fn new(main: &'a Path, folders: &'a [&'a Path]) -> Self {
        SearchPath::new(main, folders).into()
    }

    /// Takes what it can from a cache, and adds the rest to that.
    #[must_use]
    pub fn with_cache(self, cache: &'a FileCache) -> Self {
        Self { cache: Some(cache), ..self }
    }

    /// The files that were read, in order.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.search.files()
    }

    /// Every path that was tried, in order. A build is stale if any of them now finds another file.
    pub fn visits(&self) -> &[Visit] {
        &self.visits
    }
}

impl<'a> From<SearchPath<'a>> for FileIncludes<'a> {
    fn from(search: SearchPath<'a>) -> Self {
        Self { search, visits: Vec::new(), cache: None }
    }
}

impl<'s> IncludeResolver<'s> for FileIncludes<'_> {
    fn resolve(&mut self, include: Include<'_>) -> Result<Source<'s>, String> {
        let folders = self.search.folders(include);
        let visits = match self.cache {
            Some(cache) => {
                let key = (folders.iter().map(OsString::from).collect(), include.path.to_owned());
                remembered(&cache.searches, key, || look_for(include.path, &folders))
            }
            None => look_for(include.path, &folders),
        };
        self.visits.extend_from_slice(&visits);
        let found = visits.last().and_then(|last| last.found.clone());
        let path = found.or_else(|| visits.iter().find_map(|visit| locate(&visit.wanted)));
        let path = path.ok_or_else(|| self.search.not_found(include))?;
        let read = || read_file(&path).map_err(|error| format!("`{}`: {error}", path.display()));
        let bytes = match self.cache {
            Some(cache) => remembered(&cache.contents, path.clone(), || read().map(Arc::from))?.to_vec(),
            None => read()?,
        };
        let name = portable_name(&path);
        self.search.record(include, path);
        Ok(Source { name, bytes: bytes.into() })
    }
}

/// Each place that is tried, up to the first that has a file. A folder of the same name does not hide a file further on.
fn look_for(path: &str, folders: &[&Path]) -> Arc<[Visit]> {
    let (path, mut visits) = (path.replace('\\', "/"), Vec::<Visit>::new());
    let mut names = vec![PathBuf::from(&path), as_windows_reads(&path)];
    names.dedup();
    for wanted in folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name))) {
        if visits.last().is_none_or(|last| last.found.is_none()) {
            visits.push(Visit { found: locate(&wanted).filter(|path| path.is_file()), wanted });
        }
    }
    visits.into()
}

/// Windows drops the spaces and dots that end a path, and takes `..` back without looking for the folder before it.
fn as_windows_reads(path: &str) -> PathBuf {
    let mut read = PathBuf::new();
    for part in Path::new(path.trim_end_matches([' ', '.'])).components() {
        match (read.components().next_back(), part) {
            (Some(Component::Normal(_)), Component::ParentDir) => _ = read.pop(),
            _ => read.push(part),
        }
    }
    read
}

/// What a path names, if need be in another letter case. Of several such entries, the first by name is taken.
pub fn locate(path: &Path) -> Option<PathBuf> {
    if path.exists() {
        return Some(path.to_owned());
    }
    path.components().try_fold(PathBuf::new(), |folder, part| {
        let exact = folder.join(part);
        if exact.exists() {
            return Some(exact);
        }
        let wanted = part.as_os_str().to_string_lossy().to_lowercase();
        let names = fs::read_dir(Path::new(".").join(&folder)).ok()?.flatten().map(|entry| entry.file_name());
        Some(folder.join(names.filter(|name| name.to_string_lossy().to_lowercase() == wanted).min()?))
    })
}
