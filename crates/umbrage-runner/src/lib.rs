//! Runs `.shader_test` files: compiles their shaders, draws and dispatches on Vulkan, and probes the
//! results. [`Script`] is a parsed file, [`run`] gives its [`Check`]s, and [`gpu`] is the small Vulkan
//! layer underneath. Vulkan is loaded at run time.
//!
//! ```
//! use umbrage_runner::{DXBC_MODELS, Script};
//!
//! let script = Script::parse("[pixel shader]\nfloat4 main() : SV_Target { return 1; }")?;
//! assert_eq!(script.jobs(&DXBC_MODELS)[0].profile(), "ps_4_0");
//! # Ok::<(), umbrage_runner::ScriptError>(())
//! ```

#![warn(missing_docs)]

mod check;
#[allow(unsafe_code)]
pub mod gpu;
mod job;
mod probe;
mod routes;
mod script;
mod session;
mod state;

pub use check::{Check, CheckKind, CheckOutcome};
pub use job::{
    CompilerRefusal, D3DBC_MODELS, DXBC_MODELS, DXIL_MODELS, ModelRange, ModelVersion, ScriptCompiler,
    ScriptJob,
};
pub use routes::{ByteCodeSource, Umbrage, as_text, dxbc, validate, validate_with};
pub use script::{Script, ScriptError};
pub use session::{CheckObserver, judge, run};
