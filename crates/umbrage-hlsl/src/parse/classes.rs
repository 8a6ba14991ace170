//! Tells keywords and built-in types from other words, and gives the other tokens their terminals.

use std::sync::LazyLock;

use umbrage_base::{Handle, Language, Name, Rule};
use umbrage_hlsl_ir::{BinaryOp, ObjectKind, UnaryOp};

use crate::builtin_types::{self, TemplateArguments};
use crate::keywords::{ANY_CASE_KEYWORDS, KEYWORDS_BY_RULE, WordClass, keywords};
use crate::lexer::TokenKind;
use crate::operators::{binary_op, update_op};
use crate::terminal::Terminal;
use crate::vocabulary::VOCABULARY;

/// Whether a name is a built-in type that no declaration may hide.
pub(crate) fn is_reserved_type(name: Name) -> bool {
    VOCABULARY_CLASSES.get(name.index()).is_some_and(|class| class.is_reserved_type())
}

/// The class of a word that is neither a keyword nor a built-in type, unless in another letter case.
pub(super) fn classify_word(text: &str) -> WordClass {
    let is_word = |word: &str| word.eq_ignore_ascii_case(text);
    let keyword = ANY_CASE_KEYWORDS.iter().find(|row| is_word(row.0)).map(|row| row.1);
    keyword.unwrap_or_else(|| {
        if builtin_types::ALIASES.into_iter().any(is_word) { WordClass::Alias } else { WordClass::Plain }
    })
}

/// The terminal of a token that is no word.
pub(super) fn terminal_of(kind: TokenKind) -> Terminal {
    match kind {
        TokenKind::End => Terminal::End,
        TokenKind::Dot => Terminal::Dot,
        TokenKind::Integer => Terminal::Integer,
        TokenKind::Float => Terminal::Float,
        TokenKind::Character => Terminal::Character,
        TokenKind::String => Terminal::String,
        TokenKind::OpenParen => Terminal::OpenParen,
        TokenKind::OpenBracket => Terminal::OpenBracket,
        TokenKind::OpenBrace => Terminal::OpenBrace,
        TokenKind::CloseParen => Terminal::CloseParen,
        TokenKind::CloseBracket => Terminal::CloseBracket,
        TokenKind::CloseBrace => Terminal::CloseBrace,
        TokenKind::Greater => Terminal::Greater,
        TokenKind::Less => Terminal::Less,
        TokenKind::Comma => Terminal::Comma,
        TokenKind::Semicolon => Terminal::Semicolon,
        TokenKind::Colon => Terminal::Colon,
        TokenKind::Question => Terminal::Question,
        TokenKind::Assign => Terminal::Assign,
        TokenKind::Plus => Terminal::Sign(BinaryOp::Add),
        TokenKind::Minus => Terminal::Sign(BinaryOp::Subtract),
        TokenKind::Increment => Terminal::Step(BinaryOp::Add),
        TokenKind::Decrement => Terminal::Step(BinaryOp::Subtract),
        TokenKind::Bang => Terminal::Unary(UnaryOp::Not),
        TokenKind::Tilde => Terminal::Unary(UnaryOp::Complement),
        _ => match (binary_op(kind), update_op(kind)) {
            (Some(op), _) => Terminal::Binary(op),
            (_, Some(op)) => Terminal::Update(op),
            _ => Terminal::Stray,
        },
    }
}

/// Adds the class that each name of the vocabulary has in a language.
pub(super) fn add_vocabulary(classes: &mut Vec<WordClass>, language: Language) {
    static CHANGES: LazyLock<Vec<(usize, WordClass, Rule)>> = LazyLock::new(|| {
        let hideable = VOCABULARY_CLASSES.iter().enumerate().filter_map(|(index, class)| match class {
            WordClass::ReservedType => Some((index, WordClass::Alias, Rule::CppSyntax)),
            WordClass::Template { .. } => {
                Some((index, WordClass::Template { is_reserved: false }, Rule::CppSyntax))
            }
            _ => None,
        });
        let index = |word| VOCABULARY.names.get(word).map(Name::index);
        let keywords =
            KEYWORDS_BY_RULE.iter().filter_map(|&(word, class, rule)| Some((index(word)?, class, rule)));
        hideable.chain(keywords).collect()
    });
    classes.extend_from_slice(&VOCABULARY_CLASSES);
    CHANGES.iter().filter(|row| language.has(row.2)).for_each(|&(index, class, _)| classes[index] = class);
}

/// The class of each name of the vocabulary in FXC's HLSL.
static VOCABULARY_CLASSES: LazyLock<Vec<WordClass>> = LazyLock::new(|| {
    let names = &VOCABULARY.names;
    let class_of = |name| match (VOCABULARY.built_in(name).numeric, VOCABULARY.object(name)) {
        (Some(numeric), _) => WordClass::Known(numeric.id()),
        (_, Some(kind)) => classify_object(&names[name], kind),
        _ => classify_word(&names[name]),
    };
    let mut classes: Vec<_> = (0..names.len()).map(Name::from_index).map(class_of).collect();
    for (name, class) in keywords().filter_map(|(word, class)| Some((names.get(word)?, class))) {
        classes[name.index()] = class;
    }
    classes
});

fn classify_object(word: &str, kind: ObjectKind) -> WordClass {
    match kind {
        // Vulkan's, which FXC leaves free.
        _ if word.starts_with("SubpassInput") => WordClass::Template { is_reserved: false },
        ObjectKind::ConstantBuffer | ObjectKind::TextureBuffer => WordClass::Template { is_reserved: false },
        _ if builtin_types::template_arguments(kind) != TemplateArguments::Never => {
            WordClass::Template { is_reserved: true }
        }
        _ => WordClass::ReservedType,
    }
}
