//! The C header of `/Fh`, in the form that build scripts expect of FXC and DXC.

use std::fmt::Write;

use crate::CommandResult;

const BYTES_A_LINE: usize = 6;

pub(crate) fn write(ty: &str, variable: &str, listing: &str, code: &[u8]) -> CommandResult<String> {
    let is_letter = |char: char| char == '_' || char.is_ascii_alphabetic();
    if !variable.starts_with(is_letter)
        || !variable.chars().all(|char| is_letter(char) || char.is_ascii_digit())
    {
        return Err(format!("`{variable}` cannot name a variable in C; give another name with /Vn").into());
    }
    let mut text = String::new();
    if !listing.is_empty() {
        _ = write!(text, "#if 0\n{}#endif\n\n", listing.lines().map(inert).collect::<String>());
    }
    _ = writeln!(text, "const {ty} {variable}[] =\n{{");
    for (line, bytes) in code.chunks(BYTES_A_LINE).enumerate() {
        text += if line == 0 { "    " } else { ", \n    " };
        text += &bytes.iter().map(|byte| format!("{byte:3}")).collect::<Vec<_>>().join(", ");
    }
    Ok(text + "\n};\n")
}

/// A line of the listing. Its names may hold anything, and C reads directives, comments, raw strings and joined lines
/// even in a region that it skips.
fn inert(line: &str) -> String {
    let start = line.trim_start_matches(|letter: char| !letter.is_ascii_graphic());
    let is_read = ["#", "%:", "??="].iter().any(|hash| start.starts_with(hash))
        || !start.starts_with("//") && (line.contains("/*") || line.contains("R\""));
    let is_joined = line.trim_end().ends_with('\\') || line.trim_end().ends_with("??/");
    format!("{}{line}{}\n", if is_read { "// " } else { "" }, if is_joined { " //" } else { "" })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_listing_cannot_leave_its_region() {
        let listing = "  #endif\n\u{a0}%:endif\nname /* \n// joined\\\nR\"(\nmov l(1.#INF)\n// a /* b\n";
        let header = super::write("BYTE", "code", listing, &[1]).ok().unwrap();
        assert_eq!(
            header.split_once("\nconst").unwrap().0,
            "#if 0\n//   #endif\n// \u{a0}%:endif\n// name /* \n// joined\\ //\n// R\"(\nmov l(1.#INF)\n// a /* b\n#endif\n"
        );
    }
}
