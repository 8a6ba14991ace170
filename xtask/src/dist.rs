//! `cargo xtask dist`: the command and the C libraries, laid out under a prefix, and an archive of that.

use std::env::consts::{ARCH, DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The folder that gets bin, lib and include
    #[arg(default_value = "target/dist")]
    prefix: PathBuf,
    /// Use the debug profile
    #[arg(long)]
    debug: bool,
    /// Leave out profile-guided optimisation, which takes a second build
    #[arg(long)]
    untrained: bool,
    /// Then build and run a C program against each library
    #[arg(long)]
    check: bool,
}

#[derive(Clone, Copy)]
struct Library {
    package: &'static str,
    /// As Cargo names its archive.
    crate_name: &'static str,
    /// As it is linked with `-l`, and its version.
    name: &'static str,
    version: &'static str,
    /// The pattern of the symbols that it exports, and the version that they have, if any.
    exports: &'static str,
    symbol_version: &'static str,
    /// The file that programs ask the loader for.
    soname: &'static str,
    /// In `include`.
    header: &'static str,
}

const LIBRARIES: [Library; 3] = [
    Library {
        package: "umbrage-vkd3d-shader",
        crate_name: "vkd3d_shader",
        name: "vkd3d-shader",
        version: "2.1",
        exports: "vkd3d_shader_*",
        symbol_version: "VKD3D_1_0",
        soname: "libvkd3d-shader.so.1",
        header: "vkd3d/vkd3d_shader.h",
    },
    Library {
        package: "umbrage-d3dcompiler",
        crate_name: "d3dcompiler_47",
        name: "d3dcompiler_47",
        version: "47",
        exports: "D3D*",
        symbol_version: "VKD3D_1_0",
        soname: "libd3dcompiler_47.so.1",
        header: "d3dcompiler/d3dcompiler.h",
    },
    Library {
        package: "umbrage-dxcompiler",
        crate_name: "dxcompiler",
        name: "dxcompiler",
        version: "1.9",
        exports: "Dxc*",
        symbol_version: "",
        soname: "libdxcompiler.so",
        header: "dxcompiler/dxcompiler.h",
    },
];

const STAND_INS: [&str; 4] = ["fxc", "dxc", "vkd3d-compiler", "vkd3d-dxbc"];

/// Each with the folder that it goes to.
const OTHER_FILES: [(&str, &str); 5] = [
    ("crates/umbrage/cmake/UmbrageConfig.cmake", "lib/cmake/Umbrage"),
    ("LICENSE-APACHE", "share/doc/umbrage"),
    ("LICENSE-MIT", "share/doc/umbrage"),
    ("README.md", "share/doc/umbrage"),
    ("CHANGELOG.md", "share/doc/umbrage"),
];

pub(crate) fn run(arguments: &Arguments) -> Result<bool> {
    let prefix = std::path::absolute(&arguments.prefix)?;
    let mut build = Build::new(arguments.debug)?;
    if !arguments.debug && !arguments.untrained {
        build = build.for_training()?;
        build = build.with_flag("profile-use", &crate::training::train(&build)?);
    }
    build.install(&prefix, arguments.check)?;
    println!("{}", archive(&prefix)?.display());
    Ok(true)
}

/// Packs the prefix with the `tar` that each system has, which chooses the format by the extension.
fn archive(prefix: &Path) -> Result<PathBuf> {
    let (folder, name) = prefix.parent().zip(prefix.file_name()).ok_or("the prefix cannot be the root")?;
    let extension = if cfg!(windows) { "zip" } else { "tar.gz" };
    let path = folder.join(format!("umbrage-{}-{ARCH}-{OS}.{extension}", env!("CARGO_PKG_VERSION")));
    execute(
        Command::new("tar")
            .arg("-caf")
            .arg(&path)
            .arg("-C")
            .arg(folder.join(name))
            .args(["bin", "include", "lib", "share"]),
    )?;
    Ok(path)
}

/// One of Cargo's profiles.
#[derive(Clone)]
pub(crate) struct Build {
    pub root: &'static Path,
    profile: &'static str,
    /// Where Cargo puts what it builds.
    pub folder: PathBuf,
    /// One more option of rustc's code generator.
    flag: Option<String>,
    target: Option<String>,
}

impl Build {
    pub(crate) fn new(is_debug: bool) -> Result<Self> {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().ok_or("xtask is in no workspace")?;
        let (profile, folder) = if is_debug { ("dev", "debug") } else { ("release", "release") };
        let target = std::env::var_os("CARGO_TARGET_DIR").map_or(root.join("target"), PathBuf::from);
        Ok(Self { root, profile, folder: target.join(folder), flag: None, target: None })
    }

    /// With a target named, a flag does not reach build scripts, and the programs replace no others.
    fn for_training(self) -> Result<Self> {
        let host = rustc_prints("host-tuple")?;
        Ok(Self { folder: self.folder.with_file_name(&host).join(self.profile), target: Some(host), ..self })
    }

    pub(crate) fn with_flag(&self, name: &str, path: &Path) -> Self {
        Self { flag: Some(format!("-C{name}={}", path.display())), ..self.clone() }
    }

    pub(crate) fn cargo(&self, words: &[&str]) -> Result<()> {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(self.root).args(words).args(["--profile", self.profile]);
        cargo.args(self.target.iter().flat_map(|target| ["--target", target]));
        execute(cargo.envs(self.flag.iter().map(|flag| ("CARGO_ENCODED_RUSTFLAGS", flag))))
    }

    pub(crate) fn install(&self, prefix: &Path, checks: bool) -> Result<()> {
        self.cargo(&["build", "--package", "umbrage"])?;
        let command = format!("umbrage{EXE_SUFFIX}");
        copy(&self.folder.join(&command), &prefix.join("bin").join(&command))?;
        STAND_INS
            .iter()
            .try_for_each(|name| link(&command, &prefix.join(format!("bin/{name}{EXE_SUFFIX}"))))?;
        for (file, folder) in OTHER_FILES {
            copy(
                &self.root.join(file),
                &prefix.join(folder).join(Path::new(file).file_name().unwrap_or_default()),
            )?;
        }
        for library in &LIBRARIES {
            let kind = if cfg!(target_os = "linux") { "staticlib" } else { "cdylib" };
            // With the command's features, the stages are the very crates that were trained.
            self.cargo(&[
                "rustc",
                "--package",
                library.package,
                "--features",
                "umbrage/cli",
                "--crate-type",
                kind,
            ])?;
            let sources = self.root.join("crates").join(library.package);
            library.install(&sources, &self.folder, prefix)?;
            if checks {
                library.check(&sources, &self.folder, prefix)?;
            }
        }
        Ok(())
    }
}

impl Library {
    fn install(&self, sources: &Path, built: &Path, prefix: &Path) -> Result<()> {
        let (Self { name, version, crate_name, .. }, header, lib) =
            (*self, Path::new(self.header), prefix.join("lib"));
        copy(
            &sources.join("include").join(header.file_name().unwrap_or_default()),
            &prefix.join("include").join(header),
        )?;
        fs::create_dir_all(lib.join("pkgconfig"))?;
        let shared = format!("{DLL_PREFIX}{crate_name}{DLL_SUFFIX}");
        match OS {
            "linux" => self.link_with_versions(built, &lib)?,
            "windows" => {
                copy(&built.join(&shared), &prefix.join("bin").join(&shared))?;
                copy(&built.join(format!("{shared}.lib")), &lib.join(format!("{name}.lib")))?;
            }
            _ => copy(&built.join(&shared), &lib.join(format!("{DLL_PREFIX}{name}{DLL_SUFFIX}")))?,
        }
        let folder = header.parent().unwrap_or(header).display();
        let description = format!(
            "prefix=${{pcfiledir}}/../..\n\nName: {name}\nDescription: The Umbrage shader compiler\nVersion: {version}\n\
             Cflags: -I${{prefix}}/include/{folder}\nLibs: -L${{prefix}}/lib -l{name}\n"
        );
        Ok(fs::write(lib.join(format!("pkgconfig/lib{name}.pc")), description)?)
    }

    /// rustc gives a shared library's symbols no version, so the C compiler links one from the archive.
    fn link_with_versions(&self, built: &Path, lib: &Path) -> Result<()> {
        let Self { name, exports, symbol_version, soname, .. } = *self;
        let script = built.join(format!("{name}.map"));
        fs::write(&script, format!("{symbol_version} {{ global: {exports}; local: *; }};\n"))?;
        let mut linker = Command::new("cc");
        linker.args(["-shared", "-s", "-Wl,--gc-sections", &format!("-Wl,-soname,{soname}")]);
        linker.args(["-Xlinker", "--version-script", "-Xlinker"]).arg(script);
        linker.arg("-Wl,--whole-archive").arg(built.join(format!("lib{}.a", self.crate_name)));
        execute(
            linker.args(["-Wl,--no-whole-archive", "-lpthread", "-ldl", "-lm", "-o"]).arg(lib.join(soname)),
        )?;
        soname.strip_suffix(".1").map_or(Ok(()), |plain| link(soname, &lib.join(plain)))
    }

    fn check(&self, sources: &Path, built: &Path, prefix: &Path) -> Result<()> {
        let (program, lib) = (built.join(format!("{}-client", self.name)), prefix.join("lib"));
        let mut compiler = Command::new("cc");
        compiler
            .args(["-Wall", "-Werror", "-pthread", "-I"])
            .arg(prefix.join("include").join(self.header).with_file_name(""));
        compiler.arg(sources.join("tests/client.c")).arg("-L").arg(&lib).args(["-l", self.name, "-o"]);
        execute(compiler.arg(&program))?;
        execute(Command::new(program).env("LD_LIBRARY_PATH", lib))
    }
}

pub(crate) fn rustc_prints(what: &str) -> Result<String> {
    Ok(String::from_utf8(Command::new("rustc").args(["--print", what]).output()?.stdout)?.trim().to_owned())
}

pub(crate) fn execute(command: &mut Command) -> Result<()> {
    let status = command.status().map_err(|error| format!("cannot run {command:?}: {error}"))?;
    status.success().then_some(()).ok_or_else(|| format!("{command:?} failed: {status}").into())
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    Ok(fs::copy(from, to).map(drop).map_err(|error| format!("cannot copy `{}`: {error}", from.display()))?)
}

/// On Windows, where a link needs a privilege, it is a copy.
fn link(target: &str, path: &Path) -> Result<()> {
    _ = fs::remove_file(path);
    cfg_select! {
        unix => Ok(std::os::unix::fs::symlink(target, path)?),
        _ => copy(&path.with_file_name(target), path),
    }
}
