//! What each spelling means at the point that the parser has reached.

use rustc_hash::FxHashMap;
use umbrage_base::{Handle, Language, Name, Names, Rule, Span};

use super::classes::{add_vocabulary, classify_word};
use super::errors::SyntaxError;
use umbrage_hlsl_ir::{Numeric, Scalar, TypeId};

use crate::ast::{Identifier, Orientation};
use crate::builtin_types::{Model6Type, model_6_type, sized_numeric};
use crate::keywords::WordClass;
use crate::scopes::{QualifiedPaths, Scopes};
use crate::terminal::{Lexeme, ParseError, Terminal};
use crate::vocabulary::{USUAL_NAMES, VOCABULARY};

/// In DXC's HLSL these are keywords, and the other numeric types are typedefs. So is `float32_t`, which the
/// vocabulary lacks.
const KEYWORD_TYPES: [TypeId; 3] = [TypeId::BOOL, TypeId::FLOAT, Numeric::scalar(Scalar::Double).id()];

/// Syntax errors after which parsing stops. Each recovery costs time in proportion to the nesting.
const MOST_SYNTAX_ERRORS: usize = 10;

/// What the feed and the grammar's actions tell each other.
pub(super) struct ParserContext {
    /// By name.
    pub(super) classes: Vec<WordClass>,
    /// Whether a name is a type. Other names are declared only once some scope has such a type.
    pub(super) types: Scopes<NameRole>,
    pub(super) orientation: Option<Orientation>,
    /// The names that some struct has declared as a type or a template. That is the best guess at the role of `T::name`.
    pub(super) member_roles: FxHashMap<Name, NameRole>,
    pub(super) language: Language,
    pub(super) errors: Vec<SyntaxError>,
    /// Where the statement or declaration starts that the parser has given up, until the feed has skipped its rest.
    pub(super) faulty_since: Option<u32>,
    pub(super) lost: LostNames,
    /// The outermost `{` that was still open at the end, and how many errors there were by then.
    pub(super) unclosed: Option<(u32, usize)>,
}

/// All that the grammar needs to know of a declared name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum NameRole {
    Type,
    /// A variable or a function.
    Value,
    TypeTemplate,
    ValueTemplate,
}

impl NameRole {
    pub(super) fn is_type(self) -> bool {
        matches!(self, Self::Type | Self::TypeTemplate)
    }

    pub(super) fn is_template(self) -> bool {
        matches!(self, Self::TypeTemplate | Self::ValueTemplate)
    }

    pub(super) fn templated(self) -> Self {
        if self.is_type() { Self::TypeTemplate } else { Self::ValueTemplate }
    }
}

/// The names in text that was given up after a syntax error. See [`Faulty`](crate::ast::Faulty).
#[derive(Default)]
pub(super) struct LostNames {
    pub(super) declared: Vec<Identifier>,
    pub(super) mentioned: Vec<Identifier>,
}

impl ParserContext {
    pub(super) fn new(orientation: Option<Orientation>, language: Language) -> Self {
        let mut classes = Vec::with_capacity(USUAL_NAMES);
        add_vocabulary(&mut classes, language);
        let types = Scopes::new(QualifiedPaths::default(), 256, 28);
        Self {
            classes,
            types,
            member_roles: FxHashMap::default(),
            orientation,
            language,
            errors: Vec::new(),
            faulty_since: None,
            lost: LostNames::default(),
            unclosed: None,
        }
    }

    pub(super) fn declare(&mut self, word: Identifier, role: NameRole) {
        let class = &mut self.classes[word.name.index()];
        match class {
            _ if class.is_reserved_type() => return self.report(SyntaxError::Reserved(word)),
            WordClass::Known(ty)
                if self.language.has(Rule::CppSyntax)
                    && KEYWORD_TYPES.contains(ty)
                    && word.name.index() < VOCABULARY.names.len() =>
            {
                return self.report(SyntaxError::Reserved(word));
            }
            WordClass::Plain if role == NameRole::Value => return,
            WordClass::Plain | WordClass::Unseen => *class = WordClass::Scoped,
            WordClass::Known(_) => *class = WordClass::Alias,
            _ => {}
        }
        // A function may share its name with a template.
        if self.types.declare(word.name, role) == Some(NameRole::ValueTemplate) {
            self.types.declare(word.name, NameRole::ValueTemplate);
        }
    }

    /// The role of a name. What qualifies it may be a typedef or a template's parameter, and then this is a guess.
    pub(super) fn role(&self, name: Name) -> Option<NameRole> {
        match self.types.split(name) {
            Some((None, _)) => self.guess_role(name),
            _ => self.types.lookup(name),
        }
    }

    pub(super) fn guess_role(&self, member: Name) -> Option<NameRole> {
        let role = self.member_roles.get(&self.types.paths.last(member));
        role.copied().filter(|_| self.language.has(Rule::CppSyntax))
    }

    /// Each distinct word is classified once.
    pub(super) fn class(&mut self, word: Name, names: &Names) -> WordClass {
        let (language, class) = (self.language, self.class_slot(word, names));
        if *class == WordClass::Unseen {
            let sized = sized_numeric(&names[word], language);
            *class = match sized {
                Some(numeric) => WordClass::Known(numeric.id()),
                None if let Some(ty) = model_6_type(&names[word], language) => match ty {
                    Model6Type::Template(_) => WordClass::Template { is_reserved: false },
                    _ => WordClass::Alias,
                },
                None if language.has(Rule::IgnoredEffects) => WordClass::Plain,
                None => classify_word(&names[word]),
            };
        }
        *class
    }

    fn class_slot(&mut self, word: Name, names: &Names) -> &mut WordClass {
        if self.classes.len() <= word.index() {
            self.classes.resize(names.len(), WordClass::Unseen);
        }
        &mut self.classes[word.index()]
    }

    /// The name for a spelling such as `A::b`.
    pub(super) fn qualified_name(&mut self, spelling: &str, names: &mut Names) -> Name {
        let name = names.intern(spelling);
        if std::mem::replace(self.class_slot(name, names), WordClass::Scoped) == WordClass::Unseen {
            self.types.paths.add(name, names);
        }
        name
    }

    pub(super) fn report(&mut self, error: SyntaxError) {
        if !self.has_given_up() {
            self.errors.push(error);
        }
    }

    pub(super) fn report_parse_error(&mut self, error: ParseError) {
        let (found, span, expected) = match error {
            ParseError::User { .. } => return,
            // After other errors, a missing end is most likely the work of recovery.
            ParseError::UnrecognizedToken { token: (_, Lexeme(Terminal::End, _), _), .. }
                if !self.errors.is_empty() =>
            {
                return;
            }
            ParseError::UnrecognizedToken { token: (start, found, end), expected } => {
                (found.0, Span { start, end }, expected)
            }
            ParseError::ExtraToken { token: (start, found, end) } => {
                (found.0, Span { start, end }, Vec::new())
            }
            ParseError::UnrecognizedEof { location, expected } => {
                (Terminal::End, Span::at(location), expected)
            }
            ParseError::InvalidToken { location } => (Terminal::Stray, Span::at(location), Vec::new()),
        };
        self.report(SyntaxError::Unexpected(found, span, expected));
    }

    pub(super) fn has_given_up(&self) -> bool {
        self.errors.len() >= MOST_SYNTAX_ERRORS
    }
}
