//! The command lines in the README and the manual work as written, and their links lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};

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

fn pages(root: &Path) -> impl Iterator<Item = PathBuf> {
    let files =
        ["", "docs", "docs/guides", "docs/contributing"].map(|folder| root.join(folder).read_dir().unwrap());
    files
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|it| it == "md"))
}

#[test]
fn each_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        heading
            .trim_start_matches('#')
            .trim()
            .to_lowercase()
            .replace(' ', "-")
            .replace(|it: char| !it.is_alphanumeric() && it != '-', "")
    };
    for page in pages(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")) {
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.starts_with("http")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = fs::read(if file.is_empty() { page.clone() } else { page.with_file_name(file) });
            let has_heading = |bytes: Vec<u8>| {
                String::from_utf8_lossy(&bytes)
                    .lines()
                    .any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            assert!(
                target.is_ok_and(|bytes| heading.is_empty() || has_heading(bytes)),
                "{}: {link}",
                page.display()
            );
        }
    }
}

#[test]
fn each_example_succeeds() {
    let (root, mut count) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."), 0);
    for page in pages(&root) {
        let (folder, text) =
            (examples("manual", &root), fs::read_to_string(&page).unwrap().replace("\\\n", ""));
        let is_guide = page.parent().is_some_and(|folder| folder.ends_with("guides"));
        let commands = text.lines().filter_map(|line| {
            let in_table = line.strip_suffix("` |").and_then(|line| Some(line.split_once("| `umbrage ")?.1));
            let indented = line
                .strip_prefix("    umbrage ")
                .or_else(|| line.strip_prefix("    cargo run -p umbrage -- "));
            indented.or(in_table.filter(|_| is_guide))
        });
        // Brackets mark a synopsis. The language server has tests of its own.
        for command in commands.filter(|&command| !command.contains('[') && command != "lsp") {
            let words = Vec::from_iter(command.split_whitespace().take_while(|&word| word != "#")).join(" ");
            folder.run(&words).unwrap_or_else(|error| panic!("{}: {words}: {error}", page.display()));
            count += 1;
        }
    }
    assert!(count > 50, "only {count} examples were found");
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
