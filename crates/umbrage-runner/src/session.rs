//! Carries a script out, section by section.

use std::collections::BTreeMap;

use umbrage::Direct3d9Options;
use umbrage_base::Stage;

use crate::gpu::{
    Bound, Class, DrawState, Gpu, Primitives, Region, ResourceSpec, Shader, ShaderTable, TexelFormat,
    VertexAttribute,
};
use crate::routes::{preprocess, verdict_of};
use crate::script::{
    Geometry, Requirements, ScriptSection, SectionBody, TestCommand, TestLine, default_vertex_shader,
};
use crate::state::{Delivery, ScriptedState};
use crate::{
    Check, CheckKind, CheckOutcome, CompilerRefusal, ModelRange, ModelVersion, Script, ScriptCompiler,
    ScriptJob,
};

/// What `b0` holds where no `uniform` command has written.
const UNWRITTEN: u32 = 0x7f7f_7f7f;
/// The words of the largest constant buffer.
const UNIFORM_WORDS: usize = 4096 * 4;
const QUAD: [f32; 6] = [-2.0, -2.0, -2.0, 4.0, 4.0, -2.0];

/// Hears what a run does.
pub trait CheckObserver {
    /// Called before work that may crash. An error skips the work, and is the cause of its failure.
    fn begin(&mut self, _line: u32) -> Result<(), String> {
        Ok(())
    }

    /// Called with each check as it ends.
    fn report(&mut self, check: Check);
}

impl CheckObserver for Vec<Check> {
    fn report(&mut self, check: Check) {
        self.push(check);
    }
}

/// Checks that the compiler accepts and refuses the right shaders, at the lowest model and wherever the
/// right answer changes, and that the preprocessor passes the `[preproc]` sections.
pub fn judge(script: &Script, range: &ModelRange, observer: &mut dyn CheckObserver) {
    for &ScriptSection { line, ref requirements, ref body } in &script.sections {
        let mut check = |kind, work: &dyn Fn() -> Result<(), String>| {
            let outcome = observer.begin(line).and_then(|()| work()).into();
            observer.report(Check { line, kind, outcome });
        };
        match body {
            SectionBody::Shader(shader) => {
                let mut jobs = shader.jobs(requirements, range);
                jobs.dedup_by_key(|(_, refused)| *refused);
                for (job, refused) in jobs.iter().filter(|(job, _)| !job.is_bytecode) {
                    let kind = if *refused { CheckKind::Refusal } else { CheckKind::Acceptance };
                    let named = |cause| format!("{}: {cause}", job.profile());
                    check(kind, &|| verdict(verdict_of(job), *refused).map(drop).map_err(named));
                }
            }
            SectionBody::Preprocess { text, refused } => {
                check(CheckKind::Preprocess, &|| match verdict(preprocess(text), *refused)? {
                    Some(text) if !text.contains("pass") || text.contains("fail") => {
                        Err(format!("the text is {text:?}"))
                    }
                    _ => Ok(()),
                });
            }
            _ => {}
        }
    }
}

/// The output of a compilation that rightly succeeded, or nothing for one that was rightly refused.
fn verdict<T>(result: Result<T, CompilerRefusal>, must_refuse: bool) -> Result<Option<T>, String> {
    match result {
        Ok(_) if must_refuse => Err("accepted, but must be refused".into()),
        Ok(output) => Ok(Some(output)),
        Err(refusal) if must_refuse && refusal.is_verdict => Ok(None),
        Err(refusal) => Err(refusal.message),
    }
}

/// Compiles each shader that must compile, runs the tests, and reports each probe. Gives what is bound at the end.
pub fn run(
    script: &Script,
    range: &ModelRange,
    compiler: &dyn ScriptCompiler,
    gpu: &Gpu,
    observer: &mut dyn CheckObserver,
) -> Bound {
    let mut session = Session {
        range,
        compiler,
        gpu,
        observer,
        shaders: BTreeMap::new(),
        jobs: BTreeMap::new(),
        fixed_function: ScriptedState::default(),
        bound: Bound::default(),
        state: DrawState::default(),
        table: ShaderTable::default(),
        uniforms: vec![UNWRITTEN; UNIFORM_WORDS],
        probed: probed_area(script),
        drawn: CheckOutcome::Passed,
        broken: None,
    };
    for section in &script.sections {
        session.section(section);
    }
    session.bound
}

/// The corner of the targets that holds all that the script reads of them.
fn probed_area(script: &Script) -> Option<[u32; 2]> {
    let lines = script.sections.iter().flat_map(|section| match &section.body {
        SectionBody::Test(lines) => &lines[..],
        _ => &[],
    });
    lines.into_iter().try_fold([1, 1], |[right, bottom], line| match &line.command {
        TestCommand::Copy(..) => None,
        TestCommand::Probe(probe) => {
            let Region { x, y, width, height, .. } = probe.region;
            Some([x.saturating_add(width).max(right), y.saturating_add(height).max(bottom)])
        }
        _ => Some([right, bottom]),
    })
}

struct Session<'a> {
    range: &'a ModelRange,
    compiler: &'a dyn ScriptCompiler,
    gpu: &'a Gpu,
    observer: &'a mut dyn CheckObserver,
    /// For a shader that is missing, what that means for the probes after it.
    shaders: BTreeMap<Stage, Result<Shader, CheckOutcome>>,
    /// What each was compiled from.
    jobs: BTreeMap<Stage, (ScriptJob, Direct3d9Options)>,
    fixed_function: ScriptedState,
    bound: Bound,
    state: DrawState,
    table: ShaderTable,
    uniforms: Vec<u32>,
    probed: Option<[u32; 2]>,
    /// How the last draw or dispatch went.
    drawn: CheckOutcome,
    /// A fault in setting up, which fails all later probes.
    broken: Option<String>,
}

impl Session<'_> {
    fn section(&mut self, section: &ScriptSection) {
        let &ScriptSection { line, ref requirements, ref body } = section;
        let model = requirements.models(self.range).next().filter(|_| requirements.are_met_by(self.gpu));
        match body {
            SectionBody::Shader(shader) => {
                let Some(stage) = shader.stage.filter(|_| model.is_some()) else { return };
                let compiled =
                    shader.job_to_run(requirements, self.range).map(|job| self.compile(line, &job));
                self.shaders.insert(stage, compiled.unwrap_or(Err(CheckOutcome::NotApplicable)));
            }
            SectionBody::Resource(slot, spec) => match self.gpu.create(spec) {
                Ok(resource) => drop(self.bound.resources.insert(*slot, resource)),
                Err(cause) => self.broken = Some(format!("line {line}: {cause}")),
            },
            SectionBody::Scene(register, instances) if model.is_some() => match self.gpu.build(instances) {
                Ok(scene) => drop(self.bound.scenes.insert(Class::ShaderResource.at(*register), scene)),
                Err(cause) => self.broken = Some(format!("line {line}: {cause}")),
            },
            SectionBody::ShaderTable(table) => self.table.clone_from(table),
            SectionBody::Sampler(register, spec) => drop(self.bound.samplers.insert((0, *register), *spec)),
            SectionBody::InputLayout(layout) => self.state.layout.clone_from(layout),
            SectionBody::Test(lines) => {
                for test in lines {
                    if model.is_some_and(|model| test.guard.holds(model)) {
                        self.command(test, requirements);
                    } else if let TestCommand::Probe(_) = test.command {
                        self.report(test.line, CheckKind::Probe, CheckOutcome::NotApplicable);
                    }
                }
            }
            SectionBody::Preprocess { .. } | SectionBody::Scene(..) => {}
        }
    }

    fn report(&mut self, line: u32, kind: CheckKind, outcome: CheckOutcome) {
        self.observer.report(Check { line, kind, outcome });
    }

    fn compile(&mut self, line: u32, job: &ScriptJob) -> Result<Shader, CheckOutcome> {
        let begun = self.observer.begin(line);
        let shader = begun.and_then(|()| self.spirv(job.clone(), Direct3d9Options::default()));
        self.report(line, CheckKind::Acceptance, shader.as_ref().map(drop).map_err(String::clone).into());
        shader.map_err(|_| CheckOutcome::Failed(format!("the shader of line {line} did not compile")))
    }

    fn spirv(&mut self, job: ScriptJob, options: Direct3d9Options) -> Result<Shader, String> {
        let shader = self.compiler.spirv(&job, &options).map_err(|refusal| refusal.message);
        self.jobs.extend(job.stage.map(|stage| (stage, (job, options))));
        shader
    }

    /// Compiles the shaders again if the state has changed, and supplies its values.
    fn apply_state(&mut self) -> Result<(), String> {
        let is_old = self.range.models[0] < ModelVersion(4, 0);
        let options = self.fixed_function.options(is_old.then_some(&self.bound));
        let is_stale =
            |(stage, (_, old)): &(&Stage, &(ScriptJob, _))| *old != options && self.shaders[stage].is_ok();
        let stale: Vec<_> =
            self.jobs.iter().filter(is_stale).map(|(&stage, (job, _))| (stage, job.clone())).collect();
        for (stage, job) in stale {
            let shader = self.spirv(job, options.clone());
            self.shaders.insert(stage, shader.map_err(CheckOutcome::Failed));
        }
        if self.fixed_function.delivery == Delivery::Buffer && !options.state.0.is_empty() {
            let buffer = self.gpu.create(&ResourceSpec::buffer(self.fixed_function.words()))?;
            self.bound.resources.insert(ScriptedState::BUFFER, buffer);
        }
        // In Direct3D 9, the centre of a pixel is at whole numbers.
        (self.state.shift, self.state.constants) =
            (if is_old { 0.5 } else { 0.0 }, self.fixed_function.constants());
        Ok(())
    }

    fn command(&mut self, &TestLine { line, ref command, .. }: &TestLine, requirements: &Requirements) {
        if let Err(cause) = self.try_command(line, command, requirements) {
            self.broken = Some(format!("line {line}: {cause}"));
        }
    }

    fn try_command(
        &mut self,
        line: u32,
        command: &TestCommand,
        requirements: &Requirements,
    ) -> Result<(), String> {
        match *command {
            TestCommand::Uniform(offset, ref words) => {
                let place = self.uniforms.get_mut(offset as usize..offset as usize + words.len());
                place.ok_or("the uniform is outside the buffer")?.copy_from_slice(words);
            }
            TestCommand::Address(offset, slot) => {
                let address = self.bound.get(slot)?.address()?;
                let words = vec![address as u32, (address >> 32) as u32];
                self.try_command(line, &TestCommand::Uniform(offset, words), requirements)?;
            }
            TestCommand::Trace(size) => self.launch(line, |session| {
                let traced =
                    session.gpu.trace(session.shader(Stage::Library)?, &session.table, &session.bound, size);
                traced.map_err(CheckOutcome::Failed)
            }),
            TestCommand::Draw(geometry) => self.launch(line, |session| session.draw(geometry, requirements)),
            TestCommand::Dispatch(groups) => self.launch(line, |session| session.dispatch(groups)),
            TestCommand::Clear(slot, value) => {
                self.ensure_target()?;
                self.bound.get(slot)?.clear(value)?;
            }
            TestCommand::Copy(from, to) => self.bound.get(from)?.copy_to(self.bound.get(to)?)?,
            TestCommand::Probe(ref probe) => {
                let outcome = match (&self.drawn, &self.broken) {
                    (CheckOutcome::Passed, None) => {
                        self.bound.get(probe.slot).and_then(|it| probe.check(it)).into()
                    }
                    (CheckOutcome::Passed, Some(cause)) => CheckOutcome::Failed(cause.clone()),
                    (outcome, _) => outcome.clone(),
                };
                self.report(line, CheckKind::Probe, outcome);
            }
            TestCommand::Depth(comparison) => self.state.depth = comparison,
            TestCommand::DepthBounds(bounds) => self.state.depth_bounds = Some(bounds),
            TestCommand::SampleMask(mask) => self.state.sample_mask = mask,
            TestCommand::Viewport(index, area) => drop(self.state.viewports.insert(index, area)),
            TestCommand::State(ref settings) => settings.iter().for_each(|&it| self.fixed_function.set(it)),
            TestCommand::Supply(delivery) => self.fixed_function.delivery = delivery,
        }
        Ok(())
    }

    /// Runs a draw or a dispatch, and keeps its outcome for the probes.
    fn launch(&mut self, line: u32, work: impl FnOnce(&mut Self) -> Result<(), CheckOutcome>) {
        let uniforms = self.gpu.create(&ResourceSpec::buffer(self.uniforms.clone()));
        let bound = uniforms.map(|buffer| self.bound.resources.insert(Class::Constants.at(0), buffer));
        let ready = bound.and_then(|_| self.observer.begin(line)).map_err(CheckOutcome::Failed);
        self.drawn = ready.and_then(|()| work(self)).err().unwrap_or(CheckOutcome::Passed);
    }

    fn ensure_target(&mut self) -> Result<(), String> {
        if self.bound.get(Class::Target.at(0)).is_err() {
            let target = self.gpu.create(&ResourceSpec::image(640, 480, Vec::new()))?;
            self.bound.resources.insert(Class::Target.at(0), target);
        }
        Ok(())
    }

    fn shader(&self, stage: Stage) -> Result<&Shader, CheckOutcome> {
        let missing = || CheckOutcome::Failed(format!("there is no {} shader", stage.long_name()));
        self.shaders.get(&stage).ok_or_else(missing)?.as_ref().map_err(CheckOutcome::clone)
    }

    fn dispatch(&mut self, groups: [u32; 3]) -> Result<(), CheckOutcome> {
        self.compiler
            .dispatch(self.gpu, self.shader(Stage::Compute)?, &self.bound, groups)
            .map_err(CheckOutcome::Failed)
    }

    fn draw(&mut self, geometry: Geometry, requirements: &Requirements) -> Result<(), CheckOutcome> {
        if !self.shaders.contains_key(&Stage::Vertex) {
            let job = default_vertex_shader(requirements, self.range).ok_or(CheckOutcome::NotApplicable)?;
            let shader = self.spirv(job, Direct3d9Options::default()).map_err(CheckOutcome::Failed);
            self.shaders.insert(Stage::Vertex, shader);
        }
        self.apply_state().and_then(|()| self.ensure_target()).map_err(CheckOutcome::Failed)?;
        let primitives = match geometry {
            Geometry::Primitives(primitives) => primitives,
            Geometry::Quad => self.bind_quad().map_err(CheckOutcome::Failed)?,
        };
        let is_used = |stage| match stage {
            Stage::Hull | Stage::Domain => primitives.control_points > 0,
            Stage::Vertex | Stage::Geometry => primitives.groups.is_none(),
            Stage::Amplification | Stage::Mesh => primitives.groups.is_some(),
            _ => stage == Stage::Pixel,
        };
        let stages = self.shaders.iter().filter(|(stage, _)| is_used(**stage));
        let shaders: Vec<&Shader> = stages
            .map(|(_, shader)| shader.as_ref().map_err(CheckOutcome::clone))
            .collect::<Result<_, _>>()?;
        // Shading only the pixels that are probed makes a software device many times faster.
        self.state.scissor = self.probed.filter(|_| !shaders.iter().any(|shader| shader.has_uavs()));
        self.compiler
            .draw(self.gpu, &shaders, &self.bound, &self.state, primitives)
            .map_err(CheckOutcome::Failed)
    }

    fn bind_quad(&mut self) -> Result<Primitives, String> {
        let vertices = self.gpu.create(&ResourceSpec::buffer(QUAD.map(f32::to_bits).into()))?;
        self.bound.resources.insert(Class::Vertices.at(0), vertices);
        self.state.layout = vec![VertexAttribute {
            buffer: 0,
            format: TexelFormat::RG,
            semantic: "POSITION".into(),
            index: 0,
        }];
        Ok(Primitives::TRIANGLE)
    }
}
