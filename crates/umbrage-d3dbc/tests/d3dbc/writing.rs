//! From VSIR to byte code, shown as its listing.

use insta::assert_snapshot;
use umbrage_d3dbc::{D3dbcCompiler, TableOrigin, list, list_level_9, read_level_9};

use crate::{parse, verified};

fn compile(profile: &str, text: &str) -> Vec<u8> {
    let mut compiler = D3dbcCompiler {
        profile: profile.parse().unwrap(),
        goal: Default::default(),
        origin: TableOrigin { creator: "a test", flags: 0 },
        observe: &mut |_, program| umbrage_vsir::verify(program).unwrap(),
    };
    compiler.compile(parse(text)).unwrap()
}

#[test]
fn a_counted_loop_is_a_rep() {
    let text = "vs_3_0
        input POSITION
        output POSITION system=position
        main
          %a = float4 load_input @0
          trips: loop 0, %a
            %i = int param
            %sum = float4 param
            %done = bool ige %i, 5
            out: if %done
              break trips %sum
            else
              break out
            end
            %more = float4 fmad %sum, %sum.yzwx, %a
            %next = int iadd %i, 1
            continue trips %next, %more
          end
          %result = float4 param
          store_output @0.xyzw %result
          return";
    assert_snapshot!(list(&compile("vs_3_0", text)).unwrap());
}

#[test]
fn pixel_model_2_gets_only_the_swizzles_that_it_has() {
    let text = "ps_2_0
        input TEXCOORD
        output COLOR system=target
        main
          %a = float4 load_input @0
          %sum = float4 fadd %a.yxwz, float4(1.0, 2.0, 3.0, 4.0)
          %below = bool4 flt %a, float4(0.0)
          %result = float4 select %below, %sum, %a
          store_output @0.xyzw %result
          return";
    assert_snapshot!(list(&compile("ps_2_0", text)).unwrap());
}

#[test]
fn level_9_code_is_written_and_read_through_its_mappings() {
    let text = "ps_4_0
        resource Look cbuffer stride=48 register=1
        input TEXCOORD
        output SV_Target system=target
        main
          %a = float4 load_input @0
          %look = handle resource @0
          %tint = float4 load_uniform @0+2 %look
          %result = float4 fadd %a, %tint
          store_output @0.xyzw %result
          return";
    let chunk = compile("ps_4_0_level_9_1", text);
    assert_snapshot!("level_9_written", list_level_9(chunk[..].into(), "Level9").unwrap());
    let read = read_level_9(chunk[..].into(), *parse(text).interface).unwrap();
    assert_snapshot!("level_9_read", verified(&read));
}
