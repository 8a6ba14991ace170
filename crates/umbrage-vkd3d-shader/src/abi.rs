//! The numbers of `vkd3d_shader.h`, and the structures that every request has.

use std::ffi::{CString, c_char, c_int, c_void};
use std::ptr;

use umbrage::Diagnostic;
use umbrage::effect::expression::TextureShader;
use umbrage::interface::Dimension;
use umbrage_c::array;
use umbrage_d3dbc::token::Program;
use umbrage_dxbc::Coded;

pub(crate) const OK: c_int = 0;
pub(crate) const ERROR: c_int = -1;
const OUT_OF_MEMORY: c_int = -2;
pub(crate) const INVALID_ARGUMENT: c_int = -3;
pub(crate) const INVALID_SHADER: c_int = -4;
pub(crate) const NOT_IMPLEMENTED: c_int = -5;

pub(crate) mod source {
    pub(crate) const DXBC_TPF: u32 = 1;
    pub(crate) const HLSL: u32 = 2;
    pub(crate) const D3D_BYTECODE: u32 = 3;
    pub(crate) const DXBC_DXIL: u32 = 4;
    pub(crate) const FX: u32 = 5;
    pub(crate) const TX: u32 = 6;
}

pub(crate) mod target {
    pub(crate) const SPIRV_BINARY: u32 = 1;
    pub(crate) const SPIRV_TEXT: u32 = 2;
    pub(crate) const D3D_ASM: u32 = 3;
    pub(crate) const D3D_BYTECODE: u32 = 4;
    pub(crate) const DXBC_TPF: u32 = 5;
    pub(crate) const FX: u32 = 7;
}

#[derive(Clone, Copy)]
pub(crate) enum OptionName {
    StripDebug = 1,
    BufferUav = 2,
    Formatting = 3,
    ApiVersion = 4,
    TypedUav = 5,
    WriteTessGeomPointSize = 6,
    PackMatrixOrder = 7,
    BackwardCompatibility = 8,
    FragmentCoordinateOrigin = 9,
    Feature = 10,
    ChildEffect = 11,
    WarnImplicitTruncation = 12,
    IncludeEmptyBuffersInEffects = 13,
    DenormalModeF16 = 14,
    DenormalModeF32 = 15,
    DenormalModeF64 = 16,
}

/// Values of `vkd3d_shader_api_version` that changed what a call gives.
#[derive(Clone, Copy)]
pub(crate) enum ApiVersion {
    SamplersHaveNoDataType = 16,
    DenormalModes = 20,
}

unsafe extern "C" {
    fn malloc(size: usize) -> *mut c_void;
    fn free(block: *mut c_void);
}

/// `struct vkd3d_shader_code`.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct ShaderCode {
    pub code: *const u8,
    pub size: usize,
}

impl ShaderCode {
    pub(crate) const EMPTY: Self = Self { code: ptr::null(), size: 0 };

    /// Hands bytes to the caller, with the zero past their end that the header promises of text. They are the C
    /// library's memory, since callers change the size, and libvkd3d-utils passes them to `free`.
    pub(crate) fn new(bytes: &[u8]) -> Result<Self, ApiError> {
        // SAFETY: the block has room for the bytes and the zero.
        unsafe {
            let code = malloc(bytes.len() + 1).cast::<u8>();
            if code.is_null() {
                return Err(ApiError(OUT_OF_MEMORY, None));
            }
            code.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            code.add(bytes.len()).write(0);
            Ok(Self { code, size: bytes.len() })
        }
    }

    /// # Safety
    /// It must be null, or be from [`Self::new`].
    pub(crate) unsafe fn free(&mut self) {
        unsafe { free(std::mem::take(&mut self.code).cast_mut().cast()) }
    }

    /// # Safety
    /// The bytes must stay valid for `'a`.
    pub(crate) unsafe fn bytes<'a>(self) -> &'a [u8] {
        unsafe { array(self.code, self.size) }
    }
}

/// Gives the caller an array, which [`take_back`] frees. An empty one is null.
pub(crate) fn hand_over<T>(items: Vec<T>) -> *mut T {
    if items.is_empty() { ptr::null_mut() } else { Box::into_raw(items.into_boxed_slice()).cast() }
}

/// # Safety
/// `items` must be null, or be from [`hand_over`] with this many items.
pub(crate) unsafe fn take_back<T>(items: *mut T, count: usize) -> Box<[T]> {
    if items.is_null() {
        Box::default()
    } else {
        unsafe { Box::from_raw(ptr::slice_from_raw_parts_mut(items, count)) }
    }
}

/// How every structure in a chain starts.
#[repr(C)]
pub(crate) struct ChainHeader {
    pub kind: u32,
    pub next: *mut ChainHeader,
}

/// A structure that starts with a [`ChainHeader`] of this kind.
pub(crate) trait Chained {
    const KIND: u32;
}

/// Declares structures of a chain, each after its `vkd3d_shader_structure_type`.
macro_rules! chained {
    ($($kind:literal => $name:ident { $($field:ident: $ty:ty),+ $(,)? })+) => {$(
        #[repr(C)]
        pub(crate) struct $name {
            pub link: $crate::abi::ChainHeader,
            $(pub $field: $ty,)+
        }

        impl $crate::abi::Chained for $name {
            const KIND: u32 = $kind;
        }
    )+};
}

pub(crate) use chained;

pub(crate) type OpenInclude =
    unsafe extern "C" fn(*const c_char, bool, *const c_char, *mut c_void, *mut ShaderCode) -> c_int;

chained! {
    0 => CompileInfo {
        source: ShaderCode,
        source_type: u32,
        target_type: u32,
        options: *const [u32; 2],
        option_count: u32,
        log_level: u32,
        source_name: *const c_char,
    }
    6 => HlslSourceInfo { entry_point: *const c_char, secondary_code: ShaderCode, profile: *const c_char }
    7 => PreprocessInfo {
        macros: *const umbrage_c::CallerMacro,
        macro_count: u32,
        open_include: Option<OpenInclude>,
        close_include: Option<unsafe extern "C" fn(*const ShaderCode, *mut c_void)>,
        include_context: *mut c_void,
    }
}

/// A request whose pointers, and those of its chain, are as the header describes them.
#[derive(Clone, Copy)]
pub(crate) struct ApiRequest<'a> {
    info: &'a CompileInfo,
    /// The source, cut to its true length.
    pub bytes: &'a [u8],
}

impl std::ops::Deref for ApiRequest<'_> {
    type Target = CompileInfo;

    fn deref(&self) -> &CompileInfo {
        self.info
    }
}

impl<'a> ApiRequest<'a> {
    /// # Safety
    /// `info` must be null, or be valid for `'a` with all that it points to.
    pub(crate) unsafe fn new(info: *const CompileInfo) -> Result<Self, ApiError> {
        let info = unsafe { info.as_ref() }.filter(|info| info.link.kind == CompileInfo::KIND);
        let info = info.ok_or_else(|| ApiError::argument("no vkd3d_shader_compile_info is given"))?;
        let source = match info.source {
            // Direct3D 9's hosts do not know a shader's length, and give a size of all ones, in 32 bits or 64.
            ShaderCode { code, size } if size >= u32::MAX as usize && !code.is_null() => {
                if ![source::D3D_BYTECODE, source::TX].contains(&info.source_type) {
                    return Err(ApiError::argument("only Direct3D 9's byte code may have an unknown size"));
                }
                ShaderCode { code, size: unsafe { measure(code) } }
            }
            source => source,
        };
        Ok(Self { info, bytes: unsafe { source.bytes() } })
    }

    /// A structure of the chain, which a scan may write to.
    pub(crate) fn place<T: Chained>(self) -> Option<*mut T> {
        self.link(&[T::KIND]).map(<*mut ChainHeader>::cast)
    }

    /// The structures of the chain, each with its kind.
    pub(crate) fn links(self) -> impl Iterator<Item = (u32, *mut ChainHeader)> {
        let present = |link: *mut ChainHeader| (!link.is_null()).then_some(link);
        // SAFETY: `new` demands a valid chain.
        std::iter::successors(present(self.link.next), move |&link| present(unsafe { (*link).next }))
            .map(|link| (unsafe { (*link).kind }, link))
    }

    /// The first structure of the chain that is of one of these kinds.
    pub(crate) fn link(self, kinds: &[u32]) -> Option<*mut ChainHeader> {
        self.links().find(|(kind, _)| kinds.contains(kind)).map(|(_, link)| link)
    }

    pub(crate) fn find<T: Chained>(self) -> Option<&'a T> {
        // SAFETY: a link of this kind starts such a structure.
        self.place::<T>().map(|place| unsafe { &*place })
    }

    /// Each option's name and value.
    pub(crate) fn all_options(self) -> &'a [[u32; 2]] {
        // SAFETY: `new` demands valid options.
        unsafe { array(self.options, self.option_count as usize) }
    }

    pub(crate) fn option(self, name: OptionName) -> Option<u32> {
        self.all_options().iter().rfind(|option| option[0] == name as u32).map(|option| option[1])
    }

    pub(crate) fn is_on(self, name: OptionName) -> bool {
        self.option(name).is_some_and(|value| value != 0)
    }

    pub(crate) fn expects(self, change: ApiVersion) -> bool {
        self.option(OptionName::ApiVersion).is_some_and(|version| version >= change as u32)
    }
}

/// By `vkd3d_shader_resource_type`.
pub(crate) const SHAPES: [Dimension; 11] = {
    use Dimension::*;
    [None, Buffer, D1, D2, D2Multisampled, D3, Cube, D1Array, D2Array, D2MultisampledArray, CubeArray]
};

/// `vkd3d_shader_parameter` and `vkd3d_shader_parameter1`, which differ in the size of the value.
#[repr(C)]
pub(crate) struct ShaderParameter<V> {
    pub name: u32,
    pub kind: u32,
    pub data_type: u32,
    pub value: V,
}

/// The size of Direct3D 9's byte code, or that of its first word if it is none.
///
/// # Safety
/// `code` must be readable up to its end token.
unsafe fn measure(code: *const u8) -> usize {
    let word = |index: usize| unsafe { code.cast::<[u8; 4]>().add(index).read() };
    match Program::recognises(&word(0)) || TextureShader::recognises(&word(0)) {
        true => Program::measure(|index| u32::from_le_bytes(word(index))),
        false => 4,
    }
}

/// A `vkd3d_result`, and the reason for it if the messages do not have that yet.
pub(crate) struct ApiError(pub c_int, pub Option<String>);

impl ApiError {
    pub(crate) fn argument(why: impl Into<String>) -> Self {
        Self(INVALID_ARGUMENT, Some(why.into()))
    }

    pub(crate) fn unsupported(what: impl std::fmt::Display) -> Self {
        Self(NOT_IMPLEMENTED, Some(format!("not supported: {what}")))
    }
}

pub(crate) fn decode<T: Coded>(code: u32) -> Result<T, ApiError> {
    T::from_code(code).ok_or_else(|| ApiError::argument(format!("unknown {} {code}", T::WHAT)))
}

pub(crate) fn status_of(error: &Diagnostic) -> c_int {
    if error.code == Diagnostic::UNSUPPORTED { NOT_IMPLEMENTED } else { INVALID_SHADER }
}

impl From<Diagnostic> for ApiError {
    fn from(error: Diagnostic) -> Self {
        Self(status_of(&error), Some(error.message))
    }
}

impl From<umbrage_dxbc::Error> for ApiError {
    fn from(error: umbrage_dxbc::Error) -> Self {
        Self::argument(error.to_string())
    }
}

/// Runs the work of an exported function, and gives the caller its messages.
///
/// # Safety
/// `messages` must be null or writable.
pub(crate) unsafe fn answer(
    messages: *mut *mut c_char,
    work: impl FnOnce(&mut String) -> Result<(), ApiError>,
) -> c_int {
    let mut text = String::new();
    let status = match umbrage_c::guard(|| work(&mut text)) {
        Some(Ok(())) => OK,
        Some(Err(ApiError(status, why))) => {
            text.extend(why.map(|why| format!("error: {why}\n")));
            status
        }
        None => {
            text += umbrage_c::FAULT;
            ERROR
        }
    };
    if !messages.is_null() {
        let text = (!text.is_empty()).then(|| CString::new(text.replace('\0', " ")).unwrap_or_default());
        unsafe { messages.write(text.map_or(ptr::null_mut(), CString::into_raw)) };
    }
    status
}

/// What a caller gave for a function's input or output.
///
/// # Safety
/// `pointer` must be null or valid for `'a`.
pub(crate) unsafe fn required<'a, T>(pointer: *const T) -> Result<&'a T, ApiError> {
    unsafe { pointer.as_ref() }.ok_or_else(|| ApiError::argument("an argument is null"))
}

/// # Safety
/// `out` must be null or writable.
pub(crate) unsafe fn give<T>(
    out: *mut T,
    value: impl FnOnce() -> Result<T, ApiError>,
) -> Result<(), ApiError> {
    if out.is_null() {
        return Err(ApiError::argument("the output is null"));
    }
    value().map(|value| unsafe { out.write(value) })
}
