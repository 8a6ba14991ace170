//! The shaders that an effect's passes set, each with a name that can be a file's.

use std::collections::HashSet;

use umbrage_base::{Diagnostic, Span};

use crate::Effect;

/// The most shaders that all passes together may set.
const MOST_SHADERS: usize = 1 << 16;

/// A shader that one pass of an effect may set.
#[derive(Clone, Debug)]
pub struct PassCode<'a> {
    /// Such as `Group.Technique.Pass.ps`. What has no name has its position. A shader that the runtime chooses from an
    /// array ends in its index, as in `vs.3`.
    pub name: String,
    /// Its byte code.
    pub code: &'a [u8],
}

impl<'a> Effect<'a> {
    /// The shaders of every pass. No two names are equal, even if letter case is ignored.
    pub fn pass_code(&self) -> Result<Vec<PassCode<'a>>, Diagnostic> {
        let (shaders_of, mut stems, mut all) = (self.pass_shaders(), HashSet::new(), Vec::new());
        for (group_at, group) in self.groups.iter().enumerate() {
            let prefix = group.name.as_ref().map_or(String::new(), |_| label(&group.name, group_at) + ".");
            for (technique_at, technique) in group.parts.iter().enumerate() {
                for (pass_at, pass) in technique.parts.iter().enumerate() {
                    let mut stem = format!(
                        "{prefix}{}.{}",
                        label(&technique.name, technique_at),
                        label(&pass.name, pass_at)
                    );
                    if !stems.insert(stem.to_ascii_lowercase()) {
                        stem += &format!("-{group_at}-{technique_at}-{pass_at}");
                    }
                    for set in shaders_of(pass) {
                        let element = set.element.map_or(String::new(), |at| format!(".{at}"));
                        let name = format!("{stem}.{}{element}", set.stage);
                        all.push(PassCode { name, code: self.shaders[set.shader.code] });
                    }
                    if all.len() > MOST_SHADERS {
                        return Err(Diagnostic::limit(
                            Span::NONE,
                            "shaders in the passes of an effect",
                            MOST_SHADERS,
                        ));
                    }
                }
            }
        }
        Ok(all)
    }
}

/// A binary may hold any bytes as a name, so only a short identifier is used.
fn label(name: &Option<String>, position: usize) -> String {
    match name {
        Some(name)
            if name.len() <= 64
                && name.starts_with(|it: char| !it.is_ascii_digit())
                && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_') =>
        {
            name.clone()
        }
        _ => position.to_string(),
    }
}
