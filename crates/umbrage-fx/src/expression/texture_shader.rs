//! The profile `tx_1_0`: an expression that D3DX runs for each texel of a texture that it fills.

use std::fmt;

use umbrage_base::binary::{Budget, Bytes, Result};
use umbrage_base::{Diagnostic, Span, codes};
use umbrage_interface::Element;
use umbrage_vsir::Program;

use super::encoding::TEXTURE_SHADER_VERSION;
use super::{Expression, Input, Table};

/// A function from a texel's position and size to its colour.
#[derive(Clone, Debug, PartialEq)]
pub struct TextureShader(pub Expression);

impl TextureShader {
    /// As FXC's `/T` spells it.
    pub const PROFILE: &str = "tx_1_0";

    /// From a vertex shader of models 1 to 3 that works on floats and has no control flow. It may read `POSITION` and
    /// `PSIZE`, and write `COLOR`.
    pub fn compile(mut program: Program) -> std::result::Result<Self, Diagnostic> {
        let interface = &mut program.interface;
        place(&mut interface.inputs, &["POSITION", "PSIZE"], "input")?;
        place(&mut interface.outputs, &["COLOR"], "output")?;
        let mut expression = super::compile::on_floats(&program)?;
        // With no effect around it, its own table has the defaults.
        let variables = || program.interface.buffers.iter().flat_map(|buffer| &buffer.variables);
        for input in &mut expression.inputs {
            let Some(variable) = variables().find(|it| it.name == input.name) else { continue };
            let words =
                |bytes: &Vec<u8>| bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
            (input.default, input.is_bound) = (variable.default.as_ref().map(words), variable.user_packed);
        }
        expression.within_limits(Span::NONE).map(Self)
    }

    /// Whether bytes start as a texture shader's do.
    pub fn recognises(bytes: &[u8]) -> bool {
        bytes.starts_with(&TEXTURE_SHADER_VERSION.to_le_bytes())
    }

    /// Reads a binary.
    pub fn read(bytes: &[u8]) -> Result<Self> {
        let bytes = Bytes::from(bytes);
        if !Self::recognises(bytes.data) {
            return Err(bytes.error(0, "this is not a texture shader"));
        }
        Expression::read(bytes, &mut Budget::of(bytes)).map(Self)
    }

    /// The binary, as `D3DXCreateTextureShader` takes it.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.to_texture_shader()
    }

    /// A texel's colour. `parameter` is as for [`Expression::evaluate`], and so is a result of `None`.
    pub fn evaluate(
        &self,
        position: [f32; 4],
        size: [f32; 4],
        parameter: impl FnMut(&Input) -> Vec<u32>,
    ) -> Option<[f32; 4]> {
        let numbers = self.0.run(position.into_iter().chain(size).map(f32::to_bits).collect(), parameter)?;
        Some(
            [0, 1, 2, 3]
                .map(|lane| numbers.get(&(Table::Output, lane)).map_or(0.0, |&bits| f32::from_bits(bits))),
        )
    }
}

/// Gives each element the register of its semantic.
fn place(elements: &mut [Element], semantics: &[&str], side: &str) -> std::result::Result<(), Diagnostic> {
    for Element { semantic, index, register, .. } in elements {
        let Some(position) = semantics.iter().position(|known| known == semantic && *index == 0) else {
            let known = semantics.join("` and `");
            let message =
                format!("`{semantic}{index}` is no {side} of a texture shader, which has only `{known}`");
            return Err(Diagnostic::error(codes::INVALID_SEMANTIC, Span::NONE, message));
        };
        *register = Some(position as u32);
    }
    Ok(())
}

impl fmt::Display for TextureShader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n{}", Self::PROFILE, self.0)
    }
}
