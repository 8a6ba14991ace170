//! What FXC refuses in a profile wherever it is reached. The back end refuses more, of live code alone.

use umbrage_base::{Model, Rule, Stage, codes};

use super::objects::Sampling;
use crate::values::{Result, ValueBuilder};
use crate::{Access, Method, Object, ObjectKind, Options, TypeId};

pub(super) fn require_model(
    values: &ValueBuilder,
    options: &Options,
    model: Model,
    code: u16,
    what: impl std::fmt::Display,
) -> Result {
    if options.profile.model >= model || options.language.has(Rule::LaterFeatures) {
        return Ok(());
    }
    Err(values.error(code, format!("{} does not have {what}", options.profile)))
}

/// For what model 6 adds. In DXC that is for the validator to check, so a module for Vulkan has it all.
pub(super) fn require_model_6(
    values: &ValueBuilder,
    options: &Options,
    model: Model,
    what: impl std::fmt::Display,
) -> Result {
    let error = options.profile.lacks(model, what, values.span).filter(|_| options.vulkan.is_none());
    error.map_or(Ok(()), |error| Err(error.into()))
}

pub(super) fn require_stage(values: &ValueBuilder, options: &Options, stage: Stage, what: &str) -> Result {
    if options.profile.stage == stage {
        return Ok(());
    }
    Err(values.error(codes::NOT_IN_PROFILE, format!("{what} is not available in {}", options.profile)))
}

/// `inputs` counts the object too.
pub(super) fn check_method(
    values: &ValueBuilder,
    options: &Options,
    method: Method,
    object: Object,
    inputs: usize,
    outputs: &[TypeId],
) -> Result {
    use Method::*;
    if let Some(model) = method.since() {
        require_model_6(values, options, model, format_args!("`{method}`"))?;
    }
    let ObjectKind::Texture(dimension, access, _) = object.kind else {
        let counts = matches!(method, Append | Consume | IncrementCounter | DecrementCounter);
        return if counts {
            require_model(values, options, Model::V5_0, codes::NO_ATOMICS, "counters")
        } else {
            Ok(())
        };
    };
    if dimension.is_multisampled() && access != Access::Read {
        require_model_6(values, options, Model::V6_7, "a multisampled UAV")?;
    }
    if method == GetDimensions {
        let is_unsigned = outputs.contains(&TypeId::UINT);
        if is_unsigned && !options.capabilities.integers {
            return Err(values.error(codes::NO_UNSIGNED, "this profile cannot give a size as a `uint`"));
        }
        return Ok(());
    }
    if values.types.holds(object.element).widest == 8
        && !matches!(method, GetSamplePosition | GatherRaw)
        && (method != Load || dimension.is_multisampled())
    {
        return Err(values.error(
            codes::UNSUPPORTED_OPERAND_TYPE,
            format!("`{method}` cannot be used on this texture of 64-bit numbers"),
        ));
    } else if options.profile.model >= Model::V5_0 {
        return Ok(());
    }
    let sampling = Sampling::of(method);
    if sampling.is_some_and(|sampling| !outputs.is_empty() || sampling.has_clamp(dimension, inputs)) {
        require_model(
            values,
            options,
            Model::V5_0,
            codes::NEEDS_LATER_MODEL,
            "a status or a clamp for tiled resources",
        )?;
    }
    match method {
        GatherCmpGreen | GatherCmpBlue | GatherCmpAlpha if !dimension.is_array() => Ok(()),
        GatherGreen | GatherBlue | GatherAlpha | GatherCmpGreen | GatherCmpBlue | GatherCmpAlpha => {
            require_model(values, options, Model::V5_0, codes::NEEDS_LATER_MODEL, format_args!("`{method}`"))
        }
        Load if access != Access::Read => {
            require_model(values, options, Model::V5_0, codes::NO_TYPED_LOAD, "loads from typed views")
        }
        _ => Ok(()),
    }
}
