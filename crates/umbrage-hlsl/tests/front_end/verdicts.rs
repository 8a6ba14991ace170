//! Compares verdicts with those in `verdicts.txt`.

use umbrage_base::Severity;
use umbrage_hlsl::{Dialect, Language, Options};

use crate::{check, options, shader};

/// The first error's code, or else `ok` and the codes of the warnings.
fn verdict(source: &str, options: &Options) -> String {
    let diagnostics = check(source, options).diagnostics;
    if let Some(error) = diagnostics.iter().find(|diagnostic| diagnostic.is_error()) {
        return format!("X{}", error.code);
    }
    let mut codes: Vec<_> =
        diagnostics.iter().filter(|it| it.severity == Severity::Warning).map(|it| it.code).collect();
    codes.sort_unstable();
    codes.dedup();
    codes.iter().fold("ok".to_owned(), |text, code| format!("{text},X{code}"))
}

#[test]
fn agree_with_fxc() {
    let mut wrong = Vec::new();
    for line in include_str!("verdicts.txt").lines().filter(|line| !line.starts_with("//")) {
        let (expected, rest) = line.split_once(' ').unwrap();
        let (flags, source) =
            rest.strip_prefix('@').and_then(|rest| rest.split_once('@')).unwrap_or(("", rest));
        let mut options = options();
        for flag in flags.split_whitespace() {
            match flag {
                "-Gec" => options.language = Language::fxc(Dialect::Compatible),
                "-Ges" => options.language = Language::fxc(Dialect::Strict),
                profile => options.profile = Some(profile.parse().unwrap()),
            }
        }
        let source = source.replace("\\n", "\n");
        let source = match source.split_once("BODY") {
            Some((globals, statements)) => shader(globals, statements),
            None if source.contains("main") => source,
            None => shader(&source, ""),
        };
        let found = verdict(&source, &options);
        if found != expected {
            wrong.push(format!("{found} for {line}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn extensions_lift_only_limits_of_fxc() {
    let extended = Options { language: Language::default().extended(), ..options() };
    for (globals, statements, code) in [
        ("", "for (; r.x;) switch ((int)r.x) { case 0: continue; }", "X3708"),
        ("#define SUM(first, ...) (first + max(__VA_ARGS__))", "r = SUM(1, 2, 3)", "X1500"),
        ("#if 1 << 2 != 4 || 7 % 4 != 3\n#error\n#endif", "", "X1500"),
        ("struct S { float a; }; ConstantBuffer<S> b : register(space1);", "r = b.a", "X3000"),
        ("", "bool b = p.x; b |= p.y > 0", "X3020"),
    ] {
        let source = shader(globals, statements);
        assert_eq!([verdict(&source, &options()), verdict(&source, &extended)], [code, "ok"], "{source}");
    }
    assert_eq!(verdict(&shader("", "r = p.xy"), &extended), "X3017");
}
