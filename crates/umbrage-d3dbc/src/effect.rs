//! Shaders inside an `fx_2_0` effect.

use umbrage_base::{Diagnostic, Span, codes};
use umbrage_interface::{ConstantRegisters, Interface, ResourceFlags};
use umbrage_vsir::Program;

use crate::D3dbcCompiler;
use crate::constants::{ConstantType, RegisterSet};
use crate::passes::Preshader;
use crate::validate::is_for_size;
use crate::write::SKIP_VALIDATION;

impl D3dbcCompiler<'_> {
    /// Compiles a shader of an `fx_2_0` effect. FXC gives every such shader a preshader, and sources rely on the room
    /// that it makes, so one that is too large gets one here. `attach` adds that preshader to the byte code.
    pub fn compile_for_effect(
        &mut self,
        mut program: Program,
        attach: impl FnOnce(&[u8], &Preshader) -> Result<Vec<u8>, Diagnostic>,
    ) -> Result<Vec<u8>, Diagnostic> {
        fit_into_effect(&mut program.interface)?;
        // Code that fits with a preshader is better than code that skips validation.
        let flags = self.origin.flags;
        self.origin.flags &= !SKIP_VALIDATION;
        let validated = self.compile(program.clone());
        self.origin.flags = flags;
        let Err(fault) = validated else { return validated };
        if is_for_size(&fault)
            && let Some((code, preshader)) = self.compile_with_preshader(program.clone())
            && let Ok(code) = attach(&code, &preshader)
        {
            return Ok(code);
        }
        if flags & SKIP_VALIDATION != 0 { self.compile(program) } else { Err(fault) }
    }
}

/// Makes a shader's interface one that an `fx_2_0` effect can hold. There, FXC gives each constant a default.
fn fit_into_effect(Interface { resources, buffers, .. }: &mut Interface) -> Result<(), Diagnostic> {
    // The runtime finds a sampler's parameter by its name in the constant table.
    if let Some(pair) = resources.iter().find(|it| it.flags.contains(ResourceFlags::PAIRED)) {
        let message =
            format!("in fx_2_0, `{}` cannot be sampled through a method; use `tex2D` and its kin", pair.name);
        return Err(Diagnostic::error(codes::INVALID_EFFECT, Span::NONE, message));
    }
    let booleans = resources.iter().find(|it| it.constant_registers == Some(ConstantRegisters::Boolean));
    for buffer in buffers {
        let is_boolean = booleans.is_some_and(|it| it.name == buffer.name);
        let set = if is_boolean { RegisterSet::Boolean } else { RegisterSet::Float };
        for variable in &mut buffer.variables {
            let zeros = || vec![0; set.bytes() as usize * ConstantType::from(&variable.ty).registers(set)];
            variable.default.get_or_insert_with(zeros);
        }
    }
    Ok(())
}
