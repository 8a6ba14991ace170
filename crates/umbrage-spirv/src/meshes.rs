//! Amplification and mesh shaders, which Vulkan calls task and mesh shaders.

use spirv::{BuiltIn, Capability, ExecutionMode as Mode, ExecutionModel, Op as Spv, StorageClass};
use umbrage_base::Stage;
use umbrage_interface::{MeshTopology, WhichSignature};
use umbrage_vsir::{Barrier, Inst, Op, Operand};

use crate::emitter::SpirvEmitter;
use crate::module::{Id, OperandWords, SpirvScalar};
use crate::values::SwizzledId;

impl SpirvEmitter<'_> {
    fn topology(&self) -> (Mode, BuiltIn) {
        match self.program.interface.state.mesh_topology {
            Some(MeshTopology::Point) => (Mode::OutputPoints, BuiltIn::PrimitivePointIndicesEXT),
            Some(MeshTopology::Line) => (Mode::OutputLinesEXT, BuiltIn::PrimitiveLineIndicesEXT),
            _ => (Mode::OutputTrianglesEXT, BuiltIn::PrimitiveTriangleIndicesEXT),
        }
    }

    fn mesh_indices(&mut self) -> Id {
        self.builtin(
            self.topology().1,
            StorageClass::Output,
            [0, self.vertices(WhichSignature::PatchConstant)],
        )
    }

    pub(crate) fn mesh_model(&mut self) -> ExecutionModel {
        self.module.extension("SPV_EXT_mesh_shader", None, Capability::MeshShadingEXT);
        if self.stage == Stage::Amplification {
            return ExecutionModel::TaskEXT;
        }
        self.mesh_indices();
        self.module.mode(self.topology().0, &[]);
        self.module.mode(Mode::OutputVertices, &[self.vertices(WhichSignature::Output)]);
        self.module.mode(Mode::OutputPrimitivesEXT, &[self.vertices(WhichSignature::PatchConstant)]);
        ExecutionModel::MeshEXT
    }

    pub(crate) fn mesh_operation(&mut self, inst: &Inst, operands: &[Operand]) -> SwizzledId {
        let first = self.operand(operands[0]);
        match inst.op {
            // Direct3D's call returns, and Vulkan's ends the shader, so it is made at the end.
            Op::DispatchMesh => {
                self.barrier(Barrier::THREADS | Barrier::SHARED_MEMORY);
                self.module.void(Spv::Store, &[self.pipeline_variables.tasks, first]);
                let payload = self.handle(operands[1]).declared.variable;
                if self.pipeline_variables.task_payload.replace(payload).is_some_and(|other| other != payload)
                {
                    self.refuse("two payloads in one amplification shader");
                }
            }
            Op::SetMeshCounts => {
                // A count past the declared one is undefined in Direct3D, but as a constant it is invalid here.
                let counts = [
                    (operands[0], self.vertices(WhichSignature::Output)),
                    (operands[1], self.vertices(WhichSignature::PatchConstant)),
                ]
                .map(|(count, most)| match self.function.constant(count) {
                    Some(constant) if constant.bits[0] as u32 > most => self.module.uint(most),
                    _ => self.operand(count),
                });
                self.module.void(Spv::SetMeshOutputsEXT, &counts);
            }
            Op::StoreIndices => {
                let (ty, indices) = (self.ty(operands[1].ty()), self.mesh_indices());
                let operands = [
                    self.module.chain(StorageClass::Output, ty, &[indices, first]),
                    self.operand(operands[1]),
                ];
                self.module.void(Spv::Store, &operands);
            }
            _ => self.store_mesh_output(inst, first, operands[1]),
        }
        SwizzledId::NONE
    }

    fn store_mesh_output(&mut self, inst: &Inst, index: Id, data: Operand) {
        if self.pipeline_variables.mesh_output != Some(index) {
            self.flush_outputs();
            self.pipeline_variables.mesh_output = Some(index);
        }
        let signature =
            if inst.op == Op::StoreVertex { WhichSignature::Output } else { WhichSignature::PatchConstant };
        let value = match self.element_variable(signature, inst.target as usize).number {
            SpirvScalar::Bool => {
                let operands = [self.operand_as(data, SpirvScalar::Uint), self.module.uints(data.width(), 0)];
                SwizzledId::whole(
                    self.module.compute(Spv::INotEqual, SpirvScalar::Bool, data.width(), &operands),
                    data.width(),
                )
            }
            number => self.swizzled_as(data, number),
        };
        self.write_element(signature, inst.target as usize, inst.mask, value);
    }

    /// Ends an amplification shader.
    pub(crate) fn emit_tasks(&mut self) {
        let ty = self.module.ty(SpirvScalar::Uint, 3);
        let counts = SwizzledId::whole(self.module.op(Spv::Load, ty, &[self.pipeline_variables.tasks]), 3);
        let mut operands: OperandWords =
            (0..3).map(|axis| self.module.extract(SpirvScalar::Uint, counts, axis)).collect();
        operands.extend(self.pipeline_variables.task_payload);
        self.terminate(Spv::EmitMeshTasksEXT, &operands);
    }
}
