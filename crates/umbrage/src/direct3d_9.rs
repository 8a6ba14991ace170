//! HLSL for the profiles of Direct3D 9's hardware: models 1 to 3, and level 9.

use umbrage_base::{Diagnostic, Model, Profile, Span, Stage};
use umbrage_vsir::{Flags, Goal, Op, Pass, Program};

use crate::trace::Trace;
use crate::{Dialect, Options, back_end};

/// The arms of more branches than this, flattened inside each other, may not fit in the registers.
const FEW_BRANCHES: usize = 4;

/// As in FXC, `ps_1_x` is `ps_2_0` under `-Gec`, with a warning that `-WX` lets pass, and else an error. Other
/// profiles give `None`.
pub(crate) fn upgraded(options: &Options) -> Option<(Profile, Diagnostic)> {
    let Profile { stage: Stage::Pixel, model } = options.profile else { return None };
    (model < Model::V2_0).then(|| {
        let diagnostic = match options.dialect {
            Dialect::Compatible => {
                Diagnostic::warning(3561, Span::NONE, "HLSL is not compiled to ps_1_x, so this is ps_2_0")
            }
            _ => Diagnostic::error(3539, Span::NONE, "HLSL is not compiled to ps_1_x; -Gec makes it ps_2_0"),
        };
        (Profile { stage: Stage::Pixel, model: Model::V2_0 }, diagnostic)
    })
}

/// The byte code of a lowered program, or for a level 9 profile its chunk.
pub(crate) fn write(
    program: &mut Program,
    options: &Options,
    trace: &mut Trace,
) -> Result<Vec<u8>, Diagnostic> {
    umbrage_vsir::passes::on_floats(program, Some(options.profile))?;
    trace.verify("on-floats", program);
    fitted(program, options, trace)
}

/// The same for `fx_2_0`, with the arithmetic on uniforms left to the runtime. Gives `None` if that is no help.
pub(crate) fn write_with_preshader(
    mut program: Program,
    options: &Options,
    trace: &mut Trace,
) -> Option<Vec<u8>> {
    umbrage_vsir::passes::on_floats(&mut program, Some(options.profile)).ok()?;
    let goal =
        Goal { direct3d_9: Some(options.profile), flow_control: options.flow_control, ..Goal::default() };
    [Pass::Flatten, Pass::RemoveDead].into_iter().for_each(|pass| pass.run(&mut program, &goal));
    let preshader = umbrage_vsir::passes::split_preshader(&mut program)?;
    trace.verify("split-preshader", &program);
    umbrage_fx::expression::add_preshader(&fitted(&mut program, options, trace).ok()?, &preshader).ok()
}

fn fitted(program: &mut Program, options: &Options, trace: &mut Trace) -> Result<Vec<u8>, Diagnostic> {
    let branches = program.functions[0].having(umbrage_vsir::ops![If]);
    let spare = (branches.count() > FEW_BRANCHES).then(|| program.clone());
    match (optimised(program, options, trace), spare) {
        (Err(fault), Some(mut program)) if fault.code == umbrage_d3dbc::TOO_MANY_TEMPORARIES => {
            let branches = program.functions[0].insts.iter_mut().filter(|inst| inst.op == Op::If);
            branches
                .filter(|branch| branch.flags.is_empty())
                .for_each(|branch| branch.flags = Flags::FLATTEN);
            for pass in [Pass::Flatten, Pass::RemoveDead, Pass::ChainSelects, Pass::RemoveDead] {
                pass.run(&mut program, &Goal::default());
                trace.verify(pass.name(), &program);
            }
            optimised(&mut program, options, trace).map_err(|_| fault)
        }
        (outcome, _) => outcome,
    }
}

fn optimised(program: &mut Program, options: &Options, trace: &mut Trace) -> Result<Vec<u8>, Diagnostic> {
    back_end::optimise(program, options.profile, options, trace)?;
    let origin = umbrage_d3dbc::Origin {
        creator: &umbrage_dxbc::Origin::default().creator,
        flags: options.flag_word(),
    };
    umbrage_d3dbc::write(program, options.profile, origin)
}
