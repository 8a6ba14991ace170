//! Deduction. A type that mentions a template's parameters becomes a [`Pattern`], which is matched against arguments, or
//! against another pattern to find which is the more specialised.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};
use umbrage_base::{List, Name};
use umbrage_hlsl_ir::{Normalisation, Numeric, Object, ObjectKind, Shape, Type, TypeId};

use super::{Argument, Definition, DefinitionId, TemplateId, TemplateKind, declared};
use crate::ast::{self, ExprKind, Identifier, Item, Modifiers, TypeKind};
use crate::check::{ScopeSymbol, TypeChecker};

#[derive(Clone, PartialEq)]
pub(super) enum Pattern {
    /// By its position.
    Parameter(usize),
    Known(Argument),
    Const(Box<Pattern>),
    Applied(Constructor, Vec<Pattern>),
    /// Nothing is deduced from it, as from `typename T::type` or `N + 1`. Only substitution shows whether it fits.
    Opaque,
}

/// What makes a type of other types and of values.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Constructor {
    Array,
    UnboundedArray,
    Vector,
    Matrix,
    Object(ObjectKind),
    Struct(TemplateId),
    /// A parameter that is itself a template.
    Parameter(usize),
}

impl Pattern {
    pub(super) fn has(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Const(inner) => inner.has(test),
                Self::Applied(_, parts) => parts.iter().any(|part| part.has(test)),
                _ => false,
            }
    }

    /// Whether a parameter from this position on can be deduced from it.
    pub(super) fn deduces_from(&self, first: usize) -> bool {
        self.has(&|part| matches!(*part, Self::Parameter(at) | Self::Applied(Constructor::Parameter(at), _) if at >= first))
    }
}

/// What each parameter has been deduced as.
pub(super) type Deductions = SmallVec<[Option<Pattern>; 4]>;

pub(super) fn deduced_arguments(deductions: &Deductions) -> SmallVec<[Argument; 4]> {
    let known = |it: &Option<Pattern>| {
        if let Some(Pattern::Known(argument)) = *it { argument } else { Argument::Missing }
    };
    deductions.iter().map(known).collect()
}

/// The names of parameters, and what each stands for.
type Environment<'a> = &'a [(Name, Pattern)];

impl TypeChecker<'_> {
    /// Those of a function's parameters and then its result, or else of the arguments in a specialisation's name.
    pub(super) fn patterns(&mut self, id: DefinitionId) -> Arc<[Pattern]> {
        if let Some(patterns) = &self.templates.definitions[id].patterns {
            return patterns.clone();
        }
        let (ast, Definition { parameters, item, viewpoint, .. }) =
            (self.ast, self.templates.definitions[id].clone());
        let names: Vec<_> =
            (0..).zip(&ast[parameters]).map(|(at, it)| (it.word.name, Pattern::Parameter(at))).collect();
        let outer = self.scopes.resume(viewpoint);
        let path = declared(ast, item).and_then(|it| it.path);
        let patterns: Arc<[_]> = match (path.and_then(|path| path.owner).map(|owner| ast[owner].kind), item) {
            (Some(TypeKind::Path(owner)), _) => self.argument_patterns(ast[owner].arguments, &names).into(),
            (_, Item::Function(function)) => {
                let parameters = ast[ast[function].parameters]
                    .iter()
                    .map(|&it| (ast[it].ty, ast[ast[it].declarators][0].dimensions));
                let pattern = |(ty, lengths)| {
                    let element = self.unqualified_pattern(ty, &names);
                    self.array_pattern(element, lengths, &names)
                };
                parameters.chain([(ast[function].result, List::EMPTY)]).map(pattern).collect()
            }
            _ => self.argument_patterns(path.and_then(|path| path.arguments), &names).into(),
        };
        self.scopes.resume(outer);
        self.templates.definitions[id].patterns.insert(patterns).clone()
    }

    fn argument_patterns(&mut self, written: Option<List<ast::ExprId>>, names: Environment) -> Vec<Pattern> {
        self.ast[written.unwrap_or_default()]
            .iter()
            .map(|&argument| self.argument_pattern(argument, names))
            .collect()
    }

    fn argument_pattern(&mut self, written: ast::ExprId, names: Environment) -> Pattern {
        let ast::Expr { kind, span } = self.ast[written];
        match kind {
            ExprKind::Type(ty) => self.type_pattern(ty, names),
            ExprKind::Name(name) => self.name_pattern(Identifier { name, span }, names),
            ExprKind::Integer(_) | ExprKind::Bool(_) => self.known(|this| this.template_argument(written)),
            _ => Pattern::Opaque,
        }
    }

    fn known(&mut self, resolve: impl FnOnce(&mut Self) -> Option<Argument>) -> Pattern {
        self.trapping(resolve).ok().flatten().map_or(Pattern::Opaque, Pattern::Known)
    }

    fn name_pattern(&mut self, word: Identifier, names: Environment) -> Pattern {
        let first = self.scopes.paths.first(word.name);
        match names.iter().find(|known| known.0 == first) {
            Some((_, pattern)) if first == word.name => pattern.clone(),
            Some(_) => Pattern::Opaque,
            None => self.known(|this| match this.lookup(word) {
                Some(ScopeSymbol::Template(template)) => Some(Argument::Template(template)),
                Some(symbol @ (ScopeSymbol::Constant(_) | ScopeSymbol::Variable(_))) => {
                    let value = this.value_of_symbol(symbol, word);
                    this.constant_integer(value).map(Argument::Value)
                }
                _ => {
                    let ty = this.named_type(word);
                    this.as_argument(ty)
                }
            }),
        }
    }

    fn unqualified_pattern(&mut self, written: ast::TypeId, names: Environment) -> Pattern {
        let ast::Type { kind, span, .. } = self.ast[written];
        if !self.descend(span) {
            return Pattern::Opaque;
        }
        let pattern = match kind {
            TypeKind::Known(_) | TypeKind::Unsigned(_) => self.known(|this| {
                let ty = this.denoted_type(written).ty;
                Some(Argument::plain(this.without_orientations(ty)))
            }),
            TypeKind::Named(name) | TypeKind::NamedStruct(name) => {
                self.name_pattern(Identifier { name, span }, names)
            }
            TypeKind::Array(element, lengths) => {
                let element = self.type_pattern(element, names);
                self.array_pattern(element, lengths, names)
            }
            TypeKind::Path(path) if self.ast[path].owner.is_none() => {
                self.path_pattern(self.ast[path], names)
            }
            _ => Pattern::Opaque,
        };
        self.depth -= 1;
        pattern
    }

    fn type_pattern(&mut self, written: ast::TypeId, names: Environment) -> Pattern {
        let pattern = self.unqualified_pattern(written, names);
        if self.ast[written].modifiers.contains(Modifiers::CONST) {
            Pattern::Const(Box::new(pattern))
        } else {
            pattern
        }
    }

    fn array_pattern(&mut self, element: Pattern, lengths: List<ast::ExprId>, names: Environment) -> Pattern {
        self.ast[lengths].iter().rfold(element, |element, &length| match self.ast[length].kind {
            ExprKind::Omitted => Pattern::Applied(Constructor::UnboundedArray, vec![element]),
            _ => Pattern::Applied(Constructor::Array, vec![element, self.argument_pattern(length, names)]),
        })
    }

    fn path_pattern(&mut self, ast::Path { word, arguments, .. }: ast::Path, names: Environment) -> Pattern {
        let (parts, first) = (self.argument_patterns(arguments, names), self.scopes.paths.first(word.name));
        let symbol = match names.iter().find(|known| known.0 == first) {
            Some(&(_, Pattern::Parameter(at))) if first == word.name => {
                return Pattern::Applied(Constructor::Parameter(at), parts);
            }
            Some(_) => return Pattern::Opaque,
            None => self.lookup(word),
        };
        let constructor = match symbol.map(|symbol| self.template_of(symbol)) {
            Some(Some(template)) if self.templates[template].kind == TemplateKind::Alias => {
                return self.alias_pattern(template, parts);
            }
            Some(Some(template)) => Constructor::Struct(template),
            Some(None) => return Pattern::Opaque,
            None => {
                let name = self.scopes.paths.last(word.name);
                match (self.vocabulary.object(name), self.text(name)) {
                    (Some(kind), _) => Constructor::Object(kind),
                    (_, "vector") => Constructor::Vector,
                    (_, "matrix") => Constructor::Matrix,
                    _ => return Pattern::Opaque,
                }
            }
        };
        Pattern::Applied(constructor, parts)
    }

    /// An alias is transparent, so its own type is the pattern.
    fn alias_pattern(&mut self, alias: TemplateId, arguments: Vec<Pattern>) -> Pattern {
        let Definition { parameters, item, viewpoint, .. } =
            self.templates.definitions[self.templates[alias].primary];
        let Item::Declaration(declaration) = item else { return Pattern::Opaque };
        let arguments = arguments.into_iter().chain(std::iter::repeat(Pattern::Opaque));
        let names: Vec<_> = self.ast[parameters].iter().map(|it| it.word.name).zip(arguments).collect();
        let outer = self.scopes.resume(viewpoint);
        let pattern = self.type_pattern(self.ast[declaration].ty, &names);
        self.scopes.resume(outer);
        pattern
    }

    /// Deduces parameters so that `pattern` is `term`, and says whether that can be done.
    pub(super) fn unify(&self, pattern: &Pattern, term: &Pattern, deductions: &mut Deductions) -> bool {
        match (pattern, term) {
            (Pattern::Opaque, _) => true,
            (&Pattern::Parameter(at), _) => deductions[at].get_or_insert_with(|| term.clone()) == term,
            (Pattern::Known(first), Pattern::Known(second)) => first == second,
            (Pattern::Const(inner), Pattern::Const(term)) => self.unify(inner, term, deductions),
            (
                Pattern::Const(inner),
                &Pattern::Known(Argument::Type { ty, is_const: true, is_reference: false }),
            ) => self.unify(inner, &Pattern::Known(Argument::plain(ty)), deductions),
            (Pattern::Applied(..), &Pattern::Known(argument)) => {
                self.taken_apart(argument).is_some_and(|term| self.unify(pattern, &term, deductions))
            }
            (Pattern::Applied(constructor, parts), Pattern::Applied(other, terms)) => {
                let is_same = match (*constructor, *other) {
                    (Constructor::Parameter(at), Constructor::Struct(template)) => self.unify(
                        &Pattern::Parameter(at),
                        &Pattern::Known(Argument::Template(template)),
                        deductions,
                    ),
                    (Constructor::Parameter(_), Constructor::Parameter(_)) => true,
                    _ => constructor == other,
                };
                is_same && self.unify_all(parts, terms, deductions)
            }
            _ => false,
        }
    }

    /// Arguments that either side leaves out have defaults, which are not compared.
    pub(super) fn unify_all(
        &self,
        patterns: &[Pattern],
        terms: &[Pattern],
        deductions: &mut Deductions,
    ) -> bool {
        patterns.iter().zip(terms).all(|(pattern, term)| self.unify(pattern, term, deductions))
    }

    /// A type as its constructor and the arguments of that.
    fn taken_apart(&self, argument: Argument) -> Option<Pattern> {
        let Argument::Type { ty, is_const, is_reference: false } = argument else { return None };
        let size = |size: u32| Argument::Value(size.into());
        let (constructor, parts): (_, SmallVec<[Argument; 4]>) = match self.module.types.get(ty) {
            Type::Array { element, length } => {
                let constructor = if length == 0 { Constructor::UnboundedArray } else { Constructor::Array };
                (
                    constructor,
                    smallvec![Argument::Type { ty: element, is_const, is_reference: false }, size(length)],
                )
            }
            _ if is_const => return None,
            Type::Numeric(Numeric { scalar, shape, rows, columns }) if shape != Shape::Scalar => {
                let (scalar, columns) = (Argument::plain(Numeric::scalar(scalar).id()), size(columns.into()));
                match shape {
                    Shape::Vector => (Constructor::Vector, smallvec![scalar, columns]),
                    _ => (Constructor::Matrix, smallvec![scalar, size(rows.into()), columns]),
                }
            }
            Type::Object(Object { kind, element, count }) if element != TypeId::VOID => {
                let kind = match kind {
                    ObjectKind::Texture(dimension, access, _) => {
                        ObjectKind::Texture(dimension, access, Normalisation::None)
                    }
                    _ => kind,
                };
                (Constructor::Object(kind), smallvec![Argument::plain(element), size(count)])
            }
            _ => {
                let (template, arguments) = self.origin(ty)?;
                (Constructor::Struct(*template), arguments[..].into())
            }
        };
        Some(Pattern::Applied(constructor, parts.into_iter().map(Pattern::Known).collect()))
    }

    pub(super) fn no_deductions(&self, definition: DefinitionId) -> Deductions {
        smallvec![None; self.templates.definitions[definition].parameters.len()]
    }

    /// Whether all that `special` matches is matched by `general` too.
    pub(super) fn is_as_specialised(&mut self, special: DefinitionId, general: DefinitionId) -> bool {
        let (terms, patterns) = (self.patterns(special), self.patterns(general));
        // A condition such as `enable_if_t<...>` asks for more than a parameter does.
        let adds_condition = |(pattern, term): (&Pattern, &Pattern)| {
            *pattern == Pattern::Opaque && matches!(term, Pattern::Parameter(_))
        };
        !patterns.iter().zip(&*terms).any(adds_condition)
            && self.unify_all(&patterns, &terms, &mut self.no_deductions(general))
    }
}
