//! Arithmetic that Direct3D defines and Vulkan leaves undefined, or lacks. Under DXC's conventions, what is undefined
//! stays so.

use spirv::{GlslStd450Op as Glsl, Op as Spv};
use umbrage_vsir::{Op, Operand, Scalar};

use crate::emitter::SpirvEmitter;
use crate::module::Id;
use crate::module::SpirvScalar::{self, Bool, Float, Uint};
use crate::values::{SpirvLane, SwizzledId};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum IntegerSign {
    Signed,
    Unsigned,
}

impl SpirvEmitter<'_> {
    /// For Direct3D, a divisor of 0 gives all ones.
    pub(crate) fn divide(&mut self, op: Spv, operands: &[Operand]) -> Id {
        let (lanes, [dividend, divisor, ..]) = (operands[0].width(), self.ids(operands));
        let is_direct3d = self.follows_direct3d();
        let (module, number) = (&mut self.module, SpirvScalar::from(operands[0].scalar));
        if self.function.constant(operands[1]).is_some_and(|constant| !constant.bits[..lanes].contains(&0)) {
            return module.compute(op, number, lanes, &[dividend, divisor]);
        }
        if !is_direct3d {
            // The optimiser may have moved the division out of the branch that kept 0 from it.
            let (ty, one) = (module.ty(number, lanes), module.splat_constant(number, lanes, 1));
            let divisor = module.glsl(Glsl::UMax, ty, &[divisor, one]);
            return module.pure(op, ty, &[dividend, divisor]);
        }
        let [zero, ones] = [0, u64::MAX].map(|bits| module.splat_constant(number, lanes, bits));
        let is_zero = module.compute(Spv::IEqual, Bool, lanes, &[divisor, zero]);
        let divisor = module.compute(Spv::Select, number, lanes, &[is_zero, ones, divisor]);
        let result = module.compute(op, number, lanes, &[dividend, divisor]);
        module.compute(Spv::Select, number, lanes, &[is_zero, ones, result])
    }

    /// The low five bits of an int, or six of a long.
    fn count_in_range(&mut self, count: Operand) -> Id {
        let (number, most) = (count.scalar.into(), if count.scalar == Scalar::Long { 63 } else { 31 });
        if let Some(constant) = self.function.constant(count) {
            return self.module.constant(number, &constant.bits.map(|bits| bits & most)[..count.width()]);
        }
        let (value, masking) =
            (self.operand(count), self.function.definition(count).filter(|inst| inst.op == Op::And));
        if masking
            .and_then(|and| self.function.splat_bits(self.function.operands(and)[1]))
            .is_some_and(|mask| mask <= most)
        {
            return value;
        }
        let mask = self.module.splat_constant(number, count.width(), most);
        self.module.compute(Spv::BitwiseAnd, number, count.width(), &[value, mask])
    }

    pub(crate) fn shift(&mut self, op: Spv, operands: &[Operand]) -> Id {
        let ids = [self.operand(operands[0]), self.count_in_range(operands[1])];
        self.module.compute(op, operands[0].scalar.into(), operands[0].width(), &ids)
    }

    pub(crate) fn first_bit_from_top(&mut self, find: Glsl, operand: Operand) -> Id {
        let (lanes, ty, value) = (operand.width(), self.ty(operand.ty()), self.operand(operand));
        let from_bottom = self.module.glsl(find, ty, &[value]);
        // Flipping five bits subtracts from 31. All ones, for no bit, come back from the sign.
        let flipped = self.module.with_uint(Spv::BitwiseXor, lanes, from_bottom, 31);
        let sign = self.module.with_uint(Spv::ShiftRightArithmetic, lanes, from_bottom, 31);
        self.module.pure(Spv::BitwiseOr, ty, &[flipped, sign])
    }

    /// SPIR-V's bit fields take one offset and width for all lanes, which must end within the word.
    pub(crate) fn bit_field(&mut self, op: Spv, operands: &[Operand]) -> Id {
        let lanes = operands[0].width();
        let field = |this: &mut Self, [first, second]: [Id; 2], offset, width, lanes| match op {
            Spv::BitFieldInsert => this.module.compute(op, Uint, lanes, &[second, first, offset, width]),
            _ => this.module.compute(op, Uint, lanes, &[first, offset, width]),
        };
        if let (Some(width), Some(offset)) = (self.as_splat(operands[0]), self.as_splat(operands[1])) {
            let [first, second, ..] = self.ids(&operands[2..]);
            let [offset, width] =
                [offset & 31, (width & 31).min(32 - (offset & 31))].map(|it| self.module.uint(it));
            return field(self, [first, second], offset, width, lanes);
        }
        let (width, offset) = (self.count_in_range(operands[0]), self.count_in_range(operands[1]));
        let (ty, word) = (self.module.ty(Uint, lanes), self.module.uints(lanes, 32));
        let room = self.module.pure(Spv::ISub, ty, &[word, offset]);
        let width = self.module.glsl(Glsl::UMin, ty, &[width, room]);
        let sources = [self.swizzled(operands[2]), self.swizzled(operands[operands.len() - 1])];
        let mut results = [SpirvLane::default(); 4];
        for (lane, result) in results.iter_mut().enumerate().take(lanes) {
            let [offset, width] =
                [offset, width].map(|id| self.module.extract(Uint, SwizzledId::whole(id, lanes), lane));
            let sources = sources.map(|swizzled| self.module.extract(Uint, swizzled, lane));
            *result = SpirvLane::scalar(field(self, sources, offset, width, 1));
        }
        self.module.gather(Uint, &results[..lanes])
    }

    pub(crate) fn masked_differences(&mut self, operands: &[Operand]) -> Id {
        let (lanes, [reference, source, sum, _]) = (operands[0].width(), self.ids(operands));
        let module = &mut self.module;
        let (ty, zero, eight) = (module.ty(Uint, lanes), module.uints(lanes, 0), module.uint(8));
        let mut total = sum;
        for byte in 0..4 {
            let offset = module.uint(byte * 8);
            let [a, b] = [reference, source]
                .map(|word| module.pure(Spv::BitFieldUExtract, ty, &[word, offset, eight]));
            let difference = module.pure(Spv::ISub, ty, &[a, b]);
            let distance = module.glsl(Glsl::SAbs, ty, &[difference]);
            let is_masked = module.compute(Spv::IEqual, Bool, lanes, &[a, zero]);
            let counted = module.pure(Spv::Select, ty, &[is_masked, zero, distance]);
            total = module.pure(Spv::IAdd, ty, &[total, counted]);
        }
        let (wrapped, ones) =
            (module.compute(Spv::ULessThan, Bool, lanes, &[total, sum]), module.uints(lanes, u32::MAX));
        module.pure(Spv::Select, ty, &[wrapped, ones, total])
    }

    /// Clamps, with NaN as 0. Out of range, the conversion itself gives some value, which is not selected.
    pub(crate) fn clamped_integer(&mut self, sign: IntegerSign, result: Scalar, operand: Operand) -> Id {
        let is_signed = sign == IntegerSign::Signed;
        let (mut number, lanes, mut value) =
            (SpirvScalar::from(operand.scalar), operand.width(), self.operand(operand));
        let op = if is_signed { Spv::ConvertFToS } else { Spv::ConvertFToU };
        if !self.follows_direct3d() {
            return self.module.compute(op, result.into(), lanes, &[value]);
        }
        let (module, integer) = (&mut self.module, SpirvScalar::from(result));
        if number == SpirvScalar::Half {
            (number, value) = (Float, module.compute(Spv::FConvert, Float, lanes, &[value]));
        }
        let most = u64::MAX >> (u32::from(is_signed) + if result == Scalar::Long { 0 } else { 32 });
        let beyond = most as f64 + 1.0;
        let least = if is_signed { -beyond } else { 0.0 };
        let [least, beyond] = [least, beyond].map(|bound| module.reals(number, lanes, bound));
        let ty = module.ty(number, lanes);
        let raised = module.glsl(Glsl::NMax, ty, &[value, least]);
        let converted = module.compute(op, integer, lanes, &[raised]);
        let is_beyond = module.compute(Spv::FOrdGreaterThanEqual, Bool, lanes, &[value, beyond]);
        let most = module.splat_constant(integer, lanes, most);
        let clamped = module.compute(Spv::Select, integer, lanes, &[is_beyond, most, converted]);
        if !is_signed {
            return clamped;
        }
        let (is_nan, zero) =
            (module.compute(Spv::IsNan, Bool, lanes, &[value]), module.splat_constant(integer, lanes, 0));
        module.compute(Spv::Select, integer, lanes, &[is_nan, zero, clamped])
    }

    pub(crate) fn truncated_half(&mut self, operand: Operand) -> Id {
        let lanes = operand.width();
        let floats = if self.follows_direct3d() { self.cut_to_half(operand) } else { self.swizzled(operand) };
        let module = &mut self.module;
        let (word, zero) = (module.ty(Uint, 1), SpirvLane::scalar(module.reals(Float, 1, 0.0)));
        let mut halves = [SpirvLane::default(); 4];
        for (lane, half) in halves.iter_mut().enumerate().take(lanes) {
            let lane = SpirvLane::scalar(module.extract(Float, floats, lane));
            let pair = module.gather(Float, &[lane, zero]);
            *half = SpirvLane::scalar(module.glsl(Glsl::PackHalf2x16, word, &[pair]));
        }
        module.gather(Uint, &halves[..lanes])
    }

    /// Vulkan rounds either way, so the float is first cut to one that a half holds. Checking the result instead
    /// would not do, since NVIDIA's driver takes a conversion and its inverse for nothing.
    fn cut_to_half(&mut self, operand: Operand) -> SwizzledId {
        const SMALLEST_STEP: f64 = 1.0 / (1 << 24) as f64;
        let (lanes, value) = (operand.width(), self.operand(operand));
        let module = &mut self.module;
        let ty = module.ty(Float, lanes);
        let [step, steps_in_one, least, most] = [SMALLEST_STEP, SMALLEST_STEP.recip(), -65504.0, 65504.0]
            .map(|it| module.reals(Float, lanes, it));
        let bounded = module.glsl(Glsl::FClamp, ty, &[value, least, most]);
        let steps = module.compute(Spv::FMul, Float, lanes, &[bounded, steps_in_one]);
        let steps = module.glsl(Glsl::Trunc, ty, &[steps]);
        let bits = module.cast(steps, Float, Uint, lanes);
        let bits = module.with_uint(Spv::BitwiseAnd, lanes, bits, u32::MAX << 13);
        let steps = module.cast(bits, Uint, Float, lanes);
        let cut = module.compute(Spv::FMul, Float, lanes, &[steps, step]);

        let bits = module.cast(value, Float, Uint, lanes);
        let magnitude = module.with_uint(Spv::BitwiseAnd, lanes, bits, u32::MAX >> 1);
        let operands = [magnitude, module.uints(lanes, f32::INFINITY.to_bits())];
        let is_finite = module.compute(Spv::ULessThan, Bool, lanes, &operands);
        SwizzledId::whole(module.compute(Spv::Select, Float, lanes, &[is_finite, cut, value]), lanes)
    }

    fn widen_half(&mut self, half: Id) -> SpirvLane {
        let ty = self.module.ty(Float, 2);
        SwizzledId::whole(self.module.glsl(Glsl::UnpackHalf2x16, ty, &[half]), 2).lane(0)
    }

    pub(crate) fn widen_halves(&mut self, halves: SwizzledId, lanes: usize) -> Id {
        let mut floats = [SpirvLane::default(); 4];
        for (lane, float) in floats.iter_mut().enumerate().take(lanes) {
            let half = self.module.extract(Uint, halves, lane);
            *float = self.widen_half(half);
        }
        self.module.gather(Float, &floats[..lanes])
    }

    /// Sign-extends the low bits of each lane.
    pub(crate) fn signed_low_bits(&mut self, operand: Operand, bits: u32) -> Id {
        if let Some(constant) = self.function.constant(operand) {
            let extend = |lane: u64| u64::from(((lane as i32) << (32 - bits) >> (32 - bits)) as u32);
            return self.module.constant(SpirvScalar::Sint, &constant.bits.map(extend)[..operand.width()]);
        }
        let ids = [self.operand(operand), self.module.uint(0), self.module.uint(bits)];
        self.module.compute(Spv::BitFieldSExtract, Uint, operand.width(), &ids)
    }
}
