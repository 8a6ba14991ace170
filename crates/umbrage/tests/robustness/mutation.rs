//! Seeded damage to our own shaders, in each form that they can take.

use std::fs;
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use umbrage::{ListOptions, NoIncludes, Options, Source, Target};

use crate::readers;

const MUTANTS: usize = 6;

fn files(folder: &str, extension: &str) -> Vec<Vec<u8>> {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).read_dir().unwrap();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|it| it == extension));
    paths.sort();
    paths.iter().map(|path| fs::read(path).unwrap()).collect()
}

/// Between them, these choose each language and each back end.
const FLAGS: [(&str, &str); 12] = [
    ("5_0", ""),
    ("3_0", ""),
    ("5_0", "-spirv"),
    ("3_0", "-spirv"),
    ("5_0", "-Gec -glsl"),
    ("5_1", "-wgsl"),
    ("6_0", "-HV 2016"),
    ("6_8", "-HV 2018 -enable-16bit-types -Zi"),
    ("6_8", "-enable-16bit-types"),
    ("6_6", "-HV 2017 -msl"),
    ("6_6", "-HV 202x -spirv -fvk-conventions=direct3d -fspv-target-env=vulkan1.3"),
    ("6_6", "-enable-16bit-types -spirv -fspv-target-env=vulkan1.2 -fvk-t-shift 9 all -fvk-u-shift 99 all"),
];

/// The shaders of `tests`, each under a comment of each set of flags.
fn sources() -> Vec<Vec<u8>> {
    let files = String::from_utf8(files("../../tests", "shader_test").concat()).unwrap();
    let shaders = files.split("\n[").filter_map(|section| match section.split_once("]\n")? {
        ("library", text) => Some(("lib".to_owned(), text)),
        (header, text) => Some((format!("{}s", &header.strip_suffix(" shader")?[..1]), text)),
    });
    let sources = shaders.flat_map(|(stage, text)| {
        FLAGS.map(|(model, flags)| format!("//-T {stage}_{model} {flags}\n{text}"))
    });
    sources.map(String::into_bytes).collect()
}

/// What the sources give, if their flags ask for byte code.
fn compiled(target: Target) -> Vec<Vec<u8>> {
    let compile = |text: &Vec<u8>| {
        let mut flags = readers::flags_of(text).filter(|flags| flags.options.target == Target::Dxbc)?;
        flags.options.target = target;
        Some(flags.compile(Source::new("a", text), &mut NoIncludes).output?.bytes)
    };
    sources().iter().filter_map(compile).collect()
}

fn mutate(bytes: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..random.usize(1..3) {
        let (at, other) = (random.usize(..bytes.len()), random.usize(..bytes.len()));
        let length = random.usize(1..9).min(bytes.len() - at.max(other));
        match random.u8(..4) {
            0 => bytes[at] ^= 1 << random.u8(..8),
            1 => bytes[at..at + length].fill([0, 0xff][random.usize(..2)]),
            _ => bytes.copy_within(other..other + length, at),
        }
    }
    bytes
}

/// Each seed is mutated, and the shortest is also cut at every byte. The seeds are left where a fuzzer can start from them.
fn survives(name: &str, reader: fn(&[u8]), seeds: &[Vec<u8>]) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("seeds").join(name);
    fs::create_dir_all(&folder).unwrap();
    seeds.iter().enumerate().for_each(|(at, seed)| fs::write(folder.join(at.to_string()), seed).unwrap());
    let (mut random, shortest) = (Rng::with_seed(1), seeds.iter().min_by_key(|seed| seed.len()).unwrap());
    let mutants = seeds.iter().flat_map(|seed| [seed; MUTANTS]).map(|seed| mutate(seed, &mut random));
    for input in mutants.chain((0..shortest.len()).map(|length| shortest[..length].to_vec())) {
        if catch_unwind(|| reader(&input)).is_err() {
            let path = folder.with_extension("failed");
            fs::write(&path, input).unwrap();
            panic!("the input is in {}", path.display());
        }
    }
}

#[test]
fn source_text() {
    survives("hlsl", readers::hlsl, &sources());
    let macros = "#define F(a, b) a##b #a\n#if defined(F) && 1 + 2\nF(x, (y, z))\n#include \"b\"\n#else\n#endif\n\x0c#pragma once\n#line 4";
    survives(
        "preprocessor",
        readers::preprocessor,
        &["", "//-T ps_6_0\n"].map(|flags| vec![[flags, macros].concat().into(); 50]).concat(),
    );
    let signature =
        "RootFlags(0), CBV(b0), DescriptorTable(SRV(t0, numDescriptors = 2), UAV(u1)), StaticSampler(s0)";
    survives("root_signature", readers::root_signature, &vec![signature.into(); 50]);
}

#[test]
fn byte_code_and_its_listings() {
    let code = compiled(Target::Dxbc);
    survives("byte_code", readers::byte_code, &code);
    survives("dxil", readers::byte_code, &files("../umbrage-dxil/tests/shaders", "dxil"));
    let is_assembled = |code: &&Vec<u8>| !code.windows(4).any(|name| name == b"DXIL");
    let listings = code
        .iter()
        .filter(is_assembled)
        .map(|code| umbrage::list(code, &ListOptions::default()).unwrap().into_bytes());
    survives("assembly", readers::assembly, &Vec::from_iter(listings));
}

#[test]
fn effects() {
    let old =
        "//-T fx_2_0\nfloat4 c <string s = \"a\";> = 1; texture t; sampler s = sampler_state { Texture = <t>; };
        float4 ps() : COLOR { return tex2D(s, c.xy); }
        technique T { pass P { PixelShader = compile ps_2_0 ps(); PointSize = c.x * 2; } }";
    let new = "//-T fx_5_0\nstruct S { float2 a[2]; } s; BlendState b { BlendEnable[0] = true; };
        float4 ps(uniform int k) : SV_Target { return s.a[k].xyxy; }
        technique11 T { pass P { SetPixelShader(CompileShader(ps_5_0, ps(1))); SetBlendState(b, float4(0, 0, 0, 0), 1); } }";
    let binaries = [old, new].map(|text| {
        let compilation =
            umbrage::compile_for(&text[5..11], Source::new("a", text), &Options::default(), &mut NoIncludes);
        vec![compilation.output.unwrap().bytes; 50]
    });
    survives("effect-source", readers::hlsl, &[old, new].map(|text| vec![text.into(); 50]).concat());
    survives("effect", readers::byte_code, &binaries.concat());
}

#[test]
fn texture_shaders() {
    let source = Source::new(
        "a",
        "float2 k[2]; float4 main(float3 p : POSITION) : COLOR { return noise(p) * k[p.x].y; }",
    );
    let code =
        umbrage::compile_for("tx_1_0", source, &Options::default(), &mut NoIncludes).output.unwrap().bytes;
    survives("texture-shader", readers::byte_code, &vec![code; 50]);
}

#[test]
fn an_editor_s_requests() {
    survives("editor", crate::editor::requests, &Vec::from_iter(sources().into_iter().step_by(13)));
}

#[test]
fn vsir_text() {
    survives("vsir", readers::vsir, &compiled(Target::Vsir));
}

#[test]
fn a_tessellation_factor_with_the_last_index() {
    let hull_shaders = compiled(Target::Dxbc).into_iter().filter_map(|code| {
        let chunk = code.windows(4).position(|name| name == b"PCSG")?;
        Some((code, chunk))
    });
    let damaged = hull_shaders.map(|(mut code, chunk)| {
        code[chunk + 20..][..4].fill(0xff);
        readers::byte_code(&code);
    });
    assert_ne!(damaged.count(), 0);
}
