//! `IDxcContainerReflection`.

use std::sync::Mutex;

use umbrage_c::reflection::{self, Convention};
use umbrage_dxbc::Container;

use crate::blob::{self, DxcBlob, NO_CODE_PAGE};
use crate::com::*;

const CONTAINER_ID: Guid = Guid::new(0xd2c21b26_8350_4bdc_976a_331ce6f4c54c);
const OUT_OF_BOUNDS: Status = 0x8000_000b;
const NOTHING_LOADED: Status = 0x8007_139f;
pub(crate) const NOT_FOUND: Status = 0x8007_0490;

#[repr(C)]
pub(crate) struct DxcContainer {
    methods: &'static Vtable<9>,
    bytes: Mutex<Vec<u8>>,
}

static METHODS: Vtable<9> = methods![
    query_interface::<DxcContainer>,
    add_reference::<DxcContainer>,
    release::<DxcContainer>,
    load,
    part_count,
    part_kind,
    part_content,
    find_part,
    part_reflection
];

impl DxcContainer {
    pub(crate) fn new() -> Self {
        Self { methods: &METHODS, bytes: Mutex::default() }
    }

    fn read<T>(&self, work: impl FnOnce(&[u8], &Container) -> Result<T, Status>) -> Result<T, Status> {
        let bytes = self.bytes.lock().map_err(|_| FAIL)?;
        work(&bytes, &Container::parse(&bytes).map_err(|_| NOTHING_LOADED)?)
    }

    unsafe fn give_number(
        &self,
        out: *mut u32,
        work: impl FnOnce(&Container) -> Result<u32, Status>,
    ) -> Status {
        self.read(|_, container| work(container))
            .map_or_else(|status| status, |it| unsafe { give(out, Some(it), INVALID_ARGUMENT) })
    }
}

impl ComObject for DxcContainer {
    fn interface(&self, id: Guid) -> Option<*const ()> {
        one_of(self, id, &[CONTAINER_ID])
    }
}

/// # Safety
/// `id` must be null or readable, and `out` null or writable.
pub(crate) unsafe fn give_reflection(code: &[u8], id: *const Guid, out: ObjectOut) -> Status {
    unsafe { refuse(out, OK) };
    status(|| {
        let (&id, out) = unsafe { id.as_ref().zip(out.as_mut()) }.ok_or(INVALID_ARGUMENT)?;
        reflection::reflect(code, id, Convention::System).map(|object| *out = object)
    })
}

functions! {
    fn load(this: &DxcContainer, container: *const ()) -> Status {
        status(|| {
            let bytes = blob::contents(container).map(|it| it.0);
            bytes.map(Container::parse).transpose().map_err(|_| INVALID_ARGUMENT)?;
            *this.bytes.lock().map_err(|_| FAIL)? = bytes.unwrap_or_default().to_vec();
            Ok(())
        })
    }

    fn part_count(this: &DxcContainer, out: *mut u32) -> Status {
        this.give_number(out, |container| Ok(container.chunks.len() as u32))
    }

    fn part_kind(this: &DxcContainer, index: u32, out: *mut u32) -> Status {
        this.give_number(out, |container| container.chunks.get(index as usize).map(|it| u32::from_le_bytes(it.0)).ok_or(OUT_OF_BOUNDS))
    }

    fn find_part(this: &DxcContainer, kind: u32, out: *mut u32) -> Status {
        give(out, Some(0), OK);
        this.give_number(out, |container| (0..).zip(&container.chunks).find(|it| it.1.0 == kind.to_le_bytes()).map(|it| it.0).ok_or(NOT_FOUND))
    }

    fn part_content(this: &DxcContainer, index: u32, out: ObjectOut) -> Status {
        answer(out, || {
            this.read(|_, container| Ok(DxcBlob::new(container.chunks.get(index as usize).ok_or(OUT_OF_BOUNDS)?.1.data.to_vec(), NO_CODE_PAGE)))
        })
    }

    fn part_reflection(this: &DxcContainer, index: u32, id: *const Guid, out: ObjectOut) -> Status {
        let given = this.read(|bytes, container| match &container.chunks.get(index as usize).ok_or(OUT_OF_BOUNDS)?.0 {
            b"DXIL" | b"ILDB" | b"STAT" => Ok(give_reflection(bytes, id, out)),
            _ => Err(NOT_IMPLEMENTED),
        });
        given.unwrap_or_else(|status| refuse(out, status))
    }
}
