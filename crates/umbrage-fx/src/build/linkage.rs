//! Checks that each stage of a pass gets its inputs from the stage before, in the same registers.

use umbrage_base::{Diagnostic, Stage, codes};
use umbrage_hlsl_ir::effect as ir;
use umbrage_interface::{Element, SystemValue};

use super::{Compiled, CompiledShader, Result};
use crate::{Effect, PassShader, State};

/// Where the runtime chooses from arrays, some choice must fit.
pub(super) fn check(effect: &Effect, ir: &ir::Effect, compiled: &Compiled) -> Result<()> {
    let shaders_of = effect.pass_shaders();
    let written = ir.groups.iter().flat_map(|group| &group.parts).flat_map(|technique| &technique.parts);
    for (pass, written) in effect.techniques().flat_map(|technique| &technique.parts).zip(written) {
        let shaders = shaders_of(pass);
        let stages: Vec<_> =
            shaders.chunk_by(|a, b| a.stage == b.stage).filter(|it| it[0].stage != Stage::Compute).collect();
        let code = |shader: &PassShader| &compiled.shaders[shader.shader.code];
        for (position, pair) in stages.windows(2).enumerate() {
            let (earlier, later) = (pair[0], pair[1]);
            // A vertex or domain shader with stream output stands for itself, and a null element for any shader.
            let may_skip =
                |stage: &[PassShader]| stage[0].stage == Stage::Geometry && stage[0].element.is_some();
            let repeats = |shader: &PassShader| {
                shader.stage == Stage::Geometry
                    && !matches!(ir.shaders.as_slice()[shader.shader.code], ir::Shader::Compiled { profile, .. } if profile.stage == Stage::Geometry)
            };
            let faults =
                earlier.iter().flat_map(|from| later.iter().map(move |to| unfed(code(from), code(to))));
            if may_skip(later)
                || position > 0 && may_skip(earlier)
                || later.iter().any(repeats)
                || faults.clone().any(|fault| fault.is_none())
            {
                continue;
            }
            let name = format!("{:?}Shader", later[0].stage);
            let assignment = written.parts.iter().find(|it| State::all(ir.profile)[it.state].name == name);
            if let Some(((input, fault), assignment)) = faults.flatten().next().zip(assignment) {
                let message = format!("this shader's input `{}{}` {fault}", input.semantic, input.index);
                return Err(Diagnostic::error(codes::INVALID_EFFECT, assignment.span, message));
            }
        }
    }
    Ok(())
}

fn unfed<'a>(from: &CompiledShader, to: &'a CompiledShader) -> Option<(&'a Element, &'static str)> {
    to.inputs
        .iter()
        .filter(|input| input.system_value == SystemValue::None && input.register.is_some())
        .find_map(|input| {
            let mut outputs = from
                .outputs
                .iter()
                .filter(|it| it.index == input.index && it.semantic.eq_ignore_ascii_case(&input.semantic));
            if outputs.clone().next().is_none() {
                return Some((input, "is no output of the stage before it"));
            }
            let fits = outputs.any(|it| it.register == input.register && it.mask & input.mask == input.mask);
            (!fits).then_some((input, "is in another register or other components in the stage before it"))
        })
}
