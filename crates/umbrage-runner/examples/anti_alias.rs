//! Compiles a morphological anti-aliasing pass, runs it on Vulkan, and writes a PNG of the image before and after.
//!
//!     cargo run -p umbrage-runner --example anti_alias -- anti_alias.png

use std::error::Error;
use std::fs::File;

use umbrage::{MessageStyle, NoIncludes, Options, Source, Target};
use umbrage_runner::gpu::{
    Bound, Class, Gpu, Primitives, Region, Resource, ResourceSpec, SamplerSpec, Shader,
};

const SIDE: u32 = 128;
/// Each pixel is drawn this many times as large, so that it can be seen.
const ZOOM: u32 = 4;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let path = std::env::args_os().nth(1).unwrap_or("anti_alias.png".into());
    let gpu = Gpu::open()?;
    let whole = Region { x: 0, y: 0, layer: 0, width: SIDE, height: SIDE };
    let scene = pass(&gpu, "scene", None)?;
    let before = scene.read(whole)?;
    let after = pass(&gpu, "smooth", Some(scene))?.read(whole)?;

    let (width, height) = (SIDE * ZOOM * 2, SIDE * ZOOM);
    let pixels = (0..width * height).flat_map(|index| {
        let (x, y) = (index % width / ZOOM, index / width / ZOOM);
        let texel = [&before, &after][(x / SIDE) as usize].as_chunks::<4>().0[(y * SIDE + x % SIDE) as usize];
        texel.map(|channel| (f32::from_bits(channel) * 255.0).round() as u8)
    });
    let mut encoder = png::Encoder::new(File::create(&path)?, width, height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header()?.write_image_data(&pixels.collect::<Vec<_>>())?;
    println!("wrote {} with {}", path.display(), gpu.name());
    Ok(())
}

fn compile(entry_point: &str, profile: &str) -> Result<Shader> {
    let source = Source::new("anti_alias.hlsl", include_str!("anti_alias.hlsl"));
    let options = Options { entry_point, ..Options::new(profile.parse()?, Target::Spirv) };
    let compilation = umbrage::compile(source, &options, &mut NoIncludes);
    let messages = compilation.messages(MessageStyle::Plain);
    Ok(Shader::try_from(compilation.output.ok_or(messages)?).map_err(|refusal| refusal.message)?)
}

/// Runs a pixel shader over a new image.
fn pass(gpu: &Gpu, entry_point: &str, source: Option<Resource>) -> Result<Resource> {
    let (mut bound, target) = (Bound::default(), Class::Target.at(0));
    bound.resources.insert(target, gpu.create(&ResourceSpec::image(SIDE, SIDE, Vec::new()))?);
    bound.resources.extend(source.map(|source| (Class::ShaderResource.at(0), source)));
    bound.samplers.insert((0, 0), SamplerSpec { linear: [true; 3], ..SamplerSpec::default() });
    let shaders = [&compile("cover", "vs_5_0")?, &compile(entry_point, "ps_5_0")?];
    gpu.draw(&shaders, &bound, &Default::default(), Primitives::TRIANGLE)?;
    Ok(bound.resources.remove(&target).ok_or("the target is gone")?)
}
