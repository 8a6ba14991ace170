//! Signatures, and the linking of one stage's outputs to the next one's inputs.

use std::ffi::{CStr, CString, c_char, c_int};

use umbrage::interface;
use umbrage_dxbc::{Coded, Container};

use crate::abi::{self, ShaderCode};

#[repr(C)]
pub(crate) struct ApiElement {
    semantic: *mut c_char,
    index: u32,
    stream: u32,
    system_value: u32,
    ty: u32,
    register: u32,
    mask: u32,
    used: u32,
    precision: u32,
}

#[repr(C)]
pub(crate) struct ApiSignature {
    elements: *mut ApiElement,
    count: u32,
}

#[repr(C)]
pub(crate) struct VaryingMap {
    pub output: u32,
    pub input_register: u32,
    pub input_mask: u32,
}

impl ApiSignature {
    pub(crate) fn new(elements: &[interface::Element]) -> Self {
        let element = |it: &interface::Element| ApiElement {
            semantic: CString::new(&*it.semantic).unwrap_or_default().into_raw(),
            index: it.index,
            stream: it.stream.into(),
            system_value: it.system_value.code(),
            ty: it.ty.code(),
            register: it.register.unwrap_or(u32::MAX),
            mask: it.mask.into(),
            used: it.used.into(),
            precision: it.precision.code(),
        };
        Self {
            count: elements.len() as u32,
            elements: abi::hand_over(elements.iter().map(element).collect()),
        }
    }

    unsafe fn elements<'a>(this: *const Self) -> &'a [ApiElement] {
        unsafe { this.as_ref().map_or(&[], |this| umbrage_c::array(this.elements, this.count as usize)) }
    }
}

/// # Safety
/// The names must be valid.
unsafe fn position(
    elements: &[ApiElement],
    semantic: *const c_char,
    index: u32,
    stream: u32,
) -> Option<usize> {
    let name = |text: *const c_char| (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_bytes());
    let wanted = name(semantic)?;
    let is_named = |it: &ApiElement| name(it.semantic).is_some_and(|name| name.eq_ignore_ascii_case(wanted));
    elements.iter().position(|it| (it.index, it.stream) == (index, stream) && is_named(it))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_parse_input_signature(
    code: *const ShaderCode,
    out: *mut ApiSignature,
    messages: *mut *mut c_char,
) -> c_int {
    let parse = || {
        Ok(ApiSignature::new(&Container::parse(unsafe { abi::required(code)?.bytes() })?.input_signature()?))
    };
    unsafe { abi::answer(messages, |_| abi::give(out, parse)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_find_signature_element(
    signature: *const ApiSignature,
    semantic: *const c_char,
    index: u32,
    stream: u32,
) -> *mut ApiElement {
    unsafe {
        let found = position(ApiSignature::elements(signature), semantic, index, stream);
        found.map_or(std::ptr::null_mut(), |position| (*signature).elements.add(position))
    }
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn vkd3d_shader_free_shader_signature(signature: *mut ApiSignature) {
    if let Some(ApiSignature { elements, count }) = unsafe { signature.as_mut() } {
        for element in unsafe { abi::take_back(std::mem::take(elements), std::mem::take(count) as usize) } {
            drop(unsafe { CString::from_raw(element.semantic) });
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_build_varying_map(
    outputs: *const ApiSignature,
    inputs: *const ApiSignature,
    count: *mut u32,
    map: *mut VaryingMap,
) {
    let (outputs, inputs) = unsafe { (ApiSignature::elements(outputs), ApiSignature::elements(inputs)) };
    // System values link by their meaning.
    let varyings = inputs.iter().filter(|input| input.system_value == 0 && !map.is_null());
    let mut written = 0;
    for input in varyings {
        let output = unsafe { position(outputs, input.semantic, input.index, 0) }.unwrap_or(outputs.len());
        unsafe {
            map.add(written).write(VaryingMap {
                output: output as u32,
                input_register: input.register,
                input_mask: input.mask,
            })
        };
        written += 1;
    }
    _ = unsafe { abi::give(count, || Ok(written as u32)) };
}
