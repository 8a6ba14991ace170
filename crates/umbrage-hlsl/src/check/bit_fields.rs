//! Bit-fields. The IR has one field for each integer that holds some, and reads and writes become shifts and masks.

use rustc_hash::FxHashMap;
use umbrage_base::{Diagnostic, Name, Rule, Span, codes};
use umbrage_hlsl_ir::{BinaryOp, ExprId, ExprKind, Literal, Numeric, Scalar, StructId, TypeId};

use super::expressions::CallOperands;
use super::{ScopeSymbol, TypeChecker};
use crate::ast::{self, Identifier};

#[derive(Clone, Copy)]
pub(super) struct BitField {
    owner: StructId,
    /// The field that holds it.
    unit: u32,
    offset: u32,
    width: u32,
    ty: TypeId,
}

#[derive(Default)]
pub(super) struct BitFields {
    /// Those of one unit follow each other.
    all: Vec<BitField>,
    /// For each expression that reads one: the unit's place, and which it is.
    reads: FxHashMap<ExprId, (ExprId, BitField)>,
}

impl BitFields {
    pub(super) fn is_read(&self, expr: ExprId) -> bool {
        !self.reads.is_empty() && self.reads.contains_key(&expr)
    }
}

/// The integer that holds bit-fields of a type.
pub(super) fn unit_type(ty: TypeId) -> TypeId {
    ty.numeric().map_or(ty, |it| if it.scalar == Scalar::Bool { TypeId::UINT } else { it.id() })
}

fn bits_in(ty: TypeId) -> u32 {
    ty.numeric().map_or(32, |it| 8 * it.scalar.bytes())
}

impl BitField {
    fn mask(self) -> i64 {
        (u64::MAX >> (64 - self.width.max(1))) as i64
    }
}

impl TypeChecker<'_> {
    /// Declares a bit-field, and says whether a new field must be added to hold it.
    pub(super) fn declare_bit_field(
        &mut self,
        owner: StructId,
        word: Identifier,
        ty: TypeId,
        written: ast::ExprId,
    ) -> bool {
        if !self.options.has(Rule::Templates) {
            self.error(codes::SYNTAX, word.span, "a bit-field needs shader model 6 and HLSL 2021");
        } else if !self.is_integer(ty) {
            self.bad_type(codes::BAD_BIT_FIELD, word.span, ty, "a bit-field must be an integer or an enum");
        }
        let (is_named, bits) = (word.name != Name(0), bits_in(ty));
        let range = i64::from(is_named)..=bits.into();
        let width =
            self.bounded(written, range, [codes::BAD_BIT_FIELD; 2], "a bit-field's width").unwrap_or(1);
        let definition = &self.module.types.structs[owner];
        let fields = definition.fields.len() as u32;
        let last = self.bit_fields.all.iter().rfind(|it| it.owner == owner).filter(|last| {
            last.unit + 1 == fields
                && last.width > 0
                && bits_in(last.ty) == bits
                && last.offset + last.width + width <= bits
        });
        let (unit, offset) = last.map_or((fields, 0), |last| (last.unit, last.offset + last.width));
        if width > 0 || last.is_some() {
            self.bit_fields.all.push(BitField { owner, unit, offset, width, ty });
        }
        if is_named && let Some(numeric) = ty.numeric() {
            let ty =
                umbrage_interface::Type::bit_field(umbrage_hlsl_ir::base_type(numeric.scalar), width as u16);
            let member =
                umbrage_interface::Member { name: self.text(word.name).into(), offset, ty, is_base: false };
            self.module.bit_fields.push((owner, unit, member));
        }
        if is_named {
            self.declare(word, ScopeSymbol::BitField(self.bit_fields.all.len() as u32 - 1));
        }
        unit == fields && width > 0
    }

    fn with_constant(&mut self, op: BinaryOp, left: ExprId, right: i64) -> ExprId {
        let (ty, span) = (self.ty(left), self.span(left));
        let right = self.add(ExprKind::Literal(Literal::Int(right)), ty, span);
        self.add(ExprKind::Binary(op, left, right), ty, span)
    }

    pub(super) fn bit_field_of(&mut self, base: ExprId, index: u32, span: Span) -> ExprId {
        let unit = self.field_of(base, self.bit_fields.all[index as usize].unit, span);
        if self.is_integer(self.ty(unit)) {
            self.read_bits(unit, self.bit_fields.all[index as usize])
        } else {
            self.poison(span)
        }
    }

    pub(super) fn bit_field_text(&self, index: u32, name: &str) -> String {
        let field = self.bit_fields.all[index as usize];
        format!("{} {name} : {}", self.spell(field.ty), field.width)
    }

    fn read_bits(&mut self, unit: ExprId, field: BitField) -> ExprId {
        let (span, holder) = (self.span(unit), unit_type(field.ty));
        let value = self.cast(unit, holder, span);
        let value = if holder.numeric().is_some_and(|it| it.scalar.is_unsigned()) {
            let low = self.with_constant(BinaryOp::ShiftRight, value, field.offset.into());
            self.with_constant(BinaryOp::BitAnd, low, field.mask())
        } else {
            let spare = bits_in(holder) - field.width;
            let high = self.with_constant(BinaryOp::ShiftLeft, value, (spare - field.offset).into());
            self.with_constant(BinaryOp::ShiftRight, high, spare.into())
        };
        let value = self.cast(value, field.ty, span);
        self.bit_fields.reads.insert(value, (unit, field));
        value
    }

    /// A value in the place that it has in a unit.
    fn placed_bits(&mut self, value: ExprId, field: BitField, unit: TypeId) -> ExprId {
        let span = self.span(value);
        let value = self.cast(value, field.ty, span);
        let value = self.cast(value, unit, span);
        let low = self.with_constant(BinaryOp::BitAnd, value, field.mask());
        self.with_constant(BinaryOp::ShiftLeft, low, field.offset.into())
    }

    /// A read of the same bit-field that can be evaluated many times, and what must run before it.
    pub(super) fn pinned_bit_field(&mut self, read: ExprId) -> (Option<ExprId>, ExprId) {
        let (unit, field) = self.bit_fields.reads[&read];
        let (before, unit) = self.with_pinned_indices(unit, &[]);
        (before, self.read_bits(unit, field))
    }

    pub(super) fn store_bit_field(&mut self, target: ExprId, value: ExprId, span: Span) -> ExprId {
        let (keep_value, value) = self.kept(value);
        let (before, target) = self.pinned_bit_field(target);
        let (unit, field) = self.bit_fields.reads[&target];
        let ty = self.ty(unit);
        let others = self.with_constant(BinaryOp::BitAnd, unit, !(field.mask() << field.offset));
        let own = self.placed_bits(value, field, ty);
        let both = self.add(ExprKind::Binary(BinaryOp::BitOr, others, own), ty, span);
        let store = self.store(unit, both, span);
        [Some(keep_value), before, Some(store)]
            .into_iter()
            .rfold(target, |rest, first| self.after(first, rest))
    }

    /// For each component that an initialiser of a type has, the bit-field that it is, and the type of its unit.
    fn initialised_parts(&self, ty: TypeId, parts: &mut Vec<Option<(BitField, TypeId)>>) {
        let types = &self.module.types;
        if !self.struct_id(types.innermost(ty)).is_some_and(|id| self.structs[id].has_bit_fields) {
            return parts.extend(std::iter::repeat_n(None, types.components(ty)));
        } else if let Some((element, length)) = types.array(ty) {
            return (0..length).for_each(|_| self.initialised_parts(element, parts));
        }
        let owners: Vec<_> =
            std::iter::successors(self.struct_id(ty), |&id| types.structs[id].base).collect();
        for (unit, field) in (0..).zip(types.fields(ty)) {
            let (start, all) = (parts.len(), self.bit_fields.all.iter());
            parts.extend(
                all.filter(|it| it.unit == unit && it.width > 0 && owners.contains(&it.owner))
                    .map(|&it| Some((it, field.ty))),
            );
            if parts.len() == start {
                self.initialised_parts(field.ty, parts);
            }
        }
    }

    /// An initialiser list has a value for each bit-field. This joins those of each unit, and gives false after an error.
    pub(super) fn pack_bit_fields(&mut self, ty: TypeId, operands: &mut CallOperands, span: Span) -> bool {
        let element = self.rules().unsized_element(ty);
        let mut parts = Vec::new();
        self.initialised_parts(element.unwrap_or(ty), &mut parts);
        let (mut position, mut packed) = (0, CallOperands::new());
        for &operand in operands.iter() {
            let mut own = Vec::new();
            self.initialised_parts(self.ty(operand), &mut own);
            let wanted: Vec<_> = (position..position + own.len()).map(|at| parts[at % parts.len()]).collect();
            position += own.len();
            match wanted[..] {
                [Some((field, unit))] if self.ty(operand).numeric().is_some() => {
                    let operand = self.cast(
                        operand,
                        self.ty(operand).numeric().map_or(unit, |it| Numeric::scalar(it.scalar).id()),
                        span,
                    );
                    let mut bits = self.placed_bits(operand, field, unit);
                    if field.offset > 0
                        && let Some(earlier) = packed.pop()
                    {
                        bits = self.add(ExprKind::Binary(BinaryOp::BitOr, earlier, bits), unit, span);
                    }
                    packed.push(bits);
                }
                _ if wanted
                    .iter()
                    .zip(&own)
                    .all(|(a, b)| a.map(|it| (it.0.offset, it.1)) == b.map(|it| (it.0.offset, it.1))) =>
                {
                    packed.push(operand)
                }
                _ => {
                    self.report(Diagnostic::unsupported(
                        self.span(operand),
                        "one value that initialises several bit-fields",
                    ));
                    return false;
                }
            }
        }
        *operands = packed;
        let fits = if element.is_some() { position % parts.len() == 0 } else { position == parts.len() };
        if !fits {
            let wanted = parts.len();
            self.fail_on(codes::CANNOT_CONVERT, span, [ty], |[ty]| {
                format!("`{ty}` has {wanted} component(s), but {position} are given")
            });
        }
        fits
    }
}
