//! What only the programs for DXC have: integers of 16 and 64 bits, templates, operators, bit-fields and waves.

use umbrage::HlslVersion;

use crate::generator::Generator;
use crate::types::GeneratedScalar::{self, Bool, Int16, Int64, Uint, Uint16, Uint64};
use crate::types::Vector;

/// Each model stands for one version of the language.
pub(crate) const PROFILES: [&str; 7] = ["vs_6_0", "cs_6_0", "vs_6_2", "ps_6_2", "cs_6_2", "ps_6_6", "cs_6_6"];

/// The version of HLSL that the programs of a profile are written in, if that is one of DXC's. From 2021 on they have
/// integers of 16 bits.
pub(crate) fn version(profile: &str) -> Option<HlslVersion> {
    let versions = [("6_0", HlslVersion::V2018), ("6_2", HlslVersion::V2021), ("6_6", HlslVersion::V202x)];
    versions.into_iter().find(|row| profile.ends_with(row.0)).map(|row| row.1)
}

const HELPERS: [&str; 6] = [
    "template<typename T> T blend(T a, T b) { return (a ^ b) - (a & (T)5); }",
    "template<> uint blend<uint>(uint a, uint b) { return a + b * 3u; }",
    "template<int N, typename T> T repeat(T a) { for (int i = 0; i < N; i++) a += a >> 1; return a; }",
    "template<typename T> struct Box { T v; Box operator+(Box o) { Box r = { v - o.v }; return r; } };",
    "template<typename T> T boxed(T a, T b) { Box<T> x = { a }, y = { b }; return (x + y).v; }",
    "struct Fields { uint a : 5; int b : 7; uint c : 20; }; \
     uint fields(uint x, uint y) { Fields f = (Fields)0; f.a = x; f.b = y; f.c = x ^ y; f.a += 3; return f.a + f.b + f.c; }",
];

impl Generator {
    pub(crate) fn is_for_dxc(&self) -> bool {
        version(self.profile).is_some()
    }

    pub(crate) fn has_2021(&self) -> bool {
        version(self.profile) >= Some(HlslVersion::V2021)
    }

    pub(crate) fn helpers(&mut self) {
        if self.has_2021() {
            HELPERS.into_iter().for_each(|helper| self.line(helper));
        }
    }

    /// Now and then, an integer type of 16 or 64 bits in place of another.
    pub(crate) fn or_sized(&mut self, usual: GeneratedScalar) -> GeneratedScalar {
        if !self.is_for_dxc() || !self.one_in(4) {
            return usual;
        }
        self.pick(&[Int64, Uint64, Int16, Uint16][..if self.has_2021() { 4 } else { 2 }])
    }

    /// Now and then, an expression of integers that FXC could not compile.
    pub(crate) fn modern_integer(&mut self, ty: Vector, depth: usize) -> Option<String> {
        if !self.has_2021() || !self.one_in(6) {
            return None;
        }
        let [a, b] = [(); 2].map(|()| self.expression(ty, depth));
        Some(match self.below(6) {
            0 => format!("blend(({ty}){a}, ({ty}){b})"),
            1 => format!("repeat<{}, {ty}>({a})", self.below(3)),
            2 => format!("boxed<{ty}>({a}, {b})"),
            3 if ty == Uint.by(1) => format!("fields({a}, {b})"),
            4 => format!("WaveActiveSum(({ty}){a})"),
            _ => format!("select({}, {a}, {b})", self.expression(Bool.by(ty.width), depth)),
        })
    }
}
