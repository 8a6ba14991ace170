//! Where resources are bound for Vulkan. The numbers under DXC's conventions are those of DXC 1.9.

use umbrage::interface::RegisterClass;
use umbrage::{NoIncludes, Options, Shift, Source, Target};

/// Each resource as `name=set.binding`, with `+counter` if it has one; or the first error.
fn places(profile: &str, source: &str, choose: impl FnOnce(&mut Options)) -> String {
    let mut options = Options::new(profile.parse().unwrap(), Target::Spirv);
    choose(&mut options);
    let compilation = umbrage::compile(Source::new("a.hlsl", source), &options, &mut NoIncludes);
    let Some(output) = compilation.output else { return compilation.diagnostics[0].message.clone() };
    let (resources, module) =
        (output.interface.unwrap().resources, umbrage::list_spirv(&output.bytes).unwrap());
    let mut places = Vec::new();
    for (resource, place) in resources.iter().zip(umbrage::spirv::bindings(&resources, &options.spirv)) {
        let used = place.counter.unwrap_or(place.binding);
        assert!(module.contains(&format!("Binding {used}\n")), "{} in {module}", resource.name);
        let counter = place.counter.map(|counter| format!("+{counter}")).unwrap_or_default();
        places.push(format!("{}={}.{}{counter}", resource.name, place.set, place.binding));
    }
    places.sort();
    places.join(" ")
}

fn shift(class: RegisterClass, amount: u32) -> Shift {
    Shift { class, space: None, amount }
}

const UNPLACED: &str = "cbuffer Frame { float4 tint; }; Texture2D page; SamplerState smooth;
    float4 main(float2 at : AT) : SV_Target { return page.Sample(smooth, at) * tint; }";

#[test]
fn what_the_source_did_not_place_keeps_out_of_what_it_did() {
    let placed = format!("[[vk::binding(1)]] {UNPLACED}");
    assert_eq!(places("ps_5_0", &placed, |_| {}), "Frame=0.1 page=0.3 smooth=0.2");
    let unused = format!("[[vk::binding(2)]] Texture3D unused; {UNPLACED}");
    assert_eq!(places("ps_5_0", &unused, |_| {}), "Frame=0.0 page=0.1 smooth=0.3");
    let shifted =
        |options: &mut Options| options.spirv.shifts = vec![shift(RegisterClass::UnorderedAccess, 100)];
    assert_eq!(places("ps_5_0", UNPLACED, shifted), "Frame=0.2 page=0.1 smooth=0.0");
}

#[test]
fn a_collision_is_an_error_that_names_both() {
    let source = |first: &str, second: &str| {
        format!("{first}; {second}; float4 main() : SV_Target {{ return a[0] + b[0]; }}")
    };
    let clash = "`a` and `b` both have binding 0 of set 0";
    let registers = source("Buffer<float> a : register(t0)", "RWBuffer<float> b : register(u0)");
    assert_eq!(places("ps_6_0", &registers, |_| {}), clash);
    let types =
        source("[[vk::binding(0)]] Buffer<float> a", "[[vk::binding(0)]] RWStructuredBuffer<float> b");
    assert_eq!(places("ps_5_0", &types, |_| {}), clash);
    let views = source(
        "[[vk::binding(0)]] StructuredBuffer<int> a : register(t0)",
        "[[vk::binding(0)]] StructuredBuffer<float> b : register(t0)",
    );
    assert_eq!(places("ps_5_0", &views, |_| {}), "a=0.0 b=0.0");
}

#[test]
fn dxcs_bindings_follow_the_source_whatever_is_used() {
    let source = "RWStructuredBuffer<uint> first; Texture2D unused; AppendStructuredBuffer<uint> unused_queue;
        RWStructuredBuffer<uint> second; cbuffer Empty {}; float loose; cbuffer Frame { float tint; Buffer<float> inside; };
        [[vk::binding(20, 1)]] RWStructuredBuffer<uint> placed; Buffer<float> spaced : register(space1);
        float main() : SV_Target {
            return second.IncrementCounter() + first.IncrementCounter() + placed.IncrementCounter() + loose + tint + inside[0] + spaced[0];
        }";
    assert_eq!(
        places("ps_6_0", source, |_| {}),
        "$Globals=0.5 Frame=0.7 first=0.0+9 inside=0.6 placed=1.20+1 second=0.4+8 spaced=1.0"
    );
}

#[test]
fn dxcs_options_move_bindings() {
    let shifted = |options: &mut Options| {
        options.spirv.shifts =
            vec![shift(RegisterClass::ShaderResource, 10), shift(RegisterClass::ConstantBuffer, 30)];
        options.spirv.placement.shifts_all = true;
        options.spirv.placement.default_set = 2;
    };
    assert_eq!(places("ps_6_0", UNPLACED, shifted), "Frame=2.30 page=2.10 smooth=2.0");

    let source =
        "Buffer<float> pages[3]; Buffer<float> unused; float main() : SV_Target { return pages[1][0]; }";
    let flattened = |options: &mut Options| {
        (options.vulkan.flatten_resource_arrays, options.vulkan.preserve_bindings) = (true, true);
    };
    assert_eq!(places("ps_6_0", source, flattened), "pages[1]=0.1 unused=0.3");
}

#[test]
fn an_array_is_one_binding_at_model_5_if_it_must_be() {
    let source = |index: &str| {
        format!("Buffer<float> pages[2]; uint page; float main() : SV_Target {{ return pages[{index}][0]; }}")
    };
    assert_eq!(places("ps_5_0", &source("1"), |_| {}), "pages[1]=0.6");
    assert_eq!(places("ps_5_0", &source("page"), |_| {}), "$Globals=0.0 pages=0.1");
}

#[test]
fn a_combined_sampler_is_one_variable() {
    let source = "[[vk::combinedImageSampler, vk::binding(3)]] Texture2D page;
        [[vk::combinedImageSampler, vk::binding(3)]] SamplerState smooth;
        float4 main(float2 at : AT) : SV_Target { return page.Sample(smooth, at) + page[at]; }";
    let module = umbrage::list_spirv(&crate::bytes("ps_6_0", Target::Spirv, source)).unwrap();
    assert_eq!(module.matches("Binding 3").count(), 1, "{module}");
    assert!(module.contains("OpTypeSampledImage") && !module.contains("OpTypeSampler"), "{module}");
}
