//! The command lines of `fxc.exe` and `dxc`, whose flags the library's tables hold.

use std::ffi::OsString;
use std::path::Path;

use umbrage::Shift;
use umbrage::files::{self, STANDARD_STREAM, write_all};
use umbrage::flags::{Arguments, Question, Syntax, parse_shift};

use crate::CommandResult;
use crate::messages::MessageFormat;
use crate::request::CompileRequest;

pub(crate) fn run_fxc(arguments: &[OsString]) -> CommandResult {
    let words = words(Syntax::Fxc, arguments)?;
    let arguments = Arguments::parse(Syntax::Fxc, words.iter().map(String::as_str))?;
    run(Syntax::Fxc, CompileRequest::new(arguments, MessageFormat::Fxc))
}

pub(crate) fn run_dxc(arguments: &[OsString]) -> CommandResult {
    let words = words(Syntax::Dxc, arguments)?;
    let mut arguments = Arguments::parse(Syntax::Dxc, words.iter().map(String::as_str))?;
    let beside_input = |extension| arguments.input.unwrap_or(Path::new("")).with_extension(extension);
    let (text, rule) = (beside_input("i"), beside_input("d"));
    arguments.preprocessed = (arguments.only_preprocesses && !arguments.only_lists_dependencies)
        .then(|| arguments.preprocessed.unwrap_or(&text));
    arguments.dependency_file = arguments.dependency_file.or(arguments.wants_dependencies.then_some(&rule));
    if arguments.only_lists_dependencies {
        arguments.dependency_file.get_or_insert(Path::new(STANDARD_STREAM));
    }
    let request = CompileRequest::new(arguments, MessageFormat::Clang);
    run(Syntax::Dxc, CompileRequest { header_type: "unsigned char", ..request })
}

fn run(syntax: Syntax, mut request: CompileRequest<'_>) -> CommandResult {
    let arguments = &mut request.arguments;
    if let Some(question) = arguments.question {
        let answer = match question {
            Question::Help => syntax.help(),
            Question::Version => format!("umbrage {}, in place of DXC 1.9\n", env!("CARGO_PKG_VERSION")),
        };
        return Ok(write_all(&[(Path::new(STANDARD_STREAM), answer.as_bytes())])?);
    }
    // As in FXC, these need no `/dumpbin`.
    arguments.is_compiled |= arguments.profile.is_none() && arguments.edits.needs_byte_code();
    if arguments.products().next().is_none() && arguments.edits.verify_root_signature.is_none() {
        arguments.listing = Some(Path::new(STANDARD_STREAM));
    }
    request.run()
}

/// The words after the program's name, with those of each `@FILE` in its place.
fn words(syntax: Syntax, arguments: &[OsString]) -> CommandResult<Vec<String>> {
    let mut words = Vec::new();
    for argument in &arguments[1..] {
        let word = argument
            .to_str()
            .ok_or_else(|| format!("the argument `{}` is not Unicode", argument.display()))?;
        match word.strip_prefix('@') {
            Some(file) => {
                words.extend(split_words(&umbrage::decode_text(files::read(Path::new(file))?.into())))
            }
            None => words.push(word.to_owned()),
        }
    }
    syntax.use_forward_slashes(&mut words);
    Ok(words)
}

/// The arguments in a response file, where double quotes keep spaces.
fn split_words(text: &str) -> Vec<String> {
    let mut is_quoted = false;
    let words = text.split(|char: char| {
        is_quoted ^= char == '"';
        char.is_whitespace() && !is_quoted
    });
    words.filter(|word| !word.is_empty()).map(|word| word.replace('"', "")).collect()
}

/// Flags of either compiler that say how to compile, and name no file to read or write.
pub(crate) fn parse_compiling_flags(words: &[String]) -> Result<Arguments<'_>, String> {
    let arguments = Arguments::parse(Syntax::Both, words.iter().map(String::as_str))?;
    let others = [arguments.input, arguments.message_file, arguments.dependency_file].into_iter().flatten();
    let names_files = arguments.products().chain(others).chain(arguments.edits.inputs()).next().is_some();
    if names_files || arguments.question.is_some() {
        return Err(
            "`flags` may say only how to compile, and each flag's value is a string of its own".into()
        );
    }
    Ok(arguments)
}

/// The shifts of a list of classes, amounts and spaces.
pub(crate) fn shifts(words: &[String]) -> CommandResult<Vec<Shift>> {
    words.as_chunks().0.iter().map(|[class, amount, space]| Ok(parse_shift(class, amount, space)?)).collect()
}
