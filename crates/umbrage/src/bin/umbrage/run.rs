//! `umbrage run` and `umbrage diff`, which execute byte code in VSIR's interpreter. HLSL is compiled first.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use umbrage::interface::{Dimension, ResourceKind};
use umbrage::{Model, Options, Profile, Source, Stage};
use umbrage_diff::{HostRegister, ObservedWord, Settings, Stimulus, Verdict};
use umbrage_vsir::Program;
use umbrage_vsir::interpreter::{Binding, Slot};

use crate::png_file::{LONGEST_SIDE, Picture};
use crate::render::{self, Render};
use crate::request::CompileRequest;
use crate::source_flags::SourceFlags;
use crate::{CommandResult, Failure};
use umbrage::files;
use umbrage::files::{STANDARD_STREAM, write_all};

/// What both commands take.
#[derive(Args)]
struct Common {
    #[command(flatten)]
    source: SourceFlags,
    /// The seed of the inputs, or of the first run's
    #[arg(long, default_value_t = 0)]
    seed: u32,
    /// The most instructions that one run may execute
    #[arg(long, default_value_t = Settings::default().step_limit)]
    step_limit: u64,
    /// Of a level 9 profile, take the code for Direct3D 9, and not that of model 4
    #[arg(long)]
    level_9: bool,
    /// Of a library, take only this shader
    #[arg(long, value_name = "NAME")]
    export: Option<String>,
    /// The value of a `#pragma def` register, where only byte code is given
    #[arg(long, value_name = "cN=X,Y,Z,W", value_parser = host_constant)]
    def: Vec<HostRegister>,
}

fn host_constant(text: &str) -> Result<HostRegister, &'static str> {
    let parse = || {
        let (register, values) = text.strip_prefix(['c', 'C'])?.split_once('=')?;
        let values: Option<Vec<f32>> = values.split(',').map(|value| value.trim().parse().ok()).collect();
        Some((register.parse().ok()?, values?.try_into().ok()?))
    };
    parse().ok_or("expected a register and four numbers, as in c0=0,1,2,0.5")
}

fn picture_size(text: &str) -> Result<[u32; 2], String> {
    let side = |text: &str| text.parse().ok().filter(|side| (1..=LONGEST_SIDE).contains(side));
    let size = text.split_once('x').and_then(|(width, height)| Some([side(width)?, side(height)?]));
    size.ok_or_else(|| format!("expected two numbers from 1 to {LONGEST_SIDE}, as in 640x480"))
}

/// A shader, or those of a library, ready to run.
struct Loaded {
    programs: Vec<Program>,
    is_level_9: bool,
    host_constants: Vec<HostRegister>,
}

#[derive(Args)]
pub(crate) struct RunCommand {
    /// HLSL or byte code
    file: PathBuf,
    /// Give a uniform or an input semantic these values, in the order of memory, in place of seeded ones
    #[arg(long, value_name = "NAME=VALUE,...")]
    set: Vec<String>,
    /// Take the inputs that `diff` gives FILE when this is the second shader
    #[arg(long, value_name = "OTHER")]
    against: Option<PathBuf>,
    /// Give a texture the pixels of a PNG file
    #[arg(long, value_name = "NAME=FILE")]
    texture: Vec<String>,
    /// Run a pixel or compute shader over a whole picture, and write that as PNG
    #[arg(short, long, value_name = "FILE", conflicts_with_all = ["against", "verbose"])]
    output: Option<PathBuf>,
    /// The picture's size, if not that of the first texture, or 256x256
    #[arg(long, value_name = "WIDTHxHEIGHT", value_parser = picture_size, requires = "output")]
    size: Option<[u32; 2]>,
    /// Print the inputs and the number of instructions too
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
pub(crate) struct Diff {
    /// The reference: HLSL or byte code
    first: PathBuf,
    /// The shader to check against it
    second: PathBuf,
    /// The number of runs, each with inputs of its own
    #[arg(long, default_value_t = Settings::default().seeds.end as u32)]
    runs: u32,
    /// The relative error that is always allowed
    #[arg(long, default_value_t = Settings::default().tolerance)]
    tolerance: f32,
    #[command(flatten)]
    common: Common,
}

fn load_model_6(
    request: &CompileRequest,
    path: &Path,
    bytes: &[u8],
    profile: Profile,
) -> CommandResult<Vec<Program>> {
    let mut includes = files::FileIncludes::new(path, &request.arguments.include_folders);
    let (programs, compilation) = request.arguments.with_options(|options| {
        let source = Source::new(path.display().to_string(), bytes);
        umbrage::load_hlsl_shaders(source, &Options { profile, ..options.clone() }, &mut includes)
    });
    eprint!("{}", request.format.render(&compilation.sources, &compilation.diagnostics));
    compilation.output.map(|_| programs).ok_or(Failure::Reported)
}

impl Common {
    /// HLSL with no profile of its own takes `fallback`.
    fn load(&self, path: &Path, bytes: &[u8], fallback: Option<Profile>) -> CommandResult<Loaded> {
        let fallback = fallback.map(|profile| profile.to_string());
        let mut request = self.source.request();
        request.arguments.profile = request.arguments.profile.or(fallback.as_deref());
        let profile = request.arguments.profile.and_then(|profile| profile.parse::<Profile>().ok());
        if let Some(profile) = profile.filter(|it| it.model >= Model::V6_0 && !umbrage::is_byte_code(bytes)) {
            let programs = load_model_6(&request, path, bytes, profile)?;
            return Ok(Loaded { programs, is_level_9: false, host_constants: Vec::new() });
        }
        let compiled = (!umbrage::is_byte_code(bytes))
            .then(|| request.compile(path, bytes).map(|it| it.bytes))
            .transpose()?;
        let named = |error: &dyn std::fmt::Display| format!("`{}`: {error}", path.display());
        let code = compiled.as_deref().unwrap_or(bytes);
        let level_9 = if self.level_9 { umbrage::load_level_9(code).transpose() } else { None };
        let is_level_9 = level_9.is_some();
        let programs = level_9.map_or_else(|| umbrage::load_shaders(code), |program| Ok(vec![program?]));
        let programs = programs.map_err(|error| named(&error.message))?;
        programs.iter().try_for_each(umbrage_vsir::verify).map_err(|error| named(&error))?;
        let profile = programs.first().map(|program| program.interface.profile);
        let with_constants = profile.filter(|profile| compiled.is_some() && profile.model < Model::Level9_0);
        let host_constants = with_constants.map(|profile| request.host_constants(path, bytes, profile));
        Ok(Loaded { programs, is_level_9, host_constants: host_constants.unwrap_or_default() })
    }

    /// The programs of one or two files, and the settings that they and the flags decide.
    fn load_all(&self, files: &[&PathBuf]) -> CommandResult<(Vec<Vec<Program>>, Settings)> {
        let bytes: Vec<_> = files.iter().map(|file| files::read(file)).collect::<Result<_, _>>()?;
        let profile = bytes.iter().find_map(|bytes| {
            let interface = umbrage::load_shaders(bytes).ok()?.pop()?.interface;
            Some(Profile {
                stage: interface.export.map_or(interface.profile.stage, |_| Stage::Library),
                ..interface.profile
            })
        });
        let has_level_9 = bytes.iter().any(|bytes| umbrage::load_level_9(bytes).is_ok_and(|it| it.is_some()));
        let newest = if has_level_9 && self.level_9 { Model::Level9_3 } else { Model::V6_9 };
        let profile = profile.map(|profile| Profile { model: profile.model.min(newest), ..profile });
        // The messages of both sources are shown.
        let shaders: Vec<_> =
            files.iter().zip(&bytes).map(|(file, bytes)| self.load(file, bytes, profile)).collect();
        let shaders: Vec<_> = shaders.into_iter().collect::<CommandResult<_>>()?;
        // Other code would else pass for level 9's.
        if self.level_9 && !shaders.iter().any(|shader| shader.is_level_9) {
            return Err("`--level-9` needs a shader of a level 9 profile, such as ps_4_0_level_9_3".into());
        }
        let host_constants =
            shaders.iter().flat_map(|it| &it.host_constants).chain(&self.def).copied().collect();
        let settings = Settings { step_limit: self.step_limit, host_constants, ..Settings::default() };
        let mut programs = Vec::from_iter(shaders.into_iter().map(|shader| shader.programs));
        if let Some(only) = &self.export {
            programs[0].retain(|program| export_name(program) == Some(only));
        }
        if programs[0].is_empty() {
            return Err(self
                .export
                .as_ref()
                .map_or("the library has no shaders".into(), |only| {
                    format!("no shader is exported as `{only}`")
                })
                .into());
        }
        Ok((programs, settings))
    }
}

impl RunCommand {
    pub(crate) fn run(&self) -> CommandResult {
        let files = Vec::from_iter([&self.file].into_iter().chain(&self.against));
        let (programs, settings) = self.common.load_all(&files)?;
        for program in &programs[0] {
            let other = programs.get(1).and_then(|others| umbrage_diff::counterpart(program, others));
            export_name(program).map_or(Ok(()), |name| print(&format!("{}:\n", name.escape_debug())))?;
            self.run_one(&Vec::from_iter([program].into_iter().chain(other)), &settings)?;
        }
        Ok(())
    }

    /// Runs the first of some programs, with the inputs that a comparison of them all would give.
    fn run_one(&self, programs: &[&Program], settings: &Settings) -> CommandResult {
        let (program, mut stimulus) =
            (programs[0], Stimulus::of_comparison(programs, self.common.seed.into(), settings));
        if self.output.is_some() {
            render::clear(&mut stimulus, &program.interface);
        }
        self.set.iter().try_for_each(|setting| set(&mut stimulus, program, setting))?;
        let sizes = self
            .texture
            .iter()
            .map(|texture| self.bind_texture(&mut stimulus, program, texture))
            .collect::<CommandResult<Vec<_>>>()?;
        if let Some(output) = &self.output {
            self.common.source.request().protect(&self.file, [&**output])?;
            let is_set = |name: String| {
                self.set
                    .iter()
                    .filter_map(|it| it.split_once('='))
                    .any(|(given, _)| is_semantic(&name, given))
            };
            let inputs = program
                .interface
                .inputs
                .iter()
                .zip(stimulus.invocations.iter().flat_map(|it| &it.inputs).flatten());
            let fixed_inputs = inputs
                .map(|(it, &words)| is_set(format!("{}{}", it.semantic, it.index)).then_some(words))
                .collect();
            let size = self.size.or(sizes.first().copied()).unwrap_or([256; 2]);
            return Render {
                program,
                bindings: stimulus.bindings,
                fixed_inputs,
                size,
                step_limit: self.common.step_limit,
            }
            .picture()?
            .write(output);
        }
        let observation = umbrage_diff::observe(program, &stimulus, self.common.step_limit, None);
        let observation = observation.map_err(|limit| limit.to_string())?;
        let mut text = observation.to_string();
        if self.verbose {
            let outputs = String::from_iter(text.lines().map(|line| format!("  {line}\n")));
            text = format!(
                "inputs:\n{}outputs:\n{outputs}{} instructions executed\n",
                inputs(&mut stimulus, program, None),
                observation.steps
            );
        }
        text.extend(observation.undefined.map(|what| format!("the result is undefined, for {what}\n")));
        print(&text)
    }

    /// Gives the picture's size.
    fn bind_texture(
        &self,
        stimulus: &mut Stimulus,
        program: &Program,
        setting: &str,
    ) -> CommandResult<[u32; 2]> {
        let (name, file) =
            setting.split_once('=').ok_or_else(|| format!("`--texture {setting}` needs `=` and a file"))?;
        let mut textures = program.interface.resources.iter().filter(|it| it.dimension == Dimension::D2);
        let texture = textures
            .find(|it| it.name == name)
            .ok_or_else(|| format!("the shader uses no 2D texture named `{name}`"))?;
        self.common.source.request().protect(Path::new(file), self.output.as_deref())?;
        let picture = Picture::read(Path::new(file))?;
        let image = picture.to_image(render::has_integers(texture), texture.kind == ResourceKind::Texture);
        stimulus.bindings.insert(Slot::of(texture, 0), Binding::Image(image));
        Ok(picture.size)
    }
}

/// Whether a user's spelling names a semantic with its index.
fn is_semantic(semantic: &str, given: &str) -> bool {
    [Some(semantic), semantic.strip_suffix('0')]
        .into_iter()
        .flatten()
        .any(|name| name.eq_ignore_ascii_case(given))
}

impl Diff {
    pub(crate) fn run(&self) -> CommandResult {
        let (programs, settings) = self.common.load_all(&[&self.first, &self.second])?;
        let mut pairs = Vec::new();
        for first in &programs[0] {
            let missing = || {
                format!(
                    "the second library has no `{}`",
                    export_name(first).unwrap_or_default().escape_debug()
                )
            };
            let second = umbrage_diff::counterpart(first, &programs[1]).ok_or_else(missing)?;
            let (a, b) = (&first.interface, &second.interface);
            if (a.profile.stage, a.state.thread_group) != (b.profile.stage, b.state.thread_group) {
                let what = if a.profile.stage == b.profile.stage { "thread groups" } else { "stages" };
                return Err(format!("the shaders have different {what}").into());
            }
            pairs.push([first, second]);
        }
        let seed = u64::from(self.common.seed);
        let settings =
            Settings { seeds: seed..seed + u64::from(self.runs), tolerance: self.tolerance, ..settings };
        let ([first, second], report) =
            umbrage_diff::diff_pairs(&pairs, &settings).ok_or("there is no shader")?;
        let details = match &report.verdict {
            Verdict::Equal => {
                let ([a, b], [first, second]) =
                    (report.steps, report.coverage.each_ref().map(|it| it.percent()));
                format!(
                    " in {} runs, with {a} and {b} instructions executed\n\
                     {first}% of the first shader's instructions ran, and {second}% of the second's",
                    report.compared
                )
            }
            Verdict::Different(difference) => {
                let seed = difference.seed;
                let mut stimulus = Stimulus::of_comparison(&[first, second], seed, &settings);
                let inputs = inputs(&mut stimulus, first, difference.place.invocation());
                let needs_both =
                    seed >= umbrage_diff::FIRST_AIMED_SEED || !settings.host_constants.is_empty();
                let against = if needs_both { " --against OTHER" } else { "" };
                let export = export_name(first)
                    .map(|name| format!(" --export {}", name.escape_debug()))
                    .unwrap_or_default();
                format!("\ninputs:\n{inputs}`umbrage run --seed {seed}{export}{against}` repeats the run")
            }
            Verdict::Inconclusive(_) => String::new(),
        };
        print(&format!("{}{details}\n", report.verdict))?;
        if report.verdict == Verdict::Equal { Ok(()) } else { Err(Failure::Reported) }
    }
}

fn export_name(program: &Program) -> Option<&str> {
    program.interface.export.as_ref().map(|export| export.name.as_str())
}

fn print(text: &str) -> CommandResult {
    Ok(write_all(&[(Path::new(STANDARD_STREAM), text.as_bytes())])?)
}

/// The uniforms, and the inputs of one invocation or of all.
fn inputs(stimulus: &mut Stimulus, program: &Program, only: Option<usize>) -> String {
    let mut text = String::new();
    umbrage_diff::values(stimulus, &program.interface, |value| {
        let place = match value.invocation {
            Some((invocation, _)) if only.is_some_and(|only| only != invocation) => return,
            Some((invocation, vertex)) => format!("[{invocation}.{vertex}] "),
            None => String::new(),
        };
        let words: Vec<_> = value.words.iter().map(|(word, _)| word.to_string()).collect();
        _ = writeln!(text, "  {place}{} = {}", value.name.escape_debug(), words.join(", "));
    });
    text
}

fn set(stimulus: &mut Stimulus, program: &Program, setting: &str) -> CommandResult {
    let (name, list) =
        setting.split_once('=').ok_or_else(|| format!("`--set {setting}` needs `=` and values"))?;
    let mut outcome = Err(format!("the shader reads no uniform or input named `{name}`"));
    umbrage_diff::values(stimulus, &program.interface, |value| {
        if value.name != name && !(value.invocation.is_some() && is_semantic(&value.name, name)) {
            return;
        }
        let (given, count) = (list.split(',').map(str::trim), value.words.len());
        outcome = match given.clone().count() {
            length if length > count => Err(format!(
                "`{name}` takes {count} value{}, not {length}",
                if count == 1 { "" } else { "s" }
            )),
            _ => given.zip(value.words).try_for_each(|(text, (word, bits))| {
                let parsed = match word {
                    ObservedWord::Float(_) => text.parse().ok().map(f32::to_bits),
                    ObservedWord::Integer(_) => {
                        text.parse().or_else(|_| text.parse().map(i32::cast_unsigned)).ok()
                    }
                };
                parsed
                    .map(|parsed| *bits = parsed)
                    .ok_or_else(|| format!("`{text}` is no value for `{name}`"))
            }),
        };
    });
    Ok(outcome?)
}
