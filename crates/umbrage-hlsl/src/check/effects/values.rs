//! The value of a state: a constant, a parameter, a shader, or an expression that the runtime computes.

use umbrage_base::codes;
use umbrage_hlsl_ir::effect::{EffectProfile, Index, Reference, State, Takes, Value};
use umbrage_hlsl_ir::{
    Access, ExprId, ExprKind, Numeric, ObjectKind, PathStep, Scalar, Selector, Shape, Storage, Type, TypeId,
    VariableId, evaluate,
};

use super::shaders::ShaderSite;
use crate::ast::{self, ExprKind as Written};
use crate::check::expressions::CallOperands;
use crate::check::{ScopeSymbol, TypeChecker};

impl TypeChecker<'_> {
    pub(super) fn state_value(&mut self, state: &'static State, written: ast::ExprId) -> Value {
        self.with_names_of(Some(state), |this| {
            let Takes::Object(wanted) = state.takes else { return this.numbers(state, written) };
            let written = this.written_value(written).unwrap_or(written);
            if let Some(shader) = this.shader(written, wanted, ShaderSite::Pass) {
                return shader;
            }
            let value = this.expr(written);
            let fits = match this.module.types.object(this.ty(value)).map(|object| object.kind) {
                Some(ObjectKind::Texture(_, Access::Read, _)) => wanted == "texture",
                Some(ObjectKind::Sampler(_)) => wanted == "SamplerState",
                kind => kind == Some(ObjectKind::Effect(wanted)),
            };
            let is_literal = matches!(this.ast[written].kind, Written::States(..) | Written::Compile(..));
            match this.reference(value).filter(|_| fits) {
                Some(Reference { index: Some(Index::Parameter(_) | Index::Expression(_)), .. })
                    if matches!(wanted, "texture" | "SamplerState") =>
                {
                    this.wrong_value(value, &format!("the index of a `{wanted}` in a state must be constant"))
                }
                Some(reference) => Value::Parameter(reference),
                None => {
                    let message =
                        format!("the state `{}` takes a parameter that is a `{wanted}`, or NULL", state.name);
                    if is_literal {
                        this.wrong_value(value, &message)
                    } else {
                        this.null_value(value, &message)
                    }
                }
            }
        })
    }

    /// The initialiser of the object that an expression names, if that is no parameter.
    pub(super) fn written_value(&mut self, written: ast::ExprId) -> Option<ast::ExprId> {
        let Written::Name(name) = self.ast[written].kind else { return None };
        let Some(ScopeSymbol::Variable(id)) = self.scopes.lookup(name) else { return None };
        self.facts().initialisers.get(&id).copied()
    }

    /// A parameter or an element of one, if the expression is just that.
    pub(super) fn reference(&mut self, value: ExprId) -> Option<Reference> {
        let uniform =
            |this: &Self, id: &VariableId| matches!(this.module.variables[*id].storage, Storage::Uniform(_));
        let parameter = |this: &Self, expr| this.module.loaded_variable(expr).filter(|id| uniform(this, id));
        let deref = self.module.source(value);
        let variable = deref.variable().filter(|id| uniform(self, id))?;
        let index = match self.module.steps[deref.path] {
            [] => return Some(Reference { variable, index: None }),
            [PathStep { selector: Selector::Index(index), .. }] => index,
            _ => return None,
        };
        let (_, length) = self.module.types.array(self.module.variables[variable].ty)?;
        let is_old = self.effect_profile() == EffectProfile::V2_0;
        let index = match (self.constant_integer(index), parameter(self, index)) {
            (Some(at), _) => {
                if !(0..length.into()).contains(&at) && !self.reporter.has_errors() {
                    self.error(
                        codes::OUT_OF_BOUNDS,
                        self.span(index),
                        format!("the index {at} is outside an array of {length}"),
                    );
                }
                Index::Constant(at as u32)
            }
            (_, Some(parameter)) if self.ty(index) == TypeId::UINT && !is_old => Index::Parameter(parameter),
            _ => Index::Expression(self.facts().effect.expressions.push(index)),
        };
        Some(Reference { variable, index: Some(index) })
    }

    fn numbers(&mut self, state: &State, written: ast::ExprId) -> Value {
        let is_old = self.effect_profile() == EffectProfile::V2_0;
        let (scalar, counts): (_, &[usize]) = match state.takes {
            Takes::Number(Scalar::Int) => (Scalar::Int, &[1, 4]),
            Takes::Number(scalar) => (scalar, &[1]),
            Takes::Floats(_) if is_old => (Scalar::Float, &[]),
            Takes::Floats(ref count) => (Scalar::Float, std::slice::from_ref(count)),
            Takes::Registers(scalar) => (scalar, &[]),
            Takes::LightColour | Takes::Object(_) => (Scalar::Float, &[1, 3, 4]),
        };
        let value = self.list_or_value(written);
        let (ty, span) = (self.ty(value), self.span(value));
        let literals = (!self.reporter.has_errors()).then(|| evaluate(self.module, value)).flatten();
        let count = match (self.module.types.components(ty), counts) {
            // As in FXC, only a scalar that is computed fills a vector.
            (1, &[wanted]) if literals.is_none() => wanted,
            (count, _) => count,
        };
        let own = self.module.types.innermost(ty).numeric().filter(|it| it.scalar != Scalar::Double);
        let Some(own) = own.filter(|_| counts.is_empty() || counts.contains(&count)) else {
            let counts: Vec<_> = counts.iter().map(|count| format!("{count} ")).collect();
            let (name, counts, ty) = (state.name, counts.join("or "), self.spell(ty));
            return self
                .wrong_value(value, &format!("the state `{name}` takes {counts}number(s), not a `{ty}`"));
        };
        if self.reporter.has_errors() {
            return Value::Null;
        } else if let Some(literals) = literals {
            return Value::Constant(ty, literals);
        }
        if ty.numeric().is_none() && matches!(self.ast[written].kind, Written::Braces(_)) {
            return self.wrong_value(value, "so long a list must be constant");
        }
        let is_integer = |scalar| matches!(scalar, Scalar::Int | Scalar::Uint);
        let fits = own.scalar == scalar || is_integer(own.scalar) && is_integer(scalar);
        if !is_old
            && fits
            && own.components() == count
            && !own.is_matrix()
            && ty.numeric().is_some()
            && let Some(reference) = self.reference(value)
        {
            return Value::Parameter(reference);
        }
        // The runtime of fx_2_0 converts the value itself.
        let value =
            if is_old { value } else { self.cast(value, Numeric::vector(scalar, count as u8).id(), span) };
        Value::Expression(self.facts().effect.expressions.push(value))
    }

    /// Numbers in braces are a vector of floats, or an array if they are too many.
    fn list_or_value(&mut self, written: ast::ExprId) -> ExprId {
        let ast::Expr { kind: Written::Braces(_), span } = self.ast[written] else {
            return self.expr(written);
        };
        let mut operands = CallOperands::new();
        self.flatten(written, &mut operands);
        if let Some(&other) = operands.iter().find(|&&it| self.ty(it).numeric().is_none()) {
            return other;
        }
        let count = operands.iter().map(|&it| self.module.types.components(self.ty(it))).sum::<usize>();
        let ty = match (count, &operands[..]) {
            (_, &[value]) => return value,
            (..=4, _) => Numeric::vector(Scalar::Float, count as u8).id(),
            (16, _) => Numeric { shape: Shape::RowMajor, ..Numeric::matrix(Scalar::Float, 4, 4) }.id(),
            _ => self.bounded_type(Type::Array { element: TypeId::FLOAT, length: count as u32 }, span),
        };
        let operands = self.module.expr_lists.add(operands);
        self.add(ExprKind::Construct(operands), ty, span)
    }
}
