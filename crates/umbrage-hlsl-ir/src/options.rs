//! What changes how a module is lowered.

use umbrage_base::{Language, Profile, Rule};
use umbrage_vsir::Capabilities;

use crate::RegisterModel;

/// How to lower an entry point.
#[derive(Clone, Debug)]
pub struct Options {
    /// The stage and model whose interface the shader has. For a level 9 profile, that of model 4.
    pub profile: Profile,
    /// What the source means.
    pub language: Language,
    /// What the target can do.
    pub capabilities: Capabilities,
    /// Who gives out registers, which a language with constant registers needs.
    pub register_model: Option<&'static dyn RegisterModel>,
    /// FXC's `-Gis`: no rewrite may change a float result.
    pub ieee_strict: bool,
    /// FXC's `-Od`.
    pub skip_optimisation: bool,
    /// FXC's `-Od`, `-O0` and `-Gfp`: a loop is unrolled only if it says so, or must be.
    pub keeps_loops: bool,
    /// `-enable_unbounded_descriptor_tables`.
    pub unbounded_tables: bool,
    /// `-all_resources_bound`.
    pub all_resources_bound: bool,
    /// `-res_may_alias`.
    pub resources_may_alias: bool,
    /// Runs the verifier on the module once the varyings pass has added to it.
    pub verify: bool,
    /// The values that an effect gives to uniform parameters of the entry point.
    pub arguments: Vec<(crate::VariableId, crate::ExprId)>,
}

impl Options {
    /// FXC's defaults, for byte code.
    pub fn new(profile: Profile) -> Self {
        Self {
            profile,
            language: Language::default().at(profile.model),
            capabilities: Capabilities::byte_code(profile),
            register_model: None,
            ieee_strict: false,
            skip_optimisation: false,
            keeps_loops: false,
            unbounded_tables: false,
            all_resources_bound: false,
            resources_may_alias: false,
            verify: cfg!(debug_assertions),
            arguments: Vec::new(),
        }
    }

    /// The register model, if the language asks for one.
    pub(crate) fn constant_registers(&self) -> Option<&'static dyn RegisterModel> {
        self.register_model.filter(|_| self.language.has(Rule::ConstantRegisters))
    }
}
