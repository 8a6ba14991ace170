//! What byte code means.

use umbrage_vsir::{Op, Role};

use crate::listing::SAMPLES;
use crate::{assembled, machine, shader, verified};

fn first_output(code: &str) -> Vec<u64> {
    machine::run(&verified(&shader(code)), 0).unwrap().outputs.into_values().collect()
}

#[test]
fn instructions_give_the_values_that_direct3d_specifies() {
    for (code, expected) in [
        ("uaddc o0.x, o0.y, l(-1), l(3)\nusubb o0.z, o0.w, l(2), l(3)", &[2, 1, 0xffff_ffff, 1][..]),
        ("mov r0.xy, l(5,7,0,0)\nswapc r0.x, r0.y, l(1), r0.x, r0.y\nmov o0.xy, r0.xyxx", &[7, 5]),
        (
            "mov r0.x, l(17)\nudiv r0.x, r0.y, r0.x, l(5)\nimul r0.z, r0.w, l(-2), l(3)\nmov o0.xyzw, r0.xyzw",
            &[3, 2, 0xffff_ffff, 0xffff_fffa],
        ),
        (
            "ftod r0.xyzw, l(1.0, 2.0, 0, 0)\ndlt o0.yw, r0.xyzw, r0.zwxy\nmov o0.x, r0.w",
            &[0x4000_0000, 0xffff_ffff, 0],
        ),
        (
            "loop\niadd r0.x, r0.x, l(1)\nult r1.x, r0.x, l(4)\nbreakc_z r1.x\niadd r0.y, r0.y, r0.x\nendloop\nmov o0.xy, r0.xyxx",
            &[4, 6],
        ),
        (
            "call label0\nmov o0.x, r0.x\nret\nlabel label0\nloop\niadd r0.x, r0.x, l(1)\nieq r1.x, r0.x, l(3)\nretc_nz r1.x\nendloop",
            &[3],
        ),
    ] {
        assert_eq!(first_output(&format!("mov r0.xyzw, l(0,0,0,0)\n{code}")), expected, "{code}");
    }
}

#[test]
fn masks_and_moves_leave_no_bitcasts() {
    let code = "utof r0.xy, v0.xyxx\nlt r1.x, r0.x, r0.y\nand r1.y, r1.x, l(1.0)\nif_nz r1.x\nmov r1.y, r0.x\nendif\nftou o0.x, r1.y";
    let program = verified(&shader(code));
    assert!(
        program.functions[0].insts().iter().all(|inst| !matches!(inst.op, Op::Bitcast | Op::Mask)),
        "{program}"
    );
}

#[test]
fn each_instance_of_a_phase_stores_to_its_own_element() {
    let program = verified(&assembled(SAMPLES[2]));
    let stores = program.functions.iter().map(|function| {
        let store = function.insts().iter().find(|inst| inst.op == Op::StorePatchConstant).unwrap();
        (function.role, store.target)
    });
    assert_eq!(stores.collect::<Vec<_>>(), [(Role::Fork, 0), (Role::Fork, 1)]);
}

#[test]
fn resources_come_from_declarations_where_reflection_is_stripped() {
    let resources = verified(&assembled(SAMPLES[0])).interface.resources;
    let found: Vec<_> = resources.iter().map(|one| (&*one.name, one.count, one.stride)).collect();
    assert_eq!(found, [("cb2_space1", 1, 48), ("s0", 1, 0), ("t4_space2", 0, 0), ("t0", 1, 0), ("u1", 1, 8)]);
}

#[test]
fn class_linkage_switches_on_the_class_buffer() {
    let program = verified(&assembled(SAMPLES[3]));
    let buffer = program.interface.resources.last().unwrap();
    assert_eq!((&*buffer.name, buffer.register, buffer.stride), ("$Interfaces", 15, 64));
    let loads_class = |inst: &umbrage_vsir::Inst| inst.op == Op::LoadUniform && inst.offset == 3;
    assert!(program.functions[0].insts().iter().any(loads_class), "{program}");
}

/// A counter and a sum share `r0`, and an arm changes one of them.
const SUM: &str = "mov r0.xy, l(0,0,0,0)
loop
uge r1.x, r0.x, v0.x
breakc_nz r1.x
if_nz v0.y
add r0.y, r0.y, l(0.5)
endif
iadd r0.x, r0.x, l(1)
endloop
ftou o0.x, r0.y
ret";

#[test]
fn registers_become_block_parameters_of_the_types_that_they_are_read_as() {
    insta::assert_snapshot!(verified(&shader(SUM)));
}

#[test]
fn a_register_keeps_its_bits_when_read_as_two_types_after_a_merge() {
    let code = "mov r0.x, l(1)\nloop\nbreakc_z r0.x\nitof r1.x, l(2)\nmov r0.x, l(0)\nendloop\n\
                ftou o0.x, r1.x\niadd o0.y, r1.x, l(1)\nmov o0.z, r1.y";
    assert_eq!(first_output(code), [2, 0x4000_0001, 0]);
}

#[test]
fn a_product_with_a_zero_from_before_a_loop_may_still_be_nan() {
    let code = "mov r0.x, l(0)\nloop\nbreakc_nz v0.x\nendloop\nmul o0.x, v0.y, r0.x";
    let program = verified(&shader(code));
    assert!(program.functions[0].insts().iter().any(|inst| inst.op == Op::FMul), "{program}");
}

#[test]
fn a_register_for_each_case_gives_code_of_linear_size() {
    let arguments = |count: usize| {
        let cases = (0..count).map(|at| format!("case l({at})\nnot r{at}.x, v0.y\nbreak\n"));
        let sums = (1..count).map(|at| format!("iadd r0.x, r0.x, r{at}.x\n"));
        let (cases, sums) = (String::from_iter(cases), String::from_iter(sums));
        let code = format!("dcl_temps {count}\nswitch v0.x\n{cases}endswitch\n{sums}mov o0.x, r0.x");
        let function = &verified(&shader(&code)).functions[0];
        function.insts().iter().map(|inst| function.operands(inst).len()).sum::<usize>()
    };
    assert!(arguments(2000) < 5 * arguments(500));
}
