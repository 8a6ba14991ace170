//! Which components of the temporary registers are read after each construct, and from the head of each loop.
//!
//! One backward scan ignores the back edges. What those add is live at the head of a loop around the place.

use smallvec::SmallVec;

use super::script::Script;
use crate::token::{File, Opcode};
use crate::write::arithmetic::operation;

/// The registers that are followed. Those past them count as live everywhere.
pub(super) const FOLLOWED: u32 = 32;

/// Four bits for each register.
#[derive(Clone, Copy, Default)]
pub(super) struct Live(u128);

impl Live {
    pub(super) fn of(self, register: u32) -> u8 {
        if register < FOLLOWED { (self.0 >> (4 * register)) as u8 & 0xf } else { 0xf }
    }
}

fn bits(file: File, register: u32, mask: u8) -> u128 {
    u128::from(mask * u8::from((file == File::Temp) & (register < FOLLOWED))) << (4 * (register % FOLLOWED))
}

struct Open {
    number: usize,
    after: u128,
    /// What is live where the arms seen so far begin.
    arms: Option<u128>,
    /// What is live where a `break` in it goes.
    broken: u128,
    innermost_loop: Option<usize>,
}

/// For each construct, what is live at its end and at its head. Constructs must nest, and there must be no calls.
pub(super) fn find(script: &Script, constructs: usize) -> Vec<[Live; 2]> {
    use Opcode::*;
    let (mut found, mut loops_around) = (vec![[Live::default(); 2]; constructs], vec![None; constructs]);
    let (mut open, mut live) = (SmallVec::<[Open; 8]>::new(), 0);
    for step in script.steps.iter().rev() {
        let (broken, outer_loop) = open.last().map_or((0, None), |open| (open.broken, open.innermost_loop));
        match (step.opcode, open.last_mut()) {
            (Endif | Endswitch | Endloop, _) => {
                let (number, is_loop) = (step.number as usize, step.opcode == Endloop);
                let Some(at) = found.get_mut(number) else { continue };
                (at[0], loops_around[number]) = (Live(live), outer_loop);
                let broken = if step.opcode == Endif { broken } else { live };
                let innermost_loop = if is_loop { Some(number) } else { outer_loop };
                open.push(Open { number, after: live, arms: None, broken, innermost_loop });
                live = if is_loop { 0 } else { live };
            }
            (Else, Some(open)) => open.arms = Some(std::mem::replace(&mut live, open.after)),
            (Case | Default, Some(open)) => open.arms = Some(open.arms.unwrap_or(open.after) | live),
            (If | Switch, Some(open)) => live |= open.arms.unwrap_or(open.after),
            (Loop, Some(open)) => found[open.number][1] = Live(live),
            (Break, _) => live = broken,
            (Breakc, _) => live |= broken,
            (Continue | Ret, _) => live = 0,
            _ => {}
        }
        if matches!(step.opcode, If | Switch | Loop) {
            open.pop();
        }
        let (operands, shape) = (script.operands(step), step.opcode.shape());
        let is_lanewise =
            operation(step.opcode).is_some() && shape[0] != b'D' && shape[shape.len() - 1] != b'd';
        let positions = if is_lanewise { operands[0].mask } else { 0xf };
        let mut read = 0;
        for (operand, letter) in operands.iter().zip(shape) {
            let is_written = u8::from(letter.is_ascii_uppercase());
            live &= !bits(operand.file, operand.words[0], operand.mask * is_written);
            read |= bits(operand.file, operand.words[0], operand.reads(positions) * (1 - is_written));
            for index in operand.indices() {
                read |= bits(index.file, index.indices[0].into(), 1 << index.component.unwrap_or(0));
            }
        }
        live |= read;
    }
    // An outer construct ends later, and so has a higher number.
    for number in (0..constructs).rev() {
        let around = loops_around[number].map_or(0, |outer| found[outer][1].0);
        found[number] = found[number].map(|live| Live(live.0 | around));
    }
    found
}
