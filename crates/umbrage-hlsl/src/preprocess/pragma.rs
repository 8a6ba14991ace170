//! `#pragma` lines, and what `#pragma warning` does to diagnostics.

use rustc_hash::{FxHashMap, FxHashSet};
use umbrage_base::{Diagnostic, Severity, Sources, Span, codes, named_enum};

use super::Preprocessor;
use crate::ast::Orientation;
use crate::lexer::{Token, TokenKind};
use crate::literal;

named_enum! {
    enum Action {
        Default = "default",
        Disable = "disable",
        Error = "error",
        Once = "once",
    }
}

/// The `#pragma warning` lines of a program.
#[derive(Clone, Debug, Default)]
pub struct WarningPragmas {
    /// For each code, the offsets from which an action holds, in reading order.
    actions: FxHashMap<u16, Vec<(u32, Action)>>,
}

impl WarningPragmas {
    /// Drops warnings, or makes errors of them, as the last pragma before each asks.
    pub fn apply(&self, diagnostics: &mut Vec<Diagnostic>, sources: &Sources<'_>) {
        let mut shown = FxHashSet::default();
        diagnostics.retain_mut(|diagnostic| {
            let actions =
                self.actions.get(&diagnostic.code).filter(|_| diagnostic.severity == Severity::Warning);
            let Some(actions) = actions else { return true };
            // We report this one at the output, and FXC at a store to it. So a pragma that disables it does so everywhere.
            if diagnostic.code == codes::PARTIAL_OUTPUT
                && actions.iter().any(|&(_, action)| action == Action::Disable)
            {
                return false;
            }
            let place = sources.reading_order(diagnostic.span.start);
            let is_before = |offset| diagnostic.span == Span::NONE || sources.reading_order(offset) < place;
            match actions[..actions.partition_point(|&(offset, _)| is_before(offset))].last() {
                None | Some((_, Action::Default)) => {}
                Some((_, Action::Disable)) => return false,
                Some((_, Action::Once)) => return shown.insert(diagnostic.code),
                Some((_, Action::Error)) => diagnostic.severity = Severity::Error,
            }
            true
        });
    }
}

impl Preprocessor<'_, '_> {
    pub(super) fn pragma(&mut self, span: Span) {
        let (line, _) = self.line_tokens();
        let text = self.spell(line.clone());
        let tokens = self.scratch.split_off(line.start);
        let Some((name, rest)) = tokens.split_first() else { return };
        let arguments = match rest {
            [
                Token { kind: TokenKind::OpenParen, .. },
                arguments @ ..,
                Token { kind: TokenKind::CloseParen, .. },
            ] => arguments,
            _ => rest,
        };
        match name.text(&self.names).to_ascii_lowercase().as_str() {
            "once" => {
                self.read_once
                    .entry(self.sources[self.reader.file].text.len())
                    .or_default()
                    .push(self.reader.file);
                return;
            }
            "message" => return self.message(arguments, span),
            "pack_matrix" => self.pack_matrix(arguments, span),
            "warning" => self.warning(arguments, span),
            "def" if self.refuses_def => {
                self.error(codes::OLD_PRAGMA, span, "`#pragma def` needs -Gec in this profile")
            }
            "def" => self.host_constant(arguments),
            // It steers FXC's peephole rules, and changes no result.
            "ruledisable" => {}
            unknown => {
                return self.report(Diagnostic::warning(
                    codes::BAD_PRAGMA,
                    span,
                    format!("unknown pragma `{unknown}`"),
                ));
            }
        }
        self.pending.push(Token::new(TokenKind::Pragma, self.names.intern(&text), span));
    }

    fn message(&mut self, arguments: &[Token], span: Span) {
        let text = arguments.iter().map(|token| match token.kind {
            TokenKind::String => literal::string(&self.names[token.name]),
            _ => token.text(&self.names).to_owned(),
        });
        self.report(Diagnostic::new(Severity::Note, 0, span, text.collect::<String>()));
    }

    /// `def(profile, c0, ...)` promises that the host fills a register. We never read it, but must leave it free.
    fn host_constant(&mut self, arguments: &[Token]) {
        if let [profile, Token { kind: TokenKind::Comma, .. }, register, rest @ ..] = arguments
            && let Some(Ok(register)) = register.text(&self.names).strip_prefix(['c', 'C']).map(str::parse)
        {
            let mut values = [0.0; 4];
            for (value, tokens) in values.iter_mut().zip(rest.split(|it| it.kind == TokenKind::Comma).skip(1))
            {
                let Some((number, signs)) = tokens.split_last() else { continue };
                let size = match (number.kind, number.text(&self.names)) {
                    (TokenKind::Integer, text) => literal::integer(text).0 as f32,
                    (_, text) => literal::float(text).0 as f32,
                };
                *value = if signs.iter().any(|it| it.kind == TokenKind::Minus) { -size } else { size };
            }
            self.host_constants.push(umbrage_hlsl_ir::HostConstant {
                target: profile.name,
                register,
                values,
            });
        }
    }

    fn pack_matrix(&mut self, arguments: &[Token], span: Span) {
        match arguments {
            [order] if order.text(&self.names) == "row_major" => {
                self.orientation = Some(Orientation::RowMajor)
            }
            [order] if order.text(&self.names) == "column_major" => {
                self.orientation = Some(Orientation::ColumnMajor)
            }
            _ => self.report(Diagnostic::warning(
                codes::BAD_PRAGMA,
                span,
                "ignored: expected `row_major` or `column_major`",
            )),
        }
    }

    fn warning(&mut self, arguments: &[Token], span: Span) {
        for clause in arguments.split(|token| token.kind == TokenKind::Semicolon) {
            let parsed = match clause {
                [action, Token { kind: TokenKind::Colon, .. }, codes @ ..] => {
                    Action::from_name(action.text(&self.names)).map(|action| (action, codes))
                }
                // FXC takes these and does nothing, so a warning stays as it is after a `pop`.
                [word] if matches!(word.text(&self.names), "push" | "pop") => continue,
                [] => continue,
                _ => None,
            };
            let Some((action, codes)) = parsed else {
                let message =
                    "ignored: expected `default`, `disable`, `error` or `once`, then `:` and numbers";
                return self.report(Diagnostic::warning(codes::BAD_PRAGMA, span, message));
            };
            for code in codes.iter().filter(|code| code.kind == TokenKind::Integer) {
                if let Ok(code) = u16::try_from(literal::integer(&self.names[code.name]).0) {
                    self.warning_pragmas.actions.entry(code).or_default().push((span.start, action));
                }
            }
        }
    }
}
