//! Which warnings are shown, hidden or made errors: by FXC's `#pragma warning`, and by DXC's `-W` flags and
//! `#pragma dxc diagnostic`.

use rustc_hash::{FxHashMap, FxHashSet};
use umbrage_base::{Diagnostic, Rule, Severity, Sources, Span, codes, named_enum};

use crate::Options;

named_enum! {
    pub(super) enum Action {
        Default = "default",
        Disable = "disable",
        Error = "error",
        Once = "once",
    }
}

/// A warning in DXC's HLSL: its code, its name and those of the groups that hold it, and what becomes of it by default.
/// One that only FXC gives has no name.
const NAMED_WARNINGS: &[(u16, &[&str], Action)] = &[
    (codes::AMBIGUOUS_SHIFT, &["ambig-lit-shift"], Action::Default),
    (codes::BAD_PRAGMA, &["unknown-pragmas"], Action::Default),
    (codes::CHANGED_LITERAL, &["literal-conversion", "conversion"], Action::Default),
    (codes::EFFECT_SYNTAX, &["effects-syntax"], Action::Default),
    (codes::EMPTY_DECLARATION, &["missing-declarations"], Action::Default),
    (codes::EXTRA_TOKENS, &["extra-tokens"], Action::Default),
    (codes::IGNORED_ATTRIBUTE, &["unknown-attributes", "ignored-attributes", "attributes"], Action::Default),
    (codes::LOOP_VARIABLE_REDEFINED, &["for-redefinition"], Action::Default),
    (codes::MACRO_REDEFINED, &["macro-redefined"], Action::Default),
    (codes::MISSING_RETURN, &["return-type"], Action::Error),
    (codes::PRECISION_LOSS, &["conversion"], Action::Default),
    (codes::SIGNED_COMPARISON, &["sign-compare"], Action::Disable),
    (codes::TRUNCATION, &["conversion"], Action::Default),
    (codes::UNINITIALISED, &["uninitialized"], Action::Disable),
    (codes::UNUSED_COMPARISON, &["unused-comparison", "unused-value", "unused"], Action::Default),
    (codes::UNUSED_VALUE, &["unused-value", "unused"], Action::Default),
    (codes::WARNING_DIRECTIVE, &["#warnings"], Action::Default),
    (codes::COMMA_DROPS_VALUE, &["comma-in-init"], Action::Disable),
    (codes::FLOAT_DIVISION_BY_ZERO, &[], Action::Disable),
    (codes::GRADIENT_IN_DIVERGENT_LOOP, &[], Action::Disable),
    (codes::GROUPSHARED_IGNORED, &[], Action::Disable),
    (codes::NEGATED_UNSIGNED, &[], Action::Disable),
    (codes::OUT_OF_BOUNDS, &[], Action::Disable),
    (codes::PARTIAL_OUTPUT, &[], Action::Disable),
    (codes::TRIVIAL_LOOP, &[], Action::Disable),
    (codes::UNROLLED_FOR_GRADIENT, &[], Action::Disable),
    (codes::UNROLLED_FOR_INDEX, &[], Action::Disable),
    (codes::UNROLLED_FOR_OFFSET, &[], Action::Disable),
];

/// What the options and the pragmas of a program say about its warnings.
#[derive(Clone, Debug, Default)]
pub struct WarningPragmas {
    /// For each code, the offsets from which an action holds, in reading order.
    actions: FxHashMap<u16, Vec<(u32, Action)>>,
    /// If warnings have DXC's names, what holds for each before any pragma.
    named: Option<NamedActions>,
    pushed: Vec<NamedActions>,
}

/// An action for each of [`NAMED_WARNINGS`].
type NamedActions = [Action; NAMED_WARNINGS.len()];

/// The rows of [`NAMED_WARNINGS`] that a name stands for. Those of DXC's warnings that we lack stand for none.
fn rows_named(name: &str) -> impl Iterator<Item = usize> {
    let is_named = move |names: &[&str]| names.contains(&name) || name == "everything" && !names.is_empty();
    (0..NAMED_WARNINGS.len()).filter(move |&row| is_named(NAMED_WARNINGS[row].1))
}

fn obey_flags(flags: &[&str]) -> NamedActions {
    let mut actions: NamedActions = std::array::from_fn(|row| NAMED_WARNINGS[row].2);
    for flag in flags {
        let prefixes = [("no-error=", Action::Default), ("error=", Action::Error), ("no-", Action::Disable)];
        match prefixes.into_iter().find_map(|(prefix, action)| Some((flag.strip_prefix(prefix)?, action))) {
            Some((name, action)) => rows_named(name).for_each(|row| actions[row] = action),
            None => {
                for row in rows_named(flag) {
                    if actions[row] == Action::Disable {
                        actions[row] = Action::Default;
                    }
                }
            }
        }
    }
    actions
}

impl WarningPragmas {
    pub(super) fn new(options: &Options<'_>) -> Self {
        Self {
            named: options.has(Rule::NamedWarnings).then(|| obey_flags(options.warnings)),
            ..Self::default()
        }
    }

    pub(super) fn set(&mut self, code: u16, offset: u32, action: Action) {
        self.actions.entry(code).or_default().push((offset, action));
    }

    pub(super) fn set_named(&mut self, name: &str, offset: u32, action: Action) {
        rows_named(name).for_each(|row| self.set(NAMED_WARNINGS[row].0, offset, action));
    }

    fn current(&self) -> NamedActions {
        std::array::from_fn(|row| {
            let latest = self.actions.get(&NAMED_WARNINGS[row].0).and_then(|actions| actions.last());
            latest.map(|it| it.1).or(self.named.map(|named| named[row])).unwrap_or(Action::Default)
        })
    }

    pub(super) fn push(&mut self) {
        self.pushed.push(self.current());
    }

    /// Goes back to what held at the last [`push`](Self::push), or says that there was none.
    pub(super) fn pop(&mut self, offset: u32) -> bool {
        let Some(earlier) = self.pushed.pop() else { return false };
        for ((row, earlier), current) in NAMED_WARNINGS.iter().zip(earlier).zip(self.current()) {
            if earlier != current {
                self.set(row.0, offset, earlier);
            }
        }
        true
    }

    /// Drops warnings, or makes errors of them, as the options and the last pragma before each ask.
    pub fn apply(&self, diagnostics: &mut Vec<Diagnostic>, sources: &Sources<'_>) {
        let mut shown = FxHashSet::default();
        diagnostics.retain_mut(|diagnostic| {
            if diagnostic.severity != Severity::Warning {
                return true;
            }
            let named =
                self.named.iter().flatten().zip(NAMED_WARNINGS).find(|(_, row)| row.0 == diagnostic.code);
            match self.pragma_before(diagnostic, sources).or(named.map(|it| *it.0)) {
                None | Some(Action::Default) => {}
                Some(Action::Disable) => return false,
                Some(Action::Once) => return shown.insert(diagnostic.code),
                Some(Action::Error) => diagnostic.severity = Severity::Error,
            }
            if let Some((_, (_, [name, ..], _))) = named {
                diagnostic.message += &format!(" [-W{name}]");
            }
            true
        });
    }

    fn pragma_before(&self, warning: &Diagnostic, sources: &Sources<'_>) -> Option<Action> {
        let actions = self.actions.get(&warning.code)?;
        // We report this one at the output, and FXC at a store to it. So a pragma that disables it does so everywhere.
        if warning.code == codes::PARTIAL_OUTPUT
            && actions.iter().any(|&(_, action)| action == Action::Disable)
        {
            return Some(Action::Disable);
        }
        let place = sources.reading_order(warning.span.start);
        let is_before = |offset| warning.span == Span::NONE || sources.reading_order(offset) < place;
        actions[..actions.partition_point(|&(offset, _)| is_before(offset))].last().map(|it| it.1)
    }
}
