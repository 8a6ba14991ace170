//! Where the lanes of VSIR's values are, and how operands are put together from them. Swizzles, copies and
//! narrow loads only note where lanes are; an instruction is written when an operand needs them side by side.

use smallvec::SmallVec;
use spirv::{GlslStd450Op, Op};
use umbrage_vsir::{Modifier, Operand, Swizzle, Type};

use crate::emitter::SpirvEmitter;
use crate::module::{Id, SpirvModule, SpirvScalar};

/// One lane of a SPIR-V scalar or vector.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct SpirvLane {
    pub id: Id,
    pub width: u8,
    pub index: u8,
}

impl SpirvLane {
    pub(crate) fn scalar(id: Id) -> Self {
        Self { id, width: 1, index: 0 }
    }
}

/// A VSIR value, as lanes of one SPIR-V value.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SwizzledId {
    pub id: Id,
    pub width: u8,
    pub swizzle: Swizzle,
}

impl SwizzledId {
    pub(crate) const NONE: Self = Self::whole(0, 1);

    pub(crate) const fn whole(id: Id, width: usize) -> Self {
        Self { id, width: width as u8, swizzle: Swizzle::identity(width) }
    }

    pub(crate) fn lane(self, lane: usize) -> SpirvLane {
        SpirvLane { id: self.id, width: self.width, index: self.swizzle.get(lane) as u8 }
    }
}

impl SpirvModule {
    /// The first lanes of `swizzled`, as a value of their own.
    pub(crate) fn realise(&mut self, number: SpirvScalar, swizzled: SwizzledId, lanes: usize) -> Id {
        if usize::from(swizzled.width) == lanes && swizzled.swizzle == Swizzle::identity(lanes) {
            return swizzled.id;
        }
        self.swizzle(number, swizzled, lanes)
    }

    fn swizzle(&mut self, number: SpirvScalar, swizzled: SwizzledId, lanes: usize) -> Id {
        let (ty, id) = (self.ty(number, lanes), swizzled.id);
        let [x, y, z, w] = [0, 1, 2, 3].map(|lane| swizzled.swizzle.get(lane) as u32);
        let is_in_place = swizzled.swizzle.then(Swizzle::identity(4), lanes) == Swizzle::identity(lanes);
        match (swizzled.width, lanes) {
            (1, 1) => id,
            (1, _) => self.pure(Op::CompositeConstruct, ty, &[id; 4][..lanes]),
            (_, 1) => self.pure(Op::CompositeExtract, ty, &[id, x]),
            (width, _) if usize::from(width) == lanes && is_in_place => id,
            _ => self.pure(Op::VectorShuffle, ty, &[id, id, x, y, z, w][..2 + lanes]),
        }
    }

    /// Puts lanes side by side in as few instructions as it can.
    pub(crate) fn gather(&mut self, number: SpirvScalar, mut lanes: &[SpirvLane]) -> Id {
        let (width, mut parts) = (lanes.len(), SmallVec::<[Id; 4]>::new());
        while let [first, ..] = *lanes {
            let (mut second, mut count) = (first, 1);
            while first.width > 1 && count < lanes.len() && lanes[count].width > 1 {
                if lanes[count].id != first.id {
                    if second.id != first.id && second.id != lanes[count].id {
                        break;
                    }
                    second = lanes[count];
                }
                count += 1;
            }
            parts.push(self.shuffle(number, first, second, &lanes[..count]));
            lanes = &lanes[count..];
        }
        if let [whole] = parts[..] {
            whole
        } else {
            self.compute(Op::CompositeConstruct, number, width, &parts)
        }
    }

    /// Takes lanes from the values of `first` and `second`.
    fn shuffle(
        &mut self,
        number: SpirvScalar,
        first: SpirvLane,
        second: SpirvLane,
        lanes: &[SpirvLane],
    ) -> Id {
        let is_in_place = |(index, lane): (u8, &SpirvLane)| *lane == SpirvLane { index, ..first };
        if lanes.len() == first.width.into() && (0..).zip(lanes).all(is_in_place) {
            return first.id;
        }
        if lanes.len() == 1 {
            return self.compute(Op::CompositeExtract, number, 1, &[first.id, first.index.into()]);
        }
        let mut words = [first.id, second.id, 0, 0, 0, 0];
        for (word, lane) in words[2..].iter_mut().zip(lanes) {
            *word = (lane.index + if lane.id == first.id { 0 } else { first.width }).into();
        }
        self.compute(Op::VectorShuffle, number, lanes.len(), &words[..2 + lanes.len()])
    }

    /// A value of which only some lanes are wanted.
    pub(crate) fn spread(&mut self, number: SpirvScalar, wanted: [Option<SpirvLane>; 4]) -> SwizzledId {
        let lanes: SmallVec<[SpirvLane; 4]> = wanted.into_iter().flatten().collect();
        let places = [0, 1, 2, 3]
            .map(|at| if wanted[at].is_some() { wanted[..at].iter().flatten().count() } else { 0 });
        match &lanes[..] {
            [] => SwizzledId::NONE,
            [first, rest @ ..] if rest.iter().all(|lane| lane.id == first.id) => {
                let swizzle = Swizzle::new(places.map(|at| lanes[at].index.into()));
                SwizzledId { id: first.id, width: first.width, swizzle }
            }
            _ => SwizzledId {
                swizzle: Swizzle::new(places),
                ..SwizzledId::whole(self.gather(number, &lanes), lanes.len())
            },
        }
    }

    pub(crate) fn extract(&mut self, number: SpirvScalar, swizzled: SwizzledId, lane: usize) -> Id {
        self.gather(number, &[swizzled.lane(lane)])
    }

    pub(crate) fn splat(&mut self, number: SpirvScalar, scalar: Id, lanes: usize) -> Id {
        self.gather(number, &[SpirvLane::scalar(scalar); 4][..lanes])
    }

    pub(crate) fn cast_swizzled(
        &mut self,
        swizzled: SwizzledId,
        from: SpirvScalar,
        to: SpirvScalar,
    ) -> SwizzledId {
        SwizzledId { id: self.cast(swizzled.id, from, to, swizzled.width.into()), ..swizzled }
    }
}

impl SpirvEmitter<'_> {
    pub(crate) fn ty(&mut self, ty: Type) -> Id {
        self.module.ty(ty.scalar.into(), ty.lanes.into())
    }

    /// Where an operand's lanes are. A modifier is applied to the whole value, so that all its swizzles share that.
    pub(crate) fn swizzled(&mut self, operand: Operand) -> SwizzledId {
        let Some(position) = operand.value.inst() else { return self.constant_swizzled(operand) };
        let swizzled = match self.values[position] {
            SwizzledId { id: 0, .. } => self.element_offset(position),
            known => known,
        };
        let swizzle = swizzled.swizzle.then(operand.swizzle, operand.width());
        let id =
            if operand.modifier == Modifier::None { swizzled.id } else { self.modified(operand, swizzled) };
        SwizzledId { id, swizzle, ..swizzled }
    }

    /// Most of these sums are only read as paths, so one is computed where its value is needed.
    fn element_offset(&mut self, position: usize) -> SwizzledId {
        let inst = &self.function.insts()[position];
        let (umbrage_vsir::Op::ElementOffset, &[index, earlier]) = (inst.op, self.function.operands(inst))
        else {
            return SwizzledId::NONE;
        };
        let mut sum = self.operand(index);
        if inst.target != 1 {
            sum = self.module.with_uint(Op::IMul, 1, sum, inst.target);
        }
        if !earlier.is_none() || inst.offset != 0 {
            let rest = self.index(earlier, inst.offset);
            sum = self.module.compute(Op::IAdd, SpirvScalar::Uint, 1, &[sum, rest]);
        }
        SwizzledId::whole(sum, 1)
    }

    fn modified(&mut self, operand: Operand, swizzled: SwizzledId) -> Id {
        let (ty, mut id) = (self.module.ty(operand.scalar.into(), swizzled.width.into()), swizzled.id);
        if matches!(operand.modifier, Modifier::Absolute | Modifier::NegateAbsolute) {
            id = self.module.glsl(GlslStd450Op::FAbs, ty, &[id]);
        }
        if matches!(operand.modifier, Modifier::Negate | Modifier::NegateAbsolute) {
            id = self.module.pure(Op::FNegate, ty, &[id]);
        }
        id
    }

    fn constant_swizzled(&mut self, operand: Operand) -> SwizzledId {
        let Some(index) = operand.value.constant() else { return SwizzledId::NONE };
        if self.constants[index] == 0 {
            let bits = &self.function.constants()[index].bits[..operand.width()];
            self.constants[index] = self.module.constant(operand.scalar.into(), bits);
        }
        SwizzledId::whole(self.constants[index], operand.width())
    }

    pub(crate) fn operand(&mut self, operand: Operand) -> Id {
        let swizzled = self.swizzled(operand);
        self.module.realise(operand.scalar.into(), swizzled, operand.width())
    }

    /// An operand's bits as another type of the same size.
    pub(crate) fn operand_as(&mut self, operand: Operand, number: SpirvScalar) -> Id {
        let swizzled = self.swizzled_as(operand, number);
        self.module.realise(number, swizzled, operand.width())
    }

    pub(crate) fn swizzled_as(&mut self, operand: Operand, number: SpirvScalar) -> SwizzledId {
        if let Some(constant) = self.function.constant(operand) {
            return SwizzledId::whole(
                self.module.constant(number, &constant.bits[..operand.width()]),
                operand.width(),
            );
        }
        let swizzled = self.swizzled(operand);
        self.module.cast_swizzled(swizzled, operand.scalar.into(), number)
    }

    /// The value of a constant operand whose lanes are all the same.
    pub(crate) fn as_splat(&self, operand: Operand) -> Option<u32> {
        self.function.splat_bits(operand).map(|bits| bits as u32)
    }

    pub(crate) fn compose(&mut self, ty: Type, operands: &[Operand]) -> SwizzledId {
        let mut lanes = [SpirvLane::default(); 4];
        for (lane, &operand) in lanes.iter_mut().zip(operands).filter(|(_, operand)| !operand.is_constant()) {
            *lane = self.swizzled(operand).lane(0);
        }
        // Beside lanes of a vector, constants are best taken from a vector too, by the same shuffle.
        let has_vector = lanes.iter().any(|lane| lane.width > 1);
        let mut bits = [0; 4];
        for (bits, &operand) in bits.iter_mut().zip(operands) {
            *bits = self.function.constant(operand).map_or(0, |constant| constant.bits[0]);
        }
        for (index, &operand) in operands.iter().enumerate().filter(|(_, operand)| operand.is_constant()) {
            lanes[index] = match has_vector {
                true => SwizzledId::whole(
                    self.module.constant(ty.scalar.into(), &bits[..operands.len()]),
                    operands.len(),
                )
                .lane(index),
                false => self.swizzled(operand).lane(0),
            };
        }
        SwizzledId::whole(self.module.gather(ty.scalar.into(), &lanes[..operands.len()]), operands.len())
    }
}
