//! From HLSL IR to the VSIR that an expression is compiled from: that of a vertex shader with no flow control.

use umbrage_base::{Diagnostic, Language, Model, Profile, Stage};
use umbrage_d3dbc::hlsl::Direct3d9;
use umbrage_d3dbc::passes::on_floats;
use umbrage_hlsl_ir::effect::{Effect, EffectProfile, Extractor};
use umbrage_hlsl_ir::{ExprId, Module, Options};
use umbrage_vsir::{Capabilities, FlowControl, Goal, Pass, Program};

use super::TextureShader;

/// The value of one of an effect's states, for [`Compiled::expressions`](crate::Compiled::expressions).
pub fn lower_state(
    module: &mut Module,
    effect: &Effect,
    extractor: &Extractor,
    value: ExprId,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Program, Diagnostic> {
    let model = if effect.profile == EffectProfile::V2_0 { Model::V1_1 } else { Model::V5_0 };
    let profile = Profile { stage: Stage::Vertex, model };
    let options = Options {
        language: Language::default().at(model).extended(),
        capabilities: Capabilities::spirv(profile),
        register_model: Some(&Direct3d9),
        ..Options::new(profile)
    };
    let mut program = extractor.with_expression(module, profile, value, |module, value| {
        umbrage_hlsl_ir::lower_expression(module, value, &options, warnings)
    })?;
    flatten(&mut program, &mut |_, _| {})?;
    Ok(program)
}

/// Optimises a lowered program into code with no branches, on floats alone if it is of models 1 to 3. `observe` sees
/// the result of each of the optimiser's passes.
pub fn flatten(program: &mut Program, observe: &mut dyn FnMut(Pass, &Program)) -> Result<(), Diagnostic> {
    if program.interface.profile.model < Model::Level9_0 {
        on_floats(program, None)?;
    }
    umbrage_vsir::optimise(program, &Goal { flow_control: FlowControl::Avoid, ..Goal::default() }, observe);
    Ok(())
}

impl TextureShader {
    /// The profile that a texture shader's source is checked and lowered for.
    pub const LOWERED_AS: Profile = Profile { stage: Stage::Vertex, model: Model::V1_1 };

    /// How to lower its entry point. [`flatten`] the result, and then [`compile`](Self::compile) it.
    pub fn lowering(language: Language) -> Options {
        Options {
            language: language.at(Self::LOWERED_AS.model),
            capabilities: Capabilities { noise: true, ..Capabilities::byte_code(Self::LOWERED_AS) },
            register_model: Some(&Direct3d9),
            ..Options::new(Self::LOWERED_AS)
        }
    }

    /// Makes a message name `tx_1_0` in place of [`Self::LOWERED_AS`].
    pub fn name_profile_in(diagnostic: &mut Diagnostic) {
        diagnostic.message = diagnostic.message.replace(&Self::LOWERED_AS.to_string(), Self::PROFILE);
    }
}
