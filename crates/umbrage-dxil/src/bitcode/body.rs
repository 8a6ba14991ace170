//! The instructions of a function, with their operands as numbers of values.

use super::module::{CONSTANTS, LlvmValue, signed};
use super::stream::{Heading, StreamEntry};
use super::{LlvmModule, LlvmTypeId, PoolRange, TypeShape, ValueForm};
use crate::error::{Result, corrupt};

/// What each takes as operands. They are values, unless this says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum LlvmOpcode {
    Binary,
    Cast,
    Compare,
    /// The condition, and the two choices.
    Select,
    /// The aggregate. `code` is the member.
    Extract,
    /// The vector and the index.
    ExtractLane,
    /// The vector, the number and the index.
    InsertLane,
    /// Two vectors, and a constant that picks from them.
    Shuffle,
    /// Pairs of a block and a value, sorted.
    Phi,
    /// A type, and in a built body the constant 1.
    Allocate,
    /// A type, the base and the indices.
    Element,
    Load,
    /// The address and the value.
    Store,
    /// The address and the value.
    Atomic,
    /// The address, the value expected and the new one. Its type is that of its first member.
    CompareExchange,
    /// The function and the arguments.
    Call,
    /// Nothing, or the result.
    Return,
    Unreachable,
    /// A block; or two, and the condition.
    Branch,
    /// The selector, the default block, and pairs of a block and a constant, sorted.
    Switch,
}

#[derive(Clone, Copy)]
pub(crate) struct LlvmInstruction {
    pub kind: LlvmOpcode,
    /// LLVM's number for the operation or the predicate. A built load or store has the code of its alignment.
    pub code: u8,
    /// Its arithmetic may not be reordered, or the resource that it addresses may differ between threads.
    pub is_precise: bool,
    pub ty: LlvmTypeId,
    /// The number of its result, if it has one.
    pub value: u32,
    pub operands: PoolRange,
    /// In the container, or for one that was built in the source.
    pub offset: u32,
}

#[derive(Default)]
pub(crate) struct LlvmBody {
    pub instructions: Vec<LlvmInstruction>,
    pub operands: Vec<u32>,
    /// Where each block begins, and where the last one ends.
    pub(super) starts: Vec<u32>,
}

impl LlvmBody {
    pub(crate) fn blocks(&self) -> usize {
        self.starts.len() - 1
    }

    /// It ends with the only instruction that leaves it.
    pub(crate) fn block(&self, block: usize) -> &[LlvmInstruction] {
        &self.instructions[self.starts[block] as usize..self.starts[block + 1] as usize]
    }
}

/// The fields of one record, taken in turn. One that is missing reads as 0, and is noticed at the end.
struct RecordFields<'r> {
    record: &'r [u64],
    taken: usize,
    values: &'r [LlvmValue],
}

impl RecordFields<'_> {
    fn next(&mut self) -> u64 {
        self.taken += 1;
        self.record.get(self.taken - 1).copied().unwrap_or(0)
    }

    fn left(&self) -> usize {
        self.record.len().saturating_sub(self.taken)
    }

    /// Values are counted back from the next one.
    fn value(&mut self) -> u32 {
        (self.values.len() as u32).wrapping_sub(self.next() as u32)
    }

    /// A value that is not yet defined is followed by its type.
    fn typed(&mut self) -> (u32, u64) {
        let value = self.value();
        (value, self.values.get(value as usize).map_or_else(|| self.next(), |known| known.ty.into()))
    }
}

impl LlvmModule<'_> {
    /// Reads the body of a function. Its arguments and then its other values follow the module's own.
    pub(crate) fn body(&mut self, function: u32) -> Result<LlvmBody> {
        const ATTACHMENTS: u32 = 16;
        self.values.truncate(self.own_values);
        let LlvmValue { ty, form: ValueForm::Function(Some(index)) } = self.values[function as usize] else {
            return Err(self.error("a function has no code"));
        };
        self.values.extend(
            self.types.function_parts(ty).iter().skip(1).map(|&ty| LlvmValue { ty, form: ValueForm::Result }),
        );
        let (mut block, size) = (self.stream.enter(self.bodies[index as usize]), self.values.capacity());
        let (instructions, operands) = (Vec::with_capacity(size), Vec::with_capacity(4 * size));
        let mut body = LlvmBody { instructions, operands, starts: Vec::with_capacity(16) };
        body.starts.push(0);
        let mut has_attachments = false;
        loop {
            match self.stream.next(&mut block)? {
                StreamEntry::End => break,
                StreamEntry::Block(heading) if heading.id == CONSTANTS => self.read_constants(heading)?,
                StreamEntry::Block(heading) if heading.id == ATTACHMENTS && !has_attachments => {
                    // Only a library has globals that stand for resources.
                    let names = ["dx.precise", "dx.nonuniform"]
                        .into_iter()
                        .take(1 + usize::from(self.globals.iter().any(|it| it.initialiser.is_none())));
                    has_attachments = true;
                    for name in names {
                        let kind = self.metadata.kind(&mut self.stream, name)?;
                        kind.map_or(Ok(()), |kind| self.mark_precise(heading, kind, &mut body))?;
                    }
                }
                // The count of blocks, and lines of source.
                StreamEntry::Block(_) | StreamEntry::Record(1 | 33 | 35) => {}
                StreamEntry::Record(code) => self.instruction(code, &mut body)?,
            }
        }
        if body.blocks() == 0 || body.starts[body.blocks()] as usize != body.instructions.len() {
            return Err(self.stream.error("a function ends inside a block"));
        }
        Ok(body)
    }

    fn mark_precise(&mut self, heading: Heading, kind: u64, body: &mut LlvmBody) -> Result<()> {
        let mut block = self.stream.enter(heading);
        while self.stream.next_record(&mut block)?.is_some() {
            if let [index, pairs @ ..] = &self.stream.record[..]
                && pairs.len() % 2 == 0
                && let Some(instruction) = body.instructions.get_mut(*index as usize)
            {
                instruction.is_precise |= pairs.iter().step_by(2).any(|&attached| attached == kind);
            }
        }
        Ok(())
    }

    fn instruction(&mut self, code: u32, body: &mut LlvmBody) -> Result<()> {
        let mut fields = RecordFields { record: &self.stream.record, taken: 0, values: &self.values };
        let (types, start, operands) = (&self.types, body.operands.len(), &mut body.operands);
        let mut typed = |fields: &mut RecordFields| {
            let (value, ty) = fields.typed();
            operands.push(value);
            ty
        };
        let (void, pointer) = (u64::from(types.void), u64::from(types.pointer));
        let (mut number, mut is_precise) = (0, false);
        let (kind, ty) = match code {
            2 | 9 | 28 => {
                let ty = typed(&mut fields);
                operands.push(fields.value());
                number = fields.next();
                is_precise = fields.left() == 0 || fields.next() & 1 == 0;
                if code == 2 { (LlvmOpcode::Binary, ty) } else { (LlvmOpcode::Compare, types.boolean.into()) }
            }
            3 => {
                typed(&mut fields);
                let ty = fields.next();
                number = fields.next();
                (LlvmOpcode::Cast, ty)
            }
            26 => {
                let ty = self.ty(typed(&mut fields))?;
                number = fields.next();
                let member = match types.members(ty) {
                    [] => [ty, types.boolean].get(number as usize).copied(),
                    members => members.get(number as usize).copied(),
                };
                (LlvmOpcode::Extract, member.filter(|_| number < 8).map_or(u64::MAX, u64::from))
            }
            29 => {
                let ((first, ty), second) = (fields.typed(), fields.value());
                operands.extend([fields.typed().0, first, second]);
                (LlvmOpcode::Select, ty)
            }
            34 => {
                const HAS_TYPE: u64 = 1 << 15;
                let (_, convention) = (fields.next(), fields.next());
                fields.taken += usize::from(convention & HAS_TYPE != 0);
                let TypeShape::Function(signature) = types[self.ty(typed(&mut fields))?].shape else {
                    return Err(self.stream.error("a call is not of a function"));
                };
                operands.extend((0..fields.left()).map(|_| fields.value()));
                (LlvmOpcode::Call, types.list(signature)[0].into())
            }
            16 => {
                let (ty, next) = (fields.next(), self.values.len() as u32);
                for _ in 0..fields.left() / 2 {
                    let value = next.wrapping_sub(signed(fields.next()) as u32);
                    operands.extend([fields.next() as u32, value]);
                }
                operands[start..].as_chunks_mut::<2>().0.sort_unstable();
                (LlvmOpcode::Phi, ty)
            }
            19 => {
                const HAS_TYPE: u64 = 1 << 6;
                let [ty, _, _, flags] = [(); 4].map(|()| fields.next());
                operands.push(match types[self.ty(ty)?].shape {
                    TypeShape::Pointer(to, _) if flags & HAS_TYPE == 0 => to,
                    _ => ty as LlvmTypeId,
                });
                (LlvmOpcode::Allocate, pointer)
            }
            43 => {
                fields.next();
                operands.extend([self.ty(fields.next())?, fields.typed().0]);
                while fields.left() > 0 {
                    operands.push(fields.typed().0);
                }
                (LlvmOpcode::Element, pointer)
            }
            20 => {
                typed(&mut fields);
                (LlvmOpcode::Load, fields.next())
            }
            44 => {
                typed(&mut fields);
                typed(&mut fields);
                (LlvmOpcode::Store, void)
            }
            38 => {
                typed(&mut fields);
                let value = fields.value();
                operands.push(value);
                number = fields.next();
                (
                    LlvmOpcode::Atomic,
                    self.values.get(value as usize).map_or(u64::MAX, |value| value.ty.into()),
                )
            }
            46 => {
                typed(&mut fields);
                let ty = typed(&mut fields);
                operands.push(fields.value());
                (LlvmOpcode::CompareExchange, ty)
            }
            10 => {
                if fields.left() > 0 {
                    typed(&mut fields);
                }
                (LlvmOpcode::Return, void)
            }
            15 => (LlvmOpcode::Unreachable, void),
            11 => {
                operands.push(fields.next() as u32);
                if fields.left() > 0 {
                    operands.extend([fields.next() as u32, fields.value()]);
                }
                (LlvmOpcode::Branch, void)
            }
            12 => {
                fields.next();
                operands.extend([fields.value(), fields.next() as u32]);
                for _ in 0..fields.left() / 2 {
                    let label = fields.next() as u32;
                    operands.extend([fields.next() as u32, label]);
                }
                operands[start + 2..].as_chunks_mut::<2>().0.sort_unstable();
                (LlvmOpcode::Switch, void)
            }
            6 => {
                let ty = self.ty(typed(&mut fields))?;
                typed(&mut fields);
                (LlvmOpcode::ExtractLane, types[ty].leaf.into())
            }
            7 | 8 => {
                let ((vector, ty), second, (last, last_ty)) =
                    (fields.typed(), fields.value(), fields.typed());
                operands.extend([vector, second, last]);
                let picked = TypeShape::Vector(types[self.ty(last_ty)?].scalars, types[self.ty(ty)?].leaf);
                if code == 7 {
                    (LlvmOpcode::InsertLane, ty)
                } else {
                    (LlvmOpcode::Shuffle, types.find(picked).map_or(ty, u64::from))
                }
            }
            _ => {
                return Err(corrupt(
                    self.stream.place,
                    format_args!("DXIL has no instruction of code {code}"),
                ));
            }
        };
        if fields.taken > fields.record.len() {
            return Err(self.stream.error("an instruction is cut short"));
        }
        let (ty, value, offset) = (self.ty(ty)?, self.values.len() as u32, self.stream.place as u32);
        let operands = PoolRange::since(start, operands);
        body.instructions.push(LlvmInstruction {
            kind,
            code: number as u8,
            is_precise,
            ty,
            value,
            operands,
            offset,
        });
        if !matches!(self.types[ty].shape, TypeShape::Void) {
            self.values.push(LlvmValue { ty, form: ValueForm::Result });
        } else if matches!(
            kind,
            LlvmOpcode::Return | LlvmOpcode::Unreachable | LlvmOpcode::Branch | LlvmOpcode::Switch
        ) {
            body.starts.push(body.instructions.len() as u32);
        } else if !matches!(kind, LlvmOpcode::Store | LlvmOpcode::Call) {
            return Err(self.stream.error("an instruction computes nothing"));
        }
        Ok(())
    }
}
