//! The C header of `/Fh`, in the form that build scripts expect of FXC.

use std::fmt::Write;

use crate::Outcome;

const BYTES_A_LINE: usize = 6;

pub(crate) fn write(variable: &str, listing: &str, code: &[u8]) -> Outcome<String> {
    let is_letter = |char: char| char == '_' || char.is_ascii_alphabetic();
    if !variable.starts_with(is_letter)
        || !variable.chars().all(|char| is_letter(char) || char.is_ascii_digit())
    {
        return Err(format!("`{variable}` cannot name a variable in C; give another name with /Vn").into());
    }
    let mut text = String::new();
    if !listing.is_empty() {
        // Names in byte code may hold anything, and must not end the region or open a comment.
        _ = write!(text, "#if 0\n{}#endif\n\n", listing.replace("\n#", "\n// #").replace("/*", "/ *"));
    }
    _ = writeln!(text, "const BYTE {variable}[] =\n{{");
    for (line, bytes) in code.chunks(BYTES_A_LINE).enumerate() {
        text += if line == 0 { "    " } else { ", \n    " };
        text += &bytes.iter().map(|byte| format!("{byte:3}")).collect::<Vec<_>>().join(", ");
    }
    Ok(text + "\n};\n")
}
