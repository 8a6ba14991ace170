//! The compiler's class: `IDxcCompiler3`, the older `IDxcCompiler` and `IDxcCompiler2`, and the version.

use std::ffi::c_char;
use std::path::Path;

use umbrage::flags::{Arguments, Syntax};
use umbrage::{MessageStyle, Source};
use umbrage_c::{FAULT, WideChar, array, to_wide};

use crate::arguments::{CallWords, DxcDefine, WideText};
use crate::blob::{self, CodePage, DxcBlob, DxcBuffer};
use crate::com::*;
use crate::includes::{HandlerIncludes, LoadedFiles};
use crate::result::{DxcResult, OutputKind};
use crate::services::{Service, ServiceClass};

/// What DXC calls a source that the arguments do not name.
const UNNAMED: &str = "hlsl.hlsl";
/// That of the DXC whose language and containers we match.
const VERSION: [u32; 2] = [1, 9];

pub(crate) static COMPILER: ServiceClass = ServiceClass(&[
    (Guid::new(0x228b4687_5a6a_4730_900c_9702b2203f54), &COMPILER_3),
    (Guid::new(0x8c210bf3_011f_4422_8d70_6f9acb8db617), &COMPILER_2),
    (Guid::new(0xa005a9d9_b8bb_4594_b5c9_0e633bec4d37), &COMPILER_2),
    (Guid::new(0xb04f5b50_2059_4f12_a8ff_a1e0cde1cc7e), &VERSION_2),
    (Guid::new(0xfb6904c4_42f0_4b62_9c46_983af7da7c83), &VERSION_2),
    (Guid::new(0x5e13e843_9d25_473c_9ad2_03b2d0b44b1e), &VERSION_3),
]);
static COMPILER_3: Service = Service::new(&service_methods![compile, disassemble], &COMPILER);
static COMPILER_2: Service = Service::new(
    &service_methods![compile_blob, preprocess_blob, disassemble_blob, compile_with_debug],
    &COMPILER,
);
static VERSION_2: Service = Service::new(&service_methods![version, version_flags, commit], &COMPILER);
static VERSION_3: Service = Service::new(&service_methods![custom_version], &COMPILER);

functions! {
    fn compile(
        _: &Service, source: *const DxcBuffer, words: *const WideText, count: u32, handler: *const (), id: *const Guid, out: ObjectOut,
    ) -> Status {
        let words = CallWords { words: array(words, count as usize), ..CallWords::NONE };
        answer_with_result(source.as_ref().map(|it| it.contents()), id, out, |source| compile_source(source, words.to_line(), handler))
    }

    fn disassemble(_: &Service, code: *const DxcBuffer, id: *const Guid, out: ObjectOut) -> Status {
        answer_with_result(code.as_ref().map(|it| it.contents()), id, out, |(code, _)| match list(code) {
            Ok(text) => DxcResult::text(OutputKind::Disassembly, Some(text.into_bytes()), String::new()),
            Err(error) => DxcResult::failure(FAIL, &error.message),
        })
    }

    fn compile_blob(
        _: &Service, source: *const (), source_name: WideText, entry_point: WideText, profile: WideText, words: *const WideText,
        count: u32, defines: *const DxcDefine, define_count: u32, handler: *const (), out: ObjectOut,
    ) -> Status {
        let (words, defines) = (array(words, count as usize), array(defines, define_count as usize));
        let words = CallWords { source_name, entry_point, profile, words, defines };
        answer_with_result(blob::contents(source), &Guid::UNKNOWN, out, |source| compile_source(source, words.to_line(), handler))
    }

    fn preprocess_blob(
        _: &Service, source: *const (), source_name: WideText, words: *const WideText, count: u32, defines: *const DxcDefine,
        define_count: u32, handler: *const (), out: ObjectOut,
    ) -> Status {
        let (words, defines) = (array(words, count as usize), array(defines, define_count as usize));
        let line = CallWords { source_name, words, defines, ..CallWords::NONE }.to_line().map(|line| [line, vec!["-P".into()]].concat());
        answer_with_result(blob::contents(source), &Guid::UNKNOWN, out, |source| compile_source(source, line, handler))
    }

    fn disassemble_blob(_: &Service, code: *const (), out: ObjectOut) -> Status {
        answer(out, || list(blob::contents(code).ok_or(INVALID_ARGUMENT)?.0).map(DxcBlob::text).map_err(|_| FAIL))
    }

    fn compile_with_debug(
        this: &Service, source: *const (), source_name: WideText, entry_point: WideText, profile: WideText, words: *const WideText,
        count: u32, defines: *const DxcDefine, define_count: u32, handler: *const (), out: ObjectOut, debug_name: *mut *const WideChar,
        debug_file: ObjectOut,
    ) -> Status {
        let status = compile_blob(this, source, source_name, entry_point, profile, words, count, defines, define_count, handler, out);
        let output = (status == OK).then(|| (*(*out).cast::<DxcResult>()).output(OutputKind::DebugFile as u32)).flatten();
        let (file, name) = output.unzip();
        if !debug_name.is_null() {
            debug_name.write(name.flatten().map_or(std::ptr::null(), |name| task_memory(&to_wide(&name))));
        }
        match file {
            Some(file) => give_as(file, &Guid::BLOB, debug_file),
            None => refuse(debug_file, OK),
        };
        status
    }

    fn version(_: &Service, major: *mut u32, minor: *mut u32) -> Status {
        give(major, Some(VERSION[0]), INVALID_ARGUMENT) | give(minor, Some(VERSION[1]), INVALID_ARGUMENT)
    }

    fn version_flags(_: &Service, flags: *mut u32) -> Status {
        give(flags, Some(0), INVALID_ARGUMENT)
    }

    /// Callers put the text in the keys of their caches, so it is our own version.
    fn commit(this: &Service, count: *mut u32, hash: *mut *const c_char) -> Status {
        give(count, Some(0), INVALID_ARGUMENT) | custom_version(this, hash)
    }

    fn custom_version(_: &Service, text: *mut *const c_char) -> Status {
        let copy = || task_memory(concat!("umbrage-", env!("CARGO_PKG_VERSION"), "\0").as_bytes()).cast();
        give(text, (!text.is_null()).then(copy), INVALID_ARGUMENT)
    }
}

fn list(code: &[u8]) -> Result<String, umbrage::Diagnostic> {
    if umbrage::is_spirv(code) { umbrage::list_spirv(code) } else { umbrage::list(code, &Default::default()) }
}

/// As in DXC, the call succeeds if it gives a result, whatever the status in that.
unsafe fn answer_with_result<T>(
    input: Option<T>,
    id: *const Guid,
    out: ObjectOut,
    work: impl FnOnce(T) -> DxcResult,
) -> Status {
    let Some(input) = input else { return unsafe { refuse(out, INVALID_ARGUMENT) } };
    let result = umbrage_c::guard(|| work(input)).unwrap_or_else(|| DxcResult::refusal(FAIL, FAULT.into()));
    unsafe { give_as(result.into(), id, out) }
}

/// Flags that name files to write only name the outputs, as in DXC.
///
/// # Safety
/// The handler must be null or alive.
unsafe fn compile_source(
    (bytes, code_page): (&[u8], CodePage),
    line: Option<Vec<String>>,
    handler: *const (),
) -> DxcResult {
    let Some(mut words) = line else {
        return DxcResult::failure(INVALID_ARGUMENT, "an argument is null, or is not Unicode");
    };
    Syntax::Dxc.use_forward_slashes(&mut words);
    let mut arguments = match Arguments::parse(Syntax::Dxc, words.iter().map(String::as_str)) {
        Ok(arguments) => arguments,
        Err(why) => return DxcResult::failure(INVALID_ARGUMENT, &why),
    };
    if arguments.edits.inputs().next().is_some() || arguments.question.is_some() || arguments.is_compiled {
        return DxcResult::failure(NOT_IMPLEMENTED, "not supported: flags that only the command can act on");
    }
    // The reflection is an output even if it is stripped from the code.
    arguments.options.dxil.strips_reflection = false;
    let (name, files) = (arguments.input.unwrap_or(Path::new(UNNAMED)), unsafe { LoadedFiles::new(handler) });
    let (bytes, mut includes) = (
        blob::source_bytes(bytes, code_page),
        HandlerIncludes { files: &files, search: arguments.search_path(name) },
    );
    let compilation = arguments.compile(Source::new(name.display().to_string(), &*bytes), &mut includes);
    let messages = compilation.messages(MessageStyle::Clang);
    match compilation.output.map(|output| output.bytes) {
        Some(_) if arguments.only_lists_dependencies => {
            match arguments.make_rule(name, includes.search.files()) {
                Ok(rule) => DxcResult::text(OutputKind::Text, Some(rule.into_bytes()), messages),
                Err(why) => DxcResult::failure(FAIL, &why),
            }
        }
        text if arguments.only_preprocesses => DxcResult::text(OutputKind::Hlsl, text, messages),
        Some(code) => DxcResult::code(code, &arguments, messages),
        None => DxcResult::refusal(FAIL, messages),
    }
}
