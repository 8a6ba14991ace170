//! Listings, as Microsoft's disassembler prints them, and the assembler that reads them back.

mod assemble;
mod columns;
mod header;
mod instruction;
mod number;
mod operand;
mod scanner;
mod syntax;

use std::fmt::Write;

pub use assemble::{Assembled, assemble};
use umbrage_base::Model;

use self::instruction::Printer;
use crate::root_signature::RootSignature;
use crate::token::{Instruction, Opcode};
use crate::{Container, Error, Shader};

#[derive(Clone, Copy, Debug, Default)]
pub struct ListOptions {
    /// Prints each float with the digits that give its bits back, in place of six decimals.
    pub exact: bool,
}

/// Lists a shader, or a container that holds only a root signature.
pub fn list(bytes: &[u8], options: &ListOptions) -> Result<String, Error> {
    let container = Container::parse(bytes)?;
    if let [([b'R', b'T', b'S', b'0'], chunk)] = container.chunks[..] {
        return Ok(format!("{}\n", RootSignature::read(chunk)?));
    }
    let shader = Shader::from_container(container)?;
    let (profile, mut out) = (shader.code.profile, String::with_capacity(3 * bytes.len() + 2048));
    // Writing to a string cannot fail.
    _ = header::write(&mut out, &shader).and_then(|()| writeln!(out, "{profile}"));
    let mut printer =
        Printer { out, exact: options.exact, has_ranges: profile.model == Model::V5_1, depth: 0 };
    let (mut decoder, mut instruction) = (shader.code.decode(), Instruction::new(Opcode::Nop));
    while decoder.read(&mut instruction)? {
        _ = printer.instruction(&instruction);
    }
    let slots = shader.statistics.map_or(0, |statistics| statistics.instructions);
    _ = writeln!(printer.out, "// Approximately {slots} instruction slots used");
    Ok(printer.out)
}
