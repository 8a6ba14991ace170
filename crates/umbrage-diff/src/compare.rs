//! Decides whether two observations differ by more than rounding explains.
//!
//! No fixed tolerance can: a sum that cancels, a `floor` or a branch turns the last bit into any error at all. So
//! where words differ, the reference is run again with its rounding disturbed, and a word may differ by a few times
//! as much as it moved. This is stochastic arithmetic, as in Vignes's CESTAC method.

use std::fmt;

use umbrage_base::Stage;
use umbrage_vsir::Program;
use umbrage_vsir::interpreter::{Coverage, Jitter};

use crate::compared::compared_constants;
use crate::host_constants::unknown_register;
use crate::random::{AIMED_ROUNDS, Seed};
use crate::{FIRST_AIMED_SEED, Observation, ObservedPlace, ObservedWord, Settings, Stimulus, observe};

/// The units in the last place by which each disturbed run moves results.
const JITTERS: [u32; 12] = [1, 1, 2, 2, 4, 4, 8, 8, 16, 16, 32, 32];
/// How many times its own movement a word may differ by.
const SLACK: f32 = 4.0;
/// The runs that even a slow shader gets.
const LEAST_RUNS: usize = 32;
const LEAST_AIMED_RUNS: usize = 12;
/// How many times as many instructions as the reference the other shader may execute, and how many more.
const MOST_SLOWDOWN: u64 = 16;
const MOST_EXTRA_STEPS: u64 = 1 << 16;

/// The first word in which two shaders differ.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// That of the run's inputs.
    pub seed: u64,
    /// Which word it is.
    pub place: ObservedPlace,
    /// What the reference gave.
    pub expected: ObservedWord,
    /// `None` if the other shader did not write it.
    pub found: Option<ObservedWord>,
}

/// What a comparison found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// No run showed a difference.
    Equal,
    /// A run showed more than rounding explains.
    Different(Difference),
    /// No run showed anything, with the reason of the last.
    Inconclusive(String),
}

/// A verdict, and how much evidence it rests on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    /// What was found.
    pub verdict: Verdict,
    /// The runs whose outputs could be compared.
    pub compared: u32,
    /// The instructions that each side executed in those runs.
    pub steps: [u64; 2],
    /// Which of each side's instructions those were.
    pub coverage: [Coverage; 2],
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Equal => f.write_str("equal"),
            Self::Inconclusive(reason) => write!(f, "inconclusive: {reason}"),
            Self::Different(Difference { seed, place, expected, found }) => {
                let found = found.map_or("unwritten".into(), |word| word.to_string());
                write!(
                    f,
                    "different with seed {seed}: {place} is {expected} in the first shader, and {found} in the second"
                )
            }
        }
    }
}

/// Compares a program with a reference of the same stage. What the reference leaves unwritten, NaN or infinite is
/// not compared, since compilers may assume that none of those occur.
pub fn diff(reference: &Program, other: &Program, settings: &Settings) -> Report {
    let mut report = compare(&[reference, other], settings, |stimulus, steps| {
        let stimulus = stimulus.clone().extended(&other.interface, settings.style());
        observe(other, &stimulus, steps * MOST_SLOWDOWN + MOST_EXTRA_STEPS, None)
            .map_err(|limit| limit.to_string())
    });
    if let Verdict::Different(_) = report.verdict
        && let [Some(register), None] | [None, Some(register)] =
            [reference, other].map(|program| unknown_register(program, &settings.host_constants))
    {
        report.verdict = Verdict::Inconclusive(format!(
            "only one shader reads c{register} from the host, as for `#pragma def`, and its value is not known"
        ));
    }
    report
}

/// The same for anything that can run a stimulus.
pub fn diff_with(
    reference: &Program,
    settings: &Settings,
    mut other: impl FnMut(&Stimulus) -> Result<Observation, String>,
) -> Report {
    compare(&[reference], settings, |stimulus, _| other(stimulus))
}

/// Compares what a reference and another shader gave for one stimulus, both on a driver. `interpret` gives the
/// reference's observation in the interpreter, which says what is worth comparing, and how far rounding can move it.
pub fn diff_observations(
    reference: &Program,
    settings: &Settings,
    stimulus: Stimulus,
    [expected, found]: [&Observation; 2],
    interpret: Interpret,
) -> Verdict {
    let Some(exact) = interpret(&stimulus, None).and_then(|exact| defined(exact).ok()) else {
        return Verdict::Inconclusive("the result is undefined, or takes too long".into());
    };
    let shows_something =
        |(place, &word)| is_informative(reference, place, word) && exact.words.contains_key(place);
    match (ComparisonRun { reference, settings, stimulus, interpret }).difference(expected, found, &exact) {
        Some(difference) => Verdict::Different(difference),
        None if expected.words.iter().any(shows_something) => Verdict::Equal,
        None => Verdict::Inconclusive("the outputs are all NaN or untouched".into()),
    }
}

/// Runs the reference in the interpreter.
type Interpret<'a> = &'a dyn Fn(&Stimulus, Option<Jitter>) -> Option<Observation>;

/// The reference is the first of `programs`. `other` also hears how many instructions the reference executed.
fn compare(
    programs: &[&Program],
    settings: &Settings,
    mut other: impl FnMut(&Stimulus, u64) -> Result<Observation, String>,
) -> Report {
    let (reference, constants) = (programs[0], compared_constants(programs));
    let interpret = &|stimulus: &_, jitter| observe(reference, stimulus, settings.step_limit, jitter).ok();
    let verdict = Verdict::Inconclusive("there were no runs".into());
    let mut report = Report { verdict, compared: 0, steps: [0; 2], coverage: Default::default() };
    let runs = settings.seeds.end.saturating_sub(settings.seeds.start);
    let aimed = FIRST_AIMED_SEED..FIRST_AIMED_SEED + runs.min(AIMED_ROUNDS * constants.len() as u64);
    // A driver rounds as it likes, so it may fall on either side of a constant that an input meets exactly.
    let aimed = if settings.against_driver { 0..0 } else { aimed };
    for (seeds, least_runs) in [(settings.seeds.clone(), LEAST_RUNS), (aimed, LEAST_AIMED_RUNS)] {
        let mut spent = 0;
        for (done, seed) in seeds.enumerate() {
            if done >= least_runs && spent > settings.total_steps {
                break;
            }
            let (seed, style) = (Seed::new(seed, &constants), settings.style());
            let stimulus = Stimulus::seeded(&reference.interface, seed, style, &settings.host_constants);
            spent +=
                ComparisonRun { reference, settings, stimulus, interpret }.add_to(&mut report, &mut other);
            if let Verdict::Different(_) = report.verdict {
                return report;
            }
        }
    }
    report
}

/// One compiler may keep an index out of range where another has folded it away, so either side can spoil a run.
fn defined(observation: Observation) -> Result<Observation, String> {
    observation.undefined.map_or(Ok(observation), |what| Err(format!("the result is undefined, for {what}")))
}

fn is_number(word: ObservedWord) -> bool {
    matches!(word, ObservedWord::Integer(_)) || f32::from_bits(word.bits()).is_finite()
}

/// That a shader discards is a result only if it has no other.
fn is_informative(program: &Program, place: &ObservedPlace, word: ObservedWord) -> bool {
    match place {
        ObservedPlace::Vertices { .. } => {
            program.interface.outputs.is_empty() && word == ObservedWord::Integer(0)
        }
        _ => is_number(word),
    }
}

/// Infinite unless both are equal or are floats.
fn distance(expected: ObservedWord, found: Option<ObservedWord>) -> f32 {
    let distance = match (expected, found) {
        _ if found.map(ObservedWord::bits) == Some(expected.bits()) => 0.0,
        (ObservedWord::Float(a), Some(ObservedWord::Float(b) | ObservedWord::Integer(b @ 0)))
        | (ObservedWord::Integer(a @ 0), Some(ObservedWord::Float(b))) => {
            (f32::from_bits(a) - f32::from_bits(b)).abs()
        }
        // The two zeros of a float.
        (ObservedWord::Integer(a), Some(ObservedWord::Integer(b))) if (a | b) << 1 == 0 => 0.0,
        _ => f32::INFINITY,
    };
    if distance.is_nan() { f32::INFINITY } else { distance }
}

struct ComparisonRun<'a> {
    reference: &'a Program,
    settings: &'a Settings,
    stimulus: Stimulus,
    interpret: Interpret<'a>,
}

impl ComparisonRun<'_> {
    /// Runs both sides, and gives the instructions that the reference executed.
    fn add_to(
        &self,
        report: &mut Report,
        other: &mut impl FnMut(&Stimulus, u64) -> Result<Observation, String>,
    ) -> u64 {
        let expected = observe(self.reference, &self.stimulus, self.settings.step_limit, None);
        let steps = expected.as_ref().map_or(self.settings.step_limit, |expected| expected.steps);
        let both = expected.map_err(|limit| limit.to_string()).and_then(defined).and_then(|expected| {
            let found = other(&self.stimulus, expected.steps)?;
            Ok([expected, defined(found)?])
        });
        let reason = match both {
            Ok([expected, found]) if let Some(difference) = self.difference(&expected, &found, &expected) => {
                report.verdict = Verdict::Different(difference);
                return steps;
            }
            Ok(both)
                if both[0].words.iter().any(|(place, &word)| is_informative(self.reference, place, word)) =>
            {
                (report.verdict, report.compared) = (Verdict::Equal, report.compared + 1);
                for (side, observation) in both.iter().enumerate() {
                    report.steps[side] += observation.steps;
                    report.coverage[side].add(&observation.coverage);
                }
                return steps;
            }
            Ok(_) => "the outputs are all NaN or untouched".into(),
            Err(reason) => reason,
        };
        if report.compared == 0 {
            report.verdict = Verdict::Inconclusive(reason);
        }
        steps
    }

    /// `exact` is the interpreter's observation of the reference.
    fn difference(
        &self,
        expected: &Observation,
        found: &Observation,
        exact: &Observation,
    ) -> Option<Difference> {
        let before = &self.stimulus.bindings;
        let only_found = found.words.keys().filter(|place| !expected.words.contains_key(place));
        let suspects = expected.words.keys().chain(only_found).filter_map(|place| {
            let word = expected.word(place, before).filter(|&word| is_number(word))?;
            let exact = exact.word(place, before).filter(|&word| is_number(word))?;
            let size = if let ObservedWord::Float(bits) = word { f32::from_bits(bits).abs() } else { 0.0 };
            let distance = distance(word, found.word(place, before));
            (distance > self.settings.tolerance * (size + 0.1)).then_some((place, word, exact, distance))
        });
        let mut suspects: Vec<_> = suspects.collect();
        for (round, ulps) in (0..).zip(JITTERS) {
            if suspects.is_empty() {
                break;
            }
            let Some(disturbed) = self.disturbed(round, ulps) else { continue };
            suspects.retain(|&(place, _, exact, error)| {
                error > SLACK * distance(exact, disturbed.word(place, before))
            });
        }
        let &(place, expected, ..) = suspects.first()?;
        Some(Difference {
            seed: self.stimulus.seed(),
            place: place.clone(),
            expected,
            found: found.word(place, before),
        })
    }

    fn disturbed(&self, round: u64, ulps: u32) -> Option<Observation> {
        let mut stimulus = self.stimulus.clone();
        let against_driver = self.settings.against_driver;
        if against_driver && self.reference.interface.profile.stage == Stage::Compute {
            fastrand::Rng::with_seed(round).shuffle(&mut stimulus.invocations);
        }
        let jitter = Jitter { seed: round, ulps: if against_driver { ulps * ulps } else { ulps } };
        (self.interpret)(&stimulus, Some(jitter))
    }
}
