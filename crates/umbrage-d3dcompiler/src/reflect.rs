//! `D3DReflect`.

use umbrage_c::reflection::{self, Convention};

use crate::com::*;

functions! {
    #[unsafe(export_name = "D3DReflect")]
    fn reflect(data: *const u8, size: usize, id: *const Guid, out: *mut *const ()) -> Status {
        status(|| {
            let code = umbrage_c::array(data, size);
            out.as_mut().map(|out| *out = std::ptr::null()).ok_or(INVALID_CALL)?;
            if !umbrage_dxbc::Container::recognises(code) {
                return Err(INVALID_CALL);
            }
            let object = reflection::reflect(code, *id.as_ref().ok_or(INVALID_ARGUMENT)?, Convention::Microsoft);
            out.write(object.map_err(|status| if status == NO_INTERFACE { INVALID_ARGUMENT } else { status })?);
            Ok(())
        })
    }
}
