//! DXC's command line, and its flags in a manifest.

use crate::Folder;

const PIXEL: &str = "float4 shade(float2 at : TEXCOORD) : SV_Target { return VALUE * at.x; }";

fn folder(name: &str) -> Folder {
    Folder::with(&format!("dxc-{name}"), &[("a.hlsl", PIXEL), ("flags", "-spirv \"-DVALUE=1 + 1\"")])
}

#[test]
fn every_spelling_gives_the_same_module() {
    let folder = folder("spellings");
    folder.run("compile a.hlsl -T ps_6_0 -E shade -HV 2018 -DVALUE=2 -o a.spv").unwrap();
    for arguments in [
        "dxc -spirv -T ps_6_0 -E shade -HV 2018 -D VALUE=2 -Fo b.spv a.hlsl",
        "dxc ROOT/a.hlsl /Tps_6_0 /Eshade -spirv -DVALUE=2 -Wno-conversion -Ges -O3 -Qstrip_reflect -Fob.spv",
        "dxc -spirv -T ps_5_0 -E shade -DVALUE=2 -rootsig-define RS -fspv-extension=KHR -Fo b.spv a.hlsl",
        "fxc /T ps_6_0 /E shade /DVALUE=2 -spirv -fvk-conventions=dxc /Fo b.spv a.hlsl",
    ] {
        folder.run(arguments).unwrap();
        assert_eq!(folder.read("b.spv"), folder.read("a.spv"), "{arguments}");
        std::fs::remove_file(folder.0.join("b.spv")).unwrap();
    }
}

#[test]
fn the_module_has_the_entry_points_name_and_the_environments_version() {
    let folder = folder("defaults");
    let listing = |flags| folder.run(&format!("dxc @flags -T ps_6_0 -E shade a.hlsl {flags}")).unwrap();
    let plain = listing("-nologo");
    assert!(plain.contains("Version: 1.0") && plain.contains("\"shade\"") && !plain.contains("OpExtension"));
    assert!(listing("-fspv-entrypoint-name=other").contains("\"other\""));
    assert!(listing("-fspv-target-env=vulkan1.1spirv1.4").contains("Version: 1.4"));
    assert!(listing("-Gis").contains("SignedZeroInfNanPreserve"));
    assert!(listing("-denorm ftz").contains("DenormFlushToZero 32"));
}

#[test]
fn an_old_profile_is_promoted_with_a_warning() {
    let output = folder("promoted").output("dxc @flags -T ps_5_1 -E shade a.hlsl -Fo a.spv");
    assert!(output.contains("warning") && output.contains("ps_5_1 is compiled as ps_6_0"), "{output}");
}

#[test]
fn what_is_not_honoured_is_refused_by_name() {
    let folder = folder("refused");
    for (arguments, message) in [
        ("@flags -T lib_6_3", "a library with no shader in it"),
        ("@flags", "no profile is given"),
        ("@flags -T ps_6_0 -pack-optimized", "not supported: the flag `-pack-optimized`"),
        ("@flags -T ps_6_0 -zpr", "unknown flag `-zpr`; `umbrage dxc -help`"),
        ("@flags -T ps_6_0 -HV 2019", "`2019` is no version of HLSL"),
        ("@flags -T ps_6_0 -enable-16bit-types", "16-bit types need shader model 6.2"),
        ("@flags -T ps_6_0 -fvk-t-shift 1", "`-fvk-t-shift` needs AMOUNT SPACE"),
        (
            "@flags -T ps_6_0 -Gis -fspv-extension=SPV_KHR_multiview",
            "needs the extension SPV_KHR_float_controls",
        ),
    ] {
        let error = folder.run(&format!("dxc a.hlsl -E shade -Fo a.spv {arguments}")).unwrap_err();
        assert!(error.contains(message), "{arguments}: {error}");
    }
    assert_eq!(folder.file_count(), 2);
}

#[test]
fn headers_preprocessed_text_and_rules_go_where_dxc_puts_them() {
    let folder = folder("outputs");
    let text = |name| String::from_utf8(folder.read(name)).unwrap();
    folder.run("dxc @flags -T ps_6_0 -E shade a.hlsl -Fh a.h -MD").unwrap();
    assert!(text("a.h").starts_with("const unsigned char g_shade[] ="));
    assert_eq!(text("a.d"), "a.h: \\\n  a.hlsl\n");
    folder.run("dxc -P -DVALUE=7 a.hlsl").unwrap();
    folder.run("dxc -P -Fi b.i -DVALUE=7 a.hlsl").unwrap();
    assert!(text("a.i").contains("return 7") && text("a.i") == text("b.i"));
    assert!(folder.run("dxc --version").unwrap().starts_with("umbrage "));
    assert!(folder.run("dxc -help").unwrap().contains("-fvk-b-shift AMOUNT SPACE"));
}

#[test]
fn a_manifest_takes_both_compilers_flags_and_rebuilds_for_each() {
    let folder = folder("manifest");
    let build = |settings: &str| {
        let shader = "file = 'a.hlsl'\nentry = 'shade'\ntargets = ['spirv']\ndefines = { VALUE = 2 }";
        folder.save("shaders.toml", &format!("[[shader]]\n{shader}\n{settings}"));
        let report = folder.run("build")?;
        assert!(report.starts_with("1 built"), "{settings}: {report}");
        Ok::<_, String>(folder.read("out/a.shade.spv"))
    };
    let dxc = build("profile = 'ps_6_0'\nflags = ['-HV', '2018', '-Wno-conversion', '/zpr']").unwrap();
    let direct3d = build("profile = 'ps_5_0'").unwrap();
    assert_ne!(dxc, direct3d);
    folder.run("compile a.hlsl -T ps_5_0 -E shade -DVALUE=2 --conventions dxc -o a.spv").unwrap();
    assert_eq!(build("profile = 'ps_5_0'\nconventions = 'dxc'").unwrap(), folder.read("a.spv"));
    assert_eq!(folder.read("a.spv").len(), dxc.len());
    assert_eq!(build("profile = 'ps_6_0'\nconventions = 'direct3d'").unwrap(), direct3d);
    assert!(build("profile = 'ps_6_0'\nconventions = 'gl'").unwrap_err().contains("`direct3d` or `dxc`"));
}

#[test]
fn messages_rules_and_side_files_are_as_build_scripts_expect() {
    let source =
        "#include \"tint.h\"\n[RootSignature(\"CBV(b0)\")] float4 main() : SV_Target { return TINT; }";
    let folder =
        Folder::with("side-files", &[("a.hlsl", source), ("tint.h", "float4 tint;"), ("symbols/.keep", "")]);
    let refusal = folder.run("dxc a.hlsl -T ps_6_0").unwrap_err();
    assert!(
        refusal.starts_with("a.hlsl:2:63: error: there is no variable named `TINT` [X3004]\n[Root"),
        "{refusal}"
    );
    assert_eq!(folder.run("dxc a.hlsl -T ps_6_0 -M").unwrap(), "a.hlsl: \\\n  a.hlsl \\\n  tint.h\n");
    folder.run("dxc a.hlsl -T ps_6_0 -DTINT=tint -Zi -Qstrip_rootsignature -Fo a.dxil -Frs a.root -Fsh a.hash -Fd symbols/").unwrap();
    folder.run("dxc -dumpbin a.dxil -verifyrootsignature a.root").unwrap();
    let hash = String::from_iter(folder.read("a.hash")[4..].iter().map(|byte| format!("{byte:02x}")));
    assert!(folder.read(&format!("symbols/{hash}.pdb")).starts_with(b"DXBC"));
}

#[test]
fn only_dxil_holds_a_shader_to_its_model() {
    let folder =
        Folder::with("dxc-model", &[("a.hlsl", "uint main() : SV_Target { return WaveMatch(1).x; }")]);
    folder.run("dxc a.hlsl -T ps_6_0 -spirv -fspv-target-env=vulkan1.1 -Fo a.spv").unwrap();
    assert!(folder.run("dxc a.hlsl -T ps_6_0 -Fo a.dxil").unwrap_err().contains("shader model 6.5"));
}
