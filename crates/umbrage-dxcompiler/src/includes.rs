//! `IDxcIncludeHandler`: the default one, and the search through a caller's.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use umbrage::files::{self, SearchPath};
use umbrage::{Include, IncludeResolver, Source};
use umbrage_c::{WideChar, to_wide, wide_path};

use crate::blob::{self, CodePage, DxcBlob, NO_CODE_PAGE};
use crate::com::*;
use crate::services::{Service, ServiceClass};

pub(crate) static DEFAULT_HANDLER: ServiceClass =
    ServiceClass(&[(Guid::new(0x7f61fc7d_950d_467f_b3e3_3c02fb49187c), &HANDLER)]);
static HANDLER: Service = Service::new(&service_methods![load_source], &DEFAULT_HANDLER);

/// Finds a file as Windows would, in any letter case.
///
/// # Safety
/// `name` must be null, or end in a zero.
pub(crate) unsafe fn load_file(name: *const WideChar, code_page: CodePage) -> Result<DxcBlob, Status> {
    let path = files::locate(&unsafe { wide_path(name) }?).ok_or(FILE_NOT_FOUND)?;
    Ok(DxcBlob::new(files::read(&path).map_err(|_| FAIL)?, code_page))
}

functions! {
    fn load_source(_: &Service, name: *const WideChar, out: ObjectOut) -> Status {
        answer(out, || load_file(name, NO_CODE_PAGE))
    }
}

/// A caller's handler, and what it gave for each path. As in DXC, it is asked for a file only once in a compilation.
pub(crate) struct LoadedFiles {
    handler: *const (),
    blobs: RefCell<HashMap<PathBuf, Option<ForeignObject>>>,
}

impl LoadedFiles {
    /// # Safety
    /// The handler must be null, or outlive the result.
    pub(crate) unsafe fn new(handler: *const ()) -> Self {
        Self { handler, blobs: RefCell::default() }
    }

    fn load(&self, path: &Path) -> Option<(&[u8], CodePage)> {
        type LoadSource = unsafe extern "system" fn(*const (), *const WideChar, ObjectOut) -> Status;
        let ask = || {
            let (name, mut blob) = (to_wide(&path.to_string_lossy()), std::ptr::null());
            // SAFETY: `new` demands a live handler, and `resolve` has seen that there is one.
            let status =
                unsafe { method_of::<LoadSource>(self.handler, 3)(self.handler, name.as_ptr(), &mut blob) };
            (status.cast_signed() >= 0 && !blob.is_null()).then(|| ForeignObject(blob))
        };
        let blob = self.blobs.borrow_mut().entry(path.to_owned()).or_insert_with(ask).as_ref()?.0;
        // SAFETY: no blob is released before `self` is dropped.
        unsafe { blob::contents(blob) }
    }
}

pub(crate) struct HandlerIncludes<'a> {
    pub files: &'a LoadedFiles,
    pub search: SearchPath<'a>,
}

impl<'a> IncludeResolver<'a> for HandlerIncludes<'a> {
    fn resolve(&mut self, include: Include<'_>) -> Result<Source<'a>, String> {
        if self.files.handler.is_null() {
            return Err("the call has no include handler".into());
        }
        let wanted = include.path.replace('\\', "/");
        // Handlers expect a relative path to start with `./`.
        let paths =
            self.search.folders(include).into_iter().map(|folder| Path::new(".").join(folder).join(&wanted));
        let mut paths = paths.map(|path| path.components().collect::<PathBuf>());
        let found = paths.find_map(|path| Some((self.files.load(&path)?, path)));
        let ((bytes, code_page), path) = found.ok_or_else(|| self.search.not_found(include))?;
        let name = path.display().to_string();
        self.search.record(include, path);
        Ok(Source { name, bytes: blob::source_bytes(bytes, code_page) })
    }
}
