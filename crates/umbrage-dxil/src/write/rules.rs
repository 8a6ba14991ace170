//! Refuses the programs that no valid DXIL can stand for, whatever code is chosen.

use umbrage_base::{Diagnostic, Model, Span, Stage, codes};
use umbrage_interface::{Interface, Resource, ResourceFlags, ResourceKind, SystemValue};
use umbrage_vsir::{Builtin, Function, Inst, Op, Program, Traits, ops};

pub(super) fn check(program: &Program) -> Result<(), Diagnostic> {
    check_interface(&program.interface)?;
    for function in &program.functions {
        check_stage(function, &program.interface)?;
        check_coverage(function)?;
        check_loops(function)?;
    }
    Ok(())
}

fn check_interface(interface: &Interface) -> Result<(), Diagnostic> {
    use SystemValue::*;
    let error = |code, message: String| Err(Diagnostic::error(code, Span::NONE, message));
    let ordered = interface.resources.iter().find(|it| it.flags.contains(ResourceFlags::RASTERISER_ORDERED));
    if let Some(view) = ordered.filter(|_| interface.profile.stage != Stage::Pixel) {
        let message = format!("`{}` is rasteriser-ordered, which needs a pixel shader", view.name);
        return error(codes::NO_RASTERISER_ORDERED_VIEWS, message);
    }
    let is_multisampled_view =
        |it: &&Resource| it.kind == ResourceKind::RwTexture && it.dimension.is_multisampled();
    if let Some(view) = interface
        .resources
        .iter()
        .find(is_multisampled_view)
        .filter(|_| interface.profile.model < Model::V6_7)
    {
        let message = format!("`{}` is a multisampled UAV, which needs shader model 6.7", view.name);
        return error(codes::NOT_IN_PROFILE, message);
    }
    let mut depths = interface
        .outputs
        .iter()
        .filter(|it| matches!(it.system_value, Depth | DepthGreaterEqual | DepthLessEqual));
    if let (Some(first), Some(second)) = (depths.next(), depths.next()) {
        let message = format!("`{}` and `{}` are both the depth", first.semantic, second.semantic);
        return error(codes::INVALID_SEMANTIC, message);
    }
    let mut elements = interface.inputs.iter().chain(&interface.outputs);
    match elements.find(|it| it.system_value == Position && it.index != 0) {
        Some(it) => error(codes::INVALID_SEMANTIC, format!("`{}` takes no index but 0", it.semantic)),
        Option::None => Ok(()),
    }
}

fn refusal(inst: &Inst, message: String) -> Result<(), Diagnostic> {
    Err(Diagnostic::error(codes::NOT_IN_PROFILE, Span::at(inst.origin), message))
}

fn check_stage(function: &Function, interface: &Interface) -> Result<(), Diagnostic> {
    let (profile, [x, y, z]) = (interface.profile, interface.state.thread_group);
    let suspects = ops![QuadRead, QuadSwap, SampleCount, SamplePosition; READS_QUAD];
    if profile.stage == Stage::Pixel || !function.may_have(suspects) {
        return Ok(());
    }
    let has_quads = if (y, z) == (1, 1) { x % 4 == 0 } else { (x | y) % 2 == 0 };
    for inst in function.insts().iter().filter(|inst| suspects.has(inst.op)) {
        let needs = match inst.op {
            Op::SampleCount | Op::SamplePosition if function.operand(inst, 0).is_none() => "a pixel shader",
            Op::SampleCount | Op::SamplePosition => continue,
            _ if !profile.stage.has_groups() => "a pixel or compute shader",
            op if !op.is(Traits::READS_QUAD) => continue,
            _ if profile.model < Model::V6_6 => "shader model 6.6 for its derivatives",
            _ if !has_quads => "a thread group of 4N by 1 by 1, or of an even width and height",
            _ => continue,
        };
        return refusal(inst, format!("`{}` in {profile} needs {needs}", inst.op));
    }
    Ok(())
}

fn check_coverage(function: &Function) -> Result<(), Diagnostic> {
    if !function.may_have(ops![Builtin]) {
        return Ok(());
    }
    let reader = |builtin| function.insts().iter().find(|inst| inst.builtin() == Some(builtin));
    match reader(Builtin::InnerCoverage).filter(|_| reader(Builtin::Coverage).is_some()) {
        Some(inst) => refusal(inst, "a shader cannot read both `SV_Coverage` and `SV_InnerCoverage`".into()),
        None => Ok(()),
    }
}

fn check_loops(function: &Function) -> Result<(), Diagnostic> {
    if !function.may_have(ops![Loop]) {
        return Ok(());
    }
    // For each open loop, the outermost construct that a jump in it leaves. The function counts as 0, and an opener as
    // its position plus 1.
    let mut outermost_left: Vec<u32> = Vec::new();
    for inst in function.insts() {
        let left = match inst.op {
            Op::Loop => {
                outermost_left.push(u32::MAX);
                continue;
            }
            Op::Return => 0,
            Op::Break => inst.target + 1,
            Op::Continue => inst.target + 2,
            Op::End if function.insts()[inst.target as usize].op == Op::Loop => {
                match outermost_left.pop().filter(|&left| left <= inst.target + 1) {
                    Some(left) => left,
                    None => {
                        return refusal(
                            &function.insts()[inst.target as usize],
                            "this loop never ends".into(),
                        );
                    }
                }
            }
            _ => continue,
        };
        if let Some(outermost) = outermost_left.last_mut() {
            *outermost = left.min(*outermost);
        }
    }
    Ok(())
}
