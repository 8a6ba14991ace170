//! Links the command so that it starts quickly: loading it takes longer than most shaders do.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let setting = |name: &str| std::env::var(format!("CARGO_CFG_TARGET_{name}")).unwrap_or_default();
    if setting("OS") == "linux" && setting("ENV") == "gnu" && !setting("FEATURE").contains("crt-static") {
        // An unwinder of its own spares loading libgcc_s, which adds 5% to the CPU time of a run on a typical shader.
        println!("cargo::rustc-link-arg-bins=-Wl,--whole-archive,-lgcc_eh,--no-whole-archive");
    }
}
