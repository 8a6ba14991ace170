//! HLSL through every stage: verdicts that need all of them, interfaces, and the forms of byte code.

#![cfg(feature = "cli")]

mod bindings;
mod blocks;
mod byte_code;
mod debugging;
mod direct3d_9;
mod flow;
mod forms;
mod modules;
mod reflection;
mod snapshots;
mod texture_shaders;
mod variants;
mod varyings;
mod verdicts;
mod vulkan;

use umbrage::{Compilation, NoIncludes, Options, Source, Target};
use umbrage_diff::Verdict;
use umbrage_dxbc::Shader;

fn compile<'a>(profile: &str, target: Target, source: &'a str) -> Compilation<'a> {
    let options = Options::new(profile.parse().unwrap(), target);
    umbrage::compile(Source::new("test.hlsl", source), &options, &mut NoIncludes)
}

fn bytes(profile: &str, target: Target, source: &str) -> Vec<u8> {
    let compilation = compile(profile, target, source);
    compilation.output.unwrap_or_else(|| panic!("{profile} {source}: {:?}", compilation.diagnostics)).bytes
}

fn listing(byte_code: &[u8]) -> String {
    umbrage::list(byte_code, &Default::default()).unwrap()
}

/// Byte code computes what some HLSL does before any back end has seen it.
fn assert_computes(byte_code: &[u8], profile: &str, source: &str) {
    let program = Shader::parse(byte_code).unwrap().into_program().unwrap();
    let plain =
        umbrage_vsir::parse(&String::from_utf8(bytes(profile, Target::Vsir, source)).unwrap()).unwrap();
    assert_eq!(umbrage_diff::diff(&program, &plain, &Default::default()).verdict, Verdict::Equal);
}

fn interface(profile: &str, source: &str) -> umbrage_interface::Interface {
    Shader::parse(&bytes(profile, Target::Dxbc, source)).unwrap().interface
}
