//! The shape of modules. What they compute is checked on Vulkan, by the runner's tests.

use umbrage_base::Diagnostic;
use umbrage_interface::{RegisterClass, Resource, ResourceKind};
use umbrage_spirv::{Environment, Options, Shift};

fn write(text: &str, options: &Options) -> Result<String, Diagnostic> {
    let program = umbrage_vsir::parse(text).unwrap();
    umbrage_vsir::verify(&program).unwrap();
    umbrage_spirv::write(&program, options, None).map(|words| umbrage_spirv::disassemble(&words).unwrap())
}

/// The opcodes of the function, less its frame.
fn code(text: &str, options: &Options) -> String {
    let module = write(text, options).unwrap();
    let ops = module.split_whitespace().filter_map(|word| word.strip_prefix("Op"));
    let ops: Vec<_> = ops.skip_while(|&op| op != "Label").skip(1).collect();
    ops[..ops.len() - 2].join(" ")
}

const PIXEL: &str = "ps_5_0\ninput A\noutput SV_Target system=target\nmain\n%a = float4 load_input @0\n";

#[test]
fn a_swizzle_is_made_once() {
    let text = "%b = float4 fadd %a.wzyx, -%a\n%c = float4 fmul %b, %a.wzyx\nstore_output @0.xyzw %c\nreturn";
    insta::assert_snapshot!(code(&[PIXEL, text].concat(), &Options::default()), @"Load VectorShuffle FSub FMul Store");
}

#[test]
fn lanes_stored_apart_take_one_store() {
    let text = "store_output @0.zw %a.xy\nstore_output @0.xy float2(1.0)\nreturn";
    insta::assert_snapshot!(code(&[PIXEL, text].concat(), &Options::default()), @"Load VectorShuffle Store");
}

#[test]
fn a_discard_keeps_helpers_only_for_derivatives() {
    let shader = |op| {
        format!(
            "{PIXEL}%out = bool flt %a.x, 0.0\ndiscard %out\n%b = float4 {op} %a\nstore_output @0.xyzw %b\nreturn"
        )
    };
    let options = Options::default();
    assert!(code(&shader("sqrt"), &options).contains("Kill"));
    assert!(write(&shader("deriv_x"), &options).unwrap().contains("SPV_EXT_demote_to_helper_invocation"));
    let newest = write(&shader("sqrt"), &Options { environment: Environment::Vulkan1_3, ..options }).unwrap();
    assert!(newest.contains("OpDemoteToHelperInvocation") && !newest.contains("OpExtension"));
}

#[test]
fn precise_arithmetic_is_not_fused() {
    let shader = |flag| format!("{PIXEL}%b = float4 fmad{flag} %a, %a, %a\nstore_output @0.xyzw %b\nreturn");
    assert!(write(&shader(""), &Options::default()).unwrap().contains("Fma"));
    assert_eq!(write(&shader(".precise"), &Options::default()).unwrap().matches("NoContraction").count(), 2);
}

#[test]
fn y_is_inverted_on_request() {
    let text = "vs_5_0\ninput A\noutput P system=position\nmain\n%a = float4 load_input @0\nstore_output @0.xyzw %a\nreturn";
    let options = Options { invert_y: true, ..Options::default() };
    insta::assert_snapshot!(code(text, &options), @"Store Load FNegate VectorShuffle Store");
}

#[test]
fn a_table_too_long_for_one_instruction_is_refused() {
    let table = vec!["1"; 70_000].join(",");
    let text =
        format!("cs_5_0\nmain\nvariable int rows=70000 table={table}\n%row = int load_variable @0\nreturn");
    assert_eq!(write(&text, &Options::default()).unwrap_err().code, Diagnostic::LIMIT);
}

#[test]
fn what_vulkan_lacks_is_refused_by_name() {
    let error =
        write("gs_5_0 primitive=patch input_vertices=16\nmain\nreturn", &Options::default()).unwrap_err();
    insta::assert_snapshot!(error.message, @"not supported: a geometry shader that reads patches of 16 points, in SPIR-V");
}

#[test]
fn hints_outrank_shifts_and_counters_come_last() {
    let at = |kind, space, register| Resource { space, register, ..Resource::new("", kind) };
    let mut resources = [
        at(ResourceKind::Append, 0, 1),
        at(ResourceKind::Texture, 0, 2),
        at(ResourceKind::Texture, 1, 2),
        at(ResourceKind::Texture, 0, 3),
    ];
    resources[3].vulkan.binding = Some((4, 5));
    let shift = |space, amount| Shift { class: RegisterClass::ShaderResource, space, amount };
    let options = Options { shifts: vec![shift(Some(1), 20), shift(None, 10)], ..Options::default() };
    let places = umbrage_spirv::bindings(&resources, &options);
    let places: Vec<_> = places.iter().map(|it| (it.set, it.binding, it.counter)).collect();
    assert_eq!(places, [(0, 1, Some(13)), (0, 12, None), (1, 22, None), (4, 5, None)]);
}

#[test]
fn a_lone_patch_phase_waits_for_the_control_points() {
    let text = "hs_5_0 input_vertices=3 output_vertices=3\ninput A\noutput A\npatch_constant B\nfork\n\
        %a = float4 load_output @0 2\nstore_patch_constant @0.xyzw %a\nreturn";
    assert!(write(text, &Options::default()).unwrap().contains("OpControlBarrier"));
}

#[test]
fn a_module_declares_just_what_its_code_needs() {
    let text = "%b = float4 fmul %a, float4(0.5)\nstore_output @0.xyzw %b\nreturn";
    insta::assert_snapshot!(write(&[PIXEL, text].concat(), &Options::default()).unwrap());
}
