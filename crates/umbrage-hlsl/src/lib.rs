//! The HLSL front end of Umbrage: preprocessor, parser and type checker. It accepts what FXC accepts, refuses
//! with FXC's codes, and gives HLSL IR. It knows nothing of VSIR or registers, and never opens a file.
//!
//! Text flows through `lexer`, `preprocess`, `parse` (which builds the `ast`) and `check`. Start at [`analyse`].
//!
//! ```
//! use umbrage_hlsl::base::MessageStyle;
//! use umbrage_hlsl::{NoIncludes, Options, Source, analyse};
//!
//! let options = Options { profile: Some("ps_5_0".parse()?), entry_point: Some("main"), ..Options::default() };
//! let source = Source::new("tint.hlsl", "float4 tint; float4 main() : SV_Target { return tnit; }");
//! let analysis = analyse(source, &options, &mut NoIncludes);
//!
//! assert!(analysis.program.is_none());
//! let messages = analysis.sources.render(&analysis.diagnostics, MessageStyle::Fxc);
//! assert!(messages.starts_with("tint.hlsl(1,49): error X3004: "));
//! assert!(messages.contains("did you mean `tint`?"));
//! # Ok::<(), umbrage_hlsl::base::UnknownProfile>(())
//! ```

#![warn(missing_docs)]

mod ast;
mod builtin_types;
mod check;
mod include;
mod index;
mod keywords;
mod lexer;
mod literal;
mod operators;
mod options;
mod parse;
mod pipeline;
mod preprocess;
mod scopes;
mod terminal;
mod vocabulary;

pub use include::{Include, IncludeResolver, NoIncludes, Source, decode_text};
pub use index::{CURSOR, SourceIndex, Symbol, SymbolClass};
pub use lexer::TokenCache;
pub use options::Options;
pub use pipeline::{
    Analysis, Preprocessed, Program, analyse, analyse_shared, expansion, index, macro_string, preprocess,
    preprocess_assembly,
};
pub use preprocess::WarningPragmas;
pub use umbrage_base as base;
pub use umbrage_base::{Dialect, Language, Rule};
pub use umbrage_hlsl_ir as hlsl_ir;
