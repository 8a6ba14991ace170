//! Compiling and preprocessing: each request becomes a call of the driver.

use std::borrow::Cow;
use std::ffi::{c_char, c_int};
use std::path::Path;

use umbrage::effect::expression::TextureShader;
use umbrage::files::FileIncludes;
use umbrage::{
    Compilation, Dialect, IncludeResolver, MessageStyle, Options, Profile, Severity, Source, Target, codes,
};
use umbrage_c::{CallerIncludes, array, string};
use umbrage_dxbc::Container;

use crate::abi::{
    self, Code, CompileInfo, HlslSourceInfo, OptionName, PreprocessInfo, Refusal, Request, source, target,
};
use crate::includes::Callbacks;
use crate::{listing, refusals};

const PACK_ROW_MAJOR: u32 = 1;
/// Semantics of models 1 to 3, and uniforms of the type `half`.
const COMPATIBLE: u32 = 1 | 8;
const DOUBLE_AS_FLOAT: u32 = 2;
const CONSTANT_UNIFORMS: u32 = 4;

/// Each type of source, and its targets.
static ROUTES: [(u32, &[u32]); 6] = [
    (source::DXBC_TPF, &[target::SPIRV_BINARY, target::SPIRV_TEXT, target::D3D_ASM]),
    (
        source::HLSL,
        &[
            target::SPIRV_BINARY,
            target::SPIRV_TEXT,
            target::D3D_ASM,
            target::D3D_BYTECODE,
            target::DXBC_TPF,
            target::FX,
        ],
    ),
    (source::D3D_BYTECODE, &[target::SPIRV_BINARY, target::SPIRV_TEXT, target::D3D_ASM]),
    (source::DXBC_DXIL, &[target::SPIRV_BINARY, target::SPIRV_TEXT, target::D3D_ASM]),
    (source::FX, &[target::D3D_ASM]),
    (source::TX, &[target::D3D_ASM]),
];

fn targets(source: u32) -> &'static [u32] {
    ROUTES.iter().find(|route| route.0 == source).map_or(&[], |route| route.1)
}

unsafe fn list_of(items: &'static [u32], count: *mut u32) -> *const u32 {
    _ = unsafe { abi::give(count, || Ok(items.len() as u32)) };
    if items.is_empty() { std::ptr::null() } else { items.as_ptr() }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_get_supported_source_types(count: *mut u32) -> *const u32 {
    static SOURCES: std::sync::LazyLock<[u32; ROUTES.len()]> =
        std::sync::LazyLock::new(|| ROUTES.map(|route| route.0));
    unsafe { list_of(&*SOURCES, count) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_get_supported_target_types(source: u32, count: *mut u32) -> *const u32 {
    unsafe { list_of(targets(source), count) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_compile(
    info: *const CompileInfo,
    out: *mut Code,
    messages: *mut *mut c_char,
) -> c_int {
    unsafe {
        serve(info, messages, |request, messages| {
            abi::give(out, || {
                let code = compile(request, messages)?;
                crate::scan::scan_if_asked(request).and_then(|()| Code::new(&code))
            })
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_preprocess(
    info: *const CompileInfo,
    out: *mut Code,
    messages: *mut *mut c_char,
) -> c_int {
    let preprocess = |request: Request<'_>, messages: &mut String| {
        if request.source_type != source::HLSL {
            return Err(Refusal::argument("only HLSL can be preprocessed"));
        }
        read_hlsl(request, Options::default(), messages, |source, options, includes| {
            umbrage::preprocess(source, options, includes)
        })
    };
    unsafe {
        serve(info, messages, |request, messages| {
            abi::give(out, || Code::new(&preprocess(request, messages)?))
        })
    }
}

/// # Safety
/// The arguments must be as the header describes them.
pub(crate) unsafe fn serve(
    info: *const CompileInfo,
    messages: *mut *mut c_char,
    work: impl FnOnce(Request<'_>, &mut String) -> Result<(), Refusal>,
) -> c_int {
    let request = unsafe { Request::new(info) };
    let is_quiet = request.as_ref().is_ok_and(|request| request.log_level == 0);
    let checked = |messages: &mut String| {
        let request = request?;
        refusals::check_known(request)?;
        work(request, messages)
    };
    unsafe { abi::answer(messages, is_quiet, checked) }
}

fn compile(request: Request<'_>, messages: &mut String) -> Result<Vec<u8>, Refusal> {
    let CompileInfo { source_type, target_type, .. } = *request;
    if !targets(source_type).contains(&target_type) {
        return Err(Refusal::argument(format!("source type {source_type} has no target type {target_type}")));
    }
    let mut options = Options { ignore_reflection: true, ..Options::default() };
    if matches!(target_type, target::SPIRV_BINARY | target::SPIRV_TEXT) {
        options.target = Target::Spirv;
        options.spirv = crate::spirv::options(request)?;
        crate::parameters::read(request, &mut options)?;
    } else if source_type == source::HLSL {
        refusals::check_for_byte_code(request)?;
    }
    let is_spirv = options.target == Target::Spirv;
    let code = match (source_type, options.target) {
        // The byte code has the registers and descriptors that a scan reports.
        (source::HLSL, Target::Spirv) if profile(request).is_ok_and(|profile| is_legacy(&profile)) => {
            let code = compile_hlsl(request, Options::default(), messages)?;
            finish(request, umbrage::translate(&code, &options), messages)?
        }
        (source::HLSL, _) => compile_hlsl(request, options, messages)?,
        (_, Target::Spirv) => finish(request, umbrage::translate(request.bytes, &options), messages)?,
        _ => return listing::of_byte_code(request, request.bytes),
    };
    if is_spirv {
        refusals::check_device(request, &code)?;
    }
    match target_type {
        target::SPIRV_TEXT => listing::of_spirv(request, &code),
        target::D3D_ASM => listing::of_byte_code(request, &code),
        // The header promises the section alone, and libvkd3d-utils puts that in a container.
        target::FX if Container::recognises(&code) => {
            Ok(Container::parse(&code)?.chunk(b"FX10").map_or_else(Vec::new, |chunk| chunk.data.to_vec()))
        }
        _ => Ok(code),
    }
}

fn profile(request: Request<'_>) -> Result<Cow<'_, str>, Refusal> {
    let hlsl = request.find::<HlslSourceInfo>();
    let hlsl = hlsl.ok_or_else(|| Refusal::argument("no vkd3d_shader_hlsl_source_info is given"))?;
    // SAFETY: a request's strings are valid.
    unsafe { string(hlsl.profile) }.ok_or_else(|| Refusal::argument("no profile is given"))
}

fn is_legacy(profile: &str) -> bool {
    profile.parse().is_ok_and(|profile: Profile| profile.model < umbrage::Model::Level9_0)
}

pub(crate) fn compile_hlsl(
    request: Request<'_>,
    options: Options<'_>,
    messages: &mut String,
) -> Result<Vec<u8>, Refusal> {
    let profile = profile(request)?;
    let is_legacy = is_legacy(&profile);
    // SAFETY: a request's strings are valid.
    let entry_point = request.find::<HlslSourceInfo>().and_then(|hlsl| unsafe { string(hlsl.entry_point) });
    let own = match is_legacy {
        _ if umbrage::effect::Profile::from_name(&profile).is_some() => target::FX,
        _ if profile == TextureShader::PROFILE => target::D3D_BYTECODE,
        true => target::D3D_BYTECODE,
        false => target::DXBC_TPF,
    };
    if [target::D3D_BYTECODE, target::DXBC_TPF, target::FX].contains(&request.target_type)
        && request.target_type != own
    {
        return Err(Refusal::argument(format!(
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
    options.skip_validation = is_legacy || profile == "fx_2_0" || profile.contains("_level_9");
    options.unbounded_tables = !is_legacy;
    options.effect.is_child = request.is_on(OptionName::ChildEffect);
    options.effect.keeps_empty_buffers = request.is_on(OptionName::IncludeEmptyBuffersInEffects);
    read_hlsl(request, options, messages, |source, options, includes| {
        umbrage::compile_for(&profile, source, options, includes)
    })
}

/// Runs a job of the driver with the request's source, macros and includes.
fn read_hlsl(
    request: Request<'_>,
    options: Options<'_>,
    messages: &mut String,
    job: impl for<'s> FnOnce(Source<'s>, &Options<'_>, &mut dyn IncludeResolver<'s>) -> Compilation<'s>,
) -> Result<Vec<u8>, Refusal> {
    let preprocess = request.find::<PreprocessInfo>();
    // SAFETY: a request's strings and arrays are valid.
    unsafe {
        let source = Source::new(string(request.source_name).unwrap_or("<anonymous>".into()), request.bytes);
        let macros = preprocess.map_or(&[][..], |it| array(it.macros, it.macro_count as usize));
        let working_folder = [Path::new("")];
        let includes: &mut dyn IncludeResolver<'_> = match Callbacks::of(request) {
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

fn finish(
    request: Request<'_>,
    mut compilation: Compilation<'_>,
    messages: &mut String,
) -> Result<Vec<u8>, Refusal> {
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
    compilation.output.map(|output| output.bytes).ok_or(Refusal(status, None))
}
