//! Private variables, constant buffers, buffers of words, shared memory, atomics and barriers.

use spirv::{Capability, GlslStd450Op as Glsl, MemorySemantics, Op as Spv, Scope, StorageClass};
use umbrage_base::Stage;
use umbrage_interface::ResourceKind;
use umbrage_vsir::analysis::IndexBounds;
use umbrage_vsir::{AtomicOp, Barrier, Inst, Op, Operand, Scalar, Variable, lanes_of};

use crate::emitter::SpirvEmitter;
use crate::handles::ResourceAccess;
use crate::module::{Id, OperandWords, SpirvScalar};
use crate::resources::{BufferShape, SecondVariable};
use crate::values::{SpirvLane, SwizzledId};
use crate::varying_access::AccessPath;

/// A table ends in a row of zeros, which is what Direct3D reads outside it.
fn declared_rows(variable: &Variable) -> u32 {
    variable.rows.saturating_add(variable.table.as_ref().is_some_and(|table| !table.is_empty()).into())
}

impl SpirvEmitter<'_> {
    pub(crate) fn declare_variables(&mut self) {
        self.variables.clear();
        for (index, variable) in self.function.variables.iter().enumerate() {
            let id = if self.uses.variables[index] { self.declare_variable(variable) } else { 0 };
            self.variables.push(id);
        }
    }

    fn declare_variable(&mut self, variable: &Variable) -> Id {
        let row = self.ty(variable.row);
        let ty = self.module.array(row, declared_rows(variable));
        let mut operands = OperandWords::from_elem(StorageClass::Function as u32, 1);
        if let Some(table) = variable.table.as_ref().filter(|table| !table.is_empty()) {
            let lanes = variable.row.lanes.into();
            let rows = table.chunks(lanes).chain([&[0; 4][..lanes]]);
            let rows: OperandWords =
                rows.map(|lanes| self.module.constant(variable.row.scalar.into(), lanes)).collect();
            operands.push(self.module.global(Spv::ConstantComposite, ty, &rows));
        }
        let pointer = self.module.pointer(StorageClass::Function, ty);
        self.module.op(Spv::Variable, pointer, &operands)
    }

    /// An optional operand plus a constant.
    pub(crate) fn index(&mut self, operand: Operand, offset: u32) -> Id {
        if !self.is_dynamic(operand) {
            return self.module.uint(self.as_splat(operand).unwrap_or(0).wrapping_add(offset));
        }
        let index = self.operand(operand);
        if offset == 0 { index } else { self.module.with_uint(Spv::IAdd, 1, index, offset) }
    }

    fn is_dynamic(&self, operand: Operand) -> bool {
        operand.value.inst().is_some()
    }

    /// The same, kept inside an array that robustness does not cover. Direct3D leaves the value undefined there,
    /// but Vulkan would let the shader fault.
    pub(crate) fn clamped_index(&mut self, operand: Operand, offset: u32, length: u32) -> Id {
        let last = length.saturating_sub(1);
        if !self.is_dynamic(operand) || last == 0 {
            return self.module.uint(self.as_splat(operand).unwrap_or(0).wrapping_add(offset).min(last));
        }
        let index = self.index(operand, offset);
        if self.greatest(operand) + u64::from(offset) <= last.into() {
            index
        } else {
            self.at_most(index, last)
        }
    }

    fn greatest(&self, index: Operand) -> u64 {
        self.index_bounds.get_or_init(|| IndexBounds::of(self.function)).greatest(self.function, index).into()
    }

    pub(crate) fn at_most(&mut self, index: Id, last: u32) -> Id {
        let (ty, last) = (self.module.ty(SpirvScalar::Uint, 1), self.module.uint(last));
        self.module.glsl(Glsl::UMin, ty, &[index, last])
    }

    pub(crate) fn access_variable(&mut self, inst: &Inst, operands: &[Operand]) -> SwizzledId {
        let variable = &self.function.variables[inst.target as usize];
        let (row, rows) = (variable.row, declared_rows(variable));
        let path = [self.variables[inst.target as usize], self.clamped_index(operands[0], inst.offset, rows)];
        if inst.op == Op::StoreVariable {
            let (data, mut lanes) = (self.swizzled(operands[1]), [None; 4]);
            lanes_of(inst.mask).enumerate().for_each(|(from, to)| lanes[to] = Some(data.lane(from)));
            self.store_lanes(StorageClass::Function, row.scalar.into(), &path, &lanes[..row.lanes.into()]);
            return SwizzledId::NONE;
        }
        let mut path = AccessPath::from_slice(&path);
        let lanes = self.narrow(&mut path, row.lanes.into());
        let ty = self.module.ty(row.scalar.into(), lanes);
        let pointer = self.module.chain(StorageClass::Function, ty, &path);
        SwizzledId::whole(self.module.op(Spv::Load, ty, &[pointer]), lanes)
    }

    /// If just one lane of the vector at `path` is read, leads the path to it. Gives the width that is left.
    fn narrow(&mut self, path: &mut AccessPath, width: usize) -> usize {
        let Some(lane) = self.uses.only_lane(self.position).filter(|_| width > 1) else { return width };
        path.push(self.module.uint(lane as u32));
        1
    }

    pub(crate) fn load_uniform(&mut self, inst: &Inst, operands: &[Operand]) -> SwizzledId {
        let handle = self.words(operands[0]);
        if let Some(pushed) = self.layout.zip(handle.resource).and_then(|(layout, it)| layout.pushed(it)) {
            return self.load_pushed(pushed, inst, operands[1]);
        }
        if handle.declared.layout.row_words == 1 {
            return self.load_row_of_words(&handle, inst, operands[1]);
        }
        let known_row = self.as_splat(operands[1]).unwrap_or(0).wrapping_add(inst.offset);
        if !self.is_dynamic(operands[1]) && known_row >= handle.declared.layout.elements {
            return SwizzledId::whole(self.module.constant(inst.ty.scalar.into(), &[0]), 1);
        }
        let mut path = AccessPath::from_slice(&[self.module.uint(0), self.index(operands[1], inst.offset)]);
        let lanes = self.narrow(&mut path, 4);
        let ty = self.module.ty(SpirvScalar::Float, lanes);
        let pointer = self.pointer_into(&handle, ty, &path);
        let value = self.module.op(Spv::Load, ty, &[pointer]);
        SwizzledId::whole(self.module.cast(value, SpirvScalar::Float, inst.ty.scalar.into(), lanes), lanes)
    }

    /// A row of push constants, which are declared word by word so that they have their true size.
    fn load_row_of_words(&mut self, handle: &ResourceAccess, inst: &Inst, row: Operand) -> SwizzledId {
        let (number, ty, mut words) =
            (inst.ty.scalar.into(), self.module.ty(SpirvScalar::Uint, 1), [None; 4]);
        for lane in lanes_of(self.uses.values[self.position] & 0xf) {
            let first = inst
                .offset
                .wrapping_add(self.as_splat(row).unwrap_or(0))
                .wrapping_mul(4)
                .wrapping_add(lane as u32);
            let mut index = self.module.uint(first);
            if self.is_dynamic(row) {
                let row = self.operand(row);
                let words = self.module.with_uint(Spv::IMul, 1, row, 4);
                index = self.module.compute(Spv::IAdd, SpirvScalar::Uint, 1, &[words, index]);
            }
            let path = [self.module.uint(0), index];
            let pointer = self.pointer_into(handle, ty, &path);
            words[lane] = Some(SpirvLane::scalar(self.module.pure(Spv::Load, ty, &[pointer])));
        }
        let words = self.module.spread(SpirvScalar::Uint, words);
        self.module.cast_swizzled(words, SpirvScalar::Uint, number)
    }

    /// The indices of the row that holds a word of an access, and the word's lane in it. There is no row for a word
    /// that is known to be outside its element.
    fn row_of(
        &mut self,
        handle: &ResourceAccess,
        operands: &[Operand],
        word: u32,
    ) -> Option<(AccessPath, usize)> {
        let (&[_, element, offset, ..], BufferShape { elements, rows, row_words, .. }) =
            (operands, handle.declared.layout)
        else {
            return None;
        };
        let is_shared = handle.resource.is_none();
        let mut path = AccessPath::from_iter((!is_shared).then(|| self.module.uint(0)));
        if !element.is_none() {
            path.push(if is_shared {
                self.clamped_index(element, 0, elements)
            } else {
                self.operand(element)
            });
        }
        // A raw buffer's words are its elements.
        let length = if element.is_none() { elements } else { rows };
        let (row, lane) = match self.as_splat(offset).map(|offset| offset / 4 + word) {
            Some(word) if length != 0 && word / row_words >= length => return None,
            Some(word) => (self.module.uint(word / row_words), word % row_words),
            None => {
                let bytes = self.operand(offset);
                let mut index = self.module.with_uint(Spv::ShiftRightLogical, 1, bytes, 2);
                if word != 0 {
                    index = self.module.with_uint(Spv::IAdd, 1, index, word);
                }
                let may_stray = is_shared && self.greatest(offset) / 4 + u64::from(word) >= length.into();
                (if may_stray { self.at_most(index, length - 1) } else { index }, 0)
            }
        };
        path.extend((element.is_none() || rows > 1).then_some(row));
        Some((path, lane as usize))
    }

    /// The short or the long that an access names.
    fn flat_pointer(&mut self, operands: &[Operand], number: SpirvScalar) -> Id {
        let (handle, ty) = (self.part(operands[0], SecondVariable::Flat(number)), self.module.ty(number, 1));
        let shared =
            || self.program.shared[self.function.definition(operands[0]).map_or(0, |it| it.target as usize)];
        let stride = handle.resource.map_or_else(|| shared().stride, |resource| resource.stride);
        let (size, known) = (number.bytes(), self.as_splat(operands[2]));
        let mut index = match known {
            Some(bytes) => self.module.uint(bytes / size),
            None => {
                let bytes = self.operand(operands[2]);
                self.module.with_uint(Spv::ShiftRightLogical, 1, bytes, size.ilog2())
            }
        };
        if let Some(element) = operands[1].present().map(|element| self.operand(element)) {
            let first = if stride == size {
                element
            } else {
                self.module.with_uint(Spv::IMul, 1, element, stride / size)
            };
            index = if known == Some(0) {
                first
            } else {
                self.module.compute(Spv::IAdd, SpirvScalar::Uint, 1, &[first, index])
            };
        }
        if handle.resource.is_none() {
            let index = self.at_most(index, handle.declared.layout.elements - 1);
            return self.pointer_into(&handle, ty, &[index]);
        }
        let member = self.module.uint(0);
        self.pointer_into(&handle, ty, &[member, index])
    }

    pub(crate) fn access_short(&mut self, operands: &[Operand]) -> SwizzledId {
        let (pointer, ty) =
            (self.flat_pointer(operands, SpirvScalar::Short), self.module.ty(SpirvScalar::Short, 1));
        let Some(&data) = operands.get(3) else {
            let short = self.module.op(Spv::Load, ty, &[pointer]);
            return SwizzledId::whole(self.module.compute(Spv::UConvert, SpirvScalar::Uint, 1, &[short]), 1);
        };
        let word = self.operand(data);
        let short = self.module.pure(Spv::UConvert, ty, &[word]);
        self.module.void(Spv::Store, &[pointer, short]);
        SwizzledId::NONE
    }

    fn access_long(&mut self, operands: &[Operand]) -> SwizzledId {
        let (pointer, ty) =
            (self.flat_pointer(operands, SpirvScalar::Long), self.module.ty(SpirvScalar::Long, 1));
        let Some(&data) = operands.get(3) else {
            return SwizzledId::whole(self.module.op(Spv::Load, ty, &[pointer]), 1);
        };
        let long = self.operand(data);
        self.module.void(Spv::Store, &[pointer, long]);
        SwizzledId::NONE
    }

    pub(crate) fn load_buffer(&mut self, inst: &Inst, operands: &[Operand]) -> SwizzledId {
        if inst.ty.scalar == Scalar::Long {
            return self.access_long(operands);
        }
        let (handle, wanted) = (self.words(operands[0]), self.uses.values[self.position] & inst.ty.mask());
        if handle.declared.class == StorageClass::UniformConstant {
            return self.load_texel_words(&handle, inst, operands);
        }
        if handle.declared.number == SpirvScalar::Float {
            return self.refuse(
                "an index into a constant buffer that has the scalar layout and members that overlap",
            );
        }
        let width = if wanted.is_power_of_two() { 1 } else { handle.declared.layout.row_words as usize };
        let ty = self.module.ty(SpirvScalar::Uint, width);
        let (mut lanes, mut loaded) = ([None; 4], (AccessPath::new(), 0));
        for word in lanes_of(wanted) {
            lanes[word] = Some(match self.row_of(&handle, operands, word as u32) {
                None => SpirvLane::scalar(self.module.uint(0)),
                Some((mut row, lane)) => {
                    row.extend(
                        (width == 1 && handle.declared.layout.row_words > 1)
                            .then(|| self.module.uint(lane as u32)),
                    );
                    if row != loaded.0 {
                        let pointer = self.pointer_into(&handle, ty, &row);
                        loaded = (row, self.module.op(Spv::Load, ty, &[pointer]));
                    }
                    SwizzledId::whole(loaded.1, width).lane(lane)
                }
            });
        }
        if wanted == 0 {
            return SwizzledId::NONE;
        }
        let swizzled = self.module.spread(SpirvScalar::Uint, lanes);
        self.module.cast_swizzled(swizzled, SpirvScalar::Uint, inst.ty.scalar.into())
    }

    pub(crate) fn store_buffer(&mut self, operands: &[Operand]) -> SwizzledId {
        if operands[3].scalar == Scalar::Long {
            return self.access_long(operands);
        }
        let (handle, data) = (self.words(operands[0]), self.swizzled_as(operands[3], SpirvScalar::Uint));
        if handle.declared.class == StorageClass::UniformConstant {
            return self.store_texel_words(&handle, operands, data);
        }
        let (row_words, words) = (handle.declared.layout.row_words as usize, operands[3].width());
        let mut word = 0;
        while let Some((mut row, lane)) =
            (word < words).then(|| self.row_of(&handle, operands, word as u32)).flatten()
        {
            let width = if lane == 0 && words - word >= row_words { row_words } else { 1 };
            row.extend((width < row_words).then(|| self.module.uint(lane as u32)));
            let lanes = [0, 1, 2, 3].map(|lane| data.lane((word + lane) % 4));
            let (ty, value) = (
                self.module.ty(SpirvScalar::Uint, width),
                self.module.gather(SpirvScalar::Uint, &lanes[..width]),
            );
            let pointer = self.pointer_into(&handle, ty, &row);
            self.module.void(Spv::Store, &[pointer, value]);
            word += width;
        }
        SwizzledId::NONE
    }

    /// The pointer that an atomic with these operands works on, and its pointee. `None` is for what cannot be reached.
    fn atomic_pointer(&mut self, inst: &Inst, operands: &[Operand]) -> Option<(Id, SpirvScalar)> {
        let wanted = SpirvScalar::from(operands[3].scalar);
        if let Some(base) = self.address_of(operands[0]) {
            let ty = self.module.ty(wanted, 1);
            return Some((self.address_pointer(base, operands[2], ty), wanted));
        }
        if let Some((pointer, scalar)) = self.atomic_member(inst, operands) {
            return Some((pointer, scalar.into()));
        } else if self.is_record(operands[0]) {
            self.refuse_record_access();
            return None;
        }
        let handle = self.words(operands[0]);
        let is_typed = handle.resource.is_some_and(|it| it.kind == ResourceKind::RwTexture);
        if handle.declared.class == StorageClass::UniformConstant {
            let texel =
                if is_typed { self.operand(operands[1]) } else { self.first_texel(&handle, operands) };
            return Some((self.texel_pointer(&handle, texel), handle.declared.number));
        }
        let pointer = match (wanted, is_typed) {
            (SpirvScalar::Long, true) => self.refuse("a 64-bit atomic on texels in a storage buffer").id,
            (SpirvScalar::Long, false) => self.flat_pointer(operands, wanted),
            (_, true) => self.word_pointer(&handle, operands[1]),
            (_, false) => {
                let ((row, _), ty) = (self.row_of(&handle, operands, 0)?, self.module.ty(wanted, 1));
                self.pointer_into(&handle, ty, &row)
            }
        };
        Some((pointer, wanted))
    }

    pub(crate) fn pointer(&mut self, inst: &Inst, operands: &[Operand]) -> SwizzledId {
        let Some((pointer, number)) = self.atomic_pointer(inst, operands) else {
            return self.refuse("a pointer past the end of an array");
        };
        self.pointees.insert(self.position, number);
        SwizzledId::whole(pointer, 1)
    }

    pub(crate) fn atomic(&mut self, inst: &Inst, operands: &[Operand]) -> SwizzledId {
        let (result, operation) =
            (SpirvScalar::from(inst.ty.scalar), inst.atomic_op().unwrap_or(AtomicOp::Add));
        let Some((pointer, number)) = self.atomic_pointer(inst, operands) else {
            return SwizzledId::whole(self.module.uint(0), 1);
        };
        if number == SpirvScalar::Float && operation != AtomicOp::Exchange || number.bytes() != result.bytes()
        {
            return self.refuse("an atomic operation on a UAV of another type");
        }
        if number == SpirvScalar::Long {
            self.module.capability(Capability::Int64Atomics);
        }
        let is_of_group =
            self.function.definition(operands[0]).is_some_and(|it| matches!(it.op, Op::Shared | Op::Record));
        let ty = self.module.ty(number, 1);
        let scope = self.module.uint(if is_of_group { Scope::Workgroup } else { Scope::Device } as u32);
        let (relaxed, value) = (self.module.uint(0), self.operand_as(operands[3], number));
        let op = match operation {
            AtomicOp::Add => Spv::AtomicIAdd,
            AtomicOp::And => Spv::AtomicAnd,
            AtomicOp::Or => Spv::AtomicOr,
            AtomicOp::Xor => Spv::AtomicXor,
            AtomicOp::IMin => Spv::AtomicSMin,
            AtomicOp::IMax => Spv::AtomicSMax,
            AtomicOp::UMin => Spv::AtomicUMin,
            AtomicOp::UMax => Spv::AtomicUMax,
            AtomicOp::Exchange => Spv::AtomicExchange,
            AtomicOp::CompareExchange => Spv::AtomicCompareExchange,
        };
        let old = match operands[4].present().map(|expected| self.operand_as(expected, number)) {
            Some(expected) => self.module.op(op, ty, &[pointer, scope, relaxed, relaxed, value, expected]),
            None => self.module.op(op, ty, &[pointer, scope, relaxed, value]),
        };
        if self.uses.values[self.position] == 0 {
            SwizzledId::NONE
        } else {
            SwizzledId::whole(self.module.cast(old, number, result, 1), 1)
        }
    }

    pub(crate) fn count(&mut self, op: Op, swizzled: Operand) -> SwizzledId {
        let counter = self.part(swizzled, SecondVariable::Counter);
        let number = counter.declared.number;
        let (ty, zero) = (self.module.ty(number, 1), self.module.uint(0));
        let step = if op == Op::Increment { 1 } else { u32::MAX };
        let scope = self.module.uint(Scope::Device as u32);
        let pointer = match counter.declared.class {
            StorageClass::UniformConstant => self.texel_pointer(&counter, zero),
            // OpenGL's counters can only step.
            StorageClass::AtomicCounter => {
                let operands = [
                    self.pointer_into(&counter, ty, &[]),
                    scope,
                    self.module.uint(MemorySemantics::ATOMIC_COUNTER_MEMORY.bits()),
                ];
                let old = self.module.op(
                    if op == Op::Increment { Spv::AtomicIIncrement } else { Spv::AtomicIDecrement },
                    ty,
                    &operands,
                );
                return SwizzledId::whole(
                    if op == Op::Increment { old } else { self.module.with_uint(Spv::IAdd, 1, old, step) },
                    1,
                );
            }
            _ if counter.declared.is_typed => self.pointer_into(&counter, ty, &[zero]),
            _ => self.pointer_into(&counter, ty, &[zero, zero]),
        };
        let operands = [pointer, scope, zero, self.module.constant(number, &[step.into()])];
        let old = self.module.op(Spv::AtomicIAdd, ty, &operands);
        let old = self.module.cast(old, number, SpirvScalar::Uint, 1);
        SwizzledId::whole(
            if op == Op::Increment { old } else { self.module.with_uint(Spv::IAdd, 1, old, step) },
            1,
        )
    }

    pub(crate) fn barrier(&mut self, barrier: Barrier) -> SwizzledId {
        let mut semantics = MemorySemantics::empty();
        semantics.set(MemorySemantics::WORKGROUP_MEMORY, barrier.contains(Barrier::SHARED_MEMORY));
        let fences_uavs = barrier.intersects(Barrier::GROUP_VIEWS | Barrier::DEVICE_VIEWS);
        semantics.set(MemorySemantics::UNIFORM_MEMORY | MemorySemantics::IMAGE_MEMORY, fences_uavs);
        semantics.set(MemorySemantics::ACQUIRE_RELEASE, !semantics.is_empty());
        let has_group = self.stage.has_groups();
        // Another thread may store to the same output of a mesh after this.
        if self.stage == Stage::Mesh {
            self.flush_outputs();
        }
        let scope = if has_group && !barrier.contains(Barrier::DEVICE_VIEWS) {
            Scope::Workgroup
        } else {
            Scope::Device
        };
        let operands =
            [Scope::Workgroup as u32, scope as u32, semantics.bits()].map(|word| self.module.uint(word));
        if has_group && barrier.contains(Barrier::THREADS) {
            self.module.void(Spv::ControlBarrier, &operands);
        } else if !semantics.is_empty() {
            self.module.void(Spv::MemoryBarrier, &operands[1..]);
        }
        SwizzledId::NONE
    }
}
