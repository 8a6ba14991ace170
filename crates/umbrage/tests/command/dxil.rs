//! DXIL, which DXC made of the shaders that lie beside it, through each subcommand.

use std::fs;
use std::path::Path;

use crate::Folder;

pub(crate) fn folder_of(name: &str) -> Folder {
    let shaders = Path::new(env!("CARGO_MANIFEST_DIR")).join("../umbrage-dxil/tests/shaders");
    let source = fs::read_to_string(shaders.join(format!("{name}.hlsl"))).unwrap();
    let folder = Folder::with(&format!("dxil-{name}"), &[("a.hlsl", &source)]);
    fs::copy(shaders.join(format!("{name}.dxil")), folder.0.join("a.dxil")).unwrap();
    folder
}

#[test]
fn dxil_computes_what_its_source_does_and_so_does_its_dxbc() {
    for (name, profile) in [("flow", "cs_5_0"), ("patch", "hs_5_0"), ("shade", "ps_5_0")] {
        let folder = folder_of(name);
        folder.run(&format!("compile a.hlsl -T {profile} -o source.dxbc")).unwrap();
        folder.run("compile a.dxil --target dxbc -o translated.dxbc").unwrap();
        for other in ["a.dxil", "translated.dxbc"] {
            let verdict = folder.run(&format!("diff source.dxbc {other} --runs 16 --tolerance 1e-3"));
            assert!(verdict.as_ref().is_ok_and(|it| it.starts_with("equal")), "{name}, {other}: {verdict:?}");
        }
    }
}

#[test]
fn what_model_5_lacks_does_not_become_dxbc() {
    let folder = folder_of("newer");
    folder.run("compile a.dxil -o a.spv").unwrap();
    assert_eq!(folder.read("a.spv")[..4], 0x0723_0203_u32.to_le_bytes());
    assert!(folder.run("dis a.dxil").unwrap().contains("define void @main()"));
    assert!(folder.run("reflect a.dxil").unwrap().contains("_6_6"));
    assert!(folder.run("compile a.dxil --target dxbc -o a.dxbc").unwrap_err().contains("X9900"));
}

fn spirv_of(folder: &Folder, file: &str) -> String {
    folder.run(&format!("fxc -spirv {file}")).unwrap()
}

#[test]
fn an_unread_input_still_shades_each_sample() {
    for (name, declaration) in
        [("sample_index", "sampleIndex"), ("sample_input", "dcl_input_ps linear sample")]
    {
        let folder = folder_of(name);
        folder.run("compile a.dxil -o a.dxbc").unwrap();
        assert!(folder.run("dis a.dxbc").unwrap().contains(declaration), "{name}");
        for module in ["a.dxil", "a.dxbc"].map(|file| spirv_of(&folder, file)) {
            assert!(
                ["SampleRateShading", "BuiltIn SampleId", "OpLoad"].iter().all(|it| module.contains(it)),
                "{module}"
            );
        }
        assert_eq!(spirv_of(&folder, "a.dxil").contains("DenormFlushToZero 32"), name == "sample_input");
    }
}

#[test]
fn the_denormal_mode_and_helper_lanes_reach_spirv() {
    let folder = folder_of("denormals");
    assert!(spirv_of(&folder, "a.dxil").contains("DenormPreserve 32"));
    assert!(folder.run("compile a.dxil -o a.dxbc").unwrap_err().contains("preserving denormals"));
    let module = spirv_of(&folder_of("helpers"), "a.dxil");
    assert!(module.contains("OpGroupNonUniformFAdd") && !module.contains("OpSelect "), "{module}");
}
