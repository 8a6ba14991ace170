//! The types and numbers of `vkd3d_shader.h`, as far as compiling needs them.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::{ptr, slice};

pub(crate) const OK: c_int = 0;
pub(crate) const ERROR: c_int = -1;
pub(crate) const INVALID_ARGUMENT: c_int = -3;
pub(crate) const INVALID_SHADER: c_int = -4;
pub(crate) const NOT_IMPLEMENTED: c_int = -5;

pub(crate) const SOURCE_DXBC_TPF: u32 = 1;
pub(crate) const SOURCE_HLSL: u32 = 2;
pub(crate) const TARGET_SPIRV_BINARY: u32 = 1;
pub(crate) const TARGET_D3D_ASM: u32 = 3;
pub(crate) const TARGET_DXBC_TPF: u32 = 5;

pub(crate) const OPTION_PACK_MATRIX_ORDER: u32 = 7;
pub(crate) const PACK_ROW_MAJOR: c_uint = 1;
pub(crate) const OPTION_BACKWARD_COMPATIBILITY: u32 = 8;
pub(crate) const MAP_SEMANTIC_NAMES: c_uint = 1;
pub(crate) const ALLOW_HALF_GLOBALS: c_uint = 8;
pub(crate) const OPTION_WARN_IMPLICIT_TRUNCATION: u32 = 12;

pub(crate) const ENVIRONMENT_VULKAN_1_1: u32 = 3;

/// The structures that would change the code, and that this library does not read.
pub(crate) const UNREAD_STRUCTURES: [(u32, &str); 5] = [
    (1, "vkd3d_shader_interface_info"),
    (5, "vkd3d_shader_transform_feedback_info"),
    (8, "vkd3d_shader_descriptor_offset_info"),
    (10, "vkd3d_shader_varying_map_info"),
    (12, "vkd3d_shader_parameter_info"),
];

/// `struct vkd3d_shader_code`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Code {
    pub(crate) code: *const c_void,
    pub(crate) size: usize,
}

impl Code {
    pub(crate) const EMPTY: Self = Self { code: ptr::null(), size: 0 };

    /// # Safety
    /// The bytes must stay valid for `'a`.
    pub(crate) unsafe fn bytes<'a>(self) -> &'a [u8] {
        unsafe { array(self.code.cast(), self.size) }
    }
}

/// How every structure in a chain starts.
#[repr(C)]
pub(crate) struct Link {
    pub kind: u32,
    pub next: *const Link,
}

/// A structure that starts with a [`Link`] of this kind.
pub(crate) trait Chained {
    const KIND: u32;
}

/// `struct vkd3d_shader_compile_info`.
#[repr(C)]
pub struct CompileInfo {
    pub(crate) link: Link,
    pub(crate) source: Code,
    pub(crate) source_type: u32,
    pub(crate) target_type: u32,
    pub(crate) options: *const CompileOption,
    pub(crate) option_count: c_uint,
    pub(crate) log_level: u32,
    pub(crate) source_name: *const c_char,
}

impl CompileInfo {
    /// # Safety
    /// The chain must be valid.
    pub(crate) unsafe fn links(&self) -> impl Iterator<Item = *const Link> {
        let present = |link: *const Link| (!link.is_null()).then_some(link);
        std::iter::successors(present(self.link.next), move |&link| present(unsafe { (*link).next }))
    }

    /// # Safety
    /// The chain must be valid.
    pub(crate) unsafe fn find<T: Chained>(&self) -> Option<&T> {
        unsafe { self.links().find(|&link| (*link).kind == T::KIND).map(|link| &*link.cast()) }
    }
}

#[repr(C)]
pub(crate) struct CompileOption {
    pub name: u32,
    pub value: c_uint,
}

#[repr(C)]
pub(crate) struct DomainShaderTargetInfo {
    pub link: Link,
    pub output_primitive: u32,
    pub partitioning: u32,
}

impl Chained for DomainShaderTargetInfo {
    const KIND: u32 = 3;
}

#[repr(C)]
pub(crate) struct SpirvTargetInfo {
    pub link: Link,
    pub entry_point: *const c_char,
    pub environment: u32,
    pub extensions: *const u32,
    pub extension_count: c_uint,
    pub parameters: *const c_void,
    pub parameter_count: c_uint,
    pub dual_source_blending: bool,
    pub output_swizzles: *const c_uint,
    pub output_swizzle_count: c_uint,
}

impl Chained for SpirvTargetInfo {
    const KIND: u32 = 4;
}

#[repr(C)]
pub(crate) struct HlslSourceInfo {
    pub link: Link,
    pub entry_point: *const c_char,
    pub secondary_code: Code,
    pub profile: *const c_char,
}

impl Chained for HlslSourceInfo {
    const KIND: u32 = 6;
}

#[repr(C)]
pub(crate) struct Macro {
    pub name: *const c_char,
    pub value: *const c_char,
}

pub(crate) type OpenInclude =
    unsafe extern "C" fn(*const c_char, bool, *const c_char, *mut c_void, *mut Code) -> c_int;

#[repr(C)]
pub(crate) struct PreprocessInfo {
    pub link: Link,
    pub macros: *const Macro,
    pub macro_count: c_uint,
    pub open_include: Option<OpenInclude>,
    pub close_include: Option<unsafe extern "C" fn(*const Code, *mut c_void)>,
    pub include_context: *mut c_void,
}

impl Chained for PreprocessInfo {
    const KIND: u32 = 7;
}

/// # Safety
/// Unless it is null, the pointer must be to so many items, valid for `'a`.
pub(crate) unsafe fn array<'a, T>(items: *const T, count: usize) -> &'a [T] {
    if items.is_null() { &[] } else { unsafe { slice::from_raw_parts(items, count) } }
}

/// # Safety
/// Unless it is null, the pointer must be to a C string that is valid for `'a`.
pub(crate) unsafe fn string<'a>(text: *const c_char) -> Option<std::borrow::Cow<'a, str>> {
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy())
}
