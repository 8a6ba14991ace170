//! Compiles the shader that `src/main.rs` embeds.

use umbrage::{Options, Target};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let options = Options::new("ps_5_0".parse()?, Target::Spirv);
    umbrage::build_script::compile("shaders/tint.hlsl", &options, &[], "tint.spv")?;
    Ok(())
}
