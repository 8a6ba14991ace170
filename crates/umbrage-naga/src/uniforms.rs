//! Constant buffers, as structs that have Direct3D's offsets under the rules of WGSL, std140 and Metal alike.
//!
//! A number or a vector is a member by its own name. An array or a matrix is an array of rows of four words. A buffer
//! that cannot be spelled so is one such array.

use std::rc::Rc;

use naga::{AddressSpace, Expression, Scalar as Number, StructMember, TypeInner};
use umbrage_interface::{BaseType, Resource, Type, TypeClass};
use umbrage_vsir::{Inst, Op, Operand};

use crate::lowering::{Lowering, Origin, Result};
use crate::values::{Lane, Lanes, scalar, whole};

const ROW: u32 = 4;
/// Far more than any device binds, and little enough that no offset overflows.
const MOST_WORDS: u32 = 1 << 26;

/// Its members, which cover every word in order.
pub(crate) struct UniformLayout(Vec<UniformMember>);

struct UniformMember {
    name: String,
    /// In words.
    start: u32,
    words: u32,
    number: Number,
    is_array: bool,
}

/// `None` for a type that is not made of words.
fn number_of(ty: &Type) -> Option<Number> {
    match ty.base {
        BaseType::Float | BaseType::Min16Float | BaseType::Min10Float => Some(Number::F32),
        BaseType::Int | BaseType::Min16Int | BaseType::Min12Int => Some(Number::I32),
        BaseType::Void if ty.members.iter().all(|member| number_of(&member.ty) == Some(Number::F32)) => {
            Some(Number::F32)
        }
        BaseType::Uint | BaseType::Bool | BaseType::Min16Uint | BaseType::Void => Some(Number::U32),
        _ => None,
    }
}

/// The words from the start of a value to the end of its last number.
fn extent(ty: &Type) -> u32 {
    let (rows, columns) = (u32::from(ty.rows), u32::from(ty.columns));
    let repeated = |words: u32, count: u32| {
        words.next_multiple_of(ROW).saturating_mul(count.max(1) - 1).saturating_add(words)
    };
    let element = match ty.class {
        TypeClass::RowMajorMatrix => repeated(columns, rows),
        TypeClass::ColumnMajorMatrix => repeated(rows, columns),
        TypeClass::Scalar | TypeClass::Vector => columns,
        _ => ty
            .members
            .iter()
            .map(|member| (member.offset / 4).saturating_add(extent(&member.ty)))
            .max()
            .unwrap_or(0),
    };
    repeated(element, ty.elements)
}

impl UniformLayout {
    fn rows(words: u32) -> Self {
        Self(vec![UniformMember {
            name: "rows".into(),
            start: 0,
            words: words.next_multiple_of(ROW),
            number: Number::U32,
            is_array: true,
        }])
    }

    fn add(&mut self, name: &str, start: u32, ty: &Type) -> Option<()> {
        let (words, number) = (extent(ty), number_of(ty)?);
        let mut push = |name, start, words, is_array| {
            self.0.push(UniformMember { name, start, words, number, is_array })
        };
        match ty.class {
            _ if words == 0 => {}
            _ if ty.elements > 0
                || matches!(ty.class, TypeClass::RowMajorMatrix | TypeClass::ColumnMajorMatrix) =>
            {
                push(name.into(), start, words, true)
            }
            TypeClass::Scalar | TypeClass::Vector if start.is_multiple_of(words.next_power_of_two()) => {
                push(name.into(), start, words, false)
            }
            TypeClass::Vector => (0..words)
                .zip("xyzw".chars())
                .for_each(|(lane, letter)| push(format!("{name}_{letter}"), start + lane, 1, false)),
            _ => {
                return ty.members.iter().try_for_each(|it| {
                    self.add(&format!("{name}_{}", it.name), start + it.offset / 4, &it.ty)
                });
            }
        }
        Some(())
    }

    /// Fills the gaps up to `words`. `None` if a member shares the last row of an array.
    fn padded(mut self, words: u32) -> Option<Self> {
        self.0.sort_by_key(|member| member.start);
        let (mut all, mut end) = (Vec::new(), 0);
        for member in self.0.into_iter().map(Some).chain([None]) {
            let start = member.as_ref().map_or(words.max(end).next_multiple_of(ROW), |member| member.start);
            while start.checked_sub(end)? > 0 {
                let is_array = end.is_multiple_of(ROW) && start - end >= ROW;
                let words = if is_array { (start - end) / ROW * ROW } else { 1 };
                all.push(UniformMember {
                    name: "padding".into(),
                    start: end,
                    words,
                    number: Number::U32,
                    is_array,
                });
                end += words;
            }
            let Some(mut member) = member else { break };
            if member.is_array {
                member.words = start.is_multiple_of(ROW).then(|| member.words.next_multiple_of(ROW))?;
            }
            end += member.words;
            all.push(member);
        }
        Some(Self(all))
    }
}

impl Lowering<'_> {
    fn uniform_layout(&self, handle: Operand, resource: &Resource) -> Result<UniformLayout> {
        let loads = self.uses(handle).filter(|inst| inst.op == Op::LoadUniform);
        let index = |inst: &Inst| self.source.operand(inst, 1).present();
        let constant_end = loads
            .clone()
            .filter(|inst| index(inst).is_none())
            .map(|inst| inst.offset.saturating_add(1).saturating_mul(ROW));
        let words = constant_end.fold(resource.stride / 4, u32::max).max(ROW);
        // Only such an index is known to stay in the array that it starts in.
        let is_in_array =
            |index: Operand| self.source.definition(index).is_some_and(|inst| inst.op == Op::ElementOffset);
        let buffer = self
            .program
            .interface
            .buffers
            .iter()
            .find(|buffer| buffer.name == resource.name && resource.constant_registers.is_none());
        let extents = buffer
            .iter()
            .flat_map(|buffer| &buffer.variables)
            .map(|it| extent(&it.ty).saturating_add(it.offset / 4));
        if extents.fold(words, u32::max) > MOST_WORDS {
            return self.refuse("a constant buffer of more than 256 MiB");
        }
        let named = buffer.filter(|_| loads.filter_map(index).all(is_in_array)).and_then(|buffer| {
            let mut layout = UniformLayout(Vec::new());
            match &buffer.variables[..] {
                [only] if only.ty.class == TypeClass::Struct && only.ty.elements == 0 => {
                    only.ty
                        .members
                        .iter()
                        .try_for_each(|it| layout.add(&it.name, (only.offset + it.offset) / 4, &it.ty))?;
                }
                all => all.iter().try_for_each(|it| layout.add(&it.name, it.offset / 4, &it.ty))?,
            }
            layout.padded(words)
        });
        Ok(named.unwrap_or_else(|| UniformLayout::rows(words)))
    }

    fn uniform_type(&mut self, layout: &UniformLayout, name: &str) -> naga::Handle<naga::Type> {
        let members = Vec::from_iter(layout.0.iter().map(|member| {
            let vector =
                self.vector_type(member.number, if member.is_array { ROW } else { member.words } as u8);
            let ty =
                if member.is_array { self.array_type(vector, member.words / ROW, 4 * ROW) } else { vector };
            StructMember { name: Some(member.name.clone()), ty, binding: None, offset: 4 * member.start }
        }));
        let inner = TypeInner::Struct {
            members,
            span: layout.0.last().map_or(0, |last| 4 * (last.start + last.words)),
        };
        self.module.types.insert(naga::Type { name: Some(format!("{name}_type")), inner }, self.span())
    }

    pub(crate) fn load_uniform(&mut self, inst: &Inst, operands: &[Operand], live: u8) -> Result<Lanes> {
        let (index, resource) = self.resource(operands[0])?;
        let layout = match self.uniforms[index as usize].clone() {
            Some(layout) => layout,
            None => Rc::new(self.uniform_layout(operands[0], resource)?),
        };
        self.uniforms[index as usize] = Some(layout.clone());
        let buffer = self.global(Origin::Resource(index), |this| {
            Ok((AddressSpace::Uniform, this.uniform_type(&layout, &resource.name)))
        })?;
        let (mut lanes, mut last) =
            (whole(self.splat(inst.ty.scalar.vector(1), 0), 1).repeat(inst.ty.lanes.into()), None);
        for lane in umbrage_vsir::lanes_of(live) {
            let word = inst.offset.wrapping_mul(ROW) + lane as u32;
            let at = layout.0.partition_point(|member| member.start <= word) - 1;
            let member = &layout.0[at];
            let width = if member.is_array { ROW } else { member.words } as u8;
            let of = last.filter(|&(known, _)| known == at).map(|last: (_, _)| last.1).unwrap_or_else(|| {
                let mut pointer = self.part(buffer, at as u32);
                if member.is_array {
                    let index = self.index(operands[1], inst.offset.wrapping_sub(member.start / ROW));
                    pointer = self.add(Expression::Access { base: pointer, index });
                }
                let value = self.load(pointer);
                self.recast(value, [member.number, scalar(inst.ty.scalar)], width)
            });
            (lanes[lane], last) =
                (Lane { of, width, index: (word.wrapping_sub(member.start) % ROW) as u8 }, Some((at, of)));
        }
        Ok(lanes.into())
    }
}
