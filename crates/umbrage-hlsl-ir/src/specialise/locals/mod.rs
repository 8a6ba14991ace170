//! What the walk knows of each scalar of each variable. `memory` stands in where it does not know.

mod memory;

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use umbrage_base::Handle;
use umbrage_vsir::{Flags, Inst, Lane, Op, Operand};

use super::buffers::UNKNOWN_OBJECT;
use super::rows::{Component, Rows};
use super::{Fault, Result, Specialiser};
use crate::{Modifiers, Scalar, TypeId, VariableId};

#[derive(Clone, Copy, Debug)]
pub(super) enum Binding {
    None,
    Local(LocalId),
    /// An index into the references.
    Reference(u32),
}

umbrage_base::handle! {
    pub(super) struct LocalId;
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Slot {
    Unset,
    InMemory,
    /// Known, and in memory too.
    Clean(Lane),
    Dirty(Lane),
}

#[derive(Debug)]
struct Local {
    ty: TypeId,
    source: Option<VariableId>,
    slots: Range<usize>,
    /// For each segment, its variable and its constant table.
    memory: SmallVec<[[Option<u32>; 2]; 1]>,
    /// The rolled loops around its declaration.
    loops: u32,
    /// How many lives had started before its own.
    birth: u32,
    /// Whether paths may meet with different values in it, so that each must store its own.
    needs_flush: bool,
    is_listed: bool,
    is_precise: bool,
    has_objects: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Undo {
    local: LocalId,
    slot: u32,
    old: Slot,
    /// False if the value only went to or came from memory.
    changes: bool,
}

#[derive(Debug, Default)]
pub(super) struct Locals {
    locals: Vec<Local>,
    slots: Vec<Slot>,
    /// Those that may have dirty slots.
    listed: Vec<LocalId>,
    /// What to take back when an open construct's arm ends.
    pub log: Vec<Undo>,
    pub is_logging: bool,
    pub births: u32,
    pub rows: FxHashMap<TypeId, Rc<Rows>>,
    pub sources: Vec<Option<VariableId>>,
    /// For a slot that has been given an object, the only one that it has held. Where paths meet, it holds that or none.
    objects: FxHashMap<usize, Lane>,
}

impl Locals {
    pub(super) fn with_capacity(slots: usize) -> Self {
        let (locals, listed) = (Vec::with_capacity(slots / 4), Vec::with_capacity(slots / 4));
        Self { locals, listed, slots: Vec::with_capacity(slots), ..Self::default() }
    }

    pub(super) fn size(&self) -> usize {
        self.slots.len() + self.log.len()
    }

    #[inline]
    fn set(&mut self, local: LocalId, slot: usize, new: Slot, changes: bool) {
        let old = std::mem::replace(&mut self.slots[slot], new);
        if self.is_logging {
            self.log.push(Undo { local, slot: slot as u32, old, changes });
        }
    }

    #[inline]
    fn list(&mut self, id: LocalId) {
        let local = &mut self.locals[id.index()];
        if local.needs_flush & !local.is_listed {
            local.is_listed = true;
            self.listed.push(id);
        }
    }

    pub(super) fn undo(&mut self, mark: usize) {
        while self.log.len() > mark {
            let Some(Undo { local, slot, old, .. }) = self.log.pop() else { return };
            self.slots[slot as usize] = old;
            if matches!(old, Slot::Dirty(_)) {
                self.list(local);
            }
        }
    }

    /// The entries of the log from `mark` on that gave a slot another value.
    pub(super) fn changes(&self, mark: usize) -> impl Iterator<Item = Undo> {
        self.log[mark..].iter().copied().filter(|undo| undo.changes)
    }

    /// Notes that paths have met on which this change may or may not have happened.
    pub(super) fn merge(&mut self, change: Undo) {
        // A slot that was in memory already has changed all the same, for the constructs further out.
        if self.locals[change.local.index()].needs_flush {
            self.set(change.local, change.slot as usize, Slot::InMemory, true);
        }
    }

    /// Notes that every path to here has stored what memory lacked, as each `break` does.
    pub(super) fn note_flushed(&mut self) {
        while let Some(id) = self.listed.pop() {
            let local = &mut self.locals[id.index()];
            local.is_listed = false;
            for slot in if local.needs_flush { local.slots.clone() } else { 0..0 } {
                if let Slot::Dirty(lane) = self.slots[slot] {
                    self.set(id, slot, Slot::Clean(lane), false);
                }
            }
        }
    }

    pub(super) fn known(&self, id: LocalId, component: usize) -> Option<Lane> {
        match self.slots[self.locals[id.index()].slots.clone()].get(component)? {
            &(Slot::Clean(lane) | Slot::Dirty(lane)) => Some(lane),
            _ => None,
        }
    }

    /// Notes that a slot is given an object. Gives false if it has held another, or the object is chosen at run time.
    fn holds_only(&mut self, slot: usize, object: Lane) -> bool {
        let held = match self.slots[slot] {
            Slot::Clean(old) | Slot::Dirty(old) if old != Lane::ZERO => Some(old),
            _ => None,
        };
        let noted = self.objects.get(&slot).copied();
        let is_only = object.constant().is_some() && held.into_iter().chain(noted).all(|old| old == object);
        if object != Lane::ZERO {
            self.objects.insert(slot, if is_only { object } else { UNKNOWN_OBJECT });
        } else if let Some(held) = held {
            self.holds_only(slot, held);
        }
        is_only
    }

    pub(super) fn type_of(&self, id: LocalId) -> TypeId {
        self.locals[id.index()].ty
    }

    /// Ends the lives that a walk started before it was taken back, since their values are gone.
    pub(super) fn retire_since(&mut self, births: u32) {
        for id in &self.listed {
            let local = &mut self.locals[id.index()];
            local.needs_flush &= local.birth < births;
        }
    }

    /// Ends a variable's life, so that nothing stores it any more.
    pub(super) fn retire(&mut self, id: LocalId) {
        self.locals[id.index()].needs_flush = false;
    }
}

impl Specialiser<'_> {
    /// Starts a variable's life, with the components from `value` on the stack, which it takes off, or unset.
    pub(super) fn declare(&mut self, variable: VariableId, value: Option<usize>) -> Result<LocalId> {
        let declared = &self.module.variables[variable];
        let reused = if let Binding::Local(id) = self.binding(variable) { Some(id) } else { None };
        let is_written = declared.is(Modifiers::WRITTEN | Modifiers::OUT);
        let id = self.start_local(reused, Some(variable), declared.ty, value, is_written)?;
        if self.bindings.len() <= variable.index() {
            self.bindings.resize(self.module.variables.len(), Binding::None);
        }
        self.bindings[variable.index()] = Binding::Local(id);
        Ok(id)
    }

    pub(super) fn temporary(&mut self, ty: TypeId, value: Option<usize>) -> Result<LocalId> {
        self.start_local(None, None, ty, value, true)
    }

    fn start_local(
        &mut self,
        reused: Option<LocalId>,
        source: Option<VariableId>,
        ty: TypeId,
        value: Option<usize>,
        is_written: bool,
    ) -> Result<LocalId> {
        let (count, holds) = (self.count(ty)?, self.module.types.holds(ty));
        let is_precise =
            source.is_some_and(|variable| self.module.variables[variable].is(Modifiers::PRECISE));
        if is_precise && let Some(start) = value {
            self.make_precise(ty, 0, start)?;
        }
        let start = value.unwrap_or(self.stack.len());
        let (lanes, Locals { locals, slots, births, objects, .. }) = (&self.stack[start..], &mut self.locals);
        let local = Local {
            ty,
            source,
            slots: slots.len()..slots.len() + count,
            memory: SmallVec::new(),
            loops: self.rolled_loops,
            birth: std::mem::replace(births, *births + 1),
            // An array is stored ahead of any loop that might index it.
            needs_flush: is_written || (holds.arrays && lanes.iter().any(|lane| lane.constant().is_none())),
            is_listed: false,
            is_precise,
            has_objects: holds.objects,
        };
        let id = reused.unwrap_or(LocalId::from_index(locals.len()));
        let own = if let Some(old) = locals.get_mut(id.index()) {
            *old = Local { slots: old.slots.clone(), is_listed: old.is_listed, ..local };
            if holds.objects {
                old.slots.clone().for_each(|slot| _ = objects.remove(&slot));
            }
            old.slots.clone()
        } else {
            // Adding four and taking some back spares most a loop.
            slots.extend_from_slice(&[Slot::Unset; 4]);
            slots.resize(local.slots.end, Slot::Unset);
            locals.push_mut(local).slots.clone()
        };
        for (at, slot) in slots[own].iter_mut().enumerate() {
            *slot = lanes.get(at).map_or(Slot::Unset, |&lane| Slot::Dirty(lane));
        }
        self.stack.truncate(start);
        if value.is_some() {
            self.locals.list(id);
        }
        Ok(id)
    }

    /// Marks the floats from `start` on the stack, which are for the components from `first` of a `ty`.
    #[cold]
    fn make_precise(&mut self, ty: TypeId, first: usize, start: usize) -> Result {
        let rows = self.rows(ty)?;
        for (at, component) in (start..self.stack.len()).zip(&rows.components[first..]) {
            if let Some(scalar) = component.scalar {
                self.stack[at] = self.precise(scalar, self.stack[at]);
            }
        }
        Ok(())
    }

    fn precise(&mut self, scalar: Scalar, lane: Lane) -> Lane {
        let Some(value) = lane.value() else { return lane };
        let Some(ty) = value.inst().map(|position| self.builder.function.insts[position].ty) else {
            return lane;
        };
        let copy = Inst::new(Op::Copy, ty).with(Flags::PRECISE).at_precision(scalar.precision());
        let operand = self.builder.scalar(ty.scalar, lane);
        let copy = self.builder.emit(copy, &[Operand::whole(value, ty)]);
        self.builder.lane(Operand { value: copy.value, ..operand }, 0)
    }

    /// Pushes `count` components of a variable: those from `first` on, or the `picks` among them if there are any.
    pub(super) fn read_locals(&mut self, id: LocalId, first: usize, picks: &[u8], count: usize) -> Result {
        let start = self.locals.locals[id.index()].slots.start;
        for at in 0..count {
            let component = first + picks.get(at).map_or(at, |&pick| pick.into());
            match self.locals.slots[start + component] {
                Slot::Clean(lane) | Slot::Dirty(lane) => self.stack.push(lane),
                _ => self.read_unknown(id, component)?,
            }
        }
        Ok(())
    }

    /// Stores the components from `value` on the stack likewise, and leaves them there.
    pub(super) fn write_locals(&mut self, id: LocalId, first: usize, picks: &[u8], value: usize) -> Result {
        for at in 0..self.stack.len() - value {
            self.write_local(
                id,
                first + picks.get(at).map_or(at, |&pick| pick.into()),
                self.stack[value + at],
            )?;
        }
        Ok(())
    }

    #[cold]
    fn read_unknown(&mut self, id: LocalId, at: usize) -> Result {
        let Local { ty, source, ref slots, .. } = self.locals.locals[id.index()];
        let (first, rows) = (slots.start, self.rows(ty)?);
        let component = rows.components[at];
        let Some(scalar) = component.scalar else {
            self.stack.push(if self.locals.slots[first + at] == Slot::Unset {
                Lane::ZERO
            } else {
                self.locals.objects.get(&(first + at)).copied().unwrap_or(UNKNOWN_OBJECT)
            });
            return Ok(());
        };
        if self.locals.slots[first + at] == Slot::Unset {
            let value = self.faulty(scalar.lowered().vector(1), Fault::Uninitialised(source, self.span));
            self.push(value);
            return Ok(());
        }
        let variable = self.memory(id, &rows, component.segment);
        let row = self.load_row(variable, component.row, Operand::NONE);
        let mate = |other: &Component| (other.segment, other.row) == (component.segment, component.row);
        let start = at - usize::from(component.lane);
        for (index, &other) in rows.components[start..].iter().take_while(|other| mate(other)).enumerate() {
            if self.locals.slots[first + start + index] == Slot::InMemory {
                let lane = self.decode(row, other.lane.into(), scalar);
                self.locals.set(id, first + start + index, Slot::Clean(lane), false);
            }
        }
        self.read_locals(id, at, &[], 1)
    }

    #[inline(always)]
    fn write_local(&mut self, id: LocalId, component: usize, mut lane: Lane) -> Result {
        let local = &self.locals.locals[id.index()];
        let slot = local.slots.start + component;
        if matches!(self.locals.slots[slot], Slot::Clean(old) | Slot::Dirty(old) if old == lane) {
            return Ok(());
        }
        if local.is_precise || local.has_objects {
            std::hint::cold_path();
            let (is_precise, is_outer) = (local.is_precise, local.loops < self.rolled_loops);
            match self.rows(local.ty)?.components[component].scalar {
                Some(scalar) if is_precise => lane = self.precise(scalar, lane),
                None if !self.locals.holds_only(slot, lane) && is_outer => {
                    return Err(self.needs_constant(3512, "a loop changes which object a variable holds"));
                }
                _ => {}
            }
        }
        self.locals.set(id, slot, Slot::Dirty(lane), true);
        self.locals.locals[id.index()].needs_flush = true;
        self.locals.list(id);
        Ok(())
    }

    /// Forgets the values of some components, which memory must hold already.
    pub(super) fn forget(&mut self, id: LocalId, components: Range<usize>) -> Result {
        let Local { ty, has_objects, needs_flush, ref slots, .. } = self.locals.locals[id.index()];
        let slots = slots.clone();
        if needs_flush {
            self.steps += components.len().min(slots.len()) / 16;
            self.audit(self.span)?;
            let rows = has_objects.then(|| self.rows(ty)).transpose()?;
            for at in components.start..components.end.min(slots.len()) {
                // A loop may set an object, but not change it.
                let is_empty = || self.locals.known(id, at).is_none_or(|object| object == Lane::ZERO);
                if rows.as_ref().is_none_or(|rows| rows.components[at].scalar.is_some() || is_empty()) {
                    self.locals.set(id, slots.start + at, Slot::InMemory, true);
                }
            }
        }
        Ok(())
    }

    /// Stores every value that memory lacks, before paths part or meet.
    pub(super) fn flush(&mut self) -> Result {
        let mut listed = std::mem::take(&mut self.locals.listed);
        for id in listed.drain(..) {
            let local = &mut self.locals.locals[id.index()];
            local.is_listed = false;
            if local.needs_flush {
                let all = 0..local.slots.len();
                self.flush_components(id, all)?;
            }
        }
        self.locals.listed = listed;
        Ok(())
    }

    fn flush_components(&mut self, id: LocalId, components: impl Iterator<Item = usize>) -> Result {
        let Local { ty, ref slots, .. } = self.locals.locals[id.index()];
        let (first, rows) = (slots.start, self.rows(ty)?);
        self.steps += components.size_hint().0 / 16;
        let mut parts = SmallVec::<[(Component, Lane); 16]>::new();
        for at in components {
            if let Slot::Dirty(lane) = self.locals.slots[first + at] {
                self.locals.set(id, first + at, Slot::Clean(lane), false);
                parts.push((rows.components[at], lane));
            }
        }
        self.store_rows(id, &rows, &parts, Operand::NONE);
        Ok(())
    }
}
