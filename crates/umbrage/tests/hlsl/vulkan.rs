//! What attributes and a host's options put in SPIR-V.

use umbrage::Target;
use umbrage::interface::ResourceKind;

use crate::compile;

fn spirv_text(profile: &str, text: &str, spirv: umbrage::SpirvOptions) -> String {
    let options =
        umbrage::Options { spirv, ..umbrage::Options::new(profile.parse().unwrap(), umbrage::Target::Spirv) };
    let compilation =
        umbrage::compile(umbrage::Source::new("a.hlsl", text), &options, &mut umbrage::NoIncludes);
    umbrage::list_spirv(&compilation.output.unwrap().bytes).unwrap()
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

#[test]
fn attributes_stand_in_lists_behind_the_macro_of_the_target() {
    let source = "#if __spirv__ && __SPIRV_MINOR_VERSION__ == 3
        [[vk::binding(7, 2), vk::counter_binding(9)]]
        #endif
        AppendStructuredBuffer<uint> queue;
        [[vk::post_depth_coverage]] [earlydepthstencil] void main() { queue.Append(1); }";
    let module = spirv_text("ps_5_0", source, Default::default());
    for wanted in ["DescriptorSet 2", "Binding 7", "Binding 9", "PostDepthCoverage"] {
        assert!(module.contains(wanted), "{wanted} in {module}");
    }
}

#[test]
fn an_unknown_attribute_gets_a_suggestion() {
    let source = "[[vk::bindign(1)]] Texture2D page; float4 main() : SV_Target { return page[uint2(0, 0)]; }";
    let messages = format!("{:?}", compile("ps_5_0", Target::Spirv, source).diagnostics);
    assert!(messages.contains("did you mean `binding`?"), "{messages}");
}

#[test]
fn specialisation_constants_give_the_size_of_a_group_and_never_collide() {
    let source = "[[vk::constant_id(1)]] const int WIDTH = 1; RWBuffer<uint> cells;
        [numthreads(WIDTH, 1, 1)] void main(uint lane : SV_GroupIndex) { cells[lane] = WIDTH; }";
    let module = spirv_text("cs_5_0", source, Default::default());
    for wanted in ["BuiltIn WorkgroupSize", "BuiltIn LocalInvocationIndex"] {
        assert!(module.contains(wanted), "{wanted} in {module}");
    }
    assert_eq!(module.matches("SpecId 1").count(), 1);

    let source = "[[vk::constant_id(0)]] const uint mode = 7;
        float4 main() : SV_Target { return mode + GetRenderTargetSampleCount(); }";
    let module = spirv_text("ps_5_0", source, Default::default());
    assert_eq!([module.matches("SpecId 0").count(), module.matches("SpecId 1").count()], [1, 1]);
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
