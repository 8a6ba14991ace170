//! All that a shader is given in one run.

use umbrage_base::Stage;
use umbrage_interface::{ComponentType, Domain, Element, Interface, Interpolation, SystemValue};
use umbrage_vsir::interpreter::{Bindings, Invocation, Words};
use umbrage_vsir::{Builtin, Program};

use crate::compared::compared_constants;
use crate::host_constants::{self, HostRegister};
use crate::random::{Random, Seed};
use crate::resources::{bind, bind_registers, names_registers};
use crate::{Settings, StimulusStyle, rays};

/// The pixels that are shaded, as x and y: four quads in the corner of one triangle.
pub const PIXELS: [[u32; 2]; 16] = {
    let mut pixels = [[0; 2]; 16];
    let mut index = 0;
    while index < 16 {
        pixels[index as usize] = [index & 1 | index >> 1 & 2, index >> 1 & 1 | index >> 2 & 2];
        index += 1;
    }
    pixels
};
/// The vertices, patches or primitives of one run.
const INVOCATIONS: u32 = 4;

/// All that a shader is given in one run.
#[derive(Clone, Debug, PartialEq)]
pub struct Stimulus {
    /// The contents of its resources.
    pub bindings: Bindings,
    /// The [`PIXELS`], one thread group, or a few vertices, patches, primitives or rays.
    pub invocations: Vec<Invocation>,
    seed: Seed,
    /// Whether the first shader's constants have their values by name.
    by_name: bool,
    host_constants: Vec<HostRegister>,
}

impl Stimulus {
    /// The inputs that a seed gives to a shader with this interface.
    pub fn new(interface: &Interface, seed: u64, style: StimulusStyle) -> Self {
        Self::seeded(interface, Seed::new(seed, &[]), style, &[])
    }

    /// The inputs that a comparison of `programs` gives to the first of them. From
    /// [`FIRST_AIMED_SEED`](crate::FIRST_AIMED_SEED) on, they depend on the code of all.
    pub fn of_comparison(programs: &[&Program], seed: u64, settings: &Settings) -> Self {
        let seed = Seed::new(seed, &compared_constants(programs));
        Self::seeded(&programs[0].interface, seed, settings.style(), &settings.host_constants)
    }

    pub(crate) fn seeded(
        interface: &Interface,
        seed: Seed,
        style: StimulusStyle,
        host_constants: &[HostRegister],
    ) -> Self {
        let (by_name, host_constants) = (names_registers(interface), host_constants.to_vec());
        Self { seed, bindings: Bindings::new(), invocations: Vec::new(), by_name, host_constants }
            .extended(interface, style)
    }

    /// The number that it was made from.
    pub fn seed(&self) -> u64 {
        self.seed.number
    }

    /// The same for another shader. Resources are matched by register, inputs by semantic, and the constants of
    /// models 1 to 3 by name.
    pub fn extended(mut self, interface: &Interface, style: StimulusStyle) -> Self {
        let (seed, plain) = (self.seed, style == StimulusStyle::Plain);
        if self.by_name && names_registers(interface) {
            bind_registers(&mut self.bindings, interface, seed);
        }
        bind(&mut self.bindings, interface, seed, plain);
        host_constants::bind(&mut self.bindings, interface, &self.host_constants);
        self.invocations = match interface.profile.stage {
            stage if stage.has_groups() => {
                let mut random = Random::new(seed, "group");
                let bounds = if seed.number % 4 == 3 { [4, 2, 2] } else { [1; 3] };
                let group = bounds.map(|bound| if plain { 0 } else { random.below(bound) });
                let mut threads = Invocation::group(interface.state.thread_group, group);
                threads
                    .iter_mut()
                    .take(1)
                    .for_each(|first| first.records = rays::records(interface, seed, 0));
                threads
            }
            stage if stage.traces_rays() || stage == Stage::Library => {
                (0..INVOCATIONS).map(|index| rays::invocation(interface, seed, index)).collect()
            }
            Stage::Pixel => {
                let triangle =
                    |index: u32| if plain || seed.number.is_multiple_of(2) { 0 } else { index / 4 };
                (0..)
                    .zip(PIXELS)
                    .map(|(index, position)| pixel(interface, seed, triangle(index), position))
                    .collect()
            }
            _ => (0..INVOCATIONS).map(|index| primitive(interface, seed, index)).collect(),
        };
        self
    }
}

fn random_for(element: &Element, seed: Seed, key: (u32, u32)) -> Random {
    Random::new(seed, (element.semantic.to_ascii_uppercase(), element.index, key))
}

fn constant(element: &Element, random: &mut Random) -> Words {
    [(); 4].map(|()| match element.ty {
        ComponentType::Float => random.float().to_bits(),
        ty => random.integer(ty == ComponentType::Int),
    })
}

fn primitive(interface: &Interface, seed: Seed, index: u32) -> Invocation {
    let values = |elements: &[Element], vertex| -> Vec<Words> {
        let value = |element: &Element| match element.system_value {
            SystemValue::VertexId => [index + Random::new(seed, "vertex").below(3) * INVOCATIONS; 4],
            _ => constant(element, &mut random_for(element, seed, (index, vertex))),
        };
        elements.iter().map(value).collect()
    };
    let mut invocation = Invocation {
        inputs: (0..interface.state.input_vertices.clamp(1, 32))
            .map(|vertex| values(&interface.inputs, vertex))
            .collect(),
        ..Invocation::default()
    };
    if interface.profile.stage == Stage::Domain {
        invocation.patch_constants = values(&interface.patch_constants, 0);
    }
    let mut random = Random::new(seed, index);
    let (u, v) = (random.between(0.0, 1.0), random.between(0.0, 1.0));
    let location = match interface.state.domain {
        Some(Domain::Triangle) => [u, (1.0 - u) * v, (1.0 - u) * (1.0 - v), 0.0],
        _ => [u, v, 0.0, 0.0],
    };
    invocation.builtins[Builtin::DomainLocation as usize] = location.map(f32::to_bits);
    invocation.builtins[Builtin::PrimitiveId as usize][0] = random.unsigned();
    invocation.builtins[Builtin::GeometryInstanceId as usize][0] =
        random.below(interface.state.instances.unwrap_or(1).max(1));
    invocation
}

/// Each interpolated input is a plane over the triangle. Those past the first lie elsewhere on the target.
fn pixel(interface: &Interface, seed: Seed, triangle: u32, position: [u32; 2]) -> Invocation {
    let [x, y] = position.map(|coordinate| coordinate as f32);
    let mut random = Random::new(seed, triangle);
    let [left, top] = [14, 6].map(|quads| (2 * random.below(quads) * triangle.min(1)) as f32);
    let value = |element: &Element| {
        let mut random = random_for(element, seed, (triangle, 0));
        let base = constant(element, &mut random);
        match element.system_value {
            SystemValue::Position => {
                [left + x + 0.5, top + y + 0.5, random.between(0.1, 0.9), random.between(0.5, 4.0)]
                    .map(f32::to_bits)
            }
            SystemValue::IsFrontFace => [random.below(2).wrapping_neg(); 4],
            SystemValue::ClipDistance | SystemValue::CullDistance => {
                base.map(|lane| f32::from_bits(lane).abs().to_bits())
            }
            SystemValue::None
                if element.ty != ComponentType::Float || element.interpolation == Interpolation::Constant =>
            {
                base
            }
            SystemValue::None => {
                let mut slope = || random.between(-0.08, 0.08);
                base.map(|lane| (f32::from_bits(lane) + slope() * (x + 0.5) + slope() * (y + 0.5)).to_bits())
            }
            _ => [0; 4],
        }
    };
    let mut invocation =
        Invocation { inputs: vec![interface.inputs.iter().map(value).collect()], ..Invocation::default() };
    invocation.builtins[Builtin::Coverage as usize][0] = if triangle == 0 { 1 } else { 1 + random.below(15) };
    invocation
}
