//! Jobs on HLSL: the driver's options for a request, and its messages for the caller.

use std::borrow::Cow;
use std::path::Path;

use umbrage::effect::expression::TextureShader;
use umbrage::files::FileIncludes;
use umbrage::{
    Compilation, Dialect, IncludeResolver, MessageStyle, Options, Profile, Severity, Source, codes,
};
use umbrage_c::{CallerIncludes, array, string};

use crate::abi::{self, ApiError, ApiRequest, HlslSourceInfo, OptionName, PreprocessInfo, target};
use crate::includes::IncludeCallbacks;

const PACK_ROW_MAJOR: u32 = 1;
/// Semantics of models 1 to 3, and uniforms of the type `half`.
const COMPATIBLE: u32 = 1 | 8;
const DOUBLE_AS_FLOAT: u32 = 2;
const CONSTANT_UNIFORMS: u32 = 4;

pub(crate) fn profile(request: ApiRequest<'_>) -> Result<Cow<'_, str>, ApiError> {
    let hlsl = request.find::<HlslSourceInfo>();
    let hlsl = hlsl.ok_or_else(|| ApiError::argument("no vkd3d_shader_hlsl_source_info is given"))?;
    // SAFETY: a request's strings are valid.
    unsafe { string(hlsl.profile) }.ok_or_else(|| ApiError::argument("no profile is given"))
}

pub(crate) fn is_shader_model_1_to_3(profile: &str) -> bool {
    profile.parse().is_ok_and(|profile: Profile| profile.model < umbrage::Model::Level9_0)
}

pub(crate) fn compile_hlsl(
    request: ApiRequest<'_>,
    options: Options<'_>,
    messages: &mut String,
) -> Result<Vec<u8>, ApiError> {
    let profile = profile(request)?;
    let is_direct3d_9 = is_shader_model_1_to_3(&profile);
    // SAFETY: a request's strings are valid.
    let entry_point = request.find::<HlslSourceInfo>().and_then(|hlsl| unsafe { string(hlsl.entry_point) });
    let own = match is_direct3d_9 {
        _ if umbrage::effect::Profile::from_name(&profile).is_some() => target::FX,
        _ if profile == TextureShader::PROFILE => target::D3D_BYTECODE,
        true => target::D3D_BYTECODE,
        false => target::DXBC_TPF,
    };
    if [target::D3D_BYTECODE, target::DXBC_TPF, target::FX].contains(&request.target_type)
        && request.target_type != own
    {
        return Err(ApiError::argument(format!(
            "{profile} is not compiled to target type {}",
            request.target_type
        )));
    }
    let compatibility = request.option(OptionName::BackwardCompatibility).unwrap_or(0);
    let mut options = options;
    options.entry_point = entry_point.as_deref().unwrap_or("main");
    options.row_major = (request.option(OptionName::PackMatrixOrder) == Some(PACK_ROW_MAJOR)).then_some(true);
    options.dialect = if compatibility & COMPATIBLE != 0 { Dialect::Compatible } else { Dialect::Standard };
    options.writable_uniforms = compatibility & CONSTANT_UNIFORMS == 0;
    options.doubles_are_floats = compatibility & DOUBLE_AS_FLOAT != 0;
    // vkd3d counts no slots, and Wine's own fixed-function shaders rely on that.
    options.skip_validation = is_direct3d_9 || profile == "fx_2_0" || profile.contains("_level_9");
    options.unbounded_tables = !is_direct3d_9;
    options.effect.is_child = request.is_on(OptionName::ChildEffect);
    options.effect.keeps_empty_buffers = request.is_on(OptionName::IncludeEmptyBuffersInEffects);
    read_hlsl(request, options, messages, |source, options, includes| {
        umbrage::compile_for(&profile, source, options, includes)
    })
}

/// Runs a job of the driver with the request's source, macros and includes.
pub(crate) fn read_hlsl(
    request: ApiRequest<'_>,
    options: Options<'_>,
    messages: &mut String,
    job: impl for<'s> FnOnce(Source<'s>, &Options<'_>, &mut dyn IncludeResolver<'s>) -> Compilation<'s>,
) -> Result<Vec<u8>, ApiError> {
    let preprocess = request.find::<PreprocessInfo>();
    // SAFETY: a request's strings and arrays are valid.
    unsafe {
        let source = Source::new(string(request.source_name).unwrap_or("<anonymous>".into()), request.bytes);
        let macros = preprocess.map_or(&[][..], |it| array(it.macros, it.macro_count as usize));
        let working_folder = [Path::new("")];
        let includes: &mut dyn IncludeResolver<'_> = match IncludeCallbacks::of(request) {
            Some(callbacks) => &mut CallerIncludes::new(callbacks),
            None => &mut FileIncludes::new(Path::new(""), &working_folder),
        };
        umbrage_c::with_defines(macros, |defines| {
            let mut options = options;
            options.defines = defines;
            finish(request, job(source, &options, includes), messages)
        })
    }
}

pub(crate) fn finish(
    request: ApiRequest<'_>,
    mut compilation: Compilation<'_>,
    messages: &mut String,
) -> Result<Vec<u8>, ApiError> {
    if compilation.diagnostics.is_empty()
        && let Some(output) = compilation.output
    {
        return Ok(output.bytes);
    }
    let status = compilation.diagnostics.iter().find(|it| it.is_error()).map_or(abi::ERROR, abi::status_of);
    compilation.diagnostics.retain(|diagnostic| match diagnostic.severity {
        Severity::Error => true,
        Severity::Warning
            if diagnostic.code == codes::TRUNCATION
                && request.option(OptionName::WarnImplicitTruncation) == Some(0) =>
        {
            false
        }
        Severity::Warning => request.log_level >= 2,
        Severity::Note => request.log_level >= 3,
    });
    *messages += &compilation.messages(MessageStyle::Fxc);
    compilation.output.map(|output| output.bytes).ok_or(ApiError(status, None))
}
