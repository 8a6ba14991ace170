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

#[test]
fn a_primitive_s_outputs_are_constant_and_need_no_feature() {
    let source = "struct Primitive { float shade : SHADE; uint rate : SV_ShadingRate; };
        [outputtopology(\"triangle\")] [numthreads(1, 1, 1)]
        void main(out primitives Primitive faces[1]) { SetMeshOutputCounts(0, 1); faces[0] = (Primitive)1; }";
    let listing = outcome("-T ms_6_5", source);
    let line = listing.lines().find(|line| line.contains("!\"SHADE\"")).unwrap();
    assert_eq!(line.split(", ").nth(5), Some("i8 1"), "{line}");
    let flags = listing.split("i64 ").nth(1).and_then(|rest| rest.split(',').next()?.parse::<u64>().ok());
    assert_eq!(flags.unwrap_or(0) & 1 << 24, 0);
}

#[test]
fn a_signed_system_value_is_for_vulkan_alone() {
    let source = "float4 main(int id : SV_VertexID) : SV_Position { return id; }";
    assert_has("-T vs_6_0", source, "`SV_VertexID` needs the type uint");
    assert_has("-T vs_6_0 -spirv", source, "VertexIndex");
}

#[test]
fn conservative_depth_needs_a_centroid_position_in_direct3d() {
    for (modifier, value, is_refused) in [("", "at.z", true), ("centroid", "at.z", false), ("", "1", false)] {
        let source = format!(
            "float main({modifier} float4 at : SV_Position) : SV_DepthLessEqual {{ return {value}; }}"
        );
        for flags in ["-T ps_5_0", "-T ps_6_0"] {
            assert_eq!(
                outcome(flags, &source).contains("must be `centroid`"),
                is_refused,
                "{flags} {source}"
            );
        }
    }
}

#[test]
fn a_geometry_shader_s_face_is_unsigned() {
    let source = "struct Vertex { int face : SV_IsFrontFace; };
        [maxvertexcount(1)] void main(point float x[1] : X, inout PointStream<Vertex> points) { points.Append((Vertex)x[0]); }";
    assert_has("-T gs_6_0 -spirv", source, "needs the type bool");
}

#[test]
fn an_exported_function_has_no_stage() {
    for call in ["IgnoreHit()", "result[0] = GetRenderTargetSampleCount()"] {
        assert_has(
            "-T lib_6_3",
            &format!("RWBuffer<uint> result; export void f() {{ {call}; }}"),
            "that is no shader",
        );
    }
}

#[test]
fn a_texture_buffer_is_made_of_texels_only_in_direct3d_s_layout() {
    let source = "tbuffer Table { float4 rows[3]; }; float4 main(uint i : I) : SV_Target { return rows[i]; }";
    for (layout, has_texels) in [("dx", true), ("gl", false), ("scalar", false)] {
        let flags = format!("-T ps_6_0 -spirv -fvk-conventions=direct3d -fvk-use-{layout}-layout");
        assert_eq!(outcome(&flags, source).contains("OpImageFetch"), has_texels, "{layout}");
    }
}

#[test]
fn a_carriage_return_alone_ends_a_line_at_model_6() {
    let source = "#define ONE 1\rfloat main() : SV_Target { // one\r return ONE +\r\n two; }";
    assert_has("-T ps_6_0", source, "a(5,2): error X3004");
}

#[test]
fn dxbc_has_no_amplification_shader() {
    let text = "as_6_8 threads=4,1,1\nrecord row mesh_payload size=4\nmain\n  %0 = handle record @0\n  store_buffer %0, _, 0, 1\n  return";
    let error = umbrage_dxbc::write(umbrage_vsir::parse(text).unwrap(), &Default::default()).unwrap_err();
    assert!(error.message.contains("byte code for as_6_8"), "{}", error.message);
}

#[test]
fn shorts_in_vulkan_s_constant_buffers_have_their_capabilities() {
    let item = "struct Item { int16_t2 x; }; RWBuffer<int> result;";
    assert_has(
        "-T cs_6_2 -enable-16bit-types -spirv -fvk-conventions=direct3d -fvk-use-scalar-layout",
        &format!(
            "{item} Item items[3]; uint i; [numthreads(1, 1, 1)] void main() {{ result[0] = items[i].x.y; }}"
        ),
        "UniformAndStorageBuffer16BitAccess",
    );
    assert_has(
        "-T lib_6_3 -enable-16bit-types -spirv -fspv-target-env=vulkan1.2",
        &format!(
            "{item} [[vk::shader_record_ext]] ConstantBuffer<Item> own; [shader(\"raygeneration\")] void f() {{ result[0] = own.x.y; }}"
        ),
        "OpCapability Int16",
    );
}

#[test]
fn a_mesh_s_size_counts_vertices_in_thirty_twos() {
    for (count, is_refused) in [(224, false), (225, true)] {
        let source = format!(
            "struct Vertex {{ float4 x[9] : X; }};
            [outputtopology(\"line\")] [numthreads(1, 1, 1)] void main(out vertices Vertex corners[{count}]) {{}}"
        );
        assert_eq!(outcome("-T ms_6_5", &source).contains("the most is 32768"), is_refused, "{count}");
    }
}

#[test]
fn two_sets_of_barycentrics_differ_in_perspective() {
    for (modifier, is_refused) in [("noperspective", false), ("centroid", true)] {
        let source = format!(
            "float3 main(float3 a : SV_Barycentrics0, {modifier} float3 b : SV_Barycentrics1) : SV_Target {{ return a + b; }}"
        );
        assert_eq!(outcome("-T ps_6_1", &source).contains("just one must be"), is_refused, "{modifier}");
    }
}

#[test]
fn only_an_empty_node_input_has_no_record() {
    for (input, is_refused) in [("EmptyNodeInput", false), ("GroupNodeInputRecords<Empty>", true)] {
        let source = format!(
            "struct Empty {{}}; [shader(\"node\")] [NodeLaunch(\"coalescing\")] [numthreads(1, 1, 1)]
            void f([MaxRecords(1)] {input} input) {{}}"
        );
        assert_eq!(outcome("-T lib_6_8", &source).contains("error"), is_refused, "{input}");
    }
}

#[test]
fn an_image_s_format_fits_its_type() {
    for (format, part) in [("rgba8", "does not fit the type of `image`"), ("rgba8ui", "Rgba8ui")] {
        let source = format!(
            "[[vk::image_format(\"{format}\")]] RWBuffer<uint4> image; [numthreads(1, 1, 1)] void main() {{ image[0] = 1; }}"
        );
        assert_has("-T cs_6_0 -spirv", &source, part);
    }
}

#[test]
fn a_constant_count_of_vertices_is_clamped_for_vulkan() {
    let source = "struct Vertex { float x : X; };
        [outputtopology(\"line\")] [numthreads(1, 1, 1)] void main(out vertices Vertex corners[3]) { SetMeshOutputCounts(777, 0); }";
    let listing = outcome("-T ms_6_5 -spirv -fspv-target-env=vulkan1.2", source);
    let count =
        listing.split_once("OpSetMeshOutputsEXT ").and_then(|(_, rest)| rest.split(' ').next()).unwrap();
    assert!(
        listing
            .lines()
            .any(|line| line.starts_with(&format!("{count} = OpConstant")) && line.ends_with(" 3")),
        "{listing}"
    );
}

#[test]
fn an_image_with_atomics_has_one_channel_of_32_bits() {
    for (format, part) in [("rgba16i", "atomics on `image`"), ("unknown", "R32i")] {
        let source = format!(
            "[[vk::image_format(\"{format}\")]] RWBuffer<int> image; [numthreads(1, 1, 1)] void main() {{ InterlockedAdd(image[0], 1); }}"
        );
        assert_has("-T cs_6_0 -spirv", &source, part);
    }
}

#[test]
fn only_a_pixel_shader_reads_an_input_attachment() {
    let source = "[[vk::input_attachment_index(0)]] SubpassInput earlier; float4 main() : SV_Position { return earlier.SubpassLoad(); }";
    assert_has("-T vs_6_0 -spirv", source, "outside a pixel shader");
}

#[test]
fn an_error_may_be_on_line_0() {
    assert_has("-T ps_5_0", "#line 0\nfloat main() : SV_Target { return two; }", "a(0,35): error X3004");
}
