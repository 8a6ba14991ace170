//! Reads what DXC 1.9 made of the shaders beside this file, whole and corrupted.

use umbrage_dxil::{Chunk, Options, list, read, reflect};
use umbrage_interface::{RegisterClass, ResourceFlags, TypeClass};
use umbrage_vsir::interpreter::{Binding, Bindings, Image, Invocation, Machine, Slot};

const FLOW: &[u8] = include_bytes!("shaders/flow.dxil");
const NEWER: &[u8] = include_bytes!("shaders/newer.dxil");
const ALL: [&[u8]; 4] =
    [FLOW, NEWER, include_bytes!("shaders/patch.dxil"), include_bytes!("shaders/shade.dxil")];

fn chunks(bytes: &[u8]) -> Vec<Chunk<'_>> {
    let container = umbrage_dxbc::Container::parse(bytes).unwrap();
    container
        .chunks
        .iter()
        .map(|&(tag, bytes)| Chunk { tag, data: bytes.data, offset: bytes.start })
        .collect()
}

#[test]
fn waves_heaps_and_other_widths_compute_their_values() {
    let program = read(&chunks(NEWER), &Options::default()).unwrap();
    umbrage_vsir::verify(&program).unwrap();
    let results = Slot { class: RegisterClass::UnorderedAccess, space: 0, register: 0 };
    let mut bindings = Bindings::from([(results, Binding::Buffer { words: vec![0; 32], counter: 0 })]);
    let heap = program.interface.resources.iter().find(|it| it.flags.contains(ResourceFlags::HEAP)).unwrap();
    let descriptor = |index: u32| Binding::Image(Image::from_fn([1; 3], 1, 1, |_, _, _| [1000 * index; 4]));
    bindings.extend((0..4).map(|index| (Slot::of(heap, index), descriptor(index))));
    let mut machine = Machine::new(&program, bindings);
    machine.run(&Invocation::group([4, 1, 1], [0; 3])).unwrap();
    let Binding::Buffer { words, .. } = &machine.bindings[&results] else { panic!("it is a buffer") };
    for (id, words) in words.chunks(8).enumerate() {
        let quotient = 0x1_0000_0005_i64 / -(id as i64 + 1);
        // Halves are two apart from 2048, and ties go to even.
        let shorts = [0xffff_6800, 0xffff_6800, 0x6801, 0x6802][id];
        let waves = [[106, 0, 15], [106, 0, 1010], [206, 1, 2005], [606, 2, 3000]][id];
        let packed = [(-126 * (id as i32 + 1)) as u32, 0x0700_00ff | (id as u32) << 16];
        assert_eq!(
            words,
            [&[quotient as u32, (quotient >> 32) as u32, shorts][..], &waves, &packed].concat()
        );
    }
}

#[test]
fn denormals_are_kept_where_the_shader_says_so() {
    let program = read(&chunks(include_bytes!("shaders/denormals.dxil")), &Options::default()).unwrap();
    let slot = Slot { class: RegisterClass::UnorderedAccess, space: 0, register: 0 };
    let buffer = |first| Binding::Buffer { words: vec![first, 6, 0.5f32.to_bits()], counter: 0 };
    let mut machine = Machine::new(&program, Bindings::from([(slot, buffer(0))]));
    machine.run(&Invocation::group([1; 3], [0; 3])).unwrap();
    assert_eq!(machine.bindings[&slot], buffer(3));
}

#[test]
fn helper_pixels_join_a_wave_where_the_shader_says_so() {
    let program = read(&chunks(include_bytes!("shaders/helpers.dxil")), &Options::default()).unwrap();
    let pixel = |x: f32| Invocation { inputs: vec![vec![[x.to_bits(); 4]]], ..Invocation::default() };
    let results = Machine::new(&program, Bindings::new()).run(&[1.0, 2.0, 4.0, -16.0].map(pixel)).unwrap();
    assert_eq!(results[0].vertices[0].outputs[0][0], Some((-9f32).to_bits()));
}

#[test]
fn reflection_has_names_and_variables() {
    let interface = reflect(&chunks(FLOW)).unwrap();
    assert_eq!(
        Vec::from_iter(interface.resources.iter().map(|it| &it.name)),
        ["items", "results", "Settings"]
    );
    let places =
        interface.buffers[2].variables.iter().map(|it| (&it.name[..], it.offset, it.size, it.ty.class));
    let expected = [
        ("trips", 0, 4, TypeClass::Scalar),
        ("scale", 4, 4, TypeClass::Scalar),
        ("bias", 8, 8, TypeClass::Vector),
        ("turn", 16, 24, TypeClass::ColumnMajorMatrix),
    ];
    assert_eq!(Vec::from_iter(places), expected);
    let members = &interface.buffers[0].variables[0].ty.members;
    assert_eq!(
        Vec::from_iter(members.iter().map(|it| (&it.name[..], it.offset))),
        [("place", 0), ("kind", 12)]
    );
}

#[test]
fn a_listing_shows_the_code() {
    let listing = list(&chunks(FLOW)).unwrap();
    for part in [
        "; cs_6_0",
        "Settings.turn: float2x2 at 16",
        "define void @main()",
        "(i32 80, i32 9)  ; Barrier",
        " = phi ",
    ] {
        assert!(listing.contains(part), "{part} is not in\n{listing}");
    }
}

#[test]
fn what_cannot_be_translated_is_named() {
    let mesh = chunks(include_bytes!("shaders/mesh.dxil"));
    assert_eq!(read(&mesh, &Options::default()).unwrap().interface.profile.to_string(), "ms_6_5");
    let refused = read(&mesh, &Options { for_model_5: true, ..Options::default() }).unwrap_err();
    assert!(refused.is_unsupported(), "{refused}");
    let newer = read(&chunks(NEWER), &Options { for_model_5: true, ..Options::default() }).unwrap_err();
    assert_eq!(newer.to_string(), "not supported: a descriptor heap in byte code of model 5");
}

#[test]
fn corrupt_bitcode_gives_an_error_or_a_valid_program() {
    let rounds = std::env::var("ROUNDS").map_or(1500, |rounds| rounds.parse().unwrap());
    let (mut random, mut refused) = (fastrand::Rng::with_seed(6), 0);
    for round in 0..rounds {
        let (bytes, tag) = (ALL[round % 4], if round % 7 == 0 { b"STAT" } else { b"DXIL" });
        let mut chunks = chunks(bytes);
        let chunk = chunks.iter_mut().find(|chunk| chunk.tag == *tag).unwrap();
        let mut data = chunk.data.to_vec();
        for _ in 0..random.usize(1..3) {
            let at = random.usize(..data.len());
            data[at] ^= 1 << random.u8(..8);
        }
        data.truncate(if round % 50 == 0 { random.usize(..data.len()) } else { data.len() });
        chunk.data = &data;
        match read(&chunks, &Options { with_reflection: true, for_model_5: round % 3 == 0 }) {
            Ok(program) => {
                umbrage_vsir::verify(&program).unwrap_or_else(|error| panic!("round {round}: {error}"))
            }
            Err(error) => {
                assert!(error.offset <= bytes.len(), "{error}");
                refused += 1;
            }
        }
        if round % 5 == 0 {
            _ = list(&chunks);
        }
    }
    assert!(refused > rounds / 4);
}

#[test]
fn blocks_and_phis_become_constructs() {
    insta::assert_snapshot!(read(&chunks(FLOW), &Options::default()).unwrap());
}

#[test]
fn a_listing_has_the_interface_and_the_whole_function() {
    insta::assert_snapshot!(list(&chunks(include_bytes!("shaders/helpers.dxil"))).unwrap());
}
