//! Input that is too deep, too large or damaged gets an error, on a small stack.

use umbrage_base::{Diagnostic, MessageStyle};

use crate::{check, options, shader};

fn on_small_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(1 << 20).spawn(test).unwrap().join().unwrap();
}

#[test]
fn deep_input_is_refused() {
    on_small_stack(|| {
        let nest = |open: &str, inside: &str, close: &str| {
            format!("{}{inside}{}", open.repeat(9000), close.repeat(9000))
        };
        let chain = |link: fn(usize) -> String| (1..100).map(link).collect::<String>();
        for (globals, statements) in [
            (String::new(), nest("(", "r", ")")),
            (String::new(), nest("abs(", "r", ")")),
            (String::new(), nest("- ", "r", "")),
            (String::new(), nest("r + (", "r", ")")),
            (String::new(), nest("", "r", ".xyzw")),
            (String::new(), nest("if (r.x) ", "", "")),
            (String::new(), nest("for (;;) ", "", "")),
            (nest("namespace a {", "", "}"), String::new()),
            (nest("Buffer<", "float", " >") + " b;", String::new()),
            (format!("#if {}\n#endif", nest("(", "1", ")")), String::new()),
            ("#define F(x) x\n".to_owned(), nest("F(", "r", ")")),
            ("#include \"itself.h\"".to_owned(), String::new()),
            ("float a[65536][65536];".to_owned(), String::new()),
            (
                format!("struct S0 {{}}; {}", chain(|n| format!("struct S{n} {{ S{} a; }};", n - 1))),
                String::new(),
            ),
            (
                format!("#define M0\n{}M99", chain(|n| format!("#define M{n} M{0} M{0}\n", n - 1))),
                String::new(),
            ),
        ] {
            let source = shader(&globals, &statements);
            let codes: Vec<_> = check(&source, &options()).diagnostics.iter().map(|it| it.code).collect();
            assert_eq!(codes.first(), Some(&Diagnostic::LIMIT), "{}", &source[..source.len().min(100)]);
        }
    });
}

/// lalrpop searches its whole stack for each token that it drops, so this would take hours if it dropped them.
#[test]
fn a_long_error_in_deep_code_is_skipped_at_once() {
    let source = shader("", &format!("{} {} }}", "if (r.x) ".repeat(20_000), "1 ".repeat(100_000)));
    assert!(check(&source, &options()).program.is_none());
}

#[test]
fn the_deepest_input_that_is_allowed_fits() {
    on_small_stack(|| {
        for (open, close) in [("abs(", ")"), ("float4(", ")"), ("f(", ")"), ("t.Load(", ".xyz)"), ("r[", "]")]
        {
            let depth = if close.len() > 1 { 250 } else { 500 };
            let value = format!(
                "{}{}{}",
                open.repeat(depth),
                if open == "r[" { "0" } else { "r" },
                close.repeat(depth)
            );
            let source = shader("Texture2D t; float4 f(float4 a) { return a; }", &value);
            assert!(check(&source, &options()).program.is_some(), "{open}");
        }
        let source =
            shader("", &format!("{}{}", "switch (1) { case 0: ".repeat(500), "break; }".repeat(500)));
        assert!(check(&source, &options()).program.is_some());
    });
}

/// Drops, repeats and swaps pieces of the programs in the table of verdicts.
#[test]
fn damaged_input_never_panics() {
    let mut seed = 1_u64;
    let mut below = |bound: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (seed >> 33) as usize % bound
    };
    let table = include_str!("verdicts.txt").replace("\\n", "\n");
    let pieces: Vec<_> = table.split_inclusive(|char: char| !char.is_alphanumeric()).collect();
    for line in include_str!("verdicts.txt").lines().cycle().take(8000) {
        let line = line.split_once(' ').unwrap_or_default().1.replace("\\n", "\n");
        let (globals, statements) =
            line.rsplit('@').next().unwrap().split_once("BODY").unwrap_or((&line, ""));
        let source = shader(globals, statements);
        let mut parts: Vec<_> = source.split_inclusive(|char: char| !char.is_alphanumeric()).collect();
        let (at, other) = (below(parts.len()), below(parts.len()));
        match below(4) {
            0 => _ = parts.remove(at),
            1 => parts.swap(at, other),
            2 => parts.insert(at, parts[other]),
            _ => parts[at] = pieces[below(pieces.len())],
        }
        let source = parts.concat();
        let analysis = check(&source, &options());
        let messages = analysis.sources.render(&analysis.diagnostics, MessageStyle::Plain);
        assert_eq!(analysis.program.is_none(), messages.contains("error[X"), "{source}");
    }
}
