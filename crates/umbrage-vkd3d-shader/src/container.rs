//! Containers, taken apart and put together.

use std::ffi::{c_char, c_int};

use umbrage_dxbc::{Bytes, Container};

use crate::abi::{self, ShaderCode};

const IGNORE_CHECKSUM: u32 = 1;

#[repr(C)]
struct DxbcSection {
    tag: u32,
    /// A part of the caller's own bytes.
    data: ShaderCode,
}

#[repr(C)]
struct DxbcDescription {
    tag: u32,
    checksum: [u32; 4],
    version: u32,
    size: usize,
    section_count: usize,
    sections: *mut DxbcSection,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_parse_dxbc(
    code: *const ShaderCode,
    flags: u32,
    out: *mut DxbcDescription,
    messages: *mut *mut c_char,
) -> c_int {
    let parse = || {
        let bytes = unsafe { abi::required(code)?.bytes() };
        let container = if flags & IGNORE_CHECKSUM == 0 {
            Container::parse(bytes)
        } else {
            Container::parse_unchecked(bytes)
        };
        let section = |(tag, bytes): (_, Bytes<'_>)| DxbcSection {
            tag: u32::from_le_bytes(tag),
            data: ShaderCode { code: bytes.data.as_ptr(), size: bytes.data.len() },
        };
        let sections: Vec<_> = container?.chunks.into_iter().map(section).collect();
        let [tag, checksum @ .., version, size] = Bytes::from(bytes).words::<7>();
        Ok(DxbcDescription {
            tag,
            checksum,
            version,
            size: size as usize,
            section_count: sections.len(),
            sections: abi::hand_over(sections),
        })
    };
    unsafe { abi::answer(messages, |_| abi::give(out, parse)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_free_dxbc(description: *mut DxbcDescription) {
    if let Some(it) = unsafe { description.as_mut() } {
        drop(unsafe { abi::take_back(std::mem::take(&mut it.sections), it.section_count) });
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_serialize_dxbc(
    count: usize,
    sections: *const DxbcSection,
    out: *mut ShaderCode,
    messages: *mut *mut c_char,
) -> c_int {
    let serialise = || {
        let chunk =
            |section: &DxbcSection| (section.tag.to_le_bytes(), unsafe { section.data.bytes() }.into());
        let chunks = unsafe { umbrage_c::array(sections, count) }.iter().map(chunk).collect();
        ShaderCode::new(&Container { chunks }.to_bytes())
    };
    unsafe { abi::answer(messages, |_| abi::give(out, serialise)) }
}
