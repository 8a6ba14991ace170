//! The jobs of a file that no manifest names. Each guess is tried, so a wrong one shows no false errors.

use std::path::Path;

use umbrage_hlsl::{Symbol, SymbolClass};

use crate::Job;
use crate::project::Project;

/// A profile that checks a whole file with no entry point, and the flags that go with it. The likeliest come first.
const LANGUAGES: &[(&str, &[&str])] = &[
    ("lib_6_8", &[]),
    ("lib_6_8", &["-enable-16bit-types"]),
    ("lib_6_8", &["-HV", "2018"]),
    ("fx_5_0", &[]),
    ("fx_2_0", &[]),
];
const STAGES: [&str; 8] = ["ps", "vs", "cs", "ms", "as", "gs", "hs", "ds"];
const MOST_ENTRY_POINTS: usize = 4;

fn may_be_entry_point(symbol: &Symbol) -> bool {
    let name = symbol.name.to_ascii_lowercase();
    symbol.class == SymbolClass::Function && (name.contains("main") || STAGES.contains(&&*name))
}

/// There is at least one.
pub(crate) fn jobs(project: &Project, file: &Path) -> Vec<Job> {
    let text = project.documents.0.get(file).map_or("", |open| &open.text);
    let folders = file
        .ancestors()
        .skip(2)
        .filter(|folder| project.root.as_ref().is_some_and(|root| folder.starts_with(root)));
    let common = Vec::from_iter(folders.map(|folder| format!("-I{}", folder.display())));
    let job = |profile: &str, flags: &[&str]| Job {
        file: file.to_owned(),
        flags: [&["-T", profile], flags]
            .concat()
            .into_iter()
            .map(str::to_owned)
            .chain(common.clone())
            .collect(),
        folder: file.parent().unwrap_or(file).to_owned(),
    };
    let errors = |job: &Job| {
        let compiled = project.compiler.compile(job, &project.documents);
        compiled.map_or(usize::MAX, |(_, diagnostics)| diagnostics.iter().filter(|it| it.is_error()).count())
    };
    let is_effect =
        file.extension().is_some_and(|it| it.eq_ignore_ascii_case("fx")) && text.contains("technique");
    let mut best = (usize::MAX, LANGUAGES[0]);
    for &(profile, flags) in LANGUAGES.iter().filter(|row| row.0.starts_with("fx") || !is_effect) {
        // An effect with no technique has that one error, which says nothing of its language.
        if best.0 > 0 && (is_effect || profile.starts_with("lib")) {
            best = std::cmp::min_by_key(best, (errors(&job(profile, flags)), (profile, flags)), |it| it.0);
        }
    }
    let (count, (profile, flags)) = best;
    let (whole, target) = (job(profile, flags), if text.contains("vk::") { "-spirv" } else { "-dxil" });
    let symbols = project.index(&whole).map(|index| index.symbols).unwrap_or_default();
    let entry_points =
        symbols.iter().rev().filter(|it| may_be_entry_point(it) && !is_effect).take(MOST_ENTRY_POINTS);
    let mut found = Vec::from_iter(entry_points.filter_map(|entry| {
        let newer =
            STAGES.map(|stage| job(&format!("{stage}_6_8"), &[flags, &["-E", &entry.name, target]].concat()));
        let older = ["ps_5_0", "vs_5_0", "cs_5_0"].map(|profile| job(profile, &["-E", &entry.name, "-Gec"]));
        newer.into_iter().chain(older).find(|job| errors(job) == 0)
    }));
    if found.is_empty() || count == 0 && target == "-dxil" {
        found.push(whole);
    }
    found
}
