//! Seeded contents for buffers, textures and samplers.

use umbrage_interface::{
    BaseType, ConstantRegisters, Dimension, Interface, Resource, ResourceFlags, ResourceKind, TexelType,
    TypeClass,
};
use umbrage_vsir::interpreter::{Address, Binding, Bindings, Image, Sampler, Slot};

use crate::random::{Random, Seed};
use crate::values::{BufferScalar, layout, scalars, uniform_scalars};

/// The resources of an array that get contents. The rest stay empty.
const MOST_BOUND: u32 = 64;
const UNBOUNDED: u32 = 8;
const ELEMENTS: u32 = 256;
const RAW_WORDS: u32 = 2048;
/// Direct3D's limits on the bytes of a constant buffer and of a structured buffer's element.
const MOST_UNIFORM_BYTES: u32 = 1 << 16;
const MOST_STRIDE: u32 = 2048;

/// Fills the slots of an interface that are still empty. With `plain`, textures have one level and are filtered.
pub(crate) fn bind(bindings: &mut Bindings, interface: &Interface, seed: Seed, plain: bool) {
    for resource in &interface.resources {
        let count = if resource.count == 0 { UNBOUNDED } else { resource.count.min(MOST_BOUND) };
        for slot in (0..count).map(|element| Slot::of(resource, element)) {
            bindings
                .entry(slot)
                .or_insert_with(|| contents(interface, resource, &mut Random::new(seed, slot), plain));
        }
    }
}

/// Whether a shader is of models 1 to 3, and has names for its constants.
pub(crate) fn names_registers(interface: &Interface) -> bool {
    interface.profile.model < umbrage_base::Model::Level9_0
        && interface.buffers.iter().any(|it| !it.variables.is_empty())
}

/// Gives each such constant a value by its name, since compilers differ in the set of registers that they put it in.
pub(crate) fn bind_registers(bindings: &mut Bindings, interface: &Interface, seed: Seed) {
    for resource in interface.resources.iter().filter(|it| it.kind == ResourceKind::ConstantBuffer) {
        // An `i` register is a count, a start and a step.
        let row = [0, 0, u32::from(resource.register == 1), 0];
        let mut words = row.repeat(resource.stride.min(MOST_UNIFORM_BYTES) as usize / 16);
        for variable in layout(interface, resource).0 {
            let (random, first) = (&mut Random::new(seed, &variable.name), variable.offset as usize / 4);
            let own = first..first + variable.size as usize / 4;
            for (packed, scalar) in (first..).zip(uniform_scalars(variable)) {
                let bits = match scalar.base {
                    // A `uint` is called an `int`, and no loop has more trips.
                    BaseType::Int => random.unsigned() % 256,
                    _ => value(&scalar, random, Random::uniform) as u32,
                };
                let at = if resource.register == 2 { packed } else { scalar.word };
                let is_converted = resource.register == 0 && !scalar.is_float();
                if let Some(word) = words.get_mut(at).filter(|_| own.contains(&at)) {
                    *word = if is_converted { (bits as f32).to_bits() } else { bits };
                }
            }
        }
        bindings.insert(Slot::of(resource, 0), Binding::Buffer { words, counter: 0 });
    }
}

fn contents(interface: &Interface, resource: &Resource, random: &mut Random, plain: bool) -> Binding {
    if resource.flags.contains(ResourceFlags::INTERFACE_SLOTS) {
        return Binding::Buffer { words: class_instances(interface, random), counter: 0 };
    }
    if resource.constant_registers == Some(ConstantRegisters::Float) {
        let words = (0..resource.stride.min(MOST_UNIFORM_BYTES) / 4).map(|_| random.float().to_bits());
        return Binding::Buffer { words: words.collect(), counter: 0 };
    }
    let mut laid_out =
        |bytes: u32, elements| words(&scalars(layout(interface, resource)), bytes, elements, random);
    let words = match resource.kind {
        ResourceKind::Sampler => {
            let address = if random.below(2) == 0 { Address::Clamp } else { Address::Wrap };
            return Binding::Sampler(Sampler { linear: plain || random.below(4) != 0, address });
        }
        ResourceKind::AccelerationStructure => return Binding::Scene(crate::rays::scene(random)),
        ResourceKind::Texture | ResourceKind::RwTexture => {
            return Binding::Image(image(resource, random, plain));
        }
        ResourceKind::TextureBuffer => {
            let texels: Vec<_> = laid_out(MOST_UNIFORM_BYTES, 1).as_chunks().0.into();
            return Binding::Image(Image { size: [texels.len() as u32, 1, 1], layers: 1, levels: 1, texels });
        }
        ResourceKind::ConstantBuffer => {
            laid_out(resource.stride.clamp(16, MOST_UNIFORM_BYTES).next_multiple_of(16), 1)
        }
        ResourceKind::Raw | ResourceKind::RwRaw => laid_out(4, RAW_WORDS),
        // Small elements are often one for each thread.
        _ => laid_out(resource.stride.min(MOST_STRIDE), ELEMENTS.max(RAW_WORDS * 4 / resource.stride.max(4))),
    };
    Binding::Buffer { words, counter: if resource.kind.has_counter() { ELEMENTS / 4 } else { 0 } }
}

/// Fills each interface slot with an instance of a class that fits, or with that class at the first registers.
fn class_instances(interface: &Interface, random: &mut Random) -> Vec<u32> {
    let linkage = &interface.linkage;
    let (mut places, mut classes) = (Vec::new(), Vec::new());
    for slots in linkage.slots.iter().filter(|slots| !slots.classes.is_empty()) {
        for _ in 0..slots.count {
            let (class, _) = slots.classes[random.below(slots.classes.len() as u32) as usize];
            let instance = linkage.instances.iter().find(|instance| instance.class == class);
            let place = instance.map(|it| {
                [it.buffer, it.offset, it.first_texture.unwrap_or(0), it.first_sampler.unwrap_or(0)]
            });
            places.extend(place.unwrap_or_default().map(u32::from));
            classes.extend([class.into(), 0, 0, 0]);
        }
    }
    [places, classes].concat()
}

fn words(scalars: &[BufferScalar], bytes: u32, elements: u32, random: &mut Random) -> Vec<u32> {
    let stride = (bytes as usize / 4).max(1);
    let mut words: Vec<u32> =
        (0..stride * elements as usize).map(|_| if scalars.is_empty() { random.word() } else { 0 }).collect();
    for element in words.chunks_mut(stride) {
        for scalar in scalars {
            let integer = if elements > 1 { Random::bits } else { Random::uniform };
            let (bits, count) = (value(scalar, random, integer), scalar.words());
            if let Some(words) = element.get_mut(scalar.word..scalar.word + count) {
                words.copy_from_slice(&[bits as u32, (bits >> 32) as u32][..count]);
            }
        }
    }
    words
}

/// `integer` draws the value if it is one, given whether it is signed.
fn value(scalar: &BufferScalar, random: &mut Random, integer: fn(&mut Random, bool) -> u32) -> u64 {
    let is_signed = matches!(scalar.base, BaseType::Int | BaseType::Min12Int | BaseType::Min16Int);
    let is_matrix = matches!(scalar.class, TypeClass::RowMajorMatrix | TypeClass::ColumnMajorMatrix);
    match scalar.base {
        BaseType::Half => {
            0x1_0001 * umbrage_vsir::eval::real(umbrage_vsir::Scalar::Half, random.float().into())
        }
        BaseType::Bool => random.below(2).into(),
        BaseType::Double => f64::from(random.float()).to_bits(),
        // Near the identity, a matrix keeps positions in range and directions apart.
        _ if scalar.is_float() && is_matrix && !random.is_varied(4) => {
            (f32::from(scalar.is_diagonal) + random.between(-0.25, 0.25)).to_bits().into()
        }
        _ if scalar.is_float() => random.float().to_bits().into(),
        _ => integer(random, is_signed).into(),
    }
}

fn image(resource: &Resource, random: &mut Random, plain: bool) -> Image {
    let (dimension, is_uav) = (resource.dimension, resource.kind == ResourceKind::RwTexture);
    let size = match dimension {
        Dimension::None | Dimension::Buffer => [RAW_WORDS / 2, 1, 1],
        Dimension::D1 | Dimension::D1Array => [32, 1, 1],
        Dimension::D3 => [16, 8, 4],
        Dimension::Cube | Dimension::CubeArray => [8, 8, 1],
        _ if dimension.is_multisampled() => {
            [16, 16, if resource.samples == 0 { 4 } else { resource.samples.min(32) }]
        }
        _ => [32, 16, 1],
    };
    let layers = if dimension.is_array() { 3 } else { 1 } * if dimension.is_cube() { 6 } else { 1 };
    let has_levels = !plain && !is_uav && dimension != Dimension::Buffer && !dimension.is_multisampled();
    // Each channel is one slow wave, which also meets itself where the texture wraps.
    let waves = [(); 4].map(|()| {
        (
            [(); 3].map(|()| (1 + random.below(2)) as f32),
            random.between(0.0, 1.0),
            random.float(),
            random.float(),
        )
    });
    let roughness = if plain || random.below(3) != 0 { 0.0 } else { 1.0 };
    Image::from_fn(size, layers, if has_levels { 3 } else { 1 }, |position, size, layer| {
        waves.map(|(frequencies, phase, a, b)| match resource.texel {
            TexelType::Int | TexelType::Uint | TexelType::Double => {
                random.bits(resource.texel == TexelType::Int)
            }
            _ => {
                let turns: f32 = (0..3)
                    .map(|axis| frequencies[axis] * (position[axis] as f32 + 0.5) / size[axis] as f32)
                    .sum();
                let turns = turns + phase + layer as f32 * 0.13 + roughness * random.between(0.0, 1.0);
                // A triangle wave needs no routine that differs between platforms.
                let height = (turns.fract() * 2.0 - 1.0).abs();
                let value = a + (b - a) * height;
                if resource.texel == TexelType::Unorm { value.abs().min(1.0) } else { value }.to_bits()
            }
        })
    })
}
