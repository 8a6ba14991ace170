//! Waves and quads, as subgroup operations.
//!
//! Vulkan lets helper pixels take part in those, and Direct3D does not unless the shader asks, so they are masked out
//! under its conventions.

use spirv::{BuiltIn, Capability, GroupOperation, Op as Spv, Scope};
use umbrage_base::{Model, Stage};
use umbrage_interface::ShaderFlags;
use umbrage_vsir::{Inst, Op, Operand, Scalar, Type, eval};

use crate::Environment;
use crate::emitter::SpirvEmitter;
use crate::module::ModuleSection;
use crate::module::SpirvScalar::{self, Bool, Uint};
use crate::module::{Id, OperandWords};
use crate::values::SwizzledId;

fn combining(op: Op, scalar: Scalar) -> Spv {
    match (op, scalar == Scalar::Bool) {
        (Op::And, true) => Spv::GroupNonUniformLogicalAnd,
        (Op::Or, true) => Spv::GroupNonUniformLogicalOr,
        (_, true) => Spv::GroupNonUniformLogicalXor,
        (Op::And, _) => Spv::GroupNonUniformBitwiseAnd,
        (Op::Or, _) => Spv::GroupNonUniformBitwiseOr,
        (Op::Xor, _) => Spv::GroupNonUniformBitwiseXor,
        (Op::IAdd, _) => Spv::GroupNonUniformIAdd,
        (Op::IMul, _) => Spv::GroupNonUniformIMul,
        (Op::IMin, _) => Spv::GroupNonUniformSMin,
        (Op::IMax, _) => Spv::GroupNonUniformSMax,
        (Op::UMin, _) => Spv::GroupNonUniformUMin,
        (Op::UMax, _) => Spv::GroupNonUniformUMax,
        (Op::FAdd, _) => Spv::GroupNonUniformFAdd,
        (Op::FMul, _) => Spv::GroupNonUniformFMul,
        (Op::FMin, _) => Spv::GroupNonUniformFMin,
        _ => Spv::GroupNonUniformFMax,
    }
}

impl SpirvEmitter<'_> {
    pub(crate) fn wave(&mut self, inst: &Inst, operands: &[Operand]) -> SwizzledId {
        let (number, [value, second, ..]) = (SpirvScalar::from(inst.ty.scalar), self.ids(operands));
        if matches!(inst.op, Op::QuadRead | Op::QuadSwap) {
            self.usage.groups_quads |= self.program.interface.profile.model >= Model::V6_6;
        }
        let id = match inst.op {
            Op::IsHelper => self.is_helper().unwrap_or_else(|| self.module.constant(Bool, &[0])),
            Op::LaneIndex => self.read_builtin(BuiltIn::SubgroupLocalInvocationId),
            Op::LaneCount => self.read_builtin(BuiltIn::SubgroupSize),
            Op::WaveBallot => self.ballot(value),
            Op::WaveIsFirst => match self.first_pixel() {
                Some(first) => {
                    let own = self.read_builtin(BuiltIn::SubgroupLocalInvocationId);
                    self.module.compute(Spv::IEqual, Bool, 1, &[own, first])
                }
                None => self.subgroup(Capability::GroupNonUniform, Spv::GroupNonUniformElect, Bool, 1, &[]),
            },
            Op::WaveFirst => match self.first_pixel() {
                Some(first) => self.shuffle(number, value, first),
                None => self.broadcast_first(number, 1, value),
            },
            Op::WaveRead if operands[1].is_constant() => self.subgroup(
                Capability::GroupNonUniformBallot,
                Spv::GroupNonUniformBroadcast,
                number,
                1,
                &[value, second],
            ),
            Op::WaveRead => self.shuffle(number, value, second),
            Op::WaveMatch => self.for_each_key(inst, operands[0], |this, is_member| this.ballot(is_member)),
            Op::WaveReduce | Op::WavePrefix
                if second == 0
                    && let Some(condition) = self.counted(inst, operands[0]) =>
            {
                let is_prefix = inst.op == Op::WavePrefix;
                let operation =
                    if is_prefix { GroupOperation::ExclusiveScan } else { GroupOperation::Reduce };
                let operands = [operation as u32, self.ballot(condition)];
                self.subgroup(
                    Capability::GroupNonUniformBallot,
                    Spv::GroupNonUniformBallotBitCount,
                    Uint,
                    1,
                    &operands,
                )
            }
            Op::WaveReduce => self.combine(inst, GroupOperation::Reduce, value, None),
            Op::WavePrefix if second == 0 => self.combine(inst, GroupOperation::ExclusiveScan, value, None),
            Op::WavePrefix => self.for_each_key(inst, operands[1], |this, is_member| {
                this.combine(inst, GroupOperation::ExclusiveScan, value, Some(is_member))
            }),
            Op::QuadRead if let Some(lane) = self.as_splat(operands[1]) => {
                let operands = [value, self.module.uint(lane & 3)];
                self.subgroup(
                    Capability::GroupNonUniformQuad,
                    Spv::GroupNonUniformQuadBroadcast,
                    number,
                    1,
                    &operands,
                )
            }
            Op::QuadRead => {
                let own = self.read_builtin(BuiltIn::SubgroupLocalInvocationId);
                let operands = [own, second, self.module.uint(0), self.module.uint(2)];
                let lane = self.module.compute(Spv::BitFieldInsert, Uint, 1, &operands);
                self.shuffle(number, value, lane)
            }
            _ => {
                let operands = [value, self.module.uint(inst.target - 1)];
                self.subgroup(
                    Capability::GroupNonUniformQuad,
                    Spv::GroupNonUniformQuadSwap,
                    number,
                    1,
                    &operands,
                )
            }
        };
        SwizzledId::whole(id, inst.ty.lanes.into())
    }

    fn subgroup(
        &mut self,
        capability: Capability,
        op: Spv,
        number: SpirvScalar,
        lanes: usize,
        operands: &[u32],
    ) -> Id {
        // Wide numbers move between lanes as pairs of words, which more drivers get right.
        if let (SpirvScalar::Double | SpirvScalar::Long, 1, [value, rest @ ..]) = (number, lanes, operands)
            && capability != Capability::GroupNonUniformArithmetic
        {
            let mut pair = OperandWords::from_elem(self.module.compute(Spv::Bitcast, Uint, 2, &[*value]), 1);
            pair.extend_from_slice(rest);
            let moved = self.subgroup(capability, op, Uint, 2, &pair);
            return self.module.compute(Spv::Bitcast, number, 1, &[moved]);
        }
        if self.module.environment < Environment::Vulkan1_1 {
            self.refuse("a wave operation before Vulkan 1.1");
        }
        self.module.capability(Capability::GroupNonUniform);
        self.module.capability(capability);
        let mut words = OperandWords::from_elem(self.module.uint(Scope::Subgroup as u32), 1);
        words.extend_from_slice(operands);
        let ty = self.module.ty(number, lanes);
        self.module.op(op, ty, &words)
    }

    /// The condition whose lanes a sum counts, if that sum is of 1 where it holds and else 0.
    fn counted(&mut self, sum: &Inst, term: Operand) -> Option<Id> {
        let is_count = |choice: &&Inst| choice.op == Op::Select && choice.ty == Type::INT;
        let choice = self.function.definition(term).filter(is_count)?;
        let &[condition, one, zero] = self.function.operands(choice) else { return None };
        let arms = [one, zero].map(|arm| self.as_splat(arm));
        (sum.wave_op() == Some(Op::IAdd) && arms == [Some(1), Some(0)]).then(|| self.operand(condition))
    }

    fn shuffle(&mut self, number: SpirvScalar, value: Id, lane: Id) -> Id {
        self.subgroup(
            Capability::GroupNonUniformShuffle,
            Spv::GroupNonUniformShuffle,
            number,
            1,
            &[value, lane],
        )
    }

    fn broadcast_first(&mut self, number: SpirvScalar, lanes: usize, value: Id) -> Id {
        self.subgroup(
            Capability::GroupNonUniformBallot,
            Spv::GroupNonUniformBroadcastFirst,
            number,
            lanes,
            &[value],
        )
    }

    /// `None` outside a pixel shader.
    fn is_helper(&mut self) -> Option<Id> {
        if self.stage != Stage::Pixel {
            return None;
        }
        // Without a discard it never changes.
        if !self.uses.needs_helpers {
            return Some(self.read_builtin(BuiltIn::HelperInvocation));
        }
        self.enable_demoting();
        let ty = self.module.ty(Bool, 1);
        Some(self.module.op(Spv::IsHelperInvocationEXT, ty, &[]))
    }

    fn leaves_helpers_out(&self) -> bool {
        self.stage == Stage::Pixel
            && self.follows_direct3d()
            && !self.program.interface.flags.contains(ShaderFlags::WAVES_INCLUDE_HELPERS)
    }

    /// `value`, or `instead` in a helper pixel that takes no part.
    fn unless_helper(&mut self, number: SpirvScalar, value: Id, instead: u64) -> Id {
        let Some(is_helper) = self.leaves_helpers_out().then(|| self.is_helper()).flatten() else {
            return value;
        };
        let instead = self.module.constant(number, &[instead]);
        self.module.compute(Spv::Select, number, 1, &[is_helper, instead, value])
    }

    fn ballot(&mut self, condition: Id) -> Id {
        let condition = self.unless_helper(Bool, condition, 0);
        self.subgroup(Capability::GroupNonUniformBallot, Spv::GroupNonUniformBallot, Uint, 4, &[condition])
    }

    /// The first active lane that is no helper, where helpers take no part.
    fn first_pixel(&mut self) -> Option<Id> {
        let all = self.leaves_helpers_out().then(|| self.module.constant(Bool, &[1]))?;
        let pixels = self.ballot(all);
        Some(self.subgroup(
            Capability::GroupNonUniformBallot,
            Spv::GroupNonUniformBallotFindLSB,
            Uint,
            1,
            &[pixels],
        ))
    }

    fn combine(
        &mut self,
        inst: &Inst,
        operation: GroupOperation,
        mut value: Id,
        is_member: Option<Id>,
    ) -> Id {
        let (op, scalar) = (inst.wave_op().unwrap_or(Op::Nop), inst.ty.scalar);
        let (number, identity) = (SpirvScalar::from(scalar), eval::identity(op, scalar).unwrap_or(0));
        if let Some(is_member) = is_member {
            let identity = self.module.constant(number, &[identity]);
            value = self.module.compute(Spv::Select, number, 1, &[is_member, value, identity]);
        }
        value = self.unless_helper(number, value, identity);
        let vote = match (operation, scalar, op) {
            (GroupOperation::Reduce, Scalar::Bool, Op::And) => Spv::GroupNonUniformAll,
            (GroupOperation::Reduce, Scalar::Bool, Op::Or) => Spv::GroupNonUniformAny,
            _ => {
                let operands = [operation as u32, value];
                return self.subgroup(
                    Capability::GroupNonUniformArithmetic,
                    combining(op, scalar),
                    number,
                    1,
                    &operands,
                );
            }
        };
        self.subgroup(Capability::GroupNonUniformVote, vote, Bool, 1, &[value])
    }

    /// Writes a loop with a trip for each value of `key` in the wave. `body` hears whether this lane has that value,
    /// and what it gives in that trip is the result. That leaves through the header's phi, since lavapipe 22.3 lets later
    /// trips overwrite any other value.
    fn for_each_key(&mut self, inst: &Inst, key: Operand, body: impl FnOnce(&mut Self, Id) -> Id) -> Id {
        let (number, lanes, own) = (SpirvScalar::from(key.scalar), key.width(), self.operand(key));
        let [entry, header, trip, latch, merge, next_is_done, next_result] =
            [(); 7].map(|()| self.module.id());
        let (flag, ty) = (self.module.ty(Bool, 1), self.ty(inst.ty));
        let (no, zero) = (self.module.constant(Bool, &[0]), self.module.global(Spv::ConstantNull, ty, &[]));
        for label in [entry, header] {
            self.module.void(Spv::Branch, &[label]);
            self.module.label(label);
        }
        let is_done = self.module.op(Spv::Phi, flag, &[no, entry, next_is_done, latch]);
        let kept = self.module.op(Spv::Phi, ty, &[zero, entry, next_result, latch]);
        self.module.void(Spv::LoopMerge, &[merge, latch, 0]);
        self.module.void(Spv::BranchConditional, &[is_done, merge, trip]);
        let outer_scope = self.module.enter();
        self.module.label(trip);
        let first = self.broadcast_first(number, lanes, own);
        let equal = if number == Bool { Spv::LogicalEqual } else { Spv::IEqual };
        let mut is_member = self.module.compute(equal, Bool, lanes, &[own, first]);
        if lanes > 1 {
            is_member = self.module.compute(Spv::All, Bool, 1, &[is_member]);
        }
        let result = body(self, is_member);
        self.module.write(ModuleSection::Code, Spv::CopyObject, flag, next_is_done, &[is_member]);
        self.module.write(ModuleSection::Code, Spv::CopyObject, ty, next_result, &[result]);
        self.module.void(Spv::Branch, &[latch]);
        self.module.label(latch);
        self.module.void(Spv::Branch, &[header]);
        self.module.leave(outer_scope);
        self.module.label(merge);
        kept
    }
}
