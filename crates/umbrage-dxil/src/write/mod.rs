//! The back end: VSIR to the chunks of a container.
//!
//! The code is written first, since the metadata and the chunks say what it uses. Reflection is a second module, with
//! names and types but no code.

mod annotations;
mod code;
mod debug;
mod dependencies;
mod features;
mod metadata;
mod prepare;
mod resources;
mod rules;
mod shared;
mod signatures;
mod upgrade;
mod validation;

use md5::Digest;
use umbrage_base::binary::ChunkWriter;
use umbrage_base::{Diagnostic, Model, Profile, Span, Stage, codes};
use umbrage_interface::{ResourceKind, WhichSignature};
use umbrage_vsir::{EntryPoint, Program, analysis};

use self::code::{LiveFunction, ModuleWriter};
pub use self::debug::DebugSource;
use self::dependencies::Dependencies;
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
    /// The name of the entry point.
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
    let has_feedback = program.interface.resources.iter().any(|it| it.kind == ResourceKind::Feedback);
    if !Stage::CLASSIC.contains(&program.interface.profile.stage) || has_feedback {
        return Err(Diagnostic::unsupported(Span::NONE, "writing mesh shading or sampler feedback as DXIL"));
    }
    if program.interface.profile.model < Model::V6_0 {
        upgrade::upgrade(program)?;
    }
    rules::check(program)?;
    let (profile, minor) =
        (program.interface.profile, metadata::minor_version(program.interface.profile.model));
    if options.validator < ValidatorVersion(minor) {
        let message = format!("{profile} needs validator version 1.{minor} or later");
        return Err(Diagnostic::error(codes::OPTIONS_MISMATCH, Span::NONE, message));
    }
    if let EntryPoint::Hull { control_point: phase @ None, .. } = &mut program.entry_point {
        *phase = Some(program.functions.len());
        program.functions.push(upgrade::copy_control_points(&program.interface));
    }
    let mut shared = shared::SharedArrays::plan(program);
    program
        .functions
        .iter_mut()
        .for_each(|function| prepare::prepare(function, &program.interface, &mut shared));

    let (interface, live): (_, Vec<_>) =
        (&*program.interface, program.functions.iter().map(analysis::live_lanes).collect());
    let phases = program
        .entry_point
        .functions()
        .map(|at| LiveFunction { function: &program.functions[at], live: &live[at] });
    let phases: Vec<_> = phases.collect();
    let mut writer = ModuleWriter {
        module: ModuleBuilder::default(),
        interface,
        signatures: signatures::Signatures::of(interface),
        resources: resources::ResourceTable::of(interface),
        features: features::Features::of(interface, options),
        shared: &shared.arrays,
        declarations: Default::default(),
    };
    let patch = (profile.stage == Stage::Hull).then(|| writer.body(&phases[1..])).transpose()?;
    let bodies = [Some(writer.body(&phases[..1])?), patch];
    let has_outputs = !interface.outputs.is_empty() || profile.stage == Stage::Hull;
    let dependencies =
        if has_outputs { Dependencies::of(interface, phases[0], &phases[1..]) } else { Vec::new() };
    let (view_id_state, mut module) =
        (writer.view_id_state(&dependencies), std::mem::take(&mut writer.module));
    writer.describe(&mut module, Some(bodies), &view_id_state, options);
    let bitcode = writer.bitcode(&module);

    let mut chunks = Vec::with_capacity(10);
    chunks.push((*b"SFI0", writer.features.optional().to_le_bytes().to_vec()));
    for (&tag, which) in [b"ISG1", b"OSG1", b"PSG1"].into_iter().zip(WhichSignature::ALL) {
        if which != WhichSignature::PatchConstant || !interface.patch_constants.is_empty() {
            chunks.push((tag, writer.signatures.chunk(which, options.validator)));
        }
    }
    chunks.push((*b"PSV0", writer.validation_chunk(&dependencies, options)));
    chunks.extend(options.root_signature.map(|bytes| (*b"RTS0", bytes.to_vec())));
    let hash = md5::Md5::digest(&bitcode);
    if let Some(source) = options.debug {
        debug::add(&mut module, source);
        chunks.push((*b"ILDB", with_header(profile, &writer.bitcode(&module))));
        chunks.push((*b"ILDN", debug::name_chunk(&hash)));
    }
    if options.validator >= ValidatorVersion(5) {
        if !options.strips_reflection {
            let mut reflection = ModuleBuilder::default();
            writer.describe(&mut reflection, None, &view_id_state, options);
            chunks.push((*b"STAT", with_header(profile, &writer.bitcode(&reflection))));
        }
        chunks.push((*b"HASH", [&[0; 4], &hash[..]].concat()));
    }
    chunks.push((*b"DXIL", with_header(profile, &bitcode)));
    Ok(chunks)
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
