//! Conditions such as `(sm>=4 & !llvmpipe | sm<2)`.

use super::words::{LineResult, ScriptWords, version};
use crate::ModelVersion;

/// The only tag that holds for this runner.
const TAG: &str = "vulkan";

/// Holds where all terms of any alternative do. With no alternatives, it always holds.
#[derive(Clone, Debug, Default)]
pub(crate) struct ScriptCondition(Vec<Vec<ConditionTerm>>);

#[derive(Clone, Copy, Debug)]
enum ConditionTerm {
    Below(ModelVersion),
    AtLeast(ModelVersion),
    Known(bool),
}

impl ScriptCondition {
    pub(super) fn parse(words: &mut ScriptWords) -> LineResult<Self> {
        let Some(text) = words.parenthesised() else { return Ok(Self::default()) };
        let alternative = |text: &str| text.split('&').map(|text| term(text.trim())).collect();
        text.split('|').map(alternative).collect::<LineResult<_>>().map(Self)
    }

    pub(crate) fn holds(&self, model: ModelVersion) -> bool {
        let holds = |term: &ConditionTerm| match *term {
            ConditionTerm::Below(bound) => model < bound,
            ConditionTerm::AtLeast(bound) => model >= bound,
            ConditionTerm::Known(value) => value,
        };
        self.0.is_empty() || self.0.iter().any(|terms| terms.iter().all(holds))
    }
}

fn term(text: &str) -> LineResult<ConditionTerm> {
    Ok(if let Some(bound) = text.strip_prefix("sm>=") {
        ConditionTerm::AtLeast(version(bound)?)
    } else if let Some(bound) = text.strip_prefix("sm<") {
        ConditionTerm::Below(version(bound)?)
    } else {
        ConditionTerm::Known(text.strip_prefix('!').map_or(text == TAG, |tag| tag != TAG))
    })
}
