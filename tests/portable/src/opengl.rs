//! GLSL on OpenGL 4.5, through EGL with no display. Each `unsafe` block calls OpenGL, whose context is current.

use bytemuck::{cast_slice, cast_slice_mut};
use glow::*;
use khronos_egl as egl;
use umbrage::Stage;
use umbrage::interface::{Dimension, SlotKind, SystemValue};
use umbrage_runner::gpu::{Resource, SamplerSpec, TexelFormat};

use crate::launch::{Launch, Work, levels, number_class, skip, texels};

const PLATFORM_SURFACELESS: egl::Enum = 0x31dd;
const NUMBERS: [u32; 3] = [FLOAT, UNSIGNED_INT, INT];

pub struct OpenGl {
    gl: Context,
    /// Keeps the library loaded.
    _egl: egl::DynamicInstance<egl::EGL1_5>,
}

/// A texture's internal format, and the format and the type of its data.
fn formats(format: TexelFormat) -> [u32; 3] {
    let (class, channels) = (number_class(format), format.channels as usize - 1);
    let internal =
        [[R32F, RG32F, RGB32F, RGBA32F], [R32UI, RG32UI, RGB32UI, RGBA32UI], [R32I, RG32I, RGB32I, RGBA32I]];
    let layouts = [[RED, RG, RGB, RGBA], [RED_INTEGER, RG_INTEGER, RGB_INTEGER, RGBA_INTEGER]];
    match format {
        TexelFormat::DEPTH => [DEPTH_COMPONENT32F, DEPTH_COMPONENT, FLOAT],
        _ => [internal[class][channels], layouts[class.min(1)][channels], NUMBERS[class]],
    }
}

fn texture_target(dimension: Dimension) -> u32 {
    match dimension {
        Dimension::D3 => TEXTURE_3D,
        Dimension::Cube => TEXTURE_CUBE_MAP,
        Dimension::CubeArray => TEXTURE_CUBE_MAP_ARRAY,
        _ if dimension.is_array() => TEXTURE_2D_ARRAY,
        _ => TEXTURE_2D,
    }
}

impl OpenGl {
    pub fn open() -> Result<Self, Box<dyn std::error::Error>> {
        unsafe {
            let egl = egl::DynamicInstance::<egl::EGL1_5>::load_required()?;
            let display =
                egl.get_platform_display(PLATFORM_SURFACELESS, egl::DEFAULT_DISPLAY, &[egl::ATTRIB_NONE])?;
            egl.initialize(display)?;
            egl.bind_api(egl::OPENGL_API)?;
            let config = egl
                .choose_first_config(display, &[egl::SURFACE_TYPE, egl::PBUFFER_BIT, egl::NONE])?
                .ok_or("EGL has no configuration")?;
            let version = [egl::CONTEXT_MAJOR_VERSION, 4, egl::CONTEXT_MINOR_VERSION, 5, egl::NONE];
            egl.make_current(
                display,
                None,
                None,
                Some(egl.create_context(display, config, None, &version)?),
            )?;
            let gl = Context::from_loader_function(|name| {
                egl.get_proc_address(name).map_or(std::ptr::null(), |it| it as _)
            });
            gl.enable(TEXTURE_CUBE_MAP_SEAMLESS);
            gl.enable(PROGRAM_POINT_SIZE);
            // Direct3D takes a flat value from a primitive's first vertex.
            let provoking_vertex: extern "system" fn(u32) =
                std::mem::transmute(egl.get_proc_address("glProvokingVertex").ok_or("OpenGL is too old")?);
            provoking_vertex(FIRST_VERTEX_CONVENTION);
            Ok(Self { gl, _egl: egl })
        }
    }

    fn program(&self, launch: &Launch) -> Result<Program, String> {
        let gl = &self.gl;
        unsafe {
            let program = gl.create_program()?;
            for shader in launch.shaders {
                let kinds = [(Stage::Vertex, VERTEX_SHADER), (Stage::Pixel, FRAGMENT_SHADER)];
                let kind = kinds
                    .into_iter()
                    .find(|row| row.0 == shader.interface.profile.stage)
                    .map_or(COMPUTE_SHADER, |row| row.1);
                let object = gl.create_shader(kind)?;
                gl.shader_source(object, &shader.text);
                gl.compile_shader(object);
                if !gl.get_shader_compile_status(object) {
                    return Err(gl.get_shader_info_log(object));
                }
                gl.attach_shader(program, object);
                gl.delete_shader(object);
            }
            gl.link_program(program);
            if gl.get_program_link_status(program) {
                Ok(program)
            } else {
                skip(&gl.get_program_info_log(program))
            }
        }
    }

    fn buffer(&self, target: u32, words: &[u32]) -> Result<Buffer, String> {
        unsafe {
            let buffer = self.gl.create_buffer()?;
            self.gl.bind_buffer(target, Some(buffer));
            self.gl.buffer_data_u8_slice(target, cast_slice(words), STATIC_DRAW);
            Ok(buffer)
        }
    }

    /// It stays bound to a unit.
    fn texture(
        &self,
        resource: &Resource,
        target: u32,
        unit: u32,
        sampler: SamplerSpec,
    ) -> Result<Texture, String> {
        let (gl, spec, words) = (&self.gl, resource.spec(), texels(resource)?);
        let ([internal, layout, number], [width, height, depth], mut rest) =
            (formats(spec.format), spec.size.map(u32::cast_signed), &words[..]);
        unsafe {
            let texture = gl.create_texture()?;
            gl.active_texture(TEXTURE0 + unit);
            gl.bind_texture(target, Some(texture));
            match target {
                TEXTURE_2D | TEXTURE_CUBE_MAP => {
                    gl.tex_storage_2d(target, spec.levels as i32, internal, width, height)
                }
                _ => gl.tex_storage_3d(
                    target,
                    spec.levels as i32,
                    internal,
                    width,
                    height,
                    depth * spec.layers as i32,
                ),
            }
            for (layer, level, size) in levels(resource).filter(|it| it.0 == 0 || target != TEXTURE_2D) {
                let (own, [width, height, depth]) = (
                    rest.split_off(..size.iter().product::<u32>() as usize * spec.element_words()),
                    size.map(u32::cast_signed),
                );
                let (data, level) = (PixelUnpackData::Slice(own.map(cast_slice)), level as i32);
                match target {
                    TEXTURE_2D => {
                        gl.tex_sub_image_2d(target, level, 0, 0, width, height, layout, number, data)
                    }
                    TEXTURE_CUBE_MAP => gl.tex_sub_image_2d(
                        TEXTURE_CUBE_MAP_POSITIVE_X + layer,
                        level,
                        0,
                        0,
                        width,
                        height,
                        layout,
                        number,
                        data,
                    ),
                    _ => gl.tex_sub_image_3d(
                        target,
                        level,
                        0,
                        0,
                        layer as i32,
                        width,
                        height,
                        depth,
                        layout,
                        number,
                        data,
                    ),
                }
            }
            let [min, mag, mip] = sampler.linear.map(u32::from);
            let [s, t, r] = sampler.address.map(|mode| {
                [REPEAT, MIRRORED_REPEAT, CLAMP_TO_EDGE, CLAMP_TO_BORDER][mode.as_raw() as usize]
            });
            let state = [
                (TEXTURE_MIN_FILTER, NEAREST_MIPMAP_NEAREST + min + 2 * mip),
                (TEXTURE_MAG_FILTER, NEAREST + mag),
            ];
            let comparison = sampler.comparison.map(|it| {
                [
                    (TEXTURE_COMPARE_MODE, COMPARE_REF_TO_TEXTURE),
                    (TEXTURE_COMPARE_FUNC, NEVER + it.as_raw() as u32),
                ]
            });
            for (name, value) in state
                .into_iter()
                .chain([(TEXTURE_WRAP_S, s), (TEXTURE_WRAP_T, t), (TEXTURE_WRAP_R, r)])
                .chain(comparison.into_iter().flatten())
            {
                gl.tex_parameter_i32(target, name, value as i32);
            }
            Ok(texture)
        }
    }

    pub fn run(&self, launch: &Launch) -> Result<(), String> {
        const SPARE_UNIT: u32 = 31;
        let (gl, program) = (&self.gl, self.program(launch)?);
        let (mut buffers, mut textures) = (Vec::new(), Vec::new());
        unsafe {
            gl.use_program(Some(program));
            for (binding, resource) in launch.bindings.iter().filter_map(|it| Some((it, it.resource?))) {
                let (slot, target) = (binding.slot, texture_target(binding.dimension));
                let written = binding.is_written.then_some(resource);
                if let SlotKind::UniformBuffer | SlotKind::StorageBuffer = slot.kind {
                    let target = if slot.kind == SlotKind::UniformBuffer {
                        UNIFORM_BUFFER
                    } else {
                        SHADER_STORAGE_BUFFER
                    };
                    let buffer = self.buffer(target, &resource.contents(slot.is_counter)?)?;
                    gl.bind_buffer_base(target, slot.number, Some(buffer));
                    buffers.push((buffer, written, slot.is_counter));
                    continue;
                }
                let sampler = if slot.sampler.is_some() { binding.sampler } else { SamplerSpec::default() };
                let texture = self.texture(
                    resource,
                    target,
                    if binding.is_written { SPARE_UNIT } else { slot.number },
                    sampler,
                )?;
                if binding.is_written {
                    gl.bind_image_texture(
                        slot.number,
                        Some(texture),
                        0,
                        true,
                        0,
                        READ_WRITE,
                        formats(resource.spec().format)[0],
                    );
                }
                textures.push((texture, target, written));
            }
            match launch.work {
                Work::Dispatch([x, y, z]) => gl.dispatch_compute(x, y, z),
                Work::Draw(state, primitives) => {
                    gl.bind_framebuffer(FRAMEBUFFER, Some(gl.create_framebuffer()?));
                    for (attachment, target) in
                        (COLOR_ATTACHMENT0..).zip(&launch.targets).filter_map(|(at, it)| Some((at, (*it)?)))
                    {
                        let texture = self.texture(target, TEXTURE_2D, SPARE_UNIT, SamplerSpec::default())?;
                        gl.framebuffer_texture(FRAMEBUFFER, attachment, Some(texture), 0);
                        gl.viewport(0, 0, target.spec().size[0] as i32, target.spec().size[1] as i32);
                        textures.push((texture, TEXTURE_2D, Some(target)));
                    }
                    gl.draw_buffers(&Vec::from_iter((COLOR_ATTACHMENT0..).take(launch.targets.len())));
                    let [width, height] = state.scissor.unwrap_or([1 << 14; 2]);
                    gl.enable(SCISSOR_TEST);
                    gl.scissor(0, 0, width as i32, height as i32);
                    buffers
                        .extend(self.bind_vertices(launch)?.into_iter().map(|buffer| (buffer, None, false)));
                    let mode = [POINTS, LINES, LINE_STRIP, TRIANGLES, TRIANGLE_STRIP]
                        [primitives.topology.as_raw() as usize];
                    gl.draw_arrays_instanced(
                        mode,
                        0,
                        primitives.vertices as i32,
                        primitives.instances as i32,
                    );
                }
            }
            gl.memory_barrier(ALL_BARRIER_BITS);
            for (buffer, written, is_counter) in buffers {
                if let Some(resource) = written {
                    let mut words = resource.contents(is_counter)?;
                    gl.bind_buffer(COPY_READ_BUFFER, Some(buffer));
                    gl.get_buffer_sub_data(COPY_READ_BUFFER, 0, cast_slice_mut(&mut words));
                    resource.set_contents(is_counter, words)?;
                }
                gl.delete_buffer(buffer);
            }
            for (texture, target, written) in textures {
                if let Some(resource) = written {
                    let ([_, layout, number], mut words) =
                        (formats(resource.spec().format), texels(resource)?);
                    gl.bind_texture(target, Some(texture));
                    gl.get_tex_image(
                        target,
                        0,
                        layout,
                        number,
                        PixelPackData::Slice(Some(cast_slice_mut(&mut words))),
                    );
                    resource.set_contents(false, words)?;
                }
                gl.delete_texture(texture);
            }
            gl.delete_program(program);
            if gl.get_error() == NO_ERROR { Ok(()) } else { skip("OpenGL refuses what is bound") }
        }
    }

    fn bind_vertices(&self, launch: &Launch) -> Result<Vec<Buffer>, String> {
        let (gl, mut buffers) = (&self.gl, Vec::new());
        unsafe {
            gl.bind_vertex_array(Some(gl.create_vertex_array()?));
            for (feed, resource) in &launch.vertices {
                buffers.push(self.buffer(ARRAY_BUFFER, &resource.contents(false)?)?);
                let [channels, stride, offset] =
                    [feed.format.channels, feed.stride, feed.offset].map(u32::cast_signed);
                gl.enable_vertex_attrib_array(feed.location);
                match NUMBERS[number_class(feed.format)] {
                    FLOAT => {
                        gl.vertex_attrib_pointer_f32(feed.location, channels, FLOAT, false, stride, offset)
                    }
                    number => gl.vertex_attrib_pointer_i32(feed.location, channels, number, stride, offset),
                }
            }
            let clipped = launch.shaders[0]
                .interface
                .outputs
                .iter()
                .filter(|it| it.system_value == SystemValue::ClipDistance);
            let planes = clipped.map(|it| it.width() as u32).sum();
            (0..8).for_each(|plane| {
                if plane < planes {
                    gl.enable(CLIP_DISTANCE0 + plane)
                } else {
                    gl.disable(CLIP_DISTANCE0 + plane)
                }
            });
        }
        Ok(buffers)
    }
}
