//! What callers ask for: a checked program, preprocessed text, or an index for an editor.

use umbrage_base::{Diagnostic, Sources, Span};
use umbrage_hlsl_ir::effect::Effect;
use umbrage_hlsl_ir::{FunctionId, Module};
use umbrage_interface::{RootSignature, Subobject, SubobjectContents};

use crate::parse::ParsedSource;
use crate::preprocess::Preprocessor;
use crate::{IncludeResolver, Options, Source, SourceIndex, SymbolClass, WarningPragmas, check, parse};

/// A source that has passed every check.
#[derive(Clone, Debug)]
pub struct Program {
    /// All its declarations, as HLSL IR.
    pub module: Module,
    /// The function that [`Options::entry_point`] names, if that names one.
    pub entry_point: Option<FunctionId>,
    /// The techniques and parameters, if [`Options::effect`] asks for them.
    pub effect: Option<Effect>,
}

/// What [`analyse`] gives.
#[derive(Clone, Debug)]
pub struct Analysis<'a> {
    /// `None` if any diagnostic is an error.
    pub program: Option<Program>,
    /// Errors, warnings and notes. [`Sources::render`] turns them into text.
    pub diagnostics: Vec<Diagnostic>,
    /// The text that spans point into, those of later stages too.
    pub sources: Sources<'a>,
    /// Already applied to `diagnostics`, and to be applied to those of later stages.
    pub warning_pragmas: WarningPragmas,
}

/// Preprocesses, parses and checks a program. Every function is checked, whether or not the entry point reaches it.
///
/// Checking goes on after errors. Syntax errors come first among the diagnostics, and the rest in the order of the source.
pub fn analyse<'a>(
    source: Source<'a>,
    options: &Options<'_>,
    resolver: &mut dyn IncludeResolver<'a>,
) -> Analysis<'a> {
    let mut preprocessor = Preprocessor::new(source, options, resolver);
    let ParsedSource { ast, paths, syntax_errors } = parse::parse(&mut preprocessor, options.language);
    // As in DXC, a source can opt out by `#undef`.
    let is_defined =
        |name: &&str| preprocessor.names.get(name).is_some_and(|name| preprocessor.macros.is_defined(name));
    let root_signature_macro = options.root_signature_macro.filter(is_defined);
    let root_signature = root_signature_macro.map(|name| preprocessor.macro_string(name));
    options.after_stage.inspect(|note| note("parse"));
    let Preprocessor { names, sources, mut diagnostics, macros, warning_pragmas, host_constants, .. } =
        preprocessor;
    let mut program = Program {
        module: Module { names, host_constants, ..Module::default() },
        entry_point: None,
        effect: None,
    };
    // After an error of the preprocessor, nothing says which declarations are missing.
    let is_preprocessed = !diagnostics.iter().any(Diagnostic::is_error);
    diagnostics.extend(syntax_errors);
    if is_preprocessed {
        (program.entry_point, program.effect) =
            check::check(&ast, paths, options, &mut program.module, &mut diagnostics, None);
    }
    match (program.entry_point, root_signature.zip(root_signature_macro)) {
        (_, None) => {}
        (Some(entry), Some((written, _))) => {
            program.module.functions[entry].attributes.get_or_insert_default().root_signature = Some(written);
        }
        (None, Some(((text, span), name))) => {
            let contents =
                SubobjectContents::GlobalRootSignature(RootSignature { text, span, bytes: Vec::new() });
            program.module.subobjects.push(Subobject { name: name.into(), contents });
        }
    }
    options.after_stage.inspect(|note| note("check"));
    warning_pragmas.apply(&mut diagnostics, &sources);
    for diagnostic in &mut diagnostics {
        macros.explain(diagnostic, &sources, &program.module.names);
    }
    let program = (!diagnostics.iter().any(Diagnostic::is_error)).then_some(program);
    Analysis { program, diagnostics, sources, warning_pragmas }
}

/// Checks a program as [`analyse`] does, whatever errors it has, and gives what each name in it stands for.
pub fn index<'a>(
    source: Source<'a>,
    options: &Options<'_>,
    resolver: &mut dyn IncludeResolver<'a>,
) -> SourceIndex<'a> {
    let mut preprocessor = Preprocessor::new(source, options, resolver);
    preprocessor.notes = Some(Box::default());
    let ParsedSource { ast, paths, syntax_errors: mut errors } =
        parse::parse(&mut preprocessor, options.language);
    let mut mentions = preprocessor.mentions();
    let mut module = Module { names: preprocessor.names, ..Module::default() };
    check::check(&ast, paths, options, &mut module, &mut errors, Some(&mut mentions));
    if mentions.completions.iter().any(|symbol| symbol.class == SymbolClass::Keyword) {
        mentions
            .completions
            .extend(mentions.symbols.iter().filter(|it| it.class == SymbolClass::Macro).cloned());
    }
    mentions.into_index(preprocessor.sources)
}

/// The text that a span of a source becomes, with all macros expanded.
pub fn expansion<'a>(
    source: Source<'a>,
    span: Span,
    options: &Options<'_>,
    resolver: &mut dyn IncludeResolver<'a>,
) -> String {
    Preprocessor::new(source, options, resolver).expansion(span)
}

/// What [`preprocess`] and its like give.
#[derive(Clone, Debug)]
pub struct Preprocessed<'a> {
    /// `None` after `#error`, a missing file or a limit. As in FXC, other errors still leave the text.
    pub text: Option<String>,
    /// Errors, warnings and notes. [`Sources::render`] turns them into text.
    pub diagnostics: Vec<Diagnostic>,
    /// The text that the diagnostics' spans point into.
    pub sources: Sources<'a>,
}

/// Obeys directives and expands macros. The text keeps its line numbers and the pragmas that still matter.
pub fn preprocess<'a>(
    source: Source<'a>,
    options: &Options<'_>,
    resolver: &mut dyn IncludeResolver<'a>,
) -> Preprocessed<'a> {
    let mut preprocessor = Preprocessor::new(source, options, resolver);
    let text = preprocessor.print();
    conclude(preprocessor, text)
}

/// Preprocesses the assembly of models 1 to 3. The list has each token's offset in the text, and its place in the sources.
pub fn preprocess_assembly<'a>(
    source: Source<'a>,
    options: &Options<'_>,
    resolver: &mut dyn IncludeResolver<'a>,
) -> (Preprocessed<'a>, Vec<(u32, Span)>) {
    let mut preprocessor = Preprocessor::new(source, options, resolver);
    let (text, origins) = preprocessor.print_assembly();
    (conclude(preprocessor, text), origins)
}

/// Preprocesses, and gives as the text the string that one macro stands for. The span is the macro's name.
pub fn macro_string<'a>(
    source: Source<'a>,
    name: &str,
    options: &Options<'_>,
    resolver: &mut dyn IncludeResolver<'a>,
) -> (Preprocessed<'a>, Span) {
    let mut preprocessor = Preprocessor::new(source, options, resolver);
    let (text, span) = preprocessor.macro_string(name);
    (conclude(preprocessor, text), span)
}

fn conclude<'a>(preprocessor: Preprocessor<'a, '_>, text: String) -> Preprocessed<'a> {
    let Preprocessor { sources, mut diagnostics, warning_pragmas, is_aborted, .. } = preprocessor;
    warning_pragmas.apply(&mut diagnostics, &sources);
    Preprocessed { text: (!is_aborted).then_some(text), diagnostics, sources }
}
