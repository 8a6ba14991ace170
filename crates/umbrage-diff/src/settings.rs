//! What a comparison may spend, and how exact it is.

use crate::HostRegister;

/// The runs of a comparison, and the error that it allows.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// One run for each, and then up to as many more on the constants that the code compares with.
    pub seeds: std::ops::Range<u64>,
    /// Once the reference has executed this many instructions in all, and 32 runs are done, no more are made.
    pub total_steps: u64,
    /// The most instructions of one run.
    pub step_limit: u64,
    /// The relative error that is always allowed. A tenth of it is allowed as an absolute error.
    pub tolerance: f32,
    /// The other side is a driver, which may order threads and choose mip levels as it likes, and whose functions
    /// and filters are less exact.
    pub against_driver: bool,
    /// What `#pragma def` says that the host puts in registers.
    pub host_constants: Vec<HostRegister>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            seeds: 0..128,
            total_steps: 1 << 22,
            step_limit: 1 << 21,
            tolerance: 2e-5,
            against_driver: false,
            host_constants: Vec::new(),
        }
    }
}

/// How much freedom the inputs leave to whatever runs the shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StimulusStyle {
    /// Textures may be rough, with several levels, and the thread group and the pixels may be anywhere.
    Varied,
    /// Textures are smooth, have one level and are filtered, so that drivers agree on them.
    Plain,
}

impl Settings {
    pub(crate) fn style(&self) -> StimulusStyle {
        if self.against_driver { StimulusStyle::Plain } else { StimulusStyle::Varied }
    }
}
