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
    let save = |name: &str, text: &str| folder.save(name, text);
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
        (format!("{shader}{shader}name = './a'"), "would both write `out/./a.dxbc`"),
        (format!("{shader}{shader}name = 'A'"), "`out/a.dxbc` is the same file"),
        (format!("{shader}name = 'b/a'\n{shader}name = 'b.\\a'"), "`out/b/a.dxbc` is the same file"),
        (format!("{shader}name = '\u{e9}'\n{shader}name = 'e\u{301}'"), "is the same file"),
        (format!("{shader}name = '../a'"), "must be a path inside the output folder"),
        (format!("{shader}name = 'b/../a'"), "must be a path inside the output folder"),
        (format!("{shader}name = '/'"), "must be a path inside the output folder"),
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

const ONE_SHADER: &str = "[[shader]]\nfile = 'a.hlsl'\nprofile = 'ps_5_0'\n";
const INCLUDING: &str = "#include \"inc/value.h\"\nfloat4 main() : SV_Target { return VALUE; }";

fn small_project(name: &str, manifest: &str) -> Folder {
    let files = [("shaders.toml", manifest), ("a.hlsl", INCLUDING), ("inc/value.h", "#define VALUE 1")];
    Folder::with(name, &files)
}

#[test]
fn no_output_replaces_what_any_shader_reads() {
    let reader = |file: &str| format!("[[shader]]\nfile = '{file}'\nprofile = 'ps_5_0'\nname = 'other'\n");
    for (manifest, other) in
        [("shaders.toml", reader("a.dxbc")), ("shaders.toml", reader("b.hlsl")), ("a.dxbc", String::new())]
    {
        let folder = small_project("inputs", "");
        folder.save("a.dxbc", "float4 main() : SV_Target { return 2; }");
        folder.save("b.hlsl", "#include \"A.DXBC\"");
        folder.save(manifest, &format!("output = '.'\n{ONE_SHADER}{other}"));
        let before = folder.read("a.dxbc");
        let messages = folder.run(&format!("build {manifest} -j1")).unwrap_err();
        assert!(messages.contains("the output `./a.dxbc` would replace the input"), "{messages}");
        assert_eq!(folder.read("a.dxbc"), before);
    }
}

#[test]
fn a_hard_link_to_an_output_keeps_its_contents() {
    let folder = small_project("hard-link", ONE_SHADER);
    folder.save("out/other", "");
    fs::hard_link(folder.0.join("a.hlsl"), folder.0.join("out/a.dxbc")).unwrap();
    folder.run("build").unwrap();
    assert!(folder.read("a.hlsl") == INCLUDING.as_bytes() && folder.read("out/a.dxbc").starts_with(b"DXBC"));
}

#[test]
fn only_its_own_untouched_former_outputs_are_removed() {
    let named =
        |names: &[&str]| String::from_iter(names.iter().map(|it| format!("{ONE_SHADER}name = '{it}'\n")));
    let folder = small_project("former", &named(&["kept", "gone", "edited", "read", "case"]));
    folder.run("build").unwrap();
    folder.save("out/edited.dxbc", "edited");
    let reader = "[[shader]]\nfile = 'out/read.dxbc'\nprofile = 'ps_5_0'\ntargets = ['spirv']";
    folder.save("shaders.toml", &(named(&["kept", "CASE"]) + reader));
    assert!(folder.run("build").unwrap().contains("removed: out/gone.dxbc\n"));
    folder.save("second.toml", &named(&["second"]));
    folder.run("build second.toml").unwrap();

    let mut names =
        Vec::from_iter(fs::read_dir(folder.0.join("out")).unwrap().map(|it| it.unwrap().file_name()));
    names.sort();
    let expected = ".umbrage-build CASE.dxbc edited.dxbc kept.dxbc read.dxbc read.spv second.dxbc";
    assert_eq!(names.join(" ".as_ref()), expected);
}

#[test]
fn an_empty_manifest_says_so() {
    let folder = small_project("empty", "# Nothing yet.");
    assert!(
        folder.run("build").is_ok() && folder.output("build").contains("warning: `shaders.toml` is empty")
    );
}

#[cfg(unix)]
mod on_unix {
    use super::*;

    fn link(folder: &Folder, name: &str, target: &str) {
        _ = fs::remove_file(folder.0.join(name));
        std::os::unix::fs::symlink(target, folder.0.join(name)).unwrap();
    }

    #[test]
    fn links_lead_no_output_astray() {
        for (name, target, message) in [
            ("out/a.dxbc", "../a.hlsl", "outside the output folder"),
            ("out/a.dxbc", "../new", "outside the output folder"),
            ("out/sub", "../inc", "outside the output folder"),
            ("out/.umbrage-build", "../a.hlsl", "outside the output folder"),
            ("out/sub", ".", "`out/a.dxbc` is the same file"),
            ("out/a.dxbc", "sub/a.dxbc", "`out/a.dxbc` is the same file"),
            ("out/a.dxbc", ".umbrage-build", "the record of the build"),
            ("out/a.dxbc", "a.dxbc", "too many symbolic links"),
        ] {
            let folder = small_project("links", &format!("{ONE_SHADER}{ONE_SHADER}name = 'sub/a'"));
            folder.save("out/other", "");
            link(&folder, name, target);
            let messages = folder.run("build").unwrap_err();
            assert!(messages.contains(message), "{name} to {target}: {messages}");
            assert_eq!((folder.read("a.hlsl"), folder.file_count()), (INCLUDING.into(), 4));
        }
    }

    #[test]
    fn the_output_folder_may_be_a_link_but_hides_no_input() {
        let folder = small_project("linked-folder", ONE_SHADER);
        link(&folder, "out", "inc");
        folder.run("build").unwrap();
        link(&folder, "inc/a.dxbc", "value.h");
        assert!(folder.run("build").unwrap_err().contains("would replace the input `inc/value.h`"));
    }

    #[test]
    fn swapping_a_link_between_files_of_one_age_and_length_builds_again() {
        let folder = small_project("swap", ONE_SHADER);
        ["1", "2"].into_iter().for_each(|value| folder.save(value, &format!("#define VALUE {value}")));
        link(&folder, "inc/value.h", "../1");
        // Only then are the files' stamps trusted.
        std::thread::sleep(std::time::Duration::from_millis(2100));
        assert_eq!([counts(&folder), counts(&folder)][1], "0 built, 1 up to date, 0 failed");
        link(&folder, "inc/value.h", "../2");
        folder.run("build").unwrap();
        assert!(folder.run("dis out/a.dxbc").unwrap().contains("l(2.000000"));
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn an_equal_file_in_the_exact_letter_case_brings_its_own_includes() {
        let folder = small_project("spelling", ONE_SHADER);
        fs::remove_dir_all(folder.0.join("inc")).unwrap();
        for (name, value) in [("INC", 1), ("inc", 2)] {
            folder.save(&format!("{name}/value.h"), "#include \"inner.h\"");
            folder.save(&format!("{name}/inner.h"), &format!("#define VALUE {value}"));
            folder.run("build").unwrap();
            assert!(folder.run("dis out/a.dxbc").unwrap().contains(&format!("l({value}.000000")));
        }
    }

    #[test]
    fn a_leftover_draft_does_not_stop_the_build() {
        let folder = small_project("leftover", ONE_SHADER);
        let script = "mkdir out; touch out/.umbrage-$$-0.tmp; exec \"$0\" build";
        let mut command = Command::new("sh");
        command.args(["-c", script, env!("CARGO_BIN_EXE_umbrage")]).current_dir(&folder.0);
        assert!(command.output().unwrap().status.success() && folder.read("out/a.dxbc").starts_with(b"DXBC"));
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

#[test]
fn a_glob_builds_each_file_that_it_matches() {
    let manifest = "[[shader]]\nfile = 'post/**/*.hlsl'\nname = 'all'\nprofile = 'ps_5_0'";
    let source = "float4 main() : SV_Target { return 1; }";
    let folder = Folder::with("glob", &[("shaders.toml", manifest), ("post/notes.txt", "")]);
    assert!(folder.run("build").unwrap_err().contains("matches no file"));
    ["post/blur.hlsl", "post/tone/Map.HLSL"].into_iter().for_each(|name| folder.save(name, source));
    folder.run("build").unwrap();
    assert_eq!(folder.read("out/all/blur.dxbc"), folder.read("out/all/tone/Map.dxbc"));
}
