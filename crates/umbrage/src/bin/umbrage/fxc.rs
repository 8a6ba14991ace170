//! The command line of `fxc.exe`, with DXC's flags for SPIR-V.

use std::ffi::OsString;
use std::path::Path;

use umbrage::container::Part;
use umbrage::interface::RegisterClass;
use umbrage::{Dialect, Environment, FlowControl, Optimisation, RootSignatureVersion, Shift, Target};

use crate::messages::MessageFormat;
use crate::request::CompileRequest;
use crate::{CommandResult, Failure};
use umbrage::files;
use umbrage::files::{STANDARD_STREAM, write_all};

#[derive(Clone, Copy)]
enum FlagAction {
    Switch(fn(&mut CompileRequest<'_>)),
    /// Takes a value, joined to the flag, after a colon, or as the next argument.
    Value(&'static str, for<'a> fn(&mut CompileRequest<'a>, &'a str)),
    Checked(&'static str, fn(&mut CompileRequest<'_>, &str) -> CommandResult),
    Shift,
    Help,
    NoEffect,
    Unsupported,
}

use FlagAction::{Checked, NoEffect, Switch, Unsupported, Value};

/// Each row has its spellings, apart by spaces, and its line of help.
#[rustfmt::skip]
const FLAGS: &[(&str, FlagAction, &str)] = &[
    ("T", Value("PROFILE", |r, it| r.profile = Some(it)), "the stage and model, such as ps_5_0"),
    ("E", Value("NAME", |r, it| r.options.entry_point = it), "the entry point, if not main"),
    ("D", Value("NAME[=VALUE]", |r, it| r.defines.push(it)), "define a macro"),
    ("I", Value("FOLDER", |r, it| r.include_folders.push(Path::new(it))), "look for includes here too"),
    ("Fo", Value("FILE", |r, it| r.object = Some(Path::new(it))), "write the code"),
    ("Fc", Value("FILE", |r, it| r.listing = Some(Path::new(it))), "write a listing"),
    ("Fx", Value("FILE", |r, it| (r.listing, r.list_options.offsets) = (Some(Path::new(it)), true)), "one with offsets"),
    ("Ni", Switch(|r| r.list_options.numbered = true), "number a listing's instructions"),
    ("No", Switch(|r| r.list_options.offsets = true), "give their offsets"),
    ("Lx", Switch(|r| r.list_options.numbers = umbrage::Numbers::Hexadecimal), "list constants in hexadecimal"),
    ("Fh", Value("FILE", |r, it| r.header = Some(Path::new(it))), "write a C header"),
    ("Vn", Value("NAME", |r, it| r.header_variable = Some(it)), "the header's variable, if not g_ENTRY"),
    ("Fe", Value("FILE", |r, it| r.message_file = Some(Path::new(it))), "write errors and warnings here too"),
    ("P", Value("FILE", |r, it| r.preprocessed = Some(Path::new(it))), "only preprocess"),
    ("dumpbin", Switch(|r| r.is_compiled = true), "the input is byte code"),
    ("MF", Value("FILE", |r, it| r.dependency_file = Some(Path::new(it))), "write a Make rule of the files read"),
    ("Vi", Switch(|r| r.shows_includes = true), "print each included file"),
    ("Od", Switch(|r| r.options.optimisation = Optimisation::Skip), "do not optimise"),
    ("O0", Switch(|r| r.options.optimisation = Optimisation::Level0), "optimisation level 0"),
    ("O1", Switch(|r| r.options.optimisation = Optimisation::Level1), "level 1, the default"),
    ("O2", Switch(|r| r.options.optimisation = Optimisation::Level2), "level 2"),
    ("O3", Switch(|r| r.options.optimisation = Optimisation::Level3), "level 3"),
    ("WX", Switch(|r| r.options.warnings_are_errors = true), "fail on a warning"),
    ("no-warnings", Switch(|r| r.hides_warnings = true), "print only errors"),
    ("Vd", Switch(|r| r.options.skip_validation = true), "lift Direct3D 9's limits on slots and dependent reads"),
    ("Zi", Switch(|r| r.options.debug = true), "names and line numbers in SPIR-V"),
    ("Zpr", Switch(|r| r.options.row_major = Some(true)), "matrices are row-major"),
    ("Zpc", Switch(|r| r.options.row_major = Some(false)), "matrices are column-major, the default"),
    ("Gec", Switch(|r| r.options.dialect = Dialect::Compatible), "allow what only Direct3D 9 had"),
    ("Ges", Switch(|r| r.options.dialect = Dialect::Strict), "refuse Direct3D 9's syntax"),
    ("Gch", Switch(|r| r.options.effect.is_child = true), "an effect's shared parameters come from a pool"),
    ("Gis", Switch(|r| r.options.ieee_strict = true), "keep floating-point arithmetic as written"),
    ("Gpp", Switch(|r| r.options.partial_precision = true), "partial precision in pixel models 2 and 3"),
    ("Gfa", Switch(|r| r.options.flow_control = FlowControl::Avoid), "avoid branches"),
    ("Gfp", Switch(|r| r.options.flow_control = FlowControl::Prefer), "prefer branches"),
    ("Qstrip_reflect", Switch(|r| strip(r, Part::Reflection)), "leave out reflection data"),
    ("Qstrip_rootsignature", Switch(|r| strip(r, Part::RootSignature)), "leave out the root signature"),
    ("Qstrip_debug", Switch(|r| strip(r, Part::Debug)), "leave out debug data"),
    ("Qstrip_priv", Switch(|r| strip(r, Part::Private)), "leave out private data"),
    ("setprivate", Value("FILE", |r, it| r.edits.set_private = Some(Path::new(it))), "add this as private data"),
    ("getprivate", Value("FILE", |r, it| r.private_data = Some(Path::new(it))), "write the private data"),
    ("setrootsignature", Value("FILE", |r, it| r.edits.set_root_signature = Some(Path::new(it))), "add its root signature"),
    ("verifyrootsignature", Value("FILE", |r, it| r.edits.verify_root_signature = Some(Path::new(it))), "check against it"),
    ("extractrootsignature", Switch(|r| r.edits.extracts_root_signature = true), "the output is the root signature"),
    ("force_rootsig_ver", Checked("PROFILE", root_signature_version), "rootsig_1_0 or rootsig_1_1"),
    ("res_may_alias", Switch(|r| r.options.resources_may_alias = true), "let two resources be the same memory"),
    ("enable_unbounded_descriptor_tables", Switch(|r| r.options.unbounded_tables = true), "allow unbounded arrays"),
    ("all_resources_bound", Switch(|r| r.options.all_resources_bound = true), "promise that all is bound"),
    ("spirv", Switch(|r| r.options.target = Target::Spirv), "write SPIR-V"),
    ("fspv-target-env=", Checked("ENVIRONMENT", environment), "vulkan1.1, vulkan1.2 or vulkan1.3"),
    ("fspv-entrypoint-name=", Value("NAME", |r, it| r.options.spirv.entry_point = Some(it.into())), "if not main"),
    ("fvk-invert-y", Switch(|r| r.options.spirv.invert_y = true), "negate the y of the position"),
    ("fvk-b-shift fvk-t-shift fvk-s-shift fvk-u-shift", FlagAction::Shift, "add to bindings in a space, or in `all`"),
    ("? help -help", FlagAction::Help, "print this"),
    ("nologo Cc Op Gdp Zsb Zss LD MD fvk-use-dx-layout", NoEffect, "no effect"),
    ("Fd", Value("FILE", |r, _| r.wants_debug_file = true), "warns: no debug file is written"),
    ("Fl compress decompress matchUAVs mergeUAVs shtemplate", Unsupported, "not supported"),
];

fn strip(request: &mut CompileRequest<'_>, part: Part) {
    request.edits.strip.push(part);
}

fn root_signature_version(request: &mut CompileRequest<'_>, text: &str) -> CommandResult {
    let version = RootSignatureVersion::from_profile(text);
    request.options.root_signature_version =
        version.ok_or(format!("`{text}` is not rootsig_1_0 or rootsig_1_1"))?;
    Ok(())
}

fn environment(request: &mut CompileRequest<'_>, text: &str) -> CommandResult {
    let environment = Environment::from_name(text);
    request.options.spirv.environment =
        environment.ok_or(format!("`{text}` is not vulkan1.1, 1.2 or 1.3"))?;
    Ok(())
}

pub(crate) fn shift(class: &str, amount: &str, space: &str) -> CommandResult<Shift> {
    let number = |text: &str| text.parse().map_err(|_| format!("a shift needs whole numbers, not `{text}`"));
    Ok(Shift {
        class: RegisterClass::from_name(class).ok_or(format!("`{class}` is not b, t, s or u"))?,
        amount: number(amount)?,
        space: (space != "all").then(|| number(space)).transpose()?,
    })
}

pub(crate) fn run(arguments: &[OsString]) -> CommandResult {
    let mut words = Vec::new();
    for argument in &arguments[1..] {
        let word = argument
            .to_str()
            .ok_or_else(|| format!("the argument `{}` is not Unicode", argument.display()))?;
        match word.strip_prefix('@') {
            Some(file) => {
                words.extend(split_words(&umbrage::decode_text(files::read(Path::new(file))?.into())))
            }
            None => words.push(word.to_owned()),
        }
    }
    use_forward_slashes(&mut words);
    match parse(&words)? {
        Some(mut request) => {
            // As in FXC, these need no `/dumpbin`.
            request.is_compiled |= request.profile.is_none() && request.edits.needs_byte_code();
            if request.products().next().is_none() && request.edits.verify_root_signature.is_none() {
                request.listing = Some(Path::new(STANDARD_STREAM));
            }
            request.run()
        }
        None => Ok(write_all(&[(Path::new(STANDARD_STREAM), help().as_bytes())])?),
    }
}

/// Scripts for Windows part folders with backslashes. Only a macro's text can mean one as it stands.
fn use_forward_slashes(words: &mut [String]) {
    let mut is_macro = false;
    for word in words {
        let define = find_flag(word).filter(|flag| flag.0 == "D").map(|flag| flag.2.is_none());
        if !is_macro && define.is_none() && word.contains('\\') && !Path::new(word).exists() {
            *word = word.replace('\\', "/");
        }
        is_macro = !is_macro && define == Some(true);
    }
}

/// Flags that say how to compile, and name no file to read or write.
pub(crate) fn parse_compiling_flags(words: &[String]) -> CommandResult<CompileRequest<'_>> {
    let names_files = |request: &CompileRequest<'_>| {
        let others = [request.input, request.message_file, request.dependency_file].into_iter().flatten();
        request.products().chain(others).chain(request.edits.inputs()).next().is_some()
    };
    let request = parse(words)?.filter(|request| !names_files(request));
    Ok(request.ok_or("`flags` may say only how to compile, and each flag's value is a string of its own")?)
}

/// The arguments in a response file, where double quotes keep spaces.
fn split_words(text: &str) -> Vec<String> {
    let mut is_quoted = false;
    let words = text.split(|char: char| {
        is_quoted ^= char == '"';
        char.is_whitespace() && !is_quoted
    });
    words.filter(|word| !word.is_empty()).map(|word| word.replace('"', "")).collect()
}

/// `None` asks for help.
fn parse(words: &[String]) -> CommandResult<Option<CompileRequest<'_>>> {
    let mut request = CompileRequest::new(MessageFormat::Fxc);
    let mut words = words.iter().map(String::as_str);
    while let Some(word) = words.next() {
        let Some((name, action, mut joined)) = find_flag(word) else {
            if word.starts_with('-') && word != STANDARD_STREAM {
                return Err(unknown_flag(word));
            }
            if let Some(first) = request.input.replace(Path::new(word)) {
                let mut both = first.to_str().into_iter().chain([word]);
                if let Some(flag) = both.find(|word| looks_like_flag(word)) {
                    return Err(unknown_flag(flag));
                }
                return Err(
                    format!("`{}` and `{word}` are both taken as the input file", first.display()).into()
                );
            }
            continue;
        };
        let mut value =
            || joined.take().or_else(|| words.next()).ok_or_else(|| format!("`{word}` needs a value"));
        match action {
            Switch(set) => set(&mut request),
            Value(_, set) => set(&mut request, value()?),
            Checked(_, set) => set(&mut request, value()?)?,
            FlagAction::Shift => {
                request.options.spirv.shifts.push(shift(&name["fvk-".len()..][..1], value()?, value()?)?)
            }
            FlagAction::Help => return Ok(None),
            NoEffect => {}
            Unsupported => return Err(format!("not supported: the flag `{word}`").into()),
        }
    }
    Ok(Some(request))
}

fn unknown_flag(word: &str) -> Failure {
    format!("unknown flag `{word}`; `umbrage fxc /?` lists them").into()
}

/// `/Zq` could be a path, but is more likely a slip.
fn looks_like_flag(word: &str) -> bool {
    word.strip_prefix('/').is_some_and(|name| !name.contains(['/', '.'])) && !Path::new(word).exists()
}

/// A flag's own spelling, its action, and any value joined to it.
fn find_flag(word: &str) -> Option<(&'static str, FlagAction, Option<&str>)> {
    let text = word.strip_prefix(['-', '/'])?;
    let mut flags =
        FLAGS.iter().flat_map(|&(names, action, _)| names.split(' ').map(move |name| (name, action)));
    if let Some((name, action)) = flags.clone().find(|(name, _)| name.eq_ignore_ascii_case(text)) {
        return Some((name, action, None));
    }
    // The longest spelling wins, since `-force_rootsig_ver` also starts as `-Fo` does.
    let (name, action, value) = (&mut flags)
        .filter(|(_, action)| matches!(action, Value(..) | Checked(..) | FlagAction::Shift))
        .filter_map(|(name, action)| {
            let (start, value) = text.split_at_checked(name.len())?;
            start.eq_ignore_ascii_case(name).then_some((name, action, value))
        })
        .max_by_key(|(name, ..)| name.len())?;
    // `/tmp/a.hlsl` is a path, not `/T` with a value.
    let takes_path = matches!(action, Value("FILE" | "FOLDER", _));
    let has_slash = value.split('=').next().is_some_and(|it| it.contains('/'));
    let is_path = word.starts_with('/') && (has_slash && !takes_path || Path::new(word).is_file());
    // Only a colon right after the flag is a separator, so `/FoC:\a.cso` keeps its drive.
    let value = value.strip_prefix(':').unwrap_or(value);
    (!is_path).then_some((name, action, Some(value).filter(|value| !value.is_empty())))
}

fn help() -> String {
    let rows = FLAGS.iter().map(|&(names, action, help)| {
        let values = match action {
            Value(value, _) | Checked(value, _) => value,
            FlagAction::Shift => "AMOUNT SPACE",
            _ => "",
        };
        let names: Vec<_> = names.split(' ').map(|name| format!("/{name}")).collect();
        format!("  {:28} {help}\n", format!("{} {values}", names.join(" ")).replace("= ", "="))
    });
    let usage = "Usage: umbrage fxc [FLAGS] [@FILE] FILE\n\nFlags start with / or -, in any letter case.\n\n";
    usage.to_owned() + &rows.collect::<String>()
}

/// The shifts of a list of classes, amounts and spaces.
pub(crate) fn shifts(words: &[String]) -> CommandResult<Vec<Shift>> {
    words.as_chunks().0.iter().map(|[class, amount, space]| shift(class, amount, space)).collect()
}
