//! Assembles, and then refuses code that no device would take.

use umbrage_base::{Diagnostic, Span, codes};

use crate::token::Program;
use crate::{assemble, read};

/// Whether assembled code is checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Validation {
    /// Code that no device would take is an error.
    Check,
    /// All that can be encoded passes, as with `D3DCOMPILE_SKIP_VALIDATION`.
    Skip,
}

/// Assembles preprocessed text as `D3DAssemble` does. The span of an error counts from 0 at the start of the text.
pub fn assemble_shader(text: &str, validation: Validation) -> Result<Vec<u8>, Diagnostic> {
    let mut program = assemble(text, 0)?;
    // Direct3D 9 has no model 1.0.
    if program.version.major == 1 {
        program.version.minor = program.version.minor.max(1);
    }
    let code = program.to_bytes()?;
    if validation == Validation::Check {
        read(&code, &Default::default(), Default::default()).map_err(|error| {
            let written = Program::parse(&code[..]).map(|it| it.offsets).unwrap_or_default();
            let position = written.partition_point(|&start| start as usize <= error.offset).saturating_sub(1);
            Diagnostic::error(
                codes::BAD_ASSEMBLY,
                Span::at(program.offsets.get(position).copied().unwrap_or(0)),
                &*error.cause,
            )
        })?;
    }
    Ok(code)
}

/// Assembles an effect's `asm` block, whose first byte has the offset `start`.
pub fn assemble_effect_block(text: &str, start: u32) -> Result<Vec<u8>, Diagnostic> {
    let code = assemble(text, start)?.to_bytes()?;
    match read(&code, &Default::default(), Default::default()) {
        Ok(_) => Ok(code),
        Err(error) => Err(Diagnostic::error(
            codes::INVALID_EFFECT,
            Span::at(start),
            format!("in this `asm` block, {}", error.cause),
        )),
    }
}
