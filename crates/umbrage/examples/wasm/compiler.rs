//! The compiler as a WebAssembly module. `compile.test.mjs` shows how JavaScript calls it.
//!
//!     cargo build -p umbrage --example wasm --no-default-features --features hlsl,spirv,dxil --target wasm32-unknown-unknown

#![allow(unsafe_code, reason = "a function that the module exports has a plain name")]

use std::sync::Mutex;

use umbrage::flags::{Arguments, Syntax};
use umbrage::{MessageStyle, NoIncludes, Source};

/// The request, and then the answer.
static BUFFER: Mutex<Vec<u8>> = Mutex::new(Vec::new());

/// Makes the buffer this long, and gives its address.
#[unsafe(no_mangle)]
extern "C" fn buffer(length: usize) -> *mut u8 {
    BUFFER.lock().map_or(std::ptr::null_mut(), |mut buffer| {
        buffer.resize(length, 0);
        buffer.as_mut_ptr()
    })
}

/// Compiles the buffer: a line of flags, and then the source. Gives the length of the code that it then holds, or minus
/// that of the messages.
#[unsafe(no_mangle)]
extern "C" fn compile() -> isize {
    let Ok(mut buffer) = BUFFER.lock() else { return 0 };
    let (sign, answer) =
        answer(&String::from_utf8_lossy(&buffer)).map_or_else(|why| (-1, why.into_bytes()), |code| (1, code));
    *buffer = answer;
    sign * buffer.len().cast_signed()
}

fn answer(request: &str) -> Result<Vec<u8>, String> {
    let (flags, source) = request.split_once('\n').ok_or("the request has no line of flags")?;
    let arguments = Arguments::parse(Syntax::Both, flags.split_whitespace())?;
    let compilation = arguments.compile(Source::new("shader.hlsl", source), &mut NoIncludes);
    let messages = compilation.messages(MessageStyle::Plain);
    arguments.edits.apply(compilation.output.ok_or(messages)?.bytes)
}
