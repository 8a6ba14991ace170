//! The back end: VSIR to the chunks of a container.
//!
//! The code is written first, since the metadata and the chunks say what it uses. Reflection is a second module, with
//! names and types but no code.

mod annotations;
mod code;
mod debug;
mod dependencies;
mod features;
mod interface_rules;
mod library;
mod metadata;
mod nodes;
mod prepare;
mod record_types;
mod resources;
mod rules;
mod runtime_data;
mod shader;
mod shared;
mod signatures;
mod upgrade;
mod usage;
mod validation;

use md5::Digest;
use umbrage_base::binary::ChunkWriter;
use umbrage_base::{Diagnostic, Model, Profile, Stage};
use umbrage_interface::{ShaderFlags, WhichSignature};
use umbrage_vsir::Program;

pub use self::debug::DebugSource;
use self::dependencies::Dependencies;
use self::features::Features;
pub(crate) use self::features::optional_features;
pub use self::library::write_library;
use self::shader::{ModuleWriter, Prepared};
use crate::bitcode::ModuleBuilder;

/// The minor number of a version of Microsoft's validator, such as the 7 of 1.7. Each fixes what a container may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ValidatorVersion(pub u32);

impl ValidatorVersion {
    /// That of DXC 1.9.
    pub const LATEST: Self = Self(9);
}

/// How to [`write()`] a shader.
#[derive(Clone, Copy, Debug)]
pub struct WriteOptions<'a> {
    /// The name of a lone shader's entry point.
    pub entry_point: &'a str,
    /// `-validator-version`.
    pub validator: ValidatorVersion,
    /// Unless this is set, `STAT` names the resources and describes the buffers.
    pub strips_reflection: bool,
    /// `-res-may-alias`.
    pub resources_may_alias: bool,
    /// With this, `ILDB` has the program again, with its sources and lines.
    pub debug: Option<DebugSource<'a>>,
    /// The contents of `RTS0`.
    pub root_signature: Option<&'a [u8]>,
}

impl Default for WriteOptions<'_> {
    fn default() -> Self {
        Self {
            entry_point: "main",
            validator: ValidatorVersion::LATEST,
            strips_reflection: false,
            resources_may_alias: false,
            debug: None,
            root_signature: None,
        }
    }
}

impl WriteOptions<'_> {
    /// Older runtimes look for reflection in the program itself.
    fn keeps_reflection_in_code(&self) -> bool {
        self.validator < ValidatorVersion(5) && !self.strips_reflection
    }
}

/// The tag and the contents of each chunk, in order.
pub type WrittenChunks = Vec<([u8; 4], Vec<u8>)>;

/// Writes a program as DXIL. One of an earlier model becomes one of 6.0. Afterwards only its interface is of use.
pub fn write(program: &mut Program, options: &WriteOptions) -> Result<WrittenChunks, Diagnostic> {
    if program.interface.profile.model < Model::V6_0 {
        upgrade::upgrade(program)?;
    }
    let prepared = Prepared::of(program, options)?;
    let (interface, phases) = (&*program.interface, prepared.phases(program));
    let mut writer = ModuleWriter::new(interface);
    let (mut shader, bodies) = writer.shader(program, &prepared, options.entry_point)?;
    shader.usages[0].features.add(Features::of_module(interface, options));

    let has_outputs =
        !interface.outputs.is_empty() || matches!(interface.profile.stage, Stage::Hull | Stage::Mesh);
    let dependencies =
        if has_outputs { Dependencies::of(interface, phases[0], &phases[1..]) } else { Vec::new() };
    let (view_id_state, ModuleWriter { mut module, resources, .. }) =
        (shader.view_id_state(&dependencies), writer);
    shader.describe(&mut module, bodies, &resources, &view_id_state, options);

    let mut chunks = Vec::with_capacity(10);
    chunks.push((*b"SFI0", shader.features().optional().to_le_bytes().to_vec()));
    for (&tag, which) in [b"ISG1", b"OSG1", b"PSG1"].into_iter().zip(WhichSignature::ALL) {
        if which != WhichSignature::PatchConstant || !interface.patch_constants.is_empty() {
            chunks.push((tag, shader.signatures.chunk(which, options.validator)));
        }
    }
    chunks.push((*b"PSV0", shader.validation_chunk(&dependencies, &resources, options)));
    chunks.extend(options.root_signature.map(|bytes| (*b"RTS0", bytes.to_vec())));
    let reflect = |module: &mut ModuleBuilder| {
        shader.describe(module, [None, None], &resources, &view_id_state, options)
    };
    add_modules(&mut chunks, module, reflect, (interface.profile, interface.flags), options);
    Ok(chunks)
}

/// Adds the chunks that hold bitcode, and its hash. `reflect` fills in the module for reflection.
fn add_modules(
    chunks: &mut WrittenChunks,
    mut module: ModuleBuilder,
    reflect: impl FnOnce(&mut ModuleBuilder),
    (profile, flags): (Profile, ShaderFlags),
    options: &WriteOptions,
) {
    let bitcode = metadata::bitcode(&module, flags);
    let hash = md5::Md5::digest(&bitcode);
    if let Some(source) = options.debug {
        debug::add(&mut module, source);
        chunks.push((*b"ILDB", with_header(profile, &metadata::bitcode(&module, flags))));
        chunks.push((*b"ILDN", debug::name_chunk(&hash)));
    }
    let has_hash = options.validator >= ValidatorVersion(5);
    if !options.strips_reflection && (has_hash || profile.stage == Stage::Library) {
        let mut reflection = ModuleBuilder::default();
        reflect(&mut reflection);
        chunks.push((*b"STAT", with_header(profile, &metadata::bitcode(&reflection, flags))));
    }
    chunks.extend(has_hash.then(|| (*b"HASH", [&[0; 4], &hash[..]].concat())));
    chunks.push((*b"DXIL", with_header(profile, &bitcode)));
}

fn with_header(profile: Profile, bitcode: &[u8]) -> Vec<u8> {
    const HEADER_BYTES: usize = 24;
    let (kind, minor) = (metadata::shader_kind(profile.stage).0, metadata::minor_version(profile.model));
    let mut bytes = Vec::with_capacity(HEADER_BYTES + bitcode.len());
    let (words, magic) = ((HEADER_BYTES + bitcode.len()) as u32 / 4, u32::from_le_bytes(*b"DXIL"));
    let mut out = ChunkWriter::new(&mut bytes);
    out.words(&[kind << 16 | 6 << 4 | minor, words, magic, 1 << 8 | minor, 16, bitcode.len() as u32]);
    out.bytes(bitcode);
    bytes
}
