//! Diagnostics as text: with the source lines for people, or in FXC's one-line form for tools.

use std::fmt::Write;
use std::ops::Range;

use codespan_reporting::diagnostic as report;
use codespan_reporting::files::{Error, Files};
use codespan_reporting::term::termcolor::Buffer;
use codespan_reporting::term::{Chars, Config, emit_to_write_style};

use crate::{Diagnostic, FileId, Severity, Sources, Span};

/// How [`Sources::render`] shows diagnostics.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MessageStyle {
    /// `file(line,col): error X3004: ...`, then one such line for each label and note.
    Fxc,
    /// `file:line:col: error: ...`, then the source line and a caret, as DXC and Clang write them.
    Clang,
    /// With the source lines.
    Plain,
    /// With the source lines and a terminal's colours.
    Coloured,
}

impl Sources<'_> {
    /// The text of diagnostics whose spans lie in these sources.
    pub fn render(&self, diagnostics: &[Diagnostic], style: MessageStyle) -> String {
        let render = |diagnostic| match style {
            MessageStyle::Fxc => self.render_lines(diagnostic),
            MessageStyle::Clang => self.render_as_clang(diagnostic),
            _ if !self.can_quote(diagnostic) => self.render_lines(diagnostic),
            MessageStyle::Plain => self.render_excerpt(diagnostic, Buffer::no_color()),
            MessageStyle::Coloured => self.render_excerpt(diagnostic, Buffer::ansi()),
        };
        diagnostics.iter().map(render).collect()
    }

    /// A minified source has long lines, and a binary one has what a terminal would obey.
    fn can_quote(&self, diagnostic: &Diagnostic) -> bool {
        const LONGEST_EXCERPT: usize = 4096;
        let mut spans = diagnostic.labels.iter().map(|label| label.span).chain([diagnostic.span]);
        !diagnostic.message.contains(is_control)
            && spans.all(|span| {
                let Some(file) = self.file_at(span.start).map(|file| &self[file]) else { return true };
                let Range { start, end } = file.range(span);
                let [first, last] = [start, end].map(|at| file.line_range(file.line_index(at)));
                let excerpt = file.text.get(first.start..last.end).unwrap_or_default();
                excerpt.len() <= LONGEST_EXCERPT && !excerpt.contains(is_control)
            })
    }

    fn render_lines(&self, diagnostic: &Diagnostic) -> String {
        let mut text = String::new();
        let mut line = |span: Span, kind: &str, message: &str| {
            if let Some(at) = self.location(span.start) {
                _ = write!(text, "{}({},{}): ", at.file, at.line, at.column);
            }
            _ = writeln!(text, "{kind}: {message}");
        };
        let kind = match diagnostic.severity {
            Severity::Note => "note".to_owned(),
            Severity::Warning => format!("warning X{}", diagnostic.code),
            Severity::Error => format!("error X{}", diagnostic.code),
        };
        line(diagnostic.span, &kind, &diagnostic.message);
        diagnostic.labels.iter().for_each(|label| line(label.span, "note", &label.message));
        diagnostic.notes.iter().for_each(|note| line(diagnostic.span, "note", note));
        self.include_chain(diagnostic.span.start).for_each(|at| line(at, "note", "included from here"));
        text.replace(is_control, "\u{fffd}")
    }

    fn render_as_clang(&self, diagnostic: &Diagnostic) -> String {
        let includers = Vec::from_iter(
            self.include_chain(diagnostic.span.start).filter_map(|at| self.location(at.start)),
        );
        let mut text = String::from_iter(
            includers.iter().rev().map(|at| format!("In file included from {}:{}:\n", at.file, at.line)),
        );
        let can_quote = self.can_quote(diagnostic);
        let mut entry = |span: Span, kind: &str, message: &str| {
            let place =
                self.location(span.start).map(|at| format!("{}:{}:{}: ", at.file, at.line, at.column));
            _ = writeln!(text, "{}{kind}: {message}", place.unwrap_or_default());
            if let Some(file) = self.file_at(span.start).map(|file| &self[file]).filter(|_| can_quote) {
                let start = file.range(span).start;
                let line = file.line_range(file.line_index(start));
                let indent = file
                    .text
                    .get(line.start..start)
                    .unwrap_or_default()
                    .replace(|letter| letter != '\t', " ");
                _ = writeln!(text, "{}\n{indent}^", file.text.get(line).unwrap_or_default().trim_end());
            }
        };
        match diagnostic.severity {
            Severity::Note => entry(diagnostic.span, "note", &diagnostic.message),
            Severity::Warning => {
                entry(diagnostic.span, "warning", &format!("{} [X{}]", diagnostic.message, diagnostic.code))
            }
            Severity::Error => {
                entry(diagnostic.span, "error", &format!("{} [X{}]", diagnostic.message, diagnostic.code))
            }
        }
        diagnostic.labels.iter().for_each(|label| entry(label.span, "note", &label.message));
        diagnostic.notes.iter().for_each(|note| entry(Span::NONE, "note", note));
        text.replace(is_control, "\u{fffd}")
    }

    fn render_excerpt(&self, diagnostic: &Diagnostic, mut buffer: Buffer) -> String {
        let code = format!("X{}", diagnostic.code);
        let mut report = match diagnostic.severity {
            Severity::Note => report::Diagnostic::note(),
            Severity::Warning => report::Diagnostic::warning().with_code(code),
            Severity::Error => report::Diagnostic::error().with_code(code),
        };
        report.message.clone_from(&diagnostic.message);
        report.labels.extend(self.label(report::LabelStyle::Primary, diagnostic.span));
        report.labels.extend(diagnostic.labels.iter().filter_map(|label| {
            Some(self.label(report::LabelStyle::Secondary, label.span)?.with_message(&label.message))
        }));
        report.notes.clone_from(&diagnostic.notes);
        let includers = self.include_chain(diagnostic.span.start).filter_map(|at| self.location(at.start));
        report.notes.extend(includers.map(|at| format!("included from {}:{}", at.file, at.line)));

        let config = Config { chars: Chars::ascii(), ..Config::default() };
        match emit_to_write_style(&mut buffer, &config, &Excerpts(self), &report) {
            Ok(()) => String::from_utf8_lossy(buffer.as_slice()).into_owned(),
            Err(_) => self.render_lines(diagnostic),
        }
    }

    fn label(&self, style: report::LabelStyle, span: Span) -> Option<report::Label<(FileId, &str)>> {
        let (file, name) = (self.file_at(span.start)?, self.location(span.start)?.file);
        Some(report::Label::new(style, (file, name), self[file].range(span)))
    }
}

fn is_control(letter: char) -> bool {
    letter.is_control() && !letter.is_whitespace()
}

/// Shows each name that `#line` gives to a file as a file of its own.
struct Excerpts<'a>(&'a Sources<'a>);

impl<'a> Files<'a> for Excerpts<'a> {
    type FileId = (FileId, &'a str);
    type Name = &'a str;
    type Source = &'a str;

    fn name(&self, (_, name): Self::FileId) -> Result<&'a str, Error> {
        Ok(name)
    }

    fn source(&self, (file, _): Self::FileId) -> Result<&'a str, Error> {
        Ok(&self.0[file].text)
    }

    fn line_index(&self, (file, _): Self::FileId, byte: usize) -> Result<usize, Error> {
        Ok(self.0[file].line_index(byte))
    }

    fn line_number(&self, (file, _): Self::FileId, index: usize) -> Result<usize, Error> {
        // `#line` may give 0, which codespan cannot print.
        Ok(self.0[file].presumed_line(index).1.max(1))
    }

    fn line_range(&self, (file, _): Self::FileId, index: usize) -> Result<Range<usize>, Error> {
        Ok(self.0[file].line_range(index))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_or_binary_line_is_not_quoted() {
        for text in ["x;".repeat(5000), "x; // \x1b[2J".into()] {
            let mut sources = Sources::default();
            let file = sources.add("a".into(), text.into(), Span::NONE).unwrap();
            let errors = [Diagnostic::error(3004, Span::at(sources[file].base), "no `x`")];
            assert_eq!(sources.render(&errors, MessageStyle::Plain), "a(1,1): error X3004: no `x`\n");
        }
    }

    #[test]
    fn points_into_the_included_and_renumbered_file() {
        let mut sources = Sources::default();
        sources.add("main.hlsl".into(), "\n#include \"a.h\"\n".into(), Span::NONE);
        let header = sources.add("a.h".into(), "#line 40 \"b.h\"\né = x;\n".into(), Span::at(2)).unwrap();
        let base = sources[header].base;
        sources.renumber(base, 40, Some("b.h".into()));
        let errors = [Diagnostic::error(3004, Span { start: base + 20, end: base + 21 }, "no `x`")];
        assert_eq!(
            sources.render(&errors, MessageStyle::Fxc),
            "b.h(40,5): error X3004: no `x`\nmain.hlsl(2,1): note: included from here\n"
        );
        let excerpt = sources.render(&errors, MessageStyle::Plain);
        assert!(excerpt.contains("b.h:40:5") && excerpt.contains("40 | é = x;\n   |     ^\n"), "{excerpt}");
    }
}
