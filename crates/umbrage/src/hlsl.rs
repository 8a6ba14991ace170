//! From HLSL through every stage.

use umbrage_base::{Diagnostic, Model, Profile, Severity, Sources, Span, Stage, codes};
use umbrage_dxbc::root_signature::RootSignature;
use umbrage_hlsl::{Analysis, Dialect, IncludeResolver, Program, Source};
use umbrage_hlsl_ir::{ExprId, FunctionId, Module, VariableId};
use umbrage_interface::ShaderFlags;
use umbrage_vsir::Op;

use crate::trace::Trace;
use crate::{Compilation, FlowControl, HlslVersion, Optimisation, Options, Output, Target, back_end};

/// Compiles one entry point. No file is opened but by `includes`.
pub fn compile<'a>(
    source: Source<'a>,
    options: &Options,
    includes: &mut dyn IncludeResolver<'a>,
) -> Compilation<'a> {
    if let Some(error) = refusal(options) {
        return Compilation::refused(error);
    }
    if let Some((profile, verdict)) = umbrage_d3dbc::hlsl::upgraded(options.profile, options.dialect) {
        let mut compilation = compile(source, &Options { profile, ..options.clone() }, includes);
        compilation.output.take_if(|_| verdict.is_error());
        compilation.diagnostics.insert(0, verdict);
        return compilation;
    }
    let own = &options.clone().for_model();
    let analysis = umbrage_hlsl::analyse(source, &own.front_end(), includes);
    let compilation =
        conclude(analysis, own, |Program { mut module, entry_point, .. }, sources, trace, diagnostics| {
            if own.profile.stage == Stage::Library {
                let library = crate::library::lower(&mut module, own, trace, diagnostics)?;
                return Ok(back_end::write_library(library, own, sources)?);
            }
            let lowered = lower(&mut module, entry_point.ok_or(None)?, Vec::new(), own, trace, diagnostics)?;
            // The back end's memory can take the place of the module's.
            drop(module);
            write_shader(lowered, own, sources, trace)
        });
    translated(compilation, options)
}

fn refusal(options: &Options) -> Option<Diagnostic> {
    let Profile { stage, model } = options.profile;
    if stage > Stage::Library {
        let message = format!("a {stage} shader is compiled as part of a library, such as lib_6_8");
        return Some(Diagnostic::error(codes::UNKNOWN_PROFILE, Span::NONE, message));
    }
    let lacks_16_bits =
        options.native_16_bit_types && (model < Model::V6_2 || options.hlsl_version < HlslVersion::V2018);
    let message = "16-bit types need shader model 6.2 and HLSL 2018, or later ones";
    lacks_16_bits.then(|| Diagnostic::error(codes::OPTIONS_MISMATCH, Span::NONE, message))
}

/// Whether a job is no library, and is compiled for the profile that it names.
pub(crate) fn is_one_shader(options: &Options) -> bool {
    let is_upgraded = umbrage_d3dbc::hlsl::upgraded(options.profile, options.dialect).is_some();
    options.profile.stage < Stage::Library && refusal(options).is_none() && !is_upgraded
}

/// As [`write()`], with advice on a sample that the stage cannot take.
pub(crate) fn write_shader(
    lowered: Lowered,
    options: &Options,
    sources: &Sources,
    trace: &mut Trace,
) -> Result<Output, Option<Diagnostic>> {
    let samples = samples_without_derivatives(&lowered.program);
    let advise = |error: Diagnostic| match samples.contains(&error.span.start) {
        true => {
            error.with_note("this stage cannot choose a mip level by itself; give one, as with `SampleLevel`")
        }
        false => error,
    };
    write(lowered, options, sources, trace).map_err(|error| error.map(advise))
}

/// The places where a stage that has no derivatives needs them to sample. That is an error only if the optimiser keeps one.
fn samples_without_derivatives(program: &umbrage_vsir::Program) -> Vec<u32> {
    let functions = program.functions.iter().filter(|_| program.interface.profile.stage != Stage::Pixel);
    let insts = functions.flat_map(|function| function.insts());
    insts
        .filter(|inst| matches!(inst.op, Op::Sample | Op::SampleBias | Op::SampleCompare))
        .map(|inst| inst.origin)
        .collect()
}

/// A shader of an earlier model keeps FXC's language and interface, so its DXIL is made from its byte code.
pub(crate) fn translated<'a>(mut compilation: Compilation<'a>, options: &Options) -> Compilation<'a> {
    if let Some(output) =
        compilation.output.take_if(|_| options.target == Target::Dxil && options.profile.model < Model::V6_0)
    {
        let translated = crate::translate(&output.bytes, options);
        compilation.output = translated.output;
        compilation.diagnostics.extend(translated.diagnostics);
    }
    compilation
}

/// The `c` registers that `#pragma def` says the host fills for the options' profile, with their values. FXC's code may
/// read those, and ours does not. A source with errors has none.
pub fn host_constants<'a>(
    source: Source<'a>,
    options: &Options,
    includes: &mut dyn IncludeResolver<'a>,
) -> Vec<(u16, [f32; 4])> {
    let program = umbrage_hlsl::analyse(source, &options.front_end(), includes).program;
    let constants = program.iter().flat_map(|program| program.module.host_constants_for(options.profile));
    constants.map(|constant| (constant.register, constant.values)).collect()
}

/// Runs the later stages on a checked program, and applies the rules for warnings to all that is reported.
pub(crate) fn conclude<'a, P>(
    analysis: Analysis<'a, P>,
    options: &Options,
    generate: impl FnOnce(P, &Sources, &mut Trace, &mut Vec<Diagnostic>) -> Result<Output, Option<Diagnostic>>,
) -> Compilation<'a> {
    let Analysis { program, mut diagnostics, sources, warning_pragmas } = analysis;
    let (mut trace, mut later) = (Trace::new(options), Vec::new());
    let output = program.and_then(|program| {
        generate(program, &sources, &mut trace, &mut later).map_err(|error| later.extend(error)).ok()
    });
    options.after_stage.inspect(|note| note("write"));
    warning_pragmas.apply(&mut later, &sources);
    diagnostics.append(&mut later);
    if options.warnings_are_errors {
        let warnings = diagnostics.iter_mut().filter(|diagnostic| diagnostic.severity == Severity::Warning);
        warnings.for_each(|warning| warning.severity = Severity::Error);
    }
    let output = output.filter(|_| !diagnostics.iter().any(Diagnostic::is_error));
    Compilation { output, diagnostics, sources, dump: trace.dump }
}

/// An entry point whose interface is fixed.
#[derive(Clone)]
pub(crate) struct Lowered {
    pub program: umbrage_vsir::Program,
    root_signature: Option<RootSignature>,
}

fn is_level_9(options: &Options) -> bool {
    (Model::Level9_0..Model::V4_0).contains(&options.profile.model)
}

fn is_for_direct3d_9(options: &Options) -> bool {
    options.profile.model < Model::V4_0 && options.target == Target::Dxbc
}

/// A level 9 profile is that of model 4 for all but its Direct3D 9 code.
fn main_profile(options: &Options) -> Profile {
    if is_level_9(options) { Profile { model: Model::V4_0, ..options.profile } } else { options.profile }
}

pub(crate) fn lowering(options: &Options, arguments: Vec<(VariableId, ExprId)>) -> umbrage_hlsl_ir::Options {
    umbrage_hlsl_ir::Options {
        profile: main_profile(options),
        arguments,
        language: options.language().at(options.profile.model),
        capabilities: options.capabilities(),
        vulkan: match options.target.is_source() {
            true => Some(crate::VulkanOptions {
                conventions: Some(umbrage_interface::Conventions::Direct3d),
                layout: Some(umbrage_interface::BufferLayout::Direct3d),
                flatten_resource_arrays: true,
                ..Default::default()
            }),
            false => (!options.target.is_direct3d()).then_some(options.vulkan),
        },
        keeps_resource_arrays: false,
        debug_info: options.has_debug_info(),
        register_model: Some(&umbrage_d3dbc::hlsl::Direct3d9),
        ieee_strict: options.ieee_strict,
        skip_optimisation: options.optimisation == Optimisation::Skip,
        keeps_loops: options.optimisation <= Optimisation::Level0
            || options.flow_control == FlowControl::Prefer,
        unbounded_tables: options.unbounded_tables || options.profile.model >= Model::V6_0,
        default_space: options.dxil.default_space.filter(|_| options.target == Target::Dxil),
        all_resources_bound: options.all_resources_bound,
        resources_may_alias: options.resources_may_alias,
        verify: options.verify,
    }
}

pub(crate) fn set_denormal_mode(program: &mut umbrage_vsir::Program, options: &Options) {
    if let Some(keeps) = options.dxil.keeps_denormals.filter(|_| options.target == Target::Dxil) {
        program.interface.flags |=
            if keeps { ShaderFlags::PRESERVE_DENORMALS } else { ShaderFlags::FLUSH_DENORMALS };
    }
}

/// `arguments` are those that an effect gives to uniform parameters.
pub(crate) fn lower(
    module: &mut Module,
    entry: FunctionId,
    arguments: Vec<(VariableId, ExprId)>,
    options: &Options,
    trace: &mut Trace,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Lowered, Option<Diagnostic>> {
    let refuse = |code, message| Err(Some(Diagnostic::error(code, Span::NONE, message)));
    if options.partial_precision && is_level_9(options) {
        return refuse(codes::NO_PARTIAL_PRECISION, "-Gpp cannot be used with a level 9 profile");
    }
    if options.profile.model >= Model::V5_1 && options.target == Target::Dxbc {
        if options.dialect == Dialect::Compatible {
            return refuse(codes::NO_COMPATIBILITY_MODE, "-Gec cannot be used with shader model 5.1");
        }
        if options.flow_control == FlowControl::Avoid && !options.all_resources_bound {
            return refuse(
                codes::NEEDS_ALL_RESOURCES_BOUND,
                "-Gfa needs -all_resources_bound in shader model 5.1",
            );
        }
    }
    let lowering = lowering(options, arguments);
    let observe = &mut |pass: umbrage_hlsl_ir::Pass, text: &dyn Fn() -> String| trace.text(pass.name(), text);
    let mut program = umbrage_hlsl_ir::lower(module, entry, &lowering, diagnostics, observe)
        .ok_or_else(|| diagnostics.pop())?;
    set_denormal_mode(&mut program, options);
    trace.verify(umbrage_hlsl_ir::Pass::Lower.name(), &program);
    trace.fault.take().map_or(Ok(()), Err)?;

    let attributes = module.functions[entry].attributes.as_ref().filter(|_| options.target.is_direct3d());
    let root_signature =
        attributes.and_then(|attributes| attributes.root_signature.as_ref()).map(|(text, span)| {
            let signature = RootSignature::parse(text, options.root_signature_version, *span)?;
            signature.validate_shader(&program.interface, *span).map(|()| signature)
        });
    Ok(Lowered { program, root_signature: root_signature.transpose()? })
}

pub(crate) fn write(
    Lowered { mut program, root_signature }: Lowered,
    options: &Options,
    sources: &Sources,
    trace: &mut Trace,
) -> Result<Output, Option<Diagnostic>> {
    let mut level_9 = None;
    if is_for_direct3d_9(options) && is_level_9(options) {
        level_9 = Some(back_end::for_direct3d_9(options, trace, |it| it.compile(program.clone()))??);
    } else if is_for_direct3d_9(options) {
        let bytes = back_end::for_direct3d_9(options, trace, |it| it.compile(program))??;
        return Ok(Output::new(bytes, None));
    } else if options.profile.model < Model::Level9_0 {
        umbrage_d3dbc::passes::on_floats(&mut program, None)?;
    }
    back_end::optimise(&mut program, main_profile(options), options, trace)?;
    if options.profile.model < Model::Level9_0 {
        umbrage_d3dbc::passes::apply_arithmetic(&mut program, options.has_finite_floats());
        umbrage_d3dbc::passes::bind_as_byte_code(&mut program);
    }
    let extras = back_end::Extras { root_signature: root_signature.as_ref(), level_9: level_9.as_deref() };
    Ok(back_end::write(program, extras, options, sources)?)
}
