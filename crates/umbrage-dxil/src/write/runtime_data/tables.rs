//! The parts of `RDAT`: strings, lists of indices, bytes, and tables whose rows name those by their offsets.

use rustc_hash::FxHashMap;
use umbrage_base::binary::ChunkWriter;

/// Each is DXIL's number for the part.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum RuntimePart {
    Strings = 1,
    Indices,
    Resources,
    Functions,
    Bytes,
    Subobjects,
    NodeIds,
    PortAttributes,
    NodeAttributes,
    Ports,
    Nodes,
    Elements = 13,
    VertexShaders,
    PixelShaders,
    HullShaders,
    DomainShaders,
    GeometryShaders,
    ComputeShaders,
    MeshShaders,
    AmplificationShaders,
}

/// The numbers of the parts, in the order of the chunk.
const ORDER: [usize; 20] = [1, 3, 4, 2, 5, 6, 7, 9, 8, 10, 11, 13, 14, 15, 16, 17, 18, 19, 20, 21];

/// Stands for no row and no list.
pub(super) const ABSENT: u32 = u32::MAX;

/// What is added twice is stored once.
#[derive(Default)]
pub(super) struct RuntimeTables {
    parts: [Vec<u8>; 22],
    /// The bytes of a row, for the parts that are tables.
    strides: [u32; 22],
    offsets: FxHashMap<(RuntimePart, Vec<u8>), u32>,
}

fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

impl RuntimeTables {
    pub(super) fn new() -> Self {
        let mut tables = Self::default();
        tables.text("");
        tables
    }

    fn add(&mut self, part: RuntimePart, bytes: Vec<u8>) -> u32 {
        let contents = &mut self.parts[part as usize];
        *self.offsets.entry((part, bytes)).or_insert_with_key(|(_, bytes)| {
            contents.extend_from_slice(bytes);
            (contents.len() - bytes.len()) as u32
        })
    }

    pub(super) fn text(&mut self, text: &str) -> u32 {
        self.add(RuntimePart::Strings, [text.as_bytes(), &[0]].concat())
    }

    pub(super) fn bytes(&mut self, bytes: &[u8]) -> u32 {
        self.add(RuntimePart::Bytes, bytes.to_vec())
    }

    pub(super) fn indices(&mut self, indices: &[u32]) -> u32 {
        self.add(RuntimePart::Indices, bytes_of(&[&[indices.len() as u32], indices].concat())) / 4
    }

    /// Gives the index of the row.
    pub(super) fn row(&mut self, table: RuntimePart, words: &[u32]) -> u32 {
        self.strides[table as usize] = 4 * words.len() as u32;
        self.add(table, bytes_of(words)) / self.strides[table as usize]
    }

    pub(super) fn finish(mut self) -> Vec<u8> {
        const VERSION: u32 = 16;
        let parts = Vec::from_iter(ORDER.into_iter().filter(|&part| !self.parts[part].is_empty()));
        let mut bytes = Vec::new();
        let mut out = ChunkWriter::new(&mut bytes);
        out.words(&[VERSION, parts.len() as u32]);
        let offsets = out.reserve(4 * parts.len());
        for (nth, part) in (0..).zip(parts) {
            let (contents, stride) = (&mut self.parts[part], self.strides[part]);
            let size = contents.len().next_multiple_of(4);
            contents.resize(size, 0);
            let start = match (size as u32).checked_div(stride) {
                Some(rows) => out.words(&[part as u32, size as u32 + 8, rows, stride]),
                None => out.words(&[part as u32, size as u32]),
            };
            out.bytes(contents);
            out.patch(offsets + 4 * nth, &[start]);
        }
        bytes
    }
}
