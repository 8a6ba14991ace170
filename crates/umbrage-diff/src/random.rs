//! Numbers that exercise a shader: small counts and indices, and floats near 1.

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;

const TAME_SEEDS: u64 = 24;

/// The numbers of one input or resource. They depend on its key and the seed, and on nothing else that a shader has.
pub(crate) struct Random {
    generator: fastrand::Rng,
    /// Seeds take turns at a few ranges, since no single one suits every shader.
    style: u64,
}

impl Random {
    pub(crate) fn new(seed: u64, key: impl Hash) -> Self {
        Self { generator: fastrand::Rng::with_seed(FxBuildHasher.hash_one((seed, key))), style: seed }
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
            _ if self.style % 16 == 8 => self.below(2),
            _ if self.style % 32 == 15 && self.style > TAME_SEEDS => self.between(0.1, 4.0).to_bits(),
            _ if self.is_varied(3) => self.varied_integer(),
            0 | 1 => 1 + self.below(7),
            2 => self.below(3),
            3 => self.below(12).wrapping_sub(if is_signed { 3 } else { 0 }),
            _ => 4 + self.below(60),
        }
    }

    /// For a uniform, which may hold the bits of floats or a set of flags.
    pub(crate) fn uniform(&mut self, is_signed: bool) -> u32 {
        match (self.style % 7, self.below(4)) {
            _ if self.style % 16 == 8 => self.integer(is_signed),
            (3, _) | (6, 0 | 1) if !is_signed => self.float().to_bits(),
            (5, 0) => self.below(1024),
            _ => self.integer(is_signed),
        }
    }

    /// For data that may be packed bits as well as indices.
    pub(crate) fn bits(&mut self, is_signed: bool) -> u32 {
        if self.style % 6 == 5 { self.generator.u32(..) } else { self.integer(is_signed) }
    }

    /// For data of no known type.
    pub(crate) fn word(&mut self) -> u32 {
        if self.style % 3 == 1 { self.float().to_bits() } else { self.bits(false) }
    }
}
