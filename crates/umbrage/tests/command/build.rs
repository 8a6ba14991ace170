//! `umbrage build`, dependency files and JSON messages.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::Folder;

const LIT: &str = "#include \"tint.h\"
float4 vs(float4 p : P) : SV_Position { return p; }
float4 ps() : SV_Target { return TINT * LIGHTS; }";

const MANIFEST: &str = r#"
[defaults]
include = ["first", "second"]

[[shader]]
file = "lit.hlsl"
entries = { vs = "vs_5_0", ps = "ps_5_0" }
targets = ["dxbc", "spirv"]
permutations = { LIGHTS = [1, 2] }

[[shader]]
file = "flat.hlsl"
profile = "ps_4_0"
defines = { VALUE = 0.5 }
"#;

fn project(name: &str) -> Folder {
    let files = [
        ("shaders.toml", MANIFEST),
        ("lit.hlsl", LIT),
        ("flat.hlsl", crate::SHADER),
        ("first/other.h", ""),
        ("second/tint.h", "#define TINT 3"),
    ];
    Folder::with(name, &files)
}

fn counts(folder: &Folder) -> String {
    let output = folder.run("build").unwrap();
    output.lines().last().unwrap().split(", in").next().unwrap().to_owned()
}

#[test]
fn each_output_is_what_the_command_gives() {
    let folder = project("outputs");
    let report = folder.run("build ROOT/shaders.toml").unwrap();
    assert!(report.contains("equal: out/lit.vs.LIGHTS-1.spv, out/lit.vs.LIGHTS-2.spv\n"), "{report}");
    folder.run("fxc lit.hlsl -T ps_5_0 -E ps -DLIGHTS=2 -Isecond -Fo lit.dxbc").unwrap();
    folder.run("fxc flat.hlsl -T ps_4_0 -DVALUE=0.5 -Fo flat.dxbc").unwrap();
    assert_eq!(folder.read("out/lit.ps.LIGHTS-2.dxbc"), folder.read("lit.dxbc"));
    assert_eq!(folder.read("out/flat.dxbc"), folder.read("flat.dxbc"));
}

#[test]
fn only_what_changed_is_built() {
    let folder = project("changes");
    let save = |name: &str, text: &str| fs::write(folder.0.join(name), text).unwrap();
    assert_eq!(counts(&folder), "9 built, 0 up to date, 0 failed");
    save("lit.hlsl", LIT);
    assert_eq!(counts(&folder), "0 built, 9 up to date, 0 failed");
    save("second/tint.h", "#define TINT 4");
    assert_eq!(counts(&folder), "8 built, 1 up to date, 0 failed");
    // It comes earlier in the search.
    save("first/Tint.h", "#define TINT 5");
    assert_eq!(counts(&folder), "8 built, 1 up to date, 0 failed");
    save("out/flat.dxbc", "damaged");
    assert_eq!(counts(&folder), "1 built, 8 up to date, 0 failed");
    save("shaders.toml", &format!("\u{feff}{}", MANIFEST.replace("0.5", "1").replace('\n', "\r\n")));
    assert_eq!(counts(&folder), "1 built, 8 up to date, 0 failed");
    save("out/.umbrage-build", "damaged");
    assert_eq!(counts(&folder), "9 built, 0 up to date, 0 failed");
}

#[test]
fn a_bad_shader_keeps_its_output_and_stops_no_other() {
    let folder = project("bad-shader");
    folder.run("build").unwrap();
    let (flat, lit) = (folder.read("out/flat.dxbc"), folder.read("out/lit.ps.LIGHTS-1.dxbc"));
    fs::write(folder.0.join("flat.hlsl"), "float4 main() : SV_Target { return missing; }").unwrap();
    fs::write(folder.0.join("second/tint.h"), "#define TINT 4").unwrap();
    for _ in 0..2 {
        let messages = folder.run("build").unwrap_err();
        assert!(
            messages.contains("X3004") && messages.contains("`out/flat.dxbc` was not built"),
            "{messages}"
        );
    }
    assert_eq!(folder.read("out/flat.dxbc"), flat);
    assert_ne!(folder.read("out/lit.ps.LIGHTS-1.dxbc"), lit);
}

#[test]
fn a_bad_manifest_is_named() {
    let shader = "[[shader]]\nfile = 'a.hlsl'\nprofile = 'ps_5_0'\n";
    for (text, message) in [
        (format!("{shader}{shader}"), "would both write `out/a.dxbc`"),
        (format!("{shader}entri = 'ps'"), "unknown field `entri`"),
        (format!("{shader}[[shader]]\nfile = 'b.hlsl'"), "shaders.toml(4): this shader has no `profile`"),
        (format!("{shader}permutations = {{ A = [] }}"), "has no values for `A`"),
        (format!("{shader}flags = ['-Fo', 'a.hlsl']"), "`flags` may say only how to compile"),
    ] {
        let folder = Folder::with("manifest", &[("shaders.toml", &text), ("a.hlsl", "")]);
        let messages = folder.run("build").unwrap_err();
        assert!(messages.contains(message), "{messages}");
    }
}

#[test]
fn watching_builds_again_on_a_save() {
    let folder = project("watch");
    let mut command = Command::new(env!("CARGO_BIN_EXE_umbrage"));
    let mut child =
        command.args(["build", "--watch"]).current_dir(&folder.0).stdout(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines().map_while(Result::ok);
    let mut summaries = lines.filter(|line| line.contains(" built, "));
    let first = summaries.next();
    fs::write(folder.0.join("new"), "float4 main() : SV_Target { return 2; }").unwrap();
    fs::rename(folder.0.join("new"), folder.0.join("flat.hlsl")).unwrap();
    let second = summaries.next();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(first.unwrap().starts_with("9 built") && second.unwrap().starts_with("1 built, 8 up to date"));
}

#[test]
fn a_dependency_file_names_what_was_read() {
    let source = "#include \"my $1 #2.h\"\n#include \"my $1 #2.h\"\nfloat4 main() : SV_Target { return 1; }";
    let folder = Folder::with("depfile", &[("a.hlsl", source), ("inc/my $1 #2.h", "")]);
    folder.run("compile a.hlsl -T ps_5_0 -Iinc -o a.spv --depfile a.d").unwrap();
    assert_eq!(folder.read("a.d"), b"a.spv: \\\n  a.hlsl \\\n  inc/my\\ $$1\\ \\#2.h\n");
    assert!(
        folder
            .run("compile a.hlsl -T ps_5_0 -Iinc -o a!=b.spv --depfile a.d")
            .unwrap_err()
            .contains("cannot name")
    );
}

#[test]
fn json_messages_are_one_object_a_line() {
    let folder =
        Folder::with("json", &[("a.hlsl", "float4 main() : SV_Target\n{ return \"x\\\"\" + nothing; }")]);
    for (file, code, line) in [("a.hlsl", Some("X3004"), Some(2)), ("missing.hlsl", None, None)] {
        let text =
            folder.run(&format!("compile {file} -T ps_5_0 -o a.spv --message-format json")).unwrap_err();
        let messages: Vec<serde_json::Value> =
            text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        assert_eq!((messages[0]["code"].as_str(), messages[0]["place"]["line"].as_u64()), (code, line));
    }
}
