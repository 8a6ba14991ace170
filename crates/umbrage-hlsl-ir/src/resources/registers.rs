//! Gives resources their registers, as FXC does: a variable's objects of one class take a run of them, chosen
//! runs are kept free even if unused, and the rest take the first gap in the order of the source.

use umbrage_base::{Diagnostic, Model, Span};
use umbrage_interface::{RegisterClass, ResourceFlags};

use super::buffers::declaration;
use super::describe::resource_kind;
use super::{Origin, Resources};
use crate::{Module, Register, Type, TypeId, Types, VariableId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Owner {
    Buffer(usize),
    Variable(VariableId),
    /// The textures that go with a variable's samplers.
    Combined(VariableId),
}

/// A run of registers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Claim {
    pub owner: Owner,
    pub class: RegisterClass,
    pub space: u32,
    pub first: Option<u32>,
    pub count: u32,
    is_chosen: bool,
    is_used: bool,
    span: Span,
}

impl Claim {
    fn end(&self) -> u32 {
        self.first.unwrap_or(0).saturating_add(self.count)
    }
}

/// The objects of a class among the first `components` of a type.
fn objects_before(types: &Types, ty: TypeId, class: RegisterClass, mut components: usize) -> u32 {
    if components == 0 || !types.holds(ty).objects {
        return 0;
    }
    match types.get(ty) {
        Type::Object(object) => {
            u32::from(resource_kind(object.kind).is_some_and(|kind| kind.class() == class))
        }
        Type::Array { element, .. } => {
            let (size, components) = (types.components(element), components.min(types.components(ty)));
            let whole =
                objects_before(types, element, class, size).saturating_mul((components / size) as u32);
            whole + objects_before(types, element, class, components % size)
        }
        _ => {
            let fields = types.fields(ty).iter().map(|field| {
                let taken = components.min(types.components(field.ty));
                components -= taken;
                objects_before(types, field.ty, class, taken)
            });
            fields.fold(0, u32::saturating_add)
        }
    }
}

fn claim(owner: Owner, class: RegisterClass, count: u32, registers: &[Register], span: Span) -> Claim {
    let chosen = registers.iter().find(|register| register.letter == class.name().as_bytes()[0]);
    let space = chosen
        .or(registers.iter().find(|register| register.letter == 0))
        .map_or(0, |register| register.space);
    let first = chosen.and_then(|register| register.index);
    Claim { owner, class, space, first, count, is_chosen: first.is_some(), is_used: false, span }
}

impl Resources {
    /// The run that a resource is in, and its place there.
    fn owner(&self, module: &Module, index: usize) -> (Owner, RegisterClass, u32) {
        let class = self.reached[index].resource.kind.class();
        let rank = |object: super::Object, class| {
            objects_before(
                &module.types,
                module.variables[object.variable].ty,
                class,
                object.component as usize,
            )
        };
        match self.reached[index].origin {
            Origin::Buffer(buffer) => (Owner::Buffer(buffer), class, 0),
            Origin::Object(object) => (Owner::Variable(object.variable), class, rank(object, class)),
            Origin::Combined(object) => {
                (Owner::Combined(object.variable), class, rank(object, RegisterClass::Sampler))
            }
        }
    }

    /// Every run that the source could need, in the order that they are given out.
    fn claims(&self, module: &Module) -> Vec<Claim> {
        let mut claims = Vec::new();
        for buffer in 0..self.buffers.members.len() {
            let declared = declaration(module, buffer);
            let is_texture = declared.is_some_and(|declared| declared.is_texture);
            let class =
                if is_texture { RegisterClass::ShaderResource } else { RegisterClass::ConstantBuffer };
            let (registers, span) = declared.map_or((&[][..], Span::NONE), |declared| {
                (&module.registers[declared.registers], declared.span)
            });
            claims.push(claim(Owner::Buffer(buffer), class, 1, registers, span));
        }
        let is_combined = |variable| {
            self.reached.iter().any(
                |reached| matches!(reached.origin, Origin::Combined(object) if object.variable == variable),
            )
        };
        let mut plain = Vec::new();
        for &variable in self
            .uniforms
            .iter()
            .filter(|&&variable| module.types.holds(module.variables[variable].ty).objects)
        {
            let declared = &module.variables[variable];
            let registers = &module.registers[declared.registers];
            for &class in RegisterClass::ALL {
                let count = match objects_before(&module.types, declared.ty, class, usize::MAX) {
                    0 => continue,
                    _ if matches!(module.types.get(declared.ty), Type::Array { length: 0, .. }) => u32::MAX,
                    count => count,
                };
                plain.push(claim(Owner::Variable(variable), class, count, registers, declared.span));
                if class == RegisterClass::Sampler && is_combined(variable) {
                    claims.push(claim(
                        Owner::Combined(variable),
                        RegisterClass::ShaderResource,
                        count,
                        registers,
                        declared.span,
                    ));
                }
            }
        }
        claims.append(&mut plain);
        claims
    }

    /// Sets the register and space of each used resource. A pixel shader's views come after its `targets`.
    pub(super) fn allocate(
        &mut self,
        module: &Module,
        used: &[bool],
        targets: u32,
    ) -> Result<Vec<Claim>, Box<Diagnostic>> {
        let mut claims = self.claims(module);
        let mut places = Vec::new();
        for index in (0..used.len()).filter(|&index| used[index]) {
            let (owner, class, rank) = self.owner(module, index);
            if let Some(at) = claims.iter().position(|claim| (claim.owner, claim.class) == (owner, class)) {
                claims[at].is_used = true;
                places.push((index, at, rank));
            }
        }
        claims
            .iter()
            .filter(|claim| claim.is_used)
            .try_for_each(|claim| self.check_chosen(claim, &claims, targets))?;
        for at in 0..claims.len() {
            if claims[at].is_used && claims[at].first.is_none() {
                claims[at].first = Some(first_gap(&claims, &claims[at], targets)?);
            }
        }
        for (index, at, rank) in places {
            let (resource, claim) = (&mut self.reached[index].resource, &claims[at]);
            (resource.space, resource.register) =
                (claim.space, claim.first.unwrap_or(0).saturating_add(rank));
            if claim.is_chosen {
                resource.flags |= ResourceFlags::USER_PACKED;
            }
            let most = [14, 128, 16, if self.options.profile.model >= Model::V5_0 { 64 } else { 1 }]
                [claim.class as usize];
            if resource.register >= most && self.options.profile.model < Model::V5_1 && !self.options.lenient
            {
                let message = format!(
                    "`{}` would be in {}{}, but {} has only {most} such registers",
                    resource.name, claim.class, resource.register, self.options.profile
                );
                return Err(Diagnostic::error(
                    if claim.is_chosen { 4509 } else { 4510 },
                    claim.span,
                    message,
                )
                .into());
            }
        }
        Ok(claims)
    }

    fn check_chosen(&self, claim: &Claim, claims: &[Claim], targets: u32) -> Result<(), Box<Diagnostic>> {
        let Some(first) = claim.first else { return Ok(()) };
        let is_view = claim.class == RegisterClass::UnorderedAccess;
        if is_view && first < targets && self.options.profile.model < Model::V5_1 && !self.options.lenient {
            let message =
                format!("views share registers with render targets, so the first free one is u{targets}");
            return Err(Diagnostic::error(4509, claim.span, message).into());
        }
        let overlaps = |other: &&Claim| {
            let shares = other.is_used
                && other.owner != claim.owner
                && (other.class, other.space) == (claim.class, claim.space);
            shares && other.first.is_some_and(|start| start < claim.end() && first < other.end())
        };
        match claims.iter().find(overlaps) {
            Some(other) => {
                let error = Diagnostic::error(
                    4500,
                    other.span,
                    format!(
                        "two resources that are used share register {}{}",
                        claim.class,
                        first.max(other.first.unwrap_or(0))
                    ),
                );
                Err(error.with_label(claim.span, "the other").into())
            }
            None => Ok(()),
        }
    }
}

fn first_gap(claims: &[Claim], claim: &Claim, targets: u32) -> Result<u32, Box<Diagnostic>> {
    let rivals = claims.iter().filter(|other| (other.class, other.space) == (claim.class, claim.space));
    let mut taken: Vec<(u32, u32)> = rivals.filter_map(|other| Some((other.first?, other.end()))).collect();
    taken.sort_unstable();
    let mut first =
        if claim.class == RegisterClass::UnorderedAccess && claim.space == 0 { targets } else { 0 };
    for (start, end) in taken {
        if start < first.saturating_add(claim.count) {
            first = first.max(end);
        }
    }
    if first == u32::MAX {
        return Err(Diagnostic::error(
            4500,
            claim.span,
            "an unbounded array leaves no register for this resource",
        )
        .into());
    }
    Ok(first)
}
