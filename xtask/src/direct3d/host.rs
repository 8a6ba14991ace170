//! Runs scripts in `host.c` under Wine, and keeps their replies.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use super::script::Script;
use crate::{Result, peers};

const SOURCE: &str = include_str!("host.c");
/// A script that takes longer has hung the driver.
const TIME_LIMIT: Duration = Duration::from_secs(180);
/// Drivers keep every shader that they have compiled, so a host is replaced after this many scripts.
const SCRIPTS_PER_HOST: u32 = 100;

umbrage_base::named_enum! {
    #[derive(clap::ValueEnum)]
    pub(super) enum Driver {
        /// DXVK, on Vulkan.
        Dxvk = "dxvk",
        /// Wine's own, on OpenGL.
        Wine = "wine",
    }
}

/// A child process that ends with its owner.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

fn spawn(command: &mut Command) -> Result<Process> {
    Ok(Process(command.spawn().map_err(|error| format!("{}: {error}", command.get_program().display()))?))
}

fn execute(command: &mut Command) -> Result<()> {
    let status = spawn(command)?.0.wait()?;
    if status.success() {
        Ok(())
    } else {
        Err(format!("{}: {status}", command.get_program().display()).into())
    }
}

fn hash(value: impl Hash) -> String {
    format!("{:016x}", BuildHasherDefault::<DefaultHasher>::default().hash_one(value))
}

/// A folder with the host program, a Wine prefix and the replies so far, and a display.
pub(super) struct Installation {
    folder: PathBuf,
    display: String,
    vulkan_driver: Option<PathBuf>,
    _server: Process,
}

impl Installation {
    pub(super) fn new(folder: PathBuf, dxvk: Option<&Path>) -> Result<Self> {
        fs::create_dir_all(&folder)?;
        fs::write(folder.join("host.c"), SOURCE)?;
        let mut compiler = Command::new("x86_64-w64-mingw32-gcc");
        execute(compiler.current_dir(&folder).args(["host.c", "-o", "host.exe", "-ld3d11", "-ld3d9"]))?;
        for (dxvk, name) in
            dxvk.iter().flat_map(|dxvk| ["d3d9.dll", "d3d11.dll", "dxgi.dll"].map(|it| (dxvk, it)))
        {
            let path = dxvk.join(name);
            fs::copy(&path, folder.join(name)).map_err(|error| format!("{}: {error}", path.display()))?;
        }
        let mut server = Command::new("Xvfb");
        server.args(["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "640x480x24"]);
        let (mut server, mut number) =
            (spawn(server.stdout(Stdio::piped()).stderr(Stdio::null()))?, String::new());
        BufReader::new(server.0.stdout.as_mut().ok_or("Xvfb has no output")?).read_line(&mut number)?;
        let beside_peers = peers::home().map(|it| it.join("conda/share/vulkan/icd.d/lvp_icd.x86_64.json"));
        let vulkan_driver =
            env::var_os("VK_ICD_FILENAMES").map(PathBuf::from).or(beside_peers.filter(|it| it.exists()));
        let installation =
            Self { folder, display: format!(":{}", number.trim()), vulkan_driver, _server: server };
        if !installation.folder.join("prefix").exists() {
            execute(installation.wine(Driver::Wine).args(["wineboot", "--init"]))?;
        }
        Ok(installation)
    }

    fn wine(&self, driver: Driver) -> Command {
        let libraries = if driver == Driver::Dxvk { "native" } else { "builtin" };
        let mut wine = Command::new("wine");
        wine.current_dir(&self.folder)
            .env("WINEPREFIX", self.folder.join("prefix"))
            .env("DISPLAY", &self.display);
        wine.env("WINEDLLOVERRIDES", format!("d3d9,d3d11,dxgi={libraries};mscoree,mshtml=disabled"));
        wine.envs(self.vulkan_driver.iter().map(|path| ("VK_ICD_FILENAMES", path)));
        let defaults = [
            ("WINEDEBUG", "-all"),
            ("WINE_D3D_CONFIG", "renderer=gl,csmt=0"),
            ("DXVK_LOG_LEVEL", "none"),
            ("DXVK_STATE_CACHE", "disable"),
            // Each shader is compiled once, and quickly.
            ("DXVK_CONFIG", "dxvk.enableGraphicsPipelineLibrary = False"),
            ("GALLIVM_PERF", "nopt"),
            // With one thread, pixels that race for a view have the same order in each run.
            ("LP_NUM_THREADS", "0"),
        ];
        wine.envs(defaults.into_iter().filter(|(name, _)| env::var_os(name).is_none()));
        wine
    }
}

/// One process, which is started when it is needed, and again after it has crashed.
#[derive(Default)]
pub(super) struct Host {
    process: Option<Process>,
    scripts: u32,
}

impl Host {
    /// Gives the words that a script reads back, or how the driver failed.
    pub(super) fn run(
        &mut self,
        installation: &Installation,
        driver: Driver,
        script: &Script,
    ) -> Result<Vec<u32>> {
        let folder = installation.folder.join(driver.name());
        let kept = folder.join(hash((SOURCE, &installation.vulkan_driver, &script.bytes)));
        if !kept.exists() {
            fs::create_dir_all(&folder)?;
            // Another thread may have the same script.
            let name = format!("{driver}/running-{}", hash((std::process::id(), thread::current().id())));
            let file = |extension| installation.folder.join(&name).with_extension(extension);
            fs::write(file("script"), &script.bytes)?;
            let outcome = self.send(installation, driver, &name).and_then(|()| self.wait(script, &file));
            ["script", "draft", "failure"].into_iter().for_each(|it| _ = fs::remove_file(file(it)));
            let was_fresh = self.scripts == 0;
            self.scripts += 1;
            if outcome.is_err() || self.scripts == SCRIPTS_PER_HOST {
                *self = Self::default();
            }
            if outcome.is_err() && !was_fresh {
                // An earlier script may have done the damage.
                return self.run(installation, driver, script);
            }
            outcome?;
            fs::rename(file("reply"), &kept)?;
        }
        let words = read_words(&kept)?;
        if words.len() == script.reply_words { Ok(words) } else { Err("the reply has the wrong size".into()) }
    }

    fn send(&mut self, installation: &Installation, driver: Driver, name: &str) -> Result<()> {
        let process = match &mut self.process {
            Some(process) => process,
            none => {
                let log =
                    fs::File::options().create(true).append(true).open(installation.folder.join("log"))?;
                let mut wine = installation.wine(driver);
                none.insert(spawn(
                    wine.arg("host.exe").stdin(Stdio::piped()).stdout(log.try_clone()?).stderr(log),
                )?)
            }
        };
        Ok(process
            .0
            .stdin
            .as_mut()
            .ok_or("the host has no input")?
            .write_all(format!("{name}\n").as_bytes())?)
    }

    fn wait(&mut self, script: &Script, file: &dyn Fn(&'static str) -> PathBuf) -> Result<()> {
        let (start, process) = (Instant::now(), self.process.as_mut().ok_or("there is no host")?);
        while !file("reply").exists() {
            if let Ok(&[opcode, result]) = read_words(&file("failure")).as_deref() {
                let command =
                    script.command(opcode).ok_or("the host names a command that it was not sent")?;
                return Err(format!("the driver fails {command:?} with {result:#x}").into());
            } else if process.0.try_wait()?.is_some() {
                return Err("the driver crashes".into());
            } else if start.elapsed() > TIME_LIMIT {
                return Err("the driver hangs".into());
            }
            thread::sleep(Duration::from_millis(10));
        }
        Ok(())
    }
}

fn read_words(path: &Path) -> std::io::Result<Vec<u32>> {
    Ok(fs::read(path)?.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect())
}
