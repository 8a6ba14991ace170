//! Just enough Vulkan to run a shader and read its results. Every call waits for the device, and every
//! image stays in the general layout, so there is no state to track. Errors are messages.

mod bound;
mod buffer;
mod descriptors;
mod device;
mod format;
mod pipeline;
mod rays;
mod resource;
mod scene;
mod spec;

use std::cell::RefCell;
use std::rc::Rc;

use ash::vk;
pub use bound::Bound;
use descriptors::DescriptorSets;
use device::Device;
pub use device::{Feature, require_layer};
pub use format::TexelFormat;
use pipeline::{Graphics, Pipeline};
pub use rays::{ShaderRecord, ShaderTable};
pub use resource::Resource;
pub use scene::{Instance, Scene};
pub use spec::{
    BindingSlot, Class, DrawState, Primitives, Region, ResourceShape, ResourceSpec, SamplerSpec, Shader,
    VertexAttribute, VertexFeed,
};

/// The error is a message.
pub type Result<T> = std::result::Result<T, String>;

/// The first Vulkan 1.3 device with a graphics and compute queue. `VK_ICD_FILENAMES` narrows the choice.
pub struct Gpu {
    device: Rc<Device>,
    /// Draws in a row often share a pipeline, which costs more than they do.
    last_pipeline: RefCell<Option<Rc<Pipeline>>>,
}

impl Gpu {
    /// Loads Vulkan, and creates the device.
    pub fn open() -> Result<Self> {
        Ok(Self { device: Rc::new(Device::open()?), last_pipeline: RefCell::default() })
    }

    /// As its driver gives it.
    pub fn name(&self) -> &str {
        &self.device.name
    }

    /// The lanes of a subgroup.
    pub fn wave_size(&self) -> u32 {
        self.device.wave_size
    }

    /// Whether the device has a feature.
    pub fn has(&self, feature: Feature) -> bool {
        self.device.features.contains(&feature)
    }

    /// Whether shaders can load from storage images of this format.
    pub(crate) fn can_load(&self, format: TexelFormat) -> bool {
        self.device.format_features(format.vk).contains(vk::FormatFeatureFlags::STORAGE_IMAGE)
    }

    /// A buffer or an image, filled with its data.
    pub fn create(&self, spec: &ResourceSpec) -> Result<Resource> {
        Resource::new(&self.device, spec)
    }

    /// An acceleration structure.
    pub fn build(&self, instances: &[Instance]) -> Result<Scene> {
        Scene::new(&self.device, instances)
    }

    /// Runs the table's ray generation shader on a grid of this size.
    pub fn trace(&self, library: &Shader, table: &ShaderTable, bound: &Bound, size: [u32; 3]) -> Result<()> {
        rays::trace(&self.device, library, table, bound, size)
    }

    fn pipeline(&self, shaders: &[&Shader], graphics: Option<Graphics>) -> Result<Rc<Pipeline>> {
        let pipeline = match self.last_pipeline.take() {
            Some(last) if last.is_for(shaders, graphics.as_ref()) => last,
            _ => Rc::new(Pipeline::new(&self.device, shaders, graphics)?),
        };
        self.last_pipeline.replace(Some(pipeline.clone()));
        Ok(pipeline)
    }

    /// Runs a compute shader on so many thread groups.
    pub fn dispatch(&self, shader: &Shader, bound: &Bound, [x, y, z]: [u32; 3]) -> Result<()> {
        let pipeline = self.pipeline(&[shader], None)?;
        let descriptors = DescriptorSets::new(&self.device, &pipeline.layout, bound)?;
        // SAFETY: all that the commands name outlives the submission, which waits.
        self.device.submit(|device, commands| unsafe {
            pipeline.bind(commands, &descriptors);
            device.cmd_dispatch(commands, x, y, z);
        })
    }

    /// Draws to all bound targets, with y pointing up and clockwise triangles facing front.
    pub fn draw(
        &self,
        shaders: &[&Shader],
        bound: &Bound,
        state: &DrawState,
        primitives: Primitives,
    ) -> Result<()> {
        primitives.groups.map_or(Ok(()), |_| self.device.require(Feature::Meshes))?;
        let graphics = Graphics::new(shaders, bound, state, primitives)?;
        let colours: Vec<_> = (0..graphics.colours.len() as u32)
            .map(|register| bound.get(Class::Target.at(register)).ok().map(Resource::attachment).transpose())
            .collect::<Result<_>>()?;
        let depth = bound.get(Class::Depth.at(0)).ok().map(Resource::attachment).transpose()?;
        let attach = |view: &Option<device::Owned<vk::ImageView>>| {
            vk::RenderingAttachmentInfo::default()
                .image_view(view.as_ref().map_or(vk::ImageView::null(), |view| **view))
                .image_layout(vk::ImageLayout::GENERAL)
                .load_op(vk::AttachmentLoadOp::LOAD)
                .store_op(vk::AttachmentStoreOp::STORE)
        };
        let (colour_attachments, depth_attachment) =
            (Vec::from_iter(colours.iter().map(attach)), attach(&depth));
        let rendering = vk::RenderingInfo::default()
            .render_area(graphics.area.into())
            .layer_count(graphics.layers)
            .color_attachments(&colour_attachments)
            .depth_attachment(&depth_attachment);
        let vertices = graphics
            .strides
            .iter()
            .map(|&(slot, _)| Ok((slot, bound.get(Class::Vertices.at(slot))?.buffer()?)));
        let vertices: Vec<_> = vertices.collect::<Result<_>>()?;
        let pipeline = self.pipeline(shaders, Some(graphics))?;
        let descriptors = DescriptorSets::new(&self.device, &pipeline.layout, bound)?;
        // SAFETY: as in `dispatch`.
        self.device.submit(|device, commands| unsafe {
            device.cmd_begin_rendering(commands, &rendering);
            pipeline.bind(commands, &descriptors);
            for &(slot, buffer) in &vertices {
                device.cmd_bind_vertex_buffers(commands, slot, &[buffer], &[0]);
            }
            match primitives.groups {
                Some([x, y, z]) => self.device.meshes.cmd_draw_mesh_tasks(commands, x, y, z),
                None => device.cmd_draw(commands, primitives.vertices, primitives.instances, 0, 0),
            }
            device.cmd_end_rendering(commands);
        })
    }
}
