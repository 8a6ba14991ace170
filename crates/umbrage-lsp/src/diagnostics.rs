//! Errors and warnings, their quick fixes, and the regions that `#if` leaves out.

use std::collections::{BTreeMap, BTreeSet};

use lsp_types::{
    CodeAction, CodeActionKind, CodeActionOrCommand, CodeActionParams, CodeActionResponse,
    Diagnostic as Message, DiagnosticRelatedInformation, DiagnosticSeverity, DiagnosticTag, Location,
    NumberOrString, Range, TextEdit, Url, WorkspaceEdit,
};
use umbrage_base::{Diagnostic, Fix, Severity, Sources, Span};

use crate::Job;
use crate::documents::canonical;
use crate::places::{Places, is_of_word};
use crate::project::Project;

/// What one job says of each file that it reads.
#[derive(Default)]
pub(crate) struct Report {
    pub(crate) messages: BTreeMap<Url, Vec<Message>>,
    pub(crate) inactive: Vec<Location>,
}

fn message(range: Range, severity: DiagnosticSeverity, message: String) -> Message {
    Message { range, severity: Some(severity), source: Some("umbrage".into()), message, ..Message::default() }
}

pub(crate) fn inactive(range: Range) -> Message {
    let text = "this is left out, with the macros that are defined".to_owned();
    Message { tags: Some(vec![DiagnosticTag::UNNECESSARY]), ..message(range, DiagnosticSeverity::HINT, text) }
}

impl Report {
    pub(crate) fn of(project: &Project, job: &Job) -> Self {
        match project.compiler.compile(job, &project.documents) {
            Ok((sources, diagnostics)) => Self::new(project, job, &sources, &diagnostics),
            Err(why) => Self::of_failure(project, job, why),
        }
    }

    pub(crate) fn of_failure(project: &Project, job: &Job, why: String) -> Self {
        Self::new(project, job, &Sources::default(), &[Diagnostic::error(0, Span::NONE, why)])
    }

    fn new(project: &Project, job: &Job, sources: &Sources<'static>, diagnostics: &[Diagnostic]) -> Self {
        let mut report = Self::default();
        let Some(main) = project.documents.uri(&canonical(&job.file)) else { return report };
        let (places, mut first_readings) = (Places::new(sources, &project.documents), BTreeMap::new());
        for file in sources.files() {
            first_readings.entry(&file.name).or_insert(file.base);
            report.messages.extend(project.documents.uri(file.name.as_ref()).map(|uri| (uri, Vec::new())));
        }
        // A guard leaves all of a file out when that is read again.
        let first_readings = BTreeSet::from_iter(first_readings.into_values());
        let is_shown = |span: &&Span| {
            sources.file_at(span.start).map(|id| &sources[id]).is_some_and(|file| {
                first_readings.contains(&file.base)
                    && project.documents.0.contains_key::<std::path::Path>(file.name.as_ref())
            })
        };
        for mut region in sources.inactive.iter().filter(is_shown).filter_map(|&span| places.location(span)) {
            let Range { start, end } = &mut region.range;
            (start.line, start.character, end.character) = (start.line + 1, 0, 0);
            report.inactive.extend((start.line < end.line).then_some(region));
        }
        diagnostics.iter().for_each(|diagnostic| report.add(&places, diagnostic, &main));
        report
    }

    fn add(&mut self, places: &Places, diagnostic: &Diagnostic, main: &Url) {
        let Diagnostic { severity, code, span, labels, notes, fix, .. } = diagnostic;
        let place = places.location(*span).unwrap_or_else(|| Location::new(main.clone(), Range::default()));
        let severity = match severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
            Severity::Note => DiagnosticSeverity::INFORMATION,
        };
        let related = labels.iter().filter_map(|label| {
            Some(DiagnosticRelatedInformation {
                location: places.location(label.span)?,
                message: label.message.clone(),
            })
        });
        let text = notes.iter().fold(diagnostic.message.clone(), |text, note| text + "\n" + note);
        let edit = fix.as_ref().and_then(|fix| edit_of(places, *span, fix));
        self.messages.entry(place.uri.clone()).or_default().push(Message {
            code: (*code != 0).then(|| NumberOrString::String(format!("X{code}"))),
            related_information: Some(related.collect()),
            data: edit.and_then(|edit| serde_json::to_value(edit).ok()),
            ..message(place.range, severity, text)
        });
        let directive =
            places.sources.include_chain(span.start).last().and_then(|span| places.location(span));
        if let Some(Location { uri, range }) = directive.filter(|_| diagnostic.is_error()) {
            let own = DiagnosticRelatedInformation { location: place, message: "the error is here".into() };
            let text = format!("in an included file: {}", diagnostic.message);
            self.messages
                .entry(uri)
                .or_default()
                .push(Message { related_information: Some(vec![own]), ..message(range, severity, text) });
        }
    }
}

/// A misspelled name starts its span, or is the first member of that name in it.
fn edit_of(places: &Places, span: Span, Fix { written, meant }: &Fix) -> Option<TextEdit> {
    let text = places.sources.text(span);
    let is_whole = |&at: &usize| {
        !text[at + written.len()..].starts_with(|letter: char| is_of_word(letter) && !letter.is_ascii_digit())
    };
    let starts = text.match_indices(written).map(|found| found.0).filter(is_whole);
    let offset = match written.as_str() {
        "" => text.len(),
        _ if text.ends_with(&format!(".{written}")) => text.len() - written.len(),
        _ => starts
            .filter(|&at| !text[..at].ends_with(is_of_word))
            .min_by_key(|&at| !text[at + written.len()..].starts_with('('))?,
    };
    let start = span.start + offset as u32;
    Some(TextEdit::new(
        places.location(Span { start, end: start + written.len() as u32 })?.range,
        meant.clone(),
    ))
}

/// The editor hands each message back with its edit.
pub(crate) fn quick_fixes(
    _: &Project,
    request: CodeActionParams,
) -> Result<Option<CodeActionResponse>, String> {
    let action = |message: Message| {
        let edit: TextEdit = serde_json::from_value(message.data.clone()?).ok()?;
        Some(CodeActionOrCommand::CodeAction(CodeAction {
            title: format!("Write `{}`", edit.new_text),
            kind: Some(CodeActionKind::QUICKFIX),
            edit: Some(WorkspaceEdit::new([(request.text_document.uri.clone(), vec![edit])].into())),
            diagnostics: Some(vec![message]),
            is_preferred: Some(true),
            ..CodeAction::default()
        }))
    };
    Ok(Some(request.context.diagnostics.into_iter().filter_map(action).collect()))
}
