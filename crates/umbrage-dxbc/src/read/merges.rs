//! Checks that constructs nest, finds the components that each one writes and that are read later, and picks their
//! types.
//!
//! Types come from one backward scan: a component is wanted as whatever the next instruction in the text reads it
//! as. A wrong guess costs only a bitcast.

use std::ops::Range;

use rustc_hash::FxHashSet;
use umbrage_base::binary::{Error, Result};
use umbrage_interface::Interface;
use umbrage_vsir::Scalar;

use super::liveness;
use super::operand::Operand;
use super::script::{Script, Step};
use crate::token::{File, Opcode};

/// Direct3D's limit on constructs inside each other.
const NESTING: usize = 64;

/// Components of a temporary register that a construct last wrote together. They make one `param`.
#[derive(Clone, Copy)]
pub(super) struct Carried {
    pub(super) register: u32,
    /// What leaves the construct, and what goes round a loop.
    pub(super) at_end: Passed,
    pub(super) at_start: Passed,
}

/// The components that are live somewhere, which may be none.
#[derive(Clone, Copy)]
pub(super) struct Passed {
    pub(super) mask: u8,
    pub(super) scalar: Scalar,
}

struct Construct {
    end: usize,
    carried: Range<usize>,
}

#[derive(Default)]
pub(super) struct Merges {
    constructs: Vec<Construct>,
    carried: Vec<Carried>,
}

impl Merges {
    /// The last instruction of the construct that a step opens, if it opens one.
    pub(super) fn end_of(&self, step: &Step) -> Option<usize> {
        closer(step.opcode).map(|_| self.constructs[step.number as usize].end)
    }

    pub(super) fn carried(&self, construct: u32) -> &[Carried] {
        &self.carried[self.constructs[construct as usize].carried.clone()]
    }
}

fn closer(opener: Opcode) -> Option<Opcode> {
    match opener {
        Opcode::If => Some(Opcode::Endif),
        Opcode::Loop => Some(Opcode::Endloop),
        Opcode::Switch => Some(Opcode::Endswitch),
        _ => None,
    }
}

/// The type that a letter of an opcode's shape stands for, or `Void` for any.
pub(super) fn scalar_of(letter: u8) -> Scalar {
    const SCALARS: [Scalar; 32] = {
        let mut scalars = [Scalar::Void; 32];
        scalars[b'f' as usize % 32] = Scalar::Float;
        scalars[b'i' as usize % 32] = Scalar::Int;
        scalars[b'u' as usize % 32] = Scalar::Int;
        scalars[b'd' as usize % 32] = Scalar::Double;
        scalars
    };
    SCALARS[usize::from(letter) % 32]
}

pub(super) fn find(script: &mut Script, interface: &Interface) -> Result<Merges> {
    let mut merges = Merges::default();
    if script.has_constructs {
        let mut seen = vec![(u32::MAX, 0); script.temps as usize];
        let bodies = script.bodies.values().cloned();
        for steps in script.phases.iter().map(|phase| phase.steps.clone()).chain(bodies).collect::<Vec<_>>() {
            find_writes(script, steps, &mut merges, &mut seen)?;
        }
    }
    if script.has_constructs || script.has_integers {
        find_demands(script, &mut merges, interface);
    }
    if !merges.carried.is_empty() {
        for (construct, [at_end, at_start]) in
            merges.constructs.iter().zip(liveness::find(script, merges.constructs.len()))
        {
            for one in &mut merges.carried[construct.carried.clone()] {
                one.at_end.mask &= at_end.of(one.register);
                one.at_start.mask &= at_start.of(one.register);
            }
        }
    }
    Ok(merges)
}

fn find_writes(
    script: &mut Script,
    steps: Range<usize>,
    merges: &mut Merges,
    seen: &mut [(u32, u8)],
) -> Result<()> {
    // Each open construct's opener, where its writes start, and whether it has had its `else` or `default`.
    let mut open = smallvec::SmallVec::<[(usize, usize, bool); 8]>::new();
    let mut writes: Vec<Carried> = Vec::with_capacity(steps.len());
    let mut labels = FxHashSet::default();
    for index in steps {
        let (opcode, at) = (script.steps[index].opcode, script.steps[index].offset as usize);
        let misplaced = || Error::new(at, format!("`{}` is out of place", opcode.name()));
        let opener = open.last().map(|&(opener, ..)| script.steps[opener].opcode);
        match opcode {
            Opcode::If | Opcode::Loop | Opcode::Switch if open.len() == NESTING => {
                return Err(Error::new(
                    at,
                    format!("past the limit of {NESTING} branches and loops inside each other"),
                ));
            }
            Opcode::If | Opcode::Loop | Opcode::Switch => open.push((index, writes.len(), false)),
            Opcode::Else | Opcode::Case | Opcode::Default => {
                let fits = opener == Some(if opcode == Opcode::Else { Opcode::If } else { Opcode::Switch });
                let (start, _, has_last) = open.last_mut().filter(|_| fits).ok_or_else(misplaced)?;
                if opcode == Opcode::Case
                    && !labels.insert((*start, script.operands(&script.steps[index])[0].words[0]))
                {
                    return Err(Error::new(at, "a case is repeated"));
                }
                if opcode != Opcode::Case && std::mem::replace(has_last, true) {
                    return Err(misplaced());
                }
            }
            Opcode::Endif | Opcode::Endloop | Opcode::Endswitch => {
                let (start, first, _) =
                    open.pop().filter(|_| opener.and_then(closer) == Some(opcode)).ok_or_else(misplaced)?;
                let (number, from) = (merges.constructs.len() as u32, merges.carried.len());
                for write in writes.drain(first..).rev() {
                    let (stamp, covered) = &mut seen[write.register as usize];
                    let mask = write.at_end.mask & !if *stamp == number { *covered } else { 0 };
                    (*covered, *stamp) = (if *stamp == number { *covered | mask } else { mask }, number);
                    let passed = Passed { mask, ..write.at_end };
                    merges.carried.extend((mask != 0).then_some(Carried {
                        at_end: passed,
                        at_start: passed,
                        ..write
                    }));
                }
                writes.extend_from_slice(&merges.carried[from..]);
                merges.constructs.push(Construct { end: index, carried: from..merges.carried.len() });
                (script.steps[start].number, script.steps[index].number) = (number, number);
            }
            _ if open.is_empty() => {}
            _ => {
                let destinations = opcode.shape().iter().take_while(|letter| letter.is_ascii_uppercase());
                for (operand, &letter) in script.operands(&script.steps[index]).iter().zip(destinations) {
                    if operand.file == File::Temp && operand.words[0] < script.temps && !script.has_calls {
                        let scalar = Some(scalar_of(letter))
                            .filter(|&scalar| scalar != Scalar::Double)
                            .unwrap_or(Scalar::Int);
                        let passed = Passed { mask: operand.mask, scalar };
                        writes.push(Carried { register: operand.words[0], at_end: passed, at_start: passed });
                    }
                }
            }
        }
    }
    open.last().map_or(Ok(()), |&(opener, ..)| {
        Err(Error::new(script.steps[opener].offset as usize, "a branch or loop has no end"))
    })
}

/// For each register, the components that are next read as floats, and those that are as integers.
struct Demands(smallvec::SmallVec<[[u8; 2]; 32]>);

impl Demands {
    /// That of the first component in `mask` that has one.
    fn of(&self, register: u32, mask: u8) -> Scalar {
        let [floats, integers] =
            self.0.get(register as usize).map_or([0; 2], |masks| masks.map(|it| it & mask));
        let first = (floats | integers) & (floats | integers).wrapping_neg();
        [Scalar::Void, Scalar::Int, Scalar::Float][usize::from(first != 0) + usize::from(floats & first != 0)]
    }

    fn set(&mut self, operand: &Operand, mask: u8, scalar: Scalar) {
        let mask = mask * u8::from(operand.file == File::Temp);
        let last = self.0.len() - 1;
        let [floats, integers] = &mut self.0[last.min(operand.words[0] as usize)];
        *floats = (*floats & !mask) | (mask * u8::from(scalar == Scalar::Float));
        *integers = (*integers & !mask) | (mask * u8::from(scalar == Scalar::Int));
    }
}

fn or(first: Scalar, second: Scalar) -> Scalar {
    if first == Scalar::Void { second } else { first }
}

fn find_demands(script: &mut Script, merges: &mut Merges, interface: &Interface) {
    let mut demands = Demands(smallvec::smallvec![[0; 2]; script.temps as usize + 1]);

    for (index, step) in script.steps.iter_mut().enumerate().rev() {
        if matches!(step.opcode, Opcode::Endif | Opcode::Endloop | Opcode::Endswitch | Opcode::Loop) {
            let carried = merges
                .constructs
                .get(step.number as usize)
                .map_or(0..0, |construct| construct.carried.clone());
            for one in &mut merges.carried[carried] {
                let passed = if step.opcode == Opcode::Loop { &mut one.at_start } else { &mut one.at_end };
                passed.scalar = or(or(demands.of(one.register, passed.mask), passed.scalar), Scalar::Float);
            }
        }

        let mut positions = 0xf;
        for (operand, &letter) in script.operands[step.operand_range()].iter().zip(step.opcode.shape()) {
            let mask = operand.mask;
            if letter.is_ascii_uppercase() {
                let wanted = match operand.file {
                    File::Temp => demands.of(operand.words[0], mask),
                    File::Output => super::varyings::output_scalar(interface, operand),
                    _ => Scalar::Void,
                };
                step.demand = or(step.demand, wanted);
                demands.set(operand, mask, Scalar::Void);
                positions = if mask == 0 || matches!(step.opcode, Opcode::Dp2 | Opcode::Dp3 | Opcode::Dp4) {
                    positions
                } else {
                    mask
                };
                continue;
            }
            let is_bitwise = matches!(step.opcode, Opcode::And | Opcode::Or);
            let scalar = if letter == b'x' || is_bitwise {
                or(step.demand, scalar_of(letter))
            } else {
                scalar_of(letter)
            };
            let scalar = if scalar == Scalar::Double { Scalar::Int } else { scalar };
            if scalar != Scalar::Void {
                demands.set(operand, operand.reads(positions), scalar);
                if operand.file == File::IndexableTemp
                    && let Some(phase) = script.phases.iter_mut().rfind(|phase| phase.steps.start <= index)
                    && let Some(array) = phase.arrays.get_mut(operand.words[0] as usize)
                {
                    array.1 = scalar;
                }
            }
            operand.indices().for_each(|index| {
                demands.set(&(*index).into(), 1 << index.component.unwrap_or(0), Scalar::Int)
            });
        }
    }
}
