//! HLSL for the profiles of Direct3D 9's hardware: models 1 to 3, and level 9.

use umbrage_base::{Diagnostic, Model, Profile, Span, Stage};
use umbrage_vsir::Program;

use crate::trace::Trace;
use crate::{Dialect, Options, back_end};

/// As in FXC, `ps_1_x` is `ps_2_0` with a warning under `-Gec`, and else an error. Other profiles give `None`.
pub(crate) fn upgraded(options: &Options) -> Option<(Profile, Diagnostic)> {
    let Profile { stage: Stage::Pixel, model } = options.profile else { return None };
    (model < Model::V2_0).then(|| {
        let diagnostic = match options.dialect {
            Dialect::Compatible => {
                Diagnostic::warning(3539, Span::NONE, "HLSL is not compiled to ps_1_x, so this is ps_2_0")
            }
            _ => Diagnostic::error(3539, Span::NONE, "HLSL is not compiled to ps_1_x; -Gec makes it ps_2_0"),
        };
        (Profile { stage: Stage::Pixel, model: Model::V2_0 }, diagnostic)
    })
}

/// The byte code of a lowered program, or for a level 9 profile its chunk.
pub(crate) fn write(
    mut program: Program,
    options: &Options,
    trace: &mut Trace,
) -> Result<Vec<u8>, Diagnostic> {
    umbrage_vsir::passes::on_floats(&mut program, Some(options.profile))?;
    trace.verify("on-floats", &program);
    back_end::optimise(&mut program, options, trace)?;
    let origin = umbrage_d3dbc::Origin {
        creator: &umbrage_dxbc::Origin::default().creator,
        flags: options.flag_word(),
    };
    umbrage_d3dbc::write(&program, options.profile, origin)
}
