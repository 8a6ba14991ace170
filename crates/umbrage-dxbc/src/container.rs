//! The container: a checksum and a list of tagged chunks.

use umbrage_base::binary::{Bytes, ChunkWriter, Error, Result};

/// The four letters that name a chunk.
pub type Tag = [u8; 4];

const MAGIC: &Tag = b"DXBC";
const CHECKSUM: std::ops::Range<usize> = 4..20;
const HEADER_SIZE: usize = 32;

#[derive(PartialEq)]
enum ChecksumRule {
    Verify,
    Ignore,
}

/// The chunks of a container, in its order.
#[derive(Clone, Debug)]
pub struct Container<'a> {
    /// A tag may occur more than once.
    pub chunks: Vec<(Tag, Bytes<'a>)>,
}

impl<'a> Container<'a> {
    /// Whether `bytes` start as a container does.
    pub fn recognises(bytes: &[u8]) -> bool {
        bytes.starts_with(MAGIC)
    }

    /// Finds the chunks and verifies the checksum. Bytes past the stated size are ignored.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        Self::parse_with(bytes, ChecksumRule::Verify)
    }

    /// Finds the chunks, whatever the checksum is.
    pub fn parse_unchecked(bytes: &'a [u8]) -> Result<Self> {
        Self::parse_with(bytes, ChecksumRule::Ignore)
    }

    fn parse_with(bytes: &'a [u8], rule: ChecksumRule) -> Result<Self> {
        if !Self::recognises(bytes) {
            return Err(Error::new(0, "it does not start with `DXBC`"));
        }
        let [.., version, size, count] = Bytes::from(bytes).record::<8>(0, "the header")?;
        if version != 1 {
            return Err(Error::new(20, format!("unknown container version {version:#x}")));
        }
        let Some(data) = bytes.get(..size as usize) else {
            return Err(Error::new(bytes.len(), format!("it is cut short: the header gives {size} bytes")));
        };
        let whole = Bytes::from(data);
        whole.slice(0, HEADER_SIZE, "the header")?;
        let chunks = whole.table(HEADER_SIZE as u32, count, 4, "the list of chunks")?.map(|entry| {
            let [at] = entry.words();
            let [tag, size] = whole.record(at, "a chunk's header")?;
            Ok((tag.to_le_bytes(), whole.slice(at + 8, size as usize, "a chunk")?))
        });
        let container = umbrage_base::binary::collect(chunks).map(|chunks| Self { chunks });
        // DXIL that no validator has signed has one of three placeholders for a checksum.
        let is_unsigned = || {
            (0..3).any(|byte| data[CHECKSUM] == [byte; 16])
                && container.as_ref().is_ok_and(|found| found.chunk(b"DXIL").is_some())
        };
        let matches = |is_debug| data[CHECKSUM] == checksum(&data[CHECKSUM.end..], is_debug);
        if rule == ChecksumRule::Verify && !is_unsigned() && ![false, true].into_iter().any(matches) {
            return Err(Error::new(CHECKSUM.start, "the checksum does not match the contents"));
        }
        container
    }

    /// The first chunk with one of these tags.
    pub fn find(&self, tags: &[&Tag]) -> Option<(Tag, Bytes<'a>)> {
        self.chunks.iter().find(|(tag, _)| tags.contains(&tag)).copied()
    }

    /// The first chunk with this tag.
    pub fn chunk(&self, tag: &Tag) -> Option<Bytes<'a>> {
        self.find(&[tag]).map(|(_, bytes)| bytes)
    }

    /// A container of these chunks, with its checksum.
    pub fn to_bytes(&self) -> Vec<u8> {
        let size = self.chunks.iter().map(|(_, bytes)| bytes.data.len() + 16).sum();
        let mut writer = ContainerWriter::new(self.chunks.len(), size);
        for (tag, bytes) in &self.chunks {
            // As in FXC, a caller's data gets no padding.
            let at = writer.begin(tag);
            writer.out.extend_from_slice(bytes.data);
            writer.set(at + 4, bytes.data.len());
        }
        writer.finish()
    }
}

/// Writes chunks in place, one after another.
pub(crate) struct ContainerWriter {
    out: Vec<u8>,
    written: usize,
    /// Code that only the debug layer can run has a checksum that only it accepts.
    pub(crate) needs_debug_layer: bool,
}

impl ContainerWriter {
    pub(crate) fn new(chunks: usize, capacity: usize) -> Self {
        let mut out = Vec::with_capacity(HEADER_SIZE + capacity);
        out.resize(HEADER_SIZE + 4 * chunks, 0);
        out[..4].copy_from_slice(MAGIC);
        let mut writer = Self { out, written: 0, needs_debug_layer: false };
        writer.set(20, 1);
        writer.set(28, chunks);
        writer
    }

    fn set(&mut self, at: usize, value: usize) {
        self.out[at..at + 4].copy_from_slice(&(value as u32).to_le_bytes());
    }

    /// Writes a chunk's header, and gives its place.
    fn begin(&mut self, tag: &Tag) -> usize {
        let at = self.out.len();
        self.set(HEADER_SIZE + 4 * self.written, at);
        self.written += 1;
        self.out.extend_from_slice(tag);
        self.out.extend_from_slice(&[0; 4]);
        at
    }

    pub(crate) fn chunk<'s>(&mut self, tag: &Tag, write: impl FnOnce(&mut ChunkWriter<'_, 's>)) {
        let at = self.begin(tag);
        let mut chunk = ChunkWriter::new(&mut self.out);
        write(&mut chunk);
        let size = chunk.align();
        self.set(at + 4, size as usize);
    }

    pub(crate) fn finish(mut self) -> Vec<u8> {
        self.set(24, self.out.len());
        let sum = checksum(&self.out[CHECKSUM.end..], self.needs_debug_layer);
        self.out[CHECKSUM].copy_from_slice(&sum);
        self.out
    }
}

/// MD5 with other padding: the last block starts with the length in bits, and ends with a word made from it.
fn checksum(data: &[u8], is_debug: bool) -> [u8; 16] {
    let mut state = [0x6745_2301, 0xefcd_ab89, 0x98ba_dcfe, 0x1032_5476];
    let (blocks, rest) = data.as_chunks();
    md5::block_api::compress(&mut state, blocks);

    let mut tail = [[0; 64]; 2];
    let (start, count) = if rest.len() < 56 { (4, 1) } else { (0, 2) };
    tail[0][start..start + rest.len()].copy_from_slice(rest);
    tail[0][start + rest.len()] = 0x80;
    let length = data.len() as u32;
    let (first, last) =
        if is_debug { (length << 4 | 0xf, length << 2 | 1 << 28) } else { (length << 3, length << 1 | 1) };
    tail[count - 1][..4].copy_from_slice(&first.to_le_bytes());
    tail[count - 1][60..].copy_from_slice(&last.to_le_bytes());
    md5::block_api::compress(&mut state, &tail[..count]);
    std::array::from_fn(|index| state[index / 4].to_le_bytes()[index % 4])
}
