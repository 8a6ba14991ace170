//! Expressions, constants and variables. A value is a list of lanes, so that moving lanes about adds no text.

use naga::{
    AddressSpace, ArraySize, BinaryOperator, Expression, Handle, Literal, MathFunction, Statement,
    SwizzleComponent, TypeInner, VectorSize,
};
use smallvec::SmallVec;
use umbrage_vsir::{Inst, Modifier, Operand, Scalar, Type, lanes_of};

use crate::Language;
use crate::lowering::{Lowering, Origin, Result};

pub(crate) type Expr = Handle<Expression>;
pub(crate) type Lanes = SmallVec<[Lane; 4]>;

/// One component of an expression that has `width` of them.
#[derive(Clone, Copy)]
pub(crate) struct Lane {
    pub of: Expr,
    pub width: u8,
    pub index: u8,
}

/// An expression that would nest deeper gets a name, since parsers bound their depth.
const DEEPEST: u8 = 10;

pub(crate) fn whole(of: Expr, width: u8) -> Lanes {
    (0..width).map(|index| Lane { of, width, index }).collect()
}

fn size(lanes: u8) -> Option<VectorSize> {
    [VectorSize::Bi, VectorSize::Tri, VectorSize::Quad].into_iter().find(|&size| size as u8 == lanes)
}

/// VSIR's integers have no sign, and are held as unsigned.
pub(crate) fn scalar(scalar: Scalar) -> naga::Scalar {
    match scalar {
        Scalar::Bool => naga::Scalar::BOOL,
        Scalar::Float => naga::Scalar::F32,
        Scalar::Half => naga::Scalar::F16,
        _ => naga::Scalar::U32,
    }
}

fn literal(scalar: Scalar, bits: u64) -> Literal {
    match scalar {
        Scalar::Bool => Literal::Bool(bits != 0),
        Scalar::Float => Literal::F32(f32::from_bits(bits as u32)),
        Scalar::Half => Literal::F16(half::f16::from_bits(bits as u16)),
        _ => Literal::U32(bits as u32),
    }
}

/// No literal is infinite or NaN. A denormal one may be taken for 0, and the greatest is printed too large.
fn has_literal(scalar: Scalar, bits: u64) -> bool {
    match literal(scalar, bits) {
        Literal::F32(value) => value.is_normal() && value.abs() != f32::MAX || value == 0.0,
        Literal::F16(value) => value.is_finite(),
        _ => true,
    }
}

impl Lowering<'_> {
    pub(crate) fn add(&mut self, expression: Expression) -> Expr {
        use Expression::*;
        let deepest =
            |parts: &[Expr]| parts.iter().map(|part| self.depths[part.index()]).max().unwrap_or(0) + 1;
        let depth = match expression {
            Unary { expr, .. } | As { expr, .. } | Bitcast { expr, .. } | Splat { value: expr, .. } => {
                deepest(&[expr])
            }
            Swizzle { vector: base, .. } | AccessIndex { base, .. } => deepest(&[base]),
            Binary { left, right, .. } | Access { base: left, index: right } => deepest(&[left, right]),
            Select { condition, accept, reject } => deepest(&[condition, accept, reject]),
            Math { arg, arg1, arg2, arg3, .. } => {
                deepest(&[Some(arg), arg1, arg2, arg3].map(|it| it.unwrap_or(arg)))
            }
            Compose { ref components, .. } => deepest(components),
            _ => 0,
        };
        // An access may be a pointer, which can have no name.
        let is_named = depth > DEEPEST && !matches!(expression, Access { .. } | AccessIndex { .. });
        let is_emitted = !expression.needs_pre_emit() && !matches!(expression, AtomicResult { .. });
        let handle = self.function.expressions.append(expression, self.span());
        if is_named {
            self.function.named_expressions.insert(handle, "value".into());
        }
        self.depths.push(if is_named { 0 } else { depth });
        if is_emitted {
            self.push(Statement::Emit(naga::Range::new_from_bounds(handle, handle)));
        }
        handle
    }

    pub(crate) fn vector_type(&mut self, scalar: naga::Scalar, lanes: u8) -> Handle<naga::Type> {
        self.ty(size(lanes).map_or(TypeInner::Scalar(scalar), |size| TypeInner::Vector { size, scalar }))
    }

    /// With a length of 0, it is as long as its buffer.
    pub(crate) fn array_type(
        &mut self,
        base: Handle<naga::Type>,
        length: u32,
        stride: u32,
    ) -> Handle<naga::Type> {
        self.ty(TypeInner::Array {
            base,
            size: length.try_into().map_or(ArraySize::Dynamic, ArraySize::Constant),
            stride,
        })
    }

    pub(crate) fn local(&mut self, name: &str, ty: Type) -> Expr {
        let ty = self.vector_type(scalar(ty.scalar), ty.lanes);
        let local = self
            .function
            .local_variables
            .append(naga::LocalVariable { name: Some(name.into()), ty, init: None }, self.span());
        self.add(Expression::LocalVariable(local))
    }

    pub(crate) fn uint(&mut self, value: u32) -> Expr {
        self.add(Expression::Literal(Literal::U32(value)))
    }

    fn constant(&mut self, scalar: Scalar, bits: u64) -> Expr {
        if has_literal(scalar, bits) {
            return self.add(Expression::Literal(literal(scalar, bits)));
        }
        let float = if scalar == Scalar::Half {
            half::f16::from_bits(bits as u16).to_f32().to_bits()
        } else {
            bits as u32
        };
        let (mut word, declare) = (self.uint(float), |this: &mut Self| {
            Ok((AddressSpace::Private, this.vector_type(naga::Scalar::U32, 1)))
        });
        if let Ok(zero) = self.global(Origin::OpaqueZero, declare) {
            let zero = self.load(zero);
            word = self.binary(BinaryOperator::InclusiveOr, word, zero);
        }
        let float = self.bitcast(word, naga::Scalar::F32, 1);
        if scalar == Scalar::Half { self.convert(float, naga::Scalar::F16) } else { float }
    }

    pub(crate) fn splat(&mut self, ty: Type, bits: u64) -> Expr {
        let value = self.constant(ty.scalar, bits);
        size(ty.lanes).map_or(value, |size| self.add(Expression::Splat { size, value }))
    }

    pub(crate) fn binary(&mut self, op: BinaryOperator, left: Expr, right: Expr) -> Expr {
        self.add(Expression::Binary { op, left, right })
    }

    /// The same with an integer in each lane of the second operand.
    pub(crate) fn with(&mut self, op: BinaryOperator, left: Expr, right: u32, lanes: u8) -> Expr {
        let right = self.splat(Scalar::Int.vector(lanes.into()), right.into());
        self.binary(op, left, right)
    }

    pub(crate) fn math(&mut self, fun: MathFunction, arguments: &[Expr]) -> Expr {
        let [arg1, arg2, arg3] = [1, 2, 3].map(|at| arguments.get(at).copied());
        self.add(Expression::Math { fun, arg: arguments[0], arg1, arg2, arg3 })
    }

    pub(crate) fn select(&mut self, condition: Expr, accept: Expr, reject: Expr) -> Expr {
        self.add(Expression::Select { condition, accept, reject })
    }

    pub(crate) fn convert(&mut self, expr: Expr, target: naga::Scalar) -> Expr {
        self.add(Expression::As { expr, target })
    }

    pub(crate) fn bitcast(&mut self, expr: Expr, to: naga::Scalar, lanes: u8) -> Expr {
        let ty = self.vector_type(to, lanes);
        self.add(Expression::Bitcast { expr, ty })
    }

    /// The same bits as another type of 32 bits.
    pub(crate) fn recast(&mut self, expr: Expr, [from, to]: [naga::Scalar; 2], lanes: u8) -> Expr {
        if from == to { expr } else { self.bitcast(expr, to, lanes) }
    }

    pub(crate) fn load(&mut self, pointer: Expr) -> Expr {
        self.add(Expression::Load { pointer })
    }

    pub(crate) fn part(&mut self, base: Expr, index: u32) -> Expr {
        self.add(Expression::AccessIndex { base, index })
    }

    /// The lanes as one expression.
    pub(crate) fn gather(&mut self, lanes: &[Lane], scalar: naga::Scalar) -> Expr {
        let (Lane { of, width, .. }, count) = (lanes[0], lanes.len() as u8);
        let Some(size) = size(count) else {
            return if width == 1 { of } else { self.part(of, lanes[0].index.into()) };
        };
        if lanes.iter().any(|lane| lane.of != of) {
            let (ty, runs) = (self.vector_type(scalar, count), lanes.chunk_by(|a, b| a.of == b.of));
            let components = runs.map(|run| self.gather(run, scalar)).collect();
            self.add(Expression::Compose { ty, components })
        } else if width == 1 {
            self.add(Expression::Splat { size, value: of })
        } else if lanes.iter().map(|lane| lane.index).eq(0..width) {
            of
        } else {
            let pattern = std::array::from_fn(|at| {
                SwizzleComponent::XYZW[lanes.get(at).map_or(0, |lane| lane.index.into())]
            });
            self.add(Expression::Swizzle { size, vector: of, pattern })
        }
    }

    pub(crate) fn lanes(&mut self, operand: Operand) -> Lanes {
        let Some(position) = operand.value.inst() else {
            let bits = self.source.constant(operand).map_or([0; 4], |constant| constant.bits);
            let runs = bits[..operand.width()].chunk_by(|a, b| a == b);
            return runs
                .flat_map(|run| {
                    std::iter::repeat_n(whole(self.constant(operand.scalar, run[0]), 1)[0], run.len())
                })
                .collect();
        };
        let all = match self.locals[position].filter(|_| self.values[position].is_empty()) {
            Some(local) => whole(self.load(local), self.source.insts()[position].ty.lanes),
            None => self.values[position].clone(),
        };
        let picked = (0..operand.width()).map(|lane| all[operand.swizzle.get(lane)]).collect::<Lanes>();
        if operand.modifier == Modifier::None {
            return picked;
        }
        let mut expr = self.gather(&picked, scalar(operand.scalar));
        if operand.modifier != Modifier::Negate {
            expr = self.math(MathFunction::Abs, &[expr]);
        }
        if operand.modifier != Modifier::Absolute {
            expr = self.add(Expression::Unary { op: naga::UnaryOperator::Negate, expr });
        }
        whole(expr, operand.lanes)
    }

    pub(crate) fn operand(&mut self, operand: Operand) -> Expr {
        let lanes = self.lanes(operand);
        self.gather(&lanes, scalar(operand.scalar))
    }

    /// An index that may be absent, plus a constant.
    pub(crate) fn index(&mut self, index: Operand, offset: u32) -> Expr {
        match (index.present().map(|index| self.operand(index)), offset) {
            (None, _) => self.uint(offset),
            (Some(index), 0) => index,
            (Some(index), _) => self.with(BinaryOperator::Add, index, offset, 1),
        }
    }

    /// Stores some lanes of a vector that has `width` of them.
    pub(crate) fn store_lanes(&mut self, pointer: Expr, width: u8, mask: u8, value: Expr) {
        let count = mask.count_ones() as u8;
        if count == width {
            return self.push(Statement::Store { pointer, value });
        }
        for (from, to) in (0..).zip(lanes_of(mask)) {
            let (pointer, value) =
                (self.part(pointer, to as u32), if count == 1 { value } else { self.part(value, from) });
            self.push(Statement::Store { pointer, value });
        }
    }

    pub(crate) fn access_variable(&mut self, inst: &Inst, operands: &[Operand]) -> Result<Option<Expr>> {
        let variable = &self.source.variables[inst.target as usize];
        let (row, is_new) =
            (variable.row, !self.globals.iter().any(|it| it.0 == Origin::Variable(inst.target)));
        let is_spelled = variable.table.iter().flatten().all(|&bits| has_literal(row.scalar, bits));
        let held = if is_spelled { row.scalar } else { Scalar::Int };
        let row_type = self.vector_type(scalar(held), row.lanes);
        let ty = self.array_type(
            row_type,
            variable.rows,
            u32::from(scalar(held).width * row.lanes.next_power_of_two()),
        );
        let base = self.global(Origin::Variable(inst.target), |_| Ok((AddressSpace::Private, ty)))?;
        if let Some(table) = variable.table.as_ref().filter(|_| is_new)
            && let Expression::GlobalVariable(global) = self.function.expressions[base]
        {
            let mut add =
                |expression| self.module.global_expressions.append(expression, naga::Span::UNDEFINED);
            let rows = table.chunks(row.lanes.into()).map(|row| {
                let components =
                    Vec::from_iter(row.iter().map(|&bits| add(Expression::Literal(literal(held, bits)))));
                if let [only] = components[..] {
                    only
                } else {
                    add(Expression::Compose { ty: row_type, components })
                }
            });
            let components = rows.collect();
            self.module.global_variables[global].init = Some(add(Expression::Compose { ty, components }));
        }
        // A constant index past the end would be an error in the text.
        let index = self.index(
            operands[0],
            if operands[0].is_none() { inst.offset.min(variable.rows - 1) } else { inst.offset },
        );
        let (pointer, types) = (self.add(Expression::Access { base, index }), [held, row.scalar].map(scalar));
        let Some(&stored) = operands.get(1) else {
            let value = self.load(pointer);
            let value = self.recast(value, types, row.lanes);
            if variable.table.is_none() || operands[0].is_none() {
                return Ok(Some(value));
            }
            // Direct3D reads zeros outside a constant table.
            let (is_inside, zeros) =
                (self.with(BinaryOperator::Less, index, variable.rows, 1), self.splat(row, 0));
            return Ok(Some(self.select(is_inside, value, zeros)));
        };
        let value = self.operand(stored);
        let value = self.recast(value, [types[1], types[0]], stored.lanes);
        self.store_lanes(pointer, row.lanes, inst.mask, value);
        Ok(None)
    }

    /// A specialisation constant is WGSL's `override`.
    pub(crate) fn host_constant(&mut self, inst: &Inst) -> Result<Expr> {
        let Some(id) = u16::try_from(inst.target).ok().filter(|_| self.is(Language::Wgsl)) else {
            return self.refuse("a specialisation constant");
        };
        let known = self.module.overrides.iter().find(|it| it.1.id == Some(id)).map(|it| it.0);
        let declared = self.program.interface.specialisation_constants.iter().find(|it| it.id == inst.target);
        let (held, init) = match declared.map(|it| it.ty) {
            Some(umbrage_interface::BaseType::Int) => {
                (naga::Scalar::I32, Literal::I32(inst.offset.cast_signed()))
            }
            _ => (scalar(inst.ty.scalar), literal(inst.ty.scalar, inst.offset.into())),
        };
        let constant = known.unwrap_or_else(|| {
            let (ty, span) = (self.vector_type(held, 1), self.span());
            let init = Some(self.module.global_expressions.append(Expression::Literal(init), span));
            self.module.overrides.append(
                naga::Override { name: declared.map(|it| it.name.clone()), id: Some(id), ty, init },
                span,
            )
        });
        let value = self.add(Expression::Override(constant));
        Ok(self.recast(value, [held, scalar(inst.ty.scalar)], 1))
    }
}
