//! One run of the compiler, as either command line asks for it.

use std::io::Write;
use std::path::Path;

use umbrage::{
    Diagnostic, ListOptions, MessageStyle, Model, Options, Profile, RootSignatureVersion, Source, Stage,
    Target,
};

use crate::includes::{FileIncludes, read_input};
use crate::outputs::{STANDARD_STREAM, write_all};
use crate::{Failure, Outcome, header};

pub(crate) struct Request<'a> {
    pub input: Option<&'a Path>,
    /// As it was written. It takes the place of the one in `options`.
    pub profile: Option<&'a str>,
    /// Each as `NAME` or `NAME=VALUE`.
    pub defines: Vec<&'a str>,
    pub include_folders: Vec<&'a Path>,
    pub options: Options<'a>,
    pub style: MessageStyle,
    pub shows_includes: bool,
    pub hides_warnings: bool,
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
}

impl<'a> Request<'a> {
    pub(crate) fn new(style: MessageStyle) -> Self {
        Self {
            input: None,
            profile: None,
            defines: Vec::new(),
            include_folders: Vec::new(),
            options: Options::new(Profile { stage: Stage::Pixel, model: Model::V5_0 }, Target::Dxbc),
            style,
            shows_includes: false,
            hides_warnings: false,
            is_compiled: false,
            is_assembly: false,
            list_options: ListOptions::default(),
            object: None,
            listing: None,
            header: None,
            header_variable: None,
            preprocessed: None,
            message_file: None,
        }
    }

    pub(crate) fn run(&self) -> Outcome {
        let input = self.input.ok_or("no input file is given")?;
        let outputs = [self.object, self.listing, self.header, self.preprocessed, self.message_file];
        let real_input = input.canonicalize().ok();
        if outputs
            .into_iter()
            .flatten()
            .any(|output| output.canonicalize().is_ok_and(|it| Some(it) == real_input))
        {
            return Err(format!("the output would replace the input, `{}`", input.display()).into());
        }
        let bytes = read_input(input)?;
        if self.is_compiled {
            return self.write(&bytes);
        }
        let output = self.compile(input, &bytes)?;
        match self.preprocessed {
            Some(path) => write_all(&[(path, &output)]),
            None => self.write(&output),
        }
    }

    /// Reports the diagnostics, and gives the output.
    pub(crate) fn compile(&self, input: &Path, bytes: &[u8]) -> Outcome<Vec<u8>> {
        let defines: Vec<_> = self.defines.iter().map(|it| it.split_once('=').unwrap_or((it, "1"))).collect();
        let mut options = Options { defines: &defines, ..self.options.clone() };
        let mut includes = FileIncludes::new(input, &self.include_folders, self.shows_includes);
        let source = Source::new(input.display().to_string(), bytes);
        let compilation = match (self.preprocessed, self.profile) {
            _ if self.is_assembly => umbrage::assemble(source),
            (None, _) if umbrage::is_byte_code(bytes) => umbrage::translate(bytes, &options),
            (Some(_), _) => umbrage::preprocess(source, &options, &mut includes),
            (None, None) => return Err("no profile is given; name one, as in `-T ps_5_0`".into()),
            (None, Some(profile)) => match RootSignatureVersion::from_profile(profile) {
                Some(version) => {
                    options.root_signature_version = version;
                    umbrage::compile_root_signature(source, &options, &mut includes)
                }
                None => {
                    options.profile = parse_profile(profile)?;
                    umbrage::compile(source, &options, &mut includes)
                }
            },
        };
        let mut diagnostics = compilation.diagnostics;
        diagnostics.retain(|diagnostic: &Diagnostic| diagnostic.is_error() || !self.hides_warnings);
        self.report(&compilation.sources.render(&diagnostics, self.style))?;
        write_all(&[(Path::new(STANDARD_STREAM), compilation.dump.as_bytes())])?;
        Ok(compilation.output.ok_or(Failure::Reported)?.bytes)
    }

    fn report(&self, messages: &str) -> Outcome {
        _ = std::io::stderr().write_all(messages.as_bytes());
        self.message_file.map_or(Ok(()), |path| write_all(&[(path, messages.as_bytes())]))
    }

    fn write(&self, code: &[u8]) -> Outcome {
        let is_byte_code = self.options.target == Target::Dxbc;
        let wants_listing = self.listing.is_some() || self.header.is_some() && is_byte_code;
        let listing = if wants_listing {
            umbrage::list(code, &self.list_options).map_err(|error| error.message)?
        } else {
            String::new()
        };
        let variable =
            self.header_variable.map_or_else(|| format!("g_{}", self.options.entry_point), str::to_owned);
        let header =
            self.header.map(|_| header::write(&variable, &listing, code)).transpose()?.unwrap_or_default();
        let files =
            [(self.object, code), (self.listing, listing.as_bytes()), (self.header, header.as_bytes())];
        write_all(&files.into_iter().filter_map(|(path, bytes)| Some((path?, bytes))).collect::<Vec<_>>())
    }
}

fn parse_profile(text: &str) -> Outcome<Profile> {
    if text.starts_with("fx_") || text.starts_with("lib_") || text.starts_with("tx_") {
        return Err(format!("not supported: the profile {text}").into());
    }
    text.parse().map_err(|error: umbrage::UnknownProfile| error.to_string().into())
}
