//! `IDxcUtils`, and the older `IDxcLibrary`.

use umbrage_c::array;
use umbrage_dxbc::Container;

use crate::arguments::{CallWords, DxcArguments, DxcDefine, WideText};
use crate::blob::{self, CodePage, DxcBlob, DxcBuffer, NO_CODE_PAGE};
use crate::com::*;
use crate::containers::{NOT_FOUND, give_reflection};
use crate::includes::{DEFAULT_HANDLER, load_file};
use crate::services::{Service, ServiceClass};

pub(crate) static UTILITIES: ServiceClass = ServiceClass(&[
    (Guid::new(0x4605c4cb_2019_492a_ada4_65f20bb7d67f), &UTILS),
    (Guid::new(0xe5204dc7_d18c_4c3c_bdfb_851673980fe7), &LIBRARY),
]);

static UTILS: Service = Service::new(
    &service_methods![
        blob_from_blob,
        blob_from_pinned,
        move_to_blob,
        create_blob,
        load,
        create_stream,
        default_include_handler,
        blob_as_utf8,
        blob_as_wide,
        container_part,
        create_reflection,
        build_arguments,
        pdb_contents
    ],
    &UTILITIES,
);

static LIBRARY: Service = Service::new(
    &service_methods![
        set_allocator,
        blob_from_blob,
        load,
        blob_from_pinned,
        create_blob,
        move_to_blob,
        default_include_handler,
        create_stream,
        blob_as_utf8,
        blob_as_wide
    ],
    &UTILITIES,
);

/// An argument that is not looked at. It must still be taken, since on 32-bit Windows a method pops its arguments.
type Unread = *const ();

functions! {
    fn blob_from_blob(_: &Service, whole: *const (), offset: u32, length: u32, out: ObjectOut) -> Status {
        answer(out, || {
            let (bytes, code_page) = blob::contents(whole).ok_or(INVALID_ARGUMENT)?;
            let part = bytes.get(offset as usize..).and_then(|rest| rest.get(..length as usize));
            Ok(DxcBlob::pinned(part.ok_or(INVALID_ARGUMENT)?, Some(ForeignObject::retain(whole)), code_page))
        })
    }

    fn blob_from_pinned(_: &Service, data: *const u8, size: u32, code_page: CodePage, out: ObjectOut) -> Status {
        answer(out, || Ok(DxcBlob::pinned(array(data, size as usize), None, code_page)))
    }

    fn create_blob(_: &Service, data: *const u8, size: u32, code_page: CodePage, out: ObjectOut) -> Status {
        answer(out, || Ok(DxcBlob::new(array(data, size as usize).to_vec(), code_page)))
    }

    /// The bytes are copied, and given back to their `IMalloc` at once.
    fn move_to_blob(this: &Service, data: *const u8, allocator: *const (), size: u32, code_page: CodePage, out: ObjectOut) -> Status {
        const FREE: usize = 5;
        let status = create_blob(this, data, size, code_page, out);
        if status == OK && !allocator.is_null() {
            method_of::<unsafe extern "system" fn(*const (), *const u8)>(allocator, FREE)(allocator, data);
        }
        status
    }

    fn load(_: &Service, name: WideText, code_page: *const CodePage, out: ObjectOut) -> Status {
        answer(out, || load_file(name, code_page.as_ref().copied().unwrap_or(NO_CODE_PAGE)))
    }

    fn default_include_handler(_: &Service, out: ObjectOut) -> Status {
        DEFAULT_HANDLER.give(&Guid::UNKNOWN, out)
    }

    fn blob_as_utf8(_: &Service, text: *const (), out: ObjectOut) -> Status {
        answer(out, || blob::contents(text).map(|(bytes, page)| DxcBlob::text(blob::decode(bytes, page).into_owned())).ok_or(INVALID_ARGUMENT))
    }

    fn blob_as_wide(_: &Service, text: *const (), out: ObjectOut) -> Status {
        answer(out, || blob::contents(text).map(|(bytes, page)| DxcBlob::wide(&blob::decode(bytes, page))).ok_or(INVALID_ARGUMENT))
    }

    fn container_part(_: &Service, code: *const DxcBuffer, kind: u32, data: *mut *const u8, size: *mut u32) -> Status {
        let Some(Ok(container)) = code.as_ref().map(|code| Container::parse(code.contents().0)) else { return INVALID_ARGUMENT };
        let part = container.chunk(&kind.to_le_bytes()).map(|chunk| chunk.data);
        give(data, part.map(<[u8]>::as_ptr), NOT_FOUND) | give(size, part.map(|part| part.len() as u32), NOT_FOUND)
    }

    fn create_reflection(_: &Service, code: *const DxcBuffer, id: *const Guid, out: ObjectOut) -> Status {
        code.as_ref().map_or_else(|| refuse(out, INVALID_ARGUMENT), |code| give_reflection(code.contents().0, id, out))
    }

    fn build_arguments(
        _: &Service, source_name: WideText, entry_point: WideText, profile: WideText, words: *const WideText, count: u32,
        defines: *const DxcDefine, define_count: u32, out: ObjectOut,
    ) -> Status {
        let (words, defines) = (array(words, count as usize), array(defines, define_count as usize));
        answer(out, || CallWords { source_name, entry_point, profile, words, defines }.to_line().map(DxcArguments::new).ok_or(INVALID_ARGUMENT))
    }

    fn set_allocator(_: &Service, _: Unread) -> Status {
        NOT_IMPLEMENTED
    }

    fn create_stream(_: &Service, _: Unread, out: ObjectOut) -> Status {
        refuse(out, NOT_IMPLEMENTED)
    }

    fn pdb_contents(_: &Service, _: Unread, hash: ObjectOut, container: ObjectOut) -> Status {
        refuse(hash, NOT_IMPLEMENTED) | refuse(container, NOT_IMPLEMENTED)
    }
}
