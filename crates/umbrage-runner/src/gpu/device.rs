//! The device, its one queue, and ownership of its objects.

use std::ffi::CStr;
use std::ops::Deref;
use std::rc::Rc;

use ash::prelude::VkResult;
use ash::{ext, khr, vk};

use super::Result;

umbrage_base::named_enum! {
    /// What a device may lack, as scripts spell it.
    pub enum Feature {
        Float64 = "float64",
        Geometry = "geometry-shader",
        Tessellation = "tessellation-shader",
        DepthBounds = "depth-bounds",
        RasteriserOrder = "rov",
        LayerFromAnyStage = "rt-vp-array-index",
        NullDescriptors = "null-descriptors",
NonUniformTextures = "non-uniform-textures",
        Meshes = "mesh-shader",
        Scenes = "acceleration-structure",
        RayPipelines = "ray-tracing",
        RayQueries = "ray-query",
    }
}

/// Those that the back end's output may need. Each is enabled if the device has it.
const EXTENSIONS: [&CStr; 10] = [
    khr::acceleration_structure::NAME,
    khr::deferred_host_operations::NAME,
    khr::ray_query::NAME,
    khr::ray_tracing_pipeline::NAME,
    ext::mesh_shader::NAME,
    ext::shader_atomic_float::NAME,
    ext::robustness2::NAME,
    ext::fragment_shader_interlock::NAME,
    ext::shader_stencil_export::NAME,
    ext::shader_viewport_index_layer::NAME,
];

pub(super) struct Device {
    pub name: String,
    pub features: Vec<Feature>,
    pub wave_size: u32,
    pub most_sets: u32,
    /// The bytes of a shader group's handle.
    pub handle_bytes: usize,
    pub most_recursion: u32,
    pub vk: ash::Device,
    /// The commands of extensions, each for a device with its [`Feature`].
    pub meshes: ext::mesh_shader::Device,
    pub scenes: khr::acceleration_structure::Device,
    pub rays: khr::ray_tracing_pipeline::Device,
    instance: ash::Instance,
    physical: vk::PhysicalDevice,
    queue: vk::Queue,
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    /// Keeps the library loaded.
    _entry: ash::Entry,
}

pub(super) fn failed(what: &str) -> impl Fn(vk::Result) -> String {
    move |error| format!("Vulkan could not {what}: {error}")
}

fn load() -> Result<ash::Entry> {
    // SAFETY: the library is the system's Vulkan loader.
    unsafe { ash::Entry::load() }.map_err(|error| format!("Vulkan is not installed: {error}"))
}

/// The loader passes over a missing layer that the environment names, so a caller that relies on one asks first.
pub fn require_layer(name: &str) -> Result<()> {
    // SAFETY: the call has no arguments.
    let layers = unsafe { load()?.enumerate_instance_layer_properties() }.map_err(failed("list layers"))?;
    let is_it =
        |layer: &vk::LayerProperties| layer.layer_name_as_c_str().is_ok_and(|it| it.to_str() == Ok(name));
    layers
        .iter()
        .any(is_it)
        .then_some(())
        .ok_or_else(|| format!("{name} is not installed; see VK_LAYER_PATH"))
}

impl Device {
    pub(super) fn open() -> Result<Self> {
        // SAFETY: the structures live through each call.
        unsafe {
            let entry = load()?;
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
            let info = vk::InstanceCreateInfo::default().application_info(&application);
            let instance = entry.create_instance(&info, None).map_err(failed("start"))?;
            let devices = instance.enumerate_physical_devices().map_err(failed("list devices"))?;
            let usable =
                devices.into_iter().find_map(|device| Some((device, queue_family(&instance, device)?)));
            let (physical, family) = usable.ok_or("there is no Vulkan 1.3 device")?;
            let (vk, features) =
                create_device(&instance, physical, family).map_err(failed("open the device"))?;
            let info = vk::CommandPoolCreateInfo::default()
                .flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER)
                .queue_family_index(family);
            let pool = vk.create_command_pool(&info, None).map_err(failed("create a command pool"))?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let commands = vk.allocate_command_buffers(&info).map_err(failed("create a command buffer"))?[0];
            let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
            let mut chain = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroups);
            let mut rays = vk::PhysicalDeviceRayTracingPipelinePropertiesKHR::default();
            if features.contains(&Feature::RayPipelines) {
                chain = chain.push_next(&mut rays);
            }
            instance.get_physical_device_properties2(physical, &mut chain);
            let properties = chain.properties;
            let (wave_size, most_sets) =
                (subgroups.subgroup_size, properties.limits.max_bound_descriptor_sets);
            let name = properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned();
            let queue = vk.get_device_queue(family, 0);
            Ok(Self {
                name,
                features,
                wave_size,
                most_sets,
                handle_bytes: rays.shader_group_handle_size as usize,
                most_recursion: rays.max_ray_recursion_depth,
                meshes: ext::mesh_shader::Device::new(&instance, &vk),
                scenes: khr::acceleration_structure::Device::new(&instance, &vk),
                rays: khr::ray_tracing_pipeline::Device::new(&instance, &vk),
                vk,
                instance,
                physical,
                queue,
                pool,
                commands,
                _entry: entry,
            })
        }
    }

    pub(super) fn require(&self, feature: Feature) -> Result<()> {
        self.features.contains(&feature).then_some(()).ok_or_else(|| format!("the device lacks `{feature}`"))
    }

    pub(super) fn format_features(&self, format: vk::Format) -> vk::FormatFeatureFlags {
        // SAFETY: the physical device is the instance's.
        unsafe { self.instance.get_physical_device_format_properties(self.physical, format) }
            .optimal_tiling_features
    }

    pub(super) fn allocate(
        self: &Rc<Self>,
        needs: vk::MemoryRequirements,
        flags: vk::MemoryPropertyFlags,
    ) -> Result<Owned<vk::DeviceMemory>> {
        // SAFETY: the type index comes from the device's own list.
        unsafe {
            let memory = self.instance.get_physical_device_memory_properties(self.physical);
            let index = (0..memory.memory_type_count).find(|&index| {
                needs.memory_type_bits >> index & 1 == 1
                    && memory.memory_types[index as usize].property_flags.contains(flags)
            });
            let mut addressed =
                vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
            let info = vk::MemoryAllocateInfo::default()
                .push_next(&mut addressed)
                .allocation_size(needs.size)
                .memory_type_index(index.ok_or("the device has no suitable memory")?);
            self.own(self.vk.allocate_memory(&info, None), ash::Device::free_memory)
        }
    }

    pub(super) fn own<T: Copy>(
        self: &Rc<Self>,
        created: VkResult<T>,
        destroy: Destroy<T>,
    ) -> Result<Owned<T>> {
        let kind = std::any::type_name::<T>().rsplit(':').next().unwrap_or_default();
        let handle = created.map_err(|error| failed(&format!("create a {kind}"))(error))?;
        Ok(Owned { handle, device: self.clone(), destroy })
    }

    /// Runs the commands that `record` writes, waits, and makes their results visible to all.
    pub(super) fn submit(&self, record: impl FnOnce(&ash::Device, vk::CommandBuffer)) -> Result<()> {
        let (device, commands) = (&self.vk, [self.commands]);
        let barrier = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE);
        let all = vk::PipelineStageFlags::ALL_COMMANDS;
        // SAFETY: the last submission has finished, so the command buffer is free.
        let run = || unsafe {
            device.begin_command_buffer(self.commands, &Default::default())?;
            record(device, self.commands);
            let readers = all | vk::PipelineStageFlags::HOST;
            device.cmd_pipeline_barrier(
                self.commands,
                all,
                readers,
                Default::default(),
                &[barrier],
                &[],
                &[],
            );
            device.end_command_buffer(self.commands)?;
            let submission = vk::SubmitInfo::default().command_buffers(&commands);
            device.queue_submit(self.queue, &[submission], vk::Fence::null())?;
            device.queue_wait_idle(self.queue)
        };
        run().map_err(failed("run the commands"))
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: every object holds the device, so none is left.
        unsafe {
            self.vk.destroy_command_pool(self.pool, None);
            self.vk.destroy_device(None);
            self.instance.destroy_instance(None);
        }
    }
}

fn queue_family(instance: &ash::Instance, device: vk::PhysicalDevice) -> Option<u32> {
    // SAFETY: the physical device is the instance's.
    let (properties, families) = unsafe {
        (
            instance.get_physical_device_properties(device),
            instance.get_physical_device_queue_family_properties(device),
        )
    };
    let wanted = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
    let family = families.iter().position(|family| family.queue_flags.contains(wanted))?;
    (properties.api_version >= vk::API_VERSION_1_3).then_some(family as u32)
}

/// Enables every feature that the device has.
fn create_device(
    instance: &ash::Instance,
    physical: vk::PhysicalDevice,
    family: u32,
) -> VkResult<(ash::Device, Vec<Feature>)> {
    // SAFETY: the physical device is the instance's.
    let offered = unsafe { instance.enumerate_device_extension_properties(physical) }?;
    let has = |name: &CStr| offered.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name));
    let extensions: Vec<_> = EXTENSIONS.into_iter().filter(|name| has(name)).map(CStr::as_ptr).collect();
    let mut v11 = vk::PhysicalDeviceVulkan11Features::default();
    let mut v12 = vk::PhysicalDeviceVulkan12Features::default();
    let mut v13 = vk::PhysicalDeviceVulkan13Features::default();
    let mut robustness = vk::PhysicalDeviceRobustness2FeaturesEXT::default();
    let mut interlock = vk::PhysicalDeviceFragmentShaderInterlockFeaturesEXT::default();
    let mut atomics = vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT::default();
    let mut meshes = vk::PhysicalDeviceMeshShaderFeaturesEXT::default();
    let mut scenes = vk::PhysicalDeviceAccelerationStructureFeaturesKHR::default();
    let mut rays = vk::PhysicalDeviceRayTracingPipelineFeaturesKHR::default();
    let mut queries = vk::PhysicalDeviceRayQueryFeaturesKHR::default();
    let mut all =
        vk::PhysicalDeviceFeatures2::default().push_next(&mut v11).push_next(&mut v12).push_next(&mut v13);
    let optional: [(_, &mut dyn vk::ExtendsPhysicalDeviceFeatures2); _] = [
        (ext::shader_atomic_float::NAME, &mut atomics),
        (ext::robustness2::NAME, &mut robustness),
        (ext::fragment_shader_interlock::NAME, &mut interlock),
        (ext::mesh_shader::NAME, &mut meshes),
        (khr::acceleration_structure::NAME, &mut scenes),
        (khr::ray_tracing_pipeline::NAME, &mut rays),
        (khr::ray_query::NAME, &mut queries),
    ];
    for (_, features) in optional.into_iter().filter(|row| has(row.0)) {
        all = all.push_next(features);
    }
    // SAFETY: the chain holds only structures that the device knows.
    unsafe { instance.get_physical_device_features2(physical, &mut all) };
    let core = all.features;
    let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
    let info = vk::DeviceCreateInfo::default()
        .queue_create_infos(&queues)
        .enabled_extension_names(&extensions)
        .push_next(&mut all);
    // SAFETY: the features are those that the device reported.
    let device = unsafe { instance.create_device(physical, &info, None) }?;
    let features = [
        (Feature::Float64, core.shader_float64),
        (Feature::Geometry, core.geometry_shader),
        (Feature::Tessellation, core.tessellation_shader),
        (Feature::DepthBounds, core.depth_bounds),
        (Feature::RasteriserOrder, interlock.fragment_shader_pixel_interlock),
        (Feature::LayerFromAnyStage, has(ext::shader_viewport_index_layer::NAME).into()),
        (Feature::NonUniformTextures, v12.shader_sampled_image_array_non_uniform_indexing),
        (Feature::NullDescriptors, robustness.null_descriptor),
        (Feature::Meshes, meshes.mesh_shader & meshes.task_shader),
        (Feature::Scenes, scenes.acceleration_structure),
        (Feature::RayPipelines, rays.ray_tracing_pipeline),
        (Feature::RayQueries, queries.ray_query),
    ];
    Ok((device, features.into_iter().filter(|row| row.1 == vk::TRUE).map(|row| row.0).collect()))
}

type Destroy<T> = unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks>);

/// An object that is destroyed when dropped.
pub(super) struct Owned<T: Copy> {
    handle: T,
    pub device: Rc<Device>,
    destroy: Destroy<T>,
}

impl<T: Copy> Deref for Owned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.handle
    }
}

impl<T: Copy> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: every submission is waited for, so the device is not using the object.
        unsafe { (self.destroy)(&self.device.vk, self.handle, None) }
    }
}
