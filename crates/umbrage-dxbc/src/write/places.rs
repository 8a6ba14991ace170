//! Turns values into operands: a temporary register, or the input, uniform or constant that they are folded into.

use std::hint::select_unpredictable as select;

use umbrage_base::Stage;
use umbrage_interface::{Element, SystemValue};
use umbrage_vsir::allocate::{Home, Place};
use umbrage_vsir::{self as ir, Builtin, Inst, Modifier, Op, Role, Scalar, lanes_of};

use super::emitter::{Emitter, REGISTERS};
use super::usage::when;
use crate::Features;
use crate::token::{Components, File, Operand, Relative};

/// For each component of an instruction, the word of a value that it takes, or `None`. A lane is one word, and
/// a double's lane is two.
pub(super) type Words = [Option<u8>; 4];

pub(super) fn mask_of(words: Words) -> u8 {
    (0..4).fold(0, |mask, component| mask | u8::from(words[component].is_some()) << component)
}

/// The first `count` words, in order.
pub(super) fn leading(count: usize) -> Words {
    std::array::from_fn(|word| (word < count).then_some(word as u8))
}

/// The words of a value that are stored to the lanes in `mask`, which start at the component `first`.
pub(super) fn stored(mask: u8, first: usize, scalar: Scalar) -> Words {
    let (mut words, size) = ([None; 4], 4 / scalar.max_lanes());
    for (index, lane) in lanes_of(mask).enumerate() {
        (0..size).for_each(|half| words[first + size * lane + half] = Some((size * index + half) as u8));
    }
    words
}

/// The register of a signature element, where `file` holds the numbered ones.
pub(crate) fn element_register(element: &Element, file: File) -> Operand {
    let file = match (element.register, element.system_value) {
        (Some(register), _) => {
            return Operand { precision: element.precision, ..Operand::new(file, &[register]) };
        }
        (None, SystemValue::Depth) => File::Depth,
        (None, SystemValue::DepthGreaterEqual) => File::DepthGreaterEqual,
        (None, SystemValue::DepthLessEqual) => File::DepthLessEqual,
        (None, SystemValue::Coverage) => File::OutputCoverage,
        (None, SystemValue::StencilRef) => File::StencilRef,
        (None, _) => File::PrimitiveId,
    };
    Operand { precision: element.precision, ..Operand::new(file, &[]).with(Components::Scalar) }
}

/// The register of each [`Builtin`].
pub(crate) const BUILTIN_FILES: [File; Builtin::ALL.len()] = {
    use File::*;
    [
        ThreadId,
        GroupId,
        ThreadInGroup,
        ThreadIndex,
        InputCoverage,
        InnerCoverage,
        PrimitiveId,
        GsInstance,
        ControlPointId,
        DomainPoint,
    ]
};

/// The registers that hold a stage's inputs, and whether a vertex is their first index.
pub(crate) fn input_file(stage: Stage, role: Role) -> (File, bool) {
    match (stage, role) {
        (Stage::Domain, _) | (Stage::Hull, Role::Fork | Role::Join) => (File::InputControlPoint, true),
        _ => (File::Input, matches!(stage, Stage::Geometry | Stage::Hull)),
    }
}

impl Emitter<'_> {
    /// The output that a store writes, and its first component.
    pub(super) fn output(&mut self, store: &Inst) -> (Operand, usize) {
        let (elements, written) = match store.op {
            Op::StoreOutput => (&self.interface.outputs, &mut self.phase.outputs),
            _ => (&self.interface.patch_constants, &mut self.phase.patch_constants),
        };
        let element = &elements[store.target as usize];
        written[store.target as usize] |= store.mask << element.first_component();
        let mut register = element_register(element, File::Output);
        register.relative[0] = self.phase.instances.map(|(_, number)| number);
        (register, element.first_component())
    }

    /// Where a value goes, and the word of it that each component takes.
    #[inline]
    pub(super) fn destination(&mut self, position: usize) -> (Operand, Words) {
        let (inst, home) = (&self.function.insts[position], self.homes[position]);
        let register = match home.place {
            Place::Nowhere => return (Operand::NULL, [None; 4]),
            Place::Temp(register) => {
                Operand { precision: inst.precision, ..Operand::new(File::Temp, &[register]) }
            }
            Place::Output(store, mut words) => {
                let (register, first) = self.output(&self.function.insts[store as usize]);
                words.rotate_right(first);
                return (register.masked(mask_of(words)), words);
            }
        };
        // Dead lanes go to a spare component.
        let (mut taken, live) = ([None; 5], self.live[position]);
        for (lane, component) in (0..).zip(home.components) {
            taken[usize::from(select(live >> lane & 1 != 0, component, 4))] = Some(lane);
        }
        let mut words = [taken[0], taken[1], taken[2], taken[3]];
        if inst.ty.scalar == Scalar::Double {
            words = std::array::from_fn(|at| taken[at & 2].map(|lane| 2 * lane + at as u8 % 2));
        }
        (register.masked(mask_of(words)), words)
    }

    /// A source that gives these words of an operand.
    #[inline]
    pub(super) fn source(&mut self, operand: ir::Operand, words: Words) -> Operand {
        self.read(operand, words, false)
    }

    /// A source of one lane.
    pub(super) fn scalar(&mut self, operand: ir::Operand) -> Operand {
        self.source(operand, leading(1))
    }

    /// A source with the operand's lanes in order, for an instruction that reads four components.
    pub(super) fn vector(&mut self, operand: ir::Operand) -> Operand {
        self.source(
            operand,
            std::array::from_fn(|lane| Some(if lane < operand.width() { lane as u8 } else { 0 })),
        )
    }

    /// With `in_place`, a load is read where it loads from, even if it has a register.
    pub(super) fn read(&mut self, operand: ir::Operand, words: Words, in_place: bool) -> Operand {
        let is_wide = operand.scalar == Scalar::Double;
        let Some(value) = operand.value.inst() else {
            return immediate(
                self.function.constant(operand).map_or([0; 4], |constant| constant.bits),
                operand.scalar,
                words,
            );
        };
        let (inst, home) = (&self.function.insts[value], self.homes[value]);
        let (mut source, components) = match home.place {
            Place::Temp(register) if !in_place => (
                Operand { precision: inst.precision, ..Operand::new(File::Temp, &[register]) },
                home.components,
            ),
            _ if inst.op == Op::Undefined => return immediate([0; 4], operand.scalar, words),
            _ => self.folded_source(inst),
        };
        let (mut picked, mut mask, shift) = ([None; 4], 0, u8::from(is_wide));
        for (picked, word) in picked.iter_mut().zip(words) {
            let at = word.unwrap_or(0);
            let component = components[operand.swizzle.get(usize::from(at >> shift))] + (at & shift);
            *picked = select(word.is_some(), Some(component), None);
            mask |= u8::from(word.is_some()) << (component & 7);
        }
        if inst.op.is_in_place() & (inst.op != Op::LoadUniform) {
            self.note_read(inst, mask);
        }
        if source.components == Components::None {
            source.components = pick(picked, is_wide);
        }
        source.negate = matches!(operand.modifier, Modifier::Negate | Modifier::NegateAbsolute);
        source.absolute = matches!(operand.modifier, Modifier::Absolute | Modifier::NegateAbsolute);
        source
    }

    pub(super) fn note_read(&mut self, inst: &Inst, mask: u8) {
        let read: &mut [u8] = match inst.op {
            Op::LoadInput | Op::EvalCentroid | Op::EvalSample | Op::EvalSnapped => &mut self.phase.inputs,
            Op::LoadOutput => &mut self.phase.outputs,
            Op::LoadPatchConstant => &mut self.phase.patch_constants,
            Op::Builtin => &mut self.phase.builtins,
            _ => return,
        };
        // What a join phase reads is kept above what it writes.
        read[inst.target as usize] |= if inst.op == Op::LoadPatchConstant { mask << 4 } else { mask };
    }

    /// The register that a folded value is in, and the component of each lane.
    fn folded_source(&mut self, inst: &Inst) -> (Operand, [u8; 4]) {
        let (interface, operands, target) =
            (self.interface, self.function.operands(inst), inst.target as usize);
        if inst.op == Op::LoadUniform {
            return (self.uniform(inst, operands), [0, 1, 2, 3]);
        }
        let (element, (file, has_vertex)) = match inst.op {
            Op::LoadVariable => {
                let components = if inst.ty.scalar == Scalar::Double { [0, 2, 0, 2] } else { [0, 1, 2, 3] };
                return (self.variable(inst), components);
            }
            Op::Builtin => {
                let register = Operand::new(BUILTIN_FILES[target], &[]);
                self.usage.features |= when(register.file == File::InnerCoverage, Features::INNER_COVERAGE);
                let is_scalar = matches!(register.file, File::PrimitiveId | File::ControlPointId);
                return (
                    register.with(if is_scalar { Components::Scalar } else { Components::None }),
                    [0, 1, 2, 3],
                );
            }
            Op::LoadInput => {
                (&interface.inputs[target], input_file(interface.profile.stage, self.phase.role))
            }
            Op::LoadOutput => (&interface.outputs[target], (File::OutputControlPoint, true)),
            _ => (&interface.patch_constants[target], (File::PatchConstant, false)),
        };
        let mut register = element_register(element, file);
        if has_vertex && register.dimensions == 1 {
            (register.dimensions, register.words[1]) = (2, register.words[0]);
            self.set_index(&mut register, 0, if operands.len() == 1 { inst.offset } else { 0 }, operands[0]);
            if let Some((_, number)) = self.phase.instances.filter(|_| inst.mask != 0) {
                register.relative[0] = Some(number);
            }
        }
        self.index_input(&mut register, inst);
        (register, [0, 1, 2, 3].map(|lane| lane + element.first_component() as u8))
    }

    /// Moves on to the register that an input's second operand names, if it has one.
    pub(super) fn index_input(&self, register: &mut Operand, inst: &Inst) {
        if let &[_, index] = self.function.operands(inst) {
            let last = usize::from(register.dimensions) - 1;
            self.set_index(register, last, register.words[last] + inst.offset, index);
        }
    }

    /// Makes one index of a register `offset` plus `index`.
    pub(super) fn set_index(
        &self,
        register: &mut Operand,
        dimension: usize,
        offset: u32,
        index: ir::Operand,
    ) {
        let constant = self.function.constant(index).map_or(0, |constant| constant.bits[0] as u32);
        register.words[dimension] = offset.wrapping_add(constant);
        if let Some(value) = index.value.inst()
            && let Home { place: Place::Temp(temp), components } = self.homes[value]
        {
            let relative = Relative::temp(temp as u16, components[index.swizzle.get(0)]);
            register.relative[dimension] =
                Some(Relative { precision: self.function.insts[value].precision, ..relative });
        }
    }

    /// The row of a variable that a load or a store names.
    pub(super) fn variable(&mut self, inst: &Inst) -> Operand {
        let variable = &self.function.variables[inst.target as usize];
        let place = *self.variables[inst.target as usize].get_or_insert_with(|| match &variable.table {
            Some(table) => {
                let first = self.usage.immediates.len() / 4;
                for row in table.chunks(variable.row.lanes.into()) {
                    let bits = std::array::from_fn(|lane| row.get(lane).copied().unwrap_or(0));
                    self.usage.immediates.extend(immediate(bits, variable.row.scalar, leading(4)).words);
                }
                first as u32
            }
            None => {
                self.phase.arrays.push(variable.rows);
                self.phase.arrays.len() as u32 - 1
            }
        });
        if self.usage.immediates.len() > 4 * REGISTERS {
            self.refuse(format_args!("room for constant tables of more than {REGISTERS} rows"));
        }
        let index = self.function.operands(inst)[0];
        // Direct3D refuses a constant index that is out of range. Such a row is undefined, so any will do.
        let offset =
            if index.is_none() { inst.offset.min(variable.rows.saturating_sub(1)) } else { inst.offset };
        let (mut row, dimension, offset) = match variable.table {
            Some(_) => (Operand::new(File::ImmediateBuffer, &[0]), 0, place.wrapping_add(offset)),
            None => (
                Operand { precision: variable.precision, ..Operand::new(File::IndexableTemp, &[place, 0]) },
                1,
                offset,
            ),
        };
        self.set_index(&mut row, dimension, offset, index);
        if let Some((_, number)) =
            self.phase.instances.filter(|_| inst.op == Op::LoadVariable && inst.mask != 0)
        {
            row.relative[dimension] = Some(number);
        }
        row
    }
}

/// A swizzle that repeats a picked component, or pair of them, where none is picked.
#[inline]
pub(super) fn pick(picked: Words, is_wide: bool) -> Components {
    let (mask, values) = (mask_of(picked), [0, 1, 2, 3].map(|at| picked[at].unwrap_or(0)));
    let first = values[mask.trailing_zeros() as usize & 3];
    let filled =
        |at: usize| select(mask >> at & 1 != 0, values[at], first + u8::from(is_wide && at % 2 == 1));
    let swizzle = Components::Swizzle([filled(0), filled(1), filled(2), filled(3)]);
    select(ir::lane_count(mask) == 1, Components::Select(first), swizzle)
}

fn immediate(bits: [u64; 4], scalar: Scalar, words: Words) -> Operand {
    let (mut values, mask, shift) = ([0; 4], mask_of(words), u8::from(scalar == Scalar::Double));
    let factor = if scalar == Scalar::Bool { u32::MAX } else { 1 };
    for (value, word) in values.iter_mut().zip(words) {
        let at = word.unwrap_or(0);
        let bits = (bits[usize::from(at >> shift)] >> (32 * (at & shift))) as u32;
        *value = bits.wrapping_mul(factor) * u32::from(word.is_some());
    }
    if ir::lane_count(mask) == 1 {
        Operand::scalar(values[mask.trailing_zeros() as usize & 3])
    } else {
        Operand::vector(values)
    }
}
