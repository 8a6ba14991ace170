//! Loads, stores and atomics on the members of a buffer that is declared with its type.

use smallvec::SmallVec;
use spirv::{Op as Spv, StorageClass};
use umbrage_interface::BaseType;
use umbrage_vsir::analysis::paths::{Address, Container, Leaf, NoPath, PathIndex};
use umbrage_vsir::{Inst, Op, Operand, Scalar, lanes_of};

use crate::emitter::SpirvEmitter;
use crate::handles::ResourceAccess;
use crate::module::SpirvScalar::{Half, Uint};
use crate::module::{Id, OperandWords, SpirvScalar};
use crate::values::{SpirvLane, SwizzledId};

/// The scalars that an access reaches, each with its bytes from the access's address.
type Leaves = SmallVec<[(u32, Leaf); 4]>;

impl<'a> SpirvEmitter<'a> {
    /// Writes a load or a store of a buffer, unless that must go to raw words.
    pub(crate) fn access_members(&mut self, inst: &Inst, operands: &[Operand]) -> Option<SwizzledId> {
        let data = operands.get(3).copied();
        let starts: SmallVec<[u32; 4]> = match (inst.op, data) {
            _ if data.map_or(inst.ty.scalar, |data| data.scalar) == Scalar::Long => return None,
            (Op::LoadShort | Op::StoreShort, _) => SmallVec::from_elem(0, 1),
            (_, Some(data)) => (0..data.width() as u32).map(|word| word * 4).collect(),
            (_, None) => lanes_of(self.uses.values[self.position] & inst.ty.mask())
                .map(|word| word as u32 * 4)
                .collect(),
        };
        let (handle, leaves) = self.leaves(inst, operands, &starts)?;
        match (inst.op, data, &leaves[..]) {
            (Op::LoadShort, _, [(_, leaf)]) if leaf.scalar.bytes() == 2 => {
                Some(SwizzledId::whole(self.load_short(&handle, leaf), 1))
            }
            (Op::StoreShort, Some(data), [(_, leaf)]) if leaf.scalar.bytes() == 2 => {
                Some(self.store_short(&handle, leaf, data))
            }
            (Op::LoadShort | Op::StoreShort, ..) => None,
            (_, Some(data), _) => self.store_members(&handle, &leaves, data),
            (_, None, _) => Some(self.load_members(&handle, &leaves, inst.ty.scalar.into())),
        }
    }

    /// The pointer for an atomic, and the type of the integer there, unless it must go to raw words.
    pub(crate) fn atomic_member(&mut self, inst: &Inst, operands: &[Operand]) -> Option<(Id, BaseType)> {
        let (handle, leaves) = self.leaves(inst, operands, &[0])?;
        let (_, leaf) = leaves.first()?;
        let fits = match leaf.scalar {
            BaseType::Int | BaseType::Uint | BaseType::Bool => inst.ty.scalar == Scalar::Int,
            BaseType::Uint64 => inst.ty.scalar == Scalar::Long && leaf.byte == 0,
            _ => false,
        };
        fits.then(|| (self.member_pointer(&handle, &leaf.path, leaf.scalar, 1).0, leaf.scalar))
    }

    /// The scalars in the words, or the short, that start so many bytes from an access's address.
    fn leaves(
        &mut self,
        inst: &Inst,
        operands: &[Operand],
        starts: &[u32],
    ) -> Option<(ResourceAccess<'a>, Leaves)> {
        let block = match self.record_of(operands[0]) {
            _ if self.address_of(operands[0]).is_some() => return None,
            Some(record) => &record.block,
            None => self.resource_of(operands[0])?.block.as_deref()?,
        };
        let handle = self.handle(operands[0]);
        if !handle.declared.is_typed {
            return None;
        }
        let (function, is_short) = (self.function, matches!(inst.op, Op::LoadShort | Op::StoreShort));
        let find = || -> Result<Leaves, NoPath> {
            let (address, mut leaves) = (Address::of(function, inst, operands)?, Leaves::new());
            for &start in starts {
                let low = address.leaf(function, block, start)?;
                let has_high = !is_short && low.as_ref().is_none_or(|leaf| leaf.scalar.bytes() == 2);
                leaves.extend(low.map(|leaf| (start, leaf)));
                if has_high {
                    leaves.extend(address.leaf(function, block, start + 2)?.map(|leaf| (start + 2, leaf)));
                }
            }
            Ok(leaves)
        };
        // Direct3D reads on past an array, and past the end of the buffer.
        let must_stay_in_bounds = inst.op == Op::LoadUniform
            && self.follows_direct3d()
            && handle.declared.class == StorageClass::Uniform;
        let leaves =
            find().ok().filter(|leaves| !must_stay_in_bounds || leaves.iter().all(|it| it.1.is_in_bounds));
        leaves.map(|leaves| (handle, leaves))
    }

    /// A pointer to a scalar or a vector, and the type of that.
    fn member_pointer(
        &mut self,
        handle: &ResourceAccess,
        path: &[PathIndex],
        scalar: BaseType,
        lanes: usize,
    ) -> (Id, Id) {
        let ty = self.module.member_type(scalar, lanes);
        (self.pointer_along(handle, path, ty), ty)
    }

    fn pointer_along(&mut self, handle: &ResourceAccess, path: &[PathIndex], ty: Id) -> Id {
        let path: OperandWords = path.iter().map(|index| self.index(index.dynamic, index.constant)).collect();
        self.pointer_into(handle, ty, &path)
    }

    fn load_member(&mut self, handle: &ResourceAccess, (pointer, ty): (Id, Id)) -> Id {
        if handle.is_uav() || handle.may_alias {
            self.module.op(Spv::Load, ty, &[pointer])
        } else {
            self.module.pure(Spv::Load, ty, &[pointer])
        }
    }

    fn load_scalar(&mut self, handle: &ResourceAccess, leaf: &Leaf) -> Id {
        let pointer = self.member_pointer(handle, &leaf.path, leaf.scalar, 1);
        self.load_member(handle, pointer)
    }

    /// The bits of a 16-bit scalar, in the low end of a word.
    fn load_short(&mut self, handle: &ResourceAccess, leaf: &Leaf) -> Id {
        let short = self.load_scalar(handle, leaf);
        if leaf.scalar != BaseType::Half {
            return self.module.compute(Spv::UConvert, Uint, 1, &[short]);
        }
        let pair = [short, self.module.constant(Half, &[0])];
        let pair = self.module.compute(Spv::CompositeConstruct, Half, 2, &pair);
        self.module.compute(Spv::Bitcast, Uint, 1, &[pair])
    }

    /// The vector that holds a leaf, with the leaf's lane of it.
    fn load_container(&mut self, handle: &ResourceAccess, leaf: &Leaf) -> SwizzledId {
        let (path, _, column) = leaf.split();
        match leaf.container {
            Container::Vector(lanes) => {
                let pointer = self.member_pointer(handle, path, leaf.scalar, lanes.into());
                SwizzledId::whole(self.load_member(handle, pointer), lanes.into())
            }
            Container::Columns(rows, columns) => {
                let ty = self.module.matrix_type(leaf.scalar, rows, columns);
                let pointer = self.pointer_along(handle, path, ty);
                let matrix = self.load_member(handle, (pointer, ty));
                let transposed = self.module.matrix_type(leaf.scalar, columns, rows);
                let transposed = self.module.pure(Spv::Transpose, transposed, &[matrix]);
                let id = self.module.compute(
                    Spv::CompositeExtract,
                    leaf.scalar.into(),
                    rows.into(),
                    &[transposed, column],
                );
                SwizzledId::whole(id, rows.into())
            }
            Container::None => SwizzledId::whole(self.load_scalar(handle, leaf), 1),
        }
    }

    fn load_members(&mut self, handle: &ResourceAccess, leaves: &Leaves, number: SpirvScalar) -> SwizzledId {
        let mut words = [None; 4];
        for run in leaves.chunk_by(|a, b| a.1.lies_with(&b.1)) {
            let (start, first) = &run[0];
            // Each column of a matrix that may change would load all of it again.
            let is_whole =
                run.len() > 1 && !(handle.is_uav() && matches!(first.container, Container::Columns(..)));
            if is_whole {
                let vector = self.load_container(handle, first);
                let vector = self.module.cast_swizzled(vector, first.scalar.into(), number);
                run.iter()
                    .for_each(|(start, leaf)| words[*start as usize / 4] = Some(vector.lane(leaf.split().1)));
            } else if first.scalar.bytes() == 2 {
                let (mut bits, word) = (self.load_short(handle, first), &mut words[*start as usize / 4]);
                if start % 4 != 0 {
                    bits = self.module.with_uint(Spv::ShiftLeftLogical, 1, bits, 16);
                }
                if let Some(SpirvLane { id, .. }) = *word {
                    let low = self.module.cast(id, number, Uint, 1);
                    bits = self.module.compute(Spv::BitwiseOr, Uint, 1, &[low, bits]);
                }
                *word = Some(SpirvLane::scalar(self.module.cast(bits, Uint, number, 1)));
            } else {
                for (start, leaf) in run {
                    let (scalar, width) = (self.load_scalar(handle, leaf), leaf.scalar.bytes() as usize / 4);
                    let value =
                        SwizzledId::whole(self.module.cast(scalar, leaf.scalar.into(), number, width), width);
                    words[*start as usize / 4] = Some(value.lane(leaf.byte as usize / 4));
                }
            }
        }
        // Padding reads as 0.
        for word in lanes_of(self.uses.values[self.position] & 0xf) {
            words[word].get_or_insert_with(|| SpirvLane::scalar(self.module.constant(number, &[0])));
        }
        self.module.spread(number, words)
    }

    fn store_short(&mut self, handle: &ResourceAccess, leaf: &Leaf, data: Operand) -> SwizzledId {
        let ((pointer, ty), word) =
            (self.member_pointer(handle, &leaf.path, leaf.scalar, 1), self.operand(data));
        let short = match leaf.scalar {
            BaseType::Half => {
                let pair = self.module.compute(Spv::Bitcast, Half, 2, &[word]);
                self.module.pure(Spv::CompositeExtract, ty, &[pair, 0])
            }
            BaseType::Int16 => self.module.pure(Spv::SConvert, ty, &[word]),
            _ => self.module.pure(Spv::UConvert, ty, &[word]),
        };
        self.module.void(Spv::Store, &[pointer, short]);
        SwizzledId::NONE
    }

    /// Gives `None` if the words are not those of whole scalars.
    fn store_members(
        &mut self,
        handle: &ResourceAccess,
        leaves: &Leaves,
        data: Operand,
    ) -> Option<SwizzledId> {
        let runs = leaves.chunk_by(|a, b| a.1.lies_with(&b.1) || a.1.path == b.1.path);
        let is_whole = |run: &[(u32, Leaf)]| {
            run[0].1.scalar.bytes() == 4 || run[0].1.scalar.bytes() == 8 && run.len() == 2
        };
        if !runs.clone().all(is_whole) {
            return None;
        }
        for run in runs {
            let first = &run[0].1;
            let number = if first.scalar.bytes() == 4 { first.scalar.into() } else { data.scalar.into() };
            let data = self.swizzled_as(data, number);
            let lanes: SmallVec<[_; 4]> =
                run.iter().map(|(start, _)| data.lane(*start as usize / 4)).collect();
            if first.scalar.bytes() == 8 {
                let (pointer, ty) = self.member_pointer(handle, &first.path, first.scalar, 1);
                let words = self.module.gather(number, &lanes);
                let value = self.module.pure(Spv::Bitcast, ty, &[words]);
                self.module.void(Spv::Store, &[pointer, value]);
            } else if first.container == Container::Vector(run.len() as u8) {
                self.store_member(handle, first.split().0, first.scalar, &lanes);
            } else {
                run.iter().zip(lanes).for_each(|((_, leaf), lane)| {
                    self.store_member(handle, &leaf.path, leaf.scalar, &[lane])
                });
            }
        }
        Some(SwizzledId::NONE)
    }

    fn store_member(
        &mut self,
        handle: &ResourceAccess,
        path: &[PathIndex],
        scalar: BaseType,
        lanes: &[SpirvLane],
    ) {
        let (pointer, _) = self.member_pointer(handle, path, scalar, lanes.len());
        let value = self.module.gather(scalar.into(), lanes);
        self.module.void(Spv::Store, &[pointer, value]);
    }
}
