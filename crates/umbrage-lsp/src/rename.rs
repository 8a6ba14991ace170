//! Renames a symbol, unless that would change what the project means.

use std::collections::HashMap;

use lsp_types::{RenameParams, TextEdit, Url, WorkspaceEdit};
use umbrage_hlsl::{SymbolClass, decode_text};

use crate::documents::path_of;
use crate::navigation::Occurrence;
use crate::places::{is_of_word, offset_in};
use crate::project::Project;
use crate::{Documents, Job};

pub(crate) fn rename(project: &Project, request: RenameParams) -> Result<Option<WorkspaceEdit>, String> {
    let occurrence = Occurrence::at(project, &request.text_document_position)?;
    let is_own = |it: &Occurrence| it.symbol.class != SymbolClass::File && it.declaration.is_some();
    let (occurrence, name) =
        (occurrence.filter(is_own).ok_or("this is no name that the source declares")?, request.new_name);
    if !name.chars().all(is_of_word) || !name.starts_with(|first: char| !first.is_ascii_digit()) {
        return Err(format!("`{name}` is no name"));
    }
    let mut changes = HashMap::<Url, Vec<_>>::new();
    for place in occurrence.references(project) {
        changes.entry(place.uri).or_default().push(TextEdit::new(place.range, name.clone()));
    }
    let renamed = with_changes(&project.documents, &changes)?;
    for job in project.all_jobs() {
        let (Ok(before), Ok(after)) =
            (meaning(project, job, &project.documents), meaning(project, job, &renamed))
        else {
            continue;
        };
        if let Some(error) = after
            .errors
            .iter()
            .find(|error| after.errors.len() > before.errors.len() && !before.errors.contains(error))
        {
            return Err(format!("that would cause an error: {error}"));
        } else if before.symbols != after.symbols {
            return Err(format!("another `{name}` is in scope where this is used"));
        }
    }
    Ok(Some(WorkspaceEdit::new(changes)))
}

fn with_changes(documents: &Documents, changes: &HashMap<Url, Vec<TextEdit>>) -> Result<Documents, String> {
    let mut changed = documents.clone();
    for (uri, edits) in changes {
        let path = path_of(uri);
        let source = documents.source(&path, || std::fs::read(&path).map_err(|error| error.to_string()))?;
        let mut lines = Vec::from_iter(decode_text(source.bytes).split_inclusive('\n').map(str::to_owned));
        for TextEdit { range, new_text } in edits.iter().rev() {
            let line = lines.get_mut(range.start.line as usize).ok_or("a file has changed")?;
            let [start, end] =
                [range.start, range.end].map(|at| offset_in(line, lsp_types::Position { line: 0, ..at }));
            line.replace_range(start..end, new_text);
        }
        changed.pretend(uri, lines.concat());
    }
    Ok(changed)
}

/// What must be the same after renaming.
struct Meaning {
    /// What each name stands for, in order.
    symbols: Vec<usize>,
    errors: Vec<String>,
}

fn meaning(project: &Project, job: &Job, documents: &Documents) -> Result<Meaning, String> {
    let occurrences = project.front_end(job, documents, umbrage_hlsl::index)?.occurrences;
    let diagnostics = project.front_end(job, documents, umbrage_hlsl::analyse)?.diagnostics;
    let errors = diagnostics.into_iter().filter(|it| it.is_error()).map(|it| it.message).collect();
    Ok(Meaning { symbols: occurrences.into_iter().map(|it| it.1).collect(), errors })
}
