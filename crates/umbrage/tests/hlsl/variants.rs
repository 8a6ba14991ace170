//! Work that variants share changes none of their results.

use umbrage::{
    Compilation, Include, MessageStyle, Options, Source, Target, Variant, compile, compile_variants,
};

const STAGES: &str = "#include \"extra.h\"
Texture2D t : register(t1);
float4 vs(uint id : SV_VertexID) : SV_Position { return t[id.xx] * VALUE * LEVEL; }
float4 ps(int2 at : AT) : SV_Target { return t[at] + VALUE; }
float4 broken() : SV_Target { return broken(); }";

/// Checks each variant against a compile of its own, and gives how often the source was read.
fn readings(header: &str, model: &str) -> usize {
    let (source, mut variants, mut readings) = (Source::new("a.hlsl", STAGES), Vec::new(), 0);
    let includes = |_: Include| Ok(Source::new("extra.h", header));
    for defines in [&[("LEVEL", "1")], &[("LEVEL", "200")]] {
        for (entry_point, stage) in [("vs", "vs"), ("broken", "ps"), ("ps", "ps")] {
            let profile = format!("{stage}_{model}").parse().unwrap();
            variants.extend(Target::ALL.iter().map(|&target| Variant {
                entry_point,
                profile,
                target,
                defines,
            }));
        }
    }
    let outcome = |it: Compilation| (it.messages(MessageStyle::Plain), it.output.map(|output| output.bytes));
    let mut shared = vec![None; variants.len()];
    let count = |_| {
        readings += 1;
        includes
    };
    compile_variants(&source, &Options::default(), &variants, count, |at, it, _| {
        shared[at] = Some(outcome(it))
    });
    for (Variant { entry_point, profile, target, defines }, shared) in variants.into_iter().zip(shared) {
        let options = Options { entry_point, defines, ..Options::new(profile, target) };
        let alone = outcome(compile(source.clone(), &options, &mut { includes }));
        assert!(shared == Some(alone), "{entry_point} for {target} with {header}");
    }
    readings
}

#[test]
fn a_source_is_read_once_for_each_permutation() {
    assert_eq!(readings("#define VALUE 2", "6_0"), 2);
    // FXC's language has limits that only byte code keeps.
    assert_eq!(readings("#define VALUE 2", "5_0"), 4);
}

#[test]
fn a_source_that_asks_for_its_stage_or_its_target_is_read_again() {
    for (header, model) in [
        ("#define VALUE __SHADER_TARGET_STAGE", "6_0"),
        ("#ifdef __spirv__\n#define VALUE 1\n#else\n#define VALUE 2\n#endif", "6_0"),
        ("[[vk::constant_id(1)]] const int VALUE = 3;", "6_0"),
        ("Buffer<float4> b : register(vs, t4) : register(ps, t5);\n#define VALUE b[0]", "5_0"),
        ("groupshared float VALUE;", "6_0"),
        ("#error no", "6_0"),
    ] {
        assert!(readings(header, model) > 2, "{header}");
    }
}
