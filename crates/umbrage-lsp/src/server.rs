//! The protocol: reads messages, answers requests, and compiles whenever no message is waiting.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io::{self, BufRead, ErrorKind, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::{Duration, Instant};

use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self as notified, Notification as NotificationKind};
use lsp_types::request::{self as asked, Request as RequestKind};
use lsp_types::{Diagnostic, MessageType, PublishDiagnosticsParams, ShowMessageParams, Url};
use serde_json::{Value, from_value, json};

use crate::diagnostics::{self, Report};
use crate::documents::{Document, path_of};
use crate::project::{MANIFEST, Project};
use crate::{Compiler, Job, completion, hover, navigation, rename};

/// After an edit, the messages of the jobs that are done by then are shown together.
const PATIENCE: Duration = Duration::from_millis(10);

type Answer = Result<Value, (ErrorCode, String)>;

/// Serves one editor until it says `exit`, or its input ends. It is an error if no `shutdown` came first.
pub fn serve(
    compiler: &dyn Compiler,
    mut input: impl BufRead + Send + 'static,
    output: &mut dyn Write,
) -> io::Result<()> {
    let (sender, messages) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let is_fatal = |error: &io::Error| error.kind() != ErrorKind::InvalidData;
        let read = std::iter::from_fn(|| Message::read(&mut input).transpose());
        read.take_while(|it| !it.as_ref().is_err_and(is_fatal))
            .flatten()
            .try_for_each(|message| sender.send(message).ok())
    });
    let project = Project {
        compiler,
        documents: Default::default(),
        jobs: BTreeMap::new(),
        abilities: None,
        root: None,
        manifests: BTreeMap::new(),
    };
    let mut server = Server {
        project,
        output,
        queue: VecDeque::new(),
        reports: BTreeMap::new(),
        shown: BTreeMap::new(),
        edited: BTreeSet::new(),
        last_edit: Instant::now(),
        is_shut_down: false,
    };
    loop {
        match if server.queue.is_empty() { messages.recv().ok() } else { messages.try_recv().ok() } {
            None if let Some(job) = server.queue.pop_front() => server.compile(job)?,
            None => break,
            Some(Message::Notification(notification)) if notification.method == notified::Exit::METHOD => {
                break;
            }
            Some(Message::Notification(notification)) => server.obey(notification)?,
            Some(Message::Request(request)) => server.answer(request)?,
            Some(Message::Response(_)) => {}
        }
    }
    if server.is_shut_down { Ok(()) } else { Err(io::Error::other("the editor left with no `shutdown`")) }
}

struct Server<'a> {
    project: Project<'a>,
    output: &'a mut dyn Write,
    /// The jobs whose files have changed, most urgent first.
    queue: VecDeque<Job>,
    reports: BTreeMap<Job, Report>,
    /// What the editor was last told of each file.
    shown: BTreeMap<Url, Vec<Diagnostic>>,
    /// The files whose new text it has been told nothing of.
    edited: BTreeSet<Url>,
    last_edit: Instant,
    is_shut_down: bool,
}

/// A fault in the compiler costs one answer, and not the session.
fn contained<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work))
        .map_err(|_| "a fault in Umbrage; standard error has the details".to_owned())
}

fn handle<R: RequestKind>(
    project: &Project,
    params: Value,
    handler: fn(&Project, R::Params) -> Result<R::Result, String>,
) -> Answer {
    let params = from_value(params).map_err(|error| (ErrorCode::InvalidParams, error.to_string()))?;
    let outcome = contained(|| handler(project, params)).map_err(|why| (ErrorCode::InternalError, why))?;
    outcome.map(|result| json!(result)).map_err(|why| (ErrorCode::RequestFailed, why))
}

fn capabilities() -> Value {
    json!({
        "textDocumentSync": { "openClose": true, "change": lsp_types::TextDocumentSyncKind::FULL, "save": true },
        "completionProvider": { "triggerCharacters": [".", ":"] },
        "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
        "hoverProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "renameProvider": true,
        "documentSymbolProvider": true,
        "workspaceSymbolProvider": true,
        "codeActionProvider": true,
    })
}

impl Server<'_> {
    fn send<N: NotificationKind>(&mut self, params: N::Params) -> io::Result<()> {
        Message::from(Notification::new(N::METHOD.to_owned(), params)).write(&mut self.output)
    }

    fn answer(&mut self, Request { id, method, params }: Request) -> io::Result<()> {
        use asked::*;
        let project = &mut self.project;
        let answer = match &*method {
            _ if self.is_shut_down => {
                Err((ErrorCode::InvalidRequest, "the server has been shut down".to_owned()))
            }
            Initialize::METHOD => {
                project.abilities =
                    Some(from_value(params["capabilities"]["textDocument"].clone()).unwrap_or_default());
                let roots = [&params["workspaceFolders"][0]["uri"], &params["rootUri"]];
                project.root = roots.into_iter().find_map(|uri| Some(path_of(&uri.as_str()?.parse().ok()?)));
                Ok(
                    json!({ "capabilities": capabilities(), "serverInfo": { "name": "umbrage", "version": env!("CARGO_PKG_VERSION") } }),
                )
            }
            _ if project.abilities.is_none() => {
                Err((ErrorCode::ServerNotInitialized, "`initialize` must come first".to_owned()))
            }
            Shutdown::METHOD => {
                self.is_shut_down = true;
                Ok(Value::Null)
            }
            Completion::METHOD => handle::<Completion>(project, params, completion::completion),
            SignatureHelpRequest::METHOD => {
                handle::<SignatureHelpRequest>(project, params, completion::signature_help)
            }
            HoverRequest::METHOD => handle::<HoverRequest>(project, params, hover::hover),
            GotoDefinition::METHOD => handle::<GotoDefinition>(project, params, navigation::definition),
            References::METHOD => handle::<References>(project, params, navigation::references),
            DocumentSymbolRequest::METHOD => {
                handle::<DocumentSymbolRequest>(project, params, navigation::document_symbols)
            }
            WorkspaceSymbolRequest::METHOD => {
                handle::<WorkspaceSymbolRequest>(project, params, navigation::workspace_symbols)
            }
            Rename::METHOD => handle::<Rename>(project, params, rename::rename),
            CodeActionRequest::METHOD => {
                handle::<CodeActionRequest>(project, params, diagnostics::quick_fixes)
            }
            _ => Err((ErrorCode::MethodNotFound, format!("`{method}` is not supported"))),
        };
        let response = match answer {
            Ok(result) => Response::new_ok(id, result),
            Err((code, why)) => Response::new_err(id, code as i32, why),
        };
        Message::from(response).write(&mut self.output)
    }

    /// One that is unknown, malformed or out of turn is ignored, since nothing can be answered.
    fn obey(&mut self, Notification { method, params }: Notification) -> io::Result<()> {
        use notified::*;
        let document = &params["textDocument"];
        let uri = document["uri"].as_str().and_then(|uri| uri.parse::<Url>().ok());
        let Some(uri) = uri.filter(|_| self.project.abilities.is_some() && !self.is_shut_down) else {
            return Ok(());
        };
        let (path, version) = (path_of(&uri), from_value(document["version"].clone()).ok());
        let changed =
            params["contentChanges"].as_array().and_then(|changes| changes.last()?["text"].as_str());
        let is_open = self.project.documents.0.contains_key(&path);
        let to_assign = match (&*method, document["text"].as_str().or(changed)) {
            (DidOpenTextDocument::METHOD | DidChangeTextDocument::METHOD, Some(text))
                if !path.ends_with(MANIFEST) =>
            {
                self.project
                    .documents
                    .0
                    .insert(path.clone(), Document { uri: uri.clone(), version, text: text.to_owned() });
                Vec::from_iter((!is_open).then(|| path.clone()))
            }
            (DidSaveTextDocument::METHOD, _) => {
                self.project.jobs.keys().filter(|&open| *open == path || !is_open).cloned().collect()
            }
            (DidCloseTextDocument::METHOD, _) => {
                self.project.documents.0.remove(&path);
                self.project.jobs.remove(&path);
                Vec::new()
            }
            _ => return Ok(()),
        };
        // The manifest may have changed since it was read.
        self.project.manifests.retain(|_, _| to_assign.is_empty());
        for path in &to_assign {
            if let Err(message) = contained(|| self.project.assign(path)).flatten() {
                self.send::<ShowMessage>(ShowMessageParams { typ: MessageType::ERROR, message })?;
            }
        }
        self.schedule(&path, uri)
    }

    /// Queues the jobs that read a file, and those that are new.
    fn schedule(&mut self, path: &Path, uri: Url) -> io::Result<()> {
        let jobs = &self.project.jobs;
        let wanted = BTreeSet::from_iter(jobs.values().flatten());
        self.reports.retain(|job, report| wanted.contains(job) && !report.messages.contains_key(&uri));
        let (urgent, mut seen) = (jobs.get(path).into_iter().flatten(), BTreeSet::new());
        self.queue = urgent
            .chain(wanted)
            .filter(|&job| !self.reports.contains_key(job) && seen.insert(job))
            .cloned()
            .collect();
        self.edited.insert(uri);
        self.last_edit = Instant::now();
        if self.queue.is_empty() { self.publish() } else { Ok(()) }
    }

    fn compile(&mut self, job: Job) -> io::Result<()> {
        let report = contained(|| Report::of(&self.project, &job))
            .unwrap_or_else(|why| Report::of_failure(&self.project, &job, why));
        self.reports.insert(job, report);
        if self.queue.is_empty() || self.last_edit.elapsed() > PATIENCE { self.publish() } else { Ok(()) }
    }

    fn publish(&mut self) -> io::Result<()> {
        let told = self.shown.keys().chain(&self.edited);
        let mut all = BTreeMap::from_iter(told.map(|uri| (uri.clone(), Vec::new())));
        for (uri, message) in self
            .reports
            .values()
            .flat_map(|report| &report.messages)
            .flat_map(|(uri, own)| own.iter().map(move |it| (uri, it)))
        {
            let list = all.entry(uri.clone()).or_default();
            list.extend((!list.contains(message)).then(|| message.clone()));
        }
        for (path, jobs) in &self.project.jobs {
            let (uri, report) = (&self.project.documents.0[path].uri, self.reports.get(&jobs[0]));
            let regions =
                report.iter().flat_map(|report| &report.inactive).filter(|region| region.uri == *uri);
            all.entry(uri.clone())
                .or_default()
                .extend(regions.map(|region| diagnostics::inactive(region.range)));
        }
        for (uri, diagnostics) in &all {
            if self.edited.remove(uri)
                || self.shown.get(uri).map_or(!diagnostics.is_empty(), |shown| shown != diagnostics)
            {
                let version = self.project.documents.0.get(&path_of(uri)).and_then(|open| open.version);
                self.send::<notified::PublishDiagnostics>(PublishDiagnosticsParams::new(
                    uri.clone(),
                    diagnostics.clone(),
                    version,
                ))?;
            }
        }
        all.retain(|_, diagnostics| !diagnostics.is_empty());
        self.shown = all;
        Ok(())
    }
}
