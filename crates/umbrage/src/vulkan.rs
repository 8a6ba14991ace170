//! SPIR-V, with the fixed-function state that it has to emulate.

use umbrage_base::{Diagnostic, Sources, Span};
use umbrage_vsir::Program;

use crate::Options;
use crate::trace::Trace;

pub(crate) fn write(
    program: &mut Program,
    options: &Options,
    sources: &Sources,
) -> Result<Vec<u8>, Diagnostic> {
    emulate(program, options)?;
    let words = umbrage_spirv::write(program, &options.spirv, options.debug.then_some(sources))?;
    Ok(words.into_iter().map(u32::to_le_bytes).collect::<Vec<_>>().into_flattened())
}

fn emulate(program: &mut Program, options: &Options) -> Result<(), Diagnostic> {
    let emulated =
        umbrage_d3dbc::fixed_function::emulate(program, &options.direct3d_9.state, &options.linking);
    emulated.map_err(|why| Diagnostic::error(umbrage_spirv::MISMATCH, Span::NONE, why))?;
    let mut trace = Trace::new(options);
    trace.verify("emulate", program);
    trace.fault.map_or(Ok(()), Err)
}

/// SPIR-V as text.
pub fn list_spirv(code: &[u8]) -> Result<String, Diagnostic> {
    let words: Vec<_> = code.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    let text = umbrage_spirv::disassemble(&words).map(|text| text + "\n");
    text.map_err(|error| umbrage_dxbc::Error::new(0, error.to_string()).into())
}
