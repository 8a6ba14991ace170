//! Class linkage. A `call_interface` becomes an `fcall`, and each of its cases a function body.

use umbrage_interface::ClassLinkage;
use umbrage_vsir::{self as ir, Inst};

use super::emitter::DxbcEmitter;
use crate::token::{self, Extensions, File, Opcode, Operand};

/// The calls on the slots of one variable.
#[derive(Clone, Default)]
pub(super) struct Calls {
    /// For each call site, the body for each class.
    pub(super) sites: Vec<Vec<Option<u32>>>,
    pub(super) is_indexed: bool,
}

/// A call whose bodies are being emitted.
#[derive(Clone, Copy)]
pub(super) struct InterfaceCall {
    variable: usize,
    site: usize,
    /// Where the `fcall` starts, and where each body does until it is moved away.
    at: usize,
    body: usize,
}

/// The position of the variable that a slot is in, and that variable's first slot.
fn variable_of(linkage: &ClassLinkage, slot: u32) -> Option<(usize, u32)> {
    let mut first = 0;
    let position = linkage.slots.iter().position(|slots| {
        first += slots.count;
        slot < first
    })?;
    Some((position, first - linkage.slots[position].count))
}

impl DxbcEmitter<'_> {
    /// Emits the `fcall`. Gives `None` if the handle names no slot.
    pub(super) fn start_call(&mut self, handle: ir::Operand) -> Option<InterfaceCall> {
        let (function, linkage) = (self.function, &self.interface.linkage);
        let (variable, first) = variable_of(linkage, self.resource(handle)?.register)?;
        let mut pointer = Operand::new(File::Interface, &[first, 0]);
        self.set_index(&mut pointer, 1, 0, function.operands(function.definition(handle)?)[0]);
        let calls = &mut self.usage.calls[variable];
        let (site, at) = (calls.sites.len(), self.phase.tokens.len());
        calls.sites.push(vec![None; linkage.slots[variable].classes.len()]);
        calls.is_indexed |= pointer.relative[1].is_some();
        token::encode(
            &mut self.phase.tokens,
            Opcode::Fcall,
            0,
            Extensions::default(),
            &[pointer],
            &[site as u32],
        );
        self.control.last = at;
        Some(InterfaceCall { variable, site, at, body: self.phase.tokens.len() })
    }

    pub(super) fn start_body(&mut self, call: InterfaceCall, case: &Inst) {
        let (body, labels) = (self.usage.bodies, self.function.operands(case));
        self.usage.bodies += 1;
        let classes =
            labels.iter().filter_map(|&label| Some(self.function.constant(label)?.bits[0] as usize));
        let classes: Vec<usize> = classes.collect();
        for (class, entry) in self.usage.calls[call.variable].sites[call.site].iter_mut().enumerate() {
            if classes.contains(&class) || classes.is_empty() && entry.is_none() {
                *entry = Some(body);
            }
        }
        self.put(Opcode::Label, 0, &[Operand::new(File::FunctionBody, &[body])]);
    }

    /// Moves the body that has been emitted, if any has, out of the caller.
    pub(super) fn end_body(&mut self, call: InterfaceCall) {
        if self.phase.tokens.len() > call.body {
            self.end_function();
            self.phase.subroutines.extend(self.phase.tokens.drain(call.body..));
            self.control.last = call.at;
        }
    }
}
