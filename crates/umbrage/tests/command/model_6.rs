//! HLSL of model 6, to DXIL and to SPIR-V.

use crate::Folder;
use crate::dxil::folder_of;

const SHADER: &str = r#"#define RS "CBV(b0)"
cbuffer Light : register(b0) { float4 tint; }
float4 main(float2 at : TEXCOORD) : SV_Target { return tint * at.x; }"#;

fn has(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|it| it == text.as_bytes())
}

#[test]
fn our_dxil_computes_what_dxcs_does_from_the_source_and_from_dxbc() {
    for (name, stage) in [("flow", "cs"), ("patch", "hs"), ("shade", "ps")] {
        let folder = folder_of(name);
        folder.run(&format!("dxc a.hlsl -T {stage}_6_0 -HV 2018 -Fo ours.dxil")).unwrap();
        folder.run(&format!("compile a.hlsl -T {stage}_5_0 -o a.dxbc")).unwrap();
        folder.run("compile a.dxbc -o translated.dxil").unwrap();
        for other in ["ours.dxil", "translated.dxil"] {
            assert!(has(&folder.read(other), "PSV0"));
            let verdict = folder.run(&format!("diff a.dxil {other} --runs 16 --tolerance 1e-3"));
            assert!(verdict.as_ref().is_ok_and(|it| it.starts_with("equal")), "{name}, {other}: {verdict:?}");
        }
    }
}

#[test]
fn flags_choose_the_parts_of_the_container() {
    let folder = Folder::with("dxil-parts", &[("a.hlsl", SHADER)]);
    for (flags, part, is_there) in [
        ("-nologo", "STAT", true),
        ("-nologo", "HASH", true),
        ("-nologo", "RTS0", false),
        ("-nologo", "ILDB", false),
        ("-Qstrip_reflect", "STAT", false),
        ("-rootsig-define RS", "RTS0", true),
        ("-rootsig-define RS -Qstrip_rootsignature", "RTS0", false),
        ("-Zi -Qembed_debug", "ILDB", true),
    ] {
        folder.run(&format!("dxc a.hlsl -T ps_6_0 -Fo a.dxil {flags}")).unwrap();
        assert_eq!(has(&folder.read("a.dxil"), part), is_there, "{flags}: {part}");
    }
    folder.run("dxc a.hlsl -T ps_6_0 -Fo a.dxil -Qstrip_reflect -Fre a.reflection").unwrap();
    assert!(!has(&folder.read("a.dxil"), "STAT") && has(&folder.read("a.reflection"), "STAT"));
}

#[test]
fn every_interface_writes_the_same_dxil() {
    let manifest = "[[shader]]\nfile = \"a.hlsl\"\nprofile = \"ps_6_0\"\ntargets = [\"dxil\"]\n";
    let folder = Folder::with("dxil-interfaces", &[("a.hlsl", SHADER), ("shaders.toml", manifest)]);
    folder.run("dxc a.hlsl -T ps_6_0 -Fo a.dxil").unwrap();
    folder.run("compile a.hlsl -T ps_6_0 -o b.dxil").unwrap();
    folder.run("build").unwrap();
    assert_eq!(folder.read("a.dxil"), folder.read("b.dxil"));
    assert_eq!(folder.read("a.dxil"), folder.read("out/a.dxil"));
    assert!(folder.run("reflect a.dxil").unwrap().contains("\"tint\""));
}

#[test]
fn a_small_shader_as_dxil() {
    let folder = Folder::with("dxil-listing", &[("a.hlsl", SHADER)]);
    folder.run("compile a.hlsl -T ps_6_0 -o a.dxil").unwrap();
    insta::assert_snapshot!(folder.run("dis a.dxil").unwrap());
}

#[test]
fn a_ray_query_reaches_both_targets_and_needs_model_6_5() {
    let source = "RaytracingAccelerationStructure scene; RWBuffer<float> depth : register(u1);
        [numthreads(1, 1, 1)] void main() {
            RayDesc ray = { float3(0, 0, 0), 0, float3(0, 0, 1), 9 };
            RayQuery<RAY_FLAG_FORCE_OPAQUE> query;
            query.TraceRayInline(scene, 0, 255, ray);
            query.Proceed();
            depth[0] = query.CommittedRayT();
        }";
    let folder = Folder::with("ray-query", &[("a.hlsl", source)]);
    assert!(folder.run("dxc a.hlsl -T cs_6_5").unwrap().contains("rayQuery_TraceRayInline"));
    let module = folder.run("dxc a.hlsl -T cs_6_5 -spirv -fspv-target-env=vulkan1.2").unwrap();
    assert!(module.contains("OpRayQueryInitializeKHR"));
    assert!(folder.run("dxc a.hlsl -T cs_6_4").unwrap_err().contains("6.5"));
}

#[test]
fn libraries_and_meshes_reach_spirv_and_dxil() {
    let library = r#"struct Payload { float4 colour; };
        [shader("miss")] void sky(inout Payload payload) { payload.colour = WorldRayDirection().y; }
        [shader("callable")] void dim(inout Payload payload) { payload.colour /= 2; }"#;
    let folder = folder_of("mesh");
    folder.save("library.hlsl", library);
    for (input, models) in [
        ("library.hlsl -T lib_6_3", ["MissKHR", "CallableKHR"]),
        ("a.hlsl -T ms_6_5", ["MeshEXT", "OpSetMeshOutputsEXT"]),
    ] {
        let module = folder.run(&format!("dxc {input} -spirv -fspv-target-env=vulkan1.3")).unwrap();
        assert!(models.iter().all(|it| module.contains(it)), "{module}");
        folder.run(&format!("dxc {input} -Fo ours.dxil")).unwrap();
    }
    let verdict = folder.run("diff a.dxil ours.dxil");
    assert!(verdict.as_ref().is_ok_and(|it| it.starts_with("equal")), "{verdict:?}");
}

#[test]
fn reflection_gives_a_librarys_shaders_subobjects_and_nodes() {
    let source = r#"struct [raypayload] Payload { float3 colour : read(caller) : write(miss); };
        struct Work { uint id; float weight; };
        [shader("miss")] void sky(inout Payload payload) { payload.colour = 1; }
        export float twice(float x) { return 2 * x; }
        RaytracingShaderConfig config = { 12, 8 };
        [shader("node")] [NodeLaunch("thread")]
        void split(ThreadNodeInputRecord<Work> given, [MaxRecords(1)] NodeOutput<Work> next) {
            ThreadNodeOutputRecords<Work> sent = next.GetThreadNodeOutputRecords(1);
            sent.Get() = given.Get();
            sent.OutputComplete();
        }"#;
    let folder = Folder::with("library", &[("a.hlsl", source)]);
    let reflected = |flags: &str| {
        folder.run(&format!("dxc a.hlsl -T lib_6_8 -Fo a.dxil{flags}")).unwrap();
        serde_json::from_str::<serde_json::Value>(&folder.run("reflect a.dxil").unwrap()).unwrap()
    };
    let library = reflected("");
    let export =
        |name: &str| library["exports"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap();
    assert_eq!(export("twice")["symbol"], "\u{1}?twice@@YAMM@Z");
    assert_eq!(export("sky")["records"][0]["size"], 12);
    assert_eq!(export("split")["node"]["outputs"][0]["target"]["name"], "next");
    assert_eq!(export("split")["node"]["input"]["record_size"], 8);
    assert_eq!(library["subobjects"][0]["max_payload_size"], 12);
    assert_eq!(reflected(" -exports dusk=sky")["exports"][0]["name"], "dusk");
    let refusal = folder.run("dxc a.hlsl -T lib_6_8 -spirv -fspv-target-env=vulkan1.3").unwrap_err();
    assert!(refusal.contains("work graph"), "{refusal}");
}

#[test]
fn sampler_feedback_reaches_only_dxil() {
    let source =
        "FeedbackTexture2D<SAMPLER_FEEDBACK_MIN_MIP> seen; Texture2D image; SamplerState linear_wrap;
        void main(float2 at : TEXCOORD) { seen.WriteSamplerFeedback(image, linear_wrap, at); }";
    let folder = Folder::with("feedback", &[("a.hlsl", source)]);
    assert!(folder.run("dxc a.hlsl -T ps_6_5").unwrap().contains("writeSamplerFeedback"));
    assert!(folder.run("dxc a.hlsl -T ps_6_5 -spirv").unwrap_err().contains("feedback"));
}

#[test]
fn a_resource_behind_a_flag_that_stays_false_gets_no_register() {
    let source = "Buffer<uint> seen, unseen; uint count;
        float4 main() : SV_Target {
            bool flag = false;
            uint last = 0;
            for (uint i = 0; i < count; i++) if (seen[i] > 3) { flag = FLAG; last = i; }
            [branch] if (flag) return unseen[last];
            return last;
        }";
    let folder = Folder::with("constant-flag", &[("a.hlsl", source)]);
    for profile in ["ps_5_0", "ps_6_0"] {
        for (flag, is_kept) in [("false", false), ("true", true)] {
            let interface = folder.run(&format!("reflect a.hlsl -T {profile} -DFLAG={flag}")).unwrap();
            assert_eq!(interface.contains("unseen"), is_kept, "{profile}, {flag}");
        }
    }
}

#[test]
fn what_no_valid_dxil_can_do_is_an_error() {
    let compute = |threads| format!("[numthreads({threads})] void main() {{ view[0] = ddx(view[1]); }}");
    let vertex = |body| format!("float4 main(float4 p : P) : SV_Position {{ {body} return p; }}");
    for (profile, source, message) in [
        ("cs_6_5", compute("4, 1, 1"), Some("shader model 6.6")),
        ("cs_6_6", compute("3, 2, 1"), Some("thread group")),
        ("cs_6_6", compute("2, 2, 1"), None),
        ("vs_6_0", vertex("p = QuadReadAcrossX(p);"), Some("a pixel or compute shader")),
        ("vs_6_0", vertex("p.x = GetRenderTargetSampleCount();"), Some("a pixel shader")),
        ("vs_6_0", vertex("ordered[0] = 1;"), Some("`ordered` is rasteriser-ordered")),
        (
            "vs_6_6",
            format!("RWTexture2DMS<uint> many; {}", vertex("InterlockedAdd(many[(uint2)0], 1);")),
            Some("model 6.7"),
        ),
        ("vs_6_0", vertex("for (;;) view[0] += 1;"), Some("never ends")),
        ("vs_6_0", vertex("for (;;) for (;;) if (view[0]++ > 9) return p;"), None),
        ("vs_6_0", format!("inline {}", vertex("")), Some("`static` or `inline`")),
        ("vs_6_0", "float4 main() : SV_Position1 { return 1; }".into(), Some("no index")),
        (
            "ps_6_0",
            "float main(out float d : SV_Depth) : SV_DepthLessEqual { return d = 1; }".into(),
            Some("both"),
        ),
        (
            "ps_6_0",
            "uint main(uint a : SV_Coverage, uint b : SV_InnerCoverage) : SV_Target { return a + b; }".into(),
            Some("both"),
        ),
    ] {
        let source = format!("RWBuffer<float> view; RasterizerOrderedBuffer<float> ordered; {source}");
        let outcome =
            Folder::with("invalid-dxil", &[("a.hlsl", &source)]).run(&format!("dxc a.hlsl -T {profile}"));
        match message {
            Some(message) => {
                assert!(outcome.as_ref().is_err_and(|it| it.contains(message)), "{source}: {outcome:?}")
            }
            None => assert!(outcome.is_ok(), "{source}: {outcome:?}"),
        }
    }
}

#[test]
fn a_local_constant_buffer_can_come_from_the_heap() {
    let source = "struct Light { float4 tint; }; float4 main(uint at : AT) : SV_Target {
        ConstantBuffer<Light> light = ResourceDescriptorHeap[at];
        return light.tint;
    }";
    let listing = Folder::with("heap", &[("a.hlsl", source)]).run("dxc a.hlsl -T ps_6_6").unwrap();
    assert!(listing.contains("createHandleFromHeap") && listing.contains("cbufferLoadLegacy"), "{listing}");
}

#[test]
fn the_first_of_two_semantics_holds_and_a_product_is_fused_with_its_sum() {
    let source = "float main(float3 v : EARLY : LATE) : SV_Target { return v.x * v.y + v.z; }";
    let listing = Folder::with("semantics", &[("a.hlsl", source)]).run("dxc a.hlsl -T ps_6_0").unwrap();
    assert!(listing.contains("EARLY") && !listing.contains("LATE"), "{listing}");
    assert!(listing.contains("tertiary") && !listing.contains("fmul"), "{listing}");
}

#[test]
fn a_texture_and_a_sampler_may_swap_the_letters_of_their_registers() {
    let source = "Texture2D image : register(s3); SamplerState filter : register(t4);
        float4 main() : SV_Target { return image.Sample(filter, 0); }";
    let folder = Folder::with(
        "letters",
        &[("a.hlsl", source), ("b.hlsl", &source.replace("s3", "t3").replace("(t4", "(s4"))],
    );
    assert_eq!(
        folder.run("reflect a.hlsl -T ps_6_0").unwrap(),
        folder.run("reflect b.hlsl -T ps_6_0").unwrap()
    );
}

#[test]
fn a_barrier_with_no_shared_memory_stays_from_model_6_on() {
    let source = "RWByteAddressBuffer turns; [numthreads(2, 1, 1)] void main(uint thread : SV_GroupIndex) {
        turns.InterlockedMax(0, thread + 100);
        GroupMemoryBarrierWithGroupSync();
        turns.InterlockedMin(0, thread);
    }";
    let folder = Folder::with("barrier", &[("a.hlsl", source)]);
    let run = folder.run("run a.hlsl -T cs_6_0").unwrap();
    assert!(run.contains("u0 word 0 = 0\n"), "{run}");
    assert!(!folder.run("fxc a.hlsl -T cs_5_0").unwrap().contains("sync"));
}

#[test]
fn a_texel_of_64_bits_is_still_one_when_it_is_read_back() {
    let source = "RWBuffer<uint64_t> wide; [numthreads(1, 1, 1)] void main() { wide[0] = 0x7700000066ull; }";
    let folder = Folder::with("wide-texel", &[("a.hlsl", source)]);
    folder.run("dxc a.hlsl -T cs_6_6 -Fo a.dxil").unwrap();
    let run = folder.run("run a.dxil").unwrap();
    assert!(run.contains("u0 word 0 = 102, 119"), "{run}");
}

#[test]
fn a_member_of_another_precision_starts_a_row_in_dxil() {
    let source = "struct Pair { min16float low; float high; };
        cbuffer Mixed { min16float a; min16int b; float c; Pair d; float e; min16float2 f; }
        float4 main() : SV_Target { return float4(a + b, c + d.high, f * e); }";
    let interface = Folder::with("precisions", &[("a.hlsl", source)])
        .run("reflect a.hlsl -T ps_6_0 --target dxil")
        .unwrap();
    let interface: String = interface.split_whitespace().collect();
    for (name, offset) in [("b", 4), ("c", 16), ("high", 4), ("e", 40), ("f", 48)] {
        assert!(interface.contains(&format!(r#""name":"{name}","offset":{offset},"#)), "{name}: {interface}");
    }
}

#[test]
fn a_texel_offset_may_vary_in_dxil_from_model_6_7_on() {
    let source = "Texture2D image; SamplerState filter; int2 shift;
        float4 main(float2 at : AT) : SV_Target { return image.SampleLevel(filter, at, 0, SHIFT); }";
    let folder = Folder::with("offsets", &[("a.hlsl", source)]);
    for flags in ["-T ps_6_6", "-T ps_6_7 -spirv"] {
        assert!(folder.run(&format!("dxc a.hlsl -DSHIFT=shift {flags}")).unwrap_err().contains("constant"));
    }
    folder.run("dxc a.hlsl -DSHIFT=shift -T ps_6_7 -Fo varying.dxil").unwrap();
    folder.run("dxc a.hlsl -DSHIFT=int2(3,2) -T ps_6_7 -Fo fixed.dxil").unwrap();
    let colours = |arguments| {
        folder.run(arguments).unwrap().lines().filter(|it| it.contains("SV_")).collect::<String>()
    };
    assert_eq!(colours("run varying.dxil --set shift=3,2"), colours("run fixed.dxil"));
    assert_ne!(colours("run varying.dxil --set shift=0,0"), colours("run fixed.dxil"));
    assert!(folder.run("compile varying.dxil -o a.spv").unwrap_err().contains("not constant"));
}

#[test]
fn byte_code_of_older_models_computes_the_same_as_dxil() {
    let layered = "uint4 main(uint id : SV_PrimitiveID, uint layer : SV_RenderTargetArrayIndex) : SV_Target {
        return uint4(id, layer, id + layer, 1);
    }";
    let old =
        "sampler2D image; float4 main(float2 at : TEXCOORD) : COLOR { return tex2D(image, at) * at.x; }";
    for (source, profile) in [(layered, "ps_5_0"), (old, "ps_2_0")] {
        let folder = Folder::with("upgrade", &[("a.hlsl", source)]);
        folder.run(&format!("fxc a.hlsl -T {profile} -Fo a.dxbc")).unwrap();
        folder.run("compile a.dxbc -o a.dxil").unwrap();
        // The output of model 2 gets another name.
        let values = |file| {
            let run = folder.run(&format!("run {file}")).unwrap();
            run.lines().filter_map(|line| Some(line.split_once(".xyzw = ")?.1.to_owned())).collect::<Vec<_>>()
        };
        assert!(!values("a.dxbc").is_empty());
        assert_eq!(values("a.dxbc"), values("a.dxil"), "{profile}");
    }
}
