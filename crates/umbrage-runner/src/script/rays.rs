//! The sections that describe scenes and shader tables.

use super::words::{LineResult, ScriptWords};
use super::{Lines, ScriptError};
use crate::gpu::{Instance, ShaderRecord, ShaderTable};

/// Each `instance` has the triangles or the boxes on the lines after it.
pub(super) fn scene(lines: Lines) -> Result<Vec<Instance>, ScriptError> {
    let mut instances = Vec::new();
    lines.each(|_, words| {
        match (words.word()?, instances.last_mut()) {
            ("instance", _) => instances.push(instance(words)?),
            ("triangle", Some(last)) => last.triangles.push(words.floats()?),
            ("box", Some(last)) => last.boxes.push(words.floats()?),
            _ => return Err("expected `instance`, or after that `triangle` or `box`".into()),
        }
        Ok(())
    })?;
    Ok(instances)
}

fn instance(words: &mut ScriptWords) -> LineResult<Instance> {
    let transform = std::array::from_fn(|at| if at % 5 == 0 { 1.0 } else { 0.0 });
    let mut instance = Instance {
        triangles: Vec::new(),
        boxes: Vec::new(),
        transform,
        id: 0,
        mask: u8::MAX,
        hit_group: 0,
        is_opaque: false,
    };
    while !words.is_empty() {
        match words.word()? {
            "id" => instance.id = words.number()?,
            "mask" => instance.mask = words.number()?.try_into().map_err(|_| "a mask has 8 bits")?,
            "hit-group" => instance.hit_group = words.number()?,
            "opaque" => instance.is_opaque = true,
            "transform" => instance.transform = words.group()?.floats()?,
            other => return Err(format!("an instance has no `{other}`")),
        }
    }
    Ok(instance)
}

/// Each line is a kind of record, the names of its shaders, and any data in parentheses.
pub(super) fn shader_table(lines: Lines) -> Result<ShaderTable, ScriptError> {
    let mut table = ShaderTable::default();
    lines.each(|_, words| {
        let part =
            words.choose("a kind of record", &[("raygen", 0), ("miss", 1), ("hit", 2), ("callable", 3)])?;
        let mut record = ShaderRecord::default();
        while !words.is_empty() {
            match words.parenthesised() {
                Some(data) => record.data = ScriptWords::new(data).all(ScriptWords::bits)?,
                None => record.shaders.push(words.word()?.into()),
            }
        }
        table[part].push(record);
        Ok(())
    })?;
    Ok(table)
}
