//! Turns values into operands: a temporary register, or the input, uniform or constant that they are folded into.

use umbrage_vsir::allocate::{AssignedRegister, RegisterAssignment};
use umbrage_vsir::{self as ir, Inst, Modifier, Op, Scalar, Swizzle};

use super::emitter::{DxbcEmitter, REGISTERS};
use super::usage::when;
use crate::Features;
use crate::mapping::{BUILTIN_FILES, element_register, input_file};
use crate::token::{Components, File, Operand, Relative};

/// For some components of an instruction, the word of a value that each takes. A lane is one word, and a double's
/// lane is two.
pub(super) type PickedWords = ir::Picks;

/// Where a source reads a load that has been given a register.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ReadFrom {
    Register,
    /// The input, uniform or variable that it loads.
    LoadedPlace,
}

/// The words of a value that are stored to the lanes in `mask`, which start at the component `first`.
pub(super) fn stored(mask: u8, first: usize, scalar: Scalar) -> PickedWords {
    PickedWords::spread(if scalar == Scalar::Double { ((mask & 1) * 3) | ((mask & 2) * 6) } else { mask })
        .shifted(first)
}

impl DxbcEmitter<'_> {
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
    pub(super) fn destination(&mut self, position: usize) -> (Operand, PickedWords) {
        let (inst, assignment) = (&self.function.insts()[position], self.assignments[position]);
        let register = match assignment.place {
            AssignedRegister::Nowhere => return (Operand::NULL, PickedWords::NONE),
            AssignedRegister::Temp(register) => {
                Operand { precision: inst.precision, ..Operand::new(File::Temp, &[register]) }
            }
            AssignedRegister::Output(store, words) => {
                let (register, first) = self.output(&self.function.insts()[store as usize]);
                return (register.masked(words.shifted(first).mask), words.shifted(first));
            }
        };
        let (mut mask, mut lanes, live) = (0, 0, self.live[position]);
        for (lane, component) in (0..).zip(assignment.components) {
            if live >> lane & 1 != 0 {
                let component = component & 3;
                mask |= 1 << component;
                lanes = lanes & !(3 << (2 * component)) | lane << (2 * component);
            }
        }
        if inst.ty.scalar == Scalar::Double {
            // Each lane has an even component, and takes the next too.
            (mask, lanes) = ((mask & 0b0101) * 3, ((lanes & 0x11) * 0b1010) | 0x44);
        }
        (register.masked(mask), PickedWords { mask, lanes: Swizzle(lanes) })
    }

    /// A source that gives these words of an operand.
    pub(super) fn source(&mut self, operand: ir::Operand, words: PickedWords) -> Operand {
        let mut source = Operand::NULL;
        self.read(&mut source, operand, words, ReadFrom::Register);
        source
    }

    /// A source of one lane.
    pub(super) fn scalar(&mut self, operand: ir::Operand) -> Operand {
        self.source(operand, PickedWords::leading(1))
    }

    /// A source with the operand's lanes in order, for an instruction that reads four components.
    pub(super) fn vector(&mut self, operand: ir::Operand) -> Operand {
        self.source(operand, PickedWords { mask: 0xf, lanes: Swizzle::identity(operand.width()) })
    }

    /// Fills in a null `source`, which saves copying it.
    pub(super) fn read(
        &mut self,
        source: &mut Operand,
        operand: ir::Operand,
        words: PickedWords,
        from: ReadFrom,
    ) {
        let Some(value) = operand.value.inst() else {
            let bits = self.function.constant(operand).map_or([0; 4], |constant| constant.bits);
            return *source = immediate(bits, operand.scalar, words);
        };
        let (inst, assignment) = (&self.function.insts()[value], self.assignments[value]);
        let mut components = match assignment.place {
            AssignedRegister::Temp(register) if from == ReadFrom::Register => {
                (source.file, source.dimensions, source.words[0]) = (File::Temp, 1, register);
                source.precision = inst.precision;
                assignment.components
            }
            _ if inst.op == Op::Undefined => return *source = immediate([0; 4], operand.scalar, words),
            _ => self.folded_source(source, inst),
        };
        let (mut words_read, mut swizzle) = (words.filled(), operand.swizzle);
        if operand.scalar == Scalar::Double {
            components = [0, 1, 2, 3].map(|word| components[swizzle.get(word / 2)] + word as u8 % 2);
            swizzle = Swizzle::identity(4);
            // What is left out repeats a pair of words.
            words_read.0 |= 0x44 * u8::from(!words.mask.is_power_of_two());
        }
        let picked = [0, 1, 2, 3].map(|at| components[swizzle.get(words_read.get(at))]);
        if inst.op.is_in_place() & (inst.op != Op::LoadUniform) {
            self.note_read(inst, picked.iter().fold(0, |mask, component| mask | 1 << (component & 7)));
        }
        if source.components == Components::None {
            source.components = selection(picked, words.mask);
        }
        source.negate = matches!(operand.modifier, Modifier::Negate | Modifier::NegateAbsolute);
        source.absolute = matches!(operand.modifier, Modifier::Absolute | Modifier::NegateAbsolute);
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

    /// Sets the register that a folded value is in, and gives the component of each lane.
    fn folded_source(&mut self, register: &mut Operand, inst: &Inst) -> [u8; 4] {
        let (interface, operands, target) =
            (self.interface, self.function.operands(inst), inst.target as usize);
        if inst.op == Op::LoadUniform {
            self.uniform(register, inst, operands);
            return [0, 1, 2, 3];
        }
        let (element, (file, has_vertex)) = match inst.op {
            Op::LoadVariable => {
                *register = self.variable(inst);
                return if inst.ty.scalar == Scalar::Double { [0, 2, 0, 2] } else { [0, 1, 2, 3] };
            }
            Op::Builtin => {
                register.file = BUILTIN_FILES[target];
                self.usage.features |= when(register.file == File::InnerCoverage, Features::INNER_COVERAGE);
                if matches!(register.file, File::PrimitiveId | File::ControlPointId) {
                    register.components = Components::Scalar;
                }
                return [0, 1, 2, 3];
            }
            Op::LoadInput => {
                (&interface.inputs[target], input_file(interface.profile.stage, self.phase.role))
            }
            Op::LoadOutput => (&interface.outputs[target], (File::OutputControlPoint, true)),
            _ => (&interface.patch_constants[target], (File::PatchConstant, false)),
        };
        *register = element_register(element, file);
        if has_vertex && register.dimensions == 1 {
            (register.dimensions, register.words[1]) = (2, register.words[0]);
            self.set_index(register, 0, if operands.len() == 1 { inst.offset } else { 0 }, operands[0]);
            if let Some((_, number)) =
                self.phase.instances.filter(|_| inst.flags.contains(ir::Flags::PER_INSTANCE))
            {
                register.relative[0] = Some(number);
            }
        }
        self.index_input(register, inst);
        [0, 1, 2, 3].map(|lane| lane + element.first_component() as u8)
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
            && let RegisterAssignment { place: AssignedRegister::Temp(temp), components } =
                self.assignments[value]
        {
            let relative = Relative::temp(temp as u16, components[index.swizzle.get(0)]);
            register.relative[dimension] =
                Some(Relative { precision: self.function.insts()[value].precision, ..relative });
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
                    self.usage
                        .immediates
                        .extend(immediate(bits, variable.row.scalar, PickedWords::leading(4)).words);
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
            self.phase.instances.filter(|_| inst.flags.contains(ir::Flags::PER_INSTANCE))
        {
            row.relative[dimension] = Some(number);
        }
        row
    }
}

/// How a source gives these components to those in `mask`.
fn selection(picked: [u8; 4], mask: u8) -> Components {
    if mask.is_power_of_two() { Components::Select(picked[0]) } else { Components::Swizzle(picked) }
}

/// A swizzle that repeats a picked component where none is picked.
pub(super) fn pick(picked: PickedWords) -> Components {
    let filled = picked.filled();
    selection([0, 1, 2, 3].map(|at| filled.get(at) as u8), picked.mask)
}

fn immediate(bits: [u64; 4], scalar: Scalar, words: PickedWords) -> Operand {
    let all = match scalar {
        Scalar::Double => [bits[0], bits[0] >> 32, bits[1], bits[1] >> 32].map(|bits| bits as u32),
        _ => bits.map(|bits| (bits as u32).wrapping_mul(if scalar == Scalar::Bool { u32::MAX } else { 1 })),
    };
    let (values, mask) =
        ([0, 1, 2, 3].map(|at| all[words.lanes.get(at)] * u32::from(words.mask >> at & 1)), words.mask);
    if mask.is_power_of_two() {
        Operand::scalar(values[mask.trailing_zeros() as usize & 3])
    } else {
        Operand::vector(values)
    }
}
