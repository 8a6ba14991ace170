//! `umbrage run` and `umbrage diff`, which execute byte code in VSIR's interpreter. HLSL is compiled first.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use umbrage::{Model, Profile, Stage};
use umbrage_diff::{Settings, Stimulus, Verdict, Word};
use umbrage_vsir::Program;

use crate::arguments::SourceFlags;
use crate::{Failure, Outcome};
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
}

#[derive(Args)]
pub(crate) struct Run {
    /// HLSL or byte code
    file: PathBuf,
    /// Give a uniform or an input semantic these values, in the order of memory, in place of seeded ones
    #[arg(long, value_name = "NAME=VALUE,...")]
    set: Vec<String>,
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

impl Common {
    /// HLSL with no profile of its own takes `fallback`. Also says whether the program is level 9 code.
    fn load(&self, path: &Path, bytes: &[u8], fallback: Option<Profile>) -> Outcome<(Program, bool)> {
        let fallback = fallback.map(|profile| profile.to_string());
        let mut request = self.source.request();
        request.profile = request.profile.or(fallback.as_deref());
        let compiled = (!umbrage::is_byte_code(bytes)).then(|| request.compile(path, bytes)).transpose()?;
        let named = |error: &dyn std::fmt::Display| format!("`{}`: {error}", path.display());
        let code = compiled.as_deref().unwrap_or(bytes);
        let level_9 = if self.level_9 { umbrage::load_level_9(code).transpose() } else { None };
        let is_level_9 = level_9.is_some();
        let program =
            level_9.unwrap_or_else(|| umbrage::load(code)).map_err(|error| named(&error.message))?;
        umbrage_vsir::verify(&program).map_err(|error| named(&error))?;
        Ok((program, is_level_9))
    }

    /// Fails if `--level-9` had nothing to choose, since other code would then pass for it.
    fn check_level_9(&self, was_found: bool) -> Outcome {
        if self.level_9 && !was_found {
            return Err("`--level-9` needs a shader of a level 9 profile, such as ps_4_0_level_9_3".into());
        }
        Ok(())
    }
}

impl Run {
    pub(crate) fn run(&self) -> Outcome {
        let (program, is_level_9) = self.common.load(&self.file, &files::read(&self.file)?, None)?;
        self.common.check_level_9(is_level_9)?;
        let mut stimulus = Stimulus::new(&program.interface, self.common.seed.into(), false);
        self.set.iter().try_for_each(|setting| set(&mut stimulus, &program, setting))?;
        let observation = umbrage_diff::observe(&program, &stimulus, self.common.step_limit, None);
        let observation = observation.map_err(|limit| limit.to_string())?;
        let mut text = format!("inputs:\n{}outputs:\n", inputs(&mut stimulus, &program, None));
        text.extend(observation.to_string().lines().map(|line| format!("  {line}\n")));
        text.extend(observation.undefined.map(|what| format!("the result is undefined, for {what}\n")));
        print(&format!("{text}{} instructions executed\n", observation.steps))
    }
}

impl Diff {
    pub(crate) fn run(&self) -> Outcome {
        let files = [&self.first, &self.second];
        let bytes = [files::read(files[0])?, files::read(files[1])?];
        let profile = bytes.iter().find_map(|bytes| Some(umbrage::load(bytes).ok()?.interface.profile));
        let has_level_9 = bytes.iter().any(|bytes| umbrage::load_level_9(bytes).is_ok_and(|it| it.is_some()));
        let newest = if has_level_9 && self.common.level_9 { Model::Level9_3 } else { Model::V5_1 };
        let profile = profile.map(|profile| Profile { model: profile.model.min(newest), ..profile });
        let [first, second] = [0, 1].map(|side| self.common.load(files[side], &bytes[side], profile));
        let ((first, first_is_level_9), (second, second_is_level_9)) = (first?, second?);
        self.common.check_level_9(first_is_level_9 || second_is_level_9)?;
        let (a, b) = (&first.interface, &second.interface);
        if (a.profile.stage, a.state.thread_group) != (b.profile.stage, b.state.thread_group) {
            let what = if (a.profile.stage, b.profile.stage) == (Stage::Compute, Stage::Compute) {
                "thread groups"
            } else {
                "stages"
            };
            return Err(format!("the shaders have different {what}").into());
        }
        let (seed, step_limit) = (u64::from(self.common.seed), self.common.step_limit);
        let settings = Settings {
            seeds: seed..seed + u64::from(self.runs),
            step_limit,
            tolerance: self.tolerance,
            ..Settings::default()
        };
        let report = umbrage_diff::diff(&first, &second, &settings);
        let details = match &report.verdict {
            Verdict::Equal => format!(
                " in {} runs, with {} and {} instructions executed",
                report.compared, report.steps[0], report.steps[1]
            ),
            Verdict::Different(difference) => {
                let inputs = inputs(
                    &mut Stimulus::new(a, difference.seed, false),
                    &first,
                    difference.place.invocation(),
                );
                format!("\ninputs:\n{inputs}`umbrage run --seed {}` repeats the run", difference.seed)
            }
            Verdict::Inconclusive(_) => String::new(),
        };
        print(&format!("{}{details}\n", report.verdict))?;
        if report.verdict == Verdict::Equal { Ok(()) } else { Err(Failure::Reported) }
    }
}

fn print(text: &str) -> Outcome {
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

fn set(stimulus: &mut Stimulus, program: &Program, setting: &str) -> Outcome {
    let (name, list) =
        setting.split_once('=').ok_or_else(|| format!("`--set {setting}` needs `=` and values"))?;
    let mut outcome = Err(format!("the shader reads no uniform or input named `{name}`"));
    umbrage_diff::values(stimulus, &program.interface, |value| {
        let is_semantic = |given: &str| value.invocation.is_some() && value.name.eq_ignore_ascii_case(given);
        if value.name != name && !is_semantic(name) && !is_semantic(&format!("{name}0")) {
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
                    Word::Float(_) => text.parse().ok().map(f32::to_bits),
                    Word::Integer(_) => text.parse().or_else(|_| text.parse().map(i32::cast_unsigned)).ok(),
                };
                parsed
                    .map(|parsed| *bits = parsed)
                    .ok_or_else(|| format!("`{text}` is no value for `{name}`"))
            }),
        };
    });
    Ok(outcome?)
}
