//! What a debugger finds in a module.

use std::collections::HashMap;

use crate::modules::module;

const FOR_A_DEBUGGER: &str = "-fspv-debug=vulkan-with-source";

const SOURCE: &str = "struct Light { float2 way; int kind; };
Texture2D unused; Texture2D page;
float shade(Light light, float gain) {
    float bright = light.way.y * gain;
    return bright + light.kind;
}
float4 main(float2 at : AT) : SV_Target {
    float4 dead = unused[at];
    Light light = { at, 7 };
    float sum = page[at].x;
    [loop] while (sum < 9) sum += shade(light, sum);
    return sum;
}";

/// Each value that the debugger is told of, as `LINE FUNCTION: VARIABLE INDICES = OPCODE`.
fn assignments(text: &str) -> Vec<String> {
    let lines = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    let lines: Vec<_> = lines.collect();
    let results = lines.iter().filter(|words| words.get(1) == Some(&"="));
    let definitions: HashMap<_, _> = results.map(|words| (words[0], &words[2..])).collect();
    let literal = |id: &str| definitions[id].last().unwrap().trim_matches('"');
    let name = |id: &str| literal(definitions[id][4]);
    let (mut line, mut function, mut found) = ("", "", Vec::new());
    let mut variables = HashMap::new();
    for words in &lines {
        match words[..] {
            [_, _, "OpExtInst", _, _, "DebugScope" | "23", scope, ..] => function = name(scope),
            [_, _, "OpExtInst", _, _, "DebugLine" | "103", _, first, ..] => line = literal(first),
            [_, _, "OpExtInst", _, _, "DebugDeclare" | "28", variable, copy, _] => {
                _ = variables.insert(copy, name(variable))
            }
            ["OpStore", pointer, value] => {
                let (copy, indices) = match definitions[pointer] {
                    ["OpAccessChain", _, copy, indices @ ..] => (*copy, indices),
                    _ => (pointer, &[][..]),
                };
                let indices: String = indices.iter().map(|index| format!("[{}]", literal(index))).collect();
                let describe =
                    |name| format!("{line} {function}: {name}{indices} = {}", definitions[value][0]);
                found.extend(variables.get(copy).map(describe));
            }
            _ => {}
        }
    }
    found
}

#[test]
fn each_assignment_has_its_line_its_function_and_its_variable() {
    let found = assignments(&module(&format!("-T ps_6_0 {FOR_A_DEBUGGER}"), SOURCE));
    for wanted in [
        "9 main: light[0][1] = OpCompositeExtract",
        "9 main: light[1] = OpConstant",
        "3 shade: light[0][0] = OpCompositeExtract",
        "3 shade: gain = OpPhi",
        "4 shade: bright = OpFMul",
        "11 main: sum = OpFAdd",
    ] {
        assert!(found.iter().any(|it| it == wanted), "{wanted} in {found:#?}");
    }
}

#[test]
fn a_debugger_changes_no_binding() {
    let bindings = |flags: &str| {
        let text = module(flags, SOURCE);
        Vec::from_iter(text.lines().filter_map(|line| Some(line.split_once(" Binding ")?.1.to_owned())))
    };
    assert_eq!(bindings("-T ps_5_0"), ["1"]);
    assert_eq!(bindings(&format!("-T ps_5_0 {FOR_A_DEBUGGER}")), ["1"]);
}

#[test]
fn a_long_source_is_embedded_whole() {
    let source = format!("// {}END\n#line 500\n{SOURCE}", "é".repeat(300_000));
    for (flag, needs_extension) in [("-Zi", false), (FOR_A_DEBUGGER, true)] {
        let text = module(&format!("-T ps_6_0 {flag}"), &source);
        assert!(text.matches('é').count() == 300_000 && text.contains("return sum;"), "{flag}");
        assert_eq!(text.contains("SPV_KHR_non_semantic_info"), needs_extension);
    }
    assert!(!module("-T ps_6_0", SOURCE).contains("OpString"));
}
