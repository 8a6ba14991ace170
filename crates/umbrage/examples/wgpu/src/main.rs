//! Draws a triangle with shaders that `build.rs` has compiled from HLSL, and prints it, with each pixel as its strongest colour.

use wgpu::*;

const SIZE: Extent3d = Extent3d { width: 64, height: 24, depth_or_array_layers: 1 };

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let adapter = pollster::block_on(Instance::default().request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let corner = device.create_shader_module(include_wgsl!(concat!(env!("OUT_DIR"), "/corner.wgsl")));
    let shade = device.create_shader_module(include_wgsl!(concat!(env!("OUT_DIR"), "/shade.wgsl")));
    let format = TextureFormat::Rgba8Unorm;
    let pipeline = device.create_render_pipeline(&RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: VertexState {
            module: &corner,
            entry_point: Some("corner"),
            compilation_options: Default::default(),
            buffers: &[],
        },
        fragment: Some(FragmentState {
            module: &shade,
            entry_point: Some("shade"),
            compilation_options: Default::default(),
            targets: &[Some(format.into())],
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    });
    let target = device.create_texture(&TextureDescriptor {
        label: None,
        size: SIZE,
        mip_level_count: 1,
        sample_count: 1,
        dimension: TextureDimension::D2,
        format,
        usage: TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC,
        view_formats: &[],
        texture_binding_view_dimension: None,
    });
    let (size, usage) =
        (u64::from(4 * SIZE.width * SIZE.height), BufferUsages::COPY_DST | BufferUsages::MAP_READ);
    let buffer =
        &device.create_buffer(&BufferDescriptor { label: None, size, usage, mapped_at_creation: false });

    let (mut encoder, view) =
        (device.create_command_encoder(&Default::default()), &target.create_view(&Default::default()));
    let attachment =
        RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops: Default::default() };
    let mut pass = encoder.begin_render_pass(&RenderPassDescriptor {
        color_attachments: &[Some(attachment)],
        ..Default::default()
    });
    pass.set_pipeline(&pipeline);
    pass.draw(0..3, 0..1);
    drop(pass);
    let layout = TexelCopyBufferLayout { bytes_per_row: Some(4 * SIZE.width), ..Default::default() };
    encoder.copy_texture_to_buffer(target.as_image_copy(), TexelCopyBufferInfo { buffer, layout }, SIZE);
    queue.submit([encoder.finish()]);
    buffer.map_async(MapMode::Read, .., drop);
    device.poll(PollType::wait_indefinitely())?;

    let letter = |pixel: &[u8; 4]| {
        pixel.iter().zip("RGB".chars()).max().filter(|_| pixel[3] > 0).map_or(' ', |strongest| strongest.1)
    };
    let pixels = buffer.get_mapped_range(..)?;
    let rows = Vec::from_iter(
        pixels.as_chunks().0.chunks(SIZE.width as usize).map(|row| String::from_iter(row.iter().map(letter))),
    );
    println!("{}", rows.join("\n"));
    assert!(rows[4].contains('R') && rows[16].trim().starts_with('B') && rows[16].trim().ends_with('G'));
    Ok(())
}
