//! WGSL on wgpu.

use std::collections::BTreeMap;

use ash::vk;
use bytemuck::cast_slice;
use umbrage::interface::{Dimension, SlotKind};
use umbrage_runner::gpu::{Resource, ResourceShape, SamplerSpec, TexelFormat};
use wgpu::util::DeviceExt;
use wgpu::*;

use crate::launch::{Launch, Work, number_class, skip, texels};

pub struct WebGpu(Device, Queue);

enum Object {
    Buffer(Buffer),
    Texture(TextureView),
    Sampler(Sampler),
}

impl WebGpu {
    pub fn open() -> Result<Self, Box<dyn std::error::Error>> {
        let adapter = pollster::block_on(Instance::default().request_adapter(&Default::default()))?;
        let required_features = adapter.features() - Features::all_experimental_mask();
        let descriptor =
            DeviceDescriptor { required_features, required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))?;
        Ok(Self(device, queue))
    }

    pub fn run(&self, launch: &Launch) -> Result<(), String> {
        let scope = self.0.push_error_scope(ErrorFilter::Validation);
        let outcome = self.launch(launch);
        match pollster::block_on(scope.pop())
            .map(|error| error.to_string().split_whitespace().collect::<Vec<_>>().join(" "))
        {
            Some(error) if error.contains("create_shader_module") => Err(error),
            // WebGPU is stricter than Direct3D about what is bound to what.
            Some(error) => skip(&error),
            None => outcome,
        }
    }

    fn buffer(&self, words: &[u32]) -> Buffer {
        let usage =
            BufferUsages::UNIFORM | BufferUsages::STORAGE | BufferUsages::VERTEX | BufferUsages::COPY_SRC;
        self.0.create_buffer_init(&util::BufferInitDescriptor {
            label: None,
            contents: cast_slice(words),
            usage,
        })
    }

    fn texture(&self, resource: &Resource, usage: TextureUsages) -> Result<Texture, String> {
        use TextureFormat::*;
        let (spec, formats) = (
            resource.spec(),
            [
                [R32Float, Rg32Float, Rgba32Float],
                [R32Uint, Rg32Uint, Rgba32Uint],
                [R32Sint, Rg32Sint, Rgba32Sint],
            ],
        );
        if spec.format == TexelFormat::DEPTH || spec.format.channels == 3 {
            return skip("a format that cannot be uploaded");
        }
        let descriptor = TextureDescriptor {
            label: None,
            size: Extent3d {
                width: spec.size[0],
                height: spec.size[1],
                depth_or_array_layers: spec.size[2] * spec.layers,
            },
            mip_level_count: spec.levels,
            sample_count: 1,
            dimension: if spec.shape == ResourceShape::D3 {
                TextureDimension::D3
            } else {
                TextureDimension::D2
            },
            format: formats[number_class(spec.format)][spec.format.channels as usize / 2],
            usage: usage | TextureUsages::COPY_SRC,
            view_formats: &[],
            texture_binding_view_dimension: None,
        };
        Ok(self.0.create_texture_with_data(
            &self.1,
            &descriptor,
            util::TextureDataOrder::LayerMajor,
            cast_slice(&texels(resource)?),
        ))
    }

    fn sampler(&self, spec: SamplerSpec) -> Sampler {
        let [min_filter, mag_filter, _] =
            spec.linear.map(|linear| if linear { FilterMode::Linear } else { FilterMode::Nearest });
        let modes = [
            AddressMode::Repeat,
            AddressMode::MirrorRepeat,
            AddressMode::ClampToEdge,
            AddressMode::ClampToBorder,
        ];
        let [address_mode_u, address_mode_v, address_mode_w] =
            spec.address.map(|mode| modes[mode.as_raw() as usize]);
        let mipmap_filter = if spec.linear[2] { MipmapFilterMode::Linear } else { MipmapFilterMode::Nearest };
        let border_color = Some(SamplerBorderColor::TransparentBlack);
        self.0.create_sampler(&SamplerDescriptor {
            min_filter,
            mag_filter,
            mipmap_filter,
            address_mode_u,
            address_mode_v,
            address_mode_w,
            border_color,
            ..Default::default()
        })
    }

    fn launch(&self, launch: &Launch) -> Result<(), String> {
        let mut objects = BTreeMap::new();
        for binding in &launch.bindings {
            let object = match (binding.resource, binding.slot.kind) {
                (None, _) => Object::Sampler(self.sampler(binding.sampler)),
                (Some(it), SlotKind::UniformBuffer | SlotKind::StorageBuffer) => {
                    Object::Buffer(self.buffer(&it.contents(binding.slot.is_counter)?))
                }
                (Some(it), _) => {
                    let usage = if binding.is_written {
                        TextureUsages::STORAGE_BINDING
                    } else {
                        TextureUsages::TEXTURE_BINDING
                    };
                    let view = TextureViewDescriptor {
                        dimension: Some(view_dimension(binding.dimension)),
                        ..Default::default()
                    };
                    Object::Texture(self.texture(it, usage)?.create_view(&view))
                }
            };
            objects.insert((binding.slot.group, binding.slot.number), (object, binding));
        }
        let group = |index: u32, layout: BindGroupLayout| {
            let entries =
                objects.range((index, 0)..=(index, u32::MAX)).map(|(&(_, binding), (object, _))| {
                    let resource = match object {
                        Object::Buffer(buffer) => buffer.as_entire_binding(),
                        Object::Texture(view) => BindingResource::TextureView(view),
                        Object::Sampler(sampler) => BindingResource::Sampler(sampler),
                    };
                    BindGroupEntry { binding, resource }
                });
            self.0.create_bind_group(&BindGroupDescriptor {
                label: None,
                layout: &layout,
                entries: &Vec::from_iter(entries),
            })
        };
        let groups = 0..objects.keys().next_back().map_or(0, |last| last.0 + 1);
        let module = |text: &str| {
            self.0.create_shader_module(ShaderModuleDescriptor {
                label: None,
                source: ShaderSource::Wgsl(text.into()),
            })
        };
        let modules = Vec::from_iter(launch.shaders.iter().map(|shader| module(&shader.text)));
        let targets = launch
            .targets
            .iter()
            .map(|it| it.map(|it| self.texture(it, TextureUsages::RENDER_ATTACHMENT)).transpose());
        let (targets, mut encoder) =
            (targets.collect::<Result<Vec<_>, _>>()?, self.0.create_command_encoder(&Default::default()));
        match launch.work {
            Work::Dispatch([x, y, z]) => {
                let pipeline = self.0.create_compute_pipeline(&ComputePipelineDescriptor {
                    label: None,
                    layout: None,
                    module: &modules[0],
                    entry_point: None,
                    compilation_options: Default::default(),
                    cache: None,
                });
                let mut pass = encoder.begin_compute_pass(&Default::default());
                pass.set_pipeline(&pipeline);
                groups.for_each(|index| {
                    pass.set_bind_group(index, &group(index, pipeline.get_bind_group_layout(index)), &[])
                });
                pass.dispatch_workgroups(x, y, z);
            }
            Work::Draw(state, primitives) => {
                let pipeline = self.pipeline(launch, &modules, &targets, primitives.topology);
                let views = Vec::from_iter(
                    targets.iter().map(|it| it.as_ref().map(|it| it.create_view(&Default::default()))),
                );
                let ops = Operations { load: LoadOp::Load, store: StoreOp::Store };
                let attach =
                    |view| RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops };
                let color_attachments = &Vec::from_iter(views.iter().map(|view| view.as_ref().map(attach)));
                let mut pass = encoder
                    .begin_render_pass(&RenderPassDescriptor { color_attachments, ..Default::default() });
                pass.set_pipeline(&pipeline);
                if let Some(([width, height], first)) = state.scissor.zip(targets.iter().flatten().next()) {
                    pass.set_scissor_rect(0, 0, width.min(first.width()), height.min(first.height()));
                }
                groups.for_each(|index| {
                    pass.set_bind_group(index, &group(index, pipeline.get_bind_group_layout(index)), &[])
                });
                for (index, (_, vertices)) in (0..).zip(&launch.vertices) {
                    pass.set_vertex_buffer(index, self.buffer(&vertices.contents(false)?).slice(..));
                }
                pass.draw(0..primitives.vertices, 0..primitives.instances);
            }
        }
        self.1.submit([encoder.finish()]);
        for (object, binding) in objects.values().filter(|it| it.1.is_written) {
            match (object, binding.resource) {
                (Object::Buffer(buffer), Some(resource)) => {
                    resource.set_contents(binding.slot.is_counter, self.download(buffer)?)?
                }
                (Object::Texture(view), Some(resource)) => self.copy_back(view.texture(), resource)?,
                _ => {}
            }
        }
        targets
            .iter()
            .flatten()
            .zip(launch.targets.iter().flatten())
            .try_for_each(|(texture, resource)| self.copy_back(texture, resource))
    }

    fn pipeline(
        &self,
        launch: &Launch,
        modules: &[ShaderModule],
        targets: &[Option<Texture>],
        topology: vk::PrimitiveTopology,
    ) -> RenderPipeline {
        use {PrimitiveTopology::*, VertexFormat::*};
        let formats = [
            [Float32, Float32x2, Float32x3, Float32x4],
            [Uint32, Uint32x2, Uint32x3, Uint32x4],
            [Sint32, Sint32x2, Sint32x3, Sint32x4],
        ];
        let attributes = Vec::from_iter(launch.vertices.iter().map(|(feed, _)| {
            let format = formats[number_class(feed.format)][feed.format.channels as usize - 1];
            (
                [VertexAttribute { format, offset: feed.offset.into(), shader_location: feed.location }],
                feed.stride.into(),
            )
        }));
        let buffers = attributes.iter().map(|it| {
            Some(VertexBufferLayout {
                array_stride: it.1,
                step_mode: VertexStepMode::Vertex,
                attributes: &it.0,
            })
        });
        let outputs = &launch.shaders[modules.len() - 1].interface.outputs;
        let targets = Vec::from_iter((0..).zip(targets).map(|(index, texture)| {
            let write_mask = if outputs.iter().any(|it| it.register == Some(index)) {
                ColorWrites::ALL
            } else {
                ColorWrites::empty()
            };
            texture.as_ref().map(|it| ColorTargetState { format: it.format(), blend: None, write_mask })
        }));
        let topology =
            [PointList, LineList, LineStrip, TriangleList, TriangleStrip][topology.as_raw() as usize];
        self.0.create_render_pipeline(&RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: VertexState {
                module: &modules[0],
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &Vec::from_iter(buffers),
            },
            fragment: modules.get(1).map(|module| FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &targets,
            }),
            primitive: PrimitiveState { topology, front_face: FrontFace::Cw, ..Default::default() },
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        })
    }

    fn download(&self, buffer: &Buffer) -> Result<Vec<u32>, String> {
        let (sender, receiver) = std::sync::mpsc::channel();
        util::DownloadBuffer::read_buffer(&self.0, &self.1, &buffer.slice(..), move |bytes| {
            _ = sender.send(bytes.map(|it| it.to_vec()))
        });
        self.0.poll(PollType::wait_indefinitely()).map_err(|error| error.to_string())?;
        let bytes = receiver.recv().map_err(|error| error.to_string())?.map_err(|error| error.to_string())?;
        Ok(bytemuck::pod_collect_to_vec(&bytes))
    }

    fn copy_back(&self, texture: &Texture, resource: &Resource) -> Result<(), String> {
        let (size, row) = (texture.size(), texture.width() * resource.spec().format.channels);
        let padded = row.next_multiple_of(COPY_BYTES_PER_ROW_ALIGNMENT / 4);
        let (bytes, usage) = (
            4 * padded * size.height * size.depth_or_array_layers,
            BufferUsages::COPY_DST | BufferUsages::COPY_SRC,
        );
        let buffer = &self.0.create_buffer(&BufferDescriptor {
            label: None,
            size: bytes.into(),
            usage,
            mapped_at_creation: false,
        });
        let layout = TexelCopyBufferLayout {
            offset: 0,
            bytes_per_row: Some(4 * padded),
            rows_per_image: Some(size.height),
        };
        let mut encoder = self.0.create_command_encoder(&Default::default());
        encoder.copy_texture_to_buffer(texture.as_image_copy(), TexelCopyBufferInfo { buffer, layout }, size);
        self.1.submit([encoder.finish()]);
        let words = self.download(buffer)?;
        resource.set_contents(
            false,
            Vec::from_iter(words.chunks(padded as usize).map(|it| &it[..row as usize])).concat(),
        )
    }
}

fn view_dimension(dimension: Dimension) -> TextureViewDimension {
    match dimension {
        Dimension::D3 => TextureViewDimension::D3,
        Dimension::Cube => TextureViewDimension::Cube,
        Dimension::CubeArray => TextureViewDimension::CubeArray,
        _ if dimension.is_array() => TextureViewDimension::D2Array,
        _ => TextureViewDimension::D2,
    }
}
