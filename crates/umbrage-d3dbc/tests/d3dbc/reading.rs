//! Listings come back from the assembler, and bad byte code gives errors, never panics.

use insta::assert_snapshot;
use umbrage_d3dbc::constants::{ConstantBase, ConstantClass, ConstantEntry, ConstantType, RegisterSet};
use umbrage_d3dbc::fixed_function::{FixedFunction, Linking, emulate};
use umbrage_d3dbc::token::Comment;
use umbrage_d3dbc::{
    ConstantTable, ReadGoal, ReadOptions, assemble, assemble_level_9, list, list_level_9, read,
};

use crate::verified;

/// As the listing spells them, with `;` for a new line.
const SAMPLES: [&str; 6] = [
    "vs_1_1; def c4, 0.100000001, -0, 1.#INF, 1e+010; dcl_normal2 v1; mov a0.x, v1.x; m4x3 oPos.xyz, -v1.wzyx, c2[a0.x];
     expp oT7, c4.x; lit oD1, c95; mov oFog, v1.y; mov oPts, v1.z",
    "vs_3_0; defi i1, 3, 0, -1, 0; defb b2, true; dcl_texcoord v0; dcl_volume s1; dcl_position o0; dcl_color2 o1.xy;
     loop aL, i1; mov_sat o0[aL], v0_abs; break_ge v0[aL].x, c1.y; callnz l3, !b1; endloop; ret; label l3;
     setp_ne p0.xy, r0, c0; (!p0.x) texldl r0, v0, s1.yxzw; if p0.y; sincos r1.xy, r0.w; else; nrm r1, r0; endif; ret",
    "ps_1_3; tex t0; texm3x3pad t1, t0_bx2; texm3x3pad t2, t0_bx2; texm3x3spec t3, t0_bx2, c1;
     dp3_x2_sat r0.xyz, t3, 1-v0; + cnd r0.w, r0.w, -t0_bias, c0",
    "ps_1_4; texcrd r5.xy, t0_dw.xyww; bem r1.xy, r5, c0_x2; phase; texld r0, r1_dz; texdepth r5; lrp_d8 r0, r0, v1, c7",
    "ps_2_x; dcl_pp_centroid t1.xyz; dcl v0; dcl_cube s2; texldd r0, t1, s2, v0, v0; texkill r0; rep i0; dp2add r0, r0, c0, c1.w;
     endrep; mov oC1, r0; mov oDepth, r0.x",
    "ps_3_0; dcl vPos.xy; dcl vFace; dcl_fog v0.x; dcl_2d s0; texldb r0, vPos, s0; cmp oC0, vFace, r0, v0.x",
];

fn code(text: &str) -> Vec<u8> {
    assemble(&text.replace(';', "\n"), 0).unwrap().to_bytes().unwrap()
}

fn words(text: &str) -> Vec<&str> {
    text.split([' ', '\n', ';']).filter(|word| !word.is_empty()).collect()
}

fn table() -> ConstantTable {
    let leaf = |class, base, columns, elements| ConstantType {
        class,
        base,
        rows: 1,
        columns,
        elements,
        members: Vec::new(),
    };
    let members = vec![
        ("colour".into(), leaf(ConstantClass::Vector, ConstantBase::Float, 3, 1)),
        ("on".into(), leaf(ConstantClass::Scalar, ConstantBase::Bool, 1, 1)),
    ];
    let constant = |name: &str, set, count, ty, default| ConstantEntry {
        name: name.into(),
        set,
        register: 1,
        count,
        is_bound: true,
        ty,
        default,
    };
    let lights = ConstantType { members, ..leaf(ConstantClass::Struct, ConstantBase::Void, 4, 2) };
    let constants = vec![
        constant("lights", RegisterSet::Float, 4, lights, Some((0..16).collect())),
        constant(
            "maps",
            RegisterSet::Sampler,
            2,
            leaf(ConstantClass::Object, ConstantBase::SamplerCube, 1, 2),
            None,
        ),
    ];
    ConstantTable { creator: "a test".into(), target: "ps_2_0".into(), flags: 0, constants }
}

fn with_table(text: &str) -> Vec<u8> {
    let mut program = assemble(&text.replace(';', "\n"), 0).unwrap();
    let comment = table().to_comment(program.version.token());
    program.comments.push(Comment { bytes: comment[..].into() });
    program.to_bytes().unwrap()
}

/// The VSIR of some assembly.
fn translated(text: &str) -> String {
    let goal = ReadGoal { finite_inputs: true, ..ReadGoal::default() };
    verified(&read(&code(text), &ReadOptions::default(), goal).unwrap())
}

#[test]
fn pixel_model_1_has_modifiers_and_pairs() {
    assert_snapshot!(translated("ps_1_1; tex t0; mul_x2 r0.xyz, t0_bx2, c1; + mov r0.w, 1-v0"));
}

#[test]
fn loops_are_counted_and_calls_inlined() {
    assert_snapshot!(translated(
        "vs_3_0; defi i0, 3, 1, 2, 0; dcl_position v0; dcl_position o0; mov r0, v0;
         loop aL, i0; add r0, r0, c4[aL]; endloop; callnz l0, b2; mov o0, r0; ret; label l0; rsq r0.x, r0.y; ret"
    ));
}

#[test]
fn the_tokens_and_the_listing_of_a_shader_with_a_table() {
    let bytes =
        with_table("ps_2_0; def c0, 1, 0, 0.5, 2; dcl_pp t1.xy; mad_sat r0, -t1.x, c1, c0; mov oC0, r0");
    let words: Vec<_> =
        bytes.as_chunks().0.iter().map(|&word| format!("{:08x}", u32::from_le_bytes(word))).collect();
    assert_snapshot!("tokens", words.chunks(8).map(|row| row.join(" ") + "\n").collect::<String>());
    assert_snapshot!("listing", list(&bytes).unwrap());
}

#[test]
fn a_listing_is_what_was_assembled() {
    for sample in SAMPLES {
        let listing = list(&code(sample)).unwrap();
        assert_eq!(words(listing.split("//").next().unwrap()), words(sample));
        assert_eq!(code(&list(&with_table(sample)).unwrap().replace(';', "")), code(sample));
    }
}

#[test]
fn level_9_code_comes_back_with_its_mappings() {
    let text = "// b0 cb1 4 1\n// i2 cb0 3 0\n// c1 cb0 5 2 ( INT,BOOL,UINT, FLT)\n// s0 s2 t3\n\
        // c0 Vertex Shader position offset\n// Level9 shader bytecode:\nvs_2_x\nmov oPos, c1\n";
    let chunk = |text: &str| assemble_level_9(text, 0, "Level9").unwrap().unwrap().0;
    let listing = list_level_9(chunk(text)[..].into(), "Level9").unwrap();
    assert!(text.lines().all(|line| listing.lines().any(|listed| words(listed) == words(line))), "{listing}");
    assert_eq!(chunk(&listing), chunk(text));
}

#[test]
fn the_constant_table_names_the_interface() {
    let bytes = with_table("ps_1_1; tex t2; mul r0, t2, c2");
    let program = umbrage_d3dbc::token::Program::parse(&bytes[..]).unwrap();
    assert_eq!(ConstantTable::of(&program).unwrap(), Some(table()));
    let interface =
        read(&bytes, &ReadOptions::default(), ReadGoal { with_reflection: true, ..ReadGoal::default() })
            .unwrap()
            .interface;
    let resources: Vec<_> = interface
        .resources
        .iter()
        .map(|it| (&*it.name, it.register, it.dimension.name(), it.stride))
        .collect();
    assert_eq!(resources, [("maps[1]", 2, "none", 0), ("maps[1]", 2, "cube", 0), ("$Floats", 0, "none", 80)]);
    let lights = &interface.buffers[0].variables[0];
    assert_eq!(
        (lights.offset, lights.size, lights.ty.elements, lights.ty.members[1].offset),
        (16, 64, 2, 16)
    );
}

#[test]
fn blank_lines_part_a_struct_only_from_its_neighbours() {
    let listing = list(&with_table("ps_2_0; mov oC0, c1")).unwrap();
    assert!(listing.contains("// Parameters:\n//\n//   struct\n"), "{listing}");
    assert!(listing.contains("} lights[2];\n//   \n//   samplerCUBE maps[2];"), "{listing}");
}

#[test]
fn a_minimum_precision_has_the_code_that_fxc_writes() {
    let mut table = table();
    table.constants[0].ty.members[1].1.base = ConstantBase::Min16Int;
    let mut program = assemble("ps_2_0\nmov oC0, c1", 0).unwrap();
    let comment = table.to_comment(program.version.token());
    let scalar_of_56 = [0, 0, 56, 0, 1, 0, 1, 0];
    assert!(comment.windows(8).any(|record| record == scalar_of_56));
    program.comments.push(Comment { bytes: comment[..].into() });
    assert!(list(&program.to_bytes().unwrap()).unwrap().contains("min16int on;"));
}

#[test]
fn faults_are_named_with_their_offsets() {
    for (text, offset, cause) in [
        ("vs_2_0; nop; endif", 8, "this `endif` is in no construct that it suits"),
        ("vs_2_0; rep i0; endloop", 12, "this `endloop` is in no construct that it suits"),
        ("vs_2_0; if b0; ret", 12, "a branch or a loop has no end"),
        ("vs_2_0; call l1", 4, "there is no label l1"),
        (
            "vs_2_0; call l1; ret; label l1; call l1; ret",
            24,
            "calls are nested more than 16 deep, or recurse",
        ),
        ("vs_2_0; mov r0, c0[aL]", 4, "aL is read outside a `loop`"),
        ("vs_2_0; mov r32, c0", 4, "vs_2_0 has no r32"),
        ("vs_2_0; mov c0, r0", 4, "`mov` cannot have c0 there"),
        ("vs_2_0; mov r0, r1[a0.x]", 4, "in vs_2_0, r1 takes no index"),
        ("ps_2_0; mov r0, t3", 4, "t3 is not declared"),
        ("ps_2_0; texld r0, r0, s1", 4, "s1 is not declared"),
        ("ps_1_1; tex t0; texm3x2tex t1, t0", 12, "`texm3x2tex` must follow one that pads"),
    ] {
        let error = read(&code(text), &ReadOptions::default(), ReadGoal::default()).unwrap_err();
        assert_eq!((error.offset, &*error.cause), (offset, cause));
    }
}

#[test]
fn calls_that_multiply_are_refused() {
    let routine = |label| format!("label l{label}; {} ret;", format!("call l{};", label + 1).repeat(8));
    let text = format!("vs_3_0; call l0; ret; {} label l12; ret", (0..12).map(routine).collect::<String>());
    let error = read(&code(&text), &ReadOptions::default(), ReadGoal::default()).unwrap_err();
    assert_eq!(error.cause, "with its calls, the code has more than 262144 instructions");
}

#[test]
fn bad_assembly_is_refused_at_its_place() {
    for (text, rest, message) in [
        ("ps_2_0 mov r0, q1", "q1", "expected a register, found `q1`"),
        ("vs_1_1 texkill r0", "texkill r0", "vs_1_1 has no such `texkill`"),
        ("ps_1_1 mov r0.yx, v0", "yx, v0", "expected a mask, found `yx`"),
    ] {
        let error = assemble(text, 0).unwrap_err();
        assert_eq!((&text[error.span.start as usize..], &*error.message), (rest, message));
    }
    for sample in SAMPLES.map(|sample| sample.replace(';', "\n")) {
        (0..sample.len()).for_each(|length| _ = assemble(&sample[..length], 0));
    }
}

#[test]
fn changed_or_missing_bytes_never_panic() {
    let samples = SAMPLES.map(with_table);
    assert!((0..samples[1].len()).all(|length| list(&samples[1][..length]).is_err()));
    let settings = [
        "alpha-function=less",
        "fog-mode=spec:1",
        "flat-shading=spec:2",
        "point-sprite=on",
        "clip-plane1=buffer:0:9:4",
    ];
    let state = FixedFunction(settings.map(|text| text.parse().unwrap()).into());
    let (mut seed, mut refused) = (1_u64, 0);
    let mut below = |bound: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 33) as usize % bound
    };
    for round in 0..30_000 {
        let mut bytes = samples[round % samples.len()].clone();
        for _ in 0..=below(3) {
            let at = below(bytes.len());
            bytes[at] = [bytes[at] ^ 1 << below(8), bytes[at] ^ 1 << below(8), 0, below(256) as u8][below(4)];
        }
        _ = list(&bytes);
        let options = ReadOptions {
            state: state.clone(),
            shadow_samplers: below(8) as u32,
            bounds_tables: round % 7 == 0,
            ..ReadOptions::default()
        };
        let Ok(mut program) =
            read(&bytes, &options, ReadGoal { finite_inputs: round % 5 == 0, with_reflection: true })
        else {
            refused += 1;
            continue;
        };
        let verify = |program: &_| {
            umbrage_vsir::verify(program).unwrap_or_else(|error| panic!("{error} in {:?}", list(&bytes)))
        };
        verify(&program);
        if emulate(&mut program, &state, &Linking::BySemantic).is_ok() {
            verify(&program);
        }
    }
    assert!((5000..25_000).contains(&refused), "{refused}");
}
