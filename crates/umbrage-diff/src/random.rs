//! Numbers that exercise a shader: small counts and indices, and floats near 1.

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;

use crate::compared::Compared;

const TAME_SEEDS: u64 = 24;
/// From this seed on, inputs are drawn from the constants that the code compares with.
pub const FIRST_AIMED_SEED: u64 = 1_000_000;
/// The runs for each such constant: above it, below it and on it in turn.
pub(crate) const AIMED_ROUNDS: u64 = 18;
/// In the first of those nearly all inputs take the constant, and later only some.
const PURE_ROUNDS: u64 = 3;

/// What decides the inputs of one run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Seed {
    pub number: u64,
    aim: Option<Aim>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Aim {
    /// The run's own constant, and the next in the code, for tests such as `a == 100 && b == 200`.
    constants: [Compared; 2],
    round: u64,
}

impl Seed {
    pub(crate) fn new(number: u64, constants: &[Compared]) -> Self {
        let count = constants.len() as u64;
        let aim = number.checked_sub(FIRST_AIMED_SEED).filter(|_| count > 0).map(|run| Aim {
            constants: [run, run + 1].map(|at| constants[(at % count) as usize]),
            round: run / count % AIMED_ROUNDS,
        });
        Self { number, aim }
    }
}

/// The numbers of one input or resource. They depend on its key and the seed, and on nothing else that a shader has.
pub(crate) struct Random {
    generator: fastrand::Rng,
    /// Seeds take turns at a few ranges, since no single one suits every shader.
    style: u64,
    aim: Option<Aim>,
}

impl Random {
    pub(crate) fn new(seed: Seed, key: impl Hash) -> Self {
        let generator = fastrand::Rng::with_seed(FxBuildHasher.hash_one((seed.number, key)));
        Self { generator, style: seed.number, aim: seed.aim }
    }

    /// A constant, and the side of it to take: 1, -1 or 0. Gives `None` for a number that is to be ordinary, which
    /// in the first rounds is so many in eight.
    fn aimed(&mut self, ordinary_eighths: u32) -> Option<(f64, f64)> {
        let Aim { constants: [own, other], round } = self.aim?;
        let constant = match (round < PURE_ROUNDS, self.below(8)) {
            (true, chance) if chance >= ordinary_eighths => own,
            (false, 0..4) => own,
            (false, 4..7) => other,
            _ => return None,
        };
        Some((constant.value, if constant.is_threshold { [1.0, -1.0, 0.0][round as usize % 3] } else { 0.0 }))
    }

    fn aimed_integer(&mut self) -> Option<u32> {
        self.aimed(0).map(|(value, side)| (value.round() + side) as i64 as u32)
    }

    pub(crate) fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.generator.f32()
    }

    pub(crate) fn below(&mut self, bound: u32) -> u32 {
        self.generator.u32(..bound)
    }

    /// Past the first seeds, some runs give each number a range of its own, to reach thresholds and flags.
    pub(crate) fn is_varied(&self, period: u64) -> bool {
        self.style >= TAME_SEEDS && !self.style.is_multiple_of(period)
    }

    fn varied_float(&mut self) -> f32 {
        let sign = if self.below(4) == 0 { -1.0 } else { 1.0 };
        sign * match self.below(8) {
            0 => [0.0, 1.0, 0.5, 2.0][self.below(4) as usize],
            1 => self.below(12) as f32,
            2 | 3 => self.between(1.0, 2.0) * (1 << self.below(16)) as f32 / 256.0,
            4 => self.between(1.0, 4.0),
            _ => self.between(0.0, 1.0),
        }
    }

    fn varied_integer(&mut self) -> u32 {
        match self.below(if self.style.is_multiple_of(5) { 12 } else { 8 }) {
            0 => 0,
            1 | 2 => self.below(4),
            3 | 4 => self.below(16),
            5 => self.below(64),
            6 => 10 * self.below(6),
            7 => (1 << self.below(10)) - self.below(2),
            8 => self.below(8).wrapping_neg(),
            9 => self.generator.u32(..),
            _ => self.between(0.1, 4.0).to_bits(),
        }
    }

    pub(crate) fn float(&mut self) -> f32 {
        // Floats that were all equal would give only degenerate vectors.
        if let Some((value, side)) = self.aimed(1) {
            return (value + side * value.abs() * f64::from(self.between(0.001, 0.25))) as f32;
        }
        if self.is_varied(2) {
            return self.varied_float();
        }
        match (self.style % 8, self.below(8)) {
            (1 | 5, _) => self.between(-1.0, 1.0),
            (2 | 6, 0) => 0.0,
            (2 | 6, 1) => 1.0,
            (2, 2 | 3) | (6, _) => self.between(1.0, 16.0),
            (3, 0..4) => self.between(0.005, 0.1),
            (7, 0..4) => self.between(-4.0, 64.0),
            _ => self.between(0.05, 1.0),
        }
    }

    pub(crate) fn integer(&mut self, is_signed: bool) -> u32 {
        match self.style % 5 {
            _ if let Some(aimed) = self.aimed_integer() => aimed,
            _ if self.style % 16 == 8 => self.below(2),
            _ if self.style % 32 == 15 && self.style > TAME_SEEDS => self.between(0.1, 4.0).to_bits(),
            _ if self.is_varied(3) => self.varied_integer(),
            0 | 1 => 1 + self.below(7),
            2 => self.below(3),
            3 => self.below(12).wrapping_sub(if is_signed { 3 } else { 0 }),
            _ => 4 + self.below(60),
        }
    }

    pub(crate) fn unsigned(&mut self) -> u32 {
        self.integer(false)
    }

    /// For a uniform, which may hold the bits of floats or a set of flags.
    pub(crate) fn uniform(&mut self, is_signed: bool) -> u32 {
        match (self.style % 7, self.below(4)) {
            _ if self.style % 16 == 8 || self.aim.is_some() => self.integer(is_signed),
            (3, _) | (6, 0 | 1) if !is_signed => self.float().to_bits(),
            (5, 0) => self.below(1024),
            _ => self.integer(is_signed),
        }
    }

    /// For data that may be packed bits as well as indices.
    pub(crate) fn bits(&mut self, is_signed: bool) -> u32 {
        if self.style % 6 == 5 && self.aim.is_none() {
            self.generator.u32(..)
        } else {
            self.integer(is_signed)
        }
    }

    /// For data of no known type.
    pub(crate) fn word(&mut self) -> u32 {
        let is_float = if self.aim.is_some() { self.generator.bool() } else { self.style % 3 == 1 };
        let is_signed = false;
        if is_float { self.float().to_bits() } else { self.bits(is_signed) }
    }
}
