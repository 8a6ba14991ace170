//! Conditions such as `(sm>=4 & !llvmpipe | sm<2)`.

use super::words::{Parsed, Words, version};
use crate::Version;

/// The only tag that holds for this runner.
const TAG: &str = "vulkan";

/// Holds where all terms of any alternative do. With no alternatives, it always holds.
#[derive(Clone, Debug, Default)]
pub(crate) struct Condition(Vec<Vec<Term>>);

#[derive(Clone, Copy, Debug)]
enum Term {
    Below(Version),
    AtLeast(Version),
    Known(bool),
}

impl Condition {
    pub(super) fn parse(words: &mut Words) -> Parsed<Self> {
        let Some(text) = words.parenthesised() else { return Ok(Self::default()) };
        let alternative = |text: &str| text.split('&').map(|text| term(text.trim())).collect();
        text.split('|').map(alternative).collect::<Parsed<_>>().map(Self)
    }

    pub(crate) fn holds(&self, model: Version) -> bool {
        let holds = |term: &Term| match *term {
            Term::Below(bound) => model < bound,
            Term::AtLeast(bound) => model >= bound,
            Term::Known(value) => value,
        };
        self.0.is_empty() || self.0.iter().any(|terms| terms.iter().all(holds))
    }
}

fn term(text: &str) -> Parsed<Term> {
    Ok(if let Some(bound) = text.strip_prefix("sm>=") {
        Term::AtLeast(version(bound)?)
    } else if let Some(bound) = text.strip_prefix("sm<") {
        Term::Below(version(bound)?)
    } else {
        Term::Known(text.strip_prefix('!').map_or(text == TAG, |tag| tag != TAG))
    })
}
