//! The ways through Umbrage from a script's shaders to SPIR-V.

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::{Command, Stdio};

use umbrage::Optimisation::{Level0, Level1, Level2, Level3, Skip};
use umbrage::{
    Compilation, Diagnostic, Dialect, Direct3d9Options, FlowControl, NoIncludes, Options, Output, Source,
    Sources, Target,
};
use umbrage_base::HlslVersion;
use umbrage_interface::{BufferLayout, Conventions};

use crate::gpu::Shader;
use crate::{CompilerRefusal, ScriptCompiler, ScriptJob};

const FILE_NAME: &str = "shader";

type RouteResult<T> = Result<T, CompilerRefusal>;
/// A compiler from HLSL to byte code.
pub type ByteCodeSource<'a> = &'a dyn Fn(&ScriptJob) -> RouteResult<Vec<u8>>;

/// This compiler, by one of its routes to SPIR-V.
#[derive(Clone, Copy, Default)]
pub struct Umbrage<'a> {
    /// With none, HLSL goes straight to SPIR-V. [`dxbc`] is our own.
    pub byte_code: Option<ByteCodeSource<'a>>,
    /// Refuses a module that `spirv-val` does.
    pub validate: bool,
    /// One of FXC's flags for the optimiser, which is added to each job.
    pub flag: Option<&'static str>,
}

impl ScriptCompiler for Umbrage<'_> {
    fn spirv(&self, job: &ScriptJob, direct3d_9: &Direct3d9Options) -> RouteResult<Shader> {
        let job = &ScriptJob { flags: job.flags.iter().copied().chain(self.flag).collect(), ..job.clone() };
        let options = &Options { direct3d_9: direct3d_9.clone(), ..options(job, Target::Spirv) };
        let shader = Shader::try_from(match self.byte_code {
            _ if job.is_bytecode => translate(&job.source, options)?,
            Some(byte_code) => translate(&byte_code(job)?, options)?,
            None => compile(job, options)?,
        })?;
        if self.validate {
            let is_scalar = options.vulkan.layout == Some(BufferLayout::Scalar);
            let flag = is_scalar.then_some("--scalar-block-layout");
            validate_with(&shader.spirv, options.spirv.environment, flag).map_err(CompilerRefusal::fault)?;
        }
        Ok(shader)
    }
}

impl TryFrom<Output> for Shader {
    type Error = CompilerRefusal;

    fn try_from(output: Output) -> RouteResult<Self> {
        let words = output.bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes);
        let is_spirv = umbrage::is_spirv(&output.bytes);
        Ok(Self {
            spirv: words.filter(|_| is_spirv).collect(),
            text: if is_spirv { String::new() } else { String::from_utf8_lossy(&output.bytes).into() },
            interface: *output.interface.ok_or_else(|| CompilerRefusal::fault("the output is not SPIR-V"))?,
        })
    }
}

/// Compiles HLSL to our own byte code.
pub fn dxbc(job: &ScriptJob) -> RouteResult<Vec<u8>> {
    compile(job, &options(job, Target::Dxbc)).map(|output| output.bytes)
}

/// Compiles or translates a job to WGSL, MSL or GLSL.
pub fn as_text(job: &ScriptJob, target: Target, direct3d_9: &Direct3d9Options) -> RouteResult<Shader> {
    let options = Options { direct3d_9: direct3d_9.clone(), ..options(job, target) };
    Shader::try_from(if job.is_bytecode {
        translate(&job.source, &options)?
    } else {
        compile(job, &options)?
    })
}

/// Compiles HLSL for its verdict alone: to byte code.
pub(crate) fn verdict_of(job: &ScriptJob) -> RouteResult<Output> {
    compile(job, &options(job, Target::Dxbc))
}

fn options(job: &ScriptJob, target: Target) -> Options<'static> {
    // An effect's profile is given apart.
    let profile = job.profile().parse().unwrap_or(Options::default().profile);
    let has = |flag| job.flags.contains(&flag);
    let levels = [("-Od", Skip), ("-O0", Level0), ("-O2", Level2), ("-O3", Level3)];
    let flows = [("-Gfa", FlowControl::Avoid), ("-Gfp", FlowControl::Prefer)];
    let version = job.flags.iter().find_map(|flag| HlslVersion::from_name(flag.strip_prefix("-HV ")?));
    let mut options = Options {
        hlsl_version: version.unwrap_or_default(),
        native_16_bit_types: has("-enable-16bit-types"),
        // vkd3d's suite expects FXC's macros and registers at every model.
        legacy_resource_reservation: job.is_for_dxc(),
        legacy_macro_expansion: job.is_for_dxc(),
        optimisation: levels.into_iter().find(|it| has(it.0)).map_or(Level1, |it| it.1),
        flow_control: flows.into_iter().find(|it| has(it.0)).map_or(FlowControl::ByCost, |it| it.1),
        all_resources_bound: has("-Gfa"),
        ieee_strict: has("-Gis"),
        row_major: has("-Zpr").then_some(true),
        dialect: if has("-Gec") { Dialect::Compatible } else { Dialect::Standard },
        unbounded_tables: has("-enable_unbounded_descriptor_tables"),
        ..Options::new(profile, target)
    };
    if job.model >= crate::ModelVersion(6, 3) {
        options.spirv.environment = umbrage::Environment::Vulkan1_3;
    }
    // A script names its resources by their registers, and expects Direct3D's layouts and values unless it says otherwise.
    options.vulkan.conventions =
        Some(if has("-fvk-conventions=dxc") { Conventions::Dxc } else { Conventions::Direct3d });
    options.vulkan.layout =
        job.flags.iter().find_map(|flag| BufferLayout::from_name(flag.strip_prefix("--layout ")?));
    options
}

fn compile(job: &ScriptJob, options: &Options) -> RouteResult<Output> {
    guarded(|| {
        output(umbrage::compile_for(
            &job.profile(),
            Source::new(FILE_NAME, &job.source),
            options,
            &mut NoIncludes,
        ))
    })
}

fn translate(byte_code: &[u8], options: &Options) -> RouteResult<Output> {
    guarded(|| output(umbrage::translate(byte_code, options)))
}

pub(crate) fn preprocess(text: &str) -> RouteResult<String> {
    guarded(|| {
        let result =
            umbrage_hlsl::preprocess(Source::new(FILE_NAME, text), &Default::default(), &mut NoIncludes);
        result.text.ok_or_else(|| refusal(&result.diagnostics, &result.sources))
    })
}

fn output(compilation: Compilation) -> RouteResult<Output> {
    compilation.output.ok_or_else(|| refusal(&compilation.diagnostics, &compilation.sources))
}

fn refusal(diagnostics: &[Diagnostic], sources: &Sources) -> CompilerRefusal {
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
    let describe = |error: &Diagnostic| {
        let place = sources.location(error.span.start).map(|place| format!(" at +{}", place.line));
        format!("X{}{}: {}", error.code, place.unwrap_or_default(), error.message)
    };
    // Codes from `UNSUPPORTED` on tell of the compiler, not of the source.
    let is_verdict = errors.clone().any(|error| error.code < Diagnostic::UNSUPPORTED);
    CompilerRefusal {
        message: errors.map(describe).next().unwrap_or_else(|| "refused with no error".into()),
        is_verdict,
    }
}

fn guarded<T>(compile: impl FnOnce() -> RouteResult<T>) -> RouteResult<T> {
    catch_unwind(AssertUnwindSafe(compile)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        Err(CompilerRefusal::fault(format!("the compiler panicked: {}", message.unwrap_or_default())))
    })
}

/// Runs `spirv-val`, which must be on the path.
pub fn validate(spirv: &[u32], environment: umbrage::Environment) -> Result<(), String> {
    validate_with(spirv, environment, None)
}

/// The same, with one of its flags, such as `--scalar-block-layout`.
pub fn validate_with(
    spirv: &[u32],
    environment: umbrage::Environment,
    flag: Option<&str>,
) -> Result<(), String> {
    let run = || {
        let mut command = Command::new("spirv-val");
        command
            .args(["--target-env", environment.under(Conventions::Direct3d).name(), "-"])
            .args(flag)
            .stdin(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn()?;
        let bytes: Vec<u8> = spirv.iter().flat_map(|word| word.to_le_bytes()).collect();
        child.stdin.as_mut().map_or(Ok(()), |input| input.write_all(&bytes))?;
        child.wait_with_output()
    };
    let output = run().map_err(|error| format!("spirv-val did not run: {error}"))?;
    if output.status.success() {
        Ok(())
    } else {
        Err(format!("spirv-val: {}", String::from_utf8_lossy(&output.stderr)))
    }
}
