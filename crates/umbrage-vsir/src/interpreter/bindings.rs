//! What a machine's registers are bound to.

use std::collections::BTreeMap;

use umbrage_interface::{RegisterClass, Resource, ResourceFlags};

/// Where a host binds a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot {
    /// The letter of the register.
    pub class: RegisterClass,
    /// The register space.
    pub space: u32,
    /// The number of the register.
    pub register: u32,
}

impl Slot {
    /// The slot of one element of a resource. Each type that a heap is seen as has a space of its own, at the top.
    pub fn of(resource: &Resource, element: u32) -> Self {
        let ty = (resource.kind as u32) << 8 | (resource.dimension as u32) << 4 | resource.texel as u32;
        let space = if resource.flags.contains(ResourceFlags::HEAP) { !ty } else { resource.space };
        Self { class: resource.kind.class(), space, register: resource.register.saturating_add(element) }
    }
}

impl std::fmt::Display for Slot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}", self.class, self.register)?;
        if self.space == 0 { Ok(()) } else { write!(f, ".space{}", self.space) }
    }
}

/// A slot that is empty, or holds the wrong kind, reads as zeros and drops writes.
pub type Bindings = BTreeMap<Slot, Binding>;

/// What a host has bound.
#[derive(Clone, Debug, PartialEq)]
pub enum Binding {
    /// A constant, raw or structured buffer.
    Buffer {
        /// Its contents.
        words: Vec<u32>,
        /// Its hidden counter.
        counter: u32,
    },
    /// A texture, a typed buffer or a texture buffer.
    Image(Image),
    /// A sampler.
    Sampler(Sampler),
    /// An acceleration structure.
    Scene(super::Scene),
}

/// Texels of four 32-bit channels.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    /// A multisampled image has its samples as depth.
    pub size: [u32; 3],
    /// Six for each cube.
    pub layers: u32,
    /// Mip levels.
    pub levels: u32,
    /// Each layer in turn, with all its levels.
    pub texels: Vec<[u32; 4]>,
}

impl Image {
    /// Asks for each texel by its position, the size of its level, and its layer.
    pub fn from_fn(
        size: [u32; 3],
        layers: u32,
        levels: u32,
        mut texel: impl FnMut([u32; 3], [u32; 3], u32) -> [u32; 4],
    ) -> Self {
        let mut image = Self { size, layers, levels, texels: Vec::new() };
        for (layer, level) in (0..layers).flat_map(|layer| (0..levels).map(move |level| (layer, level))) {
            let size @ [width, height, depth] = image.level_size(level);
            let positions =
                (0..width * height * depth).map(|at| [at % width, at / width % height, at / width / height]);
            image.texels.extend(positions.map(|position| texel(position, size, layer)));
        }
        image
    }

    pub(crate) fn level_size(&self, level: u32) -> [u32; 3] {
        self.size.map(|size| size.checked_shr(level).unwrap_or(0).max(1))
    }

    /// The index in `texels` of a position, if it is inside.
    pub fn index(&self, [x, y, z]: [u32; 3], layer: u32, level: u32) -> Option<usize> {
        let [width, height, depth] = self.level_size(level);
        let is_inside = x < width && y < height && z < depth && layer < self.layers && level < self.levels;
        let texels =
            |levels| (0..levels).map(|level| self.level_size(level).iter().product::<u32>()).sum::<u32>();
        let index =
            is_inside.then(|| layer * texels(self.levels) + texels(level) + (z * height + y) * width + x)?;
        Some(index as usize).filter(|&index| index < self.texels.len())
    }
}

/// A comparison passes where the reference is less than the texel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sampler {
    /// Within a level and between levels.
    pub linear: bool,
    /// The same on every axis.
    pub address: Address,
}

/// What a sampler does with coordinates outside a texture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Address {
    /// It takes the texel at the edge.
    #[default]
    Clamp,
    /// It repeats the texture.
    Wrap,
}
