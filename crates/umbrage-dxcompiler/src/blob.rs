//! `IDxcBlob`, `IDxcBlobEncoding`, `IDxcBlobUtf8` and `IDxcBlobWide`: our own, and the reading of a caller's.

use std::borrow::Cow;
use std::cell::UnsafeCell;

use umbrage_c::{WideChar, to_wide};

use crate::com::*;

const ENCODING_ID: Guid = Guid::new(0x7241d424_2646_4191_97c0_98e96e42fc68);
const UTF8_ID: Guid = Guid::new(0x3da636c9_ba71_4024_a301_30cbf125305b);

const WIDE_ID: Guid = Guid::new(0xa3f84eab_0faa_497e_a39c_ee6ed60b2d84);

/// A code page, as Windows numbers them.
pub(crate) type CodePage = u32;

pub(crate) const NO_CODE_PAGE: CodePage = 0;
const UTF8: CodePage = 65001;
const UTF16: CodePage = 1200;
const UTF32: CodePage = 12000;

const WIDE: CodePage = if cfg!(windows) { UTF16 } else { UTF32 };

/// Bytes that the caller lends for one call.
#[repr(C)]
pub(crate) struct DxcBuffer {
    data: *const u8,
    size: usize,
    code_page: CodePage,
}

impl DxcBuffer {
    /// # Safety
    /// It must describe readable memory.
    pub(crate) unsafe fn contents(&self) -> (&[u8], CodePage) {
        (unsafe { umbrage_c::array(self.data, self.size) }, self.code_page)
    }
}

#[repr(C)]
pub(crate) struct DxcBlob {
    methods: &'static Vtable<8>,
    contents: BlobContents,
    code_page: CodePage,
}

enum BlobContents {
    /// The caller may write to them.
    Bytes(UnsafeCell<Vec<u8>>),
    /// UTF-8, and then a zero.
    Text(UnsafeCell<Vec<u8>>),
    /// The same with wide characters.
    Wide(UnsafeCell<Vec<WideChar>>),
    /// The caller keeps them alive, or else the blob that they are a part of does.
    Pinned { bytes: *const [u8], _owner: Option<ForeignObject> },
}

// SAFETY: the contents never move, and what callers do with the bytes is theirs to order.
unsafe impl Sync for DxcBlob {}
// SAFETY: likewise.
unsafe impl Send for DxcBlob {}

static METHODS: Vtable<8> = methods![
    query_interface::<DxcBlob>,
    add_reference::<DxcBlob>,
    release::<DxcBlob>,
    pointer,
    size,
    encoding,
    pointer,
    string_length
];

impl DxcBlob {
    pub(crate) fn new(bytes: Vec<u8>, code_page: CodePage) -> Self {
        Self { methods: &METHODS, contents: BlobContents::Bytes(bytes.into()), code_page }
    }

    pub(crate) fn text(text: impl Into<Vec<u8>>) -> Self {
        Self { methods: &METHODS, contents: BlobContents::Text(terminated(text).into()), code_page: UTF8 }
    }

    pub(crate) fn wide(text: &str) -> Self {
        Self { methods: &METHODS, contents: BlobContents::Wide(to_wide(text).into()), code_page: WIDE }
    }

    pub(crate) fn pinned(bytes: *const [u8], owner: Option<ForeignObject>, code_page: CodePage) -> Self {
        Self { methods: &METHODS, contents: BlobContents::Pinned { bytes, _owner: owner }, code_page }
    }

    pub(crate) fn bytes(&self) -> *const [u8] {
        match &self.contents {
            // SAFETY: the vector itself never changes.
            BlobContents::Bytes(bytes) | BlobContents::Text(bytes) => unsafe { (*bytes.get()).as_slice() },
            BlobContents::Wide(units) => {
                // SAFETY: likewise.
                let units = unsafe { (*units.get()).as_slice() };
                std::ptr::slice_from_raw_parts(units.as_ptr().cast(), size_of_val(units))
            }
            BlobContents::Pinned { bytes, .. } => *bytes,
        }
    }

    fn is_text(&self) -> bool {
        matches!(self.contents, BlobContents::Text(_))
    }
}

impl ComObject for DxcBlob {
    fn interface(&self, id: Guid) -> Option<*const ()> {
        let text_id = match self.contents {
            BlobContents::Text(_) => UTF8_ID,
            BlobContents::Wide(_) => WIDE_ID,
            _ => ENCODING_ID,
        };
        one_of(self, id, &[Guid::BLOB, ENCODING_ID, text_id])
    }
}

functions! {
    fn pointer(this: &DxcBlob) -> *const u8 {
        this.bytes().cast()
    }

    /// An empty text has no size, since callers take any for a message.
    fn size(this: &DxcBlob) -> usize {
        if this.is_text() && string_length(this) == 0 { 0 } else { this.bytes().len() }
    }

    fn string_length(this: &DxcBlob) -> usize {
        (this.bytes().len() / if this.code_page == WIDE { size_of::<WideChar>() } else { 1 }).saturating_sub(1)
    }

    fn encoding(this: &DxcBlob, is_known: *mut i32, code_page: *mut CodePage) -> Status {
        give(is_known, Some((this.code_page != NO_CODE_PAGE).into()), INVALID_ARGUMENT)
            | give(code_page, Some(this.code_page), INVALID_ARGUMENT)
    }
}

/// The bytes of anyone's blob, and their code page, or `None` for null.
///
/// # Safety
/// The blob must outlive the result.
pub(crate) unsafe fn contents<'a>(blob: *const ()) -> Option<(&'a [u8], CodePage)> {
    type Query = unsafe extern "system" fn(*const (), *const Guid, ObjectOut) -> Status;
    type Get<T> = unsafe extern "system" fn(*const ()) -> T;
    type GetEncoding = unsafe extern "system" fn(*const (), *mut i32, *mut CodePage) -> Status;

    if blob.is_null() {
        return None;
    }
    let (mut encoded, mut is_known, mut code_page) = (std::ptr::null(), 0, NO_CODE_PAGE);
    unsafe {
        if method_of::<Query>(blob, 0)(blob, &ENCODING_ID, &mut encoded) == OK && !encoded.is_null() {
            let encoded = ForeignObject(encoded);
            method_of::<GetEncoding>(encoded.0, 5)(encoded.0, &mut is_known, &mut code_page);
        }
        let bytes = umbrage_c::array(
            method_of::<Get<*const u8>>(blob, 3)(blob),
            method_of::<Get<usize>>(blob, 4)(blob),
        );
        Some((bytes, if is_known != 0 { code_page } else { NO_CODE_PAGE }))
    }
}

/// Text without the zeros that end a string in C. Unless the code page is a wide one, it is read as a file would be.
pub(crate) fn decode(bytes: &[u8], code_page: CodePage) -> Cow<'_, str> {
    let text = match code_page {
        UTF16 => {
            let units: Vec<_> = bytes.as_chunks().0.iter().copied().map(u16::from_ne_bytes).collect();
            String::from_utf16_lossy(&units).into()
        }
        UTF32 => {
            let letters = bytes.as_chunks().0.iter().map(|&unit| char::from_u32(u32::from_ne_bytes(unit)));
            letters.map(|letter| letter.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
        }
        _ => umbrage::decode_text(bytes.into()),
    };
    match text {
        Cow::Borrowed(text) => text.trim_end_matches('\0').into(),
        Cow::Owned(text) => text.trim_end_matches('\0').to_owned().into(),
    }
}

/// The same as a source, which the compiler decodes itself unless it is wide.
pub(crate) fn source_bytes(bytes: &[u8], code_page: CodePage) -> Cow<'_, [u8]> {
    let is_plain = !matches!(code_page, UTF16 | UTF32) && bytes.last() != Some(&0);
    if is_plain || umbrage::is_byte_code(bytes) {
        return bytes.into();
    }
    decode(bytes, code_page).into_owned().into_bytes().into()
}
