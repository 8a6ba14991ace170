//! From VSIR to the target.

use umbrage_base::{Diagnostic, Model, Profile, Sources};
use umbrage_dxbc::root_signature::RootSignature;
use umbrage_interface::Interface;
use umbrage_vsir::{Goal, Library, Program};

use crate::dxil::Contents;
use crate::trace::Trace;
use crate::{FlowControl, Optimisation, Options, Target};

/// What a job made.
#[derive(Clone, Debug)]
pub struct Output {
    /// Byte code, SPIR-V in little-endian words, or text.
    pub bytes: Vec<u8>,
    /// The shader's interface, for the targets whose bytes do not hold it as DXBC's do.
    pub interface: Option<Box<Interface>>,
    /// For WGSL, MSL and GLSL, the module that the text was printed from. wgpu takes that for WGSL as it is.
    #[cfg(feature = "naga")]
    pub module: Option<Box<umbrage_naga::naga::Module>>,
}

impl Output {
    pub(crate) fn new(bytes: Vec<u8>, interface: Option<Box<Interface>>) -> Self {
        Self {
            bytes,
            interface,
            #[cfg(feature = "naga")]
            module: None,
        }
    }
}

/// What goes into a container beside the program.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extras<'a> {
    pub root_signature: Option<&'a RootSignature>,
    pub level_9: Option<&'a [u8]>,
}

fn goal(profile: Profile, options: &Options) -> Goal {
    Goal {
        minimal: options.optimisation == Optimisation::Skip,
        flow_control: if options.has_debug_info() { FlowControl::Prefer } else { options.flow_control },
        // FXC drops such barriers, and DXC does not.
        keeps_barriers: profile.model >= Model::V6_0,
        byte_code: options.target == Target::Dxbc,
        multiply_adds: options.target == Target::Dxil,
        bit_fields: options.target == Target::Dxbc && profile.model >= Model::V5_0,
        narrow_loads: options.target == Target::Spirv,
        guarded_functions: options.target == Target::Spirv,
        ..Goal::default()
    }
}

pub(crate) fn optimise(
    program: &mut Program,
    profile: Profile,
    options: &Options,
    trace: &mut Trace,
) -> Result<(), Diagnostic> {
    umbrage_vsir::optimise(program, &goal(profile, options), &mut |pass, program| {
        trace.observe(pass.name(), program)
    });
    trace.fault.take().map_or(Ok(()), Err)
}

/// Runs a job with the compiler for Direct3D 9's byte code.
#[cfg(feature = "hlsl")]
pub(crate) fn for_direct3d_9<T>(
    options: &Options,
    trace: &mut Trace,
    job: impl FnOnce(&mut umbrage_d3dbc::D3dbcCompiler) -> T,
) -> Result<T, Diagnostic> {
    let result = job(&mut umbrage_d3dbc::D3dbcCompiler {
        profile: options.profile,
        goal: goal(options.profile, options),
        origin: umbrage_d3dbc::TableOrigin {
            creator: &umbrage_dxbc::Origin::default().creator,
            flags: options.flag_word(),
        },
        observe: &mut |pass, program| trace.observe(pass, program),
    });
    trace.fault.take().map_or(Ok(result), Err)
}

pub(crate) fn write(
    mut program: Program,
    Extras { root_signature, level_9 }: Extras,
    options: &Options,
    sources: &Sources,
) -> Result<Output, Diagnostic> {
    let bytes = match options.target {
        Target::Dxbc => {
            let origin = umbrage_dxbc::Origin { flags: options.flag_word(), ..Default::default() };

            let options = umbrage_dxbc::WriteOptions { origin, root_signature, level_9 };
            return umbrage_dxbc::write(program, &options).map(|bytes| Output::new(bytes, None));
        }
        Target::Dxil => crate::dxil::write(Contents::Shader(&mut program, root_signature), options, sources)?,
        Target::Spirv => with_feature!("spirv", crate::vulkan::write(&mut program, options, sources))?,
        Target::Wgsl | Target::Msl | Target::Glsl => {
            return with_feature!("naga", crate::naga_targets::write(program, options));
        }
        Target::Vsir => program.to_string().into_bytes(),
    };
    Ok(Output::new(bytes, Some(program.interface)))
}

pub(crate) fn write_library(
    mut library: Library,
    options: &Options,
    sources: &Sources,
) -> Result<Output, Diagnostic> {
    let bytes = match options.target {
        Target::Dxbc | Target::Wgsl | Target::Msl | Target::Glsl => {
            let target = options.target.name().to_uppercase();
            return Err(Diagnostic::unsupported(
                umbrage_base::Span::NONE,
                format_args!("a library, in {target}"),
            ));
        }
        Target::Dxil => crate::dxil::write(Contents::Library(&mut library), options, sources)?,
        Target::Spirv => {
            with_feature!("spirv", crate::vulkan::write_library(&mut library, options, sources))?
        }
        Target::Vsir => {
            Vec::from_iter(library.programs.iter().map(Program::to_string)).join("\n").into_bytes()
        }
    };
    Ok(Output::new(bytes, Some(Box::new(library.into_interface()))))
}

#[cfg(all(test, feature = "hlsl"))]
mod tests;
