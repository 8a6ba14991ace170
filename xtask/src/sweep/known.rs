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

pub(super) const DXC: &[Known] = &[];

pub(super) fn reason(known: &[Known], outcome: Outcome, line: &str) -> Option<&'static str> {
    let matches = |pattern: &&str| pattern.split('&').all(|part| line.contains(part));
    known.iter().find(|row| row.0 == outcome && row.1.iter().any(matches)).map(|row| row.2)
}
