//! What an instruction's `target` is for each opcode, and the types of those that are no index.

use super::{Inst, Op, RayProperty, Traits, Type};

/// What an instruction's `target` names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TargetKind {
    /// Nothing, so it is 0.
    None,
    /// Another instruction, by its position.
    Marker,
    /// One of the program's functions.
    Function,
    /// One of the arguments of a call.
    Argument,
    /// One of the function's variables.
    Variable,
    /// An element of a signature.
    Element,
    /// One of the interface's resources.
    Resource,
    /// One of the program's shared memories.
    SharedMemory,
    /// One of the interface's records.
    Record,
    /// A [`RayProperty`].
    RayProperty,
    /// A geometry shader's output stream.
    Stream,
    /// A [`Builtin`].
    Builtin,
    /// An [`AtomicOp`].
    AtomicOp,
    /// A [`Barrier`].
    Barrier,
    /// The [`Op`] that combines the lanes of a wave.
    WaveOp,
    /// A number that the opcode explains, such as a channel.
    Number,
}

impl Op {
    /// What the `target` of such an instruction names.
    pub const fn target_kind(self) -> TargetKind {
        use Op::*;
        match self {
            Return | When => TargetKind::None,
            _ if self.is(Traits::CONTROL) => TargetKind::Marker,
            Call => TargetKind::Function,
            Argument => TargetKind::Argument,
            LoadVariable | StoreVariable | Message => TargetKind::Variable,
            LoadInput | LoadOutput | LoadPatchConstant | LoadVertexInput | StoreOutput
            | StorePatchConstant | StoreVertex | StorePrimitive | EvalCentroid | EvalSample | EvalSnapped => {
                TargetKind::Element
            }
            Resource | View => TargetKind::Resource,
            Shared => TargetKind::SharedMemory,
            Emit | Cut => TargetKind::Stream,
            Record => TargetKind::Record,
            RayValue | CandidateValue | CommittedValue => TargetKind::RayProperty,
            Builtin => TargetKind::Builtin,
            Atomic => TargetKind::AtomicOp,
            Barrier => TargetKind::Barrier,
            WaveReduce | WavePrefix => TargetKind::WaveOp,
            DebugScope | DebugValue | Nop | Undefined | HostConstant | Address | ElementOffset | Gather
            | GatherCompare | QuadSwap | RayQuery | NodeOutput | Allocation | SendEmpty | Inline
            | InlinePure | InlinePart => TargetKind::Number,
            _ => TargetKind::None,
        }
    }

    /// Whether it is a sample or a gather whose fifth operand is a reference to compare texels with.
    pub const fn compares(self) -> bool {
        use Op::*;
        matches!(
            self,
            SampleCompare
                | SampleCompareZero
                | SampleCompareLevel
                | SampleCompareBias
                | SampleCompareGrad
                | GatherCompare
        )
    }

    /// Whether it is a sample whose last operand is the least mip level.
    pub const fn has_least_level(self) -> bool {
        use Op::*;
        matches!(
            self,
            Sample | SampleBias | SampleGrad | SampleCompare | SampleCompareBias | SampleCompareGrad
        )
    }

    /// The operands of a sample that are gradients.
    pub const fn gradients(self) -> std::ops::Range<usize> {
        match self {
            Self::SampleGrad => 4..6,
            Self::SampleCompareGrad => 5..7,
            _ => 0..0,
        }
    }

    /// Whether such an instruction has a `mask` of the lanes that it writes.
    pub const fn has_mask(self) -> bool {
        matches!(
            self,
            Self::StoreVariable
                | Self::StoreOutput
                | Self::StorePatchConstant
                | Self::StoreVertex
                | Self::StorePrimitive
        )
    }
}

impl Inst {
    /// A load of a built-in input.
    pub const fn of_builtin(builtin: Builtin) -> Self {
        Self::new(Op::Builtin, builtin.ty()).on(builtin as u32)
    }

    /// An atomic operation on a value of some type.
    pub const fn of_atomic(op: AtomicOp, ty: Type) -> Self {
        Self::new(Op::Atomic, ty).on(op as u32)
    }

    /// A barrier.
    pub const fn of_barrier(barrier: Barrier) -> Self {
        Self::new(Op::Barrier, Type::VOID).on(barrier.bits())
    }

    /// The built-in input that it loads, if it loads one.
    pub fn builtin(&self) -> Option<Builtin> {
        self.entry_of(TargetKind::Builtin, Builtin::ALL)
    }

    /// What it does, if it is an atomic.
    pub fn atomic_op(&self) -> Option<AtomicOp> {
        self.entry_of(TargetKind::AtomicOp, AtomicOp::ALL)
    }

    /// What it reads of a ray or a hit, if it reads any.
    pub fn ray_property(&self) -> Option<RayProperty> {
        self.entry_of(TargetKind::RayProperty, RayProperty::ALL)
    }

    /// How it combines the lanes of a wave, if it does.
    pub fn wave_op(&self) -> Option<Op> {
        self.entry_of(TargetKind::WaveOp, Op::ALL)
    }

    /// What it waits for, which is nothing unless it is a barrier.
    pub fn barrier(&self) -> Barrier {
        Barrier::from_bits_truncate(if self.op == Op::Barrier { self.target } else { 0 })
    }

    fn entry_of<T: Copy>(&self, kind: TargetKind, table: &[T]) -> Option<T> {
        table.get(self.target as usize).filter(|_| self.op.target_kind() == kind).copied()
    }
}

bitflags::bitflags! {
    /// What an [`Op::Barrier`] waits for.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Barrier: u32 {
        /// Every thread of the group.
        const THREADS = 1;
        /// Writes to shared memory.
        const SHARED_MEMORY = 1 << 1;
        /// Writes to views, as the group sees them.
        const GROUP_VIEWS = 1 << 2;
        /// Writes to views, as the device sees them.
        const DEVICE_VIEWS = 1 << 3;
/// Writes to a node's input records, as the group sees them.
const GROUP_INPUTS = 1 << 4;
/// The same, as all groups that share them see them.
const DEVICE_INPUTS = 1 << 5;
/// Writes to the records that a node sends, as the group sees them.
const GROUP_OUTPUTS = 1 << 6;
    }
}

impl Barrier {
    /// The waits that only a node has.
    pub const RECORDS: Self = Self::GROUP_INPUTS.union(Self::DEVICE_INPUTS).union(Self::GROUP_OUTPUTS);

    /// Whether only a thread that is in a group can wait for it.
    pub fn needs_group(self) -> bool {
        self.intersects(Self::THREADS | Self::SHARED_MEMORY)
            || !self.is_empty() && !self.intersects(Self::DEVICE_VIEWS | Self::DEVICE_INPUTS)
    }

    /// The opposite of [`of_flags`](Self::of_flags).
    pub fn flags(self) -> [u32; 2] {
        let is_of_device = self.intersects(Self::DEVICE_VIEWS | Self::DEVICE_INPUTS);
        let memories = [
            Self::GROUP_VIEWS | Self::DEVICE_VIEWS,
            Self::SHARED_MEMORY,
            Self::GROUP_INPUTS | Self::DEVICE_INPUTS,
            Self::GROUP_OUTPUTS,
        ];
        let memory =
            memories.into_iter().rfold(0, |flags, memory| flags << 1 | u32::from(self.intersects(memory)));
        [memory, u32::from(self.contains(Self::THREADS)) | if is_of_device { 4 } else { 2 }]
    }

    /// The barrier that model 6.8 spells with a `MEMORY_TYPE_FLAG` and a `BARRIER_SEMANTIC_FLAG`.
    pub fn of_flags(memory: u32, semantics: u32, stage: umbrage_base::Stage) -> Self {
        let [views, shared] = [1, 2].map(|flag| memory & flag != 0);
        let [inputs, outputs] = [4, 8].map(|flag| memory & flag != 0 && stage == umbrage_base::Stage::Node);
        let [syncs, group, device] = [1, 2, 4].map(|flag| semantics & flag != 0);
        let parts = [
            (syncs, Self::THREADS),
            (shared && (group || device), Self::SHARED_MEMORY),
            (views && group && !device, Self::GROUP_VIEWS),
            (views && device, Self::DEVICE_VIEWS),
            (inputs && group && !device, Self::GROUP_INPUTS),
            (inputs && device, Self::DEVICE_INPUTS),
            (outputs && (group || device), Self::GROUP_OUTPUTS),
        ];
        parts.into_iter().filter(|part| part.0).map(|part| part.1).collect()
    }
}

umbrage_base::named_enum! {
    /// What an [`Op::Atomic`] does to memory.
    pub enum AtomicOp {
        Add = "add",
        And = "and",
        Or = "or",
        Xor = "xor",
        IMin = "imin",
        IMax = "imax",
        UMin = "umin",
        UMax = "umax",
        Exchange = "exchange",
        CompareExchange = "compare_exchange",
    }

    /// An input that no signature lists. A geometry shader's primitive id is in its signature, with no
    /// register, and is read this way too.
    pub enum Builtin {
        DispatchThreadId = "dispatch_thread_id",
        GroupId = "group_id",
        GroupThreadId = "group_thread_id",
        GroupIndex = "group_index",
        Coverage = "coverage",
        InnerCoverage = "inner_coverage",
        PrimitiveId = "primitive_id",
        GeometryInstanceId = "geometry_instance_id",
        OutputControlPointId = "output_control_point_id",
        DomainLocation = "domain_location",
    }
}

impl Builtin {
    /// The type of its value.
    pub const fn ty(self) -> Type {
        match self {
            Self::DispatchThreadId | Self::GroupId | Self::GroupThreadId => super::Scalar::Int.vector(3),
            Self::DomainLocation => super::Scalar::Float.vector(3),
            _ => Type::INT,
        }
    }
}
