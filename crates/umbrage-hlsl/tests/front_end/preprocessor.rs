//! The text that the preprocessor gives.

use umbrage_hlsl::base::Severity;
use umbrage_hlsl::{Include, IncludeResolver, NoIncludes, Options, Source, preprocess};

use crate::{include, options};

fn text(source: &[u8], options: &Options) -> String {
    let source = Source::new("main.hlsl", source);
    preprocess(source, options, &mut |request: Include<'_>| include(request)).text.unwrap()
}

fn tokens(source: impl AsRef<[u8]>, options: &Options) -> String {
    let text = text(source.as_ref(), options);
    text.lines()
        .filter(|line| !line.starts_with("#line"))
        .flat_map(str::split_whitespace)
        .collect::<Vec<_>>()
        .join(" ")
}

fn assert_gives(options: &Options, cases: &[(&str, &str)]) {
    for (source, expected) in cases {
        assert_eq!(tokens(source, options), *expected, "{source}");
    }
}

#[test]
fn expands_macros_as_fxc_does() {
    assert_gives(
        &options(),
        &[
            ("#define A B + C\n#define B 1\nA", "1 + C"),
            ("#define t (t * 2)\n#define u t\nt u\n#ifdef t\nseen\n#endif", "t u"),
            ("#define C D c\nC\n#define D C d\nC D\n#undef D\nC", "D c C D D c"),
            ("#define I(a) a + 0\nI(I(1)) I(I)(2)", "1 + 0 + 0 I + 0 ( 2 )"),
            ("#define F(x) [x]\n#define G F\nG(G(1)) F", "[ [ 1 ] ] F"),
            ("#define F(x) [x]\nF\n(1)", "F ( 1 )"),
            ("#define F(x, y) y\nF({1, 2}, [3, 4])", "[ 3 , 4 ]"),
            ("#define N 3\n#define S(x) #x #@x\nS(N)", "\"3\" '3'"),
            ("#define S(x) #x\nS(a  +  \"b\")", r#""a + \"b\"""#),
            (
                "#define N 3\n#define x3 done\n#define C(a, b) a ## b\nC(x, N) C(1, .5f) C(+, =)",
                "done 1.5f +=",
            ),
            (
                "#define M(t) t ## 4x4 1.t\n#define K 3D\n#define C(a, b) a ## b ## _\nM(int) C(x, K)",
                "int4x4 1. t x3D_",
            ),
            ("#define K a ## b\nK", "a ## b"),
            ("#define b 7\n#define Q(a) #b # 1 #@c\n#define K #b\nQ(0) K", "\"b\" \"1\" 'c' # 7"),
            ("#define F(x) x\nF(late\n#define late 1\n)", "1"),
            ("#define x 1\na::x x", "a::x 1"),
            ("#define a::b::c 1\n#define ::d(e) e\na::b::c a::b ::d(2)", "1 a::b 2"),
            ("#define F(a::b) a::b a\nF(1)", "1 a"),
            ("#define a::1 2\na", ":: 1 2"),
            ("#define U \"http://a/*\" // note\nU", "\"http://a/*\""),
            ("#define A 1 /* \n */ \\\r\n 2\nA\n#undef A\nA", "1 2 A"),
            ("#line 40 \"b.h\"\n__LINE__ __FILE__", "40 \"b.h\""),
        ],
    );
}

#[test]
fn a_long_cycle_of_macros_is_followed_once() {
    const LENGTH: usize = 20_000;
    let cycle: String =
        (0..LENGTH).map(|at| format!("#define M{at} M{} M{at}_\n", (at + 1) % LENGTH)).collect();
    let uses = Vec::from_iter((0..LENGTH).map(|at| format!("M{at}"))).join(" ");
    assert!(tokens(&(cycle + &uses), &options()) == uses);
}

#[test]
fn extensions_follow_c() {
    assert_gives(
        &Options { language: umbrage_hlsl::Language::default().extended(), ..options() },
        &[
            ("#define F(a, ...) a(__VA_ARGS__)\nF(g, 1, 2) F(h)", "g ( 1 , 2 ) h ( )"),
            (
                "#define C(a, b, c) < a ## b ## c >\nC(, x, y) C(x, , y) C(x, y, ) C(, , )",
                "< xy > < xy > < xy > < >",
            ),
            ("#define F() 1\nF\n()", "1"),
            ("#define PATH \"once.h\"\n#include PATH", "once"),
        ],
    );
}

#[test]
fn chooses_branches() {
    assert_gives(
        &options(),
        &[
            ("#if -1 < 0\nsigned\n#elif 2 + 3 * 4 == 14 ? !0 : 0\nyes\n#else\nno\n#endif", "yes"),
            ("#define A\n#if defined A && !defined(B)\nyes\n#endif", "yes"),
            ("#if 0\n#if 1\n#else\n#endif\nno\n#else\nyes\n#endif", "yes"),
            ("#if 0\n/*\n#else\n*/ don't \"/*\" // \\\n#else\n /* */ #endif\nyes", "yes"),
            ("#if 0\n#define S(x) \\\n#endif\n#endif\nyes", "yes"),
        ],
    );
}

#[test]
fn takes_defines_and_includes() {
    assert_gives(
        &Options { defines: &[("A", "1\n#error"), ("F(x)", "-x"), ("E", "")], ..options() },
        &[
            ("A F(2) E", "1 # error - 2"),
            ("#include \"once.h\"\n#include \"other/../once.h\"", "once"),
            ("#include \"outer.h\"\n__LINE__", "outer \"outer.h\" inner \"inner.h\" 3 2"),
        ],
    );
}

#[test]
fn reads_files_as_people_save_them() {
    let clean = "#define A \\\n 1 // é\nA b\n";
    let windows = clean.replace('\n', "\r\n");
    let utf16 = format!("\u{feff}{windows}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let stray = b"#define A \\\n 1 // \xe9\xff\nA b\0".to_vec();
    for bytes in [format!("\u{feff}{windows}").into_bytes(), utf16, stray, clean.trim_end().into()] {
        assert_eq!(text(&bytes, &options()), text(clean.as_bytes(), &options()));
    }
}

#[test]
fn keeps_lines_and_pragmas() {
    let source = "a\n\n#pragma pack_matrix(row_major)\nb\n#include \"outer.h\"\n#line 90\nc";
    insta::assert_snapshot!(text(source.as_bytes(), &options()));
}

/// Notes each call, and finds a file's text in its name.
struct Journal(Vec<String>);

impl IncludeResolver<'static> for Journal {
    fn resolve(&mut self, include: Include<'_>) -> Result<Source<'static>, String> {
        self.0.push(include.path.into());
        let text = match include.path {
            "outer" => "#include \"once\"\n#include \"once\"\n#include \"call\"/* never closed",
            "once" => "#pragma once\n",
            _ => "JOIN(left",
        };
        Ok(Source::new(include.path, text))
    }

    fn close(&mut self) {
        self.0.push("close".into());
    }
}

#[test]
fn closes_each_include_at_its_end_even_inside_a_macro_call() {
    let source = "#define JOIN(a, b) a ## b\n#include \"outer\"\n, over)\n#include \"once\"";
    let mut journal = Journal(Vec::new());
    let result = preprocess(Source::new("main.hlsl", source), &options(), &mut journal);
    assert_eq!(journal.0.join(" "), "outer once close once close call close close once close");
    assert!(result.text.unwrap().contains("leftover"));
    assert!(!result.diagnostics.iter().any(|it| it.is_error()));
}

#[test]
fn says_when_lines_end_in_carriage_returns() {
    let severities = |source: &str| {
        let result = preprocess(Source::new("main.hlsl", source), &options(), &mut NoIncludes);
        result
            .diagnostics
            .iter()
            .filter(|it| it.message.contains("CR alone"))
            .map(|it| it.severity)
            .collect::<Vec<_>>()
    };
    assert_eq!(severities("// tint\rfloat4 tint;\r"), [Severity::Warning]);
    assert_eq!(severities("float a;\rfloat b;\r"), [Severity::Note]);
    assert_eq!(severities("// tint\r\nfloat a;\rfloat b;"), []);
}

#[test]
fn a_zero_byte_in_active_text_ends_its_file() {
    assert_gives(
        &options(),
        &[
            ("a\0 b @\nc", "a"),
            ("#if 1\na\n\0\n#endif\nb", "a"),
            ("#define A 1\0 2\nA /* \0 */ b // \0\n#if 0\n\0\n#endif\nc", "1 b c"),
        ],
    );
}
