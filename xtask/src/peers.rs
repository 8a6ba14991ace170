//! FXC's and DXC's byte code, made by the reference compilers' `peer` script and kept beside them, outside the repository.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, fs};

use umbrage_runner::{CompilerRefusal, ScriptJob};

use crate::Result;

/// Where the reference compilers are, if they are installed.
pub(crate) fn home() -> Option<PathBuf> {
    let home = env::var_os("PEERS_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cache/shader-peers")))?;
    home.is_dir().then_some(home)
}

/// Where they keep their results.
pub(crate) fn results() -> Option<PathBuf> {
    Some(home()?.join("results"))
}

#[derive(clap::Args)]
pub(crate) struct Peer {
    /// The script that runs FXC and DXC.
    #[arg(long = "peer", value_name = "FILE", default_value = "../shared/peers/peer")]
    pub script: PathBuf,
}

/// A folder of byte code, and the tool of `peer` that makes it.
pub(crate) struct Cache(PathBuf, &'static str);

impl Cache {
    /// `sources` names what it holds the byte code of.
    pub(crate) fn open(tool: &'static str, sources: &str) -> Option<Self> {
        results().map(|results| Self(results.join(format!("{tool}-of-{sources}")), tool))
    }

    fn name(job: &ScriptJob) -> String {
        format!("{:016x}", BuildHasherDefault::<DefaultHasher>::default().hash_one(job))
    }

    fn file(&self, job: &ScriptJob, extension: &str) -> PathBuf {
        self.0.join(format!("{}.{extension}", Self::name(job)))
    }

    fn output(&self, job: &ScriptJob, suffix: &str) -> PathBuf {
        let extension = match self.1 {
            "dxc" => "dxil",
            "dxc-spirv" => "spv",
            _ => "dxbc",
        };
        self.file(job, &[extension, suffix].concat())
    }

    /// Compiles the jobs that it lacks, in one run.
    pub(crate) fn fill(&self, peer: &Peer, jobs: impl Iterator<Item = ScriptJob>) -> Result<()> {
        let is_missing = |job: &ScriptJob| {
            !job.is_bytecode && !["", ".log"].iter().any(|suffix| self.output(job, suffix).exists())
        };
        let missing: BTreeMap<_, _> =
            jobs.filter(|job| is_missing(job)).map(|job| (Self::name(&job), job)).collect();
        if missing.is_empty() {
            return Ok(());
        }
        fs::create_dir_all(&self.0)?;
        let mut list = String::new();
        for (name, job) in &missing {
            fs::write(self.file(job, "hlsl"), &job.source)?;
            list += &format!("{name}\t{name}.hlsl\tmain\t{}\t{}\n", job.profile(), job.flags.join(" "));
        }
        let path = self.0.join(format!("jobs-{}.tsv", std::process::id()));
        fs::write(&path, list)?;
        let status = Command::new(&peer.script)
            .arg(self.1)
            .arg(&path)
            .arg("-o")
            .arg(&self.0)
            .stdout(Stdio::null())
            .status();
        fs::remove_file(path)?;
        let status = status.map_err(|error| format!("{}: {error}", peer.script.display()))?;
        // A job that hung in a run that otherwise worked is not waited for again.
        let has_worked = status.code().is_some()
            && self
                .0
                .read_dir()?
                .flatten()
                .any(|file| file.path().extension().is_some_and(|it| it == "dxbc" || it == "dxil"));
        for job in missing.values().filter(|job| has_worked && is_missing(job)) {
            fs::write(self.output(job, ".log"), "it crashed or timed out")?;
        }
        Ok(())
    }

    pub(crate) fn get(&self, job: &ScriptJob) -> std::result::Result<Vec<u8>, CompilerRefusal> {
        fs::read(self.output(job, "")).map_err(|_| {
            let log = fs::read_to_string(self.output(job, ".log")).unwrap_or_default();
            CompilerRefusal::fault(format!("{} gave no byte code: {log}", self.1))
        })
    }
}

/// The suite expects macros and unused registers to be treated as FXC treats them.
pub(crate) fn for_dxc(mut job: ScriptJob) -> ScriptJob {
    job.flags.extend(["-flegacy-macro-expansion", "-flegacy-resource-reservation"]);
    job
}
