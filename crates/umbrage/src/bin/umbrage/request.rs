//! One run of the compiler, as either command line asks for it.

use std::io::Write;
use std::path::{Path, absolute};

use umbrage::container::{self, Part};
use umbrage::files::{self, FileIncludes, STANDARD_STREAM, write_all};
use umbrage::{
    Diagnostic, Include, IncludeResolver, ListOptions, Options, Profile, Severity, Source, Span, Target,
};
use umbrage_diff::HostRegister;

use crate::edits::Edits;
use crate::messages::MessageFormat;
use crate::{CommandResult, Failure, header};

const SPIRV_MAGIC: [u8; 4] = 0x0723_0203_u32.to_le_bytes();

pub(crate) struct CompileRequest<'a> {
    pub input: Option<&'a Path>,
    /// As it was written. It takes the place of the one in `options`.
    pub profile: Option<&'a str>,
    /// Each as `NAME` or `NAME=VALUE`.
    pub defines: Vec<&'a str>,
    pub include_folders: Vec<&'a Path>,
    pub options: Options<'a>,
    pub format: MessageFormat,
    pub shows_includes: bool,
    pub hides_warnings: bool,
    /// `/Fd`, which gives a warning.
    pub wants_debug_file: bool,
    /// The input is byte code, which is taken as it is.
    pub is_compiled: bool,
    /// The input is a listing.
    pub is_assembly: bool,
    pub list_options: ListOptions,
    pub object: Option<&'a Path>,
    pub listing: Option<&'a Path>,
    pub header: Option<&'a Path>,
    pub header_variable: Option<&'a str>,
    pub preprocessed: Option<&'a Path>,
    pub message_file: Option<&'a Path>,
    pub dependency_file: Option<&'a Path>,
    pub private_data: Option<&'a Path>,
    pub edits: Edits<'a>,
}

impl<'a> CompileRequest<'a> {
    pub(crate) fn new(format: MessageFormat) -> Self {
        Self {
            input: None,
            profile: None,
            defines: Vec::new(),
            include_folders: Vec::new(),
            options: Options::default(),
            format,
            shows_includes: false,
            hides_warnings: false,
            wants_debug_file: false,
            is_compiled: false,
            is_assembly: false,
            list_options: ListOptions::default(),
            object: None,
            listing: None,
            header: None,
            header_variable: None,
            preprocessed: None,
            message_file: None,
            dependency_file: None,
            private_data: None,
            edits: Edits::default(),
        }
    }

    /// The files that the compiler's work goes to.
    pub(crate) fn products(&self) -> impl Iterator<Item = &'a Path> {
        [self.object, self.listing, self.header, self.preprocessed, self.private_data].into_iter().flatten()
    }

    pub(crate) fn run(&self) -> CommandResult {
        let input = self.input.ok_or(match self.preprocessed {
            Some(_) => "no input file is given; the file after `/P` is the output, as in `/P a.i a.hlsl`",
            None => "no input file is given",
        })?;
        self.run_on(input, files::read(input)?)
    }

    pub(crate) fn run_on(&self, input: &Path, bytes: Vec<u8>) -> CommandResult {
        let mut includes = FileIncludes::new(input, &self.include_folders);
        // Byte code may be changed in place, as FXC allows. A source is never replaced.
        let outputs = || self.products().chain(self.dependency_file).chain(self.message_file);
        self.protect(input, outputs().filter(|&output| !self.is_compiled || Some(output) != self.object))?;
        refuse_repeats(outputs())?;
        if self.is_compiled && !umbrage::is_byte_code(&bytes) {
            return Err(
                format!("`{}` is not Direct3D byte code or a compiled effect", input.display()).into()
            );
        }
        let code = if self.is_compiled { bytes } else { self.compile_from(input, &bytes, &mut includes)? };
        includes.files().try_for_each(|include| self.protect(include, outputs()))?;
        let rule = self.dependency_file.map(|_| {
            let inputs = [input].into_iter().filter(|&input| input != STANDARD_STREAM);
            let targets: Vec<_> = self.products().filter(|&path| path != STANDARD_STREAM).collect();
            files::make_rule(&targets, inputs.chain(includes.files()).chain(self.edits.inputs()))
        });
        self.write(&self.edits.apply(code)?, &rule.transpose()?.unwrap_or_default())
    }

    /// Fails if one of the outputs is the input.
    pub(crate) fn protect<'p>(
        &self,
        input: &Path,
        outputs: impl IntoIterator<Item = &'p Path>,
    ) -> CommandResult {
        let mut existing =
            outputs.into_iter().filter(|output| output.is_file()).filter_map(|it| it.canonicalize().ok());
        if existing.any(|output| input.canonicalize().is_ok_and(|input| input == output)) {
            return Err(format!("the output would replace the input, `{}`", input.display()).into());
        }
        Ok(())
    }

    /// Reports the diagnostics, and gives the output.
    pub(crate) fn compile(&self, input: &Path, bytes: &[u8]) -> CommandResult<Vec<u8>> {
        self.compile_from(input, bytes, &mut FileIncludes::new(input, &self.include_folders))
    }

    fn compile_from(
        &self,
        input: &Path,
        bytes: &[u8],
        includes: &mut FileIncludes<'_>,
    ) -> CommandResult<Vec<u8>> {
        let mut resolver = |include: Include<'_>| {
            let source = includes.resolve(include)?;
            if self.shows_includes {
                let (path, includer, found) = (include.path, include.includer, &source.name);
                _ = writeln!(
                    std::io::stdout(),
                    "Opening file [{path}], stack top [{includer}]\nResolved to [{found}]"
                );
            }
            Ok(source)
        };
        let mut messages = String::new();
        let output = self.compile_with(input, bytes, &mut resolver, &mut messages);
        _ = std::io::stderr().write_all(messages.as_bytes());
        self.message_file.map_or(Ok(()), |path| write_all(&[(path, messages.as_bytes())]))?;
        output
    }

    /// Adds the diagnostics to `messages`, and gives the output.
    pub(crate) fn compile_with<'s>(
        &self,
        input: &Path,
        bytes: &'s [u8],
        includes: &mut dyn IncludeResolver<'s>,
        messages: &mut String,
    ) -> CommandResult<Vec<u8>> {
        if bytes.starts_with(&SPIRV_MAGIC) {
            return Err(
                format!("`{}` is SPIR-V, which Umbrage writes but does not read", input.display()).into()
            );
        }
        let defines = self.macros();
        let options = Options { defines: &defines, ..self.options.clone() };

        let source = Source::new(input.display().to_string(), bytes);
        let compilation = match (self.preprocessed, self.profile) {
            _ if self.is_assembly => umbrage::assemble(source),
            (None, _) if umbrage::is_byte_code(bytes) => umbrage::translate(bytes, &options),
            (Some(_), _) => umbrage::preprocess(source, &options, includes),
            (None, None) => return Err("no profile is given; name one, as in `-T ps_5_0`".into()),
            (None, Some(profile)) => umbrage::compile_for(profile, source, &options, includes),
        };
        let mut diagnostics = compilation.diagnostics;
        if self.wants_debug_file {
            let what = "debug files, so `/Fd` writes nothing";
            diagnostics.push(Diagnostic {
                severity: Severity::Warning,
                ..Diagnostic::unsupported(Span::NONE, what)
            });
        }
        diagnostics.retain(|diagnostic: &Diagnostic| diagnostic.is_error() || !self.hides_warnings);
        *messages += &self.format.render(&compilation.sources, &diagnostics);
        if !compilation.dump.is_empty() {
            write_all(&[(Path::new(STANDARD_STREAM), compilation.dump.as_bytes())])?;
        }
        Ok(compilation.output.ok_or(Failure::Reported)?.bytes)
    }

    fn macros(&self) -> Vec<(&'a str, &'a str)> {
        self.defines.iter().map(|it| it.split_once('=').unwrap_or((it, "1"))).collect()
    }

    /// What the source's `#pragma def`s give.
    pub(crate) fn host_constants(&self, input: &Path, bytes: &[u8], profile: Profile) -> Vec<HostRegister> {
        let options = Options { profile, defines: &self.macros(), ..self.options.clone() };
        let source = Source::new(input.display().to_string(), bytes);
        umbrage::host_constants(source, &options, &mut FileIncludes::new(input, &self.include_folders))
    }

    fn write(&self, code: &[u8], rule: &str) -> CommandResult {
        let mut files = vec![(self.dependency_file, rule.as_bytes()), (self.preprocessed, code)];
        let (listing, header, private_data);
        if self.preprocessed.is_none() {
            let wants_listing =
                self.listing.is_some() || self.header.is_some() && self.options.target == Target::Dxbc;
            listing =
                if wants_listing { self.list(code).map_err(|error| error.message)? } else { String::new() };
            let variable =
                self.header_variable.map_or_else(|| format!("g_{}", self.options.entry_point), str::to_owned);
            header = self
                .header
                .map(|_| header::write(&variable, &listing, code))
                .transpose()?
                .unwrap_or_default();
            let data = self.private_data.map(|_| container::extract(code, Part::Private)).transpose();
            private_data = data.map_err(|error| error.message)?.unwrap_or_default();
            files.extend([(self.object, code), (self.listing, listing.as_bytes())]);
            files.extend([(self.header, header.as_bytes()), (self.private_data, &private_data)]);
        }
        Ok(write_all(
            &files.into_iter().filter_map(|(path, bytes)| Some((path?, bytes))).collect::<Vec<_>>(),
        )?)
    }

    fn list(&self, code: &[u8]) -> Result<String, Diagnostic> {
        match self.options.target {
            Target::Spirv => umbrage::list_spirv(code),
            _ => umbrage::list(code, &self.list_options),
        }
    }
}

/// Fails if two outputs are one file, which would keep only the later. A stream or a device takes both.
fn refuse_repeats<'p>(outputs: impl Iterator<Item = &'p Path>) -> CommandResult {
    let outputs: Vec<_> = outputs.filter(|&path| path != STANDARD_STREAM).collect();
    let is_same = |a: &Path, b: &Path| {
        a.file_name() == b.file_name() && absolute(a).ok() == absolute(b).ok() && (a.is_file() || !a.exists())
    };
    match (0..outputs.len()).find(|&at| outputs[..at].iter().any(|earlier| is_same(earlier, outputs[at]))) {
        Some(at) => Err(format!("two outputs would be written to `{}`", outputs[at].display()).into()),
        None => Ok(()),
    }
}
