//! Values that the checker works out itself: enums, named constants, `sizeof`, and what `__decltype` and
//! `_Static_assert` look at.

use umbrage_base::{Span, codes};
use umbrage_hlsl_ir::{
    self as ir, DerefRoot, ExprId, ExprKind, Layout, Literal, Numeric, Scalar, Storage, TypeId, UpdateForm,
};

use super::types::QualifiedType;
use super::{ScopeSymbol, TypeChecker};
use crate::ast::{self, Enumerator, Modifiers};

/// An enumerator, a template's value, or a scalar `static const` of an instance. It needs no variable.
#[derive(Clone, Copy)]
pub(super) struct NamedConstant {
    pub(super) value: Literal,
    pub(super) ty: TypeId,
    /// It was declared as a variable, so `__decltype` finds it `const`.
    pub(super) is_variable: bool,
}

impl TypeChecker<'_> {
    pub(super) fn add_constant(&mut self, value: Literal, ty: TypeId) -> ScopeSymbol {
        let value = match value {
            Literal::Int(value) if ty == TypeId::BOOL => Literal::Bool(value != 0),
            _ => value,
        };
        self.constants.push(NamedConstant { value, ty, is_variable: false });
        ScopeSymbol::Constant(self.constants.len() as u32 - 1)
    }

    /// Whether a type is a scalar integer, a `bool` or an enum.
    pub(super) fn is_integer(&self, ty: TypeId) -> bool {
        ty.numeric().is_some_and(|it| it == Numeric::scalar(it.scalar) && !it.scalar.is_float())
    }

    /// What an integer becomes in a type that may be too narrow for it.
    pub(super) fn wrapped(&self, value: i64, ty: TypeId) -> i64 {
        let scalar = ty.numeric().map_or(Scalar::Int64, |it| it.scalar);
        let spare = 64 - 8 * scalar.bytes();
        match scalar {
            Scalar::Bool => (value != 0).into(),
            _ if scalar.is_unsigned() => ((value as u64) << spare >> spare) as i64,
            _ => value << spare >> spare,
        }
    }

    /// The value of what must be a constant integer, or else `None` and an error.
    pub(super) fn integer_constant(&mut self, expr: ExprId, what: &str) -> Option<i64> {
        let (ty, span) = (self.ty(expr), self.span(expr));
        if self.holds_error(expr) {
            return None;
        } else if !self.is_integer(ty) {
            self.bad_type(codes::NOT_INTEGER, span, ty, &format!("{what} must be an integer"));
            return None;
        }
        let value = self.constant_integer(expr);
        if value.is_none() {
            self.error(codes::INITIALISER_NOT_CONSTANT, span, format!("{what} must be a constant"));
        }
        value
    }

    pub(super) fn define_enum(&mut self, id: ast::EnumId) -> TypeId {
        let ast::Enum { is_scoped, word, underlying, enumerators } = self.ast[id];
        let fixed = underlying.and_then(|written| {
            let ty = self.resolve_type(written).ty;
            if !self.is_integer(ty) {
                self.bad_type(
                    codes::NOT_INTEGER,
                    self.ast[written].span,
                    ty,
                    "an enum's type must be an integer",
                );
            }
            ty.numeric().filter(|_| self.is_integer(ty))
        });
        let name = word.map(|word| self.scopes.qualify(word.name, &mut self.module.names));
        let scope = self.scopes.add_scope(word.map(|word| word.name), None);
        let outer = self.scopes.enter(scope);
        // Until the enum is complete, its enumerators are plain integers.
        let (mut numeric, mut next, mut all) = (fixed.unwrap_or(Numeric::scalar(Scalar::Int)), 0, Vec::new());
        for &Enumerator { word, value } in &self.ast[enumerators] {
            let written = value.map(|value| self.expr(value));
            let value = written.and_then(|it| self.integer_constant(it, "an enumerator")).unwrap_or(next);
            if fixed.is_none() && !(i64::from(i32::MIN)..=u32::MAX.into()).contains(&value) {
                numeric = Numeric::scalar(Scalar::Int64);
            }
            let value = self.wrapped(value, numeric.id());
            let symbol = self.add_constant(Literal::Int(value), numeric.id());
            self.declare(word, symbol);
            all.push((word, symbol, self.constants.len() - 1));
            next = value.wrapping_add(1);
        }
        self.scopes.enter(outer);
        let ty = self.module.types.add_enum(ir::Enum { name, is_scoped }, numeric.scalar);
        self.enum_scopes.push(scope);
        word.inspect(|&word| self.declare(word, ScopeSymbol::Type(ty)));
        for (word, symbol, index) in all {
            self.constants[index].ty = ty;
            if !is_scoped {
                self.declare(word, symbol);
            }
        }
        ty
    }

    /// Checks an expression that is never run.
    fn unevaluated(&mut self, written: ast::ExprId) -> ExprId {
        let outer = std::mem::replace(&mut self.body.is_unevaluated, true);
        let expr = self.expr(written);
        self.body.is_unevaluated = outer;
        expr
    }

    pub(super) fn size_of(&mut self, written: ast::ExprId, span: Span) -> ExprId {
        let ty = match (self.ast[written].kind, self.symbol_written_as(written)) {
            (ast::ExprKind::Type(ty), None) => self.resolve_type(ty).ty,
            (_, Some((symbol, word))) => match self.type_of_symbol(symbol) {
                Some(qualified) => self.completed(qualified.ty, span),
                None => self.declared_type(symbol, word).ty,
            },
            _ => {
                let value = self.unevaluated(written);
                self.ty(value)
            }
        };
        let is_literal = ty.numeric().is_some_and(|it| it.scalar.is_literal());
        if is_literal || ty == TypeId::ERROR || ty == TypeId::VOID || self.has_objects(ty) {
            return self.fail_on(codes::UNSUITABLE_TYPE, span, [ty], |[ty]| format!("`{ty}` has no size"));
        }
        self.literal(Literal::Int(Layout::Packed.size(&self.module.types, ty).into()), Scalar::Uint, span)
    }

    /// What an operand means that is only a name, whether the parser took that for a type or for a value.
    pub(super) fn symbol_written_as(
        &mut self,
        written: ast::ExprId,
    ) -> Option<(ScopeSymbol, ast::Identifier)> {
        let ast::Expr { kind, span } = self.ast[written];
        let kind = match kind {
            ast::ExprKind::Name(name) => ast::TypeKind::Named(name),
            ast::ExprKind::Path(path) => ast::TypeKind::Path(path),
            ast::ExprKind::Type(ty) if self.ast[ty].modifiers.is_empty() => self.ast[ty].kind,
            _ => return None,
        };
        match kind {
            ast::TypeKind::Named(name) => {
                let word = ast::Identifier { name, span };
                Some((self.lookup(word)?, word))
            }
            ast::TypeKind::Path(path) => Some((self.path_symbol(path)?, self.ast[path].word)),
            _ => None,
        }
    }

    /// The type that a variable, a field or a constant was declared with.
    fn declared_type(&mut self, symbol: ScopeSymbol, word: ast::Identifier) -> QualifiedType {
        let outer = std::mem::replace(&mut self.body.is_unevaluated, true);
        let value = self.value_of_symbol(symbol, word);
        self.body.is_unevaluated = outer;
        let is_const = match symbol {
            ScopeSymbol::Constant(index) => self.constants[index as usize].is_variable,
            ScopeSymbol::Variable(_) => self.is_const_place(value),
            _ => false,
        };
        QualifiedType {
            modifiers: if is_const { Modifiers::CONST } else { Modifiers::empty() },
            ..self.ty(value).into()
        }
    }

    fn is_const_place(&self, place: ExprId) -> bool {
        let variable = self.module.source(place).variable().map(|id| &self.module.variables[id]);
        variable.is_some_and(|it| {
            it.is(ir::Modifiers::CONST)
                || matches!(it.storage, Storage::Uniform(_)) && !self.has_objects(it.ty)
        })
    }

    /// `__decltype`. As in C++, a place that is more than a name or a field gives a reference.
    pub(super) fn type_of(&mut self, written: ast::ExprId) -> QualifiedType {
        if let Some((symbol, word)) = self.symbol_written_as(written) {
            return self.declared_type(symbol, word);
        }
        let value = self.unevaluated(written);
        let is_member = matches!(self.ast[written].kind, ast::ExprKind::Member(object, _) if {
            let object = self.unevaluated(object);
            self.ty(object).numeric().is_none()
        });
        let (is_place, is_static) = match self.module.exprs[value].kind {
            ExprKind::Load(deref) => (matches!(deref.root, DerefRoot::Variable(_)), deref.path.is_empty()),
            ExprKind::Assign { .. }
            | ExprKind::Update { form: UpdateForm::Compound | UpdateForm::Prefix, .. } => (true, false),
            kind => (false, matches!(kind, ExprKind::Literal(_))),
        };
        let is_const = if is_member {
            is_static && (!is_place || self.is_const_place(value))
        } else {
            is_place && self.is_const_place(value)
        };
        let modifiers = if is_const { Modifiers::CONST } else { Modifiers::empty() };
        QualifiedType {
            modifiers,
            is_reference: if is_member { is_static } else { is_place },
            ..self.stored_type(value).into()
        }
    }

    /// `_Static_assert`.
    pub(super) fn assertion(&mut self, condition: ast::ExprId, message: Option<ast::ExprId>) {
        let condition = self.expr(condition);
        if self.integer_constant(condition, "the condition of `_Static_assert`") == Some(0) {
            let text = message.and_then(|message| self.constant_string(message));
            let message = text
                .map_or("this assertion fails".to_owned(), |text| format!("this assertion fails: {text}"));
            self.error(codes::FAILED_ASSERTION, self.span(condition), message);
        }
    }
}
