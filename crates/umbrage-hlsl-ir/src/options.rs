//! What changes how a module is lowered.

use umbrage_base::{Profile, Stage};

use crate::Scalar;

#[derive(Clone, Debug)]
pub struct Options {
    pub profile: Profile,
    /// FXC's `-Gis`: no rewrite may change a float result.
    pub ieee_strict: bool,
    /// FXC's `-Od`.
    pub skip_optimisation: bool,
    /// FXC's `-Od`, `-O0` and `-Gfp`: a loop is unrolled only if it says so, or must be.
    pub keeps_loops: bool,
    /// FXC's `-Gec`: Direct3D 9's semantics stand for system values.
    pub backwards_compatible: bool,
    pub unbounded_tables: bool,
    pub all_resources_bound: bool,
    /// `-res_may_alias`.
    pub resources_may_alias: bool,
    /// Accepts what FXC refuses only for a limit of Direct3D's byte code.
    pub lenient: bool,
    /// The profile whose Direct3D 9 byte code the program has to fit. For level 9, `profile` is that of model 4.
    pub direct3d_9: Option<Profile>,
    /// The target is a texture shader, whose runtime computes `noise`.
    pub has_noise: bool,
    /// The values that an effect gives to uniform parameters of the entry point.
    pub arguments: Vec<(crate::VariableId, crate::ExprId)>,
}

impl Options {
    pub fn new(profile: Profile) -> Self {
        Self {
            profile,
            ieee_strict: false,
            skip_optimisation: false,
            keeps_loops: false,
            backwards_compatible: false,
            unbounded_tables: false,
            all_resources_bound: false,
            resources_may_alias: false,
            lenient: false,
            direct3d_9: None,
            has_noise: false,
            arguments: Vec::new(),
        }
    }

    /// The profile, if its integers are floats in the target.
    pub(crate) fn without_integers(&self) -> Option<Profile> {
        self.direct3d_9.or(Some(self.profile).filter(|_| self.is_legacy()))
    }

    /// Direct3D 9's pixel shaders have partial precision for `half`.
    #[inline]
    pub(crate) fn computed_as(&self, scalar: Scalar) -> Scalar {
        let is_partial =
            self.is_legacy() & self.direct3d_9.is_some_and(|profile| profile.stage == Stage::Pixel);
        std::hint::select_unpredictable((scalar == Scalar::Half) & is_partial, Scalar::Min16Float, scalar)
    }

    /// Whether uniforms and varyings are those of models 1 to 3.
    pub(crate) fn is_legacy(&self) -> bool {
        self.profile.model < umbrage_base::Model::Level9_0
    }
}
