//! The chunks beside the code, and how a shader's container is put together from them.

pub(crate) mod definitions;
mod definitions_write;
pub(crate) mod linkage;
pub mod records;
pub(crate) mod signature;
mod statistics;

use std::borrow::Cow;

use signature::SignatureDirection;
pub use statistics::Statistics;
use umbrage_base::binary::ChunkWriter;
use umbrage_base::{Model, Stage};
use umbrage_interface::Interface;

use crate::container::{ContainerWriter, Tag};
use crate::root_signature::RootSignature;
use crate::token::{Code, Opcode};

bitflags::bitflags! {
    /// What a shader needs of a device beyond its model: the `SFI0` chunk.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Features: u32 {
        /// Arithmetic on doubles.
        const DOUBLES = 1;
        /// Raw or structured buffers, in model 4.
        const RAW_AND_STRUCTURED_IN_MODEL_4 = 1 << 1;
        /// UAVs outside pixel and compute shaders.
        const UAVS_AT_EVERY_STAGE = 1 << 2;
        /// More than 8 UAV slots.
        const UAVS_64 = 1 << 3;
        /// Types such as `min16float`.
        const MINIMUM_PRECISION = 1 << 4;
        /// Division, `fma`, `rcp` or conversion to or from integers, on doubles.
        const DOUBLE_EXTENSIONS = 1 << 5;
        /// `msad4`.
        const SHADER_EXTENSIONS = 1 << 6;
        /// A comparison sampler, in a level 9 profile.
        const LEVEL_9_COMPARISON_FILTERING = 1 << 7;
        /// The status of a tiled resource, or a clamp on its mip level.
        const TILED_RESOURCES = 1 << 8;
        /// `SV_StencilRef`.
        const STENCIL_REF = 1 << 9;
        /// `SV_InnerCoverage`.
        const INNER_COVERAGE = 1 << 10;
        /// Loads from typed UAVs of more than one 32-bit channel.
        const TYPED_UAV_LOAD_FORMATS = 1 << 11;
        /// Types such as `RasterizerOrderedTexture2D`.
        const RASTERISER_ORDERED_VIEWS = 1 << 12;
        /// A vertex or domain shader writes the index of a render target or a viewport.
        const ARRAY_INDEX_FROM_ANY_STAGE = 1 << 13;
    }
}

impl Features {
    /// What an instruction needs.
    pub(crate) fn of(opcode: Opcode) -> Self {
        let within = |first: Opcode, last: Opcode| (first as u32..=last as u32).contains(&(opcode as u32));
        match opcode {
            _ if within(Opcode::Add, Opcode::Sync) => Self::empty(),
            Opcode::Msad => Self::SHADER_EXTENSIONS,
            _ if within(Opcode::Dadd, Opcode::Ftod) => Self::DOUBLES,
            _ if within(Opcode::Ddiv, Opcode::Utod) => Self::DOUBLES | Self::DOUBLE_EXTENSIONS,
            _ if within(Opcode::Gather4S, Opcode::CheckAccessFullyMapped) => Self::TILED_RESOURCES,
            _ => Self::empty(),
        }
    }
}

/// What compiled a shader, and how.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    /// The compiler's name and version.
    pub creator: Cow<'static, str>,
    /// The `D3DCOMPILE_*` bits.
    pub flags: u32,
}

impl Default for Origin {
    fn default() -> Self {
        const NO_PRESHADER: u32 = 1 << 8;
        Self { creator: concat!("Umbrage ", env!("CARGO_PKG_VERSION")).into(), flags: NO_PRESHADER }
    }
}

/// Everything in a shader's container.
#[derive(Clone, Copy, Debug)]
pub struct Parts<'a> {
    /// Gives the profile, the signatures and the reflection.
    pub interface: &'a Interface,
    /// The tokens that follow the version and the length.
    pub tokens: &'a [u32],
    /// The `STAT` chunk.
    pub statistics: &'a Statistics,
    /// The `SFI0` chunk.
    pub features: Features,
    /// `None` leaves out the resource definitions and the statistics.
    pub origin: Option<&'a Origin>,
    /// The `RTS0` chunk.
    pub root_signature: Option<&'a RootSignature>,
    /// The `Aon9` chunk of a level 9 profile.
    pub level_9: Option<&'a [u8]>,
    /// Whether the code has `abort`, `printf` or `errorf`.
    pub needs_debug_layer: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum ChunkKind {
    Level9,
    Definitions,
    Inputs,
    Outputs,
    PatchConstants,
    Linkage,
    Code,
    Features,
    Statistics,
    RootSignature,
}

impl<'a> Parts<'a> {
    /// The container, with the chunks that FXC writes, in its order.
    pub fn to_bytes(&self) -> Vec<u8> {
        use ChunkKind::*;
        let order = if self.level_9.is_some() {
            [
                Level9,
                Code,
                Statistics,
                Features,
                Definitions,
                Inputs,
                Outputs,
                PatchConstants,
                Linkage,
                RootSignature,
            ]
        } else if self.interface.profile.stage == Stage::Domain {
            [
                Level9,
                Definitions,
                Inputs,
                PatchConstants,
                Outputs,
                Linkage,
                Code,
                Features,
                Statistics,
                RootSignature,
            ]
        } else {
            [
                Level9,
                Definitions,
                Inputs,
                Outputs,
                PatchConstants,
                Linkage,
                Code,
                Features,
                Statistics,
                RootSignature,
            ]
        };
        let parts = order.into_iter().filter(|&part| self.has(part));
        let mut out = ContainerWriter::new(parts.clone().count(), 4 * self.tokens.len() + 3072);
        out.needs_debug_layer = self.needs_debug_layer;
        for part in parts {
            let tag = self.tag(part);
            out.chunk(tag, |chunk| self.write(part, tag, chunk));
        }
        out.finish()
    }

    fn has(&self, part: ChunkKind) -> bool {
        match part {
            ChunkKind::Level9 => self.level_9.is_some(),
            ChunkKind::Definitions | ChunkKind::Statistics => self.origin.is_some(),
            ChunkKind::PatchConstants => matches!(self.interface.profile.stage, Stage::Hull | Stage::Domain),
            ChunkKind::Linkage => !self.interface.linkage.slots.is_empty(),
            ChunkKind::Features => !self.features.is_empty(),
            ChunkKind::RootSignature => self.root_signature.is_some(),
            ChunkKind::Inputs | ChunkKind::Outputs | ChunkKind::Code => true,
        }
    }

    fn tag(&self, part: ChunkKind) -> &'static Tag {
        let profile = self.interface.profile;
        let (is_model_5, is_precise) =
            (profile.model >= Model::V5_0, self.features.contains(Features::MINIMUM_PRECISION));
        let extends_model_4 = !(self.features - Features::LEVEL_9_COMPARISON_FILTERING).is_empty();
        match part {
            ChunkKind::Inputs if is_precise => b"ISG1",
            ChunkKind::Inputs => b"ISGN",
            ChunkKind::Outputs if is_precise => b"OSG1",
            ChunkKind::Outputs if profile.stage == Stage::Geometry && is_model_5 => b"OSG5",
            ChunkKind::Outputs => b"OSGN",
            ChunkKind::PatchConstants if is_precise => b"PSG1",
            ChunkKind::PatchConstants => b"PCSG",
            ChunkKind::Level9 => b"Aon9",
            ChunkKind::Definitions => b"RDEF",
            ChunkKind::Linkage => b"IFCE",
            ChunkKind::Code if is_model_5 || profile.stage == Stage::Compute || extends_model_4 => b"SHEX",
            ChunkKind::Code => b"SHDR",
            ChunkKind::Features => b"SFI0",
            ChunkKind::Statistics => b"STAT",
            ChunkKind::RootSignature => b"RTS0",
        }
    }

    fn write(&self, part: ChunkKind, tag: &Tag, out: &mut ChunkWriter<'_, 'a>) {
        let (interface, profile) = (self.interface, self.interface.profile);
        match part {
            ChunkKind::Inputs => signature::write(out, tag, &interface.inputs, SignatureDirection::Input),
            ChunkKind::Outputs => signature::write(out, tag, &interface.outputs, SignatureDirection::Output),
            ChunkKind::PatchConstants => {
                let direction = if profile.stage == Stage::Hull {
                    SignatureDirection::Output
                } else {
                    SignatureDirection::Input
                };
                signature::write(out, tag, &interface.patch_constants, direction);
            }
            ChunkKind::Level9 => _ = out.bytes(self.level_9.unwrap_or_default()),
            ChunkKind::Definitions => {
                _ = self.origin.inspect(|origin| definitions_write::write(out, interface, origin))
            }
            ChunkKind::Linkage => linkage::write(out, &interface.linkage),
            ChunkKind::Code => {
                out.words(&[Code::version(profile), self.tokens.len() as u32 + 2]);
                out.words(self.tokens);
            }
            ChunkKind::Features => _ = out.words(&[self.features.bits(), 0]),
            ChunkKind::Statistics => {
                _ = out.words(&self.statistics.words()[..Statistics::length(profile.model)])
            }
            ChunkKind::RootSignature => _ = self.root_signature.inspect(|one| one.write(out)),
        }
    }
}
