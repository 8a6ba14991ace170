//! A `.shader_test` file as a list of steps.

mod command;
mod condition;
mod rays;
mod require;
mod resource;
mod state;
mod words;

pub(crate) use command::{Geometry, Probe, ProbeScalar, TestCommand};
pub(crate) use condition::ScriptCondition;
pub(crate) use require::Requirements;
use umbrage_base::Stage;
use words::{LineResult, ScriptWords};

use crate::gpu::{BindingSlot, Class, Instance, ResourceSpec, SamplerSpec, ShaderTable, VertexAttribute};
use crate::{D3DBC_MODELS, ModelRange, ScriptJob};

/// A parsed `.shader_test` file.
#[derive(Clone, Debug)]
pub struct Script {
    pub(crate) sections: Vec<ScriptSection>,
}

#[derive(Clone, Debug)]
pub(crate) struct ScriptSection {
    pub line: u32,
    /// Those of the last `[require]` before it.
    pub requirements: Requirements,
    pub body: SectionBody,
}

#[derive(Clone, Debug)]
pub(crate) enum SectionBody {
    Shader(ShaderSection),
    Preprocess { text: String, refused: bool },
    Resource(BindingSlot, ResourceSpec),
    Sampler(u32, SamplerSpec),
    InputLayout(Vec<VertexAttribute>),
    Scene(u32, Vec<Instance>),
    ShaderTable(ShaderTable),
    Test(Vec<TestLine>),
}

#[derive(Clone, Debug)]
pub(crate) struct ShaderSection {
    /// `None` for an effect.
    pub stage: Option<Stage>,
    source: Vec<u8>,
    hex_tag: Option<String>,
    /// It must be refused where any of these holds.
    refusals: Vec<ScriptCondition>,
}

#[derive(Clone, Debug)]
pub(crate) struct TestLine {
    pub line: u32,
    pub guard: ScriptCondition,
    pub command: TestCommand,
}

/// What is wrong with a script's own syntax.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScriptError {
    /// From 1.
    pub line: u32,
    /// The cause.
    pub message: String,
}

impl std::fmt::Display for ScriptError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for ScriptError {}

/// Says that a shader's body is assembly of models 1 to 3.
const ASSEMBLY: &str = "d3dbc-asm";

const STAGES: [(&str, Option<Stage>); 10] = [
    ("vertex shader", Some(Stage::Vertex)),
    ("hull shader", Some(Stage::Hull)),
    ("domain shader", Some(Stage::Domain)),
    ("geometry shader", Some(Stage::Geometry)),
    ("pixel shader", Some(Stage::Pixel)),
    ("compute shader", Some(Stage::Compute)),
    ("amplification shader", Some(Stage::Amplification)),
    ("mesh shader", Some(Stage::Mesh)),
    ("library", Some(Stage::Library)),
    ("effect", None),
];

/// The lines of one section's body, each with its number.
#[derive(Clone, Copy)]
struct Lines<'a>(&'a [(u32, &'a str)]);

impl Lines<'_> {
    /// Parses each line that is neither blank nor a comment.
    fn each(self, mut parse: impl FnMut(u32, &mut ScriptWords) -> LineResult<()>) -> Result<(), ScriptError> {
        for &(line, text) in self.0 {
            let mut words = ScriptWords::new(text.split(['%', '#', ';']).next().unwrap_or_default());
            if !words.is_empty() {
                let parsed = parse(line, &mut words).and_then(|()| words.end());
                parsed.map_err(|message| ScriptError { line, message })?;
            }
        }
        Ok(())
    }

    /// Comments become blank lines, so that the compiler's line numbers count from the header.
    fn source(self) -> String {
        self.0.iter().flat_map(|&(_, text)| [if text.starts_with('%') { "" } else { text }, "\n"]).collect()
    }
}

impl Script {
    /// Reads a script's text. Its shaders are not compiled yet.
    pub fn parse(text: &str) -> Result<Self, ScriptError> {
        let lines: Vec<(u32, &str)> = (1..).zip(text.trim_start_matches('\u{feff}').lines()).collect();
        let mut requirements = Requirements::default();
        let mut sections = Vec::new();
        for chunk in lines.chunk_by(|_, (_, next)| !next.starts_with('[')) {
            let (line, header) = chunk[0];
            let Some((header, _)) = header.strip_prefix('[').and_then(|rest| rest.split_once(']')) else {
                Lines(chunk).each(|_, _| Err("expected a section, such as `[test]`".into()))?;
                continue;
            };
            if header == "require" {
                requirements = Requirements::default();
                Lines(&chunk[1..]).each(|_, words| requirements.parse_line(words))?;
            } else {
                let body = parse_body(line, &mut ScriptWords::new(header), Lines(&chunk[1..]))?;
                sections.push(ScriptSection { line, requirements: requirements.clone(), body });
            }
        }
        Ok(Self { sections })
    }

    /// Every compilation that [`run`](crate::run) may ask for, so that a slow compiler can do them at once.
    pub fn jobs(&self, range: &ModelRange) -> Vec<ScriptJob> {
        let mut jobs = Vec::new();
        for ScriptSection { requirements, body, .. } in &self.sections {
            match body {
                SectionBody::Shader(shader) => jobs.extend(shader.job_to_run(requirements, range)),
                SectionBody::Test(_) => jobs.extend(default_vertex_shader(requirements, range)),
                _ => {}
            }
        }
        jobs
    }
}

/// The vertex shader of a script that has none.
pub(crate) fn default_vertex_shader(requirements: &Requirements, range: &ModelRange) -> Option<ScriptJob> {
    let source = b"float4 main(float4 position : POSITION) : SV_Position { return position; }".to_vec();
    let model = requirements.models(range).next()?;
    Some(ScriptJob { stage: Some(Stage::Vertex), model, source, is_bytecode: false, flags: Vec::new() })
}

impl ShaderSection {
    /// A job for each model that applies, with whether it must be refused.
    pub(crate) fn jobs(&self, requirements: &Requirements, range: &ModelRange) -> Vec<(ScriptJob, bool)> {
        let applies = self.hex_tag.as_ref().is_none_or(|tag| tag == range.hex_tag);
        let jobs = requirements.models(range).filter(|_| applies).map(|model| ScriptJob {
            stage: self.stage,
            model,
            source: self.source.clone(),
            is_bytecode: self.hex_tag.is_some(),
            flags: requirements.flags(model),
        });
        let is_refused = |job: &ScriptJob| self.refusals.iter().any(|condition| condition.holds(job.model));
        jobs.filter(ScriptJob::exists).map(|job| (job.clone(), is_refused(&job))).collect()
    }

    /// The job at the lowest model, unless that is refused or lacks the stage.
    pub(crate) fn job_to_run(&self, requirements: &Requirements, range: &ModelRange) -> Option<ScriptJob> {
        let (job, refused) = self.jobs(requirements, range).into_iter().next()?;
        let is_lowest = requirements.models(range).next() == Some(job.model);
        (job.stage.is_some() && is_lowest && !refused).then_some(job)
    }
}

fn parse_body(line: u32, header: &mut ScriptWords, lines: Lines) -> Result<SectionBody, ScriptError> {
    let in_header = |message| ScriptError { line, message };
    let body = if let Some(stage) = header.one_of(&STAGES) {
        let mut shader = shader_header(stage, header).map_err(in_header)?;
        shader.source = match shader.hex_tag.as_deref() {
            None => lines.source().into(),
            Some(ASSEMBLY) => {
                shader.hex_tag = Some(D3DBC_MODELS.hex_tag.into());
                assembled(&lines.source()).map_err(in_header)?
            }
            Some(_) => hex_bytes(lines)?,
        };
        SectionBody::Shader(shader)
    } else if header.eat("preproc") {
        SectionBody::Preprocess { text: lines.source(), refused: header.eat("fail") }
    } else if header.eat("sampler") {
        SectionBody::Sampler(header.number().map_err(in_header)?, resource::sampler(lines)?)
    } else if header.eat("input layout") {
        SectionBody::InputLayout(resource::input_layout(lines)?)
    } else if header.eat("scene") {
        SectionBody::Scene(header.number().map_err(in_header)?, rays::scene(lines)?)
    } else if header.eat("shader table") {
        SectionBody::ShaderTable(rays::shader_table(lines)?)
    } else if header.eat("test") {
        SectionBody::Test(test_lines(lines)?)
    } else {
        let slot = slot(header).map_err(in_header)?.ok_or_else(|| in_header(header.expected("a section")))?;
        SectionBody::Resource(slot, resource::resource(slot.class, lines)?)
    };
    header.end().map_err(in_header)?;
    Ok(body)
}

/// Parses `rtv 0`, `dsv` and the like, if one is next.
fn slot(words: &mut ScriptWords) -> LineResult<Option<BindingSlot>> {
    let Some(&class) = Class::ALL.iter().find(|class| words.eat(class.name())) else { return Ok(None) };
    Ok(Some(class.at(if class == Class::Depth { 0 } else { words.number()? })))
}

fn shader_header(stage: Option<Stage>, header: &mut ScriptWords) -> LineResult<ShaderSection> {
    let mut shader = ShaderSection { stage, source: Vec::new(), hex_tag: None, refusals: Vec::new() };
    while !header.is_empty() {
        match header.word()? {
            "fail" | "notimpl" => shader.refusals.push(ScriptCondition::parse(header)?),
            "todo" | "bug" => drop(ScriptCondition::parse(header)?),
            tag if tag.ends_with("-hex") || tag == ASSEMBLY => shader.hex_tag = Some(tag.into()),
            other => return Err(format!("unknown shader attribute `{other}`")),
        }
    }
    Ok(shader)
}

fn assembled(text: &str) -> LineResult<Vec<u8>> {
    let compilation = umbrage::assemble(umbrage::Source::new("shader", text));
    let messages = compilation.messages(umbrage::MessageStyle::Plain);
    compilation.output.map(|output| output.bytes).ok_or(messages)
}

fn hex_bytes(lines: Lines) -> Result<Vec<u8>, ScriptError> {
    let mut bytes = Vec::new();
    lines.each(|_, words| {
        while !words.is_empty() {
            let word = u32::from_str_radix(words.word()?, 16).map_err(|error| error.to_string())?;
            bytes.extend(word.to_le_bytes());
        }
        Ok(())
    })?;
    Ok(bytes)
}

fn test_lines(lines: Lines) -> Result<Vec<TestLine>, ScriptError> {
    let mut parsed = Vec::new();
    lines.each(|line, words| {
        let mut guard = ScriptCondition::default();
        while let Some(is_guard) = words.one_of(&[("if", true), ("todo", false), ("bug", false)]) {
            let condition = ScriptCondition::parse(words)?;
            if is_guard {
                guard = condition;
            }
        }
        parsed.push(TestLine { line, guard, command: TestCommand::parse(words)? });
        Ok(())
    })?;
    Ok(parsed)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::DXBC_MODELS;

    #[test]
    fn a_shader_runs_at_its_lowest_model_unless_refused_there() {
        let text =
            "[require]\nshader model >= 4.1\noptions: backcompat\n[pixel shader todo fail(sm>=5 | !vulkan)]
[pixel shader fail(sm<5 & vulkan)]\n[hull shader]\n[require]\nint64\n[compute shader]";
        let jobs = Script::parse(text).unwrap().jobs(&DXBC_MODELS);
        let jobs: Vec<_> = jobs.iter().map(|job| (job.profile(), &job.flags[..])).collect();
        assert_eq!(jobs, [("ps_4_1".to_owned(), &["-Gec"][..])]);
    }

    #[test]
    fn errors_name_the_line_and_the_cause() {
        let error = |text| Script::parse(text).unwrap_err().to_string();
        assert_eq!(error("[test]\n% note\ndraw quad\nblit"), "line 4: unknown command `blit`");
        assert_eq!(error("[srv 0]\nformat r8"), "line 2: unknown format `r8`");
        assert_eq!(error("[tile shader]"), "line 1: expected a section, found `tile shader`");
    }

    #[test]
    fn a_script_is_read_into_sections() {
        let text = "[require]
shader model >= 4.0

[pixel shader fail(sm>=5)]
float4 main() : SV_Target { return 1; }

[test]
draw quad
probe (0, 0) f32(1, 1, 1, 1)";
        let sections = Script::parse(text).unwrap().sections;
        insta::assert_snapshot!(sections.iter().map(|section| format!("{section:?}\n")).collect::<String>());
    }
}
