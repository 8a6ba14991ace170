//! Listings assemble, and list as they were written.

use umbrage_dxbc::list;

use crate::{assembled, code, shader, verified};

pub(crate) const SAMPLES: [&str; 4] = [
    "// Input signature:
// ---
// UV 0 xy 0 NONE float xy
// UV 1 xy 1 NONE min16f x
//
// Output signature:
// ---
// SV_Target 0 xyzw 0 TARGET float xyzw
// SV_Depth 0 N/A oDepth DEPTH float YES
//
ps_5_1
dcl_globalFlags refactoringAllowed | enableDoublePrecisionFloatOps
dcl_immediateConstantBuffer { { 1.5, 0, -1, 0x7fc00001},
{ 1e-30, 2, 3, 4} }
dcl_constantbuffer CB0[2:2][3], dynamicIndexed, space=1
dcl_sampler S0[0:0], mode_comparison, space=0
dcl_resource_texture2d (float,float,float,float) T0[4:*], space=2
dcl_resource_texture2dms(4) (sint,sint,sint,sint) T1[0:0], space=0
dcl_uav_structured_glc_opc U0[1:1], 8, space=0
dcl_input_ps linear noperspective v0.xy
dcl_output o0.xyzw
dcl_output oDepth
dcl_temps 2
dcl_indexableTemp x0[3], 4
imm_atomic_alloc r0.x, U0[1]
imm_atomic_cmp_exch r0.y, U0[1], r0.xxxx, l(1), l(2)
sample_c_lz_s_aoffimmi(-1,2,0) r1.x, r0.z, v0.xyxx, T0[r0.x + 4].xxxx { nonuniform }, S0[0], l(0.1)
ldms r1.y, r0.xyyy, T1[0].xyzw, l(3)
mad_sat [precise(xy)] x0[r0.y + 1].xy, -|icb[r0.x + 0].xyxx|, CB0[2][r0.z + 1].zwzz, v1.xxxx {min16f as def32}
dadd r1.zw, r1.xyxy, d(0.0l, 0.1l)
dtof oDepth, r1.zwzw
discard_z r0.x
resinfo_rcpFloat r0.xyzw, l(0), T0[5].xyzw
add o0.xyzw, x0[r1.y + 0].xyyy, r0.xyzw
ret",
    "cs_5_0
dcl_resource_structured t0, 12
dcl_uav_typed_buffer (uint,uint,uint,uint) u0
dcl_input vThreadID.x
dcl_temps 1
dcl_tgsm_raw g0, 16
dcl_thread_group 4, 1, 1
ld_structured_indexable(structured_buffer, stride=12)(mixed,mixed,mixed,mixed) r0.xy, vThreadID.x, l(4), t0.yxxx
loop
switch r0.x
case l(1)
case l(2)
atomic_iadd g0, l(0), r0.y
continue
default
udiv r0.x, r0.y, r0.y, l(3)
break
endswitch
breakc_z r0.x
endloop
sync_uglobal_g_t
store_uav_typed u0.xyzw, vThreadID.xxxx, r0.yyyy
ret",
    "// Patch Constant signature:
// ---
// SV_TessFactor 0 x 0 LINEDEN float x
// SV_TessFactor 1 x 1 LINEDET float x
//
// Input signature:
// ---
// P 0 xy 0 NONE float x
//
// Output signature:
// ---
// P 0 xy 0 NONE float xy
//
hs_5_0
hs_decls
dcl_input_control_point_count 2
dcl_output_control_point_count 2
dcl_tessellator_domain domain_isoline
dcl_tessellator_partitioning partitioning_pow2
dcl_tessellator_output_primitive output_line
dcl_hs_max_tessfactor l(9.5)
hs_fork_phase
dcl_hs_fork_phase_instance_count 2
dcl_input vForkInstanceID
dcl_input vicp[2][0].x
dcl_output_siv o0.x, finalLineDensityTessFactor
dcl_output_siv o1.x, finalLineDetailTessFactor
dcl_temps 1
dcl_indexrange o0.x 2
mov r0.x, vForkInstanceID.x
mov o[r0.x + 0].x, vicp[r0.x + 0][0].x
ret",
    "// Output signature:
// ---
// B 0 x 0 NONE float x
//
// Available Class Types:
// ---
// Plain 0 0 0 0
// Tinted 1 1 0 0
//
// Interface slots, 2 total:
// +---
// | Type ID | 0-1 |0 1
// | Table ID | |0 1
// +---
vs_5_0
dcl_constantbuffer CB3[4], immediateIndexed
dcl_function_body fb0
dcl_function_body fb1
dcl_function_table ft0 = {fb0}
dcl_function_table ft1 = {fb1}
dcl_interface_dynamicindexed fp0[2][1] = {ft0, ft1}
dcl_output o0.x
dcl_temps 1
fcall fp0[1][0]
mov o0.x, r0.x
ret
label fb0
mov r0.x, l(1.0)
ret
label fb1
mov r0.xy, this[1].xyxx
mov r0.x, cb[r0.x + 0][r0.y + 0].x
ret",
];

#[test]
fn an_exact_listing_is_what_was_assembled() {
    for sample in SAMPLES {
        let bytes = assembled(sample);
        assert_eq!(code(&bytes), sample.lines().filter(|line| !line.starts_with("//")).collect::<Vec<_>>());
        verified(&bytes);
    }
}

#[test]
fn constants_are_shown_as_microsoft_shows_them() {
    let bytes = shader("mov r0.xyzw, l(0.1, 0, -1, 65535)\nadd r0.x, r0.x, l(0)\nand r0.x, r0.x, l(1.0)");
    let listing = list(&bytes, &Default::default()).unwrap();
    let lines = "mov r0.xyzw, l(0.100000,0,-1,0x0000ffff)\nadd r0.x, r0.x, l(0.000000)\nand r0.x, r0.x, l(0x3f800000)\n";
    assert!(listing.contains(lines), "{listing}");
}

#[test]
fn a_listing_has_microsofts_layout() {
    insta::assert_snapshot!(list(&assembled(SAMPLES[0]), &Default::default()).unwrap());
}
