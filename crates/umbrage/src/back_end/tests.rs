//! What the options for the optimiser promise, as the byte code shows it.

use umbrage_vsir::{Function, Op, Operand, Traits};

use crate::{FlowControl, MessageStyle, NoIncludes, Optimisation, Options, Source, Target};

/// The byte code, and the codes of the warnings.
fn compile(profile: &str, source: &str, set: fn(&mut Options)) -> (Vec<u8>, Vec<String>) {
    let mut options = Options::new(profile.parse().unwrap(), Target::Dxbc);
    set(&mut options);
    let compilation = crate::compile(Source::new("test", source), &options, &mut NoIncludes);
    let messages = compilation.messages(MessageStyle::Plain);
    let codes = compilation.diagnostics.iter().map(|warning| format!("X{}", warning.code)).collect();
    (compilation.output.expect(&messages).bytes, codes)
}

/// The opcodes of a pixel shader with this body, and then the codes of its warnings.
fn opcodes(body: &str, set: fn(&mut Options)) -> String {
    let source = format!(
        "Texture2D t; SamplerState s; float4 k[200]; int n;
         float4 main(float4 a : A) : SV_Target {{ {body} return a; }}"
    );
    let (code, warnings) = compile("ps_4_0", &source, set);
    let listing = crate::list(&code, &Default::default()).unwrap();
    let words = listing.lines().filter_map(|line| line.split_whitespace().next());
    let words = words.filter(|word| !["//", "dcl", "ps_"].iter().any(|start| word.starts_with(start)));
    words.chain(warnings.iter().map(String::as_str)).collect::<Vec<_>>().join(" ")
}

#[test]
fn level_0_and_preferring_flow_keep_loops() {
    let body = "for (int i = 0; i < 2; ++i) a = a * a + k[i];";
    assert_eq!(opcodes(body, |_| {}), "mad mad ret");
    assert!(opcodes(body, |options| options.optimisation = Optimisation::Level0).contains("loop"));
    assert!(opcodes(body, |options| options.flow_control = FlowControl::Prefer).contains("loop"));
}

#[test]
fn flow_control_decides_which_branches_stay() {
    let (cheap, costly) = ("if (n) a = a * a;", "if (n) a = t.Sample(s, a.xy);");
    assert_eq!(opcodes(cheap, |_| {}), "mul movc ret");
    assert!(opcodes(cheap, |options| options.flow_control = FlowControl::Prefer).starts_with("if"));
    assert!(opcodes(costly, |_| {}).starts_with("if"));
    assert_eq!(opcodes(costly, |options| options.flow_control = FlowControl::Avoid), "sample movc ret");
}

#[test]
fn strict_and_precise_arithmetic_stays_as_written() {
    let body = "float4 b = a * 2 * 3 + k[0]; a = b;";
    assert_eq!(opcodes(body, |_| {}), "mad ret");
    assert_eq!(opcodes(body, |options| options.ieee_strict = true), "mul mul add ret");
    assert_eq!(opcodes(&format!("precise {body}"), |_| {}), "mul mul add ret");
}

#[test]
fn skipping_optimisation_keeps_a_sample_that_is_multiplied_by_zero() {
    let body = "a = t.Sample(s, a.xy) * 0;";
    assert_eq!(opcodes(body, |_| {}), "mov ret");
    assert_eq!(opcodes(body, |options| options.optimisation = Optimisation::Skip), "sample mul ret");
}

#[test]
fn a_gradient_leaves_a_loop_that_pixels_leave_apart() {
    let with = |head: &str, exit: &str| {
        opcodes(&format!("{head} {{ a += t.Sample(s, a.xy); if ({exit}) break; }}"), |_| {})
    };
    let unrolled = with("for (int i = 0; i < 3; ++i)", "a.x > 2");
    assert!(!unrolled.contains("loop") && unrolled.ends_with("X3570"), "{unrolled}");
    assert!(with("for (int i = 0; i < 3; ++i)", "k[i].x > 2").ends_with("endloop mov ret"));
    assert!(with("[loop] for (int i = 0; i < 3; ++i)", "a.x > 2").ends_with("X3595"));
    assert!(with("for (int i = 0; i < n; ++i)", "a.x > 2").ends_with("X3595"));
}

#[test]
fn a_bulk_clear_stays_a_loop() {
    let body = "float v[200]; for (int i = 0; i < 200; ++i) v[i] = 0; v[n] = a.x; a = v[(uint)a.y];";
    assert!(opcodes(body, |_| {}).starts_with("mov loop"));
}

/// The operations that give one lane, with nothing of where they stand or what they are packed with.
fn formula(function: &Function, operand: Operand, lane: usize) -> String {
    let Some(inst) = function.definition(operand) else {
        return function.constant(operand).unwrap().bits[lane].to_string();
    };
    let (lane, operands) = (operand.swizzle.get(lane), function.operands(inst));
    let all_lanes = |&it: &Operand| (0..it.width()).map(|lane| formula(function, it, lane)).collect();
    let mut parts: Vec<String> = match inst.op {
        Op::Compose => return formula(function, operands[lane], 0),
        Op::Dot => operands.iter().map(all_lanes).collect(),
        op if op.is(Traits::LANEWISE) => operands.iter().map(|&it| formula(function, it, lane)).collect(),
        op => return format!("{op}{}+{}.{lane}", inst.target, inst.offset),
    };
    if inst.op.is(Traits::COMMUTES) {
        parts[..2].sort();
    }
    format!("{}({})", inst.op, parts.join(", "))
}

#[test]
fn a_position_rounds_the_same_whatever_else_is_computed() {
    let position = |position: &str, other: &str| {
        let source = format!(
            "float4 main(float4 a : A, float4 b : B, float4 c : C, out float4 other : O) : SV_Position
             {{ float4 padded = float4(a.xyz * b.xyz, 1) + c; other = a + b + c + {other}; return {position}; }}"
        );
        let program = umbrage_dxbc::read(&compile("vs_5_0", &source, |_| {}).0).unwrap();
        let (function, outputs) = (&program.functions[0], &program.interface.outputs);
        let stores = function.insts().iter().filter(|inst| inst.op == Op::StoreOutput);
        let mut stores = stores.filter(|store| outputs[store.target as usize].semantic == "SV_Position");
        formula(function, function.operands(stores.rfind(|store| store.mask & 1 != 0).unwrap())[0], 0)
    };
    for (expression, others) in [
        ("a * b + c", ["sqrt(a * b)", "a * b"]),
        ("a * b + b * c", ["sqrt(b * c)", "sqrt(b * c + a * b)"]),
        ("a * b.x * c.y", ["sqrt(a * b.x)", "a * b.x"]),
        ("dot(a * b.x, c)", ["sqrt(a * b.x)", "dot(a, c)"]),
        ("a.x * b.x + a.y * b.y", ["sqrt(a.x * b.x)", "sqrt(a.y * b.y)"]),
        ("padded.xyzz", ["padded", "padded.w"]),
    ] {
        for other in others {
            assert_eq!(position(expression, other), position(expression, "0"), "{expression} beside {other}");
        }
    }
}
