//! HLSL's keywords, and the classes into which the parser sorts words.

use umbrage_base::Rule;
use umbrage_hlsl_ir::TypeId;

use crate::ast::Modifiers;
use crate::terminal::Terminal;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum WordClass {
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
    Contextual(ContextualKeyword),
}

/// A keyword whose terminal depends on what follows it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ContextualKeyword {
    Template,
    Typename,
    Operator,
    SizeOf,
    /// It starts text that is ignored.
    Technique,
    /// Before a profile it does too, and elsewhere it is a name.
    Compile,
}

impl WordClass {
    pub(crate) fn is_reserved_type(self) -> bool {
        matches!(self, Self::ReservedType | Self::Template { is_reserved: true } | Self::Known(TypeId::VOID))
    }
}

/// The words whose letter case matters, and that name no built-in type or function.
pub(crate) fn keywords() -> impl Iterator<Item = (&'static str, WordClass)> {
    let soft = Modifiers::CENTER | Modifiers::SAMPLE | Modifiers::PRECISE | Modifiers::GLOBALLYCOHERENT;
    let modifiers = MODIFIERS.iter().map(move |&(word, modifier)| {
        (
            word,
            if soft.contains(modifier) {
                WordClass::SoftModifier(modifier)
            } else {
                WordClass::Modifier(modifier)
            },
        )
    });
    let reserved =
        RESERVED.split_ascii_whitespace().map(|word| (word, WordClass::Keyword(Terminal::Reserved)));
    let template = WordClass::Template { is_reserved: true };
    let types = [("void", WordClass::Known(TypeId::VOID)), ("vector", template), ("matrix", template)];
    let fixed = KEYWORDS.iter().map(|&(word, terminal)| (word, WordClass::Keyword(terminal)));
    fixed.chain(modifiers).chain(types).chain(reserved)
}

/// The words that a rule gives another class.
pub(crate) const KEYWORDS_BY_RULE: &[(&str, WordClass, Rule)] = &[
    ("__decltype", WordClass::Keyword(Terminal::Decltype), Rule::CppSyntax),
    ("_Static_assert", WordClass::Keyword(Terminal::Assert), Rule::CppSyntax),
    ("sizeof", WordClass::Contextual(ContextualKeyword::SizeOf), Rule::CppSyntax),
    ("using", WordClass::Keyword(Terminal::Using), Rule::CppSyntax),
    ("vertices", WordClass::SoftModifier(Modifiers::VERTICES), Rule::CppSyntax),
    ("primitives", WordClass::SoftModifier(Modifiers::PRIMITIVES), Rule::CppSyntax),
    ("indices", WordClass::SoftModifier(Modifiers::INDICES), Rule::CppSyntax),
    ("payload", WordClass::SoftModifier(Modifiers::PAYLOAD), Rule::CppSyntax),
    ("enum", WordClass::Keyword(Terminal::Enum), Rule::Enums),
    ("operator", WordClass::Contextual(ContextualKeyword::Operator), Rule::Templates),
    ("template", WordClass::Contextual(ContextualKeyword::Template), Rule::Templates),
    ("typename", WordClass::Contextual(ContextualKeyword::Typename), Rule::Templates),
    ("technique", WordClass::Contextual(ContextualKeyword::Technique), Rule::IgnoredEffects),
    ("Technique", WordClass::Contextual(ContextualKeyword::Technique), Rule::IgnoredEffects),
    ("technique10", WordClass::Contextual(ContextualKeyword::Technique), Rule::IgnoredEffects),
    ("technique11", WordClass::Contextual(ContextualKeyword::Technique), Rule::IgnoredEffects),
    ("compile", WordClass::Contextual(ContextualKeyword::Compile), Rule::IgnoredEffects),
    ("compile_fragment", WordClass::Plain, Rule::IgnoredEffects),
    ("fxgroup", WordClass::Plain, Rule::IgnoredEffects),
    ("NULL", WordClass::Plain, Rule::IgnoredEffects),
    ("stateblock_state", WordClass::Plain, Rule::IgnoredEffects),
];

pub(crate) const ANY_CASE_KEYWORDS: [(&str, WordClass); 4] = [
    ("asm", WordClass::Assembly),
    ("decl", WordClass::Assembly),
    ("pass", WordClass::Keyword(Terminal::Pass)),
    ("technique", WordClass::Keyword(Terminal::Technique)),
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
