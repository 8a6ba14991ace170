//! Numbers that exercise a shader: small counts and indices, and floats near 1.

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;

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

    pub(crate) fn float(&mut self) -> f32 {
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
            0 | 1 => 1 + self.below(7),
            2 => self.below(3),
            3 => self.below(12).wrapping_sub(if is_signed { 3 } else { 0 }),
            _ => 4 + self.below(60),
        }
    }

    /// For a uniform, which may hold the bits of floats or a set of flags.
    pub(crate) fn uniform(&mut self, is_signed: bool) -> u32 {
        match (self.style % 7, self.below(4)) {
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
