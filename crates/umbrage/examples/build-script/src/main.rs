//! A program with a shader that Cargo compiled.

const TINT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/tint.spv"));

fn main() {
    assert!(TINT.starts_with(&0x0723_0203_u32.to_le_bytes()), "this is no SPIR-V");
    println!("the shader has {} words", TINT.len() / 4);
}
