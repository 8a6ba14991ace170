//! The commands that set Direct3D 9's fixed-function state.

use std::f32::consts::LOG2_E;

use umbrage::{Parameter, Setting, Supply};

use super::resource::comparison;
use super::words::{LineResult, ScriptWords};

fn words(parameter: Parameter, words: [u32; 4]) -> Setting {
    Setting { parameter, index: 0, supply: Supply::Constant(words) }
}

fn int(parameter: Parameter, value: u32) -> Setting {
    words(parameter, [value; 4])
}

fn float(parameter: Parameter, value: f32) -> Setting {
    int(parameter, value.to_bits())
}

/// Gives `None` if the line is another command.
pub(super) fn parse(line: &mut ScriptWords) -> LineResult<Option<Vec<Setting>>> {
    use Parameter::*;
    Ok(Some(if line.eat("alpha test") {
        let function = comparison(line)?.as_raw() as u32 + 1;
        vec![
            int(AlphaFunction, function),
            float(AlphaReference, if line.is_empty() { 0.0 } else { line.float()? }),
        ]
    } else if line.eat("shade mode") {
        vec![int(FlatShading, line.choose("`flat` or `linear`", &[("linear", 0), ("flat", 1)])?)]
    } else if line.eat("clip-plane") {
        let index = line.number()?.try_into().ok().filter(|&index| index < ClipPlane.count());
        let plane = if line.eat("disable") { [0.0; 4] } else { line.floats()? };
        vec![Setting {
            index: index.ok_or("there is no such plane")?,
            ..words(ClipPlane, plane.map(f32::to_bits))
        }]
    } else if line.eat("point-size") {
        let [size, least, most] = line.floats()?;
        vec![float(PointSize, size), float(PointSizeMin, least), float(PointSizeMax, most)]
    } else if line.eat("point-sprite") {
        vec![int(PointSprite, line.choose("`on` or `off`", &[("off", 0), ("on", 1)])?)]
    } else if line.eat("fog-colour") {
        vec![words(FogColour, line.floats()?.map(f32::to_bits))]
    } else if line.eat("fog") {
        fog(line)?
    } else if line.eat("state") {
        vec![line.all(ScriptWords::word)?.join(",").parse()?]
    } else {
        return Ok(None);
    }))
}

/// `none` is Direct3D's name for fog that the vertices give.
fn fog(line: &mut ScriptWords) -> LineResult<Vec<Setting>> {
    use Parameter::*;
    let mode =
        line.choose("a mode of fog", &[("disable", 0), ("exp", 1), ("exp2", 2), ("linear", 3), ("none", 4)])?;
    if mode == 0 || mode == 4 {
        return Ok(vec![int(FogMode, mode), int(FogSource, mode / 4)]);
    }
    let source = line.choose("`ortho` or `non-ortho`", &[("ortho", 2), ("non-ortho", 3)])?;
    let first: f32 = line.float()?;
    let (end, scale) = match mode {
        1 => (1.0, first * LOG2_E),
        2 => (1.0, first * LOG2_E.sqrt()),
        _ => line.float().map(|end: f32| (end, 1.0 / (end - first)))?,
    };
    Ok(vec![int(FogMode, mode), int(FogSource, source), float(FogEnd, end), float(FogScale, scale)])
}
