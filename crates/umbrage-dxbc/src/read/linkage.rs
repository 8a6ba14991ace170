//! Class linkage, by inlining. The host says what is bound to each slot in the constant buffer `$Interfaces`.
//!
//! With n slots, row i holds slot i's constant buffer register, its offset there in rows, its first texture
//! register and its first sampler register. The first word of row n + i is its class id.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use umbrage_base::Model;
use umbrage_base::binary::Result;
use umbrage_vsir::{self as ir, Flags, Inst, Op, Scalar, Type};

use super::DxbcReader;
use super::operand::DecodedOperand;
use super::script::DecodedInstruction;
use crate::token::{File, Shape};

impl DxbcReader<'_> {
    pub(super) fn class_row(&mut self, row: u32, index: ir::Operand) -> Result<ir::Operand> {
        let buffer = self
            .script
            .bindings
            .find(File::This, 0)
            .ok_or_else(|| self.error("there are no interface slots"))?;
        let buffer =
            self.builder.emit(Inst::new(Op::Resource, Type::HANDLE).on(buffer), &[ir::Operand::NONE]);
        Ok(self.builder.emit(Inst::new(Op::LoadUniform, Scalar::Int.vector(4)).at(row), &[buffer, index]))
    }

    pub(super) fn virtual_call(&mut self, step: &DecodedInstruction, pointer: &DecodedOperand) -> Result<()> {
        let (linkage, first) = (&self.interface.linkage, pointer.words[0]);
        let mut ends = linkage.slots.iter().scan(0u32, |end, slots| {
            *end = end.saturating_add(slots.count);
            Some((*end, slots))
        });
        let (_, slots) = ends
            .find(|(end, _)| first < *end)
            .ok_or_else(|| self.error(format!("fp{first} is no interface slot")))?;
        let (element, index) = self.index(pointer, 1)?;
        let row = self.class_row(linkage.slot_count().wrapping_add(first).wrapping_add(element), index)?;
        let class = self.builder.swizzle(row, [0]);
        self.flush_temps();
        self.builder.open(Op::Switch, Flags::empty(), &[class]);
        let mut seen = FxHashSet::default();
        for &(id, table) in slots.classes.iter().filter(|class| seen.insert(class.0)) {
            self.spend()?;
            let body =
                self.script.function_tables.get(&table).and_then(|bodies| bodies.get(step.number as usize));
            let &body = body
                .ok_or_else(|| self.error(format!("ft{table} has no body for call site {}", step.number)))?;
            let label = self.builder.int(id.into());
            self.builder.arm(Op::Case, &[label]);
            self.inline(File::FunctionBody, body)?;
        }
        self.builder.close();
        Ok(())
    }

    /// A class reaches its instance's resources through registers that are not constant. This runs the
    /// instruction in a switch, with a case for each declared register that suits it.
    pub(super) fn with_fixed_resources(
        &mut self,
        step: &DecodedInstruction,
        operands: &[DecodedOperand],
    ) -> Result<()> {
        let is_open = |operand: &DecodedOperand| {
            matches!(operand.file, File::ConstantBuffer | File::Resource | File::Sampler)
                && operand.relative[0].is_some()
        };
        let Some(open) =
            operands.iter().position(is_open).filter(|_| self.interface.profile.model == Model::V5_0)
        else {
            return self.compute(step, operands);
        };
        let (pointer, mut fixed) = (operands[open], SmallVec::<[DecodedOperand; 8]>::from_slice(operands));
        let register = self.index(&pointer, 0).map(|(offset, index)| self.sum(offset, index))?;
        self.flush_temps();
        self.builder.open(Op::Switch, Flags::empty(), &[register]);
        for (register, resource) in self.script.bindings.all(pointer.file) {
            self.spend()?;
            let shape = Shape::of(&self.interface.resources[resource as usize]);
            if pointer.file == File::Resource && step.shape.is_some_and(|wanted| wanted != shape) {
                continue;
            }
            // Operands with the same index are fixed together.
            for operand in fixed.iter_mut().zip(operands).filter_map(|(fixed, was)| {
                ((was.file, was.words[0], was.relative[0])
                    == (pointer.file, pointer.words[0], pointer.relative[0]))
                    .then_some(fixed)
            }) {
                (operand.token.words[0], operand.token.relative[0]) = (register, None);
            }
            let label = self.builder.int(register);
            self.builder.arm(Op::Case, &[label]);
            self.temps.enter_arm();
            self.with_fixed_resources(step, &fixed)?;
            self.leave_arm();
        }
        self.builder.close();
        Ok(())
    }
}
