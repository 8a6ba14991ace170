//! Specialisation constants, and the size of a thread group that they may give.

use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Decoration, ExecutionMode, Op as Spv};
use umbrage_interface::BaseType;
use umbrage_vsir::{Inst, Program};

use crate::emitter::SpirvEmitter;
use crate::module::{Id, ModuleSection, SpirvScalar};
use crate::values::SwizzledId;

/// The id of the specialisation constant that gives the render target's samples, which a Vulkan shader cannot ask
/// for. If the shader's own constants have this id, it is the first after it that they leave free.
pub const SAMPLE_COUNT_CONSTANT: u32 = 0;

/// The constants that have been declared, by their `SpecId`.
pub(crate) type SpecialisationConstants = FxHashMap<u32, Id>;

/// The id of the constant that gives a program the render target's samples, unless the options choose one.
pub(crate) fn sample_count_constant(program: &Program) -> u32 {
    let taken = &program.interface.specialisation_constants;
    let is_free = |id: &u32| taken.iter().all(|constant| constant.id != *id);
    (SAMPLE_COUNT_CONSTANT..).find(is_free).unwrap_or(SAMPLE_COUNT_CONSTANT)
}

impl SpirvEmitter<'_> {
    pub(crate) fn host_constant(&mut self, inst: &Inst) -> SwizzledId {
        let (id, declared) = self.specialisation_constant(inst.target, inst.ty.scalar.into(), inst.offset);
        let wanted = inst.ty.scalar.into();
        SwizzledId::whole(self.module.cast(id, declared, wanted, 1), 1)
    }

    /// Gives the constant, and the type that the source declares it with.
    pub(crate) fn specialisation_constant(
        &mut self,
        spec_id: u32,
        scalar: SpirvScalar,
        default: u32,
    ) -> (Id, SpirvScalar) {
        let declared = self.program.interface.specialisation_constants.iter().find(|it| it.id == spec_id);
        let scalar =
            if declared.is_some_and(|it| it.ty == BaseType::Int) { SpirvScalar::Sint } else { scalar };
        let module = &mut self.module;
        let id = *self.host_constants.entry(spec_id).or_insert_with(|| {
            let (op, operands): (Spv, &[u32]) = match (scalar, default) {
                (SpirvScalar::Bool, 0) => (Spv::SpecConstantFalse, &[]),
                (SpirvScalar::Bool, _) => (Spv::SpecConstantTrue, &[]),
                _ => (Spv::SpecConstant, &[default]),
            };
            let ty = module.ty(scalar, 1);
            let id = module.define(ModuleSection::Globals, op, ty, operands);
            module.decorate(id, Decoration::SpecId, Some(spec_id));
            declared.inspect(|it| module.text(ModuleSection::Names, Spv::Name, id, &it.name));
            id
        });
        (id, scalar)
    }

    pub(crate) fn declare_thread_group(&mut self) {
        let state = &self.program.interface.state;
        let sizes = state.thread_group.map(|size| size.max(1));
        self.module.mode(ExecutionMode::LocalSize, &sizes);
        if state.thread_group_constants == [None; 3] {
            return;
        }
        let (uint, zero) = (self.module.ty(SpirvScalar::Uint, 1), self.module.uint(0));
        let axes = [0, 1, 2].map(|axis| {
            let Some(spec_id) = state.thread_group_constants[axis] else {
                return self.module.uint(sizes[axis]);
            };
            match self.specialisation_constant(spec_id, SpirvScalar::Uint, sizes[axis]) {
                (id, SpirvScalar::Uint) => id,
                // A shader has no constant bit cast, but a sum may change the sign of its type.
                (id, _) => {
                    let operands = [Spv::IAdd as u32, id, zero];
                    self.module.define(ModuleSection::Globals, Spv::SpecConstantOp, uint, &operands)
                }
            }
        });
        // This outranks `LocalSize`, and unlike `LocalSizeId` it needs no feature.
        let ty = self.module.ty(SpirvScalar::Uint, 3);
        let size = self.module.define(ModuleSection::Globals, Spv::SpecConstantComposite, ty, &axes);
        self.module.decorate(size, Decoration::BuiltIn, Some(BuiltIn::WorkgroupSize as u32));
    }
}
