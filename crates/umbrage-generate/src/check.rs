//! Compiles a program in several ways, and runs each.

use umbrage::{FlowControl, HlslVersion, MessageStyle, NoIncludes, Optimisation, Options, Source, Target};
use umbrage_diff::StimulusStyle::Varied;
use umbrage_diff::{Observation, Stimulus, observe};
use umbrage_vsir::Program;

use crate::GeneratedShader;

const RUNS: u64 = 6;
const STEP_LIMIT: u64 = 1 << 20;

type CompilerFlag = (&'static str, fn(&mut Options));

/// Programs take turns at these.
const RARE_FLAGS: [CompilerFlag; 4] = [
    ("-O0", |options| options.optimisation = Optimisation::Level0),
    ("-Gis", |options| options.ieee_strict = true),
    ("-Gfa", |options| options.flow_control = FlowControl::Avoid),
    ("-Gfp", |options| options.flow_control = FlowControl::Prefer),
];

/// Reads DXBC or DXIL as the VSIR that [`compare`] takes.
pub fn load(byte_code: &[u8]) -> Result<Program, String> {
    umbrage::load(byte_code).map_err(|error| error.message)
}

impl GeneratedShader {
    /// The version of DXC's HLSL that it is written in, unless it is for FXC.
    pub fn version(&self) -> Option<HlslVersion> {
        crate::dxc::version(self.profile)
    }

    /// Whether it must be compiled with `-enable-16bit-types`.
    pub fn has_16_bit_types(&self) -> bool {
        self.version() >= Some(HlslVersion::V2021)
    }

    /// What our byte code is read back as.
    fn compile(&self, (name, set): CompilerFlag) -> Result<Program, String> {
        let profile = self.profile.parse().map_err(|_| format!("no profile {}", self.profile))?;
        let mut options = Options { verify: true, ..Options::new(profile, Target::Dxbc) };
        set(&mut options);
        (options.hlsl_version, options.native_16_bit_types) =
            (self.version().unwrap_or_default(), self.has_16_bit_types());
        let source = Source::new("program", &self.source);
        let compile = || umbrage::compile(source, &options, &mut NoIncludes);
        let compilation = std::panic::catch_unwind(std::panic::AssertUnwindSafe(compile))
            .map_err(|_| format!("{name} panics"))?;
        let Some(output) = &compilation.output else {
            let messages = compilation.messages(MessageStyle::Plain);
            let error = messages.lines().find_map(|line| line.split_once("error")).unwrap_or_default().1;
            return Err(format!("{name} refuses it: error{error}"));
        };
        load(&output.bytes).map_err(|error| format!("{name} cannot be read: {error}"))
    }

    /// Compares `-Od` with `-O3`, and with the other flag that `turn` picks. Gives the first if all agree.
    pub fn check(&self, turn: u64) -> Result<Program, String> {
        let plain = self.compile(("-Od", |options| options.optimisation = Optimisation::Skip))?;
        let best: CompilerFlag = ("-O3", |options| options.optimisation = Optimisation::Level3);
        for flag in [best, RARE_FLAGS[turn as usize % RARE_FLAGS.len()]] {
            compare(&plain, &self.compile(flag)?).map_err(|why| format!("{} differs: {why}", flag.0))?;
        }
        Ok(plain)
    }
}

/// Finds any bit that differs, but for the sign of a zero.
pub fn compare(reference: &Program, other: &Program) -> Result<(), String> {
    for seed in 0..RUNS {
        let stimulus = Stimulus::new(&reference.interface, seed, Varied).extended(&other.interface, Varied);
        let [expected, found] = [reference, other].map(|program| run(program, &stimulus));
        let (expected, found) = (expected?, found?);
        for place in expected.words.keys().chain(found.words.keys()) {
            let [a, b] = [&expected, &found].map(|side| side.word(place, &stimulus.bindings));
            if !a.zip(b).is_some_and(|(a, b)| a.bits() == b.bits() || (a.bits() | b.bits()) << 1 == 0) {
                let [a, b] = [a, b].map(|word| word.map_or("unwritten".into(), |word| word.to_string()));
                return Err(format!("with inputs {seed}, {place} is {b} and not {a}"));
            }
        }
    }
    Ok(())
}

fn run(program: &Program, stimulus: &Stimulus) -> Result<Observation, String> {
    let observation = observe(program, stimulus, STEP_LIMIT, None).map_err(|limit| limit.to_string())?;
    observation.undefined.map_or(Ok(observation), |what| Err(format!("the result is undefined, for {what}")))
}

#[cfg(test)]
mod tests {
    use crate::{generate, generate_for_dxc, shrink};

    #[test]
    fn optimising_changes_no_result() {
        let for_dxc = (0..100).map(|seed| (seed, generate_for_dxc(seed)));
        for (seed, shader) in (0..400).map(|seed| (seed, generate(seed))).chain(for_dxc) {
            if let Err(why) = shader.check(seed) {
                panic!("seed {seed}, {}: {why}\n{}", shader.profile, shader.source);
            }
        }
    }

    #[test]
    fn a_changed_program_differs_and_shrinks() {
        let differs = |shader: &crate::GeneratedShader| {
            let source = shader.source.replace("* 3u +", "* 5u +");
            let programs =
                shader.check(0).ok().zip(crate::GeneratedShader { source, ..*shader }.check(0).ok());
            programs.is_some_and(|(a, b)| super::compare(&a, &b).is_err())
        };
        let shader = (0..10).map(generate).find(differs).unwrap();
        let small = shrink(shader.clone(), differs);
        assert!(differs(&small) && small.source.len() < shader.source.len());
    }
}
