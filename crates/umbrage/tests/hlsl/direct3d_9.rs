//! HLSL for models 1 to 3 and level 9: values, registers, and what does not fit.

use umbrage::{NoIncludes, Options, Source, Target};
use umbrage_d3dbc::ConstantTable;
use umbrage_d3dbc::token::Program;
use umbrage_diff::Verdict;

use crate::{bytes, compile};

/// A shader of either stage round some statements, which turn `a` into the result.
fn shader(profile: &str, body: &str) -> String {
    let result = if profile.starts_with("vs") { "SV_Position" } else { "SV_Target" };
    format!(
        "float4 u, v, rows[6]; bool flag, second; int count; Texture2D image; SamplerState state;
        static const float4 table[3] = {{ 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12 }};
        float4 main(float4 a : TEXCOORD0, float2 b : TEXCOORD1, float2 c : TEXCOORD2) : {result} {{ {body} return a; }}"
    )
}

const WITHOUT_LOOPS: &[&str] =
    &["vs_1_1", "ps_2_0", "ps_2_a", "ps_2_b", "ps_2_sw", "ps_4_0_level_9_1", "ps_4_0_level_9_3"];
const WITH_COUNTS: &[&str] = &["vs_2_0", "vs_4_0_level_9_1"];
const WITH_BREAKS: &[&str] =
    &["vs_2_a", "vs_2_sw", "vs_3_0", "vs_3_sw", "ps_3_0", "ps_3_sw", "vs_4_0_level_9_3"];

/// Direct3D 9's code computes what the model 4 code beside it does, or else what the HLSL does before any back end.
fn assert_computes(profiles: &[&[&str]], bodies: &[&str]) {
    for (profile, body) in
        profiles.concat().into_iter().flat_map(|profile| bodies.iter().map(move |body| (profile, body)))
    {
        let source = shader(profile, body);
        let code = bytes(profile, Target::Dxbc, &source);
        let (reference, ours) = if profile.contains("level") {
            (umbrage::load(&code).unwrap(), umbrage::load_level_9(&code).unwrap().unwrap())
        } else {
            let text = String::from_utf8(bytes(profile, Target::Vsir, &source)).unwrap();
            let ours = umbrage::load(&code).unwrap();
            let mut plain = umbrage_vsir::parse(&text).unwrap();
            // The text has no types of variables, by which inputs are chosen.
            plain.interface.buffers.clone_from(&ours.interface.buffers);
            (plain, ours)
        };
        assert_eq!(
            umbrage_diff::diff(&reference, &ours, &Default::default()).verdict,
            Verdict::Equal,
            "{profile}: {body}"
        );
    }
}

#[test]
fn arithmetic_and_selects_are_right_in_every_profile() {
    assert_computes(
        &[WITHOUT_LOOPS, WITH_COUNTS, WITH_BREAKS],
        &[
            "a = a.zwyx * u.yyxw + v.wxzz - float4(c.yx, b);",
            "a = float4(dot(a.zw, u.yx), dot(a.yzw, v.xyz), saturate(abs(b) - c));",
            "a.xyz = normalize(a.xyz * a.xyz + 1); a.w = pow(abs(b.x) + 0.5, saturate(c.y));",
            "a = lerp(a, b.xyxy, c.x) / (abs(u) + 1);",
            "a = float4(trunc(a.xy * 4), floor(b.x * 4), ceil(b.y * 4)) + frac(a);",
            "a = (a < u && b.xyxy >= v) != (c.x > 0.5) ? a.wzyx : 2;",
            "if (flag) a.x += 1; else if (any(b > c)) a.yz = u.wx; else a *= 2;",
            "int2 n = clamp(b * 16, -40, 40); a = float4(n / 3, n % 4);",
            "for (int i = 0; i < 3; i++) { if (a.x > rows[i].y) break; a += rows[i]; }",
            "a = rows[(int)step(b.x, b.y)];",
            "float f = saturate(b.x) * 2.5; a = rows[f] + rows[f + 1] * rows[2 + f];",
            "a = any(floor(a.xyz)) ? abs(a.x) + abs(a.yzwy) : b.x;",
            "b = floor(b); a.xy = b == 0 ? c : 1 / b;",
            "int i = saturate(b.x) * 2.5; a = rows[i + 1] * table[i] + a[i];",
        ],
    );
}

#[test]
fn loops_are_right() {
    assert_computes(
        &[WITH_COUNTS, WITH_BREAKS],
        &[
            "for (int i = 0; i < count; i++) a = a.yzwx * 0.5 + min(i, 3);",
            "for (int i = 0; count > i; i = i + 1) a = a.yzwx * 0.5 + min(i, 3);",
            "[loop] for (int i = 0; i < 5; i++) { float2 t = b; b = c + rows[i].x; c = t; } a = float4(b, c);",
        ],
    );
    assert_computes(
        &[WITH_BREAKS],
        &[
            "a = saturate(a); while (a.x < 4) { a.x += 0.75; if (a.x < b.x) continue; a.y += 1; if (a.y > 3) break; }",
            "float t = a.x; if (!flag) for (int i = 0; i < count; i++) { t += i; if (b.x > u.x) continue; if (t > 2) break; } a.y += float2(t, a.z).y * float2(0, 1).y;",
            "a = saturate(a); do a += 0.5; while (a.x < 3 && a.y < 2.75);",
        ],
    );
}

#[test]
fn many_samples_keep_within_the_dependent_reads() {
    assert_computes(
        &[&["ps_2_0", "ps_4_0_level_9_1"]],
        &[
            "for (int i = 0; i < 24; i++) a += image.Sample(state, b + i * 0.125);",
            "clip(a.yx - 0.25); a = image.Sample(state, c.yx);",
        ],
    );
}

#[test]
fn what_does_not_fit_is_refused_with_its_count() {
    let refusals = [
        (
            "ps_2_0",
            "for (int i = 0; i < 70; i++) a = a * a - a;",
            "needs 71 arithmetic instruction slots, but ps_2_0 has 64",
        ),
        (
            "ps_2_0",
            "for (int i = 0; i < 5; i++) a = image.Sample(state, a.xy);",
            "needs 5 levels of dependent texture reads",
        ),
        ("ps_2_0", "a = ddx(a);", "ps_2_0 does not have `deriv_x`"),
        ("ps_2_b", "while (a.x < 4) a += 1;", "cannot unroll"),
        ("vs_2_0", "for (int i = 0; i < count + 1; i++) a *= a;", "must count to a constant or to a uniform"),
        ("vs_3_0", "a = count & 3;", "no bitwise operations"),
        ("vs_3_0", "float4 both[2] = { u, v }; both[count] = a; a = both[0];", "must have a constant index"),
        ("ps_4_0_level_9_3", "a = image.Load(int3(b, 0));", "no `load_texel` with integers"),
        ("ps_1_4", "", "-Gec makes it ps_2_0"),
    ];
    for (profile, body, message) in refusals {
        let source = shader(profile, body);
        let compilation = compile(profile, Target::Dxbc, &source);
        let is_said = compilation.diagnostics.iter().any(|it| it.is_error() && it.message.contains(message));
        assert!(compilation.output.is_none() && is_said, "{profile}: {body}: {:?}", compilation.diagnostics);
    }
}

#[test]
fn registers_go_by_length_round_those_that_are_chosen() {
    let source = "float a; float4 b[3]; float4x4 m; int2 n = { 3, 4 }; bool on; sampler2D s;
        float4 chosen : register(c2), unused : register(c0);
        float4 main(float4 p : TEXCOORD) : COLOR {
            for (int i = 0; i < n.y; i++) p *= p;
            if (on) p = tex2Dlod(s, p);
            return p + a + b[1] + m[0][2] + chosen + n.x;
        }";
    let code = bytes("ps_3_0", Target::Dxbc, source);
    let table = ConstantTable::of(&Program::parse(&code[..]).unwrap()).unwrap().unwrap();
    let places: Vec<_> = table
        .constants
        .iter()
        .map(|it| format!("{} {}{} {}", it.name, it.set, it.register, it.count))
        .collect();
    assert_eq!(
        places,
        ["a c1 1", "b c6 2", "chosen c2 1", "m c3 3", "n i0 2", "n c8 1", "on b0 1", "s s0 1"]
    );
    assert_eq!(table.constants[5].default, Some([3.0, 4.0, 0.0, 0.0].map(f32::to_bits).to_vec()));
}

#[test]
fn the_validator_names_each_fault() {
    let faults = [
        ("ps_2_0", "add r0, c0, c1", "too many registers of one kind"),
        ("ps_2_0", "mov r0, c0.xzyw", "cannot have this swizzle"),
        ("ps_2_0", "add oC0, c0, c0", "cannot write an output"),
        ("ps_2_0", "mov r12, c0", "needs 13 `r` registers, but ps_2_0 has 12"),
        ("vs_2_0", "mov_sat r0, c0", "cannot saturate"),
        ("vs_2_0", "nrm r0.xyz, r0", "cannot write a register that it reads"),
        ("ps_3_0", "sincos r0.y, r0.x", "cannot write a register that it reads"),
        ("ps_2_0", "mul r0, t0, v0", "too many registers of one kind"),
        ("vs_2_0", "mad r0, c0, c0, c0", "too many registers of one kind"),
        ("ps_3_0", "add r0, c0, c0_abs", "of all constants or none"),
        ("ps_3_0", "texld r0, vPos, s0", "cannot read a register of this kind"),
        ("vs_3_0", "mov r0, b0", "cannot read a register of this kind"),
        ("ps_3_0", "rsq oDepth, r0.x", "cannot write an output"),
        ("ps_2_0", "mov oDepth, -r0.x", "one component to the depth"),
        ("ps_3_0", "rep i0\ntexld r0, r1, s0\nbreak_lt r0.x, r0.y\nendrep", "cannot take a gradient"),
        ("ps_2_0", &"mov r1, c0\ntexld r1, r1, s0\n".repeat(4), "5 levels of dependent texture reads"),
        ("vs_1_1", "frc r0, c0", "must write y, or x and y"),
    ];
    for (profile, line, message) in faults {
        let program = umbrage_d3dbc::assemble(&format!("{profile}\n{line}"), 1).unwrap();
        let fault = umbrage_d3dbc::validate(&program, profile.parse().unwrap()).unwrap_err();
        assert!(fault.message.contains(message), "{line}: {}", fault.message);
    }
}

#[test]
fn the_last_outputs_may_stay_unwritten() {
    let accepts = |body| {
        let source = format!(
            "void main(out float4 a : COLOR0, out float4 b : COLOR1, out float z : DEPTH) {{ {body} }}"
        );
        compile("ps_3_0", Target::Dxbc, &source).output.is_some()
    };
    assert_eq!(["a = 1;", "b = 1;", "a = 1; b.x = 1;"].map(accepts), [true, false, false]);
}

#[test]
fn sample_positions_are_refused() {
    let source = shader("ps_2_0", "a.xy = GetRenderTargetSamplePosition(count);");
    let diagnostics = compile("ps_2_0", Target::Dxbc, &source).diagnostics;
    assert!(diagnostics[0].message.contains("sample_position"), "{diagnostics:?}");
    assert!(!diagnostics[0].message.contains("a fault"), "{diagnostics:?}");
}

#[test]
fn a_register_that_the_host_fills_holds_no_variable() {
    let source = "#pragma def(vs, c0, 0, 1, 2, 3)\n#pragma def(ps, c1, 0, 1, 2, 3)\n#pragma def(vs_2_0, c2, 0, 1, 2, 3)
        float4 a, b; float4 main() : POSITION { return a + b; }";
    let reflection = umbrage::reflect(&bytes("vs_2_0", Target::Dxbc, source), &Options::default()).unwrap();
    assert_eq!(
        Vec::from_iter(reflection.interface.buffers[0].variables.iter().map(|it| it.offset / 16)),
        [1, 3]
    );
}

#[test]
fn an_unrolled_loop_with_a_break_keeps_few_values_alive() {
    assert_computes(
        &[&["ps_2_b", "ps_4_0_level_9_3"], &["ps_3_0", "vs_3_0"]],
        &[
            "a = frac(a); [unroll] for (int i = 0; i < 40; i++) { a = frac(a.yzwx + u); if (a.x > 0.9375) break; }",
            "a = frac(a); [unroll] for (int i = 0; i < 36; i++) { a = frac(a.yzwx + u); if (a.x < 0.0625) return a + v; b += 1; } a.xy = b;",
        ],
    );
}

#[test]
fn samples_are_taken_as_a_long_sum_needs_them() {
    let body = "float4 taps[40]; for (int i = 0; i < 40; i++) taps[i] = image.Sample(state, b + i * 0.125);
        for (int k = 0; k < 40; k++) a += taps[k] * k;";
    assert_computes(&[&["ps_3_0"]], &[body]);
}

#[test]
fn a_weight_of_zero_or_one_chooses() {
    assert_computes(
        &[WITHOUT_LOOPS],
        &["a = lerp(frac(u), frac(a), step(b.x, c.y)) * (frac(v) > 0.5).wzyx;"],
    );
    let code =
        bytes("ps_2_0", Target::Dxbc, &shader("ps_2_0", "a = lerp(u, a, step(b.x, c.y)) / sqrt(b.y);"));
    let listing = umbrage::list(&code, &Default::default()).unwrap();
    assert!(listing.contains("cmp") && !listing.contains("lrp") && !listing.contains("rcp"), "{listing}");
}

#[test]
fn a_branch_on_a_constant_needs_no_flow_control() {
    assert_computes(&[WITHOUT_LOOPS], &["[branch] if (table[0].x == 1) a *= u; else a = v;"]);
}

#[test]
fn dead_code_does_not_fix_a_dimension() {
    let source = |sum: &str| {
        format!(
            "sampler s; Texture2D t; float4 main(float3 p : TEXCOORD) : COLOR {{
                float2 size; t.GetDimensions(size.x, size.y);
                float4 flat = tex2D(s, p.xy), cube = texCUBE(s, p); return {sum}; }}"
        )
    };
    for (sum, declared) in [("cube", "dcl_cube s0"), ("flat", "dcl_2d s0")] {
        let code = bytes("ps_2_0", Target::Dxbc, &source(sum));
        assert!(umbrage::list(&code, &Default::default()).unwrap().contains(declared));
    }
    for (sum, code) in [("flat + cube", 4539), ("size.x", 4532)] {
        assert_eq!(compile("ps_2_0", Target::Dxbc, &source(sum)).diagnostics[0].code, code);
    }
}

#[test]
fn literals_share_registers_when_there_are_few() {
    let taps: String = (1..=8).map(|tap| format!("sum *= dot(p, float2({tap}.25, -{tap}.5)); ")).collect();
    let source = format!(
        "float4 host[27]; float4 main(float2 p : TEXCOORD) : COLOR {{ float4 sum = host[26]; {taps} return sum; }}"
    );
    let [tight, roomy] =
        ["ps_2_b", "ps_3_0"].map(|profile| umbrage::load(&bytes(profile, Target::Dxbc, &source)).unwrap());
    assert_eq!(umbrage_diff::diff(&roomy, &tight, &Default::default()).verdict, Verdict::Equal);
}

#[test]
fn only_a_declaration_makes_a_sampler_one_dimensional() {
    let source = "sampler plain; sampler1D ramp;
        float4 main(float x : TEXCOORD) : COLOR { return tex1D(plain, x) + tex1D(ramp, x); }";
    let listing = umbrage::list(&bytes("ps_2_0", Target::Dxbc, source), &Default::default()).unwrap();
    assert!(listing.contains("sampler2D plain;") && listing.contains("sampler1D ramp;"), "{listing}");
}

#[test]
fn an_array_made_of_fields_keeps_all_their_registers() {
    for (profile, result) in [("vs_2_0", "POSITION"), ("ps_2_0", "COLOR")] {
        let [indexed, chosen] = ["both[second]", "second ? pair.b : pair.a"].map(|value| {
            let source = format!(
                "struct Pair {{ float4 a, b; }}; Pair pair; float4 after;
                float4 main(float x : TEXCOORD) : {result} {{
                    float4 both[2] = {{ pair.a, pair.b }}; int second = x > 0; return after + ({value}); }}"
            );
            [Target::Dxbc, Target::Vsir].map(|target| bytes(profile, target, &source))
        });
        let [reference, ours] = [&chosen[0], &indexed[0]].map(|code| umbrage::load(code).unwrap());
        assert_eq!(umbrage_diff::diff(&reference, &ours, &Default::default()).verdict, Verdict::Equal);
        let plain = umbrage_vsir::parse(std::str::from_utf8(&indexed[1]).unwrap()).unwrap();
        assert_eq!(plain.interface.resources[0].stride, 3 * 16, "{profile}");
    }
}

#[test]
fn a_size_may_be_negative_as_far_as_fxc_knows() {
    let source = shader("ps_2_0", "uint width, height; image.GetDimensions(width, height);");
    assert_eq!(compile("ps_2_0", Target::Dxbc, &source).diagnostics[0].code, 3548);
}

#[test]
fn halves_have_partial_precision_in_pixel_shaders() {
    let source = "float4 u; void main(half4 a : TEXCOORD0, float4 b : TEXCOORD1, out float4 p : COLOR0, out float4 q : COLOR1) {
        p = a * a; q = b + u; }";
    let partial = |profile: &str, partial_precision| {
        let options = Options { partial_precision, ..Options::new(profile.parse().unwrap(), Target::Dxbc) };
        let code = umbrage::compile(Source::new("test.hlsl", source), &options, &mut NoIncludes)
            .output
            .unwrap()
            .bytes;
        let listing = umbrage::list(&code, &Default::default()).unwrap();
        listing.split_whitespace().filter_map(|word| word.strip_suffix("_pp")).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(partial("ps_2_0", false), "dcl mul");
    assert_eq!(partial("ps_3_0", false), "dcl_texcoord mul");
    assert_eq!(partial("ps_3_0", true), "dcl_texcoord dcl_texcoord1 mul add");
}

#[test]
fn software_profiles_have_room() {
    let source = "float4 far[300]; float4 main(float4 a : TEXCOORD) : COLOR {
        for (int i = 0; i < 600; i++) a = a * a - far[299]; return a; }";
    let listing = umbrage::list(&bytes("ps_2_sw", Target::Dxbc, source), &Default::default()).unwrap();
    assert!(listing.contains("ps_2_sw") && listing.matches("c299").count() == 600, "{listing}");
}

#[test]
fn a_loop_round_a_gradient_has_no_break() {
    let bodies = [
        "for (float x = 2.5; x > -20; x -= 0.75) a += image.Sample(state, b + x * c);",
        "for (int i = 0; i < min(count, 5); i++) a += image.Sample(state, b + i * c);",
        "for (int i = 0; i < 30; i++) { if (i > u.x) break; a += image.Sample(state, b + i * c); }",
    ];
    assert_computes(&[&["ps_3_0"]], &bodies);
    let listings = bodies.map(|body| {
        umbrage::list(&bytes("ps_3_0", Target::Dxbc, &shader("ps_3_0", body)), &Default::default()).unwrap()
    });
    assert!(listings[0].contains("defi i0, 30,") && !listings.concat().contains("break"), "{listings:?}");
}

#[test]
fn a_boolean_register_can_choose_a_value() {
    assert_computes(
        &[WITH_COUNTS, WITH_BREAKS],
        &[
            "float4 t = u; [branch] if (flag) { for (int i = 0; i < count; i++) a *= 0.5; t = v; } a += t;",
            "float4 t = u; [branch] if (flag) a *= a; [branch] if (second) { for (int i = 0; i < count; i++) a *= 0.5; t = v; } a += t;",
        ],
    );
}

#[test]
fn powers_and_rounding_follow_fxc() {
    assert_computes(
        &[&["vs_1_1"]],
        &[
            "for (int i = 0; i < 4; i++) a[i] = pow(frac(a[i]) + 0.5, frac(u[i])) + pow(frac(b.x) + 1, i + 0.25);",
        ],
    );
    let [folded, given] = ["round(float4(0.5, 2.5, -0.5, 1.25))", "float4(1, 3, 0, 1)"]
        .map(|value| bytes("ps_2_0", Target::Dxbc, &shader("ps_2_0", &format!("a = {value};"))));
    assert_eq!(folded, given);
}

#[test]
fn an_error_in_an_unrolled_call_is_reported() {
    let source = "float hash(uint3 v) { v.x += v.y * v.z; return v.x ^ 5; }
        float4 main(float4 a : TEXCOORD) : COLOR {
            for (int i = 0; i < 8; i++) a.x += hash(uint3(abs(a.x * a.y), abs(a.z * a.w), abs(a.y)));
            return a; }";
    assert_eq!(compile("ps_3_0", Target::Dxbc, source).diagnostics[0].code, 3535);
}

#[test]
fn a_pair_that_names_a_register_comes_first() {
    let source = "SamplerState state; Texture2D free, bound : register(t3);
        float4 main(float2 p : TEXCOORD) : COLOR { return free.Sample(state, p) + bound.Sample(state, p); }";
    let listing = umbrage::list(&bytes("ps_3_0", Target::Dxbc, source), &Default::default()).unwrap();
    assert!(
        listing.split_whitespace().collect::<Vec<_>>().windows(2).any(|row| row == ["state+bound", "s0"])
    );
}
