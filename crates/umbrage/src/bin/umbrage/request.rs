//! One run of the compiler, as any command line asks for it.

use std::io::Write;
use std::path::{Path, PathBuf, absolute};

use umbrage::container::{self, Part, SideOutput};
use umbrage::files::{self, FileIncludes, STANDARD_STREAM, write_all};
use umbrage::flags::Arguments;
use umbrage::{Diagnostic, Include, IncludeResolver, Options, Output, Profile, Source, Target};
use umbrage_diff::HostRegister;

use crate::messages::MessageFormat;
use crate::{CommandResult, Failure, header};

pub(crate) struct CompileRequest<'a> {
    pub arguments: Arguments<'a>,
    pub format: MessageFormat,
    /// The input is a listing.
    pub is_assembly: bool,
    /// The type of the bytes in a C header.
    pub header_type: &'static str,
}

impl<'a> CompileRequest<'a> {
    pub(crate) fn new(arguments: Arguments<'a>, format: MessageFormat) -> Self {
        Self { arguments, format, is_assembly: false, header_type: "BYTE" }
    }

    pub(crate) fn run(&self) -> CommandResult {
        let input = self.arguments.input.ok_or(match self.arguments.preprocessed {
            Some(_) if self.format == MessageFormat::Fxc => {
                "no input file is given; the file after `/P` is the output, as in `/P a.i a.hlsl`"
            }
            _ => "no input file is given",
        })?;
        self.run_on(input, files::read(input)?)
    }

    pub(crate) fn run_on(&self, input: &Path, bytes: Vec<u8>) -> CommandResult {
        let arguments = &self.arguments;
        let mut includes = FileIncludes::from(arguments.search_path(input));
        // Byte code may be changed in place, as FXC allows. A source is never replaced.
        let outputs = || arguments.products().chain(arguments.dependency_file).chain(arguments.message_file);
        self.protect(
            input,
            outputs().filter(|&output| !arguments.is_compiled || Some(output) != arguments.object),
        )?;
        refuse_repeats(outputs())?;
        if arguments.is_compiled && !umbrage::is_byte_code(&bytes) {
            return Err(
                format!("`{}` is not Direct3D byte code or a compiled effect", input.display()).into()
            );
        }
        let code = if arguments.is_compiled {
            bytes
        } else {
            self.compile_from(input, &bytes, &mut includes)?.bytes
        };
        includes.files().try_for_each(|include| self.protect(include, outputs()))?;
        let rule =
            arguments.dependency_file.map(|_| arguments.make_rule(input, includes.files())).transpose()?;
        let mut others =
            Vec::from_iter(arguments.dependency_file.map(PathBuf::from).zip(rule.map(String::into_bytes)));
        if arguments.only_lists_dependencies {
            return Ok(write_all(&Vec::from_iter(others.iter().map(|(path, rule)| (&**path, &**rule))))?);
        }
        for (&output, path) in SideOutput::ALL.iter().zip(arguments.side_files) {
            let bytes = path.map(|_| output.of(&code)).transpose().map_err(|error| error.message)?;
            others.extend(output.file_name(&code, path.and_then(Path::to_str)).map(PathBuf::from).zip(bytes));
        }
        self.write(&arguments.edits.apply(code)?, &others)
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
    pub(crate) fn compile(&self, input: &Path, bytes: &[u8]) -> CommandResult<Output> {
        self.compile_from(input, bytes, &mut FileIncludes::from(self.arguments.search_path(input)))
    }

    fn compile_from(
        &self,
        input: &Path,
        bytes: &[u8],
        includes: &mut FileIncludes<'_>,
    ) -> CommandResult<Output> {
        let mut resolver = |include: Include<'_>| {
            let source = includes.resolve(include)?;
            if self.arguments.shows_includes {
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
        self.arguments.message_file.map_or(Ok(()), |path| write_all(&[(path, messages.as_bytes())]))?;
        output
    }

    /// Adds the diagnostics to `messages`, and gives the output.
    pub(crate) fn compile_with<'s>(
        &self,
        input: &Path,
        bytes: &'s [u8],
        includes: &mut dyn IncludeResolver<'s>,
        messages: &mut String,
    ) -> CommandResult<Output> {
        refuse_spirv(input, bytes)?;
        let source = Source::new(input.display().to_string(), bytes);
        let compilation = if self.is_assembly {
            umbrage::assemble(source)
        } else {
            self.arguments.compile(source, includes)
        };
        *messages += &self.format.render(&compilation.sources, &compilation.diagnostics);
        if !compilation.dump.is_empty() {
            write_all(&[(Path::new(STANDARD_STREAM), compilation.dump.as_bytes())])?;
        }
        compilation.output.ok_or(Failure::Reported)
    }

    /// What the source's `#pragma def`s give.
    pub(crate) fn host_constants(&self, input: &Path, bytes: &[u8], profile: Profile) -> Vec<HostRegister> {
        let source = Source::new(input.display().to_string(), bytes);
        let mut includes = FileIncludes::from(self.arguments.search_path(input));
        self.arguments.with_options(|options| {
            umbrage::host_constants(source, &Options { profile, ..options.clone() }, &mut includes)
        })
    }

    fn write(&self, code: &[u8], others: &[(PathBuf, Vec<u8>)]) -> CommandResult {
        let arguments = &self.arguments;
        let mut files = Vec::from_iter(others.iter().map(|(path, bytes)| (Some(&**path), &**bytes)));
        files.push((arguments.preprocessed, code));
        let (listing, header, private_data);
        if arguments.preprocessed.is_none() {
            let wants_listing = arguments.listing.is_some()
                || arguments.header.is_some() && arguments.options.target.is_direct3d();
            listing =
                if wants_listing { self.list(code).map_err(|error| error.message)? } else { String::new() };
            let variable = arguments
                .header_variable
                .map_or_else(|| format!("g_{}", arguments.options.entry_point), str::to_owned);
            header = arguments
                .header
                .map(|_| header::write(self.header_type, &variable, &listing, code))
                .transpose()?
                .unwrap_or_default();
            let data = arguments.private_data.map(|_| container::extract(code, Part::Private)).transpose();
            private_data = data.map_err(|error| error.message)?.unwrap_or_default();
            files.extend([(arguments.object, code), (arguments.listing, listing.as_bytes())]);
            files.extend([(arguments.header, header.as_bytes()), (arguments.private_data, &private_data)]);
        }
        Ok(write_all(
            &files.into_iter().filter_map(|(path, bytes)| Some((path?, bytes))).collect::<Vec<_>>(),
        )?)
    }

    fn list(&self, code: &[u8]) -> Result<String, Diagnostic> {
        match self.arguments.options.target {
            Target::Spirv => umbrage::list_spirv(code),
            target if target.is_source() => Ok(String::from_utf8_lossy(code).into()),
            _ => umbrage::list(code, &self.arguments.list_options),
        }
    }
}

pub(crate) fn refuse_spirv(input: &Path, bytes: &[u8]) -> Result<(), String> {
    match umbrage::is_spirv(bytes) {
        true => Err(format!("`{}` is SPIR-V, which Umbrage writes but does not read", input.display())),
        false => Ok(()),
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
