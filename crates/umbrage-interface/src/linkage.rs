//! Class linkage: interface slots that the host fills with class instances.

use std::collections::BTreeMap;

/// Empty for a shader with no interface slots and no classes in its buffers.
///
/// On its way to byte code, a program reaches instances through [`LINKED`](crate::ResourceFlags::LINKED) resources,
/// which follow all others. One is a constant buffer whose row i holds slot i's constant buffer register, its offset
/// there in rows, its first texture register and its first sampler register. Those registers index others, which are
/// unbounded arrays. Each interface variable is one too, whose registers are its slots, and which only calls name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ClassLinkage {
    /// A class's position here is its id.
    pub classes: Vec<Class>,
    /// The variables of classes in constant buffers.
    pub instances: Vec<ClassInstance>,
    /// In the order of their slots.
    pub slots: Vec<InterfaceSlots>,
    /// The interfaces that each class in a buffer implements, by name.
    pub implements: BTreeMap<String, Vec<String>>,
}

impl ClassLinkage {
    /// The slots of all interface variables together.
    pub fn slot_count(&self) -> u32 {
        self.slots.iter().fold(0, |count, slots| count.saturating_add(slots.count))
    }

    /// The names of the interfaces that a class in a buffer implements.
    pub fn interfaces_of(&self, class: &str) -> &[String] {
        self.implements.get(class).map_or(&[], Vec::as_slice)
    }
}

/// A class that can fill an interface slot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Class {
    /// As the source spells it.
    pub name: String,
    /// The constant buffer registers that an instance takes.
    pub registers: u16,
    /// The texture registers that an instance takes.
    pub textures: u16,
    /// The sampler registers that an instance takes.
    pub samplers: u16,
}

/// A variable of a class, or an array of them, in a constant buffer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClassInstance {
    /// The variable's name, by which the host asks for it.
    pub name: String,
    /// Its position in [`ClassLinkage::classes`].
    pub class: u16,
    /// The elements of an array, or 1.
    pub count: u16,
    /// The register of its constant buffer.
    pub buffer: u16,
    /// In registers, from the start of that buffer.
    pub offset: u16,
    /// The register of its first texture, if it has any.
    pub first_texture: Option<u16>,
    /// The register of its first sampler, if it has any.
    pub first_sampler: Option<u16>,
}

/// The neighbouring slots of one interface variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InterfaceSlots {
    /// The elements of an array, or 1.
    pub count: u32,
    /// The id of each class that fits, and the function table that serves it.
    pub classes: Vec<(u16, u32)>,
}
