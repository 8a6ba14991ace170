//! HLSL through every stage: verdicts that need all of them, interfaces, and the forms of byte code.

#![cfg(feature = "cli")]

use umbrage::interface::{ResourceKind, SystemValue};
use umbrage::{Compilation, NoIncludes, Options, Source, Target};
use umbrage_diff::Verdict;
use umbrage_dxbc::Shader;

fn compile<'a>(profile: &str, target: Target, source: &'a str) -> Compilation<'a> {
    umbrage::compile(
        Source::new("test.hlsl", source),
        &Options::new(profile.parse().unwrap(), target),
        &mut NoIncludes,
    )
}

fn bytes(profile: &str, target: Target, source: &str) -> Vec<u8> {
    let compilation = compile(profile, target, source);
    compilation.output.unwrap_or_else(|| panic!("{:?}", compilation.diagnostics)).bytes
}

fn listing(byte_code: &[u8]) -> String {
    umbrage::list(byte_code, &Default::default()).unwrap()
}

/// Byte code computes what some HLSL does before any back end has seen it.
fn assert_computes(byte_code: &[u8], profile: &str, source: &str) {
    let program = Shader::parse(byte_code).unwrap().into_program().unwrap();
    let plain =
        umbrage_vsir::parse(&String::from_utf8(bytes(profile, Target::Vsir, source)).unwrap()).unwrap();
    assert_eq!(umbrage_diff::diff(&program, &plain, &Default::default()).verdict, Verdict::Equal);
}

const CLASSES: &str = "
    interface Light { float shade(inout float x); };
    class Scaled : Light { float4 gain; float shade(inout float x) { x += 1; return x * gain.y; } };
    class Clipped : Light { float most; float shade(inout float x) { if (x > most) return most; return x; } };
    cbuffer Lights { float4 before; Scaled scaled; Clipped clipped; }";

#[test]
fn a_slot_calls_the_class_that_fills_it() {
    let dynamic = format!(
        "{CLASSES} Light unused, lights[2];
        float2 main(float x : X, uint i : I) : SV_Target {{ float y = lights[i & 1].shade(x); return float2(x, y); }}"
    );
    let by_hand = format!(
        "{CLASSES} cbuffer Slots : register(b15) {{ uint4 places[2], classes[2]; }}
        float2 main(float x : X, uint i : I) : SV_Target {{
            float y;
            if (classes[i & 1].x == 0) y = clipped.shade(x); else y = scaled.shade(x);
            return float2(x, y);
        }}"
    );
    let byte_code = bytes("ps_5_0", Target::Dxbc, &dynamic);
    assert_computes(&byte_code, "ps_5_0", &by_hand);
    assert!(listing(&byte_code).contains("dcl_interface_dynamicindexed fp0[2][1] = {ft0, ft1}"));
    let linkage = Shader::parse(&byte_code).unwrap().interface.linkage;
    let instances: Vec<_> = linkage.instances.iter().map(|it| (&*it.name, it.class, it.offset)).collect();
    assert_eq!(instances, [("scaled", 1, 1), ("clipped", 0, 2)]);
    assert!(
        compile("ps_5_0", Target::Spirv, &dynamic).diagnostics[0].message.contains("dynamic class linkage")
    );
}

#[test]
fn patch_constants_part_into_phases() {
    let source = r#"
        struct Point { float3 at : AT; };
        struct Patch { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; float3 sides[3] : SIDE; float3 sum : SUM; };
        Texture2D map;
        Patch constants(InputPatch<Point, 3> points) {
            Patch patch = (Patch)1;
            [unroll] for (int i = 0; i < 3; ++i)
                patch.sides[i] = normalize(points[(i + 1) % 3].at - points[i].at) * points[i].at.x;
            patch.sum = patch.sides[0] + patch.sides[1] * patch.sides[2];
            return patch;
        }
        [domain("tri")] [partitioning("integer")] [outputtopology("point")] [outputcontrolpoints(3)]
        [patchconstantfunc("constants")] void main(InputPatch<Point, 3> points) {}"#;
    let byte_code = bytes("hs_5_0", Target::Dxbc, source);
    assert_computes(&byte_code, "hs_5_0", source);
    let text = listing(&byte_code);
    assert_eq!(text.matches("rsq").count(), 1, "{text}");
    assert!(text.contains("dcl_hs_fork_phase_instance_count 3") && text.contains("hs_join_phase"), "{text}");
}

#[test]
fn clip_planes_become_distances() {
    let byte_code = bytes(
        "vs_5_0",
        Target::Dxbc,
        "float4 a, b; [clipplanes(b, a)] float4 main(float4 p : P) : SV_Position { return 2 * p; }",
    );
    let by_hand = "float4 a, b; float4 main(float4 p : P, out float2 d : SV_ClipDistance) : SV_Position { d = float2(dot(2 * p, b), dot(2 * p, a)); return 2 * p; }";
    assert_computes(&byte_code, "vs_5_0", by_hand);
    assert_eq!(
        Shader::parse(&byte_code).unwrap().interface.outputs[1].system_value,
        SystemValue::ClipDistance
    );
}

#[test]
fn messages_reach_byte_code() {
    let source =
        r#"float4 main(float x : X) : SV_Target { printf("x is %f", x); if (x > 1) abort(); return x; }"#;
    let byte_code = bytes("ps_5_0", Target::Dxbc, source);
    assert!(byte_code.windows(8).any(|bytes| bytes == b"x is %f\0") && listing(&byte_code).contains("abort"));
    assert_computes(&byte_code, "ps_5_0", "float4 main(float x : X) : SV_Target { return x; }");
}

#[test]
fn vulkan_attributes_reach_spirv() {
    let source = "
        struct Push { float4 tint; };
        [[vk::constant_id(7)]] const float gain = 1.5;
        [[vk::push_constant]] Push push;
        [[vk::input_attachment_index(2)]] SubpassInput earlier;
        float4 main() : SV_Target { return earlier.SubpassLoad() * push.tint * gain; }";
    let output = compile("ps_5_0", Target::Spirv, source).output.unwrap();
    let words: Vec<u32> = output.bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let text = umbrage_spirv::disassemble(&words).unwrap();
    for wanted in ["SpecId 7", "OpSpecConstant", "PushConstant", "InputAttachmentIndex 2"] {
        assert!(text.contains(wanted), "{wanted} in {text}");
    }
    let kinds: Vec<_> = output.interface.unwrap().resources.iter().map(|resource| resource.kind).collect();
    assert_eq!(kinds, [ResourceKind::Texture, ResourceKind::ConstantBuffer]);
}

/// Each row has FXC's first code, a profile, declarations, and the statements of the entry point.
#[test]
fn late_verdicts_are_those_of_fxc() {
    let shared = "RWStructuredBuffer<float> o; groupshared float g[4];";
    for (code, profile, globals, statements) in [
        (3203, "ps_5_0", "int i; uint u;", "r = i < u"),
        (3508, "ps_5_0", "void f(out float2 o) { o.x = 1; }", "f(r.xy)"),
        (3535, "ps_4_1", "Texture2D t; SamplerState s;", "r = t.GatherGreen(s, r.xy)"),
        (3535, "ps_5_0", "", "r = NonUniformResourceIndex(r.x)"),
        (
            3544,
            "ps_4_0",
            "interface I { float f(); }; class C : I { float f() { return 1; } }; I i;",
            "r = i.f()",
        ),
        (3545, "ps_5_0", "interface I { float f(); }; I i;", "r = i.f()"),
        (3550, "ps_5_0", "Texture2D t;", "for (int i = 0; i < 4; ++i) r[i] = t.Load(i).x"),
        (3556, "ps_5_0", "int i;", "r = i / 3"),
        (3557, "ps_5_0", "", "for (int i = 0; i < 1; ++i) r += 1"),
        (
            3570,
            "ps_5_0",
            "Texture2D t; SamplerState s;",
            "for (int i = 0; i < r.x && i < 4; ++i) r += t.Sample(s, r.xy)",
        ),
        (
            3663,
            "cs_5_0",
            shared,
            "if (n > 1) { g[n] = n; GroupMemoryBarrierWithGroupSync(); o[n] = g[3 - n]; }",
        ),
        (3668, "cs_4_0", shared, "g[3 - n] = n; GroupMemoryBarrierWithGroupSync(); o[n] = g[n]"),
        (3684, "ps_5_0", "Texture2D<double> t; SamplerState s;", "r = (float)t.Gather(s, r.xy).x"),
        (3694, "cs_5_0", shared, "o[0] = n"),
        (3705, "cs_5_0", shared, "[flatten] if (n > 1) o[n] = 1"),
        (4008, "ps_5_0", "", "r /= 0"),
        (4566, "ps_5_0", "Texture2D t; SamplerState s;", "r = t.Sample(s, r.xy, 8)"),
        (4611, "cs_5_0", "RasterizerOrderedBuffer<float> o;", "o[n] = 1"),
    ] {
        let source = match profile.starts_with("cs") {
            true => format!(
                "{globals} [numthreads(4, 1, 1)] void main(uint n : SV_GroupIndex) {{ {statements}; }}"
            ),
            false => format!("{globals} float4 main(float4 r : R) : SV_Target {{ {statements}; return r; }}"),
        };
        let codes: Vec<_> =
            compile(profile, Target::Dxbc, &source).diagnostics.iter().map(|it| it.code).collect();
        assert_eq!(codes, [code], "{source}");
    }
}

#[test]
fn types_are_reflected_by_the_names_that_fxc_gives() {
    let source =
        "typedef float4 Colour; struct Light { Colour colour; }; uint count; Colour tints[2]; Light light;
        float4 main() : SV_Target { return count; }";
    let interface =
        Shader::parse(&bytes("ps_5_0", Target::Dxbc, source)).unwrap().into_program().unwrap().interface;
    let [count, tints, light] = &interface.buffers[0].variables[..] else { panic!("{interface:?}") };
    let types = [&count.ty, &tints.ty, &light.ty, &light.ty.members[0].ty];
    assert_eq!(types.map(|ty| &*ty.name), ["dword", "Colour", "Light", "Colour"]);
}

#[test]
fn a_function_may_have_a_storage_class_that_means_nothing_for_it() {
    for modifier in ["shared", "volatile", "groupshared"] {
        bytes("ps_4_0", Target::Dxbc, &format!("{modifier} float4 main() : SV_Target {{ return 1; }}"));
    }
}

#[test]
fn a_typedef_keeps_the_majority_that_was_chosen_before_it() {
    let source = "typedef float2x3 Open; typedef float2x3 Array[1];
        #pragma pack_matrix(column_major)
        typedef float2x3 Columns;
        #pragma pack_matrix(row_major)
        typedef float2x3 Rows; Open open; Array array; Columns columns;
        #pragma pack_matrix(column_major)
        Rows rows; float3 main() : SV_Target { return rows[0]; }";
    let program = Shader::parse(&bytes("ps_5_0", Target::Dxbc, source)).unwrap().into_program().unwrap();
    let sizes: Vec<u32> = program.interface.buffers[0].variables.iter().map(|it| it.size).collect();
    assert_eq!(sizes, [28, 40, 40, 28]);
}

fn spirv_text(profile: &str, text: &str, spirv: umbrage::SpirvOptions) -> String {
    let options =
        umbrage::Options { spirv, ..umbrage::Options::new(profile.parse().unwrap(), umbrage::Target::Spirv) };
    let compilation =
        umbrage::compile(umbrage::Source::new("a.hlsl", text), &options, &mut umbrage::NoIncludes);
    umbrage::list_spirv(&compilation.output.unwrap().bytes).unwrap()
}

#[test]
fn a_host_combines_samplers_for_opengl() {
    use umbrage::spirv::{CombinedSampler, Environment, Options, PipelineLayout};
    let text = "Texture2D t : register(t2); SamplerState s : register(s1);
        float4 main(float4 p : SV_Position) : SV_Target { return t.Sample(s, p.xy) + t[p.xy]; }";
    let pair = |sampler, binding| CombinedSampler { texture: (0, 2), sampler, stage: None, set: 0, binding };
    let layout = PipelineLayout {
        combined_samplers: vec![pair(Some((0, 1)), 7), pair(None, 9)],
        ..Default::default()
    };
    let options = Options {
        environment: Environment::OpenGl4_5,
        layout: Some(layout),
        origin_lower_left: true,
        ..Options::as_vkd3d()
    };
    let module = spirv_text("ps_5_0", text, options);
    assert!(
        ["Binding 7", "Binding 9", "OriginLowerLeft"].iter().all(|part| module.contains(part)),
        "{module}"
    );
    assert_eq!(module.matches("OpVariable").count(), 4, "a sampler has no variable of its own: {module}");
}

#[test]
fn a_host_captures_an_output() {
    use umbrage::spirv::{Capture, Options};
    let text = "float4 main(float4 p : P, out float4 c : COLOR) : SV_Position { c = p * 2; return p; }";
    let capture = Capture {
        stream: 0,
        semantic: "color".into(),
        index: 0,
        components: 0..4,
        buffer: 1,
        offset: 8,
        stride: 32,
    };
    let module = spirv_text("vs_5_0", text, Options { captures: vec![capture], ..Options::default() });
    assert!(
        ["Xfb", "XfbBuffer 1", "XfbStride 32", "Offset 8"].iter().all(|part| module.contains(part)),
        "{module}"
    );
}

#[test]
fn an_element_is_named_by_its_typedef() {
    let source = "struct S { float a; }; typedef S T; typedef StructuredBuffer<T> B; B b;
        float4 main() : SV_Target { return b[0].a; }";
    assert!(listing(&bytes("ps_5_0", Target::Dxbc, source)).contains("struct T"));
}

#[test]
fn a_blend_of_weight_one_needs_no_start() {
    let source = "float4 a, b; float4 main() : SV_Target { return lerp(a, b, 1); }";
    assert!(listing(&bytes("ps_5_0", Target::Dxbc, source)).contains("mov o0.xyzw, cb0[1].xyzw"));
}

#[test]
fn a_constant_argument_closes_the_path_with_no_return() {
    let source = "float f(float v, int kind) { if (kind == 0) return v * 2; else if (kind == 1) return v; }
        float4 main(float v : V) : SV_Target { return f(v, 1); }";
    let plain = "float4 main(float v : V) : SV_Target { return v; }";
    assert_computes(&bytes("ps_5_0", Target::Dxbc, source), "ps_5_0", plain);
    assert!(compile("ps_5_0", Target::Dxbc, &source.replace("f(v, 1)", "f(v, 2)")).output.is_none());
}

#[test]
fn the_default_majority_skips_a_bare_element() {
    let shader = |start: &str, element| {
        format!("{start}\nStructuredBuffer<{element}> b; float4 main() : SV_Target {{ return b[0][1]; }}")
    };
    let pragma = "#pragma pack_matrix(row_major)\ntypedef float4x4 M;";
    let by_rows = shader("typedef row_major float4x4 M;", "M");
    assert_computes(
        &bytes("ps_5_0", Target::Dxbc, &shader(pragma, "matrix")),
        "ps_5_0",
        &shader("", "matrix"),
    );
    assert_computes(&bytes("ps_5_0", Target::Dxbc, &shader(pragma, "M")), "ps_5_0", &by_rows);
}

#[test]
fn an_unrolled_loop_may_have_many_exits() {
    let source = "Texture2D t; SamplerState s; float4 main(float4 v : V) : SV_Target {
        for (int i = 0; i < 40; ++i) { v += t.Sample(s, v.xy); if (v.z > 9) break; v *= 0.5; if (v.w > 9) break; }
        return v; }";
    assert_computes(&bytes("ps_5_0", Target::Dxbc, source), "ps_5_0", source);
}

#[test]
fn a_choice_that_cannot_be_taken_uses_nothing() {
    let source = "Buffer<float> a, b; int k;
        float4 main() : SV_Target { float x = k == 1 ? a[0] : 2; return k == 1 ? b[0] : x; }";
    let resources = Shader::parse(&bytes("ps_5_0", Target::Dxbc, source)).unwrap().interface.resources;
    assert_eq!(Vec::from_iter(resources.iter().map(|it| &*it.name)), ["b", "$Globals"]);
}

#[test]
fn resources_that_may_alias_are_read_again() {
    let source = "StructuredBuffer<uint> a; RWStructuredBuffer<uint> b, c; [numthreads(1, 1, 1)]
        void main() { b[0] = a[0]; c[0] = 7; c[1] = a[0] + b[0]; }";
    let listed = |target, resources_may_alias| {
        let options = Options { resources_may_alias, ..Options::new("cs_5_0".parse().unwrap(), target) };
        umbrage::compile(Source::new("test.hlsl", source), &options, &mut NoIncludes).output.unwrap().bytes
    };
    let loads = |may_alias| listing(&listed(Target::Dxbc, may_alias)).matches("ld_structured").count();
    assert_eq!([loads(false), loads(true)], [1, 3]);
    assert_eq!(umbrage::list_spirv(&listed(Target::Spirv, true)).unwrap().matches("Aliased").count(), 3);
}

#[test]
fn what_fxc_takes_in_silence_gets_no_diagnostic() {
    for (profile, globals, statements) in [
        ("ps_5_0", "Texture2D<uint4> t; SamplerState s;", "uint4 dead = t.Sample(s, r.xy)"),
        ("ps_5_0", "Texture2D t; SamplerState s; int n;", "t.Sample(s, r.xy, n); t.Load(r.xyz, 9)"),
        ("ps_5_0", "static const float n = 0;", "r = n > 0 ? r / n : r"),
        ("ps_5_0", "", "r = pow(r, 0.5) + pow(r, -0.5)"),
        ("ps_5_0", "uint u;", "r = u < min(3, 4) || u < (r.x > 0 ? 3 : 4)"),
        ("ps_5_1", "struct S { float4 a; }; ConstantBuffer<S> all[] : register(b0);", "r = all[r.x].a"),
    ] {
        let source = format!(
            "{globals} float4 main(float4 r : R, float4 again : R) : SV_Target {{ {statements}; return r + again; }}"
        );
        let diagnostics = compile(profile, Target::Dxbc, &source).diagnostics;
        assert!(diagnostics.is_empty(), "{source}: {diagnostics:?}");
    }
}

#[test]
fn a_pragma_round_a_store_allows_a_partial_output() {
    let source = "struct Out { float4 normal : SV_Target; }; Out main(float2 p : P) { Out o;
        #pragma warning(push)
        #pragma warning(disable : 3578)
        o.normal.xy = p;
        #pragma warning(pop)
        return o; }";
    assert!(compile("ps_5_0", Target::Dxbc, source).diagnostics.is_empty());
    assert_eq!(compile("ps_5_0", Target::Dxbc, &source.replace("3578", "3206")).diagnostics[0].code, 3578);
}

#[test]
fn longer_runs_of_samplers_come_first() {
    let source = "SamplerState one, two[2], three[3]; Texture2D t; float4 main(float2 p : P) : SV_Target {
        return t.Sample(one, p) + t.Sample(two[1], p) + t.Sample(three[2], p); }";
    let byte_code = bytes("ps_5_0", Target::Dxbc, source);
    let resources = Shader::parse(&byte_code).unwrap().interface.resources;
    let registers: Vec<_> = resources.iter().map(|it| (&*it.name, it.register)).collect();
    assert_eq!(registers, [("three[2]", 2), ("two[1]", 4), ("one", 5), ("t", 0)]);
}

#[test]
fn texture_buffers_follow_textures_in_model_5_1() {
    let source =
        "tbuffer T { float4 x; }; Texture2D t; float4 main(uint2 p : P) : SV_Target { return x + t[p]; }";
    let byte_code = bytes("ps_5_1", Target::Dxbc, source);
    let resources = Shader::parse(&byte_code).unwrap().interface.resources;
    assert_eq!(resources.iter().map(|it| (&*it.name, it.register)).collect::<Vec<_>>(), [("t", 0), ("T", 1)]);
}

#[test]
fn bounds_on_its_limit_let_a_loop_unroll() {
    for (before, header) in [
        ("", "int i = 0; i < saturate(r.x) * 6; i++"),
        ("", "int i = 0; i < min(f, 8); i++"),
        ("int m = 2; if (r.x > 0) m = 5; else if (r.y > 0) m = 3;", "int i = -m; i <= m; i++"),
        ("int m = ceil(frac(f) * 4 + 1) * 2 + 1;", "int i = 0; i < m; i++"),
        ("int m = n % 4;", "int i = 0; i < m; i++"),
        ("float step = 1 / lerp(4, 32, saturate(r.x));", "float i = 0; i < 1; i += step"),
    ] {
        let source = |hint| {
            format!(
                "float f; int n; float4 main(float4 r : R) : SV_Target {{
                    {before} float sum = 0; [{hint}] for ({header}) sum += i + 0.5; return sum; }}"
            )
        };
        let byte_code = bytes("ps_5_0", Target::Dxbc, &source("unroll"));
        assert_computes(&byte_code, "ps_5_0", &source("loop"));
    }
    let growing = "float4 main(float4 r : R) : SV_Target { int m = 2; [loop] while (r.x < 9) {
        [unroll] for (int i = 0; i < m; i++) r += 1; m++; } return r; }";
    assert_eq!(compile("ps_5_0", Target::Dxbc, growing).diagnostics[0].code, 3511);
}

#[test]
fn a_copy_of_a_uniform_array_is_indexed_in_place() {
    let source = |result: &str| {
        format!(
            "cbuffer C {{ float4 before, flat[24], after; }} static float4 rows[8][3] = flat;
            float4 main(uint i : I) : SV_Target {{
                float4 changed[24] = flat, mixed[2] = {{ flat[23], after }}; changed[5] = before; i %= 8;
                return {result}; }}"
        )
    };
    for (copied, direct, is_in_place) in [
        ("rows[i][1]", "flat[3 * i + 1]", true),
        ("changed[i]", "i == 5 ? before : flat[i]", false),
        ("mixed[i & 1]", "i & 1 ? after : flat[23]", false),
    ] {
        let byte_code = bytes("ps_5_0", Target::Dxbc, &source(copied));
        assert_computes(&byte_code, "ps_5_0", &source(direct));
        assert_eq!(listing(&byte_code).contains("dynamicIndexed"), is_in_place, "{copied}");
    }
}

#[test]
fn what_must_be_constant_may_come_through_flow_control() {
    let source = |statements: &str| {
        format!(
            "Texture2D a, b, all[4]; struct Layer {{ Texture2D image; float gain; }}; static Texture2D current;
            Layer layer(float x) {{ Layer it = {{ b, 1 }}; if (x > 0) {{ it.gain = 2; return it; }} return it; }}
            float4 main(float4 r : R, uint2 p : P) : SV_Target {{ {statements}; return r; }}"
        )
    };
    for (roundabout, direct) in [
        ("Layer it = layer(r.x); r = it.image[p] * it.gain", "r = b[p] * (r.x > 0 ? 2 : 1)"),
        ("Texture2D t; if (r.x > 0) t = b; if (r.x > 0) r = t[p]", "if (r.x > 0) r = b[p]"),
        (
            "[loop] for (uint i = 0; i <= p.x % 4; i++) { current = b; r += current[p + i]; } r *= current[p]",
            "[loop] for (uint i = 0; i <= p.x % 4; i++) r += b[p + i]; r *= b[p]",
        ),
        (
            "Texture2D t = a; for (int i = 0; i < 2; i++) { r = 2 * r + t[p]; t = b; }",
            "r = 2 * (2 * r + a[p]) + b[p]",
        ),
        (
            "int i; for (i = 0; i < 2; i++) r += a[p + i]; r *= all[i][p]",
            "r = (r + a[p] + a[p + 1]) * all[2][p]",
        ),
    ] {
        assert_computes(&bytes("ps_5_0", Target::Dxbc, &source(roundabout)), "ps_5_0", &source(direct));
    }
    for changing in [
        "Texture2D t = a; if (r.x > 0) t = b; r = t[p]",
        "Texture2D t; if (r.x > 0) t = a; else t = b; r = t[p]",
        "[loop] for (uint i = 0; i < p.x; i++) { if (i == 0) current = a; r += current[p]; current = b; }",
    ] {
        assert_eq!(
            compile("ps_5_0", Target::Dxbc, &source(changing)).diagnostics[0].code,
            3512,
            "{changing}"
        );
    }
}

#[test]
fn a_row_of_a_matrix_in_memory_is_chosen_at_run_time() {
    let source = |statements: &str| {
        format!(
            "RWStructuredBuffer<float3x2> m; RWStructuredBuffer<float2> o;
            [numthreads(3, 1, 1)] void main(uint n : SV_GroupIndex) {{ {statements} }}"
        )
    };
    let by_cases = "if (n == 0) { o[n] = m[n][0].yx; m[n][0] = float2(5, n); }
        else if (n == 1) { o[n] = m[n][1].yx; m[n][1] = float2(5, n); }
        else { o[n] = m[n][2].yx; m[n][2] = float2(5, n); }";
    let byte_code = bytes("cs_5_0", Target::Dxbc, &source("o[n] = m[n][n].yx; m[n][n] = float2(5, n);"));
    assert_computes(&byte_code, "cs_5_0", &source(by_cases));
}

#[test]
fn a_capital_c_names_no_offset_before_model_5_1() {
    let source = "float last; float a : register(C3), b : register(c5), c : register(C1);
        cbuffer Own { float d : packoffset(C2.y); float4 e : packoffset(C0); }
        float4 main() : SV_Target { return a + d; }";
    for (profile, expected) in [("ps_5_0", [0, 80, 84, 88, 0, 16]), ("ps_5_1", [48, 80, 16, 84, 36, 0])] {
        let buffers = Shader::parse(&bytes(profile, Target::Dxbc, source)).unwrap().interface.buffers;
        assert_eq!(Vec::from_iter(buffers.iter().flat_map(|it| &it.variables).map(|it| it.offset)), expected);
    }
}

#[test]
fn model_5_1_leaves_the_bounds_of_a_range_to_the_device() {
    let source = "Texture2D all[3] : register(t4); float4 main() : SV_Target { return all[4].Load(0); }";
    assert!(listing(&bytes("ps_5_1", Target::Dxbc, source)).contains("T0[8]"));
    assert_eq!(compile("ps_5_0", Target::Dxbc, source).diagnostics[0].code, 3504);
}

#[test]
fn a_counter_that_rises_on_every_path_bounds_a_loop() {
    let source = |hint: &str| {
        format!(
            "float4 main(float4 a : A) : SV_Target {{ int i = 0; a = frac(a);
                [{hint}] while (i < 6) {{ a = frac(a.yzwx + 0.375); if (a.x > 0.75) i = 7; else ++i; }} return a + i; }}"
        )
    };
    assert_computes(&bytes("ps_5_0", Target::Dxbc, &source("unroll")), "ps_5_0", &source("loop"));
    let endless = source("unroll").replace("i = 7", "i = 0");
    assert_eq!(compile("ps_5_0", Target::Dxbc, &endless).diagnostics[0].code, 3511);
}

#[test]
fn a_default_matrix_is_filled_by_columns_in_its_own_majority() {
    let source = "static const int2x3 given = { 1, 2, 3, 4, 5, 6 }; int2x3 columns = given; row_major int2x3 rows = given;
        struct S { int first; row_major int2x2 m[2]; }; S nested = { 9, 1, 2, 3, 4, 5, 6, 7, 8 };
        int4 main() : SV_Target { return columns._12 + rows._12 + nested.first; }";
    let byte_code = bytes("ps_4_0", Target::Dxbc, source);
    let buffer = Shader::parse(&byte_code).unwrap().interface.buffers.remove(0);
    let words =
        buffer.variables.iter().map(|it| Vec::from_iter(it.default.iter().flatten().copied().step_by(4)));
    assert_eq!(
        Vec::from_iter(words),
        [
            &[1, 2, 0, 0, 3, 4, 0, 0, 5, 6][..],
            &[1, 3, 5, 0, 2, 4, 6],
            &[9, 0, 0, 0, 1, 3, 0, 0, 2, 4, 0, 0, 5, 7, 0, 0, 6, 8]
        ]
    );
}

#[test]
fn only_a_bare_half_is_refused_as_a_uniform() {
    for (declaration, code) in [("half2 a;", Some(3650)), ("half2 a[2];", None)] {
        let source = format!("{declaration} float4 main() : SV_Target {{ return (float)a; }}");
        assert_eq!(compile("ps_4_0", Target::Dxbc, &source).diagnostics.first().map(|it| it.code), code);
    }
}

fn interface(profile: &str, source: &str) -> umbrage_interface::Interface {
    Shader::parse(&bytes(profile, Target::Dxbc, source)).unwrap().interface
}

#[test]
fn arrays_of_resources_are_ordered_as_declared_and_overlap_as_used() {
    let source = "SamplerState one, three[3]; Texture2D a[2] : register(t4), b[2] : register(t5);
        float4 main(float2 p : P) : SV_Target { return a[0].Sample(one, p) + b[0].Sample(three[0], p); }";
    let resources = interface("ps_5_0", source).resources;
    let registers = Vec::from_iter(resources.iter().map(|it| (&*it.name, it.register)));
    assert_eq!(registers, [("three[0]", 0), ("one", 1), ("a[0]", 4), ("b[0]", 5)]);
    assert_eq!(compile("ps_5_0", Target::Dxbc, &source.replace("a[0]", "a[1]")).diagnostics[0].code, 4500);
}

#[test]
fn an_array_of_textures_that_chooses_a_register_comes_before_free_globals() {
    for (globals, offset) in [
        ("float first; Texture2D t[2]; float last;", 16),
        ("float first; Texture2D t[2] : register(t1); float last;", 4),
        ("float last; float first : register(c2); Texture2D t[2] : register(t1);", 48),
    ] {
        let source = format!("{globals} float4 main() : SV_Target {{ return first + last; }}");
        assert_eq!(interface("ps_5_0", &source).buffers[0].variables[1].offset, offset, "{globals}");
    }
}

#[test]
fn a_listing_counts_the_objects_of_a_struct() {
    let source = "struct { float a; Texture2D t[2]; SamplerState s; } v;
        float4 main() : SV_Target { return v.t[1].Sample(v.s, v.a); }";
    assert!(listing(&bytes("ps_5_0", Target::Dxbc, source)).contains("// Textures:  t0-t1, Sampler: s0"));
}
