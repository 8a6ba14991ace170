//! What a run reports.

umbrage_base::named_enum! {
    pub enum CheckKind {
        /// A shader that must compile.
        Acceptance = "acceptance",
        /// A shader that must be refused.
        Refusal = "refusal",
        Preprocess = "preprocess",
        Probe = "probe",
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    /// With the cause.
    Failed(String),
    /// The model or the device rules it out.
    NotApplicable,
}

impl From<Result<(), String>> for Outcome {
    fn from(result: Result<(), String>) -> Self {
        result.map_or_else(Self::Failed, |()| Self::Passed)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check {
    pub line: u32,
    pub kind: CheckKind,
    pub outcome: Outcome,
}
