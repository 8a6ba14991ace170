//! What counts as equal, as different, and as neither.

use umbrage_diff::{Settings, Verdict};

/// Compares two vertex shaders that compute `%b` from `%a`.
fn verdict(bodies: [&str; 2]) -> String {
    let [first, second] = bodies.map(|body| {
        let body = body.replace('/', "\n");
        let text = format!("vs_5_0\ninput A\noutput B mask=x\nmain\n%a = float4 load_input @0\n{body}\nstore_output @0.x %b\nreturn");
        umbrage_vsir::parse(&text).unwrap()
    });
    match umbrage_diff::diff(&first, &second, &Settings { step_limit: 1000, ..Settings::default() }).verdict {
        Verdict::Different(difference) => difference.place.to_string(),
        verdict => verdict.to_string(),
    }
}

#[test]
fn rounding_that_a_fraction_magnifies_is_no_difference() {
    let one = "%p = float fmul %a.x, 43758.5 / %q = float fmul %p, %a.y / %b = float fract %q";
    let other = "%p = float fmul %a.x, %a.y / %q = float fmul %p, 43758.5 / %b = float fract %q";
    assert_eq!(verdict([one, other]), "equal");
}

#[test]
fn a_small_error_in_stable_arithmetic_is_one() {
    assert_eq!(verdict(["%b = float fmul %a.x, 3.1416", "%b = float fmul %a.x, 3.14"]), "[0.0] B0.x");
}

#[test]
fn an_error_on_negative_inputs_alone_is_found() {
    assert_eq!(verdict(["%b = float floor %a.x", "%b = float trunc %a.x"]), "[0.0] B0.x");
}

#[test]
fn outputs_that_are_all_nan_prove_nothing() {
    assert_eq!(verdict(["%b = float log2 -1.0"; 2]), "inconclusive: the outputs are all NaN or untouched");
}

#[test]
fn a_run_past_the_step_limit_proves_nothing() {
    let endless = "l: loop / m: if true / continue l / else / break l / end / end / %b = float copy 1.0";
    assert_eq!(verdict([endless; 2]), "inconclusive: past the limit of 1000 executed instructions");
}
