//! Where we differ from FXC and from DXC, and why.

use super::Outcome::{self, *};

/// A case is known if its line holds every `&` part of one of the patterns.
pub(super) type Known = (Outcome, &'static [&'static str], &'static str);

pub(super) const FXC: &[Known] = &[
    (OtherValue, &["<bool>"], "FXC takes a buffer's true to be all ones, so that 1 converts to 0"),
    (
        OtherValue,
        &["CalculateLevelOfDetail&<int", "CalculateLevelOfDetail&<uint"],
        "FXC gives the bits of an integer texture's level",
    ),
    (
        OtherValue,
        &["asuint(&x, y)"],
        "FXC mixes up the words when the outputs are vectors, or converts them twice",
    ),
    (
        OtherValue,
        &["Buffer<&o.Load(&, s.x),"],
        "with a status, FXC loads the wrong channel of a typed buffer",
    ),
    (
        OtherValue,
        &["hs_5_0 TextureCubeArray&GatherCmp"],
        "FXC shuffles the coordinates when it splits the gather into fork phases",
    ),
    (OtherValue, &["min16uint&firstbithigh("], "FXC searches a min16uint as if it were signed"),
    (OtherValue, &["ProcessQuad"], "FXC leaves the second inside factor unset"),
    (OtherValue, &["0x80001230u"], "FXC folds a large uint as signed, or without rounding it to a float"),
    (OtherValue, &["acos(", "asin("], "FXC folds by its polynomial, and we fold exactly"),
    (
        OtherValue,
        &["clamp(0.375", "smoothstep(7", "smoothstep(int4"],
        "with bounds out of order, FXC folds unlike its own code",
    ),
    (OtherValue, &["bool&pow(", "bool&lit("], "0 to the power of 0 is undefined"),
    (
        OtherValue,
        &["uint&modf(", "uint&D3DCOLORtoUBYTE4("],
        "FXC computes as an integer what the reference says is a float",
    ),
    (
        OtherValue,
        &["InterlockedExchange(shared"],
        "FXC stores the old bits to an output that is not 32 bits wide",
    ),
    (
        OtherInterface,
        &["isnan(", "isinf(", "isfinite("],
        "FXC assumes that inputs are finite, and drops the test",
    ),
    (OtherInterface, &["frac(", "clip(", "proj(old"], "FXC folds the call, and so drops its uniform"),
    (
        OtherInterface,
        &["double&DOUBLES", "asuint(&DOUBLES"],
        "we move a double as two words, which needs no feature",
    ),
    (OtherInterface, &["min16&MINIMUM_PRECISION"], "one compiler computes at full precision, as it may"),
    (
        OtherInterface,
        &["RasterizerOrdered&Counter()"],
        "FXC drops the ordering of a view whose counter alone is used",
    ),
    (
        OtherVerdict,
        &["RasterizerOrdered&Counter()"],
        "FXC drops the ordering of a view whose counter alone is used",
    ),
    (OtherInterface, &["hs_5_0&Counter()"], "FXC loses the counter of a patch constant function's view"),
    (OtherVerdict, &["X4598", "X3543"], "we accept what FXC refuses for no reason in the reference"),
    (
        OtherVerdict,
        &["float1&X3013", "tex1D(&X3013", "Buffer<&o.Load((i4&X3013"],
        "we take a vector's first component for a scalar",
    ),
];

pub(super) const DXC: &[Known] = &[
    (
        OtherValue,
        &["double2x3", "int64_t2x3"],
        "DXC reads each 64-bit column of a uniform as if it took two rows, against its own reflection",
    ),
    (OtherValue, &["float1x1"], "DXC reads every 1x1 matrix in a row of uniforms from the row's first word"),
    (
        OtherValue,
        &["x2 `frexp(", "x3 `frexp(", "x3 `modf(", "x2 `modf(", "x3 `asuint("],
        "DXC transposes a matrix that an intrinsic outputs",
    ),
    (
        OtherValue,
        &["double&asuint(&x, y)", "min12int&asuint(&x, y)"],
        "DXC converts a word otherwise, where its output is no `uint`",
    ),
    (
        OtherValue,
        &["GatherCmp&<int", "GatherCmp&<uint"],
        "DXC gives the bits of a comparison on a texture of integers",
    ),
    (
        OtherValue,
        &["float16_t&atan2(", "float16_t&fmod(", "float16_t&refract(", "<float16_t>&Cmp"],
        "one compiler rounds to 16 bits more often",
    ),
    (
        OtherValue,
        &["min12int&Product(", "min10float&countbits(", "min10float&firstbitlow("],
        "one compiler computes at full precision, as it may",
    ),
    (OtherValue, &["<Pair>&o.Load(&, s.x),"], "DXC leaves the status of a struct's load unset"),
    (OtherValue, &["ProcessIsolineTessFactors"], "DXC gives other factors than FXC and the reference do"),
    (OtherValue, &["CheckAccessFullyMapped("], "the number is no status"),
    (
        OtherValue,
        &["0x80001230u", "countbits(-2.5f)", "firstbitlow(-2.5f)"],
        "a literal is converted to a type that cannot hold it",
    ),
    (OtherValue, &["16(7)", "reversebits(7)"], "DXC takes the literal at another width or as a float"),
    (OtherValue, &["clamp(0.375", "fmod(-2.5f", "fmod(7", "fmod(int4"], "DXC folds unlike its own code"),
    (OtherValue, &["atan2(&1.5707964 in the first shader, and 0.0 in"], "the angle of (0, 0) is undefined"),
    (
        OtherVerdict,
        &["overload must be valid", "llvm::cast", "bitcode is invalid", "Bitcast on minprec"],
        "DXC makes invalid code of it",
    ),
    (
        OtherVerdict,
        &["ddx&DXC refuses", "ddy&DXC refuses", "fwidth&DXC refuses"],
        "the derivative of a uniform is 0, and we fold it away",
    ),
    (OtherVerdict, &["printf(", "errorf(", "abort("], "we drop a message that DXIL cannot carry"),
    (
        OtherVerdict,
        &[
            "DXC refuses it: no matching",
            "bool>&DXC refuses",
            "GatherRaw from",
            "Explicit template arguments",
        ],
        "we convert an argument that DXC does not, or take a form that only FXC has",
    ),
    (
        OtherVerdict,
        &["texture of 64-bit numbers"],
        "we only load and store texels of 64 bits, and not in multisampled views",
    ),
    (
        OtherVerdict,
        &["we refuse it: no form of"],
        "DXC cuts a vector to fit an output, or converts a literal, where we do not",
    ),
];

pub(super) fn reason(known: &[Known], outcome: Outcome, line: &str) -> Option<&'static str> {
    let matches = |pattern: &&str| pattern.split('&').all(|part| line.contains(part));
    known.iter().find(|row| row.0 == outcome && row.1.iter().any(matches)).map(|row| row.2)
}
