//! Input and output registers, whose components belong to the elements of a signature.

use std::ops::Range;

use umbrage_base::Stage;
use umbrage_base::binary::Result;
use umbrage_interface::{ComponentType, Element, Interface};
use umbrage_vsir::{self as ir, Builtin, Flags, Inst, Op, Role, Scalar, Type, lanes_of};

use super::DxbcReader;
use super::operand::DecodedOperand;
use super::word::{RegisterWord, RegisterWords, compact, spread, word_type};
use crate::codes::Coded;
use crate::mapping::{element_register, input_file};
use crate::token::File;

pub(super) fn type_of(element: &Element) -> Type {
    if element.ty == ComponentType::Float { Scalar::Float } else { Scalar::Int }.vector(element.width())
}

/// The type that an output register most likely has.
pub(super) fn output_scalar(interface: &Interface, operand: &DecodedOperand) -> Scalar {
    let element = within(&interface.outputs, operand.words[0], operand.mask).next();
    element.map_or(Scalar::Float, |(_, element)| type_of(element).scalar)
}

pub(super) fn has_builtin(stage: Stage, builtin: Builtin) -> bool {
    match builtin {
        Builtin::DispatchThreadId | Builtin::GroupId | Builtin::GroupThreadId | Builtin::GroupIndex => {
            stage == Stage::Compute
        }
        Builtin::Coverage | Builtin::InnerCoverage => stage == Stage::Pixel,
        Builtin::PrimitiveId => matches!(stage, Stage::Hull | Stage::Domain | Stage::Geometry),
        Builtin::GeometryInstanceId => stage == Stage::Geometry,
        Builtin::OutputControlPointId => stage == Stage::Hull,
        Builtin::DomainLocation => stage == Stage::Domain,
    }
}

/// The elements that hold some of these components, with their indices.
pub(super) fn within(elements: &[Element], register: u32, mask: u8) -> impl Iterator<Item = (u32, &Element)> {
    (0..)
        .zip(elements)
        .filter(move |(_, element)| element.register == Some(register) && element.mask & mask != 0)
}

impl DxbcReader<'_> {
    /// The registers that an index starting from `first` may reach.
    fn reach(&self, file: File, first: u32, mask: u8) -> Range<u32> {
        let ranges = self.phase.index_ranges.iter();
        let mut around =
            ranges.filter(|range| range.0 == file && range.1.contains(&first) && range.2 & mask != 0);
        around.next().map_or(0..32, |range| range.1.start..range.1.end.min(32))
    }

    fn is_register(&mut self, index: ir::Operand, first: u32, register: u32) -> ir::Operand {
        let wanted = self.builder.int(register.wrapping_sub(first));
        self.builder.op(Op::IEq, &[index, wanted])
    }

    /// The `mask` components of an input, each in its place.
    pub(super) fn varying(&mut self, operand: &DecodedOperand, mask: u8) -> Result<RegisterWords> {
        let (interface, stage) = (self.interface, self.interface.profile.stage);
        let (op, elements, has_vertex) = match (operand.file, input_file(stage, self.phase.role)) {
            (file, (inputs, has_vertex)) if file == inputs => (Op::LoadInput, &interface.inputs, has_vertex),
            (File::OutputControlPoint, _) if matches!(self.phase.role, Role::Fork | Role::Join) => {
                (Op::LoadOutput, &interface.outputs, true)
            }
            (File::PatchConstant, _) => (Op::LoadPatchConstant, &interface.patch_constants, false),
            (file, _) => return Err(self.error(format!("`{}` cannot be read here", file.spelling()))),
        };
        let vertex = if has_vertex {
            self.index(operand, 0).map(|(offset, index)| self.sum(offset, index))?
        } else {
            ir::Operand::NONE
        };
        let vertex = &[vertex][..usize::from(op != Op::LoadPatchConstant)];
        self.read_elements(operand, usize::from(has_vertex), mask, elements, (op, vertex))
    }

    /// Reads a register with `load`, an operation and its operands. With an index, it reads all that the index
    /// may reach, and selects.
    pub(super) fn read_elements(
        &mut self,
        operand: &DecodedOperand,
        dimension: usize,
        mask: u8,
        elements: &[Element],
        load: (Op, &[ir::Operand]),
    ) -> Result<RegisterWords> {
        let (first, index) = self.index(operand, dimension)?;
        if index.is_none() {
            return Ok(self.read_register(first, mask, elements, load));
        }
        let mut chosen: Option<ir::Operand> = None;
        for register in self
            .reach(operand.file, first, mask)
            .filter(|&register| within(elements, register, mask).next().is_some())
        {
            let row = self.read_register(register, mask, elements, load);
            let words: smallvec::SmallVec<[RegisterWord; 4]> =
                lanes_of(mask).map(|component| row[component]).collect();
            let value =
                self.convert(&words, chosen.map_or(word_type(words[0].scalar), |chosen| chosen.scalar));
            chosen = Some(chosen.map_or(value, |other| {
                let is_this = self.is_register(index, first, register);
                let is_this = self.builder.swizzle(is_this, std::iter::repeat_n(0, value.width()));
                self.builder.op(Op::Select, &[is_this, value, other])
            }));
        }
        let (mut row, words) =
            ([RegisterWord::ZERO; 4], chosen.map_or([RegisterWord::ZERO; 4], |chosen| self.words(chosen)));
        lanes_of(mask).zip(words).for_each(|(component, word)| row[component] = word);
        Ok(row)
    }

    fn read_register(
        &mut self,
        register: u32,
        mask: u8,
        elements: &[Element],
        (op, operands): (Op, &[ir::Operand]),
    ) -> RegisterWords {
        let mut row = [RegisterWord::ZERO; 4];
        for (index, element) in within(elements, register, mask) {
            // Only floats are interpolated.
            let is_flat =
                op.signature().result == ir::ScalarClass::Float && element.ty != ComponentType::Float;
            let (op, operands) =
                if is_flat { (Op::LoadInput, &[ir::Operand::NONE][..]) } else { (op, operands) };
            let value = self
                .builder
                .emit(Inst::new(op, type_of(element)).on(index).at_precision(element.precision), operands);
            spread(&mut row, element.mask, &self.words(value));
        }
        row
    }

    /// A geometry shader's register is written in every stream that has it.
    pub(super) fn put_output(&mut self, destination: &DecodedOperand, words: &RegisterWords) -> Result<()> {
        let (op, elements) = match self.phase.role {
            Role::Fork | Role::Join => (Op::StorePatchConstant, &self.interface.patch_constants),
            _ => (Op::StoreOutput, &self.interface.outputs),
        };
        if destination.file != File::Output {
            let is_named = |element: &Element| {
                element.register.is_none() && element_register(element, File::Output).file == destination.file
            };
            let index = elements.iter().position(is_named);
            let index = index.ok_or_else(|| {
                self.error(format!("`{}` cannot be written here", destination.file.spelling()))
            })?;
            let value = self.convert(&words[..1], type_of(&elements[index]).scalar);
            self.builder.emit(Inst::new(op, Type::VOID).on(index as u32).masked(1), &[value]);
            return Ok(());
        }
        let ((first, index), mask) = (self.index(destination, 0)?, destination.mask);
        if index.is_none() {
            self.write_register(op, elements, first, mask, words);
            return Ok(());
        }
        for register in self
            .reach(File::Output, first, mask)
            .filter(|&register| within(elements, register, mask).next().is_some())
        {
            let is_this = self.is_register(index, first, register);
            self.builder.open(Op::If, Flags::empty(), &[is_this]);
            self.write_register(op, elements, register, mask, words);
            self.builder.close();
        }
        Ok(())
    }

    fn write_register(
        &mut self,
        op: Op,
        elements: &[Element],
        register: u32,
        mask: u8,
        words: &RegisterWords,
    ) {
        let mut row = [RegisterWord::ZERO; 4];
        spread(&mut row, mask, words);
        for (index, element) in within(elements, register, mask) {
            let own = mask & element.mask;
            let value =
                self.convert(&compact(&row, own)[..own.count_ones() as usize], type_of(element).scalar);
            let lanes = (mask & element.mask) >> element.first_component();
            self.builder.emit(Inst::new(op, Type::VOID).on(index).masked(lanes), &[value]);
        }
    }
}
