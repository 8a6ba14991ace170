//! Compares two libraries, shader by shader.

use umbrage_vsir::Program;

use crate::{Report, Settings, Verdict, diff};

/// Among the exports of another library, the one with a program's symbol or else its name. A lone shader stands for any.
pub fn counterpart<'a>(program: &Program, others: &'a [Program]) -> Option<&'a Program> {
    let Some(own) = &program.interface.export else { return others.first() };
    let exports = || others.iter().map(|other| (other, other.interface.export.as_ref()));
    let same = exports().find(|(_, other)| *other == Some(own));
    same.or_else(|| exports().find(|(_, other)| other.is_none_or(|it| it.name == own.name))).map(|it| it.0)
}

/// Compares each reference with its partner. Gives the first pair that differs. If none does, the report adds up all
/// that are equal. There is none without a pair.
pub fn diff_pairs<'a>(pairs: &[[&'a Program; 2]], settings: &Settings) -> Option<([&'a Program; 2], Report)> {
    let mut total: Option<(_, Report)> = None;
    for &pair in pairs {
        let report = diff(pair[0], pair[1], settings);
        match (&mut total, &report.verdict) {
            (_, Verdict::Different(_)) => return Some((pair, report)),
            (Some((_, sum)), _) if sum.verdict == Verdict::Equal => {
                sum.compared += report.compared;
                for side in 0..2 {
                    sum.steps[side] += report.steps[side];
                    sum.coverage[side].append(&report.coverage[side]);
                }
            }
            _ => total = Some((pair, report)),
        }
    }
    total
}
