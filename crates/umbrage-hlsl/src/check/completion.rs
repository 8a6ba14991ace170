//! Lists what may stand at an editor's [`CURSOR`](crate::CURSOR).

use rustc_hash::FxHashSet;
use umbrage_base::{Handle, Name, Rule, Span};
use umbrage_hlsl_ir::{Intrinsic, Method, Numeric, Scalar, TypeId};

use super::index::Entity;
use super::intrinsics::{BuiltInSignature, revised_signatures, signatures, sized};
use super::methods::MethodForms;
use super::{ScopeSymbol, TypeChecker, pipelines, predeclared};
use crate::ast::{self, Identifier};
use crate::index::{CURSOR_NAME, Symbol, SymbolClass};
use crate::keywords::{WordClass, keywords};
use crate::scopes::ScopeId;
use crate::terminal::Terminal;

fn built_in(name: &str, class: SymbolClass) -> Symbol {
    Symbol::new(name, class, Span::NONE, name.to_owned())
}

impl TypeChecker<'_> {
    fn is_cursor(&self, name: Name) -> bool {
        self.notes.is_some() && self.text(name).ends_with(CURSOR_NAME)
    }

    /// The name of the cursor, if the source has one.
    pub(super) fn cursor(&self) -> Option<Name> {
        self.module.names.get(CURSOR_NAME)
    }

    fn offer(&mut self, symbols: Vec<Symbol>) {
        self.notes.iter_mut().zip([symbols]).for_each(|(notes, symbols)| notes.completions = Some(symbols));
    }

    /// Checks the expression that ends in the cursor, if a syntax error has lost the statement that holds it.
    pub(super) fn complete_within(&mut self, faulty: Span) {
        let is_own = |expr: &ast::Expr| {
            matches!(expr.kind, ast::ExprKind::Name(name) | ast::ExprKind::Member(_, name) if self.is_cursor(name))
                && (faulty.start..=faulty.end).contains(&expr.span.end)
        };
        if self.notes.is_some()
            && let Some((id, _)) = self.ast.exprs.iter().find(|it| is_own(it.1))
        {
            self.expr(id);
        }
    }

    pub(super) fn complete_name(&mut self, word: Identifier) {
        if self.is_cursor(word.name) {
            let symbols = match self.scopes.split(word.name) {
                Some((scope, _)) => scope.map_or_else(Vec::new, |scope| self.members_of(scope, TypeId::VOID)),
                None => self.names_in_scope(),
            };
            self.offer(symbols);
        }
    }

    pub(super) fn complete_member(&mut self, ty: TypeId, word: Identifier) {
        if !self.is_cursor(word.name) {
            return;
        }
        let mut symbols = ty.numeric().map_or_else(Vec::new, |numeric| self.swizzles(numeric));
        symbols.extend(
            self.struct_id(ty).into_iter().flat_map(|id| self.members_of(self.structs[id].scope, ty)),
        );
        if let Some(object) = self.module.types.object(ty) {
            for &method in Method::ALL {
                let mut forms = MethodForms::new(self.options.language);
                forms.find(object, method);
                for form in forms.iter() {
                    symbols.extend(
                        form.counts()
                            .map(|count| self.built_in_function(method.name(), &form.signature(count))),
                    );
                }
            }
            symbols.extend(self.pipeline_functions(Some(object.kind)));
        }
        self.offer(symbols);
    }

    fn swizzles(&self, Numeric { scalar, rows, columns, shape }: Numeric) -> Vec<Symbol> {
        let columns = usize::from(columns);
        let names: Vec<_> = match (Numeric { scalar, rows, columns: 1, shape }).is_matrix() {
            true => (0..rows)
                .flat_map(|row| (0..columns).map(move |column| (format!("_m{row}{column}"), 1)))
                .collect(),
            false => {
                let runs = (0..columns).flat_map(|start| (start + 1..=columns).map(move |end| start..end));
                runs.flat_map(|run| {
                    ["xyzw", "rgba"].map(|letters| (letters[run.clone()].to_owned(), run.len() as u8))
                })
                .collect()
            }
        };
        let describe = |(name, size): (String, u8)| {
            Symbol::new(
                &name,
                SymbolClass::Field,
                Span::NONE,
                format!("{} {name}", self.spell(sized(scalar, size))),
            )
        };
        names.into_iter().map(describe).collect()
    }

    /// `owner` is the struct that a field is taken from.
    fn meanings(&self, names: impl Iterator<Item = (Name, ScopeSymbol)>, owner: TypeId) -> Vec<Symbol> {
        let (mut seen, mut symbols) = (FxHashSet::default(), Vec::new());
        for (name, symbol) in names.filter(|it| !self.scopes.paths.is_qualified(it.0) && seen.insert(it.0)) {
            let own = if let ScopeSymbol::Field(index) = symbol {
                Entity::Field(owner, index)
            } else {
                Entity::Named(symbol)
            };
            let entities = self.functions.members(Some(symbol)).map(Entity::from).chain([own]);
            symbols
                .extend(entities.filter_map(|it| self.describe(it)).filter(|it| it.name == self.text(name)));
        }
        symbols.sort_by_key(|symbol| symbol.span.start);
        symbols
    }

    fn members_of(&self, scope: ScopeId, owner: TypeId) -> Vec<Symbol> {
        self.meanings(
            self.scopes.all_names().filter_map(|name| Some((name, self.scopes.member(scope, name)?))),
            owner,
        )
    }

    pub(super) fn names_in_scope(&mut self) -> Vec<Symbol> {
        let owner = self.body.this.map_or(TypeId::VOID, |this| self.module.variables[this].ty);
        let mut symbols = self.meanings(self.scopes.visible(), owner);
        let table = if self.options.has(Rule::RevisedSignatures) { revised_signatures } else { signatures };
        for name in (0..self.vocabulary.names.len()).map(Name::from_index) {
            let is_usual = |it: Numeric| !it.is_matrix() || it.scalar == Scalar::Float;
            if self.vocabulary.built_in(name).numeric.is_some_and(is_usual)
                || self.vocabulary.object(name).is_some()
            {
                symbols.push(built_in(self.text(name), SymbolClass::Type));
            }
            match self.intrinsic_named(name) {
                Some(Intrinsic::Mul) => {
                    symbols.push(Symbol::function("", "mul", Span::NONE, vec!["left".into(), "right".into()]))
                }
                Some(intrinsic) => symbols
                    .extend(table(intrinsic).iter().map(|it| self.built_in_function(intrinsic.name(), it))),
                None => {}
            }
        }
        if self.options.has(Rule::Model6BuiltIns) {
            symbols.extend(self.pipeline_functions(None));
            symbols.extend(predeclared::FLAGS.iter().map(|(name, value)| {
                Symbol::new(name, SymbolClass::Constant, Span::NONE, format!("uint {name} = {value}"))
            }));
        }
        let usable = keywords().filter(|word| word.1 != WordClass::Keyword(Terminal::Reserved));
        symbols.extend(usable.map(|word| built_in(word.0, SymbolClass::Keyword)));
        symbols
    }

    fn built_in_function(&mut self, name: &str, signature: &BuiltInSignature<'_>) -> Symbol {
        let parameters = signature.parameters.iter().map(|&pattern| self.pattern_text(pattern)).collect();
        let mut symbol = Symbol::function(&self.pattern_text(signature.result), name, Span::NONE, parameters);
        symbol.declaration += &signature.describe_t();
        symbol
    }

    fn pipeline_functions(&self, object: Option<umbrage_hlsl_ir::ObjectKind>) -> Vec<Symbol> {
        let describe = |(name, parameters, result): (String, _, _)| {
            Symbol::function(&self.spell(result), &name, Span::NONE, parameters)
        };
        pipelines::functions(object).into_iter().map(describe).collect()
    }
}
