//! Listings, as Microsoft's disassembler prints them, and the assembler that reads them back.

mod assemble;
mod header;
mod instruction;
mod mappings;
mod number;

use std::fmt::Write;

pub use assemble::{assemble, is_assembly};
pub use mappings::assemble_level_9;
use umbrage_base::binary::{Bytes, Result};

use crate::token::{D3dbcOpcode, Program};
use crate::{ConstantTable, Mappings};

const COMPONENTS: [char; 4] = ['x', 'y', 'z', 'w'];

/// Lists a shader. Floats have the digits that give their bits back.
pub fn list(bytes: &[u8]) -> Result<String> {
    let program = Program::parse(bytes)?;
    let mut out = String::with_capacity(2 * bytes.len() + 256);
    if let Some(table) = ConstantTable::of(&program)? {
        // Writing to a string cannot fail.
        _ = header::constant_table(&mut out, &table);
    }
    code(&mut out, &program);
    Ok(out)
}

/// Lists a container's chunk of model 2 code, under a title such as `Level9`.
pub fn list_level_9(chunk: Bytes<'_>, title: &str) -> Result<String> {
    let (mappings, bytes) = Mappings::read(chunk)?;
    let mut out = String::new();
    _ = header::mappings(&mut out, &mappings)
        .and_then(|()| write!(out, "//\n// {title} shader bytecode:\n//\n"));
    code(&mut out, &Program::parse(bytes)?);
    Ok(out)
}

fn code(out: &mut String, program: &Program<'_>) {
    const DEEPEST_INDENT: usize = 32;
    let version = program.version;
    _ = writeln!(out, "    {version}");
    let (mut depth, mut slots, mut texture_slots) = (0_usize, 0, 0);
    for it in &program.instructions {
        if matches!(
            it.opcode,
            D3dbcOpcode::Else | D3dbcOpcode::EndIf | D3dbcOpcode::EndLoop | D3dbcOpcode::EndRep
        ) {
            depth = depth.saturating_sub(1);
        }
        out.push_str(if it.is_co_issued { "  + " } else { "    " });
        (0..depth.min(DEEPEST_INDENT)).for_each(|_| out.push_str("  "));
        instruction::write(out, it, version);
        depth += usize::from(matches!(
            it.opcode,
            D3dbcOpcode::If
                | D3dbcOpcode::IfCompare
                | D3dbcOpcode::Else
                | D3dbcOpcode::Loop
                | D3dbcOpcode::Rep
        ));
        slots += it.slots(version);
        texture_slots += it.opcode.texture_slots();
    }
    _ = write!(out, "\n// approximately {slots} instruction slot{} used", if slots == 1 { "" } else { "s" });
    if texture_slots > 0 {
        _ = write!(out, " ({texture_slots} texture, {} arithmetic)", slots.saturating_sub(texture_slots));
    }
    out.push('\n');
}
