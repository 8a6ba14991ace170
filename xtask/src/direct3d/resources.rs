//! Direct3D 11's buffers, textures, views and samplers, for the bindings of a stimulus.

use umbrage_base::Stage;
use umbrage_interface::{Dimension, Interface, RegisterClass, Resource, ResourceFlags, TexelType};
use umbrage_vsir::Program;
use umbrage_vsir::interpreter::{Address, Binding, Bindings, Image, Sampler, Slot};

use super::script::{Command, NULL, Readback, Script, to_bytes};
use crate::{Result, harness};

/// `D3D11_BIND_FLAG`.
pub(super) mod bind {
    pub(crate) const VERTICES: u32 = 0x1;
    pub(crate) const INDICES: u32 = 0x2;
    pub(crate) const CONSTANTS: u32 = 0x4;
    pub(crate) const SHADER_RESOURCE: u32 = 0x8;
    pub(crate) const STREAM_OUTPUT: u32 = 0x10;
    pub(crate) const TARGET: u32 = 0x20;
    pub(crate) const DEPTH: u32 = 0x40;
    pub(crate) const UNORDERED_ACCESS: u32 = 0x80;
}

// `D3D11_RESOURCE_MISC_FLAG`.
const CUBE: u32 = 0x4;
const RAW: u32 = 0x20;
const STRUCTURED: u32 = 0x40;
// `DXGI_FORMAT`. Those of unsigned and of signed integers follow each one of floats.
const RGBA32_FLOAT: u32 = 2;
const R32_TYPELESS: u32 = 39;
pub(super) const D32_FLOAT: u32 = 40;
const R32_FLOAT: u32 = 41;
/// `D3D11_PRIMITIVE_TOPOLOGY`.
pub(super) const TRIANGLES: u32 = 4;
/// Every device has this many samples.
const SAMPLES: u32 = 4;

#[derive(Clone, Copy)]
pub(super) enum View {
    ShaderResource,
    UnorderedAccess,
    Target,
    Depth,
}

#[derive(Clone, Copy)]
enum SlotKind {
    Constants,
    Resource,
    Sampler,
}

/// The format with one or four channels of a type that VSIR's text names.
pub(super) fn format(channels: usize, ty: &str) -> u32 {
    let floats = if channels == 1 { R32_FLOAT } else { RGBA32_FLOAT };
    floats + u32::from(ty == "uint") + 2 * u32::from(ty == "int")
}

/// What a buffer or a texture is made from.
#[derive(Clone, Copy)]
pub(super) struct Description {
    /// 0 for a buffer, whose width is in words.
    pub dimensions: u32,
    pub size: [u32; 3],
    pub layers: u32,
    pub levels: u32,
    pub samples: u32,
    pub format: u32,
    pub channels: u32,
    pub bind: u32,
    pub flags: u32,
    pub stride: u32,
}

impl Description {
    pub(super) fn buffer(words: usize, bind: u32) -> Self {
        let size = [words as u32, 1, 1];
        Self {
            dimensions: 0,
            size,
            layers: 1,
            levels: 1,
            samples: 1,
            format: 0,
            channels: 1,
            bind,
            flags: 0,
            stride: 0,
        }
    }

    pub(super) fn target(format: u32, channels: u32, bind: u32) -> Self {
        Self {
            dimensions: 2,
            size: [harness::SIDE, harness::SIDE, 1],
            format,
            channels,
            ..Self::buffer(0, bind)
        }
    }

    /// With no way to bind it, it is a staging resource.
    fn words(self) -> Vec<u32> {
        const STAGING: u32 = 3;
        const CPU_READ: u32 = 0x2_0000;
        let Self {
            size: [width, height, depth], layers, levels, samples, format, bind, flags, stride, ..
        } = self;
        let usage: &[u32] = &if bind == 0 { [STAGING, 0, CPU_READ, 0] } else { [0, bind, 0, flags] };
        match self.dimensions {
            0 => [&[0, 4 * width], usage, &[if bind == 0 { 0 } else { stride }]].concat(),
            1 => [&[1, width, levels, layers, format], usage].concat(),
            2 => [&[2, width, height, levels, layers, format, samples, 0], usage].concat(),
            _ => [&[3, width, height, depth, levels, format], usage].concat(),
        }
    }
}

/// A buffer or a texture of the host's.
#[derive(Clone, Copy)]
pub(super) struct Object {
    pub id: u32,
    description: Description,
}

/// An unordered access view, which the caller binds.
pub(super) struct Writable {
    pub register: u32,
    pub view: u32,
    /// Its first value, if the view has one.
    pub counter: Option<u32>,
    pub object: Object,
}

impl Script {
    /// `words` has each level of each layer in turn, or is empty.
    pub(super) fn resource(&mut self, description: Description, mut words: &[u32]) -> Object {
        let id = self.create(Command::CreateResource, &description.words(), &[]);
        for subresource in 0..description.layers * description.levels {
            let [width, height, depth] =
                description.size.map(|it| (it >> (subresource % description.levels)).max(1));
            let row = width * description.channels;
            let Some((level, rest)) = words.split_at_checked((row * height * depth) as usize) else { break };
            self.send(Command::Update, &[id, subresource, 4 * row, 4 * row * height], &to_bytes(level));
            words = rest;
        }
        Object { id, description }
    }

    pub(super) fn buffer(&mut self, words: &[u32], bind: u32) -> Object {
        self.resource(Description::buffer(words.len(), bind), words)
    }

    pub(super) fn view(&mut self, view: View, object: Object, description: &[u32]) -> u32 {
        // The longest description has six words.
        self.create(Command::CreateView, &[&[view as u32, object.id], description, &[0; 6]].concat(), &[])
    }

    pub(super) fn read_back(&mut self, Object { id, description }: Object) -> Readback {
        let staging = self.resource(Description { bind: 0, ..description }, &[]).id;
        let Description { size: [width, height, depth], layers, channels, .. } = description;
        let words = width * channels * height * depth * layers;
        self.read(Command::Read, &[staging, id, 4 * width * channels, height, depth, layers], words as usize)
    }

    pub(super) fn set_shader(&mut self, stage: Stage, code: &[u8]) {
        let shader = self.create_once(Command::CreateShader, &[stage as u32], code);
        self.call(Command::SetShader, &[stage as u32, shader]);
    }

    /// Sets a shader that serves the one under test, and gives its code.
    pub(super) fn set_helper(&mut self, program: Program) -> Result<Vec<u8>> {
        let stage = program.interface.profile.stage;
        let code = umbrage_dxbc::write(program, &Default::default()).map_err(|error| error.message)?;
        self.set_shader(stage, &code);
        Ok(code)
    }

    pub(super) fn set_constants(&mut self, stage: Stage, register: u32, words: &[u32]) {
        let buffer = self.buffer(if words.is_empty() { &[0; 4] } else { words }, bind::CONSTANTS).id;
        self.call(Command::SetSlot, &[stage as u32, SlotKind::Constants as u32, register, buffer]);
    }

    pub(super) fn draw(&mut self, topology: u32, indices: &[u32], instances: u32) {
        let buffer = self.buffer(indices, bind::INDICES).id;
        self.call(Command::Draw, &[topology, buffer, indices.len() as u32, instances]);
    }

    /// Unbinds everything, and then binds what a shader reads.
    pub(super) fn bind(&mut self, interface: &Interface, bindings: &Bindings) -> Result<Vec<Writable>> {
        let (stage, mut slots, mut writables) = (interface.profile.stage, Vec::new(), Vec::new());
        self.call(Command::Reset, &[]);
        for resource in &interface.resources {
            let own = (0..resource.count).map(|element| Slot::of(resource, element));
            for (slot, binding) in own.filter_map(|slot| Some((slot, bindings.get(&slot)?))) {
                let (register, is_writable) = (slot.register, slot.class == RegisterClass::UnorderedAccess);
                let (object, description, counter) = match binding {
                    Binding::Scene(_) => continue,
                    Binding::Sampler(sampler) => {
                        slots.push((SlotKind::Sampler, register, self.sampler(resource, *sampler)));
                        continue;
                    }
                    Binding::Buffer { words, .. } if slot.class == RegisterClass::ConstantBuffer => {
                        slots.push((SlotKind::Constants, register, self.buffer(words, bind::CONSTANTS).id));
                        continue;
                    }
                    Binding::Buffer { words, counter } => {
                        let (object, description) = self.untyped_buffer(resource, words);
                        (object, description, resource.kind.has_counter().then_some(*counter))
                    }
                    Binding::Image(image) => {
                        let (object, description) = self.image(resource, image)?;
                        (object, description, None)
                    }
                };
                if is_writable {
                    let view = self.view(View::UnorderedAccess, object, &description);
                    writables.push(Writable { register, view, counter, object });
                } else {
                    slots.push((
                        SlotKind::Resource,
                        register,
                        self.view(View::ShaderResource, object, &description),
                    ));
                }
            }
        }
        for (kind, register, object) in slots {
            self.call(Command::SetSlot, &[stage as u32, kind as u32, register, object]);
        }
        Ok(writables)
    }

    fn sampler(&mut self, resource: &Resource, Sampler { linear, address }: Sampler) -> u32 {
        const LINEAR: u32 = 0x15;
        const COMPARISON: u32 = 0x80;
        const LESS: u32 = 2;
        let compares = resource.flags.contains(ResourceFlags::COMPARISON);
        let (filter, address) =
            ((u32::from(linear) * LINEAR) | (u32::from(compares) * COMPARISON), address_mode(address));
        let description = [filter, address, address, address, 0, 1, LESS, 0, 0, 0, 0, 0, f32::MAX.to_bits()];
        self.create_once(Command::CreateSampler, &description, &[])
    }

    /// Gives the description of its view too.
    pub(super) fn untyped_buffer(&mut self, resource: &Resource, words: &[u32]) -> (Object, Vec<u32>) {
        const RAW_VIEW: u32 = 1;
        const COUNTER_VIEW: u32 = 4;
        let (is_writable, count) =
            (resource.kind.class() == RegisterClass::UnorderedAccess, words.len() as u32);
        let buffer = Description::buffer(words.len(), usage(resource));
        // `D3D11_UAV_DIMENSION_BUFFER`, and `D3D11_SRV_DIMENSION_BUFFEREX`.
        let dimension = if is_writable { 1 } else { 11 };
        if resource.kind.is_structured() {
            let flags = u32::from(resource.kind.has_counter()) * COUNTER_VIEW;
            let object =
                self.resource(Description { flags: STRUCTURED, stride: resource.stride, ..buffer }, words);
            (object, vec![0, dimension, 0, 4 * count / resource.stride.max(1), flags])
        } else {
            (
                self.resource(Description { flags: RAW, ..buffer }, words),
                vec![R32_TYPELESS, dimension, 0, count, RAW_VIEW],
            )
        }
    }

    /// Gives the description of its view too.
    fn image(&mut self, resource: &Resource, image: &Image) -> Result<(Object, Vec<u32>)> {
        let ty = match resource.texel {
            TexelType::Int => "int",
            TexelType::Uint | TexelType::Double | TexelType::None => "uint",
            _ => "float",
        };
        let (channels, dimension) = (harness::stored_channels(resource), resource.dimension);
        let words: Vec<u32> = image.texels.iter().flat_map(|texel| &texel[..channels]).copied().collect();
        let (format, &Image { size, layers, levels, .. }) = (format(channels, ty), image);
        let buffer = Description::buffer(words.len(), usage(resource));
        let (dimensions, flags) = if dimension.is_cube() { (2, CUBE) } else { (dimension.axes() as u32, 0) };
        let texture = Description {
            dimensions,
            size,
            layers,
            levels,
            format,
            channels: channels as u32,
            flags,
            ..buffer
        };
        // The numbers of `D3D11_SRV_DIMENSION`, which `D3D11_UAV_DIMENSION` shares.
        let code = match dimension {
            Dimension::None => Dimension::Buffer as u32,
            dimension => dimension as u32,
        };
        let (object, range) = match dimension {
            Dimension::None | Dimension::Buffer => (self.resource(buffer, &words), vec![0, size[0]]),
            _ if dimension.is_multisampled() => {
                (self.multisampled(texture, &words, ty != "float")?, vec![0, layers])
            }
            _ if buffer.bind == bind::UNORDERED_ACCESS => {
                (self.resource(texture, &words), vec![0, 0, layers * size[2]])
            }
            _ if dimension.is_cube() => (self.resource(texture, &words), vec![0, levels, 0, layers / 6]),
            _ => (self.resource(texture, &words), vec![0, levels, 0, layers]),
        };
        Ok((object, [vec![format, code], range].concat()))
    }

    /// `texture` has the samples as its depth.
    fn multisampled(&mut self, texture: Description, words: &[u32], is_integer: bool) -> Result<Object> {
        let Description { size: [width, height, samples], layers, format, .. } = texture;
        let slices =
            Description { dimensions: 3, size: [width, height, samples * layers], layers: 1, ..texture };
        let slices = self.resource(slices, words);
        let slices = self.view(View::ShaderResource, slices, &[format, Dimension::D3 as u32, 0, 1]);
        let bind = texture.bind | bind::TARGET;
        let object = self.resource(Description { samples: SAMPLES, bind, ..texture }, &[]);
        let target = self.view(View::Target, object, &[]);
        self.call(Command::SetTargets, &[NULL, 1, target, 0]);
        self.call(Command::SetSlot, &[Stage::Pixel as u32, SlotKind::Resource as u32, 0, slices]);
        for sample in 0..SAMPLES {
            for filler in harness::sample_fillers(is_integer, samples, sample % samples)? {
                self.set_helper(filler)?;
            }
            self.call(Command::SetViewport, &[width, height, 1 << sample]);
            self.draw(TRIANGLES, &[0, 1, 2], layers);
        }
        self.call(Command::Reset, &[]);
        Ok(object)
    }

    /// Reads the views back, and gives a function from the reply to the bindings after the run.
    pub(super) fn read_views(
        &mut self,
        interface: &Interface,
        before: &Bindings,
        writables: &[Writable],
    ) -> Result<impl Fn(&[u32]) -> Bindings + use<>> {
        let mut views = Vec::new();
        for &Writable { register, view, counter, object } in writables {
            let counter = counter.map(|_| {
                let copy = self.buffer(&[0], bind::VERTICES);
                self.call(Command::CopyCounter, &[copy.id, view]);
                self.read_back(copy)
            });
            let slot = Slot { class: RegisterClass::UnorderedAccess, space: 0, register };
            views.push((
                slot,
                harness::declaration(interface, slot)?.clone(),
                self.read_back(object),
                counter,
            ));
        }
        let before = before.clone();
        Ok(move |reply: &[u32]| {
            let mut after = before.clone();
            for (slot, resource, contents, count) in &views {
                match after.get_mut(slot) {
                    Some(Binding::Buffer { words, counter }) => {
                        words.copy_from_slice(&reply[contents.clone()]);
                        *counter = count.as_ref().map_or(*counter, |count| reply[count.start]);
                    }
                    Some(Binding::Image(image)) => {
                        harness::update_texels(&mut image.texels, &reply[contents.clone()], resource)
                    }
                    _ => {}
                }
            }
            after
        })
    }
}

fn usage(resource: &Resource) -> u32 {
    let is_writable = resource.kind.class() == RegisterClass::UnorderedAccess;
    if is_writable { bind::UNORDERED_ACCESS } else { bind::SHADER_RESOURCE }
}

/// Direct3D 9 and 11 have the same numbers.
pub(super) fn address_mode(address: Address) -> u32 {
    if address == Address::Wrap { 1 } else { 3 }
}
