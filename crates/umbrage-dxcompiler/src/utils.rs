//! `IDxcUtils`.

use umbrage_c::WideChar;

use crate::blob::{self, CodePage, DxcBlob, NO_CODE_PAGE};
use crate::com::*;
use crate::includes::{DefaultIncludeHandler, load_file};

const UTILS_ID: Guid = Guid::new(0x4605c4cb_2019_492a_ada4_65f20bb7d67f);

#[repr(C)]
pub(crate) struct DxcUtils(&'static Vtable<16>);

/// A method that is not there still takes its own arguments, since on 32-bit Windows it must pop them.
static METHODS: Vtable<16> = methods![
    query_interface::<DxcUtils>,
    add_reference::<DxcUtils>,
    release::<DxcUtils>,
    blob_from_blob,
    blob_from_pinned,
    move_to_blob,
    create_blob,
    load,
    convert_blob,
    default_include_handler,
    blob_as_utf8,
    convert_blob,
    container_part,
    create_reflection,
    build_arguments,
    pdb_contents
];

impl DxcUtils {
    pub(crate) fn new() -> Self {
        Self(&METHODS)
    }
}

impl ComObject for DxcUtils {
    fn interface(&self, id: Guid) -> Option<*const ()> {
        one_of(self, id, &[UTILS_ID])
    }
}

/// An argument that is not looked at.
type Unread = *const ();

functions! {
    fn blob_from_blob(_: &DxcUtils, whole: *const (), offset: u32, length: u32, out: ObjectOut) -> Status {
        answer(out, || {
            let (bytes, code_page) = (!whole.is_null()).then(|| blob::contents(whole)).ok_or(INVALID_ARGUMENT)?;
            let part = bytes.get(offset as usize..).and_then(|rest| rest.get(..length as usize));
            Ok(DxcBlob::new(part.ok_or(INVALID_ARGUMENT)?.to_vec(), code_page))
        })
    }

    fn blob_from_pinned(_: &DxcUtils, data: *const u8, size: u32, code_page: CodePage, out: ObjectOut) -> Status {
        answer(out, || Ok(DxcBlob::pinned(umbrage_c::array(data, size as usize), code_page)))
    }

    fn create_blob(_: &DxcUtils, data: *const u8, size: u32, code_page: CodePage, out: ObjectOut) -> Status {
        answer(out, || Ok(DxcBlob::new(umbrage_c::array(data, size as usize).to_vec(), code_page)))
    }

    fn load(_: &DxcUtils, name: *const WideChar, code_page: *const CodePage, out: ObjectOut) -> Status {
        answer(out, || load_file(name, code_page.as_ref().copied().unwrap_or(NO_CODE_PAGE)))
    }

    fn default_include_handler(_: &DxcUtils, out: ObjectOut) -> Status {
        answer(out, || Ok(DefaultIncludeHandler::new()))
    }

    fn blob_as_utf8(_: &DxcUtils, text: *const (), out: ObjectOut) -> Status {
        answer(out, || {
            let (bytes, code_page) = (!text.is_null()).then(|| blob::contents(text)).ok_or(INVALID_ARGUMENT)?;
            Ok(DxcBlob::text(blob::decode(bytes, code_page).into_owned()))
        })
    }

    fn move_to_blob(_: &DxcUtils, _: Unread, _: Unread, _: u32, _: CodePage, out: ObjectOut) -> Status {
        refuse(out, NOT_IMPLEMENTED)
    }

    /// To a stream, or to wide text.
    fn convert_blob(_: &DxcUtils, _: Unread, out: ObjectOut) -> Status {
        refuse(out, NOT_IMPLEMENTED)
    }

    fn container_part(_: &DxcUtils, _: Unread, _: u32, out: ObjectOut, _: Unread) -> Status {
        refuse(out, NOT_IMPLEMENTED)
    }

    fn create_reflection(_: &DxcUtils, _: Unread, _: Unread, out: ObjectOut) -> Status {
        refuse(out, NOT_IMPLEMENTED)
    }

    fn build_arguments(
        _: &DxcUtils, _: Unread, _: Unread, _: Unread, _: Unread, _: u32, _: Unread, _: u32, out: ObjectOut,
    ) -> Status {
        refuse(out, NOT_IMPLEMENTED)
    }

    fn pdb_contents(_: &DxcUtils, _: Unread, hash: ObjectOut, container: ObjectOut) -> Status {
        refuse(hash, NOT_IMPLEMENTED) | refuse(container, NOT_IMPLEMENTED)
    }
}
