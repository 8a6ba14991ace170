//! The back end: VSIR to a container.
//!
//! Each function is [`prepare`]d, given registers, and emitted. Declarations come last, since they follow from
//! what the code uses.

mod arithmetic;
mod control;
mod declare;
mod emitter;
mod emulate;
mod indexed_inputs;
mod instances;
mod linkage;
mod moves;
mod phases;
mod places;
mod prepare;
mod resources;
mod schedule;
mod usage;

use umbrage_base::{Diagnostic, Model, Span};
use umbrage_vsir::{EntryPoint, Program};

use self::declare::DeclarationWriter;
use self::usage::DeclarationNeeds;
use crate::root_signature::RootSignature;
use crate::{Origin, Parts};

/// What goes into a container beside the program.
#[derive(Clone, Debug, Default)]
pub struct WriteOptions<'a> {
    /// The creator and the flags that reflection shows.
    pub origin: Origin,
    /// See [`RootSignature::validate_shader`], which this does not call.
    pub root_signature: Option<&'a RootSignature>,
    /// The contents of a level 9 profile's `Aon9` chunk.
    pub level_9: Option<&'a [u8]>,
}

type WriteResult<T> = Result<T, Diagnostic>;

/// Compiles a program, which must be in the form that `passes::to_ssa` leaves, to a container.
pub fn write(program: Program, options: &WriteOptions) -> Result<Vec<u8>, Diagnostic> {
    let Program { mut interface, entry_point, mut functions, shared, .. } = program;
    if !(Model::V4_0..Model::V6_0).contains(&interface.profile.model) {
        return Err(Diagnostic::unsupported(Span::NONE, format_args!("byte code for {}", interface.profile)));
    }
    interface.check_conservative_depth()?;
    let mut usage = DeclarationNeeds::new(&interface);
    let has_phases = matches!(entry_point, EntryPoint::Hull { .. });
    let mut parts = Vec::with_capacity(1);
    for function in entry_point.functions().filter_map(|at| functions.get_mut(at).map(std::mem::take)) {
        if has_phases {
            phases::split(function, &interface, |part| parts.push(part));
        } else {
            parts.push(function.into());
        }
    }
    let mut phases = Vec::with_capacity(parts.len());
    for part in &mut parts {
        phases.push(emitter::emit(part, &interface, &mut usage)?);
    }
    interface.resources.retain(|resource| !resource.flags.contains(umbrage_interface::ResourceFlags::LINKED));
    let compares = options.level_9.is_some()
        && interface
            .resources
            .iter()
            .any(|resource| resource.flags.contains(umbrage_interface::ResourceFlags::COMPARISON));
    let features = usage.features(&interface)?;

    let size: usize = phases.iter().map(|phase| phase.tokens.len()).sum();
    let mut out = DeclarationWriter::new(&interface, size + usage.immediates.len() + 256);
    out.global(&usage, features);
    for phase in &phases {
        if has_phases {
            out.hull_phase(phase);
        } else {
            out.main(phase, &shared);
        }
        out.statistics.count_code(&phase.tokens, phase.array_moves);
        out.tokens.extend_from_slice(&phase.tokens);
    }
    let parts = Parts {
        interface: &interface,
        tokens: &out.tokens,
        statistics: &out.statistics,
        features: features | usage::when(compares, crate::Features::LEVEL_9_COMPARISON_FILTERING),
        origin: Some(&options.origin),
        root_signature: options.root_signature,
        level_9: options.level_9,
        needs_debug_layer: usage.needs_debug_layer,
    };
    Ok(parts.to_bytes())
}
