//! `umbrage lsp`, as an editor speaks to it.

use std::collections::BTreeMap;
use std::io::{BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::Folder;

const MANIFEST: &str = "[defaults]\ninclude = ['include']\n[[shader]]\nfile = 'lit.hlsl'\nprofile = 'ps_6_0'\npermutations = { FOG = [false, true] }
[[shader]]\nfile = 'other.hlsl'\nprofile = 'vs_5_0'";
const LIGHT: &str = "#define SCALED(x) ((x) * gain * TWO)
#define TWO 2
struct Light { float3 direction; float2 range; float at(float depth) { return depth * range.x; } };
cbuffer Scene : register(b3) { float gain; Light sun; };
static const int COUNT = 3 * 4;
";
const LIT: &str = "#include \"light.h\"
Texture2D albedo : register(t5);
SamplerState smooth;
float4 main(float2 uv : UV) : SV_Target
{
    /* é😀 */ float shade = SCALED(sun.at(uv.x)) * COUNT;
#if FOG
    shade *= gain;
#endif
    return albedo.Sample(smooth, uv) * lerp(shade, 1, sun.direction.x);
}
";
const OTHER: &str = "#include \"light.h\"\nfloat4 main() : SV_Position { return gain; }";

struct Editor {
    folder: Folder,
    server: Child,
    output: BufReader<ChildStdout>,
    texts: BTreeMap<String, String>,
    diagnostics: BTreeMap<String, Value>,
    version: i32,
}

impl Editor {
    fn new(name: &str, files: &[(&str, &str)]) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_umbrage"));
        let mut server = command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (folder, output) =
            (Folder::with(&format!("lsp-{name}"), files), BufReader::new(server.stdout.take().unwrap()));
        let mut editor =
            Self { folder, server, output, texts: BTreeMap::new(), diagnostics: BTreeMap::new(), version: 0 };
        assert_eq!(editor.request("shutdown", Value::Null), Err("`initialize` must come first".into()));
        let signatures =
            json!({ "signatureInformation": { "parameterInformation": { "labelOffsetSupport": true } } });
        editor
            .request(
                "initialize",
                json!({ "capabilities": { "textDocument": { "signatureHelp": signatures } } }),
            )
            .unwrap();
        editor
    }

    fn on_project(name: &str) -> Self {
        let files = [
            ("shaders.toml", MANIFEST),
            ("include/light.h", LIGHT),
            ("lit.hlsl", LIT),
            ("other.hlsl", OTHER),
        ];
        let mut editor = Self::new(name, &files);
        editor.write("lit.hlsl", LIT);
        editor
    }

    fn uri(&self, file: &str) -> String {
        lsp_types::Url::from_file_path(std::path::absolute(self.folder.0.join(file)).unwrap()).unwrap().into()
    }

    fn send(&mut self, message: impl Into<Message>) {
        message.into().write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    fn receive(&mut self) -> Message {
        let message = Message::read(&mut self.output).unwrap().unwrap();
        if let Message::Notification(Notification { params, .. }) = &message {
            let file = params["uri"].as_str().and_then(|uri| uri.rsplit('/').next());
            self.diagnostics.insert(file.unwrap_or_default().into(), params.clone());
        }
        message
    }

    fn request(&mut self, method: &str, params: Value) -> Result<Value, String> {
        self.send(Request::new(1.into(), method.into(), params));
        loop {
            if let Message::Response(response) = self.receive() {
                return response.response_result.map_err(|error| error.message);
            }
        }
    }

    /// Opens or changes a file, and gives its diagnostics.
    fn write(&mut self, file: &str, text: &str) -> Vec<Value> {
        self.version += 1;
        let document = json!({ "uri": self.uri(file), "version": self.version });
        let earlier = self.texts.insert(file.into(), text.into());
        self.send(match earlier {
            Some(_) => Notification::new(
                "textDocument/didChange".into(),
                json!({ "textDocument": document, "contentChanges": [{ "text": text }] }),
            ),
            None => Notification::new(
                "textDocument/didOpen".into(),
                json!({ "textDocument": { "uri": document["uri"], "version": self.version, "text": text } }),
            ),
        });
        let name = file.rsplit('/').next().unwrap();
        while self.diagnostics.get(name).is_none_or(|it| it["version"] != self.version) {
            self.receive();
        }
        self.diagnostics[name]["diagnostics"].as_array().unwrap().clone()
    }

    /// Asks at the end of the first place in `lit.hlsl` that has some text.
    fn ask(&mut self, method: &str, after: &str, mut params: Value) -> Result<Value, String> {
        let text = &self.texts["lit.hlsl"];
        let lines = Vec::from_iter(text[..text.find(after).unwrap() + after.len()].split('\n'));
        params["position"] =
            json!({ "line": lines.len() - 1, "character": lines[lines.len() - 1].encode_utf16().count() });
        params["textDocument"] = json!({ "uri": self.uri("lit.hlsl") });
        self.request(&format!("textDocument/{method}"), params)
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        _ = self.server.wait();
    }
}

fn place(uri: &Value, range: &Value) -> String {
    format!(
        "{}:{}:{}",
        uri.as_str().unwrap().rsplit('/').next().unwrap(),
        range["start"]["line"],
        range["start"]["character"]
    )
}

fn each(list: &Value, describe: impl Fn(&Value) -> String) -> Vec<String> {
    list.as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn a_mistake_is_shown_with_its_fix_and_goes_when_mended() {
    let mut editor = Editor::on_project("diagnostics");
    let shown = editor.write("lit.hlsl", &LIT.replace("* COUNT", "* CUONT"));
    assert_eq!(
        (&shown[0]["code"], &shown[0]["range"]["start"]),
        (&json!("X3004"), &json!({ "line": 5, "character": 51 }))
    );
    let params = json!({ "range": shown[0]["range"], "context": { "diagnostics": [shown[0]] } });
    let actions = editor.ask("codeAction", "CUONT", params).unwrap();
    assert_eq!(
        actions[0]["edit"]["changes"][editor.uri("lit.hlsl")],
        json!([{ "range": shown[0]["range"], "newText": "COUNT" }])
    );
    let [inactive] = &editor.write("lit.hlsl", LIT)[..] else { panic!() };
    assert_eq!(
        [&inactive["tags"][0], &inactive["range"]["start"]["line"], &inactive["range"]["end"]["line"]],
        [1, 7, 8]
    );
}

#[test]
fn a_header_that_is_not_saved_is_checked_as_its_includer_sees_it() {
    let mut editor = Editor::on_project("header");
    let shown = editor.write("include/light.h", &LIGHT.replace("range.x", "rnage.x"));
    assert!(shown[0]["message"].as_str().unwrap().contains("did you mean `range`?"));
    assert!(editor.write("lit.hlsl", LIT)[0]["message"].as_str().unwrap().starts_with("in an included file"));
}

#[test]
fn names_lead_to_their_definitions_and_uses() {
    let mut editor = Editor::on_project("navigation");
    let definitions = [
        ("#include \"l", "0:0"),
        ("= SCALED", "0:8"),
        ("sun.at", "2:53"),
        ("sun.dir", "2:22"),
        ("(sun", "3:49"),
    ];
    for (after, expected) in definitions {
        let found = editor.ask("definition", after, json!({})).unwrap();
        assert_eq!(place(&found["uri"], &found["range"]), format!("light.h:{expected}"), "{after}");
    }
    let found =
        editor.ask("references", "lerp(sha", json!({ "context": { "includeDeclaration": true } })).unwrap();
    assert_eq!(
        each(&found, |it| place(&it["uri"], &it["range"])),
        ["lit.hlsl:5:20", "lit.hlsl:7:4", "lit.hlsl:9:44"]
    );
    let symbols = editor.ask("documentSymbol", "", json!({})).unwrap();
    assert_eq!(each(&symbols, |it| it["name"].to_string()).concat(), r#""albedo""smooth""main""#);
    assert_eq!(
        editor.request("workspace/symbol", json!({ "query": "direc" })).unwrap()[0]["containerName"],
        "Light"
    );
}

#[test]
fn renaming_reaches_macros_permutations_and_other_files() {
    let mut editor = Editor::on_project("rename");
    editor.write("lit.hlsl", &LIT.replace("shade, 1,", "shade, gain,"));
    let edit = editor.ask("rename", "shade, gain", json!({ "newName": "exposure" })).unwrap();
    let changes = edit["changes"].as_object().unwrap().iter();
    let mut places =
        Vec::from_iter(changes.flat_map(|(uri, edits)| each(edits, |it| place(&json!(uri), &it["range"]))));
    places.sort();
    assert_eq!(places, ["light.h:0:25", "light.h:3:37", "lit.hlsl:7:13", "lit.hlsl:9:51", "other.hlsl:1:37"]);
    for name in ["shade", "sun", "float", "a b"] {
        assert!(editor.ask("rename", "shade, gain", json!({ "newName": name })).is_err(), "{name}");
    }
}

#[test]
fn hover_has_what_only_a_compiler_knows() {
    let mut editor = Editor::on_project("hover");
    let places = ["return albedo", "(sun", "sun.dir", "* COUNT", "= SCALED", "sun.at", "* lerp"];
    let texts = places.map(|after| {
        editor.ask("hover", after, json!({})).unwrap()["contents"]["value"].as_str().unwrap().to_owned()
    });
    insta::assert_snapshot!(texts.join("\n\n"));
}

#[test]
fn completion_and_signatures_work_in_a_statement_that_is_half_written() {
    let mut editor = Editor::on_project("completion");
    let start = &LIT[..LIT.find("    return").unwrap()];
    let cases = [
        ("if (sun.", "direction", "gain"),
        ("float a = max(1, sun.range.", "xy", "z"),
        ("albedo.Sam", "SampleLevel", "Store"),
        ("for (int i = 0; i < sh", "shade", "depth"),
        ("sat", "saturate", "range"),
        ("return ", "SCALED", "range"),
        ("} float4 f() : SV_", "SV_Target", "gain"),
    ];
    for ((typed, wanted, unwanted), rest) in
        cases.into_iter().flat_map(|case| [(case, ""), (case, "\n    return 1;\n}")])
    {
        editor.write("lit.hlsl", &format!("{start}  {typed}{rest}"));
        let labels =
            each(&editor.ask("completion", &format!("endif\n  {typed}"), json!({})).unwrap(), |it| {
                it["label"].as_str().unwrap().into()
            });
        assert!(labels.contains(&wanted.into()) && !labels.contains(&unwanted.into()), "{typed}: {labels:?}");
    }
    let calls = [
        ("sun.at(", "float at(float depth)", 0),
        ("albedo.Sample(smooth, float2(1, 2)", "float4 Sample(SamplerState, float2)", 1),
    ];
    for (typed, label, parameter) in calls {
        editor.write("lit.hlsl", &format!("{start}{typed}\n}}"));
        let help = editor.ask("signatureHelp", &format!("endif\n{typed}"), json!({})).unwrap();
        assert_eq!(
            (&help["signatures"][0]["label"], &help["activeParameter"]),
            (&json!(label), &json!(parameter))
        );
    }
}

#[test]
fn with_no_manifest_the_language_and_the_stage_are_guessed() {
    let mut editor = Editor::new("guess", &[("empty", "")]);
    let sources = [
        "Texture2D t : register(t7); float4 VSMain(uint id : SV_VertexID) : SV_Position { return t[id.xx]; }",
        "float2 pick(bool2 which) { return which ? 1 : 2; }",
        "sampler2D s; float4 main(float2 uv : TEXCOORD) : COLOR { return tex2D(s, uv); }",
    ];
    for (source, name) in sources.into_iter().zip(["lit.hlsl", "old.hlsli", "older.hlsl"]) {
        assert_eq!(editor.write(name, source), Vec::<Value>::new(), "{source}");
    }
    assert!(editor.ask("hover", "return t", json!({})).unwrap().to_string().contains("`t7`"));
}

#[test]
fn a_bad_request_ends_nothing() {
    let mut editor = Editor::on_project("bad");
    editor.server.stdin.as_mut().unwrap().write_all(b"Content-Length: 3\r\n\r\n{{{").unwrap();
    assert!(
        editor.request("no/such/method", Value::Null).is_err()
            && editor.request("textDocument/hover", json!([1])).is_err()
    );
    let params = json!({ "textDocument": { "uri": editor.uri("lit.hlsl") }, "position": { "line": 5, "character": u32::MAX } });
    assert_eq!(editor.request("textDocument/hover", params), Ok(Value::Null));
    for end in (0..LIT.len()).filter(|&end| LIT.is_char_boundary(end)) {
        editor.write("lit.hlsl", &LIT[..end]);
        editor.ask("completion", &LIT[..end], json!({})).unwrap();
    }
    editor.request("shutdown", Value::Null).unwrap();
    assert_eq!(editor.ask("hover", "", json!({})), Err("the server has been shut down".into()));
    editor.send(Notification::new("exit".into(), ()));
    assert!(editor.server.wait().unwrap().success());
}
