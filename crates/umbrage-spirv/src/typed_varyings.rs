//! Varyings with the types that the source gave them: arrays, matrices, and scalars of 16 or 64 bits. VSIR sees only the
//! words of each location.

use spirv::{Capability, Op as Spv, StorageClass};
use umbrage_interface::{ComponentType, Element, VulkanVarying};

use crate::Environment;
use crate::emitter::SpirvEmitter;
use crate::module::{Id, SpirvScalar};
use crate::values::{SpirvLane, SwizzledId};
use crate::varying_access::AccessPath;
use crate::varyings::ElementVariable;

/// Which of a varying's vectors an element is in, and the first component of that which it holds.
fn place_of(element: &Element, varying: &VulkanVarying) -> (u32, u32) {
    let row = element.location.map_or(0, |location| location.saturating_sub(varying.location));
    if varying.bits == 64 && varying.components > 2 { (row / 2, row % 2 * 2) } else { (row, 0) }
}

impl SpirvEmitter<'_> {
    fn varying_scalar(&mut self, varying: &VulkanVarying) -> Id {
        if varying.bits == 16 {
            let core = Some(Environment::Vulkan1_1);
            self.module.extension("SPV_KHR_16bit_storage", core, Capability::StorageInputOutput16);
        } else if varying.bits == 64 {
            let is_float = varying.ty == ComponentType::Float;
            self.module.capability(if is_float { Capability::Float64 } else { Capability::Int64 });
        }
        match varying.ty {
            ComponentType::Float => self.module.global(Spv::TypeFloat, 0, &[varying.bits]),
            ty => self.module.global(Spv::TypeInt, 0, &[varying.bits, (ty == ComponentType::Int).into()]),
        }
    }

    pub(crate) fn varying_type(&mut self, varying: &VulkanVarying) -> Id {
        let mut ty = self.varying_scalar(varying);
        if varying.components > 1 {
            ty = self.module.global(Spv::TypeVector, 0, &[ty, varying.components.into()]);
        }
        let mut lengths = varying.lengths.iter().rev();
        if varying.is_matrix
            && let Some(&rows) = lengths.next()
        {
            ty = self.module.global(Spv::TypeMatrix, 0, &[ty, rows]);
        }
        lengths.fold(ty, |ty, &length| self.module.array(ty, length))
    }

    /// The path to the vector that holds an element.
    pub(crate) fn element_path(&mut self, variable: Id, vertex: Option<Id>, element: &Element) -> AccessPath {
        let mut path: AccessPath = [variable].into_iter().chain(vertex).collect();
        let Some(varying) = &element.varying else { return path };
        let (mut vector, start) = (place_of(element, varying).0, path.len());
        for &length in varying.lengths.iter().rev() {
            path.insert(start, self.module.uint(vector % length.max(1)));
            vector /= length.max(1);
        }
        path
    }

    /// The type of the nth scalar of an element, and the pointer to it.
    fn nth_scalar(
        &mut self,
        class: StorageClass,
        path: &[Id],
        (element, varying): Resized<'_>,
        nth: usize,
    ) -> (Id, Id) {
        let (ty, mut path) = (self.varying_scalar(varying), AccessPath::from_slice(path));
        if varying.components > 1 {
            path.push(self.module.uint(place_of(element, varying).1 + nth as u32));
        }
        (ty, self.module.chain(class, ty, &path))
    }

    pub(crate) fn load_resized(
        &mut self,
        declared: ElementVariable,
        path: &[Id],
        resized: Resized<'_>,
    ) -> SwizzledId {
        let (width, words) = (resized.0.width(), words_of(resized.1));
        let mut lanes = [SpirvLane::default(); 4];
        for (nth, lanes) in lanes[..width].chunks_mut(words).enumerate() {
            let (ty, pointer) = self.nth_scalar(declared.class, path, resized, nth);
            let scalar = self.load(declared.class, ty, pointer);
            let value =
                self.module.compute(conversion(declared.number, words), declared.number, words, &[scalar]);
            lanes
                .iter_mut()
                .enumerate()
                .for_each(|(at, lane)| *lane = SwizzledId::whole(value, words).lane(at));
        }
        SwizzledId::whole(self.module.gather(declared.number, &lanes[..width]), width)
    }

    pub(crate) fn store_resized(
        &mut self,
        declared: ElementVariable,
        path: &[Id],
        resized: Resized<'_>,
        lanes: &[Option<SpirvLane>],
    ) {
        let words = words_of(resized.1);
        for (nth, lanes) in lanes.chunks(words).enumerate() {
            let Some(lanes) = lanes.iter().copied().collect::<Option<Vec<_>>>() else { continue };
            let (ty, pointer) = self.nth_scalar(declared.class, path, resized, nth);
            let value = self.module.gather(declared.number, &lanes);
            let scalar = self.module.pure(conversion(declared.number, words), ty, &[value]);
            self.module.void(Spv::Store, &[pointer, scalar]);
        }
    }
}

/// An element of a varying whose scalars do not have 32 bits.
type Resized<'a> = (&'a Element, &'a VulkanVarying);

pub(crate) fn resized(element: &Element) -> Option<Resized<'_>> {
    Some((element, element.varying.as_deref().filter(|varying| varying.bits != 32)?))
}

fn words_of(varying: &VulkanVarying) -> usize {
    varying.bits.div_ceil(32) as usize
}

/// Between a scalar and its words, either way.
fn conversion(word: SpirvScalar, words: usize) -> Spv {
    match word {
        _ if words == 2 => Spv::Bitcast,
        SpirvScalar::Float => Spv::FConvert,
        SpirvScalar::Sint => Spv::SConvert,
        _ => Spv::UConvert,
    }
}
