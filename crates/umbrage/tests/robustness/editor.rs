//! Opens any bytes in the language server, and sends each kind of request. The fuzz targets in `tests/fuzz` share this file.

use std::io::Cursor;
use std::path::Path;

use serde_json::{Value, json};
use umbrage::flags::{Arguments, Syntax};
use umbrage::interface::Interface;
use umbrage::{Diagnostic, NoIncludes, Source, Sources};
use umbrage_lsp::{Compiler, Documents, FrontEndTask, Job};

const METHODS: [&str; 8] = [
    "hover",
    "completion",
    "signatureHelp",
    "definition",
    "references",
    "rename",
    "documentSymbol",
    "codeAction",
];

/// It has no manifest and no includes.
struct OneFile;

fn open<'a>(job: &'a Job, documents: &Documents) -> Result<(Arguments<'a>, Source<'static>), String> {
    let flags = Arguments::parse(Syntax::Both, job.flags.iter().map(String::as_str))?;
    Ok((flags, documents.source(&job.file, || Err("it is not open".into()))?))
}

impl Compiler for OneFile {
    fn plan(&self, _: &Path) -> Result<Vec<Job>, String> {
        Ok(Vec::new())
    }

    fn compile(
        &self,
        job: &Job,
        documents: &Documents,
    ) -> Result<(Sources<'static>, Vec<Diagnostic>), String> {
        let (flags, source) = open(job, documents)?;
        let compilation = flags.compile(source, &mut NoIncludes);
        Ok((compilation.sources, compilation.diagnostics))
    }

    fn interfaces(&self, job: &Job, documents: &Documents) -> [Option<Interface>; 2] {
        let output = open(job, documents)
            .ok()
            .and_then(|(flags, source)| flags.compile(source, &mut NoIncludes).output);
        [output.and_then(|output| Some(*output.interface?)), None]
    }

    fn with_front_end(&self, job: &Job, documents: &Documents, task: FrontEndTask<'_>) -> Result<(), String> {
        let (flags, source) = open(job, documents)?;
        flags.with_front_end(|options| task(source, options, &mut NoIncludes));
        Ok(())
    }
}

/// The last two bytes choose the line and the column that the requests ask about.
pub fn requests(bytes: &[u8]) {
    let [text @ .., line, column] = bytes else { return };
    let text = String::from_utf8_lossy(text);
    let position =
        json!({ "line": usize::from(*line) % (text.lines().count() + 2), "character": column % 96 });
    let params = json!({
        "textDocument": { "uri": "untitled:a.hlsl", "version": 1, "text": text },
        "position": position,
        "range": { "start": position, "end": position },
        "context": { "includeDeclaration": true, "diagnostics": [], "triggerKind": 1, "isRetrigger": false },
        "newName": "other",
    });
    let opening = json!({ "method": "textDocument/didOpen", "params": params });
    let requests =
        METHODS.map(|name| json!({ "id": name, "method": format!("textDocument/{name}"), "params": params }));
    let messages = [json!({ "id": 0, "method": "initialize" }), opening]
        .into_iter()
        .chain(requests)
        .chain([json!({ "id": 0, "method": "shutdown" })]);
    let frame = |message: Value| format!("Content-Length: {}\r\n\r\n{message}", message.to_string().len());
    let mut replies = Vec::new();
    umbrage_lsp::serve(&OneFile, Cursor::new(String::from_iter(messages.map(frame))), &mut replies).unwrap();
    let replies = String::from_utf8(replies).unwrap();
    assert!(!replies.contains("a fault in Umbrage") || text.contains("a fault in Umbrage"), "{replies}");
    assert!(METHODS.iter().all(|name| replies.contains(&format!("\"id\":\"{name}\""))), "{replies}");
}
