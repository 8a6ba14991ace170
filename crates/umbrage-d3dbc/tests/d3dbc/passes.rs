//! Each of Direct3D 9's passes alone.

use insta::assert_snapshot;
use umbrage_d3dbc::passes::{apply_arithmetic, bind_as_byte_code, on_floats, split_preshader};
use umbrage_interface::{BaseType, Buffer, BufferKind, Type, TypeClass, Variable};

use crate::{parse, verified};

#[test]
fn integers_become_floats() {
    let mut program = parse(
        "vs_3_0
         input BLENDINDICES type=int mask=x
         input TEXCOORD mask=x
         output TEXCOORD mask=xy
         main
           %bone = int load_input @0
           %weight = float load_input @1
           %whole = int ftoi %weight
           %scaled = int imul %bone, 3
           %sum = int iadd %scaled, %whole
           %result = float itof %sum
           %rounded = float round_even %weight
           store_output @0.x %result
           store_output @0.y %rounded
           return",
    );
    on_floats(&mut program, None).unwrap();
    assert_snapshot!(verified(&program));
}

#[test]
fn what_a_profile_lacks_is_spelled_out() {
    let mut program = parse(
        "ps_2_0
         input TEXCOORD
         output COLOR system=target mask=x
         main
           %a = float4 load_input @0
           %same = bool feq %a.x, %a.y
           side: if %same
             %root = float sqrt %a.z
             break side %root
           else
             %ratio = float fdiv %a.z, %a.w
             %whole = float floor %ratio
             break side %whole
           end
           %result = float param
           store_output @0.x %result
           return",
    );
    on_floats(&mut program, Some("ps_2_0".parse().unwrap())).unwrap();
    assert_snapshot!(verified(&program));
}

const PRODUCTS: &str = "vs_2_0
    input TEXCOORD
    output COLOR mask=x
    output TEXCOORD mask=x
    main
      %a = float4 load_input @0
      %product = float fmul %a.x, %a.y
      %root = float rsq %a.z
      %scaled = float fmul %root, %a.w
      store_output @0.x %product
      store_output @1.x %scaled
      return";

fn with_arithmetic(finite_inputs: bool) -> String {
    let mut program = parse(PRODUCTS);
    apply_arithmetic(&mut program, finite_inputs);
    verified(&program)
}

#[test]
fn zero_times_anything_is_zero() {
    let finite_inputs = false;
    assert_snapshot!(with_arithmetic(finite_inputs));
}

#[test]
fn a_product_of_finite_inputs_needs_no_care() {
    let finite_inputs = true;
    assert_snapshot!(with_arithmetic(finite_inputs));
}

#[test]
fn only_the_attributes_and_samplers_in_use_are_bound() {
    let mut program = parse(
        "vs_3_0
         resource maps sampler register=1 count=3
         resource maps texture dimension=2d texel=float channels=4 register=1 count=3
         input NORMAL used=
         input TEXCOORD
         output POSITION system=position
         main
           %uv = float4 load_input @1
           %sampler = handle resource @0 2
           %texture = handle resource @1 2
           %texel = float4 sample_level %texture, %sampler, %uv.xy, _, 0.0
           store_output @0.xyzw %texel
           return",
    );
    bind_as_byte_code(&mut program);
    assert_snapshot!(verified(&program));
}

/// A `float4` in a `c` register.
fn uniform(name: &str, register: u32) -> Variable {
    let (class, base) = (TypeClass::Vector, BaseType::Float);
    Variable {
        name: name.into(),
        offset: 16 * register,
        size: 16,
        ty: Type {
            name: "float4".into(),
            class,
            base,
            rows: 1,
            columns: 4,
            elements: 0,
            members: Vec::new(),
        },
        used: true,
        user_packed: false,
        default: None,
        textures: None,
        samplers: None,
    }
}

#[test]
fn arithmetic_on_uniforms_goes_to_a_preshader() {
    let mut program = parse(
        "ps_2_0
         resource $Floats cbuffer stride=48 registers=float
         input TEXCOORD
         output COLOR system=target
         main
           %a = float4 load_input @0
           %floats = handle resource @0
           %tint = float4 load_uniform %floats
           %gain = float4 load_uniform @0+1 %floats
           %bias = float4 load_uniform @0+2 %floats
           %factor = float4 fmul %tint, %gain.xxxx
           %colour = float4 fmad %a, %factor, %bias
           store_output @0.xyzw %colour
           return",
    );
    let variables = vec![uniform("tint", 0), uniform("gain", 1), uniform("bias", 2)];
    program.interface.buffers =
        vec![Buffer { name: "$Floats".into(), kind: BufferKind::Constant, size: 48, variables }];
    let preshader = split_preshader(&mut program).unwrap();
    let left: Vec<_> =
        program.interface.buffers[0].variables.iter().map(|it| (&*it.name, it.offset)).collect();
    assert_snapshot!(format!(
        "{}\nuniforms: {left:?}\n\nthe preshader, which fills the registers {:?}:\n{}",
        verified(&program),
        preshader.registers,
        preshader.program
    ));
}
