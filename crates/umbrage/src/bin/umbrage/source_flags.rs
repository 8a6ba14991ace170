//! The flags that say how HLSL is read.

use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use umbrage::flags::Arguments;
use umbrage::interface::{BufferLayout, Conventions};
use umbrage::{Dialect, HlslVersion, Options, VulkanOptions, files};

use crate::CommandResult;
use crate::messages::MessageFormat;
use crate::request::CompileRequest;

/// How HLSL is read, by every command that takes it.
#[derive(Args)]
pub(crate) struct SourceFlags {
    /// The stage and model, such as ps_5_0, or an effect's profile, such as fx_2_0
    #[arg(short = 'T', long)]
    profile: Option<String>,
    /// The function to compile
    #[arg(short = 'E', long, default_value = "main")]
    entry: String,
    /// Define a macro, as 1 if it has no value
    #[arg(short = 'D', long = "define", value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// Look for included files here too
    #[arg(short = 'I', long = "include", value_name = "FOLDER")]
    includes: Vec<PathBuf>,
    /// Make matrices row-major unless they say otherwise
    #[arg(long)]
    row_major: bool,
    /// Allow Direct3D 9's sampling functions and semantics, and stores to uniforms
    #[arg(long)]
    compatible: bool,
    /// Compile an effect whose shared parameters come from a pool
    #[arg(long)]
    child_effect: bool,
    /// The version of HLSL for shader model 6, if not 2021. -HV is the same
    #[arg(long, value_name = "VERSION", value_parser = one_of(HlslVersion::ALL, HlslVersion::name))]
    hlsl_version: Option<HlslVersion>,
    /// Give half and its kin 16 bits, from shader model 6.2 on
    #[arg(long)]
    enable_16bit_types: bool,
    /// Whose bindings, locations and corner cases SPIR-V has, if not DXC's for model 6 and Direct3D's before
    #[arg(long, value_parser = one_of(Conventions::ALL, Conventions::name))]
    conventions: Option<Conventions>,
    /// The layout of buffers in SPIR-V, if not that of the conventions
    #[arg(long, value_parser = one_of(BufferLayout::ALL, BufferLayout::name))]
    layout: Option<BufferLayout>,
    /// How errors and warnings are written
    #[arg(long, value_enum, default_value_t)]
    pub message_format: MessageFormat,
}

/// Takes one of `all` by its name.
pub(crate) fn one_of<T: Copy + Send + Sync>(
    all: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    let named = move |text: String| all.iter().copied().find(|&it| name(it) == text).ok_or("unknown name");
    PossibleValuesParser::new(all.iter().copied().map(name)).try_map(named)
}

impl SourceFlags {
    /// A file's bytes, compiled first if they are source.
    pub(crate) fn byte_code(&self, file: &Path) -> CommandResult<Vec<u8>> {
        let bytes = files::read(file)?;
        if umbrage::is_byte_code(&bytes) {
            Ok(bytes)
        } else {
            Ok(self.request().compile(file, &bytes)?.bytes)
        }
    }

    pub(crate) fn request(&self) -> CompileRequest<'_> {
        let arguments = Arguments {
            profile: self.profile.as_deref(),
            defines: self.defines.iter().map(String::as_str).collect(),
            include_folders: self.includes.iter().map(PathBuf::as_path).collect(),
            options: Options {
                entry_point: &self.entry,
                row_major: self.row_major.then_some(true),
                dialect: if self.compatible { Dialect::Compatible } else { Dialect::Standard },
                hlsl_version: self.hlsl_version.unwrap_or_default(),
                native_16_bit_types: self.enable_16bit_types,
                vulkan: VulkanOptions {
                    conventions: self.conventions,
                    layout: self.layout,
                    ..Default::default()
                },
                unbounded_tables: true,
                effect: umbrage::effect::Options { is_child: self.child_effect, ..Default::default() },
                ..Options::default()
            },
            ..Arguments::default()
        };
        CompileRequest::new(arguments, self.message_format)
    }
}
