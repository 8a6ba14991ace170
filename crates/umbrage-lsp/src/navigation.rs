//! Definitions, references and lists of symbols.

use lsp_types::{
    DocumentSymbolParams, DocumentSymbolResponse, GotoDefinitionParams, GotoDefinitionResponse, Location,
    ReferenceParams, SymbolInformation, SymbolKind, TextDocumentPositionParams, WorkspaceSymbolParams,
    WorkspaceSymbolResponse,
};
use umbrage_base::Span;
use umbrage_hlsl::{SourceIndex, Symbol, SymbolClass};

use crate::documents::path_of;
use crate::places::Places;
use crate::project::Project;

/// The name that is written at a position.
pub(crate) struct Occurrence {
    pub(crate) index: SourceIndex<'static>,
    pub(crate) span: Span,
    pub(crate) symbol: Symbol,
    pub(crate) declaration: Option<Location>,
}

impl Occurrence {
    pub(crate) fn at(project: &Project, at: &TextDocumentPositionParams) -> Result<Option<Self>, String> {
        let (index, path) =
            (project.index(project.job_of(&at.text_document.uri)?)?, path_of(&at.text_document.uri));
        let places = Places::new(&index.sources, &project.documents);
        let around =
            |offset| index.occurrences.iter().rfind(|(span, _)| (span.start..=span.end).contains(&offset));
        let Some(&(span, symbol)) = places.offsets(&path, at.position).find_map(around) else {
            return Ok(None);
        };
        let symbol = index.symbols[symbol].clone();
        Ok(Some(Self { declaration: places.location(symbol.span), span, symbol, index }))
    }

    /// Each place in the project where its symbol is named, in order.
    pub(crate) fn references(&self, project: &Project) -> Vec<Location> {
        let mut found = self.references_in(project, &self.index);
        for job in project.all_jobs() {
            if self.symbol.class != SymbolClass::Local
                || self.index.sources.files().iter().any(|file| job.file.ends_with(&file.name))
            {
                found.extend(project.index(job).iter().flat_map(|index| self.references_in(project, index)));
            }
        }
        found.sort_by_key(|place| (place.uri.clone(), place.range.start));
        found.dedup();
        found
    }

    fn references_in(&self, project: &Project, index: &SourceIndex<'static>) -> Vec<Location> {
        let places = Places::new(&index.sources, &project.documents);
        let is_same = |symbol: &Symbol| {
            symbol.name == self.symbol.name && places.location(symbol.span) == self.declaration
        };
        let own = index.occurrences.iter().filter(|it| is_same(&index.symbols[it.1]));
        own.filter_map(|it| places.location(it.0)).collect()
    }
}

pub(crate) fn definition(
    project: &Project,
    request: GotoDefinitionParams,
) -> Result<Option<GotoDefinitionResponse>, String> {
    Ok(Occurrence::at(project, &request.text_document_position_params)?
        .and_then(|it| it.declaration)
        .map(Into::into))
}

pub(crate) fn references(
    project: &Project,
    request: ReferenceParams,
) -> Result<Option<Vec<Location>>, String> {
    Ok(Occurrence::at(project, &request.text_document_position)?.map(|occurrence| {
        let mut found = occurrence.references(project);
        found.retain(|place| {
            request.context.include_declaration || Some(place) != occurrence.declaration.as_ref()
        });
        found
    }))
}

fn listed(
    project: &Project,
    index: &SourceIndex<'static>,
    is_wanted: impl Fn(&Symbol) -> bool,
) -> Vec<SymbolInformation> {
    let places = Places::new(&index.sources, &project.documents);
    let describe = |symbol: &Symbol| {
        let kind = match symbol.class {
            SymbolClass::Global => SymbolKind::VARIABLE,
            SymbolClass::Constant | SymbolClass::Macro => SymbolKind::CONSTANT,
            SymbolClass::Field => SymbolKind::FIELD,
            SymbolClass::Function => SymbolKind::FUNCTION,
            SymbolClass::Type | SymbolClass::Buffer => SymbolKind::STRUCT,
            SymbolClass::Local | SymbolClass::File | SymbolClass::Keyword => return None,
        };
        let (name, container_name, location) =
            (symbol.name.clone(), symbol.owner.clone(), places.location(symbol.span)?);
        #[expect(deprecated, reason = "the struct has no default")]
        Some(SymbolInformation { name, kind, location, container_name, tags: None, deprecated: None })
    };
    in_order(
        index.symbols.iter().filter(|it| !it.name.is_empty() && is_wanted(it)).filter_map(describe).collect(),
    )
}

fn in_order(mut symbols: Vec<SymbolInformation>) -> Vec<SymbolInformation> {
    symbols.sort_by_cached_key(|it| (it.location.uri.clone(), it.location.range.start));
    symbols.dedup();
    symbols
}

pub(crate) fn document_symbols(
    project: &Project,
    request: DocumentSymbolParams,
) -> Result<Option<DocumentSymbolResponse>, String> {
    let (index, path) =
        (project.index(project.job_of(&request.text_document.uri)?)?, path_of(&request.text_document.uri));
    let is_own = |symbol: &Symbol| {
        index.sources.file_at(symbol.span.start).is_some_and(|id| path == *index.sources[id].name)
    };
    Ok(Some(listed(project, &index, is_own).into()))
}

pub(crate) fn workspace_symbols(
    project: &Project,
    request: WorkspaceSymbolParams,
) -> Result<Option<WorkspaceSymbolResponse>, String> {
    let query = request.query.to_lowercase();
    let indices = project.all_jobs().into_iter().filter_map(|job| project.index(job).ok());
    let symbols =
        indices.flat_map(|index| listed(project, &index, |it| it.name.to_lowercase().contains(&query)));
    Ok(Some(WorkspaceSymbolResponse::Flat(in_order(symbols.collect()))))
}
