//! Puts syntax errors into words.

use umbrage_base::{Diagnostic, Names, Sources, Span, codes};

use crate::ast::Identifier;
use crate::terminal::Terminal;

pub(super) enum SyntaxError {
    /// What was found, and the terminals that were expected.
    Unexpected(Terminal, Span, Vec<String>),
    Reserved(Identifier),
    /// A parameter has only this type.
    Unnamed(Span),
    /// A construct that FXC's HLSL lacks.
    Newer(Span, &'static str),
}

impl SyntaxError {
    /// Where it is, if it is a `(` that follows a declared name somewhere after this offset.
    pub(super) fn parenthesis_after(&self, offset: u32) -> Option<u32> {
        let Self::Unexpected(Terminal::OpenParen, span, expected) = self else { return None };
        (span.start > offset && may_end(expected)).then_some(span.start)
    }

    pub(super) fn explain(self, sources: &Sources<'_>, names: &Names) -> Diagnostic {
        let (span, message) = match self {
            Self::Reserved(word) => {
                (word.span, format!("`{}` is a keyword, so it cannot be a name", &names[word.name]))
            }
            Self::Unnamed(span) => (span, "a parameter needs a type and a name".to_owned()),
            Self::Newer(span, construct) => (span, format!("{construct} needs shader model 6")),
            Self::Unexpected(found, span, expected)
                if !matches!(found, Terminal::Stray | Terminal::Reserved)
                    && may_end(&expected)
                    && let Some(error) = super::layout::missing_semicolon(sources, span) =>
            {
                return error;
            }
            Self::Unexpected(Terminal::End, span, expected) => {
                (span, format!("expected {}, found the end of the file", summarise(&expected)))
            }
            Self::Unexpected(found, span, expected) => {
                return unexpected(span, found, &expected, sources);
            }
        };
        Diagnostic::error(codes::SYNTAX, span, message)
    }
}

/// Whether a `;` would end what has been read, and would not be an empty statement.
fn may_end(expected: &[String]) -> bool {
    let has = |terminal: &str| expected.iter().any(|it| it.trim_matches('"') == terminal);
    has(";") && !has("typedef") && !has("integer")
}

fn unexpected(span: Span, terminal: Terminal, expected: &[String], sources: &Sources<'_>) -> Diagnostic {
    let found = sources.text(span);
    if terminal == Terminal::Stray && found == "\"" {
        return Diagnostic::error(
            codes::UNCLOSED_STRING,
            span,
            "this string is not closed before the end of its line",
        );
    }
    let error =
        Diagnostic::error(codes::SYNTAX, span, format!("expected {}, found `{found}`", summarise(expected)));
    let version = match found {
        "template" | "typename" | "operator" => Some("shader model 6 and HLSL 2021"),
        "enum" => Some("shader model 6 and HLSL 2017"),
        _ => ["using", "sizeof"].contains(&found).then_some("shader model 6"),
    };
    match terminal {
        Terminal::Reserved if let Some(version) = version => {
            error.with_note(format!("`{found}` needs {version}"))
        }
        Terminal::Reserved => error.with_note(format!("`{found}` is a reserved word in HLSL")),
        Terminal::Modifier | Terminal::Pass | Terminal::Technique => {
            error.with_note(format!("`{found}` is a keyword"))
        }
        _ => error,
    }
}

/// Names a set of terminals, each in quotes, by the constructs that they start.
fn summarise(expected: &[String]) -> String {
    /// A construct, the terminal that shows that it may come, and the others that it accounts for.
    const CONSTRUCTS: [(&str, &str, &str); 6] = [
        ("a statement", "while", "*"),
        ("a declaration", "cbuffer", "*"),
        (
            "an expression",
            "integer",
            "name type built-in template< modifier float character string true false sign \
          step unary ( asm compile NULL sampler_state struct class interface unsigned",
        ),
        ("a type", "unsigned", "name type built-in template< modifier struct class interface"),
        ("a name", "name", "type built-in template<"),
        ("an operator", "binary", "sign step update < > ? = . [ ( string"),
    ];
    /// These may come in many places, and are seldom what is missing.
    const RARE: &str =
        "late sizeof __decltype enum using _Static_assert head instantiate typename value> >::";
    let mut rest: Vec<&str> =
        expected.iter().filter_map(|it| it.trim_matches('"').split(' ').next()).collect();
    rest.retain(|terminal| !RARE.split(' ').any(|rare| rare == *terminal));
    let mut parts = Vec::new();
    for (construct, sign, others) in CONSTRUCTS {
        if rest.contains(&sign) && (others != "*" || rest.contains(&"typedef")) {
            parts.push(construct.to_owned());
            let accounts_for =
                |it: &str| if others == "*" { it != "}" } else { others.split(' ').any(|o| o == it) };
            rest.retain(|&it| it != sign && !accounts_for(it));
        }
    }
    parts.splice(
        ..0,
        rest.iter().map(|terminal| {
            format!("`{}`", terminal.trim_start_matches("template").trim_start_matches("parameters"))
        }),
    );
    match parts.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} or {last}", others.join(", ")),
        None => "nothing more".to_owned(),
    }
}
