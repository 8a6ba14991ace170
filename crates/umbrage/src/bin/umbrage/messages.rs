//! The forms in which errors and warnings are written.

use std::io::IsTerminal;

use serde_json::{Value, json};
use umbrage::{Diagnostic, MessageStyle, Severity, Sources, Span};

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum MessageFormat {
    /// With the source lines
    #[default]
    Human,
    /// One line each, as FXC writes them
    Fxc,
    /// As DXC and Clang write them
    Clang,
    /// One JSON object a line
    Json,
}

impl MessageFormat {
    pub(crate) fn render(self, sources: &Sources<'_>, diagnostics: &[Diagnostic]) -> String {
        let has_colour =
            || std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|it| it.is_empty());
        let style = match self {
            _ if diagnostics.is_empty() => return String::new(),
            Self::Json => {
                return diagnostics.iter().map(|it| format!("{}\n", to_json(sources, it))).collect();
            }
            Self::Fxc => MessageStyle::Fxc,
            Self::Clang => MessageStyle::Clang,
            Self::Human if has_colour() => MessageStyle::Coloured,
            Self::Human => MessageStyle::Plain,
        };
        sources.render(diagnostics, style)
    }

    /// An error of the command itself, which has no place in a source.
    pub(crate) fn failure(self, message: &str) -> String {
        match self {
            Self::Json => self.render(&Sources::default(), &[Diagnostic::error(0, Span::NONE, message)]),
            _ => format!("umbrage: error: {message}\n"),
        }
    }

    pub(crate) fn warning(self, message: &str) -> String {
        match self {
            Self::Json => self.render(&Sources::default(), &[Diagnostic::warning(0, Span::NONE, message)]),
            _ => format!("umbrage: warning: {message}\n"),
        }
    }
}

fn to_json(sources: &Sources<'_>, diagnostic: &Diagnostic) -> Value {
    let place = |span: Span| {
        let start = sources.location(span.start)?;
        let end = sources
            .location(span.end)
            .filter(|end| span.end > span.start && end.file == start.file)
            .unwrap_or(start);
        Some(json!({
            "file": start.file, "line": start.line, "column": start.column, "end_line": end.line, "end_column": end.column,
        }))
    };
    let labels =
        diagnostic.labels.iter().map(|label| json!({ "message": label.message, "place": place(label.span) }));
    json!({
        "severity": match diagnostic.severity {
            Severity::Note => "note",
            Severity::Warning => "warning",
            Severity::Error => "error",
        },
        "code": (diagnostic.code != 0).then(|| format!("X{}", diagnostic.code)),
        "message": diagnostic.message,
        "place": place(diagnostic.span),
        "labels": labels.collect::<Vec<_>>(),
        "notes": diagnostic.notes,
        "included_from": sources.include_chain(diagnostic.span.start).map(place).collect::<Vec<_>>(),
    })
}
