//! Writes the instructions of a function.

use super::ModuleEncoder;
use super::bits::{BitWriter, rotated};
use crate::bitcode::build::RESULT;
use crate::bitcode::{BuiltBody, LlvmInstruction, LlvmOpcode, LlvmValueId, TypeShape};

const FAST_MATH: u32 = 0x1f;
/// Sequentially consistent, across threads.
const ORDERING: [u32; 2] = [6, 1];

impl ModuleEncoder<'_> {
    /// The results of a body follow the module's values.
    pub(super) fn number(&self, value: LlvmValueId) -> u32 {
        if value & RESULT == 0 {
            self.numbers[value as usize]
        } else {
            self.numbers.len() as u32 + (value & !RESULT)
        }
    }

    pub(super) fn body(&self, writer: &mut BitWriter, built: &BuiltBody) {
        writer.record(1, &[built.body.blocks() as u32]);
        let (mut next, mut fields) = (self.numbers.len() as u32 + built.parameters, Vec::with_capacity(32));
        let mut location = None;
        for (position, instruction) in built.body.instructions.iter().enumerate() {
            fields.clear();
            let code = self.fields(built, instruction, next, &mut fields);
            writer.record(code, &fields);
            match built.locations.get(position) {
                Some(own) if location.replace(own) == Some(own) => writer.record::<u32>(33, &[]),
                Some(own) => writer.record(35, &[own.line, own.column, own.scope.0, 0]),
                None => {}
            }
            next += u32::from(instruction.value & RESULT != 0);
        }
        if !built.attachments.is_empty() {
            writer.block(16, |writer| {
                built.attachments.iter().for_each(|&(position, kind, node)| {
                    writer.record(11, &[position, kind as u32, node.0 - 1])
                });
            });
        }
    }

    /// Gives the record's code. Only a phi names a value that comes later, so no operand is followed by its type.
    fn fields(
        &self,
        built: &BuiltBody,
        instruction: &LlvmInstruction,
        next: u32,
        fields: &mut Vec<u32>,
    ) -> u32 {
        let (&LlvmInstruction { kind, ty, is_precise, .. }, module) = (instruction, self.module);
        let (operands, code) = (instruction.operands.of(&built.body.operands), u32::from(instruction.code));
        let relative = |&value: &LlvmValueId| next - self.number(value);
        let block = |label: u32| built.blocks[label as usize];
        let mut plain = |more: &[u32], record| {
            fields.extend(operands.iter().map(relative).chain(more.iter().copied()));
            record
        };
        match (kind, operands) {
            (LlvmOpcode::Binary, _) => {
                let is_fast = !is_precise && !matches!(module.types[ty].shape, TypeShape::Integer(_));
                plain(&[code, FAST_MATH][..1 + usize::from(is_fast)], 2)
            }
            (LlvmOpcode::Compare, _) => {
                plain(&[code, FAST_MATH][..1 + usize::from(!is_precise && code < 32)], 28)
            }
            (LlvmOpcode::Cast, _) => plain(&[ty, code], 3),
            (LlvmOpcode::Extract, _) => plain(&[code], 26),
            (LlvmOpcode::Load, _) => plain(&[ty, code, 0], 20),
            (LlvmOpcode::Store, _) => plain(&[code, 0], 44),
            (LlvmOpcode::Atomic, _) => plain(&[code, 0, ORDERING[0], ORDERING[1]], 38),
            (LlvmOpcode::CompareExchange, _) => plain(&[0, ORDERING[0], ORDERING[1], ORDERING[0], 0], 46),
            (LlvmOpcode::Return, _) => plain(&[], 10),
            (LlvmOpcode::ExtractLane, _) => plain(&[], 6),
            (LlvmOpcode::InsertLane, _) => plain(&[], 7),
            (LlvmOpcode::Select, [condition, first, second]) => {
                fields.extend([first, second, condition].map(relative));
                29
            }
            (LlvmOpcode::Phi, _) => {
                let pair = |&[label, value]: &[u32; 2]| {
                    [rotated(i64::from(next) - i64::from(self.number(value))) as u32, block(label)]
                };
                fields.extend([ty].into_iter().chain(operands.as_chunks().0.iter().flat_map(pair)));
                16
            }
            (LlvmOpcode::Allocate, &[contents, one]) => {
                const HAS_TYPE: u32 = 1 << 6;
                fields.extend([contents, module.values[one as usize].ty, self.number(one), code | HAS_TYPE]);
                19
            }
            (LlvmOpcode::Element, [contents, path @ ..]) => {
                const IN_BOUNDS: u32 = 1;
                fields.extend([IN_BOUNDS, *contents].into_iter().chain(path.iter().map(relative)));
                43
            }
            (LlvmOpcode::Call, [function, ..]) => {
                const HAS_TYPE: u32 = 1 << 15;
                fields.extend([0, HAS_TYPE, module.values[*function as usize].ty]);
                fields.extend(operands.iter().map(relative));
                34
            }
            (LlvmOpcode::Branch, _) => {
                fields.extend(
                    operands.iter().take(2).map(|&label| block(label)).chain(operands.get(2).map(relative)),
                );
                11
            }
            (LlvmOpcode::Switch, [selector, default, cases @ ..]) => {
                fields.extend([module.values[cases[1] as usize].ty, relative(selector), block(*default)]);
                fields.extend(
                    cases.as_chunks().0.iter().flat_map(|&[label, value]| [self.number(value), block(label)]),
                );
                12
            }
            _ => 15,
        }
    }
}
