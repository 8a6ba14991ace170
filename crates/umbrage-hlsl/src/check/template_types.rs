//! The built-in types that take arguments in angle brackets: vectors, matrices, resources, patches and streams.

use umbrage_base::{Model, Rule, Span, codes};
use umbrage_hlsl_ir::{Access, Normalisation, Numeric, Object, ObjectKind, Shape, Type, TypeId};
use umbrage_interface::RegisterClass;

use super::TypeChecker;
use super::types::{LONGEST_ARRAY, NORMALISED, ORIENTATION, QualifiedType};
use crate::ast::{self, Identifier, Modifiers};

impl TypeChecker<'_> {
    pub(super) fn built_in_template(&mut self, path: ast::Path) -> QualifiedType {
        let is_rooted = self.text(path.word.name).rfind("::") == Some(0);
        let word = Identifier {
            name: if is_rooted { self.scopes.paths.last(path.word.name) } else { path.word.name },
            ..path.word
        };
        let kind = self.vocabulary.object(word.name);
        if kind.is_none() && !matches!(self.text(word.name), "vector" | "matrix") {
            return self
                .model_6_type(word, &self.ast[path.arguments.unwrap_or_default()])
                .map_or_else(|| self.unknown_type(word), Into::into);
        }
        if self.options.has(Rule::IgnoredEffects) && self.text(word.name).starts_with("texture") {
            return self.unknown_type(word);
        }
        let Some((&element_id, values)) = self.ast[path.arguments.unwrap_or_default()].split_first() else {
            return self.named_type(word);
        };
        let (span, mut element) = (self.ast[element_id].span, self.type_argument(element_id));
        // DXC takes no orientation from a typedef.
        let is_written = matches!(self.ast[element_id].kind, ast::ExprKind::Type(ty) if self.ast[ty].modifiers.intersects(ORIENTATION));
        if kind.is_some() && self.options.has(Rule::CppSyntax) && !is_written {
            element.ty = self.with_default_orientation(element.ty);
        } else if kind.is_some() && element.alias.is_none() && !element.modifiers.intersects(ORIENTATION) {
            // In FXC, the default orientation reaches an element only through a typedef or a struct.
            element.ty = super::type_rules::without_orientation(element.ty);
        }
        let sizes = if self.text(word.name) == "vector" { 1 } else { 2 };
        let (fewest, most) = match kind {
            None => (if self.options.has(Rule::CppSyntax) { 0 } else { sizes }, sizes),
            Some(ObjectKind::InputPatch | ObjectKind::OutputPatch) => (1, 1),
            Some(ObjectKind::Texture(dimension, ..)) => (0, usize::from(dimension.is_multisampled())),
            Some(_) => (0, 0),
        };
        if !(fewest..=most).contains(&values.len()) {
            self.error(
                codes::SYNTAX,
                word.span,
                format!("`{}` takes a type and {most} number(s)", self.text(word.name)),
            );
            return TypeId::ERROR.into();
        }
        match kind {
            _ if element.ty == TypeId::ERROR => TypeId::ERROR.into(),
            Some(kind) => QualifiedType {
                alias: element.alias.filter(|_| self.struct_id(element.ty).is_some()),
                ..self.object_type(kind, element, values.first().copied(), span).into()
            },
            None => QualifiedType {
                ty: self.numeric_type(element.ty, sizes, values, span),
                alias: None,
                orientation: None,
                ..element
            },
        }
    }

    pub(super) fn type_argument(&mut self, written: ast::ExprId) -> QualifiedType {
        let ast::Expr { kind, span } = self.ast[written];
        let ty = match kind {
            ast::ExprKind::Type(ty) => return self.resolve_type(ty),
            ast::ExprKind::Name(name) => self.named_type(Identifier { name, span }),
            _ if let Some((symbol, word)) = self.symbol_written_as(written) => {
                self.symbol_as_type(symbol, word)
            }
            _ => {
                self.error(codes::SYNTAX, span, "expected a type");
                TypeId::ERROR.into()
            }
        };
        QualifiedType { ty: self.completed(ty.ty, span), ..ty }
    }

    /// A vector has one of `dimensions`, and a matrix two. Those that `sizes` leaves out are 4.
    fn numeric_type(
        &mut self,
        element: TypeId,
        dimensions: usize,
        sizes: &[ast::ExprId],
        span: Span,
    ) -> TypeId {
        let (bad_component, bad_size) = if dimensions == 1 {
            (codes::BAD_VECTOR_COMPONENT, codes::BAD_VECTOR_SIZE)
        } else {
            (codes::BAD_MATRIX_COMPONENT, codes::BAD_MATRIX_SIZE)
        };
        let Some(Numeric { scalar, shape: Shape::Scalar, .. }) = element.numeric() else {
            return self.bad_type(bad_component, span, element, "the component type must be a scalar");
        };
        let mut size = |at: usize| match sizes.get(at) {
            Some(&size) => self.bounded(size, 1..=4, [bad_size; 2], "a dimension").map(|size| size as u8),
            None => Some(4),
        };
        let numeric = match dimensions {
            1 => size(0).map(|columns| Numeric::vector(scalar, columns)),
            _ => size(0).zip(size(1)).map(|it| Numeric::matrix(scalar, it.0, it.1)),
        };
        numeric.map_or(TypeId::ERROR, Numeric::id)
    }

    fn object_type(
        &mut self,
        kind: ObjectKind,
        element: QualifiedType,
        count: Option<ast::ExprId>,
        span: Span,
    ) -> TypeId {
        let QualifiedType { ty: element, modifiers, .. } = element;
        let is_loose = self.options.has(Rule::LooseObjects);
        if is_loose
            && let ObjectKind::Structured(access) = kind
            && self.module.types.is_object(element)
        {
            let class = if access == Access::Read {
                RegisterClass::ShaderResource
            } else {
                RegisterClass::UnorderedAccess
            };
            let kind = ObjectKind::Unbuilt("structured buffer", Some(class));
            return self.bounded_type(Type::Object(Object { kind, element, count: 0 }), span);
        }
        if element == TypeId::VOID || self.has_objects(element) {
            let code = if self.struct_id(element).is_some() {
                codes::OBJECT_IN_ELEMENT
            } else {
                codes::OBJECT_AS_ELEMENT
            };
            return self.bad_type(code, span, element, "an element must be made of numbers");
        }
        let (kind, counts) = match kind {
            ObjectKind::Texture(..) if !self.check_texel(element, span) => return TypeId::ERROR,
            ObjectKind::Texture(dimension, Access::ReadWrite, _)
                if dimension.is_multisampled() && !self.options.has(Rule::Model6BuiltIns) =>
            {
                self.error(codes::SYNTAX, span, "a multisampled UAV needs shader model 6.7");
                return TypeId::ERROR;
            }
            ObjectKind::Texture(dimension, access, _) => {
                let normalisation = match modifiers & NORMALISED {
                    Modifiers::UNORM => Normalisation::Unorm,
                    Modifiers::SNORM => Normalisation::Snorm,
                    _ => Normalisation::None,
                };
                (ObjectKind::Texture(dimension, access, normalisation), 0..=128)
            }
            ObjectKind::ConstantBuffer | ObjectKind::TextureBuffer => {
                if !self.options.has(Rule::LaterFeatures)
                    && self.options.model_is(|model| model < Model::V5_1)
                {
                    self.error(
                        codes::SYNTAX,
                        span,
                        "`ConstantBuffer` and `TextureBuffer` need shader model 5.1",
                    );
                } else if self.struct_id(element).is_none() {
                    return self.bad_type(
                        codes::UNSUITABLE_TYPE,
                        span,
                        element,
                        "the contents of a buffer must be a struct",
                    );
                }
                (kind, 0..=0)
            }
            _ if is_loose => (kind, 0..=LONGEST_ARRAY),
            _ => (kind, 1..=LONGEST_ARRAY),
        };
        let count = count.map_or(Some(0), |count| {
            self.bounded(count, counts, [codes::LENGTH_NOT_CONSTANT, codes::TYPE_MISMATCH], "the count")
        });
        count.map_or(TypeId::ERROR, |count| {
            let is_patch = matches!(kind, ObjectKind::InputPatch | ObjectKind::OutputPatch);
            let count = if is_patch { count.max(1) } else { count };
            self.bounded_type(Type::Object(Object { kind, element, count }), span)
        })
    }

    fn check_texel(&mut self, element: TypeId, span: Span) -> bool {
        let leaves = self.rules().leaves(element);
        let words: usize = leaves
            .iter()
            .map(|leaf| leaf.numeric().map_or(1, |it| it.scalar.bytes().div_ceil(4) as usize))
            .sum();
        if self.module.types.array(element).is_some() {
            self.bad_type(codes::UNSUITABLE_TYPE, span, element, "a texel cannot be an array");
        } else if self.options.has(Rule::StrictDeclarations)
            && element.numeric().is_none_or(Numeric::is_matrix)
        {
            self.bad_type(codes::UNSUITABLE_TYPE, span, element, "a texel must be a scalar or a vector");
        } else if !(1..=4).contains(&words) {
            self.bad_type(codes::UNSUITABLE_TYPE, span, element, "a texel must fit in four 32-bit values");
        } else if leaves.iter().any(|&leaf| leaf != leaves[0]) {
            self.bad_type(
                codes::TYPE_MISMATCH,
                span,
                element,
                "all components of a texel must have one type",
            );
        } else {
            return true;
        }
        false
    }
}
