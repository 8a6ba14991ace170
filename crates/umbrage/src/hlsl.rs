//! From HLSL through every stage.

use umbrage_base::{Diagnostic, MessageStyle, Model, Profile, Severity, Sources, Span};
use umbrage_dxbc::root_signature::RootSignature;
use umbrage_hlsl::{Analysis, Dialect, IncludeResolver, Program, Source};

use crate::trace::Trace;
use crate::{FlowControl, Optimisation, Options, Output, Target, back_end, direct3d_9};

#[derive(Clone, Debug)]
pub struct Compilation<'a> {
    /// `None` just if some diagnostic is an error.
    pub output: Option<Output>,
    pub diagnostics: Vec<Diagnostic>,
    /// The files that were read, which the diagnostics point into.
    pub sources: Sources<'a>,
    /// The text of the pass that [`Options::dump_after`] names.
    pub dump: String,
}

impl Compilation<'_> {
    pub fn messages(&self, style: MessageStyle) -> String {
        self.sources.render(&self.diagnostics, style)
    }
}

/// Compiles for a profile as FXC's `/T` spells it, which takes the place of the options' own. Beside shaders' profiles,
/// these are `rootsig_1_0` and `rootsig_1_1`.
pub fn compile_for<'a>(
    profile: &str,
    source: Source<'a>,
    options: &Options,
    includes: &mut dyn IncludeResolver<'a>,
) -> Compilation<'a> {
    let error = match (profile.parse(), crate::RootSignatureVersion::from_profile(profile)) {
        (Ok(profile), _) => return compile(source, &Options { profile, ..options.clone() }, includes),
        (_, Some(root_signature_version)) => {
            return crate::compile_root_signature(
                source,
                &Options { root_signature_version, ..options.clone() },
                includes,
            );
        }
        _ if ["fx_", "lib_", "tx_"].iter().any(|kind| profile.starts_with(kind)) => {
            Diagnostic::unsupported(Span::NONE, format_args!("the profile {profile}"))
        }
        (Err(unknown), _) => Diagnostic::error(3506, Span::NONE, crate::UnknownProfile::to_string(&unknown)),
    };
    Compilation { output: None, diagnostics: vec![error], sources: Sources::default(), dump: String::new() }
}

/// Compiles one entry point. No file is opened but by `includes`.
pub fn compile<'a>(
    source: Source<'a>,
    options: &Options,
    includes: &mut dyn IncludeResolver<'a>,
) -> Compilation<'a> {
    if options.profile.model >= umbrage_base::Model::V6_0 {
        let what = format_args!("HLSL for {}; compile it with DXC, and translate the DXIL", options.profile);
        let diagnostics = vec![Diagnostic::unsupported(umbrage_base::Span::NONE, what)];
        return Compilation { output: None, diagnostics, sources: Sources::default(), dump: String::new() };
    }
    if let Some((profile, verdict)) = direct3d_9::upgraded(options) {
        let mut compilation = compile(source, &Options { profile, ..options.clone() }, includes);
        compilation.output.take_if(|_| verdict.is_error() || options.warnings_are_errors);
        let severity = if options.warnings_are_errors { Severity::Error } else { verdict.severity };
        compilation.diagnostics.insert(0, Diagnostic { severity, ..verdict });
        return compilation;
    }
    let Analysis { program, mut diagnostics, sources, warning_pragmas } =
        umbrage_hlsl::analyse(source, &options.front_end(), includes);
    let (mut trace, mut later) = (Trace::new(options), Vec::new());
    let output = program.and_then(|program| {
        generate(program, options, &sources, &mut trace, &mut later).map_err(|error| later.extend(error)).ok()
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

/// An error that is not returned is among the diagnostics.
fn generate(
    program: Program,
    options: &Options,
    sources: &Sources,
    trace: &mut Trace,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Output, Option<Diagnostic>> {
    let Program { mut module, entry_point } = program;
    let is_level_9 = (Model::Level9_0..Model::V4_0).contains(&options.profile.model);
    let is_for_direct3d_9 = options.profile.model < Model::V4_0 && options.target == Target::Dxbc;
    if options.profile.model >= Model::V5_1 && options.target == Target::Dxbc {
        let refuse = |code, message| Err(Some(Diagnostic::error(code, Span::NONE, message)));
        if options.dialect == Dialect::Compatible {
            return refuse(3723, "-Gec cannot be used with shader model 5.1");
        }
        if options.flow_control == FlowControl::Avoid && !options.all_resources_bound {
            return refuse(3722, "-Gfa needs -all_resources_bound in shader model 5.1");
        }
    }
    let entry = entry_point.ok_or(None)?;
    let lowering = umbrage_hlsl_ir::Options {
        profile: if is_level_9 { Profile { model: Model::V4_0, ..options.profile } } else { options.profile },
        direct3d_9: is_for_direct3d_9.then_some(options.profile),
        ieee_strict: options.ieee_strict,
        skip_optimisation: options.optimisation == Optimisation::Skip,
        keeps_loops: options.optimisation <= Optimisation::Level0
            || options.flow_control == FlowControl::Prefer,
        backwards_compatible: options.dialect == Dialect::Compatible,
        unbounded_tables: options.unbounded_tables,
        all_resources_bound: options.all_resources_bound,
        lenient: options.target != Target::Dxbc,
    };
    let observe = &mut |pass: umbrage_hlsl_ir::Pass, text: &dyn Fn() -> String| trace.text(pass.name(), text);
    let mut program =
        umbrage_hlsl_ir::lower(&mut module, entry, &lowering, diagnostics, observe).ok_or(None)?;
    trace.verify(umbrage_hlsl_ir::Pass::Lower.name(), &program);
    trace.fault.take().map_or(Ok(()), Err)?;

    let attributes = module.functions[entry].attributes.as_ref().filter(|_| options.target == Target::Dxbc);
    let root_signature =
        attributes.and_then(|attributes| attributes.root_signature.as_ref()).map(|(text, span)| {
            let signature = RootSignature::parse(text, options.root_signature_version, *span)?;
            signature.validate_shader(&program.interface, *span).map(|()| signature)
        });
    let root_signature = root_signature.transpose()?;
    // The back end's memory can take the place of the module's.
    drop(module);
    let mut level_9 = None;
    if is_for_direct3d_9 && is_level_9 {
        level_9 = Some(direct3d_9::write(program.clone(), options, trace)?);
    } else if is_for_direct3d_9 {
        return Ok(Output { bytes: direct3d_9::write(program, options, trace)?, interface: None });
    } else if options.profile.model < Model::Level9_0 {
        umbrage_vsir::passes::on_floats(&mut program, None)?;
    }
    back_end::optimise(&mut program, &Options { profile: lowering.profile, ..options.clone() }, trace)?;
    if options.profile.model < Model::Level9_0 {
        umbrage_vsir::direct3d_9::apply_arithmetic(&mut program, options.spirv.finite_floats);
        umbrage_vsir::direct3d_9::bind_as_byte_code(&mut program);
    }
    let extras = back_end::Extras { root_signature: root_signature.as_ref(), level_9: level_9.as_deref() };
    Ok(back_end::write(program, extras, options, sources)?)
}
