//! Loads, stores, atomics and queries of resources and shared memory.

use umbrage_interface::{Dimension, Resource};

use super::schedule::bits;
use super::thread::{LaneValues, Thread};
use super::{Binding, Image, Machine, Slot};
use crate::eval::SAMPLE_POSITIONS;
use crate::{AtomicOp, Inst, Op, Operand, Scalar};

impl Machine<'_> {
    pub(super) fn image(&self, slot: Option<Slot>) -> Option<&Image> {
        if let Binding::Image(image) = self.bindings.get(&slot?)? { Some(image) } else { None }
    }
}

fn slot(resource: &Resource, index: u32) -> Option<Slot> {
    (resource.count == 0 || index < resource.count).then(|| Slot::of(resource, index))
}

/// A position in a layer, and the layer.
fn split(dimension: Dimension, coordinates: LaneValues) -> ([u32; 3], u32) {
    let position = [0, 1, 2].map(|axis| if axis < dimension.axes() { coordinates[axis] as u32 } else { 0 });
    (position, if dimension.is_array() { coordinates[dimension.axes()] as u32 } else { 0 })
}

fn atomic(op: AtomicOp, scalar: Scalar, old: u64, value: u64, expected: u64) -> u64 {
    let op = match op {
        AtomicOp::Add => Op::IAdd,
        AtomicOp::And => Op::And,
        AtomicOp::Or => Op::Or,
        AtomicOp::Xor => Op::Xor,
        AtomicOp::IMin => Op::IMin,
        AtomicOp::IMax => Op::IMax,
        AtomicOp::UMin => Op::UMin,
        AtomicOp::UMax => Op::UMax,
        AtomicOp::CompareExchange if old != expected => return old,
        AtomicOp::Exchange | AtomicOp::CompareExchange => return value,
    };
    op.signature().evaluator.map_or(old, |evaluate| evaluate(scalar, [old, value, 0, 0]))
}

impl Thread<'_> {
    /// The resource that a handle names, unless that is shared memory, and its slot if the index is in range.
    pub(super) fn resource<'p>(
        &self,
        machine: &Machine<'p>,
        handle: Operand,
    ) -> Option<(&'p Resource, Option<Slot>)> {
        let inst =
            self.function.definition(handle).filter(|inst| matches!(inst.op, Op::Resource | Op::View))?;
        let (resource, index) =
            (&machine.program.interface.resources[inst.target as usize], self.word(handle));
        Some((resource, slot(resource, index)))
    }

    pub(super) fn check_handle(machine: &mut Machine, inst: &Inst, index: u32) {
        let resource = &machine.program.interface.resources[inst.target as usize];
        let is_bound = |slot| resource.count != 0 || machine.bindings.contains_key(&slot);
        if !slot(resource, index).is_some_and(is_bound) {
            machine.note_undefined("an index outside an array of resources");
        }
    }

    pub(super) fn access_resource(
        &self,
        machine: &mut Machine,
        inst: &Inst,
        operands: &[Operand],
    ) -> LaneValues {
        let found = self.resource(machine, operands[0]);

        let (dimension, slot) =
            found.map_or((Dimension::None, None), |(resource, slot)| (resource.dimension, slot));
        let image = machine.image(slot);
        let samples = match image {
            Some(image) if dimension.is_multisampled() => image.size[2],
            _ => u32::from(image.is_some() || operands[0].is_none()),
        };
        let words = match inst.op {
            Op::LoadTexel => {
                image.and_then(|image| self.load_texel(image, dimension, operands)).unwrap_or_default()
            }
            Op::TextureSize => {
                image.map_or([0; 4], |image| texture_size(image, dimension, self.word(operands[1])))
            }
            Op::SampleCount => [samples; 4],
            Op::SamplePosition => {
                let sample = self.word(operands[1]);
                let position =
                    SAMPLE_POSITIONS.get(samples as usize + sample as usize).filter(|_| sample < samples);
                return [0, 1, 0, 1].map(|axis| bits(f32::from(position.map_or(0, |it| it[axis])) / 16.0));
            }
            Op::BufferSize => match (slot.and_then(|slot| machine.bindings.get(&slot)), found) {
                (Some(Binding::Buffer { words, .. }), Some((it, _))) => {
                    [words.len() as u32 * 4 / it.stride.max(1); 4]
                }
                _ => [image.map_or(0, |image| image.size[0]); 4],
            },
            Op::Increment | Op::Decrement => [self.count(machine, inst.op, slot).unwrap_or(0); 4],
            Op::LoadUniform | Op::LoadBuffer | Op::StoreBuffer | Op::StoreTexel | Op::Atomic => {
                self.note_record_store(machine, inst, operands);
                return self.access_words(machine, inst, operands);
            }
            Op::LoadShort | Op::StoreShort => [self.access_short(machine, inst, operands).unwrap_or(0); 4],
            _ => return self.sample(machine, inst, operands, [[0.0; 4]; 2]),
        };
        words.map(u64::from)
    }

    fn load_texel(&self, image: &Image, dimension: Dimension, operands: &[Operand]) -> Option<[u32; 4]> {
        let (coordinates, offset) = (self.read(operands[1]), self.read(operands[2]));
        let (mut position, layer) =
            split(dimension, std::array::from_fn(|lane| coordinates[lane] + offset[lane]));
        let mut level = self.word(operands[3]);
        if dimension.is_multisampled() {
            position[2] = std::mem::take(&mut level);
        }
        image.index(position, layer, level).map(|index| image.texels[index])
    }

    fn count(&self, machine: &mut Machine, op: Op, slot: Option<Slot>) -> Option<u32> {
        let Binding::Buffer { counter, .. } = machine.bindings.get_mut(&slot.filter(|_| !self.is_helper)?)?
        else {
            return None;
        };
        let old = *counter;
        *counter = old.wrapping_add_signed(if op == Op::Increment { 1 } else { -1 });
        Some(if op == Op::Increment { old } else { *counter })
    }

    /// The words and the stride of the shared memory or the record that a handle names.
    fn shared<'m>(&self, machine: &'m mut Machine, handle: Operand) -> Option<(&'m mut Vec<u32>, u32)> {
        if self.function.definition(handle)?.op == Op::Record {
            return Some((&mut self.record(machine, handle)?.words, 0));
        }
        let index = self.function.definition(handle).filter(|inst| inst.op == Op::Shared)?.target as usize;
        Some((&mut machine.shared[index], machine.program.shared[index].stride))
    }

    fn access_short(&self, machine: &mut Machine, inst: &Inst, operands: &[Operand]) -> Option<u32> {
        let (words, stride) = match self.resource(machine, operands[0]) {
            None => self.shared(machine, operands[0])?,
            Some((resource, slot)) => match machine.bindings.get_mut(&slot?)? {
                Binding::Buffer { words, .. } => (words, resource.stride),
                _ => return None,
            },
        };
        let byte = self.word(operands[1]).checked_mul(stride)?.checked_add(self.word(operands[2]))?;
        let (word, shift) = (words.get_mut(byte as usize / 4)?, (byte & 2) * 8);
        if inst.op == Op::StoreShort && !self.is_helper {
            *word = *word & !(0xffff << shift) | (self.word(operands[3]) & 0xffff) << shift;
        }
        Some(*word >> shift & 0xffff)
    }

    fn access_words(&self, machine: &mut Machine, inst: &Inst, operands: &[Operand]) -> LaneValues {
        let is_shared = self.resource(machine, operands[0]).is_none();
        let words = self.words(machine, inst, operands).unwrap_or_default();
        let mut old: LaneValues = std::array::from_fn(|lane| words.get(lane).map_or(0, |&word| word.into()));
        let is_long = operands.get(3).map_or(inst.ty.scalar, |data| data.scalar) == Scalar::Long;
        if is_long {
            old = [old[0] | old[1] << 32, 0, 0, 0];
        }
        let is_outside = words.is_empty();
        let (mut new, mut count) = match inst.op {
            _ if self.is_helper => ([0; 4], 0),
            Op::StoreBuffer => (self.read(operands[3]), operands[3].width()),
            Op::StoreTexel => (self.read(operands[2]), 4),
            Op::Atomic => {
                let (op, [value, expected]) =
                    (inst.atomic_op().unwrap_or(AtomicOp::Add), [3, 4].map(|at| self.read(operands[at])[0]));
                ([atomic(op, inst.ty.scalar, old[0], value, expected); 4], 1)
            }
            _ => ([0; 4], 0),
        };
        if is_long && count > 0 {
            (new[1], count) = (new[0] >> 32, 2);
        }
        words.iter_mut().zip(&new[..count]).for_each(|(word, &lane)| *word = lane as u32);
        // Loads past the end are common, and mostly unused.
        if is_shared && is_outside && count > 0 {
            machine.note_undefined("a store outside shared memory");
        }
        old
    }

    /// The words from the address of an access to the end of its texel, element or buffer.
    fn words<'m>(
        &self,
        machine: &'m mut Machine,
        inst: &Inst,
        operands: &[Operand],
    ) -> Option<&'m mut [u32]> {
        let element = self.word(operands[1]);
        let (words, stride) = match self.resource(machine, operands[0]) {
            None => self.shared(machine, operands[0])?,
            Some((resource, slot)) => match machine.bindings.get_mut(&slot?)? {
                Binding::Buffer { words, .. } => match inst.op {
                    Op::LoadUniform => {
                        return words.get_mut(element.wrapping_add(inst.offset) as usize * 4..);
                    }
                    Op::StoreTexel => return None,
                    _ => (words, resource.stride),
                },
                Binding::Image(image) if matches!(inst.op, Op::StoreTexel | Op::Atomic) => {
                    let coordinates = self.read(operands[1]);
                    let (mut position, layer) = split(resource.dimension, coordinates);
                    if resource.dimension.is_multisampled() {
                        position[2] = coordinates[resource.dimension.coordinates()] as u32;
                    }
                    let channels = if resource.channels == 0 { 4 } else { resource.channels.min(4).into() };
                    return image.index(position, layer, 0).map(|index| &mut image.texels[index][..channels]);
                }
                _ => return None,
            },
        };
        let words = if operands[1].is_none() {
            words
        } else {
            words.chunks_mut((stride as usize / 4).max(1)).nth(element as usize)?
        };
        words.get_mut(self.word(operands[2]) as usize / 4..)
    }
}

fn texture_size(image: &Image, dimension: Dimension, level: u32) -> [u32; 4] {
    let mut size = [0, 0, 0, image.levels];
    if level < image.levels {
        let axes = dimension.axes() - usize::from(dimension.is_cube());
        size[..axes].copy_from_slice(&image.level_size(level)[..axes]);
        if dimension.is_array() {
            size[axes] = image.layers / if dimension.is_cube() { 6 } else { 1 };
        }
    }
    size
}
