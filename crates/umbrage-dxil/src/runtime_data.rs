//! A library's `RDAT` chunk: its subobjects, and what each function uses.

use umbrage_base::Stage;
use umbrage_interface::{RegisterClass, RootSignature, Subobject, SubobjectContents};

use crate::FunctionSummary;
use crate::chunks::{Chunk, find};
use crate::error::{Result, corrupt};

/// The kinds of part.
const STRINGS: usize = 1;
const INDICES: usize = 2;
const RESOURCES: usize = 3;
const FUNCTIONS: usize = 4;
const BYTES: usize = 5;
const SUBOBJECTS: usize = 6;
/// Strings and bytes are shared, so a small chunk can describe far more.
const MOST_BYTES: usize = 1 << 24;

struct RuntimeData<'a> {
    chunk: Chunk<'a>,
    parts: [Chunk<'a>; 7],
    spent: usize,
}

impl RuntimeData<'_> {
    fn copy(&mut self, bytes: &[u8]) -> Result<Vec<u8>> {
        self.spent += bytes.len() + size_of::<String>();
        if self.spent > MOST_BYTES {
            Err(corrupt(self.chunk.offset, "`RDAT` describes far more than its size warrants"))
        } else {
            Ok(bytes.into())
        }
    }

    fn text(&mut self, at: u32) -> Result<String> {
        let rest = self.parts[STRINGS].data.get(at as usize..).unwrap_or_default();
        Ok(String::from_utf8_lossy(&self.copy(rest.split(|&byte| byte == 0).next().unwrap_or_default())?)
            .into_owned())
    }

    fn root_signature(&mut self, at: u32, size: u32) -> Result<RootSignature> {
        Ok(RootSignature { bytes: self.copy(self.parts[BYTES].part(at, size)?.data)?, ..Default::default() })
    }

    /// A list of indices starts with their count.
    fn list(&mut self, list: u32) -> Result<Vec<u32>> {
        if list == u32::MAX {
            return Ok(Vec::new());
        }
        let (indices, start) = (self.parts[INDICES], list.saturating_mul(4));
        let [count] = indices.words(start)?;
        let bytes = self.copy(indices.part(start + 4, count.saturating_mul(4))?.data)?;
        Ok(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
    }

    fn texts(&mut self, list: u32) -> Result<Vec<String>> {
        self.list(list)?.into_iter().map(|at| self.text(at)).collect()
    }

    /// The first words of a table's row.
    fn row<const N: usize>(&self, table: usize, index: u32) -> Result<[u32; N]> {
        let [_, stride] = self.parts[table].words(0)?;
        self.parts[table].words(index.saturating_mul(stride.max(4)).saturating_add(8))
    }

    fn function(
        &mut self,
        [name, _, resources, _, stage, _, _, low, high]: [u32; 9],
    ) -> Result<FunctionSummary> {
        use RegisterClass::*;
        let list = self.list(resources)?;
        let resource = |index| {
            let [class, _, id] = self.row(RESOURCES, index)?;
            Ok(([ShaderResource, UnorderedAccess, ConstantBuffer, Sampler][class as usize % 4], id))
        };
        Ok(FunctionSummary {
            resources: list.into_iter().map(resource).collect::<Result<_>>()?,
            symbol: self.text(name)?,
            stage: Stage::from_number(stage).unwrap_or(Stage::Library),
            features: u64::from(high) << 32 | u64::from(low),
        })
    }

    fn subobject(&mut self, [kind, name, first, second, third, fourth]: [u32; 6]) -> Result<Subobject> {
        use SubobjectContents::*;
        let contents = match kind {
            0 => StateObjectConfig(first),
            1 => GlobalRootSignature(self.root_signature(first, second)?),
            2 => LocalRootSignature(self.root_signature(first, second)?),
            8 => SubobjectToExportsAssociation { subobject: self.text(first)?, exports: self.texts(second)? },
            9 => RaytracingShaderConfig { max_payload_size: first, max_attribute_size: second },
            10 | 12 => {
                RaytracingPipelineConfig { max_recursion_depth: first, flags: (kind == 12).then_some(second) }
            }
            11 => HitGroup {
                any_hit: self.text(second)?,
                closest_hit: self.text(third)?,
                intersection: (first != 0).then_some(self.text(fourth)?),
            },
            _ => return Err(corrupt(self.chunk.offset, format_args!("unknown kind of subobject {kind}"))),
        };
        Ok(Subobject { name: self.text(name)?, contents })
    }
}

pub(crate) fn subobjects(chunks: &[Chunk]) -> Result<Vec<Subobject>> {
    rows(chunks, SUBOBJECTS, |data, row| data.subobject(row))
}

pub(crate) fn functions(chunks: &[Chunk]) -> Result<Vec<FunctionSummary>> {
    rows(chunks, FUNCTIONS, |data, row| data.function(row))
}

fn rows<T, const N: usize>(
    chunks: &[Chunk],
    table: usize,
    read: fn(&mut RuntimeData, [u32; N]) -> Result<T>,
) -> Result<Vec<T>> {
    let Some(chunk) = find(chunks, b"RDAT") else { return Ok(Vec::new()) };
    let (mut data, [_, count]) =
        (RuntimeData { chunk, parts: [chunk.part(0, 0)?; _], spent: 0 }, chunk.words(0)?);
    for &at in chunk.part(8, count.saturating_mul(4))?.data.as_chunks().0 {
        let at = u32::from_le_bytes(at);
        let [kind, size] = chunk.words(at)?;
        if let Some(part) = data.parts.get_mut(kind as usize) {
            *part = chunk.part(at + 8, size)?;
        }
    }
    let [count] = if data.parts[table].data.is_empty() { [0] } else { data.parts[table].words(0)? };
    (0..count).map(|index| data.row(table, index).and_then(|row| read(&mut data, row))).collect()
}
