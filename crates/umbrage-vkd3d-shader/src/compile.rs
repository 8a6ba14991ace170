//! Turns a `vkd3d_shader_compile_info` into a call of the driver.

use std::ffi::c_int;

use umbrage::interface::{Partitioning, TessellatorOutput};
use umbrage::{
    Diagnostic, Dialect, MessageStyle, Model, Options, Profile, Severity, Source, SpirvOptions, Stage, Target,
};

use crate::abi::{
    self, CompileInfo, DomainShaderTargetInfo, HlslSourceInfo, PreprocessInfo, SpirvTargetInfo,
};
use crate::includes::Callbacks;

const TRUNCATION_WARNING: u16 = 3206;

/// The code or a `vkd3d_result`, and the messages.
pub(crate) type Answer = (Result<Vec<u8>, c_int>, String);

/// Why a request is not even tried.
struct Refusal(c_int, String);

fn unsupported(what: impl std::fmt::Display) -> Refusal {
    Refusal(abi::NOT_IMPLEMENTED, format!("not supported: {what}"))
}

/// # Safety
/// All that `info` points to must be valid.
pub(crate) unsafe fn compile(info: &CompileInfo) -> Answer {
    let answer = match (info.source_type, info.target_type) {
        (abi::SOURCE_DXBC_TPF, abi::TARGET_SPIRV_BINARY) => unsafe { translate(info) },
        (abi::SOURCE_DXBC_TPF, abi::TARGET_D3D_ASM) => {
            umbrage::list(unsafe { info.source.bytes() }, &Default::default())
                .map(|listing| (Ok(listing.into_bytes()), String::new()))
                .map_err(refusal)
        }
        _ => unsafe { compile_hlsl(info) },
    };
    answer.unwrap_or_else(|Refusal(status, why)| {
        (Err(status), if info.log_level > 0 { format!("error: {why}\n") } else { String::new() })
    })
}

fn refusal(error: Diagnostic) -> Refusal {
    Refusal(
        if error.code == Diagnostic::UNSUPPORTED { abi::NOT_IMPLEMENTED } else { abi::INVALID_SHADER },
        error.message,
    )
}

unsafe fn translate(info: &CompileInfo) -> Result<Answer, Refusal> {
    // Byte code has its own profile.
    let any_profile = Profile { stage: Stage::Pixel, model: Model::V5_0 };
    let options =
        Options { spirv: unsafe { spirv_options(info) }?, ..Options::new(any_profile, Target::Spirv) };
    let mut compilation = umbrage::translate(unsafe { info.source.bytes() }, &options);
    match compilation.output {
        Some(output) => Ok((Ok(output.bytes), String::new())),
        None => Err(refusal(compilation.diagnostics.swap_remove(0))),
    }
}

unsafe fn compile_hlsl(info: &CompileInfo) -> Result<Answer, Refusal> {
    let invalid = |why: &str| Refusal(abi::INVALID_ARGUMENT, why.to_owned());
    let target = match (info.source_type, info.target_type) {
        (abi::SOURCE_HLSL, abi::TARGET_SPIRV_BINARY) => Target::Spirv,
        (abi::SOURCE_HLSL, abi::TARGET_DXBC_TPF) => Target::Dxbc,
        (source, target) => {
            return Err(unsupported(format_args!("source type {source} to target type {target}")));
        }
    };
    let hlsl = unsafe { info.find::<HlslSourceInfo>() }
        .ok_or_else(|| invalid("no vkd3d_shader_hlsl_source_info is given"))?;
    let profile = unsafe { abi::string(hlsl.profile) }.ok_or_else(|| invalid("no profile is given"))?;
    let profile = profile.parse().map_err(|_| unsupported(format_args!("the profile {profile}")))?;
    let entry_point = unsafe { abi::string(hlsl.entry_point) }.unwrap_or("main".into());

    let preprocess = unsafe { info.find::<PreprocessInfo>() };
    let macros = preprocess.map_or(&[][..], |it| unsafe { abi::array(it.macros, it.macro_count as usize) });
    let macros: Vec<_> = macros
        .iter()
        .map(|it| [it.name, it.value].map(|text| unsafe { abi::string(text) }.unwrap_or_default()))
        .collect();
    let defines: Vec<_> = macros.iter().map(|[name, value]| (&**name, &**value)).collect();

    let given = unsafe { abi::array(info.options, info.option_count as usize) };
    let option = |name| given.iter().rfind(|option| option.name == name).map(|option| option.value);
    let compatibility = option(abi::OPTION_BACKWARD_COMPATIBILITY).unwrap_or(0);
    let is_compatible = compatibility & (abi::MAP_SEMANTIC_NAMES | abi::ALLOW_HALF_GLOBALS) != 0;
    let options = Options {
        entry_point: &entry_point,
        defines: &defines,
        row_major: option(abi::OPTION_PACK_MATRIX_ORDER) == Some(abi::PACK_ROW_MAJOR),
        dialect: if is_compatible { Dialect::Compatible } else { Dialect::Standard },
        unbounded_tables: true,
        spirv: if target == Target::Spirv {
            unsafe { spirv_options(info) }?
        } else {
            SpirvOptions::default()
        },
        ..Options::new(profile, target)
    };

    let name = unsafe { abi::string(info.source_name) }.unwrap_or("<anonymous>".into());
    // Declared before the compilation, which borrows its files, so dropped after it.
    let mut includes = unsafe { Callbacks::new(preprocess) };
    let mut compilation =
        umbrage::compile(Source::new(name, unsafe { info.source.bytes() }), &options, &mut includes);
    let is_unsupported = compilation.diagnostics.iter().any(|it| it.code == Diagnostic::UNSUPPORTED);
    let hides_truncation = option(abi::OPTION_WARN_IMPLICIT_TRUNCATION) == Some(0);
    compilation.diagnostics.retain(|diagnostic| match diagnostic.severity {
        Severity::Error => info.log_level >= 1,
        Severity::Warning => {
            info.log_level >= 2 && !(hides_truncation && diagnostic.code == TRUNCATION_WARNING)
        }
        Severity::Note => info.log_level >= 3,
    });
    let messages = compilation.messages(MessageStyle::Fxc);
    let status = if is_unsupported { abi::NOT_IMPLEMENTED } else { abi::INVALID_SHADER };
    Ok((compilation.output.map(|output| output.bytes).ok_or(status), messages))
}

unsafe fn spirv_options(info: &CompileInfo) -> Result<SpirvOptions, Refusal> {
    for link in unsafe { info.links() } {
        if let Some((_, name)) = abi::UNREAD_STRUCTURES.iter().find(|row| row.0 == unsafe { (*link).kind }) {
            return Err(unsupported(name));
        }
    }
    let mut options = SpirvOptions::default();
    if let Some(target) = unsafe { info.find::<SpirvTargetInfo>() } {
        if target.environment != abi::ENVIRONMENT_VULKAN_1_1 {
            return Err(unsupported("an environment other than Vulkan 1.1"));
        } else if target.parameter_count > 0 || target.dual_source_blending || target.output_swizzle_count > 0
        {
            return Err(unsupported("parameters, dual-source blending and output swizzles"));
        }
        options.entry_point = unsafe { abi::string(target.entry_point) }.map(String::from);
    }
    if let Some(domain) = unsafe { info.find::<DomainShaderTargetInfo>() } {
        // The header counts both from 1, in the same order.
        let index = |value: u32| value.wrapping_sub(1) as usize;
        options.tessellator_output = TessellatorOutput::ALL.get(index(domain.output_primitive)).copied();
        options.partitioning = Partitioning::ALL.get(index(domain.partitioning)).copied();
    }
    Ok(options)
}
