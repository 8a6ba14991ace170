//! How HLSL meets a host of models 1 to 3. What the source means there is in the rules of its
//! [`Language`](umbrage_base::Language).

mod registers;
mod uniforms;
mod varyings;

use umbrage_base::{Diagnostic, Dialect, Model, Profile, Span, Stage, codes};
use umbrage_hlsl_ir::{RegisterModel, Steered, UnboundResource, Uniforms, VaryingRow};
use umbrage_interface::{ConstantRegisters, Interface};
use umbrage_vsir::Program;

/// The registers of models 1 to 3, given out as FXC does. It is for [`umbrage_hlsl_ir::Options::register_model`].
#[derive(Clone, Copy, Debug)]
pub struct Direct3d9;

impl RegisterModel for Direct3d9 {
    fn place_varyings(
        &self,
        rows: &mut dyn Iterator<Item = VaryingRow>,
        interface: &mut Interface,
    ) -> Result<Vec<u32>, Diagnostic> {
        varyings::place(rows, interface)
    }

    fn steering(&self, uniforms: &Uniforms, word: u32, construct: Steered) -> Option<ConstantRegisters> {
        uniforms::steering(uniforms, word, construct)
    }

    fn last_indexed_row(&self, uniforms: &Uniforms, row: u32) -> u32 {
        let (module, (variable, inner)) = (uniforms.module, uniforms.at_row(row));
        row - inner + uniforms::end_of_array(&module.types, module.variables[variable].ty, inner).max(1) - 1
    }

    fn bind(
        &self,
        uniforms: &Uniforms,
        resources: &mut [UnboundResource],
        program: &mut Program,
    ) -> Result<Vec<usize>, Diagnostic> {
        registers::bind(uniforms, resources, program)
    }
}

/// As in FXC, `ps_1_x` is `ps_2_0` under `-Gec`, with a warning that `-WX` lets pass, and else an error. Other
/// profiles give `None`.
pub fn upgraded(profile: Profile, dialect: Dialect) -> Option<(Profile, Diagnostic)> {
    (profile.stage == Stage::Pixel && profile.model < Model::V2_0).then(|| {
        let diagnostic = match dialect {
            Dialect::Compatible => Diagnostic::warning(
                codes::PIXEL_SHADER_1_UPGRADED,
                Span::NONE,
                "HLSL is not compiled to ps_1_x, so this is ps_2_0",
            ),
            _ => Diagnostic::error(
                codes::NO_PIXEL_SHADER_1,
                Span::NONE,
                "HLSL is not compiled to ps_1_x; -Gec makes it ps_2_0",
            ),
        };
        (Profile { stage: Stage::Pixel, model: Model::V2_0 }, diagnostic)
    })
}
