//! `IDxcCompiler3`.

use std::path::Path;

use umbrage::flags::{Arguments, Syntax};
use umbrage::{MessageStyle, Source};
use umbrage_c::{FAULT, WideChar, array, wide_string};

use crate::blob::{self, CodePage};
use crate::com::*;
use crate::includes::{HandlerIncludes, LoadedFiles};
use crate::result::{DxcResult, OutputKind};

const COMPILER_3_ID: Guid = Guid::new(0x228b4687_5a6a_4730_900c_9702b2203f54);

/// What DXC calls a source that the arguments do not name.
const UNNAMED: &str = "hlsl.hlsl";

#[repr(C)]
pub(crate) struct DxcCompiler(&'static Vtable<5>);

static METHODS: Vtable<5> = methods![
    query_interface::<DxcCompiler>,
    add_reference::<DxcCompiler>,
    release::<DxcCompiler>,
    compile,
    disassemble
];

impl DxcCompiler {
    pub(crate) fn new() -> Self {
        Self(&METHODS)
    }
}

impl ComObject for DxcCompiler {
    fn interface(&self, id: Guid) -> Option<*const ()> {
        one_of(self, id, &[COMPILER_3_ID])
    }
}

#[repr(C)]
struct DxcBuffer {
    data: *const u8,
    size: usize,
    code_page: CodePage,
}

functions! {
    fn compile(
        _: &DxcCompiler, source: *const DxcBuffer, words: *const *const WideChar, count: u32, handler: *const (),
        id: *const Guid, out: ObjectOut,
    ) -> Status {
        answer_with_result(source, id, out, |bytes, code_page| {
            let words: Option<Vec<_>> = array(words, count as usize).iter().map(|&word| wide_string(word)).collect();
            match words {
                Some(words) => compile_source(&blob::source_bytes(bytes, code_page), words, &LoadedFiles::new(handler)),
                None => DxcResult::failure(INVALID_ARGUMENT, "an argument is null, or is not Unicode"),
            }
        })
    }

    fn disassemble(_: &DxcCompiler, code: *const DxcBuffer, id: *const Guid, out: ObjectOut) -> Status {
        answer_with_result(code, id, out, |code, _| {
            let listing = match umbrage::is_spirv(code) {
                true => umbrage::list_spirv(code),
                false => umbrage::list(code, &Default::default()),
            };
            match listing {
                Ok(text) => DxcResult::new(OutputKind::Disassembly, Ok(text.into_bytes()), String::new()),
                Err(error) => DxcResult::failure(FAIL, &error.message),
            }
        })
    }
}

/// As in DXC, the call succeeds if it gives a result, whatever the status in that.
unsafe fn answer_with_result(
    input: *const DxcBuffer,
    id: *const Guid,
    out: ObjectOut,
    work: impl FnOnce(&[u8], CodePage) -> DxcResult,
) -> Status {
    let Some(input) = (unsafe { input.as_ref() }) else { return unsafe { refuse(out, INVALID_ARGUMENT) } };
    let result = umbrage_c::guard(|| work(unsafe { array(input.data, input.size) }, input.code_page));
    let result = result.unwrap_or_else(|| DxcResult::new(OutputKind::Object, Err(FAIL), FAULT.into()));
    unsafe { give_as(result.into(), id, out) }
}

/// Flags that name files to write are for the caller, as they are in DXC.
fn compile_source(bytes: &[u8], mut words: Vec<String>, files: &LoadedFiles) -> DxcResult {
    Syntax::Dxc.use_forward_slashes(&mut words);
    let arguments =
        match Arguments::parse(Syntax::Dxc, words.iter().map(String::as_str).filter(|it| !it.is_empty())) {
            Ok(arguments) => arguments,
            Err(why) => return DxcResult::failure(INVALID_ARGUMENT, &why),
        };
    if arguments.edits.inputs().next().is_some() || arguments.question.is_some() || arguments.is_compiled {
        return DxcResult::failure(NOT_IMPLEMENTED, "not supported: flags that only the command can act on");
    }
    let name = arguments.input.unwrap_or(Path::new(UNNAMED));
    let mut includes = HandlerIncludes { files, search: arguments.search_path(name) };
    let compilation = arguments.compile(Source::new(name.display().to_string(), bytes), &mut includes);
    let messages = compilation.messages(MessageStyle::Plain);
    let kind = if arguments.only_preprocesses { OutputKind::Hlsl } else { OutputKind::Object };
    match compilation.output.map(|output| arguments.edits.apply(output.bytes)).transpose() {
        Ok(output) => DxcResult::new(kind, output.ok_or(FAIL), messages),
        Err(why) => DxcResult::failure(FAIL, &why),
    }
}
