//! The rows of `RDAT` that describe a library's shaders for the raster and compute pipelines.

use umbrage_base::Stage;
use umbrage_interface::WhichSignature::{self, Input, Output, PatchConstant};

use super::tables::{ABSENT, RuntimePart, RuntimeTables};
use crate::write::metadata::{geometry_state, tessellation_state};
use crate::write::shader::WrittenShader;
use crate::write::signatures::SignatureElement;

fn packed(bytes: [u32; 4]) -> u32 {
    u32::from_le_bytes(bytes.map(|byte| byte as u8))
}

fn element(tables: &mut RuntimeTables, element: SignatureElement) -> u32 {
    let (first, name) = (element.first(), tables.text(element.name()));
    let indices = tables.indices(&Vec::from_iter(element.rows.iter().map(|row| row.index)));
    let (row, column) =
        first.register.map_or((u8::MAX, 3), |row| (row as u8, first.first_component() as u32));
    let kind = u32::from_le_bytes([element.kind(), element.component_type(), element.interpolation, row]);
    let place = (first.width() as u32 - 1) | column << 2 | u32::from(first.stream) << 4;
    tables.row(RuntimePart::Elements, &[name, indices, kind, place])
}

/// A row starts with its signatures, and then has masks of dependencies, which a library leaves empty.
pub(super) fn add(tables: &mut RuntimeTables, shader: &WrittenShader) -> u32 {
    let (stage, state) = (shader.interface.profile.stage, &shader.interface.state);
    let (table, signatures, masks): (_, &[WhichSignature], _) = match stage {
        Stage::Vertex => (RuntimePart::VertexShaders, &[Input, Output], 1),
        Stage::Pixel => (RuntimePart::PixelShaders, &[Input, Output], 0),
        Stage::Hull => (RuntimePart::HullShaders, &WhichSignature::ALL, 4),
        Stage::Domain => (RuntimePart::DomainShaders, &WhichSignature::ALL, 3),
        Stage::Geometry => (RuntimePart::GeometryShaders, &[Input, Output], 2),
        Stage::Compute => (RuntimePart::ComputeShaders, &[], 0),
        Stage::Mesh => (RuntimePart::MeshShaders, &[Output, PatchConstant], 2),
        Stage::Amplification => (RuntimePart::AmplificationShaders, &[], 0),
        _ => return ABSENT,
    };
    let mut row = Vec::from_iter(signatures.iter().map(|&which| {
        let elements =
            Vec::from_iter(shader.signatures.elements[which as usize].iter().map(|&it| element(tables, it)));
        tables.indices(&elements)
    }));
    row.resize(row.len() + 2 * masks, 0);
    if stage.has_groups() {
        row.extend([tables.indices(&state.thread_group), shader.shared_bytes]);
    }
    let ([domain, _, output], [primitive, vertices, streams, topology, _]) =
        (tessellation_state(state), geometry_state(state));
    match stage {
        Stage::Hull => row.push(packed([state.input_vertices, vertices, domain, output])),
        Stage::Domain => row.push(packed([state.input_vertices, domain, 0, 0])),
        Stage::Geometry => row.push(packed([primitive, topology, vertices, streams])),
        Stage::Mesh => {
            let topology = state.mesh_topology.map_or(0, |it| it as u32);
            row.extend([0, shader.payload_size(), vertices | state.output_primitives << 16, topology]);
        }
        Stage::Amplification => row.push(shader.payload_size()),
        _ => {}
    }
    tables.row(table, &row)
}
