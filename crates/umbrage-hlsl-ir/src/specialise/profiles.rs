//! What FXC refuses of an object's methods wherever they are reached. The back end refuses more, of live code alone.

use umbrage_base::Model;

use super::textures::Sampling;
use super::{Result, Specialiser};
use crate::{Access, ExprId, Method, Object, ObjectKind, TypeId};

impl Specialiser<'_> {
    pub(super) fn require_model(&self, model: Model, code: u16, what: impl std::fmt::Display) -> Result {
        let profile = self.options.profile;
        if profile.model >= model || self.options.lenient {
            return Ok(());
        }
        Err(self.error(code, format!("{profile} does not have {what}")))
    }

    /// Refuses to work on the bits of the operands from `start` on the stack, where integers are floats.
    pub(super) fn require_bits(&self, start: usize) -> Result {
        match self
            .options
            .without_integers()
            .filter(|_| self.stack[start..].iter().any(|lane| lane.constant().is_none()))
        {
            Some(profile) => Err(self.needs_constant(3535, format!("{profile} has no bitwise operations"))),
            None => Ok(()),
        }
    }

    /// `inputs` counts the object too.
    pub(super) fn check_method(
        &self,
        method: Method,
        object: Object,
        inputs: usize,
        outputs: &[ExprId],
    ) -> Result {
        use Method::*;
        let ObjectKind::Texture(dimension, access, _) = object.kind else {
            let counts = matches!(method, Append | Consume | IncrementCounter | DecrementCounter);
            return if counts { self.require_model(Model::V5_0, 3660, "counters") } else { Ok(()) };
        };
        if method == GetDimensions {
            let is_unsigned = outputs.iter().any(|&output| self.module.exprs[output].ty == TypeId::UINT);
            return match self.options.without_integers().filter(|_| is_unsigned) {
                Some(profile) => Err(self.error(3548, format!("{profile} cannot give a size as a `uint`"))),
                None => Ok(()),
            };
        }
        if self.module.types.holds(object.element).doubles
            && method != GetSamplePosition
            && (method != Load || dimension.is_multisampled())
        {
            return Err(self.error(3684, format!("`{method}` cannot be used on this texture of doubles")));
        } else if self.options.profile.model >= Model::V5_0 {
            return Ok(());
        }
        let sampling = Sampling::of(method);
        if sampling.is_some_and(|sampling| !outputs.is_empty() || sampling.has_clamp(dimension, inputs)) {
            self.require_model(Model::V5_0, 3535, "a status or a clamp for tiled resources")?;
        }
        match method {
            GatherCmpGreen | GatherCmpBlue | GatherCmpAlpha if !dimension.is_array() => Ok(()),
            GatherGreen | GatherBlue | GatherAlpha | GatherCmpGreen | GatherCmpBlue | GatherCmpAlpha => {
                self.require_model(Model::V5_0, 3535, format_args!("`{method}`"))
            }
            Load if access != Access::Read => self.require_model(Model::V5_0, 3676, "loads from typed views"),
            _ => Ok(()),
        }
    }
}
