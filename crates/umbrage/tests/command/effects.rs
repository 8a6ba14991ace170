//! Effects: what a runtime finds in them, what their shaders and expressions compute, and what is refused.

use std::collections::{BTreeMap, BTreeSet};

use umbrage::effect::expression::{Expression, preshader_of};
use umbrage::effect::{Base, Effect, Index, Pass, State, Value};
use umbrage::{MessageStyle, NoIncludes, Options, Source};
use umbrage_diff::Verdict;

use crate::Folder;

const OLD: &str = r#"
float4x4 world : WORLD : register(vs, c8) <string label = "World"; float2 range = {0, 1};>;
shared float4 tint : register(vs, c2) : register(ps, c5) = {1, 0.5, 0.25, 1};
struct Light { float3 direction; int count[2]; };
Light light = {0, 0, 1, 2, 3};
int choice;
texture picture;
sampler linearly = sampler_state { Texture = <picture>; Filter = MIN_MAG_LINEAR_MIP_POINT; MinFilter = point; };
stateblock opaque = stateblock_state { ZEnable = true; CullMode = CW; };

float4 Place(float4 at : POSITION, uniform float scale) : POSITION { return mul(at * scale, world) + tint; }
float4 Paint(float2 at : TEXCOORD, uniform sampler from, uniform bool tints = true) : COLOR {
    return tex2D(from, at) * (tints ? tint : 1);
}
VertexShader places[] = { compile vs_2_0 Place(1), compile vs_2_0 Place(2), NULL };
static PixelShader plain = compile ps_2_0 Paint(linearly, false);

#define SOURCE t0
technique Main <int order = 2;> {
    pass First {
        StateBlock = (opaque);
        CullMode = NONE;
        VertexShader = (places[choice]);
        PixelShader = compile ps_2_0 Paint(linearly);
        FogColor = float4(1, 0.5, 0, 1);
        VertexBlend = 1WEIGHTS;
        ColorArg1[1] = TEXTURE | COMPLEMENT;
    }
    pass { VertexShader = compile vs_2_0 Place(2); PixelShader = (plain); Sampler[1] = (linearly); }
    pass { PixelShader = asm { ps.1.1 ; a comment
        tex t0
        mov r0, SOURCE }; }
}
technique10 Newer { pass { Unknown = 1; } }
"#;

const NEW: &str = r#"
interface Shade { float4 colour(); };
class Flat : Shade { float4 own; float4 colour() { return own; } };
class Deep : Flat { float depth; };
shared cbuffer Frame : register(b2) <int rate = 1;> { float4 tint; row_major float2x3 turn = {1, 2, 3, 4, 5, 6}; }
cbuffer Empty {}
Deep flats[2];
uint choice;
shared Texture2D picture;
SamplerState wrapping { AddressU = WRAP; Texture = picture; };
BlendState blends[2] { { SrcBlend = ONE; }, { BlendEnable[3] = true; } };

float4 Place(float4 at : POSITION) : SV_Position { return at * tint; }
float4 Paint(float4 at : SV_Position, uniform Texture2D from, uniform float gain) : SV_Target {
    return from.Sample(wrapping, at.xy) * gain;
}
VertexShader place = CompileShader(vs_4_0, Place());
technique10 Main {
    pass First {
        SetVertexShader(CompileShader(vs_4_0, Place()));
        SetGeometryShader(ConstructGSWithSO(place, "SV_Position.xy"));
        SetPixelShader(CompileShader(ps_4_0, Paint(picture, 2)));
        SetBlendState(blends[choice], tint, 0xff);
    }
    pass Second { SetVertexShader(place); SetGeometryShader(NULL); SetPixelShader(CompileShader(ps_4_0, Paint(picture, 1 + 1))); }
}
#ifdef LINKS
Shade shade = flats[1];
float4 Linked(Shade given) : SV_Target { return given.colour(); }
fxgroup Group { technique11 Main { pass { SetPixelShader(BindInterfaces(CompileShader(ps_5_0, Linked()), flats[0])); } } }
#endif
"#;

fn compile_with(profile: &str, source: &str, options: &Options) -> Result<Vec<u8>, String> {
    let compilation = umbrage::compile_for(profile, Source::new("a.fx", source), options, &mut NoIncludes);
    let messages = compilation.messages(MessageStyle::Fxc);
    compilation.output.map(|output| output.bytes).ok_or(messages)
}

fn compile(profile: &str, source: &str) -> Vec<u8> {
    let defines = [("LINKS", "")];
    let options = Options { defines: if profile == "fx_5_0" { &defines } else { &[] }, ..Options::default() };
    compile_with(profile, source, &options).unwrap_or_else(|messages| panic!("{messages}"))
}

fn state<'e>(effect: &Effect, pass: &'e Pass, name: &str) -> &'e Value {
    let position = State::find(effect.profile, name).unwrap();
    &pass.parts.iter().find(|it| it.state == position).unwrap_or_else(|| panic!("no {name}")).value
}

fn assert_lists(code: &[u8], lines: &[&str]) {
    let listing = umbrage::list(code, &Default::default()).unwrap();
    for line in lines {
        assert!(listing.lines().any(|it| it.trim() == *line), "no `{line}` in\n{listing}");
    }
}

/// A pass's shader computes what the same function does when compiled alone.
fn assert_computes(effect: &[u8], name: &str, profile: &str, source: &str) {
    let shaders = umbrage::pass_shaders(effect).unwrap();
    let own = umbrage::load(shaders.iter().find(|it| it.name == name).unwrap().code).unwrap();
    let alone = umbrage::load(&compile(profile, source)).unwrap();
    let places = |program: &umbrage_vsir::Program| -> Vec<_> {
        program
            .interface
            .buffers
            .iter()
            .flat_map(|it| &it.variables)
            .map(|it| (it.name.clone(), it.offset))
            .collect()
    };
    assert_eq!(places(&own), places(&alone));
    assert_eq!(umbrage_diff::diff(&alone, &own, &Default::default()).verdict, Verdict::Equal, "{name}");
}

#[test]
fn an_old_effect_has_its_parameters_and_states() {
    let code = compile("fx_2_0", OLD);
    assert_lists(
        &code,
        &[
            "String label = \"World\";",
            "shared float4 tint = { 1.0, 0.5, 0.25, 1.0 };",
            "} light = { 0.0, 0.0, 1.0, 2, 3 };",
            "Texture = picture;",
            "MagFilter = LINEAR;",
            "MinFilter = POINT;",
            "VertexShader places[3] = { shader0, shader1, NULL };",
            "ZEnable = TRUE;",
            "CullMode = NONE;",
            "VertexBlend = 1WEIGHTS;",
            "ColorArg1[1] = 18;",
            "Sampler[1] = linearly;",
            "mov r0, t0",
        ],
    );
    let effect = Effect::read(&code).unwrap();
    let passes = &effect.techniques().next().unwrap().parts;
    assert_eq!((effect.techniques().count(), passes[0].parts.len(), effect.shaders.len()), (1, 7, 5));
    assert_eq!(*state(&effect, &passes[0], "FogColor"), Value::Constant(vec![(Base::Int, 0xffff_8000)]));
    assert_eq!(effect.to_bytes().unwrap(), code);
}

#[test]
fn shaders_get_their_arguments_and_the_registers_of_their_stage() {
    let code = compile("fx_2_0", OLD);
    let names: Vec<_> = umbrage::pass_shaders(&code).unwrap().into_iter().map(|it| it.name).collect();
    assert_eq!(
        names,
        ["Main.First.vs.0", "Main.First.vs.1", "Main.First.ps", "Main.1.vs", "Main.1.ps", "Main.2.ps"]
    );
    let with = |main: &str| format!("{OLD} {main}");
    let vertex = with("float4 main(float4 at : POSITION) : POSITION { return Place(at, 2); }");
    assert_computes(&code, "Main.First.vs.1", "vs_2_0", &vertex);
    let pixel = |tints| {
        with(&format!("float4 main(float2 at : TEXCOORD) : COLOR {{ return Paint(at, linearly, {tints}); }}"))
    };
    assert_computes(&code, "Main.First.ps", "ps_2_0", &pixel(true));
    assert_computes(&code, "Main.1.ps", "ps_2_0", &pixel(false));
    let pixel =
        format!("{NEW} float4 main(float4 at : SV_Position) : SV_Target {{ return Paint(at, picture, 2); }}");
    assert_computes(&compile("fx_4_0", NEW), "Main.Second.ps", "ps_4_0", &pixel);
}

#[test]
fn newer_effects_have_buffers_blocks_and_one_copy_of_each_shader() {
    for (profile, blends, shaders) in [("fx_4_0", 1, 2), ("fx_4_1", 8, 2), ("fx_5_0", 8, 3)] {
        let code = compile(profile, NEW);
        assert_lists(
            &code,
            &[
                "row_major float2x3 turn : packoffset(c1.x) = { 1.0, 2.0, 3.0, 4.0, 5.0, 6.0 };",
                "uint choice : packoffset(c3.y);",
                "BlendEnable[3] = true;",
                "GeometryShader = ConstructGSWithSO(shader0, \"SV_Position.xy\");",
                "BlendState = blends[choice];",
                "AB_BlendFactor = tint;",
                "GeometryShader = NULL;",
            ],
        );
        let effect = Effect::read(&code).unwrap();
        let buffers: Vec<_> = effect.buffers.iter().map(|it| (&*it.name, it.size, it.register)).collect();
        assert_eq!(buffers, [("$Globals", 64, None), ("Frame", 48, Some(2))]);
        let blocks = &effect.parameters.iter().find(|it| it.name == "blends").unwrap().elements;
        assert!(matches!(&blocks[0], Value::States(states) if states.len() == blends));
        assert_eq!(effect.shaders.len(), shaders);
        assert_eq!(effect.to_bytes().unwrap(), code);
    }
    let lines =
        ["Shade shade = flats[1];", "fxgroup Group {", "PixelShader = BindInterfaces(shader2, flats[0]);"];
    assert_lists(&compile("fx_5_0", NEW), &lines);
}

#[test]
fn a_child_effect_only_declares_what_is_shared() {
    let effect = umbrage::effect::Options { is_child: true, keeps_empty_buffers: true };
    let code = compile_with("fx_4_0", NEW, &Options { effect, ..Options::default() }).unwrap();
    assert_lists(
        &code,
        &[
            "shared cbuffer Frame : register(b2) {",
            "row_major float2x3 turn : packoffset(c1.x);",
            "shared Texture2D picture;",
        ],
    );
    let names: Vec<_> = Effect::read(&code).unwrap().buffers.into_iter().map(|it| it.name).collect();
    assert_eq!(names, ["$Globals", "Empty", "Frame"]);
}

fn evaluate(expression: &Expression, parameters: &[(&str, Vec<u32>)]) -> BTreeMap<u32, u32> {
    let numbers = expression
        .evaluate(|input| parameters.iter().find(|it| it.0 == input.name).unwrap().1.clone())
        .unwrap();
    numbers.into_iter().map(|((_, offset), bits)| (offset, bits)).collect()
}

#[test]
fn a_shader_that_needs_a_preshader_is_an_error_if_those_are_disabled() {
    let source =
        "float4 a[17], b[17]; float4 main(float4 c : COLOR) : COLOR { return c * (a[16].x + b[16].y); }
        technique { pass { PixelShader = compile ps_2_0 main(); } }";
    for no_preshaders in [false, true] {
        let outcome = compile_with("fx_2_0", source, &Options { no_preshaders, ..Options::default() });
        assert_eq!(outcome.is_err(), no_preshaders);
    }
}

#[test]
fn a_preshader_makes_room() {
    let function = "float4 Paint(float4 at : TEXCOORD) : COLOR {
        float4 sum = gain; for (int i = 0; i < 70; i++) sum = frac(sum.yzwx + gain);
        return (gain.x > phase ? sum : at.wzyx) * at + frac(phase * 3) * at.x + kept; }";
    let code = compile(
        "fx_2_0",
        &format!(
            "float4 gain, kept; float phase; {function} technique {{ pass {{ PixelShader = compile ps_2_0 Paint(); }} }}"
        ),
    );
    let mut shader =
        umbrage_d3dbc::token::Program::parse(umbrage::pass_shaders(&code).unwrap()[0].code).unwrap();
    let preshader = preshader_of(&shader).unwrap().unwrap();
    assert_eq!(Vec::from_iter(preshader.inputs.iter().map(|it| &it.name)), ["gain", "phase"]);
    let code = shader.instructions.clone();
    for phase in [0.125f32, 0.875] {
        let gain = [0.5, 0.25, 0.375, 0.0625].map(f32::to_bits);
        let numbers = evaluate(&preshader, &[("gain", gain.into()), ("phase", vec![phase.to_bits()])]);
        let definitions =
            BTreeSet::from_iter(numbers.keys().map(|offset| offset / 4)).into_iter().map(|register| {
                let [x, y, z, w] = [0, 1, 2, 3]
                    .map(|lane| f32::from_bits(*numbers.get(&(4 * register + lane)).unwrap_or(&0)));
                format!("def c{register}, {x}, {y}, {z}, {w}\n")
            });
        shader.instructions =
            umbrage_d3dbc::assemble(&format!("ps_2_0\n{}", String::from_iter(definitions)), 1)
                .unwrap()
                .instructions;
        shader.instructions.extend_from_slice(&code);
        let source = format!(
            "static const float4 gain = {{ 0.5, 0.25, 0.375, 0.0625 }}; static const float phase = {phase}; float4 kept; {function}"
        );
        let plain =
            compile_with("ps_2_0", &source, &Options { entry_point: "Paint", ..Options::default() }).unwrap();
        let [plain, ours] = [plain, shader.to_bytes().unwrap()].map(|code| umbrage::load(&code).unwrap());
        assert_eq!(umbrage_diff::diff(&plain, &ours, &Default::default()).verdict, Verdict::Equal);
    }
}

#[test]
fn expressions_compute_their_values() {
    const DECLARATIONS: &str = "float x; float3 v; int i; uint u; bool yes; float list[3]; int order[2]; float2x2 m;
        struct S { float a; float2 b; }; S s; static float twice = 2 * x; static const float table[] = {7, 8, 9};
        float pick(float a) { if (a > 0) return 1; float sum = 0; for (int k = 0; k < 3; k++) sum += list[k]; return sum; }";
    let cases = [
        ("x * 2 + 1", -4.0),
        ("abs(x) + twice", -2.5),
        ("dot(v, v)", 14.0),
        ("sqrt(v.x + v.z)", 2.0),
        ("(int)x", -2.0),
        ("floor(x) * ceil(x)", 6.0),
        ("saturate(x) + saturate(v.y)", 1.0),
        ("list[i - 1]", 20.0),
        ("list[order[u]]", 30.0),
        ("table[i]", 9.0),
        ("m[0][1] - m[1][0]", -1.0),
        ("s.b.y + s.a", 12.0),
        ("pick(x)", 60.0),
        ("pick(-x)", 1.0),
        ("yes ? x : 3", -2.5),
        ("!yes || i == 2", 1.0),
        ("x != -2.5 && yes", 0.0),
        ("u < 2 ? 5 : 6", 5.0),
        ("(7 + i) / -i", -4.0),
        ("(i + 5) % 4", 3.0),
        ("yes + i", 3.0),
        ("lerp(v.x, v.z, 0.5)", 2.0),
    ];
    for (profile, technique, name) in
        [("fx_2_0", "technique", "FogStart"), ("fx_4_0", "technique10", "AB_BlendFactor")]
    {
        let whole = |value: u32| if profile == "fx_2_0" { (value as f32).to_bits() } else { value };
        let rows = |rows: &[&[f32]]| {
            rows.iter().flat_map(|row| (0..4).map(|at| row.get(at).map_or(0, |it| it.to_bits()))).collect()
        };
        let parameters = [
            ("x", rows(&[&[-2.5]])),
            ("v", rows(&[&[1.0, 2.0, 3.0]])),
            ("i", vec![whole(2)]),
            ("u", vec![whole(1)]),
            ("yes", vec![whole(1)]),
            ("list", rows(&[&[10.0], &[20.0], &[30.0]])),
            ("order", vec![0, 0, 0, 0, whole(2)]),
            ("m", rows(&[&[1.0, 3.0], &[2.0, 4.0]])),
            ("s", rows(&[&[5.0], &[6.0, 7.0]])),
        ];
        for (text, expected) in cases {
            let code = compile(
                profile,
                &format!("{DECLARATIONS} {technique} {{ pass {{ {name} = (1.0 * ({text})); }} }}"),
            );
            let effect = Effect::read(&code).unwrap();
            let Value::Expression(expression) = state(&effect, &effect.groups[0].parts[0].parts[0], name)
            else {
                panic!("{text}")
            };
            assert_eq!(
                f32::from_bits(evaluate(expression, &parameters)[&0]),
                expected,
                "{profile}: {text}\n{expression}"
            );
        }
    }
}

/// MojoShader runs a choice of shader only in the form that FXC gives it.
#[test]
fn a_choice_through_a_table_is_one_move() {
    let source =
        "int table[3], at; VertexShader all[2]; technique { pass { VertexShader = (all[table[at]]); } }";
    let code = compile("fx_2_0", source);
    let effect = Effect::read(&code).unwrap();
    let Value::Parameter(reference) = state(&effect, &effect.groups[0].parts[0].parts[0], "VertexShader")
    else {
        panic!()
    };
    let Some(Index::Expression(index)) = &reference.index else { panic!() };
    assert_eq!(index.to_string(), "// c3 = at\n// c0 = table\nmov o0.x, c0[c3.x].x\n");
}

#[test]
fn faults_are_reported_where_they_are() {
    const SHADERS: &str =
        "float4 V() : SV_Position { return 0; } float4 P(float4 c : COLOR) : SV_Target { return c; }\n";
    // `@` marks the place.
    let cases = [
        ("fx_2_0", "technique { pass { @CulMode = NONE; } }", "did you mean `CullMode`"),
        ("fx_2_0", "technique { pass { CullMode = @CCV; } }", "no value of the state `CullMode`"),
        ("fx_2_0", "technique { pass { @MinFilter = POINT; } }", "needs an index"),
        ("fx_2_0", "technique { pass { @ColorOp[8] = ADD; } }", "no index above 7"),
        ("fx_2_0", "technique { pass { FogStart = @float2(1, 2); } }", "takes 1 number"),
        (
            "fx_2_0",
            "technique { pass { PixelShader = @compile vs_2_0 V(); } }",
            "where a `PixelShader` belongs",
        ),
        (
            "fx_2_0",
            "technique { pass { VertexShader = compile vs_2_0 @V(1); } }",
            "no uniform parameters that match",
        ),
        ("fx_2_0", "technique { pass { PixelShader = asm { ps_2_0 @mvo r0, c0 }; } }", "error"),
        ("fx_2_0", "sampler s; technique { pass { FogStart = (@tex2Dlod(s, 0).x); } }", "cannot compute"),
        ("fx_2_0", "technique { pass { VertexShader = @asm { vs_2_0 mov v0, c0 }; } }", "cannot have v0"),
        ("fx_2_0", "texture @all[2]; technique {}", "no arrays of textures"),
        ("fx_4_0", "technique10 { pass { @CullMode = NONE; } }", "belongs in a RasterizerState"),
        ("fx_4_0", "SamplerState s { @MinFilter = LINEAR; };", "Direct3D 9"),
        (
            "fx_4_0",
            "technique10 { pass { SetVertexShader(@CompileShader(vs_5_0, V())); } }",
            "not allowed in fx_4_0",
        ),
        ("fx_4_0", "technique10 { pass { @SetBlendState(NULL); } }", "takes 3 argument"),
        ("fx_4_0", "float x; technique10 { pass { SetRasterizerState(@x); } }", "`RasterizerState`"),
        ("fx_4_0", "technique10 { pass p {} pass @p {} }", "already"),
        ("fx_4_0", "shared float @x;", "its `cbuffer` can"),
        ("fx_5_0", "double @x;", "cannot hold a `double`"),
        (
            "fx_5_0",
            "technique11 { pass { VertexShader = compile vs_4_0 V(); @PixelShader = compile ps_4_0 P(); } }",
            "`COLOR0`",
        ),
    ];
    for (profile, source, cause) in cases {
        let messages =
            compile_with(profile, &format!("{SHADERS}{}", source.replace('@', "")), &Options::default());
        let (messages, place) =
            (messages.expect_err(source), format!("a.fx(2,{}", source.find('@').unwrap() + 1));
        assert!(messages.starts_with(&place) && messages.contains(cause), "{source}\n{messages}");
    }
}

#[test]
fn corrupt_effects_give_errors() {
    // A container's hash would refuse every change, so the chunk of fx_4_0 is taken alone.
    let chunk = compile("fx_4_0", &NEW.replace("tint, 0xff", "tint * 2, choice + 1"))[44..].to_vec();
    for code in [compile("fx_2_0", OLD), chunk, compile("fx_5_0", NEW)] {
        assert!(Effect::read(&code).is_ok());
        assert!((0..code.len() - 3).step_by(7).all(|length| Effect::read(&code[..length]).is_err()));
        for at in (0..code.len() - 3).step_by(4) {
            for word in [0, 1, 5, 0x100, 0x7fff_ffff, u32::MAX, at as u32] {
                let mut changed = code.clone();
                changed[at..at + 4].copy_from_slice(&word.to_le_bytes());
                if let Ok(effect) = Effect::read(&changed) {
                    assert!(effect.to_string().len() < 1 << 20 && umbrage::pass_shaders(&changed).is_ok());
                }
            }
        }
    }
}

#[test]
fn the_command_builds_reflects_and_takes_apart_effects() {
    let manifest = "output = \"out\"\n[[shader]]\nfile = \"old.fx\"\nprofile = \"fx_2_0\"\n";
    let folder = Folder::with("effects", &[("old.fx", OLD), ("new.fx", NEW), ("shaders.toml", manifest)]);
    folder.run("fxc /T fx_2_0 /Fo old.fxb old.fx").unwrap();
    folder.run("build shaders.toml").unwrap();
    assert_eq!(folder.read("out/old.fxb"), folder.read("old.fxb"));

    let json: serde_json::Value = serde_json::from_str(&folder.run("reflect old.fxb").unwrap()).unwrap();
    assert_eq!(json["parameters"][1]["value"], serde_json::json!([1.0, 0.5, 0.25, 1.0]));
    assert_eq!(json["groups"][0]["techniques"][0]["passes"][0]["name"], "First");
    assert_eq!(json["shaders"][0]["profile"], "vs_2_0");

    folder.run("extract old.fxb --spirv -o old").unwrap();
    assert!(folder.read("old/Main.First.vs.1.spv").starts_with(&0x0723_0203_u32.to_le_bytes()));
    folder.run("extract new.fx -T fx_4_0 -o new").unwrap();
    assert!(folder.run("dis new/Main.Second.ps.dxbc").unwrap().contains("ps_4_0"));
    assert!(folder.run("compile old.fxb -o old.spv").unwrap_err().contains("umbrage extract"));

    for child in [
        "fxc /T fx_4_0 /Gch /Fo child.fxo new.fx",
        "vkd3d-compiler -b fx -p fx_4_0 --child-effect -o child.fxo new.fx",
    ] {
        folder.run(child).unwrap();
        assert!(folder.run("dis child.fxo").unwrap().contains("shared Texture2D picture;"));
        std::fs::remove_file(folder.0.join("child.fxo")).unwrap();
    }
}

/// Each shader of a large effect is lowered from a copy of just what it needs.
#[test]
fn functions_that_no_shader_calls_change_no_byte() {
    let unused: String = (0..2000).map(|at| format!("float unused{at}(float a) {{ return a; }}\n")).collect();
    let apart = "cbuffer Idle : register(b0) { float idle; } cbuffer Busy { float skipped; float4 busy; }
        Texture2D held : register(t0); Texture2D first, second; float before; float4 global;
        static float count; float bump() { return ++count; } static float once = bump();
        float4 Paint(int3 at : AT, uniform float k) : SV_Target {
            float4 sum = second.Load(at) * busy + first.Load(at) * global + count * k;
            for (int i = 0; i < at.x; i++) switch (i) { case 1: sum *= 2; break; default: if (at.y) sum++; else sum--; break; }
            return sum;
        }
        technique11 T { pass { SetPixelShader(CompileShader(ps_5_0, Paint(before))); } }";
    for (profile, source) in [("fx_2_0", OLD), ("fx_5_0", NEW), ("fx_5_0", apart)] {
        let [small, large] = [source.to_owned(), format!("{source}\n{unused}")].map(|source| {
            let source = Source::new("a.fx", &source);
            umbrage::compile_for(profile, source, &Options::default(), &mut NoIncludes).output.unwrap().bytes
        });
        assert!(small == large, "{profile}");
    }
}
