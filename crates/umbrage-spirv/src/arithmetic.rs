//! The operations on values alone. Those that Vulkan computes differently from Direct3D are in `emulate`.

use spirv::{Capability, Decoration, GlslStd450Op as Glsl, Op as Spv};
use umbrage_interface::ShaderFlags;
use umbrage_vsir::{Flags, Inst, Modifier, Op, Operand, Scalar, Swizzle};

use crate::emitter::SpirvEmitter;
use crate::emulate::IntegerSign;
use crate::module::{Id, SpirvScalar};
use crate::values::{SpirvLane, SwizzledId};

/// How an opcode is written.
enum OpcodeTranslation {
    Core(Spv),
    /// Subject to `precise`.
    Rounded(Spv),
    /// For ints, and for bools.
    Logic(Spv, Spv),
    Derivative(Spv),
    Extended(Glsl),
    Function(for<'a, 'b> fn(&'a mut SpirvEmitter<'b>, &Inst, &[Operand]) -> Id),
    /// The result is lanes of another value.
    Lanes(for<'a, 'b> fn(&'a mut SpirvEmitter<'b>, &Inst, &[Operand]) -> SwizzledId),
    /// Not arithmetic.
    Other,
}

fn form(op: Op) -> OpcodeTranslation {
    use Op::*;
    use OpcodeTranslation::*;
    match op {
        Undefined => Function(|this, inst, _| {
            this.module.constant(inst.ty.scalar.into(), &[0; 4][..inst.ty.lanes.into()])
        }),
        Copy => Lanes(|this, _, operands| this.swizzled(operands[0])),
        Select => Core(Spv::Select),
        FAdd => Function(|this, inst, operands| this.add(inst, operands[0], operands[1])),
        FMul => Function(|this, inst, operands| this.multiply(inst, operands[0], operands[1])),
        FMad => Function(|this, inst, operands| this.multiply_add(inst, operands)),
        FDiv => Rounded(Spv::FDiv),
        FMin => Extended(Glsl::NMin),
        FMax => Extended(Glsl::NMax),
        Saturate => Function(|this, inst, operands| {
            let value = this.operand(operands[0]);
            this.saturate(inst, value)
        }),
        Rcp => Function(|this, inst, operands| {
            let one = this.module.reals(inst.ty.scalar.into(), inst.ty.lanes.into(), 1.0);
            let value = this.operand(operands[0]);
            this.rounded(Spv::FDiv, inst, &[one, value])
        }),
        Sqrt => Extended(Glsl::Sqrt),
        Rsq => Extended(Glsl::InverseSqrt),
        Exp2 => Extended(Glsl::Exp2),
        Log2 => Extended(Glsl::Log2),
        Sin => Extended(Glsl::Sin),
        Cos => Extended(Glsl::Cos),
        Tan => Extended(Glsl::Tan),
        Asin => Extended(Glsl::Asin),
        Acos => Extended(Glsl::Acos),
        Atan => Extended(Glsl::Atan),
        Atan2 => Function(|this, inst, operands| this.arc_tangent(inst, operands)),
        Sinh => Extended(Glsl::Sinh),
        Cosh => Extended(Glsl::Cosh),
        Tanh => Extended(Glsl::Tanh),
        Fract => Extended(Glsl::Fract),
        Floor => Extended(Glsl::Floor),
        Ceil => Extended(Glsl::Ceil),
        Trunc => Extended(Glsl::Trunc),
        RoundEven => Extended(Glsl::RoundEven),
        Dot => Rounded(Spv::Dot),
        FEq => Core(Spv::FOrdEqual),
        FNe => Core(Spv::FUnordNotEqual),
        FLt => Core(Spv::FOrdLessThan),
        FGe => Core(Spv::FOrdGreaterThanEqual),
        DerivX => Core(Spv::DPdx),
        DerivY => Core(Spv::DPdy),
        DerivXCoarse => Derivative(Spv::DPdxCoarse),
        DerivYCoarse => Derivative(Spv::DPdyCoarse),
        DerivXFine => Derivative(Spv::DPdxFine),
        DerivYFine => Derivative(Spv::DPdyFine),
        IAdd => Core(Spv::IAdd),
        ISub => Core(Spv::ISub),
        INeg => Core(Spv::SNegate),
        IMul => Core(Spv::IMul),
        IMad => Function(|this, inst, operands| this.integer_multiply_add(inst, operands)),
        IMulHigh => Function(|this, inst, operands| this.multiply_high(Spv::SMulExtended, inst, operands)),
        UMulHigh => Function(|this, inst, operands| this.multiply_high(Spv::UMulExtended, inst, operands)),
        UDiv => Function(|this, _, operands| this.divide(Spv::UDiv, operands)),
        URem => Function(|this, _, operands| this.divide(Spv::UMod, operands)),
        IMin => Extended(Glsl::SMin),
        IMax => Extended(Glsl::SMax),
        UMin => Extended(Glsl::UMin),
        UMax => Extended(Glsl::UMax),
        Shl => Function(|this, _, operands| this.shift(Spv::ShiftLeftLogical, operands)),
        IShr => Function(|this, _, operands| this.shift(Spv::ShiftRightArithmetic, operands)),
        UShr => Function(|this, _, operands| this.shift(Spv::ShiftRightLogical, operands)),
        And => Logic(Spv::BitwiseAnd, Spv::LogicalAnd),
        Or => Logic(Spv::BitwiseOr, Spv::LogicalOr),
        Xor => Logic(Spv::BitwiseXor, Spv::LogicalNotEqual),
        Not => Logic(Spv::Not, Spv::LogicalNot),
        IEq => Core(Spv::IEqual),
        INe => Core(Spv::INotEqual),
        ILt => Core(Spv::SLessThan),
        IGe => Core(Spv::SGreaterThanEqual),
        ULt => Core(Spv::ULessThan),
        UGe => Core(Spv::UGreaterThanEqual),
        CountBits => Core(Spv::BitCount),
        ReverseBits => Core(Spv::BitReverse),
        FirstBitLow => Extended(Glsl::FindILsb),
        FirstBitHigh => Function(|this, _, operands| this.first_bit_from_top(Glsl::FindUMsb, operands[0])),
        FirstBitSigned => Function(|this, _, operands| this.first_bit_from_top(Glsl::FindSMsb, operands[0])),
        BitInsert => Function(|this, _, operands| this.bit_field(Spv::BitFieldInsert, operands)),
        UBitExtract => Function(|this, _, operands| this.bit_field(Spv::BitFieldUExtract, operands)),
        IBitExtract => Function(|this, _, operands| this.bit_field(Spv::BitFieldSExtract, operands)),
        Msad => Function(|this, _, operands| this.masked_differences(operands)),
        FToI | FToL => Function(|this, inst, operands| {
            this.clamped_integer(IntegerSign::Signed, inst.ty.scalar, operands[0])
        }),
        FToU | FToUL => Function(|this, inst, operands| {
            this.clamped_integer(IntegerSign::Unsigned, inst.ty.scalar, operands[0])
        }),
        IToF | IToD | LToF | LToD => Core(Spv::ConvertSToF),
        UToF | UToD | ULToF | ULToD => Core(Spv::ConvertUToF),
        HalfBits => Function(|this, _, operands| this.half_bits(operands[0])),
        PackHalf => Function(|this, _, operands| this.pack_half(operands[0])),
        FToD | DToF | FToH | HToF => Core(Spv::FConvert),
        FToHalf => Function(|this, _, operands| this.truncated_half(operands[0])),
        HalfToF => Function(|this, _, operands| {
            let halves = this.swizzled(operands[0]);
            this.widen_halves(halves, operands[0].width())
        }),
        Bitcast => Lanes(|this, inst, operands| this.swizzled_as(operands[0], inst.ty.scalar.into())),
        Mask => Function(|this, _, operands| {
            let condition = this.operand(operands[0]);
            this.module.mask(operands[0].width(), condition)
        }),
        IsMapped => Function(|this, _, operands| {
            let operands = [this.operand(operands[0]), this.module.uint(0)];
            this.module.compute(Spv::INotEqual, SpirvScalar::Bool, 1, &operands)
        }),
        PackDouble | PackLong => {
            Function(|this, inst, operands| this.pack_words(inst.ty.scalar.into(), operands))
        }
        DoubleLow | LongLow => Lanes(|this, _, operands| this.double_words(operands[0], 0)),
        DoubleHigh | LongHigh => Lanes(|this, _, operands| this.double_words(operands[0], 1)),
        _ => Other,
    }
}

impl SpirvEmitter<'_> {
    pub(crate) fn arithmetic(&mut self, inst: &Inst, operands: &[Operand]) -> SwizzledId {
        let (count, lanes) = (operands.len(), usize::from(inst.ty.lanes));
        let swizzled = match form(inst.op) {
            OpcodeTranslation::Other => return self.refuse(format_args!("`{}`", inst.op)),
            OpcodeTranslation::Lanes(find) => find(self, inst, operands),
            OpcodeTranslation::Function(write) => SwizzledId::whole(write(self, inst, operands), lanes),
            form => {
                let ids = self.ids(operands);
                SwizzledId::whole(self.single(form, inst, &ids[..count]), lanes)
            }
        };
        if !inst.flags.contains(Flags::SATURATE) {
            return swizzled;
        }
        let value = self.module.realise(inst.ty.scalar.into(), swizzled, lanes);
        SwizzledId::whole(self.saturate(inst, value), lanes)
    }

    /// Up to four operands, with 0 for those left out.
    pub(crate) fn ids(&mut self, operands: &[Operand]) -> [Id; 4] {
        let mut ids = [0; 4];
        for (id, &operand) in ids.iter_mut().zip(operands).filter(|(_, operand)| !operand.is_none()) {
            *id = self.operand(operand);
        }
        ids
    }

    fn single(&mut self, form: OpcodeTranslation, inst: &Inst, operands: &[Id]) -> Id {
        let ty = self.ty(inst.ty);
        let op = match form {
            OpcodeTranslation::Extended(op) => return self.module.glsl(op, ty, operands),
            OpcodeTranslation::Rounded(op) => return self.rounded(op, inst, operands),
            OpcodeTranslation::Logic(_, op) if inst.ty.scalar == Scalar::Bool => op,
            OpcodeTranslation::Core(op) | OpcodeTranslation::Logic(op, _) => op,
            OpcodeTranslation::Derivative(op) => {
                self.module.capability(Capability::DerivativeControl);
                op
            }
            OpcodeTranslation::Function(_) | OpcodeTranslation::Lanes(_) | OpcodeTranslation::Other => {
                return 0;
            }
        };
        self.module.op(op, ty, operands)
    }

    fn is_precise(&self, inst: &Inst) -> bool {
        inst.flags.contains(Flags::PRECISE)
            || self.function.strict
            || self.program.interface.flags.contains(ShaderFlags::IEEE_STRICT)
    }

    fn rounded(&mut self, op: Spv, inst: &Inst, operands: &[Id]) -> Id {
        let ty = self.ty(inst.ty);
        let id = self.module.op(op, ty, operands);
        if self.is_precise(inst) {
            self.module.decorate(id, Decoration::NoContraction, None);
        }
        id
    }

    fn add(&mut self, inst: &Inst, a: Operand, b: Operand) -> Id {
        let (a, b) = if is_negated(a) { (b, a) } else { (a, b) };
        let a = self.operand(a);
        self.add_to(inst, a, b)
    }

    fn add_to(&mut self, inst: &Inst, a: Id, b: Operand) -> Id {
        let (op, b) = match is_negated(b) {
            true => (Spv::FSub, Operand { modifier: b.modifier.then(Modifier::Negate), ..b }),
            false => (Spv::FAdd, b),
        };
        let b = self.operand(b);
        self.rounded(op, inst, &[a, b])
    }

    fn multiply(&mut self, inst: &Inst, a: Operand, b: Operand) -> Id {
        let is_splat = |it: Operand| it.lanes > 1 && it.lanes_read().is_power_of_two();
        let (a, b) = if is_splat(a) { (b, a) } else { (a, b) };
        let (op, b) = match is_splat(b) {
            true => (Spv::VectorTimesScalar, Operand { lanes: 1, swizzle: Swizzle(b.swizzle.0 & 3), ..b }),
            false => (Spv::FMul, b),
        };
        let operands = [self.operand(a), self.operand(b)];
        self.rounded(op, inst, &operands)
    }

    fn multiply_add(&mut self, inst: &Inst, operands: &[Operand]) -> Id {
        if inst.ty.scalar != Scalar::Double && self.is_precise(inst) {
            let product = self.multiply(inst, operands[0], operands[1]);
            return self.add_to(inst, product, operands[2]);
        }
        let (ty, ids) = (self.ty(inst.ty), self.ids(operands));
        self.module.glsl(Glsl::Fma, ty, &ids[..3])
    }

    /// Direct3D takes a `y` of -0 for 0. Adding 0 would not do, since drivers drop that.
    fn arc_tangent(&mut self, inst: &Inst, operands: &[Operand]) -> Id {
        let (ty, [y, x, ..]) = (self.ty(inst.ty), self.ids(operands));
        let zero = self.module.reals(inst.ty.scalar.into(), inst.ty.lanes.into(), 0.0);
        let is_zero =
            self.module.compute(Spv::FOrdEqual, SpirvScalar::Bool, inst.ty.lanes.into(), &[y, zero]);
        let y = self.module.op(Spv::Select, ty, &[is_zero, zero, y]);
        self.module.glsl(Glsl::Atan2, ty, &[y, x])
    }

    fn saturate(&mut self, inst: &Inst, value: Id) -> Id {
        let [low, high] =
            [0.0, 1.0].map(|bound| self.module.reals(inst.ty.scalar.into(), inst.ty.lanes.into(), bound));
        let ty = self.ty(inst.ty);
        self.module.glsl(Glsl::NClamp, ty, &[value, low, high])
    }

    fn integer_multiply_add(&mut self, inst: &Inst, operands: &[Operand]) -> Id {
        let (ty, [a, b, c, _]) = (self.ty(inst.ty), self.ids(operands));
        let product = self.module.op(Spv::IMul, ty, &[a, b]);
        self.module.op(Spv::IAdd, ty, &[product, c])
    }

    fn multiply_high(&mut self, op: Spv, inst: &Inst, operands: &[Operand]) -> Id {
        let (ty, ids) = (self.ty(inst.ty), self.ids(operands));
        let pair = self.module.global(Spv::TypeStruct, 0, &[ty, ty]);
        let product = self.module.op(op, pair, &ids[..2]);
        self.module.op(Spv::CompositeExtract, ty, &[product, 1])
    }

    fn half_bits(&mut self, operand: Operand) -> Id {
        let (swizzled, mut words) = (self.swizzled(operand), [SpirvLane::default(); 4]);
        let zero = SpirvLane::scalar(self.module.reals(SpirvScalar::Half, 1, 0.0));
        for (lane, word) in words.iter_mut().enumerate().take(operand.width()) {
            let pair = self.module.gather(SpirvScalar::Half, &[swizzled.lane(lane), zero]);
            *word = SpirvLane::scalar(self.module.compute(Spv::Bitcast, SpirvScalar::Uint, 1, &[pair]));
        }
        self.module.gather(SpirvScalar::Uint, &words[..operand.width()])
    }

    fn pack_half(&mut self, operand: Operand) -> Id {
        let (swizzled, mut halves) = (self.swizzled(operand), [SpirvLane::default(); 4]);
        for (lane, half) in halves.iter_mut().enumerate().take(operand.width()) {
            let word = self.module.extract(SpirvScalar::Uint, swizzled, lane);
            *half = SwizzledId::whole(self.module.compute(Spv::Bitcast, SpirvScalar::Half, 2, &[word]), 2)
                .lane(0);
        }
        self.module.gather(SpirvScalar::Half, &halves[..operand.width()])
    }

    fn pack_words(&mut self, number: SpirvScalar, operands: &[Operand]) -> Id {
        let lanes = operands[0].width();
        if number == SpirvScalar::Long && self.as_splat(operands[1]) == Some(0) {
            let low = self.operand(operands[0]);
            return self.module.compute(Spv::UConvert, number, lanes, &[low]);
        }
        let halves = [self.swizzled(operands[0]), self.swizzled(operands[1])];
        let words = [0, 1, 2, 3].map(|word| halves[word % 2].lane(word / 2));
        let words = self.module.gather(SpirvScalar::Uint, &words[..lanes * 2]);
        self.module.compute(Spv::Bitcast, number, lanes, &[words])
    }

    fn double_words(&mut self, operand: Operand, half: usize) -> SwizzledId {
        let swizzled = self.swizzled(operand);
        let id = self.module.compute(
            Spv::Bitcast,
            SpirvScalar::Uint,
            usize::from(swizzled.width) * 2,
            &[swizzled.id],
        );
        let swizzle = Swizzle::new((0..operand.width()).map(|lane| swizzled.swizzle.get(lane) * 2 + half));
        SwizzledId { id, width: swizzled.width * 2, swizzle }
    }
}

fn is_negated(operand: Operand) -> bool {
    matches!(operand.modifier, Modifier::Negate | Modifier::NegateAbsolute)
}
