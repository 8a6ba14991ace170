//! Acceleration structures.

use std::rc::Rc;

use ash::vk;

use super::buffer::MappedBuffer;
use super::device::{Device, failed};
use super::{Feature, Result};

/// One object of a scene. It has either triangles or boxes.
#[derive(Clone, Debug, PartialEq)]
pub struct Instance {
    /// Three corners each.
    pub triangles: Vec<[f32; 9]>,
    /// The bounds of procedural primitives: the least corner, and then the greatest.
    pub boxes: Vec<[f32; 6]>,
    /// From the object to the world, row by row.
    pub transform: [f32; 12],
    /// What `InstanceID` gives.
    pub id: u32,
    /// A ray sees it if their masks share a bit.
    pub mask: u8,
    /// What it adds to the index of the hit group.
    pub hit_group: u32,
    /// No any-hit shader runs for it.
    pub is_opaque: bool,
}

/// A top-level acceleration structure, with all that it refers to.
pub struct Scene {
    top: Structure,
    _objects: Vec<Structure>,
}

struct Structure {
    handle: vk::AccelerationStructureKHR,
    storage: MappedBuffer,
}

impl Scene {
    pub(super) fn new(device: &Rc<Device>, instances: &[Instance]) -> Result<Self> {
        device.require(Feature::Scenes)?;
        let objects: Vec<_> =
            instances.iter().map(|it| Structure::object(device, it)).collect::<Result<_>>()?;
        let record = |(instance, object): (&Instance, &Structure)| {
            let (id, address) = (instance.id | u32::from(instance.mask) << 24, object.address());
            let rest = [id, instance.hit_group, address as u32, (address >> 32) as u32];
            instance.transform.map(f32::to_bits).into_iter().chain(rest)
        };
        let records = Vec::from_iter(instances.iter().zip(&objects).flat_map(record));
        let (_records, device_address) = MappedBuffer::aligned(device, &records, 0)?;
        let data = vk::DeviceOrHostAddressConstKHR { device_address };
        let instances = vk::AccelerationStructureGeometryInstancesDataKHR::default().data(data);
        let geometry = vk::AccelerationStructureGeometryKHR::default()
            .geometry_type(vk::GeometryTypeKHR::INSTANCES)
            .geometry(vk::AccelerationStructureGeometryDataKHR { instances });
        Ok(Self { top: Structure::new(device, geometry, objects.len())?, _objects: objects })
    }

    pub(super) fn handle(&self) -> vk::AccelerationStructureKHR {
        self.top.handle
    }
}

impl Structure {
    fn object(device: &Rc<Device>, instance: &Instance) -> Result<Self> {
        use vk::{
            AccelerationStructureGeometryDataKHR as Data, GeometryFlagsKHR as Flags, GeometryTypeKHR as Kind,
        };
        let numbers = instance.triangles.as_flattened().iter().chain(instance.boxes.as_flattened());
        let (_numbers, device_address) =
            MappedBuffer::aligned(device, &Vec::from_iter(numbers.map(|it| it.to_bits())), 0)?;
        let data = vk::DeviceOrHostAddressConstKHR { device_address };
        let (kind, data, count) = match (instance.triangles.len(), instance.boxes.len()) {
            (0, count) => {
                let aabbs = vk::AccelerationStructureGeometryAabbsDataKHR::default().data(data).stride(24);
                (Kind::AABBS, Data { aabbs }, count)
            }
            (count, 0) => {
                let triangles = vk::AccelerationStructureGeometryTrianglesDataKHR::default()
                    .vertex_format(vk::Format::R32G32B32_SFLOAT)
                    .vertex_data(data)
                    .vertex_stride(12)
                    .max_vertex(3 * count as u32 - 1)
                    .index_type(vk::IndexType::NONE_KHR);
                (Kind::TRIANGLES, Data { triangles }, count)
            }
            _ => return Err("an instance cannot have both triangles and boxes".into()),
        };
        let flags = if instance.is_opaque { Flags::OPAQUE } else { Flags::NO_DUPLICATE_ANY_HIT_INVOCATION };
        let geometry =
            vk::AccelerationStructureGeometryKHR::default().geometry_type(kind).geometry(data).flags(flags);
        Self::new(device, geometry, count)
    }

    fn new(
        device: &Rc<Device>,
        geometry: vk::AccelerationStructureGeometryKHR,
        count: usize,
    ) -> Result<Self> {
        let level = match geometry.geometry_type {
            vk::GeometryTypeKHR::INSTANCES => vk::AccelerationStructureTypeKHR::TOP_LEVEL,
            _ => vk::AccelerationStructureTypeKHR::BOTTOM_LEVEL,
        };
        let (geometries, count) = ([geometry], count as u32);
        let build =
            vk::AccelerationStructureBuildGeometryInfoKHR::default().ty(level).geometries(&geometries);
        let (mut sizes, on_device) = (Default::default(), vk::AccelerationStructureBuildTypeKHR::DEVICE);
        // SAFETY: the buffers have the sizes that the device asks for, and outlive the build, which is waited for.
        unsafe {
            device.scenes.get_acceleration_structure_build_sizes(on_device, &build, &[count], &mut sizes);
            let storage =
                MappedBuffer::new(device, &[], sizes.acceleration_structure_size.div_ceil(4) as usize)?;
            let (_scratch, device_address) =
                MappedBuffer::aligned(device, &[], sizes.build_scratch_size.div_ceil(4) as usize)?;
            let info = vk::AccelerationStructureCreateInfoKHR::default()
                .buffer(*storage.handle)
                .size(sizes.acceleration_structure_size)
                .ty(level);
            let handle =
                device.scenes.create_acceleration_structure(&info, None).map_err(failed("create a scene"))?;
            let structure = Self { handle, storage };
            let build = build
                .dst_acceleration_structure(handle)
                .scratch_data(vk::DeviceOrHostAddressKHR { device_address });
            let range = vk::AccelerationStructureBuildRangeInfoKHR::default().primitive_count(count);
            device.submit(|_, commands| {
                device.scenes.cmd_build_acceleration_structures(commands, &[build], &[&[range]])
            })?;
            Ok(structure)
        }
    }

    fn address(&self) -> u64 {
        let info =
            vk::AccelerationStructureDeviceAddressInfoKHR::default().acceleration_structure(self.handle);
        // SAFETY: the structure is the device's.
        unsafe { self.storage.handle.device.scenes.get_acceleration_structure_device_address(&info) }
    }
}

impl Drop for Structure {
    fn drop(&mut self) {
        // SAFETY: every submission is waited for, so the device is not using it.
        unsafe { self.storage.handle.device.scenes.destroy_acceleration_structure(self.handle, None) }
    }
}
