//! `cargo xtask pictures`: draws a script by each route, and puts the pictures side by side.

use std::fs::File;
use std::path::{Path, PathBuf};

use umbrage::Direct3d9Options;
use umbrage_runner::gpu::{Class, Gpu, Region, Shader};
use umbrage_runner::{
    Check, CheckOutcome, CompilerRefusal, DXIL_MODELS, Script, ScriptCompiler, ScriptJob, Umbrage,
};

use crate::Result;
use crate::peers::{Cache, Peer};

const DXC_CONVENTIONS: &str = "-fvk-conventions=dxc";
/// A path that grazes an edge may go either way, so this share of the pixels may differ.
const TOLERATED: f64 = 0.005;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Scripts of model 6 that draw to a render target or to an unordered access view.
    #[arg(required = true)]
    scripts: Vec<PathBuf>,
    /// The PNG file to write, with a row for each script and a column for each route.
    #[arg(short, long)]
    output: PathBuf,
    #[command(flatten)]
    peer: Peer,
}

/// DXC's own SPIR-V, bound as ours is under DXC's conventions.
struct DxcSpirv<'a>(&'a Cache);

fn for_vulkan(job: &ScriptJob) -> ScriptJob {
    let flags = ["-fspv-target-env=vulkan1.3"];
    ScriptJob { flags: [&job.flags, &flags[..]].concat(), ..job.clone() }
}

impl ScriptCompiler for DxcSpirv<'_> {
    fn spirv(
        &self,
        job: &ScriptJob,
        options: &Direct3d9Options,
    ) -> std::result::Result<Shader, CompilerRefusal> {
        let ours = Umbrage { flag: Some(DXC_CONVENTIONS), ..Umbrage::default() }.spirv(job, options)?;
        let bytes = self.0.get(&for_vulkan(job))?;
        Ok(Shader { spirv: bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect(), ..ours })
    }
}

/// Rows of pixels, with eight bits to a channel.
type Picture = Vec<Vec<[u8; 4]>>;

/// Gives the picture, and the checks that failed.
fn draw(script: &Script, compiler: &dyn ScriptCompiler, gpu: &Gpu) -> Result<(Picture, Vec<Check>)> {
    let mut checks = Vec::new();
    let bound = umbrage_runner::run(script, &DXIL_MODELS, compiler, gpu, &mut checks);
    checks.retain(|check| check.outcome != CheckOutcome::Passed);
    let mut written =
        bound.resources.iter().filter(|it| matches!(it.0.class, Class::Target | Class::UnorderedAccess));
    let image = written.next().ok_or("the script draws nothing")?.1;
    let [width, height, _] = image.spec().size;
    let words = image.read(Region { x: 0, y: 0, layer: 0, width, height })?;
    let pixel = |texel: &[u32; 4]| texel.map(|channel| (f32::from_bits(channel) * 255.0).round() as u8);
    Ok((
        words.as_chunks().0.chunks(width as usize).map(|row| row.iter().map(pixel).collect()).collect(),
        checks,
    ))
}

pub(crate) fn run(arguments: &Arguments) -> Result<bool> {
    let (gpu, mut rows, mut agree) = (Gpu::open()?, Picture::new(), true);
    let peers = Cache::open("dxc", "pictures").zip(Cache::open("dxc-spirv", "pictures"));
    println!("on {}", gpu.name());
    for path in &arguments.scripts {
        let script = Script::parse(&crate::read_text(path)?)?;
        let from_dxc = |job: &ScriptJob| peers.as_ref().map_or(Ok(Vec::new()), |(dxil, _)| dxil.get(job));
        let mut routes: Vec<(_, Box<dyn ScriptCompiler>)> = vec![
            ("our SPIR-V", Box::new(Umbrage::default())),
            (
                "our SPIR-V under DXC's conventions",
                Box::new(Umbrage { flag: Some(DXC_CONVENTIONS), ..Umbrage::default() }),
            ),
            ("our DXIL", Box::new(Umbrage { byte_code: Some(&umbrage_runner::dxbc), ..Umbrage::default() })),
        ];
        if let Some((dxil, spirv)) = &peers {
            dxil.fill(&arguments.peer, script.jobs(&DXIL_MODELS).into_iter())?;
            spirv.fill(&arguments.peer, script.jobs(&DXIL_MODELS).iter().map(for_vulkan))?;
            routes
                .push(("DXC's DXIL", Box::new(Umbrage { byte_code: Some(&from_dxc), ..Umbrage::default() })));
            routes.push(("DXC's SPIR-V", Box::new(DxcSpirv(spirv))));
        }
        let mut pictures = Vec::new();
        for (name, compiler) in routes {
            let (picture, failures) = draw(&script, &*compiler, &gpu)?;
            let (different, all) = differences(pictures.first().unwrap_or(&picture), &picture);
            println!("{}, {name}: {different} of {all} pixels differ", path.display());
            failures.iter().for_each(|check| println!("  line {}: {:?}", check.line, check.outcome));
            agree &= failures.is_empty() && different as f64 <= TOLERATED * all as f64;
            pictures.push(picture);
        }
        rows.extend((0..pictures[0].len()).map(|y| pictures.iter().flat_map(|it| it[y].clone()).collect()));
    }
    save(&rows, &arguments.output)?;
    Ok(agree)
}

/// How many pixels differ by more than rounding, and how many there are.
fn differences(first: &Picture, second: &Picture) -> (usize, usize) {
    let pairs = first.iter().flatten().zip(second.iter().flatten());
    let differs = |(a, b): &(&[u8; 4], &[u8; 4])| a.iter().zip(*b).any(|(a, &b)| a.abs_diff(b) > 1);
    (pairs.clone().filter(differs).count(), pairs.count())
}

fn save(rows: &Picture, path: &Path) -> Result<()> {
    let width = rows.iter().map(Vec::len).max().unwrap_or(0);
    let padded = rows.iter().flat_map(|row| (0..width).flat_map(|x| row.get(x).copied().unwrap_or_default()));
    let mut encoder = png::Encoder::new(File::create(path)?, width as u32, rows.len() as u32);
    encoder.set_color(png::ColorType::Rgba);
    Ok(encoder.write_header()?.write_image_data(&padded.collect::<Vec<_>>())?)
}
