//! The values of states and of objects.

use umbrage_base::{Handle, Span, codes};
use umbrage_hlsl_ir::effect::{self as ir, ExpressionId, Takes};
use umbrage_hlsl_ir::{Layout, Literal, Scalar, Shape, TypeId};

use super::parameters::bits;
use super::{EffectBuilder, Result};
use crate::expression::{self, Expression};
use crate::{Assignment, Base, Class, Index, Reference, Shader, State, Type, Value};

impl EffectBuilder<'_> {
    pub(super) fn assignment(&self, written: &ir::Assignment) -> Result<Assignment> {
        let (state, mut value) = (&State::all(self.profile)[written.state], self.value(&written.value)?);
        let class = if matches!(state.takes, Takes::Registers(_)) {
            Class::ColumnMajorMatrix
        } else {
            Class::RowMajorMatrix
        };
        let ty = match &written.value {
            _ if !self.is_fx_2() => None,
            ir::Value::Constant(ty, literals) => {
                let (base, numbers) = converted(state.takes, literals);
                let matrix = ty
                    .numeric()
                    .filter(|it| it.shape == Shape::ColumnMajor && it.components() == numbers.len());
                let (rows, columns) =
                    matrix.map_or((numbers.len() as u32, 1), |it| (it.rows.into(), it.columns.into()));
                value = Value::Constant(numbers.into_iter().map(|bits| (base, bits)).collect());
                Some(Type { rows, columns, ..Type::new(class, base) })
            }
            &ir::Value::Expression(id) => self
                .describe(self.module.exprs[self.ir.expressions[id]].ty, written.span)?
                .map(|ty| match ty.class {
                    Class::Vector => Type { class, rows: ty.columns, columns: 1, ..ty },
                    _ => Type { class, ..ty },
                }),
            ir::Value::Parameter(reference) => self.element_type(reference, written.span)?,
            ir::Value::Shader(_) => Base::from_name(state.name).map(|base| Type::new(Class::Object, base)),
            _ => None,
        };
        Ok(Assignment { state: written.state, index: written.index, ty, value })
    }

    fn element_type(&self, reference: &ir::Reference, span: Span) -> Result<Option<Type>> {
        let ty =
            self.describe(self.module.types.innermost(self.module.variables[reference.variable].ty), span)?;
        let message = || format!("{} has no parameters of this type", self.profile);
        ty.ok_or_else(|| umbrage_base::Diagnostic::error(codes::INVALID_EFFECT, span, message())).map(Some)
    }

    pub(super) fn value(&self, value: &ir::Value) -> Result<Value> {
        Ok(match value {
            ir::Value::Null => Value::Null,
            &ir::Value::String(text) => Value::String(self.text(text)),
            ir::Value::States(states) => {
                Value::States(states.iter().map(|it| self.assignment(it)).collect::<Result<_>>()?)
            }
            ir::Value::Constant(ty, literals) => {
                let base = self
                    .base(self.module.types.innermost(*ty).numeric().map_or(Scalar::Float, |it| it.scalar));
                Value::Constant(literals.iter().map(|&literal| (base, bits(literal, base))).collect())
            }
            ir::Value::Parameter(reference) => Value::Parameter(self.reference(reference)?),
            &ir::Value::Expression(id) => Value::Expression(self.expression(id)?),
            ir::Value::Shader(shader) => Value::Shader(Shader {
                code: shader.shader.index(),
                stream_output: shader.stream_output.iter().map(|it| it.map(|text| self.text(text))).collect(),
                rasterised_stream: shader.rasterised_stream,
                bindings: shader.bindings.iter().map(|it| self.reference(it)).collect::<Result<_>>()?,
            }),
        })
    }

    fn reference(&self, reference: &ir::Reference) -> Result<Reference> {
        let (types, declared) = (&self.module.types, &self.module.variables[reference.variable]);
        let element: TypeId = types.innermost(declared.ty);
        let index = reference.index.map(|index| match index {
            ir::Index::Constant(at) if element.numeric().is_some() => {
                Ok(Index::Constant(at * Layout::Rows.stride(types, element) / 4))
            }
            ir::Index::Constant(at) => Ok(Index::Constant(at)),
            ir::Index::Parameter(id) => Ok(Index::Parameter(self.text(self.module.variables[id].name))),
            ir::Index::Expression(id) => self.expression(id).map(Index::Expression),
        });
        Ok(Reference { name: self.text(declared.name), index: index.transpose()? })
    }

    fn expression(&self, id: ExpressionId) -> Result<Expression> {
        expression::compile(
            self.module,
            self.ir.expressions[id],
            &self.compiled.expressions[id.index()],
            self.is_fx_2(),
        )
    }
}

/// A constant of `fx_2_0`, whose runtime hands its bits to the device as they are.
fn converted(takes: Takes, literals: &[Literal]) -> (Base, Vec<u32>) {
    let base = match takes {
        Takes::Number(Scalar::Int) | Takes::Registers(Scalar::Int) => Base::Int,
        Takes::Registers(Scalar::Bool) => Base::Bool,
        _ => Base::Float,
    };
    if let (Takes::Number(_), &[red, green, blue, alpha]) = (takes, literals) {
        let channel = |literal| (f32::from_bits(bits(literal, Base::Float)) * 255.0).round() as u8;
        return (base, vec![u32::from_be_bytes([alpha, red, green, blue].map(channel))]);
    }
    (base, literals.iter().map(|&literal| bits(literal, base)).collect())
}
