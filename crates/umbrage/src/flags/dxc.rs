//! The flags that only DXC has, or that mean something else to FXC.

use std::path::Path;

use super::parse::FlagAction::{Checked, NoEffect, Several, Switch, Unsupported, Value};
use super::parse::{Flag, Outcome};
use super::{Arguments, Question};
use crate::container::SideOutput;
use crate::spirv::Denormals;
use crate::{Diagnostic, HlslVersion, Model, Optimisation, Profile, Span, codes};

#[rustfmt::skip]
pub(super) const FLAGS: &[Flag] = &[
    (&["HV"], Checked("VERSION", hlsl_version), "2016, 2017, 2018, 2021 (the default) or 202x"),
    (&["enable-16bit-types"], Switch(|a| a.options.native_16_bit_types = true), "half and its kin have 16 bits"),
    (&["flegacy-macro-expansion"], Switch(|a| a.options.legacy_macro_expansion = true), "expand the operands of ## first"),
    (&["flegacy-resource-reservation"], Switch(|a| a.options.legacy_resource_reservation = true), "keep the registers of unused resources free"),
    (&["Gec"], Switch(compatibility_mode), "HLSL 2016, with stores to uniforms"),
    (&["W"], Value("[no-]WARNING", |a, it| a.warnings.push(it)), "turn a warning on or off"),
    (&["Werror"], Switch(|a| a.options.warnings_are_errors = true), "as -WX"),
    (&["denorm"], Checked("MODE", denormals), "any, preserve or ftz, for floats of 32 bits"),
    (&["validator-version"], Checked("VERSION", validator_version), "write DXIL for a runtime that knows only this version, such as 1.6"),
    (&["ffinite-math-only"], Switch(|a| a.options.spirv.finite_floats = true), "no float is NaN or infinite"),
    (&["P"], Switch(|a| a.only_preprocesses = true), "only preprocess"),
    (&["Fre"], Value("FILE", |a, it| side_file(a, SideOutput::Reflection, it)), "write DXIL's reflection data here too"),
    (&["Frs"], Value("FILE", |a, it| side_file(a, SideOutput::RootSignature, it)), "write the root signature here too"),
    (&["Fsh"], Value("FILE", |a, it| side_file(a, SideOutput::Hash, it)), "write the shader's hash"),
    (&["Fd"], Value("FILE", |a, it| side_file(a, SideOutput::DebugFile, it)), "write the debug data of -Zi here too; a folder ends in a slash"),
    (&["Zs"], Switch(|a| a.options.debug = true), "as -Zi"),
    (&["M"], Switch(|a| (a.only_lists_dependencies, a.only_preprocesses) = (true, true)), "only print a Make rule, or write it to the file of -MF"),
    (&["Fi"], Value("FILE", |a, it| a.preprocessed = Some(Path::new(it))), "where -P writes, if not the input's name with .i"),
    (&["Po"], Value("FILE", |a, it| (a.preprocessed, a.only_preprocesses) = (Some(Path::new(it)), true)), "-P and -Fi in one"),
    (&["MD"], Switch(|a| a.wants_dependencies = true), "write a Make rule, to the input's name with .d unless -MF is given"),
    (&["H"], Switch(|a| a.shows_includes = true), "as -Vi"),
    (&["fcgl"], Switch(|a| a.options.optimisation = Optimisation::Skip), "as -Od"),
    (&["encoding"], Checked("NAME", encoding), "only utf8"),
    (&["exports"], Value("[NAME=]FUNCTION;...", |a, it| a.options.library.exports.push(it)), "export only these from a library"),
    (&["export-shaders-only"], Switch(|a| a.options.library.shaders_only = true), "export no plain functions"),
    (&["default-linkage"], Checked("KIND", linkage), "internal or external, for functions without `export`"),
    (&["enable-payload-qualifiers"], Switch(|a| a.options.library.payload_qualifiers = Some(true)), "the default from model 6.7 on"),
    (&["disable-payload-qualifiers"], Switch(|a| a.options.library.payload_qualifiers = Some(false)), "ignore them"),
    (&["-version"], Switch(|a| a.question = Some(Question::Version)), "print the version"),
    (&["Ges", "Qembed_debug", "Qsource_in_debug_module", "Qkeep_reflect_in_dxil", "Qstrip_reflect_from_dxil", "Qunused-arguments",
       "pack-prefix-stable", "pack_prefix_stable", "no-legacy-cbuf-layout", "not_use_legacy_cbuf_load",
       "enable-lifetime-markers", "disable-lifetime-markers", "force-zero-store-lifetimes", "fnew-inlining-behavior", "fdisable-loc-tracking", "fno-finite-math-only",
       "fdiagnostics-show-option", "fno-diagnostics-show-option", "fdiagnostics-color", "fdiagnostics-color=", "fdiagnostics-format=",
       "fdiagnostics-show-category=", "ferror-limit=", "Oconfig=", "-all-warnings", "verbose", "v"], NoEffect, "no effect"),
    (&["rootsig-define"], Value("MACRO", |a, it| a.options.root_signature_macro = Some(it)), "the macro that holds the root signature"),
    (&["opt-enable", "opt-disable", "memdep-block-scan-limit"],
        Value("VALUE", |_, _| {}), "no effect"),
    (&["opt-select"], Several("NAME VALUE", |_, _| Ok(())), "no effect"),
    (&["link", "recompile", "metal", "pack-optimized", "pack_optimized", "precise-output", "ignore-line-directives",
       "import-binding-table", "binding-table-define", "ast-dump", "Odump", "external", "external-fn", "verify", "ftime-report", "ftime-trace",
       "ftime-trace=", "Qpdb_in_private"], Unsupported, "not supported"),
];

/// DXC has no model below 6.
pub(super) fn promote_profile(arguments: &mut Arguments<'_>) {
    const PROMOTED: [&str; 6] = ["vs_6_0", "hs_6_0", "ds_6_0", "gs_6_0", "ps_6_0", "cs_6_0"];
    arguments.options.profile.model = Model::V6_0;
    let profile = arguments.profile.and_then(|text| text.parse::<Profile>().ok());
    if let Some(old) = profile.filter(|profile| profile.model < Model::V6_0) {
        let new = PROMOTED[old.stage as usize];
        let message = format!("{old} is compiled as {new}, since DXC has no model below 6");
        arguments.remarks.push(Diagnostic::warning(codes::UNKNOWN_PROFILE, Span::NONE, message));
        arguments.profile = Some(new);
    }
}

fn side_file<'a>(arguments: &mut Arguments<'a>, output: SideOutput, path: &'a str) {
    arguments.side_files[output as usize] = Some(Path::new(path));
}

fn hlsl_version(arguments: &mut Arguments<'_>, text: &str) -> Outcome {
    arguments.options.hlsl_version = HlslVersion::from_name(text)
        .ok_or_else(|| format!("`{text}` is no version of HLSL: 2016, 2017, 2018, 2021 or 202x"))?;
    Ok(())
}

fn linkage(arguments: &mut Arguments<'_>, text: &str) -> Outcome {
    let is_external = ["internal", "external"].iter().position(|&kind| kind == text).map(|at| at == 1);
    arguments.options.library.external_linkage =
        Some(is_external.ok_or_else(|| format!("`{text}` is not internal or external"))?);
    Ok(())
}

fn compatibility_mode(arguments: &mut Arguments<'_>) {
    arguments.options.hlsl_version = HlslVersion::V2016;
    arguments.options.writable_uniforms = true;
}

fn denormals(arguments: &mut Arguments<'_>, text: &str) -> Outcome {
    arguments.options.spirv.denormals[1] = match text {
        "any" => None,
        "preserve" => Some(Denormals::Preserve),
        "ftz" => Some(Denormals::Flush),
        _ => return Err(format!("`{text}` is not any, preserve or ftz")),
    };
    arguments.options.dxil.keeps_denormals =
        arguments.options.spirv.denormals[1].map(|it| it == Denormals::Preserve);
    Ok(())
}

fn validator_version(arguments: &mut Arguments<'_>, text: &str) -> Outcome {
    let minor = text.strip_prefix("1.").and_then(|minor| minor.parse().ok()).filter(|&minor| minor <= 9);
    arguments.options.dxil.validator_version =
        Some(minor.ok_or_else(|| format!("`{text}` is no version of the validator: 1.0 to 1.9"))?);
    Ok(())
}

fn encoding(_: &mut Arguments<'_>, text: &str) -> Outcome {
    if text.eq_ignore_ascii_case("utf8") {
        Ok(())
    } else {
        Err(format!("not supported: the encoding `{text}`"))
    }
}
