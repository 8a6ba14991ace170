//! `cargo xtask mutants`: changes real shaders of model 6 a little, and has the validators check all that we accept.

use std::collections::HashSet;
use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;

use fastrand::Rng;
use umbrage::files::FileIncludes;
use umbrage::flags::{Arguments as Flags, Syntax};
use umbrage::{MessageStyle, NoIncludes, Source, Target};

use crate::jobs::Job;
use crate::peers::Peer;
use crate::{Result, in_parallel, read_text, selects};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A list with one job a line: name, file, entry point, profile and DXC's options, between tabs.
    jobs: PathBuf,
    /// The first seed.
    #[arg(long, default_value_t = 0)]
    from: u64,
    /// The number of mutants. The jobs take turns.
    #[arg(long, default_value_t = 1000)]
    count: u64,
    /// Only these seeds.
    #[arg(long, value_delimiter = ',', value_name = "SEED")]
    seeds: Vec<u64>,
    /// Only the jobs whose names hold one of these.
    #[arg(long, value_delimiter = ',', value_name = "TEXT")]
    only: Vec<String>,
    /// Gets each mutant that shows a fault, under a comment of its flags.
    #[arg(short, default_value = "target/mutants", value_name = "FOLDER")]
    output: PathBuf,
    #[command(flatten)]
    peer: Peer,
}

const SHIFTS: &str = "-fvk-t-shift 1000 all -fvk-s-shift 2000 all -fvk-u-shift 3000 all";
const ROUTES: [&str; 4] = ["", "-spirv", "-spirv -fvk-conventions=direct3d", "-wgsl"];
/// Most mutants get no further flag.
const VARIATIONS: [&str; 12] = ["-Od", "-Zi", "-Gis", "-Gfa", "-Gfp", "-Zpr", "", "", "", "", "", ""];

/// A token is replaced by another of its group.
const GROUPS: [&str; 9] = [
    "+ - * / % & | ^",
    "= += *= |= -= /=",
    "< > == != <= >= && ||",
    "float int uint bool half double min16float uint64_t min16int",
    "float2 float3 float4 int2 uint2 int3 uint3 uint4 half3 half4 bool2 double2 float2x2 float3x3 float4x4 float3x4",
    "in out inout const static precise",
    "x y z w xy xyz rgb zyx xx xyzw r a",
    "break continue return discard",
    "0 1 2 3 4 7 16 31 32 64 255 65536 4294967295 0.0 0.5 1.0 1e38",
];

fn tokens(text: &str) -> Vec<&str> {
    let class = |byte: u8| match byte {
        b'_' | 0x80.. => 1,
        _ if byte.is_ascii_alphanumeric() => 1,
        _ if b"+-*/%&|^=<>!".contains(&byte) => 2,
        _ => 0,
    };
    let runs = text.as_bytes().chunk_by(|&a, &b| class(a) == class(b) && class(a) != 0);
    runs.filter_map(|run| str::from_utf8(run).ok()).collect()
}

/// Makes one change, of a kind that often leaves a program valid. An entry point tends to be last, so most are near the end.
fn mutate(tokens: &mut Vec<&str>, random: &mut Rng) {
    let is_name = |token: &str| token.starts_with(char::is_alphabetic);
    for _ in 0..100 {
        let reach = [300, 1000, 4000, usize::MAX][random.usize(..4)].min(tokens.len());
        let at = tokens.len() - 1 - random.usize(..reach);
        let near = random.usize(at.saturating_sub(200)..=at);
        let token = if tokens[at].starts_with(char::is_numeric) { "0" } else { tokens[at] };
        if let Some(group) = GROUPS.iter().find(|group| group.split(' ').any(|it| it == token)) {
            tokens[at] = random.choice(Vec::from_iter(group.split(' '))).unwrap_or(token);
        } else if is_name(token) && is_name(tokens[near]) && random.u8(..4) == 0 {
            tokens[at] = tokens[near];
        } else if token == ";"
            && let Some(before) = tokens[..at].iter().rposition(|it| matches!(*it, ";" | "{" | "}"))
        {
            let statement = Vec::from_iter(tokens.drain(before + 1..=at));
            let earlier = tokens[..near.min(before)].iter().rposition(|it| matches!(*it, ";" | "{"));
            if let Some(earlier) = earlier.filter(|_| random.bool()) {
                tokens.splice(earlier + 1..=earlier, statement);
            }
        } else {
            continue;
        }
        return;
    }
}

/// A job whose source has been preprocessed.
struct Original {
    text: String,
    flags: String,
}

impl Original {
    fn of(job: &Job, folder: &Path) -> Option<Self> {
        let (path, mut words) = (folder.join(job.file), job.options_from(folder));
        words.extend(["-T", job.profile].map(str::to_owned));
        words.extend(["-E", job.entry].map(str::to_owned).into_iter().filter(|_| job.entry != "-"));
        let mut flags = Flags::parse(Syntax::Dxc, words.iter().map(String::as_str)).ok()?;
        flags.only_preprocesses = true;
        if job.options.contains("-fspv") || job.options.contains("-fvk") {
            flags.options.target = Target::Spirv;
        }
        let bytes = fs::read(&path).ok()?;
        let source = Source::new(path.display().to_string(), &bytes);
        let output = flags.compile(source, &mut FileIncludes::from(flags.search_path(&path))).output?;
        let text = String::from_utf8_lossy(&output.bytes);
        let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with("#line"));
        // These would only refuse more mutants. The root signature's macro has gone with the others.
        if let Some(at) = words.iter().position(|word| word == "-rootsig-define") {
            words.drain(at..at + 2);
        }
        words.retain(|word| word != "-WX" && !word.starts_with("-fspv-extension") && !word.starts_with("-I"));
        Some(Self { text: Vec::from_iter(lines).join("\n"), flags: words.join(" ") })
    }

    /// The mutant of a seed, and its flags for each route.
    fn mutant(&self, seed: u64) -> (String, [String; ROUTES.len()]) {
        let (mut random, mut tokens) = (Rng::with_seed(seed), tokens(&self.text));
        (0..random.usize(1..3)).for_each(|_| mutate(&mut tokens, &mut random));
        let variation = random.choice(VARIATIONS).unwrap_or_default();
        let environment = format!("-fspv-target-env=vulkan1.{}", random.u8(..4));
        let flags = ROUTES.map(|route| {
            let for_vulkan = if route.contains("spirv") { [&environment, SHIFTS] } else { ["", ""] };
            [route, for_vulkan[0], for_vulkan[1], &self.flags, variation].join(" ")
        });
        (tokens.concat(), flags)
    }
}

struct Checker<'a> {
    folder: &'a Path,
    hasher: RandomState,
    /// Many changes fall in code that is not reached, and give an output that has been checked.
    checked: Mutex<HashSet<u64>>,
}

impl Checker<'_> {
    /// Whether it compiles, or else our fault. DXIL is left in the folder, to be validated in one batch.
    fn check(&self, seed: u64, source: &[u8], words: &str) -> std::result::Result<bool, String> {
        let Ok(mut flags) = Flags::parse(Syntax::Dxc, words.split(' ')) else { return Ok(false) };
        flags.options.verify = true;
        let compile = || flags.compile(Source::new("mutant", source), &mut NoIncludes);
        let compilation = catch_unwind(std::panic::AssertUnwindSafe(compile)).map_err(|_| "a panic")?;
        let messages = compilation.messages(MessageStyle::Fxc);
        if let Some(fault) = messages.lines().find(|line| line.contains("a fault in Umbrage")) {
            return Err(fault.to_owned());
        }
        let Some(output) = compilation.output else { return Ok(false) };
        if !self.checked.lock().is_ok_and(|mut checked| checked.insert(self.hasher.hash_one(&output.bytes))) {
            return Ok(true);
        }
        if flags.options.target == Target::Spirv {
            let module = Vec::from_iter(output.bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes));
            let is_packed = words.contains("-fvk-use-scalar-layout") || words.contains("-fvk-use-dx-layout");
            // As in DXC, its default layout needs an extension on Vulkan 1.0.
            let is_relaxed = !words.contains("direct3d");
            let layout =
                is_packed.then_some("--scalar-block-layout").or(is_relaxed.then_some("--relax-block-layout"));
            umbrage_runner::validate_with(&module, flags.options.spirv.environment, layout)?;
        } else if flags.options.target != Target::Wgsl {
            fs::write(self.folder.join(format!("{seed}.dxil")), &output.bytes)
                .map_err(|it| it.to_string())?;
            let words = format!("-spirv -fspv-target-env=vulkan1.3 {SHIFTS}");
            self.check(seed, &output.bytes, &words).map_err(|fault| format!("from its DXIL: {fault}"))?;
        }
        Ok(true)
    }

    /// The seeds whose DXIL Microsoft's validator refuses, and why.
    fn invalid_dxil(&self, seeds: &[u64], peer: &Peer) -> Result<Vec<(u64, String)>> {
        let file = |seed: u64, extension: &str| self.folder.join(format!("{seed}.{extension}"));
        let seeds = Vec::from_iter(seeds.iter().copied().filter(|&seed| file(seed, "dxil").exists()));
        let list = self.folder.join("jobs.tsv");
        fs::write(&list, String::from_iter(seeds.iter().map(|seed| format!("{seed}\t-\t-\t-\t\n"))))?;
        let mut command = Command::new(&peer.script);
        command.arg("dxc-validate").arg(list).arg("--from").arg(self.folder).arg("-o").arg(self.folder);
        command.stdout(Stdio::null()).status().map_err(|it| format!("{}: {it}", peer.script.display()))?;
        let refused = seeds.into_iter().filter(|&seed| !file(seed, "signed").exists());
        Ok(refused
            .map(|seed| {
                let log = fs::read(file(seed, "signed.log")).unwrap_or_default();
                let log = String::from_utf8_lossy(&log);
                (seed, log.lines().find(|line| line.contains("error")).unwrap_or("no verdict").to_owned())
            })
            .collect())
    }
}

pub(crate) fn run(arguments: &Arguments) -> Result<bool> {
    let (list, sources) =
        (read_text(&arguments.jobs)?, std::path::absolute(&arguments.jobs)?.with_file_name(""));
    let mut jobs = Job::parse_list(&list)?;
    jobs.retain(|job| selects(&arguments.only, job.name));
    let originals = in_parallel(&jobs, |(), job| Original::of(job, &sources));
    let originals = Vec::from_iter(originals.into_iter().flatten());
    if originals.is_empty() {
        return Err("no job could be preprocessed".into());
    }
    let folder = std::path::absolute(&arguments.output)?.join("dxil");
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder)?;
    let checker = Checker { folder: &folder, hasher: RandomState::new(), checked: Mutex::default() };
    let range = (arguments.from..arguments.from + arguments.count).filter(|_| arguments.seeds.is_empty());
    let seeds = Vec::from_iter(range.chain(arguments.seeds.iter().copied()));
    let mutant = |seed: u64| originals[seed as usize % originals.len()].mutant(seed);
    let verdicts = in_parallel(&seeds, |(), &seed| {
        let (text, routes) = mutant(seed);
        routes.map(|words| checker.check(seed, text.as_bytes(), &words))
    });
    let mut faults = Vec::new();
    for (&seed, verdicts) in seeds.iter().zip(&verdicts) {
        faults.extend(
            verdicts.iter().enumerate().filter_map(|(route, it)| Some((seed, route, it.clone().err()?))),
        );
    }
    faults
        .extend(checker.invalid_dxil(&seeds, &arguments.peer)?.into_iter().map(|(seed, why)| (seed, 0, why)));
    for (seed, route, fault) in &faults {
        let ((text, routes), path) = (mutant(*seed), arguments.output.join(format!("{seed}-{route}.hlsl")));
        fs::write(&path, format!("//{}\n{text}", routes[*route].trim()))?;
        println!("{}: {}", path.display(), fault.lines().next().unwrap_or_default());
    }
    let accepted = verdicts.iter().filter(|routes| routes.contains(&Ok(true))).count();
    let outputs = checker.checked.lock().map_or(0, |checked| checked.len());
    println!("{accepted} of {} compile, to {outputs} distinct outputs; {} faults", seeds.len(), faults.len());
    Ok(faults.is_empty())
}
