//! What amplification and mesh shaders give the pipeline.

use super::thread::{Patch, Thread, store};
use super::{Handover, Machine, Vertex};
use crate::{Inst, Op, Operand};

/// Direct3D's limit on the vertices of a mesh, and on its primitives.
const MOST_OUTPUTS: u32 = 256;

impl Thread<'_> {
    /// The first thread does this for its group, once all have arrived.
    pub(super) fn dispatch_mesh(&mut self, machine: &mut Machine, operands: &[Operand]) {
        self.hand_over(machine, Op::DispatchMesh.name(), operands);
    }

    pub(super) fn build_mesh(
        &self,
        machine: &mut Machine,
        mesh: &mut Patch,
        inst: &Inst,
        operands: &[Operand],
    ) {
        let (interface, first) = (&machine.program.interface, self.word(operands[0]));
        let data = self.read(operands[1]).map(|lane| Some(lane as u32));
        if inst.op == Op::SetMeshCounts {
            let (state, counts) = (&interface.state, [first, self.word(operands[1])]);
            if counts[0] > state.output_vertices || counts[1] > state.output_primitives {
                return machine.note_undefined("a mesh with more outputs than it declares");
            }
            let [vertices, primitives] = counts.map(|count| count.min(MOST_OUTPUTS) as usize);
            let unwritten =
                |elements: usize| Vertex { outputs: vec![[None; 4]; elements], ..Vertex::default() };
            mesh.vertices.resize(vertices, unwritten(interface.outputs.len()));
            mesh.primitives.resize(primitives, unwritten(interface.patch_constants.len()));
            let counts = Handover { name: inst.op.name(), words: counts.map(Some).into() };
            mesh.handovers.resize(1, counts);
            return mesh.handovers.resize(1 + primitives, Handover { name: "indices", words: Vec::new() });
        }
        // What is stored past the counts is never drawn.
        let outputs = if inst.op == Op::StoreVertex { &mut mesh.vertices } else { &mut mesh.primitives };
        match outputs.get_mut(first as usize) {
            None => {}
            Some(_) if inst.op == Op::StoreIndices => {
                mesh.handovers[1 + first as usize].words = data[..operands[1].width()].into()
            }
            Some(output) => store(&mut output.outputs[inst.target as usize], inst.mask, data),
        }
    }
}
