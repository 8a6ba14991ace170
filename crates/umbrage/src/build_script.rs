//! Compiles shaders from a Cargo build script.
//!
//! ```no_run
//! use umbrage::build_script::compile;
//! use umbrage::{Options, Target};
//!
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let options = Options { defines: &[("RADIUS", "4")], ..Options::new("ps_5_0".parse()?, Target::Spirv) };
//!     compile("shaders/blur.hlsl", &options, &["shaders/include"], "blur.spv")?;
//!     Ok(())
//! }
//! ```
//!
//! The crate then has the code as `include_bytes!(concat!(env!("OUT_DIR"), "/blur.spv"))`.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::files::{self, FileIncludes};
use crate::{MessageStyle, Options, Source};

/// The compiler's messages. They print as text, also when `main` returns them.
pub struct Error(String);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for Error {}

/// Compiles a file to `output` in `OUT_DIR`, and gives that path. Cargo is told of every file that was read, and
/// shows any warnings.
pub fn compile(
    file: impl AsRef<Path>,
    options: &Options<'_>,
    include_folders: &[&str],
    output: impl AsRef<Path>,
) -> Result<PathBuf, Error> {
    compile_for(&options.profile.to_string(), file, options, include_folders, output)
}

/// The same for any profile of [`crate::compile_for`], such as `fx_5_0` or `rootsig_1_1`.
pub fn compile_for(
    profile: &str,
    file: impl AsRef<Path>,
    options: &Options<'_>,
    include_folders: &[&str],
    output: impl AsRef<Path>,
) -> Result<PathBuf, Error> {
    let folder =
        std::env::var_os("OUT_DIR").ok_or(Error("OUT_DIR is not set; call this from build.rs".into()))?;
    let (file, output) = (file.as_ref(), Path::new(&folder).join(output));
    let folders: Vec<_> = include_folders.iter().map(Path::new).collect();
    watch(file)?;
    let (bytes, mut includes) = (files::read(file).map_err(Error)?, FileIncludes::new(file, &folders));
    let compilation =
        crate::compile_for(profile, Source::new(file.display().to_string(), &bytes), options, &mut includes);
    includes.files().try_for_each(watch)?;
    let Some(code) = &compilation.output else {
        return Err(Error(compilation.messages(MessageStyle::Plain)));
    };
    compilation.messages(MessageStyle::Fxc).lines().for_each(|line| println!("cargo::warning={line}"));
    let parent = output.parent().map_or(Ok(()), std::fs::create_dir_all);
    parent.map_err(|error| Error(format!("cannot make the folder of `{}`: {error}", output.display())))?;
    files::write_all(&[(&output, &code.bytes)]).map_err(Error)?;
    Ok(output)
}

fn watch(path: &Path) -> Result<(), Error> {
    // A line break would start another instruction to Cargo.
    let text = path.to_str().filter(|text| !text.contains(['\n', '\r']));
    println!(
        "cargo::rerun-if-changed={}",
        text.ok_or_else(|| Error(format!("Cargo cannot watch {path:?}")))?
    );
    Ok(())
}
