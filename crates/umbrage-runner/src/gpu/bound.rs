//! The resources and samplers that a draw or a dispatch sees.

use std::collections::BTreeMap;

use super::{BindingSlot, Resource, Result, SamplerSpec, Scene};

/// A shader reads zeros from an empty slot, and samples by default through one.
#[derive(Default)]
pub struct Bound {
    /// Buffers, textures and targets.
    pub resources: BTreeMap<BindingSlot, Resource>,
    /// Acceleration structures, which are bound as shader resources.
    pub scenes: BTreeMap<BindingSlot, Scene>,
    /// By space and register.
    pub samplers: BTreeMap<(u32, u32), SamplerSpec>,
}

impl Bound {
    /// What is in a slot, or an error that names the slot.
    pub fn get(&self, slot: BindingSlot) -> Result<&Resource> {
        self.resources
            .get(&slot)
            .ok_or_else(|| format!("nothing is bound as {} {}", slot.class, slot.register))
    }
}
