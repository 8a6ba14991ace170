//! Functions, and what they declare.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use umbrage_base::{List, Pool};
use umbrage_interface::Precision;

use super::{Flags, Inst, Modifier, Op, OpSet, Operand, Role, Traits, Type, Value};

/// An array of rows that is private to a thread. It starts undefined, unless it is a constant table.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    /// The type of each row.
    pub row: Type,
    /// How many rows it has.
    pub rows: u32,
    /// The least precision that a driver may store it with.
    pub precision: Precision,
    /// The lanes of a constant table, row after row. Such a variable is never stored to.
    pub table: Option<Vec<u64>>,
}

impl Variable {
    /// A variable of full precision that is no table.
    pub fn new(row: Type, rows: u32) -> Self {
        Self { row, rows, precision: Precision::Full, table: None }
    }
}

/// Each lane holds its bits in the low end; true is 1. Lanes past the type's are 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Constant {
    /// Its type.
    pub ty: Type,
    /// The bits of each lane.
    pub bits: [u64; 4],
}

/// A list of instructions, with the constants and the variables that they use.
#[derive(Clone, Debug, Default)]
pub struct Function {
    /// Who runs it.
    pub role: Role,
    pub(crate) insts: Vec<Inst>,
    /// Passes treat every instruction as [`Flags::PRECISE`](super::Flags::PRECISE).
    pub strict: bool,
    /// Some may be unused.
    pub variables: Vec<Variable>,
    pub(crate) operands: Pool<Operand>,
    pub(crate) constants: Vec<Constant>,
    pub(crate) constant_indices: HashTable<u32>,
    /// Every opcode that it has, but for `nop`, and perhaps some that it has had.
    pub(crate) ops: OpSet,
}

impl Function {
    /// Its instructions, each named by its position.
    pub fn insts(&self) -> &[Inst] {
        &self.insts
    }

    /// The operands of one of its instructions.
    pub fn operands(&self, inst: &Inst) -> &[Operand] {
        &self.operands[inst.operands]
    }

    /// An operand of an instruction, or [none](Operand::NONE) if it has too few.
    pub fn operand(&self, inst: &Inst, at: usize) -> Operand {
        self.operands(inst).get(at).copied().unwrap_or(Operand::NONE)
    }

    /// Calls `visit` with each operand, and the lanes of its value that an instruction needs for some lanes of its own.
    pub fn for_reads(&self, inst: &Inst, lanes: u8, mut visit: impl FnMut(Operand, u8)) {
        if lanes == 0 {
            return;
        }
        let is_composed = inst.op == Op::Compose;
        let mut wanted = if inst.op.is(Traits::LANEWISE) || is_composed { lanes } else { 0xf };
        for &operand in self.operands(inst) {
            visit(operand, operand.reads(wanted));
            wanted >>= u8::from(is_composed);
        }
    }

    /// Whether an instruction reads the value of one with this opcode.
    pub(crate) fn reads_op(&self, inst: &Inst, op: Op) -> bool {
        self.operands(inst)
            .iter()
            .any(|&operand| self.definition(operand).is_some_and(|source| source.op == op))
    }

    /// The operands of every instruction, and perhaps some that none has any more.
    pub fn all_operands(&self) -> &[Operand] {
        self.operands.items()
    }

    /// The operands of the instruction at a position, to change in place.
    pub fn operands_mut(&mut self, position: usize) -> &mut [Operand] {
        &mut self.operands[self.insts[position].operands]
    }

    /// Each stands once. Some may be unused.
    pub fn constants(&self) -> &[Constant] {
        &self.constants
    }

    /// The constant that an operand is, if it is one.
    pub fn constant(&self, operand: Operand) -> Option<&Constant> {
        operand.value.constant().map(|index| &self.constants[index])
    }

    /// The bits of a constant whose lanes are all the same.
    pub fn splat_bits(&self, operand: Operand) -> Option<u64> {
        let bits = &self.constant(operand)?.bits;
        let differing = (1..4).fold(0, |mask, lane| mask | u8::from(bits[lane] != bits[0]) << lane);
        (differing & operand.ty().mask() == 0).then_some(bits[0])
    }

    /// The instruction whose value an operand reads.
    pub fn definition(&self, operand: Operand) -> Option<&Inst> {
        operand.value.inst().map(|position| &self.insts[position])
    }

    /// The `param`s that follow the `loop` or `end` at `marker`.
    pub fn params(&self, marker: usize) -> std::ops::Range<usize> {
        let count = self.insts[marker + 1..].iter().take_while(|inst| inst.op == Op::Param).count();
        marker + 1..marker + 1 + count
    }

    /// The `loop` or `end` whose `param`s take the arguments of a `break` or `continue`.
    pub fn destination(&self, jump: &Inst) -> usize {
        if jump.op == Op::Break {
            self.insts[jump.target as usize].target as usize
        } else {
            jump.target as usize
        }
    }

    /// Adds a variable, and gives the `target` that names it.
    pub fn add_variable(&mut self, variable: Variable) -> u32 {
        self.variables.push(variable);
        self.variables.len() as u32 - 1
    }

    /// Appends an instruction as it is. A [`Builder`](crate::Builder) also folds, and links markers.
    pub fn push(&mut self, inst: Inst, operands: &[Operand]) -> Operand {
        self.push_copy(&inst, operands)
    }

    pub(crate) fn push_copy(&mut self, inst: &Inst, operands: &[Operand]) -> Operand {
        let operands = self.operands.add_slice(operands);
        self.append(inst, operands)
    }

    /// Appends an instruction with operands that are this function's already.
    pub(crate) fn append(&mut self, inst: &Inst, operands: List<Operand>) -> Operand {
        let value = Value::of_inst(self.insts.len());
        self.ops.insert(inst.op);
        self.insts.push(Inst { operands, ..*inst });
        Operand::whole(value, inst.ty)
    }

    /// Appends an instruction of another function, with its operands mapped.
    pub fn push_from(&mut self, from: &Self, inst: &Inst, map: impl FnMut(Operand) -> Operand) -> Operand {
        let operands = self.operands_from(from, inst, map);
        self.append(inst, operands)
    }

    pub(crate) fn operands_from(
        &mut self,
        from: &Self,
        inst: &Inst,
        map: impl FnMut(Operand) -> Operand,
    ) -> List<Operand> {
        self.operands.add(from.operands(inst).iter().copied().map(map))
    }

    /// Moves the instructions and their operands to a function of their own, and leaves room for as many.
    pub fn take_code(&mut self) -> Self {
        let (insts, operands) = (self.insts.len() + 16, self.operands.size() + 32);
        Self {
            role: self.role,
            strict: self.strict,
            insts: std::mem::replace(&mut self.insts, Vec::with_capacity(insts)),
            operands: std::mem::replace(&mut self.operands, Pool::with_capacity(operands)),
            ops: std::mem::take(&mut self.ops),
            ..Self::default()
        }
    }

    /// Any opcode but `nop` must be set by this, so that [`may_have`](Self::may_have) knows of it.
    pub fn set_op(&mut self, position: usize, op: Op) {
        self.ops.insert(op);
        self.insts[position].op = op;
    }

    /// Makes an instruction name another variable, resource, element or label.
    pub fn set_target(&mut self, position: usize, target: u32) {
        self.insts[position].target = target;
    }

    /// Makes a load or a store name another row.
    pub fn set_offset(&mut self, position: usize, offset: u32) {
        self.insts[position].offset = offset;
    }

    /// Gives an instruction other flags.
    pub fn set_flags(&mut self, position: usize, flags: Flags) {
        self.insts[position].flags = flags;
    }

    /// Leaves a `nop` in place of an instruction whose value nothing reads.
    pub fn remove(&mut self, position: usize) {
        self.insts[position] = Inst::new(Op::Nop, Type::VOID);
    }

    /// Puts a new instruction in place of another, and gives its value.
    pub fn overwrite(&mut self, position: usize, inst: Inst, operands: &[Operand]) -> Operand {
        self.ops.insert(inst.op);
        self.insts[position] = Inst { operands: self.operands.add_slice(operands), ..inst };
        Operand::whole(Value::of_inst(position), inst.ty)
    }

    /// Appends instructions before the last, which is a jump.
    pub fn push_before_exit(&mut self, push: impl FnOnce(&mut Self)) {
        let exit = self.insts.pop();
        push(self);
        self.insts.extend(exit);
    }

    /// Gives an instruction another opcode and other operands.
    pub fn replace(&mut self, position: usize, op: Op, operands: &[Operand]) {
        self.set_op(position, op);
        self.insts[position].operands = self.operands.add(operands.iter().copied());
    }

    /// The lanes of `part` that give those of `whole`, which is computed from it lane by lane.
    pub(crate) fn swizzled(&mut self, part: Operand, whole: Operand) -> Operand {
        let swizzle = part.swizzle.then(whole.swizzle, whole.width());
        match self.constant(part) {
            Some(&Constant { bits, .. }) if (swizzle, whole.lanes) != (part.swizzle, part.lanes) => {
                let lane = |lane| if lane < whole.width() { bits[swizzle.get(lane)] } else { 0 };
                self.intern(Constant { ty: part.scalar.vector(whole.width()), bits: [0, 1, 2, 3].map(lane) })
            }
            _ => Operand { swizzle, lanes: whole.lanes, ..part },
        }
    }

    pub(crate) fn modified(&mut self, operand: Operand, modifier: Modifier) -> Operand {
        match self.constant(operand) {
            Some(&Constant { ty, mut bits }) if modifier != Modifier::None => {
                bits[..operand.width()].iter_mut().for_each(|bits| *bits = modifier.apply(ty.scalar, *bits));
                self.intern(Constant { ty, bits })
            }
            _ => Operand { modifier: operand.modifier.then(modifier), ..operand },
        }
    }

    /// Changes each lane of an integer constant.
    pub fn map_constant(&mut self, operand: Operand, map: fn(u32) -> u32) -> Option<Operand> {
        let Constant { ty, mut bits } = *self.constant(operand)?;
        bits[..operand.width()].iter_mut().for_each(|bits| *bits = map(*bits as u32).into());
        Some(self.intern(Constant { ty, bits }))
    }

    /// The operand for a constant, which is added unless the function has it.
    pub fn intern(&mut self, constant: Constant) -> Operand {
        let Self { constants, constant_indices, .. } = self;
        if constants.capacity() == 0 {
            const USUAL: usize = 28;
            (*constants, *constant_indices) = (Vec::with_capacity(USUAL), HashTable::with_capacity(USUAL));
        }
        let hash = |constant: &Constant| {
            let [a, b, c, d] = constant.bits;
            FxBuildHasher.hash_one((a ^ b.rotate_left(32), c ^ d.rotate_left(32)))
        };
        let entry = constant_indices.entry(
            hash(&constant),
            |&index| constants[index as usize] == constant,
            |&index| hash(&constants[index as usize]),
        );
        let index = *entry.or_insert(constants.len() as u32).get() as usize;
        if index == constants.len() {
            constants.push(constant);
        }
        Operand::whole(Value::of_constant(index), constant.ty)
    }
}
