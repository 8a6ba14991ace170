//! What the walk knows of each scalar of each variable. `memory` stands in where it does not know.

mod handles;
mod memory;
mod queries;

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use umbrage_base::{Handle, codes};
use umbrage_vsir::{self as vsir, Flags, Inst, Lane, Op, Operand};

use self::handles::HeldElement;
pub(super) use self::queries::query_number;
use super::debug::mark_values;
use super::objects::UNKNOWN_OBJECT;
use super::place::{LValue, ResolvedIndex, Root};
use crate::analysis::Indexable;
use crate::values::{Component, DeferredFault, Result, ValueBuilder};
use crate::{Modifiers, Module, Scalar, Storage, TypeId, VariableId};

#[derive(Clone, Copy, Debug)]
pub(super) enum VariableBinding {
    None,
    Local(LocalId),
    /// An index into the references.
    Reference(u32),
}

umbrage_base::handle! {
    pub(super) struct LocalId;
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum ScalarState {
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
    is_dead: bool,
    is_listed: bool,
    is_precise: bool,
    has_objects: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Undo {
    local: LocalId,
    slot: u32,
    old: ScalarState,
    /// False if the value only went to or came from memory.
    changes: bool,
}

pub(super) struct Variables<'a> {
    module: &'a Module,
    indexable: &'a Indexable,
    /// Whether a debugger is told what each variable is given.
    marks_values: bool,
    /// What each of the module's variables stands for at this point of the walk.
    pub bindings: Vec<VariableBinding>,
    /// The places that parameters stand for.
    pub references: Vec<LValue>,
    /// The indices of places in arrays that are not constant.
    pub indices: Vec<ResolvedIndex>,
    /// The loops around the walk that are not being unrolled.
    pub rolled_loops: u32,
    locals: Vec<Local>,
    slots: Vec<ScalarState>,
    /// Those that may have dirty slots.
    listed: Vec<LocalId>,
    /// What to take back when an open construct's arm ends.
    pub log: Vec<Undo>,
    pub is_logging: bool,
    pub births: u32,
    /// The ray queries that have been made.
    queries: u32,
    pub sources: Vec<Option<VariableId>>,
    /// For a slot that has been given an object, the only one that it has held. Where paths meet, it holds that or none.
    objects: FxHashMap<usize, Lane>,
    /// For a slot that has stored objects, the one array that they were all from, if there is one.
    elements: FxHashMap<usize, Option<HeldElement>>,
}

impl<'a> Variables<'a> {
    pub(super) fn new(module: &'a Module, indexable: &'a Indexable, options: &crate::Options) -> Self {
        Self {
            marks_values: options.debug_info,
            module,
            indexable,
            bindings: vec![VariableBinding::None; module.variables.len()],
            references: Vec::new(),
            indices: Vec::new(),
            rolled_loops: 0,
            locals: Vec::with_capacity(64),
            slots: Vec::with_capacity(256),
            listed: Vec::with_capacity(64),
            log: Vec::new(),
            is_logging: false,
            births: 0,
            queries: 0,
            sources: Vec::new(),
            objects: FxHashMap::default(),
            elements: FxHashMap::default(),
        }
    }

    pub(super) fn binding(&self, variable: VariableId) -> VariableBinding {
        self.bindings[variable.index()]
    }

    /// Adds a variable of VSIR that stands for none of the source's.
    pub(super) fn add_unnamed(&mut self, values: &mut ValueBuilder, variable: vsir::Variable) -> u32 {
        self.sources.push(None);
        values.builder.function.add_variable(variable)
    }

    fn check_size(&self, values: &ValueBuilder) -> Result {
        values.check_scalars(self.slots.len() + self.log.len())
    }

    fn set(&mut self, local: LocalId, slot: usize, new: ScalarState, changes: bool) {
        let old = std::mem::replace(&mut self.slots[slot], new);
        if self.is_logging {
            self.log.push(Undo { local, slot: slot as u32, old, changes });
        }
    }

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
            if matches!(old, ScalarState::Dirty(_)) {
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
            self.set(change.local, change.slot as usize, ScalarState::InMemory, true);
        }
    }

    /// Notes that every path to here has stored what memory lacked, as each `break` does.
    pub(super) fn note_flushed(&mut self) {
        while let Some(id) = self.listed.pop() {
            let local = &mut self.locals[id.index()];
            local.is_listed = false;
            for slot in if local.needs_flush { local.slots.clone() } else { 0..0 } {
                if let ScalarState::Dirty(lane) = self.slots[slot] {
                    self.set(id, slot, ScalarState::Clean(lane), false);
                }
            }
        }
    }

    pub(super) fn known(&self, id: LocalId, component: usize) -> Option<Lane> {
        match self.slots[self.locals[id.index()].slots.clone()].get(component)? {
            &(ScalarState::Clean(lane) | ScalarState::Dirty(lane)) => Some(lane),
            _ => None,
        }
    }

    /// Notes that a slot is given an object. Gives false if it has held another, or the object is chosen at run time.
    fn holds_only(&mut self, slot: usize, object: Lane) -> bool {
        let held = match self.slots[slot] {
            ScalarState::Clean(old) | ScalarState::Dirty(old) if old != Lane::ZERO => Some(old),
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

    /// The same for a variable of the source, at the end of its block or its function.
    pub(super) fn leave_scope(&mut self, variable: VariableId) {
        match self.binding(variable) {
            VariableBinding::Local(id) if self.module.variables[variable].storage != Storage::Static => {
                self.retire(id)
            }
            VariableBinding::Reference(_) => self.bindings[variable.index()] = VariableBinding::None,
            _ => {}
        }
    }

    /// Notes that nothing reads a variable any more, so that no branch or loop carries what is still stored to it.
    pub(super) fn note_dead(&mut self, variable: VariableId) {
        if let VariableBinding::Local(id) = self.binding(variable) {
            self.locals[id.index()].is_dead = true;
            self.retire(id);
        }
    }

    /// Forgets what is known of the components of a variable that a loop is about to change.
    pub(super) fn forget_variable(
        &mut self,
        values: &mut ValueBuilder,
        variable: VariableId,
        components: Range<usize>,
    ) -> Result {
        match self.binding(variable) {
            VariableBinding::Local(id) => self.forget(values, id, components),
            VariableBinding::Reference(index) => match self.references.get(index as usize) {
                Some(&LValue { root: Root::Local(id), component, dynamic, .. }) if dynamic.is_none() => self
                    .forget(
                        values,
                        id,
                        components.start + component as usize..components.end + component as usize,
                    ),
                Some(&LValue { root: Root::Local(id), .. }) => self.forget(values, id, 0..usize::MAX),
                _ => Ok(()),
            },
            VariableBinding::None => Ok(()),
        }
    }

    /// Starts a variable's life, with the components from `value` on the stack, which it takes off, or unset.
    pub(super) fn declare(
        &mut self,
        values: &mut ValueBuilder,
        variable: VariableId,
        value: Option<usize>,
    ) -> Result<LocalId> {
        let declared = &self.module.variables[variable];
        let reused = if let VariableBinding::Local(id) = self.binding(variable) { Some(id) } else { None };
        let is_written = declared.is(Modifiers::WRITTEN | Modifiers::OUT);
        if let Some(start) = value.filter(|_| self.marks_values) {
            mark_values(values, self.module, variable, 0.., start);
        }
        let id = self.start_local(values, reused, Some(variable), declared.ty, value, is_written)?;
        self.bindings[variable.index()] = VariableBinding::Local(id);
        if value.is_none() {
            self.make_queries(values, id)?;
        }
        Ok(id)
    }

    pub(super) fn temporary(
        &mut self,
        values: &mut ValueBuilder,
        ty: TypeId,
        value: Option<usize>,
    ) -> Result<LocalId> {
        self.start_local(values, None, None, ty, value, true)
    }

    fn start_local(
        &mut self,
        values: &mut ValueBuilder,
        reused: Option<LocalId>,
        source: Option<VariableId>,
        ty: TypeId,
        value: Option<usize>,
        is_written: bool,
    ) -> Result<LocalId> {
        let (count, holds) = (values.count(ty)?, self.module.types.holds(ty));
        let is_precise =
            source.is_some_and(|variable| self.module.variables[variable].is(Modifiers::PRECISE));
        if is_precise && let Some(start) = value {
            make_precise(values, ty, 0, start)?;
        }
        let (start, loops) = (value.unwrap_or(values.stack.len()), self.rolled_loops);
        let is_indexable = source.is_some_and(|variable| self.indexable.contains(variable));
        let (lanes, Self { locals, slots, births, objects, elements, .. }) =
            (&values.stack[start..], &mut *self);
        let local = Local {
            ty,
            source,
            slots: slots.len()..slots.len() + count,
            memory: SmallVec::new(),
            loops,
            birth: std::mem::replace(births, *births + 1),
            // An array is stored ahead of any loop that might index it.
            needs_flush: is_written || (is_indexable && lanes.iter().any(|lane| lane.constant().is_none())),
            is_dead: false,
            is_listed: false,
            is_precise,
            has_objects: holds.objects,
        };
        let id = reused.unwrap_or(LocalId::from_index(locals.len()));
        let own = if let Some(old) = locals.get_mut(id.index()) {
            *old = Local { slots: old.slots.clone(), is_listed: old.is_listed, ..local };
            if holds.objects {
                old.slots.clone().for_each(|slot| _ = (objects.remove(&slot), elements.remove(&slot)));
            }
            old.slots.clone()
        } else {
            slots.resize(local.slots.end, ScalarState::Unset);
            locals.push_mut(local).slots.clone()
        };
        for (at, slot) in slots[own].iter_mut().enumerate() {
            *slot = lanes.get(at).map_or(ScalarState::Unset, |&lane| ScalarState::Dirty(lane));
        }
        values.stack.truncate(start);
        if value.is_some() {
            self.list(id);
        }
        self.check_size(values).map(|()| id)
    }

    /// Pushes `count` components of a variable: those from `first` on, or the `picks` among them if there are any.
    pub(super) fn read(
        &mut self,
        values: &mut ValueBuilder,
        id: LocalId,
        first: usize,
        picks: &[u8],
        count: usize,
    ) -> Result {
        let start = self.locals[id.index()].slots.start;
        for at in 0..count {
            let component = first + picks.get(at).map_or(at, |&pick| pick.into());
            match self.slots[start + component] {
                ScalarState::Clean(lane) | ScalarState::Dirty(lane) => values.stack.push(lane),
                _ => self.read_unknown(values, id, component)?,
            }
        }
        Ok(())
    }

    /// Stores the components from `value` on the stack likewise, and leaves them there.
    pub(super) fn write(
        &mut self,
        values: &mut ValueBuilder,
        id: LocalId,
        first: usize,
        picks: &[u8],
        value: usize,
    ) -> Result {
        let component = |at: usize| first + picks.get(at).map_or(at, |&pick| pick.into());
        for at in 0..values.stack.len() - value {
            self.write_scalar(values, id, component(at), values.stack[value + at])?;
        }
        if self.marks_values
            && let Some(variable) = self.locals[id.index()].source
        {
            mark_values(values, self.module, variable, (0..).map(component), value);
        }
        self.check_size(values)
    }

    fn read_unknown(&mut self, values: &mut ValueBuilder, id: LocalId, at: usize) -> Result {
        let Local { ty, source, ref slots, .. } = self.locals[id.index()];
        let (first, rows) = (slots.start, values.rows(ty)?);
        let component = rows.components[at];
        let Some(scalar) = component.scalar else {
            let object = match self.slots[first + at] {
                ScalarState::Unset => Some(Lane::ZERO),
                _ => self.load_handle(values, first + at).or(self.objects.get(&(first + at)).copied()),
            };
            values.stack.push(object.unwrap_or(UNKNOWN_OBJECT));
            return Ok(());
        };
        if self.slots[first + at] == ScalarState::Unset {
            let value =
                values.faulty(scalar.lowered().vector(1), DeferredFault::Uninitialised(source, values.span));
            values.push(value);
            return Ok(());
        }
        let variable = self.memory(values, id, &rows, component.segment);
        let row = memory::load_row(values, variable, component.row, Operand::NONE);
        let mate = |other: &Component| (other.segment, other.row) == (component.segment, component.row);
        let start = at - usize::from(component.lane);
        for (index, &other) in rows.components[start..].iter().take_while(|other| mate(other)).enumerate() {
            if self.slots[first + start + index] == ScalarState::InMemory {
                let lane = values.decode(row, other.lane.into(), scalar);
                self.set(id, first + start + index, ScalarState::Clean(lane), false);
            }
        }
        self.read(values, id, at, &[], 1)
    }

    fn write_scalar(
        &mut self,
        values: &mut ValueBuilder,
        id: LocalId,
        component: usize,
        mut lane: Lane,
    ) -> Result {
        let local = &self.locals[id.index()];
        let slot = local.slots.start + component;
        if matches!(self.slots[slot], ScalarState::Clean(old) | ScalarState::Dirty(old) if old == lane) {
            return Ok(());
        }
        if local.is_precise || local.has_objects {
            let (is_precise, is_outer) = (local.is_precise, local.loops < self.rolled_loops);
            match values.rows(local.ty)?.components[component].scalar {
                Some(scalar) if is_precise => lane = precise(values, scalar, lane),
                None if !self.holds_only(slot, lane)
                    && is_outer
                    && !self.can_store_handle(values, slot, lane) =>
                {
                    return Err(values.needs_constant(
                        codes::OBJECT_NOT_CONSTANT,
                        "a loop changes which object a variable holds",
                    ));
                }
                _ => {}
            }
        }
        self.set(id, slot, ScalarState::Dirty(lane), true);
        let local = &mut self.locals[id.index()];
        local.needs_flush = !local.is_dead;
        self.list(id);
        Ok(())
    }

    /// Forgets the values of some components, which memory must hold already.
    pub(super) fn forget(
        &mut self,
        values: &mut ValueBuilder,
        id: LocalId,
        components: Range<usize>,
    ) -> Result {
        let Local { ty, has_objects, needs_flush, ref slots, .. } = self.locals[id.index()];
        let slots = slots.clone();
        if needs_flush {
            values.budget.steps += components.len().min(slots.len()) / 16;
            values.audit().and_then(|()| self.check_size(values))?;
            let rows = has_objects.then(|| values.rows(ty)).transpose()?;
            for at in components.start..components.end.min(slots.len()) {
                // A loop may set an object, but change it only for another element of its array.
                let may_change =
                    |object| object == Lane::ZERO || self.can_store_handle(values, slots.start + at, object);
                let is_number = rows.as_ref().is_none_or(|rows| rows.components[at].scalar.is_some());
                if is_number || self.known(id, at).is_none_or(may_change) {
                    self.set(id, slots.start + at, ScalarState::InMemory, true);
                }
            }
        }
        Ok(())
    }

    /// Stores every value that memory lacks, before paths part or meet.
    pub(super) fn flush(&mut self, values: &mut ValueBuilder) -> Result {
        let mut listed = std::mem::take(&mut self.listed);
        for id in listed.drain(..) {
            let local = &mut self.locals[id.index()];
            local.is_listed = false;
            if local.needs_flush {
                let all = 0..local.slots.len();
                self.flush_components(values, id, all)?;
            }
        }
        self.listed = listed;
        Ok(())
    }

    fn flush_components(
        &mut self,
        values: &mut ValueBuilder,
        id: LocalId,
        components: impl Iterator<Item = usize>,
    ) -> Result {
        let Local { ty, ref slots, .. } = self.locals[id.index()];
        let (first, rows) = (slots.start, values.rows(ty)?);
        values.budget.steps += components.size_hint().0 / 16;
        let mut parts = SmallVec::<[(Component, Lane); 16]>::new();
        for at in components {
            if let ScalarState::Dirty(lane) = self.slots[first + at] {
                self.set(id, first + at, ScalarState::Clean(lane), false);
                match rows.components[at].scalar {
                    Some(_) => parts.push((rows.components[at], lane)),
                    None => self.store_handle(values, first + at, lane),
                }
            }
        }
        self.store_rows(values, id, &rows, &parts, Operand::NONE);
        Ok(())
    }
}

/// Marks the floats from `start` on the stack, which are for the components from `first` of a `ty`.
fn make_precise(values: &mut ValueBuilder, ty: TypeId, first: usize, start: usize) -> Result {
    let rows = values.rows(ty)?;
    for (at, component) in (start..values.stack.len()).zip(&rows.components[first..]) {
        if let Some(scalar) = component.scalar {
            values.stack[at] = precise(values, scalar, values.stack[at]);
        }
    }
    Ok(())
}

fn precise(values: &mut ValueBuilder, scalar: Scalar, lane: Lane) -> Lane {
    let Some(value) = lane.value() else { return lane };
    let Some(ty) = value.inst().map(|position| values.builder.function.insts()[position].ty) else {
        return lane;
    };
    let copy = Inst::new(Op::Copy, ty).with(Flags::PRECISE).at_precision(scalar.precision());
    let operand = values.builder.scalar(ty.scalar, lane);
    let copy = values.builder.emit(copy, &[Operand::whole(value, ty)]);
    values.builder.lane(Operand { value: copy.value, ..operand }, 0)
}
