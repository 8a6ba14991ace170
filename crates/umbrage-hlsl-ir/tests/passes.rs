//! The text of each pass, and the errors of lowering, on a few lines of HLSL.

use umbrage_hlsl::{NoIncludes, Source};
use umbrage_hlsl_ir::{Expr, ExprKind, Options, Pass, lower};
use umbrage_interface::Interface;

/// The text after a pass and the interface, or the codes of the errors.
fn run(pass: Pass, profile: &str, text: &str) -> Result<(String, Interface), Vec<u16>> {
    let options = Options::new(profile.parse().unwrap());
    let front_end = umbrage_hlsl::Options {
        profile: Some(options.profile),
        entry_point: Some("main"),
        ..Default::default()
    };
    let analysis = umbrage_hlsl::analyse(Source::new("test", text), &front_end, &mut NoIncludes);
    let mut checked = analysis.program.unwrap_or_else(|| panic!("{:?}", analysis.diagnostics));
    umbrage_hlsl_ir::verify(&checked.module).unwrap();
    let (mut dump, mut diagnostics) = (String::new(), Vec::new());
    let observe = &mut |ran: Pass, text: &dyn Fn() -> String| dump.extend((ran == pass).then(text));
    let program =
        lower(&mut checked.module, checked.entry_point.unwrap(), &options, &mut diagnostics, observe);
    let program = program
        .ok_or_else(|| diagnostics.iter().filter(|d| d.is_error()).map(|d| d.code).collect::<Vec<_>>())?;
    umbrage_vsir::verify(&program).unwrap();
    Ok((dump, *program.interface))
}

macro_rules! snapshots {
    ($($name:ident: $pass:ident $profile:literal $text:literal)+) => {$(
        #[test]
        fn $name() {
            insta::assert_snapshot!(run(Pass::$pass, $profile, $text).unwrap().0);
        }
    )+};
}

snapshots! {
    each_semantic_gets_a_variable: Varyings "vs_5_0" "
        struct Light { float2 uv : TEXCOORD; float fog : FOG; };
        struct Vertex { float4 position : SV_Position; Light light; };
        void main(inout Vertex v, uint id : SV_VertexID, out float sizes[2] : SIZE) { sizes = (float[2])id; }"

    a_stream_copies_out_at_each_append: Varyings "gs_5_0" "
        struct Vertex { float4 position : SV_Position; };
        [maxvertexcount(1)] void main(point Vertex v[1], inout PointStream<Vertex> stream) { stream.Append(v[0]); }"

    calls_inline_and_a_resource_index_unrolls_its_loop: Specialise "ps_5_0" "
        Texture2D layers[2];
        float4 fetch(Texture2D t, int x) { return t.Load(int3(x * 2, 0, 0)); }
        float4 main() : SV_Target {
            float4 sum = 0;
            for (int i = 0; i < 2; i++) sum += fetch(layers[i], i);
            return sum;
        }"

    an_index_marks_its_array_and_the_arguments_that_it_stands_for: Indexable "ps_5_0" "
        static const float weights[2] = { 0.25, 0.75 }, plain[2] = { 1, 2 };
        float pick(float list[2], uint i) { return list[i]; }
        float main(float x : X, uint i : I) : SV_Target {
            float passed[2] = { x, -x }, copied[2] = passed;
            return pick(passed, i) * weights[i] + plain[1] + copied[0];
        }"

    only_the_indexed_field_stays_in_memory: Lower "ps_5_0" "
        struct Pair { float indexed; int plain; };
        float main(float x : X, uint i : I) : SV_Target {
            Pair pairs[2] = { x, 1, -x, 2 };
            float unrolled[2] = { x, 2 };
            [unroll] for (int n = 0; n < 2; n++) pairs[n].plain += unrolled[n];
            return pairs[i].indexed + pairs[1].plain;
        }"

    a_variable_ends_with_the_statement_that_reads_it_last: Liveness "ps_5_0" "
        void bump(inout float total, float step) { total += step; }
        float main(float2 x : X, int n : N) : SV_Target {
            float2 sum = x;
            float scratch = 0, unread;
            [loop] for (int i = 0; i < n; i++) if (x.y > i) { scratch = i; bump(sum.y, scratch); unread = i; }
            switch (n) { case 1: sincos(x.x, sum.x, scratch); break; default: break; }
            return sum.x * sum.y;
        }"

    a_branch_stores_only_what_is_read_later: Specialise "ps_5_0" "
        float main(float x : X) : SV_Target {
            float dead = x * 2, live = dead + 1;
            if (x > 0) { dead = 3; live = 4; }
            return live;
        }"

    a_texture_times_zero_gets_no_register: Lower "ps_5_0" "
        Texture2D unused, used;
        cbuffer Constants { float2 scale; float3 tint; }
        float4 main(int3 p : P) : SV_Target { return unused.Load(p) * 0 + used.Load(p) * tint.y; }"
}

#[test]
fn buffers_have_direct3d_s_layout() {
    let text = "cbuffer B { float3x3 a; float b; float2x2 c; float2 d; float e[2]; float3 f; double g; }
        float main() : SV_Target { return b; }";
    let interface = run(Pass::Lower, "ps_5_0", text).unwrap().1;
    let places: Vec<_> = interface.buffers[0].variables.iter().map(|v| (v.offset, v.used)).collect();
    assert_eq!(
        places,
        [(0, false), (44, true), (48, false), (72, false), (80, false), (100, false), (112, false)]
    );
}

#[test]
fn varyings_pack_down_each_column() {
    let text = "struct V { float a[2] : A; float3 b : B; uint c : C; float2 d : D; float e : E; uint f : SV_RenderTargetArrayIndex; uint g : G; };
        V main() { return (V)0; }";
    let outputs = run(Pass::Lower, "vs_5_0", text).unwrap().1.outputs;
    let places: Vec<_> =
        outputs.iter().map(|e| format!("{} {}.{:04b}", e.semantic, e.register.unwrap(), e.mask)).collect();
    let expected = [
        "A 0.0001",
        "B 0.1110",
        "A 1.0001",
        "D 1.0110",
        "E 1.1000",
        "C 2.0001",
        "SV_RenderTargetArrayIndex 2.0010",
        "G 3.0001",
    ];
    assert_eq!(places, expected);
}

#[test]
fn registers_skip_those_that_the_source_chose() {
    let text = "Texture2D pair[2], idle : register(t1), single; RWBuffer<float> view;
        float4 main() : SV_Target { view[0] = 1; return pair[1].Load(0) + single.Load(0); }";
    let registers = |profile| {
        let resources = run(Pass::Lower, profile, text).unwrap().1.resources;
        resources.iter().map(|r| format!("{} {}{}", r.name, r.kind.class(), r.register)).collect::<Vec<_>>()
    };
    assert_eq!(registers("ps_5_0"), ["single t0", "pair[1] t3", "view u1"]);
    assert_eq!(registers("ps_5_1"), ["single t0", "pair t1", "view u0"]);
}

#[test]
fn faults_have_fxc_s_codes() {
    let cases = [
        (3502, "struct V { float x; }; float main(V v) : SV_Target { return v.x; }"),
        (3500, "float4 main(uint i : I) : SV_Target { float4 v = 0; v[i] = 1; return v; }"),
        (3512, "Texture2D t[2]; float4 main(uint i : I) : SV_Target { return t[i].Load(0); }"),
        (
            3511,
            "float main(int n : N) : SV_Target { float x = 1; [unroll] for (int i = 0; i < n; i++) x = sin(x); return x; }",
        ),
        (4000, "float main() : SV_Target { float x; return x + 1; }"),
        (
            4500,
            "Texture2D a : register(t0), b : register(t0); float4 main() : SV_Target { return a.Load(0) + b.Load(0); }",
        ),
        (4502, "float4 main() : COLOR { return 0; }"),
    ];
    for (code, text) in cases {
        assert_eq!(run(Pass::Lower, "ps_5_0", text).map(|_| ()), Err(vec![code]), "{text}");
    }
}

#[test]
fn the_verifier_names_a_missing_cast() {
    let source = Source::new("test", "float unused(int i) { return i + 1.5; }");
    let mut module =
        umbrage_hlsl::analyse(source, &Default::default(), &mut NoIncludes).program.unwrap().module;
    assert_eq!(umbrage_hlsl_ir::verify(&module), Ok(()));
    let is_cast = |&(_, expr): &(_, &Expr)| matches!(expr.kind, ExprKind::Cast(_));
    let (cast, _) = module.exprs.iter().find(is_cast).unwrap();
    module.exprs[cast] = module.exprs[module.without_cast(cast)];
    let fault = umbrage_hlsl_ir::verify(&module).unwrap_err().to_string();
    assert_eq!(
        fault,
        "in `unused`, `(i + 1.5:float)` breaks the rule that both operands have one numeric type"
    );
}
