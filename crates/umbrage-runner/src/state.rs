//! What a Direct3D 9 runtime would tell the compiler at a draw, and the values that it would then supply.

use umbrage::interface::Dimension;
use umbrage::{Direct3d9Options, FixedFunction, Setting, Supply};

use crate::gpu::{BindingSlot, Bound, Class, ResourceShape};

/// The binding, in set 0, of the buffer with the state. It is past those of all registers that tests use.
const BINDING: u32 = 999;
/// The id of the state's first specialisation constant.
const FIRST_ID: u32 = 100;

umbrage_base::named_enum! {
    /// How the state reaches the shaders.
    #[derive(Default)]
    pub(crate) enum Delivery {
        #[default]
        Constant = "constant",
        Specialisation = "specialisation",
        Buffer = "buffer",
    }
}

#[derive(Default)]
pub(crate) struct ScriptedState {
    /// All are constants, and each thing has one.
    settings: Vec<Setting>,
    pub delivery: Delivery,
}

impl ScriptedState {
    pub(crate) const BUFFER: BindingSlot =
        BindingSlot { class: Class::Constants, space: FixedFunction::SPACE, register: BINDING };

    pub(crate) fn set(&mut self, new: Setting) {
        match self.settings.iter_mut().find(|old| (old.parameter, old.index) == (new.parameter, new.index)) {
            Some(old) => *old = new,
            None => self.settings.push(new),
        }
    }

    /// Four words for each setting.
    pub(crate) fn words(&self) -> Vec<u32> {
        let words = |it: &Setting| if let Supply::Constant(words) = it.supply { words } else { [0; 4] };
        self.settings.iter().flat_map(words).collect()
    }

    /// The id and the bits of each specialisation constant.
    pub(crate) fn constants(&self) -> Vec<[u32; 2]> {
        let constants = (FIRST_ID..).zip(self.words()).map(|(id, word)| [id, word]);
        constants.filter(|_| self.delivery == Delivery::Specialisation).collect()
    }

    /// Only before model 4 does what is bound decide how it is sampled.
    pub(crate) fn options(&self, bound: Option<&Bound>) -> Direct3d9Options {
        let delivered = |(at, &setting): (u32, &Setting)| match self.delivery {
            Delivery::Constant => setting,
            Delivery::Specialisation => {
                Setting { supply: Supply::Specialisation(FIRST_ID + 4 * at), ..setting }
            }
            Delivery::Buffer => {
                Setting { supply: Supply::Buffer { set: 0, binding: BINDING, offset: 16 * at }, ..setting }
            }
        };
        let dimension =
            |stage: usize| match bound?.get(Class::ShaderResource.at(stage as u32)).ok()?.spec().shape {
                ResourceShape::D3 => Some(Dimension::D3),
                ResourceShape::Cube => Some(Dimension::Cube),
                _ => None,
            };
        let samplers = bound.iter().flat_map(|bound| &bound.samplers);
        let shadows = samplers.filter(|(slot, sampler)| slot.1 < 16 && sampler.comparison.is_some());
        Direct3d9Options {
            state: FixedFunction((0..).zip(&self.settings).map(delivered).collect()),
            textures: std::array::from_fn(dimension),
            shadow_samplers: shadows.fold(0, |mask, (slot, _)| mask | 1 << slot.1),
            ..Direct3d9Options::default()
        }
    }
}
