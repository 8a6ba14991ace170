//! Compiling and preprocessing: each request becomes a call of the driver.

use std::ffi::{c_char, c_int};

use umbrage::{Options, Target};
use umbrage_dxbc::Container;

use crate::abi::{self, ApiError, ApiRequest, CompileInfo, ShaderCode, source, target};
use crate::hlsl::{compile_hlsl, finish, is_shader_model_1_to_3, profile, read_hlsl};
use crate::serve::serve;
use crate::{listing, refusals};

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
    out: *mut ShaderCode,
    messages: *mut *mut c_char,
) -> c_int {
    unsafe {
        serve(info, messages, |request, messages| {
            abi::give(out, || {
                let code = compile(request, messages)?;
                crate::scan::scan_if_asked(request).and_then(|()| ShaderCode::new(&code))
            })
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_preprocess(
    info: *const CompileInfo,
    out: *mut ShaderCode,
    messages: *mut *mut c_char,
) -> c_int {
    let preprocess = |request: ApiRequest<'_>, messages: &mut String| {
        if request.source_type != source::HLSL {
            return Err(ApiError::argument("only HLSL can be preprocessed"));
        }
        read_hlsl(request, Options::default(), messages, |source, options, includes| {
            umbrage::preprocess(source, options, includes)
        })
    };
    unsafe {
        serve(info, messages, |request, messages| {
            abi::give(out, || ShaderCode::new(&preprocess(request, messages)?))
        })
    }
}

fn compile(request: ApiRequest<'_>, messages: &mut String) -> Result<Vec<u8>, ApiError> {
    let CompileInfo { source_type, target_type, .. } = *request;
    if !targets(source_type).contains(&target_type) {
        return Err(ApiError::argument(format!(
            "source type {source_type} has no target type {target_type}"
        )));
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
        (source::HLSL, Target::Spirv)
            if profile(request).is_ok_and(|profile| is_shader_model_1_to_3(&profile)) =>
        {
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
