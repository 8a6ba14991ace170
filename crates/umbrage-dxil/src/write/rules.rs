//! Refuses the programs that no valid DXIL can stand for, whatever code is chosen.

use umbrage_base::{Diagnostic, Model, Span, Stage, codes};
use umbrage_interface::{Interface, NodeLaunch};
use umbrage_vsir::{Builtin, Function, Inst, Op, Program, Traits, ops};

pub(super) fn check(program: &Program) -> Result<(), Diagnostic> {
    super::interface_rules::check(&program.interface)?;
    for function in &program.functions {
        if let Some(at) = function.first_of(ops![Address, Inline, InlinePure, InlinePart, Pointer]) {
            let span = Span::at(function.insts()[at].origin);
            return Err(Diagnostic::unsupported(span, "a buffer address or inline SPIR-V, in DXIL"));
        }
        check_stage(function, &program.interface)?;
        check_exported_function(function, program.interface.profile.stage)?;
        check_coverage(function)?;
        check_loops(function)?;
        check_mesh_calls(function, program.interface.profile.stage)?;
        check_thread_launch(function, &program.interface)?;
    }
    Ok(())
}

fn refusal(inst: &Inst, message: String) -> Result<(), Diagnostic> {
    Err(Diagnostic::error(codes::NOT_IN_PROFILE, Span::at(inst.origin), message))
}

fn check_stage(function: &Function, interface: &Interface) -> Result<(), Diagnostic> {
    let (profile, [x, y, z]) = (interface.profile, interface.state.thread_group);
    let suspects = ops![QuadRead, QuadSwap, SampleCount, SamplePosition; READS_QUAD];
    if matches!(profile.stage, Stage::Pixel | Stage::Library) || !function.may_have(suspects) {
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

/// It cannot know the stage of its caller.
fn check_exported_function(function: &Function, stage: Stage) -> Result<(), Diagnostic> {
    let needs_stage = |inst: &&Inst| match inst.op {
        Op::SampleCount | Op::SamplePosition => function.operand(inst, 0).is_none(),
        op => matches!(op, Op::IgnoreHit | Op::AcceptHit),
    };
    let found = function.insts().iter().take_while(|_| stage == Stage::Library).find(needs_stage);
    found.map_or(Ok(()), |inst| {
        refusal(inst, format!("an exported function that is no shader cannot use `{}`", inst.op))
    })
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

/// A mesh's size is set once, before any of it is stored. An amplification shader dispatches once, on every path.
fn check_mesh_calls(function: &Function, stage: Stage) -> Result<(), Diagnostic> {
    let (op, name) = match stage {
        Stage::Mesh => (Op::SetMeshCounts, "SetMeshOutputCounts"),
        Stage::Amplification => (Op::DispatchMesh, "DispatchMesh"),
        _ => return Ok(()),
    };
    // The position at which the arm that has the call ends, and whether a jump may have passed the call.
    let (mut arm_ends, mut called_until, mut may_skip) = (vec![usize::MAX], None, false);
    for (position, inst) in function.insts().iter().enumerate() {
        let is_called = called_until.is_some_and(|end| position < end);
        match inst.op {
            _ if inst.op == op && called_until.is_some() => {
                return refusal(inst, format!("`{name}` can be called in only one place"));
            }
            Op::DispatchMesh if may_skip || arm_ends.last() != Some(&usize::MAX) => {
                return refusal(inst, format!("every thread must call `{name}`, on every path"));
            }
            _ if inst.op == op => called_until = arm_ends.last().copied(),
            Op::StoreVertex | Op::StorePrimitive | Op::StoreIndices if !is_called => {
                return refusal(
                    inst,
                    format!("`{name}` must be called before this store, on every path to it"),
                );
            }
            Op::Return => may_skip = true,
            // What follows a block or a loop may rely on a call at its start.
            Op::Block | Op::Loop => arm_ends.extend(arm_ends.last().copied()),
            Op::If | Op::Switch => arm_ends.push(inst.offset as usize),
            Op::Else | Op::Case if let Some(end) = arm_ends.last_mut() => *end = inst.offset as usize,
            Op::End => _ = arm_ends.pop(),
            _ => {}
        }
    }
    if stage == Stage::Amplification && called_until.is_none() {
        return Err(Diagnostic::error(
            codes::NOT_IN_PROFILE,
            Span::NONE,
            "an amplification shader must call `DispatchMesh`",
        ));
    }
    Ok(())
}

fn check_thread_launch(function: &Function, interface: &Interface) -> Result<(), Diagnostic> {
    if interface.node.as_ref().is_none_or(|node| node.launch != NodeLaunch::Thread) {
        return Ok(());
    }
    let needs_group = |inst: &&Inst| match inst.op {
        Op::Shared => true,
        Op::Allocation => inst.offset == 0,
        Op::SendEmpty => inst.target == 0,
        _ => inst.barrier().needs_group(),
    };
    let found = function.insts().iter().find(needs_group);
    found.map_or(Ok(()), |inst| refusal(inst, "a node that is launched for each thread has no group".into()))
}
