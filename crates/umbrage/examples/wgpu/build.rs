use umbrage::{Options, Target};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    for (entry_point, profile) in [("corner", "vs_6_0"), ("shade", "ps_6_0")] {
        let options = Options { entry_point, ..Options::new(profile.parse()?, Target::Wgsl) };
        umbrage::build_script::compile(
            "shaders/triangle.hlsl",
            &options,
            &[],
            &format!("{entry_point}.wgsl"),
        )?;
    }
    Ok(())
}
