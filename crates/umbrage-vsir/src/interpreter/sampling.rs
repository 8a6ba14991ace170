//! Filtering, with exact weights and an isotropic choice of level.

use umbrage_interface::Dimension;

use super::schedule::{bits, float};
use super::thread::{LaneValues, Thread};
use super::{Address, Binding, Image, Machine, Sampler};
use crate::{Inst, Op, Operand, Scalar};

/// For each face of a cube: the axis and sign of its normal, and of its two coordinates.
const FACES: [[(usize, f32); 3]; 6] = [
    [(0, 1.0), (2, -1.0), (1, -1.0)],
    [(0, -1.0), (2, 1.0), (1, -1.0)],
    [(1, 1.0), (0, 1.0), (2, 1.0)],
    [(1, -1.0), (0, 1.0), (2, -1.0)],
    [(2, 1.0), (0, 1.0), (1, -1.0)],
    [(2, -1.0), (0, -1.0), (1, -1.0)],
];

fn face_of(direction: [f32; 4]) -> usize {
    let axis = (0..3).max_by(|&a, &b| direction[a].abs().total_cmp(&direction[b].abs())).unwrap_or(0);
    axis * 2 + usize::from(direction[axis] < 0.0)
}

fn project(face: usize, direction: [f32; 4]) -> [f32; 4] {
    let [normal, u, v] = FACES[face].map(|(axis, sign)| direction[axis] * sign);
    [(u / normal + 1.0) / 2.0, (v / normal + 1.0) / 2.0, 0.0, 0.0]
}

/// One lookup in one layer or face.
struct Lookup<'a> {
    image: &'a Image,
    sampler: Sampler,
    /// A cube's face has two.
    axes: usize,
    /// From 0 to 1.
    position: [f32; 4],
    layer: u32,
    face: Option<usize>,
    offset: [i32; 4],
    reference: Option<f32>,
}

impl Thread<'_> {
    /// `gradients` are those of the coordinates across the quad.
    pub(super) fn sample(
        &self,
        machine: &Machine,
        inst: &Inst,
        operands: &[Operand],
        mut gradients: [[f32; 4]; 2],
    ) -> LaneValues {
        let Some((mut lookup, dimension)) = self.lookup(machine, inst, operands) else { return [0; 4] };
        let floats =
            |index: usize| operands.get(index).map_or([0.0; 4], |&operand| self.read(operand).map(float));
        if let Some(first) = inst.op.gradients().next() {
            gradients = [floats(first), floats(first + 1)];
        }
        if dimension.is_cube() {
            let (direction, face) = (lookup.position, face_of(lookup.position));
            (lookup.position, lookup.face, lookup.axes) = (project(face, direction), Some(face), 2);
            let [normal, u, v] = FACES[face];
            gradients = gradients.map(|change| {
                let slope = |(axis, sign): (usize, f32)| {
                    let relative = change[axis] - direction[axis] * change[normal.0] / direction[normal.0];
                    relative * sign / (2.0 * direction[normal.0] * normal.1)
                };
                [slope(u), slope(v), 0.0, 0.0]
            });
        }
        let last = (lookup.image.levels.max(1) - 1) as f32;
        let level = match inst.op {
            Op::Gather | Op::GatherCompare => return lookup.gather(inst.target as usize),
            Op::Lod => {
                return [bits(lookup.level(gradients).clamp(0.0, last)), bits(lookup.level(gradients)), 0, 0];
            }
            Op::SampleLevel | Op::SampleCompareLevel => floats(operands.len() - 1)[0],
            Op::SampleCompareZero => 0.0,
            Op::SampleBias | Op::SampleCompareBias => {
                (lookup.level(gradients) + floats(operands.len() - 2)[0]).max(floats(operands.len() - 1)[0])
            }
            _ => lookup.level(gradients).max(floats(operands.len() - 1)[0]),
        };
        let level = level.max(0.0).min(last);
        if !lookup.sampler.linear || inst.ty.scalar != Scalar::Float {
            return lookup.nearest(level.round() as u32).map(u64::from);
        }
        let (fine, coarse) = (lookup.filter(level.floor() as u32), lookup.filter(level.ceil() as u32));
        let blended = [0, 1, 2, 3].map(|lane| bits(fine[lane] + (coarse[lane] - fine[lane]) * level.fract()));
        machine.jitter.map_or(blended, |jitter| blended.map(|lane| jitter.apply(lane)))
    }

    fn lookup<'m>(
        &self,
        machine: &'m Machine,
        inst: &Inst,
        operands: &[Operand],
    ) -> Option<(Lookup<'m>, Dimension)> {
        let (texture, slot) = self.resource(machine, operands[0])?;
        let (image, dimension) = (machine.image(slot)?, texture.dimension);
        let sampler =
            match self.resource(machine, operands[1])?.1.and_then(|slot| machine.bindings.get(&slot)) {
                Some(&Binding::Sampler(sampler)) => sampler,
                _ => Sampler::default(),
            };
        let position =
            self.read(operands[2]).map(|lane| if float(lane).is_nan() { 0.0 } else { float(lane) });
        let faces = if dimension.is_cube() { 6 } else { 1 };
        let layer =
            if dimension.is_array() { position[dimension.axes()].round_ties_even() as u32 } else { 0 };
        let layer = layer.min((image.layers / faces).saturating_sub(1)) * faces;
        let unused_bits = if matches!(inst.op, Op::Gather | Op::GatherCompare) { 26 } else { 28 };
        let offset = operands.get(3).map_or([0; 4], |&offset| {
            self.read(offset).map(|lane| (lane as i32) << unused_bits >> unused_bits)
        });
        let reference = inst.op.compares().then(|| float(self.read(operands[4])[0]));
        Some((
            Lookup { image, sampler, axes: dimension.axes(), position, layer, face: None, offset, reference },
            dimension,
        ))
    }
}

impl Lookup<'_> {
    fn level(&self, gradients: [[f32; 4]; 2]) -> f32 {
        let squared = |gradient: [f32; 4]| {
            (0..self.axes).map(|axis| (gradient[axis] * self.image.size[axis] as f32).powi(2)).sum::<f32>()
        };
        squared(gradients[0]).max(squared(gradients[1])).log2() / 2.0
    }

    /// The texel at or before the position less `shift` texels, and how far past it that is.
    fn corner(&self, level: u32, shift: f32) -> ([i64; 3], [f32; 3]) {
        let size = self.image.level_size(level);
        let scaled = [0, 1, 2].map(|axis| {
            if axis < self.axes {
                (self.position[axis] * size[axis] as f32 - shift).clamp(-1e9, 1e9)
            } else {
                0.0
            }
        });
        (
            [0, 1, 2].map(|axis| scaled[axis].floor() as i64 + i64::from(self.offset[axis])),
            scaled.map(|it| it - it.floor()),
        )
    }

    fn texel(&self, mut position: [i64; 3], level: u32) -> [u32; 4] {
        let (size, mut face) = (self.image.level_size(level).map(i64::from), self.face.unwrap_or(0));
        let is_outside = |at: &i64| self.face.is_some() && !(0..size[0]).contains(at);
        if position[..2].iter().all(is_outside) {
            // Only three texels meet at a cube's corner, and their mean stands for the fourth.
            let ([x, y, z], [left, top, _]) = (position, position.map(|at| at.clamp(0, size[0] - 1)));
            let three =
                [[left, top, z], [x, top, z], [left, y, z]].map(|position| self.texel(position, level));
            return [0, 1, 2, 3].map(|lane| {
                (three.iter().map(|texel| f32::from_bits(texel[lane])).sum::<f32>() / 3.0).to_bits()
            });
        }
        if position[..2].iter().any(is_outside) {
            // Past its edge, a face goes on in its neighbour.
            let [u, v] = [0, 1].map(|axis| (position[axis] as f32 + 0.5) / size[0] as f32 * 2.0 - 1.0);
            let mut direction = [0.0; 4];
            FACES[face]
                .into_iter()
                .zip([1.0, u, v])
                .for_each(|((axis, sign), value)| direction[axis] = value * sign);
            face = face_of(direction);
            position = [0, 1, 2].map(|axis| (project(face, direction)[axis] * size[0] as f32) as i64);
        }
        let wraps = self.sampler.address == Address::Wrap && self.face.is_none();
        let address = |axis: usize| if wraps { position[axis].rem_euclid(size[axis]) } else { position[axis].clamp(0, size[axis] - 1) } as u32;
        let index = self.image.index([0, 1, 2].map(address), self.layer + face as u32, level);
        let texel = index.map_or([0; 4], |index| self.image.texels[index]);
        self.reference
            .map_or(texel, |reference| [f32::from(reference < f32::from_bits(texel[0])).to_bits(); 4])
    }

    fn nearest(&self, level: u32) -> [u32; 4] {
        self.texel(self.corner(level, 0.0).0, level)
    }

    fn filter(&self, level: u32) -> [f32; 4] {
        let (corner, fractions) = self.corner(level, 0.5);
        let mut sum = [0.0; 4];
        for neighbour in 0..1 << self.axes {
            let steps = [0, 1, 2].map(|axis| neighbour >> axis & 1);
            let weight: f32 = (0..3)
                .map(|axis| if steps[axis] == 1 { fractions[axis] } else { 1.0 - fractions[axis] })
                .product();
            let texel = self.texel([0, 1, 2].map(|axis| corner[axis] + steps[axis]), level);
            sum.iter_mut().zip(texel).for_each(|(sum, channel)| *sum += weight * f32::from_bits(channel));
        }
        sum
    }

    fn gather(&self, channel: usize) -> LaneValues {
        let [x, y, z] = self.corner(0, 0.5).0;
        [(0, 1), (1, 1), (1, 0), (0, 0)]
            .map(|(right, down)| self.texel([x + right, y + down, z], 0)[channel].into())
    }
}
