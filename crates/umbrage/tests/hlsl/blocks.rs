//! The types and layouts of buffers in SPIR-V. The offsets are those of DXC 1.9.

use umbrage::interface::{BufferLayout, Resource};
use umbrage::{NoIncludes, Options, Source, Target};

fn compile(profile: &str, layout: Option<BufferLayout>, source: &str) -> (Vec<Resource>, String) {
    let mut options = Options::new(profile.parse().unwrap(), Target::Spirv);
    options.vulkan.layout = layout;
    let compilation = umbrage::compile(Source::new("a.hlsl", source), &options, &mut NoIncludes);
    let output = compilation.output.unwrap_or_else(|| panic!("{:?}", compilation.diagnostics));
    (output.interface.unwrap().resources, umbrage::list_spirv(&output.bytes).unwrap())
}

#[test]
fn each_layout_gives_dxcs_offsets() {
    let source = "struct Inner { float3 f; };
        struct Mixed { float a; float3 b; Inner c; float d; float2x3 e; float f; int g[3]; float h; float2 i[2]; };
        ConstantBuffer<Mixed> constants; [[vk::push_constant]] Mixed pushed;
        float main() : SV_Target { return constants.a + pushed.a; }";
    let packed = [0, 4, 16, 28, 32, 56, 60, 72, 76];
    let cases = [
        (None, [0, 4, 16, 32, 48, 96, 112, 160, 176], [0, 4, 16, 32, 40, 64, 68, 80, 88]),
        (
            Some(BufferLayout::OpenGl),
            [0, 16, 32, 48, 64, 112, 128, 176, 192],
            [0, 16, 32, 48, 56, 80, 84, 96, 104],
        ),
        (Some(BufferLayout::Direct3d), [0, 4, 16, 28, 32, 72, 80, 116, 128], packed),
        (Some(BufferLayout::Scalar), packed, packed),
    ];
    for (layout, constants, pushed) in cases {
        let (resources, module) = compile("ps_6_0", layout, source);
        for (resource, wanted) in resources.iter().zip([constants, pushed]) {
            let members = &resource.block.as_ref().unwrap().members;
            assert_eq!(
                members.iter().map(|it| it.offset).collect::<Vec<_>>(),
                wanted,
                "{} {layout:?}",
                resource.name
            );
            assert!(module.contains(&format!(" 8 Offset {}\n", wanted[8])), "{module}");
        }
    }
}

#[test]
fn members_have_names_and_push_constants_their_true_size() {
    let source = "struct Lamp { float4 at; float2 fall; float4 ink; }; StructuredBuffer<Lamp> lamps;
        struct Draw { [[vk::offset(64)]] uint lamp; float fade; }; [[vk::push_constant]] Draw draw;
        float4 main() : SV_Target { return lamps[draw.lamp].ink * draw.fade; }";
    let (resources, module) = compile("ps_6_0", None, source);
    for wanted in ["2 \"ink\"", "2 Offset 32", "ArrayStride 48", "1 \"fade\"", "1 Offset 68", "\"lamps\""] {
        assert!(module.contains(wanted), "{wanted} in {module}");
    }
    assert_eq!(resources.iter().map(|resource| resource.stride).collect::<Vec<_>>(), [48, 72]);
}

#[test]
fn a_layout_that_would_need_a_feature_stays_raw_words() {
    let is_typed = |members: &str| {
        let source =
            format!("cbuffer Frame {{ {members} float last; }}; float main() : SV_Target {{ return last; }}");
        compile("ps_5_0", None, &source).1.contains("\"last\"")
    };
    assert!(is_typed("float4 rows[2]; float3 tail;"));
    assert!(!is_typed("float weights[2];"), "`last` is in the padding of the array");
    assert!(!is_typed("double unused;"));
}

#[test]
fn under_direct3ds_conventions_an_index_reads_past_the_buffer() {
    let source = |index: &str| {
        format!(
            "cbuffer Skin {{ float4 bones[34]; }}; float4 main(uint bone : BONE) : SV_Position {{ return bones[{index}]; }}"
        )
    };
    let has_all_rows = |module: &str| module.contains(" 4096\n");
    assert!(has_all_rows(&compile("vs_5_0", None, &source("bone")).1));
    assert!(!has_all_rows(&compile("vs_5_0", None, &source("bone & 31")).1));
    assert!(!has_all_rows(&compile("vs_6_0", None, &source("bone")).1));

    let byte_code = crate::bytes("vs_5_0", Target::Dxbc, &source("bone"));
    let options = Options { target: Target::Spirv, ..Options::default() };
    let module = umbrage::translate(&byte_code, &options).output.unwrap().bytes;
    assert!(has_all_rows(&umbrage::list_spirv(&module).unwrap()));
}
