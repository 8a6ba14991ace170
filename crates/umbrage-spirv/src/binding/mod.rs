//! Where each resource is bound in Vulkan.

mod collisions;
mod declared;

use smallvec::SmallVec;
use umbrage_base::Diagnostic;
use umbrage_interface::{Conventions, Dimension, RegisterClass, Resource, ResourceFlags, ResourceKind};
use umbrage_vsir::Program;

pub(crate) use self::collisions::DescriptorType;
use crate::Options;

/// Bindings for each register number: b, t, s, u, and the counter of u.
const CLASSES: u32 = 5;
const HEAP_SET: u32 = 7;

/// Where Vulkan finds one resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binding {
    /// The descriptor set.
    pub set: u32,
    /// The binding number in that set.
    pub binding: u32,
    /// Where its counter is, in the same set.
    pub counter: Option<u32>,
}

/// A descriptor set, and a binding in it.
pub type SetAndBinding = (u32, u32);

/// DXC's options for bindings beside the shifts. Only DXC's conventions use them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Placement {
    /// `-auto-binding-space`: the set of a resource that chooses none.
    pub default_set: u32,
    /// `-fvk-auto-shift-bindings`: a resource with no register takes the first free binding from its class's shift on.
    pub shifts_all: bool,
    /// `-fvk-bind-globals`.
    pub globals: Option<SetAndBinding>,
    /// `-fvk-bind-register`: a class, a space and a register, and their place. With any, every resource needs one.
    pub registers: Vec<((RegisterClass, u32, u32), SetAndBinding)>,
    /// `-fvk-bind-resource-heap`, `-fvk-bind-sampler-heap` and `-fvk-bind-counter-heap`.
    pub heaps: [Option<SetAndBinding>; 3],
}

/// The binding that each of a program's resources has in its module, or the error that two collide. For HLSL this
/// looks at all that the source declares. For byte code it is what [`bindings`] gives.
pub fn program_bindings(program: &Program, options: &Options) -> Result<Vec<Binding>, Diagnostic> {
    let interface = &*program.interface;
    let bindings = match interface.conventions {
        _ if options.sequential_bindings || options.layout.is_some() => {
            return Ok(bindings(&interface.resources, options));
        }
        _ if interface.layout.is_none() => bindings(&interface.resources, options),
        Conventions::Direct3d => declared::by_registers(interface, options),
        Conventions::Dxc => declared::as_dxc(program, options)?,
    };
    collisions::check(interface, &bindings, options).map(|()| bindings)
}

/// The binding of each resource of byte code, or of a compiled interface. By default the set is the space, and the binding is five times the
/// register, plus 0 for `b`, 1 for `t`, 2 for `s`, 3 for `u` and 4 for a counter. Shifts replace that
/// rule, and the source's own hints outrank both. A descriptor heap has a set of its own, with a binding for each type
/// of descriptor.
///
/// ```
/// use umbrage_interface::{Resource, ResourceKind};
///
/// let queue = Resource { register: 2, ..Resource::new("queue", ResourceKind::Append) };
/// let binding = umbrage_spirv::bindings(&[queue], &Default::default())[0];
/// assert_eq!((binding.set, binding.binding, binding.counter), (0, 13, Some(14)));
/// ```
pub fn bindings(resources: &[Resource], options: &Options) -> Vec<Binding> {
    if options.sequential_bindings {
        return in_sequence(resources, options);
    }
    let mut bindings: Vec<Binding> = resources.iter().map(|resource| place(resource, options)).collect();
    place_counters(resources, &mut bindings);
    bindings
}

/// A counter that no rule has placed follows everything else in its set.
fn place_counters(resources: &[Resource], bindings: &mut [Binding]) {
    for (index, resource) in resources.iter().enumerate() {
        if resource.kind.has_counter() && bindings[index].counter.is_none() {
            let neighbours = bindings.iter().filter(|other| other.set == bindings[index].set);
            let last = neighbours.map(|other| other.binding.max(other.counter.unwrap_or(0))).max();
            bindings[index].counter = last.map(|last| last.saturating_add(1));
        }
    }
}

/// The positions of resources in the order in which byte code declares them.
pub fn declaration_order(resources: &[Resource]) -> impl Iterator<Item = usize> + use<> {
    let mut order: SmallVec<[usize; 16]> = (0..resources.len()).collect();
    order.sort_unstable_by_key(|&index| ([0, 2, 1, 3][resources[index].kind.class() as usize], index));
    order.into_iter()
}

fn in_sequence(resources: &[Resource], options: &Options) -> Vec<Binding> {
    let (mut bindings, mut numbers) =
        (vec![Binding { set: 0, binding: 0, counter: None }; resources.len()], 0..);
    for index in declaration_order(resources) {
        if resources[index].flags.contains(ResourceFlags::PLACED) {
            bindings[index] = place(&resources[index], &Options::default());
            continue;
        }
        if resources[index].flags.contains(ResourceFlags::HEAP) {
            bindings[index] = place(&resources[index], options);
            continue;
        }
        bindings[index].binding = numbers.next().unwrap_or(0);
        bindings[index].counter = resources[index].kind.has_counter().then(|| numbers.next()).flatten();
    }
    bindings
}

impl Options {
    fn shift(&self, class: RegisterClass, space: u32) -> u32 {
        let shift = |space| self.shifts.iter().rfind(|shift| shift.class == class && shift.space == space);
        shift(Some(space)).or_else(|| shift(None)).map_or(0, |shift| shift.amount)
    }

    /// The binding of a register under Direct3D's conventions.
    fn binding_of(&self, class: RegisterClass, space: u32, register: u32) -> u32 {
        if self.shifts.is_empty() {
            register.saturating_mul(CLASSES).saturating_add(class as u32)
        } else {
            register.saturating_add(self.shift(class, space))
        }
    }
}

fn place(resource: &Resource, options: &Options) -> Binding {
    let (class, set) = (resource.kind.class(), resource.space);
    let counter = resource.vulkan.counter_binding.filter(|_| resource.kind.has_counter());
    if let Some((set, binding)) = resource.vulkan.binding {
        return Binding { set, binding, counter };
    }
    if resource.flags.contains(ResourceFlags::HEAP) {
        return place_heap(resource, options.heap_set.unwrap_or(HEAP_SET));
    }
    let binding = options.binding_of(class, set, resource.register);
    let follows = resource.kind.has_counter() && options.shifts.is_empty();
    Binding { set, binding, counter: counter.or(follows.then(|| binding.saturating_add(1))) }
}

fn place_heap(resource: &Resource, set: u32) -> Binding {
    let binding = match (resource.kind, resource.dimension) {
        (ResourceKind::Sampler, _) => 0,
        (ResourceKind::TextureBuffer, _) | (ResourceKind::Texture, Dimension::Buffer) => 3,
        (ResourceKind::RwTexture, Dimension::Buffer) => 4,
        (ResourceKind::Texture, _) => 1,
        (ResourceKind::RwTexture, _) => 2,
        (ResourceKind::ConstantBuffer, _) => 5,
        (ResourceKind::AccelerationStructure, _) => 8,
        _ => 6,
    };
    Binding { set, binding, counter: resource.kind.has_counter().then_some(7) }
}
