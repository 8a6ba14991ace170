//! Gives out bindings by all that an HLSL source declares, so that what it placed keeps its place in every stage.

use std::collections::BTreeMap;

use umbrage_base::Diagnostic;
use umbrage_interface::{Declaration, DeclarationKind, Interface, RegisterClass, ResourceFlags};
use umbrage_vsir::{Program, ops};

use super::{Binding, SetAndBinding, place, place_counters};
use crate::Options;

/// The runs of bindings that are taken: each one's set and first binding, and its end. They neither overlap nor touch.
#[derive(Default)]
struct TakenBindings(BTreeMap<SetAndBinding, u32>);

impl TakenBindings {
    /// The last run of a set that starts at or before a binding.
    fn run_before(&self, (set, binding): SetAndBinding) -> Option<(u32, u32)> {
        self.0.range((set, 0)..=(set, binding)).next_back().map(|(&(_, first), &end)| (first, end))
    }

    fn take(&mut self, (set, mut first): SetAndBinding, count: u32) {
        let mut end = first.saturating_add(count);
        while let Some(run) = self.run_before((set, end)).filter(|run| run.1 >= first) {
            self.0.remove(&(set, run.0));
            (first, end) = (first.min(run.0), end.max(run.1));
        }
        self.0.insert((set, first), end);
    }

    /// The first binding from `first` on that starts `count` free ones.
    fn first_free(&self, (set, mut first): SetAndBinding, count: u32) -> u32 {
        while let Some((_, end)) =
            self.run_before((set, first.saturating_add(count - 1))).filter(|run| run.1 > first)
        {
            first = end;
        }
        first
    }

    fn take_free(&mut self, (set, first): SetAndBinding, count: u32) -> SetAndBinding {
        let found = (set, self.first_free((set, first), count));
        self.take(found, count);
        found
    }
}

/// Direct3D's conventions: a binding follows from a register. A resource that the source left to the compiler moves on
/// to the next free binding if its own is taken.
pub(super) fn by_registers(interface: &Interface, options: &Options) -> Vec<Binding> {
    let Interface { resources, declarations, .. } = interface;
    let mut taken = TakenBindings::default();
    for Declaration { class, register, space, bindings, hints, .. } in declarations {
        let set = hints.binding.map_or(space.unwrap_or(0), |(set, _)| set);
        match (hints.binding, *register) {
            (Some(chosen), _) => taken.take(chosen, *bindings),
            (None, Some(register)) => taken.take((set, options.binding_of(*class, set, register)), 1),
            (None, None) => {}
        }
        hints.counter_binding.inspect(|&counter| taken.take((set, counter), 1));
    }
    let mut bindings: Vec<_> = resources.iter().map(|resource| place(resource, options)).collect();
    let mut unplaced = Vec::new();
    for (index, (resource, place)) in resources.iter().zip(&mut bindings).enumerate() {
        let declared = resource.declaration.map(|(at, nth)| (&declarations[at as usize], nth));
        match declared {
            _ if resource.vulkan.is_inline() || resource.flags.contains(ResourceFlags::HEAP) => continue,
            Some((_, nth)) if resource.vulkan.binding.is_some() => {
                place.binding = place.binding.saturating_add(nth)
            }
            Some((Declaration { register: Some(_), .. }, _)) => {}
            _ => {
                unplaced.push(index);
                continue;
            }
        }
        taken.take((place.set, place.binding), 1);
    }
    // Those whose own binding is free keep it, before any other moves.
    unplaced.retain(|&index| {
        let own = (bindings[index].set, bindings[index].binding);
        let is_free = taken.first_free(own, 1) == own.1;
        taken.take(own, 1);
        !is_free
    });
    for index in unplaced {
        bindings[index].binding = taken.take_free((bindings[index].set, bindings[index].binding), 1).1;
    }
    place_counters(resources, &mut bindings);
    for (resource, Binding { set, counter, .. }) in resources.iter().zip(&mut bindings) {
        if resource.vulkan.counter_binding.is_none() && !resource.flags.contains(ResourceFlags::HEAP) {
            *counter = counter.map(|own| taken.take_free((*set, own), 1).1);
        }
    }
    bindings
}

/// DXC's conventions: attributes come first, then registers, and the rest take the free bindings in the source's order.
pub(super) fn as_dxc(program: &Program, options: &Options) -> Result<Vec<Binding>, Diagnostic> {
    let (Interface { resources, declarations, .. }, placement) = (&*program.interface, &options.placement);
    let mut taken = TakenBindings::default();
    let mut chosen = Vec::with_capacity(declarations.len());
    for declared in declarations {
        let place = chosen_place(declared, options)?;
        let set = place.map_or(declared.space.unwrap_or(placement.default_set), |(set, _)| set);
        place.inspect(|&place| taken.take(place, declared.bindings));
        declared.hints.counter_binding.inspect(|&counter| taken.take((set, counter), 1));
        chosen.push((set, place.map(|(_, binding)| binding)));
    }
    let place_declaration = |(declared, (set, binding)): (&Declaration, (u32, Option<u32>))| {
        let first = if placement.shifts_all { options.shift(declared.class, set) } else { 0 };
        let binding = match binding {
            Some(binding) => binding,
            None if declared.hints.is_inline() => 0,
            None => taken.take_free((set, first), declared.bindings).1,
        };
        let has_counter = declared.kind == DeclarationKind::Counted;
        let counter =
            declared.hints.counter_binding.or_else(|| has_counter.then(|| taken.take_free((set, 0), 1).1));
        Binding { set, binding, counter }
    };
    let places: Vec<_> = declarations.iter().zip(chosen).map(place_declaration).collect();

    let mut bindings = Vec::with_capacity(resources.len());
    for resource in resources {
        bindings.push(match resource.declaration.map(|(at, nth)| (places[at as usize], nth)) {
            Some((first, nth)) => {
                let counter = first.counter.filter(|_| resource.kind.has_counter());
                Binding { binding: first.binding.saturating_add(nth), counter, ..first }
            }
            None if resource.flags.contains(ResourceFlags::HEAP) => {
                Binding { set: 0, binding: 0, counter: None }
            }
            None => {
                let (set, binding) = taken.take_free((placement.default_set, 0), 1);
                Binding { set, binding, counter: None }
            }
        });
    }
    // A structured buffer gets its counter where the code first uses that.
    let counted = program.functions.iter().flat_map(|function| {
        let counts = function.having(ops![Increment, Decrement]);
        counts.filter_map(|(_, inst)| Some(function.definition(function.operand(inst, 0))?.target as usize))
    });
    for index in counted.chain(0..resources.len()).filter(|&it| resources[it].kind.has_counter()) {
        let Binding { set, counter, .. } = &mut bindings[index];
        if !resources[index].flags.contains(ResourceFlags::HEAP) {
            counter.get_or_insert_with(|| taken.take_free((*set, 0), 1).1);
        }
    }
    place_heaps(&program.interface, options, &mut taken, &mut bindings)?;
    Ok(bindings)
}

/// The place that the source or an option gives a declaration under DXC's conventions.
fn chosen_place(declared: &Declaration, options: &Options) -> Result<Option<SetAndBinding>, Diagnostic> {
    let (Declaration { hints, class, .. }, placement) = (declared, &options.placement);
    if declared.kind == DeclarationKind::Globals || hints.is_inline() {
        return Ok(placement.globals.filter(|_| !hints.is_inline()));
    }
    let space = declared.space.unwrap_or(0);
    if !placement.registers.is_empty() {
        let key = declared.register.map(|register| (*class, space, register));
        let found = placement.registers.iter().rfind(|(register, _)| Some(*register) == key);
        let message =
            "with `-fvk-bind-register`, each resource needs a register that one of those flags places";
        return found
            .map(|it| Some(it.1))
            .ok_or_else(|| Diagnostic::error(crate::MISMATCH, declared.span, message));
    }
    // A sampler that is combined with its texture moves with that.
    let class = if hints.is_combined { RegisterClass::ShaderResource } else { *class };
    let set = declared.space.unwrap_or(placement.default_set);
    Ok(match hints.binding {
        Some((_, binding)) if hints.omits_set => Some((placement.default_set, binding)),
        Some(place) => Some(place),
        None => declared.register.map(|register| (set, register.saturating_add(options.shift(class, set)))),
    })
}

/// Each heap that is used takes one binding, for all types of descriptor.
fn place_heaps(
    interface: &Interface,
    options: &Options,
    taken: &mut TakenBindings,
    bindings: &mut [Binding],
) -> Result<(), Diagnostic> {
    let heaps =
        interface.resources.iter().zip(bindings).filter(|it| it.0.flags.contains(ResourceFlags::HEAP));
    let mut heaps: Vec<_> = heaps.collect();
    heaps.sort_by_key(|(resource, _)| resource.kind.class() == RegisterClass::Sampler);
    let mut places = options.placement.heaps;
    places.iter().flatten().for_each(|&place| taken.take(place, 1));
    let mut place_of = |heap: usize| {
        *places[heap].get_or_insert_with(|| taken.take_free((options.placement.default_set, 0), 1))
    };
    for (resource, place) in &mut heaps {
        (place.set, place.binding) = place_of(usize::from(resource.kind.class() == RegisterClass::Sampler));
    }
    for (_, place) in heaps.iter_mut().filter(|(resource, _)| resource.kind.has_counter()) {
        let (set, binding) = place_of(2);
        if set != place.set {
            let what = "a heap of counters in another set than the heap of resources";
            return Err(Diagnostic::unsupported(umbrage_base::Span::NONE, what));
        }
        place.counter = Some(binding);
    }
    Ok(())
}
