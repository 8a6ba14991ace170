//! What a module for Vulkan needs of a device, and how it treats corner cases, under each of the conventions.

use std::io::Write;
use std::process::{Command, Stdio};

use umbrage::flags::{Arguments, Syntax};
use umbrage::{Compilation, NoIncludes, Source};

fn compile<'a>(flags: &str, source: &'a str) -> Compilation<'a> {
    let arguments = Arguments::parse(Syntax::Both, flags.split(' ').chain(["-spirv"])).unwrap();
    arguments.compile(Source::new("test.hlsl", source), &mut NoIncludes)
}

/// The module as text, once `spirv-val` has passed it, if that is installed.
pub(crate) fn module(flags: &str, source: &str) -> String {
    let compilation = compile(flags, source);
    let bytes = compilation.output.unwrap_or_else(|| panic!("{flags}: {:?}", compilation.diagnostics)).bytes;
    let environment = ["1.0", "", "", "1.1", "1.1spv1.4", "1.2", "1.3"][usize::from(bytes[5])];
    let mut command = Command::new("spirv-val");
    command
        .args(["--target-env", &format!("vulkan{environment}"), "-"])
        .stdin(Stdio::piped())
        .stderr(Stdio::piped());
    if let Ok(mut validator) = command.spawn() {
        validator.stdin.as_mut().unwrap().write_all(&bytes).unwrap();
        let output = validator.wait_with_output().unwrap();
        assert!(output.status.success(), "{flags}: {}", String::from_utf8_lossy(&output.stderr));
    }
    umbrage::list_spirv(&bytes).unwrap()
}

pub(crate) fn refusal(flags: &str, source: &str) -> String {
    compile(flags, source).diagnostics.into_iter().find(|it| it.is_error()).expect("it is refused").message
}

/// Each row is a part of the module, and the flag that brings it under DXC's conventions, if any does.
fn assert_only_for_direct3d(stage: &str, source: &str, parts: &[(&str, &str)]) {
    let [direct3d, dxc] = ["5_0", "6_0"].map(|model| module(&format!("-T {stage}_{model}"), source));
    for (part, flag) in parts {
        assert!(direct3d.contains(part) && !dxc.contains(part), "{part} in {direct3d} and {dxc}");
        assert!(
            flag.is_empty() || module(&format!("-T {stage}_6_0 {flag}"), source).contains(part),
            "{flag}"
        );
    }
}

#[test]
fn dxcs_vertex_shader_needs_no_feature() {
    let source = "float4 main(uint vertex : SV_VertexID, uint instance : SV_InstanceID) : SV_Position { return vertex + instance; }";
    let parts = [
        ("BaseVertex", "-fvk-support-nonzero-base-vertex"),
        ("BaseInstance", "-fvk-support-nonzero-base-instance"),
        ("SignedZeroInfNanPreserve", "-Gis"),
        ("PointSize", ""),
    ];
    assert_only_for_direct3d("vs", source, &parts);
}

#[test]
fn dxcs_pixel_shader_has_vulkans_corner_cases() {
    let source = "float main(float4 at : SV_Position) : SV_Depth {
        if (at.x > 9) discard;
        return ddx(at.w) + f32tof16(at.y) % (int)at.z;
    }";
    let parts = [
        ("OpFDiv", "-fvk-use-dx-position-w"),
        ("OpDemoteToHelperInvocation", "-fspv-extension=SPV_EXT_demote_to_helper_invocation"),
        ("OpDemoteToHelperInvocation", "-fspv-target-env=vulkan1.3"),
        ("NClamp", ""),
        ("OpIsNan", ""),
        ("DerivativeControl", ""),
        ("Trunc", ""),
    ];
    assert_only_for_direct3d("ps", source, &parts);
}

#[test]
fn dxcs_storage_images_have_the_formats_of_their_types() {
    let source = "RWTexture2D<unorm float4> a; RWBuffer<uint2> b; RWTexture3D<half> c;
        [numthreads(1, 1, 1)] void main(uint3 at : SV_GroupID) { a[at.xy] = b[at.z].x + c[at]; }";
    let flag = "-fspv-use-unknown-image-format";
    assert_only_for_direct3d("cs", source, &[("ReadWithoutFormat", flag), ("WriteWithoutFormat", flag)]);
    let text = module("-T cs_6_0", source);
    assert!(["Rgba32f", "Rg32ui", "R16f"].iter().all(|format| text.contains(format)), "{text}");
}

#[test]
fn resources_are_reflected_on_request() {
    let source = "Texture2DMS<int2, 4> page; AppendStructuredBuffer<float> queue;
        void main() { queue.Append(page.Load(0, 0).x); }";
    let text = module("-T ps_6_0 -fspv-reflect", source);
    for wanted in ["\"texture2dms:<int2,4>\"", "\"appendstructuredbuffer:<float>\"", "CounterBuffer"] {
        assert!(text.contains(wanted), "{wanted} in {text}");
    }
}

#[test]
fn direct3d_takes_derivatives_before_a_quad_parts() {
    let gradients = |body: &str| {
        let source = format!(
            "Texture2DArray page; SamplerState state; int count;
            float4 main(float3 at : AT, float k : K) : SV_Target {{ float4 sum = 0; {body} return sum; }}"
        );
        let text = module("-T ps_5_0", &source);
        let before_branches = text.split("OpBranch").next().unwrap();
        assert_eq!(text.matches("OpDPd").count(), before_branches.matches("OpDPd").count(), "{text}");
        text.matches(" Grad ").count()
    };
    assert_eq!(
        gradients("[branch] if (k > 0) sum = page.Sample(state, at) + page.SampleBias(state, at * 2, k);"),
        2
    );
    assert_eq!(gradients("[branch] if (k > 0) return 1; sum = page.Sample(state, at);"), 1);
    assert_eq!(
        gradients(
            "[loop] for (int i = 0; i < count; i++) { sum += page.Sample(state, at); if (sum.x > 1) break; }"
        ),
        1
    );
    assert_eq!(gradients("[branch] if (k > 0) sum = ddx(at.x * k);"), 0);
    assert_eq!(gradients("[branch] if (count > 0) sum = page.Sample(state, at);"), 0);
    assert_eq!(gradients("[loop] for (int i = 0; i < count; i++) sum += page.Sample(state, at);"), 0);
}

#[test]
fn an_index_is_clamped_only_if_it_may_leave_its_array() {
    for (body, is_clamped) in [
        ("sum += tile[lane];", false),
        ("sum += tile[lane + 1];", true),
        ("[loop] for (uint i = 0; i < 64; i++) sum += tile[i];", false),
        ("[loop] for (uint i = 0; i < 65; i++) sum += tile[i];", true),
        ("[loop] for (int i = 0; i < 32; i++) sum += tile[i * 2 + 1] + tile[lane ^ i];", false),
        ("[loop] for (int i = 0; i < 32; i++) sum += tile[i * 2 + 2];", true),
        ("[loop] for (int i = -1; i < 32; i++) sum += tile[i];", true),
        ("[loop] for (int i = 0; i < 32; i += result[1]) sum += tile[i];", true),
        ("[loop] for (uint i = 0; i < 32; i += result[1]) sum += tile[i];", false),
        ("uint i; [loop] for (i = 0; i < 64; i++) sum += i; sum += tile[i];", true),
        ("[loop] for (uint i = 0; i < 32; i++) sum += tile[i - 1];", true),
    ] {
        let source = format!(
            "groupshared int tile[64]; RWStructuredBuffer<int> result;
            [numthreads(64, 1, 1)] void main(uint lane : SV_GroupIndex) {{
                tile[lane] = lane; GroupMemoryBarrierWithGroupSync(); int sum = 0; {body} result[0] = sum;
            }}"
        );
        assert_eq!(module("-T cs_6_0", &source).contains("UMin"), is_clamped, "{body}");
    }
}

#[test]
fn a_small_power_is_multiplied_out_only_if_its_base_cannot_be_negative() {
    for (base, has_logarithm) in
        [("1 - saturate(x)", false), ("max(x, 0)", false), ("abs(x)", false), ("x", true), ("-abs(x)", true)]
    {
        let source = format!("float main(float x : X) : SV_Target {{ return pow({base}, 5); }}");
        assert_eq!(module("-T ps_6_0", &source).contains("Log2"), has_logarithm, "{base}");
    }
}

#[test]
fn a_root_stays_behind_its_branch() {
    for (function, has_branch) in [("sqrt", true), ("frac", false)] {
        let source =
            format!("float main(float x : X) : SV_Target {{ if (x > 1) x = {function}(x); return x; }}");
        assert_eq!(module("-T ps_6_0", &source).contains("OpBranchConditional"), has_branch, "{function}");
    }
}

#[test]
fn a_member_is_not_loaded_ahead_of_the_branch_that_needs_it() {
    let source =
        "struct Item { int id; int kind; }; StructuredBuffer<Item> items; RWStructuredBuffer<int> ids;
        [numthreads(1, 1, 1)] void main(uint i : SV_DispatchThreadID) {
            ids[0] = 0; ids[0] = 1; if (items[i].kind == 1) ids[i] = items[i].id;
        }";
    let text = module("-T cs_6_0", source);
    let (before, after) = text.split_once("OpBranchConditional").unwrap();
    assert_eq!([before, after].map(|part| part.matches(" OpLoad ").count()), [2, 1], "{text}");
}
