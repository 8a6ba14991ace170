//! The chunk that a level 9 profile adds to a container: model 2 code, and how model 4's bindings map to its registers.

use umbrage_base::binary::{Bytes, Result, collect};

use crate::token::VersionToken;

/// How the runtime fills the registers of a level 9 shader's Direct3D 9 code.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Mappings {
    /// What goes to the `c` registers.
    pub floats: Vec<FloatMapping>,
    /// The counts of loops.
    pub integers: Vec<ScalarMapping>,
    /// The conditions of static branches.
    pub booleans: Vec<ScalarMapping>,
    /// What goes to the `s` registers.
    pub samplers: Vec<SamplerMapping>,
    /// The runtime's own values, each with its `c` register.
    pub generated: Vec<(Generated, u16)>,
}

/// Rows of a constant buffer that are copied to `c` registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatMapping {
    /// The register of the constant buffer.
    pub buffer: u16,
    /// The first row, in units of 16 bytes.
    pub row: u16,
    /// The number of rows.
    pub count: u16,
    /// The first `c` register.
    pub target: u16,
    /// What each component is converted from.
    pub conversions: [Conversion; 4],
}

/// A word of a constant buffer that is copied to an `i` or a `b` register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScalarMapping {
    /// The register of the constant buffer.
    pub buffer: u16,
    /// In units of 16 bytes.
    pub row: u16,
    /// The word of that row; x is 0.
    pub component: u16,
    /// The `i` or `b` register.
    pub target: u16,
}

/// A texture and a sampler of model 4 that are one sampler in Direct3D 9.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SamplerMapping {
    /// The texture's `t` register.
    pub resource: u8,
    /// The sampler's `s` register in model 4.
    pub sampler: u8,
    /// The `s` register in Direct3D 9.
    pub target: u8,
}

umbrage_base::named_enum! {
    /// The type that a component has in its constant buffer, in the order of their codes.
    pub enum Conversion {
        Float = "FLT",
        Bool = "BOOL",
        Int = "INT",
        Uint = "UINT",
    }

    /// A value that the runtime puts in a `c` register. In the order of their codes.
    pub enum Generated {
        PositionOffset = "Vertex Shader position offset",
        ViewportScale = "Pixel Shader viewport scale",
    }
}

const HEADER: usize = 36;

impl Mappings {
    /// The tag of the chunk.
    pub const TAG: &[u8; 4] = b"Aon9";

    /// Gives the mappings and the code.
    pub fn read(chunk: Bytes<'_>) -> Result<(Self, Bytes<'_>)> {
        let [_, _, size, start, floats, integers, booleans, samplers, generated] =
            chunk.record(0, "the header of level 9 code")?;
        let table = |place: u32, size| chunk.table(place >> 16, place & 0xffff, size, "a list of mappings");
        let scalars = |place| {
            let records = table(place, 8)?.map(halves);
            Ok(records
                .map(|[buffer, row, component, target]| ScalarMapping { buffer, row, component, target })
                .collect())
        };
        let floats = table(floats, 12)?.map(|record| {
            let [buffer, row, count, target] = halves(record);
            let mut conversions = [Conversion::Float; 4];
            for (conversion, &code) in conversions.iter_mut().zip(&record.data[8..]) {
                *conversion = *Conversion::ALL
                    .get(usize::from(code))
                    .ok_or_else(|| record.error(8, "unknown conversion"))?;
            }
            Ok(FloatMapping { buffer, row, count, target, conversions })
        });
        let generated = table(generated, 4)?.map(|record| {
            let [code, target] = halves(record);
            let value = Generated::ALL.get(usize::from(code));
            Ok((*value.ok_or_else(|| record.error(0, format!("unknown generated constant {code}")))?, target))
        });
        let samplers = table(samplers, 4)?.map(|Bytes { data, .. }| SamplerMapping {
            resource: data[0],
            sampler: data[1],
            target: data[2],
        });
        let mappings = Self {
            floats: collect(floats)?,
            integers: scalars(integers)?,
            booleans: scalars(booleans)?,
            samplers: samplers.collect(),
            generated: collect(generated)?,
        };
        Ok((mappings, chunk.slice(start, size as usize, "the level 9 code")?))
    }

    /// The contents of the chunk.
    pub(crate) fn to_chunk(&self, version: VersionToken, code: &[u8]) -> Vec<u8> {
        let mut chunk = vec![0; HEADER];
        // FXC's order, in which an empty list has the place of the next.
        let mut list = |count: usize, records: &mut dyn Iterator<Item = u16>| {
            let place = (chunk.len() as u32) << 16 | count as u32;
            chunk.extend(records.flat_map(u16::to_le_bytes));
            place
        };
        let pair = |low: u8, high: u8| u16::from_le_bytes([low, high]);
        let sampler = |it: &SamplerMapping| [pair(it.resource, it.sampler), it.target.into()];
        let scalar = |it: &ScalarMapping| [it.buffer, it.row, it.component, it.target];
        let float = |it: &FloatMapping| {
            let [x, y, z, w] = it.conversions.map(|conversion| conversion as u8);
            [it.buffer, it.row, it.count, it.target, pair(x, y), pair(z, w)]
        };
        let samplers = list(self.samplers.len(), &mut self.samplers.iter().flat_map(sampler));
        let floats = list(self.floats.len(), &mut self.floats.iter().flat_map(float));
        let booleans = list(self.booleans.len(), &mut self.booleans.iter().flat_map(scalar));
        let integers = list(self.integers.len(), &mut self.integers.iter().flat_map(scalar));
        let generated =
            list(self.generated.len(), &mut self.generated.iter().flat_map(|it| [it.0 as u16, it.1]));
        let (start, size) = (chunk.len() as u32, code.len() as u32);
        let version = VersionToken { minor: 0, ..version }.token();
        let header = [start + size, version, size, start, floats, integers, booleans, samplers, generated];
        chunk[..HEADER].copy_from_slice(header.map(u32::to_le_bytes).as_flattened());
        chunk.extend_from_slice(code);
        chunk
    }
}

fn halves<const N: usize>(record: Bytes<'_>) -> [u16; N] {
    std::array::from_fn(|index| u16::from_le_bytes(record.data.as_chunks().0[index]))
}
