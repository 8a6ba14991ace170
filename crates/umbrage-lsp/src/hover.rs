//! A name's declaration, and what only a compiler knows of it.

use lsp_types::{Hover, HoverContents, HoverParams, MarkupContent, MarkupKind, Url};
use umbrage_base::Span;
use umbrage_hlsl::{Symbol, SymbolClass};
use umbrage_interface::{Interface, Resource, Variable};

use crate::completion::meanings;
use crate::documents::path_of;
use crate::navigation::Occurrence;
use crate::places::{offset_in, word_at};
use crate::project::Project;

/// Its fence is longer than any in the text.
fn code(text: &str) -> String {
    let fence = "`".repeat(3 + text.matches('`').count());
    format!("{fence}hlsl\n{text}\n{fence}")
}

pub(crate) fn hover(project: &Project, request: HoverParams) -> Result<Option<Hover>, String> {
    let at = request.text_document_position_params;
    let (uri, mut paragraphs) = (&at.text_document.uri, Vec::new());
    if let Some(occurrence) = Occurrence::at(project, &at)? {
        paragraphs.push(code(&occurrence.symbol.declaration));
        paragraphs.extend(occurrence.symbol.facts.iter().cloned());
        match occurrence.symbol.class {
            SymbolClass::Macro => paragraphs.extend(expansion(project, uri, &occurrence)?),
            SymbolClass::Global | SymbolClass::Buffer => {
                paragraphs.extend(bindings(project, uri, &occurrence.symbol))
            }
            _ => {}
        }
    } else {
        let text = project.text_of(uri)?;
        let forms = meanings(project, uri, word_at(text, offset_in(text, at.position)))?;
        let forms = Vec::from_iter(forms.into_iter().map(|it| it.declaration)).join("\n");
        paragraphs.extend((!forms.is_empty()).then(|| code(&forms)));
    }
    let formats = project.abilities.as_ref().and_then(|it| it.hover.as_ref()?.content_format.as_ref());
    let (kind, value) = match paragraphs.join("\n\n") {
        text if formats.is_none_or(|it| it.contains(&MarkupKind::Markdown)) => (MarkupKind::Markdown, text),
        text => (
            MarkupKind::PlainText,
            Vec::from_iter(text.lines().filter(|it| !it.starts_with("```"))).join("\n"),
        ),
    };
    let contents = HoverContents::Markup(MarkupContent { kind, value });
    Ok((!paragraphs.is_empty()).then_some(Hover { contents, range: None }))
}

fn expansion(
    project: &Project,
    uri: &Url,
    Occurrence { index, span, symbol, .. }: &Occurrence,
) -> Result<Option<String>, String> {
    let (rest, mut depth) = (index.sources.text(Span { start: span.end, end: u32::MAX }), 0);
    let closes = |letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        letter == ')' && depth == 0
    };
    let has_arguments = !symbol.parameters.is_empty() && rest.trim_start().starts_with('(');
    let call = Span {
        start: span.start,
        end: span.end + rest.find(closes).filter(|_| has_arguments).unwrap_or(0) as u32,
    };
    let text = project.front_end(project.job_of(uri)?, &project.documents, |source, options, includes| {
        umbrage_hlsl::expansion(source, call, options, includes)
    })?;
    Ok((!text.is_empty()).then(|| format!("Here it expands to:\n\n{}", code(&text))))
}

/// The resource that is a symbol or that holds it, and in the latter case its variable.
fn resource_of<'a>(interface: &'a Interface, name: &str) -> Option<(&'a Resource, Option<&'a Variable>)> {
    let is_named = |full: &str| full.split('[').next().and_then(|it| it.rsplit("::").next()) == Some(name);
    let own = interface.resources.iter().find(|it| is_named(&it.name)).map(|resource| (resource, None));
    own.or_else(|| {
        let (buffer, variable) = interface
            .buffers
            .iter()
            .find_map(|buffer| Some((buffer, buffer.variables.iter().find(|it| is_named(&it.name))?)))?;
        Some((interface.resources.iter().find(|it| it.name == buffer.name)?, Some(variable)))
    })
}

/// They are those of the first entry point that uses the symbol.
fn bindings(project: &Project, uri: &Url, symbol: &Symbol) -> Vec<String> {
    let of_job = |job| {
        let [direct3d, vulkan] = project.compiler.interfaces(job, &project.documents);
        let [direct3d, vulkan] =
            [&direct3d, &vulkan].map(|interface| resource_of(interface.as_ref()?, &symbol.name));
        let register = direct3d.map(|(it, _)| {
            format!(
                "Direct3D binds `{}` at `{}{}`, space {}.",
                it.name,
                it.kind.class(),
                it.register,
                it.space
            )
        });
        let binding = vulkan.and_then(|(resource, variable)| {
            let offset =
                variable.map(|it| format!(" There, this is at offset {}.", it.offset)).unwrap_or_default();
            match resource.vulkan.binding {
                _ if resource.vulkan.push_constant => {
                    Some(format!("In Vulkan, `{}` is the push constants.{offset}", resource.name))
                }
                place => place.map(|(set, binding)| {
                    format!("Vulkan binds `{}` at set {set}, binding {binding}.{offset}", resource.name)
                }),
            }
        });
        Vec::from_iter(register.into_iter().chain(binding))
    };
    project
        .jobs
        .get(&path_of(uri))
        .into_iter()
        .flatten()
        .map(of_job)
        .find(|facts| !facts.is_empty())
        .unwrap_or_default()
}
