//! What callers ask for: a checked program, preprocessed text, or an index for an editor.

use umbrage_base::{Diagnostic, Sources, Span};
use umbrage_hlsl_ir::effect::Effect;
use umbrage_hlsl_ir::{FunctionId, Module};
use umbrage_interface::{RootSignature, Subobject, SubobjectContents};

use crate::parse::ParsedSource;
use crate::preprocess::Preprocessor;
use crate::{
    IncludeResolver, Options, Source, SourceIndex, SymbolClass, TokenCache, WarningPragmas, check, parse,
};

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
pub struct Analysis<'a, P = Program> {
    /// `None` if any diagnostic is an error.
    pub program: Option<P>,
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
    let mut only = None;
    analyse_shared(source, &[*options], resolver, None, |_, analysis| only = Some(analysis));
    only.expect("the first options are always served")
}

/// Analyses a source once, for the first of some options and for each of the others that would read it alike. Those may have
/// another entry point, and another stage or target if the source does not ask for that. `take` gets each one's position.
pub fn analyse_shared<'a>(
    source: Source<'a>,
    all: &[Options<'_>],
    resolver: &mut dyn IncludeResolver<'a>,
    cache: Option<&mut TokenCache>,
    mut take: impl FnMut(usize, Analysis<'a>),
) {
    let Some(options) = all.first() else { return };
    let mut preprocessor = Preprocessor::with_cache(source, options, resolver, cache);
    let ParsedSource { ast, paths, syntax_errors } = parse::parse(&mut preprocessor, options.language);
    // As in DXC, a source can opt out by `#undef`.
    let is_defined =
        |name: &&str| preprocessor.names.get(name).is_some_and(|name| preprocessor.macros.is_defined(name));
    let root_signature =
        options.root_signature_macro.filter(is_defined).map(|name| (name, preprocessor.macro_string(name)));
    options.after_stage.inspect(|note| note("parse"));
    preprocessor.save_names();
    let Preprocessor {
        names,
        sources,
        mut diagnostics,
        macros,
        warning_pragmas,
        host_constants,
        uses_stage,
        ..
    } = preprocessor;
    let finish = |mut program: Program,
                  mut diagnostics: Vec<Diagnostic>,
                  sources: Sources<'a>,
                  warning_pragmas: WarningPragmas| {
        root_signature
            .clone()
            .into_iter()
            .for_each(|(name, written)| program.add_root_signature(name, written));
        options.after_stage.inspect(|note| note("check"));
        warning_pragmas.apply(&mut diagnostics, &sources);
        diagnostics
            .iter_mut()
            .for_each(|diagnostic| macros.explain(diagnostic, &sources, &program.module.names));
        let program = (!diagnostics.iter().any(Diagnostic::is_error)).then_some(program);
        Analysis { program, diagnostics, sources, warning_pragmas }
    };
    let (mut module, mut entry_point, mut effect) =
        (Module { names, host_constants, ..Module::default() }, None, None);
    // After an error of the preprocessor, nothing says which declarations are missing.
    let is_preprocessed = !diagnostics.iter().any(Diagnostic::is_error);
    diagnostics.extend(syntax_errors);
    if is_preprocessed {
        let mut checker = check::TypeChecker::run(
            &ast,
            paths,
            options,
            &mut module,
            &mut diagnostics,
            check::Purpose::Compiler,
        );
        for (position, other) in all.iter().enumerate().skip(1) {
            if let Some((program, diagnostics)) = checker.fork(other, uses_stage) {
                take(position, finish(program, diagnostics, sources.clone(), warning_pragmas.clone()));
            }
        }
        (entry_point, effect) = checker.finish();
    }
    // The later stages can have this memory.
    drop(ast);
    take(0, finish(Program { module, entry_point, effect }, diagnostics, sources, warning_pragmas));
}

impl Program {
    fn add_root_signature(&mut self, name: &str, (text, span): (String, Span)) {
        if let Some(entry) = self.entry_point {
            self.module.functions[entry].attributes.get_or_insert_default().root_signature =
                Some((text, span));
        } else {
            let contents =
                SubobjectContents::GlobalRootSignature(RootSignature { text, span, bytes: Vec::new() });
            self.module.subobjects.push(Subobject { name: name.into(), contents });
        }
    }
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
    check::TypeChecker::run(&ast, paths, options, &mut module, &mut errors, check::Purpose::Editor)
        .add_mentions(&mut mentions);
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
