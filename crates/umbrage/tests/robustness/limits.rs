use umbrage::{Include, MessageStyle, Options, Source, Target};

/// `@` counts from 0, and `$` from 1.
fn repeat(text: &str, count: usize) -> String {
    (0..count).map(|it| text.replace('@', &it.to_string()).replace('$', &(it + 1).to_string())).collect()
}

fn shader(globals: &str, body: &str) -> String {
    format!("{globals}\nfloat4 main(float4 v : V, int k : K) : SV_Target {{ {body} return v; }}")
}

/// On a stack as small as a C caller's thread may have.
fn messages(text: &str, target: Target) -> String {
    messages_for("ps_5_0", text, target)
}

fn messages_for(profile: &str, text: &str, target: Target) -> String {
    let compile = || {
        let mut includes = |include: Include| Ok(Source::new(include.path, text));
        let options = Options { verify: false, ..Options::new(profile.parse().unwrap(), target) };
        umbrage::compile(Source::new("a", text), &options, &mut includes).messages(MessageStyle::Fxc)
    };
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(1 << 20).spawn_scoped(scope, compile).unwrap().join().unwrap()
    })
}

#[test]
fn nesting_compiles_up_to_its_limit_and_then_names_it() {
    let globals =
        "int a[9]; Texture2D t; SamplerState s; float4 f(inout float4 x, float4 y) { return x * y; }";
    for (open, core, close) in [
        ("(v + ", "v", ")"),
        ("sin(", "v", ")"),
        ("float4(", "v", ")"),
        ("f(v, ", "v", ")"),
        ("a[", "k", "]"),
        ("t.Sample(s, ", "v", ".xy)"),
        ("v += ", "v", ""),
        ("k == @ ? ", "v", " : v"),
        ("", "v", ".yzwx"),
        ("[branch] if (v.x > @) ", "v++", ""),
        ("for (int i@ = 0; i@ < k; ++i@) ", "v++", ""),
    ] {
        for (depth, target) in
            [(60, Target::Spirv), (250, Target::Dxbc), (500, Target::Spirv), (600, Target::Dxbc)]
        {
            let text = shader(globals, &format!("{}{core}{};", repeat(open, depth), close.repeat(depth)));
            let messages = messages(&text, target);
            assert!(depth > 60 || !messages.contains("error"), "{open}: {messages}");
            assert!(depth < 600 || messages.contains("past the limit of 512"), "{open}: {messages}");
        }
    }
}

#[test]
fn flat_source_is_not_nesting() {
    let chain = |first: &str, next, count| first.to_owned() + &repeat(next, count);
    for text in [
        shader("", &(repeat("if (k == @) v *= @; else ", 1400) + "v++;")),
        shader("", &(repeat("if (k == @) return v * @; else ", 1400) + "v++;")),
        shader("", &(chain("v = v", " + v * @", 20_000) + ";")),
        shader("", &(chain("v *= k", " || k == @", 6000) + ";")),
        shader("", &(chain("v *= ", "k == @ ? @ : ", 6000) + "0.5;")),
        shader("", &(chain("v++", ", v += v", 6000) + ";")),
        shader(
            &chain(
                "float4 f0(float4 a) { return a; }",
                "float4 f$(float4 a) { return f@(a * a) + @; }",
                2000,
            ),
            "v = f2000(v);",
        ),
        shader(
            &chain("static const int c0 = 1;", "static const int c$ = (c@ + 1) & 7;", 5000),
            "float a[c5000] = { 2 }; v *= a[0];",
        ),
    ] {
        for target in [Target::Dxbc, Target::Spirv] {
            let messages = messages(&text, target);
            assert!(!messages.contains("error"), "{}: {messages}", &text[..100]);
        }
    }
}

#[test]
fn what_would_explode_names_its_limit() {
    let doubling = |first: &str, next, count| first.to_owned() + &repeat(next, count);
    for (text, limit) in [
        (shader("#include \"a\"\n#include \"a\"", ""), "includes inside each other"),
        (
            shader(&doubling("#define A0 x x\n", "#define A$ A@ A@\n", 40), "#if A40\n#endif\n")
                .replace("{ #", "{\n#"),
            "tokens made by macros",
        ),
        (
            shader(&doubling("struct s0 { float a; };", "struct s$ { s@ a, b; };", 40), ""),
            "components in one type",
        ),
        (shader(&doubling("struct s0 {};", "struct s$ { s@ a, b; };", 40), ""), "components in one type"),
        (shader("struct s {}; s x[65536][65536];", ""), "components in one type"),
        (
            shader(&repeat("static float4 b@[65536][4];", 99), &repeat("v += b@[k][0];", 99)),
            "scalars in all variables",
        ),
        (
            shader("", "[unroll(2000000000)] for (int i = 0; i < 2000000000; ++i) v = v * v + 1;"),
            "instructions after",
        ),
        (shader(&doubling("void f0() {}", "void f$() { f@(); f@(); }", 40), "f40();"), "steps of inlining"),
        (shader(&doubling("void f0() {}", "void f$() { f@(); }", 20_000), "f20000();"), "32768 levels"),
    ] {
        let messages = messages(&text, Target::Dxbc);
        assert!(messages.contains("error X9901") && messages.contains(limit), "{limit}: {messages}");
    }
}

#[test]
fn attributes_do_not_count_as_nesting() {
    let text = shader("", &(repeat("[branch] if (k > @) { v *= v;", 250) + &"}".repeat(250)));
    for target in [Target::Dxil, Target::Spirv, Target::Wgsl] {
        assert_eq!(messages_for("ps_6_0", &text, target), "");
    }
}

#[test]
fn templates_libraries_and_text_name_their_limits() {
    let tree = |members: &str| {
        let globals = format!(
            "template<int N, int M> struct A {{ {members} static const int v = A<N - 1, M * 2>::v + A<N - 1, M * 2 + 1>::v; }};
            template<int M> struct A<0, M> {{ static const int v = 1; }};"
        );
        shader(&globals, "v *= A<30, 1>::v;")
    };
    let endless = "template<int N> float f(float x) { return f<N + 1>(x); }";
    let entry = "[shader(\"compute\")] [numthreads(1, 1, 1)] void e@() { f(); }";
    let long = "RWBuffer<float> o; void f() { [unroll(60000)] for (int i = 0; i < 60000; i++) o[i] += 1; }";
    for (profile, target, text, limit) in [
        ("ps_6_0", Target::Dxil, shader(endless, "v *= f<0>(v.x);"), "templates that each need the next"),
        ("ps_6_0", Target::Dxil, tree(&repeat("static const int c@ = N + @;", 300)), "made by templates"),
        ("ps_6_0", Target::Dxil, tree(&repeat("float c@;", 300)), "made by templates"),
        ("lib_6_3", Target::Dxil, "void f() {}".to_owned() + &repeat(entry, 33_000), "exports of a library"),
        ("lib_6_3", Target::Dxil, long.to_owned() + &repeat(entry, 100), "a library's exports"),
        ("ps_6_0", Target::Wgsl, shader(long, "f();"), "instructions in WGSL"),
    ] {
        let messages = messages_for(profile, &text, target);
        assert!(messages.contains("error X9901") && messages.contains(limit), "{limit}: {messages}");
    }
}
