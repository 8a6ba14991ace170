//! Constant, raw and structured buffers, counters and atomics.

use umbrage_interface::{Dimension, RegisterClass, ResourceKind};
use umbrage_vsir::{AtomicOp, Inst, Op, Operand, Scalar, Type};

use super::DxilReader;
use super::handles::BoundHandle;
use super::values::{Held, NumericType, SIGNED, lane};
use super::vectors::Numbers;
use crate::bitcode::{LlvmInstruction, ValueForm};
use crate::error::Result;
use crate::opcodes::DxilOpcode;

const SHORT: NumericType = NumericType { scalar: Scalar::Int, bits: 16 };

pub(super) fn is_uav(bound: BoundHandle) -> bool {
    bound.kind.class() == RegisterClass::UnorderedAccess
}

fn is_buffer(bound: BoundHandle) -> bool {
    bound.dimension == Dimension::Buffer || bound.kind == ResourceKind::TextureBuffer
}

impl DxilReader<'_> {
    /// The bytes that a number takes in a buffer. One of minimum precision takes a word.
    pub(super) fn bytes(&self, numeric: NumericType) -> u32 {
        match numeric.bits {
            16 if self.shader.description.has_native_16_bits => 2,
            64 => 8,
            _ => 4,
        }
    }

    /// The nth number of a type in a row of words.
    fn unpacked(&mut self, row: Operand, index: usize, numeric: NumericType) -> Result<Operand> {
        match self.bytes(numeric) {
            4 => self.read_word(lane(row, index % 4), numeric),
            8 => Ok(self
                .builder
                .join_words([0, 1].map(|word| lane(row, (2 * index + word) % 4)), numeric.scalar)),
            _ => {
                let word = lane(row, index / 2 % 4);
                let short = match index % 2 {
                    0 if numeric.scalar == Scalar::Half => word,
                    0 => self.wrapped(word, SHORT),
                    _ => self.with(Op::UShr, word, 16),
                };
                self.reinterpreted(short, SHORT, numeric)
            }
        }
    }

    /// The type in which a row of such numbers is loaded.
    fn row_scalar(&self, numeric: NumericType) -> Scalar {
        if self.bytes(numeric) == 4 { numeric.word() } else { Scalar::Int }
    }

    fn uniform_row(
        &mut self,
        buffer: u32,
        row: u32,
        index: Operand,
        numeric: NumericType,
    ) -> Result<Operand> {
        let buffer = self.bound(buffer, |it| it.kind == ResourceKind::ConstantBuffer)?.handle;
        Ok(self
            .builder
            .emit(Inst::new(Op::LoadUniform, self.row_scalar(numeric).vector(4)).at(row), &[buffer, index]))
    }

    pub(super) fn load_uniform_row(&mut self, call: &LlvmInstruction, arguments: &[u32]) -> Result<Held> {
        let (numeric, (row, index)) = match self.module.values.get(arguments[1] as usize).map(|row| row.form)
        {
            Some(ValueForm::Bits(row)) => (self.overload(call)?, (row as u32, Operand::NONE)),
            _ => (self.overload(call)?, (0, self.int(arguments[1])?)),
        };
        if (numeric.scalar, numeric.bits) == (Scalar::Float, 16) {
            // Direct3D's drivers find a `min16float` here as a half, in the low bits of its word.
            let row = self.uniform_row(arguments[0], row, index, NumericType::INT)?;
            return self.members(call, 4, |this, member| Ok(this.op(Op::HalfToF, &[lane(row, member)])));
        }
        let row = self.uniform_row(arguments[0], row, index, numeric)?;
        self.members(call, 16 / self.bytes(numeric) as usize, |this, member| {
            this.unpacked(row, member, numeric)
        })
    }

    /// One number, by its byte offset.
    pub(super) fn load_uniform(&mut self, call: &LlvmInstruction, arguments: &[u32]) -> Result<Operand> {
        let (numeric, offset) = (self.overload(call)?, self.int(arguments[1])?);
        let size = self.bytes(numeric);
        if let Some(offset) = self.builder.as_splat(offset).map(|offset| offset as u32) {
            let row = self.uniform_row(arguments[0], offset / 16, Operand::NONE, numeric)?;
            return self.unpacked(row, (offset % 16 / size) as usize, numeric);
        }
        let (index, within) = (self.with(Op::UShr, offset, 4), self.with(Op::And, offset, 15));
        let row = self.uniform_row(arguments[0], 0, index, numeric)?;
        let first = self.unpacked(row, 0, numeric)?;
        (1..16 / size).try_fold(first, |other, place| {
            let operands = [
                self.with(Op::IEq, within, (place * size).into()),
                self.unpacked(row, place as usize, numeric)?,
                other,
            ];
            Ok(self.op(Op::Select, &operands))
        })
    }

    /// The element, if the buffer has those, and the byte offset.
    fn address(&mut self, buffer: BoundHandle, coordinates: &[u32]) -> Result<[Operand; 2]> {
        let first = self.int(coordinates[0])?;
        Ok(if buffer.kind.is_structured() {
            [first, self.int(coordinates[1])?]
        } else {
            [Operand::NONE, first]
        })
    }

    /// The operands that name some bytes past an address.
    fn past(&mut self, handle: Operand, [element, offset]: [Operand; 2], bytes: u32) -> [Operand; 3] {
        [handle, element, if bytes == 0 { offset } else { self.with(Op::IAdd, offset, bytes.into()) }]
    }

    fn check_stride(&self, buffer: BoundHandle, size: u32) -> Result<()> {
        if buffer.stride.is_multiple_of(size.min(4)) {
            Ok(())
        } else {
            Err(self.error("a structure's size does not suit its members"))
        }
    }

    pub(super) fn load_buffer(&mut self, call: &LlvmInstruction, arguments: &[u32]) -> Result<Held> {
        let (buffer, numeric) = (self.bound(arguments[0], is_buffer)?, self.overload(call)?);
        if buffer.has_texels() {
            return self.load_texel(call, arguments[0], &arguments[1..2], &[], arguments[2]);
        }
        let (address, size) = (self.address(buffer, &arguments[1..])?, self.bytes(numeric));
        self.check_stride(buffer, size)?;
        // Only the run of numbers that are read is loaded, up to four words at a time.
        let wanted = Some(self.extracted(call) & 15).filter(|&wanted| wanted != 0).unwrap_or(1);
        let (first, end, at_once) =
            (wanted.trailing_zeros(), wanted.ilog2() + 1, if size == 2 { 1 } else { 16 / size });
        let mut loads = [Operand::NONE; 4];
        for (load, start) in loads.iter_mut().zip((first..end).step_by(at_once as usize)) {
            let (operands, words) = (
                self.past(buffer.handle, address, start * size),
                ((end - start).min(at_once) * size).div_ceil(4),
            );
            let op = if size == 2 { Op::LoadShort } else { Op::LoadBuffer };
            *load = self.emit(op, self.row_scalar(numeric).vector(words as usize), 0, &operands);
        }
        self.members(call, 5, |this, member| {
            if member == 4 {
                return Ok(this.status(loads[0]));
            }
            let index = member as u32 - first;
            let load = loads[(index / at_once) as usize];
            if size == 2 {
                this.reinterpreted(load, SHORT, numeric)
            } else {
                this.unpacked(load, (index % at_once) as usize, numeric)
            }
        })
    }

    pub(super) fn store_buffer(&mut self, arguments: &[u32]) -> Result<Held> {
        let buffer = self.bound(arguments[0], |it| is_buffer(it) && is_uav(it))?;
        if buffer.has_texels() {
            return self.store_texel(arguments[0], &arguments[1..2], &arguments[3..7]);
        }
        let (address, numeric) = (self.address(buffer, &arguments[1..])?, self.type_of(arguments[3])?);
        self.check_stride(buffer, self.bytes(numeric))?;
        let values = &arguments[3..3 + self.literal(arguments[7])?.trailing_ones().min(4) as usize];
        let numbers: Numbers =
            values.iter().map(|&value| self.typed(value, numeric.scalar)).collect::<Result<_>>()?;
        self.store_numbers([buffer.handle, address[0], address[1]], &numbers, numeric).map(|()| Held::Nothing)
    }

    /// One number, from a handle, an element and a byte offset.
    pub(super) fn load_number(&mut self, address: [Operand; 3], numeric: NumericType) -> Result<Operand> {
        let size = self.bytes(numeric);
        let load = self.emit(
            if size == 2 { Op::LoadShort } else { Op::LoadBuffer },
            self.row_scalar(numeric).vector(size.div_ceil(4) as usize),
            0,
            &address,
        );
        if size == 2 { self.reinterpreted(load, SHORT, numeric) } else { self.unpacked(load, 0, numeric) }
    }

    pub(super) fn store_numbers(
        &mut self,
        [handle, element, offset]: [Operand; 3],
        numbers: &[Operand],
        numeric: NumericType,
    ) -> Result<()> {
        let (size, scalar, mut words) =
            (self.bytes(numeric), self.row_scalar(numeric), smallvec::SmallVec::<[Operand; 8]>::new());
        for &number in numbers {
            match size {
                2 => words.push(self.reinterpreted(number, numeric, SHORT)?),
                4 => words.push(self.word_of(number, numeric, scalar, SIGNED)?),
                _ => words.extend(self.builder.split_words(number)),
            }
        }
        let (op, at_once, step) = if size == 2 { (Op::StoreShort, 1, 2) } else { (Op::StoreBuffer, 4, 16) };
        for (bytes, words) in (0..).step_by(step).zip(words.chunks(at_once)) {
            let ([handle, element, offset], data) =
                (self.past(handle, [element, offset], bytes), self.compose(words));
            self.effect(op, 0, &[handle, element, offset, data]);
        }
        Ok(())
    }

    pub(super) fn update_counter(&mut self, arguments: &[u32]) -> Result<Operand> {
        self.note_counter(arguments[0]);
        let uav = self.bound(arguments[0], |it| it.kind.has_counter())?.handle;
        Ok(self.emit(
            if self.literal(arguments[1])? == 1 { Op::Increment } else { Op::Decrement },
            Type::INT,
            0,
            &[uav],
        ))
    }

    pub(super) fn resource_atomic(&mut self, opcode: DxilOpcode, arguments: &[u32]) -> Result<Operand> {
        let (uav, value) = (
            self.bound(arguments[0], |it| {
                is_uav(it) && !it.dimension.is_cube() && it.kind != ResourceKind::Feedback
            })?,
            self.number(arguments[5])?,
        );
        let (op, coordinates, expected) = match opcode {
            DxilOpcode::AtomicBinOp => (self.literal(arguments[1])?, &arguments[2..], Operand::NONE),
            _ => (AtomicOp::CompareExchange as u32, &arguments[1..], self.typed(arguments[4], value.scalar)?),
        };
        // DXIL numbers the operations as VSIR does.
        let is_known = op < AtomicOp::CompareExchange as u32 || !expected.is_none();
        if !is_known || !matches!(value.scalar, Scalar::Int | Scalar::Long) {
            return Err(self.error("an atomic operation is unknown, or is not on an integer"));
        }
        self.check_stride(uav, 4)?;
        let [element, offset] = match uav.has_texels() {
            true => [self.vector(&coordinates[..uav.dimension.coordinates()], Scalar::Int)?, Operand::NONE],
            false => self.address(uav, coordinates)?,
        };
        Ok(self.emit(Op::Atomic, value.ty(), op, &[uav.handle, element, offset, value, expected]))
    }
}
