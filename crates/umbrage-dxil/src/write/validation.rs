//! `PSV0`, from which Direct3D learns of a shader without reading its bitcode, and the same dependencies for the metadata.

use umbrage_base::Stage;
use umbrage_base::binary::ChunkWriter;
use umbrage_interface::{ResourceKind, WhichSignature};

use super::dependencies::{Components, Dependencies};
use super::features::Feature;
use super::metadata::{geometry_state, shader_kind, tessellation_state};
use super::resources::{ResourceRecord, ResourceTable};
use super::shader::WrittenShader;
use super::signatures::SignatureElement;
use super::{ValidatorVersion, WriteOptions};

/// The outputs that a table is of, and the inputs that it has a row for.
struct DependencyTable<'d> {
    outputs: u32,
    /// A domain shader's second table has the outputs of its first, and so no mask of its own.
    on_view: Option<Components>,
    inputs: u32,
    rows: &'d [Components; 128],
}

fn add_mask(words: &mut Vec<u32>, mask: Components, components: u32) {
    words.extend((0..components.div_ceil(32)).map(|word| (mask >> (32 * word)) as u32));
}

/// The names and the semantic indices that elements point into.
struct SemanticTables {
    names: Vec<u8>,
    indices: Vec<u32>,
}

impl SemanticTables {
    fn name(&mut self, name: &str) -> u32 {
        let start = self.names.len();
        self.names.extend(name.bytes().chain([0]));
        start as u32
    }

    fn element(&mut self, element: SignatureElement) -> [u32; 4] {
        let (first, rows) = (element.first(), element.rows);
        let name = if element.kind() == 0 { self.name(element.name()) } else { 0 };
        let is_same = |run: &[u32]| run.iter().copied().eq(rows.iter().map(|row| row.index));
        let indices = self.indices.windows(rows.len()).position(is_same).unwrap_or_else(|| {
            self.indices.extend(rows.iter().map(|row| row.index));
            self.indices.len() - rows.len()
        });
        let placed = first.register.map_or(0, |_| 0x40 | (first.first_component() as u8) << 4);
        let place = [
            rows.len() as u8,
            first.register.unwrap_or(0) as u8,
            first.width() as u8 | placed,
            element.kind(),
        ];
        let rest = [element.chunk_type(), element.interpolation, first.stream << 4, 0];
        [name, indices as u32, u32::from_le_bytes(place), u32::from_le_bytes(rest)]
    }
}

fn binding(record: ResourceRecord) -> [u32; 6] {
    let ty = match record.resource.kind {
        ResourceKind::Sampler => 1,
        ResourceKind::ConstantBuffer => 2,
        ResourceKind::Texture | ResourceKind::TextureBuffer => 3,
        ResourceKind::Raw | ResourceKind::AccelerationStructure => 4,
        ResourceKind::Structured => 5,
        ResourceKind::RwTexture | ResourceKind::Feedback => 6,
        ResourceKind::RwRaw => 7,
        ResourceKind::RwStructured => 8,
        ResourceKind::Append | ResourceKind::Consume | ResourceKind::RwStructuredWithCounter => 9,
    };
    let [space, first, last] = record.range();
    [ty, space, first, last, record.kind(), record.has_64_bit_atomics.into()]
}

impl WrittenShader<'_> {
    fn tables<'d>(&self, found: &'d [Dependencies]) -> Vec<DependencyTable<'d>> {
        use WhichSignature::*;
        const NO_ROWS: &[Components; 128] = &[0; 128];
        let table = |to, stream, from: WhichSignature, found: Option<&'d Dependencies>| DependencyTable {
            outputs: self.signatures.components(to, stream),
            on_view: (self.features().has(Feature::ViewId) && from == Input)
                .then(|| found.map_or(0, |it| it.on_view)),
            inputs: self.signatures.components(from, 0),
            rows: found.map_or(NO_ROWS, |it| &it.on[from as usize]),
        };
        let stream = |stream: u8| table(Output, stream, Input, found.get(usize::from(stream)));
        match self.interface.profile.stage {
            Stage::Geometry => (0..4).map(stream).collect(),
            Stage::Hull | Stage::Mesh => vec![stream(0), table(PatchConstant, 0, Input, found.last())],
            Stage::Domain => vec![stream(0), table(Output, 0, PatchConstant, found.first())],
            _ => vec![stream(0)],
        }
    }

    /// The words of `dx.viewIdState`.
    pub(super) fn view_id_state(&self, found: &[Dependencies]) -> Vec<u32> {
        let mut words = vec![self.signatures.components(WhichSignature::Input, 0)];
        for (index, table) in self.tables(found).into_iter().enumerate() {
            words.push(if (self.interface.profile.stage, index) == (Stage::Domain, 1) {
                table.inputs
            } else {
                table.outputs
            });
            let masks = table.on_view.iter().chain(&table.rows[..table.inputs as usize]);
            masks.for_each(|&mask| add_mask(&mut words, mask, table.outputs));
        }
        words
    }

    /// The 16 bytes that differ from stage to stage.
    fn stage_information(&self) -> [u32; 4] {
        let (interface, state) = (self.interface, &self.interface.state);
        let (has_position, [domain, _, output]) =
            (u32::from(self.writes_position()), tessellation_state(state));
        match interface.profile.stage {
            Stage::Vertex => [has_position, 0, 0, 0],
            Stage::Hull => [state.input_vertices, state.output_vertices, domain, output],
            Stage::Domain => [state.input_vertices, has_position, domain, 0],
            Stage::Geometry => {
                let [primitive, _, streams, topology, _] = geometry_state(state);
                [primitive, topology, streams, has_position]
            }
            Stage::Pixel => [u32::from(self.writes_depth()) | u32::from(self.is_per_sample()) << 8, 0, 0, 0],
            Stage::Mesh => [
                self.shared_bytes,
                0,
                self.payload_size(),
                state.output_vertices | state.output_primitives << 16,
            ],
            Stage::Amplification => [self.payload_size(), 0, 0, 0],
            _ => [0; 4],
        }
    }

    /// Each version of the validator takes a longer part of this.
    fn runtime_information(&self, entry_name: u32) -> [u32; 13] {
        let (stage, state) = (self.interface.profile.stage, &self.interface.state);
        let registers = |which, stream| self.signatures.components(which, stream).div_ceil(4) as u8;
        let more = if stage == Stage::Geometry {
            state.output_vertices
        } else {
            u32::from(registers(WhichSignature::PatchConstant, 0))
                | state.mesh_topology.map_or(0, |it| it as u32) << 8
        };
        let [inputs, outputs, constants] =
            self.signatures.elements.each_ref().map(|elements| elements.len() as u8);
        let [least, most] = state.wave_size_bounds().unwrap_or([0, u32::MAX]);
        let ([a, b, c, d], [x, y, z]) = (self.stage_information(), state.thread_group);
        [
            a,
            b,
            c,
            d,
            least,
            most,
            shader_kind(stage).0 | u32::from(self.features().has(Feature::ViewId)) << 8 | more << 16,
            u32::from_le_bytes([inputs, outputs, constants, registers(WhichSignature::Input, 0)]),
            u32::from_le_bytes([0, 1, 2, 3].map(|stream| registers(WhichSignature::Output, stream))),
            x,
            y,
            z,
            entry_name,
        ]
    }

    pub(super) fn validation_chunk(
        &self,
        found: &[Dependencies],
        resources: &ResourceTable,
        options: &WriteOptions,
    ) -> Vec<u8> {
        let (information_words, binding_words) = match options.validator {
            ValidatorVersion(0) => (6, 4),
            ValidatorVersion(1..=5) => (9, 4),
            ValidatorVersion(6 | 7) => (12, 6),
            _ => (13, 6),
        };
        let mut tables = SemanticTables { names: vec![0], indices: Vec::new() };
        let elements: Vec<_> =
            self.signatures.elements.iter().flatten().map(|&element| tables.element(element)).collect();
        let entry_name = if information_words == 13 { tables.name(options.entry_point) } else { 0 };
        tables.names.resize(tables.names.len().next_multiple_of(4), 0);

        let mut bytes = Vec::with_capacity(512);
        let mut out = ChunkWriter::new(&mut bytes);
        out.words(&[4 * information_words as u32]);
        out.words(&self.runtime_information(entry_name)[..information_words]);
        let bindings: Vec<_> = resources.in_chunk_order().map(|(_, record)| binding(record)).collect();
        out.words(
            &[bindings.len() as u32, 4 * binding_words as u32][..1 + usize::from(!bindings.is_empty())],
        );
        bindings.iter().for_each(|binding| _ = out.words(&binding[..binding_words]));
        if options.validator == ValidatorVersion(0) {
            return bytes;
        }
        out.words(&[tables.names.len() as u32]);
        out.bytes(&tables.names);
        out.words(&[tables.indices.len() as u32]);
        out.words(&tables.indices);
        if !elements.is_empty() {
            out.words(&[16]);
            out.words(elements.as_flattened());
        }
        let (tables, mut masks) = (self.tables(found), Vec::new());
        tables.iter().for_each(|table| {
            table.on_view.into_iter().for_each(|mask| add_mask(&mut masks, mask, table.outputs))
        });
        for table in &tables {
            let rows = &table.rows[..table.inputs.next_multiple_of(4) as usize];
            rows.iter().for_each(|&mask| add_mask(&mut masks, mask, table.outputs));
        }
        out.words(&masks);
        bytes
    }
}
