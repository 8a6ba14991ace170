//! `umbrage extract`, which takes the shaders out of an effect.

use std::path::PathBuf;

use clap::Args;
use umbrage::{Options, SpirvOptions, Target, files};

use crate::source_flags::SourceFlags;
use crate::{CommandResult, fxc};

#[derive(Args)]
pub(crate) struct Extract {
    /// An effect's binary or source, or - for standard input
    file: PathBuf,
    /// The folder that gets a file for each shader of each pass
    #[arg(short, long, value_name = "FOLDER")]
    output: PathBuf,
    /// Translate each shader to SPIR-V
    #[arg(long)]
    spirv: bool,
    /// Shift Vulkan bindings, as for `compile`
    #[arg(long, num_args = 3, value_names = ["CLASS", "AMOUNT", "SPACE"], requires = "spirv")]
    shift: Vec<String>,
    /// Negate the y of the position written, for Vulkan
    #[arg(long, requires = "spirv")]
    invert_y: bool,
    #[command(flatten)]
    source: SourceFlags,
}

impl Extract {
    pub(crate) fn run(&self) -> CommandResult {
        let code = self.source.byte_code(&self.file)?;
        let named = |name: &dyn std::fmt::Display, message: &str| format!("`{name}`: {message}");
        let shaders =
            umbrage::pass_shaders(&code).map_err(|error| named(&self.file.display(), &error.message))?;
        let spirv = SpirvOptions {
            shifts: fxc::shifts(&self.shift)?,
            invert_y: self.invert_y,
            ..SpirvOptions::default()
        };
        let options = Options { target: Target::Spirv, spirv, ..Options::default() };
        // Passes that share a shader share its bytes, which are translated once.
        let mut translated = std::collections::HashMap::new();
        for shader in shaders.iter().filter(|_| self.spirv) {
            let translation = translated
                .entry(shader.code.as_ptr())
                .or_insert_with(|| umbrage::translate(shader.code, &options));
            if let Some(error) = translation.diagnostics.iter().find(|it| it.is_error()) {
                return Err(named(&shader.name, &error.message).into());
            }
        }
        let extension = if self.spirv { "spv" } else { "dxbc" };
        let paths: Vec<_> =
            shaders.iter().map(|it| self.output.join(format!("{}.{extension}", it.name))).collect();
        self.source.request().protect(&self.file, paths.iter().map(PathBuf::as_path))?;
        let contents = shaders.iter().map(|shader| {
            let output = translated.get(&shader.code.as_ptr()).and_then(|it| it.output.as_ref());
            output.map_or(shader.code, |output| &output.bytes)
        });
        std::fs::create_dir_all(&self.output)
            .map_err(|error| format!("cannot make the folder `{}`: {error}", self.output.display()))?;
        Ok(files::write_all(&paths.iter().map(PathBuf::as_path).zip(contents).collect::<Vec<_>>())?)
    }
}
