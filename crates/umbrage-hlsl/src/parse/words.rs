//! Tells keywords and built-in types from other names. Each distinct name is classified once.

use umbrage_base::Name;
use umbrage_hlsl_ir::{ObjectKind, TypeId};

use super::feed::Terminal;
use crate::ast::Modifiers;
use crate::builtin_types;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Class {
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

pub(super) fn classify(name: Name, text: &str) -> Class {
    if let Some(numeric) = builtin_types::numeric(text) {
        return Class::Known(numeric.id());
    }
    if let Some(terminal) = keyword(name, text) {
        return Class::Keyword(terminal);
    }
    if let Some(modifier) = modifier(text) {
        let soft = Modifiers::SAMPLE | Modifiers::PRECISE | Modifiers::GLOBALLYCOHERENT;
        return if soft.contains(modifier) {
            Class::SoftModifier(modifier)
        } else {
            Class::Modifier(modifier)
        };
    }
    let is = |keyword: &str| text.eq_ignore_ascii_case(keyword);
    match builtin_types::object(text) {
        Some(ObjectKind::ConstantBuffer | ObjectKind::TextureBuffer) => {
            Class::Template { is_reserved: false }
        }
        Some(kind) if builtin_types::needs_arguments(kind).is_some() => Class::Template { is_reserved: true },
        Some(_) => Class::ReservedType,
        None if text == "void" => Class::Known(TypeId::VOID),
        None if text == "vector" || text == "matrix" => Class::Template { is_reserved: true },
        None if builtin_types::alias(text).is_some() => Class::Alias,
        None if is("asm") || is("decl") => Class::Assembly,
        None if is("pass") => Class::Keyword(Terminal::Pass(name)),
        None if is("technique") => Class::Keyword(Terminal::Technique(name)),
        None => Class::Plain,
    }
}

fn keyword(name: Name, text: &str) -> Option<Terminal> {
    Some(match text {
        "break" => Terminal::Break,
        "case" => Terminal::Case,
        "cbuffer" => Terminal::ConstantBuffer,
        "class" => Terminal::Class,
        "compile" | "compile_fragment" => Terminal::Compile,
        "continue" => Terminal::Continue,
        "default" => Terminal::Default,
        "discard" => Terminal::Discard,
        "do" => Terminal::Do,
        "else" => Terminal::Else,
        "false" => Terminal::False,
        "for" => Terminal::For,
        "fxgroup" => Terminal::Group(name),
        "if" => Terminal::If,
        "interface" => Terminal::Interface,
        "namespace" => Terminal::Namespace,
        "NULL" => Terminal::Null,
        "packoffset" => Terminal::PackOffset,
        "register" => Terminal::Register,
        "return" => Terminal::Return,
        "sampler_state" | "stateblock_state" => Terminal::States(name),
        "struct" => Terminal::Struct,
        "switch" => Terminal::Switch,
        "tbuffer" => Terminal::TextureBuffer,
        "technique10" | "technique11" => Terminal::Technique(name),
        "true" => Terminal::True,
        "typedef" => Terminal::Typedef,
        "unsigned" => Terminal::Unsigned,
        "while" => Terminal::While,
        "auto" | "catch" | "char" | "const_cast" | "delete" | "dynamic_cast" | "enum" | "explicit"
        | "friend" | "goto" | "long" | "mutable" | "new" | "operator" | "private" | "protected"
        | "public" | "reinterpret_cast" | "short" | "signed" | "sizeof" | "static_cast" | "template"
        | "throw" | "try" | "typename" | "union" | "using" | "virtual" => Terminal::Reserved,
        _ => return None,
    })
}

fn modifier(text: &str) -> Option<Modifiers> {
    Some(match text {
        "centroid" => Modifiers::CENTROID,
        "column_major" => Modifiers::COLUMN_MAJOR,
        "const" => Modifiers::CONST,
        "export" => Modifiers::EXPORT,
        "extern" => Modifiers::EXTERN,
        "globallycoherent" => Modifiers::GLOBALLYCOHERENT,
        "groupshared" => Modifiers::GROUPSHARED,
        "in" => Modifiers::IN,
        "inline" => Modifiers::INLINE,
        "inout" => Modifiers::IN | Modifiers::OUT,
        "line" => Modifiers::LINE,
        "lineadj" => Modifiers::LINEADJ,
        "linear" => Modifiers::LINEAR,
        "nointerpolation" => Modifiers::NOINTERPOLATION,
        "noperspective" => Modifiers::NOPERSPECTIVE,
        "out" => Modifiers::OUT,
        "point" => Modifiers::POINT,
        "precise" => Modifiers::PRECISE,
        "row_major" => Modifiers::ROW_MAJOR,
        "sample" => Modifiers::SAMPLE,
        "shared" => Modifiers::SHARED,
        "snorm" => Modifiers::SNORM,
        "static" => Modifiers::STATIC,
        "triangle" => Modifiers::TRIANGLE,
        "triangleadj" => Modifiers::TRIANGLEADJ,
        "uniform" => Modifiers::UNIFORM,
        "unorm" => Modifiers::UNORM,
        "volatile" => Modifiers::VOLATILE,
        _ => return None,
    })
}
