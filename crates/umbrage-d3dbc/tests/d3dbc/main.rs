//! The readers, the passes and the writer, each on a few lines of text. What their code computes is tested by the shader
//! tests.

mod fixed_function;
mod passes;
mod reading;
mod writing;

use umbrage_vsir::Program;

fn parse(text: &str) -> Program {
    let program = umbrage_vsir::parse(text).unwrap();
    umbrage_vsir::verify(&program).unwrap();
    program
}

/// The text of a program, which must keep VSIR's rules.
fn verified(program: &Program) -> String {
    umbrage_vsir::verify(program).unwrap();
    program.to_string()
}
