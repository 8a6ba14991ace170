//! The command lines in the README and the manual work as written.

use std::fs;
use std::path::Path;

use crate::Folder;

const PIXEL: &str = "float4 tint; float4 main() : SV_Target { return tint; }";
const RAYS: &str = "RWBuffer<uint> hits; [shader(\"raygeneration\")] void start() { hits[0] = 1; }";
const EFFECT: &str =
    "float4 ps() : COLOR { return 1; } technique Main { pass { PixelShader = compile ps_2_0 ps(); } }";

/// The files that the examples name, and how each is made.
fn examples(name: &str, root: &Path) -> Folder {
    let mut sources = ["a.hlsl", "blur.hlsl", "shader.hlsl"].map(|name| (name, PIXEL)).to_vec();
    let example = "crates/umbrage-runner/examples/anti_alias.hlsl";
    let text = fs::read_to_string(root.join(example)).unwrap();
    let sunset = "crates/umbrage/examples/sunset.hlsl";
    let manifest = "[[shader]]\nfile = 'blur.hlsl'\nprofile = 'ps_5_0'";
    let sunset_text = fs::read_to_string(root.join(sunset)).unwrap();
    sources.extend([("shaders.toml", manifest), (sunset, &sunset_text)]);
    sources.extend([("basic.fx", EFFECT), ("rays.hlsl", RAYS), (example, &text)]);
    let folder = Folder::with(name, &sources);
    for (profile, name) in
        [("ps_2_0", "a.cso"), ("ps_5_0", "blur.dxbc"), ("ps_5_0", "shader.dxbc"), ("ps_5_0", "old.dxbc")]
    {
        folder.run(&format!("compile a.hlsl -T {profile} -o {name}")).unwrap();
    }
    for name in ["blur.dxil", "shader.dxil"] {
        fs::copy(root.join("crates/umbrage-dxil/tests/shaders/shade.dxil"), folder.0.join(name)).unwrap();
    }
    folder
}

#[test]
fn each_example_succeeds() {
    let (root, mut count) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."), 0);
    let pages = root.join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    for page in
        pages.filter(|path| path.extension().is_some_and(|it| it == "md")).chain([root.join("README.md")])
    {
        let (folder, text) =
            (examples("manual", &root), fs::read_to_string(&page).unwrap().replace("\\\n", ""));
        let commands = text.lines().filter_map(|line| {
            line.strip_prefix("    umbrage ").or_else(|| line.strip_prefix("    cargo run -p umbrage -- "))
        });
        // Brackets mark a synopsis.
        for command in commands.filter(|command| !command.contains('[')) {
            let words = Vec::from_iter(command.split_whitespace().take_while(|&word| word != "#")).join(" ");
            folder.run(&words).unwrap_or_else(|error| panic!("{}: {words}: {error}", page.display()));
            count += 1;
        }
    }
    assert!(count > 15, "only {count} examples were found");
}

#[test]
fn each_command_s_help_has_examples_that_succeed() {
    let folder = examples("help", &Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."));
    let overview = folder.run("--help").unwrap();
    let commands = overview.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    for command in commands.filter(|&word| word.starts_with(char::is_alphabetic) && word != "help") {
        let help = folder
            .run(&format!("{command} {}", if command.ends_with("xc") { "-help" } else { "--help" }))
            .unwrap();
        let (_, lines) = help.split_once("Examples:\n").unwrap_or_else(|| panic!("{command} has no example"));
        for example in
            lines.lines().filter_map(|line| line.strip_prefix("  umbrage ")).filter(|&it| it != "lsp")
        {
            folder.run(example).unwrap_or_else(|error| panic!("{example}: {error}"));
        }
    }
}
