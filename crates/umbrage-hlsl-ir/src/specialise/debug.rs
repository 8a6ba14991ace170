//! Marks the code for a debugger: which call it is part of, and what each variable is given.

use umbrage_base::Handle;
use umbrage_vsir::{self as vsir, DebugFrame, Inst, Op};

use super::Specialiser;
use crate::values::ValueBuilder;
use crate::{FunctionId, Module, Scalar, TypeId, Types, VariableId};

/// A larger variable is not shown, since each of its components takes a mark.
pub(crate) const MOST_SHOWN_COMPONENTS: usize = 256;

/// Its marks name functions and variables by their handles in the module, until [`crate::debug_info`] numbers them.
#[derive(Debug)]
pub(super) struct DebugMarks {
    pub frames: Vec<DebugFrame>,
    frame: u32,
}

impl DebugMarks {
    pub(super) fn new(entry_point: FunctionId) -> Self {
        Self { frames: vec![DebugFrame { function: entry_point.index() as u32, caller: None }], frame: 0 }
    }
}

impl Specialiser<'_> {
    /// Runs `call` in a frame of its own. The entry point shares that of the code around it.
    pub(super) fn in_frame<T>(&mut self, callee: FunctionId, call: impl FnOnce(&mut Self) -> T) -> T {
        let function = callee.index() as u32;
        let Some(debug) = self.debug.as_mut().filter(|debug| debug.frames[0].function != function) else {
            return call(self);
        };
        let caller = std::mem::replace(&mut debug.frame, debug.frames.len() as u32);
        debug.frames.push(DebugFrame { function, caller: Some((caller, self.values.span.start)) });
        self.values.at(self.module.functions[callee].span);
        self.mark_scope();
        let outcome = call(self);
        self.debug.iter_mut().for_each(|debug| debug.frame = caller);
        outcome
    }

    pub(super) fn mark_scope(&mut self) {
        if let Some(debug) = self.debug.as_ref().filter(|_| self.values.builder.is_reachable()) {
            self.values.builder.emit(Inst::new(Op::DebugScope, vsir::Type::VOID).on(debug.frame), &[]);
        }
    }
}

/// Notes that the top of the stack, from `start` on, goes to these components of a variable.
pub(super) fn mark_values(
    values: &mut ValueBuilder,
    module: &Module,
    variable: VariableId,
    components: impl Iterator<Item = usize>,
    start: usize,
) {
    let (types, ty) = (&module.types, module.variables[variable].ty);
    if types.components(ty) > MOST_SHOWN_COMPONENTS
        || types.holds(ty).objects
        || !values.builder.is_reachable()
    {
        return;
    }
    for (at, component) in (start..values.stack.len()).zip(components) {
        if let Some(scalar) = scalar_at(types, ty, component) {
            let value = values.builder.gather(scalar.lowered(), &[values.stack[at]]);
            let mark =
                Inst::new(Op::DebugValue, vsir::Type::VOID).on(variable.index() as u32).at(component as u32);
            values.builder.emit(mark, &[value]);
        }
    }
}

fn scalar_at(types: &Types, ty: TypeId, component: usize) -> Option<Scalar> {
    if let Some(numeric) = ty.numeric() {
        return Some(numeric.scalar);
    }
    if let Some((element, _)) = types.array(ty) {
        return scalar_at(types, element, component.checked_rem(types.components(element))?);
    }
    let field = types.fields(ty).iter().rfind(|field| field.first_component as usize <= component)?;
    scalar_at(types, field.ty, component - field.first_component as usize)
}
