//! Byte code of models 1 to 3, alone or inside the container of a level 9 profile.

use umbrage_base::Diagnostic;
use umbrage_d3dbc::{Mappings, ReadGoal, token};
use umbrage_dxbc::{Container, Shader};
use umbrage_vsir::Program;

use crate::{Options, Target};

pub(crate) fn recognises(bytes: &[u8]) -> bool {
    token::Program::recognises(bytes)
}

pub(crate) fn read(code: &[u8], options: &Options) -> Result<Program, Diagnostic> {
    let finite_inputs = options.target == Target::Spirv && options.has_finite_floats();
    let goal = ReadGoal { finite_inputs, with_reflection: !options.ignore_reflection };
    Ok(umbrage_d3dbc::read(code, &options.direct3d_9, goal)?)
}

/// The Direct3D 9 code of a level 9 profile as VSIR, with the interface of the shader's model 4 code. Other byte code
/// gives `None`.
pub fn load_level_9(code: &[u8]) -> Result<Option<Program>, Diagnostic> {
    let container = (!recognises(code)).then(|| Container::parse(code)).transpose()?;
    let Some((chunk, container)) = container.and_then(|it| Some((it.chunk(Mappings::TAG)?, it))) else {
        return Ok(None);
    };
    let interface = Shader::from_container(container)?.into_program()?.interface;
    Ok(Some(umbrage_d3dbc::read_level_9(chunk, *interface)?))
}
