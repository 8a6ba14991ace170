//! What a caller may choose. Most options are one of FXC's flags.

use umbrage_base::Model;
#[cfg(feature = "hlsl")]
use {
    umbrage_base::{Language, Rule},
    umbrage_vsir::Capabilities,
};

#[cfg(feature = "hlsl")]
use crate::{Dialect, HlslVersion, VulkanOptions};
use crate::{Direct3d9Options, FlowControl, Linking, Profile, RootSignatureVersion};

umbrage_base::named_enum! {
    /// What to compile to.
    pub enum Target {
        /// Direct3D's byte code for the profile: D3DBC for models 1 to 3, DXBC up to 5.1, and DXIL from 6.0 on.
        Dxbc = "dxbc",
        /// Direct3D 12's byte code. A shader of model 4 or 5 becomes one of 6.0.
        Dxil = "dxil",
        /// A module for Vulkan.
        Spirv = "spirv",
        /// The optimised program in VSIR's text form.
        Vsir = "vsir",
        /// For WebGPU.
        Wgsl = "wgsl",
        /// For Metal.
        Msl = "msl",
        /// For OpenGL, OpenGL ES and WebGL 2.
        Glsl = "glsl",
    }
}

impl Target {
    /// Whether it is a shading language, which naga prints.
    pub const fn is_source(self) -> bool {
        matches!(self, Self::Wgsl | Self::Msl | Self::Glsl)
    }

    /// The target that a file's extension stands for, in any letter case.
    pub fn of_extension(extension: &str) -> Option<Self> {
        match extension.to_ascii_lowercase().as_str() {
            "cso" | "fxc" | "fxb" | "fxo" | "o" => Some(Self::Dxbc),
            "spv" => Some(Self::Spirv),
            "metal" => Some(Self::Msl),
            name => Self::from_name(name),
        }
    }

    /// Whether it is one of Direct3D's byte codes.
    pub const fn is_direct3d(self) -> bool {
        matches!(self, Self::Dxbc | Self::Dxil)
    }
}

/// `-Od`, and `-O0` to `-O3`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Optimisation {
    /// `-Od`: only what the source demands.
    Skip,
    /// `-O0`: a loop is unrolled only where the source demands it.
    Level0,
    /// `-O1`, the default.
    #[default]
    Level1,
    /// `-O2`, which gives the same code as `-O1`.
    Level2,
    /// `-O3`, which gives the same code as `-O1`.
    Level3,
}

/// What a library exports.
#[derive(Clone, Debug, Default)]
pub struct LibraryOptions<'a> {
    /// `-exports`: lists such as `a;b,c=d`, which exports `a`, and `d` under two other names. With none, all is exported.
    pub exports: Vec<&'a str>,
    /// `-export-shaders-only`.
    pub shaders_only: bool,
    /// `-default-linkage`: whether a function that is neither `static` nor marked `export` is exported. With `None`, only `lib_6_x` does so.
    pub external_linkage: Option<bool>,
    /// `-enable-payload-qualifiers` and its opposite. With `None`, they count from model 6.7 on.
    pub payload_qualifiers: Option<bool>,
}

/// The choices for a job. Each job ignores those that are not for it.
#[derive(Clone, Debug)]
pub struct Options<'a> {
    /// `-T`: the stage and the model.
    pub profile: Profile,
    /// What to compile to.
    pub target: Target,
    /// `-E`: the function to compile, or the macro that holds a root signature.
    pub entry_point: &'a str,
    /// `-D`: each macro's name and text.
    pub defines: &'a [(&'a str, &'a str)],
    /// `-Zpr` or `-Zpc`. With neither, matrices are column-major.
    pub row_major: Option<bool>,
    /// `-Gec` and `-Ges`.
    #[cfg(feature = "hlsl")]
    pub dialect: Dialect,
    /// `-HV`: the version of DXC's HLSL, which shader model 6 is written in.
    #[cfg(feature = "hlsl")]
    pub hlsl_version: HlslVersion,
    /// `-enable-16bit-types`.
    pub native_16_bit_types: bool,
    /// `-flegacy-macro-expansion`.
    pub legacy_macro_expansion: bool,
    /// DXC's `-W` flags without the `-W`, in order: `no-conversion`, `error=unused-value`.
    pub warnings: &'a [&'a str],
    /// The shader may store to its own copy of a uniform in any dialect, as vkd3d allows.
    pub writable_uniforms: bool,
    /// For models 1 to 3, `fx_2_0` and `tx_1_0`: `double` is another name for `float`, as it was in Direct3D 9's compilers.
    pub doubles_are_floats: bool,
    /// `-Od`, and `-O0` to `-O3`.
    pub optimisation: Optimisation,
    /// `-Gis`.
    pub ieee_strict: bool,
    /// `-Gpp`: partial precision is enough for all of a Direct3D 9 pixel shader.
    pub partial_precision: bool,
    /// `-Gfa` and `-Gfp`.
    pub flow_control: FlowControl,
    /// `-Vd`: Direct3D 9's code may pass its profile's limits on instruction slots and dependent texture reads.
    pub skip_validation: bool,
    /// `-Op`: a shader of an `fx_2_0` effect that would fit only with a preshader is an error.
    pub no_preshaders: bool,
    /// `-Zi`: the source, names and line numbers in SPIR-V. With `spirv.debug_info`, also what a debugger needs.
    pub debug: bool,
    /// `-WX`.
    pub warnings_are_errors: bool,
    /// `-enable_unbounded_descriptor_tables`.
    pub unbounded_tables: bool,
    /// `-all_resources_bound`.
    pub all_resources_bound: bool,
    /// `-res_may_alias`: two UAVs, or a UAV and a shader resource, may be the same memory.
    pub resources_may_alias: bool,

    /// `-flegacy-resource-reservation`: a resource that is not used keeps the register that it chose.
    pub legacy_resource_reservation: bool,
    /// `-rootsig-define`: the macro whose string is the root signature, in place of the entry point's attribute.
    pub root_signature_macro: Option<&'a str>,
    /// `-force_rootsig_ver`.
    pub root_signature_version: RootSignatureVersion,
    /// Takes byte code's resources from its declarations alone, as a Direct3D runtime does.
    pub ignore_reflection: bool,
    /// For a library.
    pub library: LibraryOptions<'a>,
    /// `-Gch`, and the like.
    #[cfg(feature = "hlsl")]
    pub effect: umbrage_fx::Options,
    /// For SPIR-V from HLSL: the conventions, and the layout of buffers.
    #[cfg(feature = "hlsl")]
    pub vulkan: VulkanOptions,
    /// For SPIR-V: the environment, the bindings and the like.
    #[cfg(feature = "spirv")]
    pub spirv: crate::SpirvOptions,
    /// For DXIL: what only its container has.
    pub dxil: crate::DxilOptions,
    /// For SPIR-V: the fixed-function state to emulate, and what byte code of models 1 to 3 does not say.
    pub direct3d_9: Direct3d9Options,
    /// For SPIR-V: the locations of varyings.
    pub linking: Linking,
    /// One of [`pass_names`](crate::pass_names), whose result goes to [`Compilation::dump`](crate::Compilation).
    pub dump_after: Option<&'a str>,
    /// Runs VSIR's verifier after each pass. On in builds with debug assertions.
    pub verify: bool,
    /// The versions of GLSL and MSL.
    #[cfg(feature = "naga")]
    pub versions: crate::Versions,
    /// For a profiler: is called with the name of each stage and pass as it ends.
    pub after_stage: Option<fn(&'static str)>,
}

/// For jobs whose profile comes from elsewhere: byte code for `ps_5_0`.
impl Default for Options<'_> {
    fn default() -> Self {
        Self::new(Profile { stage: crate::Stage::Pixel, model: crate::Model::V5_0 }, Target::Dxbc)
    }
}

/// A bit of `D3DCompile`'s flags, whether options have it, and how it sets them.
type FlagBit = (u32, fn(&Options<'_>) -> bool, fn(&mut Options<'_>));

#[rustfmt::skip]
const FLAGS: &[FlagBit] = &[
    (14, |it| matches!(it.optimisation, Optimisation::Level0 | Optimisation::Level2), |it| it.optimisation = Optimisation::Level0),
    (15, |it| it.optimisation >= Optimisation::Level2, |it| {
        it.optimisation = if it.optimisation == Optimisation::Level0 { Optimisation::Level2 } else { Optimisation::Level3 };
    }),
    (0, |it| it.debug, |it| it.debug = true),
    (1, |it| it.skip_validation, |it| it.skip_validation = true),
    (2, |it| it.optimisation == Optimisation::Skip, |it| it.optimisation = Optimisation::Skip),
    (4, |it| it.row_major == Some(false), |it| it.row_major = Some(false)),
    (3, |it| it.row_major == Some(true), |it| it.row_major = Some(true)),
    (5, |it| it.partial_precision, |it| it.partial_precision = true),
    (8, |_| true, |it| it.no_preshaders = true),
    (9, |it| it.flow_control == FlowControl::Avoid, |it| it.flow_control = FlowControl::Avoid),
    (10, |it| it.flow_control == FlowControl::Prefer || it.flow_control == FlowControl::ByCost && it.profile.model == Model::V5_1, |it| it.flow_control = FlowControl::Prefer),
    #[cfg(feature = "hlsl")]
    (11, |it| it.dialect == Dialect::Strict, |it| it.dialect = Dialect::Strict),
    #[cfg(feature = "hlsl")]
    (12, |it| it.dialect == Dialect::Compatible, |it| it.dialect = Dialect::Compatible),
    (13, |it| it.ieee_strict, |it| it.ieee_strict = true),
    (18, |it| it.warnings_are_errors, |it| it.warnings_are_errors = true),
    (19, |it| it.resources_may_alias, |it| it.resources_may_alias = true),
    (20, |it| it.unbounded_tables, |it| it.unbounded_tables = true),
    (21, |it| it.all_resources_bound, |it| it.all_resources_bound = true),
];

impl Options<'_> {
    /// FXC's defaults, with `main` as the entry point.
    pub fn new(profile: Profile, target: Target) -> Self {
        Self {
            profile,
            target,
            entry_point: "main",
            defines: &[],
            row_major: None,
            #[cfg(feature = "hlsl")]
            dialect: Dialect::Standard,
            #[cfg(feature = "hlsl")]
            hlsl_version: HlslVersion::default(),
            native_16_bit_types: false,
            legacy_macro_expansion: false,
            warnings: &[],
            writable_uniforms: false,
            doubles_are_floats: false,
            optimisation: Optimisation::default(),
            ieee_strict: false,
            partial_precision: false,
            flow_control: FlowControl::ByCost,
            skip_validation: false,
            no_preshaders: false,
            debug: false,
            warnings_are_errors: false,
            unbounded_tables: false,
            all_resources_bound: false,
            resources_may_alias: false,

            legacy_resource_reservation: false,
            root_signature_macro: None,
            root_signature_version: RootSignatureVersion::V1_1,
            ignore_reflection: false,
            library: LibraryOptions::default(),
            #[cfg(feature = "hlsl")]
            effect: umbrage_fx::Options::default(),
            #[cfg(feature = "hlsl")]
            vulkan: VulkanOptions::default(),
            #[cfg(feature = "spirv")]
            spirv: Default::default(),
            dxil: crate::DxilOptions::default(),
            direct3d_9: Direct3d9Options::default(),
            linking: Linking::default(),
            dump_after: None,
            verify: cfg!(debug_assertions),
            #[cfg(feature = "naga")]
            versions: Default::default(),
            after_stage: None,
        }
    }

    /// With the byte code that HLSL of the profile's model compiles to, if the target is byte code.
    #[cfg(feature = "hlsl")]
    pub(crate) fn for_model(self) -> Self {
        let own = if self.profile.model >= Model::V6_0 { Target::Dxil } else { Target::Dxbc };
        Self { target: if self.target.is_direct3d() { own } else { self.target }, ..self }
    }

    #[cfg(feature = "hlsl")]
    pub(crate) fn front_end(&self) -> umbrage_hlsl::Options<'_> {
        umbrage_hlsl::Options {
            profile: Some(self.profile),
            entry_point: Some(self.entry_point),
            exports_all: self.library.external_linkage.unwrap_or(self.profile.model > Model::V6_8),
            payload_qualifiers: self.library.payload_qualifiers.unwrap_or(self.profile.model >= Model::V6_7),
            root_signature_macro: self.root_signature_macro.filter(|_| self.target.is_direct3d()),
            effect: None,
            defines: self.defines,
            target_macros: cfg_select! {
                feature = "spirv" => crate::vulkan::target_macros(self),
                _ => &[],
            },
            warnings: self.warnings,
            row_major: self.row_major == Some(true),
            language: self.language(),
            after_stage: self.after_stage,
        }
    }

    /// What is not for Direct3D's byte code is free of FXC's own limits too.
    #[cfg(feature = "hlsl")]
    pub(crate) fn language(&self) -> Language {
        let is_dxc = self.profile.model >= Model::V6_0;
        let language = if is_dxc { Language::dxc(self.hlsl_version) } else { Language::fxc(self.dialect) };
        let language = if self.target == Target::Dxbc { language } else { language.extended() };
        let requests = [
            (self.native_16_bit_types && is_dxc, Rule::Native16BitTypes),
            (self.legacy_resource_reservation, Rule::LegacyResourceReservation),
            (self.target == Target::Dxil, Rule::IgnoredVulkan),
            (self.legacy_macro_expansion, Rule::LegacyMacroExpansion),
            (self.writable_uniforms, Rule::WritableUniforms),
            (self.doubles_are_floats && self.profile.model < Model::Level9_0, Rule::DoublesAreFloats),
        ];
        requests.into_iter().filter(|it| it.0).fold(language, |language, (_, rule)| language.with(rule))
    }

    #[cfg(feature = "hlsl")]
    pub(crate) fn capabilities(&self) -> Capabilities {
        match self.target {
            Target::Dxbc => Capabilities::byte_code(self.profile),
            Target::Dxil => Capabilities::dxil(self.profile),
            // DXC leaves it to the device how fine a plain derivative is.
            Target::Spirv
                if self.vulkan.conventions_at(self.profile.model) == crate::interface::Conventions::Dxc =>
            {
                Capabilities { coarse_derivatives: false, ..Capabilities::spirv(self.profile) }
            }
            Target::Spirv => Capabilities::spirv(self.profile),
            // Not every version of GLSL has coarse derivatives.
            Target::Wgsl | Target::Msl | Target::Glsl => {
                Capabilities { coarse_derivatives: false, ..Capabilities::spirv(self.profile) }
            }
            Target::Vsir => Capabilities {
                varying_offsets: Capabilities::dxil(self.profile).varying_offsets,
                ..Capabilities::spirv(self.profile)
            },
        }
    }

    /// Whether the program is marked for a debugger. The passes for models 1 to 3 do not know the marks.
    pub(crate) fn has_debug_info(&self) -> bool {
        let is_wanted = cfg_select! {
            feature = "spirv" => self.spirv.debug_info,
            _ => false,
        };
        is_wanted && self.debug && self.target == Target::Spirv && self.profile.model >= Model::V4_0
    }

    pub(crate) fn has_finite_floats(&self) -> bool {
        cfg_select! {
            feature = "spirv" => self.spirv.finite_floats,
            _ => false,
        }
    }

    /// The flags of `D3DCompile` that a container records.
    pub(crate) fn flag_word(&self) -> u32 {
        FLAGS.iter().fold(0, |word, (bit, is_set, _)| word | u32::from(is_set(self)) << bit)
    }

    /// Turns on what the flags of `D3DCompile` ask for.
    pub fn set_flag_word(&mut self, word: u32) {
        FLAGS.iter().filter(|flag| word >> flag.0 & 1 != 0).for_each(|(.., set)| set(self));
    }
}
