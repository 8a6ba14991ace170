//! Buffers in memory that the host can map.

use std::rc::Rc;

use ash::vk;

use super::device::{Device, Owned, failed};
use super::{Feature, Result};

/// No device asks for more of a shader table or of the scratch space for a scene.
pub(super) const TABLE_ALIGNMENT: usize = 256;

/// A buffer that the host can read and write.
pub(super) struct MappedBuffer {
    pub handle: Owned<vk::Buffer>,
    memory: Owned<vk::DeviceMemory>,
    words: usize,
}

impl MappedBuffer {
    /// Holds `data`, then zeros up to `words`.
    pub(super) fn new(device: &Rc<Device>, data: &[u32], words: usize) -> Result<Self> {
        use vk::{BufferUsageFlags as Usage, MemoryPropertyFlags as Memory};
        let words = words.max(data.len()).max(1);
        let transfers = Usage::TRANSFER_SRC | Usage::TRANSFER_DST | Usage::VERTEX_BUFFER;
        let blocks = Usage::UNIFORM_BUFFER | Usage::STORAGE_BUFFER;
        let texels = Usage::UNIFORM_TEXEL_BUFFER | Usage::STORAGE_TEXEL_BUFFER;
        let mut usage = transfers | blocks | texels | Usage::SHADER_DEVICE_ADDRESS;
        if device.features.contains(&Feature::Scenes) {
            usage |= Usage::ACCELERATION_STRUCTURE_STORAGE_KHR
                | Usage::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR;
        }
        if device.features.contains(&Feature::RayPipelines) {
            usage |= Usage::SHADER_BINDING_TABLE_KHR;
        }
        let info = vk::BufferCreateInfo::default().size(words as u64 * 4).usage(usage);
        // SAFETY: the memory is allocated to the buffer's requirements.
        let buffer = unsafe {
            let handle = device.own(device.vk.create_buffer(&info, None), ash::Device::destroy_buffer)?;
            let needs = device.vk.get_buffer_memory_requirements(*handle);
            let memory = device.allocate(needs, Memory::HOST_VISIBLE | Memory::HOST_COHERENT)?;
            device.vk.bind_buffer_memory(*handle, *memory, 0).map_err(failed("bind memory"))?;
            Self { handle, memory, words }
        };
        buffer.map(|words| {
            words.fill(0);
            words[..data.len()].copy_from_slice(data);
        })?;
        Ok(buffer)
    }

    /// Holds `data` and room for `words`, from the aligned address that it also gives.
    pub(super) fn aligned(device: &Rc<Device>, data: &[u32], words: usize) -> Result<(Self, u64)> {
        let buffer = Self::new(device, &[], words.max(data.len()) + TABLE_ALIGNMENT / 4)?;
        let address = buffer.address().next_multiple_of(TABLE_ALIGNMENT as u64);
        let start = (address - buffer.address()) as usize / 4;
        buffer.map(|words| words[start..][..data.len()].copy_from_slice(data))?;
        Ok((buffer, address))
    }

    pub(super) fn address(&self) -> u64 {
        let info = vk::BufferDeviceAddressInfo::default().buffer(*self.handle);
        // SAFETY: the buffer and its memory were made to have an address.
        unsafe { self.handle.device.vk.get_buffer_device_address(&info) }
    }

    pub(super) fn map<T>(&self, access: impl FnOnce(&mut [u32]) -> T) -> Result<T> {
        let device = &self.memory.device.vk;
        // SAFETY: the mapping is aligned and holds `words`, and the device is idle.
        unsafe {
            let start = device.map_memory(*self.memory, 0, vk::WHOLE_SIZE, Default::default());
            let start = start.map_err(failed("map memory"))?;
            let result = access(std::slice::from_raw_parts_mut(start.cast(), self.words));
            device.unmap_memory(*self.memory);
            Ok(result)
        }
    }
}
