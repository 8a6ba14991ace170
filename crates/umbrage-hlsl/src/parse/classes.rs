//! Tells keywords, built-in types and operators from other names. Each distinct spelling is classified once.

use std::sync::LazyLock;

use umbrage_base::{Handle, Name, Names};
use umbrage_hlsl_ir::{BinaryOp, ObjectKind, TypeId, UnaryOp};

use super::terminal::Terminal;
use crate::ast::Modifiers;
use crate::builtin_types;
use crate::lexer::{Kind, scan};
use crate::operators::{binary_op, update_op};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Class {
    Unseen,
    /// Never declared as a type.
    Plain,
    /// A type in some scope, or a qualified name.
    Scoped,
    /// A qualified name whose parts are not yet recorded.
    Qualified,
    /// A keyword, a literal or a punctuation mark.
    Fixed(Terminal),
    Operator(Terminal, BinaryOp),
    Unary(UnaryOp),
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
    /// A dot, or a pragma's line.
    Joining,
}

impl Class {
    /// The terminal, if it is the same wherever the spelling stands.
    pub(super) fn terminal(self) -> Option<Terminal> {
        match self {
            Self::Plain => Some(Terminal::Name),
            Self::Known(_) => Some(Terminal::Known),
            Self::Unary(_) => Some(Terminal::Unary),
            Self::Fixed(terminal) | Self::Operator(terminal, _) => Some(terminal),
            _ => None,
        }
    }
}

/// With `may_have_colon` false, it is known to be no qualified name.
#[inline(always)]
pub(super) fn classify(name: Name, names: &Names, may_have_colon: bool) -> Class {
    let (vocabulary, classes) = &*VOCABULARY;
    if let Some(known) = vocabulary.translate(names, name) {
        return classes[known.index()];
    }
    let text = names.bytes(name);
    let initial = text.first().copied().unwrap_or(0);
    if !(initial.is_ascii_alphabetic() | (initial == b'_')) || may_have_colon && text.contains(&b':') {
        return classify_mark(scan(&names[name]).0);
    }
    if ANY_CASE_INITIALS[text.len() % ANY_CASE_INITIALS.len()] >> (initial % 32) & 1 != 0
        && let Some(&(_, class)) =
            ANY_CASE.iter().find(|(word, _)| word.as_bytes().eq_ignore_ascii_case(text))
    {
        return class;
    }
    Class::Plain
}

/// The class of what is no simple word.
fn classify_mark(kind: Kind) -> Class {
    Class::Fixed(match kind {
        Kind::Word => return Class::Qualified,
        Kind::Dot | Kind::Hash => return Class::Joining,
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
        Kind::Plus => return Class::Operator(Terminal::Sign, BinaryOp::Add),
        Kind::Minus => return Class::Operator(Terminal::Sign, BinaryOp::Subtract),
        Kind::Increment => return Class::Operator(Terminal::Step, BinaryOp::Add),
        Kind::Decrement => return Class::Operator(Terminal::Step, BinaryOp::Subtract),
        Kind::Bang => return Class::Unary(UnaryOp::Not),
        Kind::Tilde => return Class::Unary(UnaryOp::Complement),
        _ => match (binary_op(kind), update_op(kind)) {
            (Some(op), _) => return Class::Operator(Terminal::Binary, op),
            (_, Some(op)) => return Class::Operator(Terminal::Update, op),
            _ => Terminal::Stray,
        },
    })
}

/// The words whose letter case matters, and the class of each.
static VOCABULARY: LazyLock<(Names, Vec<Class>)> = LazyLock::new(|| {
    let (mut names, mut classes) = (Names::with_capacity(448), Vec::with_capacity(448));
    let mut add = |word: &str, class| {
        if names.intern(word).index() == classes.len() {
            classes.push(class);
        }
    };
    KEYWORDS.iter().for_each(|&(word, terminal)| add(word, Class::Fixed(terminal)));
    RESERVED.split_ascii_whitespace().for_each(|word| add(word, Class::Fixed(Terminal::Reserved)));
    for &(word, modifier) in MODIFIERS {
        let soft = Modifiers::CENTER | Modifiers::SAMPLE | Modifiers::PRECISE | Modifiers::GLOBALLYCOHERENT;
        add(
            word,
            if soft.contains(modifier) { Class::SoftModifier(modifier) } else { Class::Modifier(modifier) },
        );
    }
    for &kind in Kind::PUNCTUATION {
        add(kind.fixed_text().unwrap_or_default(), classify_mark(kind));
    }
    add("void", Class::Known(TypeId::VOID));
    add("vector", Class::Template { is_reserved: true });
    add("matrix", Class::Template { is_reserved: true });
    builtin_types::each_spelling(&mut |word| {
        let numeric = builtin_types::numeric(word).map(|numeric| Class::Known(numeric.id()));
        if let Some(class) =
            numeric.or_else(|| builtin_types::object(word).map(|kind| classify_object(word, kind)))
        {
            add(word, class);
        }
    });
    (names, classes)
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

const ANY_CASE: [(&str, Class); 4 + builtin_types::ALIASES.len()] = {
    let (mut words, mut index) = ([("", Class::Alias); _], 0);
    while index < builtin_types::ALIASES.len() {
        words[index].0 = builtin_types::ALIASES[index];
        index += 1;
    }
    words[index] = ("asm", Class::Assembly);
    words[index + 1] = ("decl", Class::Assembly);
    words[index + 2] = ("pass", Class::Fixed(Terminal::Pass));
    words[index + 3] = ("technique", Class::Fixed(Terminal::Technique));
    words
};

/// For each length, a bit for each letter that starts one of those words. It spares most names the search.
static ANY_CASE_INITIALS: [u32; 64] = {
    let (mut initials, mut index) = ([0; _], 0);
    while index < ANY_CASE.len() {
        let word = ANY_CASE[index].0.as_bytes();
        initials[word.len()] |= 1 << (word[0] % 32);
        index += 1;
    }
    initials
};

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
