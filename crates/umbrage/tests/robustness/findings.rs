//! Programs that once gave a panic, or an output that a validator refused.

use umbrage::{MessageStyle, NoIncludes, Source};

use crate::readers;

/// The listing of what a source gives under some flags, or else its messages.
fn outcome(flags: &str, source: &str) -> String {
    let text = format!("//{flags}\n{source}");
    readers::hlsl(text.as_bytes());
    let compilation =
        readers::flags_of(text.as_bytes()).unwrap().compile(Source::new("a", &text), &mut NoIncludes);
    match &compilation.output {
        Some(output) if umbrage::is_spirv(&output.bytes) => umbrage::list_spirv(&output.bytes).unwrap(),
        Some(output) => umbrage::list(&output.bytes, &Default::default()).unwrap(),
        None => compilation.messages(MessageStyle::Fxc),
    }
}

#[track_caller]
fn assert_has(flags: &str, source: &str, part: &str) {
    let outcome = outcome(flags, source);
    assert!(outcome.contains(part), "{outcome}");
}

#[test]
fn vulkan_1_0_has_an_extension_for_shorts_in_buffers() {
    assert_has(
        "-T cs_6_2 -enable-16bit-types -spirv -fvk-conventions=direct3d -fspv-target-env=vulkan1.0",
        "RWStructuredBuffer<uint16_t> a; [numthreads(1, 1, 1)] void main() { a[1] = 2; }",
        "SPV_KHR_16bit_storage",
    );
}

#[test]
fn minimum_precision_is_never_marked_precise() {
    let source = "min16float main(min16float x : X) : SV_Target { return abs(x); }";
    for (flags, is_marked) in [("-T ps_6_2 -Gis", false), ("-T ps_6_2 -Gis -enable-16bit-types", true)] {
        assert_eq!(outcome(flags, source).contains("FAbs, precise"), is_marked, "{flags}");
    }
}

#[test]
fn an_empty_payload_takes_a_word() {
    let source = "struct Empty {}; groupshared Empty empty; [numthreads(1, 1, 1)] void main() { DispatchMesh(1, 1, 1, empty); }";
    assert_has("-T as_6_5", source, ", i32 4}");
}

#[test]
fn a_mesh_shader_writes_all_of_its_position() {
    let source = "struct Vertex { float4 at : SV_Position; };
        [outputtopology(\"triangle\")] [numthreads(1, 1, 1)]
        void main(out vertices Vertex corners[3]) { SetMeshOutputCounts(3, 0); corners[0].at.xy = 0; }";
    assert_has("-T ms_6_5", source, "not all of `SV_Position` is written");
}
