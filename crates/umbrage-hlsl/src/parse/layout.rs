//! Finds the likely cause of a syntax error by how the source is laid out. The parser notices a missing `;` or `}` only
//! at some later token.

use umbrage_base::{Diagnostic, Names, Sources, Span, codes};

use crate::lexer::{TextCursor, Token, TokenKind};

/// The tokens of the file that holds an offset, as they are written and without directives.
fn written_tokens<'s>(sources: &'s Sources<'_>, offset: u32) -> impl Iterator<Item = Token> + 's {
    let (text, base) =
        sources.file_at(offset).map_or(("", 0), |file| (&*sources[file].text, sources[file].base));
    let (mut cursor, mut names) = (TextCursor::new(base, false), Names::default());
    std::iter::from_fn(move || {
        loop {
            match cursor.next(text, &mut names) {
                token if token.starts_directive() => cursor.skip_line(text.as_bytes()),
                token => return (token.kind != TokenKind::End).then_some(token),
            }
        }
    })
}

/// The error for a `;` that is missing at the end of the line before the token that was `found`.
pub(super) fn missing_semicolon(sources: &Sources<'_>, found: Span) -> Option<Diagnostic> {
    let mut last = [None; 3];
    for token in written_tokens(sources, found.start).take_while(|token| token.span.start <= found.start) {
        last = [last[1], last[2], Some(token)];
    }
    let [before, Some(previous), Some(own)] = last else { return None };
    // After a struct, the type that starts the next declaration is taken for the name of a variable.
    let is_taken = previous.starts_line && previous.kind == TokenKind::Word && own.kind == TokenKind::Word;
    let end = match before.filter(|it| it.kind == TokenKind::CloseBrace && is_taken) {
        Some(brace) => brace,
        None if own.span.start < found.start => own,
        None if own.starts_line || own.kind == TokenKind::CloseBrace => previous,
        None => return None,
    };
    let message = format!("expected `;` after `{}`", sources.text(end.span));
    Some(Diagnostic::error(codes::SYNTAX, Span::at(end.span.end), message).with_fix("", ";"))
}

/// The error for a brace that is still open at the end. If a `}` after it is indented less than the `{` that it closes,
/// the fault lies with that `{`.
pub(super) fn unclosed_brace(sources: &Sources<'_>, outermost: u32, noticed_at: Option<u32>) -> Diagnostic {
    let (mut open, mut indent, mut culprit) = (Vec::new(), 0, None);
    for token in
        written_tokens(sources, outermost).take_while(|it| noticed_at.is_none_or(|end| it.span.start < end))
    {
        if token.starts_line {
            indent = sources.location(token.span.start).map_or(0, |it| it.column);
        }
        match token.kind {
            TokenKind::OpenBrace if token.span.start >= outermost => open.push((token.span, indent)),
            TokenKind::CloseBrace
                if let Some((brace, own)) = open.pop()
                    && token.starts_line
                    && indent < own =>
            {
                culprit = culprit.or(Some((brace, token.span)));
            }
            _ => {}
        }
    }
    let brace = culprit.map(|it| it.0).or(open.last().map(|it| it.0)).unwrap_or(Span::at(outermost));
    let error = Diagnostic::error(codes::SYNTAX, brace, "this `{` is never closed");
    culprit.into_iter().fold(error, |error, (_, closer)| {
        error.with_label(closer, "by its indentation, this `}` is that of an outer block")
    })
}
