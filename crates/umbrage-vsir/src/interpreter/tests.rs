//! What threads do together. The runner's tests compare the arithmetic with Vulkan's.

use umbrage_interface::RegisterClass;

use super::*;
use crate::passes::{self, Accuracy};
use crate::{Capabilities, parse, verify};

fn program(text: &str) -> Program {
    let program = parse(text).unwrap();
    verify(&program).unwrap();
    program
}

fn slot(class: RegisterClass) -> Slot {
    Slot { class, space: 0, register: 0 }
}

fn inputs(values: &[[f32; 4]]) -> Vec<Vec<Words>> {
    values.iter().map(|value| vec![value.map(f32::to_bits)]).collect()
}

fn first_lanes(results: &[Results]) -> Vec<f32> {
    let vertices = results.iter().flat_map(|results| &results.vertices);
    vertices.map(|vertex| f32::from_bits(vertex.outputs[0][0].unwrap())).collect()
}

#[test]
fn a_barrier_shows_each_thread_what_the_others_stored() {
    let program = program(
        "cs_5_0 threads=4,1,1\nresource out rw_structured stride=4\nshared size=16 stride=4\nmain
         %id = int builtin @group_index\n%shared = handle shared @0\n%out = handle view @0
         store_buffer %shared, %id, 0, %id\nbarrier @3
         %other = int isub 3, %id\n%seen = int load_buffer %shared, %other, 0
         store_buffer %out, %id, 0, %seen\nreturn",
    );
    let (slot, buffer) =
        (slot(RegisterClass::UnorderedAccess), |words| Binding::Buffer { words, counter: 0 });
    let mut machine = Machine::new(&program, [(slot, buffer(vec![9; 3]))].into());
    machine.run(&Invocation::group([4, 1, 1], [0; 3])).unwrap();
    assert_eq!(machine.bindings[&slot], buffer(vec![3, 2, 1]));
}

#[test]
fn a_discarded_pixel_still_helps_its_quad() {
    let program = program(
        "ps_5_0\ninput A mask=x\noutput B mask=x\nmain\n%a = float load_input @0
         %out = bool flt %a, 2.0\ndiscard %out\n%square = float fmul %a, %a
         %slope = float deriv_x_fine %square\nstore_output @0.x %slope\nreturn",
    );
    let quad =
        [1.0, 2.0, 3.0, 5.0].map(|a| Invocation { inputs: inputs(&[[a; 4]]), ..Invocation::default() });
    let mut machine = Machine::new(&program, Bindings::new());
    assert_eq!(first_lanes(&machine.run(&quad).unwrap()), [3.0, 16.0, 16.0]);
    assert_eq!(machine.undefined, None);
}

#[test]
fn gradients_choose_the_level_that_is_filtered() {
    let program = program(
        "ps_5_0\nresource map texture dimension=2d texel=float\nresource linear sampler
         input UV mask=xy\noutput B mask=x\nmain\n%uv = float2 load_input @0
         %map = handle resource @0\n%linear = handle resource @1
         %texel = float4 sample %map, %linear, %uv\nstore_output @0.x %texel.x\nreturn",
    );
    let image =
        Image::from_fn([8, 8, 1], 1, 3, |[x, ..], [width, ..], _| [((width * 10 + x) as f32).to_bits(); 4]);
    let sampler = Binding::Sampler(Sampler { linear: true, address: Address::Clamp });
    let bindings = [
        (slot(RegisterClass::ShaderResource), Binding::Image(image)),
        (slot(RegisterClass::Sampler), sampler),
    ];
    let quad = [0.25, 0.5, 0.25, 0.5]
        .map(|u| Invocation { inputs: inputs(&[[u, 0.5, 0.0, 0.0]]), ..Invocation::default() });
    assert_eq!(
        first_lanes(&Machine::new(&program, bindings.into()).run(&quad).unwrap()),
        [40.5, 41.5, 40.5, 41.5]
    );
}

#[test]
fn three_faces_share_the_corner_of_a_cube() {
    let program = program(
        "vs_5_0\nresource map texture dimension=cube texel=float\nresource linear sampler\noutput B mask=x\nmain
         %map = handle resource @0\n%linear = handle resource @1
         %texel = float4 sample_level %map, %linear, float3(1.0, 1.0, 1.0), _, 0.0\nstore_output @0.x %texel.x\nreturn",
    );
    let image = Image::from_fn([2, 2, 1], 6, 1, |_, _, face| [((face * face * 3) as f32).to_bits(); 4]);
    let sampler = Binding::Sampler(Sampler { linear: true, address: Address::Clamp });
    let bindings = [
        (slot(RegisterClass::ShaderResource), Binding::Image(image)),
        (slot(RegisterClass::Sampler), sampler),
    ];
    let results = Machine::new(&program, bindings.into()).run(&[Invocation::default()]).unwrap();
    assert_eq!(first_lanes(&results), [(0.0 + 12.0 + 48.0) / 3.0]);
}

#[test]
fn a_join_phase_sees_control_points_and_forks() {
    let program = program(
        "hs_5_0 input_vertices=2 output_vertices=2\ninput A mask=x\noutput A mask=x\npatch_constant C mask=xy
         fork\n%a = float load_output @0 1\nstore_patch_constant @0.x %a\nreturn
         join\n%c = float2 load_patch_constant @0\nstore_patch_constant @0.y -%c.x\nreturn",
    );
    let patch = Invocation { inputs: inputs(&[[1.0; 4], [2.0; 4]]), ..Invocation::default() };
    let results = Machine::new(&program, Bindings::new()).run(&[patch]).unwrap();
    assert_eq!(first_lanes(&results), [1.0, 2.0]);
    assert_eq!(results[0].patch_constants[0][..2], [2f32, -2.0].map(|it| Some(it.to_bits())));
}

#[test]
fn an_endless_loop_meets_the_step_limit() {
    let program = program("vs_5_0\nmain\nl: loop\ncontinue l\nend");
    let mut machine = Machine { step_limit: 100, ..Machine::new(&program, Bindings::new()) };
    assert_eq!(machine.run(&[Invocation::default()]), Err(Limit::Steps(100)));
}

#[test]
fn inlined_calls_return_early_and_keep_their_own_variables() {
    let mut program = program(
        "vs_5_0\ninput A\noutput B\nmain
         %a = float4 load_input @0\n%first = float call @1 %a.x\n%second = float call @1 %a.y
         %both = float fmad %first, 100.0, %second\nstore_output @0.x %both\nreturn
         function\nvariable float
         %x = float argument @0\nstore_variable @0.x _, %x\n%low = bool flt %x, 0.0
         early: if %low\nresult 7.0\nreturn\nelse\nbreak early\nend
         %square = float call @2 %x\n%kept = float load_variable @0\n%sum = float fadd %square, %kept\nresult %sum\nreturn
         function\nvariable float
         %x = float argument @0\n%square = float fmul %x, %x\nstore_variable @0.x _, %square\nresult %square\nreturn",
    );
    passes::inline(&mut program).unwrap();
    passes::to_ssa(&mut program.functions[0]);
    verify(&program).unwrap();
    let invocation = Invocation { inputs: inputs(&[[-1.0, 3.0, 0.0, 0.0]]), ..Invocation::default() };
    let results = Machine::new(&program, Bindings::default()).run(&[invocation]).unwrap();
    assert_eq!((program.functions.len(), first_lanes(&results)), (1, vec![712.0]));
}

/// What one operation on the first lanes of an input gives, before and after it is legalised.
fn before_and_after(ty: &str, operation: &str, accuracy: Accuracy, operands: [u32; 2]) -> [u32; 2] {
    let before = program(&format!(
        "vs_5_0\ninput A type={ty}\noutput B type={ty}\nmain
         %a = {ty}4 load_input @0\n%b = {ty} {operation}\nstore_output @0.x %b\nreturn"
    ));
    let mut after = before.clone();
    passes::legalise(
        &mut after.functions[0],
        &Capabilities { trigonometry: false, ..Capabilities::ALL },
        accuracy,
    );
    assert!(!after.to_string().contains(&operation[..4]), "{after}");
    [before, after].map(|program| {
        let invocation =
            Invocation { inputs: vec![vec![[operands[0], operands[1], 0, 0]]], ..Invocation::default() };
        let results = Machine::new(&program, Bindings::default()).run(&[invocation]).unwrap();
        results[0].vertices[0].outputs[0][0].unwrap()
    })
}

#[test]
fn legalising_keeps_values() {
    let numbers = [i32::MIN, -7, -2, -1, 0, 1, 3, 7, i32::MAX].map(i32::cast_unsigned);
    for operands in numbers.iter().flat_map(|&a| numbers.map(|b| [a, b])) {
        for operation in ["idiv %a.x, %a.y", "irem %a.x, %a.y"] {
            let [before, after] = before_and_after("int", operation, Accuracy::Full, operands);
            assert_eq!(before, after, "{operation} of {operands:x?}");
        }
    }
    let functions =
        ["tan", "asin", "acos", "atan", "sinh", "cosh", "tanh"].map(|name| format!("{name} %a.x"));
    for operation in functions.iter().map(String::as_str).chain(["atan2 %a.x, %a.y"]) {
        for point in [[-1.0, 0.25], [-0.3, -2.0], [0.0, 1.0], [0.6, -0.1], [1.0, 1.0]] {
            for (accuracy, error) in [(Accuracy::Fxc, 1e-4), (Accuracy::Full, 1e-6)] {
                let values = before_and_after("float", operation, accuracy, point.map(f32::to_bits));
                let [before, after] = values.map(f32::from_bits);
                assert!((before - after).abs() < error, "{operation} of {point:?}: {before} and {after}");
            }
        }
    }
}
