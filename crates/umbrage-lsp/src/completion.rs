//! Completion and signature help. Both put the front end's cursor in place of a word, and ask what may stand there.

use std::collections::BTreeSet;
use std::ops::Range;

use lsp_types::{
    CompletionItem, CompletionItemKind, CompletionParams, CompletionResponse, ParameterInformation,
    ParameterLabel, SignatureHelp, SignatureHelpParams, SignatureInformation, Url,
};
use umbrage_hlsl::hlsl_ir::system_value_names;
use umbrage_hlsl::{CURSOR, Symbol, SymbolClass};

use crate::places::{offset_in, word_at};
use crate::project::Project;

/// Those that have no meaning to the compiler, but that most shaders use.
const USUAL_SEMANTICS: [&str; 8] =
    ["POSITION", "NORMAL", "TANGENT", "BINORMAL", "TEXCOORD", "COLOR", "BLENDWEIGHT", "BLENDINDICES"];

fn candidates(project: &Project, uri: &Url, word: Range<usize>) -> Result<Vec<Symbol>, String> {
    let (text, mut documents) = (project.text_of(uri)?, project.documents.clone());
    documents.pretend(uri, [&text[..word.start], CURSOR, &text[word.end..]].concat());
    Ok(project.front_end(project.job_of(uri)?, &documents, umbrage_hlsl::index)?.completions)
}

/// What a word may stand for where it is, such as each form of an intrinsic.
pub(crate) fn meanings(project: &Project, uri: &Url, word: Range<usize>) -> Result<Vec<Symbol>, String> {
    let name = &project.text_of(uri)?[word.clone()];
    Ok(candidates(project, uri, word)?
        .into_iter()
        .filter(|it| it.name == name && it.class != SymbolClass::Keyword)
        .collect())
}

/// The text since the end of the last statement or brace.
fn statement_before(text: &str) -> &str {
    text.rsplit([';', '{', '}']).next().unwrap_or(text)
}

pub(crate) fn completion(
    project: &Project,
    request: CompletionParams,
) -> Result<Option<CompletionResponse>, String> {
    let at = request.text_document_position;
    let text = project.text_of(&at.text_document.uri)?;
    let word = word_at(text, offset_in(text, at.position));
    let (before, line) = (
        statement_before(&text[..word.start]).trim_end(),
        text[..word.start].rsplit('\n').next().unwrap_or(""),
    );
    let is_number = |before: &str| {
        before[word_at(before, before.len())].starts_with(|first: char| first.is_ascii_digit())
    };
    if line.contains("//") || before.strip_suffix('.').is_some_and(is_number) {
        return Ok(None);
    }
    let item =
        |label, kind, detail| CompletionItem { label, kind: Some(kind), detail, ..CompletionItem::default() };
    let is_label = ["case ", "default"].iter().any(|keyword| line.trim_start().starts_with(keyword));
    if before.ends_with(':') && !before.ends_with("::") && !before.contains('?') && !is_label {
        let semantics = system_value_names()
            .chain(USUAL_SEMANTICS.into_iter().chain(["register", "packoffset"]).map(str::to_owned));
        return Ok(Some(
            Vec::from_iter(semantics.map(|name| item(name, CompletionItemKind::ENUM_MEMBER, None))).into(),
        ));
    }
    let (mut symbols, mut seen) = (candidates(project, &at.text_document.uri, word)?, BTreeSet::new());
    symbols.retain(|symbol| seen.insert(symbol.name.clone()));
    let items = symbols.into_iter().map(|symbol| {
        let kind = match symbol.class {
            SymbolClass::Global | SymbolClass::Local => CompletionItemKind::VARIABLE,
            SymbolClass::Constant | SymbolClass::Macro => CompletionItemKind::CONSTANT,
            SymbolClass::Field => CompletionItemKind::FIELD,
            SymbolClass::Function => CompletionItemKind::FUNCTION,
            SymbolClass::Type | SymbolClass::Buffer => CompletionItemKind::STRUCT,
            SymbolClass::File | SymbolClass::Keyword => CompletionItemKind::KEYWORD,
        };
        item(symbol.name, kind, Some(symbol.declaration))
    });
    Ok(Some(Vec::from_iter(items).into()))
}

/// Where the innermost open parenthesis of a statement is, and how many of its commas follow.
fn open_call(statement: &str) -> Option<(usize, usize)> {
    let mut open = Vec::new();
    for (at, letter) in statement.char_indices() {
        match letter {
            '(' | '[' => open.push((letter, at, 0)),
            ')' | ']' => _ = open.pop(),
            ',' => open.last_mut().into_iter().for_each(|innermost| innermost.2 += 1),
            _ => {}
        }
    }
    open.into_iter().rfind(|it| it.0 == '(').map(|(_, at, commas)| (at, commas))
}

fn signature(Symbol { declaration, parameters, .. }: &Symbol, takes_offsets: bool) -> SignatureInformation {
    let (mut end, units) =
        (declaration.find('(').unwrap_or(0), |byte: usize| declaration[..byte].encode_utf16().count() as u32);
    let parameters = parameters.iter().filter_map(|parameter| {
        let start = end + declaration[end..].find(parameter)?;
        end = start + parameter.len();
        Some(ParameterInformation {
            label: if takes_offsets {
                ParameterLabel::LabelOffsets([start, end].map(units))
            } else {
                ParameterLabel::Simple(parameter.clone())
            },
            documentation: None,
        })
    });
    SignatureInformation {
        label: declaration.clone(),
        parameters: Some(parameters.collect()),
        documentation: None,
        active_parameter: None,
    }
}

pub(crate) fn signature_help(
    project: &Project,
    request: SignatureHelpParams,
) -> Result<Option<SignatureHelp>, String> {
    let at = request.text_document_position_params;
    let text = project.text_of(&at.text_document.uri)?;
    let before = &text[..offset_in(text, at.position)];
    let statement = statement_before(before);
    let Some((parenthesis, commas)) = open_call(statement) else { return Ok(None) };
    let name_end = before[..before.len() - statement.len() + parenthesis].trim_end().len();
    let mut overloads = meanings(project, &at.text_document.uri, word_at(text, name_end))?;
    overloads.retain(|it| matches!(it.class, SymbolClass::Function | SymbolClass::Macro));
    let settings =
        project.abilities.as_ref().and_then(|it| it.signature_help.as_ref()?.signature_information.as_ref());
    let takes_offsets =
        settings.and_then(|it| it.parameter_information.as_ref()?.label_offset_support) == Some(true);
    Ok((!overloads.is_empty()).then(|| SignatureHelp {
        signatures: overloads.iter().map(|it| signature(it, takes_offsets)).collect(),
        active_signature: overloads.iter().position(|it| it.parameters.len() > commas).map(|at| at as u32),
        active_parameter: Some(commas as u32),
    }))
}
