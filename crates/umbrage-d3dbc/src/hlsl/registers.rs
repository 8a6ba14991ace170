//! The registers of models 1 to 3, given out as FXC does.
//!
//! A variable takes registers in each set that it is read from, as far as the last that is read. Chosen registers are
//! kept free even if unused. The other variables take the first gap in turn: longest first, then samplers that
//! are paired with a texture, then as declared. Of pairs, those whose sampler or texture names a register lead.

use std::cmp::Reverse;

use umbrage_base::{Diagnostic, Handle, Rule, Span, codes};
use umbrage_hlsl_ir::{Layout, ResourceSource, Scalar, UnboundResource, UniformObject, Uniforms, VariableId};
use umbrage_interface::{self as interface, BufferKind, ResourceFlags, ResourceKind};
use umbrage_vsir::{Op, Program, Swizzle};

use super::uniforms::{ROW_BYTES, end_of_array, scalar_at};
use crate::constants::RegisterSet as Set;

#[derive(Clone, Copy)]
struct RegisterRun {
    set: Set,
    variable: VariableId,
    /// The texture that a sampler is used with, if the source has one, and which of the variable's samplers that is.
    texture: Option<(UniformObject, u32)>,
    /// The registers up to the last that is read.
    used: u32,
    first: Option<u32>,
    is_chosen: bool,
    /// The variable's run before this one.
    earlier: Option<u32>,
}

/// Runs, which can be found by their variable.
struct RegisterRuns {
    all: Vec<RegisterRun>,
    /// By variable, its latest run.
    latest: Vec<Option<u32>>,
}

impl RegisterRuns {
    fn find(&self, set: Set, variable: VariableId, texture: Option<(UniformObject, u32)>) -> Option<usize> {
        let chain = std::iter::successors(self.latest[variable.index()], |&at| self.all[at as usize].earlier);
        chain.map(|at| at as usize).find(|&at| (self.all[at].set, self.all[at].texture) == (set, texture))
    }

    /// Makes a run reach at least `used` registers, and gives its index.
    fn note(
        &mut self,
        set: Set,
        variable: VariableId,
        texture: Option<(UniformObject, u32)>,
        used: u32,
    ) -> usize {
        let at = self.find(set, variable, texture).unwrap_or_else(|| {
            let earlier = self.latest[variable.index()].replace(self.all.len() as u32);
            self.all.push(RegisterRun {
                set,
                variable,
                texture,
                used,
                first: None,
                is_chosen: false,
                earlier,
            });
            self.all.len() - 1
        });
        self.all[at].used = self.all[at].used.max(used);
        at
    }
}

/// Gives out registers, and rewrites the loads. Gives the resources in use, in the order of their registers.
pub(super) fn bind(
    uniforms: &Uniforms,
    resources: &mut [UnboundResource],
    program: &mut Program,
) -> Result<Vec<usize>, Diagnostic> {
    let (module, function, interface) = (uniforms.module, &mut program.functions[0], &mut program.interface);
    let mut runs = RegisterRuns { all: Vec::with_capacity(16), latest: vec![None; module.variables.len()] };
    let mut loads = Vec::with_capacity(32);
    // For each resource that is used, its run. A constant buffer has that of any of its loads.
    let mut owners = vec![None; resources.len()];
    for (position, inst) in function.having(umbrage_vsir::ops![LoadUniform, Resource, View]) {
        let operands = function.operands(inst);
        match inst.op {
            Op::LoadUniform => {
                let resource = function.definition(operands[0]).map_or(0, |handle| handle.target) as usize;
                let Some(set) = resources[resource].resource.constant_registers.map(Set::from) else {
                    return Err(Diagnostic::unsupported(
                        Span::at(inst.origin),
                        "a buffer object before model 4",
                    ));
                };
                let (variable, row) = if set == Set::Float {
                    uniforms.at_row(inst.offset)
                } else {
                    let (variable, scalar, _) = scalar_at(uniforms, inst.offset);
                    (variable, scalar)
                };
                let used = if operands[1].is_none() {
                    row + 1
                } else {
                    end_of_array(&module.types, module.variables[variable].ty, row)
                };
                let run = runs.note(set, variable, None, used);
                owners[resource] = Some(run);
                loads.push((position, run, row));
            }
            _ => {
                let reached = &resources[inst.target as usize];
                let last = function.constant(operands[0]).map_or(0, |index| index.bits[0] as u32);
                let has_rival = || {
                    resources.iter().zip(&owners).any(|(other, owner): (_, &Option<usize>)| {
                        owner.is_some()
                            && other.source == reached.source
                            && other.resource.dimension != reached.resource.dimension
                    })
                };
                owners[inst.target as usize] = Some(match reached.source {
                    _ if reached.resource.constant_registers.is_some() => continue,
                    ResourceSource::Pair { texture, sampler } => runs.note(
                        Set::Sampler,
                        sampler.variable,
                        Some((texture, sampler.component)),
                        last + 1,
                    ),
                    ResourceSource::Combined(_) if operands[0].is_none() && has_rival() => {
                        let message = "this sampler is used with textures of two dimensions";
                        return Err(Diagnostic::error(
                            codes::UNSUPPORTED_TEXTURE,
                            Span::at(inst.origin),
                            message,
                        ));
                    }
                    ResourceSource::Combined(object) => {
                        runs.note(Set::Sampler, object.variable, None, last + 1)
                    }
                    ResourceSource::Object(object) if reached.resource.kind == ResourceKind::Sampler => {
                        runs.note(Set::Sampler, object.variable, None, last + 1)
                    }
                    _ => {
                        let message =
                            format!("{} can only sample `{}`", interface.profile, reached.resource.name);
                        return Err(Diagnostic::error(codes::NOT_IN_PROFILE, Span::at(inst.origin), message));
                    }
                });
            }
        }
    }
    place_runs(uniforms, &mut runs)?;
    let runs = runs.all;

    for (position, run, row) in loads {
        let register = runs[run].first.unwrap_or(0) + row;
        function.set_offset(position, register * runs[run].set.bytes() / ROW_BYTES);
        if runs[run].set == Set::Boolean {
            for user in position + 1..function.insts().len() {
                let operand = function
                    .operands_mut(user)
                    .first_mut()
                    .filter(|operand| operand.value.inst() == Some(position));
                operand
                    .into_iter()
                    .for_each(|operand| operand.swizzle = Swizzle::new([register as usize % 4]));
            }
        }
    }
    for (index, owner) in owners.iter().enumerate() {
        let (Some(run), reached) = (owner.map(|run| runs[run]), &resources[index]) else { continue };
        if let Some(set) = reached.resource.constant_registers.map(Set::from) {
            let buffer = reflect_registers(uniforms, &reached.resource.name, set, &runs);
            resources[index].resource.stride = buffer.size;
            interface.buffers.push(buffer);
        } else {
            let resource = &mut resources[index].resource;
            (resource.elements, resource.count) = (resource.count, run.used);
            resource.register = run.first.unwrap_or(0);
            resource.flags.set(ResourceFlags::USER_PACKED, run.is_chosen);
        }
    }
    let mut order: Vec<_> = (0..owners.len()).filter(|&index| owners[index].is_some()).collect();
    order.sort_by_key(|&index| {
        let resource = &resources[index].resource;
        (Reverse(resource.kind.class() as u8), resource.register)
    });
    Ok(order)
}

fn place_runs(uniforms: &Uniforms, runs: &mut RegisterRuns) -> Result<(), Diagnostic> {
    let Uniforms { module, options, .. } = *uniforms;
    // Each set's registers that are not free, as its first and the one after its last.
    let mut taken = Vec::with_capacity(runs.all.len());
    for constant in module.host_constants_for(options.profile) {
        taken.push((Set::Float as u8, constant.register.into(), u32::from(constant.register) + 1));
    }
    for &variable in uniforms.variables {
        let declared = &module.variables[variable];
        for register in &module.registers[declared.registers] {
            let set = [Set::Float, Set::Integer, Set::Boolean, Set::Sampler]
                .into_iter()
                .find(|set| set.name().as_bytes() == [register.letter]);
            let (Some(set), Some(first)) = (set, register.index) else { continue };
            let count = match set {
                Set::Float => Layout::Registers.size(&module.types, declared.ty).div_ceil(ROW_BYTES),
                _ => module.types.components(declared.ty) as u32,
            };
            if first.saturating_add(count) > 1 << 13 {
                return Err(Diagnostic::error(
                    codes::REGISTER_OUT_OF_RANGE,
                    register.span,
                    "no profile has this register",
                ));
            }
            taken.push((set as u8, first, first + count));
            // A pair takes a free register, whatever its sampler has chosen.
            if let Some(at) = runs.find(set, variable, None) {
                (runs.all[at].first, runs.all[at].is_chosen) = (Some(first), true);
            }
        }
    }
    let runs = &mut runs.all[..];
    for (at, run) in runs.iter().enumerate().filter(|(_, run)| run.is_chosen) {
        let end = |run: &RegisterRun| run.first.map(|first| first + run.used);
        if let Some(other) = runs[..at]
            .iter()
            .find(|other| other.set == run.set && other.first < end(run) && run.first < end(other))
        {
            let span = |run: &RegisterRun| module.variables[run.variable].span;
            let error = Diagnostic::error(
                codes::OVERLAPPING_REGISTERS,
                span(run),
                "two variables that are used share a register",
            );
            return Err(error.with_label(span(other), "the other"));
        }
    }
    for run in runs.iter().filter(|run| matches!(run.set, Set::Float | Set::Sampler) && !run.is_chosen) {
        let declared = &module.variables[run.variable];
        if !options.language.has(Rule::PartialChoices)
            && run.texture.is_none()
            && !declared.registers.is_empty()
        {
            let letter = run.set;
            let message =
                format!("this variable chooses registers, but no `{letter}` register, which it needs");
            return Err(Diagnostic::error(codes::REGISTER_OUT_OF_RANGE, declared.span, message));
        }
    }
    taken.sort_unstable();
    let mut order: Vec<_> = (0..runs.len()).filter(|&at| !runs[at].is_chosen).collect();
    order.sort_by_key(|&at| {
        let RegisterRun { used, variable, texture, .. } = runs[at];
        let rank = |variable: VariableId| (module.variables[variable].registers.is_empty(), variable.index());
        let pair = texture.map(|(texture, _)| [rank(variable), rank(texture.variable)]);
        (Reverse(used), pair.ok_or(variable.index()))
    });
    for at in order {
        let (set, used, mut first) = (runs[at].set as u8, runs[at].used, 0);
        for &(_, start, end) in taken.iter().filter(|other| other.0 == set) {
            if start < first + used {
                first = first.max(end);
            }
        }
        runs[at].first = Some(first);
        let next = taken.partition_point(|other| *other < (set, first, 0));
        match taken[..next].last_mut() {
            Some(last) if (last.0, last.2) == (set, first) => last.2 += used,
            _ => taken.insert(next, (set, first, first + used)),
        }
    }
    Ok(())
}

fn reflect_registers(uniforms: &Uniforms, name: &str, set: Set, runs: &[RegisterRun]) -> interface::Buffer {
    let variables = runs.iter().filter(|run| run.set == set).map(|run| {
        let mut whole = uniforms.reflect(run.variable);
        if uniforms.parameters.contains(&run.variable) {
            whole.name.insert(0, '$');
        }
        if set != Set::Float {
            whole.default = steering_default(uniforms, run.variable, set);
        }
        let (offset, size) = (run.first.unwrap_or(0) * set.bytes(), run.used * set.bytes());
        interface::Variable { offset, size, user_packed: run.is_chosen, ..whole }
    });
    let mut variables: Vec<_> = variables.collect();
    variables.sort_by_key(|variable| variable.offset);
    let size = variables.last().map_or(0, |last| last.offset + last.size).next_multiple_of(ROW_BYTES);
    interface::Buffer { name: name.into(), kind: BufferKind::Constant, size, variables }
}

/// A variable's default in `b` or `i` registers. An `i` register holds a loop's count, start and step.
fn steering_default(uniforms: &Uniforms, variable: VariableId, set: Set) -> Option<Vec<u8>> {
    let literals =
        umbrage_hlsl_ir::evaluate(uniforms.module, uniforms.module.variables[variable].initialiser?)?;
    let scalar = if set == Set::Boolean { Scalar::Bool } else { Scalar::Int };
    let registers = literals.into_iter().map(|literal| [literal.bits_as(scalar) as u32, 0, 1, 0]);
    Some(
        registers
            .flat_map(|words| words.into_iter().flat_map(u32::to_le_bytes).take(set.bytes() as usize))
            .collect(),
    )
}
