//! The pass that emulates Direct3D 9's pipeline, and gives varyings their locations.

use insta::assert_snapshot;
use umbrage_d3dbc::fixed_function::{FixedFunction, Linking, emulate};

use crate::{parse, verified};

const VERTEX: &str = "vs_3_0
    input POSITION
    output POSITION system=position
    output COLOR used=xy
    output TEXCOORD index=2 used=xy
    main
      %a = float4 load_input @0
      store_output @0.xyzw %a
      store_output @1.xy %a.zw
      store_output @2.xy %a.xy
      return";

const PIXEL: &str = "ps_3_0
    input COLOR
    input TEXCOORD index=2
    output COLOR system=target
    main
      %colour = float4 load_input @0
      %uv = float4 load_input @1
      %sum = float4 fadd %colour, %uv
      store_output @0.xyzw %sum
      return";

fn emulated(text: &str, settings: &[&str], linking: Linking) -> String {
    let state = FixedFunction(settings.iter().map(|setting| setting.parse().unwrap()).collect());
    let mut program = parse(text);
    emulate(&mut program, &state, &linking).unwrap();
    verified(&program)
}

#[test]
fn varyings_get_locations_and_defaults() {
    assert_snapshot!(emulated(VERTEX, &[], Linking::BySemantic));
}

#[test]
fn a_list_of_varyings_adds_and_drops_outputs() {
    let list = vec![("NORMAL".into(), 0), ("TEXCOORD".into(), 2)];
    assert_snapshot!(emulated(VERTEX, &[], Linking::Listed(list)));
}

#[test]
fn a_vertex_gets_clip_distances_a_size_and_a_fog_coordinate() {
    let settings = ["clip-plane1=buffer:0:9:16", "point-size=spec:4", "fog-mode=linear", "fog-source=w"];
    assert_snapshot!(emulated(VERTEX, &settings, Linking::BySemantic));
}

#[test]
fn a_pixel_is_tested_and_fogged() {
    let settings = [
        "alpha-function=greater",
        "alpha-reference=0.25",
        "fog-mode=linear",
        "fog-end=8",
        "fog-colour=1,0,0,0",
    ];
    assert_snapshot!(emulated(PIXEL, &settings, Linking::BySemantic));
}

#[test]
fn flat_shading_and_sprites_replace_inputs() {
    assert_snapshot!(emulated(PIXEL, &["flat-shading=spec:1", "point-sprite=on"], Linking::BySemantic));
}
