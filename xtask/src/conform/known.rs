//! The list of known failures, which may only shrink. Each line is `ROUTE FILE:LINE KIND`, with an optional note
//! after `#`.

use std::collections::BTreeSet;
use std::path::Path;

use umbrage_runner::{Check, CheckOutcome};

use super::Task;
use crate::{Result, read_text};

pub(super) struct List<'a> {
    path: Option<&'a Path>,
    /// `None` if the file is still to be written.
    text: Option<String>,
}

fn key(line: &str) -> &str {
    line.split('#').next().unwrap_or_default().trim()
}

impl<'a> List<'a> {
    pub(super) fn read(path: Option<&'a Path>, may_create: bool) -> Result<Self> {
        let text = match path {
            Some(path) if may_create && !path.exists() => None,
            Some(path) => Some(read_text(path)?),
            None => Some(String::new()),
        };
        Ok(Self { path, text })
    }

    /// Prints the failures that are not listed and the listed checks that pass, and says whether there are none.
    pub(super) fn compare(&mut self, results: &[(&Task, Vec<Check>)], shrink: bool) -> Result<bool> {
        let (mut failed, mut passed) = (Vec::new(), BTreeSet::new());
        for (task, check) in
            results.iter().flat_map(|(task, checks)| checks.iter().map(move |check| (task, check)))
        {
            let key = format!("{} {}:{} {}", task.way.name(), task.file(), check.line, check.kind);
            match &check.outcome {
                CheckOutcome::Failed(cause) => failed.push((key, cause)),
                CheckOutcome::Passed => drop(passed.insert(key)),
                CheckOutcome::NotApplicable => {}
            }
        }
        // One line may be checked at two models.
        failed.iter().for_each(|(key, _)| _ = passed.remove(key));
        let text =
            self.text.get_or_insert_with(|| failed.iter().map(|(key, _)| format!("{key}\n")).collect());
        let listed: BTreeSet<&str> = text.lines().map(key).collect();
        failed.retain(|(key, _)| !listed.contains(key.as_str()));
        failed.iter().for_each(|(key, cause)| println!("{key}: {cause}"));
        let (mended, kept): (Vec<&str>, Vec<&str>) =
            text.lines().partition(|line| passed.contains(key(line)));
        match self.path.filter(|_| shrink) {
            Some(path) => {
                std::fs::write(path, kept.iter().flat_map(|line| [line, "\n"]).collect::<String>())?
            }
            None => mended
                .iter()
                .for_each(|line| println!("{}: passes now; take it off the list with --shrink", key(line))),
        }
        Ok(failed.is_empty() && (shrink || mended.is_empty()))
    }
}
