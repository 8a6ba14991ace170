//! The flags of FXC and DXC, for whatever stands in for either: a command, a manifest or a C library.
//!
//! ```
//! use umbrage::flags::{Arguments, Syntax};
//!
//! let arguments = Arguments::parse(Syntax::Dxc, ["-spirv", "-T", "ps_6_0", "-DRED=1"])?;
//! let source = umbrage::Source::new("red.hlsl", "float4 main() : SV_Target { return RED; }");
//! assert!(arguments.compile(source, &mut umbrage::NoIncludes).output.is_some());
//! # Ok::<(), String>(())
//! ```

mod dxc;
mod edits;
mod fxc;
mod parse;
mod shared;

use std::path::Path;

pub use self::edits::Edits;
pub use self::parse::Syntax;
pub use self::shared::parse_shift;
use crate::container::SideOutput;
use crate::effects::{effect_front_end, effect_options};
use crate::files::{self, STANDARD_STREAM, SearchPath};
use crate::{
    Compilation, Diagnostic, IncludeResolver, ListOptions, Model, Options, Source, Span, Variant, codes,
};

/// What a command line asks for.
#[derive(Clone, Debug, Default)]
pub struct Arguments<'a> {
    /// The one word that is no flag.
    pub input: Option<&'a Path>,
    /// As it was written. It takes the place of the one in `options`.
    pub profile: Option<&'a str>,
    /// Each as `NAME` or `NAME=VALUE`. They take the place of those in `options`.
    pub defines: Vec<&'a str>,
    /// Each `-W` flag without the `-W`. They take the place of those in `options`.
    pub warnings: Vec<&'a str>,
    /// `-I`.
    pub include_folders: Vec<&'a Path>,
    /// All else that says how to compile.
    pub options: Options<'a>,
    /// Warnings about the flags themselves.
    pub remarks: Vec<Diagnostic>,
    /// Help or the version is wanted, in place of any work.
    pub question: Option<Question>,
    /// `-Vi`.
    pub shows_includes: bool,
    /// `-no-warnings`.
    pub hides_warnings: bool,
    /// `-dumpbin`: the input is byte code, which is taken as it is.
    pub is_compiled: bool,
    /// `-P`: the output is the preprocessed text.
    pub only_preprocesses: bool,
    /// DXC's `-MD`: a dependency file is wanted, even if none is named.
    pub wants_dependencies: bool,
    /// DXC's `-M`: the source is only preprocessed, and the output is the rule of a dependency file.
    pub only_lists_dependencies: bool,
    /// `-Ni`, `-No` and `-Lx`.
    pub list_options: ListOptions,
    /// `-Fo`.
    pub object: Option<&'a Path>,
    /// `-Fc`.
    pub listing: Option<&'a Path>,
    /// The file of each [`SideOutput`].
    pub side_files: [Option<&'a Path>; SideOutput::ALL.len()],
    /// `-Fh`.
    pub header: Option<&'a Path>,
    /// `-Vn`.
    pub header_variable: Option<&'a str>,
    /// FXC's `/P`, and DXC's `-Fi`.
    pub preprocessed: Option<&'a Path>,
    /// `-Fe`.
    pub message_file: Option<&'a Path>,
    /// `-MF`.
    pub dependency_file: Option<&'a Path>,
    /// `-getprivate`.
    pub private_data: Option<&'a Path>,
    /// What is done to the finished code.
    pub edits: Edits<'a>,
}

/// What a command line may ask about the compiler itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Question {
    /// `-help`.
    Help,
    /// `--version`.
    Version,
}

impl<'a> Arguments<'a> {
    /// The files that the compiler's work goes to.
    pub fn products(&self) -> impl Iterator<Item = &'a Path> + use<'a> {
        [self.object, self.listing, self.header, self.preprocessed, self.private_data]
            .into_iter()
            .chain(self.side_files)
            .flatten()
    }

    /// The rule of a dependency file. If no product is named, its target is the source, as in DXC.
    pub fn make_rule<'p>(
        &'p self,
        source: &'p Path,
        includes: impl Iterator<Item = &'p Path>,
    ) -> Result<String, String> {
        let is_file = |path: &&Path| {
            *path != STANDARD_STREAM && !path.to_string_lossy().ends_with(std::path::is_separator)
        };
        let targets: Vec<_> = self.products().filter(is_file).collect();
        let inputs = [source].into_iter().filter(is_file).chain(includes).chain(self.edits.inputs());
        files::make_rule(if targets.is_empty() { std::slice::from_ref(&source) } else { &targets }, inputs)
    }

    /// Where the includes of the file `main` are looked for.
    pub fn search_path<'s>(&'s self, main: &'s Path) -> SearchPath<'s> {
        let profile = self.profile.and_then(|text| text.parse().ok()).unwrap_or(self.options.profile);
        let mut search = SearchPath::new(main, &self.include_folders);
        search.angles_prefer_folders = profile.model >= Model::V6_0;
        search
    }

    /// Runs a job with all that the flags say of how to compile.
    pub fn with_options<T>(&self, job: impl FnOnce(&Options<'_>) -> T) -> T {
        job(&Options { defines: &self.macros(), warnings: &self.warnings, ..self.options.clone() })
    }

    fn macros(&self) -> Vec<(&'a str, &'a str)> {
        self.defines.iter().map(|it| it.split_once('=').unwrap_or((it, "1"))).collect()
    }

    /// As [`compile`](Self::compile) for each of some command lines that differ only in `-T`, `-E`, `-D` and the target. See
    /// [`compile_variants`](crate::compile_variants).
    pub fn compile_variants<'s, R: IncludeResolver<'s>>(
        all: &[Self],
        source: &Source<'s>,
        mut includes: impl FnMut(usize) -> R,
        mut take: impl FnMut(usize, Compilation<'s>, &R),
    ) {
        let macros = Vec::from_iter(all.iter().map(Self::macros));
        let variants = all.iter().zip(&macros).map(|(it, defines)| {
            let is_plain = !it.only_preprocesses
                && it.side_files.iter().all(Option::is_none)
                && !crate::is_byte_code(&source.bytes);
            let Options { entry_point, target, .. } = it.options;
            Some(Variant {
                entry_point,
                profile: it.profile.filter(|_| is_plain)?.parse().ok()?,
                target,
                defines,
            })
        });
        match variants.collect::<Option<Vec<_>>>().zip(all.first()) {
            Some((variants, first)) => first.with_options(|options| {
                crate::compile_variants(source, options, &variants, includes, |at, it, resolver| {
                    take(at, all[at].remark(it), resolver)
                });
            }),
            None => all.iter().enumerate().for_each(|(at, arguments)| {
                let mut resolver = includes(at);
                take(at, arguments.compile(source.clone(), &mut resolver), &resolver);
            }),
        }
    }

    /// Runs a job with what the flags tell the front end, for tools that use that alone.
    pub fn with_front_end<T>(&self, job: impl FnOnce(&umbrage_hlsl::Options<'_>) -> T) -> T {
        let name = self.profile.unwrap_or_default();
        self.with_options(|options| match umbrage_fx::Profile::from_name(name) {
            Some(effect) => job(&effect_front_end(effect, &effect_options(effect, options))),
            None => job(&Options { profile: name.parse().unwrap_or(options.profile), ..options.clone() }
                .for_model()
                .front_end()),
        })
    }

    /// Preprocesses or compiles a source, or translates byte code. It neither applies the edits nor writes a file.
    pub fn compile<'s>(&self, source: Source<'s>, includes: &mut dyn IncludeResolver<'s>) -> Compilation<'s> {
        let compilation = self.with_options(|options| match self.profile {
            Some(profile) if self.only_preprocesses => {
                let profile = profile.parse().unwrap_or(options.profile);
                crate::preprocess(source, &Options { profile, ..options.clone() }, includes)
            }
            None if self.only_preprocesses => crate::preprocess(source, options, includes),
            _ if crate::is_byte_code(&source.bytes) => crate::translate(&source.bytes, options),
            // `-Fre` takes the reflection before the edits strip it.
            Some(profile) if self.side_files[SideOutput::Reflection as usize].is_some() => {
                let dxil = crate::DxilOptions { strips_reflection: false, ..options.dxil };
                crate::compile_for(profile, source, &Options { dxil, ..options.clone() }, includes)
            }
            Some(profile) => crate::compile_for(profile, source, options, includes),
            None => Compilation::refused(Diagnostic::error(codes::UNKNOWN_PROFILE, Span::NONE, NO_PROFILE)),
        });
        self.remark(compilation)
    }

    fn remark<'s>(&self, mut compilation: Compilation<'s>) -> Compilation<'s> {
        compilation.diagnostics.extend(self.remarks.iter().cloned());
        compilation.diagnostics.retain(|diagnostic| diagnostic.is_error() || !self.hides_warnings);
        compilation
    }
}

const NO_PROFILE: &str = "no profile is given; name one, as in `-T ps_5_0` or `-T ps_6_0`";
