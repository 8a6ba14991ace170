//! Tests of the crate's API.

mod chunks;
mod corrupt;
mod listing;
mod machine;
mod reading;
mod root_signature;
mod writing;

use umbrage_dxbc::{ListOptions, assemble, list, read, write};
use umbrage_vsir::Program;

/// Signatures of two inputs and two outputs, all of four integers.
const SIGNATURES: &str = "
// Input signature:
// ---
// A 0 xyzw 0 NONE uint xyzw
// A 1 xyzw 1 NONE uint xyzw
//
// Output signature:
// ---
// B 0 xyzw 0 NONE uint xyzw
// B 1 xyzw 1 NONE uint xyzw
//
";

fn assembled(listing: &str) -> Vec<u8> {
    assemble(listing, 0)
        .unwrap_or_else(|error| panic!("{}: {}", error.message, &listing[error.span.start as usize..]))
        .to_bytes()
}

/// A vertex shader with [`SIGNATURES`] and four temporary registers.
fn shader(code: &str) -> Vec<u8> {
    assembled(&format!("{SIGNATURES}vs_5_0\ndcl_temps 4\n{code}"))
}

fn verified(bytes: &[u8]) -> Program {
    let program = read(bytes).unwrap();
    umbrage_vsir::verify(&program).unwrap_or_else(|error| panic!("{error}\n{program}"));
    program
}

fn rewritten(bytes: &[u8]) -> Vec<u8> {
    write(verified(bytes), &Default::default()).unwrap()
}

/// The lines of an exact listing that are no comments, trimmed.
fn code(bytes: &[u8]) -> Vec<String> {
    let listing =
        list(bytes, &ListOptions { numbers: umbrage_dxbc::Numbers::Exact, ..Default::default() }).unwrap();
    listing.lines().map(str::trim).filter(|line| !line.starts_with("//")).map(str::to_owned).collect()
}

/// A seeded source of numbers.
struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }
}
