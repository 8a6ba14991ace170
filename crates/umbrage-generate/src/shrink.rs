//! Cuts a program down to the statements that show a fault.

use crate::GeneratedShader;

/// Drops lines, whole constructs and the braces of constructs for as long as `still_fails` holds.
pub fn shrink(
    mut shader: GeneratedShader,
    still_fails: impl Fn(&GeneratedShader) -> bool,
) -> GeneratedShader {
    loop {
        let length = shader.source.len();
        for line in (0..shader.source.lines().count()).rev() {
            let shorter =
                cuts(&shader.source, line).into_iter().map(|source| GeneratedShader { source, ..shader });
            if let Some(shorter) = shorter.into_iter().find(&still_fails) {
                shader = shorter;
            }
        }
        if shader.source.len() == length {
            return shader;
        }
    }
}

fn cuts(source: &str, at: usize) -> Vec<String> {
    let lines: Vec<&str> = source.split_inclusive('\n').collect();
    let indent = |line: &str| line.len() - line.trim_start().len();
    // The first statement of the entry point keeps its outputs defined.
    let Some(first) = lines.get(at).filter(|line| !line.contains("of = 0;") && !line.trim().starts_with('}'))
    else {
        return Vec::new();
    };
    let closes = |&end: &usize| first.ends_with("{\n") && indent(lines[end]) == indent(first);
    let end = (at + 1..lines.len()).find(closes).unwrap_or(at);
    let (before, after) = (lines[..at].concat(), lines[end + 1..].concat());
    let inside = (end > at).then(|| format!("{before}{}{after}", lines[at + 1..end].concat()));
    [format!("{before}{after}")].into_iter().chain(inside).collect()
}
