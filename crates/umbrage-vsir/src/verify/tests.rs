//! Each rule catches what breaks it.

use crate::{parse, verify};

const PRELUDE: &str = "ps_5_0
    resource map texture dimension=2d texel=float
    resource point sampler
    input A mask=xy
    output B mask=xy
    main
    %a = float2 load_input @0
    %c = bool flt %a.x, %a.y
    %map = handle resource @0
    %point = handle resource @1
    ";

#[test]
fn broken_rules_are_named() {
    let cases = [
        ("%b = float2 fadd %a, %a.x", "its widths differ"),
        ("%b = float fadd %a.x, 1", "operand 1 has the wrong type"),
        ("%b = float fadd %a.x, double(1.0)", "its types differ"),
        ("%b = float sqrt %a.z", "operand 0 reads a lane that its value lacks"),
        ("%b = bool not -%c", "operand 0 may have no modifier"),
        ("store_output @0.xyz %a.xyx", "its mask does not fit"),
        ("%b = float4 sample %map, %point, %a.x", "operand 2 has the wrong width"),
        ("%b = float4 sample %point, %map, %a", "operand 0 is the wrong kind of resource"),
        ("%b = float4 load_texel %map, int2(0)", "operand 3 is missing"),
        ("%b = float param", "it follows no `loop` or `end`"),
        ("return", "it cannot be reached"),
        ("%b = int ftoi @0.x %a.x", "it can have no mask"),
        ("%b = float sqrt @1 %a.x", "it can have no target"),
        ("%b = float argument @0", "nothing calls its function"),
        ("call @0", "it calls a function that is not after it"),
        ("l: if %c / else / break l / end", "an arm falls through"),
        ("l: if %c / break l / end", "its construct needs just one `else` or default case"),
        (
            "l: block / %b = float sqrt %a.x / break l / end / %d = float sqrt %b",
            "an operand is not visible here",
        ),
        ("l: block / break l %a / end / %b = float param", "its arguments do not match the `param`s"),
        ("l: block / continue l / end", "it names no loop"),
        ("l: block / break l / end / break l", "it names no enclosing construct"),
        (
            "l: if %c / m: block / break l / end / else / break l / end",
            "it names an `if` that is not its own",
        ),
        ("l: switch 1 / case 2, 2 / break l / case / break l / end", "a case label is repeated"),
        ("l: loop", "a construct has no `end`"),
    ];
    for (body, message) in cases {
        let program = parse(&format!("{PRELUDE}{}\nreturn", body.replace('/', "\n"))).unwrap();
        assert_eq!(verify(&program).map_err(|error| error.message), Err(message.into()), "{body}");
    }
}

#[test]
fn an_element_needs_a_component() {
    let program = crate::parse("vs_5_0\noutput A mask=\nmain\nreturn").unwrap();
    assert_eq!(crate::verify(&program).unwrap_err().message, "an element has no components");
}
