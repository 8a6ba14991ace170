//! Times `umbrage lsp` from an edit to its diagnostics, and types files into it line by line.

use std::collections::BTreeSet;
use std::io::BufReader;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Instant;

use lsp_server::{Message, Notification, Request};
use lsp_types::Url;
use serde_json::{Value, json};

use crate::Result;
use crate::jobs::Job;

const MOST_MILLISECONDS: f64 = 50.0;

struct Session {
    server: Child,
    output: BufReader<ChildStdout>,
    uri: Url,
    version: u32,
    faults: u32,
}

impl Session {
    /// Opens a job's file, with a manifest in `scratch` that has only that job.
    fn open(umbrage: &Path, scratch: &Path, folder: &Path, job: &Job) -> Result<(Self, String)> {
        let (file, flags) = (folder.join(job.file), job.options_from(folder));
        let target =
            if job.options.contains("-fspv") || job.options.contains("-fvk") { "spirv" } else { "dxbc" };
        let shader = json!({ "file": file, "entry": job.entry, "profile": job.profile, "targets": [target], "flags": flags });
        std::fs::write(scratch.join("shaders.toml"), toml::to_string(&json!({ "shader": [shader] }))?)?;
        let mut server =
            Command::new(umbrage).arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = BufReader::new(server.stdout.take().ok_or("there is no pipe")?);
        let [root, uri] =
            [scratch, &file].map(|path| Url::from_file_path(path).map_err(|()| "a path is relative"));
        let mut session = Self { server, output, uri: uri?, version: 0, faults: 0 };
        session.ask("initialize", json!({ "rootUri": root? }))?;
        let text = umbrage::decode_text(std::fs::read(file)?.into()).into_owned();
        session.write("didOpen", &text)?;
        Ok((session, text))
    }

    fn exchange(&mut self, message: Message, is_answer: impl Fn(&Message) -> bool) -> Result<()> {
        message.write(self.server.stdin.as_mut().ok_or("there is no pipe")?)?;
        loop {
            let message = Message::read(&mut self.output)?.ok_or("the server has stopped")?;
            self.faults += u32::from(format!("{message:?}").contains("a fault in Umbrage"));
            if is_answer(&message) {
                return Ok(());
            }
        }
    }

    fn ask(&mut self, method: &str, params: Value) -> Result<()> {
        self.exchange(Request::new(0.into(), method.into(), params).into(), |it| {
            matches!(it, Message::Response(_))
        })
    }

    /// Gives the milliseconds until the diagnostics came.
    fn write(&mut self, method: &str, text: &str) -> Result<f64> {
        self.version += 1;
        let (version, mut params) =
            (self.version, json!({ "textDocument": { "uri": self.uri, "version": self.version } }));
        match method {
            "didOpen" => params["textDocument"]["text"] = text.into(),
            _ => params["contentChanges"] = json!([{ "text": text }]),
        }
        let (change, start) = (Notification::new(format!("textDocument/{method}"), params), Instant::now());
        self.exchange(
            change.into(),
            |it| matches!(it, Message::Notification(it) if it.params["version"] == version),
        )?;
        Ok(start.elapsed().as_secs_f64() * 1e3)
    }

    fn type_in(&mut self, text: &str) -> Result<()> {
        for (line, (end, _)) in text.match_indices('\n').enumerate() {
            self.write("didChange", &text[..end])?;
            for method in ["completion", "signatureHelp", "hover"] {
                let position = json!({ "line": line, "character": u32::MAX });
                self.ask(
                    &format!("textDocument/{method}"),
                    json!({ "textDocument": { "uri": self.uri }, "position": position }),
                )?;
            }
        }
        Ok(())
    }

    fn close(mut self) -> Result<u32> {
        self.ask("shutdown", Value::Null)?;
        drop(self.server.stdin.take());
        self.server.wait()?;
        Ok(self.faults)
    }
}

/// Each file's time is the median of some edits.
pub(super) fn run(
    umbrage: &Path,
    scratch: &Path,
    list: &Path,
    typed: usize,
    arguments: &super::Arguments,
) -> Result<bool> {
    let (text, folder) = (std::fs::read_to_string(list)?, std::path::absolute(list)?.with_file_name(""));
    let (mut jobs, mut seen) = (Job::parse_list(&text)?, BTreeSet::new());
    jobs.retain(|job| job.name.contains(&arguments.only) && seen.insert(job.file));
    let (mut times, mut faults, mut lines) = (Vec::new(), 0, 0);
    for (position, job) in jobs.iter().enumerate() {
        let (mut session, text) = Session::open(umbrage, scratch, &folder, job)?;
        let edits =
            (0..arguments.rounds).map(|round| session.write("didChange", &format!("{text}\n// {round}")));
        let mut edits = edits.collect::<Result<Vec<_>>>()?;
        edits.sort_by(f64::total_cmp);
        times.extend(edits.get(edits.len() / 2).map(|&median| (median, job.name)));
        if position * typed / jobs.len() != (position + 1) * typed / jobs.len() {
            session.type_in(&text)?;
            lines += text.lines().count();
        }
        let own = session.close()?;
        if own > 0 {
            println!("{}: {own} faults", job.name);
        }
        faults += own;
    }
    times.sort_by(|a, b| b.0.total_cmp(&a.0));
    times.iter().take(5).for_each(|(time, name)| println!("{time:6.1} ms  {name}"));
    let median = times.get(times.len() / 2).ok_or("there is no job")?.0;
    println!(
        "{median:6.1} ms  the median of {} files\n{lines} lines typed, with {faults} faults",
        times.len()
    );
    Ok(faults == 0 && times[0].0 <= MOST_MILLISECONDS)
}
