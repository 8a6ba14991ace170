//! The types of HLSL IR as an effect describes them.

use umbrage_base::{Diagnostic, Span, codes};
use umbrage_hlsl_ir::{self as ir, Layout, Numeric, Scalar, Shape, StructId, TypeId};

use super::{EffectBuilder, Result};
use crate::binary::DEEPEST_TYPE;
use crate::{Base, Class, Member, Profile, Type};

const MOST_MEMBERS: usize = 1 << 16;
const ROW_BYTES: u32 = 16;

/// One type's description so far.
struct TypeBudget {
    span: Span,
    depth: usize,
    members: usize,
}

fn number_base(scalar: Scalar) -> Base {
    match scalar {
        Scalar::Bool => Base::Bool,
        _ if scalar.is_float() => Base::Float,
        _ if scalar.is_unsigned() => Base::Uint,
        _ => Base::Int,
    }
}

impl EffectBuilder<'_> {
    /// `None` for an object that the profile does not have, which is no parameter then.
    pub(super) fn describe(&self, ty: TypeId, span: Span) -> Result<Option<Type>> {
        let types = &self.module.types;
        if types.components(ty) > umbrage_base::limits::COMPONENTS {
            return Err(Diagnostic::limit(
                span,
                "components in one variable",
                umbrage_base::limits::COMPONENTS,
            ));
        }
        let inner = types.innermost(ty);
        if types.object(inner).is_none() {
            return self.value_type(ty, "", &mut TypeBudget { span, depth: 0, members: 0 }).map(Some);
        }
        let spelling = types.spelling(inner, &self.module.names);
        let name = spelling.split('<').next().map(|name| if name == "string" { "String" } else { name });
        let Some(mut base) = name.and_then(Base::from_name).filter(|base| base.code(self.profile).is_some())
        else {
            return Ok(None);
        };
        let elements = self.elements(ty);
        if self.is_fx_2() && elements > 0 && (Base::Texture..=Base::TextureCube).contains(&base) {
            return Err(Diagnostic::error(codes::INVALID_EFFECT, span, "fx_2_0 has no arrays of textures"));
        } else if !self.is_fx_2() && (Base::Sampler..=Base::SamplerCube).contains(&base) {
            base = Base::Sampler;
        }
        let name = if self.is_fx_2() { "" } else { base.name() }.into();
        Ok(Some(Type { name, elements, ..Type::new(Class::Object, base) }))
    }

    fn elements(&self, ty: TypeId) -> u32 {
        match self.module.types.get(ty) {
            ir::Type::Array { element, length } => length.saturating_mul(self.elements(element).max(1)),
            _ => 0,
        }
    }

    /// `scope` is what the name of a struct with none starts with.
    fn value_type(&self, ty: TypeId, scope: &str, walk: &mut TypeBudget) -> Result<Type> {
        let (types, elements) = (&self.module.types, self.elements(ty));
        let inner = types.innermost(ty);
        walk.members += 1;
        if walk.members > MOST_MEMBERS {
            return Err(Diagnostic::limit(walk.span, "members in one parameter", MOST_MEMBERS));
        } else if walk.depth == DEEPEST_TYPE {
            return Err(Diagnostic::limit(walk.span, "structs inside each other", DEEPEST_TYPE));
        }
        let own = match types.get(inner) {
            ir::Type::Numeric(numeric) => self.numeric_type(numeric, walk.span)?,
            ir::Type::Struct(_) if types.is_interface(inner) => {
                if self.profile != Profile::V5_0 {
                    return Err(Diagnostic::error(
                        codes::INVALID_EFFECT,
                        walk.span,
                        "a parameter that is an interface needs fx_5_0",
                    ));
                }
                let (name, size) = (types.spelling(inner, &self.module.names), ROW_BYTES * elements.max(1));
                return Ok(Type {
                    name,
                    elements,
                    size,
                    stride: ROW_BYTES,
                    ..Type::new(Class::InterfacePointer, Base::Void)
                });
            }
            ir::Type::Struct(id) => self.struct_type(id, inner, scope, walk)?,
            _ => {
                return Err(Diagnostic::error(
                    codes::INVALID_EFFECT,
                    walk.span,
                    "an effect cannot hold a value of this type",
                ));
            }
        };
        Ok(match self.is_fx_2() {
            true => Type { name: String::new(), elements, ..own },
            false => Type {
                elements,
                size: Layout::Rows.size(types, ty),
                stride: Layout::Rows.stride(types, inner),
                ..own
            },
        })
    }

    fn numeric_type(&self, numeric: Numeric, span: Span) -> Result<Type> {
        if numeric.scalar == Scalar::Double
            || numeric.scalar.precision() != umbrage_interface::Precision::Full
        {
            return Err(Diagnostic::error(
                codes::INVALID_EFFECT,
                span,
                format!("an effect cannot hold a `{}`", numeric.scalar),
            ));
        }
        let (base, rows, columns) = (self.base(numeric.scalar), numeric.rows.into(), numeric.columns.into());
        let (class, name) = match numeric.shape {
            Shape::Scalar => (Class::Scalar, base.name().into()),
            Shape::Vector => (Class::Vector, format!("{base}{columns}")),
            Shape::ColumnMajor if !self.is_fx_2() => {
                (Class::ColumnMajorMatrix, format!("{base}{rows}x{columns}"))
            }
            _ => (Class::RowMajorMatrix, format!("{base}{rows}x{columns}")),
        };
        Ok(Type { name, rows, columns, ..Type::new(class, base) })
    }

    pub(super) fn base(&self, scalar: Scalar) -> Base {
        if self.is_fx_2() && scalar.is_unsigned() { Base::Int } else { number_base(scalar) }
    }

    fn struct_type(&self, id: StructId, ty: TypeId, scope: &str, walk: &mut TypeBudget) -> Result<Type> {
        let (types, declared) = (&self.module.types, &self.module.types.structs[id]);
        let name = declared.name.map_or_else(|| format!("{scope}<unnamed>"), |name| self.text(name));
        let (scope, mut own) = (format!("{name}::"), Type { name, ..Type::new(Class::Struct, Base::Void) });
        let (parent, mut inherited) = (declared.base.filter(|_| !self.is_fx_2()), 0);
        walk.depth += 1;
        if let Some(parent) = parent.and_then(|id| types.find(ir::Type::Struct(id))) {
            inherited = types.fields(parent).len();
            let ty = self.value_type(parent, "", walk)?;
            own.parent = (self.profile == Profile::V5_0)
                .then(|| self.value_type(parent, "", walk))
                .transpose()?
                .map(Box::new);
            own.members.push(Member {
                name: umbrage_interface::Member::BASE_NAME.into(),
                semantic: None,
                offset: 0,
                ty,
            });
        }
        for (field, (offset, _)) in declared.fields.iter().zip(Layout::Rows.fields(types, ty)).skip(inherited)
        {
            own.members.push(Member {
                name: self.text(field.name),
                semantic: field.varying.semantic.map(|it| self.text(it.name)),
                offset: if self.is_fx_2() { 0 } else { offset },
                ty: self.value_type(field.ty, &scope, walk)?,
            });
        }
        walk.depth -= 1;
        let interfaces = declared.interfaces.iter().filter(|_| self.profile == Profile::V5_0);
        let names = interfaces.filter_map(|&id| types.structs[id].name);
        own.interfaces = names
            .map(|name| Type { name: self.text(name), ..Type::new(Class::Struct, Base::Void) })
            .collect();
        Ok(own)
    }
}
