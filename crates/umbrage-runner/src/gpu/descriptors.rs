//! Descriptor sets: laid out from the shaders' interfaces, and filled from what is bound.

use std::any::Any;
use std::collections::BTreeMap;
use std::rc::Rc;

use ash::vk::{self, DescriptorType as Type};
use umbrage_interface::{Dimension, ResourceKind};

use super::device::{Device, Owned, failed};
use super::{BindingSlot, Bound, Feature, Resource, ResourceShape, Result, SamplerSpec, Shader};

/// The descriptors that an unbounded array is given.
const UNBOUNDED_COUNT: u32 = 8;

pub(super) struct DescriptorLayout {
    pub handle: Owned<vk::PipelineLayout>,
    sets: Vec<Owned<vk::DescriptorSetLayout>>,
    /// By set and binding.
    entries: BTreeMap<(u32, u32), DescriptorEntry>,
}

#[derive(Clone, Copy)]
struct DescriptorEntry {
    ty: Type,
    count: u32,
    /// Of its first element. A sampler's class means nothing.
    slot: BindingSlot,
    dimension: Dimension,
    is_counter: bool,
}

impl DescriptorEntry {
    fn new(resource: &umbrage_interface::Resource) -> Self {
        let ty = match (resource.kind, resource.dimension) {
            (ResourceKind::ConstantBuffer, _) => Type::UNIFORM_BUFFER,
            (ResourceKind::Sampler, _) => Type::SAMPLER,
            (ResourceKind::AccelerationStructure, _) => Type::ACCELERATION_STRUCTURE_KHR,
            (ResourceKind::TextureBuffer, _) | (ResourceKind::Texture, Dimension::Buffer) => {
                Type::UNIFORM_TEXEL_BUFFER
            }
            (ResourceKind::Texture, _) => Type::SAMPLED_IMAGE,
            (ResourceKind::RwTexture, Dimension::Buffer) => Type::STORAGE_TEXEL_BUFFER,
            (ResourceKind::RwTexture, _) => Type::STORAGE_IMAGE,
            _ => Type::STORAGE_BUFFER,
        };

        let slot = BindingSlot {
            class: resource.kind.class().into(),
            space: resource.space,
            register: resource.register,
        };
        let count = if resource.count == 0 { UNBOUNDED_COUNT } else { resource.count };
        Self { ty, count, slot, dimension: resource.dimension, is_counter: false }
    }
}

impl DescriptorLayout {
    pub(super) fn new(device: &Rc<Device>, shaders: &[&Shader]) -> Result<Self> {
        let mut entries = BTreeMap::new();
        for resources in shaders.iter().map(|shader| &shader.interface.resources) {
            for (resource, place) in
                resources.iter().zip(umbrage_spirv::bindings(resources, &Default::default()))
            {
                if resource.vulkan.is_inline() {
                    continue;
                }
                let entry = DescriptorEntry::new(resource);
                entries.insert((place.set, place.binding), entry);
                entries.extend(
                    place.counter.map(|at| ((place.set, at), DescriptorEntry { is_counter: true, ..entry })),
                );
            }
        }
        let set_layout = |set| {
            let describe = |(&(_, binding), entry): (&(u32, u32), &DescriptorEntry)| {
                let binding = vk::DescriptorSetLayoutBinding::default().binding(binding);
                binding
                    .descriptor_type(entry.ty)
                    .descriptor_count(entry.count)
                    .stage_flags(vk::ShaderStageFlags::ALL)
            };
            let bindings: Vec<_> = entries.range((set, 0)..=(set, u32::MAX)).map(describe).collect();
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            // SAFETY: the bindings are distinct.
            let created = unsafe { device.vk.create_descriptor_set_layout(&info, None) };
            device.own(created, ash::Device::destroy_descriptor_set_layout)
        };
        let last_set = entries.keys().next_back().map_or(0, |&(set, _)| set);
        if last_set >= device.most_sets {
            return Err(format!("the device has no descriptor set {last_set}"));
        }
        let sets: Vec<_> = (0..=last_set).map(set_layout).collect::<Result<_>>()?;
        let handles: Vec<_> = sets.iter().map(|set| **set).collect();
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&handles);
        // SAFETY: the set layouts are alive.
        let created = unsafe { device.vk.create_pipeline_layout(&info, None) };
        Ok(Self { handle: device.own(created, ash::Device::destroy_pipeline_layout)?, sets, entries })
    }
}

pub(super) struct DescriptorSets {
    pub sets: Vec<vk::DescriptorSet>,
    pool: Owned<vk::DescriptorPool>,
    /// The views and samplers that the sets name.
    objects: Vec<Box<dyn Any>>,
}

impl DescriptorSets {
    pub(super) fn new(device: &Rc<Device>, layout: &DescriptorLayout, bound: &Bound) -> Result<Self> {
        let size = |(ty, descriptor_count)| vk::DescriptorPoolSize { ty, descriptor_count };
        // A pool may not be empty.
        let counts = layout.entries.values().map(|entry| (entry.ty, entry.count)).chain([(Type::SAMPLER, 1)]);
        let sizes: Vec<_> = counts.map(size).collect();
        let layouts: Vec<_> = layout.sets.iter().map(|set| **set).collect();
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(layouts.len() as u32).pool_sizes(&sizes);
        // SAFETY: the pool is sized for these sets.
        let mut descriptors = unsafe {
            let pool = device
                .own(device.vk.create_descriptor_pool(&info, None), ash::Device::destroy_descriptor_pool)?;
            let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(*pool).set_layouts(&layouts);
            let sets = device.vk.allocate_descriptor_sets(&info).map_err(failed("allocate descriptors"))?;
            Self { sets, pool, objects: Vec::new() }
        };
        for (&(set, binding), entry) in &layout.entries {
            for element in 0..entry.count {
                let write = vk::WriteDescriptorSet::default().dst_set(descriptors.sets[set as usize]);
                let write = write.dst_binding(binding).dst_array_element(element).descriptor_type(entry.ty);
                let slot = BindingSlot { register: entry.slot.register + element, ..entry.slot };
                descriptors.write(write, &DescriptorEntry { slot, ..*entry }, bound)?;
            }
        }
        Ok(descriptors)
    }

    fn keep<T: Copy + Default + 'static>(&mut self, object: Option<Result<Owned<T>>>) -> Result<T> {
        let Some(object) = object.transpose()? else { return Ok(T::default()) };
        let handle = *object;
        self.objects.push(Box::new(object));
        Ok(handle)
    }

    fn write(&mut self, write: vk::WriteDescriptorSet, entry: &DescriptorEntry, bound: &Bound) -> Result<()> {
        let device = self.pool.device.clone();
        let resource = match bound.get(entry.slot) {
            Err(_)
                if matches!(entry.ty, Type::SAMPLER | Type::ACCELERATION_STRUCTURE_KHR)
                    || device.features.contains(&Feature::NullDescriptors) =>
            {
                None
            }
            found => Some(found?),
        };
        // SAFETY: the write's type is that of its binding, and what it names lives as long as the set.
        let update =
            |write: vk::WriteDescriptorSet| unsafe { device.vk.update_descriptor_sets(&[write], &[]) };
        let image = vk::DescriptorImageInfo::default().image_layout(vk::ImageLayout::GENERAL);
        match entry.ty {
            Type::SAMPLER => {
                let spec = bound.samplers.get(&(entry.slot.space, entry.slot.register)).copied();
                let sampler = self.keep(Some(sampler(&device, spec.unwrap_or_default())))?;
                update(write.image_info(&[image.sampler(sampler)]));
            }
            Type::ACCELERATION_STRUCTURE_KHR => {
                let missing = || format!("no scene is bound as {} {}", entry.slot.class, entry.slot.register);
                let scenes = [bound.scenes.get(&entry.slot).ok_or_else(missing)?.handle()];
                let mut scene = vk::WriteDescriptorSetAccelerationStructureKHR::default()
                    .acceleration_structures(&scenes);
                update(write.descriptor_count(1).push_next(&mut scene));
            }
            Type::SAMPLED_IMAGE | Type::STORAGE_IMAGE => {
                let is_row = |it: &&Resource| {
                    (entry.ty, entry.dimension, it.spec().shape)
                        == (Type::SAMPLED_IMAGE, Dimension::D1, ResourceShape::D2)
                };
                let row = resource.filter(is_row).map(Resource::first_row).transpose()?;
                let resource = row.as_ref().or(resource);
                let levels =
                    |it: &Resource| if entry.ty == Type::STORAGE_IMAGE { 1 } else { it.spec().levels };
                let view =
                    self.keep(resource.map(|it| it.image_view(view_type(entry.dimension), levels(it))))?;
                update(write.image_info(&[image.image_view(view)]));
                self.objects.push(Box::new(row));
            }
            Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER => {
                update(write.texel_buffer_view(&[self.keep(resource.map(Resource::texel_view))?]));
            }
            _ => {
                let buffer =
                    resource.map(if entry.is_counter { Resource::counter } else { Resource::buffer });
                let buffer = buffer.transpose()?.unwrap_or_default();
                update(write.buffer_info(&[vk::DescriptorBufferInfo {
                    buffer,
                    offset: 0,
                    range: vk::WHOLE_SIZE,
                }]));
            }
        }
        Ok(())
    }
}

fn view_type(dimension: Dimension) -> vk::ImageViewType {
    match dimension {
        Dimension::D1 => vk::ImageViewType::TYPE_1D,
        Dimension::D1Array => vk::ImageViewType::TYPE_1D_ARRAY,
        Dimension::D2Array | Dimension::D2MultisampledArray => vk::ImageViewType::TYPE_2D_ARRAY,
        Dimension::D3 => vk::ImageViewType::TYPE_3D,
        Dimension::Cube => vk::ImageViewType::CUBE,
        Dimension::CubeArray => vk::ImageViewType::CUBE_ARRAY,
        _ => vk::ImageViewType::TYPE_2D,
    }
}

fn sampler(device: &Rc<Device>, spec: SamplerSpec) -> Result<Owned<vk::Sampler>> {
    let [min, mag, _] =
        spec.linear.map(|linear| if linear { vk::Filter::LINEAR } else { vk::Filter::NEAREST });
    let info = vk::SamplerCreateInfo::default()
        .min_filter(min)
        .mag_filter(mag)
        .mipmap_mode(if spec.linear[2] {
            vk::SamplerMipmapMode::LINEAR
        } else {
            vk::SamplerMipmapMode::NEAREST
        })
        .address_mode_u(spec.address[0])
        .address_mode_v(spec.address[1])
        .address_mode_w(spec.address[2])
        .compare_enable(spec.comparison.is_some())
        .compare_op(spec.comparison.unwrap_or_default())
        .max_lod(vk::LOD_CLAMP_NONE);
    // SAFETY: every such sampler is valid.
    device.own(unsafe { device.vk.create_sampler(&info, None) }, ash::Device::destroy_sampler)
}
