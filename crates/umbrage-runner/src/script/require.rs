//! The `[require]` section.

use super::resource::format;
use super::words::{LineResult, ScriptWords, version};
use crate::gpu::{Feature, Gpu, TexelFormat};
use crate::{ModelRange, ModelVersion};

const BACKWARD_COMPATIBILITY: &str = "-Gec";
const OPTIONS: [(&str, &str); 12] = [
    ("row-major", "-Zpr"),
    ("column-major", "-Zpc"),
    ("backcompat", BACKWARD_COMPATIBILITY),
    ("unbounded-descriptor-arrays", "-enable_unbounded_descriptor_tables"),
    ("dxc-conventions", "-fvk-conventions=dxc"),
    ("relaxed-layout", "--layout relaxed"),
    ("gl-layout", "--layout gl"),
    ("scalar-layout", "--layout scalar"),
    ("hlsl-2016", "-HV 2016"),
    ("hlsl-2018", "-HV 2018"),
    ("hlsl-2021", "-HV 2021"),
    ("hlsl-202x", "-HV 202x"),
];
/// Features that depend on the model rather than on the device.
const MODEL_FEATURES: [&str; 6] = ["fog", "clip-planes", "point-size", "int64", "wave-ops", "native-16-bit"];

#[derive(Clone, Debug, Default)]
pub(crate) struct Requirements {
    lowest: Option<ModelVersion>,
    below: Option<ModelVersion>,
    flags: Vec<&'static str>,
    model_features: Vec<&'static str>,
    device_features: Vec<Feature>,
    storage_formats: Vec<TexelFormat>,
}

impl Requirements {
    pub(super) fn parse_line(&mut self, words: &mut ScriptWords) -> LineResult<()> {
        if words.eat("shader model >=") {
            self.lowest = Some(version(words.word()?)?);
        } else if words.eat("shader model <") {
            self.below = Some(version(words.word()?)?);
        } else if words.eat("options:") {
            self.flags = words.all(|words| words.choose("an option", &OPTIONS))?;
        } else if words.eat("format") {
            self.storage_formats.push(format(words)?);
            words.choose("`uav-load`", &[("uav-load", ())])?;
        } else if let Some(feature) = MODEL_FEATURES.into_iter().find(|feature| words.eat(feature)) {
            self.model_features.push(feature);
        } else {
            let name = words.word()?;
            self.device_features.push(Feature::from_name(name).ok_or(format!("unknown feature `{name}`"))?);
        }
        Ok(())
    }

    /// The models of `range` that meet the requirements, oldest first.
    pub(crate) fn models(&self, range: &ModelRange) -> impl Iterator<Item = ModelVersion> {
        let lacking = self.model_features.iter().any(|feature| range.lacks.contains(feature));
        range.models.iter().copied().filter(move |&model| {
            !lacking && Some(model) >= self.lowest && self.below.is_none_or(|below| model < below)
        })
    }

    pub(crate) fn flags(&self, model: ModelVersion) -> Vec<&'static str> {
        let applies = |flag: &&str| *flag != BACKWARD_COMPATIBILITY || model < ModelVersion(5, 1);
        let is_native = self.model_features.contains(&"native-16-bit");
        self.flags.iter().copied().filter(applies).chain(is_native.then_some("-enable-16bit-types")).collect()
    }

    pub(crate) fn are_met_by(&self, gpu: &Gpu) -> bool {
        self.device_features.iter().all(|&feature| gpu.has(feature))
            && self.storage_formats.iter().all(|&format| gpu.can_load(format))
    }
}
