//! Chooses registers so that dependent reads keep a low order. A register's level never falls, and all its components
//! share it, so coordinates must stay apart from what came of earlier reads.

use super::code::{Line, VirtualCode};
use crate::limits::{DEPENDENT_READS, Dependence, Limits, samples};
use crate::token::D3dbcOpcode;

/// The level of a result of the last order of reads.
const HIGHEST: u8 = DEPENDENT_READS + 1;

pub(super) struct ReadOrders {
    /// For each temporary, its level if it shares no register, and the highest that the reads after it allow.
    least: Vec<u8>,
    most: Vec<u8>,
    /// The temporary that each component of each register last held.
    occupants: Vec<[usize; 4]>,
    registers: usize,
}

impl ReadOrders {
    pub(super) fn of(code: &VirtualCode, limits: &Limits) -> Box<Self> {
        let (mut least, mut most) = (vec![0u8; code.temps.len()], vec![HIGHEST; code.temps.len()]);
        for line in &code.lines {
            if let Some(to) = line.to.as_temp() {
                let mut level = 0;
                line.temps(|temp, _| level = level.max(least[temp]));
                level = level.saturating_add(samples(line.opcode).into()).max(1);
                least[to] = least[to].max(level);
            }
        }
        for line in code.lines.iter().rev() {
            let own = if let Some(to) = line.to.as_temp() { most[to] } else { HIGHEST };
            let allowed =
                own.saturating_sub((samples(line.opcode) || line.opcode == D3dbcOpcode::TexKill).into());
            line.temps(|temp, _| most[temp] = most[temp].min(allowed));
        }
        Box::new(Self { least, most, occupants: Vec::new(), registers: limits.temporaries.into() })
    }

    pub(super) fn assign(&mut self, temp: usize, register: usize, component: usize) {
        self.occupants.resize(self.occupants.len().max(register + 1), [temp; 4]);
        self.occupants[register][component] = temp;
    }

    /// The best of the candidates that fit a temporary that `line` first writes. `taken` says which components of a register
    /// are needed after that.
    pub(super) fn best<T>(
        &self,
        candidates: impl Iterator<Item = (usize, T)>,
        temp: usize,
        line: &Line,
        dependence: &Dependence,
        register_of: impl Fn(usize) -> Option<u16>,
        taken: impl Fn(usize) -> [bool; 4],
    ) -> Option<(usize, T)> {
        let step = u8::from(samples(line.opcode));
        let mut from = self.least[temp].saturating_sub(step);
        line.temps(|source, _| {
            from = from.max(register_of(source).map_or(0, |register| dependence.of(register)))
        });
        candidates.min_by_key(|&(register, _)| {
            let old = dependence.of(register as u16);
            let new = old.max(from).saturating_add(step);
            let occupants = self.occupants.get(register).into_iter().flatten().zip(taken(register));
            let theirs = occupants.filter(|it| it.1).map(|it| self.most[*it.0]).min().unwrap_or(HIGHEST);
            let matters = step != 0 || self.most[temp] < HIGHEST;
            (
                register >= self.registers,
                new > self.most[temp].min(theirs),
                theirs < HIGHEST && new > old,
                if matters { old.saturating_sub(from) } else { 0 },
                new - old,
            )
        })
    }
}
