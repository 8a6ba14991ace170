//! Compares what a resource holds with what a probe expects.

use crate::gpu::{Resource, ResourceShape};
use crate::script::{Probe, ProbeScalar};

impl Probe {
    pub(crate) fn check(&self, resource: &Resource) -> Result<(), String> {
        // Where a buffer has no format, a position counts in the size of what is probed.
        let spec = resource.spec();
        let is_untyped = spec.shape == ResourceShape::RawBuffer
            || spec.shape == ResourceShape::Buffer && spec.stride.is_some();
        let stride =
            if is_untyped { self.expected.len() * self.scalar.words() } else { spec.element_words() };
        let words = resource.read_by(self.region, stride)?;
        for (index, texel) in (0..).zip(words.chunks(stride)) {
            let join = |halves: &[u32]| halves.iter().rfold(0, |high, &low| high << 32 | u64::from(low));
            let found = texel.chunks_exact(self.scalar.words()).map(join).take(self.expected.len());
            let is_close = |(found, &expected)| self.scalar.distance(found, expected) <= self.ulps.into();
            // A wide probe of a narrow format checks the channels that the format has.
            if found.len() == 0 || !found.clone().zip(&self.expected).all(is_close) {
                let (x, y) = (index % self.region.width, index / self.region.width);
                return Err(format!(
                    "found ({}) at ({}, {}), expected ({})",
                    self.scalar.list(found),
                    self.region.x + x,
                    self.region.y + y,
                    self.scalar.list(self.expected.iter().copied()),
                ));
            }
        }
        Ok(())
    }
}

impl ProbeScalar {
    /// In units of the last place. The two zeros of a float are equal.
    fn distance(self, a: u64, b: u64) -> u128 {
        let signed = |bits: u64, sign: u64| i128::from(bits & !sign) * if bits & sign == 0 { 1 } else { -1 };
        let ordered = |bits| match self {
            Self::F32 => signed(bits, 1 << 31),
            Self::F64 => signed(bits, 1 << 63),
            _ => bits.into(),
        };
        ordered(a).abs_diff(ordered(b))
    }

    fn list(self, values: impl Iterator<Item = u64>) -> String {
        let show = |bits: u64| match self {
            Self::F32 => format!("{:?}", f32::from_bits(bits as u32)),
            Self::F64 => format!("{:?}", f64::from_bits(bits)),
            Self::I32 => (bits as i32).to_string(),
            Self::I64 => (bits as i64).to_string(),
            Self::U32 | Self::U64 => format!("{bits:#x}"),
        };
        values.map(show).collect::<Vec<_>>().join(", ")
    }
}
