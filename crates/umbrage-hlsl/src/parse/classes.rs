//! Tells keywords, built-in types and operators from other names. Each distinct spelling is classified once.

use std::sync::LazyLock;

use umbrage_base::{Handle, Name};
use umbrage_hlsl_ir::{BinaryOp, ObjectKind, TypeId, UnaryOp};

use super::terminal::Terminal;
use crate::ast::Modifiers;
use crate::builtin_types;
use crate::lexer::{Kind, scan};
use crate::operators::{binary_op, update_op};
use crate::vocabulary::{VOCABULARY, Vocabulary};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Class {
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

/// The class of a spelling that is not in the vocabulary.
pub(super) fn classify(text: &str) -> Class {
    match scan(text).0 {
        Kind::Word if !text.contains(':') => classify_word(text),
        kind => classify_mark(kind),
    }
}

fn classify_word(text: &str) -> Class {
    let row =
        ANY_CASE.iter().find(|row| may_ignore_case(text.as_bytes()) && row.0.eq_ignore_ascii_case(text));
    row.map_or(Class::Plain, |row| row.1)
}

/// The terminal of a spelling that is not in the vocabulary, if it is a usual one. This takes no branch.
#[inline(always)]
pub(super) fn usual_terminal(kind: Kind, text: &[u8]) -> Option<Terminal> {
    static TERMINALS: [Option<Terminal>; 256] = {
        let mut table = [None; _];
        table[Kind::Word as usize] = Some(Terminal::Name);
        table[Kind::Integer as usize] = Some(Terminal::Integer);
        table[Kind::Float as usize] = Some(Terminal::Float);
        table
    };
    std::hint::select_unpredictable(may_ignore_case(text), None, TERMINALS[kind as usize])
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

/// The words whose letter case matters, and that name no built-in type or function.
pub(crate) fn keywords() -> impl Iterator<Item = (&'static str, Class)> {
    let soft = Modifiers::CENTER | Modifiers::SAMPLE | Modifiers::PRECISE | Modifiers::GLOBALLYCOHERENT;
    let modifiers = MODIFIERS.iter().map(move |&(word, modifier)| {
        (
            word,
            if soft.contains(modifier) { Class::SoftModifier(modifier) } else { Class::Modifier(modifier) },
        )
    });
    let reserved = RESERVED.split_ascii_whitespace().map(|word| (word, Class::Fixed(Terminal::Reserved)));
    let template = Class::Template { is_reserved: true };
    let types = [("void", Class::Known(TypeId::VOID)), ("vector", template), ("matrix", template)];
    let fixed = KEYWORDS.iter().map(|&(word, terminal)| (word, Class::Fixed(terminal)));
    fixed.chain(modifiers).chain(types).chain(reserved)
}

/// For each name of the vocabulary, its class and that class's terminal.
pub(super) static VOCABULARY_CLASSES: LazyLock<(Vec<Class>, Vec<Option<Terminal>>)> = LazyLock::new(|| {
    let Vocabulary { names, kinds, .. } = &*VOCABULARY;
    let class_of = |name| match (VOCABULARY.built_in(name).numeric, VOCABULARY.object(name), kinds.get(name))
    {
        (Some(numeric), ..) => Class::Known(numeric.id()),
        (_, Some(kind), _) => classify_object(&names[name], kind),
        (.., Kind::Word) => classify_word(&names[name]),
        (.., Kind::Stray) => Class::Unseen,
        (.., kind) => classify_mark(kind),
    };
    let mut classes: Vec<_> = (0..names.len()).map(Name::from_index).map(class_of).collect();
    for (name, class) in keywords().filter_map(|(word, class)| Some((names.get(word)?, class))) {
        classes[name.index()] = class;
    }
    let terminals = classes.iter().map(|class| class.terminal()).collect();
    (classes, terminals)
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

/// Whether a spelling has the length, the first letter and the last of such a word. Few others do.
#[inline(always)]
fn may_ignore_case(text: &[u8]) -> bool {
    const fn mark(word: &[u8]) -> u32 {
        let (Some(first), Some(last)) = (word.first(), word.last()) else { return 0 };
        1 << (*first % 32) | 1 << (*last % 32)
    }
    static LETTERS: [u32; 16] = {
        let (mut letters, mut index) = ([0; _], 0);
        while index < ANY_CASE.len() {
            letters[ANY_CASE[index].0.len()] |= mark(ANY_CASE[index].0.as_bytes());
            index += 1;
        }
        letters
    };
    mark(text) & !LETTERS[text.len() % LETTERS.len()] == 0
}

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
