//! `#pragma` lines.

use umbrage_base::{Diagnostic, Severity, Span, codes};

use super::Preprocessor;
use super::warnings::Action;
use crate::ast::Orientation;
use crate::lexer::{Token, TokenKind};
use crate::literal;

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
            "dxc" if self.is_standard => self.diagnostic_pragma(rest, span),
            // Other compilers' pragmas, FXC's among them, mean nothing to DXC.
            _ if self.is_standard => {}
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

    /// `#pragma dxc diagnostic push`, `pop`, or `ignored`, `warning` or `error` and a flag in quotes.
    fn diagnostic_pragma(&mut self, tokens: &[Token], span: Span) {
        let words: Vec<_> = tokens.iter().map(|token| token.text(&self.names)).collect();
        let warnings = &mut self.warning_pragmas;
        let action = |word| match word {
            "ignored" => Some(Action::Disable),
            "warning" => Some(Action::Default),
            _ => ["error", "fatal"].contains(&word).then_some(Action::Error),
        };
        let fault = match words[..] {
            ["diagnostic", "push"] => return warnings.push(),
            ["diagnostic", "pop"] if warnings.pop(span.start) => return,
            ["diagnostic", "pop"] => "there is no `push` for this `pop`",
            ["diagnostic", word, flag]
                if let Some((action, name)) = action(word).zip(flag.trim_matches('"').strip_prefix("-W")) =>
            {
                return warnings.set_named(name, span.start, action);
            }
            ["diagnostic", ..] => "expected `push`, `pop`, or `ignored`, `warning` or `error` and \"-Wname\"",
            _ => return,
        };
        self.report(Diagnostic::warning(codes::BAD_PRAGMA, span, format!("ignored: {fault}")));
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
                    self.warning_pragmas.set(code, span.start, action);
                }
            }
        }
    }
}
