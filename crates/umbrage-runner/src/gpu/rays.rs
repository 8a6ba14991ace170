//! Ray tracing pipelines and their shader tables.

use std::ffi::CString;
use std::rc::Rc;

use ash::vk;
use umbrage_base::Stage;

use super::buffer::{MappedBuffer, TABLE_ALIGNMENT};
use super::descriptors::{DescriptorLayout, DescriptorSets};
use super::device::{Device, failed};
use super::pipeline::{shader_module, stage_flag};
use super::{Bound, Feature, Result, Shader};

/// How deep `TraceRay` may nest, if the device allows that much.
const RECURSION: u32 = 4;

/// The records of ray generation shaders, miss shaders, hit groups and callable shaders.
pub type ShaderTable = [Vec<ShaderRecord>; 4];

/// One entry of a [`ShaderTable`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ShaderRecord {
    /// The names of shaders in the library. Only a hit group has several, or none.
    pub shaders: Vec<String>,
    /// What `vk::shader_record_ext` reads.
    pub data: Vec<u32>,
}

/// Adds a record's shaders to `stages`, and gives the group that they make.
fn group(
    library: &Shader,
    record: &ShaderRecord,
    stages: &mut Vec<(Stage, CString)>,
) -> Result<vk::RayTracingShaderGroupCreateInfoKHR<'static>> {
    use vk::RayTracingShaderGroupTypeKHR as Kind;
    let mut group = vk::RayTracingShaderGroupCreateInfoKHR::default()
        .ty(Kind::TRIANGLES_HIT_GROUP)
        .general_shader(vk::SHADER_UNUSED_KHR)
        .closest_hit_shader(vk::SHADER_UNUSED_KHR)
        .any_hit_shader(vk::SHADER_UNUSED_KHR)
        .intersection_shader(vk::SHADER_UNUSED_KHR);
    for name in &record.shaders {
        let export =
            library.interface.exports.iter().find(|it| it.export.as_ref().is_some_and(|it| it.name == *name));
        let stage = export.ok_or_else(|| format!("the library has no shader `{name}`"))?.profile.stage;
        let index = stages.len() as u32;
        stages.push((stage, CString::new(name.as_str()).map_err(|error| error.to_string())?));
        group = match stage {
            Stage::ClosestHit => group.closest_hit_shader(index),
            Stage::AnyHit => group.any_hit_shader(index),
            Stage::Intersection => group.intersection_shader(index).ty(Kind::PROCEDURAL_HIT_GROUP),
            _ => group.general_shader(index).ty(Kind::GENERAL),
        };
    }
    Ok(group)
}

pub(super) fn trace(
    device: &Rc<Device>,
    library: &Shader,
    table: &ShaderTable,
    bound: &Bound,
    [width, height, depth]: [u32; 3],
) -> Result<()> {
    device.require(Feature::RayPipelines)?;
    if table[0].len() != 1 {
        return Err("the table needs one ray generation shader".into());
    }
    let (layout, module) = (DescriptorLayout::new(device, &[library])?, shader_module(device, library)?);
    let (descriptors, mut stages) = (DescriptorSets::new(device, &layout, bound)?, Vec::new());
    let groups: Vec<_> =
        table.iter().flatten().map(|record| group(library, record, &mut stages)).collect::<Result<_>>()?;
    let stages = Vec::from_iter(stages.iter().map(|(stage, name)| {
        vk::PipelineShaderStageCreateInfo::default().stage(stage_flag(*stage)).module(*module).name(name)
    }));
    let info = vk::RayTracingPipelineCreateInfoKHR::default()
        .stages(&stages)
        .groups(&groups)
        .max_pipeline_ray_recursion_depth(RECURSION.min(device.most_recursion))
        .layout(*layout.handle);
    // SAFETY: the caller answers for its SPIR-V, and all that the commands name outlives the submission.
    unsafe {
        let created =
            device.rays.create_ray_tracing_pipelines(Default::default(), Default::default(), &[info], None);
        let pipeline =
            device.own(created.map(|it| it[0]).map_err(|it| it.1), ash::Device::destroy_pipeline)?;
        let bytes = groups.len() * device.handle_bytes;
        let handles =
            device.rays.get_ray_tracing_shader_group_handles(*pipeline, 0, groups.len() as u32, bytes);
        let (_buffer, [start, miss, hit, callable]) =
            upload(device, table, &handles.map_err(failed("name shaders"))?)?;
        let point = vk::PipelineBindPoint::RAY_TRACING_KHR;
        device.submit(|core, commands| {
            core.cmd_bind_pipeline(commands, point, *pipeline);
            core.cmd_bind_descriptor_sets(commands, point, *layout.handle, 0, &descriptors.sets, &[]);
            device.rays.cmd_trace_rays(commands, &start, &miss, &hit, &callable, width, height, depth);
        })
    }
}

/// The table on the device, and where each of its parts is.
fn upload(
    device: &Rc<Device>,
    table: &ShaderTable,
    handles: &[u8],
) -> Result<(MappedBuffer, [vk::StridedDeviceAddressRegionKHR; 4])> {
    let longest = table.iter().flatten().map(|record| record.data.len()).max().unwrap_or(0);
    let (stride, mut words) =
        ((device.handle_bytes + 4 * longest).next_multiple_of(TABLE_ALIGNMENT), Vec::new());
    for (record, handle) in table.iter().flatten().zip(handles.chunks(device.handle_bytes)) {
        words.extend(handle.as_chunks().0.iter().copied().map(u32::from_ne_bytes));
        words.extend(&record.data);
        words.resize(words.len().next_multiple_of(stride / 4), 0);
    }
    let (buffer, mut end) = MappedBuffer::aligned(device, &words, 0)?;
    let regions = table.each_ref().map(|records| {
        let (stride, size) = (stride as u64, (records.len() * stride) as u64);
        end += size;
        vk::StridedDeviceAddressRegionKHR { device_address: end - size, stride, size }
    });
    Ok((buffer, regions))
}
