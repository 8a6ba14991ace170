//! Byte code of models 1 to 3 and of level 9, through each command.

use crate::Folder;

const SOURCE: &str = "float scale; int count; bool flips;
struct Corner { float4 position : SV_Position; float2 a : TEXCOORD0; float2 b : TEXCOORD1; };
Corner main(float4 position : POSITION) {
    Corner corner = { position, position.xy * scale + count, flips ? position.wz : position.zw };
    return corner;
}";

#[test]
fn old_byte_code_is_listed_reflected_and_run() {
    let folder = Folder::with("old-code", &[("a.hlsl", SOURCE)]);
    folder.run("compile a.hlsl -T vs_2_0 -o a.cso").unwrap();
    assert!(folder.run("fxc /dumpbin a.cso").unwrap().contains("//   float scale;"));
    assert!(folder.run("reflect a.cso").unwrap().contains("\"$Floats\""));
    let run = folder.run("run a.cso --set POSITION=1,2,3,4 --set scale=10 --set count=5").unwrap();
    assert!(run.contains("TEXCOORD0.xy = 15.0, 25.0"), "{run}");
    assert!(folder.run("diff a.cso a.hlsl").unwrap().starts_with("equal"));
    folder.run("dis a.cso -o a.asm").unwrap();
    folder.run("asm a.asm -o b.cso").unwrap();
    assert!(folder.run("diff b.cso a.cso").unwrap().starts_with("equal"));
}

#[test]
fn level_9_code_is_listed_assembled_and_compared() {
    let folder = Folder::with("level-9", &[("a.hlsl", SOURCE)]);
    folder.run("compile a.hlsl -T vs_4_0_level_9_1 -o a.cso").unwrap();
    folder.run("compile a.hlsl -T vs_4_0 -o new.cso").unwrap();
    assert!(folder.run("diff new.cso a.cso --level-9").unwrap().starts_with("equal"));
    let listing = folder.run("dis a.cso --exact").unwrap();
    std::fs::write(folder.0.join("b.asm"), listing.replacen("oT0.xy", "oT1.xy", 1)).unwrap();
    folder.run("asm b.asm -o b.cso").unwrap();
    folder.run("diff a.cso b.cso --level-9").unwrap_err();
    folder.run("diff a.cso b.cso").unwrap();
}

#[test]
fn level_9_code_samples_elements_of_arrays() {
    let source = "Texture2D maps[3]; SamplerState states[2];
        float4 main(float2 at : TEXCOORD) : SV_Target {
            return maps[LAST].Sample(states[1], at) + maps[1].Sample(states[0], at.yx);
        }";
    let folder = Folder::with("level-9-arrays", &[("a.hlsl", source)]);
    folder.run("compile a.hlsl -T ps_4_0_level_9_1 -DLAST=2 -o a.cso").unwrap();
    folder.run("compile a.hlsl -T ps_4_0 -DLAST=2 -o same.cso").unwrap();
    folder.run("compile a.hlsl -T ps_4_0 -DLAST=0 -o other.cso").unwrap();
    assert!(folder.run("diff same.cso a.cso --level-9").unwrap().starts_with("equal"));
    assert!(!folder.run("diff other.cso a.cso --level-9").unwrap_err().contains("bad byte code"));
}

#[test]
fn varyings_and_state_have_flags() {
    let pixel = "ps_3_0\ndcl_texcoord8 v0\ndcl_normal4 v1\nadd oC0, v0, v1";
    let folder = Folder::with("old-flags", &[("a.asm", pixel)]);
    folder.run("asm a.asm -o a.cso").unwrap();
    let refusal = |flags| folder.run(&format!("compile a.cso -o a.spv {flags}")).unwrap_err();
    assert!(refusal("--varyings NORMAL4").contains("the list of varyings lacks TEXCOORD8"));
    assert!(refusal("--state fog-mode=thick").contains("is one of none, exp, exp2, linear, vertex"));
    assert!(refusal("--state fog-end=buffer:0:0:2").contains("a multiple of 4"));
    folder.run("compile a.cso -o a.spv --varyings normal4,TEXCOORD8 --state alpha-function=spec:7").unwrap();
    let listing = umbrage::list_spirv(&folder.read("a.spv")).unwrap();
    assert!(["Location 1\n", "SpecId 7", "OpKill"].iter().all(|part| listing.contains(part)), "{listing}");
}

#[test]
fn both_routes_to_spirv_are_bound_alike() {
    let source = "sampler2D maps[3];
        float4 main(float4 unused : NORMAL, float4 place : POSITION) : POSITION { return tex2Dlod(maps[2], place); }";
    let folder = Folder::with("old-routes", &[("a.hlsl", source)]);
    folder.run("compile a.hlsl -T vs_3_0 -o a.cso").unwrap();
    let places = |file: &str| {
        folder.run(&format!("compile {file} -T vs_3_0 -o a.spv")).unwrap();
        let listing = umbrage::list_spirv(&folder.read("a.spv")).unwrap();
        let place =
            |line: &str| line.find("Binding").or(line.find("Location")).map(|at| line[at..].to_owned());
        listing.lines().filter_map(place).collect::<std::collections::BTreeSet<_>>()
    };
    assert_eq!(Vec::from_iter(places("a.hlsl")), ["Binding 11", "Binding 12", "Location 0"]);
    assert_eq!(places("a.hlsl"), places("a.cso"));
}

#[test]
fn skipping_validation_lifts_the_limits_on_slots_and_dependent_reads() {
    let source = "sampler s;
        float4 main(float4 p : TEXCOORD) : SV_Target { [unroll] for (int i = 0; i < COUNT; i++) p = STEP; return p; }
        technique T { pass { PixelShader = compile ps_2_0 main(); } }";
    let folder = Folder::with("unvalidated", &[("a.hlsl", source)]);
    for (defines, code) in
        [("-DCOUNT=70 -DSTEP=p*p-p", "X5608"), ("-DCOUNT=40 -DSTEP=tex2D(s,p.xy)", "X5607")]
    {
        for profile in ["fx_2_0", "ps_4_0_level_9_1 -Gec", "ps_2_0"] {
            let command = format!("fxc a.hlsl {defines} -Fo a.o -T {profile}");
            assert!(folder.run(&command).unwrap_err().contains(code), "{command}");
            folder.run(&format!("{command} /Vd")).unwrap();
        }
        assert!(folder.run(&format!("diff a.o a.hlsl -T ps_2_sw {defines}")).unwrap().starts_with("equal"));
    }
}

#[test]
fn old_profiles_may_have_dots() {
    let folder = Folder::with("dots", &[("a.hlsl", SOURCE)]);
    assert_eq!(folder.run("fxc a.hlsl /T vs.2.a").unwrap(), folder.run("fxc a.hlsl /T vs_2_a").unwrap());
    for profile in ["vs.4.0", "vs_2.0", "vs.2_0"] {
        assert!(folder.run(&format!("fxc a.hlsl /T {profile}")).unwrap_err().contains("X3506"));
    }
}

#[test]
fn diff_gives_the_registers_of_pragma_def_their_values() {
    let source = "#pragma def (vs, c0, 0, -3, 2, .5f)\n#pragma def (ps, c0, 9, 9, 9, 9)
        float4 main(float4 p : POSITION) : POSITION { return p * 0.5 - 3; }";
    let listing = "vs_2_0\ndcl_position v0\nmad oPos, v0, c0.w, c0.y\n";
    let folder = Folder::with("pragma-def", &[("a.hlsl", source), ("host.asm", listing)]);
    folder.run("asm host.asm -o host.o").unwrap();
    folder.run("compile a.hlsl -T vs_2_0 -o own.o").unwrap();
    for shaders in ["host.o a.hlsl", "a.hlsl host.o", "host.o own.o --def c0=0,-3,2,0.5"] {
        assert!(folder.run(&format!("diff {shaders}")).unwrap().starts_with("equal"), "{shaders}");
    }
    assert!(folder.output("diff host.o own.o").starts_with("inconclusive: only one shader reads c0"));
    assert!(folder.output("diff host.o own.o --def c0=0,3,2,0.5").starts_with("different"));
}
