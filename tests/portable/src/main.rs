//! Runs the `.shader_test` files of some folders through WGSL on wgpu, and through GLSL on OpenGL.
//!
//!     cargo run --manifest-path tests/portable/Cargo.toml --target-dir target -- FOLDER...
//!
//! The runner's Vulkan device holds the resources. Each draw copies them to the other API, and its results back.

mod launch;
mod opengl;
mod webgpu;

use std::error::Error;

use umbrage::{Direct3d9Options, Target};
use umbrage_runner::gpu::{Bound, DrawState, Gpu, Primitives, Shader};
use umbrage_runner::{
    Check, CheckKind, CheckOutcome, CompilerRefusal, DXBC_MODELS, Script, ScriptCompiler, ScriptJob,
};

use crate::launch::{Launch, NOT_APPLICABLE, Work};

/// The probes that fail, each as its language, file and line, and then the reason.
const KNOWN: &str = include_str!("../known-failures.txt");

struct Route<'a>(Target, &'a dyn Fn(&Launch) -> Result<(), String>);

impl ScriptCompiler for Route<'_> {
    fn spirv(&self, job: &ScriptJob, state: &Direct3d9Options) -> Result<Shader, CompilerRefusal> {
        umbrage_runner::as_text(job, self.0, state)
    }

    fn dispatch(&self, _: &Gpu, shader: &Shader, bound: &Bound, groups: [u32; 3]) -> Result<(), String> {
        self.1(&Launch::new(&[shader], bound, Work::Dispatch(groups))?)
    }

    fn draw(
        &self,
        _: &Gpu,
        shaders: &[&Shader],
        bound: &Bound,
        state: &DrawState,
        primitives: Primitives,
    ) -> Result<(), String> {
        self.1(&Launch::new(shaders, bound, Work::Draw(state, primitives))?)
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let (gpu, webgpu, opengl) = (Gpu::open()?, webgpu::WebGpu::open()?, opengl::OpenGl::open()?);
    let mut paths = Vec::new();
    for folder in std::env::args_os().skip(1) {
        paths.extend(std::fs::read_dir(folder)?.flatten().map(|entry| entry.path()));
    }
    paths.retain(|path| path.extension().is_some_and(|it| it == "shader_test"));
    paths.sort();
    let mut failed = 0;
    for route in
        [Route(Target::Wgsl, &|launch| webgpu.run(launch)), Route(Target::Glsl, &|launch| opengl.run(launch))]
    {
        let (mut passed, mut known, mut skipped) = (0, 0, 0);
        for path in &paths {
            let mut checks = Vec::new();
            umbrage_runner::run(
                &Script::parse(&std::fs::read_to_string(path)?)?,
                &DXBC_MODELS,
                &route,
                &gpu,
                &mut checks,
            );
            for Check { line, kind, outcome } in checks {
                let place = format!("{} {}:{line}", route.0, path.file_stem().unwrap_or_default().display());
                match outcome {
                    CheckOutcome::Passed => passed += u32::from(kind == CheckKind::Probe),
                    CheckOutcome::NotApplicable => {}
                    CheckOutcome::Failed(why)
                        if ["X9900", "did not compile", NOT_APPLICABLE].iter().any(|it| why.contains(it)) =>
                    {
                        skipped += u32::from(kind == CheckKind::Probe);
                    }
                    _ if KNOWN.lines().any(|it| it.split("  #").next() == Some(&place)) => known += 1,
                    CheckOutcome::Failed(why) => {
                        println!("{place}: {why}");
                        failed += 1;
                    }
                }
            }
        }
        println!("{}: {passed} probes pass, {known} are known to fail, and {skipped} do not apply", route.0);
    }
    if failed == 0 { Ok(()) } else { Err(format!("{failed} checks failed").into()) }
}
