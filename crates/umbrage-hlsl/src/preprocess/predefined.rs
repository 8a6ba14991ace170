//! The macros that no source defines, and the operators that look like macros.

use umbrage_base::{HlslVersion, List, Rule, Span, Stage};

use super::Preprocessor;
use super::macros::MacroForm;
use crate::Options;
use crate::lexer::{Token, TokenKind};
use crate::literal::{self, quote};

#[derive(Clone, Copy)]
pub(super) enum Predefined {
    Line,
    File,
    BaseFile,
    Counter,
    IncludeLevel,
    Number(u32),
    Stage(Stage),
    /// A number that is printed as it is spelled here.
    Spelled(&'static str),
    Defined,
    HasInclude,
    /// Asks for one of Clang's features, of which we have none.
    HasFeature,
    Pragma,
}

const COMMON: [(&str, Predefined); 3] =
    [("__LINE__", Predefined::Line), ("__FILE__", Predefined::File), ("defined", Predefined::Defined)];

const OF_FXC: &[(&str, Predefined)] =
    &[("D3DX_VERSION", Predefined::Spelled("0xa2f")), ("HLSL_VERSION", Predefined::Spelled("0x2"))];

/// As DXC 1.9 has them. Headers that are shared with C++ ask for Clang's.
const OF_DXC: &[(&str, Predefined)] = &[
    ("__hlsl_dx_compiler", Predefined::Number(1)),
    ("__DXC_VERSION_MAJOR", Predefined::Number(1)),
    ("__DXC_VERSION_MINOR", Predefined::Number(9)),
    ("__DXC_VERSION_RELEASE", Predefined::Number(2602)),
    ("__DXC_VERSION_COMMITS", Predefined::Number(17)),
    ("__SHADER_STAGE_PIXEL", Predefined::Number(Stage::Pixel.number())),
    ("__SHADER_STAGE_VERTEX", Predefined::Number(Stage::Vertex.number())),
    ("__SHADER_STAGE_GEOMETRY", Predefined::Number(Stage::Geometry.number())),
    ("__SHADER_STAGE_HULL", Predefined::Number(Stage::Hull.number())),
    ("__SHADER_STAGE_DOMAIN", Predefined::Number(Stage::Domain.number())),
    ("__SHADER_STAGE_COMPUTE", Predefined::Number(Stage::Compute.number())),
    ("__SHADER_STAGE_LIBRARY", Predefined::Number(Stage::Library.number())),
    ("__SHADER_STAGE_MESH", Predefined::Number(Stage::Mesh.number())),
    ("__SHADER_STAGE_AMPLIFICATION", Predefined::Number(Stage::Amplification.number())),
    ("__clang__", Predefined::Number(1)),
    ("__clang_major__", Predefined::Number(3)),
    ("__clang_minor__", Predefined::Number(7)),
    ("__clang_patchlevel__", Predefined::Number(0)),
    ("__llvm__", Predefined::Number(1)),
    ("__GNUC__", Predefined::Number(4)),
    ("__LITTLE_ENDIAN__", Predefined::Number(1)),
    ("__BASE_FILE__", Predefined::BaseFile),
    ("__COUNTER__", Predefined::Counter),
    ("__INCLUDE_LEVEL__", Predefined::IncludeLevel),
    ("__has_include", Predefined::HasInclude),
    ("__has_attribute", Predefined::HasFeature),
    ("__has_builtin", Predefined::HasFeature),
    ("__has_cpp_attribute", Predefined::HasFeature),
    ("__has_extension", Predefined::HasFeature),
    ("__has_feature", Predefined::HasFeature),
    ("_Pragma", Predefined::Pragma),
];

/// The macros of DXC's that depend on the options.
fn of_options(options: &Options<'_>) -> impl Iterator<Item = (&'static str, Predefined)> {
    let year = |version: HlslVersion| version.name().replace('x', "9").parse().ok();
    let model = |part| options.profile?.model.name().split('_').nth(part)?.parse().ok();
    let numbers = [
        ("__HLSL_VERSION", options.language.version().and_then(year)),
        ("__HLSL_ENABLE_16_BIT", options.has(Rule::Native16BitTypes).then_some(1)),
        ("__SHADER_TARGET_MAJOR", model(0)),
        ("__SHADER_TARGET_MINOR", model(1)),
    ];
    let stage = options.profile.map(|profile| ("__SHADER_TARGET_STAGE", Predefined::Stage(profile.stage)));
    numbers.into_iter().filter_map(|(name, number)| Some((name, Predefined::Number(number?)))).chain(stage)
}

impl Preprocessor<'_, '_> {
    pub(super) fn predefine(&mut self, options: &Options<'_>) {
        let mut define = |name, form| _ = self.macros.define(self.names.intern(name), Span::NONE, form);
        let own = if self.is_standard { OF_DXC } else { OF_FXC };
        COMMON.iter().chain(own).for_each(|&(name, meaning)| define(name, MacroForm::Predefined(meaning)));
        if self.is_standard {
            of_options(options).for_each(|(name, meaning)| define(name, MacroForm::Predefined(meaning)));
        } else {
            define("D3DX", MacroForm::Object(List::EMPTY));
        }
    }

    /// Changes a token into its value, or returns true if it leaves none.
    pub(super) fn expand_predefined(&mut self, meaning: Predefined, token: &mut Token) -> bool {
        let number = |value: usize| (TokenKind::Integer, value.to_string());
        let (kind, text) = match meaning {
            Predefined::Line => number(self.sources.line(token.span.start).map_or(0, |at| at.1)),
            Predefined::File => {
                (TokenKind::String, quote(self.sources.line(token.span.start).map_or("", |at| at.0)))
            }
            Predefined::BaseFile => {
                let main = self.includers.first().unwrap_or(&self.reader).file;
                (TokenKind::String, quote(&self.sources[main].name))
            }
            Predefined::Counter => {
                self.counter += 1;
                number(self.counter as usize - 1)
            }
            Predefined::IncludeLevel => number(self.includers.len()),
            Predefined::Number(value) => number(value as usize),
            Predefined::Stage(stage) => {
                self.uses_stage = true;
                number(stage.number() as usize)
            }
            Predefined::Spelled(text) => (TokenKind::Integer, text.to_owned()),
            Predefined::Defined if self.in_condition => number(self.read_defined().into()),
            Predefined::Defined => return false,
            Predefined::HasInclude => number(self.has_include(*token).into()),
            Predefined::HasFeature => {
                self.operand_text(*token);
                number(0)
            }
            // DXC reads it, and then warns just as it would have without it.
            Predefined::Pragma => {
                self.operand_text(*token);
                return true;
            }
        };
        (token.kind, token.name) = (kind, self.names.intern(&text));
        false
    }

    fn read_defined(&mut self) -> bool {
        let has_parentheses = self.take_if(TokenKind::OpenParen).is_ok();
        let name = self.take_if(TokenKind::Word).map_err(|found| self.expected("a macro's name", found));
        if has_parentheses && let Err(found) = self.take_if(TokenKind::CloseParen) {
            self.expected("`)`", found);
        }
        name.is_ok_and(|token| self.is_visible(token.name))
    }

    fn has_include(&mut self, operator: Token) -> bool {
        let Some(text) = self.operand_text(operator) else { return false };
        let Some((path, is_system)) = literal::include_path(&text) else {
            self.expected("a path in quotes or angle brackets", operator);
            return false;
        };
        self.resolve(path, is_system).inspect(|_| self.resolver.close()).is_ok()
    }
}
