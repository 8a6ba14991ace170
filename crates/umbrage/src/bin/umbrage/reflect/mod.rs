//! `umbrage reflect`, which describes a shader or an effect as JSON.

mod effect;
mod shader;

use std::path::{Path, PathBuf};

use clap::Args;
use umbrage::SpirvOptions;
use umbrage::files::{STANDARD_STREAM, write_all};

use self::effect::effect;
use self::shader::shader;
use crate::source_flags::SourceFlags;
use crate::{CommandResult, fxc};

#[derive(Args)]
pub(crate) struct Reflect {
    /// Byte code or HLSL, or - for standard input
    file: PathBuf,
    /// The file to write
    #[arg(short, long, default_value = STANDARD_STREAM)]
    output: PathBuf,
    /// Shift Vulkan bindings, as for `compile`
    #[arg(long, num_args = 3, value_names = ["CLASS", "AMOUNT", "SPACE"])]
    shift: Vec<String>,
    #[command(flatten)]
    source: SourceFlags,
}

impl Reflect {
    pub(crate) fn run(&self) -> CommandResult {
        let code = self.source.byte_code(&self.file)?;
        let spirv = SpirvOptions { shifts: fxc::shifts(&self.shift)?, ..SpirvOptions::default() };
        let options = umbrage::Options { spirv, ..Default::default() };
        let json = if umbrage::effect::Effect::recognises(&code) {
            effect(&code, &options)
        } else {
            umbrage::reflect(&code, &options).map(|reflection| shader(&reflection))
        };
        let json = json.map_err(|error| format!("`{}`: {}", self.file.display(), error.message))?;
        Ok(write_all(&[(Path::new(&self.output), format!("{json:#}\n").as_bytes())])?)
    }
}
