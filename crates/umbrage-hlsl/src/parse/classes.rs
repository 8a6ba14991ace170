//! Tells keywords and built-in types from other words, and gives the other tokens their terminals.

use std::sync::LazyLock;

use umbrage_base::{Handle, Name};
use umbrage_hlsl_ir::{BinaryOp, ObjectKind, TypeId, UnaryOp};

use super::terminal::Terminal;
use crate::ast::Modifiers;
use crate::builtin_types;
use crate::lexer::Kind;
use crate::operators::{binary_op, update_op};
use crate::vocabulary::VOCABULARY;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Class {
    Unseen,
    /// Never declared as a type.
    Plain,
    /// A type in some scope, or a qualified name.
    Scoped,
    Keyword(Terminal),
    Modifier(Modifiers),
    /// A modifier before a word, and a name elsewhere.
    SoftModifier(Modifiers),
    /// `void`, or a numeric type that no declaration has hidden yet.
    Known(TypeId),
    /// A built-in type unless a declaration hides it.
    Alias,
    ReservedType,
    /// A type that may take arguments.
    Template {
        is_reserved: bool,
    },
    Assembly,
}

impl Class {
    pub(super) fn is_reserved_type(self) -> bool {
        matches!(self, Self::ReservedType | Self::Template { is_reserved: true } | Self::Known(TypeId::VOID))
    }
}

/// Whether a name is a built-in type that no declaration may hide.
pub(crate) fn is_reserved_type(name: Name) -> bool {
    VOCABULARY_CLASSES.get(name.index()).is_some_and(|class| class.is_reserved_type())
}

/// The class of a word that is neither a keyword nor a built-in type, unless in another letter case.
pub(super) fn classify_word(text: &str) -> Class {
    let is_word = |word: &str| word.eq_ignore_ascii_case(text);
    let keyword = ANY_CASE_KEYWORDS.iter().find(|row| is_word(row.0)).map(|row| row.1);
    keyword.unwrap_or_else(|| {
        if builtin_types::ALIASES.into_iter().any(is_word) { Class::Alias } else { Class::Plain }
    })
}

/// The terminal of a token that is no word.
pub(super) fn terminal_of(kind: Kind) -> Terminal {
    match kind {
        Kind::End => Terminal::End,
        Kind::Dot => Terminal::Dot,
        Kind::Integer => Terminal::Integer,
        Kind::Float => Terminal::Float,
        Kind::Character => Terminal::Character,
        Kind::String => Terminal::String,
        Kind::OpenParen => Terminal::OpenParen,
        Kind::OpenBracket => Terminal::OpenBracket,
        Kind::OpenBrace => Terminal::OpenBrace,
        Kind::CloseParen => Terminal::CloseParen,
        Kind::CloseBracket => Terminal::CloseBracket,
        Kind::CloseBrace => Terminal::CloseBrace,
        Kind::Greater => Terminal::Greater,
        Kind::Less => Terminal::Less,
        Kind::Comma => Terminal::Comma,
        Kind::Semicolon => Terminal::Semicolon,
        Kind::Colon => Terminal::Colon,
        Kind::Question => Terminal::Question,
        Kind::Assign => Terminal::Assign,
        Kind::Plus => Terminal::Sign(BinaryOp::Add),
        Kind::Minus => Terminal::Sign(BinaryOp::Subtract),
        Kind::Increment => Terminal::Step(BinaryOp::Add),
        Kind::Decrement => Terminal::Step(BinaryOp::Subtract),
        Kind::Bang => Terminal::Unary(UnaryOp::Not),
        Kind::Tilde => Terminal::Unary(UnaryOp::Complement),
        _ => match (binary_op(kind), update_op(kind)) {
            (Some(op), _) => Terminal::Binary(op),
            (_, Some(op)) => Terminal::Update(op),
            _ => Terminal::Stray,
        },
    }
}

/// The words whose letter case matters, and that name no built-in type or function.
pub(crate) fn keywords() -> impl Iterator<Item = (&'static str, Class)> {
    let soft = Modifiers::CENTER | Modifiers::SAMPLE | Modifiers::PRECISE | Modifiers::GLOBALLYCOHERENT;
    let modifiers = MODIFIERS.iter().map(move |&(word, modifier)| {
        (
            word,
            if soft.contains(modifier) { Class::SoftModifier(modifier) } else { Class::Modifier(modifier) },
        )
    });
    let reserved = RESERVED.split_ascii_whitespace().map(|word| (word, Class::Keyword(Terminal::Reserved)));
    let template = Class::Template { is_reserved: true };
    let types = [("void", Class::Known(TypeId::VOID)), ("vector", template), ("matrix", template)];
    let fixed = KEYWORDS.iter().map(|&(word, terminal)| (word, Class::Keyword(terminal)));
    fixed.chain(modifiers).chain(types).chain(reserved)
}

/// The class of each name of the vocabulary.
pub(super) static VOCABULARY_CLASSES: LazyLock<Vec<Class>> = LazyLock::new(|| {
    let names = &VOCABULARY.names;
    let class_of = |name| match (VOCABULARY.built_in(name).numeric, VOCABULARY.object(name)) {
        (Some(numeric), _) => Class::Known(numeric.id()),
        (_, Some(kind)) => classify_object(&names[name], kind),
        _ => classify_word(&names[name]),
    };
    let mut classes: Vec<_> = (0..names.len()).map(Name::from_index).map(class_of).collect();
    for (name, class) in keywords().filter_map(|(word, class)| Some((names.get(word)?, class))) {
        classes[name.index()] = class;
    }
    classes
});

fn classify_object(word: &str, kind: ObjectKind) -> Class {
    match kind {
        // Vulkan's, which FXC leaves free.
        _ if word.starts_with("SubpassInput") => Class::Template { is_reserved: false },
        ObjectKind::ConstantBuffer | ObjectKind::TextureBuffer => Class::Template { is_reserved: false },
        _ if builtin_types::needs_arguments(kind).is_some() => Class::Template { is_reserved: true },
        _ => Class::ReservedType,
    }
}

const ANY_CASE_KEYWORDS: [(&str, Class); 4] = [
    ("asm", Class::Assembly),
    ("decl", Class::Assembly),
    ("pass", Class::Keyword(Terminal::Pass)),
    ("technique", Class::Keyword(Terminal::Technique)),
];

const KEYWORDS: &[(&str, Terminal)] = &[
    ("break", Terminal::Break),
    ("case", Terminal::Case),
    ("cbuffer", Terminal::ConstantBuffer),
    ("class", Terminal::Class),
    ("compile", Terminal::Compile),
    ("compile_fragment", Terminal::Compile),
    ("continue", Terminal::Continue),
    ("default", Terminal::Default),
    ("discard", Terminal::Discard),
    ("do", Terminal::Do),
    ("else", Terminal::Else),
    ("false", Terminal::False),
    ("for", Terminal::For),
    ("fxgroup", Terminal::Group),
    ("if", Terminal::If),
    ("interface", Terminal::Interface),
    ("namespace", Terminal::Namespace),
    ("NULL", Terminal::Null),
    ("packoffset", Terminal::PackOffset),
    ("register", Terminal::Register),
    ("return", Terminal::Return),
    ("sampler_state", Terminal::States),
    ("stateblock_state", Terminal::States),
    ("struct", Terminal::Struct),
    ("switch", Terminal::Switch),
    ("tbuffer", Terminal::TextureBuffer),
    ("technique10", Terminal::Technique),
    ("technique11", Terminal::Technique),
    ("true", Terminal::True),
    ("typedef", Terminal::Typedef),
    ("unsigned", Terminal::Unsigned),
    ("while", Terminal::While),
];

const RESERVED: &str = "auto catch char const_cast delete dynamic_cast enum explicit friend goto long mutable
    new operator private protected public reinterpret_cast short signed sizeof static_cast
    template throw try typename union using virtual";

const MODIFIERS: &[(&str, Modifiers)] = &[
    ("center", Modifiers::CENTER),
    ("centroid", Modifiers::CENTROID),
    ("column_major", Modifiers::COLUMN_MAJOR),
    ("const", Modifiers::CONST),
    ("export", Modifiers::EXPORT),
    ("extern", Modifiers::EXTERN),
    ("globallycoherent", Modifiers::GLOBALLYCOHERENT),
    ("groupshared", Modifiers::GROUPSHARED),
    ("in", Modifiers::IN),
    ("inline", Modifiers::INLINE),
    ("inout", Modifiers::IN.union(Modifiers::OUT)),
    ("line", Modifiers::LINE),
    ("lineadj", Modifiers::LINEADJ),
    ("linear", Modifiers::LINEAR),
    ("nointerpolation", Modifiers::NOINTERPOLATION),
    ("noperspective", Modifiers::NOPERSPECTIVE),
    ("out", Modifiers::OUT),
    ("point", Modifiers::POINT),
    ("precise", Modifiers::PRECISE),
    ("row_major", Modifiers::ROW_MAJOR),
    ("sample", Modifiers::SAMPLE),
    ("shared", Modifiers::SHARED),
    ("snorm", Modifiers::SNORM),
    ("static", Modifiers::STATIC),
    ("triangle", Modifiers::TRIANGLE),
    ("triangleadj", Modifiers::TRIANGLEADJ),
    ("uniform", Modifiers::UNIFORM),
    ("unorm", Modifiers::UNORM),
    ("volatile", Modifiers::VOLATILE),
];
