//! Runs FXC's code and ours for one job on a driver, and compares what they give.

use umbrage_base::{Model, Stage};
use umbrage_diff::{Observation, ObservedWord, Settings, Stimulus, StimulusStyle, Verdict};
use umbrage_vsir::Program;
use umbrage_vsir::interpreter::{Bindings, Invocation, Jitter, Machine, Results};

use super::script::Script;
use super::{eleven, nine};
use crate::{Result, diff};

/// Seeds this far apart take each kind of input in turn.
const SEED_STEP: u64 = 11;
/// How many seeds are tried for each run that is wanted.
const TRIES: u64 = 4;

/// What a run on a driver showed.
pub(super) struct Seen {
    /// Those of the stimulus, as the pipeline multiplied them.
    pub invocations: Vec<Invocation>,
    pub results: Vec<Results>,
    pub bindings: Bindings,
}

/// Finds one run in the reply to its script.
pub(super) type Decoder = Box<dyn Fn(&[u32]) -> Seen>;

struct Shader<'a> {
    code: &'a [u8],
    program: Program,
}

impl Shader<'_> {
    fn is_for_direct3d_9(&self) -> bool {
        umbrage_d3dbc::token::Program::recognises(self.code)
    }

    fn stimulus(&self, reference: &Program, seed: u64) -> Stimulus {
        let interface = &self.program.interface;
        let mut stimulus = Stimulus::new(&reference.interface, seed, StimulusStyle::Plain);
        // Every other run has mip levels, rough textures and point samplers.
        if seed % 2 == 1 {
            stimulus.bindings = Stimulus::new(&reference.interface, seed, StimulusStyle::Varied).bindings;
        }
        let mut stimulus = stimulus.extended(interface, StimulusStyle::Plain);
        eleven::adapt(interface, &mut stimulus);
        stimulus
    }

    /// What the driver should show, if the shader ends and its result is defined.
    fn interpret(&self, stimulus: &Stimulus, jitter: Option<Jitter>) -> Option<Observation> {
        let (interface, mut machine) =
            (&self.program.interface, Machine::new(&self.program, stimulus.bindings.clone()));
        (machine.step_limit, machine.jitter) = (Settings::default().step_limit, jitter);
        let mut results = machine.run(&stimulus.invocations).ok()?;
        if interface.profile.stage == Stage::Geometry {
            results = eleven::as_streamed(&interface.state, &results);
        }
        let is_defined = machine.undefined.is_none() || jitter.is_some();
        is_defined.then(|| Observation::new(interface, &results, &stimulus.bindings, &machine.bindings))
    }

    /// Gives each stimulus as the pipeline had it, with what came of it.
    fn run(
        &self,
        reference: &Program,
        seeds: &[u64],
        execute: &mut dyn FnMut(&Script) -> Result<Vec<u32>>,
    ) -> Result<Vec<(Stimulus, Observation)>> {
        let record = if self.is_for_direct3d_9() { nine::record } else { eleven::record };
        let (interface, mut script, mut runs) = (&self.program.interface, Script::default(), Vec::new());
        for stimulus in seeds.iter().map(|&seed| self.stimulus(reference, seed)) {
            runs.push((record(&mut script, interface, self.code, &stimulus)?, stimulus));
        }
        let reply = execute(&script)?;
        let observe = |(decode, mut stimulus): (Decoder, Stimulus)| {
            let Seen { invocations, results, bindings } = decode(&reply);
            let observation = Observation::new(interface, &results, &stimulus.bindings, &bindings);
            stimulus.invocations = invocations;
            (stimulus, observation)
        };
        Ok(runs.into_iter().map(observe).collect())
    }
}

pub(super) enum Outcome {
    /// `is_confirmed` if the interpreter gave what the driver did for FXC's code, which shows that the run was sound.
    Equal {
        is_confirmed: bool,
    },
    Different(String),
    Inconclusive(String),
    NotRun(String),
}

/// `execute` runs a script on the driver.
pub(super) fn compare(
    [fxc, ours]: [&[u8]; 2],
    runs: u64,
    execute: &mut dyn FnMut(&Script) -> Result<Vec<u32>>,
) -> Result<Outcome> {
    let (fxc, ours) =
        (Shader { code: fxc, program: diff::load(fxc)? }, Shader { code: ours, program: diff::load(ours)? });
    let reference = &fxc.program;
    if reference.interface.profile.model == Model::V5_1 {
        return Err("model 5.1 needs Direct3D 12".into());
    } else if !reference.interface.linkage.slots.is_empty() {
        return Err("neither driver has class linkage".into());
    }
    // A driver has no step limit, and may crash on an index that is out of range.
    let is_safe = |&seed: &u64| fxc.interpret(&fxc.stimulus(reference, seed), None).is_some();
    let seeds =
        Vec::from_iter((0..TRIES * runs).map(|run| run * SEED_STEP).filter(is_safe).take(runs as usize));
    let mut outcome =
        Outcome::Inconclusive("with each seed, the result is undefined or takes too long".into());
    if seeds.is_empty() {
        return Ok(outcome);
    }
    let expected =
        fxc.run(reference, &seeds, execute).map_err(|error| format!("with FXC's code, {error}"))?;
    let found = match ours.run(reference, &seeds, execute) {
        Ok(found) => found,
        Err(error) => return Ok(Outcome::Different(format!("with our code, {error}"))),
    };
    let settings = Settings { against_driver: true, tolerance: 1e-4, ..Settings::default() };
    for ((stimulus, expected), (our_stimulus, found)) in expected.iter().zip(&found) {
        let exact = std::cell::LazyCell::new(|| fxc.interpret(stimulus, None));
        let interpret = |stimulus: &_, jitter: Option<_>| match jitter {
            Some(_) => fxc.interpret(stimulus, jitter),
            None => exact.clone(),
        };
        let verdict = |found| {
            umbrage_diff::diff_observations(
                reference,
                &settings,
                stimulus.clone(),
                [expected, found],
                &interpret,
            )
        };
        match (verdict(found), &outcome) {
            (Verdict::Different(difference), _) => {
                // One compiler may keep an index out of range where another has folded it away.
                let Some(our_exact) = ours.interpret(our_stimulus, None) else { continue };
                let [first, second] = [exact.as_ref(), Some(&our_exact)].map(|exact| {
                    exact
                        .and_then(|it| it.word(&difference.place, &stimulus.bindings))
                        .as_ref()
                        .map_or("unwritten".into(), ObservedWord::to_string)
                });
                let verdict = Verdict::Different(difference);
                return Ok(Outcome::Different(format!(
                    "{verdict}; the interpreter gives {first} and {second}"
                )));
            }
            (_, Outcome::Equal { is_confirmed: true })
            | (Verdict::Inconclusive(_), Outcome::Equal { .. }) => {}
            (Verdict::Inconclusive(reason), _) => outcome = Outcome::Inconclusive(reason),
            (Verdict::Equal, _) => {
                outcome = Outcome::Equal {
                    is_confirmed: exact.as_ref().is_some_and(|it| verdict(it) == Verdict::Equal),
                }
            }
        }
    }
    Ok(outcome)
}
