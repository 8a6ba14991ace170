//! Calls the library as a C program would.

use std::ffi::c_void;

use super::abi::*;
use super::*;

const HEADER: &str = "static const float4 colour = SHADE;";

unsafe extern "C" fn open(
    name: *const c_char,
    _: bool,
    _: *const c_char,
    count: *mut c_void,
    out: *mut Code,
) -> c_int {
    if unsafe { string(name) }.unwrap() != "colour.h" {
        return ERROR;
    }
    unsafe {
        *count.cast::<i32>() += 1;
        out.write(Code { code: HEADER.as_ptr().cast(), size: HEADER.len() });
    }
    OK
}

unsafe extern "C" fn close(_: *const Code, count: *mut c_void) {
    unsafe { *count.cast::<i32>() -= 1 };
}

/// The status, the code's first word, and the messages.
fn compile(source: &str, target_type: u32) -> (c_int, Vec<u8>, String) {
    let mut open_files = 0_i32;
    let macros = [Macro { name: c"SHADE".as_ptr(), value: c"0.5".as_ptr() }];
    let preprocess = PreprocessInfo {
        link: Link { kind: PreprocessInfo::KIND, next: ptr::null() },
        macros: macros.as_ptr(),
        macro_count: 1,
        open_include: Some(open),
        close_include: Some(close),
        include_context: (&raw mut open_files).cast(),
    };
    let hlsl = HlslSourceInfo {
        link: Link { kind: HlslSourceInfo::KIND, next: (&raw const preprocess).cast() },
        entry_point: ptr::null(),
        secondary_code: Code::EMPTY,
        profile: c"ps_5_0".as_ptr(),
    };
    let info = CompileInfo {
        link: Link { kind: 0, next: (&raw const hlsl).cast() },
        source: Code { code: source.as_ptr().cast(), size: source.len() },
        source_type: SOURCE_HLSL,
        target_type,
        options: ptr::null(),
        option_count: 0,
        log_level: 1,
        source_name: c"a.hlsl".as_ptr(),
    };
    let (mut code, mut messages) = (Code::EMPTY, ptr::null_mut());
    unsafe {
        let status = vkd3d_shader_compile(&info, &mut code, &mut messages);
        let answer = (
            status,
            code.bytes().iter().copied().take(4).collect(),
            string(messages).unwrap_or_default().into(),
        );
        vkd3d_shader_free_shader_code(&mut code);
        vkd3d_shader_free_messages(messages);
        assert_eq!(open_files, 0);
        answer
    }
}

const SHADER: &str = "#include \"colour.h\"\nfloat4 main() : SV_Target { return colour; }";

#[test]
fn compiles_with_macros_and_includes() {
    assert_eq!(compile(SHADER, TARGET_DXBC_TPF), (OK, b"DXBC".to_vec(), String::new()));
    assert_eq!(
        compile(SHADER, TARGET_SPIRV_BINARY),
        (OK, 0x0723_0203_u32.to_le_bytes().to_vec(), String::new())
    );
}

#[test]
fn says_why_it_fails() {
    let (status, code, messages) = compile(&SHADER.replace("return colour", "return color"), TARGET_DXBC_TPF);
    assert_eq!((status, code), (INVALID_SHADER, vec![]));
    assert!(messages.starts_with("a.hlsl(2,36): error X3004: "), "{messages}");

    let (status, _, messages) = compile(SHADER, 6);
    assert_eq!(
        (status, &*messages),
        (NOT_IMPLEMENTED, "error: not supported: source type 2 to target type 6\n")
    );
}
