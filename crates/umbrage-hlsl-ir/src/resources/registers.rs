//! Gives resources their registers, as FXC does.
//!
//! A variable's objects of one class take a run of registers; its samplers take one only as far as the last that is
//! used. Before model 5.1, chosen runs are kept free even if unused. The other runs take the first gap in turn: the
//! textures of `tex2D` and its kin, longest first; texture buffers; and then variables in the order of the source,
//! but longer arrays of samplers first. In model 5.1, runs go by the first element that is used, and then by the source,
//! with texture buffers last. For DXIL they go by the source alone.

use std::ops::Range;

use smallvec::SmallVec;
use umbrage_base::{Diagnostic, List, Model, Rule, Span, codes};
use umbrage_interface::{Conventions, RegisterClass, ResourceFlags};

use super::buffers::declaration;
use super::describe::resource_kind;
use super::{ReachedResources, ResourceOrigin};
use crate::{Module, Object, ObjectKind, Register, Type, TypeId, Types, VariableId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum ClaimOwner {
    Buffer(usize),
    Variable(VariableId),
    /// The textures that go with a variable's samplers.
    Combined(VariableId),
}

/// A run of registers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Claim {
    pub owner: ClaimOwner,
    pub class: RegisterClass,
    pub space: u32,
    pub first: Option<u32>,
    pub count: u32,
    /// The count that its variable has room for.
    declared: u32,
    is_chosen: bool,
    /// Whether it is declared, with no `register` at all.
    has_any_space: bool,
    /// Whether its variable chooses registers of other classes alone, where FXC refuses that.
    lacks_choice: bool,
    /// `None` if it is unused.
    pub extent: Option<Extent>,
    pub span: Span,
}

impl Claim {
    fn end(&self) -> u32 {
        self.first.unwrap_or(0).saturating_add(self.count)
    }
}

/// The objects of a class among the first `components` of a type.
pub(super) fn objects_before(types: &Types, ty: TypeId, class: RegisterClass, mut components: usize) -> u32 {
    if components == 0 || !types.has_objects(ty) {
        return 0;
    }
    match types.get(ty) {
        Type::Object(Object { kind: ObjectKind::Unbuilt(_, own), .. }) => u32::from(own == Some(class)),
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

/// Which elements of a resource the code reaches. A single resource has just element 0.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    pub first: u32,
    pub last: u32,
}

impl ReachedResources {
    /// The run that a resource is in, and its place there.
    pub(super) fn owner(&self, module: &Module, index: usize) -> (ClaimOwner, RegisterClass, u32) {
        let class = self.reached[index].resource.kind.class();
        let rank = |object: super::UniformObject, class| {
            objects_before(
                &module.types,
                module.variables[object.variable].ty,
                class,
                object.component as usize,
            )
        };
        match self.reached[index].origin {
            ResourceOrigin::Buffer(buffer) => (ClaimOwner::Buffer(buffer), class, 0),
            ResourceOrigin::Linked(_)
            | ResourceOrigin::Heap(_)
            | ResourceOrigin::Registers(_)
            | ResourceOrigin::Pair(..) => (ClaimOwner::Buffer(0), class, 0),
            ResourceOrigin::Object(object) => {
                (ClaimOwner::Variable(object.variable), class, rank(object, class))
            }
            ResourceOrigin::Combined(object) => {
                (ClaimOwner::Combined(object.variable), class, rank(object, RegisterClass::Sampler))
            }
        }
    }

    /// A key that sorts buffers and variables as the source declares them.
    pub(super) fn position(&self, module: &Module, owner: ClaimOwner) -> (usize, usize) {
        match owner {
            ClaimOwner::Buffer(buffer) => {
                (declaration(module, buffer).map_or(0, |declared| declared.position as usize), buffer)
            }
            ClaimOwner::Variable(variable) | ClaimOwner::Combined(variable) => {
                let mut all = module.globals.iter().chain(&self.uniforms[self.first_parameter..]);
                // Only a parameter needs a search.
                let found = module.globals.binary_search(&variable).ok();
                (found.or_else(|| all.position(|&other| other == variable)).unwrap_or(0), usize::MAX)
            }
        }
    }

    pub(super) fn claim(&self, module: &Module, owner: ClaimOwner, class: RegisterClass) -> Claim {
        let (registers, span, count) = match owner {
            ClaimOwner::Buffer(buffer) => declaration(module, buffer)
                .map_or((List::EMPTY, Span::NONE, 1), |declared| (declared.registers, declared.span, 1)),
            ClaimOwner::Variable(variable) | ClaimOwner::Combined(variable) => {
                let declared = &module.variables[variable];
                let is_unbounded = matches!(module.types.get(declared.ty), Type::Array { length: 0, .. });
                let count = objects_before(&module.types, declared.ty, class, usize::MAX);
                (declared.registers, declared.span, if is_unbounded && count > 0 { u32::MAX } else { count })
            }
        };
        let registers = &module.registers[registers];
        let chosen = registers.iter().find(|register| register.letter == class.name().as_bytes()[0]);
        let space = chosen
            .or(registers.iter().find(|register| register.letter == 0))
            .map_or(self.options.default_space.unwrap_or(0), |register| register.space);
        let first = chosen.and_then(|register| register.index);
        let must_choose = |register: &Register| {
            let ClaimOwner::Variable(variable) = owner else { return false };
            let (types, ty) = (&module.types, module.variables[variable].ty);
            let Some(&other) =
                RegisterClass::ALL.iter().find(|other| other.name().as_bytes() == [register.letter])
            else {
                return false;
            };
            match types.is_object(types.innermost(ty)) {
                true => {
                    other != RegisterClass::ConstantBuffer
                        && (class == RegisterClass::Sampler || !types.is_object(ty))
                }
                false => objects_before(types, ty, other, usize::MAX) > 0,
            }
        };
        let lacks_choice = first.is_none() && registers.iter().any(must_choose);
        Claim {
            owner,
            class,
            space,
            first,
            count,
            declared: count,
            is_chosen: first.is_some(),
            has_any_space: registers.is_empty() && span != Span::NONE,
            lacks_choice,
            extent: None,
            span,
        }
    }

    /// The runs that the source chose, used or not.
    fn reserved(&self, module: &Module) -> Vec<Claim> {
        let mut claims = Vec::with_capacity(16);
        let mut reserve = |owner, class| {
            let claim = claims.push_mut(self.claim(module, owner, class));
            if !claim.is_chosen || claim.count == 0 {
                claims.pop();
            }
        };
        for buffer in 0..self.buffers.members.len() {
            if let Some(declared) =
                declaration(module, buffer).filter(|declared| !declared.registers.is_empty())
            {
                let class = if declared.is_texture {
                    RegisterClass::ShaderResource
                } else {
                    RegisterClass::ConstantBuffer
                };
                reserve(ClaimOwner::Buffer(buffer), class);
            }
        }
        for &variable in &self.uniforms {
            for register in &module.registers[module.variables[variable].registers] {
                let class =
                    RegisterClass::ALL.iter().find(|class| class.name().as_bytes() == [register.letter]);
                class.inspect(|&&class| reserve(ClaimOwner::Variable(variable), class));
            }
        }
        claims
    }

    /// Sets the register and space of each used resource. A pixel shader's views come after its `targets`.
    pub(super) fn allocate(
        &mut self,
        module: &Module,
        used: &[Option<Extent>],
        targets: u32,
    ) -> Result<Vec<Claim>, Box<Diagnostic>> {
        let is_ranged = self.options.profile.model >= Model::V5_1;
        let reserves = !is_ranged || self.options.language.has(Rule::LegacyResourceReservation);
        let mut claims = if reserves { self.reserved(module) } else { Vec::new() };
        let targets = if is_ranged { 0 } else { targets };
        let mut places = Vec::with_capacity(used.len());
        // The sorted keys of `claims`, with their indices. They mostly come in order.
        let mut sorted: Vec<_> =
            claims.iter().enumerate().map(|(at, claim)| ((claim.class as u8, claim.owner), at)).collect();
        sorted.sort_unstable();
        for (index, extent) in used.iter().enumerate() {
            let is_heap = matches!(self.reached[index].origin, ResourceOrigin::Heap(_));
            let Some(Extent { first, last }) = extent.filter(|_| !is_heap) else { continue };
            let (owner, class, rank) = self.owner(module, index);
            let key = (class as u8, owner);
            let next = sorted.partition_point(|row| row.0 < key);
            if sorted.get(next).is_none_or(|row| row.0 != key) {
                sorted.insert(next, (key, claims.len()));
                claims.push(self.claim(module, owner, class));
            }
            let at = sorted[next].1;
            let extent = claims[at].extent.get_or_insert(Extent { first: u32::MAX, last: 0 });
            (extent.first, extent.last) =
                (extent.first.min(rank.saturating_add(first)), extent.last.max(rank.saturating_add(last)));
            places.push((index, at, rank));
        }
        for claim in &mut claims {
            if let Some(extent) = claim.extent
                && !is_ranged
                && (claim.class == RegisterClass::Sampler || matches!(claim.owner, ClaimOwner::Combined(_)))
                && (!claim.is_chosen || claim.count == 0)
            {
                claim.count = extent.last + 1;
            }
        }
        let order = super::ordered(claims.len(), &|at| {
            let (claim, extent) = (&claims[at], claims[at].extent?);
            let position = self.position(module, claim.owner);
            let (rank, position) = match claim.owner {
                _ if claim.class == RegisterClass::ConstantBuffer => (0, position),
                ClaimOwner::Combined(_) => (0, (usize::MAX - claim.count as usize, 0)),
                ClaimOwner::Buffer(_) if is_ranged => (u32::MAX, position),
                _ if self.options.profile.model >= Model::V6_0 => {
                    (u32::from(claim.count == u32::MAX), position)
                }
                _ if is_ranged => (extent.first.saturating_add(1), position),
                _ if claim.class == RegisterClass::Sampler => (u32::MAX - claim.declared, position),
                owner => (1 + u32::from(!matches!(owner, ClaimOwner::Buffer(_))), position),
            };
            Some([rank.into(), position.0 as u64, position.1 as u64])
        });
        order.iter().try_for_each(|&at| self.check_chosen(&claims[at], targets))?;
        self.check_overlaps(module, &claims)?;
        let mut taken = TakenRegisters::default();
        for at in order {
            if claims[at].first.is_none() {
                let gap = taken.first_gap(&claims, &claims[at], targets);
                claims[at].first =
                    Some(if self.needs_register(module, &claims[at]) { gap? } else { gap.unwrap_or(0) });
            }
        }
        places.into_iter().try_for_each(|(index, at, rank)| self.assign(index, &claims[at], rank))?;
        Ok(claims)
    }

    fn assign(&mut self, index: usize, claim: &Claim, rank: u32) -> Result<(), Box<Diagnostic>> {
        let (resource, profile) = (&mut self.reached[index].resource, self.options.profile);
        (resource.space, resource.register) = (claim.space, claim.first.unwrap_or(0).saturating_add(rank));
        if claim.is_chosen && (profile.model < Model::V5_1 || matches!(claim.owner, ClaimOwner::Buffer(_))) {
            resource.flags |= ResourceFlags::USER_PACKED;
        }
        let is_linked = profile.stage == umbrage_base::Stage::Library && self.options.default_space.is_none();
        resource.flags.set(ResourceFlags::UNBOUND, is_linked && !claim.is_chosen);
        resource.flags.set(ResourceFlags::UNBOUND_SPACE, is_linked && claim.has_any_space);
        let views = if profile.model >= Model::V5_0 {
            64
        } else {
            u32::from(profile.stage == umbrage_base::Stage::Compute)
        };
        let most = [14, 128, 16, views][claim.class as usize];
        let last = resource.register.saturating_add(resource.count.saturating_sub(1));
        if last >= most && profile.model < Model::V5_1 && !self.options.capabilities.unlimited_resources {
            let message = format!(
                "`{}` would be in {}{last}, but {profile} has only {most} such registers",
                resource.name, claim.class
            );
            let code = if most <= 1 {
                codes::NO_UNORDERED_ACCESS
            } else if claim.is_chosen {
                codes::REGISTER_OUT_OF_RANGE
            } else {
                codes::TOO_MANY_SLOTS
            };
            return Err(Diagnostic::error(code, claim.span, message).into());
        }
        Ok(())
    }

    fn check_chosen(&self, claim: &Claim, targets: u32) -> Result<(), Box<Diagnostic>> {
        if claim.lacks_choice && !self.options.language.has(Rule::PartialChoices) {
            let message =
                format!("this variable chooses registers, but no `{}` register, which it needs", claim.class);
            let code = if claim.class == RegisterClass::Sampler {
                codes::REGISTER_OUT_OF_RANGE
            } else {
                codes::BAD_REGISTER
            };
            return Err(Diagnostic::error(code, claim.span, message).into());
        }
        let Some(first) = claim.first else { return Ok(()) };
        if claim.class == RegisterClass::UnorderedAccess
            && first < targets
            && !self.options.capabilities.unlimited_resources
        {
            let message =
                format!("views share registers with render targets, so the first free one is u{targets}");
            return Err(Diagnostic::error(codes::REGISTER_OUT_OF_RANGE, claim.span, message).into());
        }
        Ok(())
    }

    /// Whether a run must have registers of its own. A Vulkan binding that does not follow from them needs none.
    fn needs_register(&self, module: &Module, claim: &Claim) -> bool {
        let hints = match claim.owner {
            ClaimOwner::Buffer(buffer) => declaration(module, buffer).map(|declared| &declared.vulkan),
            ClaimOwner::Variable(variable) | ClaimOwner::Combined(variable) => module.vulkan_hints(variable),
        };
        self.options.conventions() == Conventions::Direct3d
            && hints.is_none_or(|hints| hints.binding.is_none() && !hints.is_inline())
    }

    fn check_overlaps(&self, module: &Module, claims: &[Claim]) -> Result<(), Box<Diagnostic>> {
        // Before model 5.1, each element is a resource of its own.
        let taken = |claim: &Claim| {
            let (first, extent) =
                claim.first.zip(claim.extent).filter(|_| self.needs_register(module, claim))?;
            let used =
                first.saturating_add(extent.first)..first.saturating_add(extent.last).saturating_add(1);
            Some(if self.options.profile.model < Model::V5_1 { used } else { first..claim.end() })
        };
        let order = super::ordered(claims.len(), &|at| {
            let (claim, run) = (&claims[at], taken(&claims[at]).filter(|run| !run.is_empty())?);
            Some([claim.class as u64, claim.space.into(), run.start.into()])
        });
        for pair in order.windows(2) {
            let (low, high) = (&claims[pair[0]], &claims[pair[1]]);
            if (low.class, low.space) == (high.class, high.space)
                && let Some((run, Range { start, .. })) = taken(low).zip(taken(high))
                && start < run.end
            {
                let message = format!("two resources that are used share register {}{start}", low.class);
                let [first, second] =
                    if low.span.start < high.span.start { [low, high] } else { [high, low] };
                return Err(Diagnostic::error(codes::OVERLAPPING_REGISTERS, second.span, message)
                    .with_label(first.span, "the other")
                    .into());
            }
        }
        Ok(())
    }
}

/// For each class and space that has been asked about, its runs that are taken: sorted, and joined where they can be.
#[derive(Default)]
struct TakenRegisters(SmallVec<[((RegisterClass, u32), Runs); 4]>);

type Runs = SmallVec<[(u32, u32); 4]>;

impl TakenRegisters {
    /// Finds a run for a claim, and takes it.
    fn first_gap(&mut self, claims: &[Claim], claim: &Claim, targets: u32) -> Result<u32, Box<Diagnostic>> {
        let key = (claim.class, claim.space);
        let known = self.0.iter().position(|known| known.0 == key).unwrap_or_else(|| {
            let mut taken = Runs::new();
            for other in claims.iter().filter(|other| (other.class, other.space) == key) {
                other.first.inspect(|&first| taken.push((first, other.end())));
            }
            taken.sort_unstable();
            self.0.push((key, taken));
            self.0.len() - 1
        });
        let taken = &mut self.0[known].1;
        let mut first =
            if claim.class == RegisterClass::UnorderedAccess && claim.space == 0 { targets } else { 0 };
        let mut passed = 0;
        while let Some(&(_, end)) = taken.get(passed).filter(|run| run.0 < first.saturating_add(claim.count))
        {
            (first, passed) = (first.max(end), passed + 1);
        }
        let end = first.saturating_add(claim.count);
        match taken[..passed].last_mut() {
            Some(last) if last.1 == first => last.1 = end,
            _ => taken.insert(passed, (first, end)),
        }
        if first == u32::MAX {
            return Err(Diagnostic::error(
                codes::OVERLAPPING_REGISTERS,
                claim.span,
                "an unbounded array leaves no register for this resource",
            )
            .into());
        }
        Ok(first)
    }
}
