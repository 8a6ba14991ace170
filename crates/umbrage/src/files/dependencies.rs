//! Dependency files, in the part of Make's syntax that Ninja also reads.

use std::path::Path;

/// A rule that makes each target depend on each input. It fails on a path that the syntax cannot hold.
pub fn make_rule<'p>(
    targets: &[&Path],
    inputs: impl IntoIterator<Item = &'p Path>,
) -> Result<String, String> {
    let targets: Vec<_> = targets.iter().map(|target| escape(target)).collect::<Result<_, _>>()?;
    let (mut rule, mut seen) = (targets.join(" ") + ":", std::collections::BTreeSet::new());
    for input in inputs.into_iter().filter(|&input| seen.insert(input)) {
        rule.extend([" \\\n  ", &escape(input)?]);
    }
    Ok(rule + "\n")
}

fn escape(path: &Path) -> Result<String, String> {
    // Make takes these for a recipe, an assignment or an escape, and Ninja reads no escape for them.
    let is_syntax = |letter: char| letter.is_control() || ";|=\\".contains(letter);
    let text = path.to_str().map(|text| text.replace(std::path::MAIN_SEPARATOR, "/"));
    let text = text.filter(|text| !text.contains(is_syntax));
    let text = text.ok_or_else(|| format!("a dependency file cannot name {path:?}"))?;
    let mut escaped = String::new();
    for (at, letter) in text.char_indices() {
        match letter {
            // Both tools know a drive's colon.
            ':' if at == 1 && text[2..].starts_with('/') => {}
            ' ' | '#' | ':' => escaped.push('\\'),
            '$' => escaped.push('$'),
            _ => {}
        }
        escaped.push(letter);
    }
    Ok(escaped)
}
