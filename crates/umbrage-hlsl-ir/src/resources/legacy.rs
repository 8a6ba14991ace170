//! The registers of models 1 to 3, given out as FXC does.
//!
//! A variable takes registers in each set that it is read from, as far as the last that is read. Chosen registers are
//! kept free even if unused. The other variables take the first gap in turn: longest first, then samplers that
//! are paired with a texture, then as declared. Of pairs, those whose sampler or texture names a register lead.

use umbrage_base::{Diagnostic, Handle, Rule, Span};
use umbrage_interface::{self as interface, BufferKind, Resource, ResourceFlags, ResourceKind};
use umbrage_vsir::{Op, Program, Swizzle};

use super::bind::{VARYINGS, mark_varying};
use super::reflect::{default_bytes, variable};
use super::{Object, Origin, Resources, ordered};
use crate::layout::{Layout, ROW_BYTES};
use crate::values::constant;
use crate::{Module, Scalar, TypeId, Types, VariableId};

/// The first three are the constant buffers of those registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Set {
    Float,
    Integer,
    Boolean,
    Sampler,
}

impl Set {
    fn letter(self) -> u8 {
        b"cibs"[self as usize]
    }

    fn bytes(self) -> u32 {
        if self == Self::Boolean { 4 } else { ROW_BYTES }
    }
}

#[derive(Clone, Copy)]
struct Run {
    set: Set,
    variable: VariableId,
    /// The texture that a sampler is used with, if the source has one, and which of the variable's samplers that is.
    texture: Option<(Object, u32)>,
    /// The registers up to the last that is read.
    used: u32,
    first: Option<u32>,
    is_chosen: bool,
    /// The variable's run before this one.
    earlier: Option<u32>,
}

/// Runs, which can be found by their variable.
struct Runs {
    all: Vec<Run>,
    /// By variable, its latest run.
    latest: Vec<Option<u32>>,
}

impl Runs {
    fn find(&self, set: Set, variable: VariableId, texture: Option<(Object, u32)>) -> Option<usize> {
        let chain = std::iter::successors(self.latest[variable.index()], |&at| self.all[at as usize].earlier);
        chain.map(|at| at as usize).find(|&at| (self.all[at].set, self.all[at].texture) == (set, texture))
    }

    /// Makes a run reach at least `used` registers, and gives its index.
    fn note(&mut self, set: Set, variable: VariableId, texture: Option<(Object, u32)>, used: u32) -> usize {
        let at = self.find(set, variable, texture).unwrap_or_else(|| {
            let earlier = self.latest[variable.index()].replace(self.all.len() as u32);
            self.all.push(Run { set, variable, texture, used, first: None, is_chosen: false, earlier });
            self.all.len() - 1
        });
        self.all[at].used = self.all[at].used.max(used);
        at
    }
}

/// The row after the outermost array that has a row of a value: as far as an index can reach.
pub(super) fn end_of_array(types: &Types, ty: TypeId, row: u32) -> u32 {
    let fields = types.fields(ty).iter().zip(Layout::Registers.fields(types, ty));
    match fields.take_while(|(_, (offset, _))| offset / ROW_BYTES <= row).last() {
        Some((field, (offset, _))) => {
            offset / ROW_BYTES + end_of_array(types, field.ty, row - offset / ROW_BYTES)
        }
        None => Layout::Registers.size(types, ty).div_ceil(ROW_BYTES),
    }
}

impl Resources {
    /// The constant buffer that stands for a set of registers.
    pub(crate) fn registers(&mut self, set: Set) -> u32 {
        self.find(Origin::Registers(set)).unwrap_or_else(|| {
            let name = ["$Floats", "$Integers", "$Booleans"][set as usize];
            let resource =
                Resource { register: set as u32, ..Resource::new(name, ResourceKind::ConstantBuffer) };
            self.add(Origin::Registers(set), resource, TypeId::VOID)
        })
    }

    /// The variable that has a row until registers are given out, and the row in it.
    pub(crate) fn member_at(&self, row: u32) -> (VariableId, u32) {
        let members = &self.buffers.members[0];
        let member = members[members.partition_point(|member| member.offset / ROW_BYTES <= row).max(1) - 1];
        (member.variable, row - member.offset / ROW_BYTES)
    }

    /// The same for a word: the variable, which of its scalars that is, and its type.
    #[cold]
    pub(crate) fn scalar_at(&self, module: &Module, word: u32) -> (VariableId, u32, Option<Scalar>) {
        let ((variable, row), mut found, mut before) = (self.member_at(word / 4), None, 0);
        let wanted = ROW_BYTES * row + 4 * (word % 4);
        Layout::Registers.components(
            &module.types,
            module.variables[variable].ty,
            0,
            &mut |offset, scalar| {
                before += u32::from(offset < wanted);
                found = found.or(scalar.filter(|_| offset == wanted));
            },
        );
        (variable, before, found)
    }

    /// The texture and the sampler of one register, for a texture that is sampled with a sampler of its own.
    pub(crate) fn pair(&mut self, [texture, sampler]: [(u32, u32); 2]) -> Option<[u32; 2]> {
        let object = |(index, element): (u32, u32)| match self.reached[index as usize].origin {
            Origin::Object(object) => Some(Object { component: object.component + element, ..object }),
            _ => None,
        };
        let objects = [object((texture.0, 0))?, object(sampler)?];
        let count = self.get(texture.0).count;
        let name = format!("{}+{}", self.get(sampler.0).name, self.get(texture.0).name);
        Some([(texture.0, false), (sampler.0, true)].map(|(own, is_sampler)| {
            let origin = Origin::Pair(objects, is_sampler);
            self.find(origin).unwrap_or_else(|| {
                let resource = Resource { name: name.clone(), count, ..self.get(own).clone() };
                self.add(origin, resource, TypeId::VOID)
            })
        }))
    }

    #[inline(never)]
    pub(crate) fn bind_legacy(
        &mut self,
        module: &Module,
        program: &mut Program,
        live: &[u8],
    ) -> Result<(), Box<Diagnostic>> {
        let (function, interface) = (&mut program.functions[0], &mut program.interface);

        let mut runs = Runs { all: Vec::with_capacity(16), latest: vec![None; module.variables.len()] };
        let mut loads = Vec::with_capacity(32);
        // For each resource that is used, its run. A constant buffer has that of any of its loads.
        let mut owners = vec![None; self.reached.len()];
        function.having(VARYINGS).for_each(|(position, inst)| mark_varying(interface, inst, live[position]));
        for (position, inst) in function.having(umbrage_vsir::ops![LoadUniform, Resource, View]) {
            let operands = function.operands(inst);
            match inst.op {
                Op::LoadUniform => {
                    let resource =
                        function.definition(operands[0]).map_or(0, |handle| handle.target) as usize;
                    let Origin::Registers(set) = self.reached[resource].origin else {
                        return Err(Diagnostic::unsupported(
                            Span::at(inst.origin),
                            "a buffer object before model 4",
                        )
                        .into());
                    };
                    let (variable, row) = if set == Set::Float {
                        self.member_at(inst.offset)
                    } else {
                        let (variable, scalar, _) = self.scalar_at(module, inst.offset);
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
                    let reached = &self.reached[inst.target as usize];
                    let last = function.constant(operands[0]).map_or(0, |index| index.bits[0] as u32);
                    let has_rival = || {
                        self.reached.iter().zip(&owners).any(|(other, owner): (_, &Option<usize>)| {
                            owner.is_some()
                                && other.origin == reached.origin
                                && other.resource.dimension != reached.resource.dimension
                        })
                    };
                    owners[inst.target as usize] = Some(match reached.origin {
                        Origin::Registers(_) => continue,
                        Origin::Pair([texture, sampler], _) => runs.note(
                            Set::Sampler,
                            sampler.variable,
                            Some((texture, sampler.component)),
                            last + 1,
                        ),
                        Origin::Combined(_) if operands[0].is_none() && has_rival() => {
                            return Err(super::two_dimensions(Span::at(inst.origin)).into());
                        }
                        Origin::Combined(object) => runs.note(Set::Sampler, object.variable, None, last + 1),
                        Origin::Object(object) if reached.resource.kind == ResourceKind::Sampler => {
                            runs.note(Set::Sampler, object.variable, None, last + 1)
                        }
                        _ => {
                            let message =
                                format!("{} can only sample `{}`", interface.profile, reached.resource.name);
                            return Err(Diagnostic::error(4532, Span::at(inst.origin), message).into());
                        }
                    });
                }
            }
        }
        self.place_runs(module, &mut runs)?;
        let runs = runs.all;

        for (position, run, row) in loads {
            let register = runs[run].first.unwrap_or(0) + row;
            function.insts[position].offset = register * runs[run].set.bytes() / ROW_BYTES;
            if runs[run].set == Set::Boolean {
                std::hint::cold_path();
                for user in position + 1..function.insts.len() {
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
            let (Some(run), reached) = (owner.map(|run| runs[run]), &self.reached[index]) else { continue };
            if let Origin::Registers(set) = reached.origin {
                let buffer = self.reflect_registers(module, &reached.resource.name, set, &runs);
                self.reached[index].resource.stride = buffer.size;
                interface.buffers.push(buffer);
            } else {
                let resource = &mut self.reached[index].resource;
                (resource.elements, resource.count) = (resource.count, run.used);
                resource.register = run.first.unwrap_or(0);
                resource.flags.set(ResourceFlags::USER_PACKED, run.is_chosen);
            }
        }
        let order = ordered(owners.len(), &|index| {
            let resource = self.get(index as u32);
            owners[index].and(Some([!(resource.kind.class() as u64), resource.register.into(), 0]))
        });
        self.list(&order, program);
        Ok(())
    }

    fn place_runs(&self, module: &Module, runs: &mut Runs) -> Result<(), Box<Diagnostic>> {
        // Each set's registers that are not free, as its first and the one after its last.
        let mut taken = Vec::with_capacity(runs.all.len());
        for constant in module.host_constants_for(self.options.profile) {
            taken.push((Set::Float, constant.register.into(), u32::from(constant.register) + 1));
        }
        for &variable in &self.uniforms {
            let declared = &module.variables[variable];
            for register in &module.registers[declared.registers] {
                let set = [Set::Float, Set::Integer, Set::Boolean, Set::Sampler]
                    .into_iter()
                    .find(|set| set.letter() == register.letter);
                let (Some(set), Some(first)) = (set, register.index) else { continue };
                let count = match set {
                    Set::Float => Layout::Registers.size(&module.types, declared.ty).div_ceil(ROW_BYTES),
                    _ => module.types.components(declared.ty) as u32,
                };
                if first.saturating_add(count) > 1 << 13 {
                    return Err(Diagnostic::error(4509, register.span, "no profile has this register").into());
                }
                taken.push((set, first, first + count));
                // A pair takes a free register, whatever its sampler has chosen.
                if let Some(at) = runs.find(set, variable, None) {
                    (runs.all[at].first, runs.all[at].is_chosen) = (Some(first), true);
                }
            }
        }
        let runs = &mut runs.all[..];
        for (at, run) in runs.iter().enumerate().filter(|(_, run)| run.is_chosen) {
            let end = |run: &Run| run.first.map(|first| first + run.used);
            if let Some(other) = runs[..at]
                .iter()
                .find(|other| other.set == run.set && other.first < end(run) && run.first < end(other))
            {
                let span = |run: &Run| module.variables[run.variable].span;
                let error =
                    Diagnostic::error(4500, span(run), "two variables that are used share a register");
                return Err(error.with_label(span(other), "the other").into());
            }
        }
        for run in runs.iter().filter(|run| matches!(run.set, Set::Float | Set::Sampler) && !run.is_chosen) {
            let declared = &module.variables[run.variable];
            if !self.options.language.has(Rule::PartialChoices)
                && run.texture.is_none()
                && !declared.registers.is_empty()
            {
                let letter = char::from(run.set.letter());
                let message =
                    format!("this variable chooses registers, but no `{letter}` register, which it needs");
                return Err(Diagnostic::error(4509, declared.span, message).into());
            }
        }
        taken.sort_unstable();
        let order = ordered(runs.len(), &|at| {
            let Run { used, variable, texture, is_chosen, .. } = runs[at];
            let rank = |variable: VariableId| {
                u64::from(module.variables[variable].registers.is_empty()) << 32 | u64::from(variable.0)
            };
            let [first, second] = texture
                .map_or([1 << 33 | u64::from(variable.0), 0], |pair| [rank(variable), rank(pair.0.variable)]);
            (!is_chosen).then_some([u64::from(!used), first, second])
        });
        for at in order {
            let (Run { set, used, .. }, mut first) = (runs[at], 0);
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

    fn reflect_registers(&self, module: &Module, name: &str, set: Set, runs: &[Run]) -> interface::Buffer {
        let order = ordered(runs.len(), &|at| {
            (runs[at].set == set).then_some([runs[at].first.unwrap_or(0).into(), 0, 0])
        });
        let variables = order.iter().map(|&at| &runs[at]).map(|run| {
            let declared = &module.variables[run.variable];
            let mut whole = variable(
                module,
                &module.names[declared.name],
                declared.ty,
                declared.alias,
                Layout::Registers,
            );
            if self.uniforms[self.first_parameter..].contains(&run.variable) {
                whole.name.insert(0, '$');
            }
            let default = declared.initialiser.and_then(|value| match run.set {
                Set::Float => {
                    default_bytes(module, declared, whole.size.next_multiple_of(ROW_BYTES), Layout::Registers)
                }
                _ => {
                    std::hint::cold_path();
                    let scalar = if run.set == Set::Boolean { Scalar::Bool } else { Scalar::Int };
                    // An `i` register holds a loop's count, start and step.
                    let words = crate::evaluate(module, value)?
                        .into_iter()
                        .map(|literal| [constant(literal, scalar) as u32, 0, 1, 0]);
                    Some(
                        words
                            .flat_map(|words| {
                                words.into_iter().flat_map(u32::to_le_bytes).take(run.set.bytes() as usize)
                            })
                            .collect(),
                    )
                }
            });
            let (offset, size) = (run.first.unwrap_or(0) * run.set.bytes(), run.used * run.set.bytes());
            interface::Variable { offset, size, default, user_packed: run.is_chosen, ..whole }
        });
        let variables: Vec<_> = variables.collect();
        let size = variables.last().map_or(0, |last| last.offset + last.size).next_multiple_of(ROW_BYTES);
        interface::Buffer { name: name.into(), kind: BufferKind::Constant, size, variables }
    }
}
