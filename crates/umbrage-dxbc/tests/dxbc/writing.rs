//! The back end and the register allocator.

use std::fmt::Write;

use umbrage_dxbc::write;

use crate::{Random, code, machine, rewritten, shader, verified};

fn body(bytes: &[u8]) -> String {
    code(bytes).into_iter().skip(1).filter(|line| !line.starts_with("dcl")).collect::<Vec<_>>().join("\n")
}

#[test]
fn tight_code_stays_as_tight() {
    for tight in [
        "iadd o0.xy, v0.xyxx, v1.zwzz\nmov o0.zw, l(0,0,1,2)\nret",
        "udiv r0.x, r1.x, v0.x, v1.x\nxor o0.x, r0.x, r1.x\nret",
        "retc_z v0.x\nnot o0.xyzw, v1.xxxx\nret",
        "mov r0.x, v0.x\nloop\nbreakc_z r0.x\nushr r0.x, r0.x, l(1)\nendloop\nmov o0.x, r0.x\nret",
        "if_nz v0.x\nnot o0.x, v1.x\nelse\nineg o0.x, v1.y\nendif\nret",
    ] {
        assert_eq!(body(&rewritten(&shader(tight))), tight);
    }
}

#[test]
fn a_switch_on_a_constant_reads_a_register() {
    let text = "vs_5_0\noutput A mask=x\nmain\ns: switch 1\ncase 1\nstore_output @0.x 1.0\nbreak s\ncase\nbreak s\nend\nreturn";
    let bytes = write(umbrage_vsir::parse(text).unwrap(), &Default::default()).unwrap();
    assert!(body(&bytes).starts_with("mov r0.x, l(1)\nswitch r0.x\n"), "{}", body(&bytes));
}

#[test]
fn what_a_profile_lacks_is_refused() {
    let text = "vs_5_0\ninput A\noutput B\nmain\n%a = float4 load_input @0\n%b = float4 deriv_x %a\nstore_output @0.xyzw %b\nreturn";
    let error = write(umbrage_vsir::parse(text).unwrap(), &Default::default()).unwrap_err();
    assert_eq!(
        (error.code, &*error.message),
        (4532, "vs_5_0 does not have the instruction `deriv_rtx`, which this needs")
    );
}

#[test]
fn model_4_computes_what_model_5_has_instructions_for() {
    let mut random = Random(2);
    let edges = [
        0,
        1,
        0x3ff,
        0x400,
        0x7c00,
        0xfbff,
        0x01ff_ffff,
        0x3380_0000,
        0x387f_ffff,
        0x477f_f000,
        0x7f7f_ffff,
        0xff80_0000,
    ];
    let words: Vec<u32> = edges
        .into_iter()
        .chain((0..60).map(|_| ((random.below(1 << 31) as u32) << 1) >> random.below(20)))
        .collect();
    for op in [
        "count_bits",
        "reverse_bits",
        "first_bit_low",
        "first_bit_high",
        "first_bit_signed",
        "halftof",
        "ftohalf",
    ] {
        for &word in &words {
            let (ty, source) = match op {
                "halftof" if word & 0x7fff > 0x7c00 => continue,
                "ftohalf" if f32::from_bits(word).is_nan() => continue,
                "halftof" => ("float", format!("int({word:#x})")),
                "ftohalf" => ("int", format!("float({word:#x})")),
                _ => ("int", format!("int({word:#x})")),
            };
            let text = format!(
                "vs_4_0\noutput B mask=x type={ty}\nmain\n%a = {ty} {op} {source}\nstore_output @0.x %a\nreturn"
            );
            let program = umbrage_vsir::parse(&text).unwrap();
            let emulated = verified(&write(program.clone(), &Default::default()).unwrap());
            assert_eq!(machine::run(&emulated, 0), machine::run(&program, 0), "{op} of {word:#x}");
        }
    }
}

/// Writes random code over four registers and an array. `r3` counts the trips of all loops.
struct Generator {
    random: Random,
    text: String,
}

impl Generator {
    fn source(&mut self, lanes: usize) -> String {
        let register =
            ["r0", "r1", "r2", "r0", "r1", "r2", "v0", "v1", "x0[r3.y + 0]", "l"][self.random.below(10)];
        if register == "l" {
            return format!("l({})", self.random.below(3));
        }
        format!(
            "{register}.{}",
            (0..lanes).map(|_| ['x', 'y', 'z', 'w'][self.random.below(4)]).collect::<String>()
        )
    }

    fn block(&mut self, depth: usize, in_loop: bool) {
        for _ in 0..1 + self.random.below(5) {
            let mask = ["x", "y", "z", "w", "xy", "zw", "xzw", "xyzw"][self.random.below(8)];
            let (register, [a, b], test) =
                (self.random.below(3), [self.source(4), self.source(4)], self.source(1));
            let line = match self.random.below(if depth < 3 { 15 } else { 11 }) {
                0..3 => format!("mov r{register}.{mask}, {a}"),
                3 => format!("imad r{register}.{mask}, {a}, l(3), {b}"),
                4 => format!("ult r{register}.{mask}, {a}, {b}"),
                5 => format!("udiv r0.{mask}, r{}.yz, {a}, {b}", 1 + register / 2),
                6 => format!("mov x0[r3.y + 0].{mask}, {a}\nand r3.y, {test}, l(1)"),
                7 | 8 => format!("iadd o{}.{mask}, {a}, {b}", register / 2),
                9 if in_loop => format!("{}_z {test}", ["breakc", "continuec", "breakc"][register]),
                9 | 10 => format!("swapc r0.{mask}, r1.{mask}, l(1), r0.xyzw, r1.xyzw"),
                11 | 12 => self.nest(&[&format!("if_nz {test}"), "else", "endif"], depth, in_loop),
                13 => self.nest(
                    &["loop\niadd r3.x, r3.x, l(1)\nand r3.z, r3.x, l(3)\nbreakc_z r3.z\nuge r3.z, r3.x, l(40)\nbreakc_nz r3.z", "endloop"],
                    depth,
                    true,
                ),
                _ => self.nest(
                    &[&format!("switch {test}\ncase l(0)"), "break\ndefault", "break\nendswitch"],
                    depth,
                    in_loop,
                ),
            };
            writeln!(self.text, "{line}").unwrap();
        }
    }

    /// Puts a block after each marker but the last, which it gives back.
    fn nest(&mut self, markers: &[&str], depth: usize, in_loop: bool) -> String {
        let (last, others) = markers.split_last().unwrap();
        for marker in others {
            writeln!(self.text, "{marker}").unwrap();
            self.block(depth + 1, in_loop);
        }
        (*last).to_owned()
    }
}

#[test]
fn random_programs_keep_their_values() {
    for seed in 0..800 {
        let text = "dcl_indexableTemp x0[2], 4\nmov x0[0].xyzw, l(0,0,0,0)\nmov x0[1].xyzw, l(0,0,0,0)\n\
                    mov r0.xyzw, v0.xyzw\nnot r1.xyzw, v1.xyzw\n"
            .to_owned();
        let mut generator = Generator { random: Random(seed), text };
        (0..3).for_each(|_| generator.block(0, false));
        let bytes =
            shader(&format!("{}xor o1.xz, r0.xyzw, r2.wzyx\nmov o0.yw, r1.xyzw\nret", generator.text));
        let (before, again) = (verified(&bytes), rewritten(&bytes));
        for inputs in 0..4 {
            let expected = machine::run(&before, inputs).unwrap();
            let mut found = machine::run(&verified(&again), inputs).unwrap();
            // An output that is never stored to may hold anything.
            found.outputs.retain(|key, _| expected.outputs.contains_key(key));
            assert_eq!(found, expected, "seed {seed}\n{}\n{}", generator.text, body(&again));
        }
    }
}

#[test]
fn a_container_has_its_reflection_declarations_and_code() {
    let program = umbrage_vsir::parse(
        "ps_5_0
         input TEXCOORD
         output SV_Target system=target
         main
           %uv = float4 load_input @0
           %out = bool flt %uv.w, 0.5
           discard %out
           %colour = float4 fmad %uv, -%uv.wzyx, float4(1.0)
           store_output @0.xyzw %colour
           return",
    );
    let origin = umbrage_dxbc::Origin { creator: "a test".into(), flags: 0 };
    let bytes =
        write(program.unwrap(), &umbrage_dxbc::WriteOptions { origin, ..Default::default() }).unwrap();
    insta::assert_snapshot!(umbrage_dxbc::list(&bytes, &Default::default()).unwrap());
}
