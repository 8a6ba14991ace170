//! The command lines in the README and the manual work as written.

use std::fs;
use std::path::Path;

use crate::Folder;

const PIXEL: &str = "float4 tint; float4 main() : SV_Target { return tint; }";
const RAYS: &str = "RWBuffer<uint> hits; [shader(\"raygeneration\")] void start() { hits[0] = 1; }";
const EFFECT: &str =
    "float4 ps() : COLOR { return 1; } technique Main { pass { PixelShader = compile ps_2_0 ps(); } }";

/// The files that the examples name, and how each is made.
fn examples(root: &Path) -> Folder {
    let mut sources = ["a.hlsl", "blur.hlsl", "shader.hlsl"].map(|name| (name, PIXEL)).to_vec();
    let example = "crates/umbrage-runner/examples/anti_alias.hlsl";
    let text = fs::read_to_string(root.join(example)).unwrap();
    sources.extend([("basic.fx", EFFECT), ("rays.hlsl", RAYS), (example, &text)]);
    let folder = Folder::with("manual", &sources);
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
        let (folder, text) = (examples(&root), fs::read_to_string(&page).unwrap().replace("\\\n", ""));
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
