//! The names, layouts and registers of an interface.

use umbrage::Target;
use umbrage_dxbc::Shader;

use crate::{assert_computes, bytes, compile, interface, listing};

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

#[test]
fn an_element_is_named_by_its_typedef() {
    let source = "struct S { float a; }; typedef S T; typedef StructuredBuffer<T> B; B b;
        float4 main() : SV_Target { return b[0].a; }";
    assert!(listing(&bytes("ps_5_0", Target::Dxbc, source)).contains("struct T"));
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
fn a_default_matrix_is_filled_by_columns_in_its_own_majority() {
    let source = "static const int2x3 given = { 1, 2, 3, 4, 5, 6 }; int2x3 columns = given; row_major int2x3 rows = given;
        struct S { int first; row_major int2x2 m[2]; }; S nested = { 9, 1, 2, 3, 4, 5, 6, 7, 8 };
        int4 main() : SV_Target { return columns._12 + rows._12 + nested.first; }";
    let buffer = interface("ps_4_0", source).buffers.remove(0);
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
fn longer_runs_of_samplers_come_first() {
    let source = "SamplerState one, two[2], three[3]; Texture2D t; float4 main(float2 p : P) : SV_Target {
        return t.Sample(one, p) + t.Sample(two[1], p) + t.Sample(three[2], p); }";
    let resources = interface("ps_5_0", source).resources;
    let registers: Vec<_> = resources.iter().map(|it| (&*it.name, it.register)).collect();
    assert_eq!(registers, [("three[2]", 2), ("two[1]", 4), ("one", 5), ("t", 0)]);
}

#[test]
fn texture_buffers_follow_textures_in_model_5_1() {
    let source =
        "tbuffer T { float4 x; }; Texture2D t; float4 main(uint2 p : P) : SV_Target { return x + t[p]; }";
    let resources = interface("ps_5_1", source).resources;
    assert_eq!(resources.iter().map(|it| (&*it.name, it.register)).collect::<Vec<_>>(), [("t", 0), ("T", 1)]);
}

#[test]
fn a_capital_c_names_no_offset_before_model_5_1() {
    let source = "float last; float a : register(C3), b : register(c5), c : register(C1);
        cbuffer Own { float d : packoffset(C2.y); float4 e : packoffset(C0); }
        float4 main() : SV_Target { return a + d; }";
    for (profile, expected) in [("ps_5_0", [0, 80, 84, 88, 0, 16]), ("ps_5_1", [48, 80, 16, 20, 36, 0])] {
        let buffers = interface(profile, source).buffers;
        assert_eq!(Vec::from_iter(buffers.iter().flat_map(|it| &it.variables).map(|it| it.offset)), expected);
    }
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
fn an_overlap_is_reported_at_the_later_declaration_and_only_within_a_space() {
    let source = "Texture2D a : register(t7), b : register(t0), c[4] : register(t5, space1); SamplerState s : register(s7);
        float4 main(float2 p : P) : SV_Target { return a.Sample(s, p) + b.Sample(s, p) + c[0].Sample(s, p); }";
    assert_eq!(interface("ps_5_1", source).resources.len(), 4);
    let source = source.replace("space1", "space0");
    let output = compile("ps_5_1", Target::Dxbc, &source);
    let error = &output.diagnostics[0];
    assert_eq!((error.code, &*error.message), (4500, "two resources that are used share register t7"));
    assert_eq!(output.sources.text(error.span), "c");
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

#[test]
fn a_struct_counts_its_objects_as_far_as_the_last_that_is_used() {
    let source = "struct { float a; Texture2D t[3]; SamplerState s[2]; } v : register(t4) : register(s2);
        float4 main() : SV_Target { return v.t[1][int2(v.a, 0)]; }";
    let variable = &interface("ps_5_0", source).buffers[0].variables[0];
    assert_eq!((variable.textures, variable.samplers), (Some((4, 2)), None));
}

#[test]
fn model_4_names_an_array_of_buffers_for_its_first_used_element() {
    let source = "StructuredBuffer<float> v[3]; float4 main() : SV_Target { return v[1][0] + v[2][0]; }";
    assert_eq!(interface("ps_4_0", source).buffers[0].name, "v[1]");
    assert_eq!(interface("ps_5_1", source).buffers[0].name, "v[0]");
}

#[test]
fn free_globals_follow_those_that_chose_a_register() {
    for (profile, globals, offset) in [
        ("ps_5_0", "float a; float4 b : register(c50); float2 c : register(c25);", 816),
        ("ps_5_1", "float a; float4 b : register(c50); float2 c : register(c25);", 408),
        ("ps_5_0", "min16float b : register(c50); min16float a;", 804),
        ("ps_5_0", "min16float b : register(c50); float a;", 816),
        ("ps_5_1", "float b : register(c5); min16float a;", 84),
        // FXC refuses this one, as an overlap.
        ("ps_5_1", "float4 a[30]; float4 b : register(c50); float4 c : register(c25);", 816),
    ] {
        let source = format!("{globals} float4 main() : SV_Target {{ return b.x; }}");
        let variables = &interface(profile, &source).buffers[0].variables;
        assert_eq!(variables.iter().find(|it| it.name == "a").unwrap().offset, offset, "{profile} {globals}");
    }
}

#[test]
fn an_input_may_follow_a_generated_one_if_it_packs_before_it() {
    let source = |first| {
        format!(
            "float4 main({first} a : A, bool f : SV_IsFrontFace, float b : B) : SV_Target {{ return b + f; }}"
        )
    };
    let inputs = interface("ps_5_0", &source("float")).inputs;
    let places: Vec<_> = inputs.iter().map(|it| (&*it.semantic, it.register, it.mask)).collect();
    assert_eq!(places, [("A", Some(0), 1), ("B", Some(0), 2), ("SV_IsFrontFace", Some(1), 1)]);
    assert_eq!(compile("ps_5_0", Target::Dxbc, &source("float4")).diagnostics[0].code, 4576);
}

#[test]
fn a_buffer_ignores_the_offset_of_its_register_before_model_5_1() {
    let source = "cbuffer Scene : register(b3[2]) { float x; } float4 main() : SV_Target { return x; }";
    assert_eq!(["ps_5_0", "ps_5_1"].map(|profile| interface(profile, source).resources[0].register), [3, 5]);
}

#[test]
fn a_hull_shader_may_declare_a_position_that_it_does_not_read() {
    let source = |value: &str| {
        format!(
            "void factors(float4 p : SV_Position, out float edges[2] : SV_TessFactor) {{ edges[0] = edges[1] = 1; }}
            [domain(\"isoline\")] [outputcontrolpoints(1)] [partitioning(\"integer\")] [outputtopology(\"point\")]
            [patchconstantfunc(\"factors\")] float4 main(float4 p : SV_Position) : P {{ return {value}; }}"
        )
    };
    assert_eq!(interface("hs_5_0", &source("1")).inputs, []);
    assert_eq!(
        compile("hs_5_0", Target::Dxbc, &source("p")).diagnostics.last().map(|it| it.code),
        Some(4502)
    );
}

#[test]
fn a_geometry_shader_of_model_4_may_declare_its_instance() {
    let source = "[maxvertexcount(1)] void main(point float4 p[1] : P, uint instance : SV_GSInstanceID) {}";
    assert_eq!(interface("gs_4_0", source).inputs.len(), 1);
}
