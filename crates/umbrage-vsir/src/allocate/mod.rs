//! Gives each live lane a component of a register of four. This knows no format.
//!
//! One instruction writes one register, so a value's lanes share a register, but in any order. First, values
//! that only flow to an output are put there. Then the lanes that a `compose` or a jump would copy are joined
//! into one column, where their lives allow. Last, a linear scan packs the groups of columns into registers.
//! An instruction is taken to read all its operands before it writes, and a `compose` or a jump likewise, unless the
//! [`Constraints`] say otherwise. But drivers may compute an operand's address anew for each lane, so a result of
//! several lanes never overwrites an index.

mod groups;
mod outputs;
mod registers;
mod structure;

use self::groups::Groups;
use self::registers::{Lives, RegisterFile};
use self::structure::{ControlStructure, OperandRead};
use crate::{Function, Inst, Modifier, Op, OpSet, Operand, Picks, Scalar, Traits};

/// The register that holds a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AssignedRegister {
    /// The value is dead, or folded into its users.
    #[default]
    Nowhere,
    /// The temporary register of this number.
    Temp(u32),
    /// The output that the store at a position writes, and the lane that each of its components takes.
    Output(u32, Picks),
}

/// The register and the components that hold a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterAssignment {
    /// The register.
    pub place: AssignedRegister,
    /// For each live lane, its component; a double takes that one and the next. Lanes of a `compose` that
    /// are equal may share one.
    pub components: [u8; 4],
}

/// What [`allocate`] finds.
#[derive(Clone, Debug)]
pub struct Allocation {
    /// For each instruction.
    pub assignments: Vec<RegisterAssignment>,
    /// How many temporary registers are used.
    pub registers: u32,
}

/// What a format asks of the allocator.
#[derive(Clone, Copy)]
pub struct Constraints<'a> {
    /// The most temporary registers that it has.
    pub registers: usize,
    /// These may write one lane before they read another, so a result of several lanes overwrites no operand.
    pub early_clobber: &'a OpSet,
    /// Two of these in a row, with the same operands, can be one instruction if their results have the same
    /// components. The second gets those of the first, unless it is coalesced.
    pub paired: &'a OpSet,
}

/// `live` is what [`live_lanes`](crate::analysis::live_lanes) gives. A `folded` value takes no register: each of
/// its users reads its operands instead. A store to an output must have the output's precision, and a `status`
/// must follow its load at once. Gives `None` if too many registers are needed.
pub fn allocate(
    function: &Function,
    live: &[u8],
    folded: &[bool],
    constraints: Constraints,
) -> Option<Allocation> {
    let code = AllocatedCode { function, live, folded };
    let structure = ControlStructure::of(code);
    let mut assignments = vec![RegisterAssignment::default(); live.len()];
    outputs::place(code, &structure, &mut assignments);

    let mut groups = Groups::new(code, &structure, &assignments);
    let mut ends = vec![[0; 4]; live.len()];
    for &OperandRead { value, user, lanes, is_index } in &structure.reads {
        let (value, mut end) = (value as usize, 0);
        structure.live_spans(value, user as usize, |from, to| {
            end = end.max(to);
            groups.extend(value, lanes, from, to);
        });
        let op = function.insts[user as usize].op;
        let outlives_user = constraints.early_clobber.has(op) | (is_index && op.is(Traits::LANEWISE));
        if outlives_user && !live[user as usize].is_power_of_two() {
            end = end.max(user + 1);
            groups.extend(value, lanes, user, user + 1);
        }
        for (lane, last) in ends[value].iter_mut().enumerate() {
            if u32::from(lanes) & 1 << lane != 0 {
                *last = end.max(*last);
            }
        }
    }
    groups.coalesce(code, &structure);

    let mut registers = RegisterFile::new(constraints.registers);
    for position in (0..live.len()).filter(|&position| code.takes_register(position)) {
        if assignments[position].place != AssignedRegister::Nowhere {
            continue;
        }
        let inst = &function.insts[position];
        let (register, components) = if groups.has(position) {
            groups.assignment(position, |lives| registers.take(inst, lives))?
        } else {
            let to = ends[position].map(|end: u32| end.max(position as u32 + 1));
            let lives = Lives { columns: live[position], from: [structure.nodes[position].start; 4], to };
            match code.first_of_pair(position, constraints.paired).map(|first| assignments[first]) {
                Some(RegisterAssignment { place: AssignedRegister::Temp(_), components }) => {
                    registers.take_components(inst, lives, components)?
                }
                _ => registers.take(inst, lives)?,
            }
        };
        assignments[position] = RegisterAssignment { place: AssignedRegister::Temp(register), components };
    }
    Some(Allocation { assignments, registers: registers.count() })
}

fn is_wide(inst: &Inst) -> bool {
    inst.ty.scalar == Scalar::Double
}

/// A function, and what the back end makes of it.
#[derive(Clone, Copy)]
struct AllocatedCode<'a> {
    function: &'a Function,
    live: &'a [u8],
    folded: &'a [bool],
}

impl<'a> AllocatedCode<'a> {
    fn takes_register(self, position: usize) -> bool {
        (self.live[position] != 0) & !self.folded[position] & (self.function.insts[position].ty.lanes != 0)
    }

    /// The position before this one, if the two are [`Constraints::paired`] and have the same live lanes.
    fn first_of_pair(self, position: usize, paired: &OpSet) -> Option<usize> {
        let (function, second) = (self.function, &self.function.insts[position]);
        position.checked_sub(1).filter(|&first| {
            paired.has(second.op)
                && paired.has(function.insts[first].op)
                && self.live[first] == self.live[position]
                && function.operands(&function.insts[first]) == function.operands(second)
        })
    }

    /// The value behind an operand, if it could stand where `user` does, so that no move is needed.
    fn copied(self, operand: Operand, user: &Inst) -> Option<usize> {
        let value = operand.value.inst()?;
        let same =
            operand.modifier == Modifier::None && self.function.insts[value].precision == user.precision;
        (same && self.takes_register(value)).then_some(value)
    }

    /// The live `param`s that a jump or a `loop` fills, with their arguments.
    fn arguments(self, position: usize) -> impl Iterator<Item = (usize, Operand)> + 'a {
        let inst = &self.function.insts[position];
        let marker = if inst.op == Op::Loop { position } else { self.function.destination(inst) };
        (marker + 1..)
            .zip(self.function.operands(inst).iter().copied())
            .filter(move |&(param, _)| self.live[param] != 0)
    }
}
