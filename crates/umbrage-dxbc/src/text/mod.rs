//! Listings, as Microsoft's disassembler prints them, and the assembler that reads them back.

mod assemble;
mod columns;
mod header;
mod instruction;
mod number;
mod operand;
mod parse;
mod syntax;

use std::fmt::Write;

pub use assemble::{AssembledShader, assemble};
pub use number::Numbers;
use umbrage_base::Model;

use self::instruction::ListingPrinter;
use crate::root_signature::RootSignature;
use crate::token::{Instruction, Opcode};
use crate::{Container, Error, Shader};

/// How to [`list`] a shader. The default gives Microsoft's listing.
#[derive(Clone, Copy, Debug, Default)]
pub struct ListOptions {
    /// How constants are shown.
    pub numbers: Numbers,
    /// Starts each instruction with its position.
    pub numbered: bool,
    /// Starts each line of code with its offset in bytes.
    pub offsets: bool,
    /// Leaves the comments out.
    pub code_only: bool,
}

/// Lists a shader, or a container that holds only a root signature.
pub fn list(bytes: &[u8], options: &ListOptions) -> Result<String, Error> {
    list_container(Container::parse(bytes)?, options)
}

/// The same for a container that has been parsed.
pub fn list_container(container: Container, options: &ListOptions) -> Result<String, Error> {
    let size: usize = container.chunks.iter().map(|(_, chunk)| chunk.data.len()).sum();
    if let [([b'R', b'T', b'S', b'0'], chunk)] = container.chunks[..] {
        return Ok(format!("{}\n", RootSignature::read(chunk)?));
    }
    let shader = Shader::from_container(container)?;
    let (profile, mut out) = (shader.code.profile, String::with_capacity(3 * size + 2048));
    if !options.code_only {
        // Writing to a string cannot fail.
        _ = header::write(&mut out, &shader);
    }
    margin(&mut out, options, None, 0);
    _ = writeln!(out, "{profile}");
    let mut printer =
        ListingPrinter { out, numbers: options.numbers, has_ranges: profile.model == Model::V5_1, depth: 0 };
    let (mut decoder, mut instruction) = (shader.code.decode(), Instruction::new(Opcode::Nop));
    // The version and the length come first.
    let (mut positions, start, mut offset) = (0.., decoder.offset() - 8, 8);
    while decoder.read(&mut instruction)? {
        if options.numbered || options.offsets {
            let position = if instruction.opcode.is_declaration() { None } else { positions.next() };
            margin(&mut printer.out, options, position, offset);
            offset = decoder.offset() - start;
        }
        _ = printer.instruction(&instruction);
    }
    if !options.code_only {
        let slots = shader.statistics.map_or(0, |statistics| statistics.instructions);
        _ = writeln!(printer.out, "// Approximately {slots} instruction slots used");
    }
    Ok(printer.out)
}

fn margin(out: &mut String, options: &ListOptions, position: Option<u32>, offset: usize) {
    match position {
        _ if !options.numbered => {}
        Some(position) => _ = write!(out, "{position:4}{} ", if options.offsets { ' ' } else { ':' }),
        None => out.push_str("      "),
    }
    if options.offsets {
        _ = write!(out, "{offset:#010X}: ");
    }
}
