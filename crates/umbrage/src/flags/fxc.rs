//! The flags that only FXC has, or that mean something else to DXC.

use std::path::Path;

use super::Arguments;
use super::parse::Flag;
use super::parse::FlagAction::{NoEffect, Switch, Unsupported, Value};
use crate::{Diagnostic, Dialect, Severity, Span};

#[rustfmt::skip]
pub(super) const FLAGS: &[Flag] = &[
    (&["Fx"], Value("FILE", |a, it| (a.listing, a.list_options.offsets) = (Some(Path::new(it)), true)), "write a listing with offsets"),
    (&["Fd"], Value("FILE", |a, _| warn_of_debug_file(a)), "warns: no debug file is written"),
    (&["P"], Value("FILE", |a, it| (a.preprocessed, a.only_preprocesses) = (Some(Path::new(it)), true)), "only preprocess"),
    (&["Gec"], Switch(|a| a.options.dialect = Dialect::Compatible), "allow what only Direct3D 9 had"),
    (&["Ges"], Switch(|a| a.options.dialect = Dialect::Strict), "refuse Direct3D 9's syntax"),
    (&["Gch"], Switch(|a| a.options.effect.is_child = true), "an effect's shared parameters come from a pool"),
    (&["Gpp"], Switch(|a| a.options.partial_precision = true), "partial precision in pixel models 2 and 3"),
    (&["enable_unbounded_descriptor_tables"], Switch(|a| a.options.unbounded_tables = true), "allow unbounded arrays"),
    (&["Op"], Switch(|a| a.options.no_preshaders = true), "an effect's shaders get no preshaders"),
    (&["Gdp", "LD", "MD"], NoEffect, "no effect"),
    (&["Fl", "compress", "decompress", "matchUAVs", "mergeUAVs", "shtemplate"], Unsupported, "not supported"),
];

fn warn_of_debug_file(arguments: &mut Arguments<'_>) {
    let error = Diagnostic::unsupported(Span::NONE, "debug files, so `/Fd` writes nothing");
    arguments.remarks.push(Diagnostic { severity: Severity::Warning, ..error });
}
