//! Arithmetic that Direct3D defines and Vulkan leaves undefined, or lacks.

use spirv::{GlslStd450Op as Glsl, Op as Spv};
use umbrage_vsir::Operand;

use crate::emitter::Emitter;
use crate::module::Id;
use crate::module::Number::{self, Bool, Float, Uint};
use crate::values::{Lane, View};

impl Emitter<'_> {
    /// A divisor of 0 gives all ones.
    pub(crate) fn divide(&mut self, op: Spv, operands: &[Operand]) -> Id {
        let (lanes, [dividend, divisor, ..]) = (operands[0].width(), self.ids(operands));
        let module = &mut self.module;
        if self.function.constant(operands[1]).is_some_and(|constant| !constant.bits[..lanes].contains(&0)) {
            return module.compute(op, Uint, lanes, &[dividend, divisor]);
        }
        let (zero, ones) = (module.uints(lanes, 0), module.uints(lanes, u32::MAX));
        let is_zero = module.compute(Spv::IEqual, Bool, lanes, &[divisor, zero]);
        let divisor = module.compute(Spv::Select, Uint, lanes, &[is_zero, ones, divisor]);
        let result = module.compute(op, Uint, lanes, &[dividend, divisor]);
        module.compute(Spv::Select, Uint, lanes, &[is_zero, ones, result])
    }

    fn low_five_bits(&mut self, count: Operand) -> Id {
        if let Some(constant) = self.function.constant(count) {
            return self.module.constant(Uint, &constant.bits.map(|bits| bits & 31)[..count.width()]);
        }
        let value = self.operand(count);
        self.module.with_uint(Spv::BitwiseAnd, count.width(), value, 31)
    }

    pub(crate) fn shift(&mut self, op: Spv, operands: &[Operand]) -> Id {
        let ids = [self.operand(operands[0]), self.low_five_bits(operands[1])];
        self.module.compute(op, Uint, operands[0].width(), &ids)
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
        let (width, offset) = (self.low_five_bits(operands[0]), self.low_five_bits(operands[1]));
        let (ty, word) = (self.module.ty(Uint, lanes), self.module.uints(lanes, 32));
        let room = self.module.pure(Spv::ISub, ty, &[word, offset]);
        let width = self.module.glsl(Glsl::UMin, ty, &[width, room]);
        let sources = [self.view(operands[2]), self.view(operands[operands.len() - 1])];
        let mut results = [Lane::default(); 4];
        for (lane, result) in results.iter_mut().enumerate().take(lanes) {
            let [offset, width] =
                [offset, width].map(|id| self.module.extract(Uint, View::whole(id, lanes), lane));
            let sources = sources.map(|view| self.module.extract(Uint, view, lane));
            *result = Lane::scalar(field(self, sources, offset, width, 1));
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
    pub(crate) fn clamped_integer(&mut self, is_signed: bool, operand: Operand) -> Id {
        let (number, lanes) = (Number::from(operand.scalar), operand.width());
        let (ty, value) = (self.ty(operand.ty()), self.operand(operand));
        let (op, least, most) = match is_signed {
            true => (Spv::ConvertFToS, f64::from(i32::MIN), i32::MAX as u32),
            false => (Spv::ConvertFToU, 0.0, u32::MAX),
        };
        let module = &mut self.module;
        let [least, beyond] = [least, f64::from(most) + 1.0].map(|bound| module.reals(number, lanes, bound));
        let raised = module.glsl(Glsl::NMax, ty, &[value, least]);
        let converted = module.compute(op, Uint, lanes, &[raised]);
        let is_beyond = module.compute(Spv::FOrdGreaterThanEqual, Bool, lanes, &[value, beyond]);
        let most = module.uints(lanes, most);
        let clamped = module.compute(Spv::Select, Uint, lanes, &[is_beyond, most, converted]);
        if !is_signed {
            return clamped;
        }
        let (is_nan, zero) = (module.compute(Spv::IsNan, Bool, lanes, &[value]), module.uints(lanes, 0));
        module.compute(Spv::Select, Uint, lanes, &[is_nan, zero, clamped])
    }

    /// Vulkan rounds either way, so a half that came out larger is stepped back towards 0.
    pub(crate) fn truncated_half(&mut self, operand: Operand) -> Id {
        let (lanes, view, value) = (operand.width(), self.view(operand), self.operand(operand));
        let zeros = self.module.reals(Float, 2, 0.0);
        let zero = if view.width > 1 {
            View::whole(zeros, 2).lane(0)
        } else {
            Lane::scalar(self.module.reals(Float, 1, 0.0))
        };
        let (word, mut halves) = (self.module.ty(Uint, 1), [Lane::default(); 4]);
        let mut widened = halves;
        for lane in 0..lanes {
            let pair = self.module.gather(Float, &[view.lane(lane), zero]);
            halves[lane] = Lane::scalar(self.module.glsl(Glsl::PackHalf2x16, word, &[pair]));
            widened[lane] = self.widen_half(halves[lane].id);
        }
        let module = &mut self.module;
        let (halves, widened) =
            (module.gather(Uint, &halves[..lanes]), module.gather(Float, &widened[..lanes]));
        let ty = module.ty(Float, lanes);
        let magnitudes = [widened, value].map(|id| module.glsl(Glsl::FAbs, ty, &[id]));
        let is_larger = module.compute(Spv::FOrdGreaterThan, Bool, lanes, &magnitudes);
        let step = module.mask(lanes, is_larger);
        module.compute(Spv::IAdd, Uint, lanes, &[halves, step])
    }

    fn widen_half(&mut self, half: Id) -> Lane {
        let ty = self.module.ty(Float, 2);
        View::whole(self.module.glsl(Glsl::UnpackHalf2x16, ty, &[half]), 2).lane(0)
    }

    pub(crate) fn widen_halves(&mut self, halves: View, lanes: usize) -> Id {
        let mut floats = [Lane::default(); 4];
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
            return self.module.constant(Number::Sint, &constant.bits.map(extend)[..operand.width()]);
        }
        let ids = [self.operand(operand), self.module.uint(0), self.module.uint(bits)];
        self.module.compute(Spv::BitFieldSExtract, Uint, operand.width(), &ids)
    }
}
