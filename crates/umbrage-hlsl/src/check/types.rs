//! Turns written types into those of the IR.

use umbrage_base::{Diagnostic, List, Name, Rule, Span, codes, limits};
use umbrage_hlsl_ir::{Numeric, Object, ObjectKind, Scalar, Shape, Type, TypeId};
use umbrage_interface::Dimension;

use super::symbols::SymbolKind;
use super::{ScopeSymbol, TypeChecker};
use crate::ast::{self, Identifier, Modifiers, Orientation, TypeKind};
use crate::builtin_types::{self, TemplateArguments};
use crate::parse;

pub(super) const LONGEST_ARRAY: i64 = 65536;
const ONLY_IN_FXC: [&str; 5] = ["String", "sampler1D", "sampler2D", "sampler3D", "samplerCUBE"];
/// Arrays and structs inside each other.
const DEEPEST_TYPE: usize = 64;

pub(super) const ORIENTATION: Modifiers = Modifiers::ROW_MAJOR.union(Modifiers::COLUMN_MAJOR);
pub(super) const NORMALISED: Modifiers = Modifiers::UNORM.union(Modifiers::SNORM);
/// The modifiers that belong to a type, and so survive a typedef.
pub(super) const TYPE_MODIFIERS: Modifiers = ORIENTATION.union(NORMALISED).union(Modifiers::CONST);

/// A type, and the modifiers written with it or in its typedef.
#[derive(Clone, Copy)]
pub(super) struct QualifiedType {
    pub(super) ty: TypeId,
    pub(super) modifiers: Modifiers,
    /// The typedef that it was written as, or for a buffer of structs, that its element was.
    pub(super) alias: Option<Name>,
    /// The orientation that `#pragma pack_matrix` or `-Zpr` had chosen where it was first written. A typedef keeps it.
    pub(super) orientation: Option<Orientation>,
    /// `__decltype` gave it for a place. Only a template's arguments tell it from the plain type.
    pub(super) is_reference: bool,
}

impl From<TypeId> for QualifiedType {
    fn from(ty: TypeId) -> Self {
        Self { ty, modifiers: Modifiers::empty(), alias: None, orientation: None, is_reference: false }
    }
}

impl TypeChecker<'_> {
    /// The type of a value. If it is an instance, this makes its members.
    pub(super) fn resolve_type(&mut self, id: ast::TypeId) -> QualifiedType {
        let denoted = self.denoted_type(id);
        QualifiedType { ty: self.completed(denoted.ty, self.ast[id].span), ..denoted }
    }

    /// A type that is only named, and so need not have been defined.
    pub(super) fn denoted_type(&mut self, id: ast::TypeId) -> QualifiedType {
        let written = &self.ast[id];
        match written.kind {
            TypeKind::Known(ty)
                if written.orientation.is_none()
                    && !written.modifiers.intersects(ORIENTATION | NORMALISED) =>
            {
                QualifiedType { modifiers: written.modifiers, ..self.aliased(ty).into() }
            }
            _ => self.resolve_compound_type(written),
        }
    }

    /// A built-in type, or the one that the language puts in its place.
    fn aliased(&self, ty: TypeId) -> TypeId {
        let meant = |numeric: Numeric| {
            numeric.with_scalar(builtin_types::meant(numeric.scalar, self.options.language))
        };
        ty.numeric().map_or(ty, |numeric| meant(numeric).id())
    }

    fn resolve_compound_type(&mut self, written: &ast::Type) -> QualifiedType {
        let span = written.span;
        if !self.descend(span) {
            return TypeId::ERROR.into();
        }
        let QualifiedType { ty, modifiers, alias, orientation, is_reference } = match written.kind {
            TypeKind::Known(ty) => self.aliased(ty).into(),
            TypeKind::Named(name) => self.named_type(Identifier { name, span }),
            TypeKind::NamedStruct(name) => self.named_struct(Identifier { name, span }).into(),
            TypeKind::Unsigned(signed) => self.unsigned(signed).into(),
            TypeKind::Path(path) => match self.path_symbol(path) {
                Some(symbol) => self.symbol_as_type(symbol, self.ast[path].word),
                None => self.built_in_template(self.ast[path]),
            },
            TypeKind::Enum(id) => self.define_enum(id).into(),
            TypeKind::Of(value) => self.type_of(value),
            TypeKind::Struct(id) => self.define_struct(id).into(),
            TypeKind::Array(element, lengths) => {
                let element = self.resolve_type(element);
                if element.is_reference {
                    self.error(codes::UNSUITABLE_TYPE, span, "an array cannot hold references");
                }
                QualifiedType { ty: self.sized_array(element.ty, lengths, codes::SYNTAX), ..element }
            }
        };
        self.depth -= 1;
        let (modifiers, orientation) = (modifiers | written.modifiers, orientation.or(written.orientation));
        let is_plain =
            self.module.types.struct_id(ty).is_some() && !modifiers.intersects(ORIENTATION | NORMALISED);
        let ty = if is_plain { ty } else { self.apply_modifiers(ty, modifiers, orientation, written) };
        QualifiedType { ty, modifiers, alias, orientation, is_reference }
    }

    fn apply_modifiers(
        &mut self,
        ty: TypeId,
        modifiers: Modifiers,
        orientation: Option<Orientation>,
        written: &ast::Type,
    ) -> TypeId {
        let leaf = self.module.types.innermost(ty).numeric();
        if ty == TypeId::ERROR {
            return ty;
        } else if modifiers.contains(NORMALISED)
            || modifiers.intersects(NORMALISED) && !leaf.is_some_and(|leaf| leaf.scalar.is_float())
        {
            self.error(
                codes::MISPLACED_TYPE_MODIFIER,
                written.span,
                "only a floating-point type can be `unorm` or `snorm`, and not both",
            );
        }
        let Some(matrix) = leaf.filter(|leaf| leaf.is_matrix()) else {
            if modifiers.intersects(ORIENTATION) {
                self.error(
                    codes::MISPLACED_ORIENTATION,
                    written.span,
                    "only a matrix can be `row_major` or `column_major`",
                );
            }
            return ty;
        };
        if written.modifiers.intersects(ORIENTATION)
            && ty.numeric().is_none()
            && !matches!(written.kind, TypeKind::Array(..))
        {
            self.error(
                codes::MISPLACED_ORIENTATION,
                written.span,
                "an array type cannot be `row_major` or `column_major`; its matrix type can",
            );
        } else if modifiers.contains(ORIENTATION) {
            self.error(
                codes::CONFLICTING_MODIFIERS,
                written.span,
                "a matrix cannot be both `row_major` and `column_major`",
            );
        }
        let by_default = orientation == Some(Orientation::RowMajor) && !modifiers.intersects(ORIENTATION);
        let is_row_major = by_default || modifiers.contains(Modifiers::ROW_MAJOR);
        let shape = if is_row_major { Shape::RowMajor } else { Shape::ColumnMajor };
        self.replace_element(ty, Numeric { shape, ..matrix }.id())
    }

    fn replace_element(&mut self, ty: TypeId, innermost: TypeId) -> TypeId {
        let Type::Array { element, length } = self.module.types.get(ty) else { return innermost };
        let element = self.replace_element(element, innermost);
        self.module.types.intern(Type::Array { element, length })
    }

    fn oriented(&mut self, ty: TypeId, shape: Shape) -> TypeId {
        match self.module.types.innermost(ty).numeric().filter(|leaf| leaf.is_matrix() && leaf.shape != shape)
        {
            Some(matrix) => self.replace_element(ty, Numeric { shape, ..matrix }.id()),
            None => ty,
        }
    }

    /// One type for a matrix or an array of them, whatever its orientation.
    pub(super) fn without_orientations(&mut self, ty: TypeId) -> TypeId {
        self.oriented(ty, Shape::ColumnMajor)
    }

    pub(super) fn with_default_orientation(&mut self, ty: TypeId) -> TypeId {
        self.oriented(ty, if self.options.row_major { Shape::RowMajor } else { Shape::ColumnMajor })
    }

    pub(super) fn type_of_symbol(&self, symbol: ScopeSymbol) -> Option<QualifiedType> {
        match symbol {
            ScopeSymbol::Type(ty) => Some(ty.into()),
            ScopeSymbol::Typedef(index) => Some(self.typedefs[index as usize]),
            _ => None,
        }
    }

    pub(super) fn symbol_as_type(&mut self, symbol: ScopeSymbol, word: Identifier) -> QualifiedType {
        self.type_of_symbol(symbol).unwrap_or_else(|| {
            self.wrong_kind(word, symbol, SymbolKind::Type);
            TypeId::ERROR.into()
        })
    }

    pub(super) fn named_type(&mut self, word: Identifier) -> QualifiedType {
        // Declaring a reserved name is a syntax error, and hides nothing.
        let found = self.lookup(word);
        if let Some(symbol) =
            found.filter(|&it| self.type_of_symbol(it).is_some() || !parse::is_reserved_type(word.name))
        {
            return self.symbol_as_type(symbol, word);
        }
        if self.options.has(Rule::IgnoredEffects) && ONLY_IN_FXC.contains(&self.text(word.name)) {
            return self.unknown_type(word);
        }
        let alias = || {
            builtin_types::alias(self.text(word.name))
                .filter(|_| !self.options.has(Rule::IgnoredEffects) || self.text(word.name) == "Texture")
                .and_then(|alias| self.module.names.get(alias))
        };
        let name = if self.vocabulary.object(word.name).is_some() {
            word.name
        } else {
            alias().unwrap_or(word.name)
        };
        let text = self.text(name);
        let Some(kind) = self.vocabulary.object(name) else {
            let numeric = match text {
                "vector" => Some(Numeric::vector(Scalar::Float, 4)),
                "matrix" => Some(Numeric::matrix(Scalar::Float, 4, 4)),
                _ => match self.vocabulary.built_in(name).numeric {
                    Some(numeric) => self.aliased(numeric.id()).numeric(),
                    None => builtin_types::sized_numeric(text, self.options.language),
                },
            };
            let ty = numeric.map(Numeric::id).or_else(|| self.model_6_type(word, &[]));
            return ty.map_or_else(|| self.unknown_type(word), Into::into);
        };
        let element = match builtin_types::template_arguments(kind) {
            TemplateArguments::Never => TypeId::VOID,
            TemplateArguments::Optional => Numeric::vector(Scalar::Float, 4).id(),
            TemplateArguments::Required => {
                self.error(
                    codes::SYNTAX,
                    word.span,
                    format!("`{text}` needs an element type, as in `{text}<float4>`"),
                );
                return TypeId::ERROR.into();
            }
        };
        let is_old = matches!(kind, ObjectKind::Texture(Dimension::None, ..))
            || matches!(kind, ObjectKind::Sampler(dimension) if dimension != Dimension::None);
        if is_old {
            self.refuse_if_strict(word.span, "this Direct3D 9 type");
        }
        self.module.types.intern(Type::Object(Object { kind, element, count: 0 })).into()
    }

    pub(super) fn refuse_if_strict(&mut self, span: Span, construct: &str) {
        if !self.options.has(Rule::OldSyntax) && !self.options.has(Rule::IgnoredEffects) {
            self.error(codes::OLD_SYNTAX, span, format!("strict mode (-Ges) does not allow {construct}"));
        }
    }

    fn named_struct(&mut self, word: Identifier) -> TypeId {
        let is_hidden =
            self.scopes.lookup(word.name).is_some_and(|symbol| self.type_of_symbol(symbol).is_none());
        if let Some(scope) =
            self.scopes.qualifier(word.name).filter(|_| is_hidden && self.options.has(Rule::CppSyntax))
            && let Some((_, facts)) = self.structs.iter().find(|it| it.1.scope == scope)
        {
            return facts.ty;
        }
        let ty = self.named_type(word).ty;
        let name = self.struct_id(ty).and_then(|id| self.module.types.structs[id].name);
        let last = |name| self.text(name).rsplit(':').next();
        if name.is_some_and(|name| last(name) == last(word.name)) {
            return ty;
        }
        self.bad_type(codes::REDEFINITION, word.span, ty, "`struct` must be followed by a struct's own name")
    }

    pub(super) fn unknown_type(&mut self, word: Identifier) -> QualifiedType {
        self.misnamed(word, SymbolKind::Type);
        TypeId::ERROR.into()
    }

    fn unsigned(&mut self, signed: ast::TypeId) -> TypeId {
        let ty = self.resolve_type(signed).ty;
        match ty.numeric() {
            Some(numeric) if numeric.scalar.is_unsigned() && self.options.has(Rule::LooseDeclarations) => ty,
            Some(numeric @ Numeric { scalar: Scalar::Int, .. }) => numeric.with_scalar(Scalar::Uint).id(),
            Some(numeric @ Numeric { scalar: Scalar::Int64, .. }) => numeric.with_scalar(Scalar::Uint64).id(),
            Some(numeric @ Numeric { scalar: Scalar::Int16, .. }) => numeric.with_scalar(Scalar::Uint16).id(),
            _ => self.bad_type(
                codes::MISPLACED_TYPE_MODIFIER,
                self.ast[signed].span,
                ty,
                "`unsigned` goes only with `int`",
            ),
        }
    }

    pub(super) fn bad_type(&mut self, code: u16, span: Span, ty: TypeId, rule: &str) -> TypeId {
        self.fail_on(code, span, [ty], |[ty]| format!("{rule}, but this is `{ty}`"));
        TypeId::ERROR
    }

    /// A constant integer in a range. The codes are for one that is not constant, and one that is out of range.
    pub(super) fn bounded(
        &mut self,
        written: ast::ExprId,
        range: std::ops::RangeInclusive<i64>,
        codes: [u16; 2],
        what: &str,
    ) -> Option<u32> {
        let expr = self.expr(written);
        if self.holds_error(expr) {
            return None;
        }
        if self.options.has(Rule::StrictOperands)
            && self.ty(expr).numeric().is_some_and(|it| it.scalar.is_float())
        {
            self.bad_type(
                codes::NOT_INTEGER,
                self.span(expr),
                self.ty(expr),
                &format!("{what} must be an integer"),
            );
            return None;
        }
        match self.constant_integer(expr) {
            Some(value) if range.contains(&value) => return Some(value as u32),
            Some(value) => {
                let message =
                    format!("{what} must be from {} to {}, not {value}", range.start(), range.end());
                self.error(codes[1], self.span(expr), message);
            }
            None => {
                _ = self.fail_on(codes[0], self.span(expr), [self.ty(expr)], |_| {
                    format!("{what} must be a constant scalar")
                })
            }
        }
        None
    }

    /// The type of a declarator. An outermost `[]` gives a length of 0.
    pub(super) fn array(&mut self, element: TypeId, lengths: List<ast::ExprId>) -> TypeId {
        let mut ty = element;
        for (position, &length) in self.ast[lengths].iter().enumerate().rev() {
            let ast::Expr { kind, span } = self.ast[length];
            let length = match kind {
                ast::ExprKind::Omitted if position == 0 => Some(0),
                ast::ExprKind::Omitted => {
                    self.error(
                        codes::MISSING_INNER_LENGTH,
                        span,
                        "only the first dimension of an array can be left out",
                    );
                    None
                }
                _ => self.bounded(
                    length,
                    1..=if self.options.has(Rule::LooseDeclarations) {
                        limits::COMPONENTS as i64
                    } else {
                        LONGEST_ARRAY
                    },
                    [codes::LENGTH_NOT_CONSTANT, codes::LENGTH_OUT_OF_RANGE],
                    "an array's length",
                ),
            };
            self.refuse_inner_string(ty, span);
            ty = self.completed(ty, span);
            ty = match length {
                Some(length) if ty != TypeId::ERROR => {
                    self.bounded_type(Type::Array { element: ty, length }, span)
                }
                _ => return TypeId::ERROR,
            };
        }
        ty
    }

    pub(super) fn sized_array(&mut self, element: TypeId, lengths: List<ast::ExprId>, code: u16) -> TypeId {
        let ty = self.array(element, lengths);
        if lengths.is_empty() || self.rules().unsized_element(ty).is_none() {
            return ty;
        }
        self.error(code, self.ast[self.ast[lengths][0]].span, "this array needs a length");
        TypeId::ERROR
    }

    pub(super) fn bounded_type(&mut self, ty: Type, span: Span) -> TypeId {
        let id = self.module.types.intern(ty);
        self.within_limits(id, span)
    }

    pub(super) fn within_limits(&mut self, id: TypeId, span: Span) -> TypeId {
        if self.module.types.leaves(id) > limits::COMPONENTS {
            self.report(Diagnostic::limit(span, "components in one type", limits::COMPONENTS));
        } else if self.type_depth(id) > DEEPEST_TYPE {
            self.report(Diagnostic::limit(span, "types inside each other", DEEPEST_TYPE));
        } else {
            return id;
        }
        TypeId::ERROR
    }

    pub(super) fn type_depth(&self, mut ty: TypeId) -> usize {
        let mut depth = 0;
        loop {
            match self.module.types.compound(ty) {
                Some(&(Type::Array { element, .. } | Type::Object(Object { element, .. }))) => {
                    (ty, depth) = (element, depth + 1)
                }
                Some(&Type::Struct(id)) => return depth + self.structs[id].depth,
                _ => return depth,
            }
        }
    }

    pub(super) fn typedef(&mut self, base: QualifiedType, declarator: &ast::Declarator) {
        let ty = match self.options.has(Rule::LooseDeclarations) {
            true => self.array(base.ty, declarator.dimensions),
            false => self.sized_array(base.ty, declarator.dimensions, codes::MISSING_LENGTH),
        };
        self.check_modifiers(base.modifiers, &super::modifiers::TYPEDEF, declarator.word);
        let meaning = QualifiedType {
            ty,
            modifiers: base.modifiers & TYPE_MODIFIERS,
            alias: if self.module.types.object(ty).is_some() {
                base.alias
            } else {
                Some(declarator.word.name)
            },
            // A later pragma does not reach into an array.
            orientation: base.orientation.or((ty != base.ty).then_some(Orientation::ColumnMajor)),
            is_reference: base.is_reference,
        };
        let symbol = self.add_typedef(declarator.word.name, meaning);
        self.declare(declarator.word, symbol);
    }

    /// The symbol for another name of a type. The name can then stand before `::`.
    pub(super) fn add_typedef(&mut self, name: Name, meaning: QualifiedType) -> ScopeSymbol {
        if let Some(scope) = self.scope_of(meaning.ty).filter(|_| self.options.has(Rule::CppSyntax)) {
            self.scopes.add_qualifier(name, scope);
        }
        self.typedefs.push(meaning);
        ScopeSymbol::Typedef(self.typedefs.len() as u32 - 1)
    }

    /// For the type of an element or a field.
    pub(super) fn refuse_inner_string(&mut self, ty: TypeId, span: Span) {
        if self.options.has(Rule::StrictDeclarations) && self.rules().is_object(ty, ObjectKind::String) {
            self.error(
                codes::UNSUITABLE_TYPE,
                span,
                "from model 6 on, a string cannot be part of an array or a struct",
            );
        }
    }

    pub(super) fn string_type(&mut self) -> TypeId {
        self.plain_object(ObjectKind::String)
    }

    pub(super) fn plain_object(&mut self, kind: ObjectKind) -> TypeId {
        self.module.types.intern(Type::Object(Object { kind, element: TypeId::VOID, count: 0 }))
    }

    pub(super) fn intern_name(&mut self, text: &str) -> Name {
        self.module.names.intern(text)
    }
}
