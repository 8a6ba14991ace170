//! `shaders.toml`, and the jobs that it stands for.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use serde::Deserialize;
use umbrage::files;
use umbrage::interface::Conventions;

const MOST_JOBS: usize = 1 << 20;

/// One output, and the flags of FXC or DXC that make it.
pub(crate) struct BuildJob {
    pub(crate) file: PathBuf,
    pub(crate) output: PathBuf,
    pub(crate) flags: Vec<String>,
    /// How many of the flags all jobs of its shader have, and how many all of its permutation.
    shared_flags: [usize; 2],
}

impl BuildJob {
    fn shares(&self, other: &Self, level: usize) -> bool {
        self.file == other.file
            && self.flags[..self.shared_flags[level]] == other.flags[..other.shared_flags[level]]
    }

    /// Whether they differ only in their entry points, profiles, targets and permutations.
    pub(super) fn is_variant_of(&self, other: &Self) -> bool {
        self.shares(other, 0)
    }

    pub(super) fn has_permutation_of(&self, other: &Self) -> bool {
        self.shares(other, 1)
    }
}

pub(crate) struct BuildPlan {
    pub(crate) folder: PathBuf,
    pub(crate) jobs: Vec<BuildJob>,
    /// Each glob, and the files that it has matched.
    pub(crate) patterns: Vec<(String, Vec<PathBuf>)>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    output: Option<PathBuf>,
    #[serde(default)]
    defaults: ManifestShader,
    #[serde(default)]
    shader: Vec<toml::Spanned<ManifestShader>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table of a shader's settings")]
struct ManifestShader {
    file: Option<String>,
    name: Option<String>,
    profile: Option<String>,
    entry: Option<String>,
    /// Each entry point, and its profile.
    entries: BTreeMap<String, String>,
    targets: Option<Vec<ManifestTarget>>,
    conventions: Option<String>,
    defines: BTreeMap<String, ManifestValue>,
    permutations: BTreeMap<String, Vec<ManifestValue>>,
    include: Vec<String>,
    flags: Vec<String>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum ManifestTarget {
    Dxbc,
    Dxil,
    Spirv,
    Wgsl,
    Msl,
    Glsl,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a macro's value is a string, a number, true or false")]
enum ManifestValue {
    Switch(bool),
    Integer(i64),
    Float(f64),
    Text(String),
}

impl ManifestValue {
    /// `false` leaves the macro undefined.
    fn text(&self) -> Option<String> {
        match self {
            Self::Switch(is_defined) => is_defined.then(|| "1".to_owned()),
            Self::Integer(value) => Some(value.to_string()),
            Self::Float(value) => Some(format!("{value:?}")),
            Self::Text(text) => Some(text.clone()),
        }
    }
}

pub(crate) fn plan(path: &Path, bytes: &[u8]) -> Result<BuildPlan, String> {
    let text = umbrage::decode_text(bytes.into());
    let manifest: Manifest = toml::from_str(&text).map_err(|error| format!("{}: {error}", path.display()))?;
    let mut plan = BuildPlan {
        folder: manifest.output.unwrap_or_else(|| "out".into()),
        jobs: Vec::new(),
        patterns: Vec::new(),
    };
    for shader in &manifest.shader {
        plan.add(shader.get_ref(), &manifest.defaults).map_err(|why| {
            let line = text[..shader.span().start].matches('\n').count() + 1;
            format!("{}({line}): this shader {why}", path.display())
        })?;
    }
    Ok(plan)
}

/// In the order of their names. Letter case is ignored on every system, and hidden files are left out.
pub(crate) fn matching_files(pattern: &str) -> Result<Vec<PathBuf>, String> {
    let options = glob::MatchOptions {
        case_sensitive: false,
        require_literal_separator: true,
        require_literal_leading_dot: true,
    };
    let paths = glob::glob_with(pattern.trim_start_matches("./"), options)
        .map_err(|error| format!("has a bad glob: {error}"))?;
    let mut files: Vec<_> =
        paths.collect::<Result<_, _>>().map_err(|error| format!("has a glob that fails: {error}"))?;
    files.retain(|path| path.is_file());
    if files.is_empty() { Err(format!("has the glob `{pattern}`, which matches no file")) } else { Ok(files) }
}

/// A part of a file's name.
fn label(text: &str) -> String {
    text.replace(|letter: char| !letter.is_ascii_alphanumeric() && !"_-.+".contains(letter), "_")
}

impl BuildPlan {
    fn add(&mut self, shader: &ManifestShader, defaults: &ManifestShader) -> Result<(), String> {
        let both = [shader, defaults];
        let written = both.iter().find_map(|it| it.file.as_ref()).ok_or("has no `file`")?.replace('\\', "/");
        let name = both.iter().find_map(|it| it.name.as_deref()).map(|name| name.replace('\\', "/"));
        let found = files::locate(Path::new(&written));
        let Some(first_wildcard) = written.find(['*', '?', '[']).filter(|_| found.is_none()) else {
            let stem = Path::new(&written).file_stem().unwrap_or_default().to_string_lossy();
            return self.add_file(
                shader,
                defaults,
                found.unwrap_or_else(|| written.clone().into()),
                name.as_deref().unwrap_or(&stem),
            );
        };
        let fixed = Path::new(written[..first_wildcard].rsplit_once('/').map_or("", |parts| parts.0));
        let files = matching_files(&written)?;
        for file in &files {
            let below =
                file.components().skip(fixed.components().filter(|part| *part != Component::CurDir).count());
            let own = Path::new(name.as_deref().unwrap_or_default())
                .join(PathBuf::from_iter(below))
                .with_extension("");
            self.add_file(shader, defaults, file.clone(), &own.to_string_lossy())?;
        }
        self.patterns.push((written, files));
        Ok(())
    }

    fn add_file(
        &mut self,
        shader: &ManifestShader,
        defaults: &ManifestShader,
        file: PathBuf,
        name: &str,
    ) -> Result<(), String> {
        let both = [shader, defaults];
        let folders = Path::new(name).parent().unwrap_or(Path::new(name));
        if !folders.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            return Err(format!(
                "has the name `{name}`, which must be a path inside the output folder, with no `..`"
            ));
        }
        let targets = both.iter().find_map(|it| it.targets.as_deref()).unwrap_or(&[ManifestTarget::Dxbc]);

        let mut common: Vec<String> = defaults.flags.iter().chain(&shader.flags).cloned().collect();
        if let Some(name) = both.iter().find_map(|it| it.conventions.as_deref()) {
            let conventions = Conventions::from_name(name);
            conventions
                .ok_or_else(|| format!("has the conventions `{name}`, which are not `direct3d` or `dxc`"))?;
            common.push(format!("-fvk-conventions={name}"));
        }
        common.extend(
            both.iter().flat_map(|it| &it.include).map(|folder| format!("-I{}", folder.replace('\\', "/"))),
        );
        let permutations: BTreeMap<_, _> = defaults
            .permutations
            .iter()
            .filter(|it| !shader.defines.contains_key(it.0))
            .chain(&shader.permutations)
            .collect();
        let defines: BTreeMap<_, _> = defaults.defines.iter().chain(&shader.defines).collect();
        let fixed = defines.iter().filter(|(name, _)| !permutations.contains_key(*name));
        common.extend(fixed.filter_map(|(name, value)| Some(format!("-D{name}={}", value.text()?))));

        let entries = entries(shader, defaults)?;
        if let Some((name, _)) = permutations.iter().find(|(_, values)| values.is_empty()) {
            return Err(format!("has no values for `{name}`"));
        }
        let variants =
            permutations.values().fold(1, |count: usize, values| count.saturating_mul(values.len()));
        if variants.saturating_mul(entries.len() * targets.len()) > MOST_JOBS - self.jobs.len() {
            return Err(format!("passes the limit of {MOST_JOBS} outputs"));
        }
        for mut variant in 0..variants {
            let (mut flags, mut suffix) = (common.clone(), String::new());
            for (name, values) in &permutations {
                if let Some(text) = values[variant % values.len()].text() {
                    suffix += &label(&format!(".{name}-{text}"));
                    flags.push(format!("-D{name}={text}"));
                }
                variant /= values.len();
            }
            for (&(entry, profile), &target) in
                entries.iter().flat_map(|it| targets.iter().map(move |target| (it, target)))
            {
                let (extension, flag) = match target {
                    ManifestTarget::Dxbc if profile.starts_with("fx_") => ("fxb", None),
                    ManifestTarget::Dxbc => ("dxbc", None),
                    ManifestTarget::Dxil => ("dxil", Some("-dxil")),
                    ManifestTarget::Spirv => ("spv", Some("-spirv")),
                    ManifestTarget::Wgsl => ("wgsl", Some("-wgsl")),
                    ManifestTarget::Msl => ("metal", Some("-msl")),
                    ManifestTarget::Glsl => ("glsl", Some("-glsl")),
                };
                let own = ["-T", profile]
                    .into_iter()
                    .chain(entry.into_iter().flat_map(|it| ["-E", it]))
                    .chain(flag);
                let entry = entry.map(|entry| label(&format!(".{entry}"))).unwrap_or_default();
                // With one kind of slash, a build reports the same on every system.
                let output = self.folder.join(format!("{name}{entry}{suffix}.{extension}"));
                self.jobs.push(BuildJob {
                    file: file.clone(),
                    shared_flags: [common.len(), flags.len()],
                    output: umbrage::files::portable_name(&output).into(),
                    flags: flags.iter().cloned().chain(own.map(str::to_owned)).collect(),
                });
            }
        }
        Ok(())
    }
}

/// Each entry point, if it is named, and its profile.
fn entries<'m>(
    shader: &'m ManifestShader,
    defaults: &'m ManifestShader,
) -> Result<Vec<(Option<&'m str>, &'m str)>, String> {
    let is_single = shader.entry.is_some() || shader.profile.is_some();
    let table = if is_single || !shader.entries.is_empty() { &shader.entries } else { &defaults.entries };
    if table.is_empty() {
        let profile =
            shader.profile.as_ref().or(defaults.profile.as_ref()).ok_or("has no `profile` or `entries`")?;
        Ok(vec![(shader.entry.as_deref().or(defaults.entry.as_deref()), profile)])
    } else if is_single {
        Err("has `entries`, so it cannot have `entry` or `profile`".to_owned())
    } else {
        Ok(table.iter().map(|(entry, profile)| (Some(&**entry), &**profile)).collect())
    }
}
