//! What a caller tells the front end.

use umbrage_base::{Language, Model, Names, Profile, Rule, Stage};
use umbrage_hlsl_ir::effect::EffectProfile;

/// How a source is to be read. The default is FXC's HLSL, with no profile and no entry point.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// The profile whose rules apply. With none, as for an effect, no rule of a single profile applies.
    pub profile: Option<Profile>,
    /// The function to compile, which may have a qualified name. With none, only the checks of every function are made.
    pub entry_point: Option<&'a str>,
    /// A library exports each function that is not `static`, and not only those that are marked.
    pub exports_all: bool,
    /// The access qualifiers of payloads count, and are not only checked.
    pub payload_qualifiers: bool,
    /// The macro whose string is the entry point's root signature, in place of any attribute.
    pub root_signature_macro: Option<&'a str>,
    /// Checks the source as an effect of this profile.
    pub effect: Option<EffectProfile>,
    /// Macros as `-D` gives them: each name, which may have parameters, and its text.
    pub defines: &'a [(&'a str, &'a str)],
    /// The macros that tell the source its target, such as `__spirv__`. They come before `defines`.
    pub target_macros: &'a [(&'a str, &'a str)],
    /// DXC's `-W` flags without the `-W`, in order: `no-conversion`, `error=unused-value`.
    pub warnings: &'a [&'a str],
    /// Makes a matrix row-major unless it says otherwise, as FXC's `-Zpr` does.
    pub row_major: bool,
    /// What the source means. The rules that the profile's model brings are added to it.
    pub language: Language,
    /// For a profiler: is called with `parse`, which includes preprocessing, and with `check` as each ends.
    pub after_stage: Option<fn(&'static str)>,
}

impl Options<'_> {
    pub(crate) fn has(&self, rule: Rule) -> bool {
        self.profile.map_or(self.language, |profile| self.language.at(profile.model)).has(rule)
    }

    /// Whether a profile is being compiled for whose model this holds.
    pub(crate) fn model_is(&self, test: impl FnOnce(Model) -> bool) -> bool {
        self.profile.is_some_and(|profile| test(profile.model))
    }

    /// Whether a reading of a source under these options also serves for others. `names` are those that it has met.
    pub(crate) fn serves(&self, other: &Self, names: &Names, uses_stage: bool) -> bool {
        let fixed = |it: &Self| {
            let language = it.language.with(Rule::IgnoredVulkan);
            (
                it.defines,
                it.warnings,
                it.row_major,
                it.root_signature_macro,
                it.payload_qualifiers,
                it.effect,
                language,
            )
        };
        let Some((own, wanted)) = self.profile.zip(other.profile) else { return false };
        let has_stage =
            own.stage == wanted.stage || !uses_stage && own.stage.max(wanted.stage) < Stage::Library;
        let is_unnamed = |name| names.get(name).is_none();
        let has_macros = self.target_macros == other.target_macros
            || self.target_macros.iter().chain(other.target_macros).all(|it| is_unnamed(it.0));
        let has_attributes = self.language == other.language || is_unnamed("vk");
        fixed(self) == fixed(other)
            && own.model == wanted.model
            && own.stage != Stage::Library
            && has_stage
            && has_macros
            && has_attributes
    }

    /// Whether what only Direct3D 9 has is an error.
    pub(crate) fn refuses_direct3d_9(&self) -> bool {
        self.profile.is_some() && !self.has(Rule::OldFunctions)
    }
}
