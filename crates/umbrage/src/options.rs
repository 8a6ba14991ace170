//! What a caller may choose. Most options are one of FXC's flags.

use umbrage_base::Model;

use crate::{Dialect, FlowControl, Profile, RootSignatureVersion, SpirvOptions};

umbrage_base::named_enum! {
    pub enum Target {
        Dxbc = "dxbc",
        Spirv = "spirv",
        /// The optimised program in VSIR's text form.
        Vsir = "vsir",
    }
}

/// `-Od`, and `-O0` to `-O3`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Optimisation {
    Skip,
    Level0,
    #[default]
    Level1,
    Level2,
    Level3,
}

#[derive(Clone, Debug)]
pub struct Options<'a> {
    pub profile: Profile,
    pub target: Target,
    pub entry_point: &'a str,
    /// `-D`: each macro's name and text.
    pub defines: &'a [(&'a str, &'a str)],
    /// `-Zpr`.
    pub row_major: bool,
    /// `-Gec` and `-Ges`.
    pub dialect: Dialect,
    pub optimisation: Optimisation,
    /// `-Gis`.
    pub ieee_strict: bool,
    /// `-Gfa` and `-Gfp`.
    pub flow_control: FlowControl,
    /// `-Zi`: names and line numbers in SPIR-V.
    pub debug: bool,
    /// `-WX`.
    pub warnings_are_errors: bool,
    /// `-enable_unbounded_descriptor_tables`.
    pub unbounded_tables: bool,
    /// `-all_resources_bound`.
    pub all_resources_bound: bool,

    /// `-force_rootsig_ver`.
    pub root_signature_version: RootSignatureVersion,
    pub spirv: SpirvOptions,
    /// One of [`pass_names`](crate::pass_names), whose result goes to [`Compilation::dump`](crate::Compilation).
    pub dump_after: Option<&'a str>,
    /// Runs VSIR's verifier after each pass. On in builds with debug assertions.
    pub verify: bool,
}

impl Options<'_> {
    /// FXC's defaults, with `main` as the entry point.
    pub fn new(profile: Profile, target: Target) -> Self {
        Self {
            profile,
            target,
            entry_point: "main",
            defines: &[],
            row_major: false,
            dialect: Dialect::Standard,
            optimisation: Optimisation::default(),
            ieee_strict: false,
            flow_control: FlowControl::ByCost,
            debug: false,
            warnings_are_errors: false,
            unbounded_tables: false,
            all_resources_bound: false,

            root_signature_version: RootSignatureVersion::V1_1,
            spirv: SpirvOptions::default(),
            dump_after: None,
            verify: cfg!(debug_assertions),
        }
    }

    pub(crate) fn front_end(&self) -> umbrage_hlsl::Options<'_> {
        umbrage_hlsl::Options {
            profile: Some(self.profile),
            entry_point: Some(self.entry_point),
            defines: self.defines,
            row_major: self.row_major,
            dialect: self.dialect,
            extensions: self.target != Target::Dxbc,
        }
    }

    /// The flags of `D3DCompile` that a container records.
    pub(crate) fn flag_word(&self) -> u32 {
        const NO_PRESHADER: u32 = 1 << 8;
        let prefers_flow_control = match self.flow_control {
            FlowControl::ByCost => self.profile.model == Model::V5_1,
            chosen => chosen == FlowControl::Prefer,
        };
        let flags = [
            (0, self.debug),
            (2, self.optimisation == Optimisation::Skip),
            (3, self.row_major),
            (9, self.flow_control == FlowControl::Avoid),
            (10, prefers_flow_control),
            (11, self.dialect == Dialect::Strict),
            (12, self.dialect == Dialect::Compatible),
            (13, self.ieee_strict),
            (14, matches!(self.optimisation, Optimisation::Level0 | Optimisation::Level2)),
            (15, self.optimisation >= Optimisation::Level2),
            (18, self.warnings_are_errors),
            (20, self.unbounded_tables),
            (21, self.all_resources_bound),
        ];
        flags.into_iter().fold(NO_PRESHADER, |word, (bit, is_set)| word | u32::from(is_set) << bit)
    }
}
