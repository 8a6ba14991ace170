//! Raw, structured and typed buffers, counters and shared memory. Each is an array of words. As in Direct3D, a load past
//! a buffer's end gives 0, and a store there does nothing.

use naga::{
    AddressSpace, AtomicFunction, BinaryOperator as Binary, Block, Expression, Scalar as Number, Statement,
    StorageAccess, TypeInner,
};
use umbrage_interface::{Dimension, RegisterClass, ResourceKind, TexelType};
use umbrage_vsir::{AtomicOp, Inst, Op, Operand, Scalar};

use crate::lowering::{Lowering, Origin, Result};
use crate::values::{Expr, Lanes, scalar, whole};

#[derive(Clone, Copy)]
struct Words {
    array: Expr,
    number: Number,
    /// The words of an element or a texel, or 0.
    stride: u32,
    is_shared: bool,
}

impl Lowering<'_> {
    pub(crate) fn is_texel_buffer(&self, handle: Operand) -> bool {
        self.resource(handle)
            .is_ok_and(|(_, it)| it.dimension == Dimension::Buffer || it.kind == ResourceKind::TextureBuffer)
    }

    /// Memory with any atomic operation is atomic throughout, and signed if a comparison needs that.
    fn element(&mut self, handle: Operand) -> Result<(Number, TypeInner)> {
        let atomics = self.uses(handle).filter_map(Inst::atomic_op);
        let has = |wanted: [AtomicOp; 2]| atomics.clone().any(|op| wanted.contains(&op));
        let number = if has([AtomicOp::IMin, AtomicOp::IMax]) { Number::I32 } else { Number::U32 };
        if number == Number::I32 && has([AtomicOp::UMin, AtomicOp::UMax]) {
            return self.refuse("signed and unsigned atomic comparisons on one buffer");
        }
        Ok((number, if atomics.count() > 0 { TypeInner::Atomic(number) } else { TypeInner::Scalar(number) }))
    }

    fn words(&mut self, handle: Operand) -> Result<Words> {
        let shared =
            self.source.definition(handle).filter(|inst| inst.op == Op::Shared).map(|inst| inst.target);
        let (origin, space, length, stride) = match shared
            .map(|index| (index, self.program.shared[index as usize]))
        {
            Some((index, memory)) => (
                Origin::Shared(index),
                AddressSpace::WorkGroup,
                memory.size.div_ceil(4).max(1),
                memory.stride,
            ),
            None => {
                let (index, resource) = self.resource(handle)?;
                let is_written = resource.kind.class() == RegisterClass::UnorderedAccess;
                let access =
                    if is_written { StorageAccess::LOAD | StorageAccess::STORE } else { StorageAccess::LOAD };
                let stride = match resource.kind {
                    ResourceKind::TextureBuffer => 16,
                    ResourceKind::Texture | ResourceKind::RwTexture => 4 * u32::from(resource.channels),
                    ResourceKind::ConstantBuffer => {
                        return self.refuse("a 16-bit or 64-bit number in a constant buffer");
                    }
                    _ => resource.stride,
                };
                (Origin::Resource(index), AddressSpace::Storage { access }, 0, stride)
            }
        };
        let array = self.global(origin, |this| {
            let element = this.element(handle)?.1;
            let element = this.ty(element);
            Ok((space, this.array_type(element, length, 4)))
        })?;
        let inner = |ty| &self.module.types[ty].inner;
        let number = match self.function.expressions[array] {
            Expression::GlobalVariable(global)
                if let TypeInner::Array { base, .. } = *inner(self.module.global_variables[global].ty) =>
            {
                inner(base).scalar()
            }
            _ => None,
        };
        Ok(Words {
            array,
            number: number.unwrap_or(Number::U32),
            stride: stride / 4,
            is_shared: shared.is_some(),
        })
    }

    /// The index of a word, from an element and a byte offset, of which either may be absent.
    fn first_word(&mut self, words: Words, element: Operand, offset: Operand) -> Expr {
        let inner = match offset.present().map(|offset| (offset, self.source.splat_bits(offset))) {
            Some((offset, None)) => {
                let bytes = self.operand(offset);
                self.with(Binary::ShiftRight, bytes, 2, 1)
            }
            known => self.uint(known.and_then(|it| it.1).unwrap_or(0) as u32 / 4),
        };
        let Some(element) = element.present().map(|element| self.operand(element)) else { return inner };
        // An index that is far too large must not wrap into the buffer.
        let most = self.uint((1 << 30) / words.stride.max(1));
        let element =
            if words.is_shared { element } else { self.math(naga::MathFunction::Min, &[element, most]) };
        let start =
            if words.stride == 1 { element } else { self.with(Binary::Multiply, element, words.stride, 1) };
        if self.function.expressions[inner] == Expression::Literal(naga::Literal::U32(0)) {
            start
        } else {
            self.binary(Binary::Add, start, inner)
        }
    }

    /// A word's index, and whether it is in its buffer.
    fn word(&mut self, words: Words, first: Expr, lane: usize) -> (Expr, Option<Expr>) {
        let index = if lane == 0 { first } else { self.with(Binary::Add, first, lane as u32, 1) };
        let length = (!words.is_shared).then(|| self.add(Expression::ArrayLength(words.array)));
        (index, length.map(|length| self.binary(Binary::Less, index, length)))
    }

    fn load_word(&mut self, words: Words, first: Expr, lane: usize, wanted: Scalar) -> (Expr, Option<Expr>) {
        let ((mut index, is_inside), zero) = (self.word(words, first, lane), self.uint(0));
        index = is_inside.map_or(index, |is_inside| self.select(is_inside, index, zero));
        let pointer = self.add(Expression::Access { base: words.array, index });
        let (value, zero) = (self.load(pointer), self.splat(wanted.vector(1), 0));
        let value = self.recast(value, [words.number, scalar(wanted)], 1);
        (is_inside.map_or(value, |is_inside| self.select(is_inside, value, zero)), is_inside)
    }

    fn at_word(&mut self, words: Words, first: Expr, lane: usize, access: impl FnOnce(&mut Self, Expr)) {
        let (index, is_inside) = self.word(words, first, lane);
        let access = |this: &mut Self| {
            let pointer = this.add(Expression::Access { base: words.array, index });
            access(this, pointer);
        };
        match is_inside {
            Some(is_inside) => self.only_if(is_inside, access),
            None => access(self),
        }
    }

    fn store_words(&mut self, words: Words, first: Expr, stored: Operand, count: usize) {
        for (at, lane) in self.lanes(stored).into_iter().enumerate().take(count) {
            let value = self.gather(&[lane], scalar(stored.scalar));
            let value = self.recast(value, [scalar(stored.scalar), words.number], 1);
            self.at_word(words, first, at, |this, pointer| this.push(Statement::Store { pointer, value }));
        }
    }

    pub(crate) fn load_buffer(&mut self, inst: &Inst, operands: &[Operand], live: u8) -> Result<Lanes> {
        let words = self.words(operands[0])?;
        let (first, zero) =
            (self.first_word(words, operands[1], operands[2]), self.splat(inst.ty.scalar.vector(1), 0));
        let load = |lane| {
            if live >> lane & 1 == 0 { zero } else { self.load_word(words, first, lane, inst.ty.scalar).0 }
        };
        Ok((0..inst.ty.lanes.into()).map(load).flat_map(|word| whole(word, 1)).collect())
    }

    pub(crate) fn store_buffer(&mut self, operands: &[Operand]) -> Result {
        let words = self.words(operands[0])?;
        let first = self.first_word(words, operands[1], operands[2]);
        self.store_words(words, first, operands[3], 4);
        Ok(())
    }

    /// A texel has a word for each channel that its type declares.
    pub(crate) fn access_texel_buffer(&mut self, inst: &Inst, operands: &[Operand]) -> Result<Lanes> {
        if matches!(self.resource(operands[0])?.1.texel, TexelType::Unorm | TexelType::Snorm) {
            return self.refuse("a typed buffer of `unorm` or `snorm`");
        }
        let words = self.words(operands[0])?;
        let (first, channels, ty) =
            (self.first_word(words, operands[1], Operand::NONE), words.stride as usize, inst.ty.scalar);
        if inst.op == Op::StoreTexel {
            self.store_words(words, first, operands[2], channels);
            return Ok(Lanes::new());
        }
        let one = if ty == Scalar::Float { 1f32.to_bits() } else { 1 };
        let channel = |lane| {
            if lane < channels {
                self.load_word(words, first, lane, ty).0
            } else {
                self.splat(ty.vector(1), u64::from(one) * u64::from(lane == 3))
            }
        };
        Ok((0..inst.ty.lanes.into()).map(channel).flat_map(|word| whole(word, 1)).collect())
    }

    pub(crate) fn buffer_size(&mut self, handle: Operand) -> Result<Expr> {
        let words = self.words(handle)?;
        let length = self.add(Expression::ArrayLength(words.array));
        Ok(if words.stride == 0 {
            self.with(Binary::Multiply, length, 4, 1)
        } else {
            self.with(Binary::Divide, length, words.stride, 1)
        })
    }

    pub(crate) fn atomic(
        &mut self,
        inst: &Inst,
        operands: &[Operand],
        is_read: bool,
    ) -> Result<Option<Expr>> {
        let Some(op) = inst.atomic_op() else { return self.count(inst.op, operands[0]).map(Some) };
        if self.resource(operands[0]).is_ok_and(|(_, resource)| resource.dimension != Dimension::Buffer) {
            return self.refuse("an atomic operation on a texture");
        }
        let words = self.words(operands[0])?;
        let first = self.first_word(words, operands[1], operands[2]);
        let [value, compare] = [3, 4].map(|at| {
            operands[at]
                .present()
                .map(|it| self.operand(it))
                .map(|it| self.recast(it, [Number::U32, words.number], 1))
        });
        let fun = match op {
            AtomicOp::Add => AtomicFunction::Add,
            AtomicOp::And => AtomicFunction::And,
            AtomicOp::Or => AtomicFunction::InclusiveOr,
            AtomicOp::Xor => AtomicFunction::ExclusiveOr,
            AtomicOp::IMin | AtomicOp::UMin => AtomicFunction::Min,
            AtomicOp::IMax | AtomicOp::UMax => AtomicFunction::Max,
            AtomicOp::Exchange | AtomicOp::CompareExchange => AtomicFunction::Exchange { compare },
        };
        let (value, old) = (value.unwrap_or(first), is_read.then(|| self.local("old", inst.ty)));
        self.at_word(words, first, 0, |this, pointer| {
            let keep = |this: &mut Self, found| {
                let value = this.recast(found, [words.number, Number::U32], 1);
                old.into_iter().for_each(|pointer| this.push(Statement::Store { pointer, value }));
            };
            match compare {
                Some(compare) => this.compare_exchange(pointer, words.number, [compare, value], keep),
                None => {
                    let found = this.modify(pointer, fun, value, words.number);
                    keep(this, found);
                }
            }
        });
        Ok(Some(old.map_or(first, |old| self.load(old))))
    }

    fn modify(&mut self, pointer: Expr, fun: AtomicFunction, value: Expr, number: Number) -> Expr {
        let comparison = matches!(fun, AtomicFunction::Exchange { compare: Some(_) });
        let pair = naga::PredeclaredType::AtomicCompareExchangeWeakResult(number);
        let ty = if comparison {
            self.module.generate_predeclared_type(pair)
        } else {
            self.vector_type(number, 1)
        };
        let result = self.add(Expression::AtomicResult { ty, comparison });
        self.push(Statement::Atomic { pointer, fun, value, result: Some(result) });
        result
    }

    /// naga's may fail though the values are equal, so it is tried until it does not.
    fn compare_exchange(
        &mut self,
        pointer: Expr,
        number: Number,
        [compare, value]: [Expr; 2],
        keep: impl FnOnce(&mut Self, Expr),
    ) {
        let outer = std::mem::take(&mut self.block);
        let result = self.modify(pointer, AtomicFunction::Exchange { compare: Some(compare) }, value, number);
        let (found, is_exchanged) = (self.part(result, 0), self.part(result, 1));
        keep(self, found);
        let differs = self.binary(Binary::NotEqual, found, compare);
        let is_done = self.binary(Binary::InclusiveOr, is_exchanged, differs);
        self.only_if(is_done, |this| this.push(Statement::Break));
        let body = std::mem::replace(&mut self.block, outer);
        self.push(Statement::Loop { body, continuing: Block::new(), break_if: None });
    }

    fn count(&mut self, op: Op, handle: Operand) -> Result<Expr> {
        let space = AddressSpace::Storage { access: StorageAccess::LOAD | StorageAccess::STORE };
        let counter = self.global(Origin::Counter(self.resource(handle)?.0), |this| {
            Ok((space, this.ty(TypeInner::Atomic(Number::U32))))
        })?;
        let step = if op == Op::Increment { 1 } else { u32::MAX };
        let amount = self.uint(step);
        let old = self.modify(counter, AtomicFunction::Add, amount, Number::U32);
        Ok(if op == Op::Increment { old } else { self.binary(Binary::Add, old, amount) })
    }
}
