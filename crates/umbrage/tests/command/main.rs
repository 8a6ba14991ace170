//! Runs the command as users and build scripts do.

#![cfg(feature = "cli")]

mod build;
mod direct3d_9;
mod dxc;
mod dxil;
mod effects;
mod lsp;
mod manual;
mod messages;
mod model_6;
mod pictures;
mod snapshots;
mod stand_ins;
mod text_targets;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const SHADER: &str = "float4 main() : SV_Target { return VALUE; }\n";

struct Folder(PathBuf);

impl Folder {
    fn with(name: &str, files: &[(&str, &str)]) -> Self {
        let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("command-{name}"));
        _ = fs::remove_dir_all(&root);
        let folder = Self(root);
        files.iter().for_each(|(name, text)| folder.save(name, text));
        folder
    }

    fn save(&self, name: &str, text: &str) {
        fs::create_dir_all(self.0.join(name).parent().unwrap()).unwrap();
        fs::write(self.0.join(name), text).unwrap();
    }

    /// Standard output, or on failure standard error. `ROOT` in an argument is the folder's absolute path.
    fn run(&self, arguments: &str) -> Result<String, String> {
        let output = self.execute(arguments);
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
    }

    /// Standard output and then standard error, whatever the status.
    fn output(&self, arguments: &str) -> String {
        let output = self.execute(arguments);
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
    }

    fn execute(&self, arguments: &str) -> std::process::Output {
        let arguments =
            arguments.split(' ').map(|argument| argument.replace("ROOT", self.0.to_str().unwrap()));
        Command::new(env!("CARGO_BIN_EXE_umbrage")).args(arguments).current_dir(&self.0).output().unwrap()
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.join(name)).unwrap()
    }

    fn file_count(&self) -> usize {
        fs::read_dir(&self.0).unwrap().count()
    }
}

#[test]
fn every_spelling_gives_the_same_code() {
    let folder =
        Folder::with("spellings", &[("a.hlsl", SHADER), ("flags", "/T ps_5_0\r\n\"/DVALUE=1 + 1\"")]);
    folder.run("compile a.hlsl -T ps_5_0 -DVALUE=2 -o a.dxbc").unwrap();
    let code = |name| folder.run(&format!("fxc /dumpbin {name}")).unwrap();
    assert!(code("a.dxbc").contains("mov o0.xyzw, l(2.000000"));
    for arguments in [
        "fxc -T ps_5_0 -E main -D VALUE=2 -Fo b.dxbc a.hlsl",
        "fxc /nologo /tps_5_0 ROOT/a.hlsl /Emain /DVALUE=4/2 /FOROOT/b.dxbc",
        "fxc /T:ps_5_0 -E:main /D:VALUE=1?2:3 /I:. /Fo:ROOT/b.dxbc a.hlsl",
        "fxc /T: ps_5_0 /DVALUE=2 /Fo:b.dxbc /force_rootsig_ver:rootsig_1_0 -fvk-b-shift:1 all a.hlsl",
        "fxc @flags a.hlsl /Fob.dxbc",
    ] {
        folder.run(arguments).unwrap();
        assert_eq!(code("b.dxbc"), code("a.dxbc"), "{arguments}");
        fs::remove_file(folder.0.join("b.dxbc")).unwrap();
    }
    folder.run("compile a.hlsl -T ps_5_0 -DVALUE -o a.spv").unwrap();
    folder.run("fxc a.hlsl -T ps_5_0 -DVALUE -spirv -Fo b.spv").unwrap();
    assert_eq!(folder.read("a.spv")[..4], 0x0723_0203_u32.to_le_bytes());
    assert_eq!(folder.read("a.spv"), folder.read("b.spv"));
    assert!(folder.run("reflect a.spv").unwrap_err().contains("`a.spv` is SPIR-V"));
}

#[test]
fn a_script_for_windows_names_its_folders() {
    let shader =
        "float4 main(float x : X, float y : Y) : SV_Target { return pow(1 - saturate(x), y) * VALUE; }";
    let folder = Folder::with("backslashes", &[("in/a.hlsl", shader), ("out/old", "")]);
    folder.run(r"fxc in\a.hlsl /WX /Tps_5_0 /D VALUE='\n' /Foout\a.o /Fc out\a.asm").unwrap();
    assert!(String::from_utf8(folder.read("out/a.asm")).unwrap().contains("l(10.000000"));
    assert!(folder.read("out/a.o").starts_with(b"DXBC"));
}

#[cfg(unix)]
#[test]
fn the_colon_of_a_drive_is_part_of_its_path() {
    let folder = Folder::with("drive", &[("a.hlsl", SHADER), ("C:/old", "")]);
    folder.run(r"fxc a.hlsl /T:ps_5_0 /DVALUE /FoC:\a.cso /Fc:C:\a.asm").unwrap();
    assert!(folder.read("C:/a.cso").starts_with(b"DXBC") && folder.read("C:/a.asm").starts_with(b"//"));
}

#[test]
fn asking_for_a_debug_file_gives_a_warning() {
    let folder = Folder::with("debug-file", &[("a.hlsl", SHADER)]);
    folder.run("fxc a.hlsl /T ps_5_0 /DVALUE /WX /Fd a.pdb /Fe log").unwrap();
    assert_eq!(folder.read("log"), b"warning X9900: not supported: debug files, so `/Fd` writes nothing\n");
    assert_eq!(folder.file_count(), 2);
}

#[test]
fn the_header_holds_the_code() {
    let folder = Folder::with("header", &[("a.hlsl", SHADER)]);
    folder.run("fxc a.hlsl /Tps_5_0 /DVALUE /Fo a.o /Fh a.h /Vn tint").unwrap();
    let header = String::from_utf8(folder.read("a.h")).unwrap();
    let (listing, array) = header.split_once("#endif\n\nconst BYTE tint[] =\n{\n").unwrap();
    assert!(listing.starts_with("#if 0\n") && listing.contains("\nps_5_0\n"));
    let bytes: Vec<u8> =
        array.trim_end_matches("};\n").split(',').map(|it| it.trim().parse().unwrap()).collect();
    assert_eq!(bytes, folder.read("a.o"));
    assert!(folder.run("fxc a.hlsl /Tps_5_0 /DVALUE /Fh b.h /Vn a;b").unwrap_err().contains("cannot name"));
}

#[test]
fn includes_are_found_as_on_windows() {
    let files = [
        ("src/a.hlsl", "#include \"SUB\\First.h\"\n#include <far.h >\n"),
        ("src/sub/first.h", "#include \"second.h\"\n#include \"missing/../beside.h\"\n"),
        ("src/sub/second.h", "near"),
        ("src/second.h", "wrong"),
        ("src/beside.h", "beside"),
        ("src/far.h/hidden", ""),
        ("lib/far.h", "far"),
        ("b.hlsl", "#include \"lib\""),
    ];
    let folder = Folder::with("includes", &files);
    let text = folder.run("fxc /P - /I lib src/a.hlsl").unwrap();
    assert_eq!(
        text.lines().filter(|line| !line.starts_with('#')).collect::<Vec<_>>(),
        ["near", "beside", "far"]
    );
    let error = folder.run("fxc /P - b.hlsl").unwrap_err();
    assert!(error.starts_with("b.hlsl(1,1): error X1507: ") && error.contains("it is a folder"), "{error}");
}

#[test]
fn a_failure_says_why_and_changes_no_file() {
    let folder = Folder::with("failure", &[("a.hlsl", SHADER), ("old.o", "old")]);
    for (arguments, cause) in [
        ("fxc a.hlsl /T ps_5_0 /Fo old.o /Fh a.h", "a.hlsl(1,36): error X3004: "),
        ("fxc a.hlsl /T ps_5_0 /DVALUE=float4(1,2,3,4).xyzw.xy.xxxx+(1,2) /WX /Fo old.o", "error X3081: "),
        ("fxc a.hlsl /T ps_5_0 /DVALUE /Fo old.o /Fh missing/a.h", "cannot write `missing/a.h`"),
        ("fxc a.hlsl /T ps_5_0 /DVALUE /Fo ./a.hlsl", "would replace the input"),
        ("fxc /tmp/no/such.hlsl /T ps_5_0", "cannot read `/tmp/no/such.hlsl`"),
        ("fxc a.hlsl /T ps_9_0", "unknown profile"),
        ("fxc a.hlsl -bogus", "unknown flag `-bogus`"),
        ("fxc /Zq a.hlsl", "unknown flag `/Zq`"),
        ("fxc a.hlsl b.hlsl", "are both taken as the input file"),
        ("fxc /P a.hlsl", "the file after `/P` is the output"),
        ("fxc a.hlsl /T ps_5_0 /DVALUE /Fo old.o /Fh ./old.o", "two outputs would be written to `./old.o`"),
        ("fxc a.hlsl /T ps_5_0 /DVALUE=flaot4(1,2,3,4)", "did you mean `float4`?"),
        ("fxc a.hlsl /T ps_5_0 /DVALUE=1;Texture2d/**/t", "did you mean `Texture2D`?"),
        ("dis a.hlsl", "`a.hlsl` is not Direct3D byte code"),
        ("run a.hlsl -T ps_5_0 -DVALUE --level-9", "needs a shader of a level 9 profile"),
        ("diff a.hlsl a.hlsl -T ps_5_0 -DVALUE --level-9", "needs a shader of a level 9 profile"),
        ("fxc a.hlsl /T", "needs a value"),
        ("compile a.hlsl -T ps_5_0 -o old.o", "1 | float4 main()"),
        ("compile a.hlsl -T ps_5_0 -o a.txt", "give `--target`"),
    ] {
        let error = folder.run(arguments).unwrap_err();
        assert!(error.contains(cause), "{arguments}: {error}");
        assert_eq!((folder.read("old.o"), folder.file_count()), (b"old".to_vec(), 2), "{arguments}");
    }
}

#[test]
fn root_signatures_compile_from_a_macro() {
    let folder = Folder::with("root", &[("a.hlsl", "#define RS \"CBV(b0), \" \"SRV(t0)\"")]);
    folder.run("fxc a.hlsl /T rootsig_1_1 /E RS /Fo a.o").unwrap();
    assert!(folder.read("a.o").windows(4).any(|tag| tag == b"RTS0"));
    assert!(folder.run("fxc a.hlsl /T rootsig_1_1 /E Other /Fo a.o").unwrap_err().contains("X3501"));
}

#[test]
fn run_and_diff_execute_shaders() {
    let shader = "float factor;\nfloat2 main(float2 size : SIZE) : AREA { return size OP factor; }";
    let folder = Folder::with("running", &[("a.hlsl", shader)]);
    let run = |values| folder.run(&format!("run a.hlsl -T vs_5_0 -DOP=* --set factor=3 --set {values}"));
    assert!(run("size=1,2").unwrap().contains("[3.0] AREA0.xy = 3.0, 6.0\n"));
    assert!(run("size=1,2,3").unwrap_err().contains("`size` takes 2 values, not 3"));
    assert!(run("width=1").unwrap_err().contains("no uniform or input named `width`"));

    folder.run("compile a.hlsl -T vs_5_0 -DOP=* -o a.dxbc").unwrap();
    assert!(folder.run("diff a.dxbc a.hlsl -DOP=*").unwrap().starts_with("equal in 128 runs"));
    assert_eq!(folder.run("diff a.dxbc a.hlsl -DOP=+"), Err(String::new()));
}

#[test]
fn diff_reaches_the_constants_that_either_shader_compares_with() {
    let shader = |statement: &str| {
        format!(
            "int mode, other; float level; float4 main(float4 p : POSITION) : SV_Position {{ {statement} return p; }}"
        )
    };
    for (profile, statement) in [
        ("vs_5_0", "if (mode == 100) p.x += 1;"),
        ("vs_5_0", "if (mode == 1000 && other == -77) p.x += 1;"),
        ("vs_5_0", "if ((mode >> 8 & 255) == 201) p.x += 1;"),
        ("vs_5_0", "[forcecase] switch (mode) { case 3: p.x += 0; break; case 7001: p.x += 1; break; }"),
        ("vs_5_0", "if (level * 4 > 1e6) p.x += 1;"),
        ("vs_5_0", "if (p.y < -5000) p.x += 1;"),
        ("vs_2_0", "if (mode == 100) p.x += 1;"),
        ("vs_3_0", "if (level == 123.5) p.x += 1;"),
    ] {
        let folder = Folder::with("compared", &[("a.hlsl", &shader(statement)), ("b.hlsl", &shader(""))]);
        for shaders in ["a.hlsl b.hlsl", "b.hlsl a.hlsl"] {
            let report = folder.output(&format!("diff {shaders} -T {profile}"));
            assert!(report.starts_with("different"), "{statement}, {shaders}: {report}");
        }
    }
}

#[test]
fn diff_says_how_much_of_the_code_ran() {
    let shader = "uint n; float main(float x : X) : Y { [branch] if (TEST) x = sin(x); return x; }";
    let folder = Folder::with("coverage", &[("a.hlsl", shader)]);
    let report = |test| folder.run(&format!("diff a.hlsl a.hlsl -T vs_5_0 -DTEST={test}")).unwrap();
    assert!(report("n==4321").contains("\n100% of the first shader's instructions ran, and 100% of"));
    assert!(!report("n*n==2").contains("100%"));
}

#[test]
fn byte_code_is_listed_assembled_and_translated() {
    let folder = Folder::with("byte-code", &[("a.hlsl", SHADER), ("bad.asm", "ps_5_0\nmov o0.x, q0")]);
    folder.run("compile a.hlsl -T ps_5_0 -DVALUE=1e-9 -o a.dxbc").unwrap();
    folder.run("dis --exact a.dxbc -o a.asm").unwrap();
    folder.run("asm a.asm -o b.dxbc").unwrap();
    assert!(folder.run("dis --exact b.dxbc").unwrap().contains("mov o0.xyzw, l(1e-9,1e-9,1e-9,1e-9)"));
    folder.run("compile a.dxbc -o a.spv").unwrap();
    folder.run("compile b.dxbc -o b.spv").unwrap();
    assert_eq!(folder.read("a.spv"), folder.read("b.spv"));

    assert!(folder.run("asm bad.asm -o c.dxbc").unwrap_err().contains("bad.asm:2:11"));
    fs::write(folder.0.join("cut.dxbc"), &folder.read("a.dxbc")[..100]).unwrap();
    assert!(folder.run("compile cut.dxbc -o c.spv").unwrap_err().contains("offset 0x64: it is cut short"));
}

#[test]
fn reflection_gives_what_the_module_has() {
    let text =
        "[[vk::constant_id(3)]] const float gain = 2; float bias; [[vk::binding(0)]] Buffer<float> cells;
        float main() : SV_Target { return gain + bias + cells[0]; }";
    let folder = Folder::with("reflect-module", &[("a.hlsl", text)]);
    let facts = |flags: &str| {
        let json: serde_json::Value =
            folder.run(&format!("reflect a.hlsl {flags}")).unwrap().parse().unwrap();
        let bias = json["buffers"][0]["variables"].as_array().unwrap().last().unwrap()["offset"].to_string();
        [
            bias,
            json["resources"][0]["vulkan"]["binding"].to_string(),
            json["resources"][1]["vulkan"]["binding"].to_string(),
        ]
    };
    assert_eq!(facts("-T ps_5_0"), ["4", "0", "1"]);
    assert_eq!(facts("-T ps_5_0 --target spirv"), ["0", "0", "1"]);
    assert_eq!(facts("-T ps_6_0"), ["0", "0", "1"]);
}

#[test]
fn reflection_is_json() {
    let text =
        "cbuffer Scene : register(b2) { float3 sun; float gain = 2; } RWStructuredBuffer<float2> points;
        [numthreads(8, 4, 1)] void main() { points[points.IncrementCounter()] = gain; }";
    let folder = Folder::with("reflect", &[("a.hlsl", text)]);
    folder.run("compile a.hlsl -T cs_5_0 -o a.dxbc").unwrap();
    let printed = folder.run("reflect a.dxbc").unwrap();
    assert_eq!(folder.run("reflect a.hlsl -T cs_5_0").unwrap(), printed);

    let json: serde_json::Value = printed.parse().unwrap();
    let expected = [
        ("/state/thread_group", "[8,4,1]"),
        ("/buffers/0/variables/0/used", "false"),
        ("/buffers/0/variables/1/offset", "12"),
        ("/buffers/0/variables/1/default", "[1073741824]"),
        ("/resources/0/stride", "8"),
        ("/resources/0/vulkan", r#"{"set":0,"binding":3,"counter_binding":4}"#),
        ("/resources/1/vulkan/binding", "10"),
    ];
    for (pointer, value) in expected {
        assert_eq!(json.pointer(pointer).unwrap().to_string(), value, "{pointer}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_output_keeps_its_link_and_its_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = Folder::with("link", &[("a.hlsl", SHADER)]);
    let (link, file) = (folder.0.join("link.o"), folder.0.join("real.o"));
    symlink("real.o", &link).unwrap();
    folder.run("fxc a.hlsl /Tps_5_0 /DVALUE=1 /Fo link.o").unwrap();
    let old = folder.read("real.o");
    fs::set_permissions(&file, fs::Permissions::from_mode(0o600)).unwrap();
    let error = folder.run("fxc a.hlsl /Tps_5_0 /DVALUE=2 /Fo link.o /Fh /dev/full").unwrap_err();
    assert!(error.contains("No space left") && folder.read("real.o") == old, "{error}");
    folder.run("fxc a.hlsl /Tps_5_0 /DVALUE=2 /Fo link.o").unwrap();
    assert!(link.is_symlink() && folder.read("real.o") != old);
    assert_eq!((file.metadata().unwrap().permissions().mode() & 0o777, folder.file_count()), (0o600, 3));
}

#[test]
fn assembly_may_end_its_lines_in_any_way() {
    let folder = Folder::with("endings", &[("a.hlsl", SHADER)]);
    let newer = folder.run("fxc a.hlsl /Tps_5_0 /DVALUE=1").unwrap();
    for listing in ["ps.1.1\n; white\ndef c0, 1, 1, 1, 1\nmov r0, c0\n", &newer] {
        let [unix, windows, mac] = ["\n", "\r\n", "\r"].map(|ending| {
            fs::write(folder.0.join("a.asm"), listing.replace('\n', ending)).unwrap();
            folder.run("asm a.asm -o a.o").map(|_| folder.read("a.o")).unwrap()
        });
        assert!(unix == windows && unix == mac);
    }
}

#[test]
fn a_name_in_an_effect_stays_on_its_line() {
    let folder = Folder::with("names", &[("a.fx", "float aXbXc : dXe; technique fXg { pass {} }")]);
    folder.run("fxc a.fx /T fx_2_0 /Fo a.o").unwrap();
    let broken =
        Vec::from_iter(folder.read("a.o").into_iter().map(|byte| if byte == b'X' { b'\n' } else { byte }));
    fs::write(folder.0.join("a.o"), broken).unwrap();
    let listing = folder.run("dis a.o").unwrap();
    assert!(listing.contains(r"float a\nb\nc : d\ne;") && listing.contains(r"technique f\ng"), "{listing}");
}

#[test]
#[cfg(target_os = "linux")]
fn help_that_cannot_be_written_is_a_failure() {
    for arguments in ["--help", "--version", "fxc /?", "vkd3d-compiler --help", "vkd3d-dxbc --help"] {
        let full = fs::File::options().write(true).open("/dev/full").unwrap();
        let output = Command::new(env!("CARGO_BIN_EXE_umbrage"))
            .args(arguments.split(' '))
            .stdout(full)
            .output()
            .unwrap();
        assert!(
            !output.status.success() && String::from_utf8_lossy(&output.stderr).contains("cannot write"),
            "{arguments}"
        );
    }
}
