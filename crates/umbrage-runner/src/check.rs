//! What a run reports.

umbrage_base::named_enum! {
    /// What a [`Check`] tests.
    pub enum CheckKind {
        /// A shader that must compile.
        Acceptance = "acceptance",
        /// A shader that must be refused.
        Refusal = "refusal",
        Preprocess = "preprocess",
        Probe = "probe",
    }
}

/// How a [`Check`] ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CheckOutcome {
    /// The result is the one that the script expects.
    Passed,
    /// With the cause.
    Failed(String),
    /// The model or the device rules it out.
    NotApplicable,
}

impl From<Result<(), String>> for CheckOutcome {
    fn from(result: Result<(), String>) -> Self {
        result.map_or_else(Self::Failed, |()| Self::Passed)
    }
}

/// One thing that a script tests, and how that went.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check {
    /// In the script, from 1.
    pub line: u32,
    /// What was tested.
    pub kind: CheckKind,
    /// How it ended.
    pub outcome: CheckOutcome,
}
