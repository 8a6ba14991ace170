//! The flags that say what Direct3D 9 would know of a shader, for SPIR-V.

use clap::Args;
use umbrage::interface::Dimension;
use umbrage::{FixedFunction, Linking, Options, Setting};

#[derive(Args)]
#[command(next_help_heading = "Direct3D 9")]
#[group(id = "direct3d_9")]
pub(crate) struct Direct3d9Flags {
    /// Emulate fixed-function state, such as fog-mode=linear. A value may be spec:ID or buffer:SET:BINDING:OFFSET
    #[arg(long, value_name = "NAME=VALUE")]
    state: Vec<Setting>,
    /// Give these semantics the locations 0, 1, 2 and so on. Both stages need the same list
    #[arg(long, value_delimiter = ',', value_name = "SEMANTIC", value_parser = semantic)]
    varyings: Option<Vec<(String, u32)>>,
    /// What a texture stage of ps_1_x samples: 2d, 3d or cube
    #[arg(long, value_name = "STAGE=KIND", value_parser = texture)]
    texture: Vec<(usize, Dimension)>,
    /// In byte code, these samplers compare depths
    #[arg(long, value_delimiter = ',', value_name = "REGISTER", value_parser = clap::value_parser!(u32).range(..16))]
    shadow_samplers: Vec<u32>,
}

fn semantic(text: &str) -> Result<(String, u32), String> {
    let name = text.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let index = if name == text { Some(0) } else { text[name.len()..].parse().ok() };
    let index = index.filter(|_| !name.is_empty()).ok_or("expected a semantic, such as TEXCOORD2")?;
    Ok((name.to_ascii_uppercase(), index))
}

fn texture(text: &str) -> Result<(usize, Dimension), &'static str> {
    let parse = |(stage, kind): (&str, &str)| Some((stage.parse().ok()?, Dimension::from_name(kind)?));
    let is_possible =
        |&(stage, kind): &_| stage < 6 && matches!(kind, Dimension::D2 | Dimension::D3 | Dimension::Cube);
    text.split_once('=')
        .and_then(parse)
        .filter(is_possible)
        .ok_or("expected a stage from 0 to 5, `=`, and 2d, 3d or cube")
}

impl Direct3d9Flags {
    pub(crate) fn apply(&self, options: &mut Options<'_>) {
        options.linking = self.varyings.clone().map_or(Linking::BySemantic, Linking::Listed);
        let own = &mut options.direct3d_9;
        own.state = FixedFunction(self.state.clone());
        own.shadow_samplers = self.shadow_samplers.iter().fold(0, |mask, register| mask | 1 << register);
        self.texture.iter().for_each(|&(stage, kind)| own.textures[stage] = Some(kind));
    }
}
