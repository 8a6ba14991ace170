//! What a pixel shader says about the depth and stencil tests.

use spirv::{Capability, ExecutionMode as Mode};
use umbrage_interface::FragmentTestMode;

use crate::emitter::SpirvEmitter;

type Extension = Option<(&'static str, Capability)>;

const COVERAGE: Extension = Some(("SPV_KHR_post_depth_coverage", Capability::SampleMaskPostDepthCoverage));
const EARLY_AND_LATE: &str = "SPV_AMD_shader_early_and_late_fragment_tests";
const STENCIL: Extension = Some((EARLY_AND_LATE, Capability::StencilExportEXT));

/// In the order of [`FragmentTestMode`].
const MODES: [(Mode, Extension); FragmentTestMode::ALL.len()] = [
    (Mode::PostDepthCoverage, COVERAGE),
    (Mode::EarlyAndLateFragmentTestsAMD, Some((EARLY_AND_LATE, Capability::Shader))),
    (Mode::DepthUnchanged, None),
    (Mode::StencilRefUnchangedFrontAMD, STENCIL),
    (Mode::StencilRefGreaterFrontAMD, STENCIL),
    (Mode::StencilRefLessFrontAMD, STENCIL),
    (Mode::StencilRefUnchangedBackAMD, STENCIL),
    (Mode::StencilRefGreaterBackAMD, STENCIL),
    (Mode::StencilRefLessBackAMD, STENCIL),
];

/// An entry point has at most one mode of each group.
const RIVALS: [&[Mode]; 3] = [
    &[Mode::DepthUnchanged, Mode::DepthGreater, Mode::DepthLess],
    &[Mode::StencilRefUnchangedFrontAMD, Mode::StencilRefGreaterFrontAMD, Mode::StencilRefLessFrontAMD],
    &[Mode::StencilRefUnchangedBackAMD, Mode::StencilRefGreaterBackAMD, Mode::StencilRefLessBackAMD],
];

impl SpirvEmitter<'_> {
    /// `depth_promise` is the mode that the semantic of the depth output has given.
    pub(crate) fn declare_fragment_tests(&mut self, depth_promise: Option<Mode>) {
        let mut declared = Vec::from_iter(depth_promise);
        for &test in &self.program.interface.state.fragment_tests {
            let (mode, extension) = MODES[test as usize];
            let rivals = RIVALS.iter().find(|group| group.contains(&mode)).copied().unwrap_or_default();
            if let Some(other) = declared.iter().find(|other| rivals.contains(other)) {
                self.reject(format!(
                    "`vk::{test}` contradicts the mode {other:?}, which the shader also has"
                ));
            }
            declared.push(mode);
            if extension == STENCIL {
                self.module.extension("SPV_EXT_shader_stencil_export", None, Capability::StencilExportEXT);
            }
            extension.inspect(|&(name, capability)| self.module.extension(name, None, capability));
            self.module.mode(mode, &[]);
        }
    }
}
