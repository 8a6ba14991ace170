//! A preshader: an expression in a comment of a shader of `fx_2_0`, whose outputs are that shader's `c` registers.

use umbrage_base::Diagnostic;
use umbrage_base::binary::{Budget, Bytes, Result};
use umbrage_d3dbc::passes::Preshader;
use umbrage_d3dbc::token::{Comment, Program};

use super::Expression;

const TAG: &[u8; 4] = b"PRES";

/// Adds to a shader's byte code what was split from it.
pub fn add_preshader(code: &[u8], preshader: &Preshader) -> std::result::Result<Vec<u8>, Diagnostic> {
    let expression = super::compile::on_floats(&preshader.program)?;
    let comment = [&TAG[..], &expression.to_preshader(preshader.registers.clone())].concat();
    let mut program = Program::parse(code)?;
    program.comments.push(Comment { bytes: Bytes::from(&comment[..]) });
    program.to_bytes()
}

/// A shader's preshader, if it has one. The host must [evaluate](Expression::evaluate) it whenever its inputs change.
pub fn preshader_of(shader: &Program<'_>) -> Result<Option<Expression>> {
    shader.comment(TAG).map(|bytes| Expression::read(bytes, &mut Budget::of(bytes))).transpose()
}
