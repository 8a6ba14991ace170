//! The functions that list byte code, or take it apart.

use std::ffi::c_char;

use umbrage::container::{self, Part};
use umbrage::{ListOptions, Numbers};
use umbrage_c::{array, string};
use umbrage_dxbc::Container;

use crate::blob::{self, BlobOut};
use crate::com::*;

const COLOUR_CODE: u32 = 1;

/// By `D3D_BLOB_PART`.
const PARTS: [Part; 13] = [
    Part::InputSignature,
    Part::OutputSignature,
    Part::InputAndOutputSignatures,
    Part::PatchConstantSignature,
    Part::AllSignatures,
    Part::Debug,
    Part::Level9,
    Part::XnaPrepass,
    Part::Xna,
    Part::Debug,
    Part::Private,
    Part::RootSignature,
    Part::DebugName,
];

/// By the bits of `D3DCOMPILER_STRIP_FLAGS`.
const STRIPPED: [(u32, Part); 5] = [
    (1, Part::Reflection),
    (2, Part::Debug),
    (2, Part::DebugName),
    (8, Part::Private),
    (16, Part::RootSignature),
];

/// Microsoft's library tells what is no container from a container that is wrong or lacks something.
pub(crate) fn failure(code: &[u8]) -> Status {
    if Container::recognises(code) { FAIL } else { INVALID_CALL }
}

functions! {
    #[unsafe(export_name = "D3DDisassemble")]
    fn disassemble(data: *const u8, size: usize, flags: u32, comment: *const c_char, out: BlobOut) -> Status {
        blob::answer(out, || {
            // It asks for HTML.
            if flags & COLOUR_CODE != 0 {
                return Err(NOT_IMPLEMENTED);
            }
            let [numbered, offsets, code_only, is_hexadecimal] = [4, 0x20, 0x40, 0x80].map(|bit| flags & bit != 0);
            let numbers = if is_hexadecimal { Numbers::Hexadecimal } else { Numbers::Rounded };
            let options = ListOptions { numbers, numbered, offsets, code_only };
            let mut listing = umbrage::list(array(data, size), &options).map_err(|_| FAIL)?;
            // It follows the three lines that name the compiler.
            let place = listing.split_inclusive('\n').take(3).take_while(|line| line.starts_with("//")).map(str::len);
            listing.insert_str(place.sum(), &string(comment).filter(|_| !code_only).unwrap_or_default());
            Ok(terminated(listing))
        })
    }

    #[unsafe(export_name = "D3DStripShader")]
    fn strip(data: *const u8, size: usize, flags: u32, out: BlobOut) -> Status {
        blob::answer(out, || {
            let parts: Vec<_> = STRIPPED.iter().filter(|row| flags & row.0 != 0).map(|row| row.1).collect();
            container::strip(array(data, size), &parts).map_err(|_| failure(array(data, size)))
        })
    }

    #[unsafe(export_name = "D3DGetBlobPart")]
    fn get_part(data: *const u8, size: usize, part: u32, flags: u32, out: BlobOut) -> Status {
        blob::answer(out, || {
            let &part = PARTS.get(part as usize).filter(|_| flags == 0).ok_or(INVALID_CALL)?;
            container::extract(array(data, size), part).map_err(|_| failure(array(data, size)))
        })
    }

    #[unsafe(export_name = "D3DSetBlobPart")]
    fn set_part(data: *const u8, size: usize, part: u32, flags: u32, new: *const u8, new_size: usize, out: BlobOut) -> Status {
        blob::answer(out, || {
            let (code, new) = (array(data, size), array(new, new_size));
            let changed = match PARTS.get(part as usize).filter(|_| flags == 0) {
                Some(Part::RootSignature) => container::set_root_signature(code, new),
                Some(&part @ (Part::Private | Part::DebugName)) => container::set_data(code, part, new),
                _ => return Err(INVALID_CALL),
            };
            changed.map_err(|_| failure(code))
        })
    }

    #[unsafe(export_name = "D3DGetInputSignatureBlob")]
    fn input_signature(data: *const u8, size: usize, out: BlobOut) -> Status {
        get_part(data, size, 0, 0, out)
    }

    #[unsafe(export_name = "D3DGetOutputSignatureBlob")]
    fn output_signature(data: *const u8, size: usize, out: BlobOut) -> Status {
        get_part(data, size, 1, 0, out)
    }

    #[unsafe(export_name = "D3DGetInputAndOutputSignatureBlob")]
    fn both_signatures(data: *const u8, size: usize, out: BlobOut) -> Status {
        get_part(data, size, 2, 0, out)
    }

    #[unsafe(export_name = "D3DGetDebugInfo")]
    fn debug_data(data: *const u8, size: usize, out: BlobOut) -> Status {
        get_part(data, size, 5, 0, out)
    }
}
