//! The `RTS0` chunk.

use umbrage_base::binary::{Budget, Bytes, ChunkWriter, Error, Result};
use umbrage_interface::RegisterClass;

use super::*;
use crate::codes::Coded;
use crate::container::{Container, ContainerWriter};

const TABLE: u32 = 0;
const CONSTANTS: u32 = 1;
/// The kinds of parameter that follow those two.
const DESCRIPTORS: [(u32, RegisterClass); 3] = [
    (2, RegisterClass::ConstantBuffer),
    (3, RegisterClass::ShaderResource),
    (4, RegisterClass::UnorderedAccess),
];

impl RootSignature {
    /// A container with only this signature, as the `rootsig_1_0` and `rootsig_1_1` profiles give.
    pub fn to_container(&self) -> Vec<u8> {
        let mut out = ContainerWriter::new(1, 256);
        out.chunk(b"RTS0", |chunk| self.write(chunk));
        out.finish()
    }

    /// The contents of its chunk.
    pub fn to_chunk(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(256);
        self.write(&mut ChunkWriter::new(&mut bytes));
        bytes
    }

    /// The signature in a container, alone or beside a shader.
    pub fn from_container(bytes: &[u8]) -> Result<Self> {
        let chunk = Container::parse(bytes)?.chunk(b"RTS0");
        Self::read(chunk.ok_or_else(|| Error::new(0, "the container holds no root signature"))?)
    }

    pub(crate) fn write(&self, out: &mut ChunkWriter) {
        out.reserve(24);
        let table = out.reserve(12 * self.parameters.len());
        for (index, parameter) in (0..).zip(&self.parameters) {
            let at = out.position();
            let kind = self.write_parameter(&parameter.kind, out);
            out.patch(table + 12 * index, &[kind, parameter.visibility.code(), at]);
        }
        let counts = [self.parameters.len() as u32, self.samplers.len() as u32];
        out.patch(0, &[self.version.code(), counts[0], table, counts[1], out.position(), self.flags.bits()]);
        for sampler in &self.samplers {
            out.words(&sampler.to_words());
        }
    }

    fn write_parameter(&self, kind: &ParameterKind, out: &mut ChunkWriter) -> u32 {
        let flag_words = usize::from(self.version == Version::V1_1);
        match *kind {
            ParameterKind::Table(ref ranges) => {
                out.words(&[ranges.len() as u32, out.position() + 8]);
                for range in ranges {
                    let words =
                        [range.class.code(), range.count, range.register, range.space, range.flags.bits()];
                    out.words(&words[..4 + flag_words]);
                    out.words(&[range.offset]);
                }
                TABLE
            }
            ParameterKind::Constants { register, space, count } => {
                out.words(&[register, space, count]);
                CONSTANTS
            }
            ParameterKind::Descriptor { class, register, space, flags } => {
                out.words(&[register, space, flags.bits()][..2 + flag_words]);
                DESCRIPTORS.iter().find(|row| row.1 == class).map_or(u32::MAX, |row| row.0)
            }
        }
    }

    /// Reads the contents of an `RTS0` chunk.
    pub fn read(chunk: Bytes) -> Result<Self> {
        let [version, count, parameters, sampler_count, samplers, flags] =
            chunk.record(0, "a root signature's header")?;
        let (version, mut budget) = (Coded::decode(version, chunk.start)?, Budget::of(chunk));
        let parameters = chunk.table(parameters, count, 12, "the list of root parameters")?;
        let parameters = parameters.map(|record| read_parameter(chunk, record, version, &mut budget));
        let samplers = chunk
            .table(samplers, sampler_count, 52, "the list of static samplers")?
            .map(|record| StaticSampler::from_words(record.words()));
        Ok(Self {
            version,
            flags: RootFlags::from_bits_retain(flags),
            parameters: parameters.collect::<Result<_>>()?,
            samplers: samplers.collect(),
        })
    }
}

fn read_parameter(
    chunk: Bytes,
    record: Bytes,
    version: Version,
    budget: &mut Budget,
) -> Result<SignatureParameter> {
    let [kind, visibility, at] = record.words();
    let flag_bytes = if version == Version::V1_1 { 4 } else { 0 };
    let kind = match kind {
        TABLE => {
            let [count, at] = chunk.record(at, "a descriptor table")?;
            let ranges = chunk.table(at, count, 20 + flag_bytes, "a list of descriptor ranges")?;
            budget.spend(ranges.len() * size_of::<DescriptorRange>(), record)?;
            let ranges = ranges.map(|range| {
                let [class, count, register, space, fifth, sixth] = range.words();
                let (flags, offset) = if version == Version::V1_1 { (fifth, sixth) } else { (0, fifth) };
                let flags = DescriptorFlags::from_bits_retain(flags);
                Ok(DescriptorRange {
                    class: Coded::decode(class, range.start)?,
                    count,
                    register,
                    space,
                    flags,
                    offset,
                })
            });
            ParameterKind::Table(ranges.collect::<Result<_>>()?)
        }
        CONSTANTS => {
            let [register, space, count] = chunk.record(at, "a record of root constants")?;
            ParameterKind::Constants { register, space, count }
        }
        _ => {
            let row = DESCRIPTORS.iter().find(|row| row.0 == kind);
            let &(_, class) =
                row.ok_or_else(|| record.error(0, format!("unknown kind of root parameter {kind}")))?;
            let [register, space, flags] = chunk.slice(at, 8 + flag_bytes, "a root descriptor")?.words();
            ParameterKind::Descriptor {
                class,
                register,
                space,
                flags: DescriptorFlags::from_bits_retain(flags),
            }
        }
    };
    Ok(SignatureParameter { kind, visibility: visibility.into() })
}

impl StaticSampler {
    /// Its record, which is also the layout of `D3D12_STATIC_SAMPLER_DESC`.
    pub fn to_words(&self) -> [u32; 13] {
        let [u, v, w] = self.address.map(Coded::code);
        let [bias, min_lod, max_lod] = [self.mip_lod_bias, self.min_lod, self.max_lod].map(f32::to_bits);
        let (comparison, border, visibility) =
            (self.comparison.code(), self.border.code(), self.visibility.code());
        let Self { filter, max_anisotropy, register, space, .. } = *self;
        [
            filter,
            u,
            v,
            w,
            bias,
            max_anisotropy,
            comparison,
            border,
            min_lod,
            max_lod,
            register,
            space,
            visibility,
        ]
    }

    /// Reads the words of a `D3D12_STATIC_SAMPLER_DESC`.
    pub fn from_words(record: [u32; 13]) -> Self {
        let [
            filter,
            u,
            v,
            w,
            bias,
            max_anisotropy,
            comparison,
            border,
            min_lod,
            max_lod,
            register,
            space,
            visibility,
        ] = record;
        Self {
            filter,
            address: [u, v, w].map(AddressMode::from),
            mip_lod_bias: f32::from_bits(bias),
            max_anisotropy,
            comparison: comparison.into(),
            border: border.into(),
            min_lod: f32::from_bits(min_lod),
            max_lod: f32::from_bits(max_lod),
            register,
            space,
            visibility: visibility.into(),
        }
    }
}
