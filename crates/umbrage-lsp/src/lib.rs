//! A language server for HLSL. It asks the compiler's own front end what names mean, and a [`Compiler`] for verdicts.
//! It knows no back end, and no format of manifest. Start at [`serve`].

#![warn(missing_docs)]

mod completion;
mod diagnostics;
mod documents;
mod guess;
mod hover;
mod navigation;
mod places;
mod project;
mod rename;
mod server;

use std::path::{Path, PathBuf};

pub use documents::Documents;
pub use server::serve;
use umbrage_base::{Diagnostic, Sources};
use umbrage_hlsl::{IncludeResolver, Options, Source};
use umbrage_interface::Interface;

/// One way in which a file is compiled.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Job {
    /// An absolute path.
    pub file: PathBuf,
    /// Those of FXC or DXC. The name and the value of a macro are one word, as in `-DFOG=1`.
    pub flags: Vec<String>,
    /// What the paths in the flags are relative to.
    pub folder: PathBuf,
}

/// A job for the front end alone.
pub type FrontEndTask<'a> =
    &'a mut dyn FnMut(Source<'static>, &Options<'_>, &mut dyn IncludeResolver<'static>);

/// The rest of the compiler. It must take each file from [`Documents::source`].
pub trait Compiler {
    /// The jobs of a `shaders.toml`.
    fn plan(&self, manifest: &Path) -> Result<Vec<Job>, String>;

    /// Runs all of a job, and gives its messages.
    fn compile(
        &self,
        job: &Job,
        documents: &Documents,
    ) -> Result<(Sources<'static>, Vec<Diagnostic>), String>;

    /// The interface of a job's shader for Direct3D and for Vulkan, as far as it compiles for those.
    fn interfaces(&self, job: &Job, documents: &Documents) -> [Option<Interface>; 2];

    /// Runs a task with a job's source, options and includes.
    fn with_front_end(&self, job: &Job, documents: &Documents, task: FrontEndTask<'_>) -> Result<(), String>;
}
