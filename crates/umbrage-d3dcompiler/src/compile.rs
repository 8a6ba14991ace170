//! The functions that read HLSL or assembly.

use std::ffi::{c_char, c_void};
use std::path::Path;

use umbrage::files::{self, FileIncludes};
use umbrage::{
    Compilation, IncludeResolver, MessageStyle, NoIncludes, Options, RootSignatureVersion, Source,
};
use umbrage_c::{CallerIncludes, CallerMacro, FAULT, WideChar, array, string, wide_path};

use crate::blob::{self, BlobOut};
use crate::com::*;
use crate::includes::{D3dInclude, Handler, STANDARD};

/// Those of `D3DCompile` that Microsoft's library refuses too, such as the two that force software shaders.
const UNKNOWN_FLAGS: u32 = 0xdf03_00c0;
const CHILD_EFFECT: u32 = 1;
const FORCE_ROOT_SIGNATURE_1_0: u32 = 1 << 4;

/// The arguments that all of these functions share.
struct CompileCall {
    macros: *const CallerMacro,
    handler: Handler,
    out: BlobOut,
    messages: BlobOut,
}

enum CompilerFunction {
    Preprocess,
    Assemble { flags: u32 },
    Compile { entry: *const c_char, profile: *const c_char, flags: [u32; 2] },
}

type Answer = (Result<Vec<u8>, Status>, String);

impl CompileCall {
    /// Runs `work`, and hands its output and its messages to the caller.
    unsafe fn answer(&self, work: impl FnOnce() -> Answer) -> Status {
        let (output, messages) = umbrage_c::guard(work).unwrap_or_else(|| (Err(FAIL), FAULT.to_owned()));
        let status = output.as_ref().err().copied().unwrap_or(OK);
        unsafe {
            blob::put(self.messages, (!messages.is_empty()).then(|| terminated(messages)));
            blob::put(self.out, output.ok());
        }
        status
    }

    unsafe fn on_memory(
        &self,
        data: *const c_void,
        size: usize,
        name: *const c_char,
        job: CompilerFunction,
    ) -> Status {
        let work = || match data.is_null() {
            true => (Err(INVALID_ARGUMENT), String::new()),
            false => unsafe {
                self.run(array(data.cast(), size), &string(name).unwrap_or("<source>".into()), job)
            },
        };
        unsafe { self.answer(work) }
    }

    unsafe fn run(&self, bytes: &[u8], name: &str, job: CompilerFunction) -> Answer {
        let working_folder = [Path::new("")];
        let mut from_files = FileIncludes::new(Path::new(name), &working_folder);
        let includes: &mut dyn IncludeResolver<'_> = match self.handler.addr() {
            0 => &mut NoIncludes,
            STANDARD => &mut from_files,
            _ => &mut CallerIncludes::new(unsafe { D3dInclude::new(self.handler) }),
        };
        let count = (0..)
            .take_while(|&at| !self.macros.is_null() && !unsafe { &*self.macros.add(at) }.name.is_null());
        let work = |defines: &[(&str, &str)]| unsafe {
            job.run(Source::new(name, bytes), Options { defines, ..Options::default() }, includes)
        };
        unsafe { umbrage_c::with_defines(array(self.macros, count.count()), work) }
    }
}

impl CompilerFunction {
    unsafe fn run<'s>(
        self,
        source: Source<'s>,
        options: Options<'_>,
        includes: &mut dyn IncludeResolver<'s>,
    ) -> Answer {
        let answer = |compilation: Compilation<'_>, failure| {
            let messages = compilation.messages(MessageStyle::Fxc);
            (compilation.output.map(|output| output.bytes).ok_or(failure), messages)
        };
        let mut options = options;
        match self {
            Self::Preprocess => {
                let (text, messages) = answer(umbrage::preprocess(source, &options, includes), FAIL);
                (text.map(terminated), messages)
            }
            Self::Assemble { flags } => {
                options.set_flag_word(flags);
                answer(umbrage::assemble_direct3d_9(source, &options, includes), INVALID_DATA)
            }
            Self::Compile { flags: [flags, _], .. } if flags & UNKNOWN_FLAGS != 0 => {
                (Err(INVALID_CALL), format!("error: not supported: the flags {:#x}\n", flags & UNKNOWN_FLAGS))
            }
            Self::Compile { entry, profile, flags: [flags, more_flags] } => {
                let (entry, Some(profile)) = (unsafe { string(entry) }, unsafe { string(profile) }) else {
                    return (Err(INVALID_ARGUMENT), "error: no profile is given\n".to_owned());
                };
                let mut options = Options { entry_point: entry.as_deref().unwrap_or("main"), ..options };
                options.set_flag_word(flags);
                options.effect.is_child = more_flags & CHILD_EFFECT != 0;
                if more_flags & FORCE_ROOT_SIGNATURE_1_0 != 0 {
                    options.root_signature_version = RootSignatureVersion::V1_0;
                }
                answer(umbrage::compile_for(&profile, source, &options, includes), FAIL)
            }
        }
    }
}

functions! {
    #[unsafe(export_name = "D3DCompile")]
    fn compile(
        data: *const c_void, size: usize, name: *const c_char, macros: *const CallerMacro, handler: Handler,
        entry: *const c_char, profile: *const c_char, flags: u32, more_flags: u32, out: BlobOut, messages: BlobOut,
    ) -> Status {
        let job = CompilerFunction::Compile { entry, profile, flags: [flags, more_flags] };
        CompileCall { macros, handler, out, messages }.on_memory(data, size, name, job)
    }

    #[unsafe(export_name = "D3DCompile2")]
    fn compile_2(
        data: *const c_void, size: usize, name: *const c_char, macros: *const CallerMacro, handler: Handler,
        entry: *const c_char, profile: *const c_char, flags: u32, more_flags: u32, template_flags: u32,
        _template: *const c_void, _template_size: usize, out: BlobOut, messages: BlobOut,
    ) -> Status {
        if template_flags == 0 {
            return compile(data, size, name, macros, handler, entry, profile, flags, more_flags, out, messages);
        }
        let refusal = "error: not supported: taking slots from a template shader\n";
        CompileCall { macros, handler, out, messages }.answer(|| (Err(NOT_IMPLEMENTED), refusal.to_owned()))
    }

    #[unsafe(export_name = "D3DCompileFromFile")]
    fn compile_from_file(
        name: *const WideChar, macros: *const CallerMacro, handler: Handler, entry: *const c_char, profile: *const c_char,
        flags: u32, more_flags: u32, out: BlobOut, messages: BlobOut,
    ) -> Status {
        let call = CompileCall { macros, handler, out, messages };
        call.answer(|| {
            let Ok(path) = wide_path(name) else { return (Err(INVALID_ARGUMENT), String::new()) };
            let path = files::locate(Path::new(&path.to_string_lossy().replace('\\', "/"))).unwrap_or(path);
            let job = CompilerFunction::Compile { entry, profile, flags: [flags, more_flags] };
            match files::read(&path) {
                Ok(bytes) => call.run(&bytes, &path.to_string_lossy(), job),
                Err(why) => (Err(if path.exists() { FAIL } else { FILE_NOT_FOUND }), format!("error: {why}\n")),
            }
        })
    }

    #[unsafe(export_name = "D3DAssemble")]
    fn assemble(
        data: *const c_void, size: usize, name: *const c_char, macros: *const CallerMacro, handler: Handler, flags: u32,
        out: BlobOut, messages: BlobOut,
    ) -> Status {
        CompileCall { macros, handler, out, messages }.on_memory(data, size, name, CompilerFunction::Assemble { flags })
    }

    #[unsafe(export_name = "D3DPreprocess")]
    fn preprocess(
        data: *const c_void, size: usize, name: *const c_char, macros: *const CallerMacro, handler: Handler, out: BlobOut,
        messages: BlobOut,
    ) -> Status {
        CompileCall { macros, handler, out, messages }.on_memory(data, size, name, CompilerFunction::Preprocess)
    }
}
