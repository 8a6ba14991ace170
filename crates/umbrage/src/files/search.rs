//! The folders in which an include is looked for.

use std::path::{Path, PathBuf};

use crate::Include;

/// Beside the includer, beside each file that led to it, beside the main file, then in the `-I` folders.
pub struct SearchPath<'a> {
    main: &'a Path,
    folders: &'a [&'a Path],
    /// As in DXC, a path in angle brackets is looked for in the `-I` folders before any other.
    pub angles_prefer_folders: bool,
    /// For each answer so far, the file and the answer that included it.
    answers: Vec<(PathBuf, Option<usize>)>,
}

impl<'a> SearchPath<'a> {
    /// `main` is the file being compiled, and `folders` are those of `-I`.
    pub fn new(main: &'a Path, folders: &'a [&'a Path]) -> Self {
        Self { main, folders, angles_prefer_folders: false, answers: Vec::new() }
    }

    /// Where to look, in order.
    pub fn folders(&self, include: Include<'_>) -> Vec<&Path> {
        let chain = std::iter::successors(include.includer_index, |&index| self.answers[index].1);
        let files = chain.map(|index| &*self.answers[index].0).chain([self.main]);
        let mut folders: Vec<_> =
            files.filter_map(Path::parent).chain(self.folders.iter().copied()).collect();
        if include.is_system && self.angles_prefer_folders {
            folders.rotate_right(self.folders.len());
        }
        folders.dedup();
        folders
    }

    /// The message for a file that is in none of them.
    pub fn not_found(&self, include: Include<'_>) -> String {
        let shown =
            self.folders(include).into_iter().map(|it| format!("`{}`", Path::new(".").join(it).display()));
        format!("there is no such file in {}", shown.collect::<Vec<_>>().join(", "))
    }

    /// Notes the file that answers an include. Every answer must be noted.
    pub fn record(&mut self, include: Include<'_>, file: PathBuf) {
        self.answers.push((file, include.includer_index));
    }

    /// Those that were noted, in order.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.answers.iter().map(|answer| &*answer.0)
    }
}
