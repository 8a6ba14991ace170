//! The flags that say how HLSL is read.

use std::path::{Path, PathBuf};

use clap::Args;
use umbrage::{Dialect, Options, files};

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
    /// How errors and warnings are written
    #[arg(long, value_enum, default_value_t)]
    pub message_format: MessageFormat,
}

impl SourceFlags {
    /// A file's bytes, compiled first if they are source.
    pub(crate) fn byte_code(&self, file: &Path) -> CommandResult<Vec<u8>> {
        let bytes = files::read(file)?;
        if umbrage::is_byte_code(&bytes) { Ok(bytes) } else { self.request().compile(file, &bytes) }
    }

    pub(crate) fn request(&self) -> CompileRequest<'_> {
        let base = CompileRequest::new(self.message_format);
        CompileRequest {
            profile: self.profile.as_deref(),
            defines: self.defines.iter().map(String::as_str).collect(),
            include_folders: self.includes.iter().map(PathBuf::as_path).collect(),
            options: Options {
                entry_point: &self.entry,
                row_major: self.row_major.then_some(true),
                dialect: if self.compatible { Dialect::Compatible } else { Dialect::Standard },
                unbounded_tables: true,
                effect: umbrage::effect::Options { is_child: self.child_effect, ..Default::default() },
                ..base.options.clone()
            },
            ..base
        }
    }
}
