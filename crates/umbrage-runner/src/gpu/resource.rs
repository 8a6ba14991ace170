//! Buffers and images: creating, filling, viewing and reading them.

use std::rc::Rc;

use ash::vk;

use super::buffer::MappedBuffer;
use super::device::{Device, Owned, failed};
use super::{Region, ResourceShape, ResourceSpec, Result, TexelFormat};

const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;

/// A buffer or an image on the device.
pub struct Resource {
    /// Its data is kept only if it has several levels, which no shader changes.
    spec: ResourceSpec,
    storage: ResourceStorage,
}

enum ResourceStorage {
    Buffer { elements: MappedBuffer, counter: MappedBuffer },
    Image(DeviceImage),
}

struct DeviceImage {
    handle: Owned<vk::Image>,
    _memory: Owned<vk::DeviceMemory>,
}

impl DeviceImage {
    fn new(device: &Rc<Device>, spec: &ResourceSpec) -> Result<Self> {
        let most_levels = spec.size.into_iter().max().and_then(u32::checked_ilog2).map_or(0, |log| log + 1);
        if spec.size.contains(&0) || spec.layers == 0 || !(1..=most_levels).contains(&spec.levels) {
            return Err("the image's size or levels are impossible".into());
        }
        let (image_type, flags) = match spec.shape {
            ResourceShape::D1 => (vk::ImageType::TYPE_1D, Default::default()),
            ResourceShape::D3 => (vk::ImageType::TYPE_3D, Default::default()),
            ResourceShape::Cube => (vk::ImageType::TYPE_2D, vk::ImageCreateFlags::CUBE_COMPATIBLE),
            _ => (vk::ImageType::TYPE_2D, Default::default()),
        };
        let info = vk::ImageCreateInfo::default()
            .flags(flags)
            .image_type(image_type)
            .format(spec.format.vk)
            .extent(extent(spec, 0))
            .mip_levels(spec.levels)
            .array_layers(spec.layers)
            .samples(vk::SampleCountFlags::from_raw(spec.samples))
            .usage(image_usage(device, spec));
        // SAFETY: the memory is allocated to the image's requirements.
        unsafe {
            let handle = device.own(device.vk.create_image(&info, None), ash::Device::destroy_image)?;
            let memory =
                device.allocate(device.vk.get_image_memory_requirements(*handle), Default::default())?;
            device.vk.bind_image_memory(*handle, *memory, 0).map_err(failed("bind memory"))?;
            let barrier = vk::ImageMemoryBarrier::default().new_layout(GENERAL).image(*handle);
            let barriers = [barrier.subresource_range(whole(spec))];
            let all = vk::PipelineStageFlags::ALL_COMMANDS;
            device.submit(|device, commands| {
                device.cmd_pipeline_barrier(commands, all, all, Default::default(), &[], &[], &barriers);
            })?;
            Ok(Self { handle, _memory: memory })
        }
    }

    fn upload(&self, spec: &ResourceSpec) -> Result<()> {
        let mut words = 0;
        let mut copies = Vec::new();
        for (layer, level) in
            (0..spec.layers).flat_map(|layer| (0..spec.levels).map(move |level| (layer, level)))
        {
            let extent = extent(spec, level);
            let copy = vk::BufferImageCopy::default().buffer_offset(words as u64 * 4).image_extent(extent);
            copies.push(copy.image_subresource(layers(spec, layer, 1).mip_level(level)));
            words +=
                extent.width as usize * extent.height as usize * extent.depth as usize * spec.element_words();
        }
        let staging = MappedBuffer::new(&self.handle.device, &spec.data, words)?;
        // SAFETY: the buffer holds every level of every layer.
        self.handle.device.submit(|device, commands| unsafe {
            device.cmd_copy_buffer_to_image(commands, *staging.handle, *self.handle, GENERAL, &copies);
        })
    }
}

/// All that the format allows.
fn image_usage(device: &Device, spec: &ResourceSpec) -> vk::ImageUsageFlags {
    use vk::{FormatFeatureFlags as Can, ImageUsageFlags as Usage};
    let features = device.format_features(spec.format.vk);
    let optional = [
        (features.contains(Can::STORAGE_IMAGE) && spec.samples == 1, Usage::STORAGE),
        (features.contains(Can::COLOR_ATTACHMENT), Usage::COLOR_ATTACHMENT),
        (features.contains(Can::DEPTH_STENCIL_ATTACHMENT), Usage::DEPTH_STENCIL_ATTACHMENT),
    ];
    let always = Usage::TRANSFER_SRC | Usage::TRANSFER_DST | Usage::SAMPLED;
    optional.into_iter().filter(|row| row.0).fold(always, |all, row| all | row.1)
}

fn extent(spec: &ResourceSpec, level: u32) -> vk::Extent3D {
    let [width, height, depth] = spec.size.map(|size| (size >> level).max(1));
    vk::Extent3D { width, height, depth }
}

fn whole(spec: &ResourceSpec) -> vk::ImageSubresourceRange {
    let range = vk::ImageSubresourceRange::default().aspect_mask(spec.format.aspect());
    range.level_count(spec.levels).layer_count(spec.layers)
}

fn layers(spec: &ResourceSpec, first: u32, count: u32) -> vk::ImageSubresourceLayers {
    let layers = vk::ImageSubresourceLayers::default().aspect_mask(spec.format.aspect());
    layers.base_array_layer(first).layer_count(count)
}

impl Resource {
    pub(super) fn new(device: &Rc<Device>, spec: &ResourceSpec) -> Result<Self> {
        let words = spec.size[0] as usize * spec.element_words();
        let buffers = |elements, counter| -> Result<ResourceStorage> {
            Ok(ResourceStorage::Buffer {
                elements: MappedBuffer::new(device, elements, words)?,
                counter: MappedBuffer::new(device, counter, 1)?,
            })
        };
        let storage = match spec.shape {
            ResourceShape::Buffer | ResourceShape::RawBuffer => {
                buffers(&spec.data, std::slice::from_ref(&spec.counter))?
            }
            ResourceShape::CounterBuffer => buffers(&[], &spec.data)?,
            _ => ResourceStorage::Image(DeviceImage::new(device, spec)?),
        };
        let resource = Self {
            spec: ResourceSpec {
                data: if spec.levels > 1 { spec.data.clone() } else { Vec::new() },
                ..*spec
            },
            storage,
        };
        match &resource.storage {
            ResourceStorage::Image(_) if spec.data.is_empty() => resource.clear([0.0; 4])?,
            ResourceStorage::Image(_) if spec.samples > 1 => {
                return Err("a multisampled image takes no data".into());
            }
            ResourceStorage::Image(image) => image.upload(spec)?,
            ResourceStorage::Buffer { .. } => {}
        }
        Ok(resource)
    }

    /// What it was created from.
    pub fn spec(&self) -> &ResourceSpec {
        &self.spec
    }

    fn image(&self) -> Result<&Owned<vk::Image>> {
        match &self.storage {
            ResourceStorage::Image(image) => Ok(&image.handle),
            ResourceStorage::Buffer { .. } => Err("a buffer is bound where an image is needed".into()),
        }
    }

    fn buffers(&self) -> Result<(&MappedBuffer, &MappedBuffer)> {
        match &self.storage {
            ResourceStorage::Buffer { elements, counter } => Ok((elements, counter)),
            ResourceStorage::Image(_) => Err("an image is bound where a buffer is needed".into()),
        }
    }

    pub(super) fn buffer(&self) -> Result<vk::Buffer> {
        Ok(*self.buffers()?.0.handle)
    }

    /// Where a buffer is in the device's memory.
    pub fn address(&self) -> Result<u64> {
        Ok(self.buffers()?.0.address())
    }

    pub(super) fn counter(&self) -> Result<vk::Buffer> {
        Ok(*self.buffers()?.1.handle)
    }

    pub(super) fn texel_view(&self) -> Result<Owned<vk::BufferView>> {
        let buffer = &self.buffers()?.0.handle;
        let info = vk::BufferViewCreateInfo::default()
            .buffer(**buffer)
            .format(self.spec.format.vk)
            .range(vk::WHOLE_SIZE);
        // SAFETY: the buffer has the usage of texel buffers.
        buffer.device.own(
            unsafe { buffer.device.vk.create_buffer_view(&info, None) },
            ash::Device::destroy_buffer_view,
        )
    }

    pub(super) fn image_view(
        &self,
        view_type: vk::ImageViewType,
        levels: u32,
    ) -> Result<Owned<vk::ImageView>> {
        use vk::ImageViewType as View;
        let image = self.image()?;
        let layers = match (view_type, self.spec.shape) {
            (View::TYPE_1D, ResourceShape::D1)
            | (View::TYPE_2D, ResourceShape::D2 | ResourceShape::Cube)
            | (View::TYPE_3D, ResourceShape::D3) => 1,
            (View::TYPE_1D_ARRAY, ResourceShape::D1)
            | (View::TYPE_2D_ARRAY, ResourceShape::D2 | ResourceShape::Cube)
            | (View::CUBE | View::CUBE_ARRAY, ResourceShape::Cube) => self.spec.layers,
            (_, shape) => return Err(format!("a {shape:?} image cannot be viewed as {view_type:?}")),
        };
        let info = vk::ImageViewCreateInfo::default()
            .image(**image)
            .view_type(view_type)
            .format(self.spec.format.vk)
            .subresource_range(whole(&self.spec).level_count(levels).layer_count(layers));
        // SAFETY: the view's type suits the image.
        image
            .device
            .own(unsafe { image.device.vk.create_image_view(&info, None) }, ash::Device::destroy_image_view)
    }

    /// A one-dimensional copy of the first row, since Vulkan has no such view of a two-dimensional image.
    pub(super) fn first_row(&self) -> Result<Self> {
        let (width, spec) = (self.spec.size[0], self.spec.clone());
        let data = self.read(Region { x: 0, y: 0, layer: 0, width, height: 1 })?;
        Self::new(
            &self.image()?.device,
            &ResourceSpec {
                shape: ResourceShape::D1,
                size: [width, 1, 1],
                levels: 1,
                samples: 1,
                data,
                ..spec
            },
        )
    }

    pub(super) fn attachment(&self) -> Result<Owned<vk::ImageView>> {
        self.image_view(vk::ImageViewType::TYPE_2D_ARRAY, 1)
    }

    /// Fills an image. A depth image takes the first value.
    pub fn clear(&self, value: [f32; 4]) -> Result<()> {
        let (image, range) = (self.image()?, [whole(&self.spec)]);
        let colour = match self.spec.format.is_integer() {
            true => vk::ClearColorValue { uint32: value.map(|channel| channel as i64 as u32) },
            false => vk::ClearColorValue { float32: value },
        };
        let depth = vk::ClearDepthStencilValue::default().depth(value[0]);
        // SAFETY: the command suits the image's aspect.
        image.device.submit(|device, commands| unsafe {
            if self.spec.format == TexelFormat::DEPTH {
                device.cmd_clear_depth_stencil_image(commands, **image, GENERAL, &depth, &range);
            } else {
                device.cmd_clear_color_image(commands, **image, GENERAL, &colour, &range);
            }
        })
    }

    /// Copies the first level to an image of the same size, resolving samples if that has only one.
    pub fn copy_to(&self, other: &Self) -> Result<()> {
        let (from, to) = (self.image()?, other.image()?);
        let layout = |spec: &ResourceSpec| (spec.size, spec.layers, spec.format);
        let resolves = self.spec.samples != other.spec.samples;
        if layout(&self.spec) != layout(&other.spec) || (resolves && other.spec.samples > 1) {
            return Err("the images differ in size or format".into());
        }
        let (all, extent) = (layers(&self.spec, 0, self.spec.layers), extent(&self.spec, 0));
        // SAFETY: the images match.
        from.device.submit(|device, commands| unsafe {
            if resolves {
                let region =
                    vk::ImageResolve::default().src_subresource(all).dst_subresource(all).extent(extent);
                device.cmd_resolve_image(commands, **from, GENERAL, **to, GENERAL, &[region]);
            } else {
                let region =
                    vk::ImageCopy::default().src_subresource(all).dst_subresource(all).extent(extent);
                device.cmd_copy_image(commands, **from, GENERAL, **to, GENERAL, &[region]);
            }
        })
    }

    /// All its words, in the order of [`ResourceSpec::data`], or those of its counter.
    pub fn contents(&self, of_counter: bool) -> Result<Vec<u32>> {
        let [width, height, depth] = self.spec.size;
        match &self.storage {
            ResourceStorage::Buffer { elements, counter } => {
                if of_counter { counter } else { elements }.map(|words| words.to_vec())
            }
            _ if self.spec.levels > 1 => Ok(self.spec.data.clone()),
            _ => {
                let layers = (0..depth * self.spec.layers)
                    .map(|layer| self.read_image(Region { x: 0, y: 0, layer, width, height }));
                Ok(layers.collect::<Result<Vec<_>>>()?.concat())
            }
        }
    }

    /// Replaces them with as many others.
    pub fn set_contents(&self, of_counter: bool, data: Vec<u32>) -> Result<()> {
        match &self.storage {
            ResourceStorage::Image(image) => image.upload(&ResourceSpec { data, ..self.spec }),
            ResourceStorage::Buffer { elements, counter } => if of_counter { counter } else { elements }
                .map(|words| words.iter_mut().zip(data).for_each(|(word, new)| *word = new)),
        }
    }

    /// The hidden counter of a UAV.
    pub fn read_counter(&self) -> Result<u32> {
        self.buffers()?.1.map(|words| words[0])
    }

    /// The words of a region, row by row. Samples are resolved.
    pub fn read(&self, region: Region) -> Result<Vec<u32>> {
        self.read_by(region, self.spec.element_words())
    }

    /// The same, with `stride` words to each element of a buffer.
    pub(crate) fn read_by(&self, region: Region, stride: usize) -> Result<Vec<u32>> {
        let ResourceStorage::Buffer { elements, counter } = &self.storage else {
            return self.read_image(region);
        };
        let buffer = if self.spec.shape == ResourceShape::CounterBuffer { counter } else { elements };
        let start = region.x as usize;
        let range = start * stride..(start + region.width as usize) * stride;
        buffer
            .map(|words| words.get(range).map(Vec::from))?
            .ok_or_else(|| "that is outside the buffer".into())
    }

    fn read_image(&self, Region { x, y, layer, width, height }: Region) -> Result<Vec<u32>> {
        let (image, spec) = (self.image()?, &self.spec);
        if spec.samples > 1 {
            let resolved = Self::new(&image.device, &ResourceSpec { samples: 1, ..spec.clone() })?;
            self.copy_to(&resolved)?;
            return resolved.read_image(Region { x, y, layer, width, height });
        }
        let (z, layer) = if spec.shape == ResourceShape::D3 { (layer, 0) } else { (0, layer) };
        let ends = [x.saturating_add(width), y.saturating_add(height), z.saturating_add(1)];
        if layer >= spec.layers || ends.iter().zip(spec.size).any(|(&end, size)| end > size) {
            return Err("that is outside the image".into());
        }
        let staging =
            MappedBuffer::new(&image.device, &[], width as usize * height as usize * spec.element_words())?;
        let copy = vk::BufferImageCopy::default()
            .image_subresource(layers(spec, layer, 1))
            .image_offset(vk::Offset3D { x: x as i32, y: y as i32, z: z as i32 })
            .image_extent(vk::Extent3D { width, height, depth: 1 });
        // SAFETY: the region is inside the image, and the buffer holds it.
        image.device.submit(|device, commands| unsafe {
            device.cmd_copy_image_to_buffer(commands, **image, GENERAL, *staging.handle, &[copy]);
        })?;
        staging.map(|words| words.to_vec())
    }
}
