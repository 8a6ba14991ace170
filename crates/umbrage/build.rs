//! Links the command so that it starts quickly: loading it takes longer than most shaders do.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let setting = |name: &str| std::env::var(format!("CARGO_CFG_TARGET_{name}")).unwrap_or_default();
    if setting("OS") == "linux" && setting("ENV") == "gnu" && !setting("FEATURE").contains("crt-static") {
        // A fixed address spares 13,000 relocations, and an unwinder of its own spares loading libgcc_s.
        for argument in ["-no-pie", "-Wl,--whole-archive,-lgcc_eh,--no-whole-archive"] {
            println!("cargo::rustc-link-arg-bins={argument}");
        }
    }
}
