//! Compute and graphics pipelines.

use std::rc::Rc;

use ash::vk;
use umbrage_base::Stage;

use super::descriptors::{DescriptorLayout, DescriptorSets};
use super::device::{Device, Owned};
use super::{Bound, Class, DrawState, Primitives, Result, Shader};

const TARGETS: u32 = 8;
const VIEWPORTS: u32 = 16;

pub(super) struct Pipeline {
    handle: Owned<vk::Pipeline>,
    pub layout: DescriptorLayout,
    shaders: Vec<Shader>,
    graphics: Option<Graphics>,
}

/// All that a graphics pipeline depends on, beside its shaders.
#[derive(PartialEq)]
pub(super) struct Graphics {
    state: DrawState,
    primitives: Primitives,
    /// Undefined where no target is bound.
    pub colours: Vec<vk::Format>,
    depth: vk::Format,
    samples: u32,
    /// What all targets cover.
    pub area: vk::Extent2D,
    pub layers: u32,
    /// Each vertex buffer that is read, with the bytes of a vertex.
    pub strides: Vec<(u32, u32)>,
    /// Location, buffer, format and offset.
    attributes: Vec<(u32, u32, vk::Format, u32)>,
}

impl Graphics {
    pub(super) fn new(
        shaders: &[&Shader],
        bound: &Bound,
        state: &DrawState,
        primitives: Primitives,
    ) -> Result<Self> {
        let format = |slot| bound.get(slot).map_or(vk::Format::UNDEFINED, |target| target.spec().format.vk);
        let mut colours: Vec<_> = (0..TARGETS).map(|register| format(Class::Target.at(register))).collect();
        while colours.pop_if(|format| *format == vk::Format::UNDEFINED).is_some() {}
        let targets =
            bound.resources.iter().filter(|(slot, _)| matches!(slot.class, Class::Target | Class::Depth));
        let sizes = targets
            .map(|(_, target)| target.spec())
            .map(|it| [it.size[0], it.size[1], it.layers, it.samples]);
        let least = sizes.reduce(|a, b| std::array::from_fn(|index| a[index].min(b[index])));
        let [width, height, layers, samples] = least.ok_or("there is no target")?;
        let mut graphics = Self {
            state: state.clone(),
            primitives,
            colours,
            depth: format(Class::Depth.at(0)),
            samples,
            area: vk::Extent2D { width, height },
            layers,
            strides: Vec::new(),
            attributes: Vec::new(),
        };
        let first = if primitives.groups.is_some() { Stage::Mesh } else { Stage::Vertex };
        let shader = shaders.iter().find(|shader| shader.interface.profile.stage == first);
        let shader = shader.ok_or_else(|| format!("there is no {} shader", first.long_name()))?;
        if first == Stage::Vertex {
            graphics.link_vertices(shader)?;
        }
        Ok(graphics)
    }

    fn link_vertices(&mut self, shader: &Shader) -> Result<()> {
        for feed in self.state.vertex_feeds(shader)? {
            self.attributes.push((feed.location, feed.buffer, feed.format.vk, feed.offset));
            self.strides.push((feed.buffer, feed.stride));
        }
        self.strides.sort_unstable();
        self.strides.dedup();
        Ok(())
    }

    fn viewports(&self) -> Vec<vk::Viewport> {
        let whole = [0.0, 0.0, self.area.width as f32, self.area.height as f32];
        let last = self.state.viewports.keys().next_back().map_or(0, |&last| last.min(VIEWPORTS - 1));
        let areas = (0..=last).map(|index| self.state.viewports.get(&index).copied().unwrap_or(whole));
        // A negative height makes y point up.
        let flip = |[x, y, width, height]: [f32; 4]| vk::Viewport {
            x: x + self.state.shift,
            y: y + height + self.state.shift,
            width,
            height: -height,
            min_depth: 0.0,
            max_depth: 1.0,
        };
        areas.map(flip).collect()
    }

    fn create(
        &self,
        device: &Device,
        stages: &[vk::PipelineShaderStageCreateInfo],
        layout: vk::PipelineLayout,
    ) -> std::result::Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)> {
        let buffer = |&(binding, stride): &_| {
            vk::VertexInputBindingDescription::default().binding(binding).stride(stride)
        };
        let attribute = |&(location, binding, format, offset): &_| vk::VertexInputAttributeDescription {
            location,
            binding,
            format,
            offset,
        };
        let buffers: Vec<_> = self.strides.iter().map(buffer).collect();
        let attributes: Vec<_> = self.attributes.iter().map(attribute).collect();
        let vertices = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&buffers)
            .vertex_attribute_descriptions(&attributes);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(self.primitives.topology);
        let patches = vk::PipelineTessellationStateCreateInfo::default()
            .patch_control_points(self.primitives.control_points);
        let viewports = self.viewports();
        let [width, height] = self.state.scissor.unwrap_or([u32::MAX; 2]);
        let scissor =
            vk::Extent2D { width: width.min(self.area.width), height: height.min(self.area.height) };
        let scissors = vec![scissor.into(); viewports.len()];
        let viewport =
            vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
        let raster = vk::PipelineRasterizationStateCreateInfo::default()
            .front_face(vk::FrontFace::CLOCKWISE)
            .line_width(1.0);
        let sample_mask = [self.state.sample_mask];
        let samples = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::from_raw(self.samples))
            .sample_mask(&sample_mask);
        let [near, far] = self.state.depth_bounds.unwrap_or([0.0, 1.0]);
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(true)
            .depth_write_enable(true)
            .depth_compare_op(self.state.depth)
            .depth_bounds_test_enable(self.state.depth_bounds.is_some())
            .min_depth_bounds(near)
            .max_depth_bounds(far);
        let write_all =
            vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA);
        let writes = vec![write_all; self.colours.len()];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&writes);
        let mut formats = vk::PipelineRenderingCreateInfo::default()
            .color_attachment_formats(&self.colours)
            .depth_attachment_format(self.depth);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(stages)
            .vertex_input_state(&vertices)
            .input_assembly_state(&assembly)
            .tessellation_state(&patches)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&samples)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .layout(layout)
            .push_next(&mut formats);
        // SAFETY: the state is complete, and the caller answers for its SPIR-V.
        unsafe { device.vk.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) }
    }
}

pub(super) fn shader_module(device: &Rc<Device>, shader: &Shader) -> Result<Owned<vk::ShaderModule>> {
    let info = vk::ShaderModuleCreateInfo::default().code(&shader.spirv);
    // SAFETY: the caller answers for its SPIR-V.
    device.own(unsafe { device.vk.create_shader_module(&info, None) }, ash::Device::destroy_shader_module)
}

pub(super) fn stage_flag(stage: Stage) -> vk::ShaderStageFlags {
    match stage {
        Stage::RayGeneration => vk::ShaderStageFlags::RAYGEN_KHR,
        Stage::Intersection => vk::ShaderStageFlags::INTERSECTION_KHR,
        Stage::AnyHit => vk::ShaderStageFlags::ANY_HIT_KHR,
        Stage::ClosestHit => vk::ShaderStageFlags::CLOSEST_HIT_KHR,
        Stage::Miss => vk::ShaderStageFlags::MISS_KHR,
        Stage::Callable => vk::ShaderStageFlags::CALLABLE_KHR,
        // Both name the others in the same order.
        _ => vk::ShaderStageFlags::from_raw(1 << stage as u32),
    }
}

impl Pipeline {
    /// With no graphics state, a compute pipeline of the first shader.
    pub(super) fn new(device: &Rc<Device>, shaders: &[&Shader], graphics: Option<Graphics>) -> Result<Self> {
        let layout = DescriptorLayout::new(device, shaders)?;
        let modules: Vec<_> =
            shaders.iter().map(|shader| shader_module(device, shader)).collect::<Result<_>>()?;
        let samples = graphics.as_ref().map_or(1, |graphics| graphics.samples);
        let others = graphics.iter().flat_map(|graphics| graphics.state.constants.iter().copied());
        let constants = (0..).zip(others.chain([[umbrage_spirv::SAMPLE_COUNT_CONSTANT, samples]]));
        let entry =
            |at: u32, constant_id| vk::SpecializationMapEntry { constant_id, offset: 4 * at, size: 4 };
        let (entries, data): (Vec<_>, Vec<_>) =
            constants.map(|(at, [id, bits])| (entry(at, id), bits.to_ne_bytes())).unzip();
        let constants = vk::SpecializationInfo::default().map_entries(&entries).data(data.as_flattened());
        let stage = |(shader, module): (&&Shader, &Owned<vk::ShaderModule>)| {
            vk::PipelineShaderStageCreateInfo::default()
                .stage(stage_flag(shader.interface.profile.stage))
                .module(**module)
                .name(c"main")
                .specialization_info(&constants)
        };
        let stages: Vec<_> = shaders.iter().zip(&modules).map(stage).collect();
        let created = match &graphics {
            Some(graphics) => graphics.create(device, &stages, *layout.handle),
            None => {
                let info = vk::ComputePipelineCreateInfo::default().stage(stages[0]).layout(*layout.handle);
                // SAFETY: as for the module.
                unsafe { device.vk.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) }
            }
        };
        let created = created.map(|pipelines| pipelines[0]).map_err(|(_, error)| error);
        let handle = device.own(created, ash::Device::destroy_pipeline)?;
        Ok(Self { handle, layout, shaders: shaders.iter().copied().cloned().collect(), graphics })
    }

    pub(super) fn is_for(&self, shaders: &[&Shader], graphics: Option<&Graphics>) -> bool {
        self.graphics.as_ref() == graphics && self.shaders.iter().eq(shaders.iter().copied())
    }

    /// # Safety
    /// `commands` is recording, and the descriptors were made for this pipeline's layout.
    pub(super) unsafe fn bind(&self, commands: vk::CommandBuffer, descriptors: &DescriptorSets) {
        let device = &self.handle.device.vk;
        let point = if self.graphics.is_some() {
            vk::PipelineBindPoint::GRAPHICS
        } else {
            vk::PipelineBindPoint::COMPUTE
        };
        // SAFETY: the caller's.
        unsafe {
            device.cmd_bind_pipeline(commands, point, *self.handle);
            device.cmd_bind_descriptor_sets(commands, point, *self.layout.handle, 0, &descriptors.sets, &[]);
        }
    }
}
