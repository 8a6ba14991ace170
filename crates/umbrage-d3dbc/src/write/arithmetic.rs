//! Arithmetic, loads and samples.

use umbrage_interface::Dimension;
use umbrage_vsir::{Inst, Modifier, Op, Operand, lanes_of};

use super::code::{Line, LineSource};
use super::place::LinePlace;
use super::select::LineSelector;
use crate::token::{D3dbcOpcode, RegisterType};

/// What `sincos` needs in model 2, as Direct3D defines them.
const SINE_SERIES: [[f32; 4]; 2] =
    [[-1.550_099_2e-6, -2.170_139e-5, 0.002_604_166_7, 0.000_260_416_68], [-0.020_833_334, -0.125, 1.0, 0.5]];

impl LineSelector<'_> {
    pub(super) fn arithmetic(&mut self, inst: &Inst, operands: &[Operand], lanes: u8) -> LineSource {
        let fused = match inst.op {
            Op::Exp2 if self.limits.powers_by_lit => self.specular_terms(operands[0], lanes),
            _ if self.limits.version.major == 1 => None,
            Op::Exp2 => self.power(operands[0], lanes),
            Op::FMul => self.normalised(operands, lanes),
            Op::FMad => self.interpolated(operands, lanes),
            Op::FAdd if lanes == 1 && self.limits.version.is_pixel() => self.dot_and_sum(operands),
            _ => None,
        };
        if let Some(fused) = fused {
            return fused;
        }
        let (wanted, mut reads) =
            (if inst.op == Op::Dot { operands[0].ty().mask() } else { lanes }, [LineSource::NOTHING; 3]);
        if !inst.op.is(umbrage_vsir::Traits::LANEWISE) && inst.op != Op::Dot || operands.len() > 3 {
            return self.refuse(format_args!("`{}`", inst.op));
        }
        for (read, &operand) in reads.iter_mut().zip(operands) {
            // These two ignore the sign.
            let drops = matches!(inst.op, Op::Rsq | Op::Log2) && operand.modifier == Modifier::Absolute;
            *read = self
                .read(if drops { Operand { modifier: Modifier::None, ..operand } } else { operand }, wanted);
        }
        let opcode = match inst.op {
            Op::FAdd => D3dbcOpcode::Add,
            Op::FMul => D3dbcOpcode::Mul,
            Op::FMad => D3dbcOpcode::Mad,
            Op::Saturate => return reads[0],
            Op::Dot => return self.dot(reads[0], reads[1], wanted),
            Op::Rcp => return self.each_lane(D3dbcOpcode::Rcp, lanes, &reads[..1]),
            Op::Rsq => return self.each_lane(D3dbcOpcode::Rsq, lanes, &reads[..1]),
            Op::Exp2 => return self.each_lane(D3dbcOpcode::Exp, lanes, &reads[..1]),
            Op::Log2 => return self.each_lane(D3dbcOpcode::Log, lanes, &reads[..1]),
            Op::Sin | Op::Cos => return self.wave(inst.op, reads[0], lanes),
            Op::Fract if self.limits.version.major == 1 => return self.old_fraction(reads[0], lanes),
            Op::Fract => D3dbcOpcode::Frc,

            Op::FMin => D3dbcOpcode::Min,
            Op::FMax => D3dbcOpcode::Max,
            Op::DerivX | Op::DerivXCoarse | Op::DerivXFine if self.limits.has_gradients => D3dbcOpcode::Dsx,
            Op::DerivY | Op::DerivYCoarse | Op::DerivYFine if self.limits.has_gradients => D3dbcOpcode::Dsy,
            op => return self.refuse(format_args!("`{op}`")),
        };
        self.lanewise(opcode, lanes, &reads[..operands.len()])
    }

    /// Emits an instruction that takes scalars, once for each different lane.
    fn each_lane(&mut self, opcode: D3dbcOpcode, lanes: u8, sources: &[LineSource]) -> LineSource {
        let (place, mut left) = (self.code.temp(lanes), lanes);
        while left != 0 {
            let line = self.code.add(opcode, place, left, sources);
            line.lanes = 1;
            for read in &mut line.reads[..sources.len()] {
                let scalar = read.lane(left.trailing_zeros() as usize);
                (line.mask, *read) = (line.mask & read.agreement(scalar.swizzle), scalar);
            }
            left &= !line.mask;
        }
        LineSource::of(place)
    }

    fn dot(&mut self, a: LineSource, b: LineSource, lanes: u8) -> LineSource {
        match lanes {
            0b11 if self.limits.version.is_pixel() => {
                let zero = self.number(0.0);
                self.dot_2(a, b, zero)
            }
            0b11 => {
                let products = self.lanewise(D3dbcOpcode::Mul, lanes, &[a, b]);
                self.lanewise(D3dbcOpcode::Add, 1, &[products.lane(1), products.lane(0)])
            }
            _ => {
                self.across(if lanes == 0xf { D3dbcOpcode::Dp4 } else { D3dbcOpcode::Dp3 }, 1, lanes, &[a, b])
            }
        }
    }

    fn dot_2(&mut self, a: LineSource, b: LineSource, term: LineSource) -> LineSource {
        let plain =
            |[a, b]: [LineSource; 2]| self.limits.has_any_swizzle || a.is_plain(0b11) && b.is_plain(0b11);
        match [[a, b], [a, b].map(|read| read.pick([1, 0, 0, 0]))].into_iter().find(|&pair| plain(pair)) {
            Some([a, b]) => self.across(D3dbcOpcode::Dp2Add, 1, 0b11, &[a, b, term]),
            None => (0..2).fold(term, |sum, lane| {
                self.lanewise(D3dbcOpcode::Mad, 1, &[a.lane(lane), b.lane(lane), sum.lane(0)])
            }),
        }
    }

    fn dot_and_sum(&mut self, terms: &[Operand]) -> Option<LineSource> {
        let (factors, term) = [0, 1].into_iter().find_map(|at| {
            Some((self.own_parts(terms[at], Op::Dot).filter(|parts| parts[0].lanes == 2)?, terms[1 - at]))
        })?;
        let [a, b, term] =
            [self.read(factors[0], 0b11), self.read(factors[1], 0b11), self.read(term, 1).lane(0)];
        Some(self.dot_2(a, b, term))
    }

    /// `v * rsq(dot(v, v))`.
    fn normalised(&mut self, factors: &[Operand], lanes: u8) -> Option<LineSource> {
        let vector = [0, 1].into_iter().find_map(|at| {
            let (vector, scale) = (factors[at], factors[1 - at]);
            let root = self
                .own_parts(scale, Op::Rsq)
                .filter(|_| scale.lanes_read() == 1 && lanes.count_ones() > 1)?;
            let squared = self
                .own_parts(root[0], Op::Dot)
                .filter(|parts| parts[0] == parts[1] && parts[0].lanes == 3)?[0];
            (squared == Operand { modifier: squared.modifier, ..vector }
                && vector.modifier.max(squared.modifier) < Modifier::Absolute
                && scale.modifier == Modifier::None)
                .then_some(vector)
        })?;
        let vector = self.read(vector, 0b111);
        Some(self.across(D3dbcOpcode::Nrm, 0b111, 0b111, &[vector]))
    }

    /// `t * (b - a) + a`.
    fn interpolated(&mut self, operands: &[Operand], lanes: u8) -> Option<LineSource> {
        let start = operands[2];
        let (weight, difference, end) = [0, 1].into_iter().find_map(|at| {
            let (difference, terms) = (operands[at], self.own_parts(operands[at], Op::FAdd)?);
            let is_start = |term: Operand| {
                let is_same =
                    |lane| term.swizzle.get(difference.swizzle.get(lane)) == start.swizzle.get(lane);
                term.value == start.value
                    && term.modifier == start.modifier.then(Modifier::Negate)
                    && lanes_of(lanes).all(is_same)
            };
            Some((operands[1 - at], difference, terms[1 - terms.iter().position(|&term| is_start(term))?]))
        })?;
        let sources =
            [self.read(weight, lanes), self.read_through(end, difference, lanes), self.read(start, lanes)];
        // A second constant would need a move, which the subtraction can do without.
        let constants =
            sources.iter().filter(|read| read.place.file() == Some(RegisterType::Constant)).count();
        (constants < 2).then(|| self.lanewise(D3dbcOpcode::Lrp, lanes, &sources))
    }

    /// `exp2(log2(x) * y)`, of one lane.
    fn power(&mut self, product: Operand, lanes: u8) -> Option<LineSource> {
        let factors =
            self.own_parts(product, Op::FMul).filter(|factors| lanes == 1 && factors[0].lanes == 1)?;
        let (base, exponent) = [0, 1].into_iter().find_map(|at| {
            Some((
                self.own_parts(factors[at], Op::Log2).filter(|base| base[0].lanes == 1)?[0],
                factors[1 - at],
            ))
        })?;
        let base = Operand { modifier: Modifier::None, ..base };
        let sources = [self.read(base, 1), self.read(exponent, 1)];
        Some(self.each_lane(D3dbcOpcode::Pow, 1, &sources))
    }

    /// The same for any lanes, as FXC has it in model 1, where a logarithm and a power take ten slots each.
    fn specular_terms(&mut self, product: Operand, lanes: u8) -> Option<LineSource> {
        let factors = self.parts(product, Op::FMul)?;
        let (base, logarithm, exponent) = [0, 1]
            .into_iter()
            .find_map(|at| Some((self.parts(factors[at], Op::Log2)?[0], factors[at], factors[1 - at])))?;
        let base = self
            .read_through(base, logarithm, product.reads(lanes))
            .pick([0, 1, 2, 3].map(|lane| product.swizzle.get(lane) as u8));
        let (exponent, mut parts) = (self.read_through(exponent, product, lanes), [LineSource::NOTHING; 4]);
        for lane in lanes_of(lanes) {
            let source = self.compose(
                [base.lane(lane), base.lane(lane), LineSource::NOTHING, exponent.lane(lane)],
                0b1011,
            );
            parts[lane] = self.across(D3dbcOpcode::Lit, 0b100, 0b1011, &[source]).lane(2);
        }
        Some(self.compose(parts, lanes))
    }

    /// The cosine goes to x and the sine to y, so one instruction serves both.
    fn wave(&mut self, op: Op, angle: LineSource, lanes: u8) -> LineSource {
        let (component, mut parts) = (usize::from(op == Op::Sin), [LineSource::NOTHING; 4]);
        for lane in lanes_of(lanes) {
            let angle = angle.lane(lane);
            let is_partner = |line: &&Line| {
                matches!(line.opcode, D3dbcOpcode::SinCos | D3dbcOpcode::SinCosWithSeries)
                    && line.reads[0] == angle
            };
            let partner = self.code.lines[self.stretch..].iter().rev().take(32).find(is_partner);
            let both = match partner {
                Some(line) => LineSource::of(line.to),
                None if self.limits.version.major == 3 => self.across(D3dbcOpcode::SinCos, 0b11, 1, &[angle]),
                None => {
                    let [first, second] =
                        SINE_SERIES.map(|values| self.code.literal(values.map(f32::to_bits)));
                    self.across(D3dbcOpcode::SinCosWithSeries, 0b11, 1, &[angle, first, second])
                }
            };
            // Model 2's instruction clobbers z, and whichever of x and y it is not asked for.
            if let Some(temp) = both.place.as_temp() {
                self.code.temps[temp].mask |= 0b111;
            }
            parts[lane] = both.lane(component);
        }
        self.compose(parts, lanes)
    }

    /// In model 1 the instruction writes just y, or x and y.
    fn old_fraction(&mut self, value: LineSource, lanes: u8) -> LineSource {
        let (mut parts, mut left) = ([LineSource::NOTHING; 4], lanes_of(lanes));
        while let Some(second) = left.next() {
            let pair = left.next().map_or([second; 2], |next| [second, next]);
            let mask = if pair[0] == pair[1] { 0b10 } else { 0b11 };
            let result = self.across(
                D3dbcOpcode::Frc,
                mask,
                mask,
                &[value.pick([pair[0], pair[1], pair[1], pair[1]].map(|lane| lane as u8))],
            );
            (0..2).for_each(|at| parts[pair[at]] = result.lane(at));
        }
        self.compose(parts, lanes)
    }

    /// An index waits in a temporary until the address register takes it.
    pub(super) fn index(&mut self, operand: Operand, lanes: u8) -> LineSource {
        match self.read(operand, lanes) {
            read if read.place.as_temp().is_some() && read.modifier == Modifier::None => read,
            read => self.lanewise(D3dbcOpcode::Mov, lanes, &[read]),
        }
    }

    pub(super) fn load(&mut self, inst: &Inst, operands: &[Operand]) -> LineSource {
        let (place, index) = match inst.op {
            Op::LoadUniform => (self.bindings.uniform(self.function, self.interface, inst), operands[1]),
            _ => match self.bindings.table(self.function, inst) {
                Some(place) => (place, operands[0]),
                None => return self.refuse("arrays that are indexed by a variable"),
            },
        };
        let (Some(index), Some(first)) = (index.present(), place.number_in(RegisterType::Constant)) else {
            return LineSource::of(place);
        };
        if let Some(bits) = self.function.splat_bits(index) {
            return LineSource::of(LinePlace::Fixed(
                RegisterType::Constant,
                first.saturating_add(bits.min(0xffff) as u16),
            ));
        } else if self.limits.version.is_pixel() {
            return self.refuse("uniforms that are indexed by a variable");
        }
        let index = self.index(index, 1);
        self.code.has_indices = true;
        index
            .place
            .as_temp()
            .map_or(index, |temp| LineSource::of(LinePlace::indexed(first, temp, index.swizzle[0])))
    }

    /// The number that the face, or a `b` or `i` register, stands for. Flow control reads the last two where they are.
    pub(super) fn host_integer(&mut self, operand: Operand, lanes: u8) -> LineSource {
        let read = self.read(operand, lanes);
        self.code.has_booleans |= read.place.file() == Some(RegisterType::Boolean);
        if read.place.file() != Some(RegisterType::Face) {
            return read;
        }
        let sources = [read.lane(0), self.number(-1.0), self.number(0.0)];
        self.lanewise(D3dbcOpcode::Cmp, lanes, &sources)
    }

    pub(super) fn sample(&mut self, inst: &Inst, operands: &[Operand], lanes: u8) -> LineSource {
        let opcode = match inst.op {
            Op::Sample if inst.flags.contains(umbrage_vsir::Flags::PACKED) => D3dbcOpcode::TexLoadProjected,
            Op::Sample | Op::SampleCompareZero => D3dbcOpcode::TexLoad,
            Op::SampleBias => D3dbcOpcode::TexLoadBiased,
            Op::SampleLevel => D3dbcOpcode::TexLoadLevel,
            _ => D3dbcOpcode::TexLoadGradient,
        };
        let has_clamp = !matches!(inst.op, Op::SampleLevel | Op::SampleCompareZero)
            && !operands[operands.len() - 1].is_none();
        let Some((sampler, dimension)) =
            self.bindings.sampler(self.function, self.interface, [operands[0], operands[1]])
        else {
            return self.refuse("samplers of two dimensions at once");
        };
        if !self.limits.has(opcode) {
            return self.refuse(format_args!("`{}`", inst.op));
        } else if has_clamp
            || !operands[3].is_none()
            || !matches!(dimension, Dimension::D1 | Dimension::D2 | Dimension::D3 | Dimension::Cube)
        {
            return self.refuse("samples of arrays, or with an offset or a clamp");
        }
        let mut axes = operands[2].ty().mask() | 0b11;
        let mut sources = [self.read(operands[2], axes), sampler, LineSource::NOTHING, LineSource::NOTHING];
        if opcode == D3dbcOpcode::TexLoadGradient {
            (2..4).for_each(|at| sources[at] = self.read(operands[at + 2], axes));
        } else if inst.op == Op::SampleCompareZero {
            // The device compares with z if the texture is one of depths.
            if dimension != Dimension::D2 {
                return self.refuse("comparisons with other than a 2D texture");
            }
            let parts =
                [sources[0].lane(0), sources[0].lane(1), self.read(operands[4], 1), LineSource::NOTHING];
            (sources[0], axes) = (self.compose(parts, 0b111), 0b111);
        } else if opcode != D3dbcOpcode::TexLoad && !inst.flags.contains(umbrage_vsir::Flags::PACKED) {
            let (last, z) =
                (self.read(operands[4], 1), if axes == 0b11 { self.number(0.0) } else { sources[0].lane(2) });
            (sources[0], axes) = (self.compose([sources[0].lane(0), sources[0].lane(1), z, last], 0xf), 0xf);
        }
        if self.limits.is_pixel_model_2() && !sources[0].is_in_order(axes) {
            sources[0] = self.in_order(sources[0], axes);
        }
        self.across(opcode, lanes, axes, &sources[..opcode.sources()])
    }
}
