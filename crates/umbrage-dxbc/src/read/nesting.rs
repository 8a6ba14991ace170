//! Checks that branches and loops nest, and finds where each one ends.

use std::ops::Range;

use rustc_hash::FxHashSet;
use umbrage_base::binary::{Error, Result};

use super::script::DecodedShader;
use crate::token::Opcode;

/// Direct3D's limit on constructs inside each other.
const NESTING: usize = 64;

/// The opcode that ends what `opener` starts, if it starts a construct.
pub(super) fn closer(opener: Opcode) -> Option<Opcode> {
    match opener {
        Opcode::If => Some(Opcode::Endif),
        Opcode::Loop => Some(Opcode::Endloop),
        Opcode::Switch => Some(Opcode::Endswitch),
        _ => None,
    }
}

/// Gives each step that opens a construct the index of its end.
pub(super) fn match_constructs(script: &mut DecodedShader) -> Result<()> {
    let phases = script.phases.iter().map(|phase| phase.steps.clone());
    let routines: Vec<_> = phases.chain(script.bodies.values().cloned()).collect();
    routines.into_iter().try_for_each(|steps| match_in_routine(script, steps))
}

fn match_in_routine(script: &mut DecodedShader, steps: Range<usize>) -> Result<()> {
    // Each open construct's opener, and whether it has had its `else` or `default`.
    let mut open = Vec::<(usize, bool)>::new();
    let mut labels = FxHashSet::default();
    for index in steps {
        let (opcode, at) = (script.steps[index].opcode, script.steps[index].offset as usize);
        let misplaced = || Error::new(at, format!("`{}` is out of place", opcode.name()));
        let opener = open.last().map(|&(opener, _)| script.steps[opener].opcode);
        match opcode {
            Opcode::If | Opcode::Loop | Opcode::Switch if open.len() == NESTING => {
                let cause = format!("past the limit of {NESTING} branches and loops inside each other");
                return Err(Error::new(at, cause));
            }
            Opcode::If | Opcode::Loop | Opcode::Switch => open.push((index, false)),
            Opcode::Else | Opcode::Case | Opcode::Default => {
                let fits = opener == Some(if opcode == Opcode::Else { Opcode::If } else { Opcode::Switch });
                let (start, has_last_arm) = open.last_mut().filter(|_| fits).ok_or_else(misplaced)?;
                if opcode == Opcode::Case
                    && !labels.insert((*start, script.operands(&script.steps[index])[0].words[0]))
                {
                    return Err(Error::new(at, "a case is repeated"));
                }
                if opcode != Opcode::Case && std::mem::replace(has_last_arm, true) {
                    return Err(misplaced());
                }
            }
            Opcode::Endif | Opcode::Endloop | Opcode::Endswitch => {
                let (start, _) =
                    open.pop().filter(|_| opener.and_then(closer) == Some(opcode)).ok_or_else(misplaced)?;
                script.steps[start].number = index as u32;
            }
            _ => {}
        }
    }
    open.last().map_or(Ok(()), |&(opener, _)| {
        Err(Error::new(script.steps[opener].offset as usize, "a branch or loop has no end"))
    })
}
