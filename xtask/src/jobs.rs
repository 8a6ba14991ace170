//! Lists of jobs. A line has a name, a file, an entry point, a profile and FXC's or DXC's options, between tabs.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use umbrage::files::FileIncludes;
use umbrage::flags::{Arguments, Syntax};
use umbrage::{IncludeResolver, MessageStyle, Model, Options, Profile, Source};
use umbrage_vsir::Program;

use crate::{Result, diff, peers, selects};

pub(crate) struct Job<'a> {
    pub name: &'a str,
    /// From the list's folder, as the options' paths are.
    pub file: &'a str,
    pub entry: &'a str,
    pub profile: &'a str,
    pub options: &'a str,
}

impl<'a> Job<'a> {
    pub(crate) fn parse_list(list: &'a str) -> Result<Vec<Self>> {
        list.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(Self::parse).collect()
    }

    fn parse(line: &'a str) -> Result<Self> {
        match line.split('\t').chain([""]).collect::<Vec<_>>()[..] {
            [name, file, entry, profile, options, ..] => Ok(Self { name, file, entry, profile, options }),
            _ => Err(format!("a job needs a name, a file, an entry point and a profile: `{line}`").into()),
        }
    }

    pub(crate) fn is_effect(&self) -> bool {
        self.profile.starts_with("fx_")
    }

    pub(crate) fn is_for_dxc(&self) -> bool {
        self.profile.parse().is_ok_and(|profile: Profile| profile.model >= Model::V6_0)
    }

    /// Its options, with include folders that hold from anywhere, given the list's folder.
    pub(crate) fn options_from(&self, folder: &Path) -> Vec<String> {
        let absolute = |option: &str| match option.strip_prefix("-I") {
            Some(path) => format!("-I{}", folder.join(path).display()),
            None => option.to_owned(),
        };
        self.options.split_whitespace().map(absolute).collect()
    }

    /// The arguments of `umbrage`, less the input and the output.
    pub(crate) fn command_line(&self) -> impl Iterator<Item = &'a str> {
        ["fxc", "-nologo", "-T", self.profile, "-E", self.entry]
            .into_iter()
            .chain(self.options.split_whitespace())
    }
}

/// The arguments of a command that sets FXC's byte code for a list of jobs beside ours.
#[derive(clap::Args)]
pub(crate) struct Pairs {
    /// A list with one job a line: name, file, entry point, profile and options, between tabs.
    pub jobs: PathBuf,
    /// Only the jobs whose names hold one of these.
    #[arg(long, value_delimiter = ',', value_name = "TEXT")]
    only: Vec<String>,
    /// Only the jobs whose profiles hold one of these.
    #[arg(long, value_delimiter = ',', value_name = "TEXT")]
    profiles: Vec<String>,
    /// One of FXC's flags, less its dash, to add to each of our compilations: `Od`, say.
    #[arg(long)]
    flag: Vec<String>,
    /// The folder of FXC's NAME.dxbc files. By default, that of the reference compilers' results.
    #[arg(long, value_name = "FOLDER")]
    fxc: Option<PathBuf>,
    /// The command that compiles ours. By default it is built, beside this one.
    #[arg(long, value_name = "FILE")]
    umbrage: Option<PathBuf>,
}

impl Pairs {
    /// Gives the chosen jobs of the list's text.
    pub(crate) fn open<'a>(&'a self, list: &'a str) -> Result<(Vec<Job<'a>>, Compilers<'a>)> {
        let mut jobs = Job::parse_list(list)?;
        jobs.retain(|job| selects(&self.profiles, job.profile) && selects(&self.only, job.name));
        let fxc =
            self.fxc.clone().or_else(|| Some(peers::results()?.join("fxc"))).ok_or("give --fxc FOLDER")?;
        let sources = std::path::absolute(&self.jobs)?.with_file_name("");
        Ok((jobs, Compilers { fxc, sources, arguments: self, umbrage: OnceLock::new() }))
    }
}

/// Compiles for the interpreter, or gives the first error.
fn load_hlsl<'a>(
    source: Source<'a>,
    options: &Options,
    includes: &mut dyn IncludeResolver<'a>,
) -> Result<Vec<Program>> {
    let (programs, mut compilation) = umbrage::load_hlsl_shaders(source, options, includes);
    compilation.diagnostics.retain(umbrage::Diagnostic::is_error);
    match compilation.messages(MessageStyle::Plain).lines().next() {
        Some(error) => Err(error.into()),
        None => Ok(programs),
    }
}

/// Where the two byte codes of a job come from.
pub(crate) struct Compilers<'a> {
    pub fxc: PathBuf,
    sources: PathBuf,
    arguments: &'a Pairs,
    /// It is built when it is first needed.
    umbrage: OnceLock<Result<PathBuf>>,
}

impl Compilers<'_> {
    pub(crate) fn fxc_code(&self, job: &Job) -> Result<Vec<u8>> {
        let path = self.fxc.join(format!("{}.dxbc", job.name));
        Ok(std::fs::read(&path).map_err(|error| format!("{}: {error}", path.display()))?)
    }

    /// From the folder `dxc` beside FXC's.
    pub(crate) fn dxc_code(&self, job: &Job) -> Result<Vec<u8>> {
        let path = self.fxc.with_file_name("dxc").join(format!("{}.dxil", job.name));
        Ok(std::fs::read(path).map_err(|_| "DXC gave no byte code")?)
    }

    /// What we make of a job of model 6.
    pub(crate) fn our_programs(&self, job: &Job) -> Result<Vec<Program>> {
        let added: Vec<_> = self.arguments.flag.iter().map(|flag| format!("-{flag}")).collect();
        let words = ["-E", job.entry].into_iter().chain(job.options.split_whitespace());
        let arguments = Arguments::parse(Syntax::Dxc, words.chain(added.iter().map(String::as_str)))?;
        let folders: Vec<_> =
            arguments.include_folders.iter().map(|folder| self.sources.join(folder)).collect();
        let (folders, path) =
            (Vec::from_iter(folders.iter().map(PathBuf::as_path)), self.sources.join(job.file));
        let (bytes, profile) = (std::fs::read(&path)?, job.profile.parse()?);
        arguments.with_options(|options| {
            let source = Source::new(path.display().to_string(), &bytes);
            let options = Options { profile, verify: true, ..options.clone() };
            load_hlsl(source, &options, &mut FileIncludes::new(&path, &folders))
        })
    }

    pub(crate) fn our_code(&self, job: &Job) -> Result<Vec<u8>> {
        let umbrage = self.umbrage.get_or_init(|| match &self.arguments.umbrage {
            Some(given) => Ok(std::path::absolute(given)?),
            None => diff::build_umbrage(),
        });
        job.compile(umbrage.as_ref().map_err(ToString::to_string)?, &self.sources, &self.arguments.flag)
    }
}
