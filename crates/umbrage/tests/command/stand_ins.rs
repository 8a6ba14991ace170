//! FXC's flags for containers, and vkd3d's two command lines.

use crate::Folder;

const TEXTURED: &str = "#define GOOD \"DescriptorTable(SRV(t0))\"
#define BAD \"CBV(b0)\"
Texture2D image;
float4 main() : SV_Target { return image[uint2(0, 0)]; }";

fn compiled(name: &str) -> Folder {
    let folder = Folder::with(name, &[("a.hlsl", TEXTURED), ("data", "seven b")]);
    folder.run("fxc a.hlsl /T ps_5_0 /Fo a.cso").unwrap();
    folder
}

#[test]
fn private_data_is_added_read_and_stripped() {
    let folder = compiled("private");
    folder.run("fxc /dumpbin a.cso /setprivate data /Fo b.cso").unwrap();
    folder.run("fxc /dumpbin b.cso /getprivate copy").unwrap();
    folder.run("fxc /dumpbin b.cso /Qstrip_priv /Fo b.cso").unwrap();
    assert_eq!((folder.read("copy"), folder.read("b.cso")), (folder.read("data"), folder.read("a.cso")));
    assert!(folder.run("fxc /dumpbin b.cso /getprivate copy").unwrap_err().contains("no private data"));
}

#[test]
fn a_root_signature_is_checked_added_and_extracted() {
    let folder = compiled("root");
    folder.run("fxc a.hlsl /T rootsig_1_1 /E GOOD /Fo good").unwrap();
    folder.run("fxc a.hlsl /T rootsig_1_1 /E BAD /Fo bad").unwrap();
    assert_eq!(folder.run("fxc a.cso /verifyrootsignature good").unwrap(), "");
    assert!(folder.run("fxc a.cso /verifyrootsignature bad").is_err());
    folder.run("fxc a.cso /setrootsignature good /Fo b.cso").unwrap();
    folder.run("fxc b.cso /extractrootsignature /Fo copy").unwrap();
    assert_eq!(folder.read("copy"), folder.read("good"));
}

#[test]
fn vkd3d_compiler_takes_each_route() {
    let folder = compiled("vkd3d");
    folder.run("vkd3d-compiler -p ps_5_0 -o b.cso a.hlsl").unwrap();
    assert_eq!(folder.run("vkd3d-compiler -b d3d-asm b.cso"), folder.run("dis a.cso"));
    folder.run("vkd3d-compiler --output=a.spv a.cso").unwrap();
    assert!(folder.read("a.spv").starts_with(&[3, 2, 0x23, 7]));
    assert!(
        folder.run("vkd3d-compiler -x hlsl -b spirv-text -p ps_5_0 a.hlsl").unwrap().contains("OpImageFetch")
    );
    assert!(!folder.run("vkd3d-compiler -E a.hlsl").unwrap().contains("GOOD"));
}

#[test]
fn vkd3d_dxbc_acts_in_order() {
    let folder = compiled("chunks");
    assert!(folder.run("vkd3d-dxbc -t a.cso").unwrap().contains(" 0  46454452 (RDEF)"));
    folder.run("vkd3d-dxbc -o same -e -i data -u t:STAT -o changed -e -o chunk -x i:4 a.cso").unwrap();
    assert_eq!((folder.read("same"), folder.read("chunk")), (folder.read("a.cso"), folder.read("data")));
    assert_eq!(folder.run("vkd3d-dxbc -x t:54415453 changed").unwrap(), "seven b");
}
