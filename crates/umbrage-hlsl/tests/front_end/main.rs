//! Tests the front end through its public functions.

mod diagnostics;
mod dxc;
mod limits;
mod phases;
mod preprocessor;
mod recovery;
mod typing;
mod verdicts;

use umbrage_hlsl::{Analysis, Include, Options, Source, analyse};

fn options() -> Options<'static> {
    Options { profile: "ps_5_0".parse().ok(), entry_point: Some("main"), ..Options::default() }
}

fn include(include: Include<'_>) -> Result<Source<'static>, String> {
    let text = match include.path {
        "once.h" | "other/../once.h" => "#pragma once\nonce",
        "outer.h" => "outer __FILE__\n#include <inner.h>\n__LINE__",
        "inner.h" => "inner __FILE__",
        "faulty.h" => {
            "#define HALF(x) (x * scael)\n#define QUARTER(x) HALF(HALF(x))\nfloat scale;\nfloat f() { return QUARTER(1); }"
        }
        "itself.h" => "#include \"itself.h\"",
        _ => return Err("no such file".to_owned()),
    };
    Ok(Source::new(include.path, text))
}

fn check<'a>(source: &'a (impl AsRef<[u8]> + ?Sized), options: &Options) -> Analysis<'a> {
    let analysis =
        analyse(Source::new("main.hlsl", source), options, &mut |request: Include<'_>| include(request));
    analysis.program.iter().for_each(|program| umbrage_hlsl_ir::verify(&program.module).unwrap());
    analysis
}

/// The line and the code of each diagnostic.
fn findings(source: &str) -> Vec<(usize, u16)> {
    let Analysis { diagnostics, sources, .. } = check(source, &options());
    diagnostics.iter().map(|it| (sources.line(it.span.start).unwrap().1, it.code)).collect()
}

/// Puts statements into a pixel shader that has the input `p` and returns `r`.
fn shader(globals: &str, statements: &str) -> String {
    format!("{globals}\nfloat4 main(float4 p : P) : SV_Target {{ float4 r = p; {statements}; return r; }}")
}
