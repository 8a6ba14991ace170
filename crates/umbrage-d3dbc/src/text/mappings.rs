//! Reads back the part of a container's listing that `list_level_9` wrote.

use std::ops::Range;

use umbrage_base::Diagnostic;

use super::assemble;
use crate::level9::{Conversion, FloatMapping, Generated, Mappings, SamplerMapping, ScalarMapping};

/// A chunk, and where its code is in the text.
type AssembledLevel9 = (Vec<u8>, Range<usize>);

/// Finds the code under a title such as `Level9`, and assembles its chunk with the mappings in the comments just
/// before it. The first byte of the text has the offset `base`.
pub fn assemble_level_9(text: &str, base: u32, title: &str) -> Result<Option<AssembledLevel9>, Diagnostic> {
    let Some(start) = text.find(&format!("// {title} shader bytecode:")) else { return Ok(None) };
    let end = text[start..].find("// approximately").map_or(text.len(), |length| start + length);
    let program = assemble(&text[start..end], base + start as u32)?;
    let comments = text[..start].lines().rev().map_while(|line| line.trim_start().strip_prefix("//"));
    let rows: Vec<_> = comments.take_while(|line| !line.contains("approximately")).collect();
    let mut mappings = Mappings::default();
    rows.into_iter().rev().for_each(|row| _ = add_row(&mut mappings, row));
    Ok(Some((mappings.to_chunk(program.version, &program.to_bytes()?), start..end)))
}

/// A comment that is no row of a table gives `None`.
fn add_row(mappings: &mut Mappings, row: &str) -> Option<()> {
    let words: Vec<_> = row.split([' ', '\t', '(', ')', ',']).filter(|word| !word.is_empty()).collect();
    let number = |at: usize, prefix: &str| words.get(at)?.strip_prefix(prefix)?.parse::<u16>().ok();
    let (letter, _) = words.first()?.split_at_checked(1)?;
    let target = number(0, letter)?;
    match (letter, &words[1..]) {
        ("s", [_, _]) => {
            let [target, sampler, resource] = [target, number(1, "s")?, number(2, "t")?].map(u8::try_from);
            mappings.samplers.push(SamplerMapping {
                resource: resource.ok()?,
                sampler: sampler.ok()?,
                target: target.ok()?,
            });
        }
        ("b" | "i", [_, _, _]) => {
            let mapping = ScalarMapping {
                buffer: number(1, "cb")?,
                row: number(2, "")?,
                component: number(3, "")?,
                target,
            };
            if letter == "b" { &mut mappings.booleans } else { &mut mappings.integers }.push(mapping);
        }
        ("c", &[_, _, _, x, y, z, w]) => {
            let [x, y, z, w] = [x, y, z, w].map(Conversion::from_name);
            let (buffer, row, count) = (number(1, "cb")?, number(2, "")?, number(3, "")?);
            mappings.floats.push(FloatMapping { buffer, row, count, target, conversions: [x?, y?, z?, w?] });
        }
        ("c", description) => {
            mappings.generated.push((Generated::from_name(&description.join(" "))?, target))
        }
        _ => return None,
    }
    Some(())
}
