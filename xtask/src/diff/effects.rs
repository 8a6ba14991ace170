//! Compares the shaders of each pass of an effect with FXC's.

use std::collections::HashSet;

use umbrage::interface::{Element, Interface};
use umbrage_diff::Settings;

use super::{Kind, Line, load, preshaders};
use crate::Result;

/// How many sets of parameters a preshader is run on.
const ROUNDS: u64 = 4;

/// A name and a verdict for each pair of shaders that no earlier pass has.
pub(super) fn diff(fxc: &[u8], ours: &[u8], settings: &Settings) -> Result<Vec<(String, Line)>> {
    let shaders = |code| umbrage::pass_shaders(code).map_err(|error| error.message);
    let (fxc, ours, mut seen) = (shaders(fxc)?, shaders(ours)?, HashSet::new());
    let different = |what: &str| Line { text: format!("{}: {what}", Kind::Different), steps: [0; 2] };
    if !fxc.iter().map(|it| &it.name).eq(ours.iter().map(|it| &it.name)) {
        return Ok(vec![("passes".into(), different("they have other shaders"))]);
    }
    let compare = |fxc: &[u8], ours: &[u8]| -> Result<Line> {
        if let Some(preshaders) = preshaders::of([fxc, ours])? {
            let rounds = (0..ROUNDS).map(|seed| -> Result<Line> {
                let both = preshaders::defined([fxc, ours], &preshaders, seed)?;
                let seeds = seed * settings.seeds.end / ROUNDS..(seed + 1) * settings.seeds.end / ROUNDS;
                Ok(Ok(umbrage_diff::diff(
                    &load(&both[0])?,
                    &load(&both[1])?,
                    &Settings { seeds, ..settings.clone() },
                ))
                .into())
            });
            let rank = |line: &Line| {
                [Kind::Inconclusive, Kind::Equal].iter().position(|&kind| kind == line.kind()).unwrap_or(2)
            };
            let lines = rounds.collect::<Result<Vec<_>>>()?;
            return lines.into_iter().max_by_key(rank).ok_or("no runs".into());
        }
        let (fxc, ours) = (load(fxc)?, load(ours)?);
        Ok(match difference(&fxc.interface, &ours.interface) {
            Some(part) => different(part),
            None => Ok(umbrage_diff::diff(&fxc, &ours, settings)).into(),
        })
    };
    let pairs = fxc.into_iter().zip(ours).filter(|(fxc, ours)| seen.insert((fxc.code, ours.code)));
    Ok(pairs
        .map(|(fxc, ours)| (fxc.name, compare(fxc.code, ours.code).unwrap_or_else(|error| Err(error).into())))
        .collect())
}

fn difference(fxc: &Interface, ours: &Interface) -> Option<&'static str> {
    // The reader numbers the varyings of models 1 to 3 as they come, and only their semantics count.
    let is_old = fxc.profile.model < umbrage::Model::Level9_0;
    let same = |fxc: &[Element], ours: &[Element]| {
        let semantics =
            |all: &[Element]| all.iter().map(|it| (it.semantic.clone(), it.index)).collect::<HashSet<_>>();
        if is_old { semantics(fxc) == semantics(ours) } else { fxc == ours }
    };
    let named = |all: &Interface| {
        all.resources.iter().filter(|it| !is_old || !it.name.starts_with('$')).cloned().collect::<Vec<_>>()
    };
    let parts = [
        ("the profile", fxc.profile == ours.profile),
        ("the inputs", same(&fxc.inputs, &ours.inputs)),
        ("the outputs", same(&fxc.outputs, &ours.outputs)),
        ("the patch constants", fxc.patch_constants == ours.patch_constants),
        ("the bindings", named(fxc) == named(ours)),
        (
            "the buffers",
            fxc.buffers.iter().map(|it| &it.variables).eq(ours.buffers.iter().map(|it| &it.variables)),
        ),
        ("the stage's state", fxc.state == ours.state),
        ("the class linkage", fxc.linkage == ours.linkage),
    ];
    parts.into_iter().find(|part| !part.1).map(|part| part.0)
}
