//! Guesses types where byte code leaves them open, in one backward scan. A wrong guess costs only a bitcast.
//!
//! A result is wanted as whatever the next instruction in the text reads it as. A component that is read past a
//! place where paths meet needs a variable of each type that it is read as there.

use std::mem::take;

use umbrage_interface::Interface;
use umbrage_vsir::{Scalar, lanes_of};

use super::operand::DecodedOperand;
use super::script::{DecodedInstruction, DecodedShader, ends_arm};
use crate::mapping::operation;
use crate::token::{File, Opcode};

/// The type that a letter of an opcode's shape stands for, or `Void` for any.
pub(super) fn scalar_of(letter: u8) -> Scalar {
    match letter.to_ascii_lowercase() {
        b'f' => Scalar::Float,
        b'i' | b'u' => Scalar::Int,
        b'd' => Scalar::Double,
        _ => Scalar::Void,
    }
}

/// Components of one register, by the type that they are read as.
#[derive(Clone, Copy, Default, PartialEq)]
struct TypedMasks {
    floats: u8,
    integers: u8,
}

impl TypedMasks {
    fn add(&mut self, mask: u8, scalar: Scalar) {
        match scalar {
            Scalar::Void => {}
            Scalar::Float => self.floats |= mask,
            _ => self.integers |= mask,
        }
    }

    fn remove(&mut self, mask: u8) {
        self.floats &= !mask;
        self.integers &= !mask;
    }

    /// The type of the first component in `mask` that has one.
    fn first(self, mask: u8) -> Scalar {
        match lanes_of((self.floats | self.integers) & mask).next() {
            Some(component) if self.floats >> component & 1 != 0 => Scalar::Float,
            Some(_) => Scalar::Int,
            None => Scalar::Void,
        }
    }
}

/// Some reads of one register.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct RegisterReads {
    types: TypedMasks,
    /// For each component, those that are read with it as one vector, itself included.
    vectors: [u8; 4],
}

impl RegisterReads {
    /// The type and the components of each variable that these reads need. Unrelated values that share a register
    /// get a variable each, and so a block parameter each.
    pub(super) fn variables(self) -> impl Iterator<Item = (Scalar, u8)> {
        let TypedMasks { floats, integers } = self.types;
        // What is only moved counts as a float.
        let types = [(Scalar::Float, floats | !integers), (Scalar::Int, integers)];
        let distinct =
            (0..).zip(self.vectors).filter(|&(component, vector)| vector.trailing_zeros() == component);
        distinct
            .flat_map(move |(_, vector)| types.map(|(scalar, mask)| (scalar, mask & vector)))
            .filter(|&(_, mask)| mask != 0)
    }

    fn add(&mut self, mask: u8, scalar: Scalar) {
        self.types.add(mask, scalar);
        let vector = lanes_of(mask).fold(mask, |vector, component| vector | self.vectors[component]);
        lanes_of(vector).for_each(|component| self.vectors[component] = vector);
    }

    fn remove(&mut self, mask: u8) {
        self.types.remove(mask);
        lanes_of(mask).for_each(|component| self.vectors[component] = 0);
        self.vectors = self.vectors.map(|vector| vector & !mask);
    }

    fn extend(&mut self, other: Self) {
        self.types.add(other.types.floats, Scalar::Float);
        self.types.add(other.types.integers, Scalar::Int);
        other.vectors.into_iter().for_each(|vector| self.add(vector, Scalar::Void));
    }
}

/// How one temporary register is read after the scan's position.
#[derive(Clone, Copy, Default)]
struct LaterReads {
    /// The next read of each component.
    next: TypedMasks,
    /// The reads before the next place where paths meet, of what is not written on the way.
    upward_exposed: RegisterReads,
    /// The upward-exposed reads at all such places.
    across_merges: RegisterReads,
}

struct TypeScan {
    registers: Vec<LaterReads>,
    /// The registers that may have upward-exposed reads.
    exposed: Vec<u32>,
}

impl TypeScan {
    fn register(&mut self, operand: &DecodedOperand) -> Option<&mut LaterReads> {
        self.registers.get_mut(operand.words[0] as usize).filter(|_| operand.file == File::Temp)
    }

    /// Gives the type that the result is next read as.
    fn write(&mut self, operand: &DecodedOperand) -> Scalar {
        let Some(reads) = self.register(operand) else { return Scalar::Void };
        let wanted = reads.next.first(operand.mask);
        reads.next.remove(operand.mask);
        reads.upward_exposed.remove(operand.mask);
        wanted
    }

    fn read(&mut self, operand: &DecodedOperand, positions: u8, scalar: Scalar) {
        let Some(reads) = self.register(operand) else { return };
        let (mask, was_exposed) =
            (operand.reads(positions), reads.upward_exposed != RegisterReads::default());
        if scalar != Scalar::Void {
            reads.next.remove(mask);
            reads.next.add(mask, scalar);
        }
        reads.upward_exposed.add(mask, scalar);
        if !was_exposed {
            self.exposed.push(operand.words[0]);
        }
    }

    fn pass_merge(&mut self) {
        for register in self.exposed.drain(..) {
            let reads = &mut self.registers[register as usize];
            reads.across_merges.extend(take(&mut reads.upward_exposed));
        }
    }
}

/// The positions at which an instruction may read its sources.
fn read_positions(step: &DecodedInstruction, operands: &[DecodedOperand]) -> u8 {
    let has_doubles = || step.opcode.shape().iter().any(|&letter| scalar_of(letter) == Scalar::Double);
    if operation(step.opcode).is_some() && !has_doubles() { operands[0].mask } else { 0xf }
}

/// The type that the source at `index` is wanted as, or `Void` for any.
fn source_type(step: &DecodedInstruction, index: usize) -> Scalar {
    match (step.opcode, scalar_of(step.opcode.shape()[index])) {
        (Opcode::Movc, _) if index == 1 => Scalar::Int,
        (Opcode::StoreRaw | Opcode::StoreStructured, _) => Scalar::Int,
        (Opcode::And | Opcode::Or, _) | (_, Scalar::Void) if step.demand != Scalar::Void => step.demand,
        (_, Scalar::Double) => Scalar::Int,
        (_, scalar) => scalar,
    }
}

/// Sets each step's `demand` and each array's type. Gives the reads of each temporary register that need variables.
pub(super) fn infer(script: &mut DecodedShader, interface: &Interface) -> Vec<RegisterReads> {
    let mut scan =
        TypeScan { registers: vec![LaterReads::default(); script.temps as usize], exposed: Vec::new() };
    for (position, step) in script.steps.iter_mut().enumerate().rev() {
        // With class linkage, any instruction may become a switch.
        if ends_arm(step.opcode) || step.opcode == Opcode::Loop || script.has_calls {
            scan.pass_merge();
        }
        let operands = &script.operands[step.operand_range()];
        let destinations =
            step.opcode.shape().iter().take_while(|letter| letter.is_ascii_uppercase()).count();
        for operand in &operands[..destinations] {
            let wanted = match operand.file {
                File::Output => super::varyings::output_scalar(interface, operand),
                _ => scan.write(operand),
            };
            if step.demand == Scalar::Void {
                step.demand = wanted;
            }
        }
        let positions = read_positions(step, operands);
        for (index, operand) in operands.iter().enumerate().skip(destinations) {
            let scalar = source_type(step, index);
            scan.read(operand, positions, scalar);
            if operand.file == File::IndexableTemp
                && scalar != Scalar::Void
                && let Some(phase) = script.phases.iter_mut().rfind(|phase| phase.steps.start <= position)
                && let Some(array) = phase.arrays.get_mut(operand.words[0] as usize)
            {
                array.1 = scalar;
            }
        }
        for &index in operands.iter().flat_map(DecodedOperand::indices) {
            scan.read(&index.into(), 1, Scalar::Int);
        }
    }
    if script.has_calls {
        scan.pass_merge();
    }
    scan.registers.iter().map(|reads| reads.across_merges).collect()
}
